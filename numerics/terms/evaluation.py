"""The value of a term, from arrays by name."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import sympy
from flint import arb_mat

from numerics import inputs
from numerics.errors import InputError, Undecided
from numerics.inputs import EPSILON, Array
from numerics.linalg.balls import Ball
from numerics.linalg.stability import rational
from numerics.terms.estimates import ACCURACY, MAX_BALL_ROWS, estimate, in_floats
from numerics.terms.floats import each_system, finite
from numerics.terms.interpreter import Arithmetic, Evaluation, Floats
from theory.anatomy import counted_size
from theory.kernel import build
from theory.kernel.exact import Instance
from theory.kernel.matrices import BITS, Undefined
from theory.kernel.precision import working_precision
from theory.kernel.syntax import KernelError, Node, factors, free_variables, total
from theory.language import printing
from theory.language.terms import Term, term

TOLERANCE = 1e-8


def evaluate(expr: Term, values: Mapping[Any, Any]) -> Any:
    """The value of a term, given an array for each variable by name.

    A scalar term gives a float. Leading axes broadcast. Dimensions are read off the arrays, and
    one that no array fixes is given by name, as in {"n": 3}. A sequence is a list of its first
    terms. A term that is undefined at these values, such as `lyap(F, W)` for an unstable F, raises
    `InputError`.
    """
    if not isinstance(values, Mapping):
        raise InputError(
            f'the values must be a dict, as in {{"A": A}}, got {type(values).__name__}'
        )
    node, given = term(expr).node, {_name(key) for key in values}
    scope = [variable for variable in term(expr).scope if str(variable) in given]
    known = bind([node, *scope], values)
    with np.errstate(all="ignore"):
        result = _guarded(node, known.arithmetic.sizes, known)
    if printing.is_scalar(node):
        return float(result[0, 0]) if result.ndim == 2 else result[..., 0, 0]
    return result


def _guarded(node: Node, sizes: Mapping[str, int], known: Mapping[Node, Array]) -> Array:
    """A batch in floats at once, and then each system that leaves a doubt on its own."""

    def single(*matrices: Array) -> Array:
        values = Evaluation(Floats(sizes), dict(zip(known, matrices, strict=True)))
        (found,) = estimate([node], sizes, values)
        finite(node, found.value)
        if found.within(TOLERANCE):
            return found.value
        if max(map(len, matrices), default=0) > MAX_BALL_ROWS:
            raise Undecided(
                f"{printing.text(node)} is lost to rounding at these values, and higher precision "
                f"takes at most {MAX_BALL_ROWS} rows. If it is a difference, evaluate its parts"
            )
        with suppress(InputError, Undecided):  # a difference that vanishes is judged by its parts
            if found.error <= 1e3 * EPSILON * values.magnitude(node).max():
                return found.value
        with suppress(KernelError, Undefined):  # balls cannot settle a rank, say, but fractions can
            exact = Instance(sizes, dict(zip(known, map(rational, matrices), strict=True)))
            with working_precision(BITS):
                enclosure = Ball(arb_mat(exact.value(node)))
                if enclosure.radius() <= TOLERANCE * enclosure.norm():
                    return enclosure.rounded()
        raise Undecided(f"{printing.text(node)} is lost to rounding at these values")

    if any(M.ndim > 2 for M in known.values()):
        with suppress(InputError, Undecided):
            ((value, errors),) = in_floats([node], sizes, known)
            batch, value = np.broadcast_shapes(*(M.shape[:-2] for M in known.values())), +value
            settled = errors.max((-2, -1)) <= ACCURACY * abs(value).max((-2, -1))
            if settled.all():
                return finite(node, value)
            full = [np.broadcast_to(M, batch + M.shape[-2:]) for M in known.values()]
            value = np.array(np.broadcast_to(value, batch + value.shape[-2:]))
            doubtful = ~np.broadcast_to(settled, batch)
            value[doubtful] = each_system(single, *(M[doubtful] for M in full))
            return finite(node, value)
    return each_system(single, *known.values())


def bind(roots: Iterable[Node], values: Mapping[Any, Any]) -> Evaluation:
    """An evaluation in floats, with the variables under the roots set to checked values."""
    named = {_name(key): value for key, value in values.items()}
    variables = sorted({v for root in roots for v in free_variables(root)}, key=repr)
    absent = [str(v) for v in variables if str(v) not in named]
    if absent:
        raise InputError(f"no value is given for {', '.join(absent)}")
    arrays = {v: inputs.real_array(str(v), named[str(v)]) for v in variables}
    names = {str(v) for v in variables}
    for v in [v for v in variables if v.op == "sequence"]:
        if not (stack := arrays.pop(v)).ndim:
            raise InputError(f"{v} is a sequence: give a list of its first terms")
        arrays |= {build.element(v, build.number(k)): np.asarray(M) for k, M in enumerate(stack)}
    stated = {
        name: int(value)
        for name, value in named.items()
        if name not in names and isinstance(value, numbers.Integral)
    }
    arithmetic = Floats(infer_sizes(arrays, stated))
    known = {v: _shaped(v, array, arithmetic) for v, array in arrays.items()}
    inputs.batch_shape(**{printing.text(v): M for v, M in known.items() if M.ndim > 2})
    return Evaluation(arithmetic, known)


def _name(key: Any) -> str:
    if not isinstance(key, Term):
        return str(key)
    return str(size[0]) if (size := counted_size(key.node)) else key.name


def _shaped(variable: Node, array: Array, arithmetic: Arithmetic) -> Array:
    name = printing.text(variable)
    if variable.op == "natural" and ((array < 0) | (array % 1 != 0)).any():
        raise InputError(f"{name} must be one of 0, 1, 2, …")
    if variable.op in ("scalar", "natural"):
        return array if array.shape[-2:] == (1, 1) else array[..., None, None]
    rows, cols = arithmetic.shape(variable)
    try:
        return inputs.as_matrix(name, array, rows, cols, batch=True)
    except InputError as error:
        declared = printing.shape((variable.rows, variable.cols))
        raise InputError(f"{error} ({name} is declared {declared})") from None


def infer_sizes(arrays: Mapping[Node, Array], stated: Mapping[str, int]) -> dict[str, int]:
    """Solve for the dimensions. A matrix that disagrees is caught when its shape is checked."""
    sizes = dict(stated)
    matrices = {v: array for v, array in arrays.items() if v.op in ("matrix", "element")}
    equations = [
        (total(size), length)
        for v, array in matrices.items()
        if array.ndim != 1
        for size, length in zip((v.rows, v.cols), array.shape[-2:] or (1, 1), strict=True)
    ]
    _solve_sizes(equations, sizes)
    for v, array in matrices.items():
        if array.ndim == 1:  # a column, unless what is known so far makes it a row
            rows, cols = (_known_length(total(size), sizes) for size in (v.rows, v.cols))
            is_row = rows == 1 or (rows is None and cols == array.size)
            lengths = (1, array.size) if is_row else (array.size, 1)
            equations += zip((total(v.rows), total(v.cols)), lengths, strict=True)
            _solve_sizes(equations, sizes)
    return sizes


Form = Mapping[Any, int]  # a size as a sum of dimensions, with the key 1 for its constant


def _known_length(form: Form, sizes: Mapping[str, int]) -> int | None:
    length = _length(form, sizes)
    return int(length) if length.is_number else None


def _length(form: Form, sizes: Mapping[str, int]) -> Any:
    return sympy.Add(
        *(
            count * sympy.Mul(*(sizes.get(name) or sympy.Symbol(name) for name in factors(dim)[1]))
            for dim, count in form.items()
        )
    )


def _solve_sizes(equations: Sequence[tuple[Form, int]], sizes: dict[str, int]) -> None:
    for form, length in equations:
        if list(form.values()) == [1] and len(dims := factors(next(iter(form)))[1]) == 1:
            sizes.setdefault(dims[0], length)
    pending = [
        (form, length)
        for form, length in equations
        if any(name not in sizes for dim in form for name in factors(dim)[1])
    ]
    if not pending:
        return
    system = [_length(form, sizes) - length for form, length in pending]
    unknown = sorted({x for equation in system for x in equation.free_symbols}, key=str)
    fits = [
        solution
        for solution in sympy.solve(system, unknown, dict=True)
        if all(x.is_Integer and x > 0 for x in solution.values() if x.is_number)
    ]
    if not fits:
        names = ", ".join(map(str, unknown))
        raise InputError(f"no positive {names} fits the shapes of the matrices given")
    if len(fits) == 1:
        sizes |= {str(dim): int(length) for dim, length in fits[0].items() if length.is_number}
