"""Infinite sequences with a finite description: some free terms, and then a tail.

A tail is constant, or follows a recurrence that a hypothesis states. All recurrences advance
together, as one step on a *window* that holds the next few terms of each sequence.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from theory.anatomy import occurrences, operands, subject
from theory.kernel import build
from theory.kernel.normal import UNIT, Normaliser
from theory.kernel.substitution import substitute
from theory.kernel.syntax import Node, subterms
from theory.rewriting import replaced
from theory.search.algebra.alphabet import diagonal
from theory.search.context import Stuck
from theory.search.instances.facts import summands
from theory.search.refutation import steps
from theory.search.sequences.indices import is_universal

Slot = tuple[Node, int]  # a sequence, and how far into its tail

_FAR = 1000  # an index at which a guard such as k < N is decided for good


class Recurrence(NamedTuple):
    """sequence[variable + lead] = value, in which the earliest term is `order` before that one."""

    sequence: Node
    variable: Node
    lead: int
    order: int
    value: Node


def offset(index: Node, k: Node | None = None) -> int | None:
    """The integer j, if the index is k + j; without k, if it is j."""
    if index.partial:
        return None
    poly = Normaliser().form(build.sub(index, k) if k else index)[0][0]
    constant = poly.get(UNIT, 0)
    return int(constant) if poly.keys() <= {UNIT} and constant == int(constant) else None


def offsets(formula: Node, k: Node) -> dict[Node, int | None]:
    """Each term of a sequence whose index moves with k, and how far it is ahead of k."""
    moving = (x for x in subterms(formula) if x.op == "element" and k in x.free)
    return {x: offset(x.args[1], k) for x in moving}


def _readings(k: Node, formula: Node, relations: Sequence[str]) -> Iterator[Recurrence]:
    if formula.op == "and":
        for part in formula.args:
            yield from _readings(k, part, relations)
    elif formula.op == "implies":
        if steps.computed(substitute(formula.args[0], {k: build.number(_FAR)})):
            yield from _readings(k, formula.args[1], relations)
    elif formula.op in relations:
        found = offsets(formula, k)
        leads = {x: j for x, j in found.items() if j is not None}
        parts = summands(subject(formula)) if leads == found else []
        for position, (weight, term) in enumerate(parts):
            others = parts[:position] + parts[position + 1 :]
            if term not in leads or leads[term] < max(leads.values()):
                continue
            rest = [build.scale(build.number(-w / weight), other) for w, other in others]
            value = build.add(build.zeros(term.rows, term.cols), *rest)
            own = [leads[x] for x in offsets(value, k) if x.args[0] is term.args[0]]
            order = leads[term] - min(leads.values())
            if leads[term] not in own and (order or formula.op == "equal"):
                yield Recurrence(term.args[0], k, leads[term], order, value)


def recurrences(hypotheses: Iterable[Node], relations: Sequence[str]) -> dict[Node, Recurrence]:
    """A recurrence for each sequence that has one. An inequality is read as an equation."""
    found: dict[Node, Recurrence] = {}
    options = [
        [*_readings(formula.args[0], part, relations)]
        for formula in filter(is_universal, hypotheses)
        for part in operands(formula.args[1], "and")
    ]
    for readings in sorted(filter(None, options), key=lambda readings: -readings[0].order):
        if rule := next((x for x in readings if x.sequence not in found), None):
            found[rule.sequence] = rule
    return found


class Tails:
    """The terms from index `start` on. `free(x, i)` stands for a term that no rule fixes."""

    def __init__(
        self, rules: Mapping[Node, Recurrence], start: int, free: Callable[[Node, int], Node]
    ) -> None:
        self.rules, self.start, self.free = rules, start, free
        self.slots: list[Slot] = [(x, j) for x, rule in rules.items() for j in range(rule.order)]

    @cached_property
    def first_window(self) -> dict[Slot, Node]:
        return {(x, j): self.free(x, self.start + j) for x, j in self.slots}

    def term(self, x: Node, index: int) -> Node:
        if index < self.start:
            return self.free(x, index)
        return self.ahead(x, index - self.start, build.number(0), self.first_window)

    def ahead(self, x: Node, j: int, time: Node, window: Mapping[Slot, Node]) -> Node:
        """The term at index start + time + j, from the window at that time."""
        done, begun = dict(window), set()

        def visit(x: Node, j: int) -> Node:
            if (x, j) in done:
                return done[x, j]
            if x not in self.rules:
                return self.free(x, self.start)
            rule = self.rules[x]
            if (x, j) in begun:  # the rules are circular
                raise Stuck(build.defined(rule.value))
            begun.add((x, j))
            images = {
                term: visit(term.args[0], j - rule.lead + (lead or 0))
                for term, lead in offsets(rule.value, rule.variable).items()
            }
            for term in occurrences(["element"], rule.value):
                if (i := offset(term.args[1])) is not None:
                    images[term] = self.free(term.args[0], i)
            now = build.add(time, build.number(self.start + j - rule.lead))
            done[x, j] = replaced(rule.value, {**images, rule.variable: now})
            return done[x, j]

        return visit(x, j)

    def packed(self, window: Mapping[Slot, Node]) -> Node:
        """A window as one block diagonal matrix."""
        return diagonal([window[slot] for slot in self.slots])

    def unpacked(self, matrix: Node) -> dict[Slot, Node]:
        if len(self.slots) == 1:
            return {self.slots[0]: matrix}
        rows, cols = [x.rows for x, _ in self.slots], [x.cols for x, _ in self.slots]
        left = [steps.selector(rows, k) for k in range(len(rows))]
        right = [build.transpose(steps.selector(cols, k)) for k in range(len(cols))]
        return {slot: build.mul(left[k], matrix, right[k]) for k, slot in enumerate(self.slots)}

    def advanced(self, time: Node, matrix: Node) -> Node:
        """The packed window one step later."""
        window = self.unpacked(matrix)
        return self.packed({(x, j): self.ahead(x, j + 1, time, window) for x, j in self.slots})
