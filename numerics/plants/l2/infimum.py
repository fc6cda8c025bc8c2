"""The least L2 gain, by bisection on the Riccati equation of the state-feedback game.

A singular problem (D without full column rank, or a zero on the imaginary axis) has no such
equation. It is approached by charging ε‖x‖ and ε‖u‖ as well, for ε far below rounding.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from flint import fmpq_mat

from numerics.errors import Undecided
from numerics.linalg.minimise import minimise
from numerics.linalg.peak import Peak
from numerics.linalg.peak.loop import GAIN, Array, exact_inverse, hamiltonian, rational
from numerics.linalg.peak.riccati import is_semidefinite, stabilising_solution
from numerics.plants.l2.plant import Matrices
from numerics.plants.l2.sketch import HUGE, Sketch
from numerics.results import Optimum
from numerics.threads import cached_property

BRACKET = 1e-10
DEPTH = 1e-30  # an infimum below this share of a known cost counts as zero
EXCESS = 2e-7  # over the infimum, of the first level at which a gain is sought
TOLERANCE = 8e-6  # the most by which a returned cost may exceed the infimum, relatively
NEGLIGIBLE = 1e-9  # the same for an infimum of zero, against the cost of a moderate gain
NEAR, SECANTS = 1e-2, 8  # how narrow a bracket is bisected before so many secants
REGULAR_BITS, SINGULAR_BITS = 320, 1280


@dataclass(frozen=True, eq=False, kw_only=True)
class Infimum(Optimum):
    """A gain with its own cost, and a `lower_bound` that no stabilising gain gets below."""

    lower_bound: float


def boundary(passes: Callable[[float], bool], low: float, high: float, width: float) -> float:
    """Bisect, on a log scale, between a value that fails and one that passes."""
    while abs(math.log(high / low)) > width:
        middle = math.sqrt(low) * math.sqrt(high)
        low, high = (low, middle) if passes(middle) else (middle, high)
    return high


def crossing(clearance: Callable[[float], float], low: float, high: float, width: float) -> float:
    """The `boundary` of where a function is positive, hastened by secants if it is smooth."""
    known: dict[float, float] = {}

    def passes(x: float) -> bool:
        return known.setdefault(x, clearance(x)) > 0

    high = boundary(passes, low, high, NEAR)
    low = max((x for x in known if x < high), default=low)
    for _ in range(SECANTS):
        (a, at_a), (b, at_b) = list(known.items())[-2:]
        root = b - at_b * (b - a) / (at_b - at_a) if at_a != at_b else math.nan
        if not low < root < high or high < low * (1 + width):
            break
        root = min(max(root, low * (1 + width / 2)), high * (1 - width / 2))  # to close the bracket
        low, high = (low, root) if passes(root) else (root, high)
    return boundary(passes, low, high, width)


class Game:
    """The control minimises, and the disturbance maximises, ∫ ‖y‖² − level · ‖w‖²."""

    def __init__(self, plant: Matrices) -> None:
        self.plant = plant
        rank = fmpq_mat(rational(plant.D).tolist()).rank()
        columns = abs(plant.D).max(axis=0)
        # Columns that are independent only by rounding cannot be exploited by a rounded gain.
        self._by_rounding = np.linalg.matrix_rank(plant.D / np.where(columns, columns, 1)) < rank
        self.has_full_rank = rank == len(columns) and not self._by_rounding
        self._is_regular = False  # as far as is known

    @cached_property
    def least_charge(self) -> float:
        if self.has_full_rank and (self._is_regular or self.gain(HUGE, 0) is not None):
            return 0
        return 2.0**-40 if self._by_rounding else 2.0**-120

    def _blocks(self, charge: float) -> tuple[Array, ...]:
        """A subclass puts exact entries in place of the rounded ones."""
        return self.plant.game(charge)

    def gain(self, level: float, charge: float) -> Array | None:
        """The central gain that keeps the cost below `level`, if any gain does."""
        blocks = tuple(map(rational, self._blocks(charge)))
        bits = SINGULAR_BITS if 0 < charge < 2.0**-20 else REGULAR_BITS
        H = hamiltonian(blocks, GAIN, rational(self.plant.levels(level)), exact_inverse)
        X = stabilising_solution(H, bits)
        if X is None or not is_semidefinite(X, bits):
            return None
        self._is_regular |= not charge
        return self.plant.central_gain(blocks, X, exact_inverse).astype(float)

    def lower_bound(self, reached: float, guess: float | None) -> float:
        """A level just out of reach, or 0. The guess only suggests where to look."""

        def reachable(level: float) -> bool:
            return self.gain(level, self.least_charge) is not None

        if guess and self.has_full_rank:
            near = guess * (1 + BRACKET / 3)
            passes = self.gain(near, 0) is not None
            for width in () if self.least_charge else (0.9, 10, 1e3, 1e7):
                last, near = near, near * (1 + BRACKET * (-width if passes else width))
                if reachable(near) != passes:
                    low, high = sorted([last, near])
                    return boundary(reachable, low, high, BRACKET) * (1 - BRACKET)
        if reachable(DEPTH * reached):
            return 0.0
        return boundary(reachable, DEPTH * reached, 2 * reached, BRACKET) * (1 - BRACKET)

    def moderate_gain(self, level: float) -> Array | None:
        """A gain for this level, under as large a charge as the level leaves room for."""
        if not self.least_charge:
            return self.gain(level, 0)
        charge = boundary(lambda c: self.gain(level, c) is not None, 2, self.least_charge, 0.5)
        return self.gain(level, max(charge / 2, self.least_charge))


def extremity(plant: Matrices, K: Array) -> float:
    """Grows without bound as the gain does, or as a pole nears the imaginary axis."""
    margin = -np.linalg.eigvals(plant.A + plant.B @ K).real.max()
    return float((1 + np.linalg.norm(K)) * (1 + 1 / margin)) if margin > 0 else math.inf


def _descended(plant: Matrices, K: Array, target: float) -> Array:
    def oracle(entries: Array) -> tuple[float, Array]:
        peak = plant.peak(entries.reshape(K.shape), value_only=False)
        return (peak.value, plant.gradient(peak).ravel()) if peak else (np.inf, entries)

    return minimise(oracle, K.ravel(), steps=60, target=target)[0].reshape(K.shape)


class InfimumSearch:
    """The best gain of a stabilisable plant, verified from both sides, in balanced units."""

    def __init__(self, original: Matrices) -> None:
        self.original, (self.plant, self.units) = original, original.balanced()
        self.game, self.sketch = Game(self.plant), Sketch(self.plant)
        start = self.sketch.start
        if start is None or math.isinf(reference := self.plant.cost(start)):
            start = self.game.gain(HUGE, 1)
            reference = math.inf if start is None else self.plant.cost(start)
        if start is None or math.isinf(reference):
            raise Undecided(
                "no stabilising gain survives rounding: (A, B) is nearly unstabilisable"
            )
        self.start, self.reference, guess = start, reference, None
        if reference and self.game.has_full_rank:
            guess = crossing(self.sketch.clearance, DEPTH * reference, 2 * reference, BRACKET / 10)
        self.lower = self.game.lower_bound(reference, guess) if reference else 0.0
        self.is_negligible = bool(self.lower <= NEGLIGIBLE * reference)
        # Floats that found the infimum are likely to find the gains near it as well.
        is_close = guess and abs(guess - self.lower) < EXCESS / 100 * self.lower
        self.is_sketched = bool(is_close and not self.game.least_charge)
        self._peaks: dict[bytes, Peak | None] = {}

    def _gains(self, level: float) -> Iterator[Array | None]:
        if self.is_sketched:
            yield self.sketch.gain(level)
        yield self.game.moderate_gain(level) if level else self.start

    def _verified(self, excess: float) -> Array | None:
        for K in self._gains(level := self.lower + excess):
            if K is not None:
                peak = self._peaks[K.tobytes()] = self.plant.peak(K)
                if peak and peak.value <= level + excess / 2:
                    return K
        return None

    def _settles(self, K: Array | None, looser: Array | None) -> bool:
        """A minimiser exists if the gain stops growing as the level comes down to the infimum."""
        if K is None or looser is None:
            return False
        return extremity(self.plant, K) < 2 * extremity(self.plant, looser)

    @cached_property
    def attained(self) -> bool:
        """For a regular problem this needs no gain to be verified."""
        if not self.is_sketched:
            return self.best.attained
        levels = (self.lower * (1 + t * EXCESS) for t in (1, 1000))
        return self._settles(
            *(next((K for K in self._gains(x) if K is not None), None) for x in levels)
        )

    def _result(self, K: Array, attained: bool) -> Infimum:
        peak, K, unit = self._peaks.get(K.tobytes()), K * self.units.K + 0.0, self.units.cost
        # The units are powers of two, so an exact search need not be repeated.
        if peak and peak.tail is not None:
            cost = self.original.quick_cost(K) or peak.value * unit
        else:
            cost = self.original.cost(K)
        return Infimum(K, cost, attained, lower_bound=self.lower * unit)

    @cached_property
    def best(self) -> Infimum:
        plant, start, lower = self.plant, self.start, self.lower
        excesses = [lower * EXCESS, lower * TOLERANCE / 2] if lower else []
        for excess in excesses + [NEGLIGIBLE * self.reference / 2] * self.is_negligible:
            if (K := self._verified(excess)) is not None:
                break
        else:
            raise Undecided(
                f"the least squared L2 gain is {lower * self.units.cost:.9g}, but the gains that "
                "come close to it are too large or too sensitive to be held in floating point"
            )
        if self.attained if self.is_sketched else self._settles(K, self._verified(1000 * excess)):
            closer = self._verified(excess / 200)
            return self._result(K if closer is None else closer, True)
        if self.game.least_charge:  # the central gain may then be larger than it need be
            local = _descended(plant, start, lower + excess / 200)
            modest = extremity(plant, local) < min(
                extremity(plant, K) / 10, 100 * extremity(plant, start)
            )
            if modest and plant.cost(local) <= lower + excess / 200:
                return self._result(local, True)
        return self._result(K, False)
