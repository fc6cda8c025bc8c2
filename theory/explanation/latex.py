"""A display as LaTeX to paste into a paper: a theorem and its proof, or plain paragraphs."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterable, Sequence
from itertools import groupby

from theory.explanation import breaking, characters
from theory.explanation.document import (
    CONCLUSION,
    REFERENCE,
    Block,
    Field,
    Headline,
    Maths,
    ProofStep,
    Sentence,
    Steps,
    Table,
    as_text,
    labels_in,
    listed,
    plain,
)

ROW = 30.5  # ems: the narrowest standard class has 32.7, and an equation has a number
_SIZES = (("", 1.0), (r"\footnotesize", 0.84), (r"\scriptsize", 0.76), (r"\tiny", 0.66))
_HEADER = (
    "% Needs amsmath, amssymb and amsthm.\n"
    r"\ifdefined\theorem\else\newtheorem{theorem}{Theorem}\fi"
)
_INTRODUCTIONS = (["notation"], ["suppose"])
_TALLEST = 6  # rows, past which a formula may go on over the page
_NAME = re.compile(r"(\b[a-z][\w-]+\.[a-z][\w.-]*\w)", re.ASCII)  # of a lemma or a row


def as_latex(blocks: Iterable[Block]) -> str:
    blocks = list(blocks)
    kinds = [type(block) for block in blocks]
    # Labels come from the content, so that several proofs can stand in one paper.
    writer = _LatexWriter(f"{zlib.crc32(as_text(blocks).encode()):08x}"[:5])
    match blocks:
        case [Headline("proved", title), *rest] if Steps in kinds and kinds.count(Headline) == 1:
            paragraphs = writer.theorem(title, rest)
        case _:
            paragraphs = list(map(writer.paragraph, blocks))
    return "\n\n".join(filter(None, paragraphs)) + "\n"


class _LatexWriter:
    def __init__(self, key: str) -> None:
        self.key = key

    def label(self, step: str) -> str:
        return f"eq:{self.key}-{step}"

    def prose(self, text: str) -> str:
        pieces: list[str] = []
        for k, piece in enumerate(REFERENCE.split(text)):
            if k % 2:
                pieces.append(rf"\eqref{{{self.label(piece)}}}")
                continue
            for j, words in enumerate(_NAME.split(piece)):
                spelled = characters.prose(words)
                breakable = re.sub(r"(\\_|[.-])", r"\1\\allowbreak{}", spelled)
                pieces.append(rf"\texttt{{{breakable}}}" if j % 2 else spelled)
        return "".join(pieces)

    def sentence(self, sentence: Sentence) -> str:
        def formula(latex: str) -> str:
            return f"${latex}$" if breaking.width(latex) < ROW / 2 else f"\n{_shown(latex)}\n"

        bits = (self.prose(x) if isinstance(x, str) else formula(x.latex) for x in sentence)
        return re.sub(r"(?<!\\)\$\$", " ", "".join(bits))

    def displayed(self, items: Sequence[Sentence], end: str) -> str:
        """Formulas one below the other. One that comes after its number gets a label."""
        shown = []
        for item in items:
            number = REFERENCE.match(plain(item))
            latex = " ".join(x.latex for x in item if isinstance(x, Maths))
            shown.append((latex, self.label(number[1]) if number else ""))
        return _stacked(shown, end)

    def theorem(self, title: Sentence, blocks: list[Block]) -> list[str]:
        fields = {x.label: x.items for x in blocks if isinstance(x, Field) and x.items}
        goal = fields.get("then") or fields.get("states") or [title]
        lines = [rf"\begin{{theorem}}\label{{thm:{self.key}}}\sloppy"]
        if shapes := fields.get("shapes"):
            lines.append(f"Take {self.sentence(shapes[0])}.")
        if where := fields.get("where"):
            lines += ["Write", self.displayed(where, ".")]
        if given := fields.get("given"):
            lines += ["Suppose that", self.displayed(given, ".")]
        lines += ["Then" if given else "We have", self.displayed(goal, "."), r"\end{theorem}"]
        steps = [step for block in blocks if isinstance(block, Steps) for step in block.steps]
        proof = [r"\begin{proof}\sloppy", *self.steps(steps), r"\end{proof}"]
        return [_HEADER, "\n".join(lines), "\n".join(proof)]

    def steps(self, steps: Sequence[ProofStep]) -> list[str]:
        cited = {label for step in steps for label in labels_in(step.reason)}
        cited |= {str(label) for step in steps for label in step.under}
        lines = []
        alike = groupby(steps, lambda x: (plain(x.why), x.formula is CONCLUSION, x.supposed))
        for _, group in alike:
            run = list(group)  # steps with one reason are shown together
            letters = listed((x.arbitrary for x in run if x.arbitrary), ", ")
            words = f"Take any {self.sentence(letters)}. " * bool(letters) + self.opening(run[0])
            if run[0].formula is CONCLUSION:
                lines.append(f"{words} the conclusion holds.")
            else:
                shown = [(x.latex, self.label(x.label) * (x.label in cited)) for x in run]
                lines += [words, _stacked(shown, ".")]
        return lines

    def opening(self, step: ProofStep) -> str:
        """The words that lead up to a step's formula."""
        if step.why in _INTRODUCTIONS:
            return "Write" if step.why == ["notation"] else "Suppose that"
        why = self.sentence([" plus " if bit == " + " else bit for bit in step.why])
        text = plain(step.why)
        is_cited = _NAME.match(text) or REFERENCE.match(text)
        if is_cited or text.startswith(("the def", "the Lyap", "the arg")):
            why = f"by {why}"
        if others := [self.prose(f"⟨{k}⟩") for k in step.supposed]:
            why = f"under {', '.join(others)}, {why}"
        return why[0].upper() + why[1:] + ("," if text.startswith("by ") else ":")

    def paragraph(self, block: Block) -> str:
        match block:
            case Headline(status, sentence):
                return _sloppy(rf"\textbf{{{status.capitalize()}:}} {self.sentence(sentence)}")
            case Field(label, items) if items and REFERENCE.match(plain(items[0])):
                return _sloppy(
                    rf"\emph{{{label.capitalize()}:}}" + f"\n{self.displayed(items, '')}"
                )
            case Field(label, items) if items:
                body = ";\\quad\n".join(map(self.sentence, items)).replace("\n;\\quad\n", "\n")
                return _sloppy(rf"\emph{{{label.capitalize()}:}} {body}")
            case Table(header, rows):
                body = " \\\\\n".join(" & ".join(map(self.prose, row)) for row in (header, *rows))
                return f"\\begin{{tabular}}{{{'l' * len(header)}}}\n{body}\n\\end{{tabular}}"
            case Steps(title, steps) if steps:
                return _sloppy("\n".join([rf"\textbf{{{title}.}}", *self.steps(steps)]))
        return ""


def _sloppy(paragraph: str) -> str:
    return "{\\sloppy\\noindent " + re.sub(r"\n\s*\n", "\n", paragraph) + "\\par}"


def _stacked(formulas: Sequence[tuple[str, str]], end: str) -> str:
    """Formulas with their labels, as a list that ends in `end`."""
    ends = [*"," * (len(formulas) - 1), end]
    shown = [(latex + mark, label) for (latex, label), mark in zip(formulas, ends, strict=True)]
    pieces = []
    for fits, group in groupby(shown, lambda x: breaking.width(x[0]) <= ROW):
        run = list(group)
        is_gathered = fits and len(run) > 1
        pieces += [_across_pages("gather", run)] if is_gathered else [_shown(*x) for x in run]
    return "\n".join(pieces)


def _across_pages(environment: str, rows: Sequence[tuple[str, str]]) -> str:
    labelled = (row + (rf" \label{{{label}}}" if label else r" \notag") for row, label in rows)
    body = " \\displaybreak[0]\\\\\n".join(labelled)
    return f"\\begin{{{environment}}}\n{body}\n\\end{{{environment}}}"


def _shown(latex: str, label: str = "") -> str:
    """A displayed formula, in as many rows as it needs, and in smaller type only if it must be."""
    size, rows = "", [latex]
    for size, scale in _SIZES:  # noqa: B007
        rows = breaking.rows(latex, ROW / scale)
        if max(map(breaking.width, rows)) <= ROW / scale:
            break
    if len(rows) > _TALLEST:
        rows = [rf"\mbox{{{size}$\displaystyle {{}}{row}$}}" if size else row for row in rows]
        aligned = [f"&{rows[0]}", *(rf"&\quad {row}" for row in rows[1:])]
        return _across_pages("align", [*((row, "") for row in aligned[:-1]), (aligned[-1], label)])
    body = rows[0]
    if len(rows) > 1:
        body = "\\begin{aligned}\n&" + " \\\\\n&\\quad ".join(rows) + "\n\\end{aligned}"
    if size:
        body = rf"\mbox{{{size}$\displaystyle {body}$}}"
    if label:
        return f"\\begin{{equation}}\\label{{{label}}}\n{body}\n\\end{{equation}}"
    return f"\\[\n{body}\n\\]"
