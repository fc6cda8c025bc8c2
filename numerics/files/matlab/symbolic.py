"""The part of the Symbolic Toolbox that linearises a model: `syms`, `jacobian`, `subs`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from numerics.files.matlab import formula_table, operators
from numerics.files.matlab.formula_table import ZERO, FormulaTable
from numerics.files.matlab.values import (
    NotFollowed,
    Struct,
    Unknown,
    fitting,
    flat_matrix,
    integer,
    is_cell,
    matrix,
    member,
    real,
)

MAX_INVERTED_SIDE = 8
UNCHANGED = ("sym", "simplify", "expand", "collect", "vpa")


@dataclass(frozen=True, eq=False)
class Symbolic:
    """An array of formulas. Zero is formula 0, so it is cut and joined as numbers are."""

    formulas: np.ndarray


def _listed(formulas: np.ndarray) -> list[int]:
    return [int(formula) for formula in formulas.ravel("F")]


class Toolbox(FormulaTable):
    def formulas(self, value: Any) -> np.ndarray:
        if isinstance(value, Symbolic):
            return value.formulas
        if not isinstance(value, np.ndarray):
            raise NotFollowed("only numbers are combined with symbols")
        self.spend(value.size)
        return self._shaped([self.node("number", float(x)) for x in real(value).ravel("F")], value)

    def _shaped(self, formulas: list[Any], like: np.ndarray) -> np.ndarray:
        return np.array(formulas, float).reshape(like.shape, order="F")

    def rearranged(self, function: Callable[..., Any], *values: Any) -> Any:
        """A function that only moves entries about and fills in zeros."""
        if not any(isinstance(value, Symbolic) for value in values):
            return function(*values)
        result = function(*map(self.formulas, values))
        self.spend(result.size)
        return Symbolic(result)

    def declare(self, name: str, size: Any = None) -> Symbolic:
        if not (name.isidentifier() and name != "pi"):
            raise NotFollowed(f"sym('{name:.20}') is not evaluated")
        if size is None or isinstance(size, str):
            return Symbolic(matrix(self.node("symbol", str(name))))
        rows, columns = (integer(matrix(side)) for side in np.broadcast_to(real(size)[0], 2))
        self.spend(rows * columns)
        cells = [(i + 1, j + 1) for j in range(columns) for i in range(rows)]
        names = [f"{name}{i * j}" if 1 in (rows, columns) else f"{name}{i}_{j}" for i, j in cells]
        symbols = [self.node("symbol", name) for name in names]
        return Symbolic(self._shaped(symbols, np.empty((rows, columns))))

    def _entrywise(self, name: str, *arrays: np.ndarray) -> np.ndarray:
        self.spend(int(np.prod(np.broadcast_shapes(*(flat_matrix(a).shape for a in arrays)))))
        spread = np.broadcast_arrays(*arrays)
        entries = zip(*map(_listed, spread), strict=True)
        return self._shaped([self.apply(name, *operands) for operands in entries], spread[0])

    def _product(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        if left.shape[1] != len(right):
            raise NotFollowed("the sizes of a product disagree")
        result = np.zeros(fitting((len(left), right.shape[1])))
        for k in range(len(right)):
            result = self._entrywise("+", result, self._entrywise("*", left[:, [k]], right[[k]]))
        return result

    def _determinant(self, array: np.ndarray) -> int:
        if len(operators.square(array)) > MAX_INVERTED_SIDE:
            raise NotFollowed(f"the limit for a symbolic inverse is {MAX_INVERTED_SIDE} rows")
        return self.determinant(array.astype(int).tolist())

    def _inverse(self, array: np.ndarray) -> np.ndarray:
        whole, adjugate = self._determinant(array), np.zeros(array.shape)
        for i, j in np.ndindex(array.shape):
            minor = self._determinant(np.delete(np.delete(array, i, 0), j, 1))
            adjugate[j, i] = self.apply("+-"[(i + j) % 2], ZERO, minor)
        return self._entrywise("/", adjugate, matrix(whole))

    def unary(self, operator: str, value: Any) -> Any:
        if isinstance(value, Symbolic) and operator in ("+", "-", "~"):
            return self.binary(operator, matrix(0), value)
        return self.rearranged(partial(operators.unary, operator), value)

    def binary(self, operator: str, left: Any, right: Any) -> Any:
        if not (isinstance(left, Symbolic) or isinstance(right, Symbolic)):
            return operators.binary(operator, left, right)
        x, y = self.formulas(left), self.formulas(right)
        if operator == "\\":
            return self.binary("*", Symbolic(self._inverse(x)), right)
        if operator == "/" and y.size != 1:
            return Symbolic(self._product(x, self._inverse(y)))
        if operator == "*" and 1 not in (x.size, y.size):
            return Symbolic(self._product(x, y))
        if operator == "^" and x.size * y.size != 1:
            if y.size != 1 or self.nodes[int(y.item())] != ("number", -1):
                raise NotFollowed("this power of a symbolic matrix is not evaluated")
            return Symbolic(self._inverse(x))
        if operator.lstrip(".") not in formula_table.OPERATORS:
            raise NotFollowed(f"{operator} is not evaluated for symbols")
        return Symbolic(self._entrywise(operator.lstrip("."), x, y))

    def _flattened(self, value: Any) -> list[int]:
        parts = value.ravel("F") if is_cell(value) else [value]
        return [formula for part in parts for formula in _listed(self.formulas(part))]

    def _variables(self, value: Any) -> list[int]:
        symbols = self._flattened(value)
        if any(self.nodes[symbol][0] != "symbol" for symbol in symbols):
            raise NotFollowed("only plain symbols are substituted for, or differentiated by")
        return symbols

    def _substituted(self, array: np.ndarray, old: list[int], new: list[int]) -> Symbolic:
        if len(old) != len(new) or len(set(zip(old, new, strict=True))) != len(set(old)):
            raise NotFollowed("subs is evaluated only with one value for each symbol")
        values = dict(zip(old, new, strict=True))
        return Symbolic(self._shaped(self.substituted(_listed(array), values), array))

    def _in_workspace(self, array: np.ndarray, workspace: Struct) -> Symbolic | Unknown:
        old, new = [], []
        for symbol, name in self.symbols(_listed(array)).items():
            value = member(workspace, name)
            if isinstance(value, Unknown):
                return value
            if value is not None:
                (formula,) = _listed(self.formulas(value))
                old.append(symbol)
                new.append(formula)
        return self._substituted(array, old, new)

    def call(self, workspace: Struct, name: str, first: Any, *others: Any) -> Any:
        if name == "sym" and isinstance(first, str):
            return self.declare(first, *others[:1])
        array = self.formulas(first)
        match name, others:
            case _, [] if name in UNCHANGED:
                return Symbolic(array)
            case _, [] if name in formula_table.FUNCTIONS:
                return Symbolic(self._entrywise(name, array))
            case "inv", []:
                return Symbolic(self._inverse(array))
            case "det", []:
                return Symbolic(matrix(self._determinant(array)))
            case "jacobian", [by] if 1 in array.shape:
                columns = [self.derivatives(_listed(array), x) for x in self._variables(by)]
                return Symbolic(np.array(columns, float).T)
            case "diff", [Symbolic() as by]:
                (symbol,) = self._variables(by)
                return Symbolic(self._shaped(self.derivatives(_listed(array), symbol), array))
            case "subs", [old, new]:
                if is_cell(old) and is_cell(new):
                    sizes = [[self.formulas(x).size for x in cell.flat] for cell in (old, new)]
                    if sizes[0] != sizes[1]:
                        raise NotFollowed("subs is evaluated only with one value for each symbol")
                return self._substituted(array, self._variables(old), self._flattened(new))
            case "subs", []:
                return self._in_workspace(array, workspace)
            case "eval", []:
                result = self._in_workspace(array, workspace)
                if isinstance(result, Unknown) or self.symbols(_listed(result.formulas)):
                    return result
                return self.call(workspace, "double", result)
            case "double", []:
                if left := self.symbols(_listed(array)):
                    raise NotFollowed(f"the symbol {next(iter(left.values()))} has no value")
                return self._shaped([self.nodes[k][1] for k in _listed(array)], array)
        raise NotFollowed(f"{name} is not evaluated for symbols")
