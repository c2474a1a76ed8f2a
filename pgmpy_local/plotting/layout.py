"""A layered layout of boxes and labelled arcs, after Sugiyama, Tagawa and Toda.

Every arc becomes a chain of *items*, one in each layer: its two boxes, its label, and a point in
each other layer that it passes. Ordering and placing treat all items alike, which keeps arcs and
labels clear of boxes. Lengths are in points, and y grows downward.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import networkx as nx
import numpy as np

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.plotting.chains import Trunks, make_chains
from pgmpy_local.plotting.layering import Arc, assign_layers, stagger
from pgmpy_local.plotting.ordering import order_layers
from pgmpy_local.plotting.placing import place
from pgmpy_local.plotting.routing import PORT_WIDTH, Step, route

_BOX_GAP = 9.0
_ARC_GAP = 7.0
_LAYER_GAP = 24.0
_PART_GAP = 16.0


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
    """Lay out each connected part, and pack the parts in rows.

    Parameters
    ----------
    sizes
        Each box's least width and height. It grows to its layer's height, and to hold its arcs.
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
    graph = nx.empty_graph(len(sizes))
    graph.add_edges_from(arcs)
    whole = Layout(np.zeros_like(sizes), sizes.copy(), [np.empty(0)] * len(arcs), label_sizes * 0.0)
    members = sorted(map(sorted, nx.connected_components(graph)), key=len, reverse=True)
    parts = []
    for nodes in members:
        local = {node: i for i, node in enumerate(nodes)}
        own = [i for i, (tail, _) in enumerate(arcs) if tail in local]
        pairs = [(local[arcs[i][0]], local[arcs[i][1]]) for i in own]
        if layers is None:
            levels = stagger(assign_layers(len(nodes), pairs), pairs, sizes[nodes, 0] + _BOX_GAP)
        else:
            levels = layers[nodes]
        part = _lay_out_part(sizes[nodes], pairs, label_sizes[own], levels, trunks)
        parts.append((nodes, own, part))
    for (nodes, own, part), shift in zip(parts, _pack([part for *_, part in parts]), strict=True):
        whole.centres[nodes], whole.sizes[nodes] = part.centres + shift, part.sizes
        whole.labels[own] = part.labels + shift
        for arc, curve in zip(own, part.curves, strict=True):
            whole.curves[arc] = curve + shift
    return whole


def _lay_out_part(
    sizes: Floats, arcs: list[Arc], label_sizes: Floats, layers: Ints, trunks: Trunks
) -> Layout:
    if not arcs:
        return Layout(np.zeros((1, 2)), sizes, [], label_sizes)
    # Labels get layers of their own, which also part the two arcs of a two-way link.
    n_boxes, has_labels = len(sizes), bool(label_sizes.any()) or nx.Graph(arcs).size() < len(arcs)
    chains, layer_of = make_chains(arcs, layers * (1 + has_labels), has_labels, trunks)
    sizes = np.vstack([sizes, np.zeros((len(layer_of) - n_boxes, 2))])
    labels = [chain[1] for chain in chains]
    if has_labels:
        sizes[labels] = label_sizes
    steps = list(dict.fromkeys(step for chain in chains for step in pairwise(chain)))
    rows, links = _ordered_rows(steps, layer_of)
    is_box = np.arange(len(sizes)) < n_boxes
    for between, (upper, lower) in zip(links, pairwise(rows), strict=True):
        for row, n_ports in (upper, between.sum(axis=1)), (lower, between.sum(axis=0)):
            sizes[row, 0] = np.maximum(sizes[row, 0], (n_ports + 1) * PORT_WIDTH * is_box[row])

    room = sizes[:, 0] + np.where(is_box, _BOX_GAP, _ARC_GAP)
    stiffness = np.where(is_box, 1, 1.6)  # Long arcs are the ones to keep straight.
    springs = [
        between * np.outer(stiffness[upper], stiffness[lower])
        for between, (upper, lower) in zip(links, pairwise(rows), strict=True)
    ]
    heights = np.array([sizes[row, 1].max() for row in rows])
    least_gap = _LAYER_GAP * (0.7 if has_labels else 1)
    xs, ys = place(springs, [room[row] for row in rows], heights, least_gap)
    centres = np.column_stack([np.zeros(len(sizes)), ys[layer_of]])
    centres[np.concatenate(rows), 0] = np.concatenate(xs)
    sizes[:, 1] = heights[layer_of]

    curves = route(chains, steps, centres, sizes, rows)
    for arc, (tail, _) in enumerate(arcs):
        if chains[arc][0] != tail:
            curves[arc] = curves[arc][::-1]
    return Layout(centres[:n_boxes], sizes[:n_boxes], curves, centres[labels])


def _ordered_rows(steps: list[Step], layer_of: Ints) -> tuple[list[Ints], list[Floats]]:
    """Return each layer's items in order, and the links from each layer to the next."""
    # Depth first, a tree starts without crossings, and with its branches in the order given.
    top = int(layer_of.argmin())
    items = np.array(list(nx.dfs_preorder_nodes(nx.Graph(steps), top)))
    rows = [items[layer_of[items] == layer] for layer in range(layer_of.max() + 1)]
    index = {item: i for row in rows for i, item in enumerate(row.tolist())}
    links = [np.zeros((len(upper), len(lower))) for upper, lower in pairwise(rows)]
    for upper, lower in steps:
        links[layer_of[upper]][index[upper], index[lower]] = 1
    orders = order_layers(links)
    return (
        [row[order] for row, order in zip(rows, orders, strict=True)],
        [between[np.ix_(*pair)] for between, pair in zip(links, pairwise(orders), strict=True)],
    )


def _pack(parts: list[Layout]) -> list[Floats]:
    """Return the shifts that set the parts in centred rows, and lone boxes in rows of their own."""
    outlines = [
        np.vstack([part.centres - part.sizes / 2, part.centres + part.sizes / 2, *part.curves])
        for part in parts
    ]
    spans = [np.ptp(outline, axis=0) + _PART_GAP for outline in outlines]
    width = max(max(w for w, _ in spans), math.sqrt(2 * sum(w * h for w, h in spans)))
    rows: list[list[int]] = [[0]]
    for i in range(1, len(parts)):
        is_first_alone = parts[i - 1].curves and not parts[i].curves
        if is_first_alone or sum(spans[j][0] for j in [*rows[-1], i]) > width:
            rows.append([])
        rows[-1].append(i)
    shifts, y = [], 0.0
    for row in rows:
        x = -sum(spans[i][0] for i in row) / 2
        for i in row:
            shifts.append((x, y) - outlines[i].min(axis=0))
            x += spans[i][0]
        y += max(spans[i][1] for i in row)
    return shifts
