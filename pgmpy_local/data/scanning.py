"""Counting rows one at a time, which suits weights and large tables.

A *group* is the rows that have one configuration of some variables.
"""

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._kernel import deferred_kernel
from pgmpy_local._typing import Floats, Ints, Positions


@deferred_kernel(lambda groups: 0.4 * len(groups))
def divide_groups(groups: Positions, column: NDArray[np.uint16], n_states: int) -> None:
    """Divide each group by one more variable. Their numbers stay in lexicographic order."""
    for row in range(len(groups)):
        groups[row] = groups[row] * n_states + int(column[row])


@deferred_kernel(lambda groups, variables: 1.5 * len(groups) * len(variables))
def number_groups(
    codes: NDArray[np.uint16], n_states: Ints, variables: Ints, groups: Positions
) -> int:
    """Fill `groups` with numbers for only those that occur, and return how many they are."""
    # A counting sort by each variable, from the last to the first, gives lexicographic order.
    order = np.empty(len(groups), np.uint32)
    for row in range(len(groups)):
        order[row] = row
    for axis in range(len(variables) - 1, -1, -1):
        column = codes[variables[axis]]
        places = np.zeros(n_states[variables[axis]] + 1, np.intp)
        for state in column:
            places[int(state) + 1] += 1
        for i in range(1, len(places)):
            places[i] += places[i - 1]
        for member in order:
            groups[places[column[member]]] = member
            places[column[member]] += 1
        for place in range(len(order)):
            order[place] = groups[place]

    n_groups = 1
    groups[order[0]] = 0
    for place in range(1, len(order)):
        for variable in variables:
            if codes[variable, order[place]] != codes[variable, order[place - 1]]:
                n_groups += 1
                break
        groups[order[place]] = n_groups - 1
    return n_groups


@deferred_kernel(lambda rows, others: 0.5 * len(rows) * len(others), makes_arrays=False)
def cross_rows(
    codes: NDArray[np.uint16],
    weights: Floats,
    rows: Positions,
    groups: Positions,
    others: Ints,
    starts: Ints,
    counts: Floats,
) -> None:
    """Add the weights of some rows to ``counts[starts[i] + state of others[i], group]``."""
    # Four tables at once share the row's look-ups, and none waits for its own last addition.
    n_in_fours = len(others) // 4 * 4
    for i in range(0, n_in_fours, 4):
        codes_a, counts_a = codes[others[i]], counts[starts[i] :]
        codes_b, counts_b = codes[others[i + 1]], counts[starts[i + 1] :]
        codes_c, counts_c = codes[others[i + 2]], counts[starts[i + 2] :]
        codes_d, counts_d = codes[others[i + 3]], counts[starts[i + 3] :]
        for row in rows:
            group = groups[row]
            weight = weights[row]
            counts_a[codes_a[row], group] += weight
            counts_b[codes_b[row], group] += weight
            counts_c[codes_c[row], group] += weight
            counts_d[codes_d[row], group] += weight
    for i in range(n_in_fours, len(others)):
        codes_a, counts_a = codes[others[i]], counts[starts[i] :]
        for row in rows:
            counts_a[codes_a[row], groups[row]] += weights[row]
