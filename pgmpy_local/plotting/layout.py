"""Where boxes, arcs and labels go.

Boxes get their layers first, which is quick. The layers tell how large the rest of the work will
be, and which arcs are long. Then each arc becomes a route through *stops*: its tail, its label, the
junctions of any *trunk* that it shares with other long arcs, and its head. Graphviz places the
stops. Lengths are in points, and y grows downward.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import TooLargeError
from pgmpy_local.plotting.dot import Stops, join_splines, run_dot
from pgmpy_local.plotting.layers import Arc, find_layers, width_of_block
from pgmpy_local.plotting.style import GAP

Trunks = Literal["from", "into"] | None

# Graphviz does not notice Ctrl-C, so a picture that would take it minutes is refused beforehand.
# Its time grows with the shapes, and with the layers that arcs pass on their way.
MAX_SHAPES = 2_500
MAX_PASSAGES = 15_000

LEAST_IN_TRUNK = 4
"""Fewer long arcs at one box are easier to follow as lines of their own."""


class Layout(NamedTuple):
    """The places of a graph's parts.

    Attributes
    ----------
    centres, sizes
        Those of the boxes, in the shape `(n_boxes, 2)`.
    curves
        For each arc, the control points of a cubic Bézier spline.
    labels
        For each arc, the centre of its label.
    """

    centres: Floats
    sizes: Floats
    curves: list[Floats]
    labels: Floats


def check_size(count: int, things: str, limit: int = MAX_SHAPES) -> None:
    """Refuse a picture that has too many of some things."""
    if count > limit:
        raise TooLargeError(f"its picture needs {count:,} {things}, past the limit of {limit:,}")


def lay_out(
    sizes: Floats,
    arcs: Sequence[Arc],
    label_sizes: Floats,
    *,
    layers: Ints | None = None,
    trunks: Trunks = None,
    looks: Sequence[Hashable] | None = None,
) -> Layout:
    """Lay out boxes and the arcs between them. Boxes without arcs come last.

    Parameters
    ----------
    sizes
        Each box's least width and height. It grows to hold its arrowheads.
    arcs
        Pairs of different boxes. They may form cycles.
    label_sizes
        The width and height of each arc's label, or zeros.
    layers
        Each box's layer, if that is not free to choose.
    trunks
        Let many long arcs "from" or "into" one box share a line. The arcs must form no cycle.
    looks
        If the arcs look different, how each does. Only those that are alike share a line.
    """
    n_boxes = len(sizes)
    has_labels = bool(label_sizes.any())
    if layers is None:
        layers = find_layers(sizes, arcs)

    router = _Router(layers, arcs)
    if has_labels:
        router.add_labels()
    if trunks:
        router.add_trunks(trunks, looks or [None] * len(arcs))
    stops = router.stops(sizes)
    labels = [route[1] for route in router.routes]
    if has_labels:
        stops.sizes[labels] = label_sizes
    n_passages = len(stops.layers) - n_boxes + stops.n_pieces - len(stops.steps)
    if n_passages > MAX_PASSAGES:
        raise TooLargeError(
            f"its arcs pass {n_passages:,} layers in all, past the limit of {MAX_PASSAGES:,}"
        )

    centres, splines = run_dot(stops, has_labels)
    curves = [join_splines([splines[step] for step in pairwise(route)]) for route in router.routes]
    _place_lone_boxes(centres, stops, curves)
    return Layout(centres[:n_boxes], stops.sizes[:n_boxes], curves, centres[labels])


class _Router:
    """Gives each arc its route: the stops from its tail to its head."""

    def __init__(self, layers: Ints, arcs: Sequence[Arc]) -> None:
        self._layers: list[int] = layers.tolist()
        self.routes = [[tail, head] for tail, head in arcs]

    def add_labels(self) -> None:
        """Put a layer for labels below each layer, and give every arc a stop in the first one."""
        self._layers = [2 * layer for layer in self._layers]
        for route in self.routes:
            top = min(self._layers[stop] for stop in route)
            route.insert(1, self._new_stop(top + 1))

    def add_trunks(self, trunks: Trunks, looks: Sequence[Hashable]) -> None:
        """Lead the long arcs from one box, or into one, through the same junctions."""
        bundles = defaultdict(list)
        for route, look in zip(self.routes, looks, strict=True):
            if self._layers[route[-1]] - self._layers[route[-2]] > 1:
                hub = route[0] if trunks == "from" else route[-1]
                bundles[hub, look].append(route)

        for bundle in bundles.values():
            if len(bundle) < LEAST_IN_TRUNK:
                continue
            if trunks == "from":  # An arc leaves its trunk just above its head.
                forks = {self._layers[route[-1]] - 1 for route in bundle}
            else:  # An arc joins its trunk just below its label.
                forks = {self._layers[route[-2]] + 1 for route in bundle}
            junctions = {layer: self._new_stop(layer) for layer in sorted(forks)}
            for route in bundle:
                above = self._layers[route[-2]]
                below = self._layers[route[-1]]
                route[-1:-1] = [stop for layer, stop in junctions.items() if above < layer < below]

    def stops(self, box_sizes: Floats) -> Stops:
        """Return all stops. Boxes are widened to hold their arrowheads. Others have no size."""
        n_boxes = len(box_sizes)
        steps = Counter(step for route in self.routes for step in pairwise(route))
        sizes = np.zeros((len(self._layers), 2))
        sizes[:n_boxes] = box_sizes
        for box, n_heads in Counter(head for _, head in steps if head < n_boxes).items():
            sizes[box, 0] = max(sizes[box, 0], (n_heads + 1) * GAP)
        return Stops(n_boxes, sizes, self._layers, steps)

    def _new_stop(self, layer: int) -> int:
        self._layers.append(layer)
        return len(self._layers) - 1


def _place_lone_boxes(centres: Floats, stops: Stops, curves: list[Floats]) -> None:
    """Put the boxes that have no arcs in centred rows below all else, in place."""
    is_lone = ~np.isin(np.arange(len(centres)), list(stops.steps))
    outline = np.zeros((1, 2))
    if curves:
        top_lefts = (centres - stops.sizes / 2)[~is_lone]
        bottom_rights = (centres + stops.sizes / 2)[~is_lone]
        outline = np.vstack([top_lefts, bottom_rights, *curves])
    left, _ = outline.min(axis=0)
    right, bottom = outline.max(axis=0)

    lone = np.flatnonzero(is_lone)
    spans = stops.sizes[lone] + GAP
    row_width = max(right - left, width_of_block(spans))
    row_of = (spans[:, 0].cumsum() - spans[:, 0] / 2) // row_width
    top = bottom + GAP
    for row in np.unique(row_of):
        widths, heights = spans[row_of == row].T
        start = (left + right - widths.sum()) / 2
        boxes = lone[row_of == row]
        centres[boxes, 0] = start + widths.cumsum() - widths / 2
        centres[boxes, 1] = top + heights.max() / 2
        top += heights.max()
