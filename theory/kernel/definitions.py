"""What the relations mean. Each law restates a definition, or follows from one in a line."""

from __future__ import annotations

from theory.kernel.build import (
    add,
    conjunction,
    defined,
    equal,
    eye,
    implies,
    inv,
    invertible,
    logdet,
    matrix,
    mul,
    neg,
    negation,
    pd,
    psd,
    scalar,
    scale,
    symmetric,
    transpose,
    zeros,
)
from theory.kernel.syntax import Node

n, m = ("n",), ("m",)
A, B, F, P, Q, W = (matrix(name, n, n) for name in "ABFPQW")
X, Y = matrix("X", n, m), matrix("Y", m, n)
t = scalar("t")
I = eye(n)

LAWS: dict[str, Node] = {
    "symmetric_intro": implies(equal(transpose(A), A), symmetric(A)),
    "symmetric_elim": implies(symmetric(A), equal(transpose(A), A)),
    "invertible_intro": implies(equal(mul(A, B), I), equal(mul(B, A), I), invertible(A)),
    "inverse": implies(
        invertible(A), conjunction(equal(mul(A, inv(A)), I), equal(mul(inv(A), A), I))
    ),
    "inv_domain": implies(defined(inv(A)), invertible(A)),
    "logdet_domain": implies(defined(logdet(P)), pd(P)),
    "logdet_defined": implies(pd(P), defined(logdet(P))),
    # P ⪰ 0 means that P is symmetric and xᵀP x ≥ 0 for all x; P ≻ 0, that it is > 0 for x ≠ 0.
    "psd_symmetric": implies(psd(P), symmetric(P)),
    "pd_psd": implies(pd(P), psd(P)),
    "pd_eye": pd(I),
    "not_pd_zero": negation(pd(zeros(n, n))),
    "psd_add": implies(psd(P), psd(Q), psd(add(P, Q))),
    "pd_add": implies(pd(P), psd(Q), pd(add(P, Q))),
    "psd_scale": implies(psd(t), psd(P), psd(scale(t, P))),
    "pd_scale": implies(pd(t), pd(P), pd(scale(t, P))),
    "psd_congruence": implies(psd(P), psd(mul(transpose(X), P, X))),
    "pd_congruence": implies(pd(P), equal(mul(Y, X), eye(m)), pd(mul(transpose(X), P, X))),
    "psd_antisymmetric": implies(psd(P), psd(neg(P)), equal(P, zeros(n, n))),
    "total_order": implies(negation(pd(t)), psd(neg(t))),
}
