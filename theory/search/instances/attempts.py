"""Single attempts at an instance, by sampling or by descent. Each pauses every few milliseconds."""

from __future__ import annotations

import time
from collections.abc import Generator, Iterator, Sequence
from functools import cached_property
from itertools import islice
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.random import default_rng

from theory.kernel.exact import Instance
from theory.kernel.matrices import MAX_EXACT_STATES
from theory.kernel.syntax import Node, count, dimensions, subterms
from theory.search.instances.descent import MARGINS, Landscape
from theory.search.instances.facts import ReducedFacts, cases, factorised, reduced, variables_of
from theory.search.instances.floats import Points, Sizes, rational, work
from theory.search.instances.operations import Array, Mask
from theory.search.instances.rounding import (
    GRIDS,
    completed,
    is_ugly,
    meets,
    pinned_down,
    roundings,
    ugliness,
)
from theory.search.instances.samples import Sampler

Attempt = Generator[None, None, Instance | None]

MAX_SIDE = 64  # of any matrix
MAX_STATES = 6  # in a Lyapunov equation or a stability test, whose exact form is their square
MAX_UNKNOWNS = 250  # in a descent
LARGE = 6  # samples of a larger dimension get only a few exact checks
MAX_LARGE_CHECKS = 6
STEP_WORK = 3000  # about the microseconds between two pauses

# Which relations each style solves for a variable. "factored" goes on to write P ⪰ 0 as G Gᵀ.
_SOLVED = {
    "solved": ("equal", "symmetric", "psd", "pd", "hurwitz", "schur_stable"),
    "equations": ("equal",),
    "plain": (),
}
_STABILITY = {"lyap", "dlyap", "hurwitz", "schur_stable", "care", "dare", "sqrtm", "stabilisable"}
_STABILITY |= {"schur_stabilisable"}


class Move(NamedTuple):
    sizes: Sizes
    case: int | None = None  # the case to descend on, or None to sample
    style: str = "solved"
    turn: int = 0  # varies the samples and margins; 0 is the cheapest


def until(deadline: float, attempt: Attempt) -> Iterator[Instance | None]:
    """Run the attempt while there is time for another step as long as its longest yet.

    Yields None after each step, and at last the instance if there is one.
    """
    longest = 0.0
    while (start := time.monotonic()) + longest < deadline:
        try:
            with np.errstate(all="ignore"):
                next(attempt)
        except StopIteration as end:
            yield from filter(None, [end.value])
            return
        longest = max(longest, time.monotonic() - start)
        yield None


class Question:
    """Formulas that an instance must meet, and further `preferred` ones that it had better."""

    def __init__(self, formulas: Sequence[Node], preferred: Sequence[Node]) -> None:
        self.formulas, self.preferred = formulas, preferred
        nodes = list(subterms(*formulas))
        self.variables = variables_of(*formulas)
        self._sides = {side for node in nodes if node.shape for side in node.shape}
        self._states = {node.args[0].rows for node in nodes if node.op in _STABILITY}
        self.dimensions = dimensions(*formulas)
        self.random, self._rng = Random(0), default_rng(0)
        self.history: list[Move] = []
        self.steps = 0
        self._large_checks = MAX_LARGE_CHECKS
        self.polishing = False  # whether a neater instance is worth a slower rounding
        self._reductions: dict[tuple[int | None, str], ReducedFacts] = {}

    @cached_property
    def cases(self) -> list[list[Node]]:
        return cases(self.formulas)

    def reduction(self, case: int | None, style: str) -> ReducedFacts:
        if (case, style) not in self._reductions:
            formulas = self.formulas if case is None else self.cases[case]
            self._reductions[case, style] = (
                factorised(self.reduction(case, "solved"))
                if style == "factored"
                else reduced(formulas, self.variables, _SOLVED[style])
            )
        return self._reductions[case, style]

    def fits(self, sizes: Sizes) -> bool:
        # A claim about larger systems still has its least sizes tried.
        most = MAX_STATES if max(sizes.values(), default=1) > 1 else MAX_EXACT_STATES
        return all(count(side, sizes) <= MAX_SIDE for side in self._sides) and all(
            count(side, sizes) <= most for side in self._states
        )

    def attempt(self, move: Move) -> Attempt:
        self.history.append(move)
        method = self._sample if move.case is None else self._descend
        return self._counted(method(self.reduction(move.case, move.style), move.sizes, move.turn))

    def attempt_near(self, instances: Sequence[Instance], case: int, scale: float) -> Attempt:
        """Descend from instances of one size, with the usual margins times `scale`."""
        return self._counted(self._descend_from(instances, case, scale))

    def _counted(self, attempt: Attempt) -> Attempt:
        while True:
            self.steps += 1
            try:
                next(attempt)
            except StopIteration as end:
                return end.value
            except np.linalg.LinAlgError:
                return None  # LAPACK gave up on one of these points; others will come
            yield None

    def _sample(self, reduction: ReducedFacts, sizes: Sizes, turn: int) -> Attempt:
        sampler, rng = Sampler(reduction, sizes, turn // 4), self._rng
        batch = int(np.clip(STEP_WORK / work(reduction.facts, sizes), 4, 1024 if turn else 256))
        misses = 0
        large = max(sizes.values(), default=1) > LARGE
        batches: Iterator[Points]
        if turn % 2 and len(sampler.pools) > 2 and not large:
            batches = islice(sampler.walk(rng, batch, reduction.facts), 4 * len(sampler.pools))
        else:
            batches = (sampler.draw(rng, batch) for _ in range(3 if turn else 1))
        for points in batches:
            hits = self._promising(reduction, points)
            if large:  # floats often err here, and an exact check that shows it is dear
                hits = hits[: self._large_checks > 0]
                self._large_checks -= len(hits)
            values = ({x: rational(points.value(x)[k]) for x in sampler.pools} for k in hits)
            instances = (completed(reduction, sizes, each) for each in values)
            if found := (yield from self._checked(instances)):
                self._large_checks = MAX_LARGE_CHECKS
                return found
            if hits and (misses := misses + 1) == 3:  # floats err here
                break
            yield None
        return None

    def _promising(self, reduction: ReducedFacts, points: Points) -> list[int]:
        """The simplest points that seem to meet the facts, and one more in case floats erred."""
        hits = np.flatnonzero(points.all_hold(reduction.facts))
        if not len(hits):
            return []
        values = {x: points.spread(points.value(t)) for x, t in reduction.definitions.items()}
        score = np.zeros(points.count)
        for M in values.values():
            score += (np.log1p(np.abs(M)) + 2 * (np.abs(M - np.rint(M)) > 1e-9)).sum((1, 2))
        inferior = ~Points(points.sizes, values, points.count).all_hold(self.preferred)
        hits = hits[np.lexsort((score[hits], inferior[hits]))]
        return list(dict.fromkeys([*hits[:2], hits[len(hits) // 2]]))

    def _descend(self, reduction: ReducedFacts, sizes: Sizes, turn: int) -> Attempt:
        margins = self.random.choice(MARGINS) if turn > 3 else MARGINS[0]
        landscape = Landscape(reduction, sizes, margins)
        if not (many := _affordable_starts(landscape)):
            return None
        starts = landscape.vectors(Sampler(reduction, sizes, turn // 4).draw(self._rng, many))
        # A sample that meets an equation of its own, such as UᵀU = I, is often best left as it is.
        pinned = landscape.coordinates(
            x
            for x, facts in reduction.own_facts.items()
            if x.op == "natural" or (turn % 2 and any(fact.op == "equal" for fact in facts))
        )
        noise = self._rng.normal(size=starts.shape) * self._rng.choice((0.05, 0.5), (many, 1))
        starts = np.where(pinned, starts, starts.clip(-6, 6) + noise)
        return (yield from self._landed(landscape, starts, pinned, 60 if turn else 20))

    def _descend_from(self, instances: Sequence[Instance], case: int, scale: float) -> Attempt:
        sizes, reduction = instances[0].sizes, self.reduction(case, "equations")
        landscape = Landscape(reduction, sizes, MARGINS[0].scaled(scale))
        if not _affordable_starts(landscape) or set(reduction.variables) - set(self.variables):
            return None
        values = {
            x: np.array([each.values[x].tolist() for each in instances], float)
            for x in reduction.variables
        }
        starts = landscape.vectors(Points(sizes, values, len(instances)))
        pinned = landscape.coordinates(x for x in reduction.variables if x.op == "natural")
        starts += self._rng.normal(size=starts.shape) * 1e-4 * ~pinned  # away from any kink
        return (yield from self._landed(landscape, starts, pinned, 40))

    def _landed(self, landscape: Landscape, starts: Array, pinned: Mask, steps: int) -> Attempt:
        vector = yield from landscape.descend(starts, ~pinned, steps)
        if vector is None:
            return None
        rough = yield from self._checked(roundings(landscape, vector, pinned, self.random, GRIDS))
        if rough and not (self.polishing and is_ugly(rough)):
            return rough
        vector = yield from pinned_down(landscape, vector, pinned, self.random)
        exact = np.ones_like(pinned)
        neat = yield from self._checked(roundings(landscape, vector, exact, self.random, (1, 1, 1)))
        return min(filter(None, (rough, neat)), key=ugliness, default=None)

    def _checked(self, instances: Iterator[Instance | None]) -> Attempt:
        for instance in instances:
            if meets(instance, self.formulas):
                return instance
            yield None
        return None


def _affordable_starts(landscape: Landscape) -> int:
    cost = work(landscape.reduction.facts, landscape.sizes) * (landscape.dimension + 1)
    if not 0 < landscape.dimension <= MAX_UNKNOWNS or cost > 10 * STEP_WORK:
        return 0
    return int(np.clip(STEP_WORK / 3 / cost, 1, 12))
