"""Cut points that keep what a column says about the others.

This is leaf merging among neighbours. A column starts as narrow slices. Its *targets* are the few
columns that depend on those slices most. Slices then merge into the bins under which the targets
are likeliest, with a price for each cut. Dynamic programming finds those bins exactly. See Fayyad
and Irani, "Multi-interval discretization of continuous-valued attributes" (1993), for one target.
Whole numbers may also be mere codes, so a bin for every value competes with the result.

Copies of rows are left out first, since a row agrees with its own copy in every column.
"""

import heapq
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data.counting import Counter
from pgmpy_local.data.evidence import dirichlet_evidence
from pgmpy_local.data.limits import MAX_OPTIONAL_WORK, MAX_STATES
from pgmpy_local.data.repeats import without_copies
from pgmpy_local.data.schema import Dataset, Schema
from pgmpy_local.data.sorted_column import SortedColumn, round_cut

FINE_BINS = 12
"""So many bins stand in well for a number: they hold 98% of the variance of a normal one."""

_N_TARGETS = 3  # Each takes as long again, and a column has few close neighbours in a network.
# In nats a row. A cut must gain this, or the bins of a smooth relation would grow with the rows.
_NEGLIGIBLE_GAIN = 0.002
# Chi-square for each degree of freedom. A bootstrap sample of any column of numbers has about 2.
_LEAST_DISPERSION_OF_CODES = 3
_ROUNDING_LOSS = 2  # The nats that a rounder cut may lose.


def learn_cuts(data: Dataset, label: int | None) -> dict[int, list[float]]:
    """Return the cut points of each continuous variable. A class `label` is a target of all.

    >>> age = np.random.default_rng(0).uniform(0, 90, 2_000)
    >>> schema = Schema.of({"age": [], "adult": [0, 1], "retired": [0, 1]})
    >>> learn_cuts(Dataset.of_values(schema, np.array([age, age > 18, age > 65])), None)
    {0: [18.0, 65.0]}
    """
    data = without_copies(data)
    columns = {
        variable: SortedColumn(
            data.numbers[variable], data.row_weights, data.schema.variables[variable].scale
        )
        for variable in data.schema.continuous
    }
    finder = _TargetFinder(data, columns, label)

    cuts = {}
    for variable, column in columns.items():
        found = _merge_slices(column, finder.of_slices(variable), has_label=label is not None)
        if column.may_be_codes() and _are_codes(column, found, finder.of_values(variable)):
            found = column.values[:-1].tolist()
        # In quartiles, a search can still find what takes two columns to see.
        cuts[variable] = found or column.quartiles()
    return cuts


class _TargetFinder:
    """Finds the columns that depend on a column of numbers most clearly.

    All tables are counted by one `Counter`. Its first variables are the possible targets, in the
    data's order. After them come the columns of numbers again, in slices and value by value.
    """

    def __init__(self, data: Dataset, columns: dict[int, SortedColumn], label: int | None) -> None:
        self._n_variables = len(data.names)
        self._label = label
        codes = []
        for variable, (own, is_gap) in enumerate(zip(data.codes, data.is_missing, strict=True)):
            if variable in columns:
                column = columns[variable]
                own = column.codes(column.even(FINE_BINS))
            else:  # A gap is a state, and very rare sets of states are pooled.
                own = np.where(is_gap, own.max() + 1, own).clip(max=MAX_STATES)
            codes.append(own.astype(np.uint16))

        def add(column: SortedColumn, starts: Ints) -> tuple[int, int]:
            """Return the place of a cut column among the codes, and its number of bins."""
            codes.append(column.codes(starts).astype(np.uint16))
            return len(codes) - 1, len(starts) + 1

        self._sliced = {v: add(column, column.slices()) for v, column in columns.items()}
        self._by_value = dict(self._sliced)
        for variable, column in columns.items():
            _, n_slices = self._sliced[variable]
            if column.may_be_codes() and n_slices < len(column.values):
                self._by_value[variable] = add(column, column.apart())

        schema = Schema.of({place: range(int(own.max()) + 1) for place, own in enumerate(codes)})
        self._counter = Counter(Dataset(schema, np.array(codes), data.weights))

    def of_slices(self, variable: int) -> list[Ints]:
        """Return the codes of the targets of a column's slices. Any label is first."""
        return self._targets(variable, *self._sliced[variable])

    def of_values(self, variable: int) -> list[Ints]:
        """Return the codes of the targets of its single values."""
        return self._targets(variable, *self._by_value[variable])

    def _targets(self, variable: int, place: int, n_bins: int) -> list[Ints]:
        candidates = np.delete(np.arange(self._n_variables), variable)
        z_scores: dict[int, float] = {}
        for batch, tables, starts in self._counter.tabulate_additions(place, (), candidates):
            found = _z_scores(tables[:, :n_bins], starts).round(6)  # Rounding must break no tie.
            z_scores |= zip(batch.tolist(), found.tolist(), strict=True)
        if self._label is not None:
            z_scores[self._label] = math.inf

        # Merging takes time as the states times the squared bins. Past a bound, rare states pool.
        most_states = MAX_OPTIONAL_WORK // n_bins**2
        targets = []
        for other in heapq.nlargest(_N_TARGETS, z_scores, key=z_scores.__getitem__):
            codes = self._counter.data.codes[other]
            totals = np.bincount(codes, self._counter.data.weights)
            ranks = (-totals).argsort(kind="stable").argsort()
            targets.append(ranks.clip(max=most_states)[codes])
        return targets


def _z_scores(tables: Floats, starts: Ints) -> Floats:
    """Return how far each table's chi-square lies above chance, in standard deviations.

    The tables lie one below the other from `starts` on, and have the same column totals.
    """
    row_totals = tables.sum(axis=1)
    column_totals = tables[: starts[1]].sum(axis=0)
    ratios = tables**2 @ (1 / column_totals) / np.where(row_totals, row_totals, 1)
    chi_squares = column_totals.sum() * (np.add.reduceat(ratios, starts[:-1]) - 1)
    n_filled_rows = np.add.reduceat(row_totals > 0, starts[:-1])
    n_free = (n_filled_rows - 1) * (tables.shape[1] - 1)
    return (chi_squares - n_free) / np.sqrt(2 * n_free + 1)


class _RowsInOrder(NamedTuple):
    """A column's rows from its least number to its greatest, so that a bin's rows are a slice."""

    positions: Ints
    weights: Floats
    targets: list[Ints]


def _merge_slices(column: SortedColumn, targets: list[Ints], *, has_label: bool) -> list[float]:
    """Return the cuts between the best bins, if there are several.

    A slice that straddles a sharp threshold first becomes a bin of its own. Once the cuts have
    moved it is like its neighbour, so bins are merged twice.
    """
    if not targets:
        return []
    starts = column.slices()
    rows = column.rows
    sorted_targets = [target[rows] for target in targets]
    in_order = _RowsInOrder(column.positions[rows], column.weights[rows], sorted_targets)
    naming_price = math.log(len(starts) + 1)
    for price in naming_price, naming_price + _NEGLIGIBLE_GAIN * column.totals.sum():
        tables = column.tables(starts, targets)
        firsts = np.array([0, *starts])
        is_forced = np.isin(firsts, column.around_heavy)
        if has_label:  # It goes first, so that no other target outvotes a cut between its classes.
            is_forced[best_bins(tables[:1], price, is_forced)] = True
        kept = best_bins(tables, price, is_forced)
        merged = [np.add.reduceat(table, kept) for table in tables]
        cuts = _move_cuts(column, firsts[kept], in_order, merged)
        starts = column.starts(cuts)
    return cuts


def best_bins(tables: Sequence[Floats], price: float, is_forced: Bools) -> list[int]:
    """Return the first slices of the bins that have the most evidence, less a price for each.

    Each target's table has the shape (n_slices, n_states). A bin begins at every slice that
    `is_forced`.
    """
    # This is `dirichlet_evidence` for all targets in one call, which is the time of a small fit: a
    # term for each state, less a like term for each target's total.
    priors = [prior(table) for table in tables]
    counts = np.column_stack([*tables, *(table.sum(axis=1) for table in tables)])
    alphas = np.hstack([*priors, *map(np.sum, priors)])
    signs = np.ones(len(alphas))
    signs[-len(tables) :] = -1
    price += gammaln(alphas) @ signs
    below = np.vstack([np.zeros(len(alphas)), counts.cumsum(axis=0)])

    # For the slices before each stop: the best score, and the first slice of the last bin.
    best = np.zeros(len(below))
    last_firsts = np.zeros(len(below), dtype=np.intp)
    earliest = 0
    for stop in range(1, len(below)):
        if is_forced[stop - 1]:
            earliest = stop - 1
        last_bins = below[stop] - below[earliest:stop]
        scores = best[earliest:stop] + gammaln(last_bins + alphas) @ signs
        choice = scores.argmax()
        best[stop] = scores[choice] - price
        last_firsts[stop] = earliest + choice

    firsts = []
    stop = len(counts)
    while stop:
        stop = int(last_firsts[stop])
        firsts.append(stop)
    return firsts[::-1]


def prior(table: Floats) -> Floats:
    """Return half a row for each of a target's states, shared out as its rows are."""
    marginal = table.sum(axis=0) + 1
    return len(marginal) / 2 * marginal / marginal.sum()


def _move_cuts(
    column: SortedColumn, firsts: Ints, in_order: _RowsInOrder, tables: list[Floats]
) -> list[float]:
    """Move each cut in turn to where the distributions of its two bins explain the rows best."""
    smoothed = [table + prior(table) for table in tables]
    logs = [np.log(table / table.sum(axis=1, keepdims=True)) for table in smoothed]
    edges = [*firsts.tolist(), len(column.values)]
    cuts = []
    for upper in range(1, len(firsts)):
        low, start, high = edges[upper - 1 : upper + 2]
        rows = slice(column.first_rows[low], column.first_rows[high])
        # What each row gains by lying in the lower bin.
        gains = sum(
            (log[upper - 1] - log[upper]).take(target[rows])
            for log, target in zip(logs, in_order.targets, strict=True)
        )
        by_value = np.bincount(in_order.positions[rows] - low, gains * in_order.weights[rows])
        fits = by_value.cumsum()[:-1]
        if start in column.around_heavy:
            fits[start - low - 1] = np.inf
        cuts.append(round_cut(column.values[low:high], fits, _ROUNDING_LOSS, column.scale))
        edges[upper] = column.starts(cuts[-1:]).item()
    return cuts


def _are_codes(column: SortedColumn, cuts: list[float], targets: list[Ints]) -> bool:
    """Say whether a bin for every value, which takes nothing to name, beats the cuts."""
    by_value = column.tables(column.apart(), targets)
    if max(map(_dispersion, by_value), default=0) < _LEAST_DISPERSION_OF_CODES:
        return False
    by_bin = column.tables(column.starts(cuts), targets)
    return _evidence(by_value) > _evidence(by_bin) - len(cuts) * math.log(len(column.values))


def _evidence(tables: list[Floats]) -> float:
    return sum(dirichlet_evidence(table, prior(table)).sum() for table in tables)


def _dispersion(table: Floats) -> float:
    """Return a table's chi-square for each degree of freedom, which is about 1 by chance."""
    table = table[:, table.any(axis=0)]
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    n_free = (table.shape[0] - 1) * (table.shape[1] - 1)
    return ((table - expected) ** 2 / expected).sum() / max(n_free, 1)
