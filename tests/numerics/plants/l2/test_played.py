"""The gain in machine code, against the exact search."""

import numpy as np
import pytest

from numerics import L2Gain
from numerics.linalg.peak import GAIN, Loop, precise
from numerics.plants.l2 import played
from tests.numerics.linalg import hard_loops


def without_feedthrough(F, B, C, D=None):
    return Loop.of(F, B, C, np.zeros((len(C), B.shape[1])))


def exact(loop):
    return pytest.approx(float(precise.ExactSearch(loop, GAIN).level), rel=1e-10, abs=0)


def two_resonances(excess):
    """Peaks near the frequencies 1 and 3, of which the second is higher by `excess`."""
    F = np.kron(np.diag([1.0, 3]), [[-0.05, 1], [-1, -0.05]])
    return without_feedthrough(F, np.diag([1, 1, 3, 3.0]), np.diag([1, 1] + [1 + excess] * 2))


@pytest.mark.parametrize("kind", hard_loops.KINDS)
def test_a_hard_loop_is_right_or_left_alone(kind):
    for seed in range(8):
        F, B, C, _ = kind(np.random.default_rng(seed))
        for outputs in (C, np.vstack([C, 0.1 * np.eye(len(F))])):
            value = played.squared_gain(loop := without_feedthrough(F, B, outputs))
            assert value is None or value == exact(loop)


@pytest.mark.parametrize(("n", "disturbances"), [(1, 1), (2, 5), (7, 1), (10, 2), (9, 9)])
def test_an_ordinary_loop_is_settled(n, disturbances):
    normal = np.random.default_rng(n).normal
    skew = normal(size=(n, n))
    F, B = skew - skew.T - 0.1 * np.eye(n), normal(size=(n, disturbances))
    loop = without_feedthrough(F, B, np.eye(n))
    assert played.squared_gain(loop) == exact(loop)


@pytest.mark.parametrize("excess", [1, 1e-3, 1e-6, 1e-9, 1e-10, -1e-3])
def test_a_climb_to_the_lower_peak_is_not_believed(excess, monkeypatch):
    monkeypatch.setattr(
        played.lapack, "dgeev", lambda *_: (-np.ones(4), np.ones(4) * [1, -1, 1, -1])
    )
    value = played.squared_gain(loop := two_resonances(excess))
    assert value is None if excess > 0 else value == exact(loop)


@pytest.mark.parametrize("pole", [0, 1e-12, 1])
def test_stability_does_not_rest_on_the_eigenvalues(pole, monkeypatch):
    monkeypatch.setattr(played.lapack, "dgeev", lambda *_: (-np.ones(2), np.zeros(2)))
    for C in (np.eye(2), np.eye(1, 2)):
        assert (
            played.squared_gain(without_feedthrough(np.diag([-1, pole]), np.eye(2, 1), C)) is None
        )


@pytest.mark.parametrize("unit", [1e-170, 1e-40, 1, 1e40, 1e140])
def test_the_cost_is_the_same_by_each_route_in_any_units(unit, each_route):
    plant = L2Gain(1, 1, unit, [[1 / unit], [0]], [[0], [1 / unit]])
    assert plant.cost(-3) == pytest.approx(2.5, rel=1e-12)
    assert plant.stabilises(-3) and not plant.stabilises(-1)
