"""Exact counterexamples to claims, and exact models of hypotheses.

Sampling comes first: it settles most claims in a few milliseconds. Where it cannot hit, a descent
finds a floating-point solution, which is then rounded. The kernel's exact arithmetic has the last
word on every instance. All randomness is seeded, and effort is counted rather than timed, so the
answer depends on the clock only when the deadline cuts the search short.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count, islice, product

from theory.anatomy import occurrences
from theory.kernel import build
from theory.kernel.differential import domain, worked_out
from theory.kernel.exact import Instance
from theory.kernel.substitution import unnamed
from theory.kernel.syntax import (
    OPERATORS,
    KernelError,
    LimitError,
    Node,
    condition,
    partial_terms,
    subterms,
)
from theory.search.instances.attempts import Attempt, Move, Question, until
from theory.search.instances.facts import variables_of
from theory.search.instances.shrinking import shrunk
from theory.search.logic import first_of

MAX_POWER = 5000  # symbols, written out; one exact check of more could outlast the deadline

_STRUCTURE = {"and", "implies", "false", "matrix", "scalar", "natural", "total"}
_SHARES = {1: 1.5, 2: 8, 3: 6, 4: 3, 5: 1.5, 6: 1}  # of the effort, by the largest dimension
_SAMPLING_STYLES = ("solved",) * 3 + ("equations", "plain")
_DESCENT_STYLES = ("factored",) * 4 + ("solved", "solved", "equations", "plain")


def candidates(
    goal: Node, given: Sequence[Node], deadline: float, shrink: bool = True
) -> Iterator[Instance | None]:
    """Yield None every few milliseconds, and at last a counterexample if one is found.

    At the counterexample every hypothesis holds and the goal is false or undefined. Once it has
    one, the search no longer pauses while it shrinks it. It ends at once on a claim that exact
    arithmetic cannot evaluate, and otherwise by `deadline`, a value of `time.monotonic()`.
    """
    variables = variables_of(goal, *given)
    try:
        goal, *given = (_without_derivatives(unnamed(formula)) for formula in (goal, *given))
    except KernelError:
        return
    is_long = any(power.weight > MAX_POWER for power in occurrences(["pow"], goal, *given))
    if is_long or not all(map(is_concrete, (goal, *given))):
        return
    with suppress(LimitError):  # the claim is so near a limit that nothing can be built on it
        left = variables_of(goal, *given)  # the parameter of a name need not occur in its term
        given += [build.defined(x) for x in variables if x not in left]
        defined = [condition(term) or build.defined(term) for term in partial_terms(goal)]
        question = Question([*given, build.negation(goal)], defined)
        for found in until(deadline, _first(question)):
            yield shrunk(question, found, deadline) if found and shrink else found


def model(given: Sequence[Node], deadline: float, shrink: bool = True) -> Instance | None:
    """A small exact instance of the hypotheses, or None if none is found by the deadline."""
    return first_of(candidates(build.FALSE, given, deadline, shrink))


def _without_derivatives(node: Node) -> Node:
    """The same formula for exact arithmetic, with each derivative worked out."""
    if node.op == "derivative":
        # Multiplied by zero, these terms keep the places where the derivative is undefined.
        nothing = [
            build.mul(build.zeros(node.rows, x.rows), x, build.zeros(x.cols, node.cols))
            for x in domain(node)
        ]
        return _without_derivatives(build.add(worked_out(node), *nothing))
    if not occurrences(["derivative"], node):
        return node
    return Node(node.op, map(_without_derivatives, node.args), node.data)


def is_concrete(formula: Node) -> bool:
    """Whether exact arithmetic can evaluate the formula."""
    return all(map(is_evaluable, subterms(formula)))


def is_evaluable(node: Node) -> bool:
    """Whether it can evaluate this node, once it has the operands."""
    return node.op in _STRUCTURE or (node.op in OPERATORS and OPERATORS[node.op].value is not None)


def _first(question: Question) -> Attempt:
    if not question.fits(dict.fromkeys(question.dimensions, 1)) or not question.cases:
        return None
    for move in _plan(question):
        if not question.fits(move.sizes):
            question.steps += 1  # or the plan would ask for this size for ever
        elif found := (yield from question.attempt(move)):
            return found
        yield None
    return None


def _plan(question: Question) -> Iterator[Move]:
    """Cheap moves at small sizes, and then random ones without end."""
    dimensions, random = question.dimensions, question.random

    def uniform(size: int) -> dict[str, int]:
        return dict.fromkeys(dimensions, size)

    patterns = islice(product((1, 2), repeat=len(dimensions)), 1, 7)
    mixed = [dict(zip(dimensions, p, strict=True)) for p in patterns if 1 in p]
    yield from map(Move, (uniform(1), uniform(2), *mixed, uniform(3)))
    for size, case in product((1, 2), range(min(2, len(question.cases)))):
        yield Move(uniform(size), case, "factored")
    yield from map(Move, map(uniform, range(4, 9)))

    # Most of what is left fails at 2 × 2, but only a longer descent gets there.
    yield from (Move(uniform(2), 0, "factored", turn) for turn in (1, 2, 3) if question.variables)

    spent = dict.fromkeys(_SHARES, 0)
    for turn in count(1) if question.variables else range(1, 200):
        largest = min(_SHARES, key=lambda size: (spent[size] + 10) / _SHARES[size])
        sizes = {dim: random.choice((largest, random.randint(1, largest))) for dim in dimensions}
        case = random.choice((0, random.randrange(len(question.cases))))
        before = question.steps
        yield Move(sizes, None, random.choice(_SAMPLING_STYLES), turn)
        yield Move(sizes, case, random.choice(_DESCENT_STYLES), turn)
        spent[largest] += (question.steps - before) * largest
        if turn % 8 == 0:
            yield Move(uniform(7 + turn // 8 % 18), turn=turn)
