"""Levenberg–Marquardt descent to where relations hold, and negated ones fail, by a margin."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from theory.kernel.syntax import Node
from theory.search.instances.facts import Reduction, negated
from theory.search.instances.floats import Array, Mask, Points, Sizes, length, norm

ACCURACY = 1e-11
_DAMPINGS = np.array([1e-12, 1e-6, 1e-4, 1e-3, 1e-2, 0.1, 1, 10])


@dataclass(frozen=True)
class Margins:
    strict: float  # how far inside the open relations to aim
    weak: float  # the same for ⪰; 0 where the facts may leave no room
    failure: float  # by what part of its terms' size a negated relation must fail
    floor: float  # added to that size; the smaller, the less is gained by shrinking everything


class Landscape:
    """The free variables of a reduction as one vector, and how far a vector is from the facts."""

    def __init__(self, reduction: Reduction, sizes: Sizes, margins: Margins) -> None:
        self.reduction, self.sizes, self.margins = reduction, sizes, margins
        self.places: dict[Node, np.ndarray] = {}  # the coordinate of each entry
        self.dimension = 0
        for x in reduction.variables:
            rows, cols = length(x.rows, sizes), length(x.cols, sizes)
            i, j = np.indices((rows, cols))
            low, high = np.minimum(i, j), np.maximum(i, j)
            place = high * (high + 1) // 2 + low if x in reduction.symmetric else i * cols + j
            self.places[x] = self.dimension + place
            self.dimension += int(place.max()) + 1

    def vectors(self, points: Points) -> Array:
        vectors = np.zeros((points.count, self.dimension))
        for x, place in self.places.items():
            vectors[:, place] = points.value(x)
        return vectors

    def residuals(self, vectors: Array) -> tuple[Array, Mask]:
        """Points × k numbers to drive to zero, and which points are good enough already."""
        values = {x: vectors[:, place] for x, place in self.places.items()}
        points = Points(self.sizes, values, len(vectors))
        columns, good = [np.zeros((len(vectors), 1))], np.ones(len(vectors), bool)
        for fact in self.reduction.facts:
            denied = negated(fact)
            for M, allowed in self._failing(points, denied) if denied else self._met(points, fact):
                columns.append(points.spread(M).reshape(len(vectors), -1))
                good &= np.abs(columns[-1]).max(1) <= allowed
        return np.nan_to_num(np.concatenate(columns, 1), nan=1e30).clip(-1e30, 1e30), good

    def _met(self, points: Points, relation: Node) -> list[tuple[Array, float]]:
        found = []
        defect = points.defect(relation)
        if relation.op == "equal" and defect is not None:
            return [(defect, ACCURACY)]
        if defect is not None and relation.args[0] not in self.reduction.symmetric:
            found.append((defect, 1e3 * ACCURACY))
        margin = self.margins.weak if relation.op == "psd" else self.margins.strict
        if relation.op in ("psd", "pd") and defect is not None:
            # The negative part as a matrix stays smooth where eigenvalues cross.
            eigenvalues, V = np.linalg.eigh(points.symmetric_part(relation))
            short = (V * np.minimum(eigenvalues - margin, 0)[:, None]) @ V.mT
            found.append((short, margin / (2 * V.shape[1]) + ACCURACY))
        elif (slacks := points.slacks(relation)) is not None:
            found.append((np.minimum(slacks - margin, 0).sum(1), margin / 2 + ACCURACY))
        return found

    def _failing(self, points: Points, relation: Node) -> list[tuple[Array, float]]:
        defect, slacks = points.defect(relation), points.slacks(relation)
        excess = np.zeros(1) if slacks is None else -slacks.min(1)
        if defect is not None:
            excess = excess + norm(defect)
        share = excess / (self.margins.floor + points.magnitude(relation))
        return [(np.minimum(share - self.margins.failure, 0), 0.9 * self.margins.failure)]

    def descend(self, starts: Array, free: Mask, steps: int) -> Generator[None, None, Array | None]:
        """Move the free coordinates of every start until one is good, or all are stuck."""
        X, axes = starts, np.eye(self.dimension)[free]
        strikes = np.zeros(len(X), int)
        for _ in range(steps):
            widths = 1e-7 * (1 + np.abs(X[:, free]))
            probes = np.concatenate([X[:, None], X[:, None] + widths[:, :, None] * axes], 1)
            values, good = self.residuals(probes.reshape(-1, self.dimension))
            if (good := good[:: len(axes) + 1]).any():
                return X[good.argmax()]
            if not len(axes):
                return None
            yield None
            values = values.reshape(len(X), len(axes) + 1, -1)
            values = values[:, :, np.abs(values).max((0, 1)) > ACCURACY / 100]
            here = values[:, 0]
            slopes = (values[:, 1:] - here[:, None]) / widths[:, :, None]
            trials = np.repeat(X[:, None], len(_DAMPINGS), 1)
            trials[:, :, free] -= _steps(slopes, here, 1 + np.abs(X).max(1))
            values, good = self.residuals(trials.reshape(-1, self.dimension))
            if good.any():
                return trials.reshape(-1, self.dimension)[good.argmax()]
            errors = (values**2).sum(1).reshape(len(X), -1)
            progress = errors.min(1) / (here**2).sum(1)
            strikes = np.where(progress > 0.9, strikes + 1 + (progress > 0.999), 0)
            alive = (strikes < 4) & (progress < 1.5)
            X, strikes = trials[np.arange(len(X)), errors.argmin(1)][alive], strikes[alive]
            if not len(X):
                return None
            yield None
        return None


def _steps(slopes: Array, residuals: Array, reach: Array) -> Array:
    """Starts × dampings × coordinates: Gauss–Newton steps, none much longer than `reach`."""
    U, gains, Vt = np.linalg.svd(slopes, full_matrices=False)
    wanted = (Vt @ residuals[:, :, None]).mT
    pull = np.sqrt((residuals**2).sum(1)) / reach
    damping = _DAMPINGS[:, None] * (gains[:, 0] * np.maximum(pull, gains[:, 0] / 10))[:, None, None]
    steps = (wanted * gains[:, None] / (gains[:, None] ** 2 + damping + 1e-300)) @ U.mT
    longest = np.abs(steps).max(2, keepdims=True) + 1e-300
    limits = reach[:, None, None] * 0.6 ** np.arange(len(_DAMPINGS))[:, None]
    return np.nan_to_num(steps * np.minimum(1, limits / longest))
