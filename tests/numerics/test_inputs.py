import subprocess
import sys
from fractions import Fraction

import control
import numpy as np
import pytest
import scipy.signal
import scipy.sparse
import sympy

from numerics import ContinuousLQR, DiscreteLQR, InputError

A, B, I = np.array([[0.0, 1], [0, 0]]), np.array([[0.0], [1]]), np.eye(2)
PLANT = {"A": A, "B": B, "Q": I, "R": 1}


def batch_with(M, count, index, value):
    batch = np.repeat(M[None], count, 0)
    batch[index] = value
    return batch


@pytest.mark.parametrize(
    "change",
    [
        {"A": [[0, 1], [0, 0]], "B": [0, 1], "R": [1]},
        {"A": A.astype(np.uint8), "Q": I.astype(np.float32), "R": Fraction(1)},
        {"A": A + 0j, "B": scipy.sparse.csr_array(B), "Q": sympy.eye(2)},
        {"A": np.asfortranarray(A), "Q": [[1, 1e-17], [0, 1]], "Sigma": I},
    ],
)
def test_every_way_of_writing_a_plant_gives_the_same_optimum(change):
    assert ContinuousLQR(**PLANT | change).optimum().cost == pytest.approx(2 * np.sqrt(3), 1e-12)


@pytest.mark.parametrize("scale", [1e-100, 1.0, 1e100])
def test_symmetry_is_judged_at_the_scale_of_the_matrix(scale):
    Q = ContinuousLQR(A, B, scale * np.array([[2, 1], [1 + 2e-16, 2]]), 1).Q
    assert Q[0, 1] == Q[1, 0] == pytest.approx(scale, rel=1e-15, abs=0)
    with pytest.raises(InputError, match="Q is not symmetric"):
        ContinuousLQR(A, B, scale * np.array([[2, 1], [1.0001, 2]]), 1)


def test_a_singular_weight_with_rounding_noise_is_accepted():
    C = np.random.default_rng(0).standard_normal((50, 1, 4))
    assert ContinuousLQR(-np.eye(4), np.ones(4), C.mT @ C, 1).batch == (50,)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"A": [[0, np.nan], [0, 0]]}, r"A\[0, 1\] is NaN"),
        ({"B": [0, np.inf]}, r"B\[1\] is infinite"),
        ({"A": 1j * A}, r"A\[0, 1\] is complex"),
        ({"A": [[0, 1], [0]]}, "A is ragged"),
        ({"A": "A"}, "A must be a matrix of real numbers, got text"),
        ({"A": np.ma.masked_equal(A, 1)}, "A has masked entries"),
        ({"A": np.ones((2, 3))}, "A must be square"),
        ({"A": np.zeros((0, 0))}, "A is empty"),
        ({"A": scipy.sparse.eye_array(10**6)}, "the limit is 2000"),
        ({"B": B.T}, "B has the wrong shape.*transpose would fit"),
        ({"Q": 1}, "Q has the wrong shape: it must be 2 × 2, but it is a scalar"),
        ({"Q": np.diag([1, -1])}, "Q must be positive semidefinite.*eigenvalue -1"),
        ({"Q": np.diag([1e12, -1e-6])}, "Q must be positive semidefinite.*eigenvalue -1e-06"),
        ({"Q": [[0, 1], [1, 1]]}, "Q must be positive semidefinite"),
        ({"R": 0}, "R must be positive definite, but it is singular"),
        ({"B": I, "R": np.ones((2, 2))}, "R must be positive definite, but it is singular"),
        ({"R": None}, "R is missing"),
        ({"Sigma": -I}, "Sigma must be positive semidefinite"),
        ({"A": np.zeros((3, 2, 2)), "B": np.ones((4, 2, 1))}, r"A \(3,\), B \(4,\)"),
    ],
)
def test_a_bad_plant_is_refused_with_its_cause(change, message):
    with pytest.raises(InputError, match=message):
        ContinuousLQR(**PLANT | change)


@pytest.mark.parametrize("count", [20, 2000])
@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (-I, r"Q\[17\] must be positive semidefinite"),
        (I + A, r"Q\[17\] is not symmetric"),
        (I * np.nan, r"Q\[17, 0, 0\] is NaN"),
    ],
)
def test_a_batch_names_the_index(count, bad, message):
    with pytest.raises(InputError, match=message):
        ContinuousLQR(A, B, batch_with(I, count, 17, bad), 1)


def test_a_large_batch_keeps_its_singular_and_badly_scaled_weights():
    weights = batch_with(I, 2000, slice(2), [np.diag([1, 0]), np.diag([1e-20, 1e20])])
    assert np.array_equal(ContinuousLQR(A, B, weights, 1).Q, weights)


def test_a_plant_does_not_change_with_the_arrays_it_was_made_from():
    mine = A.copy()
    plant = ContinuousLQR(mine, B, I, 1)
    mine[:] = np.nan
    assert plant.cost([-1, -2]) == pytest.approx(3.5)
    with pytest.raises(ValueError, match="read-only"):
        plant.A[0, 0] = np.nan


@pytest.mark.parametrize("make", [control.ss, scipy.signal.StateSpace])
def test_state_space_objects_bring_their_time_domain(make):
    continuous, sampled = make(A, B, I, 0 * B), make(A, B, I, 0 * B, dt=0.1)
    assert ContinuousLQR(continuous, I, 1).cost([-1, -2]) == pytest.approx(3.5)
    assert DiscreteLQR(sampled, Q=I, R=1, Sigma=2 * I).cost([0, 0]) == pytest.approx(6)
    with pytest.raises(InputError, match=r"dt = 0.1.*use DiscreteLQR"):
        ContinuousLQR(sampled, I, 1)
    with pytest.raises(InputError, match="in continuous time"):
        DiscreteLQR(continuous, I, 1)


def test_one_plant_imports_no_compiler_and_no_convex_solver():
    program = """
import sys, numerics
assert "numpy" not in sys.modules
assert numerics.ContinuousLQR(1, 1, 1, 1).check(-2).all_hold
assert not {"llvmlite", "cvxpy", "matplotlib"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
