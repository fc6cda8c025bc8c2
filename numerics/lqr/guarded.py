"""The declared formulas in fixed precision, beside first-order bounds on their errors.

This code is traced, not run: into NumPy calls for one system, and into machine code for a batch.
So it has no branch on a number. Each job returns its results and their `doubt`, a bound on the
relative error that is infinite or NaN unless the loop is shown to be stable.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from numerics.interpreter import Evaluation
from numerics.lqr.formulas import OTHER_K, SIGMA, A, B, Formulas, K, Q, R
from theory.kernel.syntax import Node

ACCURACY = 1e-8
UNDERFLOW = 1e-120  # below this size a norm cannot be trusted
NEWTON_STEPS = 2

Tracer = Any  # an `Arithmetic` with the functions of `solvers.dense`, `unit` and `thorough`
Results = dict[str, Any]
Values = Mapping[Node, Any]


def relative(error: Any, size: Any) -> Any:
    return (error + UNDERFLOW) / size


class Plant:
    """The data, and what every gain's error bounds need of them."""

    def __init__(self, ops: Tracer, formulas: Formulas, values: Values) -> None:
        self.ops, self.formulas, self.values = ops, formulas, values

    def at(self, gain: Any) -> Evaluation:
        return Evaluation(self.ops, {**self.values, K: gain})

    @cached_property
    def norms(self) -> dict[Node, Any]:
        return {M: self.ops.norm(self.values[M]) for M in (A, B, Q, R)}

    def inverse_norm(self, weight: Node) -> Any:
        """At least 1/λmin. A weight that is singular to rounding gives a huge value or NaN."""
        return self.ops.norm(self.ops.inverse(self.values[weight]))


class Loop:
    """The plant under one gain. With `solve_value`, or a given X, also the value matrix."""

    def __init__(self, plant: Plant, gain: Any, solve_value: bool = False, X: Any = None) -> None:
        self.plant, self.ops, self.formulas = plant, plant.ops, plant.formulas
        ops, f, norms = self.ops, self.formulas, plant.norms
        self.values = values = plant.at(gain)
        self.F, Sigma = values[f.loop], values[SIGMA]
        forward = [Sigma, ops.identity(Sigma.shape[0])] if ops.thorough else [Sigma]
        backward = [values[f.weight]] if solve_value else []
        solutions = ops.lyapunov(self.F, forward, backward, f.discrete)
        self.P = values[f.gramian] = solutions[0]
        self.X = values[f.value] = solutions[-1] if solve_value else X

        # Rounding errors scale with the terms of a sum, not with what is left of it.
        self.size_K, self.size_P = ops.norm(gain), ops.norm(self.P)
        self.terms_of_F = norms[A] + norms[B] * self.size_K
        self.terms_of_W = norms[Q] + norms[R] * self.size_K * self.size_K
        self.size_F = ops.norm(self.F) if f.discrete else 1.0
        self.rounding = ops.unit * (2 * self.size_F * self.terms_of_F + f.discrete)

        # A residual Z moves P by at most ‖Z‖·lyap(F, I), and lyap(F, I) ⪯ scale·H.
        residual = self.residual(self.F, self.P, Sigma, self.size_P)
        if ops.thorough:
            H, scale = solutions[1], 1.0
            size_H = ops.norm(H)
            defect = ACCURACY * 100 * self.residual(self.F, H, forward[1], size_H)
        else:
            H, size_H, scale = self.P, self.size_P, plant.inverse_norm(SIGMA)
            defect = ACCURACY * 100 * scale * residual
        self.instability = ops.indefinite(H) + defect  # H is a Lyapunov function if this is small
        self.trace_H = scale * ops.trace(H)
        self.error_P = scale * size_H * residual

    def residual(self, F: Any, P: Any, W: Any, size: Any) -> Any:
        FP = F @ P
        flow = self.ops.symmetric(FP, F.T, W - P) if self.formulas.discrete else FP + FP.T + W
        return self.ops.norm(flow) + self.rounding * size

    @cached_property
    def cost(self) -> Any:
        return self.values[self.formulas.cost]

    @cached_property
    def trace_P(self) -> Any:
        return self.ops.trace(self.P)

    @cached_property
    def cost_doubt(self) -> Any:
        ops = self.ops
        error = ops.trace(self.values[self.formulas.weight]) * self.error_P
        error = error + ops.unit * self.terms_of_W * self.trace_P
        return self.instability + relative(error, abs(self.cost))

    @cached_property
    def size_X(self) -> Any:
        return self.ops.norm(self.X)

    @cached_property
    def error_X(self) -> Any:
        ops = self.ops
        residual = self.residual(self.F.T, self.X, self.values[self.formulas.weight], self.size_X)
        gain = ops.least(self.trace_H, self.size_X * self.plant.inverse_norm(Q))
        return gain * (residual + ops.unit * self.terms_of_W)

    @cached_property
    def error_E(self) -> Any:
        norms = self.plant.norms
        through_X = norms[B] * self.size_X * (self.terms_of_F if self.formulas.discrete else 1.0)
        rounding = self.ops.unit * (norms[R] * self.size_K + through_X)
        return norms[B] * self.error_X * self.size_F + rounding

    @cached_property
    def size_E(self) -> Any:
        return self.ops.norm(self.values[self.formulas.E])

    @cached_property
    def gradient_doubt(self) -> Any:
        error = 2 * (self.error_E * self.size_P + self.size_E * self.error_P)
        size = self.ops.norm(self.values[self.formulas.gradient])
        return self.instability + relative(error, size)


class Best:
    """The loop at the Riccati gain, whose error is the length of one more Newton step."""

    def __init__(self, plant: Plant) -> None:
        ops, f, values = plant.ops, plant.formulas, plant.values
        inverse_R = ops.inverse(values[R])
        G = ops.symmetric(values[B] @ inverse_R, values[B].T)
        X = ops.riccati(values[A], G, values[Q], f.discrete)
        gain = greedy_gain(ops, f, values, X)
        for _ in range(NEWTON_STEPS if ops.thorough else 0):
            at = plant.at(gain)
            [X] = ops.lyapunov(at[f.loop], [], [at[f.weight]], f.discrete)
            gain = greedy_gain(ops, f, values, X)
        self.gain, self.loop = gain, Loop(plant, gain, X=X)
        loop = self.loop

        self.curvature = loop.values[f.curvature]
        compliance = ops.norm(ops.inverse(self.curvature) if f.discrete else inverse_R)
        imbalance = loop.size_E + loop.error_E
        self.error_K = compliance * imbalance
        # The step measures the error only if what it leaves of the Riccati equation is smaller.
        leftover = loop.trace_H * imbalance * self.error_K / (loop.error_X + UNDERFLOW)
        self.doubt = loop.cost_doubt + relative(self.error_K, loop.size_K) + ACCURACY * leftover


def greedy_gain(ops: Any, f: Formulas, values: Values, X: Any) -> Any:
    """The gain that is best for one step when the cost to go is X."""
    pull = values[B].T @ X
    if f.discrete:
        return -(ops.inverse(ops.symmetric(pull, values[B], values[R])) @ (pull @ values[A]))
    return -(ops.inverse(values[R]) @ pull)


def cost(plant: Plant) -> Results:
    loop = Loop(plant, plant.values[K])
    return {"cost": loop.cost, "doubt": loop.cost_doubt}


def gradient(plant: Plant) -> Results:
    loop = Loop(plant, plant.values[K], solve_value=True)
    return {"gradient": loop.values[plant.formulas.gradient], "doubt": loop.gradient_doubt}


def optimum(plant: Plant) -> Results:
    best = Best(plant)
    return {"best_gain": best.gain, "best_cost": best.loop.cost, "doubt": best.doubt}


def check(plant: Plant) -> Results:
    ops, f, gain = plant.ops, plant.formulas, plant.values[K]
    loop, best = Loop(plant, gain, solve_value=True), Best(plant)
    here, there = loop.values, best.loop.values
    here[OTHER_K], here[f.other_gramian] = best.gain, best.loop.P
    there[OTHER_K], there[f.other_gramian] = gain, loop.P

    # Seen from K*, where the slope is zero, the identity gives the gap with no cancellation.
    gap = there[f.remainder]
    size_gap, step, size_C = abs(gap), ops.norm(gain - best.gain), ops.norm(best.curvature)
    error_C = ops.unit * size_C
    if f.discrete:
        error_C = error_C + plant.norms[B] * plant.norms[B] * best.loop.error_X
    error_gap = 2 * best.error_K * ops.sqrt(size_gap * size_C * loop.trace_P) + step * step * (
        ops.trace(best.curvature) * loop.error_P + error_C * loop.trace_P
    )

    slope, remainder = ops.dot(here[f.gradient], here[f.direction]), here[f.remainder]
    residual, size = slope + gap + remainder, size_gap + abs(remainder)
    disagreement = relative(abs(residual), size) + (size_gap - gap) / size_gap
    disagreement = disagreement + relative(abs(loop.cost - best.loop.cost - gap), abs(loop.cost))
    doubt = loop.cost_doubt + loop.gradient_doubt + best.doubt + relative(error_gap, size_gap)
    return {
        "cost": loop.cost,
        "gradient": here[f.gradient],
        "best_gain": best.gain,
        "best_cost": best.loop.cost,
        "gap": gap,
        "direction": here[f.direction],
        "slope": slope,
        "residual": residual,
        "tolerance": ACCURACY * size,
        "doubt": doubt + disagreement,
    }


JOBS: dict[str, Callable[[Plant], Results]] = {
    job.__name__: job for job in (cost, gradient, optimum, check)
}
MATRIX_RESULTS = ("gradient", "best_gain", "direction")  # each has the shape of K
RESULTS = {
    "cost": ("cost",),
    "gradient": ("gradient",),
    "optimum": ("best_gain", "best_cost"),
    "check": (*MATRIX_RESULTS, "cost", "best_cost", "gap", "slope", "residual", "tolerance"),
}
