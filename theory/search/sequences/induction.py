"""Induction with no hints: on which natural, in which direction, and of what formula."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from theory.anatomy import occurrences, operands
from theory.kernel import build
from theory.kernel.substitution import fresh, substitute
from theory.kernel.syntax import RELATIONS, Node, subterms
from theory.kernel.theorem import Theorem
from theory.search import library, logic
from theory.search.context import Context
from theory.search.logic import all_of, at, first_of, flipped
from theory.search.reasoner import Reasoner
from theory.search.sequences import indices, invariants
from theory.search.sequences.cases import Reach, StepCase, fails_over_letters, mentioned
from theory.search.sequences.indices import ZERO, following, naturals
from theory.search.sequences.unfolding import of_summands, tightened
from theory.search.tactics import connectives

TURNS = (0, 1, 3, 5, 7, 10)  # of the search for each case, in successive rounds
NEEDED = ("induction_up_to", "induction_down_from", "pow_commute", "total_shift")


@dataclass(frozen=True)
class Sweep:
    """The steps of an induction: up from 0, perhaps only to a horizon, or down from a horizon."""

    k: Node
    horizon: Node | None
    is_backward: bool = False

    @property
    def start(self) -> Node:
        return self.horizon if self.is_backward and self.horizon else ZERO

    @property
    def guards(self) -> list[Node]:
        return [build.pd(build.sub(self.horizon, self.k))] if self.horizon else []

    def at(self, claim: Node, index: Node) -> Node:
        return substitute(claim, {self.k: index})

    def before(self, claim: Node) -> Node:
        return self.at(claim, following(self.k)) if self.is_backward else claim

    def after(self, claim: Node) -> Node:
        return claim if self.is_backward else self.at(claim, following(self.k))

    def joined(self, claim: Node, base: Theorem, step: Theorem) -> Theorem:
        """The claim at every step. The step's proof rests on the guards and the claim before."""
        step = logic.generalise(logic.discharge(step, *self.guards, self.before(claim)), self.k)
        if self.horizon is None:
            return logic.induction(build.forall(self.k, claim), base, step)
        name = "induction_down_from" if self.is_backward else "induction_up_to"
        lemma = of_summands(library.schema(name), self.k, {"S": claim}, N=self.horizon)
        return logic.modus_ponens(lemma, base, step)


class Induction:
    """A goal that is free of quantifiers over naturals, and the invariants found so far."""

    def __init__(self, prover: Reasoner, facts: Sequence[Theorem], goal: Node) -> None:
        self.prover, self.facts, self.goal = prover, list(facts), goal
        self.given = [fact.conclusion for fact in facts]
        self.k = fresh(build.natural("i"), goal, *mentioned(facts))
        self._cases: dict[object, StepCase] = {}
        self._failures: set[object] = set()
        self._established: set[Node] = set()

    def _case(self, goal: Node, assumed: Sequence[Node], turns: int) -> StepCase:
        """The case after so many turns, with more instances if it is false with few."""
        reach: Reach | None = Reach.ONE_STEP
        while reach is not None:
            key = goal, tuple(assumed), len(self.facts), reach
            if key not in self._cases:
                facts = [*self.facts, *map(logic.assume, assumed)]
                self._cases[key] = StepCase(self.prover, facts, goal, self._failures, reach)
            case = self._cases[key]
            case.advance(turns)
            further = [other for other in case.further if other > reach and case.is_hopeless]
            reach = min(further, default=None)
        return case

    def _step(self, sweep: Sweep, claim: Node, assumed: Sequence[Node], turns: int) -> StepCase:
        return self._case(sweep.after(claim), [*sweep.guards, *map(sweep.before, assumed)], turns)

    def _base(self, sweep: Sweep, claim: Node, turns: int) -> StepCase:
        return self._case(sweep.at(claim, sweep.start), [], turns)

    def _establish(self, sweep: Sweep, claims: Sequence[Node], turns: int) -> None:
        """Add the largest set of the claims that hold at the start and keep each other true."""
        bases = {c: self._base(sweep, c, turns).proof for c in claims if c not in self._established}
        alive, steps = [claim for claim, base in bases.items() if base], list[Theorem]()
        while len(steps) < len(alive):
            plausible = [c for c in alive if not self._step(sweep, c, alive, 0).is_hopeless]
            if plausible == alive:
                proofs = {c: self._step(sweep, c, alive, turns).proof for c in alive}
                plausible, steps = [c for c in alive if proofs[c]], [*filter(None, proofs.values())]
                steps = steps if plausible == alive else []
            alive = plausible
        if not alive:
            return
        self._established.update(alive)
        whole = build.conjunction(*alive)
        base = Theorem("conjoin", filter(None, map(bases.get, alive)))
        earlier = logic.assume(sweep.before(whole))
        parts = [logic.conjunct(earlier, i) for i in range(len(alive))]
        step = logic.discharge(Theorem("conjoin", steps), *map(sweep.before, alive))
        self.facts.append(sweep.joined(whole, base, logic.modus_ponens(step, *parts)))

    def _contracting(self, sweep: Sweep, claim: Node, turns: int) -> Theorem | None:
        """The step of a claim about a rate, by way of the contraction in one step."""
        cuts = invariants.contraction(claim, sweep.k)
        if not (proofs := all_of(self._case(cut, sweep.guards, turns).proof for cut in cuts)):
            return None
        step = self._step(sweep, claim, [claim, *cuts], turns).proof
        return step and logic.modus_ponens(logic.discharge(step, *cuts), *proofs)

    def _by_claim(self, sweep: Sweep, N: Node, claim: Node, turns: int) -> Theorem | None:
        """The goal from a claim at N, which holds by induction."""
        there = sweep.at(claim, N)
        cases: list[Callable[[int], StepCase]] = [
            lambda turns: self._base(sweep, claim, turns),
            lambda turns: self._step(sweep, claim, [claim], turns),
            lambda turns: self._case(self.goal, [there], turns),
        ]
        if any(case(0).is_hopeless for case in cases) or not (base := cases[0](turns).proof):
            return None
        step = self._contracting(sweep, claim, turns) or cases[1](turns).proof
        if not step or not (last := cases[2](turns).proof):
            return None
        known = logic.specialise(sweep.joined(claim, base, step), N)
        if sweep.horizon:
            in_range = self.prover.restarted([], ()).require(known.conclusion.args[0])
            known = logic.modus_ponens(known, in_range)
        return logic.modus_ponens(logic.discharge(last, there), known)

    def _upwards(self, N: Node) -> Sweep:
        return Sweep(self.k, N if N in naturals(*self.given) else None)

    def _downwards(self) -> Iterator[tuple[Sweep, list[Node]]]:
        """From each index at which the facts give a terminal condition."""
        plain = [formula for formula in self.given if formula.op in RELATIONS]
        ends = [x.args[1] for x in indices.indexed_terms(*plain) if x.op == "element"]
        for end in dict.fromkeys(x for x in ends if naturals(x) and indices.standard(x) is x):
            claims = invariants.side_invariants(self.given, self.goal, end, self.k)
            others = (j for j in naturals(self.goal) if j is not end)
            claims += [substitute(self.goal, {j: self.k}) for j in others]
            if not naturals(self.goal):
                claims.append(invariants.moved(self.goal, ZERO, self.k))
            yield Sweep(self.k, end, is_backward=True), claims

    def advance(self, turns: int) -> Theorem | None:
        """One round of everything, with so many turns for each case. At 0, only the plainest."""
        if theorem := self._case(self.goal, [], turns or 1).proof:
            return theorem
        plain = [
            (self._upwards(N), N, substitute(self.goal, {N: self.k})) for N in naturals(self.goal)
        ]
        # Eigenvalues mostly enter a bound at its end, when a Lyapunov function has done the work.
        is_derived = bool(occurrences(["lambda_min"], self.goal))
        if not turns and is_derived:
            return None
        if not turns:
            return first_of(self._by_claim(*way, turns=1) for way in plain)
        for sweep, claims in self._downwards():
            self._establish(sweep, claims, turns)
        for sweep, _, claim in plain:
            sides = invariants.side_invariants(self.given, self.goal, ZERO, self.k)
            self._establish(sweep, sides, turns)
            sides = [side for side in sides if side not in self._established]
            if claim.op == "and" or any(self._base(sweep, side, turns).proof for side in sides):
                self._establish(sweep, [*sides, *operands(claim, "and")], turns)
        if theorem := self._case(self.goal, [], turns).proof:
            return theorem
        for sweep, N, claim in plain:
            parts = operands(claim, "and")
            stronger = [s for x in parts for s in invariants.strengthenings(self.given, x, self.k)]
            given = [substitute(formula, {N: self.k}) for formula in self.given]
            claims = invariants.through_sums(given, claim, self.k)
            claims += [*stronger, claim] if is_derived else [claim, *stronger]
            for candidate in dict.fromkeys(claims):
                if theorem := self._by_claim(sweep, N, candidate, turns):
                    return theorem
        return None


Attempt = Callable[[int], Theorem | None]


def _from_later_start(prover: Reasoner, facts: Sequence[Theorem], goal: Node) -> Iterator[Attempt]:
    """Where a fact says that N is at least e, the same problem with e + d for N."""
    for fact in facts:
        formula = fact.conclusion
        both = formula.op in ("psd", "pd") and indices.sides(formula.args[0])
        if not both or both[0] not in naturals(goal) or both[0] in naturals(both[1]):
            continue
        N, least = both
        if formula.op == "pd":
            fact, least = tightened(fact), following(least)
        lemma = at(library.schema("exists_eq_add_of_le"), k=least, N=N)
        existence = logic.modus_ponens(lemma, Context().convert(fact, lemma.conclusion.args[0]))
        if least is not ZERO:
            yield _shifted(prover, facts, goal, existence)


def _shifted(prover: Reasoner, facts: Sequence[Theorem], goal: Node, existence: Theorem) -> Attempt:
    d = fresh(existence.conclusion.args[0], goal, *mentioned(facts))
    equation = logic.example(existence, d)
    N, value = equation.conclusion.args
    moved = [
        Theorem("rewrite", (equation, f), (N, f.conclusion)) if N in f.conclusion.free else f
        for f in facts
    ]
    problem = Induction(prover, moved, substitute(goal, {N: value}))

    def attempt(turns: int) -> Theorem | None:
        if not (theorem := problem.advance(turns)):
            return None
        back = Theorem("rewrite", (flipped(equation), theorem), (N, goal))
        return logic.choose(back, (existence, d))

    return attempt


def applies(prover: Reasoner, goal: Node) -> bool:
    """Whether a recurrence, a power or a sum links one index to another."""
    nodes = subterms(goal, *prover.premises)
    return (
        goal is not build.FALSE
        and any(x.op in ("power", "total") or indices.is_universal(x) for x in nodes)
        and all(name in library.lemmas() for name in NEEDED)
    )


def is_needed(prover: Reasoner, goal: Node) -> bool:
    """Whether a goal about elements or sums fails when they are taken for arbitrary matrices."""
    has_elements = any(x.op != "power" for x in indices.indexed_terms(goal))
    return has_elements and fails_over_letters(prover, goal)


def attempts(prover: Reasoner, goal: Node) -> list[Callable[[], Theorem | None]]:
    """Ever longer searches, each of which goes on from the last."""
    assumed, body, finish, _ = connectives.opened(prover, goal)
    facts = [*prover.premises.values(), *(x for fact in assumed for x in logic.conjuncts(fact))]
    ways = [Induction(prover, facts, body).advance, *_from_later_start(prover, facts, body)]

    def attempt(turns: int) -> Theorem | None:
        found = first_of(way(turns) for way in ways)
        return found and finish(found)

    return [partial(attempt, turns) for turns in TURNS]
