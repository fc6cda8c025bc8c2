"""What a conjecture computes with: terms of `theory`, with the habits of NumPy as well."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Hashable
from fractions import Fraction
from functools import lru_cache
from typing import Any, NoReturn

import theory
from numerics.conjectures.judging import current, judged
from numerics.errors import Undecided
from theory.kernel import build
from theory.kernel.syntax import SCALAR
from theory.language.terms import Formula, Term, matched


def _exact(value: Any) -> Any:
    """A float is the decimal that was typed, so 1e-6 is exactly a millionth."""
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Rational):
        value = Fraction(repr(float(value)))
        return int(value) if value.denominator == 1 else value
    return Term(value.node) if isinstance(value, Term) else value


def _wrapped(operation: Callable[..., Term]) -> Callable[..., Quantity]:
    """A search builds the same terms for each of its cases, so they are kept."""

    def built(*operands: Any) -> Quantity:
        return Quantity(operation(*operands).node)

    kept = lru_cache(maxsize=512, typed=True)(built)

    def method(*operands: Any) -> Quantity:
        exact = [*map(_exact, operands)]
        return (kept if all(isinstance(x, Hashable) for x in exact) else built)(*exact)

    return method


def _power(base: Term, exponent: Any) -> Term:
    if isinstance(exponent, numbers.Integral):
        return base**exponent
    if isinstance(exponent, Fraction) and exponent.denominator == 2:
        return theory.sqrtm(base) ** exponent.numerator
    return theory.expm(exponent * theory.log(base))


def _entry(M: Term, index: tuple[int, int]) -> Term:
    def picker(i: int, size: int) -> Term:
        return theory.block([[int(k == range(size)[i]) for k in range(size)]])

    rows, cols = map(picker, index, current.get().arithmetic.shape(M.node))
    return rows * M * cols.T


class Comparison(Formula):
    """A formula that Python's `if`, `and` and `or` read at the case in hand."""

    __slots__ = ()

    def __bool__(self) -> bool:  # type: ignore[override]
        if (holds := judged(self.node, current.get()).holds) is None:
            raise Undecided("the two sides of a comparison are too close to tell apart")
        return holds


def _compared(relation: Callable[[Term], Formula], larger: Any, smaller: Any) -> Comparison:
    """Matrices compare as quadratic forms."""
    left, right = map(_symmetric_part, matched(_exact(larger), _exact(smaller), "compare"))
    return Comparison(relation(Term(build.sub(left.node, right.node))).node)


class Quantity(Term):
    """A term at the sizes of one case."""

    __slots__ = ()

    __add__, __radd__ = _wrapped(Term.__add__), _wrapped(Term.__radd__)
    __sub__, __rsub__ = _wrapped(Term.__sub__), _wrapped(Term.__rsub__)
    __mul__ = __matmul__ = _wrapped(Term.__mul__)
    __rmul__ = __rmatmul__ = _wrapped(Term.__rmul__)
    __truediv__, __rtruediv__ = _wrapped(Term.__truediv__), _wrapped(Term.__rtruediv__)
    __neg__, __abs__, __pow__ = _wrapped(Term.__neg__), _wrapped(Term.__abs__), _wrapped(_power)
    __getitem__, T = _wrapped(_entry), property(_wrapped(Term.transpose))
    trace, det, inv = _wrapped(theory.tr), _wrapped(theory.det), _wrapped(theory.inv)
    log, norm, spectral_norm = _wrapped(theory.log), _wrapped(theory.fro), _wrapped(theory.norm)
    min_eig = _wrapped(lambda M: theory.lambda_min(_symmetric_part(M)))
    max_eig = _wrapped(lambda M: theory.lambda_max(_symmetric_part(M)))

    def __ge__(self, other: Any) -> Comparison:
        return _compared(theory.psd, self, other)

    def __gt__(self, other: Any) -> Comparison:
        return _compared(theory.pd, self, other)

    def __le__(self, other: Any) -> Comparison:
        return _compared(theory.psd, other, self)

    def __lt__(self, other: Any) -> Comparison:
        return _compared(theory.pd, other, self)

    def __eq__(self, other: object) -> NoReturn:
        raise TypeError("write an equation as equal(a, b), or as (a - b).norm() <= 0")

    __hash__ = Term.__hash__

    def __float__(self) -> NoReturn:
        raise TypeError("a float would lose exactness: write x ** 0.5, x.log(), M.norm() and so on")

    __bool__ = __float__

    def __array_function__(self, function: Any, *_: Any) -> NoReturn:
        raise TypeError(
            f"NumPy's {function.__name__} would lose exactness: write M.trace(), M.norm(), "
            "M.inv(), M.min_eig() and so on"
        )


def _symmetric_part(M: Term) -> Term:
    return M if M.node.shape == SCALAR else (M + M.T) / 2


maximum, minimum = _wrapped(theory.maximum), _wrapped(theory.minimum)
