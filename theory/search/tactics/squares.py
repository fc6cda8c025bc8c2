"""Inequalities as sums of squares: find the squares, then have the kernel add them up."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from itertools import islice
from typing import NamedTuple

from flint import fmpq

from theory.kernel import build
from theory.kernel.normal import Form, Monomial, Poly, add_into
from theory.kernel.syntax import ONE, Node, Size
from theory.kernel.theorem import Theorem
from theory.search import basics, logic
from theory.search.algebra import gram
from theory.search.algebra.alphabet import atoms_of, cells
from theory.search.context import Context
from theory.search.logic import apply, axiom, first_of, is_strict, law, matrix_of, weakened
from theory.search.tactics.basis import Basis, Element, Generator


class Square(NamedTuple):
    """Π weights · Xᵀ left X, or, with `right`, Π weights · tr(Xᵀ left X right)."""

    weights: list[Theorem]
    left: Theorem
    X: Form
    cols: Size
    right: Theorem | None


def decompositions(basis: Basis, target: Node, nonzero: bool = False) -> Iterator[list[Square]]:
    """Ways to write the target as a sum of the basis's squares, modulo the equations."""
    for chosen in basis.tiers():
        yield from _decompositions(basis, chosen, target, nonzero)


def _decompositions(
    basis: Basis, chosen: list[tuple[Generator, Element]], target: Node, nonzero: bool
) -> Iterator[list[Square]]:
    context = basis.context
    groups: defaultdict[Generator, list[int]] = defaultdict(list)
    for k, (generator, _) in enumerate(chosen):
        groups[generator].append(k)
    products = [
        ((a, b), *basis.cell(generator, chosen[a][1], chosen[b][1]))
        for generator, group in groups.items()
        for a in group
        for b in group
        if a <= b
    ]
    atoms = dict.fromkeys(atoms_of(*(poly for *_, poly in products)))
    context.ideal.close_traces(atoms, 20 * basis.level.cost)
    table: defaultdict[tuple[int, int, Monomial], dict[gram.Cell, fmpq]] = defaultdict(dict)
    for cell, i, j, poly in products:
        for monomial, coefficient in context.ideal.normal(poly, basis.size[i]).items():
            table[i, j, monomial][cell] = coefficient
    upper = (cell for cell in cells(context.remainder(target)) if cell[0] <= cell[1])
    constants = {(i, j, monomial): c for i, j, poly in upper for monomial, c in poly.items()}
    if constants.keys() <= table.keys():
        equations = [(row, constants.get(key, fmpq())) for key, row in table.items()]
        for factors in gram.solutions(list(groups.values()), equations, context.clock, nonzero):
            yield [_square(basis, chosen, factor) for factor in factors]


def _square(basis: Basis, chosen: list[tuple[Generator, Element]], factor: gram.Factor) -> Square:
    coefficient, vector = factor
    generator = chosen[next(iter(vector))][0]
    rows, cols = basis.dims(generator)
    X: Form = [[{} for _ in cols] for _ in rows]
    for k, c in vector.items():
        row, atoms, word, col = chosen[k][1]
        add_into(X[row][col], {basis.alphabet.monomial(atoms, word): c})
    number = [logic.positive_number(build.number(coefficient))] if coefficient != 1 else []
    right = generator.right.theorem if generator.right else None
    return Square([*generator.weight.theorems, *number], generator.left.theorem, X, cols, right)


def scaled(theorem: Theorem, weight: Theorem) -> Theorem:
    if matrix_of(theorem) is build.eye(ONE):
        return weight
    if is_strict(theorem) and is_strict(weight):
        return apply(law("pd_scale"), weight, theorem)
    return apply(law("psd_scale"), weakened(weight), weakened(theorem))


def total(theorems: Sequence[Theorem]) -> Theorem:
    """The sum of semidefinite matrices; definite if the first is."""
    if len(theorems) == 1:
        return theorems[0]
    half = len(theorems) // 2
    first, second = total(theorems[:half]), weakened(total(theorems[half:]))
    return apply(law("pd_add" if is_strict(first) else "psd_add"), first, second)


def _left_inverse(context: Context, X: Form, cols: Size) -> Form | None:
    """Y with Y X = I, when X is triangular with invertible monomials on the diagonal."""
    alphabet, inverse = context.alphabet, context.ideal.left_inverses()
    solved: dict[int, list[Poly]] = {}
    for _ in cols:
        for i, row in enumerate(X):
            unsolved = [j for j, poly in enumerate(row) if poly and j not in solved]
            if len(unsolved) != 1 or len(row[unsolved[0]]) != 1:
                continue
            (((atoms, word), coefficient),) = row[unsolved[0]].items()
            if all(character in inverse for character in atoms + word):
                undo = ("".join(inverse[c] for c in part[::-1]) for part in (atoms, word))
                unit = {alphabet.monomial(*undo): 1 / coefficient}
                combination: list[Poly] = [{} for _ in X]
                combination[i]["", ""] = fmpq(1)
                for j, known in solved.items():
                    for k, poly in enumerate(known):
                        add_into(combination[k], alphabet.times(row[j], poly), -1)
                solved[unsolved[0]] = [alphabet.times(unit, poly) for poly in combination]
    return [solved[j] for j in range(len(cols))] if len(solved) == len(cols) else None


def _congruence(context: Context, inner: Theorem, X: Form, cols: Size, strict: bool) -> Theorem:
    """Xᵀ H X ⪰ 0; or ≻ 0, where that is asked for and can be seen."""
    alphabet, rows = context.alphabet, matrix_of(inner).rows
    if rows == cols and alphabet.form(build.eye(cols)) == X:
        return inner
    factor = alphabet.term(X, rows, cols)
    Y = _left_inverse(context, X, cols) if strict and is_strict(inner) else None
    return context.congruent(inner, factor, alphabet.term(Y, cols, rows) if Y else None)


def _summand(context: Context, square: Square, size: Size, strict: bool) -> Theorem:
    weights, left, X, cols, right = square
    theorem = _congruence(context, left, X, cols, strict)
    if right and not (cols == ONE and matrix_of(right).op == "eye"):
        if strict and is_strict(theorem) and is_strict(right):
            theorem = apply(basics.trace_positive(), theorem, right)
        else:
            theorem = apply(axiom("trace-product", "nonneg"), weakened(theorem), weakened(right))
    theorem = reduce(scaled, weights, theorem)
    return scaled(logic.identity_is_definite(size), theorem) if right else theorem


def _stacked(
    context: Context, squares: list[Square], firm: list[Square], size: Size
) -> list[Theorem]:
    """Summands whose first is definite, because the firm squares together miss no direction."""
    for square in list(firm):
        fewer = [other for other in firm if other is not square]
        if _left_inverse(context, [row for other in fewer for row in other.X], size):
            firm = fewer
    inner = (reduce(scaled, square.weights, square.left) for square in firm)
    blocks = reduce(partial(apply, basics.diagonal_definite()), inner)
    first = _congruence(context, blocks, [row for s in firm for row in s.X], size, strict=True)
    rest = [s for s in squares if not any(s is other for other in firm)]
    return [first, *(_summand(context, square, size, strict=False) for square in rest)]


def assemble(context: Context, squares: list[Square], goal: Node, effort: int) -> Theorem | None:
    """The theorem that the squares prove. None if it must be strict and they do not show that."""
    size, strict = goal.args[0].rows, goal.op == "pd"
    firm = [s for s in squares if all(map(is_strict, filter(None, (s.left, s.right, *s.weights))))]
    if strict and not (
        any(s.right and _left_inverse(context, s.X, s.cols) for s in firm)
        or _left_inverse(context, [row for s in firm if not s.right for row in s.X], size)
    ):
        return None
    summands = [_summand(context, square, size, strict) for square in squares]
    summands.sort(key=is_strict, reverse=True)
    if strict and not any(map(is_strict, summands)):
        summands = _stacked(context, squares, [s for s in firm if not s.right], size)
    if not summands:
        summands = [context.congruent(logic.identity_is_definite(size), build.zeros(size, size))]
    theorem = total(summands)
    return context.transport(theorem if strict else weakened(theorem), goal, effort)


def sum_of_squares(
    context: Context, goal: Node, effort: int, hints: Sequence[Node], doubted: Callable[[], bool]
) -> Theorem | None:
    """Prove an inequality. Before any long search, ask whether it is `doubted`."""
    (target,) = goal.args
    context.prepare(target, effort)
    basis = Basis(context, target.rows, [target], effort)

    def candidates() -> Iterator[list[Square]]:
        for turn, _ in enumerate(basis.factorise()):
            if turn == 0:
                basis.suggest(hints)
            if not effort:
                yield from decompositions(basis, target)
                if turn == 0 and doubted():
                    return
        if effort:
            basis.widen(basis.level.extension)
            yield from decompositions(basis, target)

    tries = () if effort and doubted() else islice(candidates(), 6 + 4 * effort)
    return first_of(assemble(context, squares, goal, effort) for squares in tries)
