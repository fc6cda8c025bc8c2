"""The L2 gain problem, as users call it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from flint import fmpq

from numerics import inputs
from numerics.errors import InputError, Undecided
from numerics.inputs import Array
from numerics.linalg.balls import Ball
from numerics.linalg.peak import GAIN, MAX_EXACT_STATES, Peak, precise
from numerics.linalg.peak.loop import product, rational
from numerics.linalg.peak.riccati import near_inverse
from numerics.plants.base import Plant, declared_in, takes_system
from numerics.plants.l2.infimum import Infimum, InfimumSearch
from numerics.plants.l2.plant import Matrices
from numerics.plants.lqr import ContinuousLQR
from numerics.results import Check, Optimum, descent_alone
from numerics.terms.interpreter import Balls, Evaluation
from numerics.terms.relations import cones
from numerics.threads import cached_property
from theory.kernel.precision import working_precision

ACCURACY = 1e-8
IDENTITY_TOLERANCE = 1e-6
BITS = 1024


class L2Gain(Plant):
    """ẋ = A x + B u + Bw w and y = C x + D u under u = K x. The cost is the squared gain w → y.

    A continuous-time state-space object may stand for A, B, C and D: `L2Gain(system, Bw=...)`.
    """

    declaration = declared_in("l2")
    discrete = False

    @takes_system
    def __init__(self, A: Any, B: Any = None, Bw: Any = None, C: Any = None, D: Any = None) -> None:
        if absent := [name for name, M in (("B", B), ("Bw", Bw), ("C", C)) if M is None]:
            raise InputError(f"the L2 gain problem needs {' and '.join(absent)}")
        self.A = inputs.as_square("A", inputs.as_matrix("A", A))
        n = len(self.A)
        self.B, self.Bw = inputs.as_matrix("B", B, n), inputs.as_matrix("Bw", Bw, n)
        self.C = inputs.as_matrix("C", C, None, n)
        shape = len(self.C), self.B.shape[1]
        inputs.require_size("B", shape[1], "inputs")
        inputs.require_size("Bw", self.Bw.shape[1], "disturbances")
        inputs.require_size("C", shape[0], "outputs", 2 * inputs.MAX_STATES)
        is_zero = D is None or (np.isscalar(D) and D == 0)
        self.D = np.zeros(shape) if is_zero else inputs.as_matrix("D", D, *shape)
        self.pattern = np.ones(self.B.T.shape, bool)
        self._plant = Matrices(self.A, self.B, self.Bw, self.C, self.D)
        self._last: tuple[bytes, Peak | None] = (b"", None)

    def __getstate__(self) -> dict[str, Any]:
        """Without the peaks found so far, whose searches cannot be pickled."""
        return {k: x for k, x in vars(self).items() if k != "_search"} | {"_last": (b"", None)}

    def __repr__(self) -> str:
        (n, p), m, q = self.B.shape, self.Bw.shape[1], len(self.C)
        return f"L2Gain(states={n}, inputs={p}, disturbances={m}, outputs={q})"

    @property
    def data(self) -> dict[str, Array]:
        """The matrices, by their names in the declaration."""
        return self._plant._asdict()

    @property
    def _regulator(self) -> ContinuousLQR:
        return ContinuousLQR(self.A, self.B, *map(np.eye, self.B.shape))

    def as_policy(self, K: Any) -> Array:
        return inputs.as_matrix("K", K, *self.pattern.shape)

    def starts(self) -> Iterator[Array]:
        return self._regulator.starts()

    def _peak(self, K: Array) -> Peak | None:
        last = self._last
        if last[0] != K.tobytes():
            last = self._last = K.tobytes(), self._plant.peak(K)
        return last[1]

    def _finite_peak(self, K: Array) -> Peak:
        peak = self._peak(K)
        if peak is None:
            pole = max(np.linalg.eigvals(self.A + self.B @ K), key=lambda z: z.real)
            hint = ". But −K does: the convention here is u = +Kx" if self.stabilises(-K) else ""
            raise InputError(f"K does not stabilise: A + B K has the eigenvalue {pole:.6g}{hint}")
        if np.isinf(peak.value):
            raise Undecided("the squared L2 gain overflows floating point")
        return peak

    def stabilises(self, K: Any) -> bool:
        """Whether A + B K is Hurwitz."""
        return bool(self._plant.quick_cost(K := self.as_policy(K)) or self._peak(K))

    def cost(self, K: Any) -> float:
        """The peak over all frequencies of σmax(T)²; `inf` if K does not stabilise."""
        if value := self._plant.quick_cost(K := self.as_policy(K)):
            return value
        return self._finite_peak(K).value if self._peak(K) else np.inf

    def gradient(self, K: Any) -> Array:
        """The gradient of the cost; where peaks tie, a subgradient."""
        return self._plant.gradient(self._sharp_peak(self.as_policy(K)))

    def _sharp_peak(self, K: Array) -> Peak:
        """The peak, found exactly if it is rough or the gradient is a difference of large terms."""
        peak, actuation = self._finite_peak(K), self._plant.actuation
        terms, total = abs(actuation.T) @ abs(peak.adjoints), abs(actuation.T @ peak.adjoints)
        cancels = terms.max() > 1e3 * total.max()
        if (cancels or peak.rough) and peak.tail is None and len(self.A) <= MAX_EXACT_STATES:
            return self._exact_search(K).highest()
        size = float(terms.max()) * float(abs(peak.signals[: len(self.A)]).max())
        share = float(abs(self._plant.gradient(peak)).max()) / size if size else 1.0
        return peak.sharpened(ACCURACY * share / 4)

    def _require_small(self) -> None:
        if len(self.A) > MAX_EXACT_STATES:
            raise InputError(
                f"the plant has {len(self.A)} states: beyond {MAX_EXACT_STATES}, only `cost` and "
                "`gradient` are available, since the rest needs exact arithmetic"
            )

    def _exact_search(self, K: Array) -> precise.ExactSearch:
        self._require_small()
        hints = [self._finite_peak(K).frequency]
        return precise.ExactSearch(self._plant.loop(K), GAIN, hints)

    def peak_frequencies(self, K: Any) -> list[float]:
        """Each ω ≥ 0 at which the gain peaks, to a relative 1e-12."""
        return [peak.frequency for peak in self._exact_search(self.as_policy(K)).ties()]

    def directional_derivative(self, K: Any, V: Any) -> float:
        """The one-sided derivative of the cost at K along V, which exists at tied peaks too."""
        return self._slope(
            self._exact_search(self.as_policy(K)), inputs.as_matrix("V", V, *self.pattern.shape)
        )

    def _slope(self, search: precise.ExactSearch, V: Array) -> float:
        ports = self._plant.actuation, self._plant.sensing
        return max(peak.through(*ports).slope(V) for peak in search.ties())

    @cached_property
    def _search(self) -> InfimumSearch:
        self._require_small()
        try:
            return InfimumSearch(self._plant)
        except Undecided:
            self._regulator.optimum()  # names a stuck mode
            raise

    def optimum(self) -> Infimum:
        """A best gain. If `.attained` is false there is none, and K comes within 1e-5 of the best.

        `.cost` is always the cost of `.K`, and no gain gets below `.lower_bound`.
        """
        best = self._search.best
        return Infimum(best.K.copy(), best.cost, best.attained, lower_bound=best.lower_bound)

    def solve_convex(self) -> Optimum:
        """The gain L P⁻¹ that the semidefinite program gives, with its own cost."""
        from numerics.plants.l2.convex import solve

        return solve(self.declaration, self._search)

    def _best_point(self, cost: float) -> tuple[Array, fmpq]:
        """P′, as rationals, and γ′: a point of the program for the best gain."""
        best = self._search.best
        room = 1e-9 * (best.cost or cost)
        inverse = self._plant.inverse_certificate(best.K, rational(best.cost), rational(room))
        return near_inverse(inverse, BITS), rational(best.cost) + rational(room)

    def _check(self, K: Array) -> Check:
        """V = (K′ − K) P′ P⁻¹, where P and P′ certify the costs of K and of the best gain K′."""
        gradient, best = self.gradient(K), self.optimum()
        cost, search = self.cost(K), self._exact_search(K)
        peak, refinement = self._identity_terms(K, search)
        if search.level:
            P, gamma = self._best_point(cost)
            level = float(gamma)
            room = search.level * fmpq(1, 2**90)
            inverse = self._plant.inverse_certificate(K, search.level, room)
            V = product(rational(best.K) - rational(K), P, inverse).astype(float)
            remainder, is_point = self._declared_slack(peak, best.K, P, gamma)
        else:  # a cost of zero is optimal, and may have no certificate
            V, level, remainder, is_point = np.zeros_like(K), 0.0, 0.0, True
        slope, along = self._slope(search, V), float(np.vdot(gradient + refinement, V))
        rounding = 1e-12 * float(np.vdot(abs(gradient), abs(V)))
        tolerance = IDENTITY_TOLERANCE * (cost + level + abs(remainder)) + rounding
        gap = max(cost - best.cost, 0.0)
        # Each subgradient obeys an identity, which a wrong one fails even where descent has room.
        mismatch = abs(along + cost - level + remainder)
        residual = max(slope + cost - level, mismatch)  # K may be better than K′, and then J rises
        holds = is_point and residual <= tolerance and cost >= best.lower_bound * (1 - 1e-9)
        return Check(
            K=K,
            cost=cost,
            gradient=gradient,
            gap=gap,
            holds=bool(holds),
            optimum=best,
            direction=V,
            slope=slope,
            residual=residual,
            tolerance=tolerance,
            find_missing=partial(tuple, [] if best.attained else ["no gain attains the infimum"]),
            find_bounds=descent_alone,
        )

    def _declared_slack(self, peak: Peak, K: Array, P: Array, gamma: fmpq) -> tuple[float, bool]:
        """The slack of (K P, P, γ) in the declared inequality, along the adjoints of the peak.

        Also whether the declaration makes this a point of its program, which costs γ and maps to K.
        """
        from theory.language.formulas import conjuncts

        declared, loop = self.declaration, self._plant.loop(K)
        point = {
            "K": rational(K),
            "L": product(rational(K), P),
            "P": P,
            "gamma": np.full((1, 1), gamma),
        }
        named = self.data | point
        sizes = dict(zip("npmq", (*self.B.shape, self.Bw.shape[1], len(self.C)), strict=True))
        variables = *declared.data, declared.policy, *declared.variables
        with working_precision(BITS):
            values = Evaluation(Balls(sizes), {x.node: Ball(named[x.name]) for x in variables})
            sides = [values[M] for M, _ in cones(conjuncts(declared.constraints))]
            terms = (
                declared.to_policy.node,
                declared.convex_cost.node,
                *values.operands(declared.cost.node),
            )
            expected = K, point["gamma"], *loop.blocks(loop.exact)
            is_point = all(M.is_definite() for M in sides) and all(
                values[term].shape == M.shape and values[term].entries.overlaps(Ball(M).entries)
                for term, M in zip(terms, expected, strict=False)
            )
            adjoints = [Ball(part[:, :1]) for part in peak.exact_adjoints()]
            slack = sum((v.T @ sides[-1] @ v).trace() for v in adjoints)
            return float(slack / peak.value), is_point  # the slack is as large as the cost squared

    def _identity_terms(self, K: Array, search: precise.ExactSearch) -> tuple[Peak, Array]:
        """The peak that `gradient` came from, found again exactly, and what that changes."""
        peak = self._sharp_peak(K)
        if peak.tail is None:
            exact = search.highest()
            if abs(exact.gradient - peak.gradient).max() <= 1e-7 * abs(peak.gradient).max():
                return exact, self._plant.gradient(exact) - self._plant.gradient(peak)
        return peak, np.zeros_like(K)
