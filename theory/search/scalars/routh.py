"""The criteria of Routh and Jury, for a matrix whose blocks are scalars or multiples of I."""

from __future__ import annotations

from functools import cache, reduce

from flint import fmpq, fmpz_poly

from theory.anatomy import implication
from theory.kernel import build
from theory.kernel.build import add, equal, inv, mul, number, pd, scale, sub, transpose, zeros
from theory.kernel.definitions import A, F, I, W, n, t
from theory.kernel.syntax import Node
from theory.kernel.theorem import Theorem
from theory.search import basics, logic
from theory.search.algebra.alphabet import atoms_of, monomials
from theory.search.context import Context
from theory.search.logic import all_of, apply, assume, discharge, law, stability_axiom
from theory.search.reasoner import Reasoner
from theory.search.scalars.evidence import Evidence
from theory.search.scalars.polynomials import Polynomial
from theory.search.tactics import squares

MAX_ORDER = 5
Row = list[Polynomial]  # the coefficients of a polynomial in s, from the constant upwards


def _letters(order: int) -> list[Node]:
    return [build.scalar(f"b{k}") for k in range(order + 1)]


def _over(context: Context, *terms: Node) -> Evidence:
    return Evidence(context, set(atoms_of(monomials(*map(context.alphabet.form, terms)))))


def _routh_array(b: list[Polynomial]) -> tuple[list[Row], list[Polynomial], Row]:
    """For b₀ sⁿ + … + bₙ: the rows without fractions, their leading entries, and a polynomial G.

    Where the first two rows add up to zero, G times the second is the last, a constant.
    """
    order, zero = len(b) - 1, 0 * b[0]
    rows = [[b[k] if k % 2 == parity else zero for k in range(order, -1, -1)] for parity in (0, 1)]
    cofactors, leads = [[zero + sign, *[zero] * order] for sign in (-1, 1)], b[:2]
    for k in range(1, order):
        divisor = (k > 2 and leads[k - 2]) or 1
        for table in (rows, cofactors):
            pairs = zip(table[k - 1], [zero, *table[k]], strict=False)
            table.append([(leads[k] * x - leads[k - 1] * y) / divisor for x, y in pairs])
        leads.append(rows[-1][order - k - 1])
    return rows, leads, cofactors[-1]


def _power(M: Node, k: int) -> Node:
    return Node("pow", (M,), (k,)) if k > 1 else M if k else build.eye(M.rows)


def _evaluated(coefficients: list[Node], M: Node) -> Node:
    """At M, from the highest power down."""
    return add(*(scale(c, _power(M, k)) for k, c in enumerate(reversed(coefficients))))


@cache
def _gram_definite() -> Theorem:
    """F Fᵀ ≻ 0 if F W = t I for some t > 0."""
    given = pd(t), equal(mul(F, W), scale(t, I))
    context, one = basics.with_inverses(assume(given[0])), logic.identity_is_definite(n)
    context.add(assume(given[1]))
    return discharge(context.congruent(one, transpose(F), scale(inv(t), transpose(W))), *given)


@cache
def routh(order: int) -> Theorem:
    """A is Hurwitz if it is a root of a polynomial with positive Hurwitz determinants.

    A weighted sum of the squares of the rows of Routh's array, at A, is a Lyapunov matrix.
    """
    letters, context = _letters(order), Context()
    evidence = _over(context, *letters)
    b = [evidence.polynomial(context.alphabet.poly(x)) for x in letters]
    rows, leads, cofactor = _routh_array(b)
    given = [pd(evidence.term(p)) for p in (*leads[:-1], b[-1])]
    *signs, constant = map(assume, given)
    last = squares.scaled(constant, signs[-1]) if order > 1 else constant
    signs.append(evidence.restated(last, evidence.term(leads[-1])))
    given.append(equal(_evaluated(letters, A), zeros(n, n)))
    root = Context([assume(given[-1])])

    def at(row: Row) -> Node:
        return _evaluated([evidence.term(c) for c in reversed(row)], A)

    def weighted(theorem: Theorem, *omitted: int) -> Theorem:
        kept = (sign for k, sign in enumerate(signs) if k not in omitted)
        return reduce(squares.scaled, kept, theorem)

    one = logic.identity_is_definite(n)
    grams = [context.congruent(one, transpose(at(row))) for row in rows[:-1]]
    grams.append(context.use(_gram_definite(), signs[-1], None, F=at(rows[-1]), W=I))
    parts = [weighted(grams[k], k, *{0, max(k - 2, 0)}) for k in range(order, 1, -1)]
    certificate = squares.total([*parts, weighted(grams[1], 1)])
    gram = root.use(_gram_definite(), signs[-1], None, F=at(rows[1]), W=at(cofactor))
    decrease = squares.scaled(weighted(gram, 0), logic.positive_number(number(2)))
    stable = root.use(stability_axiom("hurwitz", 1, "certificate"), certificate, decrease, F=A)
    return discharge(stable, *given)


@cache
def _cayley(kind: type) -> Theorem:
    transformed = sub(I, scale(number(2), inv(add(I, A))))
    stable = build.hurwitz(transformed)
    prover = kind([assume(stable)], hints=[build.lyap(transformed, I)])
    return discharge(prover.solve(build.schur_stable(A)), stable)


def _cayley_root(order: int) -> Node:
    powers = [mul(_power(sub(A, I), order - k), _power(add(I, A), k)) for k in range(order + 1)]
    return equal(add(*map(scale, _letters(order), powers)), zeros(n, n))


@cache
def jury(kind: type, order: int) -> Theorem:
    """A is Schur stable if Σ bₖ (A − I)ⁿ⁻ᵏ (A + I)ᵏ = 0, where the bₖ pass Routh's test."""
    letters, V, root = _letters(order), add(I, A), assume(_cayley_root(order))
    whole = root.conclusion.args[0]
    *signs, _ = implication(routh(order).conclusion)[0]
    # With A − I = V − 2 I, the polynomial is V times something, plus (−2)ⁿ b₀ I.
    shift, z = fmpz_poly([-2, 1]), fmpz_poly([0, 1])
    rests = [(shift ** (order - k) * z**k).coeffs()[:0:-1] for k in range(order + 1)]
    rest = add(*map(scale, letters, (_evaluated([*map(number, r)], V) for r in rests)))
    factor = number(-(fmpq(-1, 2) ** order))
    undo = scale(inv(letters[0]), scale(factor, rest))
    context = basics.with_inverses(assume(signs[0]))
    scaled_root = scale(inv(letters[0]), scale(factor, sub(whole, zeros(n, n))))
    units = equal(mul(V, undo), I), equal(mul(undo, V), I)
    sides = [_by_multiple(context, unit, root, scaled_root) for unit in units]
    context = Context([apply(law("inverse"), apply(law("invertible_intro"), *sides))])
    transformed = sub(I, scale(number(2), inv(V)))
    multiple = mul(_power(inv(V), order), sub(whole, zeros(n, n)))
    is_root = equal(_evaluated(letters, transformed), zeros(n, n))
    vanishes = _by_multiple(context, is_root, root, multiple)
    stable = context.use(routh(order), *map(assume, signs), vanishes, A=transformed)
    return discharge(logic.modus_ponens(_cayley(kind), stable), *signs, root.conclusion)


def criterion_stated_by(formula: Node) -> str | None:
    """Whose criterion the formula is, if it is one."""
    premises = implication(formula)[0]
    order = len(premises) - 2
    if not 0 < order <= MAX_ORDER or premises[0] is not pd(_letters(0)[0]):
        return None
    signs = implication(routh(order).conclusion)[0][:-1]
    if formula is build.implies(*signs, _cayley_root(order), build.schur_stable(A)):
        return "Jury"
    return "Routh" if formula is routh(order).conclusion else None


def _by_multiple(context: Context, goal: Node, equation: Theorem, multiple: Node) -> Theorem:
    """An equation whose sides differ, in the context, by a multiple of another's."""
    identity = context.require(equal(sub(*goal.args), multiple))
    combination = add(sub(*identity.conclusion.args), multiple)
    return context.alphabet.conclude(goal, combination, [identity, equation])


def characteristic(M: list[Row]) -> tuple[Row, list[Row]]:
    """The coefficients of det(s I − M), highest first, and adj(−M), by Faddeev and Le Verrier."""
    size, found = range(len(M)), [M[0][0] * 0 + 1]
    N = adjugate = [[found[0] * 0 for _ in size] for _ in size]
    for k in size:
        adjugate = [[N[i][j] + found[-1] * int(i == j) for j in size] for i in size]
        N = [[sum(M[i][r] * adjugate[r][j] for r in size) for j in size] for i in size]
        found.append(-sum(N[i][i] for i in size) / (k + 1))
    return found, adjugate


def adjugate(context: Context, M: Node) -> Node:
    evidence = _over(context, M)
    entries = [[-evidence.polynomial(poly) for poly in row] for row in context.alphabet.form(M)]
    return build.block([[*map(evidence.term, row)] for row in characteristic(entries)[1]])


def stable_polynomial(context: Context, op: str, M: Node) -> list[Node] | None:
    """The coefficients of a polynomial that is Hurwitz exactly when the matrix is stable."""
    form, order = context.alphabet.form(M), len(M.rows)
    if order > MAX_ORDER or any(word for _, word in monomials(form)):
        return None
    evidence = _over(context, M)
    b = characteristic([[evidence.polynomial(poly) for poly in row] for row in form])[0]
    if op == "schur_stable":  # z = (1 + s) / (1 − s)
        up, down = fmpz_poly([1, 1]), fmpz_poly([1, -1])
        bases = [up ** (order - k) * down**k for k in range(order + 1)]
        pairs = list(zip(b, bases, strict=True))
        b = [sum(c * basis[j] for c, basis in pairs) for j in range(order, -1, -1)]
    return [evidence.term(c) for c in b]


def conditions(context: Context, op: str, M: Node) -> list[Node] | None:
    """The signs that make the matrix stable, if its entries are scalars and they can hold."""
    if not (b := stable_polynomial(context, op, M)):
        return None
    evidence = _over(context, *b)
    values = [evidence.polynomial(context.alphabet.poly(c)) for c in b]
    if not all(values) or not all(leads := _routh_array(values)[1]):
        return None
    return [pd(evidence.term(p)) for p in (*leads[:-1], values[-1])]


def by_criterion(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    if len(goal.args) > 1 or not (needed := conditions(prover, goal.op, *goal.args)):
        return None
    if not (signs := all_of(prover.prove(formula, effort) for formula in needed)):
        return None
    b, order = stable_polynomial(prover, goal.op, *goal.args) or [], len(needed) - 1
    schema = routh(order) if goal.op == "hurwitz" else jury(prover.kind, order)
    named = {f"b{k}": c for k, c in enumerate(b)}
    return prover.plain().use(schema, *signs, None, A=goal.args[0], **named)
