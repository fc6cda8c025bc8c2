"""Finite sums. Cite a lemma with its summands as functions: `total_add.at(f=lambda k: ...)`."""

from collections.abc import Sequence

from theory import lemmas
from theory.anatomy import quantified
from theory.language.formulas import defined, equal, forall, implies, nonneg, psd
from theory.language.operators import function, total, tr
from theory.language.terms import Formula, Term, block, dims, eye, matrix, scalar
from theory.lemmas._library import A, D, I, P, X, a, corollary, m, n, proved
from theory.lemmas._naturals import N, is_nonneg, j, k
from theory.lemmas.steps import Known, by_sign
from theory.proving.axioms import law
from theory.proving.proof import Fact, Proof

p, q = dims("p q")
L, R, c = matrix("L", p, n), matrix("R", m, q), scalar("c")
f, g = function("f", n, m), function("g", n, m)
square, other, outer = function("f", n, n), function("g", n, n), function("g", p, q)


def up_to(summand: Term, count: Term = N) -> Term:
    return total(summand, k, count)


def each(claim: Formula) -> Formula:
    return forall(k, implies(k < N, claim))


def unfold(proof: Proof, name: str, summand: Term, **more: Term) -> Fact:
    rows, cols = summand.shape
    return proof.cite(law(name).at(f=lambda i: summand.subs(k, i), n=rows, m=cols, **more))


@proved(
    "defined_of_total_defined",
    "the terms of a sum that has a value have values",
    each(defined(f(k))),
    defined(up_to(f(k))),
)
def _(proof: Proof) -> Fact:
    claim = implies(defined(up_to(f(k), k + 1 + j)), defined(f(k)))
    zero = proof.suppose(defined(up_to(f(k), k + 1 + 0)))
    unfold(zero, "total_domain", f(k), N=k)
    zero.conclude(defined(f(k)))
    step = proof.suppose(claim, defined(up_to(f(k), k + 1 + (j + 1))))
    shorter = unfold(step, "total_domain", f(k), N=k + 1 + j)
    step.conclude(step.apply(claim, using=[shorter]), forall=[j])
    always = proof.induction(forall(j, claim))
    inner = proof.suppose(k < N)
    inner.cite(lemmas.succ_le_of_lt, [k < N])
    named = inner.obtain(inner.cite(lemmas.exists_eq_add_of_le.at(k=k + 1)), j)
    whole = inner.rewrite(defined(up_to(f(k))), named)
    return inner.conclude(inner.apply(always, j, using=[whole]), forall=[k])


@proved(
    "total_succ",
    "a sum with its last term set apart",
    equal(up_to(f(k), N + 1), up_to(f(k)) + f(N)),
    defined(up_to(f(k), N + 1)),
)
def _(proof: Proof) -> Fact:
    unfold(proof, "total_domain", f(k))
    return unfold(proof, "total_successor", f(k))


def termwise(
    name: str,
    about: str,
    goal: Formula,
    *given: Formula,
    summands: Sequence[Term],
    bases: Sequence[Term] = (),
) -> None:
    """A lemma by induction on the number of terms, up to N."""

    @proved(name, about, goal, *given)
    def _(proof: Proof) -> Fact:
        plain = [x for x in given if N.node not in x.node.free]
        ranging: list[Known] = [x for x in given if quantified(x.node, "forall")[0]]
        for summand in summands:
            if any(x.node is defined(up_to(summand)).node for x in given):
                rows, cols = summand.shape
                terms = {"f": lambda i, s=summand: s.subs(k, i), "n": rows, "m": cols}
                ranging.append(proof.cite(lemmas.defined_of_total_defined.at(**terms)))
        claim = implies(j <= N, goal.subs(N, j))
        zero = proof.suppose((j <= N).subs(j, 0))
        facts = [unfold(zero, "total_zero", summand) for summand in summands]
        facts += [zero.cite(law("power_zero").at(A=base)) for base in bases]
        zero.conclude(zero.have(goal.subs(N, 0), [*facts, *plain]))
        step = proof.suppose(claim, j + 1 <= N)
        facts = [step.apply(fact, j, using=[j + 1 <= N]) for fact in ranging]
        facts += [step.apply(claim, using=[j + 1 <= N]), is_nonneg(step, j)]
        facts += [unfold(step, "total_successor", summand, N=j) for summand in summands]
        facts += [step.cite(law("power_successor").at(A=base, k=j)) for base in bases]
        step.conclude(step.have(goal.subs(N, j + 1), [*facts, *plain]), forall=[j])
        return proof.apply(proof.induction(forall(j, claim)), N, using=[])


def _linear(name: str, about: str, summand: Term, value: Term, *parts: Term) -> None:
    given = [defined(up_to(part)) for part in parts]
    termwise(name, about, equal(up_to(summand), value), *given, summands=[summand, *parts])


whole = up_to(f(k))
termwise(
    "total_defined",
    "a sum has a value if its terms have",
    defined(whole),
    each(defined(f(k))),
    summands=[f(k)],
)
termwise(
    "total_congr",
    "sums of equal terms are equal",
    equal(whole, up_to(g(k))),
    each(equal(f(k), g(k))),
    summands=[f(k), g(k)],
)
termwise(
    "total_eq_mul_mul",
    "a sum whose terms have common factors on both sides",
    equal(up_to(outer(k)), L * whole * R),
    defined(whole),
    each(equal(outer(k), L * f(k) * R)),
    summands=[f(k), outer(k)],
)


@proved(
    "total_shift",
    "a sum with its first term set apart",
    equal(whole + f(N) - f(0), up_to(f(k + 1))),
    defined(up_to(f(k), N + 1)),
)
def _(proof: Proof) -> Fact:
    values = proof.cite(lemmas.defined_of_total_defined.at(N=N + 1))
    goal = equal(up_to(f(k), j) + f(j) - f(0), up_to(f(k + 1), j))
    start = [unfold(proof, "total_zero", f(index)) for index in (k, k + 1)]
    proof.have(goal.subs(j, 0), [*start, proof.apply(values, 0, using=[is_nonneg(proof, N)])])
    step = proof.suppose(j < N, goal)
    step.apply(values, j + 1)
    facts = [unfold(step, "total_successor", f(index), N=j) for index in (k, k + 1)]
    step.conclude(step.have(goal.subs(j, j + 1), [goal, *facts]), forall=[j])
    return proof.apply(proof.cite(lemmas.induction_up_to.at(S=lambda i: goal.subs(j, i))), N)


_linear("total_const", "a sum of equal terms", X, N * X)
_linear("total_add", "a sum of sums", f(k) + g(k), whole + up_to(g(k)), f(k), g(k))
_linear("total_sub", "a sum of differences", f(k) - g(k), whole - up_to(g(k)), f(k), g(k))
_linear("total_smul", "a common multiple in a sum", c * f(k), c * whole, f(k))
_linear("total_mul_left", "a common left factor in a sum", L * f(k), L * whole, f(k))
_linear("total_mul_right", "a common right factor in a sum", f(k) * R, whole * R, f(k))
_linear("total_transpose", "a sum of transposes", f(k).T, whole.T, f(k))
_linear("total_trace", "a sum of traces", tr(square(k)), tr(up_to(square(k))), square(k))
termwise(
    "psd_total",
    "a sum of semidefinite terms",
    psd(up_to(square(k))),
    each(psd(square(k))),
    summands=[square(k)],
)
termwise(
    "total_mono",
    "sums keep the order of their terms",
    up_to(square(k)) << up_to(other(k)),
    each(square(k) << other(k)),
    summands=[square(k), other(k)],
)
termwise(
    "total_telescope",
    "a telescoping sum",
    equal(up_to(f(k + 1) - f(k)), f(N) - f(0)),
    defined(f(0)),
    each(defined(f(k + 1))),
    summands=[f(k + 1) - f(k)],
)
termwise(
    "total_le_of_descent",
    "what each step loses adds up to at most the whole fall",
    up_to(other(k)) << square(0) - square(N),
    defined(square(0)),
    each(square(k + 1) << square(k) - other(k)),
    summands=[other(k)],
)
termwise(
    "geom_sum",
    "a geometric sum",
    equal(up_to(A**k) * (I - A), I - A**N),
    summands=[A**k],
    bases=[A],
)


corollary(
    "geom_sum_le",
    "a geometric series bounds its sums",
    up_to(a**k) <= 1 / (1 - a),
    nonneg(a),
    a < 1,
)(lambda: [lemmas.geom_sum.at(A=a), lemmas.pow_nonneg.at(k=N)])


weighed = block([[c * P, P * X], [(P * X).T, D]])


@proved(
    "le_smul_of_psd_block",
    "the inequality of Jensen and of Cauchy and Schwarz, from a sum of semidefinite blocks",
    X.T * P * X << c * D,
    psd(weighed),
    psd(P),
    nonneg(c),
)
def _(proof: Proof) -> Fact:
    def bound(case: Proof, order: Fact, is_positive: bool) -> Fact:
        if not is_positive:
            case.have(equal(c, 0), [order, nonneg(c)])
            case.have(equal(P * X, 0))
        return case.have(X.T * P * X << c * D, hints=[block([[-X], [c * eye(m)]])])

    return by_sign(proof, c, bound)
