"""Determinants of semidefinite block matrices, of means, and of singular matrices."""

from theory import lemmas
from theory.language.formulas import equal, exists, invertible, pd, psd
from theory.language.operators import det, expm, inv, log, pinv, sqrtm, tr
from theory.language.terms import Term, block, matrix
from theory.lemmas._determinants import if_singular
from theory.lemmas._library import A, B, F, I, P, Q, R, S, W, X, Y, corollary, n, proved
from theory.lemmas.steps import choose, in_general
from theory.proving.axioms import law
from theory.proving.proof import Fact, Proof, Using

whole, x = block([[P, B], [B.T, R]]), matrix("x", n, 1)


def _sign(proof: Proof, M: Term) -> Fact:
    return proof.cite(lemmas.det_nonneg.at(P=M), proof.given)


@proved("fischer", "Fischer's inequality", det(whole) <= det(P) * det(R), psd(whole), roles="fact")
def _(proof: Proof) -> Fact:
    signs, goal = [_sign(proof, P), _sign(proof, R)], det(whole) <= det(P) * det(R)
    regular = proof.suppose(invertible(whole))
    regular.have(goal, [regular.cite(lemmas.pd_of_psd_of_invertible.at(P=whole))])
    return if_singular(proof, whole, goal, regular, *signs)


@proved(
    "det_sq_le_of_psd_block",
    "the corner of a semidefinite block matrix has a small determinant",
    det(A) ** 2 <= det(P) * det(Q),
    psd(block([[P, A], [A.T, Q]])),
    roles="forward",
)
def _(proof: Proof) -> Fact:
    goal = det(A) ** 2 <= det(P) * det(Q)
    within = proof.cite(lemmas.range_11_of_block.at(A=P, B=A, D=Q))
    laws = [proof.cite(lemmas.det_mul.at(A=P, E=pinv(P) * A), [])]
    laws = [proof.have(equal(det(A), det(P) * det(pinv(P) * A)), [*laws, within])]
    signs = [_sign(proof, P), _sign(proof, Q)]
    inner = proof.suppose(invertible(P))
    definite, low = inner.have(pd(P), [*proof.given, *inner.given]), A.T * inv(P) * A
    order = inner.cite(lemmas.psd_schur_11_of_block.at(A=P, B=A, D=Q), [definite, *proof.given])
    below = inner.cite(lemmas.det_mono.at(P=low), [order, definite])
    value = inner.have(equal(det(P) * det(low), det(A) ** 2), [definite])
    scaled = inner.cite(law("psd_scale").at(t=det(P), P=det(Q) - det(low)), [below, signs[0]])
    inner.rewrite(inner.have(det(P) * det(low) <= det(P) * det(Q), [scaled]), value)
    return if_singular(proof, P, goal, inner, *laws, *signs)


corollary(
    "det_cauchy_schwarz",
    "the inequality of Cauchy and Schwarz for Gram determinants",
    det(X.T * Y) ** 2 <= det(X.T * X) * det(Y.T * Y),
    roles="backward",
)(lambda: [lemmas.det_sq_le_of_psd_block.at(A=X.T * Y, P=X.T * X, Q=Y.T * Y)])


@proved(
    "det_mul_le_det_mean_sq",
    "the determinant of a mean is at least the geometric mean of the determinants",
    det(P) * det(Q) <= det((P + Q) / 2) ** 2,
    psd(P),
    psd(Q),
    roles="fact",
)
def _(proof: Proof) -> Fact:
    mean, gap = (P + Q) / 2, (P - Q) / 2
    bound = proof.cite(lemmas.fischer.at(P=mean, B=gap, R=mean))
    rule = equal(det(block([[A, F], [F, A]])), det(A + F) * det(A - F))
    value = proof.apply(in_general(proof, [A, F], rule), mean, gap)
    for old, new in ((mean + gap, P), (mean - gap, Q)):
        value = proof.rewrite(value, proof.have(equal(old, new), []))
    return proof.rewrite(proof.rewrite(bound, proof.have(equal(gap.T, gap), proof.given)), value)


@proved(
    "eq_of_det_le",
    "the determinant is strictly monotone",
    equal(P, Q),
    pd(P),
    psd(Q - P),
    det(Q) <= det(P),
    roles="backward:1",
)
def _(proof: Proof) -> Using:
    root = choose(proof, S, pd(S) & equal(P, S * S), sqrtm(P), using=[pd(P)])
    excess = inv(S) * (Q - P) * inv(S)
    sign = proof.have(psd(excess), [root.parts[0], psd(Q - P)])
    named = choose(proof, W, psd(W) & equal(Q, S * (I + W) * S), excess, using=[sign, root])
    laws = [
        proof.have(equal(det(Q), det(S) ** 2 * det(I + W)), named.parts[1:]),
        proof.have(equal(det(P), det(S) ** 2), root.parts[1:]),
        proof.cite(lemmas.det_pos.at(P=S), root.parts[:1]),
        proof.cite(lemmas.one_add_trace_le_det.at(Q=W), named.parts[:1]),
    ]
    flat = proof.have(tr(W) <= 0, [*laws, det(Q) <= det(P)])
    zero = proof.have(equal(W, 0), [flat, named.parts[0]])
    return [zero, named.parts[1], root.parts[1]]


@proved(
    "det_le_exp_trace",
    "a determinant against the trace",
    det(I + P) <= expm(tr(P)),
    psd(P),
    roles="backward",
)
def _(proof: Proof) -> Fact:
    rules = lemmas.logdet_le_trace, lemmas.logdet_eq_log_det
    bound = proof.have(log(det(I + P)) <= tr(P), [proof.cite(rule.at(P=I + P)) for rule in rules])
    return proof.cite(lemmas.le_exp_of_log_le.at(a=det(I + P), s=tr(P)), [bound])


@proved(
    "det_mul_le_mean_pow",
    "the arithmetic and geometric means of the eigenvalues of a product",
    det(P) * det(Q) <= (tr(P * Q) / n) ** n,
    psd(P),
    psd(Q),
    roles="fact",
)
def _(proof: Proof) -> Fact:
    root = choose(proof, S, psd(S) & equal(P, S * S), sqrtm(P), using=[psd(P)])
    bound = proof.cite(lemmas.det_le_mean_pow.at(P=S * Q * S), [root.parts[0], psd(Q)])
    for same in (equal(det(S * Q * S), det(P) * det(Q)), equal(tr(S * Q * S), tr(P * Q))):
        bound = proof.rewrite(bound, proof.have(same, root.parts[1:]))
    return bound


kernel = exists(x, equal(A * x, 0) & equal(x.T * x, 1))


@proved(
    "exists_kernel_of_det",
    "a matrix with determinant zero has a kernel",
    kernel,
    equal(det(A), 0),
    roles="witness",
)
def _(proof: Proof) -> Fact:
    regular = proof.suppose(invertible(A))
    singular = regular.absurd([regular.cite(lemmas.det_sq_pos), *proof.given])
    return proof.cite(lemmas.exists_unit_kernel.at(S=A), [singular])


@proved(
    "det_eq_zero_of_kernel",
    "a matrix with a kernel has determinant zero",
    equal(det(A), 0),
    equal(A * x, 0),
    x.T * x > 0,
    roles="fact",
)
def _(proof: Proof) -> Fact:
    regular = proof.suppose(invertible(A))
    zero = regular.have(equal(x, 0), [invertible(A), proof.given[0]])
    return proof.cite(lemmas.det_of_singular, [regular.absurd([zero, x.T * x > 0])])
