import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot

from numerics import InputError, models, plots
from numerics.descent import gauss_newton, gradient_descent
from numerics.simulation import simulate

PLANT = models.two_gain_example()


@pytest.fixture(autouse=True)
def no_windows():
    matplotlib.use("agg")
    yield
    pyplot.close("all")


def drawn(ax):
    ax.figure.canvas.draw()
    return {line.get_label(): line.get_xydata() for line in ax.lines}


def test_convergence_shows_each_gap_and_only_proved_bounds():
    plain, newton = gradient_descent(PLANT, steps=3), gauss_newton(PLANT, steps=2)
    lines = drawn(plots.convergence(plain, newton))
    assert list(lines) == ["gradient descent", "proved bound", "Gauss–Newton"]
    np.testing.assert_allclose(lines["gradient descent"][:, 1], plain.gaps)
    np.testing.assert_allclose(lines["proved bound"][:, 1], plain.bound)


def test_rate_needs_a_proved_rate():
    run = gradient_descent(PLANT, steps=3)
    np.testing.assert_allclose(drawn(plots.rate(run))["observed"][:, 1], run.achieved)
    with pytest.raises(InputError, match="no rate is proved"):
        plots.rate(gauss_newton(PLANT))


def test_landscape_marks_the_optimum_and_the_path():
    run = gradient_descent(PLANT, [-6, -1], steps=3)
    lines = drawn(plots.landscape(PLANT, (-7, 0), (-6, 1), [run], points=21))
    np.testing.assert_allclose(lines[r"$K^\star$"], [[-1 - 2**0.5, -1 - 2**0.5]])
    np.testing.assert_array_equal(lines["gradient descent"], run.gains[:, 0])


def test_landscapes_that_cannot_be_drawn():
    with pytest.raises(InputError, match="two entries"):
        plots.landscape(models.cart_pole(), (0, 1), (0, 1))
    with pytest.raises(InputError, match="stabilise"):
        plots.landscape(PLANT, (0, 1), (0, 1), points=5)


def test_response_stops_when_the_state_is_too_small_to_see():
    run = simulate(PLANT, [-2, -2], [1, 0])
    angle = drawn(plots.response(run, ["angle", "rate"]))["angle"]
    assert 5 < angle[-1, 0] < run.times[-1] / 2


def test_drawing_leaves_the_users_settings_alone():
    before = dict(matplotlib.rcParams)
    gradient_descent(PLANT, steps=2).plot()
    assert dict(matplotlib.rcParams) == before
