"""Inequalities at all vectors that are not homogeneous: quadratic functions and ellipsoids."""

from theory import lemmas
from theory.language.formulas import equal, forall, implies, invertible, pd, psd, symmetric
from theory.language.operators import inv, norm, pinv, sqrtm
from theory.language.terms import Term, block, dims, matrix, scalar, zeros
from theory.lemmas._library import I, K, L, P, Q, a, b, c, n, proved, t
from theory.lemmas.steps import at_most_zero, by_forms, choose, in_general
from theory.proving.axioms import law
from theory.proving.proof import Fact, Proof, Using

x, y, z = (matrix(name, n, 1) for name in "xyz")
w, H = matrix("w", n + 1, 1), matrix("H", dims("q")[0], n)
bordered = block([[P, y], [y.T, c]])
never_negative = forall(x, x.T * P * x + 2 * y.T * x + c >= 0)


@proved(
    "nonneg_of_forall_quadratic",
    "a quadratic that is never negative has no negative leading coefficient",
    a >= 0,
    forall(t, a * t**2 + b * t + c >= 0),
)
def _(proof: Proof) -> Fact:
    denial, far = proof.suppose(a < 0), 1 + (c**2 + 1) / -a
    s = scalar("s")
    named = choose(denial, s, (s >= 1) & (a * s + c < 0), far, using=[a < 0])
    values = [denial.apply(proof.given[0], side) for side in (s, -s)]
    return at_most_zero(proof, denial.absurd([*values, named, a < 0]))


@proved(
    "psd_block_of_forall_quadratic",
    "a quadratic function is never negative only if its bordered matrix is semidefinite",
    psd(bordered),
    never_negative,
    symmetric(P),
    roles="forward",
)
def _(proof: Proof) -> Fact:
    value, inner = z.T * P * z + 2 * a * (y.T * z) + a**2 * c, proof.suppose()
    line = z.T * P * z * t**2 + 2 * y.T * z * t + c >= 0
    along = inner.conclude(inner.have(line, [inner.apply(never_negative, t * z)]), forall=[t])
    leading = lemmas.nonneg_of_forall_quadratic.at(a=z.T * P * z, b=2 * y.T * z)
    form = proof.cite(leading, [along])
    away, near = proof.suppose(a**2 > 0), proof.suppose(~(a**2 > 0))
    regular = away.have(invertible(a), away.given)
    scaled = away.cite(
        law("psd_scale").at(t=a**2, P=(z / a).T * P * (z / a) + 2 * y.T * (z / a) + c),
        [away.apply(never_negative, z / a, using=[regular]), regular, a**2 > 0],
    )
    if_so = away.conclude(away.have(value >= 0, [scaled, regular]))
    if_not = near.conclude(near.have(value >= 0, [near.have(equal(a, 0), near.given), form]))
    every = proof.suppose().conclude(proof.cases(if_so, if_not), forall=[z, a])
    parts = block([[I, zeros(n, 1)]]) * w, block([[zeros(1, n), 1]]) * w
    return by_forms(proof, bordered, w, [proof.apply(every, *parts)], symmetric(P))


contained = forall(x, implies(x.T * P * x <= a, x.T * Q * x <= b))


@proved(
    "le_of_ellipsoid_subset",
    "one ellipsoid lies within another only if their matrices are ordered",
    psd(b * P - a * Q),
    contained,
    pd(P),
    symmetric(Q),
    a > 0,
    roles="forward",
)
def _(proof: Proof) -> Fact:
    gap, size = b * P - a * Q, z.T * P * z
    denial = proof.suppose(wrong := z.T * gap * z < 0)
    flat = denial.suppose(~(size > 0))
    zero = flat.have(equal(z, 0), [flat.have(size <= 0, flat.given), pd(P)])
    long = flat.absurd([zero, wrong])
    edge = choose(denial, t, equal(t**2 * size, a), sqrtm(a / size), using=[long, a > 0])
    inside = denial.apply(contained, t * z, using=[edge])
    refuted = denial.absurd([inside, edge, wrong, long, a > 0])
    return by_forms(proof, gap, z, [refuted], pd(P), symmetric(Q))


@proved(
    "le_of_ellipsoid_subset_halfspace",
    "the support function of an ellipsoid",
    a * (y.T * inv(P) * y) <= b**2,
    forall(x, implies(x.T * P * x <= a, y.T * x <= b)),
    pd(P),
    a > 0,
    roles="forward",
)
def _(proof: Proof) -> Fact:
    size = y.T * inv(P) * y
    denial = proof.suppose(a * size > b**2)
    long = denial.have(size > 0, [*denial.given, a > 0])
    edge = choose(denial, t, (t >= 0) & equal(t**2 * size, a), sqrtm(a / size), using=[long, a > 0])
    inside = denial.apply(proof.given[0], t * inv(P) * y, using=[edge, pd(P)])
    refuted = denial.absurd([inside, edge, long, *denial.given])
    return proof.cite(law("total_order").at(t=a * size - b**2), [refuted, pd(P)])


@proved(
    "mul_pinv_mul_of_kernel",
    "a matrix that vanishes on the kernel of another is a multiple of it",
    equal(K * pinv(H) * H, K),
    forall(x, implies(equal(H * x, 0), equal(K * x, 0))),
    roles="forward",
)
def _(proof: Proof) -> Fact:
    rest, hidden = K - K * pinv(H) * H, proof.apply(proof.given[0], z - pinv(H) * H * z)
    sign = by_forms(proof, -(rest.T * rest), z, [hidden])
    return proof.apply(in_general(proof, [L], equal(L, 0), psd(-(L.T * L))), rest, using=[sign])


def _length(vector: Term) -> Term:
    return sqrtm(vector.T * P * vector)


@proved(
    "minkowski",
    "the triangle inequality, for the length that a semidefinite matrix gives",
    _length(x + y) <= _length(x) + _length(y),
    psd(P),
    roles="fact",
)
def _(proof: Proof) -> Using:
    root = sqrtm(P)
    same = [proof.have(equal(_length(v), norm(root * v)), proof.given) for v in (x, y, x + y)]
    triangle = proof.have(norm(root * (x + y)) <= norm(root * x) + norm(root * y), proof.given)
    return [*same, triangle]
