"""A policy of several matrices, as the blocks of one."""

from __future__ import annotations

from collections.abc import Sequence

from theory.anatomy import SIGNS, operand
from theory.kernel.substitution import fresh
from theory.kernel.syntax import Node
from theory.language.blocks import diagonal, inclusion
from theory.language.formulas import conjuncts, equal, symmetric
from theory.language.operators import define
from theory.language.terms import Formula, Operand, Term, block, fitted, matrix, term


class Stack:
    """The matrices stand side by side if they are equally tall, and otherwise on the diagonal.

    One that must be symmetric is read as the symmetric part of its block. The cost is then defined
    on both sides of that constraint, and has a gradient.
    """

    def __init__(
        self, parts: Sequence[Term], feasible: Sequence[Formula], taken: Sequence[Node]
    ) -> None:
        self.parts = list(map(term, parts))
        are_variables = all(x.node.op in ("matrix", "scalar") for x in self.parts)
        if not (parts and are_variables and len({*self.parts}) == len(parts)):
            raise TypeError("policy must be a variable, or a list of different variables")
        self.is_row = len({x.node.rows for x in self.parts}) == 1
        self.whole = Term(fresh(matrix("Theta", *self.joined(self.parts).shape).node, *taken))
        declared = {operand(f, "symmetric", *SIGNS) for f in conjuncts(feasible)}
        self.views: dict[Term, Term] = {}
        self.structure: list[Formula] = []
        for k, part in enumerate(self.parts):
            view = self._block(0 if self.is_row else k, k)
            if part.node in declared and part.shape != (1, 1):
                self.structure.append(symmetric(view))
                view = (view + view.T) / 2
            self.views[part] = define(part.name, view, self.whole)
            others = [j for j in range(len(self.parts)) if j != k and not self.is_row]
            self.structure += [equal(self._block(k, j), 0) for j in others]

    def joined(self, values: Sequence[Operand]) -> Term:
        if not isinstance(values, Sequence) or len(values) != len(self.parts):
            raise TypeError(f"expected a list with a term for each of {self.parts}")
        blocks = [fitted(*pair, "match") for pair in zip(values, self.parts, strict=True)]
        return block([blocks]) if self.is_row else diagonal(*blocks)

    def _block(self, i: int, j: int) -> Term:
        columns = self.whole * Term(inclusion([x.node.cols for x in self.parts], j))
        rows = Term(inclusion([x.node.rows for x in self.parts], i))
        return columns if self.is_row else rows.T * columns
