"""Whether a statement's shapes are more special than its text shows.

Aᵀ A = I ⟹ A Aᵀ = I reads as a claim about any A, and holds only for a square one.
"""

from __future__ import annotations

from collections.abc import Hashable
from itertools import count, pairwise

from theory.kernel import build
from theory.kernel.syntax import SCALAR, Dim, Node, Size

Side = list[Hashable]  # an unknown for each block of the rows, or of the columns
Sides = tuple[Side, Side]

_ALIKE = frozenset({"add", "neg", "equal"})
_ALIKE_AND_SQUARE = frozenset(
    {"pow", "inv", "lyap", "dlyap", "tr", "logdet"}
    | {"symmetric", "psd", "pd", "invertible", "hurwitz", "schur_stable"}
)


class _SizeInference:
    """Infers which dimensions must be equal, from the operators alone."""

    def __init__(self) -> None:
        self.actual: dict[Hashable, Dim] = {}
        self.equal_to: dict[Hashable, Hashable] = {}
        self.occurrences = count()

    def root(self, unknown: Hashable) -> Hashable:
        while unknown in self.equal_to:
            unknown = self.equal_to[unknown]
        return unknown

    def unknowns(self, owner: Hashable, size: Size) -> Side:
        found: dict[Hashable, Dim] = {(owner, k): dim for k, dim in enumerate(size)}
        self.actual |= found
        return list(found)

    def unify(self, *sides: Side) -> None:
        for first, second in pairwise(sides):
            for a, b in zip(first, second, strict=False):
                if self.root(a) != self.root(b):
                    self.equal_to[self.root(b)] = self.root(a)

    def read(self, node: Node) -> Sides:
        parts = [self.read(arg) for arg in node.args]
        rows, cols = [part[0] for part in parts], [part[1] for part in parts]
        if node.op in _ALIKE:
            self.unify(*rows)
            self.unify(*cols)
            return parts[0]
        if node.op in _ALIKE_AND_SQUARE:
            self.unify(*rows, *cols)
            return parts[0] if node.shape != SCALAR else ([], [])
        if node.op == "mul":
            for left, right in zip(cols, rows[1:], strict=False):
                self.unify(left, right)
            return rows[0], cols[-1]
        if node.op == "scale":
            return parts[1]
        if node.op == "transpose":
            return cols[0], rows[0]
        if node.op == "block":
            width = len(build.grid(node)[0])
            for start in range(0, len(parts), width):
                self.unify(*rows[start : start + width])
            for start in range(width):
                self.unify(*cols[start::width])
            return [x for side in rows[::width] for x in side], [x for s in cols[:width] for x in s]
        if node.shape is None or (node.shape == SCALAR and node.op not in ("matrix", "scalar")):
            return [], []
        # Any other operator tells the reader nothing, which errs toward showing the shapes.
        owner = next(self.occurrences) if node.op in ("eye", "zeros") else node
        sides = self.unknowns((owner, 0), node.rows), self.unknowns((owner, 1), node.cols)
        if node.op == "eye" and node.rows == node.cols:
            self.unify(*sides)
        return sides


def has_special_shapes(*formulas: Node) -> bool:
    """Whether a size is fixed, or two are equal that the operators would allow to differ."""
    reader = _SizeInference()
    for formula in formulas:
        reader.read(formula)
    free = [dim for unknown, dim in reader.actual.items() if unknown not in reader.equal_to]
    return len(set(free)) < len(free) or not all(isinstance(dim, str) for dim in free)
