"""The squared gain of a small loop with no feedthrough, in machine code.

One response bounds it from below, and a solution of the bounded real inequality from above. How
either was found does not matter. If the two are not close, the search of `linalg.peak` takes over.
"""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.linalg import lapack

from numerics.compiled import budget
from numerics.inputs import EPSILON, Array
from numerics.linalg import dense
from numerics.linalg.peak import Loop

if TYPE_CHECKING:
    from numerics.compiled.tape import Matrix, Scalar, Tape

MOST_STATES = 64  # with many inputs. With few, the modes are the quicker sooner
WIDTH = 8e-11  # how far each bound may lie from the value, relatively
ROUNDING = 2 * EPSILON  # beside the sizes of an entry's terms
MOST_STEPS = 12


class Complex(NamedTuple):
    real: Matrix
    imag: Matrix

    def after(self, M: Matrix) -> Complex:
        return Complex(M @ self.real, M @ self.imag)

    def times(self, other: Complex) -> Complex:
        (a, b), (c, d) = self, other
        return Complex(a @ c - b @ d, a @ d + b @ c)

    def hermitian(self, other: Complex) -> Complex:
        """selfᴴ · other, which is known to be Hermitian."""
        (a, b), (c, d) = self, other
        return Complex(a.T @ c + b.T @ d, a.T @ d - (a.T @ d).T)

    def inner(self, other: Complex) -> Scalar:
        """The real part."""
        dot = self.real.tape.dot
        return dot(self.real, other.real) + dot(self.imag, other.imag)

    def unit(self) -> Complex:
        tape = self.real.tape
        scale = tape.scalar(1) / tape.sqrt(self.inner(self))
        return Complex(scale * self.real, scale * self.imag)

    def sizes(self) -> Matrix:
        return abs(self.real) + abs(self.imag)


class Channel(NamedTuple):
    F: Matrix
    B: Matrix
    Q: Matrix  # CᵀC


class Response:
    """At the frequency √s. The `input` is a high power of the form, with a norm of 1."""

    def __init__(self, channel: Channel, s: Scalar, squarings: int) -> None:
        (F, B, Q), tape = channel, s.tape
        self.frequency = frequency = tape.sqrt(s)
        shifted = F @ F + s * tape.identity("n")
        S = tape.inverse(shifted)  # the resolvent is −(F + jω) S
        states = Complex(-(F @ (S @ B)), (0 - frequency) * (S @ B))
        self.input = states.hermitian(states.after(Q)).unit()
        for _ in range(squarings):
            self.input = self.input.hermitian(self.input).unit()
        self.state = x = states.times(self.input)
        self.value = x.inner(x.after(Q))
        a, b = x.after(Q).after(S.T)
        self.costate = y = Complex(-(F.T @ a) - frequency * b, frequency * a - F.T @ b)
        # The derivatives of −1 / value in s. For one resonance it is a parabola.
        rise = (tape.dot(y.real, x.imag) - tape.dot(y.imag, x.real)) / frequency
        self.s, self.slope = s, rise / self.value / self.value
        self.bend = 2 * abs(Complex(a, b).inner(x.after(S))) / self.value / self.value
        self.residual = tape.norm(tape.identity("n") - S @ shifted)

    def climbed(self, bend: Scalar, floor: Scalar) -> tuple[Scalar, Scalar]:
        """The s after Newton's step, of at most the peak's width, and the relative gain."""
        tape = self.s.tape
        width = tape.sqrt(tape.scalar(2) / (self.value * self.bend))
        move = self.slope * tape.least(tape.scalar(1) / bend, width / abs(self.slope))
        following = floor - tape.least(0, floor - self.s - move)
        return following, (following - self.s) * self.slope * self.value / 2


def _likeliest(
    channel: Channel, starts: Matrix, shift: Matrix, ones: Matrix, floor: Scalar, squarings: int
) -> Scalar:
    """An s near the highest peak, from zero and those in the column `starts`."""
    tape = floor.tape
    one = tape.identity("1")

    def step(_: Scalar, starts: Matrix, *state: Matrix) -> list[Any]:
        (best, place), rest = map(tape.trace, state), shift @ starts
        s = tape.dot(starts, ones - shift.T @ ones) + floor  # the first of them
        here = Response(channel, s, squarings)
        rise = here.value * (1 + tape.least(0.05, here.climbed(here.bend, floor)[1])) - best
        wins = (rise + abs(rise)) / (2 * abs(rise) + 1e-300)  # 0 or 1
        return [rest, (best + wins * rise) * one, (wins * s + (1 - wins) * place) * one, s - floor]

    return tape.trace(tape.repeat(step, starts, 0 * one, 0 * one)[3])


def _summit(channel: Channel, start: Scalar, floor: Scalar, squarings: int) -> Scalar:
    """The secant method on the slope of 1 / value."""
    tape = start.tape
    one = tape.identity("1")

    def step(count: Scalar, *state: Matrix) -> list[Any]:
        s, last, last_slope = map(tape.trace, state)
        here, is_later = Response(channel, s, squarings), tape.least(1, count)
        secant = abs((here.slope - last_slope) / (s - last))
        following, gain = here.climbed(is_later * secant + (1 - is_later) * here.bend, floor)
        return [following * one, s * one, here.slope * one, gain - 1e-11]

    return tape.trace(tape.repeat(step, start * one, -one, one, most=MOST_STEPS)[1])


def _from_below(channel: Channel, sizes: Channel, at: Response) -> tuple[Scalar, Scalar]:
    """The value of this input, corrected to first order, and its relative error."""
    (F, B, _), x, w, frequency, dot = channel, at.state, at.input, at.frequency, at.value.tape.dot
    left_over = Complex(
        B @ w.real + F @ x.real + frequency * x.imag, B @ w.imag + F @ x.imag - frequency * x.real
    )
    correction, size = 2 * at.costate.inner(left_over), x.sizes()
    terms = sizes.B @ w.sizes() + sizes.F @ size + frequency * size
    blur = dot(at.costate.sizes(), terms) + dot(size, sizes.Q @ size)
    error = (ROUNDING * blur + abs(correction)) / abs(at.value)
    return at.value + correction, error + 1e-6 * at.residual  # the costate needs four digits


def _from_above(
    channel: Channel, sizes: Channel, at: Response, value: Scalar, ones: Matrix
) -> Scalar:
    """0 if the loop is stable and stays below value · (1 + WIDTH), and otherwise infinity."""
    (F, B, Q), tape = channel, value.tape
    identity = tape.identity("n")

    def rounding(X: Matrix, more: Matrix) -> Matrix:
        """A diagonal matrix above what rounding does to FᵀX + XF, and to terms of `more` size."""
        half, scale = abs(X) @ sizes.F + more, tape.root(X * identity)
        sums = scale @ ((half + half.T) @ (tape.reciprocal(scale) @ ones))
        return ROUNDING * ((sums @ ones.T) * identity)

    # Half the width pays for a charge on the state, which makes the inequality strict.
    charge = rounding(tape.lyapunov(F, [], [Q], False)[0], sizes.Q)
    charge = (WIDTH / 2 * value / at.state.inner(at.state.after(charge))) * charge
    weight = tape.scalar(1) / (abs(value) * (1 + WIDTH))
    X = tape.riccati(F, ((0 - weight) * B) @ B.T, Q + charge, False)
    X = 0.5 * (X + X.T)
    left = X @ F + (X @ F).T + Q + (weight * (X @ B)) @ (X @ B).T
    error = rounding(X, sizes.Q + (weight * abs(X @ B)) @ (abs(X) @ sizes.B).T)
    underflow = 1e-150 * identity
    return tape.indefinite(-left - error - underflow) + tape.indefinite(X - 1e-12 * (X * identity))


def _taped(tape: Tape, has_one_input: bool) -> None:
    shapes = {"F": "nn", "B": "np", "Q": "nn"}
    channel, sizes = (
        Channel(*(tape.given(x + end, shape) for x, shape in shapes.items()))
        for end in ("", "_size")
    )
    starts, ones, shift = (
        tape.given("starts", "n1"),
        tape.given("ones", "n1"),
        tape.given("shift", "nn"),
    )
    floor, (few, many) = 1e-20 * tape.dot(starts, ones), (0, 0) if has_one_input else (3, 10)
    start = _likeliest(channel, starts, shift, ones, floor, few)
    at = Response(channel, _summit(channel, start, floor, many), many)
    value, error = _from_below(channel, sizes, at)
    tape.finish({"value": value, "error": error + 1}, unless=WIDTH - error)
    error = error + _from_above(channel, sizes, at, value, ones)
    tape.finish({"value": value, "error": error}, unless=tape.scalar(0))


@cache
def _constants(n: int) -> dict[str, Array]:
    return {"ones": np.ones(n), "shift": np.eye(n, k=1)}


def squared_gain(loop: Loop) -> float | None:
    """To a relative 1e-10, and only if the loop is stable. None decides nothing."""
    n, m = loop.states, loop.matrix.shape[1] - loop.states
    if max(n, m) > min(24 + 4 * m, MOST_STATES) or not dense.frobenius(loop.magnitude) < 1e50:
        return None
    if not (program := budget.program(n, 1.5e-4, _taped, m == 1)):
        return None
    (F, B, C, _), (F_size, B_size, C_size, _) = map(loop.blocks, (loop.matrix, loop.magnitude))
    real, imaginary = (part.tolist() for part in lapack.dgeev(F, 0, 0)[:2])
    if not max(real) < 0:
        return None
    starts = [y * y or x * x for x, y in zip(real, imaginary, strict=True) if y >= 0]
    data = {"F": F, "B": B, "Q": C.T.dot(C), "starts": np.array(starts + [0] * (n - len(starts)))}
    data |= {"F_size": F_size, "B_size": B_size, "Q_size": abs(C).T.dot(C_size)}
    found = program(data | _constants(n), n, m)
    return found["value"] if found["error"] < WIDTH and 1e-100 < found["value"] < 1e100 else None
