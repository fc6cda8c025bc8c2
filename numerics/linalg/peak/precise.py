"""The peak with no doubt left: level crossings are the isolated roots of an exact polynomial."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
from flint import acb, acb_mat, arb, fmpq, fmpq_mat, fmpq_poly

from numerics.errors import Undecided
from numerics.linalg.balls import NeedsPrecision, with_rising_precision
from numerics.linalg.peak.loop import Array, Loop, Peak, Supply, exact_inverse, hamiltonian
from theory.kernel.precision import working_precision

BITS = 320
MARGIN = fmpq(1, 2**100)
TIE = fmpq(1, 10**12)  # peaks this close, relatively, count as tied
CLEAR = 1e-6  # with this relative gap, one step of inverse iteration gives an eigenvalue 60 digits
FEW_INPUTS = 3


def axis_frequencies(H: Array) -> list[arb]:
    """Every ω ≥ 0 such that jω is an eigenvalue of the rational Hamiltonian matrix H."""
    in_squares: Any = fmpq_poly(fmpq_mat(H.tolist()).charpoly().coeffs()[::2])
    roots = [root for root, _ in in_squares.complex_roots() if root.imag.is_zero()]
    return sorted((-root.real).sqrt().mid() for root in roots if root.real <= 0)


def _short(level: fmpq) -> fmpq:
    """Rounded up so that its inverse has few digits, which keeps the exact polynomial small."""
    with working_precision(110):
        return 1 / arb(1 / level).lower().fmpq()


def _adjoint(M: acb_mat) -> acb_mat:
    return M.conjugate().transpose()


def _largest(form: acb_mat) -> fmpq:
    """The largest eigenvalue. If it stands clear, refining its vector from floats is quickest."""
    if form.nrows() > FEW_INPUTS and np.isfinite(rough := _rounded(form)).all():
        values, vectors = np.linalg.eigh(rough)
        if min(values[-1] - values[-2], abs(values[-1])) > CLEAR * abs(values).max() + 1e-250:
            guess = acb_mat(vectors[:, -1:].tolist())
            return _quotient(form, _leading(form, guess, _quotient(form, guess)))
    return max(value.real.mid() for value in form.mid().eig(algorithm="approx")).fmpq()


def _quotient(form: acb_mat, vector: acb_mat) -> fmpq:
    row = _adjoint(vector)
    return ((row * form * vector)[0, 0] / (row * vector)[0, 0]).real.mid().fmpq()


def _leading(form: acb_mat, guess: acb_mat, level: fmpq) -> acb_mat:
    """The unit vector of the simple eigenvalue at this level, by a step of inverse iteration."""
    shifted = form.mid()
    for i in range(form.nrows()):
        shifted[i, i] -= level + abs(level) * MARGIN
    vector = shifted.mid().solve(guess, algorithm="approx")
    return (vector / (_adjoint(vector) * vector)[0, 0].real.sqrt()).mid()


def _rounded(*stacked: acb_mat) -> Array:
    return np.array([row for M in stacked for row in M.tolist()], dtype=complex)


class ExactSearch:
    """The frequency response of a stable loop, from its rational entries."""

    def __init__(self, loop: Loop, supply: Supply, hints: Iterable[float] = ()) -> None:
        self.blocks, self.supply = loop.blocks(loop.exact), supply
        self.matrices = [fmpq_mat(block.tolist()) for block in self.blocks]
        self.identity = fmpq_mat(np.eye(loop.states, dtype=int).tolist())
        self.vanishes = all(entry == 0 for entry in self.blocks[3].flat) and self._is_cut()
        with working_precision(BITS):
            self.level, self.frequency = self._highest(
                [0, np.inf, *(set(hints) - {0, np.inf} or [1])]
            )

    def _is_cut(self) -> bool:
        """No input reaches the output through the state."""
        F, reached, C, _ = self.matrices
        for _ in range(F.nrows()):
            if any((C * reached).entries()):
                return False
            reached = F * reached
        return True

    def _resolvent(self, frequency: arb, right: acb_mat, adjoint: bool = False) -> acb_mat:
        if not frequency.is_finite():
            return right * 0
        shifted = acb_mat(self.identity) * acb(0, frequency) - acb_mat(self.matrices[0])
        return (_adjoint(shifted) if adjoint else shifted).solve(right, nonstop=True)

    def _response(self, frequency: arb) -> tuple[acb_mat, acb_mat, acb_mat]:
        def attempt() -> tuple[acb_mat, acb_mat]:
            B, C, D = map(acb_mat, self.matrices[1:])
            state = self._resolvent(frequency, B)
            T = D + C * state
            size = max(abs(entry).mid() for entry in T.mid().entries())
            # A response that is exactly zero has no relative accuracy.
            allowed = size * 2.0**-160 + arb(2) ** -2200
            if not all(entry.rad() <= allowed for entry in T.entries()):
                raise NeedsPrecision("the frequency response cannot be computed accurately")
            return state, T.mid()

        state, T = with_rising_precision(attempt, slice(1, None))
        return (
            state,
            T,
            (T + _adjoint(T)) * self.supply.cross if self.supply.cross else (_adjoint(T) * T),
        )

    def _value(self, frequency: arb) -> fmpq:
        return _largest(self._response(frequency)[2])

    def _between_crossings(self, level: fmpq) -> list[arb]:
        crossings = axis_frequencies(hamiltonian(self.blocks, self.supply, level, exact_inverse))
        means = [((low + high) / 2, (low * high).sqrt()) for low, high in pairwise(crossings)]
        return [mean.mid() for pair in means for mean in pair]

    def _polished(self, value: fmpq, frequency: arb) -> tuple[fmpq, arb]:
        """After a few of Newton's steps, which are cheap, the first level is often the last."""
        for _ in range(6 * (frequency.is_finite() and frequency > 0)):
            step = frequency * 2.0**-70
            below, above = (self._value((frequency + h).mid()) for h in (-step, step))
            if not (bend := 2 * value - below - above) > 0:
                break
            moved = abs(frequency + step * (above - below) / (2 * bend)).mid()
            if (gain := self._value(moved) - value) > 0:
                value, frequency = value + gain, moved
            if gain < abs(value) / 2**70:
                break
        return value, frequency

    def _highest(self, hints: list[float]) -> tuple[fmpq, arb]:
        if self.vanishes:
            return fmpq(0), arb(0)
        candidates = [arb(hint) for hint in hints]
        best, frequency = max(((self._value(w), w) for w in candidates), key=lambda pair: pair[0])
        best, frequency = self._polished(best, frequency)
        for _ in range(200):
            level = _short(best + MARGIN * (abs(best) or MARGIN))
            for candidate in self._between_crossings(level):
                if (value := self._value(candidate)) > best:
                    best, frequency = value, candidate
            if best <= level:
                return level if best else best, frequency
        raise Undecided("the search for the peak over frequency did not settle")

    def at(self, frequency: arb) -> Peak:
        with working_precision(BITS):
            state, T, form = self._response(frequency)
            largest, (values, vectors) = _largest(form), np.linalg.eigh(_rounded(form))
            top = values >= values[-1] - float(TIE) * abs(values[-1])
            worst = acb_mat(vectors[:, top][:, ::-1].tolist())
            if top.sum() == 1 < len(top) and values[-1]:
                worst = _leading(form, worst, largest)  # floats blur it if the next is close
            output = worst * self.supply.cross if self.supply.cross else T * worst
            costate = self._resolvent(frequency, _adjoint(acb_mat(self.matrices[2])) * output, True)
            adjoints = _rounded(costate, output)
            exact = acb_mat([*costate.tolist(), *output.tolist()])
            return Peak(
                float(largest),
                float(frequency),
                _rounded(state * worst, worst),
                adjoints,
                _rounded(exact - acb_mat(adjoints.tolist())),
            )

    def highest(self) -> Peak:
        return self.at(self.frequency)

    def ties(self) -> list[Peak]:
        """The highest peak and those that tie with it, by frequency."""
        if not self.level:
            return [self.highest()]
        floor = _short(self.level - TIE * abs(self.level))
        with working_precision(BITS):
            edges = axis_frequencies(hamiltonian(self.blocks, self.supply, floor, exact_inverse))
            inside = [((low + high) / 2).mid() for low, high in pairwise(edges)]
            if not edges:  # an all-pass loop ties everywhere, so sample the band of its poles
                poles = abs(np.linalg.eigvals(self.blocks[0].astype(float)))
                inside = list(map(arb, np.geomspace(poles.min() / 100, poles.max() * 100, 400)))
            candidates = [arb(0), *inside, arb(np.inf)]
            return [self.at(w) for w in candidates if self._value(w) >= floor]
