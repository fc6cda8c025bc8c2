"""The four problems that a file can hold."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numerics
from numerics.errors import InputError


@dataclass(frozen=True)
class Kind:
    name: str
    class_name: str
    title: str
    discrete: bool
    required: tuple[str, ...] = ("A", "B", "Q", "R")
    optional: tuple[str, ...] = ("Sigma",)
    stacked: bool = False

    @property
    def plant_class(self) -> Any:
        return getattr(numerics, self.class_name)

    @property
    def time(self) -> str:
        return "discrete" if self.discrete else "continuous"


CONTINUOUS = Kind("continuous-lqr", "ContinuousLQR", "infinite-horizon LQR", discrete=False)
DISCRETE = Kind("discrete-lqr", "DiscreteLQR", "infinite-horizon LQR", discrete=True)
L2 = Kind("l2-gain", "L2Gain", "squared L2 gain", False, ("A", "B", "Bw", "C", "D"), ())
FINITE = Kind("finite-horizon-lqr", "FiniteHorizonLQR", "finite-horizon LQR", True, stacked=True)
KINDS = {kind.name: kind for kind in (CONTINUOUS, DISCRETE, L2, FINITE)}


def kind_of(plant: Any) -> Kind:
    for kind in KINDS.values():
        if isinstance(plant, kind.plant_class):
            return kind
    expected = ", ".join(kind.class_name for kind in KINDS.values())
    raise InputError(f"expected a plant ({expected}), got {type(plant).__name__}")
