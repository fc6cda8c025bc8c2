"""How the measures in a claim bound each other."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from theory.kernel import build
from theory.kernel.syntax import ONE, SCALAR, Node
from theory.kernel.theorem import Theorem
from theory.search import citing, logic
from theory.search.basics import STABILITY
from theory.search.citing import cite
from theory.search.context import Stuck
from theory.search.estimates.measures import semidefinite, symmetry
from theory.search.matching import Fit
from theory.search.reasoner import Reasoner

# For two measures of one matrix, the lemmas that compare them.
COMPARISONS = {
    ("norm", "fro"): ("norm_le_fro", "fro_sq_le_cols", "fro_sq_le_rows"),
    ("norm", "sigma_min"): ("sigma_min_le_norm",),
    ("norm", "lambda_max"): ("lambda_max_le_norm", "neg_norm_le_lambda_max", "norm_eq_lambda_max"),
    ("norm", "lambda_min"): ("lambda_min_le_norm", "neg_norm_le_lambda_min"),
    ("norm", "spectral_radius"): ("spectral_radius_le_norm", "spectral_radius_eq_norm"),
    ("lambda_max", "lambda_min"): ("lambda_min_le_lambda_max",),
    ("sigma_min", "lambda_min"): ("sigma_min_eq_lambda_min",),
    ("sigma_min", "spectral_radius"): ("sigma_min_le_spectral_radius",),
    ("sigma_min", "fro"): ("sigma_min_sq_le_fro_sq",),
    ("norm", "tr"): ("norm_le_trace",),
    ("fro", "tr"): ("fro_le_trace",),
    ("lambda_max", "tr"): ("lambda_max_le_trace", "trace_le_lambda_max"),
    ("lambda_min", "tr"): ("lambda_min_le_trace", "lambda_min_le_trace_of_psd"),
}
# For a measure of an inverse, the measure of the matrix that is its reciprocal, or bounds that.
RECIPROCALS = {
    ("norm", "norm"): "one_le_norm_mul_norm_inv",
    ("spectral_radius", "spectral_radius"): "one_le_spectral_radius_mul_inv",
    ("norm", "sigma_min"): "norm_inv",
    ("norm", "lambda_min"): "norm_inv_of_pd",
    ("lambda_max", "lambda_min"): "lambda_max_inv",
    ("lambda_min", "lambda_max"): "lambda_min_inv",
    ("lambda_min", "norm"): "lambda_min_inv_norm",
    ("sigma_min", "norm"): "sigma_min_inv",
}
SIGNS = {
    "norm": ("norm_pos", "norm_pos_of_invertible"),
    "sigma_min": ("sigma_min_pos",),
    "lambda_min": ("lambda_min_pos", "lambda_min_nonneg"),
    "lambda_max": ("lambda_max_pos", "lambda_max_nonneg"),
}
ROOTS = {"norm": "norm_sqrtm", "lambda_max": "lambda_max_sqrtm", "lambda_min": "lambda_min_sqrtm"}


def _at(prover: Reasoner, name: str, *matrices: Node) -> Iterator[Theorem]:
    """A lemma about these matrices, if its hypotheses are soon seen."""
    with suppress(Stuck):
        yield at_matrices(prover, name, *matrices)


def at_matrices(prover: Reasoner, name: str, *matrices: Node) -> Theorem:
    """A lemma whose letters, in alphabetical order, are these matrices."""
    lemma = citing.lemma(name)
    letters = sorted(build.conjunction(lemma.goal, *lemma.given).free, key=str)
    images = dict(zip(letters, matrices, strict=True))
    binding, proofs = Fit(images, logic.sizes_of(images)), []
    for claim in map(binding.at, lemma.given):
        if claim.op in ("psd", "pd"):
            is_plausible = semidefinite(prover, claim.args[0])
            proof = is_plausible and prover.by_squares(claim, 0)
        else:
            proof = prover.quickly(claim)
        if not proof:
            raise Stuck(claim)
        proofs.append(proof)
    return cite(prover, name, *proofs, **{str(x): M for x, M in images.items()})


def of_pair(prover: Reasoner, one: Node, other: Node) -> Iterator[Theorem]:
    """What two measures, or a measure and a trace, say of each other in this order."""
    (A,), (B,), kinds = one.args, other.args, (one.op, other.op)
    if prover.alphabet.are_equal(A, B):
        for name in COMPARISONS.get(kinds, ()):
            yield from _at(prover, name, A)
    elif A.op == "inv" and prover.alphabet.are_equal(A.args[0], B) and kinds in RECIPROCALS:
        yield from _at(prover, RECIPROCALS[kinds], B)
    elif kinds == ("sigma_min", "sigma_min") and A.shape == B.shape:
        yield from _at(prover, "sigma_min_lipschitz", A, B)
    if one.op in ("norm", "lambda_max") and other.op == "norm" and B.cols != ONE:
        for M in (B, build.transpose(B)):
            if prover.alphabet.are_equal(A, build.gram(M)):
                yield from _at(prover, "norm_gram" if one.op == "norm" else "norm_sq", M)
                yield from _at(prover, "norm_transpose", B) if M is not B else ()


def sign(prover: Reasoner, measure: Node) -> Iterator[Theorem]:
    """The sign that a measure has from a matrix that is semidefinite or invertible."""
    (M,) = measure.args
    names = [*SIGNS[measure.op]] if M.rows == M.cols else []
    if M.op != "inv" and M not in prover.matrices("invertible", "pd", "hurwitz"):
        names = [name for name in names if name not in ("norm_pos_of_invertible", "sigma_min_pos")]
    elif stable := prover.facts.get(build.hurwitz(M)):
        prover.add_all(citing.tried(prover, "invertible_of_hurwitz", stable))
    return islice((fact for name in names for fact in _at(prover, name, M)), 1)


def of_one(prover: Reasoner, measure: Node) -> Iterator[Theorem]:
    (M,) = measure.args
    if M.op == "sqrtm" and measure.op in ROOTS:
        yield from _at(prover, ROOTS[measure.op], M.args[0])
    if measure.op == "lambda_min" and M.op in STABILITY and len(M.args) == 2:
        yield from _at(prover, f"lambda_min_le_{M.op}", *M.args)
    if M.op == "eye":
        yield from citing.tried(prover, f"{measure.op}_one", n=M.rows)
    if measure.op == "norm" and M.shape == SCALAR:
        for name in ("le_norm_smul_one", "neg_norm_smul_one_le", "norm_sq_vector"):
            yield from _at(prover, name, M)
    if measure.op == "sigma_min" and prover.ideal.rules and len(M.cols) == 1:
        gram = prover.remainder(build.gram(M))[0][0]
        if gram and (t := prover.alphabet.level(gram)):  # the columns are orthogonal, and alike
            yield cite(prover, "sigma_min_sq_affine", None, X=M, s=build.number(1), t=build.neg(t))
    if measure.op == "fro" and M.cols == ONE:
        yield from _at(prover, "fro_vector", M)


def from_order(prover: Reasoner, measure: Node, facts: Sequence[Theorem]) -> Iterator[Theorem]:
    """From a fact s S + t I ⪰ 0, where S is the measure's matrix or its Gram matrix."""
    (M,) = measure.args
    for name, S in spectral_views(prover, measure):
        own = prover.remainder(S)[0][0]
        lead = next((word for atoms, word in own if word and not atoms), None)
        for fact in facts if lead else ():
            (H,) = fact.conclusion.args
            if H.shape != S.shape:
                continue
            poly = prover.remainder(H)[0][0]
            slope = {(s, ""): c / own["", w] for (s, w), c in poly.items() if w == lead}
            s = prover.alphabet.scalar(slope)
            rest = prover.remainder(build.sub(H, build.scale(s, S)))[0][0]
            if slope and rest and (t := prover.alphabet.level(rest)):
                with suppress(Stuck):
                    yield affine(prover, name, M, s, t, fact)


def from_blocks(prover: Reasoner, measure: Node, facts: Sequence[Theorem]) -> Iterator[Theorem]:
    """From a semidefinite 2 × 2 block matrix that has the measure's matrix in a corner."""
    (M,) = measure.args
    for fact in facts if measure.op == "norm" else ():
        (H,) = fact.conclusion.args
        if len(H.rows) != 2:
            continue
        form = prover.alphabet.form(H)
        P, B, R = (prover.alphabet.part(H, i, j) for i, j in ((0, 0), (0, 1), (1, 1)))
        corners = [X for Y in (B, build.transpose(B)) for X in (Y, build.neg(Y))]
        if not any(prover.alphabet.are_equal(M, X) for X in corners):
            continue
        if form[0][0] == form[1][1] and (level := prover.alphabet.level(form[0][0])):
            yield cite(prover, "norm_le_of_psd_block", fact, X=B, t=level)
        else:
            yield cite(prover, "norm_sq_le_of_psd_block", fact, P=P, B=B, R=R)


def spectral_views(prover: Reasoner, measure: Node) -> Iterator[tuple[str, Node]]:
    """Symmetric matrices that have the measure, or its square, as an eigenvalue."""
    (M,) = measure.args
    if measure.op in ("lambda_min", "lambda_max"):
        yield f"{measure.op}_affine", M
    if measure.op == "norm" and semidefinite(prover, M):
        yield "norm_affine", M
    if measure.op in ("norm", "sigma_min"):
        yield f"{measure.op}_sq_affine", build.gram(M)
    if measure.op == "norm" and not symmetry(prover, M):
        yield "norm_sq_affine_transpose", build.mul(M, build.transpose(M))


def affine(prover: Reasoner, name: str, M: Node, s: Node, t: Node, *facts: Theorem) -> Theorem:
    """s μ + t has the sign of s S + t I, where μ is an eigenvalue of S."""
    suffix = "_strict" * all(fact.conclusion.op == "pd" for fact in facts)
    premises = [None] * ("_sq_" not in name)
    return cite(prover, name + suffix, *premises, *facts, S=M, P=M, X=M, s=s, t=t)
