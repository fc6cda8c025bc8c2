"""Exact points that meet polynomial inequalities. They rule out false steps before any proof."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from random import Random

import numpy as np
from flint import fmpq, fmpq_poly

from theory.search.clock import Clock
from theory.search.scalars.polynomials import Polynomial, coefficients, variables

Point = tuple[fmpq, ...]
POOL = 40
MAX_BITS = 120  # of a coordinate


class Constraint:
    def __init__(self, poly: Polynomial, strict: bool) -> None:
        self.poly, self.strict, self.variables = poly, strict, variables(poly)
        self._coefficients: dict[int, list[Polynomial]] = {}

    def allows(self, value: fmpq) -> bool:
        return bool(value > 0 if self.strict else value >= 0)

    def along(self, v: int, point: Sequence[fmpq]) -> fmpq_poly:
        if v not in self._coefficients:
            self._coefficients[v] = coefficients(self.poly, v)
        return fmpq_poly([c(*point) for c in self._coefficients[v]])


def _roots(line: fmpq_poly) -> Iterator[fmpq]:
    """The real roots: exact where they are rational, and otherwise near."""
    for factor, _ in [(line, 1)] if line.degree() < 2 else line.factor()[1]:
        if factor.degree() == 1:
            yield -factor[0] / factor[1]
        elif factor.degree() > 1:
            largest = max(map(abs, factor.coeffs()))
            for root in np.roots([float(c / largest) for c in reversed(factor.coeffs())]):
                if not root.imag and abs(root) < 1e30:
                    yield fmpq(*float(root.real).as_integer_ratio())


def _between(low: fmpq, high: fmpq, share: fmpq) -> fmpq:
    """A short number near this share of the way."""
    room = (high - low) * min(share, 1 - share)
    grid = fmpq(2) ** (room.p.bit_length() - room.q.bit_length() - 2)
    return math.floor((low + share * (high - low)) / grid) * grid


class Samples:
    """Points at which all the constraints hold, found by moving one variable at a time."""

    def __init__(
        self, constraints: list[Constraint], size: int, clock: Clock, known: Sequence[Point] = ()
    ) -> None:
        self.constraints, self.clock, self.random = constraints, clock, Random(len(constraints))
        self.points = [x for x in known if all(c.allows(c.poly(*x)) for c in constraints)]
        self.start: Point = known[0] if known else (fmpq(1),) * size
        self._watching: defaultdict[int, list[Constraint]] = defaultdict(list)
        for constraint in constraints:
            for v in constraint.variables:
                self._watching[v].append(constraint)

    def fill(self, count: int) -> None:
        """Find a first point, and wander from it, often along the boundary."""
        moving = sorted(self._watching)
        for _ in range(3):
            if not self.points and (first := self._repair(self.start, [], 20 + 4 * len(moving))):
                self.points.append(first)
        while self.points and len(self.points) < count:
            point = list(self.random.choice(self.points))
            if len(self.points) % 3 == 1:  # far from the others, if it can be mended
                size = fmpq(self.random.choice((-4, -1)))
                leap = tuple(size * self.random.randint(-1, 8) / 4 for _ in point)
                point = list(self._repair(leap, [], 6 + 2 * len(moving)) or point)
            inside = len(self.points) % 3 != 0
            for v in self.random.sample(range(len(point)), min(len(point), 12)):
                watching = self._watching.get(v, [])
                options = [
                    x for x, broken in self._options(v, point, watching, inside) if not broken
                ]
                point[v] = self.random.choice(options or [point[v]])
            self.points.append(tuple(point))

    def _options(
        self, v: int, point: Sequence[fmpq], constraints: list[Constraint], inside: bool = False
    ) -> list[tuple[fmpq, list[Constraint]]]:
        """Values for one variable, each with the constraints that fail there."""
        lines = [(c, c.along(v, point)) for c in constraints]
        roots = sorted({root for _, line in lines for root in _roots(line)}) or [fmpq()]
        reach = fmpq(2) ** self.random.randint(-2, 5)
        ends = roots[0] - reach * (1 + abs(roots[0])), roots[-1] + reach * (1 + abs(roots[-1]))
        share = fmpq(self.random.choice((1, 8, 24, 32, 40, 56, 63)), 64)
        values = [_between(a, b, share) for a, b in pairwise((ends[0], *roots, ends[1]))]
        values = [x for x in (*values, *(() if inside else roots)) if x.height_bits() < MAX_BITS]
        self.clock.spend(20 + sum(len(c.poly) for c in constraints) + len(values) * len(lines))
        return [(x, [c for c, line in lines if not c.allows(line(x))]) for x in values]

    def _repair(self, start: Point, extra: list[Constraint], moves: int) -> Point | None:
        """Mend one failing constraint after another. Those that keep failing come to weigh more."""
        point, weights = list(start), dict.fromkeys([*self.constraints, *extra], 1.0)
        failing = [c for c in weights if not c.allows(c.poly(*point))]
        for _ in range(moves):
            if not failing:
                break
            target = self.random.choice(failing)
            best: tuple[float, int, fmpq, list[Constraint]] | None = None
            for v in self.random.sample(target.variables, min(len(target.variables), 3)):
                watching = [*self._watching.get(v, ()), *(c for c in extra if v in c.variables)]
                before = sum(weights[c] for c in failing if v in c.variables)
                for value, broken in self._options(v, point, watching):
                    change = sum(map(weights.__getitem__, broken)) - before + self.random.random()
                    if value != point[v] and (best is None or change < best[0]):
                        best = change, v, value, broken
            weights[target] += 1
            if best:
                _, v, point[v], broken = best
                failing = [*(c for c in failing if v not in c.variables), *broken]
        return None if failing else tuple(point)

    def allow(self, p: Polynomial, strict: bool) -> bool:
        """Whether p has this sign at every point of the pool."""
        self.clock.spend(2 + len(p))
        if strict:
            return all(p(*x) > 0 for x in reversed(self.points))
        return all(p(*x) >= 0 for x in reversed(self.points))

    def refute(self, p: Polynomial, strict: bool, moves: int) -> bool:
        """Look for a point at which p lacks this sign, and keep it."""
        start = min(self.points, key=lambda x: p(*x), default=self.start)
        found = self._repair(start, [Constraint(-p, not strict)], moves)
        if found:
            self.points = [*self.points[-POOL:], found]
        return found is not None
