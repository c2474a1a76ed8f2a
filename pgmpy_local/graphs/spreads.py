"""A distribution over numbers as three figures: its mean, and the range of its middle 80%.

Sixteen probabilities of bins say all, but no one can read them. *Spreads* have the shape
(n_distributions, 3): the mean, and the 10% and 90% quantiles. Times are in seconds.
"""

import math

import numpy as np

from pgmpy_local._typing import Floats
from pgmpy_local.data import Variable
from pgmpy_local.data.scales import Scale
from pgmpy_local.data.sets import Sets
from pgmpy_local.data.steps import MAX_DECIMALS
from pgmpy_local.data.summaries import moments, quantiles

# A wider range would end in the tails, which in a small leaf are mostly the prior's.
ENDS = 0.1, 0.9
RANGE_NAME = "middle 80%"
COLUMNS = ["mean", "10%", "90%"]

SECONDS_IN = {"days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}


def has_mean(variable: Variable) -> bool:
    """Say whether a variable is a binned number, of which it is known where in the bins it lies."""
    return bool(variable.bins and variable.histogram)


def shows_mean(variable: Variable) -> bool:
    """Say whether a binned number is shown with its mean, which takes more than three bins.

    The probabilities of fewer are easy to read, and are the answer if the user chose the cuts. A
    mean from so few would also lie too near the column's.
    """
    return has_mean(variable) and len(variable.bins) > 3


def spreads_of(variable: Variable, chances: Floats, sets: Sets | None = None) -> Floats:
    """Return the spreads of distributions over states, given that the cell has a number.

    They are NaN where it next to never has. What a skipped question leaves to its bins is the
    prior's share, whose mean would be that of other rows.
    """
    means, _ = moments(variable, chances, sets)
    spreads = np.column_stack([means, quantiles(variable, chances, ENDS, sets)])
    state_means, _ = variable.state_moments
    spreads[chances @ ~np.isnan(state_means) < 0.01] = np.nan
    return spreads


class Digits:
    """Writes some spreads alike, with the digits that the narrowest of them needs. NaN is a dash.

    The last digit changes at least `n_steps` times within a spread.

    >>> digits = Digits(Scale(), np.array([[3.14159, -5.432, 11.1], [20, 10.04, 30]]))
    >>> digits.mean(3.14159), digits.range(-5.432, 11.1)
    ('3.1', '-5.4 to 11.1')
    """

    def __init__(self, scale: Scale, spreads: Floats, n_steps: int = 30) -> None:
        self._scale = scale
        spreads = spreads[~np.isnan(spreads[:, 0])]
        largest = np.abs(spreads).max(initial=0)
        # A range is a point where most rows share one number. The mean may still lie beside it.
        widths = np.ptp(spreads, axis=1)
        widths = widths[widths > 0] if widths.any() else np.array([largest or 1])
        # One narrow spread may give the others two more digits than they need, but no more.
        narrowest = max(widths.min(), widths.max() / 100)
        self._finest = max(narrowest / n_steps, largest * 1e-12)

        self._suffix = ""
        self._unit = 1
        if scale.is_duration:
            name = next((name for name, n in SECONDS_IN.items() if 2 * n <= largest), "seconds")
            self._suffix = f" {name}"
            self._unit = SECONDS_IN[name]
        # Years and the like go without a comma.
        self._separator = "," if largest / self._unit >= 10_000 else ""

    def mean(self, number: float) -> str:
        """Write a mean, which may lie between the numbers that the column can hold."""
        return self._with_unit(number, self._finest)

    def between_means(self, low: float, high: float) -> str:
        """Write the bounds of a mean."""
        return f"{self._write(low, self._finest)} to {self.mean(high)}"

    def cell(self, number: float) -> str:
        """Write a quantile, with no more decimals than the column has."""
        return self._with_unit(number, self._finest_of_cells)

    def range(self, low: float, high: float) -> str:
        """Write two quantiles."""
        if self.cell(low) == self.cell(high):
            return self.cell(low)
        return f"{self._write(low, self._finest_of_cells)} to {self.cell(high)}"

    @property
    def _finest_of_cells(self) -> float:
        step = self._scale.step
        if step.decimals is None:
            return self._finest
        if self._scale.is_duration:
            return max(self._finest, min(step.width, self._unit))
        return max(self._finest, 10.0**-step.decimals)

    def _with_unit(self, number: float, finest: float) -> str:
        return "-" if math.isnan(number) else self._write(number, finest) + self._suffix

    def _write(self, number: float, finest: float) -> str:
        if self._scale.is_date:
            return self._write_date(number)
        decimals = -math.floor(math.log10(finest / self._unit))
        rounded = round(float(number) / self._unit, decimals) + 0  # That turns -0.0 into 0.0.
        if abs(decimals) > 2 * MAX_DECIMALS:
            return f"{rounded:.12g}"
        return f"{rounded:{self._separator}.{max(0, decimals)}f}"

    def _write_date(self, seconds: float) -> str:
        step = self._scale.step.width
        finest = max(self._finest, step)
        # A range of a week or so can do without the clock.
        if finest >= 6 * SECONDS_IN["hours"]:
            unit, pattern = "days", "%Y-%m-%d"
        elif finest >= SECONDS_IN["minutes"]:
            unit, pattern = "minutes", "%Y-%m-%d %H:%M"
        else:
            unit, pattern = "seconds", "%Y-%m-%d %H:%M:%S"
        # The pattern cuts a time short, so half a step gets the mean of whole days to the nearest.
        [time] = self._scale.write(np.array([seconds + min(step, SECONDS_IN[unit]) / 2]))
        return time.strftime(pattern)
