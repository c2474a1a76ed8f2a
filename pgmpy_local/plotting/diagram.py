"""The picture of a decision graph.

A test lies just below the lowest that leads to it, and the leaves share the last layer. So a
state's bars all lie on one line, which the legend names: no one has to tell colours apart, however
many states there are.
"""

import re
from collections import Counter
from collections.abc import Callable

import matplotlib as mpl
import numpy as np
from matplotlib.typing import ColorType

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import TooLargeError
from pgmpy_local.graphs import PROBABILITY, NamedGraph
from pgmpy_local.graphs.boxes import Box
from pgmpy_local.graphs.diagram import Diagram
from pgmpy_local.graphs.text import counted, write_labels
from pgmpy_local.plotting.drawing import ARC_COLOUR, INK, Drawing, label_size, node_size
from pgmpy_local.plotting.layout import lay_out
from pgmpy_local.plotting.lettering import NAME_SIZE, NOTE_SIZE, measure, wrap

MAX_LEAVES = 100
MAX_BARS = 2_000
MAX_BRANCHES = 500

# Paul Tol's light scheme, made for colour-blind readers and to lie behind black text.
_COLOURS = ["#77aadd", "#ee8866", "#eedd88", "#ffaabb", "#99ddff", "#44bb99", "#bbcc33", "#aaaa00"]
_MAX_ARROWHEADS = 5
_VALUE_SIZE = 7.0
_BAR_HEIGHT = 10.0
_PADDING = 2.5
_REMEDY = (
    "Read its rules(), or merge similar columns of a CPD first, with "
    "DecisionGraphCPD.from_tabular(cpd, tolerance=...)"
)


def draw_diagram(graph: NamedGraph, support: Callable[[Box], float] | None) -> Drawing:
    """Draw the tests from the top down, and below them each leaf's distribution as bars.

    With a function that gives a box's `support`, each leaf also shows its rows.
    """
    _check_size(graph.n_leaves, "leaves", MAX_LEAVES)
    _check_size(graph.distributions.size, "bars", MAX_BARS)
    tests = graph.named_tests()
    arcs = [(node, target) for node, (_, branches) in tests.items() for target in branches]
    _check_size(len(arcs), "branches", MAX_BRANCHES)

    names = {node: wrap(tests[node][0]) for node in sorted(tests)}
    labels = [wrap(tests[node][1][target], 14) for node, target in arcs]
    states = [wrap(state, 28) for state in write_labels(graph.states, in_list=False)]
    heights = np.array([measure(state, NOTE_SIZE)[1] + _PADDING for state in states])
    # A value fits either inside its bar or after it.
    values = set(map(graph.notation.format, graph.distributions.flat))
    length = 2 * (max(measure(value, _VALUE_SIZE)[0] for value in values) + _PADDING)
    rows = [] if support is None else _rows(graph, support)
    length = max([length, *(measure(note, _VALUE_SIZE)[0] for note in rows)])
    # dot is shown only the top of each leaf, so that arcs end there and not beside the bars.
    leaf_top = (length + 2 * _PADDING, _BAR_HEIGHT)
    try:
        layout = lay_out(
            np.array([*[leaf_top] * graph.n_leaves, *map(node_size, names.values())]),
            arcs,
            np.reshape([label_size(label) for label in labels], (-1, 2)),
            layers=_layers(graph.diagram),
            trunks="into",
        )
    except TooLargeError as error:
        raise TooLargeError(f"{error}. {_REMEDY}") from None

    drawing = Drawing()
    for node, name in names.items():
        drawing.node(layout.centres[node], layout.sizes[node], name)
    for curve, centre, label in zip(layout.curves, layout.labels, labels, strict=True):
        drawing.arc(curve)
        drawing.label(centre, label)
    top = layout.centres[0, 1] - _BAR_HEIGHT / 2
    height = heights.sum() + _PADDING + _BAR_HEIGHT * bool(rows)
    xs, widths = layout.centres[: graph.n_leaves, 0], layout.sizes[: graph.n_leaves, 0]
    for x, width in zip(xs, widths, strict=True):
        centre, size = np.array([(x, top + height / 2), (width, height)])
        drawing.box(centre, size, fill="white", edge="#8a9099", rounding=1.5)
    ys = top + _PADDING / 2 + heights.cumsum() - heights / 2
    _add_bars(drawing, graph, xs - length / 2, ys, length)
    for x, note in zip(xs, rows, strict=False):
        y = top + height - (_PADDING + _BAR_HEIGHT) / 2
        drawing.text((x, y), note, _VALUE_SIZE, colour=ARC_COLOUR)
    _add_legend(drawing, states, (xs - widths / 2).min(), ys)
    _add_title(drawing, graph.title)
    return drawing


def _check_size(count: int, things: str, limit: int) -> None:
    if count > limit:
        raise TooLargeError(
            f"its picture needs {count:,} {things}, past the limit of {limit:,}. {_REMEDY}"
        )


def _rows(graph: NamedGraph, support: Callable[[Box], float]) -> list[str]:
    """Write each leaf's rows, which are those of its rules together."""
    return [counted(rows, "row", "rows") for rows in graph.support_of_leaves(support)]


def _layers(diagram: Diagram) -> Ints:
    """Return the layer of each leaf, and then of each test."""
    layers = np.zeros(diagram.n_leaves + len(diagram.tests), dtype=np.intp)
    for node, test in reversed(diagram.tests.items()):
        targets = list(test.branches)
        layers[targets] = np.maximum(layers[targets], layers[node] + 1)
    arrivals = Counter(target for test in diagram.tests.values() for target in test.branches)
    # A spare layer lets the arcs into a common leaf join, so that it stays as narrow as the rest.
    is_crowded = any(arrivals[leaf] > _MAX_ARROWHEADS for leaf in range(diagram.n_leaves))
    layers[: diagram.n_leaves] = layers.max() + is_crowded
    return layers


def _colours(n_states: int) -> list[ColorType]:
    if n_states <= len(_COLOURS):
        return list(_COLOURS[:n_states])
    pale = 0.35 + 0.65 * mpl.colormaps["viridis"](np.linspace(0.25, 1, n_states))
    return list(map(tuple, pale))


def _add_bars(
    drawing: Drawing, graph: NamedGraph, lefts: Floats, ys: Floats, length: float
) -> None:
    # Learned degrees of possibility are all small, so the greatest gets the full length.
    full = 1 if graph.notation is PROBABILITY else graph.distributions.max() or 1
    colours = _colours(len(ys))
    for values, left in zip(graph.distributions, lefts, strict=True):
        for value, y, colour in zip(values, ys, colours, strict=True):
            drawing.bar(left, y, bar := length * value / full, _BAR_HEIGHT, colour)
            align, shift = ("right", -1.5) if bar >= length / 2 else ("left", 1.5)
            number = graph.notation.format(value)
            drawing.text((left + bar + shift, y), number, _VALUE_SIZE, align=align, colour=INK)


def _add_legend(drawing: Drawing, states: list[str], right: float, ys: Floats) -> None:
    for state, y, colour in zip(states, ys, _colours(len(ys)), strict=True):
        drawing.bar(right - 14, y, 8, 8, colour)
        drawing.text((right - 18, y), state, NOTE_SIZE, align="right")


def _add_title(drawing: Drawing, title: str) -> None:
    (left, top), (right, _) = drawing.bounds
    width = max(44, int((right - left) / 5))
    if len(title) > width:  # Better between the table's name and its size than anywhere else.
        title = "\n".join(wrap(part, width) for part in re.split(r"(?<=\)): (?=\d)", title))
    drawing.text(
        ((left + right) / 2, top - 10 - measure(title, NAME_SIZE)[1] / 2), title, NAME_SIZE
    )
