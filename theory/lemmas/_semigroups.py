"""The exponential of a Kronecker sum, by its action on products of vectors."""

from theory import lemmas
from theory.language.formulas import equal, forall
from theory.language.operators import expm, kron, vec
from theory.language.terms import Term, dims, eye, matrix, term
from theory.lemmas._library import A, D, I, X, m, n, proved
from theory.lemmas.steps import by_forms
from theory.proving.axioms import axiom
from theory.proving.proof import Fact, Proof, Using

(p,) = dims("p")
J, x, y, r = eye(m), matrix("x", n, 1), matrix("y", m, 1), matrix("r", p, 1)
M, Z = matrix("M", p, m * n), matrix("Z", m, n)


@proved(
    "eq_zero_of_mul_vectors",
    "a matrix that takes every vector to zero is zero",
    equal(X, 0),
    forall(y, equal(X * y, 0)),
)
def _(proof: Proof) -> Using:
    return [by_forms(proof, -X.T * X, y, [proof.apply(proof.given[0], y)])]


@proved(
    "eq_zero_of_mul_kron",
    "the Kronecker products of vectors span the space",
    equal(M, 0),
    forall(x, forall(y, equal(M * kron(x, y), 0))),
)
def _(proof: Proof) -> Fact:
    row = proof.suppose()
    onto = row.cite(axiom("kronecker", "vec-onto").at(v=M.T * r, n=m, m=n), [])
    stacked = row.obtain(onto, Z)
    inner, image = row.suppose(), Z * x
    facts = [
        stacked,
        inner.apply(proof.given[0], x, image),
        inner.cite(axiom("kronecker", "vec-product").at(U=image.T, M=Z, X=x), []),
        inner.cite(axiom("kronecker", "vec-column").at(x=image.T * Z * x), []),
        inner.cite(axiom("kronecker", "transpose").at(X=x, U=image), []),
    ]
    length = inner.have(equal(image.T * image, 0), facts)
    always = inner.conclude(inner.cite(axiom("trace-zero").at(X=image), [length]), forall=[x])
    zero = row.cite(lemmas.eq_zero_of_mul_vectors.at(X=Z), [always])
    isometry = row.cite(axiom("kronecker", "vec-inner").at(X=Z, X2=Z), [])
    nothing = row.cite(axiom("trace-zero").at(X=vec(Z)), [zero, isometry])
    rows = row.conclude(row.have(equal(M.T * r, 0), [nothing, stacked]), forall=[r])
    return proof.cite(lemmas.eq_zero_of_mul_vectors.at(X=M.T), [rows])


def _product(proof: Proof, left: tuple[Term, Term], right: tuple[Term, Term]) -> Fact:
    named = dict(zip("XUVZ", (*left, *right), strict=True))
    return proof.cite(axiom("kronecker", "product").at(**named), [])


def _factorwise(name: str, F: Term, own: Term, other: Term, order: int, unit: str) -> None:
    """exp acts on one factor, since the product with a fixed vector intertwines the two."""

    def pair(first: Term, second: Term) -> tuple[Term, Term]:
        return (first, second) if order > 0 else (second, first)

    def wide(factor: Term) -> Term:
        return kron(*pair(factor, eye(other.rows)))

    claim = equal(expm(wide(F)), wide(expm(F)))

    @proved(name, "the exponential of a Kronecker product with I", claim, roles="fact")
    def _(proof: Proof) -> Fact:
        inner, embedding = proof.suppose(), pair(eye(own.rows), other)

        def passes(factor: Term) -> list[Fact]:
            """That the embedding times a factor is the product with the fixed vector."""
            clause = axiom("kronecker", unit).at(X=factor, t=1)
            return [_product(inner, embedding, pair(factor, term(1))), inner.cite(clause, [])]

        def acts(factor: Term) -> list[Fact]:
            return [_product(inner, pair(factor, eye(other.rows)), embedding), *passes(factor)]

        moved = lemmas.expm_intertwine.at(A=wide(F), X=kron(*embedding), D=F)
        facts = [inner.cite(moved, acts(F)), *acts(expm(F)), *passes(own)]
        gap = expm(wide(F)) - wide(expm(F))
        always = inner.conclude(inner.have(equal(gap * kron(x, y), 0), facts), forall=[x, y])
        return proof.cite(lemmas.eq_zero_of_mul_kron.at(M=gap), [always])


_factorwise("expm_kron_one", A, x, y, 1, "scalar-right")
_factorwise("expm_one_kron", D, y, x, -1, "scalar-left")


@proved(
    "expm_kron_sum",
    "the exponential of a Kronecker sum",
    equal(expm(kron(A, J) + kron(I, D)), kron(expm(A), expm(D))),
    roles="fact",
)
def _(proof: Proof) -> None:
    commute = [_product(proof, (A, J), (I, D)), _product(proof, (I, D), (A, J))]
    proof.cite(lemmas.expm_add.at(A=kron(A, J), F=kron(I, D)), commute)
    proof.cite(lemmas.expm_kron_one)
    proof.cite(lemmas.expm_one_kron)
    _product(proof, (expm(A), J), (I, expm(D)))
