"""Squares that add up to zero are each zero, which gives equations or a contradiction."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce

from theory.kernel import build
from theory.kernel.normal import Poly
from theory.kernel.syntax import ONE, SCALAR, Node, Size
from theory.kernel.theorem import Theorem
from theory.search import basics, hooks, logic
from theory.search.algebra.alphabet import cells
from theory.search.context import EFFORTS, Context
from theory.search.logic import apply, axiom, first_of, is_strict, law, matrix_of, weakened
from theory.search.reasoner import Reasoner
from theory.search.scalars import system
from theory.search.tactics.basis import Basis
from theory.search.tactics.squares import Square, decompositions, scaled, total


def vanishing(context: Context, squares: list[Square], size: Size, effort: int) -> list[Theorem]:
    """From squares that add up to zero, that the factor of each is zero."""
    parts, identity = [], logic.identity_is_definite
    for weights, left, X, cols, right in squares:
        # A definite weight cancels, and one that may be zero stays with H.
        inner = reduce(scaled, [w for w in weights if not is_strict(w)], left)
        factor = context.alphabet.term(X, matrix_of(left).rows, cols)
        right, congruent = right or identity(cols), context.congruent(inner, factor)
        value = apply(axiom("trace-product", "nonneg"), congruent, weakened(right))
        weight = reduce(scaled, filter(is_strict, weights), identity(ONE))
        parts.append((inner, factor, right, value, weight))
    summands = []
    for square, (*_, value, weight) in zip(squares, parts, strict=True):
        summand = apply(law("psd_scale"), weakened(weight), value)
        if square.right and size != ONE:
            dimension = apply(basics.trace_positive(), identity(size), identity(size))
            summand = scaled(summand, dimension)
        summands.append(summand)
    equation = build.equal(matrix_of(total(summands)), build.zeros(ONE, ONE))
    if not (zero := context.equation(equation, effort)):
        return []
    found = []
    plain, cancel = Context(clock=context.clock), basics.cancel_definite
    for k, summand in enumerate(_each_zero(summands, zero)):
        inner, factor, right, value, weight = parts[k]
        plain.admit(summand)
        result = plain.use(cancel(True), weight, summand, X=matrix_of(value))
        result = plain.use(basics.trace_kernel(), inner, right, result, X=factor)
        if is_strict(right):
            result = plain.use(cancel(False), right, result, X=build.mul(matrix_of(inner), factor))
        if is_strict(inner):
            kept = factor if is_strict(right) else build.mul(factor, matrix_of(right))
            result = plain.use(cancel(True), inner, result, X=kept)
        found.append(result)
    return found


def _each_zero(summands: list[Theorem], zero: Theorem) -> list[Theorem]:
    if len(summands) == 1:
        return [zero]
    halves = summands[: len(summands) // 2], summands[len(summands) // 2 :]
    both = apply(basics.summands_vanish(), *(weakened(total(half)) for half in halves), zero)
    first, second = map(_each_zero, halves, logic.conjuncts(both))
    return first + second


def find_zeros(
    context: Context, size: Size, seeds: list[Node], effort: int, endings: tuple[str, ...] = ("",)
) -> bool:
    """Add the equations that hold because squares add up to zero. Returns whether any is new."""
    for seed in seeds:
        context.prepare(seed, effort)
    basis = Basis(context, size, seeds, effort)
    for _ in basis.factorise():
        pass
    basis.widen(max(basis.level.extension, 0), endings)
    basis.drop_zeros()
    for squares in decompositions(basis, build.zeros(size, size), nonzero=True):
        equations = vanishing(context, squares, size, effort)
        before = context.ideal.version
        context.add_all(equations)
        if context.ideal.version != before:
            return True
    return False


def found(prover: Reasoner, seeds: list[Node], effort: int) -> Iterator[None]:
    """Yield each time that traces adding up to zero give new equations."""
    stated = prover.matrices("psd", "pd")
    stated += [build.sub(*f.args) for f in prover.facts if f.op == "equal"]
    square = [seed for seed in (*seeds, *stated) if seed.rows == seed.cols]
    traces = [seed if seed.shape == SCALAR else build.tr(seed) for seed in square]
    for _ in range(4):
        if not find_zeros(prover, ONE, traces, effort):
            return
        yield


def absurdity(prover: Reasoner, seeds: list[Node], effort: int) -> Theorem | None:
    """False, because the facts make an identity matrix zero."""
    degree, allowance, _ = EFFORTS[effort]

    def from_equations() -> Theorem | None:
        for _ in prover.ideal.complete(prover.ideal.longest + degree, allowance):
            pass
        for fact in prover.known("pd"):
            if prover.prepare(matrix_of(fact), 0):
                prover.vouch(build.inv(matrix_of(fact)))
        return basics.absurdity(prover)

    if theorem := prover.facts.get(build.FALSE) or from_equations():
        return theorem
    prover.learn(effort)
    return first_of(from_equations() for _ in found(prover, seeds, effort))


def against_definite(prover: Reasoner, effort: int) -> Theorem | None:
    """False, because the negative of a matrix that is stated to be definite is semidefinite."""
    stated = [fact for formula, fact in prover.premises.items() if formula.op == "pd"]
    for fact in [fact for fact in stated if matrix_of(fact).args][: 2 + 2 * effort]:
        M = matrix_of(fact)
        if M.shape != SCALAR and (opposite := prover.by_squares(build.psd(build.neg(M)), 0)):
            return prover.absurd(total([fact, opposite]))
    return None


def by_coefficients(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """A matrix equation, because the scalar facts make the coefficient of each word zero."""
    gap, words = build.sub(*goal.args), dict[tuple[int, int, str], Poly]()
    for i, j, poly in cells(prover.remainder(gap)):
        for (atoms, word), c in poly.items():
            words.setdefault((i, j, word), {})[atoms, ""] = c
    if gap.shape == SCALAR or not all(any(atoms for atoms, _ in p) for p in words.values()):
        return None
    for poly in words.values():
        claim = build.equal(prover.alphabet.scalar(poly), build.number(0))
        if not (zero := system.equation(prover, claim, effort)):
            return None
        prover.add(zero)
    return prover.equation(goal)


@hooks.after("equal", "psd", "pd", "false")
def by_traces_of_equations(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """Taking the trace of a stated equation removes its commutators."""
    stated = [f for f in prover.premises if f.op == "equal" and f.args[0].rows == f.args[0].cols]
    is_scalar = goal is build.FALSE or goal.args[0].shape == SCALAR
    stated = [f for f in stated if f.args[0].shape != SCALAR and prover.is_main(goal)]
    if effort != 1 or not stated or not is_scalar:
        return None
    branch = prover.branch()
    for formula in stated:
        same = prover.definedness(build.tr(formula.args[0]))
        branch.add(logic.rewrite_in_side(prover.premises[formula], same, 1, 0))
        sizes = {"n": formula.args[0].rows}
        branch.add(logic.instantiate(basics.dimension_at_least_one(), {}, sizes=sizes))
    return system.decide(branch, goal, 1)
