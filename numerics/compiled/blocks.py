"""Subroutines for one matrix of any size, with eight entries of a row in each vector.

A matrix is padded with zeros to whole blocks of 8 × 8, and stored as panels of eight columns.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

from llvmlite import ir

from numerics.compiled import machine
from numerics.compiled.emitter import DOUBLE, INDEX, Emitter, Index, Vector, View

LANES = 8
TRUE = ir.IntType(1)(1)
_SPAN = range(LANES)


class Blocks:
    def __init__(self, e: Emitter, address: Any, rows: Index, cols: Index) -> None:
        self.e, self.address, self.rows, self.cols = e, address, rows, cols
        self.height, self.panels = (_panel(e, e.plus(x, LANES - 1)) for x in (rows, cols))
        step = e.times(self.height, LANES)
        self.view = View(address, self.panels, step, step, 1)  # a row of it is a panel
        self.vectors = e.times(self.panels, step)

    def entry(self, i: Index, j: Index) -> Any:
        lane = self.e.code.and_(self.e.index(j), INDEX(LANES - 1))
        return self.e.offset(self.e.address(self.view, _panel(self.e, j), i), lane, DOUBLE)

    def number(self, i: Index, j: Index) -> Any:
        return self.e.code.load(self.entry(i, j), typ=DOUBLE)

    def block(self, i: Index, j: Index) -> View:
        return self.e.part(self.view, j, self.e.times(i, LANES), 1, LANES)


def _panel(e: Emitter, column: Index) -> Any:
    return e.code.lshr(e.index(column), INDEX(3))


def _load(e: Emitter, block: View) -> list[Vector]:
    return [e.load(block, 0, r)[0] for r in _SPAN]


def _store(e: Emitter, rows: Sequence[Vector], block: View) -> None:
    for r, row in enumerate(rows):
        e.store((row,), block, 0, r)


def _shuffled(e: Emitter, a: Vector, b: Vector, lanes: Sequence[int]) -> Vector:
    return e.code.shuffle_vector(a, b, ir.VectorType(ir.IntType(32), LANES)(list(lanes)))


def _flipped(e: Emitter, rows: Sequence[Vector]) -> Sequence[Vector]:
    """The transpose of a block: each round swaps one bit between the two indices."""
    for bit in (1, 2, 4):
        lanes = [[(c & ~bit | r & bit) + LANES * bool(c & bit) for c in _SPAN] for r in _SPAN]
        rows = [_shuffled(e, rows[r & ~bit], rows[r | bit], lanes[r]) for r in _SPAN]
    return rows


def _exchanged(e: Emitter, vector: Vector, bit: int) -> Vector:
    return _shuffled(e, vector, vector, [c ^ bit for c in _SPAN])


def across(e: Emitter, vector: Vector, join: Callable[[Vector, Vector], Vector]) -> Vector:
    """All the lanes joined, in every lane."""
    for bit in (1, 2, 4):
        vector = join(vector, _exchanged(e, vector, bit))
    return vector


def entrywise(e: Emitter, rule: Callable[..., Vector], out: Blocks, *operands: Blocks) -> None:
    def vector(k: Index) -> None:
        e.store((rule(*(e.load(M.view, 0, k)[0] for M in operands)),), out.view, 0, k)

    e.loop(0, out.vectors, vector)


def transposed(e: Emitter, out: Blocks, M: Blocks) -> None:
    def block(i: Index, j: Index) -> None:
        _store(e, _flipped(e, _load(e, M.block(j, i))), out.block(i, j))

    e.loop(0, out.panels, lambda j: e.loop(0, out.height, lambda i: block(i, j)))


def _tiles(
    e: Emitter, out: Blocks, parts: int, tile: Callable[..., None], whole: Any = TRUE
) -> None:
    """`tile(rows, j)` for runs of as many rows of a panel as the registers hold in these parts."""
    height = LANES if machine.has_wide_registers() else 4 // parts

    def block(i: Index, j: Index) -> None:
        def run(top: Index) -> None:
            tile([e.plus(top, r) for r in range(height)], j)

        e.loop(first := e.times(i, LANES), e.plus(first, LANES), run, step=height)

    def strip(i: Index) -> None:
        e.loop(0, e.code.select(whole, out.panels, e.plus(i, 1)), partial(block, i))

    e.loop(0, out.height, strip)


def _sums(
    e: Emitter, A: Blocks, B: Blocks, top: Index, j: Index, starts: Sequence[Any], add: Any
) -> list[Any]:
    """Rows of panel j of A B, each from its start: a tuple that `add` extends by one product."""
    parts = len(starts[0])

    def by_rows(flat: Sequence[Vector]) -> list[Any]:
        return [flat[k : k + parts] for k in range(0, len(flat), parts)]

    def term(panel: Index, lane: Index, *flat: Vector) -> list[Vector]:
        left = e.offset(e.address(A.view, panel, top), lane, DOUBLE)
        right = e.part(B.view, j, e.times(panel, LANES), 1, LANES)
        [row], following = e.load(right, 0, lane), []
        for r, total in enumerate(by_rows(flat)):
            entry = e.code.load(e.offset(left, LANES * r, DOUBLE), typ=DOUBLE)
            following += add(e.broadcast(entry), row, *total)
        return following

    def whole(panel: Index, *flat: Vector) -> Sequence[Vector]:
        sums = list(flat)
        for lane in _SPAN:
            sums = term(panel, lane, *sums)
        return sums

    length = e.code.select(e.code.icmp_signed("<", top, A.rows), A.cols, INDEX(0))  # or padding
    flat = e.loop(0, last := _panel(e, length), whole, [x for start in starts for x in start])
    return by_rows(e.loop(0, e.code.and_(length, INDEX(LANES - 1)), partial(term, last), flat))


def product(e: Emitter, out: Blocks, A: Blocks, B: Blocks, whole: Any = TRUE) -> None:
    """A B; unless `whole`, only its blocks on and below the diagonal."""

    def tile(rows: list[Index], j: Index) -> None:
        starts = [e.number(0)] * len(rows)
        sums = _sums(e, A, B, rows[0], j, starts, lambda a, b, s: e.accumulate((s,), (a,), (b,)))
        for i, total in zip(rows, sums, strict=True):
            e.store(total, out.view, j, i)

    _tiles(e, out, 1, tile, whole)


def symmetric(e: Emitter, out: Blocks, A: Blocks, B: Blocks, plus: Blocks, whole: Any) -> None:
    """A B + plus, which is known to be symmetric: its lower half, or the mean of the `whole`."""
    code = e.code

    def total(i: Index, j: Index) -> list[Vector]:
        return list(map(code.fadd, _load(e, out.block(i, j)), _load(e, plus.block(i, j))))

    def block(i: Index, j: Index) -> None:
        rows = total(i, j)
        has_twin = code.or_(whole, code.icmp_signed("==", i, j))
        with code.if_else(has_twin) as (averaged, mirrored):
            with averaged:
                sums = map(code.fadd, rows, _flipped(e, total(j, i)))
                _store(e, [code.fmul(e.constant(0.5), x) for x in sums], out.block(i, j))
            with mirrored:
                _store(e, rows, out.block(i, j))
        _store(e, _flipped(e, _load(e, out.block(i, j))), out.block(j, i))

    product(e, out, A, B, whole)
    e.loop(0, out.height, lambda i: e.loop(0, e.plus(i, 1), partial(block, i)))


def exact_product(
    e: Emitter, head: Blocks, tail: Blocks, A: Blocks, B: Blocks, terms: Blocks
) -> None:
    """A B in two parts, given `terms` = |A| |B|.

    Each sum starts from four times its terms, and so stays within a factor of two. What it gains
    in a step is then an exact difference, and one fused multiply-add gives the part that it lost.
    """
    code = e.code

    def add(a: Vector, b: Vector, total: Vector, lost: Vector) -> list[Vector]:
        following = e.intrinsic("fma", a, b, total)
        return [following, code.fadd(lost, e.intrinsic("fma", a, b, code.fsub(total, following)))]

    def tile(rows: list[Index], j: Index) -> None:
        def anchor(i: Index) -> Vector:
            return code.fmul(e.constant(4), *e.load(terms.view, j, i))

        sums = _sums(e, A, B, rows[0], j, [(anchor(i), e.constant(0)) for i in rows], add)
        for i, (total, lost) in zip(rows, sums, strict=True):
            e.store((code.fsub(total, anchor(i)),), head.view, j, i)
            e.store((lost,), tail.view, j, i)

    _tiles(e, head, 2, tile)


def identity(e: Emitter, out: Blocks) -> None:
    def one(i: Index) -> None:
        e.code.store(DOUBLE(1), out.entry(i, i))

    entrywise(e, lambda: e.constant(0), out)
    e.loop(0, out.rows, one)


def exact_dot(e: Emitter, M: Blocks, N: Blocks) -> Vector:
    """tr(MᵀN), summed in double-double so that cancellation costs no digit."""
    code = e.code

    def joined(x: Sequence[Vector], y: Sequence[Vector]) -> list[Vector]:
        total, error = e.two_sum(x[0], y[0])
        return [total, code.fadd(x[1], code.fadd(error, y[1]))]

    def term(k: Index, *total: Vector) -> list[Vector]:
        [a], [b] = e.load(M.view, 0, k), e.load(N.view, 0, k)
        return joined(total, [head := code.fmul(a, b), e.intrinsic("fma", a, b, code.fneg(head))])

    total = e.loop(0, M.vectors, term, [e.constant(0)] * 2)
    for bit in (1, 2, 4):
        total = joined(total, [_exchanged(e, part, bit) for part in total])
    return code.fadd(*total)


def one_norm(e: Emitter, M: Blocks) -> Vector:
    """The greatest sum of a column's sizes. It may overlook a NaN."""

    def greater(a: Vector, b: Vector) -> Vector:
        return e.code.select(e.code.fcmp_ordered(">", b, a), b, a)

    def panel(j: Index, greatest: Vector) -> list[Vector]:
        def row(i: Index, total: Vector) -> list[Vector]:
            return [e.code.fadd(total, e.intrinsic("fabs", *e.load(M.view, j, i)))]

        return [greater(greatest, *e.loop(0, M.rows, row, e.number(0)))]

    return across(e, e.loop(0, M.panels, panel, e.number(0))[0], greater)


def _swap(e: Emitter, a: Any, b: Any, kind: Any = DOUBLE) -> None:
    first, second = (e.code.load(at, typ=kind, align=8) for at in (a, b))
    e.code.store(first, b, align=8)
    e.code.store(second, a, align=8)


def _pivot_row(e: Emitter, M: Blocks, k: Index, stop: Index) -> Index:
    def search(i: Index, best: Index, largest: Any) -> list[Any]:
        better = e.code.icmp_signed(">", found := _bits(e, M.number(i, k)), largest)
        return [e.code.select(better, i, best), e.code.select(better, found, largest)]

    return e.loop(k, stop, search, [k, INDEX(0)])[0]


def _bits(e: Emitter, x: Any) -> Any:
    """Of |x|. They are ordered like it, and nearly linear in its logarithm."""
    return e.code.and_(e.code.bitcast(x, INDEX), INDEX(2**63 - 1))


def _has_entries(e: Emitter, block: View) -> Any:
    """Most blocks of a weight are zero, and need no work."""
    found = (e.code.fcmp_unordered("!=", row, e.constant(0)) for row in _load(e, block))
    lanes = e.code.bitcast(reduce(e.code.or_, found), ir.IntType(LANES))
    return e.code.icmp_unsigned("!=", lanes, lanes.type(0))


def _reduce(e: Emitter, M: Blocks, factors: Blocks, k: Index, top: Index) -> None:
    """Clear column k with row k, in its own panel, and note the factors and 1 / pivot.

    The column itself becomes that of the inverse, which starts as a unit vector.
    """
    code, j, lane = e.code, _panel(e, k), e.code.and_(k, INDEX(LANES - 1))
    is_k = code.fcmp_ordered("==", e.vector([float(c) for c in _SPAN]), e.vector_of(lane))
    reciprocal = code.fdiv(DOUBLE(1), M.number(k, k))
    row = code.select(is_k, e.constant(1), *e.load(M.view, j, k))
    row = code.fmul(row, e.broadcast(reciprocal))

    def subtract(i: Index) -> None:
        old, factor = e.load(M.view, j, i), M.number(i, k)
        code.store(factor, factors.entry(i, lane))
        old = e.chosen(is_k, e.number(0), old)
        e.store(e.accumulate(old, (e.broadcast(factor),), (code.fneg(row),)), M.view, j, i)

    e.loop(top, M.rows, subtract)
    e.store((row,), M.view, j, k)
    code.store(reciprocal, factors.entry(k, lane))


def _catch_up(e: Emitter, M: Blocks, factors: Blocks, done: Index, j: Index, top: Index) -> None:
    """Take on panel j the eight steps that reduced the panel `done`, in one pass.

    A product with the pivot block's inverse would be shorter, but loses digits.
    """

    def factor(i: Index, c: int) -> Vector:
        address = e.offset(e.address(factors.view, 0, i), c, DOUBLE)
        return e.broadcast(e.code.load(address, typ=DOUBLE))

    def less(row: Vector, i: Index, c: int) -> Vector:
        return e.accumulate((row,), (factor(i, c),), (negated[c],))[0]

    def update(i: Index) -> None:
        [row] = e.load(M.view, j, i)
        for c in _SPAN:
            row = less(row, i, c)
        e.store((row,), M.view, j, i)

    rows, first, negated = _load(e, M.block(done, j)), e.times(done, LANES), []
    for c in _SPAN:
        rows[c] = e.code.fmul(rows[c], factor(e.plus(first, c), c))
        negated.append(e.code.fneg(rows[c]))
        rows = [row if r == c else less(row, e.plus(first, r), c) for r, row in enumerate(rows)]
    e.loop(top, first, update)
    e.loop(e.plus(first, LANES), M.rows, update)
    _store(e, rows, M.block(done, j))


def eliminate(
    e: Emitter,
    M: Blocks,
    factors: Blocks,
    swaps: Blocks,
    source: Blocks,
    inverting: Any,
    pivoting: Any,
) -> tuple[Vector, Vector]:
    """Gaussian elimination of a copy M of `source`, or Gauss and Jordan's, which inverts it.

    It gives 0 if every pivot is positive, else infinity; and about the pivots' geometric mean.
    """
    code, size = e.code, M.rows
    entrywise(e, lambda x: x, M, source)

    def panel(own: Index, *so_far: Any) -> Sequence[Any]:
        first, start = e.times(own, LANES), code.select(inverting, INDEX(0), own)
        top = e.times(start, LANES)

        def column(k: Index, verdict: Any, logarithm: Any) -> list[Any]:
            best = _pivot_row(e, M, k, code.select(pivoting, size, k))
            code.store(best, e.offset(swaps.address, k, INDEX))

            def swap(N: Blocks, j: Index) -> None:
                _swap(e, e.address(N.view, j, k), e.address(N.view, j, best), e.vector)

            e.loop(start, M.panels, lambda j: swap(M, j))
            swap(factors, 0)
            pivot = M.number(k, k)
            _reduce(e, M, factors, k, top)
            positive = code.fcmp_ordered(">", pivot, DOUBLE(0))
            logarithm = code.fadd(logarithm, code.sitofp(_bits(e, pivot), DOUBLE))
            return [code.select(positive, verdict, DOUBLE(math.inf)), logarithm]

        def other(j: Index) -> None:
            is_busy = code.and_(code.icmp_signed("!=", j, own), _has_entries(e, M.block(own, j)))
            with code.if_then(is_busy):
                _catch_up(e, M, factors, own, j, top)

        e.loop(0, M.view.cols, lambda i: e.store(e.number(0), factors.view, 0, i))
        carried = e.loop(first, e.smaller(size, e.plus(first, LANES)), column, so_far)
        e.loop(start, M.panels, other)
        return carried

    def unswap(step: Index) -> None:
        k = code.sub(e.plus(size, -1), step)
        other = code.load(e.offset(swaps.address, k, INDEX), typ=INDEX)
        rows = code.select(code.icmp_signed("==", k, other), INDEX(0), size)
        e.loop(0, rows, lambda i: _swap(e, M.entry(i, k), M.entry(i, other)))

    verdict, logarithm = e.loop(0, M.panels, panel, [DOUBLE(0), DOUBLE(0)])
    e.loop(0, code.select(inverting, size, INDEX(0)), unswap)
    mean = code.fptoui(code.fdiv(logarithm, code.sitofp(size, DOUBLE)), INDEX)
    return e.broadcast(verdict), e.broadcast(code.bitcast(mean, DOUBLE))


def transfer(e: Emitter, M: Blocks, array: Any, read: bool) -> None:
    """From or to the entries in the order of their rows."""

    def move(i: Index, j: Index, kind: Any) -> None:
        outside = e.offset(array, e.plus(e.times(i, M.cols), j), DOUBLE)
        source, target = (outside, M.entry(i, j)) if read else (M.entry(i, j), outside)
        e.code.store(e.code.load(source, typ=kind, align=8), target, align=8)

    def row(i: Index) -> None:
        e.loop(0, whole := _panel(e, M.cols), lambda j: move(i, e.times(j, LANES), e.vector))
        e.loop(e.times(whole, LANES), M.cols, lambda j: move(i, j, DOUBLE))

    if read:
        entrywise(e, lambda: e.constant(0), M)
    e.loop(0, M.rows, row)
