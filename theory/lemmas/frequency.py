"""Lemmas on the L2 gain and the passivity index of ẋ = F x + B w, y = C x + D w."""

from __future__ import annotations

from functools import cache, partial

from theory.anatomy import name_of
from theory.language.formulas import equal, exists, hurwitz, nonneg, pd, positive, psd
from theory.language.operators import inv, l2_gain
from theory.language.terms import Formula, Term, block, dims, eye, matrix, scalar, zeros
from theory.lemmas.steps import matrix_of
from theory.proving.axioms import axiom
from theory.proving.proof import Proof
from theory.proving.verdict import Citation, Verdict

n, m, q, k = dims("n m q k")
F, B, C, P = matrix("F", n, n), matrix("B", n, m), matrix("C", q, n), matrix("P", n, n)
X, W, Omega = matrix("X", n, k), matrix("W", m, k), matrix("Omega", k, k)
gamma = scalar("gamma")


def bounded_real(FP: Term, B: Term, CP: Term, D: Term, level: Term) -> Formula:
    """The inequality of the bounded real lemma, given the products F P and C P."""
    rows = [[FP + FP.T, B, CP.T], [B.T, -eye(B.cols), D.T], [CP, D, -level * eye(D.rows)]]
    return psd(-block(rows))


def strictly_proper(FP: Term, B: Term, CP: Term, level: Term) -> Formula:
    """The same for D = 0, with the disturbance eliminated."""
    return psd(-block([[FP + FP.T + B * B.T, CP.T], [CP, -level * eye(CP.rows)]]))


def danskin(clause: str, value: Term, policy: Term, V: Term) -> Citation:
    """A clause of Danskin's theorem, for a gain or an index that depends on the policy."""
    system = system_of(value)
    names, outputs = ("FBGH", {}) if clause == "passivity" else ("FBCD", {"q": system["D"].rows})
    parts = {
        name: partial(part.subs, policy) for name, part in zip(names, system.values(), strict=True)
    }
    sizes = {"n": system["B"].rows, "m": system["B"].cols, **outputs}
    return axiom("danskin", clause).at(K=policy, V=V, **sizes, **parts)


def system_of(value: Term) -> dict[str, Term]:
    """The arguments of `l2_gain` or `passivity`, by their names in the axioms."""
    return dict(zip("FBCD", value.args, strict=True))


def _is_index(value: Term) -> bool:
    return name_of(value.node) == "passivity"


def stability(value: Term) -> Citation:
    """A gain or an index has a value only for a stable loop."""
    name = "positive-real" if _is_index(value) else "bounded-real"
    return axiom(name, "domain").at(**system_of(value))


def has_value(value: Term) -> Citation:
    """For a stable loop a gain is nonnegative, and an index is at most its ceiling."""
    clause = ("positive-real", "ceiling") if _is_index(value) else ("bounded-real", "nonneg")
    return axiom(*clause).at(**system_of(value))


@cache
def gain_at_most() -> Verdict:
    proof = Proof([hurwitz(F), pd(P), strictly_proper(F * P, B, C * P, gamma)])
    lemma = axiom("bounded-real", "sufficient").at(D=zeros(q, m))
    return proof.qed(proof.cite(lemma))


@cache
def gain_certificate() -> Verdict:
    proof = Proof([hurwitz(F), nonneg(gamma - l2_gain(F, B, C)), positive(gamma)])
    found = proof.obtain(proof.cite(axiom("bounded-real", "necessary").at(D=zeros(q, m))), P)
    goal = exists(P, pd(P) & strictly_proper(F * P, B, C * P, gamma))
    return proof.qed(proof.exhibit(goal, P, using=[found]))


@cache
def static_gain() -> Verdict:
    """The L2 gain bounds the response X to constant inputs W."""
    bounded = [hurwitz(F), nonneg(gamma - l2_gain(F, B, C)), positive(gamma)]
    proof = Proof([*bounded, rest := equal(F * X + B * W, 0)])
    found = proof.obtain(proof.cite(gain_certificate(), bounded), P)
    Y, costate = C * X, inv(P) * X
    probe, lmi = block([[gamma * costate], [Y]]), matrix_of(found.parts[1])
    along = proof.have(psd(probe.T * lmi * probe), [found])
    square = proof.have(psd((B.T * costate - W).T * (B.T * costate - W)), [pd(P)])
    slack = gamma * W.T * W - Y.T * Y
    return proof.qed(proof.have(psd(slack), [along, square, rest, pd(P), positive(gamma)]))


@cache
def no_free_oscillation() -> Verdict:
    """A stable system sustains no sinusoid without an input."""
    proof = Proof([hurwitz(F), equal(Omega.T, -Omega), equal(F * X, X * Omega)])
    return proof.qed(proof.have(equal(X, 0), [proof.have(equal(X * X.T, 0))]))
