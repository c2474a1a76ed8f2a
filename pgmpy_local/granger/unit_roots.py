"""Series that wander, and pairs that wander together.

A random walk misleads a regression as a shared trend does, but no term removes it: it has a *unit
root*. See Dickey and Fuller, "Distribution of the estimators for autoregressive time series with a
unit root" (1979). Such series may still be tied to each other, because one *corrects its error*: it
closes part of its gap to the others at each step. See Banerjee, Dolado and Mestre,
"Error-correction mechanism tests for cointegration in a single-equation framework" (1998).
"""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import chdtrc, fdtrc

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.granger.terms import TRENDS, Detrender, Terms
from pgmpy_local.regression.gram import qr_factor
from pgmpy_local.series.lagging import Series

_LEVEL, _SECOND_ROOT_LEVEL = 0.01, 0.05
_RUNS_FOR_NORMALITY = 5
_BIAS_PER_RUN = math.sqrt(1.5)  # Of the Dickey-Fuller statistic, over the root of the runs.
_MAX_PARTNERS = 3
_TINY = 1e-20


def count_roots(series: Series, n_lags: int, terms: Terms) -> Ints:
    """Return how many unit roots each series may have, up to two, that the tests must allow for.

    Over several runs with their own constants, statistics are about normal even under a unit root.
    But those constants bias the tests between series whose shocks are correlated, as a root does.
    """
    if terms.by_run and len(series.run_labels) >= _RUNS_FOR_NORMALITY:
        return _shares_shocks(series, n_lags, terms).astype(np.intp)
    has_root = may_have_root(series, n_lags, terms)
    if not has_root.any():
        return has_root.astype(np.intp)
    statistics = _dickey_fuller(series, n_lags - 1, terms, n_differences=1)
    return has_root * (1 + (statistics > _critical_value(series, terms, _SECOND_ROOT_LEVEL)))


def may_have_root(series: Series, n_lags: int, terms: Terms, n_tests: int = 1) -> Bools:
    """Say where the Dickey-Fuller test, with `n_lags` differences, leaves a unit root possible."""
    return _dickey_fuller(series, n_lags, terms) > _critical_value(series, terms, _LEVEL / n_tests)


def error_corrections(
    series: Series, n_lags: int, terms: Terms, is_integrated: Bools, allowed: Bools
) -> Iterator[tuple[int, int, list[float]]]:
    """Yield each effect and cause whose gap is corrected, with the test of the cause's level.

    The change of the effect is regressed on its level and those of the partners that fit best. Its
    own level must pass Engle and Granger's critical value, which is a little stricter than it needs
    to be, for every choice of partners that there was.
    """
    windows, wandering = series.windows(n_lags), np.flatnonzero(is_integrated)
    if len(wandering) < 2 or terms.by_run:
        return
    detrend = Detrender(terms, series, windows)
    values = detrend(series.data.values[:, windows])
    changes, n_rows = values[:, :-1] - values[:, 1:], windows.shape[1]
    given = np.vstack([changes[:, 1:].reshape(-1, n_rows), values[~is_integrated, 1]])
    if (df := n_rows - detrend.n_terms - len(given)) < n_rows / 2:
        return
    columns = np.vstack([given, values[wandering, 1], changes[wandering, 0]])
    rest = qr_factor(columns)[len(given) :, len(given) :]
    products = rest.T @ rest

    for own, effect in enumerate(wandering.tolist()):
        for chosen, n_choices, t in _forward(products, own, allowed[effect, wandering], df):
            if t[0] > _quantile(terms.degree, _LEVEL):  # It would not pass even without partners.
                continue
            p_value = n_choices * _p_value(t[0], terms.degree, len(chosen))
            if p_value <= _LEVEL / (len(chosen) - 1):
                for partner, square in zip(chosen[1:], t[1:] ** 2, strict=True):
                    test = [square, 1, df - len(chosen)]
                    yield (
                        effect,
                        wandering[partner],
                        [*test, max(p_value, fdtrc(*test[1:], square))],
                    )
                break


def _forward(
    products: Floats, own: int, is_allowed: Bools, df: int
) -> Iterator[tuple[list[int], float, Floats]]:
    """Add the levels that explain most of a change, after its own, by sweeping their products.

    Yields the levels so far, the number of ways to choose them, and their t statistics.
    """
    rows = [*range(len(is_allowed)), len(is_allowed) + own]
    swept, is_open, chosen = products[rows][:, rows], is_allowed.copy(), [own]
    for n_partners in range(min(_MAX_PARTNERS, is_allowed.sum(), df - 3) + 1):
        if n_partners:
            gains = swept[-1, :-1] ** 2 / swept.diagonal()[:-1].clip(_TINY)
            chosen.append(int(np.where(is_open, gains, -1).argmax()))
        last, is_open[chosen[-1]] = chosen[-1], False
        pivot, row = max(swept[last, last], _TINY), swept[last].copy()
        swept -= np.outer(row, row / pivot)
        swept[last] = swept[:, last] = row / pivot
        swept[last, last] = -1 / pivot
        if n_partners:
            variances = -swept.diagonal()[chosen] * swept[-1, -1] / (df - len(chosen))
            t = swept[-1, chosen] / np.sqrt(variances.clip(_TINY))
            yield chosen, math.comb(is_allowed.sum(), n_partners), t


def _shares_shocks(series: Series, n_lags: int, terms: Terms) -> Bools:
    """Say which series' residuals, given their own past, are correlated with another's."""
    windows, n_series = series.windows(n_lags), len(series.data.names)
    values = Detrender(terms, series, windows)(series.data.values[:, windows[::-1]])
    shocks = np.linalg.qr(values.swapaxes(1, 2))[0][:, :, -1]
    squares = (shocks @ shocks.T) ** 2 / (shocks**2 @ shocks.T**2).clip(_TINY)
    np.fill_diagonal(squares, 0)
    return chdtrc(1, squares.max(axis=1)) < _LEVEL / n_series


def _dickey_fuller(series: Series, n_lags: int, terms: Terms, n_differences: int = 0) -> Floats:
    windows = series.windows(n_lags + 1 + n_differences)
    values = -np.diff(series.data.values[:, windows], n_differences, axis=1)
    changes, detrend = values[:, :-1] - values[:, 1:], Detrender(terms, series, windows)
    columns = np.concatenate([changes[:, 1:], values[:, 1:2], changes[:, :1]], axis=1)
    (level, explained), (_, left) = qr_factor(detrend(columns))[:, -2:, -2:].transpose(1, 2, 0)
    df = max(1, windows.shape[1] - detrend.n_terms - n_lags - 1)
    return explained * np.sign(level) / np.maximum(np.abs(left), _TINY) * math.sqrt(df)


def _critical_value(series: Series, terms: Terms, level: float) -> float:
    n_levels = len(series.run_labels) if terms.by_run else 1
    return _quantile(terms.degree, level) - _BIAS_PER_RUN * (math.sqrt(n_levels) - 1)


@cache
def _quantile(degree: int, level: float) -> float:
    return brentq(lambda statistic: _p_value(statistic, degree, 1) - level, -15, 0)


def _p_value(statistic: float, degree: int, n_series: int) -> float:
    from statsmodels.tsa.adfvalues import mackinnonp  # Slow to import.

    return mackinnonp(statistic, TRENDS[degree], n_series)
