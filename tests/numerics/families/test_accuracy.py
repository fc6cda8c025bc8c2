import numpy as np
import pytest

from numerics import ContinuousLQR, Declared, FiniteHorizonLQR, InputError, Undecided, evaluate
from numerics.families import Dissipativity, DistributedLQR, MarkovJumpLQR, sample
from numerics.families.dissipativity import _ExactGame
from numerics.linalg.peak.loop import rational
from numerics.plants.l2.plant import Matrices
from numerics.systems import REGIMES
from tests.numerics.families.oracle import TRIALS, exact, trial
from theory import Problem, nonneg, scalar
from theory.problems import dlqr, lqr


@pytest.mark.parametrize("regime", REGIMES)
@pytest.mark.parametrize("name", TRIALS)
def test_costs_and_gradients_match_exact_arithmetic(name, regime):
    case = trial(name, regime, seed=0)
    assert case.plant.cost(case.K) == pytest.approx(float(case.cost(exact(case.K))), 1e-8, 0)
    true = case.gradient()
    assert abs(case.plant.gradient(case.K) - true).max() <= 1e-8 * abs(true).max()


def test_an_unstable_zero_sets_the_best_passivity_index():
    """No gain moves the response to w at a zero of the response to u.

    With Dw = 0 the search starts so near the ceiling that rounding would lose the game's A.
    """
    A, Bw, C = np.array([[0, 1], [-2, -0.3]]), np.array([0.3, 1]), np.array([-0.7, 0.1])
    zero = np.roots([0.3, 0.19, -0.1]).max()
    best = Dissipativity(A, [0, 1], Bw, [C], D=0.3)._certified()
    assert best and not best.attained
    assert -best.cost == pytest.approx(C @ np.linalg.solve(zero * np.eye(2) - A, Bw), 1e-6)


def test_the_game_of_a_rational_plant_is_not_rounded():
    wholes = [[-1, 2], [64, -4]], [[1], [8]], [[2, 4], [16, 1]], [[4, 1], [2, 32]], [[1], [2]]
    game = _ExactGame(Matrices(*(rational(np.array(M, float)) / 3 for M in wholes)))
    for block, rounded in zip(game._blocks(0.25), game.plant.game(0.25), strict=True):
        assert np.array_equal(rational(block) * 3, rational(3 * rounded))


def scalar_chain(pole, T, delay=0, **noise):
    A, B, ones = [[[pole]]] * T, [[[1]]] * T, [[[1]]] * (T + 1)
    plant = DistributedLQR(A, B, ones, ones, ones, np.tri(T + 1, k=-delay), **noise)
    return plant, FiniteHorizonLQR(A, B, ones, ones, noise=not noise)


@pytest.mark.parametrize(("pole", "T"), [(1.7, 40), (-4.0, 25), (1.05, 20)])
def test_distributed_control_of_an_unstable_plant(pole, T):
    plant, full = scalar_chain(pole, T)
    best, K = full.optimum(), -0.8 * pole * np.eye(T + 1)
    assert plant.cost(best.K) == pytest.approx(best.cost, rel=1e-9)
    assert plant.gradient(K) == pytest.approx(full.gradient(K), rel=1e-7, abs=1e-7)
    assert plant.optimum().cost == pytest.approx(best.cost, rel=1e-9)
    check, reference = plant.check(K), full.check(K)
    assert check.all_hold
    assert check.gap == pytest.approx(reference.gap, rel=1e-7)
    assert check.slope == pytest.approx(reference.slope, rel=1e-7)


def test_a_delay_costs_the_error_of_the_prediction():
    """The input knows x(t) but for the last noise, so each step pays k² (1 + X) for it."""
    (plant, full), pole = scalar_chain(3.0, 16, delay=1), 3.0
    X, excess = 1.0, 0.0
    for _ in range(16):
        excess += (pole * X) ** 2 / (1 + X)
        X = 1 + pole**2 * X / (1 + X)
    assert plant.optimum().cost == pytest.approx(full.optimum().cost + excess, rel=1e-9)


def test_the_convex_program_of_an_unstable_distributed_plant():
    plant, full = scalar_chain(2.5, 20)
    assert plant.solve_convex().cost == pytest.approx(full.optimum().cost, rel=1e-6)


def test_distributed_control_without_noise_has_many_optima():
    plant, full = scalar_chain(2.5, 12, W=0)
    assert plant.optimum().cost == pytest.approx(full.optimum().cost, rel=1e-7)


@pytest.mark.parametrize("unit", [1e-14, 1e-7, 3e9])
@pytest.mark.parametrize("declaration", [lqr.problem, dlqr.problem], ids=["lqr", "dlqr"])
def test_nothing_depends_on_the_units_of_the_state(declaration, unit):
    A, B = np.array([[-0.5, 0.9, 0], [0, -0.2, 0.3], [-0.1, 0.4, -0.6]]), np.array([[0], [1], [2]])
    t, K = np.array([1, unit, unit**-0.5]), np.array([[0.01, -0.1, 0.02]])
    plain = Declared(declaration, A=A, B=B, Q=np.eye(3), R=1, Sigma=np.eye(3))
    data = {"A": A * t[:, None] / t, "B": B * t[:, None], "R": 1}
    data |= {"Q": np.diag(t**-2), "Sigma": np.diag(t**2)}
    plant = Declared(declaration, data)
    assert plant.cost(K / t) == pytest.approx(plain.cost(K), rel=1e-9)
    assert evaluate(declaration.cost, data | {"K": K / t}) == pytest.approx(plain.cost(K), rel=1e-9)
    assert plant.gradient(K / t) / t == pytest.approx(plain.gradient(K), rel=1e-8)
    assert plant.optimum().cost == pytest.approx(plain.optimum().cost, rel=1e-8)
    assert plant.solve_convex().K * t == pytest.approx(plain.optimum().K, abs=1e-3)
    check = plant.check(K / t)
    assert check.all_hold
    assert check.direction * t == pytest.approx(plain.check(K).direction, rel=1e-4)


@pytest.mark.parametrize("family", ["output-feedback-h2", "output-feedback-h-infinity"])
def test_output_feedback_does_not_depend_on_the_units_of_the_state(family):
    plain, t = sample(family, 2, seed=1).plant, np.array([1e6, 1e-7])
    data = {name: M for name, M in plain.data.items() if name != "U"}
    data |= {name: data[name] * t[:, None] for name in ("A", "B", "Bw")}
    data |= {name: data[name] / t for name in ("A", "C", "Cz")}
    plant = type(plain)(**data)
    for best in (plant.optimum(), plant.solve_convex()):
        assert plant.cost(best.K) == pytest.approx(plain.optimum().cost, rel=1e-4)


def test_a_local_minimum_is_not_an_optimum():
    k, u = scalar("k"), scalar("u")
    wells = (k * k - 1) * (k * k - 1) + k / 2
    problem = Problem(
        name="wells",
        given=[],
        policy=k,
        feasible=[nonneg(9 - k * k)],
        cost=wells,
        variables=[u],
        constraints=[nonneg(9 - u * u)],
        convex_cost=wells.subs(k, u),
        to_policy=u,
        lift={u: k},
    )
    with pytest.raises(Undecided, match="may be a local minimum"):
        Declared(problem, start=1).optimum()


def test_rounding_in_the_closed_loop_does_not_decide_feasibility():
    """In floats 0.1 · 10 is 1, but the float 0.1 is a little larger than a tenth."""
    plant = Declared(lqr.problem, A=1, B=0.1, Q=1, R=1, Sigma=1)
    assert plant.cost(-10) == pytest.approx(ContinuousLQR(1, 0.1, 1, 1).cost(-10), rel=1e-9)
    assert plant.cost(-10) == pytest.approx(101 / 2 * 2.0**54)
    assert Declared(lqr.problem, A=-1, B=0.1, Q=1, R=1, Sigma=1).cost(10) == np.inf


def test_the_roots_of_the_jump_probabilities_are_not_rounded():
    jumps = [[0.5, 0.5], [0.25, 0.75]]
    plant = MarkovJumpLQR([1, 1], [1, 1], 1, 1, jumps)
    assert plant.cost([0, 0]) == np.inf
    k = 2.0**-44
    assert plant.cost([-k, -k]) == pytest.approx(1 / (2 * k - k * k), rel=1e-9)


def test_data_given_twice_are_refused():
    with pytest.raises(InputError, match="A is given twice"):
        Declared(lqr.problem, {"A": 1}, A=2, B=1, Q=1, R=1, Sigma=1)
