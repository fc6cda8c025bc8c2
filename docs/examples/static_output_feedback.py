"""Static output feedback, u = K C x, declared as if it were state feedback. The method fails."""

from theory import Problem, block, dims, equal, hurwitz, inv, invertible, lyap, matrix, pd, psd, tr

n, p, m = dims("n p m")
A, B, C = matrix("A", n, n), matrix("B", n, p), matrix("C", m, n)
Q, R, Sigma = matrix("Q", n, n), matrix("R", p, p), matrix("Sigma", n, n)
K = matrix("K", p, m)
L, P, Z = matrix("L", p, n), matrix("P", n, n), matrix("Z", p, p)

F = A + B * K * C
gramian = lyap(F, Sigma)

output_feedback = Problem(
    name="static-output-feedback",
    given=[pd(Q), pd(R), pd(Sigma), invertible(C * C.T)],
    policy=K,
    feasible=[hurwitz(F)],
    cost=tr((Q + C.T * K.T * R * K * C) * gramian),
    variables=[L, P, Z],
    constraints=[
        pd(P),
        equal(A * P + P * A.T + B * L + L.T * B.T + Sigma, 0),
        psd(block([[Z, L], [L.T, P]])),
    ],
    convex_cost=tr(Q * P) + tr(R * Z),
    to_policy=L * inv(P) * C.T * inv(C * C.T),  # the nearest output gain to L P⁻¹
    lift={L: K * C * gramian, P: gramian, Z: K * C * gramian * C.T * K.T},
)
