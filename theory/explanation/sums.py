"""Describing a sum of squares: "a congruence of (2) + a square"."""

from __future__ import annotations

from collections import Counter
from typing import Protocol

from theory.anatomy import subject
from theory.explanation.document import listed
from theory.explanation.lines import (
    Bit,
    Grounds,
    Justification,
    ProofLine,
    ProofScope,
    cited,
    lines_in,
)
from theory.explanation.patterns import application
from theory.kernel.theorem import Theorem
from theory.search import basics

SIGN_RULES = dict.fromkeys(("psd_add", "pd_add", "psd_scale", "pd_scale", "trace-product"), 2) | {
    "psd_congruence": 1,
    "pd_congruence": 2,
}
_METHODS = {  # a sum is called after the first of these that has one of its nouns
    "a sum of squares": {"square", "full-rank square", "squared norm"},
    "a congruence": {"congruence", "full-rank congruence"},
    "the trace of a semidefinite product": {"trace"},
    "multiplying inequalities": {"product"},
}


class SumContext(Protocol):
    """What a sum needs of the argument that it stands in."""

    def earlier(self, theorem: Theorem, scope: ProofScope, /) -> ProofLine | None: ...

    def move(self, theorem: Theorem, scope: ProofScope, /) -> Justification: ...

    def grounds(self, theorem: Theorem, scope: ProofScope, /) -> Grounds: ...


class SumWriter:
    """Describes one sum."""

    def __init__(self, writer: SumContext, scope: ProofScope) -> None:
        self.writer, self.scope = writer, scope
        self.nouns: set[Bit] = set()  # of all its summands, however deep

    def sum(self, theorem: Theorem) -> Justification | None:
        """Why a sum of congruences, multiples and traces is semidefinite, if this is one."""
        parts = self.summands(theorem)
        if len(parts) == 1 and parts[0][0] == "":
            return None
        phrases: list[list[Bit]] = []
        for (noun, *rest), times in Counter(parts).items():
            self.nouns.add(noun)
            counted = f"a {noun}" if times == 1 else f"{times} {noun}s"
            phrases.append([counted, *rest] if noun else rest)
        methods = (method for method, nouns in _METHODS.items() if nouns & self.nouns)
        reason = [bit for phrase in phrases for bit in (" + ", *phrase)][1:]
        return Justification(reason, method=next(methods, "adding inequalities"))

    def summands(self, theorem: Theorem) -> list[tuple[Bit, ...]]:
        """A phrase for each summand: a noun, which is empty for a fact as it stands, and more."""
        use, scope = application(theorem), self.scope
        name = None if self.writer.earlier(theorem, scope) else use.name
        if use.schema.conclusion is basics.trace_positive().conclusion:
            name = "trace-product"

        def inner(premise: Theorem) -> list[Bit]:
            whole = self.sum(premise)
            return ["[", *whole.reason, "]"] if whole else list(self.summands(premise)[0][1:])

        def is_trivial(premise: Theorem) -> bool:
            return subject(premise.conclusion).op in ("eye", "number")

        match name, use.premises:
            case "psd_add" | "pd_add", [first, second]:
                return self.summands(first) + self.summands(second)
            case "pd_psd", [definite]:
                return self.summands(definite)
            case "psd_congruence" | "pd_congruence", [sign, *inverse]:
                because = lines_in(x for f in inverse for x in self.writer.move(f, scope).reason)
                why = [" (rank by ", *cited(because), ")"] if because else []
                rank = "full-rank " * bool(inverse)
                if is_trivial(sign):
                    return [(f"{rank}square", *why)]
                return [(f"{rank}congruence", " of ", *inner(sign), *why)]
            case "psd_scale" | "pd_scale", [weight, sign]:
                parts = self.summands(sign)
                if is_trivial(weight):
                    return parts if parts[0][0] else [("multiple", " of ", *inner(sign))]
                if len(parts) == 1 and parts[0][0]:
                    return [(*parts[0], " times ", *inner(weight))]
                return [("product", " of ", *inner(weight), " and ", *inner(sign))]
            case "trace-product", [first, second]:
                parts = self.summands(first)
                if is_trivial(second) and parts == [("square",)]:
                    return [("squared norm",)]
                factors = [inner(x) for x in (first, second) if not is_trivial(x)] or [["I"]]
                return [("trace", " of ", *listed(factors, " against "))]
        if is_trivial(theorem) and not theorem.hypotheses:
            return [("", subject(theorem.conclusion))]
        return [("", *cited(self.writer.grounds(theorem, scope)))]
