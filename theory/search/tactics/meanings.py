"""What follows from the kernel's definitions alone: equal operands, and defined relations."""

from __future__ import annotations

from itertools import takewhile

from theory.kernel import build
from theory.kernel.definitions import LAWS
from theory.kernel.substitution import same
from theory.kernel.syntax import BINDERS, OPERATORS, RELATIONS, Node
from theory.kernel.theorem import Theorem
from theory.search import hooks, logic
from theory.search.logic import all_of
from theory.search.reasoner import Reasoner

DEFINED_RELATIONS = sorted(op for op in RELATIONS if OPERATORS[op].meaning)


def congruence(prover: Reasoner, other: Node, node: Node, effort: int = 0) -> Theorem | None:
    """other = node, if they apply one operator to equal operands. The first must be defined."""
    first = 2 if node.op in BINDERS else 0
    shapes = [arg.shape for arg in node.args]
    if other is node or other.op != node.op or [arg.shape for arg in other.args] != shapes:
        return None
    if not same(Node(other.op, (*other.args[:first], *node.args[first:]), other.data), node):
        return None
    places = [k for k in range(first, len(shapes)) if other.args[k] is not node.args[k]]
    if any(node.args[k].op == "sequence" for k in places):
        return None
    proofs = (prover.quickly(build.equal(other.args[k], node.args[k]), effort) for k in places)
    if (equations := all_of(proofs)) is None:
        return None
    theorem = prover.definedness(other)
    for k, equation in zip(places, equations, strict=True):
        theorem = logic.rewrite_in_side(equation, theorem, 1, k)
    return logic.restated(theorem, build.equal(other, node))


def identify(prover: Reasoner, node: Node) -> None:
    """Equate a term in play with an earlier one, where the equations make their operands equal."""
    if node.op in ("inv", "lyap", "dlyap") or not prover.ideal.rules:  # these have their own ways
        return
    for other in list(takewhile(lambda term: term is not node, prover.terms)):
        is_apart = (other.op, other.shape) == (node.op, node.shape) and not prover.are_equal(
            other, node
        )
        if is_apart and (theorem := congruence(prover, other, node)):
            prover.add(theorem)
            return


def _law_at(prover: Reasoner, name: str, pattern: Node, node: Node) -> Theorem:
    images = dict(zip(pattern.args, node.args, strict=True))
    return logic.instantiate(logic.law(name), images, prover.vouch(*node.args))


def of_value(prover: Reasoner, node: Node, voucher: Theorem) -> list[Theorem]:
    """The relations that define a partial term, given that it has a value."""
    if (name := f"{node.op}_elim") not in LAWS:
        return []
    law = _law_at(prover, name, LAWS[name].args[0].args[0], node)
    meaning = logic.modus_ponens(law, prover.definedness(node, [voucher]))
    return [part for part in logic.conjuncts(meaning) if part.conclusion.op in RELATIONS]


@hooks.on_fact("stabilisable", "schur_stabilisable")
def unfold(prover: Reasoner, fact: Node, effort: int) -> Theorem | None:
    name = f"{fact.op}_elim"
    law = _law_at(prover, name, LAWS[name].args[0], fact)
    return logic.modus_ponens(law, prover.facts[fact]) if effort else None


@hooks.after("stabilisable", "schur_stabilisable")
def by_definition(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    if not prover.is_main(goal):  # it means a search for a gain
        return None
    name = f"{goal.op}_intro"
    law = _law_at(prover, name, LAWS[name].args[1], goal)
    return logic.modus_ponens(law, prover.require(law.conclusion.args[0], effort))
