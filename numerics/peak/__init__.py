"""The supremum over all frequencies of a quadratic form of a stable frequency response.

No grid is used, so a narrow peak is never missed. Floating point answers when its own error
estimate allows; otherwise the search is repeated on the exact rational entries.
"""

from __future__ import annotations

import math
from contextlib import suppress

import numpy as np

from numerics.errors import Undecided
from numerics.peak import precise, rounded
from numerics.peak.loop import GAIN, SHORTAGE, Array, Loop, Peak, Supply

__all__ = ["GAIN", "SHORTAGE", "Loop", "Peak", "highest_peak", "l2_gain", "passivity"]

MAX_EXACT_STATES = 80


def highest_peak(loop: Loop, supply: Supply, tolerance: float = 1e-10) -> Peak | None:
    """The global peak to a relative `tolerance`, or None if the loop is not stable."""
    hints: list[float] = []
    large = loop.states > MAX_EXACT_STATES
    tolerance = max(tolerance, 1e-8) if large else tolerance
    with np.errstate(all="ignore"), suppress(np.linalg.LinAlgError, ValueError):
        search = rounded.Search(loop, supply)
        if search.condition < 1e-4 and search.poles.real.max() >= 0:
            return None
        hints = [search.frequencies[search.values.argmax()]]
        if search.condition < 100 * tolerance and (peak := search.highest()):
            error = max(search.ceiling - peak.value, search.condition / 100 * abs(peak.value))
            if error < tolerance * abs(peak.value):
                return peak
            hints.append(peak.frequency)
    if large:
        raise Undecided(
            "the closed loop is too ill-conditioned for floating point, and exact arithmetic "
            f"is limited to {MAX_EXACT_STATES} states; this loop has {loop.states}"
        )
    if not precise.is_hurwitz(loop.blocks(loop.exact)[0]):
        return None
    return precise.Search(loop, supply, hints).highest()


def l2_gain(F: Array, B: Array, C: Array, D: Array) -> float:
    """sup σmax(T(jω))² for T = D + C (jωI − F)⁻¹ B; `inf` if F is not Hurwitz."""
    peak = highest_peak(Loop.of(F, B, C, D), GAIN)
    return peak.value if peak else math.inf


def passivity(F: Array, B: Array, C: Array, D: Array) -> float:
    """inf λmin(T(jω) + T(jω)ᴴ) / 2, with ω = ∞ included; `-inf` if F is not Hurwitz."""
    peak = highest_peak(Loop.of(F, B, C, D), SHORTAGE)
    return -peak.value / 2 if peak else -math.inf
