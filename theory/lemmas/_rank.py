"""The rank, which is the trace of a projector."""

from itertools import product

from theory import lemmas
from theory.language.blocks import diagonal
from theory.language.formulas import all_of, equal, exists, invertible, pd, psd
from theory.language.operators import fro, inv, norm, pinv, rank, sqrtm, tr
from theory.language.terms import Formula, Term, block, dims, eye, matrix, natural, zeros
from theory.lemmas._library import A, B, C, I, K, P, Q, X, Y, corollary, k, lemma, m, n, proved, t
from theory.lemmas._pseudoinverse import G, meaning
from theory.lemmas.steps import Known
from theory.proving.axioms import law
from theory.proving.proof import Fact, Proof, Using

p, q = dims("p q")
Z, L, W, T = matrix("Z", m, p), matrix("L", q, n), matrix("W", q, p), matrix("T", n, p)
j = natural("j")


corollary("rank_eq_trace", "the rank is the trace of X⁺X", equal(rank(X), tr(G * X)))(
    lambda: [law("rank_intro").at(A=X, y=tr(G * X))]
)


def traces(proof: Proof, *matrices: Term) -> list[Fact]:
    return [
        *meaning(proof, *matrices),
        *(proof.cite(lemmas.rank_eq_trace.at(X=M)) for M in matrices),
    ]


@proved(
    "rank_of_inner_inverse",
    "any generalised inverse gives the rank",
    equal(rank(X), tr(K * X)),
    equal(X * K * X, X),
)
def _(proof: Proof) -> None:
    equations, _ = traces(proof, X)
    proof.chain(
        tr(K * X), "==", tr(K * X * G * X), "==", tr(G * X), using=[equations, *proof.given]
    )


def _by_inverse(
    name: str,
    about: str,
    M: Term,
    inverse: Term,
    value: Term | int,
    *given: Formula,
    of: tuple[Term, ...] = (),
) -> None:
    @proved(name, about, equal(rank(M), value), *given)
    def _(proof: Proof) -> None:
        traces(proof, *of)
        proof.cite(lemmas.rank_of_inner_inverse.at(X=M, K=inverse))


lemma("rank_congr", "equal matrices have one rank", equal(rank(X), rank(Y)), equal(X, Y))
_by_inverse("rank_of_eq_zero", "the rank of zero", X, zeros(m, n), 0, equal(X, 0))
_by_inverse(
    "rank_of_idempotent", "the rank of a projector is its trace", A, I, tr(A), equal(A * A, A)
)
_by_inverse("rank_of_invertible", "an invertible matrix has full rank", A, inv(A), n, invertible(A))
_by_inverse(
    "rank_of_left_inverse", "a left inverse shows full column rank", X, K, m, equal(K * X, eye(m))
)
_by_inverse(
    "rank_of_right_inverse", "a right inverse shows full row rank", X, K, n, equal(X * K, I)
)
_by_inverse("rank_transpose", "row rank is column rank", X.T, G.T, rank(X), of=(X,))
_by_inverse("rank_pinv", "the rank of the pseudoinverse", G, X, rank(X), of=(X,))
_by_inverse("rank_gram", "the rank of a Gram matrix", X.T * X, G * G.T, rank(X), of=(X,))
_by_inverse(
    "rank_block_diagonal",
    "ranks add along a diagonal",
    diagonal(X, W),
    diagonal(G, pinv(W)),
    rank(X) + rank(W),
    of=(X, W),
)


@proved("rank_natural", "the rank is a natural", exists(k, equal(rank(X), k)))
def _(proof: Proof) -> Fact:
    counted, _, fixes = proof.obtain(proof.cite(lemmas.exists_projector), K).parts
    facts = [proof.obtain(counted, j), proof.cite(lemmas.rank_of_inner_inverse, [fixes])]
    return proof.exhibit(exists(k, equal(rank(X), k)), j, using=facts)


def _nested(name: str, about: str, goal: Formula, smaller: Term, larger: Term, *of: Term) -> None:
    @proved(name, about, goal)
    def _(proof: Proof) -> None:
        proof.cite(lemmas.trace_le_of_projectors.at(P=smaller, Q=larger), traces(proof, *of))


_nested("rank_nonneg", "the rank is not negative", rank(X) >= 0, 0 * I, X * G, X)
_nested("rank_le_rows", "the rank is at most the height", rank(X) <= n, X * G, I, X)
_nested("rank_le_cols", "the rank is at most the width", rank(X) <= m, G * X, eye(m), X)
_nested(
    "rank_mul_le_right",
    "a product has at most the rank of its right factor",
    rank(X * Z) <= rank(Z),
    pinv(X * Z) * X * Z,
    pinv(Z) * Z,
    X * Z,
    Z,
)

corollary(
    "rank_mul_le_left", "a product has at most the rank of its left factor", rank(X * Z) <= rank(X)
)(
    lambda: [
        lemmas.rank_mul_le_right.at(X=Z.T, Z=X.T),
        lemmas.rank_transpose,
        lemmas.rank_transpose.at(X=X * Z),
    ]
)
corollary(
    "rank_le_of_eq_mul", "no multiple has a greater rank", rank(W) <= rank(X), equal(W, L * X * Z)
)(
    lambda: [
        lemmas.rank_congr.at(X=W, Y=L * X * Z),
        lemmas.rank_mul_le_left.at(X=L * X),
        lemmas.rank_mul_le_right.at(X=L, Z=X),
    ]
)


def below(
    proof: Proof, smaller: Term, left: Term, larger: Term, right: Term, *using: Known
) -> Fact:
    return proof.cite(lemmas.rank_le_of_eq_mul.at(W=smaller, L=left, X=larger, Z=right), using)


@proved("rank_add_le", "the rank is subadditive", rank(X + Y) <= rank(X) + rank(Y))
def _(proof: Proof) -> None:
    below(proof, X + Y, block([[I, I]]), diagonal(X, Y), block([[eye(m)], [eye(m)]]))
    proof.cite(lemmas.rank_block_diagonal.at(W=Y))


@proved(
    "rank_frobenius",
    "Frobenius's rank inequality",
    rank(L * X) + rank(X * Z) <= rank(X) + rank(L * X * Z),
)
def _(proof: Proof) -> Using:
    inner = X * Z * pinv(X * Z)
    gap, facts = X * G - inner, traces(proof, X, X * Z)
    count = proof.cite(lemmas.rank_of_idempotent.at(A=gap), facts)
    return [
        proof.have(equal(rank(gap), rank(X) - rank(X * Z)), [count, *facts]),
        below(proof, L * X - L * inner * X, L, gap, X, facts[0]),
        below(proof, L * inner * X, eye(q), L * X * Z, pinv(X * Z) * X),
        proof.cite(lemmas.rank_add_le.at(X=L * X - L * inner * X, Y=L * inner * X)),
    ]


corollary("rank_sylvester", "Sylvester's rank inequality", rank(X) + rank(Z) <= m + rank(X * Z))(
    lambda: [lemmas.rank_frobenius.at(L=X, X=eye(m)), lemmas.rank_le_cols.at(X=eye(m))]
)

S, U, V = matrix("S", n, p), matrix("U", q, m), matrix("V", m, n)
whole, complement = block([[X, S], [U, W]]), W - U * K * S


@proved(
    "rank_block_of_inner_inverse",
    "ranks add over a generalised Schur complement",
    equal(rank(whole), rank(X) + rank(complement)),
    equal(X * K * S, S),
    equal(U * K * X, U),
)
def _(proof: Proof) -> None:
    def shears(sign: int) -> tuple[Term, Term]:
        left = block([[I, zeros(n, q)], [sign * U * K, eye(q)]])
        return left, block([[eye(m), sign * K * S], [zeros(p, m), eye(p)]])

    split = diagonal(X, complement)
    for smaller, larger, (left, right) in ((whole, split, shears(1)), (split, whole, shears(-1))):
        below(proof, smaller, left, larger, right, *proof.given)
    proof.cite(lemmas.rank_block_diagonal.at(W=complement))


below_A, D = matrix("C", q, n), matrix("D", q, m)
corollary(
    "rank_block_11",
    "Guttman's rank additivity, over a Schur complement",
    equal(rank(block([[A, B], [below_A, D]])), n + rank(D - below_A * inv(A) * B)),
    invertible(A),
)(
    lambda: [
        lemmas.rank_block_of_inner_inverse.at(X=A, K=inv(A), S=B, U=below_A, W=D),
        lemmas.rank_of_invertible,
    ]
)


def _between(both: Term, one: Term, other: Term) -> tuple[Formula, ...]:
    return rank(one) <= rank(both), rank(other) <= rank(both), rank(both) <= rank(one) + rank(other)


@proved(
    "rank_beside",
    "the rank that more columns add",
    equal(rank(block([[X, T]])), rank(X) + rank(T - X * G * T)),
)
def _(proof: Proof) -> None:
    rest, both, (equations,) = T - X * G * T, block([[X, T]]), meaning(proof, X)
    split, shear = diagonal(X, rest), block([[eye(m), G * T], [zeros(p, m), eye(p)]])
    below(proof, both, block([[I, I]]), split, shear)
    below(proof, split, block([[X * G], [I - X * G]]), both, eye(m + p) * 2 - shear, equations)
    proof.cite(lemmas.rank_block_diagonal.at(W=rest))


@proved(
    "rank_beside_bounds",
    "the rank of two matrices side by side",
    all_of(*_between(block([[X, T]]), X, T)),
)
def _(proof: Proof) -> None:
    both = block([[X, T]])
    below(proof, both, block([[I, I]]), diagonal(X, T), eye(m + p))
    below(proof, X, I, both, block([[eye(m)], [zeros(p, m)]]))
    below(proof, T, I, both, block([[zeros(m, p)], [eye(p)]]))
    proof.cite(lemmas.rank_block_diagonal.at(W=T))


corollary(
    "rank_above_bounds",
    "the rank of one matrix above another",
    all_of(*_between(block([[X], [U]]), X, U)),
)(
    lambda: [
        lemmas.rank_beside_bounds.at(X=X.T, T=U.T),
        *(lemmas.rank_transpose.at(X=M) for M in (X, U, block([[X], [U]]))),
    ]
)


def _corner(i: int, j: int) -> None:
    entries = (X, S), (U, W)
    goal = rank(entries[i][1 - j]) + rank(entries[1 - i][j]) <= rank(whole) + rank(entries[i][j])

    @proved(f"rank_block_ge_{i + 1}{j + 1}", "the two neighbours of a block, and the whole", goal)
    def _(proof: Proof) -> None:
        rows = block([[I, zeros(n, q)]]), block([[zeros(q, n), eye(q)]])
        cols = block([[eye(m)], [zeros(p, m)]]), block([[zeros(m, p)], [eye(p)]])
        proof.cite(lemmas.rank_frobenius.at(L=rows[i], X=whole, Z=cols[j]))
        below(proof, entries[i][1 - j], eye((n, q)[i]), rows[i] * whole, cols[1 - j])
        below(proof, entries[1 - i][j], rows[1 - i], whole * cols[j], eye((m, p)[j]))


for corner in product(range(2), repeat=2):
    _corner(*corner)


@proved("rank_smul_le", "scaling does not raise the rank", rank(t * X) <= rank(X))
def _(proof: Proof) -> Fact:
    return below(proof, t * X, t * I, X, eye(m))


@proved("rank_smul", "the rank of a nonzero multiple", equal(rank(t * X), rank(X)), invertible(t))
def _(proof: Proof) -> None:
    proof.cite(lemmas.rank_smul_le)
    below(proof, X, I / t, t * X, eye(m), invertible(t))


corollary("rank_sqrtm", "the rank of a square root", equal(rank(sqrtm(P)), rank(P)), psd(P))(
    lambda: [lemmas.rank_gram.at(X=sqrtm(P)), lemmas.rank_congr.at(X=sqrtm(P).T * sqrtm(P), Y=P)]
)


@proved(
    "rank_add_mul",
    "the rank after an update",
    equal(rank(A + B * C) + m, rank(eye(m) + C * inv(A) * B) + n),
    invertible(A),
)
def _(proof: Proof) -> None:
    one, other = block([[A, -B], [C, eye(m)]]), block([[eye(m), C], [-B, A]])
    swap = block([[zeros(m, n), eye(m)], [I, zeros(n, m)]])
    below(proof, other, swap, one, swap.T)
    below(proof, one, swap.T, other, swap)
    proof.cite(lemmas.rank_block_11.at(B=-B, C=C, D=eye(m)))
    proof.cite(lemmas.rank_block_of_inner_inverse.at(X=eye(m), K=eye(m), S=C, U=-B, W=A))
    proof.cite(lemmas.rank_of_left_inverse.at(X=eye(m), K=eye(m)))


@proved(
    "rank_mul_one_sub",
    "how far a matrix is from idempotent",
    equal(rank(A) + rank(I - A), n + rank(A - A * A)),
)
def _(proof: Proof) -> None:
    split, mixed = diagonal(A, I - A), block([[I, A], [A, A]])
    shear, undone = block([[I, I], [I, 0 * I]]), block([[0 * I, I], [I, -I]])
    below(proof, mixed, shear, split, shear)
    below(proof, split, undone, mixed, undone)
    proof.cite(lemmas.rank_block_diagonal.at(X=A, W=I - A))
    proof.cite(lemmas.rank_block_of_inner_inverse.at(X=I, K=I, S=A, U=A, W=A))
    proof.cite(lemmas.rank_of_left_inverse.at(X=I, K=I))


def _full(side: str, size: Term, square: Term, inverse: Term, factor: Term) -> None:
    about, is_full = f"full {side} rank", rank(X) >= size
    name = "pinv_mul_self" if side == "column" else "mul_pinv_self"

    @proved(
        f"{name}_of_rank", f"{about} gives a one-sided inverse", equal(square, eye(size)), is_full
    )
    def _(proof: Proof) -> Fact:
        bound = proof.cite(lemmas.rank_le_cols if side == "column" else lemmas.rank_le_rows)
        facts = [proof.have(equal(rank(X), size), [bound, is_full]), *traces(proof, X)]
        return proof.cite(lemmas.eq_of_projectors.at(P=square, Q=eye(size)), facts)

    name_of_gram = "pd_gram_of_rank" if side == "column" else "pd_cogram_of_rank"
    corollary(
        name_of_gram, f"{about} makes the Gram matrix definite", pd(factor.T * factor), is_full
    )(
        lambda: [
            getattr(lemmas, f"{name}_of_rank"),
            lemmas.pd_gram_of_left_inverse.at(X=factor, K=inverse),
        ]
    )


_full("column", m, G * X, G, X)
_full("row", n, X * G, G.T, X.T)
corollary("invertible_of_rank", "a square matrix of full rank", invertible(A), rank(A) >= n)(
    lambda: [
        lemmas.pinv_mul_self_of_rank.at(X=A),
        lemmas.mul_pinv_self_of_rank.at(X=A),
        law("invertible_intro").at(B=pinv(A)),
    ]
)


@proved("eq_zero_of_rank", "only zero has rank 0", equal(X, 0), rank(X) <= 0)
def _(proof: Proof) -> None:
    proof.have(equal(rank(X), 0), [proof.cite(lemmas.rank_nonneg), *proof.given])
    traces(proof, X)
    proof.cite(lemmas.eq_of_projectors.at(P=0 * I, Q=X * G))


for name, side, small, large, within in (
    ("mul_pinv_eq_of_rank", "ranges", T * pinv(T), X * G, equal(X * G * T, T)),
    ("pinv_mul_eq_of_rank", "row spaces", pinv(U) * U, G * X, equal(U * G * X, U)),
):
    inside = T if side == "ranges" else U

    @proved(
        name,
        f"nested {side} of one dimension are equal",
        equal(small, large),
        within,
        equal(rank(inside), rank(X)),
    )
    def _(proof: Proof, terms: tuple[Term, ...] = (small, large, inside)) -> Fact:
        traces(proof, X, terms[2])
        return proof.cite(lemmas.eq_of_projectors.at(P=terms[0], Q=terms[1]))


@proved(
    "rank_mono", "the rank respects the semidefinite order", rank(P) <= rank(Q), psd(P), psd(Q - P)
)
def _(proof: Proof) -> Fact:
    return below(proof, P, I, Q, pinv(Q) * P, proof.cite(lemmas.mul_pinv_mul_of_le))


@proved(
    "rank_congruence",
    "the rank of a congruence is that of P X",
    equal(rank(X.T * P * X), rank(P * X)),
    psd(P),
)
def _(proof: Proof) -> None:
    M = X.T * P * X
    rest, equations = X - X * pinv(M) * M, meaning(proof, M)
    null = proof.cite(lemmas.mul_eq_zero_of_congruence.at(X=rest), [psd(P), *equations])
    below(proof, P * X, P * X * pinv(M), M, eye(m), null)
    below(proof, M, X.T, P * X, eye(m))


@proved(
    "succ_le_rank_of_lt", "ranks differ by whole numbers", rank(W) >= rank(X) + 1, rank(W) > rank(X)
)
def _(proof: Proof) -> None:
    for M, name in ((X, j), (W, natural("N"))):
        proof.obtain(proof.cite(lemmas.rank_natural.at(X=M)), name)
    proof.cite(lemmas.succ_le_of_lt.at(k=j))


@proved(
    "trace_sq_le_rank_mul",
    "the trace against the rank and the Frobenius norm",
    tr(A) ** 2 <= rank(A) * tr(A.T * A),
)
def _(proof: Proof) -> Using:
    facts, R = traces(proof, A), A * pinv(A)
    bound = proof.cite(lemmas.cauchy_schwarz.at(X=R, Y=A))
    values = [
        proof.have(equal(tr(R.T * M), value), facts) for M, value in ((R, rank(A)), (A, tr(A)))
    ]
    return [bound, *values]


@proved(
    "fro_sq_le_rank_mul",
    "the Frobenius norm against the rank and the norm",
    fro(X) ** 2 <= rank(X) * norm(X) ** 2,
)
def _(proof: Proof) -> Using:
    facts, R = traces(proof, X), G * X
    signs = [proof.cite(lemmas.gram_le_norm_sq), proof.cite(lemmas.psd_gram.at(X=R))]
    gap = norm(X) ** 2 * eye(m) - X.T * X
    bound = proof.cite(lemmas.trace_mul_nonneg.at(P=gap, Q=R.T * R), signs)
    values = [
        proof.have(equal(tr(M * R.T * R), value), facts)
        for M, value in ((eye(m), rank(X)), (X.T * X, tr(X.T * X)))
    ]
    return [bound, *values, proof.cite(lemmas.fro_sq)]
