import control
import numpy as np
import pytest

from numerics import ContinuousLQR, DiscreteLQR, InputError, L2Gain, NotStabilisable, models
from numerics.descent import (
    gauss_newton,
    gradient_descent,
    natural_gradient,
    nonsmooth_descent,
    stabilising_gain,
    zeroth_order,
)
from numerics.descent.nonsmooth import shortest_in_hull
from numerics.systems import REGIMES, sample

PENDULUM = models.two_gain_example()
SAMPLED = models.sampled(PENDULUM, 0.3)
FAMILIES = {
    "lqr": PENDULUM,
    "dlqr": SAMPLED,
    "l2": models.with_disturbance(PENDULUM),
    "sls": models.over_horizon(SAMPLED, 3),
}


def reference_gain(plant):
    solve = control.dlqr if plant.discrete else control.lqr
    return -solve(plant.A, plant.B, plant.Q, plant.R)[0]


@pytest.mark.parametrize("method", [gradient_descent, natural_gradient, gauss_newton])
@pytest.mark.parametrize("plant", [models.cart_pole(), models.sampled(models.cart_pole(), 0.1)])
def test_lqr_methods_reach_the_riccati_gain(method, plant):
    np.testing.assert_allclose(method(plant).K, reference_gain(plant), rtol=1e-4)


@pytest.mark.parametrize("method", [gradient_descent, zeroth_order, nonsmooth_descent])
@pytest.mark.parametrize("family", FAMILIES)
def test_every_step_is_feasible_and_lowers_the_cost(method, family):
    plant = FAMILIES[family]
    run = method(plant, steps=15)
    assert 0 < run.steps <= 15
    np.testing.assert_allclose(run.costs, [plant.cost(K) for K in run.gains], rtol=1e-10)
    assert (np.diff(run.costs) < 0).all()
    assert run.gaps[-1] < run.gaps[0] / 3


def test_an_overlong_step_is_cut_back_to_one_that_passes_armijos_test():
    run = gradient_descent(PENDULUM, [-1.01, -0.01], steps=20, step_size=1e6, sigma=0.4)
    gradients = PENDULUM.gradient(run.gains[:-1])
    sizes = run.step_sizes[:, None, None]
    np.testing.assert_allclose(run.gains[1:], run.gains[:-1] - sizes * gradients, rtol=1e-9)
    assert (-np.diff(run.costs) >= 0.4 * (sizes * gradients**2).sum((1, 2))).all()
    assert (np.linalg.eigvals(PENDULUM.A + PENDULUM.B @ run.gains).real < 0).all()


def test_gauss_newton_is_kleinmans_iteration():
    K = np.array([[-4.0, -1.0]])
    X = control.lyap((PENDULUM.A + PENDULUM.B @ K).T, PENDULUM.Q + K.T @ K)
    np.testing.assert_allclose(gauss_newton(PENDULUM, K, steps=1).K, -PENDULUM.B.T @ X)


def test_the_natural_gradient_divides_by_the_gramian():
    K = np.array([[-4.0, -1.0]])
    P = control.dlyap(SAMPLED.A + SAMPLED.B @ K, SAMPLED.Sigma)
    run = natural_gradient(SAMPLED, K, steps=1, step_size=1e-3)
    np.testing.assert_allclose((K - run.K) / 1e-3, SAMPLED.gradient(K) @ np.linalg.inv(P))


@pytest.mark.parametrize("family", ["lqr", "dlqr"])
@pytest.mark.parametrize("regime", REGIMES)
def test_the_proved_rate_holds_at_every_step(family, regime):
    case = sample(family, regime, 2, 1, 1, np.random.default_rng(3))[0]
    run = gradient_descent(case.problem(), case.K, steps=8)
    assert (np.diff(run.costs) < 0).all()
    if run.guaranteed is not None:
        visible = run.gaps[:-1] > 1e-10 * run.costs[:-1]
        assert (run.achieved[visible] >= run.guaranteed[visible]).all()


def test_the_rate_is_within_a_small_factor_on_a_scalar_plant():
    run = gradient_descent(DiscreteLQR(0.1, 1, 1, 1), 0.1, steps=3, step_size=0.01, sigma=0.9)
    assert (run.guaranteed < run.achieved).all()
    assert (run.achieved < 3 * run.guaranteed).all()
    assert (run.gaps <= run.bound).all()


def test_no_rate_is_claimed_where_none_is_proved():
    singular = ContinuousLQR(PENDULUM.A, PENDULUM.B, np.diag([1, 0]), 1)
    runs = [gradient_descent(plant, steps=2) for plant in (singular, FAMILIES["l2"])]
    runs += [method(PENDULUM, steps=2) for method in (natural_gradient, zeroth_order)]
    assert [run.bound for run in runs] == [None] * 4


def test_finite_horizon_descent_reaches_the_optimum():
    plant = FAMILIES["sls"]
    assert gradient_descent(plant).cost == pytest.approx(plant.optimum().cost, rel=1e-9)


def test_zeroth_order_asks_only_for_costs():
    class BlackBox(type(models.two_gain_example())):
        gradient = optimum = check = None

    run = zeroth_order(
        BlackBox(**models.two_gain_example().data), [-1.0001, -3], radius=1.0, steps=60
    )
    np.testing.assert_allclose(run.K, reference_gain(PENDULUM), rtol=1e-3)
    np.testing.assert_array_equal(
        run.K,
        zeroth_order(
            BlackBox(**models.two_gain_example().data), [-1.0001, -3], radius=1.0, steps=60
        ).K,
    )


@pytest.mark.heavy
def test_nonsmooth_descent_leaves_a_tie_where_gradient_descent_sticks():
    identity = np.eye(2)
    plant = L2Gain(-identity, identity, identity, np.eye(4, 2), np.eye(4, 2, k=-2))
    # Each channel has the squared gain (1 + k²) / (1 − k)², which is least at k = −1.
    assert gradient_descent(plant, 0 * identity).cost == pytest.approx(1)
    assert nonsmooth_descent(plant, 0 * identity).cost == pytest.approx(0.5, rel=1e-6)


def test_shortest_in_hull():
    np.testing.assert_allclose(shortest_in_hull(np.array([[2.0, 0], [0, 2], [5, 5]])), [1, 1])


def test_starting_at_the_optimum_takes_no_step():
    run = gradient_descent(PENDULUM, PENDULUM.optimum().K)
    assert (run.steps, len(run.bound)) == (0, 1)


@pytest.mark.parametrize("method", [gradient_descent, zeroth_order, nonsmooth_descent])
def test_a_run_keeps_to_its_time(method):
    run = method(PENDULUM, seconds=1e-9)
    assert run.steps <= 1
    assert "time allowed" in run.stopped


def test_gaps_keep_their_digits_near_the_optimum():
    run = gradient_descent(ContinuousLQR(0, 1, 1, 1), -1 - 1e-6, steps=1, step_size=0.5)
    k = run.gains.ravel()
    np.testing.assert_allclose(run.gaps, (1 + k) ** 2 / (-2 * k), rtol=1e-7)


def test_first_gain():
    assert not stabilising_gain(models.mass_spring_chain()).any()
    unweighted = ContinuousLQR([[0, 1], [0, 0]], [0, 1], np.zeros((2, 2)), 1)
    assert (stabilising_gain(unweighted) < 0).all()
    with pytest.raises(NotStabilisable):
        stabilising_gain(ContinuousLQR(np.eye(2), [0, 1], np.eye(2), 1))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gradient_descent(PENDULUM, [3, 2]), r"u = \+Kx"),
        (lambda: gradient_descent(PENDULUM, [0, 0]), "does not stabilise"),
        (lambda: gradient_descent(PENDULUM, sigma=1), "between 0 and 1"),
        (lambda: gradient_descent(PENDULUM, step_size=0), "step_size must be a positive"),
        (lambda: zeroth_order(PENDULUM, samples=0), "samples must be a whole number"),
        (lambda: gauss_newton(FAMILIES["l2"]), "needs a ContinuousLQR or DiscreteLQR"),
        (lambda: gradient_descent(ContinuousLQR(-np.ones((3, 1, 1)), 1, 1, 1)), "not a batch"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
