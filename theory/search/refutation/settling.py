"""Proving what is left of a claim once its free variables are numbers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import combinations

from flint import fmpq_mat

from theory.anatomy import denied
from theory.kernel import build
from theory.kernel.normal import UNIT, Normaliser
from theory.kernel.substitution import fresh
from theory.kernel.syntax import ONE, RELATIONS, SCALAR, Node, subterms
from theory.kernel.theorem import Theorem
from theory.rewriting import replaced
from theory.search import logic
from theory.search.algebra.alphabet import selector
from theory.search.clock import Clock
from theory.search.context import Stuck
from theory.search.counterexample_theorem import variables
from theory.search.logic import at, matrix_of
from theory.search.prover import Prover
from theory.search.refutation import steps
from theory.search.sequences.unfolding import naturals_nonneg

ROUNDS = 5  # of the prover, on one goal


def settled(goal: Node, clock: Clock) -> Theorem:
    """A formula without sequences or symbolic dimensions, for all values of its variables."""
    clock.spend(100)
    if not goal.free and not steps.has_quantifier(goal):
        if theorem := steps.computed(goal):
            return theorem
        raise Stuck(goal)
    if (some := denied(goal)) and some.op == "exists":
        return steps.no_example(some, lambda never: settled(never, clock))
    if goal.op == "forall" and goal.args[0].op != "natural":
        x, body = goal.args
        return logic.generalise(logic.restated(settled(body, clock), body), x)
    if goal.op == "forall":
        with suppress(Stuck):
            return _of_all_powers(goal, clock)
    if goal.op == "and":
        return Theorem("conjoin", [settled(part, clock) for part in goal.args])

    def simplified(formula: Node) -> Theorem:
        return steps.rewriting(formula, _constant_term, partial(_from_facts, facts=(), clock=clock))

    return steps.entrywise(goal, variables(goal), simplified)


def _of_all_powers(goal: Node, clock: Clock) -> Theorem:
    """By induction, with a variable for each power M^k: the step multiplies it by M."""
    k, body = goal.args
    powers = [x for x in subterms(body) if x.op == "power" and x.args[1] is k and x.free == {k}]
    if not powers or any(x.partial for x in powers):
        raise Stuck(goal)
    base, step = logic.induction_cases(goal)
    letters = {
        x: fresh(build.matrix(f"power{j}", x.rows, x.cols), goal) for j, x in enumerate(powers)
    }
    laws = [at(logic.law("power_successor"), A=x.args[0], k=k) for x in powers]

    def unused_law(formula: Node) -> Theorem | None:
        return next((law for law in laws if law.conclusion.args[0] in subterms(formula)), None)

    def over_letters(formula: Node) -> Theorem:
        general = settled(replaced(formula, letters), clock)
        return logic.instantiate(general, {letter: x for x, letter in letters.items()})

    kept = logic.generalise(steps.rewriting(step.args[1], unused_law, over_letters), k)
    return logic.induction(goal, settled(base, clock), kept)


def _constant_term(formula: Node) -> Theorem | None:
    """That some term of the formula is a matrix of numbers, though it is not written as one."""
    normal = Normaliser()
    for term in reversed(subterms(formula)):
        is_literal = term.op == "block" and all(x.op == "number" for x in term.args)
        if not term.shape or not term.args or is_literal or not term.free <= formula.free:
            continue
        if not steps.is_entrywise(term):
            if term.free and not term.partial and not any(map(any, normal.form(term))):
                return logic.identity(term, build.zeros(term.rows, term.cols))
        elif not term.free:
            if (value := steps.exact_value(term)) is not None:
                return steps.computed(build.equal(term, steps.literal(value, term)))
        elif not term.partial:
            form = normal.form(term)
            if all(poly.keys() <= {UNIT} for row in form for poly in row):
                value = fmpq_mat([[poly.get(UNIT, 0) for poly in row] for row in form])
                return logic.identity(term, steps.literal(value, term))
    return None


def _from_facts(goal: Node, facts: Sequence[Theorem], clock: Clock) -> Theorem:
    if theorem := steps.computed(goal):
        return theorem
    for fact in facts:
        if denial := steps.computed(build.negation(fact.conclusion)):
            return logic.by_contradiction(logic.modus_ponens(denial, fact), goal)
    if goal.op == "implies":
        premise, conclusion = goal.args
        more = [*facts, *logic.conjuncts(logic.assume(premise))]
        return logic.discharge(_from_facts(conclusion, more, clock), premise)
    if goal.op == "and":
        return Theorem("conjoin", [_from_facts(part, facts, clock) for part in goal.args])
    signs = naturals_nonneg(goal, *(fact.conclusion for fact in facts))
    forms = [x for fact in facts for x in _quadratic_forms(fact)] if goal is build.FALSE else []
    scalar = [x for x in facts if x.conclusion.op in RELATIONS and matrix_of(x).shape == SCALAR]
    if forms and (absurd := Prover([*scalar, *signs, *forms], clock).prove(goal, 1)):
        return absurd
    prover = Prover([*facts, *signs, *forms], clock)
    for _, outcome in zip(range(ROUNDS), prover.while_plausible(goal), strict=False):
        if isinstance(outcome, Theorem):
            return outcome
    raise Stuck(goal)


def _quadratic_forms(fact: Theorem) -> Iterator[Theorem]:
    """Scalar consequences of M ⪰ 0. The last bound the entries beside a vanishing diagonal one."""
    if fact.conclusion.op not in ("psd", "pd") or (M := fact.conclusion.args[0]).shape == SCALAR:
        return
    if not steps.is_entrywise(M):
        return
    units = [selector(M.rows, k) for k in range(len(M.rows))]
    pairs = [(u, w) for u, v in combinations(units, 2) for w in (v, build.neg(v))]
    for unit, vector in [*((u, u) for u in units), *((u, build.add(u, w)) for u, w in pairs)]:
        Y = build.transpose(unit)
        law = at(logic.law(f"{fact.conclusion.op}_congruence"), [fact], P=M, X=vector, Y=Y)
        is_onto = logic.identity(build.mul(Y, vector), build.eye(ONE))
        yield logic.modus_ponens(law, fact, *[is_onto] * (fact.conclusion.op == "pd"))
    for u in units:
        if not Normaliser().form(build.mul(build.transpose(u), M, u))[0][0]:
            for v in (v for v in units if v is not u):
                beside, other = (build.mul(build.transpose(w), M, v) for w in (u, v))
                weight = build.add(other, build.number(1))
                vector = build.sub(build.scale(weight, u), build.scale(beside, v))
                law = at(logic.law("psd_congruence"), [fact], P=M, X=vector)
                yield logic.modus_ponens(law, logic.weakened(fact))
