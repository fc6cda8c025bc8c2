"""Consequences of equations: a truncated noncommutative Gröbner basis that keeps its reasons."""

from __future__ import annotations

import copy
import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, product
from typing import NamedTuple, TypeVar

from flint import fmpq

from theory.kernel import build
from theory.kernel.normal import UNIT, Monomial, Poly, add_into
from theory.kernel.syntax import Dim, Node
from theory.kernel.theorem import Theorem
from theory.search.algebra.alphabet import Alphabet, atoms_of, cells, entry, without
from theory.search.logic import gap_of

ONE = fmpq(1)
_serial = count()
T = TypeVar("T")


def forked(state: T) -> T:
    """A copy with containers of its own."""
    other = copy.copy(state)
    for name, value in vars(state).items():
        if isinstance(value, (dict, list, set)):
            setattr(other, name, value.copy())
    return other


class Relation:
    """A polynomial that vanishes, and how to write it as a combination of its parents."""

    def __init__(
        self,
        poly: Poly,
        rows: Dim,
        cols: Dim,
        parents: Sequence[Relation],
        write: Callable[[], Node],
        premises: Sequence[Theorem] = (),
    ) -> None:
        self.poly, self.rows, self.cols = poly, rows, cols
        self.parents, self.write, self.premises = parents, write, list(premises)
        self.serial = next(_serial)
        self.lead: Monomial = UNIT
        self.term: Node | None = None

    @property
    def is_scalar(self) -> bool:
        return self.rows == 1 == self.cols

    def written(self) -> Node:
        assert self.term is not None
        return self.term


class Step(NamedTuple):
    """coefficient · atoms · left · relation · right"""

    coefficient: fmpq
    atoms: str
    left: str
    relation: Relation
    right: str


class Ideal:
    def __init__(self, alphabet: Alphabet) -> None:
        self.alphabet = alphabet
        self.rules: dict[Relation, None] = {}
        self.by_word: dict[str, tuple[Relation, ...]] = {}
        self.absurdity: Relation | None = None  # that an identity matrix is zero
        self.longest = 0  # the longest word of any equation given
        self.version = 0
        self._by_atom: dict[str, tuple[Relation, ...]] = {}
        self._lengths: list[int] = []
        self._pairs: list[tuple[int, int, list[Step], Dim, Dim]] = []
        self._spent = 0
        self._normal: dict[tuple[Monomial, Dim], Poly] = {}
        self._traced: set[tuple[Relation, str]] = set()
        self._closed: set[str] = set()
        self._unclosed: list[str] = []

    def add(self, equation: Theorem) -> None:
        difference = gap_of(equation)
        for i, j, poly in cells(self.alphabet.form(difference)):
            if poly:
                self._add_entry(equation, difference, i, j, poly)

    def _add_entry(self, equation: Theorem, difference: Node, i: int, j: int, poly: Poly) -> None:
        rows, cols = difference.rows[i], difference.cols[j]
        given = Relation(poly, rows, cols, (), lambda: entry(difference, i, j), [equation])
        flipped = self.alphabet.transposed(poly)
        mirror = Relation(flipped, cols, rows, [given], lambda: build.transpose(given.written()))
        self.longest = max(self.longest, *(len(word) for _, word in poly))
        self._unclosed += atoms_of(poly)
        self._insert(mirror, given)

    def _multiple(self, step: Step) -> Iterator[tuple[Monomial, fmpq]]:
        coefficient, atoms, left, relation, right = step
        self.alphabet.spend(len(relation.poly))
        monomial = self.alphabet.monomial
        for (more, word), c in relation.poly.items():
            yield monomial(atoms + more, left + word + right), coefficient * c

    def _divisor(self, monomial: Monomial, rows: Dim) -> tuple[str, str, Relation, str] | None:
        atoms, word = monomial
        for atom in (*atoms, ""):
            for rule in self._by_atom.get(atom, ()):
                if not rule.lead[1] and (rest := without(atoms, rule.lead[0])) is not None:
                    if rule.is_scalar:
                        return rest, word, rule, ""
                    for k in range(len(word) + 1):
                        if self.alphabet.cols(word[:k], rows) == rule.rows:
                            return rest, word[:k], rule, word[k:]
        by_word = self.by_word
        for length in self._lengths:
            for k in range(len(word) - length + 1):
                for rule in by_word.get(word[k : k + length], ()):
                    if (rest := without(atoms, rule.lead[0])) is not None:
                        return rest, word[:k], rule, word[k + length :]
        return None

    def reduce(self, poly: Poly, rows: Dim) -> tuple[Poly, list[Step]]:
        """The remainder, and steps that add up to the difference."""
        rank = self.alphabet.rank
        rest, remainder, steps = dict(poly), {}, []
        queue = sorted(map(rank, poly))
        while queue:
            monomial = heapq.heappop(queue)[-1]
            if not (coefficient := rest.pop(monomial)):
                continue
            if (divisor := self._divisor(monomial, rows)) is None:
                remainder[monomial] = coefficient
                continue
            steps.append(Step(coefficient, *divisor))
            for other, c in self._multiple(steps[-1]):
                if other in rest:
                    rest[other] -= c
                elif other != monomial:
                    rest[other] = -c
                    heapq.heappush(queue, rank(other))
        return remainder, steps

    def normal(self, poly: Poly, rows: Dim) -> Poly:
        """The remainder alone, from a table of monomials."""
        total: Poly = {}
        self.alphabet.spend(len(poly))
        for monomial, coefficient in poly.items():
            if (monomial, rows) not in self._normal:
                self._normal[monomial, rows] = self.reduce({monomial: ONE}, rows)[0]
            add_into(total, self._normal[monomial, rows], coefficient)
        return total

    def left_inverses(self) -> dict[str, str]:
        """For each letter or atom that has one, a letter or atom that undoes it from the left."""
        inverse = {}
        for rule in self.rules:
            atoms, word = rule.lead
            if len(rule.poly) == 2 and rule.poly.get(UNIT) == -1:
                if len(word) == 2 and not atoms:
                    inverse[word[1]] = word[0]
                elif len(atoms) == 2 and rule.is_scalar:
                    inverse |= {atoms[0]: atoms[1], atoms[1]: atoms[0]}
        return inverse

    def _insert(self, *relations: Relation) -> None:
        """The last first, each followed by the rules that it makes reducible."""
        waiting = list(relations)
        while waiting:
            old = waiting.pop()
            waiting += self._added([Step(ONE, "", "", old, "")], old.rows, old.cols)

    def _added(self, steps: list[Step], rows: Dim, cols: Dim) -> list[Relation]:
        """Make a rule of what is new in a sum of steps. Returns the rules that it retires."""
        poly: Poly = {}
        for step in steps:
            for monomial, coefficient in self._multiple(step):
                poly[monomial] = poly.get(monomial, 0) + coefficient
        remainder, used = self.reduce(poly, rows)
        if not remainder:
            return []
        lead = next(iter(remainder))
        factor = 1 / remainder[lead]
        steps = [Step(factor * step[0], *step[1:]) for step in steps]
        steps += [Step(-factor * step[0], *step[1:]) for step in used]
        rule = self.combined({m: factor * c for m, c in remainder.items()}, rows, cols, steps)
        rule.lead = lead
        return self._install(rule)

    def combined(self, poly: Poly, rows: Dim, cols: Dim, steps: Sequence[Step]) -> Relation:
        alphabet = self.alphabet

        def step_term(step: Step) -> Node:
            coefficient, atoms, left, relation, right = step
            if relation.is_scalar and (rows, cols) != (1, 1):
                node = build.scale(relation.written(), alphabet.word_term(left + right, rows))
            else:
                before, after = alphabet.factors(left), alphabet.factors(right)
                node = build.mul(*before, relation.written(), *after)
            return alphabet.scaled(coefficient, atoms, node)

        def write() -> Node:
            return build.add(*map(step_term, steps)) if steps else build.zeros((rows,), (cols,))

        return Relation(poly, rows, cols, [step.relation for step in steps], write)

    def _install(self, rule: Relation) -> list[Relation]:
        """Make a rule of a reduced relation. Returns the older rules that it makes reducible."""
        atoms, word = rule.lead
        if rule.lead == UNIT:
            self.absurdity = self.absurdity or rule
        if word:
            neighbours = [other for rules in self.by_word.values() for other in rules]
            neighbours += [r for a in atoms for r in self._by_atom.get(a, ()) if r.is_scalar]
            self._closed.clear()
        else:
            neighbours = [other for atom in atoms for other in self._by_atom.get(atom, ())]
        self.alphabet.spend(1 + len(neighbours) // 4)
        retired = []
        for other in dict.fromkeys(neighbours):
            divides = word in other.lead[1] and without(other.lead[0], atoms) is not None
            if divides and (word or rule.is_scalar):
                retired.append(other)
                del self.rules[other]
                self._index(other)
            else:
                self._pair(rule, other)
                self._pair(other, rule)
        self._pair(rule, rule)
        self._close_loops(rule)
        self.rules[rule] = None
        self._index(rule)
        self._normal.clear()
        self.version += 1
        return retired

    def _index(self, rule: Relation) -> None:
        """Enter a rule that has just been added, or drop one that has just been retired."""
        atoms, word = rule.lead
        places = [(self._by_atom, a) for a in (dict.fromkeys(atoms) if rule.lead != UNIT else [""])]
        if word:
            places.append((self.by_word, word))
            self._lengths = sorted({*self._lengths, len(word)})
        for table, key in places:
            table[key] = tuple(r for r in (*table.get(key, ()), rule) if r in self.rules)

    def _pair(self, first: Relation, second: Relation) -> None:
        """Queue each way in which the second lead starts inside the first."""
        (s, v), (t, w) = first.lead, second.lead
        if w:
            starts = [k for k in range(len(v)) if v[k] == w[0] and w.startswith(v[k : k + len(w)])]
            starts = starts[1:] if first is second else starts
        else:
            starts = [0] if second.is_scalar and (v or first.serial < second.serial) else []
        for k in starts:
            common = s + _lacking(s, t)
            word = v + w[len(v) - k :]
            one = Step(ONE, _lacking(s, t), "", first, word[len(v) :])
            two = Step(-ONE, _lacking(t, s), word[:k], second, word[k + len(w) :])
            cols = self.alphabet.cols(word, first.cols)
            self._queue(len(word) + len(common) // 2, [one, two], first.rows, cols)

    def _queue(self, degree: int, steps: list[Step], rows: Dim, cols: Dim) -> None:
        heapq.heappush(self._pairs, (degree, next(_serial), steps, rows, cols))

    def _close_loops(self, rule: Relation) -> None:
        """Queue the multiples in which part of the lead, up to a vector, becomes a known scalar."""
        alphabet, word = self.alphabet, rule.lead[1]
        cuts = [k for k in range(1, len(word)) if alphabet.letters[word[k]].rows == 1]
        for cycle, _ in list(alphabet.atoms.values())[:20] if cuts else ():
            for oriented in self._both_ways(cycle):
                for left in filter(None, cyclic_rests(oriented, word[: cuts[0]])):
                    self._queue(len(left + word), [Step(ONE, "", left, rule, "")], 1, rule.cols)

    def complete(self, degree: int, allowance: int) -> Iterator[None]:
        """Resolve overlaps up to a degree, while all such work stays within the allowance.

        Yields after each degree that brought new rules.
        """
        clock, pairs, seen = self.alphabet.clock, self._pairs, self.version
        while pairs and pairs[0][0] <= degree and self._spent < allowance:
            level, _, steps, rows, cols = heapq.heappop(pairs)
            if all(step.relation in self.rules for step in steps):
                before = clock.work
                self._insert(*self._added(steps, rows, cols))
                self._spent += clock.work - before
            if self.version != seen and not (pairs and pairs[0][0] <= level):
                seen = self.version
                yield
        if self.version != seen:
            yield

    def close_traces(self, atoms: Iterable[str], allowance: int) -> None:
        """Relate these traces to shorter ones, by every rule that applies around the cycle."""
        clock = self.alphabet.clock
        waiting, limit = [*atoms, *self._unclosed], clock.work + allowance
        while waiting and clock.work < limit:
            if (atom := waiting.pop()) not in self._closed:
                self._closed.add(atom)
                word = self.alphabet.atoms[atom][0]
                for (lead, rules), cycle in product(self.by_word.items(), self._both_ways(word)):
                    for rest in cyclic_rests(cycle, lead):
                        for rule in rules:
                            waiting += self._trace(rule, rest)

    def _both_ways(self, cycle: str) -> list[str]:
        flipped = self.alphabet.flipped(cycle)
        return [cycle] if flipped in cycle + cycle else [cycle, flipped]

    def open_traces(self, atoms: Iterable[str], identities: bool, allowance: int) -> list[str]:
        """Relate these traces to longer ones, through the lower terms of the rules.

        The identity, which occurs at every place of a word, counts only if `identities` is set.
        """
        alphabet, found = self.alphabet, []
        rules = [rule for rules in self.by_word.values() for rule in rules if len(rule.poly) > 1]
        limit = alphabet.clock.work + allowance
        for atom in dict.fromkeys(atoms):
            word, dim = alphabet.atoms[atom]
            for rule in rules:
                alphabet.spend(1)
                for _, part in list(rule.poly)[1:]:
                    if (part or identities) and alphabet.clock.work < limit:
                        for rest in cyclic_rests(word, part):
                            if part or alphabet.rows(rest, dim) == rule.cols:
                                found += self._trace(rule, rest)
        self.close_traces(found, allowance)
        return found

    def _trace(self, rule: Relation, rest: str) -> list[str]:
        if (rule, rest) in self._traced:
            return []
        self._traced.add((rule, rest))
        alphabet = self.alphabet
        poly = alphabet.trace(alphabet.times(rule.poly, {("", rest): ONE}), rule.rows)

        def write() -> Node:
            return build.tr(build.mul(rule.written(), *alphabet.factors(rest)))

        self._insert(Relation(poly, 1, 1, [rule], write))
        return atoms_of(poly)

    def justify(self, relation: Relation) -> tuple[Node, list[Theorem]]:
        """A term that vanishes by the premises returned, and multiplies out to the relation."""
        needed: dict[Relation, None] = {}
        waiting = [relation]
        while waiting:
            if (part := waiting.pop()).term is None and part not in needed:
                needed[part] = None
                waiting += part.parents
        for part in sorted(needed, key=lambda part: part.serial):
            self.alphabet.spend(100)
            inherited = [premise for parent in part.parents for premise in parent.premises]
            part.premises = list(dict.fromkeys([*part.premises, *inherited]))
            part.term = part.write()
            if part.term.depth > 60 or part.term.weight > 20_000:
                self._restate(part)
        return relation.written(), relation.premises

    def _restate(self, relation: Relation) -> None:
        """Prove a long combination on its own, so that later ones stay within the size limits."""
        short = self.alphabet.poly_term(relation.poly, relation.rows, relation.cols)
        if relation.poly and short.weight * 4 < relation.written().weight + 4000:
            goal = build.equal(short, build.zeros(short.rows, short.cols))
            premises = [*relation.premises, *self.vouch(short)]
            relation.premises = [self.alphabet.conclude(goal, relation.written(), premises)]
            relation.term = build.sub(*goal.args)

    vouch: Callable[[Node], list[Theorem]]  # set by the context: why a term is defined


def _lacking(atoms: str, wanted: str) -> str:
    for atom in atoms:
        wanted = wanted.replace(atom, "", 1)
    return wanted


def cyclic_rests(word: str, part: str) -> list[str]:
    """Each `rest` such that part + rest is a rotation of the word."""
    twice, size = word + word, len(word)
    if len(part) > size or part not in twice:
        return []
    return [
        twice[k + len(part) : k + size] for k in range(max(size, 1)) if twice.startswith(part, k)
    ]
