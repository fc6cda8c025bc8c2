"""Isometries, the polar decomposition and the nuclear norm, and solutions of linear equations."""

from collections.abc import Callable

from theory import lemmas
from theory.language.blocks import diagonal
from theory.language.formulas import defined, equal, exists, forall, implies, pd, psd, symmetric
from theory.language.operators import fro, inv, lambda_min, norm, pinv, rank, sigma_min, sqrtm, tr
from theory.language.terms import Term, block, dims, eye, matrix, scalar, zeros
from theory.lemmas._library import (
    A,
    B,
    C,
    D,
    F,
    I,
    P,
    Q,
    R,
    S,
    U,
    X,
    corollary,
    lemma,
    m,
    n,
    proved,
)
from theory.lemmas.domains import TimeDomain, in_both_times
from theory.lemmas.steps import at_most_zero, choose, congruence
from theory.proving.axioms import law
from theory.proving.proof import Fact, Proof, Using

(q,) = dims("q")
G, Z, M = matrix("G", n, n), matrix("Z", m, q), matrix("M", n, q)
u, v = matrix("u", n, 1), matrix("v", m, 1)

a = scalar("a")


@proved(
    "abs_spec",
    "the absolute value is the larger of a number and its negative",
    (abs(a) >= a) & (abs(a) >= -a) & (equal(abs(a), a) | equal(abs(a), -a)),
)
def _(proof: Proof) -> None:
    square = proof.cite(lemmas.norm_sq_vector.at(x=a))
    for side in (a, -a):
        proof.have(abs(a) >= side, [])
    other = proof.suppose(~equal(abs(a), a))
    other.conclude(other.have(equal(abs(a), -a), [square, *other.given]))


corollary(
    "mul_transpose_of_orthogonal",
    "a square isometry is orthogonal",
    equal(A * A.T, I),
    equal(A.T * A, I),
    roles="forward",
)(lambda: [lemmas.mul_eq_one_comm.at(A=A.T, E=A)])


def _invariant(size: Callable[[Term], Term], square: str) -> None:
    name = size.__name__

    @proved(
        f"{name}_eq_of_gram_eq",
        f"{name} depends on the Gram matrix alone",
        equal(size(X), size(Z.T)),
        equal(X.T * X, Z * Z.T),
    )
    def _(proof: Proof) -> None:
        for M in (X, Z.T):
            proof.cite(getattr(lemmas, square).at(X=M))

    corollary(
        f"{name}_isometry_mul",
        f"an isometry on the left keeps {name}",
        equal(size(U * Z), size(Z)),
        equal(U.T * U, eye(m)),
        roles="forward",
    )(lambda: [getattr(lemmas, f"{name}_eq_of_gram_eq").at(X=U * Z, Z=Z.T)])

    if size is not sigma_min:

        @proved(
            f"{name}_mul_isometry",
            f"the transpose of an isometry on the right keeps {name}",
            equal(size(X * C), size(X)),
            equal(C * C.T, eye(m)),
            roles="forward",
        )
        def _(proof: Proof) -> Using:
            left = proof.cite(getattr(lemmas, f"{name}_isometry_mul").at(U=C.T, Z=X.T))
            left = proof.rewrite(left, proof.have(equal(C.T * X.T, (X * C).T), []))
            flips = [proof.cite(getattr(lemmas, f"{name}_transpose").at(X=x)) for x in (X, X * C)]
            return [left, *flips]


_invariant(norm, "norm_eq_sqrtm")
_invariant(fro, "fro_eq_sqrtm")
_invariant(sigma_min, "sigma_min_eq_sqrtm")


@proved(
    "sigma_min_transpose",
    "a square matrix and its transpose have one least singular value",
    equal(sigma_min(A.T), sigma_min(A)),
    roles="fact",
)
def _(proof: Proof) -> Using:
    def not_below(X: Term, Y: Term) -> Fact:
        denial = proof.suppose(sigma_min(X) > sigma_min(Y))
        sign = denial.have(sigma_min(X) > 0, denial.given)
        regular = denial.cite(lemmas.invertible_of_sigma_min_pos.at(A=X), [sign])
        one, other = (denial.cite(lemmas.norm_inv.at(A=x), [regular]) for x in (X, Y))
        other = denial.rewrite(other, denial.have(equal(inv(Y), inv(X).T), [regular]))
        flip = denial.cite(lemmas.norm_transpose.at(X=inv(X)), [regular])
        refuted = denial.absurd([one, denial.rewrite(other, flip), *denial.given])
        return at_most_zero(proof, refuted)

    return [not_below(A, A.T), not_below(A.T, A)]


lemma(
    "sigma_min_mul_le_norm_mul",
    "σmin of a product, by the norm of its first factor",
    sigma_min(X * Z) <= norm(X) * sigma_min(Z),
    roles="fact:1",
)


@proved(
    "sigma_min_mul_le_mul_norm",
    "σmin of a product of square matrices, by the norm of its second factor",
    sigma_min(A * F) <= sigma_min(A) * norm(F),
    roles="fact:1",
)
def _(proof: Proof) -> Fact:
    bound = proof.cite(lemmas.sigma_min_mul_le_norm_mul.at(X=F.T, Z=A.T))
    bound = proof.rewrite(bound, proof.have(equal(F.T * A.T, (A * F).T), []))
    for flip in (
        lemmas.sigma_min_transpose.at(A=A * F),
        lemmas.sigma_min_transpose,
        lemmas.norm_transpose.at(X=F),
    ):
        bound = proof.rewrite(bound, proof.cite(flip, []))
    return bound


corollary(
    "norm_cogram_eq",
    "the two Gram matrices have one norm",
    equal(norm(X * X.T), norm(R)),
    equal(X.T * X, R),
)(lambda: [lemmas.norm_gram, lemmas.norm_cogram])

whole = block([[P, B], [B.T, R]])


@proved(
    "norm_psd_block_le",
    "the norm of a semidefinite block matrix, by its diagonal blocks",
    norm(whole) <= norm(P) + norm(R),
    psd(whole),
    roles="fact:1",
)
def _(proof: Proof) -> Using:
    N = matrix("N", n + m, n + m)
    root = choose(proof, N, equal(whole, N.T * N), sqrtm(whole))
    left, right = N * block([[I], [zeros(m, n)]]), N * block([[zeros(n, m)], [eye(m)]])
    bound = proof.cite(lemmas.norm_add_le.at(X=left * left.T, Y=right * right.T), [])
    links = [proof.have(equal(norm(left * left.T + right * right.T), norm(N * N.T)), [])]
    for factor, gram in ((N, whole), (left, P), (right, R)):
        same = proof.have(equal(factor.T * factor, gram), [root])
        links.append(proof.cite(lemmas.norm_cogram_eq.at(X=factor, R=gram), [same]))
    return [bound, *links]


modulus = sqrtm(X.T * X)
polar = exists(U, psd(eye(m) - U.T * U) & equal(X, U * modulus) & equal(U.T * X, modulus))


@proved("exists_polar", "the polar decomposition, with a contraction", polar, roles="witness")
def _(proof: Proof) -> Fact:
    root = choose(proof, R, psd(R) & equal(X.T * X, R * R) & equal(R, modulus), modulus)
    facts, factor = root.parts[:2], X * pinv(R)
    null = proof.have(equal((X - factor * R).T * (X - factor * R), 0), facts)
    gram = proof.have(equal(factor.T * factor, R * pinv(R)), facts)
    bound = proof.cite(lemmas.projector_le_one.at(P=R * pinv(R)), facts[:1])
    parts = [
        proof.have(psd(eye(m) - factor.T * factor), [gram, bound]),
        proof.have(equal(X, factor * R), [proof.have(equal(X - factor * R, 0), [null])]),
        proof.have(equal(factor.T * X, R), facts),
    ]
    general = exists(U, psd(eye(m) - U.T * U) & equal(X, U * R) & equal(U.T * X, R))
    return proof.rewrite(proof.exhibit(general, factor, using=parts), root.parts[2])


@proved(
    "trace_mul_le_nuclear",
    "the nuclear norm is dual to the spectral norm",
    tr(C * X) <= norm(C) * tr(modulus),
)
def _(proof: Proof) -> Using:
    small, factors, _ = proof.obtain(proof.cite(lemmas.exists_polar), U).parts
    sign = proof.have(psd(modulus), [])
    bound = proof.cite(lemmas.trace_mul_le_norm_mul_trace.at(A=C * U, P=modulus), [sign])
    same = proof.have(equal(tr(C * U * modulus), tr(C * X)), [factors])
    product = proof.have(norm(C * U) <= norm(C), [proof.have(norm(U) <= 1, [small])])
    size = proof.cite(lemmas.trace_nonneg.at(P=modulus), [sign])
    bound = proof.have(tr(C * X) <= norm(C * U) * tr(modulus), [bound, same])
    return [bound, product, size]


corollary(
    "trace_le_nuclear",
    "the trace is at most the sum of the singular values",
    tr(A) <= tr(sqrtm(A.T * A)),
    roles="fact",
)(lambda: [lemmas.trace_mul_le_nuclear.at(C=I, X=A), lemmas.norm_one])


@proved(
    "trace_sqrtm_le_of_factors",
    "the nuclear norm of a product, by the Frobenius norms of the factors",
    2 * tr(sqrtm(R)) <= tr(M.T * M) + tr(Z.T * Z),
    equal(R, (M * Z.T).T * (M * Z.T)),
)
def _(proof: Proof) -> Fact:
    N = M * Z.T
    proof.have(defined(sqrtm(R)), [proof.have(psd(R))])
    small, _, value = proof.obtain(proof.cite(lemmas.exists_polar.at(X=N), []), U).parts
    young = proof.have(2 * tr(U.T * N) <= tr(M.T * M) + tr(Z.T * Z), [small])
    same = proof.have(equal(U.T * N, sqrtm(R)), [value, *proof.given])
    return proof.rewrite(young, same)


corollary(
    "trace_sqrtm_sandwich_le",
    "the Bures-Wasserstein distance is real",
    2 * tr(sqrtm(sqrtm(P) * Q * sqrtm(P))) <= tr(P) + tr(Q),
    psd(P),
    psd(Q),
    roles="fact",
)(lambda: [lemmas.trace_sqrtm_le_of_factors.at(R=sqrtm(P) * Q * sqrtm(P), M=sqrtm(Q), Z=sqrtm(P))])


@proved(
    "trace_sqrtm_add_le",
    "the trace of the square root is subadditive",
    tr(sqrtm(P + Q)) <= tr(sqrtm(P)) + tr(sqrtm(Q)),
    psd(P),
    psd(Q),
    roles="fact",
)
def _(proof: Proof) -> Fact:
    one, other = sqrtm(sqrtm(P)), sqrtm(sqrtm(Q))
    factors = {"M": block([[one, 0 * I], [0 * I, other]]), "Z": block([[one, other]])}
    return proof.cite(lemmas.trace_sqrtm_le_of_factors.at(R=P + Q, **factors))


@proved(
    "le_sqrtm_of_mul_self_le",
    "a symmetric matrix lies below the root of any bound on its square",
    psd(sqrtm(P) - S),
    symmetric(S),
    psd(P - S * S),
)
def _(proof: Proof) -> Fact:
    sign = proof.have(psd(P))
    root = choose(proof, Q, psd(Q) & equal(Q, sqrtm(P)), sqrtm(P))
    squares = proof.have(psd(Q * Q - S * S), [root, sign, *proof.given])
    least, signs = lambda_min(Q - S), [root.parts[0], symmetric(S)]
    vector = proof.obtain(proof.cite(lemmas.lambda_min_eigenvector.at(S=Q - S), signs), u)
    forms = [
        proof.cite(law("psd_congruence").at(P=x, X=u), [squares, *signs])
        for x in (Q, Q * Q - S * S)
    ]
    value = equal(u.T * (Q * Q - S * S) * u, 2 * least * (u.T * Q * u) - least**2)
    form = proof.rewrite(forms[1], proof.have(value, [vector, *signs]))
    floor = proof.have(least >= 0, [form, forms[0]])
    below = proof.have(psd(Q - S), [floor, *signs])
    return proof.rewrite(below, root.parts[1])


@proved(
    "le_geometric_mean",
    "the geometric mean is the largest corner of a semidefinite block matrix",
    psd(sqrtm(P) * sqrtm(inv(sqrtm(P)) * Q * inv(sqrtm(P))) * sqrtm(P) - S),
    psd(block([[P, S], [S, Q]])),
    pd(P),
    roles="forward",
)
def _(proof: Proof) -> Fact:
    root, given = sqrtm(P), proof.given
    inner, middle = inv(root) * Q * inv(root), inv(root) * S * inv(root)
    facts = [proof.have(symmetric(S), given[:1]), proof.have(psd(Q), given[:1]), pd(P)]
    schur = proof.have(psd(Q - S * inv(P) * S), given)
    outer = congruence(proof, schur, inv(root), pd(P))
    squares = proof.have(psd(inner - middle * middle), [outer, *facts])
    below = proof.cite(lemmas.le_sqrtm_of_mul_self_le.at(S=middle, P=inner), [squares, *facts])
    gap = sqrtm(inner) - middle
    back = congruence(proof, below, root, pd(P))
    same = equal(root.T * gap * root, root * sqrtm(inner) * root - S)
    return proof.rewrite(back, proof.have(same, [pd(P)]))


outer = exists([u, v], equal(X, u * v.T))


@proved(
    "exists_outer_of_rank",
    "a matrix of rank one",
    outer,
    equal(rank(X), 1),
    roles="witness forward:1",
)
def _(proof: Proof) -> Fact:
    zero, x = proof.suppose(equal(X, 0)), matrix("x", m, 1)
    nonzero = zero.absurd([zero.cite(lemmas.rank_of_eq_zero), *proof.given])
    unit = proof.obtain(proof.cite(lemmas.exists_unit_image, [nonzero]), x)
    line, span = X * x * (X * x).T, X * pinv(X)
    size = proof.have(
        equal(tr(line), tr(span)), [unit, proof.cite(lemmas.rank_eq_trace), *proof.given]
    )
    same = proof.cite(lemmas.eq_of_projectors.at(P=line, Q=span), [size, unit])
    factors = proof.have(equal(X, X * x * (X.T * X * x).T), [same])
    return proof.exhibit(outer, X * x, X.T * X * x, using=[factors])


@proved(
    "mul_pinv_mul_of_rank_beside",
    "columns that add nothing to the rank lie in the range, by Rouché and Capelli",
    equal(X * pinv(X) * M, M),
    equal(rank(block([[X, M]])), rank(X)),
    roles="forward",
)
def _(proof: Proof) -> Fact:
    rest = M - X * pinv(X) * M
    none = proof.have(rank(rest) <= 0, [proof.cite(lemmas.rank_beside.at(T=M)), *proof.given])
    return proof.cite(lemmas.eq_zero_of_rank.at(X=rest), [none])


@proved(
    "rank_add_of_psd",
    "the range of a sum of semidefinite matrices holds both of theirs",
    equal(rank(P + Q), rank(block([[P, Q]]))),
    psd(P),
    psd(Q),
)
def _(proof: Proof) -> Using:
    both, total = block([[P, Q]]), P + Q
    ranges = [proof.cite(lemmas.mul_pinv_mul_of_le.at(P=x, Q=total)) for x in (P, Q)]
    below = lemmas.rank_le_of_eq_mul.at(W=total, L=I, X=both, Z=block([[I], [I]]))
    above = lemmas.rank_le_of_eq_mul.at(W=both, L=I, X=total, Z=pinv(total) * both)
    return [proof.cite(below, []), proof.cite(above, ranges)]


trivial_kernel = forall(G, implies(equal(G * X, 0), equal(G, 0)))


@proved("rank_of_left_kernel", "independent rows give full rank", equal(rank(X), n), trivial_kernel)
def _(proof: Proof) -> Fact:
    null = proof.apply(trivial_kernel, I - X * pinv(X), using=[])
    return proof.cite(lemmas.rank_of_right_inverse.at(K=pinv(X)), [null])


@in_both_times
def _(time: TimeDomain) -> None:
    stable, solve, discrete = time.stable, time.lyapunov, time.discrete
    solvable = exists(X, equal(X - A * X * D if discrete else A * X + X * D, B))

    @proved(
        "exists_stein" if discrete else "exists_sylvester",
        f"{'X − A X D' if discrete else 'A X + X D'} = B has a solution, if A and D are stable",
        solvable,
        stable(A),
        stable(D),
        roles="witness",
    )
    def _(proof: Proof) -> Fact:
        loop = diagonal(A, D.T)
        source = block([[zeros(n, n), B if discrete else -B], [zeros(m, n), zeros(m, m)]])
        corner = block([[I, zeros(n, m)]]) * solve(loop, source) * block([[zeros(n, m)], [eye(m)]])
        return proof.exhibit(solvable, corner, using=[proof.have(stable(loop))])


@proved(
    "norm_pinv",
    "the norm of the pseudoinverse, at full column rank",
    equal(norm(pinv(X)) * sigma_min(X), 1),
    sigma_min(X) > 0,
    roles="fact",
)
def _(proof: Proof) -> Using:
    definite = proof.have(pd(gram := X.T * X))
    same = proof.have(equal(pinv(X) * pinv(X).T, inv(gram)), [definite])
    laws = [
        proof.have(equal(norm(pinv(X) * pinv(X).T), norm(inv(gram))), [same]),
        proof.cite(lemmas.norm_cogram.at(X=pinv(X))),
        proof.cite(lemmas.norm_inv_of_pd.at(P=gram), [definite]),
        proof.cite(lemmas.sigma_min_sq),
    ]
    square = proof.have(equal((norm(pinv(X)) * sigma_min(X)) ** 2, 1), laws)
    return [square]
