"""The long version's Markov jump LQR. The dimensions are arbitrary; the number of modes is not."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from theory.declaring.parameterisation import Parameterisation
from theory.language.blocks import diagonal
from theory.language.formulas import (
    all_of,
    equal,
    invertible,
    nonneg,
    pd,
    positive,
    psd,
    schur_stable,
)
from theory.language.operators import dlyap, inv, tr
from theory.language.terms import block
from theory.paper.catalogue import Section
from theory.paper.worked import in_norms, with_names
from theory.problems.lqr import L, P, Q, R, Sigma, Z, n
from theory.problems.markov import JumpSystem, problem, total
from theory.proving.axioms import axiom
from theory.proving.deciding import prove
from theory.proving.proof import Fact, Proof
from theory.proving.verdict import Verdict

section = Section("markov")


@cache
def above_moments(count: int) -> Verdict:
    """Matrices that outgrow the second-moment recursion certify stability and bound the moments."""
    system = JumpSystem(count)
    modes, (F, P, G) = system.modes, (system.family(name, n, n) for name in "FPG")
    balance = [equal(P[i], system.sources[i] + system.arriving(i, G)) for i in modes]
    moved = [F[i] * P[i] * F[i].T for i in modes]
    outgrow = [psd(G[i] - moved[i]) for i in modes]
    noise, definite = [pd(Sigma), *map(positive, system.start)], [pd(x) for x in P]
    proof = Proof([*noise, *definite, *balance, *outgrow])
    loops, whole, source = system.loops(F), diagonal(*P), diagonal(*system.sources)
    decrease = whole - total([loop * whole * loop.T for loop in loops])
    slack = [
        proof.have(
            psd(P[i] - system.sources[i] - system.arriving(i, moved)), [balance[i], *outgrow]
        )
        for i in modes
    ]
    excess = proof.have(psd(decrease - source), slack)
    strict = proof.have(pd(decrease), [excess, proof.have(pd(source), noise)])
    named = {f"F{k + 1}": loop for k, loop in enumerate(loops)}
    certificate = axiom("mean-square-stability", f"certificate/{len(loops)}").at(P=whole, **named)
    stable = proof.cite(certificate, [strict, proof.have(pd(whole), definite)])
    above = proof.have(psd(whole - dlyap(loops, source)), [stable, excess])
    moments = system.moments(F, system.sources)
    bounds = [proof.have(psd(P[i] - moments[i]), [above]).formula for i in modes]
    return proof.qed(stable, *bounds)


@cache
def _mode_cost() -> Verdict:
    """One mode's share of the convex cost is at least that of any smaller second moment."""
    K, M = L * inv(P), Sigma
    given = [psd(Q), psd(R), pd(P), psd(block([[Z, L], [L.T, P]])), psd(P - M)]
    proof = Proof(given)
    least = proof.have(psd(Z - K * P * K.T), given[2:4])
    return proof.qed(
        proof.have(
            tr((Q + K.T * R * K) * M) <= tr(Q * P) + tr(R * Z), [*given[:3], given[4], least]
        )
    )


@cache
def checks(count: int) -> Parameterisation:
    system, declared = JumpSystem(count), problem(count)
    L, P, Z, G = (declared.variables[k * count : (k + 1) * count] for k in range(4))
    F = [loop.subs(system.K, declared.to_policy) for loop in system.F]

    def feasible(proof: Proof) -> list[Fact]:
        outgrow = [
            proof.have(
                psd(G[i] - F[i] * P[i] * F[i].T), [*map(pd, P), declared.constraints[4 * i + 3]]
            )
            for i in system.modes
        ]
        lemma = above_moments(count).at(dict(zip(system.family("F", n, n), F, strict=True)))
        return proof.cite(lemma, [*proof.given, *outgrow]).parts

    def bound(proof: Proof) -> None:
        above, moments = feasible(proof)[1:], system.moments(F, system.sources)
        shares = [
            proof.cite(
                _mode_cost().at(L=L[i], P=P[i], Z=Z[i], Sigma=moments[i]),
                [pd(Q), pd(R), pd(P[i]), declared.constraints[4 * i + 2], above[i]],
            )
            for i in system.modes
        ]
        proof.have(checks(count).setting.bound, shares)

    hints = {"feasible": feasible, "bound": bound}
    return Parameterisation(replace(with_names(declared), hints=hints), 60)


section.definition(
    "markov.program",
    "long version, 4.2",
    "The convex program for jump systems",
    "Shown for two modes. Mode i jumps to j with probability r_i_j². "
    f"Minimise {problem(2).convex_cost}.",
    *problem(2).constraints,
)


@section.theorem(
    "markov.moments",
    "long version, 4.2",
    "For two modes, the diagonal blocks of the solution solve the coupled Lyapunov equations",
    "This ties the one Lyapunov equation with several loops to the usual coupled ones. That their "
    "solutions are the modes' second moments, and so J the expected cost, is not formalised.",
)
def moments() -> Verdict:
    system = JumpSystem(2)
    F = system.family("F", n, n)
    P = system.moments(F, system.sources)
    moved = [F[j] * P[j] * F[j].T for j in system.modes]
    equations = [equal(P[i], system.sources[i] + system.arriving(i, moved)) for i in system.modes]
    return prove(all_of(*equations), [schur_stable(system.loops(F))])


@section.erratum(
    "markov.as-printed",
    "long version, 4.2 and C.1",
    "Any initial distribution of the modes will do",
    "If a mode is never entered with a nonzero state, its second moment is "
    "singular and K = L P⁻¹ has "
    "no meaning. Every mode needs a positive initial probability. The printed inequality also "
    "divides by the jump probabilities, which the repaired program avoids.",
    repair="markov.theorem-1",
)
def any_distribution() -> Verdict:
    system = JumpSystem(2)
    F = system.family("F", n, n)
    probabilities = [*map(nonneg, system.start), equal(total(system.start), 1)]
    probabilities += [equal(total([r**2 for r in row]), 1) for row in system.root]
    given = [pd(Sigma), *probabilities, schur_stable(system.loops(F))]
    return prove(invertible(system.moments(F, system.sources)[1]), given, 60)


@section.erratum(
    "markov.least-z.as-printed",
    "long version, C.1",
    "The least Z is L P Lᵀ",
    "An inverse is missing: it is L P⁻¹ Lᵀ.",
    repair="lqr.schur-complement",
)
def least_z() -> Verdict:
    return prove(psd(block([[L * P * L.T, L], [L.T, P]])), [pd(P)])


def _list(count: int, suffix: str, modes: str) -> None:
    def row(name: str, title: str, argument: Callable[[Parameterisation], Verdict]) -> None:
        id = f"markov.{name}{suffix}"
        note = f"For {modes} modes and all dimensions. Jump probabilities may be zero."
        listed = section.theorem(id, "long version, 4.2", f"{title}, for {modes} modes", note)
        listed(lambda: argument(checks(count)))

    row("gradient", "The gradient in each mode", lambda x: x["gradient"])
    row("assumption-1", "The set and the cost are convex", lambda x: x.assumption_1)
    row(
        "assumption-2",
        "J(K) is the least cost of the points that map to K",
        lambda x: x.assumption_2,
    )
    row("theorem-1", "Descent toward any mean-square stabilising gains", in_norms)


_list(2, ".two-modes", "two")
_list(3, "", "three")
