"""Quadratic forms: definiteness vector by vector, and what a definite matrix absorbs."""

from theory.language.formulas import equal, exists, forall, implies, pd, positive, psd, symmetric
from theory.language.operators import inv, tr
from theory.lemmas._library import C, I, P, S, X, Y, proved, t, x
from theory.lemmas.steps import added, by_forms, congruence
from theory.proving.axioms import axiom, law
from theory.proving.proof import Fact, Proof, Using

gap = tr((X - Y).T * (X - Y))


@proved("trace_gram_pos_of_ne", "different matrices are apart", positive(gap), ~equal(X, Y))
def _(proof: Proof) -> Fact:
    denial = proof.suppose(~positive(gap))
    order = denial.cite(law("total_order").at(t=gap))
    zero = denial.cite(axiom("trace-zero").at(X=X - Y), [order, denial.have(gap >= 0, [])])
    return denial.absurd([denial.apply(~equal(X, Y), using=[zero])])


nonzero = positive(x.T * x)


@proved("form_pos", "a definite form is positive", positive(x.T * P * x), pd(P), nonzero)
def _(proof: Proof) -> Using:
    bound = proof.cite(axiom("trace-bound").at(P=inv(P)), [pd(P)])
    size = proof.have(positive(tr(inv(P))), [pd(P)])
    above = proof.have(tr(inv(P)) * P >> I, [bound, size, pd(P)])
    along = congruence(proof, above, x)
    return [along, size, nonzero]


everywhere = forall(x, implies(nonzero, positive(x.T * P * x)))


@proved("pd_of_forall_pos", "a positive form is definite", pd(P), symmetric(P), everywhere)
def _(proof: Proof) -> Fact:
    some, none = proof.suppose(nonzero), proof.suppose(~nonzero)
    some.have(x.T * P * x >= 0, [some.apply(everywhere, x)])
    none.have(x.T * P * x >= 0, [none.have(equal(x, 0), [~nonzero])])
    both = proof.cases(*(case.conclude(x.T * P * x >= 0) for case in (some, none)))
    weak = by_forms(proof, P, x, [both], symmetric(P))
    kernel = proof.suppose(equal(P * x, 0))
    denial = kernel.suppose(nonzero)
    zero = kernel.have(equal(x, 0), [denial.absurd([denial.apply(everywhere, x), equal(P * x, 0)])])
    regular = proof.cite(axiom("injective").at(A=P), [kernel.conclude(zero, forall=[x])])
    return proof.cite(axiom("definite", "pd"), [weak, regular])


absorbed = exists(t, positive(t) & psd(t * P + S))


@proved("exists_smul_add_psd", "a definite matrix absorbs any other", absorbed, pd(P), symmetric(S))
def _(proof: Proof) -> Fact:
    square = proof.cite(axiom("trace-bound").at(P=S * S), [symmetric(S)])
    size, room = (tr(S * S) + 1) / 2, tr(inv(P))
    signs = [proof.have(positive(size), [symmetric(S)]), proof.have(positive(room), [pd(P)])]
    below = proof.have(S >> -size * I, [square, symmetric(S)], hints=[S + I])
    bound = proof.cite(axiom("trace-bound").at(P=inv(P)), [pd(P)])
    above = proof.have(room * P >> I, [bound, signs[1], pd(P)])
    scaled = proof.cite(law("psd_scale").at(t=size, P=room * P - I), [signs[0], above])
    whole = added(proof, scaled, below)
    parts = [
        proof.have(positive(size * room), signs),
        proof.have(psd(size * room * P + S), [whole]),
    ]
    return proof.exhibit(absorbed, size * room, using=parts)


annihilates = forall(x, equal(C * x, 0))


@proved(
    "eq_zero_of_forall_mul",
    "only zero maps every vector to zero",
    equal(C, 0),
    annihilates,
    roles="forward",
)
def _(proof: Proof) -> Using:
    return [by_forms(proof, -(C.T * C), x, [proof.apply(annihilates, x)])]
