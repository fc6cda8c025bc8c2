"""The cvxpy program of any `theory.Problem`."""

from __future__ import annotations

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np
import scipy.sparse

from numerics.convex import conic
from numerics.errors import InputError, Undecided
from numerics.terms import evaluation
from numerics.terms.interpreter import Arithmetic, Evaluation
from numerics.terms.relations import conditions, holds, is_numeric
from numerics.terms.translation import Translation, symmetric_variables
from theory import anatomy
from theory.declaring.problem import Problem
from theory.kernel import build
from theory.kernel.precision import working_precision
from theory.kernel.syntax import Node, free_variables
from theory.language import printing
from theory.language.formulas import conjuncts

LEAST_THREADED = 1000  # with fewer unknowns, the solver's threads only wait for each other
MOST_COEFFICIENTS = 2**19  # of a program that is written out densely, without cvxpy


def one_at_a_time() -> Any:
    """cvxpy's counter of objects and the filters of warnings belong to the process.

    The lock of ball arithmetic serves for them too, since two locks could be taken in either order.
    """
    return working_precision(53)


@dataclass(frozen=True)
class Program:
    """A declared program on given data. Strict inequalities are taken as their closures."""

    problem: cp.Problem
    variables: Mapping[Node, Any]
    side_conditions: list[Node]  # not convex as written, so tested on the solution
    data: Evaluation

    def solve(self, **settings: Any) -> dict[str, Any]:
        """The solver's point, by variable name. Its status is not trusted: verify the point."""
        if sum(x.size for x in self.variables.values()) < LEAST_THREADED:
            settings = {"max_threads": 1} | settings
        with one_at_a_time(), warnings.catch_warnings(), conic.panics_refused():
            warnings.simplefilter("ignore")
            try:
                self.problem.solve(**{"solver": cp.CLARABEL, **settings})
            except cp.SolverError:
                raise Undecided("the convex solver stopped without a solution") from None
        if self.problem.status not in cp.settings.SOLUTION_PRESENT:
            raise Undecided(f"the convex solver found no solution ({self.problem.status})")
        point = {v: np.array(x.value, dtype=float) for v, x in self.variables.items()}
        return _named(point, self.side_conditions, self.data)


def _named(point: Mapping[Node, Any], side: list[Node], data: Evaluation) -> dict[str, Any]:
    """A solver's point by variable name, if it is finite and meets the side conditions."""
    if not all(np.isfinite(M).all() for M in point.values()):
        raise Undecided("the convex solver returned a point that is not finite")
    values = Evaluation(data.arithmetic, {**data, **point})
    for condition in side:
        if not holds(condition, values):
            raise Undecided(f"the convex solution does not meet {printing.text(condition)}")
    return {str(v): float(M[0, 0]) if printing.is_scalar(v) else M for v, M in point.items()}


@one_at_a_time()
def _parts(
    problem: Problem, data: Mapping[str, Any], patterns: Mapping[str, Any]
) -> tuple[Translation, list[Node], list[Node]]:
    """The variables and data, the constraints for the solver, and the side conditions."""
    unknowns = [variable.node for variable in problem.variables]
    constraints = list(conjuncts(problem.constraints))
    for quantified in (c for c in constraints if not is_numeric(c)):
        if not any(str(v) in patterns for v in free_variables(quantified) if v in unknowns):
            raise InputError(f"the constraint {printing.text(quantified)} needs a pattern")
    constraints = list(filter(is_numeric, constraints))
    cost = problem.convex_cost.node
    used = {v for root in (cost, *constraints) for v in free_variables(root)} - set(unknowns)
    used |= {term.node for term in problem.data if term.name in data}
    values = evaluation.bind(used, data)
    if any(M.ndim > 2 for M in values.values()):
        raise InputError("a convex program takes one plant, not a batch")
    symmetric = symmetric_variables(constraints)
    variables = {
        v: _variable(v, values.arithmetic, v in symmetric, patterns.get(str(v))) for v in unknowns
    }
    side = [x.formula for x in conditions(constraints) if x.relation.zero is None]
    needless = {*side, *_implied(constraints, symmetric)}
    convex = [c for c in constraints if c not in needless]
    return Translation(values, variables, symmetric), convex, side


def build_program(
    problem: Problem, data: Mapping[str, Any], patterns: Mapping[str, Any] | None = None
) -> Program:
    """The declared convex program on these data.

    `patterns` maps a variable's name to a mask of the entries that may be nonzero. It stands for
    the constraints that quantify over time, which are left out.
    """
    return _in_cvxpy(problem, *_parts(problem, data, patterns or {}))


@one_at_a_time()
def _in_cvxpy(
    problem: Problem, translation: Translation, constraints: list[Node], side: list[Node]
) -> Program:
    convex = [part for c in constraints for part in translation.constraints(c)]
    program = cp.Problem(cp.Minimize(cp.sum(translation[problem.convex_cost.node])), convex)
    if not program.is_dcp():
        raise InputError(
            f"the program of {problem.name} is not in a form that cvxpy knows to be convex: "
            "write it with linear equalities and linear matrix inequalities"
        )
    return Program(program, translation.unknowns, side, translation.data)


def solve_program(
    problem: Problem,
    data: Mapping[str, Any],
    patterns: Mapping[str, Any] | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Build and solve. The caller scales the data first, and verifies the point afterwards."""
    translation, constraints, side = _parts(problem, data, patterns or {})
    cost, atoms = problem.convex_cost.node, list(conditions(constraints))
    terms, values = [cost, *(M for x in atoms for M in x.operands)], translation.data
    if not patterns and len(atoms) == len(constraints) and _is_small_and_affine(terms, translation):
        symmetric = {v: v in translation.symmetric for v in translation.unknowns}
        return _named(conic.solve(cost, atoms, symmetric, values, settings), side, values)
    return _in_cvxpy(problem, translation, constraints, side).solve(**settings)


def _is_small_and_affine(terms: list[Node], translation: Translation) -> bool:
    if not all(map(translation.is_affine, terms)):
        return False
    unknowns = sum(x.size for x in translation.unknowns.values())
    entries = sum(math.prod(translation.data.arithmetic.shape(M)) for M in terms)
    return unknowns * max(entries, unknowns) <= MOST_COEFFICIENTS


def _implied(constraints: list[Node], symmetric: set[Node]) -> list[Node]:
    """The cones of variables that lie on the diagonal of a larger cone. They only cost time."""
    cones = {c: M for c in constraints if (M := anatomy.operand(c, *anatomy.SIGNS))}
    grids = [build.grid(M) for M in cones.values() if anatomy.operand(M, "block")]
    diagonals = [[row[i] for i, row in enumerate(g)] for g in grids if len(g) == len(g[0])]
    inner = {M for blocks in diagonals if all(x.rows == x.cols for x in blocks) for M in blocks}
    return [c for c, M in cones.items() if M in inner & symmetric]


def _variable(node: Node, arithmetic: Arithmetic, symmetric: bool, pattern: Any) -> Any:
    shape = arithmetic.shape(node)
    if pattern is None:
        return cp.Variable(shape, name=str(node), symmetric=symmetric)
    free = np.flatnonzero(np.broadcast_to(pattern, shape))
    scatter = scipy.sparse.eye_array(shape[0] * shape[1], format="csc")[:, free]
    return cp.reshape(scatter @ cp.Variable(len(free), name=str(node)), shape, order="C")
