"""Grouping the rows of a normal distribution by their gaps.

The work on a row's gaps depends on its *pattern*, the variables that it lacks. So rows with
equally many gaps form a batch of equal shapes, and within it equal patterns are solved once.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Bools, Ints
from pgmpy_local.data import first_positions, label_tuples
from pgmpy_local.data.limits import BATCH_CELLS


class GapBatch(NamedTuple):
    """Rows with equally many gaps.

    Attributes
    ----------
    rows, pattern_of : (n_rows,)
        Each row's position in the table, and its pattern. They are sorted by pattern.
    patterns : (n_patterns, n_gaps)
        The variables that are missing, in rising order.
    """

    rows: Ints
    pattern_of: Ints
    patterns: Ints

    @property
    def cells(self) -> tuple[Ints, Ints]:
        """The index that takes (n_rows, n_gaps) gaps from values of shape (n_variables, n_rows)."""
        return self.patterns[self.pattern_of], self.rows[:, None]


def gap_batches(gaps: Bools) -> Iterator[GapBatch]:
    """Yield the rows that have any of the `gaps`, of shape (n_variables, n_rows)."""
    if not gaps.any():
        return
    n_gaps = gaps.sum(axis=0)
    labels = label_tuples(gaps.view(np.uint8))
    # A pattern that would fill a mixed batch goes alone, or it would be solved again in each.
    is_common = np.bincount(labels)[labels] * n_gaps**2 > BATCH_CELLS
    groups = np.where(is_common, -1 - labels, n_gaps)
    for group in np.unique(groups[n_gaps > 0]).tolist():
        rows = np.flatnonzero(groups == group)
        rows = rows[labels[rows].argsort(kind="stable")]
        width = int(n_gaps[rows[0]])
        cells_per_row = len(gaps)
        if labels[rows[0]] != labels[rows[-1]]:  # Each row may need a square of its own.
            cells_per_row = max(cells_per_row, width**2)
        step = max(1, BATCH_CELLS // cells_per_row)
        for some in np.split(rows, range(step, len(rows), step)):
            pattern_of = np.unique(labels[some], return_inverse=True)[1]
            examples = gaps[:, some[first_positions(pattern_of)]]
            yield GapBatch(some, pattern_of, np.nonzero(examples.T)[1].reshape(-1, width))
