"""The declared formulas in fixed precision, beside first-order bounds on their errors.

This code is traced, not run: into NumPy calls or a tape for one system, and a kernel for a batch.
So it has no branch on a number. Each job returns its results and their `doubt`, a bound on the
relative error that is infinite or NaN unless the loop is shown to be stable.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import IntEnum
from itertools import islice
from typing import Any, NamedTuple

from numerics.inputs import EPSILON
from numerics.plants.lqr.formulas import OTHER_K, SIGMA, A, B, Formulas, K, N, Q, R
from numerics.terms.interpreter import Evaluation
from numerics.threads import cached_property
from theory import anatomy
from theory.kernel import build
from theory.kernel.syntax import Node

ACCURACY = 1e-8
UNDERFLOW = 1e-120  # below this size a norm cannot be trusted
NEWTON_STEPS = 3
HOPELESS = 1e8  # a doubt that no polish removes

Tracer = Any  # an `Arithmetic` with the functions of `linalg.dense`, `unit` and `corrections`
Results = dict[str, Any]
Values = Mapping[Node, Any]


def relative(error: Any, size: Any) -> Any:
    return (error + UNDERFLOW) / size


def at_most(value: Any, limit: float) -> Any:
    """A doubt that is too great unless the value is below the limit."""
    return value * (ACCURACY / limit)


class Care(IntEnum):
    LEAST = 0
    ENVELOPES = 1  # solve for sharper error bounds, which need no definite weights
    REFINED = 2  # also correct every solution from its residual


class TracedPlant:
    """The data, and what every gain's error bounds need of them.

    Each solution is corrected `polished` times, from residuals in a wider arithmetic.
    """

    def __init__(
        self, ops: Tracer, formulas: Formulas, values: Values, care: Care, polished: int = 0
    ) -> None:
        self.ops, self.formulas, self.values, self.care = ops, formulas, values, care
        self.polished = polished

    def at(self, gain: Any) -> Evaluation:
        return Evaluation(self.ops, {**self.values, K: gain})

    @cached_property
    def norms(self) -> dict[Node, Any]:
        return {M: self.ops.norm(self.values[M]) for M in (A, B, Q, R, N) if M in self.values}

    def residual(self, F: Any, P: Any, W: Any) -> Any:
        FP = F @ P
        return self.ops.symmetric(FP, F.T, W - P) if self.formulas.discrete else FP + FP.T + W

    def lyapunov(self, F: Any, forward: list[Any], backward: list[Any]) -> Sequence[Any]:
        solutions = self.ops.lyapunov(F, forward, backward, self.formulas.discrete)
        for _ in range(self.ops.corrections if self.care >= Care.REFINED else 0):
            solutions = self.corrected(F, forward, backward, solutions)
        return solutions

    def corrected(
        self, F: Any, forward: list[Any], backward: list[Any], solutions: Sequence[Any]
    ) -> list[Any]:
        split = len(forward)
        sides = [F] * split + [F.T] * len(backward)
        left = list(map(self.residual, sides, solutions, forward + backward))
        changes = self.ops.lyapunov(F, left[:split], left[split:], self.formulas.discrete)
        return [P + change for P, change in zip(solutions, changes, strict=True)]

    def inverse_norm(self, weight: Node) -> Any:
        """At least 1/λmin. A weight that is singular to rounding gives a huge value or NaN."""
        return self.ops.inverse_norm(self.values[weight])


class Solution(NamedTuple):
    """Of a Lyapunov equation. With a residual of norm ρ it is off by at most ±ρ·lyap(F, I).

    The `envelope` stands for that matrix, and the `spread` for ρ. With the least care the envelope
    is the solution itself, and the spread is divided by λmin of the weight.
    """

    matrix: Any
    size: Any
    residual: Any
    spread: Any
    envelope: Any
    size_of_envelope: Any
    scale: Any  # what the envelope must be multiplied by
    defect: Any  # if it is small, a definite envelope is a Lyapunov function


class TracedLoop:
    """The plant under one gain: with its Gramian P, its value matrix X, or both.

    X may be given. The equations are solved for the loop `near`, if there is one, and polished.
    A polished gain has more digits than a float: then `gain` is the rounding of `wide_gain`.
    An X that needs no more polish comes with `wide_X`: all its digits, and its residual.
    """

    def __init__(
        self,
        plant: TracedPlant,
        gain: Any,
        *,
        gramian: bool = True,
        value: bool = False,
        X: Any = None,
        near: Any = None,
        wide_gain: Any = None,
        wide_X: Any = None,
        rounds: int = 0,
    ) -> None:
        self.plant, self.ops, self.formulas = plant, plant.ops, plant.formulas
        ops, f, norms = self.ops, self.formulas, plant.norms
        self.values = values = plant.at(gain)
        self.near = values[f.loop] if near is None else near
        if plant.polished:
            self.wide = Evaluation(ops, {x: ops.widened(M) for x, M in values.variables.items()})
            self.wide[K], self.rounds = wide_gain or self.wide[K], rounds or plant.polished
            self.wide_X = wide_X

        # Rounding errors scale with the terms of a sum, not with what is left of it.
        self.size_K = ops.norm(gain)
        self.terms_of_F = norms[A] + norms[B] * self.size_K
        self.terms_of_W = norms[Q] + norms[R] * self.size_K * self.size_K
        if f.crossed:
            self.terms_of_W = self.terms_of_W + 2 * norms[N] * self.size_K
        stretch = ops.norm(values[f.loop]) if f.discrete else 1.0
        self.terms_of_residual = 2 * stretch * self.terms_of_F + f.discrete
        self.unit = ops.fine_unit if plant.polished else ops.unit

        unit = [ops.identity(gain.shape[1])] if plant.care >= Care.ENVELOPES else []
        forward = [values[SIGMA], *unit] if gramian else []
        backward = [values[f.weight], *unit] if value else unit if X is not None else []
        solutions = list(plant.lyapunov(self.near, forward, backward))
        sides = []
        if gramian:
            sides.append(found := self.judged(f.gramian, *solutions[: len(forward)]))
            self.P, self.size_P, _, self.spread_P, self.H, self.size_H, *_ = found
        if value or X is not None:
            given = [] if X is None else [X]
            sides.append(found := self.judged(f.value, *given, *solutions[len(forward) :]))
            self.X, self.size_X, self.residual_X, self.spread_X, self.Y, self.size_Y, *_ = found
            self.scale_Y = found.scale
            through_X = norms[B] * self.size_X * (self.terms_of_F if f.discrete else 1.0)
            self.rounding_E = self.unit * (norms[R] * self.size_K + through_X)
            if f.crossed:
                self.rounding_E = self.rounding_E + self.unit * norms[N]
            through_X = norms[B] * norms[B] * self.size_X if f.discrete else 0.0
            self.rounding_C = self.rounding_wide_C = self.unit * (norms[R] + through_X)
            if plant.polished:
                for term in (f.E, f.curvature):
                    values[term] = ops.narrowed(self.wide[term])
                self.rounding_E = self.rounding_E + ops.unit * ops.norm(values[f.E])
                self.rounding_C = self.rounding_C + ops.unit * ops.norm(values[f.curvature])
        self.instability = ops.indefinite(sides[0].envelope)
        for side in sides:
            self.instability = self.instability + at_most(side.defect, 0.05)

    def judged(self, unknown: Node, M: Any, envelope: Any = None) -> Solution:
        """Take M for the Gramian or the value matrix, and bound its error."""
        ops, f, plant = self.ops, self.formulas, self.plant
        backward = unknown is f.value
        weight, size = f.weight if backward else SIGMA, ops.norm(M)
        terms_of_weight = self.terms_of_W if backward else 0.0
        if plant.polished:
            M, residual, change = self.polish(unknown, M, weight)
            terms = self.terms_of_residual * (size := size + change) + terms_of_weight
            residual = residual + self.unit * terms
        else:
            residual = self.residual(M, self.values[weight], size, backward)
            residual = residual + ops.unit * terms_of_weight
        self.values[unknown] = M
        identity = ops.identity(M.shape[0])
        if envelope is not None:
            extent = ops.norm(envelope)
            defect = self.residual(envelope, identity, extent, backward)
            return Solution(M, size, residual, residual, envelope, extent, 1.0, defect)
        if backward and f.crossed:  # the weight need not exceed Q
            scale = ops.norm(ops.inverse(self.values[weight]))
            defect = residual * scale + ops.indefinite(self.values[weight])
        else:
            scale = plant.inverse_norm(Q if backward else SIGMA)
            defect = residual * scale
        if plant.polished:  # the residual is that of the wide matrix, so that must be definite
            defect = defect + ops.indefinite(M - (8 * ops.unit * ops.frobenius(M)) * identity)
        return Solution(M, size, residual, residual * scale, M, size, scale, defect)

    def polish(self, unknown: Node, M: Any, weight: Node) -> tuple[Any, Any, Any]:
        """M plus a correction, the residual of that sum before it is rounded, and the step."""
        ops, f, plant, wide = self.ops, self.formulas, self.plant, self.wide
        backward = unknown is f.value
        F = wide[f.loop].T if backward else wide[f.loop]
        if backward and self.wide_X:
            wide[unknown], residual = self.wide_X
            return M, residual, 0.0
        total = ops.widened(M)
        for _ in range(self.rounds):
            left = ops.narrowed(plant.residual(F, total, wide[weight]))
            sides = ([], [left]) if backward else ([left], [])
            [change] = ops.lyapunov(self.near, *sides, f.discrete)
            total = total + ops.widened(change)
        wide[unknown], step = total, ops.norm(change)
        return ops.narrowed(total), self.residual(change, left, step, backward), step

    def residual(self, M: Any, W: Any, size: Any, backward: bool) -> Any:
        """A bound on the norm of the residual, with the rounding in F and in computing it."""
        ops, values, F = self.ops, self.values, self.values[self.formulas.loop]
        F, terms = F.T if backward else F, self.terms_of_residual * size
        if ops.entrywise and not self.plant.polished:  # far less, if the units are ill matched
            entries = abs(values[A]) + abs(values[B]) @ abs(values[K])
            entries = (entries.T if backward else entries) @ abs(M)
            entries = entries @ abs(F).T + abs(M) if self.formulas.discrete else entries
            terms = ops.least(terms, 2 * ops.frobenius(entries))
        return ops.norm(self.plant.residual(F, M, W)) + ops.unit * terms

    def weighted(self, M: Any, envelope: Any) -> Any:
        """‖M·√envelope‖."""
        return self.ops.sqrt(self.ops.dot(M @ envelope, M))

    @cached_property
    def cost(self) -> Any:
        return (self.wide if self.plant.polished else self.values)[self.formulas.cost]

    def towards(self, other: TracedLoop) -> Evaluation:
        """Take the other loop's gain for K'. This gives the terms at their most accurate."""
        ops, f, values = self.ops, self.formulas, self.values
        values[OTHER_K], values[f.other_gramian] = other.values[K], other.P
        if not self.plant.polished:
            return values
        wide = self.wide
        wide[OTHER_K], wide[f.other_gramian] = other.wide[K], other.wide[f.gramian]
        values[f.step] = ops.narrowed(wide[f.step])
        wide[f.step] = ops.widened(values[f.step])
        return wide

    def slope_and_remainder(self) -> tuple[Any, Any]:
        """Of the identity towards K'. If P needed much polish, float64 would lose them."""
        ops, f, values = self.ops, self.formulas, self.values
        if self.plant.polished < 2:
            return ops.dot(values[f.gradient], values[f.direction]), values[f.remainder]
        wide, rough = self.wide, ops.inverse(self.P)
        inverse, identity = ops.widened(rough), ops.widened(ops.identity(rough.shape[0]))
        left = ops.narrowed(identity - inverse @ wide[f.gramian])
        wide[build.inv(f.gramian)] = inverse + ops.widened(left @ rough)
        for term in anatomy.occurrences(("lyap", "dlyap"), f.gradient):
            if term not in wide:  # only the loop's own two equations have been polished
                wide[term] = ops.widened(values[term])
        for term in (f.gradient, f.direction):
            values[term] = ops.narrowed(wide[term])
        return ops.trace(wide[f.gradient] @ wide[f.direction].T), wide[f.remainder]

    @cached_property
    def newton_step(self) -> Any:
        f = self.formulas
        return self.ops.inverse(self.values[f.curvature]) @ self.values[f.E]

    def residual_after_step(self) -> Any:
        """Of this X under the gain K − S, for Newton's step S: it gains Sᵀ(CS − E) − EᵀS."""
        norm, f, S = self.ops.norm, self.formulas, self.newton_step
        C, E = self.values[f.curvature], self.values[f.E]
        unsolved = norm(C @ S - E) + 2 * self.rounding_E + norm(S) * self.rounding_C
        return self.residual_X + norm(E.T @ S) + norm(S) * unsolved

    @cached_property
    def trace_P(self) -> Any:
        return abs(self.ops.trace(self.P))

    @cached_property
    def error_P(self) -> Any:
        """In the nuclear norm."""
        return self.spread_P * abs(self.ops.trace(self.H)) + self.ops.unit * self.trace_P

    @cached_property
    def cost_doubt(self) -> Any:
        ops = self.ops
        error = self.spread_P * abs(ops.dot(self.values[self.formulas.weight], self.H))
        error = error + self.unit * self.terms_of_W * self.trace_P
        return self.instability + relative(error, abs(self.cost))

    @cached_property
    def cost_to_go(self) -> tuple[Any, Any]:
        """The cost as ⟨X, Σ⟩, which needs no Gramian, and its doubt."""
        ops, Sigma = self.ops, self.values[SIGMA]
        cost, rounding = ops.dot(self.X, Sigma), ops.unit * self.size_X * abs(ops.trace(Sigma))
        error = self.spread_X * abs(ops.dot(self.Y, Sigma)) + rounding
        return cost, self.instability + relative(error, abs(cost))

    @cached_property
    def gradient_doubt(self) -> Any:
        ops, f, values = self.ops, self.formulas, self.values
        carried = self.P @ values[f.loop].T if f.discrete else self.P
        reach = ops.sqrt(ops.norm(values[B].T @ self.Y @ values[B]))
        by_X = self.spread_X * reach * self.weighted(carried, self.Y)
        by_P = self.spread_P * self.weighted(values[f.E], self.H) * ops.sqrt(self.size_H)
        error = 2 * (by_X + by_P + self.rounding_E * self.size_P)
        return self.instability + relative(error, ops.norm(values[f.gradient]))


class Best:
    """The loop at the Riccati gain, whose error δ is the length of one more Newton step.

    A Newton step changes X only to second order. If `thrifty`, X is not polished again after it.
    """

    def __init__(
        self, plant: TracedPlant, polished: int, gramian: bool = True, thrifty: bool = False
    ) -> None:
        ops, f, values = plant.ops, plant.formulas, plant.values

        def value(gain: Any, X: Any) -> Any:
            at = plant.at(gain)
            return plant.corrected(at[f.loop], [], [at[f.weight]], [X])[0]

        steps = NEWTON_STEPS if plant.care >= Care.REFINED else 0
        gain, X = next(islice(newton_iterates(ops, f, values, value), steps, None))
        loop = TracedLoop(plant, gain, gramian=gramian and not plant.polished, X=X, rounds=1)
        for rounds in range(1, polished + 1):
            wide = loop.wide[K] - ops.widened(loop.newton_step)
            gain, start = ops.narrowed(wide), {"X": loop.X, "near": loop.near, "wide_gain": wide}
            start["wide_X"] = (loop.wide[f.value], loop.residual_after_step()) if thrifty else None
            is_last = rounds == polished
            loop = TracedLoop(plant, gain, gramian=gramian and is_last, rounds=rounds, **start)
        self.gain, self.loop = gain, loop
        self.cost, cost_doubt = (loop.cost, loop.cost_doubt) if gramian else loop.cost_to_go

        self.curvature = loop.values[f.curvature]
        inverse = ops.inverse(self.curvature)
        authority = abs(ops.dot(inverse @ values[B].T, values[B].T @ loop.Y))
        compliance = ops.sqrt(ops.norm(inverse))
        # With C the curvature, ‖√C·δ·v‖ ≤ along_Y·‖√Y·v‖ + anywhere·‖v‖ for every v.
        self.along_Y = loop.spread_X * ops.sqrt(authority)
        self.anywhere = compliance * (ops.norm(loop.values[f.E]) + loop.rounding_E)
        step = self.along_Y * ops.sqrt(loop.size_Y) + self.anywhere
        # Newton's step measures the error only if it would leave a smaller residual behind.
        leftover = at_most(relative(step * step, loop.residual_X), 0.25)
        self.doubt = cost_doubt + relative(compliance * step, loop.size_K) + leftover
        if plant.polished or ops.unit < EPSILON:  # Y must prove the rounded gain stabilising too
            push = EPSILON * loop.size_K * loop.weighted(values[B].T, loop.Y)
            push = loop.scale_Y * push * (2 * ops.sqrt(loop.size_Y) + push)
            self.doubt = self.doubt + at_most(push, 0.9)

    @property
    def loss(self) -> Any:
        """What the gain costs more than K*: ‖√C·δ·√P‖²."""
        ops, loop = self.loop.ops, self.loop
        shift = self.along_Y * ops.sqrt(abs(ops.dot(loop.Y, loop.P)))
        shift = shift + self.anywhere * ops.sqrt(loop.trace_P)
        return shift * shift


def uncrossed(f: Formulas, values: Values, inverse_R: Any) -> tuple[Any, Any]:
    """A and Q of the same problem in the input u + R⁻¹Nᵀx, which has no cross weight."""
    if not f.crossed:
        return values[A], values[Q]
    shift = -(inverse_R @ values[N].T)
    return values[A] + values[B] @ shift, values[Q] + values[N] @ shift


def newton_iterates(
    ops: Any, f: Formulas, values: Values, value: Callable[[Any, Any], Any]
) -> Iterator[tuple[Any, Any]]:
    """The Riccati gain with its X, and then those of each Newton step.

    `value(gain, X)` is the cost to go under the gain, for which X is a guess.
    """
    inverse = ops.inverse(values[R])
    drift, weight = uncrossed(f, values, inverse)  # this rounds, but the declared terms judge X
    G = ops.symmetric(values[B] @ inverse, values[B].T)
    X = ops.riccati(drift, G, weight, f.discrete)
    while True:
        pull = values[B].T @ X
        if f.discrete:
            inverse, pull = ops.inverse(ops.symmetric(pull, values[B], values[R])), pull @ values[A]
        gain = -(inverse @ (pull + values[N].T if f.crossed else pull))
        yield gain, X
        X = value(gain, X)


def cost(plant: TracedPlant) -> Results:
    loop = TracedLoop(plant, plant.values[K])
    return {"cost": loop.cost, "doubt": loop.cost_doubt}


def gradient(plant: TracedPlant) -> Results:
    loop = TracedLoop(plant, plant.values[K], value=True)
    return {"gradient": loop.values[plant.formulas.gradient], "doubt": loop.gradient_doubt}


def advantage(plant: TracedPlant) -> Results:
    """E and C⁻¹E for the curvature C. The doubt is that of EᵀC⁻¹E, measured against Q."""
    ops, f = plant.ops, plant.formulas
    loop = TracedLoop(plant, plant.values[K], gramian=False, value=True)
    values, step = loop.values, loop.newton_step
    inverse_C, inverse_Q = ops.inverse(values[f.curvature]), ops.inverse(values[Q])
    authority = abs(ops.dot(inverse_C @ values[B].T, values[B].T @ loop.Y))
    carried = (
        ops.symmetric(values[f.loop] @ inverse_Q, values[f.loop].T) if f.discrete else inverse_Q
    )
    error = loop.spread_X * ops.sqrt(authority * abs(ops.dot(carried, loop.Y)))
    error = error + loop.rounding_E * ops.sqrt(ops.norm(inverse_C) * ops.norm(inverse_Q))
    doubt = 2 * relative(error, ops.sqrt(abs(ops.dot(step @ inverse_Q, values[f.E]))))
    doubt = doubt + loop.instability + loop.rounding_C * ops.norm(inverse_C)
    if f.discrete:
        doubt = doubt + loop.spread_X * authority
    return {"E": values[f.E], "newton_step": step, "doubt": doubt}


def theta_floor(plant: TracedPlant) -> Results:
    """At most the least θ with EᵀC⁻¹E ⪯ θQ, and equal to it if there is one input."""
    ops, found, inverse = plant.ops, advantage(plant), plant.ops.inverse(plant.values[Q])
    S = found["newton_step"] @ inverse @ found["E"].T
    terms = ops.norm(found["newton_step"]) * ops.norm(found["E"]) * ops.norm(inverse)
    rounding = ops.unit * terms * ops.norm(inverse) * plant.norms[Q]
    doubt = found["doubt"] + relative(rounding, abs(ops.trace(S)))
    return {"theta_floor": ops.dot(S, S.T) / ops.trace(S), "doubt": doubt}


def improvement(plant: TracedPlant) -> Results:
    """All that a step of policy iteration needs. The doubt is that of the cost and of X.

    E and the gradient vanish at the optimum, so they are only as good as X makes them.
    """
    loop, f = TracedLoop(plant, plant.values[K], value=True), plant.formulas
    doubt = loop.cost_doubt + relative(loop.spread_X * loop.size_Y, loop.size_X)
    found = {"cost": loop.cost, "gradient": loop.values[f.gradient], "E": loop.values[f.E]}
    return found | {"newton_step": loop.newton_step, "doubt": doubt}


def optimum(plant: TracedPlant) -> Results:
    best = Best(plant, plant.polished, gramian=False)
    return {"best_gain": best.gain, "best_cost": best.cost, "doubt": best.doubt}


def check(plant: TracedPlant) -> Results:
    ops, f, gain = plant.ops, plant.formulas, plant.values[K]
    # The gradient needs a second round of polish sooner than K* does, and its rounds cost less.
    loop = TracedLoop(plant, gain, value=True)
    best = Best(plant, plant.polished - (plant.polished > 1), thrifty=plant.polished == 1)
    here, there = loop.values, best.loop.towards(loop)
    loop.towards(best.loop)

    # Seen from K*, where the slope is zero, the identity gives the gap with no cancellation.
    gap, step = there[f.remainder], here[f.step]
    size_gap, size_step = abs(gap) + 1e-300, ops.norm(step)
    rounding = ops.unit * size_step * ops.sqrt(ops.norm(best.curvature))
    drift = (best.anywhere + rounding) * ops.sqrt(loop.trace_P)
    error_gap = drift * (2 * ops.sqrt(size_gap) + drift) + best.loss
    # The residual of X* adds ⟨residual, P − P*⟩.
    apart = ops.dual_norm(loop.P - best.loop.P) + loop.error_P + best.loop.error_P
    error_gap = error_gap + best.loop.residual_X * apart
    error_gap = error_gap + loop.spread_P * abs(ops.dot(best.curvature @ step, step @ loop.H))
    error_gap = error_gap + best.loop.rounding_wide_C * size_step * size_step * loop.trace_P

    slope, remainder = loop.slope_and_remainder()
    residual, size = slope + gap + remainder, size_gap + abs(remainder)
    disagreement = relative(abs(residual), size) + (size_gap - gap) / size_gap
    disagreement = disagreement + relative(abs(loop.cost - best.loop.cost - gap), abs(loop.cost))
    # Near K* these have no digit at all until they are polished.
    vanishing = loop.gradient_doubt + relative(error_gap, size_gap) + disagreement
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
        "doubt": loop.cost_doubt + best.doubt + ops.least(HOPELESS / 10, vanishing),
    }


JOBS: dict[str, Callable[[TracedPlant], Results]] = {
    job.__name__: job
    for job in (cost, gradient, advantage, theta_floor, improvement, optimum, check)
}
MATRIX_RESULTS = ("gradient", "best_gain", "direction", "E", "newton_step")  # shaped like K
RESULTS = {
    "cost": ("cost",),
    "gradient": ("gradient",),
    "advantage": MATRIX_RESULTS[3:],
    "theta_floor": ("theta_floor",),
    "optimum": ("best_gain", "best_cost"),
    "check": (*MATRIX_RESULTS[:3], "cost", "best_cost", "gap", "slope", "residual", "tolerance"),
}
