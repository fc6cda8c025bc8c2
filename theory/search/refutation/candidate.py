"""From an instance of a scenario's screen to the theorem that a counterexample exists."""

from __future__ import annotations

from collections.abc import Mapping

from flint import fmpq_mat

from theory.anatomy import occurrences
from theory.kernel import build
from theory.kernel.exact import Instance
from theory.kernel.substitution import resize, substitute
from theory.kernel.syntax import VARIABLES, Node, free_variables
from theory.kernel.theorem import Theorem
from theory.search import logic
from theory.search.clock import Clock
from theory.search.context import Stuck
from theory.search.counterexample_theorem import Witness, existence, ones, variables
from theory.search.refutation import steps
from theory.search.refutation.scenario import Scenario, is_universal
from theory.search.refutation.sequences import Sequences
from theory.search.refutation.tails import Tails


class Candidate:
    def __init__(self, scenario: Scenario, instance: Instance) -> None:
        self.scenario, self.instance = scenario, instance

    def image(self, x: Node) -> Node:
        """A variable that the screen leaves out may as well be 0."""
        if x.op == "sequence":
            return x
        value = self.instance.values.get(x, fmpq_mat(*steps.sides(x)))
        return self.scenario.naturals.get(x) or steps.literal(value, x)

    def closed(self, node: Node, *kept: Node) -> Node:
        return substitute(node, {x: self.image(x) for x in free_variables(node) - {*kept}})

    def witness(self, formulas: list[Node], sizes: Mapping[str, int], clock: Clock) -> Witness:
        """The formulas are the scenario's own, with their names and symbolic dimensions."""
        scenario, statement = self.scenario, existence(formulas, ones(sizes))
        old = scenario.tails
        rules = {
            x: r._replace(value=self.closed(r.value, r.variable)) for x, r in old.rules.items()
        }
        tails = Tails(rules, old.start, lambda x, i: self.closed(old.free(x, i)))
        self.sequences = Sequences(tails, scenario.taken, clock)
        own = [resize(x, ones(sizes)) for x in variables(*formulas)]
        everything = [*own, *scenario.chosen.values()]
        terms = {}
        for x in (x for x in everything if x.op == "sequence"):
            self.sequences.make(x)
            terms[x] = [*self.sequences.first_terms(x, tails.start + 1)]
        theorem = self._established(scenario.formula, True)
        if listed := [fact for x in own for fact in terms.get(x, ())]:  # for the reader to see
            theorem = logic.conjunct(Theorem("conjoin", (theorem, *listed)), 0)
        theorem = logic.exhibit(statement, [*map(self.image, own)], theorem)
        theorem = logic.restated(logic.choose(theorem, *self.sequences.choices), statement)

        value, values, lists = Instance({}, {}).value, {}, {}
        for x in occurrences(VARIABLES, *formulas):
            if (y := resize(x, ones(sizes))) in terms:
                lists[x] = [value(fact.conclusion.args[1]) for fact in terms[y]]
            elif y in everything:
                values[x] = value(self.image(y))
        return Witness(sizes, values, lists, theorem)

    def _seems(self, formula: Node, truth: bool) -> bool:
        return bool(steps.computed(self.closed(self.scenario.screen(formula, truth))))

    def _established(self, formula: Node, truth: bool) -> Theorem:
        """The formula at this candidate, or its negation."""
        closed = self.closed(formula)
        if not steps.has_quantifier(formula) or is_universal(formula, truth):
            return self.sequences.proof(closed if truth else build.negation(closed))
        if formula.op in steps.QUANTIFIERS:
            example = self._established(self.scenario.opened(formula), truth)
            value = self.image(self.scenario.chosen[formula])
            if truth:
                return logic.exhibit(closed, [value], example)
            absurd = logic.modus_ponens(example, logic.specialise(logic.assume(closed), value))
        elif formula.op == "and" and truth:
            return Theorem("conjoin", [self._established(part, True) for part in formula.args])
        elif formula.op == "and":
            k = next((k for k, part in enumerate(formula.args) if self._seems(part, False)), None)
            if k is None:
                raise Stuck(closed)
            part = logic.conjunct(logic.assume(closed), k)
            absurd = logic.modus_ponens(self._established(formula.args[k], False), part)
        else:
            premise, conclusion = formula.args
            if truth and (conclusion is build.FALSE or not self._seems(conclusion, True)):
                return logic.vacuously(self._established(premise, False), closed)
            if truth:
                return logic.discharge(self._established(conclusion, True), closed.args[0])
            follows = logic.modus_ponens(logic.assume(closed), self._established(premise, True))
            absurd = logic.modus_ponens(self._established(conclusion, False), follows)
        return logic.discharge(absurd, closed)
