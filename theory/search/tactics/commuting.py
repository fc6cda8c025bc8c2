"""Bounds on one symmetric matrix commute, so they multiply as bounds on a number do."""

from __future__ import annotations

from theory.anatomy import is_matrix_inequality
from theory.kernel.syntax import SCALAR, Node
from theory.search import hooks
from theory.search.citing import learn
from theory.search.reasoner import Reasoner


def _only_matrix(formula: Node) -> Node | None:
    letters = [x for x in formula.free if x.shape != SCALAR and is_matrix_inequality(formula)]
    return letters[0] if len(letters) == 1 and letters[0].shape == formula.args[0].shape else None


@hooks.on_fact("psd", "pd")
def product_of_bounds(prover: Reasoner, fact: Node, effort: int) -> None:
    if effort != 1 or fact not in prover.premises or not (letter := _only_matrix(fact)):
        return
    for power in (x for x in list(prover.terms) if x.op == "power" and x.args[0] is letter):
        learn(prover, "psd_mul_of_commute", P=power, Q=fact.args[0])
    for other in prover.premises:
        if other is fact:
            return
        if _only_matrix(other) is letter:
            learn(prover, "psd_mul_of_commute", P=other.args[0], Q=fact.args[0])
