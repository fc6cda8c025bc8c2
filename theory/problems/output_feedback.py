"""Dynamic output feedback in continuous time, for the squared H2 and H∞ norms from w to z.

The plant is ẋ = A x + B u + Bw w, z = Cz x + Du u + Dz w, y = C x + Dy w. The policy is
K = [[Ac, Bc], [Cc, Dc]], for the controller ẋc = Ac xc + Bc y, u = Cc xc + Dc y of order n.
U is any invertible matrix: it only sets the basis of the controller's states.
"""

from functools import cache

from theory.declaring.problem import Problem
from theory.language.formulas import all_of, equal, exists, hurwitz, invertible, pd
from theory.language.operators import inv, l2_gain, lyap, tr
from theory.language.terms import Term, block, dims, eye, matrix, scalar, zeros
from theory.lemmas import controller as general
from theory.lemmas.frequency import bounded_real, danskin, stability, system_of
from theory.lemmas.steps import matrix_of
from theory.proving.proof import Fact, Proof
from theory.proving.verdict import Verdict

n, p, m, q, r = dims("n p m q r")
A, B, Bw = matrix("A", n, n), matrix("B", n, p), matrix("Bw", n, m)
Cz, Du, Dz = matrix("Cz", q, n), matrix("Du", q, p), matrix("Dz", q, m)
C, Dy, U = matrix("C", r, n), matrix("Dy", r, m), matrix("U", n, n)
K, H = matrix("K", n + p, n + r), matrix("H", n + p, n + r)
X, Y, Xc = matrix("X", n, n), matrix("Y", n, n), matrix("Xc", n, n)
Khat, Lhat = matrix("Khat", n, n), matrix("Lhat", n, r)
M, N = matrix("M", p, n), matrix("N", p, r)
Z, gamma = matrix("Z", q, q), scalar("gamma")
I = eye(n)

# With the controller's states appended to the plant's, K is a static gain.
static = {
    "F": block([[A, 0], [0, zeros(n)]]),
    "B": block([[Bw], [zeros(n, m)]]),
    "C": block([[Cz, zeros(q, n)]]),
    "Bu": block([[0, B], [I, 0]]),
    "Du": block([[zeros(q, n), Du]]),
    "Cy": block([[0, I], [C, 0]]),
    "Dy": block([[zeros(n, m)], [Dy]]),
    "K": K,
}
Acl, Bcl, Ccl = general.closed_loop(**static)
Dcl = Dz + static["Du"] * K * static["Dy"]
gain, gramian = l2_gain(Acl, Bcl, Ccl, Dcl), lyap(Acl, Bcl * Bcl.T)

# The change of variables of Scherer, Gahinet and Chilali, which makes the closed loop affine.
Wt = inv(U) * (I - X * Y)
left, right = block([[U, X * B], [0, eye(p)]]), block([[Wt, 0], [C * Y, eye(r)]])
core = block([[Khat - X * A * Y, Lhat], [M, N]])
controller = inv(left) * core * inv(right)
S, T = block([[Y, I], [Wt, 0]]), block([[I, 0], [X, U]])
coupling = block([[Y, I], [I, X]])
As = block([[A * Y + B * M, A + B * N * C], [Khat, X * A + Lhat * C]])
Bs = block([[Bw + B * N * Dy], [X * Bw + Lhat * Dy]])
Cs = block([[Cz * Y + Du * M, Cz + Du * N * C]])
Ds = Dz + Du * N * Dy
matched = equal(left * K * right, core)
coordinates = {"S": S, "T": T, "Xs": coupling, "As": As, "Bs": Bs, "Cs": Cs}
shared = [X, Y, Khat, Lhat, M, N]

# A controller is nondegenerate if its cost has a certificate whose corner U is invertible.
certificate = block([[X, U], [U.T, Xc]])


def loop(policy: Term = K) -> dict[str, Term]:
    """The closed loop, by its names in the lemmas."""
    return dict(zip("FBC", general.closed_loop(**static | {"K": policy}), strict=True))


@cache
def _affine() -> Verdict:
    proof = Proof([invertible(U), matched])
    goals = [(T * S, coupling), (T * Acl * S, As), (T * Bcl, Bs), (Ccl * S, Cs), (Dcl, Ds)]
    return proof.qed(*(equal(*goal) for goal in goals), invertible(T))


@cache
def invertibility() -> Verdict:
    proof = Proof([invertible(U), pd(coupling)])
    corner = proof.have(pd(Y), [pd(coupling)])
    complement = proof.have(pd(X - inv(Y)), [pd(coupling), corner])
    W = matrix("W", n, n)
    factors = Proof([invertible(U), pd(W), pd(Y)]).qed(invertible(-inv(U) * W * Y))
    product = proof.cite(factors.at(W=X - inv(Y)), [invertible(U), corner, complement])
    regular = proof.rewrite(
        product, proof.have(equal((-inv(U) * W * Y).subs(W, X - inv(Y)), Wt), [corner])
    )
    lower = Proof([invertible(W)]).qed(invertible(block([[W, 0], [C * Y, eye(r)]])))
    proof.cite(lower.at(W=Wt), [regular])
    proof.have(invertible(left), [invertible(U)])
    return proof.qed(invertible(left), invertible(right))


@cache
def _completion() -> Verdict:
    proof = Proof([invertible(U), pd(certificate)])
    corner = proof.have(pd(Xc), [pd(certificate)])
    complement = proof.have(pd(X - U * inv(Xc) * U.T), [pd(certificate), corner])
    goal = exists(Y, equal(certificate * S, T.T))
    return proof.qed(proof.exhibit(goal, inv(matrix_of(complement))))


@cache
def _matching() -> Verdict:
    image = left * K * right
    rows = block([[I, zeros(n, p)]]), block([[zeros(p, n), eye(p)]])
    first, second = block([[I], [zeros(r, n)]]), block([[zeros(n, r)], [eye(r)]])
    corner, *others = (row * image * column for row in rows for column in (first, second))
    proof = Proof([invertible(U)])
    return proof.qed(proof.exhibit(exists(shared[2:], matched), corner + X * A * Y, *others))


@cache
def mapping() -> Verdict:
    """The closed loop of the controller that a point maps to is affine in the point."""
    proof = Proof([invertible(U), pd(coupling)])
    regular = proof.cite(invertibility(), [invertible(U), pd(coupling)])
    solves = proof.cite(general.solves().at(left=left, right=right, core=core), [regular])
    return proof.qed(proof.cite(_affine().at(K=controller), [invertible(U), solves]))


def _lifted(proof: Proof) -> list[Fact]:
    """From a certificate, the shared variables of a point that maps to K."""
    completed = proof.obtain(proof.cite(_completion(), [invertible(U), pd(certificate)]), Y)
    solved = proof.obtain(proof.cite(_matching(), [invertible(U)]), *shared[2:])
    affine = proof.cite(_affine(), [invertible(U), solved])
    lemma = general.definite_coordinates().at(Q=certificate, S=S, T=T, Xs=coupling)
    definite = proof.cite(lemma, [pd(certificate), completed, affine])
    regular = proof.cite(invertibility(), [invertible(U), definite])
    lemma = general.only_solution().at(left=left, right=right, core=core, K=K)
    return [completed, affine, definite, proof.cite(lemma, [regular, solved])]


def _exhibit(proof: Proof, problem: Problem, last: Term, facts: list[Fact]) -> None:
    exact = [equal(controller, K), equal(problem.convex_cost, problem.cost)]
    goal = exists(problem.variables, all_of(*problem.constraints, *exact))
    facts.append(proof.have(exact[1].subs(problem.variables[-1], last), problem.feasible))
    proof.exhibit(goal, *shared, last, using=facts)


def _gain_bound(proof: Proof) -> None:
    image = gain.subs(K, controller)
    facts = [proof.cite(mapping()), proof.cite(stability(image))]
    proof.cite(
        general.gain_bound().at(**system_of(image), **coordinates, Ds=Ds),
        [*facts, *h_infinity.constraints],
    )


def _gain_lift(proof: Proof) -> None:
    proof.obtain(h_infinity.regular[0], X, Xc)
    facts = _lifted(proof)
    facts.append(
        proof.cite(
            general.gain_lift().at(
                **system_of(gain), **coordinates, Ds=Ds, Q=certificate, gamma=gain
            )
        )
    )
    _exhibit(proof, h_infinity, gain, facts)


def _gain_derivative(proof: Proof) -> None:
    proof.cite(danskin("gain", gain, K, H))


def _h2_bound(proof: Proof) -> None:
    proof.cite(mapping())
    proof.cite(general.h2_stability().at(**loop(controller)))
    proof.cite(general.h2_bound().at(**loop(controller), **coordinates))


def _h2_lift(proof: Proof) -> None:
    proof.obtain(h2.regular[0], X, Xc)
    proof.cite(general.inverse_gramian().at(F=Acl, B=Bcl, Q=certificate))
    facts = _lifted(proof)
    facts.append(proof.cite(general.h2_lift().at(**loop(), **coordinates, Q=certificate)))
    facts.append(proof.rewrite(equal(Dcl, 0), equal(Dcl, Ds)))
    _exhibit(proof, h2, Ccl * gramian * Ccl.T, facts)


def _h2_derivative(proof: Proof) -> None:
    proof.cite(general.h2_slope().at(**static, H=H))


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
    variables=[*shared, gamma],
    constraints=[pd(coupling), bounded_real(As, Bs, Cs, Ds, gamma)],
    convex_cost=gamma,
    to_policy=controller,
    always_feasible=False,
    hints={"bound": _gain_bound, "lift": _gain_lift, "gradient": _gain_derivative},
)

h2 = Problem(
    name="output-feedback-h2",
    given=[invertible(U)],
    policy=K,
    feasible=[hurwitz(Acl), equal(Dcl, 0)],
    regular=[exists([X, Xc], equal(certificate * gramian, eye(n + n)))],
    cost=tr(Ccl * gramian * Ccl.T),
    variables=[*shared, Z],
    constraints=[pd(coupling), *general.h2_bounds(coupling, As, Bs, Cs, Z), equal(Ds, 0)],
    convex_cost=tr(Z),
    to_policy=controller,
    gradient=general.h2_gradient(**static),
    always_feasible=False,
    hints={"bound": _h2_bound, "lift": _h2_lift, "gradient": _h2_derivative},
)
