"""Stabilising Riccati solutions compare as their weights do, and exceed every subsolution."""

from __future__ import annotations

from itertools import permutations

from theory.kernel.syntax import SCALAR, Node
from theory.kernel.theorem import Theorem
from theory.search import hooks
from theory.search.citing import learn
from theory.search.reasoner import Reasoner, opaque_terms


@hooks.before("psd", "pd")
def comparisons(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    solutions = [x for x in opaque_terms(goal) if x.op in ("care", "dare")]
    if not solutions or effort > 1 or not prover.is_main(goal):
        return None
    for one, other in permutations(solutions, 2):
        (A, B, Q, R), (F, U, W, D) = one.args, other.args
        if one.op == other.op and prover.are_equal(A, F) and prover.are_equal(B, U):
            learn(prover, f"{one.op}_mono", A=A, B=B, Q=Q, R=R, W=W, D=D)
    for X in solutions if goal.args[0].shape != SCALAR or effort else ():
        named = dict(zip("ABQR", X.args, strict=True))
        for P in sorted((P for P in goal.free - X.free if P.shape == X.shape), key=str):
            learn(prover, f"le_{X.op}_of_lmi", P=P, **named)
    return None
