"""The operators that take more than a line in ball arithmetic."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np
from flint import acb_mat, arb, arb_mat, ctx, fmpq_mat, fmpz_mat

from numerics.errors import Undecided
from numerics.inputs import EPSILON
from numerics.linalg import lyapunov, stability
from numerics.linalg.balls import Ball, NeedsPrecision, identity
from numerics.terms.floats import unstable
from numerics.terms.operation import Operation, Rule
from theory.kernel import matrices

if TYPE_CHECKING:
    from numerics.linalg.peak.precise import ExactSearch


def scalar(x: Any) -> Ball:
    return Ball(arb_mat([[x]]))


def entry(M: Ball) -> arb:
    return M.entries[0, 0]


def rearranged(function: Callable[..., Any], *operands: Ball) -> Ball:
    """A function of NumPy's that only moves, adds and multiplies entries."""
    return Ball(function(*(np.array(M.entries.tolist()) for M in operands)))


def centre(M: Ball) -> fmpq_mat:
    if not all(x.is_finite() for x in M.entries.entries()):
        raise NeedsPrecision("a term is not known well enough")
    return fmpq_mat(*M.shape, [x.mid().fmpq() for x in M.entries.entries()])


def inv(at: Operation, M: Ball) -> Ball:
    try:
        return M.inverse()
    except NeedsPrecision:
        if M.radius().is_zero() and centre(M).rank() < M.shape[0]:
            raise at.undefined("zero" if M.shape[0] == 1 else "singular") from None
        raise


def symmetric(at: Operation, M: Ball) -> Ball:
    if any(x != 0 for x in (M - M.T).entries.entries()):
        raise at.undefined("not symmetric")
    return M if M.shape == (1, 1) else 0.5 * (M + M.T)


def logdet(at: Operation, M: Ball) -> Ball:
    if (M := symmetric(at, M)).is_definite():
        return scalar(M.entries.det().log())
    if largest_eigenvalue(-M) >= 0:
        raise at.undefined("not positive definite")
    raise NeedsPrecision("a matrix cannot be shown to be definite")


def lyap(discrete: bool) -> Rule:
    def solve(at: Operation, *operands: Ball) -> Ball:
        if len(operands) == 2 and operands[0].shape[0] <= 3:  # entry by entry is then the quicker
            with suppress(matrices.Inexact, matrices.Undefined):
                return Ball(
                    matrices.solve_lyapunov([operands[0].entries], operands[1].entries, discrete)
                )
        if (P := lyapunov.in_balls(operands[:-1], operands[-1], discrete=discrete)) is None:
            raise unstable(at, len(operands) - 1, discrete)
        return P

    return solve


def peak_search(at: Operation, operands: Sequence[Ball]) -> ExactSearch:
    """Of the loop at the centre of the balls, which must be far narrower than the search."""
    from numerics.linalg.peak import MAX_EXACT_STATES, Loop, precise

    whole = rearranged(lambda F, B, C, D: np.block([[F, B], [C, D]]), *operands)
    states = operands[0].shape[0]
    if states > MAX_EXACT_STATES or not whole.radius() <= 2.0**-150 * whole.norm():
        raise NeedsPrecision("the closed loop is not known well enough")
    if not stability.is_stable(centre(operands[0]), discrete=False):
        raise at.undefined("not Hurwitz")
    rounded, exact = whole.rounded(), np.array(centre(whole).tolist())
    return precise.ExactSearch(Loop(rounded, states, abs(rounded), lambda: exact), at.peak[0])


def peak(at: Operation, *operands: Ball) -> Ball:
    from numerics.linalg.peak.precise import MARGIN

    level = arb(peak_search(at, operands).level)
    return scalar(at.peak[1] * level * arb(1, 4 * float(MARGIN)))


def peak_gradient(at: Operation, *operands: Ball) -> Ball:
    found = peak_search(at, operands).highest()
    adjoints = np.hstack([part[:, :1] for part in found.exact_adjoints()])
    signals = np.stack([found.signals[:, 0].real, found.signals[:, 0].imag])
    return arb(2 * at.peak[1]) * arb(1, EPSILON) * (Ball(adjoints) @ Ball(signals))


def largest_eigenvalue(S: Ball) -> arb:
    """Those of a nearby integer matrix are exact, and Weyl's inequality does the rest."""
    if S.shape == (1, 1):
        return entry(S)
    M, n = (S.entries + S.entries.transpose()) / 2, S.shape[0]
    size = max(x.abs_upper() for x in M.entries())
    if size.is_zero() or not all(x.is_finite() for x in M.entries()):
        return M.trace()
    unit = size / 2 ** (ctx.prec // 2)
    nearby = fmpz_mat(n, n, [(x / unit).mid().floor().unique_fmpz() for x in M.entries()])
    error = n * max(x.abs_upper() for x in (M - arb_mat(nearby) * unit).entries())
    found: Any = nearby.charpoly().complex_roots()
    return reduce(arb.max, [root.real for root, _ in found]) * unit + arb(0, error.upper())


def root(square: arb) -> Ball:
    """Of a number that is known to be nonnegative."""
    return scalar(square.nonnegative_part().sqrt())


def top_projector(at: Operation, S: Ball) -> Ball:
    """The resolvent just above the largest eigenvalue. Where several tie, it averages them."""
    top, one = largest_eigenvalue(S), identity(S.shape[0])
    step = (S.norm() / 2 ** (ctx.prec // 3)).upper() + 2 * top.rad()
    resolvent = ((top.mid() + (step if step > 0 else 1)) * one - S).inverse()
    return (1 / resolvent.trace()) * resolvent


def sqrtm(at: Operation, P: Ball) -> Ball:
    """Any S ⪰ 0 will do as a guess, since ‖P − S²‖ ≥ ‖√P − S‖ max(‖√P − S‖, λmin(S))."""
    P, one = symmetric(at, P), identity(P.shape[0])
    least, shift = -largest_eigenvalue(-P), (P.norm() / 2 ** (ctx.prec // 3)).upper()
    if not least >= 0:
        is_exact = P.radius().is_zero()
        if least < 0 or (is_exact and not matrices.is_psd(centre(P))):
            raise at.undefined("not positive semidefinite")
        if not is_exact:
            raise NeedsPrecision("a matrix cannot be shown to be semidefinite")
    if P.shape[0] == 1 or not shift > 0:
        return root(entry(P)) if P.shape[0] == 1 else P
    scale = P.norm().mid()
    S, other = ((1 / scale) * (P + shift * one)).mid(), one
    for _ in range(ctx.prec // 6 + 12):  # the iteration of Denman and Beavers
        S, other = (0.5 * (S + other.inverse())).mid(), (0.5 * (other + S.inverse())).mid()
    S = (scale.sqrt() / 2 * (S + S.T)).mid()
    if not S.is_definite():
        raise NeedsPrecision("a square root could not be enclosed")
    residual = (P - S @ S).norm().upper()
    return S.widened(residual.sqrt().min(residual * S.inverse().norm()))


def spectral_radius(at: Operation, M: Ball) -> Ball:
    if M.radius().is_zero():
        found: Any = centre(M).charpoly().complex_roots()
        poles = [pole for pole, _ in found]
    else:
        poles = _eigen(M, multiple=True)
    return scalar(reduce(arb.max, map(abs, poles)))


def _eigen(M: Ball, **options: Any) -> Any:
    try:
        return acb_mat(M.entries).eig(**options)
    except ValueError:
        raise NeedsPrecision("the eigenvalues cannot be told apart") from None


def radius_gradient(at: Operation, M: Ball) -> Ball:
    poles, left, right = _eigen(M, left=True, right=True)
    i, n = max(range(len(poles)), key=lambda k: abs(poles[k]).mid()), len(poles)
    phase = poles[i].conjugate() / abs(poles[i])
    return Ball(
        arb_mat(n, n, [(phase * left[i, j] * right[k, i]).real for j, k in np.ndindex(n, n)])
    )


def pinv(at: Operation, M: Ball) -> Ball:
    """Only of a matrix that is exact or has full rank: any other is at a jump."""
    if M.radius().is_zero():
        return Ball(arb_mat(matrices.pseudoinverse(centre(M))))
    with suppress(NeedsPrecision):
        return (M.T @ M).inverse() @ M.T if M.shape[0] > M.shape[1] else M.T @ (M @ M.T).inverse()
    raise NeedsPrecision(f"rounding decides the rank of {at.operand_text}")


def rank(at: Operation, M: Ball) -> Ball:
    if (count := (pinv(at, M) @ M).trace().unique_fmpz()) is None:
        raise NeedsPrecision(f"rounding decides the rank of {at.operand_text}")
    return scalar(count)


def exact_solution(at: Operation, operands: Sequence[Ball], discrete: bool) -> Ball:
    """Of the Riccati equation at the centre of the balls."""
    try:
        A, B, Q, R = map(centre, operands)
        return Ball(matrices.solve_riccati(A, B, Q, R, discrete)).mid()
    except matrices.Undefined:
        if all(M.radius().is_zero() for M in operands):
            raise at.undefined("without a stabilising solution", "the equation") from None
    except matrices.KernelError as error:
        raise Undecided(f"a Riccati equation could not be solved: {error}") from None
    raise NeedsPrecision("a Riccati equation may have no stabilising solution")
