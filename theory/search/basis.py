"""Which squares a proof of an inequality may use.

A square is w · Xᵀ H X, or w · tr(Xᵀ H X G), with w ≥ 0 and H, G ⪰ 0 known. The monomials of X are
guessed by factorising those of the goal, and then those that the first guesses bring in.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations, combinations_with_replacement, product
from typing import NamedTuple

from flint import fmpq

from theory.kernel.normal import UNIT, Form, Monomial, Poly, add_into
from theory.kernel.syntax import ONE, Dim, Node, Size, subterms
from theory.kernel.theorem import Theorem
from theory.search.context import Context
from theory.search.ideal import cyclic_rests
from theory.search.logic import identity_is_definite


class Level(NamedTuple):
    rounds: int  # of factorising
    extension: int  # letters put before the words found; negative for no words but those found
    cost: int  # the most monomials to multiply out
    weights: int  # the most scalar facts in one product


LEVELS = (
    Level(3, -1, 2_000, 2),
    Level(4, 0, 8_000, 2),
    Level(4, 1, 40_000, 3),
    Level(5, 2, 150_000, 3),
    Level(6, 3, 400_000, 3),
)


@dataclass(eq=False)
class Fact:
    theorem: Theorem
    size: Size
    form: Form
    monomials: list[tuple[int, int, Monomial]]
    is_identity: bool
    base: Fact | None = (
        None  # its inverse, where that is a simpler fact that gives the same squares
    )


@dataclass(eq=False)
class Weight:
    theorems: tuple[Theorem, ...]
    poly: Poly
    monomials: list[str]


class Generator(NamedTuple):
    weight: Weight
    left: Fact
    right: Fact | None


class Element(NamedTuple):
    """A monomial in one block of X."""

    row: int
    atoms: str
    word: str
    col: int


Target = tuple[int, int, Monomial]
Match = tuple[Fact, Fact | None, Element, Element, str, str]  # then the atoms to find, and found


class Basis:
    def __init__(self, context: Context, size: Size, seeds: list[Node], effort: int) -> None:
        self.context, self.alphabet, self.ideal = context, context.alphabet, context.ideal
        self.size, self.effort, self.level = size, effort, LEVELS[effort]
        self.inverse = self.ideal.left_inverses()
        self.priority: dict[tuple[Generator, Element], int] = {}
        theorems = context.known("pd") + context.known("psd")
        theorems = [fact for fact in theorems if fact.conclusion not in context.superseded]
        nodes = [*seeds, *(fact.conclusion for fact in (*theorems, *context.known("equal")))]
        dims = dict.fromkeys(d for node in subterms(*nodes) if node.shape for d in node.rows)
        self.facts = self._distinct(
            [*(identity_is_definite((d,)) for d in (*dims, *size)), *theorems]
        )
        scalars = [fact for fact in self.facts if fact.size == ONE and not fact.is_identity]
        self.facts = [fact for fact in self.facts if fact not in scalars]
        self.weights = self._weights([fact for fact in scalars if not self._is_reciprocal(fact)])
        self._pair_inverses()
        self._products: dict[tuple[Generator, Element, Element], tuple[int, int, Poly]] = {}
        has_traces = any(
            self._is_trace(a) for f in scalars for *_, (s, _) in f.monomials for a in s
        )
        targets = [target for seed in seeds for target in self._monomials(self._forms(seed))]
        has_traces |= any(self._is_trace(atom) for *_, (atoms, _) in targets for atom in atoms)
        self.traced = size == ONE or (len(size) == 1 and has_traces)
        self._targets, self._offered = [*targets, *self._through_inverses(targets)], 0
        self._pool = [word for *_, (_, word) in targets]
        self._pool += [self.alphabet.atoms[atom][0] for *_, (atoms, _) in targets for atom in atoms]

    def _is_reciprocal(self, fact: Fact) -> bool:
        """Whether the fact is 1/t for a monomial t. The weight t gives the same squares."""
        (node,) = fact.theorem.conclusion.args
        return node.op == "inv" and len(self.alphabet.form(node.args[0])[0][0]) == 1

    def _pair_inverses(self) -> None:
        definite = [fact for fact in self.facts if fact.theorem.conclusion.op == "pd"]
        for inverse in definite:
            (node,) = inverse.theorem.conclusion.args
            for fact in definite if node.op == "inv" else ():
                if fact.size == inverse.size and not (fact.base or inverse.base or fact is inverse):
                    if self.context.remainder(node.args[0]) == self.context.remainder(
                        *fact.theorem.conclusion.args
                    ):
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
            parts = [
                (i, alphabet.times(p, g), j)
                for i, p, _ in parts
                for j, g in enumerate(right.form[col])
            ]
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

    def _is_trace(self, atom: str) -> bool:
        word, dim = self.alphabet.atoms[atom]
        return len(word) > 1 or dim != 1

    def _forms(self, node: Node) -> tuple[Form, Form]:
        return self.alphabet.form(node), self.context.remainder(node)

    @staticmethod
    def _monomials(forms: Iterable[Form]) -> list[Target]:
        cells = (
            (i, j, p) for form in forms for i, row in enumerate(form) for j, p in enumerate(row)
        )
        return list(dict.fromkeys((i, j, monomial) for i, j, poly in cells for monomial in poly))

    def _distinct(self, theorems: list[Theorem]) -> list[Fact]:
        facts: dict[object, Fact] = {}
        for theorem in theorems:
            (node,) = theorem.conclusion.args
            forms = self._forms(node)
            key = node.rows, tuple(frozenset(poly.items()) for row in forms[1] for poly in row)
            if any(key[1]):
                form = min(forms, key=lambda form: sum(len(poly) for row in form for poly in row))
                is_identity = node.op == "eye" and len(node.rows) == 1
                fact = Fact(theorem, node.rows, form, self._monomials(forms), is_identity)
                if key in facts:
                    known = facts[key].monomials
                    known += (
                        []
                        if facts[key].is_identity
                        else [m for m in fact.monomials if m not in known]
                    )
                facts.setdefault(key, fact)
        return list(facts.values())

    def _weights(self, scalars: list[Fact]) -> list[Weight]:
        weights: dict[object, Weight] = {}
        for count in range(self.level.weights + 1):
            for chosen in combinations(scalars, count):
                poly = {UNIT: fmpq(1)}
                for fact in chosen:
                    poly = self.alphabet.times(poly, fact.form[0][0])
                normal = self.ideal.normal(poly, 1)
                monomials = [atoms for atoms, _ in dict.fromkeys([*poly, *normal])]
                weight = Weight(tuple(fact.theorem for fact in chosen), poly, monomials)
                if normal and len(weights) < 200:
                    weights.setdefault(frozenset(normal.items()), weight)
        return list(weights.values())

    def dims(self, generator: Generator) -> tuple[Size, Size]:
        """The shape of X."""
        return generator.left.size, generator.right.size if generator.right else self.size

    def raw_product(self, generator: Generator, one: Element, other: Element) -> Poly:
        """oneᵀ H other, times G if there is one, before the weight and any trace."""
        alphabet, (_, left, right) = self.alphabet, generator
        middle = left.form[one.row][other.row]
        poly = alphabet.sandwich(
            one.atoms + other.atoms, alphabet.flipped(one.word), middle, other.word
        )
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

    def factorise(self) -> Iterator[None]:
        """Find elements round by round, pausing after each."""
        seen: set[Target] = set()
        targets, allowance = self._targets, 3 * self.level.cost
        for turn in range(self.level.rounds):
            limit = self.alphabet.clock.work + allowance // self.level.rounds
            targets = [
                t for t in dict.fromkeys([*targets, *self._unreduced(targets)]) if t not in seen
            ]
            seen.update(targets)
            pairs: dict[tuple[Generator, Element, Element], None] = {}
            for target in targets:
                if self.alphabet.clock.work > limit and turn:
                    break
                for match in self._matches(target):
                    for generator, one, other in self._weighted(match):
                        if (generator, one, other) in pairs:
                            continue
                        pairs[generator, one, other] = None
                        for element in (one, other):
                            pairs[generator, element, element] = None
                            for pair in self._canonical(generator, element):
                                priority = 2 * turn + (one != other and one.row == other.row)
                                priority += len(generator.weight.theorems) > 1
                                self.priority[pair] = min(self.priority.get(pair, 99), priority)
            yield
            targets, limit = [], self.alphabet.clock.work + allowance // self.level.rounds
            for generator, one, other in pairs if turn + 1 < self.level.rounds else ():
                if self.alphabet.clock.work > limit:
                    break
                i, j, poly = self.product(generator, one, other, reduced=False)
                targets += [(i, j, m) for m in (*poly, *self.ideal.normal(poly, self.size[i]))]

    def _through_inverses(self, targets: list[Target]) -> Iterator[Target]:
        """The targets with M⁻¹ written as M⁻¹ M M⁻¹, which is how a Schur complement uses it."""
        alphabet = self.alphabet
        for fact in self.facts:
            if fact.base and len(fact.size) == 1 and len(fact.form[0][0]) > 1:
                (((_, letter), _), *_) = fact.base.form[0][0].items()
                for i, j, (atoms, word) in targets:
                    for more, part in fact.form[0][0] if len(letter) == 1 else ():
                        longer = letter + part + letter
                        if word.count(letter) == 1:
                            yield (
                                i,
                                j,
                                alphabet.monomial(atoms + more, word.replace(letter, longer)),
                            )
                        for atom in atoms:
                            cycle, dim = alphabet.atoms[atom]
                            if cycle.count(letter) == 1:
                                traced = alphabet.atom(cycle.replace(letter, longer), dim)
                                yield (
                                    i,
                                    j,
                                    alphabet.monomial(atoms.replace(atom, traced, 1) + more, word),
                                )

    def _unreduced(self, targets: list[Target]) -> Iterator[Target]:
        """Monomials that an equation would rewrite into these."""
        alphabet = self.alphabet
        rules = [
            rule for rule in self.ideal.rules if rule.lead[1] or not self._about_traces(rule.poly)
        ]
        for rule in rules[:40]:
            for more, part in list(rule.poly)[1:]:
                alphabet.spend(1 + len(targets) // 4)
                for i, j, (atoms, word) in targets:
                    if (rest := self._quotient(atoms, more, pad=False)) is None:
                        continue
                    rest += rule.lead[0]
                    if rule.is_scalar and more:
                        yield i, j, alphabet.monomial(rest, word)
                    elif (
                        part == word and rule.rows == self.size[i] and (part or len(rule.poly) > 2)
                    ) or (self.effort and part and part in word):
                        yield i, j, alphabet.monomial(rest, word.replace(part, rule.lead[1], 1))
                    for atom in atoms if part and not more else "":
                        for tail in cyclic_rests(alphabet.atoms[atom][0], part):
                            if self.effort or not tail:
                                longer = alphabet.trace(
                                    {("", rule.lead[1] + tail): fmpq(1)}, rule.rows
                                )
                                for found, _ in longer:
                                    yield (
                                        i,
                                        j,
                                        alphabet.monomial(rest.replace(atom, found, 1), word),
                                    )

    def _about_traces(self, poly: Poly) -> bool:
        return all(len(atoms) <= 1 for atoms, _ in poly) and len(self.ideal.rules) > 40

    def _matches(self, target: Target) -> Iterator[Match]:
        i, j, (atoms, word) = target
        alphabet = self.alphabet
        if self.size != ONE:
            for fact in self.facts:
                alphabet.spend(len(fact.monomials))
                for a, b, (more, part) in fact.monomials:
                    for u, v in self._splits(word, part, self.size[i], fact.size[a]):
                        yield (
                            fact,
                            None,
                            Element(a, "", alphabet.flipped(u), i),
                            Element(b, "", v, j),
                            atoms,
                            more,
                        )
        if not self.traced or word:
            return
        cycles = [
            (atoms.replace(a, "", 1), *alphabet.atoms[a]) for a in set(atoms) if self._is_trace(a)
        ]
        for others, cycle, dim in [*sorted(cycles, key=lambda c: c[:2]), (atoms, "", 1)]:
            for k, left in enumerate(self.facts):
                alphabet.spend(len(left.monomials))
                for a, b, (more, part) in left.monomials:
                    for rest in cyclic_rests(cycle, part):
                        if part or alphabet.rows(rest, dim) == left.size[a]:
                            for right in self.facts[: k + 1]:
                                alphabet.spend(len(right.monomials))
                                for d, c, (extra, piece) in right.monomials:
                                    for v, u in self._splits(
                                        rest, piece, left.size[b], right.size[d]
                                    ):
                                        pair = (
                                            Element(a, "", alphabet.flipped(u), c),
                                            Element(b, "", v, d),
                                        )
                                        lopsided = (
                                            right.is_identity
                                            and a == b
                                            and abs(len(u) - len(v)) > 1 + self.effort
                                        )
                                        if not lopsided:
                                            yield left, right, *pair, others, more + extra

    def _splits(self, word: str, part: str, rows: Dim, dim: Dim) -> Iterator[tuple[str, str]]:
        """Each u, v with word = u · part · v, where the part has `dim` rows."""
        k = word.find(part)
        while k >= 0:
            if part or self.alphabet.cols(word[:k], rows) == dim:
                yield word[:k], word[k + len(part) :]
            k = word.find(part, k + 1)

    def _weighted(self, match: Match) -> Iterator[tuple[Generator, Element, Element]]:
        left, right, one, other, wanted, found = match
        plain = left.is_identity and (right is None or right.is_identity)
        if plain and one != other:
            return
        self.alphabet.spend(2 + len(self.weights))
        for weight in self.weights:
            for atoms in weight.monomials:
                if not (wanted or found or atoms or weight.theorems):
                    yield Generator(weight, left, right), one, other
                    continue
                if (rest := self._quotient(wanted, found + atoms)) is None:
                    continue
                if weight.theorems and not atoms and len(weight.theorems) > self.effort + 1:
                    continue
                half = "".join(a * (count // 2) for a, count in sorted(Counter(rest).items()))
                if 2 * len(half) == len(rest):
                    shares = [(half, half)]
                elif plain or len(rest) > 2 or (one == other and not self.effort):
                    continue
                else:
                    shares = [(rest[:k], rest[k:]) for k in range(len(rest) + 1)]
                for s, t in shares:
                    yield (
                        Generator(weight, left, right),
                        one._replace(atoms=s),
                        other._replace(atoms=t),
                    )

    def _quotient(self, atoms: str, divisor: str, pad: bool = True) -> str | None:
        for atom in divisor:
            if atom in atoms:
                atoms = atoms.replace(atom, "", 1)
            elif pad and atom in self.inverse:
                atoms += self.inverse[atom]
            else:
                return None
        return "".join(sorted(atoms))

    def suggest(self, factors: Iterable[Node]) -> None:
        """Offer the monomials of terms that the user expects inside the squares."""
        monomials = [m for factor in factors for *_, m in self._monomials(self._forms(factor))]
        if monomials:
            words = {w: -3 for _, word in monomials for w in (word, self.alphabet.flipped(word))}
            self._offer(words, [atoms for atoms, _ in monomials])

    def drop_zeros(self) -> None:
        """Forget the elements whose squares are zero already."""
        for generator, element in list(self.priority):
            weight, left, right = generator
            factor = self.alphabet.times(weight.poly, {element[1:3]: fmpq(1)})
            images = [
                (dim, self.alphabet.times(row[element.row], factor))
                for dim, row in zip(left.size, left.form, strict=True)
            ]
            if right:
                images = [
                    (dim, self.alphabet.times(p, g))
                    for dim, p in images
                    for g in right.form[element.col]
                ]
            if not any(self.ideal.normal(poly, dim) for dim, poly in images):
                del self.priority[generator, element]

    def widen(self, extension: int, endings: tuple[str, ...] = ("",)) -> None:
        """Offer every generator the words found for any, their parts, and longer words."""
        alphabet = self.alphabet
        sources = [*self._pool, *(m[1] for fact in self.facts for *_, m in fact.monomials)]
        sources += [word for rule in list(self.ideal.rules)[:40] for _, word in rule.poly]
        letters = "".join(dict.fromkeys("".join(sources) + alphabet.flipped("".join(sources))))
        found = [element.word for _, element in self.priority]
        halves = [w[k : k + (len(w) + 1) // 2] for w in self._pool for k in range(len(w))]
        words = dict.fromkeys(["", *endings, *found], 0)
        for word in (*found, *halves, *map(alphabet.flipped, halves)):
            words |= {word[k:]: 1 for k in range(len(word)) if word[k:] not in words}
        for depth in range(1, extension + 1):
            last = [w for w in words if w.endswith(endings)]
            for word, letter in product(sorted(last, key=len)[:200], letters):
                alphabet.spend(1)
                if not word or alphabet.letters[letter].cols == alphabet.letters[word[0]].rows:
                    words.setdefault(letter + word, words[word] + depth)
        irreducible: dict[str, int] = {}
        for word, depth in words.items():
            if word.endswith(endings):
                monomial = alphabet.monomial("", word)
                for _, normal in self.ideal.normal({monomial: fmpq(1)}, alphabet.rows(word, 1)):
                    irreducible.setdefault(normal, depth)
        self._offer(irreducible)

    def _offer(self, words: dict[str, int], scalars: Iterable[str] = ()) -> None:
        alphabet = self.alphabet
        generators: dict[Generator, dict[str, None]] = {}
        for generator, element in self.priority:
            generators.setdefault(generator, {"": None})[element.atoms] = None
        matched = set(generators)
        facts = [fact for fact in self.facts if not fact.base]
        pairs: list[tuple[Fact, Fact | None]] = [(f, None) for f in facts if self.size != ONE]
        pairs += [(b, a) for a, b in combinations_with_replacement(facts, 2) if self.traced]
        for weight, (left, right) in product(self.weights, pairs):
            if len(weight.theorems) <= 1:
                generators.setdefault(Generator(weight, left, right), {"": None})
        by_shape: dict[tuple[Dim, Dim] | None, list[str]] = {}
        for word in sorted(words, key=lambda word: 2 * words[word] + len(word)):
            shape = (alphabet.rows(word, 1), alphabet.cols(word, 1)) if word else None
            by_shape.setdefault(shape, []).append(word)
        for generator, atom_choices in generators.items():
            rows, cols = self.dims(generator)
            atom_choices |= dict.fromkeys(scalars)
            penalty = 3 * len(generator.weight.theorems) + 2 * (generator not in matched)
            penalty += 3 * bool(
                generator.right and not generator.right.is_identity and generator not in matched
            )
            for (a, r), (c, d), atoms in product(enumerate(rows), enumerate(cols), atom_choices):
                choices = [
                    *(by_shape.get(None, []) if r == d else []),
                    *by_shape.get((r, d), [])[:80],
                ]
                alphabet.spend(len(choices))
                for word in choices:
                    priority = 3 + 2 * words[word] + len(word) + len(atoms) + penalty
                    self.priority.setdefault((generator, Element(a, atoms, word, c)), priority)

    def tiers(self) -> Iterator[list[tuple[Generator, Element]]]:
        """Growing sets of the likeliest elements, as far as the level can afford."""
        counts: Counter[Generator] = Counter()
        cost, offered, last = 0.0, self._offered, 0
        chosen: list[tuple[Generator, Element]] = []

        def simplest_first(pair: tuple[Generator, Element]) -> tuple[int, bool]:
            return len(pair[1].word) + len(pair[1].atoms), pair[0].left.is_identity

        for pair in sorted(
            self.priority, key=lambda pair: (self.priority[pair], len(pair[1].word))
        ):
            if self.priority[pair] != last and len(chosen) > max(
                1.5 * offered, 12 * self.effort, 0
            ):
                yield sorted(chosen, key=simplest_first)
                offered = len(chosen)
            generator, last = pair[0], self.priority[pair]
            counts[generator] += 1
            terms = float(len(generator.weight.poly))
            for fact in filter(None, generator[1:]):
                terms *= sum(len(poly) for row in fact.form for poly in row) / len(fact.size) ** 2
            cost += counts[generator] * max(terms, 1)
            if cost > self.level.cost:
                break
            chosen.append(pair)
        self._offered = len(chosen) or -1
        if len(chosen) > offered or (not chosen and offered == 0):
            yield sorted(chosen, key=simplest_first)
