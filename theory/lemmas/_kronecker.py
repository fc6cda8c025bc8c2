"""The algebra of Kronecker products and of vec."""

from itertools import combinations_with_replacement

from theory import lemmas
from theory.language.formulas import equal, forall, invertible, pd, psd, symmetric
from theory.language.operators import inv, kron, pinv, rank, sqrtm, tr, vec
from theory.language.terms import Term, block, dims, eye, matrix, zeros
from theory.lemmas._library import A, D, I, P, R, S, X, Y, corollary, k, m, n, proved, t
from theory.lemmas._pseudoinverse import meaning
from theory.lemmas._rank import traces
from theory.lemmas.steps import reverse
from theory.proving.axioms import axiom, law
from theory.proving.proof import Fact, Proof
from theory.proving.verdict import Citation

p, q, r = dims("p q r")
U, V, M = matrix("U", p, q), matrix("V", p, q), matrix("M", q, m)
x, y, T = matrix("x", n, 1), matrix("y", p, 1), matrix("T", m, m)


def rule(clause: str, **named: Term | int) -> Citation:
    return axiom("kronecker", clause).at(**named)


for name, about, clause in (
    ("scalar_kron", "a scalar on the left", "scalar-left"),
    ("kron_scalar", "a scalar on the right", "scalar-right"),
    ("one_kron_one", "the Kronecker product of identities", "identity"),
    ("kron_transpose", "the transpose of a Kronecker product", "transpose"),
    ("kron_mul_kron", "the mixed product rule", "product"),
    ("trace_kron", "the trace of a Kronecker product", "trace"),
    ("kron_above", "a Kronecker product, by block rows", "blocks"),
    ("vec_column", "a column is its own vec", "vec-column"),
):
    stated = axiom("kronecker", clause)
    proved(name, about, stated.goal)(lambda proof, x=stated: proof.cite(x))  # type: ignore[misc]

corollary(
    "kron_mul_vec", "a Kronecker product acts on vec", equal(kron(X, U) * vec(M), vec(U * M * X.T))
)(lambda: [rule("vec-product", U=U, M=M, X=X.T)])
corollary("vec_inner", "vec keeps inner products", equal(vec(X).T * vec(Y), tr(X.T * Y)))(
    lambda: [rule("vec-inner", X2=Y)]
)


def _scales(proof: Proof, scaled: tuple[Term, Term]) -> None:
    """With t in either factor, the product is t (X ⊗ U): the difference has length zero."""
    for (one, two), (three, four) in combinations_with_replacement((scaled, (X, U)), 2):
        proof.cite(lemmas.kron_mul_kron.at(X=one.T, U=two.T, V=three, Z=four))
        proof.cite(lemmas.kron_transpose.at(X=one, U=two))
        proof.cite(lemmas.trace_kron.at(A=one.T * three, S=two.T * four))
    proof.cite(axiom("trace-zero").at(X=kron(*scaled) - t * kron(X, U)))


@proved(
    "kron_linear_left",
    "linearity in the first factor",
    equal(kron(t * X + Y, U), t * kron(X, U) + kron(Y, U)),
)
def _(proof: Proof) -> None:
    _scales(proof, (t * X, U))
    proof.cite(rule("add-left", X=t * X, X2=Y))


@proved(
    "kron_linear_right",
    "linearity in the second factor",
    equal(kron(X, t * U + V), t * kron(X, U) + kron(X, V)),
)
def _(proof: Proof) -> None:
    _scales(proof, (X, t * U))
    proof.cite(rule("add-right", U=t * U, U2=V))


corollary("zero_kron", "a zero first factor", equal(kron(zeros(n, m), U), 0))(
    lambda: [lemmas.kron_linear_left.at(t=1, X=zeros(n, m), Y=zeros(n, m))]
)
corollary("kron_zero", "a zero second factor", equal(kron(X, zeros(p, q)), 0))(
    lambda: [lemmas.kron_linear_right.at(t=1, U=zeros(p, q), V=zeros(p, q))]
)


def _by_inner_products(proof: Proof, gap: Term, *parts: Term) -> Fact:
    """A combination of these vecs vanishes, because its length does."""
    facts = [
        proof.cite(lemmas.vec_inner.at(X=a, Y=b))
        for a, b in combinations_with_replacement(parts, 2)
    ]
    return proof.cite(axiom("trace-zero").at(X=gap), facts)


@proved("vec_linear", "vec is linear", equal(vec(t * X + Y), t * vec(X) + vec(Y)))
def _(proof: Proof) -> Fact:
    return _by_inner_products(proof, vec(t * X + Y) - t * vec(X) - vec(Y), t * X + Y, X, Y)


@proved("vec_zero", "the vec of zero", equal(vec(zeros(n, m)), 0))
def _(proof: Proof) -> Fact:
    return _by_inner_products(proof, vec(zeros(n, m)), zeros(n, m))


corollary("eq_zero_of_vec", "vec is injective", equal(X, 0), equal(vec(X), 0))(
    lambda: [lemmas.vec_inner.at(Y=X), axiom("trace-zero")]
)
proved(
    "trace_one_kron_one",
    "the size of a Kronecker product",
    equal(tr(eye(n * m)), tr(I) * tr(eye(m))),
)(
    lambda proof: proof.rewrite(
        proof.cite(lemmas.trace_kron.at(A=I, S=eye(m))), proof.cite(lemmas.one_kron_one)
    )
)
W = matrix("W", n, r)


@proved(
    "kron_beside",
    "a Kronecker product, by block columns",
    equal(kron(block([[X, W]]), U), block([[kron(X, U), kron(W, U)]])),
)
def _(proof: Proof) -> None:
    proof.cite(lemmas.kron_above.at(X=X.T, X3=W.T, U=U.T))
    for factor in (X, W, block([[X, W]])):
        proof.cite(lemmas.kron_transpose.at(X=factor))


G, H = matrix("G", q, r), matrix("H", m, r)
corollary("column_kron_mul", "a product with x ⊗ U", equal(kron(x, U) * G, kron(x, U * G)))(
    lambda: [lemmas.kron_mul_kron.at(X=x, V=1, Z=G), lemmas.scalar_kron.at(t=1, X=G)]
)
corollary("kron_column_mul", "a product with X ⊗ y", equal(kron(X, y) * H, kron(X * H, y)))(
    lambda: [lemmas.kron_mul_kron.at(U=y, V=H, Z=1), lemmas.kron_scalar.at(t=1, X=H)]
)
corollary("column_kron_row", "an outer product", equal(kron(x, y.T), x * y.T))(
    lambda: [lemmas.column_kron_mul.at(U=1, G=y.T), lemmas.kron_scalar.at(t=1, X=x)]
)
corollary("row_kron_column", "an outer product, the other way", equal(kron(x.T, y), y * x.T))(
    lambda: [lemmas.kron_column_mul.at(X=1, H=x.T), lemmas.scalar_kron.at(t=1, X=y)]
)
corollary("column_kron_column", "the vec of an outer product", equal(kron(x, y), vec(y * x.T)))(
    lambda: [lemmas.kron_mul_vec.at(X=x, U=y, M=1), lemmas.vec_column.at(x=1)]
)
corollary("row_kron_row", "the product of two rows", equal(kron(x.T, y.T), vec(y * x.T).T))(
    lambda: [lemmas.column_kron_column, lemmas.kron_transpose.at(X=x, U=y)]
)
corollary("vec_row", "the vec of a row", equal(vec(x.T), x))(
    lambda: [lemmas.column_kron_column.at(y=1), lemmas.kron_scalar.at(t=1, X=x)]
)
corollary(
    "symmetric_kron",
    "a Kronecker product of symmetric matrices",
    symmetric(kron(A, D)),
    symmetric(A),
    symmetric(D),
)(lambda: [lemmas.kron_transpose.at(X=A, U=D)])

both = invertible(A), invertible(D)
corollary(
    "invertible_kron",
    "a Kronecker product of invertible matrices",
    invertible(kron(A, D)),
    *both,
    roles="backward",
)(lambda: [law("invertible_intro").at(A=kron(A, D), B=kron(inv(A), inv(D)))])
corollary(
    "inv_kron",
    "the inverse of a Kronecker product",
    equal(inv(kron(A, D)), kron(inv(A), inv(D))),
    *both,
)(lambda: [lemmas.inv_eq_of_mul_eq_one.at(A=kron(A, D), E=kron(inv(A), inv(D)))])


@proved("psd_kron", "a Kronecker product of semidefinite matrices", psd(kron(P, R)), psd(P), psd(R))
def _(proof: Proof) -> Fact:
    roots = [
        proof.obtain(proof.cite(axiom("square-root").at(P=F)), name) for F, name in ((P, S), (R, T))
    ]
    square = proof.cite(lemmas.psd_gram.at(X=kron(S, T)))
    return proof.rewrite(square, proof.have(equal(kron(S, T).T * kron(S, T), kron(P, R)), roots))


corollary("pd_kron", "a Kronecker product of definite matrices", pd(kron(P, R)), pd(P), pd(R))(
    lambda: [
        lemmas.psd_kron,
        lemmas.invertible_kron.at(A=P, D=R),
        lemmas.pd_of_psd_of_invertible.at(P=kron(P, R)),
    ]
)


@proved(
    "pinv_kron",
    "the pseudoinverse of a Kronecker product",
    equal(pinv(kron(X, U)), kron(pinv(X), pinv(U))),
)
def _(proof: Proof) -> Fact:
    return proof.cite(
        lemmas.pinv_unique.at(X=kron(X, U), K=kron(pinv(X), pinv(U))), meaning(proof, X, U)
    )


@proved("rank_kron", "the rank of a Kronecker product", equal(rank(kron(X, U)), rank(X) * rank(U)))
def _(proof: Proof) -> Fact:
    facts, inverse = traces(proof, X, U), kron(pinv(X), pinv(U))
    count = proof.cite(lemmas.rank_of_inner_inverse.at(X=kron(X, U), K=inverse), facts[:2])
    return proof.rewrite(
        count, proof.have(equal(tr(inverse * kron(X, U)), rank(X) * rank(U)), facts)
    )


corollary(
    "sqrtm_kron",
    "the square root of a Kronecker product",
    equal(sqrtm(kron(P, R)), kron(sqrtm(P), sqrtm(R))),
    psd(P),
    psd(R),
)(
    lambda: [
        lemmas.psd_kron.at(P=sqrtm(P), R=sqrtm(R)),
        lemmas.sqrtm_unique.at(P=kron(P, R), S=kron(sqrtm(P), sqrtm(R))),
    ]
)


@proved("kron_pow", "a power of a Kronecker product", equal(kron(A, D) ** k, kron(A**k, D**k)))
def _(proof: Proof) -> Fact:
    claim, bases = equal(kron(A, D) ** k, kron(A**k, D**k)), (A, D, kron(A, D))
    proof.have(claim.subs(k, 0), [proof.cite(law("power_zero").at(A=F)) for F in bases])
    step = proof.suppose(claim)
    mixed = step.cite(lemmas.kron_mul_kron.at(X=A**k, U=D**k, V=A, Z=D))
    for F in bases[:2]:
        mixed = step.rewrite(mixed, reverse(step, step.cite(law("power_successor").at(A=F))))
    later = step.rewrite(step.cite(law("power_successor").at(A=kron(A, D))), claim)
    step.conclude(step.rewrite(later, mixed), forall=[k])
    return proof.apply(proof.induction(forall(k, claim)), k)


@proved(
    "vec_beside",
    "vec stacks the block columns",
    equal(vec(block([[X, W]])), block([[vec(X)], [vec(W)]])),
)
def _(proof: Proof) -> None:
    both = block([[X, W]])
    for picker in (block([[eye(m), zeros(m, r)]]), block([[zeros(r, m), eye(r)]])):
        picked = proof.cite(lemmas.kron_mul_vec.at(X=picker, U=I, M=both))
        rows = picker.shape[0]
        parts = (
            [eye(n * m), zeros(n * m, n * r)] if rows == m else [zeros(n * r, n * m), eye(n * r)]
        )
        proof.rewrite(picked, proof.have(equal(kron(picker, I), block([parts])), []))


def _factor(side: str, M: Term) -> None:
    about = "a factor of an invertible Kronecker product"

    @proved(
        f"invertible_{side}_of_kron", about, invertible(M), invertible(kron(A, D)), roles="forward"
    )
    def _(proof: Proof) -> Fact:
        full = proof.rewrite(
            proof.cite(lemmas.rank_of_invertible.at(A=kron(A, D))),
            proof.cite(lemmas.rank_kron.at(X=A, U=D)),
        )
        facts = [
            proof.cite(bound.at(X=F))
            for F in (A, D)
            for bound in (lemmas.rank_le_rows, lemmas.rank_nonneg)
        ]
        sizes = [proof.have(size > 0, []) for size in (n, m)]
        return proof.cite(
            lemmas.invertible_of_rank.at(A=M),
            [full, proof.cite(lemmas.trace_one_kron_one), *facts, *sizes],
        )


_factor("left", A)
_factor("right", D)
