"""Breaking a long LaTeX formula into rows. TeX breaks no displayed formula by itself."""

from __future__ import annotations

import re
from collections.abc import Iterator

# Widths are in ems, a little over those of Computer Modern.
_LETTER, _CAPITAL, _SIGN, _RELATION, _SCRIPT = 0.56, 0.84, 1.25, 1.36, 0.76
_INDENT = 1.5
_TOKEN = re.compile(r"\\(?:begin|end)\{\w+\}|\\text\{[^{}]*\}|\\[A-Za-z]+|\\.|.", re.DOTALL)
_RELATIONS = {"=", "<", ">", r"\succeq", r"\succ", r"\preceq", r"\prec", r"\geq", r"\leq"}
_ARROWS = {r"\implies", r"\iff"}
_WIDTHS = {
    **dict.fromkeys((*_RELATIONS, r"\in", r"\mapsto", r"\sum"), _RELATION),
    **dict.fromkeys(("+", "-", r"\times", r"\otimes"), _SIGN),
    **dict.fromkeys(_ARROWS, 3.0),
    **dict.fromkeys((" ", r"\left", r"\right", r"\mathrm", r"\mathbb", r"\texttt", r"\hat"), 0.0),
    **dict.fromkeys("()[]',", 0.42),
    **{r"\,": 0.17, r"\;": 0.28, r"\ ": 0.34, r"\quad": 1.0, r"\operatorname": 0.0},
    **{r"\max": 1.9, r"\min": 1.7, r"\det": 1.6, r"\log": 1.6, r"\exp": 1.7, r"\sqrt": 1.0},
    **{"M": 1.1, "W": 1.1, "m": 0.9, "K": 0.93, "N": 0.92, "X": 0.92, r"\top": 0.85},
}


def _atoms(tokens: Iterator[str]) -> Iterator[tuple[str, float]]:
    """The pieces that cannot be broken, with their widths, up to the end of the present group."""
    for token in tokens:
        if token == "}" or token.startswith(r"\end"):
            yield token, 0
            return
        if token == "{":
            yield _joined(token, list(_atoms(tokens)))
        elif token.startswith(r"\begin"):
            inside = list(_atoms(tokens))
            yield _joined(token, inside)[0], _matrix_width(inside)
        elif token in ("^", "_"):
            text, wide = next(_atoms(tokens))
            yield token + text, _SCRIPT * wide + 0.05
        elif token in (r"\frac", r"\tfrac"):
            (top, above), (bottom, below) = next(_atoms(tokens)), next(_atoms(tokens))
            yield token + top + bottom, max(above, below) + 0.3
        elif token.startswith(r"\text{"):
            yield token, 0.48 * (len(token) - len(r"\text{}"))
        else:
            is_capital = token.lstrip("\\")[:1].isupper()
            yield token, _WIDTHS.get(token, _CAPITAL if is_capital else _LETTER)


def _joined(opening: str, atoms: list[tuple[str, float]]) -> tuple[str, float]:
    return opening + "".join(text for text, _ in atoms), sum(wide for _, wide in atoms)


def _matrix_width(atoms: list[tuple[str, float]]) -> float:
    columns, column, entry = [0.0], 0, 0.0
    for text, wide in atoms:
        if text in ("&", r"\\"):
            column, entry = (column + 1) * (text == "&"), 0
            columns += [0.0] * (column == len(columns))
        else:
            entry += wide
            columns[column] = max(columns[column], entry)
    return sum(columns) + len(columns) + 0.5


def width(latex: str) -> float:
    return sum(wide for _, wide in _atoms(iter(_TOKEN.findall(latex))))


def rows(latex: str, limit: float) -> list[str]:
    """Rows at most `limit` ems wide if it can be done, broken where the formula holds least."""
    if width(latex) <= limit:
        return [latex]
    words: list[tuple[str, float, int]] = []  # each with the cost of a break before it
    word, wide, depth, cost = "", 0.0, 0, 0
    for text, more in [*_atoms(iter(_TOKEN.findall(latex))), (" ", 0.0)]:
        if text == " " and word:
            words.append((word, wide, cost + _cohesion(word, words[-1][0] if words else "")))
            word, wide, cost = "", 0, 12 * depth
        elif text != " ":
            depth += (text in ("(", "[")) - (text in (")", "]"))
            # These come in pairs that cannot span rows.
            word += {r"\left": r"\Bigl", r"\right": r"\Bigr"}.get(text, text)
            wide += more + 0.2 * (text in (r"\left", r"\right"))
    best: list[tuple[float, list[str]]] = [(0, [])]
    for end in range(1, len(words) + 1):
        options, wide = list[tuple[float, int]](), 0
        for start in reversed(range(end)):
            wide += words[start][1]
            spare = limit - _INDENT * (start > 0) - wide
            if spare < 0 and options:
                break
            options.append((best[start][0] + 10 + words[start][2] + spare**2 / limit**2, start))
        total, start = min(options)
        best.append((total, [*best[start][1], " ".join(word for word, *_ in words[start:end])]))
    return best[-1][1]


def _cohesion(word: str, previous: str) -> int:
    if word in _ARROWS or word.startswith(r"\;\text{") or previous.endswith(r":\;"):
        return 0
    if word in _RELATIONS or previous.endswith(","):
        return 11  # more than a further row costs
    return 15 if word in ("+", "-") else 33
