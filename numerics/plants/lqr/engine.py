"""Run a job on one system or a batch, in the cheapest arithmetic that is sure of the answer."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from numerics import inputs
from numerics.compiled import budget
from numerics.compiled.straight_line import Script, Symbol
from numerics.errors import InputError, Undecided
from numerics.inputs import EPSILON, Array
from numerics.linalg import balls, dense, extended, stability
from numerics.plants.lqr import guarded, precise
from numerics.plants.lqr.formulas import VARIABLES, Formulas
from numerics.plants.lqr.guarded import ACCURACY, HOPELESS, MATRIX_RESULTS, RESULTS, Care, Results
from numerics.threads import single_threaded_blas
from theory.kernel.precision import working_precision

LEAST_COMPILED_BATCH = 16
MOST_COMPILED_STATES = 48
HARD_EFFORT = 20  # a system that float64 leaves in doubt takes about this many times as long
SMALL = 6  # up to here, double-double is so cheap that a few systems go straight to it
RETRIED_AT_ONCE = 8192
LEAST_EXTENDED_STATES = 14  # below this, balls are as quick as double-double in NumPy
FINE_ROUNDS = 4
SOLVERS_SHARE = 30  # of a doubt, beside rounding's; polishing removes it in any precision

Data = Mapping[str, Array]


def _kernel(job: str, formulas: Formulas, care: Care) -> Any:
    from numerics.plants.lqr.kernels import kernel

    return kernel(job, formulas, care)


def _worth_compiling(
    job: str, formulas: Formulas, count: int, B: Array, care: Care = Care.LEAST, wide: bool = False
) -> bool:
    n, p = B.shape[-2:]
    saved = count * (2e-5 + 4e-8 * n * n) * (HARD_EFFORT if care else 1)
    return max(n, p) <= MOST_COMPILED_STATES and budget.worth_compiling(
        (job, formulas, care, wide),
        saved,
        lambda: _kernel(job, formulas, care).is_stored(count, n, p, wide),
    )


@cache
def _traced(job: str, formulas: Formulas, care: Care, library: ModuleType, rounds: int = 1) -> Any:
    script = Script(library, thorough=care == Care.REFINED)
    values = {x: Symbol(script, name) for name, x in formulas.variables(job).items()}
    script.sizes = {"n": values[VARIABLES["B"]].shape[0], "p": values[VARIABLES["B"]].shape[1]}
    results = guarded.JOBS[job](guarded.TracedPlant(script, formulas, values, care))
    polished = {}
    if library is dense:
        polished = guarded.JOBS[job](guarded.TracedPlant(script, formulas, values, care, rounds))
    return script.function(list(values.values()), results, polished)


def _is_sure(results: Results) -> bool:
    return bool(0 <= results["doubt"] <= ACCURACY)


@np.errstate(all="ignore")
def _if_sure(function: Any, data: Mapping[str, Any], polish: bool = True) -> Results | None:
    """The results as they come, or polished in the cheapest precision that may be enough."""
    try:
        results, polished = function(**data)
        if _is_sure(results):
            return results
        if polish and results["doubt"] < HOPELESS:
            gain = results["doubt"] / (ACCURACY * SOLVERS_SHARE)
            for precision in extended.precisions(max(data["B"].shape), gain):
                last, results = results["doubt"], polished(precision)
                if _is_sure(results):
                    return results
                if not results["doubt"] < last / 10:
                    break
    except (ArithmeticError, ValueError):  # Python's floats raise where NumPy's give NaN
        pass
    return None


def _own_threads(data: Data) -> Any:
    # NumPy and SciPy each bring a BLAS. Used in turn, their idle threads spin against each other.
    return single_threaded_blas() if len(data["A"]) > MOST_COMPILED_STATES else nullcontext()


def _first_care(data: Data) -> Care:
    singular = dense.indefinite(data["Q"]) or dense.indefinite(data["Sigma"])
    return Care.ENVELOPES if singular else Care.LEAST


def _taped(tape: Any, job: str, formulas: Formulas, care: Care) -> None:
    """The results are polished further and further, while they are in doubt."""
    values = {VARIABLES[name]: tape.given(name, x) for name, x in formulas.shapes(job).items()}

    def needs_polish(results: Results) -> Any:
        return tape.least(results["doubt"] - ACCURACY, HOPELESS - results["doubt"])

    for polished in range(FINE_ROUNDS + 1):
        plant = guarded.TracedPlant(tape, formulas, values, care, polished)
        # A check is in doubt if its cost is, and that shows much sooner.
        futile = needs_polish(guarded.cost(plant)) if job == "check" and not polished else None
        tape.finish(results := guarded.JOBS[job](plant), needs_polish(results), futile)


def _in_floats(job: str, formulas: Formulas, care: Care, data: Data) -> Results | None:
    n, p = data["B"].shape
    if care < Care.REFINED and (
        program := budget.program(max(n, p), 1.5e-4 + 1e-6 * n * n, _taped, job, formulas, care)
    ):
        results = program(data, n, p)
        return results if _is_sure(results) else None
    with _own_threads(data):
        return _if_sure(_traced(job, formulas, care, dense), data)


def if_easy(job: str, formulas: Formulas, data: Data) -> Results | None:
    """The results for one system, if the first rung of the ladder is sure of them."""
    return _in_floats(job, formulas, _first_care(data), data)


def run_one(job: str, formulas: Formulas, data: Data) -> Results:
    if results := if_easy(job, formulas, data):
        return results
    with _own_threads(data):
        return _escalating(job, formulas, data)


def in_bulk(job: str, formulas: Formulas, data: Data) -> Array | None:
    """A job's one number from one compiled pass: NaN where in doubt, or None with no kernel."""
    count = math.prod(batch := inputs.batch_shape(**data))
    if not _worth_compiling(job, formulas, count, data["B"]):
        return None
    stacks = {name: _stack(M, batch) for name, M in data.items()}
    found = _kernel(job, formulas, Care.LEAST).run(stacks, count)
    is_sure = (found["doubt"] >= 0) & (found["doubt"] <= ACCURACY)
    return np.where(is_sure, found[job], np.nan).reshape(batch)


def _escalating(job: str, formulas: Formulas, data: Data) -> Results:
    n, first = len(data["A"]), _first_care(data)
    if "K" in data and plainly_unstable(data, formulas.discrete):
        return _unstable(job, formulas, data)
    for care in list(Care)[first + 1 :]:
        if results := _in_floats(job, formulas, care, data):
            return results
    if n >= LEAST_EXTENDED_STATES:
        wide = {name: extended.Wide(M) for name, M in data.items()}
        if results := _if_sure(_traced(job, formulas, Care.REFINED, extended), wide, polish=False):
            return {name: getattr(M, "head", M) for name, M in results.items()}
    return _polished_in_balls(job, formulas, data) or _in_balls(job, formulas, data)


@np.errstate(all="ignore")
def _polished_in_balls(job: str, formulas: Formulas, data: Data) -> Results | None:
    """Only the residuals are balls. Near K*, they cancel more than a double-double holds."""
    with suppress(ArithmeticError, ValueError), working_precision(balls.PRECISIONS[0]):
        results, polished = _traced(job, formulas, Care.REFINED, dense, FINE_ROUNDS)(**data)
        if results["doubt"] < HOPELESS:
            results = polished(extended.Precision(balls.Ball, 4 * float(balls.unit())))
        return results if _is_sure(results) else None
    return None


def plainly_unstable(data: Data, discrete: bool) -> Any:
    A, B, K = data["A"], data["B"], data["K"]
    with np.errstate(all="ignore"):
        error = EPSILON * (np.abs(A) + np.abs(B) @ np.abs(K)).sum((-2, -1))
        return stability.plainly_unstable(A + B @ K, error, discrete)


def _in_balls(job: str, formulas: Formulas, data: Data) -> Results:
    try:
        return precise.solve(job, formulas, data)
    except precise.Unstable:
        return _unstable(job, formulas, data)


def _unstable(job: str, formulas: Formulas, data: Data) -> Results:
    if job == "cost":
        return {"cost": math.inf}
    raise _not_stabilising(formulas, data) from None


def _not_stabilising(formulas: Formulas, data: Data) -> InputError:
    plant = {name: M for name, M in data.items() if name != "K"}
    with np.errstate(all="ignore"):
        F = data["A"] + data["B"] @ data["K"]
    message = "K does not stabilise the plant"
    if np.isfinite(F).all():
        pole = stability.worst_pole(F, formulas.discrete)
        message += f": A + BK has the pole {stability.pole_text(pole)}"
    try:
        if run_one("cost", formulas, {**plant, "K": -data["K"]})["cost"] < math.inf:
            return InputError(
                f"{message}. But -K does: Schurly uses u = +Kx, where python-control and MATLAB "
                "use u = -Kx, so pass -K"
            )
        run_one("optimum", formulas, plant)
    except InputError as deeper_cause:
        return deeper_cause
    except Undecided:
        pass
    return InputError(message)


def run(job: str, formulas: Formulas, data: Data, strict: bool = True) -> Results:
    """The job's results, with the batch's leading axes.

    Unless `strict`, a system that cannot be answered is marked "undecided" and its numbers are NaN.
    """
    batch = inputs.batch_shape(**data)
    if not batch and strict:
        return run_one(job, formulas, data)
    count, (n, p) = math.prod(batch), data["B"].shape[-2:]
    stacks = {name: _stack(M, batch) for name, M in data.items()}
    if count >= LEAST_COMPILED_BATCH and _worth_compiling(job, formulas, count, data["B"]):
        results, left = _compiled(job, formulas, stacks, count)
    else:
        results = {
            name: np.empty((count, p, n) if name in MATRIX_RESULTS else count)
            for name in RESULTS[job]
        }
        left = np.arange(count)
    results |= {name: np.zeros(count, bool) for name in ("violated", "undecided")}
    results["attained"] = np.ones(count, bool)
    for i in left:
        system = {name: M[i % len(M)] for name, M in stacks.items()}
        try:
            with budget.in_batch():
                found = run_one(job, formulas, system)
        except (InputError, Undecided) as error:
            if strict:
                where = inputs.indexed("system", tuple(map(int, np.unravel_index(i, batch))))
                raise type(error)(f"{where} of the batch: {error}") from None
            found = dict.fromkeys(RESULTS[job], math.nan) | {"undecided": True}
        for name in found.keys() & results.keys():
            results[name][i] = found[name]
    if not batch:
        return {name: M[0] if M.ndim > 1 else M.item() for name, M in results.items()}
    return {name: M.reshape(batch + M.shape[1:]) for name, M in results.items()}


def _stack(M: Array, batch: tuple[int, ...]) -> Array:
    """One leading axis, of length 1 for a matrix that the whole batch shares."""
    if math.prod(M.shape[:-2]) != 1:
        M = np.broadcast_to(M, batch + M.shape[-2:])
    return np.ascontiguousarray(M.reshape(-1, *M.shape[-2:]))


def _compiled(job: str, formulas: Formulas, stacks: Data, count: int) -> tuple[Results, Any]:
    """Results from float64 and then double-double, and the systems that are still in doubt."""
    from numerics.compiled.kernel import LEAST_SPECIALISED_BATCH

    def members(indices: Any) -> Data:
        return {name: M if len(M) == 1 else M[indices] for name, M in stacks.items()}

    def parts(indices: Any) -> list[Any]:
        return [indices[i : i + RETRIED_AT_ONCE] for i in range(0, len(indices), RETRIED_AT_ONCE)]

    def doubtful(found: Results) -> Any:
        doubt = found.pop("doubt")
        return np.flatnonzero(~((doubt >= 0) & (doubt <= ACCURACY)))

    results = _kernel(job, formulas, Care.LEAST).run(stacks, count)
    left = doubtful(results)
    if job == "cost":
        for part in parts(left):
            unstable = plainly_unstable(members(part), formulas.discrete)
            results["cost"][part] = np.where(unstable, math.inf, math.nan)
        left = left[np.isnan(results["cost"][left])]
    n = stacks["A"].shape[-1]
    worth_a_try = n > SMALL or len(left) >= LEAST_SPECIALISED_BATCH
    retries = [(Care.ENVELOPES, False)] if worth_a_try else []
    for care, wide in (*retries, (Care.ENVELOPES, True), (Care.REFINED, True)):
        if not _worth_compiling(job, formulas, len(left), stacks["B"], care, wide):
            break
        still = [left[:0]]
        for part in parts(left):
            again = _kernel(job, formulas, care).run(members(part), len(part), wide)
            still.append(part[doubtful(again)])
            for name, M in again.items():
                results[name][part] = M
        left = np.concatenate(still)
    return results, left
