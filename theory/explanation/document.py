"""What an explanation is made of, and how it is written as text, Markdown and LaTeX."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from theory import printing
from theory.kernel.syntax import Node

WIDTH = 120
_REASON_COLUMN = 56
_PROSE_WIDTH = 90


class Maths(NamedTuple):
    text: str
    latex: str

    def then(self, text: str, latex: str) -> Maths:
        return Maths(self.text + text, self.latex + latex)


Sentence = Sequence[str | Maths]


def maths(node: Node, beside: Sequence[Node] = ()) -> Maths:
    return Maths(printing.text(node, beside), printing.latex(node, beside))


def exact(value: Any) -> Maths:
    """A rational or a matrix of rationals, SymPy's or FLINT's."""
    rows = value.tolist() if hasattr(value, "tolist") else [[value]]
    if len(rows) == len(rows[0]) == 1:
        x = rows[0][0]
        fraction = rf"{'-' * int(x.p < 0)}\tfrac{{{abs(x.p)}}}{{{x.q}}}"
        return Maths(str(x).replace("-", "−"), str(x) if x.q == 1 else fraction)
    entries = [[exact(x) for x in row] for row in rows]
    text = ", ".join("[" + ", ".join(x.text for x in row) + "]" for row in entries)
    latex = r" \\ ".join(" & ".join(x.latex for x in row) for row in entries)
    return Maths(f"[{text}]", rf"\begin{{bmatrix}} {latex} \end{{bmatrix}}")


def json_values(values: Mapping[str, Any] | None) -> dict[str, Any] | None:
    """Exact values as strings such as "-1/3", and matrices as rows of these."""

    def written(value: Any) -> Any:
        is_matrix = hasattr(value, "tolist")
        return [list(map(str, row)) for row in value.tolist()] if is_matrix else str(value)

    return None if values is None else {name: written(x) for name, x in values.items()}


def equated(left: Maths, right: Maths) -> Maths:
    return left.then(f" = {right.text}", f" = {right.latex}")


def listed(items: Iterable[Sequence[Any]], last: str = " and ") -> list[Any]:
    """The bits of "a, b and c"."""
    items, bits = list(items), []
    for k, item in enumerate(items):
        bits += [last if k == len(items) - 1 else ", "] * (k > 0) + list(item)
    return bits


def references(numbers: Iterable[int]) -> str:
    """As in "(1), (3) to (6) and (9)"."""
    items: list[list[str]] = []
    for _, pairs in groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0]):
        run = [f"({number})" for _, number in pairs]
        items += [[f"{run[0]} to {run[-1]}"]] if len(run) > 3 else [[x] for x in run]
    return "".join(listed(items))


def plain(sentence: Sentence) -> str:
    return "".join(bit if isinstance(bit, str) else bit.text for bit in sentence)


@dataclass(frozen=True, repr=False)
class Step:
    """A numbered line of a proof. It holds under the local assumptions numbered in `under`."""

    number: int
    formula: Maths
    why: Sentence
    under: tuple[int, ...] = ()

    @property
    def text(self) -> str:
        return self.formula.text

    @property
    def latex(self) -> str:
        return self.formula.latex

    @property
    def justification(self) -> Sentence:
        others = references(k for k in self.under if k != self.number)
        return [*self.why, f" [under {others}]"] if others else self.why

    @property
    def reason(self) -> str:
        return plain(self.justification)

    def as_json(self) -> dict[str, Any]:
        return {
            "number": self.number,
            "text": self.text,
            "latex": self.latex,
            "reason": self.reason,
        }

    def __repr__(self) -> str:
        return f"({self.number}) {self.text}: {self.reason}"


class Headline(NamedTuple):
    status: str
    sentence: Sentence


class Field(NamedTuple):
    label: str
    items: Sequence[Sentence]
    is_table: bool = False  # whether its lines are set in columns by spaces


class Steps(NamedTuple):
    title: str
    steps: Sequence[Step]


Block = Headline | Field | Steps


def as_text(blocks: Iterable[Block]) -> str:
    lines: list[str] = []
    for block in blocks:
        match block:
            case Headline(status, sentence):
                lines += [""] * bool(lines) + [f"{status}: {plain(sentence)}"]
            case Field(label, items, is_table):
                rows = [row for x in items for row in ([plain(x)] if is_table else _wrapped(x))]
                lines += [f"  {'' if k else label:<9}{row}" for k, row in enumerate(rows)]
            case Steps(title, steps) if steps:
                lines.append(title)
                lines += [line for step in steps for line in _step_text(step)]
    return "\n".join(lines)


def _wrapped(sentence: Sentence) -> list[str]:
    """Prose is wrapped; a formula stays on one line."""
    is_prose = all(isinstance(bit, str) for bit in sentence)
    if not is_prose:
        return [plain(sentence)]
    return textwrap.wrap(plain(sentence), _PROSE_WIDTH, break_on_hyphens=False)


def _step_text(step: Step) -> list[str]:
    margin = "│ " * bool(step.under)
    head = f"{f'({step.number})':>6}  {margin}{step.text}"
    if len(head) + 2 <= _REASON_COLUMN <= WIDTH - len(step.reason):
        return [f"{head:<{_REASON_COLUMN}}{step.reason}"]
    return [head, f"{'':8}{margin}    {step.reason}"]


def _markdown(sentence: Sentence) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[^\w .,;:()'-]|_", lambda found: f"&#{ord(found[0])};", text)

    return "".join(escaped(bit) if isinstance(bit, str) else f"${bit.latex}$" for bit in sentence)


def as_markdown(blocks: Iterable[Block]) -> str:
    paragraphs = []
    for block in blocks:
        match block:
            case Headline(status, sentence):
                paragraphs.append(f"**{status.capitalize()}:** {_markdown(sentence)}")
            case Field(_, items, True):
                paragraphs.append("```text\n" + "\n".join(map(plain, items)) + "\n```")
            case Field(label, items) if items:
                body = ("; &ensp;" if len(items) < 3 else "<br>&emsp;").join(map(_markdown, items))
                paragraphs.append(
                    f"*{label.capitalize()}:* {'<br>&emsp;' * (len(items) > 2)}{body}"
                )
            case Steps(title, steps) if steps:
                paragraphs.append(f"**{title}.**")
                paragraphs += [
                    f"({step.number})&emsp;{'&emsp;' * bool(step.under)}${step.latex}$"
                    f"&emsp;&emsp;{_markdown(step.justification)}"
                    for step in steps
                ]
    return "\n\n".join(paragraphs)


_TEX_SPECIALS = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def tex_text(text: str) -> str:
    return text.translate(_TEX_SPECIALS)


def _latex(sentence: Sentence) -> str:
    return "".join(tex_text(bit) if isinstance(bit, str) else f"${bit.latex}$" for bit in sentence)


def as_latex(blocks: Iterable[Block]) -> str:
    """Paragraphs for a document that loads amsmath and amssymb."""
    paragraphs = []
    for block in blocks:
        match block:
            case Headline(status, sentence):
                paragraphs.append(rf"\noindent\textbf{{{status.capitalize()}:}} {_latex(sentence)}")
            case Field(label, items) if items:
                body = ";\\quad\n".join(map(_latex, items))
                paragraphs.append(rf"\noindent\emph{{{label.capitalize()}:}} {body}")
            case Steps(title, steps) if steps:
                entries = "".join(
                    rf"\item[({step.number})] ${step.latex}$\\ "
                    rf"{{\small {_latex(step.justification)}}}" + "\n"
                    for step in steps
                )
                paragraphs.append(
                    f"\\noindent\\textbf{{{title}.}}\n"
                    f"\\begin{{enumerate}}\n{entries}\\end{{enumerate}}"
                )
    return "\n\n".join(paragraphs) + "\n"


class Displayed:
    """Something that shows as text in a terminal and as mathematics in Jupyter."""

    def blocks(self) -> list[Block]:
        raise NotImplementedError

    def latex(self) -> str:
        """The display as LaTeX paragraphs. They need the packages amsmath and amssymb."""
        return as_latex(self.blocks())

    def _repr_markdown_(self) -> str:
        return as_markdown(self.blocks())

    def __repr__(self) -> str:
        return as_text(self.blocks())
