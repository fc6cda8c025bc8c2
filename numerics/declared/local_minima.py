"""The direct route to the optimum: descent in the policy, which never sees the convex program."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from numerics.declared.evaluated import Evaluated
from numerics.declared.repair import repaired
from numerics.errors import InputError, Undecided
from numerics.inputs import Array
from numerics.linalg.minimise import minimise
from numerics.results import Optimum
from numerics.terms.relations import cones, holds
from theory.anatomy import occurrences
from theory.kernel import build

STEPS = 1500
PEAK_STEPS = 250  # for a cost with a peak over frequency, which is far dearer to evaluate
BARRIERS = (1e-2, 1e-4, 1e-6, 1e-8, 1e-10)


def feasible_policies(plant: Evaluated) -> Iterator[Array]:
    """Those that are found from two dozen random policies. They are the same on every call."""
    policy, mask, rng = plant.declaration.policy.node, plant.pattern, np.random.default_rng(0)
    for spread in [0.1, 1.0, 10.0] * 8:
        for margin in (1e-1, 1e-3):
            start = plant.at(mask * spread * rng.standard_normal(mask.shape))
            if found := repaired(plant.feasibility, start, [policy], mask.ravel(), margin):
                yield found[policy]
                break


def descend(plant: Evaluated, start: Array) -> Optimum:
    """A local minimum. Matrix inequalities on the policy are kept by a vanishing barrier."""
    policy, cost = plant.declaration.policy.node, plant.declaration.cost.node
    inside = [M for M, _ in cones(plant.feasibility) if holds(build.pd(M), plant.at(start))]
    walls = list(map(build.logdet, inside))
    unit = abs(plant.cost(start)) or 1.0
    steps = PEAK_STEPS if occurrences({"constant"}, cost) else STEPS
    path: list[tuple[float, float]] = []

    def policy_of(entries: Array) -> Array:
        K = np.zeros_like(start)
        K[plant.pattern] = entries
        return plant.nearest(K)

    def oracle(entries: Array) -> tuple[float, Array]:
        values = plant.at(policy_of(entries))
        seeds = [(cost, np.ones((1, 1))), *((wall, np.full((1, 1), -barrier)) for wall in walls)]
        try:
            if plant.seems_feasible(values):
                total = sum((weight * values[term]).item() for term, weight in seeds)
                slope = plant.project(values.pull_back(seeds, [policy])[0])
                if np.isfinite(total) and np.isfinite(slope).all():
                    return total / unit, slope[plant.pattern] / unit  # BFGS squares the slope
        except (InputError, Undecided):
            pass
        return np.inf, entries

    def record(entries: Array, value: float, _: Array) -> None:
        path.append((value, float(np.linalg.norm(entries))))

    entries = start[plant.pattern]
    for weight in BARRIERS if walls else [0.0]:
        barrier, path[:] = weight * unit, []
        with np.errstate(all="ignore"):
            entries, least = minimise(oracle, entries, steps=steps, stall=1e-7, visit=record)
    # If the last digits of the cost took a much larger policy, the infimum is at infinity.
    late = [size for value, size in path if value <= least + 1e-4 * abs(least) + 1e-12]
    K = policy_of(entries)
    return Optimum(K, plant.cost(K), attained=not late or late[-1] <= 10 * (1 + late[0]))
