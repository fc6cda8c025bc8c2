"""Continuous and discrete time, so that a lemma is written once for both."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from theory.language.formulas import hurwitz, schur_stable
from theory.language.operators import care, dare, dlyap, inv, lyap, schur_stabilisable, stabilisable
from theory.language.terms import Formula, Term


@dataclass(frozen=True)
class TimeDomain:
    name: str
    stable: Callable[[Term], Formula]
    stabilisable: Callable[[Term, Term], Formula]
    lyapunov: Callable[[Term, Term], Term]
    riccati: Callable[[Term, Term, Term, Term], Term]

    @property
    def discrete(self) -> bool:
        return self.name == "discrete"

    def decrease(self, loop: Term, P: Term) -> Term:
        """The source for which P solves the Lyapunov equation of the loop."""
        return P - loop * P * loop.T if self.discrete else -(loop * P + P * loop.T)

    def dual_decrease(self, loop: Term, P: Term) -> Term:
        """The same with the transpose first: how fast the value xᵀP x falls along the loop."""
        return P - loop.T * P * loop if self.discrete else -(loop.T * P + P * loop)

    def curvature(self, B: Term, R: Term, P: Term) -> Term:
        """Of the cost in the input, with the value P to follow."""
        return R + B.T * P * B if self.discrete else R

    def coupling(self, A: Term, B: Term, P: Term) -> Term:
        """Of the input and the state, with the value P to follow."""
        return B.T * P * A if self.discrete else B.T * P

    def greedy(self, A: Term, B: Term, R: Term, P: Term) -> Term:
        """The best gain for u = −K x, with the value P to follow."""
        return inv(self.curvature(B, R, P)) * self.coupling(A, B, P)


CONTINUOUS_TIME = TimeDomain("continuous", hurwitz, stabilisable, lyap, care)
DISCRETE_TIME = TimeDomain("discrete", schur_stable, schur_stabilisable, dlyap, dare)


def in_both_times(listing: Callable[[TimeDomain], None]) -> None:
    listing(CONTINUOUS_TIME)
    listing(DISCRETE_TIME)


def advantage(step: Term, E: Term, H: Term) -> Term:
    """What a step of the gain adds to the running cost, at the slope E and the curvature H."""
    return step.T * E + E.T * step + step.T * H * step
