"""Which numbers a variable takes, and the scale on which regressions see them.

A number stands for an interval, its *cell*: all that would be rounded to it. So measurements, whole
numbers and ordered states are one case, and a node's likelihood is always that of an interval.
"""

import math
from dataclasses import astuple, dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data.steps import Step
from pgmpy_local.model.hybrid.warp import Warp

LARGEST = 1e100
"""No number is larger. Its square is still a float."""

FINEST = 1e-7
"""The width of a cell without a step, as a share of the column's spread.

A narrower one would leave its likelihood too few digits.
"""

# The two ends of a cell must differ, as floats and as scores. So its width is at least these shares
# of its number, and of its distance from the column's centre.
_FLOAT_STEPS = 2.0**-50
_NARROWEST = 2.0**-40


class Values(NamedTuple):
    """One variable in some rows, as its children read it."""

    numbers: Floats
    scores: Floats


@dataclass(frozen=True, eq=False)
class Axis:
    """A variable as the nodes see it. It has one scale, as a child and as a regressor.

    Attributes
    ----------
    points
        The rising numbers of its states, or none if it is continuous.
    is_nominal
        Whether its states have no order. Two states always have one.
    step
        What a continuous variable's numbers are multiples of.
    resolution
        The width of its cells. Without a step, that is far below any noise.
    spikes
        Without a step, the rising numbers that many rows share exactly.
    log_shift
        If the scale is logarithmic, what is added to a number before its logarithm is taken.
    curve
        Takes numbers, or those logarithms, to scores with a mean near 0 and a spread near 1.
    reach
        The least and the greatest score that children follow. Beyond those they stay level.
    """

    points: Floats = field(default_factory=lambda: np.empty(0))
    is_nominal: bool = False
    step: Step = field(default_factory=Step)
    resolution: float = 0.0
    spikes: Floats = field(default_factory=lambda: np.empty(0))
    log_shift: float | None = None
    curve: Warp = field(default_factory=Warp.straight)
    reach: tuple[float, float] = (-math.inf, math.inf)

    def __eq__(self, other: object) -> bool:
        if self is other or not isinstance(other, Axis):
            return self is other
        return all(map(np.array_equal, astuple(self), astuple(other)))

    @property
    def is_continuous(self) -> bool:
        """Whether it has no states."""
        return not len(self.points)

    @property
    def width(self) -> int:
        """The number of its slopes in a regression: one, or one for each nominal state."""
        return len(self.points) if self.is_nominal else 1

    def values(self, numbers: Floats) -> Values:
        """Return some numbers as children read them."""
        if self.is_nominal:
            return Values(numbers, numbers)
        return Values(numbers, self.scores(numbers).clip(*self.reach))

    def scores(self, numbers: Floats) -> Floats:
        """Return the score of each number. Where a logarithm is lacking, that is minus infinity."""
        if self.log_shift is not None:
            with np.errstate(divide="ignore"):
                numbers = np.log(np.maximum(numbers + self.log_shift, 0))
        return self.curve(numbers)

    def numbers(self, scores: Floats) -> Floats:
        """Return the number that has each score, before any rounding."""
        numbers = self.curve.inverse(scores)
        if self.log_shift is None:
            return numbers
        with np.errstate(over="ignore"):
            return np.exp(numbers) - self.log_shift

    def codes(self, numbers: Floats) -> Ints:
        """Return the position of the state that is nearest to each number."""
        return self._edges[1:-1].searchsorted(numbers)

    def cells(self, numbers: Floats) -> tuple[Floats, Floats]:
        """Return the ends of each number's cell. Those of the outer states are infinite."""
        if self.is_continuous:
            sizes = np.abs(numbers) * _FLOAT_STEPS
            if math.isfinite(self.reach[0]):
                sizes += np.abs(numbers - self._centre) * _NARROWEST
            halves = np.fmax(self.resolution, np.fmin(sizes, LARGEST)) / 2
            return numbers - halves, numbers + halves
        codes = self.codes(numbers)
        return self._edges[codes], self._edges[codes + 1]

    def rounded(self, numbers: Floats) -> Floats:
        """Return the number whose cell holds each of these."""
        if not self.is_continuous:
            return self.points[self.codes(numbers)]
        if not len(self.spikes):
            return self.step.nearest(numbers)
        nearest = self.spikes[_middles(self.spikes).searchsorted(numbers)]
        return np.where(np.abs(numbers - nearest) <= self.resolution / 2, nearest, numbers)

    def inward(self, lows: Floats, highs: Floats) -> tuple[Floats, Floats]:
        """Return the least and the greatest number that the variable can take within limits."""
        if self.is_continuous:
            return self.step.up(self.step.cleaned(lows)), self.step.down(self.step.cleaned(highs))
        slack = self.tolerance
        firsts = self.points[:-1].searchsorted(lows - slack)
        lasts = self.points[1:].searchsorted(highs + slack, side="right")
        return self.points[firsts], self.points[lasts]

    @cached_property
    def tolerance(self) -> float:
        """Numbers that differ by no more than this are equal. It is far less than a step."""
        if self.is_continuous and self.step.decimals is None:
            return self.resolution / 2
        least_step = self.resolution or np.diff(self.points).min(initial=1.0)
        return float(least_step) / 1_000

    def log_units(self, numbers: Floats) -> Floats | float:
        """Return what turns the log probability of each number's cell into its log density.

        Among states and whole numbers a density is a probability, and so it is at a spike. Other
        numbers count per unit of the column, as they do in a network of bins.
        """
        if not self.is_continuous:
            return 0.0
        lows, highs = self.cells(numbers)
        log_widths = np.log(highs - lows)  # As the floats have rounded them.
        if self.step.decimals is not None:
            return math.log(self.step.size) - log_widths
        return np.where(np.isin(numbers, self.spikes), 0.0, -log_widths)

    @cached_property
    def _centre(self) -> float:
        return self.numbers(np.zeros(1)).item()

    @cached_property
    def _edges(self) -> Floats:
        return np.concatenate([[-np.inf], _middles(self.points), [np.inf]])


def _middles(points: Floats) -> Floats:
    return points[:-1] / 2 + points[1:] / 2
