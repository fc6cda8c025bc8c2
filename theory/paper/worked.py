"""Steps that the sections on frequency-domain costs share."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from theory.formulas import Formula, all_of, exists, forall, nonneg
from theory.kernel.exact import Instance
from theory.kernel.substitution import resize
from theory.kernel.syntax import dimensions
from theory.parameterisation import Parameterisation
from theory.proof import Fact, Proof
from theory.search.logic import sizes_of
from theory.terms import Term, term
from theory.verdict import Citation, Verdict, exhibited, variables

Part = TypeVar("Part", Term, Formula)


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


def from_exact_lift(checks: Parameterisation) -> Verdict:
    """The policy has an exact lift, and the segment from it to any point gives descent."""
    setting = checks.setting
    proof = Proof([*checks.at_policy, *checks.constraints(setting.target)])
    point = proof.obtain(proof.cite(checks["lift"], checks.at_policy), *setting.point)
    descent = proof.cite(checks.descent, [*proof.given, point])
    goal = exists(setting.point, all_of(*point.formula.args, descent.formula))
    return proof.qed(proof.exhibit(goal, *setting.point, using=[point, descent]))


def no_descent(proof: Proof, checks: Parameterisation, descent: Citation, gap: Fact) -> Fact:
    """Close a proof by contradiction: the policy is stationary, yet descent makes it fall."""
    setting, target = checks.setting, descent.images
    found = proof.obtain(proof.cite(descent), *setting.point)
    direction = checks.velocity.subs(target)
    rises = proof.apply(stationarity(checks), direction, using=found.parts[:1])
    return proof.absurd([found.parts[-1], rises, gap])


def stationarity(checks: Parameterisation) -> Formula:
    """The cost falls in no direction."""
    return forall(checks.step, nonneg(checks.setting.slope(checks.step)))
