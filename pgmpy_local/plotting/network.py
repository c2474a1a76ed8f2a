"""The picture of a network, with any lags and strengths of its arcs, and any posteriors."""

import numbers
from collections.abc import Collection, Hashable, Iterable, Mapping
from itertools import compress, groupby
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local._pgmpy import values_of
from pgmpy_local.data import TooLargeError, sorted_labels
from pgmpy_local.graphs.text import write_label, write_labels
from pgmpy_local.plotting.drawing import Drawing, label_size
from pgmpy_local.plotting.layout import lay_out
from pgmpy_local.plotting.lettering import NOTE_SIZE, measure, wrap
from pgmpy_local.plotting.nodes import Card

MAX_NODES = 1_000
MAX_ARCS = 1_500
SURE_DIRECTION = 0.6

_SHADES = LinearSegmentedColormap.from_list("strength", ["#cdd1d6", "#22272e"])


def name_cards(
    graph: nx.DiGraph, target: Hashable, latents: Collection[Hashable]
) -> dict[Hashable, Card]:
    """Return a box for each node, in an order that does not change from run to run as pgmpy's."""
    nodes = sorted_labels(graph)
    names = zip(nodes, write_labels(nodes, in_list=False), strict=True)
    return {
        node: Card.named(name, is_target=node == target, is_latent=node in latents)
        for node, name in names
    }


def draw_posteriors(
    model: DiscreteBayesianNetwork,
    graph: nx.DiGraph,
    target: Hashable,
    evidence: Mapping[Hashable, Any],
) -> Drawing:
    """Draw some of a network's nodes, each with its posterior or its observed value."""
    from pgmpy_local.inference.junction_tree import JunctionTreeInference  # Slow to import.

    engine, cards = JunctionTreeInference(model), name_cards(graph, target, model.latents)
    known = list(compress(engine.schema.names, ~engine.schema.encode_row(evidence).is_missing))
    if unknown := [name for name in cards if name not in known]:
        for name, factor in engine.query(unknown, evidence, joint=False).items():
            cards[name] = cards[name].with_bars(factor.state_names[name], values_of(factor))
    cards |= {name: cards[name].observed(evidence[name]) for name in known if name in cards}
    hidden = [name for name in known if name not in cards]
    given = ", ".join(f"{write_label(name)} = {write_label(evidence[name])}" for name in hidden)
    return draw_network(graph, cards, given and f"Also given: {given}")


def draw_network(graph: nx.DiGraph, cards: Mapping[Hashable, Card], caption: str = "") -> Drawing:
    """Draw parents above their children, as far as cycles allow."""
    if not graph:
        raise ValueError("The network has no nodes, so there is nothing to draw.")
    try:
        return _draw(graph, cards, caption)
    except TooLargeError as error:
        raise TooLargeError(
            f"The network is too large to draw: {error}. Draw a part, such as "
            "plot(model, target=node, markov_blanket=True)."
        ) from None


def _draw(graph: nx.DiGraph, cards: Mapping[Hashable, Card], caption: str) -> Drawing:
    if len(graph) > MAX_NODES or graph.size() > MAX_ARCS:
        raise TooLargeError(
            f"it has {len(graph):,} nodes and {graph.size():,} arcs, and the limits are "
            f"{MAX_NODES:,} and {MAX_ARCS:,}"
        )
    position = {node: i for i, node in enumerate(cards)}
    edges = sorted(graph.edges(data=True), key=lambda edge: (position[edge[0]], position[edge[1]]))
    for edge in edges:
        _check_arc(*edge)
    labels = [wrap(_lags(data.get("lags", []))) for *_, data in edges]
    styles = [_style(data) for *_, data in edges]
    are_plain = not any(labels) and all(style == _style({}) for style in styles)
    layout = lay_out(
        np.array([card.size for card in cards.values()]),
        [(position[tail], position[head]) for tail, head, _ in edges],
        np.reshape([label_size(label) for label in labels], (-1, 2)),
        trunks="from" if are_plain and nx.is_directed_acyclic_graph(graph) else None,
    )
    drawing = Drawing()
    for centre, size, card in zip(layout.centres, layout.sizes, cards.values(), strict=True):
        card.draw(drawing, centre, size)
    for curve, style in zip(layout.curves, styles, strict=True):
        drawing.arc(curve, **style)
    for centre, label in zip(layout.labels, labels, strict=True):
        if label:
            drawing.label(centre, label)
    _add_legend(drawing, styles)
    if caption:
        (left, _), (right, bottom) = drawing.bounds
        caption = wrap(caption, max(44, int((right - left) / 5)))
        y = bottom + 10 + measure(caption, NOTE_SIZE)[1] / 2
        drawing.text(((left + right) / 2, y), caption, NOTE_SIZE)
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
