"""Cross weights and descriptor matrices: to drop one would answer a different question."""

from __future__ import annotations

import re

import numpy as np

from numerics.errors import InputError
from numerics.files.spellings import PlantNames, folded
from numerics.files.variables import Computed, Unreadable, numeric

CROSS = re.compile(r"[nsm](mat(rix)?|lqr|[cd])?|[nsmqrw](xu|ux|12)|.*cross.*")
SURELY_CROSS = re.compile(r"n|[nq]xu|cross(weight|term)?")
DESCRIPTOR = re.compile(r"[em](mat(rix)?|[cd])?|mass(mat(rix)?)?|.*descriptor.*")


def cross_weights(names: PlantNames, n: int, p: int) -> dict[str, np.ndarray]:
    """The variables that may be the N of a cost 2 x'Nu, but for those that are zero."""
    found = {}
    for key, matrix in _candidates(names, CROSS, "N", {(n, p), (p, n)}):
        riccati_solution = key == "S" and "K" in names and np.array_equal(matrix, matrix.T)
        if matrix.any() and not (names.workspace and riccati_solution):
            found[key] = matrix
    return found


def is_cross_weight(names: PlantNames, key: str) -> bool:
    """Whether the name leaves no doubt. S and M have other meanings too, as has n in MATLAB."""
    if key == "n" and names.workspace and "A" in names.values:
        return False
    return bool(SURELY_CROSS.fullmatch(folded(key)))


def refuse_descriptor(names: PlantNames, n: int) -> None:
    for key, matrix in _candidates(names, DESCRIPTOR, "E", {(n, n)}):
        if not (matrix == np.eye(n)).all():
            raise InputError(
                f"{key} looks like the mass matrix of a descriptor system, which is not supported; "
                f"use inv({key}) A and inv({key}) B, or remove {key} if it is something else"
            )


def _candidates(
    names: PlantNames, pattern: re.Pattern[str], usual: str, shapes: set[tuple[int, int]]
) -> list[tuple[str, np.ndarray]]:
    found = []
    for key, variable in names.values.items():
        if not pattern.fullmatch(folded(key)):
            continue
        # Beside A and B, the numbers n, m, M and e are sizes, masses and errors.
        plainly = key == (usual if "A" in names.values else usual.lower()) or len(key) > 6
        plainly = plainly or (len(key) > 1 and bool(SURELY_CROSS.fullmatch(folded(key))))
        try:
            matrix = numeric(key, variable())
        except (Computed, Unreadable):
            if plainly:
                raise
            continue
        except InputError:
            continue
        matrix = np.atleast_2d(matrix)
        fits = shapes & {matrix.shape[-2:], matrix.shape[:2]}
        if (fits and (plainly or matrix.size > 1)) or (names.call and key == usual):
            found.append((key, matrix))
    return found
