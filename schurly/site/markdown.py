"""Markdown and code as HTML."""

from __future__ import annotations

import functools

import mistune
import pygments
from ipython_pygments_lexers import IPython3Lexer
from markupsafe import Markup, escape
from pygments.formatters import HtmlFormatter
from pygments.lexers import TextLexer, get_lexer_by_name
from pygments.util import ClassNotFound
from turbohtml.clean import Policy, Sanitizer

_TAGS = (
    "a|abbr|audio|b|big|blockquote|br|caption|center|cite|code|col|colgroup|dd|del|details|div|dl|"
    "dt|em|figcaption|figure|font|h1|h2|h3|h4|h5|h6|hr|i|img|ins|kbd|li|mark|ol|p|pre|q|s|samp|"
    "section|small|source|span|strong|sub|summary|sup|table|tbody|td|tfoot|th|thead|tr|tt|u|ul|"
    "var|video"
)
_ATTRIBUTES = (
    "align|alt|class|color|colspan|controls|height|href|id|name|open|rowspan|src|start|style|"
    "title|width"
)


@functools.cache
def _sanitiser() -> Sanitizer:
    """As in Jupyter, a Markdown cell may hold formatting but no scripts. The rest shows as text."""
    return Sanitizer(
        Policy(
            tags=frozenset(_TAGS.split("|")),
            attributes={"*": frozenset(_ATTRIBUTES.split("|"))},
            url_schemes=frozenset({"http", "https", "mailto", "attachment", "data"}),
        )
    )


def highlight(source: str, language: str = "python") -> Markup:
    try:
        lexer = IPython3Lexer() if language == "python" else get_lexer_by_name(language)
    except ClassNotFound:
        lexer = TextLexer()
    spans = pygments.highlight(source, lexer, HtmlFormatter(nowrap=True)).rstrip("\n")
    return Markup('<pre class="source"><code>{}</code></pre>').format(Markup(spans))


class _Renderer(mistune.HTMLRenderer):
    def block_code(self, code: str, info: str | None = None) -> str:
        return str(highlight(code, (info or "").strip().partition(" ")[0] or "text"))

    def render_token(self, token: dict, state: mistune.BlockState) -> str:
        if token["type"] == "heading" and token["attrs"]["level"] == 1:
            _tags_to_text(token["children"])
        return super().render_token(token, state)

    def text(self, text: str) -> str:
        return mistune.util.safe_entity(text)


def _tags_to_text(tokens: list[dict]) -> None:
    """In a title, "<T>" or "<b>" is the author's text. Only an anchor is kept as HTML."""
    for token in tokens:
        if token["type"] == "inline_html" and not token["raw"].startswith(("<a ", "</a>")):
            token["raw"] = str(escape(token["raw"]))
        _tags_to_text(token.get("children", []))


def to_html(text: str) -> str:
    convert = mistune.create_markdown(
        renderer=_Renderer(escape=False, allow_harmful_protocols=True),
        plugins=["table", "strikethrough", "url"],
    )
    return _sanitiser().sanitize(str(convert(text)))
