"""Steps that the proofs of the lemmas and of the ledger share."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from theory import lemmas
from theory.anatomy import denied, operand, sides
from theory.kernel.syntax import Node
from theory.language.formulas import equal, exists, forall, positive, psd
from theory.language.terms import Formula, Operand, Term
from theory.proving.axioms import law
from theory.proving.proof import Fact, Proof, Using

Known = Fact | Formula


def _node(fact: Known) -> Node:
    return (fact.formula if isinstance(fact, Fact) else fact).node


def matrix_of(sign: Known) -> Term:
    """M, from M ⪰ 0 or M ≻ 0."""
    if (M := operand(_node(sign), "psd", "pd")) is None:
        raise ValueError(f"{sign} is not the sign of a matrix")
    return Term(M)


def sides_of(equation: Known) -> tuple[Term, Term]:
    if (pair := sides(_node(equation))) is None:
        raise ValueError(f"{equation} is not an equation")
    return Term(pair[0]), Term(pair[1])


def reverse(proof: Proof, equation: Known) -> Fact:
    """b = a, from a = b."""
    left, right = sides_of(equation)
    return proof.have(equal(right, left), [equation])


def congruence(proof: Proof, sign: Known, X: Term, *using: Known) -> Fact:
    """Xᵀ M X ⪰ 0, from the sign of M."""
    return proof.cite(law("psd_congruence").at(P=matrix_of(sign), X=X), [sign, *using])


def added(proof: Proof, first: Known, second: Known) -> Fact:
    """The sign of the sum of two matrices, which is strict if that of the first is."""
    rule = law("pd_add" if operand(_node(first), "pd") else "psd_add")
    return proof.cite(rule.at(P=matrix_of(first), Q=matrix_of(second)), [first, second])


def at_most_zero(proof: Proof, refuted: Fact) -> Fact:
    """t ≤ 0, from "not t > 0"."""
    if (strict := denied(_node(refuted))) is None:
        raise ValueError(f"{refuted} denies nothing")
    return proof.cite(law("total_order").at(t=matrix_of(Formula(strict))), [refuted])


def by_sign(proof: Proof, value: Term, steps: Callable[[Proof, Fact, bool], Fact]) -> Fact:
    """Argue for a positive value, and then for one that is not. The steps are told which."""
    above, below = proof.suppose(positive(value)), proof.suppose(~positive(value))
    first = steps(above, above.recall(positive(value)), True)
    second = steps(below, below.cite(law("total_order").at(t=value)), False)
    return proof.cases(above.conclude(first), below.conclude(second))


def by_forms(proof: Proof, M: Term, x: Term, using: Using, *symmetry: Known) -> Fact:
    """M ⪰ 0, from facts that give xᵀ M x ≥ 0 for an arbitrary x."""
    inner = proof.suppose()
    every = inner.conclude(inner.have(psd(x.T * M * x), using), forall=[x])
    return proof.cite(law("psd_intro").at(P=M), [every, *symmetry])


def choose(
    proof: Proof,
    names: Term | Sequence[Term],
    claim: Formula,
    *values: Operand,
    using: Using = None,
) -> Fact:
    """Give the values these names, of which only the claim is then known."""
    names = [names] if isinstance(names, Term) else names
    return proof.obtain(proof.exhibit(exists(names, claim), *values, using=using), *names)


def in_general(proof: Proof, letters: Sequence[Term], claim: Formula, *given: Formula) -> Fact:
    """A rule to `apply`: the search is quicker over letters than over long terms."""
    general = proof.suppose(*given)
    return general.conclude(general.have(claim, given), forall=letters)


def inducted(proof: Proof, step: Proof, k: Term, *using: Known) -> Fact:
    """A claim for all k, where `proof` has it at 0, and the facts of `step` carry it to k + 1."""
    (claim,) = step.given
    step.conclude(step.have(claim.subs(k, k + 1), [claim, *using]), forall=[k])
    return proof.induction(forall(k, claim))


def root_laws(proof: Proof, P: Term, using: Using = None) -> list[Fact]:
    """The square root of a definite P is definite, and its square is P."""
    return [proof.cite(rule.at(P=P), using) for rule in (lemmas.pd_sqrtm, lemmas.sqrtm_mul_self)]


def least_eigenvalue(proof: Proof, S: Term, using: Using = None) -> list[Fact]:
    """λmin of a definite S is positive, and bounds it below."""
    rules = lemmas.lambda_min_pos, lemmas.lambda_min_smul_one_le
    return [proof.cite(rule.at(S=S), using) for rule in rules]
