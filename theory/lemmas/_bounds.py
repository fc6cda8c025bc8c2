"""Bounds on the parts of a term give a bound on the whole. Estimates are chains of these."""

from collections.abc import Callable

from theory import lemmas
from theory.language.formulas import nonneg, psd
from theory.language.operators import fro, norm, tr
from theory.language.terms import Term
from theory.lemmas._library import A, B, C, I, P, X, Y, a, b, corollary, proved, t
from theory.lemmas._norms import Z
from theory.proving.proof import Proof
from theory.proving.verdict import Citation


def _of_gauge(name: str, size: Callable[[Term], Term]) -> None:
    def cited(rule: str, **terms: Term) -> Callable[[], list[Citation]]:
        return lambda: [getattr(lemmas, f"{name}_{rule}").at(**terms)]

    known = size(X) <= a
    corollary(
        f"{name}_add_le_of_le", "the triangle inequality", size(X + Y) <= a + b, known, size(Y) <= b
    )(cited("add_le"))
    corollary(f"{name}_neg_le_of_le", "a sign changes no norm", size(-X) <= a, known)(cited("neg"))
    corollary(f"{name}_transpose_le_of_le", "a transpose changes no norm", size(X.T) <= a, known)(
        cited("transpose")
    )
    corollary(
        f"{name}_smul_le_of_le",
        "a scalar factor comes out",
        size(t * X) <= b * a,
        norm(t) <= b,
        known,
    )(
        lambda: [
            lemmas.le_norm_smul_one.at(S=t),
            lemmas.neg_norm_smul_one_le.at(S=t),
            getattr(lemmas, f"{name}_smul_le").at(s=b),
        ]
    )


_of_gauge("norm", norm)
_of_gauge("fro", fro)

for name, whole, left, right, rule in (
    ("norm_mul_le_of_le", norm, norm, norm, "norm_mul_le"),
    ("fro_mul_le_of_norm_le", fro, norm, fro, "fro_mul_le_norm_mul_fro"),
    ("fro_mul_le_of_fro_le", fro, fro, norm, "fro_mul_le_fro_mul_norm"),
):

    @proved(name, "submultiplicativity", whole(X * Z) <= a * b, left(X) <= a, right(Z) <= b)
    def _(proof: Proof, rule: str = rule) -> None:
        proof.cite(getattr(lemmas, rule))


corollary(
    "norm_le_of_fro_le", "the Frobenius norm bounds the spectral one", norm(X) <= a, fro(X) <= a
)(lambda: [lemmas.norm_le_fro])
corollary(
    "fro_le_of_trace_le", "the trace bounds the Frobenius norm", fro(P) <= a, psd(P), tr(P) <= a
)(lambda: [lemmas.fro_le_trace])
corollary(
    "norm_scalar_le", "the norm of a scalar is its absolute value", norm(t) <= a, t <= a, -a <= t
)(lambda: [lemmas.norm_le_of_between.at(S=t, t=a)])
corollary("norm_le_self", "the absolute value of a nonnegative number", norm(t) <= t, nonneg(t))(
    lambda: [lemmas.norm_scalar_le.at(a=t)]
)
corollary("le_of_norm_le", "a number is at most its absolute value", t <= a, norm(t) <= a)(
    lambda: [lemmas.le_norm_smul_one.at(S=t)]
)
corollary("norm_one_le", "the norm of the identity", norm(I) <= 1)(lambda: [lemmas.norm_one])
corollary(
    "trace_le_of_norm_le",
    "the norm of one factor bounds a trace",
    tr(A * P) <= a * tr(P),
    norm(A) <= a,
    psd(P),
)(lambda: [lemmas.trace_mul_le_norm_mul_trace, lemmas.trace_nonneg])
corollary(
    "trace_le_of_fro_le",
    "the Cauchy-Schwarz inequality",
    tr(B * C) <= a * b,
    fro(B) <= a,
    fro(C) <= b,
)(lambda: [lemmas.trace_le_fro_mul_fro.at(X=B.T, Y=C), lemmas.fro_transpose.at(X=B)])
corollary(
    "symmetric_part_ge_of_norm_le",
    "the norm bounds the symmetric part below",
    psd(a * I + (A + A.T) / 2),
    norm(A) <= a,
)(lambda: [lemmas.add_transpose_le_norm.at(A=-A), lemmas.norm_neg.at(X=A)])
