"""A declaration on given numbers: feasibility, cost and gradient, which both routes build on."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import scipy.linalg

from numerics import inputs
from numerics.declared.data import bound_data, numeric_conjuncts, require_declaration
from numerics.errors import InputError, Undecided
from numerics.inputs import Array
from numerics.linalg.balls import Ball
from numerics.plants.base import Plant
from numerics.results import Optimum
from numerics.terms.estimates import ACCURACY, Estimate, Wanted, estimate
from numerics.terms.interpreter import Evaluation
from numerics.terms.relations import (
    blurred,
    closure,
    conditions,
    cones,
    equations,
    holds,
    is_numeric,
    violation,
)
from numerics.threads import cached_property
from theory.declaring.problem import Problem
from theory.kernel.syntax import Node
from theory.language import printing
from theory.language.formulas import conjuncts

TOLERANCE = 1e-8  # of a cost, a gradient or a lift


class Evaluated(Plant):
    def __init__(
        self,
        declaration: Problem,
        data: Mapping[str, Any] | None = None,
        /,
        *,
        patterns: Mapping[str, Any] | None = None,
        start: Any = None,
        **named: Any,
    ) -> None:
        require_declaration(declaration)
        self.declaration = declaration
        if twice := sorted(named.keys() & (data or {}).keys()):
            raise InputError(f"{twice[0]} is given twice: in the dict and by name")
        self._values = bound_data(declaration, {**(data or {}), **named})
        self.sizes = dict(self._values.arithmetic.sizes)
        self.patterns = {name: self._mask(name, mask) for name, mask in (patterns or {}).items()}
        policy = declaration.policy
        self.pattern = self.patterns.get(policy.name, np.ones(self._shape(policy.node), bool))
        self.feasibility = numeric_conjuncts(declaration.feasible)
        for formula in conjuncts([*declaration.feasible, *declaration.constraints]):
            names = sorted({str(x) for x in formula.free} & self._unknowns.keys())
            if not is_numeric(formula) and names and self.patterns.keys().isdisjoint(names):
                raise InputError(
                    f"numbers cannot test {printing.text(formula)}: say which entries may be "
                    f"nonzero, with patterns={{{names[0]!r}: mask}}"
                )
        given = conjuncts(declaration.given)
        self.unchecked = tuple(printing.text(f) for f in given if not is_numeric(f))
        self._start = None if start is None else self._feasible(start, "start")

    def __repr__(self) -> str:
        sizes = "".join(f", {name}={size}" for name, size in sorted(self.sizes.items()))
        return f"{type(self).__name__}({self.declaration.name}{sizes})"

    @property
    def data(self) -> dict[str, Array]:
        """The matrices, by their names in the declaration."""
        return {str(x): M for x, M in self._values.items()}

    def _shape(self, node: Node) -> tuple[int, int]:
        return self._values.arithmetic.shape(node)

    @cached_property
    def _unknowns(self) -> dict[str, Node]:
        declared = self.declaration
        return {x.name: x.node for x in (declared.policy, declared.other, *declared.variables)}

    @cached_property
    def _variables(self) -> dict[str, Node]:
        return {str(x): x for x in self._values} | self._unknowns

    def _mask(self, name: str, mask: Any) -> Any:
        if name not in self._unknowns:
            raise InputError(f"patterns names {name}, which is not the policy or a convex variable")
        shape = self._shape(self._unknowns[name])
        return inputs.as_matrix(f"the pattern of {name}", mask, *shape) != 0

    def at(self, K: Array | None, others: Mapping[str, Array] | None = None) -> Evaluation:
        """The value of each term at this policy, and at these values of other variables."""
        known = {self._variables[name]: M for name, M in (others or {}).items()}
        if K is not None:
            known[self.declaration.policy.node] = K
        return Evaluation(self._values.arithmetic, {**self._values, **known})

    @cached_property
    def _equations(self) -> tuple[Array, Array] | None:
        """Orthonormal rows E and a vector e, if the feasible policies are those with E k = e."""
        free, linear = self.pattern.ravel(), {}
        for formula in self.feasibility:
            for zero in equations([formula]):
                if self.declaration.policy.node not in zero.free:
                    continue
                if (slope := self._constant_slope(zero)) is not None:
                    linear[zero] = slope
                elif not cones([formula]):  # whose equation is only that a matrix is symmetric
                    raise InputError(
                        "an equation on the policy is not linear, so descent cannot keep it"
                    )
        if not linear:
            return None
        slopes, origin = np.vstack(list(linear.values())), self.at(np.zeros(self.pattern.shape))
        offsets = np.concatenate([origin[zero].ravel() for zero in linear])
        sizes = np.where(slopes.any(axis=1), abs(slopes).max(axis=1), 1)
        slopes, offsets = slopes / sizes[:, None], offsets / sizes
        rows = scipy.linalg.orth((slopes * free).T, rcond=1e-10).T * free
        return rows, rows @ np.linalg.lstsq(slopes * free, -offsets, rcond=1e-10)[0]

    def _constant_slope(self, term: Node) -> Array | None:
        """The Jacobian in the policy, if the term is affine in it."""
        policy = self.declaration.policy.node
        probes = np.random.default_rng(0).standard_normal((2, *self.pattern.shape)) * self.pattern
        try:
            slope, other = (self.at(K).jacobian(term, [policy]) for K in probes)
        except (InputError, Undecided):  # an affine term is defined everywhere
            return None
        return slope if abs(slope - other).max() <= 1e-9 * abs(slope).max() else None

    def project(self, step: Array) -> Array:
        """The part of a step that keeps the policy's pattern and linear equations."""
        step = step * self.pattern
        if self._equations is None:
            return step
        rows = self._equations[0]
        return step - (rows.T @ (rows @ step.ravel())).reshape(step.shape)

    def nearest(self, K: Array) -> Array:
        """The nearest policy that has the pattern and meets those equations."""
        if self._equations is None:
            return self.project(K)
        return self.project(K) + (self._equations[0].T @ self._equations[1]).reshape(K.shape)

    def onto_subspace(self, K: Array) -> Array:
        """K without the solver's small errors in those equations. Large ones are left to show."""
        nearest = self.nearest(K)
        return nearest if abs(nearest - K).max() <= 1e-6 * (1 + abs(K).max()) else K

    def seems_feasible(self, values: Evaluation) -> bool:
        """Whether the policy among these values meets every condition, as floats judge it."""
        K = values[self.declaration.policy.node]
        return not self._leaves_pattern(K) and all(holds(f, values) for f in self.feasibility)

    def _leaves_pattern(self, K: Array) -> bool:
        return abs(K * ~self.pattern).max() > 1e-12 * abs(K).max()

    def _breach(self, K: Array) -> str | None:
        """A condition that K breaks. Rounding in the closed loop does not decide its stability."""
        if self._leaves_pattern(K):
            return "its pattern of zeros"
        witnesses = {x.formula: x.witness for x in conditions(self.feasibility)}
        for formula in self.feasibility:
            if (witness := witnesses.get(formula)) is None:
                if holds(formula, self.at(K)):
                    continue
                return printing.text(formula)
            try:
                (found,) = self._estimate([witness], K, accuracy=1e-4)
            except InputError:
                return printing.text(formula)
            if not found.within(1e-2):
                raise Undecided(f"rounding decides whether {printing.text(formula)} at this policy")
        return None

    def _unrounded(self) -> Mapping[Node, Ball]:
        """The data that were computed from the user's, again at the current precision."""
        return {}

    def _estimate(
        self, wanted: list[Wanted], K: Array, other: Array | None = None, accuracy: float = ACCURACY
    ) -> list[Estimate]:
        """Under the guard. Of a result that is shaped like a policy, only the pattern counts."""
        policy = self.declaration.policy.node
        known = self.at(K, {} if other is None else {self.declaration.other.name: other})
        masks = {x: self.pattern for x in wanted if isinstance(x, partial)}
        known[policy] = K * self.pattern
        return estimate(wanted, self.sizes, known, masks, self._unrounded, accuracy)

    def obstacle(self, K: Array) -> str:
        return f"K is not feasible: it breaks {self._breach(K)}"

    def walls(self, K: Array) -> Iterator[str]:
        """The inequalities of feasibility that this feasible policy only just meets."""
        values = self.at(K)
        for formula, relation, (M, *_) in conditions(self.feasibility):
            if relation.cone and self.declaration.policy.node in formula.free:
                root = np.sqrt(values.magnitude(M).diagonal()) + 1e-150
                if np.linalg.eigvalsh(values[M] / np.outer(root, root))[0] < 1e-4:
                    yield printing.text(formula)

    def _feasible(self, K: Any, name: str | None = None) -> Array:
        K = self.as_policy(K)
        if broken := self._breach(K):
            hint = "" if self._breach(-K) else ". Its negative is: check the sign"
            name = name or self.declaration.policy.name
            raise InputError(f"{name} is not feasible: it breaks {broken}{hint}")
        return K

    def _of_cost(self, wanted: Callable[[Node], Wanted], K: Array) -> Estimate:
        """A family may put an equal term that rounds better in the place of the declared cost."""
        return self._estimate([wanted(self.declaration.cost.node)], K)[0]

    def cost(self, K: Any) -> float:
        """The declared cost; `inf` where K is not feasible."""
        K = self.as_policy(K)
        if self._breach(K):
            return np.inf
        if not (found := self._of_cost(lambda cost: cost, K)).within(TOLERANCE):
            raise Undecided("the cost at this policy overflows, or is lost to rounding")
        return found.value.item()

    def gradient(self, K: Any) -> Array:
        """The derivative of the declared cost, within the feasible subspace if there is one."""
        policy, K = self.declaration.policy.node, self._feasible(K)
        found = self._of_cost(lambda J: partial(Evaluation.gradient, cost=J, variable=policy), K)
        # A gradient that vanishes has no relative accuracy, so it is set against the cost.
        if found.within(TOLERANCE) or (
            found.size < np.inf
            and 0 < np.vdot(found.errors, abs(K)) <= TOLERANCE * abs(self.cost(K))
        ):
            return self.project(found.value)
        raise Undecided("the gradient at this policy overflows, or is lost to rounding")

    @property
    def has_lift(self) -> bool:
        return bool(self.declaration.lift)

    @property
    def lift_accuracy(self) -> float:
        """A solver's error of 1e-8 in the cost is one of 1e-4 in the lift."""
        return 1e-8 if self.has_lift else 2e-3

    @abstractmethod
    def lift(self, K: Any) -> dict[str, Array]:
        """A point of the convex program that maps to K at the same cost, by variable name."""

    def far_lift(self, best: Optimum) -> Mapping[str, Array]:
        """The lift of the policy that K is compared with."""
        if not self.has_lift and best.variables and self.is_lift(best.K, best.variables, 1e-4):
            return best.variables
        return self.lift(best.K)

    def is_point(self, values: Evaluation) -> bool:
        """Whether a solver's answer meets the program's constraints, as well as a solver can."""
        return all(error <= 1e-6 for error in self.violations(values).values())

    def violations(self, values: Evaluation) -> dict[Node, float]:
        """The relative error of a point in the closure of each constraint that numbers can test."""
        blur = blurred(values, [x.node for x in self.declaration.variables], 1e-3)
        constraints = numeric_conjuncts(self.declaration.constraints)
        return {formula: violation(closure(formula), values, blur) for formula in constraints}

    def is_lift(self, K: Array, point: Mapping[str, Array], excess: float = 1e-6) -> bool:
        """Whether a solver's point maps to K, and costs what K does."""
        declared, values, cost = self.declaration, self.at(None, point), self.cost(K)
        with suppress(InputError):
            return bool(
                abs(values[declared.to_policy.node] - K).max() <= 1e-5 * (1 + abs(K).max())
                and abs(values[declared.convex_cost.node].item() - cost) <= excess * abs(cost)
                and self.is_point(values)
            )
        return False
