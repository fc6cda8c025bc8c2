"""Exact nonnegative combinations of sparse vectors."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence

from flint import fmpq

from theory.kernel.normal import add_into
from theory.search.algebra.linear import Row
from theory.search.clock import Clock

Vector = Mapping[Hashable, fmpq]
EXACT = 2_000  # rows times columns; past this, floating point first proposes the columns


def _usable(columns: Sequence[Vector], target: Vector, clock: Clock) -> list[int] | None:
    """The columns with no entry that nothing can cancel, or None if the target is out of reach."""
    signs = [[(row, c > 0) for row, c in column.items()] for column in columns]
    wanted, live = {(row, c > 0) for row, c in target.items()}, list(range(len(columns)))
    while True:
        offered = Counter(entry for k in live for entry in signs[k])
        clock.spend(offered.total() // 2)
        if not wanted <= offered.keys():
            return None
        dead = {(row, up) for row, up in offered if (row, not up) not in offered} - wanted
        if not dead:
            return live
        live = [k for k in live if dead.isdisjoint(signs[k])]


def _proposed(columns: Sequence[Vector], target: Vector, clock: Clock) -> list[int]:
    import numpy as np  # small systems never load these
    from scipy.optimize import nnls

    rows = {row: i for i, row in enumerate(dict.fromkeys(r for c in columns for r in c))}
    table = np.zeros((len(rows), len(columns) + 1))
    for j, column in enumerate((*columns, target)):
        largest = max(map(abs, column.values()))
        for row, c in column.items():
            table[rows[row], j] = float(c / largest)
    clock.spend(300 + table.size // 30)
    try:
        weights, residual = nnls(table[:, :-1], table[:, -1], maxiter=10 * len(columns))
    except RuntimeError:  # out of iterations
        return []
    return [j for j, weight in enumerate(weights) if weight > 1e-13 and residual < 1e-9]


def _pivoted(columns: Sequence[Vector], target: Vector, clock: Clock) -> dict[int, fmpq] | None:
    """The first phase of the simplex method, with Bland's rule. Column -1 is the right side."""
    by_row: dict[Hashable, Row] = {row: {-1: abs(c)} for row, c in target.items()}
    for j, column in enumerate(columns):
        for row, c in column.items():
            by_row.setdefault(row, {})[j] = -c if target.get(row, 0) < 0 else c
    rows = list(by_row.values())
    basis = [-2 - i for i in range(len(rows))]  # artificial unknowns, which leave for good
    cost: Row = {}
    for entries in rows:
        add_into(cost, entries)
    while -1 in cost:
        entering = min((j for j, c in cost.items() if c > 0 and j >= 0), default=None)
        if entering is None:
            return None
        *_, i = min(
            (entries.get(-1, 0) / entries[entering], basis[i], i)
            for i, entries in enumerate(rows)
            if entries.get(entering, 0) > 0
        )
        pivot: Row = {j: c / rows[i][entering] for j, c in rows[i].items()}
        rows[i], basis[i] = pivot, entering
        for entries in (*rows, cost):
            if entries is not pivot and entering in entries:
                clock.spend(len(pivot))
                add_into(entries, pivot, -entries[entering])
    return {j: entries[-1] for j, entries in zip(basis, rows, strict=True) if -1 in entries}


def combination(columns: Sequence[Vector], target: Vector, clock: Clock) -> dict[int, fmpq] | None:
    """Positive weights, by column, that add up to the target."""
    if (live := _usable(columns, target, clock)) is None:
        return None
    if len(live) * len({row for k in live for row in columns[k]}) > EXACT:
        live = [live[j] for j in _proposed([columns[k] for k in live], target, clock)]
    weights = _pivoted([columns[k] for k in live], target, clock)
    return None if weights is None else {live[j]: weight for j, weight in weights.items()}
