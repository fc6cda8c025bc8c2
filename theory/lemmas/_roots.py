"""The semidefinite square root."""

from theory import lemmas
from theory.language.formulas import defined, equal, nonneg, pd, psd
from theory.language.operators import inv, lambda_min, sqrtm, tr
from theory.language.terms import matrix
from theory.lemmas._library import P, Q, R, S, X, corollary, n, proved
from theory.proving.axioms import axiom, law
from theory.proving.proof import Fact, Proof, Using

H = sqrtm(P)


def _meaning(proof: Proof) -> Fact:
    proof.obtain(proof.cite(axiom("square-root")), S)
    return proof.cite(law("sqrtm_intro").at(A=P, Y=S))


proved("psd_sqrtm", "the square root is semidefinite", psd(H), psd(P))(_meaning)
proved("sqrtm_mul_self", "the square of the square root", equal(H * H, P), psd(P))(_meaning)
corollary("sqrtm_defined", "a semidefinite matrix has a square root", defined(H), psd(P))(
    lambda: [lemmas.psd_sqrtm]
)


@proved(
    "eq_of_mul_self_eq",
    "semidefinite matrices with the same square are equal",
    equal(P, Q),
    psd(P),
    psd(Q),
    equal(P * P, Q * Q),
)
def _(proof: Proof) -> Fact:
    D = P - Q
    proof.have(equal(tr(D * P * D) + tr(D * Q * D), 0))
    kernels = [proof.have(equal(M * D, 0), hints=[D]) for M in (P, Q)]
    trace = proof.have(equal(tr(D.T * D), 0), [*kernels, psd(P), psd(Q)])
    return proof.cite(axiom("trace-zero").at(X=D), [trace])


corollary("sqrtm_unique", "the square root is unique", equal(H, S), psd(S), equal(S * S, P))(
    lambda: [law("sqrtm_intro").at(A=P, Y=S), lemmas.eq_of_mul_self_eq.at(P=H, Q=S)]
)


@proved("pd_sqrtm", "the square root of a definite matrix", pd(H), pd(P), roles="fact")
def _(proof: Proof) -> Fact:
    proof.cite(lemmas.psd_sqrtm)
    proof.cite(lemmas.sqrtm_mul_self)
    proof.cite(law("invertible_intro").at(A=H, B=H * inv(P)))
    return proof.cite(axiom("definite", "pd").at(P=H))


corollary(
    "sqrtm_inv", "the square root of an inverse", equal(sqrtm(inv(P)), inv(H)), pd(P), roles="fact"
)(lambda: [lemmas.pd_sqrtm, lemmas.sqrtm_unique.at(P=inv(P), S=inv(H))])


@proved(
    "mul_eq_of_mul_self_mul_eq",
    "what intertwines two squares intertwines their roots",
    equal(P * X, X * R),
    psd(P),
    psd(R),
    equal(P * P * X, X * R * R),
)
def _(proof: Proof) -> Fact:
    D = P * X - X * R
    total = proof.have(equal(tr(D.T * P * D) + tr(D * R * D.T), 0))
    kernels = [proof.have(equal(M, 0), [total, psd(P), psd(R)], hints=[D]) for M in (P * D, D * R)]
    trace = proof.have(equal(tr(D.T * D), 0), [*kernels, psd(P), psd(R)])
    return proof.cite(axiom("trace-zero").at(X=D), [trace])


corollary(
    "sqrtm_intertwine",
    "square roots intertwine as their squares do",
    equal(H * X, X * sqrtm(R)),
    psd(P),
    psd(R),
    equal(P * X, X * R),
)(lambda: [lemmas.mul_eq_of_mul_self_mul_eq.at(P=H, R=sqrtm(R))])
corollary(
    "sqrtm_commute",
    "the root commutes with whatever its square does",
    equal(H * S, S * H),
    psd(P),
    equal(P * S, S * P),
    roles="fact:1",
)(lambda: [lemmas.sqrtm_intertwine.at(X=S, R=P)])
corollary(
    "psd_mul_of_commute",
    "commuting semidefinite matrices have a semidefinite product",
    psd(P * Q),
    psd(P),
    psd(Q),
    equal(P * Q, Q * P),
    roles="backward:1",
)(lambda: [lemmas.sqrtm_commute.at(S=Q), law("psd_congruence").at(P=Q, X=H)])


@proved(
    "le_of_mul_self_le",
    "the order of two squares is that of their roots",
    Q >> P,
    psd(P),
    psd(Q),
    Q * Q >> P * P,
)
def _(proof: Proof) -> Using:
    x, least = matrix("x", n, 1), lambda_min(Q - P)
    vector = proof.obtain(proof.cite(lemmas.lambda_min_eigenvector.at(S=Q - P)), x)
    forms = [proof.cite(law("psd_congruence").at(P=M, X=x)) for M in (P, Q, Q * Q - P * P)]
    a, b = x.T * P * x, x.T * Q * x
    facts = [
        proof.have(equal(x.T * (Q * Q - P * P) * x, least * (a + b)), [vector, psd(P), psd(Q)]),
        proof.have(equal(b - a, least), [vector]),
    ]
    sign = proof.have(nonneg(least), [*forms, *facts])
    return [sign, proof.cite(lemmas.lambda_min_smul_one_le.at(S=Q - P))]


corollary("sqrtm_mono", "the square root is monotone", sqrtm(Q) >> H, psd(P), Q >> P)(
    lambda: [lemmas.le_of_mul_self_le.at(P=H, Q=sqrtm(Q))]
)
