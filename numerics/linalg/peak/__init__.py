"""The supremum over all frequencies of a quadratic form of a stable frequency response.

No grid is used, so a narrow peak is never missed. Floating point answers when its own error
estimate allows; otherwise the search is repeated on the exact rational entries.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
from flint import fmpq_mat

from numerics.errors import Undecided
from numerics.linalg.peak import precise, rounded
from numerics.linalg.peak.loop import GAIN, SHORTAGE, Array, Loop, Peak, Supply
from numerics.linalg.stability import is_stable

__all__ = ["GAIN", "SHORTAGE", "Loop", "Peak", "highest_peak", "peak_of"]

MAX_EXACT_STATES = 80
WORTH_A_HINT = 1e-2  # each step of the exact search costs as much as a hundred in floats


def highest_peak(
    loop: Loop, supply: Supply, tolerance: float = 1e-10, *, value_only: bool = False
) -> Peak | None:
    """The global peak to a relative `tolerance`, or None if the loop is not stable."""
    hints: list[float] = []
    large, surely_stable = loop.states > MAX_EXACT_STATES, False
    tolerance = max(tolerance, 1e-8) if large else tolerance
    with np.errstate(all="ignore"), suppress(np.linalg.LinAlgError, ValueError):
        search = rounded.FloatSearch(loop, supply, tolerance)
        surely_stable, peak = search.modes.error < np.inf, search.by_modes()
        if not (settled := bool(peak)):
            hints = [search.survey()]
            if search.condition < 1e-4 and search.poles.real.max() >= 0:
                return None
            if search.condition < max(100 * tolerance, WORTH_A_HINT):
                peak = search.by_levels(hints[0])
        if peak:
            if (value_only or large or not peak.rough) and (settled or search.is_settled(peak)):
                return replace(peak, sharpen=partial(_sharpened, search, peak.frequency))
            hints = [peak.frequency]
    _require_small(loop, "the closed loop is too ill-conditioned")
    if not (surely_stable or is_stable(fmpq_mat(loop.blocks(loop.exact)[0].tolist()), False)):
        return None
    return precise.ExactSearch(loop, supply, hints).highest()


def _sharpened(search: rounded.FloatSearch, frequency: float, accuracy: float) -> Peak:
    with np.errstate(all="ignore"), suppress(ArithmeticError, np.linalg.LinAlgError, ValueError):
        if peak := search.placed(frequency, accuracy):
            return peak
    _require_small(search.loop, "the gradient of the peak is too sensitive")
    return precise.ExactSearch(search.loop, search.supply, [frequency]).highest()


def _require_small(loop: Loop, trouble: str) -> None:
    if loop.states > MAX_EXACT_STATES:
        raise Undecided(
            f"{trouble} for floating point, and exact arithmetic is limited to "
            f"{MAX_EXACT_STATES} states; this loop has {loop.states}"
        )


@lru_cache(maxsize=8)
def _remembered(supply: Supply, states: int, rows: int, entries: bytes) -> Peak | None:
    return highest_peak(Loop.whole(np.frombuffer(entries).reshape(rows, -1), states), supply)


def peak_of(supply: Supply, F: Array, B: Array, C: Array, D: Array) -> Peak | None:
    """The peak of these matrices. A value and then its derivative cost only one search."""
    matrix = Loop.of(F, B, C, D).matrix
    return _remembered(supply, len(F), len(matrix), matrix.tobytes())
