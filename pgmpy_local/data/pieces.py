"""Where a number lies within its state, if a range allows only part of that state.

The column's histogram shares out a bin, and a range cuts that histogram down. What is left are
*pieces*, each of which lies in one member of a set, one bin and one bar. Within a piece, numbers
are spread evenly. Every row may have a range of its own, so all pieces are kept in flat arrays.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data.cells import MISSING
from pgmpy_local.data.limits import ROUNDING
from pgmpy_local.data.ranges import bounded
from pgmpy_local.data.sets import Sets
from pgmpy_local.data.steps import Step
from pgmpy_local.data.variable import Codes, Variable, least_and_greatest


class Pieces(NamedTuple):
    """The pieces of a variable's sets. Those of one set in one state are a *group*, and rise.

    Attributes
    ----------
    group_of : (n_sets + 1, n_states)
        The number of each group, or `MISSING` where a set allows a state whole or not at all. The
        extra last row is for cells without a set.
    groups, shares : (n_pieces,)
        The group of each piece, and how much of that group it holds.
    lows, highs, widths : (n_pieces,)
        Its least and its greatest number, and their step. That is 0 if none of them keeps `step`.
    """

    group_of: Ints
    groups: Ints
    shares: Floats
    lows: Floats
    highs: Floats
    widths: Floats
    step: Step

    @classmethod
    def of(cls, variable: Variable, sets: Sets) -> Self:
        """Cut a variable's sets into pieces."""
        members, codes, lows, highs = (_in_bins if variable.bins else _off_points)(variable, sets)
        n_states = len(variable.states)
        keys = sets.owners[members] * n_states + codes
        # A set may also list a state itself.
        listed = (sets.owners * n_states + sets.codes)[sets.codes != MISSING]
        order = keys.argsort(kind="stable")
        order = order[~np.isin(keys[order], listed)]
        lows = lows[order]
        highs = highs[order]
        distinct, groups = np.unique(keys[order], return_inverse=True)
        group_of = np.full((sets.n_sets + 1, n_states), MISSING)
        group_of.flat[distinct] = np.arange(len(distinct))

        counts = np.zeros(len(groups))
        if variable.histogram:
            counts = variable.histogram.count_between(lows, highs)
            counts[counts <= ROUNDING] = 0
        counts[np.bincount(groups, counts)[groups] == 0] = 1  # No row was seen in that group.
        shares = counts / np.bincount(groups, counts)[groups]
        step = variable.scale.step if variable.bins else Step.of(variable.state_moments[0])
        return cls(group_of, groups, shares, *_on_step(lows, highs, step), step)

    def quantiles(self, of_row: Ints, codes: Codes, shares: ArrayLike) -> Floats:
        """Return that quantile of each row's set within its state, or NaN if it has no group."""
        groups = self.group_of[of_row, codes]
        rows = np.flatnonzero(groups != MISSING)
        groups = groups[rows]
        # The shares of a group add up to 1, so those of group g run from g to g + 1.
        ranks = groups + np.broadcast_to(shares, codes.shape)[rows]
        up_to = self.shares.cumsum()
        held = np.flatnonzero(self.shares)
        firsts = self.groups[held].searchsorted(groups)
        lasts = self.groups[held].searchsorted(groups, side="right") - 1
        found = held[up_to[held].searchsorted(ranks).clip(firsts, lasts)]

        lows, highs, widths = self.lows[found], self.highs[found], self.widths[found]
        share_above = (up_to[found] - ranks) / self.shares[found]
        anywhere = highs - share_above * (highs - lows + widths)
        on_step = self.step.up(self.step.cleaned(anywhere))
        numbers = np.full(len(codes), np.nan)
        numbers[rows] = np.where(widths > 0, on_step, anywhere).clip(lows, highs)
        return numbers

    def moments(self, of_row: Ints) -> tuple[Floats, Floats]:
        """Return the mean and the variance of each row's set in each state, or else NaN."""
        spans = self.highs - self.lows
        middles = self.lows + spans / 2
        means = np.bincount(self.groups, self.shares * middles)
        squares = spans * (spans + 2 * self.widths) / 12 + (middles - means[self.groups]) ** 2
        variances = np.bincount(self.groups, self.shares * squares)
        groups = self.group_of[of_row]
        return np.append(means, np.nan)[groups], np.append(variances, np.nan)[groups]


def _in_bins(variable: Variable, sets: Sets) -> tuple[Ints, Ints, Floats, Floats]:
    """Return the member, the state and both ends of each piece of a binned variable."""
    edges = np.array(variable.histogram.edges if variable.histogram else ())
    bars: list[tuple[int, float, float]] = []
    for code in variable.rising_bins:
        least, greatest = least_and_greatest(variable.bins[code])
        inner = edges[(least <= edges) & (edges < greatest)]
        codes = [code] * (len(inner) + 1)
        bars += zip(codes, [least, *np.nextafter(inner, np.inf)], [*inner, greatest], strict=True)
    bar_codes, bar_lows, bar_highs = np.transpose(bars)

    ranges = np.flatnonzero(sets.codes == MISSING)
    starts = bar_highs.searchsorted(sets.lows[ranges])
    n_bars = bar_lows.searchsorted(sets.highs[ranges], side="right") - starts
    members = ranges.repeat(n_bars)
    places = np.arange(len(members)) + (starts + n_bars - n_bars.cumsum()).repeat(n_bars)
    lows = np.maximum(sets.lows[members], bar_lows[places])
    highs = np.minimum(sets.highs[members], bar_highs[places])
    return members, bar_codes[places].astype(np.intp), lows, highs


def _off_points(variable: Variable, sets: Sets) -> tuple[Ints, Ints, Floats, Floats]:
    """Return the same where states are numbers. A range that holds none counts as the nearest."""
    is_allowed = sets._replace(owners=np.arange(len(sets.owners))).shares(variable) > 0
    members, codes = is_allowed.nonzero()
    points = variable.scale.numbers(variable.states)[codes]
    is_off = (points < sets.lows[members]) | (points > sets.highs[members])
    members = members[is_off]
    return members, codes[is_off], sets.lows[members], sets.highs[members]


def _on_step(lows: Floats, highs: Floats, step: Step) -> tuple[Floats, Floats, Floats]:
    """Return the ends of pieces, on the step where they can be, and that step's width or 0.

    Nothing says where the numbers of an unbounded piece lie, so it becomes its finite end.
    """
    least = step.up(lows)
    greatest = step.down(highs)
    keeps_step = least <= greatest
    lows = np.where(keeps_step, least, lows)
    highs = np.where(keeps_step, greatest, highs)
    return *bounded(lows, highs), np.where(keeps_step, step.width, 0.0)
