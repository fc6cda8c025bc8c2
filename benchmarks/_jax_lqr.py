"""Gap and gradient in jitted, vmapped JAX: the same doubling method, with no checks."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)


def _fused_product(*factors: Any) -> Any:
    product, *rest = factors
    for M in rest:
        product = sum(product[:, k, None] * M[k] for k in range(len(M)))
    return product


def _fused_inverse(M: Any) -> Any:
    if len(M) == 1:
        return 1 / M
    (a, b), (c, d) = M
    return jnp.array([[d, -b], [-c, a]]) / (a * d - b * c)


def _library_product(*factors: Any) -> Any:
    return jnp.linalg.multi_dot(factors)


def _converged(step: Callable[..., Any], *state: Any) -> Any:
    return jax.lax.while_loop(lambda s: jnp.sum(s[0] ** 2) > 1e-16, lambda s: step(*s), state)


def solvers(n: int, discrete: bool) -> list[Callable[..., Any]]:
    """The variants worth timing. Elementwise products suit XLA, but only n = 2 compiles in time."""
    kinds = [(_library_product, jnp.linalg.inv)] + [(_fused_product, _fused_inverse)] * (n <= 2)
    return [jax.jit(jax.vmap(_solver(mul, inv, n, discrete))) for mul, inv in kinds]


def _solver(mul: Any, inv: Any, n: int, discrete: bool) -> Callable[..., Any]:
    I = jnp.eye(n)

    def lyapunov(F: Any, P: Any, X: Any) -> Any:
        if not discrete:
            shift = 0.75 * jnp.sqrt(jnp.sum(F**2) / n)
            M = inv(F - shift * I)
            F, P, X = I + 2 * shift * M, 2 * shift * mul(M, P, M.T), 2 * shift * mul(M.T, X, M)
        return _converged(
            lambda F, P, X: (mul(F, F), P + mul(F, P, F.T), X + mul(F.T, X, F)), F, P, X
        )[1:]

    def riccati(A: Any, G: Any, Q: Any) -> Any:
        if not discrete:
            shift = 0.85 * jnp.sqrt((jnp.sum(A**2) + jnp.sum(G * Q)) / n)
            M = inv(A - shift * I)
            W = 2 * shift * inv(A.T - shift * I + mul(Q, M, G))
            A, G, Q = I + W.T, mul(M, G, W), mul(W, Q, M)

        def step(A: Any, G: Any, X: Any) -> Any:
            M = inv(I + mul(G, X))
            AM = mul(A, M)
            return mul(AM, A), G + mul(AM, G, A.T), X + mul(A.T, X, M, A)

        return _converged(step, A, G, Q)[2]

    def solve(A: Any, B: Any, Q: Any, R: Any, Sigma: Any, K: Any) -> Any:
        F = A + mul(B, K)
        P, X = lyapunov(F, Sigma, Q + mul(K.T, R, K))
        best = riccati(A, mul(B, inv(R), B.T), Q)
        E = mul(R, K) + (mul(B.T, X, F) if discrete else mul(B.T, X))
        return jnp.sum((X - best) * Sigma), 2 * mul(E, P)

    return solve
