"""Rows in time order, and their lags.

A *run* is one recording of the series, such as one patient's. Each row has a *tick*, the number of
its time step. Its lag k is the row of the same run that is k ticks earlier, so no lag crosses a gap
or the end of a run.

A *sparse* series is seen in only some rows, and its last value is carried through the others. That
serves forecasts, but in a test a fresher series would seem to drive it, only for knowing more of
what it did since. So tests take their lags *as of* the effect's last observation.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data import Dataset
from pgmpy_local.data.groups import Groups, split_groups
from pgmpy_local.data.standardising import standardised
from pgmpy_local.series.clock import Clock, time_index

# The fields of `Series` whose last axis is the rows.
_BY_ROW = "runs", "ticks", "positions", "exog", "is_seen"


def split_runs(frame: pd.DataFrame, groups: Groups) -> tuple[pd.DataFrame, pd.Index | None]:
    """Return the series, indexed by time alone, and each row's run if there are `groups`."""
    frame, runs = split_groups(frame, groups)
    if frame.index.nlevels > 1:
        raise ValueError(
            f"The index has the levels {list(frame.index.names)}, but only one can be the time. "
            "Name the one that tells runs apart in groups, or join them into one."
        )
    return frame, runs


def _only_run(fitted: "Series | None") -> pd.Index:
    """Return the label of rows without groups, which must not pass for one run of a panel."""
    if fitted is None:
        return pd.Index([0])
    return fitted.run_labels if len(fitted.run_labels) == 1 else pd.Index(["(unnamed)"])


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
    positions
        Where each row is in the frame that it was read from.
    exog : array of shape (n_inputs, n_rows)
        The values of inputs that are known in advance.
    is_seen : array of shape (n_series, n_rows)
        Whether a value was seen and not carried forward.
    is_placed
        Whether the ticks tell when a row is, and not only which rows follow each other.
    effect
        If given, only the rows in which this series was seen are to be explained.
    counts
        In a bootstrap sample, how often each row is to be explained.
    """

    data: Dataset
    index: pd.Index
    runs: Ints
    run_labels: pd.Index
    clock: Clock
    ticks: Ints
    n_missing: int
    positions: Ints
    exog: Floats
    is_seen: Bools
    is_placed: bool = True
    effect: int | None = None
    counts: Ints | None = None

    @classmethod
    def of(
        cls,
        data: Dataset,
        index: pd.Index,
        groups: pd.Index | None = None,
        fitted: "Series | None" = None,
        exog: Floats | None = None,
        is_seen: Bools | None = None,
    ) -> Self:
        """Check the index of rows that may have missing cells, and keep the complete ones.

        With `fitted`, the rows are put on the same time scale as those.
        """
        labels = _only_run(fitted).repeat(len(index)) if groups is None else groups
        index = time_index(index)
        is_missing = data.is_missing
        if exog is None:
            exog = np.empty((0, len(index)))
        if is_seen is None:
            is_seen = ~is_missing

        # Blank rows are nothing, and the others go run by run.
        rows = np.flatnonzero(~is_missing.all(axis=0))
        for column, what in (index, "its time, in the index"), (labels, "its run, in groups"):
            if column[rows].hasnans:
                raise ValueError(f"A row lacks {what}. Fill that in, or drop the row.")
        runs, run_labels = labels[rows].factorize()
        is_interleaved = (np.diff(runs) < 0).any()
        by_run = np.argsort(runs, kind="stable")
        rows = rows[by_run]
        runs = runs[by_run]
        starts = runs.searchsorted(np.arange(len(run_labels)))

        # Unnamed integers that never repeat only number the rows of the whole table.
        is_unnamed_integer = index.name is None and index.dtype.kind in "iu"
        numbers_rows = groups is not None and is_unnamed_integer and index.is_unique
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
        is_relative = numbers_rows or clock.unit == "row"
        if is_relative:  # Each run starts at 0.
            ticks = ticks - ticks[starts][runs]

        n_steps = (np.maximum.reduceat(ticks, starts) - ticks[starts] + 1).sum()
        is_complete = ~(is_missing[:, rows].any(axis=0) | np.isnan(exog[:, rows]).any(axis=0))
        rows = rows[is_complete]
        series = cls(
            data=data.take(rows),
            index=index[rows],
            runs=runs[is_complete],
            run_labels=run_labels,
            clock=clock,
            ticks=ticks[is_complete],
            n_missing=int(n_steps - len(rows)),
            positions=rows,
            exog=exog[:, rows],
            is_seen=is_seen[:, rows],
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

    @property
    def is_nominal(self) -> bool:
        """Whether the series have states."""
        return bool(self.data.schema.n_states.any())

    @property
    def span(self) -> tuple[int, int]:
        """The first tick and the last."""
        return int(self.ticks.min()), int(self.ticks.max())

    @cached_property
    def depths(self) -> Ints:
        """How many steps of its run each row directly follows."""
        rows = np.arange(len(self.runs))
        follows = (np.diff(self.runs, prepend=-1) == 0) & (np.diff(self.ticks, prepend=0) == 1)
        return rows - np.maximum.accumulate(np.where(follows, 0, rows))

    def windows(self, n_lags: int) -> Ints:
        """Return the rows that have that many lags, and below them the rows of each lag.

        The result has the shape (1 + n_lags, n_windows).
        """
        is_wanted = self.depths >= n_lags
        if self.effect is not None:
            is_wanted &= self.is_seen[self.effect]
        rows = np.flatnonzero(is_wanted)
        if self.counts is not None:
            rows = rows.repeat(self.counts[rows])
        return rows - np.arange(n_lags + 1)[:, None]

    def windows_as_of(self, n_lags: int) -> list[Ints]:
        """Return `windows` for each series, in which its lags count its own observations.

        They are the last that there were at the previous observation of the `effect`. Where a run
        has no earlier one, its first row stands in.
        """
        if self.is_seen.all():
            return [self.windows(n_lags)] * len(self.is_seen)

        firsts = self.runs.searchsorted(self.runs)
        latest = np.where(self.is_seen, np.arange(len(self.runs)), firsts)
        latest = np.maximum.accumulate(latest, axis=1)
        rows, previous = self.windows(1)
        if self.effect is not None:
            previous = latest[self.effect, previous]
        is_usable = self.depths[previous] >= n_lags - 1
        if self.effect is not None:
            is_usable &= self.is_seen[self.effect, previous]

        rows = rows[is_usable]
        lags = [np.tile(rows, (len(latest), 1)), latest[:, previous[is_usable]]]
        for _ in range(n_lags - 1):
            lags.append(np.take_along_axis(latest, np.maximum(lags[-1] - 1, firsts[rows]), axis=1))
        return list(np.stack(lags, axis=1))

    def explaining(self, sample: Dataset) -> Self:
        """Return the series in which each row is explained as often as a sample has it.

        Every row stays in its place, so a row that is drawn keeps its own lags, season and trend.
        """
        assert sample.positions is not None
        counts = np.bincount(sample.positions, minlength=self.positions.max(initial=0) + 1)
        counts = counts[self.positions]
        return self if (counts == 1).all() else replace(self, counts=counts)

    def equations(self) -> Iterator[tuple[Ints, Self]]:
        """Yield the series that are explained on the same rows, and what selects those rows.

        A sparse series is explained only on the rows in which it was seen.
        """
        is_whole = self.is_seen.all(axis=1)
        if is_whole.any():
            yield np.flatnonzero(is_whole), self
        for effect in np.flatnonzero(~is_whole).tolist():
            yield np.array([effect]), replace(self, effect=effect)

    def select(self, series: list[int]) -> Self:
        """Return some of the series."""
        return replace(self, data=self.data.select(series), is_seen=self.is_seen[series])

    def take(self, rows: Ints) -> Self:
        """Return some of the rows."""
        by_row = {name: getattr(self, name)[..., rows] for name in _BY_ROW}
        data = self.data.take(rows)
        return replace(self, data=data, index=self.index[rows], counts=None, **by_row)

    def last_rows(self) -> Ints:
        """Return the last row of each run that has any."""
        return np.flatnonzero(np.diff(self.runs, append=-1))

    def runs_to(self, ends: Ints) -> list[slice]:
        """Return the rows of the runs that have these last rows."""
        return list(map(slice, self.runs.searchsorted(self.runs[ends]), ends + 1))

    def after(self, earlier: Self) -> Self:
        """Put each run of `earlier` before the run that directly continues it, at position -1."""
        first_ticks = pd.Series(self.ticks).groupby(self.runs).min()
        last_ticks = pd.Series(earlier.ticks).groupby(earlier.runs).transform("max")
        runs = self.run_labels.get_indexer(earlier.run_labels)[earlier.runs]
        is_continued = first_ticks.reindex(runs).to_numpy() == last_ticks.to_numpy() + 1
        earlier = replace(earlier, runs=runs, positions=np.full(len(runs), -1))
        earlier = earlier.take(np.flatnonzero(is_continued & self.is_placed))

        by_row: dict[str, Any] = {
            name: np.hstack([getattr(earlier, name), getattr(self, name)]) for name in _BY_ROW
        }
        values = np.hstack([earlier.data.values, self.data.values])
        data = Dataset.of_values(self.data.schema, values)
        both = replace(self, data=data, index=earlier.index.append(self.index), **by_row)
        return both.take(both.runs.argsort(kind="stable"))

    def lagged(self, n_lags: int) -> Dataset:
        """Return a variable for each series and lag, at ``lag * n_series + series``."""
        return self._at([self.windows(n_lags)] * len(self.is_seen))

    def observed_lags(self, n_lags: int) -> Dataset:
        """Return the variables of `lagged`, with the lags of `windows_as_of`."""
        return self._at(self.windows_as_of(n_lags))

    def at(self, windows: Ints) -> Floats:
        """Return every series in the same windows, of shape (n_series, *windows.shape)."""
        # Indexing would put the series last in memory, which slows all later work along the rows.
        return self.data.values.take(windows, axis=1)

    def _at(self, windows: list[Ints]) -> Dataset:
        values = np.stack([*map(np.take, self.data.values, windows)], axis=1)
        names = [(name, lag) for lag in range(len(values)) for name in self.data.names]
        return Dataset.of_values(self.data.schema.repeated(names), np.concatenate(values))

    def standardised(self) -> Self:
        """Return continuous series with mean 0 and variance 1."""
        data = Dataset.of_values(self.data.schema, standardised(self.data.values))
        return replace(self, data=data)

    def describe_gaps(self) -> str:
        """Say in a sentence how many steps are missing."""
        if self.n_missing == 1:
            return "1 time step is absent or has missing cells."
        return f"{self.n_missing:,} time steps are absent or have missing cells."

    def rows_before(self, later: Self) -> Ints:
        """Return for each row of `later` its run's last row here that is not after it, or -1."""
        runs = self.run_labels.get_indexer(later.run_labels)[later.runs]
        ticks = later.ticks if later.is_placed else np.full(len(runs), self.ticks.max())
        # Both kinds of rows get one key, which sorts by run and then by time.
        _, ranks = np.unique(np.concatenate([self.ticks, ticks]), return_inverse=True)
        keys = np.concatenate([self.runs, runs]) * len(ranks) + ranks
        rows = keys[: len(self.runs)].searchsorted(keys[len(self.runs) :], side="right") - 1
        return np.where(self.runs[rows] == runs, rows, -1)

    def require_rows(self, n_lags: int, n_rows: int) -> None:
        """Refuse to go on unless that many rows have that many lags."""
        found = self.windows(n_lags).shape[1]
        if found < n_rows:
            gaps = f" {self.describe_gaps()}"
            raise ValueError(
                f"Too few rows: {found:,} follow {n_lags} complete steps of their run, and at "
                f"least {n_rows:,} must.{gaps if self.n_missing else ''} Use fewer lags and terms, "
                "or longer runs."
            )

    def last(self, n_steps: int) -> Self:
        """Return the last steps, which must follow each other."""
        if not len(self.runs) or self.depths[-1] < n_steps - 1:
            raise ValueError(
                f"A forecast starts from {n_steps} complete steps in a row, but the data does not "
                "end with that many. Fill the gap, or pass data that ends before it."
            )
        return self.take(np.arange(len(self.runs) - n_steps, len(self.runs)))
