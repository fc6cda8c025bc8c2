"""One step of an argument about sequences, as a claim about plain matrices.

Universal facts are taken at the indices in play, recurrences are substituted, and what is left of
elements, powers and sums becomes letters. A step that does not follow is then soon refuted.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from enum import IntEnum
from functools import partial
from itertools import islice, product

from theory.anatomy import body_at, implication, occurrences, operands, quantified
from theory.kernel import build
from theory.kernel.substitution import fresh, substitute, unnamed
from theory.kernel.syntax import RELATIONS, SCALAR, Node, is_natural, partial_terms, subterms
from theory.kernel.theorem import Theorem
from theory.search import abstraction, library, logic
from theory.search.abstraction import template
from theory.search.context import EFFORTS, Context, Stuck
from theory.search.logic import all_of, at, first_of, flipped, gap_of, has_value, matrix_of
from theory.search.reasoner import Reasoner, applications, opaque_terms
from theory.search.sequences import indices, unfolding
from theory.search.sequences.indices import ZERO, indexed_terms, minus, naturals, standard
from theory.search.sequences.unfolding import naturals_nonneg, of_summands, tightened

MAX_INSTANCES = 16  # of one universal fact
MAX_REWRITES = 60
MAX_STACKS = 6
TERMWISE_TURNS = 3


def mentioned(facts: Iterable[Theorem]) -> list[Node]:
    """All the formulas that a new letter must stay clear of."""
    return [formula for fact in facts for formula in (fact.conclusion, *fact.hypotheses)]


def _has(root: Node, *ops: str) -> bool:
    return bool(occurrences(ops, root))


class Reach(IntEnum):
    """How much of its facts a case uses. Less is quicker, and is soon refuted if too little."""

    ONE_STEP = 0  # each recurrence is substituted once, and only in the goal
    NEAR = 1  # the universal facts at the indices in play
    FAR = 2  # also those that lead to further indices


class StepCase:
    """A goal and its facts. `failures` holds the side questions not to be asked again."""

    def __init__(
        self,
        outer: Reasoner,
        facts: Sequence[Theorem],
        goal: Node,
        failures: set[object],
        reach: Reach = Reach.NEAR,
    ) -> None:
        self.outer, self.goal, self.failures, self.reach = outer, goal, failures, reach
        parts = [part for fact in facts for part in logic.conjuncts(fact)]
        self.universal = [f for f in parts if indices.is_universal(f.conclusion)]
        self.facts = [f for f in parts if not indices.is_universal(f.conclusion)]
        self.given = list(parts)
        self.proof: Theorem | None = None
        self.turns = 0
        self.is_refuted = False  # over letters, so more facts may yet prove it
        self.further: set[Reach] = set()  # the reaches at which the case would have more facts
        self._undo: list[tuple[Theorem, Node]] = []  # each equation, and the goal before it
        self._choices: list[tuple[Theorem, Node]] = []
        self._named: list[Theorem] = []  # that a difference of indices is some natural
        self._vouchers: list[Theorem] = []
        self._seen: set[object] = set()
        self._attempts: Iterator[Theorem | None] | None = self._search()

    @property
    def is_hopeless(self) -> bool:
        return self._attempts is None and self.proof is None

    def advance(self, turns: int) -> Theorem | None:
        """Search on until this many turns are used. At 0, only look for a counterexample."""
        while self._attempts and not self.proof and self.turns <= turns:
            self.turns += 1
            try:
                self.proof = next(self._attempts)
            except (StopIteration, Stuck):
                self._attempts = None
        return self.proof

    def _search(self) -> Iterator[Theorem | None]:
        self._ground()
        formulas = self._formulas()
        terms = [*indexed_terms(*formulas), *naturals(*formulas)]
        images = abstraction.fresh_letters(terms, [*formulas, *self.outer.hints])
        general = {abstraction.replaced(fact.conclusion, images): fact for fact in self.facts}
        claim = abstraction.replaced(self.goal, images)
        general = {f: fact for f, fact in general.items() if not indices.is_counted(f)}
        if indices.is_counted(claim):
            return
        hints = [abstraction.replaced(hint, images) for hint in self.outer.hints]
        inner = self.outer.kind(map(logic.assume, general), self.outer.clock, hints)
        outcomes = inner.rounds(claim)
        found = inner.facts.get(claim)
        for turn in range(0 if found else 2 * len(EFFORTS)):
            if inner.doubts(claim, min(1 + turn // 2, 3)):
                self.is_refuted = True
                return
            yield None
            if isinstance(found := next(outcomes, None), Theorem):
                break
        if isinstance(found, Theorem):
            used = [formula for formula in general if formula in found.hypotheses]
            closed = logic.discharge(found, *used)
            back = {x: term for term, x in images.items() if x in closed.conclusion.free}
            instance = logic.instantiate(closed, back, self._vouch(*back.values()))
            yield self._closed(logic.modus_ponens(instance, *map(general.__getitem__, used)))

    def _closed(self, theorem: Theorem) -> Theorem:
        for equation, goal in reversed(self._undo):
            theorem = logic.rewrite(flipped(equation), theorem, template(goal, matrix_of(equation)))
        return logic.choose(theorem, *self._choices)

    def _formulas(self) -> list[Node]:
        return [self.goal, *(fact.conclusion for fact in self.facts)]

    def _first_time(self, *task: object) -> bool:
        is_new = task not in self._seen
        self._seen.add(task)
        return is_new

    def _ground(self) -> None:
        self._vouchers = [f for f in self.facts if f.conclusion.op in RELATIONS]
        self._unfold()
        self._instantiate()
        self._unfold()
        self._relate_sums()
        self._shift_sums()
        self._unfold()
        self._eliminate()
        self._add_library_facts()
        self._add_quadratic_forms()
        self.facts += naturals_nonneg(*self._formulas())

    def _add(self, fact: Theorem) -> None:
        for part in logic.conjuncts(fact):
            self.facts.append(part)
            self._vouchers += [part] * (part.conclusion.op in RELATIONS)

    def _vouch(self, *terms: Node) -> list[Theorem]:
        """Facts that show the terms to have values."""
        found = []
        for term in partial_terms(*terms):
            voucher = next((f for f in self._vouchers if term in partial_terms(f.conclusion)), None)
            if voucher is None:
                self._vouchers.append(voucher := self._definedness(term))
            found.append(voucher)
        return list(dict.fromkeys(found))

    def _definedness(self, term: Node) -> Theorem:
        if term.op in indices.INDEXED and not is_natural(term.args[-1]):
            if equation := self._reindexed(term):
                return equation
            raise Stuck(build.defined(term))
        if term.op != "total":
            return self._subgoal([], build.defined(term))
        k, summand, count = term.args
        lemma = of_summands(library.schema("total_defined"), k, {"f": summand}, N=count)
        return has_value(term, [logic.modus_ponens(lemma, self._each(lemma.conclusion.args[0]))])

    def _subgoal(self, more: list[Theorem], goal: Node) -> Theorem:
        """A side question, from the facts that say nothing of the sums that raised it."""
        facts = [f for f in self.given if not _has(f.conclusion, "total")]
        if not _has(goal, *indices.INDEXED):
            plain = [f for f in facts if not indices.is_universal(f.conclusion)]
            return self.outer.restarted(plain, ()).require(goal, 1)
        is_circular = goal is self.goal and goal.args[0].op != "total"
        if self._first_time("subgoal", goal) and not is_circular:
            case = StepCase(self.outer, [*facts, *more], goal, self.failures)
            if theorem := case.advance(TERMWISE_TURNS):
                return theorem
        raise Stuck(goal)

    def _each(self, claim: Node) -> Theorem:
        """For all k, k < N implies a formula."""
        k = fresh(claim.args[0], claim, self.goal, *mentioned([*self.given, *self._named]))
        guard, goal = body_at(claim, k).args
        theorem = self._subgoal([logic.assume(guard), *self._named], goal)
        return logic.restated(logic.generalise(logic.discharge(theorem, guard), k), claim)

    def _by_arithmetic(self, goal: Node) -> Theorem | None:
        """A comparison of indices, from those among the facts."""
        known = [f for f in (*self.facts, *self._named) if indices.is_arithmetic(f.conclusion)]
        for fact in [f for f in known if f.conclusion.op == "pd"]:
            known.append(tight := tightened(fact))
            if self._first_time("tight", fact.conclusion):
                self.facts.append(tight)
        known += naturals_nonneg(goal, *(fact.conclusion for fact in known))
        prover: Reasoner = self.outer.kind(known, self.outer.clock)
        proofs = all_of(
            prover.quickly(p) if p.op in ("equal", "and") else prover.by_scalars(p, 0)
            for p in operands(goal, "and")
        )
        if proofs is None:
            return None
        return Theorem("conjoin", proofs) if goal.op == "and" else proofs[0]

    def _as_natural(self, index: Node) -> Node | None:
        """The index in standard form, with a new letter for a difference that is not negative."""
        if (both := indices.sides(index)) is None or both[1] is ZERO:
            return both and both[0]
        for named in self._named:
            if found := standard(build.sub(index, gap_of(named))):
                return found
        lemma = at(library.schema("exists_eq_add_of_le"), N=both[0], k=both[1])
        if not (order := self._by_arithmetic(lemma.conclusion.args[0])):
            return None
        existence = logic.modus_ponens(lemma, order)
        bound = existence.conclusion.args[0]
        goals = [self.goal, *(goal for _, goal in self._undo)]
        name = fresh(bound, *goals, *mentioned([*self.given, *self._named]))
        self._choices.append((existence, name))
        self._named.append(logic.example(existence, name))
        self.facts.append(self._named[-1])
        return name

    def _reindexed(self, term: Node) -> Theorem | None:
        index = self._as_natural(term.args[-1])
        if index is None or index is term.args[-1]:
            return None
        vouchers = [f for f in self._vouchers if term in partial_terms(f.conclusion)][:1]
        if not vouchers:
            vouchers = self._vouch(Node(term.op, (*term.args[:-1], index)))
        return unfolding.reindexed(term, index, Context(self._named), vouchers)

    def _rewrite(self, equation: Theorem) -> None:
        old, new = equation.conclusion.args
        self._vouchers.append(equation)

        def rewritten(fact: Theorem) -> Theorem:
            at_hole = template(fact.conclusion, old)
            return (
                fact if at_hole(new) is fact.conclusion else logic.rewrite(equation, fact, at_hole)
            )

        facts = [*(rewritten(f) for f in self.facts if f is not equation)]
        self.facts = [*facts, has_value(new, [equation])] if new.partial else facts
        if (goal := abstraction.replaced(self.goal, {old: new})) is not self.goal:
            self._undo.append((equation, self.goal))
            self.goal = goal

    def _unfolding(self, term: Node) -> Theorem | None:
        if equation := self._reindexed(term):
            return equation
        if term.op == "element" or not is_natural(term.args[-1]):
            return None
        if term.op == "power":
            return unfolding.of_power(term, self._vouch(term.args[0]))
        return unfolding.of_total(term, [] if term.args[-1] is ZERO else self._vouch(term))

    def _unfold(self) -> None:
        """Write each index in standard form, and powers and sums at the simplest indices."""
        for _ in range(MAX_REWRITES):
            terms = sorted(indexed_terms(*self._formulas()), key=_urgency)
            if not (equation := first_of(map(self._unfolding, terms))):
                return
            self._rewrite(equation)

    def _in_play(self) -> list[Node]:
        """The indices of the goal and the facts, and those in the gaps between them."""
        formulas = [f for f in self._formulas() if not indices.is_arithmetic(f)]
        found = [x for x in (*indices.indices(*formulas), *naturals(*formulas)) if is_natural(x)]
        found = list(dict.fromkeys(filter(None, map(standard, found))))
        for low, high in product(found, repeat=2):
            gap = minus(high, low)
            steps = gap.data[0] if gap and gap.op == "number" else 0
            for step in range(1, steps if steps <= unfolding.LONGEST else 0):
                found.append(standard(build.add(low, build.number(step))) or low)
        return list(dict.fromkeys(found))

    def _instantiate(self) -> None:
        in_play = self._in_play()
        waiting = list(self.universal)
        while waiting:
            fact = waiting.pop(0)
            for index in self._places(fact.conclusion, in_play):
                for part in self._unguarded(logic.specialise(fact, index)):
                    if indices.is_universal(part.conclusion):
                        waiting.append(part)
                    else:
                        self._add(part)

    def _places(self, claim: Node, in_play: list[Node]) -> list[Node]:
        """The values at which a universal claim speaks of the indices in play."""
        (k, *_), body = quantified(claim, "forall")
        own = [x for x in indices.indices(body) if k in naturals(x)] or [k]
        shifts = dict.fromkeys([0, *map(indices.offset, own)])
        places = (minus(index, build.number(shift)) for index in in_play for shift in shifts)
        found = []
        for place in dict.fromkeys(filter(None, places)):
            reached = [substitute(x, {k: place}) for x in own if naturals(x) == [k]]
            is_near = all(standard(index) in in_play for index in reached)
            self.further |= set() if is_near else {Reach.FAR}
            found += [place] * (is_near or self.reach == Reach.FAR)
        return found[:MAX_INSTANCES]

    def _unguarded(self, fact: Theorem) -> Iterator[Theorem]:
        """What a fact says here, once its conditions on indices are settled."""
        for part in logic.conjuncts(fact):
            formula = part.conclusion
            if formula.op != "implies" or not indices.is_arithmetic(formula.args[0]):
                yield part
            elif guard := self._by_arithmetic(formula.args[0]):
                yield from self._unguarded(logic.modus_ponens(part, guard))

    def _relate_sums(self) -> None:
        """Write one sum by another, where their terms differ by a common factor or not at all."""
        sums = applications("total", *self._formulas())
        for term, other in product(sums, repeat=2):
            is_alike = len({(x.shape, x.args[2], x.free) for x in (term, other)}) == 1
            if term is other or not is_alike or not is_natural(term.args[2]):
                continue
            if {term, other} <= set(indexed_terms(*self._formulas())):
                with suppress(Stuck):
                    self._rewrite(self._multiple(term, other))

    def _shift_sums(self) -> None:
        """Add the recursion that a sum of powers has from its first term on."""
        for term in applications("total", *self._formulas()):
            if term.partial or _has(term, "element") or not _has(term, "power"):
                continue
            k, summand, count = term.args
            shift = of_summands(library.schema("total_shift"), k, {"f": summand}, N=count)
            shift = logic.modus_ponens(shift, has_value(shift.conclusion.args[0].args[0]))
            value, later = shift.conclusion.args
            with suppress(Stuck):
                equation = self._multiple(later, term)
                self._add(logic.rewrite(equation, shift, partial(build.equal, value)))

    def _multiple(self, term: Node, other: Node) -> Theorem:
        k = fresh(term.args[0], term, other)
        g, f = (substitute(x.args[1], {x.args[0]: k}) for x in (term, other))
        for left, right in _factors(g, f, k):
            if (question := (g, f, left, right)) in self.failures:
                continue
            vouchers = self._vouch(other, left, right)
            schema, named = library.schema("total_eq_mul_mul"), {"L": left, "R": right}
            lemma = of_summands(schema, k, {"f": f, "g": g}, vouchers, N=term.args[2], **named)
            value, each = implication(lemma.conclusion)[0]
            with suppress(Stuck):
                known = logic.restated(has_value(other, vouchers), value)
                equation = logic.modus_ponens(lemma, known, self._each(each))
                return logic.restated(equation, build.equal(term, build.mul(left, other, right)))
            self.failures.add(question)
        raise Stuck(build.equal(term, other))

    def _eliminate(self) -> None:
        """Substitute each equation that gives an element or a sum outright."""
        if self.reach == Reach.ONE_STEP and self._step_once():
            self.further.add(Reach.NEAR)
            return
        for _ in range(MAX_REWRITES):
            equations = [f for f in self.facts if f.conclusion.op == "equal"]
            solved = [(f, side) for side in (0, 1) for f in equations if _gives(f.conclusion, side)]
            if not solved:
                return
            fact, side = solved[0]
            self.facts.remove(fact)
            self._rewrite(flipped(fact) if side else fact)

    def _step_once(self) -> bool:
        """Where the goal compares successive terms of a recurrence, take each back by one step."""
        wanted = indexed_terms(self.goal)
        steps = [f for f in self.facts if f.conclusion.op == "equal" and _gives(f.conclusion, 0)]
        steps = [f for f in steps if f.conclusion.args[0] in wanted]
        inside = indexed_terms(*(f.conclusion.args[1] for f in steps))
        if not any(f.conclusion.args[0] in inside and naturals(f.conclusion) for f in steps):
            return False
        kept = [f for f in self.facts if f not in steps]
        for step in sorted(steps, key=lambda f: f.conclusion.args[0] not in inside):
            self._rewrite(step)
        self.facts = [*kept, *(has_value(f.conclusion.args[1], [f]) for f in steps)]
        return True

    def _add_library_facts(self) -> None:
        """What the lemmas say of the powers, which the letters will hide."""
        powers = applications("power", *self._formulas())
        if not powers:
            return
        signs = [f for f in self.facts if f.conclusion.op in RELATIONS]
        scout = self.outer.restarted([f for f in signs if not naturals(f.conclusion)], ())
        sizes = [build.norm(x) for x in powers if x.shape != SCALAR and _has(self.goal, "norm")]
        for term in opaque_terms(*self._formulas(), *sizes):
            is_of_power = any(x in powers for x in term.args) and not _has(term, "element", "total")
            if term in powers or term.op in ("logdet", "expm") or is_of_power:
                with suppress(Stuck):
                    scout.vouch(term)
        scout.consult(0)
        for formula, fact in scout.facts.items():
            if formula.op in RELATIONS and any(x.op == "power" for x in indexed_terms(formula)):
                self._add(fact)

    def _add_quadratic_forms(self) -> None:
        """Take each matrix inequality along the vectors of the step, stacked to fit its blocks."""
        terms = indexed_terms(*self._formulas())
        vectors = [x for x in terms if x.op == "element" and x.cols == (1,) != x.rows]
        wanted = indexed_terms(self.goal)
        for fact in [f for f in self.facts if f.conclusion.op in ("psd", "pd")]:
            (M,) = fact.conclusion.args
            choices = ([x for x in vectors if x in wanted and x.rows == (dim,)] for dim in M.rows)
            stacks = (parts for parts in product(*choices) if len(set(parts)) == len(parts) > 1)
            for parts in islice(stacks, MAX_STACKS):
                X = build.block([[x] for x in parts])
                form = at(logic.law("psd_congruence"), self._vouch(M), P=M, X=X)
                self._add(logic.modus_ponens(form, logic.weakened(fact)))


def fails_over_letters(prover: Reasoner, goal: Node) -> bool:
    """Whether the goal is soon refuted once its elements, powers and sums are arbitrary."""
    case = StepCase(prover, list(prover.premises.values()), unnamed(goal), set())
    return not case.advance(0) and case.is_refuted


def _urgency(term: Node) -> int:
    """A difference is named at its least, so that the others are its successors."""
    return indices.offset(term.args[-1])


def _gives(equation: Node, side: int) -> bool:
    term, value = equation.args[side], equation.args[1 - side]
    return term.op in ("element", "total") and term not in subterms(value)


def _factors(summand: Node, other: Node, k: Node) -> list[tuple[Node, Node]]:
    """Left and right factors that may take one summand to another."""
    left, right = build.eye(summand.rows), build.eye(summand.cols)
    powers = [x for x in indexed_terms(summand) if x.op == "power" and x not in subterms(other)]
    found = [(left, right)]
    for base in dict.fromkeys(x.args[0] for x in powers if k not in naturals(x.args[0])):
        if base.shape == SCALAR:
            found.append((build.scale(base, left), right))
            continue
        turned = build.transpose(base)
        pairs = (base, right), (left, base), (base, turned), (turned, base)
        found += [(a, b) for a, b in pairs if (a.shape, b.shape) == (left.shape, right.shape)]
    return found
