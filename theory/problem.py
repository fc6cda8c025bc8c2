"""A control problem and its convex parameterisation, declared once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from theory.formulas import Formula
from theory.terms import Term, primed


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem:
    """Minimise `cost` over the `feasible` values of `policy`, by way of a convex program.

    Every variable other than the policy and the convex `variables` is data, about which `given`
    is known. The last three formulas are optional closed forms, proved before they count. They
    may mention `primed(policy)`, the policy that the current one is compared with.
    """

    name: str
    given: Sequence[Formula]
    policy: Term
    feasible: Sequence[Formula]
    cost: Term
    variables: Sequence[Term]
    constraints: Sequence[Formula]
    convex_cost: Term
    to_policy: Term  # the policy that a point of the convex set stands for
    lift: Mapping[Term, Term] = field(default_factory=dict)  # a point that stands for the policy
    gradient: Term | None = None
    direction: Term | None = None  # V: the segment between the two lifts, seen from the policy
    remainder: Term | None = None  # makes ⟨∇J, V⟩ + J(K) − J(K') + remainder = 0 exact

    @property
    def other(self) -> Term:
        """The comparison policy K'."""
        return primed(self.policy)

    @property
    def data(self) -> list[Term]:
        """The variables that describe the plant, by name."""
        parts = [*self.given, *self.feasible, self.cost, *self.constraints, self.convex_cost]
        found = {x for part in (*parts, self.to_policy) for x in part.free_symbols}
        return sorted(found - {self.policy, *self.variables}, key=lambda x: x.name)
