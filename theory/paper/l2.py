"""Section IV-B: the L2 gain, its program (18) and the repairs that it needs."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache

from theory.declaring.abstract import inner
from theory.declaring.parameterisation import Parameterisation
from theory.language.formulas import (
    all_of,
    equal,
    exists,
    forall,
    hurwitz,
    implies,
    invertible,
    nonneg,
    pd,
    positive,
    psd,
)
from theory.language.operators import inv, tr
from theory.language.terms import (
    Formula,
    Operand,
    Term,
    block,
    dims,
    eye,
    matrix,
    primed,
    scalar,
    term,
)
from theory.lemmas import frequency
from theory.lemmas.steps import Known, choose
from theory.paper.catalogue import Section
from theory.paper.worked import (
    Example,
    epsilon,
    from_exact_lift,
    from_the_inside,
    nearly_met,
    no_descent,
    on_the_target,
    optimality,
    stationarity,
)
from theory.problems.l2 import Bw, C, D, F, drift, gain, gamma, lmi, m, output, problem, q
from theory.problems.lqr import A, B, K, L, P, n, p
from theory.proving.axioms import axiom
from theory.proving.proof import Fact, Proof
from theory.proving.verdict import Verdict

section = Section("l2")
checks = Parameterisation(problem, 60)
setting = checks.setting
printed = psd(-lmi)
image = problem.to_policy
stable_image = hurwitz(F.subs(K, image))
G, H = matrix("G", p, n), checks.step
R, half = matrix("R", 2, 2), Fraction(1, 2)

ON_THE_POLICY = {
    str(hurwitz(F)): "It defines the feasible gains: without it the cost has no value.",
    str(positive(gain)): "At zero cost there may be no exact lift (l2.minimum.as-printed). Such a "
    "gain is optimal anyway, and l2.stationary covers it.",
}
ON_THE_TARGET = on_the_target(
    checks,
    "Without it γ′ can lie below the cost of every gain (l2.as-printed).",
    "It is part of the repaired set. The matrix inequality alone gives γ′ ≥ 0.",
    "Without it γ′ is any positive number, and no descent is possible at a minimiser.",
)


def _loop(policy: Term = K, at: Callable[[Term], Term] = term) -> dict[str, Term]:
    """The closed loop, by its names in the lemmas."""
    return {"F": at(A + B * policy), "B": at(Bw), "C": at(C + D * policy)}


section.definition(
    "l2.problem",
    "(17)",
    "The L2 gain under state feedback",
    "The plant is ẋ = A x + B u + Bw w, y = C x + D u, with u = K x. The cost is the squared L2 "
    "gain from w to y. An optimal K stabilises the plant, and no stabilising gain costs less.",
    *problem.feasible,
    optimality(checks),
)
section.definition(
    "l2.program",
    "(18)",
    "The convex program, repaired",
    "Minimise γ under these constraints. The paper prints the last one alone.",
    *problem.constraints,
)

# ẋ = x + u + w and y = (x, u). Every K < −1 stabilises it, at the cost (1 + K²)/(1 + K)².
unstable_plant = {A: 1, B: 1, Bw: 1, C: block([[1], [0]]), D: block([[0], [1]])}


def _static_bound(proof: Proof, at: Example, level: Operand, using: list[Fact]) -> list[Fact]:
    """On that plant, a cost of at most `level` gives K < −1 and 1 + K² ≤ level (1 + K)²."""
    loop = _loop(at=at)
    lemma = frequency.static_gain().at(**loop, X=1, W=-loop["F"], gamma=level)
    return [proof.cite(lemma, using), proof.have(positive(-loop["F"]), [hurwitz(loop["F"])])]


@section.erratum(
    "l2.as-printed",
    "(18)",
    "Stabilising gains come as near as desired to any γ that (18) allows",
    "(18) leaves out P ≻ 0. For ẋ = x + u + w, y = (x, u) it allows P = L = −1/2 and γ = 1/2. "
    "That gives the destabilising K = 1, while every stabilising gain costs more than 1.",
    repair="l2.optimal-value",
)
def as_printed() -> Verdict:
    at = Example({**unstable_plant, primed(K): -2, L: -half, P: -half, gamma: half, epsilon: half})

    def script(proof: Proof) -> list[Fact]:
        found = proof.obtain(proof.given[0], at.sized(K))
        return _static_bound(proof, at, at(gamma + epsilon), [found])

    given = [*checks.feasible(primed(K)), invertible(P), printed, positive(epsilon)]
    return at.refutes(given, nearly_met(checks), script)


@section.theorem(
    "l2.optimal-value",
    "(18), repaired",
    "With P ≻ 0, stabilising gains come as near as desired to any feasible γ",
    "The plant must have some stabilising gain K′. With l2.assumption-2, the program and the "
    "problem in K have the same infimum.",
)
def optimal_value() -> Verdict:
    has_gain = frequency.has_value(gain.subs(K, image))
    high = _high_enough().at(M=(C + D * K) * P)
    return from_the_inside(checks, Bw * Bw.T + eye(n), high, has_gain)


def _high_enough() -> Verdict:
    M, proof = matrix("M", q, n), Proof()
    large = proof.cite(axiom("trace-bound").at(P=M * M.T), [])
    goal = exists(gamma, positive(gamma) & psd(block([[eye(n), -M.T], [-M, gamma * eye(q)]])))
    return proof.qed(proof.exhibit(goal, 1 + tr(M * M.T), using=[large]))


section.obligation(
    checks,
    "assumption-1",
    "IV-B; Assumption 1",
    "The repaired set and its cost are convex",
    "The set is (18) with P ≻ 0 and γ > 0. Stability is asked of K, as in (9), and not of the "
    "set: see l2.stable-part.",
)


section.obligation(
    checks,
    "assumption-2",
    "IV-B; Assumption 2",
    "Where J(K) > 0, it is the least γ among the points that map to K",
    "No point costs less than a stabilising gain that it maps to, and one costs exactly J(K). "
    "Both halves are the bounded real lemma.",
    kept=ON_THE_POLICY,
)


@section.theorem(
    "l2.theorem-1",
    "IV-B; Theorem 1",
    "Where J(K) > 0, descent toward any point of the repaired set",
    "From the abstract theorem, along V = (L′ − K P′) P⁻¹, where P belongs to an exact lift of K. "
    "The derivative is one-sided, so this holds at tied peaks too.",
    kept=ON_THE_POLICY | ON_THE_TARGET,
)
def theorem_1() -> Verdict:
    return from_exact_lift(checks)


@section.theorem(
    "l2.stationary",
    "IV-B",
    "Every stationary point is a global minimum",
    "Stationary means that the cost falls in no direction. No minimiser need exist beforehand, "
    "and the cost may be zero.",
    kept={
        str(hurwitz(F)): ON_THE_POLICY[str(hurwitz(F))],
        str(hurwitz(F.subs(K, primed(K)))): "Without it J(K′) has no value.",
        str(stationarity(checks)): "Without it K is any stabilising gain.",
    },
)
def stationary() -> Verdict:
    other = setting.J(primed(K))
    proof = Proof([hurwitz(F), stationarity(checks), *checks.feasible(primed(K))])
    signs = [proof.cite(frequency.has_value(x), proof.given[::2]) for x in (gain, other)]
    worse = proof.suppose(~(gain <= other))
    gap = worse.have(positive(gain - other), [*worse.given, *signs])
    level = (gain + other) / 2
    facts: list[Known] = [gap, *signs, proof.given[0], proof.given[2]]
    lemma = frequency.gain_certificate().at(**_loop(primed(K)), gamma=level)
    worse.obtain(worse.cite(lemma, facts), primed(P))
    target = {primed(L): primed(K) * primed(P), primed(gamma): level}
    return proof.qed(no_descent(worse, checks, theorem_1().at(target), gap))


@section.erratum(
    "l2.minimiser.as-printed",
    "IV-B",
    "A plant that can be stabilised has an optimal gain",
    "For ẋ = x + u + w, y = (x, u) the cost falls toward 1 as K → −∞, and 2K + 1 always beats K. "
    "The theorem loses nothing if K is compared with any feasible point in place of K*.",
    repair="l2.theorem-1",
)
def minimiser_as_printed() -> Verdict:
    start = matrix("K_0", p, n)
    at = Example({**unstable_plant, start: -2})

    def script(proof: Proof) -> list[Fact]:
        k = at.sized(K)
        stable, best = proof.obtain(proof.given[0], k).parts
        negative = proof.have(positive(-1 - k), [stable])
        better, certificate = k * 2 + 1, -inv(2 + 2 * k)
        level = (better * better + 1) * certificate * certificate
        loop = _loop(at=lambda part: at(part).subs(k, better))
        lemma = frequency.gain_at_most().at(**loop, P=certificate, gamma=level)
        upper = proof.cite(lemma, [negative])
        lower = proof.apply(best, better, using=[negative])
        return _static_bound(proof, at, level, [stable, negative, upper, lower])

    return at.refutes(checks.feasible(start), exists(K, hurwitz(F) & optimality(checks)), script)


@cache
def _zero_level() -> Verdict:
    proof = Proof([invertible(P), printed, equal(image, K), nonneg(-gamma)])

    silent = proof.have(equal(output, 0), [printed, nonneg(-gamma)])
    return proof.qed(proof.have(equal(C + D * K, 0), [silent, invertible(P), equal(image, K)]))


@section.erratum(
    "l2.minimum.as-printed",
    "IV-B; Assumption 2",
    "The minimum in Assumption 2 is attained at every stabilising gain",
    "This fails only at zero cost. With A = diag(−1, −2), Bw = e₁, C = e₂ᵀ and K = 0 the "
    "disturbance never reaches the output, yet γ = 0 would need C P = 0.",
    repair="l2.assumption-2",
)
def minimum_as_printed() -> Verdict:
    e1, e2 = block([[1], [0]]), block([[0], [1]])
    at = Example({A: block([[-1, 0], [0, -2]]), B: e1, Bw: e1, C: e2.T, D: 0, K: 0 * e1.T})
    attained = all_of(invertible(P), printed, equal(image, K), equal(gamma, gain))

    def script(proof: Proof) -> list[Fact]:
        found = proof.obtain(proof.given[0], *map(at.sized, setting.point))
        costly = proof.suppose(positive(gamma))
        lemma = frequency.gain_at_most().at(
            **_loop(at=at), P=block([[1, 0], [0, gamma]]), gamma=gamma / 2
        )
        cheaper = costly.cite(lemma, costly.given)
        free = costly.absurd([cheaper, found.parts[-1], *costly.given])
        level = proof.have(nonneg(-gamma), [free])
        return [proof.cite(_zero_level().at(at.values), [found, level])]

    return at.refutes(problem.feasible, exists(setting.point, attained), script)


# With these data and P = I, γ = 1, a gain is feasible if its symmetric part is diag(−1, 0).
_I = block([[1, 0], [0, 1]])
edge = {A: 0 * _I, B: _I, Bw: block([[1], [0]]), C: block([[1, 0]]), D: block([[0, 0]])}


@section.erratum(
    "l2.stability.as-printed",
    "IV-B; Assumption 2",
    "Every point of (18) with an invertible P gives a stabilising gain",
    "A mode that the disturbance does not reach may sit on the imaginary axis. The witness has "
    "P = I and γ = 1, so adding P ≻ 0 to (18) does not remove this edge case. Theorem 1 does not "
    "depend on it.",
    repair="l2.stability",
)
def stability_as_printed() -> Verdict:
    at = Example({**edge, L: block([[-1, 0], [0, 0]]), P: _I, gamma: 1})
    return at.evaluated(invertible(P), printed, ~stable_image)


@section.theorem(
    "l2.stability",
    "IV-B; Assumption 2",
    "If Bw Bwᵀ ≻ 0, every feasible point with P ≻ 0 gives a stabilising gain",
    "Otherwise the gain must be tested. See also l2.optimal-value.",
)
def stability() -> Verdict:
    proof = Proof([pd(Bw * Bw.T), pd(P), printed])
    return proof.qed(proof.have(stable_image, [*proof.given[:2], psd(-drift)]))


@section.theorem(
    "l2.stable-part",
    "(18), repaired",
    "The points that give stabilising gains are not a convex set",
    "Two such points have a midpoint whose loop has an eigenvalue at 0. So stability cannot be "
    "added to the constraints. Theorem 1 uses only the start of a segment, where the loop is "
    "still stable.",
)
def stable_part() -> Verdict:
    spin = block([[-1, 1], [-1, 0]])
    at = Example({**edge, L: spin, primed(L): spin.T, P: _I, gamma: 1})
    ends = [f.subs(L, end) for end in (L, primed(L)) for f in (printed, stable_image)]
    midpoint = stable_image.subs(L, (L + primed(L)) / 2)
    return at.evaluated(pd(P), positive(gamma), *ends, ~midpoint)


def _signals(columns: Term | int) -> list[Term]:
    """Ω, W, X and Λ: the frequency, input, state and costate of a sinusoid."""
    rows = {"Omega": columns, "W": m, "X": n, "Lambda": n}
    return [matrix(name, count, columns) for name, count in rows.items()]


def _peak(Omega: Term, W: Term, X: Term, costate: Term) -> list[Formula]:
    Y = (C + D * K) * X
    return [
        equal(Omega.T, -Omega),
        equal(F * X + Bw * W, X * Omega),
        equal(inner(W, W), 1),
        equal(inner(Y, Y), gain),
        equal(F.T * costate + (C + D * K).T * Y, costate * Omega.T),
    ]


def _uniqueness() -> Formula:
    """Any other peak is this one, turned by R."""
    Omega, W, _, _ = signals = _signals(2)
    others = [primed(x) for x in signals]
    turned = all_of(
        equal(R * R.T, eye(2)), equal(others[0], R.T * Omega * R), equal(others[1], W * R)
    )
    return forall(others[:3], implies(_peak(*others)[:4], exists(R, turned)))


def _peak_gradient(X: Term, costate: Term) -> Term:
    return (B.T * costate + D.T * (C + D * K) * X) * 2 * X.T


@section.theorem(
    "l2.subgradient",
    "(12) for the L2 gain",
    "Every peak bounds the directional derivative from below",
    "A peak is an input w = W exp(Ωt) e of unit size, with Ω skew, whose steady state "
    "x = X exp(Ωt) e attains the gain. Λ is its costate.",
)
def subgradient() -> Verdict:
    _, _, X, costate = signals = _signals(*dims("k"))
    proof = Proof([hurwitz(F), *_peak(*signals)])
    bound = proof.cite(frequency.danskin("every-peak", gain, K, H))
    return proof.qed(proof.have(inner(_peak_gradient(X, costate), H) <= setting.slope(H), [bound]))


@section.erratum(
    "l2.gradient.as-printed",
    "(12) for the L2 gain",
    "The L2 gain has a gradient at every stabilising K: (12) if read without footnote 3",
    "The paper does not claim this: its footnote 3 reads ∇ as a directional derivative, as "
    "l2.theorem-1 does. This row shows that the footnote is needed. With A = −I, B = Bw = C = I, "
    "D = 0 and K = 0, two inputs tie for the peak, and the cost rises both along diag(1, −1) and "
    "against it.",
    repair="l2.gradient",
)
def gradient_as_printed() -> Verdict:
    at = Example({A: -_I, B: _I, Bw: _I, C: _I, D: 0 * _I, K: 0 * _I})
    inputs, tilt = (block([[1], [0]]), block([[0], [1]])), block([[1, 0], [0, -1]])

    def script(proof: Proof) -> list[Fact]:
        linear, cost = proof.obtain(proof.given[0], at.sized(G)), at(gain)
        loop = _loop(at=at)
        upper = proof.cite(frequency.gain_at_most().at(**loop, P=_I, gamma=1), [])
        lemma = frequency.static_gain().at(**loop, X=inputs[0], W=inputs[0], gamma=(cost + 1) / 2)
        sign = proof.cite(frequency.has_value(cost), [])
        value = proof.have(equal(cost, 1), [upper, proof.cite(lemma, [upper, sign])])
        facts = []
        for e, V in zip(inputs, (tilt, -tilt), strict=True):
            lemma = subgradient().at(at.values, Omega=0, W=e, X=e, Lambda=e, H=V)
            facts += [proof.cite(lemma, [value]), proof.apply(linear, V, using=[])]
        return facts

    claim = exists(G, forall(H, equal(setting.slope(H), inner(G, H))))
    return at.refutes(problem.feasible, claim, script)


@section.theorem(
    "l2.gradient",
    "(12) for the L2 gain",
    "At a unique peak, the gradient is 2 (Bᵀ Λ + Dᵀ (C + D K) X) Xᵀ",
    "The two columns of W, X and Λ are the real and imaginary parts of the worst input, its state "
    "and its costate, and Ω = [[0, ω], [−ω, 0]]. Unique means that any other peak differs by an "
    "orthogonal R: a shift of phase, or the sign of ω.",
    kept={
        str(hurwitz(F)): ON_THE_POLICY[str(hurwitz(F))],
        str(positive(gain)): "At zero cost every frequency is a peak, so none is unique.",
        **{str(f): "It is one of the equations that define a peak." for f in _peak(*_signals(2))},
        str(_uniqueness()): "At a tie there may be no gradient (l2.gradient.as-printed).",
    },
)
def gradient() -> Verdict:
    _, _, X, costate = signals = _signals(2)
    others, unique = [primed(x) for x in signals], _uniqueness()
    peak = _peak(*signals)
    proof = Proof([hurwitz(F), positive(gain), *peak, unique])
    attained = proof.cite(frequency.danskin("some-peak", gain, K, H), proof.given[:2])
    found = proof.obtain(attained, *others).parts
    phase = proof.obtain(proof.apply(unique, *others[:3], using=found[:4]), R)
    lemma = frequency.no_free_oscillation()
    facts: list[Known] = [hurwitz(F), phase, peak[0]]
    state = proof.cite(
        lemma.at(F=F, X=others[2] - X * R, Omega=others[0]), [*facts, peak[1], found[1]]
    )
    adjoint = proof.cite(
        lemma.at(F=F.T, X=others[3] - costate * R, Omega=others[0].T),
        [*facts, state, peak[4], found[4]],
    )
    goal = equal(setting.slope(H), inner(_peak_gradient(X, costate), H))
    return proof.qed(proof.have(goal, [found[5], state, adjoint, phase]))


v, c = scalar("v"), scalar("c")


def _far_cost(x: Term) -> Term:
    return term(1) + 2 * x + 2 * x**2


def _too_flat() -> Verdict:
    """The slope s along a short H can dominate the gap only if c is small."""
    h, s, top = scalar("H"), scalar("s"), 2 * v**2 * (1 + 2 * v)
    lead = c * (_far_cost(v) - _far_cost(v / 2)) <= s**2
    proof = Proof([h * h <= 1, s <= 0, top * h <= s, lead, v > 0, v <= 1, c > 0])
    steepest = proof.have(-top <= s, [proof.have(h >= -1, proof.given[:1]), top * h <= s, v > 0])
    short = proof.have(-6 * v <= s, [steepest, proof.have(top <= 6 * v, [v > 0, v <= 1])])
    square = proof.have(s**2 <= 36 * v**2, [short, s <= 0])
    cleared = proof.have(c * v <= 36 * v**2, [square, lead, c > 0])
    return proof.qed(proof.have(c <= 36 * v, [cleared, v > 0]))


@cache
def _far_out() -> Verdict:
    """On the scalar plant, the cost and a bound on every slope at K = −1 − 1/v."""
    proof, at = Proof(v > 0), Example({**unstable_plant, K: -1 - inv(v)})
    cost, level, loop = at(gain), _far_cost(v), _loop(at=at)
    stable = proof.have(at(hurwitz(F)))
    upper = proof.cite(frequency.gain_at_most().at(**loop, P=v, gamma=level))
    sign = proof.cite(frequency.has_value(cost), [stable])
    lower = proof.cite(frequency.static_gain().at(**loop, X=v, W=1, gamma=(cost + level) / 2))
    value = proof.have(equal(cost, level), [upper, lower, sign, v > 0])
    lemma = subgradient().at(at.values, Omega=0, W=1, X=v, Lambda=level, H=at.sized(H))
    peak = proof.cite(lemma, [stable, value, v > 0])
    slope = proof.have(2 * v**2 * (1 + 2 * v) * at.sized(H) <= at(setting.slope(H)), [peak, v > 0])
    return proof.qed(stable, value, slope)


@section.erratum(
    "l2.gradient-dominance.as-printed",
    "Abstract; IV-B",
    "The L2 gain is gradient dominant, at least on a sublevel set",
    "Read in the weakest way: along some H with ‖H‖ ≤ 1 the cost falls, with a squared slope of at "
    "least c times the lead of any other gain. For ẋ = x + u + w, y = (x, u) the infimum 1 is not "
    "attained. As K → −∞ the gap falls like 1/|K|, and the squared slope like 1/K⁴.",
    repair="l2.stationary",
)
def dominance_as_printed() -> Verdict:
    start, a, other, slope = matrix("K_0", p, n), scalar("a"), primed(K), setting.slope(H)
    at = Example({**unstable_plant, start: -2, a: 5})
    steep = exists(
        H, all_of(inner(H, H) <= 1, slope <= 0, c * (gain - setting.J(other)) <= slope**2)
    )
    within = [hurwitz(F), gain <= a, *checks.feasible(other)]
    claim = exists(c, (c > 0) & forall([K, other], implies(within, steep)))

    def script(proof: Proof) -> list[Fact]:
        sign, everywhere = proof.obtain(proof.given[0], c).parts
        chosen = choose(proof, v, all_of(v > 0, v <= 1, 36 * v < c), c / (36 + c), using=[sign])
        near, far = (proof.cite(_far_out().at(v=x), [chosen]).parts for x in (v, v / 2))
        gains = -1 - inv(v), -1 - inv(v / 2)
        found = proof.apply(everywhere, *gains, using=[*near[:2], far[0], chosen])
        step = matrix("H", 1, 1)
        unit, falls, dominated = proof.obtain(found, step).parts
        bound = proof.cite(_far_out().at(H=step), [chosen]).parts[2]
        dominated = proof.rewrite(proof.rewrite(dominated, near[1]), far[1])
        rate = Example({**unstable_plant, K: gains[0]})(slope)
        known = [unit, falls, bound, dominated, chosen, sign]
        return [proof.cite(_too_flat().at(H=step, s=rate), known), chosen]

    given = [*checks.feasible(start), setting.J(start) <= a]
    return at.refutes(given, claim, script, [_far_out().at(v=1)])
