"""The spectral radius of commuting, normal, triangular and semidefinite matrices."""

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
)
from theory.language.operators import (
    det,
    expm,
    inv,
    lambda_max,
    log,
    maximum,
    norm,
    spectral_radius,
    sqrtm,
    tr,
)
from theory.language.terms import Formula, Term, block, matrix, zeros
from theory.lemmas._library import (
    A,
    B,
    C,
    D,
    E,
    F,
    I,
    P,
    Q,
    S,
    a,
    b,
    corollary,
    k,
    m,
    n,
    proved,
    s,
    t,
)
from theory.lemmas.domains import TimeDomain, in_both_times
from theory.lemmas.steps import at_most_zero, choose, in_general
from theory.proving.axioms import law
from theory.proving.proof import Fact, Proof, Using

T, rho = matrix("T", n, n), spectral_radius
commute = equal(A * F, F * A)
past = forall(t, implies(t > s, schur_stable(A / t)))


@proved(
    "spectral_radius_le_of_forall",
    "a bound on the spectral radius, from stability at every larger scale",
    rho(A) <= s,
    s >= 0,
    past,
)
def _(proof: Proof) -> Fact:
    denial = proof.suppose(rho(A) > s)
    signs = [denial.have(rho(A) > 0, [rho(A) > s, s >= 0]), denial.apply(past, rho(A))]
    false = denial.cite(lemmas.spectral_radius_lt.at(t=rho(A)), signs)
    return at_most_zero(proof, denial.absurd([false]))


def _at_most(proof: Proof, M: Term, level: Term, argue: Callable[[Proof], Fact]) -> Fact:
    """ρ(M) ≤ level, where `argue` shows that M / t is stable for a t above the level."""
    sign, inner = proof.have(level >= 0, []), proof.suppose(t > level)
    inner.have(t > 0, [t > level, sign])
    each = inner.conclude(inner.have(schur_stable(M / t), [argue(inner), t > 0]), forall=[t])
    return proof.cite(lemmas.spectral_radius_le_of_forall.at(A=M, s=level), [sign, each])


@in_both_times
def _(time: TimeDomain) -> None:
    stable, solve, decrease = time.stable, time.lyapunov, time.decrease
    common = exists(P, pd(P) & pd(decrease(A, P)) & pd(decrease(F, P)))

    @proved(
        f"exists_common_{solve.__name__}",
        "commuting stable matrices share a Lyapunov matrix, by Narendra and Balakrishnan",
        common,
        commute,
        stable(A),
        stable(F),
        roles="witness",
    )
    def _(proof: Proof) -> Fact:
        inner, outer = solve(A, I), solve(F, solve(A, I))
        signs = [proof.have(pd(M), [stable(A), stable(F)]) for M in (inner, outer)]
        source = proof.have(equal(decrease(F, outer), inner), [stable(A), stable(F)])
        swap = proof.have(
            equal(decrease(F, decrease(A, outer)), decrease(A, decrease(F, outer))), [commute]
        )
        solves = proof.have(
            equal(decrease(F, decrease(A, outer)), I), [proof.rewrite(swap, source), stable(A)]
        )
        unique = getattr(lemmas, f"{solve.__name__}_unique").at(P=decrease(A, outer), W=I)
        falls = proof.have(pd(decrease(A, outer)), [proof.cite(unique, [solves, stable(F)])])
        other = proof.have(pd(decrease(F, outer)), [source, signs[0]])
        return proof.exhibit(common, outer, using=[signs[1], falls, other])


@proved(
    "hurwitz_add_of_commute",
    "a sum of commuting Hurwitz matrices",
    hurwitz(A + F),
    commute,
    hurwitz(A),
    hurwitz(F),
    roles="forward",
)
def _(proof: Proof) -> Using:
    return [proof.obtain(proof.cite(lemmas.exists_common_lyap), P)]


def _scaled_together(proof: Proof, levels: Formula, first: Term, second: Term) -> list[Fact]:
    """Name a > ρ(A) and b > ρ(F), and a Lyapunov matrix P of both A / a and F / b."""
    found = (a > rho(A)) & (b > rho(F)) & levels
    *above, relation = choose(proof, [a, b], found, first, second, using=proof.given).parts
    signs = [proof.have(x > 0, above) for x in (a, b)]
    stable = [proof.cite(lemmas.schur_stable_div.at(A=M, t=x), above) for M, x in ((A, a), (F, b))]
    common = lemmas.exists_common_dlyap.at(A=A / a, F=F / b)
    shared = proof.obtain(proof.cite(common, [*stable, *signs, commute]), P)
    return [relation, *signs, *shared.parts]


@proved(
    "spectral_radius_mul_le",
    "the spectral radius is submultiplicative on commuting matrices",
    rho(A * F) <= rho(A) * rho(F),
    commute,
    roles="fact",
)
def _(proof: Proof) -> Fact:
    def argue(inner: Proof) -> Fact:
        first = rho(A) + (t - rho(A) * rho(F)) / (2 * rho(F) + 1)
        relation, *facts = _scaled_together(inner, equal(a * b, t), first, t / first)
        both = inner.have(schur_stable((A / a) * (F / b)), facts, hints=[P])
        return inner.rewrite(
            both, inner.have(equal((A / a) * (F / b), A * F / t), [relation, *facts[:2], t > 0])
        )

    return _at_most(proof, A * F, rho(A) * rho(F), argue)


@proved(
    "spectral_radius_add_le",
    "the spectral radius is subadditive on commuting matrices",
    rho(A + F) <= rho(A) + rho(F),
    commute,
    roles="fact",
)
def _(proof: Proof) -> Fact:
    def argue(inner: Proof) -> Fact:
        first = (t + rho(A) - rho(F)) / 2
        relation, *facts = _scaled_together(inner, equal(a + b, t), first, t - first)
        signs = [relation, *facts[:2], inner.recall(t > 0)]
        weights = [inner.have(positive(x), signs) for x in (a / t, 1 - a / t)]
        shared = pd(P), pd(P - E * P * E.T), pd(P - T * P * T.T), positive(s), positive(1 - s)
        convex = in_general(inner, [E, T, s], schur_stable(s * E + (1 - s) * T), *shared)
        mixed = inner.apply(convex, A / a, F / b, a / t, using=[*facts[2:], *weights])
        same = equal(a / t * (A / a) + (1 - a / t) * (F / b), (A + F) / t)
        return inner.rewrite(mixed, inner.have(same, signs))

    return _at_most(proof, A + F, rho(A) + rho(F), argue)


corollary("spectral_radius_one", "the spectral radius of I", equal(rho(I), 1), roles="fact")(
    lambda: [lemmas.spectral_radius_eq_norm.at(S=I), lemmas.norm_one]
)


@proved(
    "spectral_radius_pow",
    "the spectral radius of a power",
    equal(rho(A**k), rho(A) ** k),
    roles="fact",
)
def _(proof: Proof) -> Fact:
    claim, r = equal(rho(A**k), rho(A) ** k), rho(A)
    zeroth = [proof.cite(law("power_zero").at(A=M)) for M in (A, r)]
    proof.have(claim.subs(k, 0), [*zeroth, proof.cite(lemmas.spectral_radius_one)])
    step, later, level = proof.suppose(claim), A ** (k + 1), r ** (k + 1)
    laws = [step.cite(law("power_successor").at(A=M)) for M in (A, r)]
    product = step.cite(
        lemmas.spectral_radius_mul_le.at(A=A**k, F=A), [step.cite(lemmas.pow_commute)]
    )
    below = step.have(rho(later) <= level, [*laws, product, claim])
    denial = step.suppose(rho(later) < level)
    sign = denial.have(r > 0, [rho(later) < level, laws[1], claim])
    stable = denial.cite(lemmas.schur_stable_div.at(A=later, t=level), denial.given)
    scalings = [
        denial.cite(lemmas.smul_pow.at(a=1 / r, k=k + 1), [sign]),
        denial.cite(lemmas.pow_mul_inv_pow.at(A=r, k=k + 1), [sign]),
    ]
    undone = lemmas.inv_eq_of_mul_eq_one.at(A=level, E=(1 / r) ** (k + 1))
    whole = denial.rewrite(stable, denial.cite(undone, scalings[1:]))
    same = denial.have(equal((1 / r) ** (k + 1) * later, (1 / r * A) ** (k + 1)), scalings[:1])
    whole = denial.rewrite(whole, same)
    single = denial.cite(lemmas.schur_stable_of_pow.at(A=1 / r * A, N=k + 1), [whole])
    false = denial.cite(lemmas.spectral_radius_lt.at(t=r), [single, sign])
    above = at_most_zero(step, denial.absurd([false]))
    both = step.cite(lemmas.eq_of_le_of_le.at(P=rho(later), Q=level), [below, above])
    step.conclude(both, forall=[k])
    return proof.apply(proof.induction(forall(k, claim)), k)


normal = equal(A * A.T, A.T * A)


@proved(
    "spectral_radius_of_normal",
    "the spectral radius of a normal matrix is its norm",
    equal(rho(A), norm(A)),
    normal,
    roles="fact:1",
)
def _(proof: Proof) -> Using:
    denial = proof.suppose(rho(A) < norm(A))
    between = (t > rho(A)) & (t < norm(A))
    level = choose(denial, t, between, (rho(A) + norm(A)) / 2, using=denial.given)
    sign, stable = denial.have(t > 0, [level]), denial.cite(lemmas.schur_stable_div, [level])
    small = denial.cite(lemmas.contraction_of_normal.at(F=A / t), [stable, normal, sign])
    gram = denial.have(psd(t**2 * I - A.T * A), [small, normal, sign])
    false = denial.cite(lemmas.norm_le_of_gram_le.at(X=A), [gram, sign])
    above = at_most_zero(proof, denial.absurd([false, level]))
    return [above, proof.cite(lemmas.spectral_radius_le_norm)]


def _triangular(side: str, whole: Term) -> None:
    largest = maximum(rho(A), rho(D))

    @proved(
        f"spectral_radius_{side}",
        f"the spectral radius of a block {side} triangular matrix",
        equal(rho(whole), largest),
        roles="fact",
    )
    def _(proof: Proof) -> Using:
        def scaled(inner: Proof, M: Term) -> Fact:
            return inner.cite(lemmas.schur_stable_div.at(A=M), inner.given)

        def by_parts(inner: Proof) -> Fact:
            return inner.have(schur_stable(whole / t), [scaled(inner, A), scaled(inner, D)])

        def part(M: Term) -> Callable[[Proof], Fact]:
            return lambda inner: inner.have(schur_stable(M / t), [scaled(inner, whole), t > 0])

        bounds = [_at_most(proof, M, rho(whole), part(M)) for M in (A, D)]
        return [*bounds, _at_most(proof, whole, largest, by_parts)]


_triangular("upper", block([[A, B], [zeros(m, n), D]]))
_triangular("lower", block([[A, zeros(n, m)], [C, D]]))

rescaled = exists(T, invertible(T) & (norm(T * A * inv(T)) < t))


@proved(
    "exists_similar_norm_lt",
    "a change of basis brings the norm as near to the spectral radius as one likes",
    rescaled,
    rho(A) < t,
    roles="witness",
)
def _(proof: Proof) -> Fact:
    definite, falls = proof.obtain(
        proof.cite(lemmas.exists_lyapunov_of_spectral_radius_lt), P
    ).parts
    root = choose(proof, S, pd(S) & equal(P, S * S), sqrtm(P), using=[definite])
    M = S * A * inv(S)
    strict = proof.cite(
        lemmas.pd_congruence.at(P=t**2 * P - A.T * P * A, S=inv(S)), [falls, root.parts[0]]
    )
    gram = proof.have(pd(-1 * M.T * M + t**2 * I), [strict, root])
    square = proof.cite(lemmas.norm_sq_affine_strict.at(X=M, s=-1, t=t**2), [gram])
    small = proof.have(norm(M) < t, [square, proof.have(t > 0, proof.given)])
    return proof.exhibit(rescaled, S, using=[small, root.parts[0]])


@proved(
    "trace_le_spectral_radius",
    "the spectral radius bounds the mean of the eigenvalues",
    tr(A) <= n * rho(A),
)
def _(proof: Proof) -> Fact:
    denial = proof.suppose(tr(A) > n * rho(A))
    near = lemmas.exists_similar_norm_lt.at(t=tr(A) / n)
    regular, small = denial.obtain(denial.cite(near, denial.given), T).parts
    M = T * A * inv(T)
    bound = denial.cite(lemmas.trace_mul_le_norm_mul_trace.at(A=M, P=I), [regular])
    same = denial.have(equal(tr(M * I), tr(A)), [regular])
    refuted = denial.absurd([small, denial.rewrite(bound, same)])
    return at_most_zero(proof, refuted)


corollary(
    "neg_trace_le_spectral_radius",
    "the spectral radius bounds the mean of the eigenvalues, from below",
    -tr(A) <= n * rho(A),
)(
    lambda: [
        lemmas.trace_le_spectral_radius.at(A=-1 * A),
        lemmas.spectral_radius_smul_le.at(s=1, t=-1),
    ]
)


@proved(
    "det_sq_le_spectral_radius_pow",
    "the spectral radius bounds the geometric mean of the eigenvalues",
    det(A) ** 2 <= (rho(A) ** n) ** 2,
)
def _(proof: Proof) -> Using:
    size, level = norm(det(A)), rho(A) ** n
    denial = proof.suppose(size > level)
    sign = denial.have(
        size > 0, [size > level, denial.cite(lemmas.pow_nonneg.at(a=rho(A), k=n), [])]
    )
    root = expm(log(size) / n)
    laws = [
        denial.cite(lemmas.expm_nsmul.at(A=log(size) / n, k=n), [sign]),
        denial.cite(lemmas.exp_log.at(a=size), [sign]),
    ]
    laws[0] = denial.rewrite(laws[0], denial.have(equal(n * (log(size) / n), log(size)), [sign]))
    laws = [
        denial.cite(lemmas.pd_expm.at(S=log(size) / n), [sign]),
        denial.rewrite(denial.have(equal(root**n, expm(log(size))), laws[:1]), laws[1]),
    ]
    named = choose(denial, t, (t > 0) & equal(t**n, size), root, using=laws)
    low = denial.suppose(t <= rho(A))
    order = low.cite(lemmas.pow_le_pow_left.at(a=t, b=rho(A), k=n), [named, t <= rho(A)])
    above = denial.have(t > rho(A), [low.absurd([order, named, size > level])])
    stable = denial.cite(lemmas.schur_stable_div, [above])
    small = denial.cite(lemmas.det_sq_lt_one.at(F=A / t), [stable])
    scaling = denial.cite(lemmas.det_smul.at(A=A / t), [named])
    scaling = denial.rewrite(scaling, denial.have(equal(t * (A / t), A), [named]))
    square = proof.cite(lemmas.norm_sq_vector.at(x=det(A)), [])
    refuted = denial.absurd([small, denial.rewrite(scaling, named.parts[1]), square, sign])
    bound = at_most_zero(proof, refuted)
    return [bound, square]


@proved(
    "spectral_radius_mul_of_psd",
    "the spectral radius of a product of semidefinite matrices",
    equal(rho(P * Q), lambda_max(sqrtm(P) * Q * sqrtm(P))),
    psd(P),
    psd(Q),
)
def _(proof: Proof) -> Using:
    root = sqrtm(P)
    M = root * Q * root
    turned = proof.cite(lemmas.spectral_radius_mul_comm.at(B=root, C=root * Q))
    turned = proof.rewrite(turned, proof.have(equal(root * (root * Q), P * Q), [psd(P)]))
    sign = proof.have(psd(M), proof.given)
    facts = [
        proof.cite(lemmas.spectral_radius_eq_norm.at(S=M), [sign]),
        proof.cite(lemmas.norm_eq_lambda_max.at(P=M), [sign]),
    ]
    return [turned, *facts]


@proved(
    "le_spectral_radius_smul_inv",
    "ρ(P Q) is the largest generalised eigenvalue of Q against P⁻¹",
    psd(rho(P * Q) * inv(P) - Q),
    pd(P),
    psd(Q),
)
def _(proof: Proof) -> Fact:
    root = sqrtm(P)
    M = root * Q * root
    bound = proof.cite(lemmas.le_lambda_max_smul_one.at(S=M))
    outer = proof.cite(law("psd_congruence").at(P=lambda_max(M) * I - M, X=inv(root)))
    same = proof.cite(lemmas.spectral_radius_mul_of_psd)
    plain = equal(inv(root).T * (lambda_max(M) * I - M) * inv(root), rho(P * Q) * inv(P) - Q)
    return proof.rewrite(outer, proof.have(plain, [same, bound, *proof.given]))


def _generalised(suffix: str, sign: Callable[[Term], Formula]) -> None:
    @proved(
        f"spectral_radius_mul_affine{suffix}",
        "ρ(P Q) is a generalised eigenvalue of Q against P⁻¹",
        sign(s * rho(P * Q) + t),
        pd(P),
        psd(Q),
        sign(s * Q + t * inv(P)),
    )
    def _(proof: Proof) -> Using:
        root = sqrtm(P)
        M, gap = root * Q * root, s * Q + t * inv(P)
        weak = lemmas.psd_congruence.at(P=gap, X=root)
        strict = lemmas.pd_congruence.at(P=gap, S=root)
        same = proof.have(equal(root.T * gap * root, s * M + t * I), [pd(P), psd(Q)])
        inner = proof.rewrite(proof.cite(strict if suffix else weak), same)
        affine = getattr(lemmas, f"lambda_max_affine{suffix}").at(S=M)
        facts = [proof.cite(affine, [inner, pd(P), psd(Q)])]
        facts.append(proof.cite(lemmas.spectral_radius_mul_of_psd, [pd(P), psd(Q)]))
        return facts


_generalised("", psd)
_generalised("_strict", pd)
