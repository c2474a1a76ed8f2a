"""The gaps in rows from a normal distribution, given the rest of each row.

With the precision matrix K, the gaps have the covariance ``inv(K[gaps, gaps])``, and their mean is
the point at which the row's density is greatest. So a row costs the cube of its gaps, however many
cells it has. Rows with equally many gaps are solved together, and equal patterns once.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import first_positions, label_tuples

_CELLS_AT_ONCE = 2**21


class Batch(NamedTuple):
    """Rows with equally many gaps.

    Attributes
    ----------
    pattern_of
        The pattern of each of the `rows`.
    patterns
        By pattern, the variables that are missing.
    """

    rows: Ints
    pattern_of: Ints
    patterns: Ints

    @property
    def cells(self) -> tuple[Ints, Ints]:
        """The index of the gaps, by row and gap, into values by variable and row."""
        return self.patterns[self.pattern_of], self.rows[:, None]

    def solve(self, precision: Floats, centred: Floats) -> tuple[Floats, Floats]:
        """Return the gaps' means by row and their covariance by pattern. Gaps must hold 0."""
        blocks = precision[self.patterns[:, :, None], self.patterns[:, None]]
        covariances = np.linalg.inv(blocks).astype(np.float64, copy=False)
        pulls = (centred[:, self.rows].T @ precision)[
            np.arange(len(self.rows))[:, None], self.patterns[self.pattern_of]
        ]
        if len(covariances) == 1:
            return -pulls @ covariances[0], covariances
        return -np.einsum("rij,rj->ri", covariances[self.pattern_of], pulls), covariances


def batches(gaps: np.ndarray) -> Iterator[Batch]:
    """Yield the rows that have any of the `gaps`, which are marked by variable and row."""
    if not gaps.any():
        return
    n_gaps, labels = gaps.sum(axis=0), label_tuples(gaps.view(np.uint8))
    # A pattern that would fill a mixed batch goes alone, or it would be solved again in each.
    is_common = np.bincount(labels)[labels] * n_gaps**2 > _CELLS_AT_ONCE
    groups = np.where(is_common, -1 - labels, n_gaps)
    for group in np.unique(groups[n_gaps > 0]).tolist():
        rows = np.flatnonzero(groups == group)
        rows, count = rows[labels[rows].argsort(kind="stable")], int(n_gaps[rows[0]])
        size = len(gaps) if labels[rows[0]] == labels[rows[-1]] else max(count**2, len(gaps))
        step = max(1, _CELLS_AT_ONCE // size)
        for some in np.split(rows, range(step, len(rows), step)):
            pattern_of = np.unique(labels[some], return_inverse=True)[1]
            examples = gaps[:, some[first_positions(pattern_of)]]
            yield Batch(some, pattern_of, np.nonzero(examples.T)[1].reshape(-1, count))
