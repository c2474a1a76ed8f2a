"""The deterministic terms of a regression in time, and the test for a unit root.

Series that share a trend or a season seem to predict each other, so levels, trends and seasons are
regressed out first. A random walk misleads in the same way, but no such term removes it: it has a
*unit root*. See Dickey and Fuller, "Distribution of the estimators for autoregressive time series
with a unit root" (1979).

Both are judged from each series' own past, since other series could stand in for a shared term.
"""

import math
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import fdtrc

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data import check_table_size, naming
from pgmpy_local.regression.gram import qr_factor
from pgmpy_local.series.lagging import Series

TRENDS = ("c", "ct", "ctt")  # statsmodels' names, by degree.
_HARMONICS = (1, 2, 3, 4)

_UNIT_ROOT_LEVEL = 0.01
_TERM_LEVEL = 1e-3
_TREND_LEVEL_UNDER_A_UNIT_ROOT = 1e-8  # A random walk often seems to follow a trend or a wave.
_ENOUGH_DF = 30
_TINY = 1e-20


@dataclass(frozen=True)
class Terms:
    """A constant and further terms.

    Attributes
    ----------
    degree
        That of a polynomial in time.
    period
        The steps in a season, each with its own level; 1 for no season.
    cycles
        The steps in each long cycle, which gets a few sine waves.
    by_run
        Whether each run has its own level.
    """

    degree: int = 0
    period: int = 1
    cycles: tuple[float, ...] = ()
    by_run: bool = False

    def columns(self, ticks: Ints, span: tuple[int, int]) -> Floats:
        """Return a row for each term but the levels. Time runs from 0 to 1 over `span`."""
        with naming("season"):
            check_table_size(self.period * len(ticks))
        time = (ticks - span[0]) / max(1, span[1] - span[0])
        powers = time ** np.arange(1, self.degree + 1)[:, None]
        seasons = ticks % self.period == np.arange(1, self.period)[:, None]
        turns = np.outer(_HARMONICS, np.reciprocal(np.array(self.cycles, dtype=float)))
        angles = 2 * np.pi * turns.reshape(-1, 1) * ticks
        return np.vstack([powers, seasons, np.sin(angles), np.cos(angles)])

    def plus(self, other: "Terms") -> "Terms":
        """Return the terms of both."""
        degree, period = max(self.degree, other.degree), max(self.period, other.period)
        return Terms(degree, period, self.cycles + other.cycles, self.by_run or other.by_run)


@dataclass(frozen=True, eq=False)
class Baseline:
    """What the terms alone give for some variables, at any time."""

    terms: Terms
    span: tuple[int, int]
    slopes: Floats
    levels: Floats  # A column for each of the `runs`.
    runs: pd.Index

    def at(self, ticks: Ints, runs: pd.Index) -> Floats:
        """Return a row for each variable."""
        known = self.runs.get_indexer(runs) if self.terms.by_run else np.zeros(1, np.intp)
        if (known < 0).any():
            raise ValueError(
                f"The model has no level for the run {runs[known < 0].tolist()[0]!r}, since each "
                "fitted run has its own. Give the data its groups, or fit with run_levels=False."
            )
        levels = self.levels[:, known]
        return levels + self.slopes @ self.terms.columns(ticks, self.span)

    def mixed(self, weights: Floats) -> Self:
        """Return the baseline of these weighted sums of the variables, one a row."""
        return replace(self, slopes=weights @ self.slopes, levels=weights @ self.levels)


class Detrender:
    """Removes the terms from values on some rows of a series.

    Attributes
    ----------
    n_terms
        How many degrees of freedom that takes.
    leverage
        Each row's share of those.
    """

    def __init__(self, terms: Terms, series: Series, rows: Ints) -> None:
        runs = series.runs[rows] if terms.by_run else np.zeros(len(rows), dtype=np.intp)
        self._starts = np.flatnonzero(np.diff(runs, prepend=-1))
        self._sizes = np.diff(self._starts, append=len(rows))
        self._labels = series.run_labels[runs[self._starts]]
        ticks = series.ticks[rows]
        self._terms, self._span = terms, (ticks.min(), ticks.max())
        self._columns = terms.columns(ticks, self._span)
        directions, sizes, _ = np.linalg.svd(self._demeaned(self._columns).T, full_matrices=False)
        self._basis = directions[:, sizes > 1e-10]
        self.n_terms = len(self._starts) + self._basis.shape[1]
        self.leverage = (1 / self._sizes).repeat(self._sizes) + (self._basis**2).sum(axis=1)

    def __call__(self, values: Floats) -> Floats:
        """Return the residuals. The rows are the last axis."""
        residuals = self._demeaned(values)
        if self._basis.size:
            residuals -= residuals @ self._basis @ self._basis.T
        return residuals

    def baseline(self, values: Floats) -> Baseline:
        """Return the fit of each row of `values`."""
        columns = self._demeaned(self._columns)
        slopes = np.linalg.lstsq(columns.T, self._demeaned(values).T, rcond=1e-10)[0].T
        levels = self._means(values - slopes @ self._columns)
        return Baseline(self._terms, self._span, slopes.astype(float), levels, self._labels)

    def _means(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self._starts, axis=-1) / self._sizes

    def _demeaned(self, values: Floats) -> Floats:
        means = self._means(values)
        return values - (means.repeat(self._sizes, axis=-1) if len(self._sizes) > 1 else means)


def choose_terms(series: Series, n_lags: int, given: Terms, options: list[Terms]) -> Terms:
    """Add each of the `options` to the `given` terms, in turn, if some series clearly needs it."""
    windows, n_series = series.windows(n_lags), len(series.data.names)
    values = series.data.values[:, windows[::-1]]  # The present comes last.

    def fit(terms: Terms) -> tuple[Floats, int]:
        detrend = Detrender(terms, series, windows[0])
        squares = qr_factor(detrend(values))[:, -1, -1] ** 2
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
    (level, explained), (_, left) = qr_factor(detrend(columns))[:, -2:, -2:].transpose(1, 2, 0)
    df = max(1, windows.shape[1] - detrend.n_terms - n_lags - 1)
    statistics = explained * np.sign(level) / np.maximum(np.abs(left), _TINY) * math.sqrt(df)
    return statistics > _critical_value(terms.degree, _UNIT_ROOT_LEVEL / n_tests)


@cache
def _critical_value(degree: int, level: float) -> float:
    from statsmodels.tsa.adfvalues import mackinnonp  # Slow to import.

    return brentq(lambda statistic: mackinnonp(statistic, TRENDS[degree]) - level, -15, 0)
