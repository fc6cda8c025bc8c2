"""The value of an expression in a workspace. What cannot be followed is `Unknown`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from numerics.errors import InputError
from numerics.files.matlab import functions, indexing, operators, state_space, tree
from numerics.files.matlab.symbolic import UNCHANGED, Symbolic, Toolbox
from numerics.files.matlab.values import (
    EMPTY,
    OTHERS,
    NotFollowed,
    StateSpace,
    Struct,
    Unknown,
    boxed,
    is_cell,
    matrix,
    member,
    numbers,
    truth,
)

# Work is counted in steps of a few microseconds, so that a script reads alike on every machine.
MAX_STEPS = 600_000
ENTRIES_A_STEP, PRODUCTS_A_STEP = 100, 100_000
FUNCTIONS = functions.FUNCTIONS | state_space.FUNCTIONS
DENSE = dict.fromkeys([*functions.DENSE, "c2d", "c2dm", "ctrb", "obsv", "ss2ss"], 30)
SYMBOLIC = ("sym", "subs", "jacobian")
FOR_SYMBOLS = (*UNCHANGED, "diff", "eval")
MEASURING = ("size", "length", "numel", "isempty")
REARRANGING = ("diag", "blkdiag", "transpose", "ctranspose", "horzcat", "vertcat")
MISAPPLIED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


class OutOfSteps(InputError):
    """The script has used all the work that it is allowed."""


@dataclass(frozen=True, eq=False)
class Closure:
    code: tree.Lambda
    workspace: Struct


class ExpressionEvaluator(ABC):
    def __init__(self) -> None:
        self.workspace: Struct = {}
        self.toolbox = Toolbox()
        self.line = 0
        self.steps = 0
        self.losses = 0
        self.first_use: dict[str, int] = {}
        self._end: Any = None

    @abstractmethod
    def call(self, name: str, arguments: list[Any], outputs: int) -> list[Any]:
        """The results of a function. There may be fewer than were asked for."""

    @abstractmethod
    def apply(self, closure: Closure, arguments: list[Any], outputs: int) -> list[Any]:
        """The results of an anonymous function."""

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > MAX_STEPS:
            raise OutOfSteps(
                f"line {self.line}: the script computes more than the limit allows; "
                "run it in MATLAB and save the matrices to a .mat file"
            )

    def lost(self, cause: str) -> Unknown:
        self.losses += 1
        return Unknown(self.line, cause)

    def attempt(self, function: Callable[..., Any], *arguments: Any, products: int = 0) -> Any:
        """A function of known values, which costs about as much as so many matrix products."""
        if unknown := first_unknown(arguments):
            self.losses += 1
            return unknown
        work = 1 + sum(_work(argument, products) for argument in arguments)
        if work > MAX_STEPS // 3:
            return self.lost("an operation takes more work than the limit allows")
        self.spend(work)
        try:
            result = function(*arguments)
        except NotFollowed as error:
            return self.lost(str(error))
        except MISAPPLIED:
            return self.lost("an operation is given arguments that it is not evaluated for")
        self.spend(_work(result, 0))
        return result

    def builtin(self, name: str, arguments: list[Any], outputs: int) -> list[Any] | None:
        if name in functions.CONSTANTS and not arguments:
            return [matrix(functions.CONSTANTS[name])]
        if name == "deal":
            return arguments * outputs if len(arguments) == 1 else arguments
        if name == "struct":
            return [self.attempt(lambda: functions.struct(*arguments))]
        function = partial(functions.size, outputs) if name == "size" else FUNCTIONS.get(name)
        if name in SYMBOLIC or any(isinstance(argument, Symbolic) for argument in arguments):
            if name in MEASURING:
                arguments = [_entries(arguments[0]), *arguments[1:]]
            elif function and name in REARRANGING and (name != "diag" or len(arguments) == 1):
                function = partial(self.toolbox.rearranged, function)
            elif function or name in SYMBOLIC or name in FOR_SYMBOLS:
                function = partial(self.toolbox.call, self.workspace, name)
        if function is None:
            return None
        result = self.attempt(
            partial(checked, name, function), *arguments, products=DENSE.get(name, 0)
        )
        if isinstance(result, Unknown):
            return [result] * outputs
        results = result if isinstance(result, tuple) else (result,)
        if len(results) < outputs:
            return [self.lost(f"{name} with {outputs} results is not evaluated")] * outputs
        return [
            value if isinstance(value, str | StateSpace | Symbolic) else matrix(value)
            for value in results
        ]

    def value(self, node: tree.Expression) -> Any:
        self.spend(1)
        match node:
            case tree.Constant(value):
                return value
            case tree.Reference():
                return self.results(node, 1)[0]
            case tree.Chain():
                return self._chain(node)
            case tree.Prefix(operator, operand):
                return self.attempt(self.toolbox.unary, operator, self.value(operand))
            case tree.Range(parts):
                return self.attempt(operators.colon, *map(self.value, parts))
            case tree.Brackets(rows, cell):
                entry = (lambda x: boxed(self.value(x))) if cell else self.value
                return self._joined(0, [self._joined(1, list(map(entry, row))) for row in rows])
            case tree.Lambda():
                self.spend(len(self.workspace) // ENTRIES_A_STEP)
                return Closure(node, dict(self.workspace))
            case tree.Unevaluable(cause):
                return self.lost(cause)

    def holds(self, condition: Any) -> bool | Unknown:
        return self.attempt(truth, condition)

    def _joined(self, axis: int, parts: list[Any]) -> Any:
        join = partial(self.toolbox.rearranged, partial(operators.joined, axis))
        return self.attempt(join, *parts)

    def _chain(self, node: tree.Chain) -> Any:
        left = self.value(node.first)
        for operator, operand in node.rest:
            if operand is None:
                left = self.attempt(self.toolbox.unary, operator, left)
            elif operator in ("&&", "||") and self.holds(left) is (operator == "||"):
                return matrix(operator == "||")
            else:
                right = self.value(operand)
                products = {"*": 1, "/": 10, "\\": 10, "^": 30}.get(operator, 0)
                products *= operator == "^" or all(_work(side, 0) for side in (left, right))
                left = self.attempt(self.toolbox.binary, operator, left, right, products=products)
        return left

    def results(self, node: tree.Expression, outputs: int) -> list[Any]:
        """As many values as the left of an assignment takes, and at least one."""
        found = self._reference(node, outputs) if isinstance(node, tree.Reference) else None
        found = [self.value(node)] if found is None else found
        if len(found) < max(outputs, 1):
            return [first_unknown(found) or self.lost("too few results are given")] * (outputs or 1)
        return found

    def _reference(self, node: tree.Reference, outputs: int) -> list[Any]:
        name, path = node.name, node.path
        if name == ":":
            return [":"]
        if name == "end":
            return [self.lost("`end` is outside an index") if self._end is None else self._end]
        self.first_use.setdefault(name, self.line)
        if name in self.workspace:
            found = [self.workspace[name]]
        elif OTHERS in self.workspace and name in ("i", "j", "eps"):
            found = [self.workspace[OTHERS]]
        else:
            called = bool(path) and path[0].bracket == "("
            arguments = list(map(self.value, path[0].arguments)) if called else []
            path = path[called:]
            found = self.call(name, arguments, 1 if path else outputs)
        for access in path:
            base = found[0] if found else self.lost(f"{name} gives no result")
            subscripts = self._subscripts(base, access)
            if isinstance(base, Closure) and access.bracket == "(":
                found = self.apply(base, subscripts, outputs)
            else:
                found = [self._part(base, access.bracket, subscripts)]
        return found

    def _subscripts(self, base: Any, access: tree.Access) -> list[Any]:
        base, outer, found = _entries(base), self._end, []
        try:
            for position, argument in enumerate(access.arguments):
                if isinstance(base, np.ndarray):
                    self._end = matrix(indexing.extents(base, len(access.arguments))[position])
                else:
                    self._end = base if isinstance(base, Unknown) else None
                found.append(self.value(argument))
        finally:
            self._end = outer
        return found

    def _part(self, base: Any, bracket: str, subscripts: list[Any]) -> Any:
        return self._indexed(lambda whole: _part(whole, bracket, subscripts), subscripts, base)

    def _indexed(self, function: Callable[..., Any], subscripts: list[Any], *values: Any) -> Any:
        return self.attempt(
            lambda *_: self.toolbox.rearranged(function, *values), *values, *subscripts
        )

    def assign(self, target: tree.Reference, value: Any, deleting: bool = False) -> None:
        if target.name != "~":
            old = member(self.workspace, target.name)
            self.workspace[target.name] = self._replaced(old, target.path, value, deleting)

    def _replaced(self, old: Any, path: list[tree.Access], value: Any, deleting: bool) -> Any:
        if not path:
            return value
        access, rest = path[0], path[1:]
        old = EMPTY if old is None else old
        subscripts = self._subscripts(old, access)
        if access.bracket == ".":
            return self._with_field(old, subscripts[0], rest, value, deleting)
        if access.bracket == "{":
            inner = self._part(old, "{", subscripts) if rest else None
            value = boxed(self._replaced(inner, rest, value, deleting))
        elif rest:
            return self.lost("arrays of structs are not evaluated")
        elif deleting:
            return self._indexed(lambda whole: indexing.deleted(whole, subscripts), subscripts, old)
        return self._indexed(partial(_written, subscripts), subscripts, old, value)

    def _with_field(
        self, old: Any, name: str, rest: list[tree.Access], value: Any, deleting: bool
    ) -> Any:
        if isinstance(old, StateSpace):
            inner = self._part(old, ".", [name]) if rest else None
            new = self._replaced(inner, rest, value, deleting)
            return self.attempt(lambda: state_space.with_property(old, name, new))
        if isinstance(old, np.ndarray) and not old.size:
            old = {}
        elif not isinstance(old, dict):
            old = {OTHERS: first_unknown([old]) or self.lost("a field is given to a matrix")}
        self.spend(len(old) // ENTRIES_A_STEP)
        return old | {name: self._replaced(member(old, name), rest, value, deleting)}


def first_unknown(values: Sequence[Any]) -> Unknown | None:
    return next((value for value in values if isinstance(value, Unknown)), None)


def checked(name: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """A call whose failure names the function."""
    try:
        return function(*arguments)
    except MISAPPLIED:
        raise NotFollowed(f"{name} is not evaluated for these arguments") from None


def _entries(value: Any) -> Any:
    return value.formulas if isinstance(value, Symbolic) else value


def _work(value: Any, products: int) -> int:
    if isinstance(value, StateSpace):
        value = value.A
    value = _entries(value)
    if isinstance(value, str):
        return len(value) // 10
    if not isinstance(value, np.ndarray):
        return 0
    return (
        value.size // ENTRIES_A_STEP + products * value.size * min(value.shape) // PRODUCTS_A_STEP
    )


def _part(base: Any, bracket: str, subscripts: list[Any]) -> Any:
    if bracket == "." and isinstance(base, StateSpace):
        return state_space.property_of(base, subscripts[0])
    if bracket == ".":
        if not isinstance(base, dict) or not base.keys() & {subscripts[0], OTHERS}:
            raise NotFollowed(f"there is no field {subscripts[0]}")
        return member(base, subscripts[0])
    if not isinstance(base, np.ndarray):
        raise NotFollowed("only matrices and cells are indexed")
    part = indexing.read(base, subscripts)
    if bracket == "(":
        return part
    if not is_cell(part) or part.size != 1:
        raise NotFollowed("braces are evaluated only for one cell at a time")
    return EMPTY if part.item() is None else part.item()


def _written(subscripts: list[Any], old: Any, value: Any) -> np.ndarray:
    if not isinstance(old, np.ndarray) or isinstance(value, str):
        raise NotFollowed("only matrices and cells are indexed")
    value = value if isinstance(value, np.ndarray) else numbers(value)
    return indexing.written(old, subscripts, value)
