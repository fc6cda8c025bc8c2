"""Dimensional analysis of a declaration: the units of states and signals that suit its data.

Entry (i, j) of a term scales as 2^(rᵢ + cⱼ) under a change of units. Sums, products and the other
operators tie these exponents together, and whatever freedom is left changes neither the cost nor
any condition. It brings the data near 1, with the same result in whatever units they came.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, pairwise

import numpy as np
import scipy.sparse
from scipy.sparse.csgraph import connected_components

from numerics.terms.interpreter import Evaluation
from numerics.terms.operators import OPERATORS
from numerics.terms.relations import conditions, is_numeric
from theory.declaring.problem import Problem
from theory.kernel.syntax import Node, free_variables, subterms
from theory.language.formulas import conjuncts

Array = np.ndarray
Axes = tuple[Array, Array]  # the exponents of the rows and the columns, each as ±(its number)
TOLERATED = 3  # data within this many bits of balance are left as they are


class Exponents:
    """Unknown exponents, and which of them are equal or opposite."""

    def __init__(self, values: Evaluation) -> None:
        self.shape, self.count = values.arithmetic.shape, 1
        self.ties: list[Array] = [np.zeros((2, 0), int)]
        self.axes: dict[Node, Axes] = {}

    def fresh(self, count: int) -> Array:
        self.count += count
        return np.arange(self.count - count, self.count)

    def tie(self, *axes: Array) -> None:
        self.ties += map(np.stack, pairwise(axes))

    def follow(self, signature: str, result: Axes | None, *operands: Axes) -> None:
        """Tie the axes as an operator's signature says. A relation has no result."""
        pairs, axes = signature.split(), [*operands, *([result] if result else [])]
        pairs = (pairs[:1] * len(axes) + pairs)[-len(axes) :]
        by_letter = defaultdict(list)
        for letter, axis in zip("".join(pairs), chain.from_iterable(axes), strict=True):
            if letter == "0":
                self.tie(axis, -axis)
            else:
                by_letter[letter.lower()].append(axis if letter.islower() else -axis)
        for alike in by_letter.values():
            self.tie(*alike)

    def of(self, node: Node) -> Axes:
        """A term without variables, such as a zero block, may have other units at each use."""
        if node not in self.axes or not free_variables(node):
            rows, cols = map(self.fresh, self.shape(node))
            rule, operands = OPERATORS[node.op].units, [self.of(arg) for arg in node.args]
            if isinstance(rule, str):
                self.follow(rule, (rows, cols), *operands)
            else:
                rule(self, node, (rows, cols), *operands)
            self.axes[node] = rows, cols
        return self.axes[node]

    def solved(self) -> Array:
        """For each ±(number), its free exponent as ±(another number), or 0 if it must be zero."""
        ties = np.hstack(self.ties)
        size, ends = 2 * self.count - 1, np.hstack([ties, -ties])
        graph = scipy.sparse.coo_array((np.ones(ends.shape[1]), ends % size), shape=(size, size))
        labels = connected_components(graph, directed=False)[1]
        opposite = labels[-np.arange(size)]
        return np.sign(opposite - labels) * (1 + np.minimum(labels, opposite))


def _fitted(rows: Array, cols: Array, bits: Array, count: int) -> Array:
    """Exponents with rᵢ + cⱼ near each entry's bits. An odd entry, such as 1e-17, has no say."""
    signed, entries = np.concatenate([rows, cols]), np.tile(np.arange(len(bits)), 2)
    design = scipy.sparse.csr_array(
        (np.sign(signed), (entries, abs(signed))), shape=(len(bits), count), dtype=float
    )
    weights = np.ones(len(bits))
    for _ in range(12):
        normal = ((design.T * weights) @ design).toarray() + 1e-9 * np.eye(count)
        exponents = np.linalg.solve(normal, design.T @ (weights * bits))
        weights = 1 / np.hypot(bits - design @ exponents, 2)
    return np.rint(exponents).astype(int)


def natural_units(
    problem: Problem, data: Evaluation, unknowns: Iterable[Node]
) -> dict[Node, Array]:
    """A power of two for each entry of each variable. Dividing by them keeps the problem."""
    exponents, unknowns = Exponents(data), list(unknowns)
    formulas = [*problem.given, *problem.feasible, *problem.constraints, *problem.regular]
    for _, relation, operands in conditions(subterms(*filter(is_numeric, conjuncts(formulas)))):
        exponents.follow(relation.units, None, *map(exponents.of, operands))
    like_policy = [(problem.policy, problem.other), (problem.policy, problem.to_policy)]
    for variable, term in [*problem.lift.items(), *like_policy]:
        exponents.follow("ab", None, exponents.of(variable.node), exponents.of(term.node))
    for cost in (problem.cost, problem.convex_cost):
        exponents.follow("aA", None, exponents.of(cost.node))
    given = list(data.variables)
    axes = {x: exponents.of(x) for x in chain(given, unknowns)}
    roots = exponents.solved()
    used = np.unique([0, *chain.from_iterable(abs(roots[a]) for x in axes for a in axes[x])])
    free = (np.sign(roots) * np.searchsorted(used, abs(roots))).astype(int)
    axes = {x: (free[rows], free[cols]) for x, (rows, cols) in axes.items()}
    entries = [np.zeros((3, 0))]
    for x in given:
        i, j = np.nonzero(data[x])
        entries.append(np.stack([axes[x][0][i], axes[x][1][j], np.log2(abs(data[x][i, j]))]))
    table = np.hstack(entries)
    found = _fitted(table[0].astype(int), table[1].astype(int), table[2], len(used))
    found *= abs(found).max() > TOLERATED

    def powers(axis: Array) -> Array:
        return np.sign(axis) * found[abs(axis).astype(int)]

    return {x: np.ldexp(1.0, powers(r)[:, None] + powers(c)) for x, (r, c) in axes.items()}
