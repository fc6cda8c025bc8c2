"""The page that `schurly plant --report` writes."""

from __future__ import annotations

from collections.abc import Iterator

import matplotlib
import numpy as np

from numerics import plots
from numerics.descent import Trajectory
from numerics.files import PlantFile
from numerics.plants.registry import PROBLEMS
from numerics.results import Check
from schurly.html import figures, parts
from schurly.html.standalone import standalone
from schurly.plant import printout
from schurly.plant.routes import Route, descents, routes
from schurly.plant.study import Study

SYMBOLS = {"Sigma": r"\Sigma", "transitions": r"\rho", "initial": r"\pi", "pattern": "S"}
SYMBOLS |= {name: "_".join(name) for name in ("Bw", "Cz", "Du", "Dw", "Dy", "Dz")}


def page(name: str, found: PlantFile, result: Study) -> str:
    matplotlib.use("agg")
    runs = descents(found.plant, result.trials[0].K)
    return standalone(
        name,
        parts.paragraph(parts.badge(result.verdict), " ", printout.conclusion(found, result)),
        *_assumptions(found, result),
        *_routes(routes(found.plant, runs), result),
        *_theorem(result),
        *_constants(result),
        *_convergence(runs, result.trials[0].label, result.optimum.attained),
        subtitle=printout.headline(found),
    )


def _assumptions(found: PlantFile, result: Study) -> Iterator[object]:
    kind, arguments = PROBLEMS[found.problem], found.plant.arguments
    yield parts.heading("Assumptions")
    yield parts.paragraph(
        "The plant is ",
        parts.maths(kind.dynamics),
        " under the feedback ",
        parts.maths(kind.law),
        ", and the cost is",
    )
    crossed = ["N"] if "N" in arguments else []
    cost = kind.cost.replace("R u", r"R u + 2 x^\top N u") if crossed else kind.cost
    yield parts.maths(f"J(K) = {cost}.", display=True)
    lacks = [f"Missing hypothesis: {lack}" for lack in result.missing]
    met = ["The plant meets every hypothesis of the tests below."] if result.checks else []
    yield parts.bullets([*found.notes, *(lacks or met)])
    shown = []
    for name in (*kind.required, *crossed, *kind.optional):
        matrix, symbol = np.atleast_2d(arguments[name]).astype(float), SYMBOLS.get(name, name)
        if matrix.ndim == 3:
            matrix, symbol = matrix[0], f"{symbol}(0)"
        shown.append(_equation(symbol, matrix))
    yield parts.details("The matrices as read", *shown)


def _equation(symbol: str, matrix: np.ndarray) -> object:
    corner = matrix[: parts.MATRIX_LIMIT + 1, : parts.MATRIX_LIMIT + 1]
    return parts.maths(f"{symbol} = {parts.matrix(corner, 5)}", display=True)


def _routes(found: list[Route], result: Study) -> Iterator[object]:
    best = result.optimum
    yield parts.heading("Three routes to the optimum")
    yield parts.paragraph(
        "The first route is the classical one. The convex program is the paper's, mapped back "
        "to a gain. Policy gradient moves the gain itself downhill, and by Theorem 1 has no "
        "other stationary point at which to stop."
    )
    rows = [
        [route.name, None, None]
        if route.cost is None
        else [
            route.name,
            parts.shown(route.cost, 10),
            parts.shown(abs(route.cost - best.cost) / abs(best.cost or 1), 2),
        ]
        for route in found
    ]
    yield parts.table(["Route", "Cost", "Relative difference"], rows)
    yield from (
        parts.paragraph(f"{r.name[0].upper()}{r.name[1:]}: {r.note}.") for r in found if r.note
    )
    if not best.attained:
        yield parts.paragraph("No gain attains the least cost. This one comes close to it.")
    if best.K.shape[1] <= parts.MATRIX_LIMIT:
        yield _equation(r"K^\star", best.K)
    else:
        yield parts.details("The optimal gain", _equation(r"K^\star", best.K))


def _theorem(result: Study) -> Iterator[object]:
    yield parts.heading("Theorem 1")
    yield parts.paragraph(
        "At each gain, the convex program supplies a direction along which the cost falls at "
        "least as fast as the gap ",
        parts.maths(r"J(K) - J^\star"),
        ". The residual is the error in the sharp form of that statement, and must lie within "
        "the error estimate.",
    )
    if not result.optimum.attained:
        yield parts.paragraph(
            "No gain attains the infimum, so each gap is measured from the gain that comes close."
        )
    rows = []
    for trial in result.trials:
        cells: list[object] = [None] * 4
        if (c := trial.check) is not None:
            figures = (c.cost, 6), (c.gap, 3), (abs(c.residual), 1), (c.tolerance, 1)
            cells = [parts.shown(*figure) for figure in figures]
        rows.append([trial.label, *cells, parts.badge(trial.verdict)])
    yield parts.table(["Gain", "Cost", "Gap", "Residual", "Estimate", "Verdict"], rows)


def _constants(result: Study) -> Iterator[object]:
    rows = [
        _constant_row(name, statement, result.checks)
        for name, statement in printout.statements(result).items()
    ]
    if not rows:
        return
    yield parts.heading("Constants against observed ratios")
    yield parts.paragraph(
        "Each inequality is shown at the tested gain where it is tightest. The observed ratio is "
        "the largest constant that would do there, and the slack is how many times it exceeds "
        "the proved one."
    )
    yield parts.table(["Inequality", "Proved constant", "Observed ratio", "Slack"], rows)


def _constant_row(name: str, statement: str, checks: list[Check]) -> list[object]:
    bound = min((c.bounds[name] for c in checks if name in c.bounds), key=lambda b: b.slack)
    observed = None if bound.constant is None else bound.constant * bound.slack
    return [
        statement,
        *(parts.shown(value, 3) for value in (bound.constant, observed, bound.slack)),
    ]


def _convergence(runs: list[Trajectory], start: str, attained: bool) -> Iterator[object]:
    if not runs:
        return
    yield parts.heading("Convergence of policy gradient")
    yield figures.figure(
        plots.convergence(*runs),
        "The gap to the optimal cost against the step, on a logarithmic scale, for each method.",
        f"Every method starts at the {start} gain, and takes only steps that lower the cost."
        + " A curve ends once its method passes the gain shown above." * (not attained),
    )
    # A gap of 0 would say that an infimum is attained.
    last = [parts.shown(run.gaps[-1], 2) if attained else parts.shown(run.cost, 8) for run in runs]
    yield parts.table(
        ["Method", "Steps", "Last gap" if attained else "Last cost", "Stopped because"],
        [[run.method, run.steps, x, run.stopped] for run, x in zip(runs, last, strict=True)],
    )
    plain = runs[0]
    if plain.guaranteed is None:
        yield parts.paragraph("No dominance constant is proved here, so no rate is claimed.")
    elif plain.steps:
        yield parts.paragraph(
            "A step of gradient descent of size ",
            parts.maths(r"\eta"),
            " that passes Armijo's test with parameter ",
            parts.maths(rf"\sigma = {plain.sigma}"),
            " is proved to remove at least the share ",
            parts.maths(r"\sigma\eta c"),
            " of the gap, where ",
            parts.maths("c"),
            " is the dominance constant. The bound covers the worst plant with these norms.",
        )
        yield figures.figure(
            plots.rate(plain),
            "The share of the gap removed by each step of gradient descent, and the proved share.",
            "The share of the gap that each step removed, against the share that is proved.",
        )
