"""Normal forms as the search needs them: ordered, and convertible back into terms."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import reduce
from typing import Any

from flint import fmpq

from theory.kernel import build
from theory.kernel.normal import Form, Monomial, Normaliser, Poly, is_opaque
from theory.kernel.syntax import ONE, SCALAR, Dim, Node, Size, subterms
from theory.kernel.theorem import Theorem
from theory.search.clock import Clock

_TOP = 0xD7FF


def selector(size: Size, index: int) -> Node:
    """The block column of the identity that picks one block out of `size`."""
    dim = (size[index],)
    return build.block(
        [[build.eye(dim) if k == index else build.zeros((d,), dim)] for k, d in enumerate(size)]
    )


def entry(node: Node, i: int, j: int) -> Node:
    left = [build.transpose(selector(node.rows, i))] if len(node.rows) > 1 else []
    right = [selector(node.cols, j)] if len(node.cols) > 1 else []
    return build.mul(*left, node, *right)


def assembled(entries: list[list[Node]]) -> Node:
    return entries[0][0] if len(entries) == len(entries[0]) == 1 else build.block(entries)


def diagonal(parts: Sequence[Node]) -> Node:
    def block(i: int, j: int) -> Node:
        return parts[i] if i == j else build.zeros(parts[i].rows, parts[j].cols)

    return assembled([[block(i, j) for j in range(len(parts))] for i in range(len(parts))])


def cells(form: Form) -> list[tuple[int, int, Poly]]:
    return [(i, j, poly) for i, row in enumerate(form) for j, poly in enumerate(row)]


def monomials(*forms: Form) -> list[Monomial]:
    return [monomial for form in forms for row in form for poly in row for monomial in poly]


def atoms_of(*polys: Iterable[Monomial]) -> list[str]:
    return [atom for poly in polys for atoms, _ in poly for atom in atoms]


def by_sign(poly: Poly) -> tuple[Poly, Poly]:
    """Two polynomials with positive coefficients, whose difference it is."""
    return {m: c for m, c in poly.items() if c > 0}, {m: -c for m, c in poly.items() if c < 0}


def without(atoms: str, part: str) -> str | None:
    """The quotient of two products of atoms, if one divides the other."""
    for atom in part:
        if atom not in atoms:
            return None
        atoms = atoms.replace(atom, "", 1)
    return atoms


class Alphabet(Normaliser):
    def __init__(self, clock: Clock) -> None:
        super().__init__()
        self.clock = clock
        self.symmetry: dict[Hashable, Theorem] = {}
        self._ranks: dict[Monomial, tuple[Any, ...]] = {}
        self._keys: dict[Node, Hashable] = {}
        self._terms: dict[str, Node] = {}

    def spend(self, amount: int) -> None:
        self.clock.spend(amount)

    def key(self, node: Node) -> Hashable:
        if node not in self._keys:
            self._keys[node] = super().key(node)
        return self._keys[node]

    def record_symmetry(self, theorem: Theorem) -> None:
        (node,) = theorem.conclusion.args
        self.symmetry.setdefault(self.key(node), theorem)
        self.declare_symmetric(node)

    def conclude(self, goal: Node, combination: Node, premises: Iterable[Theorem]) -> Theorem:
        """The kernel's `algebra` step, told of the symmetries that these normal forms assume."""
        used = {self._keys.get(node) for node in subterms(goal, combination)}
        symmetries = [theorem for key, theorem in self.symmetry.items() if key in used]
        return Theorem("algebra", dict.fromkeys([*symmetries, *premises]), (goal, combination))

    def rank(self, monomial: Monomial) -> tuple[Any, ...]:
        """Sorts the greatest monomial first: long words, then late letters, then heavy atoms."""
        rank = self._ranks.get(monomial)
        if rank is None:
            atoms, word = monomial
            parts = sorted([(*_word_rank(self.atoms[atom][0]), atom) for atom in atoms])
            weight = sum([part[0] - 1 for part in parts])
            rank = self._ranks[monomial] = (*_word_rank(word), weight, parts, monomial)
        return rank

    def rows(self, word: str, otherwise: Dim) -> Dim:
        return self.letters[word[0]].rows if word else otherwise

    def cols(self, word: str, otherwise: Dim) -> Dim:
        return self.letters[word[-1]].cols if word else otherwise

    def sandwich(self, atoms: str, left: str, poly: Poly, right: str) -> Poly:
        return self.times(self.times({(atoms, left): fmpq(1)}, poly), {("", right): fmpq(1)})

    def factors(self, characters: str) -> list[Node]:
        """The terms that letters or atoms stand for."""
        for character in characters:
            if character in self._terms:
                continue
            if character in self.letters:
                letter = self.letters[character]
                node = entry(letter.node, letter.i, letter.j)
                node = build.transpose(node) if letter.transposed else node
            else:
                node = self.word_term(*self.atoms[character])
                node = node if node.shape == SCALAR else build.tr(node)
            self._terms[character] = node
        return [self._terms[character] for character in characters]

    def word_term(self, word: str, dim: Dim) -> Node:
        return build.mul(*self.factors(word)) if word else build.eye((dim,))

    def scaled(self, coefficient: fmpq, atoms: str, node: Node) -> Node:
        factors = [build.number(abs(coefficient))] if abs(coefficient) != 1 else []
        factors += self.factors(atoms)
        if node.op != "eye" or node.shape != SCALAR:
            factors.append(node)
        product = reduce(build.scale, factors) if factors else build.number(1)
        return build.neg(product) if coefficient < 0 else product

    def poly_term(self, poly: Poly, rows: Dim, cols: Dim) -> Node:
        ordered = sorted(poly, key=lambda m: (poly[m] < 0, len(m[1]), m))
        parts = [self.scaled(poly[m], m[0], self.word_term(m[1], rows)) for m in ordered]
        return build.add(*parts) if parts else build.zeros((rows,), (cols,))

    def term(self, form: Form, rows: Size, cols: Size) -> Node:
        bands = (zip(row, cols, strict=True) for row in form)
        return assembled(
            [[self.poly_term(p, rows[i], c) for p, c in band] for i, band in enumerate(bands)]
        )

    def poly(self, term: Node) -> Poly:
        """The normal form of a term that is one block."""
        return self.form(term)[0][0]

    def scalar(self, poly: Poly) -> Node:
        return self.poly_term(poly, *ONE, *ONE)

    def level(self, poly: Poly) -> Node | None:
        """t, if the polynomial is t I."""
        return None if any(word for _, word in poly) else self.scalar(poly)

    def part(self, M: Node, rows: int | slice, cols: int | slice) -> Node:
        """One block of a matrix, or a run of them, multiplied out."""
        r, c = (k if isinstance(k, slice) else slice(k, k + 1) for k in (rows, cols))
        return self.term([row[c] for row in self.form(M)[r]], M.rows[r], M.cols[c])

    def expanded(self, M: Node) -> Node:
        return self.term(self.form(M), M.rows, M.cols)

    def are_equal(self, one: Node, other: Node) -> bool:
        return one.shape == other.shape and self.form(one) == self.form(other)

    def coefficients(self, M: Node, t: Node) -> dict[int, Node]:
        """M as a polynomial in an opaque scalar, by power."""
        (atom,) = atoms_of(self.poly(t))
        forms: defaultdict[int, Form] = defaultdict(lambda: [[{} for _ in M.cols] for _ in M.rows])
        for i, j, poly in cells(self.form(M)):
            for (atoms, word), c in poly.items():
                forms[atoms.count(atom)][i][j][atoms.replace(atom, ""), word] = c
        return {k: self.term(forms[k], M.rows, M.cols) for k in sorted(forms)}

    def in_powers_of(self, M: Node, t: Node) -> dict[int, Node]:
        """The same for a letter; empty if it is also inside some opaque term."""
        return (
            {} if any(t in term.free for term in self.letter_terms(M)) else self.coefficients(M, t)
        )

    def root(self, s: Node, t: Node) -> Node | None:
        """The value of the opaque scalar t at which s vanishes, if its slope there is a number."""
        (atom,), poly = atoms_of(self.poly(t)), self.poly(s)
        if [atoms for atoms, _ in poly if atom in atoms] != [atom]:
            return None
        return self.scalar({m: -c / poly[atom, ""] for m, c in poly.items() if m[0] != atom})

    def is_trace(self, atom: str) -> bool:
        """Whether the atom is a trace or a bilinear form, as opposed to one scalar letter."""
        word, dim = self.atoms[atom]
        return len(word) > 1 or dim != 1

    def traced(self, atom: str) -> str:
        """The matrix letters in an atom."""
        return self.atoms[atom][0] if self.is_trace(atom) else ""

    def letter_terms(self, *nodes: Node) -> list[Node]:
        """The opaque terms that survive in the normal forms of these nodes."""
        forms = map(self.form, nodes)
        words = [word + "".join(self.atoms[a][0] for a in s) for s, word in monomials(*forms)]
        found = (self.letters[letter].node for letter in dict.fromkeys("".join(words)))
        return [node for node in dict.fromkeys(found) if is_opaque(node)]


def _word_rank(word: str) -> tuple[int, str]:
    return -len(word), "".join([chr(_TOP - ord(letter)) for letter in word])
