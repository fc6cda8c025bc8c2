"""`prove`: the searches for a proof, a counterexample and a contradiction, taking turns."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from numbers import Real

from theory.kernel.build import FALSE
from theory.kernel.exact import Instance
from theory.kernel.syntax import RELATIONS, LimitError, Node, check_names
from theory.kernel.theorem import Theorem
from theory.language.formulas import hypotheses
from theory.language.terms import Formula, Term, formula_node
from theory.proving import hints as hinting
from theory.proving.hints import Hint
from theory.proving.verdict import Verdict
from theory.rewriting import Neatener
from theory.search import counterexample, relevance
from theory.search.clock import Clock, OutOfTime
from theory.search.context import Stuck
from theory.search.logic import assume
from theory.search.prover import Prover
from theory.search.reasoner import is_in_terms_of
from theory.search.refutation import hunt
from theory.search.strategy import FEW

HEAD_START = 8  # steps of the counterexample search, which finds most in these
HEAD_START_SECONDS = 0.1
TURN = 0.15  # seconds of search for a proof, between two turns of that for a counterexample
CONSISTENCY_WORK = 50_000  # for each level of effort, in the search for a contradiction


class _Hunt:
    """A search for an exact instance that can be paused."""

    def __init__(self, steps: Iterator[Instance | None]) -> None:
        self.steps = steps
        self.found: Instance | None = None

    def run(self, steps: int | None = None, seconds: float = math.inf) -> Instance | None:
        end = time.monotonic() + seconds
        for outcome in () if self.found else islice(self.steps, steps):
            self.found = outcome
            if self.found or time.monotonic() > end:
                break
        return self.found


class _Turns:
    """Interrupts the search for a proof to hunt: for nearly as long at first, and then for less."""

    def __init__(self, hunt: _Hunt) -> None:
        self.hunt, self.owed = hunt, 0.0
        self.start = self.last = time.monotonic()

    def __call__(self) -> None:
        now = time.monotonic()
        if now - self.last > TURN:
            self.owed += (now - self.last) * (0.7 if now - self.start < 3 else 0.3)
            if self.owed > 0 and self.hunt.run(seconds=self.owed):
                raise OutOfTime
            self.last = time.monotonic()
            self.owed -= self.last - now


def smallest(goals: Iterable[Node], stated: Sequence[Node]) -> Node | None:
    """Of the goals that resisted, among those in the user's letters, and written neatly."""
    own = [goal for goal in dict.fromkeys(goals) if is_in_terms_of(goal, stated)]
    return min(map(Neatener(stated), own), key=lambda x: x.weight, default=None)


def time_limit(seconds: float) -> Clock:
    if not isinstance(seconds, Real) or not 0 < seconds < math.inf:
        raise ValueError(f"seconds must be a positive number, not {seconds!r}")
    return Clock(time.monotonic() + 0.97 * seconds)


class Consistency:
    """Whether hypotheses can hold together: a model says yes, a proof of false says no."""

    def __init__(self, given: list[Node], deadline: float, work: int = CONSISTENCY_WORK) -> None:
        self.given, self.deadline, self.work, self.effort = given, deadline, work, 0
        self.groups = [  # a model of each is soon found where one of all at once is not
            (group, _Hunt(counterexample.candidates(FALSE, group, deadline, shrink=False)))
            for group in (relevance.components(given) if len(given) > FEW else [given])
            if group
        ]

    def contradiction(self, effort: int) -> Theorem | None:
        while self.effort <= effort:
            level, self.effort = self.effort, self.effort + 1
            for group, model in self.groups:
                is_plain = all(formula.op in RELATIONS for formula in group)
                if (level and not is_plain) or model.run(12 * 3**level, 0.3 * (level + 1)):
                    continue
                clock = Clock(self.deadline, self.work * (level + 1))
                with suppress(OutOfTime, LimitError):
                    if theorem := Prover(map(assume, group), clock).refutation(level):
                        return theorem
        return None

    def behind(self, theorem: Theorem) -> Theorem | None:
        """A contradiction that makes a proof empty. Of many hypotheses, the unused get a glance."""
        if len(self.given) <= FEW:
            return self.contradiction(2)
        used = [formula for formula in self.given if formula in theorem.hypotheses]
        glance = Consistency(self.given, self.deadline, CONSISTENCY_WORK // 10)
        return glance.contradiction(0) or Consistency(used, self.deadline).contradiction(1)


def prove(
    goal: Formula,
    given: Iterable[Formula] | Formula = (),
    seconds: float = 10,
    hints: Iterable[Hint] | Hint = (),
) -> Verdict:
    """Decide whether the goal holds, for all dimensions and values, wherever `given` does.

    A hint is a formula to prove first, a lemma to cite, or a term that the proof may need: a
    factor of a square, a Lyapunov matrix or a witness.
    """
    clock, formulas, advice = time_limit(seconds), hypotheses(given), hinting.checked(hints)
    target, premises = formula_node(goal), [formula.node for formula in formulas]
    check_names(
        target, *premises, *(hint.node for hint in advice if isinstance(hint, (Formula, Term)))
    )
    refuter = _Hunt(hunt.candidates(target, premises, clock.deadline))
    consistency = Consistency(premises, clock.deadline)
    resisted: list[Node] = []  # what each round of the search has left of the goal
    tried = "every method of proof"

    def attempts() -> Iterator[Theorem | Stuck]:
        prover = Prover(map(assume, premises), clock, hinting.terms_among(advice))
        yield from hinting.attempts(prover, advice, target)

    try:
        # The first round for an equation is plain algebra, which is quicker than sampling.
        head_start = 0 if target.op == "equal" and not advice else HEAD_START
        refuter.run(head_start, HEAD_START_SECONDS)
        clock.meanwhile = _Turns(refuter)
        for turn, outcome in enumerate(() if refuter.found else attempts()):
            if isinstance(outcome, Theorem):
                absurd = None if target is FALSE else consistency.behind(outcome)
                return Verdict(goal, formulas, absurd or outcome)
            resisted.append(outcome.goal)
            if refuter.run(HEAD_START, HEAD_START_SECONDS / 2):
                break
            if absurd := consistency.contradiction(turn // 2):
                return Verdict(goal, formulas, absurd)
        del resisted[:-1]  # the earlier rounds gave up sooner
    except OutOfTime:
        tried = f"{seconds:g} s of search for a proof"
    except LimitError as error:
        tried = f"a search for a proof, until {error}"
    if refuter.run():
        return Verdict(goal, formulas, instance=refuter.found)
    left = smallest(resisted, [target, *premises]) or target
    return Verdict(
        goal, formulas, left=Formula(left), tried=f"{tried}, and a search for a counterexample"
    )
