"""The lags of a link that matter, and how much the link explains."""

import numpy as np
from scipy.special import stdtrit

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.granger.equations import Lagged
from pgmpy_local.linear.limits import DIAGNOSTIC_LEVEL
from pgmpy_local.linear.qr import QR


def prune(
    lagged: Lagged, effect: int, has_lag: Bools, owners: Ints, n_near: int, level: float
) -> tuple[Bools, Floats]:
    """Drop an equation's weakest lag for as long as it is not significant.

    Each series in the equation keeps one lag, and the effect's own keeps all that are near. At a
    `level` of 1, all stay.

    Returns
    -------
    has_lag : array of shape (n_variables, n_lags)
        The lags that are left.
    shares : array of shape (n_series,)
        The share that each series explains of what the others leave of the effect's variance.
    """
    n_variables, n_lags = has_lag.shape
    variables, lags = np.nonzero(has_lag)
    series = owners[variables]
    nodes = (n_lags - 1 - lags) * n_variables + variables
    fit = _Fit(lagged.past[nodes], lagged.present[effect], lagged.df)

    # This bounds the chance that a link keeps any needless lag.
    lag_level = min(level, DIAGNOSTIC_LEVEL) / np.bincount(variables).max()
    least_f = stdtrit(fit.df, lag_level / 2) ** 2
    is_optional = ((series != owners[effect]) | (lags >= n_near)) & (level < 1)
    is_kept = np.ones(len(series), dtype=bool)
    while True:
        has_another = np.bincount(series, is_kept)[series] > 1
        optional = np.flatnonzero(is_optional & is_kept & has_another)
        if not len(optional):
            break
        losses = fit.losses(optional)
        if losses.min() * fit.df >= least_f * fit.squares:
            break
        weakest = optional[losses.argmin()]
        fit.drop(weakest)
        is_kept[weakest] = False

    shares = np.zeros(owners[-1] + 1)
    for cause in set(series.tolist()) - {owners[effect]}:
        if loss := fit.joint_loss(is_kept & (series == cause)):
            shares[cause] = loss / (loss + fit.squares)
    has_lag = has_lag.copy()
    has_lag[variables, lags] = is_kept
    return has_lag, shares


class _Fit:
    """A regression that can give up columns without a new fit.

    A *loss* is what the sum of the residuals' `squares` would grow by without some columns.
    """

    def __init__(self, columns: Floats, target: Floats, df: int) -> None:
        qr = QR(columns)
        self.df = max(1, df - len(columns))
        self.squares = (qr.residuals(target) ** 2).sum()
        self._slopes = qr.slopes(target)
        # The slopes' covariance, for errors of variance 1. A collinear column has a slope of 0,
        # which any variance will do for.
        self._covariance = qr.inverse @ qr.inverse.T
        collinear = np.flatnonzero(self._covariance.diagonal() == 0)
        self._covariance[collinear, collinear] = 1

    def losses(self, columns: Ints) -> Floats:
        return self._slopes[columns] ** 2 / self._covariance[columns, columns]

    def joint_loss(self, is_lost: Bools) -> float:
        slopes = self._slopes[is_lost]
        return float(slopes @ np.linalg.solve(self._covariance[is_lost][:, is_lost], slopes))

    def drop(self, column: int) -> None:
        """Hold a slope at 0, which moves the others as far as they covary with it."""
        slope = self._slopes[column]
        covariances = self._covariance[column].copy()
        self.df += 1
        self.squares += slope**2 / covariances[column]
        self._slopes -= covariances * (slope / covariances[column])
        self._covariance -= np.outer(covariances, covariances / covariances[column])
