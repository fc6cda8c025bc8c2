"""The state-feedback game in floating point. It only suggests levels, gains and coordinates."""

from __future__ import annotations

import math

import numpy as np
from scipy.linalg import lapack

from numerics.linalg import dense
from numerics.linalg.peak.loop import GAIN, Array, hamiltonian
from numerics.plants.l2.plant import Matrices

HUGE = 2.0**200  # a level at which the disturbance no longer matters
ROUNDING = 1e-14


def _stable_basis(H: Array) -> tuple[Array, Array, float]:
    """U, V and the least eigenvalue of UᵀV, which is NaN unless V U⁻¹ seems to be stabilising."""
    n, (form, basis) = len(H) // 2, dense.schur(H, stable_first=True)
    U, V = basis[:n, :n], basis[n:, :n]
    signs = U.T.dot(V)
    # Rounding pushes eigenvalues off the axis, but their subspace is then far from symmetric.
    is_clear = dense.frobenius(signs - signs.T) < -max(form.diagonal()[:n].tolist())
    return U, V, float(lapack.dsyev(signs, 0)[0][0]) if is_clear else math.nan


def _solution(H: Array) -> Array | None:
    """The stabilising solution, if it seems to be semidefinite."""
    U, V, least = _stable_basis(H)
    return V.dot(dense.inverse(U)) if least > -ROUNDING else None


class Sketch:
    """It works in states where the value of a moderate gain, the `start`, is the identity."""

    @np.errstate(all="ignore")
    def __init__(self, plant: Matrices) -> None:
        self.start, self._back, charged = None, dense.identity(len(plant.A)), plant.game(1)
        X = _solution(hamiltonian(charged, GAIN, plant.levels(HUGE), dense.inverse))
        if X is not None:
            root, failed = lapack.dpotrf(X + X.T)
            if not failed and np.isfinite(root).all():
                self.start, self._back = plant.central_gain(charged, X, dense.inverse), root
                plant = plant.in_basis(dense.inverse(root))
        self._plant, self._game, self._noise = plant, plant.game(0), plant.Bw.dot(plant.Bw.T)
        self._calm = hamiltonian(self._game, GAIN, plant.levels(HUGE), dense.inverse)

    def _hamiltonian(self, level: float) -> Array:
        H, n = self._calm.copy(), len(self._noise)
        H[:n, n:] += self._noise / level
        return H

    @np.errstate(all="ignore")
    def clearance(self, level: float) -> float:
        """Positive if the level is reached. It is smooth where the value grows without bound."""
        return _stable_basis(self._hamiltonian(level))[2] + ROUNDING

    @np.errstate(all="ignore")
    def _local_value(self, level: float) -> Array | None:
        X = _solution(self._hamiltonian(level))
        return X if X is not None and dense.frobenius(X) < 1e100 else None

    def value(self, level: float) -> Array | None:
        X = self._local_value(level)
        return None if X is None else self._back.T @ X @ self._back

    def gain(self, level: float) -> Array | None:
        X = self._local_value(level)
        return (
            None
            if X is None
            else self._plant.central_gain(self._game, X, dense.inverse) @ self._back
        )
