"""Bounds on a term, from the ways to write it as a sum of products of measured matrices.

The triangle inequality and Hölder's inequality turn each way into a bound. Which is least depends
on the sizes of the matrices, so the cheapest way is taken for each of several guesses at these.
The equations are used throughout, and so resolvent and telescoping identities are found unasked.
"""

from __future__ import annotations

import math
import random
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations, islice, product
from typing import NamedTuple

from flint import fmpq

from theory.anatomy import SIGNS, compares_scalars
from theory.kernel import build
from theory.kernel.normal import Form, Poly, is_opaque
from theory.kernel.syntax import ONE, SCALAR, Node, Size
from theory.kernel.theorem import Theorem
from theory.search import logic
from theory.search.algebra.alphabet import monomials
from theory.search.basics import STABILITY, decrease
from theory.search.citing import cite
from theory.search.context import Stuck
from theory.search.estimates import bounds
from theory.search.estimates.bounds import GAUGES, SizeBound
from theory.search.estimates.cheapest import Tableau, useful
from theory.search.estimates.measures import weighted
from theory.search.estimates.words import Word, as_written, characters, entries, linked, short_words
from theory.search.logic import matrix_of
from theory.search.reasoner import Reasoner
from theory.search.tactics import squares

PRODUCTS = (1_100, 3_500, 8_000)  # that are multiplied out, by effort
WAYS = (5, 10, 16)
MAX_COLUMNS = 500
MAX_MULTIPLIERS = 12
UNMEASURED = 40.0  # the price of a size that the claim does not speak of
FORBIDDEN = 1e7

Sizes = dict[Node, list[str]]  # the gauges in which each matrix is measured


class Product(NamedTuple):
    word: Word
    gauges: tuple[str, ...]

    @property
    def sizes(self) -> list[tuple[str, Node]]:
        return [(gauge, M) for gauge, (M, _) in zip(self.gauges, self.word, strict=True)]

    @property
    def key(self) -> Hashable:
        """The same for products that differ only in order and in transposes."""
        return *sorted(id(M) for M, _ in self.word), *sorted(self.gauges)


def multiplied(word: Word) -> Node:
    return build.mul(*(factor.node for factor in word))


Part = Product | Theorem  # a theorem stands for its semidefinite matrix
Way = dict[Part, Poly]  # with the scalar that multiplies each part


class Splitter:
    def __init__(self, prover: Reasoner, sizes: Sizes, effort: int) -> None:
        self.prover, self.sizes, self.effort = prover, sizes, min(effort, 2)
        self._splits: dict[Node, list[Word]] = {}

    def _known(self, term: Node) -> list[Node]:
        """The measured matrices, and those letters of the term that something may bound."""
        prover, key = self.prover, self.prover.alphabet.key
        stated = [
            f for f in prover.premises if f.op in ("equal", *SIGNS) and not compares_scalars(f)
        ]
        telling = [x for f in stated if f.op == "equal" or not is_opaque(f.args[0]) for x in f.args]
        bounded = prover.alphabet.letter_terms(*telling)
        bounded += [x.args[0] for x in prover.in_play(*GAUGES)]
        solutions = [x for x in bounded if x.op in STABILITY and x.args[-1].op != "eye"]
        measured = [M for M in self.sizes if M.shape != SCALAR]
        taken = {key(M) for M in measured if is_opaque(M)}
        return measured + [
            x
            for x in dict.fromkeys([*prover.alphabet.letter_terms(term), *solutions])
            if x.shape != SCALAR and key(x) not in taken
            if x in bounded or ONE in (x.rows, x.cols) or (x.args and x.op not in ("lyap", "dlyap"))
        ]

    def _products(self, word: Word, need: int) -> Iterator[Product]:
        """With gauges for the factors, whose places in GAUGES add up to what is needed."""
        choices = [self.sizes.get(M, ["norm"]) for M, _ in word]
        plain = [g for g in islice(product(*choices), 16) if sum(map(GAUGES.index, g)) >= need]
        yield from (Product(word, gauges) for gauges in plain)
        if plain:
            return
        least = [options[-1] for options in choices]
        missing = need - sum(map(GAUGES.index, least))
        for places in combinations([k for k, g in enumerate(least) if g == "norm"], missing):
            yield Product(word, tuple("fro" if k in places else g for k, g in enumerate(least)))
        if need == 2 and word:
            one = build.eye(word[0].node.rows)
            yield Product((*word, word[0]._replace(term=one, is_transposed=False)), (*least, "tr"))

    def _multipliers(self, target: Form) -> list[str]:
        """The products of scalars that divide a coefficient of the target."""
        alphabet, found = self.prover.alphabet, {"": None}
        has_scalars = any(s and word for s, word in monomials(*map(alphabet.form, self.sizes)))
        for factors, word in monomials(target):
            plain = [atom for atom in factors if word or not alphabet.traced(atom)]
            found["".join(plain)] = None
            if has_scalars:
                for count in range(1, len(plain)):
                    found |= dict.fromkeys(map("".join, combinations(plain, count)))
        return sorted(found, key=len)[:MAX_MULTIPLIERS]

    def _split(self, term: Node) -> list[Word]:
        """The products in the first way to write a term."""
        if term not in self._splits:
            self._splits[term] = []
            inner = Splitter(self.prover, self.sizes, 0)
            ways = inner._ways(self.prover.remainder(term), term.rows, inner._parts("norm", term))
            self._splits[term] = [x.word for x in next(ways, {}) if isinstance(x, Product)]
        return self._splits[term]

    def _parts(self, gauge: str, term: Node, *others: Node) -> Iterator[tuple[Part, Form]]:
        prover, known, target = self.prover, self._known(term), self.prover.remainder(term)
        atoms, forms = prover.alphabet.atoms, (target, prover.alphabet.form(term))
        lengths = [len(w) + sum(len(atoms[a][0]) for a in s) for s, w in monomials(*forms)]
        degree = max(lengths, default=0) + bool(prover.ideal.by_word) * (1 + self.effort)
        shape = None if gauge == "tr" else term.shape
        near, words = linked(prover, known, term, *others), dict[Word, Form]()
        letters = characters(prover, *forms)
        inside = [x for x in near if characters(prover, prover.alphabet.form(x.node)) <= letters]
        for factors in [inside, near][inside == near :]:
            words.update(short_words(prover, factors, shape, degree, PRODUCTS[self.effort]))
        solutions = [x for x in prover.alphabet.letter_terms(term) if x.op in STABILITY]
        equations = [
            decrease(x.op, x.args[:-1], x) for x in solutions if x is not term and x in known
        ]
        written = [x for y in (term, *equations) for x in as_written(prover, y, known, self._split)]
        for word in filter(None, written):
            rows, cols = word[0].node.rows, word[-1].node.cols
            if word not in words and (rows, cols) == (shape or (rows, rows)):
                words[word] = prover.remainder(multiplied(word))
        if gauge != "tr" and term.rows == term.cols:
            yield Product((), ()), prover.alphabet.form(build.eye(term.rows))
        for word, form in words.items():
            rows, need = word[0].node.rows, GAUGES.index(gauge)
            if gauge == "tr":
                form, need = prover.remainder(build.tr(multiplied(word))), 2 * (rows != ONE)
            is_itself = len(word) == 1 and word[0].term is term and gauge != "tr"
            for part in self._products(word, need):
                if not (is_itself and part.gauges == (gauge,)):
                    yield part, form

    def _ways(
        self,
        target: Form,
        rows: Size,
        parts: Iterable[tuple[Part, Form]],
        is_modulo_identity: bool = False,
    ) -> Iterator[Way]:
        prover = self.prover

        def vector(form: Form, atoms: str = "") -> dict[Hashable, fmpq]:
            if atoms:
                factor = {(atoms, ""): fmpq(1)}
                form = [
                    [prover.ideal.normal(prover.alphabet.times(factor, p), dim) for p in row]
                    for row, dim in zip(form, rows, strict=True)
                ]
            if is_modulo_identity:
                form = [[{m: c for m, c in p.items() if m[1]} for p in row] for row in form]
            return entries(form)

        goal, multipliers = vector(target), self._multipliers(target)
        labels = [(part, atoms, form) for part, form in parts for atoms in multipliers]
        columns = [vector(form, atoms) for _, atoms, form in labels]
        live = useful(columns, goal, prover.clock)[:MAX_COLUMNS]
        tableau = Tableau([columns[k] for k in live], goal, prover.clock)
        seen = set()
        for prices in self._prices([labels[k][0] for k in live]) if tableau.is_solvable else ():
            weights = {labels[live[j]][:2]: c for j, c in tableau.cheapest(prices).items()}
            key = frozenset(
                (atoms, abs(c), x.key if isinstance(x, Product) else x)
                for (x, atoms), c in weights.items()
            )
            is_signed = all(c > 0 for (x, _), c in weights.items() if isinstance(x, Theorem))
            if is_signed and key not in seen:
                seen.add(key)
                way: Way = {}
                for (part, atoms), c in weights.items():
                    way.setdefault(part, {})[atoms, ""] = c
                yield way
            if len(seen) == WAYS[self.effort]:
                return

    def _prices(self, parts: Sequence[Part]) -> Iterator[list[tuple[float, float]]]:
        """All sizes alike, then each in turn small or large, and then at random."""
        factors: list[Sequence[Hashable]] = [
            [part] if isinstance(part, Theorem) else part.sizes for part in parts
        ]
        usual: dict[Hashable, float] = {part: 0.05 for part in parts if isinstance(part, Theorem)}
        for gauge, M in (size for x in parts if isinstance(x, Product) for size in x.sizes):
            usual[gauge, M] = 1.01 if gauge in self.sizes.get(M, ()) else UNMEASURED
        chance = random.Random(0)
        guesses = [{size: factor} for factor in (0.1, 8) for size in usual]
        guesses += [
            {size: 5 ** chance.uniform(-1, 1) for size in usual} for _ in range(6 * self.effort + 4)
        ]
        for guess in ({}, *guesses):
            prices = [math.prod(usual[x] * guess.get(x, 1) for x in sizes) for sizes in factors]
            yield [
                (price, FORBIDDEN if isinstance(part, Theorem) else price)
                for price, part in zip(prices, parts, strict=True)
            ]

    def _factors(self, part: Product, need: int) -> list[SizeBound]:
        """A bound on each factor, in gauges that add up to just what is needed."""
        prover, found = self.prover, []
        levels = [GAUGES.index(gauge) for gauge in part.gauges]
        whole = levels.index(2) if need == 2 and 2 in levels else None
        for k, ((M, is_transposed), gauge) in enumerate(zip(*part, strict=True)):
            level = min(levels[k], 1, need) if whole is None else 2 * (k == whole)
            need -= level
            bound = bounds.weakened(prover, bounds.itself(prover, gauge, M), GAUGES[level])
            is_turned = is_transposed and level < 2
            found.append(bounds.unary(prover, "transpose", bound) if is_turned else bound)
        return found

    def _bound(self, gauge: str, part: Product, multiplier: Poly, like: Node) -> SizeBound:
        prover = self.prover
        scalar = prover.alphabet.scalar(multiplier)

        def times(factors: Sequence[SizeBound], size: Node) -> SizeBound:
            if factors:
                whole = bounds.product(prover, factors)
            elif gauge == "fro":
                whole = bounds.itself(prover, gauge, build.eye(size.rows))
            else:
                whole = bounds.of_identity(prover, build.eye(size.rows))
            if multiplier == {("", ""): 1}:
                return whole
            if multiplier == {("", ""): -1}:
                return bounds.unary(prover, "neg", whole)
            return bounds.scaled(prover, bounds.absolute(prover, scalar), whole)

        if gauge != "tr":
            return times(self._factors(part, GAUGES.index(gauge)), like)
        if part.word[0].node.rows == ONE:
            return bounds.trace(prover, times(self._factors(part, 0), like), None)
        factors = self._factors(part, 2)
        last = max(k for k, bound in enumerate(factors) if bound.gauge != "norm")
        *others, final = *factors[last + 1 :], *factors[: last + 1]
        return bounds.trace(prover, times(others, final.term), final)

    def _total(self, gauge: str, way: Way, like: Node) -> list[SizeBound]:
        return [self._bound(gauge, x, c, like) for x, c in way.items() if isinstance(x, Product)]

    def norms(self, gauge: str, term: Node) -> Iterator[SizeBound]:
        """Bounds on the spectral or the Frobenius norm of a term."""
        prover = self.prover
        prover.prepare(term, 0)
        target = prover.remainder(term)
        for way in self._ways(target, term.rows, self._parts(gauge, term)):
            with suppress(Stuck):
                way = way or {Product((), ()): {}}
                if term.rows == term.cols or any(isinstance(x, Product) and x.word for x in way):
                    whole = bounds.total(prover, self._total(gauge, way, term))
                    yield bounds.restated(prover, whole, term)

    def traces(self, term: Node) -> Iterator[Theorem]:
        """Upper bounds on a scalar that is a sum of traces and bilinear forms."""
        prover = self.prover
        target = prover.remainder(term)
        for way in self._ways(target, ONE, self._parts("tr", term)):
            with suppress(Stuck):
                if parts := self._total("tr", way, term):
                    claim = build.at_most(term, build.add(*(part.value for part in parts)))
                    yield prover.convert(squares.total([part.theorem for part in parts]), claim)

    def floors(self, term: Node, facts: Sequence[Theorem]) -> Iterator[tuple[Node, Theorem]]:
        """Scalars c with term ⪰ c I, where what these facts leave over is small in norm."""
        prover, one = self.prover, build.eye(term.rows)
        target = prover.remainder(term)
        signed = [(fact, prover.remainder(matrix_of(fact))) for fact in facts]
        parts = [*signed, *self._parts("norm", term, *map(matrix_of, facts))]
        for way in self._ways(target, term.rows, parts, is_modulo_identity=True):
            with suppress(Stuck):
                whole = self._semidefinite(way, term)
                rest = prover.remainder(build.sub(term, matrix_of(whole)))[0][0]
                if c := prover.alphabet.level(rest):
                    yield c, prover.convert(whole, build.at_most(build.scale(c, one), term), 0)

    def _semidefinite(self, way: Way, like: Node) -> Theorem:
        """The sum of the way's parts, with a multiple of I that outweighs its products."""
        prover = self.prover
        signs = ((x, c) for x, c in way.items() if isinstance(x, Theorem))
        parts = [x if c == {("", ""): 1} else weighted(prover, x, c) for x, c in signs]
        if small := self._total("norm", way, like):
            _, Z, size, theorem = bounds.total(prover, small)
            parts.append(cite(prover, "symmetric_part_ge_of_norm_le", theorem, A=Z, a=size))
        return squares.total(
            [*map(logic.weakened, parts or [logic.identity_is_definite(like.rows)])]
        )
