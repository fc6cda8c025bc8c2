"""Making an instance easy to read: fewer rows and columns, then small integers."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Sequence
from itertools import chain, product
from random import Random

from flint import fmpq, fmpq_mat

from theory.kernel.exact import Instance
from theory.kernel.matrices import identity
from theory.kernel.syntax import Node, Size, factors
from theory.search.instances.attempts import Attempt, Move, Question, until
from theory.search.instances.facts import ReducedFacts
from theory.search.instances.floats import Sizes, work
from theory.search.instances.rounding import (
    Values,
    completed,
    entry_ugliness,
    is_ugly,
    matrix_ugliness,
    meets,
    repaired,
    ugliness,
)
from theory.search.logic import first_of

MAX_TRIES = 1500
REPAIR_COST = 12  # in tries
RESERVE = 0.05  # seconds left to the caller, who has yet to check the instance and report it

_STYLES = ("solved", "factored")


def shrunk(question: Question, found: Instance, deadline: float) -> Instance:
    """The harder the instance was to find, the harder this looks for a smaller and neater one."""
    deadline -= RESERVE
    if meets(found, question.preferred):  # a goal that is false says more than an undefined one
        question.formulas = [*question.preferred, *question.formulas]
    lucky = question.history[-1].case
    other = min(1, len(question.cases) - 1) if lucky is None else lucky
    descents = min(sum(move.case is not None for move in question.history), 12)
    moves = [Move({}, turn=1), *(Move({}, case, "factored") for case in {0, other})]
    moves += [Move({}, other if k % 3 else 0, _STYLES[k % 2], k) for k in range(1, descents)]
    tried: list[Sizes] = []
    while smaller := _smaller(question, found, moves, tried, deadline):
        found = smaller

    reduction, question.polishing = question.reduction(None, "equations"), True
    best = _simplified(found, question.formulas, reduction, deadline)

    def second_opinions() -> Iterator[Attempt]:
        yield question.attempt(Move(best.sizes, turn=1))
        for scale in (1, 0.1):  # wider margins leave room for coarser rounding
            yield question.attempt_near([best], lucky or 0, scale)
        for turn in range(2, 7):
            yield question.attempt(Move(best.sizes, lucky or 0, _STYLES[turn % 2], turn))

    for attempt in second_opinions():
        if not is_ugly(best):
            break
        if found_again := first_of(until(deadline, attempt)):
            rival = _simplified(found_again, question.formulas, reduction, deadline)
            best = min(best, rival, key=ugliness)
    return best


def _smaller(
    question: Question, found: Instance, moves: Sequence[Move], tried: list[Sizes], deadline: float
) -> Instance | None:
    """An instance with a smaller dimension and none larger, at sizes not yet tried."""
    sizes = found.sizes
    cuts = {dim: list(_deletions(found, dim)) for dim in question.dimensions if sizes[dim] > 1}
    for less in chain(*cuts.values()):
        if time.monotonic() < deadline and meets(less, question.formulas):
            return less

    def attempts() -> Iterator[Attempt]:
        options = [{dim: max(1, size - 1) for dim, size in sizes.items()}] * bool(cuts)
        # Two down as well, since parity can matter, as it does for skew matrices.
        options += [{**sizes, d: sizes[d] - k} for k in (1, 2) for d in cuts if sizes[d] > k]
        for option in options:
            if option not in tried:
                tried.append(option)
                yield from (question.attempt(move._replace(sizes=option)) for move in moves)
        if len(moves) > 3:
            yield from (question.attempt_near(starts, 0, 0.1) for starts in cuts.values())

    return first_of(found for attempt in attempts() for found in until(deadline, attempt))


def _deletions(instance: Instance, dimension: str) -> Iterator[Instance]:
    """The instance without one index of the dimension, for each index."""

    def kept(size: Size, index: int) -> list[int]:
        labels = [
            label
            for copies, names in map(factors, size)
            for _ in range(copies)
            for label in product(*([(x, k) for k in range(instance.sizes[x])] for x in names))
        ]
        return [place for place, label in enumerate(labels) if (dimension, index) not in label]

    sizes = {**instance.sizes, dimension: instance.sizes[dimension] - 1}
    for index in range(instance.sizes[dimension]):
        values = {
            x: fmpq_mat([[M[i, j] for j in kept(x.cols, index)] for i in kept(x.rows, index)])
            for x, M in instance.values.items()
        }
        yield Instance(sizes, values)


def _nearest(x: fmpq, grid: int) -> fmpq:
    return fmpq((x * grid + fmpq(1, 2)).floor(), grid)


def _simpler_numbers(x: fmpq) -> list[fmpq]:
    sign = fmpq(1 if x > 0 else -1)
    options = [fmpq(0), sign, -x, fmpq(x.floor()), fmpq(x.ceil()), _nearest(x / 2, 1), x - sign]
    if x.q != 1:
        options += [_nearest(x, grid) for grid in (2, 3, 4, 10, 100)]
    simpler = [y for y in dict.fromkeys(options) if entry_ugliness(y) < entry_ugliness(x)]
    return sorted(simpler, key=entry_ugliness)


def _simpler_matrices(M: fmpq_mat) -> list[fmpq_mat]:
    rows, cols = M.nrows(), M.ncols()
    options = [M * 0, -M, M * M.numer_denom()[1], M * 2, M / 2]
    if rows == cols:
        options += [identity(rows), -identity(rows)]
    largest = max(map(abs, M.entries()))
    for factor in (fmpq(1), *(top / largest for top in (1, 2, 3, 5, 9) if largest)):
        options.append(fmpq_mat(rows, cols, [_nearest(x * factor, 1) for x in M.entries()]))
    scored = {str(N): (matrix_ugliness(N), N) for N in options}
    limit = matrix_ugliness(M)
    return [N for score, N in sorted(scored.values(), key=lambda s: s[0]) if score < limit]


def _changed(M: fmpq_mat, i: int, j: int, entry: fmpq) -> Iterator[fmpq_mat]:
    """M with a new entry: first with its mirror image too, where the two matched."""
    N = fmpq_mat(M)
    N[i, j] = entry
    if M.nrows() == M.ncols() and i != j and abs(M[j, i]) == abs(M[i, j]):
        mirrored = fmpq_mat(N)
        mirrored[j, i] = entry * M[j, i] / M[i, j]
        yield mirrored
    yield N


def _simplified(
    instance: Instance, formulas: Sequence[Node], reduction: ReducedFacts, deadline: float
) -> Instance:
    """Take every step toward small integers that keeps the formulas true.

    The reduction's free variables must be among the instance's own.
    """
    rng, best, score, tries = Random(0), instance, ugliness(instance), 0.0
    price = 1 + work(formulas, instance.sizes) / 60

    def accepts(changes: Values) -> bool:
        nonlocal best, score, tries
        if tries > MAX_TRIES or time.monotonic() > deadline:
            return False
        tries += price
        values: Values | None = {x: changes.get(x, best.values[x]) for x in reduction.variables}
        if values and reduction.equations:
            tries += REPAIR_COST * price
            values = repaired(reduction, best.sizes, values, rng, keep=changes)
        other = None if values is None else completed(reduction, best.sizes, values)
        if other is None or (new := ugliness(other)) >= score - 1e-9 or not meets(other, formulas):
            return False
        best, score = other, new
        return True

    before = math.inf
    while score < before:
        before = score
        common = math.lcm(*(int(M.numer_denom()[1]) for M in best.values.values()))
        for factor in {fmpq(common), fmpq(2), fmpq(1, 2), fmpq(-1)} - {fmpq(1)}:
            accepts({x: M * factor for x, M in best.values.items()})
        for x in reduction.variables:
            any(accepts({x: M}) for M in _simpler_matrices(best.values[x]))
        for x in reduction.variables:
            for i, j in product(range(best.values[x].nrows()), range(best.values[x].ncols())):
                if tries > MAX_TRIES or time.monotonic() > deadline:
                    return best
                M = best.values[x]
                options = (N for y in _simpler_numbers(M[i, j]) for N in _changed(M, i, j, y))
                any(accepts({x: N}) for N in options)
    return best
