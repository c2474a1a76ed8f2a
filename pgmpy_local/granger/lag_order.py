"""Choosing the lags to test.

The usual criteria charge a further lag for all its coefficients, of which most are 0, and so miss
deep links among many series. The extended BIC, "ebic", selects single terms in each equation
instead. A term must raise twice the log-likelihood by ln(rows) + 2 ln(all coefficients). See Chen
and Chen, "Extended Bayesian information criteria for model selection with large model spaces"
(2008). The deepest *near* term that does sets the order of all series. A later one is added alone.

Variables are numbered ``lag * n_series + series``. Every order is judged on the same rows.
"""

import math
from typing import Literal

import numpy as np

from pgmpy_local._typing import Bools, Floats
from pgmpy_local.data import Counter
from pgmpy_local.granger.terms import Detrender, Terms
from pgmpy_local.granger.unit_roots import may_have_root
from pgmpy_local.regression.g_test import GTester
from pgmpy_local.regression.gram import Gram, qr_factor
from pgmpy_local.regression.selection import Selection
from pgmpy_local.series.lagging import Series

Criterion = Literal["ebic", "aic", "bic", "hqic"]

NEAR = 6
"""The deepest near lag."""

_MAX_LAG, _MAX_COLUMNS, _MAX_CELLS = 60, 512, 2**24  # Of the default search beyond the near lags.
_STEPS_PER_NEAR_LAG, _STEPS_PER_FAR_LAG = 8, 20


def affordable_lags(series: Series, terms: Terms, criterion: Criterion) -> int:
    """Return the most lags that the runs' length allows, and that keep two thirds of the rows."""
    n_series, sizes = len(series.data.names), np.bincount(series.runs)
    length = sizes @ sizes / sizes.sum()  # Of the run that a typical row is in.
    most = min(length / _STEPS_PER_NEAR_LAG, NEAR)
    if criterion == "ebic" and not series.is_nominal:
        n_columns = min(_MAX_COLUMNS, _MAX_CELLS / sizes.sum())
        most = max(most, min(length / _STEPS_PER_FAR_LAG, n_columns / n_series, _MAX_LAG))

    depths = np.arange(1, max(1, int(most)) + 1)
    n_rows = np.bincount(series.depths)[::-1].cumsum()[::-1] - terms.by_run * len(sizes)
    n_rows = np.pad(n_rows, (0, len(depths)))[depths]
    rows_per_lag = 10 if criterion == "ebic" else max(10, 3 * n_series)
    return depths[n_rows >= np.maximum(2 / 3 * n_rows[0], rows_per_lag * depths)].max(initial=1)


def linear_lags(series: Series, max_lag: int, terms: Terms, criterion: Criterion) -> Bools:
    """Mark the lags of standardised series that are to be tested, by series and lag less one."""
    n_series = len(series.data.names)
    if criterion != "ebic":
        values, df = _detrended(series, max_lag, terms)
        order = _by_full_model(np.vstack(list(values)), n_series, df, criterion)
        return np.ones((n_series, order), dtype=bool)

    is_integrated = may_have_root(series, min(max_lag, NEAR) - 1, terms)
    is_chosen = np.zeros((max_lag + 1, n_series), dtype=bool)
    is_chosen[1] = True
    for effects, rows in series.equations():
        if (n_rows := rows.windows(max_lag).shape[1]) < 2 * max_lag + 4:
            continue
        # An integrated series acts through its changes, which no single lag of its level shows.
        values, df = _detrended(rows, max_lag, terms)
        changes = values[:-1, is_integrated] - values[1:, is_integrated]
        values[0, is_integrated], values[2:, is_integrated] = changes[0], changes[1:]
        columns, penalty = values.reshape(-1, n_rows), _penalty(n_series, max_lag, n_rows)
        gram = Gram.of_columns(columns, df + 1)
        for effect in effects.tolist():
            chosen = gram.forward(effect, range(n_series, len(columns)), _level(penalty))
            if not is_chosen.flat[chosen].all():
                holds = _robust_squares(columns[chosen], columns[effect]) > penalty
                is_chosen.flat[chosen[holds]] = True
                is_chosen[: np.flatnonzero(is_chosen[: NEAR + 1].any(axis=1))[-1] + 1] = True
    is_chosen[:-1, is_integrated] |= is_chosen[1:, is_integrated]  # A change takes two levels.
    return is_chosen[1 : np.flatnonzero(is_chosen.any(axis=1))[-1] + 1].T.copy()


def nominal_lags(series: Series, max_lag: int) -> int:
    """Return the lag order of nominal series, by G tests at the level that the penalty implies."""
    lagged, n_series = series.lagged(max_lag), len(series.data.names)
    selection = Selection(GTester(Counter(lagged.discrete())))
    level = _level(_penalty(n_series, max_lag, lagged.n_rows))
    past = np.arange(n_series, len(lagged.names))
    chosen = (selection.parents(effect, past, level) for effect in range(n_series))
    return max((term // n_series for terms in chosen for term in terms), default=1)


def _detrended(series: Series, max_lag: int, terms: Terms) -> tuple[Floats, int]:
    """Return the values by lag, series and row, without the terms, and the freedom that is left."""
    detrend = Detrender(terms, series, windows := series.windows(max_lag))
    values = detrend(series.data.values[:, windows].swapaxes(0, 1))
    return values, windows.shape[1] - detrend.n_terms


def _penalty(n_series: int, max_lag: int, n_rows: float) -> float:
    return math.log(n_rows) + 2 * math.log(n_series**2 * max_lag)


def _level(penalty: float) -> float:
    """Return the chance that a needless coefficient outweighs that penalty."""
    return math.erfc(math.sqrt(penalty / 2))


def _robust_squares(regressors: Floats, target: Floats) -> Floats:
    """Return the squared t statistics by White's errors, which changing variance cannot inflate."""
    estimators = np.linalg.pinv(regressors.T)
    slopes = estimators @ target
    variances = estimators**2 @ (target - slopes @ regressors) ** 2
    return slopes**2 / np.maximum(variances, 1e-30)


def _by_full_model(columns: Floats, n_series: int, df: int, criterion: Criterion) -> int:
    n_rows, max_lag = columns.shape[1], len(columns) // n_series - 1
    if df < len(columns):
        raise ValueError(
            f"criterion={criterion!r} needs {len(columns) + n_rows - df:,} rows for "
            f"max_lag={max_lag}, but there are {n_rows:,}. Lower max_lag, or use 'ebic'."
        )
    penalty = {"aic": 2, "bic": math.log(n_rows), "hqic": 2 * math.log(math.log(n_rows))}[criterion]
    present = qr_factor(np.roll(columns, -n_series, axis=0))[:, -n_series:]

    def value(n_lags: int) -> float:
        residuals = present[n_lags * n_series :]
        return (
            np.linalg.slogdet(residuals.T @ residuals)[1] + penalty * n_lags * n_series**2 / n_rows
        )

    return min(range(1, max_lag + 1), key=value)
