"""The lines of an argument, and what is known where each is written."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Literal

from theory.explanation.patterns import Application
from theory.kernel.substitution import SYMBOLS, canonical
from theory.kernel.syntax import Node
from theory.kernel.theorem import Theorem

ARBITRARY = ", for arbitrary "
TAKING = "a choice of values"  # the method of a line that gives witnesses


@dataclass(eq=False)
class Justification:
    reason: list[Bit]
    routine: bool = False  # it gets no line, unless it is the conclusion or an author's step
    squares: Node | None = None  # for M ⪰ 0: the sum that M was shown to equal
    source: str = ""  # the name of the lemma, the law or the axiom that it applies
    method: str = ""  # what kind of calculation it is, for the reason of the step that folds it
    binds: frozenset[Node] = frozenset()  # the letters that its reason takes to be arbitrary
    at: Sequence[Bit] = ()  # "at X := …", if its reason uses a general argument at some terms


@dataclass(eq=False, kw_only=True)
class ProofLine(Justification):
    formula: Node
    kind: Literal["hypothesis", "supposition", "choice", "step"] = "step"
    support: frozenset[ProofLine] = frozenset()  # the lines of the other kinds that it holds under
    depth: int | None = None  # for an author's step: within how many of the author's lemmas
    quoted: set[Node] | None = field(default=None, init=False)  # the parts in use; None for all
    serial: int = field(default_factory=count().__next__, init=False)


Grounds = tuple[ProofLine, ...]
Bit = str | Node | Grounds


@dataclass
class ProofScope:
    """What stands for each hypothesis at one point of the proof, and what that rests on."""

    known: dict[Node, tuple[Grounds, frozenset[ProofLine]]] = field(default_factory=dict)
    seen: dict[Theorem, Grounds] = field(default_factory=dict)

    def given(self, formula: Node, grounds: Grounds, support: frozenset[ProofLine]) -> ProofScope:
        return ProofScope({**self.known, canonical(formula): (grounds, support)})

    def assuming(self, formula: Node, line: ProofLine) -> ProofScope:
        line.support |= {line}
        return self.given(formula, (line,), line.support)

    def without(self, variable: Node) -> ProofScope:
        return ProofScope({h: known for h, known in self.known.items() if variable not in h.free})

    def fixed(self, use: Application) -> ProofScope:
        """For the proof of a lemma: the hypotheses that its use leaves as they are."""
        assert use.instantiation is not None
        if use.instantiation.data or any(key.op in SYMBOLS for key in use.images):
            return ProofScope()
        known = self.known.items()
        return ProofScope(
            {h: x for h, x in known if h.free.isdisjoint(use.images) and _is_global(x[1])}
        )

    def grants(self, formula: Node) -> bool:
        """Whether the formula is known from the theorem's own hypotheses."""
        known = self.known.get(canonical(formula))
        return known is not None and _is_global(known[1])

    @property
    def open(self) -> frozenset[ProofLine]:
        """The assumptions that a line written here may rest on."""
        return frozenset().union(*[support for _, support in self.known.values()])

    def support(self, theorem: Theorem, grounds: Grounds = ()) -> frozenset[ProofLine]:
        """The open assumptions that a theorem rests on, and the lines cited for it."""
        found = [self.known.get(canonical(h)) for h in theorem.hypotheses]
        cited = [line.support & self.open for line in grounds]
        return frozenset().union(*cited, *[known[1] for known in found if known])


def _is_global(support: frozenset[ProofLine]) -> bool:
    return all(line.kind == "hypothesis" for line in support)


def cited(grounds: Iterable[ProofLine], before: str = "") -> list[Bit]:
    lines = tuple(dict.fromkeys(grounds))
    return [before, lines] if lines else []


def passed_over(grounds: Iterable[ProofLine]) -> Justification:
    """For a step that adds nothing to these lines."""
    return Justification(cited(grounds, "by "), routine=True)


def lines_in(reason: Iterable[Bit]) -> Grounds:
    return tuple(dict.fromkeys(x for bit in reason if isinstance(bit, tuple) for x in bit))


def beneath(grounds: Iterable[ProofLine]) -> list[ProofLine]:
    """The lines and all that they need, each after those that it cites or holds under."""
    found: dict[ProofLine, None] = {}
    stack = [(line, False) for line in reversed(list(grounds))]
    while stack:
        line, is_ready = stack.pop()
        if is_ready:
            found[line] = None
        elif line not in found:
            assumed = sorted(line.support - {line}, key=lambda other: other.serial)
            needed = (*assumed, *lines_in(line.reason))
            stack += [(line, True), *((other, False) for other in reversed(needed))]
    return list(found)
