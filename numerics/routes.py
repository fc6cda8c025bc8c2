"""Three independent routes to the optimum of one plant, to be compared."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import numerics
from numerics import descent
from numerics.arguments import is_infinite_horizon_lqr
from numerics.errors import InputError, Undecided
from numerics.inputs import Array

# An interior-point step on the program of n states takes about n⁶ operations.
MAX_CONVEX_STATES = 30
MAX_CONVEX_STACKED_ENTRIES = 20_000
MAX_DESCENT_ENTRIES = 20_000
SECONDS_PER_METHOD = 5


@dataclass(frozen=True, eq=False)
class Route:
    """Where a method ended. `note` says why if it stopped short, or gave no K and cost."""

    name: str
    K: Array | None
    cost: float | None
    note: str = ""


def descents(plant: Any, K: Array) -> list[descent.Trajectory]:
    """Each method that suits the plant, from K, on a budget that suits a report."""
    if K.size > MAX_DESCENT_ENTRIES:
        return []
    methods: list[Callable[..., descent.Trajectory]] = [
        partial(descent.gradient_descent, steps=200)
    ]
    if is_infinite_horizon_lqr(plant):
        methods += [descent.natural_gradient, descent.gauss_newton]
    if isinstance(plant, numerics.L2Gain):
        methods.append(descent.nonsmooth_descent)
    methods.append(partial(descent.zeroth_order, steps=50, samples=4))
    return [method(plant, K, seconds=SECONDS_PER_METHOD) for method in methods]


def routes(plant: Any, runs: list[descent.Trajectory]) -> list[Route]:
    """The direct solution, the convex program, and the best of these descents."""
    best = plant.optimum()
    name = "Riccati recursion" if np.ndim(plant.B) == 3 else "Riccati equation"
    return [Route(name, best.K, best.cost), _convex(plant, best.K.size), _policy(runs)]


def _convex(plant: Any, entries: int) -> Route:
    name = "convex program"
    *horizon, n, _ = plant.B.shape
    if entries > MAX_CONVEX_STACKED_ENTRIES if horizon else n > MAX_CONVEX_STATES:
        return Route(name, None, None, "not run at this size; call solve_convex() to run it")
    try:
        solution = plant.solve_convex()
    except (InputError, Undecided) as error:
        return Route(name, None, None, f"no answer: {error}")
    return Route(name, solution.K, solution.cost)


def _policy(runs: list[descent.Trajectory]) -> Route:
    if not runs:
        return Route("policy gradient", None, None, "not run at this size")
    lowest = min(run.cost for run in runs)
    run = min((run for run in runs if run.cost <= lowest * (1 + 1e-12)), key=lambda run: run.steps)
    note = f"it stopped short, because {run.stopped}" if run.gaps[-1] > 1e-5 * run.cost else ""
    return Route(f"policy gradient ({run.method})", run.K, run.cost, note)
