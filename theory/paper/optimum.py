"""The optimal gain of LQR, and how far another gain can be from it."""

from functools import cache

from theory import lemmas
from theory.language.formulas import all_of, equal, exists, pd, psd
from theory.language.operators import define, inv, lambda_max, lambda_min, sqrtm, tr
from theory.language.terms import Term, block, eye, matrix, scalar, term
from theory.lemmas.domains import advantage
from theory.lemmas.steps import Known, matrix_of, root_laws
from theory.paper import dlqr as dlqr_rows
from theory.paper import lqr as lqr_rows
from theory.paper.catalogue import Section
from theory.paper.regulator import K1, Regulator, in_both, weight, weights
from theory.problems.lqr import A, B, F, K, P, Q, R, Sigma, n, p
from theory.proving.axioms import axiom, law
from theory.proving.deciding import prove
from theory.proving.proof import Proof
from theory.proving.verdict import Verdict

section = Section("optimum")
t = scalar("t")
D, E, H, M = matrix("D", p, n), matrix("E", p, n), matrix("H", p, p), matrix("M", n, n)


@in_both(
    section,
    "solutions",
    "(3), (6)",
    "A stabilising gain has a definite Gramian and value matrix, and a positive cost",
)
def solutions(time: Regulator) -> Verdict:
    proof, P, X = Proof([*weights, time.stabilises(K)]), time.P, time.X
    claims = [pd(P), pd(X), pd(time.H), time.J(K) > 0, equal(time.J(K), tr(X * Sigma))]
    claims += [equal(time.flow(F, P) + Sigma, 0), equal(time.flow(F.T, X) + weight, 0)]
    return proof.qed(*(proof.have(claim) for claim in claims))


@in_both(
    section,
    "cost-difference",
    "Theorem 1, sharpened",
    "The difference of two costs, exactly",
    kept=lambda time: time.kept(K, K1),
)
def cost_difference(time: Regulator) -> Verdict:
    proof = Proof([*weights, time.stabilises(K), time.stabilises(K1)])
    here, there = (proof.cite(solutions(time).at(K=gain)).parts for gain in (K, K1))
    other, loop, change = time.P.subs(K, K1), F.subs(K, K1), time.advantage(K1 - K)
    bellman = equal(time.flow(loop.T, time.X) + weight.subs(K, K1), change)
    facts = [proof.have(bellman, [here[6], here[1], pd(R)]), here[4], there[5]]
    N, W, X, J = matrix("N", n, n), matrix("W", n, n), matrix("X", n, n), scalar("J")
    laws = [equal(time.flow(N.T, X) + W, M), equal(J, tr(X * Sigma))]
    laws.append(equal(time.flow(N, P) + Sigma, 0))
    traced = prove(equal(tr(W * P) - J, tr(M * P)), laws)
    found = proof.cite(
        traced.at(N=loop, W=weight.subs(K, K1), X=time.X, J=time.J(K), M=change, P=other), facts
    )
    return proof.qed(proof.have(equal(time.J(K1) - time.J(K), tr(change * other)), [found]))


@cache
def _least(time: Regulator) -> Verdict:
    """A gain with E = 0 is the only minimiser."""
    proof = Proof([*weights, time.stabilises(K), time.stabilises(K1), equal(time.E, 0)])
    here, there = (proof.cite(solutions(time).at(K=gain)).parts for gain in (K, K1))
    difference = proof.cite(cost_difference(time))
    J, J1 = scalar("J"), scalar("J'")
    generic = Proof([equal(J1 - J, tr(advantage(D, E, H) * P)), equal(E, 0), pd(H), pd(P)])
    rise = generic.have(equal(J1 - J, tr(D.T * H * D * P)), generic.given[:2])
    lower = generic.have(J <= J1, [rise, pd(H), pd(P)])
    tie = generic.suppose(J1 <= J)
    flat = tie.have(equal(tr(D.T * H * D * P), 0), [rise, lower, J1 <= J])
    silent = tie.cite(lemmas.trace_mul_ge.at(Q=D.T * H * D, t=lambda_min(P)), [pd(H), pd(P)])
    small = tie.have(equal(tr(D.T * H * D), 0), [flat, silent, pd(H), pd(P)])
    zero = tie.cite(lemmas.eq_zero_of_trace_eq_zero.at(P=D.T * H * D), [small, pd(H)])
    unique = tie.conclude(tie.have(equal(D, 0), [zero, pd(H)]))
    lemma = generic.qed(lower, unique)
    images = {J: time.J(K), J1: time.J(K1), D: K1 - K, E: time.E, H: time.H, P: time.P.subs(K, K1)}
    return proof.qed(proof.cite(lemma.at(images), [difference, proof.given[-1], here[2], there[0]]))


@cache
def _flat(time: Regulator) -> Verdict:
    proof = Proof([*weights, time.stabilises(K), equal(time.gradient(K), 0)])
    definite = proof.cite(solutions(time)).parts[0]
    cancel = prove(equal(E, 0), [equal(term(2) * E * P, 0), pd(P)])
    return proof.qed(proof.cite(cancel.at(E=time.E, P=time.P), [proof.given[-1], definite]))


@in_both(section, "stationary", "III, last paragraph", "Every stationary gain is a global minimum")
def stationary(time: Regulator) -> Verdict:
    proof = Proof([*weights, time.stabilises(K), time.stabilises(K1), equal(time.gradient(K), 0)])
    proof.cite(_flat(time))
    return proof.qed(proof.cite(_least(time)).parts[0])


@cache
def _stabilisable(time: Regulator) -> Verdict:
    proof = Proof(time.stabilises(K))
    proof.exhibit(exists(K, time.domain.stable(A - B * K)), -K)
    return proof.qed(proof.cite(law(f"{time.domain.stabilisable.__name__}_intro").at(A=A, B=B)))


@cache
def riccati_gain(time: Regulator) -> Verdict:
    """K* stabilises, its value matrix solves the Riccati equation, and its E vanishes."""
    proof, best = Proof([pd(Q), pd(R), time.stabilisable]), time.optimal
    name, clause = time.domain.riccati.__name__, time.domain.name
    deadbeat = inv(Q) * (A.T if time.discrete else A.T + eye(n))
    proof.cite(_stabilisable(time).at(A=A.T, B=Q, K=-deadbeat), [pd(Q)])
    solved = proof.cite(axiom("riccati", clause).at(B=B, R=R))
    meaning = proof.cite(law(f"{name}_elim").at(A=A, B=B, Q=Q, R=R), [solved]).parts
    stable = proof.have(time.stabilises(best), [meaning[-1]])
    X, closed = time.riccati, F.subs(K, best)
    solves = equal(time.flow(closed.T, X) + weight.subs(K, best), 0)
    known = [stable, proof.have(solves, [solved, meaning[-2], pd(R)])]
    value = proof.have(equal(time.X.subs(K, best), X), known)
    flat = proof.have(equal(time.E.subs(K, best), 0), [value, solved, pd(R)])
    return proof.qed(stable, value, flat)


@in_both(
    section,
    "optimum",
    "II; (7), (8)",
    "The Riccati equation gives the optimal gain, which is L* P*⁻¹",
    "K* stabilises, is the only stationary gain, and costs no more than any other. The convex "
    "program attains the value J(K*) and no less, and every point that attains it maps to K*.",
    kept=lambda time: {},
)
def optimum(time: Regulator) -> Verdict:
    proof, best = Proof([*weights, time.stabilisable]), time.optimal
    rows = dlqr_rows if time.discrete else lqr_rows
    checks = rows.checks
    stable, value, flat = proof.cite(riccati_gain(time)).parts
    known: list[Known] = [*weights, stable, flat]
    still = proof.have(equal(time.gradient(best), 0), [flat, stable])

    other = proof.suppose(time.stabilises(K))
    least = other.cite(_least(time).at({K: best, K1: K}), [*known, *other.given]).parts[0]
    also = other.suppose(equal(time.gradient(K), 0))
    also.cite(_flat(time))
    only = also.apply(also.cite(_least(time).at({K1: best})).parts[1], using=[least])
    alone = also.conclude(also.have(equal(K, best), [only]))
    beats = other.conclude(least.formula & alone.formula, forall=[K])

    setting, target = checks.setting, checks.setting.target
    feasible, f, gain = setting.S(*target), setting.f(*target), setting.Phi(*target)
    there = dict(zip(setting.point, target, strict=True))
    lifted = proof.cite(rows.lift().at(K=best), known)
    attained = proof.exhibit(
        exists(target, feasible & equal(f, time.J(best))),
        *checks.lift(best),
        using=[lifted],
    )
    point = proof.suppose(feasible)
    maps, bound = (
        point.cite(checks[name].at(there), [*weights, feasible]) for name in ("feasible", "bound")
    )
    least, unique = point.cite(_least(time).at({K: best, K1: gain}), [*known, maps]).parts
    above = point.have(time.J(best) <= f, [least, bound])
    tie = point.suppose(equal(f, time.J(best)))
    same = tie.apply(unique, using=[bound, *tie.given])
    recovers = tie.conclude(tie.have(equal(gain, best), [same]))
    program = point.conclude(all_of(above.formula, recovers.formula), forall=target)
    return proof.qed(stable, value, still, beats, attained, program)


@cache
def stabilised(time: Regulator) -> Verdict:
    """With one stabilising gain there is an optimal one, and the gap is not negative."""
    proof = Proof([*weights, time.stabilises(K)])
    can = proof.cite(_stabilisable(time))
    stable, _, _ = proof.cite(riccati_gain(time)).parts
    least = proof.cite(_least(time).at({K: time.optimal, K1: K})).parts[0]
    costly = proof.cite(solutions(time).at(K=time.optimal)).parts[3]
    return proof.qed(stable, least, costly, can)


def bellman_slack(time: Regulator, share: Term) -> Term:
    """The advantage plus a share of the running cost, as a form in x and u − K x."""
    coupling = time.E + share * R * K
    return block([[share * weight, coupling.T], [coupling, time.H + share * R]])


def _bounded_by(proof: Proof, time: Regulator, share: Term) -> Verdict:
    """The gap is at most this share of J(K*), if the advantage of K* is no less than −share."""
    best = time.optimal
    proof.cite(cost_difference(time).at({K1: best}))
    definite = proof.cite(solutions(time).at(K=best)).parts[0]
    J, J1, W = scalar("J"), scalar("J'"), matrix("W", n, n)
    given = [equal(J1 - J, tr(M * P)), psd(M + t * W), pd(P), equal(J1, tr(W * P)), t >= 0]
    generic = Proof(given)
    relative = generic.have(t * J1 >= J - J1)
    lemma = generic.qed(generic.have(t * J / (1 + t) >= J - J1, [relative, t >= 0]))
    images = {J: time.J(K), J1: time.J(best), W: weight.subs(K, best), t: share}
    proof.have(equal(time.J(best), tr(images[W] * time.P.subs(K, best))), [definite])
    citation = lemma.at(images, M=time.advantage(best - K), P=time.P.subs(K, best))
    return proof.qed(proof.cite(citation))


def theta(time: Regulator) -> Term:
    """The least t with Eᵀ H⁻¹ E ⪯ t Q."""
    scaled = time.E * inv(sqrtm(Q))
    return define("theta", lambda_max(scaled.T * inv(time.H) * scaled), K)


@cache
def _least_multiple() -> Verdict:
    proof, root = Proof([pd(Q), pd(H), pd(R)]), sqrtm(Q)
    about_root = root_laws(proof, Q)
    scaled = E * inv(root)
    S = scaled.T * inv(H) * scaled
    signed = proof.have(psd(S), [about_root[0], pd(H)])
    below = proof.cite(lemmas.le_lambda_max_smul_one.at(S=S), [signed])
    share = lambda_max(S)
    sign = proof.have(share >= 0, [signed, below])
    outside = proof.cite(lemmas.psd_congruence.at(P=matrix_of(below), X=root), [below])
    within = proof.have(E.T * inv(H) * E << share * Q, [outside, *about_root, pd(H)])
    square = proof.cite(lemmas.complete_square_le.at(R=H, K=D, L=E), [pd(H)])
    effort = proof.have(psd(share * K.T * R * K), [sign, pd(R)])
    slack = psd(advantage(D, E, H) + share * weight)
    return proof.qed(sign, proof.have(slack, [within, square, effort]))


@in_both(
    section,
    "gap-bound",
    "V, last paragraph",
    "A bound on the gap that needs no K*",
    "θ(K) is the least t with Eᵀ H⁻¹ E ⪯ t Q. It is computed from K alone, does not depend on the "
    "coordinates, and vanishes at K*.",
)
def gap_bound(time: Regulator) -> Verdict:
    proof, best = Proof([*weights, time.stabilises(K)]), time.optimal
    curved = proof.cite(solutions(time)).parts[2]
    proof.cite(stabilised(time))
    lemma = _least_multiple().at(E=time.E, H=time.H, D=best - K, K=best)
    proof.cite(lemma, [*weights, curved])
    return _bounded_by(proof, time, theta(time))


@in_both(
    section,
    "gap-bound.sharp",
    "V, last paragraph",
    "A sharper bound on the gap, which also counts the cost of the input",
    "The matrix is linear in t, so the least t is a generalised eigenvalue.",
)
def sharp_gap_bound(time: Regulator) -> Verdict:
    allowed = psd(bellman_slack(time, t))
    proof, best = Proof([*weights, time.stabilises(K), t >= 0, allowed]), time.optimal
    proof.cite(stabilised(time))
    coupling, signals = E + t * R * K, block([[eye(n)], [K1 - K]])
    form = block([[t * weight, coupling.T], [coupling, H + t * R]])
    generic = Proof([psd(form), pd(R)])
    seen = generic.cite(lemmas.psd_congruence.at(P=form, X=signals))
    goal = psd(advantage(K1 - K, E, H) + t * weight.subs(K, K1))
    lemma = generic.qed(generic.have(goal, [seen, pd(R)]))
    proof.cite(lemma.at({K1: best}, E=time.E, H=time.H), [allowed, pd(R)])
    return _bounded_by(proof, time, t)
