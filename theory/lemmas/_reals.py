"""Real numbers: the larger and the smaller of two, and the Archimedean property."""

from theory import lemmas
from theory.language.formulas import either, equal, exists, nonneg, pd, positive, psd
from theory.language.operators import maximum, minimum
from theory.lemmas._library import I, P, a, b, corollary, k, lemma, proved, s, t
from theory.lemmas.steps import at_most_zero
from theory.proving.axioms import axiom, law
from theory.proving.proof import Fact, Proof

lemma("nonneg_of_psd_smul_one", "the sign of a multiple of the identity", nonneg(t), psd(t * I))


def _of_two(name: str, which: str, sign: int) -> None:
    value = (maximum if sign > 0 else minimum)(a, b)
    beyond = (lambda x, y: x >= y) if sign > 0 else (lambda x, y: x <= y)
    meaning = beyond(value, a) & beyond(value, b) & either(equal(value, a), equal(value, b))

    @proved(f"{name}_spec", f"what the {which} of two numbers is", meaning)
    def _(proof: Proof) -> Fact:
        cases = []
        for case, y in ((beyond(a, b), a), (~beyond(a, b), b)):
            inner = proof.suppose(case)
            if y is b:
                denial = inner.suppose(~positive(sign * (b - a)))
                denial.cite(law("total_order").at(t=sign * (b - a)))
                denial.apply(case, using=[denial.have(beyond(a, b))])
                denial.absurd()
            other = inner.suppose(~equal(y, a))
            if y is a:
                other.apply(~equal(a, a))
                other.suppose(~equal(a, b)).absurd()
            other.conclude(equal(y, b))
            cases.append(inner.conclude(inner.cite(law(f"{name}_intro").at(a=a, b=b, y=y))))
        return proof.cases(*cases)

    def bounds(proof: Proof) -> Fact:
        return proof.cite(getattr(lemmas, f"{name}_spec"))

    def least(proof: Proof) -> Fact:
        choice = bounds(proof).parts[2]
        first, second = proof.suppose(equal(value, a)), proof.suppose(~equal(value, a))
        second.apply(choice)
        return proof.cases(*(case.conclude(beyond(t, value)) for case in (first, second)))

    bound, extreme = (f"le_{name}", f"{name}_le")[::sign]
    for side, x in (("left", a), ("right", b)):
        proved(
            f"{bound}_{side}",
            f"the {which} of two numbers bounds each",
            beyond(value, x),
            roles="fact",
        )(bounds)
    about = f"a bound on two numbers bounds the {which}"
    proved(extreme, about, beyond(t, value), beyond(t, a), beyond(t, b))(least)


_of_two("maximum", "larger", 1)
_of_two("minimum", "smaller", -1)


@proved("archimedean", "the Archimedean property: no real bounds the naturals", exists(k, k > t))
def _(proof: Proof) -> Fact:
    goal = exists(k, k > t)
    denial = proof.suppose(~goal)
    member = denial.suppose(exists(k, equal(s, k)))
    named = member.obtain(exists(k, equal(s, k)), k)
    above = member.suppose(k > t)
    above.apply(~goal, using=[above.exhibit(goal, k, using=[k > t])])
    order = at_most_zero(member, above.absurd())
    bounded = member.conclude(member.have(s <= t, [order, named]), forall=[s])
    zero = denial.exhibit(exists(k, equal(0, k)), 0, using=[])
    naturals = axiom("completeness").at(S=lambda x: exists(k, equal(x, k)), a=0, b=t)
    upper, least = denial.obtain(denial.cite(naturals, [zero, bounded]), a).parts
    member = denial.suppose(exists(k, equal(s, k)))
    named = member.obtain(exists(k, equal(s, k)), k)
    following = member.exhibit(exists(k, equal(s + 1, k)), k + 1, using=[named])
    lower = member.have(s <= a - 1, [member.apply(upper, s + 1, using=[following])])
    return denial.absurd([denial.apply(least, a - 1, using=[member.conclude(lower, forall=[s])])])


corollary("psd_of_smul", "a positive factor cancels", psd(P), positive(t), psd(t * P))(
    lambda: [law("psd_scale").at(t=1 / t, P=t * P)]
)
lemma("le_of_sq_le_sq_scalar", "squares keep the order", a <= b, nonneg(b), a**2 <= b**2)
lemma("le_refl", "the order is reflexive", t <= t)
lemma("lt_of_sq_lt_sq_scalar", "squares keep the strict order", a < b, nonneg(b), a**2 < b**2)
lemma("pos_of_pd_smul_one", "the sign of a multiple of the identity", positive(t), pd(t * I))
