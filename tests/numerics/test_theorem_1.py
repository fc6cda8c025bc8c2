import pytest
from hypothesis import given
from hypothesis import strategies as st

import numerics
from numerics.systems import FAMILIES
from tests.numerics.properties import properties


@pytest.mark.parametrize(
    ("family", "holds"), [(family, holds) for family in FAMILIES for holds in properties(family)]
)
@given(data=st.data())
def test_theorem_1(family, holds, data):
    holds(family, getattr(numerics, FAMILIES[family]), data)
