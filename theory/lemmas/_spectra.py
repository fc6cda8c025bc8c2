"""Norms, eigenvalues and stability of Kronecker products and sums."""

from theory import lemmas
from theory.language.formulas import equal, hurwitz, pd, psd, schur_stable, symmetric
from theory.language.operators import (
    det,
    dlyap,
    fro,
    kron,
    lambda_max,
    lambda_min,
    logdet,
    lyap,
    norm,
    sigma_min,
    tr,
    vec,
)
from theory.language.terms import Term, eye, matrix
from theory.lemmas._kronecker import U
from theory.lemmas._library import A, D, I, P, R, X, corollary, m, n, proved
from theory.lemmas.steps import reverse
from theory.proving.axioms import law
from theory.proving.proof import Fact, Proof

J, x, y = eye(m), matrix("x", n, 1), matrix("y", m, 1)


def _by_squares(proof: Proof, value: Term, other: Term, *squares: Fact) -> Fact:
    """Two norms, or products of norms, are equal because their squares are."""
    same = proof.have(equal(value**2, other**2), squares)
    signs = [proof.have(side >= 0, []) for side in (value, other)]
    return proof.cite(lemmas.eq_of_mul_self_eq.at(P=value, Q=other), [same, *signs])


@proved(
    "fro_kron", "the Frobenius norm of a Kronecker product", equal(fro(kron(X, U)), fro(X) * fro(U))
)
def _(proof: Proof) -> Fact:
    trace = proof.have(equal(tr(kron(X, U).T * kron(X, U)), tr(X.T * X) * tr(U.T * U)))
    squares = [proof.cite(lemmas.fro_sq.at(X=M)) for M in (X, U, kron(X, U))]
    return _by_squares(proof, fro(kron(X, U)), fro(X) * fro(U), trace, *squares)


def _length(name: str, value: Term, square: str) -> None:
    @proved(f"{name}_vec", "the length of vec X is the Frobenius norm", equal(value, fro(X)))
    def _(proof: Proof) -> Fact:
        length = getattr(lemmas, square).at(**{"x" if "vector" in square else "X": vec(X)})
        facts = map(proof.cite, (length, lemmas.fro_sq, lemmas.vec_inner.at(Y=X)))
        return _by_squares(proof, value, fro(X), *facts)


_length("norm", norm(vec(X)), "norm_sq_vector")
_length("fro", fro(vec(X)), "fro_sq")


def _extreme(name: str, sign: int) -> None:
    extreme = lambda_max if sign > 0 else lambda_min
    bound = "le_lambda_max_smul_one" if sign > 0 else "lambda_min_smul_one_le"

    def attained(proof: Proof, M: Term, value: Term, *facts: Fact) -> Fact:
        """The value bounds M by the facts, and is met at the product of two eigenvectors."""
        vectors = [
            proof.obtain(proof.cite(getattr(lemmas, f"{name}_eigenvector").at(S=S), proof.given), v)
            for S, v in ((P, x), (R, y))
        ]
        beyond = proof.have(psd(sign * (value * eye(n * m) - M)), [*facts, *proof.given])
        one = proof.cite(
            (lemmas.lambda_max_le if sign > 0 else lemmas.le_lambda_min).at(S=M, t=value), [beyond]
        )
        own = proof.cite(getattr(lemmas, bound).at(S=M), proof.given)
        gap, z = sign * (extreme(M) * eye(n * m) - M), kron(x, y)
        tested = proof.cite(law("psd_congruence").at(P=gap, X=z), [own])
        values = [
            proof.have(equal(z.T * N * z, c), [*vectors, *proof.given])
            for N, c in ((M, value), (eye(n * m), 1))
        ]
        other = proof.have(psd(sign * (extreme(M) - value)), [tested, *values])
        return proof.cite(lemmas.eq_of_le_of_le.at(P=extreme(M), Q=value), [one, other])

    def bounds(proof: Proof) -> list[Fact]:
        return [proof.cite(getattr(lemmas, bound).at(S=S), proof.given) for S in (P, R)]

    product, total = extreme(P) * extreme(R), extreme(P) + extreme(R)

    @proved(
        f"{name}_kron",
        "an extreme eigenvalue of a Kronecker product",
        equal(extreme(kron(P, R)), product),
        psd(P),
        psd(R),
    )
    def _(proof: Proof) -> Fact:
        signs = [proof.have(extreme(S) >= 0, proof.given) for S in (P, R)]
        return attained(proof, kron(P, R), product, *bounds(proof), *signs)

    M = kron(P, J) + kron(I, R)

    @proved(
        f"{name}_kron_sum",
        "an extreme eigenvalue of a Kronecker sum",
        equal(extreme(M), total),
        symmetric(P),
        symmetric(R),
        roles="fact",
    )
    def _(proof: Proof) -> Fact:
        return attained(proof, M, total, *bounds(proof))


_extreme("lambda_max", 1)
_extreme("lambda_min", -1)


def _singular(name: str, eigenvalue: str) -> None:
    size = norm if name == "norm" else sigma_min

    @proved(
        f"{name}_kron",
        "an extreme singular value of a Kronecker product",
        equal(size(kron(X, U)), size(X) * size(U)),
    )
    def _(proof: Proof) -> Fact:
        *squares, whole = [
            proof.cite(getattr(lemmas, f"{name}_sq").at(X=M)) for M in (X, U, kron(X, U))
        ]
        whole = proof.rewrite(
            whole, proof.have(equal(kron(X, U).T * kron(X, U), kron(X.T * X, U.T * U)), [])
        )
        whole = proof.rewrite(
            whole, proof.cite(getattr(lemmas, f"{eigenvalue}_kron").at(P=X.T * X, R=U.T * U), [])
        )
        return _by_squares(proof, size(kron(X, U)), size(X) * size(U), whole, *squares)


_singular("norm", "lambda_max")
_singular("sigma_min", "lambda_min")


@proved(
    "logdet_kron",
    "log det of a Kronecker product",
    equal(logdet(kron(P, R)), m * logdet(P) + n * logdet(R)),
    pd(P),
    pd(R),
)
def _(proof: Proof) -> Fact:
    proof.cite(lemmas.pd_kron)
    whole = proof.rewrite(
        proof.cite(lemmas.logdet_eq_log_det.at(P=kron(P, R))),
        proof.cite(lemmas.det_kron.at(A=P, S=R)),
    )
    signs = [proof.cite(lemmas.det_pos.at(P=M), [pd(M)]) for M in (P, R)]
    whole = proof.rewrite(whole, proof.cite(lemmas.log_mul.at(a=det(P) ** m, b=det(R) ** n), signs))
    for M, power, sign in ((P, m, signs[0]), (R, n, signs[1])):
        whole = proof.rewrite(whole, proof.cite(lemmas.log_pow.at(a=det(M), k=power), [sign]))
        same = proof.cite(lemmas.logdet_eq_log_det.at(P=M), [pd(M)])
        whole = proof.rewrite(whole, reverse(proof, same))
    return whole


kron_sum = kron(A, J) + kron(I, D)


corollary(
    "hurwitz_kron_sum",
    "a Kronecker sum of Hurwitz matrices",
    hurwitz(kron_sum),
    hurwitz(A),
    hurwitz(D),
    roles="backward",
)(lambda: [lemmas.hurwitz_of_lyapunov.at(F=kron_sum, P=kron(lyap(A, I), lyap(D, J)))])
corollary(
    "schur_stable_kron",
    "a Kronecker product of Schur stable matrices",
    schur_stable(kron(A, D)),
    schur_stable(A),
    schur_stable(D),
    roles="backward",
)(
    lambda: [
        lemmas.le_dlyap.at(F=A, W=I),
        lemmas.schur_stable_of_lyapunov.at(F=kron(A, D), P=kron(dlyap(A, I), dlyap(D, J))),
    ]
)
