"""A normal form for Kronecker products and vec: sums of (word ⊗ word) and of vec(word).

Each rule is a library equation. Their multiples add up to one combination, for one algebra step.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial

from theory.kernel import build
from theory.kernel.build import mul, transpose
from theory.kernel.normal import Monomial, Poly
from theory.kernel.syntax import BINDERS, ONE, SCALAR, Dim, Node, ShapeError, is_natural, times
from theory.kernel.theorem import Theorem
from theory.search import logic
from theory.search.algebra import factoring
from theory.search.algebra.alphabet import assembled, entry
from theory.search.citing import cite
from theory.search.context import Stuck
from theory.search.logic import flipped, gap_of
from theory.search.reasoner import Reasoner

MAX_PASSES = 60
# What an operator makes of X ⊗ U: the lemma, and its names for the two factors.
OF_PRODUCT = {
    "inv": ("inv_kron", "AD"),
    "pinv": ("pinv_kron", "XU"),
    "power": ("kron_pow", "AD"),
    "sqrtm": ("sqrtm_kron", "PR"),
    "rank": ("rank_kron", "XU"),
    "det": ("det_kron", "AS"),
    "logdet": ("logdet_kron", "PR"),
    "norm": ("norm_kron", "XU"),
    "fro": ("fro_kron", "XU"),
    "sigma_min": ("sigma_min_kron", "XU"),
    "lambda_max": ("lambda_max_kron", "PR"),
    "lambda_min": ("lambda_min_kron", "PR"),
    "spectral_radius": ("spectral_radius_kron", "AD"),
}


@lru_cache(maxsize=4096)
def occurs_in(node: Node) -> bool:
    return node.op in ("kron", "vec") or (node.op not in BINDERS and any(map(occurs_in, node.args)))


class Rewriter:
    def __init__(self, prover: Reasoner) -> None:
        self.prover, self.alphabet = prover, prover.alphabet
        self._rules: dict[Node, Theorem | None] = {}

    def normal(self, term: Node) -> Theorem | None:
        """The equation of a term with its normal form, unless it has that form."""
        alphabet, current = self.alphabet, term
        passes: list[Node] = []
        used: list[Theorem] = []
        for _ in range(MAX_PASSES if occurs_in(term) else 0):
            count = len(used)
            entries = [
                [self._pass(poly, r, c, used) for poly, c in zip(row, term.cols, strict=True)]
                for row, r in zip(alphabet.form(current), term.rows, strict=True)
            ]
            if len(used) == count:
                break
            passes.append(assembled(entries))
            current = alphabet.expanded(build.sub(current, passes[-1]))
        if not passes:
            return None
        vouchers = self.prover.vouch(*(x for x in (term, current) if x.partial))
        return alphabet.conclude(build.equal(term, current), build.add(*passes), [*used, *vouchers])

    def _pass(self, poly: Poly, rows: Dim, cols: Dim, used: list[Theorem]) -> Node:
        """A vanishing term that has each reducible monomial of the polynomial."""
        parts = [
            self.alphabet.scaled(coefficient, *found)
            for monomial, coefficient in poly.items()
            if (found := self._in_monomial(monomial, rows, used))
        ]
        return build.add(*parts) if parts else build.zeros((rows,), (cols,))

    def _in_monomial(
        self, monomial: Monomial, rows: Dim, used: list[Theorem]
    ) -> tuple[str, Node] | None:
        atoms, word = monomial
        if found := self._in_word(word, used):
            return atoms, found
        for atom in atoms:
            if found := self._in_trace(*self.alphabet.atoms[atom], used):
                rest = self.alphabet.word_term(word, rows)
                return atoms.replace(atom, "", 1), build.scale(found, rest)
        return None

    def _in_trace(self, word: str, dim: Dim, used: list[Theorem]) -> Node | None:
        if not word and "*" in str(dim):
            first, last = str(dim).rsplit("*", 1)
            sizes = {"n": times((first,), ONE), "m": (last,)}
            used.append(cite(self.prover, "trace_one_kron_one", **sizes))
            return gap_of(used[-1])
        for cycle in (word[k:] + word[:k] for k in range(len(word))):
            if found := self._in_word(cycle, used, transposes=False):
                return build.tr(found)
        node = self._whole(word, "kron") if len(word) == 1 else None
        if node and node.args[0].rows == node.args[0].cols:
            used.append(cite(self.prover, "trace_kron", A=node.args[0], S=node.args[1]))
            return gap_of(used[-1])
        return None

    def _in_word(self, word: str, used: list[Theorem], transposes: bool = True) -> Node | None:
        alphabet = self.alphabet
        if not any(occurs_in(alphabet.letters[character].node) for character in word):
            return None
        for side in (word, alphabet.flipped(word)):
            for k in range(len(side) - 1):
                if equation := self._of_pair(side[k], side[k + 1]):
                    used.append(equation)
                    before, after = alphabet.factors(side[:k]), alphabet.factors(side[k + 2 :])
                    found = mul(*before, gap_of(equation), *after)
                    return found if side is word else transpose(found)
        for k, letter in enumerate(map(alphabet.letters.__getitem__, word)):
            if equation := self._of_letter(letter.node):
                gap = entry(gap_of(equation), letter.i, letter.j)
                gap = transpose(gap) if letter.transposed else gap
            elif transposes and letter.transposed and letter.node.op == "kron":
                X, U = letter.node.args
                equation = cite(self.prover, "kron_transpose", X=X, U=U)
                gap = entry(gap_of(equation), letter.j, letter.i)
            else:
                continue
            used.append(equation)
            return mul(*alphabet.factors(word[:k]), gap, *alphabet.factors(word[k + 1 :]))
        return None

    def _whole(self, character: str, op: str) -> Node | None:
        node = self.alphabet.letters[character].node
        return node if node.op == op and not factoring.is_block(node) else None

    def _factors(self, character: str) -> tuple[Node, ...] | None:
        node = self._whole(character, "kron")
        is_transposed = self.alphabet.letters[character].transposed
        if node is None:
            return None
        return tuple(map(transpose, node.args)) if is_transposed else node.args

    def _of_pair(self, first: str, second: str) -> Theorem | None:
        prover, letters = self.prover, self.alphabet.letters
        stacked = None if letters[second].transposed else self._whole(second, "vec")
        if stacked and letters[first].transposed and (row := self._whole(first, "vec")):
            X, Y = row.args[0], stacked.args[0]
            return cite(prover, "vec_inner", X=X, Y=Y) if X.shape == Y.shape else None
        if not (left := self._factors(first)):
            return None
        (X, U), right, (following,) = left, self._factors(second), self.alphabet.factors(second)
        if right and (X.cols, U.cols) == (right[0].rows, right[1].rows):
            equation = cite(prover, "kron_mul_kron", X=X, U=U, V=right[0], Z=right[1])
            equation = self._as_letter(equation, second, 1)
        elif stacked and stacked.args[0].shape == (U.cols, X.cols):
            equation = cite(prover, "kron_mul_vec", X=X, U=U, M=stacked.args[0])
        elif X.cols == ONE:
            equation = cite(prover, "column_kron_mul", x=X, U=U, G=following)
        elif U.cols == ONE:
            equation = cite(prover, "kron_column_mul", X=X, y=U, H=following)
        else:
            return None
        return self._as_letter(equation, first, 0)

    def _as_letter(self, equation: Theorem, character: str, place: int) -> Theorem:
        """With (X ⊗ U)ᵀ for Xᵀ ⊗ Uᵀ in the product on the left, if that is what the word has."""
        letter = self.alphabet.letters[character]
        if not letter.transposed:
            return equation
        flip = cite(self.prover, "kron_transpose", X=letter.node.args[0], U=letter.node.args[1])
        return logic.rewrite_in_side(flipped(flip), equation, 0, place)

    def _of_letter(self, node: Node) -> Theorem | None:
        if node not in self._rules:
            self._rules[node] = None
            with suppress(Stuck, ShapeError):
                self._rules[node] = next(self._equations(node), None) if occurs_in(node) else None
        return self._rules[node]

    def _equations(self, node: Node) -> Iterator[Theorem]:
        prover = self.prover
        for k, arg in enumerate(node.args):
            if equation := self.normal(arg) or (node.op in ("kron", "vec") and self._reduced(arg)):
                same = prover.definedness(node, None if node.partial else [])
                theorem = logic.rewrite_in_side(equation, same, 1, k)
                prover.admit(theorem)
                yield theorem
        if node.op == "kron":
            yield from self._of_kron(*node.args)
        elif node.op == "vec":
            yield from self._of_vec(*node.args)
        elif node.op in OF_PRODUCT and (inner := self._single(node.args[0], "kron")):
            name, letters = OF_PRODUCT[node.op]
            if letters == "XU" or inner.args[0].rows == inner.args[0].cols:
                named = dict(zip(letters, inner.args, strict=True))
                if all(map(is_natural, node.args[1:])):
                    yield cite(prover, name, **named, **dict(zip("k", node.args[1:], strict=False)))
        elif node.op in ("norm", "fro") and (inner := self._single(node.args[0], "vec")):
            yield cite(prover, f"{node.op}_vec", X=inner.args[0])

    def _single(self, term: Node, op: str) -> Node | None:
        """The application of the operator that the term multiplies out to, if it is one."""
        form = self.alphabet.form(term)
        found = (x for x in self.alphabet.letter_terms(term) if x.op == op)
        return next((x for x in found if self.alphabet.form(x) == form), None)

    def _reduced(self, term: Node) -> Theorem | None:
        """The term reduced by the known equations, unless that brings in a Kronecker product."""
        if self.prover.remainder(term) == self.alphabet.form(term):
            return None
        simpler = self.prover.tidy(term)
        claim = build.equal(term, simpler)
        return None if occurs_in(simpler) else self.prover.equation(claim, None)

    def _linear(self, term: Node) -> dict[str, Node] | None:
        """t, X and Y, for a term t X + Y that is more than the one word X."""
        ((poly,),), (rows,), (cols,) = self.alphabet.form(term), term.rows, term.cols
        ((atoms, word), coefficient), *rest = poly.items()
        if not rest and not atoms and coefficient == 1:
            return None
        return {
            "t": self.alphabet.scaled(coefficient, atoms, build.eye(ONE)),
            "X": self.alphabet.word_term(word, rows),
            "Y": self.alphabet.poly_term(dict(rest), rows, cols),
        }

    def _of_kron(self, X: Node, U: Node) -> Iterator[Theorem]:
        prover, form, half = self.prover, self.alphabet.form, partial(self.alphabet.part, X)

        head, tail, every = slice(1), slice(1, None), slice(None)
        if SCALAR in (X.shape, U.shape):
            name, t, other = ("scalar_kron", X, U) if X.shape == SCALAR else ("kron_scalar", U, X)
            yield cite(prover, name, t=t, X=other)
        if len(X.rows) > 1:
            yield cite(prover, "kron_above", X=half(head, every), X3=half(tail, every), U=U)
        if len(X.cols) > 1 and len(U.cols) == 1:
            yield cite(prover, "kron_beside", X=half(every, head), W=half(every, tail), U=U)
        if factoring.is_block(X) or factoring.is_block(U):
            return
        if not form(X)[0][0]:
            yield cite(prover, "zero_kron", U=U, n=X.rows, m=X.cols)
        if not form(U)[0][0]:
            yield cite(prover, "kron_zero", X=X, p=U.rows, q=U.cols)
        if named := self._linear(X):
            yield cite(prover, "kron_linear_left", U=U, **named)
        if named := self._linear(U):
            yield cite(prover, "kron_linear_right", X=X, t=named["t"], U=named["X"], V=named["Y"])
        if form(X) == form(U) == form(build.eye(ONE)):
            yield cite(prover, "one_kron_one", n=X.rows, m=U.rows)
        if inner := self._single(X, "kron"):
            associative = logic.axiom("kronecker", "associative")
            yield prover.use(associative, X=inner.args[0], U=inner.args[1], V=U)
        yield from self._of_vectors(X, U)

    def _of_vectors(self, X: Node, U: Node) -> Iterator[Theorem]:
        if X.cols == ONE == U.cols:
            yield cite(self.prover, "column_kron_column", x=X, y=U)
        if X.cols == ONE == U.rows:
            yield cite(self.prover, "column_kron_row", x=X, y=transpose(U))
        if X.rows == ONE == U.cols:
            yield cite(self.prover, "row_kron_column", x=transpose(X), y=U)
        if X.rows == ONE == U.rows:
            yield cite(self.prover, "row_kron_row", x=transpose(X), y=transpose(U))

    def _of_vec(self, X: Node) -> Iterator[Theorem]:
        if X.cols == ONE:
            yield cite(self.prover, "vec_column", x=X)
        if X.rows == ONE:
            yield cite(self.prover, "vec_row", x=transpose(X))
        if len(X.rows) == 1 < len(X.cols):
            every, (first, *rest) = [0], range(len(X.cols))
            left, right = (factoring.part(self.prover, X, every, cols) for cols in ([first], rest))
            yield cite(self.prover, "vec_beside", X=left, W=right)
        if factoring.is_block(X):
            return
        if not self.alphabet.poly(X):
            yield cite(self.prover, "vec_zero", n=X.rows, m=X.cols)
        if named := self._linear(X):
            yield cite(self.prover, "vec_linear", **named)
