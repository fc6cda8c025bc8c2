"""Discounted LQR: x⁺ = A x + B u, and the cost at time t is weighted by g²ᵗ."""

from theory import (
    Problem,
    block,
    dims,
    dlyap,
    inv,
    matrix,
    pd,
    positive,
    psd,
    scalar,
    schur_stable,
    tr,
)

n, p = dims("n p")
A, B = matrix("A", n, n), matrix("B", n, p)
Q, R, Sigma = matrix("Q", n, n), matrix("R", p, p), matrix("Sigma", n, n)
g = scalar("g")  # the square root of the discount factor
K = matrix("K", p, n)
L, P, Z = matrix("L", p, n), matrix("P", n, n), matrix("Z", p, p)

F = g * (A + B * K)
gramian = dlyap(F, Sigma)
moved = g * (A * P + B * L)

discounted = Problem(
    name="discounted",
    given=[pd(Q), pd(R), pd(Sigma), positive(g)],
    policy=K,
    feasible=[schur_stable(F)],
    cost=tr((Q + K.T * R * K) * gramian),
    variables=[L, P, Z],
    constraints=[
        pd(P),
        psd(block([[P - Sigma, moved], [moved.T, P]])),
        psd(block([[Z, L], [L.T, P]])),
    ],
    convex_cost=tr(Q * P) + tr(R * Z),
    to_policy=L * inv(P),
    lift={L: K * gramian, P: gramian, Z: K * gramian * K.T},
)
