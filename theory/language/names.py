"""Terms that a user has named with `define`, and names for further ones."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from functools import lru_cache
from itertools import chain, count
from typing import NamedTuple

from theory.anatomy import name_arguments, name_of, occurrences
from theory.kernel import build
from theory.kernel.substitution import fresh, same, substitute, unnamed
from theory.kernel.syntax import VARIABLES, KernelError, Node, is_natural, term_shape
from theory.rewriting import replaced


def unused_name(letters: Sequence[str], taken: Container[str], start: int = 2) -> str:
    """The first of these that is free, or else the first of them with a number."""
    stem = letters[0].rstrip("'")
    return next(x for x in chain(letters, (f"{stem}{k}" for k in count(start))) if x not in taken)


class Definition(NamedTuple):
    """`name(parameters)` stands for `body`, in which no other name is left."""

    name: str
    parameters: tuple[Node, ...]
    body: Node

    def covers(self, use: Node) -> bool:
        arguments = name_arguments(use)
        if (name_of(use), len(arguments)) != (self.name, len(self.parameters)):
            return False
        try:
            images = dict(zip(self.parameters, arguments, strict=True))
            return same(substitute(self.body, images), use)
        except KernelError:
            return False


def definitions(*roots: Node) -> Mapping[Node, Definition]:
    """For each named term, a definition of which it is an instance. Uses share one if they can."""
    found: dict[Node, Definition] = {}
    uses = dict.fromkeys(use for root in roots for use in _uses(root))
    for use in sorted(uses, key=lambda use: [x.weight for x in name_arguments(use)]):
        shared = (known for known in dict.fromkeys(found.values()) if known.covers(use))
        found[use] = next(shared, None) or _abstracted(use, {name_of(x) for x in uses})
    return found


@lru_cache(maxsize=1024)
def _uses(root: Node) -> list[Node]:
    return occurrences(("named",), root)


def _abstracted(use: Node, names: set[str]) -> Definition:
    body, *arguments = map(unnamed, use.args)
    parameters: list[Node] = []
    for argument in arguments:
        if argument.op in VARIABLES and argument not in parameters:
            parameters.append(argument)
            continue
        letter = build.natural("k") if is_natural(argument) else None
        spelling = next((x for x in "XYZ" if x not in names), "X")
        letter = letter or build.matrix(spelling, *term_shape(argument))
        parameters.append(fresh(letter, use, *map(build.scalar, names), *parameters))
    images = dict(zip(arguments, parameters, strict=True))
    general = Definition(name_of(use), tuple(parameters), replaced(body, images))
    return general if general.covers(use) else general._replace(body=body)
