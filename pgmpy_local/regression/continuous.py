"""Linear Gaussian CPDs for a structure that tests have chosen."""

import math
from collections.abc import Sequence

import numpy as np
from pgmpy.factors.continuous import LinearGaussianCPD

from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local._warn import warn
from pgmpy_local.data import Dataset
from pgmpy_local.inference.linear import least_squares
from pgmpy_local.regression.gaps import NormalEM

_EXACT = 1e-12  # Residuals below this share of the values are rounding.
_NEARLY_EXACT = 1e-3  # Of the spread.


def fit_continuous(
    em: NormalEM, parents: Sequence[Parents], is_unbiased: bool = True
) -> list[LinearGaussianCPD]:
    """Fit each node by least squares, on its expected moments if its family has gaps."""
    if not em.settle(parents):
        warn(
            "EM has not converged, since the gaps hide nearly all that is known of some relation. "
            "Leave out the columns that are seldom seen, or distrust their CPDs."
        )
    data, cpds = em.design.data, []
    for child, own in enumerate(parents):
        family = [child, *own]
        beta, std = _regress(*_moments(em, family))
        n_seen = data.row_weights @ em.is_seen[child]
        std *= math.sqrt(n_seen / max(n_seen - is_unbiased * len(family), 1))
        cpds.append(LinearGaussianCPD(data.names[child], beta, std, [data.names[p] for p in own]))
    return cpds


def _moments(em: NormalEM, family: list[int]) -> tuple[Floats, Floats]:
    """Return a family's means and a factor of its covariance, from EM only where that is needed."""
    data, rows = em.design.data, np.flatnonzero(em.is_seen[family].all(axis=0))
    if len(rows) == data.codes.shape[1]:
        return _observed(data, family, rows)
    if len(rows) > len(family) > 1:
        # EM only approaches an exact relation, which the complete rows give to the last digit.
        means, factor = _observed(data, family, rows)
        if _regress(means, factor)[1] < _NEARLY_EXACT * np.linalg.norm(factor[0]):
            return means, factor
    return _expected(em, family)


def _regress(means: Floats, factor: Floats) -> tuple[list[float], float]:
    """Regress the first variable on the others. Their covariance is ``factor @ factor.T``."""
    slopes, residuals = least_squares(factor[1:], factor[0])
    std = float(np.linalg.norm(residuals))
    is_exact = std < _EXACT * (abs(means[0]) + np.linalg.norm(factor[0]))
    return [means[0] - slopes @ means[1:], *slopes], 0.0 if is_exact else std


def _observed(data: Dataset, family: list[int], rows: Ints) -> tuple[Floats, Floats]:
    """Return the means of some complete rows, and a factor of their covariance."""
    values = np.array([data.values_of(variable)[rows] for variable in family])
    shares = data.row_weights[rows]
    shares /= shares.sum()
    shifted = values - values[:, :1]  # This makes a constant exactly 0, which its mean may not.
    means = shifted @ shares
    return values[:, 0] + means, (shifted - means[:, None]) * np.sqrt(shares)


def _expected(em: NormalEM, family: list[int]) -> tuple[Floats, Floats]:
    """Return what `_observed` does, from the moments of EM, which are in standard units."""
    data = em.design.data
    alone = [_observed(data, [v], np.flatnonzero(em.is_seen[v])) for v in family]
    centres, units = np.array([(mean[0], np.linalg.norm(factor)) for mean, factor in alone]).T
    variances, axes = np.linalg.eigh(em.covariance[np.ix_(family, family)])
    return centres + units * em.means[family], units[:, None] * axes * np.sqrt(variances.clip(0))
