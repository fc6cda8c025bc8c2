"""Arguments from controllability and stabilisability, and so from their duals."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import product

from theory.kernel import build
from theory.kernel.build import equal, mul, zeros
from theory.kernel.normal import UNIT, Poly, is_opaque
from theory.kernel.syntax import SCALAR, Node
from theory.kernel.theorem import Theorem
from theory.search import basics, hooks, logic
from theory.search.algebra.factoring import halves, left_factors, picker, runs
from theory.search.citing import cite, learn, tried
from theory.search.context import Stuck
from theory.search.logic import matrix_of
from theory.search.matching import transposed
from theory.search.reasoner import Reasoner, opaque_terms
from theory.search.tactics import connectives, lyapunov

ABILITY = {"hurwitz": "stabilisable", "schur_stable": "schur_stabilisable"}
PAIRS = ("controllable", *ABILITY.values())


def _rescaled(prover: Reasoner, fact: Theorem, F: Node) -> Theorem:
    """The controllable pair, with its dynamics scaled and shifted to look like F."""
    A, B = fact.conclusion.args
    if fact.conclusion.op != "controllable" or len(A.rows) > 1:
        return fact
    old, new = (prover.alphabet.poly(M) for M in (A, F))
    lead = next((word for atoms, word in old if word and not atoms), None)

    def coefficient(poly: Poly, word: str) -> Node:
        return prover.alphabet.scalar({(s, ""): c for (s, w), c in poly.items() if w == word})

    if lead is None:
        return fact
    t = build.scale(build.number(1 / old["", lead]), coefficient(new, lead))
    s = build.sub(coefficient(new, ""), build.scale(t, coefficient(old, "")))
    if prover.alphabet.form(t) in ([[{}]], [[{UNIT: 1}]]) and not prover.alphabet.poly(s):
        return fact
    return cite(prover, "controllable_smul_add", fact, effort=0, A=A, B=B, s=s, t=t)


@hooks.before(*PAIRS)
def by_range(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """From a known pair whose inputs, and whose difference in dynamics, the new inputs reach."""
    F, U = goal.args
    for fact in sorted(prover.known(goal.op), key=lambda f: len(f.conclusion.free - goal.free)):
        if fact.conclusion.args[0].shape == F.shape:
            with suppress(Stuck):
                pair = _rescaled(prover, fact, F)
                if theorem := prover.transport(pair, goal):
                    return theorem
                (A, B), name = pair.conclusion.args, f"{goal.op}_of_range"
                return cite(prover, name, pair, effort=max(effort, 1), A=A, B=B, F=F, U=U)
    return None


@hooks.before(*PAIRS, first=True)
def by_change_of_state(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    F, U = goal.args
    pairs = [f for f in prover.premises if f.op == goal.op and f.args[1].shape == U.shape]
    inverses = [x for x in opaque_terms(goal, *pairs) if x.op == "inv" and x.shape == F.shape]
    changes = [T for x in inverses for M in (x, x.args[0]) for T in (M, transposed(M))]
    for pair, T in product(pairs, changes):
        if prover.are_equal(U, mul(T, pair.args[1])):
            name, known = f"{goal.op}_similar", prover.premises[pair]
            for theorem in tried(prover, name, known, F=F, U=U, T=T):
                return theorem
    return None


@hooks.on_term("rank")
def by_independent_rows(prover: Reasoner, term: Node, effort: int) -> None:
    """Hautus's test as a rank: no row annihilates the matrix, or its transpose."""
    sizes = {f.args[0].rows for f in prover.premises if f.op in PAIRS}
    if effort or term not in opaque_terms(*prover.open_goals[:1]):
        return
    for X in (X for X in (term.args[0], transposed(term.args[0])) if X.rows in sizes):
        learn(prover, "rank_of_left_kernel", X=X, effort=0)
        learn(prover, "rank_transpose", X=term.args[0])


@hooks.after("controllable")
def by_hidden_rows(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """By the definition, but for any number of rows, so that they are not cut into blocks."""
    (A, B), height = goal.args, prover.new_dimension("rows", goal)
    X = connectives.arbitrary(prover, build.matrix("X", (height,), A.rows), goal)
    M = connectives.arbitrary(prover, build.matrix("M", (height,), (height,)), goal)
    hidden = equal(mul(X, A), mul(M, X)), equal(mul(X, B), zeros(X.rows, B.cols))
    body = build.implies(*hidden, equal(X, zeros(X.rows, X.cols)))
    claim = build.forall(X, build.forall(M, body))
    square = logic.instantiate(prover.require(claim, effort), {}, sizes={height: A.rows})
    return prover.use(logic.law("controllable_intro"), square, A=A, B=B)


@hooks.before(*ABILITY.values())
def by_stable_loop(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """From a loop that is known to be stable, and differs from the dynamics by feedback."""
    F, U = goal.args
    op = next(op for op, ability in ABILITY.items() if ability == goal.op)
    loops = [f for f in prover.known(op) if [x.shape for x in f.conclusion.args] == [F.shape]]
    for fact, flip in product(loops, (False, True)):
        (A,) = map(transposed, fact.conclusion.args) if flip else fact.conclusion.args
        for M in left_factors(prover, transposed(build.sub(F, A)), transposed(U)):
            stable, K = (
                lyapunov.transposed(fact) if flip else fact,
                prover.alphabet.expanded(transposed(M)),
            )
            return cite(prover, f"{goal.op}_of_gain", stable, effort=0, A=F, B=U, K=K)
    return None


@hooks.after("pd", "invertible")
def by_reachable_range(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """A semidefinite matrix whose range is invariant and holds the inputs is definite."""
    (P,) = goal.args
    pairs = [fact for fact in prover.known("controllable") if matrix_of(fact).shape == P.shape]
    is_promising = pairs and prover.nesting < 2 and is_opaque(P)
    if not is_promising or not (sign := prover.prove(build.psd(P), effort)):
        return None
    for fact in pairs:
        (A, B), level = fact.conclusion.args, max(effort, 1)
        with suppress(Stuck):
            if P.op in basics.STABILITY and len(P.args) == 2:
                found = _definite_solution(prover, P, effort)
            else:
                found = cite(prover, "pd_of_controllable", sign, fact, effort=level, P=P, A=A, B=B)
            prover.add(found)
            return found if goal.op == "pd" else prover.require(goal)
    return None


@hooks.on_term(*basics.SOLUTION.values())
def definite_gramian(prover: Reasoner, solution: Node, effort: int) -> Theorem | None:
    loops = {x for fact in prover.known("controllable") for x in fact.conclusion.free}
    if effort != 1 or len(solution.args) > 2 or not solution.free <= loops:
        return None
    return _definite_solution(prover, solution, effort)


def _definite_solution(prover: Reasoner, solution: Node, effort: int) -> Theorem:
    F, W = solution.args
    return cite(prover, f"pd_{solution.op}_of_controllable", effort=effort, F=F, W=W)


def _semidefinite(prover: Reasoner, F: Node) -> Iterator[Node]:
    signed = filter(is_opaque, prover.matrices("pd", "psd"))
    yield from (P for P in (*prover.hints, *signed) if P.shape == F.shape)
    yield from lyapunov.block_certificates(prover, F)
    yield build.eye(F.rows)


@hooks.after(*ABILITY)
def by_invariance(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """LaSalle's argument: the energy does not grow, and no unstable motion keeps it constant."""
    is_promising = bool(prover.known(*PAIRS)) or (effort > 0 and len(goal.args[0].rows) > 1)
    if len(goal.args) > 1 or prover.nesting or not is_promising:
        return None
    (loop,) = goal.args
    for P, F in product(dict.fromkeys(_semidefinite(prover, loop)), (transposed(loop), loop)):
        with suppress(Stuck):
            prover.vouch(P)
            falls = prover.by_squares(build.psd(basics.decrease(goal.op, (F,), P)), min(effort, 1))
            if falls:
                branch = prover.branch()
                branch.add(falls)
                stable = cite(branch, f"{goal.op}_of_{ABILITY[goal.op]}", effort=effort, F=F, P=P)
                return stable if F is loop else prover.convert(lyapunov.transposed(stable), goal)
    return None


def _hidden_rows(prover: Reasoner, fact: Theorem) -> Iterator[Theorem]:
    """Rows that annihilate the inputs, and that the dynamics keep among themselves, are zero."""
    op, (A, B) = fact.conclusion.op, fact.conclusion.args
    stated = [build.sub(*formula.args) for formula in prover.premises if formula.op == "equal"]
    letters = [x for M in prover.alphabet.letter_terms(*stated) for x in (M, transposed(M))]
    shifts = [M for M in letters if M.rows == M.cols]
    rows = [M if M.cols == A.rows else mul(M, X) for M in letters for X in runs(A.rows, M.cols)]
    rows += [
        mul(M, transposed(picker(A.rows, places)))
        for pair in halves(A.rows)
        for places, M in product(pair, letters)
        if M.cols == tuple(A.rows[k] for k in places)
    ]
    rows += [
        *(mul(M, Y) for M in shifts for Y in rows if M.cols == Y.rows != A.rows),
        *(mul(Y, M) for M in shifts for Y in rows if M.shape == A.shape != Y.shape),
    ]
    for Y in rows[:80]:
        if not prover.is_zero(Y) and prover.prepare(mul(Y, B), 0):
            one = build.eye(Y.rows)
            fitting = [M for M in shifts if M.shape == one.shape]
            fitting += [mul(M, M) for M in fitting]
            fitting += [build.scale(s, one) for s in shifts if s.shape == SCALAR]
            for N in (*fitting, *map(build.neg, fitting), one, zeros(Y.rows, Y.rows)):
                if prover.prepare(build.sub(mul(Y, A), mul(N, Y)), 0):
                    with suppress(Stuck):
                        yield cite(prover, f"eq_zero_of_{op}", fact, effort=0, A=A, B=B, Y=Y, N=N)
                        break


@hooks.before("equal")
def by_hautus(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """That something is zero, by the test of Popov, Belevitch and Hautus."""
    if not prover.known(*PAIRS) or any(map(any, prover.alphabet.form(goal.args[1]))):
        return None
    for _ in range(4):
        if theorem := prover.equation(goal, effort):
            return theorem
        found = (zero for fact in prover.known(*PAIRS) for zero in _hidden_rows(prover, fact))
        if not (zero := next(found, None)):
            return None
        prover.add(zero)
    return None
