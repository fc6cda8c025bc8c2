"""One Lyapunov equation, solved to a known accuracy."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from flint import fmpq_mat

from numerics.errors import InputError, Undecided
from numerics.inputs import EPSILON, Array
from numerics.solvers import balls, dense, enclosure, stability
from numerics.solvers.balls import Ball, NeedsPrecision

ACCURACY = 1e-10
MAX_COUPLED_STATES = 60  # with several loops the equation is solved entry by entry
MAX_EXACT_COUPLED_STATES = 12


def solve(loops: Sequence[Array], W: Array, *, discrete: bool) -> Array | None:
    """P with F P + P Fᵀ + W = 0, or P = Σ Fᵢ P Fᵢᵀ + W; None where the loop is not stable.

    The relative error of P is at most `ACCURACY`.
    """
    F, identity = loops[0], dense.identity(len(W))
    with np.errstate(all="ignore"):
        if len(loops) == 1:
            P, H = dense.schur_lyapunov(F, [W, identity], [], discrete)
        else:
            P, H = _coupled(loops, [W, identity])
        # Such an H ≈ lyap(F, I) is definite exactly if F is stable, and it bounds the error of P.
        H = (H + H.T) / 2
        settled = _residual(loops, H, identity, discrete) < 1e-3
        if settled and dense.indefinite(H):
            return None
        error = dense.norm(H) * _residual(loops, P, W, discrete)
    if not (settled and error <= ACCURACY * dense.norm(P) < np.inf):
        precise = _enclosed(F, W, discrete) if len(loops) == 1 else _exact(loops, W)
        if precise is None:
            return None
        P = precise
    return P / 2 + P.T / 2 if np.array_equal(W, W.T) else P


def _residual(loops: Sequence[Array], P: Array, W: Array, discrete: bool) -> float:
    """A bound on the residual, with the rounding in computing it."""
    if discrete:
        residual = sum(F @ P @ F.T for F in loops) + W - P
        size = 1 + sum(dense.norm(F) * dense.norm(F) for F in loops)
    else:
        residual, size = loops[0] @ P + P @ loops[0].T + W, 2 * dense.norm(loops[0])
    return dense.norm(residual) + EPSILON * size * dense.norm(P)


def _enclosed(F: Array, W: Array, discrete: bool) -> Array | None:
    if stability.plainly_unstable(F, 0, discrete):
        return None

    def attempt() -> Array | None:
        try:
            [P] = enclosure.enclose(Ball(F), [Ball(W)], [], discrete)
        except NeedsPrecision:
            if stability.is_stable(stability.rational(F), discrete):
                raise
            return None
        if not P.radius() <= EPSILON * P.norm():
            raise NeedsPrecision("the Lyapunov equation cannot be solved accurately")
        return P.rounded()

    return balls.with_rising_precision(attempt)


def _coupled(loops: Sequence[Array], weights: Sequence[Array]) -> list[Array]:
    n = len(loops[0])
    if n > MAX_COUPLED_STATES:
        raise InputError(f"dlyap with several matrices takes at most {MAX_COUPLED_STATES} states")
    inverse = dense.inverse(np.eye(n * n) - sum(np.kron(F, F) for F in loops))
    return [(inverse @ W.ravel()).reshape(n, n) for W in weights]


def _exact(loops: Sequence[Array], W: Array) -> Array | None:
    n = len(W)
    if n > MAX_EXACT_COUPLED_STATES:
        raise Undecided("the loops are too near the boundary of mean-square stability")
    operator = stability.rational(np.eye(n * n))
    for F in loops:
        rows = stability.rational(F).tolist()
        operator -= fmpq_mat([[a * b for a in r for b in s] for r in rows for s in rows])
    try:
        P, H = (operator.solve(stability.rational(M.reshape(-1, 1))) for M in (W, np.eye(n)))
    except ZeroDivisionError:
        return None
    is_definite = stability.is_stable(-fmpq_mat(n, n, H.entries()), discrete=False)
    return stability.rounded(P).reshape(n, n) if is_definite else None
