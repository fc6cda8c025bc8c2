"""Rational semidefinite Gram matrices that meet linear equations.

A solver proposes floating-point answers. Their null spaces, rounded, become further exact
equations, until what is left has an interior and can itself be rounded.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from flint import fmpq

from theory.search.algebra.linear import CONSTANT, Inconsistent, LinearSystem, Row
from theory.search.clock import Clock

if TYPE_CHECKING:
    from theory.search.algebra.sdp import Pencil

Cell = tuple[int, int]  # two elements of one group, in order
Equation = tuple[dict[Cell, fmpq], fmpq]  # Σ coefficient · cell = constant
Factor = tuple[fmpq, dict[int, fmpq]]  # d and v, for the part d v vᵀ of a Gram matrix

SMALL = 8  # elements; with more, look for a sparse solution first
MAX_ROUNDS = 8


def _pruned(
    groups: Sequence[Sequence[int]], equations: list[Equation], clock: Clock
) -> list[list[int]]:
    """Drop each element whose square has a term that nothing else can cancel."""
    live, changed = {element for group in groups for element in group}, True
    while changed:
        changed = False
        for k, (cells, constant) in enumerate(equations):
            clock.spend(1 + len(cells) // 8)
            cells = {cell: c for cell, c in cells.items() if cell[0] in live and cell[1] in live}
            equations[k] = cells, constant
            if all(a == b for a, b in cells) and len(signs := {c > 0 for c in cells.values()}) < 2:
                if constant and (constant > 0) not in signs:
                    raise Inconsistent
                if cells and not constant:
                    live -= {a for a, _ in cells}
                    changed = True
        equations[:] = [equation for equation in equations if equation[0]]
    return [[element for element in group if element in live] for group in groups]


class _Face:
    """The Gram matrices that meet the equations so far, less the rows that others determine."""

    def __init__(
        self, groups: Sequence[Sequence[int]], equations: list[Equation], clock: Clock
    ) -> None:
        equations = list(equations)
        self.clock, self.groups = clock, list(filter(None, _pruned(groups, equations, clock)))
        self.active = [list(group) for group in self.groups]
        cells = [(a, b) for group in self.groups for a in group for b in group if a <= b]
        # Early elements are the likeliest, so they are the ones solved for when the rest are 0.
        cells.sort(key=lambda cell: (cell[1], cell[1] - cell[0]))
        self.unknowns = {cell: k for k, cell in enumerate(cells)}
        self.system = LinearSystem(clock)
        for row, constant in sorted(equations, key=lambda equation: len(equation[0])):
            self.system.require_zero(
                {CONSTANT: -constant} | {self.unknowns[c]: row[c] for c in row}
            )
        self.drop_zero_rows()

    def unknown(self, a: int, b: int) -> int:
        return self.unknowns[(a, b) if a <= b else (b, a)]

    def value(self, a: int, b: int) -> Row:
        return self.system.value(self.unknown(a, b))

    def annihilate(self, k: int, pivot: int, vector: dict[int, fmpq]) -> None:
        """Require group k's matrix to map this vector to zero."""
        for a in self.active[k]:
            self.system.require_zero({self.unknown(a, b): c for b, c in vector.items()})
        self.active[k].remove(pivot)

    def drop_zero_rows(self) -> None:
        while zero := [
            (k, a) for k, g in enumerate(self.active) for a in g if not self.value(a, a)
        ]:
            for k, a in zero:
                self.annihilate(k, a, {a: fmpq(1)})

    def factors(self, point: dict[int, fmpq]) -> list[Factor] | None:
        """L D Lᵀ of the matrices at a point, late elements first; None unless semidefinite."""

        def entry(a: int, b: int) -> fmpq:
            return sum((c * point[k] for k, c in self.value(a, b).items() if k in point), fmpq())

        found = []
        for group in self.groups:
            self.clock.spend(len(group) ** 2 // 2)
            matrix = {a: {b: entry(a, b) for b in group if b <= a} for a in group}
            for a in reversed(group):
                row = {b: c for b, c in matrix[a].items() if c}
                if row and row.get(a, 0) <= 0:
                    return None
                if row:
                    self.clock.spend(len(row) ** 2 // 2)
                    found.append((row[a], {b: c / row[a] for b, c in row.items()}))
                    for b, c in found[-1][1].items():
                        for other in (other for other in row if other <= b):
                            matrix[b][other] -= c * row[other]
        return found

    @property
    def is_point(self) -> bool:
        return all(
            k == CONSTANT for g in self.active for a in g for b in g for k in self.value(a, b)
        )

    def pencil(self) -> Pencil:
        from theory.search.algebra.sdp import Pencil

        triangles = [
            [[self.value(a, b) for b in g[: i + 1]] for i, a in enumerate(g)] for g in self.active
        ]
        return Pencil(triangles, self.clock)

    def shrink(self, matrices: list[Any]) -> bool:
        """Impose the null spaces of the matrices, where they look rational."""
        parts = list(enumerate(zip(self.active, matrices, strict=True)))
        found = [
            (k, a, {a: fmpq(1)})
            for k, (group, M) in parts
            for i, a in enumerate(group)
            if M[i, i] < 1e-6
        ]
        for threshold in (1e-6, 1e-4):
            found = found or [
                (k, group[pivot], {group[i]: c for i, c in vector.items()})
                for k, (group, M) in parts
                for pivot, vector in _null_vectors(M, threshold)
            ]
        for constraint in found:
            self.annihilate(*constraint)
        self.drop_zero_rows()
        return bool(found)


def _rational(x: float, tolerance: float, largest: int) -> fmpq | None:
    bound = 1
    while bound <= largest:
        near = Fraction(x).limit_denominator(bound)
        if abs(near - x) <= tolerance:
            return fmpq(near.numerator, near.denominator)
        bound *= 2
    return None


def _null_vectors(matrix: Any, threshold: float) -> Iterator[tuple[int, dict[int, fmpq]]]:
    from theory.search.algebra.sdp import null_space

    for pivot, row in null_space(matrix, threshold):
        entries = {
            i: _rational(x, 2e-3, 16) or _rational(x, 2e-5, 128)
            for i, x in enumerate(row)
            if abs(x) > 2e-3
        }
        if all(entries.values()):
            yield pivot, {i: c for i, c in entries.items() if c}


def _central(face: _Face, nonzero: bool) -> Iterator[list[Factor]]:
    """Round the centre of the face, or else pass to the smaller face that holds the centre."""
    for _ in range(MAX_ROUNDS):
        if not nonzero and (simplest := face.factors({CONSTANT: fmpq(1)})) is not None:
            yield simplest
        if face.is_point or (centre := face.pencil().centre(nonzero)) is None:
            return
        margin, point, matrices = centre
        for tolerance in (0.3, 0.03, 1e-3, 1e-5, 1e-8) if margin > 1e-6 else (0.3, 1e-2):
            rounded = {k: _rational(x, tolerance, 2**30) or fmpq() for k, x in point.items()}
            if factors := face.factors(rounded):
                yield factors
                if len(factors) == sum(map(len, face.active)):
                    return
        if not face.shrink(matrices):
            return


def solutions(
    groups: Sequence[Sequence[int]], equations: list[Equation], clock: Clock, nonzero: bool = False
) -> Iterator[list[Factor]]:
    """Exact solutions: simple ones first, one of the greatest rank last."""
    with suppress(Inconsistent):
        face = _Face(groups, equations, clock)
        elements = [element for group in face.active for element in group]
        if not nonzero and len(elements) > SMALL and not face.is_point:
            if (simplest := face.factors({CONSTANT: fmpq(1)})) is not None:
                yield simplest
            # The costs differ, so that ties do not spread the solution over many elements.
            matrices = face.pencil().lightest([1 + math.sqrt(k) for k in elements])
            if matrices is None:
                return
            support = [
                [a for i, a in enumerate(group) if matrix[i, i] > 1e-5]
                for group, matrix in zip(face.active, matrices, strict=True)
            ]
            with suppress(Inconsistent):
                yield from _central(_Face(support, equations, clock), nonzero)
        yield from _central(face, nonzero)
