"""Trace matrix code for one system into instructions that hold for any sizes n and p."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from numerics.compiled.instructions import Instruction, put_off
from numerics.inputs import EPSILON
from numerics.linalg import doubling
from numerics.terms.interpreter import TracedArithmetic

WIDE_UNIT = 2.0**-96  # a product loses a few of the 104 bits in its longest sums
MAX_DOUBLINGS = 48
# A mirrored half of M P Mᵀ leaves far larger residuals if M is far from normal, unless M is small.
FAINT_POWERS = 3  # so many of the last powers are small


def _operator(name: str, swapped: bool = False) -> Callable[..., Any]:
    def apply(self: Scalar, other: Any) -> Any:
        if isinstance(other, Matrix | WideMatrix):
            return NotImplemented
        operands = self, self.tape.scalar(other)
        return self.tape.made(name, "", *(operands[::-1] if swapped else operands))

    return apply


class Scalar:
    shape, slots = "", 1

    def __init__(self, tape: Tape) -> None:
        self.tape = tape

    __add__ = __radd__ = _operator("fadd")
    __mul__ = __rmul__ = _operator("fmul")
    __sub__, __rsub__ = _operator("fsub"), _operator("fsub", swapped=True)
    __truediv__ = _operator("fdiv")

    def __abs__(self) -> Scalar:
        return self.tape.made("magnitude", "", self)


class Matrix:
    """Its shape is like "np". With several `slots` it is a stack."""

    factors: tuple[Matrix, Matrix] | None = None

    def __init__(self, tape: Tape, shape: str, slots: int = 1) -> None:
        self.tape, self.shape, self.slots = tape, shape, slots

    @property
    def T(self) -> Matrix:
        flipped = self.tape.made("transposed", self.shape[::-1], self)
        self.tape.known.setdefault(("transposed", self.shape, flipped), self)
        return flipped

    def __add__(self, other: Matrix) -> Matrix:
        return self.tape.made("add", self.shape, self, other)

    def __sub__(self, other: Matrix) -> Matrix:
        return self.tape.made("subtract", self.shape, self, other)

    def __mul__(self, other: Matrix) -> Matrix:
        return self.tape.made("times", self.shape, self, other)

    def __rmul__(self, factor: Any) -> Matrix:
        return self.tape.made("scale", self.shape, self.tape.scalar(factor), self)

    def __neg__(self) -> Matrix:
        return -1 * self

    def __abs__(self) -> Matrix:
        return self.tape.made("abs", self.shape, self)

    def __matmul__(self, other: Matrix) -> Matrix:
        product = self.tape.made("product", self.shape[0] + other.shape[1], self, other)
        product.factors = self, other
        return product


class WideMatrix:
    """A matrix in double-double: its rounding, the `head`, and perhaps what that leaves."""

    factors: tuple[WideMatrix, WideMatrix] | None = None

    def __init__(self, *parts: Matrix) -> None:
        self.head, self.parts, self.shape = parts[0], parts, parts[0].shape

    @staticmethod
    def _sum(a: Matrix, b: Matrix, *small: Matrix) -> WideMatrix:
        head, tail = a + b, a.tape.made("lost", a.shape, a, b)
        return WideMatrix._sum(head, sum(small, tail)) if small else WideMatrix(head, tail)

    @property
    def T(self) -> WideMatrix:
        return WideMatrix(*(M.T for M in self.parts))

    def __add__(self, other: WideMatrix) -> WideMatrix:
        return self._sum(self.head, other.head, *self.parts[1:], *other.parts[1:])

    def __neg__(self) -> WideMatrix:
        return WideMatrix(*(-M for M in self.parts))

    def __sub__(self, other: WideMatrix) -> WideMatrix:
        return self + -other

    def __rmul__(self, factor: Any) -> WideMatrix:
        return self @ WideMatrix(factor * self.head.tape.identity(self.shape[1]))

    def __matmul__(self, other: WideMatrix) -> WideMatrix:
        A, B, shape = self.head, other.head, self.shape[0] + other.shape[1]
        head, tail = A.tape.results("exact_product", (shape, shape), A, B, abs(A) @ abs(B))
        product = self._sum(head, sum((a @ b for a, b in _small_pairs(self, other)), tail))
        product.factors = self, other
        return product


def _small_pairs(A: WideMatrix, B: WideMatrix) -> list[tuple[Matrix, Matrix]]:
    """The products of a head and a tail, for which float64 is enough."""
    return [(M, B.head) for M in A.parts[1:]] + [(A.head, M) for M in B.parts[1:]]


class Tape(TracedArithmetic):
    """The functions of `linalg.dense`. A repeated expression is computed once."""

    unit, fine_unit, corrections, entrywise = EPSILON, WIDE_UNIT, 1, True

    def __init__(self) -> None:
        super().__init__({"n": "n", "p": "p"})
        self.instructions: list[Instruction] = []
        self.known: dict[tuple[Any, ...], Any] = {}
        self.arguments: dict[str, str] = {}  # and their shapes
        self.stacks: dict[str, str] = {}  # arguments with a matrix for each step

    def _new(self, shape: str) -> Any:
        return Matrix(self, shape) if shape else Scalar(self)

    def _do(self, routine: str, *operands: Any) -> None:
        self.instructions.append(Instruction(routine, operands))

    def _once(self, make: Callable[..., Any], *operands: Any) -> Any:
        if (key := (make, *operands)) not in self.known:
            self.known[key] = make(*operands)
        return self.known[key]

    def results(self, routine: str, shapes: tuple[str, ...], *operands: Any) -> Any:
        if (key := (routine, shapes, *operands)) not in self.known:
            self.known[key] = made = [self._new(shape) for shape in shapes]
            self.instructions.append(Instruction(routine, (*made, *operands), len(made)))
        return self.known[key]

    def made(self, routine: str, shape: str, *operands: Any) -> Any:
        found = self.known.get((routine, shape, *operands))
        return found or self.results(routine, (shape,), *operands)[0]

    def scalar(self, x: Any) -> Scalar:
        if isinstance(x, Scalar):
            return x
        return self.made("constant", "", *struct.unpack("q", struct.pack("d", x)))

    def identity(self, size: str) -> Matrix:
        return self.made("identity", size * 2)

    def given(self, name: str, shape: str) -> Matrix:
        self.arguments[name] = shape
        self._do("read", M := Matrix(self, shape))
        return M

    def scan(self, stacks: dict[str, str], step: Callable[..., Any], *first: Matrix) -> list[Any]:
        """`gain, *state = step(matrices, *state)` backwards along stacks of these shapes.

        It gives the last state. No argument may be `given` after it.
        """
        self.stacks, steps = stacks, self.trace(self.given("steps", "11"))

        def written(count: Scalar, *state: Matrix) -> list[Any]:
            time = steps - count - 1
            members = [self.made("member", x, k, time) for k, x in enumerate(stacks.values())]
            gain, *following = step(members, *state)
            self._do("write", gain)
            return [*following, time]

        return self.repeat(written, *first, most=math.inf)[1:]

    def root(self, M: Matrix) -> Matrix:
        return self.made("root", M.shape, M)

    def reciprocal(self, M: Matrix) -> Matrix:
        return self.made("reciprocal", M.shape, M)

    def widened(self, M: Matrix) -> WideMatrix:
        return WideMatrix(M)

    def narrowed(self, M: WideMatrix) -> Matrix:
        return M.head

    def symmetric(self, left: Any, right: Any, plus: Any = None, whole: Any = 0) -> Any:
        """Half of it is mirrored, unless `whole` is positive: then both halves are averaged."""
        if isinstance(left, WideMatrix):
            return left @ right if plus is None else left @ right + plus
        plus = plus or 0 * self.identity(left.shape[0])
        return self.made("symmetric", plus.shape, left, right, plus, self.scalar(whole))

    def dot(self, M: Matrix, N: Matrix) -> Scalar:
        return self.made("dot", "", M, N)

    def trace(self, M: Any) -> Scalar:
        """That of a product is found from its factors."""
        if isinstance(M, Matrix):
            left, right = M.factors or (M, self.identity(M.shape[0]))
            return self.dot(left, right.T)
        A, B = M.factors or (M, WideMatrix(self.identity(M.shape[0])))
        small: list[Any] = [self.dot(a, b.T) for a, b in _small_pairs(A, B)]
        return sum(small, self.made("exact_dot", "", A.head, B.head.T))

    def sqrt(self, x: Scalar) -> Scalar:
        return self.made("sqrt", "", x)

    def least(self, a: Scalar | float, b: Scalar) -> Scalar:
        return self.made("least", "", self.scalar(a), b)

    def norm(self, M: Any) -> Scalar:
        """The Frobenius norm, never lost to underflow. It is NaN if its square overflows."""
        square = self.dot(M, M)
        return self.sqrt(square + 1e-290) + (square - square)

    frobenius = dual_norm = norm

    def _eliminated(self, M: Matrix, *, pivoting: bool = True, inverting: bool = False) -> Any:
        """Whether a pivot is not positive, their mean, the inverse, and room for the work."""
        return self.results("eliminate", ("", "", *[M.shape] * 3), M, pivoting + inverting)

    def inverse(self, M: Matrix) -> Matrix:
        return self._eliminated(M, inverting=True)[2]

    def inverse_norm(self, M: Matrix) -> Scalar:
        return self.least(self.norm(self.inverse(M)), self.made("one_norm", "", self.inverse(M)))

    def indefinite(self, M: Any) -> Scalar:
        return self._eliminated(M, pivoting=False)[0]

    def _mean_pole(self, M: Matrix) -> Scalar:
        return self._eliminated(M)[1]

    def repeat(
        self, step: Callable[..., Any], *first: Matrix, most: float = MAX_DOUBLINGS
    ) -> list[Any]:
        """`*state, more = step(count, *state)` until `more` ≤ 0. It gives the count and state."""
        count, state = Scalar(self), [Matrix(self, M.shape) for M in first]
        self._do("constant", count, 0)
        for M, value in zip(state, first, strict=True):
            self._do("copy", M, value)
        one, outside, start = self.scalar(1), dict(self.known), len(self.instructions)
        *following, more = step(count, *state)
        more = self.least(more, most - 1 - count)
        for M, value in zip(state, following, strict=True):
            self._do("copy", M, value)
        self._do("fadd", count, count, one)
        self._do("jump", more, start)
        self.known = outside  # what was computed inside is of an earlier state
        return [count, *state]

    def _is_busy(self, M: Matrix) -> Scalar:
        square = self.dot(M, M)
        return self.least(square - EPSILON, 1e100 - square)

    def until_negligible(self, step: doubling.Step, *first: Matrix) -> Sequence[Matrix]:
        def tested(_: Scalar, *state: Matrix) -> list[Any]:
            return [*(following := step(*state)), self._is_busy(following[0])]

        return self.repeat(tested, *first)[1:]

    def _shift(self, F: Matrix) -> Scalar:
        """Amid the poles' sizes. Where they are well damped, the outermost ones count the most."""
        _, mean, inverse, *_ = self._eliminated(F, inverting=True)
        damping = self.least(1, abs(self.trace(F)) / mean / self.trace(self.identity("n")))
        between = self.sqrt(abs(self.trace(F) / self.trace(inverse)))
        return mean + damping * damping * (between - mean)

    def _powers(self, F: Matrix, discrete: bool) -> tuple[Matrix, Scalar, Matrix | None]:
        """F, F², F⁴, … in discrete time, their number, and what takes a weight to discrete time."""
        powers, into = Matrix(self, F.shape, MAX_DOUBLINGS), None
        if not discrete:
            F, into = doubling.cayley(self, F, self._shift(F))

        def square(count: Scalar, M: Matrix) -> list[Any]:
            self._do("put", powers, count, M)
            return [M @ M, self._is_busy(M @ M)]

        return powers, self.repeat(square, F)[0], into

    def _solved(self, F: Matrix, W: Matrix, transposed: bool, discrete: bool) -> Matrix:
        powers, number, into = self._once(self._powers, F, discrete)

        def carried(M: Matrix, W: Matrix, plus: Matrix | None, whole: Scalar | float) -> Matrix:
            M = M.T if transposed else M
            return self.symmetric(M @ W, M.T, plus, whole)

        def double(count: Scalar, P: Matrix) -> list[Any]:
            M, to_come = self.made("get", F.shape, powers, count), number - count
            return [carried(M, P, P, whole=to_come - FAINT_POWERS), to_come - 1]

        return self.repeat(double, carried(into, W, None, whole=1) if into else W)[1]

    def lyapunov(self, F: Any, forward: Any, backward: Any, discrete: bool) -> list[Any]:
        sides = [(W, False) for W in forward] + [(W, True) for W in backward]
        return [self._once(self._solved, F, W, side, discrete) for W, side in sides]

    def _riccati(self, A: Matrix, G: Matrix, Q: Matrix, discrete: bool) -> Matrix:
        speed = None
        if not discrete:  # the Hamiltonian's determinant is ± det Q · det(G + A Q⁻¹ Aᵀ)
            definite = Q + (1e-12 * self.norm(Q)) * self.identity(Q.shape[0])
            _, of_Q, inverse, *_ = self._eliminated(definite, inverting=True)
            speed = self.sqrt(of_Q * self._mean_pole(self.symmetric(A @ inverse, A.T, G)))
        return doubling.riccati(self, A, G, Q, discrete, speed)

    def riccati(self, A: Any, G: Any, Q: Any, discrete: bool) -> Any:
        return self._once(self._riccati, A, G, Q, discrete)

    def finish(
        self, results: Mapping[str, Any], unless: Scalar, futile: Scalar | None = None
    ) -> None:
        """End with these results, unless that scalar is positive. Every end has the same names.

        If `futile` is positive, go on without the work that only these results need.
        """
        gap = futile and self._gap_for_jump(futile)
        self.scalars = [name for name, x in results.items() if not x.shape]
        self.gains = [name for name, x in results.items() if x.shape == "pn"]
        for name in self.gains + self.scalars:
            self._do("write" if name in self.gains else "report", results[name])
        self._do("go_on", unless)
        if gap:
            self.instructions[gap] = Instruction("jump", (futile, len(self.instructions)))

    def _gap_for_jump(self, condition: Scalar) -> int:
        """Its place. What nothing needs so far comes after it, and so is not to be used again."""
        place = len(self.instructions)
        self._do("go_on", condition)  # holds the place, and makes the condition needed
        late = put_off(self.instructions)
        self.known = {
            key: found
            for key, found in self.known.items()
            if late.isdisjoint(found if isinstance(found, list | tuple) else [found])
        }
        return place
