"""The semidefinite program of the L2 gain, scaled, solved and verified."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np

from numerics.convex import loop
from numerics.convex.loop import Attempt, Point, Progress
from numerics.inputs import Array
from numerics.linalg.peak.loop import rational
from numerics.plants.l2.infimum import TOLERANCE, InfimumSearch
from numerics.plants.l2.plant import Matrices
from numerics.results import Optimum
from theory.declaring.problem import Problem
from theory.language.formulas import pd, psd
from theory.language.terms import matrix
from theory.problems.lqr import P, n

AIM = 1e-6
ROUNDS = 4
HASTY = {"iterative_refinement_enable": False}  # in good units it only costs time
# The infimum is often at a singular P, which stands for no gain. So the program is solved a little
# inside: with P above a floor, and a faint extra disturbance that keeps the loop strictly stable.
INSETS = (1e-7, 1e-6, 1e-8, 1e-5, 1e-9)
floor = matrix("floor", n, n)


@cache
def _floored(declaration: Problem) -> Problem:
    others = [formula for formula in declaration.constraints if formula != pd(P)]
    return replace(declaration, constraints=[*others, psd(P - floor)])


def _whitening(X: Array, capped: bool = False) -> Array:
    """The basis in which this P⁻¹ is the identity, or if `capped` its smaller half is."""
    values, vectors = np.linalg.eigh(X)
    return vectors / np.sqrt(
        np.clip(values, 1e-14 * values[-1], np.median(values) if capped else None)
    )


def _bases(plant: Matrices, search: InfimumSearch) -> Iterator[Array]:
    """The balanced states; then, for a plant that is hard to steer, those of a good closed loop."""
    yield np.eye(len(plant.A))
    K = search.best.K / search.units.K
    cost = rational(plant.cost(K) or 1.0)
    X = plant.inverse_certificate(K, cost, cost).astype(float)
    yield from (_whitening(X), _whitening(X, capped=True))


def solve(declaration: Problem, search: InfimumSearch) -> Optimum:
    """The search for the infimum only sets the units and judges the answer."""
    original, plant, units = search.original, search.plant, search.units
    lower_bound = search.lower * units.cost
    is_zero = search.is_negligible and lower_bound <= search.best.cost / 2
    output = 1.0 if is_zero else math.sqrt(search.lower)
    plant = plant._replace(C=plant.C / output, D=plant.D / output)
    limit = lower_bound * (1 + TOLERANCE)

    def read(T: Array, point: Point) -> Optimum:
        K = np.linalg.solve((T @ point["P"]).T, point["L"].T).T * units.K
        certificate, cost = T @ point["P"] @ T.T * units.P, original.cost(K)
        variables = {"L": K @ certificate, "P": certificate, "gamma": cost}
        return Optimum(K, cost, search.attained, variables)

    def attempt(T: Array, inset: float) -> Attempt:
        local, identity = plant.in_basis(T), np.eye(len(T))
        faint = np.hstack([local.Bw, math.sqrt(inset / 100) * identity])
        data = local._replace(Bw=faint)._asdict() | {"floor": inset * identity}
        return Attempt(_floored(declaration), data, partial(read, T))

    def attempts(progress: Progress) -> Iterator[Attempt]:
        """Each round is in the basis where the P of the one before is nearer I."""
        if search.is_sketched and (X := search.sketch.value(1.1 * search.lower)) is not None:
            T = _whitening(X / output**2)
            if np.isfinite(T).all():
                yield attempt(T, INSETS[0])._replace(settings=HASTY)
        for T in _bases(plant, search):
            for _ in range(ROUNDS):
                first = None
                for inset in INSETS:
                    yield attempt(T, inset)
                    first = first or progress.point
                if first is None:
                    break
                values, vectors = np.linalg.eigh(first["P"])
                T = T @ vectors * np.sqrt(np.clip(values, 1e-2, 1e4))
            if progress.reaches(limit):
                return

    aim = lower_bound * (1 + AIM) + AIM * units.cost * is_zero
    return loop.solve(attempts, aim, max(aim, limit))
