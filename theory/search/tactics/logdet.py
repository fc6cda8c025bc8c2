"""The laws of log det, applied to the logarithms that a claim mentions."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from itertools import permutations, product

from theory.anatomy import body_at
from theory.kernel import build
from theory.kernel.build import (
    add,
    block,
    equal,
    eye,
    inv,
    logdet,
    mul,
    neg,
    number,
    pd,
    psd,
    sub,
    tr,
    transpose,
    zeros,
)
from theory.kernel.definitions import P, Q, Y, m, n
from theory.kernel.syntax import Node
from theory.kernel.theorem import Theorem
from theory.search import logic
from theory.search.algebra.alphabet import diagonal
from theory.search.context import Stuck
from theory.search.logic import apply, assume, axiom, discharge
from theory.search.reasoner import Reasoner

S = build.matrix("S", m, m)


def _law(prover: Reasoner, clause: str, **named: Node) -> None:
    prover.add(prover.use(axiom("logdet-product", clause), None, None, **named))


def _lemma_prover(kind: type, given: Iterable[Node]) -> Reasoner:
    """A prover for the lemmas below, which therefore must not use them."""
    prover: Reasoner = kind(map(assume, given))
    prover.effort = 1
    for effort, order in product(range(2), repeat=2):
        prover.first_time("logdet", effort, order)
    return prover


@cache
def _through_root(kind: type) -> Theorem:
    """For P, Q ≻ 0: the logarithms of P⁻¹ and P², and that the tangent at P is above log det Q."""
    root = build.matrix("S", n, n)
    existence = apply(axiom("square-root", "exists"), logic.weakened(assume(pd(P))))
    chosen = body_at(existence.conclusion, root)
    prover = _lemma_prover(kind, (pd(P), pd(Q), chosen))
    prover.vouch(inv(P), inv(root))
    for inner, outer in ((eye(n), eye(n)), (P, inv(root)), (Q, inv(root)), (P, root)):
        _law(prover, "congruence", P=inner, A=outer)
    prover.add(prover.use(axiom("logdet-bound", "nonneg"), None, P=mul(inv(root), Q, inv(root))))
    laws = build.conjunction(
        equal(add(logdet(inv(P)), logdet(P)), number(0)),
        equal(logdet(mul(P, P)), add(logdet(P), logdet(P))),
        psd(add(tr(sub(mul(inv(P), Q), eye(n))), logdet(P), neg(logdet(Q)))),
    )
    return discharge(logic.choose(prover.require(laws), (existence, root)), pd(P), pd(Q))


def _root_laws(prover: Reasoner, one: Node, other: Node) -> list[Theorem]:
    return logic.conjuncts(prover.use(_through_root(prover.kind), None, None, P=one, Q=other))


@cache
def _upper_triangular(kind: type) -> Theorem:
    """The axiom's law for a lower triangular factor, for an upper triangular one."""
    prover = _lemma_prover(kind, (pd(P), pd(S)))
    upper = block([[eye(n), transpose(Y)], [zeros(m, n), eye(m)]])
    middle, gram = diagonal([P, S]), build.gram(upper)
    undone = block([[eye(n), neg(transpose(Y))], [zeros(m, n), eye(m)]])
    prover.add(prover.use(logic.law("invertible_intro"), None, None, A=upper, B=undone))
    for size in (n, m):
        _law(prover, "congruence", P=eye(size), A=eye(size))
    _law(prover, "triangular", P=P, S=S, Y=zeros(m, n))
    _law(prover, "triangular", P=eye(n), S=eye(m), Y=Y)
    _law(prover, "congruence", P=middle, A=upper)
    _law(prover, "congruence", P=mul(upper, transpose(upper)), A=transpose(upper))
    prover.add(_root_laws(prover, gram, gram)[1])
    goal = equal(logdet(build.sandwich(upper, middle)), add(logdet(P), logdet(S)))
    return discharge(prover.require(goal), pd(P), pd(S))


def _schur(prover: Reasoner, M: Node) -> None:
    """Split a block matrix at each cut, about either pivot."""
    for cut in range(1, len(M.rows)):
        top, bottom, part = slice(cut), slice(cut, None), prover.alphabet.part
        A, B, C = part(M, top, top), part(M, bottom, top), part(M, bottom, bottom)
        _law(prover, "triangular", P=A, S=sub(C, mul(B, inv(A), transpose(B))), Y=mul(B, inv(A)))
        named = {"P": sub(A, mul(transpose(B), inv(C), B)), "S": C, "Y": mul(inv(C), B)}
        prover.add(prover.use(_upper_triangular(prover.kind), None, None, **named))


def _by_form(prover: Reasoner, M: Node) -> None:
    """The laws that the form of a matrix suggests."""
    if len(M.rows) > 1:
        _schur(prover, M)
    elif M.op == "inv":
        prover.add(_root_laws(prover, M.args[0], M.args[0])[0])
    elif M.op == "scale":
        _law(prover, "scale", t=M.args[0], P=M.args[1])
    elif M.op in ("mul", "pow") and M.args[0].shape == M.shape:
        outer, *inner = M.args * M.data[0] if M.op == "pow" else M.args
        middle = mul(*inner[:-1]) if len(inner) > 1 else eye(M.rows)
        _law(prover, "congruence", P=middle, A=outer)
        if prover.quickly(pd(outer)):
            prover.add(_root_laws(prover, outer, outer)[1])
        else:  # A Aᵀ and Aᵀ A have one determinant, as Aᵀ (A Aᵀ) A is the square of the second
            gram = mul(transpose(outer), outer)
            _law(prover, "congruence", P=mul(outer, transpose(outer)), A=transpose(outer))
            prover.add(_root_laws(prover, gram, gram)[1])
    elif M.op == "add" and len(M.args) == 2:
        # A + X C Xᵀ and C⁻¹ + Xᵀ A⁻¹ X are the two Schur complements of one block matrix.
        for A, update in (M.args, M.args[::-1]):
            if update.op == "mul" and len(update.args) in (2, 3):
                X = update.args[0]
                C = update.args[1] if len(update.args) == 3 else eye(X.cols)
                other = add(inv(C), mul(transpose(X), inv(A), X))
                _schur(prover, block([[M, mul(X, C)], [transpose(mul(X, C)), C]]))
                for matrix in (C, other):
                    prover.add(_root_laws(prover, matrix, matrix)[0])


def learn(prover: Reasoner, effort: int, order: bool) -> None:
    """Take the logarithms apart, and for an inequality (`order`) bound each by the others."""

    def arguments() -> list[Node]:
        return [node.args[0] for node in prover.introduced.values() if node.op == "logdet"]

    if not (stated := arguments()) or not prover.first_time("logdet", min(effort, 1), order):
        return
    for M in stated:
        if effort or M.op == "inv":
            with suppress(Stuck):
                _by_form(prover, M)
    identities = list(dict.fromkeys(eye(M.rows) for M in arguments()))
    for identity in identities:
        _law(prover, "congruence", P=identity, A=identity)
    compared = [M for M in arguments() if len(M.rows) == 1] if effort else stated + identities
    for one, other in permutations(dict.fromkeys(compared[:8]), 2) if order else ():
        if one.shape == other.shape:
            prover.add(_root_laws(prover, one, other)[2])
