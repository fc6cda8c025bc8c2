"""The peak in floating point: climb to a local maximum, then show that none is higher.

The modes show it if they can. Otherwise the Hamiltonian is asked where the level is crossed.
"""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from math import copysign, inf
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from numerics.inputs import EPSILON
from numerics.linalg import dense
from numerics.linalg.peak.loop import Array, Loop, Peak, Supply, hamiltonian, state_units
from numerics.linalg.peak.modes import MARGIN, Modes, top

LONG_EPSILON = float(np.finfo(np.longdouble).eps)  # on some machines no less than EPSILON
BLUNT = 1e-9  # a `condition` so low that an overestimate of it does no harm
BESIDE = 1e-6  # how far from a peak its curvature is measured, in distances from the poles


def _solved(M: Array, B: Array) -> tuple[Array, Array]:
    """M⁻¹ and M⁻¹ B. The product would not be backward stable, as the error estimate assumes."""
    factors, pivots, solution, failed = lapack.zgesv(M, B)
    if failed:
        raise np.linalg.LinAlgError("singular matrix")
    return lapack.zgetri(factors, pivots, 32 * len(M), True)[0], solution


def _climb(rise: Callable[[float], float], start: float, step: float) -> float:
    """A local maximum near `start`, found as a zero of the slope, which fixes it sharply."""
    if not 0 < start < inf:
        return start
    accuracy, far, at_far = 1e-9 * step, start, rise(start)
    for _ in range(30):
        near, at_near = far, at_far
        far, step = max(near + copysign(step, at_near), near / 16), 2 * step
        if ((at_far := rise(far)) > 0) != (at_near > 0):
            break
        if far < accuracy:  # by symmetry, zero is stationary
            return 0.0
    else:
        return start
    for _ in range(60):  # the false position of Anderson and Björck
        new = far - (far - near) * (at_far / (at_far - at_near))
        if not abs(new - far) > accuracy:
            break
        if ((at_new := rise(new)) > 0) != (at_far > 0):
            near, at_near = far, at_far
        else:
            at_near *= 1 - at_new / at_far if abs(at_new) < abs(at_far) else 0.5
        far, at_far = new, at_new
    return new


class FormAtFrequency(NamedTuple):
    peak: Peak
    rise: float  # half the slope of the value
    error: float
    plain_error: float  # before any refinement
    form: Array


class FloatSearch:
    """The frequency response of a balanced loop, with a running estimate of its rounding error."""

    def __init__(self, loop: Loop, supply: Supply, tolerance: float) -> None:
        self.loop, self.supply, self.tolerance = loop, supply, tolerance
        units = np.ones((max(loop.matrix.shape), 1))
        units[: loop.states, 0] = state_units(*loop.blocks(loop.magnitude)[:3])
        self.row_units, self.column_units = (units[:count] for count in loop.matrix.shape)
        self.rescale = self.column_units.T / self.row_units
        self.blocks = loop.blocks(loop.matrix * self.rescale)
        self.sizes = list(map(dense.frobenius, loop.blocks(loop.magnitude * self.rescale)))
        self.modes = Modes(self.blocks, supply, self.sizes)
        self.poles = self.modes.poles
        self.known: dict[float, FormAtFrequency] = {}
        self.sharpness = 0.0  # the largest resolvent met: one over the narrowest feature
        self.speed = self.sizes[0]  # the norm of the matrices whose eigenvalues are relied on
        self.best = -inf

    @property
    def condition(self) -> float:
        """How far rounding moves poles and level crossings, against the narrowest feature."""
        return float(EPSILON * self.speed * self.sharpness)

    def at(self, frequency: float) -> FormAtFrequency:
        """From the resolvent itself, refined if it may be the peak and float64 falls short."""
        if frequency in self.known:
            return self.known[frequency]
        (F, B, C, D), (size_F, size_B, size_C, size_D) = self.blocks, self.sizes
        if frequency < inf:
            resolvent, state = _solved(1j * frequency * dense.identity(len(F)) - F, B)
        else:
            resolvent, state = 0j * F, 0j * B
        costate, T = C.dot(resolvent), D + C.dot(state)
        sharpness, x, y, size = [blas.dznrm2(M.ravel("K")) for M in (resolvent, state, costate, T)]
        if not sharpness + size * size < inf:
            raise np.linalg.LinAlgError("the response overflows")
        value, worst = top(form := self.supply.form(T))
        drift = EPSILON * (y * (size_F * x + size_B) + size_C * x + size_D)
        error = plain_error = self.supply.error(size, drift) if drift < inf else inf
        self.sharpness, self.best = max(self.sharpness, sharpness), max(self.best, value)
        allowed = self.tolerance * abs(value)
        is_refined = error > max(allowed / 4, (self.best - value) / 2)
        if self.loop.extended and is_refined:
            F, B, C, D = self.loop.blocks(self.loop.extended() * self.rescale)
            shift = np.clongdouble(1j * frequency)
            left_over = (B + F.dot(state) - shift * state).astype(complex)
            T = (D + C.dot(state) + costate.dot(left_over)).astype(complex)
            state = state + resolvent.dot(left_over)
            value, worst = top(form := self.supply.form(T))
            error *= LONG_EPSILON / EPSILON + self.condition
            error += self.supply.error(size, 4 * EPSILON * size)
        output = self.supply.cross * worst if self.supply.cross else T.dot(worst)
        state, row = state.dot(worst), output.conj().T.dot(costate)
        if self.loop.extended and is_refined:
            left_over = output.conj().T.dot(C) + row.dot(F) - shift * row
            row += left_over.astype(complex).dot(resolvent)
        costate = row.conj().T
        signals = np.concatenate([state, worst]) * self.column_units
        adjoints = np.concatenate([costate, output]) / self.row_units
        peak = Peak(value, frequency, signals, adjoints, rough=plain_error > allowed)
        rise = float(np.vdot(costate, state).imag)
        return self.known.setdefault(
            frequency, FormAtFrequency(peak, rise, error, plain_error, form)
        )

    def value(self, frequency: float) -> float:
        return self.at(frequency).peak.value

    def rise(self, frequency: float) -> float:
        return self.at(frequency).rise

    def _distance(self, frequency: float) -> float:
        return min(abs(1j * frequency - self.poles).tolist())

    def by_modes(self) -> Peak | None:
        """The global peak, if the loop is stable and its modes settle it."""
        modes = self.modes
        start = modes.likeliest(modes.grid, modes.on_grid) if modes.error < inf else None
        for _ in range(3):
            if start is None:
                break
            frequency = _climb(modes.rise, start, self._distance(start) / 8)
            distance = self._distance(frequency)
            peak, rise, error, *_ = self.at(frequency)
            if abs(rise) * distance > error + 2e-12 * abs(peak.value):  # the modes misplaced it
                frequency = _climb(self.rise, frequency, distance / 1000)
                peak, rise, error, *_ = self.at(frequency)
            if not error < self.tolerance * abs(peak.value):
                break
            start = modes.rival(peak, rise)
            if start == frequency:
                return peak
        return None

    def placed(self, frequency: float, accuracy: float) -> Peak | None:
        """The peak near this frequency, if floats fix its place and its worst input so well.

        The place is in doubt on a flat top, and the input if the next eigenvalue is close.
        """
        search = copy(self)
        search.known, step = dict(self.known), BESIDE * self._distance(frequency)
        for _ in range(3):
            peak, rise, error, _, form = search.at(frequency)
            size, blur, move = abs(peak.value), error / abs(peak.value), 0.0
            if frequency < inf:
                distance = self._distance(frequency)
                beside = search.at(frequency + step)
                bend = (rise - beside.rise - (error + beside.error) / distance) / step
                if bend <= 0:
                    blur = inf
                elif frequency:  # by symmetry, zero is stationary
                    move = rise / bend
                    blur += (abs(move) + error / distance / bend) / distance
            if len(form) > 1:  # any input of those that tie gives a subgradient
                gaps = peak.value - np.linalg.eigvalsh(form)[:-1]
                blur *= size / gaps.min(initial=size, where=gaps > MARGIN * size)
            if blur <= accuracy:
                return peak
            if not abs(move) < step:
                break
            frequency, search.tolerance, search.known = frequency + move, 0.0, {}  # refine all
        return None

    def survey(self) -> float:
        """Where the level test should start. The sharpness is noted at every pole."""
        upper = self.poles[self.poles.imag >= 0]
        radii, resonances = abs(upper), upper.imag[upper.imag > 0]
        frequencies = np.concatenate([[0], resonances, radii, 0.7 * radii])
        factors = self.modes.factors(frequencies)
        resolvents = abs(factors).dot(self.modes.conditions)
        blunt = EPSILON * self.speed * resolvents < BLUNT
        self.sharpness = resolvents.max(initial=self.sharpness, where=blunt)
        starts = [self.modes.likeliest(frequencies[blunt], factors[blunt])] if blunt.any() else []
        return max([0.0, inf, *starts, *frequencies[~blunt].tolist(), *self.known], key=self.value)

    def by_levels(self, start: float) -> Peak | None:
        """The global peak, or None if the level test does not settle."""
        rise = self.modes.rise if self.modes.is_sharp else self.rise
        for _ in range(30):
            frequency = _climb(rise, start, self._distance(start) / 8)
            best, sampled = self.value(frequency), self.value(start)
            if best < sampled - 1e-13 * abs(sampled):
                frequency, best = start, sampled
            level = best + MARGIN * abs(best)
            H = hamiltonian(self.blocks, self.supply, level, np.linalg.inv)
            # Rounding may push a crossing off the axis, but not half way to the nearest pole.
            roots = np.linalg.eigvals(H)
            roots = roots[roots.imag >= 0]
            room = abs(1j * roots.imag[:, None] - self.poles).min(1)
            crossings = np.sort(np.append(roots.imag[2 * abs(roots.real) <= room], 0))
            low, high = crossings[:-1], crossings[1:]
            between = np.concatenate([(low + high) / 2, np.sqrt(low * high)[high > 2 * low]])
            start = max([0.0, inf, *between.tolist()], key=self.value)
            if self.value(start) <= level:
                n = len(self.poles)
                coupling = np.sqrt(dense.frobenius(H[:n, n:]) * dense.frobenius(H[n:, :n]))
                self.speed = max(self.speed, dense.frobenius(H[:n, :n]) + coupling)
                return self.at(frequency).peak
        return None

    def is_settled(self, peak: Peak) -> bool:
        """Whether the level test, which is in float64, can have missed nothing of weight.

        Refined values count only if the peak stands clear of all else by more than plain errors.
        """
        ceiling = peak.value + self.tolerance * abs(peak.value)
        if not (self.condition < 100 * self.tolerance and peak.value):
            return False
        if all(x.peak.value + x.plain_error < ceiling for x in self.known.values()):
            return True
        beside = self._distance(peak.frequency) / 100
        for frequency in (peak.frequency + beside, abs(peak.frequency - beside)):
            self.at(frequency)
        return all(
            x.peak.value + (x.error if abs(w - peak.frequency) < beside / 2 else 10 * x.plain_error)
            < ceiling
            for w, x in self.known.items()
        )
