"""Textbook lemmas, each replayed by the kernel when it is first used.

`lemmas.woodbury` is a `Verdict`. Give it to `prove` as a hint, or at your own terms with
`.at(A=...)`. A name spells the statement: the conclusion, then `_of_` and the hypothesis. The two
pivots of a Schur complement are `_11` and `_22`.
"""

from __future__ import annotations

import difflib
from dataclasses import dataclass
from functools import cache

from theory.explanation.displayed import Displayed
from theory.explanation.document import Block, Field, Headline
from theory.explanation.statement import ShownStatement
from theory.proving.verdict import Verdict
from theory.search import library


@dataclass(frozen=True, repr=False)
class Matches(Displayed):
    """Lemmas by name, with their statements."""

    names: tuple[str, ...]

    def blocks(self) -> list[Block]:
        found: list[Block] = []
        for name in self.names:
            lemma = library.lemmas()[name]
            statement = ShownStatement(lemma.given, lemma.goal)
            given, *rest = statement.fields()
            then = Field("then" if lemma.given else "states", statement.conclusions)
            found += [Headline("lemma", [f"{name}, {lemma.about}"]), given, then, *rest]
        return found or [Headline("none", ["no lemma has all of these words"])]


def find(words: str = "") -> Matches:
    """The lemmas with all of these words in their name or description: `find("schur block")`."""

    def fits(name: str, lemma: library.StoredLemma) -> bool:
        return all(word in f"{name} {lemma.about}".lower() for word in words.lower().split())

    return Matches(tuple(name for name, lemma in library.lemmas().items() if fits(name, lemma)))


@cache
def _verdict(name: str) -> Verdict:
    lemma = library.lemmas()[name]
    return Verdict.of(lemma.theorem, lemma.given)


def __getattr__(name: str) -> Verdict:
    if name in library.lemmas():
        return _verdict(name)
    nearest = find(name.replace("_", " ")).names[:6] or difflib.get_close_matches(name, __dir__())
    advice = f"Did you mean {', '.join(nearest)}?" if nearest else "lemmas.find() lists them all."
    raise AttributeError(f"there is no lemma {name!r}. {advice}")


def __dir__() -> list[str]:
    return ["find", *library.lemmas()]
