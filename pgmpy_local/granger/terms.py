"""The terms of a regression in time that are no lags: levels, trends, seasons and known inputs.

Series that share a trend, a season, a holiday or a bad year seem to predict each other, so those
are regressed out first.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import check_table_size, naming
from pgmpy_local.series.clock import Clock
from pgmpy_local.series.lagging import Series

TRENDS = ("c", "ct", "ctt")  # statsmodels' names, by degree.

_NEGLIGIBLE = 1e-11  # Of a term's squares.
_MAX_SWEEPS = 200


class Steps(NamedTuple):
    """Some steps in time, with their runs, and `exog` by input, lag and step.

    In a forecast, `origin` is the last tick that was seen.
    """

    ticks: Ints
    clock: Clock
    runs: pd.Index
    exog: Floats
    origin: float = math.inf

    @classmethod
    def of(cls, series: Series, windows: Ints) -> Self:
        """Return the steps that some windows end in."""
        runs = series.run_labels[series.runs[windows[0]]]
        return cls(series.ticks[windows[0]], series.clock, runs, series.exog[:, windows])


@dataclass(frozen=True)
class Terms:
    """A constant and further terms.

    Attributes
    ----------
    degree, reach
        The degree of a polynomial in time. A trend that was not asked for has a finite reach: it
        goes on in a straight line, and levels off in forecasts, after that share of its span.
    period
        The steps in a season, each with its own level; 1 for no season.
    waves
        The steps in each long cycle, and how many sine waves it gets.
    by_run, by_time
        Whether each run, and each step that runs share, has its own level.
    n_exog_lags
        The lags of the known inputs. They undo what an input left in the lags of the series.
    """

    degree: int = 0
    reach: float = math.inf
    period: int = 1
    waves: tuple[tuple[float, int], ...] = ()
    by_run: bool = False
    by_time: bool = False
    n_exog_lags: int = 0

    def columns(self, steps: Steps, span: tuple[int, int]) -> Floats:
        """Return a row for each term but the levels. Time runs from 0 to 1 over `span`."""
        with naming("season"):
            check_table_size(self.period * len(steps.ticks))
        # The week is made by people, whose clocks change in summer.
        ticks = steps.clock.local(steps.ticks) if self.period == steps.clock.week else steps.ticks
        seasons = ticks % self.period == np.arange(1, self.period)[:, None]
        turns = [harmonic / length for length, harmonic in self._harmonics()]
        angles = 2 * np.pi * np.outer(turns, steps.ticks)
        inputs = steps.exog[:, : self.n_exog_lags + 1].reshape(-1, len(steps.ticks))
        return np.vstack(
            [self._trend(steps, span), seasons, np.sin(angles), np.cos(angles), inputs]
        )

    def labels(self, exog_names: list[str]) -> list[str]:
        """Name the `columns`."""
        lags = ["", *(f"_lag{lag}" for lag in range(1, self.n_exog_lags + 1))]
        return [
            *["trend", "trend_squared"][: self.degree],
            *(f"season[{step}]" for step in range(1, self.period)),
            *(f"{f}({k}, {n:g})" for f in ("sin", "cos") for n, k in self._harmonics()),
            *(name + lag for name in exog_names for lag in lags),
        ]

    def _harmonics(self) -> list[tuple[float, int]]:
        return [(length, k + 1) for length, n_waves in self.waves for k in range(n_waves)]

    def _trend(self, steps: Steps, span: tuple[int, int]) -> Floats:
        length, degrees = max(1, span[1] - span[0]), np.arange(1, self.degree + 1)[:, None]
        time = (steps.ticks - span[0]) / length
        if self.reach == math.inf:
            return time**degrees
        ahead = np.maximum(steps.ticks - max(steps.origin, span[1]), 0) / length
        time += ahead / (1 + (ahead / self.reach) ** 4) ** 0.25 - ahead
        inside = time.clip(0, 1)
        return inside**degrees + degrees * inside ** (degrees - 1) * (time - inside)


@dataclass(frozen=True, eq=False)
class Baseline:
    """What the terms alone give for some variables, at any time."""

    terms: Terms
    span: tuple[int, int]
    slopes: Floats
    levels: Floats  # A column for each of the `runs`, or one for all.
    runs: pd.Index

    def at(self, steps: Steps) -> Floats:
        """Return a row for each variable."""
        known = self.runs.get_indexer(steps.runs) if self.terms.by_run else np.zeros(1, np.intp)
        if (known < 0).any():
            raise ValueError(
                f"The model has no level for the run {steps.runs[known < 0].tolist()[0]!r}, since "
                "each fitted run has its own. Give the data its groups, or fit with "
                "run_levels=False."
            )
        return self.levels[:, known] + self.slopes @ self.terms.columns(steps, self.span)

    @classmethod
    def stacked(cls, baselines: Sequence[Self], weights: Floats) -> Self:
        """Return the baseline of a weighted sum of each one's variables."""
        by_row = [
            (row @ own.slopes, row @ own.levels)
            for own, row in zip(baselines, weights, strict=True)
        ]
        slopes, levels = map(np.array, zip(*by_row, strict=True))
        return replace(baselines[0], slopes=slopes, levels=levels)


class Detrender:
    """Removes the terms from values on the rows that some windows end in.

    Attributes
    ----------
    n_terms
        How many degrees of freedom that takes.
    leverage
        Each row's share of those.
    """

    def __init__(self, terms: Terms, series: Series, windows: Ints) -> None:
        steps, runs = Steps.of(series, windows), series.runs[windows[0]]
        self._terms, self._span, self._labels = terms, series.span, series.run_labels
        self._factors = [_Factor(runs * terms.by_run)]
        self._factors += [_Factor(steps.ticks)] if terms.by_time else []
        self._columns = terms.columns(steps, self._span)

        centred = self._columns - self._columns[:, :1]
        norms = np.linalg.norm(centred, axis=1, keepdims=True).clip(np.finfo(float).tiny)
        scaled = self._demeaned(centred) / norms
        squares, directions = np.linalg.eigh(scaled @ scaled.T)
        whitening = directions[:, squares > _NEGLIGIBLE] / np.sqrt(squares[squares > _NEGLIGIBLE])
        self._basis, self._slopes = scaled.T @ whitening, whitening / norms

        # Two factors share the constant. Their leverages add up exactly if the panel is balanced.
        self.n_terms = self._basis.shape[1] + 1 + sum(len(f.sizes) - 1 for f in self._factors)
        self.leverage = (self._basis**2).sum(axis=1) - terms.by_time / len(runs)
        self.leverage += sum(1 / factor.sizes[factor.codes] for factor in self._factors)

    def __call__(self, values: Floats) -> Floats:
        """Return the residuals. The rows are the last axis."""
        residuals = self._demeaned(values.reshape(-1, values.shape[-1]))
        if self._basis.size:
            residuals -= residuals @ self._basis @ self._basis.T
        return residuals.reshape(values.shape)

    def baseline(self, values: Floats) -> Baseline:
        """Return the fit of each row of `values`. A run that has no rows gets the mean level."""
        slopes = self._demeaned(values) @ self._basis @ self._slopes.T
        rest, runs = values - slopes @ self._columns, self._factors[0]
        levels = rest.mean(axis=1, keepdims=True).repeat(len(self._labels) ** self._terms.by_run, 1)
        levels[:, runs.labels] = runs.means(rest)
        return Baseline(self._terms, self._span, slopes, levels, self._labels)

    def _demeaned(self, values: Floats) -> Floats:
        """Take out each factor's means. Two take turns, until none are left."""
        first, *others = self._factors
        values = values - first.spread(first.means(values))
        for factor in others * _MAX_SWEEPS:
            means = factor.means(values)
            if np.abs(means).max(initial=0) <= 1e-10 * np.abs(values).max(initial=0):
                break
            values -= factor.spread(means)
            values -= first.spread(first.means(values))
        return values


class _Factor:
    """Groups of rows that each have a level."""

    def __init__(self, labels: Ints) -> None:
        self.codes, self.labels = pd.factorize(labels)
        self.sizes = np.bincount(self.codes)
        if len(self.sizes) > 1:
            shares = 1 / self.sizes[self.codes], (self.codes, np.arange(len(labels)))
            self._averaging = sparse.csr_array(shares)

    def means(self, values: Floats) -> Floats:
        if len(self.sizes) == 1:
            return values.mean(axis=1, keepdims=True)
        return (self._averaging @ values.T).T

    def spread(self, means: Floats) -> Floats:
        return means if len(self.sizes) == 1 else means[:, self.codes]
