import pickle
from fractions import Fraction

import control
import numpy as np
import pytest
import scipy.linalg

from numerics import InputError, L2Gain, NotStabilisable, Undecided
from numerics.convex import loop
from numerics.plants.l2.infimum import BRACKET, InfimumSearch, crossing
from numerics.plants.l2.sketch import Sketch
from numerics.systems import REGIMES, input_range, sample
from tests.numerics.linalg import hard_loops

I2 = np.eye(2)
CHAIN = [[0, 1], [0, 0]]


def scalar_plant():
    """J = (1 + K²) / (1 + K)² on K < −1, which falls to 1 as K → −∞."""
    return L2Gain(1, 1, 1, [[1], [0]], [[0], [1]])


def symmetric_plant(seed, n=3, p=2):
    """For A = Aᵀ ≺ 0, Bw = I and y = (x, u), the least cost is ‖(A² + BBᵀ)⁻¹‖."""
    rng = np.random.default_rng(seed)
    G, B = rng.normal(size=(n, n)), rng.normal(size=(n, p))
    A = -G @ G.T - np.eye(n) / 4
    plant = L2Gain(A, B, np.eye(n), np.eye(n + p, n), np.eye(n + p, p, -n))
    return plant, 1 / np.linalg.eigvalsh(A @ A + B @ B.T)[0]


def test_cost_and_gradient_of_the_scalar_plant():
    plant = scalar_plant()
    assert plant.cost(-3) == pytest.approx(10 / 4, rel=1e-12)
    assert plant.gradient(-3) == pytest.approx(np.array([[1.0]]), rel=1e-12)
    assert plant.cost(-1) == plant.cost(2) == np.inf


def test_the_loop_is_closed_without_rounding():
    # In floats 0.1 · 3 − 0.3 is twice its exact value.
    pole = Fraction(0.3) - 3 * Fraction(0.1)
    assert L2Gain(0.3, 0.1, 1, 1).cost(-3) == pytest.approx(float(1 / pole**2), rel=1e-12)


def test_tied_peaks_have_a_subgradient_and_a_one_sided_derivative():
    plant = L2Gain(-I2, I2, I2, I2, 0)
    for v in ([1, -1], [-1, 3], [-2, -1]):
        slope = plant.directional_derivative(0 * I2, np.diag(v))
        assert slope == pytest.approx(2 * max(v))
        assert np.vdot(plant.gradient(0 * I2), np.diag(v)) <= slope + 1e-12
    assert plant.check(0 * I2).all_hold


def test_peaks_tied_at_two_frequencies():
    """T = diag(1 / (s + 1), s / (s² + s + 1))."""
    A, B = [[-1, 0, 0], [0, 0, 1], [0, -1, -1]], [[1, 0], [0, 0], [0, 1]]
    plant, K = L2Gain(A, B, B, np.transpose(B), 0), np.zeros((2, 3))
    assert plant.peak_frequencies(K) == pytest.approx([0, 1], abs=1e-9)
    for V in np.random.default_rng(0).normal(size=(4, 2, 3)):
        quotient = (plant.cost(1e-7 * V) - 1) / 1e-7
        assert plant.directional_derivative(K, V) == pytest.approx(quotient, abs=1e-5)
    assert plant.check(K).all_hold


@pytest.mark.parametrize("seed", range(3))
def test_both_optima_match_a_closed_form(seed):
    plant, least = symmetric_plant(seed)
    best, convex = plant.optimum(), plant.solve_convex()
    assert best.attained
    assert best.lower_bound <= least <= best.cost * (1 + 1e-12)
    assert best.cost == pytest.approx(least, rel=1e-8)
    assert convex.cost == plant.cost(convex.K) == pytest.approx(least, rel=1e-6)


def test_the_convex_variables_meet_the_inequality():
    case = sample("l2", "scaled", 3, 1, 1, np.random.default_rng(3))[0]
    plant = case.problem()
    L, P, gamma = map(plant.solve_convex().variables.get, ("L", "P", "gamma"))
    drift, output = plant.A @ P + plant.B @ L, plant.C @ P + plant.D @ L
    noise = plant.Bw @ plant.Bw.T
    riccati = drift + drift.T + noise + output.T @ output / gamma
    assert np.linalg.eigvalsh(riccati)[-1] <= 1e-5 * np.linalg.norm(noise)


@pytest.mark.parametrize(
    ("plant", "least", "attained"),
    [
        (scalar_plant(), 1, False),
        (L2Gain(CHAIN, [0, 1], [1, 0.5], np.eye(3, 2), [0, 0, 1]), 2.25, False),
        (L2Gain(CHAIN, [0, 1], [1, 0.5], I2, 0), 1, False),  # the input is free
        (L2Gain(-I2, I2, I2, I2, 0), 0, False),
        (L2Gain(np.diag([-1, -2]), [0, 1], I2, I2, 0), 1, True),  # an unreachable mode binds
        (L2Gain(np.diag([-1, -2]), [0, 1], [1, 0], [0, 1], 0), 0, True),
        (L2Gain(0, 1, 1, 0, 1), 1, True),  # a zero on the imaginary axis
        (L2Gain(-1, 1, 1, 1, 1), 0, True),  # the input cancels the output
    ],
)
def test_the_infimum_and_whether_it_is_attained(plant, least, attained):
    for found in (plant.optimum(), plant.solve_convex()):
        assert found.attained is attained
        assert found.cost == plant.cost(found.K) == pytest.approx(least, rel=1e-5, abs=1e-6)
    assert plant.check(plant.optimum().K).holds


def regulated(A, B, Bw):
    n, p = B.shape
    return L2Gain(A, B, Bw, np.eye(n + p, n), np.eye(n + p, p, -n))


@pytest.mark.parametrize("kind", hard_loops.KINDS)
def test_the_sketch_changes_no_answer_of_the_exact_bisection(kind, monkeypatch):
    rng = np.random.default_rng(0)
    A, Bw, *_ = kind(rng)
    plant = regulated(A, rng.normal(size=(len(A), 1)), Bw)._plant
    sketched = InfimumSearch(plant).best
    monkeypatch.setattr(Sketch, "clearance", lambda *_: np.nan)
    exact = InfimumSearch(plant).best
    assert sketched.lower_bound == pytest.approx(exact.lower_bound, rel=2 * BRACKET, abs=0)
    assert sketched.cost == pytest.approx(exact.cost, rel=1e-5, abs=0)
    assert sketched.attained is exact.attained


@pytest.mark.parametrize("error", [-0.5, -1e-6, -1e-9, 1e-9, 1e-6, 0.5])
def test_a_wrong_sketch_does_not_move_the_lower_bound(error, monkeypatch):
    plant, least = symmetric_plant(0)
    right = Sketch._hamiltonian
    monkeypatch.setattr(
        Sketch, "_hamiltonian", lambda self, level: right(self, level * (1 + error))
    )
    best = plant.optimum()
    assert least * (1 - 3 * BRACKET) < best.lower_bound <= least
    assert best.attained and best.cost == pytest.approx(least, rel=1e-8)


@pytest.mark.parametrize("seed", range(3))
def test_one_program_is_enough_for_a_plant_that_is_hard_to_steer(seed, monkeypatch):
    normal, solve, calls = np.random.default_rng(seed).normal, loop.solve_program, []
    plant = regulated(normal(size=(6, 6)), normal(size=(6, 1)), np.eye(6))
    monkeypatch.setattr(loop, "solve_program", lambda *x, **y: calls.append(x) or solve(*x, **y))
    assert plant.solve_convex().cost == pytest.approx(plant.optimum().lower_bound, rel=1e-6)
    assert len(calls) == 1


def test_units_do_not_change_the_optimum():
    plant, least = symmetric_plant(5)
    x, u, rate = np.array([1e-7, 1, 1e6]), np.array([1e5, 1e-4]), 1e4
    A, B, Bw = (rate * M / x[:, None] for M in (plant.A * x, plant.B * u, plant.Bw))
    scaled = L2Gain(A, B, Bw * 1e-6, plant.C * x, plant.D * u)
    assert scaled.optimum().cost == pytest.approx(least * 1e-12, rel=1e-7, abs=0)
    assert scaled.solve_convex().cost == pytest.approx(least * 1e-12, rel=1e-5, abs=0)


@pytest.mark.parametrize("regime", REGIMES)
def test_the_theorem_holds_and_its_slope_is_the_true_one(regime):
    case = sample("l2", regime, 2, input_range(regime, 2)[0], 1, np.random.default_rng(1))[0]
    plant = case.problem()
    check = plant.check(case.K)
    assert check.all_hold
    assert check.slope <= -check.gap + check.tolerance
    if regime == "generic":
        t = 1e-6 * check.cost / -check.slope
        quotient = (plant.cost(case.K + t * check.direction) - check.cost) / t
        assert quotient == pytest.approx(check.slope, rel=1e-3)


@pytest.mark.parametrize("size", [1e4, 1e7, 1e12])
def test_a_high_gain_neither_blurs_the_gradient_nor_raises_a_false_alarm(size):
    K = -size
    assert scalar_plant().gradient(K).item() == pytest.approx(
        2 * (K - 1) / (1 + K) ** 3, rel=1e-10, abs=0
    )
    plant = symmetric_plant(1, p=1)[0]
    assert plant.check(size * np.linalg.solve(plant.A, plant.B).T).all_hold


def test_a_gain_beyond_the_returned_one_is_no_violation():
    plant = L2Gain(1, 1, 1, 1, 0)
    check = plant.check(10 * plant.optimum().K)
    assert check.all_hold and check.gap == 0 and check.slope > 0


def test_a_loop_that_is_not_minimal():
    plant = L2Gain(np.diag([-1, -2, -3]), [1, 1, 1], [1, 0, 1], [[1, 1, 0], [0, 0, 0]], [0, 1])
    check = plant.check([0, 0, 0])
    assert check.cost == pytest.approx(1)
    assert check.all_hold and check.gap > 0.1


@pytest.mark.parametrize("factor", [-1, 0, 0.999, 1.001, 2])
def test_a_corrupted_gradient_fails_the_check(factor):
    class Corrupted(L2Gain):
        def gradient(self, K):
            return factor * super().gradient(K)

    plant, K = symmetric_plant(0)[0], np.zeros((2, 3))
    assert plant.check(K).holds
    assert not Corrupted(**plant.data).check(K).holds


def test_a_state_space_object_supplies_four_matrices():
    system = control.ss(1, 1, [[1], [0]], [[0], [1]])
    assert L2Gain(system, Bw=1).cost(-3) == pytest.approx(2.5)
    with pytest.raises(InputError, match="discrete time"):
        L2Gain(system.sample(0.1), Bw=1)


def test_refusals_name_the_cause():
    with pytest.raises(InputError, match="Bw has the wrong shape"):
        L2Gain(CHAIN, [0, 1], [1, 2, 3], I2)
    with pytest.raises(InputError, match=r"C.* is NaN"):
        L2Gain(1, 1, 1, np.nan)
    with pytest.raises(InputError, match=r"u = \+Kx"):
        scalar_plant().check(3)
    with pytest.raises(NotStabilisable, match="2"):
        L2Gain(np.diag([2, -1]), [0, 1], I2, I2).optimum()


def test_a_large_plant_has_a_cost_but_no_check():
    plant = L2Gain(-np.diag(np.arange(1.0, 82)), np.ones(81), np.ones(81), np.ones(81))
    assert plant.cost(np.zeros(81)) == pytest.approx(sum(1 / np.arange(1, 82)) ** 2)
    with pytest.raises(InputError, match="81 states"):
        plant.optimum()


def test_changing_a_result_does_not_change_the_next():
    plant = scalar_plant()
    plant.optimum().K[:] = 0
    assert plant.optimum().K.item() < -1e5


def padded(F, Bw, C, extra):
    """The loop with u entering every state, beside states that nothing excites."""
    n = len(F)
    A, B = scipy.linalg.block_diag(F, -np.eye(extra)), np.eye(n + extra, n)
    return L2Gain(A, B, B @ Bw, C @ B.T), np.zeros((n, n + extra))


@pytest.mark.parametrize("extra", [0, 90])
@pytest.mark.parametrize("bits", [8, 14, 20, 26])
def test_the_gradient_on_a_flat_top_is_right_or_refused(bits, extra):
    """1 / (s² + 2s + c) peaks at ω² = c − 2, where its square is 1 / 4(c − 1)."""
    c = 2 + 2.0**-bits
    plant, K = padded([[0, 1], [-c, -2]], [[0], [1]], np.eye(1, 2), extra)
    assert plant.cost(K) == pytest.approx(1 / (4 * (c - 1)), rel=1e-10)
    try:
        gradient = plant.gradient(K)[1, :2]
    except Undecided:
        assert extra and bits > 8
    else:
        assert gradient == pytest.approx(np.array([1, c - 2]) / (4 * (c - 1) ** 2), abs=1e-9, rel=0)
    assert pickle.loads(pickle.dumps(plant)).cost(K) == pytest.approx(plant.cost(K), rel=1e-10)


@pytest.mark.parametrize("bits", [20, 28, 34])
def test_the_gradient_beside_a_tie_of_singular_values(bits):
    v = np.array([1.0, 2, 3])
    plant, K = padded(-np.eye(3), np.eye(3) + 2.0**-bits * np.outer(v, v), np.eye(3), 0)
    expected = 2 * (1 + 14 * 2.0**-bits) ** 2 * np.outer(v, v) / 14
    assert plant.gradient(K) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("scale", [1e-90, 1e90])
def test_the_theorem_holds_where_the_square_of_the_cost_is_no_float(scale):
    check = L2Gain(-1, 1, scale, [[1], [0]], [[0], [1]]).check(-3)
    assert check.cost == pytest.approx(10 / 16 * scale**2, rel=1e-10, abs=0)
    assert check.holds


@pytest.mark.parametrize(
    ("clearance", "most_calls"),
    [
        (lambda x: (x - 0.3) / (1 + x * x), 22),
        (lambda x: 1.0 if x > 0.3 else np.nan, 45),
        (lambda x: np.cbrt(x - 0.3), 55),
    ],
)
def test_a_crossing_is_bracketed_whether_or_not_secants_help(clearance, most_calls):
    calls = []
    found = crossing(lambda x: calls.append(x) or clearance(x), 1e-30, 2, 1e-11)
    assert 0.3 < found <= 0.3 * (1 + 1.01e-11)
    assert len(calls) <= most_calls
