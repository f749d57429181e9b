"""Compiled loops. numba is slow to import, so import this module, and those that use it, late."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache


class _OptionalCache(FunctionCache):
    """numba's own cache raises if the disk is full, or if its files are another user's."""

    def load_overload(self, *arguments: Any) -> Any:
        with suppress(OSError):
            return super().load_overload(*arguments)
        return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(OSError):
            super().save_overload(*arguments)


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """`numba.njit` without the GIL, cached on disk where a cache can be written.

    Use it as `@kernel`, or with further options of njit's as `@kernel(error_model="numpy")`.
    """
    if function is None:
        return partial(kernel, **options)
    dispatcher = njit(nogil=True, **options)(function)
    with suppress(RuntimeError):  # No folder can be written: a shared installation, and a read-only home.
        dispatcher._cache = _OptionalCache(function)  # All that `cache=True` does.
    return dispatcher
