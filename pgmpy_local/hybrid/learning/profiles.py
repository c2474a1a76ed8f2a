"""What is known of each column by itself: its scales, its bounds, and where it may be cut or bent.

Networks are saved and passed on, so none of this gives away a row. Like a histogram's edges, these
numbers are the column's extremes, values that many rows share, and round numbers.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtri

from pgmpy_local._typing import Floats
from pgmpy_local.data import Dataset, Variable
from pgmpy_local.data.histogram import Histogram, tally
from pgmpy_local.data.limits import FEW_ROWS
from pgmpy_local.model.hybrid import Axis, Bound, Warp
from pgmpy_local.model.hybrid.axis import FINEST, LARGEST

# Children follow a score for so many standard deviations beyond all rows. Further out, a product of
# slopes along a path could turn one rare draw into an absurd one.
MARGIN = 1.0
_CALENDAR_REACH = 1e3  # Even a table of one month then reaches twenty years on.
_MAX_CUTS = 255  # A row's bin then fits in a byte.


class Profile(NamedTuple):
    """One column.

    Attributes
    ----------
    axes
        The scales that it could have, from the plainest on: raw, logarithmic and by rank.
    knots
        The rising numbers at which its warp may bend. Each lies between two cells.
    cuts
        The rising numbers at which a split may test it. For a nominal variable, the codes.
    bounds
        Its floor and its ceiling, if it has those.
    calendar
        If it holds dates, their raw scale with a reach that goes far beyond the table's.
    least
        If it is an amount that is never 0, the start of its first cell. Otherwise 0.
    spike_bounds
        Those of the bounds that many rows lie on.
    """

    axes: list[Axis]
    knots: Floats
    cuts: Floats
    bounds: list[Bound]
    calendar: Axis | None = None
    least: float = 0.0
    spike_bounds: Sequence[Bound] = ()


def as_drawn(data: Dataset) -> Dataset:
    """Return rows whose imprecise cells have been drawn, with those draws taken for values."""
    if not data.sets:
        return data
    return replace(data, gaps=data.is_blank if data.is_blank.any() else None, sets={})


def profile_of(data: Dataset, position: int) -> Profile:
    """Describe a variable by the cells that it has. Those that are imprecise must be drawn."""
    sets = data.sets.get(position)
    data = as_drawn(data)
    variable = data.schema.variables[position]
    values, totals = tally(data.values_of(position), data.weights)
    is_date = variable.scale.is_date
    if variable.states:
        return _of_states(variable, values.astype(np.intp), totals, is_date)
    if not 1 / LARGEST < (np.abs(values).max() or 1) < LARGEST:
        raise ValueError(
            f"Column {variable.name!r} has numbers of the size {np.abs(values).max():.0e}, whose "
            "squares floats cannot hold. Rescale it, or list such a number in missing_values."
        )
    histogram = Histogram.of(data.values_of(position), data.weights, variable.scale.step)
    edges = np.array(histogram.edges)
    is_alone = edges[:-1] == histogram.step.below(edges[1:])
    spikes = edges[1:][is_alone & (np.array(histogram.counts) >= FEW_ROWS)]
    if sets:  # A heavy row's draw is no spike, and nor are draws that pile up beside a limit.
        precise, sizes = tally(
            np.where(sets.has_set, np.nan, data.values_of(position)), data.weights
        )
        spikes = np.intersect1d(spikes, precise[sizes >= FEW_ROWS])
    return _of_numbers(histogram, values, totals, spikes, is_date)


def even_log_odds(n_rows: float) -> Floats:
    """Return shares whose log odds are whole numbers, as far out as there are a few rows."""
    farthest = max(1, int(math.log(max(n_rows / FEW_ROWS, 1))))
    return expit(np.arange(-farthest, farthest + 1.0))


def _of_states(variable: Variable, codes: np.ndarray, counts: Floats, is_date: bool) -> Profile:
    points = np.arange(len(variable.states), dtype=float)
    is_ordered = variable.is_ordered and variable.gap_code is None
    if len(points) > 2 and not is_ordered:
        commonest = codes[np.argsort(-counts, kind="stable")[:_MAX_CUTS]]
        return Profile([Axis(points, is_nominal=True)], points[:0], np.sort(points[commonest]), [])

    if is_ordered:
        numbers = variable.scale.numbers(variable.states)
        if np.isfinite(numbers).all() and (np.diff(numbers) > 0).all():
            points = numbers
    axis = Axis(points)
    values = points[codes]
    knots = axis.cells(points[:-1])[1]
    cuts = values[:-1][:: math.ceil(len(values) / _MAX_CUTS)]
    if len(values) < 3:
        return Profile([_standardised(axis, values, counts)], knots, cuts, [])
    # The rank of a state is that of its middle row.
    by_rank = Warp(values, ndtri((counts.cumsum() - counts / 2) / counts.sum()))
    return Profile(_scales(axis, values, counts, by_rank, is_date), knots, cuts, [])


def _of_numbers(
    histogram: Histogram, values: Floats, totals: Floats, spikes: Floats, is_date: bool
) -> Profile:
    step = histogram.step
    if len(values) == 1:
        axis = Axis(step=step, resolution=step.width or FINEST * abs(values[0]) or FINEST)
        return Profile([axis], values[:0], values[:0], [])

    edges = np.array(histogram.edges)
    n_rows = totals.sum()
    if step.width:
        axis = Axis(step=step, resolution=step.width)
    else:
        # Most rows decide what is fine, and not a few huge ones. But floats have their own limit.
        typical_range = np.median(np.diff(values)) * len(values)
        resolution = max(FINEST * typical_range, 8 * np.spacing(np.median(np.abs(values))))
        axis = Axis(resolution=float(resolution), spikes=spikes)

    # A bar is even inside, where a warp's pieces are not, so the quantiles are knots as well.
    inner = np.union1d(edges[1:-1], histogram.quantiles(even_log_odds(n_rows)))
    below_spike = np.isin(inner, np.nextafter(spikes, -np.inf))
    knots = np.unique(np.where(below_spike, *axis.cells(inner)))
    knots = knots[(knots > values[0]) & (knots < values[-1])]
    knots = knots[np.diff(knots, prepend=-np.inf) > axis.resolution / 2]

    by_rank = _by_rank(knots, values, totals)
    spike_bounds = [
        Bound(is_upper=bool(end), constant=values.item(end))
        for end in (0, -1)
        if values[end] in spikes
    ]
    # An amount cannot be negative. Far from 0 that goes without saying, and dates have no such 0.
    least = 0.0
    bounds = list(spike_bounds)
    if 0 <= values[0] < np.ptp(values) and values[0] not in spikes and not is_date:
        bounds.append(Bound(is_upper=False, constant=0.0))
        least = max(0.0, values.item(0) - axis.resolution / 2)
    cuts = _cuts(values, totals, spikes, axis)
    scales = _scales(axis, values, totals, by_rank, is_date)
    calendar = replace(scales[0], reach=(-_CALENDAR_REACH, _CALENDAR_REACH)) if is_date else None
    return Profile(scales, knots, cuts, bounds, calendar, least, spike_bounds)


def _scales(axis: Axis, values: Floats, totals: Floats, by_rank: Warp, is_date: bool) -> list[Axis]:
    """Return the raw scale, the logarithmic one of an amount, and that of ranks."""
    scales = [axis]
    if values[0] >= 0 and not is_date:
        # A zero counts as far below the next number as a rounded one would be, in a round figure.
        shift = 0.0 if values[0] else 10.0 ** math.floor(math.log10(values[1]))
        scales.append(replace(axis, log_shift=shift))
    scales.append(replace(axis, curve=by_rank))
    return [_standardised(scale, values, totals) for scale in scales]


def _standardised(axis: Axis, values: Floats, totals: Floats) -> Axis:
    """Return the axis with scores of mean 0 and spread 1, and with its reach."""
    scores = axis.scores(values)
    shares = totals / totals.sum()
    centre = shares @ scores
    spread = math.sqrt(shares @ (scores - centre) ** 2) or 1.0
    if axis.curve.is_straight:
        origin, far = axis.curve.inverse(np.array([centre, centre + spread]))
        curve = Warp.straight(origin, far - origin)
    else:
        curve = Warp(axis.curve.knots, (axis.curve.heights - centre) / spread)
    low, high = (scores[[0, -1]] - centre) / spread
    return replace(axis, curve=curve, reach=(float(low - MARGIN), float(high + MARGIN)))


def _by_rank(knots: Floats, values: Floats, totals: Floats) -> Warp:
    """Return the warp that takes numbers to normal scores."""
    weight_below = totals.cumsum()[values.searchsorted(knots) - 1]
    # The outer rows count half, and so does one more row in each piece, which keeps it rising.
    weight_below = np.array([totals[0] / 2, *weight_below, totals.sum() - totals[-1] / 2])
    weight_below += np.arange(len(weight_below)) * totals.min() / 2
    shares = weight_below / (weight_below[-1] + totals[-1] / 2)
    return Warp(np.array([values[0], *knots, values[-1]]), ndtri(shares))


def _cuts(values: Floats, totals: Floats, spikes: Floats, axis: Axis) -> Floats:
    """Return the roundest number between each two neighbouring quantiles, and those at spikes."""
    n_cuts = min(math.ceil(math.sqrt(totals.sum())), _MAX_CUTS // 2)
    ranks = np.linspace(0, totals.sum(), n_cuts + 1)[1:-1]
    quantiles = np.unique([values[0], *values[totals.cumsum().searchsorted(ranks)], values[-1]])
    lows = quantiles[:-1]
    highs = quantiles[1:]
    # A multiple of the first unit lies in each range. One of the coarser ones may lie there too.
    units = 10 ** np.floor(np.log10(highs - lows))
    cuts = np.ceil(lows / units) * units
    for factor in (5, 10):
        rounder = np.ceil(lows / (factor * units)) * factor * units
        cuts = np.where(rounder < highs, rounder, cuts)
    cuts = np.array([float(f"{cut:.15g}") for cut in cuts])  # In floats, 38 * 0.1 is not 3.8.
    cuts = axis.step.down(axis.step.cleaned(cuts))

    sizes = totals[values.searchsorted(spikes)]
    largest = spikes[np.argsort(-sizes, kind="stable")[: _MAX_CUTS // 4]]
    cuts = np.unique([*cuts, *largest, *axis.step.below(largest)])
    return cuts[(cuts >= values[0]) & (cuts < values[-1])]
