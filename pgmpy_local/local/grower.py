"""Growing a binary decision tree for one child, over any of many candidate parents.

A table pays for a parent in every context. A tree pays only where the parent matters, so a node can
have many more parents than a table would allow. See Friedman and Goldszmidt, "Learning Bayesian
networks with local structure" (1996). The best split of any leaf is made first. It must gain more
evidence than a rule costs, and a parent's first use costs extra.

A leaf's *histogram* has a row for each state of each candidate, from ``starts[candidate]`` on, and
a column for each state of the child. Only the smaller branch of a split is counted, since the
larger is what it leaves.
"""

import heapq
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._kernel import inner_kernel, kernel
from pgmpy_local._typing import Bools, Floats, Ints, Parents
from pgmpy_local.data import Dataset, Schema
from pgmpy_local.local.arithmetic import clear
from pgmpy_local.local.splitter import best_cut, chi_square
from pgmpy_local.model import DecisionGraph

Codes = NDArray[np.uint16]

MAX_TREE_CELLS = 2**16
"""No parent is added that would take a node's dense table past this."""

_MAX_LEAVES = 4096
_BLOCK = 16
_LEAD_BONUS = 2.0**30

VARIABLE, FIRST_BRANCH, ABOVE = range(3)
LEAF = -1


class Growth(NamedTuple):
    """The pseudo-count of each state, two prices in nats, and how far a tree may grow.

    The `lead`, a position among the candidates, is split first and fully, whatever that gains.
    """

    alpha: float
    parent_price: float
    split_price: float
    max_parents: float = math.inf
    max_leaves: float = math.inf
    min_samples_leaf: float = 0.0
    max_cells: float = MAX_TREE_CELLS
    lead: float = -1


class Tree(NamedTuple):
    """A tree in arrays, by node. The root is first, and branches come after their node.

    Attributes
    ----------
    nodes
        The variable that a node tests, or `LEAF`; the first of its two branches; the node above.
    is_second
        Which states of that variable take the second branch.
    counts
        The rows with each state of the child.
    gains
        For each variable that is tested, in the order of first use, what its splits gained.
    cost
        What its splits cost.
    """

    nodes: Ints
    is_second: Bools
    counts: Floats
    gains: dict[int, float]
    cost: float

    @property
    def leaves(self) -> Ints:
        """The nodes that are leaves."""
        return np.flatnonzero(self.nodes[:, VARIABLE] == LEAF)

    @property
    def first_variable(self) -> int:
        """The variable that the root tests."""
        return self.nodes.item(0, VARIABLE)

    def graph(self, child: int, parents: Parents, schema: Schema) -> DecisionGraph:
        """Return the tree's leaves and their counts, over parents that include all it tests."""
        axis_of = np.zeros(max(parents, default=0) + 1, dtype=np.intp)
        axis_of[list(parents)] = range(len(parents))
        shape = schema.n_states[list(parents)]
        ends = _tabulate(self.nodes, self.is_second, axis_of, shape)
        # Small numbers, since every node of a wide table keeps its graph while the budget decides.
        leaf_of = ((self.nodes[:, VARIABLE] == LEAF).cumsum(dtype=np.int16) - 1).take(ends)
        return DecisionGraph(child, parents, leaf_of.reshape(shape), self.counts[self.leaves])


def rule_price(n_states: int) -> float:
    """Return what a node pays for one more rule, in nats. With more states, a rule is longer."""
    return 2.5 + math.log(max(1, n_states - 1))


def grow_tree(
    data: Dataset,
    child: int,
    candidates: Ints,
    growth: Growth,
    *,
    n_required: int = 0,
    histogram: Floats | None = None,
    is_open: Bools | None = None,
) -> Tree:
    """Grow a tree from the rows that have weight.

    Parameters
    ----------
    candidates
        The variables that it may test. The first `n_required` are parents anyway.
    histogram
        That of all rows, if it is known. It is overwritten.
    is_open
        Which candidates a node tries first: a row for each node, used over again if too few.
    """
    sizes, weights = data.schema.n_states[candidates], data.row_weights
    starts = np.concatenate([[0], sizes.cumsum()])
    nodes, is_second, counts, gains, cost = _grow(
        data.codes,
        weights,
        child,
        candidates,
        starts,
        data.schema.is_ordered[candidates],
        np.ones((1, len(candidates)), dtype=bool) if is_open is None else is_open,
        np.empty((0, data.schema.n_states[child])) if histogram is None else histogram,
        n_required,
        Growth(*map(float, growth)),  # Other types would be compiled anew.
    )
    by_variable = dict.fromkeys(candidates[:n_required].tolist(), 0.0)
    for node in nodes[1::2, ABOVE].tolist():
        variable = nodes.item(node, VARIABLE)
        by_variable[variable] = by_variable.get(variable, 0.0) + gains.item(node)
    return Tree(nodes, is_second, counts, by_variable, cost)


@kernel
def _grow(
    codes: Codes,
    weights: Floats,
    child: int,
    candidates: Ints,
    starts: Ints,
    is_ordered: Bools,
    is_open: Bools,
    root: Floats,
    n_required: int,
    growth: Growth,
) -> tuple[Ints, Bools, Floats, Floats, float]:
    """Return the arrays of a `Tree`, with what each node's split gained."""
    n_states, n_candidates, most_states = root.shape[1], len(candidates), 1
    for i in range(n_candidates):
        most_states = max(most_states, starts[i + 1] - starts[i])
    rows, n_rows = np.empty(len(weights), np.intp), 0
    for row in range(len(weights)):
        rows[n_rows] = row
        n_rows += weights[row] > 0
    capacity = 2 * int(min(growth.max_leaves, max(n_rows, 1), _MAX_LEAVES)) - 1
    nodes, spans = np.empty((capacity, 3), np.intp), np.empty((capacity, 2), np.intp)
    is_second = np.empty((capacity, most_states), np.bool_)
    counts, gains = np.empty((capacity, n_states)), np.empty(capacity)
    nodes[0, VARIABLE], nodes[0, ABOVE], spans[0, 0], spans[0, 1] = LEAF, 0, 0, n_rows

    prices = np.empty(n_candidates)  # Of testing each; infinite if it may not be a parent.
    is_parent = np.zeros(n_candidates, np.bool_)
    for i in range(n_required):
        is_parent[i] = True
    _set_prices(prices, is_parent, starts, n_states, growth)
    if not len(root):
        root = _count(codes, weights, rows[:n_rows], child, candidates, starts, prices, n_states)
    _count_states(codes[child], weights, rows[:n_rows], counts[0])
    none, spare = np.empty((0, n_states)), np.empty(n_rows, np.intp)
    histograms, cut_gains, queue = [root], [prices[:0]], [(0.0, 0, 0)]
    queue.pop()
    n_nodes, n_judged, n_queued, cost = 1, 0, 0, 0.0

    while True:
        for node in range(n_judged, n_nodes):
            cut_gains[node] = _best_gains(
                histograms[node],
                counts[node],
                starts,
                is_ordered,
                is_open[node % len(is_open)],
                prices,
                growth,
            )
            # Where counting again is as quick as subtracting, no histogram need be kept.
            if (spans[node, 1] - spans[node, 0]) * n_candidates < histograms[node].size:
                histograms[node] = none
        for node in range(n_queued, n_nodes):
            best, best_gain = LEAF, 1e-9
            for i in range(len(cut_gains[node])):
                if cut_gains[node][i] - prices[i] > best_gain + 1e-9:
                    best, best_gain = i, cut_gains[node][i] - prices[i]
            if best != LEAF:
                heapq.heappush(queue, (-best_gain, node, best))
        n_judged = n_queued = n_nodes
        if not queue or n_nodes == capacity:
            break

        loss, node, best = heapq.heappop(queue)
        start, stop = spans[node, 0], spans[node, 1]
        some, own = rows[start:stop], slice(best, best + 1)
        whole = histograms[node]
        if len(whole):
            table = whole[starts[best] : starts[best + 1]]
        else:
            bounds = np.array([0, starts[best + 1] - starts[best]])
            table = _count(
                codes, weights, some, child, candidates[own], bounds, prices[own], n_states
            )
        alpha, min_rows = growth.alpha, growth.min_samples_leaf
        _, cut_price = best_cut(
            table, counts[node], is_ordered[best], alpha, min_rows, is_second[node]
        )
        middle = start + _partition(some, codes[candidates[best]], is_second[node], spare)
        nodes[node, VARIABLE], nodes[node, FIRST_BRANCH] = candidates[best], n_nodes
        gains[node] = -loss - _LEAD_BONUS * (best == growth.lead)
        cost += cut_price + prices[best]
        histograms[node], cut_gains[node] = none, prices[:0]
        if not is_parent[best]:
            is_parent[best], n_queued = True, 0
            _set_prices(prices, is_parent, starts, n_states, growth)
            queue.clear()

        for first, last in (start, middle), (middle, stop):
            nodes[n_nodes, VARIABLE], nodes[n_nodes, ABOVE] = LEAF, node
            spans[n_nodes, 0], spans[n_nodes, 1] = first, last
            histograms.append(whole)
            cut_gains.append(prices[:0])
            n_nodes += 1
        smaller, larger = n_nodes - 2, n_nodes - 1
        if middle - start >= stop - middle:
            smaller, larger = larger, smaller
        some = rows[spans[smaller, 0] : spans[smaller, 1]]
        _count_states(codes[child], weights, some, counts[smaller])
        _subtract(counts[node], counts[smaller], counts[larger])
        part = _count(codes, weights, some, child, candidates, starts, prices, n_states)
        histograms[smaller] = part
        if len(whole):
            for i in range(n_candidates):
                for row in range(starts[i], starts[i + 1] if prices[i] < np.inf else 0):
                    _subtract(whole[row], part[row], whole[row])
        else:
            some = rows[spans[larger, 0] : spans[larger, 1]]
            histograms[larger] = _count(
                codes, weights, some, child, candidates, starts, prices, n_states
            )
    return nodes[:n_nodes].copy(), is_second[:n_nodes].copy(), counts[:n_nodes].copy(), gains, cost


@kernel
def _best_gains(
    histogram: Floats,
    counts: Floats,
    starts: Ints,
    is_ordered: Bools,
    is_open: Bools,
    prices: Floats,
    growth: Growth,
) -> Floats:
    """Return what each candidate's best cut gains. The closed get a turn if no open one pays."""
    cut_gains, is_second = np.full(len(prices), -np.inf), np.empty(len(histogram), np.bool_)
    alpha, min_rows = growth.alpha, growth.min_samples_leaf
    for turn in True, False:
        pays = False
        for i in range(len(prices)):
            table = histogram[starts[i] : starts[i + 1]]
            if is_open[i] != turn or prices[i] == np.inf:
                continue
            is_lead = i == growth.lead
            if is_lead or chi_square(table, counts) > max(growth.split_price, 1e-6):
                gain, _ = best_cut(table, counts, is_ordered[i], alpha, min_rows, is_second)
                cut_gains[i] = gain + _LEAD_BONUS * is_lead
                pays |= not is_lead and gain > prices[i]
        if pays:
            break
    return cut_gains


@kernel
def _set_prices(
    prices: Floats, is_parent: Bools, starts: Ints, n_states: int, growth: Growth
) -> None:
    """Set the price of naming each candidate in a test."""
    n_parents, n_cells = 0, float(n_states)
    for i in range(len(prices)):
        if is_parent[i]:
            n_parents, n_cells = n_parents + 1, n_cells * (starts[i + 1] - starts[i])
    for i in range(len(prices)):
        fits = n_cells * (starts[i + 1] - starts[i]) <= growth.max_cells
        if is_parent[i]:
            prices[i] = growth.split_price
        elif fits and n_parents < growth.max_parents:
            prices[i] = growth.split_price + growth.parent_price
        else:
            prices[i] = np.inf


@kernel
def _count(
    codes: Codes,
    weights: Floats,
    rows: Ints,
    child: int,
    candidates: Ints,
    starts: Ints,
    prices: Floats,
    n_states: int,
) -> Floats:
    """Return the histogram of some rows. Candidates that are out of the race are left unset."""
    counts, n_active = np.empty(starts[-1] * n_states), 0
    columns, firsts = np.empty(len(candidates), np.uintp), np.empty(len(candidates), np.uintp)
    for i in range(len(candidates)):
        if prices[i] < np.inf:
            columns[n_active], firsts[n_active] = candidates[i], starts[i] * n_states
            n_active += 1
            clear(counts[starts[i] * n_states : starts[i + 1] * n_states])
    # A few candidates at a time stay in the cache, and their additions do not wait for each other.
    for start in range(0, n_active, _BLOCK):
        for row in rows:
            outcome, weight = codes[child, np.uintp(row)], weights[np.uintp(row)]
            for i in range(start, min(start + _BLOCK, n_active)):
                state = codes[columns[np.uintp(i)], np.uintp(row)]
                counts[firsts[np.uintp(i)] + np.uintp(state * n_states + outcome)] += weight
    return counts.reshape(-1, n_states)


@inner_kernel
def _subtract(whole: Floats, part: Floats, rest: Floats) -> None:
    """Write what a part leaves of some counts. What rounding leaves of fractions becomes 0."""
    for state in range(len(whole)):
        left = whole[state] - part[state]
        rest[state] = left if left > 1e-10 * whole[state] else 0.0


@inner_kernel
def _count_states(column: Codes, weights: Floats, rows: Ints, counts: Floats) -> None:
    clear(counts)
    for row in rows:
        counts[column[np.uintp(row)]] += weights[np.uintp(row)]


@inner_kernel
def _partition(rows: Ints, column: Codes, is_second: Bools, spare: Ints) -> int:
    """Put the rows of the first branch first, in their order, and return their number."""
    n_first = n_second = 0
    for row in rows:
        rows[np.uintp(n_first)] = spare[np.uintp(n_second)] = row
        step = int(is_second[column[np.uintp(row)]])
        n_first, n_second = n_first + 1 - step, n_second + step
    for i in range(n_second):
        rows[n_first + i] = spare[i]
    return n_first


@kernel
def _tabulate(nodes: Ints, is_second: Bools, axis_of: Ints, shape: Ints) -> Ints:
    n_configurations = 1
    for n_states in shape:
        n_configurations *= n_states
    ends, states = np.empty(n_configurations, np.intp), np.zeros(len(shape), np.intp)
    for configuration in range(n_configurations):
        node = 0
        while nodes[node, VARIABLE] != LEAF:
            state = states[axis_of[nodes[node, VARIABLE]]]
            node = nodes[node, FIRST_BRANCH] + is_second[node, state]
        ends[configuration] = node
        for axis in range(len(shape) - 1, -1, -1):
            states[axis] = states[axis] + 1 if states[axis] + 1 < shape[axis] else 0
            if states[axis]:
                break
    return ends
