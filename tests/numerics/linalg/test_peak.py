import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar

from numerics import Undecided, evaluate
from numerics.linalg.peak import GAIN, SHORTAGE, Loop, highest_peak, peak_of, precise
from theory import dims, matrix
from theory.language import operators


def l2_gain(*system):
    return peak.value if (peak := peak_of(GAIN, *system)) else np.inf


def passivity(*system):
    return -peak.value / 2 if (peak := peak_of(SHORTAGE, *system)) else -np.inf


def response(F, B, C, D, frequency):
    return D + C @ np.linalg.solve(1j * frequency * np.eye(len(F)) - F, B)


def by_grid(height, at_infinity):
    """Sound for the well-damped systems that it is used on."""
    grid = np.concatenate([[0], np.geomspace(1e-3, 1e4, 700)])
    i = int(np.argmax([height(w) for w in grid]))
    bounds = grid[max(i - 1, 0)], grid[min(i + 1, len(grid) - 1)]
    top = minimize_scalar(lambda w: -height(w), bounds=bounds, options={"xatol": 1e-12})
    return max(-top.fun, height(0), at_infinity)


def damped_system(seed):
    rng = np.random.default_rng(seed)
    n, m = rng.integers(1, 5), rng.integers(1, 4)
    F, B, C, D = (rng.normal(size=shape) for shape in ((n, n), (n, m), (m, n), (m, m)))
    return F - (np.linalg.eigvals(F).real.max() + 0.3) * np.eye(n), B, C, D * rng.integers(0, 3)


def resonance(damping, frequency=1.0):
    F = frequency * np.array([[0, 1], [-1, -2 * damping]])
    return F, frequency * np.array([[0.0], [1]]), np.array([[1.0, 0]]), np.zeros((1, 1))


@pytest.mark.parametrize("seed", range(8))
def test_gain_and_passivity_match_a_refined_grid(seed):
    system = damped_system(seed)
    D = system[3]

    def shortage(T):
        return -np.linalg.eigvalsh(T + T.conj().T)[0] / 2

    gain = by_grid(lambda w: np.linalg.norm(response(*system, w), 2), np.linalg.norm(D, 2))
    assert l2_gain(*system) == pytest.approx(gain**2, rel=1e-9)
    worst = by_grid(lambda w: shortage(response(*system, w)), shortage(D))
    assert passivity(*system) == pytest.approx(-worst, rel=1e-9, abs=1e-12)


@pytest.mark.parametrize("damping", [0.3, 1e-3, 1e-7, 1e-13, 1e-30])
@pytest.mark.parametrize("frequency", [2.0**-30, 1.0, 2.0**30])
def test_a_resonance_of_any_width_has_its_textbook_height(damping, frequency):
    height = 1 / (4 * damping**2 * (1 - damping**2))
    assert l2_gain(*resonance(damping, frequency)) == pytest.approx(height, rel=1e-10)


def test_a_needle_beside_a_broad_peak_is_found():
    F, B, C, _ = resonance(1e-11, 37.0)
    system = (
        np.block([[F, np.zeros((2, 1))], [np.zeros((1, 2)), -np.ones((1, 1))]]),
        np.block([[2.001e-11 * B, 0 * B], [np.array([[0, 1]])]]),
        np.array([[*C[0], 0], [0, 0, 1]]),
        np.zeros((2, 2)),
    )
    assert l2_gain(*system) == pytest.approx(1.0005**2, rel=1e-10)


@given(st.integers(0, 10**6), st.sampled_from([GAIN, SHORTAGE]), st.sampled_from([0, 20]))
def test_floating_point_agrees_with_the_exact_search_in_any_units(seed, supply, bits):
    F, B, C, D = damped_system(seed)
    units = 2.0 ** np.random.default_rng(seed).integers(-bits, bits + 1, len(F))
    found = highest_peak(
        Loop.of(F * units / units[:, None], B / units[:, None], C * units, D), supply
    )
    exact = precise.ExactSearch(Loop.of(F, B, C, D), supply).highest()
    assert found.value == pytest.approx(exact.value, rel=1e-10)


@pytest.mark.parametrize("supply", [GAIN, SHORTAGE])
@pytest.mark.parametrize("seed", range(5))
def test_the_gradient_matches_a_central_difference(seed, supply):
    loop = Loop.of(*damped_system(seed))
    step = np.random.default_rng(1).normal(size=loop.matrix.shape)
    up, down = (
        highest_peak(Loop.whole(loop.matrix + h * step, loop.states), supply) for h in (1e-6, -1e-6)
    )
    slope = np.vdot(highest_peak(loop, supply).gradient, step)
    assert slope == pytest.approx((up.value - down.value) / 2e-6, rel=1e-6)


@pytest.mark.parametrize("damping", [0.0, -1e-30, -0.5])
def test_a_loop_on_or_past_the_axis_has_no_peak(damping):
    assert l2_gain(*resonance(damping)) == np.inf
    assert passivity(*resonance(damping)) == -np.inf


def test_degenerate_responses():
    one = np.ones((1, 1))
    assert l2_gain(-one, one, -2 * one, one) == pytest.approx(1, rel=1e-12)  # all-pass
    assert l2_gain(-one, one, -one, one) == pytest.approx(1, rel=1e-12)  # peak at infinity
    assert l2_gain(np.diag([-1.0, -2]), np.eye(2, 1), np.eye(1, 2, 1), 0 * one) == 0
    assert passivity(-one, one, one, 0 * one) == 0
    assert passivity(-one, one, -one, 3 * one) == pytest.approx(2)


def test_the_terms_evaluate():
    (n,) = dims("n")
    F, B, C, D = (matrix(name, n, n) for name in "FBCD")
    values = {"F": -2, "B": 1, "C": -3, "D": 1}
    assert evaluate(operators.l2_gain(F, B, C), values) == pytest.approx(2.25)
    assert evaluate(operators.passivity(F, B, C, D), values) == pytest.approx(-0.5)


def test_a_large_loop_that_floats_cannot_settle_is_refused():
    F = np.kron(np.eye(41), resonance(1e-14)[0])
    with pytest.raises(Undecided, match="limited to 80 states"):
        l2_gain(F, np.ones((82, 1)), np.ones((1, 82)), np.zeros((1, 1)))
