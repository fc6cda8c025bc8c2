"""A control problem and its convex parameterisation, declared once."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from theory.anatomy import SIGNS, operand
from theory.calculus.gramians import gramians
from theory.calculus.working import Working
from theory.declaring.stacking import Stack
from theory.explanation.displayed import Displayed
from theory.explanation.document import Block, Field, Headline, Sentence, listed
from theory.explanation.statement import ShownStatement
from theory.kernel import build
from theory.kernel.syntax import (
    SCALAR,
    VARIABLES,
    Node,
    ShapeError,
    check_names,
    free_variables,
    has_domain,
)
from theory.language.formulas import conjuncts, hypotheses
from theory.language.terms import Formula, Term, described, fitted, formula_node, primed, term
from theory.proving import watching

if TYPE_CHECKING:
    from theory.proving.hints import Hint
    from theory.proving.proof import Proof


def _lift(lift: Any) -> dict[Term, Term]:
    if not isinstance(lift, Mapping | None) or not all(isinstance(x, Term) for x in lift or ()):
        raise TypeError("expected a term for each convex variable, as in {L: K * P}")
    return {
        x: fitted(0, x, "match") if image == 0 else term(image) for x, image in (lift or {}).items()
    }


def _hints(hints: Any) -> dict[str, Any]:
    if not isinstance(hints, Mapping):
        raise TypeError('expected hints by obligation, as in {"bound": [...]}')
    if all(map(callable, hints.values())):
        return dict(hints)
    from theory.proving.hints import checked  # it loads the whole search

    return {name: given if callable(given) else checked(given) for name, given in hints.items()}


def refuse_implicit(
    policy: Term, feasible: Sequence[Formula], cost: Term, program: Sequence[Formula | Term] = ()
) -> None:
    """A matrix that an equation ties to the policy would pass for data, and have no gradient."""
    loops = [F for gramian in gramians(cost.node).values() for F in gramian.loops]
    data = [*loops, *(part.node for part in program)] if policy in cost.free_symbols else []
    free = free_variables(cost.node).difference(*map(free_variables, data))

    def uses(node: Node, x: Node) -> int:
        if x not in node.free or has_domain(node):
            return node is x
        return sum(uses(arg, x) for arg in node.args)

    for formula in conjuncts(feasible):
        side = operand(formula, "equal", *SIGNS)
        if not side or policy.node not in formula.free:
            continue
        unknowns = {x for x in free - {policy.node} if x.shape == side.shape}
        counts = {x: uses(formula, x) + 2 * (x in formula.args) for x in sorted(unknowns, key=str)}
        if counts and counts[x := max(counts, key=counts.__getitem__)] > 1:
            raise ValueError(
                f"feasible defines {Term(x)} implicitly, by {Formula(formula)}, but every variable "
                f"other than {policy} is fixed data. Write {Term(x)} as a term in {policy}: with "
                "lyap or dlyap for a Lyapunov equation, and care or dare for a Riccati equation."
            )


_LIKE_POLICY = ("policy", "to_policy", "gradient", "direction")
_READERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("given", "feasible", "regular", "constraints"), lambda x: [*hypotheses(x)]),
    **dict.fromkeys(("policy", "cost", "convex_cost", "to_policy"), term),
    **dict.fromkeys(("gradient", "direction", "remainder"), lambda x: x if x is None else term(x)),
    "variables": lambda xs: list(map(term, xs if isinstance(xs, Iterable) else [xs])),
    "lift": _lift,
    "hints": _hints,
}


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Problem(Displayed):
    """Minimise `cost` over the `feasible` values of `policy`, by way of a convex program.

    Every variable other than the policy and the convex `variables` is data, about which `given`
    is known. The last three formulas are optional closed forms, proved before they count. They
    may mention `primed(policy)`, the policy that the current one is compared with.

    A policy of several matrices is a list, and so is `to_policy`. They become blocks of one.

    `hints` maps the name of an obligation to hints for `prove`, or to a function that takes a
    `Proof` from its hypotheses and adds steps.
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
    regular: Sequence[Formula] = ()  # what else a policy needs to have a lift and a derivative
    always_feasible: bool = True  # False if the set's edge may map to infeasible policies
    hints: Mapping[str, Sequence[Hint] | Callable[[Proof], object]] = field(default_factory=dict)
    gradient: Term | None = None
    direction: Term | None = None  # V: the segment between the two lifts, seen from the policy
    remainder: Term | None = None  # makes ⟨∇J, V⟩ + J(K) − J(K') + remainder = 0 exact
    derivation: Working | None = None  # how `convexify` found the convex program

    def __post_init__(self) -> None:
        is_several = isinstance(self.policy, list | tuple)
        stacked = _LIKE_POLICY if is_several else ()
        self._read({name: read for name, read in _READERS.items() if name not in stacked})
        if is_several:
            self._stack()
        unknowns = [self.policy, *self.variables]
        if not self.variables or any(term(x).node.op not in VARIABLES for x in unknowns):
            raise TypeError("policy must be a variable, and variables a list of at least one")
        if len({*unknowns, *map(primed, unknowns)}) < 2 * len(unknowns):
            raise ValueError("the policy, the convex variables and their primed copies must differ")
        check_names(*self.parts, *(primed(x).node for x in unknowns))
        for name in ("cost", "convex_cost", "remainder"):
            if (cost := getattr(self, name)) is not None and cost.node.shape != SCALAR:
                raise ShapeError(f"{name} must be a scalar, got {described(cost.node)}")
        if self.lift and set(self.lift) != set(self.variables):
            raise ValueError(
                f"lift must give a value to each of {list(self.variables)} and no other"
            )
        images = [(name, getattr(self, name), self.policy) for name in _LIKE_POLICY]
        images += [("lift", image, variable) for variable, image in self.lift.items()]
        for name, image, variable in images:
            try:
                if image is not None:
                    fitted(image, variable, "match")
            except ShapeError as error:
                raise ShapeError(f"{name}: {error}") from None
        self._check_scopes()
        refuse_implicit(self.policy, self.feasible, self.cost, self._program)
        watching.announce(self)

    def _read(self, readers: Mapping[str, Callable[[Any], Any]]) -> None:
        for name, read in readers.items():
            try:
                object.__setattr__(self, name, read(getattr(self, name)))
            except TypeError as error:
                raise TypeError(f"{name}: {error}") from None

    def _stack(self) -> None:
        """Restate a problem in several matrices as one in the matrix of which they are blocks."""
        stated = [*self.given, *self.feasible, *self.constraints, self.cost, self.convex_cost]
        stack = Stack(list(self.policy), self.feasible, [x.node for x in stated])  # type: ignore[call-overload]
        other = {stack.whole: primed(stack.whole)}
        images = stack.views | {primed(x): view.subs(other) for x, view in stack.views.items()}

        def restated(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: restated(item) for key, item in value.items()}
            if isinstance(value, list):
                return list(map(restated, value))
            return value.subs(images) if isinstance(value, Term | Formula) else value

        self._read(dict.fromkeys(_LIKE_POLICY, lambda x: x if x is None else stack.joined(x)))
        self._read({name: restated for name in _READERS if name != "variables"})
        self._read({"policy": lambda _: stack.whole, "feasible": lambda x: [*x, *stack.structure]})

    def _check_scopes(self) -> None:
        """Data, policy and convex variables keep to their sides, or the theorem says nothing."""
        policy, convex = {self.policy}, set(self.variables)
        copies = {primed(x) for x in policy | convex}
        direct = [*self.feasible, *self.regular, self.cost, *self.lift.values()]
        for name, parts, foreign in (
            ("given", self.given, policy | convex),
            ("feasible, regular, cost or lift", direct, convex),
            ("constraints, convex_cost or to_policy", self._program, policy),
        ):
            if used := {x for part in parts for x in part.free_symbols} & (foreign | copies):
                raise ValueError(f"{name} may not mention {min(x.name for x in used)}")

    @property
    def _program(self) -> list[Formula | Term]:
        return [*self.constraints, self.convex_cost, self.to_policy]

    @property
    def parts(self) -> list[Node]:
        """Every formula and term of the declaration."""
        formulas = [*self.given, *self.feasible, *self.regular, *self.constraints]
        terms = [self.cost, self.convex_cost, self.to_policy, self.policy, *self.variables]
        terms += self.lift.values()
        terms += [x for x in (self.gradient, self.direction, self.remainder) if x is not None]
        return [*map(formula_node, formulas), *(term(part).node for part in terms)]

    @property
    def other(self) -> Term:
        """The comparison policy K'."""
        return primed(self.policy)

    @property
    def data(self) -> list[Term]:
        """The variables that describe the plant, by name."""
        parts = [*self.given, *self.feasible, self.cost, *self._program]
        found = {x for part in parts for x in part.free_symbols}
        return sorted(found - {self.policy, *self.variables}, key=lambda x: x.name)

    def programs(self, gradient: Term | None = None) -> list[Block]:
        """The two programs, and the map between them."""
        recovery = build.equal(self.policy.node, self.to_policy.node)
        costs = [self.cost, self.convex_cost, *([] if gradient is None else [gradient])]
        formulas = [*self.given, *self.feasible, *self.constraints]
        statement = ShownStatement([x.node for x in (*formulas, *costs)], recovery)
        show = statement.show

        def program(cost: Term, over: Sequence[Term], within: Sequence[Formula]) -> list[Sentence]:
            unknowns = listed([show(x.node)] for x in over)
            rest: list[Sentence] = [["subject to ", show(formula.node)] for formula in within]
            return [["minimise ", show(cost.node), " over ", *unknowns], *rest]

        given = listed(([show(formula.node)] for formula in self.given), ", ")
        convex = program(self.convex_cost, self.variables, self.constraints)
        return [
            Field("given", [given] * bool(given)),
            Field("direct", program(self.cost, [self.policy], self.feasible)),
            Field("convex", [*convex, ["and take ", show(recovery)]]),
            Field("gradient", [] if gradient is None else [[show(gradient.node)]]),
            *statement.fields()[1:],
        ]

    def blocks(self) -> list[Block]:
        return [Headline("problem", [repr(self.name)]), *self.programs()]
