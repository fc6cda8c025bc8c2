"""Section 4.4 of the long version: making the closed loop as passive as it can be."""

from fractions import Fraction

from theory.abstract import at_most
from theory.axioms import axiom
from theory.formulas import exists, hurwitz, implies, invertible, positive, psd
from theory.frequency import system_of
from theory.paper.catalogue import Section
from theory.paper.worked import Example, from_exact_lift, no_descent, stationarity
from theory.parameterisation import Parameterisation
from theory.problems.dissipativity import Bw, C, D, Dw, F, eta, index, lmi, m, problem
from theory.problems.lqr import A, B, K, L, P, p
from theory.proof import Fact, Proof
from theory.terms import block, inv, primed
from theory.verdict import Verdict

section = Section("dissipativity")
checks = Parameterisation(problem)
(below_ceiling,) = problem.regular
other_index, other_stable = (part.subs(K, primed(K)) for part in (index, hurwitz(F)))
WHERE = "Long version, 4.4"

STABLE = {str(hurwitz(F)): "It defines the feasible gains: without it the index has no value."}
BOTH_STABLE = STABLE | {str(other_stable): "Without it the index of K′ has no value."}
ON_THE_POLICY = STABLE | {
    str(below_ceiling): "At the ceiling the positive real lemma may give no exact lift. Such a "
    "gain is optimal anyway (dissipativity.ceiling)."
}
ON_THE_TARGET = dict(
    zip(
        map(str, checks.constraints(checks.setting.target)),
        (
            "Without it η′ can lie above the index of every gain (dissipativity.sign.as-printed).",
            "Without it η′ is any number, and no ascent is possible at a maximiser.",
        ),
        strict=True,
    )
)

section.definition(
    "dissipativity.problem",
    WHERE,
    "The passivity index under state feedback",
    "The plant is ẋ = A x + B u + Bw w, y = C x + D u + Dw w, with u = K x. The index is the "
    "largest η with ∫ wᵀy ≥ η ∫ wᵀw from rest. An optimal K stabilises the plant, and no "
    "stabilising gain has a larger index.",
    *problem.feasible,
    implies(other_stable, at_most(other_index, index)),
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
    given = [formula.subs(p, m) for formula in (hurwitz(F), at_most(eta, index))]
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
    "Without a sign on P, the value of the program is an index that some gain has",
    "As in (18), P ≻ 0 is left out. With A = B = Bw = Dw = 1, C = −1 and D = 0, the point "
    "P = −1, L = 0 allows η = 1, while every stabilising gain has an index below 1.",
    repair="dissipativity.assumption-2",
)
def sign_as_printed() -> Verdict:
    at = Example({A: 1, B: 1, Bw: 1, C: -1, D: 0, Dw: 1, L: 0, P: -1, eta: 1})

    def script(proof: Proof) -> list[Fact]:
        found = proof.obtain(proof.given[0], at.sized(K))
        pole, storage = at(F), at.sized(primed(P))
        negative = proof.have(positive(-pole), found.parts[:1])
        lemma = axiom("positive-real", "necessary").at(
            **system_of(at(index)), eta=1 + inv(pole) / 2
        )
        definite, bound = proof.obtain(proof.cite(lemma, [found, negative]), storage).parts
        probe = block([[inv(storage)], [-pole]])
        static = psd(probe.T * bound.formula.args[0] * probe)
        return [proof.have(static, [definite, bound, negative]), definite, negative]

    claim = exists(K, hurwitz(F) & at_most(eta, index))
    return at.refutes([invertible(P), psd(-lmi)], claim, script)


@section.theorem(
    "dissipativity.assumption-1", WHERE, "The repaired set and its objective are convex"
)
def assumption_1() -> Verdict:
    return checks.assumption_1


@section.theorem(
    "dissipativity.assumption-2",
    WHERE,
    "Below the ceiling, the index of K is the largest η among the points that map to K",
    "Both halves are the positive real lemma. The cost is minus the index.",
    kept=ON_THE_POLICY,
)
def assumption_2() -> Verdict:
    return checks.assumption_2


@section.theorem(
    "dissipativity.theorem-1",
    f"{WHERE}; Theorem 1",
    "Below the ceiling, the index rises toward any point of the repaired set",
    "From the abstract theorem for minus the index, along V = (L′ − K P′) P⁻¹, where P belongs to "
    "an exact lift of K. The derivative is one-sided.",
    kept=ON_THE_POLICY | ON_THE_TARGET,
)
def theorem_1() -> Verdict:
    return from_exact_lift(checks)


def _worse(proof: Proof) -> tuple[Proof, Fact, Fact]:
    """Suppose that K′ has the larger index. Then K is below the ceiling."""
    proof.cite(axiom("positive-real", "ceiling").at(**system_of(index)), [hurwitz(F)])
    lemma = axiom("positive-real", "ceiling").at(**system_of(other_index))
    room = proof.cite(lemma, [other_stable])
    worse = proof.suppose(~at_most(other_index, index))
    gap = worse.have(positive(other_index - index), worse.given)
    worse.have(below_ceiling, [gap, room])
    return worse, gap, room


@section.theorem(
    "dissipativity.ceiling",
    WHERE,
    "A gain whose index reaches the ceiling λmin(Dw + Dwᵀ)/2 is optimal",
    "Feedback cannot change the response at infinite frequency.",
    kept=BOTH_STABLE,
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
    kept=BOTH_STABLE,
)
def stationary() -> Verdict:
    proof = Proof([hurwitz(F), stationarity(checks), other_stable])
    worse, gap, room = _worse(proof)
    level = (index + other_index) / 2
    lemma = axiom("positive-real", "necessary").at(**system_of(other_index), eta=level)
    worse.obtain(worse.cite(lemma, [other_stable, gap, room]), primed(P))
    target = {primed(L): primed(K) * primed(P), primed(eta): level}
    return proof.qed(no_descent(worse, checks, theorem_1().at(target), gap))
