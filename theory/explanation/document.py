"""What an explanation is made of, and how it is written as text, Markdown and LaTeX."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

from theory.kernel.syntax import Node
from theory.language import printing

WIDTH = 120
_REASON_COLUMN = 56
_PROSE_WIDTH = 90
_UNFOLDING = "To see them: .unfolded(), or `schurly paper ID --unfold`."
# How firmly a formula or a reason holds before these words, and after these marks.
_BEFORE = {"⟹": 1, "by": 1, "and": 2, "or": 2, "+": 5, "−": 5} | dict.fromkeys("=⪰≻⪯≺≥>≤<", 3)
_AFTER = {";": 1, ":": 2, ",": 5}
REFERENCE = re.compile(r"⟨([0-9]+(?:\.[0-9]+)?)⟩")


class Maths:
    """A formula in both forms. A terminal needs no LaTeX, so that may be given as a function."""

    def __init__(self, text: str, latex: str | Callable[[], str]) -> None:
        self.text, self._latex = text, latex

    @cached_property
    def latex(self) -> str:
        return self._latex if isinstance(self._latex, str) else self._latex()

    def then(self, text: str, latex: str) -> Maths:
        return Maths(self.text + text, lambda: self.latex + latex)


Sentence = Sequence[str | Maths]
CONCLUSION = Maths("the conclusion", r"\text{the conclusion}")


def maths(node: Node, beside: Sequence[Node] = ()) -> Maths:
    return Maths(printing.text(node), lambda: printing.latex(node, beside))


def fraction_latex(top: int, bottom: int) -> str:
    return str(top) if bottom == 1 else rf"{'-' * (top < 0)}\tfrac{{{abs(top)}}}{{{bottom}}}"


def as_matrix(entries: Sequence[Sequence[Maths]]) -> Maths:
    """A matrix of one entry is written as that entry."""
    if len(entries) == len(entries[0]) == 1:
        return entries[0][0]
    text = ", ".join("[" + ", ".join(x.text for x in row) + "]" for row in entries)
    latex = r" \\ ".join(" & ".join(x.latex for x in row) for row in entries)
    return Maths(f"[{text}]", rf"\begin{{bmatrix}} {latex} \end{{bmatrix}}")


def exact(value: Any) -> Maths:
    """A rational or a matrix of rationals, SymPy's or FLINT's."""
    if hasattr(value, "tolist"):
        return as_matrix([[*map(exact, row)] for row in value.tolist()])
    return Maths(str(value).replace("-", "−"), fraction_latex(int(value.p), int(value.q)))


def json_values(values: Mapping[str, Any] | None) -> dict[str, Any] | None:
    """Exact values as strings such as "-1/3", and matrices as rows of these."""

    def written(value: Any) -> Any:
        is_matrix = hasattr(value, "tolist")
        return [list(map(str, row)) for row in value.tolist()] if is_matrix else str(value)

    return None if values is None else {name: written(x) for name, x in values.items()}


def equated(left: Maths, right: Maths) -> Maths:
    return Maths(f"{left.text} = {right.text}", lambda: f"{left.latex} = {right.latex}")


def listed(items: Iterable[Sequence[Any]], last: str = " and ") -> list[Any]:
    """The bits of "a, b and c"."""
    items, bits = list(items), []
    for k, item in enumerate(items):
        bits += [last if k == len(items) - 1 else ", "] * (k > 0) + list(item)
    return bits


def reference(label: object) -> str:
    """A step's number, in brackets that no paper gives to its equations."""
    return f"⟨{label}⟩"


def label_order(label: int | str) -> tuple[int, ...]:
    return tuple(map(int, str(label).split(".")))


def references(labels: Iterable[int | str]) -> str:
    """As in "⟨1⟩, ⟨3⟩ to ⟨6⟩ and ⟨9.2⟩"."""
    numbers = sorted(map(label_order, labels))
    items: list[list[str]] = []
    for _, pairs in groupby(enumerate(numbers), lambda pair: (pair[1][:-1], pair[1][-1] - pair[0])):
        run = [reference(".".join(map(str, number))) for _, number in pairs]
        items += [[f"{run[0]} to {run[-1]}"]] if len(run) > 3 else [[x] for x in run]
    return "".join(listed(items))


def labels_in(text: str) -> set[str]:
    """The steps that a text refers to, with those inside a range."""
    found = set(REFERENCE.findall(text))
    for within, first, last in re.findall(r"⟨(\d+\.|)(\d+)⟩ to ⟨\1(\d+)⟩", text):
        found.update(f"{within}{k}" for k in range(int(first), int(last)))
    return found


def plain(sentence: Sentence) -> str:
    return "".join(bit if isinstance(bit, str) else bit.text for bit in sentence)


@dataclass(frozen=True, repr=False)
class ProofStep:
    """A numbered line of a proof. It holds under the local assumptions labelled in `under`.

    Beneath an author's step, `details` has what the search filled in, numbered `within` it.
    """

    number: int
    formula: Maths
    why: Sentence
    under: tuple[int | str, ...] = ()
    details: tuple[ProofStep, ...] = ()
    within: int | None = None
    arbitrary: Sentence = ()  # the letters that are new in this line, and stand for anything

    @property
    def label(self) -> str:
        return f"{self.within}.{self.number}" if self.within else str(self.number)

    @property
    def text(self) -> str:
        return self.formula.text

    @property
    def latex(self) -> str:
        return self.formula.latex

    @property
    def supposed(self) -> list[int | str]:
        """The suppositions that it holds under, apart from itself."""
        return [k for k in self.under if str(k) != self.label]

    @property
    def justification(self) -> Sentence:
        others = references(self.supposed)
        letters = [", for any ", *self.arbitrary] if self.arbitrary else []
        return [*self.why, *letters, *[f" [under {others}]"] * bool(others)]

    @property
    def reason(self) -> str:
        return plain(self.justification)

    def as_json(self) -> dict[str, Any]:
        return {
            "number": self.number,
            "text": self.text,
            "latex": self.latex,
            "reason": self.reason,
            **({"details": [step.as_json() for step in self.details]} if self.details else {}),
        }

    def __repr__(self) -> str:
        return f"{reference(self.label)} {self.text}: {self.reason}"


class Headline(NamedTuple):
    status: str
    sentence: Sentence


class Field(NamedTuple):
    label: str
    items: Sequence[Sentence]


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


class Steps(NamedTuple):
    title: str
    steps: Sequence[ProofStep]


Block = Headline | Field | Table | Steps


def as_text(blocks: Iterable[Block]) -> str:
    lines: list[str] = []
    for block in blocks:
        match block:
            case Headline(status, sentence):
                lines += [""] * bool(lines) + [f"{status}: {plain(sentence)}"]
            case Field(label, items):
                lines += _labelled(label, [row for item in items for row in _wrapped(item)])
            case Table(header, rows):
                widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
                aligned = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
                lines += _labelled(header[0].lower(), aligned)
            case Steps(title, steps) if steps:
                lines.append(title)
                lines += [line for step in steps for line in _step_text(step)]
                if folded := sum(len(step.details) for step in steps):
                    lines.append(f"Folded beneath these steps: {folded} more. {_UNFOLDING}")
    return "\n".join(lines)


def _labelled(label: str, rows: Sequence[str]) -> list[str]:
    return [f"  {'' if k else label:<9}{row}" for k, row in enumerate(rows)]


def _wrapped(sentence: Sentence) -> list[str]:
    """Prose is wrapped anywhere, and a formula where it holds least."""
    if all(isinstance(bit, str) for bit in sentence):
        return textwrap.wrap(plain(sentence), _PROSE_WIDTH, break_on_hyphens=False)
    return _rows(plain(sentence), WIDTH - 11)


def _rows(text: str, width: int) -> list[str]:
    """A formula in rows, each broken outside brackets and before a connective if it can be."""
    rows: list[str] = []
    while len(text) > width:
        depth, breaks = 0, []
        for k, character in enumerate(text[: width + 1]):
            depth += (character in "([") - (character in ")]")
            if character == " " and width // 3 < k < len(text) - len(" ⪰ 0"):
                rank = _AFTER.get(text[k - 1]) or _BEFORE.get(text[k:].split(maxsplit=1)[0], 9)
                breaks.append((rank + 3 * depth, -k))
        if not breaks:
            break
        cut = -min(breaks)[1]
        rows.append(text[:cut])
        text = " " + text[cut:]
    return [*rows, text]


def _step_text(step: ProofStep) -> list[str]:
    margin = "│ " * bool(step.under)
    label = f"{reference(step.label):>{12 if step.within else 6}}  "
    head, indent = f"{label}{margin}{step.text}", f"{'':{len(label)}}{margin}"
    if len(head) + 2 <= _REASON_COLUMN <= WIDTH - len(step.reason):
        return [f"{head:<{_REASON_COLUMN}}{step.reason}"]
    first, *rest = _rows(step.text, WIDTH - len(indent))
    rest += [f"    {row}" for row in _rows(step.reason, WIDTH - len(indent) - 4)]
    return [f"{label}{margin}{first}", *(indent + row for row in rest)]


def _markdown(sentence: Sentence) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[^\w .,;:()⟨⟩'-]|_", lambda found: f"&#{ord(found[0])};", text)

    return "".join(escaped(bit) if isinstance(bit, str) else f"${bit.latex}$" for bit in sentence)


def _step_markdown(step: ProofStep) -> str:
    margin = "&emsp;" * (1 + bool(step.under))
    gap = "&emsp;" if len(step.text + step.reason) < _PROSE_WIDTH - 20 else f"<br>{margin}&emsp;"
    reason = f"<small>{_markdown(step.justification)}</small>"
    line = f"{reference(step.label)}{margin}${step.latex}${gap}&emsp;{reason}"
    if not step.details:
        return line
    details = "\n\n".join(map(_step_markdown, step.details))
    summary = "<summary><small>Details</small></summary>"
    return f'{line}\n\n<details style="margin-left: 3em">{summary}\n\n{details}\n\n</details>'


def as_markdown(blocks: Iterable[Block]) -> str:
    paragraphs = []
    for block in blocks:
        match block:
            case Headline(status, sentence):
                paragraphs.append(f"**{status.capitalize()}:** {_markdown(sentence)}")
            case Field(label, items) if items:
                is_short = sum(len(plain(item)) for item in items) < _PROSE_WIDTH
                shown = [_markdown(item) for item in items]
                body = "; &ensp;".join(shown) if is_short else "<br>&emsp;".join(shown)
                paragraphs.append(f"*{label.capitalize()}:* {body}")
            case Table(header, rows):
                cells = [[_markdown([x]) for x in row] for row in (header, *rows)]
                cells.insert(1, [":--"] * len(header))
                paragraphs.append("\n".join(f"| {' | '.join(row)} |" for row in cells))
            case Steps(title, steps) if steps:
                paragraphs += [f"**{title}.**", *map(_step_markdown, steps)]
    return "\n\n".join(paragraphs)
