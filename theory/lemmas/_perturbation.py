"""Inverses and the solutions of Lyapunov and Sylvester equations, in norm."""

from collections.abc import Callable

from theory import lemmas
from theory.language.formulas import (
    equal,
    hurwitz,
    invertible,
    pd,
    positive,
    psd,
    schur_stable,
    symmetric,
)
from theory.language.operators import dlyap, inv, lambda_max, lambda_min, lyap, norm, sigma_min, tr
from theory.language.terms import Formula, Term, matrix
from theory.lemmas._library import A, E, F, I, P, R, W, X, corollary, lemma, m, n, proved, t
from theory.lemmas.steps import congruence, least_eigenvalue
from theory.proving.axioms import law
from theory.proving.proof import Fact, Proof, Using

corollary("invertible_one_sub", "I − A for a strict contraction", invertible(I - A), norm(A) < 1)(
    lambda: [
        lemmas.schur_stable_of_norm_lt_one.at(F=A),
        lemmas.invertible_one_sub_of_schur_stable.at(F=A),
    ]
)


@proved(
    "invertible_of_near",
    "what is near an invertible matrix is invertible",
    invertible(E),
    invertible(A),
    norm(I - inv(A) * E) < 1,
)
def _(proof: Proof) -> Fact:
    near = I - (I - inv(A) * E)
    proof.cite(lemmas.invertible_one_sub.at(A=I - inv(A) * E))
    return proof.cite(law("invertible_intro").at(A=E, B=inv(near) * inv(A)))


@proved("invertible_of_sigma_min_pos", "a positive σmin", invertible(A), positive(sigma_min(A)))
def _(proof: Proof) -> None:
    proof.cite(lemmas.sigma_min_sq_le_gram.at(X=A))
    proof.have(pd(A.T * A))


@proved("lambda_max_inv", "λmax of an inverse", equal(lambda_max(inv(P)) * lambda_min(P), 1), pd(P))
def _(proof: Proof) -> Using:
    low, high = lambda_min(P), lambda_max(inv(P))
    sign, bound = least_eigenvalue(proof, P)
    below = proof.cite(lemmas.psd_mul_of_commute.at(P=inv(P), Q=P - low * I), [bound, pd(P)])
    first = proof.cite(lemmas.lambda_max_affine.at(S=inv(P), s=-low, t=1), [below, pd(P)])
    bound = proof.cite(lemmas.le_lambda_max_smul_one.at(S=inv(P)))
    above = proof.cite(lemmas.psd_mul_of_commute.at(Q=high * I - inv(P)), [bound, pd(P)])
    second = proof.cite(lemmas.lambda_min_affine.at(S=P, s=high, t=-1), [above, pd(P)])
    return [first, second, sign]


corollary(
    "norm_inv_of_pd",
    "the norm of the inverse of a definite matrix",
    equal(norm(inv(P)) * lambda_min(P), 1),
    pd(P),
)(lambda: [lemmas.lambda_max_inv, lemmas.norm_eq_lambda_max.at(P=inv(P))])


@proved("norm_inv", "the norm of an inverse", equal(norm(inv(A)) * sigma_min(A), 1), invertible(A))
def _(proof: Proof) -> Using:
    size, least = norm(inv(A)), sigma_min(A)
    bound = proof.cite(lemmas.sigma_min_sq_le_gram.at(X=A))
    below = congruence(proof, bound, inv(A), invertible(A))
    first = proof.cite(lemmas.norm_sq_affine.at(X=inv(A), s=-(least**2), t=1), [below])
    bound = proof.cite(lemmas.gram_le_norm_sq.at(X=inv(A)))
    above = congruence(proof, bound, A)
    second = proof.cite(lemmas.sigma_min_sq_affine.at(X=A, s=size**2, t=-1), [above])
    return [first, second]


def _of_solution(solve: Callable[[Term, Term], Term], stable: Formula, source: Term) -> None:
    name, unit = solve.__name__, solve(F, I)

    @proved(
        f"norm_le_of_{name}",
        "the source bounds the solution of a Lyapunov equation",
        norm(P) <= norm(unit) * t,
        stable,
        symmetric(P),
        norm(source) <= t,
    )
    def _(proof: Proof) -> Using:
        size = norm(source)
        facts = [
            proof.cite(bound.at(S=source))
            for bound in (lemmas.le_norm_smul_one, lemmas.neg_norm_smul_one_le)
        ]
        sides = [
            proof.have(psd(size * unit + sign * P), [*facts, stable, symmetric(P)])
            for sign in (-1, 1)
        ]
        sides += [
            proof.cite(lemmas.le_norm_smul_one.at(S=unit)),
            proof.cite(lemmas.norm_nonneg.at(X=source)),
        ]
        between = proof.cite(lemmas.norm_le_of_between.at(S=P, t=norm(unit) * size), sides)
        return [between, norm(source) <= t]

    @proved(
        f"lambda_min_mul_norm_{name}_le",
        "a definite source bounds the unit solution",
        lambda_min(W) * norm(unit) <= norm(solve(F, W)),
        stable,
        psd(W),
    )
    def _(proof: Proof) -> Fact:
        below = proof.have(
            solve(F, W) >> lambda_min(W) * unit,
            [proof.cite(lemmas.lambda_min_smul_one_le.at(S=W)), stable, psd(W)],
        )
        top = proof.cite(lemmas.le_norm_smul_one.at(S=solve(F, W)))
        facts = below, top, proof.have(psd(unit), [stable])
        return proof.cite(
            lemmas.norm_affine.at(P=unit, s=-lambda_min(W), t=norm(solve(F, W))), facts
        )


_of_solution(lyap, hurwitz(F), F * P + P * F.T)
_of_solution(dlyap, schur_stable(F), P - F * P * F.T)


@proved(
    "sylvester_bound",
    "the source bounds the solution of a Sylvester equation",
    (lambda_min(P) + lambda_min(R)) * norm(X) <= norm(P * X + X * R),
    symmetric(P),
    symmetric(R),
)
def _(proof: Proof) -> Using:
    v, size, source = matrix("v", m, 1), norm(X), P * X + X * R
    least = lambda_min(P) + lambda_min(R)
    found = proof.obtain(proof.cite(lemmas.exists_singular_vector), v)
    u = X * v
    form = u.T * source * v
    bounds = [proof.cite(lemmas.lambda_min_smul_one_le.at(S=M)) for M in (P, R)]
    lower = proof.have(least * size**2 <= form, [found, *bounds], hints=[u, size * v])
    products = [
        proof.cite(lemmas.norm_mul_le.at(X=a, Z=b)) for a, b in ((u.T, source * v), (source, v))
    ]
    lengths = [proof.cite(lemmas.norm_sq_vector.at(x=w)) for w in (u, v)]
    lengths = [
        proof.have(equal(norm(w), value), [found, *lengths]) for w, value in ((u, size), (v, 1))
    ]
    same = proof.cite(lemmas.norm_transpose.at(X=u)), proof.cite(lemmas.le_norm_smul_one.at(S=form))
    upper = proof.have(form <= size * norm(source), [*products, *lengths, *same])
    return [proof.have(least * size**2 <= size * norm(source), [lower, upper])]


lemma(
    "trace_le_trace_dlyap",
    "the source bounds the trace of the solution",
    tr(W) <= tr(dlyap(F, W)),
    schur_stable(F),
    psd(W),
)
lemma(
    "lambda_min_le_dlyap",
    "the source bounds λmin of the solution",
    lambda_min(W) <= lambda_min(dlyap(F, W)),
    schur_stable(F),
    psd(W),
)


@proved(
    "lambda_min_le_lyap",
    "the source bounds λmin of the solution",
    lambda_min(W) <= norm(F) * lambda_min(lyap(F, W)) * 2,
    hurwitz(F),
    psd(W),
)
def _(proof: Proof) -> Using:
    x, least = matrix("x", n, 1), lambda_min(lyap(F, W))
    vector = proof.obtain(proof.cite(lemmas.lambda_min_eigenvector.at(S=lyap(F, W))), x)
    facts = [proof.cite(lemmas.lambda_min_nonneg.at(S=lyap(F, W)))]
    for term in (W - lambda_min(W) * I, F + F.T + norm(F) * 2 * I):
        facts.append(proof.cite(law("psd_congruence").at(P=term, X=x)))
    facts.append(proof.have(equal(x.T * W * x, -least * (x.T * (F + F.T) * x)), [vector, psd(W)]))
    return [*facts, vector.parts[1]]
