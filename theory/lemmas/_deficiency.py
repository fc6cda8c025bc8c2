"""Ranks that are full, short of full, or not zero."""

from theory import lemmas
from theory.language.formulas import equal, exists, invertible, pd
from theory.language.operators import inv, pinv, rank, sigma_min
from theory.language.terms import Term, eye, matrix, zeros
from theory.lemmas._library import A, X, corollary, m, n, proved
from theory.proving.axioms import law
from theory.proving.proof import Fact, Proof

v, w = matrix("v", m, 1), matrix("w", m, 1)


def _below(side: str, size: Term) -> None:
    about = "a rank that is not full misses by at least 1"

    corollary(f"rank_succ_le_{side}", about, rank(X) + 1 <= size, rank(X) < size, roles="forward")(
        lambda: [
            lemmas.rank_of_left_inverse.at(X=eye(size), K=eye(size)),
            lemmas.succ_le_rank_of_lt.at(W=eye(size)),
        ]
    )


_below("rows", n)
_below("cols", m)


@proved("one_le_rank", "a nonzero matrix has rank at least 1", rank(X) >= 1, ~equal(X, 0))
def _(proof: Proof) -> None:
    denial = proof.suppose(~(rank(X) > 0))
    order = denial.cite(law("total_order").at(t=rank(X) - 0))
    denial.apply(~equal(X, 0), using=[denial.cite(lemmas.eq_zero_of_rank, [order])])
    facts = [denial.absurd(), proof.cite(lemmas.rank_of_eq_zero.at(X=zeros(n, m)), [])]
    proof.cite(lemmas.succ_le_rank_of_lt.at(W=X, X=zeros(n, m)), facts)


@proved(
    "singular_of_rank_lt",
    "a rank defect makes a matrix singular",
    ~invertible(A),
    rank(A) < n,
    roles="forward",
)
def _(proof: Proof) -> Fact:
    denial = proof.suppose(invertible(A))
    return denial.absurd([denial.cite(lemmas.rank_of_invertible), rank(A) < n])


has_kernel = exists(v, equal(X * v, 0) & ~equal(v, 0))


@proved("exists_kernel_of_rank_lt", "dependent columns", has_kernel, rank(X) < m, roles="forward:1")
def _(proof: Proof) -> Fact:
    rest = eye(m) - pinv(X) * X
    denial = proof.suppose(equal(rest, 0))
    nonzero = denial.absurd(
        [denial.cite(lemmas.rank_of_left_inverse.at(K=pinv(X)), denial.given), rank(X) < m]
    )
    unit = proof.obtain(proof.cite(lemmas.exists_unit_image.at(X=rest), [nonzero]), w)
    facts = [
        proof.have(equal(X * (rest * w), 0), [proof.cite(lemmas.penrose)]),
        proof.suppose(equal(rest * w, 0)).absurd([unit, equal(rest * w, 0)]),
    ]
    return proof.exhibit(has_kernel, rest * w, using=facts)


@proved(
    "rank_of_sigma_min_pos",
    "a positive σmin is full column rank",
    equal(rank(X), m),
    sigma_min(X) > 0,
)
def _(proof: Proof) -> Fact:
    definite = proof.have(pd(X.T * X), [*proof.given, proof.cite(lemmas.sigma_min_sq_le_gram)])
    return proof.cite(lemmas.rank_of_left_inverse.at(K=inv(X.T * X) * X.T), [definite])
