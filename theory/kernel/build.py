"""Short constructors for kernel trees."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from theory.kernel.syntax import Node, Shape, Size


def _constructor(op: str) -> Callable[..., Node]:
    return lambda *args: Node(op, args)


neg, scale, transpose, inv, tr, logdet, lyap, dlyap, derivative = map(
    _constructor,
    ("neg", "scale", "transpose", "inv", "tr", "logdet", "lyap", "dlyap", "derivative"),
)
equal, symmetric, psd, pd, invertible, hurwitz, schur_stable = map(
    _constructor, ("equal", "symmetric", "psd", "pd", "invertible", "hurwitz", "schur_stable")
)
conjunction, forall, exists = map(_constructor, ("and", "forall", "exists"))
FALSE = Node("false")


def matrix(name: str, rows: Size, cols: Size) -> Node:
    return Node("matrix", (), (name, rows, cols))


def scalar(name: str) -> Node:
    return Node("scalar", (), (name,))


def number(value: Any) -> Node:
    """An integer, or any rational with a numerator and a denominator."""
    return Node("number", (), (int(value.numerator), int(value.denominator)))


def eye(size: Size) -> Node:
    return Node("eye", (), (size, size))


def zeros(rows: Size, cols: Size) -> Node:
    return Node("zeros", (), (rows, cols))


def function(name: str, shape: Shape, *args: Node) -> Node:
    return Node("function", args, (name, *shape))


def constant(name: str, *args: Node) -> Node:
    return Node("constant", args, (name,))


def add(*terms: Node) -> Node:
    return terms[0] if len(terms) == 1 else Node("add", terms)


def sub(left: Node, right: Node) -> Node:
    return Node("add", (left, neg(right)))


def mul(*factors: Node) -> Node:
    return factors[0] if len(factors) == 1 else Node("mul", factors)


def block(rows: Sequence[Sequence[Node]]) -> Node:
    return Node("block", [entry for row in rows for entry in row], (len(rows[0]),))


def defined(term: Node) -> Node:
    return equal(term, term)


def implies(*formulas: Node) -> Node:
    """The last formula follows from the others, taken one after another."""
    *premises, result = formulas
    for premise in reversed(premises):
        result = Node("implies", (premise, result))
    return result


def negation(formula: Node) -> Node:
    return implies(formula, FALSE)
