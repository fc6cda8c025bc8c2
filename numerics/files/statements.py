"""Split MATLAB source into statements, without comments and continuations."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from numerics.errors import InputError

# A quote directly after a value is a transpose; anywhere else it opens a text.
TOKEN = re.compile(
    r"""(?P<comment>[%\#].*)
      | (?P<continuation>\.\.\..*)
      | (?P<text>(?<![\w)\]}.'])'(?:[^']|'')*+'|"[^"]*+")
      | (?P<open>[(\[{]) | (?P<close>[)\]}])
      | (?P<separator>[;,])
      | [=~!<>]= | (?P<equals>=)
      | (?:[^%\#'"()\[\]{};,=~!<>.]|\.(?!\.\.))++ | .""",
    re.VERBOSE,
)
# Inside brackets, separators end no statement, so a whole row of numbers is one token.
BRACKETED = re.compile(r"[0-9eE+\-,;\s]++(?:\.?[0-9eE+\-,;\s]++)*+")


@dataclass(frozen=True)
class Statement:
    line: int
    text: str
    code: str  # the text with its strings emptied
    left: str  # the two sides of an assignment; empty for any other statement
    right: str


class _Builder:
    def __init__(self) -> None:
        self.line = 0
        self.tokens: list[tuple[str | None, str]] = []
        self.equals = 0

    def add(self, line: int, kind: str | None, token: str) -> None:
        if self.tokens or token.strip():
            self.line = self.line or line
            self.tokens.append((kind, token))

    def finish(self) -> Iterator[Statement]:
        if self.tokens:
            texts = [token for _, token in self.tokens]
            code = ["''" if kind == "text" else token for kind, token in self.tokens]
            left = "".join(code[: max(self.equals - 1, 0)])
            right = "".join(texts[self.equals :]).strip() if self.equals else ""
            yield Statement(self.line, "".join(texts).strip(), "".join(code).strip(), left, right)
        self.line, self.tokens, self.equals = 0, [], 0


def statements(source: str) -> Iterator[Statement]:
    current, depth = _Builder(), 0
    for number, line in _lines_outside_block_comments(source):
        continued, position = False, 0
        while token := (depth and BRACKETED.match(line, position)) or TOKEN.match(line, position):
            kind, position = token.lastgroup, token.end()
            continued = kind == "continuation"
            if kind == "comment" or continued:
                break
            if kind == "separator" and depth == 0:
                yield from current.finish()
                continue
            depth += (kind == "open") - (kind == "close")
            if depth < 0:
                raise InputError(f"line {number}: {token[0]} closes nothing")
            current.add(number, kind, token[0])
            if kind == "equals" and depth == 0:
                current.equals = len(current.tokens)
        if continued:
            current.add(number, None, " ")
        elif depth == 0:
            yield from current.finish()
        elif not line.lstrip().startswith(("%", "#")):
            current.add(number, None, "\n")
    if depth:
        raise InputError(f"line {current.line}: a bracket opens here and is never closed")
    yield from current.finish()


def _lines_outside_block_comments(source: str) -> Iterator[tuple[int, str]]:
    nesting = 0
    for number, line in enumerate(re.split(r"\r\n|\r|\n", source), start=1):
        if line.strip() in ("%{", "#{"):
            nesting += 1
        elif nesting:
            nesting -= line.strip() in ("%}", "#}")
        else:
            yield number, line
