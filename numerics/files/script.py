"""MATLAB scripts, read and never run: a variable is known only if literals alone assign it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from numerics.errors import InputError
from numerics.files.statements import Statement, statements
from numerics.files.variables import MAX_SIDE, Computed, Variable, Variables, check_size

NAME = r"[A-Za-z]\w*"
TARGET = re.compile(rf"{NAME}(?:\.{NAME})?")
NUMBER = re.compile(r"[+-]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eEdD][+-]?[0-9]+)?|[Ii]nf|NaN)")
TEXT = re.compile(r"'([^']*)'|\"([^\"]*)\"")
OPENERS = {"if", "for", "parfor", "while", "switch", "try", "spmd", "do", "unwind_protect"}
CLOSERS = {"end", "until", "end_try_catch", *(f"end{word}" for word in (*OPENERS, "function"))}
BRANCHES = {"else", "elseif", "case", "otherwise", "catch"}
SETS_ANY_VARIABLE = re.compile(
    r"(?<![\w.])(?:eval|evalc|evalin|assignin)\s*[(\s]|^(?:load|run|source|uiopen)\b(?!\s*=)"
)
HARMLESS_COMMANDS = {"clc", "clf", "cla", "close", "figure", "grid", "hold", "format", "tic", "toc"}
HARMLESS_COMMANDS |= {"pause", "drawnow", "who", "whos", "shg", "legend", "break", "continue"}


def read_script(contents: bytes) -> Variables:
    if b"\0" in contents:
        raise InputError("the script is not UTF-8 text; save it as UTF-8")
    # Bytes of other code pages occur in comments, where they change nothing.
    script = _Script(contents.decode("utf-8-sig", errors="replace"))
    found = Variables({}, workspace=True)
    fields: dict[str, dict[str, Variable]] = {}
    for target in script.literals | script.computed:
        struct, _, name = target.rpartition(".")
        place = fields.setdefault(struct, {}) if struct else found.values
        place[name] = partial(script.value, target)
    found.structs = {struct: values.copy for struct, values in fields.items()}
    return found


class _Script:
    """The last literal given to each variable, and the first other statement that may change it."""

    def __init__(self, source: str) -> None:
        self.literals: dict[str, Statement] = {}
        self.computed: dict[str, Statement] = {}
        self._exposed: set[str] = set()  # literals that no statement has yet put in doubt
        self._roots: set[str] = set()  # variables and structs that a literal has gone into
        depth, may_have_returned = 0, False
        for index, statement in enumerate(statements(source)):
            word = match[0] if (match := re.match(NAME, statement.code)) else ""
            if word == "function" and index == 0:
                continue
            if SETS_ANY_VARIABLE.search(statement.code):
                raise _not_literal("any variable", statement)
            if word == "return" and depth == 0:
                break
            may_have_returned |= word == "return"
            if word in OPENERS or word == "function":
                depth += 1
            if word in CLOSERS:
                depth = max(depth - 1, 0)
            elif word != "function":
                self._read(statement, word, certain=depth == 0 and not may_have_returned)

    def _read(self, statement: Statement, word: str, certain: bool) -> None:
        left = statement.left.strip()
        if left and certain and TARGET.fullmatch(left):
            if statement.right in ("struct", "struct()") and not self._assigned([left]):
                return
            if _literal_form(statement.right):
                self.literals[left] = statement
                self._exposed.add(left)
                self._roots.add(left.partition(".")[0])
                return
        for target in self._changed(statement, word):
            self.computed.setdefault(target, statement)
            self._exposed.discard(target)

    def _changed(self, statement: Statement, word: str) -> Iterator[str]:
        code = statement.code
        if statement.left:
            yield from _targets(statement.left, word)
        elif word in ("clear", "clearvars"):
            names = re.findall(r"[^\s,()]+", statement.text.replace("'", " "))[1:]
            listed = names and all(re.fullmatch(NAME, name) for name in names)
            everything = not listed or {"all", "variables"} & set(names)
            yield from list(self._exposed) if everything else self._assigned(names)
        elif re.fullmatch(rf"{NAME}\s*(\+\+|--)|(\+\+|--)\s*{NAME}", code):
            yield code.strip("+- ")
        elif code == word and not self._is_known(word):
            yield from list(self._exposed)  # another script, which shares these variables

    def _assigned(self, names: list[str]) -> list[str]:
        return [name for name in names if name in self._roots]

    def _is_known(self, word: str) -> bool:
        keyword = word in OPENERS or word in BRANCHES or word == "return"
        return (
            keyword or word in HARMLESS_COMMANDS or word in self.literals or word in self.computed
        )

    def value(self, target: str) -> Any:
        statement = self.computed.get(target) or self.computed.get(target.partition(".")[0])
        if statement is None:
            return _literal(target, self.literals[target])
        raise _not_literal(target, statement, InputError if target in self.literals else Computed)


def _targets(left: str, word: str) -> list[str]:
    """The variables on the left of an assignment such as `[A, B]`, `A(1, k)` or `for k`."""
    names = TARGET.findall(left)
    if word in OPENERS or word in BRANCHES:
        return names[1:]
    return names if left.lstrip().startswith("[") else names[:1]


def _literal_form(text: str) -> bool:
    """Whether this is a number, a text, a truth value, or one pair of brackets."""
    bracketed = re.fullmatch(r"\[[^\[\]]*\]", text)
    return bool(
        bracketed or NUMBER.fullmatch(text) or TEXT.fullmatch(text) or text in ("true", "false")
    )


def _literal(name: str, statement: Statement) -> Any:
    text = statement.right
    if text in ("true", "false"):
        return text == "true"
    if TEXT.fullmatch(text):
        return text[1:-1]
    rows: list[list[float]] = []
    for row in re.finditer(r"[^;\n]+", text.strip("[]")):
        entries = re.split(
            r"\s*,\s*|\s+", row[0].strip().removesuffix(",").strip(), maxsplit=MAX_SIDE + 1
        )
        if entries == [""]:
            continue
        check_size(name, (len(rows) + 1, len(entries)))
        for entry in entries:
            if not NUMBER.fullmatch(entry):
                raise InputError(
                    f"line {statement.line}: row {len(rows) + 1} of {name} holds {entry!r:.40}, "
                    f"which is not a plain number. {_ADVICE}"
                )
        if rows and len(entries) != len(rows[0]):
            raise InputError(
                f"line {statement.line}: row {len(rows) + 1} of {name} has {len(entries)} "
                f"entries, but row 1 has {len(rows[0])}"
            )
        rows.append([float(entry.lower().replace("d", "e")) for entry in entries])
    return np.array(rows)


_ADVICE = (
    "The script is not run, and only unconditional assignments such as A = [0 1; -2 -3] are "
    "read. Write the numbers out, or run it in MATLAB and save the matrices to a .mat file."
)


def _not_literal(
    name: str, statement: Statement, error: type[InputError] = InputError
) -> InputError:
    shown = " ".join(statement.text[:200].split())
    shown = shown if len(shown) <= 60 else f"{shown[:57]}..."
    return error(f"line {statement.line}: `{shown}` can change {name}. {_ADVICE}")
