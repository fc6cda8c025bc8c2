"""A block triangular loop is as stable as its diagonal blocks, perhaps after a change of state."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from theory.kernel import build
from theory.kernel.build import eye, mul, transpose
from theory.kernel.syntax import Node, Size
from theory.kernel.theorem import Theorem
from theory.search import hooks
from theory.search.algebra import factoring
from theory.search.basics import SOLUTION
from theory.search.citing import cite, tried
from theory.search.reasoner import Reasoner
from theory.search.tactics import lyapunov


def _shears(size: Size) -> Iterator[tuple[Node, Node]]:
    """No change of state, and those such as (x, x̂) to (x, x − x̂), each with its inverse."""
    yield eye(size), eye(size)
    half = size[: len(size) // 2]
    if half + half == size:
        one, zero = eye(half), build.zeros(half, half)
        lower = [build.block([[one, zero], [corner, one]]) for corner in (one, build.neg(one))]
        for pair in (lower, lower[::-1]):
            yield pair[0], pair[1]
            yield transpose(pair[0]), transpose(pair[1])


def _cascades(prover: Reasoner, F: Node) -> Iterator[tuple[Node, Node, dict[str, Node]]]:
    """Each S, with its inverse, for which S⁻¹ F S is [[A, B], [0, D]]; and those blocks."""
    for (shear, undone), halves in product(_shears(F.rows), factoring.halves(F.rows)):
        changed = F if shear.op == "eye" else mul(undone, F, shear)
        for first, second in (halves, halves[::-1]):
            if prover.is_zero(factoring.part(prover, changed, second, first)):
                places = (first, first), (first, second), (second, second)
                A, B, D = (factoring.part(prover, changed, *place) for place in places)
                order = factoring.picker(F.rows, [*first, *second])
                yield mul(shear, order), mul(transpose(order), undone), {"A": A, "B": B, "D": D}


@hooks.before(*SOLUTION)
def by_parts(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    F, *others = goal.args
    if others or len(F.rows) == 1 or set(F.rows) == {1}:
        return None
    for S, undone, parts in _cascades(prover, F):
        claims = [Node(goal.op, (parts[name],)) for name in "AD"]
        if not any(map(prover.doubts, claims)):
            proofs = [prover.require(claim, effort) for claim in claims]
            whole = cite(prover, f"{goal.op}_upper", *proofs, **parts)
            return cite(prover, f"{goal.op}_of_invariant", whole, D=F, X=undone, K=S)
    return None


@hooks.on_fact(*SOLUTION)
def stable_parts(prover: Reasoner, fact: Node, effort: int) -> None:
    F, *others = fact.args
    if effort or others or len(F.rows) == 1 or fact not in prover.premises:
        return
    name, stable = f"{fact.op}_of_invariant", prover.facts[fact]
    for S, undone, parts in _cascades(prover, F):
        halves = factoring.halves(S.cols)[len(parts["A"].rows) - 1]
        top, bottom = (factoring.picker(S.cols, places) for places in halves)
        X, K = mul(S, top), mul(transpose(top), undone)
        prover.add_all(tried(prover, name, stable, D=parts["A"], X=X, K=K))
        X, K = mul(transpose(undone), bottom), transpose(mul(S, bottom))
        dual = lyapunov.transposed(stable)
        for turned in tried(prover, name, dual, D=transpose(parts["D"]), X=X, K=K):
            prover.add(prover.convert(lyapunov.transposed(turned), Node(fact.op, (parts["D"],))))
