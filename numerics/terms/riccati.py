"""`care` and `dare` in any arithmetic: Newton's method from SciPy's solution."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg
from flint import ctx

from numerics import inputs
from numerics.errors import InputError, Undecided
from numerics.inputs import Array
from numerics.linalg.balls import Ball, NeedsPrecision
from numerics.terms import balls, floats
from numerics.terms.operation import Forms, Operation, Value

MAX_STEPS = 12


class Riccati(NamedTuple):
    discrete: bool

    def forms(self) -> Forms:
        rounded = floats.one_by_one(self._in_floats)
        return Forms(rounded, self._in_balls, self._adjoint, units="aA aB AA BB AA")

    def _loop(self, at: Operation, X: Value, A: Value, B: Value, R: Value) -> tuple[Value, ...]:
        """The curvature's inverse, the gain of u = −K x that is best against X, and its loop."""
        softness = at.apply("inv", R + B.T @ X @ B if self.discrete else R)
        K = softness @ (B.T @ X @ A if self.discrete else B.T @ X)
        return softness, K, A - B @ K

    def _solved(self, at: Operation, F: Value, W: Value) -> Value:
        return at.apply("dlyap" if self.discrete else "lyap", F, W)

    def _step(self, at: Operation, X: Value, A: Value, B: Value, Q: Value, R: Value) -> Value:
        _, K, F = self._loop(at, X, A, B, R)
        flow = F.T @ X @ F - X if self.discrete else F.T @ X + X @ F
        step = self._solved(at, F.T, flow + Q + K.T @ R @ K)
        return 0.5 * (step + step.T)

    def _guess(self, A: Array, B: Array, Q: Array, R: Array) -> Array:
        Q, R = inputs.symmetrised("Q", Q), inputs.symmetrised("R", R)
        solve = (
            scipy.linalg.solve_discrete_are if self.discrete else scipy.linalg.solve_continuous_are
        )
        try:
            return solve(A, B, Q, R)
        except (np.linalg.LinAlgError, ValueError):
            raise Undecided("no stabilising solution of a Riccati equation was found") from None

    def _in_floats(self, at: Operation, *operands: Array) -> Array:
        X = self._guess(*operands)
        with suppress(InputError):
            for _ in range(MAX_STEPS):
                X = X + (step := self._step(at, X, *operands))
                if (abs(step) <= 1e-9 * np.outer(*[abs(X.diagonal()) ** 0.5] * 2)).all():
                    return X
        raise Undecided("no stabilising solution of a Riccati equation was found")

    def _in_balls(self, at: Operation, A: Ball, B: Ball, Q: Ball, R: Ball) -> Ball:
        operands = A, B, balls.symmetric(at, Q), balls.symmetric(at, R)
        with suppress(InputError, Undecided, NeedsPrecision):
            return self._enclosed(
                at, Ball(self._guess(*(M.rounded() for M in operands))), *operands
            )
        start = balls.exact_solution(at, operands, self.discrete)
        with suppress(InputError):
            return self._enclosed(at, start, *operands)
        raise NeedsPrecision("the solution of a Riccati equation could not be enclosed")

    def _enclosed(self, at: Operation, X: Ball, A: Ball, B: Ball, Q: Ball, R: Ball) -> Ball:
        """The error Δ of X is a fixed point of step − lyap(Fᵀ, EᵀM⁻¹E), where E is linear in Δ.

        If that map takes a ball into itself, the ball holds a solution, by Brouwer's theorem.
        """
        X = (0.5 * (X + X.T)).mid()
        for _ in range(MAX_STEPS):
            step = self._step(at, X, A, B, Q, R)
            if step.mid().norm() <= 8 * step.radius() + X.norm() / 2 ** (3 * ctx.prec // 4):
                break
            X = (X + step).mid()
        F, radius = self._loop(at, X, A, B, R)[2], 2 * step.norm().upper()
        error = (0 * X).widened(radius)
        softness, _, loop = self._loop(at, X + error, A, B, R)
        E = B.T @ error @ F if self.discrete else B.T @ error
        image = step - self._solved(at, F.T, E.T @ softness @ E)
        self._solved(at, loop, at.identity(X))  # every solution in the ball stabilises
        if not image.norm().upper() <= radius:
            raise NeedsPrecision("the solution of a Riccati equation could not be enclosed")
        return X + image

    def _adjoint(self, at: Operation, G: Value, X: Value, *operands: Value) -> list[Any]:
        """The gain is optimal, so its own change drops out."""
        A, B, _, R = operands
        _, K, F = self._loop(at, X, A, B, R)
        Y = self._solved(at, F, 0.5 * (G + G.T))
        by_A = 2 * (X @ F @ Y if self.discrete else X @ Y)
        return [by_A, -by_A @ K.T, Y, K @ Y @ K.T]
