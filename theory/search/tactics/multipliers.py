"""Unknowns that enter an inequality linearly: the S-lemma, projection and Petersen's lemma."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import product

from flint import fmpq

from theory.anatomy import body_at, flattened, is_matrix_inequality
from theory.kernel import build
from theory.kernel.build import mul, neg, transpose
from theory.kernel.normal import Form
from theory.kernel.substitution import substitute
from theory.kernel.syntax import ONE, SCALAR, Node
from theory.kernel.theorem import Theorem
from theory.search import hooks
from theory.search.algebra import factoring
from theory.search.algebra.alphabet import cells, selector
from theory.search.citing import cite
from theory.search.context import Stuck
from theory.search.reasoner import Reasoner
from theory.search.tactics import connectives, existence


def linear_parts(prover: Reasoner, M: Node, unknowns: Sequence[Node]) -> tuple[Node, ...] | None:
    """Q, B and C with M = Q + B X C + (B X C)ᵀ, where X stacks the unknowns."""
    alphabet, first = prover.alphabet, unknowns[0]
    if any(factoring.is_block(X) or X.cols != first.cols or X.shape == SCALAR for X in unknowns):
        return None
    letters = [next(iter(alphabet.poly(X)))[1] for X in unknowns]
    table: dict[tuple[int, int, str, str], dict[tuple[int, str], fmpq]] = {}
    for i, j, poly in cells(alphabet.form(M)):
        for ((atoms, word), c), (k, letter) in product(poly.items(), enumerate(letters)):
            left, found, right = word.partition(letter)
            if found:
                table.setdefault((i, k, atoms, left), {})[j, right] = c
    if not table:
        return None
    common = next(iter(table.values()))
    pivot = next(iter(common))
    B: Form = [[{} for _ in unknowns] for _ in M.rows]
    C: Form = [[{} for _ in M.cols]]
    for (i, k, atoms, left), entries in table.items():
        B[i][k][atoms, left] = entries.get(pivot, fmpq(1)) / common[pivot]
    for (j, right), c in common.items():
        C[0][j]["", right] = c
    X = build.block([[X] for X in unknowns])
    parts = alphabet.term(B, M.rows, X.rows), alphabet.term(C, X.cols, M.cols)
    half = mul(parts[0], X, parts[1])
    Q = alphabet.expanded(build.add(M, neg(half), neg(transpose(half))))
    return (Q, *parts) if all(term.free.isdisjoint(unknowns) for term in (Q, *parts)) else None


def _unknowns(prover: Reasoner, goal: Node) -> tuple[list[Node], list[Node]]:
    """Fresh letters for what is to exist, and the matrix inequalities that they must meet."""
    letters, body = list[Node](), goal
    while body.op == "exists":
        letters.append(connectives.arbitrary(prover, body.args[0], goal, *letters))
        body = body_at(body, letters[-1])
    parts = filter(is_matrix_inequality, flattened(body, "and"))
    return letters, [f for f in parts if not f.free.isdisjoint(letters)]


@hooks.before("exists")
def by_projection(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    unknowns, inequalities = _unknowns(prover, goal)
    if [f.op for f in inequalities] != ["pd"]:
        return None
    if not (parts := linear_parts(prover, inequalities[0].args[0], unknowns)):
        return None
    Q, B, C = parts

    def blocks(X: Node) -> list[Node]:
        return [mul(transpose(selector(B.cols, k)), X) for k in range(len(unknowns))]

    found = cite(prover, "projection", effort=max(effort, 1), Q=Q, B=B, C=C)
    return existence.with_value(prover, goal, found, blocks, effort)


@hooks.after("exists")
def by_s_lemma(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """A multiplier t for G − t F, from the sign of G where F is nonnegative."""
    (t, *others), inequalities = _unknowns(prover, goal)
    if others or t.op != "scalar" or len(inequalities) != 1:
        return None
    (M,), is_strict = inequalities[0].args, inequalities[0].op == "pd"
    parts = prover.alphabet.in_powers_of(M, t)
    if parts.keys() != {0, 1} or not (effort or any(f.op == "forall" for f in prover.premises)):
        return None
    vectors = {x for f in prover.premises for x in f.free if x.shape == (M.rows, ONE)}
    ways = [("s_lemma", {"u": u}) for u in sorted(vectors, key=str) if not is_strict]
    for (name, named), sign in product([*ways, ("s_lemma_strict", {})], (neg, build.add)):
        with suppress(Stuck):
            found = cite(prover, name, effort=max(effort, 1), F=sign(parts[1]), G=parts[0], **named)
            values = (lambda s: [s]) if sign is neg else (lambda s: [neg(s)])
            return existence.with_value(prover, goal, found, values, effort)
    return None


@hooks.before("exists")
def by_petersen(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """A scaling, from an inequality that holds for every contraction."""
    universal = [f for f in prover.premises if f.op == "forall" and f.args[1].op == "implies"]
    for fact in universal if goal.args[0].op == "scalar" else ():
        D = connectives.arbitrary(prover, fact.args[0], fact)
        robust = substitute(fact.args[1].args[1], {fact.args[0]: D})
        if robust.op == "pd" and (parts := linear_parts(prover, robust.args[0], [D])):
            Q, B, C = parts
            found = cite(prover, "petersen_converse", effort=1, Q=Q, B=B, C=C)
            for values in (lambda s: [build.inv(s)], lambda s: [s]):
                with suppress(Stuck):
                    return existence.with_value(prover, goal, found, values, effort)
    return None
