"""The spectral radius, which is the least t past which A / t is Schur stable."""

from collections.abc import Callable

from theory import lemmas
from theory.kernel.build import mul
from theory.language.formulas import (
    equal,
    exists,
    forall,
    iff,
    implies,
    invertible,
    nonneg,
    pd,
    positive,
    psd,
    schur_stable,
)
from theory.language.operators import dlyap, inv, norm, spectral_radius, sqrtm, tr
from theory.language.terms import Formula, Term, eye, matrix, scalar
from theory.lemmas._library import A, B, C, F, I, P, S, corollary, lemma, m, n, proved, t
from theory.lemmas._norms import gram_bounds
from theory.lemmas.steps import at_most_zero, by_sign, choose
from theory.proving.axioms import axiom, law
from theory.proving.proof import Fact, Proof, Using
from theory.proving.verdict import Citation

s, u, x = scalar("s"), scalar("u"), matrix("x", n, 1)
radius = spectral_radius(A)


def _certificate(proof: Proof, loop: Term) -> list[Fact]:
    """Name P, with P ≻ 0 and P = loop P loopᵀ + I."""
    claim = pd(P) & equal(P, loop * P * loop.T + I)
    return choose(proof, P, claim, dlyap(loop, I), using=[schur_stable(loop)]).parts


@proved(
    "schur_stable_smul",
    "shrinking keeps Schur stability",
    schur_stable(t * F),
    schur_stable(F),
    t**2 <= 1,
)
def _(proof: Proof) -> Fact:
    _certificate(proof, F)
    proof.have(equal(P - (t * F) * P * (t * F).T, I + (1 - t**2) * F * P * F.T))
    return proof.cite(axiom("stein-stability").at(F=t * F))


lemma(
    "schur_stable_mul_self", "the square of a stable matrix", schur_stable(F * F), schur_stable(F)
)
lemma("schur_stable_of_mul_self", "a root of a stable matrix", schur_stable(F), schur_stable(F * F))


@proved(
    "schur_stable_margin",
    "a Schur stable matrix can grow a little",
    exists(t, (t > 1) & schur_stable(t * F)),
    schur_stable(F),
)
def _(proof: Proof) -> Fact:
    facts = _certificate(proof, F)
    size = proof.have(positive(tr(P)), facts[:1])
    small = (t > 1) & positive(t**2 - (t**2 - 1) * tr(P))
    above, room = choose(proof, t, small, 1 + 1 / (2 * tr(P)), using=[size]).parts
    signs = [
        room,
        proof.have(nonneg(t**2 - 1), [above]),
        proof.cite(axiom("trace-bound"), facts[:1]),
    ]
    decrease = proof.have(pd(t**2 * I - (t**2 - 1) * P), signs)
    stable = proof.cite(axiom("stein-stability").at(F=t * F), [*facts, decrease])
    return proof.exhibit(exists(t, (t > 1) & schur_stable(t * F)), t, using=[above, stable])


@proved(
    "schur_stable_of_norm_lt_one",
    "a strict contraction is Schur stable",
    schur_stable(F),
    norm(F) < 1,
)
def _(proof: Proof) -> Fact:
    room = proof.have(
        positive(1 - norm(F) ** 2), [norm(F) < 1, proof.cite(lemmas.norm_nonneg.at(X=F))]
    )
    return proof.cite(
        axiom("stein-stability").at(P=I), [room, proof.cite(lemmas.cogram_le_norm_sq.at(X=F))]
    )


def _beyond(level: Term) -> Formula:
    return positive(level) & schur_stable(A / level)


@proved(
    "spectral_radius_spec",
    "what the spectral radius is",
    nonneg(radius) & forall(t, implies(positive(t), iff(t > radius, schur_stable(A / t)))),
)
def _(proof: Proof) -> Fact:
    level, sign = norm(A) + 1, proof.cite(lemmas.norm_nonneg.at(X=A))
    proof.have(positive(level), [sign])
    scaled = proof.cite(lemmas.norm_smul.at(X=A, t=1 / level))
    stable = proof.cite(lemmas.schur_stable_of_norm_lt_one.at(F=A / level), [sign, scaled])
    start = -level
    member = proof.have(_beyond(-start), [sign, stable])
    inside = proof.suppose(_beyond(-t))
    bounded = inside.conclude(inside.have(t <= 0, [positive(-t)]), forall=[t])
    negatives = axiom("completeness").at(S=lambda y: _beyond(-y), a=start, b=0)
    upper, least = proof.obtain(proof.cite(negatives, [member, bounded]), s).parts
    nonpositive = proof.have(nonneg(-s), [proof.apply(least, 0, using=[bounded])])

    given = proof.suppose(positive(t))
    larger = given.suppose(t > -s)
    unstable = larger.suppose(~schur_stable(A / t))
    inside = unstable.suppose(_beyond(-u))

    def below(case: Proof, order: Fact, is_positive: bool) -> Fact:
        if not is_positive:
            return case.have(u <= -t, [order])
        ratio = case.have((-u / t) ** 2 <= 1, [order, positive(-u), positive(t)])
        shrunk = case.cite(lemmas.schur_stable_smul.at(F=A / -u, t=-u / t), [ratio, _beyond(-u)])
        case.apply(~schur_stable(A / t), using=[shrunk])
        return case.suppose(~(u <= -t)).absurd()

    bound = inside.conclude(by_sign(inside, u + t, below), forall=[u])
    forward = larger.conclude(unstable.absurd([unstable.apply(least, -t, using=[bound]), t > -s]))

    inside = given.suppose(schur_stable(A / t))
    grown = inside.obtain(inside.cite(lemmas.schur_stable_margin.at(F=A / t)), u)
    member = inside.have(_beyond(-(-t / u)), [grown, positive(t)])
    facts: Using = [inside.apply(upper, -t / u, using=[member]), u > 1, positive(t)]
    both = given.have(
        iff(t > -s, schur_stable(A / t)), [forward, inside.conclude(inside.have(t > -s, facts))]
    )
    return proof.cite(
        law("spectral_radius_intro").at(y=-s), [nonpositive, given.conclude(both, forall=[t])]
    )


corollary(
    "spectral_radius_nonneg", "the spectral radius is never negative", nonneg(radius), roles="fact"
)(lambda: [lemmas.spectral_radius_spec])


@proved(
    "schur_stable_div", "past the spectral radius, A / t is stable", schur_stable(A / t), radius < t
)
def _(proof: Proof) -> Fact:
    sign, meaning = proof.cite(lemmas.spectral_radius_spec).parts
    return proof.apply(proof.apply(meaning, t, using=[sign, radius < t]).parts[0])


@proved(
    "spectral_radius_lt",
    "if A / t is stable, t is past the spectral radius",
    radius < t,
    positive(t),
    schur_stable(A / t),
)
def _(proof: Proof) -> Fact:
    return proof.apply(proof.apply(proof.cite(lemmas.spectral_radius_spec).parts[1], t).parts[1])


corollary(
    "spectral_radius_lt_one",
    "the spectral radius of a stable matrix",
    radius < 1,
    schur_stable(A),
    roles="fact",
)(lambda: [lemmas.spectral_radius_lt.at(t=1)])
corollary(
    "schur_stable_of_spectral_radius",
    "stability from the spectral radius",
    schur_stable(A),
    radius < 1,
)(lambda: [lemmas.schur_stable_div.at(t=1)])


def _at_most(
    proof: Proof, M: Term, bound: Term, stabilise: Callable[[Proof, Term], object]
) -> Fact:
    """ρ(M) ≤ bound, for a nonnegative bound past which M / t is shown to be stable."""
    level = spectral_radius(M)
    denial = proof.suppose(level > bound)
    named = choose(denial, u, equal(u, level), level, using=[])
    denial.have(u > bound, [named, level > bound])
    denial.have(positive(u))
    stabilise(denial, u)
    less = denial.cite(lemmas.spectral_radius_lt.at(A=M, t=u))
    return at_most_zero(proof, denial.absurd([less, named]))


@proved(
    "spectral_radius_le_of_lyapunov",
    "a Lyapunov matrix bounds the spectral radius",
    radius <= t,
    pd(P),
    nonneg(t),
    t**2 * P >> A.T * P * A,
)
def _(proof: Proof) -> Fact:
    def stabilise(inner: Proof, u: Term) -> None:
        room = inner.have(positive(1 - t**2 / u**2), [u > t, nonneg(t)])
        facts: Using = [room, pd(P), positive(u), t**2 * P >> A.T * P * A]
        inner.cite(lemmas.schur_stable_of_lyapunov_dual.at(F=A / u), facts)

    return _at_most(proof, A, t, stabilise)


@proved("spectral_radius_le_norm", "the norm bounds the spectral radius", radius <= norm(A))
def _(proof: Proof) -> Fact:
    gram_bounds(proof, A)
    return proof.cite(lemmas.spectral_radius_le_of_lyapunov.at(P=I, t=norm(A)))


@proved(
    "schur_stable_mul_comm",
    "stability of a product in the other order",
    schur_stable(C * B),
    schur_stable(B * C),
)
def _(proof: Proof) -> Fact:
    X = dlyap(B * C, I + B * B.T)
    choose(proof, P, pd(P) & equal(P, B * C * P * C.T * B.T + I + B * B.T), X)
    return proof.cite(axiom("stein-stability").at(F=C * B, P=C * P * C.T + eye(m)))


def _radius_le(proof: Proof, M: Term, other: Term, transfer: Callable[[Term], Citation]) -> Fact:
    proof.cite(lemmas.spectral_radius_nonneg.at(A=other))

    def stabilise(inner: Proof, u: Term) -> None:
        stable = inner.cite(lemmas.schur_stable_div.at(A=other, t=u))
        inner.have(schur_stable(M / u), [inner.cite(transfer(u), [stable])])

    return _at_most(proof, M, spectral_radius(other), stabilise)


@proved(
    "spectral_radius_transpose",
    "the spectral radius of a transpose",
    equal(spectral_radius(A.T), radius),
    roles="fact",
)
def _(proof: Proof) -> None:
    _radius_le(proof, A.T, A, lambda u: lemmas.schur_stable_transpose.at(F=A / u))
    _radius_le(proof, A, A.T, lambda u: lemmas.schur_stable_transpose.at(F=A.T / u))


@proved(
    "spectral_radius_mul_comm",
    "the spectral radius of a product in either order",
    equal(spectral_radius(B * C), spectral_radius(C * B)),
    roles="fact",
)
def _(proof: Proof) -> None:
    _radius_le(proof, C * B, B * C, lambda u: lemmas.schur_stable_mul_comm.at(B=B / u, C=C))
    _radius_le(proof, B * C, C * B, lambda u: lemmas.schur_stable_mul_comm.at(B=C / u, C=B))


@proved(
    "spectral_radius_similar",
    "the spectral radius in another basis",
    equal(spectral_radius(S * A * inv(S)), radius),
    invertible(S),
)
def _(proof: Proof) -> Fact:
    swapped = proof.cite(lemmas.spectral_radius_mul_comm.at(B=S * A, C=inv(S)))
    product = Term(mul(inv(S).node, (S * A).node))
    return proof.rewrite(swapped, proof.have(equal(product, A)))


@proved(
    "eigenvalue_le_spectral_radius",
    "the spectral radius bounds a real eigenvalue",
    t**2 <= radius**2,
    equal(A * x, t * x),
    equal(x.T * x, 1),
)
def _(proof: Proof) -> Using:
    known = [proof.cite(lemmas.norm_nonneg.at(X=t)), proof.cite(lemmas.norm_sq_vector.at(x=t))]
    size = choose(proof, u, nonneg(u) & equal(u**2, t**2), norm(t), using=known)
    sign = proof.cite(lemmas.spectral_radius_nonneg)
    denial = proof.suppose(u > radius)
    denial.cite(
        lemmas.schur_stable_transpose.at(F=A / u), [denial.cite(lemmas.schur_stable_div.at(t=u))]
    )
    _, equation = _certificate(denial, (A / u).T)
    facts: Using = [equation, size, equal(A * x, t * x)]
    refuted = denial.absurd([denial.have(equal(x.T * x, 0), facts), equal(x.T * x, 1)])
    order = at_most_zero(proof, refuted)
    return [order, size, sign]


@proved(
    "spectral_radius_sq_affine",
    "a Lyapunov inequality holds for the squared spectral radius",
    nonneg(s * radius**2 + t),
    pd(P),
    s < 0,
    psd(s * A.T * P * A + t * P),
)
def _(proof: Proof) -> Using:
    negative = proof.suppose(t < 0)
    refuted = negative.absurd(
        [negative.have(pd(-(s * A.T * P * A + t * P))), psd(s * A.T * P * A + t * P)]
    )
    at_most_zero(proof, refuted)
    root = choose(proof, u, nonneg(u) & equal(-s * u**2, t), sqrtm(t / -s))
    scaled = proof.cite(law("psd_scale").at(t=1 / -s, P=s * A.T * P * A + t * P))
    bound = proof.cite(lemmas.spectral_radius_le_of_lyapunov.at(t=u), [root, scaled, pd(P)])
    return [bound, root, s < 0]


@proved(
    "spectral_radius_sq_affine_transpose",
    "a Lyapunov inequality holds for the squared spectral radius",
    nonneg(s * radius**2 + t),
    pd(P),
    s < 0,
    psd(s * A * P * A.T + t * P),
)
def _(proof: Proof) -> Fact:
    return proof.rewrite(
        proof.cite(lemmas.spectral_radius_sq_affine.at(A=A.T)),
        proof.cite(lemmas.spectral_radius_transpose),
    )


@proved(
    "spectral_radius_smul_le",
    "a bound on a scalar factor",
    spectral_radius(t * A) <= s * radius,
    nonneg(s),
    t**2 <= s**2,
)
def _(proof: Proof) -> Fact:
    def stabilise(inner: Proof, u: Term) -> Fact:
        level, ratio = scalar("r"), (u - s * radius) / (s + 1)
        choose(inner, level, (level > radius) & (s * level <= u), radius + ratio)
        small = inner.have((t * level / u) ** 2 <= 1)
        stable = inner.cite(lemmas.schur_stable_div.at(t=level))
        shrunk = inner.cite(
            lemmas.schur_stable_smul.at(F=A / level, t=t * level / u), [small, stable]
        )
        return inner.have(schur_stable(t * A / u), [shrunk])

    return _at_most(proof, t * A, s * radius, stabilise)


@proved(
    "spectral_radius_smul",
    "the spectral radius is homogeneous",
    equal(spectral_radius(t * A), norm(t) * radius),
    roles="fact",
)
def _(proof: Proof) -> Fact:
    size = proof.cite(lemmas.norm_sq_vector.at(x=t))
    above = proof.cite(lemmas.spectral_radius_smul_le.at(s=norm(t)), [size])
    goal = equal(spectral_radius(t * A), norm(t) * radius)

    def steps(case: Proof, sign: Fact, is_positive: bool) -> Fact:
        if not is_positive:
            return case.have(goal, [above, sign])
        inverse = t / norm(t) ** 2
        below = case.cite(
            lemmas.spectral_radius_smul_le.at(A=t * A, t=inverse, s=1 / norm(t)), [size, sign]
        )
        below = case.rewrite(below, case.have(equal(inverse * (t * A), A), [size, sign]))
        return case.have(goal, [above, below, sign])

    return by_sign(proof, norm(t), steps)


@proved(
    "spectral_radius_mul_self",
    "the spectral radius of a square",
    equal(spectral_radius(A * A), radius**2),
    roles="fact",
)
def _(proof: Proof) -> Using:
    def square(inner: Proof, u: Term) -> None:
        stable = inner.cite(lemmas.schur_stable_div.at(t=sqrtm(u)))
        inner.have(
            schur_stable(A * A / u),
            [inner.cite(lemmas.schur_stable_mul_self.at(F=A / sqrtm(u)), [stable])],
        )

    def root(inner: Proof, u: Term) -> None:
        stable = inner.cite(lemmas.schur_stable_div.at(A=A * A, t=u * u))
        inner.cite(lemmas.schur_stable_of_mul_self.at(F=A / u), [stable, positive(u)])

    return [
        _at_most(proof, A * A, radius**2, square),
        _at_most(proof, A, sqrtm(spectral_radius(A * A)), root),
    ]
