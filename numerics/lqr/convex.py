"""The paper's semidefinite program, solved in coordinates that suit the solver."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.linalg

from numerics import lyapunov
from numerics.convex.program import solve_program
from numerics.errors import InputError, Undecided
from numerics.evaluation import evaluate
from numerics.inputs import Array, is_definite
from numerics.results import Optimum

if TYPE_CHECKING:
    from numerics.lqr.plant import LQR

MAX_STATES = 64
SOUGHT, ACCEPTED = 1e-10, 1e-6  # relative excess of the recovered gain's cost over the optimum
VALUE_AGREEMENT = 1e-4
SETTINGS = {"tol_gap_abs": 1e-11, "tol_gap_rel": 1e-11, "tol_feas": 1e-11}


@dataclass(frozen=True)
class Coordinates:
    """x = T z and u = S v, with time and cost in new units."""

    T: Array
    S: Array
    rate: float
    cost: float

    def of(self, plant: LQR, Sigma: Array) -> dict[str, Array]:
        T, S, inverse = self.T, self.S, np.linalg.inv(self.T)
        data = {
            "Q": T.T @ plant.Q @ T / self.cost,
            "R": S.T @ plant.R @ S / self.cost,
            "Sigma": inverse @ Sigma @ inverse.T / self.rate,
        }
        return {name: (M + M.T) / 2 for name, M in data.items()} | {
            "A": inverse @ plant.A @ T / self.rate,
            "B": inverse @ plant.B @ S / self.rate,
        }


def solve(plant: LQR) -> Optimum:
    """The best gain that the program maps to, once its own cost is seen to be optimal."""
    if max(plant.B.shape) > MAX_STATES:
        raise InputError(f"solve_convex takes at most {MAX_STATES} states and inputs")
    reference = plant.optimum()
    search = Search(plant, reference)
    for coordinates, Sigma in search.attempts():
        with suppress(Undecided, InputError, np.linalg.LinAlgError), np.errstate(all="ignore"):
            search.consider(coordinates, Sigma)
        if search.excess <= SOUGHT:
            break
    if search.best is None or search.excess > ACCEPTED:
        found = "no stabilising gain whose cost agrees with its value"
        if search.best is not None:
            found = f"a gain that costs {search.excess:.1e} too much, relative to the optimum"
        raise Undecided(f"the convex program is too ill-conditioned: at best it gave {found}")
    return search.best


class Search:
    """Solves the program under one scaling after another, and keeps the best verified gain."""

    def __init__(self, plant: LQR, reference: Optimum) -> None:
        self.plant, self.reference = plant, reference
        self.best: Optimum | None = None
        self.latest: Array | None = None
        self.excess = np.inf
        # A singular Σ can make P singular. A nearby definite one has the same optimal gain.
        size = np.trace(plant.Sigma) or 1.0
        self.Sigma = plant.Sigma
        if not is_definite(plant.Sigma):
            self.Sigma = plant.Sigma + 1e-6 * size * np.eye(len(plant.A))

    def attempts(self) -> Iterator[tuple[Coordinates, Array]]:
        yield self._from_data(), self.Sigma
        # A gain, the solver's own or Riccati's, only sets the units: it is never the answer.
        for gain in (self.latest, self.reference.K):
            if gain is not None:
                with suppress(Undecided, np.linalg.LinAlgError):
                    for coordinates in list(self._from_gain(gain)):
                        yield coordinates, self.Sigma

    def consider(self, coordinates: Coordinates, Sigma: Array) -> None:
        plant, problem = self.plant, self.plant.declaration
        data = coordinates.of(plant, Sigma)
        point = solve_program(problem, data, **SETTINGS)
        gain = coordinates.S @ evaluate(problem.to_policy, point) @ np.linalg.inv(coordinates.T)
        cost = plant.cost(gain)
        if cost == np.inf:
            return
        self.latest = gain
        value = coordinates.cost * evaluate(problem.convex_cost, data | point)
        expected = type(plant)(**plant.data | {"Sigma": Sigma}).cost(gain)
        scale = self.reference.cost or coordinates.cost
        excess = (cost - self.reference.cost) / scale
        agrees = abs(value - expected) <= VALUE_AGREEMENT * max(expected, scale)
        if agrees and excess < self.excess:
            bases: dict[Any, Array] = {("n",): coordinates.T, ("p",): coordinates.S}
            variables = {
                v.name: bases[v.node.rows] @ point[v.name] @ bases[v.node.cols].T
                for v in problem.variables
            }
            self.excess = excess
            self.best = Optimum(gain, cost, self.reference.attained, variables)

    def _units(self, T: Array, F: Array, cost: float) -> Coordinates:
        """The coordinates in which R = I, and the loop F moves at unit speed."""
        S = np.linalg.inv(np.linalg.cholesky(self.plant.R / cost)).T
        rate = 1.0 if self.plant.discrete else np.linalg.norm(np.linalg.solve(T, F @ T), 2)
        return Coordinates(T, S, float(rate) or 1.0, cost)

    def _from_data(self) -> Coordinates:
        plant = self.plant
        scaling = scipy.linalg.matrix_balance(plant.A, permute=False, separate=True)[1][0]
        scaling = scaling * np.sqrt(np.mean(self.Sigma.diagonal() / scaling**2))
        cost = float(np.mean(plant.Q.diagonal() * scaling**2)) or 1.0
        return self._units(np.diag(scaling), plant.A, cost)

    def _from_gain(self, gain: Array) -> Iterator[Coordinates]:
        """Coordinates in which this gain's Gramian is I, has a unit diagonal, or is balanced."""
        plant = self.plant
        F, W = plant.A + plant.B @ gain, plant.Q + gain.T @ plant.R @ gain
        P = lyapunov.solve([F], self.Sigma, discrete=plant.discrete)
        X = lyapunov.solve([F.T], W, discrete=plant.discrete)
        if P is None or X is None:
            return
        cost = float(np.vdot(W, P)) / len(F) or 1.0
        root = np.linalg.cholesky(P)
        weights, rotation = np.linalg.eigh(root.T @ X @ root)
        weights = np.maximum(weights / (weights[-1] or 1.0), 1e-12)
        for T in (root @ rotation, root @ rotation / weights**0.25, np.diag(P.diagonal() ** 0.5)):
            units = self._units(T, F, cost)
            yield units
            if not plant.discrete:
                slowest = -np.linalg.eigvals(F).real.max()
                if slowest > 0:
                    yield Coordinates(T, units.S, (units.rate * slowest) ** 0.5, cost)
