"""Chains of bounds, joined up so that the scalar prover sees only their ends."""

from __future__ import annotations

from contextlib import suppress
from itertools import product
from typing import NamedTuple

from flint import fmpq

from theory.anatomy import is_scalar_inequality
from theory.kernel import build
from theory.kernel.normal import Poly, add_into
from theory.kernel.syntax import RELATIONS, SCALAR, Node
from theory.kernel.theorem import Theorem
from theory.search.algebra.alphabet import atoms_of
from theory.search.context import Stuck
from theory.search.estimates.measures import weighted
from theory.search.reasoner import Reasoner, opaque_terms
from theory.search.tactics import squares

MAX_PAIRS = 16  # of a lower and an upper bound on one quantity


class Link(NamedTuple):
    poly: Poly
    theorem: Theorem

    def slope(self, atom: str) -> Poly:
        return {(s.replace(atom, "", 1), ""): c for (s, _), c in self.poly.items() if atom in s}


def _only(prover: Reasoner, facts: list[Theorem]) -> Reasoner:
    """A branch whose scalar inequalities are just these."""
    branch = prover.branch()
    branch.facts = {f: fact for f, fact in prover.facts.items() if not is_scalar_inequality(f)}
    branch.facts |= {fact.conclusion: fact for fact in facts}
    return branch


def without_middles(prover: Reasoner, goal: Node) -> Reasoner | None:
    """Eliminate the quantities that neither the goal nor a hypothesis has, if there are any."""

    def reduced(formula: Node) -> Poly:
        return prover.remainder(formula.args[0])[0][0]

    links = [Link(reduced(f), fact) for f, fact in prover.facts.items() if is_scalar_inequality(f)]
    signs = [link for link in links if len(link.poly) == 1 and min(link.poly.values()) > 0]
    signed = {s for link in signs for s, _ in link.poly if len(s) == 1}
    plain = _only(prover, [link.theorem for link in signs])
    stated = [f for f in (goal, *prover.premises) if f.op in RELATIONS]
    terms = [x for f in stated for x in (*f.args, *opaque_terms(f)) if x.shape == SCALAR]
    ends = atoms_of(*(prover.remainder(term)[0][0] for term in terms))

    def is_positive(poly: Poly) -> bool:
        return all(c > 0 and signed.issuperset(s) for (s, _), c in poly.items())

    def joined(atom: str, below: Link, above: Link) -> Link:
        weights = add_into({}, above.slope(atom), -1), below.slope(atom)
        if weights[0] == weights[1]:
            weights = ({("", ""): fmpq(1)},) * 2
        poly: Poly = {}
        parts = []
        for weight, link in zip(weights, (below, above), strict=True):
            prover.alphabet.times(weight, link.poly, poly)
            parts.append(weighted(plain, link.theorem, weight))
        claim = build.psd(prover.alphabet.scalar(poly))
        return Link(poly, prover.convert(squares.total(parts), claim))

    def sides(atom: str) -> tuple[list[Link], list[Link]]:
        own = [link for link in links if link.slope(atom)]
        below = [link for link in own if is_positive(link.slope(atom))]
        return below, [x for x in own if is_positive(add_into({}, x.slope(atom), -1))]

    links = [link for link in links if not is_positive(link.poly) or link in signs]
    is_shorter = False
    while middles := [
        (len(below) * len(above), atom, below, above)
        for atom in dict.fromkeys(atoms_of(*(link.poly for link in links)))
        if atom not in ends and all(s.count(atom) < 2 for x in links for s, _ in x.poly)
        for below, above in [sides(atom)]
        if len(below) * len(above) <= MAX_PAIRS
    ]:
        _, atom, below, above = min(middles, key=lambda middle: middle[0])
        links = [link for link in links if not link.slope(atom)]
        for pair in product([x for x in below if x not in signs] or below[:1], above):
            with suppress(Stuck):
                link, is_shorter = joined(atom, *pair), True
                if not is_positive(link.poly) and all(link.poly != x.poly for x in links):
                    links.append(link)
    return _only(prover, [link.theorem for link in links]) if is_shorter else None
