"""Gradients and directional derivatives of scalar terms, derived rather than looked up.

The kernel's rules give the differential dJ, which is linear in the step dK. The adjoint pass
here moves everything else to the other side of the inner product, until dJ = tr(Gᵀ dK).
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from theory.calculus.derivation import Derivation
from theory.calculus.gramians import STABILITY, Gramian
from theory.kernel import build
from theory.kernel.differential import differential
from theory.kernel.substitution import fresh, renamed, substitute
from theory.kernel.syntax import (
    OPERATORS,
    SCALAR,
    VARIABLES,
    Node,
    ShapeError,
    free_variables,
    subterms,
    term_shape,
)
from theory.language.blocks import inclusion, inclusions
from theory.language.formulas import hypotheses
from theory.language.printing import text
from theory.language.terms import Formula, Operand, Term, described, fitted, term
from theory.language.tidying import UNIT, Sum, Tidier, plus, scaled
from theory.search.instances.facts import conditions, conjuncts, variables_of

Given = Formula | Iterable[Formula]

MAX_OPEN_TERMS = 8  # a longer sum travels backwards in brackets, so that products stay few


def gradient(cost: Operand, wrt: Term, given: Given = ()) -> Term:
    """The gradient of a scalar, in the shape of `wrt`, whose entries count as independent.

    It is valid wherever the cost is defined and `given` holds. Hypotheses only shorten it, by
    saying which matrices are symmetric.
    """
    return derive_gradient(cost, wrt, given).gradient


def derive_gradient(cost: Operand, wrt: Term, given: Given = ()) -> Derivation:
    """The gradient with the steps that lead to it. It displays as a derivation."""
    J, variable, facts = _checked(cost, wrt, given)
    _require_scalar(J)
    return _derived(J, variable, Tidier(facts), _step(variable, J, *facts))


def directional_derivative(
    value: Operand, wrt: Term, direction: Operand, given: Given = ()
) -> Term:
    """The derivative of a scalar or matrix as `wrt` moves along a fixed `direction`."""
    node, variable, facts = _checked(value, wrt, given)
    change = differential(node, variable, fitted(direction, wrt, "move along").node)
    return _tidied(change, Tidier(facts), variable, node)


def second_derivative(
    cost: Operand, wrt: Term, direction: Operand, other: Operand | None = None, given: Given = ()
) -> Term:
    """The Hessian of a scalar as a form: d²/ds dt of cost(wrt + s direction + t other) at 0.

    With no `other`, it is the second derivative along `direction`.
    """
    J, variable, facts = _checked(cost, wrt, given)
    _require_scalar(J)
    first = fitted(direction, wrt, "move along").node
    second = first if other is None else fitted(other, wrt, "move along").node
    # What is known of the variable may fail next to it, so it cannot shorten the first derivative.
    lasting = Tidier(fact for fact in facts if variable not in fact.free)
    slope = _derived(J, variable, lasting, _step(variable, J, *facts)).gradient.node
    curvature = build.mul(build.transpose(first), differential(slope, variable, second))
    return _tidied(build.tr(curvature), Tidier(facts), variable, J)


def _checked(value: Operand, wrt: Term, given: Given) -> tuple[Node, Node, list[Node]]:
    """The term, the variable, and the relations that hold wherever the answer is to be valid."""
    node, variable = term(value).node, term(wrt).node
    if variable.op not in VARIABLES:
        raise TypeError(f"can only differentiate with respect to a variable, not {wrt}")
    known = [formula.node for formula in hypotheses(given)]
    named = {str(variable): variable}
    for x in (x for root in (node, *known) for x in free_variables(root)):
        if (other := named.setdefault(str(x), x)) is not x:
            raise ShapeError(f"one name has two shapes: {described(other)} and {described(x)}")
    for part in subterms(node):
        has_rule = OPERATORS[part.op].differential or part.op == "derivative"
        if variable in part.free and not has_rule:
            raise ValueError(f"no rule differentiates {text(part)} with respect to {wrt}")
    return node, variable, conjuncts([*known, *conditions(node)])


def _require_scalar(cost: Node) -> None:
    if cost.shape != SCALAR:
        raise ShapeError(f"the cost must be a scalar, got {described(cost)}. Is a tr(...) missing?")


def _step(variable: Node, *avoid: Node) -> Node:
    return fresh(renamed(variable, f"d{variable!s:.60}"), *avoid)


def _presented(terms: Sum, like: Node, tidier: Tidier) -> Node:
    return tidier.write(tidier.factored(terms, term_shape(like)), term_shape(like))


def _tidied(node: Node, tidier: Tidier, *roots: Node) -> Term:
    return Term(_presented(tidier.read(node), node, tidier), variables_of(*roots))


def _derived(cost: Node, variable: Node, tidier: Tidier, step: Node) -> Derivation:
    change = differential(cost, variable, step)
    weights = _weights(change, UNIT, step, tidier)
    slope = _presented(weights.get(step, {}), step, tidier)
    sources = {
        node: tidier.write(weight, term_shape(node))
        for node, weight in weights.items()
        if node.op in STABILITY
    }
    result = Term(slope, variables_of(variable, cost))
    return Derivation(Term(cost), Term(variable), Term(step), result, sources, tidier)


def _weights(change: Node, start: Sum, step: Node, tidier: Tidier) -> dict[Node, Sum]:
    """tr(startᵀ change) is the sum of tr(weightᵀ node) over the nodes still to be visited."""
    weights = {change: start}
    for node in reversed([node for node in subterms(change) if step in node.free]):
        if node not in weights:
            continue
        weight, shape = weights[node], term_shape(node)
        if len(weight) > MAX_OPEN_TERMS:
            weight = tidier.bracketed(tidier.factored(weight, shape), shape)
        for operand, share in _adjoint(node, weight, step, tidier):
            weights[operand] = plus(weights.get(operand, {}), share)
    return weights


def _adjoint(node: Node, weight: Sum, step: Node, tidier: Tidier) -> Iterator[tuple[Node, Sum]]:
    """The weight on each operand that moves, for a node that is linear in the step."""
    args, times = node.args, tidier.times

    def flipped(*factors: Node) -> Sum:
        return tidier.transposed(times(*map(tidier.whole, factors)))

    for k, operand in enumerate(args):
        if step not in free_variables(operand):
            continue
        match node.op, args:
            case "add", _:
                yield operand, weight
            case "neg", _:
                yield operand, scaled(weight, -1)
            case "transpose", _:
                yield operand, tidier.transposed(weight)
            case "tr", _:
                yield operand, tidier.as_scalar(weight)
            case "mul", _:
                yield operand, times(flipped(*args[:k]), weight, flipped(*args[k + 1 :]))
            case "scale", [_, M] if k == 0:
                square = build.eye(node.cols)
                yield operand, tidier.trace(times(flipped(M), weight), square)
            case "scale", [factor, _]:
                yield operand, times(tidier.as_scalar(tidier.read(factor)), weight)
            case "block", _:
                rows, cols = inclusions(node, k)
                yield operand, times(flipped(rows), weight, tidier.whole(cols))
            case "total", [bound, _, count]:
                index = fresh(bound, node, tidier.write(weight, term_shape(node)))
                inner = _weights(substitute(operand, {bound: index}), weight, step, tidier)
                summand = _presented(inner.get(step, {}), step, tidier)
                yield step, tidier.read(build.summation(index, summand, count))
            case "expm" | "power", [_, *exponent]:
                # The corner of f([[A, dA], [0, A]]) has the same form as its adjoint, at Aᵀ.
                A, change, zero, _ = operand.args
                top, bottom = (inclusion([A.rows, A.rows], k) for k in (0, 1))
                corner = times(flipped(top), weight, tidier.whole(bottom))
                At, source = build.transpose(A), tidier.write(corner, term_shape(A))
                doubled = Node(node.op, (build.block([[At, source], [zero, At]]), *exponent))
                yield change, times(flipped(top), tidier.whole(doubled), tidier.whole(bottom))
            case "lyap" | "dlyap", _:
                source = tidier.write(weight, term_shape(node))
                yield operand, tidier.read(Gramian.of(node).adjoint(source))
            case _:
                raise ValueError(
                    f"the gradient through {node.op} has no formula in these terms: "
                    "use directional_derivative"
                )
