"""The search for a counterexample to any claim: scenarios take turns, smallest first."""

from __future__ import annotations

import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice, product
from random import Random

from theory.kernel import build
from theory.kernel.exact import Instance
from theory.kernel.substitution import resize, substitute, unnamed
from theory.kernel.syntax import VARIABLES, KernelError, Node, count, dimensions, subterms
from theory.search import counterexample
from theory.search.clock import Clock, OutOfTime
from theory.search.context import Stuck
from theory.search.counterexample_theorem import Witness, ones
from theory.search.refutation import steps
from theory.search.refutation.candidate import Candidate
from theory.search.refutation.scenario import Scenario

Search = Iterator[Instance | None]

BURST = 10  # steps that a scenario takes in one turn
PROOF_SECONDS = (0.6, 1.5)  # for the tries at one candidate
FIRST_SECONDS = 0.7  # for proofs, before the search has earned more
MAX_SIDE = 16  # of a variable, which is written out entry by entry
MAX_UNPROVED = 3  # candidates of one scenario
_OBJECTION_STEPS = 40
_RELATIONS = (("equal",), (), ("equal", "psd"))  # that the tails follow
_INDICES = (1, 2, 0, 3, 5, 8, 12, 20)
_LOGIC = ("forall", "exists", "sequence", "element", "derivative", "named")


def candidates(goal: Node, given: Sequence[Node], deadline: float, shrink: bool = True) -> Search:
    """As `counterexample.candidates`. With quantifiers or sequences, it ends on a `Witness`."""
    nodes = subterms(goal, *given)
    if not any(node.op in (*steps.QUANTIFIERS, "sequence") for node in nodes):
        return counterexample.candidates(goal, given, deadline, shrink)
    if all(node.op in _LOGIC or counterexample.is_evaluable(node) for node in nodes):
        return _in_turns(_searches([*given, build.negation(goal)], deadline), deadline)
    return iter(())


class _Allowance:
    """Proofs cannot pause, so they get half of the time at most: the claim may yet be true."""

    def __init__(self, deadline: float) -> None:
        self.deadline, self._start, self._spent = deadline, time.monotonic(), 0.0

    def attempt(self, prove: Callable[[Clock], Witness]) -> Search:
        for seconds in PROOF_SECONDS:
            while FIRST_SECONDS + (time.monotonic() - self._start) / 2 < self._spent + seconds:
                yield None
            begun = time.monotonic()
            try:
                found = prove(Clock(min(self.deadline, begun + seconds)))
            except OutOfTime:
                continue
            except Stuck:
                return
            finally:
                self._spent += time.monotonic() - begun
            yield found
            return


def _in_turns(searches: Iterator[Search], deadline: float) -> Search:
    """Each turn starts a new search, and resumes some earlier ones, most often the first."""
    random, begun = Random(0), list[Search]()
    while True:
        new = [*islice(searches, 1)]
        old = [begun[int(len(begun) * random.random() ** 2)] for _ in begun[:2]]
        begun += new
        if not begun:
            return
        for search in (*new, *old):
            for _ in range(BURST):
                if time.monotonic() > deadline:
                    return
                try:
                    found = next(search)
                except (StopIteration, Stuck, KernelError):  # this one is over, or out of reach
                    begun = [other for other in begun if other is not search]
                    yield None
                    break
                yield found
                if found:
                    return


def _patterns(many: int, values: Sequence[int], mixed: int) -> list[tuple[int, ...]]:
    """Values for several unknowns: all alike, and some mixtures of the first few values."""
    alike = [(value,) * many for value in values]
    mixtures = sorted(islice(product(values[:mixed], repeat=many), 81), key=sum)[:12]
    return list(dict.fromkeys([*alike[:2], *mixtures, *alike[2:]]))


def _searches(formulas: list[Node], deadline: float) -> Iterator[Search]:
    dims, whole = dimensions(*formulas), unnamed(build.conjunction(*formulas))
    sides = {side for x in subterms(whole) if x.op in VARIABLES for side in (x.rows, x.cols)}
    if any(count(side, dict.fromkeys(dims, 1)) > MAX_SIDE for side in sides):
        return
    try:
        smallest = resize(whole, ones(dict.fromkeys(dims, 1)))
        probes = [Scenario(smallest, (1,), relations) for relations in _RELATIONS]
    except KernelError:
        return
    rules = (frozenset(probe.tails.rules.values()) for probe in probes[::-1])
    styles = dict(zip(rules, _RELATIONS[::-1], strict=True))
    allowance = _Allowance(deadline)
    options = (
        _patterns(len(dims), (1, 2, 3, 4), 2),
        _patterns(len(probes[0].naturals), _INDICES, 4),
        sorted(styles.values(), key=_RELATIONS.index),
    )
    ranks = product(*(range(len(x)) for x in options))
    for i, j, k in sorted(ranks, key=lambda rank: sum(rank) + rank[2]):
        sizes = dict(zip(dims, options[0][i], strict=True))
        yield _search(formulas, sizes, options[1][j] or (1,), options[2][k], allowance)


def _search(
    formulas: list[Node],
    sizes: Mapping[str, int],
    indices: Sequence[int],
    relations: Sequence[str],
    allowance: _Allowance,
) -> Search:
    whole, deadline = resize(unnamed(build.conjunction(*formulas)), ones(sizes)), allowance.deadline
    scenario, excluded = Scenario(whole, indices, relations), list[Node]()
    while len(excluded) < MAX_UNPROVED:
        screen = [scenario.screen(whole, True), *excluded]
        rough = yield from _found(counterexample.candidates(build.FALSE, screen, deadline, False))
        if rough is None:
            return
        if (yield from _objected(Candidate(scenario, rough), deadline)):
            continue
        neat = yield from _found(counterexample.candidates(build.FALSE, screen, deadline))
        if neat is None or (yield from _objected(Candidate(scenario, neat), deadline)):
            neat = rough
        yield from allowance.attempt(partial(Candidate(scenario, neat).witness, formulas, sizes))
        equations = (build.equal(x, steps.literal(M, x)) for x, M in neat.values.items())
        excluded.append(build.negation(build.conjunction(*equations)))


def _found(search: Search) -> Generator[None, None, Instance | None]:
    for found in search:
        if found:
            return found
        yield None
    return None


def _objected(candidate: Candidate, deadline: float) -> Generator[None, None, bool]:
    """Whether a universal formula is seen to fail at the candidate. Later screens try it there."""
    scenario = candidate.scenario
    for key, form in list(scenario.open_forms.items()):
        trials = scenario.trials[key]
        claim = substitute(form, {x: candidate.image(x) for x in form.free - trials[0].keys()})
        if not all(steps.computed(substitute(claim, trial)) for trial in trials):
            continue  # the screen holds without this formula
        search = counterexample.candidates(claim, [], deadline, shrink=False)
        if found := (yield from _found(islice(search, _OBJECTION_STEPS))):
            trials.append(trials[0] | {x: steps.literal(M, x) for x, M in found.values.items()})
            return True
    return False
