"""The lags of a link that matter, and how much the link explains."""

import numpy as np
from scipy.special import stdtrit

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.granger.autoregression import Lagged
from pgmpy_local.granger.links import by_node

_NEEDLESS_SHARE = 0.2  # Of the significance level: the chance that a link keeps a needless lag.


def prune(
    lagged: Lagged, effect: int, has_term: Bools, owners: Ints, n_near: int, level: float
) -> tuple[Bools, Floats]:
    """Drop an equation's weakest lag for as long as it is not significant.

    `has_term` marks its lags by variable and lag less one. Each of its series keeps one, and the
    effect's own keeps all that are near.

    Returns
    -------
    has_term
        The lags that are left.
    shares
        By series, the share of what the others leave of the effect's variance that it explains.
    """
    n_variables, n_lags = has_term.shape
    nodes = np.flatnonzero(by_node(has_term[None]))
    steps, variables = np.divmod(nodes, n_variables)
    is_fixed = (owners[variables] == owners[effect]) & (n_lags - steps <= n_near)
    columns = lagged.past[nodes]
    columns = columns / np.linalg.norm(columns, axis=1, keepdims=True).clip(np.finfo(float).tiny)
    estimators = np.linalg.pinv(columns.T)
    inverse, slopes = estimators @ estimators.T, estimators @ lagged.present[effect]
    left = ((lagged.present[effect] - slopes @ columns) ** 2).sum()

    is_kept, chance = (
        np.ones(len(nodes), dtype=bool),
        _NEEDLESS_SHARE * level / has_term.sum(axis=1).max(),
    )
    while level < 1:
        n_kept = np.bincount(owners[variables[is_kept]], minlength=owners.max() + 1)
        if not len(free := np.flatnonzero(is_kept & ~is_fixed & (n_kept[owners[variables]] > 1))):
            break
        losses, df = (
            slopes[free] ** 2 / inverse.diagonal()[free].clip(1e-300),
            max(1, lagged.df - is_kept.sum()),
        )
        if losses.min() * df >= stdtrit(df, chance / 2) ** 2 * left:
            break
        weakest = free[losses.argmin()]
        row = inverse[weakest] / max(inverse[weakest, weakest], 1e-300)
        slopes, inverse = slopes - row * slopes[weakest], inverse - np.outer(row, inverse[weakest])
        left, is_kept[weakest] = left + losses.min(), False

    shares = np.zeros(owners.max() + 1)
    for series in set(owners[variables].tolist()) - {owners[effect]}:
        own = np.flatnonzero(is_kept & (owners[variables] == series))
        gain = slopes[own] @ np.linalg.lstsq(inverse[np.ix_(own, own)], slopes[own])[0]
        shares[series] = gain / (gain + left)
    kept = np.zeros_like(has_term)
    kept[variables[is_kept], n_lags - 1 - steps[is_kept]] = True
    return kept, shares
