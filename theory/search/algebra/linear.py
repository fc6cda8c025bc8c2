"""Sparse linear equations over the rationals, solved as they arrive."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from flint import fmpq

from theory.kernel.normal import add_into
from theory.search.clock import Clock

CONSTANT = -1
Row = dict[Any, fmpq]  # Σ coefficient · unknown, with CONSTANT standing for 1


class Inconsistent(Exception):
    """The equations have no solution."""


class LinearSystem:
    """Each equation is solved for its lowest unknown; the unknowns left over are free."""

    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self._solved: dict[int, Row] = {}
        self._users: defaultdict[int, set[int]] = defaultdict(set)

    def value(self, unknown: int) -> Row:
        """An unknown, in terms of the free ones."""
        solved = self._solved.get(unknown)
        return {unknown: fmpq(1)} if solved is None else solved

    def require_zero(self, row: Row) -> None:
        total: Row = {}
        for unknown, coefficient in row.items():
            self._accumulate(total, self.value(unknown), coefficient)
        if not total:
            return
        pivot = min((unknown for unknown in total if unknown != CONSTANT), default=None)
        if pivot is None:
            raise Inconsistent
        factor = -1 / total.pop(pivot)
        solution = {unknown: factor * coefficient for unknown, coefficient in total.items()}
        changed = [user for user in self._users.pop(pivot, ()) if pivot in self._solved[user]]
        for user in changed:
            self._accumulate(self._solved[user], solution, self._solved[user].pop(pivot))
        self._solved[pivot] = solution
        for unknown in solution:
            self._users[unknown].update(changed, (pivot,))

    def _accumulate(self, total: Row, row: Row, factor: fmpq) -> None:
        self.clock.spend(1 + len(row) // 2)
        add_into(total, row, factor)
