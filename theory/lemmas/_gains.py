"""The bounded and the positive real lemma, in the forms that papers use."""

from theory import lemmas
from theory.language.formulas import defined, exists, hurwitz, nonneg, pd, positive, psd
from theory.language.operators import inv, l2_gain, passivity
from theory.language.terms import block, dims, eye, matrix, zeros
from theory.lemmas._library import B, F, K, P, R, S, corollary, m, n, proved, t
from theory.lemmas.steps import congruence, matrix_of
from theory.proving.axioms import axiom, law
from theory.proving.proof import Fact, Proof

(q,) = dims("q")
C, D = matrix("C", q, n), matrix("D", q, m)
gain, index = l2_gain(F, B, C, D), passivity(F, B, K, R)
coupling, side = P * C.T + B * D.T, P * B + C.T * D
by_state = psd(-block([[F * P + P * F.T + B * B.T, coupling], [coupling.T, D * D.T - t * eye(q)]]))
by_storage = psd(-block([[F.T * P + P * F + C.T * C, side], [side.T, D.T * D - t * eye(m)]]))


corollary(
    "l2_gain_nonneg",
    "a stable system has an L2 gain",
    nonneg(gain),
    hurwitz(F),
    roles="defines fact",
)(lambda: [axiom("bounded-real", "nonneg")])
corollary("hurwitz_of_l2_gain", "only a stable system has an L2 gain", hurwitz(F), defined(gain))(
    lambda: [axiom("bounded-real", "domain")]
)
corollary(
    "l2_gain_le",
    "the bounded real lemma, for a bound on the state",
    gain <= t,
    hurwitz(F),
    pd(P),
    by_state,
)(lambda: [axiom("bounded-real", "sufficient").at(gamma=t)])


@proved(
    "l2_gain_le_of_storage",
    "the bounded real lemma, for a storage function",
    gain <= t,
    hurwitz(F),
    pd(P),
    positive(t),
    by_storage,
)
def _(proof: Proof) -> Fact:
    Y = t * inv(P)
    probe = block([[Y, zeros(n, q)], [B.T, D.T]])
    along = congruence(proof, by_storage, probe, pd(P))
    miss = block([[C * Y + D * B.T, D * D.T - t * eye(q)]])
    both = proof.cite(law("psd_add").at(P=matrix_of(along), Q=miss.T * miss), [along])
    scaled = proof.cite(law("psd_scale").at(t=1 / t, P=matrix_of(both)), [both, positive(t)])
    dual = proof.have(by_state.subs(P, Y), [scaled, pd(P)])
    return proof.cite(
        lemmas.l2_gain_le.at(P=Y), [dual, proof.have(pd(Y), [pd(P), positive(t)]), hurwitz(F)]
    )


@proved(
    "exists_lmi_of_l2_gain_le",
    "the bounded real lemma, the necessary half",
    exists(P, pd(P) & by_state),
    gain <= t,
    pd(t * eye(q) - D * D.T),
)
def _(proof: Proof) -> Fact:
    stable = proof.cite(lemmas.hurwitz_of_l2_gain)
    found = proof.obtain(proof.cite(axiom("bounded-real", "necessary").at(gamma=t)), S)
    return proof.exhibit(exists(P, pd(P) & by_state), S, using=[found, stable])


room = R + R.T - 2 * t * eye(m)
passive = psd(-block([[F.T * P + P * F, P * B - K.T], [B.T * P - K, -room]]))


corollary(
    "passivity_le",
    "a stable system has a passivity index",
    psd(R + R.T - 2 * index * eye(m)),
    hurwitz(F),
    roles="defines",
)(lambda: [axiom("positive-real", "ceiling").at(C=K, D=R)])


@proved(
    "le_passivity_of_storage",
    "the positive real lemma, for a storage function",
    t <= index,
    hurwitz(F),
    pd(P),
    passive,
)
def _(proof: Proof) -> Fact:
    probe = block([[inv(P), zeros(n, m)], [zeros(m, n), eye(m)]])
    along = congruence(proof, passive, probe, pd(P))
    return proof.cite(
        axiom("positive-real", "sufficient").at(C=K, D=R, P=inv(P), eta=t),
        [along, pd(P), hurwitz(F)],
    )
