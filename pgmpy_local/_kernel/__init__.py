"""The one way in which this package compiles a function.

Python steers, and *kernels* run the inner loops. Numba compiles a kernel when it is first needed,
and caches it on disk. A compiled kernel releases the GIL.

Compiling is the user's time too: about half a second for each kernel, where a whole fit of a small
table takes less than that as plain Python. So a `deferred_kernel` is compiled only once it has
enough work to pay for that. With the environment variable ``PGMPY_LOCAL_ALWAYS_COMPILE`` set, every
kernel is compiled at its first call instead, as tests and benchmarks need.

A search calls its kernels thousands of times, and on a small table the Python between the calls
takes longer than they do. So a `steering_kernel` can compile that too. It takes seconds, and is put
off until a process has run many searches, as a bootstrap does.

Rules for every kernel:

- It calls only what its file defines or imports by name. An edit to anything else would leave a
  stale copy in the cache.
- It has no comprehension or closure if it writes to an array in a tuple. Numba would take that
  write for dead code.
- It is always called with the same types, since each new combination is compiled again.
- It is plain loops over scalars. Array expressions, lists and NumPy's functions are slow to
  compile, and so is making arrays. Where it can, the caller passes the arrays to fill. Steering is
  the exception: it mostly runs as Python, so it uses all of those and leaves long loops to kernels.

A deferred kernel, and all that it calls, must also give the same bits as Python and compiled:

- It uses `arithmetic.log_gamma`, since Python and Numba each have their own ``math.lgamma``.
  For the same reason it writes ``x * x`` for a square, and uses ``math`` for logarithms.
- It passes a narrow integer, such as a state's code, through ``int`` before computing with it.
  NumPy would overflow where Numba widens.
- It does not divide by zero, take the logarithm of zero or overflow, at which Python raises.
"""

import inspect
import math
import os
import re
import sys
import threading
from collections.abc import Callable
from functools import cache, update_wrapper
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar

import numba
import numpy as np
from numba.extending import is_jitted, register_jitable

P = ParamSpec("P")
R = TypeVar("R")

# Python runs a deferred kernel for this long in all, which is about what compiling a small one
# takes. Starting Numba takes as long again, so the first kernel of a process waits twice as long.
_PYTHON_MICROSECONDS = 200_000
# A steering kernel takes in all that it calls, and so is about this much slower to compile.
_STEERING_SIZE = 10


class Kernel(Generic[P, R]):
    """A function that runs as Python for as long as that is cheaper than compiling it.

    The rule reads no clock, so the same calls always compile the same kernels. Threads may share
    a kernel.

    Attributes
    ----------
    function, compiled
        The two ways to run it.
    microseconds
        Estimates how long a call takes as Python. Without it, the first call compiles.
    size
        How long it takes to compile, as a multiple of what a small kernel takes.
    """

    _has_numba_started = False

    def __init__(
        self,
        function: Callable[P, R],
        microseconds: Callable[..., float] | None,
        size: int = 1,
        makes_arrays: bool = True,
    ) -> None:
        update_wrapper(self, function)
        self.function = function
        self.microseconds = microseconds
        self.size = size
        options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
        options["_nrt"] = makes_arrays
        try:
            self.compiled = numba.njit(function, cache=True, **options)
        except RuntimeError:  # No cache directory is writable, so every process compiles.
            self.compiled = numba.njit(function, **options)

        self._lock = threading.Lock()
        self._is_cache_checked = False
        self._runs_compiled = False
        self._microseconds_spent = 0.0

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        if not self._runs_compiled and self._stays_in_python(args, kwargs):
            with np.errstate(all="ignore"):  # Compiled code does not warn either.
                return self.function(*args, **kwargs)
        try:
            return self.compiled(*args, **kwargs)
        except SystemError as error:
            # Numba runs Python code to hand arrays back, and wraps a Ctrl-C that arrives there.
            cause = error.__cause__
            while isinstance(cause, SystemError):
                cause = cause.__cause__
            if isinstance(cause, KeyboardInterrupt):
                raise cause from None
            raise

    def estimate(self, args: tuple[object, ...], kwargs: dict[str, object]) -> float:
        """Return the microseconds that a call would take as Python."""
        if self.microseconds is None:
            return math.inf
        arguments = dict(zip(_parameters(self.function), args, strict=False)) | kwargs
        return self.microseconds(*[arguments[name] for name in _parameters(self.microseconds)])

    def _stays_in_python(self, args: tuple[object, ...], kwargs: dict[str, object]) -> bool:
        """Say whether to run this call as Python. Once the answer is no, it stays no."""
        with self._lock:
            self._check_cache_once()
            if not self._runs_compiled:
                # The call is charged before it runs, so one huge call is never left to Python.
                self._microseconds_spent += self.estimate(args, kwargs)
                limit = _PYTHON_MICROSECONDS * (self.size + (not Kernel._has_numba_started))
                self._runs_compiled = self._microseconds_spent > limit
            if self._runs_compiled:
                Kernel._has_numba_started = True
            return not self._runs_compiled

    def _check_cache_once(self) -> None:
        if not self._is_cache_checked:
            is_cached = _check_cache(self.compiled)
            self._runs_compiled = is_cached or bool(os.getenv("PGMPY_LOCAL_ALWAYS_COMPILE"))
            self._is_cache_checked = True

    @property
    def _numba_type_(self) -> Any:
        """To another kernel, it is its compiled code, which the cache may well have."""
        self._check_cache_once()
        return numba.typeof(self.compiled)


def kernel(function: Callable[P, R]) -> Kernel[P, R]:
    """Make a kernel that is compiled at its first call."""
    return Kernel(function, None)


def deferred_kernel(
    microseconds: Callable[..., float], *, makes_arrays: bool = True
) -> Callable[[Callable[P, R]], Kernel[P, R]]:
    """Make a kernel that runs as Python until it has enough work, unless the cache has it.

    `microseconds` takes any of the kernel's arguments, under the same names, and estimates how
    long the call takes as Python. A short line in a loop takes about a quarter of a microsecond.
    The estimate decides only when to compile, so within a factor of two is close enough.

    A kernel that neither `makes_arrays` nor returns any is spared counting references to its own.
    """
    return lambda function: Kernel(function, microseconds, makes_arrays=makes_arrays)


def steering_kernel(
    microseconds: Callable[..., float],
) -> Callable[[Callable[P, R]], Kernel[P, R]]:
    """Make a deferred kernel that mostly calls others, whose time the estimate leaves out."""
    return lambda function: Kernel(function, microseconds, _STEERING_SIZE)


def steering(function: Callable[P, R]) -> Callable[P, R]:
    """Let steering kernels call a function. To Python it is still the same."""
    return register_jitable(error_model="numpy")(function)


def inner_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Let kernels call a function, which is inlined into them. To Python it is still the same.

    It keeps no reference counts, so it must neither make nor return an array.
    """
    return register_jitable(error_model="numpy", forceinline=True, _nrt=False)(function)


def _parameters(function: Callable[..., object]) -> tuple[str, ...]:
    """Return the names of a function's parameters."""
    code = function.__code__
    return code.co_varnames[: code.co_argcount]


def _check_cache(compiled: Any) -> bool:
    """Say whether the cache holds a kernel, after dropping a copy that is out of date.

    Numba notices an edit to the kernel's own file, but not to those that it imports from.
    And it unpickles the old arguments' types first, which fails if an upgrade has moved them.
    """
    if not is_jitted(compiled) or compiled.stats.cache_path is None:  # The JIT or the cache is off.
        return False
    function = compiled.py_func
    own_file = Path(inspect.getfile(function))
    copies = Path(compiled.stats.cache_path).glob(f"{own_file.stem}.{function.__name__}-*.nbc")
    sources: set[Path] = set()
    try:
        _add_sources(own_file, sources)
        written = [path.stat().st_mtime for path in copies]
        if written and any(path.stat().st_mtime > max(written) for path in sources):
            compiled.recompile()  # Nothing is loaded yet, so this only empties its cache.
            return False
    except OSError:  # Another process is clearing the cache.
        return False
    return bool(written)


def _add_sources(path: Path, sources: set[Path]) -> None:
    """Add a file and, if it has kernels, the files from which it imports by name."""
    sources.add(path)
    for file in _imported_by_kernels(path):
        if file not in sources:
            _add_sources(file, sources)


@cache
def _imported_by_kernels(path: Path) -> list[Path]:
    names = re.findall(r"^from (\S+) import", path.read_text("utf-8"), re.MULTILINE)
    if __name__ not in names:
        return []
    files = (getattr(sys.modules.get(name), "__file__", None) or "" for name in names)
    return [Path(file) for file in files if file.endswith(".py")]
