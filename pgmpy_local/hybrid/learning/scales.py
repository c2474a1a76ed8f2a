"""Choosing each column's scale: the one on which it is most nearly linear in the others.

This is the method of alternating conditional expectations, over three scales for each column. See
Breiman and Friedman, "Estimating optimal transformations for multiple regression and correlation"
(1985). The shape of a column by itself hardly counts, since its node has a warp for that.
"""

import math
from collections.abc import Sequence

import numpy as np

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import Dataset
from pgmpy_local.hybrid.learning.profiles import Profile
from pgmpy_local.linear.design import dummies
from pgmpy_local.model.hybrid import Axis

_ENOUGH_ROWS = 5_000  # More would only tell apart scales that fit alike.
_MAX_DUMMIES = 16  # The rarer states of a variable hardly bear on another's scale.
_RIDGE = 1e-6  # Exact relations would leave no residual to compare.
# In nats. A raw scale reads best and a rank worst, so the others have to fit clearly better.
_LOG_PRICE = 2.0
_RANK_PRICE = 6.0
# Times the root of the rows and the log kurtosis. Under heavy tails a few rows decide every slope.
_TAIL_PRICE = 0.05


def choose_axes(data: Dataset, profiles: Sequence[Profile]) -> list[Axis]:
    """Return the scale of each variable. The rows must be in no particular order."""
    if all(len(profile.axes) == 1 for profile in profiles):
        return [profile.axes[0] for profile in profiles]
    data = data.take(np.arange(min(data.codes.shape[1], _ENOUGH_ROWS)))
    weights = data.row_weights * min(1, _ENOUGH_ROWS / data.n_rows)

    blocks = [_columns(data, variable, own.axes) for variable, own in enumerate(profiles)]
    firsts = np.cumsum([0, *map(len, blocks)])
    columns = np.concatenate(blocks)
    covariance = (columns * weights) @ columns.T / weights.sum()
    # Among many columns, the ridge keeps chance relations from counting.
    ridge = _RIDGE + (len(profiles) / weights.sum()) ** 2
    covariance[np.diag_indices_from(covariance)] += ridge

    rivals = {}
    fixed: list[int] = []
    prices = np.zeros(len(columns))
    for variable, profile in enumerate(profiles):
        own = np.arange(firsts[variable], firsts[variable + 1])
        if len(profile.axes) == 1:
            fixed.extend(own)
        else:
            rivals[variable] = own
            prices[own] = _prices(columns[own], weights, profile.axes)

    # Two logarithms can fit far better than two raw numbers, where one of each fits worse.
    starts = [[own[place] for own in rivals.values()] for place in (0, -2, -1)]
    climbs = [
        _climb(covariance, prices / weights.sum(), list(rivals.values()), [*start, *fixed])
        for start in starts
    ]
    _, chosen = min(climbs, key=lambda climb: climb[0])
    place_of = {variable: column - firsts[variable] for variable, column in zip(rivals, chosen)}  # noqa: B905
    return [profile.axes[place_of.get(variable, 0)] for variable, profile in enumerate(profiles)]


def _columns(data: Dataset, variable: int, axes: Sequence[Axis]) -> Floats:
    """Return a variable's scores on each scale, or its dummies. A gap is at their mean."""
    values = data.values_of(variable)
    is_gap = data.is_missing[variable]
    if axes[0].is_nominal:
        counts = np.bincount(data.codes[variable, ~is_gap], data.row_weights[~is_gap])
        states = np.argsort(-counts, kind="stable")[1:_MAX_DUMMIES]
        columns = dummies(values, states) - (counts[states] / counts.sum())[:, None]
    else:
        numbers = values if axes[0].is_continuous else axes[0].points[data.codes[variable]]
        columns = np.array([axis.scores(numbers) for axis in axes])
    columns[:, is_gap] = 0
    return columns


def _prices(scores: Floats, weights: Floats, axes: Sequence[Axis]) -> Floats:
    """Return what each scale pays for being hard to read, and for giving a few rows much sway."""
    squares = scores * scores
    kurtosis = (squares * squares) @ weights / weights.sum()
    prices = np.array([0, _LOG_PRICE, _RANK_PRICE] if len(axes) == 3 else [0, _RANK_PRICE])
    return prices + _TAIL_PRICE * math.sqrt(weights.sum()) * np.log(np.maximum(kurtosis / 3, 1))


def _climb(
    covariance: Floats, prices: Floats, rivals: list[Ints], chosen: list[int]
) -> tuple[float, list[int]]:
    """Give each variable in turn the best of its columns. Return the cost for a row, and those.

    The cost is half the log determinant of the chosen columns' covariance, plus their prices.
    """
    is_settled = False
    while not is_settled:
        is_settled = True
        precision = np.linalg.inv(covariance[np.ix_(chosen, chosen)])
        for place, own in enumerate(rivals):
            # Taking a variable out of a precision matrix is one update of rank one.
            without = precision - np.outer(
                precision[place], precision[place] / precision[place, place]
            )
            shared = covariance[own][:, chosen]
            slopes = shared @ without
            unexplained = covariance[own, own] - (slopes * shared).sum(axis=1)
            costs = np.log(np.maximum(unexplained, _RIDGE)) / 2 + prices[own]
            best = costs.argmin()
            if costs[best] < costs[chosen[place] - own[0]] - _RIDGE:
                chosen[place] = own[best]
                is_settled = False
                slopes[best, place] = -1
                precision = without + np.outer(slopes[best], slopes[best] / unexplained[best])
    _, log_determinant = np.linalg.slogdet(covariance[np.ix_(chosen, chosen)])
    return log_determinant / 2 + prices[chosen].sum(), chosen
