"""Warnings about a fit: what gaps have cost it, and what it has left in its residuals."""

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.special import ndtri

from pgmpy_local._typing import Floats, Ints
from pgmpy_local._warn import warn
from pgmpy_local.data.limits import BATCH_CELLS
from pgmpy_local.granger.autoregression import Autoregression
from pgmpy_local.granger.limits import CLEAR_LEVEL
from pgmpy_local.granger.specification import Specification
from pgmpy_local.granger.terms import Detrender, Terms
from pgmpy_local.linear.limits import NEGLIGIBLE
from pgmpy_local.series.lagging import Series

# In a long series a weaker autocorrelation can be significant, but it hardly moves a test.
_LEAST_CORRELATION = 0.15


def warn_of_problems(series: Series, spec: Specification, process: object) -> None:
    """Say what gaps cost, and what a robust fit has left in its residuals."""
    if series.n_missing:
        warn(
            f"{series.describe_gaps()} No lag crosses such a gap, which leaves "
            f"{series.windows(spec.n_lags).shape[1]:,} rows."
        )
    if spec.is_robust and isinstance(process, Autoregression):
        _warn_of_patterns(series, process.errors(series), spec.n_lags, spec.terms)


def _warn_of_patterns(series: Series, errors: Floats, n_lags: int, terms: Terms) -> None:
    """Name the series whose errors are most clearly correlated in time, if any are."""
    windows = series.windows(n_lags)
    rows = windows[0]
    max_lag = int(np.median(np.bincount(series.runs[rows]))) // 4
    if max_lag < 3:  # In short runs, a run's own constant makes errors correlated.
        return

    if terms.by_time:
        errors = Detrender(terms, series, windows)(errors)
    errors = errors * series.is_seen[:, rows]
    errors[series.data.constant_variables()] = 0
    correlations, z_scores = _autocorrelations(
        errors, series.runs[rows], series.ticks[rows], max_lag
    )

    z_scores[np.abs(correlations) < _LEAST_CORRELATION] = 0
    if terms.period > 1:  # A season's own levels make its errors oppose each other.
        is_seasonal = np.arange(1, z_scores.shape[1] + 1) % terms.period == 0
        z_scores[(correlations < 0) & is_seasonal] = 0
    worst, lag = np.unravel_index(z_scores.argmax(), z_scores.shape)
    if z_scores[worst, lag] > -ndtri(CLEAR_LEVEL / z_scores.size / 2):
        warn(
            f"The residuals of {series.data.names[worst]!r} are still correlated, by "
            f"{correlations[worst, lag]:.2f} at lag {lag + 1}, so links and intervals may mislead. "
            "If that is a season, give its period or an index of times. Otherwise allow more lags."
        )


def _autocorrelations(
    errors: Floats, runs: Ints, ticks: Ints, max_lag: int
) -> tuple[Floats, Floats]:
    """Return the autocorrelations from lag 1 on, and their z-scores by White's errors."""
    # The errors go on one grid of time, on which runs and long gaps are further apart than any lag.
    distances = np.diff(ticks, prepend=0).astype(float)
    distances[np.diff(runs, prepend=-1) != 0] = np.inf
    while np.minimum(distances, max_lag + 1).sum() > 2 * len(ticks) + BATCH_CELLS:
        max_lag //= 2  # Many long gaps would take too much room.
    places = np.minimum(distances, max_lag + 1).cumsum().astype(np.intp)
    grid = np.zeros((len(errors), next_fast_len(int(places[-1]) + 1, real=True)))
    norms = np.linalg.norm(errors, axis=1, keepdims=True)
    grid[:, places] = errors / np.where(norms, norms, 1)

    def lagged_products(values: Floats) -> Floats:
        return irfft(np.abs(rfft(values)) ** 2, grid.shape[1])[:, 1 : max_lag + 1]

    correlations = lagged_products(grid)
    variances = lagged_products(grid**2).clip(NEGLIGIBLE)
    return correlations, np.abs(correlations) / np.sqrt(variances)
