"""Where a column's numbers lie: what binning forgets, and numbers need to come back out.

A network gives the probability of each bin. The column's histogram shares that out within the bin.
It does not depend on the cut points, so the density within a bin makes up for exactly what coarser
bins leave out, and the likelihoods of numbers under different bins compare. The histogram's own
intervals are called *bars*, to tell them from the bins.

Networks are saved and passed on, so a histogram must not give away a row. Its edges are the
column's extremes, values that many rows share, and round numbers.
"""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import cauchy

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data.limits import MAX_STATES
from pgmpy_local.data.steps import Step
from pgmpy_local.data.weights import copies

_CROWD = 5
"""A value may be an edge if this many rows share it. Other edges are rounded to hide as many."""

_CROWD_SHARE = 0.01
"""This share of all rows is a crowd even where every value is common, as among list prices."""


def tally(numbers: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """Return the distinct finite numbers in order, and the weight of each."""
    is_known = np.isfinite(numbers)
    if weights is None:
        values, counts = np.unique(numbers[is_known], return_counts=True)
        return values, counts.astype(float)
    is_known &= weights > 0
    values, positions = np.unique(numbers[is_known], return_inverse=True)
    return values, np.bincount(positions, weights[is_known]).astype(float)


class Histogram(NamedTuple):
    """Bars of unequal width, within each of which the numbers are spread evenly.

    Attributes
    ----------
    edges
        Rising numbers. A bar holds what is above one edge, and at most the next.
    counts
        The weight of the rows in each bar.
    step
        What the numbers are multiples of, such as cents. Quantiles keep it.

    Examples
    --------
    >>> hours = Histogram.of(np.array([*range(1, 81), *[40] * 120], dtype=float))
    >>> hours.edges, hours.counts
    ((0.0, 39.0, 40.0, 80.0), (39.0, 121.0, 40.0))
    >>> hours.within(pd.Interval(40, np.inf)).quantiles([0.01, 0.5, 1]).tolist()
    [41.0, 60.0, 80.0]
    """

    edges: tuple[float, ...]
    counts: tuple[float, ...]
    # The variable's scale has the step too, but users get a histogram without its variable.
    step: Step = Step()

    @classmethod
    def of(cls, numbers: Floats, weights: Floats | None = None, step: Step | None = None) -> Self:
        """Start with one bar, and split bars for as long as their numbers lie unevenly.

        A value that often repeats thus gets a bar of its own, and so does an empty stretch.
        """
        values, totals = tally(numbers, weights)
        if step is None:
            step = Step.of(values)
        n_rows = totals if weights is None else tally(numbers, copies(weights))[1]
        return cls.of_tally(values, totals, n_rows, step)

    @classmethod
    def of_tally(cls, values: Floats, totals: Floats, n_rows: Floats, step: Step) -> Self:
        """Return the histogram of distinct numbers in order, given each one's weight and rows."""
        candidates = _candidate_edges(values, n_rows, step)
        weight_up_to = np.append(0, totals.cumsum())[values.searchsorted(candidates, side="right")]
        chosen = _choose_edges(candidates, weight_up_to)
        counts = np.diff(weight_up_to[chosen])
        return cls(tuple(candidates[chosen].tolist()), tuple(counts.tolist()), step)

    @classmethod
    def of_points(cls, points: Sequence[float]) -> Self:
        """Return the histogram that has nothing but these numbers."""
        values = np.unique(points)
        edges = np.unique([Step().below(values), values])
        counts = np.isin(edges[1:], values).astype(float)
        return cls(tuple(edges.tolist()), tuple(counts.tolist()))

    def within(self, interval: pd.Interval) -> Self:
        """Return the part that lies in a bin. If there is none, its middle or finite end."""
        edges = np.unique(np.clip(self.edges, *self._limits(interval)))
        counts = np.diff(self._count_up_to(edges))
        if not counts.any():
            return self.of_points([number_in(interval, is_whole=self.step.decimals == 0)])
        return self._replace(edges=tuple(edges.tolist()), counts=tuple(counts.tolist()))

    def quantiles(self, shares: ArrayLike) -> Floats:
        """Return the least numbers at or below which these positive shares of the rows lie."""
        edges = np.array(self.edges)
        weight_up_to = np.cumsum([0, *self.counts])
        ranks = np.asarray(shares) * weight_up_to[-1]
        bars = weight_up_to.searchsorted(ranks).clip(1, len(self.counts)) - 1
        share_above = (weight_up_to[bars + 1] - ranks) / np.diff(weight_up_to)[bars]
        numbers = self.step.up(edges[bars + 1] - share_above * np.diff(edges)[bars])
        # A bar does not hold its lower edge.
        lowest = self.step.up(np.nextafter(edges[bars], np.inf))
        return np.maximum(numbers, lowest)

    def moments(self) -> tuple[float, float]:
        """Return the mean and the variance of the numbers that `quantiles` gives."""
        edges = np.array(self.edges)
        lowest = self.step.up(np.nextafter(edges[:-1], np.inf))
        spans = edges[1:] - lowest
        middles = lowest + spans / 2
        mean = np.average(middles, weights=self.counts)
        within_bars = spans * (spans + 2 * self.step.width) / 12
        return mean, np.average(within_bars + (middles - mean) ** 2, weights=self.counts)

    def log_densities(self, numbers: Floats, interval: pd.Interval) -> Floats:
        """Return the log density of numbers, given that they lie in a bin.

        Among whole numbers that is a probability. So it is for a value with a bar of its own,
        among numbers without a step. One more row is spread over the whole line, as a Cauchy
        distribution, so that no number is impossible.
        """
        edges = np.array(self.edges)
        holds_one_value = edges[:-1] == np.nextafter(edges[1:], -np.inf)
        widths = np.where(holds_one_value, 1, np.diff(edges))
        with np.errstate(divide="ignore"):
            log_heights = np.log(self.counts) - np.log(widths)
        of_rows = np.array([-np.inf, *log_heights, -np.inf])[edges.searchsorted(numbers)]
        if self.step.size > 1:  # What a bar holds lies on the numbers that keep the step.
            keeps_step = self.step.nearest(numbers) == numbers
            of_rows = np.where(keeps_step, of_rows + math.log(self.step.size), -np.inf)

        centre = edges[0] / 2 + edges[-1] / 2
        # In older SciPy, `cauchy.logpdf` squares a far number and overflows.
        spread = widths.sum()
        of_extra_row = math.log(spread / math.pi) - 2 * np.log(np.hypot(spread, numbers - centre))
        limits = np.array(self._limits(interval))
        total = np.ptp(self._count_up_to(limits) + cauchy.cdf(limits, centre, spread))
        return np.logaddexp(of_rows, of_extra_row) - math.log(total or np.finfo(float).tiny)

    def count_between(self, least: Floats, greatest: Floats) -> Floats:
        """Return the weight of the rows from each least number to each greatest."""
        below = self._count_up_to(self.step.below(least))
        return self._count_up_to(self.step.down(greatest)) - below

    def _count_up_to(self, numbers: Floats) -> Floats:
        """Return the weight of the rows at or below each number."""
        edges = np.array(self.edges)
        weight_up_to = np.cumsum([0, *self.counts])
        numbers = numbers.clip(edges[0], edges[-1])
        bars = edges.searchsorted(numbers).clip(1) - 1
        # np.interp would overflow in a bar that holds 0 alone.
        shares = (numbers - edges[bars]) / np.diff(edges)[bars]
        return weight_up_to[bars] + shares * np.diff(weight_up_to)[bars]

    def _limits(self, interval: pd.Interval) -> tuple[float, float]:
        """Return a bin's ends as edges: the lower one is outside the bin, and the upper inside."""
        ends = np.array([interval.left, interval.right], dtype=float)
        is_too_high = [interval.closed_left, interval.open_right]
        low, high = self.step.down(np.where(is_too_high, np.nextafter(ends, -np.inf), ends))
        return low, high


def number_in(interval: pd.Interval, *, is_whole: bool = False) -> float:
    """Return the middle of an interval or its finite end, or failing that a number beside it."""
    ends = [end for end in (interval.left, interval.right) if math.isfinite(end)] or [0]
    middle = sum(ends) / len(ends)
    choices = [middle, *np.nextafter(middle, [math.inf, -math.inf])]
    if is_whole:
        choices = [math.floor(middle), math.floor(middle) + 1, math.ceil(middle) - 1, *choices]
    return next(number for number in choices if number in interval)


def _choose_edges(candidates: Floats, weight_up_to: Floats) -> list[int]:
    """Return the positions of the candidates that become edges.

    A bar is split where its cumulative weight lies farthest from a straight line, if that distance
    exceeds the root of its weight, as in a Kolmogorov-Smirnov test. Huge weights would split every
    bar, so there are no more bars than a variable can have states.
    """
    chosen = [0, len(candidates) - 1]
    bars = deque([(0, len(candidates) - 1)])
    while bars and len(chosen) <= MAX_STATES:
        first, last = bars.popleft()
        offsets = candidates[first : last + 1] - candidates[first]
        weights = weight_up_to[first : last + 1] - weight_up_to[first]
        distances = np.abs(weights - offsets / offsets[-1] * weights[-1])
        farthest = int(distances.argmax())
        if distances[farthest] > math.sqrt(max(weights[-1], 1)):
            split = first + farthest
            chosen.append(split)
            bars.extend([(first, split), (split, last)])
    return sorted(chosen)


def _candidate_edges(values: Floats, n_rows: Floats, step: Step) -> Floats:
    """Return the numbers that may be edges, given the distinct values and the rows of each."""
    # Where rows were copied or weighted, every value has many. A crowd has to stand out.
    crowd = np.clip(_CROWD_SHARE * n_rows.sum(), _CROWD, _CROWD * n_rows.min())
    sizes = (n_rows * _CROWD // crowd).clip(1, _CROWD).astype(np.intp)
    candidates = _round_numbers_around(values, sizes, step)

    # A round number can be a row's own by chance. Just below a crowd, it tells only of that.
    n_up_to = values.searchsorted(candidates, side="right")
    is_one_rows = (values[n_up_to - 1] == candidates) & (n_rows[n_up_to - 1] == 1)
    is_below_crowd = np.append(n_rows, crowd)[n_up_to] >= crowd
    return candidates[~is_one_rows | is_below_crowd]


def _round_numbers_around(values: Floats, sizes: Ints, step: Step) -> Floats:
    """Return a number at or above each value, and one just below it.

    Each is rounded away from its value, about as coarsely as the rows on its inner side lie apart.
    A value's size is its rows, from 1 to `_CROWD`. One of the greatest size is not rounded at all.
    """
    # With each value listed as often as its rows, a crowd is a fixed number of places.
    padded = np.pad(values.repeat(sizes), _CROWD, mode="edge")
    stops = sizes.cumsum()
    starts = stops - sizes
    crowd_below = padded[stops]  # The padding shifts this back by a crowd.
    crowd_above = padded[starts + 2 * _CROWD - 1]

    tops = _rounded_up(values, values - crowd_below)
    bottoms = -_rounded_up(-step.below(values), crowd_above - values)
    inner = np.unique(step.down(step.cleaned(np.concatenate([tops, bottoms]))))
    lowest = step.below(values[:1])
    highest = values[-1:]
    return np.concatenate([lowest, inner[(lowest < inner) & (inner < highest)], highest])


def _rounded_up(numbers: Floats, reaches: Floats) -> Floats:
    """Round each number up to a multiple of the greatest power of ten within its reach, if any."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        units = 10 ** np.floor(np.log10(reaches))
        rounded = np.ceil(numbers / units) * units
    return np.where(np.isfinite(rounded), rounded, numbers)
