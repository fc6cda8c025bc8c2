"""Find the plant's variables among those of a file, whatever their case or enclosing struct."""

from __future__ import annotations

from typing import Any

import numpy as np

from numerics.errors import InputError
from numerics.files.variables import Unreadable, Variable, Variables, numeric

PERIODS = ("dt", "Ts", "sampling_time", "sample_time")


def folded(name: str) -> str:
    """`B_w`, `bw` and `BW` are one name; so are `L2 gain` and `l2-gain`."""
    return "".join(name.lower().replace("σ", "sigma").replace("_", " ").replace("-", " ").split())


class PlantNames:
    def __init__(self, variables: Variables) -> None:
        self.workspace = variables.workspace
        self.hint = variables.hint
        self.call = variables.call
        self.struct: str | None = None
        self.values = dict(variables.values)
        self.respelled: dict[str, str] = {}
        self._used: set[str] = set()
        if "A" not in self.values:
            self._open_struct(variables)

    def _open_struct(self, variables: Variables) -> None:
        structs = {name: fields() for name, fields in variables.structs.items()}
        plants = [name for name, fields in structs.items() if {"a", "b"} <= {*map(folded, fields)}]
        plants = [name for name in plants if "A" in structs[name]] or plants
        if len(plants) > 1:
            raise InputError(f"the file holds several plants ({', '.join(plants)}); keep one")
        if plants:
            self.struct = plants[0]
            self.values |= structs[self.struct]
            self._used.add(self.struct)

    def spellings(self, name: str) -> list[str]:
        if self.workspace and name in self.values:
            return [name]
        if self.workspace and "A" in self.values and name in ("K", "Ts"):
            return []  # beside A and B, k is a spring constant and ts a settling time
        return [key for key in self.values if folded(key) == folded(name)]

    def __contains__(self, name: str) -> bool:
        return bool(self.spellings(name))

    def get(self, name: str) -> Any:
        """The value of a variable, or None if it is absent, null or empty."""
        keys = self.spellings(name)
        self._used.update(keys)
        if keys and name not in keys and "A" in self.values:
            self.respelled[keys[0]] = name
        values = [_or_none(self.values[key]) for key in keys]
        for key, value in zip(keys[1:], values[1:], strict=True):
            if not _same(value, values[0]):
                raise InputError(f"both {keys[0]} and {key} could be {name}; keep one")
        return values[0] if values else None

    def matrix(self, name: str) -> np.ndarray | None:
        value = self.get(name)
        return None if value is None else numeric(name, value)

    def single(self, name: str) -> Any:
        """A variable that is one number, truth value or text."""
        value = _unwrapped(self.get(name))
        if not isinstance(value, bool | int | float | str | None):
            raise InputError(f"{name} must be a single value")
        return value

    def text(self, name: str) -> str | None:
        """The variable if it is text. Anything else of that name stays unused."""
        try:
            if any(isinstance(_unwrapped(self.values[key]()), str) for key in self.spellings(name)):
                return str(self.single(name))
        except InputError as error:
            if isinstance(error, Unreadable):
                raise
        return None

    def use(self, key: str) -> None:
        self._used.add(key)

    def unused(self) -> list[str]:
        return [key for key in self.values if key not in self._used]


def _unwrapped(value: Any) -> Any:
    while isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.item()
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _or_none(variable: Variable) -> Any:
    value = variable()
    empty = value.size == 0 if isinstance(value, np.ndarray) else value == []
    return None if empty else value


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, np.ndarray):
        return bool(np.array_equal(first, second))
    return not isinstance(second, np.ndarray) and bool(first == second)
