"""The law of a node whose arcs have been cut: near its marginal, but able to take any value."""

import numpy as np
from scipy.special import ndtr

from pgmpy_local._typing import Floats
from pgmpy_local.inference.hybrid.forward import drawn_forward
from pgmpy_local.inference.hybrid.groups import needed_cells
from pgmpy_local.model.hybrid import Axis, Law, Leaves, Logistic, MixedNetwork, Regression, Warp
from pgmpy_local.model.hybrid.allowed import PRECISE

# The probabilities of a marginal are then within about 0.005.
_N_ROWS = 2**15
_RESPONSES = np.linspace(-3, 3, 49)


def root_laws(network: MixedNetwork, variables: list[int]) -> list[Law]:
    """Return laws without parents or bounds, fitted to a seeded sample of the network."""
    is_asked = np.isin(range(len(network.nodes)), variables)[:, None]
    is_needed, _ = needed_cells(network, np.ones_like(is_asked), is_asked, PRECISE)
    # Only they and their ancestors are drawn. Nothing reads the others.
    blank = np.where(is_needed, np.nan, 0.0).repeat(_N_ROWS, axis=1)
    numbers = drawn_forward(network, blank, np.random.default_rng(0))
    size = max(own or 1.0 for own in network.sizes)  # In an update, it counts as the others do.
    return [_root_law(network.axes[variable], numbers[variable], size) for variable in variables]


def _root_law(axis: Axis, numbers: Floats, size: float) -> Law:
    if axis.is_continuous:
        return Regression(axis, _one_leaf(np.zeros(2), size), _normalising_warp(axis, numbers))
    logs = np.log(np.bincount(axis.codes(numbers), minlength=len(axis.points)) + 0.5)
    return Logistic(axis, _one_leaf(np.diff(logs) if len(logs) == 2 else logs, size))


def _normalising_warp(axis: Axis, numbers: Floats) -> Warp:
    """Return the warp that makes the numbers' responses standard normal."""
    quantiles = np.quantile(numbers, ndtr(_RESPONSES), method="inverted_cdf")
    distinct, firsts, counts = np.unique(quantiles, return_index=True, return_counts=True)
    # A number that several quantiles share gets all their responses.
    starts, ends = axis.cells(distinct)
    margin = (_RESPONSES[1] - _RESPONSES[0]) / 2.001
    is_shared = counts > 1
    edges = np.append(np.where(is_shared, starts, distinct), ends[is_shared])
    lows = _RESPONSES[firsts] - margin * is_shared
    highs = _RESPONSES[firsts + counts - 1] + margin
    knots, places = np.unique(axis.scores(edges), return_index=True)
    heights = np.append(lows, highs[is_shared])[places]
    is_finite = np.isfinite(knots)
    knots = knots[is_finite]
    heights = heights[is_finite]
    if not len(knots):
        return Warp.straight()
    # Straight tails beyond a spike would be so steep that no other number could be set.
    tail = max(np.ptp(knots), 1) / 6
    knots = np.concatenate([[knots[0] - tail], knots, [knots[-1] + tail]])
    return Warp(knots, np.concatenate([[heights[0] - 1], heights, [heights[-1] + 1]]))


def _one_leaf(intercepts: Floats, size: float) -> Leaves:
    return Leaves([], intercepts[None], {}, np.array([size]), np.empty((1, 0)))
