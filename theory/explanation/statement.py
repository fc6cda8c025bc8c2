"""A statement, with its repeated terms named and the shapes of its variables."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from theory.anatomy import name_of, occurrences, operands
from theory.explanation.document import Field, Maths, Sentence, listed, plain, reference
from theory.explanation.generality import has_special_shapes
from theory.explanation.notation import Abbreviations
from theory.kernel import build
from theory.kernel.syntax import SCALAR, Node, ShapeError, check_names, term_shape
from theory.language import printing


def typical(variable: Node) -> Node:
    """How a variable is spoken of: a sequence X, by its term X[k]."""
    return build.element(variable, build.natural("k")) if variable.op == "sequence" else variable


class ShownStatement:
    def __init__(self, given: Sequence[Node], goal: Node, abbreviate: bool = True) -> None:
        self.given, self.goal = tuple(given), goal
        self.formulas = (*given, goal)
        free = {x for formula in self.formulas for x in formula.free}
        self.variables = sorted(free, key=lambda x: (name_of(x), x.op, str(x.shape)))
        self.notation = Abbreviations(self.formulas, abbreviate)
        self.defined = self.notation.needed(*self.formulas)

    def show(self, node: Node) -> Maths:
        short = self.notation.short(node)
        text = printing.text(short, self._shortened if self._has_homonyms else ())
        return Maths(text, lambda: printing.latex(short, self._shortened))

    @cached_property
    def _has_homonyms(self) -> bool:
        try:
            check_names(*self.formulas)
        except ShapeError:
            return True
        return False

    @cached_property
    def _shortened(self) -> list[Node]:
        return [self.notation.short(formula) for formula in self.formulas]

    @property
    def conclusions(self) -> list[Sentence]:
        """The goal; a conjunction, one part at a time."""
        return [[self.show(part)] for part in operands(self.goal, "and") or (self.goal,)]

    @property
    def definitions(self) -> list[Sentence]:
        return [[self.notation.definition(name)] for name in self.defined]

    @property
    def shapes(self) -> list[Sentence]:
        """The free variables and the values of the functions, grouped by shape."""
        groups: dict[printing.Shape | str, list[Sentence]] = defaultdict(list)
        for x in map(typical, self.variables):
            kind = "natural" if x.op == "natural" else "scalar"
            groups[kind if printing.is_scalar(x) else term_shape(x)].append([self.show(x)])

        functions = occurrences(("function",), *self.formulas)
        for name, shape in sorted({(name_of(f), term_shape(f)) for f in functions}, key=str):
            applied = Maths(f"{name}(…)", rf"{printing.latex_name(name)}(\cdots)")
            groups["scalar" if shape == SCALAR else shape].append([applied])

        def described(shape: printing.Shape | str) -> str | Maths:
            if isinstance(shape, str):
                return shape
            return Maths(printing.shape(shape), printing.latex_shape(shape))

        return [[*listed(names, ", "), ": ", described(shape)] for shape, names in groups.items()]

    @property
    def shape_lines(self) -> list[Maths]:
        """Each group of `shapes` as one formula."""

        def joined(group: Sentence) -> Maths:
            latex = (rf"\text{{{x}}}" if isinstance(x, str) else x.latex for x in group)
            return Maths(plain(group), " ".join(latex))

        return list(map(joined, self.shapes))

    @cached_property
    def needs_shapes(self) -> bool:
        """Whether the formulas alone would read as a more general statement."""
        sorts = {x.op for x in self.variables}
        return not sorts.isdisjoint(("natural", "sequence")) or has_special_shapes(*self.formulas)

    def fields(self, numbered: bool = False, shapes: bool = False) -> list[Field]:
        """Everything but the goal. Hypotheses are `numbered` as a proof cites them.

        `shapes` lists them even where the formulas imply them.
        """
        given: list[Sentence] = [
            [f"{reference(k)} " * numbered, self.show(h)] for k, h in enumerate(self.given, 1)
        ]
        sizes = [bit for k, group in enumerate(self.shapes) for bit in ("; " * bool(k), *group)]
        return [
            Field("given", given),
            Field("where", self.definitions),
            Field("shapes", [sizes] if sizes and (shapes or self.needs_shapes) else []),
        ]

    @property
    def clauses(self) -> dict[str, list[str]]:
        """The formulas as LaTeX, under "if", "then", "where" and "shapes", for a page."""
        groups = {
            "if": [self.show(h) for h in self.given],
            "then" if self.given else "": [self.show(part) for part in operands(self.goal, "and")],
            "where": [self.notation.definition(name) for name in self.defined],
            "shapes": self.shape_lines if self.needs_shapes else [],
        }
        return {label: [x.latex for x in group] for label, group in groups.items() if group}
