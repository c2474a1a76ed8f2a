"""The best binary test of a leaf, for each candidate parent, from the leaf's histogram.

A test cuts an ordered parent at a threshold. A nominal one has too many subsets to try, so its
states are first lined up by how they bear on the child, and then cut like ordered ones. For a
binary child that finds the best subset (Breiman et al., "Classification and regression trees",
1984). For others it is a heuristic, like that of Coppersmith, Hong and Hosking, "Partitioning
nominal attributes in decision trees" (1999). A cut gains a log Bayes factor, less the nats that it
takes to name it.

A candidate's *table* has the shape (n_parent_states, n_child_states). The leaf's *counts* are the
sum of any table's rows.
"""

import math
from typing import NamedTuple

import numpy as np

from pgmpy_local._kernel import deferred_kernel, inner_kernel, steering
from pgmpy_local._kernel.arithmetic import log_rising, sum_of
from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data.limits import FEW_ROWS

# Most counts in a tree are small whole numbers, and their logarithms are half the work of a cut.
_LOGS = np.array([-math.inf, *map(math.log, range(1, 1024))])


class CandidateParents(NamedTuple):
    """The variables that a tree may test, by their position, and the terms on which it does.

    Attributes
    ----------
    starts
        Where each one's table begins in a histogram, and where the last ends.
    is_ordered
        Whose states have an order.
    is_allowed
        Those that are parents, or that the limits still allow to become one.
    prices
        What a split on each costs, in nats.
    least_gains
        What a cut must gain to be of any interest, even after its price has fallen.
    alpha, min_rows
        The pseudo-count of each of the child's states, and the fewest rows in a branch.
    """

    starts: Ints
    is_ordered: Bools
    is_allowed: Bools
    prices: Floats
    least_gains: Floats
    alpha: float
    min_rows: float


Room = tuple[Floats, Floats, Floats, Ints, Ints, Bools, Floats, Floats, Floats]


@steering
def make_room(most_groups: int, n_states: int) -> Room:
    """Return the arrays in which `find_cuts` works on one candidate at a time."""
    return (
        np.zeros((most_groups, n_states)),
        np.zeros(most_groups),
        np.zeros(most_groups),
        np.zeros(most_groups, np.intp),
        np.zeros(most_groups, np.intp),
        np.zeros(most_groups, np.bool_),
        np.zeros(n_states),
        np.zeros(n_states),
        np.zeros(n_states),
    )


def _microseconds(histogram: Floats, candidates: CandidateParents) -> float:
    """Estimate how long `find_cuts` takes as Python."""
    n_to_sort = np.diff(candidates.starts)[~candidates.is_ordered]
    return 20 + 4 * len(histogram) + histogram.size + 0.1 * np.sum(n_to_sort**2)


@deferred_kernel(_microseconds, makes_arrays=False)
def find_cuts(
    histogram: Floats,
    candidates: CandidateParents,
    room: Room,
    is_open: Bools,
    counts: Floats,
    gains: Floats,
    naming_costs: Floats,
    is_second: Bools,
) -> None:
    """Find the best cut of each allowed candidate, and fill the last four arrays.

    Parameters
    ----------
    is_open
        The candidates to try first. The others get their turn only if none of these pays.
    counts
        Gets the leaf's counts.
    gains, naming_costs
        Get what each candidate's cut gains, or -inf, and the cost of naming it that this includes.
    is_second
        Gets, for each row of the histogram, whether the cut sends that state to the second branch.
    """
    starts = candidates.starts
    min_rows = candidates.min_rows
    groups, sizes, group_scores, group_of, line, is_group_second, first, terms, inverses = room
    first_allowed = -1
    for i in range(len(gains) - 1, -1, -1):
        gains[i] = -np.inf
        if candidates.is_allowed[i]:
            first_allowed = i
    if first_allowed < 0:
        return

    _add_up(histogram[starts[first_allowed] : starts[first_allowed + 1]], counts, inverses)
    total = sum_of(counts)

    any_pays = False
    for turn in range(2):
        for i in range(len(gains)):
            if not candidates.is_allowed[i] or is_open[i] != (turn == 0):
                continue
            table = histogram[starts[i] : starts[i + 1]]
            # Pearson's statistic is quick to find, and rules out most candidates.
            if _chi_square(table, inverses, total) <= candidates.least_gains[i]:
                continue

            is_ordered = candidates.is_ordered[i]
            n_groups, rare = _group(table, is_ordered, groups, sizes, group_of, line)
            if n_groups < 2:
                continue
            is_subset = not is_ordered and n_groups > 2
            if is_subset:
                _score_groups(groups[:n_groups], sizes, inverses, total, group_scores)
                _sort(line[:n_groups], group_scores)
            n_first, naming_cost = _cut_line(
                groups, sizes, line[:n_groups], counts, is_subset, min_rows, first, terms
            )
            if n_first == 0:
                continue

            _part_groups(groups, line[:n_groups], n_first, first, is_group_second)
            is_second_larger = 2 * sum_of(first) < total
            _part_states(
                is_second[starts[i] : starts[i + 1]],
                is_group_second,
                group_of,
                rare,
                is_ordered,
                is_second_larger,
            )
            gains[i] = _split_evidence(first, counts, candidates.alpha) - naming_cost
            naming_costs[i] = naming_cost
            if gains[i] > candidates.prices[i]:
                any_pays = True
        if any_pays:
            break


@deferred_kernel(lambda gains: 0.4 * len(gains), makes_arrays=False)
def best_candidate(gains: Floats, prices: Floats, is_allowed: Bools) -> tuple[int, float]:
    """Return the candidate whose cut gains most beyond its price, and that much, or else 0."""
    best = 0
    best_gain = 0.0
    for i in range(len(gains)):
        # Of two that differ by rounding alone, the first wins.
        if is_allowed[i] and gains[i] - prices[i] > best_gain + 1e-9:
            best = i
            best_gain = gains[i] - prices[i]
    return int(best), float(best_gain)


@inner_kernel
def _add_up(table: Floats, counts: Floats, inverses: Floats) -> None:
    """Fill `counts` with the sums of a table's columns, and `inverses` with one over each, or 0."""
    for state in range(len(counts)):
        count = 0.0
        for row in range(len(table)):
            count += table[row, state]
        counts[state] = count
        inverses[state] = 0.0
        if count > 1e-300:  # The inverse of less would overflow.
            inverses[state] = 1 / count


@inner_kernel
def _chi_square(table: Floats, inverses: Floats, total: float) -> float:
    """Return Pearson's statistic, which exceeds what any cut of the table gains."""
    ratios = 0.0
    for row in range(len(table)):
        size = 0.0
        squares = 0.0
        for state in range(len(inverses)):
            count = table[row, state]
            size += count
            squares += count * inverses[state] * count
        if size > 0:
            ratios += squares / size
    return total * (ratios - 1)


@inner_kernel
def _group(
    table: Floats, is_ordered: bool, groups: Floats, sizes: Floats, group_of: Ints, line: Ints
) -> tuple[int, int]:
    """Give each state a group: rare nominal states all the same one, and those without rows -1.

    It fills the groups' counts and sizes, and lines them up as they come. It returns their number,
    and the group of the rare states, or -1.
    """
    n_groups = 0
    rare = -1
    for row in range(len(table)):
        size = sum_of(table[row])
        if size == 0:
            group_of[row] = -1
            continue
        # Rare nominal states stay together. Lined up one by one they would fit noise, and naming
        # them would cost so much that the common states could not be parted either.
        is_rare = not is_ordered and len(table) > 2 and size < FEW_ROWS
        if is_rare and rare >= 0:
            group_of[row] = rare
            sizes[rare] += size
            for state in range(table.shape[1]):
                groups[rare, state] += table[row, state]
            continue
        if is_rare:
            rare = n_groups
        group_of[row] = n_groups
        line[n_groups] = n_groups
        sizes[n_groups] = size
        for state in range(table.shape[1]):
            groups[n_groups, state] = table[row, state]
        n_groups += 1
    return n_groups, rare


@inner_kernel
def _score_groups(
    groups: Floats, sizes: Floats, inverses: Floats, total: float, scores: Floats
) -> None:
    """Score how much each group resembles the one that differs most from the whole leaf.

    That is the first step toward the main axis of a correspondence analysis. Further steps hardly
    improve the fit.
    """
    n_groups = len(groups)
    oddest = 0
    most = -1.0
    for group in range(n_groups):
        squares = _inner_product(groups[group], groups[group], inverses)
        chi_square = squares * total / sizes[group] - sizes[group]
        if chi_square > most + 1e-9:
            oddest = group
            most = chi_square
    for group in range(n_groups):
        scores[group] = _inner_product(groups[oddest], groups[group], inverses) / sizes[group]


@inner_kernel
def _inner_product(first: Floats, second: Floats, inverses: Floats) -> float:
    """Return the sum of the products of two groups' counts, each over the leaf's count."""
    product = 0.0
    for state in range(len(inverses)):
        product += first[state] * inverses[state] * second[state]
    return product


@inner_kernel
def _sort(line: Ints, scores: Floats) -> None:
    """Sort the groups by their scores. An insertion sort compiles far sooner than NumPy's."""
    for group in range(len(line)):
        place = group
        while place > 0 and scores[line[place - 1]] > scores[group]:
            line[place] = line[place - 1]
            place -= 1
        line[place] = group


@inner_kernel
def _cut_line(
    groups: Floats,
    sizes: Floats,
    line: Ints,
    counts: Floats,
    is_subset: bool,
    min_rows: float,
    first: Floats,
    terms: Floats,
) -> tuple[int, float]:
    """Return how many groups of the line go first, or 0, and the cost of naming that cut.

    Cuts are compared by their likelihood less that cost, which is quicker than by their evidence.
    `first` and `terms` are overwritten.
    """
    n_groups = len(line)
    for state in range(len(counts)):
        first[state] = 0
        terms[state] = _x_log_x(counts[state])
    total = sum_of(counts)
    size = 0.0
    change = 0.0  # Of the sum of the terms.
    # A threshold is one of n_groups - 1. A subset has one of so many sizes, and then its members,
    # but it makes the same cut as its complement.
    naming_cost = math.log(n_groups - 1)
    if is_subset:
        naming_cost -= math.log(2)

    best = 0
    best_fit = -np.inf
    best_cost = 0.0
    for n_first in range(1, n_groups):
        group = line[n_first - 1]
        size += sizes[group]
        for state in range(len(counts)):
            if groups[group, state] > 0:
                first[state] += groups[group, state]
                term = _x_log_x(first[state]) + _x_log_x(counts[state] - first[state])
                change += term - terms[state]
                terms[state] = term
        if is_subset:  # From one binomial coefficient to the next.
            naming_cost += math.log((n_groups - n_first + 1) / n_first)
        fit = change - _x_log_x(size) - _x_log_x(total - size) - naming_cost
        if size >= min_rows and total - size >= min_rows and fit > best_fit + 1e-9:
            best = n_first
            best_fit = fit
            best_cost = naming_cost
    return best, best_cost


@inner_kernel
def _x_log_x(x: float) -> float:
    """Return x ln x, or 0 where x is not positive."""
    if x <= 0:
        return 0.0
    if x < len(_LOGS) and int(x) == x:
        return x * _LOGS[int(x)]
    return x * math.log(x)


@inner_kernel
def _part_groups(
    groups: Floats, line: Ints, n_first: int, first: Floats, is_group_second: Bools
) -> None:
    """Note each group's branch, and fill `first` with the counts of the first branch."""
    for state in range(len(first)):
        first[state] = 0
    for place in range(len(line)):
        group = line[place]
        is_group_second[group] = place >= n_first
        if place < n_first:
            for state in range(len(first)):
                first[state] += groups[group, state]


@inner_kernel
def _part_states(
    is_second: Bools,
    is_group_second: Bools,
    group_of: Ints,
    rare: int,
    is_ordered: bool,
    is_second_larger: bool,
) -> None:
    """Note the branch of each of the candidate's states.

    An ordered state without rows follows its lower neighbour. A nominal one follows the rare
    states, or else the most rows.
    """
    for state in range(len(is_second)):
        if group_of[state] >= 0:
            is_second[state] = is_group_second[group_of[state]]
        elif is_ordered:
            is_second[state] = state > 0 and is_second[state - 1]
        elif rare >= 0:
            is_second[state] = is_group_second[rare]
        else:
            is_second[state] = is_second_larger


@inner_kernel
def _split_evidence(first: Floats, counts: Floats, alpha: float) -> float:
    """Return the log Bayes factor of parting `first` from the rest of `counts`."""
    gain = -_parting(alpha * len(counts), sum_of(first), sum_of(counts))
    for state in range(len(counts)):
        if 0 < first[state] < counts[state]:
            gain += _parting(alpha, first[state], counts[state])
    return gain


@inner_kernel
def _parting(base: float, part: float, whole: float) -> float:
    """Return what one term of the evidence gains if a part of its rows gets a leaf of its own."""
    rest = whole - part
    if rest <= 0:
        return 0.0
    # The part begins again from the prior, where it had continued from the rest.
    return log_rising(base, part) - log_rising(base + rest, part)
