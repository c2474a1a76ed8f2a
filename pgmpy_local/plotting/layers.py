"""Giving each box of a graph a layer, so that arcs point down and no layer is too wide."""

import math
from collections import defaultdict
from collections.abc import Sequence

import networkx as nx
import numpy as np
from pygraphviz import AGraph

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.plotting.style import GAP

Arc = tuple[int, int]

LAYER_GAP = 3 * GAP
"""The least room between two layers: an arrowhead, and twice as much of a line."""

_PAGE_WIDTH = 480.0  # The text of an A4 page. A layer that fits there is never too wide.


def find_layers(sizes: Floats, arcs: Sequence[Arc]) -> Ints:
    """Return the layer of each box, given sizes of the shape `(n_boxes, 2)`."""
    layers = _ranks(len(sizes), arcs)
    graph = nx.Graph(arcs)
    for part in nx.connected_components(graph):
        _stagger(layers, graph, sorted(part), sizes)
    return layers


def width_of_block(spans: Floats) -> float:
    """Return the width at which rectangles would fill a block twice as wide as it is high."""
    return math.sqrt(2 * spans.prod(axis=1).sum())


def _ranks(n_boxes: int, arcs: Sequence[Arc]) -> Ints:
    """Return the layers of dot's first pass, which keeps arcs short. Only those in cycles point up.

    >>> _ranks(4, [(0, 1), (1, 2), (3, 2)]).tolist()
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
    part_of = {box: number for number, part in enumerate(parts) for box in part}
    rest = nx.DiGraph((tail, head) for tail, head in arcs if part_of[tail] == part_of[head])

    turned: set[Arc] = set()
    while rest:
        # A box that has no arc in, or none out, lies on no cycle.
        settled = [box for box in rest if not (rest.pred[box] and rest.succ[box])]
        if not settled:
            # The box that is most like a source is made one.
            settled = [max(rest, key=lambda box: len(rest.succ[box]) - len(rest.pred[box]))]
            turned.update(rest.in_edges(settled))
        rest.remove_nodes_from(settled)
    return [(head, tail) if (tail, head) in turned else (tail, head) for tail, head in arcs]


def _stagger(layers: Ints, graph: nx.Graph, part: list[int], sizes: Floats) -> None:
    """Move a connected part's outermost boxes further out from layers that are too wide, in place.

    A node with forty children would otherwise make a ribbon that no page can hold.
    """
    spans = sizes + np.array([GAP, LAYER_GAP])
    widths = spans[:, 0]
    limit = max(_PAGE_WIDTH, width_of_block(spans[part]))
    filled = defaultdict(float, enumerate(np.bincount(layers[part], widths[part])))

    def priority(box: int) -> tuple[int, int]:
        """Put first the boxes that hang on a hub alone, since their arcs can share a trunk."""
        return graph.degree(box), -max(map(graph.degree, graph[box]))

    for box in sorted(part, key=priority):
        directions = set(np.sign(layers[box] - layers[list(graph[box])]).tolist())
        # A box can move only if all its neighbours lie on one side of it.
        if len(directions) > 1 or filled[layers[box]] <= limit:
            continue
        [away] = directions
        filled[layers[box]] -= widths[box]
        room = max(0, limit - widths[box] / 2)
        while filled[layers[box]] > room:
            layers[box] += away
        filled[layers[box]] += widths[box]
