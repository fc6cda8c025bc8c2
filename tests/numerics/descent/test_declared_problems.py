import numpy as np
import pytest

from numerics import Declared, InputError, models
from numerics.descent import gradient_descent, nonsmooth_descent, zeroth_order
from numerics.families import Dissipativity, MarkovJumpLQR
from theory.problems import lqr

PENDULUM = models.two_gain_example()
DECLARED = Declared(lqr.problem, PENDULUM.data)


@pytest.mark.parametrize("method", [gradient_descent, nonsmooth_descent, zeroth_order])
def test_descent_reaches_the_optimum_of_a_declared_problem(method):
    assert method(DECLARED, steps=40).cost == pytest.approx(PENDULUM.optimum().cost, rel=1e-4)


def test_the_modes_of_a_jump_system_are_not_a_horizon():
    plant = MarkovJumpLQR([0.5, 1.1], [1, 0.5], 1, 1, [[0.9, 0.1], [0.5, 0.5]])
    assert np.allclose(gradient_descent(plant).K, plant.optimum().K, rtol=1e-5)


def test_a_negative_cost_is_lowered():
    spring = models.mass_spring_chain(1)
    plant = Dissipativity(spring.A, spring.B, spring.B, [[1, 0]], Dw=1)
    run = gradient_descent(plant, [0, -0.5], steps=5)
    assert run.cost < -0.8 < run.costs[0] < 0


def test_an_infeasible_start_names_the_condition():
    with pytest.raises(InputError, match="Hurwitz"):
        gradient_descent(DECLARED, [0, 0])
