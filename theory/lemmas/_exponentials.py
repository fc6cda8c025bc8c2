"""The exponential: its algebra, and its bounds on numbers."""

from theory import lemmas
from theory.language.formulas import equal, invertible, nonneg, pd, positive, psd, symmetric
from theory.language.operators import det, expm, inv, log, tr
from theory.language.terms import Term, zeros
from theory.lemmas._library import A, D, F, I, S, X, a, b, corollary, inductive, k, n, proved, t, x
from theory.lemmas._logarithms import h, never_rises, s, tangent
from theory.lemmas.steps import by_forms, by_sign
from theory.proving.axioms import axiom, law
from theory.proving.proof import Fact, Proof, Using

commute = equal(A * F, F * A)


@proved("expm_zero", "the exponential of zero", equal(expm(zeros(n, n)), I), roles="fact")
def _(proof: Proof) -> Fact:
    O = zeros(n, n)
    size = proof.cite(lemmas.norm_le_of_gram_le.at(X=O, t=0))
    sign = proof.cite(lemmas.norm_nonneg.at(X=O))
    close = proof.cite(axiom("exponential", "remainder").at(A=O), [size])
    return proof.cite(lemmas.eq_zero_of_norm_le_zero.at(X=expm(O) - (I + O)), [close, size, sign])


corollary(
    "expm_add", "the exponential of a commuting sum", equal(expm(A + F), expm(A) * expm(F)), commute
)(lambda: [axiom("exponential", "sum").at(B=F)])
corollary(
    "expm_mul_expm_neg",
    "the exponential of the negative is the inverse",
    equal(expm(A) * expm(-A), I),
)(lambda: [lemmas.expm_add.at(F=-A), lemmas.expm_zero])
corollary("invertible_expm", "an exponential is invertible", invertible(expm(A)), roles="backward")(
    lambda: [
        lemmas.expm_mul_expm_neg,
        lemmas.expm_mul_expm_neg.at(A=-A),
        law("invertible_intro").at(A=expm(A), B=expm(-A)),
    ]
)
corollary("expm_transpose", "the exponential of a transpose", equal(expm(A.T), expm(A).T))(
    lambda: [axiom("exponential", "transpose")]
)
corollary(
    "symmetric_expm", "the exponential of a symmetric matrix", symmetric(expm(A)), symmetric(A)
)(lambda: [lemmas.expm_transpose])
corollary(
    "expm_intertwine",
    "exponentials intertwine as their arguments do",
    equal(expm(A) * X, X * expm(D)),
    equal(A * X, X * D),
)(lambda: [axiom("exponential", "intertwining").at(S=D)])
corollary(
    "expm_similar",
    "the exponential in another basis",
    equal(expm(S * A * inv(S)), S * expm(A) * inv(S)),
    invertible(S),
    roles="fact",
)(lambda: [lemmas.expm_intertwine.at(A=S * A * inv(S), X=S, D=A)])


@proved(
    "pd_expm",
    "the exponential of a symmetric matrix is definite",
    pd(expm(S)),
    symmetric(S),
    roles="fact",
)
def _(proof: Proof) -> Using:
    root = expm(S / 2)
    square = proof.cite(lemmas.expm_add.at(A=S / 2, F=S / 2))
    mirror = proof.cite(lemmas.symmetric_expm.at(A=S / 2))
    undone = proof.cite(lemmas.expm_mul_expm_neg.at(A=-S / 2))
    gram = proof.cite(law("pd_congruence").at(P=I, X=root, Y=expm(-S / 2)), [undone])
    return [gram, square, mirror]


inductive(
    "expm_nsmul",
    "the exponential of a natural multiple",
    equal(expm(k * A), expm(A) ** k),
    bases=[expm(A)],
    at_zero=lambda: [lemmas.expm_zero],
    at_k=lambda: [lemmas.expm_add.at(A=k * A, F=A)],
)


@proved(
    "expm_smul_one",
    "the exponential of a multiple of I",
    equal(expm(t * I), expm(t) * I),
    roles="fact",
)
def _(proof: Proof) -> Fact:
    mirror, gap = proof.cite(lemmas.symmetric_expm.at(A=t * I)), expm(t * I) - expm(t) * I
    along = proof.cite(lemmas.expm_intertwine.at(A=t * I, X=x, D=t), [])
    signs = [by_forms(proof, M, x, [along], mirror) for M in (gap, -gap)]
    return proof.cite(law("psd_antisymmetric").at(P=gap), signs)


corollary("log_exp", "log undoes the exponential", equal(log(expm(s)), s), roles="fact")(
    lambda: [
        axiom("determinant", "scalar").at(t=expm(s)),
        axiom("exponential", "determinant").at(A=s),
    ]
)
corollary(
    "exp_log", "the exponential undoes log", equal(expm(log(a)), a), positive(a), roles="fact"
)(lambda: [lemmas.log_exp.at(s=log(a)), lemmas.log_injective.at(a=expm(log(a)), b=a)])
corollary(
    "det_expm", "the determinant of an exponential", equal(det(expm(A)), expm(tr(A))), roles="fact"
)(
    lambda: [
        axiom("exponential", "determinant"),
        lemmas.log_exp.at(s=tr(A)),
        lemmas.log_injective.at(a=det(expm(A)), b=expm(tr(A))),
    ]
)
corollary(
    "exp_tangent", "the exponential lies above its tangents", expm(a) * (1 + b - a) <= expm(b)
)(
    lambda: [
        lemmas.log_exp.at(s=a),
        lemmas.log_exp.at(s=b),
        lemmas.log_tangent.at(a=expm(a), b=expm(b)),
    ]
)
corollary(
    "add_one_le_exp", "the exponential lies above its tangent at 0", s + 1 <= expm(s), roles="fact"
)(lambda: [lemmas.exp_tangent.at(a=0, b=s), lemmas.expm_zero.at(n=1)])
corollary(
    "exp_mul_one_sub_le", "an upper bound on the exponential", expm(s) * (1 - s) <= 1, roles="fact"
)(lambda: [lemmas.exp_tangent.at(a=s, b=0), lemmas.expm_zero.at(n=1)])
corollary("exp_mono", "the exponential increases", expm(a) <= expm(b), a <= b)(
    lambda: [lemmas.exp_tangent, lemmas.pd_expm.at(S=a)]
)
corollary("exp_strict_mono", "the exponential increases strictly", expm(a) < expm(b), a < b)(
    lambda: [lemmas.exp_tangent, lemmas.pd_expm.at(S=a)]
)
corollary("exp_le_of_le_log", "an exponent below a logarithm", expm(s) <= a, s <= log(a))(
    lambda: [lemmas.exp_log, lemmas.exp_mono.at(a=s, b=log(a))]
)
corollary("le_exp_of_log_le", "an exponent above a logarithm", expm(s) >= a, s >= log(a))(
    lambda: [lemmas.exp_log, lemmas.exp_mono.at(a=log(a), b=s)]
)
corollary(
    "exp_mul_le_one",
    "an exponent below the negative of a logarithm",
    expm(s) * a <= 1,
    s <= -log(a),
)(lambda: [lemmas.log_mul.at(b=1 / a), lemmas.log_one, lemmas.exp_le_of_le_log.at(a=1 / a)])


def _series(y: Term) -> Term:
    return y**3 / 6 + y**2 / 2 + y + 1


@proved(
    "cubic_le_exp",
    "the start of the power series bounds the exponential",
    _series(s) <= expm(s),
    nonneg(s),
    roles="fact:1",
)
def _(proof: Proof) -> Fact:
    def one_step(inner: Proof) -> list[Fact]:
        slope = (_series(t + h) - _series(t)) / _series(t)
        rational = inner.have(slope <= h + h**2, inner.given)
        return [tangent(inner, _series(t), _series(t + h)), rational]

    fall = never_rises(proof, lambda y: log(_series(y)) - y, s, one_step)
    order = proof.have(log(_series(s)) <= s, [fall, proof.cite(lemmas.log_one)])
    return proof.cite(lemmas.le_exp_of_log_le.at(a=_series(s)), [order])


def _pade(side: str, sign: int) -> None:
    gap = s + 2 - expm(s) * (2 - s)

    @proved(
        f"exp_pade_of_{side}",
        "the exponential against its Padé approximant",
        gap >= 0 if sign > 0 else gap <= 0,
        s >= 0 if sign > 0 else s <= 0,
        roles="fact:1",
    )
    def _(proof: Proof) -> Fact:
        sign_of = proof.cite(lemmas.pd_expm.at(S=s))
        proof.cite(lemmas.add_one_le_exp if sign > 0 else lemmas.exp_mul_one_sub_le)
        rule = lemmas.log_midpoint_of_one_le if sign > 0 else lemmas.log_midpoint_of_le_one
        facts = [proof.cite(rule.at(a=expm(s))), proof.cite(lemmas.log_exp), sign_of]
        return proof.have(psd(sign * gap), facts)


_pade("nonneg", 1)
_pade("nonpos", -1)


corollary("pow_le_exp", "an exponential bounds a power", a**k <= expm(k * (a - 1)), nonneg(a))(
    lambda: [
        lemmas.add_one_le_exp.at(s=a - 1),
        lemmas.pow_le_pow_left.at(b=expm(a - 1)),
        lemmas.expm_nsmul.at(A=a - 1),
    ]
)
corollary("pow_eq_exp", "a power as an exponential", equal(a**k, expm(k * log(a))), positive(a))(
    lambda: [lemmas.log_pow, lemmas.exp_log.at(a=a**k)]
)


@proved(
    "exp_le_quadratic",
    "the start of the power series bounds a decaying exponential",
    expm(s) <= 1 + s + s**2 / 2,
    s <= 0,
    roles="fact:1",
)
def _(proof: Proof) -> Using:
    series = proof.have(
        expm(-s) >= 1 - s + s**2 / 2, [proof.cite(lemmas.cubic_le_exp.at(s=-s)), s <= 0]
    )
    facts = [proof.cite(lemmas.expm_mul_expm_neg.at(A=s)), proof.cite(lemmas.pd_expm.at(S=s))]
    product = proof.have(expm(s) * (1 - s + s**2 / 2) <= 1, [series, *facts])
    return [product, s <= 0]


@proved(
    "exp_le_one_add_add_sq",
    "a quadratic bound on the exponential, up to 1",
    expm(s) <= 1 + s + s**2,
    s <= 1,
    roles="fact:1",
)
def _(proof: Proof) -> Fact:
    def bound(case: Proof, order: Fact, is_positive: bool) -> Fact:
        lemma = lemmas.exp_pade_of_nonneg if is_positive else lemmas.exp_le_quadratic
        return case.have(expm(s) <= 1 + s + s**2, [case.cite(lemma), order, s <= 1])

    return by_sign(proof, s, bound)
