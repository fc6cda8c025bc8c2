"""The parts of a term or a formula. Each reader gives None for a tree of another form."""

from __future__ import annotations

from collections.abc import Container, Iterable
from fractions import Fraction

from theory.kernel import build
from theory.kernel.substitution import substitute
from theory.kernel.syntax import SCALAR, Node, Size, condition, partial_terms, subterms

SIGNS = ("psd", "pd")


def name_of(symbol: Node) -> str:
    """Of a variable, a function, a predicate, a constant or a named term."""
    return str(symbol.data[0])


def name_arguments(named: Node) -> tuple[Node, ...]:
    """The K of a term that is known to be named J(K)."""
    return named.args[1:]


def rational(node: Node) -> Fraction | None:
    return Fraction(*node.data) if node.op == "number" else None


def integer(node: Node) -> int | None:
    return node.data[0] if node.op == "number" and node.data[1] == 1 else None


def operand(node: Node, *ops: str) -> Node | None:
    """x, if the node is one of these operators or relations applied to x."""
    return node.args[0] if node.op in ops else None


def stripped(node: Node, *ops: str) -> Node:
    """As `operand`, or else the node itself."""
    return operand(node, *ops) or node


def operands(node: Node, op: str) -> tuple[Node, ...]:
    """The node as a sum, say: its terms, or else itself alone."""
    return node.args if node.op == op else (node,)


def flattened(node: Node, op: str) -> list[Node]:
    """As `operands`, with no regard to brackets."""
    return [x for arg in node.args for x in flattened(arg, op)] if node.op == op else [node]


def occurrences(ops: Container[str], *roots: Node) -> list[Node]:
    """The distinct nodes under the roots that have one of these operators, innermost first."""
    return [node for node in subterms(*roots) if node.op in ops]


def applied_to(ops: Container[str], *roots: Node) -> list[Node]:
    """The first operand of each of these occurrences: for a binder, its variable."""
    return [node.args[0] for node in occurrences(ops, *roots)]


def unvouched_conditions(goal: Node, given: Iterable[Node]) -> list[Node]:
    """What the goal's partial terms need to have values, but for those that `given` mentions."""
    vouched = set(partial_terms(*given))
    return [f for x in partial_terms(goal) if x not in vouched and (f := condition(x))]


def difference(term: Node) -> tuple[Node, Node] | None:
    """a and b, if the term is written a − b."""
    *leading, last = operands(term, "add")
    return (build.add(*leading), last.args[0]) if leading and last.op == "neg" else None


def scaling(term: Node) -> tuple[Node, Node] | None:
    """s and M, if the term is the multiple s M."""
    return (term.args[0], term.args[1]) if term.op == "scale" else None


def exponentiation(term: Node) -> tuple[Node, int] | None:
    """M and k, if the term is the power Mᵏ for a fixed k."""
    return (term.args[0], term.data[0]) if term.op == "pow" else None


def counted_size(term: Node) -> Size | None:
    """n, if the term is the dimension n as a number: the trace of an identity."""
    return term.args[0].rows if term.op == "tr" and term.args[0].op == "eye" else None


def is_identity(node: Node) -> bool:
    return node is build.number(1) or (node.op == "eye" and node.rows == node.cols)


def is_zero(node: Node) -> bool:
    return node.op == "zeros" or node is build.number(0)


def sides(formula: Node) -> tuple[Node, Node] | None:
    """Of an equation."""
    return (formula.args[0], formula.args[1]) if formula.op == "equal" else None


def subject(relation: Node) -> Node:
    """The one matrix that a relation is about; for an equation, the difference of its sides."""
    return build.sub(*relation.args) if relation.op == "equal" else relation.args[0]


def is_scalar_inequality(formula: Node) -> bool:
    return formula.op in SIGNS and formula.args[0].shape == SCALAR


def is_matrix_inequality(formula: Node) -> bool:
    return formula.op in SIGNS and formula.args[0].shape != SCALAR


def compares_scalars(formula: Node) -> bool:
    return formula.op in ("equal", *SIGNS) and formula.args[0].shape == SCALAR


def is_definedness(formula: Node) -> bool:
    return formula.op == "equal" and formula.args[0] is formula.args[1]


def equated_to_transpose(formula: Node) -> Node | None:
    """M, if the formula is M = Mᵀ or Mᵀ = M."""
    both = sides(formula) or ()
    return next((M for side in both if (M := operand(side, "transpose")) in both), None)


def conditional(formula: Node) -> tuple[Node, Node] | None:
    """f and g, if the formula is "f implies g"."""
    return (formula.args[0], formula.args[1]) if formula.op == "implies" else None


def denied(formula: Node) -> Node | None:
    """f, if the formula is "not f"."""
    return formula.args[0] if formula.op == "implies" and formula.args[1] is build.FALSE else None


def implication(formula: Node) -> tuple[list[Node], Node]:
    """The premises, taken one after another, and what follows from them all."""
    premises = []
    while formula.op == "implies":
        premise, formula = formula.args
        premises.append(premise)
    return premises, formula


def binding(formula: Node, *ops: str) -> tuple[Node, Node] | None:
    """The variable and the body, if the formula starts with one of these quantifiers."""
    return binder(formula) if formula.op in ops else None


def body_at(formula: Node, value: Node) -> Node:
    """What a quantified formula says of one value of its variable."""
    variable, body = binder(formula)
    return substitute(body, {variable: value})


def quantified(formula: Node, *ops: str) -> tuple[list[Node], Node]:
    """The variables of the leading quantifiers of these kinds, and their body."""
    variables = []
    while formula.op in ops:
        variable, formula = formula.args
        variables.append(variable)
    return variables, formula


def binder(formula: Node) -> tuple[Node, Node]:
    """The variable and the body of a formula that is known to start with a quantifier."""
    variable, body = formula.args
    return variable, body
