"""The logarithm, and the principle that stands in for the mean value theorem."""

from collections.abc import Callable, Sequence

from theory import lemmas
from theory.language.formulas import defined, equal, forall, implies, nonneg, positive
from theory.language.operators import function, log, sqrtm
from theory.language.terms import Formula, Term, scalar
from theory.lemmas._library import a, b, corollary, inductive, proved, t
from theory.lemmas._naturals import N, is_nonneg, k
from theory.lemmas.steps import Known, at_most_zero, by_sign, inducted
from theory.proving.axioms import axiom
from theory.proving.proof import Fact, Proof, Using

c, d, h, s = map(scalar, "cdhs")
g = function("g")


def _small_steps(value: Callable[[Term], Term], curvature: Term, reach: Term) -> Formula:
    rise = value(t + h) <= value(t) + curvature * h**2
    return forall(t, forall(h, implies(t >= 0, implies(h >= 0, implies(h <= reach, rise)))))


@proved(
    "le_of_small_steps",
    "a function whose steps rise only to second order does not rise",
    g(s) <= g(0),
    nonneg(s),
    nonneg(c),
    positive(d),
    defined(g(0)),
    defined(g(s)),
    _small_steps(g, c, d),
)
def _(proof: Proof) -> Fact:
    rise = g(s) - g(0)
    denial = proof.suppose(positive(rise))
    signs = [nonneg(s), nonneg(c), positive(d), positive(rise)]
    many = denial.obtain(denial.cite(lemmas.archimedean.at(t=c * s**2 / rise + s / d), signs), N)
    parts = [denial.have(nonneg(part), signs) for part in (c * s**2 / rise, s / d)]
    count = denial.have(N > 0, [many, *parts])
    step = s / N
    is_short = denial.have(step <= d, [denial.have(s / d < N, [many, *parts]), count, positive(d)])
    is_forward = denial.have(step >= 0, [count, nonneg(s)])
    claim = g(k * step) <= g(0) + k * c * step**2
    zero = denial.have(equal(0, 0 * step), [count])
    start = denial.rewrite(defined(g(0)), zero)
    denial.have(claim.subs(k, 0), [start, defined(g(0)), count])
    inner = denial.suppose(claim)
    place = inner.have(k * step >= 0, [is_nonneg(inner, k), is_forward])
    further = inner.apply(proof.given[-1], k * step, step, using=[place, is_short, is_forward])
    end = denial.apply(inducted(denial, inner, k, further), N)
    end = denial.rewrite(end, denial.have(equal(N * step, s), [count]))
    large = denial.have(c * s**2 / rise < N, [many, *parts])
    refuted = denial.absurd(
        [end, denial.have(N * c * step**2 < rise, [large, count, positive(rise)])]
    )
    return at_most_zero(proof, refuted)


def never_rises(
    proof: Proof,
    value: Callable[[Term], Term],
    end: Term,
    one_step: Callable[[Proof], Sequence[Known]],
    curvature: Term | int = 1,
    reach: Term | int = 1,
) -> Fact:
    """value(end) ≤ value(0), from facts that bound a step from t to t + h."""
    inner = proof.suppose(t >= 0, h >= 0, h <= reach)
    rise = inner.have(value(t + h) <= value(t) + curvature * h**2, one_step(inner))
    inner.conclude(rise, forall=[t, h])
    return proof.cite(lemmas.le_of_small_steps.at(g=value, s=end, c=curvature, d=reach))


both = positive(a), positive(b)
corollary("log_mul", "the logarithm of a product", equal(log(a * b), log(a) + log(b)), *both)(
    lambda: [axiom("logdet-product", "scale").at(t=a, P=b)]
)
corollary("log_one", "the logarithm of 1", equal(log(1), 0), roles="fact")(
    lambda: [lemmas.log_mul.at(a=1, b=1)]
)
corollary(
    "log_tangent", "the logarithm lies below its tangents", log(b) <= log(a) + (b - a) / a, *both
)(lambda: [lemmas.log_mul.at(b=b / a), axiom("logdet-bound").at(P=b / a)])
corollary(
    "log_injective", "numbers with one logarithm are equal", equal(a, b), equal(log(a), log(b))
)(lambda: [lemmas.log_tangent, lemmas.log_tangent.at(a=b, b=a)])


inductive(
    "log_pow",
    "the logarithm of a power",
    equal(log(a**k), k * log(a)),
    positive(a),
    bases=[a],
    at_k=lambda: [lemmas.log_mul.at(a=a**k, b=a)],
    roles="fact",
)


def tangent(proof: Proof, at: Term, other: Term) -> Fact:
    return proof.cite(lemmas.log_tangent.at(a=at, b=other), proof.given)


def _from_one(name: str, about: str, bound: Callable[[Term], Term], sign: int) -> None:
    """A rational bound on log from 1 up, and the opposite bound from 1 down."""

    def holds(x: Term, side: int) -> Formula:
        return log(x) <= bound(x) if side > 0 else bound(x) <= log(x)

    @proved(f"{name}_of_one_le", about + ", from 1 up", holds(a, sign), a >= 1)
    def _(proof: Proof) -> Using:
        def one_step(inner: Proof) -> list[Fact]:
            x, y = t + 1, t + h + 1
            slope, change = h / (x if sign > 0 else y), bound(y) - bound(x)
            rational = inner.have((slope - change) * sign <= h**2, [t >= 0, h >= 0])
            return [tangent(inner, *(x, y)[::sign]), rational]

        fall = never_rises(proof, lambda x: (log(x + 1) - bound(x + 1)) * sign, a - 1, one_step)
        return [fall, proof.cite(lemmas.log_one), a >= 1]

    corollary(f"{name}_of_le_one", about + ", from 1 down", holds(a, -sign), positive(a), a <= 1)(
        lambda: [
            getattr(lemmas, f"{name}_of_one_le").at(a=1 / a),
            lemmas.log_mul.at(b=1 / a),
            lemmas.log_one,
        ]
    )


_from_one("log_midpoint", "the midpoint rule bounds log", lambda x: (x - 1) * 2 / (x + 1), -1)
_from_one("log_trapezoid", "the trapezoid rule bounds log", lambda x: (x - 1 / x) / 2, 1)


@proved(
    "quadratic_le_log",
    "a quadratic bound on the logarithm, from 1/2 up",
    a - 1 - (a - 1) ** 2 <= log(a),
    a * 2 >= 1,
)
def _(proof: Proof) -> Fact:
    def bound(case: Proof, order: Fact, is_large: bool) -> Fact:
        lemma = lemmas.log_midpoint_of_one_le if is_large else lemmas.log_trapezoid_of_le_one
        return case.have(a - 1 - (a - 1) ** 2 <= log(a), [case.cite(lemma), order, a * 2 >= 1])

    return by_sign(proof, a - 1, bound)


corollary(
    "log_sqrtm",
    "the logarithm of a root",
    equal(2 * log(sqrtm(a)), log(a)),
    positive(a),
    roles="fact",
)(lambda: [lemmas.pd_sqrtm.at(P=a), lemmas.log_mul.at(a=sqrtm(a), b=sqrtm(a))])
