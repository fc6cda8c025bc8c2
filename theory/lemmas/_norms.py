"""The spectral norm."""

from theory import lemmas
from theory.language.formulas import equal, nonneg, psd, symmetric
from theory.language.operators import fro, lambda_max, lambda_min, norm, sigma_min, sqrtm, tr
from theory.language.terms import Term, dims, eye, matrix, term
from theory.lemmas._library import A, I, P, S, X, Y, corollary, m, n, proved, s, t
from theory.lemmas.steps import by_sign
from theory.proving.axioms import axiom, law
from theory.proving.proof import Fact, Proof, Using

(p,) = dims("p")
Z, x = matrix("Z", m, p), matrix("x", n, 1)
J, gram = eye(m), X.T * X


def _root_of(name: str, value: Term, square: Term) -> None:
    @proved(f"{name}_eq_sqrtm", f"the definition of {name}", equal(value, sqrtm(square)))
    def _(proof: Proof) -> Fact:
        if name == "norm":
            bound = proof.cite(lemmas.le_lambda_max_smul_one.at(S=gram))
            proof.cite(lemmas.nonneg_of_psd_smul_one.at(t=square, n=m), [bound])
        if name == "sigma_min":
            proof.cite(lemmas.le_lambda_min.at(S=gram, t=0))
        proof.cite(lemmas.sqrtm_defined.at(P=square))
        return proof.cite(law(f"{name}_intro").at(A=X, y=sqrtm(square)))

    def meaning(proof: Proof) -> None:
        root = proof.cite(getattr(lemmas, f"{name}_eq_sqrtm"))
        proof.cite(law("sqrtm_elim").at(A=square), [root])

    proved(f"{name}_nonneg", f"{name} is never negative", nonneg(value), roles="fact")(meaning)
    proved(f"{name}_sq", f"the square of {name}", equal(value**2, square))(meaning)


_root_of("norm", norm(X), lambda_max(gram))
_root_of("sigma_min", sigma_min(X), lambda_min(gram))
_root_of("fro", fro(X), tr(gram))


corollary("gram_le_norm_sq", "the norm bounds the Gram matrix", norm(X) ** 2 * J >> gram)(
    lambda: [lemmas.norm_sq, lemmas.le_lambda_max_smul_one.at(S=gram)]
)
corollary(
    "norm_le_of_gram_le",
    "a bound on the Gram matrix bounds the norm",
    norm(X) <= t,
    nonneg(t),
    t**2 * J >> gram,
)(lambda: [lemmas.norm_sq, lemmas.lambda_max_le.at(S=gram, t=t**2)])


@proved(
    "gram_le_of_norm_le",
    "a bound on the norm bounds the Gram matrix",
    t**2 * J >> gram,
    norm(X) <= t,
)
def _(proof: Proof) -> Using:
    squares = proof.have(norm(X) ** 2 <= t**2, [proof.cite(lemmas.norm_nonneg), norm(X) <= t])
    return [squares, proof.cite(lemmas.gram_le_norm_sq)]


corollary("sigma_min_sq_le_gram", "σmin bounds the Gram matrix", gram >> sigma_min(X) ** 2 * J)(
    lambda: [lemmas.sigma_min_sq, lemmas.lambda_min_smul_one_le.at(S=gram)]
)
corollary(
    "le_sigma_min_of_le_gram",
    "a bound on the Gram matrix bounds σmin",
    t <= sigma_min(X),
    gram >> t**2 * J,
)(lambda: [lemmas.sigma_min_sq, lemmas.sigma_min_nonneg, lemmas.le_lambda_min.at(S=gram, t=t**2)])


def gram_bounds(proof: Proof, *terms: Term) -> list[Fact]:
    """That each norm is nonnegative, and bounds its Gram matrix."""
    both = lemmas.norm_nonneg, lemmas.gram_le_norm_sq
    return [proof.cite(fact.at(X=M), []) for M in terms for fact in both]


corollary("eq_zero_of_norm_le_zero", "only zero has the norm zero", equal(X, 0), norm(X) <= 0)(
    lambda: [
        lemmas.gram_le_of_norm_le.at(t=0),
        law("psd_antisymmetric").at(P=gram),
        axiom("trace-zero"),
    ]
)
corollary("norm_zero", "the norm of zero", equal(norm(0 * X), 0))(
    lambda: [lemmas.norm_le_of_gram_le.at(X=0 * X, t=0), lemmas.norm_nonneg.at(X=0 * X)]
)


@proved("norm_one", "the norm of the identity", equal(norm(I), 1))
def _(proof: Proof) -> Using:
    sign, _ = gram_bounds(proof, I)
    above = proof.cite(lemmas.nonneg_of_psd_smul_one.at(t=norm(I) ** 2 - 1))
    return [sign, above, proof.cite(lemmas.norm_le_of_gram_le.at(X=I, t=1), [])]


corollary("norm_sq_vector", "the norm of a column is its length", equal(norm(x) ** 2, x.T * x))(
    lambda: [
        lemmas.norm_sq.at(X=x),
        lemmas.le_lambda_max_smul_one.at(S=x.T * x),
        lemmas.lambda_max_le.at(S=x.T * x, t=x.T * x),
    ]
)


@proved("norm_mul_le", "the norm is submultiplicative", norm(X * Z) <= norm(X) * norm(Z))
def _(proof: Proof) -> Fact:
    gram_bounds(proof, X, Z)
    return proof.cite(lemmas.norm_le_of_gram_le.at(X=X * Z, t=norm(X) * norm(Z)))


corollary("norm_neg", "the norm of a negative", equal(norm(-X), norm(X)), roles="fact")(
    lambda: [lemmas.norm_eq_sqrtm, lemmas.norm_eq_sqrtm.at(X=-X)]
)


def unless_zero(proof: Proof, M: Term, weight: Term, goal: Term, square: Term) -> Fact:
    """goal ⪰ 0, from the square that shows it when weighted by a power of the term's norm."""
    facts = gram_bounds(proof, M)

    def steps(case: Proof, sign: Fact, is_positive: bool) -> Fact:
        if is_positive:
            weighted = case.have(psd(weight * goal), facts, hints=[square])
            return case.cite(lemmas.psd_of_smul.at(t=weight, P=goal), [sign, weighted])
        zero = case.cite(lemmas.eq_zero_of_norm_le_zero.at(X=M), [sign])
        return case.have(psd(goal), [zero, facts[0]])

    return by_sign(proof, norm(M), steps)


@proved("cogram_le_norm_sq", "the norm bounds X Xᵀ too", norm(X) ** 2 * I >> X * X.T)
def _(proof: Proof) -> Fact:
    gap = norm(X) ** 2 * I - X * X.T
    return unless_zero(proof, X, norm(X) ** 2, gap, gap)


@proved("norm_transpose", "the norm of a transpose", equal(norm(X.T), norm(X)), roles="fact")
def _(proof: Proof) -> Using:
    sides = []
    for M in (X, X.T):
        facts = [
            proof.cite(fact.at(X=M)) for fact in (lemmas.cogram_le_norm_sq, lemmas.norm_nonneg)
        ]
        sides.append(proof.cite(lemmas.norm_le_of_gram_le.at(X=M.T, t=norm(M)), facts))
    return sides


twice = term(2) * norm(A)


@proved("add_transpose_le_norm", "the norm bounds the symmetric part", twice * I >> A + A.T)
def _(proof: Proof) -> Fact:
    return unless_zero(proof, A, norm(A), twice * I - A - A.T, norm(A) * I - A)


@proved("norm_add_le", "the triangle inequality", norm(X + Y) <= norm(X) + norm(Y))
def _(proof: Proof) -> Fact:
    facts = gram_bounds(proof, X, Y)
    product = proof.cite(lemmas.norm_mul_le.at(X=X.T, Z=Y))
    product = proof.rewrite(product, proof.cite(lemmas.norm_transpose))
    facts += [product, proof.cite(lemmas.add_transpose_le_norm.at(A=X.T * Y))]
    return proof.cite(lemmas.norm_le_of_gram_le.at(X=X + Y, t=norm(X) + norm(Y)), facts)


corollary(
    "norm_sub_le", "the triangle inequality for a difference", norm(X - Y) <= norm(X) + norm(Y)
)(lambda: [lemmas.norm_add_le.at(Y=-Y), lemmas.norm_neg.at(X=Y)])


@proved("norm_smul_le", "a bound on a scalar factor", norm(t * X) <= s * norm(X), t <= s, -s <= t)
def _(proof: Proof) -> Fact:
    gram_bounds(proof, X)
    proof.have(t**2 <= s**2)
    proof.have(nonneg(s * norm(X)))
    return proof.cite(lemmas.norm_le_of_gram_le.at(X=t * X, t=s * norm(X)))


@proved("norm_smul", "the norm is homogeneous", equal(norm(t * X), t * norm(X)), nonneg(t))
def _(proof: Proof) -> Using:
    above = proof.cite(lemmas.norm_smul_le.at(s=t))
    sign, bound = gram_bounds(proof, t * X)
    square = proof.cite(lemmas.lambda_max_affine.at(S=gram, s=-(t**2), t=norm(t * X) ** 2), [bound])
    return [above, sign, square, proof.cite(lemmas.norm_sq)]


corollary("le_norm_smul_one", "the norm bounds a symmetric matrix", norm(S) * I >> S, symmetric(S))(
    lambda: [lemmas.add_transpose_le_norm.at(A=S)]
)


@proved(
    "neg_norm_smul_one_le",
    "the norm bounds a symmetric matrix below",
    S >> -norm(S) * I,
    symmetric(S),
)
def _(proof: Proof) -> Fact:
    return proof.rewrite(
        proof.cite(lemmas.le_norm_smul_one.at(S=-S)), proof.cite(lemmas.norm_neg.at(X=S))
    )


@proved(
    "norm_le_of_between", "a two-sided bound bounds the norm", norm(S) <= t, t * I >> S, S >> -t * I
)
def _(proof: Proof) -> Fact:
    sign = proof.cite(lemmas.nonneg_of_psd_smul_one)
    above, below = t * I - S, t * I + S

    def steps(case: Proof, order: Fact, is_positive: bool) -> Fact:
        if is_positive:
            weighted = case.have(psd(t * (t**2 * I - S.T * S)), hints=[above, below])
            return case.cite(lemmas.psd_of_smul.at(P=t**2 * I - S.T * S), [weighted, order])
        case.have(equal(t, 0), [sign, order])
        return case.have(psd(t**2 * I - S.T * S), [case.cite(law("psd_antisymmetric").at(P=S))])

    proof.have(symmetric(S))
    return proof.cite(lemmas.norm_le_of_gram_le.at(X=S), [sign, by_sign(proof, t, steps)])


corollary(
    "norm_le_of_psd",
    "a bound on a semidefinite matrix bounds its norm",
    norm(P) <= t,
    psd(P),
    t * I >> P,
)(lambda: [lemmas.norm_le_of_between.at(S=P)])


@proved(
    "norm_eq_lambda_max", "the norm of a semidefinite matrix", equal(norm(P), lambda_max(P)), psd(P)
)
def _(proof: Proof) -> Using:
    proof.cite(lemmas.le_lambda_max_smul_one.at(S=P))
    proof.cite(lemmas.le_norm_smul_one.at(S=P))
    return [
        proof.cite(lemmas.norm_le_of_psd.at(t=lambda_max(P))),
        proof.cite(lemmas.lambda_max_le.at(S=P, t=norm(P))),
    ]


corollary(
    "norm_le_trace", "the trace bounds the norm of a semidefinite matrix", norm(P) <= tr(P), psd(P)
)(lambda: [axiom("trace-bound"), lemmas.norm_le_of_psd.at(t=tr(P))])
corollary("norm_gram", "the norm of a Gram matrix", equal(norm(gram), norm(X) ** 2), roles="fact")(
    lambda: [lemmas.norm_eq_lambda_max.at(P=gram), lemmas.norm_sq]
)
corollary(
    "trace_mul_le_norm_mul_trace",
    "the norm of one factor bounds a trace",
    tr(A * P) <= norm(A) * tr(P),
    psd(P),
)(lambda: [lemmas.add_transpose_le_norm])
