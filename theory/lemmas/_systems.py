"""Controllability and stabilisability. Observability and detectability are these, transposed."""

from collections.abc import Callable

from theory import lemmas
from theory.language.formulas import (
    equal,
    exists,
    forall,
    hurwitz,
    implies,
    invertible,
    pd,
    positive,
    psd,
    schur_stable,
    symmetric,
)
from theory.language.operators import (
    controllable,
    dlyap,
    inv,
    lyap,
    schur_stabilisable,
    stabilisable,
)
from theory.language.terms import Term, dims, eye, matrix
from theory.lemmas._library import A, B, F, I, K, P, S, W, m, n, proved, s, t
from theory.lemmas.domains import TimeDomain, in_both_times
from theory.lemmas.steps import Known, added, choose, matrix_of
from theory.proving.axioms import law
from theory.proving.proof import Fact, Proof, Using

(q,) = dims("q")
U, X, M, Z = matrix("U", n, q), matrix("X", n, n), matrix("M", n, n), matrix("Z", n, n)
Y, N = matrix("Y", q, n), matrix("N", q, q)


def vanishes(
    proof: Proof, pair: tuple[Term, Term], rows: Term, shift: Term, using: list[Known]
) -> Fact:
    """Rows that A keeps among themselves, and that annihilate B, are zero."""
    meaning = proof.cite(law("controllable_elim").at(A=pair[0], B=pair[1]))
    return proof.apply(meaning, rows, shift, using=using)


def by_hidden_rows(
    proof: Proof, A: Term, B: Term, argue: Callable[[Proof, list[Known]], Fact]
) -> Fact:
    hidden = equal(X * A, M * X), equal(X * B, 0)
    inner = proof.suppose(*hidden)
    zero = inner.have(equal(X, 0), [argue(inner, [*hidden])])
    return proof.cite(law("controllable_intro").at(A=A, B=B), [inner.conclude(zero, forall=[X, M])])


hidden = equal(Y * A, N * Y), equal(Y * B, 0)


@proved(
    "eq_zero_of_controllable",
    "the Popov-Belevitch-Hautus test, for any number of rows",
    equal(Y, 0),
    controllable(A, B),
    *hidden,
)
def _(proof: Proof) -> Fact:
    G = matrix("G", n, q)
    inner = proof.suppose(equal(Z * (Y.T * Y), 0))
    covers = inner.conclude(inner.have(equal(Z * Y.T, 0), [equal(Z * (Y.T * Y), 0)]), forall=[Z])
    factor = proof.obtain(
        proof.cite(lemmas.exists_eq_mul_of_kernel.at(W=Y.T * Y, B=Y.T), [covers]), G
    )
    kept = proof.have(equal(Y.T * Y * A, Y.T * N * G.T * (Y.T * Y)), [factor, hidden[0]])
    return vanishes(proof, (A, B), Y.T * Y, Y.T * N * G.T, [kept, hidden[1]])


@proved(
    "controllable_of_invertible",
    "an invertible input matrix",
    controllable(A, S),
    invertible(S),
    roles="backward",
)
def _(proof: Proof) -> Fact:
    return by_hidden_rows(
        proof, A, S, lambda inner, facts: inner.have(equal(X, 0), [facts[1], invertible(S)])
    )


@proved(
    "controllable_smul_add",
    "scaling and shifting the dynamics",
    controllable(t * A + s * I, B),
    controllable(A, B),
    invertible(t),
)
def _(proof: Proof) -> Fact:
    def argue(inner: Proof, facts: list[Known]) -> Fact:
        return vanishes(inner, (A, B), X, (M - s * I) / t, [*facts, invertible(t)])

    return by_hidden_rows(proof, t * A + s * I, B, argue)


# The range of U holds those of B and of F − A.
covers = forall(Z, implies(equal(Z * U, 0), equal(Z * B, 0) & equal(Z * F, Z * A)))


@proved(
    "controllable_of_range",
    "feedback, and more inputs, keep controllability",
    controllable(F, U),
    controllable(A, B),
    covers,
)
def _(proof: Proof) -> Fact:
    def argue(inner: Proof, facts: list[Known]) -> Fact:
        return vanishes(inner, (A, B), X, M, [inner.apply(covers, X, using=facts), *facts])

    return by_hidden_rows(proof, F, U, argue)


reaches = forall(Z, implies(equal(Z * P, 0), equal(Z * B, 0) & equal(Z * A * P, 0)))


@proved(
    "pd_of_controllable",
    "an invariant range that holds the inputs is everything",
    pd(P),
    psd(P),
    controllable(A, B),
    reaches,
)
def _(proof: Proof) -> Using:
    found = proof.obtain(proof.cite(lemmas.exists_kernel_projection), Z)
    facts = proof.apply(reaches, Z, using=[found, psd(P)])
    factor = proof.have(equal(P * inv(P + Z), I - Z), [found, psd(P)])
    kept = proof.have(
        equal(Z * A, Z * A * Z), [proof.have(equal(Z * A * (P * inv(P + Z)), 0), [facts]), factor]
    )
    return [vanishes(proof, (A, B), Z, Z * A, [kept, facts.parts[0]]), found.parts[3]]


@in_both_times
def _(time: TimeDomain) -> None:
    stable, solve, can, decrease = time.stable, time.lyapunov, time.stabilisable, time.decrease
    kind, solution, ability = stable.__name__, solve.__name__, can.__name__

    def gain(proof: Proof, A: Term, B: Term, K: Term) -> Fact:
        return proof.obtain(proof.cite(law(f"{ability}_elim").at(A=A, B=B)), K)

    @proved(
        f"{ability}_of_gain",
        f"a stabilising gain, in {time.name} time",
        can(A, B),
        stable(A - B * K),
        roles="backward",
    )
    def _(proof: Proof) -> Fact:
        some = proof.exhibit(exists(K, stable(A - B * K)), K)
        return proof.cite(law(f"{ability}_intro"), [some])

    def by_gain(proof: Proof, A: Term, B: Term, K: Term, using: list[Known]) -> Fact:
        return proof.cite(getattr(lemmas, f"{ability}_of_gain").at(A=A, B=B, K=K), using)

    @proved(
        f"{ability}_of_range",
        f"feedback, and more inputs, keep {time.name} stabilisability",
        can(F, U),
        can(A, B),
        covers,
    )
    def _(proof: Proof) -> Fact:
        G, H, factors = matrix("G", q, m), matrix("H", q, n), []
        for target, factor in ((B, G), (F - A, H)):
            inner = proof.suppose(equal(Z * U, 0))
            each = inner.conclude(
                inner.have(equal(Z * target, 0), [inner.apply(covers, Z)]), forall=[Z]
            )
            lemma = lemmas.exists_eq_mul_of_kernel.at(W=U, B=target)
            factors.append(proof.obtain(proof.cite(lemma, [each]), factor))
        return by_gain(proof, F, U, H + G * K, [gain(proof, A, B, K), *factors])

    @proved(
        f"pd_{solution}_of_controllable",
        f"the {time.name} Gramian of a controllable pair",
        pd(solve(F, W)),
        stable(F),
        psd(W),
        controllable(F, W),
    )
    def _(proof: Proof) -> Fact:
        gramian = solve(F, W)
        inner = proof.suppose(null := equal(Z * gramian, 0))
        signs = null, stable(F), psd(W), proof.have(psd(gramian), [stable(F), psd(W)])
        source = inner.have(equal(Z * W, 0), signs)
        each = inner.conclude(
            inner.have(equal(Z * W, 0) & equal(Z * F * gramian, 0), [source, *signs]), forall=[Z]
        )
        return proof.cite(
            lemmas.pd_of_controllable.at(P=gramian, A=F, B=W), [each, signs[3], controllable(F, W)]
        )

    @proved(
        f"eq_zero_of_{kind}_of_lossless",
        f"no part of a {time.name} stable system conserves energy",
        equal(X, 0),
        stable(F),
        equal(X * F, M * X),
        pd(P),
        equal(decrease(M, P), 0),
    )
    def _(proof: Proof) -> Fact:
        conserved: list[Known] = [pd(P), equal(decrease(M, P), 0)]
        if time.discrete:
            undone = proof.have(equal(M * (P * M.T * inv(P)), I), conserved)
            conserved.append(
                proof.cite(lemmas.mul_eq_one_comm.at(A=M, E=P * M.T * inv(P)), [undone])
            )
        dual = proof.have(equal(decrease(M.T, inv(P)), 0), conserved)
        energy = X.T * inv(P) * X
        solves = proof.have(equal(decrease(F.T, energy), 0), [dual, equal(X * F, M * X)])
        return proof.have(equal(X, 0), [proof.have(equal(energy, 0), [solves, stable(F)]), pd(P)])

    @proved(
        f"controllable_of_pd_{solution}",
        f"a definite {time.name} Gramian",
        controllable(F, B),
        stable(F),
        pd(P),
        equal(decrease(F, P), B * B.T),
        roles="backward",
    )
    def _(proof: Proof) -> Fact:
        def argue(inner: Proof, facts: list[Known]) -> Fact:
            part = X * P * X.T
            found = inner.obtain(inner.cite(lemmas.exists_kernel_projection.at(P=part), [pd(P)]), Z)
            apart = inner.have(equal(Z * X, 0), [*found.parts[:3], pd(P)])
            shift = M * (I - Z) + Z if time.discrete else M * (I - Z)
            own = inner.have(
                equal(X * (decrease(F, P) - B * B.T) * X.T, 0), [equal(decrease(F, P), B * B.T)]
            )
            lossless = inner.have(equal(decrease(M, part), 0), [own, *facts])
            whole = inner.have(
                equal(decrease(shift, part + Z), 0), [lossless, apart, *found.parts[:2]]
            )
            lemma = getattr(lemmas, f"eq_zero_of_{kind}_of_lossless").at(M=shift, P=part + Z)
            return inner.cite(lemma, [whole, found.parts[3], apart, facts[0], stable(F)])

        return by_hidden_rows(proof, F, B, argue)

    grows = psd(N.T * N - eye(q)) if time.discrete else psd(N + N.T)

    @proved(
        f"eq_zero_of_{ability}",
        f"the Popov-Belevitch-Hautus test for {time.name} stabilisability",
        equal(Y, 0),
        can(A, B),
        *hidden,
        grows,
    )
    def _(proof: Proof) -> Fact:
        closed, loop = gain(proof, A, B, K), A - B * K
        kept = proof.have(equal(Y * loop, N * Y), [*hidden])
        rising = proof.have(psd(-decrease(loop.T, Y.T * Y)), [kept, grows])
        return proof.have(equal(Y, 0), [proof.have(psd(-(Y.T * Y)), [rising, closed])])

    room = exists(P, pd(P) & pd(W + decrease(A, P)))

    @proved(
        f"exists_lmi_of_{ability}",
        f"a {time.name} stabilisable pair meets a Lyapunov inequality",
        room,
        can(A, W),
        psd(W),
        roles="backward",
    )
    def _(proof: Proof) -> Fact:
        G = matrix("G", n, n)
        closed = gain(proof, A, W, G)
        S = solve(A - W * G, I)
        cross = -(G * S * (A - W * G / 2).T) if time.discrete else -(G * S)
        size, whole = proof.obtain(
            proof.cite(lemmas.exists_pd_of_cross_term.at(P=I, L=cross), [closed, psd(W)]), s
        ).parts
        scaled = proof.cite(law("pd_scale").at(t=1 / s, P=matrix_of(whole)), [size, whole])
        parts = [
            proof.have(pd(S / s), [closed, size]),
            proof.have(pd(W + decrease(A, S / s)), [scaled, closed, symmetric(W)]),
        ]
        return proof.exhibit(room, S / s, using=parts)

    @proved(
        f"{ability}_of_lmi",
        f"a {time.name} Lyapunov inequality gives a stabilising gain",
        can(A, B),
        pd(P),
        pd(B * B.T + decrease(A, P)),
        roles="backward",
    )
    def _(proof: Proof) -> Fact:
        if not time.discrete:
            return by_gain(
                proof, A, B, B.T * inv(P), [proof.have(hurwitz(A - B * (B.T * inv(P))), hints=[P])]
            )
        total = P + B * B.T
        factor, definite = inv(total) * P, proof.have(pd(total))
        strict = proof.cite(lemmas.pd_congruence.at(P=B * B.T + decrease(A, P), S=factor))
        gap = proof.have(P >> P * inv(total) * P, [pd(P), definite])
        both = added(proof, strict, gap)
        falls = proof.have(pd(decrease(P * inv(total) * A, P)), [both, pd(P), definite])
        closed = proof.have(stable(P * inv(total) * A), [falls, pd(P)], hints=[P])
        return by_gain(proof, A, B, B.T * inv(total) * A, [closed])

    @proved(
        f"{kind}_of_{ability}",
        f"Lyapunov's theorem in {time.name} time, with a semidefinite decrease",
        stable(F),
        psd(P),
        psd(decrease(F, P)),
        can(F, decrease(F, P)),
    )
    def _(proof: Proof) -> Fact:
        found = proof.obtain(
            proof.cite(getattr(lemmas, f"exists_lmi_of_{ability}").at(A=F, W=decrease(F, P))), S
        )
        facts = [
            proof.have(pd(S + P), [found.parts[0], psd(P)]),
            proof.have(pd(decrease(F, S + P)), [found.parts[1]]),
        ]
        return proof.cite(getattr(lemmas, f"{kind}_of_lyapunov").at(P=S + P), facts)


@proved(
    "stabilisable_of_controllable",
    "a controllable pair is stabilisable, by Bass's gain",
    stabilisable(A, B),
    controllable(A, B),
    roles="backward",
)
def _(proof: Proof) -> Fact:
    loop = -A - s * I
    size, damped = proof.obtain(proof.have(exists(s, positive(s) & hurwitz(loop)), []), s).parts
    pair = proof.have(controllable(loop, B * B.T), [controllable(A, B)])
    gramian = proof.cite(lemmas.pd_lyap_of_controllable.at(F=loop, W=B * B.T), [damped, pair])
    return proof.cite(lemmas.stabilisable_of_lmi.at(P=lyap(loop, B * B.T)), [gramian, damped, size])


reversed_stein = equal(A * P * A.T, s * P + B * B.T)


@proved(
    "pd_of_controllable_reversed",
    "the Gramian of a discrete system run backwards",
    pd(P),
    psd(P),
    reversed_stein,
    positive(s),
    controllable(A, B),
    invertible(A),
)
def _(proof: Proof) -> Fact:
    """The range of A P Aᵀ holds that of P. The two have one rank, so they have one range."""
    found = proof.obtain(proof.cite(lemmas.exists_kernel_projection), Z)
    Y = Z * inv(A)
    null = proof.have(equal(Y * (A * P * A.T) * Y.T, 0), [found, psd(P), invertible(A)])
    total = proof.have(equal(s * Y * P * Y.T + Y * B * B.T * Y.T, 0), [null, reversed_stein])
    inner = proof.suppose(squares := equal(s * X * P * X.T + X * B * B.T * X.T, 0))
    inputs = inner.have(equal(X * B, 0), [squares, psd(P), positive(s)])
    states = inner.have(equal(X * P * X.T, 0), [squares, inputs, positive(s)])
    each = inner.have(equal(X * P, 0) & equal(X * B, 0), [states, inputs, psd(P)])
    apart = proof.apply(inner.conclude(each, forall=[X]), Y, using=[total])
    factor = proof.have(equal(P * inv(P + Z), I - Z), [found, psd(P)])
    kept = proof.have(
        equal(Y * Z, Y), [proof.have(equal(Y * (P * inv(P + Z)), 0), [apart]), factor]
    )
    forth, back = Z * A + I - Z, Y + I - Z
    algebra: list[Known] = [kept, *found.parts[:2], invertible(A)]
    undone = proof.have(equal(back * forth, I), algebra)
    other_way = proof.cite(lemmas.mul_eq_one_comm.at(A=back, E=forth), [undone])
    turned = proof.have(equal(Z * (forth * back) * Z, Z * I * Z), [other_way])
    zero = vanishes(
        proof, (A, B), Y, Z * A, [proof.have(equal(Y * A, Z * A * Y), [turned, *algebra]), apart]
    )
    return proof.have(pd(P), [proof.have(equal(Z, 0), [zero, invertible(A)]), found.parts[3]])


@proved(
    "schur_stabilisable_of_invertible",
    "Bass's gain in discrete time",
    schur_stabilisable(A, B),
    controllable(A, B),
    invertible(A),
)
def _(proof: Proof) -> Fact:
    loop, source = s * inv(A), inv(A) * B * B.T * inv(A).T
    small = exists(s, positive(s) & positive(1 - s) & schur_stable(loop))
    *sizes, damped = proof.obtain(proof.have(small, [invertible(A)]), s).parts
    gramian = dlyap(loop, source)
    sign = proof.have(psd(gramian), [damped, invertible(A)])
    solves = proof.have(
        equal(A * gramian * A.T, s * s * gramian + B * B.T), [damped, invertible(A)]
    )
    named = choose(
        proof, P, psd(P) & equal(A * P * A.T, s * s * P + B * B.T), gramian, using=[sign, solves]
    )
    definite = proof.cite(
        lemmas.pd_of_controllable_reversed.at(s=s * s),
        [named, sizes[0], controllable(A, B), invertible(A)],
    )
    room = proof.have(positive(1 - s * s), sizes)
    return proof.cite(lemmas.schur_stabilisable_of_lmi, [definite, named, room])


@proved(
    "schur_stabilisable_of_controllable",
    "a controllable pair is stabilisable in discrete time",
    schur_stabilisable(A, B),
    controllable(A, B),
    roles="backward",
)
def _(proof: Proof) -> Fact:
    closed = proof.obtain(
        proof.cite(law("stabilisable_elim"), [proof.cite(lemmas.stabilisable_of_controllable)]), K
    )
    facts = [
        proof.have(invertible(A - B * K), [closed]),
        proof.have(controllable(A - B * K, B), [controllable(A, B)]),
    ]
    return proof.cite(lemmas.schur_stabilisable_of_invertible.at(A=A - B * K), facts)
