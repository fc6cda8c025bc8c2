"""Better places for a displayed formula to wrap on a narrow screen.

KaTeX lets a line break after any operator, even inside brackets. Nesting its pieces in inline
blocks makes the browser break between clauses first, then at relations, then between terms.
"""

from __future__ import annotations

import re

_PIECE = '<span class="katex-base">'
_CLOSING = "</span>" * 3
_SPACES = r'(?:<span class="mspace[^>]*></span>)*</span>$'
_PREFERRED = (
    re.compile(f'allowbreak"></span>{_SPACES}'),
    re.compile(f'<span class="mrel[^>]*>[^<]*</span>{_SPACES}'),
    re.compile(""),
)


def allow(latex: str) -> str:
    return re.sub(r"(?<!\\)(\\q?quad)(?![A-Za-z])", r"\1\\allowbreak ", latex)


def nest(typeset: str) -> str:
    head, *pieces = typeset.removesuffix(_CLOSING).split(_PIECE)
    if len(pieces) < 3 or "katex-tag" in typeset or "katex-newline" in typeset:
        return typeset
    return head + _grouped([_PIECE + piece for piece in pieces], 0) + _CLOSING


def _grouped(pieces: list[str], level: int) -> str:
    if level == len(_PREFERRED) or len(pieces) == 1:
        return "".join(pieces)
    groups: list[list[str]] = [[]]
    depth = 0
    for piece in pieces:
        groups[-1].append(piece)
        depth += piece.count('class="mopen') - piece.count('class="mclose')
        if depth <= 0 and _PREFERRED[level].search(piece[-300:]):
            groups.append([])
    return "".join(
        f'<span class="sy-run">{_grouped(group, level + 1)}</span>'
        if 1 < len(group) < len(pieces)
        else _grouped(group, level + 1)
        for group in groups
        if group
    )
