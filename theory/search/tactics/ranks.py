"""Ranks are numbers, tied by linear laws that the form of each matrix suggests."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from itertools import permutations, product

from theory.kernel import build
from theory.kernel.build import eye, inv, mul, rank, sub, transpose
from theory.kernel.syntax import SCALAR, Node, free_variables, subterms
from theory.kernel.theorem import Theorem
from theory.search import hooks
from theory.search.algebra import factoring
from theory.search.algebra.factoring import part, picker
from theory.search.citing import cite, tried
from theory.search.context import Context
from theory.search.reasoner import Reasoner, arguments, opaque_terms
from theory.search.scalars import system
from theory.search.tactics.pseudoinverses import is_known_invertible

Laws = Iterator[Theorem]
MAX_MATRICES = (8, 16, 28)  # by effort


def _below(prover: Reasoner, W: Node, L: Node, X: Node, Z: Node) -> list[Theorem]:
    """rank W ≤ rank X, if W = L X Z."""
    return tried(prover, "rank_le_of_eq_mul", W=W, L=L, X=X, Z=Z)


def _is_regular(prover: Reasoner, M: Node) -> bool:
    if M.op in ("neg", "transpose"):
        return _is_regular(prover, M.args[0])
    if M.op in ("mul", "scale"):
        return all(_is_regular(prover, x) for x in M.args) or is_known_invertible(prover, M)
    if M.op == "number":
        return bool(M.data[0])
    is_plain = M.op in ("inv", "expm") or (M.op == "eye" and M.rows == M.cols)
    return is_plain or is_known_invertible(prover, M)


def _inverse(M: Node) -> Node:
    if M.op in ("neg", "transpose", "mul") and all(x.rows == x.cols for x in M.args):
        return Node(M.op, map(_inverse, reversed(M.args)))
    return M if M.op == "eye" else M.args[0] if M.op == "inv" else inv(M)


def _size(prover: Reasoner, M: Node) -> Laws:
    if prover.is_zero(M):
        yield cite(prover, "rank_of_eq_zero", X=M)
    elif _is_regular(prover, M):
        yield from tried(prover, "rank_of_invertible", A=M)
    elif _is_regular(prover, simpler := prover.tidy(M)):
        yield cite(prover, "rank_congr", X=M, Y=simpler)
        yield from tried(prover, "rank_of_invertible", A=simpler)
    else:
        yield from (cite(prover, f"rank_{name}", X=M) for name in ("nonneg", "le_rows", "le_cols"))
    if M.rows == M.cols and prover.ideal.rules and prover.are_equal(mul(M, M), M):
        yield cite(prover, "rank_of_idempotent", A=M)
    sides = [side for f in prover.premises if f.op == "equal" for side in f.args]
    for x in prover.alphabet.letter_terms(*sides):
        for K in (x, transpose(x)):
            if K.shape == (M.cols, M.rows) and prover.are_equal(mul(M, K, M), M):
                yield cite(prover, "rank_of_inner_inverse", X=M, K=K)


def _of_product(prover: Reasoner, M: Node) -> Laws:
    for X, Z in factoring.cuts(M):
        if prover.are_equal(transpose(X), Z):
            yield cite(prover, "rank_gram", X=Z)
        for name in ("rank_mul_le_left", "rank_mul_le_right", "rank_sylvester"):
            yield cite(prover, name, X=X, Z=Z)
        for L, inner in factoring.cuts(X):
            yield cite(prover, "rank_frobenius", L=L, X=inner, Z=Z)
            if prover.are_equal(transpose(L), Z):
                yield from tried(prover, "rank_congruence", P=inner, X=Z)


def _of_sum(prover: Reasoner, M: Node) -> Laws:
    for X, Y in factoring.splits(M):
        yield cite(prover, "rank_add_le", X=X, Y=Y)
        yield cite(prover, "rank_add_le", X=M, Y=build.neg(Y))
        for B, C in factoring.cuts(Y) if _is_regular(prover, X) else ():
            yield from tried(prover, "rank_add_mul", A=X, B=B, C=C)


def _about_pivot(prover: Reasoner, M: Node) -> Laws:
    """Guttman's formula, about each block that is invertible."""
    places = [*range(len(M.rows))], [*range(len(M.cols))]
    for i, j in product(*places) if min(map(len, places)) > 1 else ():
        if _is_regular(prover, part(prover, M, [i], [j])):
            rows, cols = [k for k in places[0] if k != i], [k for k in places[1] if k != j]
            A, B, C, D = (part(prover, M, r, c) for r in ([i], rows) for c in ([j], cols))
            yield from tried(prover, "rank_block_11", A=A, B=B, C=C, D=D)
            if i or j:
                L, R = transpose(picker(M.rows, [i, *rows])), picker(M.cols, [j, *cols])
                moved = build.block([[A, B], [C, D]])
                yield from _below(prover, moved, L, M, R)
                yield from _below(prover, M, transpose(L), moved, transpose(R))


def _of_block(prover: Reasoner, M: Node) -> Laws:
    every_row, every_col = [*range(len(M.rows))], [*range(len(M.cols))]
    if move := factoring.elimination(prover, M):
        L, R = mul(eye(M.rows), *move[0]), mul(eye(M.cols), *move[1])
        simpler = prover.tidy(mul(L, M, R))
        before, after = (map(factoring.undone, reversed(shears)) for shears in move)
        yield from _below(prover, simpler, L, M, R)
        yield from _below(prover, M, mul(eye(M.rows), *before), simpler, mul(eye(M.cols), *after))
    yield from _about_pivot(prover, M)
    for (top, bottom), (left, right) in product(factoring.halves(M.rows), factoring.halves(M.cols)):
        X, S, U, W = (part(prover, M, r, c) for r in (top, bottom) for c in (left, right))
        named = {"X": X, "S": S, "U": U, "W": W}
        zero = build.zeros(X.cols, X.rows)
        for K in (zero, *(x for x in prover.terms if x.op == "pinv" and x.shape == zero.shape)):
            yield from tried(prover, "rank_block_of_inner_inverse", K=K, **named)
        if any(prover.is_zero(block) for block in named.values()):
            for corner in ("11", "12", "21", "22"):
                yield cite(prover, f"rank_block_ge_{corner}", **named)
    for left, right in factoring.halves(M.cols):
        X, T = (part(prover, M, every_row, cols) for cols in (left, right))
        yield cite(prover, "rank_beside_bounds", X=X, T=T)
        if prover.in_play("pinv"):
            yield cite(prover, "rank_beside", X=X, T=T)
    for top, bottom in factoring.halves(M.rows):
        X, U = (part(prover, M, rows, every_col) for rows in (top, bottom))
        yield cite(prover, "rank_above_bounds", X=X, U=U)


def _by_form(prover: Reasoner, M: Node) -> Laws:
    if M.op in ("transpose", "pinv"):
        yield cite(prover, f"rank_{M.op}", X=M.args[0])
    elif scaled := factoring.scaling(M):
        yield cite(prover, "rank_smul_le", t=scaled[0], X=scaled[1])
        yield from tried(prover, "rank_smul", t=scaled[0], X=scaled[1])
    elif M.op == "kron":
        yield cite(prover, "rank_kron", X=M.args[0], U=M.args[1])
    elif M.op == "sqrtm":
        yield from tried(prover, "rank_sqrtm", P=M.args[0])
    else:
        yield from _of_product(prover, M)
        yield from _of_sum(prover, M)
        if factoring.is_block(M) and not factoring.cuts(M):
            yield from _of_block(prover, M)


def _of_pair(prover: Reasoner, Y: Node, X: Node) -> Laws:
    """That Y is a multiple of X or of Xᵀ."""
    for side in (X, transpose(X)):
        if found := factoring.multipliers(prover, Y, side):
            L, R = found
            yield from [cite(prover, "rank_transpose", X=X)] if side is not X else []
            yield from _below(prover, Y, L, side, R)
            if _is_regular(prover, L) and _is_regular(prover, R):
                yield from _below(prover, side, _inverse(L), Y, _inverse(R))
            return


def _among(prover: Reasoner, stated: list[Node]) -> Laws:
    """Sums, products and the order, among the matrices whose ranks the claim mentions."""

    def is_simple(M: Node) -> bool:
        multiples = (build.scale(build.number(c), eye(M.rows)) for c in (1, -1, 2, -2))
        return prover.is_zero(M) or any(prover.are_equal(M, x) for x in (*multiples, *stated))

    for M in stated:
        for X in (M, transpose(M)):
            gram = build.gram(X)
            is_stated = any(prover.are_equal(gram, other) for other in stated)
            if any(x.op == "sigma_min" and x.args[0].shape == X.shape for x in prover.terms):
                yield from tried(prover, "rank_of_sigma_min_pos", X=X)
            if is_stated or is_known_invertible(prover, gram):
                yield from (cite(prover, "rank_gram", X=X), cite(prover, "rank_transpose", X=M))
        if nonzero := prover.facts.get(build.negation(build.equal(M, build.zeros(M.rows, M.cols)))):
            yield cite(prover, "one_le_rank", nonzero, X=M)
    for X, Y, Z in permutations(stated[:4], 3):
        if X.shape == Y.shape and factoring.multipliers(prover, sub(Y, X), Z):
            yield cite(prover, "rank_add_le", X=X, Y=sub(Y, X))
    for X, Y in product(stated, repeat=2):
        for Z in (Y, transpose(Y)):
            if X.cols == Z.rows and is_simple(mul(X, Z)):
                yield cite(prover, "rank_sylvester", X=X, Z=Z)
        for P, Q in factoring.splits(X) if Y.op == "block" else ():
            if prover.are_equal(Y, build.block([[P, Q]])) and P.rows == P.cols:
                yield from tried(prover, "rank_add_of_psd", P=P, Q=Q)
        if X is not Y and X.shape == Y.shape:
            for Z in (Z for Z in (Y, build.neg(Y)) if is_simple(build.add(X, Z))):
                yield cite(prover, "rank_add_le", X=X, Y=Z)
            is_square = X.rows == X.cols
            if is_square and prover.known("psd") and prover.by_squares(build.at_most(X, Y), 0):
                yield from tried(prover, "rank_mono", P=X, Q=Y)
            if is_square and prover.are_equal(build.add(X, Y), eye(X.rows)):
                yield cite(prover, "rank_mul_one_sub", A=X)


def _of_equations(prover: Reasoner, stated: list[Node]) -> Laws:
    """Both sides of a stated equation have one rank, which says something of their factors."""
    letters = {x for M in stated for x in free_variables(M)}
    equations = [f for f in prover.premises if f.op == "equal" and f.args[0].shape != SCALAR]
    related = {x for f in equations if f.free & letters for x in f.free}
    for equation in (f for f in equations if f.free & related):
        if any(M.op == "mul" for M in equation.args):
            X, Y = equation.args
            yield cite(prover, "rank_congr", prover.premises[equation], X=X, Y=Y)


def _laws(prover: Reasoner, stated: list[Node], effort: int) -> list[Theorem]:
    """The laws of the stated ranks, then of the ranks in those laws, and so on."""
    laws = [*_among(prover, stated), *(_of_equations(prover, stated) if effort else ())]
    done: list[Node] = []
    seen: set[Hashable] = set()
    for layer in range(effort + 2):
        for M in [*stated, *arguments("rank", *(law.conclusion for law in laws))]:
            if (key := prover.alphabet.key(rank(M))) in seen:
                continue
            seen.add(key)
            laws += _size(prover, M)
            if len(done) < 4 * MAX_MATRICES[effort]:
                for other in done if layer == 0 else stated:
                    laws += [*_of_pair(prover, M, other), *_of_pair(prover, other, M)]
            if layer <= effort and len(done) < MAX_MATRICES[effort]:
                laws += _by_form(prover, M)
            done.append(M)
    return laws


def _consequences(prover: Reasoner, laws: list[Theorem], matrices: list[Node]) -> None:
    """What ranks say of the matrices: that one is full, zero, or equal to another."""
    numbers = _numbers(prover, laws)

    def shown(difference: Node) -> Theorem | None:
        return system.inequality(numbers, build.psd(difference), 0)

    for M in matrices:
        for size, names in (
            (M.cols, ("pinv_mul_self_of_rank", "pd_gram_of_rank")),
            (M.rows, ("mul_pinv_self_of_rank", "pd_cogram_of_rank")),
        ):
            if not _is_regular(prover, M) and (full := shown(sub(rank(M), build.tr(eye(size))))):
                if M.rows == M.cols:
                    prover.add(cite(prover, "invertible_of_rank", full, A=M))
                    break
                prover.add_all([cite(prover, name, full, X=M) for name in names])
        if none := shown(sub(build.number(0), rank(M))):
            prover.add(cite(prover, "eq_zero_of_rank", none, X=M))
    for small, large in permutations(matrices[:4], 2):
        if same := system.equation(numbers, build.equal(rank(small), rank(large)), 0):
            prover.add(same)
            prover.vouch(build.pinv(small), build.pinv(large))
            prover.consult(0, build.equal(rank(build.pinv(small)), rank(build.pinv(large))))
            if small.rows == large.rows:
                prover.add_all(tried(prover, "mul_pinv_eq_of_rank", T=small, X=large))
            if small.cols == large.cols:
                prover.add_all(tried(prover, "pinv_mul_eq_of_rank", U=small, X=large))


def _numbers(prover: Reasoner, laws: list[Theorem]) -> Context:
    scalars = prover.of_scalars("equal", "psd", "pd")
    return prover.plain(*laws, *prover.alphabet.symmetry.values(), *scalars)


def _beyond_counting(prover: Reasoner, M: Node, goal: Node, effort: int) -> Laws:
    """For a goal that sets a rank against traces or norms."""
    others = {x.op for x in subterms(goal) if x.args and x.args[0].op != "eye"}
    if "pinv" in others or (effort and "tr" in others):
        yield cite(prover, "rank_eq_trace", X=M)
    if "tr" in others and M.rows == M.cols:
        yield cite(prover, "trace_sq_le_rank_mul", A=M)
    if "fro" in others:
        yield cite(prover, "fro_sq_le_rank_mul", X=M)
    yield from (cite(prover, f"rank_{name}", X=M) for name in ("nonneg", "le_rows", "le_cols"))


@hooks.before("equal", "psd", "pd", "invertible", "false")
def by_ranks(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    if not prover.in_play("rank") or prover.nesting:
        return None
    level = min(effort, 2)
    assumed, asked = arguments("rank", *prover.premises), arguments("rank", goal)
    gaps = [sub(*goal.args)] if goal.op == "equal" and goal.args[0].shape != SCALAR else []
    assumed += gaps if assumed else []
    stated = list(dict.fromkeys([*asked, *assumed]))
    if not prover.first_time("ranks", *stated, len(prover.premises), level):
        return None
    with prover.nested():
        laws = _laws(prover.branch(), stated, level)
        is_numerical = bool(asked) and goal.op != "invertible" and goal.args[0].shape == SCALAR
        is_numerical |= goal is build.FALSE
        if is_numerical and (theorem := system.decide(_numbers(prover, laws), goal, 0)):
            return theorem
        if assumed and (effort or not asked):
            letters = [
                M for M in arguments("rank", *(law.conclusion for law in laws)) if not M.args
            ]
            _consequences(prover, laws, list(dict.fromkeys([*assumed, *letters]))[:6])
        if asked and {x.op for x in opaque_terms(goal)} & {"maximum", "minimum"}:
            prover.add_all(laws)
        for M in asked:
            prover.add_all(_beyond_counting(prover, M, goal, effort))
    return prover.facts.get(goal)
