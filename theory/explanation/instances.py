"""A general argument at the terms of its one use, so that it has no letters of its own."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Protocol

from theory.anatomy import name_of
from theory.explanation.document import listed
from theory.explanation.lines import Bit, Grounds, ProofLine, beneath
from theory.explanation.patterns import Application
from theory.kernel.substitution import resize, substitute
from theory.kernel.syntax import Node, free_variables

Supplied = Mapping[ProofLine, tuple[Grounds, frozenset[ProofLine]]]


class InstanceContext(Protocol):
    """What an instance needs of the argument that it stands in."""

    def neat(self, term: Node, /) -> Node: ...

    def supposition(self, formula: Node, /) -> ProofLine: ...

    def recorded(self, line: ProofLine, /) -> ProofLine: ...


def captures(use: Application, general: Grounds) -> bool:
    """Whether a letter that the argument binds for itself is replaced, or occurs in an image."""
    inside = (x for image in use.images.values() for x in free_variables(image))
    involved = {name_of(x) for x in (*use.images, *inside)}
    return any(name_of(x) in involved for line in beneath(general) for x in line.binds)


def instance(
    writer: InstanceContext, use: Application, general: Grounds, supplied: Supplied
) -> Grounds:
    """The lines at the use's terms. Each `supplied` supposition gives way to its proof."""
    sizes, images = use.sizes, use.images
    done = dict(supplied)

    def put(node: Node) -> Node:
        return writer.neat(substitute(resize(node, sizes), images))

    def moved(grounds: Grounds) -> Grounds:
        return tuple(dict.fromkeys(x for line in grounds for x in done[line][0]))

    def reworded(reason: Iterable[Bit]) -> list[Bit]:
        bits: list[Bit] = []
        for bit in reason:
            if not isinstance(bit, tuple):
                bits.append(put(bit) if isinstance(bit, Node) else bit)
            elif lines := moved(bit):
                bits.append(lines)
            # What is cited has become too plain for a line: an identity, or a sign such as 1 > 0.
            elif bits and bits[-1] in (" with ", ", with "):
                bits.pop()
            else:
                bits += listed([put(line.formula)] for line in bit)
        return bits

    for line in beneath(general):
        if line in done:
            continue
        if line.kind == "hypothesis":
            new = line
        elif line.kind == "supposition":
            new = writer.supposition(put(line.formula))
        else:
            new = replace(
                line,
                formula=put(line.formula),
                reason=reworded(line.reason),
                at=reworded(line.at),
                support=frozenset().union(*[done[x][1] for x in line.support - {line}]),
                squares=line.squares and put(line.squares),
            )
            if line.kind == "choice":
                new.support |= {new}
            else:
                new = writer.recorded(new)
        done[line] = (new,), new.support
    return moved(general)
