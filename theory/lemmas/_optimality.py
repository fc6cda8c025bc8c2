"""How far a gain is from the optimal one, and how fast policy iteration closes the gap."""

from functools import partial

from theory import lemmas
from theory.language.formulas import defined, equal, pd, psd, schur_stable
from theory.language.operators import dare, dlyap, inv, lambda_min, norm, tr
from theory.language.terms import matrix
from theory.lemmas._library import A, B, C, D, E, F, I, K, L, P, Q, R, S, W, lemma, m, n, proved
from theory.lemmas.domains import DISCRETE_TIME, TimeDomain, in_both_times
from theory.lemmas.steps import choose, congruence, in_general, matrix_of, sides_of
from theory.proving.proof import Fact, Proof, Using


@proved(
    "trace_form_ge",
    "a weighted square, by the least eigenvalues of its weights",
    tr(S * C.T * D * C) >= lambda_min(S) * lambda_min(R) * tr(C.T * C),
    psd(S),
    pd(R),
    psd(D - R),
)
def _(proof: Proof) -> None:
    floor = lambda_min(R) * C.T * C
    below = proof.have(C.T * D * C >> floor)
    proof.cite(
        lemmas.lambda_min_mul_trace_le_of_le.at(M=C.T * D * C, N=floor), [below, psd(S), pd(R)]
    )


@in_both_times
def _(time: TimeDomain) -> None:
    solve, stable, optimum, name = time.lyapunov, time.stable, time.riccati, time.lyapunov.__name__
    curvature, ahead = partial(time.curvature, B, R), partial(time.coupling, A, B)
    best, value = optimum(A, B, Q, R), solve((A - B * K).T, Q + K.T * R * K)
    best_gain, covariance = time.greedy(A, B, R, best), solve(A - B * K, W)
    error, slope, loop = K - best_gain, curvature(value) * K - ahead(value), stable(A - B * K)
    excess, gap = error.T * curvature(best) * error, tr(value * W) - tr(best * W)

    lemma(
        f"{name}_sub_{optimum.__name__}",
        f"the {time.name} value of a gain exceeds the optimum by the cost of its error",
        equal(value - best, solve((A - B * K).T, excess)),
        defined(best),
        loop,
    )

    @proved(
        f"{name}_optimality_gap",
        f"the {time.name} cost grows quadratically away from the optimal gain",
        gap >= lambda_min(covariance) * lambda_min(R) * tr(error.T * error),
        pd(Q),
        pd(R),
        psd(W),
        loop,
    )
    def _(proof: Proof) -> Fact:
        sign = proof.have(psd(best), [pd(Q), pd(R), loop])
        same = proof.have(equal(tr(covariance * excess), gap), [sign, loop, pd(R), psd(W)])
        lemma = lemmas.trace_form_ge.at(S=covariance, C=error, D=curvature(best))
        bound = proof.cite(lemma, [sign, loop, pd(R), psd(W)])
        left = matrix_of(bound) - tr(covariance * excess)
        return proof.have(left + gap >= 0, [bound, same])

    optimal = equal(slope, 0) & equal(best, value) & equal(K, best_gain)

    @proved(
        f"{name}_optimal_of_stationary",
        f"a {time.name} gain at which the gradient vanishes is optimal",
        optimal,
        pd(Q),
        pd(R),
        pd(W),
        loop,
        equal(slope * covariance, 0),
    )
    def _(proof: Proof) -> Using:
        definite = proof.cite(getattr(lemmas, f"pd_{name}").at(F=A - B * K), [loop, pd(W)])
        cancel = in_general(proof, [L, S], equal(L, 0), pd(S), equal(L * S, 0))
        flat = proof.apply(cancel, slope, covariance, using=[definite, proof.given[-1]])
        solved = equal(time.dual_decrease(A - B * K, P), Q + K.T * R * K)
        named = equal(P, value) & pd(P) & solved & equal(curvature(P) * K, ahead(P))
        same, *facts = choose(proof, P, named, value, using=[flat, *proof.given[:4]]).parts
        gain = proof.have(equal(K, time.greedy(A, B, R, P)), [facts[0], facts[2], pd(R)])
        unique = getattr(lemmas, f"{optimum.__name__}_unique")
        solves = proof.cite(unique, [*facts, proof.rewrite(loop, gain), gain, pd(Q), pd(R)])
        return [
            flat,
            proof.rewrite(solves, same),
            proof.rewrite(gain, proof.have(equal(P, best), [solves])),
        ]


_gain = partial(DISCRETE_TIME.greedy, A, B, R)
_moved = (P - S) * (A - B * _gain(S))


@proved(
    "greedy_error_le",
    "the greedy gains of two values differ to first order in the values",
    (_gain(P) - _gain(S)).T * (R + B.T * S * B) * (_gain(P) - _gain(S))
    << _moved.T * (B * inv(R) * B.T) * _moved,
    pd(R),
    psd(S),
    psd(P - S),
)
def _(proof: Proof) -> Fact:
    small, large, sides = R + B.T * S * B, R + B.T * P * B, B.T * _moved
    general = proof.suppose(pd(R), psd(D - R), psd((H := matrix("H", m, m)) - D))
    claim = (inv(H) * C).T * D * (inv(H) * C) << C.T * inv(R) * C
    signs = [general.have(pd(H), general.given), *general.given]
    links = [
        general.have((inv(H) * C).T * D * (inv(H) * C) << C.T * inv(H) * C, signs),
        general.have(C.T * inv(H) * C << C.T * inv(R) * C, signs),
    ]
    rule = general.conclude(general.have(claim, links), forall=[C, D, H])
    bound = proof.apply(rule, sides, small, large)
    same = proof.have(equal(_gain(P) - _gain(S), inv(large) * sides), proof.given)
    step, top = inv(large) * sides, _moved.T * (B * inv(R) * B.T) * _moved
    rule = in_general(proof, [K, L, D, W], K.T * D * K << W, equal(K, L), L.T * D * L << W)
    terms, plain = (_gain(P) - _gain(S), step, small, top), step.T * small * step << top
    return proof.apply(rule, *terms, using=[same, proof.have(plain, [bound])])


_best, _loop = dare(A, B, Q, R), A - B * _gain(P)


@proved(
    "hewer",
    "Hewer's theorem: policy iteration converges quadratically",
    norm(dlyap(_loop.T, Q + _gain(P).T * R * _gain(P)) - _best)
    <= norm(dlyap(_loop.T, I))
    * (norm(B * inv(R) * B.T) * norm(A - B * _gain(_best)) ** 2 * norm(P - _best) ** 2),
    pd(R),
    psd(_best),
    psd(P - _best),
    schur_stable(_loop),
    roles="fact",
)
def _(proof: Proof) -> Fact:
    error = _gain(P) - _gain(_best)
    excess = error.T * (R + B.T * _best * B) * error
    same = proof.cite(lemmas.dlyap_sub_dare.at(K=_gain(P)), proof.given[1:])
    bound = proof.cite(lemmas.greedy_error_le.at(S=_best), proof.given[:3])
    curved = proof.have(psd(R + B.T * _best * B), proof.given[:2])
    sign = congruence(proof, curved, error, bound)
    T, G, H = (matrix(name, n, n) for name in "TGH")
    general = proof.suppose(
        schur_stable(F), psd(W), W << (E * T).T * G * (E * T), equal(H, dlyap(F.T, W))
    )
    size = norm(G) * norm(T) ** 2 * norm(E) ** 2
    outer = general.have(norm((E * T).T * G * (E * T)) <= size, [])
    inner = general.have(norm(W) <= norm((E * T).T * G * (E * T)), general.given[1:3])
    solved = general.cite(
        lemmas.norm_le_of_dlyap.at(F=F.T, P=H, t=norm(W)), [*general.given[:2], general.given[3]]
    )
    whole = general.have(norm(H) <= norm(dlyap(F.T, I)) * size, [outer, inner, solved])
    rule = general.conclude(whole, forall=[F, W, E, T, G, H])
    terms = _loop, excess, P - _best, A - B * _gain(_best), B * inv(R) * B.T, sides_of(same)[0]
    return proof.apply(rule, *terms, using=[same, bound, sign, proof.given[3]])


lemma(
    "le_dare",
    "the optimal value is at least the cost of the first step",
    _best >> Q,
    psd(_best),
    pd(R),
    roles="fact:1",
)
