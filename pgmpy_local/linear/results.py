"""Regressions as plain statsmodels results, for the user to look into.

statsmodels inverts the columns as they come, and loses every digit to one such as Unix times. So an
ill-scaled column is centred or standardised first, and its label says so.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data.standardising import standardised
from pgmpy_local.linear.limits import NEGLIGIBLE
from pgmpy_local.linear.qr import QR, triangular_factor


class RegressorLayout(NamedTuple):
    """How some columns enter a statsmodels model, after its constant.

    Attributes
    ----------
    kept
        The columns that the constant and the earlier ones do not explain.
    centres, units
        What each of those is shifted by, and then divided by.
    labels
        The constant's label, and one for each kept column.
    """

    kept: Ints
    centres: Floats
    units: Floats
    labels: list[str]

    @classmethod
    def of(cls, columns: Floats, names: list[str], as_z_scores: Iterable[int] = ()) -> Self:
        """Lay out columns of shape (n_columns, n_rows). Some may be z-scores whatever their scale.

        >>> times = 1.7e9 + np.array([0.0, 1, 2, 4])
        >>> columns = np.array([times, 2 * times, [1, 5, 2, 3]])
        >>> RegressorLayout.of(columns, ["time", "twice", "rain"]).labels
        ['const', 'time (centred)', 'rain']
        """
        scores = standardised(columns) if len(columns) else columns
        kept = QR(triangular_factor(scores).T).kept  # That spares the long basis.
        means = columns[kept].mean(axis=1)
        spreads = np.ptp(columns[kept], axis=1) / np.ptp(scores[kept], axis=1)

        # Joint tests invert the covariance of the slopes, which squares the ratio of any two
        # spreads, the constant's 1 among them. The same goes for a column's distance from 0.
        widest = 1 / math.sqrt(NEGLIGIBLE)
        is_scaled = (spreads > widest * spreads.min(initial=1)) | np.isin(kept, list(as_z_scores))
        is_scaled |= spreads < spreads[~is_scaled].max(initial=1) / widest
        is_centred = is_scaled | (np.abs(means) > np.sqrt(widest * spreads))

        labels = distinct(["const", *names])
        suffixes = np.select([is_scaled, is_centred], [" (z-score)", " (centred)"], "")
        labels[1:] = [labels[1 + k] + str(end) for k, end in zip(kept, suffixes, strict=True)]
        centres = np.where(is_centred, means, 0)
        return cls(kept, centres, np.where(is_scaled, spreads, 1), distinct(labels))

    def exog(self, columns: Floats) -> Floats:
        """Return statsmodels' `exog` for some rows of the columns, of shape (n_rows, n_labels)."""
        restated = (columns[self.kept].T - self.centres) / self.units
        return np.column_stack([np.ones(columns.shape[1]), restated])


def distinct(labels: Iterable[str]) -> list[str]:
    """Add underscores to any label that an earlier one has taken."""
    taken: dict[str, None] = {}
    for label in labels:
        while label in taken:
            label += "_"
        taken[label] = None
    return list(taken)
