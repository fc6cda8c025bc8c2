"""How a proof refers to the laws, the axioms and the search's own lemmas."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from theory.anatomy import implication, operand
from theory.kernel.syntax import Node
from theory.kernel.theorem import Theorem
from theory.search import basics
from theory.search.scalars import evidence, routh


class Wording(NamedTuple):
    """`{P}` in the words is the term put for the variable P. A routine step gets no line."""

    words: str
    routine: bool = False
    is_title: bool = False  # of a result, so that it reads well after "by"
    method: str = ""  # what stands after "by" instead, in the reason of a step that folds this one


INJECTIVITY = "injectivity"
DIVIDING = "dividing by a positive factor"
LYAPUNOV = "the theory of Lyapunov equations"
_CERTIFIES = Wording("{P} certifies {F} by Lyapunov's theorem", method="Lyapunov's theorem")


AXIOM_TITLES = {
    "definite": "Definite means semidefinite and invertible",
    "injective": "An injective square matrix is invertible",
    "trace-product": "The trace of a semidefinite product",
    "trace-bound": "The trace bounds a semidefinite matrix",
    "trace-zero": "The Frobenius norm is a norm",
    "square-root": "Semidefinite square roots",
    "lyapunov-solution": "Continuous Lyapunov equations",
    "lyapunov-stability": "Lyapunov's theorem in continuous time",
    "stein-solution": "Discrete Lyapunov equations",
    "stein-stability": "Lyapunov's theorem in discrete time",
    "mean-square-stability": "Mean-square stability",
    "differentiation": "The rules of differentiation",
    "limit": "Passing to the limit in a chord",
    "nilpotent": "Strictly triangular matrices are nilpotent",
    "logdet-product": "The determinant is multiplicative",
    "logdet-bound": "The tangent bound on log det",
    "state-moments": "The second moment of the state",
    "expected-quadratic-form": "The expectation of a quadratic form",
    "bounded-real": "The bounded real lemma",
    "positive-real": "The positive real lemma",
    "danskin": "Danskin's theorem",
    "invariant-subspace": "An inverse keeps an invariant subspace",
    "completeness": "The reals are complete",
    "eigenvalues": "Stability by eigenvalues",
    "determinant": "The rules of the determinant",
    "exponential": "The rules of the exponential",
    "kronecker": "The rules of the Kronecker product",
    "riccati": "The stabilising Riccati solution",
}
_LAWS = {
    "symmetric_intro": Wording("it equals its transpose", True),
    "symmetric_elim": Wording("symmetry", True),
    "invertible_intro": Wording("its inverse is {B}", method="an explicit inverse"),
    "inverse": Wording("the definition of the inverse", True),
    "inv_domain": Wording("its inverse is defined", True),
    "logdet_domain": Wording("its log det is defined", True),
    "logdet_defined": Wording("the matrix is definite", True),
    "psd_symmetric": Wording("a semidefinite matrix is symmetric", True),
    "pd_psd": Wording("a definite matrix is semidefinite", True),
    "pd_eye": Wording("the identity is definite", True),
    "not_pd_zero": Wording("zero is not positive", method="contradiction"),
    "psd_antisymmetric": Wording(
        "it is semidefinite with both signs", method="two opposite inequalities"
    ),
    "total_order": Wording("the reals are totally ordered"),
    "psd_intro": Wording("its quadratic form is nonnegative"),
    "natural_nonneg": Wording("a natural is nonnegative"),
    "recursion": Wording("definition by recursion", is_title=True),
    "power_zero": Wording("the definition of a power", is_title=True),
    "power_successor": Wording("the definition of a power", is_title=True),
    "total_zero": Wording("an empty sum"),
    "total_successor": Wording("the last term of a sum", is_title=True),
    **dict.fromkeys(
        ("power_domain", "element_domain", "total_domain"), Wording("it is defined", True)
    ),
}
_DEFINED = {
    "sqrtm": "the square root",
    "norm": "the spectral norm",
    "fro": "the Frobenius norm",
    "lambda_max": "the largest eigenvalue",
    "lambda_min": "the least eigenvalue",
    "sigma_min": "the least singular value",
    "spectral_radius": "the spectral radius",
    "pinv": "the pseudoinverse",
    "rank": "the rank",
    "care": "the stabilising Riccati solution",
    "dare": "the stabilising Riccati solution",
    "controllable": "controllability",
    "stabilisable": "stabilisability",
    "schur_stabilisable": "stabilisability",
}
_CLAUSES = {
    "equation": Wording("the Lyapunov equation", method=LYAPUNOV),
    "unique": Wording("a stable Lyapunov equation has only one solution", method=LYAPUNOV),
    "psd": Wording("a stable Lyapunov equation with a semidefinite source", method=LYAPUNOV),
    "pd": Wording("a stable Lyapunov equation with a definite source", method=LYAPUNOV),
    "domain": Wording("its Lyapunov solution is defined", True),
    "adjoint": Wording("transposes are stable too", method="transposing"),
}
_AXIOMS = {
    ("definite", "invertible"): Wording("a definite matrix is invertible", True),
    ("definite", "pd"): Wording("semidefinite and invertible"),
    ("injective", "invertible"): Wording("it is square with a trivial kernel", method=INJECTIVITY),
    ("trace-bound", "psd"): Wording(
        "the trace bounds a semidefinite matrix", method="the bound P ⪯ tr(P) I"
    ),
    ("trace-zero", "zero"): Wording("its Frobenius norm is zero"),
    ("square-root", "exists"): Wording("a semidefinite matrix has a square root"),
    ("lyapunov-stability", "certificate"): _CERTIFIES,
    ("stein-stability", "certificate"): _CERTIFIES,
    ("mean-square-stability", "certificate"): Wording(
        "{P} is a Lyapunov certificate", method=_CERTIFIES.method
    ),
    ("differentiation", "chain"): Wording("the chain rule", is_title=True),
    ("logdet-product", "congruence"): Wording("the determinant is multiplicative"),
    ("logdet-product", "triangular"): Wording(
        "the determinant of a block-triangular matrix", is_title=True
    ),
    ("logdet-product", "scale"): Wording("the determinant of a multiple", is_title=True),
}
# Lemmas that a paper would not cite, and what it would say instead, if anything.
_EVERYDAY = {
    "(norm|fro)_(add|sub)_le(_of_le)?": "the triangle inequality",
    "(norm|fro)_mul_le(_of_(fro_|norm_)?le)?": "submultiplicativity",
    "trace_le_of_fro_le": "the Cauchy–Schwarz inequality",
    "(norm|fro)_(neg|transpose|smul)_le_of_le|(norm|fro)_nonneg": "",
}
SOLUTION_AXIOMS = ("lyapunov-solution", "stein-solution", "mean-square-stability")


@cache
def _standard() -> dict[Node, Wording]:
    """By statement, so that the steps of a replayed certificate are recognised too."""
    facts = {
        basics.inverse_symmetric(): Wording("the inverse of a symmetric matrix", True),
        basics.inverse_definite(): Wording(
            "the inverse of a definite matrix", method="inverting a definite matrix"
        ),
        basics.diagonal_definite(): Wording("its diagonal blocks are definite"),
        basics.trace_kernel(): Wording("a zero trace of semidefinite factors"),
        basics.trace_positive(): Wording(
            "the trace of a product of definite matrices", is_title=True
        ),
        basics.summands_vanish(): Wording("semidefinite terms that add up to zero are zero"),
        basics.dimension_at_least_one(): Wording("a dimension is at least 1"),
    }
    for flag in (True, False):
        facts[basics.cancel_definite(flag)] = Wording("a definite factor cancels")
        facts[evidence.positive_factor_cancels(flag)] = Wording("dividing by {t}", method=DIVIDING)
    for op in basics.SOLUTION:
        facts[basics.solution_symmetric(op, 1)] = Wording("the source is symmetric", True)
        facts[basics.transpose_stable(op, 1)] = Wording(
            "a transpose is stable too", method="transposing"
        )
    return {theorem.conclusion: wording for theorem, wording in facts.items()}


def wording(schema: Theorem) -> Wording | None:
    """The words for a general fact that needs no proof of its own, if this is one."""
    if schema.rule == "law":
        name = schema.data[0]
        op, _, side = name.rpartition("_")
        if name not in _LAWS and side in ("intro", "elim"):
            return Wording(f"the definition of {_DEFINED.get(op, op)}", is_title=True)
        return _LAWS.get(name, Wording(f"the law {name}"))
    if schema.rule == "axiom":
        name, clause = schema.data[0], schema.data[1].partition("/")[0]
        common = _CLAUSES.get(clause) if name in SOLUTION_AXIOMS else None
        title = re.sub(
            "^(The|An?|Passing) ", lambda word: word[0].lower(), AXIOM_TITLES.get(name) or name
        )
        titled = Wording(f"{title} (axiom.{name})", is_title=True)
        return _AXIOMS.get((name, clause)) or common or titled
    if schema.hypotheses or schema.conclusion.op not in ("implies", "psd"):
        return None
    solution = operand(implication(schema.conclusion)[1], "symmetric")
    if solution and solution.op == "dlyap" and (loops := len(solution.args) - 1) > 1:
        coupled = basics.solution_symmetric("schur_stable", loops)
        if coupled.conclusion is schema.conclusion:
            return Wording("the source is symmetric", True)
    if criterion := routh.criterion_stated_by(schema.conclusion):
        return Wording(f"{criterion}'s criterion", is_title=True)
    return _standard().get(schema.conclusion)


def in_a_summary(source: str) -> str:
    """How the reason of a step speaks of a result that is used beneath it."""
    known = (words for name, words in _EVERYDAY.items() if re.fullmatch(f"lemmas.({name})", source))
    return next(known, source)
