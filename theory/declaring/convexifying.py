"""From a cost to a convex program. It is not trusted: `Parameterisation` proves the result."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from theory.anatomy import name_of, occurrences, operands, subject
from theory.calculus.gradients import gradient
from theory.calculus.gramians import STABILITY, Gramian, gramians
from theory.calculus.working import Stage, Working
from theory.declaring import peaks
from theory.declaring.linearising import Bilinear, Change, neighbours
from theory.declaring.problem import Problem, refuse_implicit
from theory.kernel import build
from theory.kernel.normal import Normaliser
from theory.kernel.substitution import renamed, unnamed
from theory.kernel.syntax import SCALAR, VARIABLES, Node, ShapeError, dimensions, free_variables
from theory.language.formulas import conjuncts, equal, hypotheses, invertible, pd, psd
from theory.language.names import unused_name
from theory.language.operators import tr
from theory.language.terms import Formula, Operand, Term, described, matrix, scalar, term
from theory.language.tidying import Tidier
from theory.lemmas.frequency import system_of
from theory.proving.deciding import prove
from theory.rewriting import replaced, transposed

SIDE_SECONDS = 2  # for a question about the data, such as whether the noise is definite


@dataclass(frozen=True)
class Request:
    name: str
    cost: Term
    policy: Term
    feasible: Sequence[Formula]
    given: Sequence[Formula]
    whole: Sequence[Term]  # all the matrices of the policy; `policy` is the one in the loop

    @property
    def nodes(self) -> list[Node]:
        return [unnamed(x.node) for x in (self.cost, *self.feasible)]

    def holds(self, formula: Formula) -> bool:
        return bool(prove(formula, [*self.given, *self.feasible], SIDE_SECONDS))

    def tidy(self, node: Node) -> Term:
        return Term(Tidier(conjuncts(self.given)).tidy(node))

    def unused(self, *letters: str) -> str:
        roots = [*(x.node for x in self.whole), *self.nodes, *(x.node for x in self.given)]
        taken = {name_of(x).rstrip("'") for x in occurrences(VARIABLES, *roots)}
        return unused_name(letters, {*taken, *dimensions(*roots)}, start=1)

    def changes(self, loops: Sequence[Term]) -> Iterator[Change]:
        """The changes of variables that might make each loop times P affine."""
        size = loops[0].rows
        for is_left, through in (x for loop in loops for x in neighbours(self.policy, loop)):
            if not all(T.rows == T.cols and self.holds(invertible(T)) for T in through):
                through = ()
            inputs, states = self.policy.shape[:: -1 if is_left else 1]
            P = matrix(self.unused("X" if is_left else "P", "P", "X"), size, size)
            if states != size:
                raise Bilinear(_policy_part(self.policy, loops) * P)
            L = matrix(self.unused("Y" if is_left else "L", "L", "Y"), *self.policy.shape)
            Z = matrix(self.unused("Z", "U"), inputs, inputs)
            yield Change(self.policy, is_left, through, P, L, Z)

    def problem(self, change: Change, **program: Any) -> Problem:
        """A matrix of the policy that is outside the loop is a convex variable as it stands."""
        program |= {"policy": self.policy, "to_policy": change.to_policy}
        outside = (x for x in self.whole if x != self.policy)
        copies = {x: Term(renamed(x.node, self.unused(f"{x.name}_c"))) for x in outside}
        if copies:
            if "lift" not in program:
                raise ValueError("convexify takes an L2 gain in one matrix only")
            program["constraints"] = [formula.subs(copies) for formula in program["constraints"]]
            program["convex_cost"] = program["convex_cost"].subs(copies)
            program["hints"] = {}
            program["variables"] += copies.values()
            program["lift"] |= {copy: x for x, copy in copies.items()}
            program["policy"] = self.whole
            program["to_policy"] = [copies.get(x, change.to_policy) for x in self.whole]
        return Problem(
            name=self.name, given=self.given, feasible=self.feasible, cost=self.cost, **program
        )


def convexify(
    cost: Operand,
    policy: Term | Sequence[Term],
    feasible: Iterable[Formula] | Formula,
    given: Iterable[Formula] | Formula = (),
    name: str = "convexified",
) -> Problem:
    """The `Problem` of minimising a cost over the feasible policies, with a convex program for it.

    The cost is an L2 gain, or is linear in solutions of one closed loop's Lyapunov equation.
    The problem's `derivation` shows how the program was found.
    """
    whole = list(map(term, policy if isinstance(policy, Sequence) else [policy]))
    loops = [F for gramian in gramians(term(cost).node).values() for F in gramian.loops]
    gain = max(whole, key=lambda x: any(x.node in free_variables(F) for F in loops))
    request = Request(name, term(cost), gain, hypotheses(feasible), hypotheses(given), whole)
    if gain.node.op != "matrix":
        raise TypeError(f"the policy must be a variable made by matrix(...), not {policy}")
    if request.cost.node.shape != SCALAR:
        raise ShapeError(f"the cost must be a scalar, got {described(request.cost.node)}")
    refuse_implicit(request.policy, request.feasible, request.cost)
    is_gain = request.nodes[0].data == ("l2_gain",)
    first: Bilinear | None = None
    for form in _gains(request) if is_gain else _gramians(request):
        try:
            return (_by_bounded_real if is_gain else _by_gramian)(request, form)
        except Bilinear as failure:
            first = first or failure
    assert first is not None
    raise ValueError(
        f"no change of variables that was tried makes this convex: the term {first.term} stays "
        f"bilinear. Products of {gain} and the Lyapunov matrix must have nothing between them "
        "that cannot be inverted."
    )


def _policy_part(policy: Term, loops: Sequence[Term]) -> Term:
    parts = (Term(x) for loop in loops for x in operands(loop.expand().node, "add"))
    return next((x for x in parts if policy in x.free_symbols), loops[0])


def _solutions(request: Request, *roots: Node) -> list[Node]:
    return [x for x in gramians(*roots) if request.policy.node in x.free]


def _adjoint(request: Request, value: Node, solution: Node) -> Node:
    """The solution for the W with which the value depends on this one through tr(W solution)."""
    letter = matrix(request.unused("P"), *Term(solution).shape)
    weight = gradient(Term(replaced(value, {solution: letter.node})), letter, request.given)
    if letter in weight.free_symbols or _solutions(request, weight.node):
        raise ValueError(f"{Term(value)} is not linear in {Term(solution)}")
    return Gramian.of(solution).adjoint(request.tidy(weight.T.node).node)


def _gramians(request: Request) -> list[Node]:
    """Solutions in which the whole cost might be written: first those whose source is data."""
    cost = request.nodes[0]
    if not (solutions := _solutions(request, cost)):
        raise ValueError(
            f"convexify needs a cost that depends on {request.policy} through lyap, dlyap or "
            f"l2_gain, and got {request.cost}"
        )
    forms = [solutions[0], _adjoint(request, cost, solutions[0])]
    return sorted(forms, key=lambda form: request.policy.node in Gramian.of(form).source.free)


def _in_terms_of(request: Request, gramian: Node, P: Term, value: Node) -> Term:
    """The value, with P for the Gramian and with adjoint solutions traded for it."""
    key = Normaliser().key
    for solution in _solutions(request, value):
        image = P.node
        if key(solution) != key(gramian):
            if value.shape != SCALAR or key(_adjoint(request, value, solution)) != key(gramian):
                raise Bilinear(Term(solution))
            image = build.zeros(solution.rows, solution.cols)
            value = build.add(value, tr(Term(Gramian.of(solution).source) * P).node)
        value = replaced(value, {solution: image})
    return request.tidy(value)


def _says_stable(request: Request, formula: Node, stability: str, loops: Iterable[Node]) -> bool:
    """Whether stability is enough for the formula, as it is for ρ(F) < 1."""
    if formula.op == "equal" or _solutions(request, formula):
        return False
    stable = Formula(Node(stability, loops))
    return bool(prove(Formula(formula), [*request.given, stable], SIDE_SECONDS))


def _constraint(request: Request, change: Change, gramian: Node, formula: Node) -> Formula | None:
    """A condition on the policy, in the convex variables. Stability needs none of its own."""
    op, loops, _ = Gramian.of(gramian)
    if _says_stable(request, formula, STABILITY[op], loops):
        return None
    if formula.op not in ("equal", "psd", "pd"):
        raise ValueError(f"convexify cannot put {Formula(formula)} in the convex variables")
    value = _in_terms_of(request, gramian, change.P, subject(formula))
    if formula.op == "equal" and not _solutions(request, formula):
        if value.shape[not change.is_left] != change.P.rows:
            raise Bilinear(value)
        value = change.P * value if change.is_left else value * change.P
    linear = change.linear(value)
    return equal(linear, 0) if formula.op == "equal" else Formula(Node(formula.op, [linear.node]))


def _by_gramian(request: Request, gramian: Node) -> Problem:
    parts = Gramian.of(gramian)
    loops, source = list(map(Term, parts.loops)), Term(parts.source)
    change = next(request.changes(loops), None)
    if change is None:
        raise Bilinear(source)
    P, L, Z = change.P, change.L, change.Z
    cost = _in_terms_of(request, gramian, P, request.nodes[0])
    pairs = [(F, Term(transposed(F.node))) for F in loops]
    flow = sum(F * P * Ft if parts.is_discrete else F * P + P * Ft for F, Ft in pairs)
    residual = (flow - P if parts.is_discrete else flow) + source
    balance, convex_cost = equal(change.linear(residual), 0), change.linear(cost)
    conditions = conjuncts(request.nodes[1:])
    extra = [x for f in conditions if (x := _constraint(request, change, gramian, f)) is not None]
    has_square = Z in convex_cost.free_symbols.union(*(x.free_symbols for x in (balance, *extra)))
    solved = Term(gramian)
    lift, squares = {L: change.product(solved), P: solved}, []
    if has_square:
        lift[Z] = change.square(solved)
        squares = [psd(Z - change.square(P)), change.schur_complement]
    constraints = [pd(P), balance, *squares[1:], *extra]
    # The bound on the cost goes by way of these, at the policy that a point stands for.
    waypoints = [
        equal(request.cost, cost.subs(P, solved)),
        cost.subs(P, solved) <= cost,
        cost <= convex_cost,
    ]
    bound = [formula.subs(request.policy, change.to_policy) for formula in waypoints]
    is_excited = request.holds(pd(source))
    J, f = (scalar(request.unused(letter)) for letter in "Jf")
    derivation = Working(
        Stage("Write the cost in one Lyapunov solution", (equal(P, solved), equal(J, cost))),
        Stage("Put its equation in the place of stability", (pd(P), equal(residual, 0))),
        change.stage,
        Stage("Bound the quadratic term, by a Schur complement", tuple(squares)),
        Stage("Collect the convex program", (equal(f, convex_cost), *constraints)),
        Stage("Lift a policy to its point", tuple(equal(x, image) for x, image in lift.items())),
    )
    return request.problem(
        change,
        variables=list(lift),
        constraints=constraints,
        convex_cost=convex_cost,
        lift=lift,
        regular=[] if is_excited else [pd(solved)],
        always_feasible=is_excited,
        hints={"bound": bound},
        derivation=derivation,
    )


def _gains(request: Request) -> list[Node]:
    """The loop and its transpose."""
    loop = system_of(Term(request.nodes[0]))["F"].node
    return [loop, build.transpose(loop)]


def _by_bounded_real(request: Request, loop: Node) -> Problem:
    gain, (own, _) = Term(request.nodes[0]), _gains(request)
    change = next(request.changes([Term(loop)]), None)
    if change is None or change.is_left == (loop is own):
        raise Bilinear(_policy_part(request.policy, [Term(loop)]))
    for formula in conjuncts(request.nodes[1:]):
        if not _says_stable(request, formula, "hurwitz", [own]):
            raise ValueError(f"convexify cannot put {Formula(formula)} in the convex variables")
    level = scalar(request.unused("gamma"))
    return request.problem(change, **peaks.program(gain, change, level))
