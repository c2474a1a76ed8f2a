"""The one way in which this package compiles a function."""

import zlib
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from sys import modules
from typing import ParamSpec, TypeVar

import numba

P = ParamSpec("P")
R = TypeVar("R")


def kernel(function: Callable[P, R], **options: object) -> Callable[P, R]:
    """Compile `function` at its first call, release the GIL while it runs, and cache it on disk.

    It may call the kernels of its own module, and those that the module imports by name.
    """
    # Numba's cache notices edits to the function's own file alone, but it files them by this name.
    function.__qualname__ += f"_{_imported_source(function.__module__):x}"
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


@cache
def _imported_source(module: str) -> int:
    """Return a checksum of the files whose kernels a module can call, other than its own."""
    members = vars(modules[module]).values()
    others = {member.__module__ for member in members if hasattr(member, "_numba_type_")}
    return sum(
        zlib.crc32(Path(str(modules[other].__file__)).read_bytes()) + _imported_source(other)
        for other in others - {module}
    )
