"""Every law and axiom holds on exact random instances of its premises."""

import numpy as np
import pytest
from flint import fmpq, fmpq_mat
from hypothesis import find, given, settings
from hypothesis import strategies as st
from scipy import integrate, linalg

from tests.theory.examples import instances, matrices
from theory.anatomy import implication
from theory.kernel import build
from theory.kernel.axioms import AXIOMS
from theory.kernel.definitions import LAWS, A, B, F, I, P, Q, W, X, Y, m, n, t
from theory.kernel.exact import Instance
from theory.kernel.matrices import Inexact
from theory.kernel.substitution import resize, substitute
from theory.kernel.syntax import OPERATORS, Node, subterms
from theory.search.basics import decrease

DEFINED = {op for op, operator in OPERATORS.items() if operator.meaning}
CLAUSES = {("law", name): formula for name, formula in LAWS.items()}
CLAUSES |= {(name, c): f for name, axiom in AXIOMS.items() for c, f in axiom.clauses.items()}
CLAUSES = {key: f for key, f in CLAUSES.items() if "/" not in key[1] or key[1][-2:] in ("/2", "/3")}
ABSTRACT = {"forall", "exists", "derivative", "function", "predicate", "constant", "sequence"}
# What a law says of a defined operator is its `meaning`, which test_operators.py checks.
CLAUSES = {key: f for key, f in CLAUSES.items() if key[1].rpartition("_")[0] not in DEFINED}
CONCRETE = [key for key, f in CLAUSES.items() if ABSTRACT.isdisjoint(x.op for x in subterms(f))]
TESTED_BELOW = {"injective", "square-root", "differentiation", "limit", "nilpotent"}
TESTED_BELOW |= {"state-moments", "expected-quadratic-form"}
TESTED_BELOW |= {"law", "completeness", "eigenvalues", "kronecker"}
TESTED_ON_FREQUENCY_RESPONSES = {"bounded-real", "positive-real", "danskin", "invariant-subspace"}


def test_no_axiom_goes_untested():
    abstract = {name for name, _ in CLAUSES.keys() - set(CONCRETE)}
    assert abstract == TESTED_BELOW | TESTED_ON_FREQUENCY_RESPONSES
    assert len(AXIOMS) <= 30


def with_premises_met(key):
    """The clause, with variables solved for where chance would not meet an equation."""
    formula, clause = CLAUSES[key], key[1].split("/")[0]
    if clause == "unique":
        stable = formula.args[0]
        return substitute(formula, {W: decrease(stable.op, stable.args, P)})
    if key == ("exponential", "sum"):
        return substitute(formula, {B: build.mul(A, A)})
    if key == ("exponential", "intertwining"):
        square = build.matrix("X", n, n)
        similar = {build.matrix("S", n, n): build.mul(build.inv(square), A, square)}
        return substitute(resize(formula, {"m": n}), similar)
    if clause == "pd_congruence":
        gram = build.mul(build.transpose(X), X)
        return substitute(formula, {Y: build.mul(build.inv(gram), build.transpose(X))})
    return substitute(formula, {B: build.inv(A)}) if clause == "invertible_intro" else formula


def premises_and_conclusion(formula):
    premises = implication(formula)[0]
    for _ in premises:
        formula = formula.args[1]
    return premises, formula


def holds(instance, formula):
    try:
        return instance.holds(formula)
    except Inexact:  # a tie between irrational numbers: their difference must be tiny
        if formula.op == "equal":
            size = 1 + sum(map(abs, instance.value(formula.args[0]).entries()))
            gap = instance.value(build.sub(*formula.args))
            return all(abs(x) < size * 1e-60 for x in gap.entries())
        (M,) = formula.args
        margin = build.scale(build.number(fmpq(1, 10**30)), build.eye(M.rows))
        return formula.op == "psd" and instance.holds(build.pd(build.add(M, margin)))


@pytest.mark.parametrize("key", CONCRETE, ids="-".join)
def test_a_concrete_clause_holds(key):
    premises, conclusion = premises_and_conclusion(with_premises_met(key))
    loops = "hurwitz" if key[0].startswith("lyapunov") else "small"
    likely = dict.fromkeys(("F", "F1", "F2", "F3"), loops)
    cases = st.one_of(
        instances(conclusion, *premises, kinds=likely | dict.fromkeys("PQRWSt", kind))
        for kind in ("pd", "psd", None)
    )
    if key[1] != "not_pd_zero":  # the premises can be met, so the test below can fail
        find(
            cases,
            lambda x: all(holds(x, h) for h in premises),
            settings=settings(max_examples=500, phases=["generate"]),
        )

    @given(cases)
    def check(instance):
        assert not all(holds(instance, h) for h in premises) or holds(instance, conclusion)

    check()


def test_a_false_clause_is_caught():
    false = build.implies(build.psd(P), build.psd(Q), build.psd(build.mul(P, Q)))
    assert find(instances(false, kinds={"P": "pd", "Q": "pd"}), lambda x: not x.holds(false))


def floats(matrix):
    return np.array(matrix.tolist(), dtype=float)


def rational(array):
    return fmpq_mat(
        [[fmpq(*float(x).as_integer_ratio()) for x in row] for row in np.atleast_2d(array)]
    )


def close(instance, equation, tolerance=1e-7):
    left, right = (floats(instance.value(side)) for side in equation.args)
    return np.allclose(left, right, rtol=tolerance, atol=tolerance)


def extended(instance, values):
    return Instance(instance.sizes, instance.values | values)


def replaced(formula, images):
    done = dict(images)
    for node in subterms(formula):
        done.setdefault(node, Node(node.op, [done[arg] for arg in node.args], node.data))
    return done[formula]


@given(instances(A))
def test_injective(instance):
    (trivial_kernel,), regular = premises_and_conclusion(CLAUSES["injective", "invertible"])
    x, implication = trivial_kernel.args
    basis, nullity = instance.values[A].numer_denom()[0].nullspace()
    vectors = [fmpq_mat([[basis[i, j]] for i in range(basis.nrows())]) for j in range(nullity)]
    premise = all(extended(instance, {x: v}).holds(implication) for v in vectors)
    assert premise == instance.holds(regular)


@given(instances(P, kinds={"P": "psd"}))
def test_square_root(instance):
    _, existence = premises_and_conclusion(CLAUSES["square-root", "exists"])
    root, body = existence.args
    values, vectors = np.linalg.eigh(floats(instance.values[P]))
    factor = rational(vectors * np.maximum(values, 0) ** 0.25)
    at_root = extended(instance, {root: factor * factor.transpose()})
    assert at_root.holds(body.args[0])
    assert close(at_root, body.args[1], 1e-6)


def by_differences(formula):
    """Replace each derivative by a forward difference, exact to about 30 digits."""
    step = build.number(fmpq(1, 10**30))

    def difference(node):
        x, body, point, direction = node.args
        ahead, here = (
            substitute(body, {x: v})
            for v in (build.add(point, build.scale(step, direction)), point)
        )
        return build.scale(build.inv(step), build.sub(ahead, here))

    return replaced(formula, {x: difference(x) for x in subterms(formula) if x.op == "derivative"})


@given(st.data())
def test_chain_rule(data):
    start, V = build.matrix("X0", n, m), build.matrix("V", n, m)
    curve = build.add(start, build.scale(t, V), build.scale(t, build.scale(t, build.mul(A, V))))
    outer = build.inv(build.add(I, build.mul(X, build.transpose(X))))
    clause = resize(CLAUSES["differentiation", "chain"], {"q": n, "r": n})
    clause = substitute(
        clause, {build.function("c", (n, m), t): curve, build.function("g", (n, n), X): outer}
    )
    (velocity, _), conclusion = premises_and_conclusion(by_differences(clause))
    instance = data.draw(instances(velocity, conclusion))
    assert close(instance, velocity, 1e-12) and close(instance, conclusion, 1e-12)


@pytest.mark.parametrize("clause", AXIOMS["limit"].clauses)
@given(*[st.integers(-3, 3)] * 4)
def test_limit(clause, slope, bend, a, b):
    def number(k):
        return build.number(k)

    g = build.add(build.scale(number(slope), t), build.scale(number(bend), Node("pow", [t], (3,))))
    images = {
        build.function("g", t.shape, t): g,
        build.scalar("a"): number(a),
        build.scalar("b"): number(b),
    }
    (_, below), conclusion = premises_and_conclusion(substitute(CLAUSES["limit", clause], images))
    times = [fmpq(1, 2), fmpq(1, 10**6)]
    premise = all(
        Instance({}, {below.args[0]: fmpq_mat([[x]])}).holds(below.args[1]) for x in times
    )
    slack = floats(Instance({}, {}).value(by_differences(conclusion).args[0]))[0, 0]
    assert not premise or slack > -1e-20
    assert premise or slope + max(bend, 0) > a + min(b, 0)


@given(st.integers(1, 4).flatmap(lambda size: matrices(size, size, "any")), st.booleans())
def test_nilpotent(M, strict):
    size = M.nrows()
    value = rational(np.tril(floats(M), -1 if strict else 0))
    (starts, ends, delays), stable = premises_and_conclusion(CLAUSES["nilpotent", "stable"])

    def true_at(formula, time):
        instance = Instance(
            {"n": size}, {A: value, t: fmpq_mat([[time]]), build.scalar("N"): fmpq_mat([[size]])}
        )
        pasts = [x for x in subterms(formula) if x.op == "function"]
        names = {x: build.matrix(f"Pi{k}", n, n) for k, x in enumerate(pasts)}
        kept = {
            names[x]: rational(np.diag(np.arange(size) < float(instance.value(x.args[0])[0, 0])))
            for x in pasts
        }
        return extended(instance, kept).holds(replaced(formula, names))

    times = [fmpq(k, 2) for k in range(-3, 2 * size + 4)]
    assert true_at(ends, 0) and all(true_at(starts.args[1], time) for time in times)
    premise = all(true_at(delays.args[1], time) for time in times)
    assert premise or not strict
    assert not premise or true_at(stable, 0)


def simulated(node, instance):
    """A constant's value from its definition: the mean over starts whose second moment is W."""
    name, *_ = node.data
    first, *weight, moment = (floats(instance.value(arg)) for arg in node.args)
    values, vectors = np.linalg.eigh(moment)
    starts = vectors * np.sqrt(np.maximum(values, 0))

    def measured(states):
        return np.trace(states.T @ weight[0] @ states) if weight else states @ states.T

    if name == "expected_square":
        return measured(first @ starts)
    if name in ("state_sum", "sum_cost"):
        return sum(measured(np.linalg.matrix_power(first, k) @ starts) for k in range(60))
    return integrate.quad_vec(lambda time: measured(linalg.expm(first * time) @ starts), 0, 20)[0]


@pytest.mark.parametrize(
    "key",
    [k for k in CLAUSES if k[0] in ("state-moments", "expected-quadratic-form")],
    ids="-".join,
)
@settings(max_examples=8)
@given(st.data())
def test_expectations(key, data):
    premises, equation = premises_and_conclusion(CLAUSES[key])
    kinds = {"F": "hurwitz" if key[1] == "continuous" else "small", "W": "psd"}
    instance = data.draw(instances(equation, F, kinds=kinds))
    constants = [node for node in subterms(equation) if node.op == "constant"]
    names = {node: build.matrix(f"c{k}", *node.shape) for k, node in enumerate(constants)}
    measured = extended(
        instance, {names[node]: rational(simulated(node, instance)) for node in constants}
    )
    assert all(map(instance.holds, premises))
    assert close(measured, replaced(equation, names), 1e-6)


def bounded(formula, grid):
    """The formula with each quantifier over a scalar cut down to a grid."""
    if formula.op in ("forall", "exists"):
        variable, body = formula.args
        cases = [bounded(substitute(body, {variable: build.number(x)}), grid) for x in grid]
        if formula.op == "forall":
            return build.conjunction(*cases)
        return build.negation(build.conjunction(*map(build.negation, cases)))
    is_connective = formula.op in ("and", "implies")
    return Node(formula.op, [bounded(x, grid) for x in formula.args]) if is_connective else formula


def test_completeness_gives_the_least_upper_bound():
    below_two = {build.predicate("S", t): build.at_most(t, build.number(2))}
    member, bound, supremum = (
        substitute(part, below_two)
        for part in (
            *implication(CLAUSES["completeness", "supremum"])[0],
            CLAUSES["completeness", "supremum"].args[1].args[1],
        )
    )
    s, least = supremum.args
    instance = Instance(
        {}, {build.scalar("a"): fmpq_mat([[0]]), build.scalar("b"): fmpq_mat([[3]])}
    )
    assert instance.holds(member) and instance.holds(bounded(bound, range(5)))
    fits = [
        instance.holds(bounded(substitute(least, {s: build.number(x)}), range(5))) for x in range(5)
    ]
    assert fits == [False, False, True, False, False]


@pytest.mark.parametrize("clause", ["hurwitz", "schur"])
@pytest.mark.parametrize(("a", "b"), [(-3, 4), (3, 4), (-1, 1), (1, 0), (0, 1), (-12, 0)])
def test_the_eigenvalue_axiom_asks_of_an_eigenpair_just_what_stability_does(clause, a, b):
    every, stable = CLAUSES["eigenvalues", clause].args
    basis, rotation = fmpq_mat([[1, 2], [1, 3]]), fmpq_mat([[a, b], [-b, a]]) / 5
    pair = [fmpq_mat([[fmpq(x, 5)]]) for x in (a, b)] + [
        basis * fmpq_mat(2, 1, e) for e in ([1, 0], [0, 1])
    ]
    values = {F: basis * rotation * basis.inv()}
    for value in pair:
        values[every.args[0]], every = value, every.args[1]
    instance, (premises, inside) = Instance({"n": 2}, values), premises_and_conclusion(every)
    assert all(map(instance.holds, premises)) and instance.holds(inside) == instance.holds(stable)


def test_every_column_is_a_vec():
    matrix, equation = CLAUSES["kronecker", "vec-onto"].args
    values = {
        matrix: fmpq_mat([[1, 3, 5], [2, 4, 6]]),
        equation.args[1]: fmpq_mat(6, 1, range(1, 7)),
    }
    assert Instance({"n": 2, "m": 3}, values).holds(equation)


@pytest.mark.parametrize("law", ["total_zero", "total_successor", "total_domain"])
@pytest.mark.parametrize("count", range(4))
def test_sums_of_a_partial_term(law, count):
    term = build.scale(build.inv(build.sub(t, build.number(2))), X)
    formula = substitute(LAWS[law], {build.function("f", (n, m), t): term})
    values = {X: fmpq_mat([[1, 2]]), build.natural("N"): fmpq_mat([[count]])}
    assert Instance({"n": 1, "m": 2}, values).holds(formula)


@pytest.mark.parametrize("law", ["induction", "power_domain"])
def test_laws_of_the_naturals_on_their_first_few(law):
    cut = {build.predicate("S", t): build.at_most(t, build.number(2))}
    formula = bounded(substitute(LAWS[law], cut), range(6))
    for value in range(5):
        values = {
            build.natural("N"): fmpq_mat([[value]]),
            t: fmpq_mat([[value - 1]]) / 2,
            A: fmpq_mat([[2]]),
        }
        assert Instance({"n": 1}, values).holds(formula)
