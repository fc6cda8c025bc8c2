"""Multipliers: Finsler's lemma, the S-lemma, the projection lemma and Petersen's."""

from theory import lemmas
from theory.language.formulas import (
    equal,
    exists,
    forall,
    implies,
    nonneg,
    pd,
    positive,
    psd,
    symmetric,
)
from theory.language.operators import inv, sqrtm
from theory.language.terms import Formula, Term, block, dims, eye, matrix, scalar, zeros
from theory.lemmas._library import B, F, I, P, Q, W, m, n, proved, t
from theory.lemmas.steps import Known, added, by_forms, congruence, matrix_of
from theory.proving.axioms import axiom, law
from theory.proving.proof import Fact, Proof, Using

(q,) = dims("q")
C, G, L, Z = matrix("C", q, n), *(matrix(name, n, n) for name in "GLZ")
x, u, v = (matrix(name, n, 1) for name in "xuv")
a, b, c, f, g, h, s = map(scalar, "abcfghs")


def form(M: Term, vector: Term = x) -> Term:
    return vector.T * M * vector


nonzero = positive(x.T * x)
absorbed = exists(t, positive(t) & pd(P + W * L + L.T * W + t * W))


@proved(
    "exists_pd_of_cross_term",
    "a multiple of W absorbs a cross term with W",
    absorbed,
    pd(P),
    psd(W),
)
def _(proof: Proof) -> Fact:
    size, bound = proof.obtain(proof.cite(lemmas.exists_smul_add_psd.at(S=-(L.T * W * L))), s).parts
    square = congruence(proof, psd(W), 2 * s * I + L)
    whole = P + W * L + L.T * W + 2 * s * W
    scaled = proof.have(pd(2 * s * whole), [size, bound, square, pd(P), symmetric(W)])
    back = proof.cite(law("pd_scale").at(t=1 / (2 * s), P=2 * s * whole), [size, scaled])
    return proof.exhibit(absorbed, 2 * s, using=[size, proof.have(pd(whole), [back])])


on_kernel = forall(x, implies([equal(W * x, 0), nonzero], positive(form(Q))))
penalised = exists(t, positive(t) & pd(Q + t * W))


@proved(
    "finsler_of_psd",
    "Finsler's lemma, on the kernel of a semidefinite matrix",
    penalised,
    symmetric(Q),
    psd(W),
    on_kernel,
)
def _(proof: Proof) -> Fact:
    found = proof.obtain(proof.cite(lemmas.exists_kernel_projection.at(P=W)), Z)
    inner, length, both = proof.suppose(nonzero), form(I, Z * x), positive(form(Z * Q * Z + W))
    algebra: list[Known] = [*found.parts[:3], symmetric(W), symmetric(Q)]
    some, none = inner.suppose(positive(length)), inner.suppose(~positive(length))
    part = some.apply(on_kernel, Z * x, using=[*algebra, positive(length)])
    some.have(both, [part, some.have(form(W) >= 0, [psd(W)]), *algebra])
    zero = none.have(equal(Z * x, 0), [~positive(length)])
    none.have(both, [none.cite(lemmas.form_pos.at(P=W + Z), [found, nonzero]), zero])
    each = inner.conclude(inner.cases(some.conclude(both), none.conclude(both)), forall=[x])
    definite = proof.cite(lemmas.pd_of_forall_pos.at(P=Z * Q * Z + W), [each, *algebra])
    Y = inv(W + Z)
    rest = proof.have(equal(W * Y, I - Z) & equal(Y * W, I - Z), [found, symmetric(W)])
    cross = Y * Q * Z + (Y * Q * (I - Z) - I) / 2
    lemma = lemmas.exists_pd_of_cross_term.at(P=Z * Q * Z + W, L=cross)
    size, whole = proof.obtain(proof.cite(lemma, [definite, psd(W)]), s).parts
    return proof.exhibit(
        penalised, s, using=[size, proof.have(pd(Q + s * W), [whole, rest, found, *algebra])]
    )


on_null_space = forall(x, implies([equal(C * x, 0), nonzero], positive(form(Q))))


@proved(
    "finsler",
    "Finsler's lemma",
    exists(t, positive(t) & pd(Q + t * (C.T * C))),
    symmetric(Q),
    on_null_space,
)
def _(proof: Proof) -> Fact:
    inner = proof.suppose(equal(C.T * C * x, 0), nonzero)
    zero = inner.have(equal(C * x, 0), [equal(C.T * C * x, 0)])
    each = inner.conclude(inner.apply(on_null_space, x, using=[zero, nonzero]), forall=[x])
    return proof.cite(lemmas.finsler_of_psd.at(W=C.T * C), [each, symmetric(Q)])


roots = exists([a, b], positive(a) & positive(b) & equal(f * (b - a), 2 * g) & equal(f * a * b, -h))


@proved(
    "exists_roots_of_opposite_sign",
    "f z² + 2 g z + h has roots a and −b",
    roots,
    positive(f),
    positive(-h),
)
def _(proof: Proof) -> Fact:
    r = sqrtm(g * g - f * h)
    return proof.exhibit(roots, (r - g) / f, (r + g) / f)


on_boundary = forall(x, implies(equal(form(F), 0), nonneg(form(G))))


@proved(
    "form_ratio_le",
    "if G is nonnegative where F vanishes, G/F is no less where F > 0 than where F < 0",
    nonneg(form(F, u) * form(G, v) - form(F, v) * form(G, u)),
    symmetric(F),
    symmetric(G),
    on_boundary,
    positive(form(F, u)),
    positive(-form(F, v)),
)
def _(proof: Proof) -> Using:
    quadratic = lemmas.exists_roots_of_opposite_sign.at(f=form(F, u), g=u.T * F * v, h=form(F, v))
    found = proof.obtain(proof.cite(quadratic), a, b)
    ends = [
        proof.apply(on_boundary, z, using=[proof.have(equal(form(F, z), 0), [found, symmetric(F)])])
        for z in (a * u + v, v - b * u)
    ]
    mean = proof.have(a * b * form(G, u) + form(G, v) >= 0, [*ends, *found.parts[:2], symmetric(G)])
    return [mean, found.parts[3], positive(form(F, u))]


on_cone = forall(x, implies(nonneg(form(F)), nonneg(form(G))))
multiplier = exists(t, nonneg(t) & psd(G - t * F))
both_symmetric = symmetric(F), symmetric(G)


@proved("s_lemma", "the S-lemma", multiplier, *both_symmetric, positive(form(F, u)), on_cone)
def _(proof: Proof) -> Fact:
    inside = positive(form(F, v))

    def below(level: Term | int) -> Formula:
        return forall(v, implies(inside, nonneg(form(G - level * F, v))))

    def ratio_bounds(outer: Proof, z: Term) -> Fact:
        inner, sign = outer.suppose(below(t)), positive(form(F, z))
        at_z = inner.apply(below(t), z, using=[sign])
        return inner.conclude(inner.have(t <= form(G, z) / form(F, z), [at_z, sign]), forall=[t])

    inner = proof.suppose(inside)
    zero = inner.conclude(
        inner.have(nonneg(form(G - 0 * F, v)), [inner.apply(on_cone, v, using=[inside])]),
        forall=[v],
    )
    levels = axiom("completeness").at(S=below, a=0, b=form(G, u) / form(F, u))
    upper, least = proof.obtain(
        proof.cite(levels, [zero, ratio_bounds(proof, u), positive(form(F, u))]), s
    ).parts
    inner = proof.suppose(equal(form(F), 0))
    edge = inner.conclude(inner.apply(on_cone, x, using=[equal(form(F), 0)]), forall=[x])
    goal, ratio = nonneg(form(G - s * F)), form(G) / form(F)
    up, down = positive(form(F)), positive(-form(F))
    above, rest = proof.suppose(up), proof.suppose(~up)
    above.have(goal, [above.apply(least, ratio, using=[ratio_bounds(above, x), up]), up])
    under, on = rest.suppose(down), rest.suppose(~down)
    inner = under.suppose(inside)
    ordered = inner.cite(lemmas.form_ratio_le.at(u=v, v=x), [edge, inside, down, *both_symmetric])
    member = inner.conclude(inner.have(nonneg(form(G - ratio * F, v)), [ordered, down]), forall=[v])
    under.have(goal, [under.apply(upper, ratio, using=[member, down]), down])
    flat = on.have(equal(form(F), 0), [~up, ~down])
    on.have(goal, [on.apply(edge, x, using=[flat]), flat])
    others = rest.conclude(rest.cases(under.conclude(goal), on.conclude(goal)))
    each = proof.cases(above.conclude(goal), others)
    weak = by_forms(proof, G - s * F, x, [each], *both_symmetric)
    return proof.exhibit(multiplier, s, using=[weak, proof.apply(upper, 0, using=[zero])])


never_zero = forall(x, implies([equal(W * x, 0), nonzero], ~equal(form(F), 0)))


@proved(
    "form_pos_of_never_zero",
    "a form with no zero on a kernel has one sign there",
    forall(x, implies([equal(W * x, 0), nonzero], positive(form(F)))),
    symmetric(F),
    never_zero,
    equal(W * u, 0),
    positive(form(F, u)),
)
def _(proof: Proof) -> Fact:
    inner = proof.suppose(equal(W * x, 0), nonzero)
    denial, flat = inner.suppose(~positive(form(F))), equal(form(F), 0)
    zero = denial.suppose(flat)
    apart = zero.absurd([zero.apply(never_zero, x, using=[equal(W * x, 0), nonzero, flat])])
    down = denial.have(positive(-form(F)), [apart, ~positive(form(F))])
    quadratic = lemmas.exists_roots_of_opposite_sign.at(f=form(F, u), g=u.T * F * x, h=form(F))
    found, z = denial.obtain(denial.cite(quadratic, [down, positive(form(F, u))]), a, b), a * u + x
    root = denial.have(equal(form(F, z), 0), [found, symmetric(F)])
    some = denial.suppose(positive(z.T * z))
    on_line: list[Known] = [root, equal(W * x, 0), equal(W * u, 0), positive(z.T * z)]
    short = some.absurd([some.apply(never_zero, z, using=on_line)])
    parallel = denial.cite(axiom("trace-zero").at(X=z), [short, denial.have(z.T * z >= 0, [])])
    value = denial.have(equal(form(F), a * a * form(F, u)), [parallel])
    return inner.conclude(denial.absurd([value, down, positive(form(F, u))]), forall=[x])


strictly = forall(x, implies([nonneg(form(F)), nonzero], positive(form(G))))
strict_multiplier = exists(t, positive(t) & pd(G - t * F))


def _nowhere(proof: Proof, some: Formula, *using: Formula) -> Fact:
    """xᵀF x is not positive, or x would be one of `some`, of which there are none."""
    above = proof.suppose(positive(form(F)))
    return above.absurd(
        [above.apply(~some, using=[above.exhibit(some, x, using=[*using, *above.given])])]
    )


@proved(
    "s_lemma_strict_of_psd",
    "a multiplier that gives a weak inequality can be moved to give the strict one",
    strict_multiplier,
    *both_symmetric,
    strictly,
    nonneg(c),
    psd(G - c * F),
)
def _(proof: Proof) -> Fact:
    H = G - c * F
    null, flat = equal(H * x, 0), equal(form(F), 0)
    rises = exists(u, equal(H * u, 0) & positive(form(F, u)))
    inner = proof.suppose(null, nonzero)
    zero = inner.suppose(flat)
    apart = zero.absurd(
        [zero.apply(strictly, x, using=[flat, nonzero]), flat, zero.have(equal(form(H), 0), [null])]
    )
    never = inner.conclude(apart, forall=[x])

    def penalty(case: Proof, sign: int, everywhere: Fact) -> tuple[Fact, ...]:
        lemma = lemmas.finsler_of_psd.at(Q=sign * F, W=H)
        return (*case.obtain(case.cite(lemma, [everywhere, psd(H), *both_symmetric]), s).parts,)

    def finish(case: Proof, t: Term, weight: Term, facts: list[Known]) -> Fact:
        scaled = case.cite(law("pd_scale").at(t=weight, P=matrix_of(facts[0])), facts)
        parts = [case.have(positive(t), facts[1:]), case.have(pd(G - t * F), [scaled])]
        return case.conclude(case.exhibit(strict_multiplier, t, using=parts))

    up, down = proof.suppose(rises), proof.suppose(~rises)
    found = up.obtain(rises, u)
    value = up.apply(strictly, u, using=[found, up.have(positive(u.T * u), [found.parts[1]])])
    level = up.have(positive(c), [value, up.have(equal(form(H, u), 0), [found]), found.parts[1]])
    everywhere = up.cite(lemmas.form_pos_of_never_zero.at(W=H), [never, found, symmetric(F)])
    size, definite = penalty(up, 1, up.have(everywhere.formula, [everywhere]))
    more = up.cite(law("psd_scale").at(t=1 / c, P=H), [level, psd(H)])
    whole = added(up, definite, more)
    weight = c / (s * c + 1)
    if_so = finish(up, c - weight, weight, [whole, size, level])

    inner = down.suppose(null, nonzero)
    never_up = _nowhere(inner, rises, null)
    zero = inner.suppose(flat)
    apart = zero.absurd([zero.apply(never, x, using=[null, nonzero, flat])])
    size, definite = penalty(
        down, -1, inner.conclude(inner.have(positive(form(F * -1)), [never_up, apart]), forall=[x])
    )
    if_not = finish(down, c + inv(s), inv(s), [definite, size, nonneg(c)])
    return proof.cases(if_so, if_not)


@proved(
    "s_lemma_strict",
    "the strict S-lemma, which needs no interior point",
    strict_multiplier,
    *both_symmetric,
    strictly,
)
def _(proof: Proof) -> Fact:
    interior, weakly = exists(u, positive(form(F, u))), nonneg(form(G))
    some, none = proof.suppose(interior), proof.suppose(~interior)
    inner = some.suppose(nonneg(form(F)))
    long, short = inner.suppose(nonzero), inner.suppose(~nonzero)
    long.have(weakly, [long.apply(strictly, x, using=[nonneg(form(F)), nonzero])])
    short.have(weakly, [short.have(equal(x, 0), [~nonzero])])
    cone = inner.conclude(inner.cases(long.conclude(weakly), short.conclude(weakly)), forall=[x])
    found = some.obtain(
        some.cite(lemmas.s_lemma, [cone, some.obtain(interior, u), *both_symmetric]), c
    )
    if_so = some.conclude(
        some.cite(lemmas.s_lemma_strict_of_psd, [found, strictly, *both_symmetric])
    )

    never = _nowhere(none, interior)
    sign = by_forms(none, -F, x, [never], symmetric(F))
    inner = none.suppose(equal(-F * x, 0), nonzero)
    kernel = inner.conclude(inner.apply(strictly, x, using=[equal(-F * x, 0), nonzero]), forall=[x])
    found = none.obtain(
        none.cite(lemmas.finsler_of_psd.at(Q=G, W=-F), [kernel, sign, symmetric(G)]), s
    )
    return proof.cases(if_so, none.conclude(none.exhibit(strict_multiplier, s, using=[found])))


X = matrix("X", m, q)
eliminated = exists(X, pd(Q + B * X * C + (B * X * C).T))
on_left, on_right = exists(s, pd(Q + s * B * B.T)), exists(t, pd(Q + t * C.T * C))


@proved(
    "pd_add_of_two_penalties",
    "the inequality behind the projection lemma",
    pd(P - W - G + W * inv(P) * G + G * inv(P) * W),
    psd(W),
    psd(G),
    pd(P - W),
    pd(P - G),
)
def _(proof: Proof) -> Using:
    definite = proof.have(pd(P))
    S, T = inv(P) * (P - G), inv(P) * G
    strict = proof.cite(lemmas.pd_congruence.at(P=P - W, S=S), [pd(P - W), pd(P - G), definite])
    pairs = (G, S), (P - G, T), (W, T)
    rest = [proof.cite(law("psd_congruence").at(P=M, X=Y)) for M, Y in pairs]
    for square in rest:
        strict = added(proof, strict, square)
    return [strict, symmetric(G), symmetric(P)]


@proved(
    "projection",
    "the projection lemma, with its conditions in Finsler's form",
    eliminated,
    on_left,
    on_right,
)
def _(proof: Proof) -> Fact:
    left, right = proof.obtain(on_left, s), proof.obtain(on_right, t)
    a, b = 1 + s * s, 1 + t * t
    U, V = a * B * B.T, b * C.T * C
    T = Q + U + V
    signs = [proof.have(psd(M), []) for M in (U, V)]
    for M, known, room in ((T - V, left, (a - s) * B * B.T), (T - U, right, (b - t) * C.T * C)):
        signs.append(proof.have(pd(M), [added(proof, known, proof.have(psd(room), []))]))
    whole = proof.cite(lemmas.pd_add_of_two_penalties.at(P=T, W=U, G=V), signs)
    return proof.exhibit(
        eliminated, a * b * B.T * inv(T) * C.T, using=[whole, proof.have(symmetric(Q), [left])]
    )


D, w, y = matrix("D", m, q), matrix("w", m, 1), matrix("y", q, 1)
contraction = psd(eye(q) - D.T * D)
maps = exists(D, contraction & equal(D * y, w))


@proved(
    "exists_contraction",
    "a contraction maps a vector to any that is no longer",
    maps,
    w.T * w <= y.T * y,
)
def _(proof: Proof) -> Fact:
    length, shorter = y.T * y, w.T * w <= y.T * y
    some, none = proof.suppose(positive(length)), proof.suppose(~positive(length))
    M, rest = w * y.T / length, eye(q) - y * y.T / length
    room = some.have((length - w.T * w) / length**2 >= 0, [shorter, positive(length)])
    along = some.cite(law("psd_scale").at(t=matrix_of(room), P=y * y.T), [room])
    total = added(some, along, some.have(psd(rest.T * rest), [positive(length)]))
    if_so = some.conclude(
        some.exhibit(maps, M, using=[some.have(psd(eye(q) - M.T * M), [total]), positive(length)])
    )
    lengths = [none.have(z.T * z >= 0, []) for z in (w, y)]
    zero = [
        none.cite(axiom("trace-zero").at(X=z), [~positive(length), shorter, *lengths])
        for z in (w, y)
    ]
    return proof.cases(if_so, none.conclude(none.exhibit(maps, zeros(m, q), using=zero)))


robust = forall(D, implies(contraction, pd(Q + B * D * C + (B * D * C).T)))
scaling = exists(t, positive(t) & pd(Q - t * C.T * C - B * B.T / t))


@proved(
    "petersen_converse",
    "Petersen's lemma on norm-bounded uncertainty, the necessary half",
    scaling,
    robust,
)
def _(proof: Proof) -> Fact:
    nominal = proof.have(pd(Q), [proof.apply(robust, zeros(m, q), using=[])])
    F, G = block([[C.T * C, 0], [0, -eye(m)]]), block([[Q, B], [B.T, zeros(m, m)]])
    z = matrix("z", n + m, 1)
    x, w = block([[I, zeros(n, m)]]) * z, block([[zeros(m, n), eye(m)]]) * z
    inner = proof.suppose(nonneg(form(F, z)), positive(z.T * z))
    bound, image = inner.obtain(
        inner.cite(lemmas.exists_contraction.at(w=w, y=C * x), [nonneg(form(F, z))]), D
    ).parts
    denial = inner.suppose(~positive(x.T * x))
    zero = denial.cite(
        axiom("trace-zero").at(X=x), [~positive(x.T * x), denial.have(x.T * x >= 0, [])]
    )
    moves = denial.absurd([denial.have(equal(z.T * z, 0), [zero, image]), positive(z.T * z)])
    definite = inner.apply(robust, D, using=[bound])
    value = inner.cite(lemmas.form_pos.at(P=matrix_of(definite), x=x), [definite, moves])
    each = inner.conclude(inner.have(positive(form(G, z)), [value, image]), forall=[z])
    size, whole = proof.obtain(
        proof.cite(lemmas.s_lemma_strict.at(F=F, G=G), [each, nominal]), s
    ).parts
    complement = proof.have(pd(Q - s * C.T * C - B * B.T / s), [size, whole])
    return proof.exhibit(scaling, s, using=[size, complement])
