"""Short names for the kernel's logical rules, and the steps that follow from them directly."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import TypeVar

from theory.anatomy import body_at, implication, subject
from theory.kernel import build
from theory.kernel.definitions import N, one, zero
from theory.kernel.substitution import fresh, resize, substitute, unnamed
from theory.kernel.syntax import (
    RELATIONS,
    VARIABLES,
    Node,
    ShapeError,
    Size,
    partial_terms,
    term_shape,
)
from theory.kernel.theorem import Theorem

T = TypeVar("T")


def first_of(attempts: Iterable[T | None]) -> T | None:
    return next(filter(None, attempts), None)


def all_of(attempts: Iterable[T | None]) -> list[T] | None:
    """The results, unless an attempt fails. Those after it are then not made."""
    results = []
    for result in attempts:
        if result is None:
            return None
        results.append(result)
    return results


def is_strict(sign: Theorem) -> bool:
    return sign.conclusion.op == "pd"


def matrix_of(fact: Theorem) -> Node:
    return fact.conclusion.args[0]


def gap_of(equation: Theorem) -> Node:
    return subject(equation.conclusion)


def example(existence: Theorem, x: Node) -> Theorem:
    """The assumption that x is a thing that exists, which `choose` discharges."""
    return assume(body_at(existence.conclusion, x))


def assume(formula: Node) -> Theorem:
    return Theorem("assume", (), (formula,))


@cache
def law(name: str) -> Theorem:
    return Theorem("law", data=(name,))


@cache
def axiom(name: str, clause: str) -> Theorem:
    return Theorem("axiom", data=(name, clause))


def modus_ponens(rule: Theorem, *premises: Theorem) -> Theorem:
    return Theorem("modus_ponens", (rule, *premises)) if premises else rule


def discharge(theorem: Theorem, *hypotheses: Node) -> Theorem:
    for hypothesis in reversed(hypotheses):
        theorem = Theorem("discharge", (theorem,), (hypothesis,))
    return theorem


def generalise(theorem: Theorem, *variables: Node) -> Theorem:
    for variable in reversed(variables):
        theorem = Theorem("generalise", (theorem,), (variable,))
    return theorem


def specialise(fact: Theorem, term: Node, vouchers: Iterable[Theorem] = ()) -> Theorem:
    return Theorem("specialise", (fact, *vouchers), (term,))


def exhibit(
    goal: Node, values: Sequence[Node], proof: Theorem, vouchers: Sequence[Theorem] = ()
) -> Theorem:
    """That there are x, y with some property, from a proof that these values have it."""
    if not values:
        return proof
    inner = exhibit(body_at(goal, values[0]), values[1:], proof, vouchers)
    return Theorem("exhibit", (inner, *vouchers), (goal, values[0]))


def choose(theorem: Theorem, *choices: tuple[Theorem, Node]) -> Theorem:
    """Discharge each `example` that the theorem uses, given as an existence and its letter."""
    for existence, x in reversed(choices):
        if body_at(existence.conclusion, x) in theorem.hypotheses:
            theorem = Theorem("choose", (existence, theorem), (x,))
    return theorem


def by_contradiction(absurdity: Theorem, formula: Node) -> Theorem:
    return Theorem("contradiction", (absurdity,), (formula,))


def anything(false: Theorem, goal: Node) -> Theorem:
    return false if goal is build.FALSE else by_contradiction(false, goal)


def vacuously(denial: Theorem, implication: Node) -> Theorem:
    """φ → ψ, from not φ."""
    premise, conclusion = implication.args
    return discharge(anything(modus_ponens(denial, assume(premise)), conclusion), premise)


def by_cases(case: Node, if_so: Theorem, if_not: Theorem) -> Theorem:
    """Join a proof from `case` with a proof of the same conclusion from its negation."""
    denial = assume(build.negation(if_so.conclusion))
    not_case = discharge(modus_ponens(denial, if_so), case)
    again = modus_ponens(discharge(if_not, build.negation(case)), not_case)
    return by_contradiction(modus_ponens(denial, again), if_so.conclusion)


def restated(theorem: Theorem, goal: Node) -> Theorem:
    """The same theorem, with the goal's names for its bound variables and its terms."""
    if theorem.conclusion is goal:
        return theorem
    return modus_ponens(discharge(assume(goal), goal), theorem)


def written_out(theorem: Theorem) -> Theorem:
    return restated(theorem, unnamed(theorem.conclusion))


def induction_cases(claim: Node) -> tuple[Node, Node]:
    """The base and the step of "for all naturals k, …"."""
    k, body = claim.args
    first, following = (substitute(body, {k: x}) for x in (zero, build.add(k, one)))
    return first, build.forall(k, build.implies(body, following))


def induction(claim: Node, base: Theorem, step: Theorem) -> Theorem:
    k, body = claim.args
    arbitrary = fresh(k, claim, *base.hypotheses, *step.hypotheses)
    schema = instantiate(law("induction"), {build.predicate("S", k): body, N: arbitrary})
    return restated(generalise(modus_ponens(schema, base, step), arbitrary), claim)


def conjunct(theorem: Theorem, k: int) -> Theorem:
    return Theorem("conjunct", (theorem,), data=(k,))


def conjuncts(theorem: Theorem) -> list[Theorem]:
    if theorem.conclusion.op != "and":
        return [theorem]
    places = range(len(theorem.conclusion.args))
    return [leaf for k in places for leaf in conjuncts(conjunct(theorem, k))]


def rewrite(equation: Theorem, theorem: Theorem, template: Callable[[Node], Node]) -> Theorem:
    """From a = b and template(a), conclude template(b)."""
    shape = term_shape(equation.conclusion.args[0])
    hole = fresh(build.matrix("hole", *shape), theorem.conclusion)
    return Theorem("rewrite", (equation, theorem), (hole, template(hole)))


def with_operand(node: Node, k: int) -> Callable[[Node], Node]:
    return lambda hole: Node(node.op, (*node.args[:k], hole, *node.args[k + 1 :]), node.data)


def rewrite_operand(equation: Theorem, fact: Theorem, k: int) -> Theorem:
    return rewrite(equation, fact, with_operand(fact.conclusion, k))


def rewrite_in_side(equation: Theorem, other: Theorem, side: int, k: int) -> Theorem:
    """Rewrite operand k of one side of the other equation."""
    whole, part = with_operand(other.conclusion, side), with_operand(other.conclusion.args[side], k)
    return rewrite(equation, other, lambda x: whole(part(x)))


def identity(left: Node, right: Node, *vouchers: Theorem) -> Theorem:
    """An equation whose sides multiply out to the same."""
    nodes = build.equal(left, right), build.zeros(left.rows, left.cols)
    return Theorem("algebra", [v for v in vouchers if v.conclusion.op in RELATIONS], nodes)


def has_value(term: Node, vouchers: Sequence[Theorem] = ()) -> Theorem:
    return identity(term, term, *vouchers)


def flipped(equation: Theorem) -> Theorem:
    return rewrite_operand(equation, has_value(matrix_of(equation), [equation]), 0)


def match(pattern: Node, node: Node, images: dict[Node, Node]) -> None:
    """Read images for the pattern's variables off the parts of `node` that have the same form."""
    if pattern.op in VARIABLES:
        images.setdefault(pattern, node)
    elif len(pattern.args) == len(node.args) and is_kind(node, pattern.op):
        for part, other in zip(pattern.args, node.args, strict=True):
            match(part, other, images)


def is_kind(formula: Node, op: str) -> bool:
    """Whether the formula has this relation, or a stricter one."""
    return formula.op == op or (formula.op, op) == ("pd", "psd")


def sizes_of(images: Mapping[Node, Node]) -> dict[str, Size]:
    sizes: dict[str, Size] = {}
    for key, image in images.items():
        for general, size in zip(key.shape or (), image.shape or (), strict=False):
            dim = general[0]
            if len(general) == 1 and isinstance(dim, str) and sizes.setdefault(dim, size) != size:
                raise ShapeError(f"{image} does not fit as {key}: two sizes for {dim}")
    return sizes


def instantiate(
    theorem: Theorem,
    images: Mapping[Node, Node],
    vouchers: Iterable[Theorem] = (),
    sizes: Mapping[str, Size] | None = None,
) -> Theorem:
    """Replace variables and symbols. Dimensions follow from the images, or from `sizes`."""
    found = {**sizes_of(images), **(sizes or {})}
    changed = {dim: size for dim, size in found.items() if size != (dim,)}
    pairs = [(resize(key, changed), image) for key, image in images.items()]
    nodes = [node for key, image in pairs if key is not image for node in (key, image)]
    if not nodes and not changed:
        return theorem
    return Theorem("instantiate", (theorem, *vouchers), nodes, tuple(sorted(changed.items())))


def bind(
    statement: Node, premises: Sequence[Theorem | None], named: Mapping[str, object]
) -> dict[Node, Node]:
    """Images for a statement's variables: the terms named, then those that premises determine."""
    letters = sorted(statement.free, key=str)
    images = {x: image for x in letters if isinstance(image := named.get(x.data[0]), Node)}
    for pattern, premise in zip(implication(statement)[0], premises, strict=False):
        if premise is not None:
            match(pattern, premise.conclusion, images)
    return images


def at(schema: Theorem, vouchers: Sequence[Theorem] = (), **named: Node) -> Theorem:
    """A schema with terms for its variables, by name."""
    return instantiate(schema, bind(schema.conclusion, (), named), vouchers)


def apply(schema: Theorem, *premises: Theorem) -> Theorem:
    """Use a schema on premises that have exactly the form of its antecedents."""
    vouchers = [p for p in premises if p.conclusion.op in RELATIONS and partial_terms(p.conclusion)]
    return modus_ponens(
        instantiate(schema, bind(schema.conclusion, premises, {}), vouchers), *premises
    )


def symmetry(M: Node, prove: Callable[[Node], Theorem | None]) -> Theorem | None:
    """M is symmetric, if `prove` can show that it equals its transpose."""
    equation = prove(build.equal(build.transpose(M), M))
    return equation and apply(law("symmetric_intro"), equation)


def weakened(theorem: Theorem) -> Theorem:
    """M ⪰ 0, from M ≻ 0 or M ⪰ 0."""
    return apply(law("pd_psd"), theorem) if theorem.conclusion.op == "pd" else theorem


@cache
def identity_is_definite(size: Size) -> Theorem:
    return instantiate(law("pd_eye"), {}, sizes={"n": size})


def positive_number(number: Node) -> Theorem:
    return Theorem("witness", (), (build.pd(number),))


def stability_axiom(op: str, loops: int, clause: str) -> Theorem:
    """A clause about `lyap` and `hurwitz`, or about `dlyap` and `schur_stable`."""
    if loops > 1:
        return axiom("mean-square-stability", f"{clause}/{loops}")
    family = "lyapunov" if op in ("lyap", "hurwitz") else "stein"
    return axiom(f"{family}-{'stability' if clause == 'certificate' else 'solution'}", clause)
