"""The stabilising solutions of the algebraic Riccati equations."""

from functools import partial

from theory.language.formulas import equal, pd, psd, symmetric
from theory.lemmas._library import A, B, P, Q, R, corollary, lemma
from theory.lemmas.domains import TimeDomain, in_both_times
from theory.proving.axioms import axiom, law


@in_both_times
def _(time: TimeDomain) -> None:
    solve, can, gain = time.riccati, time.stabilisable, partial(time.greedy, A, B, R)
    name, X = solve.__name__, solve(A, B, Q, R)
    corollary(
        f"psd_{name}",
        f"the {time.name} Riccati equation has a stabilising solution",
        psd(X),
        psd(Q),
        pd(R),
        can(A, B),
        can(A.T, Q),
        roles="defines fact",
    )(lambda: [axiom("riccati", time.name)])

    F, K = A - B * gain(P), gain(P)
    solves = (
        equal(P, Q + A.T * P * F) if time.discrete else equal(A.T * P + P * A - P * B * K + Q, 0)
    )

    corollary(
        f"{name}_unique",
        f"the stabilising solution of the {time.name} Riccati equation is unique",
        equal(X, P),
        symmetric(P),
        symmetric(Q),
        symmetric(R),
        solves,
        time.stable(F),
        roles="defines backward:1",
    )(lambda: [law(f"{name}_intro").at(Y=P)])

    F, K = A - B * gain(X), gain(X)
    lemma(
        f"{name}_closed_loop",
        f"the {time.name} Riccati equation is the Lyapunov equation of its own gain",
        equal(time.dual_decrease(F, X), Q + K.T * R * K),
        equal(X, X),
    )
