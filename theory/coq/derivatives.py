"""Proofs of the values of derivatives, with one lemma of the library for each operator."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from theory.coq.algebra import NormalForms
from theory.coq.notation import Unsupported
from theory.coq.trees import Tree, sort_of
from theory.coq.writing import COMPLETE, Scope, Writer, call
from theory.kernel import build
from theory.kernel.build import add, block, inv, mul, neg, scale, transpose, zeros
from theory.kernel.differential import domain, worked_out
from theory.kernel.substitution import substitute
from theory.kernel.syntax import Node


def _sandwiches(F: Node, dF: Node, P: Node) -> Node:
    return add(mul(dF, P, transpose(F)), mul(F, P, transpose(dF)))


def _lyap(F: Node, W: Node, dF: Node, dW: Node) -> Node:
    P = build.lyap(F, W)
    return build.lyap(F, add(dW, add(mul(dF, P), mul(P, transpose(dF)))))


# What the lemma `d_NAME` concludes, from the operands and then their changes.
_CHANGES: dict[str, Callable[..., Node]] = {
    "add": lambda a, b, da, db: add(da, db),
    "neg": lambda a, da: neg(da),
    "transpose": lambda a, da: transpose(da),
    "tr": lambda a, da: build.tr(da),
    "pow0": lambda a, da: zeros(a.rows, a.cols),
    "mul": lambda a, b, da, db: add(mul(da, b), mul(a, db)),
    "scale": lambda a, b, da, db: add(scale(da, b), scale(a, db)),
    "beside": lambda a, b, da, db: block([[da, db]]),
    "over": lambda a, b, da, db: block([[da], [db]]),
    "inv": lambda a, da: neg(mul(inv(a), da, inv(a))),
    "lyap": _lyap,
    "dlyap": lambda F, W, dF, dW: build.dlyap(F, add(dW, _sandwiches(F, dF, build.dlyap(F, W)))),
}


class _Motion(NamedTuple):
    """A part of the body as a function, its value and change at the point, and the proof."""

    function: str
    values: tuple[Node, ...]  # several, for a list of loops
    changes: tuple[Node, ...]
    change: str
    proof: str


class _Differentiator:
    def __init__(self, w: Writer, scope: Scope, derivative: Tree) -> None:
        self.w, self.scope, self.derivative = w, scope, derivative
        self.variable, self.body = derivative.binder
        self.binder = f"fun x : partial {w.type(sort_of(self.variable))} =>"
        self._motions: dict[Tree, _Motion] = {}

    def lemma(self, name: str, *args: str) -> str:
        sizes, terms = self.w.sizes(self.derivative), self.w.terms(self.derivative.args, self.scope)
        return call(f"@{name} R", *sizes[:2], *terms, *args)

    def at_point(self, tree: Tree) -> Node:
        return substitute(tree.node, {self.variable: self.derivative.args[0].node})

    def motion(self, tree: Tree) -> _Motion:
        if tree not in self._motions:
            self._motions[tree] = (
                self._loops(tree) if tree.sort.name == "mats" else self._matrix(tree)
            )
        return self._motions[tree]

    def _composed(self, tree: Tree, parts: list[_Motion]) -> tuple[str, str]:
        sizes, functions = self.w.sizes(tree), [part.function for part in parts]
        function = call(f"@t_{tree.op} R", *sizes, *(f"({f} x)" for f in functions))
        rest = [*(part.change for part in parts), *(part.proof for part in parts)]
        return function, self.lemma(f"d_{tree.op}", *sizes, *functions, *rest)

    def _loops(self, tree: Tree) -> _Motion:
        w, parts = self.w, [self.motion(arg) for arg in tree.args]
        function, proof = self._composed(tree, parts)
        name = "@last_source R" if tree.op == "last_loop" else "@more_source R"
        first = w.term(w.tree(parts[0].values[0]), self.scope)
        return _Motion(
            w.let(self.scope, "f", f"{self.binder} {function}"),
            sum((part.values for part in parts), ()),
            sum((part.changes for part in parts), ()),
            call(name, *w.sizes(tree), first, *(part.change for part in parts)),
            w.let(self.scope, "m", proof),
        )

    def _logdet(self, tree: Tree) -> tuple[Node, str]:
        w, (matrix,) = self.w, tree.args
        binds, binder = w.bind([self.variable], guarded=False)
        inner = Scope(self.scope, binds)
        algebra = NormalForms(w, inner)
        symmetric = algebra.close(algebra.equal(w.tree(transpose(matrix.node)), matrix))
        part = self.motion(matrix)
        w.needs.add(COMPLETE)
        premises = COMPLETE.proof, f"(fun {binder} => {inner.close(symmetric)})", part.proof
        proof = self.lemma("d_logdet", *w.sizes(tree), part.function, part.change, *premises)
        return build.tr(mul(inv(part.values[0]), part.changes[0])), proof

    def _inner(self, tree: Tree) -> tuple[Node, str]:
        w, parts = self.w, domain(tree.node)
        whole = w.tree(add(*(build.tr(build.gram(part)) for part in parts)))  # defined if all are
        worked, bundle = self.motion(w.tree(worked_out(tree.node))), self.motion(whole)

        def nearby(defined: Tree) -> str:
            (binds, binders), h = w.bind([self.variable], guarded=True), w.fresh("h")
            inner = Scope(self.scope, binds)
            algebra = NormalForms(w, inner)
            algebra.vouchers.add(defined, h)
            if defined is tree:
                operands = *w.sizes(tree)[:2], *w.terms(tree.args, inner), *w.sizes(tree)[2:]
                within = call("@derivative_domain R", *operands, w.body(tree, inner), h)
                algebra.vouchers.add(w.tree(parts[2]), within)
            proof = algebra.vouchers.ok(whole) if defined is tree else differentiated(algebra, tree)
            text = f"fun {h} : is_true {w.ok(defined, inner)} => {algebra.close(proof)}"
            return f"(fun {binders} => {inner.close(text)})"

        functions = (
            w.abstraction([self.variable], tree, self.scope),
            worked.function,
            bundle.function,
        )
        moves = worked.change, bundle.change, worked.proof, bundle.proof
        proof = self.lemma(
            "d_derivative", *w.sizes(tree)[2:], *functions, *moves, nearby(tree), nearby(whole)
        )
        return worked.changes[0], proof

    def _matrix(self, tree: Tree) -> _Motion:
        w, value = self.w, self.at_point(tree)
        if tree.node is self.variable:
            function, change, proof = "x", self.derivative.args[1].node, self.lemma("d_variable")
        elif self.variable not in tree.free:
            function, change = w.term(tree, self.scope), zeros(value.rows, value.cols)
            proof = self.lemma("d_fixed", *map(w.size, tree.sort.sizes), function)
        elif tree.op in ("logdet", "derivative"):
            special = self._logdet if tree.op == "logdet" else self._inner
            function = f"{w.abstraction([self.variable], tree, self.scope)} x"
            change, proof = special(tree)
        elif tree.op in (*_CHANGES, "ms_dlyap"):
            parts = [self.motion(arg) for arg in tree.args]
            function, proof = self._composed(tree, parts)
            values = [node for part in parts for node in part.values]
            changes = [node for part in parts for node in part.changes]
            change = _CHANGES.get(tree.op, _coupled)(*values, *changes)
        else:
            raise Unsupported(f"the derivative of {tree.node.op} is not exported")
        function = w.let(self.scope, "f", f"{self.binder} {function}")
        term = w.term(w.tree(change), self.scope)
        return _Motion(function, (value,), (change,), term, w.let(self.scope, "m", proof))


def _coupled(*nodes: Node) -> Node:
    (*loops, W), (*changes, dW) = nodes[: len(nodes) // 2], nodes[len(nodes) // 2 :]
    P = build.dlyap(*loops, W)
    *terms, source = (_sandwiches(F, dF, P) for F, dF in zip(loops, changes, strict=True))
    for term in reversed(terms):
        source = add(term, source)
    return build.dlyap(*loops, add(dW, source))


def differentiated(algebra: NormalForms, derivative: Tree) -> str:
    """A proof that the derivative is what the kernel works it out to be."""
    w, scope, vouchers = algebra.w, algebra.scope, algebra.vouchers
    rules = _Differentiator(w, scope, derivative)
    motion, sizes = rules.motion(rules.body), w.sizes(derivative)[2:]
    change, result = w.tree(motion.changes[0]), w.tree(worked_out(derivative.node))
    defined = [vouchers.ok(t) for t in (*derivative.args, w.tree(motion.values[0]))]
    moved = rules.lemma("by_moving", *sizes, motion.function, motion.change, motion.proof, *defined)
    moved = w.let(scope, "m", moved)
    vouchers.add(w.tree(build.equal(derivative.node, change.node)), moved)
    terms = w.terms([derivative, change, result], scope)
    rest = vouchers.ok(result), algebra.equal(change, result)
    return call("@equal_through R", *sizes, *terms, moved, *rest)
