"""What stability implies: the necessary half of Routh's criterion, and normal matrices."""

from functools import reduce
from itertools import combinations_with_replacement, product
from operator import add

from theory import lemmas
from theory.language.formulas import (
    all_of,
    equal,
    exists,
    hurwitz,
    nonneg,
    pd,
    positive,
    schur_stable,
)
from theory.language.operators import dlyap, inv, lyap, tr
from theory.language.terms import Term, block, scalar
from theory.lemmas._library import E, F, I, lemma, proved, t
from theory.lemmas.domains import CONTINUOUS_TIME, DISCRETE_TIME, TimeDomain
from theory.lemmas.steps import matrix_of
from theory.proving.axioms import law
from theory.proving.proof import Fact, Proof, Using

Grid = list[list[Term]]


def _minor(M: Grid, i: int, j: int) -> Term:
    """The cofactor of an entry."""
    rest = [[x for c, x in enumerate(row) if c != j] for r, row in enumerate(M) if r != i]
    return (-1) ** (i + j) * _det(rest)


def _det(M: Grid) -> Term:
    return reduce(add, (x * _minor(M, 0, j) for j, x in enumerate(M[0]))) if M[1:] else M[0][0]


def _times(M: Grid, N: Grid) -> Grid:
    size = range(len(M))
    return [[reduce(add, (M[i][k] * N[k][j] for k in size)) for j in size] for i in size]


@proved(
    "trace_neg_of_hurwitz",
    "a Hurwitz matrix has a negative trace",
    positive(-tr(F)),
    hurwitz(F),
    roles="backward",
)
def _(proof: Proof) -> Using:
    P = lyap(F, I)
    return [proof.have(equal(2 * tr(F), -tr(inv(P)))), proof.have(positive(tr(inv(P))))]


lemma(
    "hurwitz_neg_one_add",
    "a Schur stable matrix, reflected and shifted",
    hurwitz(-(F + I)),
    schur_stable(F),
)


@proved(
    "hurwitz_cayley",
    "the Cayley transform of a Schur stable matrix, without fractions",
    hurwitz(E * (F - I)),
    schur_stable(F),
    positive(t),
    equal(E * (F + I), t * I),
)
def _(proof: Proof) -> Fact:
    P, loop = dlyap(F, I), E * (F - I)
    gram = proof.cite(law("pd_congruence").at(P=2 * I, X=E.T, Y=(F + I).T / t))
    whole = proof.cite(law("pd_scale").at(P=matrix_of(gram), t=1 / t), [gram, positive(t)])
    scaled = proof.have(equal(t * (loop * P + P * loop.T), -2 * E * E.T))
    falls = proof.have(pd(-(loop * P + P * loop.T)), [whole, scaled, positive(t)])
    return proof.cite(lemmas.hurwitz_of_lyapunov.at(F=loop, P=P), [falls, schur_stable(F)])


def _of_order(order: int) -> None:
    size = range(order)
    grid = [[scalar(f"m{i + 1}{j + 1}") for j in size] for i in size]
    M, name = block(grid), f"minors_pos_{order}"
    minors = [_det([row[: k + 1] for row in grid[: k + 1]]) for k in size]

    @proved(
        name,
        f"the leading minors of a positive form of order {order}",
        all_of(*map(positive, minors)),
        pd(M + M.T),
    )
    def _(proof: Proof) -> Using:
        signs: list[Fact] = []
        for k in size:
            corner = [row[: k + 1] for row in grid[: k + 1]]
            column = [_minor(corner, k, j) if 0 < k >= j else int(j == k) for j in size]
            v = block([[entry] for entry in column])
            squares = [proof.have(nonneg(entry * entry), []) for entry in column[:k]]
            length = proof.have(positive(v.T * v), [*signs[-1:], *squares])
            value = proof.cite(lemmas.form_pos.at(P=M + M.T, x=v), [length, pd(M + M.T)])
            signs.append(proof.have(positive(minors[k]), [value, *signs[-1:]]))
        return signs

    def determinant_sign(proof: Proof, X: Grid, using: list[Fact]) -> Fact:
        named = {f"m{i + 1}{j + 1}": X[i][j] for i, j in product(size, size)}
        return proof.cite(getattr(lemmas, name).at(**named), using).parts[-1]

    first, last = -tr(M), (-1) ** order * _det(grid)
    middle = reduce(add, (_minor(grid, i, i) for i in size))
    signs = [positive(first), positive(last), *[positive(first * middle - last)] * (order == 3)]

    @proved(
        f"routh_necessary_{order}",
        f"Routh's conditions hold for a Hurwitz matrix of order {order}",
        all_of(*signs),
        hurwitz(M),
    )
    def _(proof: Proof) -> Using:
        places = list(combinations_with_replacement(size, 2))
        letters = [scalar(f"p{i + 1}{j + 1}") for i, j in places]
        entries = [[letters[places.index((min(i, j), max(i, j)))] for j in size] for i in size]
        P, unit = block(entries), [block([[int(i == j)] for i in size]) for j in size]
        one, solution = block([unit]), lyap(M, block([unit]))
        solved = exists(letters, pd(P) & equal(-(M * P + P * M.T), one))
        some = proof.exhibit(solved, *(unit[i].T * solution * unit[j] for i, j in places))
        definite, equation = proof.obtain(some, *letters).parts
        volume = determinant_sign(proof, entries, [definite])
        flow = _times([[-x for x in row] for row in grid], entries)
        product_sign = determinant_sign(proof, flow, [equation])
        found = [
            proof.cite(lemmas.trace_neg_of_hurwitz.at(F=M)),
            proof.have(signs[1], [volume, product_sign]),
        ]
        if order == 3:
            # M acts on skew matrices as tr(M) I − Mᵀ does on vectors, and P as its adjugate.
            adjugate = [[_minor(entries, i, j) for j in size] for i in size]
            compound = [[grid[j][i] + first * int(i == j) for j in size] for i in size]
            skew = [
                block([[(j - i) * (k - i) * (k - j) // 2 for j in size] for i in size])
                for k in size
            ]
            X = _times(compound, adjugate)

            def mixed(W: Term) -> Term:
                pairs = product(size, size)
                return reduce(
                    add, ((unit[k].T * W * unit[r]) * (skew[k] * P * skew[r].T) for k, r in pairs)
                )

            room = proof.have(pd(mixed(one)), [definite])
            same = proof.have(equal(mixed(one), mixed(-(M * P + P * M.T))), [equation])
            form = proof.have(pd(block(X) + block(X).T), [proof.rewrite(room, same)])
            found.append(proof.have(signs[2], [volume, determinant_sign(proof, X, [form])]))
        return found


_of_order(2)
_of_order(3)
normal = equal(F * F.T, F.T * F)


def _of_normal(name: str, about: str, time: TimeDomain, loss: Term) -> None:
    @proved(name, about, pd(loss), time.stable(F), normal, roles="forward")
    def _(proof: Proof) -> Using:
        P = time.lyapunov(F, I)
        commutes = proof.have(equal(F * P, P * F))
        return [proof.have(equal(loss, inv(P)), [commutes]), proof.have(pd(inv(P)))]


_of_normal(
    "dissipative_of_normal", "a normal Hurwitz matrix dissipates", CONTINUOUS_TIME, -(F + F.T)
)
_of_normal(
    "contraction_of_normal", "a normal Schur stable matrix contracts", DISCRETE_TIME, I - F * F.T
)
