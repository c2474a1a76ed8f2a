"""Growing a binary decision tree for one child, over any of many candidate parents.

A table pays for a parent in every context. A tree pays only where the parent matters, so a node can
have many more parents than a table would allow. See Friedman and Goldszmidt, "Learning Bayesian
networks with local structure" (1996). The best split of any leaf is made first. It must gain more
evidence than a rule costs, and a parent's first use costs extra.

This module decides what to split next. `histograms` parts a leaf's rows, `counting` counts them,
and `splitter` finds the best cuts. A *candidate* is known by its place among the tree's variables.
"""

import heapq
import math
from typing import NamedTuple

import numpy as np

from pgmpy_local._kernel import steering, steering_kernel
from pgmpy_local._typing import Bools, Floats, Ints, Positions
from pgmpy_local.data.counting import Groups, Rows, cross_some, find_starts, group_with_child
from pgmpy_local.local.histograms import count_states, partition_rows, subtract_histogram
from pgmpy_local.local.splitter import CandidateParents, best_candidate, find_cuts
from pgmpy_local.local.tree import ABOVE, FIRST_BRANCH, LEAF, VARIABLE, Tree

MAX_TREE_CELLS = 2**16
"""No parent is added that would take the dense table of a node, which pgmpy needs, past this."""

MAX_TREE_LEAVES = 4096
"""This bounds the time and memory of any tree, even where its dense table has no bound."""

NONE = -1


class Growth(NamedTuple):
    """What a tree pays, and how far it may grow. All but the last must be floats.

    Attributes
    ----------
    alpha
        The pseudo-count of each of the child's states.
    parent_price, split_price
        What each parent and each split cost, in nats.
    max_parents, max_leaves, min_samples_leaf, max_cells
        Limits on the tree, on the rows of a leaf, and on the node's dense table.
    forced
        A variable that is split first, whatever that gains, wherever its states can be parted
        within the limits.
    """

    alpha: float
    parent_price: float
    split_price: float
    max_parents: float = math.inf
    max_leaves: float = math.inf
    min_samples_leaf: float = 0.0
    max_cells: float = float(MAX_TREE_CELLS)
    forced: int = NONE


class _Cuts(NamedTuple):
    """What `find_cuts` fills for a leaf."""

    counts: Floats
    gains: Floats
    naming_costs: Floats
    is_second: Bools


class _Node(NamedTuple):
    """A node of a growing tree. Its histogram may be empty, to save memory."""

    above: int
    members: Positions
    histogram: Floats
    cuts: _Cuts


class _Job(NamedTuple):
    """What a tree is grown from. Its rows are also grouped by the child's state."""

    rows: Rows
    variables: Ints
    candidates: CandidateParents
    by_state: Groups


# A leaf's best split: whether it is optional, minus what it gains beyond its price, its node and
# its candidate. So forced splits sort first, and then the best.
_Split = tuple[bool, float, int, int]


@steering
def rule_price(n_states: int) -> float:
    """Return what a node pays for one more rule, in nats. With more states, a rule is longer."""
    return 2.5 + math.log(max(1, n_states - 1))


def _microseconds(rows: Rows, growth: Growth) -> float:
    """Estimate how long `grow_tree` steers as Python. The cheaper a split, the more there are."""
    return 100 + 100 * math.sqrt(len(rows.counted)) / (1 + 10 * growth.split_price)


@steering_kernel(_microseconds)
def grow_tree(
    rows: Rows, child: int, variables: Ints, n_required: int, growth: Growth, is_open: Bools
) -> Tree:
    """Grow a tree.

    Parameters
    ----------
    variables
        Those that it may test. The first `n_required` are parents anyway.
    is_open
        Of shape (n_draws, n_candidates): the candidates that each node tries first, as in a random
        forest. The draws are used again if there are more nodes.
    """
    candidates = _candidates(rows, variables, n_required, growth)
    job = _Job(rows, variables, candidates, group_with_child(rows, child, variables[:0]))
    forced = list(variables).index(growth.forced) if growth.forced != NONE else NONE

    parents = list(range(n_required))
    gains = np.zeros(len(variables))
    cost = 0.0
    _apply_limits(job, parents, growth)
    everyone = rows.counted.copy()
    nodes = [_new_node(job, 0, everyone, _count(job, everyone))]
    tests = [NONE]  # The candidate that each node tests.
    queue = [(True, 0.0, 0, 0)]
    queue.clear()  # That has shown Numba what a `_Split` is.
    n_queued = 0
    while True:
        for number in range(max(0, len(nodes) - 2), len(nodes)):
            new = nodes[number]
            own_is_open = is_open[number % len(is_open)]
            find_cuts(new.histogram, candidates, own_is_open, *new.cuts[:])
            # Where counting again is as quick as subtracting, a histogram would only fill memory.
            if len(new.members) * len(variables) < new.histogram.size:
                nodes[number] = _Node(new.above, new.members, np.empty((0, 0)), new.cuts)
        for split in _best_splits(candidates, nodes, tests, n_queued, forced):
            heapq.heappush(queue, split)
        n_queued = len(nodes)
        if not queue or (len(nodes) + 1) // 2 >= min(growth.max_leaves, MAX_TREE_LEAVES):
            break

        _, loss, node, candidate = heapq.heappop(queue)
        tests[node] = candidate
        gains[candidate] -= loss
        cost += nodes[node].cuts.naming_costs[candidate] + candidates.prices[candidate]
        if candidate not in parents:
            # That lowers the candidate's price and may bar others, in every leaf.
            parents.append(candidate)
            candidates.prices[candidate] = growth.split_price
            _apply_limits(job, parents, growth)
            queue.clear()
            n_queued = 0
        for members, histogram in _branches(job, nodes[node], candidate):
            nodes.append(_new_node(job, node, members, histogram))
            tests.append(NONE)

    if not candidates.is_allowed.any():  # Then no histogram has had the counts.
        count_states(rows.codes[child], rows.weights, nodes[0].cuts.counts)
    links, is_second, counts = _as_arrays(job, nodes, tests)
    leaf_counts = counts[links[:, VARIABLE] == LEAF]
    used = np.array(parents, np.intp)
    return Tree(links, is_second, counts, leaf_counts, variables[used], gains[used], float(cost))


@steering
def _candidates(rows: Rows, variables: Ints, n_required: int, growth: Growth) -> CandidateParents:
    """Return the terms on which a tree begins to test some variables."""
    starts = np.empty(len(variables) + 1, np.intp)
    find_starts(rows.n_states, variables, starts)
    prices = np.full(len(variables), growth.split_price + growth.parent_price)
    prices[:n_required] = growth.split_price
    # Even a split that is free must gain more than rounding does.
    least_gains = np.full(len(variables), max(growth.split_price, 1e-6))
    least_gains[variables == growth.forced] = -np.inf
    is_ordered = rows.is_ordered[variables]
    is_allowed = np.empty(len(variables), np.bool_)
    return CandidateParents(
        starts, is_ordered, is_allowed, prices, least_gains, growth.alpha, growth.min_samples_leaf
    )


@steering
def _apply_limits(job: _Job, parents: list[int], growth: Growth) -> None:
    """Allow only the parents, and the candidates that could become one more."""
    n_states = job.rows.n_states
    room = growth.max_cells / job.by_state.n_groups if len(parents) < growth.max_parents else 0.0
    for parent in parents:
        room /= n_states[job.variables[parent]]
    job.candidates.is_allowed[:] = n_states[job.variables] <= room
    for parent in parents:
        job.candidates.is_allowed[parent] = True


@steering
def _count(job: _Job, members: Positions) -> Floats:
    """Return the histogram of some rows, with the tables of the allowed candidates."""
    starts, _, is_allowed = job.candidates[:3]
    histogram = np.zeros((starts[-1], job.by_state.n_groups))
    allowed = job.variables[is_allowed]
    cross_some(job.rows, members, job.by_state, allowed, starts[:-1][is_allowed], histogram)
    return histogram


@steering
def _branches(job: _Job, leaf: _Node, candidate: int) -> list[tuple[Positions, Floats]]:
    """Return the rows and the histogram of each branch.

    The larger branch takes over the leaf's histogram, less that of the smaller.
    """
    column = job.rows.codes[job.variables[candidate]]
    is_second = leaf.cuts.is_second[job.candidates.starts[candidate] :]
    n_first = partition_rows(leaf.members, column, is_second)
    first = leaf.members[:n_first]
    second = leaf.members[n_first:]
    fewer, more = (first, second) if len(first) < len(second) else (second, first)

    smaller = _count(job, fewer)
    larger = leaf.histogram
    if len(larger):
        subtract_histogram(larger, smaller, job.candidates.starts, job.candidates.is_allowed)
    else:
        larger = _count(job, more)
    branches = [(fewer, smaller), (more, larger)]
    return branches if len(first) < len(second) else branches[::-1]


@steering
def _new_node(job: _Job, above: int, members: Positions, histogram: Floats) -> _Node:
    """Return a leaf whose cuts are still to be found."""
    cuts = _Cuts(
        counts=np.zeros(histogram.shape[1]),
        gains=np.zeros(len(job.variables)),
        naming_costs=np.zeros(len(job.variables)),
        is_second=np.zeros(len(histogram), np.bool_),
    )
    return _Node(above, members, histogram, cuts)


@steering
def _best_splits(
    candidates: CandidateParents, nodes: list[_Node], tests: list[int], first: int, forced: int
) -> list[_Split]:
    """Return the best split of each leaf from the `first` node on, if one is forced or pays."""
    splits = []
    for node in range(first, len(nodes)):
        if tests[node] != NONE:
            continue
        gains = nodes[node].cuts.gains
        if forced != NONE and candidates.is_allowed[forced] and gains[forced] > -math.inf:
            splits.append((False, candidates.prices[forced] - gains[forced], node, forced))
            continue
        candidate, gain = best_candidate(gains, candidates.prices, candidates.is_allowed)
        if gain > 0:
            splits.append((True, -gain, node, candidate))
    return splits


@steering
def _as_arrays(job: _Job, nodes: list[_Node], tests: list[int]) -> tuple[Ints, Bools, Floats]:
    """Return the first three fields of a `Tree`."""
    starts = job.candidates.starts
    most_states = max([0] + [starts[test + 1] - starts[test] for test in tests if test != NONE])
    links = np.full((len(nodes), 3), LEAF, np.intp)
    is_second = np.zeros((len(nodes), most_states), np.bool_)
    counts = np.empty((len(nodes), job.by_state.n_groups))
    for number, node in enumerate(nodes):
        counts[number] = node.cuts.counts
        links[number, ABOVE] = node.above
        if number % 2 == 1:
            links[node.above, FIRST_BRANCH] = number
        test = tests[number]
        if test != NONE:
            links[number, VARIABLE] = job.variables[test]
            cut = node.cuts.is_second[starts[test] : starts[test + 1]]
            is_second[number, : len(cut)] = cut
    return links, is_second, counts
