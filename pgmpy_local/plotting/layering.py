"""The first step of a layout: a layer for each node, so that arcs are short and point down."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import networkx as nx
import numpy as np
from scipy.optimize import linprog

from pgmpy_local._typing import Floats, Ints

Arc = tuple[int, int]

_PAGE_WIDTH = 480.0
_WIDTH_PER_LAYER = 70.0


def assign_layers(n_nodes: int, arcs: Sequence[Arc]) -> Ints:
    """Return the layers with the least total length of arcs. Only arcs in cycles can point up.

    >>> assign_layers(4, [(0, 1), (1, 2), (3, 2)]).tolist()
    [0, 1, 2, 1]
    """
    if not arcs:
        return np.zeros(n_nodes, dtype=np.intp)
    position = {node: i for i, node in enumerate(_forward_order(nx.DiGraph(arcs)))}
    downward = nx.MultiDiGraph(sorted(arc, key=position.__getitem__) for arc in arcs)
    lengths = nx.incidence_matrix(downward, range(n_nodes), oriented=True).T
    # An incidence matrix is totally unimodular, so the simplex method ends on whole numbers.
    layers = linprog(lengths.sum(axis=0), -lengths, -np.ones(len(arcs)), method="highs-ds").x
    return np.rint(layers - layers.min()).astype(np.intp)


def stagger(layers: Ints, arcs: Sequence[Arc], widths: Floats) -> Ints:
    """Move nodes at the loose ends of arcs outward from layers that are too wide.

    A node with forty children would otherwise make a ribbon that no page can hold.
    """
    limit = max(_PAGE_WIDTH, math.sqrt(_WIDTH_PER_LAYER * widths.sum()))
    graph, layer_of = nx.Graph(arcs), layers.tolist()
    filled = defaultdict(float, enumerate(np.bincount(layers, widths)))
    # The loose ends of hubs go first, since their arcs can share a trunk.
    hub_size = {node: max(len(graph[other]) for other in graph[node]) for node in graph}
    for node in sorted(graph, key=lambda node: (len(graph[node]), -hub_size[node])):
        sides = {np.sign(layer_of[node] - layer_of[other]) for other in graph[node]}
        if len(sides) == 1 and filled[layer_of[node]] > limit:
            filled[layer_of[node]] -= widths[node]
            outward = count(layer_of[node], sides.pop())
            layer_of[node] = next(
                i for i in outward if filled[i] + widths[node] / 2 <= limit or not filled[i]
            )
            filled[layer_of[node]] += widths[node]
    return np.unique(layer_of, return_inverse=True)[1]


def _forward_order(graph: nx.DiGraph) -> list[int]:
    """Order the nodes so that few arcs point back, by Eades, Lin and Smyth's greedy rule."""
    order = []
    parts = nx.condensation(graph)
    for part in nx.topological_sort(parts):
        rest, last = graph.subgraph(parts.nodes[part]["members"]).copy(), list[int]()
        while nodes := sorted(rest):
            if sinks := [node for node in nodes if not rest.succ[node]]:
                last = sinks + last
                rest.remove_nodes_from(sinks)
            else:
                surplus = {
                    n: (not rest.pred[n], len(rest.succ[n]) - len(rest.pred[n])) for n in nodes
                }
                order.append(max(nodes, key=surplus.__getitem__))
                rest.remove_node(order[-1])
        order += last
    return order
