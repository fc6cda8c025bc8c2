"""Facts about signs that an inequality may need but that no hypothesis states."""

from __future__ import annotations

from functools import partial
from itertools import permutations

from theory.kernel import build
from theory.kernel.normal import is_opaque
from theory.kernel.syntax import ONE, SCALAR, Node, subterms
from theory.kernel.theorem import Theorem
from theory.search import basics, logic
from theory.search.algebra.alphabet import atoms_of, monomials
from theory.search.basics import STABILITY
from theory.search.logic import apply, axiom, first_of, stability_axiom, weakened
from theory.search.reasoner import Reasoner


def of_partial_term(prover: Reasoner, node: Node, effort: int) -> None:
    """An inverse has the sign of its argument, and a Lyapunov solution that of its source."""
    if node.op not in ("inv", *STABILITY) or build.pd(node) in prover.facts:
        return
    inner = node.args[-1]
    if not prover.is_symmetric(inner):
        return
    if node.op == "inv":
        if definite := prover.by_signs(build.pd(inner), effort):
            prover.add_all([definite, apply(basics.inverse_definite(), definite)])
        return
    op, loops = STABILITY[node.op], node.args[:-1]
    sign = prover.by_signs(build.pd(inner), effort) or prover.by_squares(build.psd(inner), effort)
    if sign:
        schema = stability_axiom(op, len(loops), sign.conclusion.op)
        prover.add(apply(schema, prover.require(Node(op, loops)), sign))


def of_factors(prover: Reasoner, term: Node, effort: int) -> None:
    """Signs for the compound scalars that multiply a matrix in the term."""
    scalings = [x for x in subterms(term) if x.op == "scale" and x.shape != SCALAR]
    for factor in dict.fromkeys(x.args[0] for x in scalings if x.args[0].args):
        if build.pd(factor) not in prover.facts and atoms_of(prover.alphabet.poly(factor)):
            claims = build.pd(factor), build.psd(factor)
            prover.add_all([first_of(prover.by_scalars(x, min(effort, 1)) for x in claims)])


def schur_complements(prover: Reasoner) -> None:
    """Trade a block inequality for its Schur complement, if that needs no new inverse."""
    for fact in prover.known("psd"):
        last = len(fact.conclusion.args[0].rows) - 1
        if last and fact.conclusion not in prover.superseded:
            any(_eliminated(prover, fact, kept) for kept in (0, last))


def _eliminated(prover: Reasoner, fact: Theorem, kept: int) -> bool:
    """Eliminate all the blocks but one, if they are definite and not coupled to each other."""
    (M,) = fact.conclusion.args
    form, pivots = prover.alphabet.form(M), [k for k in range(len(M.rows)) if k != kept]
    if any(form[i][j] for i, j in permutations(pivots, 2)):
        return False

    entry = partial(prover.alphabet.part, M)

    column, complement, signs = {kept: build.eye((M.rows[kept],))}, entry(kept, kept), []
    for pivot in pivots:
        corner, side = entry(pivot, pivot), entry(pivot, kept)
        is_known = prover.alphabet.key(build.inv(corner)) in prover.introduced
        if not is_known or not (definite := prover.by_squares(build.pd(corner), 0)):
            return False
        signs.append(definite)
        column[pivot] = build.neg(build.mul(inverse := build.inv(corner), side))
        complement = build.sub(complement, build.mul(build.transpose(side), inverse, side))
    X = build.block([[column[k]] for k in sorted(column)])
    congruent = prover.congruent(fact, X)
    prover.add_all([*signs, prover.convert(congruent, build.psd(complement))])
    prover.superseded.add(fact.conclusion)
    return True


def of_traces(prover: Reasoner, term: Node) -> None:
    """Signs and bounds for the traces that multiply something, in the term or in a hypothesis."""
    alphabet = prover.alphabet
    signed = prover.matrices("psd", "pd")
    atoms = [
        atom
        for node in (term, *(n for n in signed if n.op != "inv"))
        for factors, _ in monomials(alphabet.form(node), prover.remainder(node))
        if len(factors) > 1 or term.shape != SCALAR or node.shape != SCALAR
        for atom in factors
    ]
    traces = list(filter(alphabet.is_trace, dict.fromkeys(atoms)))
    bounded = [node for node in signed if traces and term.shape != SCALAR and is_opaque(node)]
    for atom in traces[:12]:
        if not prover.first_time("trace", atom):
            continue
        word, dim = alphabet.atoms[atom]
        (value,) = alphabet.factors(atom)
        if sign := prover.sign_of(value):
            prover.add(sign)
        if not word:
            prover.add(logic.instantiate(basics.dimension_at_least_one(), {}, sizes={"n": (dim,)}))
        rotations = dict.fromkeys(word[k:] + word[:k] for k in range(len(word)))
        bounded += [
            alphabet.word_term(w, dim) for w in rotations if sign and w == alphabet.flipped(w)
        ]
    for node in bounded:
        is_new = node.rows != ONE and prover.first_time("bound", node)
        if is_new and (sign := prover.by_squares(build.psd(node), 0)):
            prover.add(apply(axiom("trace-bound", "psd"), weakened(sign)))
