"""The axioms: every fact of analysis that a theorem may rest on.

Each is one textbook statement, in one or more clauses. Free variables, dimensions and function
symbols stand for anything of their shape.
"""

from __future__ import annotations

from typing import NamedTuple

from theory.kernel.build import (
    add,
    block,
    conjunction,
    constant,
    defined,
    derivative,
    dlyap,
    equal,
    exists,
    eye,
    forall,
    function,
    hurwitz,
    implies,
    inv,
    invertible,
    logdet,
    lyap,
    matrix,
    mul,
    neg,
    number,
    pd,
    psd,
    scalar,
    scale,
    schur_stable,
    sub,
    tr,
    transpose,
    zeros,
)
from theory.kernel.definitions import A, F, I, P, Q, W, X, Y, m, n, t
from theory.kernel.syntax import ONE, SCALAR, Node, Size

MAX_LOOPS = 16  # in one coupled Lyapunov equation


class Axiom(NamedTuple):
    statement: str
    clauses: dict[str, Node]


def _sandwich(outer: Node, inner: Node) -> Node:
    return mul(outer, inner, transpose(outer))


def _solution(stable: Node, solution: Node, residual_of: tuple[Node, Node]) -> dict[str, Node]:
    at_solution, at_P = (equal(add(residual, W), zeros(n, n)) for residual in residual_of)
    return {
        "equation": implies(stable, at_solution),
        "unique": implies(stable, at_P, equal(P, solution)),
        "psd": implies(stable, psd(W), psd(solution)),
        "pd": implies(stable, pd(W), pd(solution)),
        "domain": implies(defined(solution), stable),
    }


def _flow(M: Node) -> Node:
    return add(mul(F, M), mul(M, transpose(F)))


def _jump(loops: list[Node], M: Node) -> Node:
    return sub(add(*(_sandwich(loop, M) for loop in loops)), M)


def _stein_solution(loops: list[Node]) -> dict[str, Node]:
    solution = dlyap(*loops, W)
    return _solution(schur_stable(*loops), solution, (_jump(loops, solution), _jump(loops, P)))


def _stein_stability(loops: list[Node]) -> dict[str, Node]:
    return {"certificate": implies(pd(P), pd(neg(_jump(loops, P))), schur_stable(*loops))}


def _coupled(count: int) -> dict[str, Node]:
    loops = [matrix(f"F{k + 1}", n, n) for k in range(count)]
    adjoint = {"adjoint": implies(schur_stable(*loops), schur_stable(*map(transpose, loops)))}
    clauses = _stein_solution(loops) | _stein_stability(loops) | adjoint
    return {f"{name}/{count}": clause for name, clause in clauses.items()}


def _chain_rule() -> Node:
    def outer(argument: Node) -> Node:
        return function("g", (("q",), ("r",)), argument)

    start, curve, V = function("c", (n, m), zero), function("c", (n, m), t), matrix("V", n, m)
    along = derivative(X, outer(X), start, V)
    return implies(
        equal(derivative(t, curve, zero, one), V),
        defined(along),
        equal(derivative(t, outer(curve), zero, one), along),
    )


def _limit() -> Node:
    a, b, value = scalar("a"), scalar("b"), function("g", SCALAR, t)
    slope = derivative(t, value, zero, one)
    bound = add(function("g", SCALAR, zero), scale(t, a), scale(t, scale(t, b)))
    # Where the derivative exists, g has a value at every small t, and only those matter.
    below = forall(t, implies(pd(t), pd(sub(one, t)), defined(value), psd(sub(bound, value))))
    return implies(defined(slope), below, psd(sub(a, slope)))


def _nilpotent() -> Node:
    def past(time: Node) -> Node:
        return function("Pi", (n, n), time)

    return implies(
        forall(t, implies(psd(neg(t)), equal(past(t), zeros(n, n)))),
        equal(past(scalar("N")), I),
        forall(t, equal(mul(past(t), A), mul(past(t), A, past(sub(t, one))))),
        schur_stable(A),
    )


def _logdet() -> dict[str, Node]:
    S = matrix("S", m, m)
    shear = block([[I, zeros(n, m)], [Y, eye(m)]])
    diagonal = block([[P, zeros(n, m)], [zeros(m, n), S]])
    gram = mul(A, transpose(A))
    return {
        "congruence": implies(
            pd(P), invertible(A), equal(logdet(_sandwich(A, P)), add(logdet(P), logdet(gram)))
        ),
        "triangular": implies(
            pd(P), pd(S), equal(logdet(_sandwich(shear, diagonal)), add(logdet(P), logdet(S)))
        ),
        "scale": implies(
            pd(t), pd(P), equal(logdet(scale(t, P)), add(scale(tr(I), logdet(t)), logdet(P)))
        ),
    }


def _moments() -> dict[str, Node]:
    integral, series = constant("state_integral", F, W), constant("state_sum", F, W)
    return {
        "continuous": implies(hurwitz(F), psd(W), equal(add(_flow(integral), W), zeros(n, n))),
        "discrete": implies(
            schur_stable(F), psd(W), equal(add(_jump([F], series), W), zeros(n, n))
        ),
    }


def _expectations() -> dict[str, Node]:
    def over_time(stable: Node, cost: str, moment: str) -> Node:
        value = tr(mul(Q, constant(moment, F, W)))
        return implies(stable, psd(W), equal(constant(cost, F, Q, W), value))

    S = matrix("S", m, m)
    return {
        "continuous": over_time(hurwitz(F), "integral_cost", "state_integral"),
        "discrete": over_time(schur_stable(F), "sum_cost", "state_sum"),
        "static": implies(
            psd(W), equal(constant("expected_square", Y, S, W), tr(mul(S, _sandwich(Y, W))))
        ),
    }


def _invariant_subspace() -> Node:
    def member(M: Node) -> Node:
        return Node("predicate", (M,), ("S",))

    W, B = matrix("W", n, m), matrix("B", m, m)
    closed = implies(member(X), member(W), member(add(X, scale(t, W))))
    return implies(
        forall(X, forall(W, forall(t, closed))),
        invertible(A),
        invertible(B),
        forall(X, implies(member(X), member(mul(A, X, B)))),
        member(X),
        member(mul(inv(A), X, inv(B))),
    )


def _twice(M: Node) -> Node:
    return scale(number(2), M)


def _plus_transpose(M: Node) -> Node:
    return add(M, transpose(M))


def _frequency_lemma(value: Node, lmi: Node, within: Node, at_infinity: Node) -> dict[str, Node]:
    """A bound on a frequency response is a linear matrix inequality, if it is strict at ω = ∞."""
    certificate = exists(P, conjunction(pd(P), psd(neg(lmi))))
    return {
        "domain": implies(defined(value), hurwitz(F)),
        "sufficient": implies(hurwitz(F), pd(P), psd(neg(lmi)), psd(within)),
        "necessary": implies(hurwitz(F), psd(within), pd(at_infinity), certificate),
    }


def _bounded_real() -> dict[str, Node]:
    B, C, D, gamma = matrix("B", n, m), matrix("C", q, n), matrix("D", q, m), scalar("gamma")
    gain, level = constant("l2_gain", F, B, C, D), scale(gamma, eye(q))
    lmi = block(
        [
            [_flow(P), B, transpose(mul(C, P))],
            [transpose(B), neg(eye(m)), transpose(D)],
            [mul(C, P), D, neg(level)],
        ]
    )
    clauses = _frequency_lemma(gain, lmi, sub(gamma, gain), sub(level, mul(D, transpose(D))))
    return clauses | {"nonneg": implies(hurwitz(F), psd(gain))}


def _positive_real() -> dict[str, Node]:
    B, C, D, eta = matrix("B", n, m), matrix("C", m, n), matrix("D", m, m), scalar("eta")
    index, coupling = constant("passivity", F, B, C, D), sub(transpose(B), mul(C, P))

    def room(level: Node) -> Node:
        return sub(_plus_transpose(D), scale(_twice(level), eye(m)))

    lmi = block([[_flow(P), transpose(coupling)], [coupling, neg(room(eta))]])
    clauses = _frequency_lemma(index, lmi, sub(index, eta), room(eta))
    return clauses | {"ceiling": implies(hurwitz(F), psd(room(index)))}


def _danskin() -> dict[str, Node]:
    K, V = matrix("K", ("p",), ("r",)), matrix("V", ("p",), ("r",))

    def system(names: str, outputs: Size) -> list[Node]:
        shapes = (n, n), (n, m), (outputs, n), (outputs, m)
        return [function(name, shape, K) for name, shape in zip(names, shapes, strict=True)]

    def rate(term: Node) -> Node:
        return derivative(K, term, K, V)

    def if_smooth(parts: list[Node], *formulas: Node) -> Node:
        return implies(hurwitz(parts[0]), *(defined(rate(part)) for part in parts), *formulas)

    def inner(left: Node, right: Node) -> Node:
        return tr(mul(transpose(left), right))

    F, B, C, D = parts = system("FBCD", q)
    gain = constant("l2_gain", *parts)

    def peak(k: Size, mark: str) -> tuple[list[Node], list[Node], Node]:
        """The signals of a peak, their equations, and the rate of change of its response."""
        Omega, W = matrix("Omega" + mark, k, k), matrix("W" + mark, m, k)
        X, costate = matrix("X" + mark, n, k), matrix("Lambda" + mark, n, k)
        Y = add(mul(C, X), mul(D, W))
        adjoint = add(mul(transpose(F), costate), mul(transpose(C), Y))
        equations = [
            equal(transpose(Omega), neg(Omega)),
            equal(add(mul(F, X), mul(B, W)), mul(X, Omega)),
            equal(inner(W, W), one),
            equal(inner(Y, Y), gain),
            equal(adjoint, mul(costate, transpose(Omega))),
        ]
        through_state = inner(costate, add(mul(rate(F), X), mul(rate(B), W)))
        through_output = inner(Y, add(mul(rate(C), X), mul(rate(D), W)))
        return [Omega, W, X, costate], equations, _twice(add(through_state, through_output))

    _, equations, slope = peak(("k",), "")
    lower = if_smooth(parts, *equations, psd(sub(rate(gain), slope)))
    signals, equations, slope = peak((2,), "'")
    attained = conjunction(*equations, equal(rate(gain), slope))
    for signal in reversed(signals):
        attained = exists(signal, attained)
    above_infinity = pd(sub(scale(gain, eye(q)), mul(D, transpose(D))))
    square = system("FBGH", m)
    return {
        "gain": if_smooth(parts, defined(rate(gain))),
        "every-peak": lower,
        "some-peak": if_smooth(parts, above_infinity, attained),
        "passivity": if_smooth(square, defined(rate(neg(constant("passivity", *square))))),
    }


q = ("q",)
zero, one = number(0), number(1)
x, root = matrix("x", n, ONE), matrix("S", n, n)

AXIOMS: dict[str, Axiom] = {
    "definite": Axiom(
        "A semidefinite matrix is definite exactly when it is invertible.",
        {"invertible": implies(pd(P), invertible(P)), "pd": implies(psd(P), invertible(P), pd(P))},
    ),
    "injective": Axiom(
        "A square matrix that maps no nonzero vector to zero is invertible.",
        {
            "invertible": implies(
                forall(x, implies(equal(mul(A, x), zeros(n, ONE)), equal(x, zeros(n, ONE)))),
                invertible(A),
            )
        },
    ),
    "trace-product": Axiom(
        "tr(P Q) ≥ 0 for P, Q ⪰ 0.", {"nonneg": implies(psd(P), psd(Q), psd(tr(mul(P, Q))))}
    ),
    "trace-bound": Axiom(
        "P ⪯ tr(P) I for P ⪰ 0.", {"psd": implies(psd(P), psd(sub(scale(tr(P), I), P)))}
    ),
    "trace-zero": Axiom(
        "tr(XᵀX) = 0 only for X = 0.",
        {"zero": implies(equal(tr(mul(transpose(X), X)), zero), equal(X, zeros(n, m)))},
    ),
    "square-root": Axiom(
        "A semidefinite matrix has a semidefinite square root.",
        {
            "exists": implies(
                psd(P), exists(root, conjunction(psd(root), equal(mul(root, root), P)))
            )
        },
    ),
    "lyapunov-solution": Axiom(
        "For Hurwitz F, F P + P Fᵀ + W = 0 has exactly one solution, (semi)definite if W is.",
        _solution(hurwitz(F), lyap(F, W), (_flow(lyap(F, W)), _flow(P))),
    ),
    "lyapunov-stability": Axiom(
        "F is Hurwitz if F P + P Fᵀ ≺ 0 for some P ≻ 0.",
        {"certificate": implies(pd(P), pd(neg(_flow(P))), hurwitz(F))},
    ),
    "stein-solution": Axiom(
        "For Schur stable F, P = F P Fᵀ + W has exactly one solution, (semi)definite if W is.",
        _stein_solution([F]),
    ),
    "stein-stability": Axiom(
        "F is Schur stable if F P Fᵀ ≺ P for some P ≻ 0.", _stein_stability([F])
    ),
    "mean-square-stability": Axiom(
        "Σ Fᵢ ⊗ Fᵢ has spectral radius below 1 exactly when its adjoint has, and if Σ Fᵢ P Fᵢᵀ ≺ P "
        "for some P ≻ 0. Then P = Σ Fᵢ P Fᵢᵀ + W has exactly one solution, (semi)definite if W is.",
        {name: c for count in range(2, MAX_LOOPS + 1) for name, c in _coupled(count).items()},
    ),
    "differentiation": Axiom(
        "The rules of differentiation: for sums, products, inverses, log det and the solution of "
        "a linear equation (the rule `differentiate`), and the chain rule.",
        {"chain": _chain_rule()},
    ),
    "limit": Axiom(
        "If g(t) ≤ g(0) + a t + b t² wherever g has a value in 0 < t < 1, and g has a right "
        "derivative at 0, that derivative is at most a.",
        {"where-defined": _limit()},
    ),
    "nilpotent": Axiom(
        "A strictly block-triangular matrix has no eigenvalue but 0. Here Π(t) keeps the blocks "
        "before t, and there are N blocks.",
        {"stable": _nilpotent()},
    ),
    "logdet-product": Axiom(
        "The determinant is multiplicative, and that of a block-triangular matrix is the product "
        "over its diagonal blocks.",
        _logdet(),
    ),
    "logdet-bound": Axiom(
        "log det P ≤ tr(P − I) for P ≻ 0.",
        {"nonneg": implies(pd(P), psd(sub(tr(sub(P, I)), logdet(P))))},
    ),
    "state-moments": Axiom(
        "Along a stable linear system started with E x xᵀ = W, the total second moment "
        "(state_integral: E ∫ x xᵀ dt; state_sum: E Σ x xᵀ) solves the Lyapunov equation.",
        _moments(),
    ),
    "expected-quadratic-form": Axiom(
        "E xᵀQ x = tr(Q E x xᵀ): over a trajectory (integral_cost: E ∫ xᵀQ x dt; sum_cost: "
        "E Σ xᵀQ x), and for x = Y w with E w wᵀ = W (expected_square).",
        _expectations(),
    ),
    "bounded-real": Axiom(
        "The bounded real lemma. For Hurwitz F, l2_gain is the supremum over ω of σmax(T)², where "
        "T = D + C (jωI − F)⁻¹ B. If γ I ≻ D Dᵀ, it is at most γ exactly when some P ≻ 0 meets "
        "the linear matrix inequality.",
        _bounded_real(),
    ),
    "positive-real": Axiom(
        "The positive real lemma. For Hurwitz F, passivity is the infimum over ω of "
        "λmin(T + Tᴴ)/2, where T = D + C (jωI − F)⁻¹ B. If D + Dᵀ ≻ 2η I, it is at least η "
        "exactly when some P ≻ 0 meets the linear matrix inequality.",
        _positive_real(),
    ),
    "danskin": Axiom(
        "Danskin's theorem, for the suprema l2_gain and −passivity: they have one-sided "
        "derivatives, each the largest among the peaks. A peak is an input w = W exp(Ωt) e of unit "
        "size, with Ω skew, whose steady state x = X exp(Ωt) e attains l2_gain; Λ is its costate.",
        _danskin(),
    ),
    "invariant-subspace": Axiom(
        "A subspace that an invertible linear map takes into itself is also invariant under the "
        "inverse map.",
        {"inverse": _invariant_subspace()},
    ),
}
