"""Recognising what a run of kernel steps does."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import NamedTuple

from theory.anatomy import (
    SIGNS,
    difference,
    equated_to_transpose,
    is_definedness,
    is_zero,
    name_of,
    operand,
    sides,
)
from theory.explanation.wording import SOLUTION_AXIOMS
from theory.kernel import build
from theory.kernel.substitution import resize, same, unnamed
from theory.kernel.syntax import KernelError, Node, Size, subterms
from theory.kernel.theorem import Theorem
from theory.language import printing
from theory.search import basics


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

    @property
    def sizes(self) -> dict[str, Size]:
        return dict(self.instantiation.data if self.instantiation else ())

    def term(self, name: str) -> Node:
        variable = next(x for x in self.schema.conclusion.free if name_of(x) == name)
        variable = resize(variable, self.sizes)
        return self.images.get(variable, variable)

    @property
    def name(self) -> str | None:
        """Of the law or the axiom."""
        return self.schema.data[0] if self.schema.rule in ("law", "axiom") else None


def marked(theorem: Theorem) -> Theorem:
    """The same theorem, as a step that an author stated. The mark is a rule with nothing to do."""
    return theorem if is_marked(theorem) else Theorem("modus_ponens", (theorem,))


def is_marked(theorem: Theorem) -> bool:
    return theorem.rule == "modus_ponens" and len(theorem.premises) == 1


def is_part_of_step(theorem: Theorem) -> bool:
    """Whether it is read off a conjunction that an author stated."""
    whole = unrenamed(theorem)
    while whole.rule == "conjunct":
        whole = whole.premises[0]
    return whole is not theorem and is_marked(whole)


def unmarked(theorem: Theorem) -> Theorem:
    while is_marked(theorem):
        theorem = theorem.premises[0]
    return theorem


def application(theorem: Theorem) -> Application:
    instantiation = None
    terms: list[Node] = []
    premises: list[Theorem] = []
    while theorem.rule in ("modus_ponens", "specialise", "instantiate") and not instantiation:
        if is_marked(theorem):
            break
        if theorem.rule == "modus_ponens":
            premises[:0] = theorem.premises[1:]
        elif theorem.rule == "specialise":
            terms[:0] = theorem.nodes
        else:
            instantiation = theorem
        theorem = theorem.premises[0]
    core, hypotheses = undischarged(theorem)
    if core.rule == "modus_ponens" and core.premises[0].rule in ("law", "axiom"):
        assumed = [x.conclusion for x in core.premises[1:] if x.rule == "assume"]
        if assumed == hypotheses and len(assumed) == len(core.premises) - 1:
            theorem = core.premises[0]  # an axiom that was wrapped up as a lemma
    return Application(theorem, instantiation, terms, premises)


def _clause(theorem: Theorem) -> str | None:
    """Which clause of an axiom on Lyapunov solutions this applies in full, if any."""
    use = application(theorem)
    if use.name not in SOLUTION_AXIOMS or theorem.conclusion.op == "implies":
        return None
    return str(use.schema.data[1].partition("/")[0])


def same_solution(algebra: Theorem) -> list[Theorem]:
    """The premises, if a = b because both are the solution of one Lyapunov equation."""
    unique = [premise for premise in algebra.premises if _clause(premise) == "unique"]
    match [sides(premise.conclusion) for premise in unique]:
        case [(a, first), (b, second)] if first is second and {a, b} == {*algebra.conclusion.args}:
            return [premise for step in unique for premise in application(step).premises]
    return []


def signed_solution(rewrite: Theorem) -> list[Theorem]:
    """If M has a sign as a Lyapunov solution: its equation, the stability, the source's sign."""
    equation, signed = rewrite.premises
    unique = [premise for premise in equation.premises if _clause(premise) == "unique"]
    if equation.rule != "algebra" or len(unique) != 1 or _clause(signed) not in ("psd", "pd"):
        return []
    if sides(unique[0].conclusion) != (*rewrite.conclusion.args, *signed.conclusion.args):
        return []
    return [application(unique[0]).premises[1], *application(signed).premises]


def zero_sum(theorem: Theorem) -> tuple[Theorem, list[Theorem], list[Theorem]] | None:
    """If X = 0 is read off one term of a zero sum: that sum, its terms' signs, what cancelled."""
    cancelling = {basics.cancel_definite(side).conclusion for side in (True, False)}
    found = None
    cancelled: list[Theorem] = []
    while True:
        use = application(theorem.premises[0] if theorem.rule == "conjunct" else theorem)
        if use.schema.conclusion is basics.summands_vanish().conclusion and len(use.premises) == 3:
            *signs, theorem = use.premises
            found = theorem, signs, cancelled
        elif found:
            return found
        elif use.schema.conclusion in cancelling and len(use.premises) == 2:
            definite, theorem = use.premises
            cancelled.append(definite)
        elif use.schema.conclusion is basics.trace_kernel().conclusion and len(use.premises) == 3:
            theorem = use.premises[-1]
        elif theorem.rule == "algebra" and len(used := essential(theorem)) == 1:
            (theorem,) = used
        else:
            return None


def essential(algebra: Theorem) -> list[Theorem]:
    """The equations and symmetries that an identity needs, as the kernel judges it.

    The search reduces both sides by all that it knows, and much of that cancels.
    """
    goal, combination = algebra.nodes

    def follows(premises: Sequence[Theorem], vanishing: Node) -> bool:
        try:
            return bool(Theorem("algebra", premises, (goal, vanishing)))
        except KernelError:
            return False

    kept, zero = list(algebra.premises), build.zeros(combination.rows, combination.cols)
    combination = zero if follows(kept, zero) else combination
    for premise in algebra.premises:
        is_stated = premise.conclusion.op == "symmetric" and premise.rule == "assume"
        if is_stated and follows(others := [x for x in kept if x is not premise], combination):
            kept = others
    combined = set(subterms(combination))

    def is_used(formula: Node) -> bool:
        both = sides(formula)
        return build.sub(*both) in combined if both else formula.op == "symmetric"

    return [premise for premise in kept if is_used(premise.conclusion)]


def states_symmetry(formula: Node) -> bool:
    return formula.op == "symmetric" or equated_to_transpose(formula) is not None


def read_alike(first: Node, second: Node) -> bool:
    """Whether two trees differ only in what printing hides, as K − t G and K + (−t) G do."""
    first, second = unnamed(first), unnamed(second)
    return first.free == second.free and printing.text(first) == printing.text(second)


def only_respells(formula: Node) -> bool:
    both = sides(formula)
    return both is not None and not is_definedness(formula) and read_alike(*both)


def is_obvious(formula: Node, is_conditional: bool) -> bool:
    """Whether it says only that a ≥ a, or compares two numbers on no hypothesis."""
    if not (term := operand(formula, *SIGNS)):
        return False
    if formula.op == "psd" and (both := difference(term)) and both[0] is both[1]:
        return True
    is_numeric = all(x.op in ("number", "add", "neg", "scale") for x in subterms(term))
    return is_numeric and not is_conditional


def is_rearranged(equation: Node, other: Node) -> bool:
    """Whether a = b was only turned into b = a or into a − b = 0."""
    if not ((new := sides(equation)) and (old := sides(other))):
        return False
    return new == old[::-1] or (is_zero(new[1]) and new[0] is build.sub(*old))


def undischarged(theorem: Theorem, most: int = sys.maxsize) -> tuple[Theorem, list[Node]]:
    hypotheses: list[Node] = []
    while theorem.rule == "discharge" and len(hypotheses) < most:
        hypotheses.append(theorem.nodes[0])
        theorem = theorem.premises[0]
    return theorem, hypotheses


def unrenamed(theorem: Theorem) -> Theorem:
    """The theorem before a step that only renames its bound variables."""
    is_single = theorem.rule == "modus_ponens" and len(theorem.premises) == 2
    renames = is_single and same(theorem.premises[1].conclusion, theorem.conclusion)
    return theorem.premises[1] if renames else theorem


def with_layers(theorem: Theorem) -> list[Theorem]:
    layers = [theorem]
    while layers[-1].rule == "discharge":
        layers.append(layers[-1].premises[0])
    return layers


def case_split(theorem: Theorem) -> list[tuple[Node, Theorem]] | None:
    """The two cases and their proofs, if this is the contradiction that joins a case split."""
    denial = build.negation(theorem.conclusion)

    def opposed(step: Theorem) -> Theorem | None:
        applies = step.rule == "modus_ponens" and step.premises[0].conclusion is denial
        return step.premises[1] if applies and not is_marked(step) else None

    again = opposed(theorem.premises[0])
    rules = [x.rule for x in (again, *again.premises)] if again else []
    if not again or rules != ["modus_ponens", "discharge", "discharge"]:
        return None
    if_not, not_case = again.premises
    if_so = opposed(not_case.premises[0])
    if not if_so or denial in if_so.hypotheses | if_not.hypotheses:
        return None
    return [(not_case.nodes[0], if_so), (if_not.nodes[0], if_not.premises[0])]
