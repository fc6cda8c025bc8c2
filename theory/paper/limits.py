"""Where the paper's statements stop: no convexity in K, and no C₁ without a bounded set."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache

from theory.abstract import C1, Setting, at_most, squared_norm
from theory.formulas import (
    Formula,
    all_of,
    equal,
    exists,
    forall,
    implies,
    invertible,
    nonneg,
    positive,
    schur_stable,
)
from theory.paper.catalogue import Section
from theory.paper.constants import CONTINUOUS
from theory.paper.witnesses import Value, counterexample, example
from theory.parameterisation import Part
from theory.problems import dlqr, lqr, sls
from theory.problems.lqr import A, B, K, L, P, Q, R, Sigma, Z, n, p
from theory.proof import Fact, Proof
from theory.terms import Term, block, derivative, eye, inv, matrix, primed, scalar, term
from theory.verdict import Verdict

section = Section("limits")
IDENTITY = [[1, 0], [0, 1]]


@section.theorem(
    "lqr.nonconvex",
    "I",
    "Neither the stabilising set nor the cost is convex",
    "K₁ and K₂ stabilise and their midpoint does not. K₃, K₄ and their midpoint all stabilise, and "
    "the midpoint costs more than either, so not even the sublevel sets are convex.",
)
def nonconvex() -> Verdict:
    K1, K2, K3, K4 = (matrix(f"K_{k}", p, n) for k in (1, 2, 3, 4))
    J, stabilises, middle = CONTINUOUS.cost, CONTINUOUS.stabilises, (K3 + K4) / 2
    return example(
        *lqr.problem.given,
        *map(stabilises, (K1, K2, K3, K4, middle)),
        ~stabilises((K1 + K2) / 2),
        positive(J(middle) - J(K3)),
        positive(J(middle) - J(K4)),
        A=[[0, 0], [0, 0]],
        **dict.fromkeys(["B", "Q", "R", "Sigma"], IDENTITY),
        K_1=[[-1, 3], [0, -1]],
        K_2=[[-1, 0], [3, -1]],
        K_3=[[-1, Fraction(7, 4)], [0, -1]],
        K_4=[[-1, 0], [Fraction(7, 4), -1]],
    )


def _has_c1(gains: Sequence[Term], where: Sequence[Formula], gap: Term, slope: Term) -> Formula:
    """Some C₁ > 0 gives (12), squared, at all these gains. `slope` is the squared gradient."""
    everywhere = forall(gains, implies(where, at_most(C1**2 * gap**2, slope)))
    return exists(C1, all_of(positive(C1), everywhere))


def _deny(proof: Proof, claim: Formula, *escape: Term, known: Sequence[Verdict] = ()) -> Fact:
    """Refute "there is a constant such that, for all x, …" by an x that depends on the constant."""
    doubt = proof.suppose(claim)
    *signs, everywhere = doubt.obtain(claim, claim.args[0]).parts
    facts = [doubt.cite(lemma, signs) for lemma in known]
    return doubt.absurd([doubt.apply(everywhere, *escape, using=[*signs, *facts]), *signs, *facts])


gain, numerator, denominator = scalar("K"), scalar("L"), scalar("P")
TOY = Setting(
    [numerator, denominator],
    gain,
    S=lambda L, P: all_of(equal(L, 1), positive(P), at_most(P, 1)),
    f=lambda L, P: 1 - P,
    Phi=lambda L, P: L * inv(P),
    J=lambda K: 1 - inv(K),
    t=scalar("t"),
)


def _allowed(K: Term) -> Formula:
    return at_most(1, K)


@cache
def _toy_meets_assumptions() -> Verdict:
    s, proof = TOY, Proof()
    (L, P), inside = s.point, s.S(*s.point)
    facts = []
    for claim in s.S(*s.between), s.chord():
        segment = proof.suppose(inside, s.S(*s.target), *s.inside)
        facts.append(segment.conclude(segment.have(claim), [*s.point, *s.target, s.t]))
    f, partials = s.f(L, P), (derivative(s.f(L, P), x, 1) for x in s.point)
    bounded = all_of(nonneg(f), at_most(f, 1))
    smooth = all_of(*(equal(rate, value) for rate, value in zip(partials, (0, -1), strict=True)))
    for claim in bounded, smooth, all_of(invertible(P), _allowed(s.Phi(L, P))), s.bound:
        point = proof.suppose(inside)
        facts.append(point.conclude(point.have(claim), s.point))
    lift = proof.suppose(_allowed(gain))
    lift.have(positive(gain), lift.given)
    attained = lift.exhibit(exists(s.point, all_of(inside, *s.exact)), 1, inv(gain))
    facts.append(lift.conclude(attained, [gain]))
    policy = proof.suppose(_allowed(gain))
    policy.have(positive(gain), policy.given)
    regular = all_of(at_most(s.J(term(1)), s.J(gain)), equal(s.slope(1), inv(gain) ** 2))
    facts.append(policy.conclude(policy.have(regular), [gain]))
    return proof.qed(all_of(*(fact.formula for fact in facts)))


@section.erratum(
    "theorem-1.as-printed",
    "Theorem 1",
    "Under Assumptions 1 and 2, one C₁ serves every K",
    "Take S = {L = 1, 0 < P ≤ 1} and f = 1 − P, so that J = 1 − 1/K on K ≥ 1, and K* = 1. The "
    "hypotheses listed are all that the paper asks, and each is proved here. Yet (12) fails at "
    "K = 1 + 1/C₁. It holds at each K with a constant of its own, which is enough to make every "
    "stationary point optimal.",
    repair="theorem-1.convex",
)
def theorem_1_as_printed() -> Verdict:
    proof, gap = Proof(), TOY.J(gain) - TOY.J(term(1))
    hypotheses = proof.cite(_toy_meets_assumptions()).formula.args
    claim = _has_c1([gain], [_allowed(gain)], gap, TOY.slope(1) ** 2)
    return proof.qed(all_of(*hypotheses, _deny(proof, claim, 1 + inv(C1)).formula))


ONE_STATE = {n: 1, p: 1}
INTEGRATOR = {x.subs(ONE_STATE): value for x, value in ((A, 0), (B, 1), (Q, 1), (R, 1), (Sigma, 1))}


def _on_integrator(expression: Part) -> Part:
    """For ẋ = u with unit weights."""
    return expression.subs(ONE_STATE).subs(INTEGRATOR)


def _with_integrator(proof: Proof, *formulas: Formula) -> Verdict:
    """There is a plant of which the formulas are true."""
    body = all_of(*lqr.problem.given, *formulas).subs(ONE_STATE)
    for formula in body.subs(INTEGRATOR).args:
        proof.recall(formula)
    return proof.qed(proof.exhibit(exists(list(INTEGRATOR), body), *INTEGRATOR.values()))


@cache
def _integrator_cost() -> Verdict:
    """The cost and the gradient at K = −k, in closed form."""
    k = scalar("k")
    at = {K.subs(ONE_STATE): -k}
    stable, gramian, value, cost, gradient = (
        _on_integrator(x).subs(at)
        for x in (
            *lqr.problem.feasible,
            lqr.gramian,
            lqr.value,
            CONTINUOUS.cost(K),
            CONTINUOUS.gradient,
        )
    )
    proof = Proof([positive(k)])
    proof.have(stable)
    proof.have(all_of(equal(gramian, inv(k) / 2), equal(value, (k + inv(k)) / 2)))
    forms = equal(cost, (k + inv(k)) / 2), equal(gradient, (inv(k) ** 2 - 1) / 2)
    return proof.qed(proof.have(all_of(stable, *forms)))


@section.erratum(
    "lqr.one-c1.as-printed",
    "IV, first paragraph",
    "For LQR, one C₁ serves every stabilising gain",
    "For ẋ = u with unit weights, K* = −1. As K → −∞ the gap grows without bound, while the gradient "
    "stays below 1/2. Remark 1 already works on a sublevel set, where a C₁ exists.",
    repair="lqr.c1",
)
def lqr_one_c1() -> Verdict:
    _k, _slope, _gap = scalar("k"), scalar("g"), scalar("gap")
    domain, proof = CONTINUOUS, Proof()
    claim = _has_c1([K], lqr.problem.feasible, domain.gap, squared_norm(domain.gradient))
    best = primed(K).subs(ONE_STATE)
    optimal = [domain.stabilises(primed(K)), equal(domain.gradient.subs(K, primed(K)), 0)]
    at_best = proof.cite(_integrator_cost().at(k=1))
    doubt = proof.suppose(_on_integrator(claim).subs(best, -term(1)))
    sign, everywhere = doubt.obtain(doubt.given[0], C1).parts
    far = 2 + 2 * inv(C1)
    doubt.have(positive(far), [sign])
    there = doubt.cite(_integrator_cost().at(k=far))
    holds = doubt.apply(everywhere, -far)
    doubt.absurd([holds, sign, *there.parts[1:], at_best.parts[1]])
    body = all_of(*lqr.problem.given, *optimal, ~claim).subs(ONE_STATE)
    values = {**INTEGRATOR, best: -term(1)}
    for formula in body.subs(values).args:
        proof.recall(formula)
    return proof.qed(proof.exhibit(exists(list(values), body), *values.values()))


@section.erratum(
    "lqr.bounded.as-printed",
    "Assumption 1, for (8)",
    "The cost of (8) is bounded on its feasible set",
    "Z can be raised without limit. Nothing is lost, as no proof needs a bound on f.",
    repair="lqr.assumption-1",
)
def bounded() -> Verdict:
    bound, problem, proof = scalar("M"), lqr.problem, Proof()
    below = implies(problem.constraints, at_most(problem.convex_cost, bound))
    claim = exists(bound, forall([L, P, Z], below))
    doubt = proof.suppose(_on_integrator(claim))
    everywhere = doubt.obtain(doubt.given[0], bound)
    doubt.absurd([doubt.apply(everywhere, Fraction(-1, 2), 1, 1 + bound**2, using=[])])
    return _with_integrator(proof, ~claim)


@section.erratum(
    "sls.c1.as-printed",
    "IV-C, first cost",
    "Without noise, system level synthesis has a C₁, at least on a sublevel set",
    "One step, with all data 1: the causal gains are [k₁, 0; k₂, k₃], and the least cost is 3/2. At "
    "(0, ε + 1/ε, −1/ε) the cost is 2 + ε² and the gradient is (0, 2ε, 2ε), so (12) fails even where "
    "J ≤ 3. Stationary gains are still optimal.",
    repair="sls.theorem-1",
)
def sls_c1() -> Verdict:
    entries = k1, k2, k3 = [scalar(f"k_{i}") for i in (1, 2, 3)]
    first, shift = block([[1, 0], [0, 0]]), block([[0, 0], [1, 0]])
    two = term(1) + 1
    data = {
        sls.Z: shift,
        sls.A: first,
        sls.B: first,
        sls.Sigma: first,
        sls.Q: eye(two),
        sls.R: eye(two),
    }
    one_step = {n: two, p: two, **data, sls.K: block([[k1, 0], [k2, k3]])}
    J, response = sls.problem.cost.subs(one_step), sls.response.subs(one_step)
    partials = [derivative(J, k, 1) for k in entries]
    least = Fraction(3, 2)

    state = 1 + k1
    control = k2 + k3 * state
    forms = Proof()
    loop, solved = response.args[0], block([[1, 0], [state, 1]])
    regular = forms.have(invertible(loop), hints=[solved])
    inverse = forms.have(equal(response, solved), [regular])
    values = [
        1 + k1**2 + state**2 + control**2,
        2 * (k1 + state + k3 * control),
        2 * control,
        2 * state * control,
    ]
    facts = [
        forms.have(equal(x, value), [inverse])
        for x, value in zip([J, *partials], values, strict=True)
    ]
    closed_forms = forms.qed(all_of(*(fact.formula for fact in facts)))

    proof = Proof()
    anywhere = proof.suppose()
    anywhere.conclude(
        anywhere.have(at_most(least, J), [anywhere.cite(closed_forms).parts[0]]), entries
    )
    best = dict(zip(entries, (Fraction(-1, 2), 0, 0), strict=True))
    attained = proof.have(equal(J.subs(best), least), proof.cite(closed_forms.at(best)).parts[:1])

    claim = _has_c1(entries, [at_most(J, 3)], J - least, squared_norm(*partials))
    doubt, epsilon = proof.suppose(claim), scalar("epsilon")
    sign, everywhere = doubt.obtain(claim, C1).parts
    small = all_of(positive(epsilon), at_most(epsilon, 1), at_most(6 * epsilon, C1))
    chosen = doubt.obtain(
        doubt.exhibit(exists(epsilon, small), C1 / (6 + C1), using=[sign]), epsilon
    )
    far = dict(zip(entries, (0, epsilon + inv(epsilon), -inv(epsilon)), strict=True))
    there = doubt.cite(closed_forms.at(far), [chosen])
    simple = [2 + epsilon**2, 0, 2 * epsilon, 2 * epsilon]
    known = [
        doubt.have(equal(x.subs(far), value), [part, chosen.parts[0]])
        for x, value, part in zip([J, *partials], simple, there.parts, strict=True)
    ]
    holds = doubt.apply(everywhere, *far.values(), using=[known[0], chosen])
    for fact in known:
        holds = doubt.rewrite(holds, fact)
    doubt.have(positive(-holds.formula.args[0]), [chosen])
    denied = doubt.absurd([holds, positive(-holds.formula.args[0])])
    return proof.qed(all_of(forall(entries, at_most(least, J)), attained.formula, denied.formula))


@section.theorem(
    "dlqr.no-bijection",
    "(15); Assumption 3",
    "Two points of (15) with different P can map to one gain",
    "So (15) meets Assumption 2, as Lemma 1 says, but not Assumption 3.",
)
def no_bijection() -> Verdict:
    problem = dlqr.problem
    copies = {x: primed(x) for x in problem.variables}
    return example(
        *problem.given,
        *problem.constraints,
        *(constraint.subs(copies) for constraint in problem.constraints),
        equal(problem.to_policy, problem.to_policy.subs(copies)),
        ~equal(P, primed(P)),
        **dict.fromkeys(["A", "L", "Z", "G", "L_", "Z_"], 0),
        **dict.fromkeys(["B", "Q", "R", "Sigma", "P", "G_"], 1),
        P_=2,
    )


BLOCKS: dict[str, Value] = {
    "A_1": [[Fraction(-1, 2), Fraction(1, 2)], [0, Fraction(-1, 2)]],
    "A_2": [[Fraction(3, 2), -1], [2, Fraction(-1, 2)]],
}
A1, A2 = (matrix(name, 2, 2) for name in BLOCKS)
figure_data = [equal(X, block(BLOCKS[X.name])) for X in (A1, A2)]
figure_plant = block([[(A2 if i else A1) if i == j else 0 for j in range(4)] for i in range(4)])


@section.erratum(
    "figure-2b.as-printed",
    "long version, Figure 2(b)",
    "The discrete experiment can start from K = 0",
    "A₂ has eigenvalues 1/2 ± j, of modulus √5/2, so K = 0 does not stabilise the printed plant.",
    repair="figure-2b.repaired",
)
def figure_as_printed() -> Verdict:
    return counterexample(schur_stable(figure_plant), figure_data, **BLOCKS)


@section.theorem(
    "figure-2b.repaired",
    "long version, Figure 2(b)",
    "K = 0 stabilises that plant once A is scaled by 4/5",
    "Or keep A, and start from a stabilising gain.",
)
def figure_repaired() -> Verdict:
    return example(*figure_data, schur_stable(Fraction(4, 5) * figure_plant), **BLOCKS)
