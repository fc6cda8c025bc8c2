"""Matrices of balls: any precision, with the true value certain to lie within the radius."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import flint
import numpy as np
from flint import arb, arb_mat

from numerics.errors import Undecided
from numerics.inputs import Array
from numerics.linalg import doubling
from theory.kernel.precision import working_precision

PRECISIONS = [192, 384, 768, 1536, 3072]
T = TypeVar("T")


class NeedsPrecision(ArithmeticError):
    """The balls are too wide to settle the question. The message says which."""


class PrecisionExhausted(Undecided):
    """The highest precision was not enough."""


def with_rising_precision(attempt: Callable[[], T], steps: slice[Any, Any, Any] = slice(None)) -> T:
    """The result of `attempt` at the first precision that is enough for it, among these steps."""
    for bits in PRECISIONS[steps]:
        try:
            with working_precision(bits):
                return attempt()
        except NeedsPrecision as shortfall:
            cause = str(shortfall)
    raise PrecisionExhausted(f"{cause}, even with {bits} bits: the problem is too ill-conditioned")


class Ball:
    """An `arb_mat` with NumPy's operators."""

    __slots__ = ("entries",)

    def __init__(self, entries: Any) -> None:
        self.entries = arb_mat(entries.tolist()) if isinstance(entries, np.ndarray) else entries

    @property
    def shape(self) -> tuple[int, int]:
        return self.entries.nrows(), self.entries.ncols()

    @property
    def T(self) -> Ball:
        return Ball(self.entries.transpose())

    def __add__(self, other: Ball) -> Ball:
        return Ball(self.entries + other.entries)

    def __sub__(self, other: Ball) -> Ball:
        return Ball(self.entries - other.entries)

    def __neg__(self) -> Ball:
        return Ball(-self.entries)

    def __matmul__(self, other: Ball) -> Ball:
        return Ball(self.entries * other.entries)

    dot = __matmul__

    def astype(self, kind: type[float]) -> Array:
        return self.mid().rounded().astype(kind, copy=False)

    def __rmul__(self, factor: Any) -> Ball:
        return Ball(self.entries * factor)

    def mid(self) -> Ball:
        return Ball(self.entries.mid())

    def widened(self, radius: arb) -> Ball:
        rows, cols = self.shape
        return Ball(self.entries + arb_mat(rows, cols, [arb(0, radius.upper())] * (rows * cols)))

    def trace(self) -> arb:
        return self.entries.trace()

    def trace_with(self, other: Ball) -> arb:
        return dot(self, other.T)

    def norm(self) -> arb:
        """The Frobenius norm."""
        square = dot(self, self)
        return square.sqrt() if square > 0 else square.abs_upper().sqrt().union(arb(0))

    def radius(self) -> arb:
        """A bound on the distance from the midpoint, in the Frobenius norm."""
        return (self - self.mid()).norm().upper()

    def inverse(self) -> Ball:
        try:
            return Ball(self.entries.inv())
        except ZeroDivisionError:
            raise NeedsPrecision("a matrix cannot be told from a singular one") from None

    def rounded(self) -> Array:
        entries = [0.0 if x.contains(0) else float(x) for x in self.entries.entries()]
        return np.array(entries).reshape(self.shape)

    def is_definite(self) -> bool:
        """True only if every symmetric matrix in the ball is positive definite."""
        M, size = self.entries, self.shape[0]
        for k in range(size):
            if not M[k, k] > 0:
                return False
            column = arb_mat(size, 1, [M[i, k] if i > k else 0 for i in range(size)])
            M = M - column * (column.transpose() / M[k, k])
        return True

    def largest_eigenvalue(self) -> arb:
        """Of a positive semidefinite matrix, from λᵏ ≤ tr(Mᵏ) ≤ n λᵏ for k = 2⁴⁸."""
        power, squarings = self, 48
        for _ in range(squarings):
            power = power @ power
        trace = power.trace()
        if trace.is_zero():
            return trace
        if not trace > 0:
            raise NeedsPrecision("an eigenvalue cannot be enclosed")
        return (trace.log().union((trace / self.shape[0]).log()) / 2**squarings).exp()


def dot(M: Ball, N: Ball) -> arb:
    left, right = M.entries.entries(), N.entries.entries() if N is not M else None
    row = arb_mat(1, len(left), left)
    return (row * (arb_mat(len(left), 1, right) if right else row.transpose()))[0, 0]


def identity(size: int) -> Ball:
    matrix = arb_mat(size, size)
    for i in range(size):
        matrix[i, i] = 1
    return Ball(matrix)


def unit() -> arb:
    """The relative rounding error at the current precision."""
    return arb(2) ** -flint.ctx.prec


class Midpoints:
    """Doubling in high precision. Radii would only grow, so they are dropped."""

    identity = staticmethod(identity)

    def inverse(self, M: Ball) -> Ball:
        right = identity(M.shape[0]).entries
        return Ball(M.entries.mid().solve(right, nonstop=True, algorithm="approx"))

    def symmetric(self, left: Ball, right: Ball, plus: Ball | None = None) -> Ball:
        return left @ right if plus is None else left @ right + plus

    def dot(self, M: Ball, N: Ball) -> arb:
        return dot(M, N).mid()

    def sqrt(self, x: arb) -> arb:
        return x.sqrt().mid()

    def riccati(self, A: Ball, G: Ball, Q: Ball, discrete: bool) -> Ball:
        return doubling.riccati(self, A.mid(), G.mid(), Q.mid(), discrete)

    def until_negligible(self, step: doubling.Step, *state: Ball) -> Sequence[Ball]:
        small = unit()
        for _ in range(flint.ctx.prec // 2):
            state = tuple(M.mid() for M in step(*state))
            if not small < self.dot(state[0], state[0]) < 1 / small:
                break
        return state
