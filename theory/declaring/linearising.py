"""The change of variables L = K P, applied to terms that are polynomial in the policy K."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from flint import fmpq

from theory.anatomy import operand, scaling, stripped
from theory.calculus.working import Stage
from theory.kernel import build
from theory.kernel.normal import Poly, add_into
from theory.kernel.substitution import resize, substitute
from theory.kernel.syntax import ONE, SCALAR, Dim, Node, ShapeError, Size, free_variables
from theory.language.formulas import equal, psd
from theory.language.operators import inv
from theory.language.terms import Formula, Term, block
from theory.search.algebra.alphabet import Alphabet
from theory.search.clock import Clock


class Bilinear(Exception):
    """A product that the change of variables does not make affine."""

    def __init__(self, term: Term) -> None:
        super().__init__(term)
        self.term = term


class _WholeSizes:
    """The same terms with a symbol for each side of the policy that is 1 or is cut into blocks.

    Otherwise a normal form would take the product K P apart.
    """

    def __init__(self, policy: Node, P: Node) -> None:
        self.unknowns = {policy, P}
        awkward = (size for size in (policy.rows, policy.cols) if size == ONE or len(size) > 1)
        self.symbols = {size: f"_size{k}" for k, size in enumerate(dict.fromkeys(awkward))}
        self.letters: dict[Node, Node] = {}

    def _size(self, size: Size) -> Size:
        return (self.symbols[size],) if size in self.symbols else size

    def matrix(self, node: Node) -> Node:
        shape = self._size(node.rows), self._size(node.cols)
        if node.op in ("eye", "zeros"):
            return Node(node.op, (), shape)
        if multiple := scaling(node):
            return build.scale(self.scalar(multiple[0]), self.matrix(multiple[1]))
        if self.unknowns & node.free:
            return Node(node.op, map(self.matrix, node.args), node.data)
        if shape == node.shape:
            return node
        if M := operand(node, "transpose"):
            return build.transpose(self.matrix(M))
        return self.letters.setdefault(node, build.matrix(f"_letter{len(self.letters)}", *shape))

    def scalar(self, node: Node) -> Node:
        if self.unknowns.isdisjoint(free_variables(node)):
            return node
        if node.op in ("add", "neg", "scale"):
            return Node(node.op, map(self.scalar, node.args))
        return build.tr(self.matrix(stripped(node, "tr")))

    def back(self, value: Term) -> Term:
        sizes = {symbol: size for size, symbol in self.symbols.items()}
        images = {resize(letter, sizes): node for node, letter in self.letters.items()}
        return Term(substitute(resize(value.node, sizes), images))


class Change(NamedTuple):
    """L stands for K T P, and Z bounds K T P (K T)ᵀ. T is a product of data, and may be empty.

    For a policy that enters on the left, every one of these products is transposed.
    """

    policy: Term
    is_left: bool
    through: tuple[Term, ...]
    P: Term
    L: Term
    Z: Term

    @property
    def gain(self) -> Term:
        """K T, or its transpose."""
        gain = self.policy
        for factor in self.through:
            gain = factor * gain if self.is_left else gain * factor
        return gain

    def product(self, P: Term) -> Term:
        return P * self.gain if self.is_left else self.gain * P

    def square(self, P: Term) -> Term:
        return self.gain.T * P * self.gain if self.is_left else self.gain * P * self.gain.T

    @property
    def to_policy(self) -> Term:
        policy = inv(self.P) * self.L if self.is_left else self.L * inv(self.P)
        for factor in reversed(self.through):
            policy = inv(factor) * policy if self.is_left else policy * inv(factor)
        return policy

    @property
    def schur_complement(self) -> Formula:
        upper, lower = (self.L.T, self.L) if self.is_left else (self.L, self.L.T)
        return psd(block([[self.Z, upper], [lower, self.P]]))

    @property
    def stage(self) -> Stage:
        there, back = equal(self.L, self.product(self.P)), equal(self.policy, self.to_policy)
        return Stage("Change variables", (there, back))

    def linear(self, value: Term) -> Term:
        """The value in L, P and Z alone. It raises `Bilinear` if the policy remains."""
        if self.policy not in value.free_symbols:
            return value
        whole = _WholeSizes(self.policy.node, self.P.node)
        try:
            letters = (self.policy, self.P, self.L, self.Z, *self.through)
            policy, P, L, Z, *through = (Term(whole.matrix(x.node)) for x in letters)
            general = (whole.scalar if value.node.shape == SCALAR else whole.matrix)(value.node)
        except ShapeError:
            raise Bilinear(value) from None
        change = Change(policy, self.is_left, tuple(through), P, L, Z)
        try:
            return whole.back(change._linear(general))
        except Bilinear as failure:
            raise Bilinear(whole.back(failure.term)) from None

    def _linear(self, node: Node) -> Term:
        alphabet = Alphabet(Clock())
        for symmetric in (self.P, self.Z):
            alphabet.declare_symmetric(symmetric.node)

        alphabet.form(node)  # first, so that its letters keep the order in which they were written

        def words(term: Term) -> Iterator[str]:
            yield from (word for row in alphabet.form(term.node) for p in row for _, word in p)

        pairs = (self.square(self.P), self.Z), (self.product(self.P), self.L)
        rules = [(*words(old), *words(new)) for old, new in pairs]
        rules.append((alphabet.flipped(rules[1][0]), alphabet.flipped(rules[1][1])))
        (middle,) = words(self.P)
        unknowns = {x.node for x in (self.P, self.L, self.Z)}

        def rewritten(word: str) -> str:
            for old, new in rules:
                word = word.replace(old, new)
            return word

        def traced(atom: str) -> str:
            """A trace is first turned so that the factors on both sides of P are next to it."""
            word, dim = alphabet.atoms[atom]
            turns = (rewritten(word[k:] + word[:k]) for k in range(len(word)))
            best = min(turns, key=len, default="") if middle in word else word
            return alphabet.atom(best, alphabet.rows(best, dim))

        def entry(poly: Poly, rows: Dim, cols: Dim) -> Poly:
            total: Poly = {}
            for (atoms, word), coefficient in poly.items():
                new = alphabet.monomial("".join(map(traced, atoms)), rewritten(word))
                letters = new[1] + "".join(alphabet.atoms[atom][0] for atom in new[0])
                parts = [alphabet.letters[letter].node for letter in letters]
                moving = [x for x in parts if free_variables(x) & {self.policy.node, *unknowns}]
                if moving[1:] or not unknowns.issuperset(moving):
                    raise Bilinear(Term(alphabet.poly_term({(atoms, word): fmpq(1)}, rows, cols)))
                add_into(total, {new: coefficient})
            return total

        form = [
            [entry(poly, rows, cols) for poly, cols in zip(row, node.cols, strict=True)]
            for row, rows in zip(alphabet.form(node), node.rows, strict=True)
        ]
        return Term(alphabet.term(form, node.rows, node.cols))


def neighbours(policy: Term, loop: Term) -> list[tuple[bool, tuple[Term, ...]]]:
    """For each product in the loop: whether the policy is transposed there, and what follows it."""
    alphabet = Alphabet(Clock())
    found = []
    for word in (word for row in alphabet.form(loop.node) for poly in row for _, word in poly):
        letters = [alphabet.letters[letter] for letter in word]
        if places := [k for k, letter in enumerate(letters) if letter.node is policy.node]:
            is_left, rest = letters[places[-1]].transposed, word[places[-1] + 1 :]
            after = map(alphabet.flipped, rest) if is_left else rest
            found.append((is_left, tuple(map(Term, alphabet.factors("".join(after))))))
    return list(dict.fromkeys(found)) or [(False, ())] * (policy in loop.free_symbols)
