"""A column of numbers in ascending order, and the plain ways of cutting it.

Bins are given by their *starts*: the positions of their first values among the column's distinct
ones, leaving out the 0 of the first bin. A *cut* is the number that parts two bins.
"""

import math
from functools import cached_property

import numpy as np

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data.limits import FEW_ROWS, MAX_STATES
from pgmpy_local.data.scales import Scale

_N_SLICES = 32  # Merging takes time as their square, and the cuts are moved more finely afterwards.
_HEAVY_SHARE = 0.1  # A value that fills this much of a column, such as 0, is a state in itself.


class SortedColumn:
    """A column of numbers, with the weights of its rows.

    Attributes
    ----------
    values, totals
        Its distinct numbers in order, and the weight of each.
    positions
        Each row's position among them. Gaps come after all values.
    rows, first_rows
        The rows in that order, and where those of each value begin.
    """

    def __init__(self, numbers: Floats, weights: Floats, scale: Scale) -> None:
        self.weights = weights
        self.scale = scale
        self.rows = numbers.argsort()
        known_rows = self.rows[: np.count_nonzero(~np.isnan(numbers))]
        known = numbers[known_rows]
        is_first = np.ones(len(known), dtype=bool)
        is_first[1:] = known[1:] != known[:-1]
        firsts = np.flatnonzero(is_first)
        self.values = known[firsts]
        self.first_rows = np.append(firsts, len(known_rows))
        self.totals = np.add.reduceat(weights[known_rows], firsts)

        n_rows = np.diff(self.first_rows, append=len(numbers))
        self.positions = np.empty(len(numbers), dtype=np.intp)
        self.positions[self.rows] = np.arange(len(n_rows)).repeat(n_rows)

    def codes(self, starts: Ints) -> Ints:
        """Return each row's bin. Gaps have one of their own, at the end."""
        is_start = np.zeros(len(self.values) + 1, dtype=np.intp)
        is_start[starts] = 1
        is_start[-1] = 1
        return is_start.cumsum()[self.positions]

    def tables(self, starts: Ints, others: list[Ints]) -> list[Floats]:
        """Count the bins against other columns' codes, each in the shape (n_bins, n_states)."""
        bins = self.codes(starts)
        tables = []
        for other in others:
            n_states = other.max() + 1
            counts = np.bincount(
                bins * n_states + other, self.weights, (len(starts) + 2) * n_states
            )
            tables.append(counts.reshape(-1, n_states)[:-1].astype(float))
        return tables

    def starts(self, cuts: list[float]) -> Ints:
        """Return the starts of the bins between some cuts."""
        return self.values.searchsorted(cuts, side="right")

    @cached_property
    def around_heavy(self) -> Ints:
        """The starts that set apart each very common value."""
        heavy = np.flatnonzero(self.totals > _HEAVY_SHARE * self.totals.sum())
        starts = np.union1d(heavy, heavy + 1)
        return starts[(starts > 0) & (starts < len(self.values))]

    def apart(self) -> Ints:
        """Give each value a bin."""
        return np.arange(1, len(self.values))

    def even(self, n_bins: int) -> Ints:
        """Cut into bins that are about equally filled."""
        return self._at_shares(np.arange(1, n_bins) / n_bins)

    def slices(self) -> Ints:
        """Cut into the narrow bins from which learning starts.

        Each value has one if they repeat enough. Otherwise they are quantiles, finer in the tails.
        """
        if len(self.values) <= np.clip(self.totals.sum() / FEW_ROWS, _N_SLICES, MAX_STATES):
            return self.apart()
        angles = np.arange(1, _N_SLICES) / _N_SLICES * np.pi / 2
        return self._at_shares(np.sin(angles) ** 2)

    def may_be_codes(self) -> bool:
        """Say whether these are whole numbers that repeat, and few enough to be states."""
        is_few = len(self.values) <= min(self.totals.sum() / 2, MAX_STATES)
        return is_few and not self.scale.is_time and not (self.values % 1).any()

    def quartiles(self) -> list[float]:
        """Return round cuts near the quartiles."""
        shares = self.totals.cumsum()[:-1] / self.totals.sum()
        cuts = set()
        for start in self.even(4):
            errors = np.abs(shares - shares[start - 1])
            if start in self.around_heavy:
                errors[start - 1] = -np.inf
            cuts.add(self._nearly_best_cut(-errors))
        return sorted(cuts)

    def refined(self, cuts: list[float], n_bins: int) -> list[float]:
        """Add cuts until there are `n_bins`, each where it explains most of the variance.

        So a long tail gets more bins than its few rows would, since a mean depends on it.
        """
        centred = self.values - np.average(self.values, weights=self.totals)
        centred /= np.abs(centred).max() or 1  # Or their squares could overflow.
        rows_below = np.append(0, self.totals.cumsum())
        sums_below = np.append(0, (self.totals * centred).cumsum())
        starts = self.apart()

        while len(cuts) + 1 < n_bins:
            edges = np.array([0, *self.starts(cuts), len(self.values)])
            bins = edges.searchsorted(starts, side="right") - 1
            n_lower = rows_below[starts] - rows_below[edges[bins]]
            n_upper = rows_below[edges[bins + 1]] - rows_below[starts]
            sum_lower = sums_below[starts] - sums_below[edges[bins]]
            sum_upper = sums_below[edges[bins + 1]] - sums_below[starts]

            is_open = np.minimum(n_lower, n_upper) >= FEW_ROWS
            if not is_open.any():
                break
            distances = sum_upper / n_upper.clip(1) - sum_lower / n_lower.clip(1)
            gains = is_open * distances**2 * n_lower * n_upper / (n_lower + n_upper)
            cuts = sorted([*cuts, self._nearly_best_cut(gains / gains.max())])
        return cuts

    def _at_shares(self, shares: Floats) -> Ints:
        """Cut at quantiles, in which no one value counts for more than a bin."""
        below = self.totals.clip(max=self.totals.sum() / (len(shares) + 1)).cumsum()
        starts = below.searchsorted(shares * below[-1]) + 1
        return np.union1d(starts[starts < len(below)], self.around_heavy)

    def _nearly_best_cut(self, shares: Floats) -> float:
        """Return the roundest cut whose share of something is within five points of the best."""
        return round_cut(self.values, shares, 0.05, self.scale)


def round_cut(values: Floats, fits: Floats, tolerance: float, scale: Scale) -> float:
    """Return the roundest cut that fits almost best, given the fit of a cut after each value.

    >>> round_cut(np.array([17.2, 19.6, 20.3, 24.1]), np.array([9, 8.5, 1]), 1, Scale())
    20.0
    """
    best = int(fits.argmax())
    is_good = np.concatenate([[False], fits >= fits[best] - tolerance, [False]])
    low, high = values[best : best + 2].tolist()
    for cut in scale.roundings(low / 2 + high / 2):
        n_below = values.searchsorted(cut, side="right")
        if is_good[n_below]:
            # Between whole numbers, 39 reads better than 39.5.
            return float(math.floor(cut)) if values[n_below - 1] % 1 == 0 else cut
    return low
