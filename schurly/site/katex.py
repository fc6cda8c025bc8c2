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

from schurly.site import assets, parts

LONGEST_FORMULA = 20_000

FORMULA = re.compile(
    r'<span class="math(?P<display> display)?"(?: data-meanwhile="(?P<meanwhile>[^"]*)")?>'
    r"\\[(\[](?P<latex>[^<]*)\\[)\]]</span>"
)
"""What `parts.maths` writes."""

_engines = threading.local()


class FormulaError(ValueError):
    """A formula that cannot be typeset."""


def _engine() -> Callable[..., Any]:
    # A QuickJS context belongs to the thread that made it.
    if not hasattr(_engines, "render"):
        context = quickjs.Context()
        context.eval("var console = {warn() {}, log() {}, error() {}};")
        context.eval(assets.typesetter())
        _engines.render = context.get("schurlyTypeset")
    return _engines.render


@functools.lru_cache(maxsize=4096)
def render(latex: str, display: bool = False, definitions: tuple[str, ...] = ()) -> str:
    """HTML for one formula. `definitions` are earlier formulas whose macros it may use."""
    if len(latex) > LONGEST_FORMULA:
        raise FormulaError(f"a formula has {len(latex)} characters; the limit is {LONGEST_FORMULA}")
    try:
        return str(_engine()(latex, display, json.dumps(definitions)))
    except quickjs.JSException as error:
        reason = str(error).splitlines()[0].split("KaTeX parse error: ")[-1]
        reason = re.split(r" at (?:position \d+|end of input)", reason)[0]
        raise FormulaError(f"cannot typeset {latex.strip()[:200]}\n{reason}") from None


def followed_by(typeset: str, punctuation: str) -> str:
    """Browsers may break a line straight after a formula, so its punctuation goes inside it."""
    closing = "</span>" * 3
    is_inline = typeset.startswith('<span class="katex">') and typeset.endswith(closing)
    if not (punctuation and is_inline):
        return typeset + punctuation
    spoken = typeset.removesuffix(closing).replace("</math>", f"</math>{punctuation}", 1)
    return f'{spoken}<span class="sy-stop">{punctuation}</span>{closing}'


def as_source(latex: str) -> str:
    return f'<span class="sy-untypeset">{parts.code(latex)}</span>'


def left_to_browser(formula: re.Match[str]) -> str:
    """Typeset HTML is some fifty times its LaTeX, so long proofs are typeset as they are read."""
    latex = html.escape(html.unescape(formula["latex"]))
    meanwhile = html.escape(html.unescape(formula["meanwhile"]))
    return f'<span class="sy-later" data-latex="{latex}">{meanwhile}</span>'


def typeset(page: str, has_script: bool = False) -> str:
    """For generated pages, where one unprintable formula must not cost the reader the rest."""

    def one(formula: re.Match[str]) -> str:
        if has_script and formula["meanwhile"]:
            return left_to_browser(formula)
        latex = html.unescape(formula["latex"])
        try:
            return render(latex, bool(formula["display"]))
        except FormulaError:
            return as_source(latex)

    return FORMULA.sub(one, str(page))
