"""Writing a term the way a person would: like terms collected, common factors taken out.

The result equals the input wherever the input is defined and the known facts hold. Sums inside
products are not multiplied out, so that A + B K stays recognisable. Nothing here is trusted.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from functools import reduce
from itertools import groupby
from typing import NamedTuple

from theory.anatomy import SIGNS, equated_to_transpose, exponentiation, operand, rational, stripped
from theory.kernel import build
from theory.kernel.syntax import OPERATORS, SCALAR, Node, Shape, term_shape
from theory.language.printing import is_scalar, text
from theory.rewriting import raised, transposed


class Monomial(NamedTuple):
    """Powers of scalars, times a product of matrices. The empty product is the identity."""

    scalars: frozenset[tuple[Node, int]] = frozenset()
    factors: tuple[Node, ...] = ()


Sum = dict[Monomial, Fraction]
UNIT: Sum = {Monomial(): Fraction(1)}
MAX_BRACKETS = 20  # nested by factoring; well within the limit on nesting


def plus(*sums: Sum) -> Sum:
    total: Sum = {}
    for part in sums:
        for monomial, coefficient in part.items():
            total[monomial] = total.get(monomial, 0) + coefficient
    return {monomial: c for monomial, c in total.items() if c}


def scaled(terms: Sum, factor: Fraction | int) -> Sum:
    return {monomial: c * factor for monomial, c in terms.items()}


def _matrix(*factors: Node) -> Sum:
    return {Monomial(factors=factors): Fraction(1)}


def _scalar(atom: Node, power: int = 1) -> Sum:
    return {Monomial(frozenset({(atom, power)})): Fraction(1)}


def _letter(node: Node) -> Sum:
    return _scalar(node) if is_scalar(node) else _matrix(node)


class Tidier:
    """Tidies terms, given relations that say which of them are symmetric."""

    def __init__(self, facts: Iterable[Node] = ()) -> None:
        self._symmetric: set[Node] = set()
        self._sums: dict[Node, Sum] = {}
        self._flips: dict[Node, Node] = {}
        self._spellings: dict[Hashable, Node] = {}  # the first way that each thing was written
        matrices = filter(None, map(_said_symmetric, facts))
        for matrix in sorted(matrices, key=lambda M: M.weight):
            self._symmetric.add(self.tidy(matrix))
            self._sums.clear()
            self._flips.clear()

    def tidy(self, term: Node) -> Node:
        return self.write(self.read(term), term_shape(term))

    def read(self, term: Node) -> Sum:
        if term not in self._sums:
            self._sums[term] = self._read(term)
        return self._sums[term]

    def _read(self, term: Node) -> Sum:
        power = exponentiation(term)
        if power and all(len(m.factors) <= 1 for m in self.whole(power[0])):
            return self.times(*[self.whole(power[0])] * power[1])
        if (number := rational(term)) is not None:
            return plus(scaled(UNIT, number))
        match term.op, term.args:
            case "zeros", _:
                return {}
            case "eye", _ if term.rows == term.cols:
                return UNIT
            case "add", terms:
                return plus(*map(self.read, terms))
            case "neg", [M]:
                return scaled(self.read(M), -1)
            case "mul", factors:
                return self.times(*map(self.whole, factors))
            case "scale", [factor, M]:
                return self.times(self.as_scalar(self.read(factor)), self.whole(M))
            case "transpose", [M]:
                return self.transposed(self.whole(M))
            case "tr", [M]:
                return self.trace(self.read(M), M)
            case "inv", [x] if is_scalar(term) and self.read(x):
                ((monomial, c),) = self.as_scalar(self.read(x)).items()
                return {Monomial(frozenset((s, -k) for s, k in monomial.scalars)): 1 / c}
            case "lyap" | "dlyap", [*_, source] if not self.read(source):
                return {}
            case "block", entries if len(entries) == 1 or not any(map(self.read, entries)):
                return self.read(entries[0])
            case "total" | "derivative" | "element" | "function" | "named", _:
                return _letter(term)
        return _letter(Node(term.op, map(self.tidy, term.args), term.data))

    def whole(self, term: Node) -> Sum:
        return self.bracketed(self.read(term), term_shape(term))

    def bracketed(self, terms: Sum, shape: Shape) -> Sum:
        """The same value as at most one monomial."""
        return terms if len(terms) <= 1 else _letter(self.write(terms, shape))

    def as_scalar(self, terms: Sum) -> Sum:
        """A 1 × 1 value as at most one monomial, which commutes with everything."""
        return plus(
            *(
                self.times({Monomial(m.scalars): c}, _scalar(build.mul(*m.factors)))
                if m.factors
                else {m: c}
                for m, c in self.bracketed(terms, SCALAR).items()
            )
        )

    def times(self, *sums: Sum) -> Sum:
        def pair(left: Sum, right: Sum) -> Sum:
            return plus(
                *(
                    scaled(self._product(m, other), c * d)
                    for m, c in left.items()
                    for other, d in right.items()
                )
            )

        return reduce(pair, sums, UNIT)

    def _product(self, left: Monomial, right: Monomial) -> Sum:
        powers = Counter(dict(left.scalars))
        powers.update(dict(right.scalars))
        scalars = frozenset((s, k) for s, k in powers.items() if k)
        factors = list(left.factors)
        for position, factor in enumerate(right.factors):
            if factors and (merged := self._selection(factors[-1], factor)) is not None:
                before = {Monomial(scalars, tuple(factors[:-1])): Fraction(1)}
                return self.times(before, merged, _matrix(*right.factors[position + 1 :]))
            factors.append(factor)
            self._cancel(factors)
        return {Monomial(scalars, tuple(factors)): Fraction(1)}

    def _cancel(self, factors: list[Node]) -> None:
        """Remove M M⁻¹ or M⁻¹ M from the end of a product."""
        for k in range(max(0, len(factors) - 6), len(factors)):
            inverse = stripped(factors[k], "transpose")
            if not (inverted := operand(inverse, "inv")):
                continue
            M = self.whole(inverted)
            M = M if inverse is factors[k] else self.transposed(M)
            word = next(iter(M), Monomial()).factors
            if word and _matrix(*word) == M:
                if tuple(factors[k + 1 :]) == word:
                    del factors[k:]
                    return
                if k == len(factors) - 1 and tuple(factors[-len(word) - 1 : k]) == word:
                    del factors[k - len(word) :]
                    return

    def _selection(self, left: Node, right: Node) -> Sum | None:
        """The product of two block matrices, if one only picks out blocks of the other."""
        if left.op != "block" or right.op != "block":
            return None
        rows, columns = build.grid(left), list(zip(*build.grid(right), strict=True))
        picks = any(all(self.read(e) in ({}, UNIT) for e in M.args) for M in (left, right))
        if not picks or [e.cols for e in rows[0]] != [e.rows for e in columns[0]]:
            return None
        entries = [[build.add(*map(build.mul, row, column)) for column in columns] for row in rows]
        return self.whole(build.block(entries))

    def transposed(self, terms: Sum) -> Sum:
        return {
            Monomial(m.scalars, tuple(map(self._flipped, reversed(m.factors)))): c
            for m, c in terms.items()
        }

    def _flipped(self, factor: Node) -> Node:
        if factor not in self._flips:
            if factor.op != "transpose" and self._is_symmetric(factor):
                flipped = factor
            elif factor.op == "eye":
                flipped = Node("eye", (), (factor.cols, factor.rows))
            elif factor.op == "block":
                flipped = self._flipped_block(factor)
            else:
                flipped = transposed(factor)
            self._flips[factor] = flipped
        return self._flips[factor]

    def _is_symmetric(self, term: Node) -> bool:
        if term.rows != term.cols:
            return False
        if term.shape == SCALAR or term in self._symmetric:
            return True
        if (needed := OPERATORS[term.op].symmetric_if) is not None:
            return all(map(self._is_symmetric, term.args[needed]))
        if base := operand(term, "pow", "named"):
            return self._is_symmetric(base)
        if term.op == "block":
            return self._flipped_block(term) is term
        if term.op in ("add", "mul", "neg", "scale"):
            return self.transposed(self.read(term)) == self.read(term)
        return term.op in ("eye", "zeros")

    def _flipped_block(self, block: Node) -> Node:
        columns = zip(*build.grid(block), strict=True)
        return build.block([[self.tidy(build.transpose(e)) for e in line] for line in columns])

    def trace(self, terms: Sum, model: Node) -> Sum:
        """The trace of a sum of the shape of `model`. Rotations of a product are one term."""
        traces = []
        for monomial, c in terms.items():
            word = monomial.factors
            if not word:
                size = build.tr(build.eye(model.rows))
                atom = UNIT if model.shape == SCALAR else _scalar(size)
            else:
                both = word, tuple(map(self._flipped, reversed(word)))
                key = frozenset(w[k:] + w[:k] for w in both for k in range(len(w)))
                spelled = word if word[0].op != "transpose" or len(word) > 1 else both[1]
                atom = _scalar(self._spellings.setdefault(key, build.tr(_product_node(spelled))))
            traces.append(self.times({Monomial(monomial.scalars): c}, atom))
        return plus(*traces)

    def write(self, terms: Sum, shape: Shape) -> Node:
        if not terms:
            return build.number(0) if shape == SCALAR else build.zeros(*shape)
        items = list(terms.items())
        if items[0][1] < 0:  # open with a plus, if there is one
            items.sort(key=lambda item: item[1] < 0)
        written = build.add(*(self._write_monomial(m, c, shape) for m, c in items))
        return self._spellings.setdefault((shape, frozenset(items)), written)

    def _write_monomial(self, monomial: Monomial, coefficient: Fraction, shape: Shape) -> Node:
        scalars = sorted(monomial.scalars, key=lambda item: (item[0].weight, text(item[0])))
        above = [raised(s, k) for s, k in scalars if k > 0]
        below = [raised(s, -k) for s, k in scalars if k < 0]
        if monomial.factors or shape != SCALAR:
            above.append(_product_node(monomial.factors or [build.eye(shape[0])]))
        if abs(coefficient.numerator) != 1 or not above:
            above.insert(0, build.number(abs(coefficient.numerator)))
        node = _scaled_node(above)
        if below:
            below[:0] = [build.number(coefficient.denominator)] * (coefficient.denominator > 1)
            node = build.scale(build.inv(_scaled_node(below)), node)
        elif coefficient.denominator > 1:
            node = build.scale(build.number(Fraction(1, coefficient.denominator)), node)
        return build.neg(node) if coefficient < 0 else node

    def factored(self, terms: Sum, shape: Shape, depth: int = 0) -> Sum:
        """The same sum, short terms first, with common factors taken out."""
        if len(terms) <= 1 or depth > MAX_BRACKETS:
            return terms
        terms = dict(sorted(terms.items(), key=lambda item: sum(f.weight for f in item[0].factors)))
        while len(terms) > 1 and (found := self._grouped(terms, shape, depth + 1)):
            group, merged = found
            first = next(iter(group))
            kept = [m for m in terms if m is first or m not in group]
            terms = plus(*(merged if m is first else {m: terms[m]} for m in kept))
        return self._without_common_scalars(terms, shape) if len(terms) > 1 else terms

    def _grouped(self, terms: Sum, shape: Shape, depth: int) -> tuple[Sum, Sum] | None:
        """Some of the terms that share a factor, on the right by preference, and their sum."""
        ends = Counter((end, m.factors[end]) for end in (-1, 0) for m in terms if m.factors)
        if shared := [key for key, count in ends.items() if count > 1]:
            end, factor = max(shared, key=lambda key: (ends[key] - 1) * key[1].weight)
            group = {m: c for m, c in terms.items() if m.factors and m.factors[end] is factor}
            rest = slice(-1) if end else slice(1, None)
            shape = (shape[0], factor.rows) if end else (factor.cols, shape[1])
            inner = {Monomial(m.scalars, m.factors[rest]): c for m, c in group.items()}
            inner = self.bracketed(self.factored(inner, shape, depth), shape)
            outer = _matrix(factor)
            return group, self.times(inner, outer) if end else self.times(outer, inner)
        for scalars, count in Counter(m.scalars for m in terms).items():
            if scalars and 1 < count < len(terms):
                group = {m: c for m, c in terms.items() if m.scalars == scalars}
                return group, self._without_common_scalars(group, shape)
        return None

    def _without_common_scalars(self, terms: Sum, shape: Shape) -> Sum:
        least = min(terms.values(), key=abs)
        common = abs(least) if all(c % least == 0 for c in terms.values()) else Fraction(1)
        common *= -1 if max(terms.values()) < 0 else 1
        scalars = frozenset.intersection(*(m.scalars for m in terms))
        if common == 1 and not scalars:
            return terms
        inner = {Monomial(m.scalars - scalars, m.factors): c / common for m, c in terms.items()}
        return self.times({Monomial(scalars): common}, self.bracketed(inner, shape))


def _product_node(factors: Sequence[Node]) -> Node:
    return build.mul(*(raised(factor, len(list(run))) for factor, run in groupby(factors)))


def _scaled_node(parts: Sequence[Node]) -> Node:
    return reduce(lambda node, factor: build.scale(factor, node), reversed(parts))


def _said_symmetric(fact: Node) -> Node | None:
    M = operand(fact, "symmetric", *SIGNS)
    return stripped(M, "neg") if M else equated_to_transpose(fact)
