"""Finding library lemmas by shape. A lemma's roles say when the search uses it unasked.

`fact`: its conclusion is added when its largest opaque terms are in play.
`forward`: its conclusion is added when its first hypothesis is known.
`backward`: a goal that fits its conclusion is reduced to its hypotheses.
`witness`: a "there is" goal that shares a requirement with its conclusion may use its value.
`defines`: it shows that the partial term in its conclusion has a value. A lemma named
`OP_defined` has this role by its name.

`fact:2` waits for effort 2. Letters that are still open are fitted to known facts and to terms
in play, hypothesis by hypothesis, and then the hypotheses are proved.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

from theory.anatomy import flattened
from theory.kernel import build
from theory.kernel.normal import is_opaque
from theory.kernel.substitution import same
from theory.kernel.syntax import RELATIONS, SCALAR, VARIABLES, KernelError, Node, free_variables
from theory.kernel.theorem import Theorem
from theory.search import hooks, library, logic
from theory.search.context import Stuck
from theory.search.matching import Fit, Matcher
from theory.search.reasoner import Reasoner, opaque_terms
from theory.search.tactics import connectives

MAX_INSTANCES = 12  # of one lemma, at one term, fact or goal
MAX_NESTING = 2  # of backward steps


class Rule(NamedTuple):
    name: str
    effort: int
    trigger: Node
    given: tuple[Node, ...]
    goal: Node


def _largest(terms: Sequence[Node]) -> list[Node]:
    """The term with the most letters, the heaviest and earliest of those."""
    return sorted(terms, key=lambda term: (-len(term.free), -term.weight))[:1]


def _triggers(role: str, given: Sequence[Node], goal: Node) -> list[Node]:
    match role:
        case "fact":
            return _largest(opaque_terms(goal))
        case "defines":
            return _largest([x for x in opaque_terms(goal) if x.partial])
        case "forward":
            return [*given[:1]]
        case "backward":
            return flattened(goal, "and")
        case "witness":
            return [goal]
    raise ValueError(f"a lemma has no role {role!r}")


@lru_cache(maxsize=4)
def _indexed(listing: tuple[tuple[str, tuple[str, ...]], ...]) -> dict[tuple[str, str], list[Rule]]:
    index = defaultdict(list)
    for name, roles in listing:
        lemma, implied = library.lemmas()[name], ["defines"] * name.endswith("_defined")
        for role, _, effort in (text.partition(":") for text in dict.fromkeys([*roles, *implied])):
            for trigger in _triggers(role, lemma.given, lemma.goal):
                rule = Rule(name, int(effort or 0), trigger, tuple(lemma.given), lemma.goal)
                index[role, trigger.op].append(rule)
    return dict(index)


def _rules(prover: Reasoner, role: str, op: str, effort: int) -> list[Rule]:
    if prover.rules is None:  # the library changes while it is being built
        prover.rules = _indexed(tuple((x.name, tuple(x.roles)) for x in library.lemmas().values()))
    return [rule for rule in prover.rules.get((role, op), ()) if rule.effort <= effort]


def _fitting(
    prover: Reasoner, pattern: Node, formula: Node, known: Fit | None = None
) -> Iterator[Fit]:
    """Ways in which the formula is the pattern, a stricter one, or the pattern turned round."""
    if pattern.op == "psd" and formula.op == "pd":
        formula = build.psd(*formula.args)
    for way in (formula, *([build.equal(*formula.args[::-1])] if formula.op == "equal" else [])):
        yield from Matcher(prover.are_equal).fits([(pattern, way)], known)


def _completed(prover: Reasoner, rule: Rule, binding: Fit) -> Iterator[Fit]:
    """With terms for the letters that are still open."""

    def is_open(pattern: Node) -> bool:
        return not free_variables(pattern) <= binding.images.keys()

    prover.clock.spend(20)
    terms = [term for term in opaque_terms(rule.goal, *rule.given) if is_open(term)]
    formulas = [formula for formula in rule.given if is_open(formula)]
    if formulas:
        for fact in list(prover.facts):
            if logic.is_kind(fact, formulas[0].op):
                for wider in _fitting(prover, formulas[0], fact, binding):
                    yield from _completed(prover, rule, wider)
    for pattern in _largest(terms):
        for term in [term for term in prover.terms if term.op == pattern.op]:
            for wider in Matcher(prover.are_equal, loose=False).fits([(pattern, term)], binding):
                yield from _completed(prover, rule, wider)
    if not is_open(rule.goal) and not formulas:
        yield binding


def _instances(prover: Reasoner, rule: Rule, bindings: Iterator[Fit]) -> Iterator[Fit]:
    seen: set[object] = set()
    complete = (whole for binding in bindings for whole in _completed(prover, rule, binding))
    for binding in islice(complete, 4 * MAX_INSTANCES):
        key = frozenset(binding.images.items())
        if key not in seen and len(seen) < MAX_INSTANCES:
            seen.add(key)
            with suppress(KernelError):  # the shapes do not fit after all
                binding.at(build.conjunction(rule.goal, *rule.given))
                yield binding


def _applied(prover: Reasoner, rule: Rule, binding: Fit, effort: int) -> Theorem | None:
    """The lemma's conclusion, if its hypotheses can be proved. Only then is it replayed."""
    needed, proofs = [binding.at(formula) for formula in rule.given], {}
    for formula in sorted(needed, key=lambda f: (f not in prover.facts, f.weight)):
        if formula not in prover.facts and effort and prover.doubts(formula):
            return None
        if not (proof := prover.quickly(formula, effort)):
            return None
        proofs[formula] = proof
    try:
        vouchers = prover.vouch(*(x for x in binding.images.values() if x.op not in VARIABLES))
    except Stuck:
        return None
    instance = logic.instantiate(library.schema(rule.name), binding.images, vouchers, binding.sizes)
    return logic.modus_ponens(instance, *(proofs[formula] for formula in needed))


def _conclusions(
    prover: Reasoner, rule: Rule, bindings: Iterator[Fit], effort: int
) -> Iterator[Theorem]:
    for binding in list(_instances(prover, rule, bindings)):
        claim, images, level = binding.at(rule.goal), binding.images.values(), min(effort, 1)
        is_new = claim not in prover.facts and prover.first_time(rule.name, *images, level)
        if is_new and (theorem := _applied(prover, rule, binding, level)):
            yield theorem


def definedness(prover: Reasoner, term: Node, effort: int) -> Theorem | None:
    """A relation that mentions a partial term, and so shows that it has a value."""
    return logic.first_of(
        _applied(prover, rule, binding, effort)
        for rule in _rules(prover, "defines", term.op, effort + 1)
        for binding in _instances(prover, rule, _fitting(prover, rule.trigger, term))
    )


def about_term(prover: Reasoner, term: Node, effort: int) -> None:
    for rule in _rules(prover, "fact", term.op, effort):
        bindings = Matcher(prover.are_equal, loose=False).fits([(rule.trigger, term)])
        prover.add_all(_conclusions(prover, rule, bindings, effort))
    prover.add_all(hooks.on_term.results(prover, term, effort))


def from_fact(prover: Reasoner, fact: Node, effort: int) -> None:
    is_law = fact.op == "equal" and fact.partial and fact not in prover.premises
    for op in () if is_law else (fact.op, *["psd"] * (fact.op == "pd")):  # laws fit by accident
        for rule in _rules(prover, "forward", op, effort):
            if op == "equal" and rule.trigger.args[0].shape != SCALAR == fact.args[0].shape:
                continue
            bindings = _fitting(prover, rule.trigger, fact)
            prover.add_all(_conclusions(prover, rule, bindings, effort))
    prover.add_all(hooks.on_fact.results(prover, fact, effort))


def _is_general(rule: Rule) -> bool:
    """Whether the conclusion fits any goal of its relation."""
    return rule.trigger.op in RELATIONS and all(
        is_opaque(arg) and not arg.args for arg in rule.trigger.args
    )


def _reworded(prover: Reasoner, theorem: Theorem, goal: Node, effort: int) -> Theorem:
    if goal.op in RELATIONS or same(theorem.conclusion, goal):
        return logic.restated(prover.convert(theorem, goal), goal)
    inner = prover.branch()
    inner.open_goals, inner.nesting = [build.FALSE], MAX_NESTING + 1
    return connectives.in_branch(inner, connectives.obtaining(inner, goal, [theorem]), effort)


def backward(prover: Reasoner, goal: Node, effort: int, general: bool) -> Theorem | None:
    """The goal by a lemma whose conclusion is specific, or else by one whose conclusion is not."""
    if prover.nesting >= MAX_NESTING + (effort > 1):
        return None
    for op in (goal.op, *["pd"] * (goal.op == "psd")):
        claim = Node(op, goal.args, goal.data)
        for rule in _rules(prover, "backward", op, effort):
            if _is_general(rule) != general:
                continue
            bindings = _fitting(prover, rule.trigger, claim)
            for binding in list(_instances(prover, rule, bindings)):
                with prover.nested(), suppress(Stuck):
                    if theorem := _applied(prover, rule, binding, effort):
                        place = flattened(rule.goal, "and").index(rule.trigger)
                        return _reworded(prover, logic.conjuncts(theorem)[place], goal, effort)
    return None


def _fitting_requirement(prover: Reasoner, claim: Node, goal: Node) -> Iterator[Fit]:
    """Ways in which a requirement of one "there is" is also one of another."""
    formal, pattern = connectives.requirements(claim)
    unknowns, wanted = connectives.requirements(goal)
    for own, formula in product((f for f in pattern if not f.free <= {*formal}), wanted):
        if formula.op in ("psd", "pd") and own.op in ("psd", "pd"):
            formula = Node(own.op, formula.args)
        for binding in _fitting(prover, own, formula):
            images = {x: image for x, image in binding.images.items() if x not in formal}
            is_unknown = all(binding.images.get(x) in (None, *unknowns) for x in formal)
            if is_unknown and all(free_variables(x).isdisjoint(unknowns) for x in images.values()):
                yield Fit(images, binding.sizes)


@hooks.before("exists")
def by_known_existence(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    for rule in () if prover.nesting else _rules(prover, "witness", "exists", effort):
        bindings = _fitting_requirement(prover, rule.goal, goal)
        for binding in list(_instances(prover, rule, bindings)):
            with prover.nested(), suppress(Stuck):
                if theorem := _applied(prover, rule, binding, effort):
                    return _reworded(prover, theorem, goal, max(effort, 1))
    return None
