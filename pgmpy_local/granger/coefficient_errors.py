"""How wrong the coefficients of an autoregression may be.

A coefficient's error is a sum over the rows, of each one's weight in it times its noise. The rows
are dealt into *clusters*, and the residuals stand in for the noise. That gives each cluster's part
in every error. Whatever is linear in the coefficients then has the sum of its parts' squares for a
variance. This is White's sandwich, in a form that serves equations with different lags, terms and
rows. Forecasts and responses are taken to be linear in small errors, which is the delta method.
"""

import math
from collections.abc import Hashable, Sequence
from functools import cached_property
from itertools import groupby

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import stdtrit

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import label_index
from pgmpy_local.granger.dynamics import as_paths
from pgmpy_local.granger.equations import Equation, Lagged, by_rows
from pgmpy_local.granger.terms import Baseline, Steps

# So many give a standard error to 5%. The number is prime, so that no season keeps to one cluster.
_MAX_CLUSTERS = 199


class CoefficientErrors:
    """Each cluster's part in the errors of some equations' coefficients.

    With `by_step`, the rows of one step stay together, since the runs share their shocks.

    Attributes
    ----------
    n_clusters
    residuals
        Those of each equation, scaled up for the degrees of freedom that the fit took.
    """

    def __init__(self, equations: Sequence[Equation], *, by_step: bool = False) -> None:
        series = equations[0].rows.series
        labels = (
            pd.factorize(series.ticks, sort=True)[0] if by_step else np.arange(len(series.ticks))
        )
        self._clusters = labels % _MAX_CLUSTERS
        self.n_clusters = int(self._clusters.max()) + 1
        self._effects = by_rows(equations)

        # By effect, its parents and the parts in their slopes, of shape (n_parents, n_clusters).
        self._slopes: dict[int, tuple[Ints, Floats]] = {}
        self.residuals: dict[int, Floats] = {}
        for rows, effects in self._effects.items():
            self._add([equations[effect] for effect in effects], rows)

    def _add(self, equations: list[Equation], rows: Lagged) -> None:
        """Find the residuals and the errors of equations that have the same rows."""
        past, present = np.split(rows.long_columns(), [len(rows.past)])
        members = self.members(rows)
        n_used = np.count_nonzero(members.sum(axis=1))
        fitted = np.array([equation.slopes for equation in equations]) @ past
        for equation, own in zip(equations, fitted, strict=True):
            # This is Stata's correction, which for single rows is that of HC1.
            scale = (rows.n_rows - 1) / equation.df * n_used / max(1, n_used - 1)
            self.residuals[equation.effect] = (present[equation.effect] - own) * math.sqrt(scale)

        for _, group in groupby(equations, key=lambda equation: equation.regressors.key):
            alike = list(group)
            regressors = alike[0].regressors
            parents = np.union1d(regressors.nodes, regressors.bases[regressors.bases >= 0])
            inverse = rows.factorised(regressors).inverse
            basis = regressors.columns(past).T @ inverse
            weights = basis @ regressors.by_node(inverse, len(past))[parents].T
            for equation in alike:
                parts = self._parts(members, equation.effect) @ weights
                self._slopes[equation.effect] = parents, parts.T

    def members(self, rows: Lagged) -> sparse.csr_array:
        """Mark the rows of each cluster, in the shape (n_clusters, n_rows)."""
        clusters = self._clusters[rows.series.windows(rows.n_lags)[0]]
        marks = np.ones(rows.n_rows), (clusters, np.arange(rows.n_rows))
        return sparse.csr_array(marks, shape=(self.n_clusters, rows.n_rows))

    def _parts(self, members: sparse.csr_array, effect: int) -> sparse.csr_array:
        """Put an effect's residuals in place of the marks."""
        residuals = self.residuals[effect][members.indices]
        return sparse.csr_array((residuals, members.indices, members.indptr), members.shape)

    def in_slopes(self, lags: Floats, effects: Sequence[int]) -> Floats:
        """Return what the slopes' errors add to some equations, at values of the lag nodes.

        Those have the shape (n_steps, n_lag_nodes, n_paths), and the result has the shape
        (n_steps, n_effects, n_paths, n_clusters).
        """
        n_steps, _, n_paths = lags.shape
        by_node = lags.swapaxes(0, 1).reshape(-1, n_steps * n_paths)
        found = np.empty((n_steps, len(effects), n_paths, self.n_clusters))
        for place, effect in enumerate(effects):
            parents, parts = self._slopes[effect]
            found[:, place] = (by_node[parents].T @ parts).reshape(n_steps, n_paths, -1)
        return found

    def in_equations(self, steps: Steps, lags: Floats) -> Floats:
        """Return that with the errors of the intercepts, at the steps of one path after another."""
        n_steps, n_nodes, n_paths = lags.shape
        found = np.empty((n_steps, len(self._slopes), n_paths, self.n_clusters))
        for rows, effects in self._effects.items():
            # A fit goes through the baselines, so a wrong slope tilts it about those.
            centres = as_paths(rows.baseline.at(steps)[:n_nodes], n_paths)
            shifts = self._baselines[rows].at(steps).reshape(len(effects), -1, n_paths, n_steps)
            found[:, effects] = self.in_slopes(lags - centres, effects) + shifts.transpose(
                3, 0, 2, 1
            )
        return found

    @cached_property
    def _baselines(self) -> dict[Lagged, Baseline]:
        """What the terms make of the residuals, with a variable for each effect and cluster."""
        found = {}
        for rows, effects in self._effects.items():
            members = self.members(rows)
            parts = sparse.vstack([self._parts(members, effect) for effect in effects])
            found[rows] = rows.detrender().baseline_of_parts(parts)
        return found


def with_intervals(
    means: Floats, stds: Floats, df: Floats, coverage: float, names: Sequence[Hashable]
) -> pd.DataFrame:
    """Return the table of a forecast or a response, from arrays of shape (n_steps, n_series)."""
    margins = stdtrit(df, (1 + coverage) / 2) * stds
    parts = {"mean": means, "std": stds, "lower": means - margins, "upper": means + margins}
    columns = label_index(names)
    tables = {part: pd.DataFrame(values, columns=columns) for part, values in parts.items()}
    return pd.concat(tables, axis=1)
