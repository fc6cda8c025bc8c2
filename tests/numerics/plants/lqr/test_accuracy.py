"""Every tier of arithmetic against answers that share no code with it."""

from collections import defaultdict
from contextlib import suppress
from unittest import mock

import control
import numpy as np
import pytest

from numerics import ContinuousLQR, DiscreteLQR, InputError, Undecided
from numerics.compiled import budget
from numerics.compiled import kernel as kernels
from numerics.linalg import dense, extended
from numerics.plants.lqr import engine, precise, verdicts
from numerics.plants.lqr.formulas import formulas_of
from numerics.plants.lqr.guarded import ACCURACY, Care
from numerics.plants.lqr.kernels import kernel
from tests.numerics.plants.lqr import oracle

each_family = pytest.mark.parametrize("family", [ContinuousLQR, DiscreteLQR])


def numbers(check):
    best = check.optimum
    found = {"cost": check.cost, "gradient": check.gradient, "gap": check.gap}
    return found | {"best": best.K, "least": best.cost}


def stacked(cases):
    data = {name: np.array([data[name] for data, _ in cases]) for name in cases[0][0]}
    return data, np.array([K for _, K in cases])


def easy_plant(n, discrete, count=()):
    normal, p = np.random.default_rng(n).standard_normal, max(1, n // 2)
    F = normal((*count, n, n)) / (4 * np.sqrt(n)) - (0 if discrete else np.eye(n))
    B, K = normal((*count, n, p)), normal((*count, p, n)) / n
    weights = {
        "Q": np.eye(n) + 1 / n,
        "R": np.eye(p) + 1 / p,
        "Sigma": np.diag(1 + np.arange(n) / n),
    }
    return {"A": F - B @ K, "B": B, **weights}, K


@each_family
@pytest.mark.parametrize("kind", oracle.KINDS)
@pytest.mark.heavy
def test_hard_plants_alone_and_in_a_batch(family, kind, monkeypatch):
    rng = np.random.default_rng(0)
    cases = [oracle.hard_plant(kind, 3, 2, family.discrete, rng) for _ in range(16)]
    stack, gains = stacked(cases)
    batch = family(**stack).check(gains)
    assert batch.all_hold.all()
    for i, (data, K) in enumerate(cases[:6]):
        monkeypatch.setattr(budget, "SECONDS_TO_LOAD", np.inf if i % 2 else 0)
        plant = family(**data)
        check = plant.check(K)
        expected = oracle.answers(data, K, family.discrete, check.optimum.K)
        assert check.all_hold
        assert oracle.error(plant.cost(K), expected["cost"]) < ACCURACY
        assert oracle.error(plant.gradient(K), expected["gradient"]) < ACCURACY
        assert oracle.error(plant.optimum().K, expected["best"]) < ACCURACY
        for name, value in numbers(check).items():
            assert oracle.error(value, expected[name]) < ACCURACY
            assert oracle.error(numbers(batch)[name][i], expected[name]) < ACCURACY


@each_family
def test_the_error_bound_exceeds_the_error(family):
    rng = np.random.default_rng(1)
    cases = [oracle.hard_plant(k, 4, 2, family.discrete, rng) for k in oracle.KINDS * 100]
    data, K = stacked(cases)
    formulas = formulas_of(family.declaration, family.discrete)
    rough = kernel("check", formulas, Care.LEAST).run(data | {"K": K}, len(K))
    fine = kernel("check", formulas, Care.REFINED).run(data | {"K": K}, len(K), wide=True)
    errors = np.zeros(len(K))
    with np.errstate(all="ignore"):
        for name in ("cost", "gradient", "gap", "best_gain", "best_cost"):
            errors = np.maximum(errors, list(map(oracle.error, rough[name], fine[name])))
    known = fine["doubt"] < 1e-14
    bounded = known & (rough["doubt"] < 1e-2)
    assert (errors[bounded] <= rough["doubt"][bounded]).all()
    assert bounded.sum() > 200
    assert (errors[known] > 1e-6).sum() > 10  # so float64 alone would have been wrong


@each_family
@pytest.mark.parametrize("distance", [1e-5, 1e-11, 0.0])
@pytest.mark.usefixtures("each_route")
def test_gap_and_gradient_keep_their_digits_near_the_optimum(family, distance):
    data, _ = easy_plant(3, family.discrete)
    plant = family(**data)
    best = plant.optimum().K
    check = plant.check(best + distance)
    expected = oracle.answers(data, best + distance, family.discrete, best)
    assert check.all_hold
    assert oracle.error(check.gap, expected["gap"]) < ACCURACY
    assert oracle.error(check.gradient, expected["gradient"]) < ACCURACY


@each_family
@pytest.mark.usefixtures("each_route")
def test_a_larger_plant_at_its_optimum_needs_only_a_polish(family, monkeypatch):
    plant = family(**easy_plant(16, family.discrete)[0])
    K = plant.optimum().K
    formulas = formulas_of(family.declaration, family.discrete)
    expected = precise.solve("check", formulas, plant.data | {"K": K})
    monkeypatch.delattr(engine, "plainly_unstable")  # the first step of any escalation
    check = plant.check(K)
    assert oracle.error(check.gap, expected["gap"]) < ACCURACY
    assert oracle.error(check.gradient, expected["gradient"]) < ACCURACY


@each_family
@pytest.mark.parametrize("kind", oracle.KINDS)
def test_residuals_in_balls_give_the_gap_at_the_optimum(family, kind):
    data, _ = oracle.hard_plant(kind, 3, 1, family.discrete, np.random.default_rng(1))
    K, formulas = family(**data).optimum().K, formulas_of(family.declaration, family.discrete)
    expected = oracle.answers(data, K, family.discrete, K)
    assert 0 < expected["gap"] < 1e-15 * expected["cost"]
    polished = engine._polished_in_balls("check", formulas, data | {"K": K})
    # The corrections come from float64 solves, which gain too few digits on these two kinds.
    assert polished or kind in ("badly-scaled", "non-normal")
    for found in filter(None, (polished, numbers(family(**data).check(K)))):
        for name in ("cost", "gradient", "gap"):
            assert oracle.error(found[name], expected[name]) < ACCURACY


def by_python_control(data, K, discrete):
    A, B, Q, R, Sigma = data.values()
    lyap, lqr = (control.dlyap, control.dlqr) if discrete else (control.lyap, control.lqr)
    F, W = A + B @ K, Q + K.T @ R @ K
    P, X = lyap(F, Sigma), lyap(F.T, (W + W.T) / 2)
    gain, riccati, _ = lqr(A, B, Q, R)
    cost, least = np.vdot(X, Sigma), np.vdot(riccati, Sigma)
    gradient = 2 * (R @ K + B.T @ (X @ F if discrete else X)) @ P
    return {"cost": cost, "gradient": gradient, "gap": cost - least, "best": -gain, "least": least}


@each_family
@pytest.mark.parametrize("n", [1, 2, 7, 12, 16, 25, 60])
@pytest.mark.usefixtures("each_route")
def test_easy_plants_agree_with_python_control_in_float64(family, n, monkeypatch):
    monkeypatch.delattr(engine, "plainly_unstable")  # the first step of any escalation
    data, K = easy_plant(n, family.discrete)
    expected = by_python_control(data, K, family.discrete)
    for name, value in numbers(family(**data).check(K)).items():
        assert oracle.error(value, expected[name]) < 1e-9


@pytest.mark.parametrize(
    ("family", "n", "count"),
    [
        (ContinuousLQR, 2, 1003),
        (DiscreteLQR, 3, 1001),
        (ContinuousLQR, 11, 167),
        (DiscreteLQR, 16, 81),
    ],
)
def test_kernels_for_fixed_sizes_agree_with_python_control(family, n, count):
    data, K = easy_plant(n, family.discrete, (count,))
    stacks = {name: M.reshape(-1, *M.shape[-2:]) for name, M in (data | {"K": K}).items()}
    found = kernel("check", formulas_of(family.declaration, family.discrete), Care.LEAST).run(
        stacks, count
    )
    assert np.mean(found["doubt"] < ACCURACY) > 0.9
    found |= {"best": found["best_gain"], "least": found["best_cost"]}
    for i in (0, 5, count - 1):
        one = data | {"A": data["A"][i], "B": data["B"][i]}
        for name, value in by_python_control(one, K[i], family.discrete).items():
            assert oracle.error(found[name][i], value) < 1e-9


@each_family
@pytest.mark.parametrize("kind", oracle.KINDS)
def test_the_convex_program_reaches_the_optimum(family, kind):
    data, _ = oracle.hard_plant(kind, 3, 1, family.discrete, np.random.default_rng(0))
    solution = family(**data).solve_convex()
    expected = oracle.answers(data, solution.K, family.discrete, solution.K)
    assert solution.cost == pytest.approx(expected["cost"], rel=ACCURACY)
    assert expected["gap"] <= 1e-6 * expected["least"]


def errors_of(found, expected):
    names = found.keys() & {"cost", "gradient", "gap", "best_gain", "best_cost"}
    return max(oracle.error(found[name], expected[name]) for name in names)


@each_family
@pytest.mark.parametrize("n", [3, 12])
@pytest.mark.parametrize("care", [Care.LEAST, Care.ENVELOPES])
def test_one_plant_is_within_its_bound_in_every_precision(family, n, care):
    rng, formulas = np.random.default_rng(2), formulas_of(family.declaration, family.discrete)
    rescued = 0
    for kind in oracle.KINDS * (6 if n == 3 else 1):
        data, K = oracle.hard_plant(kind, n, 2, family.discrete, rng)
        try:
            expected = precise.solve("check", formulas, data | {"K": K})
        except (precise.Unstable, InputError, Undecided):
            continue
        for job, given in (("check", data | {"K": K}), ("optimum", data)):
            played = budget.program(n, 0, engine._taped, job, formulas, care)(given, n, 2)
            if 0 <= played["doubt"] < 1e-3:
                assert errors_of(played, expected) <= played["doubt"] + 2e-15
            with np.errstate(all="ignore"), suppress(ArithmeticError):
                rough, polished = engine._traced(job, formulas, care, dense)(**given)
                for found in (rough, *map(polished, extended.precisions(n, 1))):
                    if 0 <= found["doubt"] < 1e-3:
                        assert errors_of(found, expected) <= found["doubt"] + 2e-15
                        rescued += found["doubt"] < ACCURACY < rough["doubt"]
    assert rescued


@each_family
@pytest.mark.parametrize("cross", [0, 0.5])
@pytest.mark.parametrize("flaw", [1e-11, 1e-8, 1e-5])
def test_the_bound_on_the_gap_covers_a_poor_riccati_solution(family, cross, flaw, monkeypatch):
    """With one state the term for the residual of X* is nearly attained."""
    plant = family(0.9, 1, 1, 1, N=cross)
    best, formulas = plant.optimum().K, formulas_of(plant.declaration, plant.discrete)
    monkeypatch.setattr(dense, "riccati", lambda *x, solve=dense.riccati: (1 + flaw) * solve(*x))
    traced, bounded = engine._traced.__wrapped__("check", formulas, Care.ENVELOPES, dense), 0
    for distance in 10.0 ** np.arange(-13, 0):
        expected = oracle.answers(plant.data, K := best + distance, plant.discrete, best)
        rough, polished = traced(**plant.data, K=K)
        for found in (rough, *map(polished, extended.precisions(1, 1))):
            if found["doubt"] < 1e-2:
                assert oracle.error(found["gap"], expected["gap"]) <= 1.05 * found["doubt"]
                bounded += 1
    assert bounded > 10


@pytest.mark.parametrize("modes", [5, 13])
@pytest.mark.usefixtures("each_route")
def test_a_lightly_damped_beam_needs_only_a_polish(modes, monkeypatch):
    k, zero = np.arange(1.0, modes + 1), np.zeros((modes, modes))
    A = np.block([[zero, np.eye(modes)], [-np.diag(k**4), -np.diag(0.01 * k**2)]])
    plant = ContinuousLQR(A, np.append(0 * k, np.cos(k)), np.eye(2 * modes), 1)
    K = 1.1 * plant.optimum().K
    expected = precise.solve("check", formulas_of(plant.declaration, False), plant.data | {"K": K})
    monkeypatch.delattr(engine, "plainly_unstable")  # the first step of any escalation
    check = plant.check(K)
    found = numbers(check) | {"best_gain": plant.optimum().K, "best_cost": plant.optimum().cost}
    assert check.holds
    assert errors_of(found, expected) < ACCURACY


@each_family
@pytest.mark.parametrize("n", [13, 15, 19])
def test_one_input_for_many_unstable_modes_needs_only_a_polish(family, n, monkeypatch):
    normal = np.random.default_rng(n).standard_normal
    A = normal((n, n)) / np.sqrt(n) * (1.5 if family.discrete else 1)
    plant = family(A, normal((n, 1)), np.eye(n), 1)
    K = 1.01 * plant.optimum().K
    formulas = formulas_of(plant.declaration, plant.discrete)
    expected = precise.solve("check", formulas, plant.data | {"K": K})
    monkeypatch.delattr(engine, "plainly_unstable")
    assert errors_of(engine.run("check", formulas, plant.data | {"K": K}), expected) < ACCURACY


@each_family
@pytest.mark.parametrize("cross", [0, 0.1])
def test_the_deepest_polish_is_within_its_bound(family, cross):
    """One input for more and more unstable modes, until float64 has no digit left."""
    deep = 0
    for n in range(14, 22):
        normal = np.random.default_rng(n).standard_normal
        A = normal((n, n)) / np.sqrt(n) * (2.3 if family.discrete else 1)
        plant = family(A, normal((n, 1)), np.eye(n), 1, N=cross * np.eye(n, 1))
        formulas = formulas_of(plant.declaration, plant.discrete)
        data = plant.data | {"K": (1 + 1e-4) * plant.optimum().K}
        found = budget.program(n, 0, engine._taped, "check", formulas, Care.LEAST)(data, n, 1)
        if 0 <= found["doubt"] < 1e-3:
            expected = precise.solve("check", formulas, data)
            assert errors_of(found, expected) <= found["doubt"] + 2e-15
            assert oracle.error(found["direction"], expected["direction"]) < 1e-5
            with np.errstate(all="ignore"):
                rough, _ = engine._traced("check", formulas, Care.LEAST, dense)(**data)
            deep += found["doubt"] < ACCURACY and rough["doubt"] > 1e6
    assert deep


@each_family
@pytest.mark.parametrize("kind", oracle.KINDS)
@pytest.mark.usefixtures("each_route")
def test_a_polish_tells_the_sides_of_the_boundary_of_stability(family, kind):
    data, K = oracle.hard_plant(kind, 3, 1, family.discrete, np.random.default_rng(3))
    inside, outside = 1.0, -1e6
    while outside < (middle := (inside + outside) / 2) < inside:
        stable = oracle.answers(data, middle * K, family.discrete)
        inside, outside = (middle, outside) if stable else (inside, middle)
    for distance in np.outer([1, -1], 10.0 ** np.arange(-16, -7)).flat:
        gain = (inside + distance * abs(inside)) * K
        expected = oracle.answers(data, gain, family.discrete) or {"cost": np.inf}
        assert family(**data).cost(gain) == pytest.approx(expected["cost"], rel=ACCURACY)


@pytest.fixture
def loaded(monkeypatch):
    """As in a new process. It gives the spy that machine code for one plant is asked from."""
    monkeypatch.setattr(budget, "SECONDS_TO_LOAD", 0.02)
    monkeypatch.setattr(budget, "_seconds_spent", defaultdict(float))
    with mock.patch.object(budget, "_program", wraps=budget._program) as spy:
        yield spy


def test_machine_code_is_loaded_when_a_method_is_called_again(loaded):
    data, K = easy_plant(2, False)
    first = ContinuousLQR(**data).cost(K)
    assert ContinuousLQR(**data).check(K)
    assert not loaded.called
    assert ContinuousLQR(**data).cost(K) == pytest.approx(first, rel=1e-12)
    assert loaded.called


def test_a_small_batch_loads_machine_code_only_once_numpy_has_cost_as_much(loaded):
    data, K = easy_plant(2, False, (15,))
    first = ContinuousLQR(**data).cost(K)
    assert not loaded.called
    for _ in range(10):
        assert ContinuousLQR(**data).cost(K) == pytest.approx(first, rel=1e-12)
    assert loaded.called


def test_one_plant_is_solved_where_machine_code_is_forbidden(monkeypatch):
    monkeypatch.setattr(budget, "_program", budget._program.__wrapped__)
    with mock.patch("numerics.compiled.program.player", side_effect=PermissionError):
        assert ContinuousLQR(-1, 1, 1, 1).cost(0) == pytest.approx(0.5)


def test_small_batches_compile_only_once_they_have_cost_as_much(monkeypatch):
    monkeypatch.setattr(budget, "SECONDS_TO_COMPILE", 1e-3)
    monkeypatch.setattr(budget, "SECONDS_TO_LOAD", 1e-3)
    monkeypatch.setattr(budget, "_seconds_spent", defaultdict(float))
    data, K = easy_plant(2, False, (16,))
    with mock.patch.object(engine, "_compiled", wraps=engine._compiled) as compiled:
        first = ContinuousLQR(**data).cost(K)
        assert not compiled.called
        for _ in range(5):
            assert ContinuousLQR(**data).cost(K) == pytest.approx(first, rel=1e-12)
        assert compiled.called


def test_a_stored_kernel_is_used_sooner(monkeypatch, tmp_path):
    data, K = easy_plant(2, False, (16,))
    ContinuousLQR(**data).cost(K)
    monkeypatch.setattr(budget, "SECONDS_TO_COMPILE", np.inf)
    with mock.patch.object(engine, "_compiled", wraps=engine._compiled) as compiled:
        monkeypatch.setenv("SCHURLY_CACHE", str(tmp_path))
        ContinuousLQR(**data).cost(K)
        assert not compiled.called
        kernels._compiled.__wrapped__(
            kernel("cost", formulas_of(ContinuousLQR.declaration, False), Care.LEAST), None, False
        )
        ContinuousLQR(**data).cost(K)
        assert compiled.called


@each_family
@pytest.mark.parametrize("factor", [1, 30])
def test_all_hold_on_a_large_batch_agrees_with_the_bounds(family, factor, monkeypatch):
    class Claiming(family):
        constants = family.constants | {"(12)": lambda *x: factor * family.constants["(12)"](*x)}

    monkeypatch.setattr(verdicts, "LEAST_BATCH", 1)
    data, K = easy_plant(2, family.discrete, (40,))
    data["Q"] = data["Q"] * np.logspace(-2, 2, 40)[:, None, None]
    data["Sigma"] = np.stack([np.diag([1.0, 0]), *[np.eye(2)] * 39])
    check = Claiming(**data).check(K)
    quick = check.all_hold
    assert "bounds" not in vars(check)
    assert np.array_equal(quick, np.all([bound.holds for bound in check.bounds.values()], 0))
    assert quick.all() == (factor == 1)
