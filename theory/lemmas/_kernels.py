"""Kernels and ranges, by the orthogonal projection onto a kernel."""

from theory import lemmas
from theory.language.formulas import (
    equal,
    exists,
    forall,
    implies,
    invertible,
    pd,
    positive,
    psd,
    symmetric,
)
from theory.language.operators import inv, tr
from theory.language.terms import Formula, Term, dims, matrix
from theory.lemmas._library import B, I, P, k, m, n, proved, x
from theory.proving.axioms import axiom
from theory.proving.proof import Fact, Proof

(q,) = dims("q")
Y, Z, W, G = matrix("Y", n, n), matrix("Z", n, n), matrix("W", n, q), matrix("G", q, m)


def in_kernel(projection: Term) -> Formula:
    return (
        symmetric(projection)
        & equal(projection * projection, projection)
        & equal(P * projection, 0)
    )


larger = exists(Y, in_kernel(Y) & equal(tr(Y), tr(Z) + 1))


@proved(
    "exists_larger_kernel_projection",
    "a projection that misses part of a kernel can take in one more direction",
    larger,
    psd(P),
    in_kernel(Z),
    ~invertible(P + Z),
)
def _(proof: Proof) -> Fact:
    some = exists(x, equal((P + Z) * x, 0) & ~equal(x, 0))
    null, nonzero = proof.obtain(proof.have(some, [~invertible(P + Z)]), x).parts
    length = proof.have(positive(x.T * x), [nonzero])
    sign = proof.have(psd(Z), [in_kernel(Z)], hints=[Z])
    apart = proof.have(equal(P * x, 0) & equal(Z * x, 0), [null, psd(P), sign])
    return proof.exhibit(larger, Z + x * x.T / (x.T * x), using=[apart, length, in_kernel(Z)])


whole = exists(Z, in_kernel(Z) & pd(P + Z))


@proved(
    "exists_kernel_projection",
    "the projection onto the kernel of a semidefinite matrix",
    whole,
    psd(P),
)
def _(proof: Proof) -> Fact:
    denial = proof.suppose(~whole)

    def of_rank(count: Term | int) -> Formula:
        return exists(Z, in_kernel(Z) & equal(tr(Z), count))

    base = denial.exhibit(of_rank(0), 0 * I, using=[])
    step = denial.suppose(of_rank(k))
    found = step.obtain(of_rank(k), Z)
    regular = step.suppose(invertible(P + Z))
    weak = regular.have(psd(P + Z), [regular.have(psd(Z), [found], hints=[Z]), psd(P)])
    definite = regular.cite(axiom("definite", "pd").at(P=P + Z), [weak, invertible(P + Z)])
    done = regular.apply(~whole, using=[regular.exhibit(whole, Z, using=[found, definite])])
    more = step.cite(
        lemmas.exists_larger_kernel_projection, [found, regular.absurd([done]), psd(P)]
    )
    bigger = step.exhibit(of_rank(k + 1), Y, using=[step.obtain(more, Y), found])
    every = denial.induction(forall(k, of_rank(k)), [base, step.conclude(bigger, forall=[k])])
    too_large = denial.obtain(denial.apply(every, tr(I) + 1), Z)
    rest = denial.have(tr((I - Z).T * (I - Z)) >= 0, [])
    return denial.absurd([denial.have(tr(I) >= tr(Z), [rest, *too_large.parts[:2]]), too_large])


covers = forall(Z, implies(equal(Z * W, 0), equal(Z * B, 0)))
factors = exists(G, equal(B, W * G))


@proved(
    "exists_eq_mul_of_kernel",
    "what the left kernel of W annihilates is a multiple of W",
    factors,
    covers,
)
def _(proof: Proof) -> Fact:
    found = proof.obtain(proof.cite(lemmas.exists_kernel_projection.at(P=W * W.T), []), Z)
    zero = proof.apply(covers, Z, using=[proof.have(equal(Z * W, 0), [found])])
    fixed = proof.have(equal(inv(W * W.T + Z) * Z, Z) & equal(Z * inv(W * W.T + Z), Z), [found])
    return proof.exhibit(factors, W.T * inv(W * W.T + Z) * B, using=[found, zero, fixed])
