"""Determinants: their algebra, their signs and their order."""

from theory import lemmas
from theory.language.formulas import (
    equal,
    hurwitz,
    invertible,
    nonneg,
    pd,
    positive,
    psd,
    schur_stable,
)
from theory.language.operators import det, dlyap, inv, logdet, lyap, sqrtm, tr
from theory.language.terms import Formula, Term, block, eye, matrix, scalar, zeros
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
    W,
    corollary,
    lemma,
    m,
    n,
    proved,
    t,
)
from theory.lemmas._projectors import extending, u
from theory.lemmas.steps import congruence, root_laws
from theory.proving.axioms import axiom, law
from theory.proving.proof import Fact, Proof, Using
from theory.proving.verdict import Citation

x, J, a, b = matrix("x", n, 1), eye(m), scalar("a"), scalar("b")


def rule(clause: str, **named: Term | int) -> Citation:
    return axiom("determinant", clause).at(**named)


for name, about, clause in (
    ("det_scalar", "the determinant of a scalar", "scalar"),
    ("det_one", "the determinant of the identity", "identity"),
    ("det_transpose", "the determinant of a transpose", "transpose"),
    ("det_kron", "the determinant of a Kronecker product", "kronecker"),
    ("invertible_of_det", "a nonzero determinant", "invertible"),
    ("logdet_eq_log_det", "log det is the logarithm of det", "logarithm"),
):
    stated = axiom("determinant", clause)
    proved(name, about, stated.goal, *stated.given)(lambda proof, x=stated: proof.cite(x))  # type: ignore[misc]

lemma("det_congr", "equal matrices have one determinant", equal(det(A), det(E)), equal(A, E))
corollary("det_mul", "the determinant is multiplicative", equal(det(A * E), det(A) * det(E)))(
    lambda: [rule("product", B=E)]
)
corollary(
    "det_inv", "the determinant of an inverse", equal(det(A) * det(inv(A)), 1), invertible(A)
)(lambda: [lemmas.det_mul.at(E=inv(A)), lemmas.det_one, lemmas.det_congr.at(A=A * inv(A), E=I)])


@proved("det_smul", "the determinant of a multiple", equal(det(t * A), t**n * det(A)))
def _(proof: Proof) -> None:
    value = proof.cite(rule("kronecker", A=t, S=A))
    for equation in (axiom("kronecker", "scalar-left").at(X=A), lemmas.det_scalar):
        value = proof.rewrite(value, proof.cite(equation))
    proof.cite(law("power_successor").at(A=det(A), k=0))
    proof.cite(law("power_zero").at(A=det(A)))


upper, lower, whole = (
    block([[A, top], [bottom, D]]) for top, bottom in ((B, zeros(m, n)), (zeros(n, m), C), (B, C))
)
corollary("det_upper", "a block upper triangular matrix", equal(det(upper), det(A) * det(D)))(
    lambda: [rule("triangular", X=B, S=D)]
)
corollary("det_lower", "a block lower triangular matrix", equal(det(lower), det(A) * det(D)))(
    lambda: [
        lemmas.det_upper.at(A=A.T, B=C.T, D=D.T),
        *(lemmas.det_transpose.at(A=M) for M in (A, D, lower)),
    ]
)


def _schur(pivot: str, corner: Term, complement: Term, shear: Term, rest: dict[str, Term]) -> None:
    goal = equal(det(whole), det(corner) * det(complement))

    @proved(
        f"det_block_{pivot}", "Schur's formula for a block determinant", goal, invertible(corner)
    )
    def _(proof: Proof) -> None:
        unit = block([[I, shear], [zeros(m, n), J]])
        factors = (block([[rest["A"], zeros(n, m)], [C, rest["D"]]]), unit)[
            :: 1 if pivot == "11" else -1
        ]
        proof.cite(lemmas.det_congr.at(A=whole, E=factors[0] * factors[1]))
        proof.cite(lemmas.det_mul.at(A=factors[0], E=factors[1]))
        proof.cite(lemmas.det_lower.at(**rest))
        proof.cite(lemmas.det_upper.at(A=I, B=shear, D=J))
        proof.cite(lemmas.det_one)
        proof.cite(lemmas.det_one.at(n=m))


_schur("11", A, D - C * inv(A) * B, inv(A) * B, {"A": A, "D": D - C * inv(A) * B})
_schur("22", D, A - B * inv(D) * C, B * inv(D), {"A": A - B * inv(D) * C, "D": D})
corollary(
    "det_add_mul",
    "the matrix determinant lemma",
    equal(det(A + B * C), det(A) * det(J + C * inv(A) * B)),
    invertible(A),
)(
    lambda: [
        lemmas.det_block_11.at(B=-B, D=J),
        lemmas.det_block_22.at(B=-B, D=J),
        lemmas.det_one.at(n=m),
        lemmas.det_congr.at(A=A + B * inv(J) * C, E=A + B * C),
    ]
)
corollary(
    "det_one_add_mul_comm",
    "Sylvester's determinant identity",
    equal(det(I + B * C), det(J + C * B)),
)(
    lambda: [
        lemmas.det_add_mul.at(A=I),
        lemmas.det_one,
        lemmas.det_congr.at(A=J + C * inv(I) * B, E=J + C * B),
    ]
)


@proved("det_of_singular", "a singular matrix has determinant 0", equal(det(A), 0), ~invertible(A))
def _(proof: Proof) -> Fact:
    denial = proof.suppose(~equal(det(A), 0))
    denial.apply(~invertible(A), using=[denial.cite(lemmas.invertible_of_det)])
    return denial.absurd()


@proved("invertible_of_det_sq_pos", "a determinant of either sign", invertible(A), det(A) ** 2 > 0)
def _(proof: Proof) -> Fact:
    return proof.cite(lemmas.invertible_of_det, [proof.suppose(equal(det(A), 0)).absurd()])


corollary(
    "det_sq_pos", "an invertible matrix has a nonzero determinant", det(A) ** 2 > 0, invertible(A)
)(lambda: [lemmas.det_inv])


@proved("det_of_eq_zero", "the determinant of zero", equal(det(A), 0), equal(A, 0))
def _(proof: Proof) -> Fact:
    return proof.cite(lemmas.det_of_singular, [proof.suppose(invertible(A)).absurd()])


@proved(
    "det_smul_add_mul_comm",
    "B C and C B have one characteristic polynomial, but for a power",
    equal(t**m * det(t * I + B * C), t**n * det(t * J + C * B)),
)
def _(proof: Proof) -> None:
    first, second = block([[t * I, -B], [C, J]]), block([[I, B], [zeros(m, n), t * J]])
    for order in ((first, second), (second, first)):
        proof.cite(lemmas.det_mul.at(A=order[0], E=order[1]))
    proof.cite(lemmas.det_lower.at(A=t * I, D=t * J + C * B))
    proof.cite(lemmas.det_lower.at(A=t * I + B * C, C=t * C, D=t * J))
    for one, size in ((I, n), (J, m)):
        proof.cite(lemmas.det_smul.at(A=one))
        proof.cite(lemmas.det_one.at(n=size))


corollary("det_pos", "a definite matrix has a positive determinant", positive(det(P)), pd(P))(
    lambda: [lemmas.logdet_eq_log_det, law("logdet_domain").at(P=det(P))]
)


@proved("det_nonneg", "the determinant of a semidefinite matrix", nonneg(det(P)), psd(P))
def _(proof: Proof) -> Using:
    square = proof.obtain(proof.cite(axiom("square-root")), S).parts[1]
    return [proof.rewrite(proof.cite(lemmas.det_mul.at(A=S, E=S)), square)]


def if_singular(proof: Proof, M: Term, goal: Formula, regular: Proof, *facts: Fact) -> Fact:
    """Join the case of an invertible M with that in which det M = 0."""
    singular = proof.suppose(~invertible(M))
    zero = singular.cite(lemmas.det_of_singular.at(A=M))
    return proof.cases(
        regular.conclude(goal), singular.conclude(singular.have(goal, [zero, *facts]))
    )


@proved("det_mono", "the determinant is monotone", det(P) <= det(Q), psd(P), psd(Q - P))
def _(proof: Proof) -> Fact:
    sign, regular = proof.cite(lemmas.det_nonneg.at(P=Q)), proof.suppose(invertible(P))
    regular.cite(lemmas.pd_of_psd_of_invertible)
    regular.cite(lemmas.pd_of_le)
    rules = lemmas.det_pos, lemmas.logdet_eq_log_det
    facts = [regular.cite(rule.at(P=M)) for rule in rules for M in (P, Q)]
    facts.append(regular.cite(lemmas.logdet_mono))
    tangent = regular.cite(lemmas.logdet_tangent.at(P=det(P), Q=det(Q)), facts[:2])
    regular.have(det(P) <= det(Q), [*facts, tangent])
    return if_singular(proof, P, det(P) <= det(Q), regular, sign)


form_P, form_Q = x.T * P * x, x.T * Q * x


@proved(
    "det_add_mul_form_le",
    "the determinant grows at least as fast as any quadratic form",
    det(P) * (form_P + form_Q) <= det(P + Q) * form_P,
    pd(P),
    pd(Q),
    equal(x.T * x, 1),
)
def _(proof: Proof) -> Using:
    signs = [proof.cite(law("pd_congruence").at(P=M, X=x, Y=x.T)) for M in (P, Q)]
    y = Q * x
    update, reach = y * (y.T / form_Q), y.T * inv(P) * y
    rest = proof.cite(law("psd_congruence").at(P=Q, X=I - x * y.T / form_Q))
    order = [
        proof.have(psd(update + P), [pd(P), signs[1]]),
        proof.have(psd(P + Q - (update + P)), [rest, pd(Q), signs[1]]),
    ]
    square = proof.cite(law("psd_congruence").at(X=form_P * inv(P) * y - form_Q * x))
    facts = [
        proof.cite(lemmas.det_mono.at(P=update + P, Q=P + Q), order),
        proof.cite(lemmas.det_add_mul.at(A=P, B=y, C=y.T / form_Q)),
        proof.cite(lemmas.det_scalar.at(t=1 + reach / form_Q)),
        proof.cite(lemmas.det_pos),
        proof.have(psd(form_P * (reach * form_P - form_Q**2)), [square, pd(P), pd(Q)]),
    ]
    return [*facts, *signs, pd(P), pd(Q)]


superadditive = det(P) + det(Q) <= det(P + Q)


@proved("det_superadditive", "the determinant is superadditive", superadditive, psd(P), psd(Q))
def _(proof: Proof) -> Fact:
    bounds = [proof.cite(lemmas.det_mono.at(P=M, Q=P + Q), proof.given) for M in (P, Q)]
    first = proof.suppose(invertible(P))
    both = first.suppose(invertible(Q))
    definite = [
        both.cite(lemmas.pd_of_psd_of_invertible.at(P=M), [psd(M), invertible(M)]) for M in (P, Q)
    ]
    unit = both.obtain(both.cite(lemmas.exists_unit_vector), x)
    known = [*definite, unit]
    facts = [both.cite(lemmas.det_add_mul_form_le.at(P=M, Q=N), known) for M, N in ((P, Q), (Q, P))]
    facts += [both.cite(law("pd_congruence").at(P=M, X=x, Y=x.T), known) for M in (P, Q)]
    both.have(superadditive, facts)
    if_singular(first, Q, superadditive, both, *bounds)
    return if_singular(proof, P, superadditive, first, *bounds)


@proved("one_add_trace_le_det", "det(I + P) is at least 1 + tr P", tr(Q) + 1 <= det(I + Q), psd(Q))
def _(proof: Proof) -> Fact:
    sign, square = proof.obtain(proof.cite(axiom("square-root").at(P=Q)), S).parts

    def holds(R: Term) -> Formula:
        return tr(S * R * S) + 1 <= det(I + S * R * S)

    proof.have(holds(zeros(n, n)), [proof.cite(lemmas.det_one)])
    step, part, y = extending(proof, holds(P)), S * P * S, S * u
    M, is_psd = I + part, step.have(psd(part), [sign, step.have(psd(P), [equal(P.T * P, P)])])
    definite = step.have(pd(M), [is_psd])
    bounded = step.have(
        psd(det(M) * I - M), [step.cite(lemmas.le_trace_smul_one.at(P=part), [is_psd]), holds(P)]
    )
    root = sqrtm(M)
    roots = root_laws(step, M, [definite])
    gain = congruence(step, bounded, inv(root) * y, *roots)
    facts = [
        step.have(y.T * y <= det(M) * (y.T * inv(M) * y), [gain, *roots, definite]),
        step.cite(lemmas.det_add_mul.at(A=M, B=y, C=u.T * S), [definite]),
        step.cite(lemmas.det_scalar.at(t=1 + u.T * S * inv(M) * y)),
    ]
    step.conclude(step.have(holds(P + u * u.T), [*facts, sign, holds(P)]), forall=[P, u])
    end = proof.cite(lemmas.orthonormal_induction.at(S=holds))
    return proof.rewrite(end, proof.have(equal(S * I * S, Q), [square]))


@proved(
    "det_pos_of_skew",
    "I + K has a positive determinant for skew K",
    positive(det(I + E)),
    equal(E.T, -E),
)
def _(proof: Proof) -> Using:
    """With N = √(I − K²), (I + K + N)² = (I + K)(2 I + 2 N)."""
    square = I + E.T * E
    definite = proof.have(pd(square), [])
    N = sqrtm(square)
    root = root_laws(proof, square, [definite])
    commutes = proof.cite(lemmas.sqrtm_commute.at(P=square, S=E), [definite, *proof.given])
    total, other = I + E + N, 2 * I + 2 * N
    facts = [
        proof.cite(
            lemmas.det_congr.at(A=total * total, E=(I + E) * other),
            [root[1], commutes, *proof.given],
        ),
        proof.cite(lemmas.det_mul.at(A=total, E=total)),
        proof.cite(lemmas.det_mul.at(A=I + E, E=other)),
        proof.cite(lemmas.det_pos.at(P=other), [root[0]]),
    ]
    weak = proof.have(nonneg(det(I + E)), facts)
    return [weak, proof.cite(lemmas.det_inv.at(A=I + E), proof.given)]


@proved(
    "det_pos_of_pd_add_transpose",
    "a definite symmetric part makes det positive",
    positive(det(A)),
    pd(A + A.T),
)
def _(proof: Proof) -> Using:
    part = (A + A.T) / 2
    definite = proof.have(pd(part))
    S = sqrtm(part)
    regular, root = root_laws(proof, part, [definite])
    skew = inv(S) * (A - A.T) * inv(S) / 2
    return [
        proof.cite(lemmas.det_pos_of_skew.at(E=skew), [regular]),
        proof.cite(lemmas.det_congr.at(E=S * (I + skew) * S), [root, regular]),
        proof.cite(lemmas.det_mul.at(A=S * (I + skew), E=S)),
        proof.cite(lemmas.det_mul.at(A=S, E=I + skew)),
        proof.cite(lemmas.det_pos.at(P=S), [regular]),
    ]


def _by_certificate(name: str, about: str, M: Term, stable: Formula, certificate: Term) -> None:
    @proved(name, about, positive(det(M)), stable)
    def _(proof: Proof) -> Using:
        return [
            proof.cite(lemmas.det_pos_of_pd_add_transpose.at(A=M * certificate)),
            proof.cite(lemmas.det_pos.at(P=certificate), [stable]),
            proof.cite(lemmas.det_mul.at(A=M, E=certificate)),
        ]


_by_certificate("det_neg_pos_of_hurwitz", "det(−F) > 0 for Hurwitz F", -F, hurwitz(F), lyap(F, I))
_by_certificate(
    "det_one_sub_pos", "det(I − F) > 0 for Schur stable F", I - F, schur_stable(F), dlyap(F, I)
)


@proved("det_sq_lt_one", "a Schur stable matrix shrinks volume", det(F) ** 2 < 1, schur_stable(F))
def _(proof: Proof) -> Using:
    G = dlyap(F, I)
    facts = [
        proof.cite(lemmas.det_superadditive.at(P=F * G * F.T, Q=I), proof.given),
        proof.cite(lemmas.det_congr.at(A=F * G * F.T + I, E=G), proof.given),
        proof.cite(lemmas.det_pos.at(P=G), proof.given),
    ]
    rules: tuple[Citation, ...] = (
        lemmas.det_mul.at(A=F * G, E=F.T),
        lemmas.det_mul.at(A=F, E=G),
        lemmas.det_transpose.at(A=F),
        lemmas.det_one.at(),
    )
    return [*facts, *map(proof.cite, rules)]


@proved(
    "logdet_concave",
    "log det is concave",
    t * logdet(P) + (1 - t) * logdet(Q) <= logdet(t * P + (1 - t) * Q),
    pd(P),
    pd(Q),
    nonneg(t),
    t <= 1,
    roles="fact",
)
def _(proof: Proof) -> Using:
    M = t * P + (1 - t) * Q
    definite = proof.have(pd(M))
    tangents = [proof.cite(lemmas.logdet_tangent.at(P=M, Q=N), [definite, pd(N)]) for N in (P, Q)]
    gaps = [tr(inv(M) * (N - M)) for N in (P, Q)]
    balance = proof.have(equal(t * gaps[0] + (1 - t) * gaps[1], 0), [definite])
    return [*tangents, balance, nonneg(t), t <= 1]


@proved(
    "det_submodular",
    "adding to a larger matrix gains less",
    det(Q + W) * det(P) <= det(P + W) * det(Q),
    pd(P),
    psd(Q - P),
    psd(W),
)
def _(proof: Proof) -> Using:
    root = proof.obtain(proof.cite(axiom("square-root").at(P=W)), S)
    larger, antitone = proof.cite(lemmas.pd_of_le), proof.cite(lemmas.inv_antitone)
    facts = [
        proof.cite(
            lemmas.det_mono.at(P=I + S * inv(Q) * S, Q=I + S * inv(P) * S),
            [root.parts[0], pd(P), larger, antitone],
        )
    ]
    for M in (P, Q):
        facts.append(
            proof.rewrite(proof.cite(lemmas.det_add_mul.at(A=M, B=S, C=S), [pd(M)]), root.parts[1])
        )
        facts.append(proof.cite(lemmas.det_pos.at(P=M)))
    return facts


@proved(
    "logdet_submodular",
    "log det is submodular",
    logdet(Q + W) - logdet(Q) <= logdet(P + W) - logdet(P),
    pd(P),
    psd(Q - P),
    psd(W),
)
def _(proof: Proof) -> Using:
    products, facts = [], []
    for M, N in ((Q + W, P), (P + W, Q)):
        signs = [proof.cite(lemmas.det_pos.at(P=T), proof.given) for T in (M, N)]
        facts += [proof.cite(lemmas.logdet_eq_log_det.at(P=T), proof.given) for T in (M, N)]
        facts.append(proof.cite(axiom("logdet-product", "scale").at(t=det(M), P=det(N)), signs))
        products.append(proof.have(positive(det(M) * det(N)), signs))
    order = proof.cite(lemmas.det_submodular)
    facts.append(
        proof.cite(
            lemmas.logdet_mono.at(P=det(Q + W) * det(P), Q=det(P + W) * det(Q)), [order, *products]
        )
    )
    return facts
