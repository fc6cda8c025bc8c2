"""What a notebook calls to show results, checks and figures, in Jupyter and on the site alike.

Every function displays at once, so a cell may call several. Text may hold `$formulas$`.
"""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from IPython.display import display
from markupsafe import Markup
from numpy.typing import ArrayLike

from schurly.html import assets, figures, parts, statements
from schurly.html.formulas import plain, prose

if TYPE_CHECKING:
    from numerics import ContinuousLQR

__all__ = [
    "CheckFailed",
    "check",
    "check_at_most",
    "check_close",
    "equation",
    "explore",
    "figure",
    "result",
    "table",
]

_LARGEST_SHOWN = (4, 4)


class CheckFailed(AssertionError):
    """A numerical check in a lecture came out false."""


def result(
    identifier: str,
    steps: bool = False,
    brief: bool = False,
    ledger: statements.Ledger | None = None,
) -> None:
    """Show a row of the ledger with its status and axioms.

    `steps` adds the proof, and `brief` folds away the formal statement of all but an erratum.
    `ledger` is your own, from `theory.paper.load`.
    """
    ledger = statements.load_ledger() if ledger is None else ledger
    if identifier not in ledger:
        nearest = ", ".join(difflib.get_close_matches(identifier, list(ledger)))
        hint = f"The nearest are {nearest}." if nearest else "`schurly paper` lists the ids."
        raise LookupError(f"the ledger has no row {identifier!r}. {hint}")
    row = ledger[identifier]
    _show(statements.row_card(row, ledger, steps, brief), f"{row.id}: {row.status}")


def equation(*pieces: Any, tag: str | None = None) -> None:
    """Show one formula made of LaTeX strings, terms, formulas, numbers and arrays."""

    def latex(piece: Any) -> str:
        if isinstance(piece, str):
            return piece
        if hasattr(piece, "_repr_latex_"):
            return str(piece._repr_latex_()).strip().strip("$").removeprefix(r"\displaystyle")
        return parts.matrix(piece)

    formula = " ".join(map(latex, pieces)) + (rf" \tag{{{tag}}}" if tag else "")
    _show(parts.maths(formula, display=True), formula)


def check(claim: str, holds: Any, values: Mapping[str, Any] | None = None) -> None:
    """Show `claim` as checked, with named `values`. Raise unless every entry of `holds` is true."""
    verdicts = np.asarray(holds)
    if verdicts.size == 0:
        raise ValueError(f"the check {plain(claim)!r} has no cases, so it could not fail")
    if verdicts.dtype != bool:
        raise TypeError(f"the check {plain(claim)!r} needs True or False, not {holds!r}")
    passed = bool(verdicts.all())
    rows = dict(values or {})
    if verdicts.size > 1:
        rows["cases"] = f"{verdicts.sum()} of {verdicts.size} hold"
    status = "passed" if passed else "failed"
    _show(
        Markup(
            '<div class="sy-card sy-check sy-{}"><div class="sy-head"><span>'
            '<span class="sy-where">Numerical check</span><br>{}</span>{}</div>{}</div>'
        ).format(
            parts.tone(status),
            prose(claim),
            parts.badge(status),
            parts.table([], [_cells(row) for row in rows.items()]) if rows else "",
        ),
        f"{status}: {plain(claim)}",
    )
    if not passed:
        lines = (f"  {plain(name)}: {plain(str(value))}" for name, value in rows.items())
        raise CheckFailed("\n".join([plain(claim), *lines]))


def check_close(
    claim: str,
    value: ArrayLike,
    reference: ArrayLike,
    rtol: float = 1e-8,
    atol: float = 0.0,
    names: tuple[str, str] = ("value", "reference"),
) -> None:
    """Check that ‖value − reference‖ ≤ atol + rtol ‖reference‖, in the Frobenius norm."""
    left, right = _comparable(claim, value, reference)
    finite = bool(np.isfinite(left).all() and np.isfinite(right).all())
    error, size = np.nan, np.nan
    if finite:
        error = _norm(left - right)
        size = _norm(np.broadcast_to(right, left.shape))
    allowed = atol + rtol * size
    label, unit = ("relative error", size) if size > 0 and not atol else ("error", 1.0)
    measured, bound = parts.number(error / unit, 2), parts.number(allowed / unit, 2)
    sides = zip(names, (left, right), strict=True)
    shown: dict[str, Any] = {name: side for name, side in sides if _small(side)}
    shown |= {label: f"${measured}$", "tolerance": f"${bound}$"}
    check(claim, finite and error <= allowed, shown)


def check_at_most(
    claim: str,
    value: ArrayLike,
    bound: ArrayLike,
    names: tuple[str, str] = ("value", "bound"),
) -> None:
    """Check that value ≤ bound in every entry, and show the entry with the least room."""
    left, right = np.broadcast_arrays(*_comparable(claim, value, bound))
    if np.iscomplexobj(left) or np.iscomplexobj(right):
        raise TypeError(f"the check {plain(claim)!r} compares complex numbers, which have no order")
    with np.errstate(invalid="ignore"):
        tightest = np.argmin(right - left)
    suffix = ", tightest case" * (left.size > 1)
    shown = {names[0] + suffix: left.flat[tightest], names[1] + suffix: right.flat[tightest]}
    check(claim, (left <= right) & (left < np.inf), shown)


def figure(drawing: Any, alt: str, caption: str = "") -> None:
    """Show a Matplotlib figure (or the figure of some axes), and close it."""
    _show(figures.figure(drawing, alt, prose(caption)), alt)


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Show a table. Its cells may be text, numbers or arrays."""
    _show(parts.table(_cells(header), map(_cells, rows)), "table: " + ", ".join(header))


def explore(
    plant: ContinuousLQR,
    k1: tuple[float, float],
    k2: tuple[float, float],
    start: ArrayLike | None = None,
    axes: tuple[str, str] | None = None,
    caption: str = "",
) -> None:
    """Let the reader move K = [k1, k2] over these ranges, and watch its cost, gradient and lift.

    `plant` is a `ContinuousLQR` with two states and one input. `axes` chooses two of "L1", "L2",
    "P11", "P12" and "P22" as coordinates of the convex set.
    """
    from schurly.html.explorer import explorer

    _show(explorer(plant, k1, k2, start, axes, prose(caption)), "An interactive figure")


def _comparable(claim: str, first: ArrayLike, second: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    left, right = (
        np.asarray(side, dtype=complex if np.iscomplexobj(side) else float)
        for side in (first, second)
    )
    # Broadcasting a row against a column would compare entries that do not correspond.
    if left.ndim and right.ndim and left.shape != right.shape:
        raise ValueError(
            f"the check {plain(claim)!r} compares shapes {left.shape} and {right.shape}"
        )
    if left.size == 0 or right.size == 0:
        raise ValueError(f"the check {plain(claim)!r} has no cases, so it could not fail")
    return (left if left.ndim else np.broadcast_to(left, right.shape)), right


def _norm(array: np.ndarray) -> float:
    return float(np.hypot.reduce(np.abs(array).ravel()))


def _small(array: np.ndarray) -> bool:
    return array.ndim <= 2 and bool(np.all(np.atleast_2d(array).shape <= np.array(_LARGEST_SHOWN)))


def _cells(row: Iterable[Any]) -> list[Any]:
    return [prose(cell) if isinstance(cell, str) else cell for cell in row]


def _show(piece: Markup, text: str) -> None:
    style = f"<style data-schurly>{assets.static('parts.css')}</style>"
    bundle = {"text/html": style + str(piece), "text/plain": text}
    display(bundle, raw=True, metadata={"schurly": True})
