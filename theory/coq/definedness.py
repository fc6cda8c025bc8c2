"""Proofs that terms are defined, from relations that hold between terms."""

from __future__ import annotations

from collections.abc import Callable

from theory.coq.notation import Unsupported
from theory.coq.trees import PROP, SYMBOLS, Tree, is_evident
from theory.coq.writing import Scope, Writer, call, computed, rational
from theory.kernel.substitution import canonical
from theory.kernel.syntax import VARIABLES, Node

MAX_INDEX = 5000  # Coq's natural numbers are unary


def counted(w: Writer, tree: Tree, scope: Scope) -> tuple[str, str]:
    """The number that a natural term stands for, and the proof of that."""
    term = w.term(tree, scope)
    if tree.op == "natural":
        binding = w.binding(tree.node, scope)
        if name := binding.index_name:
            return name, f"(@erefl {w.type(tree.sort)} (of_nat R {name}))"
        number = f"(@value nat (@t_index R {term}))"
        return number, call("@natural_counts R", term, binding.proof)
    if tree.op == "number":
        if (k := int(tree.number)) > MAX_INDEX:
            raise Unsupported(f"an index above {MAX_INDEX} is not exported")
        test = computed(f"(Qeq_bool {rational(tree.number)} (qnat {k}))")
        return str(k), call("@counts_number R", rational(tree.number), str(k), test)
    if tree.op == "pow0":
        return "1", call("@counts_pow0 R", *w.terms(tree.args, scope))
    if tree.op == "tr":
        return w.dim(tree.sizes["a"]), call("@counts_dimension R", *w.sizes(tree))

    def make(home: Scope) -> tuple[str, str]:
        (j, left), (k, right) = (counted(w, arg, home) for arg in tree.args)
        proof = call(f"@counts_{tree.op} R", *w.terms(tree.args, home), j, k, left, right)
        number = call("addn" if tree.op == "add" else "muln", j, k)
        return w.let(home, "k", number), w.let(home, "c", proof)

    return w.shared(scope, tree.free, ("count", tree), make)


class Vouchers:
    """What some facts show to be defined, for use in one scope.

    The flag of a term is the conjunction of the flags of its operands and of its own condition.
    """

    def __init__(self, w: Writer, scope: Scope) -> None:
        self.w, self.scope = w, scope
        self.otherwise: Callable[[Tree], str] | None = None  # proves any other condition
        self.conditions: dict[Tree, Tree] = {}  # each with a term that has it
        self._parents: dict[Tree, tuple[Tree, int]] = {}
        self._proofs: dict[Tree, str] = {}
        self._functions: dict[Node, Tree] = {}

    def flag(self, tree: Tree) -> str:
        return self._flags(tree, self.scope)[1][-1]

    def own_flag(self, tree: Tree, scope: Scope) -> str | None:
        if (condition := tree.condition) is None:
            return None
        return f"(decide {self.w.applied(condition, self.w.values(condition, scope), scope)})"

    def add(self, tree: Tree, proof: str) -> None:
        """Take note of a relation that holds, or of a term that is defined."""
        self._proofs[tree] = proof
        self._descend(tree)

    def _descend(self, tree: Tree) -> None:
        if tree.condition:
            self.conditions.setdefault(tree.condition, tree)
        if tree.op == "function":
            self._functions.setdefault(canonical(tree.node), tree)
        for k, arg in enumerate(tree.operands):
            if arg.partial and arg not in self._parents and arg not in self._proofs:
                self._parents[arg] = tree, k
                self._descend(arg)

    def _flags(self, tree: Tree, scope: Scope) -> tuple[list[str], list[str]]:
        """The conjuncts, and the conjunctions of the first one, two, … of them."""
        flags = [self.w.ok(arg, scope) for arg in tree.operands]
        flags += filter(None, [self.own_flag(tree, scope)])
        starts = flags[:1]
        for flag in flags[1:]:
            starts.append(f"(both {starts[-1]} {flag})")
        return flags, starts

    def _conjunct(self, tree: Tree, index: int) -> str:
        flags, starts = self._flags(tree, self.scope)
        proof, index = self.ok(tree), index % len(flags)
        for k in range(len(flags) - 1, max(index - 1, 0), -1):
            proof = call(
                "@both_right" if k == index else "@both_left", starts[k - 1], flags[k], proof
            )
        return proof

    def own(self, tree: Tree) -> str:
        """The condition of a term that is known to be defined."""
        return self._conjunct(tree, -1)

    def ok(self, tree: Tree) -> str:
        """A proof that a term is defined, or that a relation holds."""
        if tree not in self._proofs:
            if tree in self._parents:
                proof = self._conjunct(*self._parents[tree])
            elif not tree.partial and tree.sort != PROP:
                return self._total(tree, self.scope)
            elif tree.op == "function" and canonical(tree.node) in self._functions:
                return self.ok(self._functions[canonical(tree.node)])
            else:
                parts = [self.ok(arg) for arg in tree.operands]
                if tree.condition or tree.op in SYMBOLS:
                    parts.append(self.meet(tree))
                proof = self._joined(tree, self.scope, parts)
            self._proofs[tree] = self.w.let(self.scope, "d", proof)
        return self._proofs[tree]

    def meet(self, tree: Tree) -> str:
        """A proof of the term's own condition."""
        condition = tree.condition
        if condition and is_evident(condition):
            return self._evident(condition, self.scope)
        if condition in self.conditions:
            return self.own(self.conditions[condition])
        if condition and self.otherwise:
            return self.otherwise(condition)
        for other, holder in self.conditions.items():
            if condition and other.body and canonical(other.node) is canonical(condition.node):
                return self.own(holder)
        raise Unsupported(f"found no proof that {tree.node} is defined")

    def _joined(self, tree: Tree, scope: Scope, proofs: list[str]) -> str:
        flags, starts = self._flags(tree, scope)
        proof = proofs[0] if proofs else "isT"
        for start, flag, part in zip(starts, flags[1:], proofs[1:], strict=False):
            proof = call("@both_intro", start, flag, proof, part)
        return proof

    def _total(self, tree: Tree, scope: Scope) -> str:
        w = self.w
        if tree.op in VARIABLES:
            term, proof, _ = w.binding(tree.node, scope)
            return call("@natural_ok R", term, proof) if tree.op == "natural" else proof

        def make(home: Scope) -> str:
            parts = [self._total(arg, home) for arg in tree.args]
            parts += [self._evident(tree.condition, home)] if tree.condition else []
            return w.let(home, "d", self._joined(tree, home, parts))

        return w.shared(scope, tree.free, ("ok", tree), make) if tree.args else "isT"

    def _evident(self, condition: Tree, scope: Scope) -> str:
        w, (operand,) = self.w, condition.args
        if condition.op == "whole":
            return call("@counts_whole R", w.term(operand, scope), *counted(w, operand, scope))
        (variable, body), k = condition.binder, w.fresh("k")
        inner = Scope(scope, {variable: w.natural(k)})
        each = f"(fun {k} : nat => {inner.close(self._total(body, inner))})"
        defined = call("@defined_on_naturals R", w.type(body.sort), w.body(condition, scope))
        return call("@always_below", defined, w.value(operand, scope), each)

    def passes(self, variable: Node, image: Node) -> str:
        """A proof that the image is among what the variable ranges over."""
        return self.ok(self.w.tree.index(image) if variable.op == "natural" else self.w.tree(image))
