"""Lower bounds on a trace, by taking out one least eigenvalue after another."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from theory.kernel import build
from theory.kernel.normal import is_opaque
from theory.kernel.syntax import Node
from theory.kernel.theorem import Theorem
from theory.search.citing import cite
from theory.search.estimates.measures import semidefinite
from theory.search.estimates.relations import at_matrices
from theory.search.matching import factors, summands, transposed
from theory.search.reasoner import Reasoner
from theory.search.tactics.squares import total

MAX_DEPTH = 3


def _pairs(prover: Reasoner, M: Node) -> Iterator[tuple[Node, Node, Theorem | None]]:
    """Each W and U with tr M = tr(W U), and the equation if it is more than a rotation."""
    scalars, parts = factors(M)
    for k, W in enumerate(parts if len(parts) > 1 and not scalars else ()):
        U = build.mul(*parts[k + 1 :], *parts[:k])
        yield W, U, None
        if W.op in ("lyap", "dlyap") and len(W.args) == 2:
            F, source = W.args
            dual = Node(W.op, (transposed(F), U))
            duality = cite(prover, f"{W.op}_duality", None, F=transposed(F), Q=source, W=U)
            yield source, dual, duality
            yield dual, source, duality


def _below(prover: Reasoner, weight: Node, W: Node) -> Theorem | None:
    """λmin(S) I ⪯ W, where W is S and something semidefinite."""
    (S,) = weight.args
    bound = cite(prover, "lambda_min_smul_one_le", None, S=S)
    if prover.alphabet.are_equal(S, W):
        return bound
    rest = semidefinite(prover, build.sub(W, S))
    return rest and total([bound, rest])


def _of_semidefinite(
    prover: Reasoner, P: Node, least: Sequence[Node], depth: int
) -> Iterator[Theorem]:
    if P.op == "lyap" or any(prover.alphabet.are_equal(P, x.args[0]) for x in least):
        yield at_matrices(prover, "lambda_min_le_trace_of_psd", P)
    if is_opaque(P) and (build.lambda_min(P) not in least or build.norm(P) in prover.terms):
        yield at_matrices(prover, "norm_le_trace", P)
    if P.op == "dlyap" and len(P.args) == 2 and semidefinite(prover, P.args[1]):
        yield at_matrices(prover, "trace_le_trace_dlyap", *P.args)
        yield from lower_bounds(prover, P.args[1], least, depth + 1)


def lower_bounds(
    prover: Reasoner, M: Node, least: Sequence[Node], depth: int = 0
) -> Iterator[Theorem]:
    """Facts that bound tr M below by these least eigenvalues and by norms."""
    if depth > MAX_DEPTH:
        return
    are_equal = prover.alphabet.are_equal
    for part in summands(M):
        if depth and (sign := semidefinite(prover, part)):
            yield cite(prover, "trace_nonneg", sign)
            yield from _of_semidefinite(prover, part, least, depth)
        halves = factors(part)[1]
        if depth and len(halves) == 2 and are_equal(halves[0], transposed(halves[1])):
            X = min(halves, key=lambda x: x.weight)
            is_stated = build.fro(X) in prover.terms
            yield at_matrices(prover, "fro_sq" if is_stated else "norm_sq_le_trace", X)
        for W, U, equation in _pairs(prover, part):
            weights = [x for x in least for Y in {W, *summands(W)} if are_equal(x.args[0], Y)]
            if weights and (other := semidefinite(prover, U)):
                yield from [equation] if equation else []
                for weight in weights:
                    if bound := _below(prover, weight, W):
                        yield cite(prover, "trace_mul_ge", bound, other, P=W, Q=U, t=weight)
                yield from lower_bounds(prover, U, least, depth + 1)
