"""Arguments from Lyapunov equations: uniqueness, comparison and certificates of stability."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import combinations, islice, product

from theory.anatomy import subject
from theory.kernel import build
from theory.kernel.build import add, eye, inv, mul, sandwich, transpose
from theory.kernel.definitions import F, X, m, n
from theory.kernel.normal import is_opaque
from theory.kernel.syntax import Node, subterms
from theory.kernel.theorem import Theorem
from theory.search import basics, hooks, logic
from theory.search.algebra import factoring
from theory.search.algebra.alphabet import diagonal, monomials
from theory.search.basics import SOLUTION, G, decrease
from theory.search.context import Stuck
from theory.search.logic import apply, stability_axiom
from theory.search.reasoner import Reasoner
from theory.search.scalars import routh
from theory.search.tactics import signs


def _use(
    prover: Reasoner, stable: Theorem, clause: str, *premises: Theorem | None, **named: Node
) -> Theorem:
    schema = stability_axiom(stable.conclusion.op, len(stable.conclusion.args), clause)
    return prover.use(schema, stable, *premises, **named)


def transposed(stable: Theorem) -> Theorem:
    return apply(basics.transpose_stable(stable.conclusion.op, len(stable.conclusion.args)), stable)


def _orientations(prover: Reasoner, term: Node) -> Iterator[tuple[Theorem, bool, Node]]:
    """Each stable loop that fits, whether it is transposed, and the source that the term solves."""
    for stable in prover.known(*SOLUTION):
        op, loops = stable.conclusion.op, stable.conclusion.args
        if loops[0].shape == term.shape:
            yield stable, False, decrease(op, loops, term)
            yield stable, True, decrease(op, tuple(map(transpose, loops)), term)


def by_uniqueness(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """Two matrices are equal if they solve one stable Lyapunov equation."""
    for stable, flip, source in _orientations(prover, build.sub(*goal.args)):
        if prover.prepare(source, effort):
            stable = transposed(stable) if flip else stable
            W = decrease(stable.conclusion.op, stable.conclusion.args, goal.args[0])
            left, right = (_use(prover, stable, "unique", None, P=side, W=W) for side in goal.args)
            return prover.plain(left, right).equation(goal)
    return _by_sylvester(prover, goal, effort)


def _sylvester(op: str, F: Node, X: Node, G: Node) -> Node:
    return add(mul(F, X), mul(X, G)) if op == "hurwitz" else build.sub(mul(F, X, G), X)


@cache
def _sylvester_unique(kind: type, op: str) -> Theorem:
    """F X + X G = 0 or F X G = X forces X = 0: it is a corner of the equation of diag(F, Gᵀ)."""
    zero = build.zeros(n, m)
    given = Node(op, (F,)), Node(op, (G,)), build.equal(_sylvester(op, F, X, G), zero)
    prover = kind(map(logic.assume, given))
    both = prover.require(Node(op, (diagonal([F, transpose(G)]),)))
    corner = build.block([[build.zeros(n, n), X], [transpose(zero), build.zeros(m, m)]])
    nothing = build.zeros(n + m, n + m)
    sides = [_use(prover, both, "unique", None, P=side, W=nothing) for side in (corner, nothing)]
    return logic.discharge(prover.plain(*sides).require(build.equal(X, zero)), *given)


def _by_sylvester(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    difference = build.sub(*goal.args)
    for op in SOLUTION if effort else ():
        loops = [f.args[0] for f in prover.facts if f.op == op and len(f.args) == 1]
        for left, right in product([*loops, *map(transpose, loops)], repeat=2):
            fits = (left.cols, right.rows) == difference.shape
            if fits and prover.prepare(_sylvester(op, left, difference, right), 0):
                lemma = _sylvester_unique(prover.kind, op)
                zero = prover.use(lemma, None, None, None, F=left, G=right, X=difference)
                return prover.plain(zero).equation(goal)
    return None


def by_comparison(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """A matrix is (semi)definite if it solves a stable Lyapunov equation whose source is."""
    (term,) = goal.args
    for stable, flip, source in _orientations(prover, term):
        if sign := prover.by_squares(Node(goal.op, (source,)), effort):
            stable = transposed(stable) if flip else stable
            unique = _use(prover, stable, "unique", None, P=term, W=source)
            return prover.plain(unique).convert(_use(prover, stable, goal.op, sign), goal)
    return None


@hooks.on_term(*SOLUTION.values())
def by_change_of_variables(prover: Reasoner, solution: Node, effort: int) -> Theorem | None:
    """With a gain L P⁻¹ in the loop, the solution may be a multiple of P."""
    *loops, source = solution.args
    inverted = [x.args[0] for x in subterms(*loops) if x.op == "inv" and x.shape == solution.shape]
    for P in () if effort else inverted:
        rest = decrease(solution.op, tuple(loops), P)
        prover.prepare(rest, 0)
        found, wanted = (prover.remainder(M)[0][0] for M in (rest, source))
        if wanted and found.keys() == wanted.keys():
            ratio = next(c / found[monomial] for monomial, c in wanted.items())
            claim = build.equal(solution, build.scale(build.number(ratio), P))
            return by_uniqueness(prover, claim, 0)
    return None


def compare_solutions(prover: Reasoner, effort: int) -> None:
    """Record how each Lyapunov solution relates to the other matrices of its size.

    With a negative effort, only equalities are looked for.
    """
    solutions = [node for node in prover.introduced.values() if node.op in SOLUTION.values()]
    terms = [term for fact in prover.known("equal", "psd", "pd") for term in fact.conclusion.args]
    letters = prover.alphabet.letter_terms(*terms) if solutions else []
    for solution in solutions:
        op, loops = solution.op, solution.args[:-1]
        for other in letters:
            if other is solution or other.shape != solution.shape or other in loops:
                continue
            for candidate in [other, transpose(other)] if other in solutions else [other]:
                difference = build.sub(candidate, solution)
                if prover.is_zero(difference):
                    continue
                if prover.prepare(decrease(op, loops, difference), 0):
                    prover.add_all([by_uniqueness(prover, build.equal(candidate, solution), 0)])
                    break
                is_ordered = candidate is other and effort >= 0
                for gap in (difference, build.neg(difference)) if is_ordered else ():
                    if prover.by_squares(build.psd(decrease(op, loops, gap)), effort):
                        prover.add_all([by_comparison(prover, build.psd(gap), effort)])


def by_damping(prover: Reasoner, goal: Node) -> Theorem | None:
    """Compare through the loop −H, for a definite H made of known semidefinite matrices."""
    gap = subject(goal)
    known = [H for H in prover.matrices("pd", "psd") if H.shape == gap.shape and is_opaque(H)]
    for H in [*known, *(add(*pair) for pair in combinations(known, 2))][:10]:
        source, stable = decrease("hurwitz", (build.neg(H),), gap), build.hurwitz(build.neg(H))
        if goal.op == "equal":
            if prover.prepare(source, 0) and prover.quickly(stable):
                return by_uniqueness(prover, goal, 0)
        elif prover.by_squares(Node(goal.op, (source,)), 0) and prover.quickly(stable):
            return by_comparison(prover, goal, 0)
    return None


def _promise(prover: Reasoner, goal: Node, P: Node) -> list[tuple[float, bool]]:
    """For the loop and its transpose, best first: how much of P's decrease no fact mentions."""

    def words(*terms: Node) -> set[str]:
        return {word for _, word in monomials(*map(prover.remainder, terms))}

    mentioned = words(*prover.matrices("psd", "pd"))
    shares = []
    for flip in (False, True):
        term = decrease(goal.op, tuple(map(transpose, goal.args)) if flip else goal.args, P)
        written = len(monomials(prover.alphabet.form(term)))
        shares.append((len(words(term) - mentioned) / max(written, 1), flip))
    return sorted(shares)


def block_certificates(prover: Reasoner, F: Node) -> Iterator[Node]:
    """Block-diagonal matrices of definite letters, or of their inverses, likeliest first."""
    if len(F.rows) == 1:
        return
    letters = prover.alphabet.letter_terms(*prover.stated("pd", "psd"))
    definite = [x for x in letters if x.rows == x.cols and x.op != "inv" and prover.is_definite(x)]
    choices = [[*(x for x in definite if x.rows == (dim,)), eye((dim,))] for dim in F.rows]
    tuples = sorted(
        islice(product(*choices), 64),
        key=lambda parts: (-len(set(parts)), sum(P.op == "eye" for P in parts)),
    )
    yield from (diagonal(parts) for parts in tuples[:16] if not set(parts).isdisjoint(definite))


def _certificates(prover: Reasoner, goal: Node, effort: int) -> Iterator[Node]:
    """Matrices that may certify the goal's loop or its transpose, cheapest first."""
    F, size = goal.args[0], goal.args[0].rows
    yield from (hint for hint in prover.hints if hint.shape == F.shape)
    definite = prover.matrices("pd")
    known = [node for node in definite if node.shape == F.shape]
    blocks = [
        prover.alphabet.part(M, k, k)
        for M in (*definite, *prover.matrices("psd"))
        for k, dim in enumerate(M.rows)
        if (dim,) == size and (size != M.rows or is_opaque(M))
    ]
    known = list(dict.fromkeys([*known, *blocks]))
    yield from sorted([*known, eye(size)], key=lambda P: _promise(prover, goal, P)[0][0])
    yield from block_certificates(prover, F)
    solutions = [P for f in prover.known(*SOLUTION) for P in basics.unit_solutions(f.conclusion)]
    yield from (P for P in solutions if P.shape == F.shape)
    outers = [hint for hint in prover.hints if hint.rows == size]
    sides = [term for fact in prover.known("equal") for term in fact.conclusion.args]
    letters = prover.alphabet.letter_terms(F, *prover.matrices(*SOLUTION), *sides)
    letters += [transpose(letter) for letter in letters]
    regular = [x for M in prover.introduced.values() if M.op == "inv" for x in (M, M.args[0])]
    outers += [S for S in (*regular, *map(transpose, regular)) if S.rows == size]
    for P in (P for P in solutions if P.rows != size):
        yield from (sandwich(transpose(part), P) for part in factoring.runs(size, P.rows))
    if not effort:
        return
    for S in outers:
        yield from (sandwich(S, inner) for inner in solutions if S.cols == inner.rows)
    yield from (inv(node) for node in known if node.op != "inv")
    if goal.op == "schur_stable" and len(goal.args) == 1:  # from a certificate for F² or F³
        for P in [eye(size), *(P for P in solutions[::2] if P.shape == F.shape)]:
            yield add(P, sandwich(F, P))
            yield add(P, sandwich(F, add(P, sandwich(F, P))))
    for solution in solutions:
        AB, *others = solution.args[:-1]
        # If A B is stable and F = B A, take I + B P Bᵀ, where P solves A B's equation for A Aᵀ.
        for k in range(1, len(AB.args)) if AB.op == "mul" and not others else ():
            A, B = mul(*AB.args[:k]), mul(*AB.args[k:])
            if B.rows == size and solution.op == "dlyap":
                yield add(eye(size), sandwich(B, build.dlyap(AB, mul(A, transpose(A)))))
    inner = [*definite, *solutions]
    if effort > 1:
        yield from (add(a, b) for a, b in combinations([*known, eye(size)], 2))
        for S in outers:
            yield from (sandwich(S, P) for P in [*definite, eye(S.cols)] if S.cols == P.rows)
        for S in (letter for letter in letters if letter.rows == size):
            yield from (add(eye(size), sandwich(S, P)) for P in inner if S.cols == P.rows)


def stability(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    op, loops = goal.op, goal.args
    flipped = tuple(map(transpose, loops))
    for fact in prover.known(op):
        if theorem := prover.transport(fact, goal):
            return theorem
        if prover.alike(fact.conclusion, Node(op, flipped), 0):
            return prover.transport(transposed(fact), goal)
    if theorem := routh.by_criterion(prover, goal, effort):
        return theorem
    prover.learn_signs(0)
    if effort:
        signs.of_traces(prover, loops[0])
    schema, names = stability_axiom(op, len(loops), "certificate"), basics.loop_names(len(loops))
    for count, P in enumerate(dict.fromkeys(_certificates(prover, goal, effort))):
        level = effort if count < 4 else max(effort - 1, 0) if count < 12 else max(effort - 2, 0)
        branch = prover.branch()
        try:
            branch.vouch(P)
        except Stuck:
            continue
        branch.learn_signs(0)
        for _, flip in _promise(branch, goal, P):
            tried = flipped if flip else loops
            decreasing = branch.by_signs(build.pd(decrease(op, tried, P)), level)
            if decreasing and (definite := branch.prove(build.pd(P), effort)):
                named = dict(zip(names, tried, strict=True))
                theorem = branch.use(schema, definite, decreasing, **named)
                return theorem if tried is loops else branch.transport(transposed(theorem), goal)
    return None
