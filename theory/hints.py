"""Hints: intermediate claims, lemmas to cite, and terms that a proof is likely to need."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from theory.formulas import Formula, formula_node
from theory.kernel.syntax import VARIABLES, Node, Size, dimensions
from theory.kernel.theorem import Theorem
from theory.search import logic
from theory.search.prover import Prover
from theory.terms import Term, dims, size_of, term
from theory.verdict import Citation, Verdict, variables

Hint = Formula | Term | Verdict | Citation


def checked(hints: Iterable[Hint] | Hint) -> list[Hint]:
    listed = [hints] if isinstance(hints, Hint) else list(hints)
    for hint in listed:
        if not isinstance(hint, Hint):
            raise TypeError(f"a hint is a formula, a term or a proved lemma, not {hint!r:.60}")
    return [hint.at() if isinstance(hint, Verdict) else hint for hint in listed]


def terms_among(hints: Iterable[Hint]) -> list[Node]:
    return [hint.node for hint in hints if isinstance(hint, Term)]


def _substitution(
    citation: Citation, goal: Node | None
) -> tuple[dict[Node, Node], dict[str, Size]]:
    lemma = citation.lemma
    statement = [lemma.goal.node, *(formula.node for formula in lemma.given)]
    by_name = {x.data[0]: Term(x) for x in variables(*statement)}
    sized = {dims(dim)[0]: dim for dim in dimensions(*statement)}
    by_name |= {dim: size for size, dim in sized.items()}
    if unknown := citation.named.keys() - by_name.keys():
        raise ValueError(
            f"the lemma has no {', '.join(sorted(unknown))}; it has {', '.join(by_name)}"
        )
    pairs = {**citation.images, **{by_name[name]: image for name, image in citation.named.items()}}
    images = {
        key.node: formula_node(image) if isinstance(key, Formula) else term(image).node
        for key, image in pairs.items()
        if key not in sized
    }
    if goal is not None and not pairs:
        logic.match(statement[0], goal, images)
    return images, {sized[key]: size_of(image) for key, image in pairs.items() if key in sized}


def cite(
    prover: Prover, citation: Citation, require: Callable[[Node], Theorem], goal: Node | None = None
) -> Theorem:
    """The lemma's conclusion at the citation's terms, once its hypotheses are proved there."""
    theorem = citation.lemma.theorem
    assert theorem is not None
    needed = [f.node for f in dict.fromkeys(citation.lemma.given) if f.node in theorem.hypotheses]
    images, sizes = _substitution(citation, goal)
    vouchers = prover.vouch(*(image for key, image in images.items() if key.op in VARIABLES))
    instance = logic.instantiate(logic.discharge(theorem, *needed), images, vouchers, sizes)
    premises = logic.antecedents(instance.conclusion)[: len(needed)]
    return logic.modus_ponens(instance, *map(require, premises))


def follow(prover: Prover, hints: Iterable[Hint], goal: Node) -> None:
    """Prove the hinted claims and cite the hinted lemmas, in order, and add them to the facts."""
    prover.effort = 1
    for hint in hints:
        if isinstance(hint, Formula):
            prover.add(prover.solve(hint.node))
        elif isinstance(hint, Citation):
            prover.add(cite(prover, hint, prover.solve, goal))
