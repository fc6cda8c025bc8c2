"""The user's numbers, checked against what a declaration says of them."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Mapping
from typing import Any

from numerics import inputs
from numerics.errors import InputError
from numerics.terms import evaluation
from numerics.terms.interpreter import Evaluation
from numerics.terms.relations import cones, holds, is_numeric
from theory.declaring.problem import Problem
from theory.kernel.syntax import Node, dimensions, free_variables
from theory.language import printing
from theory.language.formulas import conjuncts
from theory.language.terms import Formula


def require_declaration(problem: object) -> None:
    if not isinstance(problem, Problem):
        raise InputError(f"expected a theory.Problem, got {type(problem).__name__}")


def numeric_conjuncts(formulas: Iterable[Formula]) -> list[Node]:
    """Those that numbers can settle."""
    return list(filter(is_numeric, conjuncts(formulas)))


def data_variables(problem: Problem) -> list[Node]:
    unknowns = {x.node for x in (problem.policy, problem.other, *problem.variables)}
    return sorted({x for root in problem.parts for x in free_variables(root)} - unknowns, key=repr)


def bound_data(problem: Problem, named: Mapping[str, Any]) -> Evaluation:
    """The data by variable. Hypotheses that numbers can settle must hold."""
    variables = data_variables(problem)
    names = [str(x) for x in variables]
    sizes = [d for d in dimensions(*problem.parts) if isinstance(named.get(d), numbers.Integral)]
    if strangers := sorted(set(named) - {*names, *sizes}):
        raise InputError(
            f"{problem.name} has no data named {', '.join(strangers)}: its data are "
            f"{', '.join(names)}"
        )
    given = numeric_conjuncts(problem.given)
    # A variable that only the quantified hypotheses mention, such as a horizon, is optional.
    needed = {x for root in problem.parts if is_numeric(root) for x in free_variables(root)}
    needed = {x for x in variables if x in needed or any(x in f.free for f in given)}
    values = evaluation.bind(needed, named)
    for variable, M in values.items():
        if M.ndim > 2:
            raise InputError(f"{variable} must be one matrix: a declared problem takes no batch")
    for x, strict in cones(given):
        if x in needed and not printing.is_scalar(x):
            values[x] = inputs.as_weight(str(x), values[x], len(values[x]), definite=strict)
    for formula in given:
        if not holds(formula, Evaluation(values.arithmetic, values)):
            raise InputError(
                f"the data do not meet a hypothesis of {problem.name}: {printing.text(formula)}"
            )
    for M in values.values():
        M.flags.writeable = False  # results are cached
    return values
