"""What is known of a cell that has no single value.

Such a cell is a *gap*, and stands for a *set* of values. A missing cell allows them all, so there
is nothing more to keep. A cell such as "B or C" or "over 90" allows fewer, and `Sets` says which.
The *members* of a set are states and ranges of numbers. A number is a range that holds only itself.
"""

from collections.abc import Hashable, Sequence
from typing import NamedTuple, Self

import numpy as np

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data.cells import MISSING
from pgmpy_local.data.histogram import Histogram
from pgmpy_local.data.limits import ROUNDING, check_table_size, naming
from pgmpy_local.data.variable import Column, Variable, least_and_greatest


class Sets(NamedTuple):
    """The imprecise cells of one variable. The members of all its sets are listed in one sequence.

    Attributes
    ----------
    of_row : (n_rows,)
        The number of each row's set, or `MISSING` if its cell is precise or allows everything.
    owners : (n_members,)
        The set that each member belongs to, in rising order.
    codes : (n_members,)
        The state that each member is, or `MISSING` if it is a range.
    lows, highs : (n_members,)
        The least and the greatest float that each member holds, or NaN if it is a label. The ranges
        of one set rise, and do not overlap.
    """

    of_row: Ints
    owners: Ints
    codes: Ints
    lows: Floats
    highs: Floats

    @property
    def n_sets(self) -> int:
        """The number of distinct sets. Some may be in no row."""
        return self.owners.item(-1) + 1

    @property
    def has_set(self) -> Bools:
        """Whether each row has one."""
        return self.of_row != MISSING

    def totals(self, weights: Floats | None) -> Floats:
        """Return how many rows have each set, or their weight."""
        # The rows without a set are counted first, and dropped.
        return np.bincount(self.of_row + 1, weights, self.n_sets + 1)[1:].astype(float)

    def take(self, rows: Ints) -> Self:
        """Return the sets of some of the rows."""
        return self._replace(of_row=self.of_row[rows])

    def lie_among(self, variable: Variable, states: Sequence[Hashable]) -> Bools:
        """Say which rows have a set of which each member lies within one of some states or bins."""
        if not variable.is_measured:
            is_other = np.array([state not in states for state in variable.states])
            return self.has_set & (self.shares(variable) @ is_other == 0)[self.of_row]
        is_within = np.zeros(len(self.owners), dtype=bool)
        for state in states:
            holds_low = variable.is_among([state], Column(self.codes, self.lows))
            is_within |= holds_low & variable.is_among([state], Column(self.codes, self.highs))
        return self.has_set & (np.bincount(self.owners, ~is_within) == 0)[self.of_row]

    def reach(self, variable: Variable, states: Sequence[Hashable]) -> Bools:
        """Say which rows have a set that allows one of some states, or that ends within one."""
        if not variable.is_measured:
            is_named = np.array([state in states for state in variable.states])
            return self.has_set & (self.shares(variable) @ is_named > 0)[self.of_row]
        holds_low = variable.is_among(states, Column(self.codes, self.lows))
        holds_high = variable.is_among(states, Column(self.codes, self.highs))
        return self.has_set & (np.bincount(self.owners, holds_low | holds_high) > 0)[self.of_row]

    def shares(self, variable: Variable) -> Floats:
        """Return how much of each state each set allows, in the shape (n_sets, n_states).

        That is 1 or 0, except for a bin that a range cuts through. A range that holds no state
        all but rules out the nearest, which so serve as evidence if nothing else is allowed.
        """
        n_states = len(variable.states)
        with naming(variable.name):
            check_table_size(len(self.owners) * n_states)
        # The extra column takes a member that is no state.
        of_members = np.zeros((len(self.owners), n_states + 1))
        is_range = self.codes == MISSING
        of_members[~is_range, self.codes[~is_range]] = 1
        if is_range.any():
            shares_of = _shares_of_bins if variable.bins else _shares_of_points
            of_members[is_range, :-1] = shares_of(
                variable, self.lows[is_range, None], self.highs[is_range, None]
            )
        firsts = self.owners.searchsorted(np.arange(self.n_sets))
        shares = np.add.reduceat(of_members[:, :-1], firsts).clip(max=1)
        return np.where(shares < ROUNDING * shares.max(axis=1, keepdims=True, initial=0), 0, shares)


def _shares_of_points(variable: Variable, lows: Floats, highs: Floats) -> Floats:
    """Return how far each range allows each state, if states are numbers."""
    points = variable.scale.numbers(variable.states)
    distances = np.abs(points - points.clip(lows, highs))
    # Without an order, numbers may be mere labels, and then none is near.
    is_nearest = (distances == np.nanmin(distances, axis=1, keepdims=True)) & variable.is_ordered
    return np.where(distances == 0, 1, is_nearest * ROUNDING / 2)


def _shares_of_bins(variable: Variable, lows: Floats, highs: Floats) -> Floats:
    """Return the share of each bin's numbers that each range holds."""
    least, greatest = np.transpose([least_and_greatest(own) for own in variable.bins.values()])
    # Of shape (n_ranges, n_bins): the ends of what each range has in common with each bin.
    bottoms = np.maximum(lows, least)
    tops = np.minimum(highs, greatest)
    is_touched = bottoms <= tops
    is_covered = (bottoms == least) & (tops == greatest)
    is_cut = is_touched & ~is_covered

    histogram = variable.histogram or _even_histogram(variable, is_cut, is_touched)
    n_in_bins = histogram.count_between(least, greatest)
    n_held = np.where(is_cut, histogram.count_between(bottoms, tops), 0)
    of_bins = np.where(n_held > ROUNDING, n_held / n_in_bins.clip(ROUNDING), is_covered)
    # A range in which no row was seen is not impossible. It counts as one more row.
    is_unseen = ~of_bins.any(axis=1)
    of_bins[is_unseen] = is_touched[is_unseen] / (n_in_bins + 1)

    shares = np.zeros((len(lows), len(variable.states)))
    shares[:, list(variable.bins)] = of_bins
    return shares


def _even_histogram(variable: Variable, is_cut: Bools, is_touched: Bools) -> Histogram:
    """Let numbers lie evenly in bins that have no histogram. In an unbounded bin they cannot."""
    bins = list(variable.bins.values())
    is_unbounded = np.isinf([interval.length for interval in bins])
    # Within a single bin, the share changes no posterior.
    is_doubtful = is_cut[is_touched.sum(axis=1) > 1].any(axis=0) & is_unbounded
    if is_doubtful.any():
        raise ValueError(
            f"A range cuts through the bin {bins[is_doubtful.argmax()]} of {variable.name!r}, but "
            "the network does not know where the numbers lie in that bin. End the range where a "
            "bin ends, or fit the network to the numbers with the option bins."
        )
    ends = np.unique([[interval.left, interval.right] for interval in bins])
    edges = ends[np.isfinite(ends)].tolist()
    if len(edges) < 2:
        return Histogram.of_points(edges or [0])
    return Histogram(tuple(edges), (1,) * (len(edges) - 1))


class SetReader:
    """Stands in for what a possibilistic network's schema holds in a pickle of release 0.4.0."""
