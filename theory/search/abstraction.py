"""Restating a claim over fresh letters for its large repeated terms."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache
from math import prod

from theory import rewriting
from theory.anatomy import occurrences
from theory.kernel import build
from theory.kernel.normal import is_opaque
from theory.kernel.substitution import fresh
from theory.kernel.syntax import BINDERS, RELATIONS, SCALAR, VARIABLES, Node, subterms

_CONNECTIVES = ("and", "implies")
MAX_LAYERS = 4
VAST = 100_000  # monomials


def replaced(root: Node, images: Mapping[Node, Node]) -> Node:
    """With each outermost occurrence of a key replaced, except under a binder."""
    binders = {node: node for node in occurrences(BINDERS, root)}
    return rewriting.replaced(root, {**binders, **images})


def template(formula: Node, part: Node) -> Callable[[Node], Node]:
    return lambda hole: replaced(formula, {part: hole})


@lru_cache(maxsize=4096)
def _monomials(node: Node) -> int:
    """At most how many terms the node multiplies out to."""
    counts = [_monomials(arg) for arg in node.args]
    if node.op == "pow":
        return int(counts[0] ** min(node.data[0], 64))
    if node.op in ("mul", "scale"):
        return prod(counts)
    return 1 if node.shape and is_opaque(node) else max(sum(counts), 1)


def is_vast(root: Node, named: Collection[Node]) -> bool:
    """Whether the root has a named term that is far too long to multiply out."""
    return bool(named) and any(x in named and _monomials(x) > VAST for x in subterms(root))


def _uses(roots: Sequence[Node], closed: set[Node]) -> Counter[Node]:
    """How many places use each term, if the closed terms are not looked into."""
    uses, waiting = Counter(roots), list(dict.fromkeys(roots))
    while waiting:
        node = waiting.pop()
        for arg in () if node in closed or node.op in BINDERS else node.args:
            waiting += [] if uses[arg] else [arg]
            uses[arg] += 1
    return uses


def _is_large(node: Node) -> bool:
    is_plain = node.op in ("transpose", "neg", "block", "inv", "tr")
    return bool(node.shape) and not is_plain and node.weight > 3 and len(node.free) > 1


def choices(goal: Node, given: Sequence[Node]) -> list[list[Node]]:
    """Sets of terms to put letters for: the outermost repeated ones, then just such sums."""
    roots = [goal, *(f for f in given if f.op in (*RELATIONS, *_CONNECTIVES))]
    found: list[list[Node]] = []
    for sums_only in (False, True):
        closed: set[Node] = set()
        uses = _uses(roots, closed)
        for node in reversed(subterms(*roots)):
            is_repeated = _is_large(node) and uses[node] + uses[build.transpose(node)] // 2 > 1
            if is_repeated and (node.op == "add" or not sums_only):
                closed.add(node)
                uses = _uses(roots, closed)
        chosen = [node for node in subterms(goal) if node in closed and uses[node]]
        chosen += [node for node in subterms(*given) if node in closed and node not in chosen]
        if chosen and chosen not in found:
            found.append(chosen)
    return found


def layers(named: Collection[Node], roots: Sequence[Node]) -> list[list[Node]]:
    """The named terms in view: at first the outermost, then with the largest opened, and so on."""
    closed, found = {term for term in named if term.args}, list[list[Node]]()
    while shown := [term for term in _uses(roots, closed) if term in closed]:
        found.append(shown)
        inside = set(subterms(*(arg for term in shown for arg in term.args)))
        holding = {term for term in shown if closed.intersection(subterms(*term.args))}
        closed -= (holding or set(shown)) - inside
    return found[:MAX_LAYERS]


def fresh_letters(terms: Sequence[Node], avoid: Sequence[Node]) -> dict[Node, Node]:
    taken = occurrences(VARIABLES, *avoid)
    images = {}
    for k, term in enumerate(terms, 1):
        is_scalar = term.shape == SCALAR
        letter = build.scalar(f"c{k}") if is_scalar else build.matrix(f"M{k}", term.rows, term.cols)
        images[term] = fresh(letter, *taken)
    return images
