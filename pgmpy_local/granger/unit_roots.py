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
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import fdtrc, stdtrit

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data.standardising import standardised
from pgmpy_local.granger.terms import TRENDS, Detrender, Terms
from pgmpy_local.linear.gram import Gram
from pgmpy_local.linear.limits import DIAGNOSTIC_LEVEL, NEGLIGIBLE
from pgmpy_local.linear.qr import QR, triangular_factor
from pgmpy_local.series.lagging import Series

# Runs' constants lower the Dickey-Fuller statistic by this much, times the root of their number.
_BIAS_PER_RUN = math.sqrt(1.5)

# The most series that an effect may close its gap to. Each further one costs all the others power.
_MAX_CAUSES = 3


class ErrorCorrection(NamedTuple):
    """An effect that closes its gap to a cause, and the squared t test of the cause's level."""

    effect: int
    cause: int
    statistic: float
    df: int
    p_value: float


def count_roots(series: Series, n_lags: int, terms: Terms) -> Ints:
    """Return how many unit roots the tests must allow for in each series, up to two."""
    n_roots = may_have_root(series, n_lags, terms).astype(np.intp)
    if n_roots.any():
        statistics = dickey_fuller(series, n_lags - 1, terms, n_differences=1)
        n_roots[statistics > critical_t(series, terms, DIAGNOSTIC_LEVEL)] *= 2
    return n_roots


def may_have_root(series: Series, n_lags: int, terms: Terms, n_tests: int = 1) -> Bools:
    """Say where the Dickey-Fuller test, with `n_lags` differences, leaves a unit root possible."""
    critical_value = critical_t(series, terms, DIAGNOSTIC_LEVEL / n_tests)
    return dickey_fuller(series, n_lags, terms) > critical_value


def error_corrections(
    series: Series, n_lags: int, terms: Terms, is_integrated: Bools, allowed: Bools
) -> Iterator[ErrorCorrection]:
    """Yield the causes of each effect that corrects its error.

    The effect's change is regressed on its own level, and on those of the causes that fit best. Its
    own level must pass Engle and Granger's critical value, which is a little stricter than it needs
    to be, for every choice of causes that there was. Runs with their own constants are not tested.

    A series that follows a trend seems to close its gap to any walk that drifts. So a cause must
    also hold beside a line.
    """
    wandering = np.flatnonzero(is_integrated)
    if len(wandering) < 2 or terms.by_run:
        return
    windows = series.windows(n_lags)
    n_rows = windows.shape[1]
    detrend = Detrender(terms, series, windows)
    values = detrend(series.at(windows))
    changes = values[:, :-1] - values[:, 1:]

    # Every equation also has all earlier changes, and the levels of the stationary series.
    given = np.vstack([changes[:, 1:].reshape(-1, n_rows), values[~is_integrated, 1]])
    df = n_rows - detrend.n_terms - len(given)
    if df < n_rows / 2:
        return
    line = detrend(standardised(series.ticks[windows[0]].astype(float)))
    columns = np.vstack([given, values[wandering, 1], changes[wandering, 0], line])
    columns = triangular_factor(columns)[len(given) :, len(given) :].T
    gram = Gram.of_columns(columns, df + 1)

    for own, effect in enumerate(wandering.tolist()):
        change = len(wandering) + own
        candidates = np.flatnonzero(allowed[effect, wandering])
        most = 1 + min(_MAX_CAUSES, df - 3)
        chosen = gram.forward(change, candidates, level=1, required=(own,), most=most)
        if len(chosen) < 2 or chosen[0] != own:
            continue

        for t_values in _nested_t_values(columns[chosen], columns[change], df):
            n_causes = len(t_values) - 1
            n_choices = math.comb(len(candidates), n_causes)
            if t_values[0] > _quantile(terms.degree, DIAGNOSTIC_LEVEL / n_choices):
                continue  # It would not even pass without causes, which is quick to see.
            p_value = n_choices * _p_value(t_values[0], terms.degree, len(t_values))
            if p_value > DIAGNOSTIC_LEVEL / n_causes:
                continue
            df_left = df - len(t_values)
            levels = columns[chosen[: len(t_values)]]
            holds = _holds_beside(columns[-1], levels, columns[change], df_left - 1)
            for place in 1 + np.flatnonzero(holds[1:]):
                square = t_values[place] ** 2
                its_p_value = max(p_value, fdtrc(1, df_left, square))
                yield ErrorCorrection(
                    effect, wandering[chosen[place]], square, df_left, its_p_value
                )
            break


def _holds_beside(line: Floats, columns: Floats, target: Floats, df: int) -> Bools:
    """Say which columns are significant beside a line, which is 0 if the terms have one."""
    qr = QR(np.vstack([columns, line]), noise=NEGLIGIBLE * df)
    variances = (qr.inverse**2).sum(axis=1) * (qr.residuals(target) ** 2).sum() / df
    return (qr.slopes(target) ** 2 > stdtrit(df, DIAGNOSTIC_LEVEL / 2) ** 2 * variances)[:-1]


def _nested_t_values(columns: Floats, target: Floats, df: int) -> Iterator[Floats]:
    """Yield the t statistics of the regression on the first two columns, then three, and so on."""
    qr = QR(columns)
    if not qr.is_full_rank:
        return
    coordinates = qr.basis @ target
    total = target @ target
    for size in range(2, len(columns) + 1):
        inverse = qr.inverse[:size, :size]
        left = max(total - coordinates[:size] @ coordinates[:size], NEGLIGIBLE * total)
        variances = (inverse**2).sum(axis=1) * left / (df - size)
        yield inverse @ coordinates[:size] / np.sqrt(variances)


def dickey_fuller(series: Series, n_lags: int, terms: Terms, n_differences: int = 0) -> Floats:
    """Return the t statistic of each series' last level for its change, given earlier changes."""
    windows = series.windows(n_lags + 1 + n_differences)
    detrend = Detrender(terms, series, windows)
    values = np.diff(series.at(windows), n_differences, axis=1)  # Their sign changes no statistic.
    factors = triangular_factor(detrend(as_changes(values)))
    return t_of_level(factors, max(1, windows.shape[1] - detrend.n_terms - n_lags - 1))


def as_changes(values: Floats) -> Floats:
    """Turn each series' present and lags into earlier changes, its last level, and its change.

    With the columns in that order, the corner of their triangular factor holds the test.
    """
    changes = values[:, :-1] - values[:, 1:]
    return np.concatenate([changes[:, 1:], values[:, 1:2], changes[:, :1]], axis=1)


def t_of_level(factors: Floats, df: int) -> Floats:
    """Return the Dickey-Fuller statistics, from the triangular factors of `as_changes`."""
    explained = factors[:, -2, -1] * np.sign(factors[:, -2, -2])
    left = np.abs(factors[:, -1, -1]).clip(NEGLIGIBLE)
    return explained / left * math.sqrt(df)


def critical_t(series: Series, terms: Terms, level: float) -> float:
    """Return the Dickey-Fuller statistic below which a unit root is rejected."""
    n_constants = len(series.run_labels) if terms.by_run else 1
    return _quantile(terms.degree, level) - _BIAS_PER_RUN * (math.sqrt(n_constants) - 1)


@cache
def _quantile(degree: int, level: float) -> float:
    return brentq(lambda statistic: _p_value(statistic, degree, 1) - level, -15, 0)


def _p_value(statistic: float, degree: int, n_series: int) -> float:
    from statsmodels.tsa.adfvalues import mackinnonp  # Slow to import.

    return mackinnonp(statistic, TRENDS[degree], n_series)
