"""A pseudoinverse is a letter that meets Penrose's equations, and the only one that does."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from theory.kernel import build
from theory.kernel.build import mul, pinv, transpose
from theory.kernel.syntax import Node
from theory.kernel.theorem import Theorem
from theory.search import hooks
from theory.search.algebra import factoring
from theory.search.citing import cite, tried
from theory.search.logic import all_of
from theory.search.reasoner import Reasoner

_PIVOTS = {"11": "A", "22": "D"}


def _inverted(prover: Reasoner) -> list[Node]:
    return [term.args[0] for term in prover.in_play("pinv")]


def is_known_invertible(prover: Reasoner, M: Node) -> bool:
    regular = prover.matrices("invertible", "pd")
    return M.rows == M.cols and any(prover.are_equal(X, M) for X in regular)


def _by_checking(prover: Reasoner, M: Node, candidate: Node, effort: int) -> Theorem | None:
    """M⁺ = K, because K meets the four equations."""
    left, right = mul(candidate, M), mul(M, candidate)
    equations = build.equal(mul(M, left), M), build.equal(mul(left, candidate), candidate)
    claims = *equations, build.symmetric(right), build.symmetric(left)
    proofs = all_of(prover.quickly(claim, effort) for claim in claims)
    return cite(prover, "pinv_unique", *proofs, X=M, K=candidate) if proofs else None


def _candidates(prover: Reasoner, M: Node) -> Iterator[Node]:
    """What M⁺ may be, from the way that M is written."""
    yield from (transpose(M), *[M] * (M.rows == M.cols))
    known = _inverted(prover)
    if M.op == "mul":
        yield mul(*(pinv(x) if x in known else transpose(x) for x in reversed(M.args)))
    for other in known:
        if other is not M and other.shape == (M.cols, M.rows):
            yield transpose(pinv(other))


@hooks.on_term("pinv")
def penrose(prover: Reasoner, term: Node, effort: int) -> None:
    (M,) = term.args
    if not effort:
        prover.add(cite(prover, "penrose", X=M))
    if is_known_invertible(prover, M):
        prover.add(cite(prover, "pinv_eq_inv", A=M))
    elif effort == 1 and not prover.generation > 1:
        prover.add_all(_by_checking(prover, M, K, 0) for K in _candidates(prover, M))
    if is_known_invertible(prover, build.gram(M)):
        prover.add(cite(prover, "pinv_mul_self_of_gram", X=M))
    if prover.in_play("norm", "fro") and effort == 1:
        prover.add_all(cite(prover, f"norm_{name}_le", X=M) for name in ("mul_pinv", "pinv_mul"))
    if effort and M.rows == M.cols and build.psd(M) not in prover.facts:
        prover.add_all([prover.quickly(build.symmetric(M)) and prover.by_squares(build.psd(M), 0)])
    _ranges(prover, M)


def _corners(prover: Reasoner, whole: Node) -> Iterator[tuple[str, dict[str, Node]]]:
    """The pivots of a block matrix whose pseudoinverses are in play."""
    for parts, (pivot, corner) in product(factoring.quarters(prover, whole), _PIVOTS.items()):
        if any(prover.are_equal(parts[corner], M) for M in _inverted(prover)):
            yield pivot, {name: parts[name] for name in "ABD"}


def _ranges(prover: Reasoner, M: Node) -> None:
    """What the semidefinite order says of the range of M."""
    signed = [f.conclusion.args[0] for f in prover.known("psd") if f.conclusion in prover.premises]
    for P in signed if M.rows == M.cols and len(signed) > 1 else ():
        if P.shape == M.shape and P is not M and prover.by_squares(build.psd(build.sub(M, P)), 0):
            prover.add_all(tried(prover, "mul_pinv_mul_of_le", P=P, Q=M))


@hooks.on_fact("psd")
def block_complement(prover: Reasoner, fact: Node, effort: int) -> None:
    for pivot, named in _corners(prover, fact.args[0]) if not effort and _inverted(prover) else ():
        for name in ("psd_{}_of_block", "range_{}_of_block", "psd_pinv_schur_{}_of_block"):
            prover.add(cite(prover, name.format(pivot), prover.facts[fact], **named))


@hooks.before("psd")
def by_complement(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    for pivot, named in _corners(prover, goal.args[0]) if _inverted(prover) else ():
        for theorem in tried(prover, f"psd_block_of_pinv_schur_{pivot}", **named):
            return prover.convert(theorem, goal)
    return None


@hooks.before("equal")
def by_uniqueness(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    for side, other in (goal.args, goal.args[::-1]):
        if side.op == "pinv" and (theorem := _by_checking(prover, side.args[0], other, effort)):
            return prover.convert(theorem, goal)
    return None
