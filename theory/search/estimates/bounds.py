"""Proved bounds on a norm or a trace, and the rules that join them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from theory.kernel import build
from theory.kernel.syntax import SCALAR, Node
from theory.kernel.theorem import Theorem
from theory.search import logic
from theory.search.citing import cite
from theory.search.context import Stuck
from theory.search.reasoner import Reasoner

GAUGES = ("norm", "fro", "tr")  # each bounds those before it; the trace, if it is of P ⪰ 0


class SizeBound(NamedTuple):
    """gauge(term) ≤ value."""

    gauge: str
    term: Node
    value: Node
    theorem: Theorem

    @property
    def size(self) -> Node:
        return Node(self.gauge, (self.term,))

    def times(self, other: SizeBound, gauge: str, theorem: Theorem) -> SizeBound:
        term, value = build.mul(self.term, other.term), build.scale(self.value, other.value)
        return SizeBound(gauge, term, value, theorem)


def itself(prover: Reasoner, gauge: str, term: Node) -> SizeBound:
    size = Node(gauge, (term,))
    return SizeBound(gauge, term, size, cite(prover, "le_refl", t=size))


def of_identity(prover: Reasoner, identity: Node) -> SizeBound:
    theorem = cite(prover, "norm_one_le", n=identity.rows)
    return SizeBound("norm", identity, build.number(1), theorem)


def unary(prover: Reasoner, op: str, bound: SizeBound) -> SizeBound:
    """The same bound, on the term's negative or its transpose."""
    name = f"{bound.gauge}_{op}_le_of_le"
    theorem = cite(prover, name, bound.theorem, X=bound.term, a=bound.value)
    return bound._replace(term=Node(op, (bound.term,)), theorem=theorem)


def weakened(prover: Reasoner, bound: SizeBound, gauge: str) -> SizeBound:
    """The same bound, on a smaller gauge."""
    _, term, value, theorem = bound
    if bound.gauge == "tr" != gauge:
        theorem = cite(prover, "fro_le_of_trace_le", None, theorem, P=term, a=value)
    if bound.gauge != "norm" == gauge:
        theorem = cite(prover, "norm_le_of_fro_le", theorem, X=term, a=value)
    return SizeBound(gauge, term, value, theorem)


def _nonnegative(prover: Reasoner, sign: Theorem, s: Node) -> SizeBound:
    return SizeBound("norm", s, s, cite(prover, "norm_le_self", sign, t=s))


def absolute(prover: Reasoner, s: Node) -> SizeBound:
    """|s|, with no bars where the sign of s, or of each of its parts, can be seen."""
    if sign := prover.by_scalars(build.psd(s), 0):
        return _nonnegative(prover, sign, s)
    if sign := prover.by_scalars(build.psd(opposite := build.neg(s)), 0):
        return restated(prover, unary(prover, "neg", _nonnegative(prover, sign, opposite)), s)
    if s.op not in ("add", "neg", "scale") or build.norm(s) in prover.terms:
        return itself(prover, "norm", s)
    parts = [absolute(prover, part) for part in s.args]
    if s.op == "add":
        return restated(prover, total(prover, parts), s)
    return scaled(prover, *parts) if s.op == "scale" else unary(prover, "neg", *parts)


def scaled(prover: Reasoner, factor: SizeBound, bound: SizeBound) -> SizeBound:
    named = {"t": factor.term, "b": factor.value, "X": bound.term, "a": bound.value}
    theorem = cite(prover, f"{bound.gauge}_smul_le_of_le", factor.theorem, bound.theorem, **named)
    term, value = build.scale(factor.term, bound.term), build.scale(factor.value, bound.value)
    return SizeBound(bound.gauge, term, value, theorem)


def total(prover: Reasoner, bounds: Sequence[SizeBound]) -> SizeBound:
    def plus(one: SizeBound, other: SizeBound) -> SizeBound:
        term, value = build.add(one.term, other.term), build.add(one.value, other.value)
        if one.gauge == "tr":
            theorem = prover.use(logic.law("psd_add"), one.theorem, other.theorem)
            theorem = prover.convert(theorem, build.at_most(build.tr(term), value))
        else:
            named = {"X": one.term, "a": one.value, "Y": other.term, "b": other.value}
            theorem = cite(prover, f"{one.gauge}_add_le_of_le", one.theorem, other.theorem, **named)
        return SizeBound(one.gauge, term, value, theorem)

    return reduce(plus, bounds)


def product(prover: Reasoner, bounds: Sequence[SizeBound]) -> SizeBound:
    """At most one factor has the Frobenius norm, and then the product has it."""

    def times(one: SizeBound, other: SizeBound) -> SizeBound:
        gauge = max(one.gauge, other.gauge, key=GAUGES.index)
        name = "norm_mul_le_of_le" if gauge == "norm" else f"fro_mul_le_of_{one.gauge}_le"
        named = {"X": one.term, "a": one.value, "Z": other.term, "b": other.value}
        theorem = cite(prover, name, one.theorem, other.theorem, **named)
        return one.times(other, gauge, theorem)

    return reduce(times, bounds)


def trace(prover: Reasoner, one: SizeBound, other: SizeBound | None) -> SizeBound:
    """Hölder's inequality: a norm with a trace, two Frobenius norms, or a scalar alone."""
    if other is None:
        assert one.term.shape == SCALAR
        theorem = cite(prover, "le_of_norm_le", one.theorem, t=one.term, a=one.value)
        return SizeBound("tr", one.term, one.value, theorem)
    if other.gauge == "tr":
        named = {"A": one.term, "a": one.value, "P": other.term}
        theorem = cite(prover, "trace_le_of_norm_le", one.theorem, None, **named)
    else:
        named = {"B": one.term, "a": one.value, "C": other.term, "b": other.value}
        theorem = cite(prover, "trace_le_of_fro_le", one.theorem, other.theorem, **named)
    return one.times(other, "tr", theorem)


def restated(prover: Reasoner, bound: SizeBound, term: Node) -> SizeBound:
    """The bound, for a term that the equations make equal to its own."""
    if term is bound.term:
        return bound
    if not (equation := prover.equation(build.equal(bound.term, term))):
        raise Stuck(build.equal(bound.term, term))
    stated = prover.convert(bound.theorem, build.at_most(bound.size, bound.value))
    theorem = logic.rewrite(
        equation, stated, lambda x: build.at_most(Node(bound.gauge, (x,)), bound.value)
    )
    return bound._replace(term=term, theorem=theorem)
