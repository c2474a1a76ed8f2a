"""Where a column's numbers lie: what binning forgets, and numbers need to come back out.

A network gives the probability of each bin. The column's histogram shares that out within the bin.
It does not depend on the cut points, so the likelihoods of numbers under different bins compare.
"""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import cauchy

from pgmpy_local._typing import Bools, Floats

_MAX_CELLS = 1_000
MAX_DECIMALS = 6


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
    decimals
        The decimals that the numbers have, or None if they have many.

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
    decimals: int | None = None

    @classmethod
    def of(cls, numbers: Floats, weights: Floats | None = None) -> Self:
        """Split cells for as long as a Kolmogorov-Smirnov statistic says that they are uneven.

        A split is at the corner of the cumulative counts that lies farthest from a straight line.
        So a value that often repeats gets a cell of its own, and so does an empty stretch.
        """
        values, totals = tally(numbers, weights)
        rounded = (d for d in range(MAX_DECIMALS + 1) if (_round(values, d) == values).all())
        decimals, below = next(rounded, None), np.cumsum([0, *totals])
        corners = np.column_stack([_just_below(values, decimals), values]).ravel()
        corners, firsts = np.unique(corners, return_index=True)
        below = below.repeat(2)[1:-1][firsts]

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
        return cls(tuple(corners[kept].tolist()), tuple(np.diff(below[kept]).tolist()), decimals)

    @classmethod
    def of_points(cls, points: Sequence[float]) -> Self:
        """Return the histogram that has nothing but these numbers."""
        values = np.unique(points)
        edges = np.unique([_just_below(values, None), values])
        return cls(tuple(edges.tolist()), tuple(np.isin(edges[1:], values).astype(float).tolist()))

    def within(self, interval: pd.Interval) -> Self:
        """Return the part that lies in a bin. If there is none, its middle or finite end."""
        edges = np.unique(np.clip(self.edges, *self._limits(interval)))
        counts = np.diff(self._count_up_to(edges))
        if not counts.any():
            return self.of_points([number_in(interval, is_whole=self.decimals == 0)])
        return self._replace(edges=tuple(edges.tolist()), counts=tuple(counts.tolist()))

    def quantiles(self, shares: ArrayLike) -> Floats:
        """Return the least numbers at or below which these positive shares of the rows lie."""
        edges, below = np.array(self.edges), np.cumsum([0, *self.counts])
        ranks = np.asarray(shares) * below[-1]
        tops = below.searchsorted(ranks).clip(1, len(self.counts))
        drops = (below[tops] - ranks) / np.diff(below)[tops - 1] * np.diff(edges)[tops - 1]
        numbers = _round_up(edges[tops] - drops, self.decimals)
        return np.maximum(numbers, _round_up(np.nextafter(edges[tops - 1], np.inf), self.decimals))

    def log_densities(self, numbers: Floats, interval: pd.Interval) -> Floats:
        """Return the log density of numbers, given that they lie in a bin.

        Among whole numbers that is a probability. So it is for a value with a cell of its own,
        among numbers with many `decimals`.
        One more row is spread over the whole line, so that no number is impossible.
        """
        edges, limits = np.array(self.edges), np.array(self._limits(interval))
        widths = np.where(edges[:-1] == np.nextafter(edges[1:], -np.inf), 1, np.diff(edges))
        centre, scale = edges[0] / 2 + edges[-1] / 2, widths.sum()
        with np.errstate(divide="ignore"):
            seen = np.log(self.counts) - np.log(widths)
        seen = np.array([-np.inf, *seen, -np.inf])[edges.searchsorted(numbers)]
        unseen = cauchy.logpdf(numbers, centre, scale)
        total = np.ptp(self._count_up_to(limits) + cauchy.cdf(limits, centre, scale))
        return np.logaddexp(seen, unseen) - math.log(total or np.finfo(float).tiny)

    def is_far(self, numbers: Floats) -> Bools:
        """Say which numbers lie farther outside the range than it is wide."""
        low, high = self.edges[0], self.edges[-1]
        return (numbers < low - (high - low)) | (numbers > high + (high - low))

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
        low, high = 0 - _round_up(-ends, self.decimals)
        return low, high


def number_in(interval: pd.Interval, *, is_whole: bool = False) -> float:
    """Return the middle of an interval or its finite end, or failing that a number beside it."""
    ends = [end for end in (interval.left, interval.right) if math.isfinite(end)] or [0]
    middle = sum(ends) / len(ends)
    near = [math.floor(middle), math.floor(middle) + 1, math.ceil(middle) - 1] * is_whole
    near += [middle, *np.nextafter(middle, [math.inf, -math.inf])]
    return next(number for number in near if number in interval)


def _round_up(numbers: Floats, decimals: int | None) -> Floats:
    """Return the least numbers with so many decimals that are not below these."""
    if decimals is None:
        return numbers + 0  # That turns -0.0 into 0.0.
    nearest = _round(numbers, decimals)
    return np.where(nearest >= numbers, nearest, _round(nearest + 10.0**-decimals, decimals)) + 0


def _just_below(numbers: Floats, decimals: int | None) -> Floats:
    return 0 - _round_up(np.nextafter(-numbers, np.inf), decimals)


def _round(numbers: Floats, decimals: int) -> Floats:
    # Rounding multiplies, which could overflow or lose digits where there are no fractions anyway.
    with np.errstate(over="ignore"):
        return np.where(np.abs(numbers) < 2**53 / 10**decimals, numbers.round(decimals), numbers)
