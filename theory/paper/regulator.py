"""LQR in the paper's own terms, once for continuous and discrete time."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial

from theory.declaring.problem import Problem
from theory.language.operators import define, inv, lambda_max, lambda_min, tr
from theory.language.terms import Formula, Term, primed, scalar, term
from theory.lemmas.domains import CONTINUOUS_TIME, DISCRETE_TIME, TimeDomain, advantage
from theory.paper.catalogue import Section
from theory.paper.worked import with_names
from theory.problems import dlqr, lqr
from theory.problems.lqr import A, B, F, K, Q, R, Sigma
from theory.proving.verdict import Verdict

a, eta = scalar("a"), scalar("eta")  # the level of the cost, and the size of a step
q, r, s = lambda_min(Q), lambda_min(R), lambda_min(Sigma)
K1 = primed(K)
weights = list(lqr.problem.given)
weight = Q + K.T * R * K
reach = lambda_max(A * inv(Q) * A.T + B * inv(R) * B.T)


@dataclass(frozen=True)
class Regulator:
    """One time domain. Its terms are at the gain K, and `subs` moves them."""

    problem: Problem
    domain: TimeDomain

    @property
    def discrete(self) -> bool:
        return self.domain.discrete

    def flow(self, loop: Term, M: Term) -> Term:
        """The left side of the Lyapunov equation, without its source."""
        return loop * M * loop.T - M if self.discrete else loop * M + M * loop.T

    def stabilises(self, gain: Term) -> Formula:
        return self.problem.feasible[0].subs(K, gain)

    @property
    def stabilisable(self) -> Formula:
        return self.domain.stabilisable(A, B)

    @cached_property
    def P(self) -> Term:
        return define("P", (dlqr if self.discrete else lqr).gramian, K)

    @cached_property
    def X(self) -> Term:
        return define("X", (dlqr if self.discrete else lqr).value, K)

    @cached_property
    def H(self) -> Term:
        return define("H", R + B.T * self.X * B, K) if self.discrete else R

    @cached_property
    def E(self) -> Term:
        return define("E", R * K + (B.T * self.X * F if self.discrete else B.T * self.X), K)

    def J(self, gain: Term) -> Term:
        return define("J", tr(weight * self.P), K).subs(K, gain)

    def gradient(self, gain: Term) -> Term:
        return define("nabla_J", term(2) * self.E * self.P, K).subs(K, gain)

    @cached_property
    def riccati(self) -> Term:
        return self.domain.riccati(A, B, Q, R)

    @cached_property
    def optimal(self) -> Term:
        return define("K_star", -self.domain.greedy(A, B, R, self.riccati))

    def gap(self, gain: Term) -> Term:
        return self.J(gain) - self.J(self.optimal)

    def advantage(self, step: Term) -> Term:
        """What a change of gain adds to the running cost, with the value of K to follow."""
        return advantage(step, self.E, self.H)

    @property
    def on_sublevel_set(self) -> list[Formula]:
        return [*weights, self.stabilises(K), self.J(K) <= a]

    @cached_property
    def floor(self) -> Term:
        """P ⪰ floor · I on the sublevel set."""
        return s if self.discrete else define("ell", s**2 / (4 * a * reach))

    @cached_property
    def dominance(self) -> Term:
        return define("c", 4 * q * r * self.floor**2 / a)

    @cached_property
    def named(self) -> Problem:
        return with_names(self.problem)

    def kept(self, *gains: Term) -> dict[str, str]:
        return {str(self.stabilises(gain)): "Its cost has no value otherwise." for gain in gains}


CONTINUOUS = Regulator(lqr.problem, CONTINUOUS_TIME)
DISCRETE = Regulator(dlqr.problem, DISCRETE_TIME)
Twofold = Callable[[Regulator], Verdict]


def in_both(
    section: Section,
    name: str,
    where: str,
    title: str,
    note: str = "",
    kept: Callable[[Regulator], Mapping[str, str]] = lambda time: time.kept(K),
) -> Callable[[Twofold], Twofold]:
    """List one argument twice, as `lqr.NAME` and `dlqr.NAME`."""

    def listed(argument: Twofold) -> Twofold:
        rows = {
            time: section.theorem(
                f"{time.problem.name}.{name}",
                "IV-A" if time.discrete else where,
                title + ", in discrete time" * time.discrete,
                note,
                kept(time),
            )(partial(argument, time))
            for time in (CONTINUOUS, DISCRETE)
        }
        return lambda time: rows[time]()

    return listed
