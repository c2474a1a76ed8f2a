"""A test of two residuals that keeps its level, whatever their distributions.

The F test holds if either residual is normal. If both are skewed or have outliers, two extreme
values that meet in one row pass for dependence. So this test replaces a residual by the *normal
scores* of its ranks, as in van der Waerden's test. Ties and states leave some skewness, and a gamma
tail allows for that. See Zhou and Wright, "Hypothesis testing at the extremes" (2015).
"""

import math

import numpy as np
from scipy.special import fdtrc, gammaincc, ndtri

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.bayesian.normal_em import NormalEM
from pgmpy_local.linear.design import Design
from pgmpy_local.linear.limits import NEGLIGIBLE
from pgmpy_local.linear.qr import QR

# This much skewness or excess kurtosis moves a p-value of 0.001 by about a tenth. With less, the F
# test stands alone, since ranks would cost it power.
_HARMLESS = 0.05

# If this share of the rows has one value, a residual's ranks are mostly those of its regressors.
_MANY_TIES = 0.25

# Most arcs are clear from this many rows, which spares a large table the sorting.
_SAMPLE_ROWS = 2**13


def looks_normal(design: Design, variable: int) -> bool:
    """Say whether a variable's skewness and kurtosis are within three standard errors of normal."""
    data = design.data
    if data.schema.states[variable]:
        return False
    rows = np.flatnonzero(~data.is_missing[variable])
    weights = data.row_weights[rows]
    n_rows = weights.sum()
    skewness, kurtosis = _shape(design.columns(rows, [variable]), weights / n_rows)
    return skewness < 3 * math.sqrt(6 / n_rows) and abs(kurtosis) < 3 * math.sqrt(24 / n_rows)


def rank_p_value(em: NormalEM, first: int, second: int, given: list[int]) -> float:
    """Test two variables, of which the first is continuous, or return NaN if the F test holds."""
    data = em.design.data
    attempts, n_complete = _rows_to_try(em, first, second, given)
    p_value = math.nan
    for rows in attempts:
        regression = _Regression(em.columns(rows, given), data.row_weights[rows])
        first_column = em.columns(rows, [first])
        second_columns = em.columns(rows, [second])
        first_residual = regression.residuals(first_column)
        second_residuals = regression.residuals(second_columns)

        if not (len(first_residual) and len(second_residuals)):
            # The given variables determine one of the two, unless that is for lack of rows.
            if regression.df > 1 and len(rows) >= n_complete:
                return 1.0
            continue
        if rows is attempts[-1] and regression.suits_f_test(first_residual, second_residuals):
            return math.nan

        if not data.schema.states[second]:
            second_residuals = regression.normal_scores(second_columns, second_residuals)
        first_residual = regression.normal_scores(first_column, first_residual)
        p_value = regression.p_value(first_residual, second_residuals)
        if p_value < NEGLIGIBLE:  # More rows could not change the verdict.
            break
    return p_value


def _rows_to_try(em: NormalEM, first: int, second: int, given: list[int]) -> tuple[list[Ints], int]:
    """Return ever larger sets of rows, and the number of rows that observe all the variables."""
    is_usable = em.is_seen[first] & em.is_seen[second]
    usable = complete = np.flatnonzero(is_usable)
    if em.has_gaps:
        complete = np.flatnonzero(is_usable & em.is_seen[given].all(axis=0))

    attempts = []
    if len(complete) > _SAMPLE_ROWS:
        attempts.append(complete[:: math.ceil(len(complete) / _SAMPLE_ROWS)])
    if len(complete):
        attempts.append(complete)
    if 2 * len(complete) < len(usable):  # Too few rows are complete, so EM fills the given ones.
        attempts.append(usable)
    return attempts, len(complete)


class _Regression:
    """Takes out of any columns what a constant and the `given` ones explain."""

    def __init__(self, given: Floats, weights: Floats) -> None:
        self._n_rows = weights.sum()
        self._shares = weights / self._n_rows
        self._roots = np.sqrt(self._shares)
        self._qr = QR(self._weighted(given), NEGLIGIBLE)
        self.df = self._n_rows - 1 - len(self._qr.kept)

    def residuals(self, columns: Floats) -> Floats:
        """Return uncorrelated residuals of variance 1, without those that vanish."""
        residuals = self._qr.residuals(self._weighted(columns))
        return QR(residuals, NEGLIGIBLE).basis / self._roots

    def suits_f_test(self, first: Floats, second: Floats) -> bool:
        """Say whether two residuals, if independent, would have a normal correlation."""
        first_skewness, first_kurtosis = _shape(first, self._shares)
        second_skewness, second_kurtosis = _shape(second, self._shares)
        skewness = first_skewness * second_skewness / math.sqrt(self._n_rows)
        kurtosis = first_kurtosis * second_kurtosis / self._n_rows
        return max(skewness, kurtosis) < _HARMLESS

    def normal_scores(self, column: Floats, residual: Floats) -> Floats:
        """Return the residual of the normal scores of a single column's residual.

        Where many rows tie, the scores are those of the column itself.
        """
        ranks, shares = self._ranks(column)
        if shares.max() < _MANY_TIES:
            ranks, shares = self._ranks(residual.round(9))  # Rounding must not break ties.
        middles = (shares.cumsum() - shares / 2).clip(max=1 - NEGLIGIBLE)
        return self.residuals(ndtri(middles)[None, ranks])

    def p_value(self, first: Floats, second: Floats) -> float:
        """Test whether two residuals are correlated. The first is at most one column."""
        df = self.df - len(second)
        correlations = (first * self._shares) @ second.T
        explained = float((correlations**2).sum())
        if df <= 0 or not explained:
            return 1.0
        statistic = df / len(second) * explained / max(1 - explained, NEGLIGIBLE)
        p_value = float(fdtrc(len(second), df, statistic))

        # Skewness in the direction of the correlation makes that tail heavier than the F test's.
        fitted = correlations[0] @ second / math.sqrt(explained)
        skewness = _third_moments(first[0], self._shares) * _third_moments(fitted, self._shares)
        skewness /= math.sqrt(self._n_rows)
        if skewness < 1e-3:  # The gamma distribution would be a normal one.
            return p_value
        shape = 4 / skewness**2
        z_score = -ndtri(p_value / 2)
        return max(p_value, gammaincc(shape, shape + z_score * math.sqrt(shape)))

    def _ranks(self, column: Floats) -> tuple[Ints, Floats]:
        """Return each row's rank among the distinct values, and the share of the rows at each."""
        _, ranks = np.unique(column[0], return_inverse=True)
        return ranks, np.bincount(ranks, self._shares).astype(float)

    def _weighted(self, columns: Floats) -> Floats:
        """Centre columns and weigh their rows, so that their products are covariances."""
        return (columns - (columns @ self._shares)[:, None]) * self._roots


def _third_moments(columns: Floats, shares: Floats) -> Floats:
    return (columns * columns * columns) @ shares  # A power would take many times as long.


def _shape(columns: Floats, shares: Floats) -> tuple[float, float]:
    """Return the greatest skewness and excess kurtosis of any of some standardised columns."""
    squares = columns * columns
    skewness = np.abs(_third_moments(columns, shares)).max()
    kurtosis = ((squares * squares) @ shares).max() - 3
    return skewness, kurtosis
