"""Fitting a warp, so that the warped ends of each row's interval are as likely as can be.

That gives a node its learned scale, and its noise a learned shape. The log-likelihood is concave in
the warp's heights, so Newton's method finds them. Knots that do not pay are then taken out.
"""

import math
from typing import NamedTuple

import numpy as np

from pgmpy_local._kernel import deferred_kernel, inner_kernel
from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.hybrid.learning.fitting import SETTLED
from pgmpy_local.hybrid.learning.likelihoods import Intervals, logistic_interval
from pgmpy_local.model.hybrid import Axis, Warp

# In nats. Once a warp is bent, only prediction counts, and BIC's price would lose small spikes.
_FURTHER_KNOT_PRICE = 1.5
# Each piece's rise has a gamma prior, which is worth so many rows and has its mode at that rise. So
# a stretch without rows stays possible, and the last row's piece does not become a wall.
_PRIOR_ROWS = 0.5
_PRIOR_RISE = 2.0
_PRIOR_SHARE = 1e-6  # Of all rows, in addition. A rise that is smaller still would have no digits.
_FARTHEST = 1e3  # A knot further out would leave the others' heights too few digits.
_ROUNDING = 2.0**-44  # As a share of a score. That is 256 float steps, and less than any cell.
_MAX_STEPS = 20
_MOST_GROWTH = 6  # Of a piece's rise in one step.
# Knots, as shares of an amount's least number. Hardly any probability lies below the first.
_TAIL_SHARES = np.array([1 / 32, 1 / 4, 1])
_LEAST_SHARE = 1e-9  # Of its mean. The shares of a smaller number would have the same scores.
_TAIL_FACTORS = np.array([1, 1.5, 2, 4, 8, 32])  # Knots, as multiples of a column's last number.


def knot_price(weights: Floats) -> float:
    """Return what a warp must gain for each knot, in nats, to be bent at all. It is BIC's price."""
    return math.log1p(weights.sum()) / 2


def fit_warp(inputs: Intervals, means: Floats, spreads: Floats, knots: Floats, start: Warp) -> Warp:
    """Return the warp after which the inputs best follow logistic noise about the means.

    It bends at some of the `knots`, and the search begins at `start`.
    """
    ends = _near_ends(inputs)
    if not len(ends) or (lowest := ends.min()) == (highest := ends.max()):
        return start
    # The cell of a bound ends on a knot, up to rounding. No piece could rise between the two.
    slack = _ROUNDING * max(abs(lowest), abs(highest))
    is_inner = (lowest + slack < knots) & (knots < highest - slack)
    knots = np.array([lowest, *knots[is_inner], highest])

    heights, curvature = _Problem.of(inputs, means, spreads, knots).solved(start(knots))
    is_kept = _paying_knots(Warp(knots, heights), curvature)
    if not is_kept.all():
        knots = knots[is_kept]
        heights, _ = _Problem.of(inputs, means, spreads, knots).solved(heights[is_kept])
    return Warp(knots, heights)


def short_of_zero(warp: Warp, axis: Axis, least: float) -> Warp:
    """Return a bent warp that goes on like a logarithm below the `least` number of an amount.

    A straight end would pile its tail onto 0, which no row has and whose logarithm users take.
    """
    if warp.is_straight or axis.log_shift is not None:
        return warp
    centre = axis.numbers(np.zeros(1)).item()
    if not _LEAST_SHARE * centre < least < centre:
        return warp
    numbers = least * _TAIL_SHARES
    scores = axis.scores(numbers)
    at_least, at_centre = warp(np.array([scores[-1], 0.0]))
    heights = at_least + (at_centre - at_least) * np.log(numbers / least) / math.log(centre / least)
    is_kept = axis.numbers(warp.knots) > least + axis.resolution / 2
    return Warp(np.append(scores, warp.knots[is_kept]), np.append(heights, warp.heights[is_kept]))


def short_of_infinity(warp: Warp, axis: Axis, cells: Intervals) -> Warp:
    """Return a warp that goes on like a square root beyond all cells, if its axis is a logarithm.

    A shaped noise has exponential tails, which such an axis turns into a power law. In a range
    without an upper end no row holds that back, and its mean could be anything.
    """
    ends = _near_ends(cells)
    if axis.log_shift is None or not len(ends):
        return warp
    last = ends.max(keepdims=True)
    per_log = axis.curve.slopes(last)
    scores = last + per_log * np.log(_TAIL_FACTORS)
    # The root begins with the slope that the logarithm has there.
    heights = warp(last) + warp.slopes(last) * per_log * 2 * (np.sqrt(_TAIL_FACTORS) - 1)
    inner = warp.knots[1:-1]
    knots = np.append(min(warp.knots[0], last.item() - 1), inner[inner < last])
    return Warp(np.append(knots, scores), np.append(warp(knots), heights))


def _near_ends(intervals: Intervals) -> Floats:
    ends = np.concatenate(intervals[:2])
    return ends[np.abs(ends) < _FARTHEST]


class _Problem(NamedTuple):
    """Rows whose two ends each lie in a piece, at some share of the way from its first knot."""

    pieces: Ints
    shares: Floats
    means: Floats
    spreads: Floats
    weights: Floats

    @classmethod
    def of(cls, inputs: Intervals, means: Floats, spreads: Floats, knots: Floats) -> "_Problem":
        ends = np.array(inputs[:2])
        # A cell that fills a piece must have both ends in it, however they were rounded.
        slack = np.minimum(ends[1] - ends[0], np.diff(knots).min()) / 1_000
        pieces = knots[1:-1].searchsorted([ends[0] + slack, ends[1] - slack])
        shares = (ends - knots[pieces]) / np.diff(knots)[pieces]
        return cls(pieces, shares, means, spreads, inputs.weights)

    def solved(self, heights: Floats) -> tuple[Floats, Floats]:
        """Return the best heights, and the curvature there."""
        value, gradient, curvature = self._derivatives(heights)
        for _ in range(_MAX_STEPS):
            step = np.asarray(np.linalg.solve(curvature, gradient))
            promised = gradient @ step
            while gradient @ step > SETTLED / 100:
                moved = _moved(heights, step)
                there = self._derivatives(moved)
                if there[0] > value:
                    heights = moved
                    value, gradient, curvature = there
                    break
                step /= 4
            else:
                break
            if promised < 2 * SETTLED:
                break
        return heights, curvature

    def _derivatives(self, heights: Floats) -> tuple[float, Floats, Floats]:
        gradient = np.zeros(len(heights))
        curvature = np.zeros((len(heights), len(heights)))
        value = _derive(*self, heights, gradient, curvature)
        return value, gradient, curvature


def _moved(heights: Floats, step: Floats) -> Floats:
    """Take a step, in such a way that the heights still rise.

    Where a piece's rise r alone matters, the log-likelihood is n ln(r) - c r. If Newton's step
    would add the share x to it, its best value is r / (1 - x). So a spike opens in a few steps.
    """
    rises = heights[1:] - heights[:-1]
    rises /= np.maximum(1 - (step[1:] - step[:-1]) / rises, 1 / _MOST_GROWTH)
    moved = np.concatenate([[0.0], rises.cumsum()])
    middle = len(heights) // 2
    return moved + (heights[middle] + step[middle] - moved[middle])


def _paying_knots(warp: Warp, curvature: Floats) -> Bools:
    """Take out the knot that bends least for its error, and so on. Keep the best set met."""
    rises = np.diff(warp.heights)
    bends = np.diff(np.log(rises / np.diff(warp.knots)))
    by_heights = np.diff(np.diff(np.eye(len(curvature)), axis=0) / rises[:, None], axis=0)
    covariance = by_heights @ np.linalg.solve(curvature, by_heights.T)
    order = np.zeros(len(bends), dtype=np.intp)
    losses = np.zeros(len(bends) + 1)
    _eliminate(bends, covariance, order, losses[1:])

    costs = losses.cumsum() - _FURTHER_KNOT_PRICE * np.arange(len(losses))
    is_kept = np.ones(len(warp.knots), dtype=bool)
    is_kept[1 + order[: costs.argmin()]] = False
    return is_kept


@deferred_kernel(lambda bends: len(bends) ** 3 / 4)
def _eliminate(bends: Floats, covariance: Floats, order: Ints, losses: Floats) -> None:
    """Set the bends to 0 one by one. Write their `order`, and the nats that each loses."""
    for turn in range(len(bends)):
        losses[turn] = np.inf
        for knot in range(len(bends)):
            variance = covariance[knot, knot]
            if variance > 0 and bends[knot] * bends[knot] < 2 * variance * losses[turn]:
                order[turn] = knot
                losses[turn] = bends[knot] * bends[knot] / variance / 2
        if losses[turn] == np.inf:
            continue
        weakest = order[turn]
        for knot in range(len(bends)):
            if knot != weakest and covariance[knot, knot] > 0:
                factor = covariance[knot, weakest] / covariance[weakest, weakest]
                bends[knot] -= factor * bends[weakest]
                for other in range(len(bends)):
                    covariance[knot, other] -= factor * covariance[weakest, other]
        covariance[weakest, weakest] = 0.0


@deferred_kernel(lambda weights: 15 * len(weights))
def _derive(
    pieces: Ints,
    shares: Floats,
    means: Floats,
    spreads: Floats,
    weights: Floats,
    heights: Floats,
    gradient: Floats,
    curvature: Floats,
) -> float:
    """Add up the derivatives by the heights, and return the log posterior."""
    total = n_rows = 0.0
    for row in range(len(weights)):
        first = pieces[0, row]
        last = pieces[1, row]
        start = shares[0, row]
        end = shares[1, row]
        scale = 1 / spreads[row]
        low = (heights[first] + start * (heights[first + 1] - heights[first]) - means[row]) * scale
        high = (heights[last] + end * (heights[last + 1] - heights[last]) - means[row]) * scale
        log_chance, below, above, ratio = logistic_interval(low, high)
        total += weights[row] * log_chance
        n_rows += weights[row]

        # The log chance is a sum of three parts: of the start, of the end, and of the width.
        once = weights[row] * scale
        twice = once * scale
        _add(
            gradient, curvature, first, 1 - start, start, -once * below, twice * below * (1 - below)
        )
        _add(gradient, curvature, last, 1 - end, end, once * above, twice * above * (1 - above))
        by_width = once * ratio
        by_width_twice = twice * ratio * (1 + ratio)
        if first == last:  # Subtracting first keeps the digits of a narrow cell.
            _add(gradient, curvature, first, start - end, end - start, by_width, by_width_twice)
        elif ratio > 0:
            _add(gradient, curvature, first, start - 1, -start, by_width, by_width_twice)
            _add(gradient, curvature, last, 1 - end, end, by_width, by_width_twice)
            for i in range(2):
                for j in range(2):
                    both = by_width_twice * (start if i else 1 - start) * (end if j else 1 - end)
                    curvature[first + i, last + j] -= both
                    curvature[last + j, first + i] -= both

    prior_rows = _PRIOR_ROWS + _PRIOR_SHARE * n_rows
    for piece in range(len(heights) - 1):
        rise = heights[piece + 1] - heights[piece]
        if rise <= 0:
            return -np.inf
        total += prior_rows * (math.log(rise) - rise / _PRIOR_RISE)
        once = prior_rows * (1 - rise / _PRIOR_RISE)
        _add(gradient, curvature, piece, -1 / rise, 1 / rise, once, prior_rows)
    for knot in range(len(heights)):
        curvature[knot, knot] *= 1 + 1e-12  # Where all rows are far out, nothing holds the level.
    return total


@inner_kernel
def _add(
    gradient: Floats,
    curvature: Floats,
    piece: int,
    first: float,
    second: float,
    once: float,
    twice: float,
) -> None:
    """Add the derivatives of a part that depends on a weighted sum of a piece's two heights."""
    gradient[piece] += once * first
    gradient[piece + 1] += once * second
    curvature[piece, piece] += twice * first * first
    curvature[piece, piece + 1] += twice * first * second
    curvature[piece + 1, piece] += twice * first * second
    curvature[piece + 1, piece + 1] += twice * second * second
