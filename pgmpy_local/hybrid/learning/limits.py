"""Keeping the few numbers at a censored column's limit from deciding what lies beyond it.

Rounding puts some precise numbers on a limit, such as 0.5 beside the range "up to 0.5". They are
then all that the rows show of that range, and the likeliest law has every censored row there too.
So they join the range. That loses next to nothing, and is right however the numbers were rounded.

Beyond a limit, a warp goes on as its last piece does. So that piece must not be short.
"""

from dataclasses import replace

import numpy as np

from pgmpy_local._typing import Floats
from pgmpy_local.data import Dataset
from pgmpy_local.data.histogram import tally
from pgmpy_local.data.sets import Sets
from pgmpy_local.hybrid.learning.profiles import Profile

# A range whose inside has more precise rows than this, for each of its own, is no limit.
_MOST_INSIDE = 0.05
# The most of the other rows that a warp's last piece has to cover.
_MOST_STRAIGHT = 0.25


def with_limits_joined(data: Dataset) -> Dataset:
    """Return the rows with a range in place of each number that is on or beyond a limit."""
    for variable in data.sets.keys() & data.schema.continuous:
        for sign in 1, -1:
            sets = data.sets[variable]
            numbers = data.numbers[variable]
            for member in _limit(sets, numbers, data.row_weights, sign):
                joins = (sets.lows[member] <= numbers) & (numbers <= sets.highs[member])
                gaps = data.is_missing.copy()
                gaps[variable, joins] = True
                joined = sets._replace(of_row=np.where(joins, sets.owners[member], sets.of_row))
                data = replace(
                    data,
                    gaps=gaps,
                    numbers={**data.numbers, variable: np.where(joins, np.nan, numbers)},
                    sets={**data.sets, variable: joined},
                )
    return data


def _limit(sets: Sets, numbers: Floats, weights: Floats, sign: int) -> list[int]:
    """List the member that is the lower limit, if any is. With the sign -1, the upper one."""
    values, totals = tally(sign * numbers, weights)
    if not len(values):
        return []
    lows, highs = np.sort([sign * sets.lows, sign * sets.highs], axis=0)
    n_rows = sets.totals(weights)[sets.owners]
    n_inside = np.append(0, totals.cumsum())[values.searchsorted(highs)]
    is_alone = np.bincount(sets.owners)[sets.owners] == 1
    is_outermost = (lows <= values[0]) & (lows < highs) & (highs < values[-1])
    found = np.flatnonzero(is_alone & is_outermost & (n_inside < _MOST_INSIDE * n_rows))
    return found[highs[found].argsort()[-1:]].tolist()


def straight_at_limits(profile: Profile, lows: Floats, highs: Floats, weights: Floats) -> Profile:
    """Return the profile without knots near a limit, given the ends of its column's cells."""
    is_seen = ~np.isnan(lows)
    lows = lows[is_seen]
    highs = highs[is_seen]
    weights = weights[is_seen]
    knots = profile.knots
    is_kept = (_first_bend(lows, highs, weights) < knots) & (
        knots < -_first_bend(-highs, -lows, weights)
    )
    axis = profile.axes[0]
    for spike in axis.spikes[(highs.min() < axis.spikes) & (axis.spikes < lows.max())]:
        is_kept |= np.abs(knots - spike) <= axis.resolution
    return profile._replace(knots=knots[is_kept])


def _first_bend(lows: Floats, highs: Floats, weights: Floats) -> float:
    """Return up to where a warp is straight: until it has as many rows as lie beyond its limit."""
    order = highs.argsort(kind="stable")
    is_beyond = lows[order] < highs.min()
    n_beyond = (weights[order] * is_beyond).cumsum()
    n_within = (weights[order] * ~is_beyond).cumsum()
    is_last_of_tie = np.append(highs[order][:-1] < highs[order][1:], True)
    is_enough = n_within >= np.minimum(n_beyond, _MOST_STRAIGHT * n_within[-1])
    return float(highs[order][(is_enough & is_last_of_tie).argmax()])
