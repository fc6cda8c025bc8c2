"""Floating point: solvers, convex programs, descent, generated systems, sweeps and files."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from threading import RLock
from typing import Any

from numerics.errors import InputError, NotStabilisable, Undecided

# Each public name and its module, which is imported when the name is first used.
_HOMES = {
    "Bound": "results",
    "Check": "results",
    "ContinuousLQR": "plants.lqr",
    "Declared": "declared",
    "DiscreteLQR": "plants.lqr",
    "FiniteHorizonLQR": "plants.finite_horizon",
    "L2Gain": "plants.l2",
    "Optimum": "results",
    "Plant": "plants.base",
    "evaluate": "terms.evaluation",
    "load": "files",
    "save": "files",
}
_SUBMODULES = (
    "conjectures",
    "declared",
    "descent",
    "families",
    "files",
    "models",
    "plots",
    "simulation",
    "strategies",
    "sweep",
)

__all__ = ["InputError", "NotStabilisable", "Undecided", *_HOMES]


# Python lets a thread see half a module if two enter a package at once, by different modules.
_loading = RLock()


@contextmanager
def _uncollected() -> Iterator[None]:
    """Imports make many objects and no garbage, so collecting only delays the first solve."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # what the program froze stays frozen
            gc.freeze()
            gc.unfreeze()  # all is now in the oldest generation, without two passes over it
        if was_enabled:
            gc.enable()


def __getattr__(name: str) -> Any:
    if name not in _HOMES and name not in _SUBMODULES:
        raise AttributeError(f"module 'numerics' has no attribute {name!r}")
    with _loading, _uncollected():
        import_module("theory.kernel")
        import_module("scipy.linalg")  # measurably quicker from here than from a nested import
        module = import_module(f"numerics.{_HOMES.get(name, name)}")
    value = globals()[name] = getattr(module, name) if name in _HOMES else module
    return value


def __dir__() -> list[str]:
    return sorted([*__all__, *_SUBMODULES])
