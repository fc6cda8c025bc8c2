"""Levenberg–Marquardt descent to where relations hold, and negated ones fail, by a margin."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from theory.anatomy import denied
from theory.kernel.syntax import Node, count
from theory.search.instances.facts import ReducedFacts
from theory.search.instances.floats import Points, Sizes
from theory.search.instances.operations import Array, Mask, norm

ACCURACY = 1e-12
LEAST_ROOM = 1e-5  # of a margin; less may be rounding error
_DAMPINGS = np.array([1e-12, 1e-6, 1e-4, 1e-3, 1e-2, 0.1, 1, 10])


@dataclass(frozen=True)
class Margins:
    strict: float  # how far inside the open relations to aim
    weak: float  # the same for ⪰; 0 where the facts may leave no room
    failure: float  # by what part of its terms' size a negated relation must fail
    floor: float  # added to that size; the smaller, the less is gained by shrinking everything
    local: bool = False  # size the terms of ⪰ along its weakest direction alone

    def scaled(self, factor: float) -> Margins:
        strict, weak, failure = (factor * m for m in (self.strict, self.weak, self.failure))
        return replace(self, strict=strict, weak=weak, failure=failure)


MARGINS = (
    Margins(strict=0.1, weak=0.1, failure=0.03, floor=0.1),
    Margins(strict=0.1, weak=0, failure=0.01, floor=1),
    Margins(strict=0.01, weak=0.01, failure=1e-3, floor=0.01),
    Margins(strict=0.5, weak=0, failure=0.2, floor=1),
    Margins(strict=0.02, weak=0.02, failure=1e-3, floor=100),
    Margins(strict=1e-3, weak=1e-3, failure=1e-5, floor=0.01),
    Margins(strict=0.01, weak=0, failure=1e-3, floor=0.1),
    Margins(strict=0.01, weak=0.01, failure=0.1, floor=1e-4, local=True),
    Margins(strict=1e-3, weak=1e-3, failure=0.01, floor=1e-6, local=True),
)


class Landscape:
    """The free variables of a reduction as one vector, and how far a vector is from the facts."""

    def __init__(self, reduction: ReducedFacts, sizes: Sizes, margins: Margins) -> None:
        self.reduction, self.sizes, self.margins = reduction, sizes, margins
        self.places: dict[Node, np.ndarray] = {}  # the coordinate of each entry
        self.dimension = 0
        for x in reduction.variables:
            rows, cols = count(x.rows, sizes), count(x.cols, sizes)
            i, j = np.indices((rows, cols))
            low, high = np.minimum(i, j), np.maximum(i, j)
            place = high * (high + 1) // 2 + low if x in reduction.symmetric else i * cols + j
            self.places[x] = self.dimension + place
            self.dimension += int(place.max()) + 1

    def coordinates(self, variables: Iterable[Node]) -> Mask:
        chosen = np.zeros(self.dimension, bool)
        for x in variables:
            chosen[self.places[x]] = True
        return chosen

    def vectors(self, points: Points) -> Array:
        vectors = np.zeros((points.count, self.dimension))
        for x, place in self.places.items():
            vectors[:, place] = points.value(x)
        return vectors

    def residuals(self, vectors: Array) -> tuple[Array, Array]:
        """Points × k numbers to drive to zero; and for each point, the least part of a margin
        that it keeps. That is positive where the facts hold, and 1 where the residuals vanish."""
        values = {x: vectors[:, place] for x, place in self.places.items()}
        points = Points(self.sizes, values, len(vectors))
        columns: list[Array] = [np.zeros((len(vectors), 1))]
        room = np.ones(len(vectors))
        for fact in self.reduction.facts:
            failing = denied(fact)
            for M, kept in self._failing(points, failing) if failing else self._met(points, fact):
                columns.append(points.spread(M).reshape(len(vectors), -1))
                room = np.minimum(room, kept)
        return np.nan_to_num(np.concatenate(columns, 1), nan=1e30).clip(-1e30, 1e30), room

    def _met(self, points: Points, relation: Node) -> Iterator[tuple[Array, Array]]:
        defect = points.defect(relation)
        is_symmetric = relation.op != "equal" and relation.args[0] in self.reduction.symmetric
        if defect is not None and not is_symmetric:
            is_met = norm(defect) <= ACCURACY * (1 + points.magnitude(relation))
            yield defect, np.where(is_met, 1, -1)
        margin = self.margins.weak if relation.op == "psd" else self.margins.strict
        if relation.op in ("psd", "pd") and defect is not None:
            # The negative part as a matrix stays smooth where eigenvalues cross.
            slacks, V = np.linalg.eigh(points.symmetric_part(relation))
            short = (V * np.minimum(slacks - margin, 0)[:, None]) @ V.mT
        elif (found := points.slacks(relation)) is not None:
            slacks, short = found, np.minimum(found - margin, 0).sum(1)
        else:
            return
        least = slacks.min(1)
        yield short, least / margin if margin else np.where(least >= -ACCURACY, 1, -1)

    def _failing(self, points: Points, relation: Node) -> Iterator[tuple[Array, Array]]:
        defect, slacks = points.defect(relation), points.slacks(relation)
        excess = np.zeros(1) if slacks is None else -slacks.min(1)
        if defect is not None:
            excess = excess + norm(defect)
        size = points.magnitude(relation)
        if self.margins.local and relation.op in ("psd", "pd") and defect is not None:
            size = points.local_magnitude(relation) + 1e-6 * size
        share = excess / (self.margins.floor + size)
        yield np.minimum(share - self.margins.failure, 0), share / self.margins.failure

    def descend(self, starts: Array, free: Mask, steps: int) -> Generator[None, None, Array | None]:
        """Move the free coordinates of every start until one keeps half its margins.

        If all get stuck first, the answer is the point that kept most, if it kept any.
        """
        X, axes = starts, np.eye(self.dimension)[free]
        strikes = np.zeros(len(X), int)
        best, most = None, LEAST_ROOM

        def measured(batch: Array) -> Array:
            nonlocal best, most
            vectors = batch.reshape(-1, self.dimension)
            values, room = self.residuals(vectors)
            room = np.nan_to_num(room, nan=-1)
            if room.max() > most:
                best, most = vectors[room.argmax()], room.max()
            return values.reshape(*batch.shape[:2], -1)

        measured(X[None])
        for _ in range(steps):
            if most >= 0.5 or not len(X) or not len(axes):
                break
            reach = 1 + np.abs(X).max(1)
            widths = 1e-7 * (0.1 + np.abs(X[:, free]))
            probes = np.concatenate([X[:, None], X[:, None] + widths[:, :, None] * axes], 1)
            values = measured(probes)
            yield None
            values = values[:, :, np.abs(values).max((0, 1)) > ACCURACY / 100]
            if not values.size:
                break
            here = values[:, 0]
            slopes = (values[:, 1:] - here[:, None]) / widths[:, :, None]
            trials = np.repeat(X[:, None], len(_DAMPINGS), 1)
            trials[:, :, free] -= _steps(slopes, here, reach)
            errors = (measured(trials) ** 2).sum(2)
            progress = errors.min(1) / (here**2).sum(1)
            moved = trials[np.arange(len(X)), errors.argmin(1)]
            striding = (progress < 1) & (np.abs(moved - X).max(1) > reach / 2) & (reach < 1e8)
            strikes = np.where((progress < 0.99) | striding, 0, strikes + 1 + (progress > 0.9999))
            alive = (strikes < 4) & (progress < 1.5)
            X, strikes = moved[alive], strikes[alive]
            yield None
        return best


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
