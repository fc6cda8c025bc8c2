"""The rules of differentiation."""

from __future__ import annotations

from theory.kernel.build import add, block, inv, mul, neg, scale, tr, transpose, zeros
from theory.kernel.normal import Normaliser
from theory.kernel.substitution import fresh, substitute
from theory.kernel.syntax import KernelError, Node, free_variables, subterms, term_shape


def differential(term: Node, variable: Node, direction: Node) -> Node:
    """The first-order change of `term` as `variable` moves along `direction`."""
    done = {variable: direction}

    def moves(node: Node) -> bool:
        return variable in free_variables(node)

    def d(node: Node) -> Node:
        if node not in done:
            done[node] = rule(node) if moves(node) else zeros(*term_shape(node))
        return done[node]

    def rule(node: Node) -> Node:
        args = node.args * node.data[0] if node.op == "pow" else node.args
        match node.op:
            case "add":
                return add(*(d(arg) for arg in args if moves(arg)))
            case "neg" | "transpose" | "tr":
                return Node(node.op, (d(args[0]),))
            case "block":
                width = node.data[0]
                return block([[*map(d, args[k : k + width])] for k in range(0, len(args), width)])
            case "mul" | "scale" | "pow":
                join = scale if node.op == "scale" else mul
                terms = [
                    join(*args[:k], d(x), *args[k + 1 :]) for k, x in enumerate(args) if moves(x)
                ]
                return add(*terms) if terms else zeros(*term_shape(node))
            case "inv":
                return neg(mul(node, d(args[0]), node))
            case "logdet":
                return tr(mul(inv(args[0]), d(args[0])))
            case "lyap" | "dlyap":
                # Differentiating the equation gives the same equation, with a new source.
                *loops, source = args
                terms = [d(source)] if moves(source) else []
                for F in filter(moves, loops):
                    left, right = ([F], [transpose(F)]) if node.op == "dlyap" else ([], [])
                    terms += [mul(d(F), node, *right), mul(*left, node, transpose(d(F)))]
                return Node(node.op, (*loops, add(*terms)))
        raise KernelError(f"no rule differentiates {node} with respect to {variable}")

    return d(term)


def worked_out(derivative: Node) -> Node:
    """The derivative's value as a plain term, where the terms of its `domain` are defined."""
    variable, body, point, direction = derivative.args
    for part in (part for part in subterms(body) if variable in free_variables(part)):
        # Checked even where the value ignores the part: the term must be defined nearby.
        if part.op in ("function", "constant", "derivative"):
            raise KernelError(f"no rule differentiates {part} with respect to {variable}")
        if part.op == "logdet":  # the other partial terms are defined on open sets
            normal, (matrix,) = Normaliser(), part.args
            if normal.form(matrix) != normal.form(transpose(matrix)):
                raise KernelError("logdet has a derivative only where its matrix stays symmetric")
    step = fresh(variable, variable, body)
    return substitute(differential(body, variable, step), {variable: point, step: direction})


def domain(derivative: Node) -> list[Node]:
    """The terms that must be defined for `worked_out` to give the derivative's value."""
    variable, body, point, direction = derivative.args
    return [point, direction, substitute(body, {variable: point})]
