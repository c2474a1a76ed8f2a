"""A test of two residuals that keeps its level, whatever their distributions.

The F test holds if either residual is normal. If both are skewed or have outliers, two extreme
values that meet in one row pass for dependence. So this test replaces a residual by the *normal
scores* of its ranks, as in van der Waerden's test. Ties and states leave some skewness, and a gamma
tail allows for that. See Zhou and Wright, "Hypothesis testing at the extremes" (2015).
"""

import math

import numpy as np
from numpy.linalg import eigh
from scipy.special import fdtrc, gammaincc, ndtri

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.regression.design import Design
from pgmpy_local.regression.gaps import NormalEM
from pgmpy_local.regression.gram import NEGLIGIBLE

_HARMLESS = 0.05  # Skewness or excess kurtosis that moves a p-value of 0.001 by about a tenth.
_MANY_TIES = 0.25  # Of the rows, at one value.
_SAMPLE_ROWS = 2**13
_DECISIVE = 1e-12  # If a sample's p-value is less, the other rows need not be ranked.


def looks_normal(design: Design, variable: int) -> bool:
    """Say whether a variable's skewness and kurtosis are within three standard errors of normal."""
    if design.data.schema.states[variable]:
        return False
    rows = np.flatnonzero(~design.data.is_missing[variable])
    weights = design.data.row_weights[rows]
    skewness, kurtosis = _shape(design.columns(rows, [variable]), weights / weights.sum())
    return weights.sum() * max(skewness**2 / 6, kurtosis**2 / 24) < 9


def rank_p_value(em: NormalEM, first: int, second: int, given: list[int]) -> float:
    """Test two variables, of which the first is continuous, or return NaN if the F test holds.

    It takes the rows that observe the given ones too. If those are few, it fills their gaps.
    """
    rows = np.flatnonzero(em.is_seen[first] & em.is_seen[second])
    complete = rows[np.logical_and.reduce(em.is_seen[given])[rows]] if em.has_gaps else rows
    attempts = [rows] if 2 * len(complete) < len(rows) else []
    if len(complete):
        attempts.insert(0, complete)
    if len(complete) > _SAMPLE_ROWS:
        attempts.insert(0, complete[:: math.ceil(len(complete) / _SAMPLE_ROWS)])
    p_value = math.nan
    for some in attempts:
        residuals = _Residuals(em.columns(some, given), em.design.data.row_weights[some])
        ours, theirs = em.columns(some, [first]), em.columns(some, [second])
        if not all(map(len, left := (residuals(ours), residuals(theirs)))):
            if residuals.df > 1 and len(some) >= len(complete):
                return 1.0  # The given variables determine one of the two.
            continue
        if some is attempts[-1] and residuals.suit_f_test(*left):
            return math.nan
        scores = (
            left[1] if em.design.data.schema.states[second] else residuals.normal_scores(theirs)
        )
        p_value = residuals.p_value(residuals.normal_scores(ours), scores)
        if p_value < _DECISIVE:
            break
    return p_value


class _Residuals:
    """Takes out of any columns what a constant and the `given` ones explain."""

    def __init__(self, given: Floats, weights: Floats) -> None:
        self.n_rows, self._shares = weights.sum(), weights / weights.sum()
        self._basis = self._orthonormal(given - (given @ self._shares)[:, None])
        self.df = self.n_rows - 1 - len(self._basis)

    def __call__(self, columns: Floats) -> Floats:
        """Return uncorrelated residuals of variance 1, without those that vanish."""
        centred = columns - (columns @ self._shares)[:, None]
        return self._orthonormal(centred - (centred * self._shares) @ self._basis.T @ self._basis)

    def suit_f_test(self, first: Floats, second: Floats) -> bool:
        """Say whether two residuals, if independent, would have a normal correlation."""
        (skewness, kurtosis), theirs = (_shape(one, self._shares) for one in (first, second))
        skewness, kurtosis = skewness * theirs[0], kurtosis * theirs[1]
        return max(skewness / math.sqrt(self.n_rows), kurtosis / self.n_rows) < _HARMLESS

    def normal_scores(self, column: Floats) -> Floats:
        """Return what is left of the normal scores of a single column's residual.

        Where many rows tie, any slope would rank them by the given columns. So then the scores are
        those of the column itself.
        """
        ranks, shares = self._ranks(column)
        if shares.max() < _MANY_TIES:
            ranks, shares = self._ranks(self(column).round(9))
        return self(ndtri((shares.cumsum() - shares / 2).clip(max=1 - 1e-16))[ranks])

    def p_value(self, first: Floats, second: Floats) -> float:
        """Test whether two residuals are correlated. The first is at most one column."""
        df = self.df - len(second)
        correlations = (first * self._shares) @ second.T
        if df <= 0 or not (explained := float((correlations**2).sum())):
            return 1.0
        statistic = df / len(second) * explained / max(1 - explained, NEGLIGIBLE)
        p_value = float(fdtrc(len(second), df, statistic))
        fitted = correlations[0] @ second / math.sqrt(explained)
        skewness = (first[0] ** 3 @ self._shares) * (fitted**3 @ self._shares)
        if skewness < 1e-3 * math.sqrt(self.n_rows):  # In this direction the tail is no heavier.
            return p_value
        shape = 4 * self.n_rows / skewness**2
        return max(p_value, gammaincc(shape, shape - ndtri(p_value / 2) * math.sqrt(shape)))

    def _ranks(self, column: Floats) -> tuple[Ints, Floats]:
        ranks = np.unique(column[0], return_inverse=True)[1]
        return ranks[None], np.bincount(ranks, self._shares).astype(float)

    def _orthonormal(self, columns: Floats) -> Floats:
        products = (columns * self._shares) @ columns.T
        variances, axes = (products[0], np.ones((1, 1))) if len(columns) == 1 else eigh(products)
        is_kept = variances > NEGLIGIBLE / 100
        return (axes[:, is_kept] / np.sqrt(variances[is_kept])).T @ columns


def _shape(columns: Floats, shares: Floats) -> tuple[float, float]:
    """Return the greatest skewness and excess kurtosis of any of some standardised columns."""
    squares = columns * columns
    return np.abs((squares * columns) @ shares).max(), ((squares * squares) @ shares).max() - 3
