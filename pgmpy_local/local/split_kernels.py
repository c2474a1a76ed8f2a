"""Compiled counting and scoring of the ways to split one leaf.

A leaf's *crossing* has a row for each state of each candidate, from ``starts[candidate]`` on, and a
column for each state of the child.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._kernel import kernel
from pgmpy_local._typing import Floats, Ints

FULL_SPLIT = -1
NO_SPLIT = -1


class FlatTree(NamedTuple):
    """A tree in arrays, by node. The root is first, and branches come after their node.

    Attributes
    ----------
    tests
        The candidate that it splits on or `NO_SPLIT`; the state that it splits off, to the second
        branch, or `FULL_SPLIT`; its first branch; and the node above it.
    counts
        The rows with each state of the child.
    gains
        By candidate, what its splits gained.
    """

    tests: Ints
    counts: Floats
    gains: Floats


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


@kernel
def grow(
    codes: NDArray[np.uint16],
    weights: Floats,
    starts: Ints,
    n_states: int,
    alpha: float,
    log_gammas: Floats,
    price: float,
    share: float,
    rng: np.random.Generator,
) -> FlatTree:
    """Split every node that gains more than `price`, each on the best of a `share` of candidates.

    The child is the last variable of `codes`, and the others are the candidates.
    """
    child, rows = len(codes) - 1, np.flatnonzero(weights)
    candidates, gains = np.arange(child), np.zeros(child)
    tests = np.full((2 * len(rows) + starts[-1] + 1, 4), NO_SPLIT)
    counts, n_nodes = np.zeros((len(tests), n_states)), 1
    pending = [(0, rows, cross(codes, weights, rows, child, candidates, starts, n_states))]
    while pending:
        node, rows, crossing = pending.pop()
        for row in rows:
            counts[node, codes[child, row]] += weights[row]
        offers, states = best_splits(crossing, counts[node], starts, alpha, log_gammas, 0.0)
        best, best_gain = NO_SPLIT, price
        for candidate in candidates:
            if offers[candidate] > best_gain + 1e-9 and rng.random() < share:
                best, best_gain = int(candidate), offers[candidate]
        n_branches = starts[best + 1] - starts[best] if states[best] == FULL_SPLIT else 2
        if best == NO_SPLIT or n_nodes + n_branches > len(tests):
            continue
        gains[best] += best_gain
        tests[node, 0], tests[node, 1], tests[node, 2] = best, states[best], n_nodes

        taken, sizes = np.empty(len(rows), np.intp), np.zeros(n_branches, np.intp)
        for i, row in enumerate(rows):
            taken[i] = _branch(codes[best, row], states[best])
            sizes[taken[i]] += 1
        # The largest branch waits longest, and its crossing is what the others leave.
        largest = int(sizes.argmax())
        pending.append((n_nodes + largest, rows[taken == largest], crossing))
        for branch in range(n_branches):
            tests[n_nodes + branch, 3] = node
            if branch != largest and sizes[branch]:
                some = rows[taken == branch]
                part = cross(codes, weights, some, child, candidates, starts, n_states)
                pending.append((n_nodes + branch, some, part))
                crossing -= part
        n_nodes += n_branches
    return FlatTree(tests[:n_nodes].copy(), counts[:n_nodes].copy(), gains)


@kernel
def descend(tests: Ints, codes: NDArray[np.uint16]) -> Ints:
    """Return the leaf of each row."""
    leaves = np.empty(codes.shape[1], np.intp)
    for row in range(len(leaves)):
        node = 0
        while tests[node, 0] != NO_SPLIT:
            node = tests[node, 2] + _branch(codes[tests[node, 0], row], tests[node, 1])
        leaves[row] = node
    return leaves


@kernel
def shrink(tests: Ints, counts: Floats, strengths: Floats) -> Floats:
    """Return each node's distribution, pulled toward the one above by each of so many rows."""
    n_nodes, n_states = counts.shape
    shrunk = np.empty((n_nodes, n_states, len(strengths)))
    for node in range(n_nodes):
        total = counts[node].sum()
        for state in range(n_states):
            for i, strength in enumerate(strengths):
                pull, above = (
                    (strength, shrunk[tests[node, 3], state, i]) if node else (1.0, 1 / n_states)
                )
                shrunk[node, state, i] = (counts[node, state] + pull * above) / (total + pull)
    return shrunk


@kernel
def _branch(state: int, split_off: int) -> int:
    return state if split_off == FULL_SPLIT else int(state == split_off)
