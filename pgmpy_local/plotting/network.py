"""The picture of a network, with any lags and strengths of its arcs, and any posteriors."""

import numbers
from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.typing import ColorType
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local._pgmpy import values_of
from pgmpy_local.data import TooLargeError, sorted_labels
from pgmpy_local.graphs.text import write_label, write_labels
from pgmpy_local.model import as_evidence
from pgmpy_local.plotting.drawing import Drawing, label_sizes
from pgmpy_local.plotting.layout import check_size, lay_out
from pgmpy_local.plotting.lettering import wrap
from pgmpy_local.plotting.nodes import Card
from pgmpy_local.plotting.style import ARC_COLOUR, GAP, LINE_WIDTH

SURE_DIRECTION = 0.6
"""The least share that gets an arrowhead. An arc that could point either way has about 0.5."""

_SHADES = LinearSegmentedColormap.from_list("strength", ["#cdd1d6", "#22272e"])


class _ArcStyle(NamedTuple):
    width: float = LINE_WIDTH
    colour: ColorType = ARC_COLOUR
    has_head: bool = True


def name_cards(
    graph: nx.DiGraph, target: Hashable, latents: Collection[Hashable]
) -> dict[Hashable, Card]:
    """Return a box for each node. They are sorted, since pgmpy's order changes from run to run."""
    nodes = sorted_labels(graph)
    names = write_labels(nodes, in_list=False)
    return {
        node: Card.named(name, is_target=node == target, is_latent=node in latents)
        for node, name in zip(nodes, names, strict=True)
    }


def draw_posteriors(
    model: DiscreteBayesianNetwork,
    graph: nx.DiGraph,
    target: Hashable,
    evidence: Mapping[Hashable, Any],
) -> Drawing:
    """Draw some of a network's nodes, each with its posterior or its observed value."""
    from pgmpy_local.inference.junction_tree import JunctionTreeInference  # Slow to import.

    engine = JunctionTreeInference(model)
    evidence = as_evidence(evidence)
    is_missing = engine.schema.encode_row(evidence).is_missing[:, 0]
    known = [name for v, name in enumerate(engine.schema.names) if not is_missing[v]]

    cards = name_cards(graph, target, model.latents)
    unknown = [name for name in cards if name not in known]
    if unknown:
        for name, factor in engine.query(unknown, evidence, joint=False).items():
            cards[name] = cards[name].with_bars(factor.state_names[name], values_of(factor))
    not_drawn = []
    for name in known:
        if name in cards:
            cards[name] = cards[name].observed(evidence[name])
        else:
            not_drawn.append(f"{write_label(name)} = {write_label(evidence[name])}")

    drawing = draw_network(graph, cards)
    if not_drawn:
        drawing.caption(f"Also given: {', '.join(not_drawn)}")
    return drawing


def draw_network(graph: nx.DiGraph, cards: Mapping[Hashable, Card]) -> Drawing:
    """Draw parents above their children, as far as cycles allow."""
    if not graph:
        raise ValueError("The network has no nodes, so there is nothing to draw.")
    try:
        return _draw(graph, cards)
    except TooLargeError as error:
        raise TooLargeError(
            f"The network is too large to draw: {error}. Draw a part, such as "
            "plot(model, target=node, markov_blanket=True)."
        ) from None


def _draw(graph: nx.DiGraph, cards: Mapping[Hashable, Card]) -> Drawing:
    check_size(len(graph) + graph.size(), "nodes and arcs")
    position = {node: place for place, node in enumerate(cards)}
    edges = sorted(graph.edges(data=True), key=lambda edge: (position[edge[0]], position[edge[1]]))
    arcs = []
    labels = []
    styles = []
    for tail, head, attributes in edges:
        _check_arc(tail, head, attributes)
        arcs.append((position[tail], position[head]))
        labels.append(wrap(_lags_text(attributes.get("lags", []))))
        styles.append(_style(attributes))

    are_alike = not any(labels) and all(style == _ArcStyle() for style in styles)
    may_share_trunks = are_alike and nx.is_directed_acyclic_graph(graph)
    sizes = np.array([card.size for card in cards.values()])
    layout = lay_out(sizes, arcs, label_sizes(labels), trunks="from" if may_share_trunks else None)

    drawing = Drawing()
    for card, centre, size in zip(cards.values(), layout.centres, layout.sizes, strict=True):
        card.draw(drawing, centre, size)
    for curve, style in zip(layout.curves, styles, strict=True):
        drawing.arc(curve, *style)
    for centre, label in zip(layout.labels, labels, strict=True):
        if label:
            drawing.label(centre, label)
    _add_legend(drawing, styles)
    return drawing


def _check_arc(tail: Hashable, head: Hashable, attributes: Mapping[str, Any]) -> None:
    if tail == head:
        raise ValueError(f"Node {tail!r} has an arc to itself, which plot cannot draw. Remove it.")
    for name in "strength", "direction":
        share = attributes.get(name, 1)
        if not (isinstance(share, numbers.Real) and 0 <= float(share) <= 1):
            raise ValueError(
                f"The {name} of the arc from {tail!r} to {head!r} must be a number from 0 to 1, "
                f"not {share!r}."
            )


def _lags_text(lags: Iterable[int]) -> str:
    """List lags, with runs of three or more cut short.

    >>> _lags_text([2]), _lags_text([1, 2]), _lags_text([1, 2, 3, 12]) == "lags 1\N{EN DASH}3, 12"
    ('lag 2', 'lags 1, 2', True)
    """
    lags = sorted(lags)
    if not lags:
        return ""
    runs: list[list[int]] = []
    for lag in lags:
        if runs and lag == runs[-1][-1] + 1:
            runs[-1].append(lag)
        else:
            runs.append([lag])

    items = []
    for run in runs:
        if len(run) > 2:
            items.append(f"{run[0]}\N{EN DASH}{run[-1]}")
        else:
            items += map(str, run)
    noun = "lag" if len(lags) == 1 else "lags"
    return f"{noun} {', '.join(items)}"


def _style(attributes: Mapping[str, Any]) -> _ArcStyle:
    """Return how an arc shows its attributes "strength" and "direction"."""
    has_head = attributes.get("direction", 1) >= SURE_DIRECTION
    if "strength" not in attributes:
        return _ArcStyle(has_head=has_head)
    strength = float(attributes["strength"])
    # The square sets the strong arcs apart, which are those that are usually drawn.
    width = LINE_WIDTH * (0.5 + 2.25 * strength**2)
    return _ArcStyle(width, _SHADES(strength), has_head)


def _add_legend(drawing: Drawing, styles: list[_ArcStyle]) -> None:
    """Explain widths and missing heads, if there are any, in a line below the network."""
    samples = {}
    if any(style.colour != ARC_COLOUR for style in styles):
        samples["strength 1"] = _style({"strength": 1})
        for strength in 0.75, 0.5, 0.25:
            samples[str(strength)] = _style({"strength": strength})
    if not all(style.has_head for style in styles):
        samples["direction unsure"] = _ArcStyle(has_head=False)

    length = 3 * GAP
    starts = drawing.legend(list(samples), symbol_width=length)
    for (x, y), style in zip(starts, samples.values(), strict=True):
        straight_spline = np.linspace((x, y), (x + length, y), 4)
        drawing.arc(straight_spline, *style)
