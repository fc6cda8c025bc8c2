"""Terms and constraints as cvxpy expressions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import cvxpy as cp
import numpy as np

from numerics import inputs
from numerics.errors import InputError
from numerics.inputs import Array
from numerics.terms.interpreter import Arithmetic, Evaluation
from numerics.terms.operators import OPERATORS
from numerics.terms.relations import conditions
from theory.anatomy import exponentiation, operand, operands, rational, scaling
from theory.kernel import build
from theory.kernel.syntax import Node, free_variables
from theory.language import printing
from theory.language.blocks import on_diagonal
from theory.rewriting import transposed


class Expressions(Arithmetic):
    """cvxpy expressions."""

    column, cp = "cvxpy", cp
    lack = "cvxpy cannot express {}: bound it by a new variable and a linear matrix inequality"

    def moves(self, M: Any) -> bool:
        return isinstance(M, cp.Expression)

    def as_matrix(self, scalar: Any) -> Any:
        return cp.reshape(scalar, (1, 1), order="C")


def symmetric_variables(formulas: Iterable[Node]) -> set[Node]:
    """The variables that these formulas force to be symmetric."""

    def forced(M: Node) -> set[Node]:
        if M.op == "matrix":
            return {M}
        if negated := operand(M, "neg"):
            return forced(negated)
        if (multiple := scaling(M)) and rational(multiple[0]):
            return forced(multiple[1])
        return {x for block in on_diagonal(M) for x in forced(block)}

    return {x for c in conditions(formulas) if c.relation.symmetric for x in forced(*c.operands)}


def as_equation(quotient: Node, value: Node) -> Node:
    """That a term such as L P⁻¹ has this value, with its outer inverses multiplied away."""
    factors = operands(quotient, "mul")
    while len(factors) > 1 and (divisor := operand(factors[-1], "inv")):
        factors, value = factors[:-1], build.mul(value, divisor)
    while len(factors) > 1 and (divisor := operand(factors[0], "inv")):
        factors, value = factors[1:], build.mul(divisor, value)
    return build.equal(build.mul(*factors), value)


class Translation(Evaluation):
    """Terms as cvxpy expressions. Those in the data alone are evaluated as numbers."""

    def __init__(
        self, data: Evaluation, variables: Mapping[Node, Any], symmetric: set[Node]
    ) -> None:
        super().__init__(Expressions(data.arithmetic.sizes), variables)
        self.data, self.unknowns, self.symmetric = data, variables, symmetric

    def is_data(self, node: Node) -> bool:
        return free_variables(node).isdisjoint(self.unknowns)

    def __missing__(self, node: Node) -> Any:
        if self.is_data(node):
            return self.data[node]
        if (M := operand(node, "tr")) and not self.is_affine(M):  # a sum of convex atoms, then
            parts = [self._trace_of_product(*monomial) for monomial in self._monomials(M)]
            return cp.reshape(sum(parts[1:], parts[0]), (1, 1), order="C")
        return super().__missing__(node)

    def operands(self, node: Node) -> Sequence[Node]:
        return self.data.operands(node)

    def is_affine(self, node: Node) -> bool:
        if self.is_data(node) or node in self.unknowns:
            return True
        moving = [x for x in self.operands(node) if not self.is_data(x)]
        linear = OPERATORS[node.op].linear
        fits = linear == "jointly" or (linear == "separately" and len(moving) == 1)
        return fits and all(map(self.is_affine, moving))

    def _monomials(self, M: Node) -> list[tuple[float, list[Node]]]:
        """M as a sum of weighted products, multiplied out as far as its affine factors."""
        if self.is_affine(M) and M.op != "mul":
            return [(1.0, [M])]
        if M.op in ("add", "total", "named"):
            return [monomial for part in self.operands(M) for monomial in self._monomials(part)]
        if negated := operand(M, "neg"):
            return [(-c, factors) for c, factors in self._monomials(negated)]
        if (multiple := scaling(M)) and self.is_data(multiple[0]):
            weight = self.data[multiple[0]].item()
            return [(weight * c, factors) for c, factors in self._monomials(multiple[1])]
        if (power := exponentiation(M)) and power[1]:
            return self._monomials(build.mul(*[power[0]] * power[1]))
        if M.op == "mul":
            products: list[tuple[float, list[Node]]] = [(1.0, [])]
            for parts in map(self._monomials, operands(M, "mul")):
                products = [(a * b, f + g) for a, f in products for b, g in parts]
            return products
        return [(1.0, [M])]

    def _trace_of_product(self, weight: float, factors: list[Node]) -> Any:
        """Recognise tr(YᵀWY·S) and tr(Y P⁻¹ Yᵀ·S), for data W, S ⪰ 0, in any rotation."""
        moving = [i for i, factor in enumerate(factors) if not self.is_data(factor)]
        inverses = [i for i in moving if factors[i].op == "inv"]
        for start in inverses or moving:
            rotated = factors[start:] + factors[:start]
            at = sorted((i - start) % len(factors) for i in moving)
            first, divisor = rotated[0], operand(rotated[0], "inv")
            if len(at) == 2 and not inverses and self._are_transposes(first, rotated[at[1]]):
                inner, outer = rotated[1 : at[1]], rotated[at[1] + 1 :]
                Y = self[rotated[at[1]]]
                left, right = self._root(inner, Y.shape[0]), self._root(outer, Y.shape[1])
                return weight * cp.sum_squares(left.T @ Y @ right)
            if divisor is None or len(inverses) > 1:
                continue
            if len(at) == 1:
                P = self[divisor]
                return weight * cp.matrix_frac(self._root(rotated[1:], P.shape[0]), P)
            if at == [0, 1, len(factors) - 1] and self._are_transposes(rotated[1], rotated[-1]):
                Y = self[rotated[1]]
                root = self._root(rotated[2:-1], Y.shape[1])
                return weight * cp.matrix_frac(Y @ root, self[divisor])
        return weight * cp.trace(self[build.mul(*factors)])

    def _are_transposes(self, M: Node, N: Node) -> bool:
        return transposed(M) is N or transposed(N) is M or (M is N and M in self.symmetric)

    def _root(self, factors: list[Node], size: int) -> Array:
        """G with G Gᵀ equal to this product of data."""
        if not factors:
            return np.eye(size)
        product = build.mul(*factors)
        weight = inputs.as_weight(printing.text(product), self.data[product], size)
        eigenvalues, vectors = np.linalg.eigh(weight)
        kept = eigenvalues > 0
        kept[-1] = True
        return vectors[:, kept] * np.sqrt(np.maximum(eigenvalues[kept], 0))

    def constraints(self, formula: Node) -> list[Any]:
        condition = next(conditions([formula]), None)
        if condition is None or condition.relation.zero is None:
            raise InputError(f"cvxpy cannot express the constraint {printing.text(formula)}")
        _, relation, (first, *others) = condition
        M = cp.Expression.cast_to_const(self[first])
        if not relation.symmetric:
            M = M - self[others[0]]
            # Repeated equations make the solver's linear systems singular.
            return [M[np.triu_indices(M.shape[0])] == 0 if _always_symmetric(M) else M == 0]
        symmetry = [] if _always_symmetric(M) else [cp.upper_tri(M - M.T) == 0]
        if not relation.cone:
            return symmetry
        return [*symmetry, M >= 0 if M.shape == (1, 1) else M >> 0]


def _always_symmetric(M: Any) -> bool:
    """Whether an affine expression is symmetric for all values, judged at a generic point."""
    if M.shape[0] != M.shape[1] or not M.is_affine():
        return M.shape == (1, 1)
    generator = np.random.default_rng(0)
    for variable in M.variables():
        variable.value = variable.project(generator.standard_normal(variable.shape))
    value = np.asarray(M.value)
    for variable in M.variables():
        variable.value = None
    return bool(np.abs(value - value.T).max() <= 1e-13 * np.abs(value).max())
