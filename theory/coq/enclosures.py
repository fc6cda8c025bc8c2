"""Rational bounds on scalars that may be irrational, such as norms, with their proofs."""

from __future__ import annotations

from collections.abc import Callable
from math import isqrt
from typing import NamedTuple

from flint import fmpq

from theory.coq.hints import as_array, definiteness, midpoint
from theory.coq.notation import Unsupported
from theory.coq.trees import REAL, Tree
from theory.coq.writing import Scope, Writer, call, computed, rational
from theory.kernel import build
from theory.kernel.build import gram, inv, lambda_max, mul, neg, sqrtm
from theory.kernel.exact import Instance
from theory.kernel.matrices import identity, is_exact
from theory.kernel.syntax import Node

SCALE = 2**80  # irrational bounds are multiples of its reciprocal

# The scalar that the lemma `l_NAME` shows an operator to equal.
_ALIKE: dict[str, Callable[..., Node]] = {
    "scale": mul,
    "transpose": lambda a: a,
    "tr": lambda a: a,
    "inv": lambda a: neg(inv(neg(a))),
    "minimum": lambda a, b: neg(build.maximum(neg(a), neg(b))),
    "lambda_min": lambda A: neg(lambda_max(neg(A))),
    "norm": lambda A: sqrtm(lambda_max(gram(A))),
    "sigma_min": lambda A: sqrtm(build.lambda_min(gram(A))),
    "fro": lambda A: sqrtm(build.tr(gram(A))),
}
_OF_MATRICES = ("lambda_min", "norm", "sigma_min", "fro")
IRRATIONAL = (*_OF_MATRICES, "lambda_max", "sqrtm", "maximum", "minimum")


class Irrational(Unsupported):
    """A term has no exact value, and can only be enclosed."""


class _Bounds(NamedTuple):
    low: fmpq
    high: fmpq
    proof: str

    @property
    def ends(self) -> list[str]:
        return [rational(self.low), rational(self.high)]


def _root(low: fmpq, high: fmpq) -> list[fmpq]:
    if low < 0:
        raise Unsupported("a square root at an instance is too close to zero to export")
    if low == high and (root := fmpq(isqrt(int(low.p)), isqrt(int(low.q)))) ** 2 == low:
        return [root]
    below, above = (isqrt(int((x * SCALE**2).floor())) for x in (low, high))
    return [fmpq(below, SCALE), fmpq(above + 1, SCALE)]


# Numbers whose range holds the result, from the bounds of the operands.
_RANGES: dict[str, Callable[..., list[fmpq]]] = {
    "add": lambda a, b: [a.low + b.low, a.high + b.high],
    "neg": lambda a: [-a.low, -a.high],
    "mul": lambda a, b: [x * y for x in a[:2] for y in b[:2]],
    "inv": lambda a: [1 / a.low, 1 / a.high],
    "maximum": lambda a, b: [max(a.low, b.low), max(a.high, b.high)],
    "sqrtm": lambda a: _root(a.low, a.high),
}


class Enclosures:
    def __init__(
        self,
        w: Writer,
        scope: Scope,
        instance: Instance,
        evaluated: Callable[[Tree], tuple[str, str]],
    ) -> None:
        self.w, self.scope, self.instance, self.evaluated = w, scope, instance, evaluated
        self._bounds: dict[Tree, _Bounds] = {}

    def bounds(self, tree: Tree) -> _Bounds:
        if tree not in self._bounds:
            found = self._enclose(tree)
            self._bounds[tree] = found._replace(proof=self.w.let(self.scope, "i", found.proof))
        return self._bounds[tree]

    def point(self, tree: Tree) -> tuple[str, str]:
        """The entry of a scalar whose bounds meet, and the proof that it is that."""
        if (found := self.bounds(tree)).low != found.high:
            raise Irrational(f"found no exact value of {tree.node} to export")
        term, value = self.w.term(tree, self.scope), rational(found.low)
        return call("a_number", value), call("@e_point R", term, value, found.proof)

    def _enclose(self, tree: Tree) -> _Bounds:
        w, op, value = self.w, tree.op, self.instance.value(tree.node)
        term, operands = w.term(tree, self.scope), w.terms(tree.args, self.scope)
        if is_exact(value) and op not in IRRATIONAL:
            (array, proof), q = self.evaluated(tree), rational(value[0, 0])
            test = computed(f"(a_same 1 1 {array} (a_number {q}))")
            return _Bounds(
                value[0, 0], value[0, 0], call("@i_exact R", term, array, q, proof, test)
            )
        if op == "lambda_max":
            return self._largest_eigenvalue(tree)
        are_scalars = all(arg.sort == REAL for arg in tree.args)
        if op not in _OF_MATRICES and not (are_scalars and op in _RANGES | _ALIKE):
            raise Unsupported(f"an irrational {tree.node.op} at an instance is not exported")
        if op in _RANGES and not (op == "inv" and self.bounds(tree.args[0]).high < 0):
            parts = [self.bounds(arg) for arg in tree.args]
            if op == "inv" and parts[0].low <= 0:
                raise Unsupported("a divisor at an instance is too close to zero to export")
            numbers = _RANGES[op](*parts)
            result = _Bounds(min(numbers), max(numbers), "")
            ends = [end for part in (*parts, result) for end in part.ends]
            premises = *(part.proof for part in parts), computed(call(f"c_{op}", *ends))
            return result._replace(proof=call(f"@i_{op} R", *operands, *ends, *premises))
        other = w.tree(_ALIKE[op](*(arg.node for arg in tree.args)))
        alike = call(f"@l_{op} R", *(w.sizes(tree) if op in _OF_MATRICES else ()), *operands)
        found = self.bounds(other)
        proof = call("@i_alike R", term, w.term(other, self.scope), *found.ends, alike, found.proof)
        return found._replace(proof=proof)

    def _largest_eigenvalue(self, tree: Tree) -> _Bounds:
        w, (matrix,), value = self.w, tree.args, self.instance.value(tree.node)
        (array, proof), M = self.evaluated(matrix), self.instance.value(matrix.node)
        low = high = value[0, 0]
        if not is_exact(value):
            middle = midpoint(low, SCALE)
            low, high = middle - fmpq(1, SCALE), middle + fmpq(2, SCALE)
        is_above, hints = definiteness(identity(M.nrows()) * low - M, strict=True)
        is_bound, factors = definiteness(identity(M.nrows()) * high - M, strict=False)
        if is_above or not is_bound:
            raise Unsupported(f"found no bounds on {tree.node} to export")
        given = array, rational(low), rational(high), *map(as_array, (*hints, *factors))
        test = computed(call("c_lambda_max", w.dim(matrix.node.rows), *given))
        start = "@i_lambda_max R", *w.sizes(tree), w.term(matrix, self.scope)
        return _Bounds(low, high, call(*start, *given, proof, test))

    def decision(self, relation: Tree) -> tuple[bool, str]:
        """Whether a relation holds between defined terms that are not all exact, with the proof."""
        w, op, (first, *rest) = self.w, relation.op, relation.args
        if relation.is_definedness:
            return True, call("@decided_same", w.type(first.sort), w.value(first, self.scope))
        if first.sort != REAL or op not in ("psd", "pd", "invertible", "equal"):
            raise Unsupported("an irrational matrix at an instance is not exported")
        found = self.bounds(w.tree(build.sub(first.node, rest[0].node)) if rest else first)
        (low, high), is_nonzero = found.ends, found.low > 0 or found.high < 0
        nonzero = f"(orb (qlt q0 {low}) (qlt {high} q0))"
        cases = {
            ("psd", True): (found.low >= 0, f"(qle q0 {low})"),
            ("psd", False): (found.high < 0, f"(qlt {high} q0)"),
            ("pd", True): (found.low > 0, f"(qlt q0 {low})"),
            ("pd", False): (found.high <= 0, f"(qle {high} q0)"),
            ("invertible", True): (is_nonzero, nonzero),
            ("equal", False): (is_nonzero, nonzero),
        }
        for (name, truth), (applies, test) in cases.items():
            if name == op and applies:
                lemma = f"@{'within' if truth else 'outside'}_{op} R"
                terms = w.terms(relation.args, self.scope)
                return truth, call(lemma, *terms, low, high, found.proof, computed(test))
        raise Unsupported("a comparison at an instance is too close to export")
