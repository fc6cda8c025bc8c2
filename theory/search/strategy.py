"""Views of one goal take turns: from fewer hypotheses, over fresh letters, without hints."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count, islice

from theory.kernel import build
from theory.kernel.syntax import SCALAR, Node, subterms
from theory.kernel.theorem import Theorem
from theory.search import abstraction, logic, mixtures, relevance
from theory.search.context import Stuck, tentatively
from theory.search.logic import first_of
from theory.search.reasoner import Reasoner, until_proved
from theory.search.sequences import induction
from theory.search.tactics import connectives, meanings

Attempts = Iterator[Theorem | Stuck]
FEW = 6  # hypotheses, which are not worth choosing among
HEAD_START = 4  # rounds of induction, where the goal is false without it
HEAVY = 150  # symbols, past which fresh letters are tried first


def _from_fewer(prover: Reasoner, goal: Node, circle: list[Node]) -> Attempts:
    """The rounds from some of the premises, which may lack something that the goal needs."""
    prover = prover.restarted([prover.premises[formula] for formula in circle], prover.hints)
    for turn, outcome in enumerate(prover.plain_rounds(goal) if not prover.doubts(goal) else ()):
        yield outcome
        if prover.doubts(goal, min(1 + turn // 2, 2)):
            return


def _without_hints(prover: Reasoner, goal: Node) -> Attempts:
    yield from rounds(prover.afresh(), goal)


def _properties(prover: Reasoner, term: Node) -> Iterator[Theorem]:
    """The best of what is soon seen about a term: definite, semidefinite or symmetric."""
    if abstraction.is_vast(term, prover.names):
        return
    if term.rows == term.cols and (term.shape == SCALAR or prover.quickly(build.symmetric(term))):
        prover.learn_signs(0)
        if found := prover.sign_of(term) or prover.quickly(build.symmetric(term)):
            yield found


def _over_letters(prover: Reasoner, goal: Node, terms: list[Node]) -> Attempts:
    try:
        vouchers = prover.vouch(*terms)
    except Stuck:
        return
    facts = [*prover.premises.values(), *(f for t in terms for f in _properties(prover, t))]
    images = abstraction.fresh_letters(terms, [goal, *prover.premises, *prover.hints])
    general = {abstraction.replaced(fact.conclusion, images): fact for fact in facts}
    hints = [abstraction.replaced(hint, images) for hint in prover.hints]
    inner = prover.kind(map(logic.assume, general), prover.clock, hints)
    claim = abstraction.replaced(goal, images)
    for outcome in () if inner.doubts(claim, 1) else rounds(inner, claim, letters=False):
        if isinstance(outcome, Theorem):
            used = [formula for formula in general if formula in outcome.hypotheses]
            back = {letter: prover.names.get(term, term) for term, letter in images.items()}
            instance = logic.instantiate(logic.discharge(outcome, *used), back, vouchers)
            folded = logic.modus_ponens(instance, *(general[formula] for formula in used))
            yield logic.restated(folded, goal)
        yield outcome
        if inner.doubts(claim, 2):
            return


def _mixed(prover: Reasoner, goal: Node) -> Attempts:
    if facts := mixtures.mixed_premises(prover, goal):
        yield from rounds(prover.restarted(facts, prover.hints), goal, eager=True)


def _reduced(prover: Reasoner, reduction: connectives.Subgoal, used: Sequence[Node]) -> Attempts:
    """The rounds of a simpler goal, with assumptions in place of the used facts."""
    kept = [fact for formula, fact in prover.premises.items() if formula not in used]
    inner = prover.restarted([*kept, *reduction.assumptions], prover.hints)
    for outcome in rounds(inner, reduction.goal):
        yield reduction.finish(outcome) if isinstance(outcome, Theorem) else outcome


def _part_by_part(prover: Reasoner, goal: Node) -> Attempts:
    parts = []
    with suppress(Stuck):
        for part in goal.args:
            parts.append((yield from until_proved(rounds(prover, part), part)))
            prover.take(parts[-1])
        yield Theorem("conjoin", parts)


def _existences(prover: Reasoner) -> list[Theorem]:
    return [fact for formula, fact in prover.premises.items() if formula.op == "exists"]


def _with_gains(prover: Reasoner, goal: Node) -> Attempts:
    """With names for the gains that stabilise, from which a witness may be made."""
    pairs = [f for f in prover.premises if f.op in ("stabilisable", "schur_stabilisable")]
    if existences := [fact for pair in pairs if (fact := meanings.unfold(prover, pair, 1))]:
        yield from _reduced(prover, connectives.obtaining(prover, goal, existences), pairs)


def _taken_apart(prover: Reasoner, goal: Node) -> Attempts:
    if theorem := prover.recalled(goal):
        yield theorem
    elif existences := _existences(prover):
        reduction = connectives.obtaining(prover, goal, existences)
        yield from _reduced(prover, reduction, [fact.conclusion for fact in existences])
    elif goal.op == "and":
        yield from _part_by_part(prover, goal)
    else:
        yield from _reduced(prover, connectives.introduction(prover, goal), ())


def rounds(prover: Reasoner, goal: Node, letters: bool = True, eager: bool = False) -> Attempts:
    """The rounds of the views, in turn with those of induction where that may help."""
    views = _views(prover, goal, letters, eager)
    if letters and induction.applies(prover, goal):
        attempts = induction.attempts(prover, goal)
        ahead = HEAD_START if induction.is_needed(prover, goal) else 0
        for attempt in attempts[:ahead]:
            yield attempt() or Stuck(goal)
        for attempt, outcome in zip(attempts[ahead:], views, strict=False):
            yield outcome if isinstance(outcome, Theorem) else attempt() or outcome
    yield from views


def _views(prover: Reasoner, goal: Node, letters: bool, eager: bool) -> Attempts:
    """Each of the prover's own rounds, with rounds of the other views before and after it."""
    given = list(prover.premises)
    if goal.op in ("and", "implies", "forall") or _existences(prover):
        yield from _taken_apart(prover, goal)
        return
    named = abstraction.layers(prover.names, [goal, *given]) if letters else []
    before = [_over_letters(prover, goal, terms) for terms in named]
    after: list[Attempts] = [_without_hints(prover, goal)] if prover.hints else []
    if len(given) > FEW and goal is not build.FALSE:
        circles = relevance.circles(given, [goal, *prover.hints])
        before += [_from_fewer(prover, goal, c) for c in circles if len(c) < 0.85 * len(given)]
    before.append(_mixed(prover, goal))
    after += [_with_gains(prover, goal)] if goal.op == "exists" else []
    is_heavy = eager or max(node.weight for node in subterms(goal, *given)) > HEAVY
    for terms in abstraction.choices(goal, given) if letters else ():
        if set(terms) not in map(set, named):
            (before if is_heavy else after).append(_over_letters(prover, goal, terms))
    if abstraction.is_vast(goal, prover.names) and named:
        yield from (x if isinstance(x, Theorem) else Stuck(goal) for x in before[0])
    own = prover.plain_rounds(goal)
    for turn in count():
        if theorem := _first(before, 1 + (turn == 1)):
            yield theorem
        if (outcome := next(own, None)) is None:
            return
        yield outcome
        if theorem := _first(after if turn else [], 1 + (turn == 1)):
            yield theorem


def _first(views: Sequence[Attempts], turns: int) -> Theorem | None:
    """A proof, from the first view that finds one in so many further turns."""
    for view in views:
        with tentatively():
            if theorem := first_of(x for x in islice(view, turns) if isinstance(x, Theorem)):
                return theorem
    return None
