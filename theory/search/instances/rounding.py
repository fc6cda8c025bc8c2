"""From a floating-point solution to an exact one: round, then solve the equations again exactly."""

from __future__ import annotations

import math
from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from random import Random

import numpy as np
from flint import fmpq, fmpq_mat

from theory.kernel.exact import Instance
from theory.kernel.matrices import Undefined, is_exact, require_exact
from theory.kernel.syntax import VARIABLES, KernelError, Node, free_variables
from theory.search.instances.descent import Landscape
from theory.search.instances.facts import ReducedFacts
from theory.search.instances.floats import Sizes, fraction
from theory.search.instances.operations import Array, Mask

Values = dict[Node, fmpq_mat]

GRIDS = (1, 2, 4, 10, 30, 100, 10**3, 10**5, 10**8)


def entry_ugliness(x: fmpq) -> float:
    return math.log2(1 + abs(int(x.p))) + 2 * math.log2(int(x.q)) + 0.1 * (x < 0)


def matrix_ugliness(M: fmpq_mat) -> float:
    return sum(map(entry_ugliness, filter(None, M.entries())))


def ugliness(instance: Instance) -> float:
    return sum(map(matrix_ugliness, instance.values.values()))


def is_ugly(instance: Instance) -> bool:
    """Whether some entry is harder to read than 1/4 or 30."""
    return any(entry_ugliness(x) > 5.2 for M in instance.values.values() for x in M.entries())


def completed(reduction: ReducedFacts, sizes: Sizes, values: Values) -> Instance | None:
    """The instance of the question's own variables that these free values stand for."""
    try:
        free = Instance(sizes, values)
        found = {x: free.value(term) for x, term in reduction.definitions.items()}
        return Instance(sizes, found) if is_exact(*found.values()) else None
    except (Undefined, KernelError):
        return None


def meets(instance: Instance | None, formulas: Sequence[Node]) -> bool:
    try:
        return instance is not None and all(map(instance.holds, formulas))
    except KernelError:  # too close to call, or too large
        return False


def degree(term: Node, unknowns: Collection[Node]) -> float:
    """The degree as a polynomial in the unknowns, or infinity if it is not seen to be one."""
    if free_variables(term).isdisjoint(unknowns):
        return 0
    if term.op in VARIABLES:
        return math.inf if term.op == "natural" else 1
    degrees = [degree(arg, unknowns) for arg in term.args]
    match term.op:
        case "mul" | "scale" | "kron":
            return sum(degrees)
        case "pow":
            return degrees[0] * max(term.data[0], 1)
        case "add" | "neg" | "transpose" | "tr" | "block" | "vec" | "total":
            return max(degrees)
    return degrees[-1] if term.op in ("lyap", "dlyap") and not any(degrees[:-1]) else math.inf


def repaired(
    reduction: ReducedFacts, sizes: Sizes, values: Values, rng: Random, keep: Collection[Node] = ()
) -> Values | None:
    """Nearby values at which the equations hold, found by exact linear algebra.

    Each broken equation is solved for variables in which it is affine, as are all the equations
    that hold already.
    """
    terms = [*reduction.equations, *reduction.asymmetries]
    try:
        for _ in range(len(terms) + 1):
            instance = Instance(sizes, values)
            broken = [term for term in terms if any(_entries(instance, [term]))]
            if not broken:
                return values
            binding = [broken[0], *(term for term in reduction.equations if term not in broken)]
            options = [x for x in reduction.variables if x in broken[0].free and x not in keep]
            rng.shuffle(options)
            unknowns: list[Node] = []
            for x in options:
                if all(degree(term, [*unknowns, x]) <= 1 for term in binding):
                    unknowns.append(x)
            affine = [term for term in terms if degree(term, unknowns) == 1]
            solved = _solved(affine, unknowns, reduction.symmetric, instance, rng)
            if solved is None:
                return None
            values = solved
    except (Undefined, KernelError):
        pass
    return None


def _entries(instance: Instance, terms: Sequence[Node]) -> list[fmpq]:
    values = [instance.value(term) for term in terms]
    require_exact(*values)  # an equation with an irrational term has no exact solution
    return [entry for value in values for entry in value.entries()]


def _solved(
    terms: Sequence[Node],
    unknowns: Sequence[Node],
    symmetric: Collection[Node],
    instance: Instance,
    rng: Random,
) -> Values | None:
    """Change as few entries of the unknowns as will make the affine terms vanish."""
    values = instance.values

    def moved(start: Mapping[Node, fmpq_mat], x: Node, i: int, j: int, step: fmpq) -> Values:
        M = fmpq_mat(start[x])
        M[i, j] += step
        if x in symmetric:
            M[j, i] = M[i, j]
        return {**start, x: M}

    entries = [
        (x, i, j)
        for x in unknowns
        for i in range(values[x].nrows())
        for j in range(i + 1 if x in symmetric else values[x].ncols())
    ]
    if not entries:
        return None
    rng.shuffle(entries)
    here = _entries(instance, terms)
    columns = []
    for entry in entries:
        there = _entries(Instance(instance.sizes, moved(values, *entry, fmpq(1))), terms)
        columns.append([a - b for a, b in zip(there, here, strict=True)])
    echelon, rank = fmpq_mat([*columns, here]).transpose().rref()
    for row in echelon.tolist()[:rank]:
        pivot = next(k for k, entry in enumerate(row) if entry)
        if pivot == len(entries):
            return None
        values = moved(values, *entries[pivot], -row[-1])
    return values


def roundings(
    landscape: Landscape, vector: Array, pinned: Mask, rng: Random, grids: Sequence[int]
) -> Iterator[Instance | None]:
    """Exact instances near the vector, on ever finer grids. Pinned coordinates are exact as is."""
    reduction, sizes = landscape.reduction, landscape.sizes
    for grid in grids:
        entries = [
            fraction(x) if exact else fmpq(round(x * grid), grid)
            for x, exact in zip(vector.tolist(), pinned, strict=True)
        ]
        values = {
            x: fmpq_mat([[entries[k] for k in row] for row in place.tolist()])
            for x, place in landscape.places.items()
        }
        solved = repaired(reduction, sizes, values, rng)
        yield None if solved is None else completed(reduction, sizes, solved)


def pinned_down(
    landscape: Landscape, vector: Array, pinned: Mask, rng: Random
) -> Generator[None, None, Array]:
    """Fix one coordinate after another at a simple value, while the others keep the facts true.

    Those that the rest determine stay free, and are often rational. For that, the variables in
    which the equations are affine come last.
    """
    equations, free = landscape.reduction.equations, ~pinned

    def nonlinearity(x: Node) -> float:
        highest = max((degree(term, [x]) for term in equations), default=0) or math.inf
        return 1 if highest == 1 else 2 + rng.random()

    for x in sorted(landscape.places, key=nonlinearity, reverse=True):
        for k in np.unique(landscape.places[x]):
            if not free[k]:
                continue
            free[k] = False
            near = [round(float(vector[k]) * grid) / grid for grid in (1, 2, 5, 10, 100, 1000)]
            options, moved = list(dict.fromkeys(near)), None
            for group in (options[:1], options[1:3], options[3:]):
                if moved is None and group:
                    starts = np.tile(vector, (len(group), 1))
                    starts[:, k] = group
                    moved = yield from landscape.descend(starts, free, 10)
            free[k] = moved is None
            vector = vector if moved is None else moved
    return vector
