"""The best binary test of one leaf, from its histogram.

A test cuts an ordered parent at a threshold. A nominal one has too many subsets to try, so its
states are first lined up by how they bear on the child, and then cut like ordered ones. For a
binary child that finds the best subset (Breiman et al., "Classification and regression trees",
1984). For others it follows Coppersmith, Hong and Hosking, "Partitioning nominal attributes in
decision trees" (1999). A test gains a log Bayes factor, less what it takes to name its states.
"""

import math

import numpy as np

from pgmpy_local._kernel import inner_kernel, kernel
from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.local.arithmetic import add_to, clear, dot, sum_of, x_log_x

_RARE_ROWS = 5
_N_AVERAGINGS = 4


@inner_kernel
def chi_square(table: Floats, counts: Floats) -> float:
    """Return Pearson's statistic, which is quick to find and exceeds the gain of any cut."""
    ratios = 0.0
    for row in range(len(table)):
        size = sum_of(table[row])
        ratios += _squares(table[row], counts) / size if size > 0 else 0.0
    return sum_of(counts) * (ratios - 1)


@kernel
def best_cut(
    table: Floats, counts: Floats, is_ordered: bool, alpha: float, min_rows: float, is_second: Bools
) -> tuple[float, float]:
    """Find the likeliest way to part a candidate's states, and write it to `is_second`.

    `table` has a row for each of those states, and `counts` is the sum of its rows. Returns the
    evidence that the cut gains less the price of naming it, and that price.
    """
    groups, sizes, group_of, rare = _group(table, is_ordered)
    if len(groups) < 2:
        return -np.inf, 0.0
    line = _line_up(groups, sizes, counts, is_ordered or len(groups) == 2)
    n_first, price = _cut_line(groups, sizes, line, counts, is_ordered, min_rows)
    if not n_first:
        return -np.inf, 0.0

    first, goes_second = np.zeros(len(counts)), np.empty(len(groups), np.bool_)
    for place, group in enumerate(line):
        goes_second[group] = place >= n_first
        if place < n_first:
            add_to(first, 1.0, groups[group])
    # A state without rows follows its lower neighbour, or the rare states, or else the most rows.
    default = (
        goes_second[rare] if rare >= 0 else not is_ordered and 2 * sum_of(first) < sum_of(counts)
    )
    for row, group in enumerate(group_of):
        is_second[row] = goes_second[group] if group >= 0 else default
        default = is_second[row] if is_ordered else default
    return _split_evidence(first, counts, alpha) - price, price


@kernel
def _group(table: Floats, is_ordered: bool) -> tuple[Floats, Floats, Ints, int]:
    """Give each state a group: rare nominal ones all the same, and those without rows none.

    Returns the groups' counts and sizes, each state's group, and that of the rare ones, or -1.
    """
    groups, sizes = np.empty(table.shape), np.empty(len(table))
    group_of, n_groups, rare = np.empty(len(table), np.intp), 0, -1
    for row in range(len(table)):
        size, group = sum_of(table[row]), n_groups
        if not is_ordered and len(table) > 2 and size < _RARE_ROWS:
            group = rare = group if rare < 0 and size > 0 else rare
        group_of[row] = group if size > 0 else -1
        if size > 0:
            if group == n_groups:
                clear(groups[group])
                sizes[group] = 0
                n_groups += 1
            add_to(groups[group], 1.0, table[row])
            sizes[group] += size
    return groups[:n_groups], sizes, group_of, rare


@kernel
def _cut_line(
    groups: Floats, sizes: Floats, line: Ints, counts: Floats, is_ordered: bool, min_rows: float
) -> tuple[int, float]:
    """Return how many groups of the line go first, by likelihood less price, and that price."""
    n_groups, n_states = groups.shape
    first, terms, present = np.zeros(n_states), np.empty(n_states), np.empty(n_states, np.uintp)
    for state in range(n_states):
        terms[state] = x_log_x(counts[state])
    total, size, fit = sum_of(counts), 0.0, 0.0
    best, best_fit, best_price = 0, -np.inf, 0.0
    for cut in range(1, n_groups):
        group, n_present = line[cut - 1], 0
        for state in range(n_states):
            present[n_present] = state
            n_present += groups[group, state] > 0
        for i in range(n_present):
            state = present[i]
            first[state] += groups[group, state]
            term = x_log_x(first[state]) + x_log_x(counts[state] - first[state])
            fit += term - terms[state]
            terms[state] = term
        size += sizes[group]
        price = math.log(n_groups - 1)
        if not is_ordered and n_groups > 2:  # First the size of a subset, and then its members.
            price += math.lgamma(n_groups + 1) - math.log(2)
            price -= math.lgamma(cut + 1) + math.lgamma(n_groups - cut + 1)
        net = fit - x_log_x(size) - x_log_x(total - size) - price
        if min(size, total - size) >= min_rows and net > best_fit + 1e-9:
            best, best_fit, best_price = cut, net, price
    return best, best_price


@kernel
def _line_up(groups: Floats, sizes: Floats, counts: Floats, is_ordered: bool) -> Ints:
    """Order the rows of a table along its first axis of correspondence analysis, unless ordered.

    That axis is found by giving rows and columns each other's mean scores in turn.
    """
    n_groups, n_states = groups.shape
    line, total = np.arange(n_groups), sum_of(counts)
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
        clear(by_state)
        for group in range(n_groups):
            mean += by_group[group] * sizes[group] / total
            add_to(by_state, by_group[group], groups[group])
        for state in range(n_states):
            by_state[state] = by_state[state] / counts[state] - mean if counts[state] else 0.0
        for group in range(n_groups):
            by_group[group] = dot(by_state, groups[group]) / sizes[group]
    for group in range(n_groups):  # An insertion sort, which compiles far sooner than NumPy's.
        place = group
        while place and by_group[line[place - 1]] > by_group[group]:
            line[place], place = line[place - 1], place - 1
        line[place] = group
    return line


@inner_kernel
def _split_evidence(first: Floats, counts: Floats, alpha: float) -> float:
    """Return the log Bayes factor of parting `first` from the rest of `counts`."""
    gain = -_log_ratio(sum_of(first), sum_of(counts), alpha * len(counts))
    for state in range(len(counts)):
        if counts[state] > 0:
            gain += _log_ratio(first[state], counts[state], alpha)
    return gain


@kernel
def _log_ratio(part: float, whole: float, alpha: float) -> float:
    apart = math.lgamma(part + alpha) + math.lgamma(max(whole - part, 0.0) + alpha)
    return apart - math.lgamma(whole + alpha) - math.lgamma(alpha)


@inner_kernel
def _squares(part: Floats, counts: Floats) -> float:
    """Return the sum of the squared counts of a part, each over that of the whole."""
    total = 0.0
    for state in range(len(part)):
        total += part[state] ** 2 / (counts[state] + 1e-300)
    return total
