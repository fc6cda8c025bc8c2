"""The natural numbers: zero and successors, and that nothing lies between them."""

from theory import lemmas
from theory.language.formulas import either, equal, exists, forall, implies, predicate
from theory.language.terms import Formula, Term, natural
from theory.lemmas._library import corollary, proved
from theory.proving.axioms import law
from theory.proving.proof import Fact, Proof, Using

d, j, k, N = map(natural, "djkN")


def is_nonneg(proof: Proof, index: Term) -> Fact:
    return proof.cite(law("natural_nonneg").at(k=index))


def _is_successor(index: Term) -> Formula:
    return exists(d, equal(index, d + 1))


@proved("exists_eq_succ_of_pos", "a positive natural is a successor", _is_successor(N), N > 0)
def _(proof: Proof) -> Fact:
    claim = implies(k > 0, _is_successor(k))
    zero = proof.suppose((k > 0).subs(k, 0))
    zero.conclude(zero.exhibit(_is_successor(k).subs(k, 0), 0))
    step = proof.suppose(claim, k + 1 > 0)
    step.conclude(step.exhibit(_is_successor(k + 1), k, using=[]), forall=[k])
    return proof.apply(proof.induction(forall(k, claim)), N)


@proved("one_le_of_pos", "a positive natural is at least 1", N >= 1, N > 0)
def _(proof: Proof) -> Using:
    named = proof.obtain(proof.cite(lemmas.exists_eq_succ_of_pos), j)
    return [named, is_nonneg(proof, j)]


@proved(
    "eq_zero_or_eq_succ", "a natural is 0 or a successor", either(equal(N, 0), _is_successor(N))
)
def _(proof: Proof) -> Fact:
    nonzero = proof.suppose(~equal(N, 0))
    denial = nonzero.suppose(~(N > 0))
    order = denial.cite(law("total_order").at(t=N - 0))
    denial.apply(~equal(N, 0), using=[denial.have(equal(N, 0), [order, is_nonneg(denial, N)])])
    return nonzero.conclude(nonzero.cite(lemmas.exists_eq_succ_of_pos, [denial.absurd()]))


@proved("exists_eq_add_of_le", "naturals can be subtracted", exists(d, equal(N, k + d)), k <= N)
def _(proof: Proof) -> Fact:
    gap = exists(d, equal(N, j + d))
    claim = implies(j <= N, gap)
    zero = proof.suppose((j <= N).subs(j, 0))
    zero.conclude(zero.exhibit(gap.subs(j, 0), N, using=[]))
    step, longer, shorter = proof.suppose(claim, j + 1 <= N), natural("a"), natural("b")
    named = step.obtain(step.apply(claim, using=[j + 1 <= N]), longer)
    is_positive = step.have(longer > 0, [named, j + 1 <= N])
    less = step.obtain(step.cite(lemmas.exists_eq_succ_of_pos.at(N=longer), [is_positive]), shorter)
    step.conclude(step.exhibit(gap.subs(j, j + 1), shorter, using=[named, less]), forall=[j])
    return proof.apply(proof.induction(forall(j, claim)), k, using=[k <= N])


@proved("succ_le_of_lt", "no natural lies between k and k + 1", k + 1 <= N, k < N)
def _(proof: Proof) -> Using:
    named = proof.obtain(proof.cite(lemmas.exists_eq_add_of_le), j)
    unit = proof.cite(lemmas.one_le_of_pos.at(N=j), [named, k < N])
    return [named, unit]


corollary("le_of_lt_succ", "a natural below N + 1 is at most N", k <= N, k < N + 1)(
    lambda: [lemmas.succ_le_of_lt.at(N=N + 1)]
)


holds = predicate("S")
so_far = forall(k, implies(k <= N, holds(k)))


@proved(
    "induction_up_to",
    "induction as far as a horizon",
    so_far,
    holds(0),
    forall(k, implies(k < N, implies(holds(k), holds(k + 1)))),
)
def _(proof: Proof) -> Fact:
    claim = implies(k <= N, holds(k))
    proof.suppose((k <= N).subs(k, 0)).conclude(holds(0))
    step = proof.suppose(claim, k + 1 <= N)
    known = step.apply(claim, using=[k + 1 <= N])
    step.conclude(step.apply(proof.given[1], k, using=[known, k + 1 <= N]), forall=[k])
    return proof.induction(so_far)


@proved(
    "induction_down_from",
    "induction backwards from a horizon",
    so_far,
    holds(N),
    forall(k, implies(k < N, implies(holds(k + 1), holds(k)))),
)
def _(proof: Proof) -> Fact:
    claim = forall(k, implies(equal(N, k + j), holds(k)))
    zero = proof.suppose(equal(N, k + 0))
    zero.conclude(zero.rewrite(holds(N), zero.have(equal(N, k), zero.given)), forall=[k])
    step = proof.suppose(claim)
    inner = step.suppose(equal(N, k + (j + 1)))
    later = inner.apply(claim, k + 1, using=inner.given)
    here = inner.apply(proof.given[1], k, using=[later, *inner.given, is_nonneg(inner, j)])
    step.conclude(inner.conclude(here, forall=[k]), forall=[j])
    always = proof.induction(forall(j, claim))
    inner = proof.suppose(k <= N)
    named = inner.obtain(inner.cite(lemmas.exists_eq_add_of_le, [k <= N]), j)
    return inner.conclude(inner.apply(always, j, k, using=[named]), forall=[k])
