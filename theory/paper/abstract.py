"""Section III: the assumptions and the theorems, for any problem."""

from theory import lemmas
from theory.anatomy import operand
from theory.declaring import abstract
from theory.declaring.abstract import C1, C2, K, Setting, mu, n, p
from theory.language.formulas import all_of, equal, exists, forall, implies, invertible, predicate
from theory.language.operators import fro, function, inv, sqrtm
from theory.language.terms import Formula, Term, primed, term
from theory.paper.catalogue import Section
from theory.paper.worked import cauchy_schwarz
from theory.proving.proof import Proof
from theory.proving.verdict import Verdict

section = Section("abstract")
setting = abstract.quotient()
S, f, J = setting.S, setting.f, setting.J
L, P, Z = setting.point
feasible = predicate("S_K")
L_of, P_of = function("lambda", p, n), function("pi", n, n)

maps_to_feasible = all_of(invertible(P), feasible(L * inv(P)))
assumption_2 = [
    setting.on_set(maps_to_feasible),
    setting.on_set(setting.bound),
    forall(K, implies(feasible(K), exists([L, P, Z], all_of(S(L, P, Z), *setting.exact)))),
]


def _least_over_z() -> Formula:
    point = L_of(K), P_of(K), Z
    attained = exists(Z, all_of(S(*point), equal(f(*point), J(K))))
    return all_of(attained, forall(Z, implies(S(*point), J(K) <= f(*point))))


assumption_3 = [
    setting.on_set(
        all_of(maps_to_feasible, equal(L, L_of(L * inv(P))), equal(P, P_of(L * inv(P))))
    ),
    forall(K, implies(feasible(K), equal(L_of(K) * inv(P_of(K)), K))),
    forall(K, implies(feasible(K), _least_over_z())),
]

section.definition(
    "problem.policy",
    "(9)",
    "The problem in the policy",
    "K is optimal if it is feasible and no feasible policy costs less. The "
    "paper's script L is J here.",
    feasible(K),
    forall(primed(K), implies(feasible(primed(K)), J(K) <= J(primed(K)))),
)
section.definition(
    "problem.convex",
    "(10), (11)",
    "The convex problem",
    "A point is optimal if it is in S and no point of S costs less. (11) is the case without Z.",
    S(L, P, Z),
    forall(setting.target, implies(S(*setting.target), f(L, P, Z) <= f(*setting.target))),
)
section.definition(
    "assumption-1",
    "Assumption 1",
    "S and f are convex",
    "The paper also asks that f be bounded and differentiable. The proofs need neither.",
    *setting.assumptions()[:2],
)
section.definition(
    "assumption-2",
    "Assumption 2",
    "J(K) is the least cost of the points that map to K",
    "Every point maps to a feasible policy that costs no more, and every feasible policy is the "
    "image of a point of equal cost.",
    *assumption_2,
)
section.definition(
    "assumption-3",
    "Assumption 3",
    "K and (L, P) determine each other",
    "The bijection is written K ↦ (λ(K), π(K)), and J(K) is the least cost over Z.",
    *assumption_3,
)


@section.theorem(
    "assumption-3-implies-2", "III, before Assumption 3", "Assumption 3 implies Assumption 2"
)
def assumption_3_implies_2() -> Verdict:
    proof = Proof(assumption_3)
    returns, recovers, least = assumption_3
    gain = L * inv(P)

    point = proof.suppose(S(L, P, Z))
    back = point.apply(returns, L, P, Z, using=point.given)
    lower = point.apply(least, gain, using=[back]).parts[1]
    inside = point.have(S(L_of(gain), P_of(gain), Z), [back, *point.given])
    bounded = point.apply(lower, Z, using=[inside])
    point.conclude(maps_to_feasible, forall=[L, P, Z])
    point.conclude(point.have(setting.bound, [bounded, back]), forall=[L, P, Z])

    policy = proof.suppose(feasible(K))
    recovered = policy.apply(recovers, K, using=policy.given)
    best = policy.obtain(policy.apply(least, K, using=policy.given).parts[0], Z)
    lifted = exists([L, P, Z], all_of(S(L, P, Z), *setting.exact))
    policy.conclude(policy.exhibit(lifted, L_of(K), P_of(K), Z, using=[best, recovered]), [K])
    return proof.qed(*assumption_2)


section.theorem(
    "lemma.cauchy-schwarz",
    "V",
    "Descent bounds the gradient from below",
    "If the slope along V is at most minus the gap, then gap ≤ ‖G‖ ‖V‖.",
)(cauchy_schwarz)

section.theorem(
    "theorem-2.chord",
    "V, Figure 1",
    "The cost stays under the chord",
    "Map the segment from an exact lift of K to any other point back to policies. Along that "
    "curve J lies under the straight line from J(K) to the other point's cost.",
)(lambda: abstract.chord_inequality(3, False))

section.theorem(
    "theorem-2",
    "long version, Theorem 2",
    "Descent, for any map from three matrices back to the policy",
    "V is the velocity at which the image of the segment leaves K. The cost needs only a one-sided "
    "derivative along V, so the theorem also covers costs that are not smooth.",
)(lambda: abstract.theorem_2(3, False))

section.theorem(
    "theorem-1.squared",
    "Theorem 1, part 1",
    "Descent toward any feasible point, and (12) squared",
    "Theorem 2 for K = L P⁻¹. The families cite this form, which needs no square roots.",
)(lambda: abstract.theorem_1(3))


def _in_norms(
    squared: Verdict, s: Setting, constant: Term, rate: Term, given: list[Formula], reach: Term
) -> Verdict:
    """From the squared theorem: ‖G‖ ≥ C · rate, for a gradient G and any C with C² ‖V‖² ≤ reach."""
    proof, G, V = Proof(squared.given), abstract.G, abstract.quotient_direction(s)
    descent, bound = proof.cite(squared).parts
    slope = equal(s.slope(V), abstract.inner(G, V))
    smooth = proof.suppose(slope, *given, constant**2 * fro(V) ** 2 <= reach)
    sizes = [smooth.cite(lemmas.fro_sq.at(X=X)) for X in (G, V)]
    lower = smooth.apply(bound, G, constant, using=[*smooth.given, sizes[1]])
    if square := operand(rate.node, "sqrtm"):
        sizes[1] = smooth.cite(lemmas.sqrtm_mul_self.at(P=Term(square)), given)
    smooth.have((constant * rate) ** 2 <= fro(G) ** 2, [lower, *sizes])
    root = smooth.cite(lemmas.le_of_sq_le_sq_scalar.at(a=constant * rate, b=fro(G)))
    return proof.qed(descent, smooth.conclude(root, forall=[G, constant]))


def part_2(arity: int) -> Verdict:
    s = abstract.quotient(arity)
    rate, signs = sqrtm(term(2) * mu * s.gap), [mu >= 0, s.gap >= 0]
    return _in_norms(abstract.strongly_convex(arity), s, C2, rate, signs, s.distance)


@section.theorem(
    "theorem-1.convex",
    "Theorem 1, part 1, (12)",
    "Descent toward any feasible point, and (12) with a C₁ that depends on K",
    "With (L′, P′, Z′) optimal and G the gradient, (12) holds at K for any C₁ ≤ 1/‖V‖. A C₁ that "
    "serves many K must be proved family by family.",
)
def convex() -> Verdict:
    return _in_norms(abstract.theorem_1(3), setting, C1, setting.gap, [setting.gap >= 0], term(1))


@section.theorem(
    "theorem-1.strongly-convex",
    "Theorem 1, part 2, (13)",
    "If f is strongly convex, (13) holds with a C₂ that depends on K",
    "(13) holds at K for any C₂ ≤ ‖ξ′ − ξ‖/‖V‖, with a factor √2 to spare. A C₂ that serves many K "
    "must be proved family by family.",
)
def strongly_convex() -> Verdict:
    return part_2(3)


@section.theorem(
    "theorem-1.stationary",
    "III, last paragraph",
    "Under Assumptions 1 and 2, every stationary policy is a global minimum",
    "Stationary means that the cost falls in no direction, so it need not be smooth. No K* need "
    "exist.",
)
def stationary() -> Verdict:
    other, V = primed(K), abstract.V
    flat = forall(V, setting.slope(V) >= 0)
    proof = Proof(
        [*setting.assumptions()[:2], *assumption_2[1:], feasible(K), feasible(other), flat]
    )
    point = proof.suppose(S(L, P, Z), setting.has_cost)
    point.conclude(point.apply(assumption_2[1], L, P, Z, using=point.given), forall=[L, P, Z])
    here = proof.obtain(proof.apply(assumption_2[2], K, using=[feasible(K)]), L, P, Z)
    there = proof.obtain(
        proof.apply(assumption_2[2], other, using=[feasible(other)]), *setting.target
    )
    rises = proof.apply(flat, abstract.quotient_direction(setting), using=[here])
    descent = proof.cite(abstract.theorem_1(3)).parts[0]
    return proof.qed(proof.have(J(K) <= J(other), [rises, descent, there.parts[-1]]))


section.theorem(
    "theorem-1.four-variables",
    "Theorem 1, for (15)",
    "Descent, and (12) with a C₁ that depends on K, for four variables",
    "The same proof as theorem-1.squared, for a program in (L, P, Z, G).",
)(lambda: abstract.theorem_1(4))

section.theorem(
    "theorem-2.one-variable",
    "long version, Theorem 2",
    "Theorem 2 for a program in one matrix",
)(lambda: abstract.theorem_2(1, False))

section.theorem(
    "theorem-2.two-variables",
    "long version, Theorem 2",
    "Theorem 2 for a program in two matrices",
)(lambda: abstract.theorem_2(2, False))

UNFORMALISED = (
    "Integrals and expectations: (2), (5) and (21) rest on the axioms state-moments and "
    "expected-quadratic-form, and the L2 gain over signals on bounded-real.",
    "That no input u(t) beats the best static feedback, and that a gain that does not stabilise "
    "has infinite cost (I, II).",
    "That gradient descent converges for problems other than LQR (III, IV). For the L2 gain there "
    "may be no optimal gain to converge to.",
    "That the guarantees carry over to zeroth-order methods (I).",
    "The long version's sketches of robust control, infinite-horizon and constrained system level "
    "synthesis, and its Hessian test.",
)
section.definition(
    "no-row", "I to IV", "What the paper says that has no proof here", " ".join(UNFORMALISED)
)
