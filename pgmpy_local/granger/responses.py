"""Impulse responses: what a shock to one series does to all of them, step by step.

They come from the *whole system*, in which every series has the lags of all that may drive it. A
link that missed significance is thus in it with its estimate and its error, and not as exactly 0.
The bands are those of the delta method, as in statsmodels' `IRAnalysis`, but with robust errors.

Data can hardly tell a random walk from a series that returns slowly, but their responses part ever
further. A fit in levels lets a shock fade too fast, and one in changes may wrongly keep it. So
where a walk is possible, the responses are the mean of both fits, and the bands allow for both.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pgmpy_local._typing import Bools, Floats
from pgmpy_local.data import label_index, quoted
from pgmpy_local.data.limits import BATCH_CELLS
from pgmpy_local.granger.coefficient_errors import CoefficientErrors, with_intervals
from pgmpy_local.granger.dynamics import as_rows, from_rest, lag_nodes, spread
from pgmpy_local.granger.equations import Equation, Lagged, fit_equations, lagged_by_effect
from pgmpy_local.granger.factors import with_factors
from pgmpy_local.granger.level_bias import without_bias
from pgmpy_local.granger.links import Pairs
from pgmpy_local.granger.specification import Specification
from pgmpy_local.granger.step_order import StepOrder
from pgmpy_local.granger.walks import affords, in_changes, is_walk, relagging, wandering
from pgmpy_local.linear.limits import DIAGNOSTIC_LEVEL
from pgmpy_local.linear.qr import QR
from pgmpy_local.series.reading import SeriesReader


@dataclass(frozen=True, eq=False)
class WholeSystem:
    """Fits the whole system when its responses are asked for.

    Attributes
    ----------
    is_guarded
        Whether to allow for walks and short runs. Otherwise it is plain least squares.
    may_deepen
        Whether series that wander get a further lag, as they do in the tests.
    """

    reader: SeriesReader
    spec: Specification
    pairs: Pairs
    order: StepOrder
    is_guarded: bool
    may_deepen: bool

    def responses(self, horizon: int, orthogonal: bool, coverage: float) -> pd.DataFrame:
        """Return the table that `GrangerSearch.impulse_response` documents."""
        if self.reader.fitted.is_nominal:
            raise ValueError(
                "Impulse responses need continuous series. For nominal ones, intervene in the "
                "network that unroll returns."
            )
        if orthogonal:
            self._check_order()
        whole, fits = self._fits()
        names = whole.series.data.names
        df = np.array([equation.df for equation in fits[0]], dtype=float)

        # The fits are taken for equally likely, so their disagreement adds to the variance.
        found = [self._follow_shocks(whole, equations, horizon, orthogonal) for equations in fits]
        means, variances = np.stack(found, axis=1)
        stds = np.sqrt(variances.mean(axis=0) + means.var(axis=0))

        levels = [label_index(names), range(1 + horizon)]
        index = pd.MultiIndex.from_product(levels, names=["impulse", "step"])
        return with_intervals(means.mean(axis=0), stds, df, coverage, names).set_axis(index)

    def _follow_shocks(
        self, whole: Lagged, equations: list[Equation], horizon: int, orthogonal: bool
    ) -> tuple[Floats, Floats]:
        """Return the responses and their variances, with a row for each impulse and step."""
        slopes = np.array([equation.slopes for equation in equations])
        errors = CoefficientErrors(equations)
        shocks = np.eye(len(slopes))
        shock_errors = np.zeros((*shocks.shape, 1))
        if orthogonal:
            shocks, shock_errors = self._orthogonal_shocks(whole, equations, errors)

        n_series = len(slopes)
        inputs = np.zeros((1 + horizon, *shocks.shape))
        inputs[0] = shocks
        means = from_rest(slopes, inputs)
        at_rest = np.zeros((whole.n_lags, *shocks.shape))

        variances = np.empty_like(means)
        size = max(1, BATCH_CELLS // (len(means) * n_series * errors.n_clusters))
        for start in range(0, n_series, size):
            impulses = slice(start, start + size)
            lags = lag_nodes(at_rest[..., impulses], means[..., impulses])
            mistakes = errors.in_slopes(lags, range(n_series))
            mistakes[0] += shock_errors[:, impulses]
            variances[..., impulses] = spread(slopes, mistakes)
        return as_rows(means), as_rows(variances)

    def _fits(self) -> tuple[Lagged, list[list[Equation]]]:
        """Return the rows, and the equations of each fit that the data leave possible."""
        series = self.reader.fitted
        terms = self.spec.terms
        wanders = np.zeros(len(series.data.names), dtype=bool)
        if self.is_guarded:
            wanders = wandering(series, self.spec)
        has_lag = self._lags(wanders & (self.may_deepen and affords(series, self.spec.n_near + 1)))
        if terms.loadings and has_lag.shape[2] > self.spec.n_lags:
            # What seemed a factor may have been the lag that was lacking.
            varying = series.select(self.reader.varying).standardised()
            terms = with_factors(varying, replace(terms, loadings=()), has_lag.shape[2])
        whole = Lagged(series, has_lag.shape[2], terms)
        by_effect = lagged_by_effect(series, whole)
        for name, rows, own in zip(series.data.names, by_effect, has_lag, strict=True):
            if rows.df <= own.sum():
                raise ValueError(
                    f"Responses need all {own.sum():,} lags in the equation of {name!r}, but its "
                    f"rows afford {rows.df - 1:,}. Fit fewer series or lags, or forbid links in "
                    "expert_knowledge."
                )

        equations = fit_equations(by_effect, has_lag)
        if not self.is_guarded:
            return whole, [equations]
        relag = relagging(whole.n_lags)
        if terms.by_run:
            # The runs' own levels bias a walk in levels too badly for that fit to count.
            walks = [
                in_changes(e, wanders, terms, relag) if is_walk(e, wanders) else e
                for e in equations
            ]
            return whole, [without_bias(whole, walks)]

        # The tests are strict, since a walk that passes them is just where levels are most wrong.
        wanders = wandering(series, self.spec, DIAGNOSTIC_LEVEL)
        walks = [
            in_changes(e, wanders, terms, relag) if is_walk(e, wanders, DIAGNOSTIC_LEVEL) else e
            for e in equations
        ]
        return whole, [equations] if walks == equations else [equations, walks]

    def _lags(self, is_deepened: Bools) -> Bools:
        """Mark the tested lags of every series that may drive an effect."""
        varying = self.reader.varying
        n_variables = len(is_deepened)
        lags = np.zeros((n_variables, self.spec.n_lags + 1), dtype=bool)
        lags[varying, :-1] = self.spec.lags
        lags[is_deepened, self.spec.n_near] = True
        if not lags[:, -1].any():
            lags = lags[:, :-1]

        may_drive = self.pairs.among(self.reader.owners).allowed | np.eye(n_variables, dtype=bool)
        may_drive[np.setdiff1d(range(n_variables), varying)] = False
        return may_drive[:, :, None] & lags

    def _check_order(self) -> None:
        names = self.reader.schema.names
        is_unknown = ~self.order.is_known & ~np.eye(len(names), dtype=bool)
        if unordered := [name for name, row in zip(names, is_unknown, strict=True) if row.any()]:
            raise ValueError(
                f"Orthogonal responses depend on the order of {quoted(unordered)} within a step, "
                "which data cannot tell. Give GrangerSearch the same_step_order."
            )
        if not self.reader.fitted.is_seen.all():
            raise ValueError(
                "Orthogonal responses need series that are seen at the same steps. Resample them "
                "to the slowest one's pace."
            )

    def _orthogonal_shocks(
        self, whole: Lagged, equations: list[Equation], errors: CoefficientErrors
    ) -> tuple[Floats, Floats]:
        """Return the noise's Cholesky factor in the order, and each cluster's part in its error."""
        slopes = np.array([equation.slopes for equation in equations])
        df = max(1, whole.df - max(len(equation.regressors.nodes) for equation in equations))
        past, present = np.split(whole.long_columns(), [len(whole.past)])
        residuals = (present - slopes @ past) / np.sqrt(df)
        order = self.order.among(self.reader.owners).ranks.argsort()
        qr = QR(residuals[order])
        impulses = order[qr.kept]
        units = qr.basis * np.sign((qr.basis * residuals[impulses]).sum(axis=1, keepdims=True))
        factor = residuals @ units.T
        factor[order.argsort()[:, None] < qr.kept] = 0  # Rounding must not move an earlier series.

        # If the shocks' covariance is off by a little, the factor takes the lower half of that.
        lower_half = np.tri(len(units)) - np.eye(len(units)) / 2
        members = errors.members(whole)
        shocks = np.zeros((len(slopes), len(slopes)))
        parts = np.zeros((members.shape[0], *shocks.shape))
        shocks[:, impulses] = factor
        for part, rows in zip(parts, np.split(members.indices, members.indptr[1:-1]), strict=True):
            excess = (
                units[:, rows] @ units[:, rows].T - np.eye(len(units)) * len(rows) / whole.n_rows
            )
            part[:, impulses] = factor @ (excess * lower_half)
        return shocks, np.moveaxis(parts, 0, -1)
