"""The cheapest way to write a vector as a combination of others, found exactly."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

from flint import fmpq

from theory.kernel.normal import add_into
from theory.search import relevance
from theory.search.algebra.linear import Row
from theory.search.clock import Clock
from theory.search.scalars.simplex import Vector

Price = tuple[float, float]  # of one unit of a column, added and subtracted
TARGET = -1
MAX_PIVOTS = 200


def useful(columns: Sequence[Vector], target: Vector, clock: Clock) -> list[int]:
    """The columns that are linked to the target, and have no entry that nothing else cancels."""
    live = list(range(len(columns)))
    while True:
        uses = Counter(row for k in live for row in columns[k])
        clock.spend(uses.total() // 4)
        alone = {row for row, count in uses.items() if count == 1 and row not in target}
        if not alone:
            break
        live = [k for k in live if alone.isdisjoint(columns[k])]
    reached = relevance.component(frozenset(target), [frozenset(columns[k]) for k in live])
    return [k for k in live if not reached.isdisjoint(columns[k])]


class Tableau:
    """The simplex method, for weights of either sign. A row's basic column has the entry ±1."""

    def __init__(self, columns: Sequence[Vector], target: Vector, clock: Clock) -> None:
        by_row: dict[Hashable, Row] = {row: {TARGET: c} for row, c in target.items()}
        for k, column in enumerate(columns):
            for key, c in column.items():
                by_row.setdefault(key, {})[k] = c
        self.clock, self.rows = clock, list(by_row.values())
        self.basis: dict[int, int] = {}
        self.is_solvable = True
        for i, row in enumerate(self.rows):
            if (j := min(row.keys() - {TARGET}, default=None)) is not None:
                self._pivot(i, j, 1)
            elif row:
                self.is_solvable = False
                return
        for i, row in enumerate(self.rows):
            if row.get(TARGET, 0) < 0:
                self.rows[i] = {j: -c for j, c in row.items()}

    def _pivot(self, i: int, j: int, sign: int) -> None:
        factor = sign / self.rows[i][j]
        pivot: Row = {k: c * factor for k, c in self.rows[i].items()}
        self.rows[i], self.basis[i] = pivot, j
        for row in self.rows:
            if row is not pivot and j in row:
                self.clock.spend(len(pivot) // 2)
                add_into(row, pivot, -sign * row[j])

    def _improvements(self, prices: Sequence[Price]) -> Iterator[tuple[int, int]]:
        worth: dict[int, float] = {}
        for i, j in self.basis.items():
            price = prices[j][self.rows[i][j] < 0]
            self.clock.spend(len(self.rows[i]) // 4)
            for k, c in self.rows[i].items():
                worth[k] = worth.get(k, 0) + price * float(c)
        for k in sorted(worth.keys() - {TARGET}):
            price = prices[k][worth[k] < 0]
            if abs(worth[k]) > price and not math.isclose(abs(worth[k]), price, rel_tol=1e-7):
                yield k, -1 if worth[k] < 0 else 1

    def cheapest(self, prices: Sequence[Price]) -> dict[int, fmpq]:
        """Weights by column. Rounding may leave them short of the cheapest, but never inexact."""
        for _ in range(MAX_PIVOTS):
            j, sign = next(self._improvements(prices), (TARGET, 0))
            ratios = [
                (self.rows[i].get(TARGET, 0) / (sign * self.rows[i][j]), basic, i)
                for i, basic in self.basis.items()
                if sign * self.rows[i].get(j, 0) > 0
            ]
            if not ratios:
                break
            self._pivot(min(ratios)[2], j, sign)
        rows = self.rows
        return {j: rows[i][TARGET] * rows[i][j] for i, j in self.basis.items() if TARGET in rows[i]}
