"""Hints: intermediate claims, lemmas to cite, and terms that a proof is likely to need."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from theory.anatomy import implication, name_of, occurrences
from theory.kernel import build
from theory.kernel.substitution import SYMBOLS, resize
from theory.kernel.syntax import VARIABLES, Node, Size, dimensions, is_natural
from theory.kernel.theorem import Theorem
from theory.language.terms import Formula, Term, dims, size_of, term
from theory.proving.verdict import Citation, Verdict
from theory.search import logic
from theory.search.context import Stuck
from theory.search.counterexample_theorem import variables
from theory.search.prover import Prover
from theory.search.reasoner import until_proved
from theory.search.tactics.quantifiers import GoalSolver

Hint = Formula | Term | Verdict | Citation
HINTS_HEAD_START = 2  # rounds


def checked(hints: Iterable[Hint] | Hint) -> list[Hint]:
    listed = [hints] if isinstance(hints, Hint) else list(hints)
    for hint in listed:
        if not isinstance(hint, Hint):
            raise TypeError(f"a hint is a formula, a term or a proved lemma, not {hint!r:.60}")
    return [hint.at() if isinstance(hint, Verdict) else hint for hint in listed]


def terms_among(hints: Iterable[Hint]) -> list[Node]:
    return [hint.node for hint in hints if isinstance(hint, Term)]


def _image(value: object) -> Node:
    return value.node if isinstance(value, Formula) else term(value).node


def _substitution(
    citation: Citation, goal: Node | None
) -> tuple[dict[Node, Node], dict[str, Size]]:
    lemma = citation.lemma
    statement = [lemma.goal.node, *(formula.node for formula in lemma.given)]
    sized = {dims(dim)[0]: dim for dim in dimensions(*statement)}
    by_name = {name_of(x): Term(x) for x in variables(*statement)}
    by_name |= {dim: size for size, dim in sized.items()}
    symbols = {name_of(node): node for node in occurrences(SYMBOLS, *statement)}
    if unknown := citation.named.keys() - by_name.keys() - symbols.keys():
        names = ", ".join([*by_name, *symbols])
        raise ValueError(f"the lemma has no {', '.join(sorted(unknown))}; it has {names}")
    pairs = {**citation.images} | {by_name[k]: v for k, v in citation.named.items() if k in by_name}
    images = {key.node: _image(image) for key, image in pairs.items() if key not in sized}
    if goal is not None and not pairs and not citation.named:
        logic.match(statement[0], goal, images)
    sizes = logic.sizes_of(images) | {sized[k]: size_of(v) for k, v in pairs.items() if k in sized}
    for name in sorted(citation.named.keys() & symbols.keys()):
        symbol = symbols[name]
        uses = [x.args for x in occurrences((symbol.op,), *statement) if x.data == symbol.data]
        formal = [
            build.natural(f"_argument{k}")
            if all(map(is_natural, args))
            else build.matrix(f"_argument{k}", args[0].rows, args[0].cols)
            for k, args in enumerate(zip(*uses, strict=True))
        ]
        body = citation.named[name](*(Term(resize(x, sizes)) for x in formal))
        images[Node(symbol.op, formal, symbol.data)] = _image(body)
    return images, sizes


def cite(prover: GoalSolver, citation: Citation, goal: Node | None = None) -> Theorem:
    """The lemma's conclusion at the citation's terms, once its hypotheses are proved there."""
    theorem = citation.lemma.theorem
    assert theorem is not None
    needed = [f.node for f in dict.fromkeys(citation.lemma.given) if f.node in theorem.hypotheses]
    images, sizes = _substitution(citation, goal)
    vouchers = prover.vouch(*(image for key, image in images.items() if key.op in VARIABLES))
    instance = logic.instantiate(logic.discharge(theorem, *needed), images, vouchers, sizes)
    premises = implication(instance.conclusion)[0][: len(needed)]
    return logic.modus_ponens(instance, *map(prover.solve, premises))


def follow(prover: Prover, hints: Iterable[Hint], goal: Node) -> Iterator[Stuck]:
    """Prove the hinted claims and cite the hinted lemmas, in order, and add them to the facts.

    It pauses after each round that leaves a claim open.
    """
    prover.effort = 1
    for hint in hints:
        if isinstance(hint, Formula):
            prover.take((yield from until_proved(prover.while_plausible(hint.node), hint.node)))
        elif isinstance(hint, Citation):
            prover.take(cite(prover, hint, goal))


def _following(prover: Prover, hints: Iterable[Hint], goal: Node) -> Iterator[Theorem | Stuck]:
    try:
        yield from follow(prover, hints, goal)
    except Stuck as stuck:
        yield stuck
    else:
        yield from prover.rounds(goal)


def attempts(prover: Prover, hints: Sequence[Hint], goal: Node) -> Iterator[Theorem | Stuck]:
    """Rounds that follow the hints, and a little behind them rounds that do not."""
    if all(isinstance(hint, Term) for hint in hints):
        yield from prover.rounds(goal)
        return
    facts = list(prover.premises.values())

    def unhinted() -> Iterator[Theorem | Stuck | None]:
        yield from [None] * HINTS_HEAD_START
        yield from prover.restarted(facts, prover.hints).rounds(goal)

    left = Stuck(goal)
    others = unhinted()
    for outcome in chain(_following(prover, hints, goal), [None]):
        left = outcome if isinstance(outcome, Stuck) else left
        if outcome:
            yield outcome
        for other in islice(others, 1 if outcome else None):
            if isinstance(other, Theorem) or (other and not outcome):
                yield other if isinstance(other, Theorem) else left
