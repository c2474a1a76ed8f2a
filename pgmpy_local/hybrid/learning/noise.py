"""The shape of a regression's noise, which is chosen once its leaves are known."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from pgmpy_local._typing import Floats
from pgmpy_local.data.limits import FEW_ROWS
from pgmpy_local.hybrid.learning.likelihoods import Intervals
from pgmpy_local.hybrid.learning.warps import fit_warp, knot_price
from pgmpy_local.model.hybrid import Noise, NormalNoise, ShapedNoise

# Normal noise has so many times the spread of the logistic noise that fits it best.
_NORMAL_SPREAD = 1.749
# Where the shape may bend, in logistic spreads.
_KNOTS = np.array([-12, -7, -4.5, -3, -2, -1, -0.3, 0.3, 1, 2, 3, 4.5, 7, 12])


class FittedNoise(NamedTuple):
    """A noise, what it adds to the leaves' log spreads, and the log-likelihood of the rows."""

    noise: Noise
    log_widening: float
    log_likelihood: float


def fit_noise(residuals: Intervals, n_coefficients: int, is_fine: bool) -> FittedNoise:
    """Choose between normal noise and a learned shape, which only fine cells can show."""
    weights = residuals.weights
    n_rows = float(weights.sum())
    # New rows lie further from a regression than those that it was fitted to (Akaike, 1969).
    # A coefficient that a search has picked counts twice.
    log_widening = math.log1p(2 * n_coefficients / n_rows)
    lows, highs, _ = residuals

    shaped = ShapedNoise()
    if is_fine:
        at_zero = np.zeros(len(weights))
        shaped = ShapedNoise(
            fit_warp(residuals, at_zero, at_zero + 1, _knots(residuals), shaped.warp)
        )
    of_shaped = float(weights @ shaped.log_between(lows, highs))

    normal, of_normal = _normal(residuals)
    if of_normal > of_shaped - knot_price(weights) * (len(shaped.warp.knots) - 1):
        return FittedNoise(normal, log_widening + math.log(_NORMAL_SPREAD), of_normal)
    return FittedNoise(shaped, log_widening, of_shaped)


def plain_log_likelihood(residuals: Intervals) -> float:
    """Return the log-likelihood under logistic or normal noise, whichever is better."""
    lows, highs, weights = residuals
    return max(float(weights @ ShapedNoise().log_between(lows, highs)), _normal(residuals)[1])


def _normal(residuals: Intervals) -> tuple[NormalNoise, float]:
    lows, highs, weights = residuals
    # The rows vouch for a normal shape only as far out as so many of them would reach.
    noise = NormalNoise(edge=-float(ndtri(1 / (weights.sum() + 2 * FEW_ROWS))))
    return noise, float(weights @ noise.log_between(lows / _NORMAL_SPREAD, highs / _NORMAL_SPREAD))


def _knots(residuals: Intervals) -> Floats:
    """Return the knots that have a few rows on either side."""
    lows, highs, weights = residuals
    n_below = np.bincount(_KNOTS.searchsorted(highs), weights, len(_KNOTS) + 1).cumsum()
    n_not_above = np.bincount(_KNOTS.searchsorted(lows), weights, len(_KNOTS) + 1).cumsum()
    return _KNOTS[np.minimum(n_below, weights.sum() - n_not_above)[:-1] >= FEW_ROWS]
