"""Each series' equation as a statsmodels result, fitted when it is asked for."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pgmpy_local._typing import Bools, Floats
from pgmpy_local.data import check_table_size, naming
from pgmpy_local.granger.terms import Steps, Terms
from pgmpy_local.linear.design import dummies
from pgmpy_local.linear.results import RegressorLayout
from pgmpy_local.series.lagging import Series


@dataclass(frozen=True, eq=False, repr=False)
class Equations(Mapping[Hashable, Any]):
    """Maps each series to statsmodels' `OLS` result for its equation."""

    series: Series
    has_lag: Bools
    terms: Terms
    exog_names: list[str]

    def __getitem__(self, name: Hashable) -> Any:
        from statsmodels.regression.linear_model import OLS  # Slow to import.

        series = self.series
        effect = series.data.schema.position[name]
        windows = replace(series, effect=effect).windows(self.has_lag.shape[2])
        steps = Steps.of(series, windows)
        index = series.index[windows[0]]
        if len(series.run_labels) > 1:
            index = pd.MultiIndex.from_arrays([steps.runs, index])

        by_label: dict[str, Floats] = {}
        with naming(name):
            if self.terms.by_run:
                by_label |= _levels("run", steps.runs)
            if self.terms.by_time:
                by_label |= _levels("time", pd.Index(steps.ticks))
        labels = self.terms.labels(self.exog_names)
        by_label.update(zip(labels, self.terms.columns(steps, series.span), strict=True))
        values = series.data.values
        for cause, lag in np.argwhere(self.has_lag[effect]):
            by_label[f"{series.data.names[cause]}_lag{lag + 1}"] = values[cause, windows[lag + 1]]

        columns = np.reshape(list(by_label.values()), (-1, len(index)))
        layout = RegressorLayout.of(columns, list(by_label))
        endog = pd.Series(values[effect, windows[0]], index, name=name)
        return OLS(endog, pd.DataFrame(layout.exog(columns), index, layout.labels)).fit()

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.series.data.names)

    def __len__(self) -> int:
        return len(self.series.data.names)

    def __repr__(self) -> str:
        return f"<statsmodels results for {len(self)} series>"


def _levels(kind: str, groups: pd.Index) -> dict[str, Floats]:
    """Return a dummy for each group of rows but the first."""
    codes, labels = groups.factorize()
    check_table_size(len(labels) * len(groups))
    columns = dummies(codes, np.arange(1, len(labels)))
    return {f"{kind}[{label}]": column for label, column in zip(labels[1:], columns, strict=True)}
