"""Proofs by evaluation at rational matrices. Coq multiplies out, and is told the rest as hints."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from flint import fmpq, fmpq_mat

from theory.anatomy import binder, operands
from theory.coq.algebra import NormalForms
from theory.coq.definedness import MAX_INDEX, Vouchers
from theory.coq.derivatives import differentiated
from theory.coq.enclosures import IRRATIONAL, Enclosures, Irrational
from theory.coq.hints import (
    as_array,
    controllability,
    definiteness,
    nearest_fraction,
    null_vector,
    stabilising,
    stability,
)
from theory.coq.notation import Unsupported
from theory.coq.trees import REAL, Tree, conditions
from theory.coq.writing import Introduced, Scope, Writer, call, computed, listed, rational
from theory.kernel import build
from theory.kernel.differential import worked_out
from theory.kernel.exact import Instance
from theory.kernel.matrices import Undefined, is_exact
from theory.kernel.operators import natural_number
from theory.kernel.substitution import fresh
from theory.kernel.syntax import OPERATORS, RELATIONS, Node

_COMPUTED = {"add", "neg", "mul", "scale", "transpose", "tr", "pow0", "beside", "over", "det"}
_COMPUTED |= {"zeros", "eye", "number", "last_loop", "more_loops", "kron", "vec"}
_HINTED = {"inv", "pinv", "lyap", "dlyap", "ms_dlyap"}
MAX_DETERMINANT = 7  # Coq expands a determinant by rows
_EQUATIONS = {"hurwitz": "a_flow", "schur_stable": "a_stein", "ms_stable": "a_jump"}


def _tested(
    op: str, start: list[str], M: fmpq_mat, others: list[fmpq_mat]
) -> tuple[bool, list[str], str]:
    """Whether a relation holds between matrices, the hints, and the library's test of these."""
    if op in ("equal", "symmetric"):
        truth = (others[0] if others else M.transpose()) == M
        test = call("a_same" if others else "is_symmetric", *start)
        return truth, [], test if truth else f"(negb {test})"
    if op == "invertible":
        truth = M.det() != 0
        hint = as_array(M.inv() if truth else null_vector(M))
        return truth, [hint], call("is_inverse" if truth else "is_singular", *start, hint)
    if op in _EQUATIONS:
        truth, matrices = stability([M, *others], op != "hurwitz")
        op, start = "stable", [start[0], call(_EQUATIONS[op], *start)]
    elif op in ("psd", "pd"):
        truth, matrices = definiteness(M, op == "pd")
    elif op in ("stabilisable", "schur_stabilisable"):
        truth, matrices = True, stabilising(M, others[0], op != "stabilisable")
    elif op == "controllable":
        truth, matrices = controllability(M, others[0])
    else:
        raise Unsupported(f"the relation {op} at an instance is not exported")
    hints = [*map(as_array, matrices)]
    hints = [listed("array", hints)] if op == "controllable" and truth else hints
    return truth, hints, call(f"{'is' if truth else 'not'}_{op}", *start, *hints)


class _Instance(Instance):
    def learn(self, term: Node, value: fmpq_mat) -> None:
        """Take an exact value in place of an enclosure. Coq checks all that follows from it."""
        self._known[term] = value


class _Evaluator:
    def __init__(self, w: Writer, parent: Scope, values: dict[Node, fmpq_mat]) -> None:
        self.w, self.scope = w, Scope(parent)
        self.instance = _Instance({}, values)
        self.vouchers = Vouchers(w, self.scope)
        self.vouchers.otherwise = self._condition
        self._arrays: dict[Tree, tuple[str, str]] = {}
        self._verdicts: dict[Tree, tuple[bool, str]] = {}
        self.enclosures = Enclosures(w, self.scope, self.instance, self._evaluated)
        self._solutions: dict[Node, tuple[str, str, str]] = {}
        for variable, value in values.items():
            self._declare(variable, value)

    def _declare(self, variable: Node, value: fmpq_mat) -> None:
        w = self.w
        tree, array = w.tree(variable), w.let(self.scope, "a", as_array(value))
        kind, lifted = w.type(tree.sort), self._lifted(tree, array)
        term = w.let(self.scope, "x", f"@known {kind} {lifted}")
        self.scope.binds[variable] = Introduced(term, "isT")
        self._arrays[tree] = array, f"(@erefl {kind} {lifted})"
        if variable.op == "natural":
            whole = call("@counts_whole R", term, *self._counted(tree))
            self.scope.binds[variable] = Introduced(term, whole)

    def _riccati(self, node: Node) -> tuple[str, str, str]:
        """A rational solution's entries, the proof of them, and the proof that there is one."""
        if node in self._solutions:
            return self._solutions[node]
        w, tree, (_, B, Q, R) = self.w, self.w.tree(node), node.args
        Y = fresh(build.matrix("Y", node.rows, node.cols), *self.scope.binds)
        entries = [[nearest_fraction(x) for x in row] for row in self.instance.value(node).tolist()]
        self.instance.learn(Y, value := fmpq_mat(entries))
        self._declare(Y, value)
        *_, symmetric, solves, stable = OPERATORS[node.op].meaning(Y, *node.args).args  # type: ignore[misc]
        facts = [build.psd(Q), build.pd(R), symmetric, solves, stable]
        if node.op == "dare":
            facts.append(build.invertible(build.add(R, build.mul(build.transpose(B), Y, B))))
        truths, proofs = zip(*(self.settle(w.tree(fact)) for fact in facts), strict=True)
        if not all(truths):
            raise Unsupported(f"{node.op} at an instance is exported only if it is rational")
        self.instance.learn(node, value)
        assert tree.condition is not None
        terms, kind = w.terms([*tree.args, w.tree(Y)], self.scope), w.type(tree.sort)
        array, _ = self._arrays[w.tree(Y)]
        values = [w.value(t, self.scope) for t in (tree, w.tree(Y))]
        halves = f"(is_true {self.vouchers.own_flag(tree, self.scope)})", call("@eq", kind, *values)
        both = w.let(self.scope, "w", call(f"@by_{node.op} R", *w.sizes(tree), *terms, *proofs))
        self._solutions[node] = array, call("@proj2", *halves, both), call("@proj1", *halves, both)
        return self._solutions[node]

    def _counted(self, tree: Tree) -> tuple[str, str]:
        """The natural number that a scalar is, and the proof of that."""
        array, proof = self._evaluated(tree)
        try:
            k = natural_number(*self._exact(tree))
        except Undefined:
            raise Unsupported("an index that is not a natural number is not exported") from None
        if k > MAX_INDEX:
            raise Unsupported(f"an index above {MAX_INDEX} is not exported")
        test = computed(f"(a_same 1 1 {array} (a_number (qnat {k})))")
        return str(k), call("@e_index R", self.w.term(tree, self.scope), array, str(k), proof, test)

    def _lifted(self, tree: Tree, array: str) -> str:
        lift = "@lift_loops R" if tree.sort.name == "mats" else "@lift R"
        return call(lift, *map(self.w.dim, tree.sort.sizes), array)

    def _exact(self, tree: Tree) -> list[fmpq_mat]:
        if tree.sort.name == "mats":
            return [M for arg in tree.args for M in self._exact(arg)]
        return [self.instance.value(tree.node)]

    def _evaluated(self, tree: Tree) -> tuple[str, str]:
        """The names of a defined term's entries, and of the proof that they are."""
        if tree not in self._arrays:
            array, proof = self._evaluate(tree)
            array = self.w.let(self.scope, "a", array)
            self._arrays[tree] = array, self.w.let(self.scope, "e", proof)
        return self._arrays[tree]

    def _derivative(self, tree: Tree) -> str:
        algebra = NormalForms(self.w, self.scope)
        algebra.vouchers.otherwise = self._condition
        return algebra.close(differentiated(algebra, tree))

    def _evaluate(self, tree: Tree) -> tuple[str, str]:
        w = self.w
        if tree.op == "derivative":
            result = w.tree(worked_out(tree.node))
            (array, proof), terms = self._evaluated(result), w.terms([tree, result], self.scope)
            sizes = w.sizes(tree)[2:]
            return array, call("@e_same R", *sizes, *terms, array, self._derivative(tree), proof)
        if tree.op in ("care", "dare"):
            return self._riccati(tree.node)[:2]
        if not is_exact(*self._exact(tree)):
            raise Irrational("an irrational matrix at an instance is not exported")
        if tree.op in IRRATIONAL and tree.sort == REAL:
            return self.enclosures.point(tree)
        if tree.op == "rank":
            (A,) = operands(tree.node, "rank")
            array, proof = self._evaluated(w.tree(build.tr(build.mul(build.pinv(A), A))))
            return array, call(
                "@e_rank R", *w.sizes(tree), *w.terms(tree.args, self.scope), array, proof
            )
        if tree.op == "power":
            base, (exponent,) = tree.args[0], tree.args[1].args
            (array, proof), (k, counts) = self._evaluated(base), self._counted(exponent)
            terms = w.terms([base, exponent], self.scope)
            proof = call("@e_power R", *w.sizes(tree), *terms, array, k, proof, counts)
            return call("a_power", w.dim(base.node.rows), array, k), proof
        if tree.op not in _COMPUTED | _HINTED:
            raise Unsupported(f"the value of {tree.node.op} at an instance is not exported")
        if tree.op == "det" and self.instance.size(tree.sizes["a"]) > MAX_DETERMINANT:
            raise Unsupported(f"a determinant of more than {MAX_DETERMINANT} rows is not exported")
        pairs = [self._evaluated(arg) for arg in tree.args]
        arrays, proofs = [array for array, _ in pairs], [proof for _, proof in pairs]
        data = [rational(tree.number)] if tree.op == "number" else []
        start = f"@e_{tree.op} R", *w.sizes(tree), *data, *w.terms(tree.args, self.scope), *arrays
        dims = w.dims(tree)
        if tree.op in _COMPUTED:
            return call(f"a_{tree.op}", *dims, *data, *arrays), call(*start, *proofs)
        hint = w.let(self.scope, "a", as_array(*self._exact(tree)))
        if tree.condition and tree.condition.op in _EQUATIONS:
            equation = call(_EQUATIONS[tree.condition.op], *dims, arrays[0])
            test = call("solves", *dims, equation, arrays[1], hint)
        else:
            test = call("is_inverse" if tree.op == "inv" else "is_penrose", *dims, *arrays, hint)
        return hint, call(*start, hint, *proofs, self.vouchers.ok(tree), computed(test))

    def _decision(self, relation: Tree) -> tuple[bool, str]:
        """Whether a relation holds at the values of its defined operands, with the proof."""
        w, op = self.w, relation.op
        if op in ("has_care", "has_dare"):
            return True, self._riccati(
                Node(op.removeprefix("has_"), [arg.node for arg in relation.args])
            )[2]
        if op == "whole":
            term = w.term(relation.args[0], self.scope)
            return True, call("@counts_whole R", term, *self._counted(relation.args[0]))
        if op not in RELATIONS and op not in _EQUATIONS:
            raise Unsupported(f"the value of {relation.node.op} at an instance is not exported")
        pairs = [self._evaluated(arg) for arg in relation.args]
        start = [*w.dims(relation), *(array for array, _ in pairs)]
        M, *others = (value for arg in relation.args for value in self._exact(arg))
        truth, hints, test = _tested(op, start, M, others)
        fact = call(f"@{'yes' if truth else 'no'}_{op} R", *start, *hints, computed(test))
        changes = [
            (w.type(arg.sort), w.value(arg, self.scope), self._lifted(arg, array), proof)
            for arg, (array, proof) in zip(relation.args, pairs, strict=True)
        ]
        old, new = (w.applied(relation, [c[k] for c in changes], self.scope) for k in (1, 2))
        same = w.congruence("Prop", lambda vs: w.applied(relation, vs, self.scope), changes)
        return truth, call("@decided_yes" if truth else "@decided_no", old, new, same, fact)

    def _verdict(self, relation: Tree) -> tuple[bool, str]:
        if relation not in self._verdicts:
            try:
                truth, proof = self._decision(relation)
            except Irrational:
                truth, proof = self.enclosures.decision(relation)
            self._verdicts[relation] = truth, self.w.let(self.scope, "w", proof)
        return self._verdicts[relation]

    def _condition(self, condition: Tree) -> str:
        truth, proof = self._verdict(condition)
        if not truth:
            raise Unsupported(f"{condition.node} has no value at the instance")
        return proof

    def _atom(self, formula: Tree) -> tuple[bool, str]:
        w = self.w
        for part in (*conditions(formula), formula):
            if part.op == "derivative":
                equation = w.tree(build.equal(part.node, worked_out(part.node)))
                self.vouchers.add(equation, w.let(self.scope, "w", self._derivative(part)))
                continue
            assert part.condition is not None
            truth, proof = self._verdict(part.condition)
            if not truth:
                inner, h = Vouchers(w, Scope(self.scope)), w.fresh("h")
                inner.add(formula, h)
                absurd = inner.scope.close(call(proof, inner.own(part)))
                return False, f"(fun {h} : {w.term(formula, self.scope)} => {absurd})"
        return True, self.vouchers.ok(formula)

    def settle(self, formula: Tree) -> tuple[bool, str]:
        """Whether a formula is true, with a proof of it or of its negation."""
        w = self.w
        if formula.op in ("true", "false"):
            return (True, "I") if formula.op == "true" else (False, "(fun h : False => h)")
        if formula.op not in ("and", "implies"):
            return self._atom(formula)
        parts = w.terms(formula.args, self.scope)
        holds, first = self.settle(formula.args[0])
        if not holds:
            return formula.op == "implies", call(f"@{formula.op}_no", *parts, first)
        holds, second = self.settle(formula.args[1])
        return holds, call(f"@{formula.op}_yes_{'yes' if holds else 'no'}", *parts, first, second)


def witnessed(w: Writer, scope: Scope, formula: Node, data: Sequence[Any]) -> str:
    """A proof of ∃x, y, …. φ from the entries of x, y, …."""
    quantifiers, values, sizes = [], {}, Instance({}, {})
    for entries in data:
        quantifiers.append(w.tree(formula))
        variable, formula = binder(formula)
        if variable in values:
            raise Unsupported(f"an instance that binds {variable} twice is not exported")
        shape = sizes.size(variable.rows), sizes.size(variable.cols)
        values[variable] = fmpq_mat(*shape, [fmpq(*entry) for entry in entries])
    evaluator = _Evaluator(w, scope, values)
    inner = evaluator.scope
    _, proof = evaluator.settle(w.tree(formula))
    for quantified in reversed(quantifiers):
        value, passes, _ = inner.binds[quantified.binder[0]]
        proof = call("@exhibit", *w.range(quantified, inner), value, passes, proof)
    return inner.close(proof)
