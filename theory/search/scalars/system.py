"""From a context's scalar facts to inequalities between polynomials, with no equation left.

Each equation that is linear in some atom eliminates it. Since an inverse u = 1/d is an atom with
the equation d u = 1, that also clears denominators.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial, reduce

from theory.anatomy import subject
from theory.kernel import build
from theory.kernel.normal import Poly
from theory.kernel.syntax import SCALAR, Node
from theory.kernel.theorem import Theorem
from theory.search import basics, relevance
from theory.search.algebra.alphabet import atoms_of
from theory.search.context import Context
from theory.search.logic import all_of, apply, gap_of, is_strict, law, matrix_of, weakened
from theory.search.scalars.evidence import Evidence, Sign, Zero
from theory.search.scalars.polynomials import (
    Division,
    Polynomial,
    coefficients,
    degree,
    divisions,
    leading,
    variables,
)
from theory.search.scalars.solver import SignSolver, Spent
from theory.search.tactics import squares

WORK = (40_000, 250_000, 600_000, 1_500_000, 4_000_000)  # by effort
Equation = tuple[Poly, Callable[[], tuple[Node, list[Theorem]]]]


def _atoms(*polys: Poly) -> frozenset[str]:
    return frozenset(atoms_of(*polys))


def _as_stated(equation: Theorem) -> tuple[Node, list[Theorem]]:
    return gap_of(equation), [equation]


def _equations(context: Context, atoms: frozenset[str]) -> list[Equation]:
    """The scalar equations, and the consequences of all equations that rewrite these atoms."""
    found: list[Equation] = [
        (context.alphabet.poly(gap_of(fact)), partial(_as_stated, fact))
        for fact in context.of_scalars("equal")
    ]
    atoms |= _atoms(*(poly for poly, _ in found))
    rules = [rule for rule in context.ideal.rules if rule.is_scalar]
    while applicable := [rule for rule in rules if atoms.issuperset(rule.lead[0])]:
        found += [(rule.poly, partial(context.ideal.justify, rule)) for rule in applicable]
        atoms |= _atoms(*(rule.poly for rule in applicable))
        rules = [rule for rule in rules if rule not in applicable]
    return [(poly, write) for poly, write in found if poly]


class ScalarSystem:
    """The scalar facts that bear on some terms, or all of them."""

    def __init__(self, context: Context, terms: Iterable[Node] | None, effort: int) -> None:
        theorems = context.of_scalars("pd", "psd")
        signs = [(context.alphabet.poly(matrix_of(fact)), fact) for fact in theorems]
        asked = _atoms(*map(context.alphabet.poly, terms or ()))
        equations = _equations(context, asked | _atoms(*(poly for poly, _ in signs)))
        groups = [_atoms(poly) for poly, _ in (*signs, *equations)]
        atoms = asked.union(*groups) if terms is None else relevance.component(asked, groups)
        self.context, self.rounds = context, 2 + 2 * effort
        self.limit = context.clock.work + WORK[effort]
        self.evidence = evidence = Evidence(context, atoms)
        self.facts = [
            Sign(evidence.polynomial(poly), is_strict(fact), partial(lambda f: f, fact))
            for poly, fact in signs
            if _atoms(poly) <= atoms
        ]
        relevant = (equation for equation in equations if _atoms(equation[0]) <= atoms)
        self.zeros = [Zero(evidence.polynomial(poly), write) for poly, write in relevant]
        self._eliminated: list[tuple[int, Zero, Sign]] = []

    def as_stated(self) -> SignSolver:
        return SignSolver(self.evidence, self.facts, self.limit)

    def _pivots(self) -> Iterator[tuple[int, Zero, Sign]]:
        """Variables that an equation gives, each with a positive multiple of its coefficient."""
        linear = [
            (v, zero, coefficients(zero.poly, v)[0], leading(zero.poly, v))
            for zero in self.zeros
            for v in reversed(variables(zero.poly))
            if degree(zero.poly, v) == 1
        ]
        self.context.clock.spend(10 * len(linear))
        terms = self.context.alphabet.factors("".join(self.evidence.atoms))
        inverses = {v for v, term in enumerate(terms) if term.op == "inv"}
        for v, zero, _, slope in linear:
            if slope.is_constant() and v not in inverses:
                yield v, zero, self.evidence.number(1)
        solver = self.as_stated()
        linear.sort(key=lambda pivot: (pivot[0] not in inverses, len(pivot[3])))
        for v, zero, _, slope in linear:
            if sign := solver.either_at_sight(slope):
                yield v, zero, sign
        for v, zero, rest, slope in linear:
            if v in inverses and (sign := solver.signed(slope, True, 0)):
                yield v, zero, sign
            elif rest and rest.is_constant() and inverses.isdisjoint(variables(slope)):
                yield v, zero, self._nonzero(v, zero, slope, rest)

    def _nonzero(self, v: int, zero: Zero, slope: Polynomial, rest: Polynomial) -> Sign:
        """d² > 0, where d u + c = 0: otherwise c² = d² u² ≤ 0."""
        evidence, u = self.evidence, self.evidence.ring.gen(v)
        denial = evidence.product(evidence.denial(slope**2, True), evidence.square(u))
        absurd = evidence.total(denial, evidence.number(rest**2))
        absurd = evidence.tidied(absurd, evidence.combination((rest - slope * u, zero)))
        return evidence.denied(slope**2, True, absurd)

    def _divided(self, p: Polynomial, v: int, zero: Zero, positive: Sign) -> tuple[Division, Sign]:
        """Divide p by the equation, with a multiplier that is shown to be positive."""
        *_, step = divisions(p, zero.poly, v)
        self.context.clock.spend(20 + 2 * len(step.remainder))
        sign = self.evidence.number(1)
        while sign.poly % step.multiplier:
            sign = self.evidence.product(sign, positive)
        return step.times(sign.poly / step.multiplier), sign

    def _eliminate(self, v: int, zero: Zero, positive: Sign) -> None:
        evidence = self.evidence

        def fact_without(fact: Sign) -> Sign:
            step, multiplier = self._divided(fact.poly, v, zero, positive)
            multiple = evidence.combination((step.quotient, zero))
            return evidence.tidied(evidence.product(multiplier, fact), multiple)

        def zero_without(other: Zero) -> Zero:
            *_, step = divisions(other.poly, zero.poly, v)
            self.context.clock.spend(20 + 2 * len(step.remainder))
            return evidence.combination((step.multiplier, other), (-step.quotient, zero))

        self.facts = [fact_without(f) if v in f.variables else f for f in self.facts]
        self.facts += [] if positive.poly.is_constant() else [positive]
        others = (zero_without(z) if degree(z.poly, v) > 0 else z for z in self.zeros)
        self.zeros = [other for other in others if other.poly]
        self._eliminated.append((v, zero, positive))

    def _cancelled(self, solver: SignSolver, fact: Sign) -> Sign:
        """The fact without those of its factors that are plainly positive or negative."""
        factors = fact.poly.factor()[1] if fact.poly.total_degree() > 1 else []
        signs = [(solver.either_at_sight(factor), power) for factor, power in factors]
        divisor = self.evidence.product(*(s for s, power in signs if s for _ in range(power)))
        is_proper = 0 < divisor.poly.total_degree() < fact.poly.total_degree()
        return self.evidence.quotient(fact, divisor) if is_proper else fact

    def solver(self) -> SignSolver:
        """Eliminate what can be. An equation that is left becomes two inequalities."""
        while self.zeros and (pivot := next(self._pivots(), None)):
            if self.context.clock.work > self.limit:
                raise Spent
            self._eliminate(*pivot)
        evidence, solver = self.evidence, self.as_stated()
        self.facts = [self._cancelled(solver, fact) for fact in self.facts]
        self.facts += [
            evidence.tidied(evidence.number(0), evidence.combination((side * evidence.one, zero)))
            for zero in self.zeros
            for side in (1, -1)
        ]
        self.zeros = []
        return self.as_stated()

    def sign(self, solver: SignSolver, p: Polynomial, strict: bool) -> Sign | None:
        evidence, undo = self.evidence, []
        for v, zero, positive in self._eliminated:
            if degree(p, v) > 0:
                step, multiplier = self._divided(p, v, zero, positive)
                undo.append((evidence.combination((-step.quotient, zero)), multiplier))
                p = step.remainder
        sign = solver.at_sight(p, strict) or solver.bearing_on(p).solve(p, strict, self.rounds)
        for multiple, multiplier in reversed(undo):
            sign = sign and evidence.quotient(evidence.tidied(sign, multiple), multiplier)
        return sign


def _factorwise(system: ScalarSystem, solver: SignSolver, term: Node) -> Theorem | None:
    """The sign of a product or a quotient, as written, from the evident signs of its parts."""
    if term.op in ("scale", "mul", "inv") and all(arg.shape == SCALAR for arg in term.args):
        parts = [sign for arg in term.args if (sign := _factorwise(system, solver, arg))]
        if len(parts) == len(term.args) and term.op != "inv":
            return reduce(squares.scaled, reversed(parts))
        if term.op == "inv" and parts and is_strict(parts[0]):
            return system.context.use(basics.inverse_definite(), parts[0], P=term.args[0])
    poly = system.context.alphabet.poly(term)
    if _atoms(poly) <= set(system.evidence.atoms):
        p = system.evidence.polynomial(poly)
        plain = solver.at_sight(p, True) or solver.at_sight(p, False)
        return system.evidence.restated(plain.theorem, term) if plain else None
    return None


def inequality(context: Context, goal: Node, effort: int) -> Theorem | None:
    """Prove s ≥ 0 or s > 0 from the scalar facts."""
    system, strict = ScalarSystem(context, goal.args, effort), goal.op == "pd"
    p = system.evidence.polynomial(context.alphabet.poly(goal.args[0]))
    with suppress(Spent):
        plain = _factorwise(system, system.as_stated(), goal.args[0])
        if plain and is_strict(plain) >= strict:
            return system.evidence.restated(plain if strict else weakened(plain), goal.args[0])
        sign = system.sign(system.solver(), p, strict)
        return system.evidence.stating(sign, goal) if sign else None
    return None


def by_two_signs(
    context: Context, goal: Node, prove: Callable[[Node], Theorem | None]
) -> Theorem | None:
    """Prove a = b from a ≥ b and b ≥ a."""
    gap = subject(goal)
    if not (signs := all_of(prove(build.psd(side)) for side in (gap, build.neg(gap)))):
        return None
    zero = apply(law("psd_antisymmetric"), *signs)
    return context.alphabet.conclude(goal, gap_of(zero), [zero])


def equation(context: Context, goal: Node, effort: int) -> Theorem | None:
    return by_two_signs(context, goal, lambda sign: inequality(context, sign, effort))


def absurdity(context: Context, effort: int) -> Theorem | None:
    """False, if the scalar facts contradict each other."""
    system = ScalarSystem(context, None, effort)
    with suppress(Spent):
        absurd = system.solver().absurdity(system.rounds)
        return system.evidence.false(absurd) if absurd else None
    return None


def decide(context: Context, goal: Node, effort: int) -> Theorem | None:
    if goal is build.FALSE:
        return absurdity(context, effort)
    return (equation if goal.op == "equal" else inequality)(context, goal, effort)
