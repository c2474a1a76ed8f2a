"""The nonspecificity of a table of degrees after any merger, without sorting the table again.

Merging two leaves by maximum makes no new degree: it only removes the lesser of two in each column.
Nonspecificity integrates log₂ of the number of degrees that reach each level, and the j-th greatest
degree removed takes that number from n - j + 1 to n - j at every level up to its own. So one table
of running sums, by j and level, serves every trial merger of a step.
"""

import numpy as np

from pgmpy_local._kernel import deferred_kernel
from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import check_table_size


class LevelCuts:
    """A table of degrees, of shape (n_leaves, n_states), of whose leaves any two may merge.

    >>> cuts = LevelCuts(np.array([[1.0], [1.0], [0.5]]))
    >>> cuts.after_merging(np.array([0, 0]), np.array([1, 2]))
    array([0.5, 1. ])
    """

    def __init__(self, degrees: Floats) -> None:
        levels, self._n_at_level = np.unique(degrees, return_counts=True)
        check_table_size(len(levels) * degrees.shape[1])
        self._level_of = levels.searchsorted(degrees)
        self._heights = np.diff(levels, prepend=0)
        self._integrate()

    def after_merging(self, first: Ints, second: Ints) -> Floats:
        """Return the nonspecificity that each merger would leave."""
        losses = np.zeros(len(first))
        removed = np.empty(self._level_of.shape[1], dtype=np.intp)
        _add_losses(losses, self._level_of, self._losses, first, second, removed)
        return self.nonspecificity - losses

    def merge(self, first: int, second: int) -> None:
        """Merge the second leaf into the first."""
        removed = np.minimum(self._level_of[first], self._level_of[second])
        self._level_of[first] = np.maximum(self._level_of[first], self._level_of[second])
        np.subtract.at(self._n_at_level, removed, 1)
        self._integrate()

    def _integrate(self) -> None:
        n_reaching = self._n_at_level[::-1].cumsum()[::-1]
        n_removed = np.arange(self._level_of.shape[1] + 1)[:, None]
        # Of shape (n_states + 1, n_levels): each level's share, if so many degrees were removed.
        areas = np.log2(np.maximum(n_reaching - n_removed, 1)) * self._heights
        self.nonspecificity = areas[0].sum()
        self._losses = (areas[:-1] - areas[1:]).cumsum(axis=1)


@deferred_kernel(lambda totals, removed: 2 * len(totals) * len(removed))
def _add_losses(
    totals: Floats, level_of: Ints, losses: Floats, first: Ints, second: Ints, removed: Ints
) -> None:
    """Add up ``losses[j, level]`` over the degrees that each merger removes, the greatest first."""
    for pair in range(len(totals)):
        # An insertion sort of the levels that are removed.
        for state in range(len(removed)):
            level = min(level_of[first[pair], state], level_of[second[pair], state])
            j = state
            while j > 0 and removed[j - 1] < level:
                removed[j] = removed[j - 1]
                j -= 1
            removed[j] = level
        for j in range(len(removed)):
            totals[pair] += losses[j, removed[j]]
