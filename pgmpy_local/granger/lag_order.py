"""Choosing the lags to test.

The usual criteria charge a further lag for all its coefficients, of which most are 0, and so miss
deep links among many series. The extended BIC, "ebic", selects single lags in each equation
instead. One must raise twice the log-likelihood by ln(rows) + 2 ln(all coefficients). See Chen and
Chen, "Extended Bayesian information criteria for model selection with large model spaces" (2008).
The deepest *near* lag that does sets the order of all series. A *far* one is added alone.

Variables are numbered ``lag * n_series + series``. Every order is judged on the same rows.
"""

import math
from typing import Literal

import numpy as np

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data import Counter
from pgmpy_local.data.limits import MAX_OPTIONAL_WORK
from pgmpy_local.granger.calendar_strata import with_strata
from pgmpy_local.granger.limits import MAX_OPTIONAL_COLUMNS
from pgmpy_local.granger.terms import Detrender, Terms
from pgmpy_local.granger.unit_roots import may_have_root
from pgmpy_local.linear.gram import forward
from pgmpy_local.linear.limits import NEGLIGIBLE
from pgmpy_local.linear.qr import QR, triangular_factor
from pgmpy_local.linear.selection import Selection
from pgmpy_local.regression.g_test import GTester
from pgmpy_local.series.clock import MAX_STEPS_IN_A_SEASON
from pgmpy_local.series.lagging import Series

Criterion = Literal["ebic", "aic", "bic", "hqic"]

NEAR = 6
"""The deepest near lag. To give a deeper one to all series would cost every test its power."""

# Each lag costs a run one of its rows. The default search takes one in so many for near lags. Far
# lags are seldom needed and take most of the time, so they get fewer.
_STEPS_PER_NEAR_LAG = 8
_STEPS_PER_FAR_LAG = 20


def affordable_lags(series: Series, terms: Terms, criterion: Criterion) -> int:
    """Return the most lags that the runs' length allows, and that keep two thirds of the rows."""
    n_series = len(series.data.names)
    lengths = np.bincount(series.runs)
    typical_length = lengths @ lengths // lengths.sum()  # Of the run that a random row is in.
    most = max(1, min(typical_length // _STEPS_PER_NEAR_LAG, NEAR))
    if criterion == "ebic" and not series.is_nominal:
        n_columns = min(MAX_OPTIONAL_COLUMNS, MAX_OPTIONAL_WORK // len(series.runs))
        far = min(typical_length // _STEPS_PER_FAR_LAG, n_columns // n_series)
        most = max(most, min(far, MAX_STEPS_IN_A_SEASON))

    # Gaps can make the rows that have a lag far fewer than the length of their runs suggests.
    lags = np.arange(1, most + 1)
    at_least_as_deep = np.bincount(series.depths, minlength=most + 1)[::-1].cumsum()[::-1]
    n_rows = at_least_as_deep[lags] - terms.by_run * len(lengths)
    # The other criteria fit every series at every lag.
    rows_per_lag = 10 if criterion == "ebic" else max(10, 3 * n_series)
    is_affordable = (n_rows >= 2 / 3 * n_rows[0]) & (n_rows >= rows_per_lag * lags)
    return int(lags[is_affordable].max(initial=1))


def linear_lags(series: Series, max_lag: int, terms: Terms, criterion: Criterion) -> Bools:
    """Mark the lags of standardised series that are to be tested, of shape (n_series, n_lags)."""
    n_series = len(series.data.names)
    if criterion != "ebic":
        windows = [series.windows(max_lag)] * n_series
        values, df = _detrended(series, windows, terms)
        order = _by_full_model(values.reshape(-1, values.shape[2]), n_series, df, criterion)
        return np.ones((n_series, order), dtype=bool)

    is_integrated = may_have_root(series, min(max_lag, NEAR) - 1, terms)
    is_chosen = np.zeros((1 + max_lag, n_series), dtype=bool)
    is_chosen[1] = True
    lagged = np.arange(n_series, is_chosen.size)
    for effects, rows in series.equations():
        windows = rows.windows_as_of(max_lag)
        n_rows = windows[0].shape[1]
        if n_rows < 2 * max_lag + 4:
            continue

        # An integrated series acts through its changes, which no single lag of its level shows.
        # Lag 1 stays a level, for the effects that correct an error.
        values, df = _detrended(rows, windows, terms)
        for own in np.flatnonzero(is_integrated):
            changes = values[:-1, own] - values[1:, own]
            values[0, own] = changes[0]
            values[2:, own] = changes[1:]

        columns = values.reshape(-1, n_rows)
        products = columns @ columns.T
        rounding = NEGLIGIBLE * products.diagonal()
        penalty = _penalty(n_series, max_lag, n_rows)
        for effect in effects.tolist():
            found = forward(products, rounding, df + 1, effect, lagged, _level(penalty))
            if is_chosen.flat[found].all():
                continue
            holds = _passes_robustly(columns[found], columns[effect], penalty)
            is_chosen.flat[found[holds]] = True
            is_chosen[: _deepest(is_chosen[: NEAR + 1]) + 1] = True

    is_chosen[:-1, is_integrated] |= is_chosen[1:, is_integrated]  # A change takes two levels.
    return is_chosen[1 : _deepest(is_chosen) + 1].T.copy()


def nominal_lags(series: Series, max_lag: int, terms: Terms) -> int:
    """Return the lag order of nominal series, by G tests at the level that the penalty implies."""
    n_series = len(series.data.names)
    lagged = np.arange(n_series, n_series * (1 + max_lag))
    found = [n_series]
    for effects, rows in series.equations():
        if n_rows := rows.windows_as_of(max_lag)[0].shape[1]:
            data, strata = with_strata(rows, terms, max_lag)
            selection = Selection(GTester(Counter(data)))
            level = _level(_penalty(n_series, max_lag, n_rows))
            for effect in effects.tolist():
                found += selection.parents(effect, lagged, level, required=strata)[len(strata) :]
    return max(found) // n_series


def _deepest(is_chosen: Bools) -> int:
    return int(np.flatnonzero(is_chosen.any(axis=1))[-1])


def _detrended(series: Series, windows: list[Ints], terms: Terms) -> tuple[Floats, int]:
    """Return the values without the terms, and the degrees of freedom that are left.

    The values have the shape (1 + max_lag, n_series, n_rows).
    """
    detrend = Detrender(terms, series, windows[0])
    n_steps, n_rows = windows[0].shape
    found = np.empty((n_steps, len(windows), n_rows))
    # This is the largest array of a fit, so no step makes a copy of all of it.
    for own, values in enumerate(series.data.values):
        found[:, own] = detrend(values.take(windows[own]))
    return found, n_rows - detrend.n_terms


def _penalty(n_series: int, max_lag: int, n_rows: float) -> float:
    return math.log(n_rows) + 2 * math.log(n_series**2 * max_lag)


def _level(penalty: float) -> float:
    """Return the chance that a needless coefficient outweighs that penalty."""
    return math.erfc(math.sqrt(penalty / 2))


def _passes_robustly(regressors: Floats, target: Floats, penalty: float) -> Bools:
    """Say which slopes outweigh the penalty by robust errors, which changing variance spares."""
    qr = QR(regressors)
    # Each row's error is that of a fit without it, so that a few wild rows choose no lag.
    errors = qr.residuals(target) / np.maximum(1 - qr.leverage, NEGLIGIBLE)
    variances = qr.estimators**2 @ errors**2
    return qr.slopes(target) ** 2 > penalty * variances


def _by_full_model(columns: Floats, n_series: int, df: int, criterion: Criterion) -> int:
    """Choose as statsmodels' `select_order` does, but at least 1, since a test needs a lag."""
    n_rows = columns.shape[1]
    max_lag = len(columns) // n_series - 1
    if df < len(columns):
        raise ValueError(
            f"criterion={criterion!r} needs {len(columns) + n_rows - df:,} rows for "
            f"max_lag={max_lag}, but there are {n_rows:,}. Lower max_lag, or use 'ebic'."
        )
    penalty = {"aic": 2, "bic": math.log(n_rows), "hqic": 2 * math.log(math.log(n_rows))}[criterion]
    # With the present moved behind the lags, one factor holds its residuals for every order.
    present = triangular_factor(np.roll(columns, -n_series, axis=0))[:, -n_series:]

    def value(n_lags: int) -> float:
        residuals = present[n_lags * n_series :]
        log_determinant = np.linalg.slogdet(residuals.T @ residuals).logabsdet
        return log_determinant + penalty * n_lags * n_series**2 / n_rows

    return min(range(1, max_lag + 1), key=value)
