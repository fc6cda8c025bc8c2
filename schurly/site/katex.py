"""LaTeX to HTML at build time: KaTeX, run in QuickJS."""

from __future__ import annotations

import functools
import html
import json
import re
import threading
from collections.abc import Callable
from typing import Any

import quickjs

from schurly.site import line_breaks, parts
from schurly.site.assets import VENDOR

LONGEST_FORMULA = 20_000

FORMULA = re.compile(r'<span class="math( display)?">\\[(\[]([^<]*)\\[)\]]</span>')
"""What `parts.maths` writes."""

_ADAPTER = """(latex, displayMode, definitions) => {
    const macros = {"\\\\mbox": "\\\\text"};
    for (const definition of JSON.parse(definitions))
        katex.renderToString(definition, {macros, displayMode: true, globalGroup: true,
                                          strict: false});
    return katex.renderToString(latex, {macros, displayMode, strict: false});
}"""
_engines = threading.local()


class FormulaError(ValueError):
    """A formula that cannot be typeset."""


def _engine() -> Callable[..., Any]:
    # A QuickJS context belongs to the thread that made it.
    if not hasattr(_engines, "render"):
        context = quickjs.Context()
        context.eval("var console = {warn() {}, log() {}, error() {}};")
        context.eval((VENDOR / "katex" / "katex.min.js").read_text(encoding="utf-8"))
        _engines.render = context.eval(_ADAPTER)
    return _engines.render


@functools.lru_cache(maxsize=4096)
def render(latex: str, display: bool = False, definitions: tuple[str, ...] = ()) -> str:
    """HTML for one formula. `definitions` are earlier formulas whose macros it may use."""
    if len(latex) > LONGEST_FORMULA:
        raise FormulaError(f"a formula has {len(latex)} characters; the limit is {LONGEST_FORMULA}")
    try:
        source = line_breaks.allow(latex) if display else latex
        typeset = str(_engine()(source, display, json.dumps(definitions)))
    except quickjs.JSException as error:
        reason = str(error).splitlines()[0].split("KaTeX parse error: ")[-1]
        reason = re.split(r" at (?:position \d+|end of input)", reason)[0]
        raise FormulaError(f"cannot typeset {latex.strip()[:200]}\n{reason}") from None
    return line_breaks.nest(typeset) if display else typeset


def render_or_source(latex: str, display: bool) -> str:
    """For generated pages, where one unprintable formula must not cost the reader the rest."""
    try:
        return render(latex, display)
    except FormulaError:
        return f'<span class="sy-untypeset">{parts.code(latex)}</span>'


def typeset(page: str, renderer: Callable[[str, bool], str] = render_or_source) -> str:
    return FORMULA.sub(lambda found: renderer(html.unescape(found[2]), bool(found[1])), str(page))
