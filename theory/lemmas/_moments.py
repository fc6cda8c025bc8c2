"""Stability through second moments: the map P ↦ A P Aᵀ, and its matrix A ⊗ A."""

from collections.abc import Callable
from functools import reduce
from operator import add

from theory import lemmas
from theory.language.formulas import all_of, equal, exists, pd, psd, schur_stable
from theory.language.operators import dlyap, inv, kron, lambda_min, spectral_radius, tr, vec
from theory.language.terms import Formula, Term, matrix, scalar
from theory.lemmas._library import A, D, F, I, P, Q, R, S, W, a, b, n, proved, s, t
from theory.lemmas.steps import Known, added, at_most_zero, by_sign, least_eigenvalue, matrix_of
from theory.proving.axioms import axiom, law
from theory.proving.proof import Fact, Proof

modulus = a * a + b * b


def _mode(M: Term, moment: Term, growth: Term) -> tuple[Formula, ...]:
    """The moment is nonzero, and each step of M multiplies it by the growth."""
    return psd(moment), tr(moment) > 0, equal(M * moment * M.T, growth * moment)


def eigenpair(proof: Proof, M: Term, x: Term, y: Term) -> Proof:
    return proof.suppose(
        equal(M * x, a * x - b * y), equal(M * y, b * x + a * y), pd(x.T * x + y.T * y)
    )


def _shrinks(proof: Proof, loops: list[Term], moment: Term, growth: Term, *facts: Known) -> Fact:
    """growth < 1, from facts that the stable loops take the moment to at least that multiple."""
    stable, back = schur_stable(loops), [M.T for M in loops]
    weight, image = dlyap(back, I), reduce(add, (M * moment * M.T for M in loops))
    sign = proof.have(psd(weight), [stable])
    steps = [
        proof.cite(lemmas.trace_mul_nonneg.at(P=weight, Q=M), [sign, *facts])
        for M in (moment, image - growth * moment)
    ]
    balance = proof.have(
        equal(tr(weight * image), tr(weight * moment) - tr(moment)), [stable, sign]
    )
    return proof.have(growth < 1, [*steps, balance, tr(moment) > 0])


@proved(
    "mode_lt_one",
    "under a stable matrix every second moment shrinks",
    t < 1,
    schur_stable(F),
    *_mode(F, P, t),
)
def _(proof: Proof) -> Fact:
    return _shrinks(proof, [F], P, t, *_mode(F, P, t))


@proved(
    "mode_le_spectral_radius",
    "no second moment grows faster than ρ²",
    t <= spectral_radius(A) ** 2,
    *_mode(A, P, t),
)
def _(proof: Proof) -> Fact:
    radius = spectral_radius(A)
    denial = proof.suppose(pd(t - radius**2))
    sign = denial.cite(lemmas.spectral_radius_nonneg)
    root = denial.obtain(denial.cite(axiom("square-root").at(P=t), denial.given), s)
    above = denial.have(s > radius, [root, sign, *denial.given])
    stable = denial.cite(lemmas.schur_stable_div.at(t=s), [above])
    facts = [stable, root, denial.have(s > 0, [above, sign]), *map(proof.recall, proof.given)]
    refuted = denial.absurd([denial.cite(lemmas.mode_lt_one.at(F=A / s, t=1), facts)])
    return at_most_zero(proof, refuted)


is_dominant = exists([P, t], all_of(*_mode(A, P, t), t >= spectral_radius(A) ** 2))


@proved(
    "exists_dominant_mode", "some second moment grows by ρ²", is_dominant, spectral_radius(A) > 0
)
def _(proof: Proof) -> Fact:
    radius, x, y = spectral_radius(A), matrix("x", n, 1), matrix("y", n, 1)
    denial = proof.suppose(~is_dominant)
    pair = eigenpair(denial, A / radius, x, y)
    large, moment = pair.suppose(~pd(1 - modulus)), x * x.T + y * y.T
    order = large.cite(law("total_order").at(t=1 - modulus))
    scaled = pair.have(
        equal((A / radius) * moment * (A / radius).T, modulus * moment), pair.given[:2]
    )
    facts = [
        large.have(psd(moment), []),
        large.have(tr(moment) > 0, pair.given[2:]),
        large.have(equal(A * moment * A.T, modulus * radius**2 * moment), [scaled, radius > 0]),
        large.have(modulus * radius**2 >= radius**2, [order]),
    ]
    large.apply(
        ~is_dominant, using=[large.exhibit(is_dominant, moment, modulus * radius**2, using=facts)]
    )
    every = pair.conclude(large.absurd(), forall=[a, b, x, y])
    stable = denial.cite(axiom("eigenvalues", "schur").at(F=A / radius), [every, radius > 0])
    return denial.absurd(
        [denial.cite(lemmas.spectral_radius_lt.at(t=radius), [stable, radius > 0])]
    )


first, second, joint = spectral_radius(A), spectral_radius(D), spectral_radius(kron(A, D))


def _at_most(proof: Proof, signs: list[Fact]) -> Fact:
    gap, u, v = joint - first * second, scalar("u"), scalar("v")
    denial = proof.suppose(pd(gap))
    general = denial.suppose(u > first, v > second)
    positive = [general.have(x > 0, [*general.given, *signs]) for x in (u, v, u * v)]
    parts = [
        general.cite(lemmas.schur_stable_div.at(A=M, t=x), general.given)
        for M, x in ((A, u), (D, v))
    ]
    stable = general.cite(lemmas.schur_stable_kron.at(A=A / u, D=D / v), parts)
    stable = general.rewrite(
        stable, general.have(equal(kron(A / u, D / v), kron(A, D) / (u * v)), positive)
    )
    rule = general.conclude(
        general.cite(lemmas.spectral_radius_lt.at(A=kron(A, D), t=u * v), [stable, *positive]),
        forall=[u, v],
    )
    x, y, z = map(scalar, "xyz")
    numbers = denial.suppose(x >= 0, y >= 0, z > x * y)
    near = x + (z - x * y) / (y + 1)
    between = exists([u, v], all_of(u > x, v > y, u * v <= z))
    found = numbers.conclude(
        numbers.exhibit(between, near, z / near, using=numbers.given), forall=[x, y, z]
    )
    named = denial.obtain(denial.apply(found, first, second, joint, using=[*signs, pd(gap)]), a, b)
    refuted = denial.absurd([denial.apply(rule, a, b, using=[named]), named])
    return at_most_zero(proof, refuted)


@proved(
    "spectral_radius_kron",
    "the spectral radius of a Kronecker product",
    equal(joint, first * second),
)
def _(proof: Proof) -> Fact:
    signs = [proof.cite(lemmas.spectral_radius_nonneg.at(A=M)) for M in (A, D, kron(A, D))]
    goal = first * second <= joint

    def from_below(case: Proof, order: Fact, is_positive: bool) -> Fact:
        if not is_positive:
            return case.have(goal, [order, *signs])
        one, other = (
            case.obtain(
                case.cite(lemmas.exists_dominant_mode.at(A=M), [order, *signs]), *names
            ).parts
            for M, names in ((A, (Q, a)), (D, (R, b)))
        )
        moment = kron(Q, R)
        facts = [
            case.cite(lemmas.psd_kron.at(P=Q), [one[0], other[0]]),
            case.have(tr(moment) > 0, [one[1], other[1]]),
            case.have(_mode(kron(A, D), moment, a * b)[2], [one[2], other[2]]),
        ]
        bound = case.cite(lemmas.mode_le_spectral_radius.at(A=kron(A, D), P=moment, t=a * b), facts)
        rule = case.have((first * second) ** 2 <= a * b, [one[3], other[3], *signs[:2]])
        return case.cite(
            lemmas.le_of_sq_le_sq_scalar.at(a=first * second, b=joint), [bound, rule, signs[2]]
        )

    bounds = [by_sign(proof, first * second, from_below), _at_most(proof, signs)]
    return proof.cite(lemmas.eq_of_le_of_le.at(P=joint, Q=first * second), bounds)


@proved(
    "schur_stable_of_kron_self",
    "A is Schur stable if A ⊗ A is",
    schur_stable(A),
    schur_stable(kron(A, A)),
    roles="forward",
)
def _(proof: Proof) -> Fact:
    below = proof.rewrite(
        proof.cite(lemmas.spectral_radius_lt_one.at(A=kron(A, A))),
        proof.cite(lemmas.spectral_radius_kron.at(D=A)),
    )
    return proof.cite(lemmas.schur_stable_of_spectral_radius, [proof.have(first < 1, [below])])


def second_moments(count: int) -> tuple[list[Term], Term, Callable[[Term], Term]]:
    """Loops Fᵢ, the matrix Σ Fᵢ ⊗ Fᵢ, and the map P ↦ Σ Fᵢ P Fᵢᵀ that it stands for."""
    loops = [matrix(f"F{k + 1}", n, n) for k in range(count)]
    lifted = reduce(add, (kron(M, M) for M in loops))
    return loops, lifted, lambda P: reduce(add, (M * P * M.T for M in loops))


def _mean_square(count: int) -> None:
    loops, lifted, image = second_moments(count)

    def schwarz(M: Term) -> Formula:
        return psd(image(M * inv(P) * M.T) - image(M) * inv(P) * image(M).T)

    @proved(
        f"kadison_schwarz_{count}",
        "the Kadison-Schwarz inequality",
        schwarz(S),
        pd(P),
        psd(P - image(P)),
    )
    def _(proof: Proof) -> Fact:
        pairs = [(P, inv(P) * (M * S).T - M.T * inv(P) * image(S).T) for M in loops]
        pairs.append((P - image(P), inv(P) * image(S).T))
        total = proof.have(psd(0 * I), [])
        for inner, outer in pairs:
            square = proof.cite(law("psd_congruence").at(P=inner, X=outer), proof.given)
            total = added(proof, total, square)
        same = equal(matrix_of(total), matrix_of(schwarz(S)))
        return proof.rewrite(total, proof.have(same, [pd(P)]))

    about = "mean-square stability makes the sum of the Kronecker squares Schur stable"

    @proved(f"schur_stable_kron_sum_{count}", about, schur_stable(lifted), schur_stable(loops))
    def _(proof: Proof) -> Fact:
        x, y, weight = matrix("x", n * n, 1), matrix("y", n * n, 1), dlyap(loops, I)
        given = [proof.have(pd(weight)), proof.have(psd(weight - image(weight)))]
        pair = eigenpair(proof, lifted, x, y)
        facts = [pair.recall(formula) for formula in pair.given]
        for vector, M in ((x, S), (y, W)):
            named = pair.obtain(
                pair.cite(axiom("kronecker", "vec-onto").at(v=vector, n=n, m=n), []), M
            )
            same = pair.have(equal(vector, vec(M)), [named])
            facts = [pair.rewrite(fact, same) for fact in facts]
        turns = [
            pair.have(equal(image(M), value), [fact])
            for M, value, fact in zip((S, W), (a * S - b * W, b * S + a * W), facts, strict=False)
        ]
        lemma = getattr(lemmas, f"kadison_schwarz_{count}")
        bounds = [pair.cite(lemma.at(P=weight, S=M), given) for M in (S, W)]
        bounds = [pair.rewrite(bound, turn) for bound, turn in zip(bounds, turns, strict=True)]
        moment = S * inv(weight) * S.T + W * inv(weight) * W.T
        size = pair.have(tr(S.T * S) + tr(W.T * W) > 0, facts[2:])
        definite = pair.cite(lemmas.pd_inv.at(P=weight), given[:1])
        sign, floor = least_eigenvalue(pair, inv(weight), [definite])
        least = lambda_min(inv(weight))
        lower = pair.cite(
            lemmas.trace_mul_ge.at(P=inv(weight), t=least, Q=S.T * S + W.T * W), [floor]
        )
        pair.have(tr(moment) > 0, [size, lower, sign])
        signs = pair.have(psd(moment), [definite]), added(pair, *bounds)
        every = pair.conclude(
            pair.have(pd(1 - modulus), [_shrinks(pair, loops, moment, modulus, *signs)]),
            forall=[a, b, x, y],
        )
        return proof.cite(axiom("eigenvalues", "schur").at(F=lifted), [every])


_mean_square(2)
_mean_square(3)
