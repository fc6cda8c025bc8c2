"""Where the paper's statements stop: no convexity in K, and no C₁ without a bounded set."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache

from theory import lemmas
from theory.anatomy import difference, operands, scaling
from theory.declaring.abstract import C1, C2, Setting
from theory.language.formulas import (
    all_of,
    defined,
    equal,
    exists,
    forall,
    implies,
    invertible,
    nonneg,
    positive,
    schur_stable,
)
from theory.language.operators import define, derivative, fro, inv, sqrtm
from theory.language.terms import Formula, Operand, Term, block, eye, matrix, primed, scalar, term
from theory.lemmas.steps import choose, matrix_of
from theory.paper.catalogue import Section
from theory.paper.regulator import CONTINUOUS
from theory.paper.worked import Example
from theory.problems import dlqr, lqr, sls
from theory.problems.lqr import A, B, K, L, P, Q, R, Sigma, Z, n, p
from theory.proving.deciding import prove
from theory.proving.proof import Fact, Proof
from theory.proving.verdict import Verdict

section = Section("limits")


def _exact(*rows: Sequence[Operand]) -> Term:
    """A matrix from its entries."""
    return block([[term(entry) for entry in row] for row in rows])


@section.theorem(
    "lqr.nonconvex",
    "I",
    "Neither the stabilising set nor the cost is convex",
    "K₁ and K₂ stabilise and their midpoint does not. K₃, K₄ and their midpoint all stabilise, and "
    "the midpoint costs more than either, so not even the sublevel sets are convex.",
)
def nonconvex() -> Verdict:
    K1, K2, K3, K4 = (matrix(f"K_{k}", p, n) for k in (1, 2, 3, 4))
    J, stabilises, middle = CONTINUOUS.J, CONTINUOUS.stabilises, (K3 + K4) / 2
    steep, gentle = _exact([-1, 3], [0, -1]), _exact([-1, Fraction(7, 4)], [0, -1])
    plant = {A: _exact([0, 0], [0, 0]), **dict.fromkeys([B, Q, R, Sigma], _exact([1, 0], [0, 1]))}
    return Example({**plant, K1: steep, K2: steep.T, K3: gentle, K4: gentle.T}).evaluated(
        *lqr.problem.given,
        *map(stabilises, (K1, K2, K3, K4, middle)),
        ~stabilises((K1 + K2) / 2),
        positive(J(middle) - J(K3)),
        positive(J(middle) - J(K4)),
    )


def _has_constant(
    constant: Term, gains: Sequence[Term], where: Sequence[Formula], bound: Formula
) -> Formula:
    return exists(constant, all_of(positive(constant), forall(gains, implies(where, bound))))


def _squared(doubt: Proof, holds: Fact, constant: Term, using: Sequence[Fact]) -> Fact:
    """Square ‖slope‖ ≥ C · rate, given that the rate is not negative."""
    bound = difference(matrix_of(holds).node)
    product = bound and scaling(bound[1])
    assert bound and product
    slope, rate = Term(operands(bound[0], "fro")[0]), Term(product[1])
    x, y, c = map(scalar, "xyc")
    lemma = prove(
        c**2 * y**2 <= x**2, [fro(x) >= c * y, c > 0, y >= 0], hints=lemmas.fro_sq.at(X=x)
    )
    return doubt.cite(
        lemma.at(x=slope, y=rate, c=constant), [holds, constant > 0, doubt.have(rate >= 0, using)]
    )


gain, t, u = scalar("K"), scalar("t"), scalar("u")


def _toy(power: int) -> Setting:
    """f = (1 − P)^power on {L = 1, 0 < P ≤ 1}, so that J = (1 − 1/K)^power on K ≥ 1."""

    def raised(base: Term) -> Term:
        return base if power == 1 else base**power

    return Setting(
        [scalar("L"), scalar("P")],
        gain,
        S=lambda L, P: all_of(equal(L, 1), positive(P), P <= 1),
        f=lambda L, P: raised(1 - P),
        Phi=lambda L, P: L * inv(P),
        J=lambda K: raised(term(1 - inv(K))),
        t=t,
    )


def _allowed(K: Term) -> Formula:
    return K >= 1


def _printed_hypotheses(proof: Proof, s: Setting, modulus: Term | None = None) -> list[Formula]:
    """Prove Assumption 1, Assumption 2, that K = 1 is optimal, and that J is differentiable."""
    (L, P), inside, f = s.point, s.S(*s.point), s.f(*s.point)
    facts = []

    def everywhere(variables: Sequence[Term], where: Sequence[Formula], claim: Formula) -> None:
        case = proof.suppose(*where)
        facts.append(case.conclude(case.have(claim, where), variables))

    for claim in s.S(*s.between), s.chord(modulus):
        everywhere([L, P, *s.target, t], [inside, s.S(*s.target), *s.inside], claim)
    everywhere([L, P], [inside], all_of(nonneg(f), f <= 1))
    everywhere([L, P], [inside], all_of(*(defined(derivative(f, x, 1)) for x in (L, P))))
    everywhere([L, P], [inside], all_of(invertible(P), _allowed(s.Phi(L, P)), s.bound))
    lift = proof.suppose(_allowed(gain))
    known = [lift.recall(_allowed(gain)), lift.have(positive(gain), lift.given)]
    attained = lift.exhibit(exists([L, P], all_of(inside, *s.exact)), 1, inv(gain), using=known)
    facts.append(lift.conclude(attained, [gain]))
    optimal = all_of(_allowed(term(1)), s.J(term(1)) <= s.J(gain))
    everywhere([gain], [_allowed(gain)], all_of(optimal, defined(s.slope(term(1)))))
    return [fact.formula for fact in facts]


def _far_gain(doubt: Proof, constant: Term, multiple: int) -> list[Fact]:
    """A u > 0 with C u = multiple, which says how far out the claim about C fails."""
    reciprocal = all_of(positive(u), equal(constant * u, multiple))
    return choose(doubt, u, reciprocal, multiple * inv(constant), using=[positive(constant)]).parts


def _no_constant(constant: Term, toy: Setting, modulus: Term | None = None) -> Verdict:
    """The printed hypotheses hold, yet no constant serves (12), or with a modulus (13)."""
    proof = Proof()
    hypotheses = _printed_hypotheses(proof, toy, modulus)
    gap, slope = toy.J(gain) - toy.J(term(1)), toy.slope(term(1))
    rate = gap if modulus is None else sqrtm(modulus * gap)
    claim = _has_constant(constant, [gain], [_allowed(gain)], fro(slope) >= constant * rate)
    doubt = proof.suppose(claim)
    everywhere = doubt.obtain(claim, constant).parts[1]
    known = _far_gain(doubt, constant, 1 if modulus is None else 2)
    holds = doubt.apply(everywhere, 1 + u, using=known[:1])
    holds = _squared(doubt, holds, constant, known[:1] if modulus is None else [holds])
    if modulus is not None:
        root = doubt.cite(lemmas.sqrtm_mul_self.at(P=(modulus * gap).subs(gain, 1 + u)), known[:1])
        squared = constant**2 * modulus * gap <= slope**2
        holds = doubt.have(squared.subs(gain, 1 + u), [holds, root])
    return proof.qed(*hypotheses, doubt.absurd([holds, *known]))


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
    return _no_constant(C1, _toy(1))


@section.erratum(
    "theorem-1.part-2.as-printed",
    "Theorem 1, part 2",
    "If f is also strongly convex, one C₂ serves every K",
    "The same set, with f = (1 − P)² and μ = 2. As K grows the gap tends to 1 and the gradient "
    "to 0, and (13) fails at K = 1 + 2/C₂.",
    repair="theorem-1.strongly-convex",
)
def part_2_as_printed() -> Verdict:
    return _no_constant(C2, _toy(2), modulus=term(2))


INTEGRATOR = Example({A: 0, B: 1, Q: 1, R: 1, Sigma: 1, primed(K): -1})


@cache
def _integrator_cost() -> Verdict:
    """The cost and the gradient at K = −k, in closed form."""
    k, domain = scalar("k"), CONTINUOUS
    at_k = Example({**INTEGRATOR.values, K: -k})
    proof = Proof([positive(k)])
    stable = proof.have(at_k(domain.stabilises(K)))
    proof.have(equal(at_k(lqr.gramian), inv(k) / 2))
    proof.have(equal(at_k(lqr.value), (k + inv(k)) / 2))
    cost = proof.have(equal(at_k(domain.J(K)), (k + inv(k)) / 2))
    gradient = proof.have(equal(at_k(domain.gradient(K)), (inv(k) ** 2 - 1) / 2))
    return proof.qed(stable, cost, gradient)


@section.erratum(
    "lqr.one-c1.as-printed",
    "IV, first paragraph",
    "For LQR, one C₁ serves every stabilising gain",
    "For ẋ = u with unit weights, K* = −1. As K → −∞ the gap grows without bound, while the "
    "gradient stays below 1/2. Remark 1 already works on a sublevel set, where a C₁ exists.",
    repair="lqr.c1",
)
def lqr_one_c1() -> Verdict:
    domain = CONTINUOUS
    gap = domain.J(K) - domain.J(primed(K))
    claim = _has_constant(C1, [K], lqr.problem.feasible, fro(domain.gradient(K)) >= C1 * gap)
    optimal = [domain.stabilises(primed(K)), equal(domain.gradient(primed(K)), 0)]

    def far_out(doubt: Proof) -> list[Fact]:
        everywhere = doubt.obtain(doubt.given[0], C1).parts[1]
        known = _far_gain(doubt, C1, 2)
        best, far = (doubt.cite(_integrator_cost().at(k=k), known[:1]).parts for k in (1, 1 + u))
        holds = doubt.apply(everywhere, -(1 + u), using=far[:1])
        for closed_form in far[2], far[1], best[1]:
            holds = doubt.rewrite(holds, closed_form)
        holds = _squared(doubt, holds, C1, known[:1])
        return [holds, *known]

    return INTEGRATOR.refutes([*lqr.problem.given, *optimal], claim, far_out)


@section.erratum(
    "lqr.bounded.as-printed",
    "Assumption 1, for (8)",
    "The cost of (8) is bounded on its feasible set",
    "Z can be raised without limit. Nothing is lost, as no proof needs a bound on f.",
    repair="lqr.assumption-1",
)
def bounded() -> Verdict:
    bound, problem = scalar("M"), lqr.problem
    below = implies(problem.constraints, problem.convex_cost <= bound)

    def raise_z(doubt: Proof) -> list[Fact]:
        everywhere = doubt.obtain(doubt.given[0], bound)
        return [doubt.apply(everywhere, Fraction(-1, 2), 1, 1 + bound**2, using=[])]

    return INTEGRATOR.refutes(problem.given, exists(bound, forall([L, P, Z], below)), raise_z)


@section.erratum(
    "sls.c1.as-printed",
    "IV-C, first cost",
    "Without noise, system level synthesis has a C₁, at least on a sublevel set",
    "One step, with all data 1: the causal gains are [k₁, 0; k₂, k₃], and the least cost is 3/2. "
    "At (0, ε + 1/ε, −1/ε) the cost is 2 + ε² and the gradient is (0, 2ε, 2ε), so (12) fails even "
    "where J ≤ 3. Stationary gains are still optimal.",
    repair="sls.theorem-1",
)
def sls_c1() -> Verdict:
    entries = k1, k2, k3 = [scalar(f"k_{i}") for i in (1, 2, 3)]
    first, shift = _exact([1, 0], [0, 0]), _exact([0, 0], [1, 0])
    two = term(1) + 1
    data = {sls.Z: shift, sls.Q: eye(two), sls.R: eye(two)}
    data |= dict.fromkeys([sls.A, sls.B, sls.Sigma], first)
    one_step = {n: two, p: two, **data, sls.K: block([[k1, 0], [k2, k3]])}
    J = define("J", sls.problem.cost.subs(one_step), *entries)
    response = sls.response.subs(one_step)
    partials = [derivative(J, k, 1) for k in entries]
    least = Fraction(3, 2)

    state = 1 + k1
    control = k2 + k3 * state
    forms = Proof()
    loop, solved = sls.loop.subs(one_step), block([[1, 0], [state, 1]])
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
    closed_forms = forms.qed(*facts)

    proof = Proof()
    anywhere = proof.suppose()
    anywhere.conclude(anywhere.have(least <= J, [anywhere.cite(closed_forms).parts[0]]), entries)
    best = dict(zip(entries, (Fraction(-1, 2), 0, 0), strict=True))
    attained = proof.have(equal(J.subs(best), least), proof.cite(closed_forms.at(best)).parts[:1])

    gradient = define("nabla_J", block([[partial] for partial in partials]), *entries)
    claim = _has_constant(C1, entries, [J <= 3], fro(gradient) >= C1 * (J - least))
    doubt, epsilon = proof.suppose(claim), scalar("epsilon")
    sign, everywhere = doubt.obtain(claim, C1).parts
    small = all_of(positive(epsilon), epsilon <= 1, 6 * epsilon <= C1)
    chosen = choose(doubt, epsilon, small, C1 / (6 + C1), using=[sign])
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
    holds = doubt.have(C1**2 * (2 + epsilon**2 - least) ** 2 <= 8 * epsilon**2, [holds, sign])
    doubt.have(positive(-matrix_of(holds)), [chosen])
    denied = doubt.absurd([holds, positive(-matrix_of(holds))])
    return proof.qed(forall(entries, least <= J), attained, denied)


@section.theorem(
    "dlqr.no-bijection",
    "(15); Assumption 3",
    "Two points of (15) with different P can map to one gain",
    "So (15) meets Assumption 2, as Lemma 1 says, but not Assumption 3.",
)
def no_bijection() -> Verdict:
    problem = dlqr.problem
    copies = {x: primed(x) for x in problem.variables}
    first = {A: 0, B: 1, Q: 1, R: 1, Sigma: 1, L: 0, P: 1, Z: 0, dlqr.G: 0}
    second = {primed(L): 0, primed(P): 2, primed(Z): 0, primed(dlqr.G): 1}
    return Example({**first, **second}).evaluated(
        *problem.given,
        *problem.constraints,
        *(constraint.subs(copies) for constraint in problem.constraints),
        equal(problem.to_policy, problem.to_policy.subs(copies)),
        ~equal(P, primed(P)),
    )


A1, A2 = (matrix(name, term(1) + 1, term(1) + 1) for name in ("A_1", "A_2"))
FIGURE = Example({A1: _exact([-1, 1], [0, -1]) / 2, A2: _exact([3, -2], [4, -1]) / 2})
figure_data = [equal(X, value) for X, value in FIGURE.values.items()]
figure_plant = block([[(A2 if i else A1) if i == j else 0 for j in range(4)] for i in range(4)])


@section.erratum(
    "figure-2b.as-printed",
    "long version, Figure 2(b)",
    "The discrete experiment can start from K = 0",
    "A₂ has eigenvalues 1/2 ± j, of modulus √5/2, so K = 0 does not stabilise the printed plant.",
    repair="figure-2b.repaired",
)
def figure_as_printed() -> Verdict:
    return FIGURE.evaluated(*figure_data, ~schur_stable(figure_plant))


@section.theorem(
    "figure-2b.repaired",
    "long version, Figure 2(b)",
    "K = 0 stabilises that plant once A is scaled by 4/5",
    "Or keep A, and start from a stabilising gain.",
)
def figure_repaired() -> Verdict:
    return FIGURE.evaluated(*figure_data, schur_stable(Fraction(4, 5) * figure_plant))
