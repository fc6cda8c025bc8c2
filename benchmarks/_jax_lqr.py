"""Gap and gradient in jitted, vmapped JAX: the same doubling method, with no checks."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Any

import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)


def _eliminated(M: Any) -> Any:
    """The inverse by Gauss–Jordan elimination, which saves a call to LAPACK for each system."""
    if len(M) == 2:
        (a, b), (c, d) = M
        return jnp.array([[d, -b], [-c, a]]) / (a * d - b * c)
    for k, unit in enumerate(jnp.eye(len(M))):
        row = (M[k] + unit) / M[k, k]
        M = jax.lax.optimization_barrier(M - jnp.outer(M[:, k] - unit, row))
    return M


def _elementwise_product(M: Any, N: Any) -> Any:
    # Without the barrier XLA takes many minutes to compile a chain of these.
    return jax.lax.optimization_barrier(sum(M[:, k, None] * N[k] for k in range(len(N))))


def _converged(step: Callable[..., Any], *state: Any) -> Any:
    return jax.lax.while_loop(lambda s: jnp.sum(s[0] ** 2) > 1e-16, lambda s: step(*s), state)


def solvers(n: int, discrete: bool) -> list[Callable[..., Any]]:
    """The variants worth timing."""
    kinds: list[tuple[Any, Any]] = [(jnp.matmul, jnp.linalg.inv)]
    if n <= 8:
        kinds.append((_elementwise_product, _eliminated))
    return [_solver(product, inv, n, discrete) for product, inv in kinds]


def _solver(product: Any, inv: Any, n: int, discrete: bool) -> Callable[..., Any]:
    def mul(*factors: Any) -> Any:
        return reduce(product, factors)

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

    @jax.jit
    @jax.vmap
    def least_cost(A: Any, B: Any, Q: Any, R: Any, Sigma: Any) -> Any:
        return jnp.sum(riccati(A, mul(B, inv(R), B.T), Q) * Sigma)

    @jax.jit
    @jax.vmap
    def at_gain(least: Any, A: Any, B: Any, Q: Any, R: Any, Sigma: Any, K: Any) -> Any:
        F = A + mul(B, K)
        P, X = lyapunov(F, Sigma, Q + mul(K.T, R, K))
        E = mul(R, K) + (mul(B.T, X, F) if discrete else mul(B.T, X))
        return jnp.sum(X * Sigma) - least, 2 * mul(E, P)

    # In one program the two halves call LAPACK at once, and JAX was seen to hang on two cores.
    return lambda *data: at_gain(jax.block_until_ready(least_cost(*data[:5])), *data)
