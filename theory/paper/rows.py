"""A row of the ledger: a listing, with what the kernel finds when it replays the certificate."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from theory.anatomy import denied, operands, quantified
from theory.explanation.displayed import Displayed
from theory.explanation.document import (
    Block,
    Field,
    Headline,
    ProofStep,
    Steps,
    as_text,
    references,
)
from theory.explanation.proofs import checked, cite_as, numbered
from theory.explanation.statement import ShownStatement
from theory.explanation.wording import AXIOM_TITLES
from theory.kernel import build
from theory.kernel.axioms import AXIOMS
from theory.kernel.certificate import Entry
from theory.kernel.syntax import KernelError, Node
from theory.kernel.theorem import Theorem
from theory.language import printing
from theory.paper.catalogue import Listing, Section
from theory.proving.display import assignments, axiom_field
from theory.proving.storing import replay
from theory.proving.verdict import Verdict, witness_values
from theory.search.counterexample import is_concrete

CERTIFICATES = Path(__file__).parent / "certificates"
INSTANCE = " (an instance of its hypotheses)"


@dataclass(frozen=True)
class Certificate:
    """A file of stored proofs, which is replayed when it is first read."""

    path: Path

    @cached_property
    def _replay(self) -> tuple[Mapping[str, Entry], str]:
        try:
            return {entry.name: entry for entry in replay(self.path)}, ""
        except (KernelError, OSError) as error:
            return {}, f"{self.path.name} does not replay ({error})"

    @property
    def entries(self) -> Mapping[str, Entry]:
        return self._replay[0]

    @property
    def fault(self) -> str:
        return self._replay[1]


@cache
def shipped(section: str) -> Certificate:
    return Certificate(CERTIFICATES / f"{section}.json")


def replayed(section: str) -> Mapping[str, Entry]:
    return shipped(section).entries


def denied_claim(entry: Entry) -> tuple[tuple[Node, ...], Node] | None:
    """The hypotheses and conclusion of the claim that a theorem shows to be false, if any."""
    _, body = quantified(entry.theorem.conclusion, "exists")
    *given, last = operands(body, "and") or (body,)
    claim = None if entry.given else denied(last)
    return (tuple(given), claim) if claim else None


@dataclass(frozen=True, repr=False)
class Row(Displayed):
    id: str
    where: str
    title: str
    note: str
    listing: Listing | None = None  # None for an axiom
    certificate: Certificate | None = None
    group: str = ""  # the title of its section
    failure: str = ""  # why the search did not settle it

    @property
    def _stored(self) -> Mapping[str, Entry]:
        is_argued = self.listing and self.listing.argument and not self.failure
        return self.certificate.entries if self.certificate and is_argued else {}

    @property
    def entry(self) -> Entry | None:
        return self._stored.get(self.id)

    @property
    def theorem(self) -> Theorem | None:
        return self.entry.theorem if self.entry else None

    @property
    def status(self) -> str:
        if self.listing is None:
            return "axiom"
        if self.listing.kind == "definition":
            return "definition"
        if self.entry and self.listing.kind == "erratum":
            return "refuted" if denied_claim(self.entry) else "unknown"
        return "proved" if self.entry else "unknown"

    @property
    def fault(self) -> str:
        """Why the row is unknown, if it is."""
        if self.status != "unknown" or self.certificate is None:
            return ""
        return self.failure or self.certificate.fault or f"{self.certificate.path.name} lacks it"

    @cached_property
    def statement(self) -> tuple[tuple[Node, ...], Node]:
        """The hypotheses and the conclusion; for a refuted row, those of the false claim."""
        if self.listing is None:
            clauses = AXIOMS[self.id.removeprefix("axiom.")].clauses
            shown = [
                clause for name, clause in clauses.items() if "/" not in name or name.endswith("/2")
            ]
            return (), shown[0] if len(shown) == 1 else build.conjunction(*shown)
        if self.entry is None:
            nodes = [formula.node for formula in self.listing.formulas]
            return (), nodes[0] if len(nodes) == 1 else build.conjunction(*nodes)
        refuted = denied_claim(self.entry) if self.status == "refuted" else None
        return refuted or (self.entry.given, self.entry.theorem.conclusion)

    @cached_property
    def _statement(self) -> ShownStatement:
        return ShownStatement(*self.statement)

    @property
    def _is_stated(self) -> bool:
        return self.statement[1] is not build.conjunction()

    @property
    def hypotheses(self) -> list[str]:
        """Like the conclusion, these are spelled out in full."""
        return [printing.text(node, self._statement.formulas) for node in self.statement[0]]

    @property
    def conclusion(self) -> str:
        return printing.text(self.statement[1], self._statement.formulas) if self._is_stated else ""

    @property
    def shapes(self) -> list[str]:
        return [line.text for line in self._statement.shape_lines]

    @property
    def clauses(self) -> dict[str, list[str]]:
        return self._statement.clauses if self._is_stated else {}

    @property
    def axioms(self) -> list[str]:
        return sorted(self.theorem.axioms) if self.theorem else []

    @cached_property
    def cited(self) -> dict[Theorem, str]:
        """The other rows that the proof uses directly, by their theorems."""
        if not (self.listing and self.theorem):
            return {}
        entries = self._stored.values()
        names = {
            e.theorem: e.name
            for e in entries
            if e.theorem is not self.theorem and INSTANCE not in e.name
        }
        found, seen, waiting = {}, set(), list(self.theorem.premises)
        while waiting:
            if (step := waiting.pop()) in names:
                found[step] = names[step]
            elif step not in seen:
                seen.add(step)
                waiting += step.premises
        return found

    @property
    def dependencies(self) -> list[str]:
        return sorted(self.cited.values())

    @property
    def repair(self) -> str | None:
        return self.listing.repair if self.listing else None

    @property
    def kept(self) -> Mapping[str, str]:
        """Why each needless hypothesis is kept. Rows may share a listing's reasons."""
        reasons = self.listing.kept if self.listing else {}
        return (
            {text: reasons[text] for text in self.hypotheses if text in reasons} if reasons else {}
        )

    @property
    def witness(self) -> dict[str, Any] | None:
        """The exact values that settle a refuted or existential statement."""
        return (witness_values(self.theorem) or None) if self.theorem else None

    @property
    def is_fully_evaluable(self) -> bool:
        """Whether `instance` can speak for every hypothesis."""
        return all(map(is_concrete, self.statement[0]))

    @property
    def instance(self) -> dict[str, Any] | None:
        """Exact values that meet the hypotheses, which shows that the theorem is not vacuous."""
        entry = self._stored.get(self.id + INSTANCE)
        return witness_values(entry.theorem) if entry else None

    @property
    def verdict(self) -> Verdict:
        """The row as a lemma, to cite in a proof of your own."""
        if self.status != "proved":
            raise ValueError(f"only a proved row can be cited, and {self.id} is {self.status}")
        given, goal = self.statement
        assert self.theorem is not None
        cite_as(self.id, goal, self.theorem.hypotheses)
        return Verdict.of(self.theorem, given)

    @cached_property
    def proof(self) -> list[ProofStep]:
        """The hypotheses, then the argument; for a refuted row, the argument that it is false."""
        if self.theorem is None or self.status == "unknown":
            return []
        if self.status == "refuted" and self.theorem.rule == "witness":
            return checked(self.theorem)
        given = self.entry.given if self.entry else ()
        return numbered(self.theorem, self._statement, self.cited, given)

    def blocks(self) -> list[Block]:
        statement, given = self._statement, self.entry.given if self.entry else ()
        found: list[Block] = [
            Headline(self.status, [f"{self.id}, {self.title}"]),
            Field("in", [[self.where]] * bool(self.listing)),
            Field("note", [[self.note]] * bool(self.note)),
        ]
        if self._is_stated:
            hypotheses, where, shapes = statement.fields(numbered=bool(given), shapes=True)
            label = "claims" if self.status == "refuted" else "then" if given else "states"
            found += [hypotheses, Field(label, statement.conclusions), where, shapes]
        kept: dict[str, list[int]] = {}
        for hypothesis, why in self.kept.items():
            kept.setdefault(why, []).append(self.hypotheses.index(hypothesis) + 1)
        found += [
            Field("kept", [[f"{references(numbers)}: {why}"] for why, numbers in kept.items()]),
            Field("witness", assignments(self.witness or {})),
            Field("repair", [[self.repair]] if self.repair else []),
            Field("uses", [[", ".join(self.dependencies)]] * bool(self.dependencies)),
        ]
        if self.theorem:
            title = "Refutation" if self.status == "refuted" else "Proof"
            found += [axiom_field(self.axioms), Steps(title, self.proof[len(given) :])]
        return found

    def __repr__(self) -> str:
        return f"{self.id}: {self.status}"

    def __str__(self) -> str:
        return as_text(self.blocks())


def listed(
    parts: Iterable[tuple[Section, Certificate]], failures: Mapping[str, str] | None = None
) -> dict[str, Row]:
    """The rows of these sections by id, and after them the axioms."""
    rows: dict[str, Row] = {}
    for section, certificate in parts:
        for x in section.listings:
            if x.id in rows:
                raise ValueError(f"two statements have the id {x.id}")
            failure = (failures or {}).get(x.id, "")
            rows[x.id] = Row(x.id, x.where, x.title, x.note, x, certificate, section.title, failure)
    for name, axiom in AXIOMS.items():
        id = f"axiom.{name}"
        rows[id] = Row(id, "axiom", AXIOM_TITLES.get(name, name), axiom.statement)
    return rows
