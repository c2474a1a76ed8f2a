"""Limits that no row passes, such as 0 for a price, or the start of a stay for its end.

A node is *clipped* to its bounds. Whatever its regression puts beyond one lies on it, so a bound
can hold a spike.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Floats
from pgmpy_local.model.hybrid.axis import Axis, Values


class Bound(NamedTuple):
    """The least number of a node, or its greatest: a constant, plus multiples of some parents.

    Attributes
    ----------
    terms
        The place of each of those parents, and the factor of its number.
    """

    is_upper: bool
    constant: float
    terms: tuple[tuple[int, float], ...] = ()


class Limits(NamedTuple):
    """The least and the greatest number in each row. Both have one entry if all rows agree."""

    lows: Floats
    highs: Floats

    @classmethod
    def of(cls, bounds: Sequence[Bound], axis: Axis, parents: Sequence[Values]) -> "Limits":
        """Return the tightest of some bounds. Where they leave no room, the lower one wins."""
        lows = np.array([-np.inf])
        highs = np.array([np.inf])
        if not bounds:
            return cls(lows, highs)
        for bound in bounds:
            limit = bound.constant + sum(
                factor * parents[place].numbers for place, factor in bound.terms
            )
            if bound.is_upper:
                highs = np.minimum(highs, limit)
            else:
                lows = np.maximum(lows, limit)
        with np.errstate(invalid="ignore"):  # An infinite limit has no step.
            lows, highs = axis.inward(lows, highs)
        return cls(lows, np.maximum(lows, highs))

    def cells(self, axis: Axis, numbers: Floats) -> tuple[Floats, Floats]:
        """Return the ends of all that would be rounded and clipped to each number.

        A number beyond a limit gets an empty interval.
        """
        if not axis.is_continuous:
            numbers = axis.rounded(numbers)
        starts, ends = axis.cells(numbers)
        above_low = numbers - self.lows
        below_high = self.highs - numbers
        starts = np.where(above_low <= axis.tolerance, -np.inf, starts)
        ends = np.where(below_high <= axis.tolerance, np.inf, ends)
        is_beyond = np.minimum(above_low, below_high) < -axis.tolerance
        return np.where(is_beyond, numbers, starts), np.where(is_beyond, numbers, ends)

    def spans(self, axis: Axis, lows: Floats, highs: Floats) -> tuple[Floats, Floats]:
        """Return the same for all the numbers from each low to its high, which may be infinite."""
        slack = axis.tolerance
        starts = np.where(lows <= self.lows + slack, -np.inf, axis.cells(lows)[0])
        ends = np.where(highs >= self.highs - slack, np.inf, axis.cells(highs)[1])
        is_beyond = (lows > self.highs + slack) | (highs < self.lows - slack)
        return starts, np.where(is_beyond, starts, ends)
