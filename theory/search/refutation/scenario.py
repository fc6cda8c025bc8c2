"""A claim at fixed dimensions and indices, as a formula that the search for instances can screen.

A quantifier that asks for one value gets a new variable. One that speaks of all values is tried
at a few of them, so an instance of the screen is only a candidate until it is proved.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import count, cycle, product
from math import gcd

from flint import fmpq, fmpq_mat

from theory.anatomy import body_at, denied
from theory.kernel import build
from theory.kernel.substitution import fresh, substitute
from theory.kernel.syntax import Node, subterms
from theory.search.context import Stuck
from theory.search.refutation import steps
from theory.search.refutation.tails import Tails, offset, recurrences

TRUE = build.conjunction()

MAX_INDEX = 40  # of a term that a claim names outright
_LOOK_AHEAD = 4  # terms of the tails at which a hypothesis is screened


def is_universal(formula: Node, truth: bool) -> bool:
    return formula.op == ("forall" if truth else "exists")


def _is_over_terms(quantifier: Node) -> bool:
    return quantifier.args[0].op == "natural" and steps.has_sequence(quantifier)


def _first_trials(variables: Sequence[Node]) -> Iterator[dict[Node, Node]]:
    """Small, large and tiny multiples of I; and for one vector, all the simple directions."""

    def multiple(x: Node, factor: fmpq) -> Node:
        if x.op == "natural":
            return build.number(min(abs(factor).ceil(), 20))
        rows, cols = map(range, steps.sides(x))
        return steps.literal(fmpq_mat([[factor * (i == j) for j in cols] for i in rows]), x)

    for factor in (*map(fmpq, (0, 1, -1, 1000, -1000)), fmpq(1, 1000)):
        yield {x: multiple(x, factor) for x in variables}
    x = variables[0]
    rows, cols = steps.sides(x)
    if not variables[1:] and cols == 1 and rows in (2, 3):
        reach = 3 if rows == 2 else 1
        for entries in product(range(-reach, reach + 1), repeat=rows):
            if gcd(*entries) == 1 and next(filter(None, entries)) > 0:
                yield {x: steps.literal(fmpq_mat(len(entries), 1, entries), x)}


class Scenario:
    """`indices` are the values of the natural variables, in turn. `relations` are the kinds of
    hypothesis that the tails of the sequences follow as recurrences."""

    def __init__(self, formula: Node, indices: Sequence[int], relations: Sequence[str]) -> None:
        self.formula, self._indices = formula, cycle(indices)
        nodes = subterms(formula)
        self.taken = {str(node.data[0]) for node in nodes if node.data}
        self.chosen: dict[Node, Node] = {}  # the variable for each quantifier that asks for one
        self.naturals: dict[Node, Node] = {}
        self.trials: dict[tuple[Node, bool], list[dict[Node, Node]]] = {}
        self.open_forms: dict[tuple[Node, bool], Node] = {}  # of the quantifiers with trials
        self._terms: dict[tuple[Node, int], Node] = {}
        for x in sorted(formula.free, key=str):
            self._admit(x)
        self._required = [substitute(x, self.naturals) for x in [*self._musts(formula, True)]]
        written = subterms(*(x.args[-1] for x in nodes if x.op in ("element", "total")))
        named = [offset(x) or 0 for x in written if x.op == "number"]
        start = max(indices) + min(max([1, *named]), MAX_INDEX)
        self.tails = Tails(recurrences(self._required, relations), start, self._free_term)

    def _admit(self, x: Node) -> None:
        if x.op == "natural":
            self.naturals[x] = build.number(next(self._indices))

    def _free_term(self, x: Node, index: int) -> Node:
        if (x, index) not in self._terms:
            names = (f"term{k}" for k in count(len(self._terms)))
            name = next(name for name in names if name not in self.taken)
            self.taken.add(name)
            self._terms[x, index] = build.matrix(name, x.rows, x.cols)
        return self._terms[x, index]

    def opened(self, quantified: Node) -> Node:
        """The body of a quantifier that asks for one value, at the variable for that value."""
        x, body = quantified.args
        if quantified not in self.chosen:
            self.chosen[quantified] = fresh(x, self.formula, *self.chosen.values())
            self.taken.add(self.chosen[quantified].data[0])
            self._admit(self.chosen[quantified])
        return substitute(body, {x: self.chosen[quantified]})

    def _musts(self, formula: Node, truth: bool) -> Iterator[Node]:
        """The universal formulas that have to hold. The goal comes first, to keep its names."""
        if formula.op == "and" and truth:
            for part in reversed(formula.args):
                yield from self._musts(part, True)
        elif formula.op == "implies" and not truth:
            yield from self._musts(formula.args[1], False)
            yield from self._musts(formula.args[0], True)
        elif inner := denied(formula):
            yield from self._musts(inner, False)
        elif formula.op in steps.QUANTIFIERS and not is_universal(formula, truth):
            yield from self._musts(self.opened(formula), truth)
        elif formula.op == "forall":
            yield formula

    def screen(self, formula: Node, truth: bool, is_inner: bool = False) -> Node:
        """A formula without quantifiers or sequences that holds if this one has that truth."""
        if not steps.has_quantifier(formula):
            plain = self._unrolled(substitute(formula, self.naturals))
            return plain if truth else build.negation(plain)
        if inner := denied(formula):
            return self.screen(inner, not truth, is_inner)
        if is_universal(formula, truth):
            return build.conjunction(*dict.fromkeys(self._tried(formula, truth)))
        if formula.op in steps.QUANTIFIERS:
            if is_inner and formula.args[0].op in ("natural", "sequence"):
                return TRUE
            return self.screen(self.opened(formula), truth, is_inner)
        signs = [truth] * len(formula.args) if formula.op == "and" else [not truth, truth]
        pairs = zip(formula.args, signs, strict=True)
        parts = [self.screen(x, sign, is_inner) for x, sign in pairs]
        needs_all = (formula.op == "and") == truth
        return build.conjunction(*parts) if needs_all else reduce(build.either, parts)

    def _tried(self, formula: Node, truth: bool) -> Iterator[Node]:
        k, body = formula.args
        if k.op == "sequence":
            raise Stuck(formula)
        if _is_over_terms(formula):
            is_rule = self.tails.rules and body.op == "equal" and not body.partial
            for index in range(self.tails.start + (1 if is_rule else _LOOK_AHEAD)):
                instance = substitute(body, {k: build.number(index)})
                if (part := self._guarded(instance, truth)) is not None:
                    yield self.screen(part, truth, True)
            return
        variables, body = list[Node](), formula
        while is_universal(body, truth) and not _is_over_terms(body):
            variables.append(fresh(body.args[0], self.formula, *self.chosen.values(), *variables))
            body = body_at(body, variables[-1])
        if (formula, truth) not in self.trials:
            self.trials[formula, truth] = [*_first_trials(variables)]
            if not steps.has_quantifier(body):
                self.open_forms[formula, truth] = self.screen(body, truth)
        for trial in self.trials[formula, truth]:
            if (formula, truth) in self.open_forms:
                yield substitute(self.open_forms[formula, truth], trial)
            else:
                yield self.screen(substitute(body, trial), truth, True)

    def _guarded(self, formula: Node, truth: bool) -> Node | None:
        """What an implication asks, where its premise is about indices alone."""
        if formula.op == "implies" and truth:
            guard = substitute(formula.args[0], self.naturals)
            if steps.computed(guard):
                return formula.args[1]
            if steps.computed(build.negation(guard)):
                return None
        return formula

    def _unrolled(self, node: Node) -> Node:
        if not any(x.op == "sequence" for x in node.free):
            return node
        if node.op not in ("element", "total"):
            return Node(node.op, map(self._unrolled, node.args), node.data)
        if (index := offset(node.args[-1])) is None or index > 3 * MAX_INDEX:
            raise Stuck(build.defined(node))
        if node.op == "element":
            return self.tails.term(node.args[0], max(index, 0))
        k, body, _ = node.args
        parts = [self._unrolled(substitute(body, {k: build.number(j)})) for j in range(index)]
        return build.add(build.zeros(node.rows, node.cols), *parts)
