"""What Coq is told, so that it can settle a relation between rational matrices by multiplying."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from fractions import Fraction
from functools import reduce

from flint import arb, fmpq, fmpq_mat

from theory.coq.notation import Unsupported
from theory.coq.writing import listed, rational
from theory.kernel.matrices import (
    BITS,
    identity,
    is_stabilisable,
    kron,
    power,
    pseudoinverse,
    solve_riccati,
)
from theory.kernel.precision import working_precision


def as_array(M: fmpq_mat) -> str:
    rows = (map(rational, row) for row in M.tolist())
    return listed("(list Q)", (listed("Q", row) for row in rows))


def null_vector(M: fmpq_mat) -> fmpq_mat:
    reduced, rank = M.rref()
    free = next(k for k in range(M.ncols()) if k == rank or reduced[k, k] == 0)
    entries = [-reduced[k, free] if k < free else int(k == free) for k in range(M.ncols())]
    return fmpq_mat(M.ncols(), 1, entries)


def _diagonalised(M: fmpq_mat) -> tuple[fmpq_mat, fmpq_mat] | fmpq_mat:
    """d and L with M = Lᵀ diag(d) L and d ≥ 0; or else x with xᵀM x < 0, if M is symmetric."""
    n, T = M.nrows(), identity(M.nrows())
    if M.transpose() != M:
        return fmpq_mat(n, 1)
    for k in range(n):
        D, step = T.transpose() * M * T, identity(n)
        x = fmpq_mat(n, 1, [int(i == k) for i in range(n)])
        if D[k, k] < 0:
            return T * x
        for j in (j for j in range(k + 1, n) if D[k, j] != 0):
            if D[k, k] == 0:
                x[k, 0], x[j, 0] = -(D[j, j] + 1) / (2 * D[k, j]), 1
                return T * x
            step[k, j] = -D[k, j] / D[k, k]
        T *= step
    D = T.transpose() * M * T
    return fmpq_mat(1, n, [D[k, k] for k in range(n)]), T.inv()


def definiteness(M: fmpq_mat, strict: bool) -> tuple[bool, list[fmpq_mat]]:
    found = _diagonalised(M)
    if not isinstance(found, tuple):
        return False, [found]
    if strict and M.det() == 0:
        return False, [null_vector(M)]
    return True, [*found, *([M.inv()] if strict else [])]


def stability(loops: Sequence[fmpq_mat], discrete: bool) -> tuple[bool, list[fmpq_mat]]:
    """A definite solution for the source I; or a solution, for I or 0, that is not semidefinite."""
    n = loops[0].nrows()
    one = identity(n)
    pairs = (
        [(one, one), *((-F, F) for F in loops)]
        if discrete
        else [(-loops[0], one), (one, -loops[0])]
    )
    system = reduce(operator.add, (kron(*pair) for pair in pairs))
    if system.det() == 0:
        P = fmpq_mat(n, n, null_vector(system).entries())
        P = -P if isinstance(_diagonalised(P), tuple) else P
    else:
        P = fmpq_mat(n, n, system.solve(fmpq_mat(n * n, 1, one.entries())).entries())
    stable, hints = definiteness(P, strict=True)
    return stable, [P, *hints]


def midpoint(x: arb | fmpq, scale: int) -> fmpq:
    """A multiple of 1 / scale that is at most that far below the middle of an enclosure."""
    if isinstance(x, arb):
        mantissa, exponent = x.mid().man_exp()
        x = fmpq(mantissa) * fmpq(2) ** int(exponent)
    return fmpq((x * scale).floor(), scale)


def nearest_fraction(x: arb | fmpq) -> fmpq:
    """The simple fraction that an enclosure may stand for."""
    middle = midpoint(x, 2**200)
    guess = Fraction(int(middle.p), int(middle.q)).limit_denominator(10**7)
    return fmpq(guess.numerator, guess.denominator)


def stabilising(A: fmpq_mat, B: fmpq_mat, discrete: bool) -> list[fmpq_mat]:
    """The gain of a regulator, rounded, and what shows that it stabilises."""
    if is_stabilisable(A, B, discrete):
        one = identity(B.ncols())
        with working_precision(BITS):
            solution = solve_riccati(A, B, identity(A.nrows()), one, discrete)
        P = fmpq_mat([[midpoint(x, 2**60) for x in row] for row in solution.tolist()])
        K = B.transpose() * P
        K = (one + K * B).inv() * K * A if discrete else K
        is_stable, hints = stability([A - B * K], discrete)
        if is_stable:
            return [K, *hints]
    raise Unsupported("an instance without a stabilising gain is not exported")


def controllability(A: fmpq_mat, B: fmpq_mat) -> tuple[bool, list[fmpq_mat]]:
    """Uₖ with Σ AᵏB Uₖ = I; or a projector X ≠ 0 with X B = 0, and M with X A = M X."""
    blocks = [power(A, k) * B for k in range(A.nrows())]
    gramian = reduce(operator.add, (block * block.transpose() for block in blocks))
    if gramian.det() != 0:
        return True, [block.transpose() * gramian.inv() for block in blocks]
    X = identity(A.nrows()) - gramian * pseudoinverse(gramian)
    return False, [X, X * A]
