"""The steps from a cost to its gradient, as a person would write them out."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from theory.anatomy import operands, stripped
from theory.calculus.gramians import Gramian, gramians
from theory.calculus.working import Stage, Working
from theory.kernel import build
from theory.kernel.differential import differential
from theory.kernel.syntax import SCALAR, VARIABLES, Node, free_variables, subterms, term_shape
from theory.language import printing
from theory.language.names import unused_name
from theory.language.terms import Formula, Term
from theory.language.tidying import Tidier
from theory.rewriting import replaced


@dataclass(eq=False, repr=False)
class Derivation(Working):
    """How the `gradient` of `cost` in `wrt` was found; `direction` is the step dK.

    The `steps` use short names. `equation.subs(derivation.definitions)` spells them out, and is
    true wherever the cost is defined and the hypotheses hold.
    """

    cost: Term
    wrt: Term
    direction: Term
    gradient: Term
    _weights: Mapping[Node, Node]  # W in the part tr(Wᵀ dP) of dJ, for each Lyapunov solution dP
    _tidier: Tidier

    @cached_property
    def _names(self) -> _ShortNames:
        return _ShortNames(self._tidier, self.cost.node, self.wrt.node, self.direction.node)

    @property
    def definitions(self) -> dict[Term, Term]:
        """The term that each short name in the steps stands for."""
        used = {x for step in self.steps for line in step.equations for x in line.node.free}
        return {Term(x): Term(node) for x, node in self._names.meanings.items() if x in used}

    @cached_property
    def steps(self) -> tuple[Stage, ...]:
        stages = (Stage(title, tuple(map(Formula, lines))) for title, lines in self._moves())
        return Working(*stages).steps

    def _moves(self) -> Iterator[tuple[str, list[Node]]]:
        cost, step, names = self.cost.node, self.direction.node, self._names
        short, tidy = names.short, self._tidier.tidy
        solutions = gramians(cost)

        parts = []
        for node in subterms(cost):
            if node in solutions:
                for loop in map(tidy, solutions[node].loops):
                    parts += names.abbreviate(stripped(loop, "transpose"), "F")
                if not names.has(node):
                    parts.append(names.lyapunov(node, names.add(node, "P", "X")))
            elif node.op == "inv" and node.weight > 4 and node.shape != SCALAR:
                parts += names.abbreviate(node, "M")
        J = names.reserve(cost, "J")
        yield "Name the parts", [*parts, build.equal(J, short(cost))]

        changes = {node: differential(node, self.wrt.node, step) for node in solutions}
        moving = [node for node in solutions if changes[node] in self._weights]
        equations = []
        for node in moving:
            if names.has(node) and not names.has(changes[node]):
                name = names.add(changes[node], f"d{short(node)}")
                equations.append(names.lyapunov(changes[node], name))
        change = differential(cost, self.wrt.node, step)
        dJ = names.reserve(change, f"d{J}")
        yield "Differentiate the cost", [build.equal(dJ, short(change))]
        plural = "s" * (len(equations) > 1)
        yield f"Differentiate the Lyapunov equation{plural}", equations

        for node in reversed(moving):
            moved, weight = Gramian.of(changes[node]), self._weights[changes[node]]
            adjoint = moved.adjoint(weight)
            if not names.has(adjoint):
                name = names.add(adjoint, "X", "Y")
                yield "Introduce the adjoint", [names.lyapunov(adjoint, name)]
            sides = _inner(weight, changes[node]), _inner(adjoint, moved.source)
            title = "Trade one equation's solution for the other's"
            yield title, [build.equal(*map(short, sides))]

        slope = replaced(self.gradient.node, names.names)
        G = names.reserve(self.gradient.node, "G")
        collected = [build.equal(dJ, _inner(G, step)), build.equal(G, slope)]
        yield "Collect, and read off the gradient", collected


def _inner(left: Node, right: Node) -> Node:
    if printing.is_scalar(left):
        return build.scale(left, right)
    return build.tr(build.mul(build.transpose(left), right))


class _ShortNames:
    """Short names for terms, none of which clashes with a name in use."""

    def __init__(self, tidier: Tidier, *roots: Node) -> None:
        self.tidier = tidier
        self.taken = {str(x) for root in roots for x in free_variables(root)}
        self.meanings: dict[Node, Node] = {}
        self.names: dict[Node, Node] = {}  # by tidied term

    def reserve(self, node: Node, *letters: str) -> Node:
        name = unused_name(letters, self.taken)
        self.taken.add(name)
        shape = term_shape(node)
        variable = build.scalar(name) if shape == SCALAR else build.matrix(name, *shape)
        self.meanings[variable] = node
        return variable

    def add(self, node: Node, *letters: str) -> Node:
        """Name a term, and from now on print it by that name."""
        return self.names.setdefault(self.tidier.tidy(node), self.reserve(node, *letters))

    def has(self, node: Node) -> bool:
        return self.tidier.tidy(node) in self.names

    def short(self, node: Node) -> Node:
        return replaced(self.tidier.tidy(node), self.names)

    def abbreviate(self, node: Node, letter: str) -> list[Node]:
        spelled = self.short(node)
        if spelled.op in VARIABLES or not spelled.free:
            return []
        return [build.equal(self.add(node, letter), spelled)]

    def lyapunov(self, solution: Node, name: Node) -> Node:
        """The equation that defines a Lyapunov solution."""
        gramian = Gramian.of(solution)
        sources = operands(self.short(gramian.source), "add")
        total = build.add(*gramian.flows(name, self.short), *sources)
        if gramian.is_discrete:
            return build.equal(name, total)
        return build.equal(total, build.zeros(name.rows, name.cols))
