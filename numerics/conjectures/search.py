"""Steer towards the least slack of a conjecture: Hypothesis first, then local search."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import hypothesis
import numpy as np

from numerics.conjectures import moves
from numerics.conjectures.finding import Finding
from numerics.conjectures.judging import current, judged
from numerics.conjectures.quantities import Quantities
from numerics.errors import InputError, Undecided
from numerics.inputs import require_count, require_seed
from numerics.linalg.balls import NeedsPrecision
from numerics.sampling.exact_cases import is_feasible
from numerics.strategies import cases as drawn_cases
from numerics.strategies import size_range
from numerics.systems import REGIMES, Case
from theory.kernel.matrices import BITS, Inexact
from theory.kernel.precision import working_precision
from theory.language.terms import Formula

MAX_STATES = 6
STARTS = 2


@dataclass(frozen=True)
class _Outcome:
    case: Case
    larger: float
    smaller: float
    slack: float
    fails: bool


class _Search:
    def __init__(self, conjecture: Formula | Callable[[Any], Any]) -> None:
        self.conjecture = (lambda s: conjecture) if isinstance(conjecture, Formula) else conjecture
        self.tried = self.undecided = 0
        self.obstacle = "the conjecture returned None for every case, or its hypotheses failed"
        self.tightest: _Outcome | None = None
        self.refutation: _Outcome | None = None

    def evaluate(self, case: Case, exact: bool) -> _Outcome | None:
        """None where the case is outside the conjecture, or cannot be evaluated."""
        if not is_feasible(case):
            return None
        try:
            with working_precision(BITS):
                quantities = Quantities(case, exact)
                current.set(quantities._values)
                claim = self.conjecture(quantities)
                if claim is None:
                    return None
                if not isinstance(claim, Formula):
                    raise TypeError(
                        "a conjecture returns a comparison of its argument's quantities, such as "
                        f"s.cost >= s.gap, or None where it does not apply; got {claim!r}"
                    )
                found = judged(quantities._statement(claim.node), quantities._values)
                if found.sides is None:
                    return None
                if exact:
                    case.problem()  # a move may have left the family, which this refuses
                larger, smaller, _ = found.sides
                return _Outcome(
                    case, float(larger), float(smaller), found.slack, found.holds is False
                )
        except (Undecided, InputError, Inexact, NeedsPrecision, ZeroDivisionError) as error:
            self.undecided += 1
            self.obstacle = str(error)
            return None

    def confirmed(self, case: Case) -> _Outcome | None:
        trial = self.evaluate(case, exact=True)
        return trial if trial and trial.fails else None

    def refutes(self, case: Case) -> bool:
        trial = self.evaluate(case, exact=False)
        return bool(trial and trial.fails and self.confirmed(case))

    def slack(self, case: Case) -> float:
        """The objective of both stages; `-inf` once there is a counterexample."""
        if self.refutation:
            return -math.inf
        trial = self.evaluate(case, exact=False)
        self.tried += trial is not None
        if trial is None:
            return math.inf
        if trial.fails:
            self.refutation = self.confirmed(case)
            self.undecided += not self.refutation
            return -math.inf if self.refutation else math.inf
        if self.tightest is None or trial.slack < self.tightest.slack:
            self.tightest = trial
        return trial.slack

    def explore(self, cases: Any, examples: int, seed: int) -> list[Case]:
        """The tightest few of the cases that Hypothesis generates."""
        seen: dict[float, Case] = {}

        @hypothesis.seed(seed)
        @hypothesis.settings(
            max_examples=examples,
            phases=[hypothesis.Phase.generate, hypothesis.Phase.target],
            suppress_health_check=list(hypothesis.HealthCheck),
            verbosity=hypothesis.Verbosity.quiet,
            report_multiple_bugs=False,
            derandomize=False,
            deadline=None,
            database=None,
        )
        @hypothesis.given(cases)
        def probe(case: Case) -> None:
            if math.isfinite(value := self.slack(case)):
                seen.setdefault(value, case)
                hypothesis.target(-value)

        probe()
        return [seen[value] for value in heapq.nsmallest(STARTS, seen)]


def falsify(
    conjecture: Formula | Callable[[Any], Any],
    family: str = "lqr",
    *,
    n: int | tuple[int, int] = (1, 3),
    p: int | tuple[int, int] | None = None,
    regimes: str | Sequence[str] = REGIMES,
    examples: int = 150,
    steps: int = 300,
    seed: int = 0,
) -> Finding:
    """Look for a plant and a gain at which `conjecture` fails.

    The conjecture is a formula in the variables of the family's declaration, as `prove` takes it.
    Or it takes the quantities of one case and returns one, such as
    `lambda s: s.gradient.norm() >= 1e-6 * s.gap`. For each number of states, smallest first,
    Hypothesis draws `examples` cases from `regimes`, and local search takes `steps` from each
    of the two tightest. A counterexample is simplified and confirmed before it is returned.
    """
    if not (isinstance(conjecture, Formula) or callable(conjecture)):
        raise TypeError(
            "a conjecture is a formula, or a function such as lambda s: s.cost >= s.gap"
        )
    least, most = size_range("n", n)
    if most > MAX_STATES:
        raise ValueError(f"n={n!r}: the search is exact, and limited to {MAX_STATES} states")
    require_count(examples=examples)
    require_seed(seed)
    search, rng = _Search(conjecture), np.random.default_rng(seed)
    for states in range(least, most + 1):
        cases = drawn_cases(family, n=states, p=p, regimes=regimes)
        for start in search.explore(cases, examples, seed):
            moves.descend(start, search.slack, steps, rng)
        if search.refutation:
            counts = search.tried, search.undecided
            case = moves.shrink(search.refutation.case, search.refutes)
            trial = search.confirmed(case)
            assert trial is not None
            return Finding("refuted", case, trial.larger, trial.smaller, *counts)
    if (best := search.tightest) is None:
        raise Undecided(f"no case could be tested: {search.obstacle}")
    return Finding("unknown", best.case, best.larger, best.smaller, search.tried, search.undecided)
