"""The nonspecificity that a table would have after a merger, without sorting it again.

Merging two leaves by maximum makes no new degree: it only removes the lesser of two in each column.
Nonspecificity integrates log₂ of the number of cells that reach each level, and the j-th greatest
degree removed takes that number from n - j + 1 to n - j at every level up to its own. So one table
of running sums, by j and level, serves every trial merger of a step.
"""

import numpy as np

from pgmpy_local._typing import Floats
from pgmpy_local.data import check_table_size


class LevelCuts:
    """Some degrees, from which `n_removed` are to be taken in many ways.

    >>> LevelCuts(np.array([1.0, 1.0, 0.5, 0.5]), 2).without(np.array([[0.5, 0.5], [1.0, 1.0]]))
    array([1. , 0.5])
    """

    def __init__(self, degrees: Floats, n_removed: int) -> None:
        self._levels, n_equal = np.unique(degrees, return_counts=True)
        check_table_size(len(self._levels) * n_removed)
        n_reaching = n_equal[::-1].cumsum()[::-1] - np.arange(n_removed + 1)[:, None]
        areas = np.log2(np.maximum(n_reaching, 1)) * np.diff(self._levels, prepend=0)
        self.nonspecificity = areas[0].sum()
        self._losses = (areas[:-1] - areas[1:]).cumsum(axis=1)[::-1]  # The least degree's first.

    def without(self, removed: Floats) -> Floats:
        """Return the nonspecificity that is left, for each row of degrees to remove."""
        levels = np.sort(self._levels.searchsorted(removed), axis=1)
        return self.nonspecificity - self._losses[np.arange(removed.shape[1]), levels].sum(axis=1)
