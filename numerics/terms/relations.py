"""Formulas at given numbers: one record a relation, with whether it holds and by how much."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np
from flint import arb

from numerics import inputs
from numerics.errors import InputError, Undecided
from numerics.inputs import Array
from numerics.linalg import lyapunov, stability
from numerics.terms.balls import centre, largest_eigenvalue
from numerics.terms.floats import leading_eigenvalue
from numerics.terms.interpreter import Evaluation
from theory import anatomy
from theory.kernel import build
from theory.kernel.syntax import OPERATORS, SCALAR, KernelError, Node
from theory.language import printing

TOLERANCE = 1e-9
Blur = Mapping[Node, float]  # a size that each entry of a variable is taken to have, at least
T = TypeVar("T")
Margin = tuple[float, list[Array]]


class Criterion(NamedTuple):
    # From the scale of the rounding errors and the operands: 0 where it holds, and otherwise its
    # relative error, or 1 if there is no such measure.
    violation: Callable[..., float]
    units: str  # as an operator's, with no result
    zero: Callable[..., Node] | None = None  # a term that it requires to be zero
    margin: Callable[..., Margin] | None = None  # how far inside it is, and the gradients of that
    witness: str | None = None  # an operator that is defined just where it holds
    cone: bool = False  # its operand is semidefinite
    strict: bool = True  # the set where it holds is open, apart from its `zero`

    @property
    def symmetric(self) -> bool:
        return self.zero is _skew


def relative(error: Array, scale: Array) -> float:
    return float(abs(error).max() / (scale.max() or 1))


def _asymmetry(scale: Callable[[], Array], M: Array) -> float:
    return relative(M - M.T, scale())


def _indefiniteness(scale: Callable[[], Array], M: Array) -> float:
    sizes = scale()
    root = np.sqrt(sizes.diagonal() + (1e-6 * sizes.max() or 1))
    least = np.linalg.eigvalsh((M + M.T) / 2 / np.outer(root, root))[0]
    return max(relative(M - M.T, sizes), -least)


def _singularity(scale: Any, M: Array) -> float:
    rows = M / np.maximum(abs(M).max(axis=1, keepdims=True), 1e-300)
    return float(np.linalg.matrix_rank(rows / np.maximum(abs(rows).max(0), 1e-300)) < len(M))


def _instability(discrete: bool) -> Callable[..., float]:
    return lambda scale, *Fs: float(
        lyapunov.solve(Fs, np.eye(len(Fs[0])), discrete=discrete) is None
    )


def _exactly(relation: str) -> Callable[..., float]:
    """A question of rank, which the kernel settles for these very floats."""

    def violation(scale: Any, *operands: Array) -> float:
        decide: Any = OPERATORS[relation].value
        try:
            return float(not decide(None, *map(stability.rational, operands)))
        except KernelError as error:
            raise Undecided(str(error)) from None

    return violation


def _skew(M: Node) -> Node:
    return build.sub(M, build.transpose(M))


def _least_eigenvalue(M: Array) -> Margin:
    eigenvalues, vectors = np.linalg.eigh((M + M.T) / 2)
    return eigenvalues[0], [np.outer(vectors[:, 0], vectors[:, 0])]


def _least_singular_value(M: Array) -> Margin:
    left, sizes, right = np.linalg.svd(M)
    return sizes[-1], [np.outer(left[:, -1], right[-1])]


def _decay(F: Array) -> Margin:
    pole, slope = leading_eigenvalue(F, np.real)
    return -pole.real, [-slope.real]


def _mean_square_decay(*loops: Array) -> Margin:
    pole, slope = leading_eigenvalue(lyapunov.moment_operator(loops), np.real)
    paired = slope.real.reshape(loops[0].shape * 2)
    paired = paired + paired.transpose(1, 0, 3, 2)
    return 1 - pole.real, [-np.einsum("ikjl,kl->ij", paired, F) for F in loops]


RELATIONS = {
    "equal": Criterion(lambda scale, M, N: relative(M - N, scale()), "ab", build.sub, strict=False),
    "symmetric": Criterion(_asymmetry, "aa", _skew, strict=False),
    "psd": Criterion(_indefiniteness, "aa", _skew, _least_eigenvalue, cone=True, strict=False),
    "pd": Criterion(
        lambda scale, M: _asymmetry(scale, M) if inputs.is_definite((M + M.T) / 2) else 1.0,
        "aa",
        _skew,
        _least_eigenvalue,
        cone=True,
    ),
    "invertible": Criterion(_singularity, "ab", margin=_least_singular_value),
    "hurwitz": Criterion(_instability(False), "aA", margin=_decay, witness="lyap"),
    "schur_stable": Criterion(_instability(True), "aA", margin=_mean_square_decay, witness="dlyap"),
    **{
        name: Criterion(_exactly(name), "aA ab")
        for name in ("controllable", "stabilisable", "schur_stabilisable")
    },
}


class Condition(NamedTuple):
    """An atomic formula, taken apart."""

    formula: Node
    relation: Criterion
    operands: tuple[Node, ...]

    @property
    def witness(self) -> Node | None:
        solution = self.relation.witness
        identity = build.eye(self.operands[0].rows)
        return Node(solution, (*self.operands, identity)) if solution else None


def conditions(formulas: Iterable[Node]) -> Iterator[Condition]:
    """Those of the formulas that are atomic."""
    return (Condition(f, RELATIONS[f.op], f.args) for f in formulas if f.op in RELATIONS)


def equations(formulas: Iterable[Node]) -> list[Node]:
    """The terms that these formulas require to be zero."""
    return [x.relation.zero(*x.operands) for x in conditions(formulas) if x.relation.zero]


def cones(formulas: Iterable[Node]) -> list[tuple[Node, bool]]:
    """The terms that these formulas require to be semidefinite, and whether strictly."""
    return [(x.operands[0], x.relation.strict) for x in conditions(formulas) if x.relation.cone]


def closure(formula: Node) -> Node:
    return next((build.psd(M) for M, _ in cones([formula])), formula)


def is_numeric(formula: Node) -> bool:
    """Whether numbers can settle it: it has no quantifier and no uninterpreted symbol."""
    return not anatomy.occurrences(("forall", "exists", "function", "predicate"), formula)


def blurred(
    values: Evaluation, variables: Iterable[Node], share: float, apart: bool = False
) -> Blur:
    """An entry that should be zero has noise from its matrix or, unless `apart`, from all."""
    sizes = {x: share * float(abs(values[x]).max()) for x in variables if x in values}
    return sizes if apart else dict.fromkeys(sizes, max(sizes.values()))


def violation(formula: Node, values: Evaluation, blur: Blur | None = None) -> float:
    """0 where the formula holds. Otherwise its relative error, or 1 if there is no such measure."""

    def atom(condition: Condition) -> float:
        try:
            operands = [values[x] for x in condition.operands]
        except InputError:  # a term is undefined
            return 1.0
        if not all(np.isfinite(M).all() for M in operands):
            raise Undecided("a term overflows floating point")
        return condition.relation.violation(
            lambda: sum(values.magnitude(x, blur) for x in condition.operands), *operands
        )

    def implication(premise: Node, conclusion: Node) -> float:
        return violation(conclusion, values, blur) if holds(premise, values) else 0.0

    return folded(formula, atom, lambda parts: max(parts, default=0.0), implication, 1.0)


def folded(
    formula: Node,
    atom: Callable[[Condition], T],
    conjunction: Callable[[list[T]], T],
    implication: Callable[[Node, Node], T],
    false: T,
) -> T:
    """One result for a formula without quantifiers, from a rule for each connective."""
    if formula.op in RELATIONS:
        return atom(*conditions([formula]))
    if formula is build.FALSE:
        return false
    if formula.op == "and":
        parts = anatomy.operands(formula, "and")
        return conjunction([folded(x, atom, conjunction, implication, false) for x in parts])
    if formula.op == "implies":
        return implication(*anatomy.operands(formula, "implies"))
    raise TypeError(f"numbers cannot test {printing.text(formula)}")


class Sides(NamedTuple):
    larger: arb
    smaller: arb
    strict: bool


def sides(condition: Condition, values: Evaluation) -> Sides:
    """Two balls that compare as an atomic formula holds. For a cone they differ by λmin."""
    relation, (M, *_) = condition.relation, condition.operands
    if relation.zero is None:
        return Sides(arb(int(_is_met(condition, values))), arb(0.5), False)
    if not (relation.cone and M.shape == SCALAR):
        error = values[relation.zero(*condition.operands)].norm()
        if not relation.cone or error > 0:
            return Sides(arb(0), error, False)
    parts = anatomy.difference(M)
    smaller = values[parts[1]] if parts else 0 * values[M]
    if M.shape == SCALAR:
        return Sides(values[parts[0] if parts else M].trace(), smaller.trace(), relation.strict)
    size = smaller.norm().mid()
    return Sides(size - largest_eigenvalue(-values[M]), size, relation.strict)


def _is_met(condition: Condition, values: Evaluation) -> bool:
    operands = [values[x] for x in condition.operands]
    if condition.witness is not None:
        try:
            return values[condition.witness] is not None
        except InputError:
            return False
    decide: Any = OPERATORS[condition.formula.op].value
    exact = [centre(M) if M.radius().is_zero() else M.entries for M in operands]
    return bool(decide(None, *exact))


def holds(formula: Node, values: Evaluation) -> bool:
    return violation(formula, values, blurred(values, formula.free, 1e-5, apart=True)) <= TOLERANCE
