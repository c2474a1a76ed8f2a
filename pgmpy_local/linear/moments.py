"""The sufficient statistics of a linear regression.

Moments are centred and kept as a root of the covariance. So Unix times keep their digits, and an
exact sum stays exact.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from pgmpy_local._typing import Floats
from pgmpy_local.linear.limits import NEGLIGIBLE
from pgmpy_local.linear.qr import QR, triangular_factor


class Moments(NamedTuple):
    """Some variables in rows of a total `weight`. Their covariance is ``columns @ columns.T``."""

    weight: float
    means: Floats
    columns: Floats

    @classmethod
    def of(cls, values: Floats, weights: Floats) -> Self:
        """Sum up complete rows, of shape (n_variables, n_rows)."""
        shares = weights / weights.sum()
        shifted = values - values[:, :1]  # This makes a constant exactly 0, which its mean may not.
        means = shifted @ shares
        columns = (shifted - means[:, None]) * np.sqrt(shares)
        return cls(float(weights.sum()), values[:, 0] + means, columns)

    def take(self, variables: Sequence[int]) -> Self:
        """Return the moments of some variables, in a square root that no longer shows the rows."""
        places = list(variables)
        factor = triangular_factor(self.columns[places])
        columns = np.zeros((len(places), len(places)))
        columns[:, : len(factor)] = factor.T
        return self._replace(means=self.means[places], columns=columns)

    def pooled(self, other: "Moments") -> Self:
        """Return the moments of both sets of rows together."""
        weight = self.weight + other.weight
        ours = self.weight / weight
        theirs = other.weight / weight
        step = other.means - self.means
        within = [math.sqrt(ours) * self.columns, math.sqrt(theirs) * other.columns]
        between = math.sqrt(ours * theirs) * step
        return type(self)(weight, self.means + theirs * step, np.column_stack([*within, between]))

    def regression(self) -> tuple[list[float], float]:
        """Regress the first variable on the others. Return beta, and the noise's std."""
        _, means, columns = self
        # QR subtracts the values themselves, so rounding is a share of the spread, not its square.
        spreads = np.sqrt(np.einsum("vr,vr->v", columns, columns))
        rounding = NEGLIGIBLE * spreads + np.spacing(np.abs(means))
        slopes = QR(columns[1:], rounding[1:] ** 2).slopes(columns[0])

        std = float(np.linalg.norm(columns[0] - slopes @ columns[1:]))
        if std <= rounding[0] + np.abs(slopes) @ rounding[1:]:
            std = 0.0
        return [means[0] - slopes @ means[1:], *slopes], std
