"""System level synthesis: stationary gains are optimal, and noise gives gradient dominance."""

from functools import cache, partial

from theory import lemmas
from theory.declaring.abstract import inner
from theory.language.formulas import equal, forall, implies, invertible, pd
from theory.language.operators import define, fro, inv, lambda_min, minimum, norm, sqrtm, total, tr
from theory.language.terms import Formula, Term, eye, matrix, natural, scalar, term
from theory.lemmas.steps import inducted
from theory.paper import sls
from theory.paper.catalogue import Section
from theory.paper.sublevel import least_eigenvalues
from theory.paper.worked import cauchy_schwarz
from theory.problems.sls import (
    A,
    B,
    K,
    Phi_u,
    Phi_x,
    Q,
    R,
    Sigma,
    Z,
    causal,
    loop,
    n,
    p,
    past_x,
    problem,
    quadratic_cost,
    response,
    steps,
    timing,
)
from theory.proving.axioms import law
from theory.proving.deciding import prove
from theory.proving.proof import Fact, Proof
from theory.proving.verdict import Verdict

section = Section("sls_dominance")
a, c, d, g, h, v, x, y, kappa = map(scalar, [*"acdghvxy", "kappa"])
D, H, V, M, I = *(matrix(name, p, n) for name in "DHV"), matrix("M", n, n), eye(n)
j, N, other = natural("j"), natural("N"), problem.other
J, gradient = sls.J, sls.nabla_J
gap, direction = J - J.subs(K, other), sls.checks.direction
q, r, s = lambda_min(Q), lambda_min(R), lambda_min(Sigma)
both = [*problem.feasible, *sls.checks.feasible(other)]
changes = {
    Phi_x: response.subs(K, other) - response,
    Phi_u: other * response.subs(K, other) - K * response,
}

definite = [pd(Q), pd(R), pd(Sigma)]
PROJECTED = (
    "D is any matrix that agrees with ∇J along every causal direction, such as the projected "
    "gradient. "
)


def _along_causal(slope: Term) -> Formula:
    return forall(H, implies(sls.checks.feasible(H), equal(inner(gradient, H), slope)))


def _identity(proof: Proof, agrees: Formula) -> list[Fact]:
    """The sharp identity, and the slope along its direction, which is causal."""
    feasible, *_, identity = proof.cite(sls.theorem_1()).parts
    return [identity, proof.apply(agrees, direction, using=[feasible])]


@section.theorem(
    "sls.stationary",
    "IV-C, last sentence",
    "A gain that is stationary among causal gains is a global minimum",
    "For both costs, and for semidefinite weights.",
    kept=sls.STACKED,
)
def stationary() -> Verdict:
    flat = _along_causal(term(0))
    proof = Proof([*problem.given, *both, flat])
    identity = _identity(proof, flat)
    signed = prove(quadratic_cost(Phi_x, Phi_u) >= 0, problem.given[-3:])
    rest = proof.cite(signed.at(changes), problem.given[-3:])
    return proof.qed(proof.have(J.subs(K, other) >= J, [*identity, rest]))


@cache
def _cost_floor() -> Verdict:
    """Each response is paid for."""
    proof, parts = Proof(definite), []
    for S, Phi in (Q, Phi_x), (R, Phi_u):
        floor = lambda_min(S) * s * fro(Phi) ** 2 <= tr(Phi.T * S * Phi * Sigma)
        parts.append(proof.have(floor, [pd(S), pd(Sigma)]))
    paid = q * s * fro(Phi_x) ** 2 + r * s * fro(Phi_u) ** 2
    return proof.qed(proof.have(paid <= quadratic_cost(Phi_x, Phi_u), parts))


def _constant(h: Term, kappa: Term) -> Term:
    return define("c", 4 * s * minimum(q, r) / (h**2 * (1 + kappa**2)))


@cache
def _completed() -> Verdict:
    """Complete the square, where the remainder y is at least x d, and ‖V‖² at most v d."""
    balance = equal(inner(D, V) + g + y, 0)
    proof = Proof([balance, x * d <= y, fro(V) ** 2 <= v * d, x > 0, v > 0])
    scaled = proof.have(x * fro(V) ** 2 <= v * y, proof.given[1:])
    slope = proof.cite(cauchy_schwarz().at(G=D, gap=g + y), [balance])
    square = proof.have((v * fro(D) - 2 * x * fro(V)) ** 2 >= 0, [])
    known = [slope, scaled, square, x > 0, v > 0]
    cleared = proof.have(4 * x * v * g <= v**2 * fro(D) ** 2, known)
    return proof.qed(proof.have(4 * x / v * g <= fro(D) ** 2, [cleared, v > 0]))


@section.theorem(
    "sls.gradient-dominance.pointwise",
    "IV-C, second cost",
    "With noise at every step, ‖projected gradient‖² ≥ c · gap, for a c that depends on K",
    PROJECTED + "K′ is any causal gain.",
    kept=sls.STACKED,
)
def pointwise() -> Verdict:
    agrees = _along_causal(inner(D, H))
    proof = Proof([*timing, *definite, *both, agrees])
    identity, signs = _identity(proof, agrees), least_eigenvalues(proof)
    regular = [proof.cite(sls.responses().at(K=gain)).parts[0] for gain in (K, other)]
    least, spread = minimum(q, r), norm(inv(response)) ** 2 * (1 + norm(K) ** 2)
    smaller = proof.cite(lemmas.minimum_spec.at(a=q, b=r))
    proof.have(s * least > 0, [proof.have(least > 0, [smaller, *signs[:2]]), signs[2]])
    large = prove(norm(M) ** 2 * (1 + norm(K) ** 2) > 0, invertible(M), hints=norm(M) > 0)
    proof.cite(large.at(M=inv(response)), regular[:1])

    lengths = fro(Phi_x) ** 2 + fro(Phi_u) ** 2
    paid = x * v * fro(Phi_x) ** 2 + y * v * fro(Phi_u) ** 2 <= g
    lemma = prove(v * c * lengths <= g, [paid, c <= x, c <= y, v > 0])
    proof.cite(_cost_floor().at(changes))
    proof.cite(lemma.at(changes, x=q, y=r, v=s, c=least, g=problem.remainder))
    short = fro((Phi_u - K * Phi_x) * M) ** 2 <= norm(M) ** 2 * (1 + norm(K) ** 2) * lengths
    speed = proof.cite(prove(short).at(changes, M=inv(response)))
    written = ((Phi_u - K * Phi_x) * inv(response)).subs(changes)
    proof.rewrite(speed, proof.have(equal(written, direction), regular))
    proof.have(equal(inner(D, direction) + gap + problem.remainder, 0), identity)
    images = {V: direction, g: gap, y: problem.remainder, x: s * least, v: spread}
    found = proof.cite(_completed().at(images, d=lengths.subs(changes)))
    found = proof.rewrite(found, proof.have(equal(inv(response), loop), regular[:1]))
    return proof.qed(proof.have(_constant(norm(loop), norm(K)) * gap <= fro(D) ** 2, [found]))


@cache
def _inverse_at_most() -> Verdict:
    """If I − M is strictly causal, the inverse of M is a finite Neumann series."""
    shift, clock = matrix("S", n, n), [formula.subs(steps, N) for formula in timing[1:3]]
    strict = causal(shift, past_x, past_x, delay=1)
    proof = Proof([*clock, strict, equal(I - M, shift), invertible(M), norm(shift) <= x])
    claim = equal(past_x(j) * shift**j, 0)
    proof.have(claim.subs(j, 0), [proof.apply(clock[0], 0, using=[])])
    now = proof.suppose(claim)
    delayed = now.apply(strict, j + 1)
    delayed = now.rewrite(delayed, now.have(equal(j + 1 - 1, j), []))
    known = [delayed, now.cite(lemmas.pow_succ_left.at(A=shift, k=j))]
    vanishes = proof.apply(inducted(proof, now, j, *known), N)
    vanishes = proof.have(equal(shift**N, 0), [vanishes, clock[1]])
    series = total(shift**j, j, N)
    summed = proof.cite(lemmas.geom_sum.at(A=shift))
    same = proof.have(equal(series, inv(M)), [vanishes, summed, *proof.given[3:5]])
    return proof.qed(proof.rewrite(proof.cite(_series_at_most().at(M=shift)), same))


@cache
def _series_at_most() -> Verdict:
    proof, series = Proof(norm(M) <= x), total(M**j, j, N)
    claim = norm(series) <= total(x**j, j, N)
    proof.cite(lemmas.norm_nonneg.at(X=M))
    empty = [proof.have(equal(total(base**j, j, 0), 0 * base), []) for base in (M, x)]
    nothing = proof.rewrite(
        proof.cite(lemmas.norm_zero.at(X=M)), proof.have(equal(0 * M, total(M**j, j, 0)), empty)
    )
    proof.have(claim.subs(N, 0), [nothing, empty[1]])
    now = proof.suppose(claim)
    known = [
        now.cite(lemmas.norm_pow_le.at(A=M, k=N)),
        now.cite(lemmas.pow_le_pow_left.at(a=norm(M), b=x, k=N)),
    ]
    known.append(now.cite(lemmas.norm_add_le.at(X=series, Y=M**N)))
    for base in M, x:
        sizes = dict.fromkeys("nm", base.rows)
        known.append(now.cite(law("total_successor").at(f=partial(pow, base), **sizes)))
    return proof.qed(proof.apply(inducted(proof, now, N, *known), N))


@section.theorem(
    "sls.gradient-dominance",
    "IV-C, second cost",
    "With noise at every step, ‖projected gradient‖² ≥ c · gap on the sublevel set J ≤ a",
    PROJECTED
    + "N is the number of time steps, and K′ is any causal gain. Without noise there is no such "
    "c: see sls.c1.as-printed.",
    kept={
        str(formula.subs(steps, N)): why
        for formula, why in zip(timing, sls.STACKED.values(), strict=False)
    },
)
def gradient_dominance() -> Verdict:
    agrees, stacked = _along_causal(inner(D, H)), [formula.subs(steps, N) for formula in timing]
    proof = Proof([*stacked, *definite, *both, agrees, a >= J])
    signs, lifted = least_eigenvalues(proof), problem.lift
    regular, _, states, _ = proof.cite(sls.responses().at({steps: N})).parts
    paid = proof.cite(_cost_floor().at(lifted))
    given = [x * v * fro(Phi_x) ** 2 + y * v * fro(Phi_u) ** 2 <= a, x > 0, y > 0, v > 0]
    for weight, Phi in (x, Phi_x), (y, Phi_u):
        lemma = prove(norm(Phi) <= sqrtm(a / (weight * v)), given)
        proof.cite(lemma.at(lifted, x=q, y=r, v=s), [paid, a >= J, *signs])
    top, shift = 1 + sqrtm(a / (q * s)), I - response
    proof.cite(prove(norm(I - M) <= 1 + x, norm(M) <= x).at(M=response, x=sqrtm(a / (q * s))))
    feedback = proof.have(sls.on_states(A + B * K), [*stacked[-2:], both[0]])
    strict = causal(Z * (A + B * K) * -response, past_x, past_x, delay=1)
    delayed = proof.have(strict, [stacked[3], feedback, states, regular])
    proof.rewrite(delayed, proof.have(equal(Z * (A + B * K) * -response, shift), [regular]))
    bounded = proof.cite(_inverse_at_most().at(M=response, S=shift, x=top))
    proof.rewrite(bounded, proof.have(equal(inv(response), loop), [regular]))
    inverse = define("h", total(top**j, j, N))
    gain = define("kappa", sqrtm(a / (r * s)) * inverse)
    product = prove(norm(V * M) <= x * h, [norm(V) <= x, norm(M) <= h])
    found = proof.cite(product.at(V=K * response, M=inv(response), x=sqrtm(a / (r * s)), h=inverse))
    proof.rewrite(found, proof.have(equal(K * response * inv(response), K), [regular]))
    proof.cite(pointwise().at({steps: N}))
    proof.have(norm(loop) > 0, [regular])
    proof.have(4 * s * minimum(q, r) > 0, signs)
    weaker = prove(
        c / (h**2 * (1 + kappa**2)) * g <= d**2,
        [c / (x**2 * (1 + y**2)) * g <= d**2, c > 0, x > 0, x <= h, y >= 0, y <= kappa],
    )
    sizes = {x: norm(loop), y: norm(K), h: inverse, kappa: gain}
    proof.cite(weaker.at(sizes, c=4 * s * minimum(q, r), g=gap, d=fro(D)))
    return proof.qed(_constant(inverse, gain) * gap <= fro(D) ** 2)
