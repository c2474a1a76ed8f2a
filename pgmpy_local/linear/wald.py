"""Wald tests that some slopes of a regression are all 0.

A slope is a weighted sum of the rows, with the weights in its *estimator*. So its variance follows
from those weights and the variance of each row's error. The tests differ only in how they estimate
the latter. Many tests are made at once.

A robust variance is itself noisy, the more so the fewer rows have much weight. So those tests take
their degrees of freedom from the weights, down to 1 where a single event decides. See Pustejovsky
and Tipton, "Small-sample methods for cluster-robust variance estimation and hypothesis testing in
fixed effects models" (2018), whose formula is used here without the terms between different rows.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import fdtrc

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.linear.limits import NEGLIGIBLE


@dataclass(frozen=True, eq=False)
class Slopes:
    """Some sets of slopes, each to be tested in the regressions of some targets.

    Each test returns an array of shape (n_sets, n_targets, 4), with F, its two degrees of freedom,
    and the p-value.

    Attributes
    ----------
    values : array of shape (n_sets, n_targets, n_slopes)
    estimators : array of shape (n_sets, n_slopes, n_rows)
    residuals : array of shape (n_sets, n_targets, n_rows)
        If all sets are in the same regressions, the first axis has the length 1.
    variances : array of shape (n_sets, n_targets)
        The variance of each regression's errors, with the first axis of the residuals.
    df
        The degrees of freedom of the residuals.
    doubts : array of shape (n_sets, n_targets, n_slopes)
        How far the values may be off for other reasons than noise. The robust tests allow for it.
    """

    values: Floats
    estimators: Floats
    residuals: Floats
    variances: Floats
    df: int
    doubts: Floats | None = None

    def classical_test(self) -> Floats:
        """Make the textbook F test, in which all rows of a regression have one variance."""
        return self._f_test(self._classical_wald(), self.df)

    def robust_test(self, row_variances: Floats) -> Floats:
        """Make the test in which each row has its own variance, in the shape of the residuals."""
        n_sets, n_targets, n_slopes = self.values.shape
        estimators = self.estimators
        if n_targets == 1:
            covariances = (estimators * row_variances) @ estimators.mT
        else:
            # The targets share the estimators' products, which is much faster.
            pairs = estimators[:, :, None] * estimators[:, None]
            covariances = row_variances @ pairs.reshape(n_sets, n_slopes**2, -1).mT
        covariances = covariances.reshape(n_sets, n_targets, n_slopes, n_slopes)

        shares = np.einsum("skr,skr->sr", self._duals(), estimators)
        # Where one row decides, it is fitted exactly and shows no variance at all.
        wald = np.minimum(self._robust_wald(covariances), self._classical_wald())
        return self._hotelling_test(wald, 2 * np.vecdot(shares, shares))

    def clustered_test(self, clusters: Ints) -> Floats:
        """Make the test over clusters of rows, within which they may depend in any way."""
        n_slopes = self.values.shape[-1]
        duals = self._duals()
        by_slope = (duals[:, [slope]] * self.estimators for slope in range(n_slopes))
        blocks = np.stack([_sums(products, clusters) for products in by_slope], axis=1)
        shares = np.einsum("skkc->sc", blocks)
        spread = np.einsum("sklc,slkc->s", blocks, blocks) + np.vecdot(shares, shares)

        # The fit has taken up a part of each cluster's sum, as large as the cluster's share.
        sums = _sums(self.estimators[:, None] * self.residuals[:, :, None], clusters)
        sums /= np.sqrt(np.maximum(1 - shares / n_slopes, NEGLIGIBLE))[:, None, None]
        return self._hotelling_test(self._robust_wald(sums @ sums.mT), spread)

    @cached_property
    def _unscaled(self) -> Floats:
        """The covariance of each set of slopes, for errors of variance 1."""
        return self.estimators @ self.estimators.mT

    @cached_property
    def _precisions(self) -> Floats:
        return np.asarray(np.linalg.inv(self._unscaled), dtype=float)

    def _duals(self) -> Floats:
        """Return what multiplies the estimators to give each row's share in the tested slopes."""
        return self._precisions @ self.estimators

    def _classical_wald(self) -> Floats:
        return np.vecdot(self.values @ self._precisions, self.values) / self.variances

    def _robust_wald(self, covariances: Floats) -> Floats:
        if self.doubts is not None:
            covariances = covariances + self.doubts[..., None] * self.doubts[:, :, None]
        # A regressor that varies in only a few rows leaves no variance in some directions.
        floors = self._unscaled[:, None] * (NEGLIGIBLE * self.variances[..., None, None])
        solved = np.linalg.solve(covariances + floors, self.values[..., None])
        return np.vecdot(self.values, solved[..., 0])

    def _hotelling_test(self, wald: Floats, spread: Floats) -> Floats:
        """Test for covariances whose entries, if standardised, have that total variance by set."""
        n_slopes = self.values.shape[-1]
        n_effective = np.minimum(n_slopes * (n_slopes + 1) / spread[:, None], self.df)
        df = np.maximum(n_effective - (n_slopes - 1), 1)
        return self._f_test(wald * df / (df + (n_slopes - 1)), df)

    def _f_test(self, wald: Floats, df: Floats | int) -> Floats:
        n_slopes = self.values.shape[-1]
        statistics = wald / n_slopes
        tests = np.empty((*wald.shape, 4))
        tests[..., 0] = statistics
        tests[..., 1] = n_slopes
        tests[..., 2] = df
        tests[..., 3] = fdtrc(n_slopes, df, statistics)
        return tests


def _sums(values: Floats, clusters: Ints) -> Floats:
    """Sum the last axis by its clusters, which are numbered from 0."""
    sums = [np.bincount(clusters, own) for own in values.reshape(-1, len(clusters))]
    return np.reshape(sums, (*values.shape[:-1], -1))


def hc2_variances(residuals: Floats, leverage: Floats) -> Floats:
    """Estimate each row's error variance by its squared residual, plus what the fit took of it.

    Those are the heteroscedasticity-consistent errors that are known as HC2. HC3 adds that twice,
    which hides links in a regression with many lags.
    """
    # A row that has a term to itself has a leverage of 1, and a residual that is only rounding.
    return residuals**2 / np.maximum(1 - leverage, NEGLIGIBLE**0.5)
