"""One self-contained page in the style of the lectures."""

from __future__ import annotations

from markupsafe import Markup

from schurly.site import assets, katex, parts


def standalone(title: str, *pieces: object, subtitle: str = "") -> str:
    """An HTML document that needs no other file and no network. Write it as UTF-8.

    `pieces` come from `schurly.site.parts`. Any plain string, here or there, is escaped.
    """
    body = katex.typeset(parts.join(*pieces))
    return assets.fill(
        "report.html",
        title=title,
        subtitle=subtitle,
        body=Markup(body),
        style=Markup(assets.embedded_style_sheet(body)),
    )
