"""The size of a matrix exponential: the logarithmic norm, and Lyapunov functions along a flow."""

from theory import lemmas
from theory.language.formulas import (
    equal,
    forall,
    hurwitz,
    pd,
    positive,
    psd,
    schur_stable,
    symmetric,
)
from theory.language.operators import expm, inv, lambda_max, lambda_min, log, lyap, norm, sqrtm, tr
from theory.language.terms import Term, term
from theory.lemmas._library import A, F, I, P, S, W, a, corollary, k, proved, t
from theory.lemmas._logarithms import c, h, never_rises, s
from theory.lemmas.steps import Known, at_most_zero, choose, congruence, least_eigenvalue, root_laws
from theory.proving.axioms import axiom, law
from theory.proving.proof import Fact, Proof, Using


@proved("norm_expm_pos", "an exponential is not zero", positive(norm(expm(A))))
def _(proof: Proof) -> Using:
    undone = proof.cite(lemmas.expm_mul_expm_neg)
    product = proof.rewrite(proof.cite(lemmas.norm_mul_le.at(X=expm(A), Z=expm(-A))), undone)
    signs = [proof.cite(lemmas.norm_nonneg.at(X=expm(M))) for M in (A, -A)]
    return [product, proof.cite(lemmas.norm_one), *signs]


@proved(
    "norm_expm_le_of_small",
    "the exponential of a small matrix, to first order",
    norm(expm(A)) <= 1 + a + 3 * s**2 / 2,
    A + A.T << 2 * a * I,
    norm(A) <= s,
    s <= 1,
)
def _(proof: Proof) -> Using:
    gram, size = proof.cite(lemmas.gram_le_of_norm_le.at(X=A, t=s)), norm(I + A)
    room = proof.have((I + A).T * (I + A) << (1 + 2 * a + s**2) * I, [gram, proof.given[0]])
    square = proof.cite(lemmas.norm_sq_affine.at(X=I + A, s=-1, t=1 + 2 * a + s**2), [room])
    linear = proof.have(size <= 1 + a + s**2 / 2, [square], hints=[size - 1])
    sign = proof.cite(lemmas.norm_nonneg.at(X=A))
    return [
        linear,
        proof.cite(axiom("exponential", "remainder"), proof.given[1:]),
        proof.have(norm(A) ** 2 <= s**2, [sign, norm(A) <= s]),
        proof.cite(lemmas.norm_add_le.at(X=expm(A) - (I + A), Y=I + A)),
    ]


@proved(
    "norm_expm_le",
    "the symmetric part bounds the exponential",
    norm(expm(A)) <= expm(a),
    A + A.T << 2 * a * I,
)
def _(proof: Proof) -> Using:
    sign = proof.cite(lemmas.norm_nonneg.at(X=A))
    bound = choose(proof, c, positive(c) & (norm(A) <= c), norm(A) + 1, using=[sign])

    def size(time: Term) -> Term:
        return norm(expm(time * A))

    def is_positive(inner: Proof, *times: Term | int) -> list[Fact]:
        return [inner.cite(lemmas.norm_expm_pos.at(A=time * A), []) for time in times]

    def one_step(inner: Proof) -> list[Fact]:
        signs = is_positive(inner, t, h, t + h)
        split = inner.cite(lemmas.expm_add.at(A=t * A, F=h * A), [])
        product = inner.cite(lemmas.norm_mul_le.at(X=expm(t * A), Z=expm(h * A)), [])
        smaller = inner.have(size(t + h) <= size(t) * size(h), [split, product])
        scaled = inner.cite(lemmas.norm_smul.at(X=A, t=h), [h >= 0])
        short = [
            inner.have(h * A + (h * A).T << 2 * (h * a) * I, [h >= 0, proof.given[0]]),
            inner.have(norm(h * A) <= h * c, [scaled, bound, h >= 0]),
            inner.have(h * c <= 1, [bound, h <= inv(c)]),
        ]
        first = inner.cite(lemmas.norm_expm_le_of_small.at(A=h * A, a=h * a, s=h * c), short)
        slope = inner.cite(lemmas.log_tangent.at(a=size(t), b=size(t + h)), signs)
        ratio = inner.have((size(t + h) - size(t)) / size(t) <= size(h) - 1, [smaller, signs[0]])
        return [first, slope, ratio]

    is_positive(proof, 0, 1)
    falls = never_rises(
        proof, lambda y: log(size(y)) - y * a, term(1), one_step, c**2 * 3 / 2, inv(c)
    )
    unit = proof.have(
        equal(norm(expm(0 * A)), 1), map(proof.cite, (lemmas.expm_zero, lemmas.norm_one))
    )
    order = proof.have(log(norm(expm(A))) <= a, [falls, unit, proof.cite(lemmas.log_one)])
    grown = proof.cite(lemmas.exp_mono.at(a=log(norm(expm(A))), b=a), [order])
    undone = proof.cite(lemmas.exp_log.at(a=norm(expm(A))), [order])
    return [grown, undone]


corollary(
    "norm_expm_le_logarithmic_norm",
    "the logarithmic norm bounds the exponential",
    norm(expm(A)) <= expm(lambda_max(A + A.T) / 2),
    roles="fact",
)(
    lambda: [
        lemmas.le_lambda_max_smul_one.at(S=A + A.T),
        lemmas.norm_expm_le.at(a=lambda_max(A + A.T) / 2),
    ]
)
corollary(
    "norm_expm_le_exp_norm",
    "the norm bounds the exponential",
    norm(expm(A)) <= expm(norm(A)),
    roles="fact:1",
)(lambda: [lemmas.add_transpose_le_norm, lemmas.norm_expm_le.at(a=norm(A))])


@proved(
    "lyapunov_expm",
    "a Lyapunov function changes at most exponentially along the flow",
    expm(A).T * P * expm(A) << expm(a) * P,
    pd(P),
    A.T * P + P * A << a * P,
)
def _(proof: Proof) -> Using:

    root = choose(proof, S, pd(S) & equal(P, S * S), sqrtm(P), using=root_laws(proof, P))
    similar = S * A * inv(S)
    moved = proof.cite(law("psd_congruence").at(P=a * P - (A.T * P + P * A), X=inv(S)))
    room = proof.have(similar + similar.T << 2 * (a / 2) * I, [root, moved])
    size = proof.cite(lemmas.norm_expm_le.at(A=similar, a=a / 2), [room])
    gram = proof.cite(lemmas.gram_le_of_norm_le.at(X=expm(similar), t=expm(a / 2)), [size])
    back = congruence(proof, gram, S)
    facts = [
        proof.cite(lemmas.expm_intertwine.at(A=similar, X=S, D=A), [root]),
        proof.cite(lemmas.expm_add.at(A=a / 2, F=a / 2), []),
    ]
    return [root, back, *facts]


corollary(
    "norm_expm_le_one",
    "a dissipative flow contracts",
    norm(expm(A)) <= 1,
    psd(-(A + A.T)),
    roles="fact",
)(lambda: [lemmas.norm_expm_le.at(a=0), lemmas.expm_zero.at(n=1)])
fall = P - expm(A).T * P * expm(A)
corollary(
    "lyapunov_expm_le",
    "a Lyapunov function does not rise along the flow",
    psd(fall),
    pd(P),
    psd(-(A.T * P + P * A)),
)(lambda: [lemmas.lyapunov_expm.at(a=0), lemmas.expm_zero.at(n=1)])


@proved(
    "lyapunov_expm_lt",
    "a strict Lyapunov function falls along the flow",
    pd(fall),
    pd(P),
    pd(-(A.T * P + P * A)),
)
def _(proof: Proof) -> Using:
    loss = -(A.T * P + P * A)
    margin = least_eigenvalue(proof, loss)
    room = choose(proof, c, positive(c) & (loss >> c * I), lambda_min(loss), using=margin)
    size, rate = proof.have(positive(tr(P)), [pd(P)]), -c / tr(P)
    bound = proof.cite(axiom("trace-bound"), [pd(P)])
    slope = proof.have(A.T * P + P * A << rate * P, [room, size, bound, pd(P)])
    decay = proof.cite(lemmas.lyapunov_expm.at(a=rate), [pd(P), slope])
    shrinks = proof.have(expm(rate) < 1, [size, positive(c)])
    return [decay, shrinks, pd(P)]


@proved(
    "schur_stable_expm",
    "the exponential of a Hurwitz matrix is Schur stable",
    schur_stable(expm(A)),
    hurwitz(A),
    roles="backward",
)
def _(proof: Proof) -> Fact:
    definite, _ = choose(proof, P, pd(P) & equal(A.T * P + P * A, -I), lyap(A.T, I)).parts
    strict = proof.cite(lemmas.lyapunov_expm_lt)
    return proof.cite(lemmas.schur_stable_of_lyapunov_dual.at(F=expm(A)), [definite, strict])


corollary(
    "hurwitz_smul",
    "a change of time scale keeps stability",
    hurwitz(t * F),
    positive(t),
    hurwitz(F),
    roles="backward",
)(lambda: [axiom("lyapunov-stability").at(F=t * F, P=lyap(F, I))])


@proved(
    "one_add_le_expm",
    "the exponential of a symmetric matrix lies above its tangent at 0",
    I + S << expm(S),
    symmetric(S),
)
def _(proof: Proof) -> Using:
    two = term(2)

    def excess(M: Term) -> Term:
        return expm(M) - (I + M)

    # Squaring doubles the argument and at most doubles the deficit, which is of second order.
    def doubled(index: Term) -> Term:
        return two**index * W

    small = proof.suppose(symmetric(W), excess(W) >> -c * I)
    claim = excess(doubled(k)) >> -(two**k) * c * I
    small.have(claim.subs(k, 0), [small.cite(law("power_zero").at(A=2)), *small.given])
    step, M = small.suppose(claim), doubled(k)
    facts = [
        step.cite(law("power_successor").at(A=2)),
        step.cite(lemmas.expm_add.at(A=M, F=M), []),
        step.cite(lemmas.symmetric_expm.at(A=M), [symmetric(W)]),
    ]
    later = step.have(claim.subs(k, k + 1), [claim, symmetric(W), *facts], hints=[expm(M) - I])
    step.conclude(later, forall=[k])
    doubling = small.conclude(small.induction(forall(k, claim)), forall=[W, c])

    least = lambda_max(-excess(S))
    mirror = proof.cite(lemmas.symmetric_expm.at(A=S))
    top = proof.cite(lemmas.le_lambda_max_smul_one.at(S=-excess(S)), [mirror, symmetric(S)])
    denial = proof.suppose(positive(least))
    size, sign = norm(S), proof.cite(lemmas.norm_nonneg.at(X=S))
    many = denial.obtain(denial.cite(lemmas.archimedean.at(t=size + size**2 / least)), k)
    growth = denial.cite(lemmas.one_add_mul_le_pow.at(a=1), [])
    large = denial.have(two**k > size + size**2 / least, [many, growth])
    parts: list[Known] = [large, sign, positive(least)]
    count = denial.have(positive(two**k), parts)
    part = S / two**k
    scaled = denial.cite(lemmas.norm_smul.at(X=S, t=1 / two**k), [count])
    short = denial.have(size / two**k <= 1, [count, denial.have(size <= two**k, parts)])
    close = denial.cite(axiom("exponential", "remainder").at(A=part), [scaled, short])
    mirrors = denial.cite(lemmas.symmetric_expm.at(A=part), [symmetric(S)]), symmetric(S)
    below = denial.cite(lemmas.neg_norm_smul_one_le.at(S=excess(part)), mirrors)
    deficit = norm(part) ** 2
    start = denial.have(excess(part) >> -deficit * I, [below, close, *mirrors])
    whole = denial.apply(doubling, part, deficit, k, using=[start, symmetric(S)])
    whole = denial.rewrite(whole, denial.have(equal(two**k * part, S), [count]))
    bound = denial.cite(lemmas.lambda_max_le.at(S=-excess(S), t=two**k * deficit), [whole])
    tiny = denial.have(two**k * deficit < least, [scaled, count, *parts])
    order = at_most_zero(proof, denial.absurd([bound, tiny]))
    return [top, order, mirror, symmetric(S)]
