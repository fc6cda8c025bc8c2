"""The style sheet, fonts, scripts and templates that pages share."""

from __future__ import annotations

import base64
import functools
import re
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import jinja2

HERE = Path(__file__).parent
STATIC = HERE / "static"
VENDOR = HERE / "vendor"

# KaTeX's less common fonts, and the class that calls for each.
_OCCASIONAL_FONTS = {
    "Fraktur": "frak",
    "SansSerif": "(?:math|text)\\w*sf",
    "Script": "scr",
    "Typewriter": "(?:math|text)tt",
    "Caligraphic": "mathcal",
}


@functools.cache
def static(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")


def typesetter() -> str:
    katex = (VENDOR / "katex" / "katex.min.js").read_text(encoding="utf-8")
    return f"{katex};\n{static('typeset.js')}"


def fonts() -> dict[str, Path]:
    return {path.name: path for path in sorted(VENDOR.rglob("*.woff2"))}


def licences() -> str:
    files = [VENDOR / "README.md", *sorted(VENDOR.rglob("LICENSE*"))]
    return "\n\n".join(
        f"==== {path.relative_to(VENDOR).as_posix()}\n\n{path.read_text(encoding='utf-8')}"
        for path in files
    )


def style_sheet(*extra: str) -> str:
    katex = (VENDOR / "katex" / "katex.min.css").read_text(encoding="utf-8")
    katex = re.sub(r',url\([^)]*\) format\("(?:woff|truetype)"\)', "", katex)
    return "\n".join([katex, *map(static, ("base.css", "parts.css", *extra))])


def embedded_style_sheet(body: str) -> str:
    """The style sheet with the fonts that `body` may need inside it."""
    files = fonts()

    def embed(face: re.Match[str]) -> str:
        for family, marker in _OCCASIONAL_FONTS.items():
            if f"KaTeX_{family}" in face[0] and not re.search(f'class="[^"]*{marker}', body):
                return ""
        data = base64.b64encode(files[face[1]].read_bytes()).decode()
        return face[0].replace(f"fonts/{face[1]}", f"data:font/woff2;base64,{data}")

    return re.sub(r"@font-face\s*\{[^}]*?url\(fonts/([^)]*)\)[^}]*\}", embed, style_sheet())


@functools.cache
def _environment() -> jinja2.Environment:
    import jinja2

    from schurly.site import parts

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(HERE / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["parts"] = parts
    return environment


def fill(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)
