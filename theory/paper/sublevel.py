"""What a level J(K) ≤ a says of an LQR gain: its Gramian is bounded on both sides."""

from functools import cache

from theory import lemmas
from theory.language.formulas import equal, hurwitz, invertible, pd, psd
from theory.language.operators import define, fro, inv, spectral_radius, tr
from theory.language.terms import block, eye, matrix, scalar
from theory.lemmas.domains import advantage
from theory.lemmas.steps import least_eigenvalue, matrix_of
from theory.paper.catalogue import Section
from theory.paper.optimum import cost_difference, riccati_gain, solutions, stabilised
from theory.paper.regulator import (
    CONTINUOUS,
    DISCRETE,
    K1,
    Regulator,
    a,
    in_both,
    q,
    r,
    reach,
    s,
    weight,
    weights,
)
from theory.problems.lqr import A, B, F, K, P, Q, R, Sigma, n, p
from theory.proving.axioms import axiom
from theory.proving.deciding import prove
from theory.proving.proof import Fact, Proof
from theory.proving.verdict import Verdict

section = Section("sublevel")
WHERE = "behind Remark 1"
c, g, t, ell = map(scalar, ("c", "g", "t", "ell"))
M, W, I = matrix("M", n, n), matrix("W", n, n), eye(n)
cost, solves = tr(weight * P), equal(F * P + P * F.T + Sigma, 0)
at_a_solution = [*weights, pd(P), solves, cost <= a]


def least_eigenvalues(proof: Proof) -> list[Fact]:
    """Those of Q, R and Σ are positive."""
    return [proof.cite(lemmas.lambda_min_pos.at(S=S), [pd(S)]) for S in (Q, R, Sigma)]


@section.theorem(
    "lemma.definite-bound", WHERE, "A matrix above a positive multiple of I is definite"
)
def definite_from_bound() -> Verdict:
    return prove(pd(M), [c > 0, M >> c * I])


@section.theorem("lemma.positive-cost", WHERE, "The cost is positive")
def positive_cost() -> Verdict:
    return prove(cost > 0, [pd(Q), pd(R), pd(P)])


@section.theorem("lemma.weighted-trace-bound", WHERE, "W ⪯ tr(M W) M⁻¹ for W ⪰ 0 and M ≻ 0")
def weighted_trace_bound() -> Verdict:
    proof, S, N = Proof([pd(M), psd(W)]), matrix("S", n, n), inv(M)
    root = proof.obtain(proof.cite(axiom("square-root").at(P=M)), S)
    inside = proof.cite(lemmas.le_trace_smul_one.at(P=S * W * S), [root, psd(W)])
    outside = proof.have(psd(N * S * matrix_of(inside) * S.T * N.T), [inside, pd(M)])
    return proof.qed(proof.have(W << tr(M * W) * N, [outside, root, *proof.given]))


@section.theorem(
    "lemma.velocity-bound",
    WHERE,
    "F P Fᵀ ⪯ a κ² I, where κ² = λmax(A Q⁻¹ Aᵀ + B R⁻¹ Bᵀ)",
    "The cost bounds the second moment of (x, u), and so that of ẋ.",
)
def velocity_bound() -> Verdict:
    proof = Proof([pd(Q), pd(R), psd(P), cost <= a])
    signals, plant, both = block([[I], [K]]), block([[A, B]]), block([[Q, 0], [0, R]])
    moment = proof.cite(weighted_trace_bound().at(M=both, W=signals * P * signals.T))
    inverse = proof.have(equal(inv(both), block([[inv(Q), 0], [0, inv(R)]])), weights[:2])
    moment = proof.rewrite(moment, inverse)
    seen = proof.cite(lemmas.psd_congruence.at(P=matrix_of(moment), X=plant.T), [moment])
    spread = A * inv(Q) * A.T + B * inv(R) * B.T
    signed = proof.have(psd(spread), weights[:2])
    scaled = prove(W << a * c * I, [W << g * M, M << c * I, psd(M), g >= 0, g <= a])
    top = proof.cite(lemmas.le_lambda_max_smul_one.at(S=spread), [signed])
    facts = [seen, top, signed, proof.have(cost >= 0, proof.given[:3]), cost <= a]
    return proof.qed(proof.cite(scaled.at(M=spread, W=F * P * F.T, g=cost, c=reach), facts))


@section.theorem(
    "lemma.lyapunov-floor",
    WHERE,
    "A slow system has a large Gramian",
    "From 0 ⪯ (I + t M) P (I + t M)ᵀ = P − t Σ + t² M P Mᵀ, at the best t.",
)
def lyapunov_floor() -> Verdict:
    given = [psd(P), equal(M * P + P * M.T + Sigma, 0), Sigma >> c * I, M * P * M.T << g * I]
    proof = Proof([*given, c > 0, g > 0])
    at_any_t = prove(P >> (t * c - t**2 * g) * I, [*given, t >= 0], hints=[I + t * M])
    bound = proof.cite(at_any_t.at(t=c / (2 * g)))
    return proof.qed(proof.have(P >> c**2 / (4 * g) * I, [bound, g > 0]))


@section.theorem(
    "lemma.solution-floor", WHERE, "P ⪰ ℓ I for any definite solution of cost at most a"
)
def solution_floor() -> Verdict:
    proof, floor = Proof(at_a_solution), CONTINUOUS.floor
    level = proof.have(a > 0, [proof.cite(positive_cost()), cost <= a])
    slow = proof.cite(velocity_bound())
    stable = proof.have(hurwitz(F), [pd(P), solves, pd(Sigma)])
    regular = proof.cite(lemmas.invertible_of_hurwitz.at(F=F), [stable])
    moves = prove(
        c > 0,
        [M * P * M.T << a * c * I, pd(P), invertible(M), a > 0],
        hints=[pd(M * P * M.T), pd(a * c * I)],
    )
    fast = proof.cite(moves.at(M=F, c=reach), [slow, regular, level, pd(P)])
    sign = least_eigenvalues(proof)[2]
    proof.cite(lemmas.lambda_min_smul_one_le.at(S=Sigma))
    proof.have(a * reach > 0, [level, fast])
    bound = proof.cite(lyapunov_floor().at(M=F, g=a * reach, c=s))
    facts = [
        proof.have(floor > 0, [level, fast, sign]),
        proof.have(P >> floor * I, [bound, level, fast]),
    ]
    return proof.qed(level, fast, *facts)


@section.theorem("lemma.solution-ceiling", WHERE, "The cost bounds tr P, and so P")
def solution_ceiling() -> Verdict:
    proof = Proof([pd(Q), psd(W), psd(P), tr((Q + W) * P) <= a])
    sign, _ = least_eigenvalue(proof, Q)
    trace = proof.have(tr(P) <= a / q, [proof.have(q * tr(P) <= a), sign])
    ceiling = proof.have(P << a / q * I, [trace, proof.cite(lemmas.le_trace_smul_one)])
    return proof.qed(trace, ceiling)


@section.theorem(
    "lqr.gramian-floor",
    WHERE,
    "On the sublevel set J ≤ a, the Gramian is at least ℓ I",
    kept=CONTINUOUS.kept(K),
)
def gramian_floor() -> Verdict:
    proof = Proof(CONTINUOUS.on_sublevel_set)
    proof.cite(solutions(CONTINUOUS))
    found = proof.cite(solution_floor().at(P=CONTINUOUS.P)).parts[2:]
    return proof.qed(*found)


@section.theorem("dlqr.gramian-floor", "IV-A", "The discrete Gramian is at least λmin(Σ) I")
def discrete_floor() -> Verdict:
    proof = Proof([psd(Sigma), DISCRETE.stabilises(K)])
    facts = [lemmas.le_dlyap.at(F=F, W=Sigma), lemmas.lambda_min_smul_one_le.at(S=Sigma)]
    return proof.qed(proof.have(DISCRETE.P >> s * I, [proof.cite(fact) for fact in facts]))


@cache
def bounds(time: Regulator) -> Verdict:
    """The level and the floor are positive, and floor · I ⪯ P ⪯ (a/q) I."""
    proof = Proof(time.on_sublevel_set)
    level = proof.have(a > 0, [proof.cite(solutions(time)).parts[3], time.J(K) <= a])
    least_eigenvalues(proof)
    proof.cite(discrete_floor() if time.discrete else gramian_floor())
    trace, ceiling = proof.cite(solution_ceiling().at(P=time.P, W=K.T * R * K)).parts
    claims = time.floor > 0, time.P >> time.floor * I, ceiling.formula, trace.formula
    ordered = prove(ell <= c, [P >> ell * I, P << c * I], hints=[psd((c - ell) * I)])
    below = proof.cite(ordered.at(P=time.P, ell=time.floor, c=a / q))
    return proof.qed(level, *claims, below)


@cache
def gain_at_most() -> Verdict:
    proof = Proof([pd(Q), pd(R), P >> ell * I, ell > 0, cost <= a])
    facts = least_eigenvalue(proof, R)
    effort, definite = tr(K * P * K.T), proof.have(pd(P), proof.given[2:4])
    paid = proof.have(r * effort <= a, [*facts, pd(Q), definite, cost <= a])
    size = proof.cite(lemmas.fro_sq.at(X=K))
    used = proof.have(ell * fro(K) ** 2 <= effort, [proof.have(ell * tr(K.T * K) <= effort), size])
    return proof.qed(proof.have(fro(K) ** 2 <= a / (r * ell), [paid, used, facts[0], ell > 0]))


@cache
def _margin(time: Regulator) -> Verdict:
    """A Gramian below Σ/(2 c) certifies decay at the rate c."""
    proof = Proof([pd(P), equal(time.flow(M, P) + Sigma, 0), 2 * c * P << Sigma])
    if not time.discrete:
        shift = proof.suppose(t < c)
        stable = shift.cite(lemmas.hurwitz_of_lyapunov.at(F=M + t * I, P=P))
        return proof.qed(shift.conclude(stable, forall=[t]))
    shrinks = proof.have(M * P * M.T << (1 - 2 * c) * P)
    signed = proof.have(psd((1 - 2 * c) * P), [shrinks, pd(P)])
    sign = proof.have(
        1 - 2 * c >= 0,
        [proof.have((1 - 2 * c) * tr(P) >= 0, [signed]), proof.have(tr(P) > 0, [pd(P)])],
    )
    lemma = lemmas.spectral_radius_le_of_lyapunov.at(A=M.T, P=P, t=1 - c)
    radius = proof.cite(lemma, [shrinks, sign, pd(P)])
    same = proof.cite(lemmas.spectral_radius_transpose.at(A=M))
    return proof.qed(proof.have(spectral_radius(M) <= 1 - c, [radius, same]))


@in_both(
    section,
    "coercive",
    "II, before (4)",
    "A sublevel set is bounded, and keeps a margin of stability",
    "So the cost grows without bound as K does, or as K nears the edge of the stabilising set. The "
    "margin m keeps every eigenvalue of A + B K that far inside the stable region.",
)
def coercive(time: Regulator) -> Verdict:
    proof, margin = Proof(time.on_sublevel_set), define("m", q * s / (2 * a))
    known, signs = proof.cite(solutions(time)).parts, least_eigenvalues(proof)
    level, _, _, ceiling, *_ = proof.cite(bounds(time)).parts
    bounded = proof.cite(gain_at_most().at(P=time.P, ell=time.floor))
    sign = proof.have(margin > 0, [level, *signs])
    below = proof.cite(lemmas.lambda_min_smul_one_le.at(S=Sigma))
    scaled = prove(2 * c * P << Sigma, [P << g * I, Sigma >> t * I, c > 0, equal(2 * c * g, t)])
    room = proof.cite(
        scaled.at(P=time.P, c=margin, g=a / q, t=s), [ceiling, below, sign, level, *signs]
    )
    stable = proof.cite(_margin(time).at(M=F, P=time.P, c=margin), [room, known[0], known[5]])
    return proof.qed(bounded, sign, stable)


@in_both(
    section,
    "distance",
    "III, last paragraph",
    "On the sublevel set J ≤ a, the gap bounds the distance to K*",
    "So the gains converge to K* whenever their costs converge to J(K*).",
)
def distance(time: Regulator) -> Verdict:
    proof, best = Proof(time.on_sublevel_set), time.optimal
    proof.cite(stabilised(time))
    proof.cite(bounds(time))
    least_eigenvalues(proof)
    value = proof.cite(solutions(time).at(K=best)).parts[1]
    least = proof.cite(lemmas.lambda_min_smul_one_le.at(S=R))
    proof.have(time.H.subs(K, best) >> r * eye(p), [value, least])
    proof.cite(riccati_gain(time))
    proof.cite(cost_difference(time).at({K: best, K1: K}))
    D, E, H = matrix("D", p, n), matrix("E", p, n), matrix("H", p, p)
    difference = equal(g, tr(advantage(D, E, H) * P))
    generic = Proof([difference, equal(E, 0), H >> c * eye(p), c > 0, P >> ell * I, ell > 0])
    first = generic.have(c * tr(D * P * D.T) <= g, [*generic.given[:3], generic.have(pd(P))])
    known = [
        first,
        generic.have(ell * tr(D.T * D) <= tr(D * P * D.T)),
        generic.cite(lemmas.fro_sq.at(X=D)),
    ]
    lemma = generic.qed(generic.have(c * ell * fro(D) ** 2 <= g, [*known, c > 0]))
    images = {D: K - best, E: time.E.subs(K, best), H: time.H.subs(K, best), P: time.P}
    return proof.qed(proof.cite(lemma.at(images, g=time.gap(K), c=r, ell=time.floor)))


@section.theorem(
    "lqr.gain-bound",
    "II, before (4)",
    "On the sublevel set J ≤ a, the gain is bounded",
    "The first part of lqr.coercive.",
    kept=CONTINUOUS.kept(K),
)
def gain_bound() -> Verdict:
    proof = Proof(CONTINUOUS.on_sublevel_set)
    return proof.qed(proof.cite(coercive(CONTINUOUS)).parts[0])
