"""The prover as its tactics see it: what it knows, and the questions that they can put to it."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Generator, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any, Self

from theory.anatomy import occurrences
from theory.kernel import build
from theory.kernel.normal import is_opaque
from theory.kernel.substitution import same, unnamed
from theory.kernel.syntax import (
    BINDERS,
    ONE,
    OPERATORS,
    RELATIONS,
    Node,
    dimensions,
    has_domain,
    partial_terms,
    subterms,
)
from theory.kernel.theorem import Theorem
from theory.search import abstraction, counterexample, logic
from theory.search.clock import Clock
from theory.search.context import Context, Stuck
from theory.search.logic import first_of


def _operands(node: Node) -> tuple[Node, ...]:
    if node.op in OPERATORS:
        return node.args[OPERATORS[node.op].strict]
    return () if node.op in BINDERS or node.op == "predicate" else node.args


def _is_applied(node: Node) -> bool:
    return bool(node.shape) and (bool(node.args) or has_domain(node)) and is_opaque(node)


def opaque_terms(*roots: Node) -> list[Node]:
    """The applications that ring algebra cannot open, innermost first, outside any binder."""
    seen: dict[Node, None] = {}

    def visit(nodes: Iterable[Node]) -> None:
        for node in nodes:
            if node not in seen:
                visit(_operands(node))
                seen[node] = None

    visit(roots)
    return list(filter(_is_applied, seen))


def applications(op: str, *roots: Node) -> list[Node]:
    """The opaque terms of one operator."""
    return list(filter(lambda term: term.op == op, opaque_terms(*roots)))


def arguments(op: str, *roots: Node) -> list[Node]:
    """The matrices that this operator is applied to."""
    return [term.args[0] for term in applications(op, *roots)]


def is_in_terms_of(left: Node, stated: Iterable[Node]) -> bool:
    """Whether a goal means something to whoever stated these. "False" does not."""
    letters = {x for node in subterms(*stated) for x in node.free}
    return left is not build.FALSE and left.free <= letters


def named_terms(*roots: Node) -> dict[Node, Node]:
    """The terms that have a name, written out, each with its named form."""
    return {unnamed(node): node for node in occurrences(["named"], *roots)}


def until_proved(
    attempts: Iterable[Theorem | Stuck], goal: Node
) -> Generator[Stuck, None, Theorem]:
    """Pass on the failures, and return the first proof. With none, raise the last failure."""
    left = Stuck(goal)
    for outcome in attempts:
        if isinstance(outcome, Theorem):
            return outcome
        yield (left := outcome)
    raise left


class Reasoner(Context, ABC):
    def __init__(
        self, facts: Iterable[Theorem] = (), clock: Clock | None = None, hints: Sequence[Node] = ()
    ) -> None:
        self.hints = [*map(unnamed, hints)]
        self.effort = 0  # for the obligations of the terms that come up
        self.introduced: dict[Hashable, Node] = {}  # the partial terms, by key
        self.usable: set[Node] = set()
        # The opaque terms in play and the facts, with how many lemmas it took to bring each in.
        self.terms: dict[Node, int] = {}
        self.generations: dict[Node, int] = {}
        self.generation = 0
        self.nesting = 0
        self.rules: dict[tuple[str, str], list[Any]] | None = None  # the library's, by role
        self._proved: dict[Node, Theorem] = {}
        self._tried: set[Hashable] = set()
        self.open_goals: list[Node] = []  # from the goal of the round inwards
        facts = list(facts)
        self.names = named_terms(*hints, *(fact.conclusion for fact in facts))
        facts = [part for fact in facts for part in logic.conjuncts(logic.written_out(fact))]
        self.premises = {fact.conclusion: fact for fact in facts}  # as opposed to derived facts
        self._doubted: dict[Node, float] = {}
        facts = [fact for fact in facts if not abstraction.is_vast(fact.conclusion, self.names)]
        super().__init__([*_symmetric_variables(facts, clock), *facts], clock)

    @contextmanager
    def nested(self) -> Iterator[None]:
        """Within a backward step, of which only a few may be open at once."""
        self.nesting += 1
        try:
            yield
        finally:
            self.nesting -= 1

    def vouch(self, *terms: Node) -> list[Theorem]:
        """Bring the terms into play, and give facts that show them to be defined."""
        terms = tuple(map(unnamed, terms))
        self._enter(terms)
        return super().vouch(*terms)

    def _enter(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            if node not in self.usable:
                self._enter(_operands(node))
                if _is_applied(node) and node not in self.usable:
                    self.introduce(node)
                    self.terms.setdefault(node, self.generation)
                self.usable.add(node)

    @property
    def kind(self) -> type:
        """This class, for the tactics that prove a lemma of their own and cannot import it."""
        return type(self)

    def recalled(self, goal: Node) -> Theorem | None:
        """The goal, if it is a fact but for the names of its bound variables."""
        if goal in self.facts or goal.op in RELATIONS:
            return self.facts.get(goal)
        alike = (fact for fact in self.known(goal.op) if same(fact.conclusion, goal))
        return first_of(logic.restated(fact, goal) for fact in alike)

    def stated(self, *ops: str) -> list[Node]:
        """What the premises of these kinds are about."""
        return [formula.args[0] for formula in self.premises if formula.op in ops]

    def in_play(self, *ops: str) -> list[Node]:
        return [term for term in self.terms if term.op in ops]

    def new_dimension(self, name: str, *avoid: Node) -> str:
        taken = dimensions(*avoid, *self.facts)
        while name in taken:
            name += "'"
        return name

    def is_main(self, goal: Node) -> bool:
        return self.open_goals[:1] == [goal]

    def first_time(self, *task: Hashable) -> bool:
        is_new = task not in self._tried
        self._tried.add(task)
        return is_new

    def doubts(self, goal: Node, effort: int = 0) -> bool:
        """Whether a short search finds the goal false, which saves a long search for its proof."""
        given = [formula for formula in self.premises if formula.op in RELATIONS]
        if len(given) < len(self.premises):
            return False
        if self._doubted.get(goal, -1) < effort:
            search = counterexample.candidates(goal, given, self.clock.deadline, shrink=False)
            self._doubted[goal] = math.inf if any(islice(search, 3 * 4**effort)) else effort
        return self._doubted[goal] == math.inf

    def branch(self, *assumptions: Theorem) -> Self:
        other = super().branch()
        if assumptions:
            other.premises |= {p.conclusion: p for a in assumptions for p in logic.conjuncts(a)}
            other.hypothetical, other._doubted = True, {}
            other.add_all(assumptions)
        return other

    def restarted(self, facts: Iterable[Theorem], hints: Sequence[Node]) -> Self:
        """A prover with only these facts. A term that is defined here stays so."""
        other = type(self)(facts, self.clock, hints)
        other.vouchers, other.effort = self.vouchers | other.vouchers, self.effort
        other.names |= self.names
        return other

    def afresh(self, hints: Sequence[Node] = ()) -> Self:
        """A prover with only the premises."""
        return self.restarted(self.premises.values(), hints)

    def take(self, fact: Theorem) -> None:
        """Add a fact that every view of a goal should have."""
        self.premises |= {part.conclusion: part for part in logic.conjuncts(fact)}
        self.add(fact)

    def plain(self, *facts: Theorem) -> Context:
        """A context for pure algebra from these facts. A term that is defined here stays so."""
        context = Context(facts, self.clock)
        context.vouchers |= self.vouchers
        return context

    def add(self, fact: Theorem) -> Theorem:
        formula = fact.conclusion
        if formula is not unnamed(formula):
            self.add(logic.written_out(fact))
            return fact
        if formula.op in RELATIONS and formula not in self.facts:
            self.admit(fact)
            self.vouch(formula)
        super().add(fact)
        self.generations.setdefault(formula, self.generation)
        if formula.op == "invertible":
            self.vouch(build.inv(*formula.args))
        return fact

    def require(self, goal: Node, effort: int = 1) -> Theorem:
        """Prove the goal, or raise `Stuck` with the part of it that is left."""
        if goal is not unnamed(goal):
            return logic.restated(self.require(unnamed(goal), effort), goal)
        if theorem := self.facts.get(goal) or self._proved.get(goal):
            return theorem
        if goal in self.open_goals:
            raise Stuck(goal)
        self.open_goals.append(goal)
        outer = self.effort
        try:
            for level in range(effort + 1):
                self.effort = level
                try:
                    if theorem := self.attempt(goal, level):
                        self._proved[goal] = theorem
                        return theorem
                except Stuck as stuck:
                    if level == effort and is_in_terms_of(stuck.goal, [goal, *self.premises]):
                        raise
        finally:
            self.open_goals.remove(goal)
            self.effort = outer
        raise Stuck(goal)

    def prove(self, goal: Node, effort: int = 0) -> Theorem | None:
        try:
            return self.require(goal, effort)
        except Stuck:
            return None

    def quickly(self, goal: Node, effort: int = 0) -> Theorem | None:
        """Try a side question. For equations, that means algebra and nothing else."""
        if goal.op == "symmetric":
            return logic.symmetry(goal.args[0], lambda claim: self.quickly(claim, effort))
        with suppress(Stuck):
            return (self.equation if goal.op == "equal" else self.require)(goal, effort)
        return None

    def sign_of(self, M: Node) -> Theorem | None:
        """M ≻ 0, or else M ⪰ 0, if the facts as they stand soon show it."""
        return self.by_squares(build.pd(M), 0) or self.by_squares(build.psd(M), 0)

    def is_definite(self, M: Node) -> bool:
        return not self.doubts(build.pd(M)) and bool(self.quickly(build.pd(M)))

    def while_plausible(self, goal: Node) -> Iterator[Theorem | Stuck]:
        """The rounds, until the goal is seen to be false."""
        for turn, outcome in enumerate(self.rounds(goal)):
            yield outcome
            if self.doubts(goal, min(turn + 1, 3)):
                return

    def solve(self, goal: Node, resisted: list[Node] | None = None) -> Theorem:
        """Prove the goal by all means, unless it is soon seen to be false.

        `resisted` gains what each round leaves of the goal, even if the time then runs out.
        """
        resisted = [] if resisted is None else resisted
        for outcome in self.while_plausible(goal):
            if isinstance(outcome, Theorem):
                return outcome
            resisted.append(outcome.goal)
        raise Stuck(resisted[-1] if resisted else goal)

    @abstractmethod
    def introduce(self, node: Node) -> None:
        """Make an opaque term usable, or raise `Stuck` if it may have no value."""

    @abstractmethod
    def attempt(self, goal: Node, effort: int) -> Theorem | None:
        """One try at a goal."""

    @abstractmethod
    def consult(self, effort: int, only: Node | None = None) -> None:
        """Add what the library and the hooks say of the terms in play and of the facts."""

    @abstractmethod
    def learn_signs(self, effort: int) -> None:
        """Add the signs of the inverses and Lyapunov solutions in play."""

    @abstractmethod
    def learn(self, effort: int, order: bool = True, logarithms: bool = True) -> None:
        """Derive what the partial terms in play say about each other."""

    @abstractmethod
    def by_scalars(self, goal: Node, effort: int) -> Theorem | None:
        """A scalar inequality from the scalar facts alone."""

    @abstractmethod
    def by_squares(self, goal: Node, effort: int) -> Theorem | None:
        """An inequality from the facts as they stand."""

    @abstractmethod
    def by_signs(self, goal: Node, effort: int, kernel: bool = True) -> Theorem | None:
        """Like `by_squares`, but M ≻ 0 may also follow from M ⪰ 0 and a trivial kernel."""

    @abstractmethod
    def rounds(self, goal: Node) -> Iterator[Theorem | Stuck]:
        """Try harder and harder, yielding after each attempt a proof or the goal that is left."""

    @abstractmethod
    def plain_rounds(self, goal: Node) -> Iterator[Theorem | Stuck]:
        """The same, for the goal and the facts just as they are."""


def _symmetric_variables(facts: list[Theorem], clock: Clock | None) -> list[Theorem]:
    """Symmetries that follow from the hypotheses, found first because normal forms can use them."""
    kinds = ("equal", "symmetric", "psd", "pd")
    simple = [f for f in facts if f.conclusion.op in kinds and not partial_terms(f.conclusion)]
    if all(f.conclusion.op != "equal" and is_opaque(f.conclusion.args[0]) for f in simple):
        return []
    context = Context(simple, clock)
    letters = occurrences(["matrix"], *(fact.conclusion for fact in simple))
    square = [x for x in letters if x.rows == x.cols != ONE]
    undeclared = [x for x in square if x not in context.alphabet.symmetry]
    found = (logic.symmetry(x, lambda claim: context.equation(claim, None)) for x in undeclared)
    return list(filter(None, found))
