"""Goals and facts with connectives and quantifiers."""

from __future__ import annotations

from contextlib import suppress
from itertools import product
from typing import Protocol

from theory.anatomy import occurrences, quantified
from theory.kernel import build
from theory.kernel.substitution import SYMBOLS
from theory.kernel.syntax import ONE, SCALAR, Node, free_variables, sort, subterms
from theory.kernel.theorem import Theorem
from theory.search import hooks, logic
from theory.search.context import Stuck
from theory.search.reasoner import Reasoner
from theory.search.tactics import connectives, existence

MAX_DEPTH = 3  # of the goals at which a universal fact is probed


class GoalSolver(Protocol):
    def vouch(self, *terms: Node) -> list[Theorem]: ...

    def solve(self, goal: Node) -> Theorem: ...


def specialised(context: GoalSolver, fact: Theorem, *terms: Node) -> Theorem:
    for term in terms:
        fact = logic.specialise(fact, term, context.vouch(term))
    return fact


def compound(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    if goal.op == "and":
        parts = [prover.add(prover.require(part, effort)) for part in goal.args]
        return Theorem("conjoin", parts)
    if goal.op == "exists":
        return existence.exhibit(prover, goal, effort)
    return connectives.in_branch(prover, connectives.introduction(prover, goal), effort)


def _probes(goal: Node) -> list[Node]:
    """What tests a goal: the difference of its two sides, and the squares of its vectors."""
    gaps = [build.sub(*goal.args)] if goal.op == "equal" else []
    vectors = [y for y in goal.free if y.op == "matrix" and y.cols == ONE != y.rows]
    squares = [build.mul(y, build.transpose(y)) for y in sorted(vectors, key=str)]
    return [term for term in (*gaps, *map(build.transpose, gaps), *squares) if term.shape != SCALAR]


@hooks.before("equal", "psd", "pd")
def at_probes(prover: Reasoner, goal: Node, effort: int) -> None:
    universal = [f for f in prover.premises if f.op == "forall" and f.args[0].op == "matrix"]
    if effort != 1 or prover.generation or len(prover.open_goals) > MAX_DEPTH:
        return
    for fact, term in product(universal, _probes(goal)):
        if term.shape == fact.args[0].shape and not occurrences(SYMBOLS, fact):
            prover.add(specialised(prover, prover.premises[fact], term))
            fire_implications(prover, 0)


@hooks.on_fact("forall")
def at_known_terms(prover: Reasoner, fact: Node, effort: int) -> None:
    """Specialise a fact about all matrices at the hints and letters, and later at more terms."""
    x = fact.args[0]
    if not effort or sort(x) != "matrix" or occurrences(SYMBOLS, fact):
        return
    formulas = (*prover.open_goals, *prover.premises)
    terms = [*prover.hints, *sorted({y for f in formulas for y in f.free}, key=str)]
    if effort > 1:
        visible = set(terms)
        terms += [t for t in subterms(*formulas) if t.shape and t.free <= visible and t.weight < 12]
    terms += [build.zeros(x.rows, x.cols)] if x.shape != SCALAR else []
    fitting = [t for t in dict.fromkeys(terms) if t.shape == x.shape and t.op != "sequence"]
    for term in fitting[: 4 * effort]:
        with suppress(Stuck):
            prover.add(specialised(prover, prover.facts[fact], term))


@hooks.after("psd", "pd")
def by_quadratic_form(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """Where a hypothesis speaks of all vectors, so may the proof."""
    (M,) = goal.args
    sizes = {f.args[0].shape for f in prover.premises if f.op == "forall"}
    if M.shape == SCALAR or sizes.isdisjoint([(M.rows, ONE), M.shape]) or prover.nesting:
        return None
    if len(prover.open_goals) > MAX_DEPTH:
        return None
    criterion = connectives.by_vectors(prover, goal)
    return logic.modus_ponens(criterion, prover.require(criterion.conclusion.args[0], effort))


@hooks.after("equal")
def by_two_forms(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """A symmetric matrix is zero if its quadratic form has both signs."""
    gap = build.sub(*goal.args)
    sizes = {f.args[0].shape for f in prover.premises if f.op == "forall"}
    if not effort or gap.shape == SCALAR or (gap.rows, ONE) not in sizes or gap.rows != gap.cols:
        return None
    if not prover.is_main(goal) or not prover.quickly(build.symmetric(gap)):
        return None
    afresh = prover.afresh(prover.hints)
    signs = (afresh.require(build.psd(side), effort) for side in (gap, build.neg(gap)))
    return prover.convert(logic.apply(logic.law("psd_antisymmetric"), *signs), goal)


def instantiate_for(prover: Reasoner, goal: Node) -> None:
    """Specialise universal facts so that they speak of the functions that the goal applies."""
    universal = prover.known("forall")
    applied = occurrences(SYMBOLS, goal) if universal else []
    for fact in universal:
        bound, body = quantified(fact.conclusion, "forall")
        for pattern in occurrences(SYMBOLS, body):
            for node in (node for node in applied if node.data == pattern.data):
                images: dict[Node, Node] = {}
                logic.match(pattern, node, images)
                terms = [images[x] for x in bound if x in images and images[x].shape == x.shape]
                visible = {x for formula in (goal, *prover.facts) for x in formula.free}
                if len(terms) == len(bound) and all(free_variables(t) <= visible for t in terms):
                    with suppress(Stuck):
                        prover.add(specialised(prover, fact, *terms))


def fire_implications(prover: Reasoner, effort: int) -> None:
    """Add the conclusion of each known implication whose premise can be proved."""

    def is_new(rule: Theorem) -> bool:
        count = len(prover.known("equal", "psd", "pd", "predicate"))
        return prover.first_time("fire", rule.conclusion, effort, count)

    shown = prover.prove if effort else prover.quickly
    while pending := list(filter(is_new, prover.known("implies"))):
        for fact in pending:
            premise, conclusion = fact.conclusion.args
            if conclusion not in prover.facts and (theorem := shown(premise, effort)):
                prover.add(logic.modus_ponens(fact, theorem))
