"""One executed notebook as a page."""

from __future__ import annotations

import base64
import html
import itertools
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import turbohtml
from markupsafe import Markup

from schurly.site import delimiters, katex, markdown, parts
from schurly.site.delimiters import PLACEHOLDER, Formula
from schurly.site.equations import Equations, Labels
from schurly.site.page import Page
from schurly.site.references import References
from schurly.site.sources import NotebookError, Source, tags

_ROLES = ("solution", "exercise", "check", "derivation")
_IMAGES = ("image/svg+xml", "image/png", "image/jpeg", "image/gif", "image/webp")
_VERBATIM = "pre, code, script, style, textarea, svg, .math"


class NotebookPage:
    """Renders on construction. The result is `page`."""

    def __init__(
        self,
        source: Source,
        notebook: Any,
        outputs: Sequence[Sequence[Any]],
        labels: Labels,
        pages: Mapping[Path, str],
    ) -> None:
        self.source = source
        self.references = References(source, pages)
        self.ids: set[str] = set()
        self.page = Page(source.page, "", "", "", number=source.number, download=source.download)
        self._equations = Equations(source.page, labels, self._claim_id)
        self._formulas: list[Formula] = []
        self._passages: list[tuple[str, str, list[str]]] = [("", "", [])]
        self._figures = itertools.count(1)

        cells = []
        remaining = iter(outputs)
        for index, self._cell in enumerate(notebook.cells):
            self.references.place = source.place(index)
            shown = next(remaining) if self._cell.cell_type == "code" else ()
            if "remove-cell" not in tags(self._cell) and (piece := self._render_cell(shown)):
                cells.append((next((r for r in _ROLES if r in tags(self._cell)), ""), piece))
        self.page.body = str(_arrange(cells))
        self.page.passages = [(i, t, " ".join(" ".join(x).split())) for i, t, x in self._passages]
        if not self.page.title:
            self.page.title = source.path.stem
            self.page.heading = html.escape(source.path.stem)

    def _render_cell(self, outputs: Sequence[Any]) -> Markup:
        cell = self._cell
        if cell.cell_type == "markdown":
            text = cell.source
            if "solution" in tags(cell):  # the fold's own label says so
                text = re.sub(r"\A\s*(?:\*\*Solution[.:]?\*\*[.:]?|#+ Solution *\n)", "", text)
            return _box("prose", self._markdown(text, authored=True))
        if cell.cell_type != "code" or not cell.source.strip():
            return Markup()
        listing = markdown.highlight(cell.source)
        if "remove-input" in tags(cell):
            listing = Markup()
        else:
            self._passages[-1][2].append(cell.source)
            if "hide-input" in tags(cell):
                listing = parts.details("Show the code", listing)
        if "remove-output" in tags(cell):
            outputs = ()
        return _box(
            "code", parts.join(listing, *(_box("output", self._output(o)) for o in outputs))
        )

    def _output(self, output: Mapping[str, Any]) -> Markup:
        if output["output_type"] == "stream":
            text = _terminal(output["text"])
            return parts.details("Messages", text) if output["name"] == "stderr" else text
        if output["output_type"] == "error":
            return _terminal(f"{output['ename']}: {output['evalue']}")
        data, metadata = output["data"], output["metadata"]
        if "text/html" in data:
            return self._html(data["text/html"], find_formulas="schurly" not in metadata)
        if "text/markdown" in data:
            return self._markdown(data["text/markdown"], authored=False)
        if "text/latex" in data:
            latex = data["text/latex"].strip()
            whole = re.fullmatch(r"\$\s*\\displaystyle([^$]*)\$", latex)
            piece = parts.maths(whole[1], display=True) if whole else delimiters.prose(latex)
            return self._html(piece, find_formulas=False)
        for kind in _IMAGES:
            if kind in data:
                return self._html(self._image(kind, data[kind], metadata), find_formulas=False)
        return _terminal(data["text/plain"]) if "text/plain" in data else Markup()

    def _image(self, kind: str, content: str, metadata: Mapping[str, Any]) -> Markup:
        about = {**self._cell.metadata, **metadata, **metadata.get(kind, {})}
        if kind == "image/svg+xml":
            content = base64.b64encode(content.encode()).decode()
        width = Markup(' width="{}"').format(about["width"]) if "width" in about else ""
        return Markup(
            '<figure class="sy-figure"><img src="data:{};base64,{}" alt="{}"{}></figure>'
        ).format(kind, content, about.get("alt", ""), width)

    def _markdown(self, text: str, authored: bool) -> Markup:
        root = _parse(markdown.to_html(delimiters.extract(text, self._formulas, markdown=True)))
        for element in root.select("code"):
            if PLACEHOLDER.search(element.text):
                element.set_text(self._restored(element.text))
        for element in root.select("*"):
            for name, value in list(element.attrs.items()):
                if isinstance(value, str) and PLACEHOLDER.search(value):
                    element.attrs[name] = self._plain(value)
        for element in root.select("a[href]"):
            self.references.relink(element)
        return self._finish(root, authored, has_headings=True)

    def _html(self, text: str, find_formulas: bool) -> Markup:
        root = _parse(str(text).replace("\ue000", "\ufffd"))
        for element in root.select("style[data-schurly]"):
            element.decompose()
        for node in list(root.descendants) if find_formulas else ():
            if isinstance(node, turbohtml.Text) and not _is_verbatim(node):
                held = delimiters.extract(node.text, self._formulas, markdown=False)
                node.replace_with(turbohtml.Text(held))
        for element in root.select("span.math"):
            found = katex.FORMULA.fullmatch(element.html)
            if found and found["meanwhile"]:
                element.replace_with(*_parse(katex.left_to_browser(found)).select(".sy-later"))
            elif found:
                latex = html.unescape(found["latex"])
                self._formulas.append(Formula(latex, bool(found["display"]), latex))
                element.replace_with(turbohtml.Text(f"\ue000{len(self._formulas) - 1}\ue001"))
        for element in root.select("figure.sy-figure > figcaption"):
            number = ".".join(str(n) for n in (self.source.number, next(self._figures)) if n)
            element.insert_adjacent_html("afterbegin", f"<strong>Figure {number}.</strong> ")
        return self._finish(root, authored=False, has_headings=False)

    def _finish(self, root: turbohtml.Element, authored: bool, has_headings: bool) -> Markup:
        for element in root.select("[id], a[name]"):
            self.ids.add(element.attr("id") or element.attr("name") or "")
        for element in root.select("img[src], video[src], audio[src], source[src]"):
            self.references.embed(element, self._cell.get("attachments", {}))
        for element in root.select(":not(.sy-scroll) > table"):
            element.wrap(turbohtml.Element("div", {"class": "sy-scroll"}))
        known = len(self.page.sections)
        for child in list(root.children):
            if has_headings and re.fullmatch("h[1-6]", getattr(child, "tag", "")):
                self._heading(child)
            else:
                self._index(child)
        opening = root.select_one("p")
        body = self._typeset(root.inner_html, authored)
        # Titles are typeset last, when the macros of their cell are known.
        page = self.page
        page.heading = self._typeset(page.heading, authored)
        page.sections[known:] = [(i, self._typeset(t, authored)) for i, t in page.sections[known:]]
        if authored and opening and not page.summary and not known:
            page.summary = self._typeset(self._label(opening), authored)
        return body

    def _index(self, node: Any) -> None:
        if isinstance(node, turbohtml.Element):
            node = _parse(node.html)
            for unseen in node.select("script, style, svg, .sy-later, .sy-fold, .sy-statement"):
                unseen.decompose()
            for block in node.select("div, p, li, td, th, br, summary"):
                block.insert_before(turbohtml.Text(" "))
        self._passages[-1][2].append(self._plain(node.text))

    def _heading(self, element: Any) -> None:
        title = self._plain(element.text).strip()
        # Jupyter makes the same id, so a link to a section works in both.
        identifier = self._claim_id(self._restored(element.text).strip().replace(" ", "-"))
        if element.tag == "h1" and not self.page.title and title:
            self.page.title, self.page.heading = title, self._label(element)
            kept = [identifier, *(a.attr("id") or a.attr("name") for a in element.select("a"))]
            for name in filter(None, kept):
                element.insert_before(turbohtml.Element("span", {"id": name}))
            element.decompose()
            return
        element.attrs["id"] = identifier
        if element.tag in ("h1", "h2"):
            self.page.sections.append((identifier, self._label(element)))
        self._passages.append((identifier, title, []))

    def _label(self, element: turbohtml.Element) -> str:
        """An element's contents, fit to stand inside a link."""

        def inline(found: re.Match[str]) -> str:
            formula = self._formulas[int(found[1])]
            if formula.display or re.search(r"\\(?:eqref|ref|label|tag)\b", formula.latex):
                return "…"
            return found[0]

        copy = _parse(element.inner_html)
        for link in copy.select("a"):
            link.unwrap()
        return PLACEHOLDER.sub(inline, copy.inner_html).strip()

    def _claim_id(self, wanted: str) -> str:
        names = itertools.chain([wanted], (f"{wanted}-{i}" for i in itertools.count(2)))
        identifier = next(name for name in names if name and name not in self.ids)
        self.ids.add(identifier)
        return identifier

    def _typeset(self, text: str, authored: bool) -> Markup:
        def one(found: re.Match[str]) -> str:
            formula = self._formulas[int(found[1])]
            try:
                typeset = self._equations.typeset(formula.latex, formula.display)
            except katex.FormulaError as error:
                if authored:
                    raise NotebookError(f"{self.references.place}: {error}") from None
                self.references.warn(f"an output is shown as its source: {error}")
                typeset = katex.as_source(formula.latex)
            return katex.followed_by(typeset, found[2])

        return Markup(re.sub(PLACEHOLDER.pattern + "([.,;:?)]{0,2})", one, text))

    def _restored(self, text: str) -> str:
        return PLACEHOLDER.sub(lambda found: self._formulas[int(found[1])].source, text)

    def _plain(self, text: str) -> str:
        def words(found: re.Match[str]) -> str:
            formula = self._formulas[int(found[1])]
            return " … " if formula.display else delimiters.approximate(formula.latex)

        return PLACEHOLDER.sub(words, text)


def _parse(text: str) -> turbohtml.Element:
    return turbohtml.parse_fragment(text)


def _is_verbatim(node: Any) -> bool:
    return node.parent.closest(_VERBATIM) is not None


def _terminal(text: str) -> Markup:
    return parts.preformatted(re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", text).rstrip("\n"))


def _box(kind: str, content: Markup) -> Markup:
    return Markup('<div class="{}">{}</div>').format(kind, content) if content.strip() else Markup()


def _arrange(cells: list[tuple[str, Markup]]) -> Markup:
    """Group cells by their tags: a derivation beside its check, a solution folded away."""
    blocks: list[Markup] = []
    previous = ""
    for role, run in itertools.groupby(cells, key=lambda cell: cell[0]):
        content = parts.join(*(piece for _, piece in run))
        if role == "solution":
            template = Markup('<details class="solution"><summary>Solution</summary>{}</details>')
            blocks.append(template.format(content))
        elif role == "check" and previous == "derivation":
            blocks[-1] = _box("pair", blocks[-1] + _box(role, content))
        else:
            blocks.append(_box(role, content) if role else content)
        previous = role
    return parts.join(*blocks)
