"""What the stability of a Kronecker sum, or of a sum of Kronecker squares, says of its factors."""

from theory import lemmas
from theory.kernel.build import FALSE
from theory.language.formulas import (
    equal,
    exists,
    forall,
    hurwitz,
    invertible,
    pd,
    psd,
    schur_stable,
    symmetric,
)
from theory.language.operators import dlyap, inv, kron, lyap, tr, vec
from theory.language.terms import Formula, Term, eye, matrix, natural, scalar
from theory.lemmas._library import A, I, P, Q, S, W, a, b, n, proved
from theory.lemmas._moments import eigenpair, second_moments
from theory.lemmas.steps import at_most_zero, by_forms, congruence, in_general
from theory.proving.axioms import axiom
from theory.proving.proof import Fact, Proof, Using

x, y, k, N = matrix("x", n, 1), matrix("y", n, 1), natural("k"), natural("N")
one, K, z = eye(n * n), matrix("K", n * n, n * n), matrix("z", n * n, 1)
kron_sum = kron(A, I) + kron(I, A)


@proved(
    "eigenvalue_neg_of_hurwitz",
    "a real eigenvalue of a Hurwitz matrix",
    a < 0,
    hurwitz(A),
    equal(A * x, a * x),
    x.T * x > 0,
)
def _(proof: Proof) -> Using:
    weight = lyap(A.T, I)
    sign = proof.have(x.T * weight * x >= 0, [hurwitz(A)])
    balance = proof.have(equal(2 * a * (x.T * weight * x), -x.T * x), proof.given[:2])
    return [sign, balance, x.T * x > 0]


@proved(
    "hurwitz_of_kron_sum_self",
    "A is Hurwitz if A ⊕ A is",
    hurwitz(A),
    hurwitz(kron_sum),
    roles="forward",
)
def _(proof: Proof) -> Fact:
    pair, moment = eigenpair(proof, A, x, y), x * x.T + y * y.T
    trace = pair.have(tr(moment) > 0, pair.given[2:])
    square = pair.have(
        tr(moment.T * moment) > 0,
        [trace, pair.cite(lemmas.cauchy_schwarz.at(X=I, Y=moment)), pair.have(n > 0, [])],
    )
    facts = [
        pair.have(equal(kron_sum * vec(moment), 2 * a * vec(moment)), pair.given[:2]),
        pair.rewrite(
            square, pair.have(equal(tr(moment.T * moment), vec(moment).T * vec(moment)), [])
        ),
    ]
    sign = pair.cite(
        lemmas.eigenvalue_neg_of_hurwitz.at(A=kron_sum, x=vec(moment), a=2 * a),
        [*facts, hurwitz(kron_sum)],
    )
    every = pair.conclude(pair.have(pd(-a), [sign]), forall=[a, b, x, y])
    return proof.cite(axiom("eigenvalues", "hurwitz").at(F=A), [every])


def _mean_square(count: int) -> None:
    loops, lifted, image = second_moments(count)
    stable = schur_stable(lifted)

    about = "a supersolution of a stable coupled Stein equation is semidefinite"

    @proved(f"psd_of_kron_sum_{count}", about, psd(P), stable, psd(P - image(P)), symmetric(P))
    def _(proof: Proof) -> Fact:
        """The iterates of P stay below P, so a negative direction of P would keep them large."""
        weight = dlyap(K.T, one)
        laws = psd(z.T * weight * z) & equal(
            (K * z).T * weight * (K * z), z.T * weight * z - z.T * z
        )
        rule = in_general(proof, [K, z], laws, schur_stable(K))
        depth, length = -(x.T * P * x), (x.T * x) ** 2

        def energy(M: Term) -> Term:
            return vec(M).T * dlyap(lifted.T, one) * vec(M)

        def facts_of(inner: Proof, M: Term) -> list[Fact]:
            return inner.apply(rule, lifted, vec(M), using=[stable]).parts

        denial, start = proof.suppose(pd(depth)), facts_of(proof, P)[0]
        left = length * energy(P) - k * depth**2
        claim = exists(Q, psd(P - Q) & (length * energy(Q) <= left))
        denial.exhibit(claim.subs(k, 0), P, using=[start])
        step = denial.suppose(claim)
        below, bound = step.obtain(claim, S).parts
        fall = step.rewrite(
            facts_of(step, S)[1], step.have(equal(lifted * vec(S), vec(image(S))), [])
        )
        fall = step.rewrite(fall, step.cite(lemmas.vec_inner.at(X=S, Y=S)))
        tested = congruence(step, below, x)
        large = step.have(
            depth**2 <= length * tr(S.T * S),
            [tested, pd(depth), step.cite(lemmas.cauchy_schwarz.at(X=S, Y=x * x.T))],
        )
        u, v, w, c, d, e = map(scalar, "uvwcde")
        known = equal(u, v - w), c * v <= e, d <= c * w
        lower = in_general(step, [u, v, w, c, d, e], c * u <= e - d, *known)
        values = energy(image(S)), energy(S), tr(S.T * S), length, depth**2, left
        lower = step.apply(lower, *values, using=[fall, bound, large])
        later = step.have(psd(P - image(S)), [below, psd(P - image(P)), symmetric(P)])
        lower = step.have(length * energy(image(S)) <= left.subs(k, k + 1), [lower])
        step.conclude(
            step.exhibit(claim.subs(k, k + 1), image(S), using=[later, lower]), forall=[k]
        )
        always = denial.induction(forall(k, claim))
        numbers = denial.suppose(pd(d))
        many = numbers.obtain(numbers.cite(lemmas.archimedean.at(t=e / d**2), numbers.given), N)
        many = numbers.conclude(
            numbers.exhibit(exists(k, k * d**2 > e), N, using=[many, pd(d)]), forall=[d, e]
        )
        many = denial.obtain(
            denial.apply(many, depth, length * energy(P), using=[pd(depth), start]), N
        )
        bound = denial.obtain(denial.apply(always, N), W).parts[1]
        never = in_general(denial, [u, c, d, e], Formula(FALSE), u >= 0, c**2 * u <= e - d, d > e)
        sign = denial.have(energy(W) >= 0, [facts_of(denial, W)[0]])
        ends = energy(W), x.T * x, N * depth**2, length * energy(P)
        refuted = denial.conclude(denial.apply(never, *ends, using=[sign, bound, many]))
        return by_forms(proof, P, x, [at_most_zero(proof, refuted)], symmetric(P))

    about = "a Schur stable sum of Kronecker squares gives mean-square stability"

    @proved(f"schur_stable_of_kron_sum_{count}", about, schur_stable(loops), stable)
    def _(proof: Proof) -> Fact:
        regular = proof.cite(lemmas.invertible_one_sub_of_schur_stable.at(F=lifted))
        general = proof.suppose(invertible(K))
        named = general.obtain(
            general.cite(
                axiom("kronecker", "vec-onto").at(v=inv(K) * vec(I), n=n, m=n), general.given
            ),
            Q,
        )
        solvable = general.exhibit(
            exists(W, equal(K * vec(W), vec(I))), Q, using=[named, invertible(K)]
        )
        named = proof.obtain(
            proof.apply(general.conclude(solvable, forall=[K]), one - lifted, using=[regular]), S
        )
        solves, M = proof.have(equal(S - image(S), I), [named]), S + S.T
        strict = proof.have(pd(M - image(M)), [solves])
        facts = stable, proof.have(psd(M - image(M)), [strict]), proof.have(symmetric(M), [])
        sign = proof.cite(getattr(lemmas, f"psd_of_kron_sum_{count}").at(P=M), facts)
        definite = proof.have(pd(M), [sign, strict])
        return proof.cite(
            axiom("mean-square-stability", f"certificate/{count}").at(P=M), [definite, strict]
        )


_mean_square(2)
_mean_square(3)
