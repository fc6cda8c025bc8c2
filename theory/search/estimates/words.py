"""Products of the matrices whose sizes a claim speaks of, multiplied out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from flint import fmpq

from theory.kernel import build
from theory.kernel.normal import Form, is_opaque
from theory.kernel.syntax import SCALAR, Node, Shape
from theory.search.algebra.alphabet import cells, monomials
from theory.search.reasoner import Reasoner

MAX_LENGTH = 5
MAX_WRITTEN = 200


class Factor(NamedTuple):
    term: Node
    is_transposed: bool

    @property
    def node(self) -> Node:
        return build.transpose(self.term) if self.is_transposed else self.term


Word = tuple[Factor, ...]


def entries(form: Form) -> dict[Hashable, fmpq]:
    return {(i, j, *m): c for i, j, poly in cells(form) for m, c in poly.items()}


def direction(form: Form) -> Hashable:
    """What a matrix has in common with its rational multiples."""
    vector = entries(form)
    first = vector[min(vector, key=str)] if vector else 1
    return frozenset((row, c / first) for row, c in vector.items())


def as_written(
    prover: Reasoner, term: Node, known: Sequence[Node], split: Callable[[Node], list[Word]]
) -> list[Word]:
    """The products in a term, when its brackets are opened down to the known matrices.

    A bracket with an unknown matrix in it is first `split` into known ones.
    """
    factors = {
        (factor.node.shape, direction(prover.alphabet.form(factor.node))): factor
        for M in known
        for factor in (Factor(M, True), Factor(M, False))
    }

    def words(node: Node, may_stop: bool = True) -> list[Word]:
        found = factors.get((node.shape, direction(prover.alphabet.form(node))))
        if found and may_stop:
            return [(found,)]
        if node.op in ("add", "neg", "tr"):
            summands = [words(part) for part in node.args]
            is_stuck = node.op == "add" and node.weight * 2 < term.weight and not all(summands)
            return (split(node) if is_stuck else []) or [word for x in summands for word in x]
        if node.op == "scale" and node.shape == SCALAR:
            return [word for part in node.args for word in words(part)]
        if node.op == "scale":
            return words(node.args[1])
        if node.op == "transpose":
            flipped = (word[::-1] for word in words(node.args[0]))
            return [tuple(Factor(M, not flag) for M, flag in word) for word in flipped]
        if node.op in ("mul", "pow"):
            parts = node.args * (node.data[0] if node.data else 1)
            return [sum(w, ()) for w in islice(product(*map(words, parts)), MAX_WRITTEN)]
        return [()] if node.op == "eye" or (is_opaque(node) and node.shape == SCALAR) else []

    return list(dict.fromkeys(words(term, False)))


def characters(prover: Reasoner, *forms: Form) -> set[str]:
    """The matrix letters in these normal forms. A letter and its transpose differ."""
    found = set[str]()
    for atoms, word in monomials(*forms):
        traced = "".join(map(prover.alphabet.traced, atoms))
        found.update(word, traced, prover.alphabet.flipped(traced))
    return found


def linked(prover: Reasoner, known: Iterable[Node], *terms: Node) -> list[Factor]:
    """The known matrices and their transposes, where letters and equations link them to a term."""

    def letters(node: Node) -> set[str]:
        return characters(prover, prover.alphabet.form(node), prover.remainder(node))

    own = {x: letters(x.node) for M in known for x in (Factor(M, False), Factor(M, True))}
    rules = [characters(prover, [[r.poly]]) for r in prover.ideal.rules if not r.is_scalar]
    reached = set[str]().union(*map(letters, terms))
    for _ in range(3):
        reached = reached.union(*(group for group in (*own.values(), *rules) if group & reached))
    return [factor for factor, group in own.items() if group & reached]


def short_words(
    prover: Reasoner, known: Iterable[Factor], shape: Shape | None, degree: int, count: int
) -> Iterator[tuple[Word, Form]]:
    """The products of this shape, or else the square ones, among the shortest `count`."""
    seen: dict[Hashable, list[Counter[Node]]] = {}
    alphabet, ideal = prover.alphabet, prover.ideal

    def is_new(word: Word, form: Form) -> bool:
        """Whether no other product has this value with only some of the same factors."""
        if all(len(letters) > degree for _, letters in monomials(form)):
            return False
        terms = Counter(M for M, _ in word)
        key = word[0].node.rows, word[-1].node.cols, direction(form)
        if any(other <= terms for other in seen.setdefault(key, [])):
            return False
        seen[key].append(terms)
        return True

    def ends(word: Word, last: Factor) -> bool:
        return last.node.cols == (shape[1] if shape else word[0].node.rows)

    factors = [(x, form) for x in known if is_new((x,), form := prover.remainder(x.node))]
    level: list[tuple[Word, Form]] = [
        ((x,), form) for x, form in factors if shape is None or x.node.rows == shape[0]
    ]
    for length in range(MAX_LENGTH):
        yield from ((word, form) for word, form in level if ends(word, word[-1]))
        pairs = [(a, b) for a in level for b in factors if a[0][-1].node.cols == b[0].node.rows]
        if len(pairs) > count or length == MAX_LENGTH - 2:  # the last factor must end the word
            pairs = [(a, b) for a, b in pairs if ends(a[0], b[0])]
        count -= len(pairs)
        if count < 0 or length == MAX_LENGTH - 1:
            return
        level = []
        for (word, left), (factor, right) in pairs:
            rows = zip(alphabet.product(left, right), word[0].node.rows, strict=True)
            form = [[ideal.normal(poly, dim) for poly in row] for row, dim in rows]
            if is_new(longer := (*word, factor), form):
                level.append((longer, form))
