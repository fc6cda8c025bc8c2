"""What squares are made of: w · Xᵀ H X and w · tr(Xᵀ H X G), with w ≥ 0 and H, G ⪰ 0 known."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from flint import fmpq

from theory.kernel.normal import UNIT, Form, Monomial, Poly, add_into
from theory.kernel.syntax import ONE, Node, Size, subterms
from theory.kernel.theorem import Theorem
from theory.search.algebra.alphabet import cells, monomials
from theory.search.context import Context
from theory.search.logic import identity_is_definite, matrix_of

Target = tuple[int, int, Monomial]


@dataclass(eq=False)
class KnownSign:
    theorem: Theorem
    size: Size
    form: Form
    monomials: list[tuple[int, int, Monomial]]
    is_identity: bool
    # Its inverse, where that is a simpler fact that gives the same squares.
    base: KnownSign | None = None


@dataclass(eq=False)
class Weight:
    theorems: tuple[Theorem, ...]
    poly: Poly
    monomials: list[str]


class Generator(NamedTuple):
    weight: Weight
    left: KnownSign
    right: KnownSign | None


class Element(NamedTuple):
    """A monomial in one block of X."""

    row: int
    atoms: str
    word: str
    col: int


class Generators:
    """The known signs of a context, for a goal of this size, with weights of `most` factors."""

    def __init__(self, context: Context, size: Size, seeds: list[Node], most: int) -> None:
        self.context, self.alphabet, self.ideal = context, context.alphabet, context.ideal
        self.size = size
        theorems = context.known("pd") + context.known("psd")
        theorems = [fact for fact in theorems if fact.conclusion not in context.superseded]
        nodes = [*seeds, *(fact.conclusion for fact in (*theorems, *context.known("equal")))]
        dims = dict.fromkeys(d for node in subterms(*nodes) if node.shape for d in node.rows)
        facts = self._distinct([*(identity_is_definite((d,)) for d in (*dims, *size)), *theorems])
        self.scalars = [fact for fact in facts if fact.size == ONE and not fact.is_identity]
        self.facts = [fact for fact in facts if fact not in self.scalars]
        self.weights = self._weights(most, [f for f in self.scalars if not self._is_reciprocal(f)])
        self._pair_inverses()
        self._products: dict[tuple[Generator, Element, Element], tuple[int, int, Poly]] = {}

    def _is_reciprocal(self, fact: KnownSign) -> bool:
        """Whether the fact is 1/t for a monomial t. The weight t gives the same squares."""
        (node,) = fact.theorem.conclusion.args
        return node.op == "inv" and len(self.alphabet.poly(node.args[0])) == 1

    def _pair_inverses(self) -> None:
        definite = [fact for fact in self.facts if fact.theorem.conclusion.op == "pd"]
        for inverse in definite:
            (node,) = inverse.theorem.conclusion.args
            for fact in definite if node.op == "inv" else ():
                if fact.size != inverse.size or fact.base or inverse.base or fact is inverse:
                    continue
                if not self.context.are_equal(node.args[0], matrix_of(fact.theorem)):
                    continue
                if len(fact.size) > 1 or len(fact.form[0][0]) == 1:
                    inverse.base = fact
                else:
                    fact.base = inverse

    def _canonical(
        self, generator: Generator, element: Element
    ) -> Iterator[tuple[Generator, Element]]:
        """Irreducible elements, of the base facts, whose span holds this one."""
        alphabet, (weight, left, right) = self.alphabet, generator
        row, atoms, word, col = element
        parts = [(row, {alphabet.monomial(atoms, word): fmpq(1)}, col)]
        if left.base:
            parts = [(i, alphabet.times(r[row], parts[0][1]), col) for i, r in enumerate(left.form)]
        if right and right.base:
            row_of_g = list(enumerate(right.form[col]))
            parts = [(i, alphabet.times(p, g), j) for i, p, _ in parts for j, g in row_of_g]
        generator = Generator(weight, left.base or left, right and (right.base or right))
        for i, poly, j in parts:
            for monomial in self.ideal.normal(poly, left.size[i]):
                yield generator, Element(i, *monomial, j)

    def cell(self, generator: Generator, one: Element, other: Element) -> tuple[int, int, Poly]:
        """What one cell of a Gram matrix, with its mirror image, adds to the goal."""
        if (generator, one, other) not in self._products:
            first, second = sorted((one, other), key=lambda element: element.col)
            i, j, poly = self.product(generator, first, second, reduced=True)
            if i == j and one != other:
                add_into(poly, self.alphabet.transposed(poly))
            self._products[generator, one, other] = i, j, poly
        return self._products[generator, one, other]

    def _forms(self, node: Node) -> tuple[Form, Form]:
        return self.alphabet.form(node), self.context.remainder(node)

    def _monomials(self, *nodes: Node) -> list[Target]:
        """Of each node in turn, as it is written and as the equations reduce it."""
        entries = (cell for node in nodes for form in self._forms(node) for cell in cells(form))
        return list(dict.fromkeys((i, j, m) for i, j, poly in entries for m in poly))

    def _distinct(self, theorems: list[Theorem]) -> list[KnownSign]:
        facts: dict[object, KnownSign] = {}
        for theorem in theorems:
            (node,) = theorem.conclusion.args
            forms = self._forms(node)
            key = node.rows, tuple(frozenset(poly.items()) for row in forms[1] for poly in row)
            if any(key[1]):
                form = min(forms, key=lambda form: len(monomials(form)))
                is_identity = node.op == "eye" and len(node.rows) == 1
                fact = KnownSign(theorem, node.rows, form, self._monomials(node), is_identity)
                if not (first := facts.setdefault(key, fact)).is_identity:
                    first.monomials += [m for m in fact.monomials if m not in first.monomials]
        return list(facts.values())

    def _weights(self, most: int, scalars: list[KnownSign]) -> list[Weight]:
        weights: dict[object, Weight] = {}
        for count in range(most + 1):
            for chosen in combinations(scalars, count):
                poly = {UNIT: fmpq(1)}
                for fact in chosen:
                    poly = self.alphabet.times(poly, fact.form[0][0])
                normal = self.ideal.normal(poly, 1)
                products = [atoms for atoms, _ in dict.fromkeys([*poly, *normal])]
                weight = Weight(tuple(fact.theorem for fact in chosen), poly, products)
                if normal and len(weights) < 200:
                    weights.setdefault(frozenset(normal.items()), weight)
        return list(weights.values())

    def dims(self, generator: Generator) -> tuple[Size, Size]:
        """The shape of X."""
        return generator.left.size, generator.right.size if generator.right else self.size

    def raw_product(self, generator: Generator, one: Element, other: Element) -> Poly:
        """oneᵀ H other, times G if there is one, before the weight and any trace."""
        alphabet, (_, left, right) = self.alphabet, generator
        middle, turned = left.form[one.row][other.row], alphabet.flipped(one.word)
        poly = alphabet.sandwich(one.atoms + other.atoms, turned, middle, other.word)
        return alphabet.times(poly, right.form[other.col][one.col]) if right else poly

    def product(
        self, generator: Generator, one: Element, other: Element, reduced: bool
    ) -> tuple[int, int, Poly]:
        """Where in the goal a pair of elements lands, and with what."""
        poly, dim = self.raw_product(generator, one, other), self.dims(generator)[1][one.col]
        if generator.right:
            poly = self.alphabet.trace(self.ideal.normal(poly, dim) if reduced else poly, dim)
        if generator.weight.theorems:
            poly = self.alphabet.times(generator.weight.poly, poly)
        return (0, 0, poly) if generator.right else (one.col, other.col, poly)
