"""The passivity index of ẋ = A x + B u + Bw w, y = C x + D u + Dw w, to be made large."""

from theory.formulas import hurwitz, pd, psd
from theory.problem import Problem
from theory.problems.lqr import A, B, K, L, P, n, p
from theory.terms import block, dims, eye, inv, matrix, passivity, scalar

(m,) = dims("m")
Bw, C, D, Dw = matrix("Bw", n, m), matrix("C", m, n), matrix("D", m, p), matrix("Dw", m, m)
eta = scalar("eta")

F = A + B * K
index = passivity(F, Bw, C + D * K, Dw)
coupling = Bw.T - C * P - D * L
lmi = block(
    [
        [A * P + P * A.T + B * L + L.T * B.T, coupling.T],
        [coupling, 2 * eta * eye(m) - Dw - Dw.T],
    ]
)

# No gain has an index above the ceiling λmin(Dw + Dwᵀ)/2, so one that reaches it is optimal.
problem = Problem(
    name="dissipativity",
    given=[],
    policy=K,
    feasible=[hurwitz(F)],
    regular=[pd(Dw + Dw.T - 2 * index * eye(m))],
    cost=-index,
    variables=[L, P, eta],
    constraints=[pd(P), psd(-lmi)],
    convex_cost=-eta,
    to_policy=L * inv(P),
)
