"""The least and the largest eigenvalue of a symmetric matrix."""

from collections.abc import Callable

from theory import lemmas
from theory.language.formulas import (
    defined,
    equal,
    exists,
    forall,
    implies,
    invertible,
    nonneg,
    pd,
    positive,
    psd,
    symmetric,
)
from theory.language.operators import inv, lambda_max, lambda_min, sqrtm, tr
from theory.language.terms import Formula, Term
from theory.lemmas._library import I, S, corollary, proved, s, t, x
from theory.lemmas.steps import by_forms, by_sign, congruence, least_eigenvalue, root_laws
from theory.proving.axioms import axiom, law
from theory.proving.proof import Fact, Proof, Using

least, largest = lambda_min(S), lambda_max(S)
is_least = (S >> least * I) & forall(t, implies(S >> t * I, t <= least))
is_largest = (largest * I >> S) & forall(t, implies(t * I >> S, largest <= t))


@proved("lambda_min_spec", "λmin is the largest t with t I ⪯ S", is_least, symmetric(S))
def _(proof: Proof) -> Fact:
    size = (tr(S * S) + 1) / 2
    square = proof.cite(axiom("trace-bound").at(P=S * S))
    member = proof.have(S >> -size * I, [square, symmetric(S)], hints=[S + I])
    top = proof.have(size * I >> S, [square, symmetric(S)], hints=[S - I])
    below = proof.suppose(S >> t * I)
    bound = below.cite(lemmas.nonneg_of_psd_smul_one.at(t=size - t), [top, S >> t * I])
    bounded = below.conclude(bound, forall=[t])
    levels = axiom("completeness").at(S=lambda level: S >> level * I, a=-size, b=size)
    upper, lowest = proof.obtain(proof.cite(levels, [member, bounded]), s).parts
    length, form = x.T * x, x.T * (S - s * I) * x
    nonzero, zero = proof.suppose(positive(length)), proof.suppose(~positive(length))
    quotient = x.T * S * x / length
    below = nonzero.suppose(S >> t * I)
    at_x = congruence(below, S >> t * I, x)
    bounded = below.conclude(below.have(t <= quotient, [at_x, positive(length)]), forall=[t])
    smaller = nonzero.apply(lowest, quotient, using=[bounded, positive(length)])
    nonzero.have(nonneg(form), [smaller, positive(length)])
    order = zero.cite(law("total_order").at(t=length))
    vanishes = zero.cite(axiom("trace-zero").at(X=x), [order, zero.have(nonneg(length), [])])
    zero.have(nonneg(form), [vanishes])
    both = proof.cases(nonzero.conclude(nonneg(form)), zero.conclude(nonneg(form)))
    closed = by_forms(proof, S - s * I, x, [both], symmetric(S))
    return proof.cite(law("lambda_min_intro").at(A=S, y=s), [closed, upper])


@proved("lambda_max_spec", "λmax is the least t with S ⪯ t I", is_largest, symmetric(S))
def _(proof: Proof) -> Fact:
    bound, best = proof.cite(lemmas.lambda_min_spec.at(S=-S)).parts
    y = -lambda_min(-S)
    above = proof.suppose(t * I >> S)
    lowest = above.have(y <= t, [above.apply(best, -t, using=[t * I >> S])])
    facts = [proof.have(y * I >> S, [bound]), above.conclude(lowest, forall=[t])]
    return proof.cite(law("lambda_max_intro").at(A=S, y=y), facts)


real = symmetric(S)
_least, _largest = (lambda: [lemmas.lambda_min_spec]), (lambda: [lemmas.lambda_max_spec])
corollary("lambda_min_defined", "a symmetric matrix has a λmin", defined(least), real)(_least)
corollary("lambda_max_defined", "a symmetric matrix has a λmax", defined(largest), real)(_largest)
corollary("lambda_min_smul_one_le", "λmin bounds the matrix", S >> least * I, real)(_least)
corollary("le_lambda_max_smul_one", "λmax bounds the matrix", largest * I >> S, real)(_largest)


@proved("le_lambda_min", "a bound on a matrix bounds λmin", t <= least, S >> t * I)
def _(proof: Proof) -> Fact:
    return proof.apply(proof.cite(lemmas.lambda_min_spec).parts[1], t)


@proved("lambda_max_le", "a bound on a matrix bounds λmax", largest <= t, t * I >> S)
def _(proof: Proof) -> Fact:
    return proof.apply(proof.cite(lemmas.lambda_max_spec).parts[1], t)


@proved("lambda_min_pos", "λmin of a definite matrix", positive(least), pd(S))
def _(proof: Proof) -> Using:
    size = tr(inv(S))
    sign, bound = proof.have(positive(size)), proof.cite(axiom("trace-bound").at(P=inv(S)))
    above = proof.have(S >> I / size, hints=[S - I / size, bound.formula])
    return [proof.cite(lemmas.le_lambda_min.at(t=1 / size), [above]), sign]


corollary("pd_of_lambda_min_pos", "a matrix with a positive λmin", pd(S), real, positive(least))(
    lambda: [lemmas.lambda_min_smul_one_le]
)
corollary("lambda_min_nonneg", "λmin of a semidefinite matrix", nonneg(least), psd(S))(
    lambda: [lemmas.le_lambda_min.at(t=0)]
)
corollary(
    "lambda_min_le_lambda_max", "the extreme eigenvalues are in order", least <= largest, real
)(
    lambda: [
        lemmas.lambda_min_smul_one_le,
        lemmas.le_lambda_max_smul_one,
        lemmas.nonneg_of_psd_smul_one.at(t=largest - least),
    ]
)
corollary("lambda_max_neg", "λmax of a negative", equal(lambda_max(-S), -least), real)(
    lambda: [
        lemmas.lambda_min_smul_one_le,
        lemmas.le_lambda_max_smul_one.at(S=-S),
        lemmas.lambda_max_le.at(S=-S, t=-least),
        lemmas.le_lambda_min.at(t=-lambda_max(-S)),
    ]
)


@proved(
    "exists_unit_kernel",
    "a singular matrix annihilates a unit vector",
    exists(x, equal(S * x, 0) & equal(x.T * x, 1)),
    ~invertible(S),
)
def _(proof: Proof) -> Fact:
    goal = exists(x, equal(S * x, 0) & equal(x.T * x, 1))
    denial = proof.suppose(~goal)
    kernel = denial.suppose(equal(S * x, 0))

    def steps(case: Proof, sign: Fact, is_positive: bool) -> Fact:
        if not is_positive:
            return case.cite(axiom("trace-zero").at(X=x), [sign, case.have(nonneg(x.T * x), [])])
        length = sqrtm(x.T * x)
        facts = root_laws(case, x.T * x)
        case.apply(~goal, using=[case.exhibit(goal, x / length, using=[*facts, equal(S * x, 0)])])
        return case.suppose(~equal(x, 0)).absurd()

    trivial = kernel.conclude(by_sign(kernel, x.T * x, steps), forall=[x])
    denial.apply(~invertible(S), using=[denial.cite(axiom("injective").at(A=S), [trivial])])
    return denial.absurd()


def _attained(name: str, value: Term, gap: Term) -> None:
    sign = f"λ{name[-3:]}"
    eigenvector = exists(x, equal(S * x, value * x) & equal(x.T * x, 1))

    @proved(f"{name}_singular", f"{sign} is an eigenvalue", ~invertible(gap), real)
    def _(proof: Proof) -> Fact:
        bound, best = proof.cite(getattr(lemmas, f"{name}_spec")).parts
        regular = proof.suppose(invertible(gap))
        definite = regular.cite(axiom("definite", "pd").at(P=gap), [bound, invertible(gap)])
        room, inside = least_eigenvalue(regular, gap, [definite])
        step = lambda_min(gap) if value is least else -lambda_min(gap)
        return regular.absurd([room, regular.apply(best, value + step, using=[inside])])

    @proved(f"{name}_eigenvector", f"{sign} has a unit eigenvector", eigenvector, real)
    def _(proof: Proof) -> Fact:
        proof.cite(getattr(lemmas, f"{name}_defined"))
        proof.cite(getattr(lemmas, f"{name}_singular"))
        proof.obtain(proof.cite(lemmas.exists_unit_kernel.at(S=gap)), x)
        return proof.exhibit(eigenvector, x)

    for strict, relation in (("", psd), ("_strict", pd)):

        @proved(
            f"{name}_affine{strict}",
            f"an affine inequality for a matrix holds for its {sign}",
            relation(s * value + t),
            real,
            relation(s * S + t * I),
        )
        def _(proof: Proof, relation: Callable[[Term], Formula] = relation) -> Fact:
            vector = proof.obtain(proof.cite(getattr(lemmas, f"{name}_eigenvector")), x)
            congruence = law(f"{relation.__name__}_congruence")
            undo = {"Y": x.T} if relation is pd else {}
            form = proof.cite(congruence.at(P=s * S + t * I, X=x, **undo))
            return proof.rewrite(
                form, proof.have(equal(x.T * (s * S + t * I) * x, s * value + t), [vector])
            )


_attained("lambda_min", least, S - least * I)
_attained("lambda_max", largest, largest * I - S)
