"""A theorem's proof as numbered steps, in the notation of its statement."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from theory.anatomy import denied, name_of, occurrences, operands
from theory.explanation.argument import lines
from theory.explanation.document import (
    CONCLUSION,
    Maths,
    ProofStep,
    label_order,
    listed,
    maths,
    references,
)
from theory.explanation.failure import failure
from theory.explanation.folding import folded
from theory.explanation.lines import Bit, ProofLine
from theory.explanation.notation import Abbreviations, Name
from theory.explanation.statement import ShownStatement
from theory.kernel import build
from theory.kernel.syntax import SCALAR, VARIABLES, Node
from theory.kernel.theorem import Theorem
from theory.search import library
from theory.search.counterexample_theorem import witness_instance

# Theorems that a proof may cite by name, keyed by what they state.
_citable: dict[tuple[Node, frozenset[Node]], str] = {}
_LONG = 100
_SIGNS = {
    ("psd", False): (" ⪰ 0", r" \succeq 0"),
    ("pd", False): (" ≻ 0", r" \succ 0"),
    ("psd", True): (" ≥ 0", r" \geq 0"),
    ("pd", True): (" > 0", " > 0"),
}


def cite_as(name: str, conclusion: Node, hypotheses: frozenset[Node]) -> None:
    _citable.setdefault((conclusion, hypotheses), name)


def citation_name(theorem: Theorem) -> str | None:
    """How to cite a lemma of the library or a row of the ledger."""
    name = library.name_of(theorem)
    return f"lemmas.{name}" if name else _citable.get((theorem.conclusion, theorem.hypotheses))


def numbered(
    theorem: Theorem, statement: ShownStatement, names: Mapping[Theorem, str], given: Sequence[Node]
) -> list[ProofStep]:
    """The hypotheses `given`, then the proof. Theorems in `names` are only cited."""

    def namer(step: Theorem, is_applied: bool) -> str | None:
        if step in names:
            return names[step]
        is_root = (step.conclusion, step.hypotheses) == (theorem.conclusion, theorem.hypotheses)
        return citation_name(step) if is_applied and not is_root else None

    items = folded(lines(theorem, given, namer))
    main = [x for item in items[len(given) :] for x in _shown(item.line)]
    minor = [x for item in items for line in item.details for x in _shown(line)]
    outer, inner = statement.notation.extended(main, minor)
    labels: dict[ProofLine, int | str] = {}
    introduced = set(statement.defined)
    written: list[ProofStep] = []
    met = set(map(name_of, occurrences(VARIABLES, *statement.formulas)))
    # Beside a K_0, the terms of a sequence K are K[k], and so they stay in every step.
    indexed = [x for x in statement.variables if "_" in name_of(x)]

    def introduce(line: ProofLine, notation: Abbreviations, known: set[Name]) -> list[Maths]:
        new = [name for name in notation.needed(*_shown(line)) if name not in known]
        known.update(new)
        return list(map(notation.definition, new))

    def step(
        line: ProofLine, notation: Abbreviations, number: int, within: int | None = None
    ) -> ProofStep:
        def worded(bit: Bit) -> str | Maths:
            if isinstance(bit, Node):
                return Maths("I", "I") if bit.op == "eye" else maths(notation.short(bit), indexed)
            return bit if isinstance(bit, str) else references(labels[line] for line in bit)

        labels[line] = f"{within}.{number}" if within else number
        formula = maths(notation.short(_shown(line)[0]), indexed)
        if line is items[-1].line and line.formula.op == "and" and len(formula.text) > _LONG:
            formula = CONCLUSION
        if line.squares:
            formula = formula.then(*_SIGNS[line.formula.op, line.squares.shape == SCALAR])
        supposed = (labels[x] for x in line.support if x.kind == "supposition")
        under = tuple(sorted(supposed, key=label_order))
        new = sorted((x for x in line.formula.free if name_of(x) not in met), key=name_of)
        met.update(map(name_of, new))
        letters = listed([worded(x)] for x in new if line.kind != "choice")
        why = [*map(worded, line.reason)]
        return ProofStep(number, formula, why, under, within=within, arbitrary=letters)

    for line, details in items:
        if line.kind == "hypothesis":
            labels[line] = number = len(written) + 1
            written.append(ProofStep(number, statement.show(line.formula), ["hypothesis"]))
            continue
        for definition in introduce(line, outer, introduced):
            written.append(ProofStep(len(written) + 1, definition, ["notation"]))
        number, beneath, known = len(written) + 1, list[ProofStep](), set(introduced)
        seen = set(met)  # a folded line introduces nothing to the others
        for detail in details:
            for definition in introduce(detail, inner, known):
                beneath.append(ProofStep(len(beneath) + 1, definition, ["notation"], within=number))
            beneath.append(step(detail, inner, len(beneath) + 1, number))
        met.intersection_update(seen)
        written.append(replace(step(line, outer, number), details=tuple(beneath)))
    return written


def checked(witness: Theorem) -> list[ProofStep]:
    """Why a claim fails at the counterexample that a `witness` step has checked."""
    instance, body = witness_instance(witness)
    *given, denial = operands(body, "and")
    at = ShownStatement(given, denied(denial) or denial)
    found = [(at.show(formula), ["holds at the witness"]) for formula in given]
    defects = listed(failure(at.goal, instance, at.show), "; ")
    found.append((at.show(at.goal), ["fails there", ": " * bool(defects), *defects]))
    return [ProofStep(k, formula, why) for k, (formula, why) in enumerate(found, 1)]


def _shown(line: ProofLine) -> list[Node]:
    """What the line states, then the terms that its reason mentions."""
    formula = build.equal(*line.formula.args, line.squares) if line.squares else line.formula
    return [formula, *(bit for bit in line.reason if isinstance(bit, Node))]
