"""From a DataFrame to a `Series`: runs, known inputs, categories among numbers, sparse columns.

A row with a gap is left out, so a *sparse* column, which has at most half of its values, would cost
the other series most of their rows. Its last known value is carried through a gap instead.
"""

from collections.abc import Collection, Hashable
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd

from pgmpy_local._typing import Bools, Floats, Ints, StateNames
from pgmpy_local._warn import warn
from pgmpy_local.data import Bins, Dataset, Schema, Variable, quoted
from pgmpy_local.data.binning import binned, check_bins
from pgmpy_local.data.frames import check_columns, is_table, select, to_pandas
from pgmpy_local.data.groups import Groups
from pgmpy_local.data.mixed import VariableTypes, as_quantities, fit_mixed
from pgmpy_local.data.scales import Scale
from pgmpy_local.linear.design import dummies
from pgmpy_local.linear.limits import ROWS_PER_REGRESSOR
from pgmpy_local.series.exog import Exog, future_rows, joined
from pgmpy_local.series.lagging import Series, split_runs


@dataclass(eq=False)
class SeriesReader:
    """Reads later data as the fitted data was read.

    Attributes
    ----------
    schema, exog_schema
        The columns that are series, and those that are known in advance.
    types
        The type of each series, before any binning.
    group_label
        The column or index level that tells runs apart, if any.
    owners
        The column that each variable of a `Series` comes from. Among continuous series, a nominal
        one becomes an indicator for each of its states but the first.
    is_carried, usual_values
        The sparse columns, whose gaps take their last known value, and what stands in if none is.
    fitted
        The fitted data.
    """

    schema: Schema
    exog_schema: Schema
    types: dict[Hashable, Any]
    group_label: Hashable
    is_carried: Bools
    usual_values: Floats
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
        check_columns("exog", inputs, frame)
        whole, open_ones = fit_mixed(
            frame,
            variable_types=variable_types,
            state_names=state_names,
            missing_values=missing_values,
        )
        known = whole.schema.positions(inputs)
        own = np.setdiff1d(range(len(whole.names)), known).tolist()
        if not own:
            raise ValueError("exog names every column, so there is nothing to predict.")
        for variable in whole.schema.select(own).variables:
            if _holds_times(variable):
                raise ValueError(
                    f"Column {variable.name!r} holds times. Make it the index, with set_index."
                )

        # A few whole numbers are quantities as inputs, and among series that stay continuous.
        has_numbers = bins is None and not whole.schema.n_states[own].all()
        flags = [v for v in known if whole.schema.variables[v].dtype.kind == "b"]
        whole = as_quantities(whole, [v for v in open_ones if has_numbers or v in known] + flags)
        data = whole.select(own)
        check_bins(bins, data.schema.position, ())
        if bins is not None:
            data = binned(data, bins)

        # A series that is seen at every other step is sparse, also if their number is odd.
        is_seen = ~data.is_missing
        is_sparse = 2 * is_seen.sum(axis=1) <= is_seen.any(axis=0).sum() + 1
        owners = np.arange(len(own))
        if not data.schema.n_states.all():
            owners, _ = _indicators(data.schema)
        reader = cls(
            schema=data.schema,
            exog_schema=whole.schema.select(known),
            types=whole.schema.select(own).types,
            group_label=groups if isinstance(groups, Hashable) else None,
            is_carried=is_sparse,
            usual_values=_medians(data.values[is_sparse]),
            owners=owners,
        )
        reader.fitted = reader._series(data, frame, runs, None)
        reader._check()
        return reader

    @cached_property
    def varying(self) -> list[int]:
        """The variables of the fitted data that are not constant."""
        return np.delete(range(len(self.owners)), self.fitted.data.constant_variables()).tolist()

    @property
    def exog_names(self) -> list[str]:
        """The names of the rows of a series' `exog`."""
        _, names = _indicators(self.exog_schema)
        return [str(name) for name in names]

    def read(self, frame: pd.DataFrame | None) -> Series:
        """Return other data, or by default the fitted data."""
        if frame is None:
            return self.fitted
        frame = select(frame, None)
        label = self.group_label
        has_runs = label in frame.columns or label in frame.index.names
        frame, runs = split_runs(frame, label if has_runs else None)
        data = self.schema.encode(select(frame, self.schema.names))
        return self._series(data, frame, runs, self.fitted)

    def explaining(self, sample: Dataset) -> Self:
        """Return the reader whose fitted rows are explained as often as a sample has them."""
        reader = copy(self)
        reader.fitted = self.fitted.explaining(sample)
        return reader

    def inputs(self, frame: pd.DataFrame) -> Floats:
        """Return the known inputs, of shape (n_inputs, n_rows)."""
        if not self.exog_schema.variables:
            return np.empty((0, len(frame)))
        data = self.exog_schema.encode(select(frame, self.exog_schema.names))
        return _as_numbers(self.exog_schema, data.values)

    def future_inputs(
        self, series: Series, ends: Ints, n_lags: int, horizon: int, exog: Any
    ) -> list[Floats]:
        """Return the known inputs of some runs' last steps, and of those that follow.

        The runs have the last rows `ends`. Without `exog`, all inputs are at their means.
        """
        if exog is None:
            means = self.fitted.exog.mean(axis=1, keepdims=True)
            return [means.repeat(n_lags + horizon, axis=1)] * len(ends)
        if not len(series.exog):
            raise ValueError("exog gives future values, but the model was fitted without any.")

        table = to_pandas(exog) if is_table(exog) else pd.DataFrame(exog)
        runs = (series.take(np.arange(rows.start, rows.stop)) for rows in series.runs_to(ends))
        return [self._inputs_after(run, n_lags, horizon, table) for run in runs]

    def _inputs_after(
        self, series: Series, n_lags: int, horizon: int, table: pd.DataFrame
    ) -> Floats:
        """Return the known inputs of one run's last steps, and of those that follow."""
        run = series.run_labels[series.runs[-1]]
        labels = series.clock.following(series.index, horizon)
        future = self.inputs(future_rows(table, run, labels, self.group_label))
        if np.isnan(future).any():
            raise ValueError("exog has missing cells among the steps to forecast.")

        fitted = self.fitted.exog
        is_new = (np.ptp(fitted, axis=1) == 0) & (future != fitted[:, :1]).any(axis=1)
        if is_new.any():
            warn(
                f"The input {self.exog_names[is_new.argmax()]!r} never varied in the fitted data, "
                "so the forecast cannot show its effect."
            )
        return np.hstack([series.last(n_lags).exog, future])

    def _series(
        self, data: Dataset, frame: pd.DataFrame, runs: pd.Index | None, fitted: Series | None
    ) -> Series:
        is_missing = data.is_missing
        is_seen = ~is_missing | ~self.is_carried[:, None]
        values = data.values.copy()
        is_early = np.zeros_like(is_seen)
        if self.is_carried.any():
            filled, is_early[self.is_carried] = _carried(values[self.is_carried], runs)
            usual = self.usual_values[:, None]
            values[self.is_carried] = np.where(np.isnan(filled), usual, filled)
            values[:, is_missing.all(axis=0)] = np.nan  # A blank row stays blank.

        schema = self.schema
        if not schema.n_states.all():
            values = _as_numbers(schema, values)
            schema = _with_indicators(schema)
        data = Dataset.of_values(schema, values)
        inputs = self.inputs(frame)
        series = Series.of(data, frame.index, runs, fitted, inputs, is_seen[self.owners])
        if fitted is None or not is_early.any():
            return series

        # Until a run has its first value here, the fitted data may know one.
        rows = fitted.rows_before(series)
        is_known = is_early[self.owners][:, series.positions] & (rows >= 0)
        values = np.where(is_known, fitted.data.values[:, rows], series.data.values)
        return replace(series, data=Dataset.of_values(schema, values))

    def _check(self) -> None:
        """Refuse series that cannot be predicted, and name those that are carried forward."""
        # The smallest test has two regressors: the last steps of the effect and of a cause.
        self.fitted.require_rows(1, 2 * ROWS_PER_REGRESSOR)
        if not self.varying:
            raise ValueError("Every series is constant, so there is nothing to predict.")
        if not self.fitted.is_nominal:
            for name in self.schema.of_type("nominal"):
                self._check_returns(name)
        if self.is_carried.any():
            sparse = compress(self.schema.names, self.is_carried)
            warn(
                f"The gaps in {quoted(sparse)} would cost the other series most of their rows, so "
                "their lags count observations, and in forecasts the last known value stands in "
                "for a gap."
            )

    def _check_returns(self, name: Hashable) -> None:
        """Refuse a category that goes through its states once, as the label of a run does."""
        indicators = self.fitted.data.values[self.owners == self.schema.position[name]]
        n_changes = np.diff(indicators).any(axis=0).sum()
        n_states = np.unique(indicators, axis=1).shape[1]
        if n_changes == n_states - 1 > 0:
            raise ValueError(
                f"Column {name!r} never returns to a state, so it cannot be predicted. If it tells "
                "runs apart, name it in groups. If it marks an intervention, name it in exog. "
                "Otherwise drop it."
            )


def _holds_times(variable: Variable) -> bool:
    """Say whether a column has times, or dates as text, which repeat from run to run."""
    if isinstance(variable.dtype, pd.CategoricalDtype):
        return False
    as_dates = Scale(pd.Timestamp(0)).numbers(variable.states[:1])
    return variable.scale.is_time or bool(np.isfinite(as_dates).any())


def _with_indicators(schema: Schema) -> Schema:
    """Return the schema in which each nominal variable is its indicators."""
    variables = [
        Variable(name) if schema.states[owner] else schema.variables[owner]
        for owner, name in zip(*_indicators(schema), strict=True)
    ]
    return Schema(variables)


def _indicators(schema: Schema) -> tuple[Ints, list[Hashable]]:
    """Return the column and the name of each number that stands for a schema's variables."""
    names = [
        [name] if len(states) <= 2 else [f"{name}={state}" for state in states[1:]]
        for name, states in schema.state_names.items()
    ]
    owners = np.arange(len(names)).repeat([len(own) for own in names])
    return owners, [name for own in names for name in own]


def _as_numbers(schema: Schema, values: Floats) -> Floats:
    """Return the values of the `_indicators`. The codes of two states are one already."""
    blocks = [
        row if n_states <= 2 else dummies(row, np.arange(1, n_states))
        for row, n_states in zip(values, schema.n_states, strict=True)
    ]
    return np.vstack(blocks)


def _carried(values: Floats, runs: pd.Index | None) -> tuple[Floats, Bools]:
    """Fill each gap with its run's last value, or else its first. Also mark the latter gaps."""
    labels = np.zeros(values.shape[1]) if runs is None else runs.to_numpy()
    filled = pd.DataFrame(values.T).groupby(labels).ffill()
    return filled.groupby(labels).bfill().to_numpy().T, filled.isna().to_numpy().T


def _medians(values: Floats) -> Floats:
    """Return a middle value of each variable, which is a state if it has states."""
    return pd.DataFrame(values.T).quantile(interpolation="lower").to_numpy()
