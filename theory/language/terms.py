"""Terms: matrices and real scalars of symbolic shape, as unevaluated SymPy expressions.

A term is a view of a kernel tree. Its operators never simplify, so `inv(A) - inv(A)` still
needs A to be invertible.
"""

from __future__ import annotations

import numbers
import textwrap
from collections import abc
from collections.abc import Callable, Iterable, Mapping
from functools import reduce
from operator import mul
from typing import TYPE_CHECKING, Any, NoReturn

import sympy

from theory.anatomy import counted_size, integer, name_of, operand, operands, rational, scaling
from theory.kernel import build
from theory.kernel.substitution import renamed, resize, substitute
from theory.kernel.syntax import (
    MAX_BLOCKS,
    ONE,
    SCALAR,
    VARIABLES,
    Node,
    ShapeError,
    Size,
    check_size,
    free_variables,
    is_name,
    is_natural,
    term_shape,
    times,
    total,
)
from theory.language import printing
from theory.rewriting import expanded

if TYPE_CHECKING:  # with an untyped base, a term could be an int, and so would be `2 * term`

    class Basic: ...

    class Expr: ...
else:
    from sympy import Basic, Expr


class Expression(Basic):
    """What terms and formulas share: a kernel tree, and SymPy's protocols over it."""

    __slots__ = ()
    node: Node
    scope: tuple[Node, ...]  # variables it was derived from, whose values can fix its dimensions

    def __new__(cls, node: Node, scope: Iterable[Node] = ()) -> Any:
        self = Basic.__new__(cls)
        self.node, self.scope = node, tuple(scope)
        return self

    def __getnewargs__(self) -> tuple[Node, tuple[Node, ...]]:
        return self.node, self.scope

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expression) and self.node is other.node

    def __hash__(self) -> int:
        return hash(self.node)

    def _hashable_content(self) -> tuple[str]:
        return (printing.text(self.node),)

    @property
    def args(self) -> tuple[Any, ...]:
        return tuple(Term(arg) if arg.shape else type(self)(arg) for arg in self.node.args)

    @property
    def func(self) -> Callable[..., Any]:
        op, data = self.node.op, self.node.data
        return lambda *args: type(self)(Node(op, [arg.node for arg in args], data))

    @property
    def free_symbols(self) -> set[Any]:
        return {Term(variable) for variable in free_variables(self.node)}

    def subs(self, *args: Any, **_: Any) -> Any:
        """Replace variables and dimensions, all at once: `subs({K: L * inv(P)})`, `subs(n, 2)`.

        Dimensions change first, so the image of a variable has the new sizes.
        """
        pairs: Mapping[Any, Any] = dict(args[0]) if len(args) == 1 else dict([args])
        sizes, variables = {}, {}
        for old, new in pairs.items():
            node = old.node if isinstance(old, Term) else None
            if node and (size := counted_size(node)):
                (dimension,) = size
                sizes[str(dimension)] = size_of(new)
            elif node and node.op in (*VARIABLES, "function"):
                variables[node] = new
            else:
                raise TypeError(f"subs replaces variables and dimensions, and {old!r} is neither")
        keys = [Term(resize(old, sizes)) for old in variables]
        images = {
            key.node: fitted(new, key, "exchange").node
            for key, new in zip(keys, variables.values(), strict=True)
        }
        return type(self)(substitute(resize(self.node, sizes), images))

    def xreplace(self, rule: Mapping[Any, Any]) -> Any:
        """As `subs`. SymPy's own would capture bound variables."""
        return self.subs({old: new for old, new in rule.items() if isinstance(old, Expression)})

    def _unchanged(self, *_: Any, **__: Any) -> Any:
        """SymPy's rewriting would cancel A⁻¹ A without asking whether A is invertible."""
        return self

    doit = simplify = _eval_simplify = evalf = n = _unchanged

    def expand(self, *_: Any, **__: Any) -> Any:
        """Multiply out products and transposes. Nothing cancels, so the domain stays the same."""
        return type(self)(expanded(self.node))

    def equals(self, other: object, failing_expression: bool = False) -> NoReturn:
        raise TypeError("to decide whether two terms are equal, use prove(equal(a, b))")

    def _sympyrepr(self, printer: object) -> str:
        def spelled(node: Node) -> str:
            return f"Node({node.op!r}, [{', '.join(map(spelled, node.args))}], {node.data!r})"

        return f"{type(self).__name__}({spelled(self.node)})"

    def _latex(self, printer: object) -> str:
        return printing.latex(self.node)

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {printing.latex(self.node)}$"

    def _sympystr(self, printer: object = None) -> str:
        return printing.text(self.node)

    __str__ = __repr__ = _sympystr


class Term(Expression, Expr):
    """A real matrix or scalar. Build one with `matrix`, `scalar` and the operators."""

    __slots__ = ("node", "scope")
    _op_priority = 100.0  # so that SymPy's own numbers defer to these operators
    __array_ufunc__ = None
    is_number = False

    @property
    def shape(self) -> tuple[Term | int, Term | int]:
        return _size_term(self.node.rows), _size_term(self.node.cols)

    @property
    def rows(self) -> Term | int:
        return self.shape[0]

    @property
    def cols(self) -> Term | int:
        return self.shape[1]

    @property
    def name(self) -> str:
        if self.node.op not in VARIABLES:
            raise AttributeError(f"{self} is not a variable, so it has no name")
        return name_of(self.node)

    @property
    def T(self) -> Term:
        return Term(build.transpose(self.node))

    def transpose(self) -> Term:
        return self.T

    def inv(self) -> Term:
        return Term(build.inv(square(self, "inv")))

    def trace(self) -> Term:
        return Term(build.tr(square(self, "tr")))

    def det(self) -> Term:
        return Term(build.det(square(self, "det")))

    # What `sympy.transpose`, `sympy.trace` and `sympy.det` ask of their operand.
    is_Matrix, is_square = True, None
    _eval_transpose, _eval_trace, _eval_determinant = transpose, trace, det

    def __abs__(self) -> Term:
        if self.node.shape != SCALAR:
            raise TypeError(f"abs({self}) needs a scalar: for a matrix, write norm or fro")
        return Term(build.norm(self.node))

    def __mod__(self, other: Any) -> NoReturn:
        raise TypeError("terms are real, and have no // or %")

    __rmod__ = __floordiv__ = __rfloordiv__ = __mod__

    def __neg__(self) -> Term:
        return Term(build.neg(self.node))

    def __pos__(self) -> Term:
        return self

    def __add__(self, other: Any) -> Term:
        left, right = matched(self, other, "add")
        return Term(Node("add", (*operands(left.node, "add"), right.node)))

    def __radd__(self, other: Any) -> Term:
        return self if _is_zero(other) else term(other) + self

    def __sub__(self, other: Any) -> Term:
        left, right = matched(self, other, "subtract")
        return left + -right

    def __rsub__(self, other: Any) -> Term:
        return -self if _is_zero(other) else term(other) - self

    def __mul__(self, other: Any) -> Term:
        left, right = self.node, term(other).node
        if printing.is_scalar(left) or (left.shape == SCALAR and right.rows != ONE):
            return Term(build.scale(left, right))
        if printing.is_scalar(right) or (right.shape == SCALAR and left.cols != ONE):
            return Term(build.scale(right, left))
        if total(left.cols) != total(right.rows):
            raise ShapeError(
                f"cannot multiply {described(left)} by {described(right)}: "
                f"{printing.size(left.cols)} columns against {printing.size(right.rows)} rows"
            )
        right = _recut(right, left.cols, right.cols)
        return Term(build.mul(*operands(left, "mul"), *operands(right, "mul")))

    def __rmul__(self, other: Any) -> Term:
        return term(other) * self

    __matmul__ = __mul__
    __rmatmul__ = __rmul__

    def __truediv__(self, other: Any) -> Term:
        divisor = term(other).node
        if divisor.shape != SCALAR:
            raise ShapeError(
                f"cannot divide {described(self.node)} by the matrix {described(divisor)}: "
                "multiply by its inv() on the side you mean"
            )
        number = rational(divisor)
        reciprocal = build.number(1 / number) if number else build.inv(divisor)
        return Term(build.scale(reciprocal, self.node))

    def __rtruediv__(self, other: Any) -> Term:
        return term(other) / self

    def __pow__(self, exponent: Any, modulus: None = None) -> Term:
        if isinstance(exponent, Term) and (count := _natural_opposite(exponent.node)):
            return self.inv() ** Term(count)
        if isinstance(exponent, Term):
            return Term(build.power(square(self, "**"), index(exponent, "an exponent")))
        if not isinstance(exponent, numbers.Integral):
            raise TypeError(
                f"the exponent must be an integer or a natural, not {exponent}. "
                "For a square root, write sqrtm."
            )
        base = square(self, "**")
        base = build.inv(base) if int(exponent) < 0 else base
        return Term(base if exponent == -1 else Node("pow", (base,), (abs(int(exponent)),)))

    def __rpow__(self, base: Any) -> Term:
        return term(base) ** self

    def __ge__(self, other: Any) -> Formula:
        return _compared(self, other, ">=")

    def __gt__(self, other: Any) -> Formula:
        return _compared(self, other, ">")

    def __le__(self, other: Any) -> Formula:
        return _compared(other, self, ">=")

    def __lt__(self, other: Any) -> Formula:
        return _compared(other, self, ">")

    def __rshift__(self, other: Any) -> Formula:
        return _compared(self, other, ">>")

    def __lshift__(self, other: Any) -> Formula:
        return _compared(other, self, ">>")

    __rlshift__, __rrshift__ = __rshift__, __lshift__

    def diff(self, *_: Any, **__: Any) -> Any:
        raise TypeError("use theory.gradient(cost, wrt) to differentiate a term")

    _eval_derivative = diff


class Sequence(Term):
    """An infinite sequence of matrices. Its terms are `X[0]`, `X[k]`, `X[k + 1]` and so on."""

    __slots__ = ()
    __iter__ = None  # or Python would count through it for ever

    def __getitem__(self, k: Any) -> Term:
        return Term(build.element(self.node, index(k, "an index")))


class Formula(Expression):
    """A statement about terms. `prove` decides it; Python's `if` cannot."""

    __slots__ = ("node", "scope")

    def __bool__(self) -> NoReturn:
        raise TypeError(
            f"{self} has no truth value in Python: pass it to prove(). Join formulas with & and "
            "|, each in brackets, as in (0 < a) & (a < 1)."
        )

    def __and__(self, other: Formula) -> Formula:
        return Formula(build.conjunction(self.node, formula_node(other)))

    def __or__(self, other: Formula) -> Formula:
        return Formula(build.either(self.node, formula_node(other)))

    def __invert__(self) -> Formula:
        return Formula(build.negation(self.node))


Operand = Any  # a Term, or an exact rational number


def formula_node(value: object) -> Node:
    """The kernel tree of a formula, or an error that says what was given instead."""
    if isinstance(value, Formula) and value.node.shape is None:
        return value.node
    if isinstance(value, bool):
        raise TypeError(f"expected a formula, got {value}: write equal(a, b), not a == b")
    found = f"the term {value}" if isinstance(value, Term) else foreign(value)
    raise TypeError(f"expected a formula such as equal(a, b) or psd(M), got {found}")


def _compared(larger: Operand, smaller: Operand, sign: str) -> Formula:
    gap = term(larger) if _is_zero(smaller) else larger - term(smaller)
    if sign != ">>" and gap.node.shape != SCALAR:
        raise TypeError(
            f"{sign} compares scalars, and {described(gap.node)} is not one. Write the "
            "semidefinite order as A >> B or psd(A - B), and the strict one as pd(A - B)."
        )
    return Formula(Node("pd" if sign == ">" else "psd", [square(gap, sign)]))


def _natural_opposite(node: Node) -> Node | None:
    """The natural number k, if the term is written as −k or as a sum or multiple of such."""
    if node.shape != SCALAR:
        return None
    if (opposite := operand(node, "neg")) and is_natural(opposite):
        return opposite
    if (k := integer(node) or 0) < 0:
        return build.number(-k)
    opposites = list(map(_natural_opposite, node.args)) if node.op in ("add", "scale") else []
    if node.op == "add" and all(opposites):
        return build.add(*filter(None, opposites))
    if node.op == "scale":
        for opposite, other in zip(opposites, reversed(node.args), strict=True):
            if opposite and is_natural(other):
                return build.scale(opposite, other)
    return None


def index(value: Operand, role: str) -> Node:
    """A term that is a whole number, because of how it is written."""

    def is_whole(node: Node) -> bool:
        if node.op in ("add", "neg", "scale") and node.shape == SCALAR:
            return all(map(is_whole, node.args))
        return is_natural(node) or integer(node) is not None

    node = term(value).node
    if not is_whole(node) or (integer(node) or 0) < 0:
        raise TypeError(
            f"{role} is one of 0, 1, 2, …, and {value} need not be. Build it from integers, "
            'dimensions and natural("k").'
        )
    return node


def term(value: Operand) -> Term:
    """A term from a term or an exact number."""
    if isinstance(value, Term):
        return value
    if isinstance(value, numbers.Rational) and not isinstance(value, bool):
        return Term(build.number(value))
    if isinstance(value, (float, sympy.Float)):
        raise TypeError(
            f"{value} is a float, and proofs are exact. "
            "Divide by an integer, as in A / 2, or use fractions.Fraction."
        )
    if isinstance(value, Expression):
        raise TypeError(f"expected a matrix or a scalar, got the formula {value}")
    raise TypeError(f"expected a matrix or a scalar, got {foreign(value)}")


def foreign(value: object) -> str:
    """What to call an object that is neither a term nor a formula, and what to do about it."""
    hint = ""
    if hasattr(value, "free_symbols"):
        hint = " Convert plain SymPy with theory.from_sympy."
    elif hasattr(value, "__array__") or isinstance(value, list):
        hint = " Write a matrix of exact numbers as block([[1, 2], [3, 4]])."
    return f"{type(value).__name__}.{hint}"


def described(node: Node) -> str:
    shape = "a scalar" if printing.is_scalar(node) else printing.shape(term_shape(node))
    return f"{textwrap.shorten(printing.text(node), 200, placeholder=' …')} ({shape})"


def _is_zero(value: Operand) -> bool:
    return isinstance(value, numbers.Integral) and value is not False and value == 0


def _recut(node: Node, rows: Size, cols: Size) -> Node:
    """The same matrix, with its rows and columns cut into the given blocks."""
    if node.shape == (rows, cols):
        return node
    if node.op in ("eye", "zeros"):
        return Node(node.op, (), (rows, cols))
    if negated := operand(node, "neg"):
        return build.neg(_recut(negated, rows, cols))
    if multiple := scaling(node):
        return build.scale(multiple[0], _recut(multiple[1], rows, cols))
    left = [Node("eye", (), (rows, node.rows))] if rows != node.rows else []
    right = [Node("eye", (), (node.cols, cols))] if cols != node.cols else []
    return build.mul(*left, node, *right)


def fitted(value: Operand, model: Term, verb: str) -> Term:
    """`value` in the shape of `model`. The integer 0 stands for a zero matrix."""
    rows, cols = term_shape(model.node)
    if _is_zero(value) and (rows, cols) != SCALAR:
        return Term(build.zeros(rows, cols))
    node = term(value).node
    if total(node.rows) != total(rows) or total(node.cols) != total(cols):
        hint = ""
        if (node.cols, node.rows) == (rows, cols):
            hint = " Is a transpose missing?"
        elif SCALAR in (node.shape, (rows, cols)):
            hint = " For a multiple of the identity, multiply the scalar by eye(n)."
        raise ShapeError(
            f"cannot {verb} {described(model.node)} and {described(node)}: "
            f"their shapes differ.{hint}"
        )
    return Term(_recut(node, rows, cols))


def matched(left: Operand, right: Operand, verb: str) -> tuple[Term, Term]:
    """Two operands in one shape."""
    if _is_zero(left) or (isinstance(right, Term) and term(left).node.op in ("eye", "zeros")):
        return fitted(left, term(right), verb), term(right)
    return term(left), fitted(right, term(left), verb)


def square(value: Operand, operation: str) -> Node:
    node = term(value).node
    if total(node.rows) != total(node.cols):
        raise ShapeError(f"{operation} needs a square matrix, got {described(node)}")
    return _recut(node, node.rows, node.rows)


def scalar_node(value: Operand, operation: str, instead: str = "") -> Node:
    node = term(value).node
    if node.shape != SCALAR:
        advice = f". Did you mean {instead}?" * bool(instead)
        raise ShapeError(f"{operation} needs a scalar, got {described(node)}{advice}")
    return node


def checked_name(name: str) -> str:
    if not is_name(name):
        raise ValueError(f"{name!r} is not a name: use letters, digits and _, then optional primes")
    return name


def dims(names: str) -> tuple[Term, ...]:
    """Symbolic dimensions, each at least 1: `n, p = dims("n p")`. They also act as scalars."""
    return tuple(_dimension(name) for name in names.replace(",", " ").split())


def _dimension(name: str) -> Term:
    return Term(build.tr(build.eye((checked_name(name),))))


def _size_term(size: Size) -> Term | int:
    parts = [reduce(mul, product) for product in printing.products(size, _dimension, int)]
    return parts[0] if len(parts) == 1 else Term(build.add(*(term(part).node for part in parts)))


def size_of(value: Operand) -> Size:
    """Read a dimension, a positive integer, or a sum or product of these."""

    def read(node: Node) -> Size:
        if size := counted_size(node):
            return size
        if (k := integer(node) or 0) > 0:
            return (k,)
        if node.op == "add":
            return sum(map(read, node.args), ())
        if product := scaling(node):
            count, part = product if product[0].op == "number" else product[::-1]
            k = integer(count) or 0
            return read(part) * k if 0 < k <= MAX_BLOCKS else times(*map(read, product))
        raise ShapeError(
            f"{value} is not a size: use dims(...), positive integers, and their sums and products"
        )

    size = read(term(value).node)
    check_size(size)
    return size


def matrix(name: str, rows: Operand, cols: Operand) -> Term:
    """A real matrix variable."""
    return Term(build.matrix(checked_name(name), size_of(rows), size_of(cols)))


def scalar(name: str) -> Term:
    """A real scalar variable."""
    return Term(build.scalar(checked_name(name)))


def natural(name: str) -> Term:
    """A variable over 0, 1, 2, …. It also acts as a scalar."""
    return Term(build.natural(checked_name(name)))


def sequence(name: str, rows: Operand = 1, cols: Operand = 1) -> Sequence:
    """A variable over infinite sequences of matrices, or by default of scalars."""
    return Sequence(build.sequence(checked_name(name), size_of(rows), size_of(cols)))


def primed(variable: Term) -> Term:
    """A second variable of the same shape: K' from K."""
    return type(variable)(renamed(variable.node, variable.name + "'"))


def eye(size: Operand) -> Term:
    return Term(build.eye(size_of(size)))


def zeros(rows: Operand, cols: Operand | None = None) -> Term:
    return Term(build.zeros(size_of(rows), size_of(rows if cols is None else cols)))


def block(rows: abc.Sequence[abc.Sequence[Operand]]) -> Term:
    """A block matrix, by rows. The integer 0 is a zero block of the size that fits."""
    if not rows or not all(isinstance(row, (list, tuple)) and row for row in rows):
        raise ShapeError("block takes a list of rows, as in block([[A, B], [C, D]])")
    if len({len(row) for row in rows}) != 1:
        raise ShapeError(f"block: the rows have different lengths: {[len(row) for row in rows]}")

    def leading(line: abc.Sequence[Operand], diagonal: int) -> Node:
        entries = [*line[diagonal : diagonal + 1], *line]
        shapes = (term(e).node.shape for row in rows for e in row)
        if all(map(_is_zero, line)) and any(shape != SCALAR for shape in shapes):
            raise ShapeError(
                "block: a row or column has only the integer 0, so its size is unknown. "
                "Write zeros(rows, cols) for one of its blocks."
            )
        return next((term(e) for e in entries if not _is_zero(e)), term(0)).node

    tall = [leading(row, i) for i, row in enumerate(rows)]
    wide = [leading(column, j) for j, column in enumerate(zip(*rows, strict=True))]

    def entry(i: int, j: int) -> Node:
        shape = tall[i].rows, wide[j].cols
        node = build.zeros(*shape) if _is_zero(rows[i][j]) else term(rows[i][j]).node
        if total(node.rows) != total(shape[0]) or total(node.cols) != total(shape[1]):
            hint = " Its transpose would fit." if (node.cols, node.rows) == shape else ""
            raise ShapeError(
                f"block: {described(node)} does not fit in row {i + 1}, column {j + 1}. "
                f"It must be {printing.shape(shape)}: as tall as {described(tall[i])} "
                f"and as wide as {described(wide[j])}.{hint}"
            )
        return _recut(node, *shape)

    return Term(build.block([[entry(i, j) for j in range(len(wide))] for i in range(len(tall))]))


def square_operands(operation: str, *values: Operand) -> list[Node]:
    first = Term(square(values[0], operation))
    return [fitted(value, first, f"apply {operation} to").node for value in values]
