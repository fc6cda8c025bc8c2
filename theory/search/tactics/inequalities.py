"""The ways to prove M ⪰ 0 and M ≻ 0, beyond a plain sum of squares."""

from __future__ import annotations

from itertools import product

from theory.kernel import build
from theory.kernel.syntax import SCALAR, Node, subterms
from theory.kernel.theorem import Theorem
from theory.search import logic
from theory.search.algebra.alphabet import monomials
from theory.search.logic import all_of, apply, axiom, first_of, law
from theory.search.reasoner import Reasoner, opaque_terms
from theory.search.tactics import lyapunov, signs, zeros
from theory.search.tactics.invertibility import by_kernel
from theory.search.tactics.squares import total

LONG = 60  # monomials


def inequality(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    (term,) = goal.args
    is_scalar = term.shape == SCALAR
    if theorem := prover.by_scalars(goal, effort):
        return theorem
    signs.of_factors(prover, term, effort)
    if not effort and (theorem := _as_written(prover, goal) or prover.by_squares(goal, 0)):
        return theorem
    prover.learn(effort, logarithms=is_scalar)
    if effort or is_scalar or any(node.op == "tr" for node in subterms(term)):
        signs.of_traces(prover, term)
    is_wanted = effort and not is_scalar
    if is_wanted and (symmetric := prover.prove(build.symmetric(term), int(effort > 1))):
        prover.ideal.add(apply(law("symmetric_elim"), symmetric))
    theorem = (
        prover.by_signs(goal, 0)
        or _by_schur_complement(prover, goal, min(effort, 1))
        or lyapunov.by_comparison(prover, goal, 0)
    )
    if theorem or not effort:
        return theorem
    if theorem := prover.by_signs(goal, effort) or lyapunov.by_comparison(prover, goal, effort - 1):
        return theorem
    if is_scalar:
        return _by_denial(prover, goal, effort - 1)
    if effort == 1:
        return _by_clearing(prover, goal) or lyapunov.by_damping(prover, goal)
    return first_of(
        prover.by_signs(goal, effort - 1) for _ in zeros.found(prover, [term], effort - 2)
    )


def _as_written(prover: Reasoner, goal: Node) -> Theorem | None:
    """A long goal that is written as a sum of congruences needs no search for its squares."""

    def semidefinite(term: Node) -> Theorem | None:
        if term.op == "add":
            parts = all_of(map(semidefinite, term.args))
            return total(parts) if parts else None
        if term.op == "tr":
            inner, one = semidefinite(term.args[0]), logic.identity_is_definite(term.args[0].rows)
            return inner and prover.use(axiom("trace-product", "nonneg"), inner, one)
        if term.op == "mul" and (half := len(term.args) // 2):
            left, right = build.mul(*term.args[:half]), build.mul(*term.args[-half:])
            middle = term.args[half] if len(term.args) % 2 else build.eye(right.rows)
            if prover.alphabet.are_equal(build.transpose(left), right):
                inner = semidefinite(middle)
                return inner and prover.congruent(inner, right)
        return None if is_long(term) else prover.by_squares(build.psd(term), 0)

    def is_long(term: Node) -> bool:
        return len(monomials(prover.alphabet.form(term))) > LONG

    theorem = semidefinite(goal.args[0]) if goal.op == "psd" and is_long(goal.args[0]) else None
    return theorem and prover.convert(theorem, goal)


def strictly(prover: Reasoner, weak: Theorem, effort: int) -> Theorem | None:
    """M ≻ 0 from M ⪰ 0, when no sum of squares shows it."""
    (term,) = weak.conclusion.args
    for fact in prover.known("invertible"):
        if prover.alike(fact.conclusion, build.invertible(term), None):
            return prover.use(axiom("definite", "pd"), weak, fact)
    if theorem := _by_sign_cases(prover, build.pd(term), effort):
        return theorem
    is_new = prover.first_time("kernel", term, effort, len(prover.facts))
    regular = by_kernel(prover, term, effort) if is_new else None
    return regular and prover.use(axiom("definite", "pd"), weak, regular)


def _by_sign_cases(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """By whether a variable that is known to be nonnegative is positive or zero."""
    for fact in prover.known("psd"):
        (s,) = fact.conclusion.args
        if s.op != "scalar" or s not in goal.free or prover.by_squares(build.pd(s), 0):
            continue
        if not prover.is_zero(s):
            if_so = prover.branch(logic.assume(build.pd(s))).by_signs(goal, effort)
            zero = apply(law("psd_antisymmetric"), fact, prover.opposite(build.pd(s)))
            if_not = if_so and prover.branch(zero).by_signs(goal, effort)
            return if_so and if_not and logic.by_cases(build.pd(s), if_so, if_not)
    return None


def _by_schur_complement(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """N − X M⁻¹ Xᵀ from [[N, X], [Xᵀ, M]], which has one inverse fewer."""
    (term,) = goal.args
    one = build.eye(term.rows)
    for part in term.args if term.op == "add" else ():
        factors = part.args[0].args if part.op == "neg" and part.args[0].op == "mul" else ()
        for k, middle in list(enumerate(factors))[1:-1]:
            if middle.op != "inv" or not (effort or middle.args[0].op == "add"):
                continue
            X, Y = build.mul(*factors[:k]), build.mul(*factors[k + 1 :])
            whole = build.block([[build.sub(term, part), X], [Y, middle.args[0]]])
            if theorem := prover.by_squares(Node(goal.op, (whole,)), effort):
                outer = build.block([[one], [build.neg(build.mul(middle, Y))]])
                undo = build.block([[one, build.zeros(X.rows, X.cols)]])
                return prover.convert(prover.congruent(theorem, outer, undo), goal)
    return None


def _by_clearing(prover: Reasoner, goal: Node) -> Theorem | None:
    """M from Tᵀ M T, where that congruence cancels the inverse of T."""
    (term,) = goal.args
    inverses = [x for x in opaque_terms(goal) if x.op == "inv" and x.shape == term.shape]
    for inverse, turned in product(inverses[-2:], (build.add, build.transpose)):
        T, undone = turned(*inverse.args), turned(inverse)
        cleared = prover.tidy(build.mul(build.transpose(T), term, T))
        if inverse in opaque_terms(cleared):
            continue
        if sign := prover.by_signs(Node(goal.op, (cleared,)), 0):
            return prover.convert(prover.congruent(sign, undone, T), goal)
    return None


def _by_denial(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """A scalar inequality, because the opposite one is absurd."""
    (term,) = goal.args
    denial, signed = prover.opposite(goal), prover.matrices("psd", "pd")
    seeds = [term, *[build.scale(s, term) for s in signed if s.shape == SCALAR][:8]]
    false = zeros.absurdity(prover.branch(denial), seeds, effort)
    return false and prover.by_opposite(false, goal)
