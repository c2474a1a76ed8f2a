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
from pgmpy_local.data.counting import Rows, cross_some, find_starts, group_with_child
from pgmpy_local.local.histograms import count_states, partition_rows, subtract_histogram
from pgmpy_local.local.splitter import CandidateParents, best_candidate, find_cuts, make_room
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
    # The loop stays in one function. Numba counts references to every array that is handed on, and
    # with a helper for each step a forest takes twice as long.
    candidates = _candidates(rows, variables, n_required, growth)
    starts, _, is_allowed, prices = candidates[:4]
    forced = list(variables).index(growth.forced) if growth.forced != NONE else NONE
    by_state = group_with_child(rows, child, variables[:0])
    n_states = by_state.n_groups
    codes = rows.codes
    no_histogram = np.empty((0, n_states))
    room = make_room(rows.most_states, n_states)

    parents = list(range(n_required))
    gains = np.zeros(len(variables))
    cost = 0.0
    allowed, allowed_starts = _allow(rows, child, variables, parents, growth, candidates)
    nodes = [_new_node(0, rows.counted.copy(), np.zeros((starts[-1], n_states)), len(variables))]
    cross_some(rows, nodes[0].members, by_state, allowed, allowed_starts, nodes[0].histogram)
    tests = [NONE]  # The candidate that each node tests.
    queue = [(True, 0.0, 0, 0)]
    queue.clear()  # That has shown Numba what a `_Split` is.
    n_queued = 0
    while True:
        for number in range(max(0, len(nodes) - 2), len(nodes)):
            above, members, histogram, cuts = nodes[number]
            own_is_open = is_open[number % len(is_open)]
            counts, cut_gains, naming_costs, is_second = cuts
            find_cuts(
                histogram, candidates, room, own_is_open, counts, cut_gains, naming_costs, is_second
            )
            # Where counting again is as quick as subtracting, a histogram would only fill memory.
            if len(members) * len(variables) < histogram.size:
                nodes[number] = _Node(above, members, no_histogram, cuts)
        for number in range(n_queued, len(nodes)):
            if tests[number] == NONE:
                _queue_split(queue, number, nodes[number].cuts.gains, prices, is_allowed, forced)
        n_queued = len(nodes)
        if not queue or (len(nodes) + 1) // 2 >= min(growth.max_leaves, MAX_TREE_LEAVES):
            break

        _, loss, node, candidate = heapq.heappop(queue)
        _, members, larger, cuts = nodes[node]
        tests[node] = candidate
        gains[candidate] -= loss
        cost += cuts.naming_costs[candidate] + prices[candidate]
        if candidate not in parents:
            # That lowers the candidate's price and may bar others, in every leaf.
            parents.append(candidate)
            prices[candidate] = growth.split_price
            allowed, allowed_starts = _allow(rows, child, variables, parents, growth, candidates)
            queue.clear()
            n_queued = 0

        # The smaller branch is counted. The other takes over the leaf's histogram, less that.
        column = codes[variables[candidate]]
        n_first = partition_rows(members, column, cuts.is_second[starts[candidate] :])
        first, second = members[:n_first], members[n_first:]
        is_first_smaller = len(first) < len(second)
        fewer, more = (first, second) if is_first_smaller else (second, first)
        smaller = np.zeros((starts[-1], n_states))
        cross_some(rows, fewer, by_state, allowed, allowed_starts, smaller)
        if len(larger):
            subtract_histogram(larger, smaller, starts, is_allowed)
        else:
            larger = np.zeros(smaller.shape)
            cross_some(rows, more, by_state, allowed, allowed_starts, larger)
        nodes.append(
            _new_node(node, first, smaller if is_first_smaller else larger, len(variables))
        )
        nodes.append(
            _new_node(node, second, larger if is_first_smaller else smaller, len(variables))
        )
        tests.extend((NONE, NONE))

    if len(allowed) == 0:  # Then no histogram has had the counts.
        count_states(codes[child], rows.weights, nodes[0].cuts.counts)
    links, seconds, node_counts = _as_arrays(nodes, tests, variables, starts)
    leaf_counts = node_counts[links[:, VARIABLE] == LEAF]
    used = np.array(parents, np.intp)
    return Tree(links, seconds, node_counts, leaf_counts, variables[used], gains[used], float(cost))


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
def _allow(
    rows: Rows,
    child: int,
    variables: Ints,
    parents: list[int],
    growth: Growth,
    candidates: CandidateParents,
) -> tuple[Ints, Ints]:
    """Allow only the parents, and the candidates that could become one more.

    Returns their variables, and where their tables start in a histogram.
    """
    n_states = rows.n_states
    is_allowed = candidates.is_allowed
    room = growth.max_cells / n_states[child] if len(parents) < growth.max_parents else 0.0
    for parent in parents:
        room /= n_states[variables[parent]]
    is_allowed[:] = n_states[variables] <= room
    for parent in parents:
        is_allowed[parent] = True
    return variables[is_allowed], candidates.starts[:-1][is_allowed]


@steering
def _new_node(above: int, members: Positions, histogram: Floats, n_candidates: int) -> _Node:
    """Return a leaf whose cuts are still to be found."""
    cuts = _Cuts(
        counts=np.zeros(histogram.shape[1]),
        gains=np.zeros(n_candidates),
        naming_costs=np.zeros(n_candidates),
        is_second=np.zeros(len(histogram), np.bool_),
    )
    return _Node(above, members, histogram, cuts)


@steering
def _queue_split(
    queue: list[_Split], node: int, gains: Floats, prices: Floats, is_allowed: Bools, forced: int
) -> None:
    """Queue a leaf's best split, if it has one that is forced or that pays."""
    if forced != NONE and is_allowed[forced] and gains[forced] > -math.inf:
        heapq.heappush(queue, (False, prices[forced] - gains[forced], node, forced))
        return
    candidate, gain = best_candidate(gains, prices, is_allowed)
    if gain > 0:
        heapq.heappush(queue, (True, -gain, node, candidate))


@steering
def _as_arrays(
    nodes: list[_Node], tests: list[int], variables: Ints, starts: Ints
) -> tuple[Ints, Bools, Floats]:
    """Return the first three fields of a `Tree`."""
    most_states = max([0] + [starts[test + 1] - starts[test] for test in tests if test != NONE])
    links = np.full((len(nodes), 3), LEAF, np.intp)
    is_second = np.zeros((len(nodes), most_states), np.bool_)
    counts = np.empty((len(nodes), len(nodes[0].cuts.counts)))
    for number, node in enumerate(nodes):
        counts[number] = node.cuts.counts
        links[number, ABOVE] = node.above
        if number % 2 == 1:
            links[node.above, FIRST_BRANCH] = number
        test = tests[number]
        if test != NONE:
            links[number, VARIABLE] = variables[test]
            cut = node.cuts.is_second[starts[test] : starts[test + 1]]
            is_second[number, : len(cut)] = cut
    return links, is_second, counts
