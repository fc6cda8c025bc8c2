"""Checks of the scalar and plant arguments of models, simulations and descent methods."""

from __future__ import annotations

import math
from numbers import Integral, Real
from typing import Any

import numpy as np

import numerics
from numerics.errors import InputError


def require_positive(**values: object) -> None:
    for name, value in values.items():
        if not isinstance(value, Real) or not 0 < float(value) < math.inf:
            raise InputError(f"{name} must be a positive number, not {value!r}")


def require_count(**values: object) -> None:
    for name, value in values.items():
        if not isinstance(value, Integral) or int(value) < 1:
            raise InputError(f"{name} must be a whole number of at least 1, not {value!r}")


def require_seed(seed: object) -> None:
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise InputError(f"seed must be a whole number of at least 0, not {seed!r}")


def is_infinite_horizon_lqr(plant: Any) -> bool:
    return isinstance(plant, numerics.ContinuousLQR | numerics.DiscreteLQR)


def require_single(plant: Any, caller: str, *classes: type) -> None:
    """One plant and not a batch, of one of these classes if any are given."""
    if not isinstance(plant, classes) if classes else not hasattr(plant, "cost"):
        wanted = " or ".join(kind.__name__ for kind in classes) or "plant"
        raise InputError(f"{caller} needs a {wanted}, not a {type(plant).__name__}")
    if is_infinite_horizon_lqr(plant) and any(
        np.ndim(matrix) > 2 for matrix in (plant.A, plant.B, plant.Q, plant.R, plant.Sigma)
    ):
        raise InputError(f"{caller} needs one plant, not a batch")
