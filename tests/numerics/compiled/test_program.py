from functools import cache

import numpy as np
import pytest
import scipy.linalg

from numerics.compiled import machine, player
from numerics.compiled.program import Playback
from numerics.compiled.tape import MAX_DOUBLINGS, WIDE_UNIT, Tape
from tests.numerics.plants.lqr.oracle import exact, floats

SIZES = [(1, 1), (3, 11), (8, 8), (9, 1), (23, 5), (70, 17)]


def traced(body):
    """Of a square M and a tall N."""
    tape = Tape()
    tape.finish(body(tape, tape.given("M", "nn"), tape.given("N", "np")), unless=tape.scalar(1))
    return Playback(tape)


def drawn(n, p):
    normal = np.random.default_rng(n).standard_normal
    return {"M": normal((n, n)), "N": normal((n, p))}


def routines(ops, M, N):
    square = ops.symmetric(N, N.T, M + M.T)
    return {
        "solved": (ops.inverse(M) @ N).T,
        "square": N.T @ abs(square),
        "trace": ops.trace(M) - ops.trace(N.T @ N) / ops.norm(M),
        "inverse_norm": ops.inverse_norm(3 * ops.identity("p")),
    }


@cache
def player_for_narrow_registers():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(machine, "has_wide_registers", lambda: False)
        patch.setattr(machine, "_sources", lambda sources=machine._sources(): sources + b"narrow")  # noqa: B008
        return player.player.__wrapped__()


@pytest.mark.parametrize(("n", "p"), SIZES)
def test_routines_agree_with_numpy(n, p):
    M, N = (data := drawn(n, p)).values()
    found = traced(routines)(data, n, p)
    np.testing.assert_allclose(found["solved"], np.linalg.solve(M, N).T, atol=1e-11)
    np.testing.assert_allclose(found["square"], N.T @ abs(N @ N.T + M + M.T), atol=1e-11)
    assert found["trace"] == pytest.approx(M.trace() - np.vdot(N, N) / np.linalg.norm(M))
    assert found["inverse_norm"] == pytest.approx(1 / 3)


@pytest.mark.parametrize(("n", "p"), SIZES)
def test_a_whole_symmetric_product_is_the_mean_of_its_halves(n, p):
    M, N = (data := drawn(n, p)).values()
    found = traced(lambda ops, M, N: {"mean": N.T @ ops.symmetric(M, M, M, whole=1)})(data, n, p)
    total = M @ M + M
    np.testing.assert_allclose(found["mean"], N.T @ (total + total.T) / 2, atol=1e-11)


@pytest.mark.parametrize("width", [0, 1, 9])
def test_a_banded_matrix_is_inverted_with_its_rows_in_any_order(width):
    data = drawn(n := 43, p := 3)
    banded = np.triu(np.tril(data["M"], width), -width) + 5 * np.eye(n)
    for M in (banded, banded[::-1], np.roll(banded, 11, 0)):
        found = traced(routines)(data | {"M": M}, n, p)
        np.testing.assert_allclose(found["solved"], np.linalg.solve(M, data["N"]).T, atol=1e-11)


@pytest.mark.parametrize(("n", "p"), SIZES)
@pytest.mark.parametrize("least", [1e-10, -1e-10])
def test_definiteness_is_told_near_its_boundary(n, p, least):
    U = np.linalg.qr((data := drawn(n, p))["M"])[0]
    data["M"] = U * np.append(least, np.logspace(-8, 0, n - 1)) @ U.T
    found = traced(lambda ops, M, _: {"sign": ops.indefinite(M)})(data, n, p)
    assert found["sign"] == (0 if least > 0 else np.inf)


@pytest.mark.parametrize(("n", "p"), SIZES)
def test_wide_products_keep_what_floats_lose_with_any_registers(n, p):
    def losses(ops, M, N):
        wide_M, wide_N = ops.widened(M), ops.widened(N)
        rounded = ops.widened(N.T @ M @ M)
        lost = wide_N.T @ wide_M @ wide_M - rounded
        return {"rounded": ops.narrowed(rounded), "lost": ops.narrowed(lost)}

    M, N = (data := drawn(n, p)).values()
    found = (program := traced(losses))(data, n, p)
    expected = floats(exact(N.T) * exact(M) * exact(M) - exact(found["rounded"]))
    assert (abs(found["lost"] - expected) <= WIDE_UNIT * abs(N.T) @ abs(M) @ abs(M)).all()
    program.play = player_for_narrow_registers()
    assert np.array_equal(program(data, n, p)["lost"], found["lost"])


def test_a_wide_trace_survives_cancellation():
    M = np.array([[2.0**40 + 1, 2.0**40], [-(2.0**40), 2.0**40 - 1]])
    program = traced(lambda ops, M, _: {"trace": ops.trace(ops.widened(M) @ ops.widened(M))})
    assert program({"M": M, "N": np.ones((2, 1))}, 2, 1) == {"trace": 2}


@pytest.mark.parametrize("entry", [1, np.nan, np.inf, 1e200])
def test_doubling_ends_where_it_does_not_converge(entry):
    def solved(ops, M, _):
        return {"trace": ops.trace(ops.lyapunov(M, [M], [], discrete=True)[0])}

    found = traced(solved)({"M": np.diag([float(entry)] * 9), "N": np.ones((9, 1))}, 9, 1)
    assert found["trace"] == 9 * 2**MAX_DOUBLINGS if entry == 1 else not np.isfinite(found["trace"])


def test_a_value_from_outside_nested_loops_lasts_through_the_outer_one():
    def nested(ops, M, _):
        doubled, one = M + M, ops.scalar(1)

        def outer(_, X):
            Y = ops.repeat(lambda _, Y: (Y + doubled, one), X, most=2)[1]
            return Y @ Y.T - Y.T @ Y + Y, one

        return {"trace": ops.trace(ops.repeat(outer, M, most=3)[1])}

    assert traced(nested)({"M": np.eye(2), "N": np.ones((2, 1))}, 2, 1) == {"trace": 26}


def test_arrays_that_do_not_fit_never_reach_machine_code():
    with pytest.raises(ValueError, match="do not fit"):
        traced(routines)(drawn(3, 1), 4, 1)


@pytest.mark.parametrize(
    ("futile", "unless", "is_first"), [(0, 0, True), (0, 1, False), (1, 0, False), (1, 1, False)]
)
def test_a_later_end_never_reads_what_a_futile_end_skipped(futile, unless, is_first):
    tape, n, p = Tape(), 9 + 2 * futile + unless, 2  # no case finds its values in the workspace
    M, N = tape.given("M", "nn"), tape.given("N", "np")

    def results(factor):
        solution = tape.lyapunov(0.1 * M, [N @ N.T], [], discrete=True)[0]
        return {"gain": factor * N.T @ (solution @ M.T.T + M.T), "size": tape.norm(M)}

    tape.finish(results(1), tape.scalar(unless), tape.scalar(futile))
    tape.finish(results(2), tape.scalar(0))
    found = Playback(tape)(data := drawn(n, p), n, p)
    M, N = data.values()
    solution = scipy.linalg.solve_discrete_lyapunov(0.1 * M, N @ N.T)
    expected = (1 if is_first else 2) * N.T @ (solution @ M + M.T)
    np.testing.assert_allclose(found["gain"], expected, atol=1e-11)
    assert found["size"] == pytest.approx(np.linalg.norm(M))
