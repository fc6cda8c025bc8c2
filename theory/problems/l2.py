"""The L2 gain of ẋ = A x + B u + Bw w, y = C x + D u, and the paper's program (18), repaired."""

from __future__ import annotations

from typing import TYPE_CHECKING

from theory.declaring.problem import Problem
from theory.language.formulas import all_of, equal, exists, hurwitz, pd, positive, psd
from theory.language.operators import inv, l2_gain
from theory.language.terms import block, dims, eye, matrix, scalar
from theory.problems.lqr import A, B, K, L, P, n, p

if TYPE_CHECKING:  # the numerics need neither proofs nor lemmas, which load the whole search
    from theory.proving.proof import Proof

m, q = dims("m q")
Bw, C, D = matrix("Bw", n, m), matrix("C", q, n), matrix("D", q, p)
gamma = scalar("gamma")

F = A + B * K
gain = l2_gain(F, Bw, C + D * K)
drift, output = A * P + P * A.T + B * L + L.T * B.T + Bw * Bw.T, C * P + D * L
lmi = block([[drift, output.T], [output, -gamma * eye(q)]])
constraints = [pd(P), positive(gamma), psd(-lmi)]


def _bound(proof: Proof) -> None:
    from theory.lemmas import frequency

    image = L * inv(P)
    proof.cite(frequency.stability(gain.subs(K, image)))
    proof.cite(frequency.gain_at_most().at(F=A + B * image, B=Bw, C=C + D * image))


def _lift(proof: Proof) -> None:
    """No formula gives the lift: the bounded real lemma says only that one exists."""
    from theory.lemmas import frequency

    lemma = frequency.gain_certificate().at(F=F, B=Bw, C=C + D * K, gamma=gain)
    proof.obtain(proof.cite(lemma), P)
    exact = all_of(*constraints, equal(L * inv(P), K), equal(gamma, gain))
    proof.exhibit(exists([L, P, gamma], exact), K * P, P, gain)


def _derivative(proof: Proof) -> None:
    from theory.lemmas import frequency

    proof.cite(frequency.danskin("gain", gain, K, matrix("H", p, n)))


# Stability is asked of the policy alone. The points whose loop is Hurwitz are not a convex set.
problem = Problem(
    name="l2",
    given=[],
    policy=K,
    feasible=[hurwitz(F)],
    regular=[positive(gain)],
    cost=gain,
    variables=[L, P, gamma],
    constraints=constraints,
    convex_cost=gamma,
    to_policy=L * inv(P),
    always_feasible=False,
    hints={"bound": _bound, "lift": _lift, "gradient": _derivative},
)
