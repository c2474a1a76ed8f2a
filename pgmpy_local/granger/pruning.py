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
    kept: dict[int, list[int]] = {}  # The columns of each series.
    for column, owner in enumerate(series.tolist()):
        kept.setdefault(owner, []).append(column)
    optional = [c for c in is_optional.nonzero()[0].tolist() if len(kept[series.item(c)]) > 1]

    has_lag = has_lag.copy()
    while optional:
        loss, weakest = min(zip(fit.losses(optional), optional, strict=True))
        if loss * fit.df >= least_f * fit.squares:
            break
        fit.drop(weakest)
        has_lag[variables[weakest], lags[weakest]] = False
        left = kept[series.item(weakest)]
        left.remove(weakest)
        optional.remove(weakest)
        if len(left) == 1 and left[0] in optional:
            optional.remove(left[0])

    shares = np.zeros(owners[-1] + 1)
    for cause, columns in kept.items():
        if cause != owners[effect] and (loss := fit.joint_loss(columns)):
            shares[cause] = loss / (loss + fit.squares)
    return has_lag, shares


class _Fit:
    """A regression that can give up columns without a new fit.

    A *loss* is what the sum of the residuals' `squares` would grow by without some columns.
    """

    def __init__(self, columns: Floats, target: Floats, df: int) -> None:
        qr = QR(columns)
        self.df = max(1, df - len(columns))
        residuals = qr.residuals(target)
        self.squares = float(residuals @ residuals)
        self._slopes = qr.slopes(target)
        # The slopes' covariance, for errors of variance 1. A collinear column has a slope of 0,
        # which any variance will do for.
        self._covariance = qr.inverse @ qr.inverse.T
        if not qr.is_full_rank:
            collinear = np.flatnonzero(self._covariance.diagonal() == 0)
            self._covariance[collinear, collinear] = 1

    def losses(self, columns: list[int]) -> list[float]:
        slopes = self._slopes.tolist()
        variances = self._covariance.diagonal().tolist()
        return [slopes[column] * slopes[column] / variances[column] for column in columns]

    def joint_loss(self, columns: list[int]) -> float:
        if len(columns) == 1:
            return self.losses(columns)[0]
        slopes = self._slopes.take(columns)
        covariance = self._covariance.take(columns, axis=0).take(columns, axis=1)
        return float(slopes @ np.linalg.solve(covariance, slopes))

    def drop(self, column: int) -> None:
        """Hold a slope at 0, which moves the others as far as they covary with it."""
        slope = self._slopes.item(column)
        covariances = self._covariance[column]
        variance = covariances.item(column)
        self.df += 1
        self.squares += slope * slope / variance
        moves = covariances / variance
        self._slopes -= slope * moves
        self._covariance -= covariances[:, None] * moves
