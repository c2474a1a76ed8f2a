"""The distribution of a regression's residuals, in units of their leaf's spread."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_ndtr, logit, ndtr, ndtri

from pgmpy_local._typing import Floats
from pgmpy_local.model.hybrid.warp import Warp

# Across a narrower interval the normal density is even to nine digits, and the difference of two
# probabilities would lose more than that.
_NARROW = 1e-5


class NormalNoise(NamedTuple):
    """The standard normal distribution."""

    def log_density(self, residuals: Floats) -> Floats:
        """Return the log density at each residual."""
        return -0.5 * (residuals * residuals + math.log(math.tau))

    def cdf(self, residuals: Floats) -> Floats:
        """Return the chance of a residual that is at most each of these."""
        return ndtr(residuals)

    def quantiles(self, shares: Floats) -> Floats:
        """Undo `cdf`."""
        return ndtri(shares)

    def log_between(self, lows: Floats, highs: Floats) -> Floats:
        """Return the log probability of each interval, to full precision also far out."""
        # Mirror each into the lower half, where small probabilities keep their digits.
        nearer = np.minimum(highs, -lows)
        farther = np.minimum(lows, -highs)
        with np.errstate(divide="ignore", invalid="ignore"):
            up_to_nearer = log_ndtr(nearer)
            wide = up_to_nearer + np.log(-np.expm1(log_ndtr(farther) - up_to_nearer))
            widths = nearer - farther
            narrow = self.log_density(farther + widths / 2) + np.log(widths)
        logs = np.where(widths < _NARROW, narrow, wide)
        return np.where(highs > lows, logs, -np.inf)


class ShapedNoise(NamedTuple):
    """Any other distribution. Its warp takes a residual to the log odds of a smaller one.

    With a straight warp it is the logistic distribution. Its tails are always exponential.
    """

    warp: Warp = Warp.straight()

    def log_density(self, residuals: Floats) -> Floats:
        """Return the log density at each residual."""
        sizes = np.abs(self.warp(residuals))
        return np.log(self.warp.slopes(residuals)) - sizes - 2 * np.log1p(np.exp(-sizes))

    def cdf(self, residuals: Floats) -> Floats:
        """Return the chance of a residual that is at most each of these."""
        return expit(self.warp(residuals))

    def quantiles(self, shares: Floats) -> Floats:
        """Undo `cdf`."""
        return self.warp.inverse(logit(shares))

    def log_between(self, lows: Floats, highs: Floats) -> Floats:
        """Return the log probability of each interval, to full precision also far out."""
        low_odds = self.warp(lows)
        high_odds = self.warp(highs)
        # For the logistic F, F(b) - F(a) is the product F(b) (1 - F(a)) (1 - exp(a - b)).
        with np.errstate(divide="ignore", invalid="ignore"):
            logs = np.log(-np.expm1(low_odds - high_odds))
            logs -= _softplus(-high_odds) + _softplus(low_odds)
        return np.where(highs > lows, logs, -np.inf)


Noise = NormalNoise | ShapedNoise


def _softplus(inputs: Floats) -> Floats:
    """Return ln(1 + exp(x)), three times as fast as `numpy.logaddexp` does."""
    return np.maximum(inputs, 0) + np.log1p(np.exp(-np.abs(inputs)))
