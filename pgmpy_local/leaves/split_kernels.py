"""Compiled counting and scoring of the ways to split one leaf.

A leaf's *crossing* has a row for each state of each candidate, from ``starts[candidate]`` on, and a
column for each state of the child.
"""

import math

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._kernel import kernel
from pgmpy_local._typing import Floats, Ints

FULL_SPLIT = -1


@kernel
def cross(
    codes: NDArray[np.uint16],
    weights: Floats,
    rows: Ints,
    child: int,
    candidates: Ints,
    starts: Ints,
    n_states: int,
) -> Floats:
    """Return the crossing of some rows."""
    counts = np.zeros(starts[-1] * n_states)
    outcomes, amounts = np.empty(len(rows), dtype=np.intp), np.empty(len(rows))
    for i, row in enumerate(rows):
        outcomes[i], amounts[i] = codes[child, row], weights[row]
    for position, candidate in enumerate(candidates):
        first = starts[position] * n_states
        for i in range(len(rows)):
            state = codes[candidate, np.uintp(rows[i])]
            counts[np.uintp(first + state * n_states + outcomes[i])] += amounts[i]
    return counts.reshape(-1, n_states)


@kernel
def best_splits(
    crossing: Floats, counts: Floats, starts: Ints, alpha: float, log_gammas: Floats, price: float
) -> tuple[Floats, Ints]:
    """Return each candidate's greatest gain, and the state that it splits off or `FULL_SPLIT`.

    A gain is in log marginal likelihood, less `price` for each leaf added and the log of the number
    of states that could have been split off. `log_gammas` is that of a `Prior`.
    """
    n_states, n_lookups = len(counts), log_gammas.shape[1]
    least = 1e-9 * counts.sum()  # A crossing found by subtraction is 0 only up to rounding.

    def log_rising(count: float, base: float, kind: int) -> float:
        if count < n_lookups and int(count) == count and count >= 0:
            return log_gammas[kind, int(count)] - log_gammas[kind, 0]
        return math.lgamma(max(count, 0.0) + base) - log_gammas[kind, 0]

    def term(row: int, own: float, whole: float) -> tuple[float, float]:
        """Return the term and the size of `own` times a row, plus `whole` times the leaf."""
        value = size = 0.0
        for state in range(n_states):
            count = own * crossing[row, state] + whole * counts[state]
            value += log_rising(count, alpha, 0)
            size += count
        return value - log_rising(size, alpha * n_states, 1), size

    unsplit, total = term(0, 0.0, 1.0)
    gains, states = np.full(len(starts) - 1, -np.inf), np.full(len(starts) - 1, FULL_SPLIT)
    for candidate in range(len(gains)):
        full, binary, best_state, n_branches = 0.0, -np.inf, 0, 0
        for row in range(starts[candidate], starts[candidate + 1]):
            value, size = term(row, 1.0, 0.0)
            if least < size < total - least:
                full, n_branches = full + value, n_branches + 1
                if starts[candidate + 1] - starts[candidate] > 2:
                    value += term(row, -1.0, 1.0)[0]
                    if value > binary:
                        binary, best_state = value, row - starts[candidate]
        if n_branches > 1:
            gains[candidate] = full - unsplit - price * (n_branches - 1)
            binary -= unsplit + price + math.log(starts[candidate + 1] - starts[candidate])
            if n_branches > 2 and binary > gains[candidate]:
                gains[candidate], states[candidate] = binary, best_state
    return gains, states
