"""What the rules of an operator are given, and the record that holds them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from numerics.errors import InputError
from numerics.inputs import Array
from theory.anatomy import name_of
from theory.kernel.syntax import Node
from theory.language import printing

if TYPE_CHECKING:  # the search for a peak is loaded when a term has one
    from numerics.linalg.peak import Supply

Value = Any  # a matrix of the arithmetic at hand; a scalar is 1 × 1
Rule = Callable[..., Value]


class Operation(NamedTuple):
    """One node of a term, in an `Evaluation`."""

    values: Any
    node: Node

    @property
    def arithmetic(self) -> Any:
        return self.values.arithmetic

    @property
    def shape(self) -> tuple[int, int]:
        return self.arithmetic.shape(self.node)

    @property
    def operand_text(self) -> str:
        return printing.text(self.node.args[0])

    @property
    def peak(self) -> tuple[Supply, float]:
        """A `constant` that has a value is a multiple of the peak of a form."""
        from numerics.linalg.peak import GAIN, SHORTAGE

        peaks = {"l2_gain": (GAIN, 1.0), "passivity": (SHORTAGE, -0.5)}
        if name_of(self.node) not in peaks:
            raise self.lacking()
        return peaks[name_of(self.node)]

    def apply(self, op: str, *operands: Value) -> Value:
        """Another operator, in the same arithmetic."""
        return self.arithmetic.rule(op)(self, *operands)

    def identity(self, like: Value) -> Value:
        return self.arithmetic.lifted(np.eye(like.shape[-2]))

    def undefined(self, cause: str, subject: str | None = None) -> InputError:
        return InputError(
            f"{printing.text(self.node)} is undefined at these values: "
            f"{subject or self.operand_text} is {cause}"
        )

    def lacking(self) -> InputError:
        return InputError(self.arithmetic.lack.format(printing.text(self.node)))


def lacking(at: Operation, *_: Any) -> Value:
    raise at.lacking()


def no_derivative(at: Operation, *_: Any) -> list[Value]:
    raise InputError(f"{printing.text(at.node)} has no numerical derivative here")


class Forms(NamedTuple):
    """All that the numerics know of one operator. A rule takes an `Operation` and the operands."""

    floats: Rule  # NumPy arrays, which may have leading axes
    balls: Rule
    # From the weight of the result and the result, the weight of each operand.
    adjoint: Callable[..., Sequence[Value]]
    cvxpy: Rule = lacking
    traced: Rule = lacking  # for compiled code, in which a scalar is not a matrix
    # How units change: two letters for the rows and columns of each operand, and then the result.
    # A capital is the reciprocal, 0 cannot change, and the first operand's pair may repeat.
    units: str | Callable[..., None] = "00 00"
    # The terms whose values the rules take. A binder is worked out here.
    operands: Callable[[Operation], Sequence[Node]] = lambda at: at.node.args
    linear: str = ""  # "jointly" as a sum is, or "separately" as a product is
    size: Rule | None = None  # of a linear one, if its float rule would let entries cancel
    brittle: bool = False  # it jumps, so that no estimate in floats can be trusted


def as_grid(at: Operation, blocks: Sequence[Any]) -> list[list[Any]]:
    width = at.node.data[0]
    return [list(blocks[i : i + width]) for i in range(0, len(blocks), width)]


def as_natural(at: Operation, index: Array) -> int:
    values = np.unique(index)
    if len(values) > 1:
        raise InputError(f"a batch must share one index in {printing.text(at.node)}")
    if values[0] < 0 or values[0] % 1:
        raise at.undefined("not one of 0, 1, 2, …", f"the index {values[0]:g}")
    return int(values[0])
