"""From the variables of a file to a plant: which problem it is, and the shape of each matrix."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from numerics.errors import InputError
from numerics.files.lookalikes import cross_weights, is_cross_weight, refuse_descriptor
from numerics.files.spellings import PERIODS, PlantNames, folded
from numerics.files.variables import MAX_SIDE, Computed, Variables, shortlist
from numerics.inputs import as_matrix, shape_text
from numerics.plants.base import Plant
from numerics.plants.registry import (
    CONTINUOUS,
    DISCRETE,
    DISTRIBUTED,
    FINITE,
    L2,
    MARKOV,
    PROBLEMS,
    Family,
)

Matrices = dict[str, np.ndarray]


@dataclass(frozen=True)
class PlantFile:
    """A plant, the gain that its file asks to check, and what reading the file assumed."""

    plant: Plant
    problem: str
    K: np.ndarray | None
    sampling_time: float | None
    notes: tuple[str, ...]


def assemble(variables: Variables) -> PlantFile:
    names = PlantNames(variables)
    notes = [f"The matrices are the fields of {names.struct}."] if names.struct else []
    notes += variables.notes
    kind, sampling_time = _problem(names, notes)
    matrices = _matrices(names, kind, notes)
    options: dict[str, Any] = {}
    if kind is FINITE:
        matrices = _stacks(matrices, _horizon(names))
        options["noise"] = _flag(names, "noise") is not False
    elif kind in (CONTINUOUS, DISCRETE, L2):
        matrices = _oriented(matrices)
    elif kind is MARKOV and names.workspace and _is_cube(matrices["A"]):
        raise InputError(
            "there are as many modes as states, so the mode may be the first or the last index of "
            "A; save the plant as .json, where it is the first"
        )
    n, p = (np.atleast_2d(matrices[name]).shape[-1] for name in "AB")
    refuse_descriptor(names, n)
    try:
        plant = kind.plant_class(**matrices, **options, **_cross_term(names, kind, n, p, notes))
    except InputError as error:
        error.args = (f"{names.call}: {error}" if names.call else str(error),)
        raise
    K = _gain(names, plant, notes)
    notes += [f"{key} is read as {name}." for key, name in names.respelled.items()]
    unused = [key for key in names.unused() if key not in ("format", "version")]
    if unused and not names.call:
        notes.append(f"Not used: {_listing(unused)}.")
    return PlantFile(plant, kind.problem, K, sampling_time, tuple(notes))


def _is_cube(stack: np.ndarray) -> bool:
    return stack.shape == stack.shape[:1] * 3


def _problem(names: PlantNames, notes: list[str]) -> tuple[Family, float | None]:
    discrete, evidence, sampling_time = _time_domain(names)
    stated = names.single("problem")
    if stated is None:
        kind = _inferred(names, bool(discrete))
        if discrete is None and not kind.stacks:
            notes.append("Continuous time is assumed, as the file has no problem, Ts or dt.")
        elif kind is DISCRETE:
            notes.append(f"A and B are taken to be discrete already, as the file has {evidence}.")
    else:
        known = {folded(name): kind for name, kind in PROBLEMS.items()}
        if folded(str(stated)) not in known:
            raise InputError(f"problem is {stated!r:.40}; it must be one of {', '.join(PROBLEMS)}")
        kind = known[folded(str(stated))]
    if discrete not in (None, kind.discrete):
        raise InputError(
            f"{kind.problem} is a problem in {kind.time} time, but {evidence} says otherwise"
        )
    return kind, sampling_time


def _time_domain(names: PlantNames) -> tuple[bool | None, str, float | None]:
    """Whether the file says that it is discrete, where it says so, and the sampling time."""
    claims: dict[bool, str] = {}
    sampling_time = None
    for name in PERIODS:
        value = names.single(name)
        if value is None:
            continue
        # MATLAB's -1 and python-control's True are discrete time with no stated period.
        if isinstance(value, str) or not (0 <= value < math.inf or value == -1):
            raise InputError(
                f"{name} is {value!r:.40}; it must be a positive number for discrete time, "
                "or 0 for continuous time"
            )
        claims[value != 0] = f"{name} = {value:g}"
        if value > 0 and value is not True:
            sampling_time = float(value)
    if (flag := _flag(names, "discrete")) is not None:
        claims[flag] = f"discrete = {str(flag).lower()}"
    for name in ("time", "time_domain", "domain"):
        if (word := _time_word(names, name)) is not None:
            claims[word == "discrete"] = f"{name} = {word}"
    if len(claims) == 2:
        raise InputError(f"{claims[True]} means discrete time, but {claims[False]} continuous")
    discrete = next(iter(claims), None)
    return discrete, "".join(claims.values()), sampling_time


def _time_word(names: PlantNames, name: str) -> str | None:
    """These names are also given to a simulation's times, which say nothing of the plant."""
    word = folded(names.text(name) or "").removesuffix("time")
    return word if word in ("continuous", "discrete") else None


def _inferred(names: PlantNames, discrete: bool) -> Family:
    weighted = "Q" in names and "R" in names
    if "Bw" in names and not weighted:
        return L2
    if weighted and all(name in names for name in L2.required):
        raise InputError(
            "the file has both Q, R and Bw, C, D; set problem to "
            f"{DISCRETE.problem if discrete else CONTINUOUS.problem} or {L2.problem}"
        )
    A = names.matrix("A")
    for kind in (MARKOV, DISTRIBUTED):
        if A is not None and A.ndim == 3 and kind.fixed[0] in names:
            return kind
    if "horizon" in names or (A is not None and A.ndim == 3):
        return FINITE
    return DISCRETE if discrete else CONTINUOUS


def _flag(names: PlantNames, name: str) -> bool | None:
    value = names.single(name)
    if value not in (None, True, False):
        raise InputError(f"{name} is {value!r:.40}; it must be true or false")
    return None if value is None else bool(value)


def _matrices(names: PlantNames, kind: Family, notes: list[str]) -> Matrices:
    found = {name: names.matrix(name) for name in (*kind.required, *kind.optional)}
    if missing := [name for name in kind.required if found[name] is None]:
        raise InputError(
            f"{', '.join(missing)} {'is' if len(missing) == 1 else 'are'} missing or empty: "
            f"{kind.problem} needs {', '.join(kind.required)}, and the file has "
            f"{_listing(list(names.values)) or 'no variables'}. {names.hint}".rstrip()
        )
    defaults = dict.fromkeys(kind.weights, "the identity") | {"initial": "uniform"}
    absent = [name for name in found if found[name] is None]
    notes += [f"{name} is not given, so it is {defaults.get(name, 'zero')}." for name in absent]
    return {name: matrix for name, matrix in found.items() if matrix is not None}


def _listing(keys: list[str]) -> str:
    return shortlist([x if x.isprintable() and len(x) <= 30 else f"{x!r:.30}" for x in keys], 12)


def _with_rows(matrix: np.ndarray, rows: int) -> np.ndarray:
    """A flat vector is a row if one row is expected, and otherwise a column."""
    if matrix.ndim >= 2:
        return matrix
    return matrix.reshape(1, -1) if rows == 1 else matrix.reshape(-1, 1)


def _oriented(matrices: Matrices) -> Matrices:
    for name, matrix in matrices.items():
        if matrix.ndim > 2:
            raise InputError(
                f"{name} is {shape_text(matrix.shape)}, but a file holds one plant; "
                f"for matrices that vary in time set problem to {FINITE.problem}"
            )
    shaped = {name: np.atleast_2d(matrix) for name, matrix in matrices.items()}
    n = len(shaped["A"])
    for name in matrices.keys() & {"B", "Bw"}:
        shaped[name] = _with_rows(matrices[name], n)
    if "C" in matrices:
        shaped["C"] = _with_rows(matrices["C"].T, n).T
        outputs, D = len(shaped["C"]), matrices["D"]
        shaped["D"] = _with_rows(D, outputs)
        if D.size == 1 and not D.any():  # as in MATLAB's ss(A, B, C, 0)
            shaped["D"] = np.zeros((outputs, shaped["B"].shape[1]))
    return shaped


def _horizon(names: PlantNames) -> int | None:
    horizon = names.single("horizon")
    if horizon is not None and horizon not in range(1, MAX_SIDE):
        raise InputError(f"horizon is {horizon!r:.40}; it must be from 1 to {MAX_SIDE - 1} steps")
    return None if horizon is None else int(horizon)


def _stacks(matrices: Matrices, horizon: int | None) -> Matrices:
    """A and B as stacks of T matrices, Q and R of T + 1, with time as the first axis."""
    stacks = {name: matrices[name] for name in FINITE.required}
    A, Q = stacks["A"], stacks["Q"]
    if horizon is not None and all(matrix.ndim <= 2 for matrix in stacks.values()):
        stacks = {
            name: np.broadcast_to(matrix, (horizon + (name in "QR"), *matrix.shape))
            for name, matrix in _oriented(stacks).items()
        }
    elif Q.ndim == 3 and Q.shape[0] == Q.shape[1] == len(A) and Q.shape[2] == _last(A) + 1:
        # Q has one step more than A, which shows that time is last, as MATLAB users keep it.
        stacks = {name: np.moveaxis(np.atleast_3d(stack), 2, 0) for name, stack in stacks.items()}
    elif A.ndim == 3:
        # MATLAB drops trailing axes of length 1, which a single input gives to B and R.
        stacks["B"] = stacks["B"].reshape(*stacks["B"].shape, *[1] * (3 - stacks["B"].ndim))
        if stacks["R"].size == len(Q):
            stacks["R"] = stacks["R"].reshape(-1, 1, 1)
    steps = len(np.atleast_1d(stacks["A"]))
    if any(
        stack.ndim != 3 or len(stack) != steps + (name in "QR") for name, stack in stacks.items()
    ) or horizon not in (None, steps):
        found = ", ".join(f"{name} is {shape_text(matrices[name].shape)}" for name in stacks)
        raise InputError(
            f"{FINITE.problem} needs T matrices in A and B and T + 1 in Q and R, or one of each "
            f"and horizon = T; here {found}{f', and horizon = {horizon}' if horizon else ''}"
        )
    if (side := (steps + 1) * max(stacks["B"].shape[1:])) > MAX_SIDE:
        raise InputError(
            f"over {steps} steps the gain has a side of {side}, past the limit of {MAX_SIDE}"
        )
    return matrices | stacks


def _last(stack: np.ndarray) -> int:
    return int(np.atleast_3d(stack).shape[2])


def _cross_term(names: PlantNames, kind: Family, n: int, p: int, notes: list[str]) -> Matrices:
    """The keyword arguments that give the plant its cross weight."""
    found = cross_weights(names, n, p) if "R" in kind.required else {}
    if not found:
        return {}
    key = next(iter(found))
    if kind not in (CONTINUOUS, DISCRETE):
        raise InputError(
            f"{key} looks like a cross weight 2 x'Nu, which {kind.problem} does not take; "
            f"use A - B inv(R) {key}' and Q - {key} inv(R) {key}', or remove {key} if it is "
            "something else"
        )
    sure = [key for key in found if is_cross_weight(names, key)]
    if not sure:
        raise InputError(
            f"{key} looks like a cross weight 2 x'Nu; name it N, with one row for each state, "
            f"or remove {key} if it is something else"
        )
    key, *others = sure
    if others:
        raise InputError(f"both {key} and {others[0]} could be the cross weight N; keep one")
    if found[key].ndim > 2:
        raise InputError(f"{key} is {shape_text(found[key].shape)}, but a file holds one plant")
    names.use(key)
    notes.append(f"{key} is the cross weight: the cost has the term 2 x'Nu.")
    return {"N": _with_rows(found[key].ravel(), n) if 1 in (n, p) else found[key]}


def _gain(names: PlantNames, plant: Plant, notes: list[str]) -> np.ndarray | None:
    try:
        K = names.matrix("K")
    except Computed:
        notes.append(
            "K is computed by the script in a way that is not followed, so it is not read."
        )
        return None
    if K is not None and K.ndim == 3:  # a gain for each mode
        K = plant.as_policy(K)
    return None if K is None else as_matrix("K", K, *plant.pattern.shape)
