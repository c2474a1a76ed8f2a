"""From a DataFrame to a `Series`: runs, known inputs, categories among numbers, sparse columns."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from pgmpy_local._typing import Bools, Floats, Ints, StateNames
from pgmpy_local._warn import warn
from pgmpy_local.data import Bins, Dataset, Schema, Variable, encode_mixed, quoted
from pgmpy_local.data.binning import binned
from pgmpy_local.data.frames import check_columns, select
from pgmpy_local.data.numeric import VariableTypes
from pgmpy_local.series.clock import time_index
from pgmpy_local.series.lagging import Groups, Series, split_runs

Exog: TypeAlias = Hashable | Collection[Hashable] | pd.DataFrame | pd.Series
"""The columns that are known in advance, or a table of them."""

_FEW_GAPS = (
    0.1  # With a smaller share, a value that is carried forward passes for one that was seen.
)


@dataclass(frozen=True, eq=False)
class Reader:
    """Reads later data as the fitted data was read.

    Attributes
    ----------
    schema, exog_schema
        The columns that are series, and those that are known in advance.
    types
        The type of each series, before any binning.
    owners
        The column that each variable of a `Series` comes from. Among continuous series, a nominal
        one becomes an indicator for each of its states but the first.
    is_carried
        The columns whose gaps take their last known value.
    fitted
        The fitted data.
    """

    schema: Schema
    exog_schema: Schema
    types: dict[Hashable, Any]
    group_label: Hashable
    is_carried: Bools
    owners: Ints
    fitted: Series = field(init=False)

    @classmethod
    def fit(
        cls,
        frame: pd.DataFrame,
        groups: Groups,
        exog: Exog,
        *,
        variable_types: VariableTypes | None,
        state_names: StateNames | None,
        missing_values: Collection[Hashable] | None,
        bins: Bins | None,
    ) -> Self:
        """Find out how to read a table."""
        frame, inputs = joined(frame, exog)
        frame, runs = split_runs(frame, groups)
        whole = encode_mixed(
            frame,
            variable_types=variable_types,
            state_names=state_names,
            missing_values=missing_values,
        )
        check_columns("exog", inputs, frame)
        known = whole.schema.positions(inputs)
        if not (own := np.setdiff1d(range(len(whole.names)), known).tolist()):
            raise ValueError("exog names every column, so there is nothing to predict.")
        data = binned(whole.select(own), bins)
        reader = cls(
            data.schema,
            whole.schema.select(known),
            whole.schema.select(own).types,
            groups if isinstance(groups, Hashable) else None,
            _costly(np.isnan(data.values)),
            np.arange(len(own)) if data.schema.n_states.all() else _indicators(data.schema)[0],
        )
        object.__setattr__(reader, "fitted", reader._series(data, frame, runs, None))
        reader._check()
        return reader

    @property
    def exog_names(self) -> list[str]:
        """The names of the rows of a series' `exog`."""
        return list(map(str, _indicators(self.exog_schema)[1]))

    def read(self, frame: pd.DataFrame | None) -> Series:
        """Return other data, or by default the fitted data."""
        if frame is None:
            return self.fitted
        frame, label = select(frame, None), self.group_label
        has_runs = label in frame.columns or label in frame.index.names
        frame, runs = split_runs(frame, label if has_runs else None)
        data = Dataset(self.schema, self.schema.transform_mixed(frame))
        return self._series(data, frame, runs, self.fitted)

    def inputs(self, frame: pd.DataFrame) -> Floats:
        """Return the known inputs, by input and row."""
        if not self.exog_schema.variables:
            return np.empty((0, len(frame)))
        return _as_numbers(self.exog_schema, self.exog_schema.transform_mixed(frame))

    def future_inputs(self, series: Series, n_lags: int, horizon: int, exog: Any) -> Floats:
        """Return the known inputs of the last steps of `series`, and of those that follow.

        Without `exog`, all are at their means.
        """
        if not len(series.exog):
            if exog is not None:
                raise ValueError("exog gives future values, but the model was fitted without any.")
            return np.empty((0, n_lags + horizon))
        if exog is None:
            return self.fitted.exog.mean(axis=1, keepdims=True).repeat(n_lags + horizon, axis=1)
        run, labels = (
            series.run_labels[series.runs[-1]],
            series.clock.following(series.index, horizon),
        )
        future = self.inputs(_future_rows(pd.DataFrame(exog), run, labels, self.group_label))
        if np.isnan(future).any():
            raise ValueError("exog has missing cells among the steps to forecast.")
        return np.hstack([series.last(n_lags).exog, future])

    def _series(
        self, data: Dataset, frame: pd.DataFrame, runs: pd.Index | None, fitted: Series | None
    ) -> Series:
        is_missing = np.isnan(data.values)
        is_seen = ~is_missing | ~self.is_carried[:, None]
        is_seen[is_missing[:, ~is_missing.all(axis=0)].mean(axis=1) < _FEW_GAPS] = True
        values = data.values.copy()
        if self.is_carried.any():
            values[self.is_carried] = _carried(values[self.is_carried], runs)
            values[:, is_missing.all(axis=0)] = np.nan
        if not self.schema.n_states.all():
            variables = [Variable(name, []) for name in _indicators(self.schema)[1]]
            data, values = replace(data, schema=Schema(variables)), _as_numbers(self.schema, values)
        data = replace(data, values=values)
        return Series.of(data, frame.index, runs, fitted, self.inputs(frame), is_seen[self.owners])

    def _check(self) -> None:
        """Refuse a category that labels stretches of numbers, and name what is carried forward."""
        for name in self.schema.of_type("nominal") if not self.fitted.is_nominal else ():
            own = self.fitted.data.values[self.owners == self.schema.position[name]]
            n_changes, n_states = np.diff(own).any(axis=0).sum(), np.unique(own, axis=1).shape[1]
            if n_changes == n_states - 1 > 0:
                raise ValueError(
                    f"Column {name!r} never returns to a state, so it cannot be predicted. If it "
                    "tells runs apart, name it in groups. If it marks an intervention, name it in "
                    "exog. Otherwise drop it."
                )
        if sparse := [
            name for name, on in zip(self.schema.names, self.is_carried, strict=True) if on
        ]:
            warn(
                f"The gaps in {quoted(sparse)} would cost the other series over a third of their "
                "rows. So where one is a cause, its last known value stands in for a gap."
            )


def joined(frame: pd.DataFrame, exog: Exog) -> tuple[pd.DataFrame, list[Hashable]]:
    """Return the frame with the columns of `exog`, and their labels."""
    if isinstance(exog, pd.Series | pd.DataFrame):
        table, frame = pd.DataFrame(exog), select(frame, None)
        table = table if table.index.equals(frame.index) else table.reindex(frame.index)
        others = frame.drop(columns=table.columns, errors="ignore")
        return pd.concat([others, table], axis=1), table.columns.tolist()
    return frame, [] if exog is None else [exog] if isinstance(exog, Hashable) else list(exog)


def _future_rows(
    table: pd.DataFrame, run: Hashable, labels: pd.Index, group_label: Hashable
) -> pd.DataFrame:
    """Return the rows of a table of inputs for the next steps of a run: by label, else in order."""
    if group_label is not None and (group_label in table or group_label in table.index.names):
        table, runs = split_runs(table, group_label)
        table = table[np.asarray(runs) == run]
    table = table.set_axis(time_index(table.index))
    if table.index.is_unique and labels.isin(table.index).all():
        return table.loc[labels]
    if len(table) == len(labels) and table.index.dtype.kind in "iu":
        return table
    raise ValueError(
        f"exog must have a row for each step from {labels[0]} to {labels[-1]}, with those labels "
        f"or numbered, but has {len(table):,} others."
    )


def _indicators(schema: Schema) -> tuple[Ints, list[Hashable]]:
    """Return the column and the name of each number that stands for a schema's variables."""
    names = [
        [name] if len(states) <= 2 else [f"{name}={state}" for state in states[1:]]
        for name, states, *_ in schema.variables
    ]
    owners = np.arange(len(names)).repeat([len(own) for own in names])
    return owners, [name for own in names for name in own]


def _as_numbers(schema: Schema, values: Floats) -> Floats:
    blocks = [
        row if n_states <= 2 else np.where(np.isnan(row), np.nan, row == np.c_[1:n_states])
        for row, n_states in zip(values, schema.n_states, strict=True)
    ]
    return np.vstack(blocks)


def _costly(is_missing: Bools) -> Bools:
    """Mark the emptiest columns, until two thirds of the rows that had two lags keep them."""

    def n_usable(is_there: Bools) -> int:
        return int(np.sum(is_there[2:] & is_there[1:-1] & is_there[:-2]))

    is_filled, is_costly = np.logical_or.reduce(~is_missing), np.zeros(len(is_missing), dtype=bool)
    n_gaps = is_missing.sum(axis=0)
    for column in (-is_missing.sum(axis=1)).argsort(kind="stable"):
        if n_usable(is_filled & (n_gaps == 0)) >= 2 / 3 * n_usable(is_filled):
            break
        is_costly[column], n_gaps = True, n_gaps - is_missing[column]
    return is_costly


def _carried(values: Floats, runs: pd.Index | None) -> Floats:
    """Fill gaps with the run's last value, or before its first with that, or else with any."""
    labels = np.zeros(values.shape[1]) if runs is None else runs.to_numpy()
    filled = pd.DataFrame(values.T).groupby(labels).ffill().groupby(labels).bfill()
    return filled.fillna(filled.quantile(interpolation="lower")).to_numpy().T
