"""Terms in plain MathComp notation, each with the proof that it is the value of the kernel's term.

Scalars become elements of the field and natural numbers become `nat`. Where a term is partial, its
plain form is total, and the conditions under which it is defined are stated beside it.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from theory.anatomy import name_of
from theory.coq.definedness import Vouchers, counted
from theory.coq.names import identifier
from theory.coq.notation import ON_SCALARS, Notation
from theory.coq.trees import NAT, PROP, REAL, Sort, Tree, conditions, multiplied, sort_of
from theory.coq.writing import Introduced, Scope, Writer, call, integer
from theory.kernel.syntax import Dim, Node, Size, is_natural

LONGEST_REPEATED = 24  # characters
LARGEST_UNARY = 1000  # a larger integer is shown in binary, which Coq can hold
Parts = tuple[Any, ...]


class Shown(NamedTuple):
    """Text for readers. It is loose if it does not fix its own type, as `0` and `1%:M` do not."""

    text: str
    level: int = 0
    loose: bool = False
    parts: Parts = ()  # its operands, as shown

    def __format__(self, limit: str) -> str:
        is_bracketed = limit and self.level > int(limit)
        return f"({self.text})".replace("\n", " ") if is_bracketed else self.text


class Reading(NamedTuple):
    """A plain term or proposition, and the proof that it is the value or the truth of a tree."""

    explicit: str
    proof: str
    shown: Shown


class Variable(NamedTuple):
    """A plain variable: its name in proofs and for readers. A real is not a 1 × 1 matrix."""

    name: str
    shown: str
    is_real: bool


def conjunction(parts: Sequence[Shown]) -> Shown:
    if len(parts) < 2:
        return parts[0] if parts else Shown("True")
    return Shown(" /\\\n".join([*(f"{part:79}" for part in parts[:-1]), f"{parts[-1]:80}"]), 80)


class Reader:
    def __init__(self, w: Writer, field: str, dimensions: Mapping[Dim, str], taken: set[str]):
        self.w, self.field, self.dimensions, self.taken = w, field, dimensions, taken
        # Terms of the outer variables that get a `let`, each with the user's name for it, if any.
        self.repeated: dict[Tree, str] = {}
        self.outer: dict[Node, Introduced] = {}
        self.definitions: dict[Tree, tuple[str, str]] = {}
        self.bound: set[str] = set()

    # Types and variables

    def size(self, size: Size) -> Shown:
        terms = [
            " * ".join(self.dimensions.get(d, str(d)) for d in multiplied(dim)) for dim in size
        ]
        return Shown(" + ".join(terms), 50 if len(size) > 1 else 40 * ("*" in terms[0]))

    def type(self, sort: Sort, as_real: bool = False) -> str:
        if as_real and sort == REAL:
            return self.field
        rows, cols = map(self.size, sort.sizes)
        matrix = f"'M[{self.field}]_" + (f"{rows:0}" if rows == cols else f"({rows}, {cols})")
        return f"nat -> {matrix}" if sort.name == "mat_sequence" else matrix

    def variable_type(self, variable: Node, as_real: bool = True) -> str:
        return "nat" if variable.op == "natural" else self.type(sort_of(variable), as_real)

    def variable(self, node: Node, as_real: bool = True) -> Variable:
        """Name a variable. Its name stays taken until `release`."""
        self.taken.add(shown := identifier(name_of(node), self.taken))
        self.bound.add(shown)
        return Variable(self.w.fresh("v"), shown, as_real and sort_of(node) == REAL)

    def release(self, variable: Variable) -> None:
        self.taken.discard(variable.shown)

    def embedding(self, node: Node) -> tuple[str, str, str]:
        """A variable's plain type, its map into the library's, and the proof that it is onto."""
        kind = self.w.type(sort_of(node))
        if node.op == "natural":
            return "nat", "(of_nat R)", "(@all_naturals R)"
        if sort_of(node) == REAL:
            return "R", "(@of_real R)", "(@all_reals R)"
        return kind, f"(fun z : {kind} => z)", f"(@all_values {kind})"

    def scope(self, variables: Mapping[Node, Variable], parent: Scope) -> Scope:
        w, scope = self.w, Scope(parent)
        for node, (name, shown, is_real) in variables.items():
            kind = w.type(sort_of(node))
            value, explicit, text = f"(@of_real R {name})" if is_real else name, name, Shown(shown)
            scope.binds[node] = Introduced(f"(@known {kind} {value})", "isT")
            if node.op == "natural":
                scope.binds[node], value = w.natural(name), f"(of_nat R {name})"
                scope.known["index", w.tree(node)] = text
                explicit = f"(@GRing.natmul R (GRing.one R) {name})"
                text = Shown(f"{shown}%:R", 2, loose=True)
            reading = Reading(explicit, f"(@erefl {kind} {value})", text)
            if sort_of(node) == REAL and not is_real:
                reading = self._entry(reading, value)
            scope.known["read", w.tree(node)] = reading
        return scope

    # Terms

    def read(self, tree: Tree, scope: Scope) -> Reading:
        """For a scalar, the proof is that its value is the real as a matrix."""

        def make(home: Scope) -> Reading:
            explicit, proof, shown = self._read(tree, home)
            if tree in self.repeated and all(home.find(x) == self.outer.get(x) for x in tree.free):
                shown = self._abbreviated(tree, shown)
            return Reading(self.w.let(home, "m", explicit), self.w.let(home, "e", proof), shown)

        return self.w.shared(scope, tree.free, ("read", tree), make)

    def _abbreviated(self, tree: Tree, shown: Shown) -> Shown:
        name = self.repeated[tree]
        if tree not in self.definitions and (name or len(shown.text) > LONGEST_REPEATED):
            letter = "c" if tree.sort == REAL else "M"
            name = identifier(
                name or f"{letter}{len(self.definitions) + 1}", self.taken | self.bound
            )
            self.taken.add(name)
            self.definitions[tree] = name, self._fixed(shown, tree.sort, as_real=True).text
        return Shown(self.definitions[tree][0]) if tree in self.definitions else shown

    def _fixed(self, shown: Shown, sort: Sort, as_real: bool = False) -> Shown:
        return Shown(f"({shown.text} : {self.type(sort, as_real)})") if shown.loose else shown

    def _as_matrix(self, tree: Tree, scope: Scope) -> Reading:
        explicit, proof, shown = reading = self.read(tree, scope)
        if tree.sort != REAL:
            return reading
        return Reading(f"(@of_real R {explicit})", proof, Shown(f"{shown:0}%:M", 8, loose=True))

    def _entry(self, matrix: Reading, value: str) -> Reading:
        proof = call("@s_matrix R", value, matrix.explicit, matrix.proof)
        shown = Shown(f"{self._fixed(matrix.shown, REAL):10} 0 0", 10)
        return Reading(f"(@corner R {matrix.explicit})", proof, shown)

    def _generic(self, tree: Tree, scope: Scope) -> tuple[str, str, str, list[Reading]]:
        """The operator at its operands' values and at their readings, and that these are equal."""
        w, (*tokens, result) = self.w, tree.notation.signature.split()
        changes, operands = [], []
        for token, arg in zip(tokens, tree.args, strict=True):
            operand = self.read(arg, scope) if token == "x" else self._as_matrix(arg, scope)
            change = w.type(arg.sort), w.value(arg, scope), operand.explicit, operand.proof
            if token == "x":
                entry, same = f"(@corner R {change[1]})", call("@s_corner R", *change[1:])
                change = "R", entry, operand.explicit, same
            changes.append(change)
            operands.append(operand)

        def function(values: Sequence[str]) -> str:
            text = w.explicit(tree, values, scope)
            return f"(@of_real R {text})" if result == "x" else text

        old, new = (function([change[k] for change in changes]) for k in (1, 2))
        return old, new, w.congruence(w.type(tree.sort), function, changes), operands

    def _show(self, tree: Tree, notation: Notation, parts: list[Shown], **fields: object) -> Shown:
        """Operands of one type with each other and the result need only one of them to fix it."""
        tokens = notation.signature.split()[:-1]
        linked = [k for k, token in enumerate(tokens) if token == "x" and tree.sort in (REAL, PROP)]
        if tree.op in ("add", "neg", "equal", "scale") and not linked:
            linked = [k for k, token in enumerate(tokens) if token != "x"]
        if tree.op in ("function", "predicate", "defined_at"):
            linked = []
        loose = tree.op in ("zeros", "eye", "pow0", "rank")
        loose |= bool(linked) and all(parts[k].loose for k in linked)
        for k, token in enumerate(tokens):
            if (k not in linked and token != "x") or (loose and tree.sort == PROP and k == 0):
                is_real = token == "x"
                parts[k] = self._fixed(parts[k], REAL if is_real else tree.args[k].sort, is_real)
        if notation.shown == "{0}":
            return parts[0]
        template = notation.shown
        if tree.difference:
            template, parts[1] = "{0:50} - {1:49}", parts[1].parts[0]
        if tree.op == "more_loops":
            parts[1] = Shown(parts[1].text.removeprefix("[:: ")[:-1])
        text = template.format(*parts, **{a: self.size(s) for a, s in tree.sizes.items()}, **fields)
        return Shown(text, notation.level, loose and tree.sort != PROP, (*parts,))

    def _on_scalars(self, tree: Tree, scope: Scope) -> Reading | None:
        sorts = {tree.sort, *(arg.sort for arg in tree.args)}
        if tree.op not in ON_SCALARS or not sorts <= {REAL, NAT, PROP}:
            return None
        name, args = tree.op, tree.args
        if name in ("psd", "pd") and args[0].op == "neg":
            name, args = f"{name}_neg", args[0].args
        elif name in ("psd", "pd") and args[0].difference:
            name, args = f"{name}_sub", args[0].difference
        notation, operands = ON_SCALARS[name], [self.read(arg, scope) for arg in args]
        values = [operand.explicit for operand in operands]
        shown = self._show(tree, notation, [operand.shown for operand in operands])
        return Reading(
            f"({notation.explicit.format(*values)})", call(f"@s_{name} R", *values), shown
        )

    def _number(self, tree: Tree, scope: Scope) -> Reading:
        def shown(k: int) -> Shown:
            if abs(k) > LARGEST_UNARY:
                return Shown(f"integer {self.field} {f'({k})' if k < 0 else k}", 10)
            size = Shown(str(abs(k)) + "%:R" * (abs(k) > 1), 2 * (abs(k) > 1), loose=True)
            return Shown(f"- {size}", 35, loose=True) if k < 0 else size

        p, q = tree.number.as_integer_ratio()
        if q == 1:
            return Reading(f"(integer R {integer(p)})", f"(@s_integer R {integer(p)})", shown(p))
        text = Shown(f"{shown(p):40} / {shown(q):34}", 40, loose=True)
        proof = f"(@erefl {self.w.type(REAL)} {self.w.value(tree, scope)})"
        return Reading(self.w.explicit(tree, (), scope), proof, text)

    def _index(self, tree: Tree, scope: Scope) -> Shown:
        if tree.op == "natural":
            return scope.home(tree.free).known["index", tree]
        if tree.op in ("number", "pow0"):
            return Shown(counted(self.w, tree, scope)[0])
        if tree.op == "tr":
            return self.size(tree.sizes["a"])
        left, right = (self._index(arg, scope) for arg in tree.args)
        if tree.op == "add":
            return Shown(f"{left:50} + {right:49}", 50)
        return Shown(f"{left:40} * {right:39}", 40)

    def _read(self, tree: Tree, scope: Scope) -> Reading:
        w, kind = self.w, self.w.type(tree.sort)
        if tree.op == "number":
            return self._number(tree, scope)
        if tree.op == "index" and is_natural(tree.node):
            count, proof = counted(w, tree.args[0], scope)
            index = self._index(tree.args[0], scope)
            proof = call("@counts_index R", *w.terms(tree.args, scope), count, proof)
            text = index.text if index.text[0].isalpha() and not index.level else f"{index:0}%N"
            return Reading(count, proof, Shown(text))
        old, new, proof, operands = self._generic(tree, scope)
        parts, values = [o.shown for o in operands], [o.explicit for o in operands]

        def then(last: str, step: str) -> str:
            return call("@etrans", kind, old, new, last, proof, step)

        if scalar := self._on_scalars(tree, scope):
            return scalar._replace(proof=then(f"(@of_real R {scalar.explicit})", scalar.proof))
        if tree.body:
            is_sum = tree.op == "total" and tree.sort == REAL
            function, same, fields = self._function(tree, scope, as_real=is_sum)
            dims = w.dims(tree)
            head = "@derive R" if tree.op == "derivative" else "@sum_below R"
            explicit = (
                call("@sum_reals R", function, *values)
                if is_sum
                else call(head, *dims, function, *values)
            )
            lemma = "@s_total R" if is_sum else call(f"@same_{tree.op} R", *dims)
            step = call(lemma, w.body(tree, scope), function, *values, same)
            shown = self._show(tree, tree.notation, parts, **fields)
            result = Reading(
                explicit, then(f"(@of_real R {explicit})" if is_sum else explicit, step), shown
            )
            if is_sum:
                return result
        elif tree.notation.signature.endswith("x"):
            return Reading(
                w.explicit(tree, values, scope), proof, self._show(tree, tree.notation, parts)
            )
        elif tree.op == "eye" and tree.node.rows == tree.node.cols:
            dim = w.dim(tree.node.rows)
            explicit = f"(@scalar_mx R {dim} (GRing.one R))"
            result = Reading(
                explicit, then(explicit, f"(@pid_mx_1 R {dim})"), Shown("1%:M", 8, True)
            )
        elif tree.op in ("beside", "over", "kron", "vec"):
            shown = self._show(tree, tree.notation, parts)
            uncast = self._block if tree.op in ("beside", "over") else self._product
            if plain := uncast(tree, shown.parts, values):
                explicit, shown = plain
                step = call("@no_cast R", *map(w.dim, tree.sort.sizes), explicit)
                result = Reading(explicit, then(explicit, step), shown)
            else:
                result = Reading(new, proof, self._fixed(shown._replace(loose=True), tree.sort))
        else:
            result = Reading(new, proof, self._show(tree, tree.notation, parts))
        return self._entry(result, old) if tree.sort == REAL else result

    def _block(self, tree: Tree, parts: Parts, values: list[str]) -> tuple[str, Shown] | None:
        """Sums associate to the left, so a last part of one dimension needs no cast."""
        w, is_row = self.w, tree.op == "beside"
        if len(tree.sizes["c" if is_row else "b"]) > 1:
            return None
        explicit = call("@row_mx R" if is_row else "@col_mx R", *w.dims(tree), *values)
        name = "row_mx" if is_row else "col_mx"
        if not is_row and all(arg.op == "beside" and len(arg.sizes["c"]) == 1 for arg in tree.args):
            name, parts = "block_mx", (*parts[0].parts, *parts[1].parts)
        text = name + "".join(f" {part:8}" for part in parts)
        return explicit, Shown(text, 10, False, parts)

    def _product(self, tree: Tree, parts: Parts, values: list[str]) -> tuple[str, Shown] | None:
        """A product needs no cast if its factors come in the kernel's order, or are numbers."""
        w, is_kron = self.w, tree.op == "kron"
        for letters in ("ace", "bdf") if is_kron else ("bac",):
            left, right, result = (tree.sizes[letter] for letter in letters)
            are_numbers = all(isinstance(dim, int) for dim in result)
            if not are_numbers and [*multiplied(left[0]), *left[1:], *right] != multiplied(
                result[0]
            ):
                return None
        dims = [w.dim(size) for arg in tree.args for size in arg.sort.sizes]
        explicit = call("@tensmx R" if is_kron else "@vec R", *dims, *values)
        template, level = ("{0:39} *t {1:34}", 41) if is_kron else ("vec {0:8}", 10)
        return explicit, Shown(template.format(*parts), level)

    def _under(
        self, tree: Tree, scope: Scope, write: Callable[[Scope], Reading]
    ) -> tuple[str, str, Shown, str]:
        """What `write` gives for the body and its proof, as functions of the bound variable."""
        node, _ = tree.binder
        variable = self.variable(node, as_real=node.op == "natural")
        kind = "nat" if node.op == "natural" else self.w.type(sort_of(node))
        functions = []
        for k in range(2):
            inner = self.scope({node: variable}, scope)
            reading = write(inner)
            functions.append(f"(fun {variable.name} : {kind} => {inner.close(reading[k])})")  # type: ignore[arg-type]
        self.release(variable)
        shown = reading.shown
        if node.op != "natural":
            shown = Shown(
                f"fun {variable.shown} : {self.variable_type(node, False)} => {shown}", 200
            )
        return functions[0], functions[1], shown, variable.shown

    def _function(
        self, tree: Tree, scope: Scope, as_real: bool = False
    ) -> tuple[str, str, dict[str, object]]:
        _, body = tree.binder

        def write(inner: Scope) -> Reading:
            reading = self.read(body, inner) if as_real else self._as_matrix(body, inner)
            return reading._replace(shown=self._fixed(reading.shown, body.sort, as_real))

        function, same, shown, index = self._under(tree, scope, write)
        return function, same, {"function": shown, "index": index}

    # Conditions

    def _condition(self, tree: Tree, scope: Scope) -> Reading:
        """The proof is that the condition's flag is true just when the plain proposition is."""
        w = self.w
        old, new, proof, operands = self._generic(tree, scope)
        parts, values = [o.shown for o in operands], [o.explicit for o in operands]
        plain = self._on_scalars(tree, scope)
        if tree.body:
            _, body = tree.binder
            domain, alike, shown, index = self._under(
                tree, scope, lambda inner: self.flag(body, inner, {})[0]
            )
            fields: dict[str, object] = {"domain": shown, "index": index}
            dims, inner = w.dims(tree), w.body(tree, scope)
            if tree.op == "derivable":
                function, same, more = self._function(tree, scope)
                explicit = call("@derivable R", *dims, domain, function, *values)
                step = call(
                    "@same_derivable R", *dims, inner, domain, function, *values, alike, same
                )
                fields |= more
            else:
                explicit = call("all_below", domain, *values)
                step = call("@same_summable R", *dims, inner, domain, *values, alike)
            plain = Reading(explicit, step, self._show(tree, tree.notation, parts, **fields))
        plain = plain or Reading(new, f"(iff_refl {new})", self._show(tree, tree.notation, parts))
        proof = call("@say_decided", old, new, plain.explicit, proof, plain.proof)
        return Reading(w.let(scope, "m", plain.explicit), w.let(scope, "e", proof), plain.shown)

    def flag(self, tree: Tree, scope: Scope, known: Mapping[str, str]) -> tuple[Reading, list[str]]:
        """That a term is defined, or that a relation holds, with the texts of its conjuncts.

        `known` names proofs of conditions by their texts. Those are not stated again.
        """
        w = self.w
        holders = {part.condition: part for part in conditions(tree) if part.condition}
        if tree.sort == PROP and not tree.is_definedness:
            holders.pop(tree, None)
            holders[tree] = tree
        readings = {condition: self._condition(condition, scope) for condition in holders}
        stated = [c for c, r in readings.items() if c is tree or r.shown.text not in known]
        rests = [readings[condition].explicit for condition in stated] or ["True"]
        for k in reversed(range(len(stated) - 1)):
            rests[k] = w.let(scope, "m", call("and", rests[k], rests[k + 1]))
        flag = w.term(tree, scope) if tree.sort == PROP else f"(is_true {w.ok(tree, scope)})"
        there, back, h = Vouchers(w, Scope(scope)), Vouchers(w, Scope(scope)), w.fresh("h")

        def turned(lemma: str, condition: Tree, proof: str) -> str:
            explicit, same, _ = readings[condition]
            return call(
                lemma, f"(is_true {back.own_flag(condition, scope)})", explicit, proof, same
            )

        there.add(tree, h)
        given = {c: known[r.shown.text] for c, r in readings.items() if c not in stated}
        proofs = [turned("@forward", c, there.own(holders[c])) for c in stated] or ["I"]
        forward, rest = proofs[-1], h
        for k in reversed(range(len(stated) - 1)):
            forward = call("@conj", readings[stated[k]].explicit, rests[k + 1], proofs[k], forward)
        for k, condition in enumerate(stated):
            halves = [readings[condition].explicit, *rests[k + 1 : k + 2], rest]
            given[condition] = call("@proj1", *halves) if k + 1 < len(stated) else rest
            rest = call("@proj2", *halves)

        def otherwise(condition: Tree) -> str:
            if condition in given:
                return turned("@backward", condition, given[condition])
            return call("@decided_same", w.type(tree.args[0].sort), w.value(tree.args[0], scope))

        back.otherwise = otherwise
        backward = back.ok(tree)
        proof = call(
            f"@conj ({flag} -> {rests[0]}) ({rests[0]} -> {flag})",
            f"(fun {h} : {flag} => {there.scope.close(forward)})",
            f"(fun {h} : {rests[0]} => {back.scope.close(backward)})",
        )
        parts = [readings[condition].shown for condition in stated]
        return Reading(rests[0], proof, conjunction(parts)), [part.text for part in parts]
