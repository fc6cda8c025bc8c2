"""The LQR cost is smooth near a sublevel set, with explicit constants."""

from functools import cache

from theory import lemmas
from theory.declaring.abstract import inner
from theory.language.formulas import equal, pd, psd, symmetric
from theory.language.operators import define, fro, norm, sqrtm, tr
from theory.language.terms import Term, eye, matrix, primed, scalar, term
from theory.lemmas.domains import advantage
from theory.lemmas.steps import least_eigenvalue, matrix_of, root_laws
from theory.paper.catalogue import Section
from theory.paper.optimum import cost_difference, solutions
from theory.paper.regulator import K1, Regulator, a, in_both, q, r, s
from theory.paper.sublevel import bounds, least_eigenvalues
from theory.problems.lqr import B, F, K, P, Q, R, Sigma, n, p
from theory.proving.deciding import prove
from theory.proving.proof import Proof
from theory.proving.verdict import Verdict

section = Section("convergence")
WHERE = "III, last paragraph"
Delta, E, H = matrix("Delta", p, n), matrix("E", p, n), matrix("H", p, p)
M, X, P1, I = matrix("M", n, n), matrix("X", n, n), primed(P), eye(n)
# In the lemmas: P ⪯ π I, X ⪯ ξ I, H ⪯ h I, Σ ⪰ σ I, ‖Δ‖ ≤ w, and P moves by the share δ.
pi, xi, h, sigma, w, delta = map(scalar, ("pi", "xi", "h", "sigma", "w", "delta"))
c, e, g, L = map(scalar, "cegL")

# Bounds ‖∇J‖ on the sublevel set.
slope = define("g", sqrtm(8 * (a / q) * (norm(R) * a + norm(B) ** 2 * (a / s) ** 2 * (a / q))))


def _curvature(time: Regulator) -> Term:
    return define("h", norm(R) + norm(B) ** 2 * (a / s)) if time.discrete else norm(R)


def smoothness(time: Regulator) -> Term:
    return define("L", 3 * (a / q) * (_curvature(time) + 3 * norm(B) * slope / s))


@cache
def _value_ceiling() -> Verdict:
    proof = Proof([pd(X), pd(Sigma), pd(R), tr(X * Sigma) <= a])
    sign, _ = least_eigenvalue(proof, Sigma)
    trace = proof.have(tr(X) <= a / s, [proof.have(s * tr(X) <= a), sign])
    return proof.qed(
        proof.have(X << a / s * I, [trace, proof.cite(lemmas.le_trace_smul_one.at(P=X))])
    )


@cache
def _square_at_most() -> Verdict:
    return prove(X * X << xi * X, [psd(X), X << xi * I])


@cache
def _error_at_most() -> Verdict:
    """For E = R K + Bᵀ X M, where M does not enlarge the trace of P."""
    U, V, moved = R * K, B.T * X * M, M * P * M.T
    proof = Proof(
        [pd(Q), pd(R), pd(P), pd(X), X << xi * I, tr(moved) <= pi, tr((Q + K.T * R * K) * P) <= a]
    )
    proof.cite(lemmas.le_norm_smul_one.at(S=R))
    square = proof.cite(_square_at_most().at(X=R, xi=norm(R)))
    size = proof.cite(lemmas.norm_nonneg.at(X=R))
    effort = proof.have(tr(K.T * R * K * P) <= a, [pd(Q), pd(P), proof.given[-1]])
    first = proof.have(tr(U * P * U.T) <= norm(R) * tr(K.T * R * K * P), [square, pd(P), pd(R)])
    first = proof.have(tr(U * P * U.T) <= norm(R) * a, [first, effort, size])

    proof.cite(lemmas.norm_le_of_psd.at(P=X, t=xi))
    small = proof.have(norm(B.T * X) <= norm(B) * xi, [norm(X) <= xi])
    gram = proof.cite(lemmas.gram_le_of_norm_le.at(X=B.T * X, t=norm(B) * xi), [small])
    seen = proof.cite(
        lemmas.trace_mul_le.at(P=(B.T * X).T * (B.T * X), Q=moved, t=(norm(B) * xi) ** 2),
        [gram, pd(P)],
    )
    second = proof.have(tr(V * P * V.T) <= norm(B) ** 2 * xi**2 * pi, [seen, tr(moved) <= pi])
    apart = proof.have(tr((U - V) * P * (U - V).T) >= 0, [pd(P)])
    goal = tr((U + V) * P * (U + V).T) <= 2 * (norm(R) * a + norm(B) ** 2 * xi**2 * pi)
    return proof.qed(proof.have(goal, [first, second, apart]))


@cache
def _gradient_at_most() -> Verdict:
    proof, G = Proof([pd(P), P << pi * I, pi > 0, tr(E * P * E.T) <= 2 * e, e > 0]), term(2) * E * P
    root = sqrtm(8 * pi * e)
    about = root_laws(proof, 8 * pi * e)
    room = proof.have(4 * pi * tr(E * P * E.T) <= root**2, [*about, *proof.given[2:4]])
    square = proof.cite(_square_at_most().at(X=P, xi=pi))
    size = proof.have(inner(G, G) <= 4 * pi * tr(E * P * E.T), [square, pd(P)])
    squares = proof.have(fro(G) ** 2 <= root**2, [size, room, proof.cite(lemmas.fro_sq.at(X=G))])
    bound = proof.cite(lemmas.le_of_sq_le_sq_scalar.at(a=fro(G), b=root), [squares, about[0]])
    return proof.qed(about[0], room, bound)


@cache
def _level_bounds(time: Regulator) -> Verdict:
    """On the sublevel set: g > 0, g bounds E and the gradient, and H is bounded."""
    proof = Proof(time.on_sublevel_set)
    known, signs = proof.cite(solutions(time)).parts, least_eigenvalues(proof)
    level, _, _, ceiling, trace, _ = proof.cite(bounds(time)).parts
    value = proof.cite(_value_ceiling().at(X=time.X), [known[1], known[4], *proof.given])
    after = F if time.discrete else I
    proof.have(tr(after * time.P * after.T) <= a / q, [trace, known[5], pd(Sigma)])
    error = proof.cite(_error_at_most().at(M=after, P=time.P, X=time.X, xi=a / s, pi=a / q))
    positive = proof.have(a / q > 0, [level, signs[0]])
    size = proof.have(norm(R) > 0, [pd(R)])
    total = norm(R) * a + norm(B) ** 2 * (a / s) ** 2 * (a / q)
    sums = prove(h * a + c**2 * xi**2 * pi > 0, [h > 0, a > 0, pi > 0])
    sign = proof.cite(sums.at(h=norm(R), c=norm(B), xi=a / s, pi=a / q), [size, level, positive])
    lemma = _gradient_at_most().at(E=time.E, P=time.P, pi=a / q, e=total)
    found = proof.cite(lemma, [known[0], ceiling, positive, error, sign]).parts
    top = proof.cite(lemmas.le_norm_smul_one.at(S=R))
    if time.discrete:
        gram = proof.cite(lemmas.gram_le_norm_sq.at(X=B))
        added = prove(
            R + B.T * X * B << (h + c * xi) * eye(p),
            [R << h * eye(p), X << xi * I, B.T * B << c * eye(p), xi > 0],
        )
        lemma = added.at(X=time.X, h=norm(R), c=norm(B) ** 2, xi=a / s)
        top = proof.cite(lemma, [top, gram, value, level, signs[2]])
    return proof.qed(slope > 0, found[1], fro(time.gradient(K)) <= slope, top)


@cache
def _residual(time: Regulator) -> Verdict:
    """How far P is from solving the equation of the loop M + B Δ."""
    given = [pd(P), P << pi * I, equal(time.flow(M, P) + Sigma, 0), Sigma >> sigma * I, sigma > 0]
    size = norm(B) * w
    proof = Proof(
        [*given, norm(Delta) <= w, equal(delta * sigma, 3 * size * pi), delta >= 0, 3 * delta <= 1]
    )
    top = proof.cite(lemmas.norm_le_of_psd.at(P=P, t=pi))
    short = proof.have(norm(B * Delta) <= size, [norm(Delta) <= w])
    U, V, d = matrix("U", n, n), matrix("V", n, n), scalar("d")
    change = U * V + (U * V).T
    if time.discrete:
        square = proof.cite(_square_at_most().at(X=P, xi=pi))
        sign = proof.have(pi >= 0, [top])
        gram = proof.have(M * P * P * M.T << pi * M * P * M.T, [square])
        gram = proof.have(
            M * P * P * M.T << pi**2 * I, [gram, proof.have(M * P * M.T << pi * I, given), sign]
        )
        turned = proof.cite(lemmas.norm_le_of_gram_le.at(X=P * M.T, t=pi), [gram, sign, pd(P)])
        order = proof.cite(lemmas.nonneg_of_psd_smul_one.at(t=pi - sigma, n=n), given)
        small = proof.have(size <= 1, [order, sigma > 0, *proof.given[-3:]])
        change, images = change + U * P * U.T, {U: B * Delta, V: P * M.T}
        sizes = [norm(U) <= d, norm(V) <= pi, norm(P) <= pi, d <= 1]
        known = [short, turned, top, small]
    else:
        images, sizes, known = {U: B * Delta, V: P}, [norm(U) <= d, norm(V) <= pi], [short, top]
    bound = proof.cite(prove(norm(change) <= 3 * d * pi, sizes).at(images, d=size), known)
    moved = change.subs(images)
    room = proof.have(norm(moved) <= delta * sigma, [bound, proof.given[-3]])
    mirrored = proof.have(symmetric(moved), [pd(P)])
    sides = proof.cite(_between().at(X=moved), [room, mirrored, given[3], delta >= 0]).parts
    residual = time.flow(M + B * Delta, P) + Sigma
    claims = residual << delta * Sigma, residual >> -delta * Sigma
    facts = [
        proof.have(claim, [side, given[2], pd(P)])
        for claim, side in zip(claims, sides, strict=True)
    ]
    return proof.qed(*facts)


@cache
def _between() -> Verdict:
    proof = Proof([norm(X) <= delta * sigma, symmetric(X), Sigma >> sigma * I, delta >= 0])
    proof.cite(lemmas.le_norm_smul_one.at(S=X))
    proof.cite(lemmas.neg_norm_smul_one_le.at(S=X))
    return proof.qed(proof.have((X << delta * Sigma) & (X >> -delta * Sigma)))


@cache
def _sandwich(time: Regulator) -> Verdict:
    """A near solution shows that the loop is stable, and is near the solution."""
    residual, solve = time.flow(M, P) + Sigma, time.domain.lyapunov
    kind = time.domain.stable.__name__
    proof = Proof(
        [pd(P), pd(Sigma), residual << delta * Sigma, residual >> -delta * Sigma, 3 * delta <= 1]
    )
    decays = proof.have(pd(-time.flow(M, P)), [pd(Sigma), proof.given[2], proof.given[4]])
    stable = proof.cite(getattr(lemmas, f"{kind}_of_lyapunov").at(F=M, P=P), [decays, pd(P)])
    exact, sides = solve(M, Sigma), []
    solves = proof.have(equal(time.flow(M, exact) + Sigma, 0), [stable])
    for side, known in zip(
        (P - (1 - delta) * exact, (1 + delta) * exact - P), proof.given[2:4], strict=True
    ):
        source = matrix_of(known)
        same = proof.cite(
            getattr(lemmas, f"{solve.__name__}_unique").at(F=M, P=side, W=source), [stable, solves]
        )
        signed = proof.cite(
            getattr(lemmas, f"psd_{solve.__name__}").at(F=M, W=source), [stable, known]
        )
        sides.append(proof.have(psd(side), [same, signed]))
    return proof.qed(stable, *sides)


@cache
def _remainder() -> Verdict:
    """What the cost gains beyond its slope, when the Gramian moves by the share δ = c w."""
    share, Y = c * w, P1 - P
    near = [psd(P - (1 - share) * P1), psd((1 + share) * P1 - P)]
    signs = [pi > 0, g > 0, c >= 0, w >= 0]
    given = [pd(P), pd(P1), P << pi * I, pd(H), H << h * eye(p), *near, *signs, 3 * share <= 1]
    sized, level = inner(Delta, Delta) <= w**2, 4 * pi * tr(E * P * E.T) <= g**2
    proof = Proof([*given, sized, level])
    below = proof.have(2 * P1 << 3 * P, [near[0], pd(P1), given[-1]])
    top = proof.have(2 * P1 << 3 * pi * I, [below, P << pi * I])
    spread = tr(Delta * P1 * Delta.T)
    step = proof.have(2 * spread <= 3 * pi * inner(Delta, Delta), [top])
    step = proof.have(2 * spread <= 3 * pi * w**2, [step, sized, pi > 0])
    error = proof.have(2 * tr(E * P1 * E.T) <= 3 * tr(E * P * E.T), [below])
    error = proof.have(8 * pi * tr(E * P1 * E.T) <= 3 * g**2, [error, level, pi > 0])
    second = proof.have(tr(Delta.T * H * Delta * P1) <= h * spread, [H << h * eye(p), pd(P1)])
    sign = proof.have(h >= 0, [proof.have(psd(h * eye(p)), given[3:5])])
    second = proof.have(2 * tr(Delta.T * H * Delta * P1) <= 3 * h * pi * w**2, [second, step, sign])

    cross, U, V = tr(Delta.T * E * Y), g * Delta, 2 * pi * w * E
    squares = [
        proof.have(tr(Z * matrix_of(side) * Z.T) >= 0, [side])
        for Z, side in zip((U + V, U - V), near, strict=True)
    ]
    young = proof.have(
        4 * pi * g * w * cross <= share * (g**2 * spread + 4 * pi**2 * w**2 * tr(E * P1 * E.T)),
        [*squares, pd(P), pd(P1)],
    )
    x, y, z = map(scalar, "xyz")
    mixed = 4 * pi * g * w * x <= share * (g**2 * y + 4 * pi**2 * w**2 * z)
    scalars = Proof([mixed, 2 * y <= 3 * pi * w**2, 8 * pi * z <= 3 * g**2, *signs[:3], w > 0])
    both = scalars.have(g**2 * y + 4 * pi**2 * w**2 * z <= 3 * pi * g**2 * w**2, scalars.given[1:4])
    cleared = scalars.have(
        pi * g * w * (3 * c * g * w**2 - 4 * x) >= 0, [scalars.given[0], both, c >= 0, w > 0]
    )
    lemma = scalars.qed(scalars.have(4 * x <= 3 * c * g * w**2, [cleared, pi > 0, g > 0, w > 0]))
    moves, rests = proof.suppose(w > 0), proof.suppose(~(w > 0))
    first = moves.cite(
        lemma.at(x=cross, y=spread, z=tr(E * P1 * E.T)), [young, step, error, *signs[:3], w > 0]
    )
    still = rests.have(equal(w, 0), [*rests.given, w >= 0])
    rests.have(first.formula, [rests.have(equal(Delta, 0), [still, sized]), still])
    first = proof.cases(moves.conclude(first), rests.conclude(first.formula))
    rise = tr(advantage(Delta, E, H) * P1)
    goal = rise <= inner(term(2) * E * P, Delta) + 3 * (pi * h + c * g) * w**2 / 2
    return proof.qed(proof.have(goal, [first, second, pd(P), pd(P1)]))


@cache
def _short_enough() -> Verdict:
    """With L = 3 π (h + 3 b g/σ), a step of length w ≤ g/L moves P by a share of at most 1/3."""
    b = scalar("b")
    rate, constant = 3 * b * pi / sigma, 3 * pi * (h + 3 * b * g / sigma)
    proof = Proof([pi > 0, sigma > 0, g > 0, h > 0, b >= 0])
    sign = proof.have(rate >= 0)
    large = proof.have(3 * pi * h <= constant)
    return proof.qed(sign, large, proof.have(constant > 0, [large, pi > 0, h > 0]))


@cache
def signs_of_constants(time: Regulator) -> Verdict:
    """The signs of the constants, and that L is at least half the dominance constant."""
    proof = Proof(time.on_sublevel_set)
    level = proof.cite(bounds(time)).parts[0]
    signs = least_eigenvalues(proof)
    proof.cite(_level_bounds(time))
    top = proof.have(a / q > 0, [level, signs[0]])
    size = proof.have(r <= norm(R), [pd(R)])
    curved = proof.have(r <= _curvature(time), [size, level, signs[2]])
    proof.have(_curvature(time) > 0, [curved, signs[1]])
    proof.cite(lemmas.norm_nonneg.at(X=B))
    images = {"pi": a / q, "h": _curvature(time)}
    rate = proof.cite(_short_enough().at(sigma=s, g=slope, b=norm(B), **images)).parts[0]
    ell, x, y = scalar("ell"), scalar("x"), scalar("y")
    scalars = Proof([3 * (a / x) * h <= L, y <= h, ell <= a / x, ell > 0, x > 0, y > 0, a > 0])
    dominance = 4 * x * y * ell**2 / a
    square = scalars.have(ell**2 <= (a / x) ** 2, scalars.given[2:4])
    less = scalars.have(dominance <= 4 * y * (a / x), [square, *scalars.given[4:]])
    claims = [
        scalars.have(dominance > 0, scalars.given[3:]),
        scalars.have(dominance <= 2 * L, [less, *scalars.given[:2], *scalars.given[4:]]),
    ]
    lemma = scalars.qed(*claims)
    proof.cite(lemma.at(x=q, y=r, ell=time.floor, h=_curvature(time), L=smoothness(time)))
    bigger = time.dominance <= 2 * smoothness(time)
    return proof.qed(
        top, rate, _curvature(time) > 0, smoothness(time) > 0, time.dominance > 0, bigger
    )


@in_both(section, "gradient-bound", WHERE, "On the sublevel set J ≤ a, the gradient is bounded")
def gradient_bound(time: Regulator) -> Verdict:
    proof = Proof(time.on_sublevel_set)
    proof.cite(_level_bounds(time))
    return proof.qed(fro(time.gradient(K)) <= slope)


@in_both(
    section,
    "smooth",
    WHERE,
    "Within g/L of the sublevel set J ≤ a, gains stabilise and the cost is L-smooth",
    "The Gramian of K is a Lyapunov matrix for K + Δ too, so stability needs no analysis.",
)
def smooth(time: Regulator) -> Verdict:
    constant, length, after = smoothness(time), fro(Delta), K + Delta
    proof = Proof([*time.on_sublevel_set, constant * length <= slope])
    sign = least_eigenvalues(proof)[2]
    for lemma in solutions(time), bounds(time), _level_bounds(time), signs_of_constants(time):
        proof.cite(lemma)
    for citation in lemmas.lambda_min_smul_one_le.at(S=Sigma), lemmas.norm_le_fro.at(X=Delta):
        proof.cite(citation)
    proof.cite(lemmas.fro_nonneg.at(X=Delta))
    proof.have(inner(Delta, Delta) <= length**2, [proof.cite(lemmas.fro_sq.at(X=Delta))])
    rate = 3 * norm(B) * (a / q) / s
    images = {"pi": a / q, "w": length}
    small = prove(
        (c * w >= 0) & (3 * (c * w) <= 1),
        [3 * (pi * h + c * g) * w <= g, pi > 0, h > 0, g > 0, c >= 0, w >= 0],
    )
    sizes = {"c": rate, "g": slope, "h": _curvature(time), **images}
    proof.have(3 * ((a / q) * _curvature(time) + rate * slope) * length <= slope, [proof.given[-1]])
    proof.cite(small.at(**sizes))
    proof.have(equal(rate * length * s, 3 * (norm(B) * length) * (a / q)), [sign])
    proof.cite(_residual(time).at(M=F, P=time.P, sigma=s, delta=rate * length, **images))
    stable, *near = proof.cite(
        _sandwich(time).at(M=F + B * Delta, P=time.P, delta=rate * length)
    ).parts
    loop = proof.have(equal(F + B * Delta, F.subs(K, after)), [])
    for fact in stable, *near:
        proof.rewrite(fact, loop)
    proof.cite(solutions(time).at(K=after))
    rise = proof.cite(
        _remainder().at({P: time.P, P1: time.P.subs(K, after)}, E=time.E, H=time.H, **sizes)
    )
    difference = proof.cite(cost_difference(time).at({K1: after}))
    upper = time.J(K) + inner(time.gradient(K), Delta) + constant * length**2 / 2
    bound = proof.have(time.J(after) <= upper, [rise, difference])
    return proof.qed(time.stabilises(after), bound)
