"""How wrong the coefficients of an autoregression may be.

A coefficient's error is a sum over the rows, of each one's weight in it times its noise. The rows
are dealt into *clusters*, and the residuals stand in for the noise. That gives each cluster's part
in every error. Whatever is linear in the coefficients then has the sum of its parts' squares for a
variance. This is White's sandwich, in a form that serves equations with different lags, terms and
rows. Forecasts and responses are taken to be linear in small errors, which is the delta method.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import stdtrit

from pgmpy_local._typing import Floats
from pgmpy_local.data import label_index
from pgmpy_local.granger.dynamics import lag_nodes
from pgmpy_local.granger.equations import Equation, Lagged, by_rows
from pgmpy_local.granger.terms import Baseline, Steps
from pgmpy_local.linear.qr import QR

# So many give a standard error to 5%. The number is prime, so that no season keeps to one cluster.
_MAX_CLUSTERS = 199


class CoefficientErrors:
    """Each cluster's part in the errors of some equations' coefficients.

    With `by_step`, the rows of one step stay together, since the runs share their shocks.

    Attributes
    ----------
    slopes : array of shape (n_clusters, n_series, n_lag_nodes)
    residuals
        Those of each equation, scaled up for the degrees of freedom that the fit took.
    """

    def __init__(self, equations: Sequence[Equation], *, by_step: bool = False) -> None:
        series = equations[0].rows.series
        labels = (
            pd.factorize(series.ticks, sort=True)[0] if by_step else np.arange(len(series.ticks))
        )
        self._clusters = labels % _MAX_CLUSTERS
        self._n_clusters = int(self._clusters.max()) + 1
        self._effects = by_rows(equations)

        n_nodes = len(equations[0].slopes)
        self.slopes = np.zeros((self._n_clusters, len(equations), n_nodes))
        self.residuals: dict[int, Floats] = {}
        for rows, effects in self._effects.items():
            past, present = np.split(rows.long_columns(), [n_nodes])
            members = self.members(rows)
            n_used = np.count_nonzero(members.sum(axis=1))
            for effect in effects:
                equation = equations[effect]
                # This is Stata's correction, which for single rows is that of HC1.
                scale = (rows.n_rows - 1) / equation.df * n_used / max(1, n_used - 1)
                residuals = (present[effect] - equation.slopes @ past) * math.sqrt(scale)
                self.residuals[effect] = residuals

                regressors = equation.regressors
                if len(regressors.nodes):
                    scores = members @ (regressors.columns(past) * residuals).T
                    inverse = QR(regressors.columns(rows.past)).inverse
                    parts = inverse @ (scores @ inverse).T
                    self.slopes[:, effect] = regressors.by_node(parts, n_nodes).T

    def members(self, rows: Lagged) -> sparse.csr_array:
        """Mark the rows of each cluster, in the shape (n_clusters, n_rows)."""
        clusters = self._clusters[rows.series.windows(rows.n_lags)[0]]
        marks = np.ones(rows.n_rows), (clusters, np.arange(rows.n_rows))
        return sparse.csr_array(marks, shape=(self._n_clusters, rows.n_rows))

    def in_slopes(self, path: Floats) -> Floats:
        """Return what the slopes' errors add to the equations, along a path that starts with lags.

        The path has the shape (n_lags + n_steps, n_series), and the result has the shape
        (n_steps, n_clusters, n_series).
        """
        n_lags = self.slopes.shape[2] // path.shape[1]
        nodes = [lag_nodes(path[step : step + n_lags]) for step in range(len(path) - n_lags)]
        return np.tensordot(nodes, self.slopes, axes=(1, 2))

    def in_equations(self, steps: Steps, path: Floats) -> Floats:
        """Return that with the errors of the intercepts, at some steps."""
        found = self.in_slopes(path)
        for rows, effects in self._effects.items():
            # A fit goes through the baselines, so a wrong slope tilts it about those.
            lags = rows.baseline.at(steps)[: len(rows.past)]
            found[..., effects] -= np.tensordot(lags.T, self.slopes[:, effects], axes=(1, 2))
            shifts = self._baselines[rows].at(steps).T
            found[..., effects] += shifts.reshape(len(found), -1, len(effects))
        return found

    @cached_property
    def _baselines(self) -> dict[Lagged, Baseline]:
        """What the terms make of the residuals, with a variable for each cluster and effect."""
        found = {}
        for rows, effects in self._effects.items():
            detrend = rows.detrender()
            residuals = np.array([self.residuals[effect] for effect in effects])
            clusters = self._clusters[rows.series.windows(rows.n_lags)[0]]
            parts = [detrend.baseline(residuals * (clusters == c)) for c in range(self._n_clusters)]
            slopes = np.vstack([part.slopes for part in parts])
            levels = np.vstack([part.levels for part in parts])
            found[rows] = replace(parts[0], slopes=slopes, levels=levels)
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
