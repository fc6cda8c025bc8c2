"""A claim as a statement in plain MathComp, with the proofs that each follows from the other."""

from __future__ import annotations

import re
import textwrap
from collections import Counter
from collections.abc import Mapping
from itertools import groupby
from typing import NamedTuple

from theory.anatomy import name_of
from theory.coq.definedness import Vouchers
from theory.coq.names import identifier
from theory.coq.notation import Notation
from theory.coq.reading import Reader, Shown, Variable, conjunction
from theory.coq.steps import Claim, CoqLemma
from theory.coq.trees import REAL, Forest, Tree, signature, sort_of
from theory.coq.writing import Introduced, Scope, Writer, call
from theory.kernel import build
from theory.kernel.syntax import VARIABLES, Dim, Node, subterms, term_shape

MAX_LETS = 4  # Coq reads nested ones in exponential time, so more become equations
_TWO_OF_ONE_TYPE = re.compile(r"^(\w+ \([\w' ]+) : ((?:[^()]|\([^()]*\))*)\) \(([\w' ]+) : \2\)")


class _Said(NamedTuple):
    """A formula, in the library's terms and plain, and the script that shows them equivalent."""

    inner: str
    shown: Shown
    script: str
    pattern: str = "_"  # takes a proof of the plain formula apart
    facts: Mapping[str, str] = {}  # the names that the pattern gives, by the texts of their facts


class _Place(NamedTuple):
    """What a part of a formula may use."""

    variables: Mapping[Node, Variable]
    known: Mapping[str, str]  # the names of the facts so far, by their texts
    bound: Mapping[Node, Introduced]  # by the quantifiers round it


def _binders(pairs: list[tuple[str, str]]) -> str:
    groups = groupby(pairs, key=lambda pair: pair[1])
    return " ".join(f"({' '.join(name for name, _ in group)} : {kind})" for kind, group in groups)


def _filled(text: str) -> str:
    lines = textwrap.wrap(text, 96, break_long_words=False, break_on_hyphens=False)
    return "  " + "\n    ".join(lines)


def _repeated(forest: Forest, formula: Node) -> dict[Tree, str]:
    """The terms that occur twice or have a name. Signs and rows of blocks show best in place."""
    uses: Counter[Tree] = Counter()
    waiting = [forest(formula)]
    while waiting:
        uses[tree := waiting.pop()] += 1
        if uses[tree] == 1:
            waiting += [*tree.args, *filter(None, [tree.body])]
    found = {tree: "" for tree, count in uses.items() if count > 1}
    for node in subterms(formula):
        if node.op == "named" and forest(node) in uses:
            found[forest(node)] = name_of(node)
    kept = (tree for tree in found if tree.sort.name == "mat" and tree.args)
    return {tree: found[tree] for tree in kept if tree.op not in ("neg", "beside", "transpose")}


class Statement:
    """In proofs the field is R. For readers it is R too, unless the claim has an R of its own."""

    def __init__(self, claim: Claim, abbreviate: bool = False) -> None:
        self.claim, self.forest = claim, Forest()
        self.formula = build.implies(*claim.hypotheses, claim.conclusion)
        nodes = subterms(self.formula)
        used = {name_of(node) for node in (*claim.symbols, *nodes) if node.op in VARIABLES}
        used |= {*claim.dimensions, *(name_of(symbol) for symbol in claim.symbols)}
        self.field = "RR" if "R" in used else "R"
        self.has_blocks = any(len(size) > 1 for node in nodes for size in node.shape or ())
        self.w = w = Writer(self.forest)
        taken, shown = {self.field}, dict[Dim, str]()
        for name in claim.dimensions:
            shown[name], w.dimensions[name] = identifier(name, taken), w.fresh("s")
            taken.add(shown[name])
        self.reader = Reader(w, self.field, shown, taken)
        self.parameters = [(name, "nat") for name in shown.values()]
        self.symbol_names: list[str] = []
        self.wrappers = [self._declare(symbol) for symbol in claim.symbols]
        self.variables = {node: self.reader.variable(node) for node in claim.variables}
        self.parameters += [
            (v.shown, self.reader.variable_type(x)) for x, v in self.variables.items()
        ]
        if abbreviate:
            self.reader.outer = self.reader.scope(self.variables, Scope()).binds
            self.reader.repeated = _repeated(self.forest, self.formula)
        self.said = self._say(self.forest(self.formula), _Place(self.variables, {}, {}))

    def _declare(self, symbol: Node) -> str:
        """A function becomes a total one and its domain. It needs values for all its arguments."""
        w, reader = self.w, self.reader
        tokens = ["x" if sort_of(arg) == REAL else "-" for arg in symbol.args]
        kinds = [reader.type(sort_of(arg), as_real=True) for arg in symbol.args]
        slots = range(len(tokens))

        def declared(name: str, token: str, kind: str, domain: bool = False) -> Notation:
            reader.taken.add(shown := identifier(name, reader.taken))
            self.symbol_names.append(inner := w.fresh("v"))
            self.parameters.append((shown, " -> ".join([*kinds, kind])))
            return Notation(
                " ".join([*tokens, token]),
                inner + "".join(f" {{{k}}}" for k in slots),
                shown + "".join(f" {{{k}:8}}" for k in slots),
                10 * bool(tokens),
                ("defined_at", (*slots,)) if domain else None,
            )

        name, key, notations = name_of(symbol), signature(symbol), self.forest.symbols
        if symbol.op == "predicate":
            notations["predicate", key] = declared(name, "?", "Prop")
        else:
            token = "x" if sort_of(symbol) == REAL else "-"
            kind = reader.type(sort_of(symbol), True)
            notations["function", key] = declared(name, token, kind, domain=True)
            notations["defined_at", key] = declared(f"{name}_defined", "?", "Prop")
        w.symbols[key] = w.fresh("f")
        formals = [build.matrix(f"x{k}", *term_shape(arg)) for k, arg in enumerate(symbol.args)]
        binds, binders = w.bind(formals, guarded=False)
        scope, tree = Scope(Scope(), binds), self.forest(Node(symbol.op, formals, symbol.data))
        text = f"is_true {(flag := Vouchers(w, scope).flag(tree))}"
        if symbol.shape:
            text = call(
                "@Partial", w.type(tree.sort), flag, w.applied(tree, w.values(tree, scope), scope)
            )
        return f"pose ({w.symbols[key]} := {f'fun {binders} => ' * bool(binders)}{text})."

    def _say(self, tree: Tree, place: _Place) -> _Said:
        if tree.op in ("true", "false"):
            return _Said(tree.op.title(), Shown(tree.op.title()), "exact (iff_refl _).")
        if tree.op in ("forall", "exists"):
            return self._quantified(tree, place)
        if tree.op not in ("and", "implies"):
            return self._atom(tree, place)
        left = self._say(tree.args[0], place)
        right = self._say(tree.args[1], place._replace(known={**place.known, **left.facts}))
        script = f"refine (@say_{tree.op} _ _ _ _ _ _). {{ {left.script} }}\n"
        script += f"intros {left.pattern}. {right.script}"
        if tree.op == "implies":
            level, parts = max(99, right.shown.level), (left.shown, right.shown)
            shown = Shown(f"{left.shown:79} ->\n{right.shown}", level, parts=parts)
            if tree.args[1].op == "false":
                shown = Shown(f"~ {left.shown:10}", 75)
            return _Said(f"({left.inner} -> {right.inner})", shown, script)
        inner, sides = call("and", left.inner, right.inner), left.shown.parts
        are_implications = all(arg.op == "implies" for arg in tree.args)
        if are_implications and sides and sides == right.shown.parts[::-1]:
            return _Said(inner, Shown(f"{sides[0]:80} <->\n{sides[1]:80}", 95), script)
        shown, facts = conjunction([left.shown, right.shown]), {**left.facts, **right.facts}
        return _Said(inner, shown, script, f"[{left.pattern} {right.pattern}]", facts)

    def _quantified(self, tree: Tree, place: _Place) -> _Said:
        w, reader, (node, body) = self.w, self.reader, tree.binder
        variable, (binds, binder) = reader.variable(node), w.bind([node], guarded=False)
        variables, known, bound = place
        said = self._say(body, _Place({**variables, node: variable}, known, {**bound, **binds}))
        reader.release(variable)
        kind, guard = w.type(sort_of(node)), w.guard(node)
        plain, embed, onto = reader.embedding(node)
        head = "@Every" if tree.op == "forall" else "@Exists"
        start = f"{tree.op} ({variable.shown} : {reader.variable_type(node)})"
        text = said.shown.text
        text = start + (text.removeprefix(tree.op) if body.op == tree.op else f",\n{text}")
        text = _TWO_OF_ONE_TYPE.sub(r"\1 \3 : \2)", text)
        script = f"refine (@say_{tree.op} {kind} {plain} {guard} {embed} _ _ {onto} _).\n"
        script += f"intro {variable.name}; cbv beta. {said.script}"
        return _Said(
            call(head, kind, guard, f"(fun {binder} => {said.inner})"), Shown(text, 200), script
        )

    def _atom(self, tree: Tree, place: _Place) -> _Said:
        variables, known, bound = place
        outer = self.reader.scope(variables, Scope()).binds
        root = self.w.root = Scope()
        scope = Scope(root, {**outer, **bound})
        inner = self.w.term(tree, scope)
        inner = root.close(scope.close(inner))
        self.w.root = None
        scope = self.reader.scope(variables, Scope())
        self.w.root = scope.root
        (_, proof, shown), texts = self.reader.flag(tree, scope, known)
        self.w.root = None
        names = [self.w.fresh("h") for _ in texts]
        pattern = " [".join(names[:-1]).join(["[", " "]) if len(names) > 1 else ""
        pattern += "".join(names[-1:]) + "]" * (len(names) - 1) if names else "_"
        script = f"exact_no_check {scope.root.close(scope.close(proof))}."
        return _Said(inner, shown, script, pattern, dict(zip(texts, names, strict=True)))

    @property
    def _has_lets(self) -> bool:
        return len(self.reader.definitions) <= MAX_LETS

    def _body(self, needs: list[str]) -> str:
        form = "let {0} := {1} in" if self._has_lets else "forall {0}, {0} = {1} ->"
        positive = [f"(0 < {name})%N" for name in self.reader.dimensions.values()]
        lines = [
            " ".join(f"{text} ->" for text in (*needs, *positive)),
            *(form.format(*definition) for definition in self.reader.definitions.values()),
            *self.said.shown.text.splitlines(),
        ]
        return "\n".join(_filled(line) for line in lines if line)

    def proposition(self) -> str:
        """The statement about a given field."""
        start = _filled(f"forall {_binders(self.parameters)},") + "\n" if self.parameters else ""
        return start + self._body([])

    def theorem(self, lemma: CoqLemma) -> str:
        """What follows `forall` in the statement of a theorem."""
        binders = _filled(_binders([(self.field, "rcfType"), *self.parameters]))
        return f"\n{binders},\n" + self._body([f"{need.name} {self.field}" for need in lemma.needs])

    def introduction(self) -> str:
        """Starts a proof of the proposition, under the names that readers see."""
        positive = [f"{name}_gt0" for name in self.reader.dimensions.values()]
        names = [*(name for name, _ in self.parameters), *positive]
        return f"intros {' '.join(names)}." if names else ""

    def proof_from(self, lemma: CoqLemma) -> str:
        """Proves the theorem, stated with `forall`, from the lemma of its claim."""
        sizes, scope = self.w.dimensions.values(), self.reader.scope(self.variables, Scope())
        names = ["R", *(f"n{s}" for s in sizes), *self.symbol_names]
        names += [variable.name for variable in self.variables.values()]
        names += [*(need.proof for need in lemma.needs), *(f"p{s}" for s in sizes)]
        args = [*self.claim.sizes(self.w, {}), *self.w.symbols.values()]
        args += [text for binding in scope.binds.values() for text in binding[:2]]
        lines = [f"intros {' '.join(names)}.", *(f"pose ({s} := @atom n{s} p{s})." for s in sizes)]
        as_let = "" if self._has_lets else "refine (@by_definition _ _ _ _); cbv beta; "
        defined = [f"{as_let}intro {self.w.fresh('m')}." for _ in self.reader.definitions]
        start = f"refine (@forward {self.said.inner} _ ({lemma.head} {' '.join(args)}) _)."
        return "\n".join([*lines, *self.wrappers, *defined, start, self.said.script])

    def proof_of_claim(self, proposition: str) -> str:
        """Proves a claim without symbols from a proof of the proposition."""
        lines, dims, positive = [], [], []
        for s in self.w.dimensions.values():
            if self.has_blocks:  # only then does it matter that a size is its one dimension
                lines.append(f"elim/size_atom => n{s} p{s}; pose ({s} := @atom n{s} p{s}).")
            else:
                lines.append(f"intro {s}; pose (n{s} := dim {s}); pose (p{s} := dim_gt0 {s}).")
            dims.append(f"n{s}")
            positive.append(f"p{s}")
        lines.append("cbv beta zeta.")
        for node, variable in self.variables.items():
            onto = self.reader.embedding(node)[2]
            lines.append(f"refine (over_range {onto} _); intro {variable.name}.")
        plain = call(proposition, *dims, *(v.name for v in self.variables.values()), *positive)
        return "\n".join(
            [*lines, f"refine (@backward {self.said.inner} _ {plain} _).", self.said.script]
        )
