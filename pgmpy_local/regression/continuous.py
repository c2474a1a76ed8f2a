"""Linear Gaussian CPDs for a structure that tests have chosen."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from pgmpy.factors.continuous import LinearGaussianCPD

from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local._warn import warn
from pgmpy_local.bayesian.normal_em import NormalEM
from pgmpy_local.data import Dataset
from pgmpy_local.linear.limits import NEGLIGIBLE
from pgmpy_local.linear.qr import QR

# EM's ridge blurs a relation whose noise is less than this share of the child's spread.
_NEARLY_EXACT = 1e-3


class _Moments(NamedTuple):
    """A family's means, with the child first. Its covariance is ``columns @ columns.T``."""

    means: Floats
    columns: Floats


def fit_continuous(
    em: NormalEM, parents: Sequence[Parents], is_unbiased: bool = True
) -> list[LinearGaussianCPD]:
    """Fit each node by least squares, on its expected moments if its family has gaps."""
    if not em.settle(parents):
        warn(
            "EM has not converged, since the gaps hide nearly all that is known of some relation. "
            "Leave out the columns that are seldom seen, or distrust their CPDs."
        )
    data = em.design.data
    cpds = []
    for child, own in enumerate(parents):
        family = [child, *own]
        beta, std = _regress(_moments(em, family))
        if is_unbiased:
            n_seen = data.row_weights @ em.is_seen[child]
            std *= math.sqrt(n_seen / max(n_seen - len(family), 1))
        evidence = [data.names[parent] for parent in own]
        cpds.append(LinearGaussianCPD(data.names[child], beta, std, evidence))
    return cpds


def _moments(em: NormalEM, family: list[int]) -> _Moments:
    """Return a family's moments, from EM only where that is needed."""
    data = em.design.data
    rows = np.flatnonzero(em.is_seen[family].all(axis=0))
    if len(rows) == data.codes.shape[1]:
        return _observed(data, family, rows)
    if len(rows) > len(family) > 1:
        # EM only approaches an exact relation, which the complete rows give to the last digit.
        observed = _observed(data, family, rows)
        _, std = _regress(observed)
        if std < _NEARLY_EXACT * np.linalg.norm(observed.columns[0]):
            return observed
    return _expected(em, family)


def _regress(moments: _Moments) -> tuple[list[float], float]:
    """Return the child's intercept and slopes, and the standard deviation of its noise."""
    means, columns = moments
    # QR subtracts the values themselves, so rounding is a share of the spread, not of the variance.
    spreads = np.sqrt(np.einsum("vr,vr->v", columns, columns))
    rounding = NEGLIGIBLE * spreads + np.spacing(np.abs(means))
    slopes = QR(columns[1:], rounding[1:] ** 2).slopes(columns[0])

    std = float(np.linalg.norm(columns[0] - slopes @ columns[1:]))
    if std <= rounding[0] + np.abs(slopes) @ rounding[1:]:
        std = 0.0
    return [means[0] - slopes @ means[1:], *slopes], std


def _observed(data: Dataset, family: list[int], rows: Ints) -> _Moments:
    """Return the moments of some complete rows."""
    values = np.array([data.values_of(variable)[rows] for variable in family])
    shares = data.row_weights[rows]
    shares /= shares.sum()
    shifted = values - values[:, :1]  # This makes a constant exactly 0, which its mean may not.
    means = shifted @ shares
    return _Moments(values[:, 0] + means, (shifted - means[:, None]) * np.sqrt(shares))


def _expected(em: NormalEM, family: list[int]) -> _Moments:
    """Return the moments of EM, turned from standard units into the columns' own."""
    data = em.design.data
    alone = [_observed(data, [v], np.flatnonzero(em.is_seen[v])) for v in family]
    centres = np.array([own.means.item() for own in alone])
    units = np.array([np.linalg.norm(own.columns) for own in alone])

    variances, axes = np.linalg.eigh(em.covariance[np.ix_(family, family)])
    columns = axes * np.sqrt(variances.clip(0))
    return _Moments(centres + units * em.means[family], units[:, None] * columns)
