"""Finite-horizon output feedback with a pattern of who may see what."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import block_diag, solve_triangular

from numerics import inputs
from numerics.declared.problem import Declared
from numerics.errors import InputError
from numerics.finite_horizon import FiniteHorizonLQR
from numerics.finite_horizon.stacks import as_stack, causal_mask
from theory.problems import qi

MAX_FREE_ENTRIES = 2000  # descent keeps a dense curvature matrix


def _require_invariance(pattern: np.ndarray, reach: np.ndarray, p: int, m: int) -> None:
    """K H K keeps to the pattern for all K exactly if this product of supports does."""
    leaks = (pattern @ reach @ pattern) & ~pattern
    if leaks.any():
        i, j = inputs.first(leaks)
        seen, k = inputs.first(pattern[i][:, None] & reach & pattern[:, j])

        def signal(letter: str, index: int, width: int) -> str:
            return f"{letter}[{index % width}]({index // width})"

        u, y, relay = signal("u", i, p), signal("y", j, m), signal("u", k, p)
        raise InputError(
            f"the pattern is not quadratically invariant: {u} sees {signal('y', seen, m)}, which "
            f"{relay} moves, and {relay} sees {y}, but {u} may not"
        )


class DistributedLQR(Declared):
    """x(t+1) = A(t) x + B(t) u + w and y = C(t) x, at the cost E Σ yᵀQ(t)y + uᵀR(t)u over t ≤ T.

    A and B are stacks of T matrices; C, Q and R of T + 1. The gain takes the stacked y to the
    stacked u, and is zero outside `pattern`, which must be causal and quadratically invariant.
    Sigma is the covariance of x(0), and W that of each w(t). Both default to the identity.
    """

    def __init__(
        self, A: Any, B: Any, C: Any, Q: Any, R: Any, pattern: Any, Sigma: Any = None, W: Any = None
    ) -> None:
        dynamics = as_stack("A", A, inputs.as_square, None)
        steps, n = len(dynamics) + 1, dynamics.shape[1]
        full = FiniteHorizonLQR(A, B, np.zeros((steps, n, n)), R, Sigma)
        C = as_stack("C", C, partial(inputs.as_matrix, cols=n), steps)
        m, p = C.shape[1], full.B.shape[2]
        Q = as_stack("Q", Q, partial(inputs.as_weight, size=m), steps)
        W = np.eye(n) if W is None else inputs.as_weight("W", W, n)
        pattern = inputs.as_matrix("pattern", pattern, steps * p, steps * m) != 0
        if (early := pattern & ~causal_mask(steps, p, m)).any():
            i, j = inputs.first(early)
            raise InputError(f"the pattern is not causal: u({i // p}) would use y({j // m})")
        if pattern.sum() > MAX_FREE_ENTRIES:
            raise InputError(f"K has {pattern.sum()} free entries: the limit is {MAX_FREE_ENTRIES}")
        shift, drift, push = (full.data[name] for name in "ZAB")
        identity = np.eye(len(shift))
        free = block_diag(*C) @ solve_triangular(identity - shift @ drift, identity, lower=True)
        H = free @ shift @ push
        _require_invariance(pattern, H != 0, p, m)
        Y = free @ block_diag(full.Sigma, *[W] * (steps - 1)) @ free.T
        data = {"H": H, "Y": (Y + Y.T) / 2, "Q": block_diag(*Q), "R": full.data["R"]}
        super().__init__(qi.problem, data, patterns={"K": pattern, "G": pattern}, start=0 * pattern)
        self.unchecked = ()  # the tests above settle the declaration's quantified hypotheses
