"""The few small functions that kernels of any file may call.

Each gives the same bits as Python and compiled.
"""

import math
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic, overload

from pgmpy_local._kernel import inner_kernel
from pgmpy_local._typing import Floats


@inner_kernel
def sum_of(values: Floats) -> float:
    """Return the sum, from left to right. NumPy's own adds in another order than Numba's."""
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    return total


@inner_kernel
def log_gamma(x: float) -> float:
    """Return lnΓ(x) for a positive x.

    >>> round(math.exp(log_gamma(5.0)), 9)
    24.0
    """
    # Stirling's series is exact to about 1e-14 from 8 on. Γ(x + 8) is x (x + 1) ... (x + 7) Γ(x).
    shift = 0.0
    if x < 8:
        ends = x * (x + 7)  # Each further pair, such as (x + 1) (x + 6), is this plus a constant.
        shift = math.log(ends * (ends + 6) * (ends + 10) * (ends + 12))
        x += 8
    inverse = 1 / x
    square = inverse * inverse
    series = 1 / 1680 - square * (1 / 1188 - square * (691 / 360360))
    series = 1 / 12 - square * (1 / 360 - square * (1 / 1260 - square * series))
    return (x - 0.5) * math.log(x) - x + 0.5 * math.log(2 * math.pi) + inverse * series - shift


@inner_kernel
def log_rising(base: float, count: float) -> float:
    """Return lnΓ(base + count) - lnΓ(base), the one term of which Dirichlet evidence is made.

    A leaf's log evidence is the sum of ``log_rising(pseudo_count, count)`` over its states, less
    ``log_rising`` of the two totals.
    """
    if count > 12 or count != int(count):
        return log_gamma(base + count) - log_gamma(base)
    # For a few whole rows, base (base + 1) ... (base + count - 1) is quicker.
    product = 1.0
    for i in range(int(count)):
        product *= base + i
    return math.log(product)


@inner_kernel
def sum_of_log_rising(base: float, counts: Floats) -> float:
    """Return the sum of `log_rising` over some counts, with far fewer logarithms."""
    total = 0.0
    product = 1.0
    of_base = math.nan
    for count in counts:
        if count > 12 or count != int(count):
            if math.isnan(of_base):
                of_base = log_gamma(base)
            total += log_gamma(base + count) - of_base
            continue
        if not 1e-50 < product < 1e50:
            total += math.log(product)
            product = 1.0
        for i in range(int(count)):
            product *= base + i
    if product != 1:
        total += math.log(product)
    return total


def popcount(word: np.uint64) -> int:
    """Count the set bits. In a compiled kernel, that is one instruction of the processor."""
    return int(word).bit_count()


def _popcount_instruction(typing_context: Any, word: Any) -> Any:
    """Return the signature of `popcount`, and what writes it in LLVM."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.uint64), generate


_compiled_popcount: Any = intrinsic(_popcount_instruction)
overload(popcount)(lambda word: lambda word: _compiled_popcount(word))


@inner_kernel
def lowest_bit(word: np.uint64) -> int:
    """Return the position of the lowest set bit, of which there must be one."""
    return popcount(~word & (word - np.uint64(1)))
