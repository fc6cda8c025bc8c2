"""Introducing a partial term: showing that it is defined, and recording its defining relations."""

from __future__ import annotations

import math

from theory.anatomy import is_definedness, occurrences
from theory.kernel import build
from theory.kernel.differential import domain, smoothness
from theory.kernel.syntax import (
    OPERATORS,
    SCALAR,
    KernelError,
    Node,
    condition,
    has_domain,
    is_natural,
    partial_terms,
)
from theory.kernel.theorem import Theorem
from theory.search import basics, library, logic
from theory.search.basics import STABILITY
from theory.search.context import Stuck
from theory.search.logic import apply, law, stability_axiom
from theory.search.reasoner import Reasoner
from theory.search.tactics import lookup, meanings

ABSTRACT = ("function", "constant", "logdet")
DOMAIN_WORK = 40_000


def introduce(prover: Reasoner, node: Node) -> None:
    """Make an opaque term usable. Those inside it have been introduced already."""
    if not has_domain(node):
        prover.usable.add(node)
        _symmetry_by_operands(prover, node)
    elif twin := prover.introduced.get(prover.alphabet.key(node)):
        premises = prover.vouch(twin, *node.args[OPERATORS[node.op].strict])
        prover.vouchers.setdefault(node, prover.definedness(node, premises))
    elif node.op == "inv":
        _inverse(prover, node)
    elif node.op in STABILITY:
        _solution(prover, node)
    elif node.op == "logdet":
        definite = prover.add(_condition(prover, node, build.pd(*node.args), law("logdet_domain")))
        _accept(prover, node, apply(law("logdet_defined"), definite))
        _identify(prover, node)
    elif node.op == "derivative":
        _derivative(prover, node)
    else:
        _by_library(prover, node)


def _symmetry_by_operands(prover: Reasoner, node: Node) -> None:
    """By the lemma `symmetric_OP`, before the term's first normal form, which can then use it."""
    places, name = OPERATORS[node.op].symmetric_if, f"symmetric_{node.op}"
    if places is None or node.shape == SCALAR or node.rows != node.cols:
        return
    if name not in library.lemmas() or any(M.rows != M.cols for M in node.args[places]):
        return
    if all(proofs := [prover.quickly(build.symmetric(M)) for M in node.args[places]]):
        formal = library.lemmas()[name].goal.args[0].args
        named = {x.data[0]: arg for x, arg in zip(formal, node.args, strict=True)}
        if node.op != "power" or is_natural(node.args[1]):
            _note_symmetry(prover, prover.use(library.schema(name), *proofs, **named))


def _by_library(prover: Reasoner, node: Node) -> None:
    """Any other partial term has a value by a hypothesis, by a lemma, or as an earlier one has."""
    found = None if node in prover.vouchers else lookup.definedness(prover, node, prover.effort)
    parts = logic.conjuncts(found) if found else []
    prover.admit(*parts)
    if found and node not in prover.vouchers:  # the lemma has it in other words
        for other in partial_terms(*(part.conclusion for part in parts)):
            if other.op == node.op:
                prover.vouch(other)
    try:
        _identify(prover, node)
    except Stuck:
        raise Stuck(condition(node) or build.defined(node)) from None
    meaning = meanings.of_value(prover, node, prover.vouchers[node])
    for fact in meaning:
        if fact.conclusion.op in ("symmetric", "psd") and fact.conclusion.args == (node,):
            prover.add(fact)
    prover.add_all([*meaning, *(part for part in parts if not is_definedness(part.conclusion))])


def _condition(prover: Reasoner, node: Node, needed: Node, converse: Theorem) -> Theorem:
    """The condition under which the term is defined: assumed along with it, or else proved."""
    if needed in prover.facts:
        return prover.facts[needed]
    if node in prover.vouchers:
        return apply(converse, prover.definedness(node, [prover.vouchers[node]]))
    return prover.require(needed, prover.effort)


def _accept(prover: Reasoner, node: Node, voucher: Theorem) -> None:
    prover.vouchers.setdefault(node, voucher)
    prover.introduced[prover.alphabet.key(node)] = node
    prover.usable.add(node)


def _note_symmetry(prover: Reasoner, theorem: Theorem) -> None:
    if not prover.hypothetical:
        prover.alphabet.record_symmetry(theorem)
    prover.add(theorem)


def _inverse(prover: Reasoner, node: Node) -> None:
    (inner,) = node.args
    regular = _condition(prover, node, build.invertible(inner), law("inv_domain"))
    laws = logic.conjuncts(apply(law("inverse"), regular))
    _accept(prover, node, laws[0])
    if node.shape != SCALAR and (symmetric := prover.quickly(build.symmetric(inner))):
        _note_symmetry(prover, apply(basics.inverse_symmetric(), regular, symmetric))
    prover.add_all([*laws, regular])


def _solution(prover: Reasoner, node: Node) -> None:
    *loops, source = node.args
    op, count = STABILITY[node.op], len(loops)
    stable = _condition(prover, node, Node(op, loops), stability_axiom(op, count, "domain"))
    equation = prover.use(stability_axiom(op, count, "equation"), stable, W=source)
    _accept(prover, node, equation)
    if node.shape != SCALAR and (symmetric := prover.quickly(build.symmetric(source))):
        _note_symmetry(prover, apply(basics.solution_symmetric(op, count), stable, symmetric))
    _identify(prover, node)
    prover.add_all([equation, stable])


def _derivative(prover: Reasoner, node: Node) -> None:
    body = node.args[1]
    try:
        value = Theorem("differentiate", _differentiable(prover, node), (node,))
    except Stuck:
        if node not in prover.vouchers and not occurrences(ABSTRACT, body):
            raise
        _identify(prover, node)
    except KernelError:  # no rule applies, so only the facts can say that it exists
        _identify(prover, node)
    else:
        _accept(prover, node, value)
        prover.add(value)


def _differentiable(prover: Reasoner, node: Node) -> list[Theorem]:
    """A derivative that a fact mentions can stay a letter, so its domain gets a short search."""
    with prover.clock.at_most(DOMAIN_WORK if node in prover.vouchers else math.inf):
        return prover.vouch(*domain(node), *smoothness(node))
    raise Stuck(build.defined(node))


def _identify(prover: Reasoner, node: Node) -> None:
    """Equate the term with an earlier one that applies the same function to equal arguments."""
    for other in list(prover.introduced.values()):
        if theorem := meanings.congruence(prover, other, node):
            _accept(prover, node, theorem)
            prover.add(theorem)
            return
    if node not in prover.vouchers:
        raise Stuck(build.defined(node))
    _accept(prover, node, prover.vouchers[node])
