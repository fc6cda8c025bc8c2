"""The convex route to the optimum, and lifts that no formula gives."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import cvxpy as cp
import numpy as np

from numerics.convex import loop
from numerics.convex.loop import Attempt, Point, Progress
from numerics.convex.program import build_program, one_at_a_time
from numerics.declared.data import numeric_conjuncts
from numerics.declared.evaluated import Evaluated
from numerics.declared.scaling import Scaling
from numerics.errors import InputError, Undecided
from numerics.inputs import Array
from numerics.results import Optimum
from numerics.terms.relations import conditions, cones
from numerics.terms.translation import as_equation
from theory.declaring.problem import Problem
from theory.kernel import build
from theory.kernel.syntax import Node, term_shape
from theory.language.formulas import conjuncts
from theory.language.terms import Formula, Term, scalar

# An infimum on the boundary may stand for no policy, so the inequalities are met with room to
# spare: first the strict ones, then all.
INSETS = ((0, 0), (1e-7, 0), (1e-7, 1e-9), (1e-6, 1e-7), (1e-5, 1e-6), (1e-4, 1e-8), (1e-4, 1e-5))
AIM = 1e-6
rooms = {True: scalar("_strict_room"), False: scalar("_room")}
weight = scalar("_weight")


def _inset(constraints: Sequence[Node], units: Scaling) -> Iterator[Formula]:
    atoms = list(conditions(constraints))
    yield from map(Formula, set(constraints) - {x.formula for x in atoms})  # to be refused
    for formula, relation, operands in atoms:
        if relation.cone:
            (M,) = operands
            yield Formula(build.symmetric(units.rewritten(M)))
            room = build.scale(rooms[relation.strict].node, build.eye(M.rows))
            yield Formula(build.psd(build.sub(units.cone(M), room)))
        elif relation.symmetric:
            yield Formula(units.rewritten(formula))
        elif relation.zero:  # for the others, the policy's feasibility is tested instead
            yield Formula(units.equation(*operands))


def _program(units: Scaling, extra: Sequence[Node] = ()) -> Problem:
    declared = units.plant.declaration
    constraints = list(_inset([*numeric_conjuncts(declared.constraints), *extra], units))
    cost = weight * Term(units.rewritten(declared.convex_cost.node))
    return replace(declared, given=[], constraints=constraints, convex_cost=cost)


def _data(units: Scaling, scale: float, strict: float, room: float) -> dict[str, Any]:
    own = {weight.name: 1 / (scale or 1), rooms[True].name: strict, rooms[False].name: room}
    return {**units.plant.sizes, **units.plant.data, **units.data, **own}


@one_at_a_time()
def nearby_point(plant: Evaluated, target: Mapping[str, Array], scale: float) -> dict[str, Array]:
    """A cheap point of the convex set near `target`. It exists even if the program is unbounded."""
    units = Scaling(plant)
    program = build_program(_program(units), _data(units, scale, 1e-5, 0.0), plant.patterns)
    size = 1 + sum(np.vdot(M, M) for M in target.values())
    pull = sum(cp.sum_squares(x - target[str(v)]) for v, x in program.variables.items()) / size
    objective = cp.Minimize(program.problem.objective.expr + pull)
    point = replace(program, problem=cp.Problem(objective, program.problem.constraints)).solve()
    return units.restored(point)


def _attempts(units: Scaling, scale: float, read: Any, *extra: Node) -> Iterator[Attempt]:
    """Ever further inside the program's inequalities."""
    program = _program(units, extra)
    for insets in INSETS if cones(conjuncts(program.constraints)) else INSETS[:1]:
        yield Attempt(program, _data(units, scale, *insets), read, units.plant.patterns)


def solve(
    plant: Evaluated,
    least: float | None,
    unit: float,
    scalings: Callable[[Progress], Iterator[Scaling]],
) -> Optimum:
    """The best feasible policy that the solver's points map to. `least` is descent's cost."""

    def read(units: Scaling, solved: Point) -> Optimum | None:
        point, posed = units.restored(solved), units.plant
        values, declared = posed.at(None, point), posed.declaration
        with suppress(InputError):
            K = posed.onto_subspace(values[declared.to_policy.node])
            cost, promised = posed.cost(K), values[declared.convex_cost.node].item()
            if not cost <= promised + 50 * (AIM * abs(promised) + 1e-8 * unit):
                return None
            if units.back is None:
                return Optimum(K, cost, variables=point)
            return Optimum(units.back(K), plant.cost(units.back(K)))
        return None

    def attempts(progress: Progress) -> Iterator[Attempt]:
        for units in scalings(progress):
            yield from _attempts(units, scale, partial(read, units))

    scale = abs(least) if least and abs(least) > 1e-6 * unit else unit
    aim = -np.inf if least is None else least + AIM * abs(least) + 1e-8 * unit
    return loop.solve(attempts, aim, np.inf)


def solved_lift(plant: Evaluated, K: Array) -> dict[str, Array]:
    """The cheapest point of the program that maps to K, for a map that is a quotient."""
    declared, units, cost = plant.declaration, Scaling(plant), plant.cost(K)
    target = build.matrix("_policy", *term_shape(declared.policy.node))
    units.data[str(target)], maps_to_K = K, as_equation(declared.to_policy.node, target)

    def read(solved: Point) -> Optimum | None:
        point = units.restored(solved)
        return Optimum(K, cost, variables=point) if plant.is_lift(K, point) else None

    try:
        found = loop.solve(lambda _: _attempts(units, abs(cost), read, maps_to_K), cost, cost)
    except InputError:
        raise Undecided(
            f"{declared.name} declares no lift, and none can be solved for because "
            f"{declared.to_policy} = K is not linear: add `lift` to the declaration"
        ) from None
    return dict(found.variables)
