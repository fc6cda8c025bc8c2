"""Plants with a stabilising gain, constructed so that no draw is ever rejected.

Each construction starts from a closed loop known to be stable and derives A from it. It uses only
sums, products and powers of two, so small integers give small dyadic fractions. The numbers come
from a `Source`: a random generator for a batch, or Hypothesis for one system.
"""

from __future__ import annotations

import importlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

FAMILIES = {
    "lqr": "ContinuousLQR",
    "dlqr": "DiscreteLQR",
    "l2": "L2Gain",
    "sls": "FiniteHorizonLQR",
}
REGIMES = (
    "generic",
    "scaled",
    "near-boundary",
    "near-optimal",
    "large-gain",
    "non-normal",
    "nearly-uncontrollable",
    "integrators",
    "more-inputs",
)
SCALE_BITS = 14  # 2^14 is just over 1e4
MAX_HORIZON = 4
MAX_CHAIN = 6  # a longer chain of integrators loses its poles to rounding


@dataclass(frozen=True, eq=False)
class Case:
    """A plant of one family with a feasible gain K. A batch has one more leading axis."""

    family: str
    data: Mapping[str, Array]  # the matrices that the family's class takes, by name
    K: Array
    regime: str = "given"
    options: Mapping[str, bool] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_choice("family", self.family, FAMILIES)

    @property
    def n(self) -> int:
        return int(np.shape(self.data["B"])[-2])

    @property
    def p(self) -> int:
        return int(np.shape(self.data["B"])[-1])

    def problem(self) -> Any:
        """The plant as a `ContinuousLQR`, `DiscreteLQR`, `L2Gain` or `FiniteHorizonLQR`."""
        family = getattr(importlib.import_module("numerics"), FAMILIES[self.family])
        return family(**self.map(lambda M: np.asarray(M, dtype=float)).data, **self.options)

    def map(self, change: Callable[[Array], Array]) -> Case:
        """The case with `change` applied to each of its matrices."""
        data = {name: change(M) for name, M in self.data.items()}
        return Case(self.family, data, change(self.K), self.regime, self.options)

    def __getitem__(self, index: Any) -> Case:
        return self.map(lambda M: M[index])


class Source(Protocol):
    """Where a construction gets its numbers. Arrays lead with the axes of the batch."""

    def entries(self, rows: int, cols: int) -> Array:
        """A matrix with entries from -2 to 2; the simplest is zero."""

    def integers(self, low: int, high: int) -> Array:
        """An integer for each system, as a 1 × 1 matrix; the simplest is nearest zero."""

    def size(self, low: int, high: int) -> int:
        """One integer for the whole batch; the simplest is `low`."""


@dataclass
class RandomSource:
    rng: np.random.Generator
    count: int

    def entries(self, rows: int, cols: int) -> Array:
        return self.rng.uniform(-2, 2, (self.count, rows, cols))

    def integers(self, low: int, high: int) -> Array:
        return self.rng.integers(low, high + 1, (self.count, 1, 1))

    def size(self, low: int, high: int) -> int:
        return int(self.rng.integers(low, high + 1))


def sample(family: str, regime: str, n: int, p: int, count: int, rng: np.random.Generator) -> Case:
    """A batch of `count` random systems."""
    return construct(RandomSource(rng, count), family, regime, n, p)


def input_range(regime: str, n: int) -> tuple[int, int]:
    """The least and the greatest number of inputs that a regime gives n states."""
    return (n + 1, n + 2) if regime == "more-inputs" else (1, n)


def check_choice(kind: str, value: object, known: Mapping[str, Any] | tuple[str, ...]) -> None:
    if value not in tuple(known):
        raise ValueError(f"unknown {kind} {value!r}: choose from {', '.join(known)}")


def construct(source: Source, family: str, regime: str, n: int, p: int) -> Case:
    check_choice("family", family, FAMILIES)
    check_choice("regime", regime, REGIMES)
    options = {}
    if family == "l2":
        data = _l2(source, regime, n, p)
    elif family == "sls":
        options["noise"] = not source.size(0, 1)
        data = _finite_horizon(source, regime, n, p)
    else:
        data = _lqr(source, regime, n, p, discrete=family == "dlqr")
    K = data.pop("K")
    return Case(family, data, K, regime, options).map(lambda M: M + 0.0)  # no negative zeros


def power(source: Source, low: int = -SCALE_BITS, high: int = SCALE_BITS) -> Array:
    return np.ldexp(1.0, source.integers(low, high))


def definite(source: Source, n: int) -> Array:
    """I + G Gᵀ."""
    G = source.entries(n, n)
    return _symmetrised(np.eye(n) + G @ G.mT)


def causal_pattern(steps: int, n: int, p: int) -> Array:
    """Ones where a gain over `steps` time steps may be nonzero."""
    return np.kron(np.tri(steps), np.ones((p, n)))


def _symmetrised(M: Array) -> Array:
    return (M + M.mT) / 2


def _trace(M: Array) -> Array:
    return np.einsum("...ii", M)[..., None, None]


def _shrinking(square: Array) -> Array:
    """A power of two t ≤ 1 with t² · square ≤ 1."""
    return np.exp2(-np.ceil(np.log2(np.maximum(square, 1)) / 2))


def _couplings(source: Source, n: int) -> Array:
    """Strictly upper triangular, and damped: a random triangle's inverse grows exponentially."""
    return np.triu(source.entries(n, n), 1) / 2 ** ((n.bit_length() - 1) // 2)


def _basis(source: Source, n: int) -> tuple[Array, Array]:
    """A well-conditioned S = I + N and its inverse (I − N)(I + N²)(I + N⁴)…"""
    N = _couplings(source, n).mT / 2
    S, inverse = np.eye(n) + N, np.eye(n) - N
    for _ in range((n - 1).bit_length() - 1):
        N = N @ N
        inverse = inverse + inverse @ N
    return S, inverse


def _definite_and_inverse(source: Source, n: int) -> tuple[Array, Array]:
    S, inverse = _basis(source, n)
    return _symmetrised(S @ S.mT), _symmetrised(inverse.mT @ inverse)


def _stable_form(source: Source, n: int, discrete: bool, pairs: int) -> Array:
    """A stable matrix, upper triangular but for `pairs` leading 2 × 2 blocks that may oscillate."""
    poles = source.entries(n, 1) * (3 / 8) - (0 if discrete else 1)
    T = _couplings(source, n) + poles * np.eye(n)
    for i in range(0, 2 * pairs, 2):
        feedback = source.integers(0, 1)[..., 0, 0] / (16 if discrete else 1)
        T[..., i + 1, i] = -feedback * T[..., i, i + 1]
    return T


def _boundary_form(source: Source, n: int, discrete: bool) -> Array:
    """A stable matrix with one pole, or one pair, between 1e-2 and 6e-8 from the boundary."""
    T = _stable_form(source, n, discrete, pairs=0)
    margin = power(source, -24, -7)
    side = 1 - 2 * source.integers(0, 1)
    T[..., :1, :1] = side * (1 - margin) if discrete else -margin
    if n > 1:
        a = source.entries(1, 1) * (3 / 8)
        rows = [[a, 1 - margin - a * a], [0 * a - 1, a]]
        pair = np.block(rows if discrete else [[-margin, 1 + a], [-1 - a, -margin]])
        T[..., :2, :2] = np.where(source.integers(0, 1), pair, T[..., :2, :2])
    return T


def _integrator_loop(source: Source, n: int, p: int, discrete: bool) -> tuple[Array, Array, Array]:
    """A stable part fed by a chain of integrators, whose poles the first input places."""
    A, B = _stable_form(source, n, discrete, pairs=0), source.entries(n, p)
    length = source.size(1, min(n, MAX_CHAIN))
    chain = slice(n - length, n)
    A[..., chain, chain] = np.eye(length, k=1) + (np.eye(length) if discrete else 0)
    B[..., chain, :1] = np.eye(length)[:, -1:]
    K = np.zeros_like(B.mT)
    polynomial = np.zeros((*B.shape[:-2], 1, length + 1)) + np.eye(1, length + 1)
    for _ in range(length):
        rate = 1 + source.entries(1, 1) / 4
        polynomial = np.roll(polynomial, 1, axis=-1) + rate * polynomial
    K[..., :1, chain] = -polynomial[..., :length]
    S, inverse = _basis(source, p)
    return A, B @ inverse, S @ K


def _loop(source: Source, regime: str, n: int, p: int, discrete: bool) -> dict[str, Array]:
    """A, B and a stabilising K."""
    if regime == "integrators":
        A, B, K = _integrator_loop(source, n, p, discrete)
    else:
        B, K = source.entries(n, p), source.entries(p, n)
        if regime == "near-boundary":
            F = _boundary_form(source, n, discrete)
        elif regime == "non-normal":  # the transient growth is up to about 1e4
            F = _stable_form(source, n, discrete, pairs=0)
            reach = min(n - 1, SCALE_BITS)
            F[..., :reach, :] += np.triu(F, 1)[..., :reach, :] * (
                power(source, 1, SCALE_BITS // max(reach, 1)) - 1
            )
        else:
            weak_state = regime == "nearly-uncontrollable"
            F = _stable_form(source, n, discrete, pairs=(n - weak_state) // 2)
        if regime == "nearly-uncontrollable":  # A and B barely reach the last state
            weakness = power(source, -SCALE_BITS, -4)
            B[..., -1:, :] *= weakness
            K[..., :, -1:] /= weakness
            F[..., :-1, -1:] += (B @ K)[..., :-1, -1:]
        elif regime == "large-gain":  # in discrete time a large gain needs a large A or a small B
            size = source.integers(4, SCALE_BITS)
            B, K = np.ldexp(B, -size * source.integers(0, 2) // 2), np.ldexp(K, size)
        A = F - B @ K
    S, inverse = _basis(source, n)
    return {"A": S @ A @ inverse, "B": S @ B, "K": K @ inverse}


def _continuous_optimum(source: Source, n: int, p: int) -> dict[str, Array]:
    """A plant built backwards from the Riccati solution X, with its optimal gain."""
    X, X_inverse = _definite_and_inverse(source, n)
    R, R_inverse = _definite_and_inverse(source, p)
    B, Q, upper = source.entries(n, p), definite(source, n), _couplings(source, n)
    K = -R_inverse @ B.mT @ X
    A = X_inverse @ ((K.mT @ R @ K - Q) / 2 + upper - upper.mT)
    return {"A": A, "B": B, "Q": Q, "R": R, "K": K}


def _discrete_optimum(source: Source, X: Array, X_next: Array, p: int) -> dict[str, Array]:
    """One step built backwards from its cost-to-go before and after, with its optimal gain.

    X ⪰ 2I gives Q ⪰ I.
    """
    n = X.shape[-1]
    R, R_inverse = _definite_and_inverse(source, p)
    B, F = source.entries(n, p) / 2, source.entries(n, n)
    K = -R_inverse @ B.mT @ X_next @ F
    spent = _symmetrised(F.mT @ X_next @ F + K.mT @ R @ K)
    t = _shrinking(_trace(spent))
    return {"A": t * (F - B @ K), "B": B, "Q": X - t * t * spent, "R": R, "K": t * K}


def _nudge(source: Source, R: Array, n: int) -> Array:
    """A step Δ with ΔᵀRΔ ≺ I. From the optimum of a plant with Q ⪰ I, it keeps the loop stable."""
    step = source.entries(R.shape[-1], n)
    return step * _shrinking(_trace(step.mT @ R @ step)) * power(source, -24, -2)


def _rescaled(source: Source, data: dict[str, Array], discrete: bool) -> dict[str, Array]:
    """Each matrix at a scale of its own, with K following A and B."""
    scales = {name: power(source) for name in data if name != "K"}
    if discrete:  # a loop stays stable as it shrinks; `large-gain` has the large A
        scales["A"] = np.minimum(scales["A"], 1)
    scales["K"] = scales["A"] / scales["B"]
    return {
        name: M * (scales[name][..., None] if M.ndim > scales[name].ndim else scales[name])
        for name, M in data.items()
    }


def _lqr(source: Source, regime: str, n: int, p: int, discrete: bool) -> dict[str, Array]:
    if regime == "near-optimal":
        if discrete:
            X = np.eye(n) + definite(source, n)
            data = _discrete_optimum(source, X, X, p)
        else:
            data = _continuous_optimum(source, n, p)
        data["K"] = data["K"] + _nudge(source, data["R"], n)
    elif regime == "large-gain" and not discrete:  # an optimal gain has no upper gain margin
        data = _continuous_optimum(source, n, p)
        data["K"] = data["K"] * power(source, 4, 20)
    else:
        data = _loop(source, regime, n, p, discrete)
        data |= {"Q": definite(source, n), "R": definite(source, p)}
    data["Sigma"] = definite(source, n)
    return _rescaled(source, data, discrete) if regime == "scaled" else data


def _l2(source: Source, regime: str, n: int, p: int) -> dict[str, Array]:
    if regime in ("near-optimal", "large-gain"):
        # For A = Aᵀ ≺ 0, Bw = I and y = (x, u), the gain K = Bᵀ A⁻¹ is optimal. With P = −A it
        # has F P + P Fᵀ = −2A² − 2BBᵀ, so its multiples stabilise, as does K + Δ if ΔᵀΔ ≺ I.
        P, P_inverse = _definite_and_inverse(source, n)
        B = source.entries(n, p)
        K = -B.mT @ P_inverse
        K = K * power(source, 4, 20) if regime == "large-gain" else K + _nudge(source, np.eye(p), n)
        S, inverse = _basis(source, n)
        data = {"A": -S @ P @ inverse, "B": S @ B, "K": K @ inverse, "Bw": S}
        state_weight, input_weight = inverse, np.zeros_like(B.mT @ B) + np.eye(p)
    else:
        data = _loop(source, regime, n, p, discrete=False)
        m = source.size(1, n)
        data["Bw"] = np.eye(n, m) + source.entries(n, m) / 4
        state_weight, input_weight = definite(source, n), definite(source, p)
    data["C"] = np.concatenate([state_weight, np.zeros_like(data["K"])], axis=-2)
    data["D"] = np.concatenate([np.zeros_like(data["B"]), input_weight], axis=-2)
    return _rescaled(source, data, discrete=False) if regime == "scaled" else data


def _finite_horizon(source: Source, regime: str, n: int, p: int) -> dict[str, Array]:
    """A different discrete plant at each step, under a gain that also remembers earlier states."""
    T = source.size(1, MAX_HORIZON)
    if regime == "near-optimal":
        X = [np.eye(n) + definite(source, n) for _ in range(T + 1)]
        steps = [_discrete_optimum(source, X[t], X[t + 1], p) for t in range(T)]
        steps.append({"Q": X[T], "R": definite(source, p), "K": 0 * steps[0]["K"]})
        memory = power(source, -24, -2)
    else:
        steps = [
            _loop(source, regime, n, p, discrete=True)
            | {"Q": definite(source, n), "R": definite(source, p)}
            for _ in range(T + 1)
        ]
        memory = power(source, -2, 0)
    K = memory * causal_pattern(T + 1, n, p) * source.entries(p * (T + 1), n * (T + 1))
    for t, step in enumerate(steps):
        K[..., t * p : (t + 1) * p, t * n : (t + 1) * n] += step["K"]
    lengths = {"A": T, "B": T, "Q": T + 1, "R": T + 1}
    data = {
        name: np.stack([step[name] for step in steps[:length]], axis=-3)
        for name, length in lengths.items()
    }
    data |= {"Sigma": definite(source, n), "K": K}
    return _rescaled(source, data, discrete=True) if regime == "scaled" else data
