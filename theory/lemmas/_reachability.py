"""Changes of state, Kalman's test and finite Gramians, and comparisons of Riccati solutions."""

from functools import partial

from theory import lemmas
from theory.language.blocks import diagonal
from theory.language.formulas import defined, equal, exists, forall, implies, invertible, pd, psd
from theory.language.operators import (
    controllable,
    expm,
    inv,
    observable,
    pinv,
    rank,
    spectral_radius,
    total,
    tr,
)
from theory.language.terms import Term, block, eye, matrix, natural
from theory.lemmas._library import A, B, C, D, F, I, K, L, P, Q, R, S, U, W, X, m, n, proved, t
from theory.lemmas._systems import X as Xn
from theory.lemmas._systems import by_hidden_rows, vanishes
from theory.lemmas.domains import TimeDomain, in_both_times
from theory.lemmas.steps import Known, added, at_most_zero, choose, congruence, in_general, inducted
from theory.proving.axioms import law
from theory.proving.proof import Fact, Proof, Using

T, Z, M = (matrix(name, n, n) for name in "TZM")
k, N = natural("k"), natural("N")
similar = invertible(T), equal(F * T, T * A), equal(U, T * B)


@proved(
    "controllable_similar",
    "a change of state keeps controllability",
    controllable(F, U),
    controllable(A, B),
    *similar,
)
def _(proof: Proof) -> Fact:
    def argue(inner: Proof, facts: list[Known]) -> Fact:
        zero = vanishes(inner, (A, B), Xn * T, M, [*facts, *similar[1:]])
        return inner.have(equal(Xn, 0), [zero, invertible(T)])

    return by_hidden_rows(proof, F, U, argue)


def _gains(time: TimeDomain, word: str, sign: int) -> None:
    can, stable, name = time.stabilisable, time.stable, time.stabilisable.__name__
    feedback = exists(K, stable(A + B * K if sign > 0 else A - B * K))
    injection = exists(U, stable(A + U * C if sign > 0 else A - U * C))

    @proved(
        f"exists_{word}_mul_of_{name}",
        "a stabilising feedback",
        feedback,
        can(A, B),
        roles="witness",
    )
    def _(proof: Proof) -> Fact:
        closed = proof.obtain(proof.cite(law(f"{name}_elim")), L)
        return proof.exhibit(feedback, -sign * L, using=[closed])

    @proved(
        f"exists_{word}_mul_of_{name}_dual",
        "a stabilising output injection",
        injection,
        can(A.T, C.T),
        roles="witness",
    )
    def _(proof: Proof) -> Fact:
        closed = proof.obtain(proof.cite(law(f"{name}_elim").at(A=A.T, B=C.T)), L)
        return proof.exhibit(injection, -sign * L.T, using=[closed])


@in_both_times
def _(time: TimeDomain) -> None:
    can, stable, name = time.stabilisable, time.stable, time.stabilisable.__name__

    @proved(
        f"{name}_similar", "a change of state keeps stabilisability", can(F, U), can(A, B), *similar
    )
    def _(proof: Proof) -> Fact:
        closed = proof.obtain(proof.cite(law(f"{name}_elim")), K)
        moved = getattr(lemmas, f"{stable.__name__}_similar").at(F=A - B * K, S=T)
        same = proof.have(equal(T * (A - B * K) * inv(T), F - U * (K * inv(T))), similar)
        loop = proof.rewrite(proof.cite(moved, [closed, invertible(T)]), same)
        return proof.cite(getattr(lemmas, f"{name}_of_gain").at(A=F, B=U, K=K * inv(T)), [loop])

    for word, sign in (("sub", -1), ("add", 1)):
        _gains(time, word, sign)

    @proved(
        f"{name}_of_full_input",
        "an invertible input matrix stabilises anything",
        can(A, S),
        invertible(S),
        roles="backward",
    )
    def _(proof: Proof) -> Fact:
        gain = inv(S) * (A + I / 2)
        return proof.cite(getattr(lemmas, f"{name}_of_gain").at(B=S, K=gain))


@proved(
    "controllable_of_expm",
    "a system is controllable if its sampled form is",
    controllable(A, B),
    controllable(expm(A), B),
    roles="forward",
)
def _(proof: Proof) -> Fact:
    def argue(inner: Proof, facts: list[Known]) -> Fact:
        kept = inner.cite(lemmas.expm_intertwine.at(A=M, X=Xn, D=A), facts)
        return vanishes(inner, (expm(A), B), Xn, expm(M), [kept, facts[1]])

    return by_hidden_rows(proof, A, B, argue)


@proved(
    "controllable_inv",
    "a controllable system run backwards",
    controllable(inv(A), B),
    controllable(A, B),
    invertible(A),
    roles="backward",
)
def _(proof: Proof) -> Fact:
    def argue(inner: Proof, facts: list[Known]) -> Fact:
        back = inner.have(equal(Xn, M * Xn * A), [facts[0], invertible(A)])
        same = inner.have(equal(rank(Xn * A), rank(Xn)), [invertible(A)])
        within = inner.have(equal(Xn * pinv(Xn * A) * (Xn * A), Xn), [back])
        spans = inner.cite(lemmas.pinv_mul_eq_of_rank.at(U=Xn, X=Xn * A), [within, same])
        kept = inner.have(equal(Xn * A, Xn * A * pinv(Xn) * Xn), [spans])
        return vanishes(inner, (A, B), Xn, Xn * A * pinv(Xn), [kept, facts[1]])

    proof.have(defined(inv(A)))
    return by_hidden_rows(proof, inv(A), B, argue)


def _placement(word: str, sign: int) -> None:
    placed = exists(K, spectral_radius(A + B * K if sign > 0 else A - B * K) < t)

    @proved(
        f"exists_spectral_radius_{word}_mul_lt",
        "feedback makes a controllable system as fast as one likes",
        placed,
        controllable(A, B),
        t > 0,
        roles="witness",
    )
    def _(proof: Proof) -> Fact:
        pair = proof.cite(lemmas.schur_stabilisable_of_controllable.at(A=A / t))
        closed = proof.obtain(proof.cite(law("schur_stabilisable_elim").at(A=A / t), [pair]), L)
        gain = -sign * t * L
        loop = A + B * gain if sign > 0 else A - B * gain
        small = proof.cite(lemmas.spectral_radius_lt.at(A=loop), [closed, t > 0])
        return proof.exhibit(placed, gain, using=[small])


_placement("sub", -1)
_placement("add", 1)


def gramian(count: Term | int) -> Term:
    return total(A**k * B * B.T * (A**k).T, k, count)


@proved(
    "controllable_of_pd_total",
    "a definite Gramian over a finite horizon",
    controllable(A, B),
    pd(gramian(N)),
    roles="forward",
)
def _(proof: Proof) -> Fact:
    def argue(inner: Proof, facts: list[Known]) -> Fact:
        j = natural("j")
        step = inner.suppose(claim := equal(Xn * gramian(j), 0))
        moved = step.cite(lemmas.pow_intertwine.at(A=M, X=Xn, D=A, k=j), facts)
        null = step.have(equal(Xn * A**j * B, 0), [moved, facts[1]])
        inner.have(claim.subs(j, 0), [])
        zero = inner.apply(inducted(inner, step, j, null), N)
        return inner.have(equal(Xn, 0), [zero, *proof.given])

    return by_hidden_rows(proof, A, B, argue)


@proved(
    "rank_lt_of_controllable",
    "one more step of a controllable system reaches further, until all is reached",
    rank(P) < rank(Q),
    controllable(A, B),
    psd(P),
    psd(Q - P),
    equal(Q, B * B.T + A * P * A.T),
    rank(Q) < n,
)
def _(proof: Proof) -> Fact:
    pair, low, order, recursion, deficient = proof.given
    denial = proof.suppose(~(rank(P) < rank(Q)))
    same = denial.have(
        equal(rank(P), rank(Q)), [*denial.given, denial.cite(lemmas.rank_mono, [low, order])]
    )
    within = denial.cite(lemmas.mul_pinv_mul_of_le, [low, order])
    spans = denial.cite(lemmas.mul_pinv_eq_of_rank.at(T=P, X=Q), [within, same])
    covered = denial.have(equal(Q, P * pinv(P) * Q), [spans])
    inner = denial.suppose(null := equal(Z * P, 0))
    wider = inner.have(equal(Z * Q, 0), [null, covered])
    squares = inner.have(equal(Z * B * (Z * B).T + Z * A * P * (Z * A).T, 0), [wider, recursion])
    inputs = inner.have(equal(Z * B, 0), [squares, low])
    states = inner.have(
        equal(Z * A * P, 0), [inner.have(equal(Z * A * P * (Z * A).T, 0), [squares, inputs]), low]
    )
    each = inner.conclude(
        inner.have(equal(Z * B, 0) & equal(Z * A * P, 0), [inputs, states]), forall=[Z]
    )
    definite = denial.cite(lemmas.pd_of_controllable, [each, low, pair])
    full = denial.cite(lemmas.rank_of_invertible.at(A=P), [definite])
    return denial.absurd([full, same, deficient])


@proved(
    "pd_total_of_controllable",
    "Kalman's test: a controllable system reaches every state in n steps",
    pd(gramian(N)),
    controllable(A, B),
    n <= N,
    roles="fact",
)
def _(proof: Proof) -> Fact:
    j, pair = natural("j"), controllable(A, B)
    now, later = gramian(j), gramian(j + 1)
    claim = implies(rank(now) < n, rank(now) >= j)
    proof.have(claim.subs(j, 0), [proof.cite(lemmas.rank_nonneg.at(X=gramian(0)), [])])
    step = proof.suppose(claim)
    facts = [
        step.have(formula, [])
        for formula in (psd(now), psd(later - now), equal(later, B * B.T + A * now * A.T))
    ]
    short = step.suppose(rank(later) < n)
    grows = short.cite(
        lemmas.rank_lt_of_controllable.at(P=now, Q=later), [pair, *facts, *short.given]
    )
    more = short.cite(lemmas.succ_le_rank_of_lt.at(X=now, W=later), [grows])
    before = short.apply(claim, using=[grows, *short.given])
    step.conclude(short.conclude(short.have(rank(later) >= j + 1, [more, before])), forall=[j])
    always, denial = proof.induction(forall(j, claim)), proof.suppose(rank(gramian(N)) < n)
    refuted = denial.absurd([denial.apply(always, N, using=denial.given), *denial.given, n <= N])
    full = at_most_zero(proof, refuted)
    facts = [
        proof.cite(lemmas.invertible_of_rank.at(A=gramian(N)), [full]),
        proof.have(psd(gramian(N)), []),
    ]
    return proof.cite(lemmas.pd_of_psd_of_invertible.at(P=gramian(N)), facts)


silent = forall(k, equal(C * A**k * X, 0))


@proved(
    "eq_zero_of_observable",
    "no state of an observable system is silent for ever",
    equal(X, 0),
    silent,
    observable(A, C),
    roles="forward",
)
def _(proof: Proof) -> Using:
    j = natural("j")
    dual = total(A.T**k * C.T * C.T.T * (A.T**k).T, k, j)
    step = proof.suppose(claim := equal(X.T * dual, 0))
    facts = [step.apply(silent, j), step.cite(lemmas.transpose_pow.at(k=j), [])]
    null = step.have(equal(X.T * A.T**j * C.T, 0), facts)
    proof.have(claim.subs(j, 0), [])
    late = proof.obtain(proof.cite(lemmas.archimedean.at(t=tr(I)), []), N)
    zero = proof.apply(inducted(proof, step, j, null), N)
    definite = lemmas.pd_total_of_controllable.at(A=A.T, B=C.T)
    return [zero, proof.cite(definite, [late, observable(A, C)])]


@in_both_times
def _(time: TimeDomain) -> None:
    solve, stable, can, lyapunov = time.riccati, time.stable, time.stabilisable, time.lyapunov
    name, X, decrease = solve.__name__, solve(A, B, Q, R), time.dual_decrease
    curvature = partial(time.curvature, B, R)

    def gain(P: Term) -> Term:
        return inv(curvature(P)) * B.T * P * (A if time.discrete else I)

    def optimal(proof: Proof) -> list[Fact]:
        """Name the optimal gain L: its loop is stable, and its Lyapunov equation is solved."""
        has_value = [defined(X)]
        facts = (
            proof.have(stable(A - B * gain(X)), has_value),
            proof.cite(getattr(lemmas, f"{name}_closed_loop"), has_value),
        )
        loop = A - B * L
        named = stable(loop) & equal(decrease(loop, X), Q + L.T * R * L)
        return choose(proof, L, named, gain(X), using=facts).parts

    dissipative = (
        block([[Q + A.T * P * A - P, A.T * P * B], [B.T * P * A, R + B.T * P * B]])
        if time.discrete
        else block([[Q + A.T * P + P * A, P * B], [B.T * P, R]])
    )

    @proved(
        f"le_{name}_of_lmi",
        "the stabilising solution is the largest that meets the dissipation inequality",
        psd(X - P),
        defined(X),
        psd(dissipative),
    )
    def _(proof: Proof) -> Fact:
        closed, solves = optimal(proof)
        along = block([[I], [-L]])
        bound = congruence(proof, psd(dissipative), along)
        source = decrease(A - B * L, X - P)
        falls = proof.rewrite(
            bound, proof.have(equal(along.T * dissipative * along, source), [solves])
        )
        rule = in_general(proof, [F, S], psd(S), stable(F), psd(decrease(F, S)))
        return proof.apply(rule, A - B * L, X - P, using=[closed, falls])

    other = solve(A, B, W, D)

    @proved(
        f"{name}_mono",
        "the stabilising solution grows with both weights",
        psd(other - X),
        defined(other),
        psd(X),
        pd(R),
        psd(W - Q),
        psd(D - R),
    )
    def _(proof: Proof) -> Fact:
        _, sign, weight, *orders = proof.given
        column = block([[gain(X), eye(m)]])
        definite = proof.have(pd(curvature(X)), [sign, weight])
        square = congruence(proof, definite, column, sign)
        own = dissipative.subs(P, X)
        same = proof.have(equal(column.T * curvature(X) * column, own), [sign, weight])
        more = proof.have(psd(diagonal(W - Q, D - R)), orders)
        both = added(proof, proof.rewrite(square, same), more)
        below = getattr(lemmas, f"le_{name}_of_lmi").at(Q=W, R=D, P=X)
        return proof.cite(below, [defined(other), sign, both])

    loop, weight = A - B * K, Q + K.T * R * K

    @proved(
        f"{stable.__name__}_of_detectable_cost",
        "a gain with a finite cost stabilises, if the cost sees every unstable mode",
        stable(loop),
        can(A.T, Q),
        psd(Q),
        pd(R),
        psd(P),
        equal(decrease(loop, P), weight),
    )
    def _(proof: Proof) -> Using:
        pair = proof.have(can(loop.T, weight), proof.given[:3])
        sign = proof.have(psd(weight), proof.given[1:3])
        same = proof.have(equal(weight, decrease(loop, P)), proof.given[-1:])
        facts = [proof.rewrite(fact, same) for fact in (pair, sign)]
        lemma = getattr(lemmas, f"{stable.__name__}_of_{can.__name__}").at(F=loop.T)
        return [proof.cite(lemma, [*facts, psd(P)])]

    solves = (
        equal(P, Q + A.T * P * (A - B * gain(P)))
        if time.discrete
        else equal(A.T * P + P * A - P * B * gain(P) + Q, 0)
    )

    @proved(
        f"{name}_eq_of_psd",
        "with a detectable cost, the only semidefinite solution is the stabilising one",
        equal(X, P),
        psd(P),
        psd(Q),
        pd(R),
        solves,
        can(A.T, Q),
        roles="backward",
    )
    def _(proof: Proof) -> Fact:
        own = equal(decrease(loop, P), weight).subs(K, gain(P))
        facts = [proof.have(own, proof.given[:4]), *proof.given[:3], proof.given[4]]
        closed = getattr(lemmas, f"{stable.__name__}_of_detectable_cost").at(K=gain(P))
        unique = getattr(lemmas, f"{name}_unique")
        return proof.cite(unique, [proof.cite(closed, facts), *proof.given[:4]])

    @proved(
        f"pd_{name}",
        "with an observable cost, the stabilising solution is definite",
        pd(X),
        defined(X),
        psd(Q),
        pd(R),
        controllable(A.T, Q),
        roles="backward",
    )
    def _(proof: Proof) -> Using:
        closed, solves = optimal(proof)
        dual, source = (A - B * L).T, Q + L.T * R * L
        pair = proof.have(controllable(dual, source), proof.given[1:])
        facts = [closed, pair, psd(Q), pd(R)]
        definite = getattr(lemmas, f"pd_{lyapunov.__name__}_of_controllable").at(F=dual, W=source)
        unique = getattr(lemmas, f"{lyapunov.__name__}_unique").at(F=dual, W=source, P=X)
        return [proof.cite(definite, facts), proof.cite(unique, [closed, solves])]
