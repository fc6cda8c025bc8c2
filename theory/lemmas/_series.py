"""Exponentials in closed form, their spectra, and how fast stable flows and powers die out."""

from theory import lemmas
from theory.language.formulas import (
    equal,
    exists,
    forall,
    hurwitz,
    implies,
    pd,
    positive,
    psd,
    schur_stable,
    symmetric,
)
from theory.language.operators import (
    dlyap,
    expm,
    inv,
    lambda_max,
    lambda_min,
    log,
    norm,
    spectral_radius,
    sqrtm,
)
from theory.language.terms import Term, eye, scalar, term, zeros
from theory.lemmas._library import A, E, F, I, N, P, S, W, X, corollary, k, m, n, proved, t, x
from theory.lemmas._logarithms import never_rises
from theory.lemmas.steps import choose, congruence, in_general, matrix_of
from theory.proving.axioms import axiom, law
from theory.proving.proof import Fact, Proof, Using

a, c, e, h, s = map(scalar, "acehs")


@proved(
    "fenchel_young_exp",
    "the tangent of the exponential at a logarithm, or the inequality of Fenchel and Young",
    a * (1 + s - log(a)) <= expm(s),
    a > 0,
)
def _(proof: Proof) -> Fact:
    tangent = proof.cite(lemmas.exp_tangent.at(a=log(a), b=s))
    return proof.rewrite(tangent, proof.cite(lemmas.exp_log))


corollary(
    "expm_mul_of_eigen",
    "the exponential on an eigenspace",
    equal(expm(A) * X, expm(s) * X),
    equal(A * X, s * X),
)(lambda: [lemmas.expm_intertwine.at(D=s * eye(m)), lemmas.expm_smul_one.at(t=s, n=m)])


@proved(
    "expm_of_idempotent",
    "the exponential of a multiple of a projector",
    equal(expm(t * A), I + (expm(t) - 1) * A),
    equal(A * A, A),
    roles="fact",
)
def _(proof: Proof) -> Using:
    parts = [
        proof.cite(lemmas.expm_mul_of_eigen.at(A=t * A, X=M, s=value), proof.given)
        for M, value in ((A, t), (I - A, 0))
    ]
    unit = proof.cite(lemmas.expm_zero.at(n=1))
    return [*parts, unit]


@proved(
    "expm_of_sq_eq_zero",
    "the series stops for a matrix whose square is zero",
    equal(expm(A), I + A),
    equal(A * A, 0),
    roles="fact",
)
def _(proof: Proof) -> Using:
    """The remainder R(t) at t A is additive in t, up to a product that is of higher order."""

    def rest(time: Term | int) -> Term:
        return expm(time * A) - (I + time * A)

    bound = choose(proof, c, positive(c) & (norm(A) <= c), norm(A) + 1, using=[])
    unit = proof.cite(lemmas.expm_zero.at(n=1), [])

    def one_step(inner: Proof) -> list[Fact]:
        fixed = [
            inner.cite(lemmas.expm_mul_of_eigen.at(A=time * A, X=A, s=0), proof.given)
            for time in (t, h)
        ]
        commutes = inner.cite(lemmas.expm_intertwine.at(A=h * A, X=A, D=h * A), [])
        split = inner.cite(lemmas.expm_add.at(A=t * A, F=h * A), [])
        parts = rest(t) + rest(h) + rest(t) * rest(h)
        same = inner.have(equal(parts, rest(t + h)), [*fixed, commutes, split, unit, *proof.given])
        triangle = norm(W) <= norm(E) + norm(F) + norm(E) * norm(F)
        rule = in_general(inner, [E, F, W], triangle, equal(E + F + E * F, W))
        grown = inner.apply(rule, rest(t), rest(h), rest(t + h), using=[same])
        scaled = inner.cite(lemmas.norm_smul.at(X=A, t=h), [h >= 0])
        short = inner.have(norm(h * A) <= h * c, [scaled, bound, h >= 0])
        unit_ball = inner.have(norm(h * A) <= 1, [short, bound, h <= inv(c)])
        small = inner.cite(axiom("exponential", "remainder").at(A=h * A), [unit_ball])
        small = inner.have(norm(rest(h)) <= c**2 * h**2, [small, short])
        old, new = (1 + norm(rest(time)) for time in (t, t + h))
        slope = inner.cite(lemmas.log_tangent.at(a=old, b=new), [])
        ratio = (1 + s - (1 + a)) / (1 + a) <= c**2 * h**2
        sizes = [norm(rest(time)) for time in (t, h, t + h)]
        rule = in_general(inner, [a, e, s], ratio, a >= 0, e <= c**2 * h**2, s <= a + e + a * e)
        return [slope, inner.apply(rule, *sizes, using=[grown, small])]

    for time in (0, 1):
        proof.have(positive(1 + norm(rest(time))), [])
    falls = never_rises(proof, lambda y: log(1 + norm(rest(y))), term(1), one_step, c**2, inv(c))
    start = proof.have(equal(rest(0), 0 * A), [proof.cite(lemmas.expm_zero, [])])
    none = proof.have(
        equal(1 + norm(rest(0)), 1), [start, proof.cite(lemmas.norm_zero.at(X=A), [])]
    )
    order = lemmas.le_of_log_le_log.at(a=1 + norm(rest(1)), b=1)
    flat = proof.cite(order, [proof.rewrite(falls, none)])
    zero = proof.cite(lemmas.eq_zero_of_norm_le_zero.at(X=rest(1)), [flat])
    return [zero]


@proved(
    "norm_expm_of_symmetric",
    "the norm of the exponential of a symmetric matrix",
    equal(norm(expm(S)), expm(lambda_max(S))) & equal(lambda_max(expm(S)), norm(expm(S))),
    symmetric(S),
    roles="fact",
)
def _(proof: Proof) -> Using:
    top, size = lambda_max(S), norm(expm(S))
    below = proof.cite(
        lemmas.norm_expm_le.at(A=S, a=top), [proof.cite(lemmas.le_lambda_max_smul_one)]
    )
    eigen, unit = proof.obtain(proof.cite(lemmas.lambda_max_eigenvector), x).parts
    image = proof.cite(lemmas.expm_mul_of_eigen.at(A=S, X=x, s=top), [eigen])
    sign = proof.cite(lemmas.pd_expm, proof.given)
    bound = proof.cite(lemmas.le_norm_smul_one.at(S=expm(S)), [sign])
    form = congruence(proof, bound, x)
    value = proof.have(equal(x.T * (size * I - expm(S)) * x, size - expm(top)), [image, unit])
    same = proof.cite(
        lemmas.eq_of_le_of_le.at(P=size, Q=expm(top)), [below, proof.rewrite(form, value)]
    )
    extreme = proof.cite(lemmas.norm_eq_lambda_max.at(P=expm(S)), [sign])
    return [same, extreme]


fades = exists(
    [c, a], (c > 0) & (a > 0) & forall(t, implies(t >= 0, norm(expm(t * A)) <= c * expm(-a * t)))
)


@proved(
    "norm_le_of_sandwich_le",
    "a matrix that contracts in a weighted norm, up to the weight's condition number",
    lambda_min(P) * norm(F) ** 2 <= a * lambda_max(P),
    pd(P),
    a >= 0,
    psd(a * P - F.T * P * F),
)
def _(proof: Proof) -> Fact:
    low = proof.cite(lemmas.lambda_min_smul_one_le.at(S=P))
    high = proof.cite(lemmas.le_lambda_max_smul_one.at(S=P))
    parts = [
        congruence(proof, low, F),
        proof.cite(law("psd_scale").at(t=a, P=lambda_max(P) * I - P), [high, a >= 0]),
    ]
    gram = proof.have(
        psd(a * lambda_max(P) * I - lambda_min(P) * F.T * F), [*parts, proof.given[2]]
    )
    return proof.cite(lemmas.norm_sq_affine.at(X=F, s=-lambda_min(P), t=a * lambda_max(P)), [gram])


@proved(
    "norm_expm_le_of_hurwitz",
    "a Hurwitz flow decays exponentially",
    fades,
    hurwitz(A),
    roles="witness",
)
def _(proof: Proof) -> Fact:
    rate = exists([P, a], pd(P) & (a > 0) & psd(-(A.T * P + P * A + 2 * a * P)))
    definite, fast, falls = proof.obtain(proof.have(rate), P, a).parts
    low = proof.cite(lemmas.lambda_min_pos.at(S=P), [definite])
    high = proof.cite(lemmas.lambda_max_pos.at(P=P), [definite])
    ratio = (c > 0) & equal(c**2 * lambda_min(P), lambda_max(P))
    named = choose(proof, c, ratio, sqrtm(lambda_max(P) / lambda_min(P)), using=[low, high])
    inner, decay, flow = proof.suppose(t >= 0), expm(-a * t), expm(t * A)
    scaled = inner.cite(law("psd_scale").at(P=matrix_of(falls)), [falls, t >= 0])
    shrinks = inner.cite(lemmas.lyapunov_expm.at(A=t * A, a=-a * t + -a * t), [scaled, definite])
    shrinks = inner.rewrite(shrinks, inner.cite(lemmas.expm_add.at(A=-a * t, F=-a * t), []))
    sign = inner.cite(lemmas.pd_expm.at(S=-a * t), [])
    squares = inner.cite(
        lemmas.norm_le_of_sandwich_le.at(F=flow, a=decay * decay), [shrinks, definite, sign]
    )
    squares = inner.have(norm(flow) ** 2 <= (c * decay) ** 2, [squares, named, low])
    root = lemmas.le_of_sq_le_sq_scalar.at(a=norm(flow), b=c * decay)
    each = inner.conclude(inner.cite(root, [squares, sign, named.parts[0]]), forall=[t])
    return proof.exhibit(fades, c, a, using=[named.parts[0], fast, each])


value = dlyap(F.T, W)
margin = schur_stable(F), t > 0, psd(W - t * I)
contraction = 1 - t / norm(value)


@proved(
    "dlyap_contracts",
    "a discrete Lyapunov solution falls at a rate that its source and its norm give",
    (contraction >= 0) & psd(contraction * value - F.T * value * F) & psd(value - t * I),
    *margin,
)
def _(proof: Proof) -> None:
    floor = proof.have(psd(value - t * I), hints=[psd(value - W)])
    top = proof.cite(lemmas.le_norm_smul_one.at(S=value))
    large = proof.have(norm(value) >= t, [floor, top])
    scaled = law("psd_scale").at(t=t / norm(value), P=norm(value) * I - value)
    room = proof.cite(scaled, [top, large, t > 0])
    proof.have(psd(contraction * value - F.T * value * F), [room, *margin])
    proof.have(contraction >= 0, [large, t > 0])


@proved(
    "spectral_radius_sq_le_of_dlyap",
    "a discrete Lyapunov solution keeps the spectral radius away from 1",
    spectral_radius(F) ** 2 <= contraction,
    *margin,
)
def _(proof: Proof) -> Fact:
    _, falls, floor = proof.cite(lemmas.dlyap_contracts).parts
    lemma = lemmas.spectral_radius_sq_affine.at(A=F, P=value, s=-1, t=contraction)
    return proof.cite(lemma, [falls, floor, t > 0])


@proved(
    "norm_pow_sq_le_of_dlyap",
    "a discrete Lyapunov solution bounds the powers of its loop",
    t * norm(F**k) ** 2 <= contraction**k * norm(value),
    *margin,
)
def _(proof: Proof) -> Fact:
    sign, falls, floor = proof.cite(lemmas.dlyap_contracts).parts
    decays = proof.cite(
        lemmas.lyapunov_pow.at(A=F, P=value, a=contraction), [sign, falls, floor, t > 0]
    )
    top = proof.cite(lemmas.le_norm_smul_one.at(S=value), margin)
    rate = proof.cite(lemmas.pow_nonneg.at(a=contraction), [sign])
    general = proof.suppose(a >= 0, psd(a * P - E.T * P * E), psd(P - t * I), psd(c * I - P))
    gram = general.have(psd(a * c * I - t * E.T * E), general.given)
    bound = general.cite(lemmas.norm_sq_affine.at(X=E, s=-t, t=a * c), [gram])
    rule = general.conclude(bound, forall=[a, P, E, c])
    return proof.apply(
        rule, contraction**k, value, F**k, norm(value), using=[rate, decays, floor, top]
    )


small_power = exists(N, (norm(A**N) < e) & forall(k, implies(k >= N, norm(A**k) < e)))


@proved(
    "exists_norm_pow_lt",
    "the powers of a stable matrix tend to zero",
    small_power,
    schur_stable(A),
    e > 0,
    roles="witness",
)
def _(proof: Proof) -> Fact:
    *signs, bound = proof.obtain(proof.cite(lemmas.norm_pow_le_of_schur_stable), c, a).parts
    late = proof.obtain(proof.cite(lemmas.archimedean.at(t=c / (e * (1 - a))), [*signs, e > 0]), N)
    late = proof.have(c < e * (1 - a) * N, [late, *signs, e > 0])
    inner = proof.suppose(k >= N)
    rate = inner.have(a**k * (1 + k * (1 - a)) <= 1, signs[1:])
    power = inner.cite(lemmas.pow_pos, signs)
    past = inner.have(c < e * (1 + k * (1 - a)), [late, k >= N, signs[2], e > 0])
    scaled = inner.have(c * a**k < e, [rate, past, power, e > 0])
    each = inner.conclude(inner.have(norm(A**k) < e, [inner.apply(bound, k), scaled]), forall=[k])
    return proof.exhibit(small_power, N, using=[proof.apply(each, N, using=[]), each])


corollary(
    "schur_stable_of_norm_pow",
    "a matrix with a contractive power is stable",
    schur_stable(A),
    norm(A**N) < 1,
    roles="forward",
)(lambda: [lemmas.schur_stable_of_norm_lt_one.at(F=A**N), lemmas.schur_stable_of_pow])


@proved(
    "schur_stable_of_nilpotent",
    "a nilpotent matrix is stable",
    schur_stable(A),
    equal(A**N, 0),
    roles="forward",
)
def _(proof: Proof) -> Fact:
    zero = proof.rewrite(
        proof.have(schur_stable(zeros(n, n)), []), proof.have(equal(zeros(n, n), A**N))
    )
    return proof.cite(lemmas.schur_stable_of_pow, [zero])
