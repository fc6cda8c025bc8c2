"""Plain SymPy expressions in and out, by an explicit call.

SymPy simplifies as it builds: `Inverse(A) * A` is the identity before `from_sympy` sees it, and
after `to_sympy`. What is proved is the converted statement, so read it.
"""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import sympy
from sympy.assumptions import AppliedPredicate

from theory.anatomy import counted_size, exponentiation, name_of, rational
from theory.kernel import build
from theory.kernel.syntax import Node, Size, factors, is_natural
from theory.language import formulas, operators, terms
from theory.language.printing import is_scalar, text
from theory.language.terms import Expression, Term

_COMPOSITES: dict[Any, Callable[..., Any]] = {
    sympy.Add: lambda first, *rest: sum(rest, first),
    sympy.Transpose: Term.transpose,
    sympy.Equality: formulas.equal,
    sympy.Unequality: lambda a, b: ~formulas.equal(a, b),
    sympy.And: formulas.all_of,
    sympy.Or: formulas.either,
    sympy.Implies: formulas.implies,
    sympy.Not: formulas.negation,
}
_PREDICATES: dict[Any, Callable[[Term], formulas.Formula]] = {
    sympy.Q.symmetric: formulas.symmetric,
    sympy.Q.invertible: formulas.invertible,
    sympy.Q.positive_definite: lambda M: formulas.pd(M + M.T),  # SymPy's needs no symmetry
    sympy.Q.positive: formulas.positive,
    sympy.Q.nonnegative: formulas.nonneg,
}


def _kinds(*declarations: str) -> list[dict[str, bool]]:
    """All that SymPy concludes from each declaration, such as "integer positive"."""
    return [sympy.Symbol("x", **dict.fromkeys(d.split(), True)).assumptions0 for d in declarations]


_SIZES = _kinds("", "real", "integer", "positive", "integer positive")
_SCALARS = _kinds("", "real")
(_NATURAL,) = _kinds("integer nonnegative")
_CONSTRUCTORS = {
    counterpart: operators.CONSTRUCTORS[op]
    for op, counterparts in operators.IN_SYMPY.items()
    for counterpart in counterparts
    if isinstance(counterpart, type)
}


def _symbol(x: sympy.Symbol, is_dimension: bool) -> Term:
    if x.assumptions0 == _NATURAL and not is_dimension:
        return terms.natural(x.name)
    if x.assumptions0 not in (_SIZES if is_dimension else _SCALARS):
        meaning = "a dimension is any integer from 1" if is_dimension else "a scalar is any real"
        raise TypeError(
            f"the symbol {x} carries SymPy assumptions, which a term cannot: {meaning}. Declare "
            f"it without them, and pass hypotheses such as positive({x}) in `given`."
        )
    name = terms.checked_name(x.name)
    return terms.dims(name)[0] if is_dimension else terms.scalar(name)


def _never_negative(value: Term, source: Any) -> Term:
    """SymPy gives a negative exponent, index or count a meaning, and here it would have none."""
    match value.node.op, value.node.args:
        case "power" | "element" | "total", [*_, count] if not is_natural(count):
            raise TypeError(f"in {source}, {Term(count)} may be negative: shift it")
    return value


def from_sympy(expression: Any) -> Any:
    """The term or formula for a SymPy scalar, matrix expression, relation or `Q` predicate.

    Symbols become real scalars, or dimensions where they occur in a shape. Whatever would change
    its meaning is refused.
    """
    if isinstance(expression, sympy.MatrixBase):
        expression = expression.as_immutable()
    if not isinstance(expression, sympy.Basic):
        return terms.term(expression)
    matrices = expression.atoms(sympy.MatrixSymbol, sympy.Identity, sympy.ZeroMatrix)
    dimensions = {x for M in matrices for side in M.shape for x in sympy.S(side).free_symbols}
    names = Counter(str(x) for x in expression.free_symbols | dimensions)
    if shared := sorted(name for name, uses in names.items() if uses > 1):
        raise TypeError(f"different SymPy symbols share the name {shared[0]}: rename one of them")

    def read(e: Any) -> Any:
        match e:
            case Expression():
                return e
            case sympy.Number():
                return terms.term(e)
            case sympy.Symbol() if type(e) is sympy.Symbol:
                return _symbol(e, e in dimensions)
            case sympy.MatrixSymbol() if type(e) is sympy.MatrixSymbol:
                return terms.matrix(e.name, *map(read, e.shape))
            case sympy.Identity():
                return terms.eye(read(e.rows))
            case sympy.ZeroMatrix():
                return terms.zeros(*map(read, e.shape))
            case sympy.BlockMatrix() | sympy.MatrixBase():
                rows = (e.blocks if isinstance(e, sympy.BlockMatrix) else e).tolist()
                return terms.block([[read(entry) for entry in row] for row in rows])
            case sympy.Mul():
                first, *rest = e.args
                if first == -1:
                    return -reduce(operator.mul, map(read, rest))
                return reduce(operator.mul, map(read, e.args))
            case sympy.Pow() | sympy.MatPow() if e.exp.is_Rational and e.exp.q == 2:
                if e.base.is_Matrix and not isinstance(expression, sympy.Expr):
                    raise TypeError(
                        f"{e} needs no symmetry, and sqrtm needs a semidefinite matrix, so the "
                        "claim would change. State it with sqrtm."
                    )
                root = operators.sqrtm(read(e.base))
                return root if e.exp.p == 1 else root**e.exp.p
            case sympy.Pow() | sympy.MatPow():
                power = read(e.base) ** (e.exp if e.exp.is_Number else read(e.exp))
                return _never_negative(power, e)
            case sympy.Indexed() if len(e.indices) == 1 and e.assumptions0 in _SCALARS:
                return _never_negative(terms.sequence(e.base.name)[read(e.indices[0])], e)
            case sympy.Sum() if all(len(limit) == 3 and limit[1] == 0 for limit in e.limits):
                summed = read(e.function)
                for k, _, last in e.limits:
                    summed = _never_negative(operators.total(summed, read(k), read(last + 1)), e)
                return summed
            # In a claim it stays log(det M), which unlike logdet needs no symmetry.
            case sympy.log(args=(sympy.Determinant(),)) if isinstance(expression, sympy.Expr):
                return operators.logdet(read(e.args[0].arg))
            case _ if type(e) in _CONSTRUCTORS and (type(e) is not sympy.log or len(e.args) == 1):
                operands, constructor = map(read, e.args), _CONSTRUCTORS[type(e)]
                return reduce(constructor, operands) if e.args[1:] else constructor(*operands)
            case sympy.Equivalent() if len(e.args) == 2:
                return formulas.iff(*map(read, e.args))
            case sympy.Ge() | sympy.Le() | sympy.Gt() | sympy.Lt():
                relation = formulas.nonneg if "=" in e.rel_op else formulas.positive
                return relation(read(e.gts) if e.lts == 0 else read(e.gts) - read(e.lts))
            case AppliedPredicate() if e.function in _PREDICATES:
                return _PREDICATES[e.function](read(e.arguments[0]))
        for kind, composed in _COMPOSITES.items():
            if isinstance(e, kind):
                return composed(*map(read, e.args))
        if e in (sympy.true, sympy.false):
            raise TypeError(f"SymPy has already evaluated this to {e}: convert each side instead")
        raise TypeError(f"{e} is a SymPy {type(e).__name__}, which has no counterpart in theory")

    return read(expression)


def to_sympy(value: Any) -> Any:
    """The plain SymPy expression for a term. It agrees with the term wherever that is defined."""

    def side(size: Size) -> Any:
        symbol = partial(sympy.Symbol, integer=True, positive=True)
        return sympy.Add(*(sympy.Mul(k, *map(symbol, names)) for k, names in map(factors, size)))

    def as_scalar(node: Node) -> Any:
        return write(node) if is_scalar(node) else sympy.Trace(write(node))

    def as_matrix(node: Node) -> Any:
        return write(node) * sympy.Identity(1) if is_scalar(node) else write(node)

    def write(node: Node) -> Any:
        alike = write if is_scalar(node) else as_matrix
        if size := counted_size(node):
            return side(size)
        if power := exponentiation(node):
            return write(power[0]) ** power[1]
        match node.op, node.args:
            case "number", _:
                return sympy.Rational(rational(node))
            case "scalar", _:
                return sympy.Symbol(name_of(node), real=True)
            case "natural", _:
                return sympy.Symbol(name_of(node), integer=True, nonnegative=True)
            case "matrix", _:
                return sympy.MatrixSymbol(name_of(node), side(node.rows), side(node.cols))
            case "eye", _:
                return sympy.Identity(side(node.rows))
            case "zeros", _:
                return sympy.ZeroMatrix(side(node.rows), side(node.cols))
            case "add" | "mul", parts:
                return reduce(getattr(operator, node.op), map(alike, parts))
            case "scale", [s, M]:
                return as_scalar(s) * alike(M)
            case "transpose", [M]:
                return write(M) if is_scalar(node) else write(M).T
            case "neg", [M]:
                return -write(M)
            case "inv", [M]:
                return write(M) ** -1
            case "named", [M, *_]:
                return write(M)
            case "power", [M, k]:
                return write(M) ** as_scalar(k)
            case "element", [sequence, k] if is_scalar(node):
                return sympy.IndexedBase(name_of(sequence), real=True)[as_scalar(k)]
            case "total", [k, summand, count]:
                return sympy.Sum(write(summand), (write(k), 0, as_scalar(count) - 1))
            case "block", _:
                return sympy.BlockMatrix([[*map(as_matrix, row)] for row in build.grid(node)])
        of_matrices, of_scalars = operators.IN_SYMPY.get(node.op, (None, None))
        if of_scalars and all(map(is_scalar, node.args)):
            return of_scalars(*map(write, node.args))
        if of_matrices:
            return of_matrices(*map(as_matrix, node.args))
        raise TypeError(f"SymPy has no counterpart of {text(node)}")

    return write(terms.term(value).node)
