"""The spectral radius against traces and determinants, and as a generalised eigenvalue."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from theory.kernel import build
from theory.kernel.build import inv, scale
from theory.kernel.syntax import SCALAR, Node, subterms
from theory.kernel.theorem import Theorem
from theory.search import hooks
from theory.search.algebra import factoring
from theory.search.citing import cite, learn, tried
from theory.search.estimates.measures import coefficients, in_matrices, measures
from theory.search.matching import transposed
from theory.search.reasoner import Reasoner, opaque_terms


def _pencils(prover: Reasoner, radius: Node) -> Iterator[tuple[Node, Node]]:
    """Each P ≻ 0 and Q ⪰ 0 whose product, in either order, is the radius's matrix."""
    for X, Y in factoring.cuts(radius.args[0]):
        is_symmetric = X.rows == X.cols and all(prover.quickly(build.symmetric(M)) for M in (X, Y))
        for P, Q in ((X, Y), (Y, X)) if is_symmetric else ():
            if prover.quickly(build.pd(P)) and prover.quickly(build.psd(Q)):
                learn(prover, "spectral_radius_mul_comm", B=X, C=Y)
                yield P, Q


@hooks.on_term("spectral_radius")
def relations(prover: Reasoner, radius: Node, effort: int) -> None:
    (A,), stated = radius.args, subterms(*prover.premises, *prover.open_goals)
    if effort or radius not in stated:
        return
    if build.tr(A) in stated:
        for name in ("trace_le_spectral_radius", "neg_trace_le_spectral_radius"):
            learn(prover, name, A=A)
    if build.det(A) in stated:
        learn(prover, "det_sq_le_spectral_radius_pow", A=A)
    for P, Q in _pencils(prover, radius):
        prover.add_all(tried(prover, "le_spectral_radius_smul_inv", P=P, Q=Q))


@hooks.on_fact("psd", "pd")
def stability(prover: Reasoner, fact: Node, effort: int) -> None:
    """A stated bound that puts a radius below 1."""
    for radius in measures(fact) if not effort and fact in prover.premises else ():
        is_stated, one = radius.op == "spectral_radius", build.number(1)
        if is_stated and (small := prover.by_scalars(build.pd(build.sub(one, radius)), 0)):
            prover.add(cite(prover, "schur_stable_of_spectral_radius", small))


@hooks.after("pd")
def by_scaled_stability(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """ρ(A) < t, because A / t is stable."""
    if effort != 1 or goal.args[0].shape != SCALAR or not prover.is_main(goal):
        return None
    for radius in (x for x in measures(goal) if x.op == "spectral_radius"):
        t = prover.tidy(build.add(*goal.args, radius))
        if radius not in subterms(t):
            branch = prover.afresh(prover.hints)
            sign = branch.add(branch.require(build.pd(t)))
            stable = branch.require(Node("schur_stable", (scale(inv(t), *radius.args),)))
            bound = cite(branch, "spectral_radius_lt", sign, stable, A=radius.args[0], t=t)
            return prover.convert(bound, goal)
    return None


@hooks.before("psd", "pd", first=True)
def decay_rates(prover: Reasoner, goal: Node, effort: int) -> None:
    """What the discrete Lyapunov solutions of a goal say of their loops' radii and powers."""
    sizes = measures(goal) if prover.is_main(goal) and not effort else []
    solutions = [x for x in opaque_terms(goal) if x.op == "dlyap" and len(x.args) == 2]
    floors = [x for x in sizes if x.op == "lambda_min"] or [build.number(1)]
    for size, P, t in product(sizes, solutions, floors):
        M, name, named = size.args[0], "spectral_radius_sq_le_of_dlyap", {}
        if size.op == "norm" and M.op == "power":
            M, name, named = M.args[0], "norm_pow_sq_le_of_dlyap", {"k": M.args[1]}
        elif size.op != "spectral_radius":
            continue
        F, W = transposed(P.args[0]), P.args[1]
        if prover.are_equal(M, F) or prover.are_equal(M, transposed(F)):
            prover.add_all(tried(prover, "lambda_min_smul_one_le", S=t.args[0]) if t.args else ())
            learn(prover, name, F=F, W=W, t=t, **named)


@hooks.before("psd", "pd")
def by_pencil(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """s ρ(P Q) + t has the sign of s Q + t P⁻¹."""
    if goal.args[0].shape != SCALAR or prover.nesting or prover.generation:
        return None
    for radius in (x for x in measures(goal) if x.op == "spectral_radius"):
        parts = coefficients(prover, goal.args[0], radius)
        for P, Q in _pencils(prover, radius) if parts.keys() == {0, 1} else ():
            branch, s, t = prover.branch(), parts[1], parts[0]
            branch.add_all(fact for x in measures(goal) for fact in in_matrices(branch, x, 0))
            claim = Node(goal.op, (build.add(scale(s, Q), scale(t, inv(P))),))
            with branch.nested():
                sign = None if branch.doubts(claim) else branch.prove(claim, effort)
            if sign:
                name = "spectral_radius_mul_affine" + "_strict" * (goal.op == "pd")
                branch.add(cite(branch, name, None, None, sign, P=P, Q=Q, s=s, t=t))
                return branch.by_scalars(goal, 0)
    return None
