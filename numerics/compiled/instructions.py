"""The steps of a tape, and which of them must run."""

from __future__ import annotations

from typing import Any, NamedTuple


class Instruction(NamedTuple):
    routine: str
    operands: tuple[Any, ...]
    made: int = 0  # if so many of the first operands are unused, it can be left out


def needed(instructions: list[Instruction]) -> dict[int, list[Any]]:
    """The places of the instructions that are needed, each with the values that it needs last."""
    first = {x: k for k, step in reversed(list(enumerate(instructions))) for x in step.operands}
    ending: dict[int, list[Any]] = {}
    live: set[Any] = set()
    loops: list[range] = []  # an outer loop comes before those in it
    for k, (routine, operands, made) in reversed(list(enumerate(instructions))):
        if routine == "jump":
            loops.append(range(operands[1], k + 1))
        if made and live.isdisjoint(operands[:made]):
            continue
        ending[k] = []
        for x in operands:
            if not isinstance(x, int) and x not in live:
                live.add(x)
                ends = (loop[-1] for loop in loops if k in loop and first[x] not in loop)
                ending[next(ends, k)].append(x)
    return dict(reversed(ending.items()))


def put_off(instructions: list[Instruction]) -> set[Any]:
    """Move all that is not needed so far to the end. It gives the values that these steps make."""
    idle = sorted(set(range(len(instructions))) - set(needed(instructions)))
    late: set[Any] = set()
    for k in idle:
        instructions.append(step := instructions[k])
        instructions[k] = step._replace(operands=())  # loops refer to places, so none may shift
        late.update(step.operands[: step.made])
    return late
