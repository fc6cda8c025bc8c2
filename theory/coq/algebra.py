"""Proofs that two terms have one value, because they have one normal form in Coq."""

from __future__ import annotations

from collections.abc import Hashable, Mapping

from theory.coq.definedness import Vouchers
from theory.coq.notation import Unsupported
from theory.coq.trees import Tree
from theory.coq.writing import Scope, Writer, call, computed, listed, rational
from theory.kernel import build
from theory.kernel.normal import Normaliser, is_opaque
from theory.kernel.substitution import canonical
from theory.kernel.syntax import Dim, Node, Size, term_shape

_EXPANDED = ("add", "neg", "mul", "scale", "transpose", "tr", "beside", "over")


class NormalForms:
    """One step's letters and normal forms. The kernel's normaliser says which letters are one."""

    def __init__(self, w: Writer, parent: Scope, symmetric: Mapping[Node, str] | None = None):
        symmetric = {node: proof for node, proof in (symmetric or {}).items() if is_opaque(node)}
        self.w, self.scope = w, Scope(parent)
        self.vouchers = Vouchers(w, self.scope)
        self.vouchers.otherwise = self._by_equal_operands
        self._normal = Normaliser(symmetric)
        self._symmetric = {self._normal.key(n): (w.tree(n), p) for n, p in symmetric.items()}
        self._context = w.fresh("c")
        self._numbers = listed("nat", [k - 1 for k in w.numbers])
        self._dimensions: list[Dim] = [1, *w.numbers]
        self._letters: dict[Hashable, tuple[Tree, str, str]] = {}
        self._entries: list[str] = []
        self._forms: dict[Tree, tuple[str, str] | None] = {}

    def close(self, proof: str) -> str:
        sizes = [self.w.size((dim,)) for dim in self._dimensions[1 + len(self.w.numbers) :]]
        table = self._numbers, listed("Terms.size", sizes), listed("(opaque R)", self._entries)
        self.scope.lines.insert(0, f"let {self._context} := {call('@Context R', *table)} in\n")
        return self.scope.close(proof)

    def _cut(self, size: Size) -> str:
        self._dimensions += [dim for dim in dict.fromkeys(size) if dim not in self._dimensions]
        return listed("nat", map(self._dimensions.index, size))

    def _lemma(self, name: str, *args: str) -> str:
        return call(f"@{name} R", self._context, *args)

    def _form(self, tree: Tree) -> tuple[str, str]:
        """The names of a term's normal form, and of the proof that it is that."""
        if tree not in self._forms:
            self._forms[tree] = None
            self._forms[tree] = self._named(*self._expand(tree))
        if (found := self._forms[tree]) is None:
            raise Unsupported(f"{tree.node} multiplies out to a part of itself")
        return found

    def _named(self, form: str, proof: str) -> tuple[str, str]:
        return self.w.let(self.scope, "n", form), self.w.let(self.scope, "e", proof)

    def _expand(self, tree: Tree) -> tuple[str, str]:
        w, op = self.w, tree.op
        if op in _EXPANDED:
            forms, proofs = zip(*map(self._form, tree.args), strict=True)
            form = call(f"n_{op}", *[self._numbers] * (op in ("tr", "scale")), *forms)
            terms = w.terms(tree.args, self.scope)
            return form, self._lemma(f"x_{op}", *w.sizes(tree), *terms, *forms, *proofs)
        rows, cols = map(self._cut, term_shape(tree.node))
        if op == "number":
            return call("n_number", q := rational(tree.number)), self._lemma("x_number", q)
        if op == "zeros":
            return call("n_zeros", rows, cols), self._lemma("x_zeros", rows, cols)
        if op in ("eye", "pow0") and rows == cols:
            return call("n_eye", rows), self._lemma(
                f"x_{op}", rows, *w.terms(tree.args, self.scope)
            )
        letter, form, proof = self._letter(tree, rows, cols)
        if letter is not tree:
            terms = w.terms([tree, letter], self.scope)
            sizes = map(w.size, tree.sort.sizes)
            proof = self._lemma("x_same", *sizes, *terms, form, self._alike(tree, letter), proof)
        return form, proof

    def _letter(self, tree: Tree, rows: str, cols: str) -> tuple[Tree, str, str]:
        w, key = self.w, self._normal.key(tree.node)
        if key not in self._letters:
            tree, symmetry = self._symmetric.get(key, (tree, ""))
            k, term = str(len(self._entries)), w.term(tree, self.scope)
            entries = call("@entry R", *map(w.dim, tree.sort.sizes), w.value(tree, self.scope))
            self._entries.append(call("@Opaque R", rows, cols, entries))
            found = f"(@erefl (opaque R) {self._lemma('letter_at', k)})"
            if symmetry:
                form = call("n_symmetric", k, rows)
                proof = self._lemma("x_symmetric", k, rows, term, found, symmetry)
            else:
                form = call("n_letter", k, rows, cols)
                proof = self._lemma("x_letter", k, rows, cols, term, found)
            self._letters[key] = tree, *self._named(form, proof)
        return self._letters[key]

    def _alike(self, left: Tree, right: Tree) -> str:
        """One operator has one value, or one truth, at operands that have equal values."""
        w, scope = self.w, self.scope
        if left.op in ("function", "derivative") or not left.args:  # they differ in bound names
            return f"(@erefl {w.type(left.sort)} {w.value(left, scope)})"
        changes = [
            (w.type(a.sort), w.value(a, scope), w.value(b, scope), self.equal(a, b))
            for a, b in zip(left.args, right.args, strict=True)
        ]
        return w.congruence(w.type(left.sort), lambda vs: w.applied(left, vs, scope), changes)

    def equal(self, left: Tree, right: Tree) -> str:
        w = self.w
        if left is right:
            return f"(@erefl {w.type(left.sort)} {w.value(left, self.scope)})"
        if left.sort.name != "mat":
            return self._alike(left, right)
        (F, f), (G, g) = self._form(left), self._form(right)
        sizes, terms = map(w.size, left.sort.sizes), w.terms([left, right], self.scope)
        proof = self._lemma("by_forms", *sizes, *terms, F, G, f, g, computed(f"(agree {F} {G})"))
        return w.let(self.scope, "e", proof)

    def _key(self, tree: Tree) -> Hashable:
        if tree.sort.name == "mat":
            form = self._normal.form(tree.node)
            return tree.sort, tuple(frozenset(poly.items()) for row in form for poly in row)
        body = tree.body and canonical(build.forall(tree.variable, build.defined(tree.body.node)))
        return tree.op, body, *map(self._key, tree.args)

    def _by_equal_operands(self, condition: Tree) -> str:
        w, key = self.w, self._key(condition)
        for other, holder in list(self.vouchers.conditions.items()):
            if other.op == condition.op and self._key(other) == key:
                old, new = (
                    w.applied(c, w.values(c, self.scope), self.scope) for c in (other, condition)
                )
                same = self._alike(other, condition)
                return call("@decided_alike", old, new, same, self.vouchers.own(holder))
        raise Unsupported(f"found no proof that {condition.node} is defined")

    def vanishes(self, combination: Tree, equations: Mapping[Tree, str]) -> str:
        """A proof that a combination of the differences of true equations is zero."""
        w, scope = self.w, self.scope
        zero: dict[Tree, str | None] = {}
        for equation, proof in equations.items():
            lemma = call("@z_premise R", *w.sizes(equation), *w.terms(equation.args, scope), proof)
            zero[w.tree(build.sub(*equation.node.args))] = lemma

        def visit(tree: Tree) -> str | None:
            if tree not in zero:
                zero[tree] = None
                if found := reason(tree):
                    operands = *w.sizes(tree), *w.terms(tree.args, scope)
                    zero[tree] = w.let(scope, "v", call(f"@z_{found[0]} R", *operands, *found[1:]))
            return zero[tree]

        def reason(tree: Tree) -> list[str]:
            """The name of the lemma that applies, and its premises."""
            if tree.op in ("mul", "scale"):
                for k, factor in enumerate(tree.args):
                    if proof := visit(factor):
                        return [f"{tree.op}{k}", proof]
            elif tree.op in (*_EXPANDED, "zeros") and all(map(visit, tree.args)):
                return [tree.op, *filter(None, map(visit, tree.args))]
            return []

        if (result := visit(combination)) is None:
            raise Unsupported("found no proof that a combination of equations vanishes")
        return result
