"""A vector autoregression with only some terms, as a linear Gaussian network.

Each series is a linear function of the lags of some series, plus noise. See Lütkepohl, "New
introduction to multiple time series analysis" (2005).

Besides the arcs from lags, the network needs two other kinds. Arcs within a step carry the
correlation of its residuals, without which forecasts would have the wrong variance. Arcs among the
oldest lags carry their joint distribution, which matters when not all of them are given.
"""

from collections.abc import Hashable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pgmpy.factors.continuous import LinearGaussianCPD
from scipy.special import ndtri, stdtr

from pgmpy_local._pgmpy import Arc
from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local._warn import warn
from pgmpy_local.data import label_index
from pgmpy_local.granger.links import by_node, node_names, step_by_step
from pgmpy_local.granger.terms import Baseline, Detrender, Steps, Terms
from pgmpy_local.inference.conditioning import log_normal
from pgmpy_local.inference.linear import least_squares
from pgmpy_local.regression.gaussian import GaussianNetwork
from pgmpy_local.regression.gram import Gram, qr_factor
from pgmpy_local.series.lagging import Series

_MAX_COMPANION = 600


class _RecursiveSystem(NamedTuple):
    """Variables of mean 0, each a weighted sum of earlier ones plus noise of its own."""

    weights: Floats
    stds: Floats


class Lagged:
    """Each node of one step and its lags, on the rows that have them, without the terms.

    As in `node_names`, nodes go step by step from the oldest lag.

    Attributes
    ----------
    past, present
        A short row for each node. These have the same products as its values have.
    df
        The degrees of freedom that the terms leave.
    """

    def __init__(self, series: Series, n_lags: int, terms: Terms) -> None:
        windows, n_series = series.windows(n_lags), len(series.data.names)
        detrend = Detrender(terms, series, windows)
        values = series.data.values[:, windows[::-1]].swapaxes(0, 1).reshape(-1, windows.shape[1])
        self.baseline, self.df = detrend.baseline(values), windows.shape[1] - detrend.n_terms
        detrended, series_of = detrend(values), np.arange(len(values)) % n_series
        detrended[np.isin(series_of, series.data.constant_variables())] = 0
        self.past, self.present = np.split(qr_factor(detrended).T, [-n_series])


def lagged_by_effect(series: Series, whole: Lagged) -> list[Lagged]:
    """Return what each series is explained on: the `whole` rows, or if it is sparse its own."""
    found, n_lags = [whole] * len(whole.present), len(whole.past) // len(whole.present)
    for effects, rows in series.equations():
        if rows is not series and rows.windows(n_lags).size:
            found[effects.item()] = Lagged(rows, n_lags, whole.baseline.terms)
    return found


class Autoregression:
    """Fits each series on the lags that `has_term` marks by effect, cause and lag less one.

    Each is fitted on its entry of `rows_of`, from `lagged_by_effect`. Arcs of the two other kinds
    follow the `order`. They are kept where significant at `level`, and all of them at 1.

    Attributes
    ----------
    slopes
        By effect and lag node.
    same_step
        For each pair of series, the partial correlation of their residuals and its p-value.
    """

    def __init__(
        self,
        series: Series,
        whole: Lagged,
        rows_of: list[Lagged],
        has_term: Bools,
        order: Ints,
        level: float,
    ) -> None:
        self._names, self._whole, self._n_lags = series.data.names, whole, has_term.shape[2]
        self._schema = series.data.schema
        self.removed_edges: list[Arc] = []  # It has no budget to keep.
        uses, is_whole = by_node(has_term), np.logical_and.reduce(series.is_seen, axis=1)
        self.slopes, residuals, stds = np.zeros(uses.shape), np.zeros(whole.present.shape), []
        df = np.maximum([lagged.df for lagged in rows_of] - uses.sum(axis=1), 1)
        for effect, (used, lagged) in enumerate(zip(uses, rows_of, strict=True)):
            self.slopes[effect, used], left = least_squares(
                lagged.past[used], lagged.present[effect]
            )
            stds.append(np.linalg.norm(left) / np.sqrt(df[effect]))
            if is_whole[effect]:  # The others have rows of their own, and count as independent.
                residuals[effect] = left / np.sqrt(df[effect])
        weights = np.hstack([-self.slopes, np.eye(len(uses))])
        self._intercepts = Baseline.stacked([lagged.baseline for lagged in rows_of], weights)

        least_df = int(df[is_whole].min(initial=whole.df))
        self.same_step = _partial_correlations(residuals, least_df)
        self._noise = _recursive_system(residuals, order, least_df, level)
        np.copyto(self._noise.stds, stds, where=~is_whole)
        oldest_first = step_by_step(order, self._n_lags)
        self._past = _recursive_system(
            whole.past / np.sqrt(whole.df), oldest_first, whole.df, level
        )

    def var_process(self, steps: Steps) -> Any:
        """Return it as statsmodels' `VARProcess`, with the constant of the first of some steps."""
        from statsmodels.tsa.vector_ar.var_model import VARProcess  # Slow to import.

        n_series = len(self._names)
        by_lag = self.slopes.reshape(n_series, self._n_lags, n_series).swapaxes(0, 1)[::-1]
        shocks = np.linalg.solve(np.eye(n_series) - self._noise.weights, np.diag(self._noise.stds))
        constants = self._intercepts.at(steps)[:, :1]
        process = VARProcess(by_lag, constants, shocks @ shocks.T, self._names, {"k_trend": 1})
        process.trend, process.exog, process.n_totobs = "c", None, 0  # Its forecasts ask for these.
        return process

    @cached_property
    def growth(self) -> float:
        """The factor by which a shock can grow at each step, or 1 if that would be slow to find."""
        n_series, n_nodes = len(self._names), len(self._names) * self._n_lags
        if n_nodes > _MAX_COMPANION:
            return 1.0
        companion = np.vstack([np.eye(n_nodes - n_series, n_nodes, n_series), self.slopes])
        return float(np.abs(np.linalg.eigvals(companion)).max())

    def unroll(self, steps: Steps) -> GaussianNetwork:
        """Return the network of some steps, and of the lags before them."""
        nodes = node_names(self._names, self._n_lags, len(steps.ticks))
        means = self._whole.baseline.at(steps)[: -len(self._names), 0]
        cpds = _cpds(nodes, means - self._past.weights @ means, *self._past)
        unmix = np.eye(len(self._names)) - self._noise.weights
        weights = np.hstack([unmix @ self.slopes, self._noise.weights])
        for step, intercepts in enumerate(self._intercepts.at(steps).T):
            window = nodes[step * len(self._names) :]
            cpds += _cpds(window, unmix @ intercepts, weights, self._noise.stds)
        return GaussianNetwork.from_cpds(cpds, self._schema.repeated(nodes))

    def forecast(self, steps: Steps, past: Floats, coverage: float) -> pd.DataFrame:
        """Continue `past`, which has a row for each step, with normal intervals."""
        from statsmodels.tsa.vector_ar.var_model import forecast

        process, horizon = self.var_process(steps), len(steps.ticks)
        if self.growth > 2 ** (1 / horizon):
            warn(
                "The fitted system is explosive: a shock more than doubles within this forecast. "
                "Forecast fewer steps, or fit more of a season, or logarithms of what grows."
            )

        def means_at(steps: Steps) -> Floats:
            intercepts = self._intercepts.at(steps).T
            return forecast(past, process.coefs, np.eye(process.neqs), horizon, intercepts)

        means, stds = means_at(steps), np.sqrt(process.mse(horizon).diagonal(axis1=1, axis2=2))
        if self._intercepts.terms.reach < np.inf:  # The trend may just as well go on.
            stds = np.hypot(stds, means - means_at(steps._replace(origin=np.inf)))
        reach = ndtri((1 + coverage) / 2) * stds
        parts = {"mean": means, "std": stds, "lower": means - reach, "upper": means + reach}
        return pd.concat({part: self._table(values) for part, values in parts.items()}, axis=1)

    def predict(self, series: Series) -> pd.DataFrame:
        """Return the mean of each row that has its lags, given those."""
        windows = series.windows(self._n_lags)
        return self._table((series.data.values[:, windows[0]] - self.errors(series)).T)

    def errors(self, series: Series) -> Floats:
        """Return what the lags leave of each row that has them, by series and row."""
        windows, values = series.windows(self._n_lags), series.data.values
        errors = values[:, windows[0]] - self._intercepts.at(Steps.of(series, windows))
        for slopes, rows in zip(np.hsplit(self.slopes, self._n_lags), windows[:0:-1], strict=True):
            errors -= slopes @ values[:, rows]
        return errors

    def log_likelihoods(self, series: Series) -> Floats:
        """Return the log density of what was seen in each row that has its lags, given those."""
        errors = self.errors(series)
        errors, stds = errors - self._noise.weights @ errors, self._noise.stds[:, None]
        logs = log_normal(errors, stds, 1e-9 * np.abs(series.data.values).max(axis=1)[:, None])
        return np.sum(logs, axis=0, where=series.is_seen[:, series.windows(self._n_lags)[0]])

    def scorer(self) -> Gram:
        """Return what scores families of the nodes of one step, beside the terms."""
        return Gram.of_columns(
            np.vstack([self._whole.past, self._whole.present]), self._whole.df + 1
        )

    def _table(self, rows: Floats) -> pd.DataFrame:
        return pd.DataFrame(rows, columns=label_index(self._names))


def _partial_correlations(residuals: Floats, df: int) -> Floats:
    """Correlate each pair, given all other series if there are rows enough, and test that."""
    norms = np.linalg.norm(residuals, axis=1)
    scaled = residuals / np.where(norms, norms, 1)[:, None]
    correlations, df = scaled @ scaled.T, df - 1
    if df > 2 * len(scaled):
        precision = np.linalg.inv(correlations + 1e-12 * np.eye(len(scaled)))
        correlations = -precision / np.sqrt(np.outer(*[precision.diagonal()] * 2))
        df -= int(np.count_nonzero(norms)) - 2
    t = np.abs(correlations) * np.sqrt(max(df, 1) / np.maximum(1 - correlations**2, 1e-300))
    tests = np.dstack([correlations, 2 * stdtr(max(df, 1), -t)])
    return np.where(np.outer(norms > 0, norms > 0)[..., None], tests, np.nan)


def _recursive_system(columns: Floats, order: Ints, df: int, level: float) -> _RecursiveSystem:
    """Factorise the distribution whose covariance is ``columns @ columns.T``, in an order."""
    gram = Gram.of_columns(columns[order], df + 1)
    system = _RecursiveSystem(np.zeros((len(columns),) * 2), np.empty(len(columns)))
    for place, variable in enumerate(order.tolist()):
        parents = order[:place]
        if level < 1 and place:
            parents = order[gram.forward(place, range(place), level / place)]
        system.weights[variable, parents], residual = least_squares(
            columns[parents], columns[variable]
        )
        system.stds[variable] = np.linalg.norm(residual)
    return system


def _cpds(
    nodes: list[str], intercepts: Floats, weights: Floats, stds: Floats
) -> list[LinearGaussianCPD]:
    """Make CPDs from weights whose columns are the first `nodes`, and rows the last of those."""
    first, cpds = weights.shape[1] - len(weights), []
    for node, intercept, row, std in zip(nodes[first:], intercepts, weights, stds, strict=False):
        parents: list[Hashable] = [nodes[parent] for parent in np.flatnonzero(row)]
        cpds.append(LinearGaussianCPD(node, [intercept, *row[row != 0]], float(std), parents))
    return cpds
