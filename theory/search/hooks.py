"""Where tactics plug in. Every module of `tactics/` is loaded, and registers its own.

A tactic is given the prover, a node and the effort of the round, from 0 upwards. It may raise
`Stuck`, which counts as having found nothing.
"""

from __future__ import annotations

from bisect import insort
from collections import defaultdict
from collections.abc import Callable, Iterator

from theory.kernel.syntax import Node
from theory.kernel.theorem import Theorem
from theory.search.context import tentatively
from theory.search.reasoner import Reasoner

Tactic = Callable[[Reasoner, Node, int], Theorem | None]
LEADING = ("connectives", "zeros", "quantifiers", "lookup", "pseudoinverses")  # modules


class Hook:
    """Tactics by operator. `@hook("norm", "fro")` registers one.

    They are tried by module, the `LEADING` ones and then the others by name, and within a module
    from the top down. So it does not matter which module is imported first.
    """

    def __init__(self) -> None:
        self.tactics: defaultdict[str, list[Tactic]] = defaultdict(list)
        self._ranks: dict[Tactic, tuple[bool, int, str]] = {}

    def __call__(self, *ops: str, first: bool = False) -> Callable[[Tactic], Tactic]:
        """`first` is for a tactic that soon sees whether it applies. It goes ahead of the rest."""

        def register(tactic: Tactic) -> Tactic:
            module = tactic.__module__.rpartition(".")[2]
            self._ranks[tactic] = not first, [*LEADING, module].index(module), module
            for op in ops:
                insort(self.tactics[op], tactic, key=self._ranks.__getitem__)
            return tactic

        return register

    def results(self, prover: Reasoner, node: Node, effort: int) -> Iterator[Theorem]:
        for tactic in self.tactics.get(node.op, ()):
            with tentatively():
                if theorem := tactic(prover, node, effort):
                    yield theorem

    def first(self, prover: Reasoner, node: Node, effort: int) -> Theorem | None:
        return next(self.results(prover, node, effort), None)


on_term = Hook()  # a term in play, once for each effort: add facts, or return one
on_fact = Hook()  # a known formula, once for each effort: add facts, or return one
before = Hook()  # a goal, before the general methods: return its proof
after = Hook()  # a goal, once those have failed
