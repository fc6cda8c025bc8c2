"""The proof search: which tactic meets which goal, and how hard it tries."""

from __future__ import annotations

import math
import warnings
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import islice, product
from typing import Self

from theory.kernel import build
from theory.kernel.normal import is_opaque
from theory.kernel.rules import RuleError
from theory.kernel.substitution import same
from theory.kernel.syntax import ONE, RELATIONS, SCALAR, Node, ShapeError, partial_terms, subterms
from theory.kernel.theorem import Theorem
from theory.search import (
    basics,
    counterexample,
    letters,
    logdet,
    logic,
    lyapunov,
    quantifiers,
    signs,
    squares,
)
from theory.search.clock import Clock
from theory.search.context import EFFORTS, Context, Stuck
from theory.search.invertibility import by_kernel, invertibility
from theory.search.logic import apply, axiom, law


class Prover(Context):
    """A context that proves obligations, inequalities, invertibility and stability by itself."""

    def __init__(
        self, facts: Iterable[Theorem] = (), clock: Clock | None = None, hints: Sequence[Node] = ()
    ) -> None:
        self.hints = list(hints)
        self.effort = 0  # for the obligations of the terms that come up
        self.introduced: dict[Hashable, Node] = {}
        self.usable: set[Node] = set()
        self._tried: set[Hashable] = set()
        self._open: set[Node] = set()
        facts = [part for fact in facts for part in logic.conjuncts(fact)]
        self.stated = [fact.conclusion for fact in facts]
        self._doubted: dict[Node, float] = {}
        super().__init__([*_symmetric_variables(facts, clock), *facts], clock)

    def first_time(self, *task: Hashable) -> bool:
        return task not in self._tried and not self._tried.add(task)  # type: ignore[func-returns-value]

    def doubts(self, goal: Node, effort: int = 0) -> bool:
        """Whether a short search finds the goal false, which saves a long search for its proof."""
        given = [formula for formula in self.stated if formula.op in RELATIONS]
        if len(given) < len(self.stated):
            return False
        if self._doubted.get(goal, -1) < effort:
            search = counterexample.candidates(goal, given, self.clock.deadline, shrink=False)
            self._doubted[goal] = math.inf if any(islice(search, 3 * 4**effort)) else effort
        return self._doubted[goal] == math.inf

    def branch(self, *assumptions: Theorem) -> Self:
        other = super().branch()
        if assumptions:
            other.stated += [assumption.conclusion for assumption in assumptions]
            other.hypothetical, other._doubted = True, {}
            other.add_all(assumptions)
        return other

    def plain(self, *facts: Theorem) -> Context:
        """A context for pure algebra from these facts."""
        return Context(facts, self.clock)

    def add(self, fact: Theorem) -> Theorem:
        formula = fact.conclusion
        if formula.op in RELATIONS and formula not in self.facts:
            self.admit(fact)
            self.vouch(formula)
        super().add(fact)
        if formula.op == "invertible":
            self.vouch(build.inv(*formula.args))
        return fact

    def vouch(self, *terms: Node) -> list[Theorem]:
        for node in partial_terms(*terms):
            if node not in self.usable:
                letters.introduce(self, node)
                self.usable.add(node)
        return super().vouch(*terms)

    def require(self, goal: Node, effort: int = 1) -> Theorem:
        """Prove the goal, or raise `Stuck` with the part of it that is left."""
        if goal in self.facts:
            return self.facts[goal]
        if goal in self._open:
            raise Stuck(goal)
        self._open.add(goal)
        outer = self.effort
        try:
            for level in range(effort + 1):
                self.effort = level
                try:
                    if theorem := self._attempt(goal, level):
                        return theorem
                except Stuck:
                    if level == effort:
                        raise
        finally:
            self._open.discard(goal)
            self.effort = outer
        raise Stuck(goal)

    def prove(self, goal: Node, effort: int = 0) -> Theorem | None:
        try:
            return self.require(goal, effort)
        except Stuck:
            return None

    def quickly(self, goal: Node, effort: int = 0) -> Theorem | None:
        """Try a side question. For equations, that means algebra and nothing else."""
        try:
            if goal.op == "equal":
                return self.equation(goal, effort)
            if goal.op == "symmetric":
                equation = self.equation(
                    build.equal(build.transpose(*goal.args), *goal.args), effort
                )
                return equation and apply(law("symmetric_intro"), equation)
        except Stuck:
            return None
        return self.prove(goal, effort)

    def _attempt(self, goal: Node, effort: int) -> Theorem | None:
        for formula, fact in self.facts.items():
            if formula.op == goal.op and goal.op not in RELATIONS and same(formula, goal):
                return quantifiers.restated(fact, goal)
        if goal.op in ("and", "implies", "forall", "exists"):
            return quantifiers.compound(self, goal, effort)
        quantifiers.instantiate_for(self, goal)
        quantifiers.fire_implications(self, min(effort, 1))
        if goal.op == "predicate":
            return next(
                filter(None, (self.transport(f, goal, effort) for f in self.known(goal.op))), None
            )
        self.vouch(goal, *self.hints)
        if goal in self.facts:
            return self.facts[goal]
        if not self.first_time(goal, effort, len(self.facts)):
            return None
        match goal.op:
            case "false":
                return self._absurd([], effort)
            case "equal":
                return self._equal(goal, effort)
            case "symmetric":
                equation = self._equal(build.equal(build.transpose(*goal.args), *goal.args), effort)
                return equation and apply(law("symmetric_intro"), equation)
            case "psd" | "pd":
                return self._order(goal, effort)
            case "invertible":
                theorem = invertibility(self, goal, effort)
            case _:
                theorem = lyapunov.stability(self, goal, effort)
        return theorem and self.add(theorem)

    def learn_signs(self, effort: int) -> None:
        for node in list(self.introduced.values()):
            if self.first_time("sign", node, effort):
                signs.of_partial_term(self, node, effort)
        if self.first_time("schur", len(self.introduced)):
            signs.schur_complements(self)

    def _learn(self, effort: int, order: bool = True, logarithms: bool = True) -> None:
        """Derive what the partial terms in play say about each other."""
        self.learn_signs(min(effort, 1))
        if logarithms:
            logdet.learn(self, effort, order)
        if self.first_time("compare", min(effort, 2), len(self.introduced)):
            lyapunov.compare_solutions(self, min(effort - 1, 1))

    def _equal(self, goal: Node, effort: int) -> Theorem | None:
        if theorem := self.equation(goal, effort) or lyapunov.by_uniqueness(self, goal, effort):
            return theorem
        if not effort:
            return None
        self._learn(effort, order=False)
        if theorem := self.equation(goal, effort) or lyapunov.by_damping(self, goal):
            return theorem
        difference = build.sub(*goal.args)
        gram = build.mul(build.transpose(difference), difference)
        seeds = [gram, *([difference] if difference.rows == difference.cols else [])]
        for _ in self._zeros(seeds, effort - 1):
            if theorem := self.equation(goal, effort):
                return theorem
        return None

    def _zeros(self, seeds: list[Node], effort: int) -> Iterator[None]:
        """Yield each time that squares adding up to zero give new equations."""
        stated = [f.args[0] for f in self.facts if f.op in ("psd", "pd")]
        stated += [
            build.sub(*f.args)
            for f in self.facts
            if f.op == "equal" and f.args[0].rows == f.args[0].cols
        ]
        seeds = [*seeds, *stated]
        traces = [seed if seed.shape == SCALAR else build.tr(seed) for seed in seeds]
        for _ in range(4):
            if not squares.find_zeros(self, ONE, traces, effort):
                return
            yield

    def _absurd(self, seeds: list[Node], effort: int) -> Theorem | None:
        def found() -> Theorem | None:
            for _ in self.ideal.complete(
                self.ideal.longest + EFFORTS[effort].degree, EFFORTS[effort].allowance
            ):
                pass
            for fact in self.known("pd"):
                (term,) = fact.conclusion.args
                if self.prepare(term, 0):
                    self.vouch(build.inv(term))
            return basics.absurdity(self)

        quantifiers.fire_implications(self, effort)
        if theorem := self.facts.get(build.FALSE) or found():
            return theorem
        self._learn(effort)
        return next(filter(None, (found() for _ in self._zeros(seeds, effort))), None)

    def by_squares(self, goal: Node, effort: int) -> Theorem | None:
        """An inequality from the facts as they stand."""
        for fact in self.known("pd", goal.op):
            if self.alike(Node(goal.op, fact.conclusion.args), goal, None):
                return self.convert(fact, goal)
        (term,) = goal.args
        if term.shape != SCALAR and not self.prepare(
            build.sub(term, build.transpose(term)), effort
        ):
            return None
        attempt = "squares", goal, effort, len(self.facts)
        if attempt in self._tried or self._doubted.get(goal) == math.inf:
            return None
        theorem = squares.sum_of_squares(
            self, goal, effort, self.hints, lambda: self.doubts(goal, effort)
        )
        if theorem is None:
            self._tried.add(attempt)
        return theorem

    def by_signs(self, goal: Node, effort: int, kernel: bool = True) -> Theorem | None:
        """Like `by_squares`, but M ≻ 0 may also follow from M ⪰ 0 and a trivial kernel."""
        self.learn_signs(0)
        (term,) = goal.args
        weak = self.by_squares(build.psd(term), effort)
        if not weak or goal.op == "psd":
            return weak
        if (theorem := self.by_squares(goal, effort)) or not kernel or self.doubts(goal, effort):
            return theorem
        regular = next(
            (
                f
                for f in self.known("invertible")
                if self.alike(f.conclusion, build.invertible(term), None)
            ),
            None,
        )
        if not regular and (theorem := self._by_sign_cases(goal, effort)):
            return theorem
        if not regular and self.first_time("kernel", term, effort, len(self.facts)):
            regular = by_kernel(self, term, effort)
        return regular and self.use(axiom("definite", "pd"), weak, regular)

    def _by_sign_cases(self, goal: Node, effort: int) -> Theorem | None:
        """M ≻ 0, by whether a scalar in it that is known to be nonnegative is positive or zero."""
        for fact in self.known("psd"):
            (s,) = fact.conclusion.args
            if s.op == "scalar" and s in goal.free and self.first_time("cases", s):
                if self.by_squares(build.pd(s), 0):
                    continue
                if_so = self.branch(logic.assume(build.pd(s))).by_signs(goal, effort)
                denied = self.use(
                    law("total_order"), logic.assume(build.negation(build.pd(s))), t=s
                )
                zero = apply(law("psd_antisymmetric"), fact, denied)
                if_not = if_so and self.branch(zero).by_signs(goal, effort)
                self._tried.discard(("cases", s))
                return if_so and if_not and logic.by_cases(build.pd(s), if_so, if_not)
        return None

    def _order(self, goal: Node, effort: int) -> Theorem | None:
        (term,) = goal.args
        if not effort and (theorem := self.by_squares(goal, 0)):
            return theorem
        self._learn(effort, logarithms=term.shape == SCALAR)
        if effort or term.shape == SCALAR or any(node.op == "tr" for node in subterms(term)):
            signs.of_traces(self, term)
        if (
            effort
            and term.shape != SCALAR
            and (symmetric := self.prove(build.symmetric(term), min(effort - 1, 1)))
        ):
            self.ideal.add(apply(law("symmetric_elim"), symmetric))
        theorem = self.by_signs(goal, effort) or lyapunov.by_comparison(
            self, goal, effort - (effort > 1)
        )
        theorem = theorem or self._by_schur_complement(goal, effort)
        if theorem or not effort:
            return theorem
        if term.shape == SCALAR:
            return self._by_denial(goal, effort - 1)
        if effort == 1:
            return lyapunov.by_damping(self, goal)
        return next(
            filter(
                None, (self.by_signs(goal, effort - 1) for _ in self._zeros([term], effort - 2))
            ),
            None,
        )

    def _by_schur_complement(self, goal: Node, effort: int) -> Theorem | None:
        """N − X M⁻¹ Xᵀ ⪰ 0 from [[N, X], [Xᵀ, M]] ⪰ 0, which has one inverse fewer."""
        (term,) = goal.args
        for part in term.args if term.op == "add" and goal.op == "psd" else ():
            factors = part.args[0].args if part.op == "neg" and part.args[0].op == "mul" else ()
            for k, middle in list(enumerate(factors))[1:-1]:
                if middle.op == "inv" and middle.args[0].op == "add":
                    X, Y = build.mul(*factors[:k]), build.mul(*factors[k + 1 :])
                    whole = build.block([[build.sub(term, part), X], [Y, middle.args[0]]])
                    if theorem := self.by_squares(build.psd(whole), min(effort, 1)):
                        outer = build.block(
                            [[build.eye(term.rows)], [build.neg(build.mul(middle, Y))]]
                        )
                        return self.convert(self.use(law("psd_congruence"), theorem, X=outer), goal)
        return None

    def _by_denial(self, goal: Node, effort: int) -> Theorem | None:
        """A scalar inequality, because the opposite one is absurd."""
        (term,) = goal.args
        if goal.op == "pd":
            denial = self.use(law("total_order"), logic.assume(build.negation(goal)), t=term)
        else:
            denial = logic.assume(build.pd(build.neg(term)))
        scalars = [
            f.conclusion.args[0]
            for f in self.known("psd", "pd")
            if f.conclusion.args[0].shape == SCALAR
        ]
        seeds = [term, *(build.scale(factor, term) for factor in scalars[:8])]
        if not (false := self.branch(denial)._absurd(seeds, effort)):
            return None
        if goal.op == "pd":
            return logic.by_contradiction(false, goal)
        refuted = logic.discharge(false, denial.conclusion)
        return self.convert(self.use(law("total_order"), refuted, t=build.neg(term)), goal)

    def _cancellable_variables(self) -> None:
        """Find the square variables that the facts make invertible, as A B = I does."""
        relations = [formula for formula in self.facts if formula.op in ("equal", "pd", "psd")]
        for x in sorted({x for formula in relations for x in formula.free}, key=str):
            if x.op == "matrix" and x.rows == x.cols and self.first_time("regular", x):
                if build.pd(x) not in self.facts and not self.doubts(build.invertible(x), 1):
                    self.quickly(build.invertible(x))

    def extended(self, effort: int) -> Self:
        """A branch that also knows the inverses and Lyapunov solutions that the facts allow."""
        self._cancellable_variables()
        definite = [formula.args[0] for formula in self.facts if formula.op == "pd"]
        terms = [
            build.inv(M)
            for M in definite
            if M.op != "inv" and (effort > 1 or is_opaque(M) or M.shape == SCALAR)
        ]
        solved = {x.args[:-1] for x in self.introduced.values() if x.op in letters.STABILITY}
        for formula in self.facts:
            if formula.op in basics.SOLUTION and (effort > 1 or formula.args not in solved):
                for loops in (formula.args, tuple(map(build.transpose, formula.args))):
                    source = build.eye(loops[0].rows)
                    terms.append(Node(basics.SOLUTION[formula.op], (*loops, source)))
        if all(self.alphabet.key(term) in self.introduced for term in terms):
            return self
        branch = self.branch()
        branch.vouch(*terms)
        branch.learn_signs(0)
        return branch

    def rounds(self, goal: Node) -> Iterator[Theorem | Stuck]:
        """Try harder and harder, yielding after each attempt a proof or the goal that is left."""
        for effort, extend in product(range(len(EFFORTS)), (False, True)):
            try:
                prover = self.extended(max(effort, 1)) if extend else self
                yield prover.require(goal, effort)
            except Stuck as stuck:
                yield stuck
            except (RuleError, ShapeError) as error:
                warnings.warn(f"the kernel refused a step of the search: {error}", stacklevel=2)
                yield Stuck(goal)

    def solve(self, goal: Node) -> Theorem:
        """Prove the goal by all means, unless it is soon seen to be false."""
        for turn, outcome in enumerate(self.rounds(goal)):
            if isinstance(outcome, Theorem):
                return outcome
            if self.doubts(goal, min(turn + 1, 3)):
                break
        raise outcome

    def refutation(self, effort: int) -> Theorem | None:
        """False, if the facts contradict each other."""
        return self.extended(effort + 1).prove(build.FALSE, effort)


def _symmetric_variables(facts: list[Theorem], clock: Clock | None) -> list[Theorem]:
    """Symmetries that follow from the hypotheses, found first because normal forms can use them."""
    simple = [
        f
        for f in facts
        if f.conclusion.op in ("equal", "symmetric", "psd", "pd")
        and not partial_terms(f.conclusion)
    ]
    if all(f.conclusion.op != "equal" and is_opaque(f.conclusion.args[0]) for f in simple):
        return []
    context = Context(simple, clock)
    found = []
    for node in subterms(*(fact.conclusion for fact in simple)):
        if (
            node.op == "matrix"
            and node.rows == node.cols != ONE
            and node not in context.alphabet.symmetry
        ):
            if equation := context.equation(build.equal(build.transpose(node), node), None):
                found.append(apply(law("symmetric_intro"), equation))
    return found
