"""What keeps threads from disturbing each other through state that the whole process shares."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from threading import Lock
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from functools import cached_property
else:

    class cached_property(functools.cached_property):
        """Without Python 3.11's lock, which can deadlock with that of `working_precision`."""

        def __init__(self, function):
            super().__init__(function)
            self.lock = nullcontext()


@functools.cache
def _controller() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


_counting, _blas_limit, _blas_users = Lock(), ExitStack(), 0


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """The first thread to enter sets the limit, and the last to leave restores the user's."""
    global _blas_users
    with _counting:
        if not _blas_users:
            _blas_limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _blas_users += 1
    try:
        yield
    finally:
        with _counting:
            _blas_users -= 1
            if not _blas_users:
                _blas_limit.close()
