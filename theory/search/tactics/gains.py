"""Bounds on an L2 gain or a passivity index, by the bounded or the positive real lemma."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import product

from theory.anatomy import is_scalar_inequality
from theory.kernel import build
from theory.kernel.syntax import SCALAR, Node
from theory.kernel.theorem import Theorem
from theory.search import hooks, logic
from theory.search.citing import cite
from theory.search.context import Stuck
from theory.search.reasoner import Reasoner, opaque_terms
from theory.search.tactics import connectives

DOMAINS = {"l2_gain": "bounded-real", "passivity": "positive-real"}


def _responses(*formulas: Node) -> list[Node]:
    return [x for x in opaque_terms(*formulas) if x.op == "constant" and x.data[0] in DOMAINS]


@hooks.on_term("constant")
def stable_loop(prover: Reasoner, term: Node, effort: int) -> Theorem | None:
    if term.data[0] not in DOMAINS or build.hurwitz(term.args[0]) in prover.facts:
        return None
    return logic.apply(logic.axiom(DOMAINS[term.data[0]], "domain"), prover.definedness(term))


def _certificates(prover: Reasoner, F: Node, effort: int) -> Iterator[Node]:
    letters = prover.alphabet.letter_terms(*prover.stated("pd", "psd"))
    definite = [
        P for P in (*prover.hints, *letters) if P.shape == F.shape and prover.is_definite(P)
    ]
    yield from definite
    scalars = [s for s in letters if s.op == "scalar"]
    for P, s in product(definite, scalars if effort else ()):
        yield from (build.scale(s, P), build.scale(build.inv(s), P))
    yield build.eye(F.rows)


@hooks.before("psd", "pd", first=True)
def by_certificate(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    if goal.args[0].shape != SCALAR or prover.nesting or not _responses(goal):
        return None
    if theorem := prover.by_scalars(goal, 0):
        return theorem
    for term in _responses(goal):
        F, B, C, D = term.args
        named = {"F": F, "B": B, "C": C, "D": D, "K": C, "R": D}
        levels = [prover.alphabet.root(goal.args[0], term)]
        levels += [s for s in sorted(goal.free, key=str) if s.op == "scalar" and effort]
        is_gain = term.data[0] == "l2_gain"
        names = ("l2_gain_le", "l2_gain_le_of_storage") if is_gain else ("le_passivity_of_storage",)
        for t, P, name in product(filter(None, levels), _certificates(prover, F, effort), names):
            with suppress(Stuck):
                prover.add(cite(prover, name, effort=min(effort, 1), P=P, t=t, **named))
                if theorem := prover.by_scalars(goal, effort):
                    return theorem
    return None


@hooks.before("exists")
def by_bounded_gain(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """With a name for the matrix that a stated bound on a gain provides."""
    bounds = [f for f in prover.premises if is_scalar_inequality(f)]
    for fact, term in ((f, x) for f in bounds for x in _responses(f) if not prover.nesting):
        if term.data[0] == "l2_gain" and (t := prover.alphabet.root(fact.args[0], term)):
            named = dict(zip("FBCD", term.args, strict=True))
            found = cite(prover, "exists_lmi_of_l2_gain_le", effort=effort, t=t, **named)
            inner = prover.branch()
            inner.open_goals.clear()
            with inner.nested():
                reduction = connectives.obtaining(inner, goal, [found])
                return connectives.in_branch(inner, reduction, max(effort, 1))
    return None
