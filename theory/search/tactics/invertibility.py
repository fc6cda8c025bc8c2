"""Proving a matrix invertible: by its inverse, by its sign, or because M x = 0 forces x = 0."""

from __future__ import annotations

from collections.abc import Callable

from theory.kernel import build
from theory.kernel.build import equal, inv, mul, neg, transpose, zeros
from theory.kernel.substitution import fresh
from theory.kernel.syntax import ONE, SCALAR, Node
from theory.kernel.theorem import Theorem
from theory.search import hooks, logic
from theory.search.logic import apply, axiom, law
from theory.search.reasoner import Reasoner
from theory.search.tactics.zeros import find_zeros


def invertibility(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    (M,) = goal.args
    for fact in prover.known("invertible", "pd"):
        if prover.alike(build.invertible(fact.conclusion.args[0]), goal, None):
            return prover.transport(_regular(fact), goal)
    if theorem := _by_sign(prover, M, lambda claim: prover.by_scalars(claim, effort)):
        return theorem
    if guess := _guess(prover, M):
        return _by_inverse(prover, M, guess)
    if effort and (theorem := _by_sign(prover, M, lambda claim: _afresh(prover, claim))):
        return theorem
    if prover.is_symmetric(M):
        if definite := prover.by_signs(build.pd(M), min(effort, 1), kernel=False):
            return _regular(prover.add(definite))
        if definite := prover.by_signs(build.pd(neg(M)), min(effort, 1), kernel=False):
            prover.add(definite)
            return _by_inverse(prover, M, neg(inv(neg(M))))
    if theorem := by_kernel(prover, M, effort):
        return theorem
    if theorem := by_kernel(prover, transpose(M), effort):
        prover.add(theorem)
        return _by_inverse(prover, M, transpose(inv(transpose(M))))
    return None


def _by_sign(prover: Reasoner, M: Node, shown: Callable[[Node], Theorem | None]) -> Theorem | None:
    for side in (M, neg(M)) if M.shape == SCALAR else ():
        if sign := shown(build.pd(side)):
            prover.add(sign)
            return _regular(sign) if side is M else _by_inverse(prover, M, neg(inv(side)))
    return None


def _afresh(prover: Reasoner, sign: Node) -> Theorem | None:
    """A denominator may be a norm or a quadratic form, whose sign takes more than arithmetic."""
    if prover.nesting or prover.generation or prover.doubts(sign):
        return None
    return prover.prove(sign, 1)


def _regular(fact: Theorem) -> Theorem:
    return apply(axiom("definite", "invertible"), fact) if fact.conclusion.op == "pd" else fact


def _by_inverse(prover: Reasoner, M: Node, inverse: Node) -> Theorem:
    return prover.use(law("invertible_intro"), None, None, A=M, B=inverse)


def _guess(prover: Reasoner, M: Node) -> Node | None:
    """The inverse of a product, a transpose or an inverse, from those of its parts."""
    if M.op == "inv":
        return M.args[0]
    if M.op not in ("transpose", "neg", "mul", "scale", "pow"):
        return None
    if not all(X.rows == X.cols and prover.quickly(build.invertible(X)) for X in M.args):
        return None
    parts = [inv(part) for part in M.args]
    return Node(M.op, parts[::-1] if M.op == "mul" else parts, M.data)


def by_kernel(prover: Reasoner, M: Node, effort: int) -> Theorem | None:
    """Assume M x = 0, and derive x = 0 from the equations and from squares that must vanish."""
    # With a symbolic number of columns, xᵀH x stays a word instead of becoming a trace.
    width = prover.new_dimension("columns", M)
    x = fresh(build.matrix("x", M.rows, (width,)), M, *prover.facts)
    zero = zeros(x.rows, x.cols)
    prover.learn_signs(0)
    branch = prover.branch(logic.assume(equal(mul(M, x), zero)))
    letters = [word for (poly,) in branch.alphabet.form(x) for _, word in poly]
    seeds = [mul(transpose(x), M, x), mul(transpose(x), x)]
    found = branch.equation(equal(x, zero), effort)
    for _ in range(3):
        if found or not find_zeros(branch, x.cols, seeds, effort, tuple(letters)):
            break
        found = branch.equation(equal(x, zero), effort)
    if not (found := found or hooks.before.first(branch, equal(x, zero), effort)):
        return None
    implication = logic.discharge(found, equal(mul(M, x), zero))
    vector = logic.instantiate(implication, {}, sizes={width: ONE})
    injective = logic.generalise(vector, build.matrix(x.data[0], M.rows, ONE))
    return prover.use(axiom("injective", "invertible"), injective, A=M)
