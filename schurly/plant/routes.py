"""Three independent routes to the optimum of one plant, to be compared."""

from __future__ import annotations

from dataclasses import dataclass

from numerics import descent
from numerics.errors import InputError, Undecided
from numerics.inputs import Array
from numerics.plants.base import Plant
from numerics.plants.lqr import LQR
from numerics.plants.registry import DISSIPATIVITY, H_INFINITY, L2, family_of

# An interior-point step on the program of n states takes about n⁶ operations.
MAX_CONVEX_STATES = 30
MAX_CONVEX_STACKED_ENTRIES = 20_000
MAX_DESCENT_ENTRIES = 20_000
BRIEF_SECONDS = 3
PATIENT_SECONDS = 15  # for the method that is expected to arrive


@dataclass(frozen=True, eq=False)
class Route:
    """Where a method ended. `note` says why if it stopped short, or gave no cost."""

    name: str
    cost: float | None
    note: str = ""


def descents(plant: Plant, K: Array) -> list[descent.Trajectory]:
    """Each method that suits the plant, from K, on a budget that suits a report."""
    if K.size > MAX_DESCENT_ENTRIES:
        return []
    runs = [descent.gradient_descent(plant, K, steps=200, seconds=BRIEF_SECONDS)]
    if isinstance(plant, LQR):
        runs.append(descent.natural_gradient(plant, K, seconds=BRIEF_SECONDS))
        runs.append(descent.gauss_newton(plant, K, seconds=PATIENT_SECONDS))
    if family_of(plant) in (L2, DISSIPATIVITY, H_INFINITY):
        runs.append(descent.nonsmooth_descent(plant, K, seconds=PATIENT_SECONDS))
    return [*runs, descent.zeroth_order(plant, K, steps=50, samples=4, seconds=BRIEF_SECONDS)]


def routes(plant: Plant, runs: list[descent.Trajectory]) -> list[Route]:
    """The direct solution, the convex program, and the best of these descents."""
    best = plant.optimum()
    return [Route(family_of(plant).method, best.cost), _convex(plant, best.K.size), _policy(runs)]


def _convex(plant: Plant, entries: int) -> Route:
    name = "convex program"
    horizon, n = family_of(plant).stacks == "horizon", plant.pattern.shape[1]
    if entries > MAX_CONVEX_STACKED_ENTRIES if horizon else n > MAX_CONVEX_STATES:
        return Route(name, None, "not run at this size; call solve_convex() to run it")
    try:
        return Route(name, plant.solve_convex().cost)
    except (InputError, Undecided) as error:
        return Route(name, None, f"no answer: {error}")


def _policy(runs: list[descent.Trajectory]) -> Route:
    if not runs:
        return Route("policy gradient", None, "not run at this size")
    lowest = min(run.cost for run in runs)
    run = min(
        (run for run in runs if run.cost <= lowest + 1e-12 * abs(lowest)), key=lambda run: run.steps
    )
    note = f"it stopped short, because {run.stopped}" if run.gaps[-1] > 1e-5 * abs(run.cost) else ""
    return Route(f"policy gradient ({run.method})", run.cost, note)
