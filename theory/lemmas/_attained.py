"""A norm is attained at a vector, so an inequality for the matrix holds for its norm."""

from collections.abc import Callable

from theory import lemmas
from theory.language.formulas import equal, exists, pd, psd, symmetric
from theory.language.operators import lambda_max, lambda_min, norm, sigma_min
from theory.language.terms import Formula, Term, matrix
from theory.lemmas._library import I, P, S, X, corollary, m, proved, s, t
from theory.lemmas._norms import J, gram
from theory.lemmas.steps import by_sign
from theory.proving.proof import Fact, Proof, Using
from theory.proving.verdict import Verdict


@proved(
    "norm_eq_lambda_max_of_ge",
    "the norm of a symmetric matrix",
    equal(norm(S), lambda_max(S)),
    symmetric(S),
    lambda_max(S) >= -lambda_min(S),
)
def _(proof: Proof) -> Using:
    for bound in (
        lemmas.le_lambda_max_smul_one,
        lemmas.lambda_min_smul_one_le,
        lemmas.le_norm_smul_one,
    ):
        proof.cite(bound)
    return [
        proof.cite(lemmas.norm_le_of_between.at(t=lambda_max(S))),
        proof.cite(lemmas.lambda_max_le.at(t=norm(S))),
    ]


v = matrix("v", m, 1)
singular = exists(v, equal(gram * v, norm(X) ** 2 * v) & equal(v.T * v, 1))


@proved("exists_singular_vector", "the norm is attained at a unit vector", singular)
def _(proof: Proof) -> Fact:
    found = proof.obtain(proof.cite(lemmas.lambda_max_eigenvector.at(S=gram)), v)
    return proof.exhibit(singular, v, using=[found, proof.cite(lemmas.norm_sq)])


def _affine(suffix: str, relation: Callable[[Term], Formula]) -> None:
    def extreme(name: str) -> Verdict:
        found: Verdict = getattr(lemmas, f"{name}_affine{suffix}")
        return found

    about = "an affine inequality for {} holds for {}"

    def of_gram(name: str, shown: str, size: Term, eigenvalue: str) -> None:
        goal, given = relation(s * size**2 + t), relation(s * gram + t * J)
        corollary(f"{name}_affine{suffix}", about.format("XᵀX", shown), goal, given)(
            lambda: [extreme(eigenvalue).at(S=gram), getattr(lemmas, name)]
        )

    of_gram("norm_sq", "‖X‖²", norm(X), "lambda_max")

    @proved(
        f"norm_sq_affine_transpose{suffix}",
        about.format("X Xᵀ", "‖X‖²"),
        relation(s * norm(X) ** 2 + t),
        relation(s * (X * X.T) + t * I),
    )
    def _(proof: Proof) -> Fact:
        return proof.rewrite(
            proof.cite(extreme("norm_sq").at(X=X.T)), proof.cite(lemmas.norm_transpose)
        )

    of_gram("sigma_min_sq", "σmin²", sigma_min(X), "lambda_min")
    corollary(
        f"norm_affine{suffix}",
        about.format("P ⪰ 0", "its norm"),
        relation(s * norm(P) + t),
        psd(P),
        relation(s * P + t * I),
    )(lambda: [extreme("lambda_max").at(S=P), lemmas.norm_eq_lambda_max])
    goal = relation(s * norm(S) + t)

    @proved(
        f"norm_affine_of_symmetric{suffix}",
        about.format("S and −S", "the norm"),
        goal,
        symmetric(S),
        relation(s * S + t * I),
        relation(s * -S + t * I),
    )
    def _(proof: Proof) -> Fact:
        flipped = [proof.cite(lemmas.lambda_max_neg.at(S=M)) for M in (S, -S)]
        same = proof.cite(lemmas.norm_neg.at(X=S))

        def steps(case: Proof, sign: Fact, is_positive: bool) -> Fact:
            M = S if is_positive else -S
            value = case.cite(
                lemmas.norm_eq_lambda_max_of_ge.at(S=M), [sign, *flipped, symmetric(S)]
            )
            return case.have(goal, [value, same, case.cite(extreme("lambda_max").at(S=M))])

        return by_sign(proof, lambda_max(S) + lambda_min(S), steps)


_affine("", psd)
_affine("_strict", pd)
