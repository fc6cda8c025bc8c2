"""When to change from NumPy to machine code: once a process is likely to gain what that costs.

Time is estimated from the sizes and never measured, so the load on the machine changes no bit.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from typing import Any

SECONDS_TO_COMPILE = 0.5  # a kernel for batches
SECONDS_TO_LOAD = 0.02  # LLVM, and code from the cache
MOST_PLAYED_STATES = 512
LOOP = 200  # a call that is repeated is taken for the start of so many

_always = ContextVar("always_compiled", default=False)
_in_batch = ContextVar("in_batch", default=False)
_seconds_spent: defaultdict[Hashable, float] = defaultdict(float)  # for want of each piece of code


def _raised(flag: ContextVar[bool]) -> Iterator[None]:
    token = flag.set(True)
    try:
        yield
    finally:
        flag.reset(token)


@contextmanager
def always_compiled() -> Iterator[None]:
    """For work that is long, and whose last bits must not depend on what the process did before."""
    yield from _raised(_always)


@contextmanager
def in_batch() -> Iterator[None]:
    """For the members of a batch, whose calls say nothing of what will follow."""
    yield from _raised(_in_batch)


def worth_compiling(key: Hashable, seconds: float, is_stored: Callable[[], bool]) -> bool:
    """True once this kernel would have saved, with these seconds, what it costs to get."""
    spent = _seconds_spent[key] = _seconds_spent[key] + seconds
    return (
        _always.get() or spent >= SECONDS_TO_COMPILE or (spent >= SECONDS_TO_LOAD and is_stored())
    )


def program(rows: int, seconds: float, trace: Callable[..., Any], *arguments: Hashable) -> Any:
    """The `Playback` of this tape, or None if NumPy is to spend these seconds instead."""
    if rows > MOST_PLAYED_STATES:
        return None
    if _seconds_spent[None] < SECONDS_TO_LOAD and not _always.get():
        is_repeated = (key := (trace, *arguments)) in _seconds_spent and not _in_batch.get()
        _seconds_spent[key] += seconds
        _seconds_spent[None] += seconds * (LOOP if is_repeated else 1)
        if not is_repeated or _seconds_spent[None] < SECONDS_TO_LOAD:
            return None
    return _program(trace, *arguments)


@cache
def _program(trace: Callable[..., Any], *arguments: Hashable) -> Any:
    with suppress(OSError):  # some systems forbid new machine code
        from numerics.compiled.program import Playback
        from numerics.compiled.tape import Tape

        trace(tape := Tape(), *arguments)
        return Playback(tape)
    return None
