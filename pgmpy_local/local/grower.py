"""Growing a binary decision tree for one child, over any of many candidate parents.

A table pays for a parent in every context. A tree pays only where the parent matters, so a node can
have many more parents than a table would allow. A test cuts an ordered parent at a threshold, and a
nominal one into two subsets. The best split of any leaf is made first. It must gain more evidence
than it takes to name its test, and a parent's first use costs extra.

A leaf's *histogram* has a row for each state of each candidate, from ``starts[candidate]`` on, and
a column for each state of the child. Only the smaller branch of a split is counted, since the
larger is what it leaves.
"""

import heapq
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from pgmpy_local._kernel import inner_kernel, kernel, vector_kernel
from pgmpy_local._typing import Bools, Floats, Ints, Parents
from pgmpy_local.data import Dataset

Codes = NDArray[np.uint16]

MAX_TREE_CELLS = 2**16
"""No parent is added that would take a node's dense table past this."""

_MAX_LEAVES = 4096
_RARE_ROWS = 5
_BLOCK = 16
_X_LOG_X = xlogy(np.arange(1024), np.arange(1024))
_LEAD_BONUS = 2.0**30
_N_AVERAGINGS = 4
_ROOT_SHARE = 0.1  # Of what a node is shrunk toward, so that no state dwindles with depth.

_VARIABLE, _FIRST_BRANCH, _ABOVE = range(3)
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
        return np.flatnonzero(self.nodes[:, _VARIABLE] == LEAF)

    @property
    def first_variable(self) -> int:
        """The variable that the root tests."""
        return self.nodes.item(0, _VARIABLE)

    def descend(self, codes: Codes, rows: Ints) -> Ints:
        """Return the node at which each of some rows ends, given codes by variable and row."""
        return _descend(self.nodes, self.is_second, codes, rows)

    def tabulate(self, parents: Parents, shape: list[int]) -> Ints:
        """Return, for each configuration of the parents, its position among `leaves`."""
        axis_of = np.zeros(max(parents, default=0) + 1, dtype=np.intp)
        axis_of[list(parents)] = range(len(parents))
        ends = _tabulate(self.nodes, self.is_second, axis_of, np.array(shape, dtype=np.intp))
        return ((self.nodes[:, _VARIABLE] == LEAF).cumsum() - 1).take(ends)

    def shrunk(self, strengths: Floats) -> Floats:
        """Return each node's distribution, pulled toward the one above by each of so many rows."""
        return _shrunk(self.nodes, self.counts, strengths)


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
    sizes, weights = data.sizes[candidates], data.row_weights
    starts = np.concatenate([[0], sizes.cumsum()])
    nodes, is_second, counts, gains, cost = _grow(
        data.codes,
        weights,
        child,
        candidates,
        starts,
        data.is_ordered[candidates],
        np.ones((1, len(candidates)), dtype=bool) if is_open is None else is_open,
        np.empty((0, data.sizes[child])) if histogram is None else histogram,
        n_required,
        Growth(*map(float, growth)),  # Other types would be compiled anew.
    )
    by_variable = dict.fromkeys(candidates[:n_required].tolist(), 0.0)
    for node in nodes[1::2, _ABOVE].tolist():
        variable = nodes.item(node, _VARIABLE)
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
    nodes[0, _VARIABLE], nodes[0, _ABOVE], spans[0, 0], spans[0, 1] = LEAF, 0, 0, n_rows

    prices = np.empty(n_candidates)  # Of testing each; infinite if it may not be a parent.
    is_parent = np.zeros(n_candidates, np.bool_)
    for i in range(n_required):
        is_parent[i] = True
    _set_prices(prices, is_parent, starts, n_states, growth)
    if not len(root):
        root = _count(codes, weights, rows[:n_rows], child, candidates, starts, prices, n_states)
    _count_states(codes[child], weights, rows[:n_rows], counts[0])
    none, spare = np.empty((0, n_states)), np.empty(n_rows, np.intp)
    histograms, offers, queue = [root], [prices[:0]], [(0.0, 0, 0)]
    queue.pop()
    n_nodes, n_judged, n_queued, cost = 1, 0, 0, 0.0

    while True:
        for node in range(n_judged, n_nodes):
            offers[node] = _offers(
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
            for i in range(len(offers[node])):
                if offers[node][i] - prices[i] > best_gain + 1e-9:
                    best, best_gain = i, offers[node][i] - prices[i]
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
        _, cut_price = _best_cut(table, counts[node], is_ordered[best], growth, is_second[node])
        middle = start + _partition(some, codes[candidates[best]], is_second[node], spare)
        nodes[node, _VARIABLE], nodes[node, _FIRST_BRANCH] = candidates[best], n_nodes
        gains[node] = -loss - _LEAD_BONUS * (best == growth.lead)
        cost += cut_price + prices[best]
        histograms[node], offers[node] = none, prices[:0]
        if not is_parent[best]:
            is_parent[best], n_queued = True, 0
            _set_prices(prices, is_parent, starts, n_states, growth)
            queue.clear()

        for first, last in (start, middle), (middle, stop):
            nodes[n_nodes, _VARIABLE], nodes[n_nodes, _ABOVE] = LEAF, node
            spans[n_nodes, 0], spans[n_nodes, 1] = first, last
            histograms.append(whole)
            offers.append(prices[:0])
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
def _offers(
    histogram: Floats,
    counts: Floats,
    starts: Ints,
    is_ordered: Bools,
    is_open: Bools,
    prices: Floats,
    growth: Growth,
) -> Floats:
    """Return what each candidate's best cut gains. The closed get a turn if no open one pays."""
    offers, is_second = np.full(len(prices), -np.inf), np.empty(len(histogram), np.bool_)
    for turn in True, False:
        pays = False
        for i in range(len(prices)):
            table = histogram[starts[i] : starts[i + 1]]
            may_test = is_open[i] == turn and prices[i] < np.inf
            if may_test and i == growth.lead:
                offers[i] = _best_cut(table, counts, is_ordered[i], growth, is_second)[0]
                offers[i] += _LEAD_BONUS
            elif may_test and _chi_square(table, counts) > max(growth.split_price, 1e-6):
                offers[i] = _best_cut(table, counts, is_ordered[i], growth, is_second)[0]
                pays |= offers[i] > prices[i]
        if pays:
            break
    return offers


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
            _clear(counts[starts[i] * n_states : starts[i + 1] * n_states])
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
    for state in range(len(counts)):
        counts[state] = 0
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


@vector_kernel
def _total(counts: Floats) -> float:
    total = 0.0
    for state in range(len(counts)):
        total += counts[state]
    return total


@inner_kernel
def _clear(values: Floats) -> None:
    for i in range(len(values)):
        values[i] = 0


@inner_kernel
def _add(sums: Floats, factor: float, values: Floats) -> None:
    for i in range(len(sums)):
        sums[i] += factor * values[i]


@vector_kernel
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for state in range(len(first)):
        total += first[state] * second[state]
    return total


@vector_kernel
def _squares(part: Floats, counts: Floats) -> float:
    """Return the sum of the squared counts of a part, each over that of the whole."""
    total = 0.0
    for state in range(len(part)):
        total += part[state] ** 2 / (counts[state] + 1e-300)
    return total


@inner_kernel
def _chi_square(table: Floats, counts: Floats) -> float:
    """Return Pearson's statistic, which is quick to find and exceeds the gain of any cut."""
    ratios = 0.0
    for row in range(len(table)):
        size = _total(table[row])
        ratios += _squares(table[row], counts) / size if size > 0 else 0.0
    return _total(counts) * (ratios - 1)


@kernel
def _best_cut(
    table: Floats, counts: Floats, is_ordered: bool, growth: Growth, is_second: Bools
) -> tuple[float, float]:
    """Find the likeliest way to part a candidate's states, and write it to `is_second`.

    Returns the evidence that it gains less the price of naming it, and that price.
    """
    n_states, total = len(counts), _total(counts)
    # States are cut in groups: rare nominal ones all in one, and any without rows in none.
    groups, sizes = np.empty((len(table), n_states)), np.empty(len(table))
    group_of, n_groups, rare = np.empty(len(table), np.intp), 0, -1
    for row in range(len(table)):
        size, group = _total(table[row]), n_groups
        if not is_ordered and len(table) > 2 and size < _RARE_ROWS:
            group = rare = group if rare < 0 and size > 0 else rare
        group_of[row] = group if size > 0 else -1
        if size > 0:
            if group == n_groups:
                _clear(groups[group])
                sizes[group], n_groups = 0, n_groups + 1
            _add(groups[group], 1.0, table[row])
            sizes[group] += size
    if n_groups < 2:
        return -np.inf, 0.0
    line = _line_up(groups[:n_groups], sizes, counts, is_ordered or n_groups == 2)

    first, terms, size, fit = np.zeros(n_states), np.empty(n_states), 0.0, 0.0
    present = np.empty(n_states, np.uintp)
    for state in range(n_states):
        terms[state] = _x_log_x(counts[state])
    best_cut, best_fit, best_price, best_size = 0, -np.inf, 0.0, 0.0
    for cut in range(1, n_groups):
        group, n_present = line[cut - 1], 0
        for state in range(n_states):
            present[n_present] = state
            n_present += groups[group, state] > 0
        for i in range(n_present):
            state = present[i]
            first[state] += groups[group, state]
            term = _x_log_x(first[state]) + _x_log_x(counts[state] - first[state])
            fit += term - terms[state]
            terms[state] = term
        size += sizes[group]
        price = math.log(n_groups - 1)
        if not is_ordered and n_groups > 2:  # First the size of a subset, and then its members.
            price += math.lgamma(n_groups + 1) - math.log(2)
            price -= math.lgamma(cut + 1) + math.lgamma(n_groups - cut + 1)
        net = fit - _x_log_x(size) - _x_log_x(total - size) - price
        if min(size, total - size) >= growth.min_samples_leaf and net > best_fit + 1e-9:
            best_cut, best_fit, best_price, best_size = cut, net, price, size
    if not best_cut:
        return -np.inf, 0.0

    for state in range(n_states):
        first[state] = 0
    for place in range(n_groups):
        sizes[line[place]] = place >= best_cut
        for state in range(n_states if place < best_cut else 0):
            first[state] += groups[line[place], state]
    # A state without rows follows its lower neighbour, or the rare states, or else the most rows.
    default = False if is_ordered else sizes[rare] > 0 if rare >= 0 else 2 * best_size < total
    for row in range(len(table)):
        is_second[row] = sizes[group_of[row]] > 0 if group_of[row] >= 0 else default
        default = is_second[row] if is_ordered else default
    return _split_evidence(first, counts, growth.alpha) - best_price, best_price


@kernel
def _line_up(groups: Floats, sizes: Floats, counts: Floats, is_ordered: bool) -> Ints:
    """Order the rows of a table along its first axis of correspondence analysis, unless ordered.

    That axis is found by giving rows and columns each other's mean scores in turn.
    """
    n_groups, n_states = groups.shape
    line, total = np.arange(n_groups), _total(counts)
    if is_ordered:
        return line
    by_group, by_state = np.zeros(n_groups), np.empty(n_states)
    oddest, most = 0, -1.0
    for group in range(n_groups):
        oddness = _squares(groups[group], counts) * total / sizes[group] - sizes[group]
        if oddness > most + 1e-9:
            oddest, most = group, oddness
    by_group[oddest] = 1
    for _ in range(1 if n_states == 2 else _N_AVERAGINGS):
        mean = 0.0
        _clear(by_state)
        for group in range(n_groups):
            mean += by_group[group] * sizes[group] / total
            _add(by_state, by_group[group], groups[group])
        for state in range(n_states):
            by_state[state] = by_state[state] / counts[state] - mean if counts[state] else 0.0
        for group in range(n_groups):
            by_group[group] = _dot(by_state, groups[group]) / sizes[group]
    for group in range(n_groups):  # An insertion sort, which compiles far sooner than NumPy's.
        place = group
        while place and by_group[line[place - 1]] > by_group[group]:
            line[place], place = line[place - 1], place - 1
        line[place] = group
    return line


@inner_kernel
def _split_evidence(first: Floats, counts: Floats, alpha: float) -> float:
    """Return the log Bayes factor of parting `first` from the rest of `counts`."""
    gain = -_log_ratio(_total(first), _total(counts), alpha * len(counts))
    for state in range(len(counts)):
        if counts[state] > 0:
            gain += _log_ratio(first[state], counts[state], alpha)
    return gain


@kernel
def _log_ratio(part: float, whole: float, alpha: float) -> float:
    apart = math.lgamma(part + alpha) + math.lgamma(max(whole - part, 0.0) + alpha)
    return apart - math.lgamma(whole + alpha) - math.lgamma(alpha)


@inner_kernel
def _x_log_x(x: float) -> float:
    if 0 <= x < len(_X_LOG_X) and int(x) == x:
        return _X_LOG_X[np.uintp(int(x))]
    return x * math.log(x) if x > 0 else 0.0


@kernel
def _descend(nodes: Ints, is_second: Bools, codes: Codes, rows: Ints) -> Ints:
    ends = np.empty(len(rows), np.intp)
    for i, row in enumerate(rows):
        node = 0
        while nodes[node, _VARIABLE] != LEAF:
            node = nodes[node, _FIRST_BRANCH] + is_second[node, codes[nodes[node, _VARIABLE], row]]
        ends[i] = node
    return ends


@kernel
def _tabulate(nodes: Ints, is_second: Bools, axis_of: Ints, shape: Ints) -> Ints:
    n_configurations = 1
    for n_states in shape:
        n_configurations *= n_states
    ends, states = np.empty(n_configurations, np.intp), np.zeros(len(shape), np.intp)
    for configuration in range(n_configurations):
        node = 0
        while nodes[node, _VARIABLE] != LEAF:
            state = states[axis_of[nodes[node, _VARIABLE]]]
            node = nodes[node, _FIRST_BRANCH] + is_second[node, state]
        ends[configuration] = node
        for axis in range(len(shape) - 1, -1, -1):
            states[axis] = states[axis] + 1 if states[axis] + 1 < shape[axis] else 0
            if states[axis]:
                break
    return ends


@kernel
def _shrunk(nodes: Ints, counts: Floats, strengths: Floats) -> Floats:
    n_nodes, n_states = counts.shape
    shrunk = np.empty((n_nodes, n_states, len(strengths)))
    for node in range(n_nodes):
        total = _total(counts[node])
        for state in range(n_states):
            for i, strength in enumerate(strengths):
                pull, centre = 1.0, 1 / n_states
                if node:
                    above, root = shrunk[nodes[node, _ABOVE], state, i], shrunk[0, state, i]
                    pull, centre = strength, above + _ROOT_SHARE * (root - above)
                shrunk[node, state, i] = (counts[node, state] + pull * centre) / (total + pull)
    return shrunk
