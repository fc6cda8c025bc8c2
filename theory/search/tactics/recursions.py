"""What any search knows of naturals, powers and sums, without induction."""

from __future__ import annotations

from theory.kernel.syntax import SCALAR, Node, is_natural
from theory.kernel.theorem import Theorem
from theory.search import hooks
from theory.search.citing import cite, learn
from theory.search.reasoner import Reasoner
from theory.search.sequences import indices, unfolding


@hooks.before("psd", "pd", "invertible", "false")
def signs_of_naturals(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    prover.add_all(unfolding.naturals_nonneg(goal, *prover.facts))
    return prover.facts.get(goal)


@hooks.on_fact("pd")
def discreteness(prover: Reasoner, fact: Node, effort: int) -> Theorem | None:
    both = indices.sides(fact.args[0]) if indices.naturals(fact) else None
    if both is None:
        return None
    return cite(prover, "succ_le_of_lt", prover.facts[fact], k=both[1], N=both[0])


@hooks.on_term("power")
def power_recursion(prover: Reasoner, term: Node, effort: int) -> Theorem | None:
    base, exponent = term.args
    if not is_natural(exponent):
        return None
    if equation := unfolding.of_power(term, prover.vouch(base)):
        return equation
    if base.shape == SCALAR:
        return None
    return cite(prover, "pow_commute", A=base, k=exponent)


@hooks.on_fact("psd")
def weighted_square(prover: Reasoner, fact: Node, effort: int) -> None:
    """From [[c P, P X], [Xᵀ P, D]] ⪰ 0, as induction finds it for sums, that Xᵀ P X ⪯ c D."""
    (M,) = fact.args
    if M.op == "block" and [part.op for part in M.args[:-1]] == ["scale", "mul", "transpose"]:
        (c, P), (first, X, *more) = M.args[0].args, M.args[1].args
        if first is P and not more and M.data == (2,):
            learn(prover, "le_smul_of_psd_block", c=c, P=P, X=X, D=M.args[-1])
