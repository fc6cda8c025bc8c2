"""The result as text for a terminal, and as JSON."""

from __future__ import annotations

import math
import textwrap
from typing import Any

import numpy as np

from numerics.files import PlantFile
from numerics.plants.registry import PROBLEMS
from schurly.html.parts import count
from schurly.plant.study import Study, Trial

JSON_VERSION = 1
LARGEST_PRINTED_GAIN = 100  # entries


def headline(found: PlantFile) -> str:
    """The problem and the time domain that the file was taken to mean."""
    kind = PROBLEMS[found.problem]
    arguments = found.plant.arguments
    *stacked, n, p = arguments["B"].shape
    period = f" (sampling time {found.sampling_time:g})" if found.sampling_time else ""
    sizes = [count(n, "state"), count(p, "input")]
    sizes += [count(length, "mode" if kind.stacks == "modes" else "step") for length in stacked]
    sizes += ["a cross weight"] * ("N" in arguments)
    if "noise" in arguments:
        sizes.append("noise at every step" if arguments["noise"] else "a random initial state only")
    return f"{kind.title} in {kind.time} time{period}, {', '.join(sizes)}"


def conclusion(found: PlantFile, result: Study) -> str:
    if result.verdict == "holds":
        tested = f"all {len(result.trials)} gains tested" if found.K is None else "the given gain"
        left_out = ", apart from the bounds that lack a hypothesis" * bool(result.missing)
        return f"Theorem 1 holds at {tested}{left_out}."
    failed = [trial for trial in result.trials if trial.verdict == result.verdict]
    return f"Theorem 1 is {result.verdict}. " + " ".join(
        f"At the gain '{trial.label}': {trial.reason or _failures(trial)}." for trial in failed
    )


def _failures(trial: Trial) -> str:
    check = trial.check
    if check is None:
        return ""
    failed = [f"{bound.statement} fails" for bound in check.bounds.values() if not bound.holds]
    if not check.holds:
        failed.insert(0, f"the residual is {check.residual:.3g} (allowed: {check.tolerance:.3g})")
    return "; ".join(failed)


def statements(result: Study) -> dict[str, str]:
    """Each inequality that was tested, by name."""
    return {name: bound.statement for c in result.checks for name, bound in c.bounds.items()}


def as_text(name: str, found: PlantFile, result: Study) -> str:
    best, law = result.optimum, PROBLEMS[found.problem].law
    lines = [f"{name}: {headline(found)}", *(f"  {note}" for note in found.notes), ""]
    if best.attained:
        lines += [f"Optimal cost: {best.cost:.10g}", f"Optimal gain K*, for {law}:"]
    else:
        lines += [
            f"Least cost: {best.cost:.6g}, which is approached but not attained",
            f"A gain K* that comes close to it, for {law}:",
        ]
    lines += [textwrap.indent(_matrix(best.K), "  "), "", *_table(result), ""]
    if tested := statements(result):
        lines.append("Slack is the left side over the right, and must be at least 1:")
        width = max(map(len, tested))
        lines += [f"  {name:{width}}  {statement}" for name, statement in tested.items()]
    lines += [f"Missing hypothesis: {lack}" for lack in result.missing]
    return "\n".join([*lines, "", conclusion(found, result)])


def _matrix(K: np.ndarray) -> str:
    if K.size > LARGEST_PRINTED_GAIN:
        return f"{K.shape[0]} × {K.shape[1]}; --json prints it"
    return "\n".join(_aligned([[f"{entry + 0.0:.7g}" for entry in row] for row in K]))


def _table(result: Study) -> list[str]:
    names = list(statements(result))
    rows = [["gain", "cost", "gap", "residual", *(f"slack {name}" for name in names), "verdict"]]
    for trial in result.trials:
        cells = ["-"] * (3 + len(names))
        if (check := trial.check) is not None:
            slacks = [f"{check.bounds[n].slack:.3g}" if n in check.bounds else "-" for n in names]
            cells = [f"{check.cost:.7g}", f"{check.gap:.3g}", f"{abs(check.residual):.1e}", *slacks]
        rows.append([trial.label, *cells, trial.verdict])
    width = max(len(row[0]) for row in rows)
    return _aligned([[label.ljust(width), *cells] for label, *cells in rows])


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.rjust, row, widths)) for row in rows]


def as_json(found: PlantFile, result: Study) -> dict[str, Any]:
    return _described(found) | {
        "cost_opt": _number(result.optimum.cost),
        "K_opt": result.optimum.K.tolist(),
        "attained": bool(result.optimum.attained),
        "holds": result.verdict == "holds",
        "verdict": result.verdict,
        "missing": list(result.missing),
        "gains": [_trial(trial) for trial in result.trials],
    }


def undecided_json(found: PlantFile, reason: str) -> dict[str, Any]:
    nothing: dict[str, Any] = dict.fromkeys(("cost_opt", "K_opt", "attained"))
    nothing |= {"missing": [], "gains": []}
    return _described(found) | nothing | {"holds": False, "verdict": "undecided", "reason": reason}


def _described(found: PlantFile) -> dict[str, Any]:
    n, p = found.plant.arguments["B"].shape[-2:]
    return {
        "version": JSON_VERSION,
        "problem": found.problem,
        "time": PROBLEMS[found.problem].time,
        "sampling_time": found.sampling_time,
        "states": n,
        "inputs": p,
        "notes": list(found.notes),
    }


def _trial(trial: Trial) -> dict[str, Any]:
    described = {"label": trial.label, "K": trial.K.tolist(), "verdict": trial.verdict}
    if (check := trial.check) is None:
        return described | {"reason": trial.reason}
    figures = {
        key: _number(getattr(check, key)) for key in ("cost", "gap", "residual", "tolerance")
    }
    bounds = {
        name: {
            "statement": bound.statement,
            "holds": bool(bound.holds),
            "slack": _number(bound.slack),
            "constant": _number(bound.constant),
        }
        for name, bound in check.bounds.items()
    }
    return described | figures | {"bounds": bounds}


def _number(value: Any) -> float | None:
    """JSON has no infinity."""
    return float(value) if value is not None and math.isfinite(value) else None
