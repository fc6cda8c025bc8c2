"""A finished `Tape`, laid out in memory and ready for the `player`."""

from __future__ import annotations

import ctypes
import threading
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from numerics.compiled.blocks import LANES
from numerics.compiled.instructions import needed
from numerics.compiled.player import ROUTINES, SIZES, STOP, WORDS, player
from numerics.compiled.tape import Matrix, Scalar, Tape
from numerics.inputs import Array

MOST_KEPT_FLOATS = 2**22  # a thread keeps a workspace of up to 32 MB
_kept = threading.local()


class Playback:
    """Call it with the tape's arguments by name. Its results are floats, or p × n matrices."""

    def __init__(self, tape: Tape) -> None:
        places: dict[Any, int] = {}
        free: defaultdict[Any, list[int]] = defaultdict(list)
        counts = dict.fromkeys(("scalar", "square", "thin"), 0)

        def kind(x: Scalar | Matrix) -> str:
            return {"": "scalar", "nn": "square"}.get(x.shape, "thin")

        def word(x: Any) -> int:
            if isinstance(x, int):
                return x
            if x not in places:
                spare = free[kind(x), x.slots]
                places[x] = spare.pop() if spare else counts[kind(x)]
                counts[kind(x)] = max(counts[kind(x)], places[x] + x.slots)
            return reduce(lambda bits, size: 4 * bits + SIZES.index(size), x.shape, places[x])

        words, endings = [], needed(tape.instructions)
        order = list(endings)
        for k, ending in endings.items():
            routine, operands, _ = tape.instructions[k]
            if routine == "jump":
                operands = operands[0], bisect_left(order, operands[1])
            words += [ROUTINES.index(routine), *map(word, operands), *[0] * WORDS][:WORDS]
            for x in ending:
                free[kind(x), x.slots].append(places[x])
        self.words, self.play = np.array([*words, STOP], np.int64).tobytes(), player()
        self.below, self.counts = LANES * counts["scalar"], counts
        self.arguments, self.stacks = tape.arguments, tape.stacks
        self.scalars, self.gains = tape.scalars, tape.gains
        self._lengths = lru_cache(self._lengths)  # type: ignore[method-assign]

    def _lengths(self, n: int, p: int) -> tuple[int, list[int], tuple[int, int, int], int]:
        """The bytes of all plain arguments and of a member of each stack; the slots; the room."""
        sizes = dict(zip(SIZES, (n, p, 1), strict=True))
        shapes = self.arguments | self.stacks
        lengths = [8 * sizes[shape[0]] * sizes[shape[1]] for shape in shapes.values()]
        n, p = (-(-size // LANES) * LANES for size in (n, p))
        thin, first_thin, plain = max(n, p) * p, self.counts["square"] * n * n, len(self.arguments)
        room = self.below + first_thin + self.counts["thin"] * thin + LANES
        return sum(lengths[:plain]), lengths[plain:], (n * n, thin, first_thin), room

    def __call__(self, data: Mapping[str, Array], n: int, p: int) -> dict[str, Any]:
        """What a tape writes at each step of its stacks is the result "steps"."""
        (length, members, slots, room), steps, addresses = self._lengths(n, p), 0, b""
        if self.stacks:  # they are too large to copy
            stacks = [np.ascontiguousarray(data[name], float) for name in self.stacks]
            steps, addresses = len(stacks[0]), np.array([M.ctypes.data for M in stacks]).tobytes()
            if not steps or [M.nbytes for M in stacks] != [steps * size for size in members]:
                raise ValueError("the stacks do not fit the program")
            data = {**data, "steps": np.array(float(steps))}
        source = b"".join([data[name].tobytes() for name in self.arguments])
        if len(source) != length:
            raise ValueError("the arguments do not fit the program")
        workspace, address = getattr(_kept, "workspace", ((), 0))
        if len(workspace) < room:
            workspace = np.empty(room)
            address = -(-workspace.ctypes.data // 64) * 64
            if room <= MOST_KEPT_FLOATS:
                _kept.workspace = workspace, address
        length = (steps + len(self.gains)) * p * n
        out: Any = np.empty(length + len(self.scalars))
        target = ctypes.c_double.from_buffer(out)
        self.play(self.words, source + addresses, target, address + 8 * self.below, n, p, *slots)
        results = dict(zip(self.scalars, out[length:].tolist(), strict=True))
        gains = out[:length].reshape(-1, p, n)
        for k, name in enumerate(self.gains, steps):
            results[name] = gains[k]
        return results | {"steps": gains[:steps]} if steps else results
