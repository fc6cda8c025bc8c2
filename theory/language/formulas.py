"""Formulas over terms. Each relation is true where its terms are defined and it holds."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

from theory.anatomy import flattened
from theory.kernel import build
from theory.kernel.syntax import VARIABLES, Node
from theory.language.terms import (
    Formula,
    Operand,
    Term,
    checked_name,
    formula_node,
    matched,
    scalar_node,
    square,
    square_operands,
    term,
)


def conjuncts(formulas: Iterable[Formula | Node]) -> Iterator[Node]:
    """The kernel trees of the formulas, with each conjunction opened."""
    for formula in formulas:
        yield from flattened(formula.node if isinstance(formula, Formula) else formula, "and")


def hypotheses(given: Iterable[Formula] | Formula) -> tuple[Formula, ...]:
    """Formulas, or one that stands for a list of them. Anything else is refused."""
    formulas = tuple(given) if isinstance(given, Iterable) else (given,)
    for formula in formulas:
        formula_node(formula)
    return formulas


def equal(left: Operand, right: Operand) -> Formula:
    a, b = matched(left, right, "equate")
    return Formula(build.equal(a.node, b.node))


def symmetric(M: Operand) -> Formula:
    return Formula(build.symmetric(square(M, "symmetric")))


def psd(M: Operand) -> Formula:
    """M is symmetric and positive semidefinite."""
    return Formula(build.psd(square(M, "psd")))


def pd(M: Operand) -> Formula:
    """M is symmetric and positive definite."""
    return Formula(build.pd(square(M, "pd")))


def invertible(M: Operand) -> Formula:
    return Formula(build.invertible(square(M, "invertible")))


def hurwitz(F: Operand) -> Formula:
    """Every eigenvalue of F has a negative real part."""
    return Formula(build.hurwitz(square(F, "hurwitz")))


def schur_stable(F: Operand | list[Operand]) -> Formula:
    """Every eigenvalue of F has modulus below 1; for a list, every eigenvalue of Σ Fᵢ ⊗ Fᵢ."""
    matrices = F if isinstance(F, (list, tuple)) else [F]
    return Formula(build.schur_stable(*square_operands("schur_stable", *matrices)))


def nonneg(s: Operand) -> Formula:
    return Formula(build.psd(scalar_node(s, "nonneg", "psd")))


def positive(s: Operand) -> Formula:
    return Formula(build.pd(scalar_node(s, "positive", "pd")))


def defined(value: Operand) -> Formula:
    """The term has a value."""
    return Formula(build.defined(term(value).node))


def all_of(*formulas: Formula) -> Formula:
    nodes = [formula_node(formula) for formula in formulas]
    return Formula(nodes[0] if len(nodes) == 1 else build.conjunction(*nodes))


def implies(premises: Formula | Iterable[Formula], conclusion: Formula) -> Formula:
    listed = [premises] if isinstance(premises, Formula) else premises
    return Formula(build.implies(*map(formula_node, listed), formula_node(conclusion)))


def negation(formula: Formula) -> Formula:
    return Formula(build.negation(formula_node(formula)))


def either(first: Formula, *others: Formula) -> Formula:
    """At least one of the formulas holds."""
    return Formula(formula_node(first)) | either(*others) if others else first


def iff(left: Formula, right: Formula) -> Formula:
    return Formula(build.iff(formula_node(left), formula_node(right)))


def _quantified(op: str, variables: Term | Sequence[Term], body: Formula) -> Formula:
    node = formula_node(body)
    for variable in reversed([variables] if isinstance(variables, Term) else variables):
        if term(variable).node.op not in VARIABLES:
            raise TypeError(f"{op} binds variables, and {variable} is not one")
        node = Node(op, (variable.node, node))
    return Formula(node)


def forall(variables: Term | Sequence[Term], body: Formula) -> Formula:
    return _quantified("forall", variables, body)


def exists(variables: Term | Sequence[Term], body: Formula) -> Formula:
    return _quantified("exists", variables, body)


def predicate(name: str) -> Callable[..., Formula]:
    """An uninterpreted predicate, such as membership of an arbitrary set."""
    checked_name(name)
    return lambda *args: Formula(Node("predicate", [term(arg).node for arg in args], (name,)))
