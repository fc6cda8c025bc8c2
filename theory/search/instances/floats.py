"""Terms and formulas in floating point, at many points at once.

Every term gets a value here, so that a descent can pass through points where it has none.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import lru_cache, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from theory.kernel.syntax import RELATIONS, Node, Size, subterms
from theory.search.instances.facts import SYMMETRIC, conditions, subject, summands

Array = NDArray[np.floating[Any]]  # points × rows × columns, unless it says otherwise
Mask = NDArray[np.bool_]
Sizes = Mapping[str, int]

TOLERANCE = 1e-10
HUGE = 1e60

_conditions = lru_cache(maxsize=512)(conditions)
_parts = lru_cache(maxsize=512)(lambda relation: summands(subject(relation)))


def length(size: Size, sizes: Sizes) -> int:
    return sum(sizes[dim] if isinstance(dim, str) else dim for dim in size)


def work(roots: Sequence[Node], sizes: Sizes) -> float:
    """Roughly the microseconds that one more point costs."""
    cost = 1.0
    for node in subterms(*roots):
        matrix = node if node.shape else node.args[0] if node.op in RELATIONS else None
        if matrix is not None:
            entries = length(matrix.rows, sizes) * length(matrix.cols, sizes)
            if node.op in ("lyap", "dlyap") or (node.op == "schur_stable" and node.args[1:]):
                cost += entries**2 / 20
            cost += entries * (0.02 if node.shape and node.op != "inv" else 0.25)
    return cost


def norm(M: Array) -> Array:
    return np.sqrt(np.einsum("kij,kij->k", M, M))


def _bounded(number: Fraction) -> float:
    return float(number) if abs(number) < HUGE else HUGE if number > 0 else -HUGE


def _finite(M: Array) -> Array:
    return M if np.abs(M).max() < HUGE else np.nan_to_num(M).clip(-HUGE, HUGE)


def _regularised(M: Array) -> tuple[Array, Mask]:
    """The matrices with the identity in place of each singular one, and which were regular."""
    M, n = _finite(M), M.shape[1]
    size = norm(M) / np.sqrt(n)
    regular = (size > TOLERANCE) & (np.linalg.slogdet(M)[1] > n * np.log(size) - 26 - n)
    return (M if regular.all() else np.where(regular[:, None, None], M, np.eye(n))), regular


def _kronecker(a: Array, b: Array) -> Array:
    product = a[:, :, None, :, None] * b[:, None, :, None, :]
    return product.reshape(-1, a.shape[1] ** 2, a.shape[1] ** 2)


class Points:
    """A batch of values for the variables. Use it with NumPy's warnings off."""

    def __init__(self, sizes: Sizes, values: Mapping[Node, Array], count: int) -> None:
        self.sizes, self.count = sizes, count
        self._values = dict(values)
        self._inverses: dict[Node, tuple[Array, Mask]] = {}
        self._truth: dict[Node, Mask] = {}

    def value(self, term: Node) -> Array:
        """Its first axis has length 1 if the term is constant."""
        if term not in self._values:
            self._values[term] = self._apply(term, [self.value(arg) for arg in term.args])
        return self._values[term]

    def spread(self, M: Array) -> Array:
        return M if len(M) == self.count else np.broadcast_to(M, (self.count, *M.shape[1:]))

    def _inverse(self, matrix: Node) -> tuple[Array, Mask]:
        if matrix not in self._inverses:
            M, regular = _regularised(self.value(matrix))
            self._inverses[matrix] = 1 / M if M.shape[1] == 1 else np.linalg.inv(M), regular
        return self._inverses[matrix]

    def _apply(self, term: Node, args: list[Array]) -> Array:
        match term.op:
            case "add":
                return reduce(np.add, args)
            case "mul":
                return reduce(np.matmul, args)
            case "neg":
                return -args[0]
            case "scale":
                return args[0] * args[1]
            case "transpose":
                return np.ascontiguousarray(args[0].mT)
            case "number":
                return np.full((1, 1, 1), _bounded(Fraction(*term.data)))
            case "zeros" | "eye":
                shape = length(term.rows, self.sizes), length(term.cols, self.sizes)
                return (np.eye(*shape) if term.op == "eye" else np.zeros(shape))[None]
            case "pow":
                return np.linalg.matrix_power(args[0], term.data[0])
            case "tr":
                return np.einsum("kii->k", args[0])[:, None, None]
            case "block":
                width, parts = term.data[0], [self.spread(arg) for arg in args]
                bands = [
                    np.concatenate(parts[k : k + width], 2) for k in range(0, len(args), width)
                ]
                return np.concatenate(bands, 1)
            case "inv":
                return self._inverse(term.args[0])[0]
            case "logdet":
                return np.linalg.slogdet(_finite(args[0]))[1].clip(-1e3)[:, None, None]
        *loops, source = args
        n = source.shape[1]
        one = np.eye(n)[None]
        if term.op == "lyap":
            system = -_kronecker(loops[0], one) - _kronecker(one, loops[0])
        else:
            system = np.eye(n * n) - reduce(np.add, [_kronecker(F, F) for F in loops])
        column = source.reshape(-1, n * n, 1)
        return np.linalg.solve(_regularised(system)[0], column).reshape(-1, n, n)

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
        M = _finite(self.value(relation.args[0]))
        return (M + M.mT) / 2

    def slacks(self, relation: Node) -> Array | None:
        """Points × k: the numbers that are all positive well inside the relation."""
        if relation.op in ("equal", "symmetric"):
            return None
        if relation.op == "invertible":
            inverse, regular = self._inverse(relation.args[0])
            return (regular / norm(inverse))[:, None]
        if relation.op in ("psd", "pd"):
            M = self.symmetric_part(relation)
            return M[:, 0] if M.shape[1] == 1 else np.linalg.eigvalsh(M)
        loops = [self.value(F) for F in relation.args]
        M = _finite(reduce(np.add, [_kronecker(F, F) for F in loops]) if loops[1:] else loops[0])
        eigenvalues = M[:, 0] if M.shape[1] == 1 else np.linalg.eigvals(M)
        return -eigenvalues.real if relation.op == "hurwitz" else 1 - np.abs(eigenvalues)

    def holds(self, formula: Node) -> Mask:
        if formula not in self._truth:
            truth = np.full(self.count, formula.op != "false")
            if formula.op == "implies":
                truth = ~self.holds(formula.args[0]) | self.holds(formula.args[1])
            else:
                for part in _conditions(formula) if formula.op in RELATIONS else formula.args:
                    truth &= self.holds(part)
                if formula.op in RELATIONS:
                    truth &= self._related(formula)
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
