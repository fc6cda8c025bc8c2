"""Scalar goals about norms and eigenvalues, as goals in the semidefinite order."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import permutations

from theory.kernel import build
from theory.kernel.normal import is_opaque
from theory.kernel.substitution import fresh
from theory.kernel.syntax import ONE, SCALAR, Node
from theory.kernel.theorem import Theorem
from theory.search import logic
from theory.search.algebra import factoring
from theory.search.algebra.alphabet import by_sign
from theory.search.citing import cite
from theory.search.estimates import relations
from theory.search.estimates.measures import coefficients, in_matrices, measures, symmetry
from theory.search.logic import all_of, gap_of, matrix_of
from theory.search.reasoner import Reasoner, opaque_terms
from theory.search.tactics import meanings

MAX_MEASURES = 10
MAX_VECTORS = 3
EIGENVECTORS = {
    "lambda_min": "lambda_min_eigenvector",
    "lambda_max": "lambda_max_eigenvector",
    "norm": "exists_singular_vector",
}
# Their squares are simpler than they are.
ROOTS = ("norm", "fro", "sigma_min", "spectral_radius", "sqrtm")


def spell_out(prover: Reasoner, terms: list[Node], effort: int) -> None:
    """Add what each measure says of its matrix."""
    for measure in terms[:MAX_MEASURES]:
        if prover.first_time("spelled", measure, min(effort, 1), len(prover.premises)):
            prover.add_all(in_matrices(prover, measure, effort))


def _views(prover: Reasoner, measure: Node, power: int) -> Iterator[tuple[str, list[Node]]]:
    (M,) = measure.args
    spectral = relations.spectral_views(prover, measure)
    views = [(name, [S]) for name, S in spectral if ("_sq_" in name) == (power == 2)]
    yield from views
    if not views and measure.op == "norm" and symmetry(prover, M):
        yield "norm_affine_of_symmetric", [M, build.neg(M)]


def _in_order(prover: Reasoner, claim: Node, effort: int, is_plain: bool) -> Theorem | None:
    prover.vouch(claim)
    if effort and prover.doubts(claim):
        return None
    if is_plain or effort:
        return prover.prove(claim, effort)
    return prover.by_signs(claim, 0, kernel=False)


def lyapunov_matrices(prover: Reasoner, A: Node) -> list[Node]:
    prover.learn_signs(0)
    definite = prover.matrices("pd")
    fitting = [P for P in definite if P.shape == A.shape and is_opaque(P)]
    return [*sorted(fitting, key=lambda P: P.op not in ("lyap", "dlyap"))[:3], build.eye(A.rows)]


def _by_lyapunov_matrix(prover: Reasoner, A: Node, s: Node, t: Node, effort: int) -> Theorem | None:
    """s ρ(A)² + t ≥ 0 from s AᵀP A + t P ⪰ 0."""
    negative = prover.by_scalars(build.pd(build.neg(s)), 0)
    for P in lyapunov_matrices(prover, A) if negative else ():
        for suffix, F in (("", build.transpose(A)), ("_transpose", A)):
            claim = build.psd(build.add(build.scale(s, build.sandwich(F, P)), build.scale(t, P)))
            if proof := _in_order(prover, claim, effort, is_plain=False):
                name = f"spectral_radius_sq_affine{suffix}"
                return cite(prover, name, None, negative, proof, A=A, P=P, s=s, t=t)
    return None


def by_order(prover: Reasoner, goal: Node, others: list[Node], effort: int) -> Theorem | None:
    """s μ + t ≥ 0 from s S + t I ⪰ 0, where μ is an eigenvalue of S."""
    for measure in sorted(measures(goal), key=lambda x: -x.weight):
        parts = coefficients(prover, goal.args[0], measure)
        if parts.keys() not in ({0, 1}, {0, 2}) or measure.args[0].cols == ONE:
            continue
        s, t = parts[max(parts)], parts[0]
        is_last = effort and others == [measure] and not measures(*prover.premises)
        branch = prover.branch()
        if is_last:  # with no measure left, estimates would only cost time
            branch = prover.afresh(prover.hints)
        spell_out(branch, [x for x in others if x is not measure], effort)
        is_radius = (measure.op, max(parts), goal.op) == ("spectral_radius", 2, "psd")
        if is_radius and (theorem := _by_lyapunov_matrix(branch, measure.args[0], s, t, effort)):
            return prover.convert(theorem, goal)
        for name, matrices in _views(prover, measure, max(parts)):
            sums = (
                build.add(build.scale(s, S), build.scale(t, build.eye(S.rows))) for S in matrices
            )
            claims = (Node(goal.op, (M,)) for M in sums)
            if proofs := all_of(_in_order(branch, x, effort, max(parts) == 1) for x in claims):
                theorem = relations.affine(branch, name, measure.args[0], s, t, *proofs)
                return prover.convert(theorem, goal)
    return None


def _through_squares(
    prover: Reasoner, goal: Node, prove: Callable[[Node], Theorem | None]
) -> Theorem | None:
    """A goal b − a, with b ≥ 0 and a root on one side, from the same sign of b² − a²."""
    poly, alphabet = prover.alphabet.poly(goal.args[0]), prover.alphabet
    odd = {atom for atoms, _ in poly for atom in atoms if atoms.count(atom) % 2}
    roots = {atom for atom in odd if alphabet.factors(atom)[0].op in ROOTS}
    larger, smaller = by_sign(poly)
    for atom in sorted(roots, key=lambda a: -alphabet.factors(a)[0].weight)[:1]:
        own = {m: c for m, c in poly.items() if atom in m[0]}
        rest = {m: c for m, c in poly.items() if m not in own}
        if all(c < 0 for c in own.values()):
            larger, smaller = rest, {m: -c for m, c in own.items()}
        elif all(c > 0 for c in own.values()):
            larger, smaller = own, {m: -c for m, c in rest.items()}
    a, b = (alphabet.scalar(side) for side in (smaller, larger))
    if not roots or not (sign := prover.by_scalars(build.psd(b), 0)):
        return None
    squares = prove(Node(goal.op, (build.sub(build.scale(b, b), build.scale(a, a)),)))
    name = "le_of_sq_le_sq_scalar" if goal.op == "psd" else "lt_of_sq_lt_sq_scalar"
    return squares and prover.convert(cite(prover, name, sign, squares, a=a, b=b), goal)


def by_squaring(prover: Reasoner, goal: Node, others: list[Node], effort: int) -> Theorem | None:
    def prove(claim: Node) -> Theorem | None:
        if proof := by_order(prover, claim, others, effort):
            return proof
        branch = prover.branch()
        spell_out(branch, others, effort)
        return branch.by_signs(claim, effort, kernel=False)

    return _through_squares(prover, goal, prove)


def by_clearing(prover: Reasoner, goal: Node, others: list[Node], effort: int) -> Theorem | None:
    """The goal afresh, once it is multiplied by a measure that it divides by."""
    inverses = [x for x in opaque_terms(goal) if x.op == "inv" and x.args[0] in others]
    if not inverses or not prover.by_scalars(build.pd(*inverses[0].args), 0):
        return None
    claim = Node(goal.op, (prover.tidy(build.scale(*inverses[0].args, *goal.args)),))
    if inverses[0] in opaque_terms(claim):
        return None
    if not (proof := prover.afresh().prove(claim, effort)):
        return None
    branch = prover.branch()
    branch.add(proof)
    return branch.by_scalars(goal, effort)


def by_vectors(prover: Reasoner, goal: Node, others: list[Node], effort: int) -> Theorem | None:
    """Read each matrix fact at the vectors whose lengths or forms the goal compares."""
    lengths = [x.args[0] for x in measures(goal) if x.op == "norm"]
    letters = prover.alphabet.letter_terms(*goal.args)
    vectors = [x for x in dict.fromkeys([*lengths, *letters]) if x.cols == ONE != x.rows]
    if not vectors:
        return None
    branch = prover.branch()
    spell_out(branch, others, 0)
    at_vectors(branch, vectors[:MAX_VECTORS])
    prove = partial(branch.by_scalars, effort=effort)
    return prove(goal) or _through_squares(branch, goal, prove)


def by_gain(prover: Reasoner, goal: Node, others: list[Node], effort: int) -> Theorem | None:
    """s ‖M X‖ ≤ c ‖X‖ from s ‖M‖ ≤ c, where M is a sum that the claim does not name."""
    for large, small in permutations(measures(goal), 2):
        if large.op != small.op or large.op not in ("norm", "fro"):
            continue
        parts = coefficients(prover, goal.args[0], large)
        rest = coefficients(prover, parts[0], small)
        is_linear = parts.keys() == rest.keys() == {0, 1} and not prover.alphabet.poly(rest[0])
        sums = (
            M for M in factoring.left_factors(prover, *large.args, *small.args) if M.op == "add"
        )
        if is_linear and (M := next(sums, None)):
            claim = build.psd(build.add(build.scale(parts[1], build.norm(M)), rest[1]))
            facts = prover.afresh()
            if not facts.doubts(claim) and (bound := facts.prove(claim, max(effort, 1))):
                name = "norm_mul_le" if large.op == "norm" else "fro_mul_le_norm_mul_fro"
                branch = prover.branch()
                branch.add_all([bound, cite(branch, name, X=M, Z=small.args[0])])
                whole = Node(large.op, (build.mul(M, *small.args),))
                branch.add_all([meanings.congruence(branch, whole, large)])
                return branch.by_scalars(goal, effort)
    return None


def by_eigenvector(prover: Reasoner, goal: Node, others: list[Node], effort: int) -> Theorem | None:
    """Read each matrix fact at a unit vector where an eigenvalue or a norm is attained."""
    attained = [x for x in measures(goal) if x.op in EIGENVECTORS and x.args[0].cols != ONE]
    for measure in attained[:MAX_VECTORS]:
        (M,) = measure.args
        premises = [None] * (measure.op != "norm")
        existence = cite(prover, EIGENVECTORS[measure.op], *premises, S=M, X=M)
        hypotheses = (h for fact in prover.facts.values() for h in fact.hypotheses)
        x = fresh(existence.conclusion.args[0], goal, *prover.facts, *hypotheses)
        branch = prover.branch()
        spell_out(branch, others, 0)
        for size in (y for y in others if y.op == "norm" and y.args[0].shape == (x.rows, x.rows)):
            if not symmetry(branch, *size.args):
                branch.add(cite(branch, "add_transpose_le_norm", A=size.args[0]))
                branch.add(cite(branch, "neg_add_transpose_le_norm", A=size.args[0]))
        chosen = logic.example(existence, x)
        if theorem := at_vectors(branch.branch(chosen), [x]).by_scalars(goal, effort):
            return logic.choose(theorem, (existence, x))
    return None


def at_vectors(prover: Reasoner, vectors: list[Node]) -> Reasoner:
    """Add the value of each matrix inequality and equation at each vector."""
    facts = [fact for fact in prover.known("psd", "pd", "equal") if matrix_of(fact).shape != SCALAR]
    for x in vectors:
        for fact in (*facts, logic.identity_is_definite(x.rows)):
            if matrix_of(fact).shape != (x.rows, x.rows):
                continue
            if fact.conclusion.op == "equal":
                form, zero = build.mul(build.transpose(x), gap_of(fact), x), build.zeros(ONE, ONE)
                prover.add(prover.alphabet.conclude(build.equal(form, zero), form, [fact]))
            else:
                prover.add(prover.congruent(fact, x))
    return prover


REDUCTIONS = by_clearing, by_gain, by_vectors, by_order, by_squaring, by_eigenvector
