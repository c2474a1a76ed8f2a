"""The last step of a layout: a smooth curve for each arc.

A layer is a band as high as its boxes. An arc crosses a band only in the room that its own item
keeps free, and bends in the gaps between bands, where there are no boxes.
"""

from itertools import pairwise

import numpy as np

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.plotting.placing import spread

Step = tuple[int, int]
"""Two neighbours in a chain, the upper one first."""

PORT_WIDTH = 7.0
"""The room for one arc at the edge of a box."""

_CLEARANCE = 4.0
_FLATTEST = 1.5  # A flatter arrowhead would dip into its box.


def route(
    chains: list[list[int]], steps: list[Step], centres: Floats, sizes: Floats, rows: list[Ints]
) -> list[Floats]:
    """Return the control points of a cubic Bézier spline down each chain of items.

    Items without width are those where an arc only passes a layer.
    """
    uppers, lowers = np.array(steps).T
    reaches = sizes[:, 1] / 2
    is_box = np.isin(np.arange(len(centres)), [(chain[0], chain[-1]) for chain in chains])
    # A step runs from the edge of a box, or else from the middle of a band.
    starts, ends = centres[uppers], centres[lowers]
    for points, own, others, side in (starts, uppers, lowers, 1), (ends, lowers, uppers, -1):
        for box in np.unique(own[is_box[own]]):
            at = np.flatnonzero(own == box)
            points[at, 0] = _ports(centres[box, 0], sizes[box, 0], centres[others[at], 0])
            points[at, 1] += side * reaches[box]
    drifts = np.divide(*(ends - starts).T)

    # Through a band, the harmonic mean of the ways in and out, which never overshoots.
    before, after = (
        np.bincount(items, drifts, len(centres))
        / np.bincount(items, minlength=len(centres)).clip(1)
        for items in (lowers, uppers)
    )
    through = (before * abs(after) + after * abs(before)) / (abs(before) + abs(after) + 1e-9)
    for row in rows:
        reach = max(reaches[row[0]], _CLEARANCE)
        through[row] = _restrain(through[row], centres[row, 0], sizes[row, 0], reach)

    leaving = _headings(np.where(is_box[uppers], drifts, through[uppers]))
    arriving = _headings(
        np.where(is_box[lowers], drifts.clip(-_FLATTEST, _FLATTEST), through[lowers])
    )
    inside = (reaches * ~is_box)[:, None]
    tops, bottoms = starts + inside[uppers] * leaving, ends - inside[lowers] * arriving
    handles = 0.4 * (bottoms - tops)[:, 1:]
    # Each step is a curve through its gap, and then a line through the next band.
    controls = [tops, tops + handles * leaving, bottoms - handles * arriving, bottoms, ends, ends]
    pieces = dict(zip(steps, np.stack(controls, axis=1), strict=True))
    return [np.vstack([pieces[step] for step in pairwise(chain)])[:-2] for chain in chains]


def _ports(centre: float, width: float, targets: Floats) -> Floats:
    """Return where steps meet a box's edge: side by side, each toward the x of its other end."""
    order, half = targets.argsort(), width / 2 - 2
    wanted = 0.7 * half * np.tanh((targets[order] - centre) / (2 * half))
    ports = spread(wanted, np.full(len(order), PORT_WIDTH), within=(-half, half))
    return centre + ports[order.argsort()]


def _restrain(drifts: Floats, xs: Floats, widths: Floats, reach: float) -> Floats:
    """Steepen the arcs through one band until they stay clear of boxes, labels and each other."""
    apart = abs(xs[:, None] - xs)
    np.fill_diagonal(apart, np.inf)
    to_boxes = (apart - widths / 2 - _CLEARANCE)[:, widths > 0].min(axis=1, initial=np.inf)
    strays = np.minimum(abs(drifts) * reach, to_boxes.clip(0))
    in_step = np.where(drifts[:, None] * drifts > 0, strays, 0)
    return np.sign(drifts) * np.minimum(strays, (in_step + apart / 3).min(axis=1)) / reach


def _headings(drifts: Floats) -> Floats:
    """Return the directions that go that far sideways for one unit down."""
    return np.column_stack([drifts, np.ones(len(drifts))])
