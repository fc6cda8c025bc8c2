"""A generated case as an exact instance of its family's declaration."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from numerics.systems import Array, Case, causal_pattern
from theory.kernel.exact import Instance, is_pd
from theory.problem import Problem
from theory.problems import dlqr, l2, lqr, sls

DECLARATIONS: dict[str, Problem] = {
    "lqr": lqr.problem,
    "dlqr": dlqr.problem,
    "l2": l2.problem,
    "sls": sls.problem,
}
WEIGHTS = ("Q", "R", "Sigma")


def fractions(M: Any) -> Array:
    """The same numbers as an array of `Fraction`. Every float is a rational."""
    if isinstance(M, fmpq_mat):
        return np.array([[Fraction(int(x.p), int(x.q)) for x in row] for row in M.tolist()])
    return np.frompyfunc(Fraction, 1, 1)(np.asarray(M).astype(object))


def rational(M: Array) -> fmpq_mat:
    return fmpq_mat([[fmpq(*x.as_integer_ratio()) for x in row] for row in np.asarray(M).tolist()])


def block_diagonal(blocks: Any, steps: int) -> Array:
    """`steps` diagonal blocks: those given, then zeros."""
    rows, cols = blocks[0].shape
    M = np.zeros((steps * rows, steps * cols), dtype=object)
    for t, block in enumerate(blocks):
        M[t * rows : (t + 1) * rows, t * cols : (t + 1) * cols] = block
    return M


def free_entries(case: Case) -> Array:
    """Ones where a gain of this plant may be nonzero."""
    if case.family == "sls":
        return causal_pattern(len(case.data["Q"]), case.n, case.p)
    return np.ones((case.p, case.n))


def exact_values(case: Case) -> dict[str, fmpq_mat]:
    """The data and the gain under the names of the declaration; a horizon is stacked."""
    data: dict[str, Any] = dict(case.data)
    if case.family == "sls":
        steps = len(data["Q"])
        data["Sigma"] = [data["Sigma"]] * (steps if case.options.get("noise", True) else 1)
        data = {name: block_diagonal(blocks, steps) for name, blocks in data.items()}
        data["Z"] = np.eye(steps * case.n, k=-case.n)
    return {name: rational(M) for name, M in (data | {"K": case.K}).items()}


def instance(family: str, values: Mapping[str, Any], kind: type[Instance] = Instance) -> Instance:
    """An evaluator of the declaration's terms, given matrices for its variables by name."""
    problem = DECLARATIONS[family]
    variables = (*_DATA[family], problem.policy, problem.other, *problem.variables)
    known = {x.node: values[x.name] for x in variables if x.name in values}
    sizes: dict[str | int, int] = {}
    for node, M in known.items():
        sizes |= {node.rows[0]: M.nrows(), node.cols[0]: M.ncols()}
    return kind({name: size for name, size in sizes.items() if isinstance(name, str)}, known)


def is_feasible(case: Case) -> bool:
    """Whether the weights are definite and K is stabilising (or causal), decided exactly."""
    weights = [np.asarray(M) for name, M in case.data.items() if name in WEIGHTS]
    if not all(is_pd(rational(W)) for M in weights for W in M.reshape(-1, *M.shape[-2:])):
        return False
    if case.family == "sls":
        return not np.asarray(case.K)[free_entries(case) == 0].any()
    at = instance(case.family, exact_values(case))
    return all(at.holds(formula.node) for formula in DECLARATIONS[case.family].feasible)


_DATA = {family: problem.data for family, problem in DECLARATIONS.items()}
