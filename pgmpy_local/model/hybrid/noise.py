"""The distribution of a regression's residuals, in units of their leaf's spread."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit, log_ndtr, logit, ndtr, ndtri, ndtri_exp

from pgmpy_local._typing import Floats
from pgmpy_local.model.hybrid.warp import Warp

# Across a narrower interval the normal density is even to nine digits, and the difference of two
# probabilities would lose more than that.
_NARROW = 1e-5


class NormalNoise(NamedTuple):
    """The standard normal distribution, up to an `edge` on either side.

    Beyond that its tails are exponential, as Huber's are. So however wrong a child's cell is, its
    pull on an unknown parent is bounded.
    """

    edge: float = math.inf

    def log_density(self, residuals: Floats) -> Floats:
        """Return the log density at each residual."""
        scores = self._scores(residuals)
        return _log_normal(scores) - np.log(np.fmax(np.abs(scores) / self.edge, 1))

    def cdf(self, residuals: Floats) -> Floats:
        """Return the chance of a residual that is at most each of these."""
        return ndtr(self._scores(residuals))

    def quantiles(self, shares: Floats) -> Floats:
        """Undo `cdf`."""
        return self._residuals(ndtri(shares))

    def quantiles_between(self, lows: Floats, highs: Floats, shares: Floats) -> Floats:
        """Return the quantiles given that the residual lies in an interval, however far out."""
        scores = _between(self._scores(lows), self._scores(highs), shares, log_ndtr, ndtri_exp)
        return self._residuals(scores)

    def log_between(self, lows: Floats, highs: Floats) -> Floats:
        """Return the log probability of each interval, to full precision also far out."""
        # Mirror each into the lower half, where small probabilities keep their digits.
        nearer = self._scores(np.minimum(highs, -lows))
        farther = self._scores(np.minimum(lows, -highs))
        with np.errstate(divide="ignore", invalid="ignore"):
            widths = nearer - farther
            logs = np.asarray(_log_normal(farther + widths / 2) + np.log(widths))
            is_wide = ~(widths < _NARROW)
            if is_wide.any():  # These take several times as long.
                up_to_nearer = log_ndtr(nearer[is_wide])
                shares = -np.expm1(log_ndtr(farther[is_wide]) - up_to_nearer)
                logs[is_wide] = up_to_nearer + np.log(shares)
        return np.where(highs > lows, logs, -np.inf)

    def _scores(self, residuals: Floats) -> Floats:
        """Return the standard normal numbers that have as much probability below them."""
        scores = np.array(residuals, dtype=float)
        is_far = np.abs(scores) > self.edge
        if is_far.any():
            far = scores[is_far]
            scores[is_far] = np.copysign(np.sqrt(self.edge * (2 * np.abs(far) - self.edge)), far)
        return scores

    def _residuals(self, scores: Floats) -> Floats:
        """Undo `_scores`."""
        with np.errstate(invalid="ignore"):
            far = np.copysign((scores * scores / self.edge + self.edge) / 2, scores)
        return np.where(np.abs(scores) > self.edge, far, scores)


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

    def quantiles_between(self, lows: Floats, highs: Floats, shares: Floats) -> Floats:
        """Return the quantiles given that the residual lies in an interval, however far out."""
        odds = _between(self.warp(lows), self.warp(highs), shares, log_expit, _logit_exp)
        return self.warp.inverse(odds)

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


def _between(
    lows: Floats,
    highs: Floats,
    shares: Floats,
    log_cdf: Callable[[Floats], Floats],
    inverse: Callable[[Floats], Floats],
) -> Floats:
    """Return quantiles within intervals, for a distribution that is symmetric about 0."""
    # Mirror each into the lower half, where small probabilities keep their digits.
    signs = np.where(highs > -lows, -1, 1)
    of_lows = np.log1p(-shares) + log_cdf(signs * lows)
    of_highs = np.log(shares) + log_cdf(signs * highs)
    return signs * inverse(np.logaddexp(of_lows, of_highs))


def _logit_exp(logs: Floats) -> Floats:
    return logs - np.log(-np.expm1(logs))


def _log_normal(scores: Floats) -> Floats:
    return -0.5 * (scores * scores + math.log(math.tau))


def _softplus(inputs: Floats) -> Floats:
    """Return ln(1 + exp(x)), three times as fast as `numpy.logaddexp` does."""
    return np.maximum(inputs, 0) + np.log1p(np.exp(-np.abs(inputs)))
