"""Linear arithmetic over monomials: a polynomial as a nonnegative combination of known products."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import combinations_with_replacement
from operator import sub

from flint import fmpq

from theory.search.scalars import simplex
from theory.search.scalars.evidence import Evidence, Sign
from theory.search.scalars.polynomials import Exponents, Polynomial, variables


class Products:
    def __init__(
        self, evidence: Evidence, facts: Sequence[Sign], of_variable: Callable[[int], Sign | None]
    ) -> None:
        self.evidence, self.facts, self.of_variable = evidence, facts, of_variable
        self.clock = evidence.context.clock
        self._terms = [
            (fact, tuple(map(int, powers)), c > 0)
            for fact in facts
            if len(fact.poly) > 1 or len(fact.variables) > 1
            for powers, c in fact.poly.terms()
        ]

    def monomial(self, powers: Exponents, positive: bool) -> Sign | None:
        """That the monomial, or else its negative, is at least 0, by its variables' signs."""
        factors: list[Sign] = []
        for v, power in enumerate(powers):
            sign = self.of_variable(v) if power else None
            if sign and (sign.strict or power % 2):
                factors += [sign] * power
            elif power % 2:
                return None
            elif power:
                factors.append(self.evidence.square(self.evidence.ring.gen(v) ** (power // 2)))
        whole = self.evidence.product(*factors)
        return whole if (whole.poly.leading_coefficient() > 0) == positive else None

    def termwise(self, p: Polynomial) -> Sign | None:
        parts = []
        for powers, c in p.terms():
            if not (sign := self.monomial(powers, c > 0)):
                return None
            parts.append(self.evidence.product(self.evidence.number(abs(c)), sign))
        return self.evidence.total(*parts)

    def _chained(self, p: Polynomial, most: int, highest: int) -> Iterator[Sign]:
        """Facts times monomials that supply the terms of p, and then cancel what those bring."""
        waiting = deque((powers, c > 0) for powers, c in p.terms())
        seen, offered = set(waiting), set[tuple[Sign, Exponents]]()
        while waiting:
            powers, positive = waiting.popleft()
            self.clock.spend(5 + len(self._terms) // 2)
            if alone := self.monomial(powers, positive):
                yield alone
            for fact, part, up in self._terms if len(offered) < most else ():
                if not any(part) and any(powers):
                    continue
                rest = tuple(map(sub, powers, part))
                if min(rest) < 0 or (fact, rest) in offered:
                    continue
                if any(rest) and sum(rest) + fact.poly.total_degree() > highest:
                    continue
                if weight := self.monomial(rest, positive == up):
                    offered.add((fact, rest))
                    yield (column := self.evidence.product(weight, fact))
                    needed = [(other, c < 0) for other, c in column.poly.terms()]
                    waiting.extend(n for n in needed if n not in seen and n[0] != powers)
                    seen.update(n for n in needed if n[0] != powers)

    def _handelman(self, p: Polynomial, most: int, highest: int) -> Iterator[Sign]:
        """All products of the facts that speak only of p's variables, if they are few enough."""
        own = set(variables(p))
        facts = [fact for fact in self.facts if fact.variables <= own]
        facts += [
            self.evidence.square(self.evidence.ring.gen(v)) for v in own if not self.of_variable(v)
        ]
        degrees = {fact: int(fact.poly.total_degree()) for fact in facts}
        for count in range(2, highest + 1):
            if math.comb(len(facts) + count, count) > most:
                return
            for chosen in combinations_with_replacement(facts, count):
                if sum(map(degrees.__getitem__, chosen)) <= highest:
                    yield self.evidence.product(*chosen)

    def combine(self, p: Polynomial, strict: bool, most: int, excess: int = 0) -> Sign | None:
        """With about `most` products, whose degree is at most `excess` above that of p."""
        highest = int(p.total_degree()) + excess
        columns = list(self._chained(p, most, highest))
        found = self._solve(p, strict, columns)
        if not found and (more := list(self._handelman(p, most, highest))):
            return self._solve(p, strict, [*columns, *self.facts, self.evidence.number(1), *more])
        return found

    def _solve(self, p: Polynomial, strict: bool, columns: list[Sign]) -> Sign | None:
        if strict:
            columns = [*columns, self.evidence.number(1)]
        vectors = [dict(sign.poly.terms()) for sign in columns]
        self.clock.spend(3 * sum(map(len, vectors)))
        weights = simplex.combination(vectors, dict(p.terms()), self.clock)
        if weights is not None and strict and not any(columns[k].strict for k in weights):
            weights = self._cancelling(columns, -p)
            if not (multiple := weights.pop(len(columns), None)):
                return None
            weights = {k: w / multiple for k, w in weights.items()}
        return None if weights is None else self.evidence.weighted(columns, weights)

    def _cancelling(self, columns: list[Sign], *others: Polynomial) -> dict[int, fmpq]:
        """Weights that make it all add up to zero, where the strict columns have weight 1."""
        unit: dict[Hashable, fmpq] = {"strict": fmpq(1)}
        vectors = [dict(sign.poly.terms()) | (unit if sign.strict else {}) for sign in columns]
        vectors += [dict(p.terms()) for p in others]
        return simplex.combination(vectors, unit, self.clock) or {}

    def absurdity(self) -> Sign | None:
        """0 > 0, as a sum of the facts themselves."""
        columns = [*self.facts, self.evidence.number(1)]
        weights = self._cancelling(columns)
        return self.evidence.weighted(columns, weights) if weights else None
