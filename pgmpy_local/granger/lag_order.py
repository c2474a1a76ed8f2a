"""Choosing how many lags to test.

The usual criteria charge a further lag for all its coefficients, of which most are 0, and so miss
deep links among many series. The extended BIC, "ebic", selects single terms in each equation
instead. A term must raise twice the log-likelihood by ln(rows) + 2 ln(all coefficients), and the
deepest one that does sets the order. See Chen and Chen, "Extended Bayesian information criteria
for model selection with large model spaces" (2008).

Variables are numbered ``lag * n_series + series``. Every order is judged on the same rows.
"""

import math
from typing import Literal

import numpy as np

from pgmpy_local._typing import Floats
from pgmpy_local.data import Counter
from pgmpy_local.granger.terms import Detrender, Terms, may_be_integrated
from pgmpy_local.regression.g_test import GTester
from pgmpy_local.regression.gram import Gram, qr_factor
from pgmpy_local.regression.selection import Selection
from pgmpy_local.series.lagging import Series

Criterion = Literal["ebic", "aic", "bic", "hqic"]


def linear_lags(series: Series, max_lag: int, terms: Terms, criterion: Criterion) -> int:
    """Return the lag order of standardised series, from 1 to `max_lag`."""
    windows = series.windows(max_lag)
    detrend = Detrender(terms, series, windows[0])
    values = detrend(series.data.values[:, windows]).swapaxes(0, 1)
    _, n_series, n_rows = values.shape
    df = n_rows - detrend.n_terms
    if criterion != "ebic":
        return _by_full_model(values.reshape(-1, n_rows), n_series, df, criterion)

    # An integrated series acts through its changes, which no single lag of its level shows.
    is_integrated = may_be_integrated(series, max_lag - 1, terms)
    changes = values[:-1, is_integrated] - values[1:, is_integrated]
    values[0, is_integrated], values[2:, is_integrated] = changes[0], changes[1:]
    columns = values.reshape(-1, n_rows)
    gram = Gram.of_columns(columns, df + 1)
    penalty, past, deepest = _penalty(n_series, max_lag, n_rows), range(n_series, len(columns)), 1
    for effect in range(n_series):
        chosen = gram.forward(effect, past, _level(penalty))
        if chosen.max(initial=0) // n_series > deepest:
            holds = _robust_squares(columns[chosen], columns[effect]) > penalty
            deepest = int(np.max(chosen[holds] // n_series, initial=deepest))
    return deepest


def nominal_lags(series: Series, max_lag: int) -> int:
    """Return the lag order of nominal series, by G tests at the level that the penalty implies."""
    lagged, n_series = series.lagged(max_lag), len(series.data.names)
    selection = Selection(GTester(Counter(lagged.discrete())))
    level = _level(_penalty(n_series, max_lag, lagged.n_rows))
    past = np.arange(n_series, len(lagged.names))
    chosen = (selection.parents(effect, past, level) for effect in range(n_series))
    return max((term // n_series for terms in chosen for term in terms), default=1)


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
