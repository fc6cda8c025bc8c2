"""The Moore-Penrose inverse."""

from theory import lemmas
from theory.language.formulas import all_of, equal, exists, invertible, pd, psd, symmetric
from theory.language.operators import inv, norm, pinv, tr
from theory.language.terms import Formula, Term, block, eye, natural, zeros
from theory.lemmas._library import A, B, D, I, K, P, Q, X, Y, corollary, k, m, n, proved, t
from theory.lemmas._projectors import extending, projector, u
from theory.lemmas.steps import added, matrix_of
from theory.proving.axioms import law
from theory.proving.proof import Fact, Proof, Using

G = pinv(X)


def penrose(M: Term, inverse: Term) -> tuple[Formula, ...]:
    left, right = inverse * M, M * inverse
    return (
        equal(M * inverse * M, M),
        equal(inverse * M * inverse, inverse),
        symmetric(right),
        symmetric(left),
    )


def _is_counted(M: Term) -> Formula:
    return exists(k, equal(tr(M), k))


@proved(
    "exists_projector",
    "the range has an orthogonal projector, whose trace is a natural",
    exists(K, all_of(_is_counted(X * K), projector(X * K), equal(X * K * X, X))),
)
def _(proof: Proof) -> Fact:
    proof.exhibit(_is_counted(zeros(n, n)), 0, using=[])
    step, j = extending(proof, _is_counted(P)), natural("j")
    named = step.obtain(_is_counted(P), j)
    larger = step.exhibit(_is_counted(P + u * u.T), j + 1, using=[named, equal(u.T * u, 1)])
    step.conclude(larger, forall=[P, u])
    return proof.cite(lemmas.gram_schmidt.at(S=_is_counted))


@proved("penrose", "Penrose's four equations", all_of(*penrose(X, G)))
def _(proof: Proof) -> Fact:
    facts = [
        fact
        for M, name in ((X, K), (X.T, Y))
        for fact in proof.obtain(proof.cite(lemmas.exists_projector.at(X=M)), name).parts[1:]
    ]
    return proof.cite(law("pinv_intro").at(A=X, Y=Y.T * X * K), facts)


def meaning(proof: Proof, *matrices: Term) -> list[Fact]:
    return [proof.cite(lemmas.penrose.at(X=M)) for M in matrices]


@proved("pinv_unique", "Penrose's equations have one solution", equal(G, K), *penrose(X, K))
def _(proof: Proof) -> None:
    meaning(proof, X)


def _checked(
    name: str, about: str, M: Term, inverse: Term, *given: Formula, roles: str = "fact"
) -> None:
    @proved(name, about, equal(pinv(M), inverse), *given, roles=roles)
    def _(proof: Proof) -> Fact:
        meaning(proof, X)
        return proof.cite(lemmas.pinv_unique.at(X=M, K=inverse))


_checked("pinv_transpose", "the pseudoinverse of a transpose", X.T, G.T)
_checked("pinv_pinv", "the pseudoinverse of a pseudoinverse", G, X)
_checked("pinv_neg", "the pseudoinverse of a negative", -X, -G)
_checked("pinv_smul", "the pseudoinverse of a multiple", t * X, G / t, invertible(t))
_checked("pinv_gram", "the pseudoinverse of XᵀX", X.T * X, G * G.T)
_checked("pinv_cogram", "the pseudoinverse of X Xᵀ", X * X.T, G.T * G)
_checked(
    "pinv_eq_inv", "the pseudoinverse of an invertible matrix", A, inv(A), invertible(A), roles=""
)


@proved(
    "symmetric_pinv", "the pseudoinverse of a symmetric matrix", symmetric(pinv(A)), symmetric(A)
)
def _(proof: Proof) -> Fact:
    flipped = proof.cite(
        lemmas.pinv_unique.at(X=A, K=pinv(A).T), [*meaning(proof, A), symmetric(A)]
    )
    return proof.cite(law("symmetric_intro").at(A=pinv(A)), [flipped])


@proved(
    "psd_pinv", "the pseudoinverse of a semidefinite matrix", psd(pinv(P)), psd(P), roles="fact"
)
def _(proof: Proof) -> None:
    meaning(proof, P)
    proof.cite(law("psd_congruence").at(X=pinv(P)))


@proved(
    "pinv_mul_self_of_gram",
    "the pseudoinverse is a left inverse, if there is one",
    equal(G * X, eye(m)),
    invertible(X.T * X),
)
def _(proof: Proof) -> None:
    meaning(proof, X)


corollary(
    "pd_gram_of_left_inverse",
    "a matrix with a left inverse has a definite Gram matrix",
    pd(X.T * X),
    equal(K * X, eye(m)),
)(lambda: [law("pd_congruence").at(P=I, X=X, Y=K)])


for name, side, M in (("mul_pinv", "range", X * G), ("pinv_mul", "row space", G * X)):

    @proved(f"norm_{name}_le", f"the projector onto the {side} has norm at most 1", norm(M) <= 1)
    def _(proof: Proof, M: Term = M) -> Fact:
        below = proof.cite(lemmas.projector_le_one.at(P=M), meaning(proof, X))
        return proof.cite(lemmas.norm_le_of_gram_le.at(X=M, t=1), [below, *meaning(proof, X)])


@proved(
    "mul_pinv_mul_of_le",
    "a larger semidefinite matrix has a larger range",
    equal(Q * pinv(Q) * P, P),
    psd(P),
    psd(Q - P),
)
def _(proof: Proof) -> Fact:
    rest, facts = I - pinv(Q) * Q, [*map(proof.recall, proof.given), *meaning(proof, Q)]
    signs = [proof.cite(law("psd_congruence").at(P=M, X=rest)) for M in (P, Q - P)]
    zero = proof.cite(law("psd_antisymmetric").at(P=rest.T * P * rest), [*signs, *facts])
    proof.cite(lemmas.mul_eq_zero_of_congruence.at(X=rest), [zero, psd(P)])
    return proof.have(equal(Q * pinv(Q) * P, P))


whole = block([[A, B], [B.T, D]])


def _albert(pivot: str, corner: Term, side: Term, other: Term) -> None:
    """The Schur complement about a semidefinite corner."""
    order = 1 if pivot == "11" else -1
    inverse, one, rest = pinv(corner), eye(corner.shape[0]), eye(other.shape[0])
    in_range, complement = equal(corner * inverse * side, side), other - side.T * inverse * side

    def part(proof: Proof) -> list[Fact]:
        sign = proof.cite(getattr(lemmas, f"psd_{pivot}_of_block"))
        return [sign, *meaning(proof, corner), proof.have(symmetric(other), proof.given)]

    about = "the off-diagonal block of a semidefinite matrix lies in the range of a corner"

    @proved(f"range_{pivot}_of_block", about, in_range, psd(whole))
    def _(proof: Proof) -> Using:
        facts = part(proof)
        kernel = block([[one - inverse * corner], [side.T * 0]][::order])
        zero = proof.have(equal(kernel.T * whole * kernel, 0), facts)
        null = proof.cite(
            lemmas.mul_eq_zero_of_congruence.at(P=whole, X=kernel), [zero, psd(whole)]
        )
        return [null, *facts]

    about = "the generalised Schur complement of a semidefinite matrix"

    @proved(f"psd_pinv_schur_{pivot}_of_block", about, psd(complement), psd(whole))
    def _(proof: Proof) -> Using:
        outer = block([[-inverse * side], [rest]][::order])
        return [*part(proof), proof.cite(law("psd_congruence").at(P=whole, X=outer))]

    about = "Albert's test: a block matrix, by its generalised Schur complement"

    @proved(
        f"psd_block_of_pinv_schur_{pivot}",
        about,
        psd(whole),
        psd(corner),
        in_range,
        psd(complement),
    )
    def _(proof: Proof) -> Fact:
        first = block([[one, inverse * side][::order]])
        parts = (corner, first), (complement, block([[0 * side.T, rest][::order]]))
        signs = [proof.cite(law("psd_congruence").at(P=inner, X=outer)) for inner, outer in parts]
        one_part, other_part = map(matrix_of, signs)
        total = added(proof, *signs)
        same = proof.have(
            equal(one_part + other_part, whole), [psd(corner), in_range, *meaning(proof, corner)]
        )
        return proof.rewrite(total, same)


_albert("11", A, B, D)
_albert("22", D, B.T, A)
