"""`schurly check FILE.py`: the user's own claims and parameterisations."""

from __future__ import annotations

import argparse
import json
import math
import sys
from collections import Counter
from contextlib import nullcontext, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

from schurly.commands.output_files import check_destination
from schurly.errors import BadInput

if TYPE_CHECKING:
    from schurly.checking.findings import Checked
    from schurly.checking.running import FileLine, Stop

JSON_VERSION = 1


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        type=Path,
        metavar="FILE.py",
        help="a Python file, which is run: it calls prove, finishes a Proof or declares a Problem",
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument("--proofs", action="store_true", help="also print each proof")
    parser.add_argument(
        "--report", type=Path, metavar="OUT.html", help="also write a page with every proof"
    )
    parser.add_argument(
        "--save",
        type=Path,
        metavar="OUT.json",
        help="also write the proofs and counterexamples as a certificate, for `schurly verify`",
    )
    parser.add_argument(
        "--seconds",
        type=float,
        default=10,
        metavar="S",
        help="time for each obligation of a Problem (default 10); prove has its own `seconds`",
    )


def run(options: argparse.Namespace) -> int:
    _check_options(options)
    findings, stop = _examine(options)
    stopped = _described(stop, options.file) if stop else None
    if not findings and not stop:
        raise BadInput(
            f"{options.file} makes no claim: call prove(goal, given=[...]), finish a Proof with "
            "qed(), or declare a Problem"
        )
    counts = Counter(finding.outcome for finding in findings)
    counts.update(["unknown"] if stop and stop.is_open_goal else [])
    tally = ", ".join(f"{count} {outcome}" for outcome, count in sorted(counts.items()))
    if options.json:
        print(json.dumps(_as_json(options.file, findings, stop), indent=1))
    elif tally:
        print(tally, flush=True)
    if stopped:
        print(stopped, file=sys.stderr)
    if stop and not stop.is_open_goal:  # earlier output files stay, rather than half of new ones
        return 2
    if options.save:
        _save(options.save, findings)
    if options.report:
        from schurly.checking.report import page
        from theory.writing import write_whole

        write_whole(options.report, page(options.file.name, findings, tally, stopped))
        print(f"Wrote {options.report}", file=sys.stderr)
    return int(set(counts) != {"proved"})


def _check_options(options: argparse.Namespace) -> None:
    if not options.file.is_file():
        raise BadInput(f"there is no file {options.file}")
    if options.file.suffix.lower() != ".py":
        others = "`schurly verify` replays certificates, and `schurly notes` runs notebooks"
        raise BadInput(f"{options.file} is not a .py file; {others}")
    if not 0 < options.seconds < math.inf:
        raise BadInput(f"--seconds must be a positive number, not {options.seconds:g}")
    if options.report:
        check_destination("--report", options.report, ".html", ".htm")
    if options.save:
        check_destination("--save", options.save, ".json")
        from theory.proving.storing import require_replaceable

        require_replaceable(options.save)


def _examine(options: argparse.Namespace) -> tuple[list[Checked], Stop | None]:
    """Run the file, printing each finding as soon as it is settled."""
    from schurly.checking.findings import Decided, Declaration
    from schurly.checking.running import run_file
    from theory import Problem, Verdict
    from theory.declaring.parameterisation import Parameterisation
    from theory.explanation.document import Field, as_text

    findings: list[Checked] = []
    output = sys.stdout

    def note(place: FileLine, made: Verdict | Problem) -> None:
        if isinstance(made, Verdict):
            findings.append(Decided(place, made))
            show(findings[-1])
        else:
            findings.append(Declaration(place, Parameterisation(made, options.seconds)))

    def show(finding: Checked) -> None:
        if not options.json:
            headline, *rest = finding.blocks(options.proofs)
            caller = finding.place.called_from
            text = as_text([headline, Field("via", [[f"line {caller}"]] if caller else []), *rest])
            print(f"{options.file}:{finding.place.line}: {text}\n", file=output, flush=True)

    def settle() -> None:
        """Hints may call functions that the file defines further down, so problems come last."""
        for finding in [x for x in findings if isinstance(x, Declaration)]:
            try:
                finding.outcome  # noqa: B018
            except Exception:
                findings[:] = [x for x in findings if isinstance(x, Decided) or x in settled]
                raise
            settled.append(finding)
            show(finding)

    settled: list[Checked] = []
    with redirect_stdout(sys.stderr) if options.json else nullcontext():
        stop = run_file(options.file, note, settle)
    return findings, stop


def _described(stop: Stop, path: Path) -> str:
    where = f"{path}:{stop.place.line}" if stop.place else str(path)
    caller = stop.place and stop.place.called_from
    message = stop.message + (f" (via line {caller})" if caller else "")
    kind = "unknown" if stop.is_open_goal else "error"
    return f"{where}: {kind}: {message}\nThe file stopped there, so nothing after it is checked."


def _as_json(path: Path, findings: list[Checked], stop: Stop | None) -> dict[str, Any]:
    from schurly.checking.findings import Decided, Declaration

    found: dict[str, Any] = {"version": JSON_VERSION, "file": str(path)}
    for key, kind in (("claims", Decided), ("problems", Declaration)):
        found[key] = [vars(x.place) | x.as_json() for x in findings if type(x) is kind]
    found["stopped"] = stop and {
        "line": stop.place and stop.place.line,
        "status": "unknown" if stop.is_open_goal else "error",
        "message": stop.message,
    }
    return found


def _save(path: Path, findings: list[Checked]) -> None:
    from theory.proving.verdict import save_certificate

    verdicts = {}
    repeats: Counter[str] = Counter()
    for name, verdict in (item for finding in findings for item in finding.evidence.items()):
        repeats[name] += 1
        if verdict.theorem:
            number = f" #{repeats[name]}" * (repeats[name] > 1)
            verdicts[name + number] = verdict
    try:
        save_certificate(path, verdicts)
    except ValueError as error:
        print(f"Did not write {path}: {error}", file=sys.stderr)
    else:
        print(f"Wrote {path}", file=sys.stderr)
