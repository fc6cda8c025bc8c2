"""`python -m benchmarks.lqr`: `check` on batches and single plants, against python-control and JAX.

Schurly constructs the plants, checks its inputs, bounds its errors and tests the identity. The
peers only compute the gap and the gradient. Every timed answer is compared with Schurly's.
"""

from __future__ import annotations

import argparse
import os
import time
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any
from unittest import mock

import control
import numpy as np
from threadpoolctl import threadpool_limits

from numerics import ContinuousLQR, DiscreteLQR

BATCHES = {
    2: 100_000,
    3: 50_000,
    4: 40_000,
    6: 15_000,
    8: 8000,
    12: 3000,
    16: 1600,
    24: 500,
    32: 240,
}
TARGETS = {2: 600, 4: 100, 8: 30, 16: 15, 32: 7}
SINGLES = (2, 4, 8, 16, 32, 48, 64, 100, 300)
PEER_SYSTEMS = 100


def plants(n: int, count: int, discrete: bool) -> list[Any]:
    """A, B, Q, R, Sigma and a stabilising K, all different, with p = n/2."""
    normal, p = np.random.default_rng(n).standard_normal, n // 2
    F = normal((count, n, n)) / np.sqrt(n)
    poles = np.linalg.eigvals(F)
    if discrete:
        F *= 0.8 / np.abs(poles).max(-1)[:, None, None]
    else:
        F -= (poles.real.max(-1) + 0.5)[:, None, None] * np.eye(n)
    B, K = normal((count, n, p)), normal((count, p, n)) / np.sqrt(n)
    roots = [normal((count, size, size)) for size in (n, p, n)]
    weights = [G @ G.mT / G.shape[-1] + np.eye(G.shape[-1]) for G in roots]
    return [F - B @ K, B, *((W + W.mT) / 2 for W in weights), K]


def ours(discrete: bool, *data: Any) -> tuple[Any, Any]:
    check = (DiscreteLQR if discrete else ContinuousLQR)(*data[:5]).check(data[5])
    if not (check.holds is True or check.holds.all()):
        raise SystemExit("Theorem 1 did not hold")
    return check.gap, check.gradient


def slycot(discrete: bool, A: Any, B: Any, Q: Any, R: Any, Sigma: Any, K: Any) -> tuple[Any, Any]:
    lyap, riccati = (control.dlyap, control.dare) if discrete else (control.lyap, control.care)
    F, W = A + B @ K, Q + K.T @ R @ K
    P, X = lyap(F, Sigma, method="slycot"), lyap(F.T, (W + W.T) / 2, method="slycot")
    best = riccati(A, B, Q, R, method="slycot")[0]
    return np.vdot(X - best, Sigma), 2 * (R @ K + B.T @ (X @ F if discrete else X)) @ P


def looped(solve: Callable[..., Any], discrete: bool, data: Sequence[Any]) -> list[Any]:
    return list(zip(*(solve(discrete, *system) for system in zip(*data, strict=True)), strict=True))


def microseconds(run: Callable[[], Any], expected: Sequence[Any], repeats: int = 5) -> float:
    """The best wall time a system, after one untimed run whose answers are verified."""
    found = [np.asarray(part) for part in run()]
    for part, reference in zip(found, expected, strict=True):
        error = np.linalg.norm(part - reference[: len(part)]) / np.linalg.norm(part)
        if not error < 1e-6:
            raise SystemExit(f"the answers differ by {error:.1e}")
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return 1e6 * min(times) / len(found[0])


@contextmanager
def one_thread() -> Iterator[None]:
    with mock.patch.dict(os.environ, OMP_NUM_THREADS="1"):
        yield


def peer_microseconds(discrete: bool, data: Sequence[Any], expected: Any, repeats: int) -> float:
    """python-control at its best: on some sizes it is far faster with one BLAS thread."""
    run = partial(looped, slycot, discrete, data)
    with threadpool_limits(1):
        alone = microseconds(run, expected, repeats)
    return min(alone, microseconds(run, expected, 1))


def peak_memory(run: Callable[[], Any]) -> int:
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def jax_microseconds(n: int, discrete: bool, data: Sequence[Any], expected: Any) -> float:
    import jax

    from benchmarks._jax_lqr import solvers

    arrays = [jax.numpy.asarray(M) for M in data]

    def finished(solve: Any) -> Any:
        return jax.block_until_ready(solve(*arrays))

    return min(microseconds(partial(finished, f), expected, 3) for f in solvers(n, discrete))


def row(*cells: Any) -> None:
    texts = [
        f"{x:.{0 if x >= 100 else 1 if x >= 10 else 2}f}" if isinstance(x, float) else x
        for x in cells
    ]
    print("|", " | ".join(map(str, texts)), "|", flush=True)


def heading(title: str, *cells: str) -> None:
    print(f"\n{title}, in µs a system\n")
    row(*cells)
    row(*["---"] * len(cells))


def batches(discrete: bool, sizes: Sequence[int], with_jax: bool) -> None:
    heading(
        f"Batches in {'discrete' if discrete else 'continuous'} time",
        *("n", "Schurly", "on one thread", "python-control", "times faster", "target"),
        *("JAX", "times faster", "memory / batch"),
    )
    for n in sizes:
        data = plants(n, BATCHES.get(n, 16 + 400_000 // n**2), discrete)
        run = partial(ours, discrete, *data)
        expected = run()
        own = microseconds(run, expected)
        with one_thread():
            alone = microseconds(run, expected)
        few = [M[:PEER_SYSTEMS] for M in data]
        peer = peer_microseconds(discrete, few, expected, 3)
        jitted = jax_microseconds(n, discrete, data, expected) if with_jax else np.nan
        memory = peak_memory(run) / sum(M.nbytes for M in data)
        row(n, own, alone, peer, peer / own, TARGETS.get(n, ""), jitted, jitted / own, memory)


def singles(discrete: bool, sizes: Sequence[int]) -> None:
    title = f"One plant at a time in {'discrete' if discrete else 'continuous'} time"
    heading(title, "n", "Schurly", "python-control", "times faster")
    for n in sizes:
        data = plants(n, min(50, 1 + 20_000 // n**2), discrete)
        expected = [np.array(part) for part in looped(ours, discrete, data)]
        repeats = 7 if n < 100 else 2
        peer = peer_microseconds(discrete, data, expected, repeats)
        time.sleep(0.5)  # the peer's BLAS threads spin for a while
        own = microseconds(partial(looped, ours, discrete, data), expected, repeats)
        row(n, own, peer, peer / own)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batches", type=int, nargs="*", default=list(BATCHES), metavar="N")
    parser.add_argument("--singles", type=int, nargs="*", default=SINGLES, metavar="N")
    parser.add_argument("--no-jax", action="store_true")
    options = parser.parse_args()
    for discrete in (False, True):
        singles(discrete, options.singles)
    for discrete in (False, True):
        batches(discrete, options.batches, not options.no_jax)


if __name__ == "__main__":
    main()
