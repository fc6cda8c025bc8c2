"""Finite-horizon LQR by system level synthesis, on signals stacked over the whole horizon.

The dimensions n and p count all time steps together, so one proof covers every horizon.
`past_x(k)` and `past_u(k)` keep the time steps before k of a stacked signal and zero the rest.
"""

from collections.abc import Callable

from theory.declaring.problem import Problem
from theory.language.formulas import equal, forall, implies, nonneg, psd
from theory.language.operators import function, inv, tr
from theory.language.terms import Formula, Term, dims, eye, matrix, primed, scalar, term

n, p = dims("n p")
Z, A, B = matrix("Z", n, n), matrix("A", n, n), matrix("B", n, p)
Q, R, Sigma = matrix("Q", n, n), matrix("R", p, p), matrix("Sigma", n, n)
K = matrix("K", p, n)
Phi_x, Phi_u = matrix("Phi_x", n, n), matrix("Phi_u", p, n)
k, steps = scalar("k"), scalar("N")
past_x, past_u = function("Pi_x", n, n), function("Pi_u", p, p)
Truncation = Callable[..., Term]


def causal(M: Term, output: Truncation, source: Truncation, delay: int = 0) -> Formula:
    """M is block lower triangular: its output before k needs only its input before k − delay."""
    return forall(k, equal(output(k) * M, output(k) * M * source(k - delay if delay else k)))


def quadratic_cost(states: Term, inputs: Term) -> Term:
    return tr((states.T * Q * states + inputs.T * R * inputs) * Sigma)


timing = [
    forall(k, equal(past_x(k) * past_x(k), past_x(k))),
    forall(k, implies(nonneg(-k), equal(past_x(k), 0))),
    equal(past_x(steps), eye(n)),
    causal(Z, past_x, past_x, delay=1),
    causal(Z, past_x, past_x),
    causal(A, past_x, past_x),
    causal(B, past_x, past_u),
]
loop = eye(n) - Z * (A + B * K)
response = inv(loop)
other_response = response.subs(K, primed(K))

# Both of the paper's costs are this one: Sigma is the covariance of the stacked (x(0), w).
problem = Problem(
    name="sls",
    given=[*timing, psd(Q), psd(R), psd(Sigma)],
    policy=K,
    feasible=[causal(K, past_u, past_x)],
    cost=quadratic_cost(response, K * response),
    variables=[Phi_x, Phi_u],
    constraints=[
        equal((eye(n) - Z * A) * Phi_x - Z * B * Phi_u, eye(n)),
        causal(Phi_x, past_x, past_x),
        causal(Phi_u, past_u, past_x),
    ],
    convex_cost=quadratic_cost(Phi_x, Phi_u),
    to_policy=Phi_u * inv(Phi_x),
    lift={Phi_x: response, Phi_u: K * response},
    # Among causal gains, the gradient is the block lower triangular part of this matrix.
    gradient=term(2)
    * (R * K + (Z * B).T * response.T * (Q + K.T * R * K))
    * response
    * Sigma
    * response.T,
    direction=(primed(K) - K) * other_response * inv(response),
    remainder=quadratic_cost(other_response - response, primed(K) * other_response - K * response),
)
