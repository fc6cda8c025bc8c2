"""The convex program of an L2 gain, from the bounded real lemma, with the steps that justify it."""

from __future__ import annotations

from typing import Any

from theory.anatomy import subject
from theory.calculus.working import Stage, Working
from theory.declaring.linearising import Change
from theory.kernel.substitution import fresh
from theory.language.blocks import diagonal
from theory.language.formulas import all_of, equal, exists, pd, positive, psd
from theory.language.operators import inv
from theory.language.terms import Formula, Term, eye, matrix
from theory.lemmas import frequency
from theory.proving.axioms import axiom
from theory.proving.proof import Proof


def program(gain: Term, change: Change, level: Term) -> dict[str, Any]:
    """The fields of a `Problem`. On the left, the lemma's matrix is the inverse of the variable."""
    K, P, L, is_left = change.policy, change.P, change.L, change.is_left
    F, B, C, D = frequency.system_of(gain).values()

    def inequality(P: Term, each: Any = lambda value: value) -> Formula:
        parts = (P * F, P * B, C) if is_left else (F * P, B, C * P)
        flow, inputs, outputs, direct = map(each, (*parts, D))
        return frequency.bounded_real(flow, inputs, outputs, direct, level)

    def scaled(formula: Formula, by: Term) -> Formula:
        """The congruence that moves the Lyapunov matrix from one side of F to the other."""
        T = diagonal(by, eye(B.cols), eye(C.rows))
        return psd(T.T * Term(subject(formula.node)) * T)

    def room(level: Term) -> Formula:
        return positive(level) if D.node.op == "zeros" else pd(level * eye(C.rows) - D * D.T)

    lmi = inequality(P, change.linear)
    constraints = [pd(P), lmi]

    def bound(proof: Proof) -> None:
        there = gain.subs(K, change.to_policy)
        stable = proof.cite(frequency.stability(there))
        moved = proof.have(scaled(lmi, inv(P)), [pd(P), lmi]) if is_left else proof.recall(lmi)
        lemma = axiom("bounded-real", "sufficient")
        proof.cite(
            lemma.at(**frequency.system_of(there), P=inv(P) if is_left else P, gamma=level),
            [stable, moved, *proof.given],
        )

    def lift(proof: Proof) -> None:
        """No formula gives the lift: the lemma says only that there is one."""
        lemma = axiom("bounded-real", "necessary").at(F=F, B=B, C=C, D=D, gamma=gain)
        found = proof.obtain(proof.cite(lemma), P)
        own = inv(P) if is_left else P
        if is_left:
            proof.have(scaled(found.parts[1].formula, own), [found])
        exact = all_of(*constraints, equal(change.to_policy, K), equal(level, gain))
        proof.exhibit(exists([L, P, level], exact), change.product(own), own, gain)

    def derivative(proof: Proof) -> None:
        step = Term(fresh(matrix("H", *K.shape).node, gain.node))
        proof.cite(frequency.danskin("gain", gain, K, step))

    steps = [
        Stage("Bound the gain, by the bounded real lemma", (gain <= level, pd(P), inequality(P))),
        change.stage,
        Stage(f"Collect the convex program, which minimises {level}", tuple(constraints)),
    ]
    return {
        "variables": [L, P, level],
        "constraints": constraints,
        "convex_cost": level,
        "regular": [room(gain)],
        "always_feasible": False,
        "hints": {"bound": bound, "lift": lift, "gradient": derivative},
        "derivation": Working(*steps),
    }
