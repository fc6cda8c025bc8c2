"""The Frobenius norm, and what it says about traces."""

from theory import lemmas
from theory.language.formulas import equal, nonneg, psd
from theory.language.operators import fro, norm, tr
from theory.language.terms import Term
from theory.lemmas._library import P, X, Y, corollary, proved, s, t
from theory.lemmas._norms import Z, gram_bounds
from theory.proving.axioms import axiom
from theory.proving.proof import Fact, Proof


def _squares(proof: Proof, *terms: Term) -> list[Fact]:
    both = lemmas.fro_nonneg, lemmas.fro_sq
    return [proof.cite(fact.at(X=term), []) for term in terms for fact in both]


def _by_squares(proof: Proof, smaller: Term, larger: Term) -> Fact:
    return proof.cite(lemmas.le_of_sq_le_sq_scalar.at(a=smaller, b=larger))


for name, what, term in (("transpose", "transpose", X.T), ("neg", "negative", -X)):

    @proved(f"fro_{name}", f"the Frobenius norm of a {what}", equal(fro(term), fro(X)))
    def _(proof: Proof, term: Term = term) -> None:
        proof.cite(lemmas.fro_eq_sqrtm)
        proof.cite(lemmas.fro_eq_sqrtm.at(X=term))


@proved("fro_smul", "the Frobenius norm is homogeneous", equal(fro(t * X), t * fro(X)), nonneg(t))
def _(proof: Proof) -> None:
    _squares(proof, X, t * X)


@proved("fro_smul_le", "a bound on a scalar factor", fro(t * X) <= s * fro(X), t <= s, -s <= t)
def _(proof: Proof) -> None:
    _squares(proof, X, t * X)


@proved("eq_zero_of_fro_le_zero", "only zero has the Frobenius norm zero", equal(X, 0), fro(X) <= 0)
def _(proof: Proof) -> Fact:
    _squares(proof, X)
    return proof.cite(axiom("trace-zero"))


@proved("trace_le_fro_mul_fro", "the Cauchy-Schwarz inequality", tr(X.T * Y) <= fro(X) * fro(Y))
def _(proof: Proof) -> Fact:
    _squares(proof, X, Y)
    proof.cite(lemmas.cauchy_schwarz)
    return _by_squares(proof, tr(X.T * Y), fro(X) * fro(Y))


@proved("fro_add_le", "the triangle inequality", fro(X + Y) <= fro(X) + fro(Y))
def _(proof: Proof) -> Fact:
    _squares(proof, X, Y, X + Y)
    proof.cite(lemmas.trace_le_fro_mul_fro)
    return _by_squares(proof, fro(X + Y), fro(X) + fro(Y))


@proved("norm_le_fro", "the Frobenius norm bounds the spectral one", norm(X) <= fro(X))
def _(proof: Proof) -> Fact:
    _squares(proof, X)
    proof.cite(axiom("trace-bound").at(P=X.T * X))
    return proof.cite(lemmas.norm_le_of_gram_le.at(t=fro(X)))


@proved("fro_mul_le_norm_mul_fro", "a mixed bound on a product", fro(X * Z) <= norm(X) * fro(Z))
def _(proof: Proof) -> Fact:
    bounds = gram_bounds(proof, X)
    proof.have(tr((X * Z).T * X * Z) <= norm(X) ** 2 * tr(Z.T * Z), bounds)
    _squares(proof, Z, X * Z)
    return _by_squares(proof, fro(X * Z), norm(X) * fro(Z))


@proved("fro_mul_le_fro_mul_norm", "a mixed bound on a product", fro(X * Z) <= fro(X) * norm(Z))
def _(proof: Proof) -> Fact:
    bound = proof.cite(lemmas.fro_mul_le_norm_mul_fro.at(X=Z.T, Z=X.T))
    for same in (
        lemmas.norm_transpose.at(X=Z),
        lemmas.fro_transpose,
        lemmas.fro_transpose.at(X=X * Z),
    ):
        proof.cite(same)
    return proof.have(fro(X * Z) <= fro(X) * norm(Z), hints=[bound.formula])


corollary("fro_mul_le", "the Frobenius norm is submultiplicative", fro(X * Z) <= fro(X) * fro(Z))(
    lambda: [lemmas.fro_mul_le_norm_mul_fro, lemmas.norm_le_fro, lemmas.fro_nonneg.at(X=Z)]
)


@proved(
    "fro_le_trace",
    "the trace bounds the Frobenius norm of a semidefinite matrix",
    fro(P) <= tr(P),
    psd(P),
)
def _(proof: Proof) -> Fact:
    proof.cite(lemmas.trace_nonneg)
    proof.cite(lemmas.trace_mul_le_mul_trace.at(Q=P))
    _squares(proof, P)
    return _by_squares(proof, fro(P), tr(P))
