"""Exact counterexamples to claims, and exact models of hypotheses.

Sampling comes first: it settles most claims in a few milliseconds. Where it cannot hit, a descent
finds a floating-point solution, which is then rounded. The kernel's exact arithmetic has the last
word on every instance. All randomness is seeded, and effort is counted rather than timed, so the
answer depends on the clock only when the deadline cuts the search short.
"""

from __future__ import annotations

import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import count, islice, product
from random import Random

import numpy as np
from numpy.random import default_rng

from theory.kernel import build
from theory.kernel.exact import Instance
from theory.kernel.syntax import BINDERS, LimitError, Node, subterms
from theory.search.instances.descent import Landscape, Margins
from theory.search.instances.facts import Reduction, cases, conditions, reduced, variables_of
from theory.search.instances.floats import Points, Sizes, length, work
from theory.search.instances.rounding import completed, meets, pinned_down, rational, roundings
from theory.search.instances.samples import Sampler
from theory.search.instances.shrinking import deletions, simplified, ugliness

Attempt = Generator[None, None, Instance | None]

MAX_SIDE = 64  # of any matrix
MAX_STATES = 10  # of a Lyapunov equation or a stability test, which are exact in their square
MAX_UNKNOWNS = 250  # in a descent
STEP_WORK = 3000  # about the microseconds between two pauses

_INEXACT = {*BINDERS, "function", "predicate", "constant"}
_STABILITY = {"lyap", "dlyap", "hurwitz", "schur_stable"}
_SOLVABLE = ("equal", "symmetric", "psd", "pd", "hurwitz", "schur_stable")
_LARGEST = (2, 3, 2, 1, 4, 2, 3, 5, 2, 3, 1, 4, 2, 3, 6)  # the largest dimension, round by round
_MARGINS = (
    Margins(strict=0.1, weak=0.1, failure=0.03, floor=0.1),
    Margins(strict=0.1, weak=0, failure=0.01, floor=1),
    Margins(strict=0.01, weak=0.01, failure=1e-3, floor=0.01),
    Margins(strict=0.5, weak=0, failure=0.2, floor=1),
    Margins(strict=0.02, weak=0.02, failure=1e-3, floor=100),
    Margins(strict=1e-3, weak=1e-3, failure=1e-5, floor=0.01),
    Margins(strict=0.01, weak=0, failure=1e-3, floor=0.1),
)


def candidates(goal: Node, given: Sequence[Node], deadline: float) -> Iterator[Instance | None]:
    """Yield None every few milliseconds, and at last a counterexample if there is one to be found.

    At the counterexample every hypothesis holds and the goal is false or undefined. Once it has
    one, the search no longer pauses while it shrinks it. It ends at once on a claim that exact
    arithmetic cannot evaluate, and otherwise by `deadline`, a value of `time.monotonic()`.
    """
    with suppress(LimitError):  # the claim is at the limit of nesting, and cannot be negated
        yield from _search([*given, build.negation(goal)], goal, deadline)


def model(given: Sequence[Node], deadline: float) -> Instance | None:
    """A small exact instance of the hypotheses, or None if none is found by the deadline."""
    with suppress(LimitError):
        return next(filter(None, _search(given, build.FALSE, deadline)), None)
    return None


def _search(formulas: Sequence[Node], goal: Node, deadline: float) -> Iterator[Instance | None]:
    if any(node.op in _INEXACT for node in subterms(*formulas)):
        return
    search = _Search(formulas, conditions(goal))
    found = yield from _until(deadline, search.first())
    if found is not None:
        # A goal that is false says more than one that is undefined, so it stays defined.
        if search.preferred and meets(found, search.preferred):
            search = _Search([*search.preferred, *formulas], [])
        yield search.shrunk(found, deadline)


def _until(deadline: float, attempt: Attempt) -> Attempt:
    """Run the attempt while there is time for another step as long as its last one."""
    last = 0.0
    while (start := time.monotonic()) + last < deadline:
        try:
            with np.errstate(all="ignore"):
                next(attempt)
        except StopIteration as end:
            return end.value
        last = time.monotonic() - start
        yield None
    return None


class _Search:
    """The search for an instance of some formulas; at best, one of the `preferred` ones too."""

    def __init__(self, formulas: Sequence[Node], preferred: Sequence[Node]) -> None:
        self.formulas, self.preferred = formulas, preferred
        self.nodes = list(subterms(*formulas))
        self.variables = variables_of(*formulas)
        sides = [side for node in self.nodes if node.shape for side in node.shape]
        self.dimensions = sorted({dim for side in sides for dim in side if isinstance(dim, str)})
        self.random, self.rng = Random(0), default_rng(0)
        self._reductions: dict[tuple[int | None, int], Reduction] = {}

    @cached_property
    def cases(self) -> list[list[Node]]:
        return cases(self.formulas)

    def reduction(self, case: int | None, style: int = 0) -> Reduction:
        """Style 0 solves for variables wherever it can, 1 only in equations, and 2 nowhere."""
        if (case, style) not in self._reductions:
            formulas = self.formulas if case is None else self.cases[case]
            by = (_SOLVABLE, ("equal",), ())[style]
            self._reductions[case, style] = reduced(formulas, self.variables, by)
        return self._reductions[case, style]

    def fits(self, sizes: Sizes) -> bool:
        sides = {side for node in self.nodes if node.shape for side in node.shape}
        states = {node.args[0].rows for node in self.nodes if node.op in _STABILITY}
        return all(length(side, sizes) <= MAX_SIDE for side in sides) and all(
            length(side, sizes) <= MAX_STATES for side in states
        )

    def uniform(self, size: int) -> dict[str, int]:
        return dict.fromkeys(self.dimensions, size)

    def first(self) -> Attempt:
        if not self.fits(self.uniform(1)) or not self.cases:
            return None
        for sizes, case, style, turn in self.plan():
            if self.fits(sizes):
                if found := (yield from self.attempt(sizes, case, style, turn)):
                    return found
                yield None
        return None

    def plan(self) -> Iterator[tuple[Sizes, int | None, int, int]]:
        """Sizes, a case to descend on or None to sample, a style, and a count of earlier turns."""
        patterns = islice(product((1, 2), repeat=len(self.dimensions)), 1, 7)
        mixed = [dict(zip(self.dimensions, p, strict=True)) for p in patterns if 1 in p]
        for sizes in (self.uniform(1), self.uniform(2), *mixed, self.uniform(3)):
            yield sizes, None, 0, 0
        for size, case in product((1, 2), range(min(2, len(self.cases)))):
            yield self.uniform(size), case, 0, 0
        for size in range(4, 9):
            yield self.uniform(size), None, 0, 0
        for turn in count(1) if self.variables else range(1, 200):
            largest = _LARGEST[turn % len(_LARGEST)]
            sizes = {
                dim: self.random.choice((largest, self.random.randint(1, largest)))
                for dim in self.dimensions
            }
            yield sizes, None, self.random.choice((0, 0, 0, 1, 2)), turn
            case = self.random.choice((0, self.random.randrange(len(self.cases))))
            yield sizes, case, self.random.choice((0, 0, 1, 2)), turn
            if turn % 8 == 0:
                yield self.uniform(7 + turn // 8 % 18), None, 0, turn

    def attempt(self, sizes: Sizes, case: int | None, style: int, turn: int) -> Attempt:
        reduction = self.reduction(case, style)
        try:
            if case is None:
                return (yield from self.sample(reduction, sizes, turn))
            return (yield from self.descend(reduction, sizes, turn))
        except np.linalg.LinAlgError:
            return None  # LAPACK gave up on one of these points; others will come

    def sample(self, reduction: Reduction, sizes: Sizes, turn: int) -> Attempt:
        sampler = Sampler(reduction, sizes, turn // 4)
        batch = int(np.clip(STEP_WORK / work(reduction.facts, sizes), 4, 1024 if turn else 256))
        for _ in range(3 if turn else 1):
            points = sampler.draw(self.rng, batch)
            hits = np.flatnonzero(points.all_hold(reduction.facts))
            if len(hits):
                values = {
                    x: points.spread(points.value(t)) for x, t in reduction.definitions.items()
                }
                score = np.zeros(batch)
                for M in values.values():
                    score += (np.log1p(np.abs(M)) + 2 * (np.abs(M - np.rint(M)) > 1e-9)).sum((1, 2))
                undefined = ~Points(sizes, values, batch).all_hold(self.preferred)
                hits = hits[np.lexsort((score[hits], undefined[hits]))]
            for hit in dict.fromkeys([*hits[:2], *hits[len(hits) // 2 :][:1]]):
                free = {x: rational(points.value(x)[hit]) for x in reduction.variables}
                if meets(found := completed(reduction, sizes, free), self.formulas):
                    return found
            yield None
        return None

    def descend(self, reduction: Reduction, sizes: Sizes, turn: int) -> Attempt:
        landscape = Landscape(reduction, sizes, _MARGINS[turn % len(_MARGINS)])
        cost = work(reduction.facts, sizes) * (landscape.dimension + 1)
        if not 0 < landscape.dimension <= MAX_UNKNOWNS or cost > 10 * STEP_WORK:
            return None
        many = int(np.clip(STEP_WORK / 3 / cost, 1, 12))
        starts = landscape.vectors(Sampler(reduction, sizes, turn // 4).draw(self.rng, many))
        # A sample that meets an equation of its own, such as UᵀU = I, is best left as it is.
        pinned = np.zeros(landscape.dimension, bool)
        for x, facts in reduction.own_facts.items():
            pinned[landscape.places[x]] = turn % 2 and any(fact.op == "equal" for fact in facts)
        noise = self.rng.normal(size=starts.shape) * self.rng.choice((0.05, 0.5), (many, 1))
        starts = np.where(pinned, starts, starts.clip(-6, 6) + noise)
        vector = yield from landscape.descend(starts, ~pinned, 60 if turn else 20)
        if vector is None:
            return None
        for found in roundings(
            landscape, vector, pinned, self.random, (1, 2, 4, 10, 30, 100, 10**3, 10**5)
        ):
            if meets(found, self.formulas):
                return found
            yield None
        vector = yield from pinned_down(landscape, vector, pinned)
        for found in roundings(landscape, vector, pinned | True, self.random, (1, 1, 1)):
            if meets(found, self.formulas):
                return found
            yield None
        return None

    def shrunk(self, found: Instance, deadline: float) -> Instance:
        deadline -= 0.02  # the caller still has to check the instance and report it
        tried: list[Sizes] = []
        while smaller := self.smaller(found, tried, deadline):
            found = smaller
        finalists = [found]
        if any(M.numer_denom()[1] != 1 for M in found.values.values()):
            finalists += filter(None, [self.finish(found.sizes, None, 1, deadline, style=1)])
        reduction = self.reduction(None, 1)
        return min(
            (simplified(x, self.formulas, reduction, deadline) for x in finalists), key=ugliness
        )

    def smaller(self, found: Instance, tried: list[Sizes], deadline: float) -> Instance | None:
        """An instance with a smaller dimension and none larger, at sizes not yet tried."""
        reducible = [dim for dim in self.dimensions if found.sizes[dim] > 1]
        for less in (less for dim in reducible for less in deletions(found, dim)):
            if time.monotonic() > deadline:
                return None
            if meets(less, self.formulas):
                return less
        options = [{**found.sizes, dim: found.sizes[dim] - 1} for dim in reducible]
        options += [{dim: max(1, size - 1) for dim, size in found.sizes.items()}] * bool(reducible)
        for sizes in options:
            if sizes not in tried:
                tried.append(sizes)
                for case, turn in ((None, 1), (0, 0)):
                    if instance := self.finish(sizes, case, turn, deadline):
                        return instance
        return None

    def finish(
        self, sizes: Sizes, case: int | None, turn: int, deadline: float, style: int = 0
    ) -> Instance | None:
        """Make one attempt without pausing."""
        steps = _until(deadline, self.attempt(sizes, case, style, turn))
        while True:
            try:
                next(steps)
            except StopIteration as end:
                return end.value
