"""The norms and eigenvalues in a claim: where they stand, and what each says of its matrix."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from theory.anatomy import is_scalar_inequality
from theory.kernel import build
from theory.kernel.normal import Poly
from theory.kernel.syntax import ONE, RELATIONS, SCALAR, Node
from theory.kernel.theorem import Theorem
from theory.search import logic
from theory.search.algebra.alphabet import atoms_of, cells
from theory.search.citing import cite
from theory.search.context import Stuck
from theory.search.reasoner import Reasoner, opaque_terms
from theory.search.tactics import squares

MEASURES = ("norm", "fro", "lambda_max", "lambda_min", "sigma_min", "spectral_radius")


def measures(*formulas: Node) -> list[Node]:
    relations = (formula for formula in formulas if formula.op in RELATIONS)
    return [term for term in opaque_terms(*relations) if term.op in MEASURES]


def stated_measures(prover: Reasoner, goal: Node) -> list[Node]:
    """Those of the goal, of the hypotheses, and of the instances of hypotheses."""
    if not prover.in_play(*MEASURES):
        return []
    given = [x for x, generation in prover.terms.items() if x.op in MEASURES and not generation]
    original = (f for f in prover.facts if f.op in RELATIONS and not prover.generations.get(f))
    inside = opaque_terms(*original)
    nested = [x for x in opaque_terms(*prover.premises) if x.op in MEASURES and x in prover.terms]
    return list(dict.fromkeys([*measures(goal), *nested, *(x for x in given if x in inside)]))


def weighted(prover: Reasoner, fact: Theorem, weight: Poly) -> Theorem:
    """The fact, times a scalar that is soon seen to be nonnegative."""
    claim = build.psd(prover.alphabet.scalar(weight))
    if not (sign := prover.by_scalars(claim, 0)):
        raise Stuck(claim)
    return squares.scaled(fact, sign)


def coefficients(prover: Reasoner, term: Node, measure: Node) -> dict[int, Node]:
    """A scalar term as a polynomial in one measure, by power. It always has a constant term."""
    return {0: build.zeros(ONE, ONE)} | prover.alphabet.coefficients(term, measure)


def signs(prover: Reasoner, formula: Node, measure: Node) -> set[bool]:
    """Whether the formula has the measure on its larger side, its smaller side, or both."""
    terms = opaque_terms(formula)
    if formula.op not in ("psd", "pd") or any(measure in opaque_terms(*x.args) for x in terms):
        return {True, False} if measure in terms else set()
    (atom,), form = atoms_of(prover.alphabet.poly(measure)), prover.alphabet.form(formula.args[0])
    return {c > 0 for *_, p in cells(form) for (atoms, _), c in p.items() if atom in atoms}


def symmetry(prover: Reasoner, M: Node) -> Theorem | None:
    return prover.quickly(build.symmetric(M)) if M.rows == M.cols else None


def semidefinite(prover: Reasoner, M: Node) -> Theorem | None:
    """M ⪰ 0, if that is soon seen."""
    if not symmetry(prover, M):
        return None
    prover.learn_signs(0)
    return prover.by_squares(build.psd(M), 0)


def stated_bound(prover: Reasoner, measure: Node, above: bool) -> tuple[Node, Theorem] | None:
    """A hypothesis that bounds the measure by a term with no measure in it."""
    for formula in filter(is_scalar_inequality, prover.premises):
        if measures(formula) != [measure] or signs(prover, formula, measure) == {above}:
            continue
        if (value := prover.alphabet.root(formula.args[0], measure)) and not measures(
            build.psd(value)
        ):
            gap = build.sub(value, measure) if above else build.sub(measure, value)
            if theorem := prover.by_scalars(Node(formula.op, (gap,)), 0):
                return value, theorem
    return None


def in_matrices(prover: Reasoner, measure: Node, effort: int) -> Iterator[Theorem]:
    """The measure as a bound on its matrix, in the semidefinite order."""
    (M,) = measure.args
    with suppress(Stuck):
        match measure.op:
            case "lambda_max" | "lambda_min":
                yield from _eigenvalue_in_matrices(prover, measure)
            case "sigma_min":
                if sign := semidefinite(prover, M):
                    yield cite(prover, "sigma_min_smul_one_le", sign)
                yield cite(prover, "sigma_min_sq_le_gram", X=M)
            case "fro":
                yield cite(prover, "fro_sq", X=M)
            case "norm" if M.shape != SCALAR:
                yield from _norm_in_matrices(prover, M, effort)


def _eigenvalue_in_matrices(prover: Reasoner, measure: Node) -> Iterator[Theorem]:
    (S,), above = measure.args, measure.op == "lambda_max"
    name = "le_lambda_max_smul_one" if above else "lambda_min_smul_one_le"
    yield (fact := cite(prover, name, None, S=S))
    if bound := stated_bound(prover, measure, above):
        value, sign = bound
        gap = build.sub(build.scale(value, build.eye(S.rows)), S)
        room = squares.scaled(logic.identity_is_definite(S.rows), sign)
        claim = Node(sign.conclusion.op, (gap if above else build.neg(gap),))
        yield prover.convert(squares.total([room, fact]), claim)


def _norm_in_matrices(prover: Reasoner, M: Node, effort: int) -> Iterator[Theorem]:
    if ONE in (M.rows, M.cols):
        yield cite(prover, "norm_sq_vector" if M.cols == ONE else "norm_sq_row", x=M, y=M)
        return
    if symmetric := symmetry(prover, M):
        yield cite(prover, "le_norm_smul_one", symmetric, S=M)
        if not semidefinite(prover, M):
            yield cite(prover, "neg_norm_smul_one_le", symmetric, S=M)
    if bound := stated_bound(prover, build.norm(M), above=True):
        yield cite(prover, "gram_le_of_norm_le", bound[1], X=M, t=bound[0])
        yield cite(prover, "cogram_le_of_norm_le", bound[1], X=M, t=bound[0])
    if not (symmetric or bound) or effort:
        yield cite(prover, "gram_le_norm_sq", X=M)
        yield cite(prover, "cogram_le_norm_sq", X=M)
    if effort and not symmetric:
        yield cite(prover, "psd_block_norm", X=M)
