"""Stability of cascades, and on invariant subspaces."""

from theory import lemmas
from theory.language.formulas import equal
from theory.language.terms import Term, block, eye, zeros
from theory.lemmas._library import A, B, D, I, K, X, m, n, proved
from theory.lemmas.domains import TimeDomain, in_both_times
from theory.lemmas.steps import Known
from theory.proving.axioms import law
from theory.proving.proof import Fact, Proof, Using

top, bottom = block([[I], [zeros(m, n)]]), block([[zeros(n, m)], [eye(m)]])
upper = block([[A, B], [zeros(m, n), D]])


@in_both_times
def _(time: TimeDomain) -> None:
    stable, solve, decrease, kind = time.stable, time.lyapunov, time.decrease, time.stable.__name__

    def certified(proof: Proof, loop: Term, P: Term, using: list[Known]) -> Fact:
        return proof.cite(getattr(lemmas, f"{kind}_of_lyapunov").at(F=loop, P=P), using)

    @proved(f"{kind}_upper", "a cascade of stable systems", stable(upper), stable(A), stable(D))
    def _(proof: Proof) -> Fact:
        lower = solve(D, eye(m))
        coupling = B * lower * D.T if time.discrete else B * lower
        source = I + coupling * coupling.T + (B * lower * B.T if time.discrete else 0 * I)
        whole = top * solve(A, source) * top.T + bottom * lower * bottom.T
        return certified(proof, upper, whole, [stable(A), stable(D)])

    @proved(
        f"{kind}_of_invariant",
        "a stable matrix is stable on each invariant subspace",
        stable(D),
        stable(A),
        equal(A * X, X * D),
        equal(K * X, eye(m)),
    )
    def _(proof: Proof) -> Using:
        weight = solve(A.T, I)
        signs = [
            proof.cite(law("pd_congruence").at(P=M, X=X, Y=K), proof.given) for M in (weight, I)
        ]
        same = proof.have(equal(X.T * I * X, decrease(D.T, X.T * weight * X)), proof.given[:2])
        turned = certified(proof, D.T, X.T * weight * X, [signs[0], proof.rewrite(signs[1], same)])
        return [turned]
