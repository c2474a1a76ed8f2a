"""The Gaussian CPD that keeps the sufficient statistics of its regression."""

import math
from collections.abc import Hashable, Sequence
from typing import Self

import numpy as np
from pgmpy.factors.continuous import LinearGaussianCPD

from pgmpy_local._typing import Floats
from pgmpy_local.linear.moments import Moments


class FittedGaussianCPD(LinearGaussianCPD):
    """A `LinearGaussianCPD` that remembers enough of its rows to be updated.

    It keeps only its parents' moments, since `beta` and `std` hold the rest of the family's. So
    nothing goes stale if those are edited: the rows are then taken to have followed the edit.

    Attributes
    ----------
    moments
        Those of the parents.
    ddof
        What was taken from the rows' weight to make the variance unbiased.
    """

    def __init__(
        self,
        variable: Hashable,
        beta: Sequence[float] | Floats,
        std: float,
        evidence: Sequence[Hashable],
        moments: Moments,
        ddof: float,
    ) -> None:
        super().__init__(variable, beta, std, list(evidence))
        self.moments = moments
        self.ddof = ddof
        self._parents = list(evidence)

    @classmethod
    def of(cls, names: Sequence[Hashable], family: Moments, ddof: float) -> Self:
        """Fit the first of some variables by least squares."""
        beta, std = family.regression()
        std *= _widening(family.weight, ddof)
        return cls(names[0], beta, std, names[1:], family.take(range(1, len(names))), ddof)

    def family_moments(self) -> Moments:
        """Return the moments of the node and its parents, from which `of` would give this CPD."""
        weight, means, columns = self.moments
        slopes = self.beta[1:]
        noise = np.zeros(len(self.beta))
        noise[0] = self.std / _widening(weight, self.ddof)
        explained = np.vstack([slopes @ columns, columns])
        own_mean = self.beta[0] + slopes @ means
        return Moments(weight, np.append(own_mean, means), np.column_stack([explained, noise]))

    def copy(self) -> Self:
        """Return an independent copy, which remembers the same rows."""
        copy = type(self)(
            self.variable, self.beta, self.std, self.evidence, self.moments, self.ddof
        )
        copy._parents = self._parents
        return copy


def as_fitted(cpd: LinearGaussianCPD) -> FittedGaussianCPD | None:
    """Return a CPD if it has the moments of its present parents."""
    return cpd if isinstance(cpd, FittedGaussianCPD) and cpd.evidence == cpd._parents else None


def _widening(weight: float, ddof: float) -> float:
    return math.sqrt(weight / max(weight - ddof, 1)) if ddof else 1.0
