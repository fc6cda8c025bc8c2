"""Coq terms with every argument written out, and each shared part named once by a `let`.

Coq then has nothing to infer, and checks a proof in time close to linear in its size.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import reduce
from itertools import count
from typing import Any, NamedTuple

from flint import fmpq

from theory.anatomy import name_of
from theory.coq.trees import (
    PROP,
    REAL,
    SYMBOLS,
    Forest,
    Signature,
    Sort,
    Tree,
    multiplied,
    signature,
    sort_of,
)
from theory.kernel.syntax import VARIABLES, Dim, Node, Size


def call(head: str, *args: str) -> str:
    return f"({' '.join((head, *args))})" if args or " " in head else head


def listed(kind: str, items: Iterable[object]) -> str:
    texts = [f"(@cons {kind} {item} " for item in items]
    return "".join(texts) + f"(@nil {kind})" + ")" * len(texts)


def rational(x: Fraction | fmpq) -> str:
    return f"(Qmake {integer(int(x.numerator))} {int(x.denominator):#x})"


def integer(p: int) -> str:
    return f"({'Zpos' if p > 0 else 'Zneg'} {abs(p):#x})" if p else "Z0"


def product(sizes: Iterable[str]) -> str:
    return reduce(lambda left, right: f"(times {left} {right})", sizes)


def computed(test: str) -> str:
    """A proof that a closed boolean is true, by Coq's virtual machine."""
    return f"(@erefl bool true <: @eq bool {test} true)"


def in_order(variables: Iterable[Node]) -> list[Node]:
    def key(variable: Node) -> tuple[Any, ...]:
        name = name_of(variable)
        return name.rstrip("0123456789"), len(name), name, variable.op, str(variable.data)

    return sorted(variables, key=key)


class Need(NamedTuple):
    """A hypothesis about the field: that it is complete, or that a clause of an axiom holds."""

    name: str  # of a predicate on fields
    axiom: str = ""

    @property
    def proof(self) -> str:
        return f"given_{self.name}"


COMPLETE = Need("complete")


class Introduced(NamedTuple):
    """A variable with the proof that it passes its guard, or a hypothesis with its proof."""

    term: str = ""
    proof: str = ""
    index_name: str = ""  # the value of a natural number, if it has a name


class Scope:
    """The inside of some binders. A definition goes in the outermost scope that can hold it."""

    def __init__(self, parent: Scope | None = None, binds: dict[Node, Introduced] | None = None):
        self.parent, self.binds = parent, binds or {}
        self.root: Scope = parent.root if parent else self
        self.lines: list[str] = []
        self.known: dict[object, Any] = {}

    def home(self, needs: frozenset[Node]) -> Scope:
        scope = self
        while scope.parent and needs.isdisjoint(scope.binds):
            scope = scope.parent
        return scope

    def find(self, key: Node) -> Introduced | None:
        return self.home(frozenset((key,))).binds.get(key)

    def close(self, body: str) -> str:
        return f"({''.join(self.lines)}{body})" if self.lines else body


class Writer:
    """Writes the terms of one lemma. A name that the lemma does not bind may be anything."""

    def __init__(self, forest: Forest, numbers: Sequence[int] = ()) -> None:
        self.tree = forest
        self.numbers = numbers  # the dimensions above 1 that are numbers
        self.dimensions: dict[Dim, str] = {}
        self.symbols: dict[Signature, str] = {}
        self.needs: set[Need] = set()
        self.root: Scope | None = None  # the outermost scope of the term that is being written
        self._counter = count(1)

    def fresh(self, letter: str) -> str:
        return f"{letter}{next(self._counter)}"

    def let(self, scope: Scope, letter: str, text: str, kind: str = "") -> str:
        name = self.fresh(letter)
        scope.lines.append(f"let {name}{kind and ' : ' + kind} := {text} in\n")
        return name

    def shared(
        self, scope: Scope, needs: frozenset[Node], key: object, make: Callable[[Scope], Any]
    ) -> Any:
        home = scope.home(needs)
        if key not in home.known:
            home.known[key] = make(home)
        return home.known[key]

    # Sizes and types

    def size(self, size: Size) -> str:
        *start, last = size
        if isinstance(last, int):
            text = "one" if last == 1 else f"(one_plus {last - 1})"
        elif "*" in last:
            text = self.dimensions.get(last) or self.product(last)
        else:
            text = self.dimensions.get(last, "one")
        return f"(join {self.size((*start,))} {text})" if start else text

    def product(self, dim: Dim) -> str:
        return product(self.size((factor,)) for factor in multiplied(dim))

    def sizes(self, tree: Tree) -> list[str]:
        return [self.size(size) for size in tree.sizes.values()]

    def dims(self, tree: Tree) -> list[str]:
        return [self.dim(size) for size in tree.sizes.values()]

    def dim(self, size: Size) -> str:
        return self._short("N", f"(dim {self.size(size)})")

    def _short(self, letter: str, text: str) -> str:
        """Much of Coq's time goes on reading, so what recurs on every line gets a name."""
        if self.root is None:
            return text
        return self.shared(self.root, frozenset(), text, lambda root: self.let(root, letter, text))

    def type(self, sort: Sort) -> str:
        if not sort.sizes:
            return sort.name
        return self._short("T", call(sort.name, "R", *map(self.size, sort.sizes)))

    def term_type(self, node: Node) -> str:
        return "Prop" if node.shape is None else f"(partial {self.type(sort_of(node))})"

    def guard(self, variable: Node) -> str:
        if variable.op == "natural":
            return "(@natural R)"
        return f"(@ok {self.type(sort_of(variable))})"

    # Variables

    def binding(self, variable: Node, scope: Scope) -> Introduced:
        if found := scope.find(variable):
            return found
        if variable.op == "natural":
            return self.natural("0")
        zeros = call("t_zeros R", *map(self.size, (variable.rows, variable.cols)))
        if variable.op == "sequence":
            entry = f"@value {self.type(Sort('mat', (variable.rows, variable.cols)))} {zeros}"
            zeros = f"(@known {self.type(sort_of(variable))} (fun _ : nat => {entry}))"
        return Introduced(zeros, "isT")

    def natural(self, k: str) -> Introduced:
        return Introduced(f"(@known {self.type(REAL)} (of_nat R {k}))", f"(natural_known R {k})", k)

    def bind(self, variables: Iterable[Node], guarded: bool) -> tuple[dict[Node, Introduced], str]:
        """New names for the variables, and the binders that introduce them."""
        binds, binders = {}, []
        for variable in variables:
            binds[variable] = Introduced(name := self.fresh("x"), proof := self.fresh("g"))
            binders.append(f"({name} : {self.term_type(variable)})")
            binders += [f"({proof} : is_true ({self.guard(variable)} {name}))"] * guarded
        return binds, " ".join(binders)

    def abstraction(self, variables: Sequence[Node], body: Tree, scope: Scope) -> str:
        """The body as a function of the variables. It is written once, closed, and then applied."""
        outer = in_order(body.free - set(variables))

        def make(root: Scope) -> str:
            binds, binders = self.bind([*outer, *variables], guarded=False)
            inner = Scope(root, binds)
            text = inner.close(self.term(body, inner))
            return self.let(root, "b", f"fun {binders} => {text}" if binders else text)

        name = self.shared(scope, frozenset(), (*variables, body), make)
        return call(name, *(self.binding(variable, scope).term for variable in outer))

    def symbol(self, node: Node) -> str:
        if name := self.symbols.get(signature(node)):
            return name
        result = call("t_zeros R", *map(self.size, node.shape)) if node.shape else "True"
        binders = "".join(f"fun _ : {self.term_type(arg)} => " for arg in node.args)
        return f"({binders}{result})"

    # Terms and formulas

    def term(self, tree: Tree, scope: Scope) -> str:
        if tree.op in VARIABLES:
            return self.binding(tree.node, scope).term
        return self.shared(
            scope, tree.free, tree, lambda home: self.let(home, "t", self._written(tree, home))
        )

    def terms(self, trees: Iterable[Tree], scope: Scope) -> list[str]:
        return [self.term(tree, scope) for tree in trees]

    def _written(self, tree: Tree, scope: Scope) -> str:
        args = self.terms(tree.args, scope)
        if tree.op in SYMBOLS:
            return call(self.symbol(tree.node), *args)
        if tree.op in ("true", "false"):
            return tree.op.title()
        if tree.op in ("and", "implies"):
            return call("and", *args) if tree.op == "and" else " -> ".join(args)
        if tree.op in ("forall", "exists"):
            return call("@Every" if tree.op == "forall" else "@Exists", *self.range(tree, scope))
        extra = [rational(tree.number)] if tree.op == "number" else []
        extra += [self.body(tree, scope)] if tree.body else []
        if tree.sort == PROP:
            return "is_true " + call(f"@r_{tree.op} R", *self.sizes(tree), *args)
        return call(f"@t_{tree.op} R", *self.sizes(tree), *extra, *args)

    def body(self, tree: Tree, scope: Scope) -> str:
        variable, body = tree.binder
        return self.abstraction([variable], body, scope)

    def range(self, quantified: Tree, scope: Scope) -> list[str]:
        """The type, the guard and the predicate of a quantifier."""
        variable, _ = quantified.binder
        return [self.type(sort_of(variable)), self.guard(variable), self.body(quantified, scope)]

    def ok(self, tree: Tree, scope: Scope) -> str:
        return f"(@ok {self.type(tree.sort)} {self.term(tree, scope)})"

    def value(self, tree: Tree, scope: Scope) -> str:
        return f"(@value {self.type(tree.sort)} {self.term(tree, scope)})"

    def values(self, tree: Tree, scope: Scope) -> list[str]:
        return [self.value(arg, scope) for arg in tree.args]

    def explicit(self, tree: Tree, operands: Sequence[str], scope: Scope) -> str:
        """The plain function or relation of an operator, applied to these."""
        fields = {letter: self.dim(size) for letter, size in tree.sizes.items()}
        fields["sizes"] = " ".join(self.sizes(tree))
        if tree.args:
            fields["T0"] = self.type(tree.args[0].sort)
        if tree.body:
            fields |= {"body": self.body(tree, scope), "Tbody": self.type(tree.body.sort)}
        if tree.op == "number":
            fields["data"] = rational(tree.number)
        return f"({tree.notation.explicit.format(*operands, **fields)})"

    def applied(self, tree: Tree, values: Sequence[str], scope: Scope) -> str:
        """The same, where scalars are 1 × 1 matrices, as they are in terms."""
        *tokens, result = tree.notation.signature.split()
        operands = [
            f"(@corner R {v})" if t == "x" else v for t, v in zip(tokens, values, strict=True)
        ]
        text = self.explicit(tree, operands, scope)
        return f"(@of_real R {text})" if result == "x" else text

    def congruence(
        self,
        result: str,
        function: Callable[[Sequence[str]], str],
        changes: Sequence[tuple[str, str, str, str]],
    ) -> str:
        """A proof of function(olds) = function(news), from (type, old, new, old = new) for each."""
        operands = [old for _, old, _, _ in changes]
        if len(changes) in (1, 2):  # the usual cases have lemmas, which are shorter
            kinds, names = [change[0] for change in changes], ["y", "z"][: len(changes)]
            binders = " ".join(f"({z} : {kind})" for z, kind in zip(names, kinds, strict=True))
            pairs = [text for change in changes for text in change[1:3]]
            lemma = "@f_equal" if len(changes) == 1 else "@f_equal2"
            whole = f"(fun {binders} => {function(names)})"
            return call(lemma, *kinds, result, whole, *pairs, *(change[3] for change in changes))
        start = function(operands)
        proof = f"(@erefl {result} {start})"
        for k, (kind, old, new, equation) in enumerate(changes):
            if old != new:
                operands[k] = "z"
                motive = f"(fun z : {kind} => @eq {result} {start} {function(operands)})"
                proof = call("@transport", kind, motive, old, new, equation, proof)
                operands[k] = new
        return proof
