"""The recursions of powers and sums, and rewriting by them."""

from __future__ import annotations

from collections.abc import Sequence

from theory.kernel import build
from theory.kernel.substitution import SYMBOLS
from theory.kernel.syntax import Node, partial_terms, subterms
from theory.kernel.theorem import Theorem
from theory.search import citing, library, logic
from theory.search.context import Context
from theory.search.logic import at, has_value, matrix_of
from theory.search.sequences import indices
from theory.search.sequences.indices import ONE, ZERO, minus, offset, polynomial, standard

LONGEST = 12  # factors or terms that are written out


def naturals_nonneg(*formulas: Node) -> list[Theorem]:
    return [at(logic.law("natural_nonneg"), k=k) for k in indices.naturals(*formulas)]


def tightened(strict: Theorem) -> Theorem:
    """k + 1 ≤ N, from k < N."""
    N, k = indices.sides(matrix_of(strict)) or (ZERO, ZERO)
    lemma = at(library.schema("succ_le_of_lt"), k=k, N=N)
    return logic.modus_ponens(lemma, Context().convert(strict, lemma.conclusion.args[0]))


def of_summands(
    schema: Theorem,
    k: Node,
    summands: dict[str, Node],
    vouchers: Sequence[Theorem] = (),
    **named: Node,
) -> Theorem:
    """A schema about sums, with terms in k for its functions of one natural."""
    images = logic.bind(schema.conclusion, (), named)
    for node in subterms(schema.conclusion):
        if node.op in SYMBOLS and node.data[0] in summands:
            images[Node(node.op, (k,), node.data)] = summands[node.data[0]]
    return logic.instantiate(schema, images, vouchers)


def reindexed(term: Node, index: Node, context: Context, vouchers: Sequence[Theorem]) -> Theorem:
    """That the term equals itself at an equal index, where the vouchers give it a value."""
    last = len(term.args) - 1
    forwards = any(term in partial_terms(voucher.conclusion) for voucher in vouchers)
    old, new = (term.args[last], index) if forwards else (index, term.args[last])
    same = has_value(logic.with_operand(term, last)(old), vouchers)
    return logic.rewrite_in_side(context.require(build.equal(old, new), 0), same, forwards, last)


def indexed_as(equation: Theorem, term: Node) -> Theorem:
    """The equation, with its left side's index written as this term's is."""
    left, last = matrix_of(equation), len(term.args) - 1
    if left.args[last] is term.args[last]:
        return equation
    same_index = Context().require(build.equal(left.args[last], term.args[last]), 0)
    moved, whole = logic.with_operand(term, last), logic.with_operand(equation.conclusion, 0)
    return logic.rewrite(same_index, equation, lambda x: whole(moved(x)))


def of_power(term: Node, vouchers: Sequence[Theorem]) -> Theorem | None:
    """The power in terms of powers with simpler exponents."""
    base, exponent = term.args
    poly = polynomial(exponent)
    if poly is None or not standard(exponent) or sum(poly.values()) > LONGEST:
        return None
    if not poly:
        equation = at(logic.law("power_zero"), vouchers, A=base)
    elif before := minus(exponent, ONE):
        equation = at(logic.law("power_successor"), vouchers, A=base, k=before)
    elif sum(poly.values()) > 1:
        first = build.mul(*min(poly, key=str))
        rest = minus(exponent, first) or ZERO
        equation = at(citing.lemma("pow_add").schema, vouchers, A=base, j=first, k=rest)
    else:
        return None
    return indexed_as(equation, term)


def of_total(term: Node, vouchers: Sequence[Theorem]) -> Theorem | None:
    """An empty sum, or a sum with its last term set apart. The vouchers give it a value."""
    k, summand, count = term.args
    if standard(count) is ZERO:
        return indexed_as(of_summands(logic.law("total_zero"), k, {"f": summand}), term)
    before = minus(count, ONE)
    if before is None or offset(count) > LONGEST:
        return None
    step = of_summands(library.schema("total_succ"), k, {"f": summand}, N=before)
    longer = step.conclusion.args[0].args[0]
    return indexed_as(logic.modus_ponens(step, has_value(longer, vouchers)), term)
