"""Looking for a natural hypothesis that a refuted claim lacks."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import chain, combinations, islice, repeat
from typing import NamedTuple

from theory.anatomy import SIGNS, operand, scaling, subject, unvouched_conditions
from theory.kernel import build
from theory.kernel.exact import Instance
from theory.kernel.normal import UNIT, Normaliser
from theory.kernel.substitution import unnamed
from theory.kernel.syntax import ONE, SCALAR, KernelError, Node, subterms
from theory.kernel.theorem import Theorem
from theory.search import logic
from theory.search.clock import Clock, OutOfTime
from theory.search.context import Stuck
from theory.search.counterexample_theorem import variables
from theory.search.instances.rounding import meets
from theory.search.prover import Prover
from theory.search.refutation import hunt

SECONDS = 2.0
SECONDS_EACH = 0.6
MOST_ADDED = 3
_REFUTATION_STEPS = 12
_MODEL_STEPS = 60
_WEAKER_THAN_PD = ("psd", "symmetric", "invertible")
_LIMITS = (2, 1, Fraction(1, 2), Fraction(1, 4))  # of a step size times what it multiplies


class Repair(NamedTuple):
    added: Sequence[Node]
    theorem: Theorem


def _natural(goal: Node, given: Sequence[Node]) -> list[Node]:
    """Weakest first. One that merely restates the goal is no help."""
    reals = [x for x in variables(goal, *given) if x.op in ("matrix", "scalar")]
    square = [x for x in reals if x.rows == x.cols]
    found = [x for x in unvouched_conditions(goal, given) if x.free <= goal.free]
    found += [build.symmetric(x) for x in square if x.shape != SCALAR]
    found += [make(x) for make in (build.invertible, build.psd, build.pd) for x in square]
    found = [x for x in found if not _is_circular(goal, x)]
    found += [gram for x in reals if x not in square for gram in _full_ranks(x)]
    weaker = {"pd": _WEAKER_THAN_PD, "psd": ("symmetric",)}
    known = {*given, *(Node(op, x.args) for x in given for op in weaker.get(x.op, ()))}
    return [x for x in dict.fromkeys(found) if x not in known]


def _is_circular(goal: Node, added: Node) -> bool:
    return added is goal or (goal.op in _WEAKER_THAN_PD and added is build.pd(*goal.args))


def _full_ranks(X: Node) -> dict[Node, Node]:
    """Full column and row rank: each as a proof uses it, and as it is said."""
    grams = build.gram(X), build.mul(X, build.transpose(X))
    sizes = (build.number(1) if G.rows == ONE else build.tr(build.eye(G.rows)) for G in grams)
    return {build.pd(G): build.equal(build.rank(X), n) for G, n in zip(grams, sizes, strict=True)}


def _step_bounds(goal: Node, given: Sequence[Node]) -> Iterator[Node]:
    """Bounds on each scalar that is not negative, times the size of what it may multiply."""
    multiples = list(filter(None, map(scaling, subterms(unnamed(goal)))))
    reals = variables(goal, *given)
    scalars = [x for x in reals if x.op == "scalar"]
    matrices = [x for x in reals if x.op == "matrix"]
    for t in (x for x in scalars if x in goal.free and {build.psd(x), build.pd(x)} & {*given}):
        scaled = [M for factor, M in multiples if t in (factor, *factor.free)]
        scaled = [x for x in scaled if x.free <= goal.free - {t} and x.free and x.op != "eye"]
        grams = [G for X in matrices for sign in _full_ranks(X) for G in sign.args]
        factors = [*(x for x in scalars if x is not t), *scaled, *matrices, *grams]
        sizes = [build.scale(t, M) for M in dict.fromkeys(factors) if M.rows == M.cols]
        sizes += [build.scale(t, build.norm(X)) for X in matrices]
        pairs = combinations(map(build.norm, matrices), 2)
        for size in (t, *sizes, *(build.mul(t, *pair) for pair in pairs)):
            for limit in map(build.number, _LIMITS):
                one = build.eye(size.rows)
                level = one if limit is build.number(1) else build.scale(limit, one)
                slack = build.sub(limit if size.shape == SCALAR else level, size)
                if not _restates(goal, slack):
                    yield from (build.psd(slack), build.pd(slack))


def _restates(goal: Node, slack: Node) -> bool:
    """Whether the goal is itself a bound on the same term."""
    if not (term := operand(goal, *SIGNS)) or term.shape != slack.shape:
        return False
    form = Normaliser().form(build.sub(term, slack))
    return all(poly.keys() <= {UNIT} for row in form for poly in row)


def _additions(natural: Sequence[Node], bounds: Sequence[Node]) -> Iterator[tuple[Node, ...]]:
    for count in range(1, MOST_ADDED + 1):
        yield from combinations(natural, count)
        yield from ((*rest, x) for rest in combinations(natural, count - 1) for x in bounds)


def _leaves_room(hypotheses: Sequence[Node], added: Sequence[Node]) -> bool:
    """Whether an exact instance meets the hypotheses, with what they add to neither 0 nor I."""
    terms = dict.fromkeys(map(subject, added))
    proper = [
        build.negation(build.equal(term, trivial))
        for term in terms
        for trivial in (build.zeros(term.rows, term.cols), build.eye(term.rows))
    ]
    proper += [build.invertible(x) for x in variables(*added) if x.op == "scalar"]
    deadline = time.monotonic() + SECONDS_EACH
    search = hunt.candidates(build.FALSE, [*hypotheses, *proper], deadline, shrink=False)
    return any(islice(search, _MODEL_STEPS))


def _proof(goal: Node, given: Sequence[Node], seconds: float) -> Theorem | None:
    with suppress(Stuck, OutOfTime, KernelError):
        clock = Clock(time.monotonic() + seconds)
        return Prover(map(logic.assume, given), clock).solve(goal)
    return None


def _in_ranks(added: Sequence[Node], theorem: Theorem) -> Repair:
    """The repair with XᵀX ≻ 0 said as a rank, where the one is proved from the other."""
    ranks = {k: v for x in variables(*added) if x.op == "matrix" for k, v in _full_ranks(x).items()}
    said = list(added)
    for k, formula in enumerate(added):
        if formula in ranks and (link := _proof(formula, [ranks[formula]], SECONDS_EACH)):
            said[k] = ranks[formula]
            theorem = logic.modus_ponens(logic.discharge(theorem, formula), link)
    return Repair(said, theorem)


def repair(goal: Node, given: Sequence[Node], instance: Instance) -> Repair | None:
    """The claim proved under further hypotheses, which an exact instance shows to be consistent."""
    deadline, counterexamples = time.monotonic() + SECONDS, [instance]
    # The first is the likeliest, and also pays for loading the solver and the lemmas.
    allowances = chain([2.5 * SECONDS_EACH], repeat(SECONDS_EACH))
    too_strong: list[set[Node]] = []
    with suppress(KernelError):  # the claim is at a limit of size
        for added in _additions(_natural(goal, given), [*_step_bounds(goal, given)]):
            if time.monotonic() > deadline:
                break
            if any(meets(known, added) for known in counterexamples) or any(
                formulas <= {*added} for formulas in too_strong
            ):
                continue
            stronger = [*given, *added]
            search = hunt.candidates(goal, stronger, deadline, shrink=False)
            if found := logic.first_of(islice(search, _REFUTATION_STEPS)):
                counterexamples.append(found)
            elif not _leaves_room(stronger, added):
                too_strong.append({*added})
            elif theorem := _proof(goal, stronger, next(allowances)):
                mended = _in_ranks(added, theorem)
                if not any(_is_circular(goal, x) for x in mended.added):
                    return mended
    return None
