"""One executed notebook as a page."""

from __future__ import annotations

import base64
import html
import itertools
import mimetypes
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, unquote_to_bytes, urlsplit

import turbohtml
from markupsafe import Markup

from schurly.site import delimiters, fingerprints, katex, markdown, parts
from schurly.site.delimiters import PLACEHOLDER, Formula
from schurly.site.equations import Equations, Labels
from schurly.site.page import Page
from schurly.site.sources import NotebookError, Source, tags

_ROLES = ("solution", "exercise", "check", "derivation")
_IMAGES = ("image/svg+xml", "image/png", "image/jpeg", "image/gif", "image/webp")
_VERBATIM = "pre, code, script, style, textarea, svg, .math"


class NotebookPage:
    """Renders on construction. `files`, `inputs`, `links` and `warnings` are what it met."""

    def __init__(
        self,
        source: Source,
        notebook: Any,
        outputs: Sequence[Sequence[Any]],
        labels: Labels,
        pages: Mapping[Path, str],
    ) -> None:
        self.source = source
        self.files: dict[str, bytes] = {}
        self.inputs: dict[str, str] = {}
        self.links: list[tuple[str, str, str]] = []
        """The place, page and fragment of each link within the site."""
        self.warnings: list[str] = []
        self.ids: set[str] = set()
        self.page = Page(source.page, "", "", "", number=source.number, download=source.download)
        self._pages = pages
        self._equations = Equations(source.page, labels, self._claim_id)
        self._formulas: list[Formula] = []
        self._passages: list[tuple[str, str, list[str]]] = [("", "", [])]
        self._figures = itertools.count(1)

        cells = []
        remaining = iter(outputs)
        for index, self._cell in enumerate(notebook.cells):
            self._place = source.place(index)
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
            self._relink(element)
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
            if found := katex.FORMULA.fullmatch(element.html):
                latex = html.unescape(found[2])
                self._formulas.append(Formula(latex, bool(found[1]), latex))
                element.replace_with(turbohtml.Text(f"\ue000{len(self._formulas) - 1}\ue001"))
        for element in root.select("figure.sy-figure > figcaption"):
            number = ".".join(str(n) for n in (self.source.number, next(self._figures)) if n)
            element.insert_adjacent_html("afterbegin", f"<strong>Figure {number}.</strong> ")
        return self._finish(root, authored=False, has_headings=False)

    def _finish(self, root: turbohtml.Element, authored: bool, has_headings: bool) -> Markup:
        for element in root.select("[id], a[name]"):
            self.ids.add(element.attr("id") or element.attr("name") or "")
        for element in root.select("img[src], video[src], audio[src], source[src]"):
            self._embed(element)
        for element in root.select(":not(.sy-scroll) > table"):
            element.wrap(turbohtml.Element("div", {"class": "sy-scroll"}))
        for child in list(root.children):
            if has_headings and re.fullmatch("h[1-6]", getattr(child, "tag", "")):
                self._heading(child)
            else:
                self._index(child)
        opening = root.select_one("p")
        # The summary is typeset last, when the macros of its cell are known.
        body = self._typeset(root.inner_html, authored)
        if authored and opening and not self.page.summary and not self.page.sections:
            self.page.summary = self._label(opening)
        return body

    def _index(self, node: Any) -> None:
        if isinstance(node, turbohtml.Element):
            node = _parse(node.html)
            for unseen in node.select("script, style, svg"):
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
            return str(self._typeset(found[0], authored=True))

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
                return self._equations.typeset(formula.latex, formula.display)
            except katex.FormulaError as error:
                if authored:
                    raise NotebookError(f"{self._place}: {error}") from None
                self._warn(f"an output is shown as its source: {error}")
                return f'<span class="sy-untypeset">{parts.code(formula.latex)}</span>'

        return Markup(PLACEHOLDER.sub(one, text))

    def _restored(self, text: str) -> str:
        return PLACEHOLDER.sub(lambda found: self._formulas[int(found[1])].source, text)

    def _plain(self, text: str) -> str:
        def words(found: re.Match[str]) -> str:
            formula = self._formulas[int(found[1])]
            return " … " if formula.display else delimiters.approximate(formula.latex)

        return PLACEHOLDER.sub(words, text)

    def _warn(self, message: str) -> None:
        self.warnings.append(f"{self._place}: {message}")

    def _relink(self, element: turbohtml.Element) -> None:
        address = element.attr("href") or ""
        if _is_remote(address):
            return
        target = urlsplit(address)
        path = unquote(target.path)
        page = (
            self._pages.get((self.source.path.parent / path).resolve()) if path else self.page.path
        )
        if page is None and (
            path in self._pages.values()
            or re.fullmatch(r"(index|ledger|graph|proofs/.*)\.html", path)
        ):
            page = path
        if page is not None:
            self.links.append((self._place, page, unquote(target.fragment)))
            element.attrs["href"] = quote(page) + f"#{target.fragment}" * bool(target.fragment)
        elif path.endswith(".ipynb"):
            if not (self.source.path.parent / path).exists():
                raise NotebookError(f"{self._place} links to {path}, which does not exist")
            self._warn(f"{path} is not part of this site, so the link to it is left out")
            self.inputs |= fingerprints.of_paths([(self.source.path.parent / path).resolve()])
            element.unwrap()
        elif published := self._publish(path):
            element.attrs["href"] = published
        else:
            element.unwrap()

    def _embed(self, element: turbohtml.Element) -> None:
        address = element.attr("src") or ""
        if element.tag == "img" and not element.attr("alt"):
            self._warn("an image has no alt text; schurly.lecture.figure gives it one")
            element.attrs["alt"] = f"A figure without a description, in {self._place}"
        if address.startswith("attachment:"):
            name = unquote(address.removeprefix("attachment:"))
            bundle = self._cell.get("attachments", {}).get(name)
            if not bundle:
                raise NotebookError(f"{self._place} has no attachment {name}")
            address = "data:{};base64,{}".format(*next(iter(bundle.items())))
        if found := re.match(r"data:([^;,]*)([^,]*),", address):
            content = unquote_to_bytes(address[found.end() :])
            try:
                content = base64.b64decode(content) if "base64" in found[2] else content
            except ValueError:
                raise NotebookError(f"{self._place} has a damaged embedded image") from None
            suffix = mimetypes.guess_extension(found[1]) or "." + re.sub(r".*\W", "", found[1])
            name = f"figures/{fingerprints.of_bytes(content)[:16]}{suffix}"
            self.files[name] = content
            element.attrs["src"] = name
        elif _is_remote(address):
            self._warn(f"{address} is fetched from the network, so it will not show offline")
        elif published := self._publish(unquote(urlsplit(address).path)):
            element.attrs["src"] = published
        else:
            element.replace_with(turbohtml.Text(element.attr("alt") or ""))

    def _publish(self, relative: str) -> str | None:
        """Copy a file that the notebook points to, if it lies in the notebooks' folder."""
        root = self.source.path.parents[self.source.label.count("/")].resolve()
        path = (self.source.path.parent / relative).resolve()
        if not path.is_relative_to(root):
            self._warn(f"{relative} is outside the notebooks' folder, so it is not published")
            return None
        self.inputs |= fingerprints.of_paths([path])
        if not path.is_file():
            self._warn(f"{relative} is not a file, so it is left out")
            return None
        name = f"files/{path.relative_to(root).as_posix()}"
        self.files[name] = path.read_bytes()
        return quote(name)


def _parse(text: str) -> turbohtml.Element:
    return turbohtml.parse_fragment(text)


def _is_verbatim(node: Any) -> bool:
    return node.parent.closest(_VERBATIM) is not None


def _is_remote(address: str) -> bool:
    return bool(re.match(r"[A-Za-z][A-Za-z0-9+.-]*:|//", address))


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
