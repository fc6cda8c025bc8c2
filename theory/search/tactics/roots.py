"""Semidefinite matrices compare as their squares do, and commuting ones multiply."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, takewhile

from theory.anatomy import is_matrix_inequality, occurrences, subject
from theory.kernel import build
from theory.kernel.syntax import ONE, SCALAR, Node
from theory.kernel.theorem import Theorem
from theory.search import hooks
from theory.search.algebra.alphabet import by_sign
from theory.search.citing import cite, learn
from theory.search.estimates.reductions import at_vectors
from theory.search.logic import matrix_of
from theory.search.reasoner import Reasoner

MAX_FACTORS = 6


def _has_root(prover: Reasoner, term: Node) -> bool:
    roots = occurrences(["sqrtm"], *prover.alphabet.letter_terms(term))
    return term.shape != SCALAR and any(root.shape == term.shape for root in roots)


@hooks.before("psd", "equal")
def by_squares_of_sides(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    gap = subject(goal)
    if prover.nesting or prover.generation or len(gap.rows) > 1 or not _has_root(prover, gap):
        return None
    sides = by_sign(prover.alphabet.poly(gap))
    Q, P = (prover.alphabet.poly_term(side, *gap.rows, *gap.cols) for side in sides)
    single = (M for side, M in zip(sides, (Q, P), strict=True) if len(side) == 1)
    if not all(sides) or not any(_has_root(prover, M) for M in single):
        return None
    if goal.op == "equal" and (theorem := prover.equation(goal)):
        return theorem
    squares = build.mul(P, P), build.mul(Q, Q)
    claim = build.at_most(*squares) if goal.op == "psd" else build.equal(*squares)
    with prover.nested():
        proofs = [prover.require(x, min(effort, 1)) for x in (build.psd(P), build.psd(Q), claim)]
    name = "le_of_mul_self_le" if goal.op == "psd" else "eq_of_mul_self_eq"
    return prover.convert(cite(prover, name, *proofs, P=P, Q=Q), goal)


def _only_matrix(formula: Node) -> Node | None:
    letters = [x for x in formula.free if x.shape != SCALAR and is_matrix_inequality(formula)]
    return letters[0] if len(letters) == 1 and letters[0].shape == formula.args[0].shape else None


@hooks.on_fact("psd", "pd")
def product_of_bounds(prover: Reasoner, fact: Node, effort: int) -> None:
    """Bounds on one symmetric matrix commute, so they multiply as bounds on a number do."""
    if effort != 1 or fact not in prover.premises or not (letter := _only_matrix(fact)):
        return
    powers = [x for x in prover.in_play("power") if x.args[0] is letter]
    earlier = takewhile(lambda other: other is not fact, prover.premises)
    for P in [*powers, *(other.args[0] for other in earlier if _only_matrix(other) is letter)]:
        learn(prover, "psd_mul_of_commute", P=P, Q=fact.args[0])


def _commuting_products(prover: Reasoner) -> Iterator[Theorem]:
    """Such as (b I − P)(P − a I), and the same times P⁻¹."""

    def is_shifted(fact: Theorem) -> bool:
        return any(not word for _, word in prover.alphabet.poly(matrix_of(fact)))

    groups: dict[Node, list[Theorem]] = {}
    for fact in prover.known("psd", "pd"):
        M = matrix_of(fact)
        letters = [x for x in prover.alphabet.letter_terms(M) if x.shape != SCALAR]
        degree = max((len(word) for _, word in prover.alphabet.poly(M)), default=0)
        if len(M.rows) == 1 == degree and [x.shape for x in letters] == [M.shape]:
            groups.setdefault(letters[0], []).append(fact)
    for letter, facts in groups.items():
        inverses = groups.get(build.inv(letter), [])
        for one, other in combinations(facts[:MAX_FACTORS], 2):
            if is_shifted(one) or is_shifted(other):
                yield (product := cite(prover, "psd_mul_of_commute", one, other, None))
                for inverse in inverses[:1] if is_shifted(one) and is_shifted(other) else ():
                    yield cite(prover, "psd_mul_of_commute", product, inverse, None)


@hooks.after("psd", "pd")
def by_commuting(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """With those products, and with the value of each matrix fact at the goal's vectors."""
    (term,) = goal.args
    if prover.nesting or prover.generation or effort > 1:
        return None
    branch = prover.branch()
    if not (products := list(_commuting_products(branch))):
        return None
    branch.add_all(products)
    vectors = [x for x in prover.alphabet.letter_terms(term) if x.cols == ONE != x.rows]
    if term.shape != SCALAR or not vectors:
        return branch.by_signs(goal, effort, kernel=False)
    return at_vectors(branch, vectors[:2]).by_scalars(goal, 1)
