"""Derivatives of any term at given numbers, by one backward pass over its tree."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache, reduce
from itertools import accumulate

import numpy as np

from numerics import lyapunov
from numerics.errors import InputError, Undecided
from numerics.inputs import Array
from numerics.peak import GAIN, SHORTAGE, Loop, peak_of
from theory import printing
from theory.kernel.syntax import VARIABLES, Node, free_variables, subterms

PEAKS = {"l2_gain": (GAIN, 1.0), "passivity": (SHORTAGE, -0.5)}


@lru_cache(maxsize=256)
def _backwards(roots: tuple[Node, ...], variables: frozenset[Node]) -> list[Node]:
    moving = [x for x in subterms(*roots) if x.op not in VARIABLES and x.free & variables]
    return moving[::-1]


def pull_back(
    values: Mapping[Node, Array], seeds: Sequence[tuple[Node, Array]], variables: Sequence[Node]
) -> list[Array]:
    """The gradient of Σ ⟨seed, term⟩ in each variable; a subgradient where peaks tie."""
    wanted = frozenset(variables)
    weights: dict[Node, Array] = {}
    for term, seed in seeds:
        weights[term] = weights.get(term, 0.0) + seed
    for node in _backwards(tuple(weights), wanted):
        parts = _operand_weights(node, weights[node], values[node], [values[x] for x in node.args])
        for operand, part in zip(node.args, parts, strict=True):
            if free_variables(operand) & wanted:
                weights[operand] = weights.get(operand, 0.0) + part
    return [weights.get(x, np.zeros_like(values[x])) for x in variables]


def jacobian(values: Mapping[Node, Array], term: Node, variables: Sequence[Node]) -> Array:
    """A row for each entry of the term, and a column for each entry of each variable."""
    seeds = np.eye(values[term].size).reshape(-1, *values[term].shape)
    return np.array([flattened(pull_back(values, [(term, seed)], variables)) for seed in seeds])


def flattened(matrices: Sequence[Array]) -> Array:
    return np.concatenate([M.ravel() for M in matrices])


def _product_weights(G: Array, factors: list[Array]) -> list[Array]:
    lefts = accumulate(factors[:-1], lambda weight, M: M.T @ weight, initial=G)
    return [
        reduce(lambda weight, M: weight @ M.T, reversed(factors[i + 1 :]), left)
        for i, left in enumerate(lefts)
    ]


def _operand_weights(node: Node, G: Array, value: Array, args: list[Array]) -> list[Array]:
    match node.op:
        case "add":
            return [G] * len(args)
        case "neg":
            return [-G]
        case "transpose":
            return [G.T]
        case "mul":
            return _product_weights(G, args)
        case "scale":
            return [np.full((1, 1), np.vdot(G, args[1])), args[0] * G]
        case "pow":
            return [sum(_product_weights(G, args * node.data[0]), 0 * G) if node.data[0] else 0 * G]
        case "tr":
            return [G * np.eye(len(args[0]))]
        case "inv":
            return [-value.T @ G @ value.T]
        case "logdet":
            return [G * np.linalg.inv(args[0]).T]
        case "block":
            width = node.data[0]
            heights = np.cumsum([len(M) for M in args[::width]])[:-1]
            widths = np.cumsum([M.shape[1] for M in args[:width]])[:-1]
            return [part for band in np.vsplit(G, heights) for part in np.hsplit(band, widths)]
        case "lyap" | "dlyap":
            loops = args[:-1]
            X = lyapunov.solve([F.T for F in loops], G, discrete=node.op == "dlyap")
            if X is None:
                raise Undecided(f"{printing.text(node)} is on the edge of being defined")
            loops = loops if node.op == "dlyap" else [np.eye(len(X))]
            return [*(X @ F @ value.T + X.T @ F @ value for F in loops), X]
        case "constant" if node.data[0] in PEAKS:
            supply, factor = PEAKS[node.data[0]]
            if peak := peak_of(supply, *args):
                return list(Loop.of(*args).blocks(factor * G * peak.gradient))
    raise InputError(f"{printing.text(node)} has no numerical derivative here")
