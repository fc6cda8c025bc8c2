"""Determinants are numbers, tied by laws that the form of each matrix suggests."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations, product

from theory.anatomy import subject
from theory.kernel import build
from theory.kernel.build import det, eye, mul, sub, transpose
from theory.kernel.syntax import SCALAR, Node, is_natural, subterms
from theory.kernel.theorem import Theorem
from theory.search import hooks, logic, matching
from theory.search.algebra import factoring
from theory.search.citing import cite, learn, tried
from theory.search.reasoner import Reasoner, arguments
from theory.search.tactics.pseudoinverses import is_known_invertible

Laws = Iterator[Theorem]
MAX_MATRICES = (12, 24, 40)  # by effort
MAX_MULTIPLE = 4  # of a logarithm, that is turned into a power
_TRIANGULAR = {"C": "det_upper", "B": "det_lower"}  # by the corner that is zero


def _is_square(*matrices: Node) -> bool:
    return all(M.rows == M.cols for M in matrices)


def _same(prover: Reasoner, one: Node, other: Node) -> list[Theorem]:
    return (
        [] if prover.alphabet.are_equal(one, other) else tried(prover, "det_congr", A=one, E=other)
    )


def _triangular(prover: Reasoner, M: Node) -> Laws:
    for parts, (zero, name) in product(factoring.quarters(prover, M), _TRIANGULAR.items()):
        if prover.is_zero(parts[zero]):
            law = cite(prover, name, **{key: X for key, X in parts.items() if key != zero})
            yield from (law, *_same(prover, M, law.conclusion.args[0].args[0]))
            return


def _swap(prover: Reasoner, M: Node) -> list[Node]:
    """Shears that swap two block columns, up to a sign, if that makes the matrix triangular."""
    form, half = prover.remainder(M), M.rows[:1]
    if M.rows != half + half or (form[0][0] and form[1][1]):
        return []
    one, zero = eye(half), build.zeros(half, half)
    upper = build.block([[one, build.neg(one)], [zero, one]])
    return [upper, build.block([[one, zero], [one, one]]), upper]


def _of_block(prover: Reasoner, M: Node) -> Laws:
    if laws := list(_triangular(prover, M)):
        yield from laws
        return
    for parts in factoring.quarters(prover, M):
        for pivot, corner in (("11", parts["A"]), ("22", parts["D"])):
            is_definite = is_known_invertible(prover, M) and prover.by_squares(build.pd(corner), 0)
            if corner.op == "eye" or is_definite or is_known_invertible(prover, corner):
                for law in tried(prover, f"det_block_{pivot}", **parts):
                    yield from (law, *_same(prover, M, law.conclusion.args[0].args[0]))
    left, right = factoring.elimination(prover, M) or ([], [])
    right += _swap(prover, mul(*left, M, *right))
    if left or right:
        whole = M
        for shear in reversed(left):
            yield cite(prover, "det_mul", A=prover.tidy(shear), E=whole)
            whole = mul(shear, whole)
        for shear in right:
            yield cite(prover, "det_mul", A=whole, E=prover.tidy(shear))
            whole = mul(whole, shear)
        yield from _triangular(prover, whole)


def _of_sum(prover: Reasoner, M: Node) -> Laws:
    """The matrix determinant lemma, about a part that is invertible."""
    for pair in factoring.splits(M):
        for A, rest in (pair, pair[::-1]):
            if A.op == "eye":
                for B, C in factoring.cuts(rest):
                    yield cite(prover, "det_one_add_mul_comm", B=B, C=C)
            elif (scaled := factoring.scaling(A)) and scaled[1].op == "eye":
                for B, C in factoring.cuts(rest):
                    if _is_square(B):
                        yield cite(prover, "charpoly_mul_comm", t=scaled[0], A=B, E=C)
                    else:
                        yield cite(prover, "det_smul_add_mul_comm", t=scaled[0], B=B, C=C)
            if A.op != "eye" and is_known_invertible(prover, A):
                for B, C in [*factoring.cuts(rest), (eye(M.rows), rest), (rest, eye(M.rows))]:
                    yield from tried(prover, "det_add_mul", A=A, B=B, C=C)


def _value(prover: Reasoner, M: Node) -> Laws:
    if M.shape == SCALAR:
        yield cite(prover, "det_scalar", t=M)
    elif prover.are_equal(M, eye(M.rows)):
        yield from (cite(prover, "det_one", n=M.rows), *_same(prover, M, eye(M.rows)))
    elif prover.is_zero(M):
        yield from tried(prover, "det_of_eq_zero", A=M)
    elif denial := prover.facts.get(build.negation(build.invertible(M))):
        yield cite(prover, "det_of_singular", denial, A=M)


def _by_form(prover: Reasoner, M: Node) -> Laws:
    if M.op in ("transpose", "inv"):
        yield from tried(prover, f"det_{M.op}", A=M.args[0])
    elif M.op == "power" and is_natural(M.args[1]):
        yield cite(prover, "det_pow", A=M.args[0], k=M.args[1])
    elif M.op == "sqrtm":
        yield from (cite(prover, "det_mul", A=M, E=M), *_same(prover, mul(M, M), M.args[0]))
    elif M.op == "kron" and _is_square(*M.args):
        yield cite(prover, "det_kron", A=M.args[0], S=M.args[1])
    elif scaled := factoring.scaling(M):
        yield cite(prover, "det_smul", t=scaled[0], A=scaled[1])
    elif squares := [pair for pair in factoring.cuts(M) if _is_square(*pair)]:
        A, E = squares[len(squares) // 2]
        yield cite(prover, "det_mul", A=A, E=E)
    else:
        yield from _of_sum(prover, M)
        if len(M.rows) > 1:
            yield from _of_block(prover, M)


def _of_pair(prover: Reasoner, Y: Node, X: Node) -> Laws:
    """That Y is X or Xᵀ, between square factors."""
    for side in (X, transpose(X)) if X.shape == Y.shape else ():
        if (found := factoring.multipliers(prover, Y, side)) and _is_square(*found):
            L, R = found
            yield from [cite(prover, "det_transpose", A=X)] if side is not X else []
            yield from [cite(prover, "det_mul", A=L, E=side)] if L.op != "eye" else []
            yield from [cite(prover, "det_mul", A=mul(L, side), E=R)] if R.op != "eye" else []
            yield from _same(prover, Y, mul(L, side, R))
            return


def _products(prover: Reasoner, stated: list[Node]) -> Laws:
    """Products of two stated matrices that the equations turn into a third, or into 0 or I."""
    for X, Y in product(stated[:5], repeat=2):
        for Z in (Y, transpose(Y)) if X.shape == Y.shape else ():
            known = (*stated, eye(X.rows), build.neg(eye(X.rows)), build.zeros(X.rows, X.cols))
            for other in (M for M in known if prover.are_equal(M, mul(X, Z))):
                yield from (cite(prover, "det_mul", A=X, E=Z), *_same(prover, mul(X, Z), other))
    for sides in (fact.args for fact in prover.premises if fact.op == "equal"):
        if _is_square(*sides) and all(M.op != "add" and M.shape != SCALAR for M in sides):
            yield from _same(prover, *sides)


def _equations(
    prover: Reasoner, stated: list[Node], effort: int
) -> tuple[list[Theorem], list[Node]]:
    """The laws of the stated determinants, then of those in these laws, and so on."""
    laws, found = list(_products(prover, stated)), dict.fromkeys(stated)
    done: list[Node] = []
    for layer in range(2 * effort + 4):
        found |= dict.fromkeys(arguments("det", *(law.conclusion for law in laws)))
        for M in [M for M in found if M not in done][: 3 * MAX_MATRICES[effort] - len(done)]:
            value = list(_value(prover, M))
            is_sum = M.op == "add"
            for other in [] if value else done:
                if other in stated and (is_sum or not layer):
                    laws += [*_of_pair(prover, M, other), *_of_pair(prover, other, M)]
                elif prover.are_equal(M, other):
                    laws += _same(prover, M, other)
            is_wanted = not is_sum or (layer <= effort and len(done) < MAX_MATRICES[effort])
            laws += value or (_by_form(prover, M) if is_wanted else [])
            done.append(M)
    return laws, done


def _sign(prover: Reasoner, M: Node) -> Laws:
    if prover.quickly(build.symmetric(M)):
        for op, name in (("pd", "det_pos"), ("psd", "det_nonneg")):
            if sign := prover.quickly(Node(op, (M,))):
                yield cite(prover, name, sign, P=M)
                return
    elif sign := prover.quickly(build.pd(build.add(M, transpose(M)))):
        yield cite(prover, "det_pos_of_pd_add_transpose", sign, A=M)
    for one, rest in factoring.splits(M):
        for P, Q in factoring.cuts(rest) if one.op == "eye" else ():
            yield from tried(prover, "one_le_det_one_add_mul", P=P, Q=Q) if _is_square(P) else ()
    if is_known_invertible(prover, M):
        yield from tried(prover, "det_sq_pos", A=M)
    if any(f.args[0].shape == M.shape for f in prover.facts if f.op in ("hurwitz", "schur_stable")):
        yield from tried(prover, "det_neg_pos_of_hurwitz", F=matching.negated(M))
        yield from tried(prover, "det_one_sub_pos", F=prover.tidy(sub(eye(M.rows), M)))
        yield from tried(prover, "det_sq_lt_one", F=M)


def _order(prover: Reasoner, signed: list[Node]) -> Laws:
    """Monotonicity and superadditivity, among semidefinite matrices."""
    ones = [eye(size) for size in dict.fromkeys(M.rows for M in signed)]
    yield from (cite(prover, "det_one", n=one.rows) for one in ones)
    for P, Q in permutations([*signed, *ones], 2):
        if P.shape == Q.shape and (gap := prover.by_squares(build.psd(sub(Q, P)), 0)):
            rest = sub(Q, P)
            yield from tried(prover, "det_superadditive", P=P, Q=rest)
            yield from _sign(prover, rest)
            if P.op == "eye":
                yield cite(prover, "one_add_trace_le_det", gap, Q=rest)
            for other in signed:
                yield from _same(prover, rest, other) if prover.are_equal(rest, other) else ()


def _submodular(prover: Reasoner, op: str, stated: list[Node]) -> Laws:
    """Compare what adding W does to P with what it does to a larger Q."""
    ones = [eye(M.rows) for M in stated[:1] if eye(M.rows) not in stated]
    for P, Q, more, most in permutations([*stated, *ones], 4) if 2 < len(stated) < 6 else ():
        is_alike = len({M.shape for M in (P, Q, more, most)}) == 1
        if is_alike and prover.are_equal(sub(more, P), sub(most, Q)):
            yield from tried(prover, f"{op}_submodular", P=P, Q=Q, W=sub(more, P))


def _bounds(prover: Reasoner, M: Node, goal: Node) -> Laws:
    """det M against the traces, eigenvalues and norms of M that the goal mentions."""
    terms = subterms(goal)
    if build.tr(M) in terms:
        yield from tried(prover, "det_le_mean_pow", P=M)
    for op, name in (("norm", "det_sq_le_norm_pow"), ("sigma_min", "sigma_min_pow_le_det_sq")):
        if Node(op, (M,)) in terms:
            yield cite(prover, name, A=M)
    for base in (x.args[0] for x in terms if x.op == "power" and x.shape == SCALAR):
        for name in ("det_le_pow", "pow_le_det"):
            yield from tried(prover, name, P=M, t=base)
    even = factoring.symmetric_part(M)
    if not prover.are_equal(M, even):
        even = prover.tidy(even)
        for law in tried(prover, "det_le_det_add_skew", P=even, E=sub(M, even)):
            yield from (law, *_value(prover, even))
            yield from _same(prover, M, build.add(even, sub(M, even)))


@hooks.before("psd", "pd")
def logarithmic_bounds(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    stated = arguments("logdet", goal)
    if stated and prover.is_main(goal) and prover.first_time("submodular", *stated):
        prover.add_all(_submodular(prover, "logdet", stated))
        for M, t in permutations(stated, 2):
            if M.shape != SCALAR and build.tr(M) in subterms(t):
                prover.add(cite(prover, "logdet_le_log_mean", P=M))
            elif M.shape != SCALAR == t.shape:
                for name in ("logdet_le_mul_log", "mul_log_le_logdet"):
                    learn(prover, name, P=M, t=t, effort=0)
    return None


def _as_one_logarithm(prover: Reasoner, matrices: list[Node]) -> tuple[Node, list[Theorem]]:
    """The product of the determinants, and equations that make its logarithm the sum of theirs."""
    whole, laws = build.number(1), [cite(prover, "log_one")]
    sign = logic.positive_number(whole)
    for M in matrices:
        factor, positive = M, prover.require(build.pd(M))
        if M.shape != SCALAR:
            laws.append(cite(prover, "logdet_eq_log_det", positive, P=M))
            factor, positive = det(M), cite(prover, "det_pos", positive, P=M)
        laws.append(cite(prover, "log_mul", sign, positive, a=whole, b=factor))
        whole = build.scale(whole, factor)
        sign = prover.add(logic.apply(logic.law("pd_scale"), sign, positive))
    return whole, laws


@hooks.before("equal", "psd")
def without_logarithms(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """A claim about a sum of logarithms is one about a product of determinants."""
    gap = subject(goal)
    if gap.shape != SCALAR or not prover.is_main(goal) or not arguments("logdet", gap):
        return None
    sides: tuple[list[Node], list[Node]] = [], []
    for (atoms, _), c in prover.alphabet.poly(gap).items():
        terms = prover.alphabet.factors(atoms)
        if [term.op for term in terms] != ["logdet"] or c.q != 1 or abs(c) > MAX_MULTIPLE:
            return None
        sides[c < 0].extend(terms[0].args * abs(int(c)))
    if all(M.shape == SCALAR for side in sides for M in side) and not arguments("det", gap):
        return None
    prover = prover.afresh()
    (above, first), (below, second) = (_as_one_logarithm(prover, side) for side in sides)
    claim = build.equal(above, below) if goal.op == "equal" else build.at_most(below, above)
    if not (products := prover.prove(claim, min(effort, 1))):
        return None
    laws = prover.plain(*first, *second)
    if goal.op == "psd":
        prover.add(products)
        return laws.convert(cite(prover, "logdet_mono", P=below, Q=above), goal)
    same = laws.require(build.defined(build.logdet(above)))
    return laws.convert(logic.rewrite_in_side(products, same, 1, 0), goal)


@hooks.before("equal", "psd", "pd", "invertible", "false")
def by_determinants(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    if not prover.in_play("det") or prover.nesting:
        return None
    level, assumed = min(effort, 2), arguments("det", *prover.premises)
    stated = [*arguments("det", goal), *assumed, *goal.args * (goal.op == "invertible")]
    if not (asked := arguments("det", goal)) and not assumed:
        return None
    logarithms = [M for M in arguments("logdet", goal, *prover.premises) if M.shape != SCALAR]
    stated = list(dict.fromkeys([*stated, *logarithms]))
    if not prover.first_time("determinants", *stated, goal.op, len(prover.premises), level):
        return None
    with prover.nested():
        for M in assumed:
            if square := prover.by_scalars(build.pd(mul(det(M), det(M))), 0):
                prover.add(cite(prover, "invertible_of_det_sq_pos", square, A=M))
            elif denial := prover.facts.get(build.negation(build.equal(det(M), build.number(0)))):
                prover.add(cite(prover, "invertible_of_det", denial, A=M))
        laws, matrices = _equations(prover, stated, level)
        laws += [cite(prover, "logdet_eq_log_det", P=M) for M in logarithms]
        if goal.op != "equal" or effort:
            few = matrices[: 6 * (level + 1)]
            signs = {M: list(_sign(prover, M)) for M in few if M.op != "eye"}
            laws += [law for found in signs.values() for law in found]
            signed = [M for M in signs if signs[M] and prover.by_squares(build.psd(M), 0)]
            laws += _order(prover, signed[: 4 + 2 * level]) if goal.op in ("psd", "pd") else ()
        if goal.op in ("psd", "pd"):
            laws += _submodular(prover, "det", asked)
            laws += [law for M in asked for law in _bounds(prover, M, goal)]
            for M in (M for M in assumed if build.tr(M) in subterms(goal)):
                for name in ("logdet_le_trace", "logdet_eq_log_det", "log_one"):
                    laws += tried(prover, name, P=M)
        prover.add_all(laws)
        if goal.op == "invertible":
            (M,) = goal.args
            square = prover.by_scalars(build.pd(mul(det(M), det(M))), effort)
            return square and cite(prover, "invertible_of_det_sq_pos", square, A=M)
    return prover.facts.get(goal)
