"""Matrix subroutines. Sizes that are known when compiling are tiled for the registers."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import product as pairs
from typing import Any

from numerics.compiled.emitter import DOUBLE, Emitter, Index, Number, Vector, View

ACCUMULATED_LANES = 32  # eight 256-bit registers, enough to hide the latency of a multiply-add


def _strips(length: Index, width: int) -> Iterator[tuple[Index, Index, int]]:
    """Start, stop and width of the runs of equal tiles that cover a length."""
    if not isinstance(length, int):
        yield 0, length, 1
        return
    whole = length - length % width
    if whole:
        yield 0, whole, width
    if whole < length:
        yield whole, length, length - whole


def product(
    e: Emitter, out: View, A: View, B: View, plus: View | None, negative: bool, symmetric: bool
) -> None:
    """out = plus ± A B. A symmetric result is computed below the diagonal and mirrored."""

    def tile(i: Index, j: Index, height: int, width: int) -> None:
        cells = list(pairs(range(height), range(width)))
        left, right = e.part(A, i, 0, height, A.cols), e.part(B, 0, j, A.cols, width)
        target, mirror = (e.part(M, i, j, height, width) for M in (out, out.T))
        start = e.part(plus, i, j, height, width) if plus else None
        totals = [e.load(start, *cell) if start else e.number(0) for cell in cells]
        if negative:
            totals = [e.negated(total) for total in totals]

        def term(k: Index, *flat: Vector) -> list[Vector]:
            column = [e.load(left, r, k) for r in range(height)]
            row = [e.load(right, k, c) for c in range(width)]
            terms = zip(_numbers(e, flat), cells, strict=True)
            return [x for total, (r, c) in terms for x in e.accumulate(total, column[r], row[c])]

        flat = e.loop(0, A.cols, term, [x for total in totals for x in total])
        for cell, total in zip(cells, _numbers(e, flat), strict=True):
            total = e.settled(e.negated(total) if negative else total)
            e.store(total, target, *cell)
            if symmetric:
                e.store(total, mirror, *cell)

    def rows(start: Index, stop: Index, height: int) -> None:
        def columns(i: Index) -> None:
            for first, last, width in _strips(out.cols, 2):
                last = e.smaller(last, e.plus(i, height)) if symmetric else last
                e.loop(first, last, lambda j, w=width: tile(i, j, height, w), step=width)

        e.loop(start, stop, columns, step=height)

    for strip in _strips(out.rows, max(1, ACCUMULATED_LANES // (2 * e.lanes))):
        rows(*strip)


def _numbers(e: Emitter, flat: Any) -> list[Number]:
    return [tuple(flat[k : k + e.parts]) for k in range(0, len(flat), e.parts)]


def copy(e: Emitter, out: View, M: View) -> None:
    e.each_entry(out, lambda i, j: e.store(e.load(M, i, j), out, i, j))


def add(e: Emitter, out: View, M: View, N: View, negative: bool) -> None:
    def entry(i: Index, j: Index) -> None:
        term = e.load(N, i, j)
        e.store(e.add(e.load(M, i, j), e.negated(term) if negative else term), out, i, j)

    e.each_entry(out, entry)


def scale(e: Emitter, out: View, factor: Vector, M: View) -> None:
    number = e.number(factor)
    e.each_entry(out, lambda i, j: e.store(e.multiply(number, e.load(M, i, j)), out, i, j))


def identity(e: Emitter, out: View) -> None:
    e.each_entry(out, lambda i, j: e.store(e.number(0), out, i, j))
    e.loop(0, out.rows, lambda i: e.store(e.number(1), out, i, i))


def dot(e: Emitter, M: View, N: View) -> Vector:
    def row(i: Index, *total: Vector) -> Number:
        def entry(j: Index, *partial: Vector) -> Number:
            return e.accumulate(partial, e.load(M, i, j), e.load(N, i, j))

        return e.add(total, tuple(e.loop(0, M.cols, entry, e.number(0))))

    return e.loop(0, M.rows, row, e.number(0))[0]


def trace(e: Emitter, M: View) -> Vector:
    return e.loop(0, M.rows, lambda i, *total: e.add(total, e.load(M, i, i)), e.number(0))[0]


def small_inverse(e: Emitter, out: View, M: View) -> None:
    """Gauss–Jordan elimination in registers, without pivoting."""
    span = range(M.rows)
    a = [[e.load(M, i, j) for j in span] for i in span]
    for k in span:
        pivot = e.reciprocal(a[k][k])
        a[k] = [pivot if j == k else e.multiply(pivot, a[k][j]) for j in span]
        for i in (i for i in span if i != k):
            factor, a[i][k] = e.negated(a[i][k]), e.number(0)
            a[i] = [e.settled(e.accumulate(a[i][j], factor, a[k][j])) for j in span]
    for i, j in pairs(span, span):
        e.store(a[i][j], out, i, j)


def _add_row(
    e: Emitter, M: View, i: Index, factor: Number, k: Index, start: Index, stop: Index
) -> None:
    def entry(j: Index) -> None:
        e.store(e.settled(e.accumulate(e.load(M, i, j), factor, e.load(M, k, j))), M, i, j)

    e.loop(start, stop, entry)


def pivoted_inverse(e: Emitter, out: View, work: View) -> None:
    """Gauss–Jordan elimination of `work`, in which each lane swaps rows of its own."""
    size = work.rows
    identity(e, out)

    def column(k: Index) -> None:
        sides = ((work, k), (out, 0))

        def raise_if_larger(i: Index) -> None:
            candidate, pivot = (e.intrinsic("fabs", e.load(work, r, k)[0]) for r in (i, k))
            larger = e.code.fcmp_ordered(">", candidate, pivot)

            def swap(M: View, j: Index) -> None:
                upper, lower = e.load(M, k, j), e.load(M, i, j)
                e.store(e.chosen(larger, lower, upper), M, k, j)
                e.store(e.chosen(larger, upper, lower), M, i, j)

            for M, start in sides:
                e.loop(start, size, lambda j, M=M: swap(M, j))

        def eliminate(i: Index) -> None:
            with e.code.if_then(e.code.icmp_signed("!=", i, k)):
                factor = e.negated(e.load(work, i, k))
                for M, start in sides:
                    _add_row(e, M, i, factor, k, start, size)

        e.loop(e.plus(k, 1), size, raise_if_larger)
        pivot = e.reciprocal(e.load(work, k, k))
        for M, start in sides:
            e.loop(start, size, lambda j, M=M: e.store(e.multiply(pivot, e.load(M, k, j)), M, k, j))
        e.loop(0, size, eliminate)

    e.loop(0, size, column)


def indefinite(e: Emitter, work: View) -> Vector:
    """0 if symmetric elimination of `work` meets only positive pivots, else infinity."""

    def column(k: Index, verdict: Vector) -> list[Vector]:
        pivot = e.load(work, k, k)
        scale = e.negated(e.reciprocal(pivot))

        def eliminate(i: Index) -> None:
            _add_row(e, work, i, e.multiply(scale, e.load(work, k, i)), k, i, work.cols)

        e.loop(e.plus(k, 1), work.rows, eliminate)
        positive = e.code.fcmp_ordered(">", pivot[0], e.constant(0))
        return [e.code.select(positive, verdict, e.constant(math.inf))]

    return e.loop(0, work.rows, column, [e.constant(0)])[0]


def transfer(
    e: Emitter, M: View, array: Any, step: Index, first: Index, last: Index, read: bool
) -> None:
    """Move systems `first`, … of an array to or from the lanes. Spare lanes repeat the `last`."""
    if read and e.parts > 1:
        e.each_entry(M, lambda i, j: e.store(e.number(0), M, i, j))

    def lane(k: Index) -> None:
        system = e.offset(array, e.times(e.smaller(e.plus(first, k), last), step), DOUBLE)

        def entry(i: Index, j: Index) -> None:
            outside = e.offset(system, e.plus(e.times(i, M.cols), j), DOUBLE)
            inside = e.offset(e.address(M, i, j), k, DOUBLE)
            source, target = (outside, inside) if read else (inside, outside)
            e.code.store(e.code.load(source, typ=DOUBLE), target)

        e.each_entry(M, entry)

    e.loop(0, e.lanes, lane)
