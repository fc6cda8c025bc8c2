"""The second paper: its rows, its names, and each stored inequality on generated plants."""

import ast
import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import theory
from numerics import evaluate
from theory import Formula, lemmas, prove
from theory.paper import fazel, ledger

PROMISED = "lemma-1 lemma-2 lemma-3 corollary-4 corollary-5 lemma-6 lemma-8 perturbation "
PROMISED += "theorem-7.gauss-newton theorem-7.natural theorem-7.gradient"
DOCS = Path(__file__).parents[3] / "docs"
PLANTS, STEPS = 30, 2


def test_every_statement_is_proved_and_none_is_called_an_erratum():
    rows = {id: row for id, row in ledger().items() if id.startswith("fazel.")}
    assert {rows[f"fazel.{name}"].status for name in PROMISED.split()} == {"proved"}
    assert {row.status for row in rows.values()} == {"proved", "definition"}
    assert "our restatement" in rows["fazel.problem"].note


def test_only_documented_public_names_are_used():
    manual = " ".join(page.read_text(encoding="utf-8") for page in DOCS.glob("*.md"))
    documented = set(re.findall(r"\w+", " ".join(re.findall(r"`+[^`]+`+", manual))))
    public = {"theory": theory.__all__, "theory.paper": theory.paper.__all__}
    for node in ast.walk(ast.parse(Path(fazel.__file__).read_text(encoding="utf-8"))):
        assert not isinstance(node, ast.Import)
        if isinstance(node, ast.ImportFrom) and node.module != "collections.abc":
            assert {alias.name for alias in node.names} - {"lemmas"} <= {*public[node.module]}
            assert {alias.name for alias in node.names} <= documented
        elif isinstance(node, ast.Attribute):
            is_lemma = isinstance(node.value, ast.Name) and node.value.id == "lemmas"
            assert node.attr in (dir(lemmas) if is_lemma else documented)


@pytest.mark.parametrize("method", ["gauss-newton", "natural", "gradient"])
def test_a_recursion_speaks_only_of_iterates_that_stabilise(method):
    *others, recursion = ledger()[f"fazel.theorem-7.{method}"].statement[0]
    assert Formula(recursion.args[1].args[0]) == fazel.stable.subs(fazel.K, fazel.Ks[fazel.k])
    assert recursion.args[1].op == "implies" and len(others) == 6


def test_the_optimal_gain_is_the_one_that_is_computed():
    from numerics import DiscreteLQR

    at = {name: M[0] for name, M in plants(2, 2).items()}
    plant = DiscreteLQR(at["A"], at["B"], at["Q"], at["R"], at["Sigma_0"])
    assert evaluate(fazel.K_star, at) == pytest.approx(-plant.optimum().K)
    assert evaluate(fazel.G, at) == pytest.approx(-plant.gradient(-at["K"]))


def test_a_wrong_identity_is_refuted():
    wrong = fazel.C1 - fazel.C - 2 * theory.tr(fazel.Sigma * fazel.D.T * fazel.E)
    given = [*fazel.given, theory.schur_stable(fazel.F1)]
    assert prove(wrong >= 0, given, seconds=60).status == "refuted"


@cache
def plants(n, p):
    rng = np.random.default_rng([n, p])

    def normal(rows, cols):
        return rng.standard_normal((PLANTS, rows, cols))

    def definite(size):
        root = normal(size, size)
        return root @ root.transpose(0, 2, 1) / size + np.eye(size) / 2

    F, B = normal(n, n), normal(n, p)
    K = normal(p, n) * 10 ** rng.uniform(-2, 0, (PLANTS, 1, 1))
    F *= (rng.uniform(0.05, 0.9, PLANTS) / np.abs(np.linalg.eigvals(F)).max(1))[:, None, None]
    weights = {"Q": definite(n), "R": definite(p), "Sigma_0": definite(n)}
    return {"A": F + B @ K, "B": B, "K": K, **weights}


MOVES = {
    "gauss-newton": (fazel.eta * theory.inv(fazel.H) * fazel.E, fazel.eta <= 1),
    "natural": (fazel.eta * fazel.E, fazel.natural_steps[1]),
    "gradient": (fazel.eta * fazel.G, fazel.gradient_steps[1]),
}


def sides(formula):
    """The larger and the smaller side of an inequality."""
    *larger, smaller = formula.args[0].args
    return sum(larger[1:], larger[0]), -smaller


@cache
def values(name, n, p):
    """Plants, with each other variable at the limit that the row's hypotheses allow."""
    at = dict(plants(n, p))
    at["c"] = evaluate(fazel.C, at)
    change, limit = MOVES.get(name.split(".")[-1], MOVES["gauss-newton"])
    at["eta"] = evaluate(sides(limit)[0], at) * np.ones(PLANTS)
    at["V"] = np.random.default_rng(0).standard_normal(at["K"].shape)
    if name == "perturbation":
        larger, smaller = sides(ledger()["fazel.perturbation"].verdict.given[-1])
        at["V"] *= (evaluate(larger, at) / evaluate(smaller, at))[:, None, None]
    at["K'"], at["W"] = at["K"] - evaluate(change, at), evaluate(fazel.newton, at)
    if name.startswith("theorem-7"):
        gains = [at["K"]]
        for _ in range(STEPS):
            gains.append(gains[-1] - evaluate(change, {**at, "K": gains[-1]}))
        return at | {"K": gains, "N": STEPS}
    return at


@cache
def slacks(name, part, n, p):
    """Larger side over smaller. For a step or a run, the fall of the cost over the proved fall."""
    goal, at = ledger()[f"fazel.{name}"].verdict.goal, values(name, n, p)
    claim = goal.args[part] if goal.node.op == "and" else goal
    larger, smaller = (evaluate(side, at) for side in sides(claim))
    if not name.startswith(("descent", "lemma-8", "step", "theorem-7")):
        return larger / smaller
    start = at | {"K": plants(n, p)["K"]}
    before = evaluate(fazel.C if name == "descent" else fazel.gap, start)
    is_resolved = before - larger > 1e-12 * at["c"]  # a smaller fall is lost in rounding
    return ((before - smaller) / (before - larger))[is_resolved]


# The row, the part of its conclusion, and a factor by which it cannot be sharpened.
BOUNDS = [
    ("solutions", -2, 1.01),
    ("solutions", -1, 1.01),
    ("gap-from-above", 0, 1.01),
    ("gap-from-above", 1, 1.01),
    ("gap-from-below", 0, 1.01),
    ("lemma-3", 0, 4.1),
    ("lemma-3", 1, 1.01),
    ("corollary-5", 0, 4.2),
    ("corollary-5", 1, 1.05),
    ("descent", 1, 1.01),
    ("lemma-8", 2, 1.01),
    ("perturbation", 1, 8),
    ("sublevel", 0, 1.01),
    ("sublevel", 4, 4),
    ("step.natural", 2, 1.1),
    ("step.gradient", 2, 5),
    ("theorem-7.gauss-newton", 1, 1.01),
    ("theorem-7.natural", 1, 1.01),
    ("theorem-7.gradient", 1, 5),
]


@pytest.mark.heavy
@pytest.mark.parametrize(("name", "part", "factor"), BOUNDS)
def test_a_bound_holds_and_its_sharpened_mutant_fails(name, part, factor):
    found = np.concatenate([slacks(name, part, n, p) for n, p in ((1, 1), (3, 2))])
    assert len(found) > PLANTS / 2
    assert 1 - 1e-6 <= found.min() < factor


if __name__ == "__main__":
    for name, part, _ in BOUNDS:
        print(f"{name} [{part}]: median slack {np.median(slacks(name, part, 3, 2)):.3g}")
