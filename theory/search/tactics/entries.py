"""Small matrices with scalar entries: what their stability says of the entries."""

from __future__ import annotations

from itertools import product

from theory.kernel import build
from theory.kernel.build import add, eye, inv, scale
from theory.kernel.syntax import SCALAR, Node
from theory.kernel.theorem import Theorem
from theory.search import hooks, library, logic
from theory.search.citing import cite
from theory.search.logic import matrix_of
from theory.search.reasoner import Reasoner, applications
from theory.search.scalars import routh

ORDERS = (2, 3)


def _routh(prover: Reasoner, stable: Theorem) -> Theorem:
    (M,) = stable.conclusion.args
    size, part = range(len(M.rows)), prover.alphabet.part
    named = {f"m{i + 1}{j + 1}": part(M, i, j) for i, j in product(size, size)}
    return cite(prover, f"routh_necessary_{len(size)}", stable, effort=0, **named)


@hooks.on_fact("hurwitz", "schur_stable")
def necessary_conditions(prover: Reasoner, fact: Node, effort: int) -> Theorem | None:
    M, stable = fact.args[0], prover.facts[fact]
    if effort or fact not in prover.premises or len(fact.args) > 1:
        return None
    if set(M.rows) != {1} or len(M.rows) not in ORDERS:
        return None
    if fact.op == "hurwitz":
        return _routh(prover, stable)
    # −(I + M) is Hurwitz, so its determinant has a sign, and then so is the Cayley transform.
    shifted = cite(prover, "hurwitz_neg_one_add", stable, effort=0, F=M)
    volume = logic.conjuncts(_routh(prover, shifted))[1]
    adjugate = routh.adjugate(prover, add(M, eye(M.rows)))
    schema, t = library.schema("hurwitz_cayley"), matrix_of(volume)
    cayley = prover.plain().use(schema, stable, volume, None, F=M, E=adjugate, t=t)
    conditions = prover.restarted([volume, _routh(prover, cayley)], ())
    signs = (conditions.by_scalars(x, 2) for x in routh.conditions(prover, fact.op, M) or ())
    return Theorem("conjoin", [sign for sign in signs if sign])


@hooks.after("psd", "pd")
def radius_by_jury(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """If the goal failed, ρ(M) would be so large that M/ρ(M) is Schur stable, which is absurd."""
    radii = applications("spectral_radius", goal)
    if goal.args[0].shape != SCALAR or prover.nesting or not radii:
        return None
    for radius in (x for x in radii if routh.conditions(prover, "schur_stable", *x.args)):
        branch = prover.branch(logic.assume(build.negation(goal)))
        branch.consult(0)
        if positive := branch.by_scalars(build.pd(radius), effort):
            branch.add(positive)
            branch.vouch(inv(radius))
            (A,) = radius.args
            if stable := routh.by_criterion(
                branch, build.schur_stable(scale(inv(radius), A)), effort
            ):
                branch.add(cite(branch, "spectral_radius_lt", positive, stable, A=A, t=radius))
                return logic.by_contradiction(branch.require(build.FALSE, 0), goal)
    return None
