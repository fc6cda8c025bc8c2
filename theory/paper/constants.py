"""Constants for LQR on a sublevel set J ≤ a: gradient dominance, C₁ and Remark 1."""

from fractions import Fraction
from functools import cache

from theory import lemmas
from theory.language.formulas import equal, pd, psd
from theory.language.operators import define, fro, inv, maximum, norm, sqrtm, tr
from theory.language.terms import Formula, Term, eye, matrix, primed, scalar, term
from theory.lemmas.domains import advantage
from theory.lemmas.steps import matrix_of, root_laws
from theory.paper.catalogue import Section
from theory.paper.optimum import cost_difference, solutions, stabilised
from theory.paper.regulator import (
    CONTINUOUS,
    K1,
    Regulator,
    a,
    eta,
    in_both,
    q,
    r,
    reach,
    s,
    weights,
)
from theory.paper.sublevel import WHERE, bounds, least_eigenvalues, solution_floor
from theory.paper.worked import Example
from theory.problems.lqr import A, B, K, P, Q, R, Sigma, n, p
from theory.proving.deciding import prove
from theory.proving.proof import Fact, Proof
from theory.proving.verdict import Verdict

section = Section("constants")
c, g, ell, pi, sigma, gap, x, y = map(scalar, ["c", "g", "ell", "pi", "sigma", "gap", "x", "y"])
D, E, H, I = matrix("D", p, n), matrix("E", p, n), matrix("H", p, p), eye(n)


@section.theorem("lemma.stretch", WHERE, "P ⪰ ℓ I ⪰ 0 gives ‖E P‖ ≥ ℓ ‖E‖")
def stretch() -> Verdict:
    return prove(ell * fro(E) <= fro(E * P), [ell >= 0, P >> ell * I])


@section.theorem(
    "lemma.dominance",
    WHERE,
    "The difference of two costs bounds the gap by the gradient",
    "Complete the square in the step D. Both time domains use this, each with its own E and H.",
)
def from_difference() -> Verdict:
    other, G = primed(P), term(2) * E * P
    balance = equal(-gap, tr(advantage(D, E, H) * other))
    curved, bounded = [H >> c * eye(p), c > 0], [psd(other), other << pi * I, pi > 0]
    given = [balance, *curved, *bounded, ell >= 0, P >> ell * I]
    proof = Proof(given)
    square = proof.have(tr((c * D + E) * other * (c * D + E).T) >= 0, [psd(other)])
    margin = proof.have(tr(D.T * (H - c * eye(p)) * D * other) >= 0, [given[1], psd(other)])
    first = proof.have(c * gap <= tr(E * other * E.T), [balance, square, margin, c > 0, psd(other)])
    second = proof.have(c * gap <= pi * fro(E) ** 2, [first, other << pi * I])
    longer = proof.have(4 * ell**2 * fro(E) ** 2 <= fro(G) ** 2, [proof.cite(stretch()), ell >= 0])
    return proof.qed(proof.have(4 * c * ell**2 * gap <= pi * fro(G) ** 2, [second, longer, pi > 0]))


@in_both(
    section,
    "gradient-dominance",
    "III, after Remark 1",
    "‖∇J‖² ≥ c · gap on the sublevel set J ≤ a",
    "No strong convexity is needed: complete the square in the difference of the two costs.",
)
def gradient_dominance(time: Regulator) -> Verdict:
    proof, best = Proof(time.on_sublevel_set), time.optimal
    known, signs = proof.cite(solutions(time)).parts, least_eigenvalues(proof)
    level, floor, *_ = proof.cite(bounds(time)).parts
    proof.have(time.J(best) <= a, [proof.cite(stabilised(time)), time.J(K) <= a])
    proof.have(psd(time.P.subs(K, best)), proof.cite(solutions(time).at(K=best)).parts[:1])
    proof.cite(bounds(time).at(K=best))
    proof.have(time.H >> r * eye(p), [proof.cite(lemmas.lambda_min_smul_one_le.at(S=R)), known[1]])
    proof.cite(cost_difference(time).at({K1: best}))
    proof.have((a / q > 0) & (time.floor >= 0), [level, floor, signs[0]])
    images = {P: time.P, primed(P): time.P.subs(K, best), D: best - K, E: time.E, H: time.H}
    proof.cite(from_difference().at(images, gap=time.gap(K), c=r, pi=a / q, ell=time.floor))
    divide = prove(
        4 * x * c * ell**2 / a * gap <= g**2, [4 * c * ell**2 * gap <= a / x * g**2, a > 0, x > 0]
    )
    size = fro(time.gradient(K))
    proof.cite(divide.at(x=q, c=r, ell=time.floor, gap=time.gap(K), g=size))
    return proof.qed(time.dominance * time.gap(K) <= size**2)


def satisfies_12(time: Regulator, constant: Term) -> Formula:
    return fro(time.gradient(K)) >= constant * time.gap(K)


def best_c1(time: Regulator, name: str = "C_1") -> Term:
    return define(name, 2 * time.floor * sqrtm(q) * sqrtm(r) / a)


def roots(proof: Proof) -> list[Fact]:
    """√q and √r are positive, and square to q and r."""
    rules = lemmas.pd_sqrtm, lemmas.sqrtm_mul_self
    return [proof.cite(rule.at(P=least), [least > 0]) for rule in rules for least in (q, r)]


@in_both(
    section,
    "c1",
    "(12), for LQR",
    "One C₁ serves the whole sublevel set J ≤ a",
    "It follows from gradient dominance, as the gap is at most a.",
)
def c1(time: Regulator) -> Verdict:
    proof, constant, size = Proof(time.on_sublevel_set), best_c1(time), fro(time.gradient(K))
    least_eigenvalues(proof)
    rooted, (level, floor, *_) = roots(proof), proof.cite(bounds(time)).parts
    _, least, costly, _ = proof.cite(stabilised(time)).parts
    facts = [proof.have((time.gap(K) >= 0) & (time.gap(K) <= a), [least, costly, time.J(K) <= a])]
    facts.append(proof.have(equal(a * constant**2, time.dominance), [level, *rooted[2:]]))
    facts += [
        proof.cite(gradient_dominance(time)),
        proof.cite(lemmas.fro_nonneg.at(X=time.gradient(K))),
    ]
    scalars = Proof([c * gap <= g**2, equal(a * x**2, c), gap >= 0, gap <= a, g >= 0])
    scalars.have((x * gap) ** 2 <= g**2, scalars.given[:4])
    lemma = scalars.qed(scalars.cite(lemmas.le_of_sq_le_sq_scalar.at(a=x * gap, b=g)))
    proof.cite(lemma.at(c=time.dominance, x=constant, gap=time.gap(K), g=size), facts)
    sign = proof.have(constant > 0, [level, floor, *rooted[:2]])
    return proof.qed(sign, satisfies_12(time, constant))


kappa = norm(A) / sqrtm(q) + norm(B) / sqrtm(r)
nu = define("nu", 4 * a * kappa**2)


def _parts(least: Term, nu: Term, q: Term, root_q: Term, root_r: Term) -> tuple[Term, Term]:
    first = 2 * a * nu / (least * root_q * root_r)
    return first, 2 * a**2 * nu**2 / (least**2 * q * root_q * root_r)


def remark_1(least: Term) -> Term:
    """The C₁ of Remark 1, with `least` where it prints λmin(Σ)."""
    first, second = _parts(least, nu, q, sqrtm(q), sqrtm(r))
    return define("C_1", 1 / maximum(define("C_1_1", first), define("C_1_2", second)))


@cache
def _weighted_norm() -> Verdict:
    proof = Proof(pd(R))
    sign = proof.cite(lemmas.lambda_min_pos.at(S=R))
    root = root_laws(proof, r)
    generic = Proof([pd(R), R >> x * eye(p), y > 0, equal(y * y, x), B * B.T << g**2 * I])
    inverse = generic.have(y**2 * inv(R) << eye(p), generic.given[:4])
    scaled = generic.have(y**2 * B * inv(R) * B.T << g**2 * I, [inverse, generic.given[4]])
    lemma = generic.qed(generic.have(B * inv(R) * B.T << (g / y) ** 2 * I, [scaled, y > 0]))
    proof.cite(lemmas.lambda_min_smul_one_le.at(S=R))
    proof.cite(lemmas.cogram_le_norm_sq.at(X=B))
    bound = proof.cite(lemma.at(x=r, y=sqrtm(r), g=norm(B)))
    return proof.qed(bound, proof.have(norm(B) / sqrtm(r) >= 0, [root[0], sign]))


@section.theorem(
    "lqr.kappa",
    "Remark 1",
    "The square in Remark 1's ν bounds λmax(A Q⁻¹ Aᵀ + B R⁻¹ Bᵀ)",
)
def simple_kappa() -> Verdict:
    proof, M, W = Proof(weights[:2]), matrix("M", n, n), matrix("W", n, n)
    facts = [proof.cite(_weighted_norm().at(R=S, B=part)) for S, part in ((Q, A), (R, B))]
    added = prove(M + W << (x + y) ** 2 * I, [M << x**2 * I, W << y**2 * I, x >= 0, y >= 0])
    parts = {M: A * inv(Q) * A.T, W: B * inv(R) * B.T}
    proof.cite(added.at(parts, x=norm(A) / sqrtm(q), y=norm(B) / sqrtm(r)), facts)
    return proof.qed(proof.cite(lemmas.lambda_max_le.at(S=parts[M] + parts[W], t=kappa**2)))


@cache
def _below_best() -> Verdict:
    """The C₁ of Remark 1 with any x for λmin(Σ) is at most x/(4 λmin(Σ)²) of the best one."""
    u, v, w, k = map(scalar, "uvwk")
    first, best = _parts(x, 4 * a * k**2, u, u, v)[0], 2 * (y**2 / (4 * a * w)) * u * v / a
    scalars = Proof([first <= g, w <= k**2, *(z > 0 for z in (a, u, v, w, x, y))])
    square = scalars.have(k**2 > 0, [w <= k**2, w > 0])
    sign = scalars.have(first > 0, [square, *scalars.given[2:]])
    less = scalars.have(1 / g <= 1 / first, [sign, first <= g])
    same = scalars.have(
        equal(4 * y**2 * (1 / first), x * best.subs(w, k**2)), [sign, square, *scalars.given[2:]]
    )
    scale = scalars.have(y**2 * u * v * x / a**2 > 0, scalars.given[2:])
    monotone = prove(c / g <= c / w, [c > 0, w > 0, w <= g])
    more = scalars.cite(monotone.at(c=matrix_of(scale), g=k**2), [scale, w > 0, w <= k**2])
    more = scalars.have(x * best.subs(w, k**2) <= x * best, [more, a > 0, w > 0, square])
    lemma = scalars.qed(scalars.have(4 * y**2 * (1 / g) <= x * best, [less, same, more]))

    proof, time = Proof([*CONTINUOUS.on_sublevel_set, x > 0]), CONTINUOUS
    least_eigenvalues(proof)
    roots(proof)
    proof.cite(solutions(time))
    proof.cite(solution_floor().at(P=time.P))
    proof.cite(simple_kappa())
    one, two = _parts(x, nu, q, sqrtm(q), sqrtm(r))
    proof.cite(lemmas.le_maximum_left.at(a=one, b=two), [x > 0, q > 0, sqrtm(q) > 0, sqrtm(r) > 0])
    proof.cite(lemma.at(g=maximum(one, two), u=sqrtm(q), v=sqrtm(r), w=reach, k=kappa, y=s))
    return proof.qed(4 * s**2 * remark_1(x) <= x * best_c1(time))


@section.theorem(
    "lqr.c1-beats-remark-1",
    "Remark 1",
    "The C₁ of lqr.c1 is at least four times that of Remark 1 as repaired",
    kept=CONTINUOUS.kept(K),
)
def beats_remark_1() -> Verdict:
    proof = Proof(CONTINUOUS.on_sublevel_set)
    sign = proof.have(s**2 > 0, least_eigenvalues(proof)[2:])
    scaled = proof.cite(_below_best().at(x=s**2))
    cancel = prove(4 * x <= y, [4 * c * x <= c * y, c > 0])
    ours = best_c1(CONTINUOUS, "C_best")
    return proof.qed(proof.cite(cancel.at(c=s**2, x=remark_1(s**2), y=ours), [scaled, sign]))


@section.erratum(
    "remark-1.as-printed",
    "Remark 1",
    "(12) holds on the sublevel set with the printed C₁",
    "Here ‖∇J‖ = 2/225, but C₁ · gap = 3/196. The powers of λmin(Σ) are half what they should be, "
    "which matters only when Σ is small.",
    repair="remark-1.repaired",
)
def remark_1_as_printed() -> Verdict:
    values = {A: Fraction(-3, 4), B: 1, Q: 1, R: 1, Sigma: Fraction(1, 100), K: 0}
    claim = satisfies_12(CONTINUOUS, remark_1(s))
    return Example({**values, a: Fraction(1, 150)}).evaluated(*CONTINUOUS.on_sublevel_set, ~claim)


def _remark_1_holds(least: Term, *conditions: Formula) -> Verdict:
    proof, time = Proof([*CONTINUOUS.on_sublevel_set, *conditions]), CONTINUOUS
    known = [*least_eigenvalues(proof)[2:], *conditions]
    proof.have((least > 0) & (least <= 4 * s**2), known)
    proof.have(time.gap(K) >= 0, proof.cite(stabilised(time)).parts[1:2])
    proof.cite(_below_best().at(x=least))
    proof.cite(c1(time))
    scalars = Proof(
        [4 * sigma**2 * c <= x * y, x > 0, x <= 4 * sigma**2, y > 0, g >= y * gap, gap >= 0]
    )
    smaller = scalars.have(c <= y, scalars.given[:4])
    lemma = scalars.qed(scalars.have(g >= c * gap, [smaller, *scalars.given[4:]]))
    images = {c: remark_1(least), x: least, y: best_c1(time), sigma: s, gap: time.gap(K)}
    return proof.qed(proof.cite(lemma.at(images, g=fro(time.gradient(K)))))


@section.theorem(
    "remark-1.repaired",
    "Remark 1",
    "(12) holds on the sublevel set once the powers of λmin(Σ) are doubled",
    "λmin(Σ)⁻² in C₁,₁ and λmin(Σ)⁻⁴ in C₁,₂.",
    kept=CONTINUOUS.kept(K),
)
def remark_1_repaired() -> Verdict:
    return _remark_1_holds(s**2)


@section.theorem(
    "remark-1.large-sigma",
    "Remark 1",
    "The printed C₁ is right whenever λmin(Σ) ≥ 1/4",
    "This covers the usual choice Σ = I.",
    kept=CONTINUOUS.kept(K) | {str(pd(Sigma)): "It follows from λmin(Σ) ≥ 1/4."},
)
def remark_1_large_sigma() -> Verdict:
    return _remark_1_holds(s, 4 * s >= 1)


@in_both(
    section,
    "armijo-rate",
    "III, last paragraph",
    "If a gradient step passes Armijo's test, it shrinks the gap by the factor 1 − σ η c",
    "A step K − η ∇J passes if it stabilises and lowers the cost by σ η ‖∇J‖². For σ ≤ 1/2, "
    "lqr.step and dlqr.step give an η that passes. The step stays in the sublevel set, so the same "
    "c serves the next one.",
)
def armijo_rate(time: Regulator) -> Verdict:
    size, after = fro(time.gradient(K)), time.J(K - eta * time.gradient(K))
    old, new, best = map(scalar, ("J", "J'", "J_star"))
    accepted = [sigma > 0, eta > 0, new <= old - sigma * eta * g**2]
    lemma = prove(
        (new - best <= (1 - sigma * eta * c) * (old - best)) & (new <= a),
        [*accepted, c * (old - best) <= g**2, old <= a],
    )
    images = {old: time.J(K), new: after, g: size}
    proof = Proof([*time.on_sublevel_set, *(formula.subs(images) for formula in accepted)])
    proof.cite(gradient_dominance(time))
    return proof.qed(proof.cite(lemma.at({**images, best: time.J(time.optimal)}, c=time.dominance)))
