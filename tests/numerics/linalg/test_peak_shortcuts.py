"""What floating point contributes to a peak and its Riccati equation, against the exact routes."""

import numpy as np
import pytest
from flint import acb_mat, arb_mat, fmpq, fmpq_mat

from numerics import ContinuousLQR, L2Gain
from numerics.linalg.peak import GAIN, SHORTAGE, Loop, highest_peak, precise, riccati, subspace
from numerics.linalg.peak.loop import exact_inverse, hamiltonian
from numerics.linalg.peak.rounded import LONG_EPSILON, FloatSearch, _climb
from tests.numerics.linalg import hard_loops
from tests.numerics.plants.lqr import oracle
from theory.kernel.precision import working_precision


def hard_loop(kind, seed):
    rng = np.random.default_rng(seed)
    data, K = oracle.hard_plant(kind, 5, 1 + seed % 2, False, rng)
    B = data["B"]
    return Loop.of(data["A"] + B @ K, B, rng.normal(size=(2, 5)), np.zeros((2, B.shape[1])))


def resonant_loop():
    F = np.kron(np.diag([1.0, 3, 7]), [[-0.01, 1], [-1, -0.01]]) + 0.1 * np.eye(6, k=2)
    return Loop.of(F, np.ones((6, 1)), np.eye(6), np.zeros((6, 1)))


@pytest.mark.parametrize("kind", oracle.KINDS)
def test_the_modal_search_finds_the_exact_peak(kind):
    for seed in range(4):
        loop = hard_loop(kind, seed)
        exact = precise.ExactSearch(loop, GAIN)
        assert highest_peak(loop, GAIN).value == pytest.approx(float(exact.level), rel=1e-10)


@pytest.mark.parametrize("kind", hard_loops.KINDS)
def test_floats_find_the_exact_peak_of_hard_loops(kind):
    in_floats = 0
    for seed in range(12):
        *_, D = system = kind(np.random.default_rng(seed))
        for supply in [GAIN] + [SHORTAGE] * (len(D) == len(D.T)):
            peak = highest_peak(loop := Loop.of(*system), supply, value_only=True)
            if peak and peak.tail is None:
                exact = precise.ExactSearch(loop, supply, [peak.frequency]).highest()
                assert peak.value == pytest.approx(exact.value, rel=1e-10, abs=0)
                in_floats += 1
    assert in_floats >= 2


@pytest.mark.parametrize("kind", hard_loops.KINDS)
def test_the_modes_vouch_for_no_local_maximum_but_the_highest(kind):
    for seed in range(6):
        loop = Loop.of(*kind(np.random.default_rng(seed)))
        highest = float(precise.ExactSearch(loop, GAIN).level)
        with np.errstate(all="ignore"):
            search = FloatSearch(loop, GAIN, 1e-10)
            for pole in (0j, *search.poles[search.poles.imag > 0].tolist()):
                summit = _climb(search.rise, pole.imag, abs(pole.real) / 8)
                for frequency in (summit, summit * (1 + 1e-5), pole.imag):
                    peak, rise, error, *_ = search.at(frequency)
                    if search.modes.rival(peak, rise) == frequency:
                        assert peak.value + error >= highest * (1 - 2e-11)


def test_the_error_estimate_holds_where_an_inverse_times_the_input_would_break_it():
    loop = Loop.of(*hard_loops.flat_and_non_normal(np.random.default_rng(126)))
    exact = precise.ExactSearch(loop, GAIN).highest()
    peak, _, error, *_ = FloatSearch(loop, GAIN, 1e-10).at(exact.frequency)
    assert abs(peak.value - exact.value) <= error < 1e-10


@pytest.mark.parametrize("disturbances", [1, 3])
def test_the_modes_alone_settle_an_ordinary_loop(disturbances):
    F = resonant_loop().matrix[:6, :6]
    B = np.random.default_rng(0).normal(size=(6, disturbances))
    for C in (np.eye(6), np.eye(2, 6)):
        loop = Loop.of(F, B, C, np.zeros((len(C), disturbances)))
        with np.errstate(all="ignore"):
            peak = FloatSearch(loop, GAIN, 1e-10).by_modes()
        exact = precise.ExactSearch(loop, GAIN).highest()
        assert peak.value == pytest.approx(exact.value, rel=1e-13)
        assert abs(peak.gradient - exact.gradient).max() < 1e-11 * abs(exact.gradient).max()


@pytest.mark.skipif(LONG_EPSILON > 1e-18, reason="long double is no longer than float64 here")
@pytest.mark.parametrize("seed", range(4))
def test_a_high_gain_loop_is_refined_in_long_double(seed):
    normal, n = np.random.default_rng(seed).normal, 12
    A, B = normal(size=(n, n)) / n**0.5, normal(size=(n, 1))
    K = ContinuousLQR(A, B, np.eye(n), 1).optimum().K
    plant = L2Gain(A, B, np.eye(n, 1), np.eye(n + 1, n), np.eye(n + 1, 1, -n))
    loop = plant._plant.loop(K)
    exact = precise.ExactSearch(loop, GAIN).highest()
    with np.errstate(all="ignore"):
        peak, _, error, plain_error, _ = FloatSearch(loop, GAIN, 0).at(exact.frequency)
    assert abs(peak.value - exact.value) <= error < max(plain_error / 100, 1e-14 * exact.value)
    assert plant.cost(K) == pytest.approx(exact.value, rel=1e-10)
    gradient = plant._plant.gradient(exact)
    assert abs(plant.gradient(K) - gradient).max() < 1e-8 * abs(gradient).max()


@pytest.mark.parametrize("seed", range(6))
def test_the_level_test_finds_the_peak_from_the_worst_start(seed):
    normal = np.random.default_rng(seed).normal
    F = np.kron(np.diag(10 ** normal(size=4)), [[-(0.3**seed), 1], [-1, 0]])
    loop = Loop.of(F, normal(size=(8, 3)), normal(size=(3, 8)), normal(size=(3, 3)))
    for supply in (GAIN, SHORTAGE):
        search = FloatSearch(loop, supply, 1e-10)
        expected = float(precise.ExactSearch(loop, supply).level)
        assert search.by_levels(0.0).value == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("bits_of_room", [1, 30, 90])
def test_a_refined_riccati_solution_is_that_of_the_sign_function(bits_of_room):
    loop = resonant_loop()
    peak, room = precise.ExactSearch(loop, GAIN).level, fmpq(1, 2**bits_of_room)

    def at(level):
        H = hamiltonian(loop.blocks(loop.exact), GAIN, level, exact_inverse)
        return arb_mat(fmpq_mat(H.tolist())).mid()

    with working_precision(512):
        X = riccati._by_sign(H := at(peak * (1 + room)))
        assert subspace.size(riccati._by_refinement(H, 512) - X) < subspace.size(X) / 2**250
        with pytest.raises(subspace.Inseparable):  # below the peak there is no solution
            riccati._by_refinement(at(peak * (1 - room)), 512)


def test_a_hamiltonian_far_from_normal_is_refined_in_a_second_basis():
    loop = resonant_loop()
    H = hamiltonian(
        loop.blocks(loop.exact), GAIN, 2 * precise.ExactSearch(loop, GAIN).level, exact_inverse
    )
    shear = np.eye(6, dtype=int) + 10**4 * np.outer([1, 2, 1, 3, 1, 1], [1, -1, 2, -1, 1, 1])
    T = fmpq_mat(shear.tolist())
    basis = np.zeros((12, 12), object)
    basis[:6, :6], basis[6:, 6:] = T.tolist(), T.inv().transpose().tolist()
    basis = fmpq_mat(basis.tolist())
    with working_precision(512):
        plain = arb_mat(fmpq_mat(H.tolist())).mid()
        sheared = arb_mat(basis.inv() * fmpq_mat(H.tolist()) * basis).mid()
        with pytest.raises(subspace.Inseparable):
            subspace.stable_subspace(sheared, 300, retries=0)
        X = T.transpose() * riccati._by_sign(plain) * T
        assert subspace.size(riccati._by_refinement(sheared, 512) - X) < subspace.size(X) / 2**250


@pytest.mark.parametrize("gap", [0.5, 1e-3, 2e-6, 1e-9, 0])
@pytest.mark.parametrize("top", [1, -1e-3, 1e-30])
def test_the_largest_eigenvalue_has_sixty_digits_however_close_the_next_is(gap, top):
    real, imaginary = np.random.default_rng(0).normal(size=(2, 6, 6))
    U = np.linalg.qr(real + 1j * imaginary)[0]
    M = U * np.append([top, top - gap], np.linspace(-1, -0.6, 4)) @ U.conj().T
    with working_precision(precise.BITS):
        form = acb_mat((M + M.conj().T).tolist())
        expected = max(x.real.mid() for x in form.eig(algorithm="approx"))
        assert abs(precise._largest(form) - expected) < 1e-60
