"""Shocks that the runs of a panel feel to different degrees.

A level for each step removes a shock that all runs feel alike. A *factor* is one that each run
feels by its own *loading*, as states feel the price of oil. The loadings are a principal component
of the residuals, and each step then gets a slope on them beside its level. See Bai, "Panel data
models with interactive fixed effects" (2009).

Factors cost much power, since a link must then hold from date to date. A test from run to run needs
them only if the same runs move together in two series.
"""

import math
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import svds
from scipy.special import ndtri

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.granger.limits import CLEAR_LEVEL, MANY_RUNS
from pgmpy_local.granger.terms import Detrender, Terms
from pgmpy_local.linear.limits import NEGLIGIBLE, ROWS_PER_REGRESSOR
from pgmpy_local.linear.qr import QR
from pgmpy_local.series.lagging import Series

# Each factor takes another fit of the whole system.
_MAX_FACTORS = 12

# A factor's singular value must be this many times the largest that noise would have.
_MARGIN = 1.05

# It must also hold as much variance as this many dates of one series. Over many runs, the least
# flaw in the lags stands above the noise, but loadings that rest on so little are the runs' errors.
_LEAST_DATES = 3

# Comparing the runs in pairs takes time and memory with the square of their number.
_MAX_COMPARED_RUNS = 300


def with_factors(series: Series, terms: Terms, n_lags: int) -> Terms:
    """Add factors to the terms, for as long as the residuals show one above their noise."""
    windows = series.windows(n_lags)
    runs = series.runs[windows[0]]
    dates = np.unique(series.ticks[windows[0]], return_inverse=True)[1]
    values = series.at(windows)
    n_rows = len(runs)
    n_dates = dates.max() + 1

    # A value that is carried forward repeats its error, which would pass for a factor.
    is_seen = series.is_seen[:, windows[0]]
    is_whole = is_seen.all(axis=1)

    # A factor costs a row of every step, and its loadings one of every run.
    rows_per_date = n_rows // n_dates
    cells_per_run = is_whole.sum() * n_rows // len(series.run_labels)
    most = min((rows_per_date - 1) // 2, cells_per_run // ROWS_PER_REGRESSOR, _MAX_FACTORS)
    for _ in range(most):
        detrend = Detrender(terms, series, windows)
        if n_rows - detrend.n_terms < ROWS_PER_REGRESSOR * len(values) * n_lags:
            break
        detrended = detrend(values)
        errors = QR(detrended[:, 1:].reshape(-1, n_rows)).residuals(detrended[:, 0])
        loadings = _loadings(errors[is_whole], runs, dates, len(series.run_labels), terms)
        if loadings is None:
            break
        if not terms.loadings and not _may_tie_series(errors * is_seen, runs, dates):
            break
        terms = replace(terms, by_time=True, loadings=(*terms.loadings, tuple(loadings.tolist())))
    return terms


def _loadings(errors: Floats, runs: Ints, dates: Ints, n_runs: int, terms: Terms) -> Floats | None:
    """Return each run's weight in the errors' first principal component, unless that is noise."""
    # Runs or dates that are large must not pass for a factor.
    errors = errors / np.linalg.norm(errors, axis=1, keepdims=True).clip(NEGLIGIBLE)
    errors /= _norms(errors, dates)[dates]
    sizes = _norms(errors, runs, n_runs)
    errors /= sizes[runs]

    # The table has a row for each run, and a column for each series and date.
    n_series = len(errors)
    n_dates = dates.max() + 1
    columns = np.add.outer(n_dates * np.arange(n_series), dates)
    cells = np.tile(runs, n_series), columns.ravel()
    table = sparse.csr_array((errors.ravel(), cells), shape=(n_runs, n_series * n_dates))
    start = np.random.default_rng(0).normal(size=min(table.shape))
    vectors, [largest], _ = svds(table, k=1, v0=start, tol=1e-6)

    # Marchenko and Pastur's bound for noise, in the dimensions that the levels leave.
    n_present = len(np.unique(runs))
    free_rows = n_present - terms.by_time - len(terms.loadings)
    # Series that are correlated make fewer independent columns.
    products = errors @ errors.T
    free_columns = products.trace() / np.linalg.norm(products, 2) * (n_dates - terms.by_run)
    noise = math.sqrt(n_present / free_rows) + math.sqrt(n_present / free_columns)
    if largest < _MARGIN * noise or largest**2 < _LEAST_DATES * n_present / free_columns:
        return None
    loadings = vectors[:, 0] * sizes
    return loadings / loadings[np.abs(loadings).argmax()]


def _may_tie_series(errors: Floats, runs: Ints, dates: Ints) -> bool:
    """Say whether the runs whose errors are correlated in one series may be so in another too.

    This is the test of Mantel, "The detection of disease clustering and a generalized regression
    approach" (1967). Few runs cannot rule it out.
    """
    present, runs = np.unique(runs, return_inverse=True)
    if len(present) < MANY_RUNS:
        return True
    stride = math.ceil(len(present) / _MAX_COMPARED_RUNS)
    errors = errors / _norms(errors, dates)[dates]

    by_series = []
    for own in errors:
        table = sparse.csr_array((own / _norms(own[None], runs)[runs], (runs, dates)))[::stride]
        correlations = (table @ table.T).toarray()
        by_series.append(correlations[np.triu_indices_from(correlations, 1)])
    by_pair_of_runs = np.array(by_series)
    by_pair_of_runs /= np.linalg.norm(by_pair_of_runs, axis=1, keepdims=True).clip(NEGLIGIBLE)

    likeness = (by_pair_of_runs @ by_pair_of_runs.T)[np.triu_indices(len(errors), 1)]
    z_scores = likeness * math.sqrt(by_pair_of_runs.shape[1])
    return bool((z_scores > -ndtri(CLEAR_LEVEL / max(1, len(z_scores)))).any())


def _norms(errors: Floats, groups: Ints, n_groups: int = 0) -> Floats:
    squares = np.bincount(groups, (errors**2).sum(axis=0), minlength=n_groups)
    return np.sqrt(np.maximum(squares, NEGLIGIBLE))
