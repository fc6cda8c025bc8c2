"""Arithmetic on indices: polynomials in naturals, and where a formula has them."""

from __future__ import annotations

from functools import lru_cache, reduce

from theory.anatomy import rational
from theory.kernel import build
from theory.kernel.syntax import Node, free_variables, is_natural, subterms
from theory.search.algebra.alphabet import Alphabet
from theory.search.clock import Clock
from theory.search.reasoner import opaque_terms

INDEXED = ("element", "power", "total")  # the index is the last operand
ZERO, ONE = build.number(0), build.number(1)

Polynomial = dict[tuple[Node, ...], int]


def _is_integer(term: Node) -> bool:
    if term.op in ("add", "neg", "mul", "scale", "pow"):
        return all(map(_is_integer, term.args))
    return is_natural(term) or ((value := rational(term)) is not None and value.denominator == 1)


def _spelling(atom: Node) -> str:
    return str(atom.args[0].rows if atom.args else atom)


@lru_cache(maxsize=4096)
def polynomial(term: Node) -> Polynomial | None:
    """The term multiplied out, if it is built of naturals, dimensions and integers."""
    if not _is_integer(term):
        return None
    alphabet = Alphabet(Clock())
    terms = ((alphabet.factors(atoms), c) for (atoms, _), c in alphabet.poly(term).items())
    return {tuple(sorted(factors, key=_spelling)): int(c) for factors, c in terms}


def _written(poly: Polynomial) -> Node:
    parts = []
    for monomial in sorted(poly, key=lambda m: (-len(m), [*map(_spelling, m)])):
        count = poly[monomial]
        factors = [build.number(count)] * (count != 1 or not monomial)
        parts.append(reduce(build.scale, [*factors, *monomial]))
    return build.add(*parts) if parts else ZERO


def sides(term: Node) -> tuple[Node, Node] | None:
    """Two naturals, each in standard form, whose difference is the term."""
    if (poly := polynomial(term)) is None:
        return None
    more, less = ({m: sign * c for m, c in poly.items() if sign * c > 0} for sign in (1, -1))
    return _written(more), _written(less)


def standard(term: Node) -> Node | None:
    """The one way to write the term as a natural, if it is one whatever its letters are."""
    both = sides(term)
    return both[0] if both and both[1] is ZERO else None


def minus(index: Node, other: Node) -> Node | None:
    return standard(build.sub(index, other))


def following(index: Node) -> Node:
    return build.add(index, ONE)


def offset(index: Node) -> int:
    return (polynomial(index) or {}).get((), 0)


def is_arithmetic(formula: Node) -> bool:
    """Whether a formula only compares indices."""
    if formula.op == "and":
        return all(map(is_arithmetic, formula.args))
    is_comparison = formula.op in ("psd", "pd", "equal")
    return is_comparison and all(polynomial(arg) is not None for arg in formula.args)


def indexed_terms(*roots: Node) -> list[Node]:
    """The elements, powers and sums outside any binder, innermost first."""
    return [term for term in opaque_terms(*roots) if term.op in INDEXED]


def indices(*roots: Node) -> list[Node]:
    """The indices outside any binder, with those of uninterpreted symbols."""
    found = [term.args[-1] for term in indexed_terms(*roots)]
    free = frozenset().union(*map(free_variables, roots))
    for node in subterms(*roots):
        if node.op in ("function", "predicate") and node.free <= free:
            found += [arg for arg in node.args if polynomial(arg) is not None]
    return list(dict.fromkeys(found))


def naturals(*roots: Node) -> list[Node]:
    return sorted({x for root in roots for x in free_variables(root) if x.op == "natural"}, key=str)


def is_universal(formula: Node) -> bool:
    return formula.op == "forall" and formula.args[0].op == "natural"


def is_counted(formula: Node) -> bool:
    """Whether it has an element, a power, a sum, or a claim about all naturals."""
    return any(node.op in INDEXED or is_universal(node) for node in subterms(formula))
