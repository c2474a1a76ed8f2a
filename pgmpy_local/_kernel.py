"""The one way in which this package compiles a function."""

from collections.abc import Callable
from functools import wraps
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
        compiled = numba.njit(function, cache=True, **options)
    except RuntimeError:  # No cache directory is writable: compile in every process.
        compiled = numba.njit(function, **options)

    @wraps(function)
    def interruptible(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return compiled(*args, **kwargs)
        except SystemError as error:
            # Numba runs Python code to hand arrays back, and wraps a Ctrl-C that arrives there.
            cause = error.__cause__
            while isinstance(cause, SystemError):
                cause = cause.__cause__
            if isinstance(cause, KeyboardInterrupt):
                raise cause from None
            raise

    # Other kernels call the compiled function directly. Without the JIT there is none.
    vars(interruptible)["_numba_type_"] = getattr(compiled, "_numba_type_", None)
    return interruptible


def inner_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Inline a helper of a hot loop. It skips reference counts, so it must make no array."""
    return kernel(function, forceinline=True, _nrt=False)


def vector_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile an `inner_kernel` that may add in any order, and so use vector instructions."""
    return kernel(function, forceinline=True, _nrt=False, fastmath={"reassoc"})
