import numpy as np
import pytest

import numerics
from numerics.conjectures import falsify


def test_asserting_a_refuted_finding_does_not_pass():
    with pytest.raises(TypeError, match="status"):
        assert falsify(lambda s: s.gap >= s.cost, n=1)


@pytest.mark.parametrize(
    ("conjecture", "advice"),
    [
        (lambda s: np.trace(s.P) >= s.gap, "M.trace"),
        (lambda s: (s.gap >= 0) & (s.cost >= 0), "`and`"),
    ],
)
def test_numpy_habits_get_advice(conjecture, advice):
    with pytest.raises(TypeError, match=advice):
        falsify(conjecture, n=1)


@pytest.mark.parametrize("option", [{"examples": 0}, {"seed": -1}])
def test_bad_options_are_named(option):
    with pytest.raises(numerics.InputError, match=min(option)):
        falsify(lambda s: s.cost >= s.gap, **option)
