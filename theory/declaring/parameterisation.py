"""What a declared problem must satisfy, and Theorem 1 for it once it does."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import TypeVar

from theory.anatomy import occurrences
from theory.calculus.gradients import gradient as derive
from theory.declaring import abstract, reporting
from theory.declaring.abstract import Setting, inner, squared_norm
from theory.declaring.problem import Problem
from theory.declaring.reporting import OBLIGATIONS
from theory.explanation.displayed import Displayed
from theory.explanation.document import Block, Headline, Table
from theory.kernel import build
from theory.kernel.differential import differential
from theory.kernel.substitution import fresh
from theory.kernel.syntax import VARIABLES, dimensions
from theory.language.formulas import all_of, defined, equal, exists, implies, nonneg
from theory.language.operators import inv
from theory.language.terms import Formula, Term, matrix, primed, scalar
from theory.proving.deciding import prove
from theory.proving.proof import Proof, StepFailed
from theory.proving.verdict import Verdict

Part = TypeVar("Part", Term, Formula)


class Parameterisation(Displayed):
    """The obligations of a `Problem`, each decided once, when it is first needed."""

    def __init__(self, problem: Problem, seconds: float = 10) -> None:
        if not isinstance(problem, Problem):
            raise TypeError(f"expected a Problem, got {type(problem).__name__}")
        if unknown := problem.hints.keys() - OBLIGATIONS.keys():
            raise ValueError(
                f"no obligation is called {min(unknown)!r}; there are {', '.join(OBLIGATIONS)}"
            )
        self.problem, self.seconds = problem, seconds
        self._verdicts: dict[str, Verdict] = {}
        self.setting = Setting(
            problem.variables,
            problem.policy,
            S=lambda *point: all_of(*self.constraints(point)),
            f=lambda *point: self._at(point, problem.convex_cost),
            Phi=lambda *point: self._at(point, problem.to_policy),
            J=lambda policy: problem.cost.subs(problem.policy, policy),
            t=self._unused(scalar("t")),
        )
        self.step = self._unused(matrix("H", *problem.policy.shape))

    def _unused(self, variable: Term) -> Term:
        """The variable, renamed if the problem uses its name, even for a primed copy."""
        used = occurrences(VARIABLES, *self.problem.parts)
        copies = [primed(x).node for x in (self.problem.policy, *self.problem.variables)]
        sizes = [build.scalar(dim) for dim in dimensions(*used)]
        return Term(fresh(variable.node, *used, *copies, *sizes))

    def _at(self, point: Sequence[Term], expression: Part) -> Part:
        return expression.subs(dict(zip(self.problem.variables, point, strict=True)))

    def constraints(self, point: Sequence[Term]) -> list[Formula]:
        return [self._at(point, constraint) for constraint in self.problem.constraints]

    def feasible(self, policy: Term) -> list[Formula]:
        return [formula.subs(self.problem.policy, policy) for formula in self.problem.feasible]

    def lift(self, policy: Term) -> list[Term]:
        problem = self.problem
        return [problem.lift[x].subs(problem.policy, policy) for x in problem.variables]

    @property
    def at_policy(self) -> list[Formula]:
        """What is known at the policy where the theorem is applied."""
        return [*self.problem.given, *self.problem.feasible, *self.problem.regular]

    @cached_property
    def gradient(self) -> Term | None:
        """The declared gradient, or else the derived one. None for a cost that is not smooth."""
        problem = self.problem
        if problem.gradient is not None:
            return problem.gradient
        if occurrences(("constant", "function"), problem.cost.node):
            return None
        return derive(problem.cost, problem.policy, [*problem.given, *problem.feasible])

    @cached_property
    def velocity(self) -> Term:
        """How the policy moves as the convex variables leave for their primed copies."""
        to_policy = self.problem.to_policy
        if self._is_quotient:
            return abstract.quotient_direction(self.setting)
        moving = [x for x in self.problem.variables if x in to_policy.free_symbols]
        steps = {x.node: (primed(x) - x).node for x in moving or self.problem.variables}
        return Term(build.add(*(differential(to_policy.node, *step) for step in steps.items())))

    @cached_property
    def _lifts(self) -> dict[Term, Term]:
        s = self.setting
        lifts = [*self.lift(s.policy), *self.lift(self.problem.other)]
        return dict(zip([*s.point, *s.target], lifts, strict=True))

    @property
    def direction(self) -> Term:
        """V, from the policy toward the comparison policy."""
        declared = self.problem.direction
        return self.velocity.subs(self._lifts) if declared is None else declared

    @property
    def _is_quotient(self) -> bool:
        match self.problem.variables:
            case [L, P, *_] if P.shape == (L.cols, L.cols):
                return self.problem.to_policy == L * inv(P)
        return False

    def claim(self, name: str) -> tuple[Formula, list[Formula]]:
        """An obligation's goal and hypotheses."""
        s, problem = self.setting, self.problem
        in_set = [*problem.given, *problem.constraints]
        on_segment = [*in_set, *self.constraints(s.target), *s.inside]
        match name:
            case "convex-set":
                return s.S(*s.between), on_segment
            case "convex-cost":
                return s.chord(), on_segment
            case "feasible":
                return all_of(*self.feasible(problem.to_policy)), in_set
            case "bound":
                return s.bound, [*in_set, *self._finite]
            case "lift":
                exact = all_of(*problem.constraints, *s.exact)
                if not problem.lift:
                    return exists(s.point, exact), self.at_policy
                return self._at(self.lift(s.policy), exact), self.at_policy
            case "gradient":
                slope = s.slope(self.step)
                if self.gradient is None:
                    return defined(slope), self.at_policy
                return equal(slope, inner(self.gradient, self.step)), self.at_policy
            case "identity":
                assert self.gradient is not None and problem.remainder is not None
                reached = inner(self.gradient, self.direction) + problem.cost
                return equal(reached - s.J(problem.other) + problem.remainder, 0), self._at_both
        if not problem.lift:
            falls = exists(self.step, s.slope(self.step) <= s.rise)
            return falls, [*self.at_policy, *self.constraints(s.target)]
        gap = problem.cost - s.J(problem.other)
        parts = [s.slope(self.direction) <= s.J(problem.other) - problem.cost]
        if self.gradient is not None:
            product = squared_norm(self.gradient) * squared_norm(self.direction)
            parts.append(implies(nonneg(gap), gap**2 <= product))
        return all_of(*parts), self._at_both

    @property
    def _finite(self) -> list[Formula]:
        """What the bound may assume of a point, when the constraints do not make it feasible."""
        return [] if self.problem.always_feasible else [self.setting.has_cost]

    @property
    def _at_both(self) -> list[Formula]:
        other = self.problem.other
        regular = [formula.subs(self.problem.policy, other) for formula in self.problem.regular]
        return [*self.at_policy, *self.feasible(other), *regular]

    @property
    def names(self) -> list[str]:
        """The obligations that this problem has."""
        problem = self.problem
        applies = {
            "identity": problem.remainder is not None and problem.lift,
            "feasible": problem.always_feasible,
        }
        return [name for name in OBLIGATIONS if applies.get(name, True)]

    def __getitem__(self, name: str) -> Verdict:
        if name not in self.names:
            raise KeyError(f"no obligation is called {name!r}; there are {', '.join(self.names)}")
        if name not in self._verdicts:
            self._verdicts[name] = self._decide(name)
        return self._verdicts[name]

    def __bool__(self) -> bool:
        """As for a verdict: true only if every obligation is proved."""
        return all(self[name] for name in self.names)

    def report(self) -> dict[str, Verdict]:
        return {name: self[name] for name in self.names}

    @property
    def proved_gradient(self) -> Term | None:
        return self.gradient if self["gradient"] else None

    def overview(self) -> list[Block]:
        report = self.report()
        rows = [(verdict.outcome, name, OBLIGATIONS[name]) for name, verdict in report.items()]
        return [
            Headline(reporting.outcome(report), [f"the problem {self.problem.name!r}"]),
            *self.problem.programs(self.proved_gradient),
            Table(("Checks", "Obligation", "Meaning"), rows),
            *reporting.advice(report),
        ]

    def blocks(self) -> list[Block]:
        return [*self.overview(), *reporting.details(self.report())]

    def _decide(self, name: str) -> Verdict:
        goal, given = self.claim(name)
        hints = self.problem.hints.get(name, ())
        if name == "theorem-1":
            needed = [other for other in self.names if other not in (name, "identity")]
            if failed := [other for other in needed if not self[other]]:
                tried = f"nothing, since it rests on {', '.join(failed)}"
                return Verdict(goal, tuple(given), left=self[failed[0]].goal, tried=tried)
            return self._scripted(goal, given, partial(self._instantiate, hints))
        if callable(hints):
            return self._scripted(goal, given, hints)
        if name == "bound" and self.problem.always_feasible and self["feasible"]:
            hints = [self["feasible"].at({self.problem.policy: self.problem.policy}), *hints]
        return prove(goal, given, self.seconds, hints)

    def _scripted(
        self, goal: Formula, given: list[Formula], script: Callable[[Proof], object]
    ) -> Verdict:
        proof = Proof(given, self.seconds)
        try:
            script(proof)
            return Verdict(goal, tuple(given), proof.qed(goal).theorem)
        except StepFailed as failure:
            return Verdict(goal, tuple(given), left=failure.left, tried=str(failure))

    def _for_all(
        self, proof: Proof, name: str, premises: Iterable[Formula], variables: Sequence[Term]
    ) -> Formula:
        """Show an obligation as one formula: for all the variables, the premises imply its goal."""
        inside = proof.suppose(*premises)
        cited = inside.cite(self[name], [*self.problem.given, *inside.given])
        return inside.conclude(cited, variables).formula

    @cached_property
    def assumption_1(self) -> Verdict:
        """The set and the cost are convex."""
        s, proof = self.setting, Proof(self.problem.given, self.seconds)
        premises, variables = [s.S(*s.point), s.S(*s.target), *s.inside], [*s.point, *s.target, s.t]
        names = ("convex-set", "convex-cost")
        return proof.qed(*(self._for_all(proof, name, premises, variables) for name in names))

    @cached_property
    def assumption_2(self) -> Verdict:
        """Points map to feasible policies that cost no more, and each policy has an exact lift."""
        s, proof = self.setting, Proof(self.at_policy, self.seconds)
        premises = [s.S(*s.point), *self._finite]
        names = [name for name in ("feasible", "bound") if name in self.names]
        parts = [self._for_all(proof, name, premises, s.point) for name in names]
        lifted = proof.cite(self["lift"], self.at_policy)
        if self.problem.lift:
            attained = exists(s.point, all_of(*self.problem.constraints, *s.exact))
            lifted = proof.exhibit(attained, *self.lift(s.policy), using=[lifted])
        return proof.qed(*parts, lifted)

    def assumption_3(
        self, determined: Sequence[Term], script: Callable[[Proof], object] | None = None
    ) -> Verdict:
        """The lift and the map are inverse on these variables; the others only raise the cost."""
        s, problem = self.setting, self.problem
        proof = Proof(problem.given, self.seconds)
        forth = self._for_all(proof, "lift", [*problem.feasible, *problem.regular], [s.policy])
        inside = proof.suppose(s.S(*s.point))
        feasible, bound = (inside.cite(self[name]) for name in ("feasible", "bound"))
        if script:
            script(inside)
        lifted = dict(zip(s.point, self.lift(problem.to_policy), strict=True))
        returns = [inside.have(equal(lifted[x], x)).formula for x in determined]
        back = inside.conclude(all_of(feasible.formula, *returns, bound.formula), s.point)
        return proof.qed(forth, back)

    @cached_property
    def descent(self) -> Verdict:
        """The abstract theorem here: from any exact lift, toward any point of the set."""
        s, V = self.setting, self.velocity
        ends = [*self.problem.constraints, *s.exact, *self.constraints(s.target)]
        proof = Proof([*self.at_policy, *ends], self.seconds)
        facts = [proof.cite(x, self.at_policy) for x in (self.assumption_1, self.assumption_2)]
        inside = proof.suppose(s.S(*s.point), s.has_cost)
        bound = next(f for f in reversed(facts[1].parts) if f.formula.node.op == "forall")
        facts.append(inside.conclude(inside.apply(bound, *s.point, using=inside.given), s.point))
        smooth = proof.cite(self["gradient"].at({self.step: V}), self.at_policy)
        facts += [proof.have(defined(s.slope(V)), [smooth]), *map(proof.recall, s.ends)]
        arity = len(s.point)
        if self._is_quotient:
            citation = abstract.quotient(arity).into(abstract.theorem_1(arity), s)
        else:
            facts.append(proof.have(equal(s.velocity, V), s.exact[:1]))
            citation = abstract.general(arity).into(abstract.theorem_2(arity, False), s, V=V)
        proof.cite(citation, facts)
        return proof.qed(s.slope(V) <= s.rise)

    @cached_property
    def sharp_theorem_1(self) -> Verdict:
        """Theorem 1 together with the identity that measures its slack."""
        proof = Proof(self._at_both, self.seconds)
        theorem, identity = proof.cite(self["theorem-1"]), proof.cite(self["identity"])
        return proof.qed(*theorem.parts, *identity.parts)

    def _instantiate(self, hints: object, proof: Proof) -> None:
        s, problem = self.setting, self.problem
        if callable(hints):
            hints(proof)
        lifted = proof.cite(self["lift"], self.at_policy)
        if not problem.lift:
            point = proof.obtain(lifted, *s.point)
            descent = proof.cite(self.descent, [*proof.given, point])
            proof.exhibit(self.claim("theorem-1")[0], self.velocity, using=[descent])
            return
        other = proof.cite(self["lift"].at({s.policy: problem.other}), proof.given)
        descent = proof.cite(self.descent.at(self._lifts), [*proof.given, lifted, other])
        V, gap = self.direction, problem.cost - s.J(problem.other)
        if (velocity := self.velocity.subs(self._lifts)) != V:
            descent = proof.rewrite(
                descent, proof.have(equal(velocity, V), [*proof.given, lifted, other])
            )
        descent = proof.have(
            s.slope(V) <= s.J(problem.other) - problem.cost,
            [proof.rewrite(descent, other.parts[-1]), other.parts[-1]],
        )
        if self.gradient is not None:
            slope = proof.cite(self["gradient"].at({self.step: V}), self.at_policy)
            better = proof.suppose(nonneg(gap))
            lemma = abstract.cauchy_schwarz().at(G=self.gradient, V=V, gap=gap)
            cited = better.cite(lemma, [better.rewrite(descent, slope), *better.given])
            product = squared_norm(self.gradient) * squared_norm(V)
            better.conclude(better.have(gap**2 <= product, [cited]))
