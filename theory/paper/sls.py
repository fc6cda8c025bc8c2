"""Section IV-C: finite-horizon system level synthesis, for every horizon."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from theory.declaring.parameterisation import Parameterisation
from theory.language.formulas import all_of, equal, invertible, psd, schur_stable
from theory.language.operators import constant, fro, inv, sqrtm
from theory.language.terms import Formula, Term, block, dims, eye, matrix, term
from theory.paper.catalogue import Section
from theory.paper.lqr import UNUSED
from theory.paper.worked import with_names, within_subspace
from theory.problems.sls import (
    A,
    B,
    K,
    Phi_u,
    Phi_x,
    Q,
    R,
    Sigma,
    Z,
    causal,
    k,
    loop,
    n,
    p,
    past_u,
    past_x,
    problem,
    response,
    steps,
    timing,
)
from theory.proving.axioms import axiom
from theory.proving.deciding import prove
from theory.proving.proof import Fact, Proof
from theory.proving.verdict import Verdict

section = Section("sls")
idempotent, starts, ends, delays, _, causal_a, causal_b = timing
achieves, causal_states, causal_inputs = problem.constraints
M, X, U, W = matrix("M", n, n), matrix("X", n, 1), matrix("U", p, 1), matrix("W", n, 1)
gain = problem.to_policy
STACKED = {str(formula): "It says what the stacked matrices are." for formula in timing}
_CAUSAL = "Only causal gains are feasible, and others may close an ill-posed loop."
STACKED |= {str(f.subs(K, x)): _CAUSAL for f in problem.feasible for x in (K, problem.other)}


def on_states(matrix: Term) -> Formula:
    return causal(matrix, past_x, past_x)


@cache
def _inverse_keeps_past() -> Verdict:
    """A projection that M respects is respected by M⁻¹."""
    Pi = matrix("Pi", n, n)
    given = [equal(Pi * Pi, Pi), equal(Pi * M, Pi * M * Pi), invertible(M)]
    return prove(
        equal(Pi * inv(M), Pi * inv(M) * Pi), given, hints=[invertible(Pi * M + eye(n) - Pi)]
    )


@section.theorem(
    "sls.causal-inverse",
    "IV-C",
    "For causal M, the matrix I − Z M has a causal inverse",
    "Z M is strictly causal, and so nilpotent.",
)
def causal_inverse() -> Verdict:
    proof = Proof([*timing[:5], on_states(M)])
    strict = proof.have(causal(Z * M, past_x, past_x, delay=1), [delays, on_states(M)])
    nilpotent = axiom("nilpotent").at(Pi=past_x, A=Z * M, N=steps)
    stable = proof.cite(nilpotent, [starts, ends, strict])
    lemma = prove(invertible(eye(n) - M), [schur_stable(M)])
    regular = proof.cite(lemma.at(M=Z * M), [stable])
    whole = proof.have(on_states(eye(n) - Z * M), [idempotent, timing[4], on_states(M)])
    now = proof.suppose()
    facts = [now.apply(idempotent, k), now.apply(whole, k), regular]
    kept = now.cite(_inverse_keeps_past().at(Pi=past_x(k), M=eye(n) - Z * M), facts)
    return proof.qed(regular, now.conclude(kept, forall=[k]))


def _closed_loop(proof: Proof, feedback: Term, using: list[Formula]) -> Fact:
    causal_feedback = proof.have(on_states(feedback), [causal_a, causal_b, *using])
    return proof.cite(causal_inverse().at(M=feedback), [*timing, causal_feedback])


@section.theorem(
    "sls.responses",
    "(22), from K",
    "A causal K has causal responses, which satisfy (22)",
)
def responses() -> Verdict:
    proof = Proof([*timing, *problem.feasible])
    regular, states = _closed_loop(proof, A + B * K, [*problem.feasible]).parts
    inputs = proof.have(causal(K * response, past_u, past_x), [states, *problem.feasible, regular])
    equation = proof.have(achieves.subs(problem.lift), [regular])
    return proof.qed(regular, equation, states, inputs)


@section.theorem(
    "sls.controller",
    "(22), to K",
    "Causal responses that satisfy (22) come from the causal K = Φu Φx⁻¹",
    "Causality is what makes Φx invertible: (22) alone does not.",
)
def controller() -> Verdict:
    proof = Proof([*timing, *problem.constraints])
    feedback = -(A * Phi_x + B * Phi_u)
    closed = _closed_loop(proof, feedback, [causal_states, causal_inputs])
    same = proof.have(equal(eye(n) - Z * feedback, Phi_x), [achieves])
    regular, inverse = proof.rewrite(closed, same).parts
    feasible = proof.have(causal(gain, past_u, past_x), [inverse, causal_inputs, regular])
    returns = proof.have(equal(response.subs(K, gain), Phi_x), [achieves, regular])
    return proof.qed(regular, feasible, returns)


def _from_responses(proof: Proof) -> None:
    proof.cite(controller())


def _bound(proof: Proof) -> None:
    regular, _, returns = proof.cite(controller(), proof.given).parts
    proof.have(checks.setting.bound, [regular, returns])


def _algebraic(name: str, gains: list[Term]) -> Callable[[Proof], None]:
    def script(proof: Proof) -> None:
        regular = [proof.cite(responses().at(K=gain), proof.given).parts[0] for gain in gains]
        goal = checks.claim(name)[0]
        for part in goal.args[3:] if name == "lift" else [goal]:
            proof.have(part, [*regular, psd(Q), psd(R), psd(Sigma)])

    return script


hints = {
    "feasible": _from_responses,
    "bound": _bound,
    "lift": _algebraic("lift", [K]),
    "gradient": _algebraic("gradient", [K]),
    "identity": _algebraic("identity", [K, problem.other]),
}
checks = Parameterisation(replace(named := with_names(problem), hints=hints), 60)
J, nabla_J = named.cost, term(named.gradient)

section.definition(
    "sls.problem",
    "(19), (20)",
    "The plant and the feasible gains of finite-horizon LQR, stacked",
    "Signals are stacked over all N time steps, Z shifts them down by one step, and Π(k) keeps "
    "the steps before k. A matrix is causal, that is block lower triangular, when the past of its "
    "output depends only on the past of its input. Nothing fixes N, or the size of a step.",
    *timing,
    *problem.feasible,
)
section.definition(
    "sls.program",
    "(22)",
    "The convex program",
    "Minimise tr((Φxᵀ Q Φx + Φuᵀ R Φu) Σ) under these constraints.",
    *problem.constraints,
)


@section.theorem(
    "sls.trajectory", "(19), (20)", "The responses map the noise to the trajectory", kept=STACKED
)
def trajectory() -> Verdict:
    dynamics = [equal(X, Z * A * X + Z * B * U + W), equal(U, K * X)]
    proof = Proof([*timing, *problem.feasible, *dynamics])
    regular = proof.cite(responses(), proof.given).parts[0]
    return proof.qed(
        proof.have(all_of(equal(X, response * W), equal(U, K * response * W)), [regular, *dynamics])
    )


@section.theorem(
    "sls.cost",
    "(21)",
    "The expected cost is a trace",
    "(21) needs an expectation. Σ is the covariance of the stacked x(0), w(0), …, and "
    "expected_square(Y, Q, Σ) is E xᵀQ x for x = Y w.",
    kept=STACKED,
)
def cost() -> Verdict:
    proof = Proof([*timing, *problem.feasible, psd(Sigma)])
    regular = proof.cite(responses(), proof.given).parts[0]
    terms = (response, Q), (K * response, R)
    expectation = axiom("expected-quadratic-form", "static")
    traces = [
        proof.cite(expectation.at(Y=Y, S=S, W=Sigma), [regular, psd(Sigma)]) for Y, S in terms
    ]
    states, inputs = (constant("expected_square", Y, S, Sigma) for Y, S in terms)
    return proof.qed(proof.have(equal(states + inputs, J), traces))


def _as_norm(root: Term) -> Verdict:
    """The convex cost as printed, for stacked noise that is `root` times white noise."""
    weighted = block([[sqrtm(Q), 0], [0, sqrtm(R)]]) * block([[Phi_x], [Phi_u]]) * root
    given = [psd(Q), psd(R), equal(Sigma, root * root.T)]
    return prove(all_of(psd(Sigma), equal(fro(weighted) ** 2, problem.convex_cost)), given, 60)


@section.theorem(
    "sls.cost-1",
    "IV-C, first cost",
    "The first printed cost, for a random initial state alone, is the trace formula",
    "E picks the first block column, and S is the root of the covariance of x(0). The theorems "
    "below hold for any Σ ⪰ 0, and so for this singular one.",
)
def cost_1() -> Verdict:
    (m,) = dims("m")
    return _as_norm(matrix("E", n, m) * matrix("S", m, m))


@section.theorem(
    "sls.cost-2",
    "IV-C, second cost",
    "The second printed cost, for noise at every step, is the trace formula",
    "The paper prints Σ^½ here, which has one step's rows where Φ has all the steps' columns. "
    "S = diag(Σ^½, …, Σ^½) fits.",
)
def cost_2() -> Verdict:
    return _as_norm(matrix("S", n, n))


section.obligation(
    checks,
    "gradient",
    "IV-C",
    "The gradient of the finite-horizon cost, before projection on the causal gains",
    "Only causal directions H are feasible, so the gradient among causal gains is the block lower "
    "triangular part of this matrix.",
    kept=STACKED,
)


section.obligation(
    checks,
    "assumption-1",
    "IV-C; Assumption 1",
    "The set and the cost are convex",
    kept=STACKED | {str(psd(Q)): "It makes the cost of the states convex."},
)
section.obligation(
    checks,
    "assumption-2",
    "Assumption 2",
    "J(K) is the least cost of the points that map to K",
    kept=STACKED,
)


@section.theorem(
    "sls.assumption-3",
    "IV-C; Assumption 3",
    "K and (Φx, Φu) determine each other, and causality is kept both ways",
    kept=STACKED | {str(psd(M)): UNUSED for M in (Q, R, Sigma)},
)
def assumption_3() -> Verdict:
    return checks.assumption_3([Phi_x, Phi_u], _from_responses)


@section.theorem(
    "sls.theorem-1",
    "IV-C; Theorem 1",
    "Descent toward any causal gain along a causal V, and gap ≤ ‖projected gradient‖ ‖V‖",
    "From the abstract theorem. D is any matrix that agrees with the gradient along every causal "
    "direction, such as its block lower triangular part. With D = 0, a gain that is stationary "
    "among causal gains is optimal, for both costs and for semidefinite weights.",
    kept=STACKED,
)
def theorem_1() -> Verdict:
    sharp = checks.sharp_theorem_1
    proof = Proof(sharp.given)
    here, there = (
        proof.cite(responses().at(K=gain), proof.given).parts for gain in (K, problem.other)
    )
    # V = (K′ − K) Φx′ (I − Z (A + B K)), a product of causal matrices.
    is_causal = proof.have(on_states(loop), [*timing, *problem.feasible])
    descent = proof.cite(sharp, proof.given)
    inverse = proof.have(equal(loop, inv(response)), [here[0]])
    gains = *problem.feasible, *checks.feasible(problem.other)
    factors = proof.rewrite(is_causal, inverse), there[2], *gains
    feasible = proof.have(causal(checks.direction, past_u, past_x), factors)
    return within_subspace(proof, checks, feasible, descent)
