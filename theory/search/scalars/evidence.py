"""Why a polynomial has a sign. The kernel's steps are taken only for the reasons that are used."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property, reduce
from typing import NamedTuple

from flint import fmpq_mpoly_ctx

from theory.kernel import build
from theory.kernel.normal import Poly
from theory.kernel.syntax import ONE, Node
from theory.kernel.theorem import Theorem
from theory.search import logic
from theory.search.context import Context
from theory.search.logic import apply, assume, matrix_of, weakened
from theory.search.scalars.polynomials import Polynomial, variables
from theory.search.tactics import squares


class Sign:
    """That a polynomial is positive or nonnegative. The theorem's term multiplies out to it."""

    def __init__(self, poly: Polynomial, strict: bool, prove: Callable[[], Theorem]) -> None:
        self.poly, self.strict, self._prove = poly, strict, prove

    @cached_property
    def theorem(self) -> Theorem:
        return self._prove()

    @cached_property
    def variables(self) -> frozenset[int]:
        return frozenset(variables(self.poly))


class Zero(NamedTuple):
    """That a polynomial vanishes: `write` gives it as a combination of equations, and those."""

    poly: Polynomial
    write: Callable[[], tuple[Node, list[Theorem]]]


def _relation(strict: bool, term: Node) -> Node:
    return build.pd(term) if strict else build.psd(term)


@cache
def positive_factor_cancels(strict: bool) -> Theorem:
    """For t > 0, s has the sign of t s."""
    s, t, context = build.scalar("s"), build.scalar("t"), Context()
    given, goal = (build.pd(t), _relation(strict, build.scale(t, s))), _relation(strict, s)
    both = [assume(given[1]), squares.scaled(context.opposite(goal), assume(given[0]))]
    false = context.absurd(squares.total(both if strict else both[::-1]))
    return logic.discharge(context.by_opposite(false, goal), *given)


class Evidence:
    """The rules for signs, over one choice of atoms as the variables."""

    def __init__(self, context: Context, atoms: Iterable[str]) -> None:
        self.context, self.atoms = context, sorted(atoms)
        self.ring = fmpq_mpoly_ctx.get(("x", max(len(self.atoms), 1)), "deglex")
        self.one = self.ring.constant(1)

    def polynomial(self, poly: Poly) -> Polynomial:
        letters = self.atoms or ["none"]
        terms = {tuple(map(atoms.count, letters)): c for (atoms, _), c in poly.items()}
        return self.ring.from_dict(terms)

    def term(self, p: Polynomial) -> Node:
        poly = {
            ("".join(atom * int(k) for atom, k in zip(self.atoms, powers, strict=False)), ""): c
            for powers, c in p.terms()
        }
        return self.context.alphabet.scalar(poly)

    def restated(self, theorem: Theorem, term: Node, zero: Zero | None = None) -> Theorem:
        """The same sign of another term: the theorem's own, less something that vanishes."""
        (old,) = theorem.conclusion.args
        if old is term:
            return theorem
        combination, premises = zero.write() if zero else (build.zeros(ONE, ONE), [])
        premises = [*premises, *self.context.vouch(old, term)]
        equation = self.context.alphabet.conclude(build.equal(old, term), combination, premises)
        return logic.rewrite_operand(equation, theorem, 0)

    def stating(self, sign: Sign, goal: Node) -> Theorem:
        theorem = sign.theorem if goal.op == "pd" else weakened(sign.theorem)
        return self.restated(theorem, goal.args[0])

    def tidied(self, sign: Sign, zero: Zero | None = None) -> Sign:
        """The sign, multiplied out, and less something that vanishes."""
        poly = sign.poly - zero.poly if zero else sign.poly
        return Sign(poly, sign.strict, lambda: self.restated(sign.theorem, self.term(poly), zero))

    def number(self, value: Polynomial) -> Sign:
        poly = self.one * value
        if not poly:
            return self.square(poly)
        if poly == 1:
            return Sign(poly, True, lambda: logic.identity_is_definite(ONE))
        return Sign(poly, True, lambda: logic.positive_number(self.term(poly)))

    def weighted(self, signs: Sequence[Sign], weights: dict[int, Polynomial]) -> Sign:
        return self.total(*(self.product(self.number(w), signs[k]) for k, w in weights.items()))

    def multiple(self, sign: Sign, p: Polynomial) -> Sign | None:
        """The sign of a rational multiple of this one's polynomial, if the ratio is positive."""
        ratio = p.leading_coefficient() / sign.poly.leading_coefficient()
        return self.product(self.number(ratio), sign) if ratio > 0 else None

    def square(self, p: Polynomial) -> Sign:
        def prove() -> Theorem:
            return self.context.congruent(logic.identity_is_definite(ONE), self.term(p))

        return Sign(p * p, False, prove)

    def product(self, *signs: Sign) -> Sign:
        factors = [sign for sign in signs if sign.poly != 1 or not sign.strict]
        if len(factors) < 2:
            return factors[0] if factors else self.number(1)

        def prove() -> Theorem:
            return reduce(squares.scaled, [sign.theorem for sign in reversed(factors)])

        poly = reduce(lambda p, sign: p * sign.poly, factors, self.one)
        return Sign(poly, all(sign.strict for sign in factors), prove)

    def total(self, *signs: Sign) -> Sign:
        parts = sorted((s for s in signs if s.poly or s.strict), key=lambda s: not s.strict)
        if len(parts) < 2:
            return parts[0] if parts else self.number(0)
        poly = sum(sign.poly for sign in parts)
        return Sign(poly, parts[0].strict, lambda: squares.total([s.theorem for s in parts]))

    def quotient(self, sign: Sign, divisor: Sign) -> Sign:
        """Cancel a positive factor."""
        poly = sign.poly / divisor.poly
        if divisor.poly.is_constant():
            return self.product(self.number(1 / divisor.poly.leading_coefficient()), sign)

        def prove() -> Theorem:
            factored = build.scale(matrix_of(divisor.theorem), self.term(poly))
            whole = self.restated(sign.theorem, factored)
            return apply(positive_factor_cancels(sign.strict), divisor.theorem, whole)

        return Sign(poly, sign.strict, prove)

    def combination(self, *parts: tuple[Polynomial, Zero]) -> Zero:
        def write() -> tuple[Node, list[Theorem]]:
            written = [(self.term(factor), *zero.write()) for factor, zero in parts]
            terms = [build.scale(factor, term) for factor, term, _ in written]
            return build.add(*terms), [premise for *_, used in written for premise in used]

        return Zero(sum(factor * zero.poly for factor, zero in parts), cache(write))

    def alternatives(self, p: Polynomial) -> tuple[Sign, Sign]:
        """The assumptions p > 0 and p ≤ 0, which `cases` discharges."""
        return Sign(p, True, lambda: assume(build.pd(self.term(p)))), self.denial(p, True)

    def cases(self, p: Polynomial, if_positive: Sign, otherwise: Sign) -> Sign:
        strict = if_positive.strict and otherwise.strict

        def prove() -> Theorem:
            goal = _relation(strict, self.term(if_positive.poly))
            both: Sequence[Theorem] = [self.stating(s, goal) for s in (if_positive, otherwise)]
            return logic.by_cases(build.pd(self.term(p)), *both)

        return Sign(if_positive.poly, strict, prove)

    def false(self, absurd: Sign) -> Theorem:
        """From the sign 0 > 0."""
        return self.context.absurd(self.restated(absurd.theorem, build.zeros(ONE, ONE)))

    def denied(self, p: Polynomial, strict: bool, absurd: Sign) -> Sign:
        """The sign of p, given that its opposite, from `denial`, leads to 0 > 0."""

        def prove() -> Theorem:
            return self.context.by_opposite(self.false(absurd), _relation(strict, self.term(p)))

        return Sign(p, strict, prove)

    def denial(self, p: Polynomial, strict: bool) -> Sign:
        return Sign(-p, not strict, lambda: self.context.opposite(_relation(strict, self.term(p))))
