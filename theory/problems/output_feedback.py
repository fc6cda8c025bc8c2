"""Dynamic output feedback in continuous time, for the squared H2 and H∞ norms from w to z.

The plant is ẋ = A x + B u + Bw w, z = Cz x + Du u + Dz w, y = C x + Dy w. The policy is
K = [[Ac, Bc], [Cc, Dc]], for the controller ẋc = Ac xc + Bc y, u = Cc xc + Dc y of order n.
U is any invertible matrix: it only sets the basis of the controller's states.
"""

from theory.formulas import Formula, equal, exists, hurwitz, invertible, pd, psd
from theory.problem import Problem
from theory.terms import Term, block, dims, eye, inv, l2_gain, lyap, matrix, scalar, tr, zeros

n, p, m, q, r = dims("n p m q r")
A, B, Bw = matrix("A", n, n), matrix("B", n, p), matrix("Bw", n, m)
Cz, Du, Dz = matrix("Cz", q, n), matrix("Du", q, p), matrix("Dz", q, m)
C, Dy, U = matrix("C", r, n), matrix("Dy", r, m), matrix("U", n, n)
K = matrix("K", n + p, n + r)
X, Y, Xc = matrix("X", n, n), matrix("Y", n, n), matrix("Xc", n, n)
Khat, Lhat = matrix("Khat", n, n), matrix("Lhat", n, r)
M, N = matrix("M", p, n), matrix("N", p, r)
Z, gamma = matrix("Z", q, q), scalar("gamma")
I = eye(n)

# With the controller's states appended to the plant's, K is a static gain.
drives_state, drives_z = block([[0, B], [I, 0]]), block([[zeros(q, n), Du]])
sees_state, sees_w = block([[0, I], [C, 0]]), block([[zeros(n, m)], [Dy]])
Acl = block([[A, 0], [0, zeros(n)]]) + drives_state * K * sees_state
Bcl = block([[Bw], [zeros(n, m)]]) + drives_state * K * sees_w
Ccl = block([[Cz, zeros(q, n)]]) + drives_z * K * sees_state
Dcl = Dz + drives_z * K * sees_w

# The change of variables of Scherer, Gahinet and Chilali, which makes the closed loop affine.
Wt = inv(U) * (I - X * Y)
left, right = block([[U, X * B], [0, eye(p)]]), block([[Wt, 0], [C * Y, eye(r)]])
controller = inv(left) * block([[Khat - X * A * Y, Lhat], [M, N]]) * inv(right)
coupling = block([[Y, I], [I, X]])
As = block([[A * Y + B * M, A + B * N * C], [Khat, X * A + Lhat * C]])
Bs = block([[Bw + B * N * Dy], [X * Bw + Lhat * Dy]])
Cs = block([[Cz * Y + Du * M, Cz + Du * N * C]])
Ds = Dz + Du * N * Dy

# A controller is nondegenerate if its cost has a certificate with an invertible corner U.
certificate = block([[X, U], [U.T, Xc]])
gain, gramian = l2_gain(Acl, Bcl, Ccl, Dcl), lyap(Acl, Bcl * Bcl.T)


def bounded_real(FP: Term, B: Term, CP: Term, D: Term, level: Term) -> Formula:
    """The inequality of the bounded real lemma, given the products F P and C P."""
    rows = [[FP + FP.T, B, CP.T], [B.T, -eye(B.cols), D.T], [CP, D, -level * eye(D.rows)]]
    return psd(-block(rows))


h_infinity = Problem(
    name="output-feedback-h-infinity",
    given=[invertible(U)],
    policy=K,
    feasible=[hurwitz(Acl)],
    regular=[
        exists(
            [X, Xc],
            pd(certificate) & bounded_real(certificate * Acl, certificate * Bcl, Ccl, Dcl, gain),
        )
    ],
    cost=gain,
    variables=[X, Y, Khat, Lhat, M, N, gamma],
    constraints=[pd(coupling), bounded_real(As, Bs, Cs, Ds, gamma)],
    convex_cost=gamma,
    to_policy=controller,
)

h2 = Problem(
    name="output-feedback-h2",
    given=[invertible(U)],
    policy=K,
    feasible=[hurwitz(Acl), equal(Dcl, 0)],
    regular=[exists([X, Xc], equal(certificate * gramian, eye(n + n)))],
    cost=tr(Ccl * gramian * Ccl.T),
    variables=[X, Y, Khat, Lhat, M, N, Z],
    constraints=[
        pd(coupling),
        psd(-block([[As + As.T, Bs], [Bs.T, -eye(m)]])),
        psd(block([[coupling, Cs.T], [Cs, Z]])),
        equal(Ds, 0),
    ],
    convex_cost=tr(Z),
    to_policy=controller,
)
