"""What the further families share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from numerics.declared.problem import Declared
from numerics.errors import Undecided
from numerics.inputs import Array
from numerics.linalg.peak import Loop, Supply, precise
from numerics.linalg.peak.loop import rational
from numerics.linalg.peak.storage import storage
from numerics.results import Optimum

ROOM = 1e-13  # a lift this far above its cost, relatively, is within its square root of exact


def zero_or(value: Any, rows: int, cols: int) -> Any:
    """A matrix that may be left out, or written as 0."""
    return np.zeros((rows, cols)) if value is None or (np.isscalar(value) and not value) else value


class Certified(Declared):
    """A family whose lift is computed from a certificate of the closed loop."""

    lift_accuracy: ClassVar[float] = 1e-5
    has_lift: ClassVar[bool] = True
    _room = ROOM

    def certified_lift(self, K: Array, room: float) -> dict[str, Array]:
        raise NotImplementedError

    def _lift(self, K: Array) -> dict[str, Array]:
        return self.certified_lift(K, self._room)

    def _nudged(self, rng: np.random.Generator) -> Declared:
        """A true failure does not depend on the lift's room either."""
        twin = super()._nudged(rng)
        vars(twin)["_room"] = ROOM * rng.uniform(10, 100)
        return twin

    def far_lift(self, best: Optimum) -> Mapping[str, Array]:
        """Any point of about the right cost will do, and one with more room is better scaled."""
        if best.variables:
            values = self.at(None, best.variables)
            promised = values[self.declaration.convex_cost.node].item()
            if self.is_point(values) and abs(promised - best.cost) <= 3e-6 * abs(best.cost):
                return best.variables
        return self.certified_lift(best.K, 1e-6)


def peak_certificate(loop: Loop, supply: Supply, room: float, floor: float) -> tuple[Array, Any]:
    """The storage matrix for the loop's peak plus some room, and that level, as rationals."""
    peak = precise.ExactSearch(loop, supply).level
    margin = rational(room * max(abs(float(peak)), floor))
    if not margin:
        raise Undecided("a cost of zero has no certificate")
    return storage(loop, supply, peak, margin), peak + margin
