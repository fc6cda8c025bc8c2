"""Bounds on a determinant by traces, eigenvalues and norms."""

from theory import lemmas
from theory.language.formulas import equal, invertible, pd, psd
from theory.language.operators import det, inv, log, logdet, norm, sigma_min, sqrtm, tr
from theory.language.terms import Term, scalar
from theory.lemmas._determinants import if_singular
from theory.lemmas._library import A, E, I, P, Q, corollary, n, proved, t
from theory.lemmas.steps import reverse
from theory.proving.axioms import axiom, law
from theory.proving.proof import Fact, Proof, Using
from theory.proving.verdict import Verdict

a, b, mean = scalar("a"), scalar("b"), tr(P) / n


corollary("det_smul_one", "the determinant of a multiple of the identity", equal(det(t * I), t**n))(
    lambda: [lemmas.det_smul.at(A=I), lemmas.det_one]
)


@proved(
    "det_le_pow", "a bound on the matrix bounds its determinant", det(P) <= t**n, psd(P), P << t * I
)
def _(proof: Proof) -> Fact:
    return proof.rewrite(proof.cite(lemmas.det_mono.at(Q=t * I)), proof.cite(lemmas.det_smul_one))


@proved("pow_le_det", "a bound from below", t**n <= det(P), t >= 0, P >> t * I)
def _(proof: Proof) -> Fact:
    return proof.rewrite(
        proof.cite(lemmas.det_mono.at(P=t * I, Q=P)), proof.cite(lemmas.det_smul_one)
    )


@proved(
    "logdet_le_log_mean", "the AM-GM inequality, in logarithms", logdet(P) <= n * log(mean), pd(P)
)
def _(proof: Proof) -> Using:
    sign = proof.have(mean > 0)
    general = proof.suppose(t > 0)
    facts = [
        general.cite(lemmas.logdet_tangent.at(P=t * I, Q=P), [t > 0, pd(P)]),
        general.cite(axiom("logdet-product", "scale").at(P=I), general.given),
        general.have(equal(logdet(I), 0), []),
        general.have(equal(tr(inv(t * I) * (P - t * I)), tr(P) / t - n), general.given),
    ]
    rule = general.conclude(
        general.have(logdet(P) <= n * log(t) + tr(P) / t - n, facts), forall=[t]
    )
    return [proof.apply(rule, mean, using=[sign]), sign]


corollary("le_of_log_le_log", "the logarithm reflects the order", a <= b, log(a) <= log(b))(
    lambda: [lemmas.log_tangent]
)


@proved("det_le_mean_pow", "the AM-GM inequality for eigenvalues", det(P) <= mean**n, psd(P))
def _(proof: Proof) -> Fact:
    sign = proof.cite(lemmas.pow_nonneg.at(a=mean, k=n), [proof.have(mean >= 0)])
    regular = proof.suppose(invertible(P))
    definite = regular.cite(lemmas.pd_of_psd_of_invertible)
    base = regular.have(mean > 0, [definite])
    signs = [regular.cite(lemmas.det_pos), regular.cite(lemmas.pow_pos.at(a=mean, k=n), [base])]
    order = regular.rewrite(
        regular.cite(lemmas.logdet_le_log_mean), regular.cite(lemmas.logdet_eq_log_det)
    )
    power = regular.cite(lemmas.log_pow.at(a=mean, k=n), [base])
    order = regular.rewrite(order, reverse(regular, power))
    regular.cite(lemmas.le_of_log_le_log.at(a=det(P), b=mean**n), [order, *signs])
    return if_singular(proof, P, det(P) <= mean**n, regular, sign)


def _squared(proof: Proof, rule: Verdict, gram: Verdict, size: Term) -> Using:
    """A bound on det(AᵀA) by a singular value, with the laws that make both sides squares."""
    bound = proof.cite(rule.at(P=A.T * A, t=size**2), [proof.cite(gram.at(X=A))])
    laws = (
        lemmas.det_mul.at(A=A.T, E=A),
        lemmas.det_transpose,
        lemmas.mul_pow.at(A=size, F=size, k=n),
    )
    return [bound, *(proof.cite(lemma, []) for lemma in laws)]


@proved(
    "det_sq_le_norm_pow", "the determinant against the norm", det(A) ** 2 <= (norm(A) ** n) ** 2
)
def _(proof: Proof) -> Using:
    return _squared(proof, lemmas.det_le_pow, lemmas.gram_le_norm_sq, norm(A))


@proved(
    "sigma_min_pow_le_det_sq",
    "the determinant against σmin",
    (sigma_min(A) ** n) ** 2 <= det(A) ** 2,
)
def _(proof: Proof) -> Using:
    return _squared(proof, lemmas.pow_le_det, lemmas.sigma_min_sq_le_gram, sigma_min(A))


@proved(
    "det_le_det_add_skew",
    "the Ostrowski-Taussky inequality",
    det(P) <= det(P + E),
    pd(P),
    equal(E.T, -E),
)
def _(proof: Proof) -> Fact:
    larger = P + E.T * inv(P) * E
    facts = [
        proof.cite(lemmas.det_congr.at(A=larger, E=(P + E).T * inv(P) * (P + E)), proof.given),
        proof.cite(lemmas.det_mul.at(A=(P + E).T * inv(P), E=P + E), [pd(P)]),
        proof.cite(lemmas.det_mul.at(A=(P + E).T, E=inv(P)), [pd(P)]),
        proof.cite(lemmas.det_transpose.at(A=P + E)),
        proof.cite(lemmas.det_inv.at(A=P), [pd(P)]),
    ]
    square = proof.have(equal(det(larger) * det(P), det(P + E) ** 2), facts)
    gap = proof.cite(lemmas.det_mono.at(Q=larger), [pd(P)])
    signs = [
        proof.cite(lemmas.det_pos),
        proof.cite(lemmas.det_pos_of_pd_add_transpose.at(A=P + E), proof.given),
    ]
    order = proof.cite(law("psd_scale").at(t=det(P), P=det(larger) - det(P)), [gap, *signs])
    same = proof.have(
        equal(det(P) * (det(larger) - det(P)), det(P + E) ** 2 - det(P) ** 2), [square]
    )
    return proof.cite(
        lemmas.le_of_sq_le_sq_scalar.at(a=det(P), b=det(P + E)),
        [proof.rewrite(order, same), *signs],
    )


@proved(
    "charpoly_mul_comm",
    "A E and E A have one characteristic polynomial",
    equal(det(t * I + A * E), det(t * I + E * A)),
)
def _(proof: Proof) -> Fact:
    goal = equal(det(t * I + A * E), det(t * I + E * A))
    zero, other = proof.suppose(equal(t, 0)), proof.suppose(~equal(t, 0))
    facts = [
        zero.cite(lemmas.det_congr.at(A=t * I + M * N, E=M * N), zero.given)
        for M, N in ((A, E), (E, A))
    ]
    facts += [zero.cite(lemmas.det_mul.at(A=M, E=N)) for M, N in ((A, E), (E, A))]
    same = reverse(other, other.cite(lemmas.det_scalar))
    regular = other.cite(lemmas.invertible_of_det.at(A=t), [other.rewrite(~equal(t, 0), same)])
    laws = [
        other.cite(lemmas.det_smul_add_mul_comm.at(B=A, C=E)),
        other.cite(lemmas.pow_mul_inv_pow.at(A=t, k=n), [regular]),
    ]
    return proof.cases(
        zero.conclude(zero.have(goal, facts)), other.conclude(other.have(goal, laws))
    )


@proved("one_le_det_one_add_mul", "det(I + P Q) ≥ 1", det(I + P * Q) >= 1, psd(P), psd(Q))
def _(proof: Proof) -> Using:
    root = sqrtm(P)
    return [
        proof.cite(lemmas.det_one_add_mul_comm.at(B=root, C=root * Q)),
        proof.cite(lemmas.det_congr.at(A=I + P * Q, E=I + root * root * Q), proof.given),
        proof.cite(lemmas.det_mono.at(P=I, Q=I + root * Q * root), proof.given),
        proof.cite(lemmas.det_one),
    ]


def _against_a_level(name: str, above: bool) -> None:
    lower, upper = (P, t * I) if above else (t * I, P)
    gap = n * log(t) - logdet(P) if above else logdet(P) - n * log(t)

    @proved(
        name, "log det against a bound on the eigenvalues", gap >= 0, pd(P), t > 0, upper >> lower
    )
    def _(proof: Proof) -> None:
        proof.cite(lemmas.logdet_mono.at(P=lower, Q=upper))
        proof.have(equal(logdet(t * I), n * log(t)), [t > 0])


_against_a_level("logdet_le_mul_log", above=True)
_against_a_level("mul_log_le_logdet", above=False)
