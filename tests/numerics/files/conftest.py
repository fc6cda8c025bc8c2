import numpy as np
import pytest


@pytest.fixture
def matrices():
    """A plant with no symmetry in A, so that a transposed reading is caught."""
    return {
        "A": np.array([[0.0, 1, 0], [0, 0, 2], [-150, -70, 1]]),
        "B": np.array([[0.0], [3], [200]]),
        "Q": np.array([[1.5, -0.5, 0], [-0.5, 2, 0], [0, 0, 0.25]]),
        "R": np.array([[0.75]]),
        "Sigma": np.array([[2.0, 0, 0], [0, 30, 1], [0, 1, 250]]),
    }


@pytest.fixture
def assert_same():
    def check(plant, matrices):
        for name, matrix in matrices.items():
            np.testing.assert_array_equal(getattr(plant, name), matrix, name, strict=True)

    return check
