"""Which squares a proof of an inequality may use.

The monomials of the factor X of a square are guessed by factorising those of the goal, and then
those that the first guesses bring in.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import combinations, combinations_with_replacement, product
from typing import NamedTuple

from flint import fmpq

from theory.kernel.normal import Monomial, Poly
from theory.kernel.syntax import ONE, Dim, Node, Size
from theory.search.algebra.alphabet import atoms_of, monomials, without
from theory.search.algebra.ideal import Relation, cyclic_rests
from theory.search.context import Context
from theory.search.tactics.generators import Element, Generator, Generators, KnownSign, Target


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


# H and G, the two elements, the atoms to find, and those found.
Match = tuple[KnownSign, KnownSign | None, Element, Element, str, str]


class Basis(Generators):
    def __init__(self, context: Context, size: Size, seeds: list[Node], effort: int) -> None:
        self.effort, self.level = effort, LEVELS[effort]
        super().__init__(context, size, seeds, self.level.weights)
        self.inverse = self.ideal.left_inverses()
        self.priority: dict[tuple[Generator, Element], int] = {}
        targets = [target for seed in seeds for target in self._monomials(seed)]
        known = [monomial for fact in self.scalars for *_, monomial in fact.monomials]
        has_traces = any(map(self.alphabet.is_trace, atoms_of(known, (m for *_, m in targets))))
        self.traced = size == ONE or (len(size) == 1 and has_traces)
        self._targets, self._offered = [*targets, *self._through_inverses(targets)], 0
        self._pool = [word for *_, (_, word) in targets]
        self._pool += [self.alphabet.atoms[atom][0] for *_, (atoms, _) in targets for atom in atoms]

    def factorise(self) -> Iterator[None]:
        """Find elements round by round, pausing after each."""
        seen: set[Target] = set()
        targets, allowance = self._targets, 3 * self.level.cost
        for turn in range(self.level.rounds):
            limit = self.alphabet.clock.work + allowance // self.level.rounds
            wider = dict.fromkeys([*targets, *self._unreduced(targets)])
            targets = [target for target in wider if target not in seen]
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
        for fact in self.facts:
            if fact.base and len(fact.size) == 1 and len(poly := fact.form[0][0]) > 1:
                _, letter = next(iter(fact.base.form[0][0]))
                for (i, j, monomial), (more, part) in product(
                    targets, poly if len(letter) == 1 else ()
                ):
                    for atoms, word in self._lengthened(monomial, letter, letter + part + letter):
                        yield i, j, self.alphabet.monomial(atoms + more, word)

    def _lengthened(self, monomial: Monomial, letter: str, longer: str) -> Iterator[Monomial]:
        """With a longer word for the letter, in each factor that has it once."""
        atoms, word = monomial
        if word.count(letter) == 1:
            yield atoms, word.replace(letter, longer)
        for atom in atoms:
            cycle, dim = self.alphabet.atoms[atom]
            if cycle.count(letter) == 1:
                traced = self.alphabet.atom(cycle.replace(letter, longer), dim)
                yield atoms.replace(atom, traced, 1), word

    def _unreduced(self, targets: list[Target]) -> Iterator[Target]:
        """Monomials that an equation would rewrite into these."""
        rules = [r for r in self.ideal.rules if r.lead[1] or not self._about_traces(r.poly)]
        for rule in rules[:40]:
            for lower in list(rule.poly)[1:]:
                self.alphabet.spend(1 + len(targets) // 4)
                for target in targets:
                    for atoms, word in self._with_lead(target, rule, lower):
                        yield target[0], target[1], self.alphabet.monomial(atoms, word)

    def _with_lead(self, target: Target, rule: Relation, lower: Monomial) -> Iterator[Monomial]:
        """The target with the rule's lead in place of one of its lower terms."""
        (i, _, (atoms, word)), (more, part), (scalars, lead) = target, lower, rule.lead
        if (rest := without(atoms, more)) is None:
            return
        rest += scalars
        is_whole = part == word and rule.rows == self.size[i] and (part or len(rule.poly) > 2)
        if rule.is_scalar and more:
            yield rest, word
        elif is_whole or (self.effort and part and part in word):
            yield rest, word.replace(part, lead, 1)
        for atom in atoms if part and not more else "":
            for tail in cyclic_rests(self.alphabet.atoms[atom][0], part):
                if self.effort or not tail:
                    for found, _ in self.alphabet.trace({("", lead + tail): fmpq(1)}, rule.rows):
                        yield rest.replace(atom, found, 1), word

    def _about_traces(self, poly: Poly) -> bool:
        return all(len(atoms) <= 1 for atoms, _ in poly) and len(self.ideal.rules) > 40

    def _entries(self, facts: list[KnownSign]) -> Iterator[tuple[KnownSign, int, int, Monomial]]:
        for fact in facts:
            self.alphabet.spend(len(fact.monomials))
            for entry in fact.monomials:
                yield fact, *entry

    def _matches(self, target: Target) -> Iterator[Match]:
        i, j, (atoms, word) = target
        alphabet = self.alphabet
        for fact, a, b, (more, part) in self._entries(self.facts if self.size != ONE else []):
            for u, v in self._splits(word, part, self.size[i], fact.size[a]):
                one, other = Element(a, "", alphabet.flipped(u), i), Element(b, "", v, j)
                yield fact, None, one, other, atoms, more
        if self.traced and not word:
            for atom in sorted(set(filter(alphabet.is_trace, atoms)), reverse=True):
                yield from self._trace_matches(atoms.replace(atom, "", 1), *alphabet.atoms[atom])
            yield from self._trace_matches(atoms, "", 1)

    def _trace_matches(self, atoms: str, cycle: str, dim: Dim) -> Iterator[Match]:
        """Of the trace of a cycle, times these atoms."""
        for left, a, b, (more, part) in self._entries(self.facts):
            for rest in cyclic_rests(cycle, part):
                if not part and self.alphabet.rows(rest, dim) != left.size[a]:
                    continue
                earlier = self.facts[: self.facts.index(left) + 1]
                for right, d, c, (extra, piece) in self._entries(earlier):
                    for v, u in self._splits(rest, piece, left.size[b], right.size[d]):
                        is_lopsided = a == b and abs(len(u) - len(v)) > 1 + self.effort
                        if not (right.is_identity and is_lopsided):
                            one = Element(a, "", self.alphabet.flipped(u), c)
                            yield left, right, one, Element(b, "", v, d), atoms, more + extra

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
            generator = Generator(weight, left, right)
            for atoms in weight.monomials:
                if not (wanted or found or atoms or weight.theorems):
                    yield generator, one, other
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
                    yield (generator, one._replace(atoms=s), other._replace(atoms=t))

    def _quotient(self, atoms: str, divisor: str) -> str | None:
        for atom in divisor:
            if atom in atoms:
                atoms = atoms.replace(atom, "", 1)
            elif atom in self.inverse:
                atoms += self.inverse[atom]
            else:
                return None
        return "".join(sorted(atoms))

    def suggest(self, factors: Iterable[Node]) -> None:
        """Offer the monomials of terms that the user expects inside the squares."""
        if found := [monomial for *_, monomial in self._monomials(*factors)]:
            words = {w: -3 for _, word in found for w in (word, self.alphabet.flipped(word))}
            self._offer(words, [atoms for atoms, _ in found])

    def drop_zeros(self) -> None:
        """Forget the elements whose squares are zero already."""
        for generator, element in list(self.priority):
            weight, left, right = generator
            factor = self.alphabet.times(weight.poly, {element[1:3]: fmpq(1)})
            times = self.alphabet.times
            images = [(i, times(row[element.row], factor)) for i, row in enumerate(left.form)]
            if right:
                images = [(i, times(p, g)) for i, p in images for g in right.form[element.col]]
            if not any(self.ideal.normal(poly, left.size[i]) for i, poly in images):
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
        inverses = [y for y in letters if alphabet.letters[y].node.op == "inv"] if extension else []
        pairs = product(inverses, filter(None, self._pool))
        halves += [y + w for y, w in pairs if alphabet.cols(y, 1) == alphabet.rows(w, 1)]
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
        self._offer_scalars()

    def _offer_scalars(self) -> None:
        """Halves of the goal's products of scalars, whose squares may cancel and so go unseen."""
        products = [atoms for *_, (atoms, word) in self._targets if len(atoms) > 1 and not word]
        if (degree := max(map(len, products), default=0) // 2) < 2:
            return
        halves = ("".join(x) for atoms in products[:20] for x in combinations(atoms[:8], degree))
        for atoms, (generator, element) in product(dict.fromkeys(halves), list(self.priority)):
            if not element.word and generator.left.is_identity and element.atoms:
                self.priority.setdefault((generator, element._replace(atoms=atoms)), 2)

    def _offer(self, words: dict[str, int], scalars: Iterable[str] = ()) -> None:
        alphabet = self.alphabet
        generators: dict[Generator, dict[str, None]] = {}
        for generator, element in self.priority:
            generators.setdefault(generator, {"": None})[element.atoms] = None
        matched = set(generators)
        facts = [fact for fact in self.facts if not fact.base]
        pairs: list[tuple[KnownSign, KnownSign | None]] = [
            (f, None) for f in facts if self.size != ONE
        ]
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
            penalty = 3 * len(generator.weight.theorems)
            if generator not in matched:
                penalty += 5 if generator.right and not generator.right.is_identity else 2
            for (a, r), (c, d), atoms in product(enumerate(rows), enumerate(cols), atom_choices):
                choices = by_shape.get(None, []) * (r == d) + by_shape.get((r, d), [])[:80]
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

        for pair in sorted(self.priority, key=lambda x: (self.priority[x], len(x[1].word))):
            is_enough = len(chosen) > max(1.5 * offered, 12 * self.effort)
            if self.priority[pair] != last and is_enough:
                yield sorted(chosen, key=simplest_first)
                offered = len(chosen)
            generator, last = pair[0], self.priority[pair]
            counts[generator] += 1
            terms = float(len(generator.weight.poly))
            for fact in filter(None, generator[1:]):
                terms *= len(monomials(fact.form)) / len(fact.size) ** 2
            cost += counts[generator] * max(terms, 1)
            if cost > self.level.cost:
                break
            chosen.append(pair)
        self._offered = len(chosen) or -1
        if len(chosen) > offered or (not chosen and offered == 0):
            yield sorted(chosen, key=simplest_first)
