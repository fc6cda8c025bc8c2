"""Taking formulas apart: connectives in front of goals, and negations and choices in facts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from theory.anatomy import body_at, denied, flattened, quantified
from theory.kernel import build
from theory.kernel.build import FALSE, negation
from theory.kernel.substitution import fresh
from theory.kernel.syntax import RELATIONS, SCALAR, Node, sort
from theory.kernel.theorem import Theorem
from theory.search import hooks, library, logic
from theory.search.citing import cite
from theory.search.logic import assume, by_contradiction, discharge, law, modus_ponens
from theory.search.reasoner import Reasoner

GOALS = (*sorted(RELATIONS), "predicate", "false", "exists")


class Subgoal(NamedTuple):
    """Prove `goal` with the assumptions, and `finish` gives the theorem that was wanted."""

    assumptions: Sequence[Theorem]
    goal: Node
    finish: Callable[[Theorem], Theorem]
    letters: list[Node]  # that it brings in


def arbitrary(prover: Reasoner, variable: Node, *avoid: Node) -> Node:
    """A letter like this one, of which nothing is known or assumed."""
    theorems = (*prover.facts.values(), *prover.vouchers.values())
    assumed = {h for hypotheses in {fact.hypotheses for fact in theorems} for h in hypotheses}
    return fresh(variable, *avoid, *prover.facts, *assumed, *prover.hints, *prover.terms)


def requirements(goal: Node) -> tuple[list[Node], list[Node]]:
    """The letters that are said to exist, and the parts of the formula about them."""
    letters, body = quantified(goal, "exists")
    return letters, flattened(body, "and")


def _at_letters(fact: Theorem, letters: list[Node]) -> list[Theorem]:
    """A universal fact at the new letters: by name where that fits, and else in their order."""
    while fact.conclusion.op == "forall":
        bound = fact.conclusion.args[0]
        fitting = [x for x in letters if (x.shape, sort(x)) == (bound.shape, sort(bound))]
        if not fitting:
            break
        x = min(fitting, key=lambda x: x.data[0].rstrip("'") != bound.data[0].rstrip("'"))
        fact, letters = logic.specialise(fact, x), [y for y in letters if y is not x]
    return [fact]


def opened(prover: Reasoner, goal: Node) -> Subgoal:
    """Fix the letters and assume the premises at the front of a goal."""
    steps: list[Node] = []  # the letters and the premises, in order
    body = goal
    while body.op in ("forall", "implies"):
        if body.op == "implies":
            step, body = body.args
        else:
            step = arbitrary(prover, body.args[0], goal, *(x for x in steps if x.shape))
            body = body_at(body, step)
        steps.append(step)

    def finish(theorem: Theorem) -> Theorem:
        for step in reversed(steps):
            theorem = (logic.generalise if step.shape else discharge)(theorem, step)
        return logic.restated(theorem, goal)

    return Subgoal(
        [assume(f) for f in steps if not f.shape], body, finish, [x for x in steps if x.shape]
    )


def introduction(prover: Reasoner, goal: Node) -> Subgoal:
    """The same, with the universal facts at those letters among the assumptions."""
    facts, body, finish, letters = opened(prover, goal)
    universal = [f for f in (*prover.known("forall"), *facts) if f.conclusion.op == "forall"]
    instances = [x for fact in universal for x in _at_letters(fact, letters) if x is not fact]
    return Subgoal([*facts, *instances], body, finish, letters)


def obtaining(prover: Reasoner, goal: Node, existences: Sequence[Theorem]) -> Subgoal:
    """Give new names to the things that these facts say exist."""
    choices: dict[Node, Theorem] = {}
    waiting, found = list(existences), list[Theorem]()
    while waiting:
        if (fact := waiting.pop(0)).conclusion.op != "exists":
            found.append(fact)
            continue
        x = arbitrary(prover, fact.conclusion.args[0], goal, fact.conclusion, *choices)
        choices[x] = fact
        waiting += logic.conjuncts(logic.example(fact, x))
    pairs = [(fact, x) for x, fact in choices.items()]
    return Subgoal(found, goal, lambda theorem: logic.choose(theorem, *pairs), [*choices])


def in_branch(prover: Reasoner, reduction: Subgoal, effort: int) -> Theorem:
    branch = prover.branch(*reduction.assumptions)
    branch.hypothetical = True
    return reduction.finish(branch.require(reduction.goal, effort))


def _denied_relation(prover: Reasoner, denial: Theorem) -> Theorem | None:
    """What a false relation says of terms that have values."""
    relation = denial.conclusion.args[0]
    prover.vouch(relation)
    M = relation.args[0]
    if relation.op == "pd" and M.shape == SCALAR:
        return prover.use(law("total_order"), denial, t=M)
    if relation.op == "psd" and M.shape == SCALAR:
        opposite = build.pd(build.neg(M))
        above = prover.plain().convert(prover.opposite(opposite), relation)
        return by_contradiction(modus_ponens(denial, above), opposite)
    if relation.op == "equal":
        return cite(prover, "trace_gram_pos_of_ne", denial, X=M, Y=relation.args[1])
    if relation.op in ("psd", "pd", "invertible") and M.shape != SCALAR:
        criterion = by_vectors(prover, relation)
        everywhere = criterion.conclusion.args[0]
        holds = modus_ponens(criterion, assume(everywhere))
        return discharge(modus_ponens(denial, holds), everywhere)
    return None


def by_vectors(prover: Reasoner, relation: Node) -> Theorem:
    """That the relation follows from a statement about all vectors."""
    if relation.op == "invertible":
        return prover.use(logic.axiom("injective", "invertible"), A=relation.args[0])
    schema = law("psd_intro") if relation.op == "psd" else library.schema("pd_of_forall_pos")
    return prover.use(schema, None, P=relation.args[0])


@hooks.on_fact("implies")
def push_negation(prover: Reasoner, fact: Node, effort: int) -> Theorem | None:
    if not (inner := denied(fact)):
        return None
    denial = prover.facts[fact]
    if inner.op in RELATIONS:
        return _denied_relation(prover, denial)
    if inner.op == "implies":
        premise, conclusion = inner.args
        vacuous = logic.vacuously(assume(negation(premise)), inner)
        holds = by_contradiction(modus_ponens(denial, vacuous), premise)
        fails = discharge(modus_ponens(denial, discharge(assume(conclusion), premise)), conclusion)
        return holds if conclusion is FALSE else Theorem("conjoin", (holds, fails))
    if inner.op == "and":
        whole = Theorem("conjoin", map(assume, inner.args))
        return discharge(modus_ponens(denial, whole), *inner.args)
    if inner.op not in ("forall", "exists"):
        return None
    x = arbitrary(prover, inner.args[0], fact)
    body = body_at(inner, x)
    if inner.op == "exists":
        some = logic.exhibit(inner, [x], assume(body))
        return logic.generalise(discharge(modus_ponens(denial, some), body), x)
    exception = build.exists(x, negation(body))
    some = logic.exhibit(exception, [x], assume(negation(body)))
    each = by_contradiction(modus_ponens(assume(negation(exception)), some), body)
    return by_contradiction(modus_ponens(denial, logic.generalise(each, x)), exception)


def _by_cases(prover: Reasoner, case: Node, goal: Node, effort: int) -> Theorem | None:
    if_so = prover.branch(assume(case)).prove(goal, effort)
    if_not = if_so and prover.branch(assume(negation(case))).prove(goal, effort)
    return if_so and if_not and logic.by_cases(case, if_so, if_not)


def open_cases(prover: Reasoner) -> list[Node]:
    """The alternatives of "either" facts, and the premises of other undecided implications."""
    rules = [f.args for f in prover.facts if f.op == "implies" and not denied(f)]
    undecided = [premise for premise, conclusion in rules if conclusion not in prover.facts]
    cases = [denied(x) or x for x in sorted(undecided, key=lambda x: bool(denied(x)))[::-1]]
    return [x for x in cases if x not in prover.facts and negation(x) not in prover.facts]


@hooks.after(*GOALS)
def by_choices(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """Name what is known to exist, or split on an alternative. Only for the goal of a round."""
    if not effort or prover.generation or prover.nesting or not prover.is_main(goal):
        return None
    existences = [f for f in prover.known("exists") if f.conclusion not in prover.superseded]
    inner = prover.branch()
    inner.open_goals.clear()
    if existences:
        inner.superseded.update(fact.conclusion for fact in existences)
        return in_branch(inner, obtaining(inner, goal, existences), effort)
    cases = open_cases(prover)[:1]
    return _by_cases(inner, cases[0], goal, effort) if cases else None
