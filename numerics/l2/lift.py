"""A point of the convex program that stands for a gain: the bounded real lemma, computed."""

from __future__ import annotations

import numpy as np
from flint import fmpq

from numerics.errors import Undecided
from numerics.l2.plant import Matrices
from numerics.l2.riccati import stabilising_solution
from numerics.peak import GAIN
from numerics.peak.loop import Array, exact_inverse, hamiltonian, rational, state_units

BITS = 512


def inverse_certificate(plant: Matrices, K: Array, cost: fmpq, room: fmpq) -> Array:
    """P⁻¹, as rationals, for a P ≻ 0 that makes (K P, P, cost + room) a point of the program."""
    loop = plant.loop(K)
    F, Bw, C, _ = loop.blocks(loop.matrix)
    # Charging the state, by less than the room allows, makes P⁻¹ definite in unobservable loops.
    weight = np.diag(1 / state_units(F, Bw, C))
    state_gain = plant._replace(C=weight, D=np.zeros_like(plant.B)).cost(K)
    charge = room / rational(4 * state_gain or 1.0)
    H = hamiltonian(loop.blocks(loop.exact), GAIN, cost + room, exact_inverse)
    H[len(F) :, : len(F)] -= rational(weight**2) * charge
    X = stabilising_solution(H, BITS)
    if X is None:
        raise Undecided("no certificate of the closed loop's L2 gain could be computed")
    return X / (cost + room)
