"""A function of one system's matrices, compiled to run over a whole batch."""

from __future__ import annotations

import ctypes
import math
import os
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir

from numerics.compiled import machine, routines
from numerics.compiled.emitter import INDEX, POINTER, DoubleDoubleEmitter, Emitter, Index
from numerics.compiled.tracer import LaneScalar, Tracer, row_step
from numerics.inputs import Array

# Code for fixed sizes is about three times as fast, but each pair of sizes is compiled anew.
LEAST_SPECIALISED_BATCH = 1000
LEAST_SPECIALISED_ENTRIES = 20_000
PIECE_OF_WORK = 400_000  # about a third of a millisecond


@dataclass(frozen=True, eq=False)
class Kernel:
    """`body` maps traced matrices to traced results. A shape is like "np", or "" if scalar."""

    description: str  # names the body in the cache
    body: Callable[[Tracer, dict[str, Any]], Mapping[str, Any]]
    inputs: Mapping[str, str]
    outputs: Mapping[str, str]
    work: float  # roughly the number of matrix products

    def spelt_out(self, sizes: tuple[int, int] | None, wide: bool) -> str:
        return repr((self.description, self.inputs, self.outputs, sizes, wide))

    def is_stored(self, count: int, n: int, p: int, wide: bool) -> bool:
        """Whether `run` would have nothing to compile."""
        return machine.is_stored(self.spelt_out(_fixed_sizes(count, n, p, wide), wide))

    def run(self, stacks: Mapping[str, Array], count: int, wide: bool = False) -> dict[str, Array]:
        """Each stack holds `count` matrices, or one for all. `wide` is double-double."""
        arrays = [np.ascontiguousarray(stacks[name], dtype=float) for name in self.inputs]
        sizes = {"p": 1}
        for M, shape in zip(arrays, self.inputs.values(), strict=True):
            for letter, length in zip(shape, M.shape[1:], strict=True):
                sizes[letter] = length
        for M, shape in zip(arrays, self.inputs.values(), strict=True):
            if M.shape[1:] != tuple(sizes[x] for x in shape) or len(M) not in (1, count):
                raise ValueError(f"a stack of shape {M.shape} does not fit the kernel")
        n, p, side = sizes["n"], sizes["p"], max(sizes.values())
        function, slots, lanes, _ = _compiled(self, _fixed_sizes(count, n, p, wide), wide)
        results = {
            name: np.empty((count, *(sizes[x] for x in shape)))
            for name, shape in self.outputs.items()
        }
        words = [n, p]
        for M in (*arrays, *results.values()):
            words += [M.ctypes.data, M[0].size if len(M) > 1 else 0]
        table = (ctypes.c_int64 * len(words))(*words)
        room = slots * side * row_step(side) * lanes * (1 + wide)

        work = self.work * (side + 1) ** 3 * (1 + 15 * wide) / 16
        # Pieces start at multiples of `lanes`, so no result depends on which thread takes which.
        piece = lanes * math.ceil(PIECE_OF_WORK / (work * lanes))
        starts = deque(range(0, count, piece))

        def take_pieces() -> None:
            workspace = np.empty(room + 8)
            aligned = -(-workspace.ctypes.data // 64) * 64
            with suppress(IndexError):
                while True:
                    start = starts.popleft()
                    function(table, start, min(start + piece, count), aligned)

        _on_threads(take_pieces, min(_cores(), len(starts) // 2), cancel=starts.clear)
        return results


def _fixed_sizes(count: int, n: int, p: int, wide: bool) -> tuple[int, int] | None:
    large = count >= LEAST_SPECIALISED_BATCH or count * n * n >= LEAST_SPECIALISED_ENTRIES
    return (n, p) if large and not wide else None


def _cores() -> int:
    """Respects OMP_NUM_THREADS, which pools of worker processes set."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores or 1, int(limit) if limit.isdecimal() else 64))


def _on_threads(task: Callable[[], None], threads: int, cancel: Callable[[], None]) -> None:
    if threads <= 1:
        return task()
    with ThreadPoolExecutor(threads - 1) as pool:
        others = [pool.submit(task) for _ in range(threads - 1)]
        try:
            task()
        finally:
            cancel()  # so that an interrupt stops the other threads too
        for other in others:
            other.result()
    return None


def _lanes(sizes: tuple[int, int] | None, wide: bool) -> int:
    if sizes is None:
        return 8 if wide else 16
    return 16 if max(sizes) <= 2 else 8 if max(sizes) <= 4 else 4


@cache
def _compiled(kernel: Kernel, sizes: tuple[int, int] | None, wide: bool) -> tuple[Any, ...]:
    engine = machine.load(kernel.spelt_out(sizes, wide), lambda: _module(kernel, sizes, wide))
    word, address = ctypes.c_int64, ctypes.c_void_p
    run = ctypes.CFUNCTYPE(None, address, word, word, address)(engine.get_function_address("run"))
    slots = ctypes.CFUNCTYPE(word)(engine.get_function_address("slots"))()
    return run, slots, _lanes(sizes, wide), engine  # the code lives as long as the engine


def _module(kernel: Kernel, fixed: tuple[int, int] | None, wide: bool) -> ir.Module:
    """`run(table, start, stop, workspace)`. The table: n, p, each array's address and step."""
    e = (DoubleDoubleEmitter if wide else Emitter)(_lanes(fixed, wide))
    with e.function("run", ir.VoidType(), [POINTER, INDEX, INDEX, POINTER]) as function:
        table, start, stop, workspace = function.args

        def word(k: int, kind: Any = INDEX) -> Any:
            return e.code.load(e.offset(table, k, INDEX), typ=kind)

        n, p = fixed or (word(0), word(1))
        side = max(n, p) if fixed else e.code.sub(e.plus(n, p), e.smaller(n, p))
        tracer = Tracer(e, {"n": n, "p": p}, side, workspace)

        def block(first: Index) -> None:
            places = iter(range(2, 2 + 2 * (len(kernel.inputs) + len(kernel.outputs)), 2))

            def transfer(M: Any, read: bool) -> Any:
                k, last = next(places), e.plus(stop, -1)
                e.call(routines.transfer, M.view, word(k, POINTER), word(k + 1), first, last, read)
                return M

            values = {
                name: transfer(tracer.new(*(tracer.sizes[x] for x in shape)), read=True)
                for name, shape in kernel.inputs.items()
            }
            results = kernel.body(tracer, values)
            for name in kernel.outputs:
                result = M = results[name]
                if isinstance(result, LaneScalar):
                    M = tracer.new(1, 1)
                    e.store(e.number(result.vector), M.view, 0, 0)
                transfer(M, read=False)

        e.loop(start, stop, block, step=e.lanes)
        e.code.ret_void()
    with e.function("slots", INDEX, []):
        e.code.ret(INDEX(tracer.slots))
    return e.module
