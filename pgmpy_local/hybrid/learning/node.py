"""Learning one node, from its candidate parents.

Slopes that hold in all rows come first, since they are cheapest. Splits then take up what a line
cannot. A regression's warp is fitted in between and after, and the shape of its noise last.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Floats, Parents
from pgmpy_local.data.limits import FEW_ROWS
from pgmpy_local.hybrid.learning.columns import CONSTANT, Columns
from pgmpy_local.hybrid.learning.fitting import Fit
from pgmpy_local.hybrid.learning.growing import Grower
from pgmpy_local.hybrid.learning.likelihoods import Intervals, Likelihood, States
from pgmpy_local.hybrid.learning.merging import leaves_of, merged
from pgmpy_local.hybrid.learning.regions import ROOT
from pgmpy_local.hybrid.learning.rescaling import rescaled
from pgmpy_local.hybrid.learning.terms import Terms
from pgmpy_local.hybrid.learning.warps import KNOT_PRICE, fit_warp
from pgmpy_local.local import Limits
from pgmpy_local.model.hybrid import (
    Axis,
    Bound,
    Formula,
    HybridNode,
    Logistic,
    Noise,
    NormalNoise,
    Regression,
    ShapedNoise,
    Warp,
)
from pgmpy_local.model.hybrid import bounds as bounding
from pgmpy_local.model.hybrid.laws import LOG_SPREAD, MEAN

# Normal noise has so many times the spread of the logistic noise that fits it best.
_NORMAL_SPREAD = 1.749
# Where the shape of noise may bend, in logistic spreads.
_NOISE_KNOTS = np.array([-12, -7, -4.5, -3, -2, -1, -0.3, 0.3, 1, 2, 3, 4.5, 7, 12])
REWARP = 10.0
MAX_WARPS = 3
OPT = 0.0


class Family(NamedTuple):
    """What a node is learned from.

    Attributes
    ----------
    required
        These parents keep their whole effects.
    bounds
        Their terms name variables, which become parents too.
    """

    child: int
    required: Parents
    candidates: Parents
    bounds: Sequence[Bound] = ()


class Learned(NamedTuple):
    """A node, and the log chance of its column."""

    node: HybridNode
    log_likelihood: float


def learn_node(columns: Columns, family: Family, limits: Limits, parent_price: float) -> Learned:
    """Choose a node's parents and its law. A parent that is not required costs so many nats."""
    child = family.child
    axis = columns.axes[child]
    if len(axis.points) == 1 or (axis.is_continuous and not len(columns.profiles[child].cuts)):
        constant = Formula(axis, columns.numbers.item(child, 0), (0.0,) * len(family.required))
        return Learned(HybridNode((child, *family.required), constant), 0.0)

    in_bounds = [variable for bound in family.bounds for variable, _ in bound.terms]
    kept = list(dict.fromkeys([*family.required, *in_bounds]))
    variables = list(dict.fromkeys([*kept, *family.candidates]))
    bounds = [
        bound._replace(terms=tuple((kept.index(v), factor) for v, factor in bound.terms))
        for bound in (*columns.profiles[child].bounds, *family.bounds)
    ]
    room = bounding.Limits.of(bounds, axis, columns.values(kept))
    # A drawn cell may lie beyond a bound, until the network that draws it has that bound.
    numbers = columns.numbers[child].clip(*room) if bounds else columns.numbers[child]
    is_free = np.arange(1 + len(variables)) <= len(kept)
    grower = Grower(limits, parent_price, is_free)

    if axis.is_nominal or len(axis.points) == 2:
        # Where the bounds leave one state, a row says nothing about the odds.
        weights = columns.weights * np.where(room.lows < room.highs, 1, np.finfo(float).eps)
        states = States(axis.codes(numbers), len(axis.points), weights)
        fit = _first_fit(states, columns, variables, len(family.required))
        fit, scales = rescaled(grower.with_slopes(fit, n_channels=1), columns, variables)
        grower = grower._replace(cut_scores=_cut_scores(columns, variables, scales))
        fit = grower.without_idle(grower.with_splits(fit), n_channels=1)
        parents, leaves = leaves_of(fit, merged(fit), columns, variables, len(kept), scales)
        return Learned(
            HybridNode((child, *parents), Logistic(axis, leaves, bounds)), fit.log_likelihood
        )

    starts, ends = room.cells(axis, numbers)
    cells = Intervals.of(axis.scores(starts), axis.scores(ends), columns.weights)
    knots = axis.scores(columns.profiles[child].knots)
    fit = _first_fit(cells, columns, variables, len(family.required))
    fit, scales = rescaled(grower.with_slopes(fit, n_channels=1), columns, variables)
    if scales:
        fit = grower.without_idle(fit, n_channels=1)
    grower = grower._replace(cut_scores=_cut_scores(columns, variables, scales))
    fit, warp = _grow_regression(fit, grower, cells, knots)
    noise, factor, log_likelihood = _noise(fit, is_fine=axis.is_continuous)
    parents, leaves = leaves_of(fit, merged(fit), columns, variables, len(kept), scales)
    leaves.intercepts[:, LOG_SPREAD] += math.log(factor)
    law = Regression(axis, leaves, warp, noise, bounds)
    return Learned(HybridNode((child, *parents), law), log_likelihood)


def _first_fit(
    likelihood: Likelihood, columns: Columns, variables: Sequence[int], n_required: int
) -> Fit:
    """Fit the intercepts, and the slopes of the required parents."""
    intercepts = [(ROOT, CONSTANT, channel) for channel in range(len(likelihood.start()))]
    slopes = [(ROOT, 1 + place, MEAN) for place in range(n_required)]
    return Fit.of(likelihood, columns.regressors(variables), Terms.of(intercepts + slopes))


def _grow_regression(fit: Fit, grower: Grower, cells: Intervals, knots: Floats) -> tuple[Fit, Warp]:
    """Grow the terms and fit the warp in turn."""

    def warped(fit: Fit, start: Warp) -> tuple[Fit, Warp]:
        warp = fit_warp(cells, *_means_and_spreads(fit), knots, start)
        return fit.under(Intervals.of(warp(cells.starts), warp(cells.ends), cells.weights)), warp

    # The spread waits for the warp, since it would otherwise chase the tail of a skewed column.
    fit, warp = warped(fit, Warp.straight())
    for _ in range(MAX_WARPS):
        grown = grower.with_splits(grower.with_slopes(fit, n_channels=2))
        if grown.log_likelihood < fit.log_likelihood + REWARP:
            fit = grown
            break
        fit, warp = warped(grown, warp)
        if fit.log_likelihood < grown.log_likelihood + REWARP:
            break
    return grower.without_idle(fit, n_channels=2), warp


def _noise(fit: Fit, is_fine: bool) -> tuple[Noise, float, float]:
    """Return the noise, the factor by which it needs wider spreads, and its log-likelihood."""
    assert isinstance(fit.likelihood, Intervals)
    starts, ends, weights = fit.likelihood
    means, spreads = _means_and_spreads(fit)
    spreads /= 1 + OPT * fit.coefficients.size / weights.sum()
    residuals = Intervals.of((starts - means) / spreads, (ends - means) / spreads, weights)
    lows, highs, _ = residuals

    shaped = ShapedNoise()
    if is_fine:
        n_below = np.bincount(_NOISE_KNOTS.searchsorted(highs), weights, len(_NOISE_KNOTS) + 1)
        n_above = np.bincount(_NOISE_KNOTS.searchsorted(lows), weights, len(_NOISE_KNOTS) + 1)
        n_beyond = np.minimum(n_below.cumsum()[:-1], weights.sum() - n_above.cumsum()[:-1])
        knots = _NOISE_KNOTS[n_beyond >= FEW_ROWS]
        shaped = ShapedNoise(fit_warp(residuals, 0 * means, 0 * means + 1, knots, shaped.warp))
    of_shaped = float(weights @ shaped.log_between(lows, highs))
    of_normal = float(
        weights @ NormalNoise().log_between(lows / _NORMAL_SPREAD, highs / _NORMAL_SPREAD)
    )
    if of_normal > of_shaped - KNOT_PRICE * (len(shaped.warp.knots) - 1):
        return NormalNoise(), _NORMAL_SPREAD, of_normal
    return shaped, 1.0, of_shaped


def _means_and_spreads(fit: Fit) -> tuple[Floats, Floats]:
    return fit.outputs[:, MEAN, 0].copy(), np.exp(fit.outputs[:, LOG_SPREAD, 0])


def _cut_scores(
    columns: Columns, variables: Sequence[int], scales: dict[int, Axis]
) -> list[Floats]:
    """Return the scores of each column's cuts. Those of a nominal one are 0."""
    scores = [np.empty(0)]
    for variable in variables:
        axis = scales.get(variable, columns.axes[variable])
        cuts = columns.profiles[variable].cuts
        scores.append(0 * cuts if axis.is_nominal else axis.values(cuts).scores)
    return scores
