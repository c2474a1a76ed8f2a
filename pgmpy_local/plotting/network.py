"""The picture of a network, with any lags and strengths that its arcs have."""

import numbers
from collections.abc import Hashable, Iterable, Mapping
from itertools import groupby
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.colors import LinearSegmentedColormap

from pgmpy_local.data import TooLargeError, sorted_labels
from pgmpy_local.graphs.conditions import texts
from pgmpy_local.plotting.drawing import Drawing, label_size, node_size
from pgmpy_local.plotting.layout import lay_out
from pgmpy_local.plotting.lettering import NOTE_SIZE, measure, wrap

MAX_NODES = 1_000
MAX_ARCS = 1_500
SURE_DIRECTION = 0.6

_SHADES = LinearSegmentedColormap.from_list("strength", ["#cdd1d6", "#22272e"])


def draw_network(graph: nx.DiGraph) -> Drawing:
    """Draw parents above their children, as far as cycles allow."""
    if not graph:
        raise ValueError("The network has no nodes, so there is nothing to draw.")
    try:
        return _draw(graph)
    except TooLargeError as error:
        raise TooLargeError(
            f"The network is too large to draw: {error}. Draw a part, such as "
            "plot(networkx.ego_graph(networkx.DiGraph(model), node, radius=2, undirected=True))."
        ) from None


def _draw(graph: nx.DiGraph) -> Drawing:
    if len(graph) > MAX_NODES or graph.size() > MAX_ARCS:
        raise TooLargeError(
            f"it has {len(graph):,} nodes and {graph.size():,} arcs, and the limits are "
            f"{MAX_NODES:,} and {MAX_ARCS:,}"
        )
    # pgmpy adds some nodes and arcs in the order of a set, which changes from run to run.
    position = {node: i for i, node in enumerate(sorted_labels(graph))}
    edges = sorted(graph.edges(data=True), key=lambda edge: (position[edge[0]], position[edge[1]]))
    for edge in edges:
        _check_arc(*edge)
    names = [wrap(name) for name in texts(position, in_list=False)]
    labels = [wrap(_lags(data.get("lags", []))) for *_, data in edges]
    styles = [_style(data) for *_, data in edges]
    are_plain = not any(labels) and all(style == _style({}) for style in styles)
    layout = lay_out(
        np.array([node_size(name) for name in names]),
        [(position[tail], position[head]) for tail, head, _ in edges],
        np.reshape([label_size(label) for label in labels], (-1, 2)),
        trunks="from" if are_plain and nx.is_directed_acyclic_graph(graph) else None,
    )
    drawing = Drawing()
    for centre, size, name in zip(layout.centres, layout.sizes, names, strict=True):
        drawing.node(centre, size, name)
    for curve, style in zip(layout.curves, styles, strict=True):
        drawing.arc(curve, **style)
    for centre, label in zip(layout.labels, labels, strict=True):
        if label:
            drawing.label(centre, label)
    _add_legend(drawing, styles)
    return drawing


def _check_arc(tail: Hashable, head: Hashable, data: Mapping[str, Any]) -> None:
    if tail == head:
        raise ValueError(f"Node {tail!r} has an arc to itself, which plot cannot draw. Remove it.")
    for name in "strength", "direction":
        share = data.get(name, 1)
        if not (isinstance(share, numbers.Real) and 0 <= float(share) <= 1):
            raise ValueError(
                f"The {name} of the arc from {tail!r} to {head!r} must be a number from 0 to 1, "
                f"not {share!r}."
            )


def _lags(lags: Iterable[int]) -> str:
    """List lags, with runs of three or more cut short.

    >>> _lags([2]), _lags([1, 2]), _lags([1, 2, 3, 12]) == "lags 1\N{EN DASH}3, 12"
    ('lag 2', 'lags 1, 2', True)
    """
    lags, parts = sorted(lags), []
    for _, pairs in groupby(enumerate(lags), lambda pair: pair[1] - pair[0]):
        run = [str(lag) for _, lag in pairs]
        parts += run if len(run) < 3 else [f"{run[0]}\N{EN DASH}{run[-1]}"]
    return f"lag{'s' * (len(lags) > 1)} {', '.join(parts)}" if lags else ""


def _style(data: Mapping[str, Any]) -> dict[str, Any]:
    style = {"has_head": data.get("direction", 1) >= SURE_DIRECTION}
    if "strength" in data:
        strength = float(data["strength"])
        style |= {"width": 0.4 + 1.8 * strength**2, "colour": _SHADES(strength)}
    return style


def _add_legend(drawing: Drawing, styles: list[dict[str, Any]]) -> None:
    """Explain widths and missing heads, if there are any, in a line below the network."""
    entries = {}
    if any("width" in style for style in styles):
        entries = {f"{'strength ' * (s == 1)}{s}": {"strength": s} for s in (1, 0.75, 0.5, 0.25)}
    if not all(style["has_head"] for style in styles):
        entries["direction unsure"] = {"direction": 0.5}
    widths = [34 + measure(entry, NOTE_SIZE)[0] for entry in entries]
    x, y = drawing.bounds[:, 0].mean() - (sum(widths) - 10) / 2, drawing.bounds[1, 1] + 18
    for (entry, data), width in zip(entries.items(), widths, strict=True):
        drawing.arc(np.linspace((x, y), (x + 20, y), 4), **_style(data))
        drawing.text((x + 24, y), entry, NOTE_SIZE, align="left")
        x += width
