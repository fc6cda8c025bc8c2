"""Guesses at what else holds at every step: side invariants, and stronger forms of a goal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import product

from theory.anatomy import body_at
from theory.kernel import build
from theory.kernel.normal import is_opaque
from theory.kernel.substitution import substitute
from theory.kernel.syntax import RELATIONS, SCALAR, Node, free_variables, subterms
from theory.search import abstraction, basics
from theory.search.matching import factors, negated, summands
from theory.search.reasoner import applications
from theory.search.sequences import indices
from theory.search.sequences.indices import ONE, ZERO, indexed_terms, naturals

MAX_WEIGHTS = 4


def _elements(root: Node, index: Node) -> list[Node]:
    return [x for x in applications("element", root) if indices.standard(x.args[1]) is index]


def moved(root: Node, old: Node, new: Node) -> Node:
    """With the elements at one index taken at another."""
    images = {x: build.element(x.args[0], new) for x in _elements(root, old)}
    return abstraction.replaced(root, images)


def _sequences(*roots: Node) -> list[Node]:
    return sorted({x for root in roots for x in root.free if x.op == "sequence"}, key=str)


def _sums(formulas: Sequence[Node], count: Node) -> list[Node]:
    """The sums in the formulas, each with this number of terms."""
    sums = applications("total", *formulas)
    return list(dict.fromkeys(build.summation(*x.args[:2], count) for x in sums))


def side_invariants(given: Sequence[Node], goal: Node, start: Node, k: Node) -> list[Node]:
    """What the facts say of the elements at the start, said of those at k; and their signs."""
    known = [f for f in given if f.op in RELATIONS and _elements(f, start)]
    known = [f for f in known if naturals(f) == naturals(start)]
    found = [moved(f, start, k) for f in known if f.op != "equal" or len(_sequences(f)) > 1]
    for sequence in _sequences(*known):
        X = build.element(sequence, k)
        if X.rows == X.cols:
            found += [build.pd(X), build.psd(X)]
            first = build.element(sequence, start)
            found.append(build.at_most(X, first) if X.shape == SCALAR else build.symmetric(X))
    if start is ZERO and goal.op != "equal":
        found += [build.psd(x) for x in _sums([goal, *given], k) if x.rows == x.cols]
    return list(dict.fromkeys(found))


def _bodies(given: Iterable[Node], k: Node) -> Iterator[Node]:
    """The relations that the universal facts assert at k."""
    for formula in filter(indices.is_universal, given):
        waiting = [body_at(formula, k)]
        while waiting:
            body = waiting.pop(0)
            waiting += {"and": body.args, "implies": body.args[1:]}.get(body.op, ())
            yield from [body] * (body.op in RELATIONS)


def _depends(term: Node, N: Node) -> bool:
    return N in free_variables(term)


def _split(part: Node, N: Node) -> tuple[Node | None, Node]:
    """A summand as a scalar that varies with N, if it has one, times the rest."""
    if part.op == "neg":
        rate, rest = _split(part.args[0], N)
        return rate, negated(rest)
    scalars, matrices = factors(part)
    varying = [s for s in scalars if _depends(s, N) and not _sequences(s)]
    steady = [s for s in scalars if s not in varying]
    rest = build.mul(*matrices) if matrices else ONE
    for scalar in steady:
        rest = scalar if rest is ONE else build.scale(scalar, rest)
    return (reduce(build.scale, varying) if varying else None), rest


def _weights(given: Sequence[Node], goal: Node) -> list[Node]:
    """The constant matrices that may weigh a state in a Lyapunov function."""
    found = [x for x in subterms(goal, *given) if x.op in ("dlyap", "dare")]
    bounded = [summands(f.args[0]) for f in given if f.op in ("pd", "psd")]
    found += [x for parts in sorted(bounded, key=len) for x in parts if is_opaque(x)]
    for formula in given:
        if formula.op == "schur_stable" and not found:
            found.append(basics.unit_solutions(formula)[1])
    steady = [P for P in found if P.shape != SCALAR and not _sequences(P) and not naturals(P)]
    return list(dict.fromkeys(steady))[:MAX_WEIGHTS]


def _states(given: Sequence[Node], goal: Node, N: Node) -> list[Node]:
    """The terms at step N whose size the goal may be about."""
    bodies = [substitute(x.args[1], {x.args[0]: N}) for x in indexed_terms(goal) if x.op == "total"]
    visible = subterms(goal, *bodies)
    found = [x for x in visible if x.op == "add" and x.cols != x.rows and naturals(x) == [N]]
    found += [x for x in indexed_terms(goal, *bodies) if x.op != "total" and x.args[-1] is N]
    for body in _bodies(given, N):
        if later := _elements(body, indices.standard(indices.following(N)) or N):
            found += [build.element(x.args[0], N) for x in later]
    return list(dict.fromkeys(found))


def _energies(given: Sequence[Node], goal: Node, N: Node) -> Iterator[Node]:
    """Terms in N that may serve as Lyapunov functions."""
    parts = summands(goal.args[0]) if goal.op in ("psd", "pd") else []
    initial = [_split(x, N)[1] for x in parts if _elements(x, ZERO) and not _elements(x, N)]
    if initial := [x for x in initial if not _depends(x, N)]:
        yield moved(build.add(*initial), ZERO, N)
    after = indices.standard(indices.following(N)) or N
    for body in _bodies(given, N):
        later = [x for x in summands(body.args[0]) if _elements(x, after) and not _elements(x, N)]
        if body.op in ("psd", "pd") and later:
            yield moved(build.add(*map(negated, later)), after, N)
    steady = [x for x in parts if not _depends(x, N) and not _sequences(x)]
    for state in _states(given, goal, N):
        turned = build.transpose(state)
        weights = [build.add(*steady)] if steady and state.op == "power" else []
        if state.op == "power" and weights and weights[0].shape == SCALAR != state.shape:
            yield build.scale(build.power(build.norm(state.args[0]), N), weights[0])
        if state.shape == SCALAR:
            yield from (build.scale(state, P) for P in weights)
            yield from [state] * (state.op == "element")
            continue
        for P in (*weights, *_weights(given, goal)):
            yield from [build.mul(turned, P, state)] if P.rows == state.rows else []
            yield from [build.mul(state, P, turned)] if P.rows == state.cols else []
        yield build.mul(turned, state)


def _closed_forms(given: Sequence[Node], N: Node) -> Iterator[Node]:
    """The solution of each linear recurrence with a constant matrix."""
    for body in _bodies(given, N):
        left, right = body.args if body.op == "equal" else (ZERO, ZERO)
        if left.op == "element" and right.op in ("mul", "scale") and len(right.args) > 1:
            now, step = build.element(left.args[0], N), build.mul(*right.args[:-1])
            if right.args[-1] is now and not _depends(step, N):
                value = Node(right.op, (build.power(step, N), build.element(left.args[0], ZERO)))
                yield build.equal(now, value)


def _moment_blocks(given: Sequence[Node], goal: Node, N: Node) -> Iterator[Node]:
    """Where the goal squares a sum: blocks of sums that may be semidefinite term by term."""
    sums = _sums([goal, *given], N)
    weights = [N, *(x for x in sums if x.shape == SCALAR)]
    ways = ([x] if x.shape == SCALAR else [x, build.transpose(x)] for x in sums)
    for X in (X for both in ways for X in both):
        forms = [P for P in _weights(given, goal) if P.rows == X.rows] or [build.eye(X.rows)]
        for c, D, P in product(weights, sums, forms):
            if D.shape == (X.cols, X.cols) and len({c, D, X}) == 3:
                side, corner = build.mul(P, X), build.scale(c, P)
                yield build.psd(build.block([[corner, side], [build.transpose(side), D]]))


def _squares_a_sum(goal: Node) -> bool:
    def degree(node: Node) -> int:
        inner = [degree(arg) for arg in node.args] if node.op != "total" else [1]
        if node.op in ("mul", "scale"):
            return sum(inner)
        return max(inner, default=0) * (node.data[0] if node.op == "pow" else 1)

    return degree(goal) > 1


def strengthenings(given: Sequence[Node], goal: Node, N: Node) -> list[Node]:
    """Formulas in N that may go through by induction where the goal does not, and may imply it."""
    found: list[Node] = []
    bodies = list(_bodies(given, N))
    if any(indices.offset(x) > 1 for x in indices.indices(*bodies)):
        found.append(build.conjunction(goal, substitute(goal, {N: indices.following(N)})))
    parts = summands(goal.args[0]) if goal.op in ("psd", "pd") else []
    terminal = [x for x in parts if _has_state(x, N)]
    others = [x for x in parts if x not in terminal]
    rates = [_split(x, N)[0] for x in parts if _elements(x, ZERO)]
    rates += [x for x in indexed_terms(goal) if x.op == "power" and x.shape == SCALAR]
    steps = [r for r in rates if r and _depends(r, N) and indices.polynomial(r) is None]
    if any(x.op in ("norm", "fro") for x in subterms(goal)):
        steps += [build.scale(rate, rate) for rate in steps]
    if any(x.op == "expm" for x in subterms(goal)):
        steps += _contractions(bodies, N)
    if parts and _squares_a_sum(goal):
        found += _moment_blocks(given, goal, N)
    for energy in dict.fromkeys(_energies(given, goal, N)):
        first = substitute(energy, {N: ZERO})
        if parts and energy.shape == goal.args[0].shape:
            found += [build.at_most(energy, build.add(*others))] if others else []
            found += [build.at_most(energy, goal.args[0])] if terminal else []
            if not terminal and not _elements(goal, ZERO):  # a supply rate often lacks its factor 2
                found.append(build.at_most(energy, build.add(*parts, *parts)))
        if energy.rows == energy.cols:
            found += [build.at_most(energy, build.scale(rate, first)) for rate in steps]
            found += [build.at_most(energy, first)] * (not steps)
    if not steps:
        found += [
            build.at_most(V, build.scale(rate, substitute(V, {N: ZERO})))
            for rate in _contractions(bodies, N)
            for V in _energies(given, goal, N)
            if V.shape == SCALAR
        ][:MAX_WEIGHTS]
    if any(x.op == "power" and x.shape != SCALAR for x in subterms(goal, *given)):
        found += _closed_forms(given, N)
    return list(dict.fromkeys(found))


def through_sums(given: Sequence[Node], goal: Node, N: Node) -> list[Node]:
    """What is left of the goal once a stated bound with a sum is taken off it."""
    bounds = [f for f in (*given, *_bodies(given, N)) if f.op in ("psd", "pd") and _sums([f], N)]
    return [
        build.psd(build.sub(*goal.args, *f.args))
        for f in bounds
        if goal.op == "psd" and f.args[0].shape == goal.args[0].shape and _depends(f, N)
    ]


def contraction(claim: Node, k: Node) -> list[Node]:
    """For a claim that V(k) ⪯ ρᵏ C: that ρ ≥ 0, and that V(k + 1) ⪯ ρ V(k)."""
    parts = summands(claim.args[0]) if claim.op == "psd" else []
    current = [negated(x) for x in parts if _has_state(x, k)]
    rates = [rate for x in parts if negated(x) not in current and (rate := _split(x, k)[0])]
    if not current or len(rates) != 1 or len(current) + 1 < len(parts):
        return []
    V, ratio = build.add(*current), substitute(rates[0], {k: ONE})
    later = substitute(V, {k: indices.following(k)})
    return [build.psd(ratio), build.at_most(later, build.scale(ratio, V))]


def _has_state(part: Node, N: Node) -> bool:
    """Whether an element, or a power of a matrix, moves with N."""
    moving = (x for x in indexed_terms(part) if x.op != "total" and _depends(x.args[-1], N))
    return any(x.op == "element" or x.shape != SCALAR for x in moving)


def _contractions(bodies: Sequence[Node], N: Node) -> list[Node]:
    """The Nth powers of the constants by which the facts multiply an element."""
    found = []
    for body in bodies:
        for part in (x for side in body.args for x in summands(side) if x.op != "neg"):
            constants = [s for s in factors(part)[0] if not _sequences(s) and not _depends(s, N)]
            if constants and _elements(part, N):
                found.append(build.power(reduce(build.scale, constants), N))
    return found
