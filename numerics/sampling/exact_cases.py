"""A generated case as an exact instance of its family's declaration."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
from flint import arb, arb_mat, fmpq_mat

from numerics.inputs import causal_mask
from numerics.linalg.stability import is_stable, rational
from numerics.plants.registry import DISTRIBUTED, FINITE, H2, MARKOV
from numerics.systems import Array, Case
from theory.declaring.problem import Problem
from theory.kernel.exact import Instance
from theory.kernel.matrices import BITS, identity, is_pd
from theory.kernel.precision import working_precision
from theory.kernel.syntax import Node
from theory.problems import markov


def fractions(M: Any) -> Array:
    """The same numbers as an array of `Fraction`. Every float is a rational."""
    if isinstance(M, fmpq_mat):
        return np.array([[Fraction(int(x.p), int(x.q)) for x in row] for row in M.tolist()])
    return np.frompyfunc(Fraction, 1, 1)(np.asarray(M).astype(object))


def block_diagonal(blocks: Any, steps: int) -> Array:
    """`steps` diagonal blocks: those given, then zeros."""
    rows, cols = blocks[0].shape
    M = np.zeros((steps * rows, steps * cols), dtype=object)
    for t, block in enumerate(blocks):
        M[t * rows : (t + 1) * rows, t * cols : (t + 1) * cols] = block
    return M


def declaration(case: Case) -> Problem:
    if case.kind is MARKOV:
        return markov.problem(len(case.data["A"]))
    return case.kind.plant_class.declaration


def free_entries(case: Case) -> Array:
    """Ones where a feasible gain of this plant may differ from `case.K`."""
    free = np.ones(np.shape(case.K))
    if case.kind is H2:  # the feedthrough must stay zero
        free[case.n :, case.n :] = 0
    elif case.kind is FINITE:
        free *= causal_mask(len(case.data["Q"]), case.p, case.n)
    return free * (np.asarray(case.data.get("pattern", 1)) != 0)


def exact_values(case: Case) -> dict[str, Any]:
    """The data and the gain under the names of the declaration; a horizon is stacked.

    All are rational but the square roots of a jump system's probabilities, which are balls.
    """
    data: dict[str, Any] = {**case.data, "K": case.K}
    if case.kind is MARKOV:
        return _by_mode(data)
    if case.kind.stacks:
        steps, noise = len(data["Q"]), data.pop("W", data["Sigma"] * case.options.get("noise", 1))
        data["Sigma"] = np.stack([data["Sigma"], *[noise] * (steps - 1)])
        data |= {name: block_diagonal(M, steps) for name, M in data.items() if np.ndim(M) == 3}
        data["Z"] = np.eye(steps * case.n, k=-case.n)
    values = {name: rational(M) for name, M in data.items()}
    if case.kind is DISTRIBUTED:
        A, B, C, Z, Sigma = (values[name] for name in ("A", "B", "C", "Z", "Sigma"))
        free = C * (A**0 - Z * A).inv()
        responses = {"H": free * Z * B, "Y": free * Sigma * free.transpose()}
        return responses | {name: values[name] for name in "QRK"}
    return values | ({"U": identity(case.n)} if "Cz" in data else {})


def _by_mode(data: dict[str, Any]) -> dict[str, Any]:
    values: dict[str, Any] = {name: rational(data[name]) for name in ("Q", "R", "Sigma", "K")}
    for i, row in enumerate(rational(data["transitions"]).tolist()):
        values |= {f"{name}_{i + 1}": rational(data[name][i]) for name in "AB"}
        values[f"pi_{i + 1}"] = rational([[np.ravel(data["initial"])[i]]])
        with working_precision(BITS):
            roots = [arb_mat([[arb(probability).sqrt()]]) for probability in row]
        values |= {f"r_{i + 1}_{j + 1}": root for j, root in enumerate(roots)}
    return values


def instance(case: Case, values: Mapping[str, Any]) -> Instance:
    """An evaluator of the declaration's terms, given matrices for its variables by name."""
    known = {x: values[name] for name, x in _variables(declaration(case)).items() if name in values}
    sizes: dict[str, int] = {}
    for x, M in known.items():
        lengths = (x.rows, M.nrows()), (x.cols, M.ncols())
        sizes |= {
            dim: length for (dim, *more), length in lengths if isinstance(dim, str) and not more
        }
    return Instance(sizes, known)


@cache
def _variables(problem: Problem) -> dict[str, Node]:
    return {
        x.name: x.node for x in (*problem.data, problem.policy, problem.other, *problem.variables)
    }


def is_feasible(case: Case) -> bool:
    """Whether the weights are definite and K is stabilising (or causal), decided exactly."""
    weights = [np.asarray(case.data[name]) for name in case.kind.weights]
    if not all(is_pd(rational(W)) for M in weights for W in M.reshape(-1, *M.shape[-2:])):
        return False
    if case.kind is MARKOV:
        return _is_mean_square_stable(case.map(fractions))
    if case.kind.stacks:
        return not np.asarray(case.K)[free_entries(case) == 0].any()
    at = instance(case, exact_values(case))
    return all(at.holds(formula.node) for formula in declaration(case).feasible)


def _is_mean_square_stable(case: Case) -> bool:
    A, B, transitions = (case.data[name] for name in ("A", "B", "transitions"))
    squares = [np.kron(F, F) for F in A + B @ case.K.reshape(B.mT.shape)]
    moments = np.block([list(map(np.multiply, column, squares)) for column in transitions.T])
    return is_stable(rational(moments), discrete=True)
