"""MATLAB's constructors and elementary functions. Several results are a tuple."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import linalg

from numerics.files.matlab.indexing import extents
from numerics.files.matlab.operators import binary, entrywise, inverse, joined, square, unary
from numerics.files.matlab.values import (
    EMPTY,
    NotFollowed,
    Quoted,
    Struct,
    fitting,
    flat_matrix,
    integer,
    is_cell,
    matrix,
    numbers,
    padded,
    real,
    scalar,
)
from numerics.inputs import EPSILON

CONSTANTS = {"pi": math.pi, "eps": EPSILON, "i": 1j, "j": 1j}


def _shape(sizes: tuple[Any, ...]) -> tuple[int, ...]:
    given = [matrix(size) for size in real(sizes[0]).flat] if len(sizes) == 1 else sizes
    sides = [max(integer(side), 0) for side in given] or [1]
    return fitting(sides * 2 if len(sides) == 1 else sides)


def _filled(entry: Any, *sizes: Any) -> np.ndarray:
    return np.full(_shape(sizes), entry)


def _eye(*sizes: Any) -> np.ndarray:
    rows, columns = _shape(sizes)
    return np.eye(rows, columns)


def _diag(value: Any, offset: Any = None) -> np.ndarray:
    array, k = flat_matrix(value), 0 if offset is None else integer(offset)
    if 1 not in array.shape:
        return np.diag(array, k)[:, None] if array.size else EMPTY
    fitting([array.size + abs(k)] * 2)
    return np.diag(array.ravel(), k)


def _blkdiag(*values: Any) -> Any:
    blocks = list(map(flat_matrix, values))
    fitting([sum(block.shape[axis] for block in blocks) for axis in (0, 1)])
    return linalg.block_diag(*blocks)


def _kron(left: Any, right: Any) -> np.ndarray:
    left, right = flat_matrix(left), flat_matrix(right)
    fitting([left.shape[axis] * right.shape[axis] for axis in (0, 1)])
    return np.kron(left, right)


def _repmat(value: Any, *sizes: Any) -> np.ndarray:
    counts = _shape(sizes)
    array = padded(_array(value), len(counts))
    fitting((array.size, *counts))
    return np.tile(array, counts + (1,) * (array.ndim - len(counts)))


def _reshape(value: Any, *sizes: Any) -> np.ndarray:
    shape = _shape(sizes) if len(sizes) == 1 else [integer(n) if n.size else -1 for n in sizes]
    return _array(value).reshape(shape, order="F")


def _array(value: Any) -> np.ndarray:
    return value if isinstance(value, np.ndarray) else numbers(value) if value != "" else EMPTY


def _linspace(start: Any, stop: Any, count: Any = None) -> np.ndarray:
    (points,) = fitting((100 if count is None else integer(count),))
    return np.linspace(scalar(stop if points == 1 else start), scalar(stop), points)


def _logspace(start: Any, stop: Any, count: Any = None) -> np.ndarray:
    last = np.log10(stop) if scalar(stop) == math.pi else stop  # as MATLAB defines it
    return 10 ** _linspace(start, last, matrix(50) if count is None else count)


def _toeplitz(column: Any, row: Any = None) -> Any:
    sides = [real(side).ravel("F") for side in (column, column if row is None else row)]
    fitting([len(side) for side in sides])
    return linalg.toeplitz(*sides)


def size(outputs: int, value: Any, axis: Any = None) -> Any:
    array = _array(value)
    if axis is not None:
        return (*array.shape, 1)[min(_axis(array, axis), array.ndim)]
    return extents(array, outputs) if outputs > 1 else np.array(array.shape)


def _axis(array: np.ndarray, given: Any) -> int:
    if given is None:
        return next((axis for axis, side in enumerate(array.shape) if side != 1), 0)
    if not 1 <= integer(given) <= 32:
        raise NotFollowed("there is no such dimension")
    return integer(given) - 1


def _along(function: Callable[..., Any], value: Any, axis: Any = None) -> Any:
    array = numbers(value)
    if array.shape == (0, 0) and axis is None:
        array = array.reshape(0, 1)
    return function(array, axis=_axis(array, axis))


def _reduction(function: Callable[..., Any]) -> Callable[..., Any]:
    return partial(_along, partial(function, keepdims=True))


def _extreme(function: np.ufunc, value: Any, other: Any = None, axis: Any = None) -> Any:
    if other is not None and axis is None:
        return entrywise(function, real(value), real(other))
    return _reduction(function.reduce)(real(value), axis)


def _norm(value: Any, kind: Any = None) -> Any:
    array = flat_matrix(value)
    order: Any = 2 if kind is None else kind.lower() if isinstance(kind, str) else scalar(kind)
    if order == "fro":
        return np.linalg.norm(array)
    return np.linalg.norm(array.ravel() if 1 in array.shape else array, float(order))


def _eig(value: Any) -> Any:
    array = square(value)
    hermitian = np.array_equal(array, array.conj().T)
    return (np.linalg.eigvalsh if hermitian else np.linalg.eigvals)(array)[:, None]


def _pinv(value: Any) -> Any:
    array = flat_matrix(value)
    return np.linalg.pinv(array, rcond=max(array.shape) * EPSILON)


def _conv(left: Any, right: Any) -> Any:
    left, right = flat_matrix(left), flat_matrix(right)
    if len(left) != 1 or len(right) != 1:
        raise NotFollowed("only rows are convolved")
    fitting((left.size, right.size))
    return np.convolve(left[0], right[0])


def _cross(left: Any, right: Any) -> Any:
    left, right = flat_matrix(left), flat_matrix(right)
    if left.size != 3 or left.shape != right.shape:
        raise NotFollowed("cross is evaluated only for two rows or two columns of three")
    return np.cross(left.ravel(), right.ravel()).reshape(left.shape)


def _sind(angle: np.ndarray) -> Any:
    return np.where(angle % 180 == 0, 0, np.sin(np.radians(angle % 360)))


def _remainder(function: np.ufunc, left: np.ndarray, right: np.ndarray) -> Any:
    if (right % 1).any() or not right.all():  # MATLAB rounds the quotient in these cases
        raise NotFollowed("remainders are evaluated only for whole divisors")
    return function(left, right)


def _same_text(fold: Callable[[str], str], left: Any, right: Any) -> bool:
    if is_cell(left) or is_cell(right):
        raise NotFollowed("cells of text are not compared")
    return isinstance(left, str) and isinstance(right, str) and fold(left) == fold(right)


def _recased(change: Callable[[str], str], text: Any) -> str:
    return (Quoted if isinstance(text, Quoted) else str)(change(text))


def struct(*pairs: Any) -> Struct:
    if any(map(is_cell, pairs)) or not all(isinstance(name, str) and name for name in pairs[::2]):
        raise NotFollowed("arrays of structs are not evaluated")
    return dict(zip(pairs[::2], pairs[1::2], strict=True))


def _of(kind: Callable[[Any], Any], function: Callable[..., Any]) -> Callable[[Any], Any]:
    return lambda value: function(kind(value))


def _of_two(function: Callable[..., Any]) -> Callable[[Any, Any], Any]:
    return lambda left, right: entrywise(function, real(left), real(right))


_OF_NUMBERS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "exp")},
    **{name: getattr(np, name) for name in ("abs", "real", "imag", "conj", "angle", "isnan")},
    **{name: getattr(np, name) for name in ("isinf", "isfinite", "fliplr", "flipud")},
    **{name: getattr(np.emath, name) for name in ("sqrt", "log", "log2", "log10")},
    **dict.fromkeys(("double", "full", "sparse"), np.asarray),
    "sec": lambda x: 1 / np.cos(x),
    "csc": lambda x: 1 / np.sin(x),
    "cot": lambda x: 1 / np.tan(x),
    "nnz": np.count_nonzero,
}
_OF_REALS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in ("floor", "ceil", "sign", "deg2rad", "rad2deg")},
    "fix": np.trunc,
    "round": lambda x: np.trunc(x) + np.sign(x) * (np.abs(x - np.trunc(x)) >= 0.5),
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "sind": _sind,
    "cosd": lambda x: _sind(x + 90),
    "tand": lambda x: _sind(x) / _sind(x + 90),
    "asind": lambda x: np.degrees(np.arcsin(x)),
    "acosd": lambda x: np.degrees(np.arccos(x)),
    "atand": lambda x: np.degrees(np.arctan(x)),
    "logical": lambda x: x != 0,
}
_OPERATORS = {"plus": "+", "minus": "-", "times": ".*", "mtimes": "*", "power": ".^", "mpower": "^"}
_OPERATORS |= {"mldivide": "\\", "mrdivide": "/", "rdivide": "./", "and": "&", "or": "|"}

# The work of these grows as the cube of a side.
DENSE: dict[str, Callable[..., Any]] = {
    "inv": inverse,
    "pinv": _pinv,
    "det": _of(square, np.linalg.det),
    "expm": _of(square, linalg.expm),
    "sqrtm": _of(square, linalg.sqrtm),
    "chol": _of(square, linalg.cholesky),
    "rank": _of(flat_matrix, np.linalg.matrix_rank),
    "eig": _eig,
    "norm": _norm,
}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **DENSE,
    **{name: _of(numbers, function) for name, function in _OF_NUMBERS.items()},
    **{name: _of(real, function) for name, function in _OF_REALS.items()},
    **{name: partial(binary, operator) for name, operator in _OPERATORS.items()},
    **{name: _reduction(getattr(np, name)) for name in ("sum", "prod", "mean", "any", "all")},
    **dict.fromkeys(("Inf", "inf"), partial(_filled, math.inf)),
    **dict.fromkeys(("NaN", "nan"), partial(_filled, math.nan)),
    "zeros": partial(_filled, 0.0),
    "ones": partial(_filled, 1.0),
    "true": partial(_filled, True),
    "false": partial(_filled, False),
    "cell": partial(_filled, None),
    "eye": _eye,
    "speye": _eye,
    "diag": _diag,
    "blkdiag": _blkdiag,
    "kron": _kron,
    "repmat": _repmat,
    "reshape": _reshape,
    "toeplitz": _toeplitz,
    "linspace": _linspace,
    "logspace": _logspace,
    "tril": lambda value, k=None: np.tril(flat_matrix(value), 0 if k is None else integer(k)),
    "triu": lambda value, k=None: np.triu(flat_matrix(value), 0 if k is None else integer(k)),
    "horzcat": partial(joined, 1),
    "vertcat": partial(joined, 0),
    "cat": lambda axis, *parts: joined(_axis(EMPTY, axis), *parts),
    "transpose": partial(unary, ".'"),
    "ctranspose": partial(unary, "'"),
    "not": partial(unary, "~"),
    "length": _of(_array, lambda array: max(array.shape) if array.size else 0),
    "numel": _of(_array, np.size),
    "isempty": _of(_array, lambda array: array.size == 0),
    "isequal": lambda left, right: np.array_equal(numbers(left), numbers(right)),
    "trace": _of(square, np.trace),
    "cumsum": partial(_along, np.cumsum),
    "max": partial(_extreme, np.fmax),
    "min": partial(_extreme, np.fmin),
    "atan2": _of_two(np.arctan2),
    "hypot": _of_two(np.hypot),
    "mod": _of_two(partial(_remainder, np.mod)),
    "rem": _of_two(partial(_remainder, np.fmod)),
    "factorial": _of(integer, lambda n: math.gamma(n + 1)),
    "conv": _conv,
    "cross": _cross,
    "strcmp": partial(_same_text, str),
    "strcmpi": partial(_same_text, str.lower),
    "lower": partial(_recased, str.lower),
    "upper": partial(_recased, str.upper),
}
