"""Where a column's numbers lie, if some are known only by their ranges.

Bins, histograms and scales are found before there is a network, from one column at a time. Leaving
the ranges out would bias them, since it is often the extremes that are imprecise. So the line is
cut into *stretches*: at the ends of the ranges, and halfway between known numbers. The rows of a
range are shared out among its stretches in proportion to their rows, until that is self-consistent.
See Turnbull, "The empirical distribution function with arbitrarily grouped, censored and truncated
data" (1976). For survival times, this is the Kaplan-Meier estimate.

Nothing says where those rows lie within a stretch, so they are spread evenly. A range that holds
one known number or none, as below a detection limit, is a single stretch.
"""

from collections.abc import Collection, Hashable

import numpy as np
import pandas as pd

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data.histogram import Histogram, tally
from pgmpy_local.data.labels import sorted_labels
from pgmpy_local.data.limits import MAX_STATES
from pgmpy_local.data.scales import Scale, is_open_end
from pgmpy_local.data.sets import Sets
from pgmpy_local.data.steps import Step
from pgmpy_local.data.variable import Variable
from pgmpy_local.data.weights import copies

# A round keeps the share of the last one's error that ranges have among the rows. So this leaves a
# hundredth even where 19 rows in 20 are ranges.
_N_ROUNDS = 90
# The share of the rows that a stretch without a known number starts with, at least and at most.
_LEAST_START = 1e-9
_MOST_START = 1e-6


def ends_of(ranges: Collection[pd.Interval], scale: Scale) -> tuple[Floats, Floats]:
    """Return the least and the greatest float in each range, or NaN if it is not on the scale.

    In an empty range, the least is the greater.

    >>> ends_of([pd.Interval(0, 2, "both"), pd.Interval(0, np.inf)], Scale())
    (array([0.e+000, 5.e-324]), array([ 2., inf]))
    """
    if not ranges:
        return np.empty(0), np.empty(0)
    exact = scale._replace(step=Step())

    def numbers(ends: list[Hashable], is_open: list[bool], far: float) -> Floats:
        found = _numbers_of(ends, exact)
        if scale.is_time:
            found[np.fromiter(map(is_open_end, ends), bool) & ~np.isnan(found)] = far
        return np.where(np.array(is_open, bool) & (found != far), np.nextafter(found, -far), found)

    lows = numbers([own.left for own in ranges], [own.open_left for own in ranges], -np.inf)
    highs = numbers([own.right for own in ranges], [own.open_right for own in ranges], np.inf)
    return lows, highs


def stand_ins_of_empty(
    ranges: Collection[pd.Interval], values: list[Hashable], n_each: int
) -> list[Hashable]:
    """Return up to so many numbers in each range that holds no value, written as the values are.

    >>> ranges = [pd.Interval(0, 2), pd.Interval(3, 4), pd.Interval(4, np.inf)]
    >>> stand_ins_of_empty(ranges, [3, 4], n_each=9)
    [1, 2, 5]
    """
    scale = Scale.of(values or sorted_labels(ranges))
    known = np.sort(_numbers_of(values, scale))
    lows, highs = ends_of(ranges, scale)
    is_real = lows <= highs
    if np.isnan(known).any() or not is_real.any():  # Among labels, reading refuses a range.
        return []
    is_empty = known.searchsorted(lows) == known.searchsorted(highs, side="right")
    is_empty &= is_real
    lows = lows[is_empty]
    highs = highs[is_empty]

    step = Step.of(known)
    n_each = min(n_each, MAX_STATES // int(is_real.sum()) + 1)
    shares = (np.arange(n_each)[:, None] + 0.5) / n_each
    least = step.up(lows)
    greatest = step.down(highs)
    # A range that is narrower than the step shows that the step is finer than it seemed.
    on_step = _numbers_at(shares, least, greatest, step)
    numbers = np.where(least <= greatest, on_step, _numbers_at(0.5, lows, highs, Step()))
    return scale._replace(step=step).write(np.unique(numbers)).tolist()


def _numbers_of(cells: list[Hashable], scale: Scale) -> Floats:
    """Return the numbers of some cells, all at once if they fit one dtype."""
    numbers = scale.read(pd.Series(cells))
    return scale.numbers(cells) if numbers is None else numbers


def tally_with(
    sets: Sets | None, numbers: Floats, weights: Floats | None, step: Step
) -> tuple[Floats, Floats]:
    """Return what `tally` does, with the rows that have `sets` shared out."""
    known, counts = tally(numbers, weights)
    if sets is None:
        return known, counts
    bottoms = step.below(sets.lows)
    tops = step.down(sets.highs)
    edges = _edges(known, np.append(bottoms, tops), step)
    # A stretch holds what is above one edge, and at most the next.
    of_known = edges.searchsorted(known) - 1
    certain = np.bincount(of_known, counts, len(edges) - 1).astype(float)

    least = np.append(-np.inf, step.up(np.nextafter(edges[1:-1], np.inf)))
    greatest = edges[1:].copy()
    # An unbounded stretch ends at its known number.
    least[0] = known[0] if certain[0] else -np.inf
    greatest[-1] = known[-1] if certain[-1] else np.inf

    n_rows = sets.totals(weights)
    n_rows[sets.owners[np.isnan(sets.lows)]] = 0  # A set of bins says nothing within them.
    widths = np.ptp(bounded(least, greatest), axis=0) + step.width
    start = (_LEAST_START + _MOST_START * widths / (widths.max() or 1)) * (
        counts.sum() + n_rows.sum()
    )
    spans = edges.searchsorted(bottoms), edges.searchsorted(tops)
    shared = _shared_out(sets.owners, spans, n_rows, certain, start)

    spread, shares = _spread_evenly(least, greatest, shared, step)
    return tally(np.append(known, spread), np.append(counts, shares))


def histogram_of(
    variable: Variable, numbers: Floats, sets: Sets | None, weights: Floats | None
) -> Histogram:
    """Return the histogram of a variable's numbers, and of its ranges if it has any."""
    step = variable.scale.step
    if sets is None:
        return Histogram.of(numbers, weights, step)
    values, totals = tally_with(sets, numbers, weights, step)
    rows_per_weight = 1 if weights is None else copies(weights).sum() / weights.sum()
    return Histogram.of_tally(values, totals, np.rint(totals * rows_per_weight).clip(1), step)


def quantiles_within(sets: Sets, values: Floats, totals: Floats, shares: Floats) -> Floats:
    """Return for each row that quantile of the tallied numbers in its set, or NaN without any."""
    starts = values.searchsorted(sets.lows)
    stops = values.searchsorted(sets.highs, side="right")
    up_to = np.append(0, totals.cumsum())
    # The members' weights are laid end to end, so that one search finds each row's member.
    along = np.append(0, (up_to[stops] - up_to[starts]).cumsum())
    firsts = sets.owners.searchsorted(sets.of_row)
    lasts = sets.owners.searchsorted(sets.of_row, side="right") - 1
    ranks = along[firsts] + shares * (along[lasts + 1] - along[firsts])
    members = (along.searchsorted(ranks, side="right") - 1).clip(firsts, lasts)
    places = up_to.searchsorted(up_to[starts[members]] + ranks - along[members], side="right") - 1
    places = places.clip(starts[members], stops[members] - 1)
    return np.where(sets.has_set & (starts < stops)[members], values[places], np.nan)


def _edges(known: Floats, ends: Floats, step: Step) -> Floats:
    """Return the ends of the ranges, and a point between known numbers that no end parts."""
    ends = np.unique(np.append(ends[~np.isnan(ends)], [-np.inf, np.inf]))
    middles = step.down(known[:-1] / 2 + known[1:] / 2)
    are_together = np.diff(ends.searchsorted(known)) == 0
    return np.union1d(ends, middles[are_together])


def _shared_out(
    owners: Ints, spans: tuple[Ints, Ints], n_rows: Floats, certain: Floats, start: Floats
) -> Floats:
    """Return the rows that each stretch gets from the sets, beside its `certain` ones.

    The `spans` say at which stretch each member of a set starts and stops.
    """
    starts, stops = spans[0].clip(max=len(certain)), spans[1].clip(max=len(certain))
    shared = start
    for _ in range(_N_ROUNDS):
        totals = certain + shared
        up_to = np.append(0, totals.cumsum())
        held = np.bincount(owners, up_to[stops] - up_to[starts])
        rates = np.divide(n_rows, held, out=np.zeros(len(held)), where=held > 0)[owners]
        # Each stretch grows by the rates of all the ranges that hold it.
        changes = np.bincount(starts, rates, len(totals) + 1)
        changes -= np.bincount(stops, rates, len(totals) + 1)
        shared = totals * changes.cumsum()[:-1].clip(0)
    # What has all but drained away would stretch the histogram to where no row lies.
    return np.where(shared > _LEAST_START * shared.sum(), shared, 0)


def _spread_evenly(
    least: Floats, greatest: Floats, n_rows: Floats, step: Step
) -> tuple[Floats, Floats]:
    """Return a number for each of so many rows of each stretch, within a bound, and its weight."""
    n_numbers = np.ceil(n_rows).clip(max=MAX_STATES).astype(np.intp)
    stretches = np.arange(len(n_numbers)).repeat(n_numbers)
    turns = np.arange(len(stretches)) - (n_numbers.cumsum() - n_numbers)[stretches]
    shares = (turns + 0.5) / n_numbers[stretches]
    numbers = _numbers_at(shares, least[stretches], greatest[stretches], step)
    return numbers, n_rows[stretches] / n_numbers[stretches]


def _numbers_at(shares: Floats | float, least: Floats, greatest: Floats, step: Step) -> Floats:
    """Return the numbers of the step that lie so far along some ranges."""
    least, greatest = bounded(least, greatest)
    # Each number of the step gets an equal share, also the first and the last.
    numbers = least - step.width / 2 + shares * (greatest - least + step.width)
    return step.nearest(numbers).clip(least, greatest)


def bounded(least: Floats, greatest: Floats) -> tuple[Floats, Floats]:
    """Shrink an unbounded range to its finite end."""
    least = np.where(np.isfinite(least), least, np.where(np.isfinite(greatest), greatest, 0))
    return least, np.where(np.isfinite(greatest), greatest, least)
