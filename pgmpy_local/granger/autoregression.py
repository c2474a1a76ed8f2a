"""A vector autoregression with only some lags, as a linear Gaussian network.

Each series is a linear function of the lags of some series, plus noise. See Lütkepohl, "New
introduction to multiple time series analysis" (2005).

Besides the arcs from lags, the network needs two other kinds. Arcs within a step carry the
correlation of its residuals, without which forecasts would have the wrong variance. Arcs among the
oldest lags carry their joint distribution, which matters when not all of them are given.
"""

import math
from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pgmpy.factors.continuous import LinearGaussianCPD
from scipy.special import stdtr

from pgmpy_local._pgmpy import Arc
from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data import label_index
from pgmpy_local.data.limits import BATCH_CELLS
from pgmpy_local.granger.coefficient_errors import CoefficientErrors, with_intervals
from pgmpy_local.granger.dynamics import as_paths, as_rows, by_lag, follow, lag_nodes, spread
from pgmpy_local.granger.equations import Equation, Lagged, by_rows, regress
from pgmpy_local.granger.links import step_by_step, unrolled_names
from pgmpy_local.granger.noise_sizes import NoiseSizes
from pgmpy_local.granger.terms import Baseline, Steps
from pgmpy_local.inference.conditioning import log_normal
from pgmpy_local.linear.gram import Gram
from pgmpy_local.linear.limits import NEGLIGIBLE
from pgmpy_local.linear.moments import Moments
from pgmpy_local.linear.qr import QR, triangular_factor
from pgmpy_local.regression.gaussian import GaussianNetwork
from pgmpy_local.regression.moments import FittedGaussianCPD
from pgmpy_local.series.lagging import Series


class _RecursiveSystem(NamedTuple):
    """Variables of mean 0, each a weighted sum of earlier ones plus noise of its own."""

    weights: Floats
    stds: Floats

    @property
    def loadings(self) -> Floats:
        """What each variable, in the rows, gets of each one's noise."""
        unmix = np.eye(len(self.stds)) - self.weights
        return np.asarray(np.linalg.solve(unmix, np.diag(self.stds)), dtype=float)


class Autoregression:
    """Joins an equation for each series into one system.

    Arcs of the two other kinds follow the `order`. They are kept where significant at `level`, and
    all of them at 1. `shares_shocks` says that runs feel common shocks, for which it has no terms.

    Attributes
    ----------
    whole, equations, n_lags
    slopes : array of shape (n_series, n_lag_nodes)
    same_step : array of shape (n_series, n_series, 2)
        The partial correlation of each pair's residuals, and its p-value.
    """

    def __init__(
        self,
        whole: Lagged,
        equations: list[Equation],
        order: Ints,
        level: float,
        shares_shocks: bool = False,
    ) -> None:
        series = whole.series
        self._schema = series.data.schema
        self._names = series.data.names
        self.n_lags = whole.n_lags
        self.whole = whole
        self._order = order
        self._level = level
        self._shares_shocks = shares_shocks
        self.removed_edges: list[Arc] = []  # It has no budget to keep.
        self.equations = equations
        self.slopes: Floats = np.array([equation.slopes for equation in equations])

        # An intercept is the effect's baseline, less what the slopes make of its lags' baselines.
        self._intercepts = [
            (effects, Baseline.stacked([rows.baseline] * len(effects), self._weights[effects]))
            for rows, effects in by_rows(equations).items()
        ]

        df = np.array([equation.df for equation in equations])
        is_sparse = ~np.logical_and.reduce(series.is_seen, axis=1)
        residuals = self._residuals(is_sparse) / np.sqrt(df)[:, None]
        least_df = int(df[~is_sparse].min(initial=whole.df))
        self.same_step = _partial_correlations(residuals, least_df)
        self._noise = _recursive_system(residuals, order, least_df, level)
        for effect in np.flatnonzero(is_sparse):
            self._noise.stds[effect] = math.sqrt(equations[effect].squares / df[effect])

    @cached_property
    def _past(self) -> _RecursiveSystem:
        """The joint distribution of the lags, which only the network needs."""
        oldest_first = step_by_step(self._order, self.n_lags)
        past = self.whole.past / math.sqrt(self.whole.df)
        return _recursive_system(past, oldest_first, self.whole.df, self._level)

    @property
    def _weights(self) -> Floats:
        """What turns the nodes of one step and its lags into each equation's residual."""
        return np.hstack([-self.slopes, np.eye(len(self.slopes))])

    def _residuals(self, is_sparse: Bools) -> Floats:
        """Return short columns. A sparse series has other rows, so it counts as independent."""
        whole = self.whole
        own_rows = {self.equations[effect].rows for effect in np.flatnonzero(~is_sparse)}
        if own_rows <= {whole}:
            residuals = whole.present - self.slopes @ whole.past
        else:  # Short columns can be compared only if they have the same terms.
            errors = np.zeros((len(is_sparse), whole.n_rows))
            for rows in own_rows:
                effects = [e for e in by_rows(self.equations)[rows] if not is_sparse[e]]
                errors[effects] = self._weights[effects] @ rows.long_columns()
            residuals = triangular_factor(errors).T
        residuals[is_sparse] = 0
        return residuals

    def intercepts(self, steps: Steps) -> Floats:
        """Return an array of shape (n_series, n_steps)."""
        found = np.empty((len(self._names), len(steps.ticks)))
        for effects, baseline in self._intercepts:
            found[effects] = baseline.at(steps)
        return found

    def var_process(self, steps: Steps) -> Any:
        """Return it as statsmodels' `VARProcess`, with the constant of the first of some steps."""
        from statsmodels.tsa.vector_ar.var_model import VARProcess  # Slow to import.

        shocks = self._noise.loadings
        constants = self.intercepts(steps)[:, :1]
        process = VARProcess(
            by_lag(self.slopes), constants, shocks @ shocks.T, self._names, {"k_trend": 1}
        )
        # Its own forecasts ask for these.
        process.trend = "c"
        process.exog = None
        process.n_totobs = 0
        return process

    def unroll(self, steps: Steps) -> GaussianNetwork:
        """Return the network of some steps, and of the lags before them."""
        n_series = len(self._names)
        nodes = unrolled_names(self._names, self.n_lags, len(steps.ticks))
        means = self.whole.baseline.at(steps)[:-n_series, 0]
        cpds = _cpds(nodes, means - self._past.weights @ means, *self._past)

        # An arc within a step is from a series' residual: from the series, less its own equation.
        unmix = np.eye(n_series) - self._noise.weights
        weights = np.hstack([unmix @ self.slopes, self._noise.weights])
        for step, intercepts in enumerate(self.intercepts(steps).T):
            window = nodes[step * n_series :]
            cpds += _cpds(window, unmix @ intercepts, weights, self._noise.stds)
        first = list(self._with_moments(cpds, steps))
        return GaussianNetwork.from_cpds(first + cpds[len(first) :], self._schema.repeated(nodes))

    def _with_moments(
        self, cpds: list[LinearGaussianCPD], steps: Steps
    ) -> Iterator[FittedGaussianCPD]:
        """Yield the CPDs of the lags and the first step, as if all rows had been at that step."""

        def moments_of(rows: Lagged) -> Moments:
            columns = np.vstack([rows.past, rows.present]) / math.sqrt(rows.n_rows)
            return Moments(rows.n_rows, rows.baseline.at(steps)[:, 0], columns)

        whole = self.whole
        sources = [(whole, whole.df)] * len(whole.past)
        sources += [(equation.rows, equation.df) for equation in self.equations]
        moments = {rows: moments_of(rows) for rows in {whole, *by_rows(self.equations)}}
        position = {cpd.variable: place for place, cpd in enumerate(cpds)}
        for cpd, (rows, df) in zip(cpds, sources, strict=False):
            own = moments[rows].take([position[parent] for parent in cpd.evidence])
            ddof = max(rows.n_rows - df, 0)
            yield FittedGaussianCPD(cpd.variable, cpd.beta, cpd.std, cpd.evidence, own, ddof)

    def forecast(self, steps: Steps, pasts: Floats, coverage: float) -> pd.DataFrame:
        """Continue the `pasts`, of shape (n_lags, n_series, n_runs), with intervals.

        The steps and the result go run by run.
        """
        _, n_series, n_runs = pasts.shape
        horizon = len(steps.ticks) // n_runs
        size = max(1, BATCH_CELLS // (horizon * n_series * max(n_series, self._errors.n_clusters)))
        batches = []
        for start in range(0, n_runs, size):
            own = steps.part(slice(start * horizon, (start + size) * horizon))
            batches.append(self._continued(own, pasts[..., start : start + size]))
        means, variances = np.concatenate(batches, axis=-1)

        runs = self.whole.series.run_labels.get_indexer(steps.runs)  # -1 for a new run.
        df = np.column_stack([sizes.df[runs] for sizes in self._noise_sizes])
        return with_intervals(
            as_rows(means), np.sqrt(as_rows(variances)), df, coverage, self._names
        )

    def _continued(self, steps: Steps, pasts: Floats) -> tuple[Floats, Floats]:
        """Return the means and the variances, of shape (horizon, n_series, n_runs)."""
        n_runs = pasts.shape[2]
        means = follow(self.slopes, pasts, as_paths(self.intercepts(steps), n_runs))
        variances = self._noise_variances(len(means), steps.runs[:: len(means)])

        # Wrong coefficients are off at every step, and the system passes that on as it does noise.
        variances += spread(self.slopes, self._errors.in_equations(steps, lag_nodes(pasts, means)))

        if any(rows.terms.reach < math.inf for rows in by_rows(self.equations)):
            # The trend levels off, but it may just as well go on.
            unchecked = as_paths(self.intercepts(steps._replace(origin=None)), n_runs)
            variances += (means - follow(self.slopes, pasts, unchecked)) ** 2
        return means, variances

    def _noise_variances(self, horizon: int, labels: pd.Index) -> Floats:
        """Return what the coming shocks add in some runs, of shape (horizon, n_series, n_runs)."""
        runs = self.whole.series.run_labels.get_indexer(labels)
        ratios = np.array([sizes.ratios[runs] for sizes in self._noise_sizes])
        shocks = np.zeros((horizon, *ratios.shape, len(ratios)))
        shocks[0] = self._noise.loadings[:, None] * np.sqrt(ratios)[..., None]
        return spread(self.slopes, shocks).cumsum(axis=0)

    @cached_property
    def _errors(self) -> CoefficientErrors:
        return CoefficientErrors(self.equations, by_step=self._shares_shocks)

    @cached_property
    def _noise_sizes(self) -> list[NoiseSizes]:
        return [NoiseSizes.of(e, self._errors.residuals[e.effect]) for e in self.equations]

    def predict(self, series: Series) -> pd.DataFrame:
        """Return the mean of each row that has its lags, given those."""
        rows = series.windows(self.n_lags)[0]
        return self._table((series.data.values[:, rows] - self.errors(series)).T)

    def errors(self, series: Series) -> Floats:
        """Return what the lags leave of each row that has them, of shape (n_series, n_rows)."""
        windows = series.windows(self.n_lags)
        errors = series.at(windows[0]) - self.intercepts(Steps.of(series, windows))
        oldest_first = windows[:0:-1]
        for slopes, rows in zip(np.hsplit(self.slopes, self.n_lags), oldest_first, strict=True):
            errors -= slopes @ series.at(rows)
        return errors

    def log_likelihoods(self, series: Series) -> Floats:
        """Return the log density of what was seen in each row that has its lags, given those."""
        errors = self.errors(series)
        shocks = errors - self._noise.weights @ errors
        # A series without noise may be off by this much, through rounding.
        tolerances = 1e-9 * np.abs(series.data.values).max(axis=1, keepdims=True)
        logs = log_normal(shocks, self._noise.stds[:, None], tolerances)
        rows = series.windows(self.n_lags)[0]
        return np.sum(logs, axis=0, where=series.is_seen[:, rows])

    def scorer(self) -> Gram:
        """Return what scores families of the nodes of one step, beside the terms."""
        columns = np.vstack([self.whole.past, self.whole.present])
        return Gram.of_columns(columns, self.whole.df + 1)

    def _table(self, rows: Floats) -> pd.DataFrame:
        return pd.DataFrame(rows, columns=label_index(self._names))


def _partial_correlations(residuals: Floats, df: int) -> Floats:
    """Correlate each pair, given all other series if each has two rows, and test that."""
    n_series = len(residuals)
    norms = np.linalg.norm(residuals, axis=1)
    has_noise = norms > 0
    scaled = residuals / np.where(has_noise, norms, 1)[:, None]
    correlations = scaled @ scaled.T
    df -= 1
    if df > 2 * n_series:
        # With a trace of noise, residuals that determine each other are correlated by 1.
        blurred = np.hstack([scaled, math.sqrt(NEGLIGIBLE) * np.eye(n_series)])
        root = QR(blurred, noise=0).inverse  # Of the precision matrix.
        root /= np.linalg.norm(root, axis=1, keepdims=True)
        correlations = -root @ root.T
        df -= int(has_noise.sum()) - 2

    df = max(df, 1)
    t_values = np.abs(correlations) * np.sqrt(df / np.maximum(1 - correlations**2, NEGLIGIBLE))
    tests = np.dstack([correlations, 2 * stdtr(df, -t_values)])
    tests[~np.outer(has_noise, has_noise)] = np.nan
    return tests


def _recursive_system(columns: Floats, order: Ints, df: int, level: float) -> _RecursiveSystem:
    """Factorise the distribution whose covariance is ``columns @ columns.T``, in an order."""
    gram = Gram.of_columns(columns[order], df + 1)
    weights = np.zeros((len(columns), len(columns)))
    stds = np.empty(len(columns))
    for place, variable in enumerate(order.tolist()):
        parents = order[:place]
        if level < 1 and place:
            parents = order[gram.forward(place, np.arange(place), level / place)]
        weights[variable, parents], residual = regress(columns[parents], columns[variable])
        stds[variable] = np.linalg.norm(residual)
    return _RecursiveSystem(weights, stds)


def _cpds(
    nodes: list[str], intercepts: Floats, weights: Floats, stds: Floats
) -> list[LinearGaussianCPD]:
    """Make CPDs from weights whose columns are the first `nodes`, and rows the last of those."""
    n_children, n_nodes = weights.shape
    children = nodes[n_nodes - n_children : n_nodes]
    cpds = []
    for child, intercept, row, std in zip(children, intercepts, weights, stds, strict=True):
        parents = np.flatnonzero(row)
        evidence: list[Hashable] = [nodes[parent] for parent in parents]
        cpds.append(LinearGaussianCPD(child, [intercept, *row[parents]], float(std), evidence))
    return cpds
