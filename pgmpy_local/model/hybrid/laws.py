"""The three kinds of hybrid node, and the distribution that each gives in some rows.

A `Regression` is for numbers and ordered states. A hidden *response* is a linear function of the
parents, plus noise. A rising warp turns the response into a score, and that into a number, which is
rounded and clipped. Where the warp gives one number a wide range of responses, that number is a
spike. If it does so for every number, this is an ordinal regression. See Hothorn, Möst and
Bühlmann, "Most likely transformations" (2018).

A `Logistic` node is for states. A leaf without slopes is a plain distribution.

A `Formula` is an exact sum or product of its parents.

Each law's ``given`` returns the node's distribution in every row. All have ``log_chances``, the log
probability of each row's cell, and ``quantiles``, which draws if it is given random shares.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.model.hybrid.axis import Axis, Values
from pgmpy_local.model.hybrid.bounds import Bound, Limits
from pgmpy_local.model.hybrid.leaves import Leaves
from pgmpy_local.model.hybrid.noise import Noise, NormalNoise
from pgmpy_local.model.hybrid.warp import Warp

# The outputs of a regression's leaf.
MEAN, LOG_SPREAD = range(2)
# Beyond its reach, a node's warp is so many times as steep. A tail that was learned from one odd
# row would otherwise give absurd draws, and on a logarithmic scale an infinite mean.
_STEEPER = 8.0
_FARTHEST_MEAN = 8.0  # In spreads beyond that reach.
_NARROWEST = 2.0**-46  # Of a residual's interval, as a share of its size. That is 64 float steps.


class Regression(NamedTuple):
    """A node whose leaves give the mean and the log spread of its response.

    Attributes
    ----------
    warp
        Takes the node's scores to responses.
    log_spreads
        The least and the greatest. Slopes could otherwise give an odd row any spread at all.
    """

    axis: Axis
    leaves: Leaves
    warp: Warp = Warp.straight()
    noise: Noise = NormalNoise()
    bounds: Sequence[Bound] = ()
    log_spreads: tuple[float, float] = (-math.inf, math.inf)

    def given(self, parents: Sequence[Values], n_rows: int) -> "Responses":
        """Return the distribution in each row."""
        leaves = self.leaves.find(parents, n_rows)
        outputs = self.leaves.outputs(parents, leaves)
        limits = Limits.of(self.bounds, self.axis, parents)
        spreads = np.exp(outputs[:, LOG_SPREAD].clip(*self.log_spreads))
        # Collinear parents that disagree could put the mean anywhere.
        low, high = self.warp(np.array(self.axis.reach))
        margins = _FARTHEST_MEAN * spreads
        means = outputs[:, MEAN].clip(low - margins, high + margins)
        return Responses(self, leaves, means, spreads, limits)

    def responses(self, numbers: Floats) -> Floats:
        """Return the response that lies exactly at each number."""
        return self.warp(self._stretched(self.axis.scores(numbers), _STEEPER))

    def numbers(self, responses: Floats) -> Floats:
        """Return the number at each response, before it is rounded and clipped."""
        return self.axis.numbers(self._stretched(self.warp.inverse(responses), 1 / _STEEPER))

    def _stretched(self, scores: Floats, factor: float) -> Floats:
        low, high = self.axis.reach
        is_beyond = (scores < low) | (scores > high)
        if not is_beyond.any():
            return scores
        within = scores.clip(low, high)
        with np.errstate(invalid="ignore"):  # An infinite score may be within an infinite reach.
            return np.where(is_beyond, within + factor * (scores - within), scores)


class Responses(NamedTuple):
    """A regression's distribution in each row."""

    law: Regression
    leaves: Ints
    means: Floats
    spreads: Floats
    limits: Limits

    def residuals(self, numbers: Floats) -> tuple[Floats, Floats]:
        """Return the least and the greatest noise that leads to each number."""
        starts, ends = self.limits.cells(self.law.axis, numbers)
        lows = self.residuals_at(starts)
        highs = self.residuals_at(ends)
        # On the way to a huge outlier, a scale is so flat that floats could not part the two ends.
        with np.errstate(invalid="ignore"):
            apart = np.fmax(highs, lows + _NARROWEST * (1 + np.abs(lows)))
        return lows, np.where(starts < ends, apart, highs)

    def numbers(self, residuals: Floats) -> Floats:
        """Return the number that each noise leads to."""
        unrounded = self.law.numbers(self.means + self.spreads * residuals)
        return self.law.axis.rounded(unrounded).clip(*self.limits)

    def log_chances(self, numbers: Floats) -> Floats:
        """Return the log probability of each number's cell."""
        return self.law.noise.log_between(*self.residuals(numbers))

    def quantiles(self, shares: Floats) -> Floats:
        """Return the least number that has each share of the probability at or below it."""
        return self.numbers(self.law.noise.quantiles(shares))

    def residuals_at(self, edges: Floats) -> Floats:
        """Return the noise that leads exactly to each edge, if there were no limits."""
        return (self.law.responses(edges) - self.means) / self.spreads


class Logistic(NamedTuple):
    """A node whose leaves give each state's log probability, up to a constant.

    With two states there is one output: the log odds of the second.
    """

    axis: Axis
    leaves: Leaves
    bounds: Sequence[Bound] = ()

    def given(self, parents: Sequence[Values], n_rows: int) -> "Chances":
        """Return the distribution in each row."""
        outputs = self.leaves.outputs(parents, self.leaves.find(parents, n_rows))
        if outputs.shape[1] < len(self.axis.points):
            outputs = np.column_stack([np.zeros(n_rows), outputs])
        chances = softmax(outputs, axis=1)
        if not self.bounds:
            return Chances(self.axis, chances)
        lows, highs = Limits.of(self.bounds, self.axis, parents)
        clipped = self.axis.codes(self.axis.points.clip(lows[:, None], highs[:, None]))
        within = np.zeros(chances.shape)
        np.add.at(within, (np.arange(n_rows)[:, None], clipped), chances)
        return Chances(self.axis, within)


class Chances(NamedTuple):
    """The probability of each state in each row, of shape (..., n_states)."""

    axis: Axis
    table: Floats

    def log_chances(self, numbers: Floats) -> Floats:
        """Return the log probability of each number's state."""
        codes = self.axis.codes(numbers)[..., None]
        with np.errstate(divide="ignore"):
            return np.log(np.take_along_axis(self.table, codes, axis=-1)[..., 0])

    def quantiles(self, shares: Floats) -> Floats:
        """Return the first state that has each share of the probability at or before it."""
        up_to = self.table.cumsum(axis=-1)
        codes = (up_to[..., :-1] < shares[..., None] * up_to[..., -1:]).sum(axis=-1)
        return self.axis.points[codes]


class Formula(NamedTuple):
    """A node without noise, whose result is rounded as its column is. A constant has no parents.

    Attributes
    ----------
    constant, factors
        The result is the constant plus each parent's number times its factor. In a product, it is
        the constant times each number to the power of its factor.
    """

    axis: Axis
    constant: float
    factors: tuple[float, ...] = ()
    is_product: bool = False

    def given(self, parents: Sequence[Values], n_rows: int) -> "Results":
        """Return the result in each row."""
        results = np.full(n_rows, float(self.constant))
        with np.errstate(all="ignore"):
            for parent, factor in zip(parents, self.factors, strict=True):
                if self.is_product:
                    results *= parent.numbers**factor
                else:
                    results += factor * parent.numbers
        if not self.is_product:
            # Where the other shares take all of 100, the last is 0 and not -1e-14.
            results[np.abs(results) < len(parents) * np.spacing(abs(self.constant))] = 0
        return Results(self.axis, results)


class Results(NamedTuple):
    """A formula's result in each row, before it is rounded."""

    axis: Axis
    results: Floats

    def log_chances(self, numbers: Floats) -> Floats:
        """Return 0 where a number's cell holds the result, and minus infinity elsewhere."""
        starts, ends = self.axis.cells(numbers)
        slack = self.axis.tolerance  # A result on the edge may have been rounded either way.
        is_right = (starts - slack <= self.results) & (self.results <= ends + slack)
        return np.where(is_right, 0.0, -np.inf)

    def quantiles(self, shares: Floats) -> Floats:
        """Return the rounded results, whatever the shares."""
        return self.axis.rounded(self.results)


Law = Regression | Logistic | Formula


def has_sufficient_moments(law: Regression) -> bool:
    """Say whether its leaves are least squares: of numbers, with normal noise of a level spread."""
    has_level_spreads = not any(own[..., LOG_SPREAD].any() for own in law.leaves.slopes.values())
    return law.axis.is_continuous and isinstance(law.noise, NormalNoise) and has_level_spreads


def axes_as_read(law: Law, axes: Sequence[Axis]) -> list[Axis]:
    """Return the axes of a node and its parents, with the scales that its slopes are on."""
    scales = {} if isinstance(law, Formula) else law.leaves.scales
    return [axes[0], *(scales.get(place, axis) for place, axis in enumerate(axes[1:]))]
