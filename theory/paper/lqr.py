"""Sections II and III on continuous LQR."""

from dataclasses import replace

from theory.declaring.parameterisation import Parameterisation
from theory.language.formulas import all_of, equal, hurwitz, implies, pd, psd
from theory.language.operators import inv
from theory.lemmas.steps import sides_of
from theory.paper.catalogue import Section
from theory.paper.regulator import CONTINUOUS
from theory.paper.worked import in_norms, optimality
from theory.problems.lqr import F, K, L, P, Q, Sigma, Z, gramian, problem
from theory.proving.deciding import prove
from theory.proving.proof import Fact, Proof
from theory.proving.verdict import Verdict

section = Section("lqr")
lyapunov_equation, _, lmi = problem.constraints
above_least_z = psd(Z - L * inv(P) * L.T)


UNUSED = "It is part of the problem, though this proof does not use it."
CONVEXITY = dict.fromkeys(map(str, problem.given), UNUSED)
ATTAINED = "Without it no point maps to K, which no single counterexample can show."


def _same_gramian(proof: Proof) -> Fact:
    feasible = proof.cite(checks["feasible"])
    return proof.have(
        equal(gramian.subs(K, problem.to_policy), P), [feasible, *problem.constraints[:2]]
    )


def _bound(proof: Proof) -> None:
    unique = _same_gramian(proof)
    least = proof.apply(proof.cite(schur_complement()).parts[0])
    proof.have(checks.setting.bound, [unique, least, pd(P), *problem.given])


checks = Parameterisation(replace(CONTINUOUS.named, hints={"bound": _bound}), 60)

section.definition(
    "lqr.problem",
    "(1), (7)",
    "Continuous LQR",
    "The plant is ẋ = A x + B u with u = K x. An optimal K stabilises it, "
    "and no stabilising gain costs less.",
    *problem.given,
    *problem.feasible,
    optimality(checks),
)
section.definition(
    "lqr.program",
    "(8a), (8b), (8c)",
    "The convex program",
    f"Minimise {problem.convex_cost} under these constraints.",
    *problem.constraints,
)


@section.theorem(
    "lqr.lyapunov",
    "(3)",
    "Stability is a Lyapunov equation with a definite solution",
    "Stated for the closed loop, where the paper uses it.",
)
def lyapunov() -> Verdict:
    solves = all_of(pd(P), equal(F * P + P * F.T + Sigma, 0))
    goal = all_of(implies(solves, hurwitz(F)), implies(hurwitz(F), solves.subs(P, gramian)))
    return prove(goal, [pd(Sigma)])


@section.theorem(
    "lqr.linearisation",
    "(4)",
    "With L = K P the Lyapunov equation is linear",
    "The paper assumes here that P ↦ A P + P Aᵀ is invertible, which excludes every plant with an "
    "integrator. No proof in this ledger needs that.",
)
def linearisation() -> Verdict:
    goal = equal(F * P + P * F.T + Sigma, sides_of(lyapunov_equation)[0].subs(L, K * P))
    return prove(goal, [equal(P.T, P)])


gradient = section.obligation(
    checks,
    "gradient",
    "(6)",
    "The gradient is 2 (R K + Bᵀ X) P",
    "The derivative of the cost along any H is the inner product of this matrix with H.",
)


@section.theorem("lqr.schur-complement", "(8c)", "(8c) says that Z ⪰ L P⁻¹ Lᵀ, in both directions")
def schur_complement() -> Verdict:
    return prove(all_of(implies(lmi, above_least_z), implies(above_least_z, lmi)), [pd(P)])


section.obligation(
    checks,
    "assumption-1",
    "IV; Assumption 1",
    "The set and the cost of (8) are convex",
    kept=CONVEXITY,
)
section.obligation(
    checks,
    "assumption-2",
    "Assumption 2",
    "J(K) is the least cost of the points that map to K",
    kept={str(pd(Q)): UNUSED, str(hurwitz(F)): ATTAINED},
)


@section.theorem(
    "lqr.assumption-3",
    "II, after (8); Assumption 3",
    "K and (L, P) determine each other",
    "A stabilising K lifts to a feasible point of equal cost, at the least Z. Every feasible point "
    "gives a stabilising L P⁻¹, which lifts to the same L and P and costs no more.",
    kept={str(pd(Q)): UNUSED},
)
def assumption_3() -> Verdict:
    return checks.assumption_3([L, P], _same_gramian)


@section.erratum(
    "lqr.equal-values.as-printed",
    "II, after (8)",
    "The two costs agree at every feasible point",
    "Z can be raised without leaving the set, which raises the convex cost alone. The costs agree "
    "at the least Z, as Assumption 3 says.",
    repair="lqr.assumption-3",
)
def equal_values() -> Verdict:
    goal = equal(problem.convex_cost, checks.setting.J(problem.to_policy))
    return prove(goal, [*problem.given, *problem.constraints])


lift = section.obligation(
    checks, "lift", "Assumption 2", "A stabilising gain lifts to a point of equal cost"
)
section.obligation(
    checks,
    "descent",
    "Theorem 1",
    "Descent from an exact lift, toward any point of the convex set",
    "The abstract theorem, with this problem's set and costs for S, f and J.",
)


section.obligation(
    checks,
    "identity",
    "Theorem 1, sharpened",
    "Descent with its exact remainder",
    "An identity, so a numerical test of it can fail by the least error in any of its terms.",
)


@section.theorem(
    "lqr.theorem-1",
    "Theorem 1, for LQR",
    "Descent toward any stabilising gain, and gap ≤ ‖∇J‖ ‖V‖ for a V that depends on K",
    "From the abstract theorem, along V = (K′ − K) P′ P⁻¹. Hence gap ≤ ‖∇J‖ ‖V‖, and a stationary "
    "gain is optimal. The last part gives the exact slack in the descent.",
)
def theorem_1() -> Verdict:
    return in_norms(checks)
