"""Walk a term in any arithmetic: forwards for its value, and backwards for its derivatives."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from numerics.errors import InputError
from numerics.inputs import Array
from numerics.linalg.balls import Ball
from numerics.terms import balls, floats
from numerics.terms.operation import Operation, Rule, Value
from numerics.terms.operators import OPERATORS
from theory.kernel.syntax import VARIABLES, Node, Size, count, free_variables, subterms


class Arithmetic:
    """A kind of matrix, at given dimensions. It reads one column of the table of operators."""

    column: ClassVar[str]
    lack: ClassVar[str] = "{} has no numerical value here"

    def __init__(self, sizes: Mapping[str, Any]) -> None:
        self.sizes = sizes

    def length(self, size: Size) -> int:
        try:
            return count(size, self.sizes)
        except KeyError as unknown:
            name = unknown.args[0]
            raise InputError(f"no matrix fixes the dimension {name}: give it as a value") from None

    def shape(self, node: Node) -> tuple[int, int]:
        return self.length(node.rows), self.length(node.cols)

    def rule(self, op: str) -> Rule:
        return getattr(OPERATORS[op], self.column)

    def lifted(self, M: Array) -> Value:
        return M

    def rounded(self, M: Value) -> Array:
        return M


class Floats(Arithmetic):
    column, rules, peak_gradient = "floats", floats, staticmethod(floats.peak_gradient)

    def rearranged(self, function: Callable[..., Array], *operands: Array) -> Array:
        return function(*operands)

    def parts(self, M: Array, spans: Sequence[Any]) -> list[Array]:
        return [M[span] for span in spans]


class Balls(Arithmetic):
    """Matrices that are certain to hold the truth, at the current `working_precision`."""

    column, rules, peak_gradient = "balls", balls, staticmethod(balls.peak_gradient)
    lifted, rounded = staticmethod(Ball), staticmethod(Ball.rounded)  # type: ignore[assignment]
    rearranged = staticmethod(balls.rearranged)

    def parts(self, M: Ball, spans: Sequence[Any]) -> list[Ball]:
        entries = np.array(M.entries.tolist())
        return [Ball(entries[span]) for span in spans]


class TracedArithmetic(Arithmetic):
    """Code for the terms of LQR. It has `trace`, `inverse`, `identity` and `lyapunov`."""

    column = "traced"


class Evaluation(dict[Node, Value]):
    """The value of each term, computed once when first looked up. It starts from the variables."""

    def __init__(self, arithmetic: Arithmetic, known: Mapping[Node, Value]) -> None:
        super().__init__(known)
        self.arithmetic = arithmetic

    def operands(self, node: Node) -> Sequence[Node]:
        return OPERATORS[node.op].operands(Operation(self, node))

    def __missing__(self, node: Node) -> Value:
        operands = [self[operand] for operand in self.operands(node)]
        value = self[node] = self.arithmetic.rule(node.op)(Operation(self, node), *operands)
        return value

    def with_variable(self, variable: Node, value: Value) -> Evaluation:
        kept = {x: M for x, M in self.items() if variable not in free_variables(x)}
        return Evaluation(self.arithmetic, kept | {variable: value})

    @property
    def variables(self) -> dict[Node, Value]:
        return {x: M for x, M in self.items() if x.op in VARIABLES}

    def magnitude(self, term: Node, blur: Mapping[Node, float] | None = None) -> Array:
        """The entries of a term if nothing cancelled: the scale of its rounding errors.

        `blur` is a size that each entry of a variable is taken to have, at least.
        """
        if not (record := OPERATORS[term.op]).linear:
            return abs(self[term]) + (blur or {}).get(term, 0.0)
        parts = [self.magnitude(operand, blur) for operand in self.operands(term)]
        return (record.size or record.floats)(Operation(self, term), *parts)

    def pull_back(
        self, seeds: Sequence[tuple[Node, Array]], variables: Sequence[Node]
    ) -> list[Value]:
        """The gradient of Σ ⟨seed, term⟩ in each variable; a subgradient at a kink."""
        weights: dict[Node, Value] = {}
        moving: dict[Node, Sequence[Node]] = {}  # operands first

        def visit(node: Node) -> None:
            if node not in moving and not node.free.isdisjoint(variables):
                for operand in (operands := self.operands(node)):
                    visit(operand)
                moving[node] = operands

        def credit(term: Node, part: Value) -> None:
            if term in moving or term in variables:
                weights[term] = weights[term] + part if term in weights else part

        for term, seed in seeds:
            visit(term)
            credit(term, self.arithmetic.lifted(seed))
        for node, operands in reversed(moving.items()):
            values = [self[x] for x in (node, *operands)]
            parts = OPERATORS[node.op].adjoint(Operation(self, node), weights[node], *values)
            for operand, part in zip(operands, parts, strict=True):
                credit(operand, part)
        return [weights[x] if x in weights else 0 * self[x] for x in variables]

    def gradient(self, cost: Node, variable: Node) -> Value:
        return self.pull_back([(cost, np.ones((1, 1)))], [variable])[0]

    def jacobian(self, term: Node, variables: Sequence[Node]) -> Array:
        """A row for each entry of the term, and a column for each entry of each variable."""
        seeds = np.eye(self[term].size).reshape(-1, *self[term].shape)
        return np.array([flattened(self.pull_back([(term, seed)], variables)) for seed in seeds])


def flattened(matrices: Sequence[Array]) -> Array:
    return np.concatenate([M.ravel() for M in matrices])


def is_brittle(term: Node) -> bool:
    return any(OPERATORS[x.op].brittle for x in subterms(term))
