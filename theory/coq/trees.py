"""The kernel's terms and formulas, recut into the operators of the Coq library.

Those have a fixed number of operands: a sum of three is two sums, and a block matrix is glued
together two pieces at a time.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

from theory.anatomy import exponentiation, name_of, rational
from theory.coq.notation import LETTERS, NOTATIONS, Notation, Unsupported
from theory.kernel import build
from theory.kernel.syntax import (
    SCALAR,
    VARIABLES,
    Dim,
    Node,
    Size,
    factors,
    free_variables,
    is_natural,
)

MAX_OPERANDS = 500
SYMBOLS = ("function", "predicate")
CONNECTIVES = ("and", "implies", "false", "true", "forall", "exists")


class Sort(NamedTuple):
    """A type of the library, with its sizes."""

    name: str
    sizes: tuple[Size, ...] = ()


_UNWRITTEN = Notation("", "", "")  # of variables, symbols and connectives
PROP, NAT, REAL = Sort("Prop"), Sort("nat"), Sort("mat", SCALAR)


Signature = tuple[Any, ...]


def signature(symbol: Node) -> Signature:
    return symbol.op, symbol.data, tuple(arg.shape for arg in symbol.args)


def multiplied(dim: Dim) -> list[Dim]:
    """The factors of a dimension, such as 2, n and p. Only a product has more than one."""
    k, names = factors(dim)
    return [*[k] * (k != 1 or not names), *names]


def sort_of(node: Node) -> Sort:
    if node.shape is None:
        return PROP
    return Sort("mat_sequence" if node.op == "sequence" else "mat", node.shape)


@dataclass(eq=False)
class Tree:
    op: str
    args: tuple[Tree, ...]
    node: Node  # for a matrix or a formula, what the kernel calls it
    sort: Sort
    variable: Node | None = None  # bound in the body
    body: Tree | None = None
    free: frozenset[Node] = frozenset()
    partial: bool = False  # whether it takes a premise to show that it is defined
    condition: Tree | None = None  # under which it is defined, if its operands are
    sizes: dict[str, Size] = field(default_factory=dict)  # by the letters of its signature
    notation: Notation = _UNWRITTEN

    @property
    def operands(self) -> tuple[Tree, ...]:
        """What must be defined for this to be. An arbitrary symbol may ignore its arguments."""
        return () if self.op in SYMBOLS and not self.condition else self.args

    @property
    def number(self) -> Fraction:
        value = rational(self.node)
        assert value is not None
        return value

    @property
    def difference(self) -> tuple[Tree, Tree] | None:
        """a and b, if the tree is a − b."""
        if self.op == "add" and self.args[1].op == "neg":
            return self.args[0], self.args[1].args[0]
        return None

    @property
    def is_definedness(self) -> bool:
        return self.op == "equal" and self.args[0] is self.args[1]

    @property
    def binder(self) -> tuple[Node, Tree]:
        assert self.variable is not None and self.body is not None
        return self.variable, self.body


class Forest:
    """Makes trees, so that equal ones are one object."""

    def __init__(self) -> None:
        self.symbols: dict[tuple[str, Signature], Notation] = {}  # those with a plain form
        self._lowered: dict[Node, Tree] = {}
        self._made: dict[object, Tree] = {}

    def __call__(self, node: Node) -> Tree:
        if node not in self._lowered:
            self._lowered[node] = self._lower(node)
        return self._lowered[node]

    def index(self, node: Node) -> Tree:
        return self._make("index", (self(node),), node, NAT)

    def _loops(self, loops: tuple[Node, ...]) -> Tree:
        first, *rest = loops
        args = (self(first), self._loops(loops[1:])) if rest else (self(first),)
        sort = Sort("mats", (first.rows,))
        return self._make("more_loops" if rest else "last_loop", args, first, sort)

    def _lower(self, node: Node) -> Tree:
        op, args = node.op, node.args

        def made(op: str, *parts: Node | Tree, binds: bool = False) -> Tree:
            trees = tuple(self(part) if isinstance(part, Node) else part for part in parts)
            binder = (args[0], self(args[1])) if binds else (None, None)
            return self._make(op, trees, node, sort_of(node), *binder)

        base, k = exponentiation(node) or (node, 0)
        if max(len(args), k) > MAX_OPERANDS:
            raise Unsupported(f"an operation on more than {MAX_OPERANDS} terms is not exported")
        match op, len(args):
            case ("named", _) | ("add" | "mul" | "and" | "block", 1):
                return self(args[0])
            case "add" | "mul", _:
                return made(op, Node(op, args[:-1]), args[-1])
            case "and", count:
                return made("and", args[0], Node(op, args[1:])) if count else made("true")
            case "pow", _:
                if k < 2:
                    return self(base) if k else made("pow0", base)
                return made("mul", base, Node(op, args, (k - 1,)))
            case "block", _:
                *upper, last = build.grid(node)
                if upper:
                    return made("over", build.block(upper), build.block([last]))
                return made("beside", build.block([last[:-1]]), last[-1])
            case "dlyap", count if count > 2:
                return made("ms_dlyap", self._loops(args[:-1]), args[-1])
            case "schur_stable", count if count > 1:
                return made("ms_stable", self._loops(args))
            case "constant", _:
                return made(name_of(node), *args)
            case "power" | "element", _:
                return made(op, args[0], self.index(args[1]))
            case "total", _:
                return made(op, self.index(args[2]), binds=True)
            case "forall" | "exists" | "derivative", _:
                return made(op, *args[2:], binds=True)
        return made(op, *args)

    def _make(
        self,
        op: str,
        args: tuple[Tree, ...],
        node: Node,
        sort: Sort,
        variable: Node | None = None,
        body: Tree | None = None,
    ) -> Tree:
        is_leaf = op in (*VARIABLES, *SYMBOLS, "defined_at", "number", "zeros", "eye")
        key = op, args, variable, body, node.data if is_leaf else ()
        if key in self._made:
            return self._made[key]
        tree = Tree(op, args, node, sort, variable, body)
        inner = body.free - {variable} if body else frozenset()
        tree.free = (
            free_variables(node) if op in VARIABLES else inner.union(*(a.free for a in args))
        )
        tree.partial = op == "function" or any(arg.partial for arg in args)
        if notation := NOTATIONS.get(op) or self.symbols.get((op, signature(node))):
            tree.notation = notation
            self._complete(tree)
        elif op not in (*VARIABLES, *SYMBOLS, *CONNECTIVES):
            raise Unsupported(f"the operator {op} is not exported")
        self._made[key] = tree
        return tree

    def _complete(self, tree: Tree) -> None:
        sorts = [*(arg.sort for arg in tree.args), tree.sort]
        for token, sort in zip(tree.notation.signature.split(), sorts, strict=True):
            letters = [letter for letter in token if letter in LETTERS]
            tree.sizes.update(zip(letters, sort.sizes, strict=False))
        if tree.body:
            tree.sizes.update(zip("cd", tree.body.sort.sizes, strict=True))
        tree.sizes = dict(sorted(tree.sizes.items()))
        if tree.sort == PROP:
            tree.condition = tree
        elif domain := tree.notation.domain:
            operands = tuple(tree.args[k] for k in domain[1])
            binder = tree.variable, tree.body
            tree.condition = self._make(domain[0], operands, tree.node, PROP, *binder)
            tree.partial |= not is_evident(tree.condition)


def is_evident(condition: Tree) -> bool:
    """Whether a condition holds by the way it is written."""
    if condition.op == "whole":
        return is_natural(condition.args[0].node)
    return condition.op == "summable" and not condition.binder[1].partial


def conditions(tree: Tree) -> list[Tree]:
    """The terms whose own conditions decide whether this one is defined, innermost first."""
    found: dict[Tree, None] = {}
    seen: set[Tree] = set()

    def visit(part: Tree) -> None:
        if part.partial and part not in seen:
            seen.add(part)
            for arg in part.operands:
                visit(arg)
            if part.sort != PROP and part.condition and not is_evident(part.condition):
                found[part] = None

    visit(tree)
    return list(found)
