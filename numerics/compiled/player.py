"""Machine code that plays any `Tape` at any sizes, and so is compiled once for all of them.

An instruction is `WORDS` integers: the index of its routine, and then its operands.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from llvmlite import ir

from numerics.compiled import blocks, machine, routines
from numerics.compiled.blocks import LANES, Blocks, entrywise
from numerics.compiled.emitter import DOUBLE, INDEX, POINTER, Emitter, Vector

WORDS = 8
# The kinds of each routine's operands: M is a matrix, i an integer, s a scalar that is read, and S
# one that is made. Results come first.
OPERANDS = {
    **dict.fromkeys(("fadd", "fsub", "fmul", "fdiv", "least"), "Sss"),
    **dict.fromkeys(("magnitude", "sqrt"), "Ss"),
    **dict.fromkeys(("dot", "exact_dot"), "SMM"),
    **dict.fromkeys(("identity", "read", "write"), "M"),
    **dict.fromkeys(("copy", "abs", "root", "reciprocal", "transposed"), "MM"),
    **dict.fromkeys(("add", "subtract", "times", "lost", "product"), "MMM"),
    **dict.fromkeys(("scale", "put"), "MsM"),
    **dict.fromkeys(("report", "go_on"), "s"),
    "constant": "Si",
    "one_norm": "SM",
    "symmetric": "MMMMs",
    "exact_product": "MMMMM",
    "eliminate": "SSMMMMi",
    "get": "MMs",
    "member": "Mis",
    "jump": "si",
}
ROUTINES = tuple(OPERANDS)
STOP = len(ROUTINES)
SIZES = "np1"


class _Player:
    def __init__(self, e: Emitter, arguments: Any) -> None:
        self.e, self.code = e, e.code
        _, source, self.results, self.workspace, self.n, self.p, *self.slots = arguments
        self.place, self.source, self.target = (e.code.alloca(x) for x in (INDEX, POINTER, POINTER))
        e.code.store(INDEX(0), self.place)
        e.code.store(source, self.source)
        e.code.store(self.results, self.target)

    def _matrix(self, word: Any) -> Blocks:
        """From the highest bits down: its slot, and two bits each for its `SIZES`."""
        e, code = self.e, self.code

        def size(bit: int) -> Any:
            is_p, is_1 = (
                code.trunc(code.lshr(word, INDEX(bit + k)), ir.IntType(1)) for k in (0, 1)
            )
            return code.select(is_1, INDEX(1), code.select(is_p, self.p, self.n))

        (square, thin, first_thin), slot = self.slots, code.lshr(word, INDEX(4))
        is_thin = code.icmp_signed("!=", code.and_(word, INDEX(15)), INDEX(0))
        start = code.select(is_thin, e.plus(first_thin, e.times(slot, thin)), e.times(slot, square))
        return Blocks(e, e.offset(self.workspace, start, DOUBLE), size(2), size(0))

    def _scalar(self, word: Any) -> Any:
        """Scalars lie below the workspace, and each fills a vector."""
        return self.e.offset(self.workspace, self.code.not_(word), self.e.vector)

    def _first(self, x: Vector) -> Any:
        return self.code.extract_element(x, INDEX(0))

    def _positive(self, x: Vector) -> Any:
        return self.code.fcmp_ordered(">", self._first(x), DOUBLE(0))

    def _stacked(self, stack: Blocks, index: Vector) -> Blocks:
        e = self.e
        start = e.times(self.code.fptosi(self._first(index), INDEX), stack.vectors)
        return Blocks(e, e.offset(stack.address, start, e.vector), stack.rows, stack.cols)

    def _advance(self, cursor: Any, count: Any) -> Any:
        address = self.code.load(cursor)
        self.code.store(self.e.offset(address, count, DOUBLE), cursor)
        return address

    def _routines(self) -> dict[str, Callable[..., Any]]:
        """What writes each routine, but for the functions of `blocks`."""
        e, code = self.e, self.code

        def copy(out: Blocks, M: Blocks) -> None:
            entrywise(e, lambda x: x, out, M)

        def magnitude(x: Vector) -> Vector:
            return e.intrinsic("fabs", x)

        def reciprocal(x: Vector) -> Vector:
            """Zero stays zero, as the padding must."""
            is_zero = code.fcmp_ordered("==", x, e.constant(0))
            return code.select(is_zero, x, code.fdiv(e.constant(1), x))

        def transfer(M: Blocks, cursor: Any, read: bool) -> None:
            blocks.transfer(e, M, self._advance(cursor, e.times(M.rows, M.cols)), read)

        def member(M: Blocks, stack: Any, index: Vector) -> None:
            """The stacks' addresses follow the arguments that were read."""
            address = code.load(e.offset(code.load(self.source), stack, POINTER), typ=POINTER)
            start = e.times(code.fptosi(self._first(index), INDEX), e.times(M.rows, M.cols))
            blocks.transfer(e, M, e.offset(address, start, DOUBLE), True)

        def eliminate(*operands: Any) -> tuple[Vector, Vector]:
            """The last operand is 0 for no pivoting, 1 for pivoting, and 2 to invert too."""
            flags = (code.icmp_signed(">", operands[4], INDEX(level)) for level in (1, 0))
            return blocks.eliminate(e, *operands[:4], *flags)

        def symmetric(out: Blocks, A: Blocks, B: Blocks, plus: Blocks, whole: Vector) -> None:
            blocks.symmetric(e, out, A, B, plus, self._positive(whole))

        def jump(condition: Vector, place: Any) -> None:
            with code.if_then(self._positive(condition)):
                code.store(place, self.place)

        def go_on(condition: Vector) -> None:
            with code.if_then(code.not_(self._positive(condition))):
                code.ret_void()
            code.store(self.results, self.target)

        return {name: getattr(code, name) for name in ("fadd", "fsub", "fmul", "fdiv")} | {
            "constant": lambda bits: e.broadcast(code.bitcast(bits, DOUBLE)),
            "magnitude": magnitude,
            "sqrt": partial(e.intrinsic, "sqrt"),
            "least": e.least,
            "dot": lambda M, N: blocks.across(e, routines.dot(e, M.view, N.view), code.fadd),
            "copy": copy,
            "abs": partial(entrywise, e, magnitude),
            "add": partial(entrywise, e, code.fadd),
            "subtract": partial(entrywise, e, code.fsub),
            "times": partial(entrywise, e, code.fmul),
            "root": partial(entrywise, e, partial(e.intrinsic, "sqrt")),
            "reciprocal": partial(entrywise, e, reciprocal),
            "lost": partial(entrywise, e, lambda a, b: e.two_sum(a, b)[1]),
            "scale": lambda out, x, M: entrywise(e, partial(code.fmul, x), out, M),
            "symmetric": symmetric,
            "eliminate": eliminate,
            "put": lambda stack, index, M: copy(self._stacked(stack, index), M),
            "get": lambda out, stack, index: copy(out, self._stacked(stack, index)),
            "member": member,
            "read": lambda M: transfer(M, self.source, True),
            "write": lambda M: transfer(M, self.target, False),
            "report": lambda x: code.store(self._first(x), self._advance(self.target, 1)),
            "jump": jump,
            "go_on": go_on,
        }

    def write(self, tape: Any) -> None:
        e, code, table = self.e, self.code, self._routines()
        following = code.append_basic_block()
        code.branch(following)
        code.position_at_end(following)
        place = code.load(self.place)
        code.store(e.plus(place, 1), self.place)
        instruction = e.offset(tape, e.times(place, WORDS), INDEX)
        switch = code.switch(code.load(instruction, typ=INDEX), end := code.append_basic_block())
        decoders = {
            "M": self._matrix,
            "s": lambda word: code.load(self._scalar(word), typ=e.vector, align=8),
            "i": lambda word: word,
        }
        for index, name in enumerate(ROUTINES):
            kinds, routine = OPERANDS[name], table.get(name) or partial(getattr(blocks, name), e)
            switch.add_case(INDEX(index), case := code.append_basic_block())
            code.position_at_end(case)
            words = [code.load(e.offset(instruction, k, INDEX), typ=INDEX) for k in range(1, WORDS)]
            given = zip(kinds, words, strict=False)
            made = routine(*(decoders[kind](word) for kind, word in given if kind != "S"))
            for k in range(kinds.count("S")):
                value = made[k] if isinstance(made, tuple) else made
                code.store(value, self._scalar(words[k]), align=8)
            code.branch(following)
        code.position_at_end(end)
        code.ret_void()


def _module() -> ir.Module:
    e = Emitter(LANES)
    with e.function("play", ir.VoidType(), [POINTER] * 4 + [INDEX] * 5) as function:
        _Player(e, function.args).write(function.args[0])
    return e.module


@cache
def player() -> Any:
    """`play(tape, inputs, results, workspace, n, p, square, thin, first_thin)`.

    An n × n matrix has a slot of `square` floats. The others' slots start at `first_thin`.
    """
    engine, text, word = machine.load("player", _module), ctypes.c_char_p, ctypes.c_int64
    arrays = ctypes.POINTER(ctypes.c_double), ctypes.c_void_p
    play: Any = ctypes.CFUNCTYPE(None, text, text, *arrays, *[word] * 5)(
        engine.get_function_address("play")
    )
    play.engine = engine  # the code lives as long as the engine
    return play
