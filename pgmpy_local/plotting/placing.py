"""The third step of a layout: coordinates, so that arcs are short and steep."""

import numpy as np
from scipy.optimize import isotonic_regression

from pgmpy_local._typing import Floats

_MAX_SWEEPS = 80
_AT_REST = 0.02
_MIN_SLOPE = 0.2
_MAX_GAP = 160.0


def place(
    links: list[Floats], widths: list[Floats], heights: Floats, least_gap: float
) -> tuple[list[Floats], Floats]:
    """Return the x of each layer's items, and each layer's y."""
    ys = _place_down(links, _place_across(links, widths), heights, least_gap)
    # A longer spring is softer, and only then does a free chain of them hang straight.
    springs = [between / length for between, length in zip(links, np.diff(ys), strict=True)]
    xs = _place_across(springs, widths)
    return xs, ys


def _place_across(links: list[Floats], widths: list[Floats]) -> list[Floats]:
    """Return the centres of each layer's items, as if the links were springs of that stiffness."""
    xs = [row.cumsum() - row / 2 - row.sum() / 2 for row in widths]
    stiffness = [np.zeros(len(row)) for row in widths]
    for layer, between in enumerate(links):
        stiffness[layer] += between.sum(axis=1)
        stiffness[layer + 1] += between.sum(axis=0)
    for _ in range(_MAX_SWEEPS):
        before = np.concatenate(xs)
        for layer in [*range(len(xs)), *reversed(range(len(xs)))]:
            pull = np.zeros(len(xs[layer]))
            if layer:
                pull += xs[layer - 1] @ links[layer - 1]
            if layer < len(links):
                pull += links[layer] @ xs[layer + 1]
            xs[layer] = spread(pull / stiffness[layer], widths[layer], stiffness[layer])
        if np.ptp(np.concatenate(xs) - before) < _AT_REST:
            break
    return xs


def _place_down(links: list[Floats], xs: list[Floats], heights: Floats, least_gap: float) -> Floats:
    """Return the centre of each layer, with more room where links go far sideways."""
    gaps = [0.0]
    for between, upper, lower in zip(links, xs, xs[1:], strict=False):
        reach = abs(upper[:, None] - lower)[between > 0].max()
        gaps.append(np.clip(_MIN_SLOPE * reach, least_gap, _MAX_GAP))
    return (heights + gaps).cumsum() - heights / 2


def spread(
    wanted: Floats,
    widths: Floats,
    weights: Floats | None = None,
    within: tuple[float, float] = (-np.inf, np.inf),
) -> Floats:
    """Return the centres nearest to those `wanted` at which items keep their order and apart.

    >>> spread(np.array([0.0, 0.0, 9.0]), np.array([2.0, 2.0, 2.0])).tolist()
    [-1.0, 1.0, 9.0]
    """
    packed = widths.cumsum() - widths / 2
    shifts = isotonic_regression(wanted - packed, weights=weights).x
    return packed + shifts.clip(within[0], within[1] - widths.sum())
