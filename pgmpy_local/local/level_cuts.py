"""The nonspecificity that a table would have after a merger, without sorting it again.

Merging two leaves by maximum makes no new degree: it only removes the lesser of two in each column.
Nonspecificity integrates log₂ of the number of cells that reach each level, and the j-th greatest
degree removed takes that number from n - j + 1 to n - j at every level up to its own. So one table
of running sums, by j and level, serves every trial merger of a step.
"""

import numpy as np

from pgmpy_local._kernel import kernel
from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import check_table_size


class LevelCuts:
    """A table of degrees with a row for each leaf, of which any two may merge.

    >>> cuts = LevelCuts(np.array([[1.0], [1.0], [0.5]]))
    >>> cuts.after_merging(np.array([0, 0]), np.array([1, 2]))
    array([0.5, 1. ])
    """

    def __init__(self, degrees: Floats) -> None:
        levels, n_equal = np.unique(degrees, return_counts=True)
        check_table_size(len(levels) * degrees.shape[1])
        n_reaching = n_equal[::-1].cumsum()[::-1] - np.arange(degrees.shape[1] + 1)[:, None]
        areas = np.log2(np.maximum(n_reaching, 1)) * np.diff(levels, prepend=0)
        self.nonspecificity = areas[0].sum()
        self._level_of = levels.searchsorted(degrees)
        self._losses = (areas[:-1] - areas[1:]).cumsum(axis=1)

    def after_merging(self, first: Ints, second: Ints) -> Floats:
        """Return the nonspecificity that each merger would leave."""
        return self.nonspecificity - _sum_losses(self._level_of, self._losses, first, second)


@kernel
def _sum_losses(level_of: Ints, losses: Floats, first: Ints, second: Ints) -> Floats:
    """Add up ``losses[j, level]`` over the degrees that each merger removes, the greatest first."""
    sums, removed = np.zeros(len(first)), np.empty(level_of.shape[1], dtype=np.intp)
    for pair in range(len(first)):
        for state in range(len(removed)):  # An insertion sort.
            level, j = min(level_of[first[pair], state], level_of[second[pair], state]), state
            while j and removed[j - 1] < level:
                removed[j], j = removed[j - 1], j - 1
            removed[j] = level
        for j in range(len(removed)):
            sums[pair] += losses[j, removed[j]]
    return sums
