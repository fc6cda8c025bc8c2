"""A folder that Coq can check: the library, the proofs, the public theorems and a report."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any, NamedTuple

from theory.coq.axioms import Axioms
from theory.coq.names import comment, identifier
from theory.coq.notation import Unsupported
from theory.coq.statements import Statement
from theory.coq.steps import CoqLemmas
from theory.kernel.certificate import Entry
from theory.kernel.matrices import Undefined
from theory.kernel.syntax import KernelError

LIBRARY = Path(__file__).parent / "library"
ROOTS = {"library": "Schurly", "proofs": "Proofs", "theorems": "Theorems"}
AXIOMS = "proofs/Axioms.v"
MAX_SECONDS = 900  # of processor time, for one run of coqc
MAX_KILOBYTES = 3_900_000
PACKAGES = "coq libcoq-mathcomp-algebra-tactics libcoq-mathcomp-real-closed"
_UNDEFINED = "a term of this kind that has no value at an instance is not exported"
LONGEST_FILE = 2_500_000  # characters, unless one lemma is longer
_MARK = "# Written by `schurly export`."

_PLAIN = """From mathcomp Require Import all_ssreflect all_algebra mxtens.
From Schurly Require Import Notions Constants Rationals.
"""
_INNER = f"""From Coq Require Import QArith.
{_PLAIN}From Schurly Require Import Terms Rules Algebra Differentiate Plain Witness.
From Schurly Require Import Enclosures Systems.
Local Close Scope Q_scope.
Local Open Scope nat_scope.
"""
_FACTS = """From Coq Require Import Classical ClassicalEpsilon.
From Schurly Require Import Complete Definite Spectrum Stability MeanSquare Derivative Invariant.
From Schurly Require Import Frequency Moments Logarithm Operators Regulator Glue.
From Schurly Require Import Exponential Kronecker.
"""


class Line(NamedTuple):
    """What became of one theorem."""

    id: str
    coq: str | None  # its qualified name
    assumes: list[str]
    reason: str = ""  # why it was left out
    file: str = ""

    def as_json(self) -> dict[str, Any]:
        fields = {"id": self.id, "coq": self.coq, "assumes": self.assumes}
        return fields if self.coq else fields | {"reason": self.reason}


def library() -> dict[str, str]:
    return {f"library/{p.name}": p.read_text("utf-8") for p in sorted(LIBRARY.glob("*.v"))}


def requirements(files: Mapping[str, str]) -> dict[str, list[str]]:
    """The files that each file loads, with those first."""
    folders = {root: folder for folder, root in ROOTS.items()}
    line = re.compile(rf"^From ({'|'.join(folders)}) Require (?:Import )?([\w ]+)\.$", re.MULTILINE)
    graph = {
        path: [f"{folders[m[1]]}/{name}.v" for m in line.finditer(text) for name in m[2].split()]
        for path, text in files.items()
    }
    return {path: graph[path] for path in TopologicalSorter(graph).static_order()}


@contextmanager
def _deep_recursion() -> Iterator[None]:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, 10_000))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


@dataclass
class Project:
    report: list[Line] = field(default_factory=list)
    _files: dict[str, str] = field(default_factory=dict)
    _axioms: Axioms = field(default_factory=Axioms)
    _used: set[str] = field(default_factory=set)

    def add(self, name: str, entries: Sequence[Entry]) -> None:
        """Export the theorems of one certificate, or note why one cannot be."""
        taken = {Path(path).stem.lower() for path in (*self._files, AXIOMS)}
        module = identifier(name.replace("'", "_").capitalize(), start="File")
        while module.lower() in taken:
            module += "_2"
        with _deep_recursion():
            self._add(module, entries)

    def _add(self, module: str, entries: Sequence[Entry]) -> None:
        lemmas = CoqLemmas((entry.theorem for entry in entries), self._axioms)
        proofs, theorems, used = [], dict[str, str](), set[str]()
        for k, entry in enumerate(entries):
            label = entry.name
            try:
                lemma = lemmas.of_entry(f"claim_{k}", entry)
                plain = Statement(lemma.claim, abbreviate=True)
            except Undefined:
                self.report.append(Line(label, None, [], _UNDEFINED))
                continue
            except (Unsupported, KernelError) as error:
                self.report.append(Line(label, None, [], str(error)))
                continue
            except RecursionError:
                self.report.append(Line(label, None, [], "a term is nested too deeply to export"))
                continue
            name, statement = _theorem_name(label, module, theorems), plain.theorem(lemma)
            proofs.append(
                f"Local Open Scope ring_scope.\nLemma plain_{k} : forall{statement}.\n"
                f"Local Close Scope ring_scope.\nProof.\n{plain.proof_from(lemma)}\nQed.\n"
            )
            theorems[name] = (
                f"{comment(label)}\nTheorem {name} : forall{statement}.\n"
                f"Proof. exact @plain_{k}. Qed.\n"
            )
            used |= _closure(lemma.name, lemmas.uses)
            assumes = sorted({need.axiom for need in lemma.needs} - {""})
            self.report.append(
                Line(label, f"Theorems.{module}.{name}", assumes, "", f"theorems/{module}.v")
            )
        if not theorems:
            return
        self._used |= used
        steps = [text for name, text in lemmas.texts.items() if name in used]
        loads = "From Proofs Require Import Axioms.\n"
        *earlier, last = _parts([*steps, *proofs])
        head = _INNER + loads
        for k, part in enumerate(earlier, 1):
            self._files[f"proofs/{module}_Part{k}.v"] = "\n".join([head, *part])
            head += f"From Proofs Require Import {module}_Part{k}.\n"
        self._files[f"proofs/{module}.v"] = "\n".join([head, *last])
        audit = "".join(f"\n  let _ := @{name} in" for name in theorems)
        self._files[f"theorems/{module}.v"] = "\n".join(
            [
                f"{_PLAIN}{head.removeprefix(_INNER)}From Proofs Require Import {module}.",
                "Local Open Scope ring_scope.\n",
                *theorems.values(),
                f"Definition all_theorems :={audit} tt.\nPrint Assumptions all_theorems.\n",
            ]
        )

    def sources(self) -> dict[str, str]:
        """The Coq files that are not the library's."""
        axioms = [text for name, text in self._axioms.texts.items() if name in self._used]
        theories = "Import Order.TTheory GRing.Theory Num.Theory.\n"
        head = _INNER.replace(
            "From Schurly Require Import Terms", _FACTS + "From Schurly Require Import Terms"
        )
        return {AXIOMS: "\n".join([head + theories, *axioms]), **self._files}

    def write(self, folder: Path) -> None:
        """Files that have not changed are left alone, so that `make` does not check them again."""
        files, earlier = library() | self.sources(), require_replaceable(folder)
        order = requirements(files)
        flags = [f"-Q {name} {root}" for name, root in ROOTS.items()]
        files["_CoqProject"] = "\n".join([_MARK, *flags, *order, ""])
        files["Makefile"] = _makefile(order, " ".join(flags))
        files["report.json"] = json.dumps([line.as_json() for line in self.report], indent=1) + "\n"
        for path in (folder / name for name in earlier if name not in files):
            for suffix in (".v", ".vo", ".vok", ".vos"):
                path.with_suffix(suffix).unlink(missing_ok=True)
        for name in ("_CoqProject", *files):  # its mark lets a cut-off export be redone
            path, content = folder / name, files[name].encode()
            if not path.is_file() or path.read_bytes() != content:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)


def _parts(lemmas: Sequence[str]) -> list[list[str]]:
    """Coq holds all the proofs of a file in memory, so long files are cut up."""
    parts: list[list[str]] = [[]]
    length = 0
    for lemma in lemmas:
        if parts[-1] and length + len(lemma) > LONGEST_FILE:
            parts.append([])
            length = 0
        parts[-1].append(lemma)
        length += len(lemma)
    return parts


def _theorem_name(label: str, module: str, taken: Iterable[str]) -> str:
    label = label.removeprefix(f"{module.lower()}.").replace("'", "_")
    label = label.replace("(an instance of its hypotheses)", "instance")
    name = identifier(label, start="theorem_")
    # A theorem must not hide a notion from the theorems after it.
    name = name if name.startswith("theorem_") else f"theorem_{name}"
    return identifier(name.rstrip("_"), set(taken))


def _closure(name: str, uses: Mapping[str, set[str]]) -> set[str]:
    found, waiting = set(), [name]
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += uses.get(name, ())
    return found


def require_replaceable(folder: Path) -> list[str]:
    """The Coq files of the export that is in the folder. Any other content is refused."""
    listing = folder / "_CoqProject"
    lines = listing.read_text("utf-8", "replace").splitlines() if listing.is_file() else []
    if lines[:1] != [_MARK] and folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise FileExistsError(f"{folder} holds something other than an export: choose a new folder")
    return [line for line in lines if re.fullmatch(rf"({'|'.join(ROOTS)})/\w+\.v", line)]


def _makefile(order: Mapping[str, list[str]], flags: str) -> str:
    rules = [f"{path}o: {' '.join(f'{need}o' for need in needs)}" for path, needs in order.items()]
    return "\n".join(
        [
            f"{_MARK} `make` has Coq check every file.",
            "COQC = coqc",
            f"MAX_SECONDS = {MAX_SECONDS}",
            f"MAX_KILOBYTES = {MAX_KILOBYTES}",
            "",
            ".PHONY: all",
            ".DELETE_ON_ERROR:",
            f"all: {' '.join(f'{path}o' for path in order)}",
            "",
            "%.vo: %.v",
            "\t@command -v $(COQC) >/dev/null || \\",
            f"\t  {{ echo 'Coq is missing. On Debian: apt-get install {PACKAGES}'; exit 1; }}",
            "\t@echo $<; rm -f $@",
            "\t@ulimit -t $(MAX_SECONDS); ulimit -v $(MAX_KILOBYTES); ulimit -s `ulimit -Hs`; \\",
            f"\t  $(COQC) -q -noglob -w none {flags} $<",
            "",
            *rules,
            "",
        ]
    )
