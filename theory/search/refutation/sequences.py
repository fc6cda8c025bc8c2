"""Making sequences by the law of recursion, and proving formulas about them by unrolling."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import count

from theory.anatomy import denied
from theory.kernel import build, definitions
from theory.kernel.definitions import one, zero
from theory.kernel.substitution import substitute
from theory.kernel.syntax import KernelError, Node, subterms
from theory.kernel.theorem import Theorem
from theory.rewriting import replaced
from theory.search import logic
from theory.search.clock import Clock
from theory.search.context import Stuck
from theory.search.logic import flipped
from theory.search.refutation import steps
from theory.search.refutation.settling import settled
from theory.search.refutation.tails import Tails, offset, offsets
from theory.search.sequences.unfolding import indexed_as


class Sequences:
    """The sequences that the tails describe. Their theorems assume the `choices`."""

    def __init__(self, tails: Tails, taken: set[str], clock: Clock) -> None:
        self.tails, self.clock = tails, clock
        self._names = (name for k in count() if (name := f"s{k}") not in taken)
        self.time = build.natural(next(self._names))
        self._state_name = next(self._names)
        self.choices: list[tuple[Theorem, Node]] = []
        self._shifts: dict[Node, list[list[Theorem]]] = {}
        self._invariants: list[Theorem] = []  # of the window, at all times
        if tails.slots:
            first = tails.packed(tails.first_window)
            self.windows = build.sequence(next(self._names), first.rows, first.cols)
            self.state = build.matrix(self._state_name, first.rows, first.cols)
            self.now = build.element(self.windows, self.time)
            following = tails.advanced(self.time, self.state)
            self._start, self._step = self._recursion(self.windows, first, following)
        self.window = tails.unpacked(self.now) if tails.slots else {}

    def _recursion(self, x: Node, first: Node, following: Node) -> list[Theorem]:
        """x[0] = first; and at each time, x[time + 1] = following if that is defined.

        In `following`, the state stands for x[time].
        """
        X = definitions.X
        last = build.matrix(self._state_name, X.rows, X.cols)
        images = {X: first, build.function("f", (X.rows, X.cols), self.time, last): following}
        existence = logic.instantiate(logic.law("recursion"), images)
        self.choices.append((existence, x))
        return logic.conjuncts(logic.example(existence, x))

    def make(self, x: Node) -> None:
        """The tail, with one free term after another put in front of it."""
        rest, self._shifts[x] = self.tails.ahead(x, 0, self.time, self.window), []
        for index in reversed(range(self.tails.start)):
            shifted = build.sequence(next(self._names), x.rows, x.cols) if index else x
            facts = self._recursion(shifted, self.tails.term(x, index), rest)
            self._shifts[x].insert(0, facts)
            rest = build.element(shifted, self.time)

    def proof(self, goal: Node) -> Theorem:
        """A formula whose only free variables are these sequences, and perhaps the time."""
        self.clock.spend(100)
        if not steps.has_sequence(goal):
            return settled(goal, self.clock)
        if goal.op == "and":
            return Theorem("conjoin", [*map(self.proof, goal.args)])
        if (some := denied(goal)) and some.op == "exists":
            return steps.no_example(some, self.proof)
        if goal.op == "forall" and goal.args[0].op == "natural" and self.time not in goal.free:
            return self._for_all_indices(goal)
        if goal.op == "implies" and not steps.has_sequence(goal.args[0]):
            with suppress(Stuck):
                return logic.vacuously(settled(build.negation(goal.args[0]), self.clock), goal)
        return steps.rewriting(goal, self._next_equation, self._of_window)

    def _for_all_indices(self, goal: Node) -> Theorem:
        """One index at a time, until all that the formula mentions lies in the tails."""
        k, body = goal.args
        behind = min([0, *(j or 0 for j in offsets(body, k).values())])
        claims = [substitute(body, {k: self.time})]
        for _ in range(self.tails.start - behind):
            claims.append(substitute(claims[-1], {self.time: build.add(self.time, one)}))
        theorem = self.proof(claims.pop())
        for claim in reversed(claims):
            step = logic.generalise(logic.discharge(theorem, claim), self.time)
            base = self.proof(substitute(claim, {self.time: zero}))
            always = logic.induction(build.forall(self.time, claim), base, step)
            theorem = logic.specialise(always, self.time)
        return logic.restated(logic.generalise(theorem, self.time), goal)

    def _position(self, index: Node) -> tuple[Node | None, int] | None:
        """The index as j or as time + j, for a natural number j."""
        for origin in (None, self.time):
            if (j := offset(index, origin)) is not None and j >= 0:
                return origin, j
        return None

    def _next_equation(self, formula: Node) -> Theorem | None:
        self.clock.spend(100)
        for node in reversed(subterms(formula)):
            if node.op not in ("element", "total") or not steps.has_sequence(node):
                continue
            if not (position := self._position(node.args[-1])):
                continue
            if node.op == "total":
                is_closed = all(x.op == "sequence" or x is self.time for x in node.free)
                found = self._unrolled(node, position[1]) if is_closed and not position[0] else None
            else:
                found = self._term(node.args[0], *position)
            if found:
                return indexed_as(found, node)
        return None

    def _term(self, x: Node, origin: Node | None, j: int) -> Theorem | None:
        """An equation for one term of a sequence, from earlier terms or from the window."""
        if self.tails.slots and x is self.windows:
            if j:
                return logic.specialise(self._advance, _index(origin, j - 1))
            return None if origin else self._start
        if x not in self._shifts or (origin and j < self.tails.start):
            return None
        chain = []
        for shift, (start, step) in enumerate(self._shifts[x]):
            if shift == j and not origin:
                chain.append(start)
                break
            rule = logic.specialise(step, _index(origin, j - shift - 1))
            chain.append(logic.modus_ponens(rule, self._defined(rule.conclusion.args[0].args[0])))
        value = chain[-1].conclusion.args[1]
        return steps.by_algebra(build.element(x, _index(origin, j)), value, *chain)

    def first_terms(self, x: Node, many: int) -> Iterator[Theorem]:
        """Equations x[0] = …, x[1] = …, for as long as the terms are rational."""
        for index in range(many):
            element = build.element(x, build.number(index))
            if (value := steps.exact_value(self.tails.term(x, index))) is None:
                return
            yield self.proof(build.equal(element, steps.literal(value, x)))

    def _defined(self, term: Node) -> Theorem:
        return self.proof(build.defined(term)) if term.partial else logic.has_value(term)

    def _unrolled(self, total: Node, many: int) -> Theorem:
        k, body, _ = total.args
        summand = {build.function("f", (definitions.n, definitions.m), k): body}
        equation = logic.instantiate(logic.law("total_zero"), summand)
        parts = [equation.conclusion.args[1]]
        for index in map(build.number, range(many)):
            shorter = equation.conclusion.args[0]
            parts.append(substitute(body, {k: index}))
            law = logic.instantiate(logic.law("total_successor"), {**summand, definitions.N: index})
            values = logic.has_value(shorter, [equation]), self._defined(parts[-1])
            longer = build.summation(k, body, build.number(len(parts) - 1))
            step = logic.modus_ponens(law, *values)
            equation = steps.by_algebra(longer, build.add(*parts), step, equation)
        return equation

    @cached_property
    def _advance(self) -> Theorem:
        """At all times, the next window follows from this one."""
        rule = logic.specialise(self._step, self.time)
        following = rule.conclusion.args[0].args[0]
        return logic.generalise(logic.modus_ponens(rule, self._defined(following)), self.time)

    def _of_window(self, goal: Node) -> Theorem:
        """A formula in which all that is left of the sequences is the present window."""
        if not steps.has_sequence(goal):
            return settled(goal, self.clock)
        claim = replaced(goal, {self.now: self.state}) if self.tails.slots else goal
        if steps.has_sequence(claim):
            raise Stuck(goal)
        if goal.op == "equal" and (not goal.partial or "_advance" in vars(self)):
            with suppress(KernelError):
                known = [logic.specialise(self._advance, self.time)] if goal.partial else []
                return logic.identity(goal.args[0], goal.args[1], *known)
        with suppress(Stuck):
            return self._at_present(claim)
        for invariant in (*self._signs(), claim):
            with suppress(Stuck):
                self._invariants.append(self._always(invariant))
                return self._invariants[-1] if invariant is claim else self._at_present(claim)
        raise Stuck(goal)

    def _at_present(self, claim: Node) -> Theorem:
        """A claim about any matrix that meets the invariants, for the present window."""
        known = [replaced(fact.conclusion, {self.now: self.state}) for fact in self._invariants]
        general = settled(build.implies(*known, claim), self.clock)
        instance = logic.instantiate(general, {self.state: self.now})
        return logic.modus_ponens(instance, *self._invariants)

    def _signs(self) -> Iterator[Node]:
        """The signs of the first window, which a recurrence such as Riccati's may keep."""
        parts = self.tails.unpacked(self.state)
        for slot, first in self.tails.first_window.items():
            for sign in (build.pd, build.psd) if first.rows == first.cols else ():
                if steps.computed(sign(first)):
                    yield sign(parts[slot])

    def _always(self, invariant: Node) -> Theorem:
        """By induction: a formula in the time and the state holds of the present window."""

        def at(time: Node, state: Node) -> Node:
            return substitute(invariant, {self.time: time, self.state: state})

        present, later = at(self.time, self.now), build.add(self.time, one)
        if any(fact.conclusion is present for fact in self._invariants):
            raise Stuck(present)
        base = self.proof(at(zero, build.element(self.windows, zero)))
        following = self.tails.advanced(self.time, self.state)
        kept = build.conjunction(build.defined(following), at(later, following))
        keeps = self._at_present(build.implies(invariant, kept))
        both = logic.modus_ponens(keeps, logic.assume(present))
        defined, holds = (logic.conjunct(both, k) for k in (0, 1))
        equation = logic.modus_ponens(logic.specialise(self._step, self.time), defined)
        step = logic.rewrite(flipped(equation), holds, lambda hole: at(later, hole))
        step = logic.generalise(logic.discharge(step, present), self.time)
        always = logic.induction(build.forall(self.time, present), base, step)
        return logic.specialise(always, self.time)


def _index(origin: Node | None, j: int) -> Node:
    if origin is None:
        return build.number(j)
    return build.add(origin, build.number(j)) if j else origin
