"""Where a column's numbers lie: what binning forgets, and numbers need to come back out.

A network gives the probability of each bin. The column's histogram shares that out within the bin.
It does not depend on the cut points, so the likelihoods of numbers under different bins compare.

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

from pgmpy_local._typing import Floats
from pgmpy_local.data.steps import Step
from pgmpy_local.data.weights import copies

_MAX_CELLS = 1_000
_CROWD = 5  # An edge is no finer than it takes to tell this many rows from the next.
_CROWD_SHARE = 0.01  # So many of all rows always are a crowd, as those with a list price.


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
    """Cells of unequal width, within each of which the numbers are spread evenly.

    Attributes
    ----------
    edges
        Rising numbers. A cell holds what is above one edge, and at most the next.
    counts
        The weight of the rows in each cell.
    step
        What the numbers are multiples of.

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
    step: Step = Step()

    @classmethod
    def of(cls, numbers: Floats, weights: Floats | None = None, step: Step | None = None) -> Self:
        """Split cells for as long as a Kolmogorov-Smirnov statistic says that they are uneven.

        A split is at the corner of the cumulative counts that lies farthest from a straight line.
        So a value that often repeats gets a cell of its own, and so does an empty stretch.
        """
        values, totals = tally(numbers, weights)
        step = Step.of(values) if step is None else step
        n_rows = totals if weights is None else tally(numbers, copies(weights))[1]
        # Where rows were copied or weighted, every value has many. A crowd has to stand out.
        crowd = np.clip(_CROWD_SHARE * n_rows.sum(), _CROWD, _CROWD * n_rows.min())
        corners = _corners(values, (n_rows * _CROWD // crowd).clip(1, _CROWD), step)
        n_below = values.searchsorted(corners, side="right")
        # A round number can be a row's own by chance. Just below a crowd, it tells only of that.
        is_private = (values[n_below - 1] == corners) & (n_rows[n_below - 1] == 1)
        is_private &= np.append(n_rows, crowd)[n_below] < crowd
        corners, below = corners[~is_private], np.append(0, totals.cumsum())[n_below[~is_private]]

        kept, cells = [0, len(corners) - 1], deque([(0, len(corners) - 1)])
        while cells and len(kept) <= _MAX_CELLS:
            first, last = cells.popleft()
            x, y = (
                corners[first : last + 1] - corners[first],
                below[first : last + 1] - below[first],
            )
            errors = np.abs(y - x / x[-1] * y[-1])
            if errors.max() > math.sqrt(max(y[-1], 1)):
                kept.append(corner := first + int(errors.argmax()))
                cells += (first, corner), (corner, last)
        kept.sort()
        return cls(tuple(corners[kept].tolist()), tuple(np.diff(below[kept]).tolist()), step)

    @classmethod
    def of_points(cls, points: Sequence[float]) -> Self:
        """Return the histogram that has nothing but these numbers."""
        values = np.unique(points)
        edges = np.unique([Step().below(values), values])
        return cls(tuple(edges.tolist()), tuple(np.isin(edges[1:], values).astype(float).tolist()))

    def within(self, interval: pd.Interval) -> Self:
        """Return the part that lies in a bin. If there is none, its middle or finite end."""
        edges = np.unique(np.clip(self.edges, *self._limits(interval)))
        counts = np.diff(self._count_up_to(edges))
        if not counts.any():
            return self.of_points([number_in(interval, is_whole=self.step.decimals == 0)])
        return self._replace(edges=tuple(edges.tolist()), counts=tuple(counts.tolist()))

    def quantiles(self, shares: ArrayLike) -> Floats:
        """Return the least numbers at or below which these positive shares of the rows lie."""
        edges, below = np.array(self.edges), np.cumsum([0, *self.counts])
        ranks = np.asarray(shares) * below[-1]
        tops = below.searchsorted(ranks).clip(1, len(self.counts))
        drops = (below[tops] - ranks) / np.diff(below)[tops - 1] * np.diff(edges)[tops - 1]
        numbers = self.step.up(edges[tops] - drops)
        return np.maximum(numbers, self.step.up(np.nextafter(edges[tops - 1], np.inf)))

    def log_densities(self, numbers: Floats, interval: pd.Interval) -> Floats:
        """Return the log density of numbers, given that they lie in a bin.

        Among whole numbers that is a probability. So it is for a value with a cell of its own,
        among numbers without a step. One more row is spread over the whole line, so that no number
        is impossible.
        """
        edges, limits = np.array(self.edges), np.array(self._limits(interval))
        widths = np.where(edges[:-1] == np.nextafter(edges[1:], -np.inf), 1, np.diff(edges))
        centre, scale = edges[0] / 2 + edges[-1] / 2, widths.sum()
        with np.errstate(divide="ignore"):
            seen = np.log(self.counts) - np.log(widths)
        seen = np.array([-np.inf, *seen, -np.inf])[edges.searchsorted(numbers)]
        if self.step.size > 1:  # What a cell holds lies on the numbers that keep the step.
            keeps_step = self.step.nearest(numbers) == numbers
            seen = np.where(keeps_step, seen + math.log(self.step.size), -np.inf)
        unseen = cauchy.logpdf(numbers, centre, scale)
        total = np.ptp(self._count_up_to(limits) + cauchy.cdf(limits, centre, scale))
        return np.logaddexp(seen, unseen) - math.log(total or np.finfo(float).tiny)

    def _count_up_to(self, numbers: Floats) -> Floats:
        edges, below = np.array(self.edges), np.cumsum([0, *self.counts])
        numbers = numbers.clip(edges[0], edges[-1])
        cells = edges.searchsorted(numbers).clip(1) - 1
        # np.interp would overflow in a cell that holds 0 alone.
        shares = (numbers - edges[cells]) / np.diff(edges)[cells]
        return below[cells] + shares * np.diff(below)[cells]

    def _limits(self, interval: pd.Interval) -> tuple[float, float]:
        """Return a bin's ends as edges."""
        ends = np.array([interval.left, interval.right], dtype=float)
        ends = np.where(
            [interval.closed_left, interval.open_right], np.nextafter(ends, -np.inf), ends
        )
        low, high = self.step.down(ends)
        return low, high


def number_in(interval: pd.Interval, *, is_whole: bool = False) -> float:
    """Return the middle of an interval or its finite end, or failing that a number beside it."""
    ends = [end for end in (interval.left, interval.right) if math.isfinite(end)] or [0]
    middle = sum(ends) / len(ends)
    near = [math.floor(middle), math.floor(middle) + 1, math.ceil(middle) - 1] * is_whole
    near += [middle, *np.nextafter(middle, [math.inf, -math.inf])]
    return next(number for number in near if number in interval)


def _corners(values: Floats, n_rows: Floats, step: Step) -> Floats:
    """Return the numbers that may be edges: one at each value, and one just below it.

    Each is rounded away from its value, about as coarsely as the rows on its inner side lie apart.
    A value has `n_rows` from 1 to `_CROWD`.
    """
    # With each value listed as often as its rows, a crowd is a fixed number of places.
    sizes = n_rows.astype(np.intp)
    padded, stops = np.pad(values.repeat(sizes), _CROWD, mode="edge"), sizes.cumsum()
    tops = _rounded_up(values, values - padded[stops])
    bottoms = -_rounded_up(-step.below(values), padded[stops - sizes + 2 * _CROWD - 1] - values)
    inner = np.unique(step.down(step.cleaned(np.concatenate([tops, bottoms]))))
    lowest, highest = step.below(values[:1]), values[-1:]
    return np.concatenate([lowest, inner[(lowest < inner) & (inner < highest)], highest])


def _rounded_up(numbers: Floats, reaches: Floats) -> Floats:
    """Round each number up to a multiple of the greatest power of ten within its reach, if any."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        units = 10 ** np.floor(np.log10(reaches))
        rounded = np.ceil(numbers / units) * units
    return np.where(np.isfinite(rounded), rounded, numbers)
