"""Growing a whole tree in one kernel, where the order of its splits makes no difference.

That is so in a forest, whose parents are free and unlimited. Each leaf then takes its own best
split, whatever the others do, and the tree is the one that `TreeGrower` would reach step by step.
"""

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._kernel import kernel
from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data import Dataset
from pgmpy_local.local.histograms import (
    Positions,
    count_histogram,
    partition_rows,
    subtract_histogram,
)
from pgmpy_local.local.splitter import CandidateParents, best_candidate, find_cuts
from pgmpy_local.local.tree import ABOVE, FIRST_BRANCH, LEAF, VARIABLE, Tree


def grow_depth_first(
    data: Dataset,
    child: int,
    variables: Ints,
    candidates: CandidateParents,
    is_open: Bools,
    max_leaves: int,
    n_required: int,
) -> Tree | None:
    """Return the tree, or None if it would pass `max_leaves`. Then the order does matter."""
    weights = data.row_weights
    rows = np.flatnonzero(weights > 0).view(np.uintp)
    n_states = data.schema.n_states
    most_nodes = 2 * min(max_leaves, len(rows) + 1) - 1
    nodes = np.empty((most_nodes, 3), dtype=np.intp)
    is_second = np.zeros((most_nodes, n_states[variables].max()), dtype=bool)
    counts = np.empty((most_nodes, n_states[child]))
    gains = np.zeros(len(variables))
    # Each level of the stack has at most half the rows of the one below it.
    stack = np.empty((len(rows).bit_length() + 1, candidates.starts[-1], n_states[child]))

    n_nodes, cost = _grow(
        data.codes,
        weights,
        rows,
        child,
        variables.astype(np.uintp),
        candidates.starts.astype(np.uintp),
        candidates,
        is_open,
        stack,
        nodes,
        is_second,
        counts,
        gains,
    )
    if n_nodes > most_nodes:
        return None
    is_parent = gains > 0
    is_parent[:n_required] = True
    by_parent = dict(zip(variables[is_parent].tolist(), gains[is_parent].tolist(), strict=True))
    return Tree(
        nodes[:n_nodes].copy(), is_second[:n_nodes].copy(), counts[:n_nodes].copy(), by_parent, cost
    )


@kernel
def _grow(
    codes: NDArray[np.uint16],
    weights: Floats,
    rows: Positions,
    child: int,
    variables: Positions,
    starts: Positions,
    candidates: CandidateParents,
    is_open: Bools,
    histograms: Floats,
    nodes: Ints,
    is_second: Bools,
    counts: Floats,
    gains: Floats,
) -> tuple[int, float]:
    """Fill the last four arrays. Return the number of nodes, or more than fit, and their cost.

    The nodes that wait for their turn form a stack. Each has its rows and one of the `histograms`.
    """
    waiting = np.zeros(len(histograms), np.intp)
    first_rows = np.zeros(len(histograms), np.intp)
    stop_rows = np.zeros(len(histograms), np.intp)
    cut_gains = np.empty(len(variables))
    naming_costs = np.empty(len(variables))
    cuts = np.empty(histograms.shape[1], np.bool_)

    stop_rows[0] = len(rows)
    nodes[0, ABOVE] = 0
    histograms[0].fill(0)
    count_histogram(codes, weights, rows, child, variables, starts, histograms[0])
    n_nodes = 1
    cost = 0.0
    top = 0
    while top >= 0:
        node = waiting[top]
        histogram = histograms[top]
        own_is_open = is_open[node % len(is_open)]
        find_cuts(histogram, candidates, own_is_open, counts[node], cut_gains, naming_costs, cuts)
        best, gain = best_candidate(cut_gains, candidates.prices, candidates.allowed)
        if gain == 0:
            nodes[node, VARIABLE] = LEAF
            nodes[node, FIRST_BRANCH] = LEAF
            top -= 1
            continue
        first = n_nodes
        n_nodes += 2
        if n_nodes > len(nodes):
            break

        nodes[node, VARIABLE] = variables[best]
        nodes[node, FIRST_BRANCH] = first
        nodes[first, ABOVE] = node
        nodes[first + 1, ABOVE] = node
        for state in range(candidates.starts[best + 1] - candidates.starts[best]):
            is_second[node, state] = cuts[candidates.starts[best] + state]
        gains[best] += gain
        cost += naming_costs[best] + candidates.prices[best]

        # The larger branch takes the node's place on the stack, and the smaller goes on top.
        start = first_rows[top]
        stop = stop_rows[top]
        middle = start + partition_rows(rows[start:stop], codes[variables[best]], is_second[node])
        first_level = top + int(middle - start < stop - middle)
        second_level = 2 * top + 1 - first_level
        waiting[first_level] = first
        first_rows[first_level] = start
        stop_rows[first_level] = middle
        waiting[second_level] = first + 1
        first_rows[second_level] = middle
        stop_rows[second_level] = stop
        top += 1

        fewer = rows[first_rows[top] : stop_rows[top]]
        histograms[top].fill(0)
        count_histogram(codes, weights, fewer, child, variables, starts, histograms[top])
        subtract_histogram(histogram, histograms[top], candidates.starts, candidates.allowed)
    return n_nodes, cost
