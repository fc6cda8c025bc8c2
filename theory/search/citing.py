"""A library lemma at given terms, for the tactics that know which lemma they want."""

from __future__ import annotations

from contextlib import suppress

from theory.kernel.build import FALSE, implies
from theory.kernel.syntax import Node, Size
from theory.kernel.theorem import Theorem
from theory.search import library, logic
from theory.search.context import Stuck
from theory.search.matching import Fit
from theory.search.reasoner import Reasoner


def lemma(name: str) -> library.StoredLemma:
    if name not in library.lemmas():  # it is being proved just now
        raise Stuck(FALSE)
    return library.lemmas()[name]


def _shown(prover: Reasoner, goal: Node, effort: int | None) -> Theorem:
    if effort is not None:
        with prover.nested():
            return prover.require(goal, effort)
    if not (proof := prover.quickly(goal)):
        raise Stuck(goal)
    return proof


def cite(
    prover: Reasoner, name: str, *known: Theorem | None, **named: Node | Size | int
) -> Theorem:
    """The lemma's conclusion, or `Stuck`. It is replayed only if it applies.

    `known` proves its first hypotheses, and None there asks for a proof. The others get a glance,
    or a search if an `effort` is named. Letters that are not named are read off `known`.
    """
    cited = lemma(name)
    effort = level if isinstance(level := named.get("effort"), int) else None
    images = logic.bind(implies(*cited.given, cited.goal), known, named)
    prover.admit(*known)
    sizes = logic.sizes_of(images) | {d: x for d, x in named.items() if isinstance(x, tuple)}
    needed = [Fit(images, sizes).at(formula) for formula in cited.given]
    proofs = prover.proofs(known, needed)
    proofs += [_shown(prover, goal, effort) for goal in needed[len(known) :]]
    vouchers = prover.vouch(*(image for image in images.values() if image.partial))
    return logic.modus_ponens(logic.instantiate(cited.schema, images, vouchers, sizes), *proofs)


def tried(
    prover: Reasoner, name: str, *known: Theorem | None, **named: Node | Size | int
) -> list[Theorem]:
    """The same in a list, which is empty if the lemma does not apply."""
    with suppress(Stuck):
        return [cite(prover, name, *known, **named)]
    return []


def learn(prover: Reasoner, name: str, **named: Node | int) -> None:
    """Add the conclusion to the facts, if the lemma applies. It is tried once."""
    if prover.first_time(name, *named.items()):
        prover.add_all(tried(prover, name, **named))
