"""Where boxes, arcs and labels go, as Graphviz's dot decides.

dot draws a directed graph in four passes. It gives each node a layer, so that arcs are short and
point down. It orders each layer, so that few arcs cross. It moves the nodes sideways, so that arcs
are steep. Last, it fits a spline for each arc into the room that the boxes leave.

We ask twice. The first pass alone is quick, and its layers tell how large the work will be and
which arcs are long. Then each arc becomes a path of *stops*: its tail, its label, the junctions of
any trunk that it shares, and its head. To dot they are all numbered, empty boxes, so it never sees
a user's text. Lengths are in points, and y grows downward.

References
----------
E. R. Gansner, E. Koutsofios, S. C. North and K.-P. Vo (1993). A technique for drawing directed
graphs. IEEE Transactions on Software Engineering 19(3), 214-230.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import count, pairwise
from typing import Literal, NamedTuple

import networkx as nx
import numpy as np
from pygraphviz import AGraph

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import TooLargeError

Arc = tuple[int, int]
Trunks = Literal["from", "into"] | None

MAX_PASSAGES = 15_000

_INCH = 72
_GAP = 9.0
_LAYER_GAP = 24.0
_ARROWHEAD = 7.0
_CLEARANCE = (0, 4)  # dot lets a flat arc graze the top of a box, so it is told of taller ones.
_PAGE_WIDTH = 480.0
_WIDTH_PER_LAYER = 70.0
_LEAST_IN_TRUNK = 4


class Layout(NamedTuple):
    """The boxes' centres and sizes, and each arc's Bézier control points and label's centre."""

    centres: Floats
    sizes: Floats
    curves: list[Floats]
    labels: Floats


def lay_out(
    sizes: Floats,
    arcs: Sequence[Arc],
    label_sizes: Floats,
    *,
    layers: Ints | None = None,
    trunks: Trunks = None,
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
        Let many long arcs "from" or "into" one box share a line. The arcs must look alike and form
        no cycle.
    """
    n_boxes, has_labels = len(sizes), bool(label_sizes.any())
    if layers is None:
        layers = _stagger(_layers(n_boxes, arcs), arcs, sizes[:, 0] + _GAP)
    paths, layer_of = _paths(arcs, layers * (1 + has_labels), has_labels, trunks)
    steps = Counter(step for path in paths for step in pairwise(path))
    n_passages = len(layer_of) - n_boxes + sum(abs(layer_of[a] - layer_of[b]) - 1 for a, b in steps)
    if n_passages > MAX_PASSAGES:
        raise TooLargeError(
            f"its arcs pass {n_passages:,} layers in all, past the limit of {MAX_PASSAGES:,}"
        )

    sizes = np.vstack([sizes, np.zeros((len(layer_of) - n_boxes, 2))])
    labels = [path[1] for path in paths]
    if has_labels:
        sizes[labels] = label_sizes
    for box, n_heads in Counter(head for _, head in steps if head < n_boxes).items():
        sizes[box, 0] = max(sizes[box, 0], (n_heads + 1) * _ARROWHEAD)
    n_crowded = max(Counter(layer_of[head] for _, head in steps).values(), default=0)
    settings = _settings(n_passages + len(steps), n_crowded, has_labels)
    centres, splines = _run_dot(sizes, steps, layer_of, n_boxes, settings)
    curves = [_join([splines[step] for step in pairwise(path)]) for path in paths]
    is_lone = ~np.isin(np.arange(len(sizes)), list(steps))
    corners = [(centres + side * sizes)[~is_lone] for side in (-0.5, 0.5)]
    outline = np.vstack([*corners, *curves]) if arcs else np.zeros((1, 2))
    centres[is_lone] = _in_rows(sizes[is_lone], outline)
    return Layout(centres[:n_boxes], sizes[:n_boxes], curves, centres[labels])


def _layers(n_boxes: int, arcs: Sequence[Arc]) -> Ints:
    """Return the layers of dot's first pass. Only arcs in cycles can point up.

    >>> _layers(4, [(0, 1), (1, 2), (3, 2)]).tolist()
    [0, 1, 2, 1]
    """
    graph = AGraph(directed=True, phase=1)
    graph.add_nodes_from(range(n_boxes), label="")
    graph.add_edges_from(_without_cycles(arcs))
    graph.layout("dot")
    return np.array([int(graph.get_node(box).attr["rank"]) for box in range(n_boxes)])


def _without_cycles(arcs: Sequence[Arc]) -> list[Arc]:
    """Turn a few arcs in cycles around, greedily. dot's depth-first search would turn many more.

    >>> _without_cycles([(0, 1), (1, 0), (1, 2), (2, 0)])
    [(1, 0), (1, 0), (1, 2), (2, 0)]
    """
    parts = nx.strongly_connected_components(nx.DiGraph(arcs))
    part_of = {box: i for i, part in enumerate(parts) for box in part}
    rest = nx.DiGraph((tail, head) for tail, head in arcs if part_of[tail] == part_of[head])
    turned = set[Arc]()
    while rest:
        ends = [box for box in rest if not (rest.pred[box] and rest.succ[box])]
        if not ends:
            ends = [max(rest, key=lambda box: len(rest.succ[box]) - len(rest.pred[box]))]
            turned.update(rest.in_edges(ends))
        rest.remove_nodes_from(ends)
    return [(head, tail) if (tail, head) in turned else (tail, head) for tail, head in arcs]


def _stagger(layers: Ints, arcs: Sequence[Arc], widths: Floats) -> Ints:
    """Move boxes at the loose ends of arcs outward from layers that are too wide.

    A node with forty children would otherwise make a ribbon that no page can hold.
    """
    graph, layers = nx.Graph(arcs), layers.copy()
    for part in map(sorted, nx.connected_components(graph)):
        limit = max(_PAGE_WIDTH, math.sqrt(_WIDTH_PER_LAYER * widths[part].sum()))
        filled = defaultdict(float, enumerate(np.bincount(layers[part], widths[part])))
        # The loose ends of hubs go first, since their arcs can share a trunk.
        for box in sorted(part, key=lambda b: (graph.degree(b), -max(map(graph.degree, graph[b])))):
            sides = set(np.sign(layers[box] - layers[list(graph[box])]).tolist())
            if len(sides) == 1 and filled[layers[box]] > limit:
                filled[layers[box]] -= widths[box]
                room = max(0, limit - widths[box] / 2)
                layers[box] = next(i for i in count(layers[box], *sides) if filled[i] <= room)
                filled[layers[box]] += widths[box]
    return layers


def _paths(
    arcs: Sequence[Arc], layers: Ints, has_labels: bool, trunks: Trunks
) -> tuple[list[list[int]], list[int]]:
    """Return each arc's stops from tail to head, and each stop's layer. The boxes come first."""
    layer_of = layers.tolist()

    def add_stop(layer: int) -> int:
        layer_of.append(layer)
        return len(layer_of) - 1

    paths, long = [], defaultdict(list)
    for tail, head in arcs:
        label = [add_stop(min(layer_of[tail], layer_of[head]) + 1)] if has_labels else []
        paths.append(path := [tail, *label, head])
        if trunks and layer_of[head] - layer_of[path[-2]] > 1:
            long[tail if trunks == "from" else head].append(path)
    for bundle in long.values():
        if len(bundle) >= _LEAST_IN_TRUNK:
            # An arc leaves its trunk just above its head, or joins it just below its label.
            end, shift = (-1, -1) if trunks == "from" else (-2, 1)
            forks = sorted({layer_of[path[end]] + shift for path in bundle})
            junctions = {layer: add_stop(layer) for layer in forks}
            for path in bundle:
                above, below = layer_of[path[-2]], layer_of[path[-1]]
                path[-1:-1] = [stop for layer, stop in junctions.items() if above < layer < below]
    return paths, layer_of


def _settings(work: int, n_crowded: int, has_labels: bool) -> dict[str, object]:
    """Return dot's options, given the pieces of arc in all and the most that end in one layer."""
    gap = max(_LAYER_GAP, 8 * math.sqrt(n_crowded)) * (0.75 if has_labels else 1)
    # At its usual effort, dot would spend minutes on ordering and placing the largest graphs.
    effort = min(4, max(0.1, (2_000 / max(work, 1)) ** 2))
    return {
        "mclimit": effort,
        "nslimit": 10 * effort,
        "nodesep": _GAP / _INCH,
        "ranksep": gap / _INCH,
        "pack": int(_GAP),
        "packmode": "array_t",  # Unconnected parts form a grid, the largest first.
    }


def _run_dot(
    sizes: Floats,
    steps: Counter[Arc],
    layer_of: list[int],
    n_boxes: int,
    settings: dict[str, object],
) -> tuple[Floats, dict[Arc, Floats]]:
    """Return the stops' centres, and a spline for each step from one stop to the next."""
    graph = AGraph(directed=True, strict=False, **settings)
    graph.node_attr.update(shape="box", label="", fixedsize="true")
    graph.edge_attr.update(arrowsize=_ARROWHEAD / 10)
    # Where crossings do not decide, dot keeps the order given. A trunk belongs amid its branches.
    links = nx.DiGraph(list(steps))
    amid = {b: np.median(list(links[a])) for a, b in steps if not sizes[b].any()}
    for stop in sorted(links, key=lambda stop: (amid.get(stop, stop), stop)):
        width, height = (sizes[stop] + _CLEARANCE) / _INCH
        graph.add_node(stop, width=width, height=height)
    edges = {}
    for key, ((tail, head), n_arcs) in enumerate(steps.items()):
        upper, lower = sorted((tail, head), key=layer_of.__getitem__)
        graph.add_edge(
            upper,
            lower,
            key,
            minlen=layer_of[lower] - layer_of[upper],  # This keeps the layers that we have.
            weight=n_arcs,
            dir="none" if head >= n_boxes else "forward" if head == lower else "back",
            # Steps meet upright at labels and junctions, so that an arc has no corners.
            tailport="s" if upper >= n_boxes else "",
            headport="n" if lower >= n_boxes else "",
        )
        edges[tail, head] = graph.get_edge(upper, lower, key)
    graph.layout("dot")

    centres, splines = np.zeros_like(sizes), {}
    for node in graph:
        [centres[int(node)]] = _points(node.attr["pos"])
    for (tail, head), edge in edges.items():
        # dot lists an arrow's tip first, and ends the spline at the arrow's base.
        tip, spline = np.split(_points(edge.attr["pos"]), [int(head < n_boxes)])
        spline = spline if layer_of[head] > layer_of[tail] else spline[::-1]
        # The arc starts at the box itself, inside the clearance.
        spline[0] = centres[tail] + (spline[0] - centres[tail]).clip(
            -sizes[tail] / 2, sizes[tail] / 2
        )
        splines[tail, head] = _join([spline, tip]) if len(tip) else spline
    return centres, splines


def _points(pos: str) -> Floats:
    """Read dot's points, whose y grows upward."""
    return np.array([point.split(",")[-2:] for point in pos.split()], dtype=float) * (1, -1)


def _join(splines: list[Floats]) -> Floats:
    """Make one spline of several, with a straight line from each to the next."""
    bridged = [np.vstack([before[-1], before[-1], after]) for before, after in pairwise(splines)]
    return np.vstack([splines[0], *bridged])


def _in_rows(sizes: Floats, above: Floats) -> Floats:
    """Return centres for boxes without arcs, in centred rows below the points `above`."""
    spans = sizes + _GAP
    width = max(np.ptp(above[:, 0]), math.sqrt(2 * spans.prod(axis=1).sum()))
    middle, top = (above[:, 0].min() + above[:, 0].max()) / 2, above[:, 1].max() + _GAP
    centres, rows = np.zeros_like(sizes), (spans[:, 0].cumsum() - spans[:, 0] / 2) // width
    for row in np.unique(rows):
        widths, height = spans[rows == row, 0], spans[rows == row, 1].max()
        centres[rows == row, 0] = middle + widths.cumsum() - widths / 2 - widths.sum() / 2
        centres[rows == row, 1], top = top + height / 2, top + height
    return centres
