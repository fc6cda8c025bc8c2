"""A Matplotlib figure as HTML, drawn once for a wide screen and once for a phone."""

from __future__ import annotations

import base64
import contextlib
import io
from collections.abc import Iterator
from typing import Any

from markupsafe import Markup
from PIL import Image

FIGURE_DPI = 160
SCREEN_DPI = 96
PHONE_INCHES = 4.0
_PHONE = Markup('<source media="screen and (max-width: 30rem)" srcset="{}" width="{}" height="{}">')


def figure(drawing: Any, alt: str, caption: object = "") -> Markup:
    """A figure, or that of some axes, embedded and closed. `alt` is for those who cannot see it."""
    import matplotlib.pyplot as plt

    drawing = drawing.figure
    if not alt.strip():
        raise ValueError("a figure needs alt text that says what it shows")
    image = Markup('<img src="{}" width="{}" height="{}" alt="{}">').format(*_drawn(drawing), alt)
    if _can_be_narrowed(drawing):
        with _for_a_phone(drawing):
            image = Markup("<picture>{}{}</picture>").format(_PHONE.format(*_drawn(drawing)), image)
    plt.close(drawing)
    below = Markup("<figcaption>{}</figcaption>").format(caption) if caption else ""
    return Markup('<figure class="sy-figure">{}{}</figure>').format(image, below)


def _panels(drawing: Any) -> dict[Any, Any]:
    """Each panel's place in its grid. A colour bar has none."""
    return {ax: place for ax in drawing.axes if (place := ax.get_subplotspec())}


def _can_be_narrowed(drawing: Any) -> bool:
    """Without a layout engine, or in a grid that is not one row, labels would collide."""
    places = list(_panels(drawing).values())
    is_row = all(x.get_geometry() == (1, len(places), i, i) for i, x in enumerate(places))
    is_column = all(x.get_geometry()[1] == 1 for x in places)
    is_wide = drawing.get_figwidth() > 1.2 * PHONE_INCHES
    return is_wide and bool(drawing.get_layout_engine()) and (is_row or is_column)


def _drawn(drawing: Any) -> tuple[str, int, int]:
    """A data URL, and the width and height on a screen."""
    drawn, packed = io.BytesIO(), io.BytesIO()
    drawing.savefig(drawn, format="tiff", dpi=FIGURE_DPI, bbox_inches="tight", facecolor="white")
    with Image.open(drawn) as image:
        image.convert("RGB").save(packed, "webp", quality=88, method=2)
        width, height = (round(side * SCREEN_DPI / FIGURE_DPI) for side in image.size)
    return f"data:image/webp;base64,{base64.b64encode(packed.getvalue()).decode()}", width, height


@contextlib.contextmanager
def _for_a_phone(drawing: Any) -> Iterator[None]:
    """Narrower, so that its text keeps its size, and with a row of panels stacked."""
    width, height = drawing.get_size_inches()
    places = _panels(drawing)
    is_row = any(place.get_geometry()[1] > 1 for place in places.values())
    unlabelled = [
        ax for ax in places if is_row and ax.yaxis.get_tick_params().get("labelleft") is False
    ]
    try:
        if is_row:
            for ax, place in zip(places, drawing.add_gridspec(len(places), 1), strict=True):
                ax.set_subplotspec(place)
        for ax in unlabelled:  # it shared the labels of its neighbour
            ax.tick_params(labelleft=True)
        drawing.set_size_inches(PHONE_INCHES, 0.85 * height * (len(places) if is_row else 1))
        yield
    finally:
        drawing.set_size_inches(width, height)
        for ax in unlabelled:
            ax.tick_params(labelleft=False)
        for ax, place in places.items() if is_row else ():
            ax.set_subplotspec(place)
