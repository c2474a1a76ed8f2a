"""The sums and logarithms that the kernels of this folder share.

They stand in for NumPy's functions, which take Numba far longer to compile.
"""

import math

import numpy as np
from scipy.special import xlogy

from pgmpy_local._kernel import inner_kernel, kernel
from pgmpy_local._kernel.arithmetic import log_rising, sum_of
from pgmpy_local._typing import Floats

__all__ = ["add_to", "clear", "dot", "first_reaching", "log_rising", "sum_of", "x_log_x"]

_X_LOG_X = xlogy(np.arange(1024), np.arange(1024))


@inner_kernel
def dot(first: Floats, second: Floats) -> float:
    """Return the sum of the products."""
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@inner_kernel
def clear(values: Floats) -> None:
    """Set the values to 0."""
    for i in range(len(values)):
        values[i] = 0


@inner_kernel
def add_to(sums: Floats, factor: float, values: Floats) -> None:
    """Add a multiple of the values to the sums."""
    for i in range(len(sums)):
        sums[i] += factor * values[i]


@inner_kernel
def x_log_x(x: float) -> float:
    """Return x ln x, or 0 where x is not positive."""
    if 0 <= x < len(_X_LOG_X) and int(x) == x:
        return _X_LOG_X[np.uintp(int(x))]
    return x * math.log(x) if x > 0 else 0.0


@kernel
def first_reaching(floor: float, values: Floats | list[float], start: int) -> int:
    """Return the first position from `start` on whose value is at least `floor`."""
    while values[start] < floor:
        start += 1
    return start
