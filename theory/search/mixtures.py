"""Convex combinations: an inequality that holds at each vertex, and is affine, holds between."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import product

from theory.anatomy import occurrences
from theory.kernel import build
from theory.kernel.substitution import substitute
from theory.kernel.syntax import Node, subterms
from theory.kernel.theorem import Theorem
from theory.rewriting import replaced
from theory.search import logic
from theory.search.context import Stuck
from theory.search.logic import all_of, first_of, is_strict, matrix_of
from theory.search.matching import factors, summands
from theory.search.reasoner import Reasoner
from theory.search.tactics import squares

Renaming = dict[Node, Node]


def _weighted_letters(term: Node) -> dict[Node, Node]:
    """For w₁ A₁ + w₂ A₂ + …, the weight of each letter. Empty for any other term."""
    parts = [factors(part) for part in summands(term)] if term.op == "add" else []
    if not all(scalars and [M.op for M in matrices] == ["matrix"] for scalars, matrices in parts):
        return {}
    weights = {matrices[0]: build.mul(*scalars) for scalars, matrices in parts}
    return weights if len(weights) == len(parts) > 1 else {}


def _renaming(one: Node, other: Node) -> Renaming | None:
    """The change of letters that turns one formula into the other."""
    found: Renaming = {}
    logic.match(one, other, found)
    are_alike = all((x.op, x.shape) == (y.op, y.shape) for x, y in found.items())
    return found if are_alike and replaced(one, found) is other else None


def _combined(prover: Reasoner, weights: Sequence[Node], facts: Sequence[Theorem]) -> Theorem:
    """Σ wᵢ Mᵢ ⪰ 0. It is definite if each Mᵢ is, by cases on which weight is positive."""
    parts = [
        squares.scaled(f, prover.require(build.psd(w))) for w, f in zip(weights, facts, strict=True)
    ]
    weak = squares.total(parts)
    if not all(map(is_strict, facts)):
        return weak

    def from_weight(context: Reasoner, k: int) -> Theorem:
        case, is_last = build.pd(weights[k]), k == len(weights) - 1
        sign = context.require(case) if is_last else logic.assume(case)
        whole = squares.total([squares.scaled(facts[k], sign), *parts[:k], *parts[k + 1 :]])
        if_so = prover.convert(whole, build.pd(matrix_of(weak)))
        if is_last:
            return if_so
        rest = context.branch(logic.assume(build.negation(case)))
        return logic.by_cases(case, if_so, from_weight(rest, k + 1))

    return from_weight(prover, 0)


def _mixed(
    prover: Reasoner, goal: Node, weights: dict[Node, Node], base: Node
) -> tuple[Theorem, list[Node]] | None:
    """A premise about the first letter, at the combination; and the premises that this replaces."""
    first, renamings = next(iter(weights)), [(f, _renaming(base, f)) for f in prover.premises]
    vertices = (first_of((f, r) for f, r in renamings if r and r.get(first) is x) for x in weights)
    if not (found := all_of(vertices)):
        return None
    written = occurrences(["add"], goal)
    images = {}
    for x in (x for x in base.free if any(r[x] is not x for _, r in found)):
        mean = build.add(*map(build.scale, weights.values(), (r[x] for _, r in found)))
        images[x] = next((term for term in written if prover.are_equal(term, mean)), mean)
    combined = _combined(prover, [*weights.values()], [prover.premises[f] for f, _ in found])
    return prover.convert(combined, substitute(base, images)), [f for f, _ in found]


def mixed_premises(prover: Reasoner, goal: Node) -> list[Theorem] | None:
    """The premises, with those about the vertices of the goal's combinations mixed likewise."""
    facts, sums = dict(prover.premises), list(filter(None, map(_weighted_letters, subterms(goal))))
    for weights, base in product(sums, list(facts)):
        if base in facts and base.op in ("psd", "pd") and next(iter(weights)) in base.free:
            with suppress(Stuck):
                if result := _mixed(prover, goal, weights, base):
                    facts = {f: fact for f, fact in facts.items() if f not in result[1]}
                    facts[result[0].conclusion] = result[0]
    if facts.keys() == prover.premises.keys():
        return None
    # What is stated of each vertex's own Lyapunov matrix holds of their combination too.
    for term in dict.fromkeys(subterms(*(f for f in facts if f not in prover.premises))):
        if (weights := _weighted_letters(term)) and term.rows == term.cols:
            known = (
                prover.facts.get(build.pd(x)) or prover.facts.get(build.psd(x)) for x in weights
            )
            with suppress(Stuck):
                if signs := all_of(known):
                    sign = _combined(prover, [*weights.values()], signs)
                    facts[sign.conclusion] = prover.convert(sign, Node(sign.conclusion.op, (term,)))
    return list(facts.values())
