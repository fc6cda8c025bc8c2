"""The record of one descent."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from numerics.arguments import is_infinite_horizon_lqr
from numerics.inputs import Array

OUT_OF_STEPS = "it took the steps allowed"
STALLED = "no step lowers the cost by more than rounding"
STATIONARY = "the gradient is zero"
UNVERIFIED = "the next gradient could not be verified"


@dataclass(frozen=True, eq=False, repr=False)
class Trajectory:
    """`gains[k]` and `costs[k]` are after k steps; `step_sizes[k]` led from k to k + 1."""

    plant: Any
    method: str
    gains: Array
    costs: Array
    step_sizes: Array
    stopped: str  # why, in words
    # Armijo's parameter, if every step followed the plain gradient and passed his test.
    sigma: float | None = None

    @property
    def K(self) -> Array:
        return self.gains[-1]

    @property
    def cost(self) -> float:
        return float(self.costs[-1])

    @property
    def steps(self) -> int:
        return len(self.step_sizes)

    @cached_property
    def gaps(self) -> Array:
        """J(K) − J* at each gain. The descent itself never looks at the optimum."""
        differences = self.costs - self.plant.optimum().cost
        if not is_infinite_horizon_lqr(self.plant):
            return np.maximum(differences, 0)
        # `check` has a formula for the gap that does not cancel near the optimum.
        gaps = self.plant.check(self.gains, strict=False).gap
        return np.maximum(np.where(np.isnan(gaps), differences, gaps), 0)

    @cached_property
    def guaranteed(self) -> Array | None:
        """The share σηc of the gap that each step is proved to remove, or None if no c is proved.

        c is the constant of ‖∇J‖² ≥ c·gap on the sublevel set of the gain that the step left.
        """
        if self.sigma is None or not is_infinite_horizon_lqr(self.plant):
            return None
        if self.plant.check(self.gains[0], strict=False).missing:
            return None
        constants = np.array([self.plant.dominance_constant(cost) for cost in self.costs[:-1]])
        return self.sigma * self.step_sizes * constants

    @property
    def achieved(self) -> Array:
        """The share of the gap that each step did remove. NaN where the gap was already 0."""
        return 1 - self.gaps[1:] / np.where(self.gaps[:-1] > 0, self.gaps[:-1], np.nan)

    @property
    def bound(self) -> Array | None:
        """The proved upper bound on each gap, or None where there is none."""
        if self.guaranteed is None:
            return None
        return self.gaps[0] * np.cumprod(np.append(1, 1 - self.guaranteed))

    def plot(self, ax: Any = None) -> Any:
        """The gap against the step, with the proved bound if there is one. Returns the axes."""
        from numerics.plots import convergence

        return convergence(self, ax=ax)

    def __repr__(self) -> str:
        return (
            f"{self.method}: cost {self.costs[0]:.6g} to {self.cost:.6g} in {self.steps} "
            f"step{'s' * (self.steps != 1)}; {self.stopped}"
        )


class Recorder:
    def __init__(self, plant: Any, method: str, K: Array, cost: float) -> None:
        self.plant, self.method = plant, method
        self.gains, self.costs = [K], [cost]
        self.sizes: list[float] = []

    def add(self, K: Array, cost: float, size: float) -> None:
        self.gains.append(K)
        self.costs.append(cost)
        self.sizes.append(size)

    def finish(self, stopped: str, sigma: float | None = None) -> Trajectory:
        gains, costs, sizes = np.array(self.gains), np.array(self.costs), np.array(self.sizes)
        return Trajectory(self.plant, self.method, gains, costs, sizes, stopped, sigma)
