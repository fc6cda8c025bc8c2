"""Rewriting a tree from its leaves up. Nothing cancels, so every partial term is still there."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from itertools import product
from math import prod

from theory.anatomy import (
    exponentiation,
    is_identity,
    is_zero,
    operand,
    operands,
    scaling,
    stripped,
)
from theory.kernel import build
from theory.kernel.substitution import canonical
from theory.kernel.syntax import SCALAR, LimitError, Node, partial_terms, subterms

MAX_TERMS = 10_000
_ONE = build.number(1)


def rewritten(node: Node, rule: Callable[[Node], Node], done: dict[Node, Node]) -> Node:
    """`done` holds the images that are settled already, and gains the others."""
    if node not in done:
        done[node] = rule(Node(node.op, [rewritten(x, rule, done) for x in node.args], node.data))
    return done[node]


def replaced(root: Node, images: Mapping[Node, Node]) -> Node:
    return rewritten(root, lambda node: node, dict(images))


def transposed(node: Node) -> Node:
    return operand(node, "transpose") or build.transpose(node)


def raised(base: Node, exponent: int) -> Node:
    return base if exponent == 1 else Node("pow", (base,), (exponent,))


def expanded(root: Node) -> Node:
    """With products, transposes and traces distributed over sums."""
    return rewritten(root, _distributed, {})


class Neatener:
    """Drops factors I and 1, terms 0, and doubled signs or transposes, except in `kept`."""

    def __init__(self, kept: Iterable[Node] = ()) -> None:
        self._done = {node: node for node in subterms(*kept)}
        self._flat: dict[Node, Node] = {}

    def key(self, node: Node) -> Node:
        """The same for formulas that differ only in brackets and in their bound variables."""
        return canonical(rewritten(self(node), _flat, self._flat))

    def __call__(self, node: Node) -> Node:
        return rewritten(node, _neat, self._done)


def _flat(node: Node) -> Node:
    if node.op not in ("add", "mul"):
        return node
    return Node(node.op, [x for arg in node.args for x in operands(arg, node.op)])


def _distributed(node: Node) -> Node:
    op, args = node.op, node.args
    if (power := exponentiation(node)) and power[1] >= 1 and power[0].op == "add":
        op, args = "mul", args * power[1]
    if op not in ("mul", "scale", "neg", "transpose", "tr"):
        return _flat(node)
    sums = [operands(arg, "add") for arg in args]
    if prod(map(len, sums)) > MAX_TERMS:
        raise LimitError(f"the expansion has more than {MAX_TERMS:,} terms")
    return build.add(*(_monomial(op, choice) for choice in product(*sums)))


def _monomial(op: str, signed: tuple[Node, ...]) -> Node:
    """The operation applied to operands without sums, with any sign in front."""
    args = [stripped(x, "neg") for x in signed]
    if op == "transpose":
        result = _transposed(*args)
    elif op == "mul":
        result = _flat(build.mul(*args))
    else:
        result = args[0] if op == "neg" else Node(op, args)
    return build.neg(result) if (sum(x.op == "neg" for x in signed) + (op == "neg")) % 2 else result


def _transposed(node: Node) -> Node:
    if node.op == "mul":
        return build.mul(*map(_transposed, reversed(node.args)))
    if scaled := scaling(node):
        return build.scale(scaled[0], _transposed(scaled[1]))
    return transposed(node)


def _neat(node: Node) -> Node:
    match node.op, node.args:
        case "eye" | "zeros", _ if node.shape == SCALAR:
            return build.number(int(node.op == "eye"))
        case "transpose" | "neg", [x] if undone := operand(x, node.op):
            return undone
        case "transpose", [x] if is_identity(x):
            return x
        case "transpose" | "tr", [x] if x.shape == SCALAR:
            return x
        case "transpose" | "neg", [x] if is_zero(x):
            return _neat(build.zeros(node.rows, node.cols))
        case "mul" | "scale", factors if any(map(is_zero, factors)) and not partial_terms(node):
            return _neat(build.zeros(node.rows, node.cols))
        case "mul" | "scale", [a, b] if a is b and a.op == "scalar":
            return raised(a, 2)
        case "mul", factors:
            return build.mul(*[x for x in factors if not is_identity(x)] or factors[:1])
        case "scale", [s, M] if _ONE in (s, M):
            return M if s is _ONE else s
        case "scale", [s, M] if s is build.number(-1):
            return _neat(build.neg(M))
        case "add", terms:
            return build.add(*[x for x in terms if not is_zero(x)] or terms[:1])
    return node
