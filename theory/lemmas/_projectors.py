"""Orthogonal projectors, and the Gram-Schmidt process as a principle of induction."""

from theory import lemmas
from theory.language.formulas import (
    all_of,
    equal,
    exists,
    forall,
    implies,
    positive,
    predicate,
    psd,
    symmetric,
)
from theory.language.operators import tr
from theory.language.terms import Formula, Term, matrix, zeros
from theory.lemmas._library import I, K, L, N, P, Q, X, k, lemma, m, n, proved, s
from theory.lemmas.steps import at_most_zero, by_forms, in_general
from theory.proving.axioms import axiom
from theory.proving.proof import Fact, Proof

u, v, x = matrix("u", n, 1), matrix("v", m, 1), matrix("x", m, 1)
holds = predicate("S")


def projector(M: Term) -> Formula:
    return equal(M.T * M, M)


def _has_unit_image(M: Term) -> Formula:
    return exists(x, equal((M * x).T * (M * x), 1))


@proved(
    "exists_unit_image", "a nonzero matrix reaches a unit vector", _has_unit_image(X), ~equal(X, 0)
)
def _(proof: Proof) -> Fact:
    denial, size = proof.suppose(~_has_unit_image(X)), (X * v).T * (X * v)
    long = denial.suppose(positive(size))
    root = long.obtain(long.cite(axiom("square-root").at(P=1 / size), long.given), s)
    long.apply(~_has_unit_image(X), using=[long.exhibit(_has_unit_image(X), s * v, using=[root])])
    short = at_most_zero(denial, long.absurd())
    below = by_forms(denial, -X.T * X, v, [short], denial.have(symmetric(-X.T * X), []))
    denial.apply(~equal(X, 0), using=[denial.have(equal(X, 0), [below])])
    return denial.absurd()


@proved("exists_unit_vector", "there is a unit vector", exists(u, equal(u.T * u, 1)))
def _(proof: Proof) -> Fact:
    nonzero, y = proof.suppose(equal(I, 0)).absurd(), matrix("y", n, 1)
    unit = proof.obtain(proof.cite(lemmas.exists_unit_image.at(X=I), [nonzero]), y)
    return proof.exhibit(exists(u, equal(u.T * u, 1)), y, using=[unit])


@proved("projector_le_one", "an orthogonal projector is at most I", psd(I - P), projector(P))
def _(proof: Proof) -> Fact:
    return proof.rewrite(
        proof.cite(lemmas.psd_gram.at(X=I - P)), proof.have(equal((I - P).T * (I - P), I - P))
    )


nested = projector(P), projector(Q), equal(P * Q, P)


@proved("trace_le_of_projectors", "nested projectors have ordered traces", tr(P) <= tr(Q), *nested)
def _(proof: Proof) -> Fact:
    gap = proof.have(equal(tr((Q - P).T * (Q - P)), tr(Q) - tr(P)))
    return proof.have(tr(P) <= tr(Q), [gap, proof.have(tr((Q - P).T * (Q - P)) >= 0, [])])


lemma(
    "eq_of_projectors",
    "nested projectors of one trace are equal",
    equal(P, Q),
    *nested,
    equal(tr(P), tr(Q)),
)


def extension(M: Term) -> tuple[Formula, ...]:
    """u is a unit vector that is orthogonal to the range of the projector."""
    return projector(M), equal(u.T * u, 1), equal(M * u, 0)


is_inherited = forall(P, forall(u, implies(all_of(holds(P), *extension(P)), holds(P + u * u.T))))
onto_range = exists(K, all_of(holds(X * K), projector(X * K), equal(X * K * X, X)))


@proved(
    "gram_schmidt",
    "what each new orthonormal vector preserves holds of the projector onto a range",
    onto_range,
    holds(zeros(n, n)),
    is_inherited,
)
def _(proof: Proof) -> Fact:
    denial, R = proof.suppose(~onto_range), X * L
    claim = exists(K, all_of(holds(X * K), projector(X * K), equal(tr(X * K), k)))
    none = zeros(m, n)
    start = denial.rewrite(proof.given[0], denial.have(equal(zeros(n, n), X * none), []))
    denial.exhibit(claim.subs(k, 0), none, using=[start])
    step = denial.suppose(claim)
    held, is_projector, trace = step.obtain(claim, L).parts
    done = step.suppose(equal(X - R * X, 0))
    fixed = done.have(equal(R * X, X), done.given)
    done.apply(~onto_range, using=[done.exhibit(onto_range, L, using=[held, is_projector, fixed])])
    unit = step.obtain(step.cite(lemmas.exists_unit_image.at(X=X - R * X), [done.absurd()]), v)
    w = (X - R * X) * v
    normal = step.have(equal(R * w, 0), [is_projector])
    larger = step.apply(is_inherited, R, w, using=[held, is_projector, unit, normal])
    grown = P + u * u.T
    rule = in_general(step, [P, u], projector(grown) & equal(tr(grown), tr(P) + 1), *extension(P))
    both = step.apply(rule, R, w, using=[is_projector, unit, normal])
    following = L + (v - L * X * v) * w.T
    same = step.have(equal(R + w * w.T, X * following), [])
    counted = step.have(equal(tr(R + w * w.T), k + 1), [step.rewrite(both.parts[1], trace)])
    facts = [step.rewrite(fact, same) for fact in (larger, both.parts[0], counted)]
    step.conclude(step.exhibit(claim.subs(k, k + 1), following, using=facts), forall=[k])
    always = denial.induction(forall(k, claim))
    many = denial.obtain(denial.cite(lemmas.archimedean.at(t=tr(I))), N)
    _, is_projector, trace = denial.obtain(denial.apply(always, N), L).parts
    bound = denial.cite(lemmas.trace_le_of_projectors.at(P=R, Q=I), [is_projector])
    return denial.absurd([many, denial.rewrite(bound, trace)])


@proved(
    "orthonormal_induction",
    "what each new orthonormal vector preserves holds of the identity",
    holds(I),
    holds(zeros(n, n)),
    is_inherited,
)
def _(proof: Proof) -> Fact:
    held, _, fixes = proof.obtain(proof.cite(lemmas.gram_schmidt.at(X=I)), Q).parts
    return proof.rewrite(held, proof.have(equal(I * Q, I), [fixes]))


def extending(proof: Proof, invariant: Formula) -> Proof:
    """Open the step of Gram-Schmidt, from P. Close it with `conclude(..., forall=[P, u])`."""
    return proof.suppose(all_of(invariant, *extension(P)))
