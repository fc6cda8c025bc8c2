"""The functions of `linalg.dense`, on matrices whose operators write machine code."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from llvmlite import ir

from numerics.compiled import routines
from numerics.compiled.emitter import Emitter, Index, Vector, View
from numerics.linalg import doubling
from numerics.terms.interpreter import TracedArithmetic

MAX_DOUBLINGS = 64
LARGEST_IN_REGISTERS = 4


def _operator(name: str, swapped: bool = False) -> Callable[..., Any]:
    def apply(self: LaneScalar, other: Any) -> Any:
        if isinstance(other, LaneMatrix):
            return NotImplemented
        operands = self.vector, self.tracer.vector(other)
        instruction = getattr(self.tracer.e.code, name)
        return LaneScalar(self.tracer, instruction(*(operands[::-1] if swapped else operands)))

    return apply


class LaneScalar:
    """One float64 a lane, whatever the precision of the matrices."""

    def __init__(self, tracer: Tracer, vector: Vector) -> None:
        self.tracer, self.vector = tracer, vector

    __add__ = __radd__ = _operator("fadd")
    __mul__ = __rmul__ = _operator("fmul")
    __sub__, __rsub__ = _operator("fsub"), _operator("fsub", swapped=True)
    __truediv__ = _operator("fdiv")

    def __neg__(self) -> LaneScalar:
        return self * -1

    def __abs__(self) -> LaneScalar:
        return LaneScalar(self.tracer, self.tracer.e.intrinsic("fabs", self.vector))


class Slot:
    """Room for one matrix. It is reused once no matrix refers to it, to stay in the cache."""

    def __init__(self, free: list[int], number: int) -> None:
        self.free, self.number = free, number

    def __del__(self) -> None:
        self.free.append(self.number)


class LaneMatrix:
    def __init__(self, tracer: Tracer, slot: Slot, view: View) -> None:
        self.tracer, self.slot, self.view = tracer, slot, view
        self.shape = view.rows, view.cols

    @property
    def T(self) -> LaneMatrix:
        return LaneMatrix(self.tracer, self.slot, self.view.T)

    def __add__(self, other: LaneMatrix) -> LaneMatrix:
        return self.tracer.made(self.shape, routines.add, self.view, other.view, False)

    def __sub__(self, other: LaneMatrix) -> LaneMatrix:
        return self.tracer.made(self.shape, routines.add, self.view, other.view, True)

    def __rmul__(self, factor: Any) -> LaneMatrix:
        return self.tracer.made(self.shape, routines.scale, self.tracer.vector(factor), self.view)

    def __neg__(self) -> LaneMatrix:
        return -1 * self

    def __matmul__(self, other: LaneMatrix) -> LaneMatrix:
        shape = self.shape[0], other.shape[1]
        return self.tracer.made(shape, routines.product, self.view, other.view, None, False, False)

    def copy(self) -> LaneMatrix:
        return self.tracer.made(self.shape, routines.copy, self.view)


class Tracer(TracedArithmetic):
    """Lays matrices out in a workspace of equal slots, each `side` × `side`."""

    corrections, entrywise = 1, False

    def __init__(self, e: Emitter, sizes: Mapping[str, Index], side: Index, workspace: Any) -> None:
        super().__init__(sizes)
        self.e, self.unit, self.workspace = e, e.unit, workspace
        self.row_step = row_step(side)
        self.slot_size = e.times(e.times(side, self.row_step), e.parts)
        self.slots = 0
        self.free: list[int] = []

    def new(self, rows: Index, cols: Index) -> LaneMatrix:
        if not self.free:
            self.free.append(self.slots)
            self.slots += 1
        slot, e = Slot(self.free, self.free.pop()), self.e
        address = e.offset(self.workspace, e.times(self.slot_size, slot.number), e.vector)
        return LaneMatrix(self, slot, View(address, rows, cols, self.row_step, 1))

    def made(
        self, shape: Sequence[Index], routine: Callable[..., None], *operands: Any
    ) -> LaneMatrix:
        result = self.new(*shape)
        self.e.call(routine, result.view, *operands)
        return result

    def vector(self, x: Any) -> Vector:
        if isinstance(x, ir.Value):  # a size
            return self.e.vector_of(x)
        return x.vector if isinstance(x, LaneScalar) else self.e.constant(x)

    def identity(self, size: Index) -> LaneMatrix:
        return self.made((size, size), routines.identity)

    def symmetric(
        self, left: LaneMatrix, right: LaneMatrix, plus: LaneMatrix | None = None
    ) -> LaneMatrix:
        shape, start = (left.shape[0],) * 2, plus.view if plus else None
        return self.made(shape, routines.product, left.view, right.view, start, False, True)

    def dot(self, M: LaneMatrix, N: LaneMatrix) -> LaneScalar:
        return LaneScalar(self, self.e.call(routines.dot, M.view, N.view))

    def trace(self, M: LaneMatrix) -> LaneScalar:
        return LaneScalar(self, self.e.call(routines.trace, M.view))

    def sqrt(self, x: LaneScalar) -> LaneScalar:
        return LaneScalar(self, self.e.intrinsic("sqrt", x.vector))

    def least(self, a: LaneScalar | float, b: LaneScalar) -> LaneScalar:
        return LaneScalar(self, self.e.least(self.vector(a), b.vector))

    def norm(self, M: LaneMatrix) -> LaneScalar:
        """The Frobenius norm, never lost to underflow."""
        return self.sqrt(self.dot(M, M) + 1e-290)

    dual_norm = norm

    def inverse_norm(self, M: LaneMatrix) -> LaneScalar:
        return self.norm(self.inverse(M))

    def indefinite(self, M: LaneMatrix) -> LaneScalar:
        work = M.copy()
        return LaneScalar(self, self.e.call(routines.indefinite, work.view))

    def inverse(self, M: LaneMatrix) -> LaneMatrix:
        work = M.copy() if not isinstance(M.shape[0], int) else None
        if work:
            return self.made(M.shape, routines.pivoted_inverse, work.view)
        result, scratch = self.new(*M.shape), self.new(*M.shape)
        self.e.call(_block_inverse, result.view, M.view, scratch.view)
        return result

    def until_negligible(self, step: doubling.Step, *first: LaneMatrix) -> Sequence[LaneMatrix]:
        e, code = self.e, self.e.code
        state, done = [M.copy() for M in first], code.append_basic_block()

        def double(_: Index) -> None:
            for M, following in zip(state, step(*state), strict=True):
                e.call(routines.copy, M.view, following.view)
            size = self.dot(state[0], state[0]).vector
            large = code.fcmp_ordered(">", size, e.constant(self.unit))
            busy = code.and_(large, code.fcmp_ordered("<", size, e.constant(1e60)))
            mask = code.bitcast(busy, ir.IntType(e.lanes))
            with code.if_then(code.icmp_unsigned("==", mask, mask.type(0))):
                code.branch(done)

        e.loop(0, MAX_DOUBLINGS, double)
        code.branch(done)
        code.position_at_end(done)
        return state

    def lyapunov(
        self, F: LaneMatrix, forward: Any, backward: Any, discrete: bool
    ) -> Sequence[LaneMatrix]:
        return doubling.lyapunov(self, F, forward, backward, discrete)

    def riccati(self, A: LaneMatrix, G: LaneMatrix, Q: LaneMatrix, discrete: bool) -> LaneMatrix:
        return doubling.riccati(self, A, G, Q, discrete)


def row_step(side: Index) -> Index:
    """Rows a power of two apart would evict each other from the cache."""
    return side + 1 if isinstance(side, int) and side % 8 == 0 else side


def _block_inverse(e: Emitter, out: View, M: View, scratch: View) -> None:
    """By the Schur complement, so that nearly all the work is in products. No pivoting."""
    if M.rows <= LARGEST_IN_REGISTERS:
        return routines.small_inverse(e, out, M)
    half = LARGEST_IN_REGISTERS * -(-M.rows // (2 * LARGEST_IN_REGISTERS))
    spans = ((0, half), (half, M.rows - half))

    def quarters(V: View) -> list[View]:
        return [e.part(V, i, j, rows, cols) for i, rows in spans for j, cols in spans]

    (A, B, C, D), (W, X, Y, Z), (spare, right, left, complement) = map(quarters, (M, out, scratch))
    e.call(_block_inverse, W, A, spare)
    e.call(routines.product, right, W, B, None, False, False)
    e.call(routines.product, left, C, W, None, False, False)
    e.call(routines.product, complement, C, right, D, True, False)
    e.call(_block_inverse, Z, complement, spare._replace(rows=D.rows, cols=D.rows))
    e.call(routines.product, X, right, Z, None, True, False)
    e.call(routines.product, Y, Z, left, None, True, False)
    e.call(routines.product, W, right, Y, W, True, False)
    return None
