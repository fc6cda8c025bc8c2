"""How a statement of the ledger, or a user's own claim, is displayed."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterable, Mapping
from typing import Any

from markupsafe import Markup

from schurly.html import parts
from theory.explanation.document import REFERENCE, ProofStep, Sentence, plain, reference
from theory.language.printing import latex_name

Row = Any
Ledger = Mapping[str, Row]

LONG_STATEMENT = 1200
"""Characters of LaTeX beyond which a statement is left for the browser to typeset."""

FEW_HYPOTHESES = 6

ROW_LINK = re.compile(r'<a data-row="([^"]*)">')
"""What `row_link` writes. It has no target in Jupyter; the site gives it one."""

_ID = re.compile(r"(\w[\w-]*(?:\.[\w-]+)+|\w+(?:-\w+)+)")


def assumed_in_coq(row: Row) -> list[str] | None:
    """The axioms that Coq had to assume for the row's proof; None if it has not accepted it."""
    from theory.coq.marks import assumed

    return assumed(row.entry)


def load_ledger() -> Ledger:
    from theory.paper import ledger

    return ledger()


def row_link(identifier: str, label: object = None) -> Markup:
    return Markup('<a data-row="{}">{}</a>').format(identifier, label or identifier)


def linked(text: str, ledger: Ledger) -> Markup:
    """Plain text, with the ledger ids in it as links."""
    return parts.join(*(row_link(word) if word in ledger else word for word in _ID.split(text)))


def axiom_id(name: str) -> str:
    return f"axiom.{name}"


def axiom_rows(names: Iterable[str], ledger: Ledger) -> list[Row]:
    return [row for name in sorted(names) if (row := ledger.get(axiom_id(name)))]


def card(title: object, status: str, *pieces: object, where: str = "") -> Markup:
    """A theorem box: a title, a badge for the status, and any pieces below them."""
    return Markup(
        '<div class="sy-card sy-{}"><div class="sy-head"><span><strong>{}</strong> {}</span>'
        "{}</div>{}</div>"
    ).format(
        parts.tone(status),
        title,
        Markup('<span class="sy-where">{}</span>').format(where) if where else "",
        parts.badge(status),
        parts.join(*pieces),
    )


def statement(row: Row, only: Container[str] | None = None, later: bool = False) -> Markup:
    """Hypotheses, conclusion and notation as separate formulas, so that they wrap to any width."""
    clauses = {label: x for label, x in row.clauses.items() if only is None or label in only}
    is_long = (
        later or sum(len(latex) for group in clauses.values() for latex in group) > LONG_STATEMENT
    )

    def clause(latex: str, is_last: bool) -> Markup:
        formula = parts.maths(latex + "," * (not is_last), True, meanwhile="…" * is_long)
        return Markup('<span class="sy-clause">{}</span>').format(formula)

    groups = [
        Markup('<dt>{}</dt><dd class="{}">{}</dd>').format(
            label,
            "sy-packed" if label in ("if", "where", "shapes") else "",
            parts.join(*(clause(latex, i == len(group)) for i, latex in enumerate(group, 1))),
        )
        for label, group in clauses.items()
    ]
    return Markup('<dl class="sy-statement">{}</dl>').format(parts.join(*groups))


def step(item: ProofStep, worded: Callable[[Sentence], Markup], key: str = "") -> Markup:
    """A line of a proof, with what the search filled in folded beneath it."""
    inner = [step(detail, worded, key) for detail in item.details]
    fold = parts.details(parts.count(len(inner), "detail"), steps(inner)) if inner else ""

    def link(found: re.Match[str]) -> str:
        template = Markup('<a class="sy-cite" href="#{}step-{}">{}</a>')
        return template.format(key, found[1], found[0])

    reason = REFERENCE.sub(link, str(worded(item.justification)))
    return Markup(
        '<li id="{0}"><a class="sy-number" href="#{0}">{1}</a>'
        '<div>{2}<span class="sy-reason">{3}</span></div>{4}</li>'
    ).format(
        f"{key}step-{item.label}",
        reference(item.label),
        parts.maths(item.latex, True, item.text),
        Markup(reason),
        fold,
    )


def steps(items: Iterable[Markup]) -> Markup:
    return Markup('<ol class="sy-steps">{}</ol>').format(parts.join(*items))


def proof_steps(row: Row, ledger: Ledger, key: str = "") -> list[Markup]:
    """`key` keeps the steps' anchors apart from those of other proofs on the page."""

    def worded(sentence: Sentence) -> Markup:
        return linked(plain(sentence), ledger)

    return [step(item, worded, key) for item in row.proof or ()]


def witness(values: Mapping[str, Any]) -> Markup:
    def assignment(name: str, value: Any) -> Markup:
        if isinstance(value, str):
            return Markup("<span>{} = {}</span>").format(parts.maths(latex_name(name)), value)
        formula = parts.maths(f"{latex_name(name)} = {parts.matrix(value)}")
        return Markup('<span class="sy-value">{}</span>').format(formula)

    return Markup('<div class="sy-values">{}</div>').format(
        parts.join(*(assignment(str(name), value) for name, value in values.items()))
    )


def axiom_list(row: Row, ledger: Ledger) -> Markup:
    def entry(name: str) -> Markup:
        axiom = ledger.get(axiom_id(name))
        return row_link(axiom.id, axiom.title) if axiom else parts.code(name)

    return parts.bullets(map(entry, sorted(row.axioms)))


def note(row: Row, ledger: Ledger) -> Markup:
    template = Markup('<p class="sy-note">{}</p>')
    return template.format(linked(row.note, ledger)) if row.note else Markup()


def refutation(row: Row, ledger: Ledger) -> Markup:
    pieces = []
    if row.witness:
        pieces += [_aside("Witness, in exact arithmetic:"), witness(row.witness)]
    if row.repair:
        repair = ledger[row.repair]
        pieces.append(
            _aside("Repair: ", row_link(repair.id, repair.title), " ", parts.badge(repair.status))
        )
    return parts.join(*pieces)


def as_printed(row: Row, later: bool = False) -> Markup:
    """What a refuted row claims, with its hypotheses folded away if they are many.

    `later` leaves it for the browser to typeset.
    """
    if len(row.clauses.get("if", ())) <= FEW_HYPOTHESES:
        return parts.join(_aside("The claim, which is false:"), statement(row, later=later))
    return parts.join(
        _aside("The conclusion of the claim, which is false:"),
        statement(row, only=("then", "where"), later=later),
        parts.details("Formal statement", statement(row, later=later)),
    )


def row_card(row: Row, ledger: Ledger, with_steps: bool = False, brief: bool = False) -> Markup:
    pieces = [note(row, ledger), refutation(row, ledger)]
    if row.status == "refuted":
        pieces.insert(0, as_printed(row))
    elif brief:
        pieces.append(parts.details("Formal statement", statement(row)))
    else:
        pieces.insert(0, statement(row))
    if with_steps and (proof := proof_steps(row, ledger, f"{row.id}-")):
        pieces.append(steps(proof))
    entry = parts.join("Ledger entry ", row_link(row.id))
    if row.axioms and row.status != "axiom":
        summary = f"Rests on {parts.count(len(row.axioms), 'axiom')}"
        pieces += [parts.details(summary, axiom_list(row, ledger)), _aside(entry)]
    else:
        pieces.append(_aside("Rests on no axioms. " * (row.status == "proved"), entry))
    return card(row.title, row.status, *pieces, where=f"Paper: {row.where}" * bool(row.listing))


def _aside(*pieces: object) -> Markup:
    return Markup('<p class="sy-links">{}</p>').format(parts.join(*pieces))
