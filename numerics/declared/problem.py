"""A numeric problem made from a declaration and its data, with no code of its own."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from numerics.declared import local_minima
from numerics.declared.data import numeric_conjuncts
from numerics.declared.evaluated import TOLERANCE, Evaluated
from numerics.declared.scaling import Scaling, ScalingAt
from numerics.declared.segment import DeclaredCheck, Residual, Segment
from numerics.errors import InputError, Undecided
from numerics.inputs import Array
from numerics.results import Optimum, descent_alone
from numerics.terms.estimates import jittered
from numerics.terms.interpreter import Evaluation
from numerics.terms.relations import holds
from numerics.terms.units import natural_units
from numerics.threads import cached_property
from theory.kernel.syntax import Node
from theory.language import printing

if TYPE_CHECKING:
    from numerics.convex.loop import Progress

AGREEMENT = 1e-4  # between the direct optimum and the convex one
ATTEMPTS = 6


class Declared(Evaluated):
    """Any `theory.Problem` on given numbers: `Declared(problem, A=..., B=...)`.

    The data must meet the declaration's hypotheses. Those that quantify cannot be tested and are
    listed in `unchecked`. A quantified condition on the policy or on a convex variable is replaced
    by its entry in `patterns`, a mask of the entries that may be nonzero. `start` is a feasible
    policy for descent to begin at.
    """

    def starts(self) -> Iterator[Array]:
        yield from super().starts()
        yield from local_minima.feasible_policies(self)

    def _natural_units(self) -> dict[Node, Array]:
        return natural_units(self.declaration, self._values, self._unknowns.values())

    @cached_property
    def _balanced(self) -> tuple[Declared, dict[str, Array]]:
        """The same problem in the units that suit it, and each variable's entries in the user's."""
        units = self._natural_units()
        if all((unit == 1).all() for unit in units.values()):
            return self, {str(x): unit for x, unit in units.items()}
        twin = self._with({x: M / units[x] for x, M in self._values.items()})
        if self._start is not None:
            twin._start = self._start / units[self.declaration.policy.node]
        twin._balanced = twin, {str(x): np.ones_like(unit) for x, unit in units.items()}
        return twin, {str(x): unit for x, unit in units.items()}

    def _with(self, values: Mapping[Node, Array]) -> Declared:
        twin = copy.copy(self)
        for name in [*vars(twin)]:
            if isinstance(getattr(type(self), name, None), cached_property):
                del vars(twin)[name]
        twin._values = Evaluation(self._values.arithmetic, values)
        return twin

    def _converted(self, found: Any, power: int) -> Any:
        """An optimum in the user's units for the power 1, and in the balanced ones for −1."""
        if not isinstance(found, Optimum):
            return found
        units = {name: unit**power for name, unit in self._balanced[1].items()}
        variables = {name: M * units[name] for name, M in found.variables.items()}
        return replace(found, K=found.K * units[self.declaration.policy.name], variables=variables)

    @cached_property
    def cost_unit(self) -> float:
        """What a cost near zero is measured against: 1, or less if ordinary policies cost less."""
        if (twin := self._balanced[0]) is not self:
            return twin.cost_unit
        with suppress(InputError, Undecided):
            for K in local_minima.feasible_policies(self):
                return min(abs(self.cost(K)), 1.0) or 1.0
        return 1.0

    def _leeway(self, cost: float, fraction: float) -> float:
        return fraction * (abs(cost) + 1e-4 * self.cost_unit)

    def _exceeds(self, found: Optimum, other: Optimum, fraction: float) -> bool:
        return found.cost > other.cost + self._leeway(other.cost, fraction)

    def _unit_near(self, direct: Optimum | None) -> float:
        """A minimum that a nudge hardly changes is small, but not zero: it is its own unit."""
        if direct and not self._certain and 0 < direct.cost < 1e-2 * self.cost_unit:
            with suppress(Undecided):
                nudged, doubled = (self.cost(self.nearest(direct.K * t)) for t in (1 + 1e-6, 2))
                is_bounded = direct.attained or direct.cost < doubled < np.inf
                if is_bounded and nudged < direct.cost * (1 + AGREEMENT):
                    return direct.cost
        return self.cost_unit

    def _excess(self, direct: Optimum, convex: Optimum) -> float:
        """How much more the convex route's policy costs than the direct one, relatively."""
        size = min(abs(direct.cost), abs(convex.cost)) + 1e-4 * self._unit_near(direct)
        return (convex.cost - direct.cost) / size

    def _attempts(self) -> Iterator[Optimum]:
        """Local minima, from one feasible start after another."""
        if self._start is not None:
            yield local_minima.descend(self, self._start)
        for start in islice(local_minima.feasible_policies(self), ATTEMPTS):
            with suppress(Undecided):
                yield local_minima.descend(self, start)

    def program(self) -> Any:
        """The declared convex program on these data, as a new and unsolved `cvxpy.Problem`."""
        from numerics.convex.program import build_program

        return build_program(self.declaration, self.sizes | self.data, self.patterns).problem

    def _scalings(self, direct: Optimum | None, progress: Progress) -> Iterator[Scaling]:
        """The program as declared. A family may put it to the solver in other ways."""
        yield Scaling(self)

    def _convex_route(self, direct: Optimum | None) -> Optimum:
        """If those do poorly, the program is tried in units that suit the lift of `direct`."""
        from numerics.declared.convex import solve

        def scalings(progress: Progress) -> Iterator[Scaling]:
            yield from self._scalings(direct, progress)
            best = progress.best
            if (
                direct
                and self.has_lift
                and (not best or self._excess(direct, best) > AGREEMENT / 4)
            ):
                with suppress(InputError, Undecided):
                    yield ScalingAt(self, self.lift(direct.K))

        return solve(self, direct.cost if direct else None, self._unit_near(direct), scalings)

    def _certified(self) -> Optimum | None:
        """The optimum, from a method that proves it to be one. Descent does not."""
        return None

    @cached_property
    def _certain(self) -> Optimum | None:
        if (twin := self._balanced[0]) is not self:
            return self._converted(twin._certain, 1)
        with suppress(Undecided):
            return self._certified()
        return None

    @cached_property
    def _routes(self) -> tuple[Optimum | None, Optimum | InputError | Undecided]:
        """Both optima. Descent starts from the convex one only if its own starts fail."""
        if (twin := self._balanced[0]) is not self:
            return self._converted(twin._routes[0], 1), self._converted(twin._routes[1], 1)
        attempts = iter([self._certain]) if self._certain else self._attempts()
        direct = next(attempts, None)
        try:
            convex = self._convex_route(direct)
        except (InputError, Undecided) as refusal:
            return direct, refusal
        while (
            direct
            and self._excess(direct, convex) < -AGREEMENT / 4
            and (again := next(attempts, None))
        ):
            direct = min(direct, again, key=lambda optimum: optimum.cost)
        if direct is None or self._excess(direct, convex) < -AGREEMENT:
            with suppress(Undecided):
                direct = local_minima.descend(self, convex.K)
        return direct, convex

    def optimum(self) -> Optimum:
        """The best policy. One that descent finds is refused unless the convex route agrees."""
        if self._certain:
            return copy.deepcopy(self._certain)
        direct, convex = self._routes
        if direct is None:
            hint = ". If you know one, pass it as `start`" * (type(self) is Declared)
            raise Undecided(f"no feasible policy was found, and there may be none{hint}")
        if not isinstance(convex, Optimum) or self._excess(direct, convex) > AGREEMENT:
            cause = f"reaches only {convex.cost:.9g}" if isinstance(convex, Optimum) else "fails"
            raise Undecided(
                f"descent stopped at the cost {direct.cost:.9g}, which may be a local minimum: "
                f"the convex program, which would verify it, {cause}"
                + f" ({convex})"
                * isinstance(convex, Exception)
            )
        if self._excess(direct, convex) < -AGREEMENT:
            raise Undecided(
                f"descent stalled at the cost {direct.cost:.9g}, but `solve_convex` gives a policy "
                f"that costs {convex.cost:.9g}"
            )
        return copy.deepcopy(direct)

    def solve_convex(self) -> Optimum:
        """The policy that the cvxpy solution maps to, with its own cost."""
        direct, convex = self._routes
        if not isinstance(convex, Optimum):
            raise convex
        if direct is None:
            raise Undecided("descent cannot confirm the policy that the convex program gives")
        if self._excess(direct, convex) > AGREEMENT:
            raise Undecided(
                f"the convex route's policy costs {convex.cost:.9g}, but the direct one reaches "
                f"{direct.cost:.9g}: the program is ill-conditioned, or misses some policies"
            )
        return copy.deepcopy(convex)

    def lift(self, K: Any) -> dict[str, Array]:
        twin, units = self._balanced
        point = twin._lift(self._feasible(K) / units[self.declaration.policy.name])
        return {name: M * units[name] for name, M in point.items()}

    def _lift(self, K: Array) -> dict[str, Array]:
        if not self.has_lift:
            from numerics.declared.convex import solved_lift

            return solved_lift(self, K)
        lift = self.declaration.lift
        found = self._estimate([term.node for term in lift.values()], K)
        if not all(part.within(TOLERANCE) for part in found):
            raise Undecided("the lift of this policy overflows, or is lost to rounding")
        return {x.name: part.value for x, part in zip(lift, found, strict=True)}

    def _check(self, K: Array) -> DeclaredCheck:
        K = self._feasible(K)
        routes: Any = [self._certain] if self._certain else self._routes
        found = [x for x in routes if isinstance(x, Optimum)]
        best = min(found, key=lambda optimum: optimum.cost, default=None)
        if best and not self.has_lift and not self._exceeds(found[-1], best, AGREEMENT):
            best = found[-1]  # the solver's own point serves as the lift
        elif best is None or self.cost(K) < best.cost:
            best = Optimum(K, self.cost(K))
        check = self._compare(K, copy.deepcopy(best))
        if check.holds and not self._certain:
            self.optimum()  # a gap needs a verified optimum, although a violation does not
        check.gap = max(check.gap, 0.0)
        return check

    def compare(self, K: Any, other: Any) -> DeclaredCheck:
        """Theorem 1 from K towards any feasible policy. `gap` is the difference of their costs."""
        other = self._feasible(other, "the other policy")
        return self._compare(self._feasible(K), Optimum(other, self.cost(other)))

    def _compare(self, K: Array, best: Optimum) -> DeclaredCheck:
        twin, units = self._balanced
        unit = units[self.declaration.policy.name]
        check = twin._balanced_compare(K / unit, self._converted(best, -1))
        if twin is self:
            return check
        gradient, direction = self.project(check.gradient / unit), check.direction * unit
        return replace(check, K=K, gradient=gradient, direction=direction, optimum=best)

    def _balanced_compare(self, K: Array, best: Optimum) -> DeclaredCheck:
        lacking = self.irregularity(K)
        if lacking and self._exceeds(Optimum(K, self.cost(K)), best, self._negligible):
            raise Undecided(f"the theorem says nothing at this policy: {lacking}")
        if lacking:
            return self._no_descent(K, best, lacking)
        try:
            segment = Segment(self, K, best)
            if failures := [residual for residual in segment.residuals if residual.fails]:
                self._confirm(failures, segment)
            else:
                segment.sharpen()
        except Undecided:
            if None in (self.declaration.direction, self.declaration.remainder):
                raise
            segment = Segment(self, K, best, identity_alone=True)
            failures = [residual for residual in segment.residuals if residual.fails]
        return DeclaredCheck(
            K=K,
            cost=segment.cost,
            gradient=segment.gradient,
            gap=segment.cost - best.cost,
            holds=not failures,
            optimum=best,
            direction=segment.V,
            slope=segment.slope,
            residual=segment.main.size,
            tolerance=segment.main.tolerance,
            failures=tuple(dict.fromkeys(residual.failure for residual in failures)),
            find_missing=partial(tuple, [f"not tested: {text}" for text in self.unchecked]),
            find_bounds=descent_alone,
        )

    @property
    def _negligible(self) -> float:
        return min(self.lift_accuracy, 1e-5)

    def irregularity(self, K: Array) -> str | None:
        """Which of the declaration's `regular` conditions fails at K, of those numbers can test."""
        conditions, values = numeric_conjuncts(self.declaration.regular), self.at(K)
        broken = (f"it breaks {printing.text(f)}" for f in conditions if not holds(f, values))
        return next(broken, None)

    def _no_descent(self, K: Array, best: Optimum, lacking: str) -> DeclaredCheck:
        """K may have no lift, but is no worse than the other policy, so V = 0 will do."""
        cost = self.cost(K)
        return DeclaredCheck(
            K=K,
            cost=cost,
            gradient=self.gradient(K),
            gap=cost - best.cost,
            holds=True,
            optimum=best,
            direction=np.zeros_like(K),
            slope=0.0,
            residual=max(cost - best.cost, 0.0),
            tolerance=self._leeway(best.cost, self._negligible),
            find_missing=partial(tuple, [f"the policy is not regular: {lacking}"]),
        )

    def _nudged(self, rng: np.random.Generator) -> Declared:
        return self._with({x: jittered(M, rng) for x, M in sorted(self._values.items(), key=repr)})

    def _confirm(self, failures: list[Residual], segment: Segment) -> None:
        """A true failure stays put when the last bits of the data change. Rounding does not."""
        rng = np.random.default_rng(0)
        for _ in range(3):
            twin = self._nudged(rng)
            try:
                again = Segment(twin, jittered(segment.K, rng), segment.best).residuals
            except InputError:
                again = []
            failures = [
                old
                for old in failures
                if any(new.failure == old.failure and _stays(new, old) for new in again)
            ]
            if not failures:
                raise Undecided("rounding decides the check at this policy")


def _stays(new: Residual, old: Residual) -> bool:
    return new.fails and bool(np.isclose(new.size, old.size, rtol=1e-3, atol=0))
