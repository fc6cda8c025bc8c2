"""Inventing a value for "there is": a known term, a solution, or a number small or large enough."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import reduce
from itertools import combinations, islice, product

from theory.anatomy import body_at, flattened, is_scalar_inequality, occurrences, subject
from theory.kernel import build
from theory.kernel.build import add, eye, inv, mul, neg, number, scale, sub
from theory.kernel.substitution import substitute
from theory.kernel.syntax import (
    ONE,
    SCALAR,
    KernelError,
    Node,
    free_variables,
    is_natural,
    subterms,
)
from theory.kernel.theorem import Theorem
from theory.search import basics, hooks, library, logic
from theory.search.context import Stuck
from theory.search.logic import matrix_of
from theory.search.matching import factors, negated, sum_of, summands, transposed
from theory.search.reasoner import Reasoner, opaque_terms
from theory.search.tactics import connectives, squares

TRIES = (10, 40, 120, 300, 600)  # candidates for one letter, by effort
WORK = 30_000  # for one value of the first of several letters, in the first round


def _solved(x: Node, side: Node, other: Node) -> Iterator[Node]:
    """Values of x that may make the two sides equal, by undoing one operation after another."""
    if side is x:
        yield other
    elif side.op in ("neg", "transpose", "inv"):
        undo = {"neg": negated, "transpose": transposed, "inv": inv}[side.op]
        yield from _solved(x, side.args[0], undo(other))
    elif side.op == "add":
        moving = [part for part in summands(side) if x is part or x in part.free]
        rest = [negated(part) for part in summands(side) if part not in moving]
        if len(moving) == 1:
            yield from _solved(x, moving[0], sum_of([*summands(other), *rest], side))
    elif side.op in ("mul", "scale", "pow"):
        scalars, matrices = factors(side)
        parts = [*scalars, *matrices]
        moving = [part for part in parts if x is part or x in part.free]
        if len(parts) == len(moving) == 2 and x.shape == side.shape:
            yield build.sqrtm(other)
        elif len(parts) == 3 and moving == [parts[0], x] and x.shape == side.shape:
            root = build.sqrtm(parts[1])  # a congruence, or else a geometric mean
            yield mul(inv(root), build.sqrtm(other))
            yield mul(inv(root), build.sqrtm(mul(root, other, root)), inv(root))
        elif len(moving) == 1 and len(parts) > 1 and (moving[0] in matrices or not matrices):
            steady = (s for s in scalars if s not in moving)
            value = reduce(lambda v, s: scale(inv(s), v), steady, other)
            k = matrices.index(moving[0]) if matrices else 0
            outer = [mul(*part) if part else None for part in (matrices[:k], matrices[k + 1 :])]
            for undo in (lambda M: inv(M) if M.rows == M.cols else build.pinv(M), build.pinv):
                left, right = ([undo(M)] if M else [] for M in outer)
                yield from _solved(x, moving[0], mul(*left, value, *right))


def _solutions(x: Node, requirements: list[Node]) -> Iterator[Node]:
    """What meets a requirement exactly; for inequalities, also with room to spare."""
    bounds = []
    for formula in requirements:
        if formula.op in ("equal", "psd", "pd") and x in formula.free:
            side = subject(formula)
            zero = build.zeros(side.rows, side.cols)
            for value in _solved(x, side, zero):
                yield value
                bounds += [value] if formula.op != "equal" else []
            if formula.op == "pd":
                yield from _solved(x, side, eye(side.rows))
    yield from (scale(inv(number(2)), add(*pair)) for pair in combinations(bounds, 2))


def _lyapunov_solutions(prover: Reasoner, requirements: list[Node]) -> Iterator[Node]:
    stated = prover.stated("pd", "psd", "symmetric")
    equations = [part for f in requirements if f.op == "equal" for part in summands(sub(*f.args))]
    for stable in prover.known(*basics.SOLUTION):
        op, loops = basics.SOLUTION[stable.conclusion.op], stable.conclusion.args
        sources = [eye(loops[0].rows), *stated, *equations, *map(negated, equations)]
        for source, way in product(dict.fromkeys(sources), (loops, [*map(transposed, loops)])):
            if source.shape == loops[0].shape:
                yield from (solution := Node(op, (*way, source)), inv(solution))


def _diagonal_blocks(prover: Reasoner, formula: Node) -> Iterator[Node]:
    """What a block inequality requires of each of its diagonal blocks."""
    M = formula.args[0]
    if formula.op in ("psd", "pd") and len(M.rows) > 1 and set(M.rows) != {1}:
        yield from (Node(formula.op, (prover.alphabet.part(M, k, k),)) for k in range(len(M.rows)))


def _absorbing(prover: Reasoner, x: Node, requirements: list[Node]) -> Iterator[Node]:
    """Lyapunov solutions whose source outweighs the constant part of a requirement."""
    parts = [part for f in requirements for part in (f, *_diagonal_blocks(prover, f))]
    sides = [f.args[0] for f in parts if f.op in ("pd", "psd") and f.args[0].shape == x.shape]
    for stable, M, flip in product(prover.known(*basics.SOLUTION), sides, (False, True)):
        op, loops = stable.conclusion.op, stable.conclusion.args
        loops = tuple(map(transposed, loops)) if flip else loops
        if loops[0].shape == x.shape:
            source = prover.alphabet.expanded(sub(basics.decrease(op, loops, x), M))
            if x not in source.free:
                yield Node(basics.SOLUTION[op], (*loops, add(eye(x.rows), source)))


def _changes_of_variable(goal: Node) -> Iterator[Node]:
    """K P, for the gain of a stable loop and a Lyapunov solution that is already chosen."""
    x = goal.args[0]
    for P in (P for P in occurrences(basics.STABILITY, goal) if P.free <= goal.free):
        for K in sorted(P.free, key=str):
            for pair in ((K, P), (P, K), (transposed(K), P), (P, transposed(K))):
                if pair[0].cols == pair[1].rows and mul(*pair).shape == x.shape != P.shape:
                    yield from (neg(mul(*pair)), mul(*pair))


@hooks.before("exists", first=True)
def by_change_of_variable(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """Checking one of these is quicker than eliminating the unknown by the projection lemma."""
    if effort or goal.args[0].op != "matrix":
        return None
    for value in islice(_changes_of_variable(goal), 8):
        with suppress(Stuck):
            if _is_plausible(prover.branch(), goal, [value]):
                return exhibited(prover.branch(), goal, [value], 0)
    return None


def _schur_complements(prover: Reasoner) -> Iterator[Node]:
    part = prover.alphabet.part
    for M, (k, other) in product(prover.stated("pd"), ((0, 1), (1, 0))):
        if len(M.rows) == 2:
            side = part(M, k, other)
            yield sub(part(M, k, k), mul(side, inv(part(M, other, other)), transposed(side)))


def _candidates(prover: Reasoner, goal: Node, effort: int) -> Iterator[Node]:
    x, body = goal.args
    requirements = connectives.requirements(body)[1]
    letters = sorted(
        {y for formula in (goal, *prover.premises) for y in formula.free if y.op != "sequence"},
        key=lambda y: (y.data[0].rstrip("'") != x.data[0], y not in goal.free, y.data[0]),
    )
    yield from prover.hints
    if x.op == "sequence":
        yield from (y for formula in prover.premises for y in formula.free)
        return
    yield from _solutions(x, requirements)
    if body.op == "exists" or x.shape != SCALAR:
        yield from _absorbing(prover, x, requirements)
        yield from _changes_of_variable(goal)
    if body.op == "exists":  # few values get a turn, so the likeliest go first
        yield from islice(_lyapunov_solutions(prover, requirements), 0, 4, 2)
    known = [*letters, *prover.introduced.values(), *prover.terms]
    yield from known
    constants = [number(1), number(0)] if x.shape == SCALAR else [build.zeros(x.rows, x.cols)]
    constants += [eye(x.rows)] if x.rows == x.cols and x.shape != SCALAR else []
    yield from constants
    solutions = list(_lyapunov_solutions(prover, requirements))
    yield from solutions[:4]
    yield from _schur_complements(prover)
    written = [t for t in subterms(goal, *prover.premises) if t.shape and t.args]
    definite = [M for M in prover.matrices("pd") if M.op != "inv"]
    inverses = [inv(M) for M in (*definite, *prover.stated("invertible"))]
    roots = [build.sqrtm(M) for M in prover.stated("psd", "pd")]
    first = [*known, *map(transposed, known), *inverses, *written, *solutions[4:], *roots]
    yield from first
    for M in prover.stated("invertible"):  # the polar factors
        yield from (modulus := build.sqrtm(build.gram(M)), mul(M, inv(modulus)))
    first = [t for t in dict.fromkeys([*constants, *first]) if t.shape == x.shape]
    yield from map(negated, first)
    if x.shape == SCALAR:
        matrices = [y for y in letters if y.shape != SCALAR]
        yield from (add(build.norm(M), number(k)) for k in (0, 1) for M in matrices)
        yield from (build.lambda_min(M) for M in definite if M.shape != SCALAR)
    yield from (scale(c, t) for t in first[:10] for c in (number(2), inv(number(2))))
    yield from (add(a, b) for a, b in combinations(first[:6], 2))
    inverses += [inv(y) for y in letters if y.rows == y.cols and y not in goal.free]
    pieces = [*opaque_terms(goal), *letters, *inverses, *solutions[:4]]
    pieces = list(dict.fromkeys([*pieces, *map(transposed, letters)]))
    for count in range(2, 3 + (effort > 1)):
        for chosen in product(pieces[:16], repeat=count):
            with suppress(KernelError):
                yield from (mul(*chosen), neg(mul(*chosen)))


def exhibited(prover: Reasoner, goal: Node, values: Sequence[Node], effort: int) -> Theorem:
    vouchers = prover.vouch(*values)
    instance = prover.require(reduce(body_at, values, goal), effort)
    return logic.exhibit(goal, values, instance, vouchers)


def _is_plausible(prover: Reasoner, goal: Node, values: Sequence[Node]) -> bool:
    """Whether no short search refutes a requirement that speaks of no other unknown."""
    goal = reduce(body_at, values, goal)
    wanted = connectives.requirements(goal)[1]
    if goal.op == "exists":
        with suppress(Stuck):
            prover.vouch(*values)
            wanted += [part for formula in wanted for part in _diagonal_blocks(prover, formula)]
    settled = [formula for formula in wanted if formula.free <= goal.free]
    return not any(map(prover.doubts, settled))


def _fitting(prover: Reasoner, goal: Node, effort: int) -> Iterator[Node]:
    x, seen = goal.args[0], set[Node]()
    visible = {y for node in (goal, *prover.facts, *prover.hints) for y in free_variables(node)}
    for value in _candidates(prover, goal, effort):
        is_sorted = (value.op == "sequence") == (x.op == "sequence")
        is_sorted &= x.op != "natural" or is_natural(value)
        if value.shape == x.shape and is_sorted and value.free <= visible and value not in seen:
            seen.add(value)
            yield value


def _by_candidates(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """One value for all the unknowns, if they are alike, and then one for the first."""
    x, body, count = *goal.args, 1
    while body.op == "exists" and (body.args[0].op, body.args[0].shape) == (x.op, x.shape):
        body, count = body.args[1], count + 1
    values = list(islice(_fitting(prover, goal, effort), TRIES[effort]))
    choices = [[value] * count for value in values if count > 1]
    choices += [[value] for value in values]
    plausible = (chosen for chosen in choices if _is_plausible(prover.branch(), goal, chosen))
    most = 6 * 2**effort if goal.args[1].op == "exists" else None
    for tried, chosen in enumerate(islice(plausible, most)):
        with suppress(Stuck), prover.clock.at_most(WORK * 6**effort if most else math.inf):
            return exhibited(prover.branch(), goal, chosen, max(effort - (tried > 2), 0))
    return None


def _by_dominance(
    prover: Reasoner, goal: Node, t: Node, value: Node, wanted: list[Node], small: bool, effort: int
) -> Theorem | None:
    """Take t > 0 so small, or so large, that in each inequality one definite term prevails."""
    leads: list[tuple[int, Theorem, dict[int, Node]]] = []
    for formula in wanted:
        if not (parts := prover.alphabet.in_powers_of(formula.args[0], t)):
            return None
        lead = build.pd(parts.pop(power := (min if small else max)(parts)))
        if not prover.doubts(lead) and (definite := prover.prove(lead, effort)):
            leads.append((power, definite, parts))
        elif not prover.branch(logic.assume(build.pd(t))).by_signs(formula, 0):
            return None
    # Each other term S has c P + S ⪰ 0 for some c > 0, and t is 1 + Σ c or its inverse.
    schema = library.schema("exists_smul_add_psd")
    existences = [prover.use(schema, P, None, S=S) for _, P, parts in leads for S in parts.values()]
    chosen = connectives.obtaining(prover, build.conjunction(goal, build.pd(t)), existences)
    positive, absorbing = chosen.assumptions[::2], iter(chosen.assumptions[1::2])
    size = add(number(1), *(matrix_of(fact) for fact in positive))
    signs, plain = prover.kind(positive, prover.clock), prover.branch()
    extreme, multiples = inv(size) if small else size, iter(positive)
    vouchers = signs.vouch(extreme)
    plain.vouchers |= signs.vouchers
    plain.add(signs.require(build.pd(extreme)))
    for power, definite, parts in leads:
        weights = [Node("pow", (extreme,), (k,)) for k in parts]
        lost = [scale(weight, matrix_of(next(multiples))) for weight in weights]
        left = add(Node("pow", (extreme,), (power,)), *map(neg, lost))
        terms = [squares.scaled(definite, signs.require(build.pd(left), 2))]
        terms += [squares.scaled(next(absorbing), signs.require(build.psd(w))) for w in weights]
        plain.add(squares.total(terms))
    value = substitute(value, {t: extreme})
    instance = plain.require(body_at(goal, value), effort)
    vouchers += plain.vouch(value)
    return chosen.finish(logic.exhibit(goal, [value], instance, vouchers))


def _as_inequalities(prover: Reasoner, formula: Node) -> Iterator[tuple[Node, list[Node]]]:
    """Inequalities that imply a requirement, each with the Lyapunov matrix that it takes."""
    if formula.op in ("psd", "pd"):
        yield formula, []
    elif formula.op in basics.SOLUTION:
        F = formula.args[0]
        for P in (*islice(_lyapunov_solutions(prover, []), 0, 4, 2), eye(F.rows)):
            if P.shape == F.shape:
                yield build.pd(basics.decrease(formula.op, formula.args, P)), [P]


def _by_extremes(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """A number just above zero, very large, or just inside one of its bounds."""
    x, body = goal.args
    t, requirements = connectives.arbitrary(prover, x, goal), flattened(body, "and")
    moving = [formula for formula in requirements if x in formula.free]
    scalar = [f.args[0] for f in moving if is_scalar_inequality(f)]
    ends = [end for s in scalar for end in islice(_solved(x, s, build.zeros(ONE, ONE)), 1)]
    ends = [end for end in ends if any(map(any, prover.alphabet.form(end)))]
    ways = [(t, True), (t, False), (neg(t), False)]
    ways += [(side(end, t), True) for end in ends for side in (sub, add)]
    for value, small in ways:
        choices = [_as_inequalities(prover, substitute(f, {x: value})) for f in moving]
        for chosen in islice(product(*choices), 4):
            branch = prover.branch()
            branch.hints += [P for _, certificates in chosen for P in certificates]
            with suppress(Stuck):
                branch.vouch(*branch.hints)
                wanted = [formula for formula, _ in chosen]
                if theorem := _by_dominance(branch, goal, t, value, wanted, small, effort):
                    return theorem
    return None


def _by_perturbation(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """A Lyapunov solution in play, moved a little so that its inequality becomes strict."""
    x, body = goal.args
    t = connectives.arbitrary(prover, build.scalar("epsilon"), goal)
    solutions = [P for P in prover.in_play(*basics.STABILITY) if P.shape == x.shape]
    for P in solutions[:3] if body.op != "exists" else ():
        value = add(P, scale(t, Node(P.op, (*P.args[:-1], eye(P.rows)))))
        instance, branch = substitute(body, {x: value}), prover.branch()
        vouchers = branch.vouch(value)
        if some := _by_extremes(branch, build.exists(t, instance), effort):
            found = logic.exhibit(goal, [value], logic.assume(instance), vouchers)
            return logic.choose(found, (some, t))
    return None


def with_value(
    prover: Reasoner, goal: Node, found: Theorem, values: Callable[[Node], list[Node]], effort: int
) -> Theorem:
    """The goal, with witnesses made from the thing that exists."""
    chosen = connectives.obtaining(prover, goal, [found])
    branch = prover.branch(*chosen.assumptions)
    return chosen.finish(exhibited(branch, goal, values(chosen.letters[0]), effort))


def _one_by_one(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """Where no requirement ties the first unknown to the others, find it on its own."""
    (x, *others), wanted = connectives.requirements(goal)
    own = [formula for formula in wanted if x in formula.free]
    if not others or not own or not all(formula.free.isdisjoint(others) for formula in own):
        return None
    found = prover.require(build.exists(x, build.conjunction(*own)), effort)
    return with_value(prover, goal, found, lambda value: [value], effort)


def exhibit(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    x, body = goal.args
    if theorem := _one_by_one(prover, goal, effort):
        return theorem
    if body.op == "exists" and x.shape == SCALAR != body.args[0].shape:
        return _swapped(prover, goal, effort)
    if x.op != "scalar":
        theorem = _by_candidates(prover, goal, effort)
        return theorem or (_by_perturbation(prover, goal, effort - 1) if effort else None)
    theorem = _by_candidates(prover, goal, 0) or _by_extremes(prover, goal, effort)
    return theorem or (_by_candidates(prover, goal, effort) if effort else None)


def _swapped(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """Choose the matrix before the number, which can then be fitted to it."""
    x = connectives.arbitrary(prover, goal.args[0], goal)
    inner = body_at(goal, x)
    y = connectives.arbitrary(prover, inner.args[0], inner, x)
    body = body_at(inner, y)
    other = prover.require(build.exists(y, build.exists(x, body)), effort)
    theorem = logic.exhibit(goal, [x, y], logic.assume(body))
    return logic.choose(theorem, (other, y), (logic.example(other, y), x))
