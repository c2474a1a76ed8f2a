"""The lags of a link that matter, and how much the link explains."""

import numpy as np
from scipy.special import stdtrit

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.granger.autoregression import Lagged

_RIDGE = 1e-13
_NEEDLESS_SHARE = 0.2  # Of the significance level: the chance that a link keeps a needless lag.


def prune(
    lagged: Lagged, effect: int, has_term: Bools, owners: Ints, n_near: int, level: float
) -> tuple[Bools, Floats]:
    """Drop an equation's weakest lag for as long as it is not significant.

    `has_term` marks its lags by variable and lag less one. Each of its series keeps one, and the
    effect's own keeps all that are near. At a `level` of 1, all stay.

    Returns
    -------
    has_term
        The lags that are left.
    shares
        By series, the share that it explains of what the others leave of the effect's variance.
    """
    (n_variables, n_lags), (variables, lags) = has_term.shape, np.nonzero(has_term)
    series, target = owners[variables], lagged.present[effect]
    columns = lagged.past[(n_lags - 1 - lags) * n_variables + variables]
    columns /= np.linalg.norm(columns, axis=1, keepdims=True) + np.finfo(float).tiny
    inverse = np.linalg.inv(columns @ columns.T + _RIDGE * np.eye(len(columns)))
    slopes = inverse @ (columns @ target)
    left, df = ((target - slopes @ columns) ** 2).sum(), max(1, lagged.df - len(columns))
    least = stdtrit(df, _NEEDLESS_SHARE * level / np.bincount(variables).max() / 2) ** 2

    kept, n_kept = has_term.copy(), np.bincount(series)
    is_free = ((series != owners[effect]) | (lags >= n_near)) & (level < 1)
    while len(free := np.flatnonzero(is_free & (n_kept[series] > 1))):
        losses = slopes[free] ** 2 / inverse[free, free]
        weakest, loss = free[losses.argmin()], losses.min()
        if loss * df >= least * left:
            break
        row = inverse[weakest] / inverse[weakest, weakest]
        slopes, inverse = slopes - row * slopes[weakest], inverse - row[:, None] * inverse[weakest]
        left, df, n_kept[series[weakest]] = left + loss, df + 1, n_kept[series[weakest]] - 1
        is_free[weakest] = kept[variables[weakest], lags[weakest]] = False

    gains, is_kept = np.zeros(owners[-1] + 1), kept[variables, lags]
    for cause in set(series.tolist()) - {owners[effect]}:
        own = is_kept & (series == cause)
        gains[cause] = slopes[own] @ np.linalg.solve(inverse[own][:, own], slopes[own])
    return kept, gains / (gains + left + np.finfo(float).tiny)
