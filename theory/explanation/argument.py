"""From a theorem's steps to the lines that a person would write.

Every line states the conclusion of one kernel step. Routine steps (instantiation, symmetry,
definedness) get no line: whoever uses them cites what they rest on instead.
"""

from __future__ import annotations

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from theory.anatomy import (
    SIGNS,
    body_at,
    is_definedness,
    name_of,
    occurrences,
    operand,
    operands,
    subject,
    unvouched_conditions,
)
from theory.explanation.document import listed
from theory.explanation.instances import captures, instance
from theory.explanation.lines import (
    ARBITRARY,
    TAKING,
    Bit,
    Grounds,
    Justification,
    ProofLine,
    ProofScope,
    beneath,
    cited,
    lines_in,
    passed_over,
)
from theory.explanation.patterns import (
    Application,
    application,
    case_split,
    essential,
    is_marked,
    is_obvious,
    is_part_of_step,
    is_rearranged,
    only_respells,
    read_alike,
    same_solution,
    signed_solution,
    states_symmetry,
    undischarged,
    unmarked,
    unrenamed,
    with_layers,
    zero_sum,
)
from theory.explanation.sums import SIGN_RULES, SumWriter
from theory.explanation.wording import INJECTIVITY, LYAPUNOV, wording
from theory.kernel import build
from theory.kernel.substitution import SYMBOLS, canonical
from theory.kernel.syntax import KernelError, Node
from theory.kernel.theorem import Theorem, steps
from theory.language import printing
from theory.rewriting import Neatener

Namer = Callable[[Theorem, bool], str | None]  # the flag says that the step is used as a lemma
_COMPOUND = ("forall", "exists", "implies")
SHORT_ARGUMENT = 3  # lines, which are written out again at each use


class ArgumentWriter:
    def __init__(self, root: Theorem, given: Sequence[Node], namer: Namer) -> None:
        self.root, self.namer, self.ordered = root, namer, steps(root)
        # A rearranged inequality gets a line only where a sum of squares goes on to display it.
        self.signs = {
            premise
            for step in self.ordered
            if step.rule == "modus_ponens" and application(step).name in SIGN_RULES
            for premise in step.premises[1:]
        }
        # A named term is kept as it was defined, or its name would no longer fit it.
        named = occurrences(("named",), *(x.conclusion for x in self.ordered))
        self.neat = Neatener([root.conclusion, *given, *named])
        self.depth = 0  # of the lemmas whose proofs are under way
        instances = {
            (step.premises[0].conclusion, step.conclusion)
            for step in self.ordered
            if step.rule == "instantiate"
        }
        self.uses = Counter(general for general, _ in instances)
        self.supposed: dict[tuple[str, frozenset[Node]], ProofLine] = {}
        self.written: dict[Node, list[ProofLine]] = {}
        self.hypotheses = [ProofLine(["hypothesis"], formula=h, kind="hypothesis") for h in given]
        self.top = ProofScope()
        for line in reversed(self.hypotheses):
            self.top = self.top.assuming(line.formula, line)
            self.written[self.neat.key(line.formula)] = [line]

    def earlier(self, theorem: Theorem, scope: ProofScope) -> ProofLine | None:
        lines = self.written.get(self.neat.key(theorem.conclusion), [])
        return next((line for line in lines if line.support <= scope.open), None)

    def grounds(self, theorem: Theorem, scope: ProofScope, for_a_part: bool = False) -> Grounds:
        """The lines that stand for a theorem."""
        if theorem not in scope.seen:
            scope.seen[theorem] = self._grounds(theorem, scope)
        key = self.neat.key(theorem.conclusion)
        for line in scope.seen[theorem]:
            if line.quoted is not None and not (for_a_part and self.neat.key(line.formula) is key):
                line.quoted.add(key)
        return scope.seen[theorem]

    def trim(self, line: ProofLine) -> None:
        """Of a cited result with several conclusions, show those that the proof uses."""
        quoted = line.quoted or ()
        if line.source and line.formula.op == "and" and self.neat.key(line.formula) not in quoted:
            parts = [x for x in line.formula.args if self.neat.key(x) in quoted] or [line.formula]
            line.formula = parts[0] if len(parts) == 1 else build.conjunction(*parts)

    def all_grounds(self, theorems: Iterable[Theorem], scope: ProofScope) -> list[ProofLine]:
        return [line for theorem in theorems for line in self.grounds(theorem, scope)]

    def in_lemma(self, theorem: Theorem, scope: ProofScope) -> Grounds:
        self.depth += 1
        grounds = self.grounds(theorem, scope)
        self.depth -= 1
        return grounds

    def stated(self, step: Theorem, scope: ProofScope) -> Grounds:
        """An author's step has a line, however routine, unless a line says as much already."""
        name = self.namer(step, False)
        grounds = self._grounds(step if name else unmarked(step), scope, is_stated=True)
        key = self.neat.key(step.conclusion)
        for line in grounds:
            if line.kind == "step" and self.neat.key(line.formula) is key:
                line.formula = self.neat(step.conclusion)
                line.depth = self.depth if line.depth is None else min(line.depth, self.depth)
        return grounds

    def _grounds(self, theorem: Theorem, scope: ProofScope, is_stated: bool = False) -> Grounds:
        if is_marked(theorem) and not is_stated:
            return self.stated(theorem, scope)
        formula = self.neat(theorem.conclusion)
        if theorem.rule == "assume":
            if canonical(theorem.conclusion) not in scope.known:
                scope.known = self.supposing(theorem.conclusion, scope)[1].known
            return scope.known[canonical(theorem.conclusion)][0]
        if not is_part_of_step(theorem) and (line := self.earlier(theorem, scope)):
            return (line,)
        is_needed = theorem is self.root or (is_stated and not is_definedness(formula))
        is_idle = is_obvious(formula, bool(theorem.hypotheses)) or only_respells(formula)
        if theorem is not self.root and is_idle:
            return ()
        why = self.move(theorem, scope)
        lines = lines_in(why.reason)
        usable = [x for x in lines if all(y.kind == "choice" for y in x.support - scope.open)]
        if restated := [line for line in usable if self.states(line, formula, theorem)]:
            return (restated[0],)
        routine = why.routine or any(is_rearranged(formula, line.formula) for line in lines)
        if routine and not is_needed:
            return lines
        line = ProofLine(**vars(why), formula=formula, support=scope.support(theorem, lines))
        line.reason, line.at = self.neatened(why.reason or ["trivially"]), self.neatened(why.at)
        line.quoted = set()
        return (self.recorded(line),)

    def neatened(self, reason: Iterable[Bit]) -> list[Bit]:
        return [self.neat(bit) if isinstance(bit, Node) else bit for bit in reason]

    def recorded(self, line: ProofLine) -> ProofLine:
        """The line, or an earlier one that says the same and assumes no more."""
        alike = self.written.setdefault(self.neat.key(line.formula), [])
        granted = line.support.union(self.hypotheses)
        is_root = self.neat.key(line.formula) is self.neat.key(self.root.conclusion)
        # A line from within an author's step would let the argument bypass that step.
        latest = max((x.serial for x in lines_in(line.reason) if x.depth is not None), default=0)
        for other in () if is_root else alike:
            if other.support <= granted and (other.depth is not None or other.serial > latest):
                other.depth = line.depth if other.depth is None else other.depth
                other.quoted = None if line.quoted is None else other.quoted
                return other
        alike.append(line)
        return line

    def states(self, line: ProofLine, formula: Node, theorem: Theorem) -> bool:
        stated, key = self.neat.key(line.formula), self.neat.key(formula)
        if theorem is self.root:
            return line.kind == "step" and (stated is key or read_alike(line.formula, formula))
        if key in (stated, *operands(stated, "and")):
            return True
        return unmarked(theorem).rule == "rewrite" and read_alike(line.formula, formula)

    def supposition(self, formula: Node) -> ProofLine:
        """A formula is supposed once: each line says which suppositions it holds under."""
        line = ProofLine(["suppose"], formula=self.neat(formula), kind="supposition")
        line.support = frozenset([line])
        return self.supposed.setdefault((printing.text(self.neat.key(formula)), formula.free), line)

    def supposing(self, formula: Node, scope: ProofScope) -> tuple[ProofLine, ProofScope]:
        line = self.supposition(formula)
        return line, scope.assuming(formula, line)

    def move(self, theorem: Theorem, scope: ProofScope) -> Justification:
        if theorem is not self.root and (name := self.namer(theorem, not theorem.hypotheses)):
            used = [h for h in scope.known if h in map(canonical, theorem.hypotheses)]
            return _by_name(name, theorem, [x for h in used for x in scope.known[h][0]])
        match theorem.rule:
            case "conjunct":
                return self.conjunct(theorem, scope)
            case "algebra" if not is_definedness(theorem.conclusion):
                return self.algebra(theorem, scope)
            case "algebra" | "conjoin":
                return passed_over(self.all_grounds(theorem.premises, scope))
            case "rewrite":
                return self.rewrite(theorem, scope)
            case "discharge" | "generalise" if not application(theorem).name:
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
                return Justification(["take ", *listed(witnesses), *because], method=TAKING)
            case "differentiate":
                return Justification([rules := "the rules of differentiation"], source=rules)
            case "witness":
                where = " at the witness" if theorem.data else ""
                return Justification(["exact arithmetic", where], routine=not where)
        return self.use(theorem, scope)

    def conjunct(self, theorem: Theorem, scope: ProofScope) -> Justification:
        (whole,) = theorem.premises
        if whole.rule == "conjoin" and not self.namer(whole, False):
            return passed_over(self.grounds(whole.premises[theorem.data[0]], scope))
        grounds = self.grounds(whole, scope, for_a_part=True)
        if len(grounds) != 1:
            return passed_over(grounds)
        (line,) = grounds
        if part := self.gathered(line, self.neat.key(theorem.conclusion)):
            return passed_over([part])
        is_cited = line.kind == "step" and line.formula.op == "and"
        if is_cited and any(part.op in _COMPOUND for part in line.formula.args):
            if line.depth is None:  # too long to quote in full for one part
                return Justification(line.reason, source=line.source, binds=line.binds, at=line.at)
            return Justification(cited(grounds, "by "), theorem.conclusion.op not in _COMPOUND)
        return passed_over(grounds)

    def gathered(self, line: ProofLine, key: Node) -> ProofLine | None:
        """The author's step with this part, if the line only puts it beside others."""
        parts = lines_in(line.reason)
        for part in parts if line.reason == cited(parts, "by ") else ():
            stated = self.neat.key(part.formula)
            if part.depth is not None and key in (stated, *operands(stated, "and")):
                part.depth = part.depth if line.depth is None else min(part.depth, line.depth)
                return self.gathered(part, key) or part
        return None

    def algebra(self, theorem: Theorem, scope: ProofScope) -> Justification:
        if premises := same_solution(theorem):
            because = cited(self.all_grounds(premises, scope), ", by ")
            return Justification(
                ["both solve one stable Lyapunov equation", *because], method=LYAPUNOV
            )
        equations: list[ProofLine] = []
        inverses: list[ProofLine] = []
        cancels = False
        for premise in essential(theorem):
            lines = self.grounds(premise, scope)
            is_symmetry = premise.conclusion.op == "symmetric"
            if is_symmetry or application(premise).name == "symmetric_elim":
                # A symmetry is worth citing unless it comes with a sign, or with an inverse.
                equations += [line for line in lines if states_symmetry(line.formula)]
            elif premise.rule == "conjunct" and application(premise.premises[0]).name == "inverse":
                cancels = True
                inverses += lines
            else:
                equations += lines
        reason: list[Bit] = ["multiplying out", *cited(equations, " with ")]
        if cancels:
            proved = (x for x in inverses if x.formula.op in ("invertible", "pd"))
            reason += [", " if equations else " ", "and cancelling inverses"]
            reason += cited((x for x in proved if x.kind == "step"), ", which exist by ")
        is_routine = states_symmetry(theorem.conclusion) or not (equations or cancels)
        return Justification(reason, is_routine, method="multiplying out")

    def rewrite(self, theorem: Theorem, scope: ProofScope) -> Justification:
        equation, premise = theorem.premises
        hole, template = theorem.nodes
        if premises := signed_solution(theorem):
            solves, stable, sign = (self.grounds(x, scope) for x in premises)
            reason = ["it solves a Lyapunov equation", *cited(solves, " by ")]
            reason += [*cited(stable, ", stable by "), *cited(sign, ", with source ")]
            return Justification(reason, method=LYAPUNOV)
        if equation.rule == "algebra" and not self.earlier(equation, scope):
            identity = self.algebra(equation, scope)
            how, routine = identity.reason, identity.routine
        else:
            how, routine = cited(self.grounds(equation, scope), "substituting "), False
            routine = not how
        if is_definedness(premise.conclusion):
            return Justification(["the arguments are equal", ", " * bool(how), *how], routine)
        if operand(template, *SIGNS) is hole and (why := SumWriter(self, scope).sum(premise)):
            squares, term = self.squares(subject(premise.conclusion)), subject(theorem.conclusion)
            if read_alike(*map(self.neat.key, (squares, term))):
                return why
            return replace(why, reason=[*why.reason, "; " * bool(how), *how], squares=squares)
        grounds = self.grounds(premise, scope)
        reason = [*cited(grounds, "from "), ", " * bool(how and grounds), *how]
        routine = routine and (theorem not in self.signs or not grounds)
        method = "multiplying out" if equation.rule == "algebra" else "substitution"
        return Justification(reason, routine, method=method)

    def squares(self, total: Node) -> Node:
        """The sum without the brackets of the order in which it was added up."""
        signed = {operand(formula, *SIGNS) for formula in self.written}

        def summands(node: Node) -> list[Node]:
            is_pair = len(operands(node, "add")) == 2 and node not in signed
            return [x for arg in node.args for x in summands(arg)] if is_pair else [node]

        return self.neat(build.add(*summands(total)))

    def use(self, theorem: Theorem, scope: ProofScope) -> Justification:
        """A law, an axiom, a lemma or an earlier fact, applied."""
        use = application(theorem)
        schema, premises = use.schema, use.premises
        standard = wording(schema)
        is_sum = SIGN_RULES.get(use.name or "") == len(premises)
        if is_sum and (why := SumWriter(self, scope).sum(theorem)):
            return why
        if use.name == "injective" and premises and premises[0].rule == "generalise":
            kernel = self.conditional(premises[0], scope).reason
            return Justification(["its kernel is trivial: ", *kernel], method=INJECTIVITY)
        if standard and theorem.conclusion.op == "equal" and (found := zero_sum(theorem)):
            return self.zero_term(*found, scope)
        if use.name == "induction" and len(premises) == 2:
            base, step = (self.grounds(x, scope) for x in premises)
            how = [*cited(base, ", from "), *cited(step, ", with the step ")]
            return Justification(["induction", *how], source="induction")
        because = self.all_grounds(premises, scope)
        if standard:
            words = re.split(r"\{(\w+)\}", standard.words)
            bits = [use.term(word) if k % 2 else word for k, word in enumerate(words)]
            source = standard.words * standard.is_title
            reason = [*bits, *cited(because, ", by ")]
            return Justification(reason, standard.routine, source=source, method=standard.method)
        if name := next(filter(None, (self.namer(x, True) for x in with_layers(schema))), None):
            return _by_name(name, theorem, because)
        put = listed([x, " := ", y] for x, y in use.images.items() if _is_telling(x, y))
        at = [" at ", *(put or listed([x] for x in use.terms))] if put or use.terms else []
        if symbols := [[name_of(x)] for x in use.images if x.op in SYMBOLS]:
            at += [" for the present ", *listed(symbols)]
        core, hypotheses = undischarged(schema, len(premises))
        if len(hypotheses) == len(premises) > 0 and not use.images and not use.terms:
            inner = scope  # these hypotheses were assumed only to be supplied here
            for formula, proof in zip(hypotheses, premises, strict=True):
                inner = inner.given(formula, self.grounds(proof, scope), scope.support(proof))
            return passed_over(self.in_lemma(core, inner))
        is_whole = len(hypotheses) == len(premises) and use.images and not use.terms
        if is_whole and (written := self.written_out(use, core, hypotheses, scope)) is not None:
            return passed_over(written)
        general = (
            self.in_lemma(schema, scope.fixed(use)) if use.images else self.grounds(schema, scope)
        )
        if theorem.conclusion is build.FALSE and general and because and not at:
            return Justification([*cited(because, "by "), ", against ", *cited(general)])
        reason = [*cited(general, "by "), *at, *cited(because, ", with ")]
        binds = schema.conclusion.free if use.images else frozenset()
        return Justification(reason, not at and not premises, binds=binds, at=at if put else ())

    def written_out(
        self, use: Application, core: Theorem, hypotheses: list[Node], scope: ProofScope
    ) -> Grounds | None:
        """A general argument at the terms of this use, if it is short or has no other."""
        inner, supplied = scope.fixed(use), {}
        if any(canonical(h) not in inner.known for h in use.schema.hypotheses):
            return None
        for formula, proof in zip(hypotheses, use.premises, strict=True):
            line, inner = self.supposing(formula, inner)
            grounds = self.grounds(proof, scope)
            supplied[line] = grounds, scope.support(proof, grounds)
        general = self.in_lemma(core, inner)
        own = [line for line in beneath(general) if line.kind == "step"]
        is_reused = self.uses[use.schema.conclusion] > 1 and len(own) > SHORT_ARGUMENT
        # A supposition that the argument also makes and discharges cannot be supplied.
        cites = ((x, line) for line in own for x in lines_in(line.reason) if x in supplied)
        if is_reused or captures(use, general) or any(x not in y.support for x, y in cites):
            return None
        try:
            return instance(self, use, general, supplied)
        except KernelError:  # a letter of the argument cannot be told from one of the terms
            return None

    def zero_term(
        self, total: Theorem, signs: list[Theorem], cancelled: list[Theorem], scope: ProofScope
    ) -> Justification:
        summands = (x for sign in signs for x in SumWriter(self, scope).summands(sign))
        terms = [bit for summand in summands for bit in summand]
        definite = self.all_grounds(cancelled, scope)
        identity = ProofLine(["multiplying out"], formula=self.neat(total.conclusion))
        reason = cited(self.grounds(total, scope) or [identity], "the terms of ")
        reason += [" are semidefinite", *cited(lines_in(terms), " by ")]
        reason += [", so each is zero", *cited(definite, "; a factor cancels by ")]
        return Justification(reason, method="squares that add up to zero")

    def conditional(self, theorem: Theorem, scope: ProofScope) -> Justification:
        variables: list[Node] = []
        supposed: list[ProofLine] = []
        while theorem.rule in ("generalise", "discharge") and not (
            (variables or supposed) and self.namer(theorem, False)
        ):
            (node,) = theorem.nodes
            if theorem.rule == "generalise":
                variables.append(node)
                scope = scope.without(node)
            elif not scope.grants(node):
                line, scope = self.supposing(node, scope)
                supposed.append(line)
            theorem = unrenamed(theorem.premises[0])
            if theorem.rule == "instantiate" and not theorem.nodes:  # only dimensions change
                theorem = theorem.premises[0]
        if variables and not supposed and application(theorem).name == "induction":
            return self.use(theorem, scope)
        grounds = self.grounds(theorem, scope)
        if not supposed:
            reason: list[Bit] = cited(grounds, "by ") or ["immediate"]
        elif theorem.conclusion is build.FALSE:
            reason = [*cited(supposed, "supposing "), " is absurd", *cited(grounds, ", by ")]
        else:
            reason = [*cited(supposed, "supposing "), " gives", *(cited(grounds, " ") or [" this"])]
        if variables:
            reason += [ARBITRARY, *listed([x] for x in variables)]
        return Justification(reason, binds=frozenset(variables))

    def contradiction(self, theorem: Theorem, scope: ProofScope) -> Justification:
        if cases := case_split(theorem):
            reason: list[Bit] = ["in both cases"]
            for k, (case, proof) in enumerate(cases):
                line, inner = self.supposing(case, scope)
                reason += ["; " if k else ": ", (line,), " gives "]
                reason += cited(self.grounds(proof, inner)) or ["this"]
            return Justification(reason, source="a case split")
        denial, inner = self.supposing(build.negation(theorem.conclusion), scope)
        absurd = cited(self.grounds(theorem.premises[0], inner), ", by ")
        return Justification(
            ["supposing ", (denial,), " is absurd", *absurd], method="contradiction"
        )

    def choose(self, theorem: Theorem, scope: ProofScope) -> Justification:
        (existence, use), (chosen,) = theorem.premises, theorem.nodes
        formula = body_at(existence.conclusion, chosen)
        names, grounds, support = [chosen], self.grounds(existence, scope), scope.support(existence)
        if existence.rule == "assume" and len(grounds) == 1 and grounds[0].kind == "choice":
            (first,) = grounds  # "there are x and y" is one choice
            names[:0] = (bit for bit in first.reason if isinstance(bit, Node))
            grounds, support = lines_in(first.reason), support - {first}
        reason = ["choose ", *listed([x] for x in names), *cited(grounds, " by ")]
        line = ProofLine(reason, formula=self.neat(formula), kind="choice", support=support)
        line.binds = frozenset(names)
        inner = scope.without(chosen).assuming(formula, line)
        return passed_over(self.grounds(use, inner))

    def obligations(self) -> list[ProofLine]:
        """The lines that show the goal's inverses and Lyapunov solutions to exist."""
        given = [line.formula for line in self.hypotheses]
        proofs = {x.conclusion: x for x in reversed(self.ordered) if x.hypotheses.issubset(given)}
        conditions = unvouched_conditions(self.root.conclusion, given)
        return self.all_grounds((proofs[x] for x in conditions if x in proofs), self.top)


def _by_name(name: str, theorem: Theorem, because: Iterable[ProofLine]) -> Justification:
    is_routine = is_definedness(theorem.conclusion) or theorem.conclusion.op == "symmetric"
    return Justification([name, *cited(because, ", with ")], is_routine, source=name)


def _is_telling(variable: Node, image: Node) -> bool:
    """Whether an image says more than that a variable keeps its name."""
    keeps_name = image.op == variable.op and name_of(image) == name_of(variable)
    return variable.op not in SYMBOLS and not keeps_name


def lines(theorem: Theorem, given: Sequence[Node], namer: Namer) -> list[ProofLine]:
    """The hypotheses, then each line after those that it cites. The last is the conclusion."""
    writer = ArgumentWriter(theorem := unmarked(theorem), given, namer)
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + 10 * len(writer.ordered))  # a proof may be one long chain
    try:
        found = beneath([*writer.hypotheses, *writer.obligations()])
        (last,) = grounds = writer.grounds(theorem, writer.top)
    finally:
        sys.setrecursionlimit(limit)
    if last in found:  # the conclusion itself is what shows its terms to exist
        found = writer.hypotheses
    if last in found:
        last = ProofLine(cited(grounds, "by "), formula=theorem.conclusion)
    last.formula = theorem.conclusion
    found = beneath([*found, last])
    for line in found[:-1]:
        writer.trim(line)
    return found
