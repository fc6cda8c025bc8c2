"""Powers with a natural exponent."""

from theory import lemmas
from theory.language.formulas import (
    defined,
    equal,
    forall,
    implies,
    invertible,
    nonneg,
    positive,
    predicate,
    symmetric,
)
from theory.language.operators import function, inv
from theory.lemmas._library import A, D, F, I, N, X, a, b, corollary, inductive, j, k, n, proved
from theory.proving.axioms import law
from theory.proving.proof import Fact, Proof

inductive(
    "pow_intertwine",
    "powers intertwine as their bases do",
    equal(A**k * X, X * D**k),
    equal(A * X, X * D),
    bases=[A, D],
)


corollary("pow_succ_left", "a further factor on the left", equal(A ** (k + 1), A * A**k))(
    lambda: [law("power_successor"), lemmas.pow_intertwine.at(X=A, D=A)]
)
corollary("pow_commute", "a power commutes with its base", equal(A**k * A, A * A**k))(
    lambda: [lemmas.pow_intertwine.at(X=A, D=A)]
)


inductive(
    "pow_add",
    "a sum of exponents",
    equal(A ** (j + k), A**j * A**k),
    bases=[A],
    at_k=lambda: [law("power_successor").at(k=j + k)],
)
inductive(
    "pow_mul",
    "a product of exponents",
    equal(A ** (j * k), (A**j) ** k),
    bases=[A, A**j],
    at_k=lambda: [lemmas.pow_add.at(j=j * k, k=j)],
)


inductive("one_pow", "the powers of the identity", equal(I**k, I), bases=[I], roles="fact")
inductive(
    "transpose_pow",
    "the transpose of a power",
    equal(A.T**k, (A**k).T),
    bases=[A, A.T],
    at_k=lambda: [lemmas.pow_succ_left],
)
inductive(
    "smul_pow", "a power of a multiple", equal((a * A) ** k, a**k * A**k), bases=[a, A, a * A]
)
inductive(
    "mul_pow",
    "a power of a product of commuting factors",
    equal((A * F) ** k, A**k * F**k),
    equal(A * F, F * A),
    bases=[A, F, A * F],
    at_k=lambda: [lemmas.pow_intertwine.at(A=F, X=A, D=F)],
)
inductive(
    "pow_mul_inv_pow",
    "the powers of an inverse",
    equal(A**k * inv(A) ** k, I),
    invertible(A),
    bases=[A, inv(A)],
    at_k=lambda: [lemmas.pow_succ_left.at(A=inv(A))],
)
inductive(
    "symmetric_power",
    "the powers of a symmetric matrix",
    symmetric(A**k),
    symmetric(A),
    bases=[A],
    at_k=lambda: [lemmas.pow_succ_left],
)
inductive(
    "pow_nonneg",
    "the powers of a nonnegative number",
    nonneg(a**k),
    nonneg(a),
    bases=[a],
    roles="fact",
)
inductive(
    "pow_pos",
    "the powers of a positive number",
    positive(a**k),
    positive(a),
    bases=[a],
    roles="fact",
)


inductive(
    "pow_le_one",
    "the powers of a number in [0, 1]",
    a**k <= 1,
    nonneg(a),
    a <= 1,
    bases=[a],
    roles="fact",
    at_k=lambda: [lemmas.pow_nonneg],
)
inductive(
    "one_le_pow", "the powers of a number from 1 up", a**k >= 1, a >= 1, bases=[a], roles="fact"
)
inductive(
    "pow_le_pow_left",
    "a power grows with its base",
    a**k <= b**k,
    nonneg(a),
    a <= b,
    bases=[a, b],
    at_k=lambda: [lemmas.pow_nonneg],
)
inductive(
    "one_add_mul_le_pow",
    "Bernoulli's inequality",
    k * a + 1 <= (a + 1) ** k,
    a >= -1,
    bases=[a + 1],
    roles="fact:2",
)


@proved(
    "pow_le_pow_of_le_one",
    "the powers of a number in [0, 1] fall",
    a**N <= a**k,
    nonneg(a),
    a <= 1,
    k <= N,
)
def _(proof: Proof) -> Fact:
    named = proof.obtain(proof.cite(lemmas.exists_eq_add_of_le), j)
    split = proof.cite(lemmas.pow_add.at(A=a, j=k, k=j))
    bounds = proof.cite(lemmas.pow_nonneg), proof.cite(lemmas.pow_le_one.at(k=j))
    shorter = proof.have(a ** (k + j) <= a**k, [split, *bounds])
    return proof.rewrite(shorter, proof.have(equal(k + j, N), [named]))


holds, V = predicate("S"), function("V", n, n)


@proved(
    "geometric_decay",
    "a contraction at each step, under an invariant, gives a rate",
    forall(k, holds(k) & (V(k) << a**k * V(0))),
    nonneg(a),
    holds(0),
    defined(V(0)),
    forall(k, implies(holds(k), holds(k + 1) & (V(k + 1) << a * V(k)))),
)
def _(proof: Proof) -> Fact:
    bound = V(k) << a**k * V(0)
    claim = holds(k) & bound
    proof.have(bound.subs(k, 0), [proof.cite(law("power_zero").at(A=a)), defined(V(0))])
    step = proof.suppose(claim)
    contraction = step.apply(proof.given[-1], k).parts[1]
    recursion = step.cite(law("power_successor").at(A=a))
    step.have(bound.subs(k, k + 1), [contraction, recursion, bound, nonneg(a)])
    step.conclude(claim.subs(k, k + 1), forall=[k])
    return proof.induction(forall(k, claim))
