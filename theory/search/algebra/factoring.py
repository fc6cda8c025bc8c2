"""How matrices factor, and how they are multiples of each other: what rank and det both ask."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from itertools import islice, permutations, product

from theory.kernel import build
from theory.kernel.normal import Form, Poly
from theory.kernel.syntax import SCALAR, Dim, Node, Size
from theory.search import matching
from theory.search.algebra.alphabet import selector, without
from theory.search.context import Context

MAX_WORDS = 6  # of a polynomial, that are tried for a quotient


def is_block(M: Node) -> bool:
    return len(M.rows) > 1 or len(M.cols) > 1


def symmetric_part(M: Node) -> Node:
    return build.scale(build.number(Fraction(1, 2)), build.add(M, build.transpose(M)))


def scaling(M: Node) -> tuple[Node, Node] | None:
    """t and X, if the matrix is written as t X."""
    if M.op == "neg":
        return build.number(-1), M.args[0]
    scalars, matrices = matching.factors(M)
    return (reduce(build.scale, scalars), build.mul(*matrices)) if scalars and matrices else None


def cuts(M: Node) -> list[tuple[Node, Node]]:
    """The ways to read a product, as written, as X Z."""
    if scaled := scaling(M):
        return [(build.scale(scaled[0], X), Z) for X, Z in cuts(scaled[1])]
    parts = matching.factors(M)[1] if M.shape != SCALAR else []
    return [(build.mul(*parts[:k]), build.mul(*parts[k:])) for k in range(1, len(parts))]


def splits(M: Node) -> list[tuple[Node, Node]]:
    """The ways to read a sum, as written, as one summand and the rest."""
    parts = matching.summands(M)
    if not 1 < len(parts) <= MAX_WORDS:
        return []
    return [(part, build.add(*parts[:k], *parts[k + 1 :])) for k, part in enumerate(parts)]


def picker(size: Size, places: list[int]) -> Node:
    """The columns of the identity that pick out these blocks."""
    return build.block([[selector(size, k) for k in places]])


def part(context: Context, M: Node, rows: list[int], cols: list[int]) -> Node:
    """The submatrix of these block rows and block columns, as written if it can be."""
    if M.op == "block" and not any(map(is_block, M.args)):
        entries = [[build.grid(M)[i][j] for j in cols] for i in rows]
        return build.block(entries) if len(rows) * len(cols) > 1 else entries[0][0]
    form = context.remainder(M)
    sizes = tuple(M.rows[i] for i in rows), tuple(M.cols[j] for j in cols)
    return context.alphabet.term([[form[i][j] for j in cols] for i in rows], *sizes)


def quarters(context: Context, M: Node) -> Iterator[dict[str, Node]]:
    """Each way to cut a square matrix as [[A, B], [C, D]] on its diagonal."""
    for both in halves(M.rows):
        parts = (part(context, M, *place) for place in product(both, repeat=2))
        yield dict(zip("ABCD", parts, strict=True))


def runs(size: Size, within: Size) -> list[Node]:
    """The pickers of each run of blocks that has this size."""
    starts = (k for k in range(len(within)) if within[k : k + len(size)] == size)
    return [picker(within, [*range(k, k + len(size))]) for k in starts]


def halves(size: Size) -> list[tuple[list[int], list[int]]]:
    return [([*range(cut)], [*range(cut, len(size))]) for cut in range(1, len(size))]


def _quotients(
    context: Context, poly: Poly, divisor: Poly, rows: Dim, cols: Dim
) -> Iterator[tuple[Node, Node]]:
    """L and R for which some monomial of L · divisor · R is one of the polynomial's."""
    alphabet = context.alphabet

    def longest(p: Poly) -> list[tuple[str, str]]:
        return sorted(p, key=alphabet.rank)[:MAX_WORDS]

    for (atoms, word), (fewer, inner) in product(longest(poly), longest(divisor)):
        if (rest := without(atoms, fewer)) is None:
            continue
        ratio = poly[atoms, word] / divisor[fewer, inner]
        for k in range(len(word) - len(inner) + 1):
            if word.startswith(inner, k):
                left = alphabet.scaled(ratio, rest, alphabet.word_term(word[:k], rows))
                yield left, alphabet.word_term(word[k + len(inner) :], cols)


def multipliers(context: Context, Y: Node, X: Node) -> tuple[Node, Node] | None:
    """L and R with Y = L X R, if they are single words."""
    one, other = build.eye(Y.rows), build.eye(Y.cols)
    found = [(one, other), (build.neg(one), other)]
    if not is_block(X) and not is_block(Y):
        (poly,), (divisor,) = context.remainder(Y)[0], context.remainder(X)[0]
        found += _quotients(context, poly, divisor, *Y.rows, *Y.cols)
        letters = context.alphabet.letter_terms(X, Y) if len(poly) == len(divisor) else []
        found += [pair for x in letters for pair in ((x, other), (one, x))]
        inverses = [x for x in letters if x.op == "inv"]
        found += [(side, R) for L, R in product(inverses, repeat=2) for side in (L, build.neg(L))]
    for L, R in dict.fromkeys(found):
        fits = (L.cols, R.rows, L.rows, R.cols) == (X.rows, X.cols, Y.rows, Y.cols)
        if fits and context.are_equal(build.mul(L, X, R), Y):
            return L, R
    return None


def left_factors(context: Context, V: Node, X: Node) -> Iterator[Node]:
    """Matrices M with V = M X, read off the words of V that end as a long word of X does."""
    if V.cols == X.cols and context.is_zero(V):
        yield build.zeros(V.rows, X.rows)
    if V.cols != X.cols or is_block(V) or is_block(X):
        return
    for normal in (context.remainder, context.alphabet.form):
        (whole,), (divisor,) = normal(V)[0], normal(X)[0]
        for (atoms, end), c in sorted(divisor.items(), key=lambda item: -len(item[0][1]))[:2]:
            rest = {
                (s, w.removesuffix(end)): v / c for (s, w), v in whole.items() if w.endswith(end)
            }
            M = context.alphabet.poly_term(rest, *V.rows, *X.rows)
            if rest and not atoms and context.are_equal(build.mul(M, X), V):
                yield M


def _row_operations(context: Context, M: Node) -> Iterator[Node]:
    """Shears that add a multiple of one block row to another, so that something may cancel."""
    form, size = context.remainder(M), M.rows
    for i, j in permutations(range(len(size)), 2):
        factors = [build.eye((size[i],))] if size[i] == size[j] else []
        for target, source, cols in zip(form[i], form[j], M.cols, strict=True):
            pairs = _quotients(context, target, source, size[i], cols)
            factors += [build.neg(L) for L, R in pairs if R.op == "eye" and L.cols == (size[j],)]
            if source in ({("", ""): 1}, {("", ""): -1}) and target:
                whole = context.alphabet.poly_term(target, size[i], size[j])
                factors.append(build.neg(whole) if source["", ""] == 1 else whole)
        for factor in dict.fromkeys(factors):
            corner = build.mul(selector(size, i), factor, build.transpose(selector(size, j)))
            yield build.add(build.eye(size), corner)


def _clutter(form: Form) -> tuple[int, int]:
    entries = [poly for row in form for poly in row if poly]
    return len(entries), sum(len(word) + 1 for poly in entries for _, word in poly)


def elimination(context: Context, M: Node) -> tuple[list[Node], list[Node]] | None:
    """One or two shears, on the left and on the right, that make a block matrix simpler."""

    def moves(N: Node) -> Iterator[tuple[list[Node], list[Node]]]:
        yield from (([L], []) for L in islice(_row_operations(context, N), 24))
        flipped = islice(_row_operations(context, build.transpose(N)), 24)
        yield from (([], [build.transpose(R)]) for R in flipped)

    def clutter(move: tuple[list[Node], list[Node]]) -> tuple[int, int]:
        return _clutter(context.remainder(build.mul(*move[0], M, *move[1])))

    start, found = clutter(([], [])), list(moves(M))
    if len(M.rows) * len(M.cols) <= 4 and all(clutter(move) >= start for move in found):
        found = [
            ([*further[0], *left], [*right, *further[1]])
            for left, right in found[:8]
            for further in moves(build.mul(*left, M, *right))
        ]
    best = min(found, key=clutter, default=None)
    return best if best and clutter(best) < start else None


def undone(shear: Node) -> Node:
    """The inverse of I + N, where N² = 0."""
    return build.sub(build.scale(build.number(2), build.eye(shear.rows)), shear)
