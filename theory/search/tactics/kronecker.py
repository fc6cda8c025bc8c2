"""Claims with Kronecker products: in normal form, with the signs that the factors give."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from theory.anatomy import stripped
from theory.kernel import build
from theory.kernel.build import eye, kron, mul, transpose
from theory.kernel.substitution import fresh
from theory.kernel.syntax import ONE, SCALAR, Node, Size
from theory.kernel.theorem import Theorem
from theory.search import basics, hooks, logic, matching
from theory.search.algebra import factoring
from theory.search.citing import cite, tried
from theory.search.logic import all_of, flipped, gap_of, is_strict, matrix_of
from theory.search.reasoner import Reasoner, applications, opaque_terms
from theory.search.tactics.kronecker_form import Rewriter, occurs_in

OF_ONE_MATRIX = "psd", "pd", "invertible", "hurwitz", "schur_stable"
MAX_SIGNS = 8  # for each factor


def _products(*nodes: Node) -> list[Node]:
    return [x for x in applications("kron", *nodes) if all(M.rows == M.cols for M in x.args)]


def _normalised(prover: Reasoner, fact: Theorem) -> Theorem:
    rewriter = Rewriter(prover)
    for k, term in enumerate(fact.conclusion.args):
        if equation := rewriter.normal(term):
            fact = logic.rewrite_operand(equation, fact, k)
    return fact


def _unstacked(prover: Reasoner, equation: Theorem) -> Theorem | None:
    """M = 0, from an equation between sums of vecs."""
    alphabet, gap = prover.alphabet, gap_of(equation)
    parts = []
    for (atoms, word), c in alphabet.poly(gap).items():
        if len(word) != 1 or (node := alphabet.letters[word].node).op != "vec":
            return None
        parts.append(alphabet.scaled(c, atoms, node.args[0]))
    if len({part.shape for part in parts}) != 1 or gap.cols != ONE:
        return None
    stacked = build.vec(M := build.add(*parts))
    expanded = filter(None, [Rewriter(prover).normal(stacked)])
    claim = build.equal(stacked, build.zeros(gap.rows, ONE))
    zero = prover.plain(equation, *expanded).equation(claim)
    return zero and cite(prover, "eq_zero_of_vec", zero, X=M)


@hooks.on_fact("equal", *OF_ONE_MATRIX)
def in_normal_form(prover: Reasoner, fact: Node, effort: int) -> Theorem | None:
    if effort or not occurs_in(fact) or prover.generation > 1:
        return None
    theorem = prover.add(_normalised(prover, prover.facts[fact]))
    return _unstacked(prover, theorem) if fact.op == "equal" else None


def _vanishing(prover: Reasoner, term: Node, effort: int) -> Theorem | None:
    """term = 0, by the normal form and the known equations in turn."""
    zero, steps = build.zeros(term.rows, term.cols), list[Theorem]()
    current = term
    for _ in range(3):
        if equation := Rewriter(prover).normal(current):
            steps.append(equation)
            current = equation.conclusion.args[1]
        prover.vouch(current)
        if last := prover.equation(build.equal(current, zero), effort):
            gaps = build.add(*(gap_of(step) for step in (*steps, last)))
            return prover.alphabet.conclude(build.equal(term, zero), gaps, [*steps, last])
        simpler = prover.tidy(current)
        if not (equation := prover.equation(build.equal(current, simpler), None)):
            break
        steps.append(equation)
        current = simpler
    return None


def _solutions(prover: Reasoner, goal: Node) -> Iterator[Theorem]:
    """K⁻¹ (K vec M) = vec M, with K vec M worked out, for the inverses and matrices in the goal."""
    terms = opaque_terms(goal)
    matrices = [stripped(x, "vec") for x in terms if x.op in ("vec", "lyap", "dlyap")]
    for inverse, M in product((x for x in terms if x.op == "inv" and occurs_in(x)), matrices):
        (K,), column = inverse.args, build.vec(M)
        is_new = K.cols == column.rows and prover.first_time("solution", inverse, M)
        if is_new and (image := Rewriter(prover).normal(mul(K, column))):
            laws = logic.apply(logic.law("inverse"), prover.require(build.invertible(K), 0))
            unit = logic.conjuncts(laws)[1]
            one, other = (gap_of(x) for x in (unit, image))
            solved = build.equal(mul(inverse, image.conclusion.args[1]), column)
            combination = build.sub(mul(one, column), mul(inverse, other))
            yield prover.alphabet.conclude(solved, combination, [unit, image])


@hooks.before("equal")
def equation(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    if not occurs_in(goal):
        return None
    gap = build.sub(*goal.args)
    for side in goal.args:  # factors that are equal by the harder consequences of the equations
        for term in (x for x in opaque_terms(side) if effort and x.op in ("kron", "vec")):
            for factor in term.args:
                prover.prepare(factor, effort)
    prover.add_all(_solutions(prover, goal))
    if zero := _vanishing(prover, gap, effort):
        return prover.alphabet.conclude(goal, gap_of(zero), [zero])
    return _by_restating(prover, goal, effort)


def _by_restating(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """The goal, from the same with its terms in normal form."""
    equations = [Rewriter(prover).normal(term) for term in goal.args]
    if not any(equations):
        return None
    pairs = zip(equations, goal.args, strict=True)
    theorem = prover.prove(
        Node(goal.op, [x.conclusion.args[1] if x else M for x, M in pairs]), effort
    )
    for k, forward in enumerate(equations):
        if theorem and forward:
            theorem = logic.rewrite_operand(flipped(forward), theorem, k)
    return theorem


def _signs(prover: Reasoner, size: Size, factors: list[Node]) -> list[Theorem]:
    """Semidefinite matrices of this size: I, those known, and those among the factors."""
    known = [f for f in prover.known("pd", "psd") if matrix_of(f).rows == size]
    known = [fact for fact in known if not occurs_in(fact.conclusion)]
    for M in dict.fromkeys(factors):
        for side in (M, build.neg(M)) if M.op != "eye" and not occurs_in(M) else ():
            if not any(prover.are_equal(side, *fact.conclusion.args) for fact in known):
                known += filter(None, [prover.sign_of(side)])
    return [logic.identity_is_definite(size), *known[-MAX_SIGNS:]]


def _learn_signs(prover: Reasoner, term: Node) -> None:
    products = [x for x in _products(term) if x.shape == term.shape or term.shape == SCALAR]
    prover.learn_signs(0)
    for sizes in dict.fromkeys((x.args[0].rows, x.args[1].rows) for x in products):
        factors = ([x.args[k] for x in products if x.args[k].rows == sizes[k]] for k in (0, 1))
        for pair in product(*map(_signs, [prover] * 2, sizes, factors)):
            P, R = map(matrix_of, pair)
            is_new = prover.first_time("kron", *(sign.conclusion for sign in pair))
            if is_new and not P.op == R.op == "eye":
                op = "pd" if all(map(is_strict, pair)) else "psd"
                prover.add(_normalised(prover, cite(prover, f"{op}_kron", *pair, P=P, R=R)))


def _as_product(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    (term,) = goal.args
    if term.op != "kron" or term not in _products(term):
        return None
    P, R = term.args
    signs = all_of(prover.prove(Node(goal.op, (M,)), effort) for M in (P, R))
    return cite(prover, f"{goal.op}_kron", *signs, P=P, R=R) if signs else None


@hooks.before("psd", "pd")
def inequality(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    if not occurs_in(goal):
        return None
    if theorem := _as_product(prover, goal, effort):
        return theorem
    if goal.args[0].shape != SCALAR:
        _learn_signs(prover, *goal.args)
    for size in (x for x in opaque_terms(goal) if x.op in ("norm", "fro")):
        parts = [x for x in opaque_terms(size) if x.op == "kron" and x is not size.args[0]]
        prover.add_all(Rewriter(prover).normal(Node(size.op, (x,))) for x in parts)
    return _by_restating(prover, goal, effort)


@hooks.before("invertible")
def by_stability(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """The operators of Sylvester's and Stein's equations are invertible where they are stable."""
    (M,) = goal.args
    if not occurs_in(M) or M.op == "kron" or prover.nesting:
        return None
    rest = prover.tidy(build.sub(eye(M.rows), M))
    for op, name, F in (
        ("hurwitz", "invertible_of_hurwitz", M),
        ("schur_stable", "invertible_one_sub_of_schur_stable", rest),
    ):
        if prover.known(op) and (stable := prover.prove(Node(op, (F,)), effort)):
            return prover.convert(cite(prover, name, stable, F=F), goal)
    return None


@hooks.before("symmetric")
def symmetry(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    if not occurs_in(goal):
        return None
    return logic.symmetry(goal.args[0], lambda claim: equation(prover, claim, effort))


def _certificates(prover: Reasoner, op: str, size: Size) -> list[Node]:
    known = [f.args[0] for f in prover.facts if f.op == "pd" and not f.args[0].args]
    loops = [f.args for f in prover.premises if f.op == op]
    solutions = [Node(basics.SOLUTION[op], (*F, eye(size))) for F in loops if F[0].rows == size]
    return [*solutions, *(P for P in known if P.rows == size), eye(size)]


def _loops(prover: Reasoner, M: Node) -> dict[str, Node]:
    """The loops √tᵢ Fᵢ by name, if M is written as Σ tᵢ Fᵢ ⊗ Fᵢ with two or three terms."""
    loops = []
    weight, whole = factoring.scaling(M) or (build.number(1), M)
    for part in matching.summands(whole):
        t, square = factoring.scaling(part) or (build.number(1), part)
        if square.op != "kron" or not prover.are_equal(*square.args):
            return {}
        t = prover.tidy(build.scale(weight, t))
        is_plain = prover.are_equal(t, build.number(1))
        loops.append(square.args[0] if is_plain else build.scale(build.sqrtm(t), square.args[0]))
    is_covered = len(loops) in (2, 3) and all(F.rows == F.cols == loops[0].rows for F in loops)
    return dict(zip(basics.loop_names(len(loops)), loops, strict=True)) if is_covered else {}


@hooks.before("schur_stable")
def by_mean_square(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    M, *others = goal.args
    if others or not occurs_in(M) or not (loops := _loops(prover, M)):
        return None
    stable = prover.require(Node("schur_stable", loops.values()), effort)
    theorem = cite(prover, f"schur_stable_kron_sum_{len(loops)}", stable, **loops)
    same = prover.require(build.equal(*theorem.conclusion.args, M), effort)
    return logic.rewrite(same, theorem, build.schur_stable)


@hooks.on_fact("schur_stable")
def mean_square(prover: Reasoner, fact: Node, effort: int) -> Theorem | None:
    M, *others = fact.args
    is_stated = not others and fact in prover.premises and occurs_in(M)
    if not is_stated or not (loops := _loops(prover, M)):
        return None
    same = prover.require(build.equal(M, build.add(*(kron(F, F) for F in loops.values()))), effort)
    stable = logic.rewrite(same, prover.facts[fact], build.schur_stable)
    return cite(prover, f"schur_stable_of_kron_sum_{len(loops)}", stable, **loops)


@hooks.before("schur_stable")
def by_radii(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """X ⊗ U is stable if the spectral radii multiply to less than 1."""
    M, *others = goal.args
    if others or not effort or M not in _products(M):
        return None
    prover.add(cite(prover, "spectral_radius_kron", A=M.args[0], D=M.args[1]))
    for A, name in product(M.args, ("nonneg", "le_norm", "lt_one")):
        prover.add_all(tried(prover, f"spectral_radius_{name}", A=A))
    return cite(prover, "schur_stable_of_spectral_radius", A=M)


@hooks.before("hurwitz", "schur_stable")
def stability(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """By a Lyapunov matrix that is itself a Kronecker product."""
    F, *others = goal.args
    products = [x for x in _products(F) if x.shape == F.shape]
    if others or not products or not effort or prover.nesting:
        return None
    for P, R in product(*(_certificates(prover, goal.op, M.rows) for M in products[0].args)):
        prover.vouch(P, R)
        for name, loop in (("lyapunov", F), ("lyapunov_dual", transpose(F))):
            decrease = build.pd(basics.decrease(goal.op, (loop,), kron(P, R)))
            with prover.nested():
                if not prover.doubts(decrease) and prover.prove(decrease, effort - 1):
                    for theorem in tried(prover, f"{goal.op}_of_{name}", F=F, P=kron(P, R)):
                        return theorem
    return None


def _at_unit_vector(prover: Reasoner, fact: Theorem, x: Node, outer: Node) -> Reasoner:
    """A prover in which one factor of the fact's Kronecker products has shrunk to numbers."""
    plain = [f for f in prover.premises.values() if not occurs_in(f.conclusion)]
    unit = logic.assume(build.equal(build.gram(x), build.number(1)))
    inner = prover.restarted([unit, *plain], ())
    compressed = _normalised(
        inner.branch(), inner.branch().congruent(fact, outer, transpose(outer))
    )
    (M,) = compressed.conclusion.args
    inner.vouch(M)
    inner.prepare(M, 0)
    inner.take(inner.convert(compressed, Node(fact.conclusion.op, (inner.tidy(M),))))
    signs = [f for f in plain if f.conclusion.op in ("psd", "pd")]
    weights = [inner.congruent(f, x, transpose(x)) for f in signs if matrix_of(f).rows == x.rows]
    for weight in weights:
        inner.take(weight)
    for value in map(matrix_of, weights):
        if strict := inner.prove(build.pd(value), 1):
            inner.take(strict)
            inner.vouch(build.inv(value))
    return inner


@hooks.after(*OF_ONE_MATRIX)
def by_compression(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """Test an inequality between Kronecker products at a unit vector in one factor."""
    if occurs_in(goal):
        return _by_restating(prover, goal, effort) if goal.op not in ("psd", "pd") else None
    signed = [f for f in prover.premises if f.op in ("psd", "pd") and _products(f)]
    for fact, side in product(signed if prover.is_main(goal) else (), (0, 1)):
        whole = _products(fact)[-1]
        shrunk, kept = whole.args[side].rows, whole.args[1 - side].rows
        if kept == goal.args[0].rows and whole.shape == fact.args[0].shape:
            x = fresh(build.matrix("x", shrunk, ONE), goal, *prover.facts)
            outer = kron(eye(kept), x) if side else kron(x, eye(kept))
            inner = _at_unit_vector(prover, prover.premises[fact], x, outer)
            if theorem := inner.prove(goal, effort + 1):
                unit = cite(prover, "exists_unit_vector", n=shrunk)
                return logic.choose(theorem, (unit, x))
    return None
