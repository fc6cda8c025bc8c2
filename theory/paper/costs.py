"""The expected cost of a trajectory is the trace that the rest of the ledger calls J."""

from functools import cache

from theory import lemmas
from theory.language.formulas import all_of, equal, exists, forall, implies, pd, psd, schur_stable
from theory.language.operators import constant, dlyap, fro, norm, total, tr
from theory.language.terms import Formula, Term, dims, matrix, natural, scalar, sequence
from theory.lemmas.steps import reverse, sides_of
from theory.paper.catalogue import Section
from theory.paper.regulator import CONTINUOUS, DISCRETE, weight
from theory.problems.lqr import A, B, F, K, Q, R, Sigma, n, p
from theory.proving.axioms import axiom
from theory.proving.deciding import prove
from theory.proving.proof import Proof
from theory.proving.verdict import Verdict

section = Section("costs")
converges = [CONTINUOUS.stabilises(K), psd(Sigma)]
KEPT = {str(converges[0]): "Nothing converges otherwise.", str(psd(Sigma)): "Σ is a second moment."}


@section.theorem(
    "lqr.running-cost",
    "(2)",
    "Under u = K x, the running cost is a quadratic form in the state",
    "So the loss (2) is integral_cost(A + B K, Q + Kᵀ R K, Σ), where integral_cost(F, W, Σ) is "
    "E ∫ xᵀW x dt along ẋ = F x with E x(0) x(0)ᵀ = Σ.",
)
def running_cost() -> Verdict:
    x, u = matrix("x", n, 1), matrix("u", p, 1)
    return prove(equal(x.T * Q * x + u.T * R * u, x.T * weight * x), [equal(u, K * x)])


@section.theorem(
    "lqr.gramian",
    "(5)",
    "The Gramian solves the Lyapunov equation, and is definite if Σ is",
    "state_integral(F, Σ) is E ∫ x xᵀ dt, the integral in (5).",
    kept=KEPT,
)
def gramian() -> Verdict:
    proof, P = Proof(converges), CONTINUOUS.P
    solves = proof.cite(axiom("state-moments", "continuous").at(F=F, W=Sigma))
    unique = proof.have(equal(constant("state_integral", F, Sigma), P), [solves, converges[0]])
    definite = proof.have(implies(pd(Sigma), pd(P)), converges[:1])
    return proof.qed(unique, definite)


@section.theorem(
    "lqr.cost",
    "(2), (6)",
    "The expected cost of a stabilising gain is tr((Q + Kᵀ R K) P)",
    "It is also tr(X Σ), where X solves the adjoint equation: xᵀX x is the cost from the state x.",
    kept=KEPT,
)
def cost() -> Verdict:
    proof, J = Proof(converges), CONTINUOUS.J(K)
    expected = proof.cite(axiom("expected-quadratic-form", "continuous").at(F=F, Q=weight, W=Sigma))
    proof.rewrite(expected, proof.cite(gramian()).parts[0])
    dual = proof.have(equal(J, tr(CONTINUOUS.X * Sigma)), converges[:1])
    return proof.qed(equal(sides_of(expected)[0], J), dual)


(m,), k, N = dims("m"), natural("k"), natural("N")
states, inputs = sequence("x", n, m), sequence("u", p, m)
c, t, Y = scalar("c"), scalar("t"), matrix("Y", n, n)
trajectories = [
    DISCRETE.stabilises(K),
    forall(k, equal(states[k + 1], A * states[k] + B * inputs[k])),
    forall(k, equal(inputs[k], K * states[k])),
    equal(states[0] * states[0].T, Sigma),
]
moments = total(states[k] * states[k].T, k, N)
COLUMNS = (
    "Each column of x is a trajectory, scaled by the root of its probability, so that a sum over "
    "the columns is an expectation. Every second moment Σ arises in this way."
)


def _tends_to_zero(size: Term) -> Formula:
    return exists([c, t], all_of(t > 0, t < 1, forall(N, size <= c * t**N)))


@cache
def _partial_sum() -> Verdict:
    """The moments so far are the Gramian, less its tail."""
    proof, x = Proof(trajectories), states
    now = proof.suppose()
    laws = [now.apply(rule, k) for rule in trajectories[1:3]]
    closed = now.conclude(now.have(equal(x[k + 1], F * x[k]), laws), forall=[k])
    generic = Proof([schur_stable(Y), forall(k, equal(x[k + 1], Y * x[k])), trajectories[-1]])
    solved = generic.have(forall(k, equal(x[k], Y**k * x[0])), generic.given[1:2])
    each = generic.suppose(k < N)
    moment = Y**k * Sigma * (Y**k).T
    same = each.have(equal(x[k] * x[k].T, moment), [each.apply(solved, k), trajectories[-1]])
    termwise = lemmas.total_congr.at(
        f=lambda j: x[j] * x[j].T, g=lambda j: moment.subs(k, j), n=n, m=n
    )
    facts = [generic.cite(termwise, [each.conclude(same, forall=[k])])]
    facts.append(generic.cite(lemmas.dlyap_eq_total_add.at(A=Y, P=Sigma)))
    gramian = dlyap(Y, Sigma)
    lemma = generic.qed(generic.have(equal(gramian - moments, Y**N * gramian * (Y**N).T), facts))
    return proof.qed(proof.cite(lemma.at(Y=F), [closed, *trajectories]))


@cache
def _tail_vanishes() -> Verdict:
    P, b, rate = matrix("P", n, n), scalar("b"), scalar("rho")
    proof, power = Proof(schur_stable(Y)), Y**N
    found = proof.obtain(proof.cite(lemmas.norm_pow_le_of_schur_stable.at(A=Y)), b, rate).parts
    now = proof.suppose()
    now.apply(found[-1], N)
    twice = prove(fro(Y * P * Y.T) <= c * fro(P) * c, norm(Y) <= c)
    bound = now.cite(twice.at(Y=power, c=b * rate**N))
    split = now.cite(lemmas.smul_pow.at(a=rate, A=rate, k=N))
    size = fro(power * P * power.T)
    always = now.conclude(now.have(size <= b**2 * fro(P) * (rate * rate) ** N, [bound, split]), [N])
    return proof.qed(
        proof.exhibit(_tends_to_zero(size), b**2 * fro(P), rate * rate, using=[always, *found[1:3]])
    )


@cache
def _moments_converge() -> Verdict:
    proof, b, rate = Proof(trajectories), scalar("b"), scalar("rho")
    found = proof.obtain(proof.cite(_tail_vanishes().at(Y=F, P=DISCRETE.P)), b, rate).parts
    now, error = proof.suppose(), fro(DISCRETE.P - moments)
    tail = now.cite(_partial_sum())
    near = now.rewrite(now.apply(found[-1], N), reverse(now, tail))
    return proof.qed(
        proof.exhibit(_tends_to_zero(error), b, rate, using=[now.conclude(near, [N]), *found[:2]])
    )


@section.theorem(
    "dlqr.gramian",
    "Lemma 1, last step",
    "The second moments along a trajectory sum to the Gramian, which is definite if Σ is",
    COLUMNS,
    kept={str(DISCRETE.stabilises(K)): "Nothing converges otherwise."},
)
def discrete_gramian() -> Verdict:
    proof = Proof(trajectories)
    definite = proof.have(implies(pd(Sigma), pd(DISCRETE.P)), trajectories[:1])
    return proof.qed(proof.cite(_moments_converge()), definite)


@section.theorem(
    "dlqr.cost",
    "after (14); Lemma 1, last step",
    "The running costs along a trajectory sum to J(K) = tr((Q + Kᵀ R K) P)",
    COLUMNS,
    kept={str(DISCRETE.stabilises(K)): "Nothing converges otherwise."},
)
def discrete_cost() -> Verdict:
    proof, b, rate, x, u = Proof(trajectories), scalar("b"), scalar("rho"), states, inputs
    running, J = tr(x[k].T * Q * x[k] + u[k].T * R * u[k]), DISCRETE.J(K)
    spent, claim = total(running, k, N), equal(total(running, k, N), tr(weight * moments))
    summed = proof.have(forall(N, claim), trajectories[2:3])
    found = proof.obtain(proof.cite(discrete_gramian()).parts[0], b, rate).parts
    now, W = proof.suppose(), matrix("W", n, n)
    near = now.apply(found[-1], N)
    traced = prove(abs(tr(W * Y)) <= fro(W) * c, fro(Y) <= c)
    bound = now.cite(traced.at(W=weight, Y=DISCRETE.P - moments, c=b * rate**N), [near])
    same = now.have(
        equal(tr(weight * (DISCRETE.P - moments)), J - spent), [now.apply(summed, N), near]
    )
    close = now.have(abs(J - spent) <= fro(weight) * b * rate**N, [now.rewrite(bound, same)])
    known = [now.conclude(close, [N]), *found[:2]]
    limit = proof.exhibit(_tends_to_zero(abs(J - spent)), fro(weight) * b, rate, using=known)
    dual = proof.have(equal(J, tr(DISCRETE.X * Sigma)), trajectories[:1])
    return proof.qed(limit, dual)
