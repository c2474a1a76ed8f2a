"""Asking Graphviz's dot where boxes and arcs go, given their layers.

dot orders each layer, so that few arcs cross. It moves the boxes sideways, so that arcs are steep.
Last, it fits a spline for each arc into the room that the boxes leave. It is shown only numbered,
empty boxes, so it never sees a user's text. Lengths here are in points, and y grows downward.

See Gansner, Koutsofios, North and Vo, "A technique for drawing directed graphs" (1993).
"""

import math
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

import networkx as nx
import numpy as np
from pygraphviz import AGraph, Edge

from pgmpy_local._typing import Floats
from pgmpy_local.plotting.layers import LAYER_GAP, Arc
from pgmpy_local.plotting.style import GAP, PADDING, POINTS_PER_INCH

# dot works with its usual effort on a graph whose arcs have this many pieces, one for each layer.
# On far larger graphs that would take minutes, and small ones gain from more.
_USUAL_WORK = 2_000


class Stops(NamedTuple):
    """All that arcs touch: first the boxes, and then labels and the junctions of trunks.

    Attributes
    ----------
    n_boxes
        The number of stops that are boxes. Only those get arrowheads.
    sizes
        The width and height of each stop. Those of a junction are 0.
    layers
        The layer of each stop.
    steps
        How many arcs lead from one stop straight to another.
    """

    n_boxes: int
    sizes: Floats
    layers: list[int]
    steps: Counter[Arc]

    @property
    def n_pieces(self) -> int:
        """The pieces of line to draw, if a step has one for each layer that it spans."""
        return sum(abs(self.layers[tail] - self.layers[head]) for tail, head in self.steps)


def run_dot(stops: Stops, has_labels: bool) -> tuple[Floats, dict[Arc, Floats]]:
    """Return the stops' centres, and for each step the control points of a cubic Bézier spline."""
    graph = AGraph(directed=True, strict=False, **_settings(stops, has_labels))
    _add_stops(graph, stops)
    edges = {step: _add_step(graph, stops, step, key) for key, step in enumerate(stops.steps)}
    graph.layout("dot")

    centres = np.zeros_like(stops.sizes)
    for node in graph:
        [centres[int(node)]] = _points(node.attr["pos"])
    splines = {
        step: _spline(_points(edge.attr["pos"]), step, stops, centres)
        for step, edge in edges.items()
    }
    return centres, splines


def join_splines(splines: list[Floats]) -> Floats:
    """Make one spline of several, with a straight line from each to the next."""
    bridged = [np.vstack([before[-1], before[-1], after]) for before, after in pairwise(splines)]
    return np.vstack([splines[0], *bridged])


def _settings(stops: Stops, has_labels: bool) -> dict[str, object]:
    """Return dot's options for the whole graph."""
    # Arcs that are many need more height, or they would lie too flat to be told apart.
    arrivals = Counter(stops.layers[head] for _, head in stops.steps)
    layer_gap = max(LAYER_GAP, GAP * math.sqrt(max(arrivals.values(), default=0)))
    if has_labels:  # They lie in layers of their own, so an arc spans two gaps.
        layer_gap *= 0.75

    effort = np.clip((_USUAL_WORK / max(stops.n_pieces, 1)) ** 2, 0.1, 4)
    return {
        "mclimit": effort,  # For ordering the layers.
        "nslimit": 10 * effort,  # For moving the boxes sideways.
        "nodesep": GAP / POINTS_PER_INCH,
        "ranksep": layer_gap / POINTS_PER_INCH,
        "pack": int(GAP),
        "packmode": "array_t",  # Unconnected parts form a grid, the largest first.
    }


def _add_stops(graph: AGraph, stops: Stops) -> None:
    """Add the stops that have arcs, in the order that dot keeps where crossings do not decide."""
    links = nx.DiGraph(list(stops.steps))
    place = {stop: float(stop) for stop in links}
    for tail, head in stops.steps:
        if not stops.sizes[head].any():  # A trunk belongs amid its branches.
            place[head] = np.median(list(links[tail]))

    graph.node_attr.update(shape="box", label="", fixedsize="true")
    for stop in sorted(links, key=lambda stop: (place[stop], stop)):
        width, height = stops.sizes[stop]
        height += PADDING  # dot lets a flat arc graze the top of a box.
        graph.add_node(stop, width=width / POINTS_PER_INCH, height=height / POINTS_PER_INCH)


def _add_step(graph: AGraph, stops: Stops, step: Arc, key: int) -> Edge:
    """Add a step as an edge that points down, whichever end has the arrow. Return the edge."""
    head = step[1]
    upper, lower = sorted(step, key=stops.layers.__getitem__)
    if head >= stops.n_boxes:
        arrow = "none"
    elif head == lower:
        arrow = "forward"
    else:
        arrow = "back"
    graph.add_edge(
        upper,
        lower,
        key,
        minlen=stops.layers[lower] - stops.layers[upper],  # This keeps the layers that we have.
        weight=stops.steps[step],
        dir=arrow,
        arrowsize=GAP / 10,  # dot's own arrow is 10 points long.
        # Steps meet upright at labels and junctions, so that an arc has no corners.
        tailport="s" if upper >= stops.n_boxes else "",
        headport="n" if lower >= stops.n_boxes else "",
    )
    return graph.get_edge(upper, lower, key)


def _spline(points: Floats, step: Arc, stops: Stops, centres: Floats) -> Floats:
    """Turn dot's points for an edge into a spline from the step's tail to its head."""
    tail, head = step
    # dot lists an arrow's tip first, and ends the spline at the arrow's base.
    has_arrow = head < stops.n_boxes
    spline = points[1:] if has_arrow else points
    if stops.layers[head] < stops.layers[tail]:
        spline = spline[::-1]

    # dot was told of a taller box, and the arc is to start at the true one.
    reach = stops.sizes[tail] / 2
    spline[0] = spline[0].clip(centres[tail] - reach, centres[tail] + reach)
    if has_arrow:
        return join_splines([spline, points[:1]])
    return spline


def _points(pos: str) -> Floats:
    """Read dot's points, whose y grows upward."""
    return np.array([point.split(",")[-2:] for point in pos.split()], dtype=float) * (1, -1)
