"""Proofs in steps: state each one, and the search fills it in."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import pairwise
from typing import Any

from theory.anatomy import binder, body_at, denied, is_definedness, operand, quantified
from theory.explanation.displayed import Displayed
from theory.explanation.document import Block
from theory.explanation.patterns import marked
from theory.explanation.proofs import citation_name
from theory.kernel import build
from theory.kernel.substitution import fresh, same
from theory.kernel.syntax import RELATIONS, SCALAR, Node, free_variables, partial_terms, subterms
from theory.kernel.theorem import Theorem
from theory.language.formulas import all_of, defined, equal, forall, hypotheses, implies, pd, psd
from theory.language.terms import Formula, Operand, Term, formula_node, term
from theory.proving import display
from theory.proving import hints as hinting
from theory.proving.deciding import Consistency, smallest, time_limit
from theory.proving.hints import Hint
from theory.proving.verdict import Citation, Verdict
from theory.rewriting import replaced
from theory.search import library, logic
from theory.search.clock import Clock, OutOfTime
from theory.search.context import Context, Stuck
from theory.search.prover import Prover
from theory.search.sequences import indices
from theory.search.sequences.cases import fails_over_letters
from theory.search.tactics import quantifiers


class StepFailed(Exception):
    """A step of a proof could not be justified. `left` is the goal that remains."""

    def __init__(self, message: str, left: Formula | None = None) -> None:
        super().__init__(message)
        self.left = left


@dataclass(frozen=True)
class Fact:
    """Something established within a proof."""

    theorem: Theorem

    @property
    def formula(self) -> Formula:
        return Formula(self.theorem.conclusion)

    @property
    def parts(self) -> list[Fact]:
        """The parts of a conjunction."""
        return [Fact(part) for part in logic.conjuncts(self.theorem)]

    def __repr__(self) -> str:
        return str(self.formula)


Using = Iterable[Any] | None  # facts and formulas; to mypy a list of both is one of objects
_RELATIONS: dict[str, Callable[[Any, Any], Formula]] = {
    "==": equal,
    "<=": lambda a, b: psd(b - a),
    "<": lambda a, b: pd(b - a),
    ">=": lambda a, b: psd(a - b),
    ">": lambda a, b: pd(a - b),
}


def _known(formula: Node, facts: Sequence[Theorem]) -> Theorem | None:
    """The formula, if it is one of the facts, a part of one, or a conjunction of such."""
    for known in facts:
        for part in (known, *logic.conjuncts(known)):
            if part.conclusion.op == formula.op and same(part.conclusion, formula):
                return logic.restated(part, formula)
    if formula.op != "and":
        return None
    parts = [_known(part, facts) for part in formula.args]
    return Theorem("conjoin", filter(None, parts)) if all(parts) else None


def _over_one_step(fact: Theorem, k: Node) -> list[Theorem]:
    """A fact about all naturals at k, and at k + 1 unless it then speaks of a later step."""
    if not indices.is_universal(fact.conclusion):
        return [fact]
    looks_ahead = any(map(indices.offset, indices.indices(binder(fact.conclusion)[1])))
    places = [k] if looks_ahead else [k, indices.following(k)]
    return [logic.specialise(fact, place) for place in places]


class _StepSearch:
    """Justifies one step, by search only where the facts do not already say what is needed."""

    def __init__(
        self, facts: list[Theorem], scope: list[Theorem], clock: Clock, hints: list[Node]
    ) -> None:
        self.facts, self.clock, self.hints = facts, clock, hints
        self.asked: Node | None = None  # the goal under way
        self.resisted: list[Node] = []  # what each round of the search has left of it
        # A term that is defined stays so, whichever facts the step uses.
        self.algebra = Context(clock=clock)
        self.algebra.admit(*(part for known in (*facts, *scope) for part in logic.conjuncts(known)))

    @cached_property
    def prover(self) -> Prover:
        prover = Prover(self.facts, self.clock, self.hints)
        prover.vouchers = self.algebra.vouchers | prover.vouchers
        prover.effort = 2
        return prover

    def vouch(self, *terms: Node) -> list[Theorem]:
        with suppress(Stuck):
            return self.algebra.vouch(*terms)
        return self.prover.vouch(*terms)

    def solve(self, goal: Node) -> Theorem:
        self.asked, self.resisted = goal, []
        found = (
            _known(goal, self.facts)
            or self._rearranged(goal)
            or self.prover.solve(goal, self.resisted)
        )
        self.asked, self.resisted = None, []
        return found

    def _rearranged(self, goal: Node) -> Theorem | None:
        """The goal, if a fact multiplies out to the same."""
        algebra = self.algebra
        if goal.op not in RELATIONS or not algebra.vouchers.keys() >= set(partial_terms(goal)):
            return None
        if is_definedness(goal):
            return algebra.equation(goal, None)
        parts = (part for known in self.facts for part in logic.conjuncts(known))
        return logic.first_of(algebra.transport(part, goal, None) for part in parts)


class Proof(Displayed):
    """A proof from hypotheses. Each step adds a fact, and `qed` turns one into a verdict.

    A step draws on all the facts so far, or only on those in `using`, which is faster.
    """

    def __init__(self, given: Iterable[Formula] | Formula = (), seconds: float = 30) -> None:
        self.given, self.seconds = hypotheses(given), seconds
        self._facts = [logic.assume(formula.node) for formula in self.given]
        self._choices: list[tuple[Theorem, Node]] = []
        self._outer: Proof | None = None
        self._inherited = 0  # how many of the facts are the outer proof's

    def blocks(self) -> list[Block]:
        facts = [fact.conclusion for fact in self._facts]
        outer, own = facts[: self._inherited], facts[self._inherited + len(self.given) :]
        return display.in_progress(outer, [formula.node for formula in self.given], own)

    def _record(self, theorem: Theorem) -> Fact:
        self._facts.append(marked(theorem))
        return Fact(self._facts[-1])

    def _find(self, fact: Fact | Formula) -> Theorem:
        if isinstance(fact, Fact):
            return fact.theorem
        return _known(formula_node(fact), self._facts) or self.have(fact).theorem

    def recall(self, fact: Fact | Formula) -> Fact:
        """A hypothesis or an earlier step, by its formula. Anything else is proved first."""
        return Fact(self._find(fact))

    @contextmanager
    def _step(
        self, subject: Formula | str, using: Using, hints: Sequence[Hint] = ()
    ) -> Iterator[_StepSearch]:
        """A step towards a goal, or towards the hypotheses of something that is named."""
        facts = list(self._facts) if using is None else [self._find(fact) for fact in using]
        step = _StepSearch(facts, self._facts, time_limit(self.seconds), hinting.terms_among(hints))
        try:
            yield step
        except (Stuck, OutOfTime) as failure:
            goal = step.asked if isinstance(subject, str) else subject.node
            resisted = [failure.goal] if isinstance(failure, Stuck) else step.resisted
            asked = [step.asked] if step.asked else resisted  # else a term's condition failed
            left = smallest(resisted, [*asked, *(fact.conclusion for fact in self._facts)])
            left = left or step.asked or goal
            message = display.failed_step(
                goal,
                subject if isinstance(subject, str) else "",
                left,
                None if isinstance(failure, Stuck) else self.seconds,
                is_restricted=using is not None,
            )
            raise StepFailed(message, Formula(left) if left else None) from None

    def have(self, goal: Formula, using: Using = None, hints: Iterable[Hint] | Hint = ()) -> Fact:
        """Prove a formula."""
        node, advice = formula_node(goal), hinting.checked(hints)
        with self._step(goal, using, advice) as step:
            for _ in hinting.follow(step.prover, advice, node) if advice else ():
                pass
            return self._record(step.solve(node))

    def cite(self, lemma: Verdict | Citation, using: Using = None) -> Fact:
        """Prove a lemma's hypotheses here, and gain its conclusion."""
        if not isinstance(lemma, Verdict | Citation):
            raise TypeError(
                f"cite takes a proved verdict, such as lemmas.woodbury, not {lemma!r:.60}"
            )
        citation = lemma.at() if isinstance(lemma, Verdict) else lemma
        name = citation.lemma.theorem and citation_name(citation.lemma.theorem)
        with self._step(name or "the cited lemma", using) as step:
            return self._record(hinting.cite(step, citation))

    def chain(self, *steps: Operand | str, using: Using = None) -> Fact:
        """Calculate: `chain(a, "==", b, "<=", c)` proves each link, and so a ⪯ c."""
        terms, signs = steps[::2], steps[1::2]
        are_signs = all(isinstance(s, str) and s in _RELATIONS for s in signs)
        if not (signs and are_signs and len(terms) == len(signs) + 1):
            raise ValueError(f"a chain alternates terms and the signs {' '.join(_RELATIONS)}")
        directions = {sign[0] for sign in signs} - {"="}
        if len(directions) > 1:
            raise ValueError("a chain cannot go both up and down")
        using = None if using is None else list(using)
        links = [
            self.have(_RELATIONS[s](a, b), using)
            for s, (a, b) in zip(signs, pairwise(terms), strict=True)
        ]
        overall = min(signs, key=lambda sign: (sign == "==", len(sign)))
        return self.have(_RELATIONS[overall](terms[0], terms[-1]), links)

    def apply(self, fact: Fact | Formula, *terms: Operand, using: Using = None) -> Fact:
        """Use "for all x, … implies …" at these terms, proving its premises."""
        theorem, waiting = self._find(fact), [term(value).node for value in terms]
        with self._step("the fact that is applied", using) as step:
            while (premise := operand(theorem.conclusion, "implies")) or waiting:
                if premise:
                    theorem = logic.modus_ponens(theorem, step.solve(premise))
                else:
                    theorem = quantifiers.specialised(step, theorem, waiting.pop(0))
            return self._record(theorem)

    def rewrite(self, fact: Fact | Formula, equation: Fact | Formula) -> Fact:
        """Replace the left side of an equation by its right side, wherever a fact has it."""
        theorem, equality = self._find(fact), self._find(equation)

        def template(hole: Node) -> Node:
            old = equality.conclusion.args[0]
            uses = (x for x in subterms(theorem.conclusion) if x.op == old.op and same(x, old))
            return replaced(theorem.conclusion, dict.fromkeys(uses, hole))

        return self._record(logic.rewrite(equality, theorem, template))

    def obtain(self, fact: Fact | Formula, *variables: Term) -> Fact:
        """From "there are x, y with …", give those values new names."""
        theorem = self._find(fact)
        for variable in variables:
            if theorem.conclusion.op != "exists":
                raise ValueError(f"{Fact(theorem)} does not say that something exists")
            self._choices.append((theorem, variable.node))
            theorem = logic.assume(body_at(theorem.conclusion, variable.node))
        return self._record(theorem)

    def exhibit(self, goal: Formula, *witnesses: Operand, using: Using = None) -> Fact:
        """Prove "there are x, y with …" for these values of x and y."""
        node, values = formula_node(goal), [term(value).node for value in witnesses]
        if len(quantified(node, "exists")[0]) < len(values):
            raise ValueError(f"{goal} has fewer than {len(values)} things to exhibit")
        with self._step(goal, using) as step:
            instance = step.solve(reduce(body_at, values, node))
            return self._record(logic.exhibit(node, values, instance, step.vouch(*values)))

    def induction(self, claim: Formula, using: Using = None, hints: Iterable[Hint] = ()) -> Fact:
        """Prove `forall(k, φ)` for a natural k: at 0, and from each k to the next.

        A case that is already among the facts needs no search.
        """
        node = formula_node(claim)
        if not indices.is_universal(node):
            raise ValueError(f"induction proves forall(k, ...) for a natural k, not {claim}")
        using, hints = None if using is None else list(using), list(hints)
        cases = (self.have(Formula(case), using, hints) for case in logic.induction_cases(node))
        return self._record(logic.induction(node, *(case.theorem for case in cases)))

    def rate(
        self,
        value: Term,
        factor: Operand,
        k: Term,
        invariant: Formula | None = None,
        using: Using = None,
        hints: Iterable[Hint] | Hint = (),
    ) -> Fact:
        """From one step to all: for every k, the invariant holds and value ⪯ factorᵏ · its start.

        It proves that the factor is nonnegative and that the invariant holds at 0. Then, from the
        invariant at k and with the hints, that it holds at k + 1, where the value has contracted.
        """
        if not isinstance(k, Term) or k.node.op != "natural":
            raise TypeError(f'rate counts steps by a natural, such as natural("k"), not {k}')
        value, factor = term(value), term(factor)
        if factor.node.shape != SCALAR or k.node in free_variables(factor.node):
            raise ValueError(f"the factor must be a scalar that is free of {k}, not {factor}")
        holds = defined(value) if invariant is None else invariant
        later = holds.subs(k, k + 1) & (value.subs(k, k + 1) << factor * value)
        using, step = None if using is None else list(using), forall(k, implies(holds, later))
        needed = [self.have(f, using) for f in (psd(factor), holds.subs(k, 0))]
        needed.append(self.have(defined(value.subs(k, 0)), using and [*using, *needed]))
        if known := _known(step.node, self._facts):
            needed.append(Fact(known))
        else:
            needed.append(self._for_any(k, holds, later, using, hinting.checked(hints)))
        decay = library.lemmas()["geometric_decay"]
        citation = Verdict.of(decay.theorem, decay.given).at(
            S=lambda i: holds.subs(k, i), V=lambda i: value.subs(k, i), a=factor, n=value.shape[0]
        )
        both, bound = self.cite(citation, needed), value << factor**k * value.subs(k, 0)
        claim = forall(k, holds & bound)
        if invariant is not None:
            return self._record(logic.restated(both.theorem, claim.node))
        any_k = fresh(k.node, claim.node, *both.theorem.hypotheses)
        second = logic.conjunct(logic.specialise(both.theorem, any_k), 1)
        return self._record(logic.restated(logic.generalise(second, any_k), forall(k, bound).node))

    def _for_any(
        self, k: Term, premise: Formula, goal: Formula, using: Using, hints: Iterable[Hint] | Hint
    ) -> Fact:
        """For all k, the premise implies the goal. The hints may speak of k."""
        facts = self._facts if using is None else [self._find(fact) for fact in using]
        facts = [f for f in facts if all(k.node not in h.free for h in f.hypotheses)]
        facts = [instance for fact in facts for instance in _over_one_step(fact, k.node)]
        inner = self.suppose(premise)
        with inner._step(goal, [premise, *map(Fact, facts)]) as step:
            # No search can evaluate a sequence, so a false step would use up all its time.
            if not hints and fails_over_letters(step.prover, goal.node):
                raise Stuck(goal.node)
        return inner.conclude(inner.have(goal, [premise, *map(Fact, facts)], hints), forall=[k])

    def suppose(self, *assumptions: Formula) -> Proof:
        """Open an inner proof with more hypotheses. Close it with `conclude` or `absurd`."""
        inner = Proof(assumptions, self.seconds)
        inner._facts[:0], inner._outer = self._facts, self
        inner._inherited = len(self._facts)
        return inner

    def _closed(self, fact: Fact | Formula) -> Theorem:
        return logic.choose(self._find(fact), *self._choices)

    def _parent(self) -> Proof:
        if self._outer is None:
            raise ValueError(
                "this closes a proof opened by suppose(); finish a whole proof with qed()"
            )
        return self._outer

    def conclude(self, fact: Fact | Formula, forall: Sequence[Term] = ()) -> Fact:
        """Give the outer proof "for all these variables, the assumptions imply the fact"."""
        theorem = logic.discharge(self._closed(fact), *(formula.node for formula in self.given))
        return self._parent()._record(logic.generalise(theorem, *(x.node for x in forall)))

    def absurd(self, using: Using = None) -> Fact:
        """Derive a contradiction, and give the outer proof the opposite of the assumption."""
        false = self.have(Formula(build.FALSE), using)
        if len(self.given) == 1 and (claim := denied(self.given[0].node)):
            return self._parent()._record(logic.by_contradiction(self._closed(false), claim))
        return self.conclude(false)

    def cases(self, if_so: Fact, if_not: Fact) -> Fact:
        """From "φ implies ψ" and "not φ implies ψ", conclude ψ."""
        case = if_so.theorem.conclusion.args[0]
        proofs = (
            logic.modus_ponens(f.theorem, logic.assume(h))
            for f, h in ((if_so, case), (if_not, build.negation(case)))
        )
        return self._record(logic.by_cases(case, *proofs))

    def qed(self, fact: Fact | Formula, *more: Fact | Formula) -> Verdict:
        """The verdict that a fact, or several together, follow from the hypotheses."""
        if self._outer is not None:
            raise ValueError("close an inner proof with conclude() or absurd()")
        if more:
            fact = all_of(*(x.formula if isinstance(x, Fact) else x for x in (fact, *more)))
        theorem = self._closed(fact)
        consistency = Consistency([f.node for f in self.given], time_limit(self.seconds).deadline)
        absurd = None if theorem.conclusion is build.FALSE else consistency.contradiction(0)
        return Verdict(Formula(theorem.conclusion), self.given, absurd or theorem)
