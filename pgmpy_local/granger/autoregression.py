"""A vector autoregression with only some terms, as a linear Gaussian network.

Each series is a linear function of the lags of some series, plus noise. See Lütkepohl, "New
introduction to multiple time series analysis" (2005).

Besides the arcs from lags, the network needs two other kinds. Arcs within a step carry the
correlation of its residuals, without which forecasts would have the wrong variance. Arcs among the
oldest lags carry their joint distribution, which matters when not all of them are given.
"""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd
from pgmpy.factors.continuous import LinearGaussianCPD
from scipy.linalg import solve_triangular
from scipy.special import ndtri

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.granger.links import by_node, node_names
from pgmpy_local.granger.terms import Detrender, Terms
from pgmpy_local.regression.gaussian import GaussianNetwork, least_squares, log_normal
from pgmpy_local.regression.gram import Gram, qr_factor
from pgmpy_local.series.lagging import Moment, Series


class _RecursiveSystem(NamedTuple):
    """Variables of mean 0, each a weighted sum of earlier ones plus noise of its own."""

    weights: Floats
    stds: Floats


class Autoregression:
    """Fits each series on the lags that `has_term` marks by effect, cause and lag less one.

    Arcs of the two other kinds are kept where significant at `level`, and all of them at 1.
    """

    def __init__(self, series: Series, has_term: Bools, terms: Terms, level: float) -> None:
        self._names = series.data.names
        n_series, _, self._n_lags = has_term.shape
        self._terms, uses = terms, by_node(has_term)
        detrend, values, detrended = self._lagged(series)
        # A triangular factor has the products of all those rows, and is much shorter.
        past, present = np.split(qr_factor(detrended).T, [-n_series])

        df = values.shape[1] - detrend.n_terms
        self._slopes, residuals = np.zeros(uses.shape), np.empty_like(present)
        for effect, used in enumerate(uses):
            self._slopes[effect, used], residuals[effect] = least_squares(
                past[used], present[effect]
            )
        df_left = np.maximum(df - uses.sum(axis=1, keepdims=True), 1)
        self._noise = _recursive_system(residuals / np.sqrt(df_left), df_left.min(), level)
        self._past = _recursive_system(past / np.sqrt(df), df, level)
        baseline = detrend.baseline(values)
        self._past_means = baseline.mixed(np.eye(len(past), len(values)))
        self._intercepts = baseline.mixed(np.hstack([-self._slopes, np.eye(n_series)]))

    def unroll(self, horizon: int, start: Moment) -> GaussianNetwork:
        """Return the network of that many steps from `start` on, and of the lags before them."""
        nodes = node_names(self._names, self._n_lags, horizon)
        means = self._past_means.at(*start.ahead(1))[:, 0]
        cpds = _cpds(nodes, means - self._past.weights @ means, *self._past)
        unmix = np.eye(len(self._names)) - self._noise.weights
        weights = np.hstack([unmix @ self._slopes, self._noise.weights])
        for step, intercepts in enumerate(self._intercepts.at(*start.ahead(horizon)).T):
            window = nodes[step * len(self._names) :]
            cpds += _cpds(window, unmix @ intercepts, weights, self._noise.stds)
        return GaussianNetwork.from_cpds(cpds)

    def forecast(self, horizon: int, start: Moment, past: Floats, coverage: float) -> pd.DataFrame:
        """Continue `past`, which has a row for each step, with normal intervals."""
        n_series, state = len(self._names), past.ravel()
        unmix = np.eye(n_series) - self._noise.weights
        response = solve_triangular(
            unmix, np.diag(self._noise.stds), lower=True, unit_diagonal=True
        )
        responses = np.zeros((len(state), n_series))
        means, variances = np.empty((2, horizon, n_series))
        for step, intercepts in enumerate(self._intercepts.at(*start.ahead(horizon)).T):
            means[step] = intercepts + self._slopes @ state
            variances[step] = (response**2).sum(axis=1)
            state = np.append(state[n_series:], means[step])
            responses = np.vstack([responses[n_series:], response])
            response = self._slopes @ responses
        stds = np.sqrt(variances.cumsum(axis=0))
        reach = ndtri((1 + coverage) / 2) * stds
        parts = {"mean": means, "std": stds, "lower": means - reach, "upper": means + reach}
        columns = pd.Index(self._names, tupleize_cols=False)
        return pd.concat({k: pd.DataFrame(v, columns=columns) for k, v in parts.items()}, axis=1)

    def log_likelihoods(self, series: Series) -> Floats:
        """Return the log density of each row that has its lags, given those."""
        windows = series.windows(self._n_lags)
        now, values = windows[0], series.data.values
        past = values[:, windows[:0:-1]].swapaxes(0, 1).reshape(-1, len(now))
        intercepts = self._intercepts.at(series.ticks[now], series.run_labels[series.runs[now]])
        errors = values[:, now] - intercepts - self._slopes @ past
        own = errors - self._noise.weights @ errors
        by_series = zip(own, self._noise.stds, values, strict=True)
        return np.sum([log_normal(error, std, [scale]) for error, std, scale in by_series], axis=0)

    def scorer(self, series: Series) -> Gram:
        """Return what scores families of the nodes of one step, beside the trend and season."""
        detrend, _, detrended = self._lagged(series)
        n_rows = detrended.shape[1] - detrend.n_terms + 1
        return Gram.of_columns(detrended, n_rows)

    def _lagged(self, series: Series) -> tuple[Detrender, Floats, Floats]:
        """Return the fit of trend and season, and each node's values before and after it."""
        windows = series.windows(self._n_lags)
        detrend = Detrender(self._terms, series, windows[0])
        # As in `node_names`, variables go step by step from the oldest lag.
        values = series.data.values[:, windows[::-1]].swapaxes(0, 1).reshape(-1, windows.shape[1])
        detrended, series_of = detrend(values), np.arange(len(values)) % len(self._names)
        detrended[np.isin(series_of, series.data.constant_variables())] = 0
        return detrend, values, detrended


def _recursive_system(columns: Floats, df: int, level: float) -> _RecursiveSystem:
    """Factorise the distribution whose covariance is ``columns @ columns.T``."""
    gram = Gram.of_columns(columns, df + 1)
    system = _RecursiveSystem(np.zeros((len(columns),) * 2), np.empty(len(columns)))
    for variable, column in enumerate(columns):
        parents: Ints = np.arange(variable)
        if level < 1 and variable:
            parents = gram.forward(variable, range(variable), level / variable)
        system.weights[variable, parents], residual = least_squares(columns[parents], column)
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
