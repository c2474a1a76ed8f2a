"""The one way in which this package compiles a function."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

import numba

P = ParamSpec("P")
R = TypeVar("R")


def kernel(function: Callable[P, R], **options: object) -> Callable[P, R]:
    """Compile `function` at its first call, release the GIL while it runs, and cache it on disk.

    Numba's cache does not notice edits to a callee in another file, so a kernel may call only
    kernels of its own module, and the two of `data.bits`, which have no reason to change.
    """
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return numba.njit(function, cache=True, **options)
    except RuntimeError:  # No cache directory is writable: compile in every process.
        return numba.njit(function, **options)


def inner_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Inline a helper of a hot loop. It skips reference counts, so it must make no array."""
    return kernel(function, forceinline=True, _nrt=False)
