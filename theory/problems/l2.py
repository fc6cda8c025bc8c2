"""The L2 gain of ẋ = A x + B u + Bw w, y = C x + D u, and the paper's program (18), repaired."""

from theory.formulas import hurwitz, pd, positive, psd
from theory.problem import Problem
from theory.problems.lqr import A, B, K, L, P, n, p
from theory.terms import block, dims, eye, inv, l2_gain, matrix, scalar

m, q = dims("m q")
Bw, C, D = matrix("Bw", n, m), matrix("C", q, n), matrix("D", q, p)
gamma = scalar("gamma")

F = A + B * K
gain = l2_gain(F, Bw, C + D * K)
lmi = block(
    [
        [A * P + P * A.T + B * L + L.T * B.T + Bw * Bw.T, (C * P + D * L).T],
        [C * P + D * L, -gamma * eye(q)],
    ]
)

# No formula gives the lift: the bounded real lemma says only that one exists.
problem = Problem(
    name="l2",
    given=[],
    policy=K,
    feasible=[hurwitz(F)],
    regular=[positive(gain)],
    cost=gain,
    variables=[L, P, gamma],
    constraints=[pd(P), positive(gamma), psd(-lmi)],
    convex_cost=gamma,
    to_policy=L * inv(P),
)
