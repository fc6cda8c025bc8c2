"""What a variable can hold. No value is ever changed in place.

Numbers are arrays of two or more axes, a cell is such an array of objects, and text is a `str`.
A struct is a dict, and so is a workspace; its key `OTHERS` stands for every name that it lacks.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from numerics.files.variables import MAX_ENTRIES
from numerics.inputs import shape_text

OTHERS = ""
Struct = dict[str, Any]


class NotFollowed(Exception):
    """This operation is outside the subset, or is an error in MATLAB too."""


@dataclass(frozen=True)
class Unknown:
    """A value that could not be followed, with the place where it was first lost."""

    line: int
    cause: str


class Quoted(str):
    """Text in double quotes, which is not an array of characters."""


@dataclass(frozen=True, eq=False)
class StateSpace:
    """An `ss` object. `E` is empty for the identity, and `Ts` is 0 in continuous time."""

    A: np.ndarray
    B: np.ndarray
    C: Any
    D: Any
    E: np.ndarray
    Ts: float


EMPTY = np.zeros((0, 0))


def member(struct: Struct, name: str, default: Any = None) -> Any:
    return struct.get(name, struct.get(OTHERS, default))


def matrix(value: Any) -> np.ndarray:
    """A result of NumPy's as MATLAB holds it."""
    array = np.atleast_2d(value)
    while array.ndim > 2 and array.shape[-1] == 1:
        array = array[..., 0]
    if array.dtype.kind == "c" and not array.imag.any():
        return array.real
    return array.astype(float) if array.dtype.kind in "iu" else array


def is_cell(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype == object


def boxed(value: Any) -> np.ndarray:
    cell = np.empty((1, 1), object)
    cell[0, 0] = value
    return cell


def numbers(value: Any) -> np.ndarray:
    if type(value) is str:
        return np.array([[float(ord(letter)) for letter in value]])
    if isinstance(value, StateSpace):
        raise NotFollowed("arithmetic on ss objects is not evaluated")
    if not isinstance(value, np.ndarray) or is_cell(value):
        raise NotFollowed("numbers are needed here, not a cell, struct, function or symbol")
    return value.astype(float) if value.dtype == bool else value


def flat_matrix(value: Any) -> np.ndarray:
    if (array := numbers(value)).ndim > 2:
        raise NotFollowed(f"a matrix is needed, not an array of {shape_text(array.shape)}")
    return array


def real(value: Any) -> np.ndarray:
    if (array := numbers(value)).dtype.kind == "c":
        raise NotFollowed("real numbers are needed here")
    return array


def scalar(value: Any) -> float:
    if (array := real(value)).size != 1:
        raise NotFollowed(f"one number is needed, not {shape_text(array.shape)}")
    return float(array.item())


def integer(value: Any) -> int:
    if not (number := scalar(value)).is_integer():
        raise NotFollowed(f"a whole number is needed, not {number:g}")
    return int(number)


def truth(value: Any) -> bool:
    array = real(value)
    return bool(array.size and array.all())


def fitting(shape: Sequence[int]) -> tuple[int, ...]:
    """The shape of an array about to be built, if it is within the limit."""
    if math.prod(max(side, 1) for side in shape) > MAX_ENTRIES:
        sides = " × ".join(f"{side:.10g}" for side in shape)
        raise NotFollowed(f"an array of {sides} is past the limit of {MAX_ENTRIES:,} entries")
    return tuple(shape)


def padded(array: np.ndarray, axes: int) -> np.ndarray:
    return array.reshape(array.shape + (1,) * (axes - array.ndim))


def same(first: Any, second: Any) -> bool:
    if first is second or type(first) is not type(second):
        return first is second
    if isinstance(first, np.ndarray):
        return first.dtype == second.dtype != object and np.array_equal(first, second)
    return isinstance(first, str) and first == second


def merged(first: Any, second: Any, doubt: Unknown, levels: int = 5) -> Any:
    """What is known of a value that is one of two. It is `first` itself if nothing is lost."""
    if isinstance(first, Unknown) or same(first, second):
        return first
    if not (levels and isinstance(first, dict) and isinstance(second, dict)):
        return second if isinstance(second, Unknown) else doubt
    both = {
        name: merged(member(first, name), member(second, name), doubt, levels - 1)
        for name in first | second
    }
    return first if all(value is first.get(name) for name, value in both.items()) else both
