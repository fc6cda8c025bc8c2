"""Finding the formulas in Markdown or in text, before anything else can damage them."""

from __future__ import annotations

import re
from dataclasses import dataclass

from markupsafe import Markup

from schurly.site import parts

PLACEHOLDER = re.compile("\ue000(\\d+)\ue001")

_WITHIN_PARAGRAPH = r"(?:(?!\n[ \t>]*\n).)"
_FORMULAS = rf"""
      \$\$(?P<dollars>{_WITHIN_PARAGRAPH}+?|[^$`]+?)\$\$
    | \\\\?\[(?P<brackets>(?:(?!\\\\?\[\D){_WITHIN_PARAGRAPH})+?)\\\\?\]
    | \\\\?\((?P<parentheses>(?:(?!\\\\?\(){_WITHIN_PARAGRAPH})+?)\\\\?\)
    | (?P<environment>\\begin\{{(?P<name>[A-Za-z]+\*?)\}}.*?\\end\{{(?P=name)\}})
    | (?P<reference>\\(?:eq)?ref\{{[^{{}}]*\}})
    # A price or a shell variable is not a formula: "$5 and $10", "$HOME or $PATH".
    | \$(?P<inline>(?:\\.|(?![$\\`]){_WITHIN_PARAGRAPH})+)(?:(?<=\s)\$(?!\w)|(?<!\s)\$(?!\d))
    | \\[\\$]
"""
_CODE = rf"""
      ^[ \t>]*(?P<fence>`{{3,}}|~{{3,}})[^`\n]*$.*?(?:^[ \t>]*(?P=fence)[`~]*[ \t]*$|\Z)
    | (?<!`)(?P<ticks>`+)(?!`){_WITHIN_PARAGRAPH}+?(?<!`)(?P=ticks)(?!`)
    | <!--.*?-->
    # Markdown's own escaped brackets, as in "\[1\]".
    | (?<!\\)\\\[[\w ,]*\\\]
"""
_FLAGS = re.VERBOSE | re.DOTALL | re.MULTILINE
_IN_TEXT = re.compile(_FORMULAS, _FLAGS)
_IN_MARKDOWN = re.compile(f"{_CODE}|{_FORMULAS}", _FLAGS)
_DISPLAYED = ("dollars", "brackets", "environment")
_INLINE = ("parentheses", "reference", "inline")


@dataclass(frozen=True)
class Formula:
    latex: str
    display: bool
    source: str


def extract(text: str, formulas: list[Formula], markdown: bool) -> str:
    """`text` with a placeholder for each formula. The formulas are appended to `formulas`."""

    def hold(found: re.Match[str]) -> str:
        kind = next((kind for kind in _DISPLAYED + _INLINE if found[kind] is not None), None)
        if kind is None:
            return found[0]
        latex = found[kind]
        if markdown and "\n>" in latex:
            line = text[text.rfind("\n", 0, found.start()) + 1 : found.start()]
            if line.lstrip().startswith(">"):
                latex = re.sub(r"\n(?: ?>)+", "\n", latex)
        formulas.append(Formula(latex, kind in _DISPLAYED, found[0]))
        return f"\ue000{len(formulas) - 1}\ue001"

    text = text.replace("\ue000", "\ufffd")
    return (_IN_MARKDOWN if markdown else _IN_TEXT).sub(hold, text)


def prose(text: str) -> Markup:
    """Text in which `$...$` is a formula, and nothing else is special."""
    if isinstance(text, Markup):
        return text
    formulas: list[Formula] = []
    pieces = PLACEHOLDER.split(extract(text, formulas, markdown=False))
    return parts.join(
        *(
            parts.maths(formulas[int(piece)].latex, formulas[int(piece)].display)
            if position % 2
            else piece.replace(r"\$", "$")
            for position, piece in enumerate(pieces)
        )
    )


def approximate(latex: str) -> str:
    """A formula as plain words, for a browser's tab and for search."""
    silent = r"\\(?:math\w+|text\w*|operatorname|left|right|begin\{\w+\*?|end\{\w+\*?|[,;!\\])"
    return " ".join(re.sub(r"[{}&\\]", "", re.sub(silent, "", latex)).split())
