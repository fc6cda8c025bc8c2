"""The proof search: which tactic meets which goal, and how hard it tries."""

from __future__ import annotations

import importlib
import math
import pkgutil
import warnings
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Self

from theory.kernel import build
from theory.kernel.normal import is_opaque
from theory.kernel.rules import RuleError
from theory.kernel.substitution import unnamed
from theory.kernel.syntax import RELATIONS, SCALAR, Node, ShapeError
from theory.kernel.theorem import Theorem
from theory.search import abstraction, basics, hooks, logic, strategy, tactics
from theory.search.context import EFFORTS, Stuck
from theory.search.logic import first_of
from theory.search.reasoner import Reasoner, named_terms, opaque_terms
from theory.search.scalars import system
from theory.search.tactics import (
    inequalities,
    letters,
    logdet,
    lookup,
    lyapunov,
    meanings,
    quantifiers,
    signs,
    squares,
    zeros,
)
from theory.search.tactics.invertibility import invertibility

for _module in pkgutil.iter_modules(tactics.__path__):  # each registers its own hooks
    importlib.import_module(f"{tactics.__name__}.{_module.name}")


class Prover(Reasoner):
    """A context that proves obligations, inequalities, invertibility and stability by itself."""

    def introduce(self, node: Node) -> None:
        letters.introduce(self, node)

    def consult(self, effort: int, only: Node | None = None) -> None:
        """`only` limits it to the terms of one formula, while another consultation is under way."""
        outer, self.effort = (self.generation, self.effort), min(effort, 1)
        own = None if only is None else set(opaque_terms(only))
        try:
            while pending := [
                (generation, node)
                for node, generation in (*self.terms.items(), *self.generations.items())
                if generation <= effort + 1
                and (own is None or node in own)
                and ("consult", node, effort) not in self._tried
            ]:
                for generation, node in pending:
                    self.generation = max(generation, outer[0]) + 1
                    if not self.first_time("consult", node, effort):
                        continue
                    if node.shape:
                        meanings.identify(self, node)
                    (lookup.about_term if node.shape else lookup.from_fact)(self, node, effort)
        finally:
            self.generation, self.effort = outer

    def attempt(self, goal: Node, effort: int) -> Theorem | None:
        if theorem := self.recalled(goal):
            return theorem
        if goal.op in RELATIONS:
            quantifiers.instantiate_for(self, goal)
            quantifiers.fire_implications(self, min(effort, 1))
            self.vouch(goal, *self.hints)
        self.consult(effort, goal if self.generation else None)
        if goal.op in RELATIONS:
            quantifiers.fire_implications(self, min(effort, 1))
        if goal.op in ("false", "exists"):
            quantifiers.fire_implications(self, effort)
        if goal in self.facts:
            return self.facts[goal]
        if build.FALSE in self.facts:
            return logic.anything(self.facts[build.FALSE], goal)
        if goal.op in RELATIONS and not self.first_time(goal, effort, len(self.facts)):
            return None
        return (
            hooks.before.first(self, goal, effort)
            or lookup.backward(self, goal, effort, general=False)
            or self._by_general_methods(goal, effort)
        )

    def _by_general_methods(self, goal: Node, effort: int) -> Theorem | None:
        left = None
        try:
            if theorem := self._by_kind(goal, effort):
                return theorem
        except Stuck as stuck:
            left = stuck
        theorem = lookup.backward(self, goal, effort, general=True)
        if not (theorem := theorem or hooks.after.first(self, goal, effort)) and left:
            raise left
        return theorem

    def _by_kind(self, goal: Node, effort: int) -> Theorem | None:
        match goal.op:
            case "and" | "implies" | "forall" | "exists":
                return quantifiers.compound(self, goal, effort)
            case "false":
                theorem = system.absurdity(self, effort) or zeros.against_definite(self, effort)
                return theorem or zeros.absurdity(self, [], effort)
            case "equal":
                return self._equal(goal, effort)
            case "symmetric":
                return logic.symmetry(goal.args[0], lambda claim: self._equal(claim, effort))
            case "psd" | "pd":
                return inequalities.inequality(self, goal, effort)
            case "invertible":
                theorem = invertibility(self, goal, effort)
            case "hurwitz" | "schur_stable":
                theorem = lyapunov.stability(self, goal, effort)
            case op if op == "predicate" or op in meanings.DEFINED_RELATIONS:
                quantifiers.instantiate_for(self, goal)
                quantifiers.fire_implications(self, min(effort, 1))
                return first_of(self.transport(fact, goal, effort) for fact in self.known(op))
            case _:
                raise NotImplementedError(f"the search has no method for {goal.op}")
        return theorem and self.add(theorem)

    def learn_signs(self, effort: int) -> None:
        for node in list(self.introduced.values()):
            if self.first_time("sign", node, effort):
                signs.of_partial_term(self, node, effort)
        if self.first_time("schur", len(self.introduced)):
            signs.schur_complements(self)

    def learn(self, effort: int, order: bool = True, logarithms: bool = True) -> None:
        self.learn_signs(min(effort, 1))
        if logarithms:
            logdet.learn(self, effort, order)
        if self.first_time("compare", min(effort, 2), len(self.introduced)):
            lyapunov.compare_solutions(self, min(effort - 1, 1))

    def _equal(self, goal: Node, effort: int) -> Theorem | None:
        if theorem := self.equation(goal, effort) or lyapunov.by_uniqueness(self, goal, effort):
            return theorem
        if goal.args[0].shape == SCALAR and (theorem := system.equation(self, goal, effort)):
            return theorem
        if theorem := zeros.by_coefficients(self, goal, effort):
            return theorem
        if not effort:
            return None
        self.learn(effort, order=False)
        if theorem := self.equation(goal, effort) or lyapunov.by_damping(self, goal):
            return theorem
        difference = build.sub(*goal.args)
        retries = zeros.found(self, [build.gram(difference), difference], effort - 1)
        return first_of(self.equation(goal, effort) for _ in retries)

    def by_scalars(self, goal: Node, effort: int) -> Theorem | None:
        if goal.args[0].shape != SCALAR:
            return None
        if (task := ("scalars", goal, effort, len(self.facts), self.ideal.version)) in self._tried:
            return None
        if not (theorem := system.inequality(self, goal, effort)):
            self._tried.add(task)
        return theorem

    def by_squares(self, goal: Node, effort: int) -> Theorem | None:
        for fact in self.known("pd", goal.op):
            if self.alike(Node(goal.op, fact.conclusion.args), goal, None):
                return self.convert(fact, goal)
        if theorem := self.by_scalars(goal, effort):
            return theorem
        (term,) = goal.args
        if term.shape != SCALAR and not self.is_symmetric(term, effort):
            return None
        attempt = "squares", goal, effort, len(self.facts)
        if attempt in self._tried or self._doubted.get(goal) == math.inf:
            return None
        doubted = partial(self.doubts, goal, effort)
        theorem = squares.sum_of_squares(self, goal, effort, self.hints, doubted)
        if theorem is None:
            self._tried.add(attempt)
        return theorem

    def by_signs(self, goal: Node, effort: int, kernel: bool = True) -> Theorem | None:
        if theorem := self.by_scalars(goal, effort):
            return theorem
        self.learn_signs(0)
        (term,) = goal.args
        weak = self.by_squares(build.psd(term), effort)
        if not weak or goal.op == "psd":
            return weak
        if (theorem := self.by_squares(goal, effort)) or not kernel or self.doubts(goal, effort):
            return theorem
        return inequalities.strictly(self, weak, effort)

    def _cancellable_variables(self) -> None:
        """Find the square variables that the facts make invertible, as A B = I does."""
        relations = [formula for formula in self.facts if formula.op in ("equal", "pd", "psd")]
        for x in sorted({x for formula in relations for x in formula.free}, key=str):
            if x.op != "matrix" or x.rows != x.cols or build.pd(x) in self.facts:
                continue
            if self.first_time("regular", x) and not self.doubts(build.invertible(x), 1):
                self.quickly(build.invertible(x))

    def extended(self, effort: int) -> Self:
        """A branch that also knows the inverses and Lyapunov solutions that the facts allow."""
        self._cancellable_variables()
        definite = self.matrices("pd")
        plain = (M for M in definite if effort > 1 or is_opaque(M) or M.shape == SCALAR)
        terms = [build.inv(M) for M in plain if M.op != "inv"]
        solved = {x.args[:-1] for x in self.introduced.values() if x.op in basics.STABILITY}
        for formula in self.facts:
            if formula.op in basics.SOLUTION and (effort > 1 or formula.args not in solved):
                terms += basics.unit_solutions(formula)
        if all(self.alphabet.key(term) in self.introduced for term in terms):
            return self
        branch = self.branch()
        branch.vouch(*terms)
        branch.learn_signs(0)
        return branch

    def rounds(self, goal: Node) -> Iterator[Theorem | Stuck]:
        self.names |= named_terms(goal)
        for outcome in strategy.rounds(self, unnamed(goal)):
            if isinstance(outcome, Theorem):
                yield logic.restated(outcome, goal)
            else:
                yield Stuck(abstraction.replaced(outcome.goal, self.names))

    def plain_rounds(self, goal: Node) -> Iterator[Theorem | Stuck]:
        for effort, extend in product(range(len(EFFORTS)), (False, True)):
            try:
                prover = self.extended(max(effort, 1)) if extend else self
                yield prover.require(goal, effort)
            except Stuck as stuck:
                yield stuck
            except (RuleError, ShapeError) as error:
                warnings.warn(f"the kernel refused a step of the search: {error}", stacklevel=2)
                yield Stuck(goal)

    def refutation(self, effort: int) -> Theorem | None:
        """False, if the facts contradict each other."""
        plain = None if effort else self.prove(build.FALSE)
        return plain or self.extended(effort + 1).prove(build.FALSE, effort)
