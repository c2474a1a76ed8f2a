"""Learning one node, from its candidate parents.

Slopes that hold in all rows come first, since they are cheapest. Splits then take up what a line
cannot. A regression's warp is fitted in between and after, and the shape of its noise last.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local.data.histogram import tally
from pgmpy_local.data.limits import FEW_ROWS
from pgmpy_local.hybrid.learning.columns import CONSTANT, Columns
from pgmpy_local.hybrid.learning.fitting import MUCH, Fit
from pgmpy_local.hybrid.learning.growing import Grower
from pgmpy_local.hybrid.learning.likelihoods import Intervals, Likelihood, States
from pgmpy_local.hybrid.learning.merging import leaves_of, merged
from pgmpy_local.hybrid.learning.moments import with_moments
from pgmpy_local.hybrid.learning.noise import fit_noise, plain_log_likelihood
from pgmpy_local.hybrid.learning.regions import ROOT
from pgmpy_local.hybrid.learning.rescaling import rescaled
from pgmpy_local.hybrid.learning.terms import Terms
from pgmpy_local.hybrid.learning.warps import fit_warp, knot_price, short_of_infinity, short_of_zero
from pgmpy_local.local import Limits
from pgmpy_local.model.hybrid import (
    Axis,
    Bound,
    Formula,
    HybridNode,
    Logistic,
    Regression,
    ShapedNoise,
    Warp,
)
from pgmpy_local.model.hybrid import bounds as bounding
from pgmpy_local.model.hybrid.laws import LOG_SPREAD, MEAN

_MAX_TURNS = 3


class Family(NamedTuple):
    """What a node is learned from.

    Attributes
    ----------
    required
        These parents keep their whole effects.
    bounds
        Their terms name variables, which become parents too.
    rows
        By default all.
    """

    child: int
    required: Parents
    candidates: Parents
    bounds: Sequence[Bound] = ()
    rows: Ints | None = None


class Learned(NamedTuple):
    """A node, and the log chance of its column."""

    node: HybridNode
    log_likelihood: float


class _Start(NamedTuple):
    """A node that has its slopes, on scales that are settled.

    Attributes
    ----------
    scales
        Those of the variables that it does not read as the `columns` have them.
    """

    columns: Columns
    scales: dict[int, Axis]
    grower: Grower
    fit: Fit


def learn_node(columns: Columns, family: Family, limits: Limits, parent_price: float) -> Learned:
    """Choose a node's parents and its law. A parent that is not required costs so many nats.

    Its leaves list the scale of every parent that has a slope.
    """
    if family.rows is not None:
        columns = columns.take(family.rows)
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
    free = Grower(limits, parent_price, is_free=np.arange(1 + len(variables)) <= len(kept))

    def started(columns: Columns) -> _Start:
        fit = _first_fit(
            _likelihood(columns, child, room), columns, variables, len(family.required)
        )
        fit, scales = rescaled(free.with_slopes(fit, n_channels=1), columns, variables)
        if scales:
            fit = free.without_idle(fit, n_channels=1)
        grower = free._replace(cut_scores=_cut_scores(columns, variables, scales))
        return _Start(columns, scales, grower, fit)

    start = started(columns)
    knots = columns.profiles[child].knots
    if calendars := _calendars(start, child, variables):
        # New rows have later dates, and only a straight line carries a delay on into the future.
        start = started(columns.on(calendars))
        axis = calendars[child]
        knots = knots[:0]
    columns, scales, grower, fit = start
    if isinstance(fit.likelihood, States):
        fit = grower.without_idle(grower.with_splits(fit), n_channels=1)
        parents, leaves = leaves_of(fit, merged(fit), columns, variables, len(kept), scales)
        node = HybridNode((child, *parents), Logistic(axis, leaves, bounds))
        return Learned(node, fit.log_likelihood)

    # Where a label switches between two lines, a scale or a warp would bend to bring them together.
    fit = grower.with_switch(fit)
    # A censored child has its scale from `first_draws`, but its parents' may still be so bent.
    is_scaled = axis.curve is not columns.profiles[child].axes[0].curve
    if fit is not start.fit and (is_scaled or child in columns.allowed.of_rows):
        raw = started(columns.on({v: columns.profiles[v].axes[0] for v in [child, *variables]}))
        raw = raw._replace(fit=raw.grower.with_switch(raw.fit))
        if raw.fit.log_likelihood > fit.log_likelihood:
            columns, scales, grower, fit = raw
            axis = columns.axes[child]

    cells = fit.likelihood
    assert isinstance(cells, Intervals)
    fit, warp = _grow_regression(fit, cells, grower, axis.scores(knots))
    warp = short_of_zero(warp, axis, columns.profiles[child].least)
    parents, leaves = leaves_of(fit, merged(fit), columns, variables, len(kept), scales)
    fitted = fit_noise(_residuals(fit), fit.coefficients.size, is_fine=axis.is_continuous)
    if isinstance(fitted.noise, ShapedNoise) and columns.is_open_above(child):
        warp = short_of_infinity(warp, axis, cells)
    leaves.intercepts[:, LOG_SPREAD] += fitted.log_widening
    log_spreads = fit.outputs[:, LOG_SPREAD, 0]
    low, high = usual_log_spreads(log_spreads, fit.likelihood.weights) + fitted.log_widening
    law = Regression(axis, leaves, warp, fitted.noise, bounds, (float(low), float(high)))
    if child not in columns.allowed.of_rows:
        law = with_moments(law, columns.values(parents), columns.numbers[child], columns.weights)
    return Learned(HybridNode((child, *parents), law), fitted.log_likelihood)


def _calendars(start: _Start, child: int, variables: Sequence[int]) -> dict[int, Axis]:
    """If the child is a date with slopes on other dates, return the calendar of each."""
    sloped = [variables[column - 1] for column in np.unique(start.fit.terms.columns)[1:]]
    profiles = start.columns.profiles
    dates = {v: axis for v in [child, *sloped] if (axis := profiles[v].calendar) is not None}
    return dates if child in dates and len(dates) > 1 else {}


def _likelihood(columns: Columns, child: int, room: bounding.Limits) -> Likelihood:
    """Return the child's column: as states for a logistic node, and else as intervals."""
    axis = columns.axes[child]
    # A drawn cell may lie beyond a bound, until the network that draws it has that bound.
    numbers = columns.numbers[child].clip(*room)
    if axis.is_nominal or len(axis.points) == 2:
        # Where the bounds leave one state, a row says nothing about the odds.
        weights = columns.weights * np.where(room.lows < room.highs, 1, np.finfo(float).eps)
        return States(axis.codes(numbers), len(axis.points), weights)
    starts, ends = room.cells(axis, numbers)
    if child in columns.ranged:
        # A range is just a wide cell. Its draws would hold the node back at its last law.
        lows, highs, _ = columns.allowed.at(child)
        is_range = columns.allowed.has_set(child) & (lows[0] == lows[-1])
        ranges = room.spans(axis, lows[0].clip(*room), highs[0].clip(*room))
        starts, ends = np.where(is_range, ranges, (starts, ends))
    return Intervals.of(axis.scores(starts), axis.scores(ends), columns.weights)


def _first_fit(
    likelihood: Likelihood, columns: Columns, variables: Sequence[int], n_required: int
) -> Fit:
    """Fit the intercepts, and the slopes of the required parents."""
    intercepts = [(ROOT, CONSTANT, channel) for channel in range(len(likelihood.start()))]
    slopes = [(ROOT, 1 + place, MEAN) for place in range(n_required)]
    return Fit.of(likelihood, columns.regressors(variables), Terms.of(intercepts + slopes))


def _grow_regression(fit: Fit, cells: Intervals, grower: Grower, knots: Floats) -> tuple[Fit, Warp]:
    """Grow the terms and fit the warp of the cells in turn."""

    def warped(fit: Fit, start: Warp) -> tuple[Fit, Warp]:
        warp = fit_warp(cells, *_means_and_spreads(fit), knots, start)
        bent = fit.under(Intervals.of(warp(cells.starts), warp(cells.ends), cells.weights))
        if start.is_straight and not warp.is_straight:
            # Bends may only be turning normal noise into logistic noise. And the first costs more,
            # since the rules of a straight warp are exact equations.
            gain = plain_log_likelihood(_residuals(bent)) - plain_log_likelihood(_residuals(fit))
            if gain < knot_price(cells.weights) * len(warp.knots):
                return fit, start
        return bent, warp

    # The spread waits for the warp, since it would otherwise chase the tail of a skewed column.
    fit, warp = warped(fit, Warp.straight())
    for _ in range(_MAX_TURNS):
        grown = grower.with_splits(grower.with_slopes(fit, n_channels=2))
        if grown.log_likelihood < fit.log_likelihood + MUCH:
            fit = grown
            break
        fit, warp = warped(grown, warp)
        if fit.log_likelihood < grown.log_likelihood + MUCH:
            break
    return grower.without_idle(fit, n_channels=2), warp


def usual_log_spreads(log_spreads: Floats, row_weights: Floats) -> Floats:
    """Return the range of the log spreads, without those of a very few rows."""
    logs, weights = tally(log_spreads, row_weights)
    few = min(FEW_ROWS, weights.sum() / 2)
    low = logs[weights.cumsum().searchsorted(few)]
    high = logs[::-1][weights[::-1].cumsum().searchsorted(few)]
    return np.sort([low, high])


def _residuals(fit: Fit) -> Intervals:
    assert isinstance(fit.likelihood, Intervals)
    starts, ends, weights = fit.likelihood
    means, spreads = _means_and_spreads(fit)
    return Intervals.of((starts - means) / spreads, (ends - means) / spreads, weights)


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
