"""Steps that several sections share."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

from theory.anatomy import operands
from theory.declaring import abstract
from theory.declaring.abstract import inner
from theory.declaring.parameterisation import Parameterisation
from theory.declaring.problem import Problem
from theory.kernel.build import grid
from theory.kernel.exact import Instance
from theory.kernel.substitution import resize
from theory.kernel.syntax import dimensions
from theory.language.formulas import (
    all_of,
    equal,
    exists,
    forall,
    implies,
    nonneg,
    pd,
    positive,
    psd,
)
from theory.language.operators import define, fro, lyap
from theory.language.terms import Formula, Term, matrix, scalar, term
from theory.lemmas.steps import choose, matrix_of
from theory.problems.lqr import F, P
from theory.proving.deciding import prove
from theory.proving.proof import Fact, Proof
from theory.proving.verdict import Citation, Verdict
from theory.search.counterexample_theorem import exhibited, variables
from theory.search.logic import sizes_of

Part = TypeVar("Part", Term, Formula)
epsilon = scalar("epsilon")


class Example:
    """Exact values for some variables, which also fix their dimensions."""

    def __init__(self, values: Mapping[Term, Any]) -> None:
        self.values = {x: term(value) for x, value in values.items()}
        self.sizes = sizes_of({x.node: value.node for x, value in self.values.items()})

    def sized(self, part: Part) -> Part:
        return type(part)(resize(part.node, self.sizes))

    def __call__(self, part: Part) -> Part:
        """The term or formula at these values."""
        return self.sized(part).subs({self.sized(x): value for x, value in self.values.items()})

    def evaluated(self, *formulas: Formula) -> Verdict:
        """The formulas can hold together, as exact arithmetic shows at these values."""
        nodes = [formula.node for formula in formulas]
        sizes = {dim: sum(map(int, self.sizes[dim])) for dim in dimensions(*nodes)}
        values = {x.node: Instance({}, {}).value(value.node) for x, value in self.values.items()}
        theorem = exhibited(nodes, Instance(sizes, values))
        return Verdict(Formula(theorem.conclusion), (), theorem)

    def refutes(
        self,
        given: Sequence[Formula],
        claim: Formula,
        script: Callable[[Proof], Sequence[Fact]],
        lemmas: Sequence[Citation] = (),
    ) -> Verdict:
        """The claim fails here: from it, the script derives facts that contradict each other.

        The lemmas help to show that the hypotheses hold here.
        """
        proof = Proof()
        cited = [proof.cite(lemma, []) for lemma in lemmas]
        facts = [proof.have(self(formula), cited) for formula in given]
        supposed = proof.suppose(self(claim))
        facts.append(supposed.absurd(script(supposed)))
        body = all_of(*given, ~claim)
        names = [Term(x) for x in variables(body.node)]
        statement = self.sized(exists(names, body))
        return proof.qed(proof.exhibit(statement, *(self.values[x] for x in names), using=facts))


def with_names(problem: Problem) -> Problem:
    """The problem, with its cost shown as J(K) and its gradient as ∇J(K)."""
    K, gradient = problem.policy, term(problem.gradient)
    return replace(
        problem, cost=define("J", problem.cost, K), gradient=define("nabla_J", gradient, K)
    )


def from_exact_lift(checks: Parameterisation, *wording: Formula) -> Verdict:
    """The policy has an exact lift, and the segment from it to any point gives descent.

    `wording` restates the last two claims: that the lift is exact, and the descent.
    """
    setting = checks.setting
    proof = Proof([*checks.at_policy, *checks.constraints(setting.target)])
    point = proof.obtain(proof.cite(checks["lift"], checks.at_policy), *setting.point)
    descent = proof.cite(checks.descent, [*proof.given, point])
    *lifts, exact = point.parts
    facts = [*lifts, *([proof.have(f, [exact, descent]) for f in wording] or (exact, descent))]
    goal = exists(setting.point, all_of(*(fact.formula for fact in facts)))
    return proof.qed(proof.exhibit(goal, *setting.point, using=facts))


@cache
def cauchy_schwarz() -> Verdict:
    gap = scalar("gap")
    return prove(gap <= fro(abstract.G) * fro(abstract.V), inner(abstract.G, abstract.V) <= -gap)


def in_norms(checks: Parameterisation) -> Verdict:
    """Theorem 1 and its sharp identity, with the bound on the gap as gap ≤ ‖∇J‖ ‖V‖."""
    sharp, problem, V, G = checks.sharp_theorem_1, checks.problem, checks.direction, checks.gradient
    assert G is not None
    proof, gap = Proof(sharp.given), problem.cost - checks.setting.J(problem.other)
    descent, _, identity = proof.cite(sharp).parts
    falls = proof.rewrite(descent, proof.cite(checks["gradient"].at({checks.step: V})))
    bound = proof.cite(cauchy_schwarz().at(G=G, V=V, gap=gap), [falls])
    return proof.qed(descent, bound, identity)


def within_subspace(proof: Proof, checks: Parameterisation, feasible: Fact, sharp: Fact) -> Verdict:
    """Theorem 1 for policies in a subspace, given that its direction is `feasible`.

    The whole gradient need not vanish at the optimum, so the gap is bounded by any matrix that
    agrees with it on the subspace instead. The projected gradient is the shortest of these.
    """
    problem, step, V, gradient = checks.problem, checks.step, checks.direction, checks.gradient
    assert gradient is not None
    descent, _, identity = sharp.parts
    D, gap = matrix("D", *step.shape), problem.cost - checks.setting.J(problem.other)
    agrees = implies(checks.feasible(step), equal(inner(gradient, step), inner(D, step)))
    slope = proof.cite(checks["gradient"].at({step: V}), checks.at_policy)
    projected = proof.suppose(forall(step, agrees))
    same = projected.apply(projected.given[0], V, using=[feasible])
    falls = projected.rewrite(projected.rewrite(descent, slope), same)
    bound = projected.cite(cauchy_schwarz().at(G=D, V=V, gap=gap), [falls])
    facts = feasible, descent, projected.conclude(bound, forall=[D]), identity
    return proof.qed(*facts)


def no_descent(proof: Proof, checks: Parameterisation, descent: Citation, gap: Fact) -> Fact:
    """Close a proof by contradiction: the policy is stationary, yet descent makes it fall."""
    setting, target = checks.setting, descent.images
    found = proof.obtain(proof.cite(descent), *setting.point)
    direction = checks.velocity.subs(target)
    rises = proof.apply(stationarity(checks), direction, using=found.parts[:1])
    return proof.absurd([found.parts[-1], rises, gap])


def optimality(checks: Parameterisation) -> Formula:
    """No feasible policy costs less."""
    cost, other = checks.problem.cost, checks.problem.other
    return forall(other, implies(checks.feasible(other), cost <= checks.setting.J(other)))


def stationarity(checks: Parameterisation) -> Formula:
    """The cost falls in no direction."""
    return forall(checks.step, nonneg(checks.setting.slope(checks.step)))


def _decays(checks: Parameterisation) -> Formula:
    """The first block of the program's last inequality is definite, which certifies stability."""
    (lmi,) = operands(matrix_of(checks.problem.constraints[-1]).node, "neg")
    return pd(-Term(grid(lmi)[0][0]))


def nearly_met(checks: Parameterisation) -> Formula:
    """Some feasible policy costs at most ε more than the point."""
    problem = checks.problem
    cheap = problem.cost <= problem.convex_cost + epsilon
    return exists(problem.policy, all_of(*problem.feasible, cheap))


def on_the_target(checks: Parameterisation, *reasons: str) -> dict[str, str]:
    """Why each constraint on the point of comparison is kept."""
    return dict(zip(map(str, checks.constraints(checks.setting.target)), reasons, strict=True))


def _interior(checks: Parameterisation, source: Term, has_level: Citation) -> Verdict:
    """A feasible policy gives a point that `_decays`."""
    problem, level = checks.problem, checks.problem.variables[-1]
    proof = Proof(problem.feasible)
    found = choose(proof, P, pd(P) & equal(F * P + P * F.T + source, 0), lyap(F, source))
    chosen = proof.obtain(proof.cite(has_level, []), level)
    goal = exists(problem.variables, all_of(*problem.constraints, _decays(checks)))
    return proof.qed(proof.exhibit(goal, problem.policy * P, P, level, using=[found, chosen]))


def from_the_inside(
    checks: Parameterisation, source: Term, has_level: Citation, has_cost: Citation
) -> Verdict:
    """Prove `nearly_met`, for a program in (L, P, level), by moving toward a point that `_decays`.

    That point's P solves the Lyapunov equation with this `source`, and `has_level` gives its
    level. `has_cost` says that the cost of a stabilising L P⁻¹ has a value.
    """
    s, problem = checks.setting, checks.problem
    interior, inside = _interior(checks, source, has_level), Proof([pd(P), _decays(checks)])
    stabilises = inside.have(checks.feasible(problem.to_policy)[0])
    inside.cite(has_cost, [stabilises])
    stable = inside.qed(stabilises, s.has_cost)
    proof = Proof([*checks.feasible(problem.other), *problem.constraints, positive(epsilon)])
    target = proof.obtain(proof.cite(interior.at({s.policy: problem.other})), *s.target)
    lemma = _short_step().at(a=s.f(*s.point), b=s.f(*s.target))
    step = proof.obtain(proof.cite(lemma, [positive(epsilon)]), s.t)
    along = dict(zip(s.point, s.between, strict=True))
    facts = [proof.cite(checks["convex-set"], [*proof.given, target, step])]
    weak = proof.have(psd(matrix_of(_decays(checks))), problem.constraints)
    facts.append(proof.have(_decays(checks).subs(along), [weak, target.parts[-1], *s.inside]))
    facts.append(proof.cite(stable.at(along), facts))
    bound = proof.cite(checks["bound"].at(along), facts)
    policy, goal = s.Phi(*s.between), nearly_met(checks)
    cheap = proof.have(s.J(policy) <= problem.convex_cost + epsilon, [bound, step])
    return proof.qed(proof.exhibit(goal, policy, using=[facts[-1], cheap]))


@cache
def _short_step() -> Verdict:
    a, b, t, room = map(scalar, ("a", "b", "t", "d"))
    proof = Proof([positive(epsilon)])
    found = choose(proof, room, positive(room) & (b - a <= room), 1 + (b - a) ** 2, using=[])
    short = all_of(positive(t), positive(1 - t), (1 - t) * a + t * b <= a + epsilon)
    share = epsilon / (epsilon + room)
    return proof.qed(proof.exhibit(exists(t, short), share, using=[found, positive(epsilon)]))
