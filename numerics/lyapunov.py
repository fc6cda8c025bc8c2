"""Lyapunov equations."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import scipy.linalg

from numerics.inputs import Array


def solve(loops: Sequence[Array], W: Array, *, discrete: bool) -> Array | None:
    """P with F P + P Fᵀ + W = 0, or P = Σ Fᵢ P Fᵢᵀ + W; None where the loop is not stable."""
    if not discrete:
        stable = np.linalg.eigvals(loops[0]).real.max() < 0
        return scipy.linalg.solve_continuous_lyapunov(loops[0], -W) if stable else None
    operator = sum(np.kron(F, F) for F in loops)
    if np.abs(np.linalg.eigvals(operator)).max() >= 1:
        return None
    return np.linalg.solve(np.eye(W.size) - operator, W.ravel()).reshape(W.shape)
