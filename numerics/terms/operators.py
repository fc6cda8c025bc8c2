"""The numerics of every operator: one record each, with its float, ball, adjoint and cvxpy form."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import scipy.linalg
from flint import arb, arb_mat, ctx, fmpq

from numerics.errors import InputError, Undecided
from numerics.linalg.balls import Ball
from numerics.terms import balls, floats
from numerics.terms.balls import entry, largest_eigenvalue, scalar
from numerics.terms.floats import one_by_one
from numerics.terms.operation import (
    Forms,
    Operation,
    Rule,
    Value,
    as_grid,
    as_natural,
    lacking,
    no_derivative,
)
from numerics.terms.riccati import Riccati
from theory.kernel import build
from theory.kernel.differential import domain, smoothness, worked_out
from theory.kernel.substitution import substitute
from theory.kernel.syntax import KernelError, Node
from theory.language import printing

MAX_TERMS = 20_000  # of a sum


def _alike(rule: Rule, adjoint: Callable[..., Sequence[Value]], **rest: Any) -> Forms:
    """An operator that has one rule in every arithmetic, but for those in `rest`."""
    rules: dict[str, Any] = dict.fromkeys(("floats", "balls", "cvxpy", "traced"), rule)
    return Forms(adjoint=adjoint, **rules | rest)


def _given(at: Operation) -> Value:
    raise InputError(f"no value is given for {printing.text(at.node)}")


def _sum(**rest: Any) -> Forms:
    """The sum of its operands, of which there may be just one."""
    return _alike(
        lambda at, *terms: reduce(operator.add, terms),
        lambda at, G, value, *terms: [G] * len(terms),
        **rest,
    )


def _product(at: Operation, *factors: Value) -> Value:
    return reduce(operator.matmul, factors)


def _atom(name: str, *options: Any, scalars_only: bool = False) -> Rule:
    """One of cvxpy's functions that has a scalar value."""

    def rule(at: Operation, *operands: Value) -> Value:
        if scalars_only and at.shape != (1, 1):
            raise at.lacking()
        return at.arithmetic.as_matrix(getattr(at.arithmetic.cp, name)(*operands, *options))

    return rule


def _affine(rule: Rule) -> Rule:
    """cvxpy takes a product only if all factors but one are data."""
    return lambda at, *Ms: (rule if sum(map(at.arithmetic.moves, Ms)) < 2 else lacking)(at, *Ms)


def _index(at: Operation, k: Value) -> int:
    return as_natural(at, at.arithmetic.rounded(k))


# The operands of those that bind or index


def _summands(at: Operation) -> list[Node]:
    k, summand, bound = at.node.args
    if (count := _index(at, at.values[bound])) > MAX_TERMS:
        raise InputError(f"{printing.text(at.node)} has {count} terms: the limit is {MAX_TERMS}")
    terms = [substitute(summand, {k: build.number(i)}) for i in range(count)]
    return terms or [build.zeros(at.node.rows, at.node.cols)]


def _element(at: Operation) -> list[Node]:
    sequence, k = at.node.args
    found = Node("element", (sequence, build.number(_index(at, at.values[k]))))
    return [found if found is not at.node else _given(at)]


def _worked_out(at: Operation) -> list[Node]:
    """The derivative by the kernel's rules, or nothing at a point where they do not apply."""
    for part in domain(at.node):
        at.values[part]
    with suppress(KernelError, InputError):
        for part in smoothness(at.node):
            at.values[part]
        return [worked_out(at.node)]
    return []


def _quotient(at: Operation) -> Ball:
    """A one-sided derivative where no rule applies: two difference quotients, and their spread."""
    variable, body, point, direction = at.node.args
    x, v = at.values[point], at.values[direction]
    reach = (x.norm() / v.norm()).mid() if x.norm() * v.norm() > 0 else arb(1)

    def moved(step: arb) -> Ball:
        return at.values.with_variable(variable, x + step * v)[body]

    steps = [(reach / 2 ** (ctx.prec // 4 + k)).mid() for k in (0, 8)]
    coarse, fine = ((1 / step) * (moved(step) - moved(arb(0))) for step in steps)
    return fine.widened((coarse - fine).norm())


def _no_quotient(at: Operation) -> Value:
    raise Undecided(f"{printing.text(at.node)} is out of reach of floats here")


# Adjoints


def _product_weights(at: Operation, G: Value, value: Value, *factors: Value) -> list[Value]:
    lefts = accumulate(factors[:-1], lambda weight, M: M.T @ weight, initial=G)
    return [
        reduce(lambda weight, M: weight @ M.T, reversed(factors[i + 1 :]), left)
        for i, left in enumerate(lefts)
    ]


def _quarters(at: Operation, G: Value, blocks: Sequence[Value], width: int) -> list[Value]:
    rows = accumulate((M.shape[0] for M in blocks[::width]), initial=0)
    cols = list(accumulate((M.shape[1] for M in blocks[:width]), initial=0))
    spans = [(slice(*i), slice(*j)) for i in pairwise(rows) for j in pairwise(cols)]
    return at.arithmetic.parts(G, spans)


def _series_weight(at: Operation, G: Value, M: Value, series: Rule) -> Value:
    """For a power series f, it is the corner of f([[Mᵀ, G], [0, Mᵀ]])."""
    doubled = at.arithmetic.rearranged(lambda M, G: np.block([[M, G], [0 * G, M]]), M.T, G)
    return _quarters(at, series(doubled), [M] * 4, 2)[1]


def _power(exponent: Callable[..., int], **rest: Any) -> Forms:
    """`exponent` takes the operation, and the index if the power has one."""

    def rule(at: Operation, M: Value, *index: Value) -> Value:
        k = exponent(at, *index)
        return Ball(M.entries**k) if isinstance(M, Ball) else np.linalg.matrix_power(M, k)

    def adjoint(at: Operation, G: Value, value: Value, M: Value, *index: Value) -> list[Value]:
        return [_series_weight(at, G, M, lambda N: rule(at, N, *index)), *(0 * k for k in index)]

    return Forms(rule, rule, adjoint, **rest)


def _even_power(at: Operation, s: Value) -> Value:
    (k,) = at.node.data
    return lacking(at) if k % 2 else _atom("power", k, scalars_only=True)(at, s)


def _times(slope: Rule) -> Callable[..., list[Value]]:
    """The adjoint of a scalar function of one matrix, from its gradient."""
    return lambda at, G, value, M: [at.apply("scale", G, slope(at, value, M))]


def _over(at: Operation, M: Value, norm: Value) -> Value:
    """M / norm. Where a norm is zero, zero is a subgradient of it."""
    return at.apply("scale", at.apply("inv", norm), M) if at.arithmetic.rounded(norm) else 0 * M


def _top(at: Operation, S: Value) -> Value:
    return at.arithmetic.rules.top_projector(at, S)


def _lyapunov(discrete: bool) -> Forms:
    def adjoint(at: Operation, G: Value, P: Value, *operands: Value) -> list[Value]:
        try:
            X = at.apply(at.node.op, *[F.T for F in operands[:-1]], G)
        except InputError:
            raise Undecided(f"{printing.text(at.node)} is on the edge of being defined") from None
        loops = operands[:-1] if discrete else [at.identity(X)]
        return [*(X @ F @ P.T + X.T @ F @ P for F in loops), X]

    def traced(at: Operation, F: Value, W: Value) -> Value:
        return at.arithmetic.lyapunov(F, [W], [], discrete)[0]

    rules = floats.lyap(discrete), balls.lyap(discrete), adjoint
    return Forms(*rules, traced=traced, units="aA aa aa")


def _peak_weights(at: Operation, G: Value, value: Value, *operands: Value) -> list[Value]:
    slope = at.arithmetic.peak_gradient(at, *operands)
    return _quarters(at, at.apply("scale", G, slope), operands, 2)


def _kron_weights(at: Operation, G: Value, value: Value, A: Value, B: Value) -> list[Value]:
    def against(other: Value, axes: tuple[int, int]) -> Value:
        shape = A.shape[0], B.shape[0], A.shape[1], B.shape[1]
        return at.arithmetic.rearranged(
            lambda G, M: np.tensordot(G.reshape(shape), M, (axes, (0, 1))), G, other
        )

    return [against(B, (1, 3)), against(A, (0, 2))]


def _pinv_weights(at: Operation, G: Value, Y: Value, A: Value) -> list[Value]:
    """Among the matrices of the same rank."""
    beyond, unseen = at.identity(A) - A @ Y, at.identity(Y) - Y @ A
    return [-Y.T @ G @ Y.T + beyond @ G.T @ Y @ Y.T + Y.T @ Y @ G.T @ unseen]


def _extreme(name: str, pick: Any, among_balls: Any) -> Forms:
    def adjoint(at: Operation, G: Value, value: Value, a: Value, b: Value) -> list[Value]:
        lead = at.arithmetic.rounded(a - b)
        return [G, 0 * G] if pick(lead, 0) == lead else [0 * G, G]

    return Forms(
        lambda at, a, b: pick(a, b),
        lambda at, a, b: scalar(among_balls(entry(a), entry(b))),
        adjoint,
        _atom(name),
        units="aA aA",
    )


def _eigenvalue(name: str, sign: int) -> Forms:
    return Forms(
        one_by_one(lambda at, S: sign * (sign * floats.spectrum(at, S)[0]).max()),
        lambda at, S: scalar(sign * largest_eigenvalue(sign * balls.symmetric(at, S))),
        _times(lambda at, value, S: _top(at, sign * S)),
        _atom(name),
    )


def _singular_value(sign: int, **rest: Any) -> Forms:
    def rounded(at: Operation, A: Value) -> float:
        values = [*scipy.linalg.svdvals(A), *[0.0] * (A.shape[1] - A.shape[0])]
        return values[0 if sign > 0 else -1]

    return Forms(
        one_by_one(rounded),
        lambda at, A: balls.root(sign * largest_eigenvalue(sign * (A.T @ A))),
        _times(lambda at, value, A: _over(at, A @ _top(at, sign * (A.T @ A)), value)),
        **rest,
    )


# Units that no signature gives. Each takes the `Exponents`, the node, and pairs of axes.


def _product_units(exponents: Any, node: Node, result: Any, *operands: Any) -> None:
    lefts, rights = [-result[0], *(c for _, c in operands)], [*(r for r, _ in operands), -result[1]]
    for left, right in zip(lefts, rights, strict=True):
        exponents.tie(left, -right)


def _block_units(exponents: Any, node: Node, result: Any, *operands: Any) -> None:
    grid = as_grid(Operation(None, node), operands)
    exponents.tie(result[0], *(np.concatenate([r for r, _ in c]) for c in zip(*grid, strict=True)))
    exponents.tie(result[1], *(np.concatenate([c for _, c in row]) for row in grid))


def _peak_units(exponents: Any, node: Node, *axes: Any) -> None:
    exponents.follow("aA a0 0A 00 00" if len(axes) == 5 else "00 00", *axes)


OPERATORS: dict[str, Forms] = {
    "matrix": _alike(_given, no_derivative, units="ab"),
    "scalar": _alike(_given, no_derivative, units="aA"),
    "natural": _alike(_given, no_derivative, units="aA"),
    "sequence": _alike(_given, no_derivative),
    "function": _alike(lacking, no_derivative, operands=lambda at: ()),
    "number": _alike(
        lambda at: np.full((1, 1), float(Fraction(*at.node.data))),
        no_derivative,
        balls=lambda at: scalar(fmpq(*at.node.data)),
        traced=lambda at: at.node.data[0] / at.node.data[1],
        units="aA",
    ),
    "zeros": _alike(lambda at: at.arithmetic.lifted(np.zeros(at.shape)), no_derivative, units="ab"),
    "eye": _alike(
        lambda at: at.arithmetic.lifted(np.eye(at.shape[0])),
        no_derivative,
        traced=lambda at: at.arithmetic.identity(at.arithmetic.sizes[at.node.rows[0]]),
        units="aA",
    ),
    "add": _sum(units="ab ab", linear="jointly"),
    "neg": _alike(
        lambda at, M: -M,
        lambda at, G, *_: [-G],
        units="ab ab",
        linear="jointly",
        size=lambda at, M: M,
    ),
    "transpose": _alike(
        lambda at, M: M.T,
        lambda at, G, *_: [G.T],
        floats=lambda at, M: M.mT,
        units="ab ba",
        linear="jointly",
    ),
    "mul": _alike(
        _product,
        _product_weights,
        cvxpy=_affine(_product),
        units=_product_units,
        linear="separately",
    ),
    "scale": _alike(
        lambda at, s, M: s * M,
        lambda at, G, value, s, M: [at.apply("tr", G.T @ M), at.apply("scale", s, G)],
        balls=lambda at, s, M: Ball(M.entries * entry(s)),
        cvxpy=lambda at, s, M: at.arithmetic.cp.multiply(s, M),
        units="cC ab ab",
        linear="separately",
    ),
    "tr": Forms(
        lambda at, M: np.asarray(M.trace(0, -2, -1))[..., None, None],
        lambda at, M: scalar(M.trace()),
        _times(lambda at, value, M: at.identity(M)),
        _atom("trace"),
        lambda at, M: at.arithmetic.trace(M),
        units="aA cC",
        linear="jointly",
    ),
    "block": Forms(
        floats.block,
        lambda at, *Ms: balls.rearranged(lambda *Ms: np.block(as_grid(at, Ms)), *Ms),
        lambda at, G, value, *Ms: _quarters(at, G, Ms, at.node.data[0]),
        lambda at, *Ms: at.arithmetic.cp.bmat(as_grid(at, Ms)),
        units=_block_units,
        linear="jointly",
    ),
    "pow": _power(lambda at: at.node.data[0], cvxpy=_even_power, units="aA aA"),
    "inv": Forms(
        floats.inv,
        balls.inv,
        lambda at, G, Y, M: [-Y.T @ G @ Y.T],
        traced=lambda at, M: at.arithmetic.inverse(M),
        units="ab BA",
    ),
    "logdet": Forms(
        floats.logdet,
        balls.logdet,
        _times(lambda at, value, P: at.apply("inv", P).T),
        _atom("log_det"),
    ),
    "lyap": _lyapunov(discrete=False),
    "dlyap": _lyapunov(discrete=True),
    "constant": Forms(floats.peak, balls.peak, _peak_weights, units=_peak_units),
    "named": _sum(
        operands=lambda at: at.node.args[:1],
        units=lambda exponents, node, result, first, *_: exponents.follow("ab ab", result, first),
        linear="jointly",
    ),
    "derivative": _alike(
        lambda at, *rule: rule[0] if rule else _no_quotient(at),
        lambda at, G, value, *rule: [G] if rule else no_derivative(at),
        balls=lambda at, *rule: rule[0] if rule else _quotient(at),
        operands=_worked_out,
    ),
    "total": _sum(operands=_summands, linear="jointly"),
    "element": _sum(operands=_element),
    "power": _power(_index, units="aA cC aA"),
    "expm": Forms(
        one_by_one(lambda at, M: scipy.linalg.expm(M)),
        lambda at, M: Ball(M.entries.exp()),
        lambda at, G, value, M: [_series_weight(at, G, M, lambda N: at.apply("expm", N))],
        _atom("exp", scalars_only=True),
        units="aA aA",
    ),
    "det": Forms(
        lambda at, M: np.asarray(np.linalg.det(M))[..., None, None],
        lambda at, M: scalar(M.entries.det()),
        _times(lambda at, value, M: at.apply("scale", value, at.apply("inv", M).T)),
        units="aA cC",
    ),
    "kron": Forms(
        one_by_one(lambda at, A, B: np.kron(A, B)),
        lambda at, A, B: balls.rearranged(np.kron, A, B),
        _kron_weights,
        _affine(lambda at, A, B: at.arithmetic.cp.kron(A, B)),
        linear="separately",
    ),
    "vec": Forms(
        lambda at, M: M.mT.reshape(*M.shape[:-2], -1, 1),
        lambda at, M: Ball(arb_mat(at.shape[0], 1, M.T.entries.entries())),
        lambda at, G, value, M: [at.arithmetic.rearranged(lambda G: G.reshape(M.T.shape).T, G)],
        lambda at, M: at.arithmetic.cp.reshape(M, at.shape, order="F"),
        linear="jointly",
    ),
    "sqrtm": Forms(
        floats.sqrtm,
        balls.sqrtm,
        lambda at, G, S, P: [at.apply("lyap", -S, G)],
        _atom("sqrt", scalars_only=True),
    ),
    "lambda_max": _eigenvalue("lambda_max", 1),
    "lambda_min": _eigenvalue("lambda_min", -1),
    "norm": _singular_value(1, cvxpy=_atom("sigma_max")),
    "sigma_min": _singular_value(-1),
    "fro": Forms(
        one_by_one(lambda at, A: scipy.linalg.norm(A.ravel())),
        lambda at, A: scalar(A.norm()),
        _times(lambda at, value, A: _over(at, A, value)),
        _atom("norm", "fro"),
    ),
    "spectral_radius": Forms(
        one_by_one(lambda at, M: abs(np.linalg.eigvals(M)).max()),
        balls.spectral_radius,
        _times(lambda at, value, M: at.arithmetic.rules.radius_gradient(at, M)),
        units="aA cC",
    ),
    "maximum": _extreme("maximum", np.maximum, arb.max),
    "minimum": _extreme("minimum", np.minimum, arb.min),
    "pinv": Forms(
        one_by_one(lambda at, A: np.linalg.pinv(A)), balls.pinv, _pinv_weights, brittle=True
    ),
    "rank": Forms(
        one_by_one(lambda at, A: float(np.linalg.matrix_rank(A))),
        balls.rank,
        lambda at, G, value, A: [0 * A],
        brittle=True,
    ),
    "care": Riccati(discrete=False).forms(),
    "dare": Riccati(discrete=True).forms(),
}
