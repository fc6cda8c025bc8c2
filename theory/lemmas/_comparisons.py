"""How the norms, eigenvalues and trace of one matrix compare, and those of its inverse and root."""

from theory import lemmas
from theory.kernel.build import mul
from theory.language.formulas import equal, invertible, nonneg, pd, positive, psd, symmetric
from theory.language.operators import (
    fro,
    inv,
    lambda_max,
    lambda_min,
    norm,
    sigma_min,
    spectral_radius,
    sqrtm,
    tr,
)
from theory.language.terms import Formula, Term, block, matrix
from theory.lemmas._library import A, B, I, P, Q, R, S, X, Y, corollary, lemma, m, proved, t
from theory.lemmas._norms import J, Z, gram, unless_zero, x
from theory.lemmas.steps import by_sign, choose, congruence
from theory.proving.axioms import law
from theory.proving.proof import Fact, Proof, Using

y, real, H = matrix("y", 1, m), symmetric(S), sqrtm(P)

lemma("lambda_min_le_norm", "the norm bounds λmin", lambda_min(S) <= norm(S), real)
lemma("lambda_max_le_norm", "the norm bounds λmax", lambda_max(S) <= norm(S), real)
lemma("neg_norm_le_lambda_min", "the norm bounds λmin below", -norm(S) <= lambda_min(S), real)
lemma("lambda_max_nonneg", "λmax of a semidefinite matrix", nonneg(lambda_max(P)), psd(P))
lemma("lambda_max_pos", "λmax of a definite matrix", positive(lambda_max(P)), pd(P))
lemma("norm_pos", "the norm of a definite matrix", positive(norm(P)), pd(P))
lemma(
    "neg_add_transpose_le_norm",
    "the norm bounds the symmetric part below",
    psd(A + A.T + norm(A) * 2 * I),
)
lemma(
    "norm_sq_le_trace",
    "the trace bounds the norm",
    norm(X) ** 2 <= tr(gram),
    hints=[tr(gram) * J >> gram],
)
lemma("neg_norm_le_lambda_max", "the norm bounds λmax below", -norm(S) <= lambda_max(S), real)
lemma("lambda_max_one", "λmax of the identity", equal(lambda_max(I), 1))
lemma("lambda_min_one", "λmin of the identity", equal(lambda_min(I), 1))
lemma("sigma_min_one", "σmin of the identity", equal(sigma_min(I), 1))
lemma("fro_one", "the Frobenius norm of the identity", equal(fro(I) ** 2, tr(I)))
lemma("sigma_min_le_norm", "the extreme singular values are in order", sigma_min(X) <= norm(X))
lemma(
    "fro_sq_le_cols",
    "the spectral norm bounds the Frobenius one",
    fro(X) ** 2 <= tr(J) * norm(X) ** 2,
)
lemma(
    "fro_sq_le_rows",
    "the spectral norm bounds the Frobenius one",
    fro(X) ** 2 <= tr(I) * norm(X) ** 2,
)
lemma(
    "sigma_min_sq_le_fro_sq",
    "σmin against the Frobenius norm",
    tr(J) * sigma_min(X) ** 2 <= fro(X) ** 2,
)
lemma("fro_vector", "the two norms of a column agree", equal(fro(x), norm(x)))
lemma("trace_le_lambda_max", "λmax bounds the trace", tr(S) <= tr(I) * lambda_max(S), real)
lemma("lambda_min_le_trace", "λmin bounds the trace", tr(I) * lambda_min(S) <= tr(S), real)
lemma(
    "lambda_max_le_trace",
    "the trace bounds λmax",
    lambda_max(P) <= tr(P),
    psd(P),
    hints=[tr(P) * I >> P],
)
corollary("norm_sq_row", "the norm of a row is its length", equal(norm(y) ** 2, y * y.T))(
    lambda: [lemmas.norm_sq_vector.at(x=y.T), lemmas.norm_transpose.at(X=y)]
)
corollary(
    "cogram_le_of_norm_le", "a bound on the norm bounds X Xᵀ", t**2 * I >> X * X.T, norm(X) <= t
)(lambda: [lemmas.norm_transpose, lemmas.gram_le_of_norm_le.at(X=X.T)])


def _dilation(level: Term) -> Term:
    return block([[level * I, X], [X.T, level * J]])


@proved("psd_block_norm", "the norm as a linear matrix inequality", psd(_dilation(norm(X))))
def _(proof: Proof) -> Fact:
    return unless_zero(proof, X, norm(X), _dilation(norm(X)), block([[norm(X) * I, X]]))


corollary(
    "psd_block_of_norm_le",
    "a bound on the norm as a linear matrix inequality",
    psd(_dilation(t)),
    norm(X) <= t,
    roles="backward",
)(lambda: [lemmas.psd_block_norm])


@proved(
    "norm_le_of_psd_block",
    "a linear matrix inequality bounds the norm",
    norm(X) <= t,
    psd(_dilation(t)),
)
def _(proof: Proof) -> Fact:
    sign = proof.cite(lemmas.nonneg_of_psd_smul_one)

    def steps(case: Proof, order: Fact, is_positive: bool) -> Fact:
        if is_positive:
            return case.have(t**2 * J >> gram, hints=[block([[-X / t], [J]])])
        case.have(equal(t, 0), [sign, order])
        return case.have(t**2 * J >> gram, hints=[block([[-X], [J]])])

    return proof.cite(lemmas.norm_le_of_gram_le, [sign, by_sign(proof, t, steps)])


corollary("norm_inv_pos", "an inverse is not zero", positive(norm(inv(A))), invertible(A))(
    lambda: [lemmas.norm_inv]
)
corollary("sigma_min_pos", "σmin of an invertible matrix", positive(sigma_min(A)), invertible(A))(
    lambda: [lemmas.norm_inv]
)
corollary(
    "norm_pos_of_invertible", "an invertible matrix is not zero", positive(norm(A)), invertible(A)
)(lambda: [lemmas.sigma_min_pos, lemmas.sigma_min_le_norm.at(X=A)])


def _of_inverse(name: str, about: str, goal: Formula, M: Term, source: str) -> None:
    @proved(name, about, goal, pd(M) if M is P else invertible(M))
    def _(proof: Proof) -> Fact:
        swapped = proof.cite(getattr(lemmas, source).at(**{M.name: inv(M)}))
        return proof.rewrite(swapped, proof.have(equal(inv(inv(M)), M)))


_least = lambda_min(inv(P))
_of_inverse(
    "lambda_min_inv", "λmin of an inverse", equal(_least * lambda_max(P), 1), P, "lambda_max_inv"
)
_of_inverse(
    "lambda_min_inv_norm", "λmin of an inverse", equal(_least * norm(P), 1), P, "norm_inv_of_pd"
)
_of_inverse(
    "sigma_min_inv", "σmin of an inverse", equal(sigma_min(inv(A)) * norm(A), 1), A, "norm_inv"
)


@proved(
    "lambda_min_mul_self", "λmin of a square", equal(lambda_min(P * P), lambda_min(P) ** 2), psd(P)
)
def _(proof: Proof) -> Using:
    least = lambda_min(P)
    vector = proof.obtain(proof.cite(lemmas.lambda_min_eigenvector.at(S=P)), x)
    bound = proof.cite(lemmas.lambda_min_smul_one_le.at(S=P * P))
    form = congruence(proof, bound, x)
    above = proof.have(lambda_min(P * P) <= least**2, [form, vector])
    proof.cite(lemmas.lambda_min_smul_one_le.at(S=P))
    below = proof.cite(lemmas.le_lambda_min.at(S=P * P, t=least**2))
    return [above, below]


corollary(
    "sigma_min_eq_lambda_min",
    "σmin of a semidefinite matrix",
    equal(sigma_min(P), lambda_min(P)),
    psd(P),
)(lambda: [lemmas.lambda_min_mul_self, lemmas.sigma_min_sq.at(X=P)])


@proved(
    "lambda_min_sqrtm", "λmin of a square root", equal(lambda_min(H), sqrtm(lambda_min(P))), psd(P)
)
def _(proof: Proof) -> Fact:
    return proof.rewrite(proof.cite(lemmas.lambda_min_mul_self.at(P=H)), equal(H * H, P))


@proved("norm_sqrtm", "the norm of a square root", equal(norm(H), sqrtm(norm(P))), psd(P))
def _(proof: Proof) -> Fact:
    return proof.rewrite(proof.cite(lemmas.norm_gram.at(X=H)), equal(H.T * H, P))


@proved(
    "lambda_max_sqrtm", "λmax of a square root", equal(lambda_max(H), sqrtm(lambda_max(P))), psd(P)
)
def _(proof: Proof) -> None:
    for fact in (lemmas.norm_sqrtm.at(), *(lemmas.norm_eq_lambda_max.at(P=M) for M in (P, H))):
        proof.cite(fact)


lemma("sigma_min_mul_norm_le", "σmin bounds a product below", sigma_min(X) * norm(Z) <= norm(X * Z))


@proved(
    "sigma_min_lipschitz",
    "σmin moves no further than its matrix",
    sigma_min(Y) - norm(X - Y) <= sigma_min(X),
)
def _(proof: Proof) -> Using:
    v = matrix("v", m, 1)
    vector = proof.obtain(proof.cite(lemmas.lambda_min_eigenvector.at(S=gram)), v)
    facts = [
        vector,
        proof.cite(lemmas.sigma_min_sq),
        *(proof.cite(lemmas.norm_sq_vector.at(x=w)) for w in (v, X * v)),
    ]
    lengths = [
        proof.have(equal(norm(v), 1), facts),
        proof.have(equal(norm(X * v), sigma_min(X)), facts),
    ]
    lengths.append(proof.cite(lemmas.sigma_min_mul_norm_le.at(X=Y, Z=v)))
    lengths.append(proof.cite(lemmas.norm_sub_le.at(X=X * v, Y=(X - Y) * v)))
    lengths.append(proof.cite(lemmas.norm_mul_le.at(X=X - Y, Z=v)))
    return lengths


@proved(
    "spectral_radius_eq_norm",
    "the spectral radius of a symmetric matrix",
    equal(spectral_radius(S), norm(S)),
    real,
)
def _(proof: Proof) -> Using:
    radius, sides = spectral_radius(S), []
    for name, value in (("lambda_min", lambda_min(S)), ("lambda_max", lambda_max(S))):
        inner = proof.suppose()
        inner.obtain(inner.cite(getattr(lemmas, f"{name}_eigenvector")), x)
        sides.append(
            inner.conclude(inner.cite(lemmas.eigenvalue_le_spectral_radius.at(A=S, t=value)))
        )
    proof.have(radius >= lambda_max(S), sides)
    proof.have(radius >= -lambda_min(S), sides)
    above = proof.cite(lemmas.norm_le_of_between.at(t=radius))
    return [above, proof.cite(lemmas.spectral_radius_le_norm.at(A=S))]


corollary("norm_cogram", "the norm of X Xᵀ", equal(norm(X * X.T), norm(X) ** 2), roles="fact")(
    lambda: [lemmas.norm_gram.at(X=X.T), lemmas.norm_transpose]
)


@proved(
    "norm_outer",
    "the norm of a matrix of rank one",
    equal(norm(x * y), norm(x) * norm(y)),
    roles="fact",
)
def _(proof: Proof) -> Using:
    lengths = proof.cite(lemmas.norm_sq_vector), proof.cite(lemmas.norm_sq_row)
    form = proof.cite(
        law("psd_congruence").at(P=norm(x * y) ** 2 * J - (x * y).T * (x * y), X=y.T),
        [proof.cite(lemmas.gram_le_norm_sq.at(X=x * y))],
    )
    return [proof.cite(lemmas.norm_mul_le.at(X=x, Z=y)), form, *lengths]


@proved(
    "norm_eq_extreme",
    "the norm of a symmetric matrix is λmax or −λmin",
    equal((norm(S) - lambda_max(S)) * (norm(S) + lambda_min(S)), 0),
    real,
)
def _(proof: Proof) -> Fact:
    def steps(case: Proof, sign: Fact, is_positive: bool) -> Fact:
        side = case.have(equal(norm(S), lambda_max(S) if is_positive else -lambda_min(S)))
        return case.have(
            equal((norm(S) - lambda_max(S)) * (norm(S) + lambda_min(S)), 0), [side, real]
        )

    return by_sign(proof, lambda_max(S) + lambda_min(S), steps)


whole = block([[P, B], [B.T, R]])


@proved(
    "norm_sq_le_of_psd_block",
    "the diagonal blocks bound the other one",
    norm(B) ** 2 <= norm(P) * norm(R),
    psd(whole),
)
def _(proof: Proof) -> Using:
    top, bottom = block([[I], [0 * B.T]]), block([[0 * B], [J]])
    root = matrix("T", whole.rows, whole.rows)
    named = choose(proof, root, psd(root) & equal(root * root, whole), sqrtm(whole))
    left, right = root * top, root * bottom
    facts = [proof.cite(lemmas.norm_transpose.at(X=left))]
    for fact, old, new in (
        (lemmas.norm_mul_le.at(X=left.T, Z=right), (left.T, right), B),
        (lemmas.norm_gram.at(X=left), (left.T, left), P),
        (lemmas.norm_gram.at(X=right), (right.T, right), R),
    ):
        same = equal(Term(mul(*(factor.node for factor in old))), new)
        facts.append(proof.rewrite(proof.cite(fact), proof.have(same, [named])))
    return facts


@proved(
    "norm_sqrtm_sub_sq_le",
    "the square root is Hölder continuous",
    norm(H - sqrtm(Q)) ** 2 <= norm(P - Q),
    psd(P),
    psd(Q),
    roles="fact",
)
def _(proof: Proof) -> Using:
    size = sqrtm(norm(P - Q))
    for one, other in ((P, Q), (Q, P)):
        proof.cite(lemmas.le_of_mul_self_le.at(P=sqrtm(one), Q=sqrtm(other) + size * I))
    bound = proof.cite(lemmas.norm_le_of_between.at(S=H - sqrtm(Q), t=size))
    return [bound]


lemma(
    "lambda_min_le_trace_of_psd",
    "the trace bounds λmin",
    lambda_min(P) <= tr(P),
    psd(P),
    hints=[lambda_min(P) <= norm(P)],
)
lemma(
    "one_le_norm_mul_norm_inv",
    "a condition number is at least 1",
    norm(A) * norm(inv(A)) >= 1,
    invertible(A),
)
corollary(
    "sigma_min_smul_one_le", "σmin bounds a semidefinite matrix", P >> sigma_min(P) * I, psd(P)
)(lambda: [lemmas.sigma_min_eq_lambda_min, lemmas.lambda_min_smul_one_le.at(S=P)])
