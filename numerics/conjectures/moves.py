"""Two ways to improve a case: lower its slack, and simplify its numbers."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import chain

import numpy as np

from numerics.linalg.stability import rational
from numerics.sampling.exact_cases import fractions, free_entries
from numerics.systems import Array, Case
from theory.kernel.matrices import is_controllable

LARGEST = 1e15  # how far a matrix may grow, or shrink, while the slack is lowered
MAX_PASSES = 4


def _matrices(case: Case) -> dict[str, Array]:
    """Those that may move."""
    return {"K": case.K} | {name: M for name, M in case.data.items() if name not in case.kind.fixed}


def _with(case: Case, **changed: Array) -> Case:
    return replace(case, K=changed.pop("K", case.K), data={**case.data, **changed})


def _moved(case: Case, name: str, kind: str, step: float, rng: np.random.Generator) -> Case:
    M, factor = _matrices(case)[name], np.exp(step * rng.normal())
    if kind == "scale":
        return _with(case, **{name: M * factor})
    if kind == "keep the loop":
        return _with(case, **{name: M * factor, "K": case.K / factor})
    noise = step * (abs(M).max() or 1) * rng.normal(size=M.shape) / 4
    if kind == "entry":
        noise *= np.arange(M.size).reshape(M.shape) == rng.integers(M.size)
    if name == "K":
        noise *= free_entries(case)
    return _with(case, **{name: M + (noise + noise.mT if name in case.kind.weights else noise)})


def descend(
    case: Case, slack: Callable[[Case], float], steps: int, rng: np.random.Generator
) -> None:
    """A (1 + 1) evolution strategy, until the slack is `-inf`. It is `inf` where K is infeasible.

    It needs no derivative, and each kind of move on each matrix learns a step size of its own.
    """
    moves = [(name, kind) for name in _matrices(case) for kind in ("scale", "entry", "all")]
    sizes = dict.fromkeys([*moves, ("B", "keep the loop")], 1.0)
    least, move = slack(case), None
    for _ in range(steps):
        if least == -np.inf:
            return
        move = move or list(sizes)[rng.integers(len(sizes))]
        trial = _moved(case, *move, sizes[move], rng)
        magnitudes = [abs(M).max() or 1 for M in _matrices(trial).values()]
        bounded = min(magnitudes) > 1 / LARGEST and max(magnitudes) < LARGEST
        if bounded and (value := slack(trial)) < least:
            case, least, sizes[move] = trial, value, min(2 * sizes[move], 4)
        else:
            sizes[move], move = 0.7 * sizes[move], None


def _complexity(x: Fraction) -> tuple[int, int, bool]:
    """Significant digits, then size."""
    digits = len((str(abs(x.numerator)) + str(x.denominator)).replace("0", "")) if x else 0
    return digits, abs(x.numerator) + x.denominator, x < 0


def _simpler(x: Fraction) -> list[Fraction]:
    if not x:
        return []
    sign, decade = 1 if x > 0 else -1, int(np.floor(np.log10(abs(float(x)))))
    powers = range(min(decade, 0) - 1, max(decade, 0) + 2)
    options = {Fraction(0), Fraction(1), Fraction(-1), Fraction(round(x)), x.limit_denominator(9)}
    options |= {sign * Fraction(10) ** k for k in powers}
    options |= {Fraction(f"{float(x):.{digits}g}") for digits in (1, 2, 3, 5, 8)}
    return sorted((y for y in options if _complexity(y) < _complexity(x)), key=_complexity)


def _simplifications(case: Case, name: str, index: tuple[int, ...]) -> Iterator[Case]:
    for value in _simpler(_matrices(case)[name][index]):
        M = _matrices(case)[name].copy()
        M[index] = value
        if name in case.kind.weights:
            M.mT[index] = value
        yield _with(case, **{name: M})


def _smaller(case: Case) -> Iterator[Case]:
    """The case without its last time step, and without each input."""
    if case.kind.fixed or "Cz" in case.data:  # their gains are not laid out by time and input
        return
    data, steps = case.data, len(case.K) // case.p
    if steps > 2:
        shorter = {name: M[:-1] for name, M in data.items() if M.ndim == 3}
        yield _with(case, K=case.K[: -case.p, : -case.n], **shorter)
    for kept in ~np.eye(case.p, dtype=bool) if case.p > 1 else ():
        fewer = {name: data[name][..., kept] for name in data.keys() & {"B", "D", "R"}}
        if "R" in fewer:
            fewer["R"] = fewer["R"][..., kept, :]
        yield _with(case, K=case.K[np.tile(kept, steps)], **fewer)


def _is_controllable(case: Case) -> bool:
    A, B = case.data["A"], case.data["B"]
    return bool(B.any()) if case.kind.stacks else is_controllable(rational(A), rational(B))


def shrink(case: Case, fails: Callable[[Case], bool]) -> Case:
    """A rational case that still `fails`, with each entry as simple as the others allow.

    It is controllable if it can be: B = 0 would make a simple counterexample, and a dull one.
    """

    def fails_controllably(case: Case) -> bool:
        return _is_controllable(case) and fails(case)

    case = case.map(fractions)
    nudged = (_with(case, B=case.data["B"] + Fraction(1, 100**k)) for k in range(10))
    if controllable := next(filter(fails_controllably, chain([case], nudged)), None):
        return _simplest(controllable, fails_controllably)
    return _simplest(case, fails)


def _simplest(case: Case, fails: Callable[[Case], bool]) -> Case:
    for _ in range(MAX_PASSES):
        before = case
        while smaller := next(filter(fails, _smaller(case)), None):
            case = smaller
        for name, M in _matrices(case).items():
            for index in np.ndindex(M.shape):
                case = next(filter(fails, _simplifications(case, name, index)), case)
        if case is before:
            break
    return case
