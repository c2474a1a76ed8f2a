"""The kernels that part a leaf's rows, and subtract its histograms.

A leaf's *histogram* holds one table for each candidate parent, one below the other. Candidate ``i``
has the rows ``starts[i] : starts[i + 1]``, one for each of its states. There is a column for each
state of the child.
"""

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._kernel import deferred_kernel
from pgmpy_local._typing import Bools, Floats, Ints, Positions


@deferred_kernel(lambda rows: 0.6 * len(rows))
def partition_rows(rows: Positions, column: NDArray[np.uint16], is_second: Bools) -> int:
    """Put the rows of the first branch first, and return their number. Both keep their order.

    `is_second` says which states of `column` take the second branch.
    """
    spare = np.empty(len(rows), np.uint32)
    n_first = 0
    n_second = 0
    for row in rows:
        # Writing to both and advancing one is quicker than a branch that cannot be predicted.
        rows[np.uintp(n_first)] = row
        spare[np.uintp(n_second)] = row
        goes_second = int(is_second[column[row]])
        n_first += 1 - goes_second
        n_second += goes_second
    for i in range(n_second):
        rows[np.uintp(n_first + i)] = spare[i]
    return n_first


@deferred_kernel(lambda whole: 0.5 * whole.size, makes_arrays=False)
def subtract_histogram(whole: Floats, part: Floats, starts: Ints, is_allowed: Bools) -> None:
    """Take a part off the whole, in the tables of the allowed candidates."""
    for i in range(len(is_allowed)):
        if not is_allowed[i]:
            continue
        for row in range(starts[i], starts[i + 1]):
            for state in range(whole.shape[1]):
                rest = whole[row, state] - part[row, state]
                # With fractional weights, rounding would leave a trace of rows that are gone.
                if rest <= 1e-10 * whole[row, state]:
                    rest = 0.0
                whole[row, state] = rest


@deferred_kernel(lambda states: 0.3 * len(states))
def count_states(states: NDArray[np.uint16], weights: Floats, counts: Floats) -> None:
    """Add each row's weight to the count of its state."""
    for row in range(len(states)):
        counts[states[row]] += weights[row]
