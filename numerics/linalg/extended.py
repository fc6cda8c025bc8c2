"""One system in double-double, on BLAS: the functions of `dense`, good to about 100 bits.

Its Lyapunov and Riccati solvers are only those of float64. The caller corrects their solutions
from residuals, which are formed here in full precision.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from numerics.inputs import EPSILON, Array
from numerics.linalg import dense

UNIT = 2.0**-100
CORRECTIONS = 2
ENTRYWISE = False
SLICES = 3
LONG_UNIT = float(np.finfo(np.longdouble).eps)  # where it is that of float64, it goes unused
MOST_LONG_ROWS = 24  # BLAS has no long double

sqrt, least, trace, trace_of_product = dense.sqrt, dense.least, dense.trace, dense.trace_of_product


def _two_sum(a: Array, b: Array) -> tuple[Array, Array]:
    total = a + b
    b_part = total - a
    return total, (a - (total - b_part)) + (b - b_part)


def _slice_bits(terms: int) -> int:
    """So many bits may each factor have, if a sum of products is to be exact."""
    return (52 - (terms - 1).bit_length()) // 2


class Wide:
    """The matrix head + tail. Each of its `slices` adds some 22 bits to its products."""

    __array_ufunc__ = None

    def __init__(self, head: Array, tail: Array | None = None, slices: int = SLICES) -> None:
        self.head, self.tail = head, np.zeros(head.shape) if tail is None else tail
        self.shape, self.slices = head.shape, slices

    @property
    def T(self) -> Wide:
        return Wide(self.head.T, self.tail.T, self.slices)

    def astype(self, kind: type[float]) -> Array:
        return (self.head + self.tail).astype(kind, copy=False)

    def trace(self) -> float:
        return math.fsum([*self.head.diagonal().tolist(), *self.tail.diagonal().tolist()])

    def _joined(self, head: Array, tail: Array) -> Wide:
        """Short of full precision, a tail may be as large as what the slices leave."""
        return Wide(*(_two_sum(head, tail) if self.slices == SLICES else (head, tail)), self.slices)

    def __add__(self, other: Wide) -> Wide:
        head, error = _two_sum(self.head, other.head)
        return self._joined(head, error + (self.tail + other.tail))

    def __neg__(self) -> Wide:
        return Wide(-self.head, -self.tail, self.slices)

    def __sub__(self, other: Wide) -> Wide:
        return self + -other

    def __rmul__(self, factor: float) -> Wide:
        return self.dot(Wide(factor * dense.identity(self.shape[1])))

    def _slices(self) -> tuple[list[Array], list[Array]]:
        """Leading parts so short that BLAS multiplies them exactly, and what each leaves."""
        bits = _slice_bits(self.shape[1])
        exponent = np.frexp(np.abs(self.head).max(1, keepdims=True))[1]
        rest, slices, rests = self.head, [], [self.head]
        for k in range(1, self.slices + 1):
            rounder = np.ldexp(1.5, exponent + 52 - k * bits)
            slices.append((rest + rounder) - rounder)
            rest = rest - slices[-1]
            rests.append(rest + self.tail)
        return slices, rests

    def dot(self, other: Wide, times: Callable[[Array, Array], Array] = np.dot) -> Wide:
        """The error-free splitting of Ozaki, Ogita, Oishi and Rump."""
        (left, left_rests), (right, right_rests) = self._slices(), other.T._slices()
        head, tail = times(left[0], right[0].T), times(left_rests[-1], other.head + other.tail)
        for i, part in enumerate(left):
            tail += times(part, right_rests[self.slices - i].T)
            for other_part in right[not i : self.slices - i]:
                head, error = _two_sum(head, times(part, other_part.T))
                tail += error
        return self._joined(head, tail)

    def trace_with(self, other: Wide) -> float:
        """The trace of the product, from its diagonal alone."""
        diagonal = self.dot(other, lambda M, N: np.vecdot(M, N.T))
        return math.fsum([*diagonal.head.tolist(), *diagonal.tail.tolist()])


class Precision(NamedTuple):
    """An arithmetic for residuals: how a float64 matrix enters it, and its rounding error."""

    widened: Callable[[Array], Any]
    unit: float


def precisions(rows: int, gain: float) -> Iterator[Precision]:
    """Those that beat float64 by this factor, the cheapest first, and at last the best."""
    if rows <= MOST_LONG_ROWS and LONG_UNIT * max(gain, 2) < EPSILON:
        yield Precision(partial(np.asarray, dtype=np.longdouble), LONG_UNIT)
    for slices in (1, 2):
        unit = 4 * EPSILON * 2.0 ** (-slices * _slice_bits(rows))
        if unit * gain < EPSILON or slices == 2:
            yield Precision(partial(Wide, slices=slices), unit)


def identity(size: int) -> Wide:
    return Wide(dense.identity(size))


def inverse(M: Wide) -> Wide:
    guess = Wide(dense.inverse(M.head))
    for _ in range(CORRECTIONS):
        guess = guess + Wide(guess.head @ (identity(M.shape[0]) - M.dot(guess)).head)
    return guess


def symmetric(left: Wide, right: Wide, plus: Wide | None = None) -> Wide:
    return left.dot(right) if plus is None else left.dot(right) + plus


def dot(M: Wide, N: Wide) -> float:
    return M.trace_with(N.T)


def norm(M: Wide) -> float:
    return dense.norm(M.head)


def dual_norm(M: Wide) -> float:
    return dense.dual_norm(M.head)


def inverse_norm(M: Wide) -> float:
    return norm(inverse(M))


def indefinite(M: Wide) -> float:
    """0 only if M is positive definite by more than its tail."""
    margin = 2 * len(M.head) * EPSILON
    return dense.indefinite(M.head - np.diag(margin * M.head.diagonal()))


def solver(F: Wide, *how: Any) -> Callable[[Wide, bool], Wide]:
    solve = dense.solver(F.head, *how)
    return lambda W, transposed: Wide(solve(W.head, transposed))


def riccati(A: Wide, G: Wide, Q: Wide, *how: Any) -> Wide:
    return Wide(dense.riccati(A.head, G.head, Q.head, *how))
