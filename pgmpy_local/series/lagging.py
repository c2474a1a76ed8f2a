"""Rows in time order, and their lags. No lag crosses a gap or the end of a run."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import Dataset
from pgmpy_local.data.numeric import standardised
from pgmpy_local.series.clock import Clock, time_index


class Moment(NamedTuple):
    """A step of one run, whose label is the only one in `run`."""

    run: pd.Index
    tick: int

    def ahead(self, n_steps: int) -> tuple[Ints, pd.Index]:
        """Return the ticks and the runs of that many steps from here on."""
        return self.tick + np.arange(n_steps), self.run.repeat(n_steps)


@dataclass(frozen=True, eq=False)
class Series:
    """Complete rows, run by run.

    Attributes
    ----------
    data, index
        The rows, and their labels in time.
    runs, run_labels
        Each row's run, as a position among the labels.
    clock, ticks
        How the index is read, and each row's time step.
    n_missing
        The steps that are absent within a run, or were left out for their missing cells.
    is_placed
        Whether the ticks tell when a row is, and not only which rows follow each other.
    """

    data: Dataset
    index: pd.Index
    runs: Ints
    run_labels: pd.Index
    clock: Clock
    ticks: Ints
    n_missing: int
    is_placed: bool = True

    @classmethod
    def of(
        cls,
        data: Dataset,
        index: pd.Index,
        groups: pd.Index | None = None,
        fitted: "Series | None" = None,
    ) -> Self:
        """Check the index of rows that may have missing cells, and keep the complete ones.

        With `fitted`, the rows are put on the same time scale as those.
        """
        labels = pd.Index(np.zeros(len(index), dtype=int)) if groups is None else groups
        index, is_missing = time_index(index), np.isnan(data.values)
        rows = np.flatnonzero(~is_missing.all(axis=0))
        for column, what in (index, "its time, in the index"), (labels, "its run, in groups"):
            if column[rows].hasnans:
                raise ValueError(f"A row lacks {what}. Fill that in, or drop the row.")
        runs, run_labels = labels[rows].factorize()
        is_interleaved, by_run = (np.diff(runs) < 0).any(), np.argsort(runs, kind="stable")
        rows, runs = rows[by_run], runs[by_run]
        starts = runs.searchsorted(np.arange(len(run_labels)))

        # Unnamed integers that never repeat only number the rows of the whole table.
        numbers_rows = groups is not None and index.name is None and index.dtype.kind in "iu"
        numbers_rows = numbers_rows and index.is_unique
        if numbers_rows and is_interleaved:
            Clock("number", origin=0).ticks(index[rows], runs)  # Checks their order.
            clock = Clock("row")
        elif fitted:
            clock = fitted.clock
        else:
            calendar = index.freq if isinstance(index, pd.DatetimeIndex) else None
            clock = Clock.of(index[rows], runs, calendar)
        ticks = clock.ticks(index[rows], runs)
        if clock.unit == "row":  # Blank rows are steps too.
            ticks = pd.Series(labels).groupby(labels, dropna=False).cumcount().to_numpy()[rows]
        if is_relative := numbers_rows or clock.unit == "row":
            ticks = ticks - ticks[starts][runs]

        n_steps = (np.maximum.reduceat(ticks, starts) - ticks[starts] + 1).sum()
        kept = is_missing[:, rows].sum(axis=0) == 0
        rows, n_missing = rows[kept], int(n_steps - kept.sum())
        series = cls(
            data.take(rows), index[rows], runs[kept], run_labels, clock, ticks[kept], n_missing
        )
        return series._placed_among(fitted) if fitted and is_relative else series

    def _placed_among(self, fitted: "Series") -> Self:
        """Shift each run's ticks to those of a row with the same label in `fitted`, if any."""
        known = dict(zip(fitted._labels(), fitted.ticks.tolist(), strict=True))
        shifts = np.full(len(self.run_labels), np.nan)
        for label, run, tick in zip(self._labels(), self.runs, self.ticks, strict=True):
            if label in known:
                shifts[run] = known[label] - tick
        ticks = self.ticks + np.nan_to_num(shifts).astype(np.intp)[self.runs]
        return replace(self, ticks=ticks, is_placed=not np.isnan(shifts[self.runs]).any())

    def _labels(self) -> Iterator[tuple[Hashable, Hashable]]:
        return zip(self.run_labels[self.runs], self.index, strict=True)

    def windows(self, n_lags: int) -> Ints:
        """Return the rows that have that many lags, and below them the rows of each lag."""
        now = np.arange(n_lags, len(self.runs))
        then = now - n_lags
        is_whole = (self.runs[now] == self.runs[then]) & (
            self.ticks[now] - self.ticks[then] == n_lags
        )
        return now[is_whole] - np.arange(n_lags + 1)[:, None]

    def lagged(self, n_lags: int) -> Dataset:
        """Return a variable for each series and lag, at ``lag * n_series + series``."""
        windows, data = self.windows(n_lags), self.data
        names = [(name, lag) for lag in range(n_lags + 1) for name in data.names]
        values = np.concatenate([data.values[:, rows] for rows in windows])
        return replace(data, schema=data.schema.repeated(names), values=values)

    def standardised(self) -> Self:
        """Return continuous series with mean 0 and variance 1."""
        return replace(self, data=replace(self.data, values=standardised(self.data.values)))

    def require_rows(self, n_lags: int, n_rows: int) -> None:
        """Refuse to go on unless that many rows have that many lags."""
        if (found := self.windows(n_lags).shape[1]) < n_rows:
            gaps = f" {self.n_missing:,} steps are absent or have missing cells."
            raise ValueError(
                f"Too few rows: {found:,} follow {n_lags} complete steps of their run, and at "
                f"least {n_rows:,} must.{gaps if self.n_missing else ''} Use fewer lags and terms, "
                "or longer runs."
            )

    def last(self, n_steps: int) -> Floats:
        """Return a row for each of the last steps."""
        rows = self.windows(n_steps - 1)[::-1, -1:].ravel()
        if len(rows) == 0 or rows[-1] != len(self.runs) - 1:
            raise ValueError(
                f"A forecast starts from {n_steps} complete steps in a row, but the data does not "
                "end with that many. Fill the gap, or pass data that ends before it."
            )
        return self.data.values[:, rows].T

    def next_moment(self) -> Moment:
        """Return the step after the last complete row."""
        self.require_rows(0, 1)
        return Moment(self.run_labels[self.runs[-1:]], int(self.ticks[-1]) + 1)
