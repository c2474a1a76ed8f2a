"""The deterministic terms of a regression in time: levels, a trend and a season."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import check_table_size, naming
from pgmpy_local.series.lagging import Series

TRENDS = ("c", "ct", "ctt")  # statsmodels' names, by degree.
_HARMONICS = (1, 2, 3, 4)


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
