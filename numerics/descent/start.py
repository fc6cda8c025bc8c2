"""Where a descent starts: the first stabilising gain, and the entries of K that are free."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import numerics
from numerics.arguments import is_infinite_horizon_lqr, require_single
from numerics.errors import InputError, NotStabilisable, Undecided
from numerics.inputs import Array, as_matrix

DETUNING = 16.0


def _is_declared(plant: Any) -> bool:
    return hasattr(plant, "feasibility")


def free_entries(plant: Any) -> Array:
    """1 for each entry of K that may be nonzero, and 0 where causality or a pattern forbids it."""
    if _is_declared(plant):
        return np.array(plant.pattern, dtype=float)
    *steps, n, p = np.shape(plant.B)
    return np.kron(np.tri(steps[0] + 1 if steps else 1), np.ones((p, n))).astype(float)


def cost_or_inf(plant: Any, K: Array) -> float:
    """The cost of a trial gain. One whose cost cannot be verified is as good as infeasible."""
    try:
        return float(plant.cost(K)) if np.isfinite(K).all() else math.inf
    except Undecided:
        return math.inf


def stabilising_gain(plant: Any) -> Array:
    """A gain with finite cost: zero if that will do, else the LQR gain of other weights.

    It is not meant to be optimal. `NotStabilisable` names the mode if there is no such gain.
    """
    require_single(plant, "stabilising_gain")
    for K in _candidates(plant):
        if math.isfinite(cost_or_inf(plant, K)):
            return K
    raise Undecided("no gain was found whose stability and cost could be verified")


def _candidates(plant: Any) -> Iterator[Array]:
    yield 0 * free_entries(plant)
    if _is_declared(plant):
        from numerics.declared.search import feasible_policies

        yield from feasible_policies(plant)
        return
    if np.ndim(plant.B) > 2:
        return
    n, p = plant.B.shape
    weights = [(np.eye(n), np.eye(p) * scale) for scale in (DETUNING, 1e-4, 1e6)]
    if is_infinite_horizon_lqr(plant):
        # The plant's own weights suit its units, but a singular Q may leave a mode unseen.
        weights = [(plant.Q, DETUNING * plant.R), *weights, (plant.Q, plant.R)]
    discrete = isinstance(plant, numerics.DiscreteLQR)
    regulator = numerics.DiscreteLQR if discrete else numerics.ContinuousLQR
    for Q, R in weights:
        try:
            yield regulator(plant.A, plant.B, Q, R).optimum().K
        except NotStabilisable:
            raise
        except (InputError, Undecided):
            continue


def starting_point(plant: Any, K: ArrayLike | None, caller: str) -> tuple[Array, float]:
    """The user's gain, checked, or a first stabilising one; and its cost."""
    require_single(plant, caller)
    gain = stabilising_gain(plant) if K is None else K
    if _is_declared(plant):
        gain = plant.as_policy(gain)
    gain = as_matrix("K", gain, *free_entries(plant).shape)
    cost = float(plant.cost(gain))
    if math.isfinite(cost):
        return gain, cost
    if _is_declared(plant):
        raise InputError(f"K is not feasible: it breaks {plant.broken_condition(plant.at(gain))}")
    if math.isfinite(cost_or_inf(plant, -gain)):
        raise InputError("K does not stabilise the plant, but -K does: the convention is u = +Kx")
    raise InputError("K does not stabilise the plant; leave it out to start from a gain that does")
