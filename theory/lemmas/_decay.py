"""The signs and sizes of the powers of a matrix, and their decay when it is stable."""

from theory import lemmas
from theory.language.formulas import (
    equal,
    exists,
    forall,
    invertible,
    nonneg,
    pd,
    positive,
    psd,
    schur_stable,
)
from theory.language.operators import det, dlyap, inv, norm, spectral_radius, total, tr
from theory.language.terms import Formula, Term
from theory.lemmas._library import A, F, I, N, P, a, c, corollary, inductive, k, lemma, proved, t
from theory.lemmas.steps import at_most_zero, choose
from theory.proving.axioms import axiom, law
from theory.proving.proof import Fact, Proof


@proved("psd_pow", "the powers of a semidefinite matrix", psd(P**k), psd(P), roles="fact")
def _(proof: Proof) -> Fact:
    return proof.apply(proof.induction(forall(k, psd(P**k) & psd(P ** (k + 1)))), k)


corollary(
    "invertible_pow",
    "the powers of an invertible matrix",
    invertible(A**k),
    invertible(A),
    roles="backward",
)(lambda: [lemmas.pow_mul_inv_pow])
corollary("pd_pow", "the powers of a definite matrix", pd(P**k), pd(P), roles="fact")(
    lambda: [lemmas.psd_pow, lemmas.invertible_pow.at(A=P), axiom("definite", "pd").at(P=P**k)]
)


inductive(
    "det_pow",
    "the determinant of a power",
    equal(det(A**k), det(A) ** k),
    bases=[A, det(A)],
    at_zero=lambda: [axiom("determinant", "identity")],
    at_k=lambda: [axiom("determinant", "product").at(A=A**k, B=A)],
    roles="fact",
)
inductive(
    "norm_pow_le",
    "the norm of a power",
    norm(A**k) <= norm(A) ** k,
    bases=[A, norm(A)],
    at_zero=lambda: [lemmas.norm_one],
    at_k=lambda: [lemmas.norm_mul_le.at(X=A**k, Z=A)],
)


lemma(
    "lyapunov_pow",
    "a Lyapunov function changes at most geometrically along the powers",
    (A**k).T * P * A**k << a**k * P,
    nonneg(a),
    psd(P),
    A.T * P * A << a * P,
)
lemma(
    "dlyap_eq_total_add",
    "a Gramian is a partial sum and a tail",
    equal(dlyap(A, P), total(A**k * P * (A**k).T, k, N) + A**N * dlyap(A, P) * (A**N).T),
    schur_stable(A),
)


def _bounded_by(scale: Term, rate: Term) -> Formula:
    return forall(k, norm(A**k) <= scale * rate**k)


@proved(
    "norm_pow_le_of_spectral_radius_lt",
    "the powers grow no faster than any rate past the spectral radius (Gelfand)",
    exists(c, positive(c) & _bounded_by(c, t)),
    spectral_radius(A) < t,
    roles="backward",
)
def _(proof: Proof) -> Fact:
    rate = proof.have(positive(t))
    stable = proof.cite(
        lemmas.schur_stable_transpose.at(F=A / t), [proof.cite(lemmas.schur_stable_div)]
    )
    solves = pd(P) & equal(P, (A / t).T * P * (A / t) + I)
    found = choose(proof, P, solves, dlyap((A / t).T, I), using=[stable, rate])
    large = proof.have(P >> I, [found, rate])
    slope = proof.have(A.T * P * A << t * t * P, [found, rate])
    decay = proof.cite(lemmas.lyapunov_pow.at(a=t * t), [slope, pd(P)])
    small, scale = proof.cite(axiom("trace-bound"), [pd(P)]), tr(P) + 1
    size, growth = proof.have(positive(tr(P)), [pd(P)]), proof.cite(lemmas.pow_pos.at(a=t), [rate])
    square = proof.cite(lemmas.smul_pow.at(a=t, A=t), [])
    gram = proof.have((A**k).T * A**k << (t**k) ** 2 * P, [decay, square, large])
    gram = proof.have(
        (A**k).T * A**k << (scale * t**k) ** 2 * I, [gram, small, size, growth, pd(P)]
    )
    bound = proof.cite(lemmas.norm_le_of_gram_le.at(X=A**k, t=scale * t**k), [gram, size, growth])
    always = proof.suppose().conclude(bound, forall=[k])
    return proof.exhibit(exists(c, positive(c) & _bounded_by(c, t)), scale, using=[size, always])


decays = exists([c, a], positive(c) & positive(a) & (a < 1) & _bounded_by(c, a))


@proved(
    "norm_pow_le_of_schur_stable",
    "the powers of a stable matrix decay geometrically",
    decays,
    schur_stable(A),
    roles="forward:1",
)
def _(proof: Proof) -> Fact:
    rate = (1 + spectral_radius(A)) / 2
    proof.cite(lemmas.spectral_radius_lt_one)
    proof.obtain(proof.cite(lemmas.norm_pow_le_of_spectral_radius_lt.at(t=rate)), t)
    return proof.exhibit(decays, t, rate)


@proved(
    "schur_stable_of_pow",
    "a matrix is stable if some power of it is",
    schur_stable(A),
    schur_stable(A**N),
    roles="forward",
)
def _(proof: Proof) -> Fact:
    found = choose(proof, P, pd(P) & equal(P, A**N * P * (A**N).T + I), dlyap(A**N, I))
    # Summing over one period gives a Lyapunov matrix for the single step.
    summed = total(A**k * P * (A**k).T, k, N)
    sign = proof.have(psd(summed), [pd(P)])
    loss = proof.have(equal(summed - A * summed * A.T, P - A**N * P * (A**N).T), [])
    choose(proof, F, psd(F) & equal(F, A * F * A.T + I), summed, using=[sign, loss, found])
    return proof.cite(axiom("stein-stability").at(F=A, P=F), [psd(F), equal(F, A * F * A.T + I)])


@proved(
    "spectral_radius_pow_le_norm",
    "no power is smaller than that of the spectral radius",
    spectral_radius(A) ** k <= norm(A**k),
)
def _(proof: Proof) -> Fact:
    radius = spectral_radius(A)
    claim, excess = radius**k <= norm(A**k), radius**k - norm(A**k)
    start = [proof.cite(law("power_zero").at(A=M)) for M in (A, radius)]
    proof.have(claim.subs(k, 0), [*start, proof.cite(lemmas.norm_one)])
    step = proof.suppose(claim)
    denial, later = step.suppose(positive(excess.subs(k, k + 1))), A ** (k + 1)
    signs = [
        denial.cite(lemmas.norm_nonneg.at(X=later)),
        denial.cite(lemmas.spectral_radius_nonneg),
        denial.cite(law("power_successor").at(A=radius)),
    ]
    size = denial.have(positive(radius), [*signs, *denial.given])
    undone = denial.cite(lemmas.pow_mul_inv_pow.at(A=radius, k=k + 1), [size])
    factor = inv(radius) ** (k + 1)
    sign = denial.cite(lemmas.pow_pos.at(a=inv(radius), k=k + 1), [size])
    scaled = denial.cite(lemmas.norm_smul.at(X=later, t=factor), [sign])
    stable = denial.cite(
        lemmas.schur_stable_of_norm_lt_one.at(F=factor * later),
        [scaled, undone, sign, *denial.given],
    )
    same = denial.cite(lemmas.smul_pow.at(a=inv(radius), k=k + 1), [size])
    stable = denial.cite(lemmas.schur_stable_of_pow.at(A=inv(radius) * A, N=k + 1), [stable, same])
    refuted = denial.absurd([denial.cite(lemmas.spectral_radius_lt.at(t=radius), [size, stable])])
    order = at_most_zero(step, refuted)
    step.conclude(step.have(claim.subs(k, k + 1), [order]), forall=[k])
    return proof.apply(proof.induction(forall(k, claim)), k)


@proved(
    "schur_stable_pow",
    "the positive powers of a stable matrix are stable",
    schur_stable(A**N),
    schur_stable(A),
    N > 0,
    roles="backward",
)
def _(proof: Proof) -> Fact:
    found = choose(proof, P, pd(P) & equal(P, A * P * A.T + I), dlyap(A, I))
    fall = proof.have(A**N * P * (A**N).T << P - I, [found, N > 0])
    return proof.cite(axiom("stein-stability").at(F=A**N), [pd(P), fall])
