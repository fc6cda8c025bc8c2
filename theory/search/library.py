"""The stored lemmas. The kernel replays each when it is first used, so a bad file proves nothing.

A file of `theory/lemmas/proofs/` has two lines of JSON for each lemma: its statement, which is
read at once, and its steps. A step may be the name of another lemma.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from theory.kernel.syntax import Node, subterms
from theory.kernel.theorem import Theorem
from theory.search import logic

FOLDER = Path(__file__).parents[1] / "lemmas" / "proofs"

_replayed: dict[Theorem, str] = {}


@dataclass(frozen=True)
class StoredLemma:
    name: str
    subject: str
    about: str
    roles: Sequence[str]  # how the search may use it unasked
    operators: Sequence[str]  # all that occur in the statement
    cites: Sequence[str]
    formulas: Any
    steps: str

    @cached_property
    def _statement(self) -> list[Node]:
        table, positions = self.formulas
        nodes = _nodes(table)
        return [nodes[k] for k in positions]

    @property
    def given(self) -> list[Node]:
        return self._statement[:-1]

    @property
    def goal(self) -> Node:
        return self._statement[-1]

    @cached_property
    def theorem(self) -> Theorem:
        """The goal, with the given formulas as hypotheses."""
        table, rows = json.loads(self.steps)
        nodes, done = _nodes(table), list[Theorem]()
        for row in rows:
            if isinstance(row, str):
                done.append(lemmas()[row].theorem)
            else:
                rule, premises, args, data = row
                parts = [done[k] for k in premises], [nodes[k] for k in args]
                done.append(Theorem(rule, *parts, _tuples(data)))
        _replayed.setdefault(done[-1], self.name)
        return done[-1]

    @cached_property
    def schema(self) -> Theorem:
        """The lemma as one implication, for `Context.use` and `logic.apply`."""
        return logic.discharge(self.theorem, *self.given)

    def lines(self) -> str:
        fields = self.name, self.about, self.roles, self.operators, self.cites, self.formulas
        return f"{_json(fields)}\n{self.steps}\n"


@cache
def lemmas() -> dict[str, StoredLemma]:
    found = {}
    for path in sorted(FOLDER.glob("*.jsonl")):
        lines = path.read_text(encoding="utf-8").splitlines()
        for statement, steps in zip(lines[::2], lines[1::2], strict=True):
            name, *fields = json.loads(statement)
            found[name] = StoredLemma(name, path.stem, *[*fields, steps])
    return found


def schema(name: str) -> Theorem:
    return lemmas()[name].schema


def name_of(theorem: Theorem) -> str | None:
    """The lemma that a theorem states, wherever its steps came from."""
    for lemma in _by_operators().get(_operators([theorem.conclusion, *theorem.hypotheses]), ()):
        if lemma.goal is theorem.conclusion and set(lemma.given) == theorem.hypotheses:
            return lemma.name
    return None


@cache
def _by_operators() -> dict[tuple[str, ...], list[StoredLemma]]:
    groups: dict[tuple[str, ...], list[StoredLemma]] = {}
    for lemma in lemmas().values():
        groups.setdefault(tuple(lemma.operators), []).append(lemma)
    return groups


def recorded(
    name: str, subject: str, about: str, roles: Sequence[str], given: Sequence[Node], proof: Theorem
) -> StoredLemma:
    """A new lemma, with the steps of the lemmas that it uses replaced by their names."""
    ordered: dict[Theorem, None] = {}
    stack = [(proof, False)]
    while stack:
        step, is_ready = stack.pop()
        if is_ready or step in _replayed:
            ordered[step] = None
        elif step not in ordered:
            stack += [(step, True), *((premise, False) for premise in reversed(step.premises))]
    table, place = _table(x for step in ordered if step not in _replayed for x in step.nodes)
    rows: dict[Any, int] = {}
    position: dict[Theorem, int] = {}
    for step in ordered:
        row = _replayed.get(step) or (
            step.rule,
            tuple(position[premise] for premise in step.premises),
            tuple(place[node] for node in step.nodes),
            step.data,
        )
        position[step] = rows.setdefault(row, len(rows))
    statement = [*given, proof.conclusion]
    formulas, place = _table(statement)
    return StoredLemma(
        name,
        subject,
        about,
        list(roles),
        _operators(statement),
        sorted(row for row in rows if isinstance(row, str)),
        (formulas, [place[formula] for formula in statement]),
        _json([table, list(rows)[: position[proof] + 1]]),
    )


def _operators(formulas: Iterable[Node]) -> tuple[str, ...]:
    return tuple(sorted({node.op for node in subterms(*formulas)}))


def _table(roots: Iterable[Node]) -> tuple[list[Any], dict[Node, int]]:
    place = {node: k for k, node in enumerate(subterms(*roots))}
    return [(node.op, [place[arg] for arg in node.args], node.data) for node in place], place


def _nodes(table: Iterable[Any]) -> list[Node]:
    nodes: list[Node] = []
    for op, args, data in table:
        nodes.append(Node(op, [nodes[k] for k in args], _tuples(data)))
    return nodes


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list | tuple) else value


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
