"""Descent on a cost with kinks, such as the L2 gain where two peaks tie."""

from __future__ import annotations

import math
from contextlib import suppress

import numpy as np
import scipy  # which loads `optimize` on first use
from numpy.typing import ArrayLike

from numerics.descent.search import Stride, armijo
from numerics.descent.start import starting_point
from numerics.descent.trajectory import Recorder, Trajectory
from numerics.errors import Undecided
from numerics.inputs import Array, require_seed
from numerics.linalg.minimise import minimise
from numerics.plants.base import Plant

RELATIVE_RADII = (1e-2, 1e-4, 1e-6)
SIGMA = 1e-4
MAX_SAMPLES = 60
PROGRESS = 1e-9  # a relative fall below this is not worth another round


class _BudgetSpent(Exception):
    """Ends BFGS from inside when the budget has run out."""


def nonsmooth_descent(
    plant: Plant,
    K: ArrayLike | None = None,
    *,
    steps: int = 500,
    seed: int = 0,
    seconds: float | None = None,
    tolerance: float | None = None,
) -> Trajectory:
    """BFGS with a weak Wolfe search, and a step of gradient sampling wherever that sticks.

    At a kink no single gradient need point uphill, so following one can stall far from the
    optimum. The shortest vector in the convex hull of nearby gradients does lead down.
    """
    require_seed(seed)
    start = starting_point(plant, K, "nonsmooth_descent")
    recorder = Recorder(plant, "nonsmooth descent", start, steps, seconds, tolerance)
    random, free = np.random.default_rng(seed), plant.pattern

    def unpacked(entries: Array) -> Array:
        K = np.zeros(free.shape)
        K[free] = entries
        return K

    def oracle(entries: Array) -> tuple[float, Array]:
        cost, gradient = _cost_and_gradient(plant, unpacked(entries))
        return cost, gradient[free]

    def visit(entries: Array, cost: float, *_: object) -> None:
        K = unpacked(entries)
        recorder.add(K, cost, float(np.linalg.norm(K - recorder.gains[-1])))
        if recorder.spent():
            raise _BudgetSpent

    with suppress(_BudgetSpent):
        while not recorder.proved:
            minimise(oracle, recorder.gains[-1][free], steps=steps, visit=visit)
            step = _sampling_step(plant, recorder.gains[-1], recorder.costs[-1], free, random)
            if step is None:
                return recorder.finish("no combination of nearby gradients lowers the cost")
            visit(step.K[free], step.cost)
    return recorder.finish(recorder.spent())


def _cost_and_gradient(plant: Plant, K: Array) -> tuple[float, Array]:
    cost = plant.trial_cost(K)
    try:
        return cost, plant.gradient(K) if math.isfinite(cost) else np.zeros_like(K)
    except Undecided:
        return math.inf, np.zeros_like(K)


def _sampling_step(
    plant: Plant, K: Array, cost: float, free: np.ndarray, random: np.random.Generator
) -> Stride | None:
    samples = min(2 * int(free.sum()) + 4, MAX_SAMPLES)
    for relative in RELATIVE_RADII:
        radius = relative * (abs(K).max() or 1.0)
        nearby = K + radius * random.uniform(-1, 1, (samples, *K.shape)) * free
        found = [_cost_and_gradient(plant, gain) for gain in (K, *nearby)]
        gradients = np.array([gradient for value, gradient in found if math.isfinite(value)])
        if not gradients.any():
            continue
        shortest = shortest_in_hull(gradients)
        if (slope := -float(np.vdot(shortest, shortest))) < 0:
            step = armijo(plant, K, cost, -shortest, slope, abs(cost) / -slope, SIGMA)
            if step is not None and step.cost < cost - PROGRESS * abs(cost):
                return step
    return None


def shortest_in_hull(points: Array) -> Array:
    """The point of least norm in the convex hull of `points[0]`, `points[1]`, ..."""
    columns = points.reshape(len(points), -1).T / abs(points).max()
    # The minimiser of |Gw|² + (Σw − 1)² over w ≥ 0 is a multiple of the weights wanted.
    system = np.vstack([columns, np.ones(len(points))])
    target = np.append(np.zeros(len(columns)), 1)
    weights, _ = scipy.optimize.nnls(system, target, maxiter=100 * len(points))
    return np.tensordot(weights / weights.sum(), points, 1)
