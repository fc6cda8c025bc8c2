"""Which lines of an argument are its author's steps, and which are folded beneath them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import dropwhile
from typing import NamedTuple

from theory.explanation.document import listed
from theory.explanation.lines import ARBITRARY, TAKING, Bit, Grounds, ProofLine, cited, lines_in
from theory.explanation.wording import DIVIDING, in_a_summary
from theory.kernel.syntax import Node

MOST_STEPS = 24  # past which the steps of the author's own lemmas are folded too
MOST_SOURCES = 4
MOST_REASONS = 3  # past which only results are named, and no kinds of calculation
# These are named only where there is little else.
_ROUTINE = ("adding inequalities", DIVIDING, "substitution", "multiplying out")


class Item(NamedTuple):
    line: ProofLine
    details: list[ProofLine]


def folded(argument: Sequence[ProofLine]) -> list[Item]:
    """Each main line, with the other lines that it is the first to need."""
    main = _main(argument)
    if len(main) == len(argument):
        return [Item(line, []) for line in argument]
    items, waiting = [], [line for line in argument if line not in main]
    reached: dict[ProofLine, frozenset[ProofLine]] = {}  # through folded lines, up to main ones
    for line in argument:
        direct = {*lines_in(line.reason), *(x for x in line.support - {line} if x not in main)}
        reached[line] = frozenset(direct).union(*[reached[x] for x in direct - main])
    needed = frozenset().union(*reached.values())
    for line in (x for x in argument if x in main):
        own = reached[line]
        if line is argument[-1]:  # with what shows its terms to exist
            loose = [x for x in waiting if x not in needed]
            own = own.union(loose, *[reached[x] for x in loose])
        details = [x for x in waiting if x in own]
        waiting = [x for x in waiting if x not in own]
        cites_folded = not main.issuperset(lines_in(line.reason))
        if line.squares or cites_folded:
            details += [replace(line)] * (line.kind == "step")
            if cites_folded:
                beneath = tuple(x for x in argument if x in reached[line])
                line.reason = _summary(line, beneath, main, details)
            line.squares = None
        items.append(Item(line, details))
    return items


def _main(argument: Sequence[ProofLine]) -> set[ProofLine]:
    depths = sorted(x.depth for x in argument[:-1] if x.depth is not None)
    if not depths:
        return set(argument)
    deepest = max(depths[0], depths[MOST_STEPS] - 1) if len(depths) > MOST_STEPS else depths[-1]
    steps = [x for x in argument if x.depth is not None and x.depth <= deepest]
    given = [x for x in argument if x.kind == "hypothesis"]
    return {*given, *steps, argument[-1]}.union(*[x.support for x in (*steps, argument[-1])])


def _summary(
    line: ProofLine, reached: Grounds, main: set[ProofLine], details: Sequence[ProofLine]
) -> list[Bit]:
    """One reason: the main lines that a step rests on, and the lemmas that take it from there."""
    grounds = [x for x in reached if x in main]
    hidden = [x for x in reached if x not in main]
    if line.kind == "choice":
        return [*_opening(line), *cited(grounds, " by ")]
    discharged = [x for x in grounds if x.kind == "supposition" and x not in line.support]
    known = [x for x in grounds if x not in discharged]
    if line.source:
        return [line.source, *cited(known, ", with ")]
    methods = [x.method for x in reversed(details) if x.method not in ("", TAKING)]
    how = listed([x] for x in _how(hidden, list(dict.fromkeys(methods))))
    at = next((x.at for x in reversed(details) if x.at), ()) if discharged else ()
    clauses = [
        _opening(line) if line.method == TAKING else [],
        [*cited(discharged, "the argument under "), *at] if at else cited(discharged, "supposing "),
        cited(known, "from "),
        ["by ", *how] if how else [],
    ]
    variables = dropwhile(lambda bit: bit != ARBITRARY, line.reason * (line.formula.op == "forall"))
    return [*(listed(filter(None, clauses), ", ") or ["immediate"]), *variables]


def _opening(line: ProofLine) -> list[Bit]:
    """The words that choose or take some values, without their grounds."""
    last = max(k for k, bit in enumerate(line.reason) if isinstance(bit, Node))
    return line.reason[: last + 1]


def _how(lines: Sequence[ProofLine], methods: list[str]) -> list[str]:
    """The results that these lines cite, the ledger's own first, and the kinds of calculation."""
    sources = list(dict.fromkeys(filter(None, (in_a_summary(x.source) for x in reversed(lines)))))
    sources.sort(key=lambda source: (source.startswith("lemmas.")) + 2 * ("definition" in source))
    if len(sources) > MOST_SOURCES:
        return [*sources[: MOST_SOURCES - 1], f"{len(sources) - MOST_SOURCES + 1} other results"]
    telling = [method for method in methods if method not in _ROUTINE]
    found = [*sources, *telling][: max(len(sources), MOST_REASONS)]
    return [*found, *(method for method in _ROUTINE if method in methods)][: max(len(found), 2)]
