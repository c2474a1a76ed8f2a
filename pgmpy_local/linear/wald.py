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
    """The slopes to test in each of some regressions.

    Each test returns an array of shape (n_tests, 4), with F, its two degrees of freedom, and the
    p-value.

    Attributes
    ----------
    values : array of shape (n_tests, n_slopes)
    estimators : array of shape (n_tests, n_slopes, n_rows)
        If the regressions share their regressors, the first axis is left out.
    residuals : array of shape (n_tests, n_rows)
    variances : array of shape (n_tests,)
        The variance of each regression's errors.
    df
        The degrees of freedom of the residuals.
    doubts : array of shape (n_tests, n_slopes)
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
        return self._f_test(self._wald(self._classical), self.df)

    def robust_test(self, row_variances: Floats) -> Floats:
        """Make the test in which each row has its own variance, of shape (n_tests, n_rows)."""
        n_slopes, n_rows = self.estimators.shape[-2:]
        if self.estimators.ndim == 3:
            weighted = self.estimators * row_variances[:, None]
            covariances = weighted @ self.estimators.swapaxes(1, 2)
        else:
            # Shared estimators allow one large product of matrices, which is much faster.
            pairs = (self.estimators[:, None] * self.estimators).reshape(-1, n_rows)
            covariances = (row_variances @ pairs.T).reshape(-1, n_slopes, n_slopes)

        shares = (self._duals() * self.estimators).sum(axis=-2)
        # Where one row decides, it is fitted exactly and shows no variance at all.
        wald = np.minimum(self._robust_wald(covariances), self._wald(self._classical))
        return self._hotelling_test(wald, 2 * (shares**2).sum(axis=-1))

    def clustered_test(self, clusters: Ints) -> Floats:
        """Make the test over clusters of rows, within which they may depend in any way."""
        n_slopes = self.values.shape[1]
        duals = self._duals()
        by_slope = (duals[..., [slope], :] * self.estimators for slope in range(n_slopes))
        blocks = np.stack([_sums(products, clusters) for products in by_slope], axis=-3)
        shares = np.einsum("...kkc->...c", blocks)
        spread = np.einsum("...klc,...lkc->...", blocks, blocks) + (shares**2).sum(axis=-1)

        # The fit has taken up a part of each cluster's sum, as large as the cluster's share.
        sums = _sums(self.estimators * self.residuals[:, None], clusters)
        sums /= np.sqrt(np.maximum(1 - shares / n_slopes, NEGLIGIBLE))[..., None, :]
        return self._hotelling_test(self._robust_wald(sums @ sums.swapaxes(1, 2)), spread)

    @cached_property
    def _unscaled(self) -> Floats:
        """Return the covariance of the slopes for errors of variance 1."""
        return self.estimators @ self.estimators.swapaxes(-1, -2)

    @cached_property
    def _classical(self) -> Floats:
        return self._unscaled * self.variances[:, None, None]

    def _duals(self) -> Floats:
        """Return what multiplies the estimators to give each row's share in the tested slopes."""
        return np.linalg.inv(self._unscaled) @ self.estimators

    def _robust_wald(self, covariances: Floats) -> Floats:
        if self.doubts is not None:
            covariances = covariances + self.doubts[:, :, None] * self.doubts[:, None]
        # A regressor that varies in only a few rows leaves no variance in some directions.
        return self._wald(covariances + NEGLIGIBLE * self._classical)

    def _hotelling_test(self, wald: Floats, spread: Floats) -> Floats:
        """Test for a covariance whose entries, if standardised, have that total variance."""
        n_slopes = self.values.shape[1]
        n_effective = np.minimum(n_slopes * (n_slopes + 1) / spread, self.df)
        df = np.maximum(n_effective - n_slopes + 1, 1)
        return self._f_test(wald * df / (df + n_slopes - 1), df)

    def _wald(self, covariances: Floats) -> Floats:
        solved = np.linalg.solve(covariances, self.values[:, :, None])[:, :, 0]
        return (self.values * solved).sum(axis=1)

    def _f_test(self, wald: Floats, df: Floats | int) -> Floats:
        n_tests, n_slopes = self.values.shape
        tests = np.empty((n_tests, 4))
        tests[:, 0] = wald / n_slopes
        tests[:, 1] = n_slopes
        tests[:, 2] = df
        tests[:, 3] = fdtrc(n_slopes, df, tests[:, 0])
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
