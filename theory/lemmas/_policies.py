"""Quadratic costs of state feedback: policy improvement, cost differences and gradient dominance.

A gain K has the value matrix P, the curvature G and the natural gradient 2 E. Another gain's
advantage over it is Δᵀ E + Eᵀ Δ + Δᵀ G Δ, where Δ is their difference.
"""

from theory import lemmas
from theory.language.formulas import equal, nonneg, pd, positive, psd, symmetric
from theory.language.operators import inv, lambda_min, norm, tr
from theory.language.terms import Formula, Term, eye, matrix
from theory.lemmas._library import A, B, D, F, K, L, P, Q, R, S, V, W, lemma, m, n, proved, t
from theory.lemmas.domains import TimeDomain, advantage, in_both_times
from theory.lemmas.steps import Known, added, reverse
from theory.proving.axioms import law
from theory.proving.proof import Fact, Proof, Using
from theory.proving.verdict import Verdict

M, N, C = matrix("M", n, n), matrix("N", n, n), matrix("C", m, n)


@proved(
    "lambda_min_mul_trace_le_of_le",
    "a weighted trace from below",
    tr(M * S) >= lambda_min(S) * tr(N),
    psd(S),
    psd(N),
    M >> N,
)
def _(proof: Proof) -> Using:
    return [
        proof.have(tr(M * S) >= tr(N * S), [psd(S), M >> N]),
        proof.have(tr(N * S) >= lambda_min(S) * tr(N), [psd(S), psd(N)]),
    ]


@proved(
    "trace_le_norm_mul_of_le",
    "a weighted trace from above",
    tr(M * S) <= norm(S) * tr(N),
    psd(S),
    psd(N),
    N >> M,
)
def _(proof: Proof) -> Using:
    return [
        proof.have(tr(M * S) <= tr(N * S), [psd(S), N >> M]),
        proof.have(tr(N * S) <= norm(S) * tr(N), [psd(S), psd(N)]),
    ]


lemma(
    "measures_of_psd",
    "the least eigenvalue and the norm of a semidefinite matrix",
    nonneg(lambda_min(S)) & nonneg(norm(S)),
    psd(S),
)
lemma(
    "measures_of_pd",
    "the least eigenvalue and the norm of a definite matrix",
    positive(lambda_min(S)) & positive(norm(S)),
    pd(S),
)
weighted = tr(C.T * inv(D) * C)


@proved(
    "trace_inv_form_bounds",
    "a square weighted by an inverse, between two plain squares",
    (lambda_min(R) * weighted <= tr(C.T * C))
    & (tr(C.T * C) <= norm(D) * weighted)
    & nonneg(weighted),
    pd(R),
    D >> R,
)
def _(proof: Proof) -> None:
    definite, least = proof.have(pd(D)), lambda_min(R)
    for slack in (D - least * eye(m), norm(D) * eye(m) - D):
        bound = proof.have(psd(slack), [pd(R), D >> R, definite])
        scaled = proof.cite(lemmas.psd_mul_of_commute.at(P=slack, Q=inv(D)), [bound, definite])
        square = proof.cite(lemmas.psd_congruence.at(P=slack * inv(D), X=C), [scaled])
        proof.have(nonneg(tr(C.T * (slack * inv(D)) * C)), [square])
    proof.have(nonneg(weighted), [definite])


@proved(
    "trace_gram_mul_ge",
    "a square after a semidefinite factor",
    tr((C * S).T * (C * S)) >= lambda_min(S) ** 2 * tr(C.T * C),
    psd(S),
)
def _(proof: Proof) -> Fact:
    facts = [proof.have(S >> lambda_min(S) * eye(n)), proof.have(nonneg(lambda_min(S)))]
    square = proof.have(S * S >> lambda_min(S) ** 2 * eye(n), facts)
    return proof.cite(lemmas.trace_mul_ge.at(P=S * S, Q=C.T * C, t=lambda_min(S) ** 2), [square])


lemma(
    "advantage_ge",
    "the least advantage of any step",
    psd(C.T * inv(D) * C + advantage(L, C, D)),
    pd(D),
)


def _step(
    kind: str, about: str, direction: Term, share: Term, square: Term, short: Formula
) -> None:
    gains, moved = -advantage(L, C, D), equal(L, -t * direction)
    goal = psd(share * square) & (gains >> share * square) & psd(gains)

    @proved(
        f"advantage_le_of_{kind}_step",
        f"the advantage of {about}",
        goal,
        pd(D),
        nonneg(t),
        short,
        moved,
    )
    def _(proof: Proof) -> None:
        facts = [proof.have(nonneg(share), [nonneg(t), short]), proof.have(psd(square), [pd(D)])]
        size = proof.cite(law("psd_scale").at(t=share, P=square), facts)
        room = proof.have(norm(D) * eye(m) >> D, [pd(D)])
        curved = proof.cite(lemmas.psd_congruence.at(P=norm(D) * eye(m) - D, X=t * C), [room])
        along = proof.have(-advantage(-t * direction, C, D) >> share * square, [pd(D), curved])
        bound = proof.rewrite(along, proof.have(equal(-t * direction, L), [moved]))
        bound = proof.have(gains >> share * square, [bound, moved])
        added(proof, bound, size)


_step("natural", "a natural gradient step", C, t * (2 - t * norm(D)), C.T * C, t * norm(D) <= 2)
_step("newton", "a Gauss-Newton step", inv(D) * C, t * (2 - t), C.T * inv(D) * C, t <= 2)


@in_both_times
def _(time: TimeDomain) -> None:
    stable, solve, optimum, name = time.stable, time.lyapunov, time.riccati, time.lyapunov.__name__
    decrease = time.dual_decrease

    def own(suffix: str) -> Verdict:
        return lemmas.__getattr__(f"{name}_{suffix}")

    falls = equal(decrease(F, P), V + M)

    @proved(
        f"{name}_le_of_decrease",
        f"a {time.name} Lyapunov function that falls by more than a cost bounds it",
        stable(F) & (P >> solve(F.T, V)),
        pd(P),
        pd(V),
        psd(M),
        falls,
    )
    def _(proof: Proof) -> None:
        proof.have(stable(F), hints=[P])
        proof.have(P >> solve(F.T, V))

    lemma(
        f"{name}_trace_gap",
        f"by how much a {time.name} Lyapunov function exceeds a cost",
        equal(tr(P * W) - tr(solve(F.T, V) * W), tr(M * solve(F, W))),
        stable(F),
        falls,
    )

    def value(K: Term) -> Term:
        return solve((A - B * K).T, Q + K.T * R * K)

    X, X1, S1, V1 = value(K), value(L), solve(A - B * L, W), Q + L.T * R * L
    G = time.curvature(B, R, X)
    E = G * K - time.coupling(A, B, X)
    gain, gap, excess = tr(E.T * inv(G) * E), tr(X * W) - tr(X1 * W), advantage(L - K, E, G)
    weights, loop, other = (pd(Q), pd(R)), stable(A - B * K), stable(A - B * L)
    plain = symmetric(Q), symmetric(R), loop
    lemma(
        f"{name}_advantage",
        f"the advantage of one {time.name} gain over another",
        equal(decrease(A - B * L, X), V1 - excess),
        *plain,
    )
    lemma(
        f"{name}_curvature",
        f"the curvature of a {time.name} cost",
        pd(X) & pd(G) & (G >> R),
        *weights,
        loop,
    )
    at_other = {"F": A - B * L, "P": X, "V": V1, "M": -excess}

    @proved(
        f"{name}_cost_difference",
        f"the {time.name} cost difference lemma",
        equal(gap, tr(-excess * S1)),
        *plain,
        other,
    )
    def _(proof: Proof) -> Fact:
        return proof.cite(own("trace_gap").at(**at_other), [proof.cite(own("advantage")), other])

    @proved(
        f"{name}_policy_improvement",
        f"a gain with no positive advantage is better, in {time.name} time",
        other & (X >> X1),
        *weights,
        loop,
        psd(-excess),
    )
    def _(proof: Proof) -> Fact:
        facts = [
            proof.cite(own("advantage")),
            proof.cite(own("curvature")).parts[0],
            proof.have(pd(V1), weights),
        ]
        return proof.cite(own("le_of_decrease").at(**at_other), [*facts, psd(-excess)])

    def gramian(proof: Proof, stability: Known) -> Fact:
        return proof.cite(getattr(lemmas, f"psd_{name}").at(F=A - B * L), [stability, psd(W)])

    @proved(
        f"{name}_gradient_dominance",
        f"the natural gradient bounds the gap to any {time.name} gain",
        gap <= norm(S1) * gain,
        *weights,
        psd(W),
        loop,
        other,
    )
    def _(proof: Proof) -> Fact:
        curved = proof.cite(own("curvature"), [*weights, loop]).parts[1]
        least = proof.cite(lemmas.advantage_ge.at(C=E, D=G, L=L - K), [curved])
        square = proof.cite(
            lemmas.psd_congruence.at(P=inv(G), X=E), [proof.cite(lemmas.pd_inv.at(P=G), [curved])]
        )
        lemma = lemmas.trace_le_norm_mul_of_le.at(M=-excess, N=E.T * inv(G) * E, S=S1)
        bound = proof.cite(lemma, [least, square, gramian(proof, other)])
        difference = proof.cite(own("cost_difference"), [*weights, loop, other])
        return proof.rewrite(bound, reverse(proof, difference))

    def step(
        kind: str, about: str, direction: Term, share: Term, square: Term, short: Formula
    ) -> None:
        moved = equal(L, K - t * direction)
        better = other & (X >> X1) & (gap >= lambda_min(S1) * tr(share * square))

        @proved(
            f"{name}_{kind}_step",
            f"what {about} gains in {time.name} time",
            better,
            *weights,
            psd(W),
            loop,
            nonneg(t),
            short,
            moved,
        )
        def _(proof: Proof) -> Using:
            curved = proof.cite(own("curvature"), [*weights, loop]).parts[1]
            lemma = getattr(lemmas, f"advantage_le_of_{kind}_step").at(C=E, D=G, L=L - K)
            size, bound, gains = proof.cite(lemma, [curved, nonneg(t), short, moved]).parts
            stability, lower = proof.cite(own("policy_improvement"), [*weights, loop, gains]).parts
            lemma = lemmas.lambda_min_mul_trace_le_of_le.at(M=-excess, N=share * square, S=S1)
            least = proof.cite(lemma, [size, bound, gramian(proof, stability)])
            difference = proof.cite(own("cost_difference"), [*weights, loop, stability])
            gained = proof.rewrite(least, reverse(proof, difference))
            return [stability, lower, gained]

    step("natural", "a natural gradient step", E, t * (2 - t * norm(G)), E.T * E, t * norm(G) <= 2)
    step("newton", "a Gauss-Newton step", inv(G) * E, t * (2 - t), E.T * inv(G) * E, t <= 2)

    best = optimum(A, B, Q, R)
    lemma(
        f"{optimum.__name__}_eq_{name}",
        f"the {time.name} Riccati solution is the value of its gain",
        equal(best, value(time.greedy(A, B, R, best))),
        equal(best, best),
    )

    @proved(
        f"{optimum.__name__}_le_{name}",
        f"the {time.name} Riccati solution is the least value of any gain",
        (best << X1) & (tr(best * W) <= tr(X1 * W)),
        *weights,
        psd(W),
        other,
    )
    def _(proof: Proof) -> None:
        below = proof.have(best << X1, [*weights, other])
        proof.cite(lemmas.trace_mul_mono.at(P=best, Q=X1), [below, psd(W)])
