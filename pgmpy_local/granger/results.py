"""Each series' equation as a statsmodels result, fitted when it is asked for."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data import check_table_size, naming, quoted, to_pandas
from pgmpy_local.granger.forecasting import Forecaster, in_rows_of
from pgmpy_local.granger.terms import Steps
from pgmpy_local.linear.design import dummies
from pgmpy_local.linear.results import RegressorLayout, distinct
from pgmpy_local.series.lagging import Series


@dataclass(frozen=True, eq=False, repr=False)
class Equations(Mapping[Hashable, Any]):
    """Maps each series to statsmodels' `OLS` result for its equation."""

    forecaster: Forecaster
    has_lag: Bools

    def __getitem__(self, name: Hashable) -> Any:
        # These are slow to import.
        from statsmodels.regression.linear_model import OLS

        from pgmpy_local.linear.formula import fit_with_formula

        series = self._series
        effect = series.data.schema.position[name]
        windows = replace(series, effect=effect).windows(self.has_lag.shape[2])
        index = series.index[windows[0]]
        if len(series.run_labels) > 1:
            index = pd.MultiIndex.from_arrays([series.run_labels[series.runs[windows[0]]], index])

        with naming(name):
            inputs = _Inputs(self.forecaster, self.has_lag[effect], windows)
        endog = pd.Series(series.data.values[effect, windows[0]], index, name=name)
        exog = inputs.exog(series, windows).set_axis(index)
        # statsmodels' tables have two rows of their own.
        terms = distinct(["Intercept", "Residual", *exog.columns[1:]])[2:]
        return fit_with_formula(OLS(endog, exog), dict.fromkeys(terms, 1), inputs.read)

    @property
    def _series(self) -> Series:
        return self.forecaster.reader.fitted

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._series.data.names)

    def __len__(self) -> int:
        return len(self._series.data.names)

    def __repr__(self) -> str:
        return f"<statsmodels results for {len(self)} series>"


class _Inputs:
    """Makes one equation's columns, for the fitted rows that some windows end in or for others."""

    def __init__(self, forecaster: Forecaster, has_lag: Bools, windows: Ints) -> None:
        self._forecaster = forecaster
        self._has_lag = has_lag
        fitted = forecaster.reader.fitted
        groups = self._groups(Steps.of(fitted, windows))
        self._levels = {kind: labels.unique() for kind, labels in groups.items()}

        names = [f"{kind}[{label}]" for kind, own in self._levels.items() for label in own[1:]]
        for factor in range(len(forecaster.terms.loadings)):
            names += [f"factor{factor + 1}[{tick}]" for tick in self._levels["time"]]
        names += forecaster.terms.labels(forecaster.reader.exog_names)
        names += [f"{fitted.data.names[cause]}_lag{lag + 1}" for cause, lag in np.argwhere(has_lag)]
        self._names = names
        self._layout = RegressorLayout.of(self._columns(fitted, windows), names)

    def exog(self, series: Series, windows: Ints) -> pd.DataFrame:
        """Lay out the rows that some windows end in."""
        exog = self._layout.exog(self._columns(series, windows))
        return pd.DataFrame(exog, columns=self._layout.labels)

    def read(self, table: pd.DataFrame) -> pd.DataFrame:
        """Lay out a table that has the regressors, the model's own columns, or the series."""
        table = to_pandas(table)
        labels = self._layout.labels
        present = set(table.columns)
        needed = [self._names[column] for column in self._layout.kept]
        if present.issuperset(needed):
            columns = np.zeros((len(self._names), len(table)))
            columns[self._layout.kept] = table[needed].to_numpy(float, na_value=np.nan).T
            return pd.DataFrame(self._layout.exog(columns), table.index, labels)
        if present.issuperset(labels):
            return table[labels]

        names = self._forecaster.reader.schema.names
        if not present.issuperset(names):
            absent = [name for name in needed if name not in present]
            raise ValueError(
                f"The data has no column for {quoted(absent)}. Add those, or pass the series "
                f"themselves: {quoted(names)}."
            )
        series = self._forecaster.continued(table)
        n_lags = self._has_lag.shape[1]
        series.require_rows(n_lags, 1)
        windows = series.windows(n_lags)
        return in_rows_of(table, self.exog(series, windows), series.positions[windows[0]])

    def _groups(self, steps: Steps) -> dict[str, pd.Index]:
        """Return each row's run and time, if those have levels of their own."""
        terms = self._forecaster.terms
        groups = {}
        if terms.by_run:
            groups["run"] = steps.runs
        if terms.by_time:
            groups["time"] = pd.Index(steps.ticks)
        return groups

    def _columns(self, series: Series, windows: Ints) -> Floats:
        steps = Steps.of(series, windows)
        blocks = []
        for kind, labels in self._groups(steps).items():
            levels = self._levels[kind]
            check_table_size(len(levels) * len(labels))
            blocks.append(dummies(_codes(kind, labels, levels), np.arange(1, len(levels))))
        for loadings in self._forecaster.terms.loadings:
            runs = _codes("run", steps.runs, self._forecaster.reader.fitted.run_labels)
            ticks = self._levels["time"].to_numpy()
            blocks.append((steps.ticks == ticks[:, None]) * np.take(loadings, runs))

        span = self._forecaster.reader.fitted.span
        blocks.append(self._forecaster.terms.columns(steps, span))
        causes, lags = np.nonzero(self._has_lag)
        blocks.append(series.data.values[causes[:, None], windows[lags + 1]])
        return np.vstack(blocks)


def _codes(kind: str, labels: pd.Index, fitted: pd.Index) -> Ints:
    """Return the position of each row's run or time among the fitted ones."""
    codes = fitted.get_indexer(labels)
    if (codes < 0).any():
        raise ValueError(
            f"This regression has a level for each {kind} that it was fitted to, and the data has "
            "another. Use the search's own predict or forecast."
        )
    return np.asarray(codes)
