"""What there is to say about a verdict, in each of its states."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from flint import fmpq

from theory.explanation.characters import tex_text
from theory.explanation.document import (
    Block,
    Field,
    Headline,
    Maths,
    ProofStep,
    Sentence,
    Steps,
    as_text,
    equated,
    exact,
    listed,
)
from theory.explanation.failure import failure
from theory.explanation.statement import ShownStatement
from theory.kernel import build
from theory.kernel.exact import Instance
from theory.kernel.substitution import same
from theory.kernel.syntax import Node, dimensions
from theory.language import printing


def _value(value: Any) -> Maths:
    if isinstance(value, list):
        terms = [*map(_value, value)]
        text, latex = ", ".join(x.text for x in terms), r",\ ".join(x.latex for x in terms)
        return Maths(f"({text}, …)", rf"\left({latex},\ \dots\right)")
    if isinstance(value, str):
        return Maths(value, rf"\text{{{tex_text(value)}}}")
    return exact(value)


def assignments(values: Mapping[str, Any]) -> list[Sentence]:
    """Exact values by name. Those that are single numbers share a line."""
    shown = [equated(Maths(x, printing.latex_name(x)), _value(v)) for x, v in values.items()]
    numbers = [[x] for x in shown if not x.text.endswith(("]", "…)"))]
    matrices: list[Sentence] = [[x] for x in shown if x.text.endswith(("]", "…)"))]
    return [listed(numbers, ", "), *matrices] if numbers else matrices


def axiom_field(axioms: tuple[str, ...] | list[str]) -> Field:
    return Field("axioms", [[", ".join(axioms) or "none"]])


def _headline(outcome: str, statement: ShownStatement) -> Headline:
    return Headline(outcome, [statement.show(statement.goal)])


def _beside(statement: ShownStatement, formula: Node) -> Maths:
    """A formula with variables of its own is written out: the statement's names may clash."""
    if not formula.free.issubset(statement.variables):
        statement = ShownStatement((), formula, abbreviate=False)
    return statement.show(formula)


def unknown(statement: ShownStatement, left: Node | None, tried: str) -> list[Block]:
    return [
        _headline("unknown", statement),
        *statement.fields(),
        Field("left", [[_beside(statement, left) if left else "the goal itself"]]),
        Field("tried", [[tried]] * bool(tried)),
    ]


def proved(
    statement: ShownStatement,
    contradictory: bool,
    axioms: tuple[str, ...],
    proof: Sequence[ProofStep],
    unused: Sequence[Node] = (),
) -> list[Block]:
    """A proof of the goal, or of a contradiction between the hypotheses."""
    headline = _headline("contradictory" if contradictory else "proved", statement)
    found: list[Block] = [headline, *statement.fields(numbered=bool(proof))]
    if contradictory:
        found.append(
            Field("but", [["no matrices meet these hypotheses, so the claim says nothing"]])
        )
    found += [Field("unused", [[statement.show(x)] for x in unused]), axiom_field(axioms)]
    if proof:
        title = "The contradiction" if contradictory else "Proof"
        found.append(Steps(title, [*proof[len(statement.given) :]]))
    return found


def in_progress(outer: Sequence[Node], given: Sequence[Node], facts: Sequence[Node]) -> list[Block]:
    """A proof that is not closed yet. An inner one also knows the facts of the `outer` one."""
    facts = list(dict.fromkeys(facts))
    statement = ShownStatement([*outer, *given, *facts], build.conjunction())

    def field(label: str, formulas: Sequence[Node]) -> Field:
        return Field(label, [[statement.show(formula)] for formula in formulas])

    return [
        Headline("open", [f"a proof with {len(facts)} fact{'s' * (len(facts) != 1)} so far"]),
        field("known", outer),
        field("suppose" if outer else "given", given),
        field("shown", facts),
        Field("where", statement.definitions),
    ]


def failed_step(
    goal: Node | None, owner: str, left: Node | None, seconds: float | None, is_restricted: bool
) -> str:
    """Why a step failed, and what to try. The goal may be a hypothesis of something, its `owner`.

    `seconds` is the time limit, if the step ran into it.
    """
    left = None if left is build.FALSE or (goal and left and same(left, goal)) else left
    parts = [node for node in (goal, left) if node]
    statement = ShownStatement(parts, build.conjunction())
    texts = [statement.show(node).text for node in parts]
    what = texts[0] if goal else f"that the terms given to {owner} are defined"
    first = f"could not show {what}" + f", a hypothesis of {owner}" * bool(goal and owner)
    first += f"; time ran out after {seconds:g} s" if seconds else ""
    if left:
        remainder = "the smallest goal that resisted" if seconds else "this is left"
        first += f"; {remainder}: {texts[-1]}"
    advice = ["add a hypothesis or an earlier step that gives it"]
    advice += ["add the facts that it needs to using=[...]"] * is_restricted
    if seconds:
        advice = ["split the step", "allow more seconds"]
        advice += ["name the facts that it needs with using=[...]"] * (not is_restricted)
    hint = "".join(listed(([x] for x in advice), " or "))
    rest = as_text([Field("where", statement.definitions), Field("next", [[hint]])])
    return f"{first}\n{rest}"


def refuted(
    statement: ShownStatement,
    instance: Instance,
    values: Mapping[str, Any],
    repair: ShownStatement | None,
) -> list[Block]:
    given, where, shapes = statement.fields()
    sizes = {name: fmpq(instance.sizes[name]) for name in dimensions(*statement.formulas)}
    found: list[Block] = [
        _headline("refuted", statement),
        given,
        where,
        # The values show their shapes, but a repair is a theorem.
        *[shapes] * bool(repair and repair.needs_shapes),
        Field("at", assignments(sizes) + assignments(values)),
        Field("but", failure(statement.goal, instance, statement.show)),
    ]
    if repair:
        lacking = listed([statement.show(x)] for x in repair.given[len(statement.given) :])
        found.append(Field("repair", [["it is proved if also ", *lacking]]))
    return found
