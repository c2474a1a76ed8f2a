"""A rising function that is straight between its knots: the form of every learned scale."""

from typing import NamedTuple, Self

import numpy as np

from pgmpy_local._typing import Floats


class Warp(NamedTuple):
    """Takes each of the `knots` to its height. The outer pieces go on without end.

    Both arrays rise strictly, and have at least two entries.

    >>> warp = Warp(np.array([0.0, 1, 3]), np.array([0.0, 2, 3]))
    >>> warp(np.array([-1.0, 2, 5])).tolist()
    [-2.0, 2.5, 4.0]
    >>> warp.inverse(np.array([2.5])).tolist()
    [2.0]
    """

    knots: Floats
    heights: Floats

    @classmethod
    def straight(cls, centre: float = 0.0, unit: float = 1.0) -> Self:
        """Return the warp that subtracts the centre, and divides by the unit."""
        return cls(np.array([centre, centre + unit]), np.array([0.0, 1.0]))

    @property
    def is_straight(self) -> bool:
        """Whether it has only one piece."""
        return len(self.knots) == 2

    @property
    def inverse(self) -> Self:
        """The warp that undoes this one."""
        return type(self)(self.heights, self.knots)

    def __call__(self, inputs: Floats) -> Floats:
        knots, heights = self
        first_slope = (heights[1] - heights[0]) / (knots[1] - knots[0])
        if self.is_straight:
            return (inputs - knots[0]) * first_slope + heights[0]
        last_slope = (heights[-1] - heights[-2]) / (knots[-1] - knots[-2])
        outputs = np.interp(inputs, knots, heights)
        outputs += first_slope * np.minimum(inputs - knots[0], 0)
        outputs += last_slope * np.maximum(inputs - knots[-1], 0)
        return outputs

    def slopes(self, inputs: Floats) -> Floats:
        """Return the slope at each input."""
        pieces = self.knots[1:-1].searchsorted(inputs)
        return (np.diff(self.heights) / np.diff(self.knots))[pieces]
