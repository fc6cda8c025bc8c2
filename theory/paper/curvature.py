"""The strongly convex form of LQR, with Z eliminated, and its constants μ and C₂."""

from functools import cache

from theory import lemmas
from theory.declaring import abstract
from theory.declaring.abstract import Setting, inner
from theory.language.formulas import (
    all_of,
    defined,
    equal,
    forall,
    hurwitz,
    implies,
    pd,
    psd,
    symmetric,
)
from theory.language.operators import define, derivative, fro, inv, minimum, norm, sqrtm, tr
from theory.language.terms import Formula, Term, eye, matrix, primed, scalar, term
from theory.lemmas.steps import least_eigenvalue
from theory.paper import lqr as lqr_rows
from theory.paper.abstract import part_2
from theory.paper.catalogue import Section
from theory.paper.constants import kappa, roots
from theory.paper.optimum import solutions, stabilised
from theory.paper.regulator import CONTINUOUS, K1, a, q, r, s, weights
from theory.paper.sublevel import (
    at_a_solution,
    bounds,
    cost,
    gain_at_most,
    least_eigenvalues,
    solution_ceiling,
    solution_floor,
    solves,
)
from theory.paper.worked import Example
from theory.problems import lqr
from theory.problems.lqr import A, B, F, K, L, P, Q, R, Sigma, n, p
from theory.proving.deciding import prove
from theory.proving.proof import Proof
from theory.proving.verdict import Verdict

section = Section("curvature")
WHERE = "behind Remark 1's C₂"
b, c, d, g, m, t, u, v, w, x, y = map(scalar, "bcdgmtuvwxy")
H, X, Y = matrix("H", p, n), matrix("X", p, n), matrix("Y", n, n)  # (X, Y) moves (L, P)
M, W, I = matrix("M", n, n), matrix("W", n, n), eye(n)
lyapunov_equation, floor = lqr.problem.constraints[0], CONTINUOUS.floor


def reduced_cost(L: Term, P: Term) -> Term:
    return tr(Q * P) + tr(R * L * inv(P) * L.T)


def _plus_transpose(square: Term) -> Term:
    return square + square.T


def _in_sublevel_set(gains: Term, gramian: Term) -> Formula:
    equation = lyapunov_equation.subs({L: gains, P: gramian})
    return all_of(equation, pd(gramian), reduced_cost(gains, gramian) <= a)


FORM = Setting([L, P], K, _in_sublevel_set, reduced_cost, lambda L, P: L * inv(P), CONTINUOUS.J, t)
gain, offset = L * inv(P), X - K * Y
tangent = [symmetric(Y), equal(A * Y + Y * A.T + _plus_transpose(B * X), 0)]
k = define("k", sqrtm(a / (r * floor)))  # bounds ‖K‖ on the sublevel set
response = a * b / (q * s)  # of P to a change of gain, if b bounds the norm of ℬ
h = define("h", response.subs(b, 2 * norm(B)))
mu = define("mu", 2 * q * r / (a * ((1 + h * k) ** 2 + h**2)))


@section.theorem("lemma.norm-bound", WHERE, "A symmetric W is at most its Frobenius norm")
def norm_bound() -> Verdict:
    return prove(W << fro(W) * I, symmetric(W))


@section.theorem(
    "lemma.lyapunov-gain",
    WHERE,
    "Solving a Lyapunov equation stretches by at most tr(P)/λmin(Σ)",
    "As W lies between ±‖W‖ Σ/λmin(Σ), the solution Y lies between ±‖W‖ P/λmin(Σ).",
)
def lyapunov_gain() -> Verdict:
    equations = [equal(M * P + P * M.T + Sigma, 0), equal(M * Y + Y * M.T + W, 0)]
    proof, size = Proof([pd(Sigma), pd(P), symmetric(Y), *equations]), fro(W)
    stable = proof.have(hurwitz(M), [pd(Sigma), pd(P), equations[0]])
    proof.have(symmetric(W), [symmetric(Y), equations[1]])
    known = [*least_eigenvalue(proof, Sigma), proof.cite(lemmas.fro_nonneg.at(X=W))]
    sides = []
    for sign, below in (1, W << size * I), (-1, -W << size * I):
        proof.cite(norm_bound().at(W=sign * W))
        order = proof.have(below, hints=[lemmas.fro_neg.at(X=W)]) if sign < 0 else below
        source, solution = size * Sigma - sign * s * W, size * P - sign * s * Y
        signed = proof.cite(
            lemmas.psd_lyap.at(F=M, W=source), [stable, proof.have(psd(source), [order, *known])]
        )
        same = proof.cite(lemmas.lyap_unique.at(F=M, P=solution, W=source), [stable, *equations])
        sides.append(proof.have(psd(solution), [same, signed]))
    between = [psd(w * P - c * Y), psd(w * P + c * Y), pd(P), symmetric(Y), w >= 0]
    return proof.qed(proof.cite(prove(c * fro(Y) <= tr(P) * w, between).at(c=s, w=size)))


@section.theorem("lemma.product-norm", WHERE, "‖K Y‖ ≤ c ‖Y‖ if ‖K‖ ≤ c")
def product_norm() -> Verdict:
    return prove(fro(K * Y) <= c * fro(Y), fro(K) <= c)


def _input_gain(step: Term, bound: Term) -> Formula:
    return fro(_plus_transpose(B * step)) <= bound * fro(step)


@section.theorem("lemma.input-norm", WHERE, "‖B H + Hᵀ Bᵀ‖ ≤ 2 ‖B‖ ‖H‖")
def input_gain() -> Verdict:
    return prove(_input_gain(H, 2 * norm(B)))


@cache
def _short_gain() -> Verdict:
    proof, square = Proof(at_a_solution), a / (r * floor)
    level, _, sign, _ = proof.cite(solution_floor()).parts
    proof.have(square > 0, [level, sign, least_eigenvalues(proof)[1]])
    known = [proof.cite(gain_at_most().at(ell=floor)), square > 0]
    return proof.qed(proof.have(all_of(k > 0, fro(K) <= k, equal(k * k, square)), known))


@section.theorem(
    "lemma.tangent-bound",
    WHERE,
    "A feasible direction (X, Y) for (L, P) is no longer than a multiple of X − K Y",
)
def tangent_bound() -> Verdict:
    proof = Proof([*at_a_solution, *tangent, b >= 0, _input_gain(offset, b)])
    level, signs = proof.cite(solution_floor()).parts[0], least_eigenvalues(proof)
    source, size = _plus_transpose(B * offset), fro(offset)
    proof.cite(lyapunov_gain().at(M=F, W=source), [pd(Sigma), pd(P), solves, *tangent])
    proof.cite(solution_ceiling().at(W=K.T * R * K))
    proof.have(tr(P) >= 0, [pd(P)])
    proof.cite(lemmas.fro_nonneg.at(X=source))
    chained = [y * g <= c * w, w <= b * d, c <= a / x, c >= 0, w >= 0, x > 0, y > 0]
    lemma = prove(g <= a * b / (x * y) * d, chained)
    short = proof.cite(lemma.at(g=fro(Y), c=tr(P), w=fro(source), d=size, x=q, y=s))
    sign = proof.have(response >= 0, [level, b >= 0, *signs])
    gain_sign, gain_size, _ = proof.cite(_short_gain()).parts
    parts = [proof.cite(product_norm().at(c=k), [gain_size]), gain_sign, short]
    triangle = proof.cite(lemmas.fro_add_le.at(X=offset, Y=K * Y))
    parts.append(proof.rewrite(triangle, proof.have(equal(offset + K * Y, X), [])))
    long = proof.have(fro(X) <= (1 + response * k) * size, parts)
    proof.have(1 + response * k > 0, [sign, gain_sign])
    return proof.qed(short, long, 1 + response * k > 0)


def _tangent_plane(L: Term, P: Term) -> Term:
    """The affine function that touches the reduced cost wherever L = K P."""
    return tr(Q * P) + 2 * tr(R * K * L.T) - tr(R * K * P * K.T)


@section.theorem("lemma.inverse-floor", WHERE, "Where the cost is at most a, it bounds P⁻¹ below")
def inverse_floor() -> Verdict:
    within, bend = reduced_cost(L, P) <= a, tr(R * H * inv(P) * H.T)
    proof = Proof([pd(Q), pd(R), pd(P), within])
    sign = proof.cite(lemmas.lambda_min_pos.at(S=Q))
    ceiling = proof.cite(solution_ceiling().at(W=gain.T * R * gain), proof.given).parts[1]
    lemma = prove(
        x * y * fro(H) ** 2 <= a * bend, [P << a / x * I, R >> y * eye(p), pd(P), pd(R), x > 0], 60
    )
    least = proof.cite(lemmas.lambda_min_smul_one_le.at(S=R))
    return proof.qed(proof.cite(lemma.at(x=q, y=r), [ceiling, least, sign, pd(P), pd(R)]))


@cache
def _chord_over_plane() -> Verdict:
    ends = FORM.point, FORM.target
    proof = Proof([*weights, *(FORM.S(*end) for end in ends), *FORM.inside])
    above, offsets = [], [gains - K * gramian for gains, gramian in ends]
    excess = [a * (FORM.f(*end) - _tangent_plane(*end)) for end in ends]
    for (gains, gramian), apart, height in zip(ends, offsets, excess, strict=True):
        bent = proof.cite(inverse_floor().at(L=gains, P=gramian, H=apart))
        above.append(proof.have(q * r * fro(apart) ** 2 <= height, [bent, pd(gramian), pd(R)]))
    lemma = prove(
        t * (1 - t) * c * fro(X - H) ** 2 <= (1 - t) * g + t * w,
        [c * fro(H) ** 2 <= g, c * fro(X) ** 2 <= w, c >= 0, *FORM.inside],
    )
    proof.have(q * r >= 0, least_eigenvalues(proof))
    mixed = proof.cite(lemma.at(H=offsets[0], X=offsets[1], c=q * r, g=excess[0], w=excess[1]))
    step = primed(L) - L - K * (primed(P) - P)
    line = (1 - t) * FORM.f(*FORM.point) + t * FORM.f(*FORM.target)
    goal = t * (1 - t) * q * r * fro(step) ** 2 <= a * (line - _tangent_plane(*FORM.between))
    return proof.qed(proof.have(goal, [mixed]))


@section.theorem(
    "lqr.reduced-form",
    "Remark 1, last sentence",
    "With Z eliminated, a feasible (L, P) costs exactly what its gain does",
    "The cost of (8) is linear, so part 2 of Theorem 1 needs this form instead.",
)
def reduced_form() -> Verdict:
    proof = Proof([pd(Sigma), lyapunov_equation, pd(P)])
    equation = proof.have(solves.subs(K, gain), proof.given[1:])
    stable = proof.have(CONTINUOUS.stabilises(gain), [equation, pd(P), pd(Sigma)])
    unique = proof.have(equal(lqr.gramian.subs(K, gain), P), [equation, stable])
    same = proof.have(equal(FORM.J(gain), reduced_cost(L, P)), [unique, pd(P)])
    return proof.qed(stable, same)


@cache
def _as_solution() -> Verdict:
    """What the lemmas about (K, P) ask, at a point (L, P) of the sublevel set."""
    return prove((solves & (cost <= a)).subs(K, gain), FORM.S(L, P).args)


@section.theorem(
    "lqr.strongly-convex",
    "Remark 1, last sentence",
    "The reduced cost is μ-strongly convex on its sublevel set, which is convex",
    "This μ needs no inverse of P ↦ A P + P Aᵀ, so it covers plants with integrators.",
)
def strongly_convex() -> Verdict:
    ends = [FORM.S(*FORM.point), FORM.S(*FORM.target)]
    proof = Proof([*weights, *ends, *FORM.inside])
    (Lt, Pt), move = FORM.between, {X: primed(L) - L, Y: primed(P) - P}
    here, there = (proof.recall(end).parts for end in ends)
    least_eigenvalues(proof)
    proof.cite(_as_solution())
    proof.cite(solution_floor().at(K=gain))
    proof.have(lyapunov_equation.subs({L: Lt, P: Pt}), [here[0], there[0]])
    definite = proof.have(pd(Pt), [here[1], there[1], *FORM.inside])
    Kt = Lt * inv(Pt)
    step = offset.subs({K: Kt, **move})
    touches = prove(equal(_tangent_plane(L, P).subs(K, gain), reduced_cost(L, P)), [pd(P)])
    over = proof.cite(_chord_over_plane().at(K=Kt))
    proof.rewrite(over, proof.cite(touches.at(L=Lt, P=Pt), [definite]))
    costs = {w: FORM.f(L, P), c: FORM.f(*FORM.target), g: FORM.f(Lt, Pt)}
    images, drop = {**costs, d: fro(step), x: q, y: r}, (1 - t) * w + t * c - g
    scalars = [t * (1 - t) * x * y * d**2 <= a * drop, a > 0, x > 0, y > 0, *FORM.inside]
    proof.cite(prove(g <= a, [*scalars, w <= a, c <= a]).at(images))

    for formula, known in zip(tangent, ([here[1], there[1]], [here[0], there[0]]), strict=True):
        proof.have(formula.subs(move), known)
    proof.cite(_as_solution().at(L=Lt, P=Pt))
    proof.cite(input_gain().at(H=step))
    proof.have(2 * norm(B) >= 0, [])
    proof.cite(tangent_bound().at({K: Kt, P: Pt, **move}, b=2 * norm(B)))
    lengths = fro(X) ** 2 + fro(Y) ** 2
    lemma = prove(
        2 * x * y / (a * (u**2 + v**2)) * t * (1 - t) * lengths / 2 <= drop,
        [*scalars, fro(X) <= u * d, fro(Y) <= v * d, u > 0],
    )
    chord = proof.have(FORM.chord(mu), [proof.cite(lemma.at(images | move, u=1 + h * k, v=h))])
    return proof.qed(FORM.S(Lt, Pt), chord)


@section.theorem(
    "theorem-1.strongly-convex.two-variables",
    "Theorem 1, part 2, for (11)",
    "(13) with a C₂ that depends on K, for a program in (L, P) alone",
    "The same proof as with Z.",
)
def two_variables() -> Verdict:
    return part_2(2)


admitted = c**2 * (1 + k**2) <= floor**2  # c will do for C₂


@cache
def _from_abstract() -> Verdict:
    """Part 2 of Theorem 1, from an exact lift of K toward any point of the sublevel set."""
    proof = Proof([*weights, admitted, CONTINUOUS.stabilises(K), *FORM.ends, FORM.gap >= 0])
    ends = [FORM.S(L, P), FORM.S(*FORM.target), *FORM.inside]
    for claim in FORM.S(*FORM.between), FORM.chord(mu):
        segment = proof.suppose(*ends)
        segment.cite(strongly_convex(), [*weights, *ends])
        segment.conclude(claim, [L, P, *FORM.target, t])
    point = proof.suppose(FORM.S(L, P), FORM.has_cost)
    same = point.cite(reduced_form(), [pd(Sigma), FORM.S(L, P)]).parts[1]
    point.conclude(point.have(FORM.bound, [same]), [L, P])

    V = abstract.quotient_direction(FORM)
    smooth = proof.cite(lqr_rows.gradient().at(H=V))
    proof.have(defined(FORM.slope(V)), [smooth])
    proof.cite(_as_solution())
    level = proof.cite(solution_floor().at(K=gain)).parts[0]
    short, signs = proof.cite(_short_gain().at(K=gain)).parts[0], least_eigenvalues(proof)
    long = proof.have(1 + h * k > 0, [proof.have(h >= 0, [level, *signs]), short])
    signed = proof.have(mu > 0, [long, level, *signs[:2]])
    general = proof.cite(abstract.quotient(2).into(two_variables(), FORM, mu=mu)).parts[1]
    lemma = prove(
        c**2 * fro(offset * inv(P)) ** 2 <= fro(X) ** 2 + fro(Y) ** 2,
        [pd(P), x > 0, P >> x * I, fro(K) <= y, y > 0, c**2 * (1 + y**2) <= x**2],
    )
    speed = proof.cite(lemma.at(K=gain, X=primed(L) - L, Y=primed(P) - P, x=floor, y=k))
    slow = proof.have(c**2 * fro(V) ** 2 <= FORM.distance, [speed, pd(P)])
    known = [smooth, slow, signed, FORM.gap >= 0]
    return proof.qed(proof.apply(general, CONTINUOUS.gradient(K), c, using=known))


@cache
def _lift() -> Verdict:
    proof, gramian = Proof([pd(Sigma), *CONTINUOUS.on_sublevel_set[3:]]), CONTINUOUS.P
    lifted = {L: K * gramian, P: gramian}
    known = [proof.have(pd(gramian), proof.given[:2]), proof.given[1]]
    exact = proof.have(all_of(lyapunov_equation, *FORM.exact).subs(lifted), known)
    proof.have((reduced_cost(L, P) <= a).subs(lifted), [exact.parts[2], proof.given[2]])
    return proof.qed(all_of(*FORM.S(L, P).args, *FORM.exact).subs(lifted))


def _satisfies_13(proof: Proof, constant: Term) -> Verdict:
    """(13), with a factor √2 to spare, for a constant that is known to be admitted."""
    time, best = CONTINUOUS, CONTINUOUS.optimal
    least = proof.cite(stabilised(time)).parts[1]
    proof.have(time.J(best) <= a, [least, time.J(K) <= a])
    proof.cite(_lift())
    other = proof.cite(_lift().at(K=best)).parts[-1]
    lifts = [part.subs(K, at) for at in (K, best) for part in (K * time.P, time.P)]
    images = dict(zip([L, P, *FORM.target], lifts, strict=True))
    proof.have((FORM.gap >= 0).subs(images), [least, other])
    return proof.qed(proof.rewrite(proof.cite(_from_abstract().at(images, c=constant)), other))


def _on_sublevel_set() -> Proof:
    proof = Proof(CONTINUOUS.on_sublevel_set)
    proof.cite(solutions(CONTINUOUS))
    for lemma in solution_floor(), _short_gain():
        proof.cite(lemma.at(P=CONTINUOUS.P))
    return proof


@section.theorem(
    "lqr.c2",
    "(13), for LQR",
    "One C₂ serves the whole sublevel set J ≤ a",
    "(13) with a factor √2 to spare. It comes from part 2 of Theorem 1.",
    kept=CONTINUOUS.kept(K),
)
def c2() -> Verdict:
    proof, best = _on_sublevel_set(), x / sqrtm(1 + y**2)
    proof.cite(prove(best**2 * (1 + y**2) <= x**2).at(x=floor, y=k))
    return _satisfies_13(proof, define("C_2", best.subs({x: floor, y: k})))


@section.theorem(
    "lqr.c2.long-version",
    "Remark 1, last sentence",
    "(13) holds with the long version's C₂ = ν min{a², ν √(q r)}/(2 a³)",
    "Here q = λmin(Q) and r = λmin(R), and ν = a ℓ is at least the long version's.",
    kept=CONTINUOUS.kept(K),
)
def long_c2() -> Verdict:
    proof, nu = _on_sublevel_set(), define("nu", a * floor)
    parts = a**2, nu * sqrtm(q) * sqrtm(r)
    least_eigenvalues(proof)
    signs = roots(proof)
    proof.cite(bounds(CONTINUOUS))
    proof.cite(lemmas.minimum_spec.at(a=parts[0], b=parts[1]))
    proof.cite(lemmas.le_minimum.at(a=parts[0], b=parts[1], t=0), [a > 0, floor > 0, *signs[:2]])

    # w is the minimum, g the floor, d the bound on the gain, and u and v the roots of x and y.
    facts = [equal(u * u, x), equal(v * v, y), equal(d * d, a / (y * g))]
    facts += [z > 0 for z in (a, g, x, y)]
    scalars = Proof([w >= 0, w <= a**2, w <= a * g * u * v, g <= a / x, *facts])
    first, second = (
        scalars.have(w**2 <= top**2, [w >= 0, w <= top]) for top in (a**2, a * g * u * v)
    )
    same = scalars.have(equal((a * g * u * v) ** 2 * d**2, a**3 * g * x), facts)
    room = scalars.have(
        a**3 * g * x <= a**4, [scalars.have(g * x <= a, [g <= a / x, x > 0]), a > 0]
    )
    total = scalars.have(
        w**2 * (1 + d**2) <= 4 * a**4,
        [first, scalars.have(w**2 * d**2 <= a**4, [second, same, room])],
    )
    lemma = scalars.qed(
        scalars.have((a * g * w / (2 * a**3)) ** 2 * (1 + d**2) <= g**2, [total, a > 0])
    )
    found = proof.cite(lemma.at(w=minimum(*parts), g=floor, d=k, u=sqrtm(q), v=sqrtm(r), x=q, y=r))
    constant = define("C_2", nu * minimum(*parts) / (2 * a**3))
    proof.have(admitted.subs(c, constant), [found])
    return _satisfies_13(proof, constant)


curvature = term(2) * tr(R * offset * inv(P) * offset.T)


@section.theorem(
    "lqr.second-derivative",
    "long version, Lemma 2",
    "Along (X, Y) the reduced cost has second derivative 2 tr(R H P⁻¹ Hᵀ), where H = X − K Y",
    "The first part gives the slope along the line (L + t X, P + t Y), and the second its rate.",
)
def second_derivative() -> Verdict:
    slope = tr(Q * Y) + 2 * tr(R * X * gain.T) - tr(R * gain * Y * gain.T)
    first, second = (
        derivative(value.subs({L: L + t * X, P: P + t * Y}), t, 1, at=0)
        for value in (reduced_cost(L, P), slope)
    )
    goal = all_of(equal(first, slope), equal(second, curvature.subs(K, gain)))
    return prove(goal, [symmetric(R), pd(P), symmetric(Y)])


def _mu_0(gain_bound: Term) -> Term:
    return define("mu_0", 2 * q * r / (a * (1 + response * gain_bound) ** 2))


@section.erratum(
    "long-lemma-2.as-printed",
    "long version, Lemma 2",
    "The curvature in (L, P) is at least μ₀/(1 + m)",
    "With one state and one input, where ℬ has the norm b = 2 |B| and 𝒜⁻¹∘ℬ the norm m = |B/A|. "
    "Here the curvature is about 198 and the bound about 1476, too far apart for a convention "
    "about a factor 2. The norm m should be squared.",
    repair="long-lemma-2.repaired",
)
def lemma_2_as_printed() -> Verdict:
    nu, ratio = define("nu", s**2 / (4 * kappa**2)), define("m", norm(B) / norm(A))
    bound = _mu_0(a / sqrtm(nu * r)).subs(b, 2 * norm(B)) / (1 + ratio)
    values = {A: -1, B: 10, Q: 1, R: 10_000, Sigma: 2, K: 0, a: 1, P: 1, X: 1, Y: 10}
    claim = curvature >= bound * (fro(X) ** 2 + fro(Y) ** 2)
    return Example(values).evaluated(*at_a_solution, *tangent, ~claim)


@section.theorem(
    "long-lemma-2.repaired",
    "long version, Lemma 2",
    "The curvature is at least μ₀ in L alone, and μ₀/(1 + m²) in (L, P)",
    "b and m bound the norms of ℬ and 𝒜⁻¹∘ℬ.",
)
def lemma_2_repaired() -> Verdict:
    follows = fro(Y) <= m * fro(X)
    operator_norms = [forall(H, _input_gain(H, b)), forall([X, Y], implies(tangent, follows))]
    proof = Proof([*at_a_solution, *tangent, b >= 0, *operator_norms])
    proof.apply(operator_norms[0], offset)
    proof.apply(operator_norms[1], X, Y)
    least_eigenvalues(proof)
    proof.cite(solution_floor())
    proof.cite(tangent_bound())
    proof.have(reduced_cost(K * P, P) <= a, [pd(P), cost <= a])
    proof.cite(inverse_floor().at(L=K * P, H=offset))

    modulus, lengths = 2 * x * y / (a * u**2), fro(X) ** 2 + fro(Y) ** 2
    given = [x * y * fro(H) ** 2 <= a * g, fro(X) <= u * fro(H), *(z > 0 for z in (a, x, y, u))]
    alone = prove((modulus > 0) & (modulus * fro(X) ** 2 <= 2 * g), given)
    bend, least = tr(R * offset * inv(P) * offset.T), _mu_0(k)
    proof.cite(alone.at(x=q, y=r, u=1 + response * k, H=offset, g=bend))
    together = prove(c / (1 + m**2) * lengths <= w, [c * fro(X) ** 2 <= w, follows, c > 0])
    proof.cite(together.at(c=least, w=curvature))
    return proof.qed(curvature >= least * fro(X) ** 2, curvature >= least / (1 + m**2) * lengths)


def _toward(other: Term) -> tuple[list[Formula], Term, Term]:
    """The hypotheses, the slope along the unit direction V/‖V‖, and gap/‖V‖."""
    time = CONTINUOUS
    V = define("V", (other - K) * time.P.subs(K, other) * inv(time.P))
    slope, fall = inner(time.gradient(K), V) / fro(V), (time.J(K) - time.J(other)) / fro(V)
    return [*weights, time.stabilises(K), time.stabilises(other), fro(V) > 0], slope, fall


@section.erratum(
    "long-40.as-printed",
    "long version, (40)",
    "The derivative along the unit direction V/‖V‖ is at least gap/‖V‖",
    "Stated for LQR. A slip of sign: V is a direction of descent.",
    repair="long-40.repaired",
)
def slope_as_printed() -> Verdict:
    given, slope, fall = _toward(CONTINUOUS.optimal)
    return Example({A: 0, B: 1, Q: 1, R: 1, Sigma: 1, K: -2}).evaluated(*given, ~(slope >= fall))


@section.theorem(
    "long-40.repaired",
    "long version, (40)",
    "For LQR, the derivative along the unit direction V/‖V‖ is at most −gap/‖V‖",
    kept=CONTINUOUS.kept(K, K1),
)
def slope_repaired() -> Verdict:
    given, slope, fall = _toward(K1)
    proof, V = Proof(given), lqr_rows.checks.direction
    proof.rewrite(
        proof.cite(lqr_rows.theorem_1()).parts[0], proof.cite(lqr_rows.gradient().at(H=V))
    )
    lemma = prove(g / v <= -((w - c) / v), [g <= c - w, v > 0])
    costs = {w: CONTINUOUS.J(K), c: CONTINUOUS.J(K1)}
    proof.cite(lemma.at(costs, g=inner(CONTINUOUS.gradient(K), V), v=fro(V)))
    return proof.qed(slope <= -fall)
