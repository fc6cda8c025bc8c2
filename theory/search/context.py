"""What is known at one point of a proof, and the steps that need algebra alone."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, Self

from theory.anatomy import implication, subject
from theory.kernel import build
from theory.kernel.normal import Form, is_opaque
from theory.kernel.rules import RuleError
from theory.kernel.substitution import same
from theory.kernel.syntax import (
    RELATIONS,
    SCALAR,
    VARIABLES,
    LimitError,
    Node,
    ShapeError,
    partial_terms,
)
from theory.kernel.theorem import Theorem
from theory.search import logic
from theory.search.algebra.alphabet import Alphabet, assembled, atoms_of, cells, monomials
from theory.search.algebra.ideal import Ideal, forked
from theory.search.clock import Clock
from theory.search.logic import apply, is_strict, law, matrix_of


class Effort(NamedTuple):
    """How hard one round of the search tries."""

    degree: int  # by how much an overlap may be longer than the longest word given
    allowance: int  # the work for overlaps, and for relations between traces
    openings: int  # rounds of relating traces to longer ones


EFFORTS = (
    Effort(2, 1_500, 1),
    Effort(4, 12_000, 2),
    Effort(6, 60_000, 2),
    Effort(8, 200_000, 3),
    Effort(10, 600_000, 3),
)


class Stuck(Exception):
    """A goal that the search could not close."""

    def __init__(self, goal: Node) -> None:
        super().__init__(goal)
        self.goal = goal


@contextmanager
def tentatively() -> Iterator[None]:
    """Around a method that may find nothing. A step that the kernel refuses costs only that."""
    try:
        yield
    except (Stuck, LimitError):
        pass
    except (RuleError, ShapeError) as error:
        warnings.warn(f"the kernel refused a step of the search: {error}", stacklevel=3)


class Context:
    def __init__(self, facts: Iterable[Theorem] = (), clock: Clock | None = None) -> None:
        self.clock = clock or Clock()
        self.alphabet = Alphabet(self.clock)
        self.ideal = Ideal(self.alphabet)
        self.ideal.vouch = self.vouch
        self.facts: dict[Node, Theorem] = {}
        self.vouchers: dict[Node, Theorem] = {}
        self.superseded: set[Node] = set()  # inequalities that simpler facts now express
        # The alphabet is shared with branches, so it may not learn from their extra assumptions.
        self.hypothetical = False
        self.add_all(facts)

    def branch(self, *assumptions: Theorem) -> Self:
        other = forked(self)
        other.ideal = forked(self.ideal)
        other.ideal.vouch = other.vouch
        other.hypothetical |= bool(assumptions)
        other.add_all(assumptions)
        return other

    def add_all(self, facts: Iterable[Theorem | None]) -> None:
        """Add the facts that were found, first those that shape the normal forms of the others."""

        def urgency(fact: Theorem) -> tuple[int, bool]:
            depth = max((node.depth for node in partial_terms(fact.conclusion)), default=0)
            return depth, not _shows_symmetry(fact.conclusion)

        for fact in sorted((part for f in facts if f for part in logic.conjuncts(f)), key=urgency):
            self.add(fact)

    def add(self, fact: Theorem) -> Theorem:
        formula = fact.conclusion
        if formula in self.facts:
            return fact
        self.admit(fact)
        self.facts[formula] = fact
        if formula.op == "equal":
            self.ideal.add(fact)
        elif formula.op == "and":
            for part in logic.conjuncts(fact):
                self.add(part)
        elif formula.op in ("symmetric", "psd", "pd") and formula.args[0].shape != SCALAR:
            self._add_symmetry(fact)
        return fact

    def admit(self, *facts: Theorem | None) -> None:
        """Note the terms that the relations among these facts show to be defined."""
        for fact in filter(None, facts):
            for node in partial_terms(fact.conclusion) if fact.conclusion.op in RELATIONS else ():
                self.vouchers.setdefault(node, fact)

    def _add_symmetry(self, fact: Theorem) -> None:
        (node,) = fact.conclusion.args
        declared = is_opaque(node) and not self.hypothetical
        if declared and self.alphabet.key(node) not in self.alphabet.symmetry:
            self.alphabet.record_symmetry(_symmetry(fact))
        if not self.alphabet.are_equal(node, build.transpose(node)):
            self.ideal.add(apply(law("symmetric_elim"), _symmetry(fact)))

    def known(self, *ops: str) -> list[Theorem]:
        return [fact for formula, fact in self.facts.items() if formula.op in ops]

    def matrices(self, *ops: str) -> list[Node]:
        """What the facts of these kinds are about."""
        return [formula.args[0] for formula in self.facts if formula.op in ops]

    def of_scalars(self, *ops: str) -> list[Theorem]:
        return [fact for fact in self.known(*ops) if matrix_of(fact).shape == SCALAR]

    def vouch(self, *terms: Node) -> list[Theorem]:
        """Facts that show the terms to be defined."""
        found: dict[Theorem, None] = {}
        for node in partial_terms(*terms):
            if node not in self.vouchers:
                raise Stuck(build.defined(node))
            found[self.vouchers[node]] = None
        return list(found)

    def remainder(self, term: Node) -> Form:
        """The normal form, modulo the consequences of the equations found so far."""
        form = self.alphabet.form(term)
        return [
            [self.ideal.normal(poly, rows) for poly in row]
            for row, rows in zip(form, term.rows, strict=True)
        ]

    def is_zero(self, term: Node) -> bool:
        return not any(any(row) for row in self.remainder(term))

    def are_equal(self, one: Node, other: Node) -> bool:
        return one.shape == other.shape and self.remainder(one) == self.remainder(other)

    def tidy(self, M: Node) -> Node:
        """The matrix, multiplied out and reduced by the known equations."""
        return self.alphabet.term(self.remainder(M), M.rows, M.cols)

    def prepare(self, term: Node, effort: int) -> bool:
        """Work out consequences that bear on a term. Returns whether it is then zero."""

        def atoms() -> list[str]:
            return atoms_of(monomials(self.alphabet.form(term), self.remainder(term)))

        def vanishes() -> bool:
            if self.is_zero(term):
                return True
            self.ideal.close_traces(atoms(), 4 * allowance)
            return self.is_zero(term)

        degree, allowance, openings = EFFORTS[effort]
        if vanishes():
            return True
        words = [word for _, word in monomials(self.alphabet.form(term))]
        words += [self.alphabet.atoms[atom][0] for atom in atoms()]
        degree += max(self.ideal.longest, *map(len, words))
        frontier: list[str] = []
        for turn in range(openings):
            frontier = self.ideal.open_traces([*atoms(), *frontier], effort > 0, 4 * allowance)
            if vanishes():
                return True
            if turn == 0 and any(vanishes() for _ in self.ideal.complete(degree, allowance)):
                return True
        return False

    def is_symmetric(self, M: Node, effort: int = 0) -> bool:
        return self.prepare(build.sub(M, build.transpose(M)), effort)

    def equation(self, goal: Node, effort: int | None = 0) -> Theorem | None:
        """Prove an equation from the others. With no effort, only reduce by the present rules."""
        difference, vouchers = subject(goal), self.vouch(goal)
        if not self._vanishes(difference, effort):
            return None
        rows, cols = difference.rows, difference.cols
        entries: list[list[Node]] = [[] for _ in rows]
        premises: list[Theorem] = []
        for i, j, poly in cells(self.alphabet.form(difference)):
            steps = self.ideal.reduce(poly, rows[i])[1]
            term, used = self.ideal.justify(self.ideal.combined({}, rows[i], cols[j], steps))
            entries[i].append(term)
            premises += used
        combination = assembled(entries) if premises else build.zeros(rows, cols)
        return self.alphabet.conclude(goal, combination, [*premises, *vouchers])

    def _vanishes(self, term: Node, effort: int | None) -> bool:
        return self.is_zero(term) if effort is None else self.prepare(term, effort)

    def definedness(self, term: Node, vouchers: list[Theorem] | None = None) -> Theorem:
        premises = self.vouch(term) if vouchers is None else vouchers
        return self.alphabet.conclude(
            build.defined(term), build.zeros(term.rows, term.cols), premises
        )

    def transport(self, fact: Theorem, goal: Node, effort: int | None = 0) -> Theorem | None:
        """Prove the goal from a fact of the same relation whose terms are equal to its own."""
        start = fact.conclusion
        if not self.alike(start, goal, effort):
            return None
        for k, (old, new) in enumerate(zip(start.args, goal.args, strict=True)):
            if old is not new:
                if not (equation := self.equation(build.equal(old, new), effort)):
                    return None
                fact = logic.rewrite_operand(equation, fact, k)
        return fact

    def alike(self, one: Node, other: Node, effort: int | None) -> bool:
        """Whether two nodes apply one operation to equal terms."""
        if (one.op, one.data) != (other.op, other.data):
            return False
        if [arg.shape for arg in one.args] != [arg.shape for arg in other.args]:
            return False
        pairs = zip(one.args, other.args, strict=True)
        return all(self._vanishes(build.sub(a, b), effort) for a, b in pairs if a is not b)

    def prove(self, goal: Node, effort: int = 0) -> Theorem | None:
        if goal in self.facts:
            return self.facts[goal]
        if goal.op == "equal":
            return self.equation(goal, effort)
        if goal.op == "symmetric":
            return logic.symmetry(goal.args[0], lambda claim: self.prove(claim, effort))
        return None

    def require(self, goal: Node, effort: int = 1) -> Theorem:
        if theorem := self.prove(goal, effort):
            return theorem
        raise Stuck(goal)

    def convert(self, fact: Theorem, goal: Node, effort: int = 1) -> Theorem:
        """The goal, from a fact that says the same in other terms."""
        if same(fact.conclusion, goal):
            return fact
        if goal.op in RELATIONS:
            self.admit(fact)
            self.vouch(goal)
        if goal.op == "equal":
            theorem = self.branch(fact).equation(goal, effort)
        else:
            fact = logic.weakened(fact) if goal.op == "psd" else fact
            theorem = self.transport(fact, goal, effort)
        if theorem is None:
            raise Stuck(goal)
        return theorem

    def use(self, schema: Theorem, *premises: Theorem | None, **named: Node) -> Theorem:
        """Apply a schema. Variables are named or read off the premises; None asks for a proof."""
        self.admit(*premises)
        images = logic.bind(schema.conclusion, premises, named)
        vouchers = self.vouch(*(image for key, image in images.items() if key.op in VARIABLES))
        instance = logic.instantiate(schema, images, vouchers)
        needed = implication(instance.conclusion)[0]
        return logic.modus_ponens(instance, *self.proofs(premises, needed))

    def proofs(self, known: Iterable[Theorem | None], goals: Iterable[Node]) -> list[Theorem]:
        """Each goal from a fact that says the same; where there is None, by a search."""
        pairs = zip(known, goals, strict=False)
        return [self.convert(fact, goal) if fact else self.require(goal) for fact, goal in pairs]

    def congruent(self, sign: Theorem, X: Node, undo: Node | None = None) -> Theorem:
        """Xᵀ M X ⪰ 0. It is definite if M is, and `undo` is a left inverse of X."""
        if undo and is_strict(sign):
            return self.use(law("pd_congruence"), sign, None, X=X, Y=undo)
        return self.use(law("psd_congruence"), sign, X=X)

    def absurd(self, definite: Theorem) -> Theorem:
        """False, from a definite matrix that is zero."""
        size = matrix_of(definite).rows
        never = logic.instantiate(law("not_pd_zero"), {}, sizes={"n": size})
        return logic.modus_ponens(never, self.convert(definite, build.pd(build.zeros(size, size))))

    def opposite(self, inequality: Node) -> Theorem:
        """The sign of −s, on the assumption that this sign of the scalar s is false."""
        (s,) = inequality.args
        if inequality.op == "psd":
            return logic.assume(build.pd(build.neg(s)))
        return self.use(law("total_order"), logic.assume(build.negation(inequality)), t=s)

    def by_opposite(self, false: Theorem, inequality: Node) -> Theorem:
        """The inequality, since its `opposite` is absurd."""
        if inequality.op == "pd":
            return logic.by_contradiction(false, inequality)
        t = build.neg(*inequality.args)
        weak = self.use(law("total_order"), logic.discharge(false, build.pd(t)), t=t)
        return self.convert(weak, inequality)


def _shows_symmetry(formula: Node) -> bool:
    return formula.op in ("symmetric", "psd", "pd") and is_opaque(formula.args[0])


def _symmetry(fact: Theorem) -> Theorem:
    if fact.conclusion.op == "symmetric":
        return fact
    return apply(law("psd_symmetric"), logic.weakened(fact))
