r"""Equation numbers (`\tag`, `\label`), references to them (`\eqref`), and macros."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from markupsafe import Markup

from schurly.site import delimiters, katex
from schurly.site.sources import NotebookError, Source, tags

Labels = Mapping[str, tuple[str, str]]
"""From a label to its page and its number."""

_LABEL = re.compile(r"\\label\{([^{}]*)\}")
_TAG = re.compile(r"\\tag\{([^{}$\\]*)\}")
_REFERENCE = re.compile(r"\\(eq)?ref\{([^{}]*)\}")
_ROW_END = re.compile(r"(\\\\)")
_NUMBERED = re.compile(r"\\(begin|end)\{(equation|align|alignat|gather|multline|eqnarray)\*?\}")
_DEFINITION = re.compile(r"\\(?:(?:re)?newcommand|def|let|DeclareMathOperator)\b")
# KaTeX has no multline or eqnarray.
_STANDS_IN = {"multline": "gather", "eqnarray": "align"}


def anchor(number: str) -> str:
    return "eq-" + "-".join(number.split())


def _rows(latex: str) -> list[str]:
    """The parts of a formula that can each carry a number."""
    return _ROW_END.split(latex) if _has_rows(latex) else [latex]


def _has_rows(latex: str) -> bool:
    return any(found[2] not in ("equation", "multline") for found in _NUMBERED.finditer(latex))


def collect_labels(notebooks: Mapping[Source, Any]) -> Labels:
    labels: dict[str, tuple[str, str]] = {}
    for source, notebook in notebooks.items():
        rows = []
        for index, cell in enumerate(notebook.cells):
            if cell.cell_type == "markdown" and "remove-cell" not in tags(cell):
                formulas: list[delimiters.Formula] = []
                delimiters.extract(cell.source, formulas, markdown=True)
                rows += [(index, row) for formula in formulas for row in _rows(formula.latex)]
        taken = {number for _, row in rows for number in _TAG.findall(row)}
        free = (n for i in range(1, 10**6) if (n := f"{source.number or 0}.{i}") not in taken)
        for index, row in rows:
            for label in _LABEL.findall(row):
                if f"{source.page}#{label}" in labels:
                    raise NotebookError(f"{source.place(index)}: the label {label!r} is used twice")
                tag = _TAG.search(row)
                target = (source.page, tag[1] if tag else next(free))
                # A page's own label wins over the same label on another page.
                labels[f"{source.page}#{label}"] = target
                labels[label] = ("", "") if label in labels else target
    return labels


class Equations:
    """Typesets the formulas of one page, in order."""

    def __init__(self, page: str, labels: Labels, claim_id: Callable[[str], str]) -> None:
        self._page = page
        self._labels = labels
        self._claim_id = claim_id
        self._definitions: tuple[str, ...] = ()

    def _lookup(self, label: str) -> tuple[str, str]:
        target = self._labels.get(f"{self._page}#{label}") or self._labels.get(label)
        if target is None:
            raise katex.FormulaError(f"no equation has the label {label!r}")
        if not target[0]:
            raise katex.FormulaError(f"several other notebooks have the label {label!r}")
        return target

    def _cite(self, reference: re.Match[str]) -> str:
        number = self._lookup(reference[2])[1]
        return f"({number})" if reference[1] else number

    def _number_row(self, row: str) -> str:
        def tag(label: re.Match[str]) -> str:
            target = self._labels.get(f"{self._page}#{label[1]}")
            return rf"\tag{{{target[1]}}}" if target and r"\tag" not in row else ""

        return _LABEL.sub(tag, row)

    def typeset(self, latex: str, display: bool) -> str:
        if reference := _REFERENCE.fullmatch(latex.strip()):
            page, number = self._lookup(reference[2])
            template = Markup('<a href="{}#{}">{}</a>')
            return str(template.format(page, anchor(number), self._cite(reference)))
        latex = _REFERENCE.sub(lambda found: rf"\text{{{self._cite(found)}}}", latex)
        latex = "".join(map(self._number_row, _rows(latex)))
        numbers = _TAG.findall(latex)
        display = display or bool(numbers or _NUMBERED.search(latex))
        # A single number stands outside the formula, where it stays in view if that scrolls.
        beside = len(numbers) == 1 and not _has_rows(latex)
        typeset = self._render(_TAG.sub("", latex) if beside else latex, display)
        if not numbers:
            return typeset
        ids = [self._claim_id(anchor(number)) for number in numbers]
        if beside:
            number_link = Markup('<a class="number" href="#{}">({})</a>').format(ids[0], numbers[0])
            typeset += str(number_link)
        for identifier in ids:
            template = Markup('<span class="equation" id="{}">{}</span>')
            typeset = str(template.format(identifier, Markup(typeset)))
        return typeset

    def _render(self, latex: str, display: bool) -> str:
        def unnumbered(found: re.Match[str]) -> str:
            name = _STANDS_IN.get(found[2], found[2])
            return "" if name == "equation" else rf"\{found[1]}{{{name}*}}"

        if "{eqnarray" in latex:
            latex = re.sub(r"&([^&\n]*)&", r"&\1 ", latex)
        latex = _NUMBERED.sub(unnumbered, latex)
        defines = _DEFINITION.search(latex)
        if defines:
            latex = _as_mathjax_defines(latex)
        typeset = katex.render(latex, display, self._definitions)
        if defines:
            self._definitions += (latex,)
        return typeset


def _as_mathjax_defines(latex: str) -> str:
    r"""Jupyter has \DeclareMathOperator, and lets a definition replace or create a macro alike."""
    latex = re.sub(
        r"\\DeclareMathOperator(\*?)\s*\{?(\\[A-Za-z]+)\}?\s*\{((?:[^{}]|\{[^{}]*\})*)\}",
        r"\\newcommand{\2}{\\operatorname\1{\3}}",
        latex,
    )
    return re.sub(
        r"\\(?:re)?newcommand\*?\s*(?:\{(\\[A-Za-z]+)\}|(\\[A-Za-z]+))",
        r"\\def\1\2{}\\renewcommand{\1\2}",
        latex,
    )
