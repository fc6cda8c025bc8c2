"""From a theorem's steps to the lines that a person would write.

Every line states the conclusion of one kernel step. Routine steps (instantiation, symmetry,
definedness) get no line: whoever uses them cites what they rest on instead.
"""

from __future__ import annotations

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from theory.explanation.document import listed
from theory.explanation.failure import CONDITIONS, condition
from theory.explanation.neatening import Neatener
from theory.explanation.wording import SOLUTION_AXIOMS, wording
from theory.kernel import build
from theory.kernel.substitution import SYMBOLS, canonical, resize, same, substitute
from theory.kernel.syntax import KernelError, Node, partial_terms, subterms
from theory.kernel.theorem import Theorem, steps
from theory.search import basics

Namer = Callable[[Theorem], str | None]


@dataclass(eq=False)
class Line:
    formula: Node
    reason: list[Bit]
    kind: Literal["hypothesis", "supposition", "choice", "step"] = "step"
    support: frozenset[Line] = frozenset()  # the lines of the other kinds that it holds under
    squares: Node | None = None  # for M ⪰ 0: the sum that M was shown to equal


Grounds = tuple[Line, ...]
Bit = str | Node | Grounds


class Move(NamedTuple):
    reason: list[Bit]
    routine: bool = False
    squares: Node | None = None


@dataclass
class Scope:
    """What stands for each hypothesis at one point of the proof, and what that rests on."""

    known: dict[Node, tuple[Grounds, frozenset[Line]]] = field(default_factory=dict)
    seen: dict[Theorem, Grounds] = field(default_factory=dict)

    def given(self, formula: Node, grounds: Grounds, support: frozenset[Line]) -> Scope:
        return Scope({**self.known, canonical(formula): (grounds, support)})

    def assuming(self, formula: Node, line: Line) -> Scope:
        line.support |= {line}
        return self.given(formula, (line,), line.support)

    def without(self, variable: Node) -> Scope:
        return Scope({h: known for h, known in self.known.items() if variable not in h.free})

    def fixed(self, use: Application) -> Scope:
        """For the proof of a lemma: the hypotheses that its use leaves as they are."""
        assert use.instantiation is not None
        if use.instantiation.data or any(key.op in SYMBOLS for key in use.images):
            return Scope()
        known = self.known.items()
        return Scope({h: x for h, x in known if h.free.isdisjoint(use.images) and _is_global(x[1])})

    def support(self, theorem: Theorem) -> frozenset[Line]:
        found = [self.known.get(canonical(h)) for h in theorem.hypotheses]
        return frozenset().union(*[known[1] for known in found if known])


class Application(NamedTuple):
    """A general fact, the terms put for its variables, and the proofs of its premises."""

    schema: Theorem
    instantiation: Theorem | None
    terms: list[Node]
    premises: list[Theorem]

    @property
    def images(self) -> dict[Node, Node]:
        nodes = self.instantiation.nodes if self.instantiation else ()
        return dict(zip(nodes[::2], nodes[1::2], strict=True))

    def term(self, name: str) -> Node:
        variable = next(x for x in self.schema.conclusion.free if x.data[0] == name)
        variable = resize(variable, dict(self.instantiation.data) if self.instantiation else {})
        return self.images.get(variable, variable)

    @property
    def name(self) -> str | None:
        """Of the law or the axiom."""
        return self.schema.data[0] if self.schema.rule in ("law", "axiom") else None


def _is_global(support: frozenset[Line]) -> bool:
    return all(line.kind == "hypothesis" for line in support)


def application(theorem: Theorem) -> Application:
    instantiation = None
    terms: list[Node] = []
    premises: list[Theorem] = []
    while theorem.rule in ("modus_ponens", "specialise", "instantiate") and not instantiation:
        if theorem.rule == "modus_ponens":
            premises[:0] = theorem.premises[1:]
        elif theorem.rule == "specialise":
            terms[:0] = theorem.nodes
        else:
            instantiation = theorem
        theorem = theorem.premises[0]
    return Application(theorem, instantiation, terms, premises)


def cited(grounds: Iterable[Line], before: str = "") -> list[Bit]:
    lines = tuple(dict.fromkeys(grounds))
    return [before, lines] if lines else []


def _lines(reason: Iterable[Bit]) -> Grounds:
    return tuple(dict.fromkeys(x for bit in reason if isinstance(bit, tuple) for x in bit))


def _clause(theorem: Theorem) -> str | None:
    """Which clause of an axiom on Lyapunov solutions this applies in full, if any."""
    use = application(theorem)
    if use.name not in SOLUTION_AXIOMS or theorem.conclusion.op == "implies":
        return None
    return str(use.schema.data[1].partition("/")[0])


def _needs_equations(algebra: Theorem) -> bool:
    """The search often reduces both sides of an identity by equations that then cancel."""
    goal, combination = algebra.nodes
    try:
        Theorem(
            "algebra", algebra.premises, (goal, build.zeros(combination.rows, combination.cols))
        )
    except KernelError:
        return True
    return False


def _states_symmetry(formula: Node) -> bool:
    if formula.op != "equal":
        return formula.op == "symmetric"
    left, right = formula.args
    return left is build.transpose(right) or right is build.transpose(left)


def _is_definedness(formula: Node) -> bool:
    return formula.op == "equal" and formula.args[0] is formula.args[1]


def _undischarged(theorem: Theorem, most: int = sys.maxsize) -> tuple[Theorem, list[Node]]:
    hypotheses: list[Node] = []
    while theorem.rule == "discharge" and len(hypotheses) < most:
        hypotheses.append(theorem.nodes[0])
        theorem = theorem.premises[0]
    return theorem, hypotheses


class _Writer:
    def __init__(self, root: Theorem, given: Sequence[Node], namer: Namer) -> None:
        self.root, self.namer, self.ordered = root, namer, steps(root)
        # A rearranged inequality gets a line only where a sum of squares goes on to display it.
        self.signs = {
            premise
            for step in self.ordered
            if step.rule == "modus_ponens" and application(step).name in _SIGNS
            for premise in step.premises[1:]
        }
        self.neat = Neatener([root.conclusion, *given])
        self.written: dict[Node, list[Line]] = {}
        self.hypotheses = [Line(h, ["hypothesis"], "hypothesis") for h in given]
        self.top = Scope()
        for line in reversed(self.hypotheses):
            self.top = self.top.assuming(line.formula, line)
            self.written[self.neat.key(line.formula)] = [line]

    def earlier(self, theorem: Theorem, scope: Scope) -> Line | None:
        lines = self.written.get(self.neat.key(theorem.conclusion))
        available = frozenset().union(*[s for _, s in scope.known.values()]) if lines else ()
        return next((line for line in lines or () if line.support.issubset(available)), None)

    def grounds(self, theorem: Theorem, scope: Scope) -> Grounds:
        """The lines that stand for a theorem."""
        if theorem not in scope.seen:
            scope.seen[theorem] = self._grounds(theorem, scope)
        return scope.seen[theorem]

    def all_grounds(self, theorems: Iterable[Theorem], scope: Scope) -> list[Line]:
        return [line for theorem in theorems for line in self.grounds(theorem, scope)]

    def _grounds(self, theorem: Theorem, scope: Scope) -> Grounds:
        formula = self.neat(theorem.conclusion)
        if theorem.rule == "assume":
            if canonical(theorem.conclusion) not in scope.known:
                scope.known = self.supposing(theorem.conclusion, scope)[1].known
            return scope.known[canonical(theorem.conclusion)][0]
        if line := self.earlier(theorem, scope):
            return (line,)
        reason, routine, squares = self.move(theorem, scope)
        lines = _lines(reason)
        if restated := [line for line in lines if self.states(line, formula, theorem)]:
            return (restated[0],)
        if routine and theorem is not self.root:
            return lines
        support = scope.support(theorem)
        reason = [
            self.neat(bit) if isinstance(bit, Node) else bit for bit in reason or ["trivially"]
        ]
        line = Line(formula, reason, "step", support, squares)
        self.written.setdefault(self.neat.key(formula), []).append(line)
        return (line,)

    def states(self, line: Line, formula: Node, theorem: Theorem) -> bool:
        stated, key = self.neat.key(line.formula), self.neat.key(formula)
        if theorem is self.root:
            return stated is key and line.kind == "step"
        return stated is key or (stated.op == "and" and key in stated.args)

    def supposing(self, formula: Node, scope: Scope) -> tuple[Line, Scope]:
        line = Line(self.neat(formula), ["suppose"], "supposition")
        return line, scope.assuming(formula, line)

    def move(self, theorem: Theorem, scope: Scope) -> Move:
        if theorem is not self.root and (name := self.namer(theorem)):
            used = [h for h in scope.known if h in map(canonical, theorem.hypotheses)]
            return Move([name, *cited((x for h in used for x in scope.known[h][0]), ", with ")])
        if _is_definedness(theorem.conclusion) and theorem.rule == "algebra":
            return Move(cited(self.all_grounds(theorem.premises, scope), "by "), True)
        match theorem.rule:
            case "conjunct":
                return self.conjunct(theorem, scope)
            case "conjoin":
                return Move(cited(self.all_grounds(theorem.premises, scope), "by "), True)
            case "algebra":
                return self.algebra(theorem, scope)
            case "rewrite":
                return self.rewrite(theorem, scope)
            case "discharge" | "generalise":
                return self.conditional(theorem, scope)
            case "contradiction":
                return self.contradiction(theorem, scope)
            case "choose":
                return self.choose(theorem, scope)
            case "exhibit":
                witnesses = []
                while theorem.rule == "exhibit":
                    witnesses.append([theorem.nodes[1]])
                    theorem = theorem.premises[0]
                because = cited(self.grounds(theorem, scope), ", by ")
                return Move(["take ", *listed(witnesses), *because])
            case "differentiate":
                return Move(["the rules of differentiation"])
            case "witness":
                return Move(
                    ["exact arithmetic", " at the witness" * bool(theorem.data)], not theorem.data
                )
        return self.use(theorem, scope)

    def conjunct(self, theorem: Theorem, scope: Scope) -> Move:
        (whole,) = theorem.premises
        if whole.rule == "conjoin" and not self.namer(whole):
            return Move(cited(self.grounds(whole.premises[theorem.data[0]], scope), "by "), True)
        grounds = self.grounds(whole, scope)
        if len(grounds) == 1 and grounds[0].kind == "step" and grounds[0].formula.op == "and":
            if any(part.op in ("forall", "exists", "implies") for part in grounds[0].formula.args):
                return Move(grounds[0].reason)  # too long to quote in full for one part
        return Move(cited(grounds, "by "), True)

    def algebra(self, theorem: Theorem, scope: Scope) -> Move:
        combined = set(subterms(theorem.nodes[1])) if _needs_equations(theorem) else set()
        equations: list[Line] = []
        inverses: list[Line] = []
        cancels = False
        left, right = theorem.conclusion.args
        if [_clause(premise) for premise in theorem.premises].count("unique") == 2:
            solutions = [x.conclusion.args for x in theorem.premises if _clause(x) == "unique"]
            if {pair[0] for pair in solutions} == {left, right} and solutions[0][1] is solutions[1][
                1
            ]:
                uses = [application(x) for x in theorem.premises if _clause(x) == "unique"]
                because = self.all_grounds((x for use in uses for x in use.premises), scope)
                return Move(["both solve one stable Lyapunov equation", *cited(because, ", by ")])
        for premise in theorem.premises:
            formula = premise.conclusion
            if formula.op == "symmetric":
                equations += self.symmetry(premise, scope)
            elif formula.op != "equal" or build.sub(*formula.args) not in combined:
                continue
            elif application(premise).name == "symmetric_elim":
                equations += self.symmetry(premise, scope)
            elif premise.rule == "conjunct" and application(premise.premises[0]).name == "inverse":
                cancels = True
                inverses += self.grounds(premise, scope)
            else:
                equations += self.grounds(premise, scope)
        reason: list[Bit] = ["multiplying out", *cited(equations, " with ")]
        if cancels:
            reason += [", " * bool(equations), " " * (not equations), "and cancelling inverses"]
            reason += cited(
                (x for x in inverses if x.kind == "step" and x.formula.op in ("invertible", "pd")),
                ", which exist by ",
            )
        return Move(reason, _states_symmetry(theorem.conclusion) or not (equations or cancels))

    def symmetry(self, theorem: Theorem, scope: Scope) -> list[Line]:
        """A symmetry is worth citing unless it comes with a sign, or with an inverse."""
        lines = self.grounds(theorem, scope)
        return [line for line in lines if _states_symmetry(line.formula)]

    def rewrite(self, theorem: Theorem, scope: Scope) -> Move:
        equation, premise = theorem.premises
        hole, template = theorem.nodes
        unique = [x for x in equation.premises if _clause(x) == "unique"]
        if _clause(premise) in ("psd", "pd") and equation.rule == "algebra" and len(unique) == 1:
            solution, solved = application(premise), unique[0].conclusion.args
            if solved == (theorem.conclusion.args[0], premise.conclusion.args[0]):
                stable, sign = (self.grounds(x, scope) for x in solution.premises)
                solves = self.grounds(application(unique[0]).premises[1], scope)
                return Move(
                    [
                        "it solves a Lyapunov equation",
                        *cited(solves, " by "),
                        *cited(stable, ", stable by "),
                        *cited(sign, ", with the source in "),
                    ]
                )
        if equation.rule == "algebra" and not self.earlier(equation, scope):
            how, routine, _ = self.algebra(equation, scope)
        else:
            how, routine = cited(self.grounds(equation, scope), "substituting "), False
            routine = not how
        if _is_definedness(premise.conclusion):
            return Move(["the arguments are equal", ", " * bool(how), *how], routine)
        if template.op in ("psd", "pd") and template.args == (hole,):
            if parts := self.sum(premise, scope):
                old, new = self.squares(premise.conclusion.args[0]), theorem.conclusion.args[0]
                if old is self.neat(new):
                    return Move(parts)
                return Move([*parts, "; " * bool(how), *how], squares=old)
        grounds = self.grounds(premise, scope)
        reason = [*cited(grounds, "from "), ", " * bool(how and grounds), *how]
        return Move(reason, routine and (theorem not in self.signs or not grounds))

    def squares(self, total: Node) -> Node:
        """The sum without the brackets of the order in which it was added up."""

        def summands(node: Node) -> list[Node]:
            return [x for arg in node.args for x in summands(arg)] if _is_pair(node) else [node]

        def _is_pair(node: Node) -> bool:
            return node.op == "add" and len(node.args) == 2 and node not in self.signed

        return self.neat(build.add(*summands(total)))

    @property
    def signed(self) -> set[Node]:
        return {formula.args[0] for formula in self.written if formula.op in ("psd", "pd")}

    def sum(self, theorem: Theorem, scope: Scope) -> list[Bit] | None:
        """Why a sum of congruences, multiples and traces is semidefinite, if this is one."""
        parts = self.summands(theorem, scope)
        if len(parts) == 1 and parts[0][0] == "":
            return None
        phrases: list[list[Bit]] = []
        for (noun, *rest), times in Counter(parts).items():
            if noun:
                rest.insert(0, f"a {noun}" if times == 1 else f"{times} {noun}s")
            phrases += [[" + "], rest] if phrases else [rest]
        return [bit for phrase in phrases for bit in phrase]

    def summands(self, theorem: Theorem, scope: Scope) -> list[tuple[Bit, ...]]:
        """A phrase for each summand: a noun, which is empty for a fact as it stands, and more."""
        use = application(theorem)
        name = None if self.earlier(theorem, scope) else use.name
        if use.schema.conclusion is basics.trace_positive().conclusion:
            name = "trace-product"

        def inner(premise: Theorem) -> list[Bit]:
            whole = self.sum(premise, scope)
            return ["[", *whole, "]"] if whole else list(self.summands(premise, scope)[0][1:])

        def is_trivial(premise: Theorem) -> bool:
            return premise.conclusion.args[0].op in ("eye", "number")

        match name, use.premises:
            case "psd_add" | "pd_add", [first, second]:
                return self.summands(first, scope) + self.summands(second, scope)
            case "pd_psd", [definite]:
                return self.summands(definite, scope)
            case "psd_congruence" | "pd_congruence", [sign, *inverse]:
                because = [x for law in inverse for x in _lines(self.move(law, scope).reason)]
                why = [" (rank by ", *cited(because), ")"] if because else []
                rank = "full-rank " * bool(inverse)
                if is_trivial(sign):
                    return [(f"{rank}square", *why)]
                return [(f"{rank}congruence", " of ", *inner(sign), *why)]
            case "psd_scale" | "pd_scale", [weight, sign]:
                parts = self.summands(sign, scope)
                if is_trivial(weight):
                    return parts if parts[0][0] else [("multiple", " of ", *inner(sign))]
                if len(parts) == 1 and parts[0][0]:
                    return [(*parts[0], " times ", *inner(weight))]
                return [("product", " of ", *inner(weight), " and ", *inner(sign))]
            case "trace-product", [first, second]:
                parts = self.summands(first, scope)
                if is_trivial(second) and parts == [("square",)]:
                    return [("squared norm",)]
                factors = [inner(x) for x in (first, second) if not is_trivial(x)] or [["I"]]
                return [("trace", " of ", *listed(factors, " against "))]
        if is_trivial(theorem) and not theorem.hypotheses:
            return [("", theorem.conclusion.args[0])]
        return [("", *cited(self.grounds(theorem, scope)))]

    def use(self, theorem: Theorem, scope: Scope) -> Move:
        """A law, an axiom, a lemma or an earlier fact, applied."""
        use = application(theorem)
        schema, premises = use.schema, use.premises
        standard = wording(schema)
        if standard and theorem.conclusion.op in ("psd", "pd") and use.name != "pd_psd":
            if use.name in _SIGNS and len(premises) == _SIGNS[use.name]:
                if parts := self.sum(theorem, scope):
                    return Move(parts)
        if use.name == "injective" and premises and premises[0].rule == "generalise":
            return Move(["its kernel is trivial: ", *self.conditional(premises[0], scope).reason])
        because = self.all_grounds(premises, scope)
        if standard:
            words = re.split(r"\{(\w+)\}", standard.words)
            bits = [use.term(word) if k % 2 else word for k, word in enumerate(words)]
            return Move([*bits, *cited(because, ", by ")], standard.routine)
        core, hypotheses = _undischarged(schema)
        at = listed([x, " := ", y] for x, y in use.images.items() if _is_telling(x, y))
        at = [" at ", *(at or listed([x] for x in use.terms))] if at or use.terms else []
        if symbols := [[str(x.data[0])] for x in use.images if x.op in SYMBOLS]:
            at += [" for the present ", *listed(symbols)]
        name = next(filter(None, map(self.namer, _layers(schema))), None)
        if name:
            return Move([name, *at, *cited(because, ", with ")])
        if hypotheses and premises and not use.images and not use.terms:
            core, hypotheses = _undischarged(schema, len(premises))
            if len(hypotheses) == len(premises):  # these were assumed only to be supplied here
                inner = scope
                for formula, proof in zip(hypotheses, premises, strict=True):
                    inner = inner.given(formula, self.grounds(proof, scope), scope.support(proof))
                return Move(cited(self.grounds(core, inner), "by "), True)
        general = self.grounds(schema, scope.fixed(use) if use.images else scope)
        if theorem.conclusion is build.FALSE and general and because and not at:
            return Move([*cited(because, "by "), ", against ", *cited(general)])
        reason = [*cited(general, "by "), *at, *cited(because, ", with ")]
        return Move(reason, not at and not premises)

    def conditional(self, theorem: Theorem, scope: Scope) -> Move:
        variables: list[Node] = []
        supposed: list[Line] = []
        while theorem.rule in ("generalise", "discharge") and not (
            (variables or supposed) and self.namer(theorem)
        ):
            (node,) = theorem.nodes
            if theorem.rule == "generalise":
                variables.append(node)
                scope = scope.without(node)
            elif canonical(node) not in scope.known or not _is_global(
                scope.known[canonical(node)][1]
            ):
                line, scope = self.supposing(node, scope)
                supposed.append(line)
            theorem = _unrenamed(theorem.premises[0])
            if theorem.rule == "instantiate" and not theorem.nodes:  # only dimensions change
                theorem = theorem.premises[0]
        grounds = self.grounds(theorem, scope)
        if not supposed:
            reason: list[Bit] = cited(grounds, "by ") or ["immediate"]
        elif theorem.conclusion is build.FALSE:
            reason = [*cited(supposed, "supposing "), " is absurd", *cited(grounds, ", by ")]
        else:
            reason = [*cited(supposed, "supposing "), " gives", *(cited(grounds, " ") or [" this"])]
        if variables:
            reason += [", for arbitrary ", *listed([x] for x in variables)]
        return Move(reason)

    def contradiction(self, theorem: Theorem, scope: Scope) -> Move:
        if cases := _cases(theorem):
            reason: list[Bit] = ["in both cases"]
            for k, (case, proof) in enumerate(cases):
                line, inner = self.supposing(case, scope)
                reason += ["; " if k else ": ", (line,), " gives "]
                reason += cited(self.grounds(proof, inner)) or ["this"]
            return Move(reason)
        denial, inner = self.supposing(build.negation(theorem.conclusion), scope)
        absurd = cited(self.grounds(theorem.premises[0], inner), ", by ")
        return Move(["supposing ", (denial,), " is absurd", *absurd])

    def choose(self, theorem: Theorem, scope: Scope) -> Move:
        (existence, use), (chosen,) = theorem.premises, theorem.nodes
        variable, body = existence.conclusion.args
        formula = substitute(body, {variable: chosen})
        reason = ["choose ", chosen, *cited(self.grounds(existence, scope), " by ")]
        line = Line(self.neat(formula), reason, "choice", scope.support(existence))
        inner = scope.without(chosen).assuming(formula, line)
        return Move(cited(self.grounds(use, inner), "by "), True)

    def obligations(self) -> list[Line]:
        """The lines that show the goal's inverses and Lyapunov solutions to exist."""
        given = [line.formula for line in self.hypotheses]
        proofs = {x.conclusion: x for x in self.ordered if x.hypotheses.issubset(given)}
        vouched = set(partial_terms(*given))
        conditions = [
            condition(x)
            for x in partial_terms(self.root.conclusion)
            if x.op in CONDITIONS and x not in vouched
        ]
        return self.all_grounds((proofs[x] for x in conditions if x in proofs), self.top)


_SIGNS = dict.fromkeys(("psd_add", "pd_add", "psd_scale", "pd_scale", "trace-product"), 2) | {
    "psd_congruence": 1,
    "pd_congruence": 2,
}


def _is_telling(variable: Node, image: Node) -> bool:
    """Whether an image says more than that a variable keeps its name."""
    return variable.op not in SYMBOLS and (image.op, *image.data[:1]) != (
        variable.op,
        variable.data[0],
    )


def _unrenamed(theorem: Theorem) -> Theorem:
    """The theorem before a step that only renames its bound variables."""
    renames = theorem.rule == "modus_ponens" and same(
        theorem.premises[1].conclusion, theorem.conclusion
    )
    return theorem.premises[1] if renames else theorem


def _layers(theorem: Theorem) -> list[Theorem]:
    layers = [theorem]
    while layers[-1].rule == "discharge":
        layers.append(layers[-1].premises[0])
    return layers


def _cases(theorem: Theorem) -> list[tuple[Node, Theorem]] | None:
    """The two cases and their proofs, if this is the contradiction that joins a case split."""
    denial = build.negation(theorem.conclusion)

    def denied(step: Theorem) -> Theorem | None:
        applies = step.rule == "modus_ponens" and step.premises[0].conclusion is denial
        return step.premises[1] if applies else None

    again = denied(theorem.premises[0])
    if not again or [x.rule for x in (again, *again.premises)] != [
        "modus_ponens",
        *["discharge"] * 2,
    ]:
        return None
    if_not, not_case = again.premises
    if_so = denied(not_case.premises[0])
    if not if_so or denial in if_so.hypotheses | if_not.hypotheses:
        return None
    return [(not_case.nodes[0], if_so), (if_not.nodes[0], if_not.premises[0])]


def lines(theorem: Theorem, given: Sequence[Node], namer: Namer) -> list[Line]:
    """The hypotheses, then each line after those that it cites. The last is the conclusion."""
    writer = _Writer(theorem, given, namer)
    found = dict.fromkeys(writer.hypotheses)

    def place(line: Line) -> None:
        if line not in found:
            for other in _lines(line.reason):
                place(other)
            found[line] = None

    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + 10 * len(writer.ordered))  # a proof may be one long chain
    try:
        for line in (*writer.obligations(), *writer.grounds(theorem, writer.top)):
            place(line)
    finally:
        sys.setrecursionlimit(limit)
    return list(found)
