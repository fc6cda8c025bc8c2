"""The solution of a Lyapunov equation, taken apart."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from theory.anatomy import occurrences
from theory.kernel import build
from theory.kernel.syntax import Node
from theory.rewriting import transposed

STABILITY = {"lyap": "hurwitz", "dlyap": "schur_stable"}


class Gramian(NamedTuple):
    op: str
    loops: tuple[Node, ...]
    source: Node

    @classmethod
    def of(cls, solution: Node) -> Gramian:
        return cls(solution.op, solution.args[:-1], solution.args[-1])

    @property
    def is_discrete(self) -> bool:
        return self.op == "dlyap"

    def adjoint(self, weight: Node) -> Node:
        """tr(Wᵀ lyap(F, S)) = tr(lyap(Fᵀ, W)ᵀ S), and likewise in discrete time."""
        return Node(self.op, (*map(transposed, self.loops), weight))

    def flows(self, P: Node, spelled: Callable[[Node], Node] = lambda F: F) -> list[Node]:
        """The terms of its equation that have a loop in them."""
        pairs = [(spelled(F), spelled(build.transpose(F))) for F in self.loops]
        if self.is_discrete:
            return [build.mul(F, P, flipped) for F, flipped in pairs]
        return [x for F, flipped in pairs for x in (build.mul(F, P), build.mul(P, flipped))]


def gramians(*roots: Node) -> dict[Node, Gramian]:
    """Those under the roots, innermost first."""
    return {x: Gramian.of(x) for x in occurrences(STABILITY, *roots)}
