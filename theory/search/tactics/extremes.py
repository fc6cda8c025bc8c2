"""The larger or the smaller of two numbers, and an absolute value, by the two cases."""

from __future__ import annotations

from theory.kernel import build
from theory.kernel.syntax import SCALAR, Node
from theory.kernel.theorem import Theorem
from theory.search import abstraction, hooks, logic
from theory.search.citing import cite
from theory.search.logic import flipped
from theory.search.reasoner import Reasoner, opaque_terms

MAX_TERMS = 5


def _values(term: Node) -> tuple[Node, ...]:
    """The two numbers of which the term is one, if it is such a term."""
    if term.op == "norm" and term.args[0].shape == SCALAR:
        return term.args[0], build.neg(term.args[0])
    return term.args if term.op in ("maximum", "minimum") else ()


@hooks.before("psd", "pd", "equal", "false")
def by_cases(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    if not any(map(_values, prover.terms)) or prover.generation:
        return None
    terms = [
        term
        for term in opaque_terms(goal, *prover.premises)
        if _values(term) and term in prover.terms and (effort or term.op != "norm")
        if all(build.equal(term, x) not in prover.facts for x in _values(term))
    ]
    if not 0 < len(terms) <= MAX_TERMS:
        return None
    if goal.op in ("psd", "pd") and (theorem := prover.by_scalars(goal, 0)):
        return theorem
    term = terms[0]
    claim = abstraction.template(goal, term)

    def given(equation: Theorem) -> Theorem:
        branch = prover.branch(equation)
        for bound in bounds:
            branch.take(
                logic.rewrite(equation, bound, abstraction.template(bound.conclusion, term))
            )
        simpler = branch.require(claim(equation.conclusion.args[1]), effort)
        return logic.rewrite(flipped(equation), simpler, claim)

    a, b = _values(term)
    name = "abs" if term.op == "norm" else term.op
    *bounds, choice = logic.conjuncts(cite(prover, f"{name}_spec", a=a, b=b))
    case = build.equal(term, a)
    second = logic.modus_ponens(choice, logic.assume(build.negation(case)))
    return logic.by_cases(case, given(logic.assume(case)), given(second))
