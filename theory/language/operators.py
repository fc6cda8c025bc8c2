"""The operators that users call by name: each one's constructor, notation and SymPy counterpart."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import sympy

from theory.kernel import build
from theory.kernel.syntax import VARIABLES, Node
from theory.language.printing import ATOM, NOTATION, POWER, QUOTIENT, RELATION, OperatorNotation
from theory.language.terms import (
    Formula,
    Operand,
    Term,
    checked_name,
    fitted,
    index,
    scalar_node,
    size_of,
    square,
    square_operands,
    term,
    zeros,
)

__all__ = [
    "care",
    "controllable",
    "dare",
    "define",
    "derivative",
    "det",
    "detectable",
    "dlyap",
    "expm",
    "fro",
    "function",
    "inv",
    "kron",
    "l2_gain",
    "lambda_max",
    "lambda_min",
    "log",
    "logdet",
    "lyap",
    "maximum",
    "minimum",
    "norm",
    "observable",
    "passivity",
    "pinv",
    "rank",
    "schur_detectable",
    "schur_stabilisable",
    "sigma_min",
    "spectral_radius",
    "sqrtm",
    "stabilisable",
    "total",
    "tr",
    "vec",
]

Constructor = TypeVar("Constructor", bound=Callable[..., Any])

# By operator: its constructor, and what SymPy calls it on matrices and on scalars, if anything.
CONSTRUCTORS: dict[str, Callable[..., Any]] = {}
IN_SYMPY: dict[str, tuple[Any, Any]] = {}


def operator(
    notation: OperatorNotation | None = None, of_matrices: Any = None, of_scalars: Any = None
) -> Callable[[Constructor], Constructor]:
    """List the operator that a function is named after. By default it prints as a call."""

    def listed(constructor: Constructor) -> Constructor:
        op = constructor.__name__
        CONSTRUCTORS[op], IN_SYMPY[op] = constructor, (of_matrices, of_scalars)
        NOTATION[op] = notation or OperatorNotation(op, r"\operatorname{" + op + "}")
        return constructor

    return listed


def _pair(operation: str, A: Operand, B: Operand) -> tuple[Node, Node]:
    """A square A, and a B with as many rows."""
    first = square(A, operation)
    model = Term(build.zeros(first.rows, term(B).node.cols))
    return first, fitted(B, model, f"apply {operation} to").node


def inv(M: Operand) -> Term:
    """The inverse; defined where M is invertible."""
    return Term(build.inv(square(M, "inv")))


@operator(of_matrices=sympy.Trace)
def tr(M: Operand) -> Term:
    return Term(build.tr(square(M, "tr")))


@operator(of_matrices=lambda P: sympy.log(sympy.Determinant(P)), of_scalars=sympy.log)
def logdet(P: Operand) -> Term:
    """log det P; defined where P is symmetric positive definite."""
    return Term(build.logdet(square(P, "logdet")))


def lyap(F: Operand, W: Operand) -> Term:
    """The P with F P + P Fᵀ + W = 0; defined where F is Hurwitz."""
    return Term(build.lyap(*square_operands("lyap", F, W)))


def dlyap(F: Operand | list[Operand], W: Operand) -> Term:
    """The P with P = F P Fᵀ + W; defined where F is Schur stable.

    With a list of matrices, P = Σ Fᵢ P Fᵢᵀ + W; defined where they are mean-square stable.
    """
    loops = F if isinstance(F, (list, tuple)) else [F]
    return Term(build.dlyap(*square_operands("dlyap", *loops, W)))


def constant(name: str, *operands: Operand) -> Term:
    """One of the functions whose meaning the axioms fix, applied to its operands."""
    return Term(build.constant(name, *(term(operand).node for operand in operands)))


def l2_gain(F: Term, B: Term, C: Term, D: Term | None = None) -> Term:
    """The squared L2 gain of ẋ = F x + B w, y = C x + D w; defined where F is Hurwitz."""
    return constant("l2_gain", F, B, C, zeros(C.rows, B.cols) if D is None else D)


def passivity(F: Term, B: Term, C: Term, D: Term) -> Term:
    """The largest η with ∫ wᵀy ≥ η ∫ wᵀw for that system; defined where F is Hurwitz."""
    return constant("passivity", F, B, C, D)


def function(name: str, rows: Operand = 1, cols: Operand = 1) -> Callable[..., Term]:
    """An uninterpreted function, scalar by default. Nothing says that it is defined anywhere."""
    name, shape = checked_name(name), (size_of(rows), size_of(cols))
    return lambda *args: Term(build.function(name, shape, *(term(arg).node for arg in args)))


def derivative(value: Term, wrt: Term, direction: Operand, at: Operand | None = None) -> Term:
    """The one-sided (Hadamard) derivative of `value` as `wrt` moves from `at` along `direction`.

    It is defined where the limit exists. `at` defaults to `wrt` itself.
    """
    if term(wrt).node.op not in VARIABLES:
        raise TypeError(f"can only differentiate with respect to a variable, not {wrt}")
    point, step = (fitted(x, wrt, "match").node for x in (wrt if at is None else at, direction))
    return Term(build.derivative(wrt.node, term(value).node, point, step))


def log(s: Operand) -> Term:
    """The natural logarithm; defined where s is positive."""
    return logdet(Term(scalar_node(s, "log", "logdet")))


@operator(OperatorNotation("det", r"\det"), sympy.Determinant, lambda a: a)
def det(A: Operand) -> Term:
    return Term(build.det(square(A, "det")))


@operator(OperatorNotation("exp", r"\exp"), of_scalars=sympy.exp)
def expm(A: Operand) -> Term:
    """The exponential of a square matrix or a scalar."""
    return Term(build.expm(square(A, "expm")))


@operator(
    OperatorNotation("{}^(1/2)", "{}^{{1/2}}", POWER, ATOM),
    lambda P: sympy.MatPow(P, sympy.S.Half),
    sympy.sqrt,
)
def sqrtm(P: Operand) -> Term:
    """The semidefinite square root; defined where P is semidefinite."""
    return Term(build.sqrtm(square(P, "sqrtm")))


@operator(OperatorNotation("‖{}‖", r"\lVert {} \rVert"), of_scalars=sympy.Abs)
def norm(A: Operand) -> Term:
    """The spectral norm: the length of a vector, and the absolute value of a scalar."""
    return Term(build.norm(term(A).node))


@operator(
    OperatorNotation("‖{}‖_F", r"\lVert {} \rVert_{{F}}"),
    lambda A: sympy.sqrt(sympy.Trace(A.T * A)),
)
def fro(A: Operand) -> Term:
    """The Frobenius norm."""
    return Term(build.fro(term(A).node))


@operator(OperatorNotation("λmax", r"\lambda_{\max}"))
def lambda_max(S: Operand) -> Term:
    """The largest eigenvalue; defined where S is symmetric."""
    return Term(build.lambda_max(square(S, "lambda_max")))


@operator(OperatorNotation("λmin", r"\lambda_{\min}"))
def lambda_min(S: Operand) -> Term:
    """The least eigenvalue; defined where S is symmetric."""
    return Term(build.lambda_min(square(S, "lambda_min")))


@operator(OperatorNotation("σmin", r"\sigma_{\min}"))
def sigma_min(A: Operand) -> Term:
    """The least length of A x over unit x, which is 0 for a wide matrix."""
    return Term(build.sigma_min(term(A).node))


@operator(OperatorNotation("ρ", r"\rho"))
def spectral_radius(A: Operand) -> Term:
    return Term(build.spectral_radius(square(A, "spectral_radius")))


@operator(OperatorNotation("max", r"\max"), of_scalars=sympy.Max)
def maximum(first: Operand, *others: Operand) -> Term:
    """The largest of some scalars."""
    node = scalar_node(first, "maximum")
    return Term(build.maximum(node, maximum(*others).node) if others else node)


@operator(OperatorNotation("min", r"\min"), of_scalars=sympy.Min)
def minimum(first: Operand, *others: Operand) -> Term:
    """The least of some scalars."""
    node = scalar_node(first, "minimum")
    return Term(build.minimum(node, minimum(*others).node) if others else node)


@operator(OperatorNotation("{}†", r"{}^{{\dagger}}", POWER, ATOM))
def pinv(A: Operand) -> Term:
    """The Moore-Penrose inverse."""
    return Term(build.pinv(term(A).node))


@operator()
def rank(A: Operand) -> Term:
    return Term(build.rank(term(A).node))


@operator(OperatorNotation("{} ⊗ {}", r"{} \otimes {}", QUOTIENT, POWER), sympy.KroneckerProduct)
def kron(A: Operand, B: Operand) -> Term:
    """The Kronecker product, with the blocks aᵢⱼ B."""
    return Term(build.kron(term(A).node, term(B).node))


@operator()
def vec(A: Operand) -> Term:
    """The columns of A, stacked."""
    return Term(build.vec(term(A).node))


def _riccati(op: str, A: Operand, B: Operand, Q: Operand, R: Operand) -> Term:
    loop, inputs = _pair(op, A, B)
    weights = ((Q, loop.rows), (R, inputs.cols))
    fits = [fitted(M, Term(build.eye(size)), f"apply {op} to").node for M, size in weights]
    return Term(Node(op, (loop, inputs, *fits)))


@operator()
def care(A: Operand, B: Operand, Q: Operand, R: Operand) -> Term:
    """The symmetric P with AᵀP + P A − P B R⁻¹BᵀP + Q = 0 and A − B R⁻¹BᵀP Hurwitz.

    It is defined where Q and R are symmetric and there is such a P.
    """
    return _riccati("care", A, B, Q, R)


@operator()
def dare(A: Operand, B: Operand, Q: Operand, R: Operand) -> Term:
    """The symmetric P with P = Q + AᵀP (A − B K) and A − B K Schur stable.

    Here K = (R + BᵀP B)⁻¹BᵀP A. It is defined where Q and R are symmetric and there is such a P.
    """
    return _riccati("dare", A, B, Q, R)


def total(summand: Operand, k: Term, count: Operand) -> Term:
    """The sum over k = 0, …, count − 1, which is zero if count is 0."""
    if not isinstance(k, Term) or k.node.op != "natural":
        raise TypeError(f'total sums over a natural, as in total(x[k], natural("k"), N), not {k}')
    return Term(build.summation(k.node, term(summand).node, index(count, "the number of terms")))


def define(name: str, value: Operand, *parameters: Term) -> Term:
    """The term under a name, which statements, proofs and errors show in its place.

    With parameters it shows as J(K), and `J.subs(K, K1)` shows as J(K1).
    """
    for parameter in parameters:
        if term(parameter).node.op not in VARIABLES:
            raise TypeError(f"the parameters of {name} are variables, and {parameter} is not one")
    return Term(build.named(checked_name(name), term(value).node, *(x.node for x in parameters)))


def _property(words: str, dual: str) -> OperatorNotation:
    def pair(word: str) -> OperatorNotation:
        return OperatorNotation(
            "({}, {}) is " + word, r"({}, {}) \text{{ is " + word + "}}", RELATION
        )

    return pair(words)._replace(of_transposes=pair(dual))


@operator(_property("controllable", "observable"))
def controllable(A: Operand, B: Operand) -> Formula:
    """[B, A B, A² B, …] has full row rank."""
    return Formula(build.controllable(*_pair("controllable", A, B)))


@operator(_property("stabilisable", "detectable"))
def stabilisable(A: Operand, B: Operand) -> Formula:
    """Some A − B K is Hurwitz."""
    return Formula(build.stabilisable(*_pair("stabilisable", A, B)))


@operator(_property("Schur stabilisable", "Schur detectable"))
def schur_stabilisable(A: Operand, B: Operand) -> Formula:
    """Some A − B K is Schur stable."""
    return Formula(build.schur_stabilisable(*_pair("schur_stabilisable", A, B)))


def _dual(op: str, operation: str, A: Operand, C: Operand) -> Formula:
    loop = square(A, operation)
    outputs = fitted(C, Term(build.zeros(term(C).node.rows, loop.cols)), f"apply {operation} to")
    return Formula(Node(op, map(build.transpose, (loop, outputs.node))))


def observable(A: Operand, C: Operand) -> Formula:
    """(Aᵀ, Cᵀ) is controllable."""
    return _dual("controllable", "observable", A, C)


def detectable(A: Operand, C: Operand) -> Formula:
    """Some A − L C is Hurwitz."""
    return _dual("stabilisable", "detectable", A, C)


def schur_detectable(A: Operand, C: Operand) -> Formula:
    """Some A − L C is Schur stable."""
    return _dual("schur_stabilisable", "schur_detectable", A, C)
