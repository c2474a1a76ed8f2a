"""What each series' own past says: which deterministic terms it needs, and if it has a unit root.

Other series stay out of these regressions, since they could stand in for a term that all share.
"""

import math
from functools import cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import fdtrc

from pgmpy_local._typing import Bools, Floats
from pgmpy_local.granger.terms import TRENDS, Detrender, Terms
from pgmpy_local.regression.gram import triangle
from pgmpy_local.series.lagging import Series

_UNIT_ROOT_LEVEL = 0.01
_TERM_LEVEL = 1e-3
_TREND_LEVEL_UNDER_A_UNIT_ROOT = 1e-8  # A random walk often seems to follow a trend or a wave.
_ENOUGH_DF = 30
_TINY = 1e-20


def choose_terms(series: Series, n_lags: int, given: Terms, options: list[Terms]) -> Terms:
    """Add each of the `options` to the `given` terms, in turn, if some series clearly needs it."""
    windows, n_series = series.windows(n_lags), len(series.data.names)
    values = series.data.values[:, windows[::-1]]  # The present comes last.

    def fit(terms: Terms) -> tuple[Floats, int]:
        detrend = Detrender(terms, series, windows[0])
        squares = triangle(detrend(values))[:, -1, -1] ** 2
        return np.maximum(squares, _TINY), windows.shape[1] - detrend.n_terms - n_lags

    terms, (squares, df) = given, fit(given)
    series.require_rows(n_lags, windows.shape[1] - df + n_lags + 3)
    for option in options:
        richer = terms.plus(option)
        less, df_left = fit(richer)
        if not min(df / 2, _ENOUGH_DF) <= df_left < df:
            continue
        statistics = np.maximum(squares / less - 1, 0) * df_left / (df - df_left)
        p_values = fdtrc(df - df_left, df_left, statistics) * n_series
        is_needed = p_values < _TERM_LEVEL
        if is_needed.any() and (option.degree or option.cycles):
            is_stationary = ~may_be_integrated(series, n_lags - 1, richer, n_tests=n_series)
            is_needed &= is_stationary | (p_values < _TREND_LEVEL_UNDER_A_UNIT_ROOT)
        if is_needed.any():
            terms, squares, df = richer, less, df_left
    return terms


def may_be_integrated(series: Series, n_lags: int, terms: Terms, n_tests: int = 1) -> Bools:
    """Say where the Dickey-Fuller test, with `n_lags` differences, leaves a unit root possible."""
    if terms.by_run:  # The test's tables do not cover a level for each run.
        return np.ones(len(series.data.names), dtype=bool)
    windows = series.windows(n_lags + 1)
    values, detrend = series.data.values[:, windows], Detrender(terms, series, windows[0])
    changes = values[:, :-1] - values[:, 1:]
    columns = np.concatenate([changes[:, 1:], values[:, 1:2], changes[:, :1]], axis=1)
    (level, explained), (_, left) = triangle(detrend(columns))[:, -2:, -2:].transpose(1, 2, 0)
    df = max(1, windows.shape[1] - detrend.n_terms - n_lags - 1)
    statistics = explained * np.sign(level) / np.maximum(np.abs(left), _TINY) * math.sqrt(df)
    return statistics > _critical_value(terms.degree, _UNIT_ROOT_LEVEL / n_tests)


@cache
def _critical_value(degree: int, level: float) -> float:
    from statsmodels.tsa.adfvalues import mackinnonp  # Slow to import.

    return brentq(lambda statistic: mackinnonp(statistic, TRENDS[degree]) - level, -15, 0)
