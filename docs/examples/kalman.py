"""The steady-state Kalman gain: x⁺ = A x + w, y = C x + v, and x̂⁺ = A x̂ + L (y − C x̂)."""

from theory import Problem, block, dims, dlyap, eye, inv, matrix, pd, psd, schur_stable, tr

n, m = dims("n m")
A, C = matrix("A", n, n), matrix("C", m, n)
W, V = matrix("W", n, n), matrix("V", m, m)  # the covariances of w and v
L = matrix("L", n, m)
X, Y, Z = matrix("X", n, n), matrix("Y", n, m), matrix("Z", m, m)

F = A - L * C  # the dynamics of the estimation error
adjoint = dlyap(F.T, eye(n))
moved = X * A - Y * C  # X F, with Y = X L

kalman = Problem(
    name="kalman",
    given=[pd(W), pd(V)],
    policy=L,
    feasible=[schur_stable(F)],
    cost=tr(dlyap(F, W + L * V * L.T)),  # the mean square error
    variables=[X, Y, Z],
    constraints=[
        pd(X),
        psd(block([[X - eye(n), moved.T], [moved, X]])),
        psd(block([[Z, Y.T], [Y, X]])),
    ],
    convex_cost=tr(W * X) + tr(V * Z),
    to_policy=inv(X) * Y,
    lift={X: adjoint, Y: adjoint * L, Z: L.T * adjoint * L},
)
