"""One notebook's page as its template renders it: title, sections, formulas and search text."""

from __future__ import annotations

import base64
import html
import itertools
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import turbohtml
from markupsafe import Markup
from turbohtml import parse_fragment

from schurly.html import formulas, javascript, parts
from schurly.html.formulas import Delimited, Typeset
from schurly.site import markdown
from schurly.site.equations import Equations, Labels, NumberTaken
from schurly.site.page import Page
from schurly.site.references import References
from schurly.site.sources import NotebookError, NotebookFile, tags

_PLACEHOLDER = re.compile("\ue000(\\d+)\ue001")
_WITH_PUNCTUATION = re.compile(rf"(\(?){_PLACEHOLDER.pattern}([.,;:?)]{{0,2}})")
_LEFT_AS_TEXT = re.compile(r"\$\$|\\begin\{|[(\[][^()\[\]]*\\[A-Za-z]{2}")


class NotebookPage:
    """The exporter's template calls it for each cell in order. The result is `page`."""

    def __init__(
        self, source: NotebookFile, labels: Labels, pages: Mapping[Path, str], has_script: bool
    ) -> None:
        self.source = source
        self.references = References(source, pages)
        self.ids: set[str] = set()
        self.page = Page(source.page, "", "", "", number=source.number, download=source.download)
        self._has_script = has_script
        self._equations = Equations(source.page, labels, self._claim_id)
        self._formulas: list[tuple[Delimited, Typeset]] = []
        self._passages: list[tuple[str, str, list[str], list[str]]] = [("", "", [], [])]
        self._figures = itertools.count(1)

    def enter(self, cell: Any) -> None:
        self._cell = cell
        self.references.place = self.source.place(cell.metadata.position)

    def finish(self, body: str) -> None:
        self.page.body = body
        self.page.passages = [(i, t, _words(x), _words(code)) for i, t, x, code in self._passages]
        if not self.page.title:
            self.page.title = self.source.path.stem
            self.page.heading = html.escape(self.source.path.stem)

    def prose(self, cell: Any) -> Markup:
        text = cell.source
        if "solution" in tags(cell):  # the fold's own label says so
            text = re.sub(r"\A\s*(?:\*\*Solution[.:]?\*\*[.:]? *|#+ Solution *\n)", "", text)
        return self._markdown(text, authored=True)

    def listing(self, cell: Any) -> Markup:
        self._passages[-1][3].append(cell.source)
        return markdown.highlight(cell.source)

    def rich(self, output: Mapping[str, Any], kind: str) -> Markup:
        content, metadata = output["data"][kind], output.get("metadata", {})
        if kind == "text/html":
            return self._html(content, find_formulas="schurly" not in metadata)
        if kind == "text/markdown":
            return self._markdown(content, authored=False)
        if kind == "text/latex":
            whole = re.fullmatch(r"\$\s*\\displaystyle([^$]*)\$", content.strip())
            piece = parts.maths(whole[1], display=True) if whole else formulas.prose(content)
        else:
            piece = self._image(kind, content, metadata)
        return self._html(piece, find_formulas=False)

    def _image(self, kind: str, content: str, metadata: Mapping[str, Any]) -> Markup:
        about = {**self._cell.metadata, **metadata, **metadata.get(kind, {})}
        if kind == "image/svg+xml":
            content = base64.b64encode(content.encode()).decode()
        width = Markup(' width="{}"').format(about["width"]) if "width" in about else ""
        return Markup(
            '<figure class="sy-figure"><img src="data:{};base64,{}" alt="{}"{}></figure>'
        ).format(kind, content, about.get("alt", ""), width)

    def _markdown(self, text: str, authored: bool) -> Markup:
        try:
            root = markdown.parse(text.replace("\ue000", "\ufffd"))
        except javascript.ScriptError as error:
            raise NotebookError(f"{self.references.place}: unreadable Markdown: {error}") from None
        self._find_formulas(root, authored)
        for element in root.select("a[href]"):
            self.references.relink(element)
        return self._collect(root, authored, has_headings=True)

    def _html(self, text: str, find_formulas: bool) -> Markup:
        root = parse_fragment(str(text).replace("\ue000", "\ufffd"))
        for element in root.select("style[data-schurly]"):
            element.decompose()
        if find_formulas:
            self._find_formulas(root, authored=False)
        for element in root.select("span.math"):
            found = formulas.FORMULA.fullmatch(element.html)
            if found and found["meanwhile"] and self._has_script:
                element.replace_with(*parse_fragment(formulas.left_to_browser(found)).children)
            elif found:
                latex = html.unescape(found["latex"])
                formula = Delimited(latex, bool(found["display"]), latex)
                element.replace_with(turbohtml.Text(self._hold(formula, authored=False)))
        for element in root.select("figure.sy-figure > figcaption"):
            number = ".".join(str(n) for n in (self.source.number, next(self._figures)) if n)
            element.insert_adjacent_html("afterbegin", f"<strong>Figure {number}.</strong> ")
        return self._collect(root, authored=False, has_headings=False)

    def _find_formulas(self, root: turbohtml.Element, authored: bool) -> None:
        for node in markdown.prose_nodes(root):
            pieces = formulas.split(node.text)
            if authored:
                self._warn_of_slips(pieces)
            held = (x if isinstance(x, str) else self._hold(x, authored) for x in pieces)
            node.replace_with(turbohtml.Text("".join(held)))

    def _warn_of_slips(self, pieces: list[str | Delimited]) -> None:
        """The page shows what Jupyter shows, even where that is hardly what the author meant."""
        for piece, following in itertools.pairwise([*pieces, ""]):
            if isinstance(piece, str):
                if found := _LEFT_AS_TEXT.search(piece):
                    self.references.warn(
                        f"{piece[found.start() :][:40].splitlines()[0]} is text, as in Jupyter. "
                        "Write a formula as $...$ or $$...$$, with no blank line in it."
                    )
            elif re.match(r"\$\d.*[\s-]\$\Z", piece.source) and str(following)[:1].isdigit():
                self.references.warn(
                    rf"{piece.source} is a formula, as in Jupyter. Write a dollar sign as \\$."
                )

    def _hold(self, formula: Delimited, authored: bool) -> str:
        """Typeset the formula, and give the text that stands for it while the HTML is edited."""
        try:
            typeset = self._equations.typeset(formula.latex, formula.display)
        except (formulas.FormulaError, NumberTaken) as error:
            if authored or isinstance(error, NumberTaken):
                raise NotebookError(f"{self.references.place}: {error}") from None
            self.references.warn(f"an output is shown as its source: {error}")
            typeset = Typeset(formulas.as_source(formula.latex), formula.latex)
        self._formulas.append((formula, typeset))
        return f"\ue000{len(self._formulas) - 1}\ue001"

    def _collect(self, root: turbohtml.Element, authored: bool, has_headings: bool) -> Markup:
        for element in root.select("[id], a[name]"):
            self.ids.add(element.attr("id") or element.attr("name") or "")
        for element in root.select(":is(img, video, audio, source)[src], [srcset^='data:']"):
            self.references.embed(element, self._cell.get("attachments", {}))
        for element in root.select(":not(.sy-scroll) > table"):
            element.wrap(turbohtml.Element("div", {"class": "sy-scroll"}))
        is_opening = authored and not self.page.summary and not self.page.sections
        for child in list(root.children):
            if has_headings and re.fullmatch("h[1-6]", getattr(child, "tag", "")):
                self._heading(child)
            else:
                self._index(child)
        for nested in root.select(":is(h1, h2, h3, h4, h5, h6):not([id])") if has_headings else ():
            nested.attrs["id"] = self._heading_id(nested)
        if is_opening and (opening := root.select_one("p")):
            self.page.summary = self._label(opening)
        return self._typeset(root.inner_html)

    def _index(self, node: Any) -> None:
        if isinstance(node, turbohtml.Element):
            node = parse_fragment(node.html)
            for unseen in node.select("script, style, svg, .sy-later, .sy-fold, .sy-statement, dl"):
                unseen.decompose()
            for block in node.select("div, p, li, td, th, br, summary, .sy-badge"):
                block.insert_before(turbohtml.Text(" "))
        self._passages[-1][2].append(self._plain(node.text))

    def _heading_id(self, element: Any) -> str:
        """Jupyter makes the same id, so a link to a section works in both."""
        written = _PLACEHOLDER.sub(lambda x: self._formulas[int(x[1])][0].source, element.text)
        return self._claim_id(written.replace(" ", "-"))

    def _heading(self, element: Any) -> None:
        title, identifier = self._plain(element.text).strip(), self._heading_id(element)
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
        self._passages.append((identifier, title, [], []))

    def _label(self, element: turbohtml.Element) -> str:
        """An element's contents, fit to stand inside a link."""

        def inline(found: re.Match[str]) -> str:
            typeset = self._formulas[int(found[1])][1]
            return found[0] if typeset.html.startswith('<span class="sy-math" ') else "…"

        copy = parse_fragment(element.inner_html)
        for link in copy.select("a"):
            link.unwrap()
        return self._typeset(_PLACEHOLDER.sub(inline, copy.inner_html).strip())

    def _claim_id(self, wanted: str) -> str:
        names = itertools.chain([wanted], (f"{wanted}-{i}" for i in itertools.count(2)))
        identifier = next(name for name in names if name and name not in self.ids)
        self.ids.add(identifier)
        return identifier

    def _typeset(self, text: str) -> Markup:
        def one(found: re.Match[str]) -> str:
            return formulas.unbroken(found[1], self._formulas[int(found[2])][1].html, found[3])

        return Markup(_WITH_PUNCTUATION.sub(one, text))

    def _plain(self, text: str) -> str:
        def words(found: re.Match[str]) -> str:
            formula, typeset = self._formulas[int(found[1])]
            return " … " if formula.display else typeset.text

        return _PLACEHOLDER.sub(words, text)


def _words(texts: list[str]) -> str:
    return " ".join(" ".join(texts).split())
