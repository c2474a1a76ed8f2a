"""Linear Gaussian CPDs for a structure that tests have chosen."""

from collections.abc import Sequence

import numpy as np

from pgmpy_local._typing import Ints, Parents
from pgmpy_local._warn import warn
from pgmpy_local.bayesian.normal_em import NormalEM
from pgmpy_local.data import Dataset
from pgmpy_local.linear.moments import Moments
from pgmpy_local.regression.moments import FittedGaussianCPD

# EM's ridge blurs a relation whose noise is less than this share of the child's spread.
_NEARLY_EXACT = 1e-3


def fit_continuous(
    em: NormalEM, parents: Sequence[Parents], is_unbiased: bool = True
) -> list[FittedGaussianCPD]:
    """Fit each node by least squares, on its expected moments if its family has gaps."""
    if not em.settle(parents):
        warn_of_slow_em()
    data = em.design.data
    cpds = []
    for child, own in enumerate(parents):
        family = [child, *own]
        n_seen = float(data.row_weights @ em.is_seen[child])
        moments = _moments(em, family)._replace(weight=n_seen)
        names = [data.names[member] for member in family]
        cpds.append(FittedGaussianCPD.of(names, moments, ddof=len(family) if is_unbiased else 0))
    return cpds


def warn_of_slow_em() -> None:
    """Say that EM was stopped."""
    warn(
        "EM has not converged, since the gaps hide nearly all that is known of some relation. "
        "Leave out the columns that are seldom seen, or distrust their CPDs."
    )


def _moments(em: NormalEM, family: list[int]) -> Moments:
    """Return a family's moments, from EM only where that is needed."""
    data = em.design.data
    rows = np.flatnonzero(em.is_seen[family].all(axis=0))
    if len(rows) == data.codes.shape[1]:
        return _observed(data, family, rows)
    if len(rows) > len(family) > 1:
        # EM only approaches an exact relation, which the complete rows give to the last digit.
        observed = _observed(data, family, rows)
        _, std = observed.regression()
        if std < _NEARLY_EXACT * np.linalg.norm(observed.columns[0]):
            return observed
    return _expected(em, family)


def _observed(data: Dataset, family: list[int], rows: Ints) -> Moments:
    """Return the moments of some complete rows."""
    values = np.array([data.values_of(variable)[rows] for variable in family])
    return Moments.of(values, data.row_weights[rows])


def _expected(em: NormalEM, family: list[int]) -> Moments:
    """Return the moments of EM, turned from standard units into the columns' own."""
    data = em.design.data
    alone = [_observed(data, [v], np.flatnonzero(em.is_seen[v])) for v in family]
    centres = np.array([own.means.item() for own in alone])
    units = np.array([np.linalg.norm(own.columns) for own in alone])

    variances, axes = np.linalg.eigh(em.covariance[np.ix_(family, family)])
    columns = axes * np.sqrt(variances.clip(0))
    return Moments(data.n_rows, centres + units * em.means[family], units[:, None] * columns)
