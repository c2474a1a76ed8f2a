"""The terms of a regression in time that are no lags: levels, trends, seasons, breaks and inputs.

Series that share a trend, a season, a holiday or a bad year seem to predict each other, so those
are regressed out first.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data import check_table_size, naming
from pgmpy_local.linear.design import dummies
from pgmpy_local.linear.limits import NEGLIGIBLE
from pgmpy_local.linear.qr import QR
from pgmpy_local.series.clock import Clock
from pgmpy_local.series.lagging import Series

TRENDS = ("c", "ct", "ctt")  # statsmodels' names, by degree.


class Steps(NamedTuple):
    """Some steps in time, with their runs.

    Attributes
    ----------
    exog : array of shape (n_inputs, 1 + n_lags, n_steps)
        The known inputs.
    origin
        In a forecast, the last tick that was seen before each step.
    """

    ticks: Ints
    clock: Clock
    runs: pd.Index
    exog: Floats
    origin: Ints | None = None

    @classmethod
    def of(cls, series: Series, windows: Ints) -> Self:
        """Return the steps that some windows end in."""
        runs = series.run_labels[series.runs[windows[0]]]
        return cls(series.ticks[windows[0]], series.clock, runs, series.exog[:, windows])

    def part(self, which: slice) -> "Steps":
        """Return some of the steps."""
        origin = None if self.origin is None else self.origin[which]
        return Steps(self.ticks[which], self.clock, self.runs[which], self.exog[..., which], origin)


class Break(NamedTuple):
    """A date on which several series "shift" their level, or have an "outlier"."""

    tick: int
    date: Hashable
    kind: str


@dataclass(frozen=True)
class Terms:
    """A constant and further terms.

    Attributes
    ----------
    degree
        The degree of a polynomial in time.
    reach
        A trend that was asked for goes on for ever. One that was chosen goes on in a straight line,
        and in a forecast it levels off after this share of the data's length.
    period
        The steps in a season, each with its own level; 1 for no season.
    waves
        The steps in each long cycle, and how many sine waves it gets.
    by_run, by_time
        Whether each run, and each step that runs share, has its own level.
    loadings
        For each factor, how much each run feels it. Each step that has a level has a slope on them.
    breaks
        The shifts and outlying dates, in order.
    n_exog_lags
        The lags of the known inputs and the breaks. They undo what those left in the series' lags.
    """

    degree: int = 0
    reach: float = math.inf
    period: int = 1
    waves: tuple[tuple[float, int], ...] = ()
    by_run: bool = False
    by_time: bool = False
    loadings: tuple[tuple[float, ...], ...] = ()
    breaks: tuple[Break, ...] = ()
    n_exog_lags: int = 0

    @property
    def is_dated(self) -> bool:
        """Whether the `columns` depend on when a step is."""
        return bool(self.degree or self.period > 1 or self.waves or self.breaks)

    def columns(self, steps: Steps, span: tuple[int, int]) -> Floats:
        """Return all terms but the levels, of shape (n_terms, n_steps).

        Time runs from 0 to 1 over `span`.
        """
        inputs = steps.exog[:, : self.n_exog_lags + 1].reshape(-1, len(steps.ticks))
        if not self.is_dated:
            return inputs
        calendar = [self._trend(steps, span), self._season_dummies(steps), self._waves(steps)]
        return np.concatenate([*calendar, self._break_dummies(steps), inputs])

    def labels(self, exog_names: list[str]) -> list[str]:
        """Name the `columns`."""
        labels = ["trend", "trend_squared"][: self.degree]
        labels += [f"season[{step}]" for step in range(1, self.period)]
        for wave in "sin", "cos":
            labels += [f"{wave}({harmonic}, {length:g})" for length, harmonic in self._harmonics()]
        labels += [f"shift[{date}]" for _, date, kind in self.breaks if kind == "shift"]
        labels += self._pulses().values()
        for name in exog_names:
            labels += [name, *(f"{name}_lag{lag + 1}" for lag in range(self.n_exog_lags))]
        return labels

    def seasons(self, steps: Steps) -> Ints:
        """Return each step's place in the season."""
        if self.period == steps.clock.week:  # It is made by people, whose clocks change in summer.
            return steps.clock.local(steps.ticks) % self.period
        return steps.ticks % self.period

    def _trend(self, steps: Steps, span: tuple[int, int]) -> Floats:
        first, last = span
        length = max(1, last - first)
        time = (steps.ticks - first) / length
        degrees = np.arange(1, self.degree + 1)[:, None]
        if self.reach == math.inf:
            return time**degrees

        if steps.origin is not None:
            # Time keeps its pace at a forecast's start, and comes smoothly to rest at the reach.
            ahead = np.maximum(steps.ticks - np.maximum(steps.origin, last), 0) / length
            time += ahead / (1 + (ahead / self.reach) ** 4) ** 0.25 - ahead
        # Outside the data, a curve goes on along its tangent.
        inside = time.clip(0, 1)
        return inside**degrees + degrees * inside ** (degrees - 1) * (time - inside)

    def _season_dummies(self, steps: Steps) -> Floats:
        with naming("season"):
            check_table_size(self.period * len(steps.ticks))
        return dummies(self.seasons(steps), np.arange(1, self.period))

    def _waves(self, steps: Steps) -> Floats:
        turns = [steps.ticks * harmonic % length / length for length, harmonic in self._harmonics()]
        angles = 2 * np.pi * np.reshape(turns, (-1, len(steps.ticks)))
        # A wave that is seen only at its zeros must not seem to vary.
        return np.concatenate([np.sin(angles), np.cos(angles)]).round(12)

    def _break_dummies(self, steps: Steps) -> Floats:
        shifts = np.array([tick for tick, _, kind in self.breaks if kind == "shift"])
        pulses = np.array([*self._pulses()])
        return np.vstack([steps.ticks >= shifts[:, None], steps.ticks == pulses[:, None]]) * 1.0

    def _pulses(self) -> dict[int, str]:
        """Name the steps that get a level of their own, since a break lies among their lags."""
        return {
            tick + lag: f"step[{date}+{lag}]" if lag else f"step[{date}]"
            for tick, date, kind in self.breaks
            for lag in range(self.n_exog_lags + (kind == "outlier"))
        }

    def _harmonics(self) -> list[tuple[float, int]]:
        return [(length, k + 1) for length, n_waves in self.waves for k in range(n_waves)]


@dataclass(frozen=True, eq=False)
class Baseline:
    """What the terms alone give for some variables, at any time.

    Attributes
    ----------
    slopes : array of shape (n_variables, n_terms)
    levels : array of shape (n_variables, n_runs)
        If the `runs` share a level, it has a single column.
    """

    terms: Terms
    span: tuple[int, int]
    slopes: Floats
    levels: Floats
    runs: pd.Index

    def at(self, steps: Steps) -> Floats:
        """Return an array of shape (n_variables, n_steps)."""
        levels = self.levels
        if self.terms.by_run:
            runs = self.runs.get_indexer(steps.runs)
            if unknown := steps.runs[runs < 0].tolist():
                raise ValueError(
                    f"The model has no level for the run {unknown[0]!r}, since each fitted run has "
                    "its own. Give the data its groups, or fit with run_levels=False."
                )
            levels = levels.take(runs, axis=1)
        if self.terms.period == 1:
            return levels + self.slopes @ self.terms.columns(steps, self.span)

        # A week of hours has many dummies, so each step looks up its own.
        seasonal = self.terms.degree + np.arange(self.terms.period - 1)
        by_season = np.pad(self.slopes[:, seasonal], [(0, 0), (1, 0)])
        others = replace(self.terms, period=1).columns(steps, self.span)
        levels = levels + by_season.take(self.terms.seasons(steps), axis=1)
        return levels + np.delete(self.slopes, seasonal, axis=1) @ others

    @classmethod
    def stacked(cls, baselines: Sequence[Self], weights: Floats) -> Self:
        """Return a variable for each baseline: the sum of its variables, by a row of weights."""
        pairs = list(zip(weights, baselines, strict=True))
        slopes = np.array([row @ baseline.slopes for row, baseline in pairs])
        levels = np.array([row @ baseline.levels for row, baseline in pairs])
        return replace(baselines[0], slopes=slopes, levels=levels)


class Detrender:
    """Removes the terms from values on the rows that some windows end in.

    Runs and steps can be thousands, so their levels are taken out as means and not by dummies. If
    there are no such levels, those of the season are taken out in that way. With `parts`, each
    of those groups of rows has a level in place of its run's.

    Attributes
    ----------
    n_terms, n_columns
        How many degrees of freedom that takes, with and without the levels.
    leverage
        Each row's share of those.
    """

    def __init__(
        self, terms: Terms, series: Series, windows: Ints, parts: Ints | None = None
    ) -> None:
        steps = Steps.of(series, windows)
        runs = series.runs[windows[0]]
        self._terms = terms
        self._span = series.span
        self._run_labels = series.run_labels
        self._times = _StepEffects(steps.ticks, runs, terms) if terms.by_time else None
        self._is_by_season = not (terms.by_run or terms.by_time)
        if self._is_by_season:
            self._groups = _Levels(terms.seasons(steps))
            self._columns = replace(terms, period=1).columns(steps, self._span)
        else:
            self._groups = _Levels(runs * terms.by_run if parts is None else parts)
            self._columns = terms.columns(steps, self._span)

        shifted = self._columns - self._columns[:, :1]
        self._qr = QR(self._demeaned(shifted), NEGLIGIBLE * _squares(shifted))

        self.n_columns = len(self._qr.kept)
        self.n_terms = self.n_columns + len(self._groups.sizes)
        self.leverage = self._qr.leverage + self._groups.shares
        if self._times:
            # Runs and steps share some terms. The leverages are exact if the panel is balanced.
            shares = self._times.shares
            self.n_terms += self._times.n_terms - 1 - terms.by_run * len(terms.loadings)
            self.leverage += shares - self._groups.shares * (shares if terms.by_run else 1)

    def __call__(self, values: Floats) -> Floats:
        """Return the residuals. The rows are the last axis."""
        residuals = self._demeaned(values.reshape(-1, values.shape[-1]))
        if self.n_columns:
            residuals -= self._qr.fitted(residuals)
        return residuals.reshape(values.shape)

    def baseline(self, values: Floats) -> Baseline:
        """Fit values of shape (n_variables, n_rows)."""
        slopes = self._qr.slopes(self._demeaned(values))
        return self._baseline(slopes, self._groups.means(values))

    def baseline_of_parts(self, parts: sparse.csr_array) -> Baseline:
        """Fit many parts of residuals, each of which is 0 in most rows."""
        slopes = parts @ self._qr.estimators.T
        return self._baseline(slopes, (parts @ self._groups.averaging.T).toarray())

    def _baseline(self, slopes: Floats, means: Floats) -> Baseline:
        """Complete the slopes, given the values' mean in each group."""
        rest = means - slopes @ self._groups.means(self._columns)
        if self._is_by_season:
            # The first step of the season has the constant, and the others their difference to it.
            by_season = self._groups.levels(rest, self._terms.period)
            levels = by_season[:, :1]
            slopes = np.insert(slopes, [self._terms.degree], by_season[:, 1:] - levels, axis=1)
        else:
            levels = self._groups.levels(rest, len(self._run_labels) if self._terms.by_run else 1)
        return Baseline(self._terms, self._span, slopes, levels, self._run_labels)

    def _demeaned(self, values: Floats) -> Floats:
        """Take out the levels of the groups, and any of the steps."""
        rest = self._groups.demeaned(values)
        if not self._times:
            return rest

        # Unless the panel is balanced, taking out one kind of mean brings back some of the other.
        # Conjugate gradients remove both, in at most as many rounds as there are levels.
        enough = 1e-20 * _squares(values)
        basis = self._times.basis
        direction = np.zeros((len(values), basis.shape[0]))
        last_left = np.ones(len(values))
        for _ in range(basis.shape[0]):
            coordinates = (basis @ rest.T).T
            left = _squares(coordinates)
            is_open = left > enough
            if not is_open.any():
                break
            direction = coordinates + _ratios(left, last_left, is_open) * direction
            change = self._groups.demeaned((basis.T @ direction.T).T)
            rest -= _ratios(left, _squares(change), is_open) * change
            last_left = left
        return rest


class _Levels:
    """Groups of rows that each have a level. `shares` is each row's weight in its group's mean."""

    def __init__(self, labels: Ints) -> None:
        self.codes, self.labels = pd.factorize(labels)
        self.sizes = np.bincount(self.codes)
        self.shares = 1 / self.sizes[self.codes]

    @cached_property
    def averaging(self) -> sparse.csr_array:
        """What gives the groups' means, of shape (n_groups, n_rows)."""
        return sparse.csr_array((self.shares, (self.codes, np.arange(len(self.codes)))))

    def means(self, values: Floats) -> Floats:
        if len(self.sizes) == 1:
            return values.sum(axis=1, keepdims=True) / values.shape[1]
        return (self.averaging @ values.T).T

    def levels(self, means: Floats, n_labels: int) -> Floats:
        """Return the mean for each label below `n_labels`, or that of all rows if it has none."""
        overall = means @ (self.sizes / len(self.codes))
        levels = overall[:, None].repeat(n_labels, axis=1)
        levels[:, self.labels] = means
        return levels

    def demeaned(self, values: Floats) -> Floats:
        means = self.means(values)
        return values - (means if len(self.sizes) == 1 else means.take(self.codes, axis=1))


class _StepEffects:
    """A level for each step, and a slope on each of the loadings.

    Attributes
    ----------
    basis : sparse array of shape (n_steps * (1 + n_factors), n_rows)
        Orthonormal columns for those terms. They are 0 where a step has too few runs for a slope.
    n_terms, shares
        The degrees of freedom that they take, and each row's share of those.
    """

    def __init__(self, ticks: Ints, runs: Ints, terms: Terms) -> None:
        codes, labels = pd.factorize(ticks)
        columns = np.array([np.ones(len(runs)), *(np.take(own, runs) for own in terms.loadings)])
        # Gram and Schmidt's method, in all steps at once.
        for place, column in enumerate(columns):
            noise = NEGLIGIBLE * np.bincount(codes, column**2)
            for earlier in columns[:place]:
                column -= earlier * np.bincount(codes, earlier * column)[codes]
            squares = np.bincount(codes, column**2)
            columns[place] /= np.sqrt(np.where(squares > noise, squares, np.inf))[codes]

        places = np.add.outer(len(labels) * np.arange(len(columns)), codes)
        cells = places.ravel(), np.tile(np.arange(len(runs)), len(columns))
        self.basis = sparse.csr_array((columns.ravel(), cells))
        self.shares = (columns**2).sum(axis=0)
        self.n_terms = round(self.shares.sum())


def _squares(columns: Floats) -> Floats:
    return np.vecdot(columns, columns)


def _ratios(numerators: Floats, denominators: Floats, where: Bools) -> Floats:
    """Return a column of ratios, with 0 outside `where`."""
    return np.divide(numerators, denominators, np.zeros(len(where)), where=where)[:, None]
