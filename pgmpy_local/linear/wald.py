"""Wald tests that some slopes of a regression are all 0.

A slope is a weighted sum of the rows, with the weights in its *estimator*. So its variance follows
from those weights and the variance of each row's error. The tests differ only in how they estimate
the latter. Many tests are made at once.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.linear.limits import NEGLIGIBLE


class Slopes(NamedTuple):
    """The slopes to test in each of some regressions.

    Each test returns an array of shape (n_tests, 4), with F, its two degrees of freedom, and the
    p-value.

    Attributes
    ----------
    values : array of shape (n_tests, n_slopes)
    estimators : array of shape (n_tests, n_slopes, n_rows)
        If the regressions share their regressors, the first axis is left out.
    residuals : array of shape (n_tests, n_rows)
    df
        The degrees of freedom of the residuals.
    """

    values: Floats
    estimators: Floats
    residuals: Floats
    df: int

    def classical_test(self, error_variances: Floats) -> Floats:
        """Make the textbook F test, in which all rows of a regression have one variance."""
        unscaled = self.estimators @ self.estimators.swapaxes(-1, -2)
        return self._test(unscaled * error_variances[:, None, None], self.df)

    def robust_test(self, row_variances: Floats) -> Floats:
        """Make the test in which each row has its own variance, of shape (n_tests, n_rows)."""
        if self.estimators.ndim == 3:
            weighted = self.estimators * row_variances[:, None]
            return self._test(weighted @ self.estimators.swapaxes(1, 2), self.df)

        # Shared estimators allow one large product of matrices, which is much faster.
        n_slopes, n_rows = self.estimators.shape
        pairs = (self.estimators[:, None] * self.estimators).reshape(-1, n_rows)
        return self._test((row_variances @ pairs.T).reshape(-1, n_slopes, n_slopes), self.df)

    def clustered_test(self, starts: Ints) -> Floats:
        """Make Hotelling's test over clusters of consecutive rows, which may depend in any way."""
        n_slopes = self.values.shape[1]
        by_cluster = np.add.reduceat(self.estimators * self.residuals[:, None], starts, axis=2)
        covariances = by_cluster @ by_cluster.swapaxes(1, 2)
        # A regressor that varies in only a few clusters leaves no spread in some directions.
        covariances += NEGLIGIBLE * covariances.max(axis=(1, 2), keepdims=True) * np.eye(n_slopes)
        df = len(starts) - n_slopes
        return self._test(covariances * len(starts) / df, df)

    def _test(self, covariances: Floats, df: int) -> Floats:
        n_tests, n_slopes = self.values.shape
        solved = np.linalg.solve(covariances, self.values[:, :, None])[:, :, 0]
        tests = np.empty((n_tests, 4))
        tests[:, 0] = (self.values * solved).sum(axis=1) / n_slopes
        tests[:, 1] = n_slopes
        tests[:, 2] = df
        tests[:, 3] = fdtrc(n_slopes, df, tests[:, 0])
        return tests


def hc3_variances(residuals: Floats, leverage: Floats) -> Floats:
    """Estimate each row's error variance by its squared error in a fit without that row.

    Those are the heteroscedasticity-consistent errors that are known as HC3.
    """
    # A row that has a term to itself has a leverage of 1, and a residual that is only rounding.
    return residuals**2 / np.maximum((1 - leverage) ** 2, NEGLIGIBLE)
