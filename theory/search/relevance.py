"""Which hypotheses bear on a goal, judged by the letters that they share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

from theory.anatomy import occurrences
from theory.kernel.substitution import SYMBOLS
from theory.kernel.syntax import Node, free_variables

Letters = frozenset[Hashable]
T = TypeVar("T")


def letters(*nodes: Node) -> Letters:
    """The free variables and the uninterpreted symbols."""
    symbols = {node.data for node in occurrences(SYMBOLS, *nodes)}
    return frozenset[Hashable](symbols).union(*map(free_variables, nodes))


def _neighbourhood(known: frozenset[T], mentioned: Iterable[frozenset[T]]) -> frozenset[T]:
    return known.union(*(own for own in mentioned if own & known))


def component(known: frozenset[T], mentioned: Sequence[frozenset[T]]) -> frozenset[T]:
    """All that a chain of overlapping groups ties to what is known."""
    while (wider := _neighbourhood(known, mentioned)) != known:
        known = wider
    return known


def components(formulas: Sequence[Node]) -> list[list[Node]]:
    """The formulas, in groups that share no letter."""
    mentioned, groups = [letters(formula) for formula in formulas], dict[Letters, list[Node]]()
    for formula, own in zip(formulas, mentioned, strict=True):
        groups.setdefault(component(own, mentioned), []).append(formula)
    return list(groups.values())


def _without_dead_ends(wanted: Letters, mentioned: list[Letters]) -> list[Letters]:
    """Drop what ties the others to a letter of its own, which can seldom be got rid of."""
    while True:
        counts = Counter(x for own in mentioned if len(own) > 1 for x in own - wanted)
        kept = [own for own in mentioned if all(counts[x] != 1 for x in own)]
        if len(kept) == len(mentioned):
            return kept
        mentioned = kept


def circles(formulas: Sequence[Node], goals: Sequence[Node]) -> list[list[Node]]:
    """Growing proper subsets of the formulas, each likely to hold what the goals need."""
    wanted, mentioned = letters(*goals), [letters(formula) for formula in formulas]
    through = _without_dead_ends(wanted, mentioned)
    scopes = (
        wanted,
        _neighbourhood(wanted, through),
        component(wanted, through),
        component(wanted, mentioned),
    )
    found: list[list[Node]] = []
    for scope in scopes:
        circle = [formula for formula, own in zip(formulas, mentioned, strict=True) if own <= scope]
        if circle not in found and len(circle) < len(formulas):
            found.append(circle)
    return found
