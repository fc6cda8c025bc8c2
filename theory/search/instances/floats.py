"""Terms and formulas in floating point, at many points at once.

Every term gets a value here, so that a descent can pass through points where it has none.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache, reduce

import numpy as np
from flint import fmpq, fmpq_mat

from theory.anatomy import subject
from theory.kernel import build
from theory.kernel.exact import Instance
from theory.kernel.matrices import Undefined
from theory.kernel.syntax import RELATIONS, VARIABLES, KernelError, Node, partial_terms, subterms
from theory.kernel.syntax import count as length
from theory.search.instances import operations
from theory.search.instances.facts import SYMMETRIC, conditions, summands
from theory.search.instances.operations import (
    HUGE,
    PARTIAL_VALUES,
    SLACKS,
    TOLERANCE,
    VALUES,
    Array,
    Mask,
    norm,
)

Sizes = Mapping[str, int]

MAX_TERMS = 64  # of a sum

# Microseconds for each entry of the first operand, where it is not about that of a product.
_PRICES = dict.fromkeys(("inv", "det", "logdet", "power", "expm", *RELATIONS), 0.25)
_PRICES |= dict.fromkeys(("norm", "sigma_min", "lambda_max", "lambda_min", "rank"), 0.4)
_PRICES |= dict.fromkeys(("sqrtm", "pinv", "spectral_radius", "controllable"), 0.6)
_PRICES |= dict.fromkeys(("care", "dare", "stabilisable", "schur_stabilisable"), 5)

_conditions = lru_cache(maxsize=512)(conditions)
_partial_terms = lru_cache(maxsize=512)(partial_terms)
_parts = lru_cache(maxsize=512)(lambda relation: summands(subject(relation)))


def work(roots: Sequence[Node], sizes: Sizes) -> float:
    """Roughly the microseconds that one more point costs."""
    cost = 1.0
    for node in subterms(*roots):
        matrix = node.args[0] if node.op in _PRICES else node
        if matrix.shape:
            entries = length(matrix.rows, sizes) * length(matrix.cols, sizes)
            if node.op in ("lyap", "dlyap") or (node.op == "schur_stable" and node.args[1:]):
                cost += entries**2 / 20
            if node.op == "total":
                cost += 8 * work(node.args[1:2], sizes)
            is_tabled = any(node.op in x for x in (VARIABLES, _BY_NODE, VALUES, PARTIAL_VALUES))
            cost += entries * _PRICES.get(node.op, 0.02 if is_tabled else 50)
    return cost


def _bounded(number: Fraction) -> float:
    return float(number) if abs(number) < HUGE else HUGE if number > 0 else -HUGE


def fraction(x: float) -> fmpq:
    """The simple fraction that a float stands for."""
    if x == round(x):
        return fmpq(round(x))
    for bound in (60, 5_000, 1_000_000, 10**15):
        near = Fraction(x).limit_denominator(bound)
        if abs(near - x) < 1e-3 / bound**2 or abs(near - x) < 1e-12 * abs(x):
            break
    return fmpq(near.numerator, near.denominator)


def rational(M: Array) -> fmpq_mat:
    return fmpq_mat([[fraction(x) for x in row] for row in M.tolist()])


class Points:
    """A batch of values for the variables. Use it with NumPy's warnings off."""

    def __init__(self, sizes: Sizes, values: Mapping[Node, Array], count: int) -> None:
        self.sizes, self.count = sizes, count
        self._values = dict(values)
        self._defined: dict[Node, Mask] = {}  # where evaluating a term shows it to have a value
        self._truth: dict[Node, Mask] = {}

    def value(self, term: Node) -> Array:
        """Its first axis has length 1 if the term is constant."""
        if term not in self._values:
            if term.op in _BY_NODE:
                value = _BY_NODE[term.op](self, term)
            elif term.op in VALUES:
                value = VALUES[term.op](*map(self.value, term.args))
            elif term.op in PARTIAL_VALUES:
                value, self._defined[term] = PARTIAL_VALUES[term.op](*map(self.value, term.args))
            else:
                value, self._defined[term] = self._by_kernel(term)
            self._values[term] = value
        return self._values[term]

    def spread(self, M: Array) -> Array:
        return M if len(M) == self.count else np.broadcast_to(M, (self.count, *M.shape[1:]))

    def shape(self, term: Node) -> tuple[int, int]:
        return length(term.rows, self.sizes), length(term.cols, self.sizes)

    def _by_kernel(self, node: Node) -> tuple[Array, Mask]:
        """The values of a term and where it has one; for a relation, where it holds."""
        letters = [build.matrix(f"x{k}", x.rows, x.cols) for k, x in enumerate(node.args)]
        general = Node(node.op, letters, node.data)
        operands = [self.spread(operations.finite(self.value(x))) for x in node.args]
        values = np.zeros((self.count, *(self.shape(node) if node.shape else (1, 1))))
        found = np.zeros(self.count, bool)
        for k in range(self.count):
            at = {x: rational(M[k]) for x, M in zip(letters, operands, strict=True)}
            with suppress(Undefined, KernelError, OverflowError):
                instance = Instance(self.sizes, at)
                if node.shape:
                    values[k] = [[*map(float, row)] for row in instance.value(general).tolist()]
                found[k] = bool(node.shape) or instance.holds(general)
        return values, found

    def _block(self, term: Node) -> Array:
        return operations.assembled([[*map(self.value, row)] for row in build.grid(term)])

    def _total(self, term: Node) -> Array:
        index, body, bound = term.args
        counts, defined = operations.natural_numbers(self.value(bound), MAX_TERMS)
        known = {x: M for x, M in self._values.items() if x is not index and index not in x.free}
        result = np.zeros((1, *self.shape(term)))
        for k in range(counts.max()):
            inner = Points(self.sizes, {**known, index: np.full((1, 1, 1), float(k))}, self.count)
            result = result + np.where((k < counts)[:, None, None], inner.value(body), 0)
            defined = defined & ((k >= counts) | inner.has_values(body))
        self._defined[term] = defined
        return result

    def has_values(self, root: Node) -> Mask:
        """Where all the terms under the root are defined."""
        truth = self.all_hold(_conditions(root))
        for term in _partial_terms(root):
            self.value(term)
            truth &= self._defined.get(term, True)
        return truth

    def magnitude(self, relation: Node) -> Array:
        """The size of the terms that the relation weighs against each other."""
        if relation.op == "schur_stable":
            return np.ones(1)
        sizes = [abs(_bounded(w)) * norm(self.value(x)) for w, x in _parts(relation)]
        return reduce(np.add, sizes, np.zeros(1))

    def local_magnitude(self, relation: Node) -> Array:
        """The size of the terms of vᵀM v, for the unit vector v that makes it least."""
        v, parts = np.linalg.eigh(self.symmetric_part(relation))[1][:, :, :1], _parts(relation)
        if len(parts) > 1:
            sizes = [np.abs(v.mT @ self.value(x) @ v) * abs(_bounded(w)) for w, x in parts]
        else:
            sizes = [np.abs(v).mT @ np.abs(self.value(relation.args[0])) @ np.abs(v)]
        return reduce(np.add, sizes)[:, 0, 0]

    def defect(self, relation: Node) -> Array | None:
        """The matrix that vanishes if the relation holds, where it has one."""
        M = self.value(relation.args[0])
        if relation.op == "equal":
            return M - self.value(relation.args[1])
        return M - M.mT if relation.op in SYMMETRIC and M.shape[1] > 1 else None

    def symmetric_part(self, relation: Node) -> Array:
        return operations.symmetrised(self.value(relation.args[0]))

    def slacks(self, relation: Node) -> Array | None:
        """Points × k: the numbers that are all positive well inside the relation."""
        if relation.op in SLACKS:
            return SLACKS[relation.op](*map(self.value, relation.args))
        return np.where(self._by_kernel(relation)[1], 1.0, -1.0)[:, None]

    def holds(self, formula: Node) -> Mask:
        if formula not in self._truth:
            if formula.op in RELATIONS:
                truth = self.has_values(formula) & self._related(formula)
            elif formula.op == "implies":
                truth = ~self.holds(formula.args[0]) | self.holds(formula.args[1])
            else:
                truth = self.all_hold(formula.args) & (formula.op != "false")
            self._truth[formula] = truth
        return self._truth[formula]

    def _related(self, relation: Node) -> Mask:
        noise = TOLERANCE * (self.magnitude(relation) + 0.01)
        truth = np.ones(self.count, bool)
        if (defect := self.defect(relation)) is not None:
            truth &= norm(defect) <= noise
        if (slacks := self.slacks(relation)) is not None:
            truth &= slacks.min(1) > (-noise if relation.op == "psd" else noise)
        return truth

    def all_hold(self, formulas: Sequence[Node]) -> Mask:
        truth = np.ones(self.count, bool)
        for formula in formulas:
            truth &= self.holds(formula)
            if not truth.any():
                break
        return truth


# The operators that need more than the values of their operands.
_BY_NODE: dict[str, Callable[[Points, Node], Array]] = {
    "number": lambda points, term: np.full((1, 1, 1), _bounded(Fraction(*term.data))),
    "zeros": lambda points, term: np.zeros((1, *points.shape(term))),
    "eye": lambda points, term: np.eye(*points.shape(term))[None],
    "pow": lambda points, term: np.linalg.matrix_power(points.value(*term.args), *term.data),
    "block": Points._block,
    "total": Points._total,
}
