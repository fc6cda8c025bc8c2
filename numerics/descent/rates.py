"""The share of the gap that each step of a run is proved to remove."""

from __future__ import annotations

import numpy as np

from numerics.inputs import Array
from numerics.plants.lqr import LQR
from numerics.terms.evaluation import evaluate
from theory.problems import dlqr

# A step that is computed to be the longest allowed may differ in its last bits.
ROUNDING = 1 + 1e-12


def armijo(sigma: float, plant: LQR, levels: Array, sizes: Array) -> Array | None:
    """σηc, for a step along the gradient that passes Armijo's test."""
    return sigma * sizes * plant.dominance_constant(levels)


def gauss_newton(plant: LQR, levels: Array, sizes: Array) -> Array | None:
    """Lemma 8 of Fazel et al., whose η is twice ours: 2ημ/‖P*‖, if 2η ≤ 1."""
    return _fazel(plant, 2 * sizes, 1.0, 1.0)


def natural(plant: LQR, levels: Array, sizes: Array) -> Array | None:
    """One step of their Theorem 7: 2η·λmin(R)·μ/‖P*‖, if 2η ≤ 1/(‖R‖ + ‖B‖²J/μ)."""
    prices, mu = np.linalg.eigvalsh(plant.R), _least(plant.Sigma)
    longest = 1 / (prices[-1] + np.linalg.norm(plant.B, 2) ** 2 * levels / mu)
    return _fazel(plant, 2 * sizes, longest, _least(plant.R))


def _fazel(plant: LQR, sizes: Array, longest: Array | float, factor: float) -> Array | None:
    """A longer step is known only to lower the cost, so its share is 0."""
    covered = sizes <= longest * ROUNDING
    if not plant.discrete or not covered.any():
        return None
    gramian = evaluate(dlqr.gramian, plant.data | {"K": plant.optimum().K})
    shares = np.minimum(sizes, longest) * factor * _least(plant.Sigma) / np.linalg.norm(gramian, 2)
    return np.where(covered, np.minimum(shares, 1), 0.0)


def _least(weight: Array) -> float:
    """λmin, from the inverse, which keeps its digits when the units are ill matched."""
    return float(1 / np.linalg.eigvalsh(np.linalg.inv(weight))[-1])
