"""The laws of log det, applied to the logarithms that a claim mentions."""

from __future__ import annotations

from functools import cache
from itertools import permutations
from typing import TYPE_CHECKING

from theory.kernel import build
from theory.kernel.build import (
    add,
    equal,
    eye,
    inv,
    logdet,
    mul,
    number,
    pd,
    psd,
    sub,
    tr,
    transpose,
)
from theory.kernel.definitions import P, Q, n
from theory.kernel.substitution import substitute
from theory.kernel.syntax import Node
from theory.kernel.theorem import Theorem
from theory.search import logic
from theory.search.alphabet import selector
from theory.search.context import Stuck
from theory.search.logic import apply, assume, axiom, discharge

if TYPE_CHECKING:
    from theory.search.prover import Prover


def _congruence(prover: Prover, inner: Node, outer: Node) -> None:
    prover.add(prover.use(axiom("logdet-product", "congruence"), None, None, P=inner, A=outer))


@cache
def _pair_laws(kind: type[Prover]) -> Theorem:
    """For P, Q ≻ 0: log det P⁻¹ = −log det P, and the tangent at P lies above log det Q."""
    root = build.matrix("S", n, n)
    existence = apply(axiom("square-root", "exists"), logic.weakened(assume(pd(P))))
    chosen = substitute(existence.conclusion.args[1], {existence.conclusion.args[0]: root})
    prover = kind(map(assume, (pd(P), pd(Q), chosen)))
    prover.effort = 1
    prover.vouch(inv(P), inv(root))
    for inner, outer in ((eye(n), eye(n)), (P, inv(root)), (Q, inv(root))):
        _congruence(prover, inner, outer)
    prover.add(prover.use(axiom("logdet-bound", "nonneg"), None, P=mul(inv(root), Q, inv(root))))
    inverse = prover.require(equal(add(logdet(inv(P)), logdet(P)), number(0)), 0)
    slack = add(tr(sub(mul(inv(P), Q), eye(n))), logdet(P), build.neg(logdet(Q)))
    prover.vouch(slack)
    tangent = prover.by_squares(psd(slack), 0)
    assert tangent is not None
    laws = Theorem("choose", (existence, Theorem("conjoin", (inverse, tangent))), (root,))
    return discharge(laws, pd(P), pd(Q))


def _schur(prover: Prover, M: Node) -> None:
    """Split a block matrix at each cut, about either pivot."""
    size = M.rows
    for cut in range(1, len(size)):
        halves = range(cut), range(cut, len(size))
        for first, second in (halves, halves[::-1]):
            one, two = (
                build.block([[selector(size, k) for k in half]]) for half in (first, second)
            )
            A, B, C = (
                prover.alphabet.term(prover.alphabet.form(mul(transpose(a), M, b)), a.cols, b.cols)
                for a, b in ((one, one), (two, one), (two, two))
            )
            shear = mul(B, inv(A))
            named = {"P": A, "S": sub(C, mul(shear, transpose(B))), "Y": shear}
            split = prover.add(
                prover.use(axiom("logdet-product", "triangular"), None, None, **named)
            )
            if first is halves[1]:
                _congruence(prover, M, transpose(build.block([[one, two]])))
                prover.vouch(split.conclusion, logdet(eye(one.cols + two.cols)))
                _congruence(prover, eye(one.cols + two.cols), eye(one.cols + two.cols))


def _structure(prover: Prover, M: Node) -> None:
    """The laws that the form of a matrix suggests."""
    if len(M.rows) > 1:
        _schur(prover, M)
    elif M.op == "scale":
        prover.add(
            prover.use(axiom("logdet-product", "scale"), None, None, t=M.args[0], P=M.args[1])
        )
    elif M.op == "mul" and len(M.args) >= 3 and M.args[0].rows == M.args[0].cols:
        _congruence(prover, mul(*M.args[1:-1]), M.args[0])
    elif M.op == "add" and len(M.args) == 2:
        # A + X C Xᵀ and C⁻¹ + Xᵀ A⁻¹ X are the two Schur complements of one block matrix.
        for A, update in (M.args, M.args[::-1]):
            if update.op == "mul" and len(update.args) in (2, 3):
                X = update.args[0]
                C = update.args[1] if len(update.args) == 3 else eye(X.cols)
                coupling = mul(X, C)
                _schur(prover, build.block([[M, coupling], [transpose(coupling), C]]))
                prover.vouch(logdet(A))


def learn(prover: Prover, effort: int) -> None:
    def arguments() -> list[Node]:
        return [node.args[0] for node in prover.introduced.values() if node.op == "logdet"]

    if not prover.first_time("logdet", min(effort, 1)) or not (stated := arguments()):
        return
    for M in stated if effort else ():
        try:
            _structure(prover, M)
        except Stuck:
            continue
    identities = list(dict.fromkeys(eye(M.rows) for M in arguments()))
    for identity in identities:
        _congruence(prover, identity, identity)
    inverses = [M.args[0] for M in arguments() if M.op == "inv"]
    pairs = [*permutations(dict.fromkeys([*stated, *identities]), 2), *((M, M) for M in inverses)]
    for one, other in pairs:
        if one.shape == other.shape and not effort + (one is other) > 1:
            both = prover.use(_pair_laws(type(prover)), None, None, P=one, Q=other)
            prover.add(logic.conjuncts(both)[one is not other])
