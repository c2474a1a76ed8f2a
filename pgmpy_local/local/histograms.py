"""The kernels that follow a tree's rows: they part them, and count each leaf's histogram.

A leaf's *histogram* holds one table for each candidate parent, one below the other. Candidate ``i``
has the rows ``starts[i] : starts[i + 1]``, one for each of its states. There is a column for each
state of the child.

Positions are unsigned in the hot loops, which spares Numba a test for negative ones.
"""

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._kernel import deferred_kernel
from pgmpy_local._typing import Bools, Floats, Ints

Positions = NDArray[np.uintp]

# So many tables stay in the processor's cache while the rows pass, which is up to twice as quick.
_TABLES_AT_ONCE = 16


@deferred_kernel(lambda rows: 0.6 * len(rows))
def partition_rows(rows: Positions, column: NDArray[np.uint16], is_second: Bools) -> int:
    """Put the rows of the first branch first, and return their number. Both keep their order.

    `is_second` says which states of `column` take the second branch.
    """
    spare = np.empty(len(rows), np.uintp)
    n_first = 0
    n_second = 0
    for row in rows:
        # Writing to both and advancing one is quicker than a branch that cannot be predicted.
        rows[n_first] = row
        spare[n_second] = row
        goes_second = int(is_second[column[row]])
        n_first += 1 - goes_second
        n_second += goes_second
    for i in range(n_second):
        rows[n_first + i] = spare[i]
    return n_first


@deferred_kernel(lambda rows, variables: len(rows) * (0.5 + 0.6 * len(variables)))
def count_histogram(
    codes: NDArray[np.uint16],
    weights: Floats,
    rows: Positions,
    child: int,
    variables: Positions,
    starts: Positions,
    histogram: Floats,
) -> None:
    """Add some rows to the tables of `variables`, which begin at `starts` in the histogram."""
    child_codes = codes[child]
    for first in range(0, len(variables), _TABLES_AT_ONCE):
        some_variables = variables[first : first + _TABLES_AT_ONCE]
        some_starts = starts[first : first + _TABLES_AT_ONCE]
        for row in rows:
            child_state = child_codes[row]
            weight = weights[row]
            for i in range(len(some_variables)):
                state = codes[some_variables[i], row]
                histogram[some_starts[i] + state, child_state] += weight


@deferred_kernel(lambda whole: 0.5 * whole.size)
def subtract_histogram(whole: Floats, part: Floats, starts: Ints, candidates: Ints) -> None:
    """Take a part off the whole, in the tables of some candidates."""
    for i in candidates:
        for row in range(starts[i], starts[i + 1]):
            for state in range(whole.shape[1]):
                rest = whole[row, state] - part[row, state]
                # With fractional weights, rounding would leave a trace of rows that are gone.
                if rest <= 1e-10 * whole[row, state]:
                    rest = 0.0
                whole[row, state] = rest
