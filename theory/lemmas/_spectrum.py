"""The spectral radius against eigenvalues, singular values and inverses."""

from theory import lemmas
from theory.language.formulas import equal, exists, invertible, pd, positive, psd
from theory.language.operators import dlyap, inv, lambda_min, sigma_min, spectral_radius, sqrtm
from theory.language.terms import Term, matrix, scalar
from theory.lemmas._library import A, I, P, corollary, n, proved, t
from theory.lemmas.steps import at_most_zero, choose, least_eigenvalue
from theory.proving.axioms import law
from theory.proving.proof import Fact, Proof, Using

a, b, x, y = scalar("a"), scalar("b"), matrix("x", n, 1), matrix("y", n, 1)
radius = spectral_radius(A)
decay = exists(P, pd(P) & pd(t**2 * P - A.T * P * A))


@proved(
    "exists_lyapunov_of_spectral_radius_lt",
    "past the spectral radius there is a Lyapunov matrix",
    decay,
    radius < t,
)
def _(proof: Proof) -> Fact:
    sign, stable = proof.have(positive(t)), proof.cite(lemmas.schur_stable_div)
    named = pd(P) & equal(P, A.T * P * A / t**2 + I)
    found = choose(proof, P, named, dlyap(A.T / t, I), using=[sign, stable])
    proof.have(equal(t**2 * P - A.T * P * A, t**2 * I), [found, sign])
    return proof.exhibit(decay, P)


def _not_past(proof: Proof, level: Term) -> tuple[Proof, list[Fact]]:
    """Suppose that t, which is the level, is past the spectral radius, and name its matrix P."""
    denial = proof.suppose(radius < level)
    named = choose(denial, t, equal(t, level), level, using=[])
    past = denial.have(radius < t, [named, radius < level])
    found = denial.obtain(denial.cite(lemmas.exists_lyapunov_of_spectral_radius_lt, [past]), P)
    return denial, [named, *found.parts]


@proved(
    "sigma_min_le_spectral_radius", "σmin lies below the spectral radius", sigma_min(A) <= radius
)
def _(proof: Proof) -> Fact:
    denial, (named, definite, decrease) = _not_past(proof, sigma_min(A))
    least = lambda_min(P)
    facts = [named, definite, decrease, denial.cite(lemmas.sigma_min_sq_le_gram.at(X=A))]
    facts.append(denial.cite(lemmas.lambda_min_smul_one_le.at(S=P)))
    above = denial.have(pd(t**2 * P - t**2 * least * I), facts)
    false = denial.cite(
        lemmas.lambda_min_affine_strict.at(S=P, s=t**2, t=-(t**2) * least), [above, definite]
    )
    return at_most_zero(proof, denial.absurd([false]))


pair = equal(A * x, a * x - b * y), equal(A * y, b * x + a * y)


@proved(
    "complex_eigenvalue_le_spectral_radius",
    "the spectral radius bounds an eigenvalue a + j b",
    a**2 + b**2 <= radius**2,
    *pair,
    positive(x.T * x + y.T * y),
    roles="fact",
)
def _(proof: Proof) -> Using:
    level = sqrtm(a**2 + b**2)
    root = proof.cite(lemmas.sqrtm_mul_self.at(P=a**2 + b**2), [])
    denial, (named, definite, decrease) = _not_past(proof, level)
    gap = t**2 * P - A.T * P * A
    forms = x.T * gap * x + y.T * gap * y
    zero = denial.have(equal(forms, 0), [named, root, definite, *pair])
    room, bound = least_eigenvalue(denial, gap, [decrease])
    values = [
        denial.cite(law("psd_congruence").at(P=gap - lambda_min(gap) * I, X=v), [bound])
        for v in (x, y)
    ]
    refuted = denial.absurd([zero, room, *values, positive(x.T * x + y.T * y)])
    return [at_most_zero(proof, refuted)]


corollary(
    "real_eigenvalue_le_spectral_radius",
    "the spectral radius bounds a real eigenvalue",
    t**2 <= radius**2,
    equal(A * x, t * x),
    positive(x.T * x),
    roles="fact",
)(lambda: [lemmas.complex_eigenvalue_le_spectral_radius.at(a=t, b=0, y=0 * x)])


@proved(
    "one_le_spectral_radius_mul_inv",
    "the spectral radii of a matrix and its inverse",
    radius * spectral_radius(inv(A)) >= 1,
    invertible(A),
)
def _(proof: Proof) -> Fact:
    other = spectral_radius(inv(A))
    denial = proof.suppose(radius * other < 1)
    levels = (a > radius) & (b > other) & equal(a * b, 1)
    first = radius + (1 - radius * other) / (2 * other + 1)
    *past, product = choose(denial, [a, b], levels, first, 1 / first).parts
    forward = denial.obtain(
        denial.cite(lemmas.exists_lyapunov_of_spectral_radius_lt.at(t=a), past), P
    )
    stable = denial.cite(lemmas.schur_stable_div.at(A=inv(A), t=b), past)
    sign = denial.have(positive(b), past)
    negative = denial.have(psd(-P), [forward, stable, product, sign], hints=[inv(A)])
    return proof.cite(
        law("total_order").at(t=1 - radius * other),
        [denial.absurd([negative, forward]), invertible(A)],
    )
