"""Data and feasible policies for any family or declaration, and a property test on them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from numerics.declared.data import data_variables, require_declaration
from numerics.declared.problem import Declared
from numerics.declared.repair import repaired
from numerics.errors import InputError, Undecided
from numerics.inputs import Array, size_range
from numerics.plants.base import Plant
from numerics.plants.registry import family_named
from numerics.systems import RandomSource, construct
from numerics.terms.interpreter import Evaluation, Floats
from numerics.terms.relations import conditions, cones, is_numeric
from numerics.threads import cached_property
from theory.declaring.problem import Problem
from theory.kernel.syntax import Node, dimensions
from theory.language import printing
from theory.language.formulas import conjuncts

Sizes = int | tuple[int, int] | Mapping[str, int | tuple[int, int]]
DEFAULT_SIZES = (1, 3)
MAX_SIZE = 12


@dataclass(frozen=True, eq=False)
class SampledProblem:
    """A numeric problem with two feasible policies."""

    plant: Plant
    K: Array
    other: Array

    @cached_property
    def _declared(self) -> Declared:
        plant = self.plant
        if isinstance(plant, Declared):
            return plant
        return Declared(plant.declaration, plant.data, patterns=plant.patterns)

    def failures(self) -> tuple[str, ...]:
        """The assumptions and formulas that break on this sample, in words."""
        return self._declared.compare(self.K, self.other).failures or self._beyond_lifts()

    def _beyond_lifts(self) -> tuple[str, ...]:
        """Assumption 2 at other points of the set, since a lift would hide a lax program."""
        from numerics.declared.convex import nearby_point

        scale, lift = abs(self.plant.cost(self.K)), self._declared.lift(self.K)
        try:
            points = [nearby_point(self._declared, lift, scale)]
        except InputError:  # cvxpy cannot express the program, which may be convex all the same
            points = [lift | {name: t * M} for name, M in lift.items() for t in (0.5, 2)]
        return next(filter(None, (self._lax_at(point, scale) for point in points)), ())

    def _lax_at(self, point: Mapping[str, Array], scale: float) -> tuple[str, ...]:
        plant, declared = self._declared, self.plant.declaration
        values = plant.at(None, point)
        if not plant.is_point(values):
            return ()
        promised = values[declared.convex_cost.node].item()
        try:
            cost = plant.cost(plant.onto_subspace(values[declared.to_policy.node]))
        except InputError:
            cost = np.inf
        if cost == np.inf and not declared.always_feasible:
            return ()
        if cost <= promised + 1e-3 * (abs(promised) + scale) + 1e-6:
            return ()
        policy = f"costs {cost:.6g}" if cost < np.inf else "is not feasible"
        return (
            f"Assumption 2 fails: a convex point costs {promised:.6g}, but its policy {policy}",
        )

    def __repr__(self) -> str:
        named = self.plant.data | {"K": self.K, "other": self.other}
        return f"SampledProblem({', '.join(f'{name}={M.tolist()}' for name, M in named.items())})"


def _size_ranges(problem: Problem | str, sizes: Sizes) -> dict[str, tuple[int, int]]:
    """The least and the greatest value of each dimension."""
    if isinstance(problem, str):
        names, stacks = ["n", "p"], {x: (2, 4) for x in [family_named(problem).stacks] if x}
    else:
        require_declaration(problem)
        names, stacks = dimensions(*problem.parts), {}
    chosen = {**stacks, **(sizes if isinstance(sizes, Mapping) else dict.fromkeys(names, sizes))}
    names += stacks
    if strangers := sorted(set(chosen) - set(names)):
        raise InputError(f"there is no dimension {strangers[0]}: choose from {', '.join(names)}")
    return {name: size_range(name, chosen.get(name, DEFAULT_SIZES), MAX_SIZE) for name in names}


def _first_guess(x: Node, formulas: list[Node], floats: Floats, rng: np.random.Generator) -> Array:
    """Quarters, which print briefly. A weight is built as one, since repair would skew it."""
    M = rng.integers(-6, 7, floats.shape(x)) / 4
    if strict := [is_strict for term, is_strict in cones(formulas) if term is x]:
        return M @ M.T + np.eye(len(M)) * any(strict) / 4
    is_symmetric = any(c.relation.symmetric and c.operands == (x,) for c in conditions(formulas))
    return (M + M.T) / 2 if is_symmetric else M


def _paired(plant: Plant, K: Array, rng: np.random.Generator) -> SampledProblem:
    """The other policy is a random step from K, halved until it and its double are feasible."""
    step = plant.project(rng.integers(-6, 7, K.shape) / 4)
    while any(plant.trial_cost(K + t * step) == np.inf for t in (1, 2)) and step.any():
        step = step / 2 if abs(step).max() > 1e-6 else 0 * step
    return SampledProblem(plant, K, K + step)


def sample(problem: Problem | str, sizes: Sizes = DEFAULT_SIZES, seed: Any = 0) -> SampledProblem:
    """Random data for a declaration, or for a family by name, with two feasible policies.

    `sizes` is an integer, a range (least, most), or either for each dimension by name. A family
    has n and p, and perhaps `modes` or `horizon`, and is constructed. Any other data are drawn
    freely with the policy, and then moved until every condition holds, so nothing is filtered.
    """
    source, ranges = RandomSource(np.random.default_rng(seed), 1), _size_ranges(problem, sizes)

    def drawn() -> dict[str, int]:
        return {name: source.size(*pair) for name, pair in ranges.items()}

    if isinstance(problem, str):
        case = construct(source, problem, "generic", **drawn())[0]
        return _paired(case.problem(), case.K, source.rng)
    formulas = list(conjuncts([*problem.given, *problem.feasible]))
    if abstract := [formula for formula in formulas if not is_numeric(formula)]:
        raise InputError(
            f"no data can be drawn for {problem.name}: numbers cannot test "
            f"{printing.text(abstract[0])}"
        )
    unknowns = [*data_variables(problem), policy := problem.policy.node]
    for _ in range(24):
        floats = Floats(drawn())
        guess = {x: _first_guess(x, formulas, floats, source.rng) for x in unknowns}
        with np.errstate(all="ignore"):
            found = repaired(formulas, Evaluation(floats, guess), unknowns)
        if found is not None:
            data = {str(x): found[x] for x in unknowns[:-1]}
            return _paired(Declared(problem, {**floats.sizes, **data}), found[policy], source.rng)
    raise Undecided(
        f"no data of these sizes were found that meet the hypotheses of {problem.name} and have a "
        "feasible policy"
    )


def samples(problem: Problem | str, sizes: Sizes = DEFAULT_SIZES) -> Any:
    """`sample` as a Hypothesis strategy. It draws the dimensions and a seed, and shrinks those."""
    from hypothesis import reject
    from hypothesis import strategies as st

    def built(sizes: dict[str, int], seed: int) -> SampledProblem:
        try:
            return sample(problem, sizes, seed)
        except Undecided:  # the hypotheses may rule these dimensions out
            reject()

    drawn = {name: st.integers(*pair) for name, pair in _size_ranges(problem, sizes).items()}
    return st.builds(built, st.fixed_dictionaries(drawn), st.integers(0, 9999))


def property_test(
    problem: Problem, sizes: Sizes = DEFAULT_SIZES, *, examples: int = 30, optima: bool = False
) -> Callable[[], None]:
    """A test, for pytest or to call: `test_mine = property_test(problem)`.

    On generated data it tests the assumptions, the declared formulas and the descent inequality.
    With `optima`, the convex and the direct optimum must also agree.
    """
    from hypothesis import HealthCheck, Phase, given, reject, settings

    @settings(
        max_examples=examples,
        deadline=None,
        report_multiple_bugs=False,
        phases=[phase for phase in Phase if phase is not Phase.explain],
        suppress_health_check=[HealthCheck.too_slow],
    )
    @given(samples(problem, sizes))
    def test(case: SampledProblem) -> None:
        try:
            failures = case.failures()
        except Undecided:
            reject()
        if failures:
            raise AssertionError("; ".join(failures))
        if optima:
            case.plant.optimum(), case.plant.solve_convex()  # each refuses if the other beats it

    return test
