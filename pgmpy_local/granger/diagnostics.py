"""The fitted equations in the user's hands: as statsmodels results, and what they leave."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.fft import irfft, next_fast_len, rfft

from pgmpy_local._typing import Bools, Floats
from pgmpy_local._warn import warn
from pgmpy_local.data import check_table_size, naming
from pgmpy_local.granger.autoregression import Autoregression
from pgmpy_local.granger.specification import Specification
from pgmpy_local.granger.terms import Detrender, Steps, Terms
from pgmpy_local.regression.results import independent_columns
from pgmpy_local.series.lagging import Series

_MAX_LAG, _LEAST_Z, _LEAST_CORRELATION = 400, 5, 0.15
_NEGLIGIBLE = 1e-14  # Of a column's variance. A steep trend leaves a lag little of its own.


@dataclass(frozen=True, eq=False, repr=False)
class Equations(Mapping[Hashable, Any]):
    """By series, statsmodels' `OLS` result for its equation, fitted when it is asked for."""

    series: Series
    has_term: Bools
    terms: Terms
    exog_names: list[str]

    def __getitem__(self, name: Hashable) -> Any:
        from pgmpy_local.regression.least_squares import OLS  # Slow to import.

        effect, series = self.series.data.schema.position[name], self.series
        windows = replace(series, effect=effect).windows(self.has_term.shape[2])
        steps, values = Steps.of(series, windows), series.data.values
        index = series.index[windows[0]]
        if len(series.run_labels) > 1:
            index = pd.MultiIndex.from_arrays([steps.runs, index])

        columns: dict[str, Any] = {"const": np.ones(len(index))}
        with naming(name):
            columns |= _dummies("run", steps.runs) if self.terms.by_run else {}
            columns |= _dummies("time", pd.Index(steps.ticks)) if self.terms.by_time else {}
        labels = self.terms.labels(self.exog_names)
        columns |= zip(labels, self.terms.columns(steps, series.span), strict=True)
        for cause, lag in np.argwhere(self.has_term[effect]):
            columns[f"{series.data.names[cause]}_lag{lag + 1}"] = values[cause, windows[lag + 1]]

        design = pd.DataFrame(columns, index, dtype=float)
        # In rows that are a whole period apart, a wave varies by rounding alone.
        design = design.drop(columns=[t for t in self.terms.labels([]) if np.ptp(design[t]) < 1e-9])
        design = design.iloc[:, independent_columns(design.to_numpy(), _NEGLIGIBLE)]
        return OLS(pd.Series(values[effect, windows[0]], index, name=name), design).fit()

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.series.data.names)

    def __len__(self) -> int:
        return len(self.series.data.names)

    def __repr__(self) -> str:
        return f"<statsmodels results for {len(self)} series>"


def _dummies(kind: str, labels: pd.Index) -> dict[str, Bools]:
    """Return a column for each label but the first."""
    codes, levels = labels.factorize()
    check_table_size(len(levels) * len(labels))
    return {f"{kind}[{levels[code]}]": codes == code for code in range(1, len(levels))}


def warn_of_problems(series: Series, spec: Specification, process: object) -> None:
    """Say what gaps cost, and what a robust fit has left in its residuals."""
    if series.n_missing:
        warn(
            f"{series.n_missing:,} time steps are absent or have missing cells. No lag crosses "
            f"such a gap, which leaves {series.windows(spec.n_lags).shape[1]:,} rows."
        )
    if spec.is_robust and isinstance(process, Autoregression):
        _warn_of_patterns(series, process.errors(series), spec.n_lags, spec.terms)


def _warn_of_patterns(series: Series, errors: Floats, n_lags: int, terms: Terms) -> None:
    """Name the series whose errors are most clearly correlated in time, if any are."""
    rows = (windows := series.windows(n_lags))[0]
    errors = Detrender(terms, series, windows)(errors) if terms.by_time else errors
    max_lag = min(int(np.median(np.bincount(series.runs[rows]))) // 4, _MAX_LAG)
    if max_lag < 3:  # In short runs, a run's own constant makes errors correlated.
        return
    # Runs and long gaps are kept so far apart that no lag spans them.
    is_new = np.diff(series.runs[rows], prepend=-1) != 0
    places = np.where(
        is_new, max_lag + 1, np.diff(series.ticks[rows], prepend=0).clip(max=max_lag + 1)
    ).cumsum()
    grid = np.zeros((len(errors), next_fast_len(int(places[-1]) + 1, real=True)))
    norms = np.linalg.norm(errors := errors * series.is_seen[:, rows], axis=1, keepdims=True)
    norms[series.data.constant_variables()] = np.inf
    grid[:, places] = errors / np.where(norms, norms, 1)
    correlations, variances = (
        irfft(np.abs(rfft(cells)) ** 2, grid.shape[1])[:, 1 : max_lag + 1]
        for cells in (grid, grid**2)
    )
    z_scores = np.abs(correlations) / np.sqrt(variances.clip(1e-12))
    z_scores[np.abs(correlations) < _LEAST_CORRELATION] = 0
    if terms.period > 1:  # A season's own levels make its errors oppose each other.
        z_scores[(correlations < 0) & (np.arange(1, max_lag + 1) % terms.period == 0)] = 0
    worst, lag = np.unravel_index(z_scores.argmax(), z_scores.shape)
    if z_scores[worst, lag] > _LEAST_Z:
        warn(
            f"The residuals of {series.data.names[worst]!r} are still correlated, by "
            f"{correlations[worst, lag]:.2f} at lag {lag + 1}, so links and intervals may mislead. "
            "If that is a season, give its period or an index of times. Otherwise allow more lags."
        )
