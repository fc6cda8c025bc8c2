import pytest
import sympy

import theory as th
from theory import block, eye, inv, matrix, scalar, tr
from theory.conversion import from_sympy, to_sympy

n, p = th.dims("n p")
A, X, x, t = matrix("A", n, n), matrix("X", n, p), matrix("x", n, 1), scalar("t")
size, s = sympy.symbols("n t")
M = sympy.MatrixSymbol("A", size, size)


@pytest.mark.parametrize(
    "term",
    [
        X.T * inv(A) * X,
        t * A**3,
        n * tr(A),
        th.logdet(A),
        block([[A, X], [th.zeros(p, n), eye(p)]]),
    ],
    ids=str,
)
def test_round_trip(term):
    assert str(from_sympy(to_sympy(term))) == str(term)


def test_scalars_and_one_by_one_matrices_mix():
    plain = to_sympy(((x.T * x + t) * A / t).subs(n, 2))
    values = {"x": sympy.Matrix([1, 2]), "A": sympy.eye(2), "t": 5}
    result = plain.subs({v: values[v.name] for v in plain.free_symbols}).doit()
    assert result == 2 * sympy.eye(2)


def test_formulas():
    assert from_sympy(sympy.Eq(M.T, M)) == th.equal(A.T, A)
    assert from_sympy(sympy.Trace(M) <= s) == th.nonneg(t - tr(A))
    assert from_sympy(s > 0) == th.positive(t)
    claim = sympy.Implies(sympy.Q.positive_definite(M), sympy.Q.invertible(M))
    assert from_sympy(claim) == th.implies(th.pd(A), th.invertible(A))


def test_explicit_matrix():
    assert str(from_sympy(sympy.Matrix([[1, s], [0, 2]]))) == "[[1, t], [0, 2]]"


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: from_sympy(0.5 * M), "float"),
        (lambda: from_sympy(sympy.sin(s)), "sin"),
        (lambda: from_sympy(sympy.sqrt(s)), "integer"),
        (lambda: from_sympy(sympy.Eq(M, 0)), "already evaluated"),
        (lambda: from_sympy(sympy.Symbol("t", positive=True)), r"positive\(t\)"),
        (lambda: to_sympy(th.lyap(A, A)), "lyap"),
    ],
)
def test_refusals(attempt, message):
    with pytest.raises(TypeError, match=message):
        attempt()
