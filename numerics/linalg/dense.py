"""One system in float64, straight on LAPACK. Nothing here is checked; failure shows as NaN."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
from scipy.linalg import blas, lapack

from numerics.inputs import EPSILON, Array
from numerics.linalg import doubling

UNIT = EPSILON
CORRECTIONS = 1
ENTRYWISE = True  # rounding errors are small beside each entry's own terms
MAX_DOUBLINGS = 60
SMALL = 20  # up to this many rows the Frobenius norm is sharp enough
# The most states at which each method is the quickest. Beyond them, doubling is.
DIRECT_LYAPUNOV = 10
SCHUR_RICCATI = {False: 10, True: 7}  # by whether time is discrete

Solver = Callable[[Array, bool], Array]  # from W to lyap(F, W), or if transposed to lyap(Fᵀ, W)


@cache
def identity(size: int) -> Array:
    matrix = np.eye(size)
    matrix.flags.writeable = False
    return matrix


def inverse(M: Array) -> Array:
    factors, pivots, _ = lapack.dgetrf(M)
    result, failed = lapack.dgetri(factors, pivots, 32 * len(M), True)
    return result * np.nan if failed else result


def _mean_pole(M: Array) -> float:
    """The geometric mean of the eigenvalues' sizes. Unlike a norm, it is the same in any basis."""
    return math.exp(np.log(abs(lapack.dgetrf(M.T)[0].diagonal())).sum() / len(M))


def symmetric(left: Array, right: Array, plus: Array | None = None) -> Array:
    return left.dot(right) if plus is None else left.dot(right) + plus


def dot(M: Array, N: Array) -> float:
    return blas.ddot(flat := M.ravel("K"), flat) if M is N else blas.ddot(M.ravel(), N.ravel())


def trace(M: Any) -> float:
    """Also of a residual's wider matrices, in their own precision."""
    return float(sum(M.diagonal().tolist()) if isinstance(M, np.ndarray) else M.trace())


def trace_of_product(M: Any, N: Any) -> float:
    return float(np.vdot(M, N.T)) if isinstance(M, np.ndarray) else float(M.trace_with(N))


def sqrt(x: float) -> float:
    return math.sqrt(x) if x >= 0 else math.nan


def least(a: float, b: float) -> float:
    """The smaller number; `a` if b is NaN."""
    return b if b < a else a


def frobenius(M: Array) -> float:
    return blas.dnrm2(M.ravel("K"))


def norm(M: Array) -> float:
    """The spectral norm: bounded by the Frobenius norm if M is small, else by power iteration."""
    size = blas.dnrm2(M.ravel("K"))
    if M.size <= SMALL * SMALL or not 1e-100 < size < 1e100:
        return size
    vector = _probe(M.shape[1])
    for _ in range(3):
        vector = M.dot(vector).dot(M)
        square = blas.dnrm2(vector)
        vector /= square
    estimate = 1.5 * sqrt(square)
    return estimate if size / math.sqrt(min(M.shape)) <= estimate < size else size


def dual_norm(M: Array) -> float:
    """At least |tr(MᵀN)| / norm(N), for every N."""
    return frobenius(M) * (1 if M.size <= SMALL * SMALL else math.sqrt(min(M.shape)))


def inverse_norm(M: Array) -> float:
    """Of a symmetric matrix, which is often diagonal."""
    diagonal = M.diagonal().tolist()
    if np.count_nonzero(M) == len(M) and min(diagonal) > 0:
        return 1 / min(diagonal)
    return least(norm(M := inverse(M)), lapack.dlange("1", M))


@cache
def _probe(size: int) -> Array:
    return np.random.default_rng(0).standard_normal(size)


def indefinite(M: Array) -> float:
    """0 for a positive definite matrix, and infinity for any other."""
    return math.inf if lapack.dpotrf(M)[1] else 0.0


def until_negligible(step: doubling.Step, *state: Array) -> Sequence[Array]:
    for _ in range(MAX_DOUBLINGS):
        state = tuple(step(*state))
        if not EPSILON < dot(state[0], state[0]) < 1e100:
            break
    return state


class _Doubling:
    identity, inverse = staticmethod(identity), staticmethod(inverse)
    symmetric, dot, sqrt = staticmethod(symmetric), staticmethod(dot), staticmethod(sqrt)
    until_negligible = staticmethod(until_negligible)


def _is_left(real: float, imaginary: float) -> bool:
    return real < 0


def schur(M: Array, stable_first: bool = False) -> tuple[Array, Array]:
    """T and U with M = U T Uᵀ."""
    if not frobenius(M) < math.inf:
        return M * np.nan, M * np.nan
    T, _, _, _, U, _, _ = lapack.dgees(_is_left, M, 1, stable_first, 16 * len(M))
    return T, U


def schur_solver(F: Array, discrete: bool) -> Solver:
    """Bartels and Stewart's method. F need not be stable."""
    if discrete:
        resolvent = inverse(F + identity(len(F)))
        T, U = schur(0.5 * identity(len(F)) - resolvent)
        forward, backward = U.T.dot(resolvent), resolvent.dot(U).T
    else:
        T, U = schur(F)
        forward = backward = U.T

    def solve(W: Array, transposed: bool) -> Array:
        into, sides = (backward, "TN") if transposed else (forward, "NT")
        Y, scale, _ = lapack.dtrsyl(T, T, into.dot(W).dot(into.T), *sides)
        return U.dot(Y).dot(U.T) / -scale

    return solve


def schur_lyapunov(
    F: Array, forward: Sequence[Array], backward: Sequence[Array], discrete: bool
) -> list[Array]:
    """As `doubling.lyapunov`, for any F."""
    solve = schur_solver(F, discrete)
    return [solve(W, False) for W in forward] + [solve(W, True) for W in backward]


def _doubling_solver(F: Array, discrete: bool) -> Solver:
    """Doubling, with the powers of F kept for further equations."""
    into = None
    if not discrete:
        F, into = doubling.cayley(_Doubling(), F, _mean_pole(F))
    powers: list[Array] = []

    def square(M: Array) -> list[Array]:
        powers.append(M)
        return [M.dot(M)]

    until_negligible(square, F)

    def solve(W: Array, transposed: bool) -> Array:
        if into is not None:
            W = into.T.dot(W).dot(into) if transposed else into.dot(W).dot(into.T)
        for M in powers:
            W = W + (M.T.dot(W).dot(M) if transposed else M.dot(W).dot(M.T))
        return W

    return solve


@cache
def _triangle(n: int, discrete: bool) -> tuple[Any, ...]:
    """How the equations for the upper triangle of a symmetric P are made from the entries of F."""
    rows, cols = np.triu_indices(n)
    count = len(rows)
    unknown = np.empty((n, n), int)
    unknown[rows, cols] = unknown[cols, rows] = np.arange(count)
    equation, i, j = (x[:, None, None] for x in (np.arange(count), rows, cols))
    k, l = np.arange(n)[:, None], np.arange(n)
    if discrete:  # F[i, k] · P[k, l] · F[j, l]
        places, *sources = np.broadcast_arrays(unknown * count + equation, i * n + k, j * n + l)
    else:  # F[i, l] · P[l, j] + F[j, l] · P[i, l]
        places = np.hstack([unknown[l, j], unknown[i, l]]) * count + equation
        sources = [np.hstack([i * n + l, j * n + l])]
    copies = np.where(rows == cols, 1.0, 2.0)
    return rows * n + cols, unknown, copies, places.ravel(), [x.ravel() for x in sources]


def _direct_solver(F: Array, discrete: bool) -> Solver:
    """One linear system for the entries of P. Its adjoint serves for Fᵀ."""
    upper, unknown, copies, places, sources = _triangle(len(F), discrete)
    terms = F.take(sources[0]) * F.take(sources[1]) if discrete else F.take(sources[0])
    count = len(upper)
    operator: Any = np.bincount(places, -terms, count * count).reshape(count, count)
    if discrete:
        operator += identity(count)
    factors, pivots, _ = lapack.dgetrf(operator.T, True)

    def solve(W: Array, transposed: bool) -> Array:
        if transposed:
            entries = lapack.dgetrs(factors, pivots, W.take(upper) * copies, 1)[0] / copies
            return entries.take(unknown)
        return lapack.dgetrs(factors, pivots, W.take(upper))[0].take(unknown)

    return solve


def _hamiltonian(A: Array, G: Array, Q: Array) -> Array:
    n = len(A)
    H = np.empty((2 * n, 2 * n))
    H[:n, :n], H[:n, n:], H[n:, :n], H[n:, n:] = A, -G, -Q, -A.T
    return H


def _schur_riccati(A: Array, G: Array, Q: Array, discrete: bool) -> Array:
    """Laub's method: X spans the stable invariant subspace of the Hamiltonian."""
    n = len(A)
    if discrete:  # the Cayley transform of the symplectic pencil, which allows a singular A
        H = np.empty((2 * n, 2 * n))
        H[:n, :n], H[:n, n:], H[n:, :n] = A + identity(n), G, -Q
        H[n:, n:] = H[:n, :n].T
        difference = H - 2 * identity(2 * n)
        difference[:, n:] *= -1
        H = inverse(H).dot(difference)
    else:
        H = _hamiltonian(A, G, Q)
    if not frobenius(H) < math.inf:
        return A * np.nan
    H, _, _, units, _ = lapack.dgebal(H, 1)
    U = schur(H, stable_first=True)[1][:, :n] * units[:, None]
    return U[n:].dot(inverse(U[:n]))


def solver(F: Array, discrete: bool, thorough: bool) -> Solver:
    """For symmetric Lyapunov equations, by the quickest method or the most reliable one."""
    if len(F) <= DIRECT_LYAPUNOV and not thorough:
        return _direct_solver(F, discrete)
    solve = (schur_solver if thorough else _doubling_solver)(F, discrete)
    return lambda W, transposed: _symmetric_part(solve(W, transposed))


def _symmetric_part(M: Array) -> Array:
    return (M + M.T) * 0.5


def riccati(A: Array, G: Array, Q: Array, discrete: bool, thorough: bool) -> Array:
    """The stabilising solution, as in `doubling.riccati`."""
    if thorough or len(A) <= SCHUR_RICCATI[discrete]:
        X = _schur_riccati(A, G, Q, discrete)
    else:
        speed = None if discrete else _mean_pole(_hamiltonian(A, G, Q))
        X = doubling.riccati(_Doubling(), A, G, Q, discrete, speed)
    return _symmetric_part(X)
