"""Small rational matrices of every familiar kind, and points drawn from them.

No hypothesis is recognised by its wording: a variable keeps those samples on which the facts
about it alone turn out to hold. So P² = P selects the idempotent ones, and so does P (I − P) = 0.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from numpy.random import Generator, default_rng

from theory.kernel.syntax import Node
from theory.kernel.syntax import count as length
from theory.search.instances.facts import ReducedFacts
from theory.search.instances.floats import Points, Sizes
from theory.search.instances.operations import Array

_SCALES = np.array([1, 1, 1, 1, 1, 2, 3, 4, 16, 1 / 2, 1 / 2, 1 / 3, 1 / 4, 1 / 8])


def _kinds(rng: Generator, count: int, rows: int, cols: int, fractions: int) -> Iterator[Array]:
    n = max(rows, cols)
    one = np.eye(n)
    supply = iter(
        np.rint(rng.uniform(-1, 1, (12, count, n, n)) * rng.uniform(1, 3.5, (count, 1, 1)))
    )
    switches = iter(rng.random((6, count, 1, n)) < rng.uniform(0.3, 1.2, (6, count, 1, 1)))
    dense, other, third = next(supply), next(supply), next(supply)
    sparse = np.sign(next(supply)) * (rng.random((count, n, n)) < 1.2 / n)
    yield from (dense, other, third, sparse)
    yield (next(supply) * next(switches)) @ np.sign(other)  # of low rank
    yield one * next(supply)
    yield one * dense[:, :1, :1]
    if n == 1:
        shape = (fractions * count, 1, 1)
        yield rng.integers(-12, 13, shape) / rng.choice([1, 1, 2, 3, 4, 5, 5], shape)
        return
    mirrors = next(supply)[:, :2, :, None]
    lengths = (mirrors.mT @ mirrors).clip(1)
    mirrors = one - 2 * mirrors @ mirrors.mT / lengths
    shuffle = one[rng.random((count, n)).argsort()] * (2 * next(switches) - 1)
    orthogonal = mirrors[:, 0] @ shuffle
    yield from (shuffle, orthogonal)
    if rows != cols:
        return
    upper, skew = np.triu(dense, 1), np.triu(other, 1) - np.triu(other, 1).mT
    if n <= 4:  # a rotation; larger ones have denominators that floats cannot carry
        yield np.linalg.solve(one + skew / 2, one - skew / 2)
    factor = next(supply) * next(switches)
    gram = factor @ factor.mT
    definite = third @ third.mT + one * rng.choice([1, 1 / 4], (count, 1, 1))
    diagonal = one * (1 + np.abs(next(supply)))
    yield from (upper, skew, np.triu(third) + np.triu(third, 1).mT, skew + one * dense[:, :1, :1])
    yield from (gram, sparse @ sparse.mT, definite, diagonal, one + gram, -gram, -definite)
    yield from (skew - definite, skew - gram, 2 * upper.mT - diagonal, one + upper)
    yield 2 * upper + one * third / 4  # Schur stable, and far from normal
    yield dense / 2 ** np.ceil(np.log2(np.abs(dense).sum(2).max(1) + 1))[:, None, None]
    basis = (one + np.sign(upper)) @ (one + np.sign(np.tril(third, -1)))
    inverse, kept = np.rint(np.linalg.inv(basis)), next(switches)
    for projector in ((basis * kept) @ inverse, (mirrors[:, 1] * kept) @ mirrors[:, 1].mT):
        yield from (projector, 2 * projector - one)
    yield basis @ np.sign(np.triu(other, 1)) @ inverse  # nilpotent


@lru_cache(maxsize=32)
def _pool(rows: int, cols: int, seed: int) -> Array:
    rng = default_rng([seed, rows, cols])
    count = max(2, min(16, 250 // max(rows, cols) ** 2))
    plain = np.concatenate([*_kinds(rng, count, rows, cols, 8 if seed else 1)])[:, :rows, :cols]
    scales = rng.choice(_SCALES, (len(plain), 1, 1))
    if seed % 4 == 3:
        scales = scales * rng.choice(_SCALES, scales.shape) ** 2
    landmarks = np.eye(rows, cols) * np.array([0, 1, -1])[:, None, None]
    return np.concatenate([landmarks, plain, (plain * scales)[scales.ravel() != 1]])


def _naturals(constants: Sequence[float], seed: int) -> Array:
    values = [0, 1, 1, 2, 2, 3, 4, 5]
    if seed % 2:
        values += [6, 7, 8, 12, 20, 50, *(round(c) + k for c in constants for k in (0, 1, 2))]
    return np.array(values, float)[:, None, None]


class Sampler:
    """Draws points for the free variables of one reduction at one choice of sizes."""

    def __init__(self, reduction: ReducedFacts, sizes: Sizes, seed: int) -> None:
        self.sizes = sizes
        self.pools: dict[Node, Array] = {}
        for x, facts in reduction.own_facts.items():
            pool = _pool(length(x.rows, sizes), length(x.cols, sizes), seed)
            if x.op == "natural":
                pool = _naturals(reduction.constants, seed)
            elif seed % 3 == 2 and reduction.constants:
                # A claim about 10⁶ is likely to fail near there, or near its root or reciprocal.
                rng = default_rng(seed)
                scales = rng.choice(reduction.constants, (len(pool), 1, 1))
                powers = rng.choice([0, 0, 1, 1, -1, 0.5, -0.5], scales.shape)
                roots = 2 ** np.rint(np.log2(scales) * powers)
                pool = pool * np.where(abs(powers) == 0.5, roots, scales**powers)
            if x in reduction.symmetric:
                pool = pool[(np.abs(pool - pool.mT) < 1e-12).all((1, 2))]
            fitting = Points(sizes, {x: pool}, len(pool)).all_hold(facts)
            self.pools[x] = pool[fitting] if fitting.any() else pool

    def draw(self, rng: Generator, count: int) -> Points:
        return self.points(self._draws(rng, count))

    def walk(self, rng: Generator, count: int, facts: Sequence[Node]) -> Iterator[Points]:
        """Batches without end. Each point redraws a variable or two of a fact that it breaks,
        and moves there unless it then breaks more. This meets many facts at once, as draws do not.
        """
        mentions = np.array([[x in fact.free for fact in facts] for x in self.pools], float)
        draws, broken = self._draws(rng, count), np.ones((len(facts), count), bool)
        trial = draws
        while True:
            points = self.points(trial)
            yield points
            breaks = ~np.array([points.holds(fact) for fact in facts])
            moves = (breaks.sum(0) <= broken.sum(0)) | (rng.random(count) < 0.02)
            draws, broken = np.where(moves, trial, draws), np.where(moves, breaks, broken)
            odds = 0.15 + (mentions @ broken > 0)
            changed = rng.random(draws.shape) < 1.7 * odds / odds.sum(0)
            trial = np.where(changed, rng.permuted(self._draws(rng, count), axis=1), draws)

    def _draws(self, rng: Generator, count: int) -> Array:
        """Variables × points: how far into its pool each value lies."""
        # Equal and vanishing variables are where strict claims fail, so some points share a draw
        # between variables, and some favour the first of each pool: 0, I and −I.
        draws = rng.random((len(self.pools), count))
        share, favour = slice(0, count // 8), slice(count // 8, count // 4)
        is_shared = rng.random(draws[:, share].shape) < 0.7
        draws[:, share] = np.where(is_shared, draws[:1, share], draws[:, share])
        draws[:, favour] *= np.where(rng.random(draws[:, favour].shape) < 0.5, 0.005, 1)
        return draws

    def points(self, draws: Array) -> Points:
        values = {
            x: pool[(draw * len(pool)).astype(int)]
            for (x, pool), draw in zip(self.pools.items(), draws, strict=True)
        }
        return Points(self.sizes, values, draws.shape[1])
