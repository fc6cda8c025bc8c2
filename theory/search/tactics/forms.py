"""A quadratic form in a vector about which nothing is known has the sign of its matrix."""

from __future__ import annotations

from theory.kernel import build
from theory.kernel.syntax import ONE, SCALAR, Node
from theory.kernel.theorem import Theorem
from theory.search import hooks
from theory.search.algebra import factoring
from theory.search.reasoner import Reasoner


def _matrix_of(prover: Reasoner, form: Node, x: Node) -> Node | None:
    """Some M with xᵀ M x equal to the form."""
    parts = []
    for (atoms, _), coefficient in prover.alphabet.poly(form).items():
        words = [prover.alphabet.factors(prover.alphabet.atoms[atom][0]) for atom in atoms]
        own = [w for w in words if any(x is f or x in f.free for f in w)]
        if len(own) != 1 or build.transpose(x) not in own[0]:
            return None
        start = own[0].index(build.transpose(x))
        _, *inner = [*own[0][start:], *own[0][:start]]
        if inner[-1:] != [x] or any(x is f or x in f.free for f in inner[:-1]):
            return None
        part = build.scale(build.number(coefficient), build.mul(*inner[:-1], build.eye(x.rows)))
        for atom, word in zip(atoms, words, strict=True):
            part = part if word is own[0] else build.scale(*prover.alphabet.factors(atom), part)
        parts.append(part)
    return build.add(*parts) if parts else None


@hooks.before("psd")
def by_its_matrix(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    vectors = [x for x in goal.free if x.op == "matrix" and x.cols == ONE != x.rows]
    if effort != 1 or goal.args[0].shape != SCALAR or len(vectors) != 1:
        return None
    (x,) = vectors
    is_arbitrary = not any(x in fact.free for fact in prover.premises)
    if not is_arbitrary or not (M := _matrix_of(prover, goal.args[0], x)):
        return None
    sign = prover.require(build.psd(factoring.symmetric_part(M)), effort)
    return prover.convert(prover.congruent(sign, x), goal)
