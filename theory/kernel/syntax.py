"""Terms and formulas as immutable, shared, shape-checked trees.

A scalar is a 1 × 1 matrix, so `psd` and `pd` of a scalar mean ≥ 0 and > 0. A term may be
undefined; an atomic formula is true where all its terms are defined and it holds.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any, NoReturn
from weakref import WeakValueDictionary

Dim = str | int
Size = tuple[Dim, ...]  # a sum of dimensions, in the order of the blocks
Shape = tuple[Size, Size]

ONE: Size = (1,)
SCALAR: Shape = (ONE, ONE)
MAX_DEPTH = 100
MAX_WEIGHT = 2_000_000
MAX_BLOCKS = 64
MAX_DIMENSION = 10_000

VARIABLES = frozenset({"matrix", "scalar"})
BINDERS = frozenset({"forall", "exists", "derivative"})  # bind args[0] in args[1]
RELATIONS = frozenset({"equal", "symmetric", "psd", "pd", "invertible", "hurwitz", "schur_stable"})
PARTIAL = frozenset({"inv", "lyap", "dlyap", "logdet", "constant", "function", "derivative"})

# Functions whose meaning is fixed in `axioms.py`: the shapes of the arguments, then the result.
CONSTANTS: dict[str, str] = {
    "l2_gain": "nn nm qn qm 11",
    "passivity": "nn nm mn mm 11",
    "state_integral": "nn nn nn",
    "state_sum": "nn nn nn",
    "integral_cost": "nn nn nn 11",
    "sum_cost": "nn nn nn 11",
    "expected_square": "mn mm nn 11",
}


class KernelError(ValueError):
    """The kernel refuses a term, a step or a certificate."""


class ShapeError(KernelError):
    """The operands of an operation do not fit."""


class LimitError(KernelError):
    """The input is past a stated limit of size or nesting."""


class Node:
    """A term (with a shape) or a formula (without). Equal trees are the same object."""

    __slots__ = ("__weakref__", "args", "data", "depth", "free", "op", "shape", "weight")
    op: str
    args: tuple[Node, ...]
    data: tuple[Any, ...]
    shape: Shape | None
    free: frozenset[Node]  # the free variables below this node; see `free_variables`
    depth: int
    weight: int  # the size when written out in full, which bounds printing and arithmetic

    def __new__(cls, op: str, args: Iterable[Node] = (), data: tuple[Any, ...] = ()) -> Node:
        args = tuple(args)
        key = (op, args, data)
        node = _interned.get(key)
        if node is not None:
            return node
        if any(type(arg) is not Node for arg in args):
            raise KernelError(f"{op}: an operand is not a term or a formula")
        shape = _shape(op, args, data)
        depth = 1 + max([arg.depth for arg in args], default=0)
        weight = 1 + sum([arg.weight for arg in args])
        if op == "pow":
            weight *= max(data[0], 1)
        elif op == "number":
            weight += (data[0].bit_length() + data[1].bit_length()) // 8
        if depth > MAX_DEPTH:
            raise LimitError(f"the expression is nested more than {MAX_DEPTH} deep")
        if weight > MAX_WEIGHT:
            raise LimitError(
                f"the expression has more than {MAX_WEIGHT:,} symbols when written out"
            )
        parts = [free_variables(arg) for arg in args]
        if op in BINDERS:
            parts[:2] = [parts[1] - parts[0]]
        node = object.__new__(Node)
        fill = object.__setattr__
        fill(node, "op", op)
        fill(node, "args", args)
        fill(node, "data", data)
        fill(node, "shape", shape)
        fill(node, "free", parts[0] if len(parts) == 1 else frozenset().union(*parts))
        fill(node, "depth", depth)
        fill(node, "weight", weight)
        _interned[key] = node
        return node

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("terms and formulas are immutable")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("terms and formulas are immutable")

    def __reduce__(self) -> tuple[Any, ...]:
        return Node, (self.op, self.args, self.data)

    def __repr__(self) -> str:
        if self.op in VARIABLES:
            return str(self.data[0])
        if self.weight > 60:
            return f"{self.op}(...)"
        return f"{self.op}({', '.join(map(str, (*self.data[:2], *self.args)))})"

    @property
    def rows(self) -> Size:
        return term_shape(self)[0]

    @property
    def cols(self) -> Size:
        return term_shape(self)[1]


_interned: WeakValueDictionary[tuple[Any, ...], Node] = WeakValueDictionary()


def nodes_alive() -> int:
    return len(_interned)


def term_shape(node: Node) -> Shape:
    if node.shape is None:
        raise ShapeError(f"expected a term, got the formula {node}")
    return node.shape


def free_variables(node: Node) -> frozenset[Node]:
    return frozenset((node,)) if node.op in VARIABLES else node.free


def subterms(*roots: Node) -> list[Node]:
    """Every distinct node under the roots, children first."""
    found: dict[Node, None] = {}

    def visit(nodes: tuple[Node, ...]) -> None:
        for node in nodes:
            if node not in found:
                visit(node.args)
                found[node] = None

    visit(roots)
    return list(found)


def partial_terms(*roots: Node) -> list[Node]:
    """The subterms that must have a value for the roots to have one, innermost first.

    An uninterpreted function need not use its arguments, so they are not among these.
    """
    found: list[Node] = []
    seen: set[Node] = set()

    def visit(node: Node) -> None:
        seen.add(node)
        if node.op != "function":
            for arg in node.args[2:] if node.op == "derivative" else node.args:
                if arg not in seen:
                    visit(arg)
        if node.op in PARTIAL:
            found.append(node)

    for root in roots:
        if root not in seen:
            visit(root)
    return found


def dimensions(*roots: Node) -> list[str]:
    """The symbolic dimensions that occur, by name."""
    shapes = {node.shape for node in subterms(*roots) if node.shape}
    return sorted({dim for shape in shapes for dim in shape[0] + shape[1] if isinstance(dim, str)})


def check_names(*roots: Node) -> None:
    """Refuse a statement that would print two different things under one name."""
    meanings: dict[str, object] = dict.fromkeys(dimensions(*roots), "a dimension")
    for node in subterms(*roots):
        if node.op in (*VARIABLES, "function", "predicate"):
            shapes = [part.shape for part in (*node.args, node) if part.shape]
            sizes = ["×".join("+".join(map(str, size)) for size in shape) for shape in shapes]
            meaning = f"a {node.op}" + (f" ({', '.join(sizes)})" if node.op != "scalar" else "")
            if (known := meanings.setdefault(node.data[0], meaning)) != meaning:
                raise ShapeError(f"the name {node.data[0]} is used for {known} and for {meaning}")


def total(size: Size) -> Counter[Dim]:
    """A size as a linear form, so that n + 2 and 1 + n + 1 compare equal."""
    form: Counter[Dim] = Counter()
    for dim in size:
        form[dim if isinstance(dim, str) else 1] += 1 if isinstance(dim, str) else dim
    return form


def is_name(name: object) -> bool:
    """Names are identifiers with optional primes, so that none can pass for a formula."""
    return type(name) is str and len(name) <= 1000 and name.rstrip("'").isidentifier()


def check_size(size: object) -> None:
    if type(size) is not tuple or not size:
        raise ShapeError("a size is a nonempty tuple of dimensions")
    if len(size) > MAX_BLOCKS:
        raise LimitError(f"a matrix has at most {MAX_BLOCKS} block rows and block columns")
    for dim in size:
        if not (is_name(dim) or (type(dim) is int and 1 <= dim <= MAX_DIMENSION)):
            raise ShapeError(f"a dimension is a name or an integer from 1 to {MAX_DIMENSION}")


def _shape(op: str, args: tuple[Node, ...], data: tuple[Any, ...]) -> Shape | None:
    """The shape of a well-formed term, None for a well-formed formula, or an error."""
    shapes = [arg.shape for arg in args]
    terms = [shape for shape in shapes if shape is not None]
    if type(op) is not str or type(data) is not tuple:
        raise KernelError("malformed expression")
    if op in BINDERS:
        if len(args) >= 2 and args[0].op in VARIABLES and not data:
            if op != "derivative" and shapes[1:] == [None]:
                return None
            if op == "derivative" and shapes[1] and shapes[2:] == [shapes[0]] * 2:
                return shapes[1]
    elif op in ("and", "implies", "false"):
        arity_fits = {"and": True, "implies": len(args) == 2, "false": not args}[op]
        if arity_fits and not terms and not data:
            return None
    elif len(terms) == len(args):
        if op == "predicate" and len(data) == 1 and is_name(data[0]):
            return None
        if op in RELATIONS and not data and _relation_fits(op, terms):
            return None
        if shape := _term_shape(op, terms, data):
            check_size(shape[0])
            check_size(shape[1])
            return shape
    operands = ", ".join(f"{arg} of shape {arg.shape}" for arg in args[:4])
    raise ShapeError(f"{op[:20]} does not apply to {operands or 'this data'}")


def _same_square(shapes: list[Shape]) -> bool:
    return len(set(shapes)) == 1 and shapes[0][0] == shapes[0][1]


def _relation_fits(op: str, shapes: list[Shape]) -> bool:
    if op == "equal":
        return len(shapes) == 2 and shapes[0] == shapes[1]
    return _same_square(shapes) and (len(shapes) == 1 or op == "schur_stable")


def _term_shape(op: str, shapes: list[Shape], data: tuple[Any, ...]) -> Shape | None:
    match op, shapes, data:
        case "scalar", [], (name,) if is_name(name):
            return SCALAR
        case ("matrix", [], (name, rows, cols)) | ("function", _, (name, rows, cols)):
            return (rows, cols) if is_name(name) else None
        case "number", [], (p, q) if type(p) is int and type(q) is int and q > 0:
            return SCALAR
        case "zeros", [], (rows, cols):
            return rows, cols
        case "eye", [], (rows, cols):  # its two sides may be cut into blocks differently
            check_size(rows)
            check_size(cols)
            return (rows, cols) if total(rows) == total(cols) else None
        case ("add", [first, *_], ()) | ("neg", [first], ()) if len(set(shapes)) == 1:
            return first
        case "mul", [first, *rest], ():
            fits = all(a[1] == b[0] for a, b in zip(shapes, rest, strict=False))
            return (first[0], shapes[-1][1]) if fits else None
        case "scale", [factor, shape], () if factor == SCALAR:
            return shape
        case "transpose", [(rows, cols)], ():
            return cols, rows
        case "pow", [shape], (k,) if type(k) is int and k >= 0 and _same_square(shapes):
            return shape
        case ("inv", [shape], ()) | ("lyap", [shape, _], ()) | ("dlyap", [shape, _, *_], ()):
            return shape if _same_square(shapes) else None
        case ("tr" | "logdet", [_], ()) if _same_square(shapes):
            return SCALAR
        case "block", [_, *_], (width,) if type(width) is int and 0 < width <= len(shapes):
            heights, widths = [s[0] for s in shapes[::width]], [s[1] for s in shapes[:width]]
            if shapes == [(rows, cols) for rows in heights for cols in widths]:
                return sum(heights, ()), sum(widths, ())
        case "constant", _, (name,) if name in CONSTANTS:
            *arguments, result = CONSTANTS[name].split()
            sizes = {"1": ONE}
            if len(arguments) == len(shapes) and all(
                sizes.setdefault(letter, size) == size
                for letters, shape in zip(arguments, shapes, strict=True)
                for letter, size in zip(letters, shape, strict=True)
            ):
                return sizes[result[0]], sizes[result[1]]
    return None
