"""Verdicts from values that are written down, and checked by the kernel in exact arithmetic."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from flint import fmpq, fmpq_mat

from theory.formulas import Formula
from theory.kernel.exact import Instance
from theory.verdict import Verdict, exhibited, variables

Number = int | Fraction
Value = Number | list[list[Number]]


def _instance(formulas: Sequence[Formula], values: dict[str, Value]) -> Instance:
    """Values are named as the variables are, with a trailing _ for a prime."""
    sizes, matrices = {}, {}
    for variable in variables(*(formula.node for formula in formulas)):
        value = values[variable.data[0].replace("'", "_")]
        rows = value if isinstance(value, list) else [[value]]
        matrices[variable] = fmpq_mat([[fmpq(*x.as_integer_ratio()) for x in row] for row in rows])
        for (dim, *_), size in ((variable.rows, len(rows)), (variable.cols, len(rows[0]))):
            if isinstance(dim, str):
                sizes[dim] = size
    return Instance(sizes, matrices)


def counterexample(goal: Formula, given: Sequence[Formula], /, **values: Value) -> Verdict:
    """The hypotheses hold at these values, and the goal does not."""
    return Verdict(goal, tuple(given), instance=_instance([goal, *given], values))


def example(*formulas: Formula, **values: Value) -> Verdict:
    """There are values at which all the formulas hold: these."""
    theorem = exhibited([formula.node for formula in formulas], _instance(formulas, values))
    return Verdict(Formula(theorem.conclusion), (), theorem)
