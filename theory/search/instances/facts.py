"""The formulas that an instance must meet, rearranged so that they are easier to meet."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import islice, product

from theory.anatomy import SIGNS, denied, is_definedness, operand, rational, stripped, subject
from theory.kernel import build
from theory.kernel.substitution import fresh
from theory.kernel.syntax import (
    ONE,
    RELATIONS,
    VARIABLES,
    LimitError,
    Node,
    condition,
    free_variables,
    partial_terms,
    subterms,
)
from theory.rewriting import replaced

MAX_CASES = 24
REALS = ("matrix", "scalar")
SYMMETRIC = ("symmetric", "psd", "pd")


def variables_of(*roots: Node) -> list[Node]:
    """The free variables, in the order in which they occur."""
    free = {x for root in roots for x in free_variables(root)}
    return [node for node in subterms(*roots) if node in free]


def conditions(*roots: Node) -> list[Node]:
    """What must hold for the terms under the roots to have values, innermost first."""
    return list(dict.fromkeys(filter(None, map(condition, partial_terms(*roots)))))


def conjuncts(formulas: Iterable[Node]) -> list[Node]:
    """Formulas that say the same, with conjunctions opened and implicit hypotheses spelled out."""

    def opened(formula: Node) -> Iterator[Node]:
        inner = denied(formula)
        if formula.op == "and":
            for part in formula.args:
                yield from opened(part)
        elif inner and inner.op == "implies":
            yield from opened(inner.args[0])
            if not denied(inner):
                yield from opened(build.negation(inner.args[1]))
        else:
            if formula.op in RELATIONS:
                yield from conditions(formula)
            if formula.op in SYMMETRIC:
                for entry in _diagonal(formula.args[0]):
                    yield from opened(Node(formula.op, (entry,)))
            yield formula

    return list(dict.fromkeys(part for formula in formulas for part in opened(formula)))


def _diagonal(matrix: Node) -> list[Node]:
    if matrix.op == "neg":
        return [build.neg(entry) for entry in _diagonal(matrix.args[0])]
    if matrix.op != "block" or len(matrix.args) != matrix.data[0] ** 2:
        return []
    entries = matrix.args[:: matrix.data[0] + 1]
    return list(entries) if all(entry.rows == entry.cols for entry in entries) else []


def cases(formulas: Sequence[Node]) -> list[list[Node]]:
    """Ways for the formulas to hold, each a list of relations and negated relations.

    A relation often fails only on a thin set, which no descent would reach. Such a case asks
    instead for an eigenvector with the offending eigenvalue, and that is an equation.
    """

    def every(options: Iterable[list[list[Node]]]) -> list[list[Node]]:
        return [[x for part in pick for x in part] for pick in islice(product(*options), MAX_CASES)]

    def ways(formula: Node, truth: bool) -> list[list[Node]]:
        if formula.op in RELATIONS:
            return [[formula]] if truth else failures(formula)
        if formula.op == "false":
            return [] if truth else [[]]
        signs = [truth] * len(formula.args) if formula.op == "and" else [not truth, truth]
        options = [ways(arg, sign) for arg, sign in zip(formula.args, signs, strict=True)]
        if (formula.op == "and") == truth:
            return every(options)
        return [way for option in options for way in option][:MAX_CASES]

    def failures(relation: Node) -> list[list[Node]]:
        found = []
        for broken in (relation, *conditions(relation)):
            M = broken.args[0]
            if broken.op != "invertible":
                found.append([*conditions(broken), build.negation(broken)])
            v = fresh(build.matrix("eigenvector", M.cols, ONE), *formulas)
            images = [v, build.neg(v)] if broken.op == "schur_stable" else []
            if broken.op in ("invertible", "pd", "hurwitz"):
                images = [build.zeros(M.rows, ONE)]
            nonzero = build.psd(build.sub(build.mul(build.transpose(v), v), build.number(1)))
            found += [[nonzero, build.equal(build.mul(M, v), image)] for image in images]
            if broken.op in ("controllable", "stabilisable", "schur_stabilisable"):
                mode, row = fresh(build.scalar("mode"), *formulas), build.transpose(v)
                B = broken.args[1]
                hidden = build.equal(build.mul(row, B), build.zeros(ONE, B.cols))
                invariant = build.equal(build.mul(row, M), build.scale(mode, row))
                found.append([nonzero, hidden, invariant, build.at_most(build.number(1), mode)])
        return found

    return every(ways(formula, True) for formula in formulas)


def summands(term: Node, weight: Fraction = Fraction(1)) -> list[tuple[Fraction, Node]]:
    if term.op == "add":
        return [part for arg in term.args for part in summands(arg, weight)]
    if term.op == "neg":
        return summands(term.args[0], -weight)
    if term.op == "scale" and (factor := rational(term.args[0])):
        return summands(term.args[1], weight * factor)
    return [] if term.op == "zeros" else [(weight, term)]


@dataclass(frozen=True)
class ReducedFacts:
    """Facts about free variables, and each variable of the question as a term in those."""

    facts: tuple[Node, ...]
    definitions: Mapping[Node, Node]

    @cached_property
    def variables(self) -> list[Node]:
        return variables_of(*self.definitions.values(), *self.facts)

    @cached_property
    def own_facts(self) -> dict[Node, list[Node]]:
        """For each variable, the facts that mention no other."""
        return {x: [fact for fact in self.facts if fact.free == {x}] for x in self.variables}

    @cached_property
    def symmetric(self) -> set[Node]:
        sums = [summands(fact.args[0]) for fact in self.facts if fact.op in SYMMETRIC]
        return {parts[0][1] for parts in sums if len(parts) == 1 and parts[0][1].op in VARIABLES}

    @cached_property
    def constants(self) -> list[float]:
        """The sizes of the numbers in the facts, as far as floats can follow them."""
        numbers = {abs(Fraction(*x.data)) for x in subterms(*self.facts) if x.op == "number"}
        return sorted(float(c) for c in numbers if 1e-12 < c < 1e12 and c != 1)

    @cached_property
    def equations(self) -> list[Node]:
        """Terms that must vanish."""
        return [subject(f) for f in self.facts if f.op == "equal" and not is_definedness(f)]

    @cached_property
    def asymmetries(self) -> list[Node]:
        """More terms that must vanish, though most of them do so of their own accord."""
        matrices = [fact.args[0] for fact in self.facts if fact.op in SYMMETRIC]
        return [build.sub(M, build.transpose(M)) for M in matrices if M not in self.symmetric]


def reduced(formulas: Sequence[Node], wanted: Sequence[Node], by: Sequence[str]) -> ReducedFacts:
    """Solve the facts whose relation is among `by` for a variable that stands alone in them.

    Q + AᵀP + PA = 0 defines Q. "A + BK is Hurwitz" defines A as G − BK, for a new Hurwitz G.
    """
    facts = conjuncts(formulas)
    definitions = {x: x for x in wanted}
    solvable = {x for x in variables_of(*facts) if x.op != "natural"}
    for position in sorted(range(len(facts)), key=lambda k: facts[k].op != "equal"):
        fact = facts[position]
        if fact.op not in by or (fact.op != "equal" and len(fact.args) > 1):
            continue
        try:
            if images := _solved(fact, facts, solvable, wanted):
                facts, definitions = (
                    [build.conjunction() if f is fact and f.op == "equal" else replaced(f, images)
                     for f in facts],
                    {x: replaced(term, images) for x, term in definitions.items()},
                )  # fmt: skip
        except LimitError:
            continue  # the fact stays as it is, for the descent to meet
    return ReducedFacts(tuple(f for f in dict.fromkeys(facts) if f.op != "and"), definitions)


def factorised(reduction: ReducedFacts) -> ReducedFacts:
    """Write semidefinite variables as G Gᵀ, so that no step or rounding can leave their cone.

    Those in equations stay as they are, since there they are likely to be affine.
    """
    images, facts = {}, []
    for fact in reduction.facts:
        x = operand(fact, *SIGNS)
        if x and x.op in REALS and not any(x in e.free for e in reduction.equations):
            images[x] = build.mul(x, build.transpose(x))
        else:
            facts.append(fact)
    strict = [build.invertible(x) for x in images if build.pd(x) in reduction.facts]
    try:
        definitions = {x: replaced(term, images) for x, term in reduction.definitions.items()}
        return ReducedFacts((*strict, *(replaced(fact, images) for fact in facts)), definitions)
    except LimitError:
        return reduction


def _solved(
    fact: Node, facts: Sequence[Node], solvable: set[Node], wanted: Sequence[Node]
) -> dict[Node, Node] | None:
    M = subject(fact)
    parts = summands(M)
    options = []
    for k, (weight, term) in enumerate(parts):
        x = stripped(term, "transpose")
        others = parts[:k] + parts[k + 1 :]
        if x not in solvable or any(x in free_variables(other) for _, other in others):
            continue
        own = [f.op for f in facts if f.free == {x} and f is not fact]
        if fact.op == "equal" or (others and "equal" not in own and (weight > 0 or not own)):
            options.append((("equal" in own, len(own), weight < 0, k), x, term, weight, others))
    if not options:
        return None
    _, x, term, weight, others = min(options, key=lambda option: option[0])
    images = {}
    if fact.op == "equal":
        total = build.zeros(M.rows, M.cols)
    else:
        slack = build.matrix(f"slack{len(facts)}", M.rows, M.cols)
        total = images[M] = fresh(slack, *facts, *wanted)
    rest = [build.scale(build.number(-w), other) for w, other in others]
    solution = build.scale(build.number(1 / weight), build.add(total, *rest))
    return {**images, x: solution if term is x else build.transpose(solution)}
