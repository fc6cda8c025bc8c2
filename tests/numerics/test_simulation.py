import numpy as np
import pytest

from numerics import ContinuousLQR, DiscreteLQR, InputError, models
from numerics.descent import stabilising_gain
from numerics.simulation import simulate, simulated_cost


def test_a_scalar_loop_follows_its_exponential():
    run = simulate(ContinuousLQR(1, 1, 1, 1), -3, 2, duration=1)
    np.testing.assert_allclose(run.states[:, 0], 2 * np.exp(-2 * run.times), rtol=1e-7)
    np.testing.assert_allclose(run.inputs, -3 * run.states)
    assert run.cost == pytest.approx(10 * (1 - np.exp(-4)), rel=1e-7)


@pytest.mark.parametrize(
    "plant",
    [
        models.cart_pole(),
        models.mass_spring_chain(2),
        models.sampled(models.cart_pole(), 0.1),
        ContinuousLQR([[-1e-3, 1], [0, -1e4]], [0, 1], np.eye(2), 1, [[2, 1], [1, 3]]),
        DiscreteLQR(np.eye(3, k=1), [0, 0, 1], np.eye(3), 1),
    ],
    ids=["cart-pole", "chain", "sampled", "stiff", "deadbeat"],
)
def test_the_trace_formula_is_the_cost_of_trajectories(plant):
    K = stabilising_gain(plant)
    assert simulated_cost(plant, K) == pytest.approx(plant.cost(K), rel=1e-7)


@pytest.mark.parametrize("noise", [True, False])
def test_finite_horizon_with_memory_in_the_gain(noise):
    plant = models.over_horizon(models.sampled(models.two_gain_example(), 0.3), 4, noise)
    K = np.random.default_rng(0).normal(size=(5, 10)) * np.kron(np.tri(5), np.ones((1, 2)))
    assert simulated_cost(plant, K) == pytest.approx(plant.cost(K), rel=1e-10)
    with pytest.raises(InputError, match="not causal"):
        simulated_cost(plant, np.ones((5, 10)))


def test_sampling_is_the_mean_over_the_draws():
    plant, K = models.two_gain_example(), [-3, -2]
    draws = np.random.default_rng(5).standard_normal((7, 2))
    mean = np.mean([simulate(plant, K, x0).cost for x0 in draws])
    assert simulated_cost(plant, K, samples=7, seed=5) == pytest.approx(mean, rel=1e-7)


def test_an_unstable_loop_needs_a_duration():
    plant = ContinuousLQR(1, 1, 1, 1)
    with pytest.raises(InputError, match="does not stabilise"):
        simulate(plant, 0, 1)
    assert simulate(plant, 0, 1, duration=2).states[-1, 0] == pytest.approx(np.exp(2))


def test_runs_without_end_are_refused():
    with pytest.raises(InputError, match="limit"):
        simulate(DiscreteLQR(1 - 1e-9, 1, 1, 1), 0, 1)
    with pytest.raises(InputError, match="limit"):
        simulate(models.mass_spring_chain(1, damping=1e-9), [0, 0], [1, 0])
