"""The natural gradient and Gauss–Newton, derived from a cost that has one Lyapunov solution.

Let Y be that solution, and Λ the multiplier of its equation. With both held fixed, the Lagrangian
has the cost's gradient at K, and its minimiser is the step of policy iteration. The Gramian is Y,
unless the policy moves the source of Y and not that of Λ, as in the value form or an observer.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg

from numerics.declared.evaluated import Evaluated
from numerics.errors import InputError, Undecided
from numerics.inputs import Array
from numerics.terms.interpreter import Evaluation
from theory.anatomy import occurrences, operand, operands
from theory.calculus.gramians import gramians
from theory.kernel import build
from theory.kernel.syntax import Node, free_variables
from theory.language.blocks import inclusions
from theory.rewriting import replaced

MAX_ENTRIES = 1000
SINGULAR = 1e-13  # a curvature below this share of the largest is taken for zero


class Position(NamedTuple):
    """Where the policy stands in a product."""

    transposed: bool
    before: tuple[Node, ...] = ()
    after: tuple[Node, ...] = ()


class Metrics:
    """These only choose a direction, so they need no guard: the line search judges each step."""

    def __init__(self, plant: Evaluated, caller: str) -> None:
        self.plant, self.policy = plant, plant.declaration.policy.node
        cost = plant.declaration.cost.node
        found = [item for item in gramians(cost).items() if self.policy in item[0].free]
        if len(found) != 1:
            raise InputError(
                f"{caller} needs a cost with one Gramian, a lyap or dlyap that depends on the "
                f"policy, and this cost has {len(found) or 'none'}; use gradient_descent"
            )
        if plant.pattern.size > MAX_ENTRIES:
            raise InputError(f"{caller} takes a declared policy of at most {MAX_ENTRIES:,} entries")
        [(self.solution, self.gramian)] = found
        self.held = build.matrix("held_solution", self.solution.rows, self.solution.cols)
        self.cost = replaced(cost, {self.solution: self.held})
        # Its equation, but for a term with no policy in it.
        self.equation = build.add(*self.gramian.flows(self.held), self.gramian.source)
        steps = np.eye(plant.pattern.size).reshape(-1, *plant.pattern.shape)
        projector = np.array([plant.project(step).ravel() for step in steps])
        self.basis = projector[:, plant.pattern.ravel()]
        if not np.array_equal(projector, np.diag(plant.pattern.ravel())):
            self.basis = scipy.linalg.orth(projector, rcond=1e-6)

    def _solved(self, K: Array) -> tuple[Evaluation, Array]:
        """The values at K with the solution held, and the multiplier."""
        values = self.plant.at(K)
        values[self.held] = values[self.solution]
        pull = values.gradient(self.cost, self.held)
        adjoint = self.gramian.adjoint(self.held)
        return values, values.with_variable(self.held, (pull + pull.T) / 2)[adjoint]

    def newton(self, K: Array, gradient: Array) -> Array:
        """−2 times Newton's step on the Lagrangian; for LQR, −H⁻¹∇J·P⁻¹."""
        values, multiplier = self._solved(K)
        seeds = [(self.cost, np.ones((1, 1))), (self.equation, multiplier)]

        def slope(policy: Array) -> Array:
            moved = values.with_variable(self.policy, policy)
            return moved.pull_back(seeds, [self.policy])[0]

        # The Lagrangian of a quadratic cost is quadratic, so these differences are exact.
        here = slope(K)

        def curvature(step: Array) -> Array:
            size = 1e-3 * (abs(np.vdot(K, step)) or abs(K).max() or 1.0)
            return (slope(K + size * step) - here) / (2 * size)

        return self._descent(curvature, gradient)

    def natural(self) -> Callable[[Array, Array], Array]:
        """−∇J·P⁻¹, with P the Gramian of what the policy multiplies; on the left, −P⁻¹·∇J.

        Rows that are picked out to act on their own, as a mode's gain is, have their own P.
        """
        dual = self.policy in self.gramian.source.free and not self._weighs_solution()
        places = [x for F in self.gramian.loops for x in self._places(F, flipped=dual)]
        ways = {x._replace(before=()) for x in places}
        if len(ways) != 1:
            parts = {x._replace(before=x.before[-1:]) for x in places}
            pickers = {x.before for x in parts if x.before and not free_variables(*x.before)}
            if not len(parts) == len(pickers) > 0:
                raise InputError(
                    "natural_gradient needs the policy to enter the loop in one way, as in "
                    f"A + B K C, and here it enters in {len(ways) or 'none'}; use gauss_newton"
                )
            ways = parts

        def direction(K: Array, gradient: Array) -> Array:
            values, multiplier = self._solved(K)
            P = multiplier if dual else values[self.held]

            def metric(step: Array, way: Position) -> Array:
                step = step.T if way.transposed else step
                for picker in way.before:
                    step = values[picker].T @ values[picker] @ step
                seen = values[build.mul(*way.after)] if way.after else np.eye(len(P))
                step = step @ seen @ P @ seen.T
                return step.T if way.transposed else step

            return self._descent(lambda step: sum(metric(step, way) for way in ways), gradient)

        return direction

    def _weighs_solution(self) -> bool:
        """Whether the policy multiplies the solution in the cost."""
        products = occurrences(("mul", "scale"), self.cost)
        return any({self.policy, self.held} <= x.free for x in products)

    def _places(self, term: Node, flipped: bool) -> Iterator[Position]:
        """Each place of the policy in the term, or in its transpose if `flipped`."""

        def within(*factors: Node) -> Iterator[Position]:
            factors = tuple(map(build.transpose, factors[::-1])) if flipped else factors
            for k, factor in enumerate(factors):
                for transposed, before, after in self._places(factor, False):
                    yield Position(transposed, factors[:k] + before, after + factors[k + 1 :])

        if term is self.policy:
            yield Position(flipped)
        elif self.policy not in term.free:
            return
        elif inner := operand(term, "transpose"):
            yield from self._places(inner, not flipped)
        elif term.op == "mul":
            yield from within(*operands(term, "mul"))
        elif term.op == "block":
            for k, entry in enumerate(operands(term, "block")):
                rows, cols = inclusions(term, k)
                yield from within(rows, entry, build.transpose(cols))
        elif term.op in ("add", "neg", "scale", "named"):
            for part in self.plant.at(None).operands(term):
                yield from self._places(part, flipped)
        else:
            raise InputError(
                "natural_gradient needs a loop made of sums and products, and here the policy is "
                f"inside {term.op}; use gauss_newton"
            )

    def _descent(self, metric: Callable[[Array], Any], gradient: Array) -> Array:
        """−metric⁻¹(gradient), among the steps that keep the policy feasible."""
        basis, shape = self.basis, gradient.shape
        with np.errstate(all="ignore"):
            M = np.array([metric(step.reshape(shape)).ravel() for step in basis.T]) @ basis
        if not np.isfinite(M).all():
            raise Undecided("the Gramian at this policy overflows")
        if not M.any():
            return -gradient
        diagonal = abs(M.diagonal())
        scale = np.where(diagonal > 0, diagonal, diagonal.max() or 1.0) ** -0.5
        curvatures, axes = np.linalg.eigh((M + M.T) / 2 * scale * scale[:, None])
        kept = abs(curvatures) > SINGULAR * abs(curvatures).max()
        axes = basis @ (scale[:, None] * axes[:, kept])
        return -(axes @ (gradient.ravel() @ axes / abs(curvatures[kept]))).reshape(shape)
