"""The operators that take more than a line in floating point."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.linalg

from numerics import inputs
from numerics.errors import InputError, Undecided
from numerics.inputs import EPSILON, Array
from numerics.linalg import balls, dense, lyapunov, stability
from numerics.terms.operation import Operation, Rule, as_grid
from theory.kernel.syntax import Node
from theory.language import printing

if TYPE_CHECKING:
    from numerics.linalg.peak import Peak

GRADIENT_ACCURACY = 1e-9


def each_system(function: Callable[..., Any], *matrices: Array) -> Array:
    """Apply a function of single matrices across the leading axes."""
    if all(M.ndim == 2 for M in matrices):
        return np.atleast_2d(function(*matrices))
    batch = np.broadcast_shapes(*(M.shape[:-2] for M in matrices))
    full = [np.broadcast_to(M, batch + M.shape[-2:]) for M in matrices]
    results = []
    for index in np.ndindex(batch):
        try:
            results.append(np.atleast_2d(function(*(M[index] for M in full))))
        except (InputError, Undecided) as error:
            raise type(error)(f"{inputs.indexed('system', index)}: {error}") from None
    return np.reshape(results, batch + (results[0] if results else matrices[-1]).shape[-2:])


def finite(node: Node, M: Array) -> Array:
    if not np.isfinite(M).all():
        raise Undecided(f"{printing.text(node)} overflows floating point at these values")
    return M


def one_by_one(rule: Rule) -> Rule:
    """A rule for single finite matrices, as one for batches."""

    @wraps(rule)
    def batched(at: Operation, *operands: Array) -> Array:
        checked = (finite(at.node, M) for M in operands)
        return each_system(lambda *matrices: rule(at, *matrices), *checked)

    return batched


def block(at: Operation, *blocks: Array) -> Array:
    batch = np.broadcast_shapes(*(M.shape[:-2] for M in blocks))
    full = [np.broadcast_to(M, batch + M.shape[-2:]) for M in blocks] if batch else blocks
    return np.concatenate([np.concatenate(row, -1) for row in as_grid(at, full)], -2)


def _accurate_inverse(M: Array) -> Array:
    inverse = balls.Ball(M).inverse()
    if not inverse.radius() <= EPSILON * inverse.norm():
        raise balls.NeedsPrecision("a matrix cannot be inverted accurately")
    return inverse.rounded()


@one_by_one
def inv(at: Operation, M: Array) -> Array:
    if M.diagonal().all() and not np.triu(M, 1).any():  # pivoting would spoil the small entries
        return scipy.linalg.solve_triangular(M, np.eye(len(M)), lower=True, check_finite=False)
    inverse = dense.inverse(M)
    # This condition number does not depend on how the rows are scaled.
    if (np.abs(inverse) @ np.abs(M).sum(1)).max() < lyapunov.ACCURACY / EPSILON:
        return inverse
    if stability.rational(M).rank() < len(M):
        raise at.undefined("zero" if len(M) == 1 else "singular")
    return balls.with_rising_precision(lambda: _accurate_inverse(M))


def logdet(at: Operation, M: Array) -> Array:
    M = inputs.symmetrised(at.operand_text, M)
    if not inputs.is_definite(M).all():
        raise at.undefined("not positive definite")
    return np.asarray(np.linalg.slogdet(M).logabsdet)[..., None, None]


def unstable(at: Operation, loops: int, discrete: bool) -> InputError:
    kind = "mean-square stable" if loops > 1 else "Schur stable" if discrete else "Hurwitz"
    return at.undefined(f"not {kind}")


def lyap(discrete: bool) -> Rule:
    def solve(at: Operation, *operands: Array) -> Array:
        if (P := lyapunov.solve(operands[:-1], operands[-1], discrete=discrete)) is None:
            raise unstable(at, len(operands) - 1, discrete)
        return P

    return one_by_one(solve)


def _peak(at: Operation, *operands: Array) -> Peak:
    from numerics.linalg.peak import peak_of

    if (peak := peak_of(at.peak[0], *operands)) is None:
        raise at.undefined("not Hurwitz")
    return peak


@one_by_one
def peak(at: Operation, *operands: Array) -> float:
    return at.peak[1] * _peak(at, *operands).value


def peak_gradient(at: Operation, *operands: Array) -> Array:
    return at.peak[1] * _peak(at, *operands).sharpened(GRADIENT_ACCURACY).gradient


def spectrum(at: Operation, S: Array) -> tuple[Array, Array]:
    return np.linalg.eigh(inputs.symmetrised(at.operand_text, S))


@one_by_one
def sqrtm(at: Operation, P: Array) -> Array:
    values, vectors = spectrum(at, P)
    if values[0] < -len(P) * EPSILON * values[-1]:
        raise at.undefined("not positive semidefinite")
    root = vectors * np.maximum(values, 0) ** 0.25
    return root @ root.T


def top_projector(at: Operation, S: Array) -> Array:
    """v vᵀ, for a unit eigenvector of the largest eigenvalue."""
    vector = np.linalg.eigh(S / 2 + S.T / 2)[1][:, -1]
    return np.outer(vector, vector)


def leading_eigenvalue(M: Array, measure: Callable[[Array], Array]) -> tuple[complex, Array]:
    """The eigenvalue that `measure` ranks first, and its derivative in each entry."""
    eigenvalues, left, right = scipy.linalg.eig(M, left=True)
    i = measure(eigenvalues).argmax()
    overlap = np.vdot(left[:, i], right[:, i])
    if abs(overlap) < 1e-6:  # a Jordan block, which only a shift moves smoothly
        return eigenvalues[i], np.eye(len(M)) / len(M)
    return eigenvalues[i], np.outer(left[:, i].conj(), right[:, i]) / overlap


def radius_gradient(at: Operation, M: Array) -> Array:
    pole, slope = leading_eigenvalue(M, np.abs)
    return (slope * np.conj(pole)).real / (abs(pole) or 1)
