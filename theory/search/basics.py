"""The few lemmas that the search itself leans on, proved step by step."""

from __future__ import annotations

from functools import cache

from theory.kernel import build
from theory.kernel.build import (
    add,
    equal,
    eye,
    inv,
    invertible,
    matrix,
    mul,
    neg,
    number,
    pd,
    psd,
    sub,
    symmetric,
    tr,
    transpose,
    zeros,
)
from theory.kernel.definitions import A, F, P, Q, W, X, m, n
from theory.kernel.syntax import Node
from theory.kernel.theorem import Theorem
from theory.search import logic
from theory.search.algebra.alphabet import diagonal
from theory.search.context import Context
from theory.search.logic import apply, assume, axiom, discharge, law, stability_axiom, weakened

G = matrix("G", m, m)
SOLUTION = {"hurwitz": "lyap", "schur_stable": "dlyap"}
STABILITY = {solution: stable for stable, solution in SOLUTION.items()}


def loop_names(count: int) -> list[str]:
    return ["F"] if count == 1 else [f"F{k + 1}" for k in range(count)]


def decrease(op: str, loops: tuple[Node, ...], M: Node) -> Node:
    """The source W for which M solves the Lyapunov equation of these loops."""
    if op in ("hurwitz", "lyap"):
        return neg(add(mul(loops[0], M), mul(M, transpose(loops[0]))))
    return sub(M, add(*(mul(loop, M, transpose(loop)) for loop in loops)))


def unit_solutions(stable: Node) -> list[Node]:
    """The Lyapunov solutions with source I: for the stable loops, and for their transposes."""
    op, one = SOLUTION[stable.op], eye(stable.args[0].rows)
    return [Node(op, (*loops, one)) for loops in (stable.args, map(transpose, stable.args))]


def with_inverses(*definite: Theorem) -> Context:
    """A context of definite matrices and their inverses."""
    regular = (apply(axiom("definite", "invertible"), fact) for fact in definite)
    return Context([*definite, *(apply(law("inverse"), fact) for fact in regular)])


@cache
def inverse_symmetric() -> Theorem:
    given = invertible(A), symmetric(A)
    context = Context([apply(law("inverse"), assume(given[0])), assume(given[1])])
    return discharge(context.require(symmetric(inv(A))), *given)


@cache
def inverse_definite() -> Theorem:
    given = assume(pd(P))
    context = with_inverses(given)
    return discharge(context.convert(context.congruent(given, inv(P), P), pd(inv(P))), pd(P))


@cache
def solution_symmetric(op: str, count: int) -> Theorem:
    """The solution of a Lyapunov equation with a symmetric source is symmetric."""
    loops = [matrix(name, n, n) for name in loop_names(count)]
    stable, solution = assume(Node(op, loops)), Node(SOLUTION[op], (*loops, W))
    equation = logic.modus_ponens(stability_axiom(op, count, "equation"), stable)
    context = Context([assume(symmetric(W)), equation])
    unique = context.use(stability_axiom(op, count, "unique"), stable, None, P=transpose(solution))
    return discharge(apply(law("symmetric_intro"), unique), stable.conclusion, symmetric(W))


@cache
def transpose_stable(op: str, count: int) -> Theorem:
    """If P certifies F, then P⁻¹ certifies Fᵀ."""
    if count > 1:
        return stability_axiom(op, count, "adjoint")
    stable, one, identity = assume(Node(op, (F,))), eye(n), logic.identity_is_definite(n)
    given = pd(P), equal(decrease(op, (F,), P), one)
    definite = assume(given[0])
    Y = inv(P)
    inverse = apply(inverse_definite(), definite)
    context = with_inverses(definite)
    context.add_all([inverse, assume(given[1])])
    if op == "hurwitz":
        total = context.congruent(identity, Y, P)
    else:
        # Y − FᵀY F = (Y − FᵀY F) P (Y − FᵀY F) + (Y F)ᵀ(Y F), and Y − FᵀY F has a left inverse.
        gap = sub(Y, mul(transpose(F), Y, F))
        square = context.congruent(identity, mul(Y, F))
        other = add(P, mul(P, transpose(F), F, P))
        laws = context.require(equal(mul(other, gap), one), 2)
        strict = context.use(law("pd_congruence"), definite, laws, X=gap, Y=other)
        total = apply(law("pd_add"), strict, square)
    result = context.use(stability_axiom(op, 1, "certificate"), inverse, total, F=transpose(F))
    general = discharge(result, *given)
    context = Context()
    solution = context.use(stability_axiom(op, 1, "pd"), stable, identity)
    context.add(context.use(stability_axiom(op, 1, "equation"), stable, W=one))
    return discharge(context.use(general, solution, None), stable.conclusion)


@cache
def diagonal_definite() -> Theorem:
    first, second = assume(pd(P)), assume(pd(G))
    context, whole = with_inverses(first, second), diagonal([P, G])
    top = context.congruent(first, build.block([[eye(n), zeros(n, m)]]))
    bottom = context.congruent(second, build.block([[zeros(m, n), eye(m)]]))
    undone = diagonal([inv(P), inv(G)])
    regular = context.use(law("invertible_intro"), None, None, A=whole, B=undone)
    total = apply(law("psd_add"), top, bottom)
    return discharge(context.use(axiom("definite", "pd"), total, regular, P=whole), pd(P), pd(G))


@cache
def trace_kernel() -> Theorem:
    """For P, G ⪰ 0, tr(XᵀP X G) = 0 forces P X G = 0."""
    given = psd(P), psd(G), equal(tr(mul(mul(transpose(X), P, X), G)), number(0))
    roots = matrix("S", n, n), matrix("T", m, m)
    existence = [apply(axiom("square-root", "exists"), assume(formula)) for formula in given[:2]]
    context = Context([*map(assume, given), *map(logic.example, existence, roots)])
    context.add(context.use(axiom("trace-zero", "zero"), None, X=mul(roots[0], X, roots[1])))
    result = context.require(equal(mul(P, X, G), zeros(n, m)))
    return discharge(logic.choose(result, *zip(existence, roots, strict=True)), *given)


def absurdity(context: Context) -> Theorem | None:
    """False, if the equations make an identity matrix zero."""
    if context.ideal.absurdity is None:
        return None
    return context.absurd(logic.identity_is_definite((context.ideal.absurdity.rows,)))


@cache
def trace_positive() -> Theorem:
    """tr(P Q) > 0 for P, Q ≻ 0."""
    first, second, value = assume(pd(P)), assume(pd(Q)), tr(mul(P, Q))
    lower = apply(axiom("trace-product", "nonneg"), weakened(first), weakened(second))
    context = with_inverses(first, second)
    context.add(apply(law("psd_antisymmetric"), lower, context.opposite(pd(value))))
    context.add(context.use(trace_kernel(), first, second, None, X=eye(n)))
    context.require(equal(eye(n), zeros(n, n)))
    false = absurdity(context)
    assert false is not None
    return discharge(logic.by_contradiction(false, pd(value)), pd(P), pd(Q))


@cache
def summands_vanish() -> Theorem:
    """Semidefinite matrices that add up to zero are both zero."""
    given = psd(P), psd(Q), equal(add(P, Q), zeros(n, n))
    first, second, _ = facts = [assume(formula) for formula in given]
    context, antisymmetric = Context(facts), law("psd_antisymmetric")
    both = context.use(antisymmetric, first, second), context.use(antisymmetric, second, first)
    return discharge(Theorem("conjoin", both), *given)


@cache
def cancel_definite(on_left: bool) -> Theorem:
    factor, product = (P, mul(P, X)) if on_left else (G, mul(X, G))
    given = pd(factor), equal(product, zeros(n, m))
    context = with_inverses(assume(given[0]))
    context.add(assume(given[1]))
    return discharge(context.require(equal(X, zeros(n, m))), *given)


@cache
def dimension_at_least_one() -> Theorem:
    """tr(I) − 1 ≥ 0, since I ⪯ tr(I) I."""
    identity, goal = logic.identity_is_definite(n), psd(sub(tr(eye(n)), number(1)))
    context, bound = Context(), apply(axiom("trace-bound", "psd"), weakened(identity))
    total = apply(law("pd_add"), apply(law("pd_scale"), context.opposite(goal), identity), bound)
    return context.by_opposite(context.absurd(total), goal)
