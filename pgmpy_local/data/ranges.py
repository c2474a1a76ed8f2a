"""Where a column's numbers lie, if some are known only by their ranges.

Bins, histograms and scales are found before there is a network, from one column at a time. Leaving
the ranges out would bias them, since it is often the extremes that are imprecise. So the rows of a
range are shared out among the known numbers within it, in proportion to their own rows, until that
is self-consistent. See Turnbull, "The empirical distribution function with arbitrarily grouped,
censored and truncated data" (1976). For survival times, this is the Kaplan-Meier estimate.

Where no known number lies within a range, as below a detection limit, nothing says where its rows
are. They are spread evenly, or if the range is unbounded, put at its finite end. Such ranges then
share their rows out among each other, where they overlap.
"""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data.histogram import Histogram, tally
from pgmpy_local.data.limits import MAX_STATES
from pgmpy_local.data.scales import Scale
from pgmpy_local.data.sets import Sets
from pgmpy_local.data.steps import Step
from pgmpy_local.data.variable import Variable, least_and_greatest

# A round keeps the share of the last one's error that ranges have among the rows. So this leaves a
# hundredth even where 19 rows in 20 are ranges.
_N_ROUNDS = 90


def stand_ins_of_empty(ranges: Sequence[pd.Interval], values: list[Hashable]) -> list[Hashable]:
    """Return a number in each range that holds none of the values, written as those are.

    >>> stand_ins_of_empty([pd.Interval(1, 3), pd.Interval(4, np.inf)], [1, 2, 3, 4])
    [5]
    """
    scale = Scale.of(values or ranges)
    known = np.sort(scale.numbers(values))
    intervals = [own for own in map(scale.in_numbers, ranges) if own and not own.is_empty]
    if np.isnan(known).any() or not intervals:  # Among labels, reading refuses a range.
        return []
    lows, highs = np.transpose([least_and_greatest(interval) for interval in intervals])
    is_empty = known.searchsorted(lows) == known.searchsorted(highs, side="right")
    ends = np.array([(interval.left, interval.right) for interval in intervals], dtype=float)
    step = Step.of(known) if len(known) else Step(Step.of(ends.ravel()).decimals)
    numbers = _numbers_at(0.5, lows[is_empty], highs[is_empty], step)
    return scale._replace(step=step).write(np.unique(numbers)).tolist()


def tally_with(
    sets: Sets | None, numbers: Floats, weights: Floats | None, step: Step
) -> tuple[Floats, Floats | None]:
    """Return numbers and their weights, among which the rows that have `sets` are shared out."""
    if sets is None:
        return numbers, weights
    n_rows = np.bincount(sets.of_row + 1, weights, sets.n_sets + 1)[1:].astype(float)
    n_rows[sets.owners[np.isnan(sets.lows)]] = 0  # A set of bins says nothing within them.

    # Rounding puts a few known numbers on a limit, so the ends of a range do not count.
    known, counts = tally(numbers, weights)
    is_point = sets.lows == sets.highs
    n_within = known.searchsorted(sets.highs) - known.searchsorted(sets.lows, side="right")
    holds_known = np.where(is_point, np.isin(sets.lows, known), n_within > 0)
    is_empty = np.bincount(sets.owners, holds_known) == 0
    spread, even = tally(*_spread_evenly(sets, n_rows * is_empty, step))
    of_empty = _shared_out(sets, n_rows * is_empty, spread, even, np.zeros_like(even))

    values, certain = tally(np.append(known, spread), np.append(counts, of_empty))
    return values, _shared_out(sets, n_rows * ~is_empty, values, certain, certain)


def histogram_of(
    variable: Variable, numbers: Floats, sets: Sets | None, weights: Floats | None
) -> Histogram:
    """Return the histogram of a variable's numbers, and of its ranges if it has any."""
    step = variable.scale.step
    return Histogram.of(*tally_with(sets, numbers, weights, step), step)


def quantiles_within(sets: Sets, values: Floats, totals: Floats, shares: Floats) -> Floats:
    """Return for each row that quantile of the tallied numbers in its set, or NaN without any."""
    starts, stops = _spans(sets, values)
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


def _shared_out(
    sets: Sets, n_rows: Floats, values: Floats, totals: Floats, certain: Floats
) -> Floats:
    """Return the values' `certain` weights, plus their shares of the sets. `totals` is a start."""
    starts, stops = _spans(sets, values)
    for _ in range(_N_ROUNDS if n_rows.any() else 0):
        up_to = np.append(0, totals.cumsum())
        held = np.bincount(sets.owners, up_to[stops] - up_to[starts])
        rates = (n_rows / np.where(n_rows > 0, held, 1))[sets.owners]
        # Each number grows by the rates of all the ranges that hold it.
        changes = np.bincount(starts, rates, len(values) + 1)
        changes -= np.bincount(stops, rates, len(values) + 1)
        totals = certain + totals * changes.cumsum()[:-1].clip(0)
    return totals


def _spans(sets: Sets, values: Floats) -> tuple[Ints, Ints]:
    """Return where each member's numbers start and stop, among some that rise."""
    return values.searchsorted(sets.lows), values.searchsorted(sets.highs, side="right")


def _spread_evenly(sets: Sets, n_rows: Floats, step: Step) -> tuple[Floats, Floats]:
    """Return a number for each of so many rows of each set, within a bound, and its weight."""
    of_members = (n_rows / np.bincount(sets.owners))[sets.owners]
    n_numbers = np.ceil(of_members).clip(max=MAX_STATES).astype(np.intp)
    members = np.arange(len(n_numbers)).repeat(n_numbers)
    turns = np.arange(len(members)) - (n_numbers.cumsum() - n_numbers)[members]
    shares = (turns + 0.5) / n_numbers[members]
    numbers = _numbers_at(shares, sets.lows[members], sets.highs[members], step)
    return numbers, of_members[members] / n_numbers[members]


def _numbers_at(shares: Floats | float, lows: Floats, highs: Floats, step: Step) -> Floats:
    """Return the numbers that lie so far along some ranges. They keep the step where they can."""
    first = np.where(np.isfinite(lows), lows, np.where(np.isfinite(highs), highs, 0))
    last = np.where(np.isfinite(highs), highs, first)
    least = step.up(lows)
    greatest = step.down(highs)
    # Each number of the step gets an equal share, also the first and the last.
    span = step.down(last) - step.up(first) + step.width
    on_step = step.nearest(step.up(first) - step.width / 2 + shares * span)
    anywhere = first + shares * (last - first)
    return np.where(least <= greatest, on_step.clip(least, greatest), anywhere)
