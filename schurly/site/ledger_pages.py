"""The ledger with its errata, the dependency graph, and a page for each statement."""

from __future__ import annotations

import collections
import html
import re
from collections.abc import Collection, Iterator

from markupsafe import Markup

from schurly.html import assets, formulas, parts, statements
from schurly.html.statements import Ledger, Row
from schurly.site import graph
from schurly.site.page import Page

PROOF_BYTES = 400_000
"""A proof that is longer than this continues on further pages."""

STATUSES = ("proved", "refuted", "unknown", "definition", "axiom")
# By the first word of an id, for the sections that have no title.
_GROUPS = {
    "problem": "The general theorems",
    "theorem": "The general theorems",
    "assumption": "The general theorems",
    "lqr": "Continuous LQR",
    "remark": "Continuous LQR",
    "dlqr": "Discrete LQR",
    "l2": "The L2 gain",
    "sls": "System level synthesis",
    "markov": "Markov jump LQR",
    "dissipativity": "Dissipativity",
    "qi": "Quadratic invariance",
    "output": "Output feedback",
    "lemma": "Lemmas",
    "axiom": "Axioms",
}


def proof_path(identifier: str, part: int = 1) -> str:
    name = re.sub(r"[^A-Za-z0-9.-]", lambda found: f"_{ord(found[0]):x}_", identifier)
    return f"proofs/{name}{f'_part{part}' * (part > 1)}.html"


def pages(ledger: Ledger) -> list[Page]:
    uses = {key: _uses(row, ledger) for key, row in ledger.items()}
    groups = _groups(ledger)
    proofs = [page for row in ledger.values() for page in _proof_pages(row, ledger, uses)]
    return [_ledger_page(ledger, groups), _graph_page(ledger, groups, uses), *proofs]


def _uses(row: Row, ledger: Ledger) -> list[str]:
    """The rows that a proof cites, and the axioms that it does not get through them."""
    cited = [key for key in row.dependencies if key in ledger]
    own = set(row.axioms).difference(*(ledger[key].axioms for key in cited))
    axioms = [axiom.id for axiom in statements.axiom_rows(own, ledger) if axiom is not row]
    return list(dict.fromkeys([*cited, *axioms]))


def _groups(ledger: Ledger) -> dict[str, list[Row]]:
    *families, axioms = _GROUPS.values()
    titled = [row.group for row in ledger.values() if row.group]
    groups: dict[str, list[Row]] = {title: [] for title in (*families, *titled, axioms)}
    title = next(iter(groups))
    for row in ledger.values():
        # A row whose id names no family belongs with the row before it.
        title = row.group or _GROUPS.get(re.split(r"[.-]", row.id)[0], title)
        groups[title].append(row)
    return {title: rows for title, rows in groups.items() if rows}


def _slug(title: str) -> str:
    return re.sub(r"\W+", "-", title).lower()


def _sections(titles: list[str]) -> list[tuple[str, str]]:
    return [(_slug(title), html.escape(title)) for title in titles]


def _filled(template: str, ledger: Ledger, **values: object) -> str:
    return assets.fill(template, ledger=ledger, statements=statements, slug=_slug, **values)


def _ledger_page(ledger: Ledger, groups: dict[str, list[Row]]) -> Page:
    counts = collections.Counter(row.status for row in ledger.values())
    tally = [(status, counts[status]) for status in STATUSES if counts[status]]
    errata = [row for row in ledger.values() if row.status == "refuted"]
    body = _filled("ledger.html", ledger, groups=groups, tally=tally, errata=errata)
    return Page(
        "ledger.html",
        "The ledger",
        "The ledger",
        formulas.typeset(body, has_script=True),
        eyebrow="What is proved",
        summary=parts.join(
            *(Markup("<span>{} {}</span>").format(n, parts.badge(status)) for status, n in tally)
        ),
        sections=_sections([*groups, *["Errata"] * bool(errata)]),
        passages=[("", "", "Every statement of the paper with its status.", "")]
        + [("errata", "Errata", "What is false as printed, and why.", "")] * bool(errata),
    )


def _graph_page(ledger: Ledger, groups: dict[str, list[Row]], uses: graph.Edges) -> Page:
    # With their many arrows, axioms would hide the structure, so they stand below each drawing.
    uses = {key: [u for u in used if ledger[u].status != "axiom"] for key, used in uses.items()}
    drawings = {}
    for title, rows in groups.items():
        own = [row.id for row in rows if row.status != "axiom"]
        if not own:
            continue
        edges: dict[str, Collection[str]] = {key: uses[key] for key in own}
        edges |= {used: [] for key in own for used in uses[key] if used not in edges}
        used = {key for keys in edges.values() for key in keys}
        connected = {key: keys for key, keys in edges.items() if keys or key in used}
        drawings[title] = (
            graph.draw(connected, ledger, own, title) if connected else "",
            [ledger[key] for key in own if key not in connected],
            statements.axiom_rows({name for row in rows for name in row.axioms}, ledger),
        )
    return Page(
        "graph.html",
        "Dependency graph",
        "Dependency graph",
        _filled("graph.html", ledger, drawings=drawings, statuses=STATUSES),
        eyebrow="What is proved",
        sections=_sections(list(drawings)),
        passages=[("", "", "Which statement rests on which.", "")],
    )


def _split(steps: list[Markup]) -> Iterator[list[Markup]]:
    part: list[Markup] = []
    size = 0
    for step in steps:
        if part and size + len(step) > PROOF_BYTES:
            yield part
            part, size = [], 0
        part.append(step)
        size += len(step)
    yield part


def _across(steps: Markup, row: Row, part: int, part_of: dict[str, int]) -> Markup:
    """Lead the links to steps in other parts of a proof to their pages."""

    def link(found: re.Match[str]) -> str:
        other = part_of[found[1]]
        return found[0] if other == part else f'href="../{proof_path(row.id, other)}#{found[1]}"'

    return Markup(re.sub(r'href="#([^"]*)"', link, steps))


def _proof_pages(row: Row, ledger: Ledger, uses: graph.Edges) -> Iterator[Page]:
    resting = [x for x in ledger.values() if row.id in map(statements.axiom_id, x.axioms)]
    users = [key for key in ledger if row.id in uses[key]]
    around: dict[str, Collection[str]] = {key: [] for key in uses[row.id]}
    around[row.id] = uses[row.id]
    around |= {key: [row.id] for key in users if row.status != "axiom"}
    proof = list(_split(statements.proof_steps(row, ledger)))
    statement = statements.statement(row)
    part_of = {
        anchor: number
        for number, steps in enumerate(proof, start=1)
        for anchor in re.findall(r'<li id="([^"]*)"', "".join(steps))
    }
    for number, steps in enumerate(proof, start=1):
        body = _filled(
            "proof.html",
            ledger,
            row=row,
            steps=_across(statements.steps(steps), row, number, part_of) if steps else "",
            statement=statement,
            part=number,
            part_paths=["../" + proof_path(row.id, i + 1) for i in range(len(proof))],
            axioms=[] if row.status == "axiom" else row.axioms,
            drawing=graph.draw(around, ledger, [row.id], row.title) if len(around) > 1 else "",
            repaired=[other for other in ledger.values() if other.repair == row.id],
            resting=[other for other in resting if other is not row],
        )
        text = f"{row.id} {row.status}. {row.where}. {row.note or ''}"
        yield Page(
            proof_path(row.id, number),
            row.title,
            html.escape(row.title),
            formulas.typeset(body, has_script=True),
            eyebrow="A refuted claim · " * (row.status == "refuted") + (row.where or "The ledger"),
            passages=[("", "", text, "")] * (number == 1),
        )
