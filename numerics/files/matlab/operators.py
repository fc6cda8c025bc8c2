"""Operators, ranges and concatenation."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from numerics.files.matlab.values import (
    EMPTY,
    NotFollowed,
    Quoted,
    boxed,
    fitting,
    flat_matrix,
    is_cell,
    matrix,
    numbers,
    padded,
    real,
    scalar,
    truth,
)
from numerics.inputs import EPSILON, shape_text


def _power(base: np.ndarray, exponent: np.ndarray) -> Any:
    leaves_reals = ((base.real < 0) & (exponent != np.round(exponent))).any()
    return np.power(base.astype(complex) if leaves_reals else base, exponent)


ENTRYWISE: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    ".*": np.multiply,
    "./": np.divide,
    ".\\": lambda left, right: right / left,
    ".^": _power,
    "==": np.equal,
    "~=": np.not_equal,
    "<": lambda left, right: real(left) < real(right),
    "<=": lambda left, right: real(left) <= real(right),
    ">": lambda left, right: real(left) > real(right),
    ">=": lambda left, right: real(left) >= real(right),
    "&": np.logical_and,
    "|": np.logical_or,
}


def entrywise(function: Callable[..., Any], left: Any, right: Any) -> np.ndarray:
    left, right = numbers(left), numbers(right)
    if left.shape != right.shape:
        left, right = padded(left, right.ndim), padded(right, left.ndim)
        if any(a != b and 1 not in (a, b) for a, b in zip(left.shape, right.shape, strict=True)):
            raise _mismatch(left, right)
        fitting(list(map(max, left.shape, right.shape)))
    return matrix(function(left, right))


def binary(operator: str, left: Any, right: Any) -> np.ndarray:
    if operator in ("&&", "||"):
        return matrix((all if operator == "&&" else any)([truth(left), truth(right)]))
    if operator in ("==", "~=") and {type(left), type(right)} in ({Quoted}, {Quoted, str}):
        return matrix((left == right) == (operator == "=="))
    if operator in ENTRYWISE:
        return entrywise(ENTRYWISE[operator], left, right)
    left, right = numbers(left), numbers(right)
    small = left.size == 1, right.size == 1
    if {"*": any(small), "/": small[1], "\\": small[0], "^": all(small)}[operator]:
        return entrywise(ENTRYWISE[f".{operator}"], left, right)
    left, right = flat_matrix(left), flat_matrix(right)
    if operator == "^":
        return _matrix_power(left, scalar(right))
    if operator == "/":
        return solved(right.T, left.T).T
    if operator == "\\":
        return solved(left, right)
    if left.shape[1] != len(right):
        raise _mismatch(left, right)
    fitting((len(left), right.shape[1]))
    return matrix(left @ right)


def _mismatch(left: np.ndarray, right: np.ndarray) -> NotFollowed:
    return NotFollowed(f"the sizes {shape_text(left.shape)} and {shape_text(right.shape)} disagree")


def solved(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """MATLAB's backslash, where its answer is unique."""
    if len(left) != len(right):
        raise _mismatch(left, right)
    fitting((left.shape[1], right.shape[1]))
    if not np.isfinite(left).all() or _scaled_rank(left) < left.shape[1]:
        raise NotFollowed("the matrix to invert is singular")
    if len(left) == left.shape[1]:
        return matrix(np.linalg.solve(left, right))
    return matrix(np.linalg.lstsq(left, right, rcond=0)[0])


def _scaled_rank(array: np.ndarray) -> int:
    for axis in (0, 1):
        largest = np.abs(array).max(axis, keepdims=True)
        array = array / np.where(largest > 0, largest, 1)
    return int(np.linalg.matrix_rank(array))


def inverse(value: Any) -> np.ndarray:
    array = square(value)
    return solved(array, np.eye(len(array)))


def square(value: Any) -> np.ndarray:
    array = flat_matrix(value)
    if len(array) != array.shape[1]:
        raise NotFollowed(f"a square matrix is needed, not {shape_text(array.shape)}")
    return array


def _matrix_power(base: np.ndarray, exponent: float) -> np.ndarray:
    base = square(base)
    if not exponent.is_integer() or abs(exponent) * len(base) > 100_000:
        raise NotFollowed(f"the power {exponent:g} of a matrix is not evaluated")
    return matrix(
        np.linalg.matrix_power(inverse(base) if exponent < 0 else base, abs(int(exponent)))
    )


def unary(operator: str, value: Any) -> np.ndarray:
    if operator in ("'", ".'"):
        if not isinstance(value, np.ndarray) or value.ndim > 2:
            raise NotFollowed("only the transpose of a matrix is evaluated")
        return value.T.conj() if operator == "'" and value.dtype.kind == "c" else value.T
    array = numbers(value)
    return np.asarray(array == 0) if operator == "~" else -array if operator == "-" else array


def colon(*parts: Any) -> np.ndarray:
    if len(parts) > 3:
        raise NotFollowed("a range has at most three parts")
    start, *steps, stop = map(scalar, parts)
    step = steps[0] if steps else 1.0
    slack = 2 * EPSILON * max(abs(start), abs(stop))
    count = max(math.floor((stop - start) / step + slack / abs(step)) + 1, 0) if step else 0
    fitting((1, count))
    return matrix((np.minimum if step > 0 else np.maximum)(start + step * np.arange(count), stop))


def joined(axis: int, *given: Any) -> Any:
    parts = list(given)
    if parts and all(type(part) is str for part in parts) and (axis == 1 or len(parts) == 1):
        return "".join(parts) if fitting((sum(map(len, parts)),)) else ""
    if not all(isinstance(part, np.ndarray) for part in parts):
        raise NotFollowed("only numbers are joined in brackets")
    if any(map(is_cell, parts)):
        parts = [part if is_cell(part) or not part.size else boxed(part) for part in parts]
    fitting((sum(part.size for part in parts),))
    axes = max([axis + 1, *(part.ndim for part in parts)])
    parts = [padded(part, axes) for part in parts if part.shape != (0, 0)]
    if len({part.shape[:axis] + part.shape[axis + 1 :] for part in parts}) > 1:
        parts = [part for part in parts if part.size]
    for index, part in enumerate(parts):
        if any(part.shape[k] != parts[0].shape[k] for k in range(axes) if k != axis):
            piece = "block" if axis else "row"
            raise NotFollowed(
                f"{piece} {index + 1} in the brackets is {shape_text(part.shape)}, "
                f"but {piece} 1 is {shape_text(parts[0].shape)}"
            )
    return matrix(np.concatenate(parts, axis)) if parts else EMPTY
