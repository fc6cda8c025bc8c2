"""Lemmas on a closed loop (F, B, C, D) seen through a change of coordinates.

The convex variables of output feedback are T F S, T B and C S, where T S is a certificate in
the new coordinates. Nothing here depends on the blocks of these matrices.
"""

from __future__ import annotations

from functools import cache

from theory.language.formulas import all_of, defined, equal, hurwitz, invertible, nonneg, pd, psd
from theory.language.operators import derivative, inv, lyap, tr
from theory.language.terms import Formula, Term, block, dims, eye, matrix
from theory.lemmas.frequency import B, C, F, P, bounded_real, gamma, m, n, q
from theory.lemmas.steps import matrix_of
from theory.proving.axioms import axiom
from theory.proving.proof import Proof
from theory.proving.verdict import Verdict

D, Z = matrix("D", q, m), matrix("Z", q, q)
S, T, Q, Xs = (matrix(name, n, n) for name in ("S", "T", "Q", "Xs"))
As, Bs, Cs, Ds = matrix("As", n, n), matrix("Bs", n, m), matrix("Cs", q, n), matrix("Ds", q, m)
gramian = lyap(F, B * B.T)
changed = [
    equal(T * S, Xs),
    equal(T * F * S, As),
    equal(T * B, Bs),
    equal(C * S, Cs),
    equal(D, Ds),
]


def h2_bounds(X: Term, A: Term, B: Term, C: Term, Z: Term, level: Term | int = 1) -> list[Formula]:
    """X bounds the Gramian over `level`, and Z the output covariance that X gives."""
    noise = eye(B.cols) if level == 1 else level * eye(B.cols)
    return [psd(-block([[A + A.T, B], [B.T, -noise]])), psd(block([[X, C.T], [C, Z]]))]


@cache
def gain_bound() -> Verdict:
    lmi = bounded_real(As, Bs, Cs, Ds, gamma)
    proof = Proof([hurwitz(F), invertible(T), pd(Xs), *changed, lmi])
    certificate = S * inv(T).T
    definite = proof.have(pd(certificate), [invertible(T), pd(Xs), changed[0]])
    back = block([[inv(T), 0, 0], [0, eye(m), 0], [0, 0, eye(q)]])
    moved = proof.have(psd(back * matrix_of(lmi) * back.T), [lmi, invertible(T)])
    lemma = axiom("bounded-real", "sufficient").at(P=certificate)
    return proof.qed(proof.cite(lemma, [hurwitz(F), definite, moved, *changed, invertible(T)]))


def norm_bound(A: Term, B: Term, C: Term, D: Term, level: Term) -> Formula:
    """The inequality of the bounded real lemma for a norm, not its square."""
    noise, output = level * eye(B.cols), level * eye(C.rows)
    return psd(-block([[A + A.T, B, C.T], [B.T, -noise, D.T], [C, D, -output]]))


@cache
def scaled_gain_bound() -> Verdict:
    lmi = norm_bound(As, Bs, Cs, Ds, gamma)
    proof = Proof([hurwitz(F), invertible(T), pd(Xs), pd(gamma), *changed, lmi])
    change = block([[eye(n), 0, 0], [0, eye(m) / gamma, 0], [0, 0, eye(q)]])
    proof.have(psd(gamma * (change * matrix_of(lmi) * change)), [lmi, pd(gamma)])
    scaled = {x: gamma * x for x in (S, Xs, As, Cs, gamma)}
    return proof.qed(proof.cite(gain_bound().at(scaled)))


@cache
def gain_lift() -> Verdict:
    """A certificate Q of the closed loop meets the inequality in the coordinates Q S = Tᵀ."""
    lmi = bounded_real(Q * F, Q * B, C, D, gamma)
    proof = Proof([pd(Q), equal(Q * S, T.T), *changed, lmi])
    change = block([[S, 0, 0], [0, eye(m), 0], [0, 0, eye(q)]])
    return proof.qed(proof.have(bounded_real(As, Bs, Cs, Ds, gamma), hints=change))


@cache
def h2_stability() -> Verdict:
    return Proof([defined(tr(C * gramian * C.T))]).qed(hurwitz(F))


@cache
def h2_bound() -> Verdict:
    proof = Proof([hurwitz(F), invertible(T), pd(Xs), *changed[:4], *h2_bounds(Xs, As, Bs, Cs, Z)])
    scaled = proof.cite(scaled_h2_bound().at(gamma=1))
    return proof.qed(proof.have(nonneg(tr(Z) - tr(C * gramian * C.T)), [scaled]))


@cache
def scaled_h2_bound() -> Verdict:
    decay, output = h2_bounds(Xs, As, Bs, Cs, Z, gamma)
    proof = Proof([hurwitz(F), invertible(T), pd(Xs), pd(gamma), *changed[:4], decay, output])
    certificate, facts = S * inv(T).T, [invertible(T), pd(Xs), *changed[:4]]
    probe = block([[gamma * inv(T).T], [B.T]])
    along = proof.have(psd(probe.T * matrix_of(decay) * probe), [decay, invertible(T)])
    flow = proof.have(
        psd(-gamma * (F * certificate + certificate * F.T) - B * B.T), [along, pd(gamma), *facts]
    )
    symmetric = proof.have(equal(certificate.T, certificate), facts)
    above = proof.cite(_above_gramian().at(P=gamma * certificate), [hurwitz(F), flow, symmetric])
    probe = block([[-inv(T).T * C.T], [eye(q)]])
    along = proof.have(psd(probe.T * matrix_of(output) * probe), [output, invertible(T)])
    covariance = proof.have(psd(Z - C * certificate * C.T), [along, *facts])
    goal = nonneg(gamma * tr(Z) - tr(C * gramian * C.T))
    return proof.qed(proof.have(goal, [above, covariance, pd(gamma)]))


@cache
def h2_norm_bound() -> Verdict:
    proof = Proof([*scaled_h2_bound().given, small := nonneg(gamma - tr(Z))])
    goal = nonneg(gamma**2 - tr(C * gramian * C.T))
    return proof.qed(proof.have(goal, [proof.cite(scaled_h2_bound()), small, pd(gamma)]))


@cache
def _above_gramian() -> Verdict:
    proof = Proof([hurwitz(F), equal(P.T, P), psd(-F * P - P * F.T - B * B.T)])
    return proof.qed(proof.have(psd(P - gramian)))


@cache
def inverse_gramian() -> Verdict:
    proof = Proof([inverse := equal(Q * gramian, eye(n))])
    regular = proof.have(invertible(gramian), [inverse])
    return proof.qed(proof.have(pd(Q), [inverse, proof.have(pd(gramian), [regular])]))


@cache
def h2_lift() -> Verdict:
    """The inverse Q of the Gramian meets both inequalities in the coordinates Q S = Tᵀ."""
    proof = Proof([pd(Q), equal(Q * gramian, eye(n)), equal(Q * S, T.T), *changed[:4]])
    bounds = h2_bounds(Xs, As, Bs, Cs, C * gramian * C.T)
    decay = proof.have(bounds[0], hints=block([[Bs.T, -eye(m)]]))
    output = proof.have(bounds[1], hints=block([[S, gramian * C.T]]))
    return proof.qed(all_of(decay.formula, output.formula))


@cache
def definite_coordinates() -> Verdict:
    proof = Proof([pd(Q), invertible(T), equal(Q * S, T.T), changed[0]])
    return proof.qed(proof.have(pd(Xs)))


def _equation() -> tuple[Term, Term, Term, Term]:
    p, r = dims("p r")
    return matrix("left", p, p), matrix("K", p, r), matrix("right", r, r), matrix("core", p, r)


@cache
def solves() -> Verdict:
    left, K, right, core = _equation()
    goal = equal(left * K * right, core).subs(K, inv(left) * core * inv(right))
    return Proof([invertible(left), invertible(right)]).qed(goal)


@cache
def only_solution() -> Verdict:
    left, K, right, core = _equation()
    proof = Proof([invertible(left), invertible(right), equal(left * K * right, core)])
    return proof.qed(equal(inv(left) * core * inv(right), K))


def closed_loop(
    F: Term, B: Term, C: Term, Bu: Term, Du: Term, Cy: Term, Dy: Term, K: Term
) -> tuple[Term, Term, Term]:
    """ẋ = F x + B w + Bu u and z = C x + Du u, under u = K (Cy x + Dy w)."""
    return F + Bu * K * Cy, B + Bu * K * Dy, C + Du * K * Cy


def h2_gradient(**static: Term) -> Term:
    Fk, Bk, Ck = closed_loop(**static)
    Bu, Du, Cy, Dy = (static[name] for name in ("Bu", "Du", "Cy", "Dy"))
    reach, seen = lyap(Fk, Bk * Bk.T), lyap(Fk.T, Ck.T * Ck)
    return ((Bu.T * seen + Du.T * Ck) * reach * Cy.T + Bu.T * seen * Bk * Dy.T) * 2


@cache
def h2_slope() -> Verdict:
    p, r = dims("p r")
    shapes = {"Bu": (n, p), "Du": (q, p), "Cy": (r, n), "Dy": (r, m), "K": (p, r)}
    static = {"F": F, "B": B, "C": C} | {x: matrix(x, *shape) for x, shape in shapes.items()}
    (Fk, Bk, Ck), H = closed_loop(**static), matrix("H", p, r)
    proof = Proof([hurwitz(Fk)])
    slope = derivative(tr(Ck * lyap(Fk, Bk * Bk.T) * Ck.T), static["K"], H)
    return proof.qed(proof.have(equal(slope, tr(h2_gradient(**static).T * H))))
