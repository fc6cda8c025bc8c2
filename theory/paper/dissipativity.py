"""Section 4.4 of the long version: making the closed loop as passive as it can be."""

from fractions import Fraction

from theory.declaring.parameterisation import Parameterisation
from theory.language.formulas import (
    equal,
    exists,
    forall,
    hurwitz,
    implies,
    invertible,
    positive,
    psd,
)
from theory.language.operators import inv, tr
from theory.language.terms import block, eye, matrix, primed
from theory.lemmas.frequency import has_value, system_of
from theory.lemmas.steps import congruence
from theory.paper.catalogue import Section
from theory.paper.worked import (
    Example,
    epsilon,
    from_exact_lift,
    from_the_inside,
    nearly_met,
    no_descent,
    on_the_target,
    stationarity,
)
from theory.problems.dissipativity import Bw, C, D, Dw, F, coupling, eta, index, lmi, m, problem
from theory.problems.lqr import A, B, K, L, P, n, p
from theory.proving.axioms import axiom
from theory.proving.proof import Fact, Proof
from theory.proving.verdict import Verdict

section = Section("dissipativity")
checks = Parameterisation(problem, 60)
(below_ceiling,) = problem.regular
other_index, other_stable = (part.subs(K, primed(K)) for part in (index, hurwitz(F)))
WHERE = "Long version, 4.4"

STABLE = {str(hurwitz(F)): "It defines the feasible gains: without it the index has no value."}
BOTH_STABLE = STABLE | {str(other_stable): "Without it the index of K′ has no value."}
ON_THE_POLICY = STABLE | {
    str(below_ceiling): "At the ceiling the positive real lemma may give no exact lift. Such a "
    "gain is optimal anyway (dissipativity.ceiling)."
}
ON_THE_TARGET = on_the_target(
    checks,
    "Without it η′ can lie above the index of every gain (dissipativity.sign.as-printed).",
    "Without it η′ is any number, and no ascent is possible at a maximiser.",
)

section.definition(
    "dissipativity.problem",
    WHERE,
    "The passivity index under state feedback",
    "The plant is ẋ = A x + B u + Bw w, y = C x + D u + Dw w, with u = K x. The index is the "
    "largest η with ∫ wᵀy ≥ η ∫ wᵀw from rest. An optimal K stabilises the plant, and no "
    "stabilising gain has a larger index.",
    *problem.feasible,
    forall(problem.other, implies(other_stable, other_index <= index)),
)
section.definition(
    "dissipativity.program",
    "Long version, (21)",
    "The convex program, repaired",
    "Maximise η under these constraints.",
    *problem.constraints,
)


@section.erratum(
    "dissipativity.as-printed",
    "Long version, (21)",
    "The program with D + Dᵀ allows every η that a gain achieves",
    "The last block should have Dw, the feedthrough from w, in place of D. With A = −1, "
    "B = Bw = C = Dw = 1 and D = 0, the gain K = 0 has index 1, but that block forces η ≤ 0.",
    repair="dissipativity.assumption-2",
)
def as_printed() -> Verdict:
    values = {A: -1, B: 1, Bw: 1, C: 1, D: 0, Dw: 1, K: 0, eta: Fraction(1, 2)}
    # The printed block has a meaning only if u and w have one size.
    at = Example({x.subs(p, m): value for x, value in values.items()})
    given = [formula.subs(p, m) for formula in (hurwitz(F), eta <= index)]
    printed = psd(-lmi).subs(p, m).subs(Dw, D.subs(p, m))
    point = [L.subs(p, m), P]
    passive = axiom("positive-real", "sufficient").at(
        **system_of(at(index.subs(p, m))), P=1, eta=at(eta)
    )

    def script(proof: Proof) -> list[Fact]:
        return [proof.obtain(proof.given[0], *map(at.sized, point))]

    return at.refutes(given, exists(point, printed), script, [passive])


@section.erratum(
    "dissipativity.sign.as-printed",
    "Long version, (21)",
    "With no sign on P, stabilising gains come as near as desired to any feasible η",
    "As in the paper's (18), P ≻ 0 is left out. With A = B = Bw = D = Dw = 1 and C = 0, the point "
    "P = −1, L = 1 allows η = 1, while every stabilising gain has a negative index.",
    repair="dissipativity.optimal-value",
)
def sign_as_printed() -> Verdict:
    plant = {A: 1, B: 1, Bw: 1, C: 0, D: 1, Dw: 1, primed(K): -2}
    at = Example({**plant, L: 1, P: -1, eta: 1, epsilon: Fraction(1, 2)})

    def script(proof: Proof) -> list[Fact]:
        found = proof.obtain(proof.given[0], at.sized(K))
        pole, storage = at(F), at.sized(primed(P))
        negative = proof.have(positive(-pole), found.parts[:1])
        level = at(eta - epsilon)
        lemma = axiom("positive-real", "necessary").at(**system_of(at(index)), eta=level)
        definite, bound = proof.obtain(proof.cite(lemma, [found]), storage).parts
        probe = block([[inv(storage)], [-pole]])
        along = congruence(proof, bound, probe, definite)
        return [proof.have(psd(pole * (2 - pole)), [along]), negative]

    given = [other_stable, invertible(P), psd(-lmi), positive(epsilon)]
    return at.refutes(given, nearly_met(checks), script)


@section.theorem(
    "dissipativity.optimal-value",
    "Long version, (21), repaired",
    "With P ≻ 0, stabilising gains come as near as desired to any feasible η",
    "The plant must have some stabilising gain K′.",
)
def optimal_value() -> Verdict:
    has_index = has_value(index.subs(K, problem.to_policy))
    return from_the_inside(checks, eye(n), _low_enough().at(M=coupling.subs(L, K * P)), has_index)


def _low_enough() -> Verdict:
    M, proof = matrix("M", m, n), Proof()
    excess = M * M.T + (eye(m) - Dw) * (eye(m) - Dw).T
    large = proof.cite(axiom("trace-bound").at(P=excess), [])
    goal = exists(eta, psd(-block([[-eye(n), M.T], [M, 2 * eta * eye(m) - Dw - Dw.T]])))
    return proof.qed(proof.exhibit(goal, -tr(excess) / 2, using=[large]))


section.obligation(checks, "assumption-1", WHERE, "The repaired set and its objective are convex")
section.obligation(
    checks,
    "assumption-2",
    WHERE,
    "Below the ceiling, the index of K is the largest η among the points that map to K",
    "Both halves are the positive real lemma. The cost is minus the index.",
    kept=ON_THE_POLICY,
)


@section.theorem(
    "dissipativity.theorem-1",
    f"{WHERE}; Theorem 1",
    "Below the ceiling, the index rises toward any point of the repaired set",
    "From the abstract theorem for minus the index, along V = (L′ − K P′) P⁻¹, where P belongs to "
    "an exact lift of K. The derivative is one-sided.",
    kept=ON_THE_POLICY | ON_THE_TARGET,
)
def theorem_1() -> Verdict:
    ascent = primed(eta) - index <= -checks.setting.slope(checks.velocity)
    return from_exact_lift(checks, equal(eta, index), ascent)


def _worse(proof: Proof) -> tuple[Proof, Fact, Fact]:
    """Suppose that K′ has the larger index. Then K is below the ceiling."""
    proof.cite(has_value(index), [hurwitz(F)])
    lemma = has_value(other_index)
    room = proof.cite(lemma, [other_stable])
    worse = proof.suppose(~(other_index <= index))
    gap = worse.have(positive(other_index - index), worse.given)
    worse.have(below_ceiling, [gap, room])
    return worse, gap, room


@section.theorem(
    "dissipativity.ceiling",
    WHERE,
    "A gain whose index reaches the ceiling λmin(Dw + Dwᵀ)/2 is optimal",
    "Feedback cannot change the response at infinite frequency.",
    kept=BOTH_STABLE | {str(~below_ceiling): "Without it K is any stabilising gain."},
)
def ceiling() -> Verdict:
    proof = Proof([hurwitz(F), ~below_ceiling, other_stable])
    worse, _, _ = _worse(proof)
    return proof.qed(worse.absurd([below_ceiling, ~below_ceiling]))


@section.theorem(
    "dissipativity.stationary",
    WHERE,
    "Every stationary point is a global maximum of the index",
    "Stationary means that the index rises in no direction. This holds at the ceiling too.",
    kept=BOTH_STABLE | {str(stationarity(checks)): "Without it K is any stabilising gain."},
)
def stationary() -> Verdict:
    proof = Proof([hurwitz(F), stationarity(checks), other_stable])
    worse, gap, room = _worse(proof)
    level = (index + other_index) / 2
    lemma = axiom("positive-real", "necessary").at(**system_of(other_index), eta=level)
    worse.obtain(worse.cite(lemma, [other_stable, gap, room]), primed(P))
    target = {primed(L): primed(K) * primed(P), primed(eta): level}
    return proof.qed(no_descent(worse, checks, theorem_1().at(target), gap))
