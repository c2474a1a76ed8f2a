"""The bias of short runs that each have their own level.

A run's mean holds its later errors, so taking it out ties the lags to the errors. See Nickell,
"Biases in dynamic models with fixed effects" (1981). That makes false links where shocks are
correlated, and the reverse of true ones. More runs do not help: they only make it significant.

An untested lag takes up most of the bias. What is left falls with the length of the runs, so the
fit to their halves has twice as much, and the difference removes it. See Dhaene and Jochmans,
"Split-panel jackknife estimation of fixed-effect models" (2015). Both cures cost power, so each is
used only where the fitted system implies a bias that matters.
"""

import numpy as np

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.granger.terms import Detrender, Terms
from pgmpy_local.linear.limits import NEGLIGIBLE
from pgmpy_local.linear.qr import QR
from pgmpy_local.series.lagging import Series

HARMLESS_BIAS = 0.4
"""A bias of this many standard errors turns a test at 5% into one at 7%."""

LEFT_BY_A_LAG = 1 / 3
"""The share of the bias that an untested lag leaves."""

LEAST_ROWS = 3
"""The halves of a run with fewer rows say nothing."""

# The bias is summed over this many steps after a shock. Runs that are longer have little of it.
_MAX_STEPS = 200


def biases(series: Series, terms: Terms, n_lags: int) -> Floats:
    """Return each test's bias in standard errors, of shape (n_effects, n_causes)."""
    n_series = len(series.data.names)
    windows = series.windows(n_lags)
    detrend = Detrender(terms, series, windows)
    df = windows.shape[1] - detrend.n_terms - n_series * n_lags
    if df < n_series:
        return np.zeros((n_series, n_series))

    present, *past = detrend(series.at(windows).swapaxes(0, 1))
    qr = QR(np.vstack(past))
    errors = qr.residuals(present)
    covariance = errors @ errors.T / df
    estimates = qr.slopes(present)
    slopes = estimates.reshape(n_series, n_lags, n_series).swapaxes(0, 1)

    lengths = np.bincount(series.runs[windows[0]])
    products = _expected_products(slopes, covariance, lengths[lengths > 0])
    unscaled = qr.inverse @ qr.inverse.T
    variances = np.outer(unscaled.diagonal(), covariance.diagonal())
    shifts = unscaled @ products.reshape(-1, n_series) / np.sqrt(variances.clip(NEGLIGIBLE**2))
    # A bias that has brought an estimate closer to 0 makes no false link.
    by_lag = shifts * np.sign(estimates.T)
    by_pair = by_lag.reshape(n_lags, n_series, n_series).max(axis=0)
    np.fill_diagonal(by_pair, 0)
    return by_pair.T


def halves(runs: Ints) -> Ints:
    """Label the first and the second half of each run's rows."""
    starts = runs.searchsorted(runs, side="left")
    stops = runs.searchsorted(runs, side="right")
    return 2 * runs + (np.arange(len(runs)) >= (starts + stops) // 2)


def left_by_halves(runs: Ints) -> float:
    """Return how much bias may be left, as a share of the jackknife's correction.

    What is left is of the second order, and so falls faster with the length of the runs.
    """
    lengths = np.bincount(runs)
    return float(4 / lengths[runs].mean())


def _expected_products(slopes: Floats, covariance: Floats, lengths: Ints) -> Floats:
    """Return the expected sum of each lag times each error, once the runs' means are taken out.

    The result has the shape (n_lags, n_causes, n_effects).
    """
    n_lags = len(slopes)
    n_steps = min(lengths.max(), _MAX_STEPS)
    # How each series covaries with each error, so many steps after it.
    responses = [covariance]
    for _ in range(n_steps - 1):
        responses.append(sum(map(np.matmul, slopes, reversed(responses[-n_lags:]))))

    # A run has this many pairs of rows at each distance, and each counts by 1 / length.
    distances = np.arange(1, n_steps + n_lags)
    weights = np.maximum(1 - distances[:, None] / lengths, 0).sum(axis=1)
    by_lag = np.lib.stride_tricks.sliding_window_view(weights, n_steps)
    return -np.tensordot(by_lag, responses, axes=1)
