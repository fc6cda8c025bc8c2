"""The sign of a polynomial from those of others: factorise, add up, substitute a bound, or split.

Sample points rule out nearly every false step, so the search can follow its first choice a long
way. Each later choice uses up `slack`, which grows from round to round.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import product

from flint import fmpq

from theory.search.logic import all_of, first_of
from theory.search.scalars.evidence import Evidence, Sign
from theory.search.scalars.polynomials import (
    Division,
    Polynomial,
    coefficients,
    degree,
    divisions,
    leading,
    normalised,
    variables,
)
from theory.search.scalars.products import Products
from theory.search.scalars.samples import Constraint, Samples

MAX_DEPTH = 40
MAX_TERMS = 600
MAX_CASES = 8  # nested
Attempt = Callable[[int], Sign | None]  # given the slack


class Spent(Exception):
    """The work allowed for this question has been done."""


class SignSolver:
    def __init__(
        self, evidence: Evidence, facts: Sequence[Sign], limit: int, outer: SignSolver | None = None
    ) -> None:
        self.evidence, self.limit, self.outer = evidence, limit, outer
        self.clock = evidence.context.clock
        self.level: int = outer.level + 1 if outer else 0
        self._depth: int = outer._depth if outer else 0
        self._proved: dict[str, Sign] = {}
        for fact in facts:
            self._remember(fact)
        self.facts = [fact for fact in self._proved.values() if fact.variables or fact.strict]
        self._failed: dict[tuple[str, bool], int] = {}
        self._signs: dict[int, Sign | None] = {}
        self._used: list[Sign] = []
        self.products = Products(evidence, self.facts, self._of_variable)

    @cached_property
    def samples(self) -> Samples:
        constraints = [Constraint(fact.poly, fact.strict) for fact in self.facts]
        known = self.outer.samples.points if self.outer else ()
        return Samples(constraints, self.evidence.ring.nvars(), self.clock, known)

    def _remember(self, sign: Sign) -> Sign:
        key = str(normalised(sign.poly))
        if key not in self._proved or (sign.strict and not self._proved[key].strict):
            self._proved[key] = sign
        return sign

    def _recall(self, p: Polynomial) -> Sign | None:
        if p.is_constant():
            return self.evidence.number(p) if not p or p.leading_coefficient() > 0 else None
        known = self._proved.get(str(normalised(p)))
        return known and self.evidence.multiple(known, p)

    def _of_variable(self, v: int) -> Sign | None:
        """The sign of a variable or of its negative, if it is known or a bound plainly has it."""
        if v not in self._signs:
            x = self.evidence.ring.gen(v)
            best = self._signs[v] = self._recall(x) or self._recall(-x)
            for fact in (f for f in self.facts if v in f.variables and degree(f.poly, v) == 1):
                rest, slope = coefficients(fact.poly, v)
                if (best and best.strict) or not slope.is_constant():
                    continue
                if bound := self.at_sight(-rest, False):
                    multiple = self.evidence.tidied(self.evidence.total(fact, bound))
                    size = self.evidence.number(abs(slope.leading_coefficient()))
                    if multiple.strict or not best:
                        best = self._signs[v] = self.evidence.quotient(multiple, size)
        return self._signs[v]

    def bearing_on(self, p: Polynomial) -> SignSolver:
        """Without the facts that only bound, all from one side, a variable that p lacks."""
        facts, candidates = self.facts, {v for fact in self.facts for v in fact.variables}
        candidates -= set(variables(p))

        def direction(fact: Sign, v: int) -> int:
            slope = leading(fact.poly, v) if degree(fact.poly, v) == 1 else 0 * p
            return bool(self.at_sight(slope, True)) - bool(self.at_sight(-slope, True))

        directions = {(f, v): direction(f, v) for f in facts for v in f.variables & candidates}

        def is_loose(v: int) -> bool:
            return {directions[f, v] for f in facts if v in f.variables} in ({1}, {-1})

        while loose := set(filter(is_loose, candidates)):
            facts = [fact for fact in facts if fact.variables.isdisjoint(loose)]
        return SignSolver(self.evidence, facts, self.limit)

    def at_sight(self, p: Polynomial, strict: bool) -> Sign | None:
        """A sign that is known, or that each term has."""
        for way in (self._recall, self.products.termwise):
            if (sign := way(p)) and sign.strict >= strict:
                return sign
        return None

    def either_at_sight(self, p: Polynomial, strict: bool = True) -> Sign | None:
        return self.at_sight(p, strict) or self.at_sight(-p, strict)

    def solve(self, p: Polynomial, strict: bool, rounds: int) -> Sign | None:
        if sign := self.at_sight(p, strict):
            return sign
        if not self.samples.allow(p, strict) or self.samples.refute(p, strict, 6):
            return None
        for slack in range(rounds):
            if sign := self.sign(p, strict, slack):
                return sign
            if self.samples.refute(p, strict, 30 * (slack + 1)):
                break
        return None

    def sign(self, p: Polynomial, strict: bool, slack: int) -> Sign | None:
        if (sign := self.at_sight(p, strict)) or p.is_constant():
            return sign
        key = str(normalised(p)), strict
        if self._failed.get(key, -1) >= slack or self._depth > MAX_DEPTH or len(p) > MAX_TERMS:
            return None
        if self.clock.work > self.limit:
            raise Spent
        is_new = key not in self._failed
        self._failed[key] = slack  # which also stops a circular argument
        if not self.samples.allow(p, strict):
            return None
        self._depth += 1
        try:
            sign = self._search(p, strict, slack, is_new)
        finally:
            self._depth -= 1
        if sign and len(p) == 1 == p.total_degree():
            self._signs = {}  # with this, more variables may have a sign
        return sign and self._remember(sign)

    def _search(self, p: Polynomial, strict: bool, slack: int, is_new: bool) -> Sign | None:
        if is_new and p.total_degree() == 1 and (sign := self.products.combine(p, strict, 40)):
            return self.evidence.tidied(sign)
        self.samples.fill(9)
        if not self.samples.allow(p, strict) or self.samples.refute(p, strict, 4 + 4 * slack):
            return None
        if sign := self._by_factors(p, strict, slack):
            return sign
        if sign := self.products.combine(p, strict, 40 * 3 ** min(slack, 3), (slack + 1) // 2):
            return self.evidence.tidied(sign)
        tries = 0
        for attempt in self._substitutions(p, strict):
            known = list(self.samples.points)
            if sign := attempt(slack - tries):
                return sign
            # A choice that a new sample has shown to be false was no real choice.
            tries += known == self.samples.points
            if tries > slack:
                break
        for attempt in self._hypothetical(p, strict, slack) if self.level < MAX_CASES else ():
            if self.samples.allow(p, strict) and (sign := attempt(max(slack - 1, 0))):
                return sign
        return None

    def signed(self, p: Polynomial, strict: bool, slack: int) -> Sign | None:
        """The sign of p or of −p."""
        at_sight = self.either_at_sight(p, strict)
        return at_sight or self.sign(p, strict, slack) or self.sign(-p, strict, slack)

    def _by_factors(self, p: Polynomial, strict: bool, slack: int) -> Sign | None:
        self.clock.spend(30 + 5 * len(p))
        factors = p.factor()[1]
        if sum(power for _, power in factors) < 2:
            return None
        needed = [f for f, power in factors if strict or power % 2]
        if not all(self.samples.allow(f, strict) or self.samples.allow(-f, strict) for f in needed):
            return None
        signs: list[Sign] = []
        for factor, power in sorted(factors, key=lambda pair: len(pair[0])):
            if not strict and power > 1:
                signs.append(self.evidence.square(factor ** (power // 2)))
            if strict or power % 2:
                if not (sign := self.signed(factor, strict, slack)):
                    return None
                signs += [sign] * (power if strict else 1)
        return self.evidence.multiple(self.evidence.product(*signs), p)

    def _divisors(self, p: Polynomial, v: int) -> Iterator[Sign]:
        """What bounds a variable: facts, products of a lower and an upper bound, and a square."""
        facts = [fact for fact in self.facts if v in fact.variables and fact not in self._used]
        yield from facts
        if degree(p, v) > 1:
            slopes = [(f, leading(f.poly, v)) for f in facts if degree(f.poly, v) == 1]
            lower = [fact for fact, slope in slopes if self.samples.allow(slope, False)]
            upper = [fact for fact, slope in slopes if self.samples.allow(-slope, False)]
            yield from (self.evidence.product(*pair) for pair in product(lower[:3], upper[:3]))
        if degree(p, v) % 2 == 0:
            *_, below, top = coefficients(p, v)
            x, half = self.evidence.ring.gen(v), degree(p, v) // 2
            root = (2 * top * x + below) / (top.gcd(below) * 2 * top.leading_coefficient())
            yield self.evidence.square(root * x ** (half - 1))

    def _substitutions(self, p: Polynomial, strict: bool) -> Iterator[Attempt]:
        """Divisions of p by a known sign whose quotient and remainder seem to be nonnegative."""
        options: list[tuple[float, Sign, Division]] = []
        allow = self.samples.allow
        for v in variables(p):
            for divisor in self._divisors(p, v):
                stages = list(divisions(p, divisor.poly, v))
                self.clock.spend(10 + sum(10 + len(stage.remainder) for stage in stages))
                for stage in stages[:1] + stages[1:][-1:]:
                    for step in (stage, stage.times(-1)):
                        if allow(step.multiplier, True) and all(allow(q, False) for q in step[1:]):
                            rest = step.remainder
                            size = len(rest) + len(step.quotient) + 2 * len(step.multiplier)
                            size += 2 * len(variables(rest)) + int(rest.total_degree())
                            options.append((size + 3 * (stage is not stages[-1]), divisor, step))
        seen = set()
        for _, divisor, step in sorted(options, key=lambda option: option[0]):
            rest = step.remainder
            key = str(normalised(rest / rest.term_content() if rest else rest)), divisor
            is_strict = allow(step.remainder, True) or (divisor.strict and allow(step[1], True))
            if key in seen or (strict and not is_strict):
                continue
            seen.add(key)
            if allow(step.multiplier, True) and all(allow(q, False) for q in step[1:]):
                yield partial(self._substitute, divisor, step, strict)

    def _substitute(self, divisor: Sign, step: Division, strict: bool, slack: int) -> Sign | None:
        if not (multiplier := self.sign(step.multiplier, True, slack)):
            return None
        if not (quotient := self.sign(step.quotient, False, slack)):
            return None
        if strict and divisor.strict:
            quotient = self.sign(step.quotient, True, slack) or quotient
        part = self.evidence.product(quotient, divisor)
        self._used.append(divisor)
        try:
            rest = self.sign(step.remainder, strict and not part.strict, slack)
        finally:
            self._used.pop()
        if not rest:
            return None
        whole = self.evidence.total(part, rest)
        return self.evidence.tidied(self.evidence.quotient(whole, multiplier))

    def _hypothetical(self, p: Polynomial, strict: bool, slack: int) -> Iterator[Attempt]:
        """Arguments by contradiction and by cases."""
        own = variables(p)
        if len(own) == 1 and p.total_degree() > 1 and (middle := self._middle(p, own[0])):
            yield partial(self._by_cases, middle, p, strict)
        if not slack:
            return
        yield partial(self._by_denial, p, strict)
        pivots = [factor for factor, power in p.factor()[1] if power % 2 and len(factor) < len(p)]
        pivots += [leading(p, v) for v in own if degree(p, v) == 1]
        pivots += [self.evidence.ring.gen(v) for v in own]
        pivots += filter(None, (self._middle(p, v) for v in own if slack > 1))
        pivots = [-q if self.samples.allow(-q, False) else q for q in pivots]
        undecided = [q for q in pivots if not q.is_constant() and not self.samples.allow(q, True)]
        undecided.sort(key=lambda q: self.samples.allow(q, False))
        for pivot in list({str(normalised(q)): q for q in undecided}.values())[: 2 * slack]:
            yield partial(self._by_cases, pivot, p, strict)

    def _middle(self, p: Polynomial, v: int) -> Polynomial | None:
        """v − c for a short number c inside the range of v, near where p is least."""
        values = sorted({point[v] for point in self.samples.points})
        if len(values) < 3:
            return None
        low, high = values[0], values[-1]
        centre = min(self.samples.points, key=lambda point: p(*point))[v]
        centre = centre if low < centre < high else values[len(values) // 2]
        grid = fmpq(1)
        while not low < (cut := (centre / grid + fmpq(1, 2)).floor() * grid) < high:
            grid /= 2
        return self.evidence.ring.gen(v) - cut

    def _assuming(self, assumption: Sign, without: Sign | None = None) -> SignSolver:
        facts = [fact for fact in self.facts if fact is not without]
        inner = SignSolver(self.evidence, [*facts, assumption], self.limit, self)
        for sign in self._proved.values() if without is None else ():
            inner._remember(sign)
        return inner

    def _by_cases(self, pivot: Polynomial, p: Polynomial, strict: bool, slack: int) -> Sign | None:
        cases = reversed(self.evidence.alternatives(pivot))
        proofs = all_of(self._assuming(case).sign(p, strict, slack) for case in cases)
        return self.evidence.cases(pivot, *reversed(proofs)) if proofs else None

    def _by_denial(self, p: Polynomial, strict: bool, slack: int) -> Sign | None:
        """Suppose the opposite, and refute a fact that no division of p could use."""
        denial, own = self.evidence.denial(p, strict), set(variables(p))
        curved = [f for f in self.facts if f.variables & own and f.poly.total_degree() > 1]
        curved.sort(key=lambda fact: len(fact.variables ^ own))
        for fact in curved[: 3 + 3 * slack]:
            if absurd := self._assuming(denial, fact).against(fact, slack):
                return self.evidence.denied(p, strict, absurd)
        return None

    def against(self, fact: Sign, slack: int) -> Sign | None:
        """0 > 0, by showing the opposite of a fact."""
        opposite = self.sign(-fact.poly, not fact.strict, slack)
        return opposite and self.evidence.total(fact, opposite)

    def absurdity(self, rounds: int) -> Sign | None:
        if absurd := self.products.absurdity():
            return absurd
        self.samples.fill(1)
        facts = [] if self.samples.points else sorted(self.facts, key=lambda f: -len(f.poly))
        rests = [[other for other in facts if other is not fact] for fact in facts]
        solvers = [SignSolver(self.evidence, rest, self.limit) for rest in rests]
        turns = product(range(rounds), zip(facts, solvers, strict=True))
        return first_of(solver.against(fact, slack) for slack, (fact, solver) in turns)
