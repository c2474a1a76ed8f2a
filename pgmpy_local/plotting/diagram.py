"""The picture of a decision graph.

A test lies just below the lowest that leads to it, and the leaves share the last layer. So a
state's bars all lie on one line, which the legend names: no one has to tell colours apart, however
many states there are.
"""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

import matplotlib as mpl
import numpy as np
from matplotlib.typing import ColorType

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import TooLargeError
from pgmpy_local.graphs import PROBABILITY, NamedGraph
from pgmpy_local.graphs.boxes import MAX_READABLE
from pgmpy_local.graphs.diagram import HOW_TO_SIMPLIFY, Diagram
from pgmpy_local.graphs.named import NamedDiagram
from pgmpy_local.graphs.rules import Notation
from pgmpy_local.graphs.support import Support
from pgmpy_local.graphs.text import counted, write_labels
from pgmpy_local.hybrid.reading.graph import HybridGraph
from pgmpy_local.plotting.drawing import Drawing, label_sizes, node_size, row_centres
from pgmpy_local.plotting.layout import LEAST_IN_TRUNK, check_size, lay_out
from pgmpy_local.plotting.lettering import LINE_LENGTH, measure_all, wrap
from pgmpy_local.plotting.style import ARC_COLOUR, GAP, NOTE_SIZE, PADDING, PANEL_EDGE

# Paul Tol's light scheme, made for colour-blind readers and to lie behind black text.
_COLOURS = ["#77aadd", "#ee8866", "#eedd88", "#ffaabb", "#99ddff", "#44bb99", "#bbcc33", "#aaaa00"]


def draw_diagram(graph: NamedGraph, support: Support | None) -> Drawing:
    """Draw the tests from the top down, and below them each leaf's distribution as bars.

    With rows that give the `support`, each leaf also shows how many it has.
    """
    with _advice_if_too_large(f"Read its rules(). {HOW_TO_SIMPLIFY}"):
        check_size(graph.n_leaves, "leaves", MAX_READABLE)
        rows = _rows_of_leaves(graph, support)
        return _draw(graph, _Bars(graph.states, graph.distributions, graph.notation, rows))


def draw_hybrid_diagram(graph: HybridGraph, support: Support | None) -> Drawing:
    """Draw the same for a hybrid node. A leaf that is no plain distribution shows its sentence."""
    with _advice_if_too_large("Read its rules()."):
        check_size(graph.n_leaves, "leaves", MAX_READABLE)
        rows = _rows_of_leaves(graph, support)
        if graph.is_plain:
            chances = np.array([sentence.distribution for sentence in graph.sentences])
            return _draw(graph, _Bars(graph.family[graph.child], chances, PROBABILITY, rows))
        drawing = _draw(graph, _Sentences(graph.leaf_texts(), rows))
    if notes := graph.notes():
        drawing.caption(" ".join(notes))
    return drawing


def _rows_of_leaves(graph: NamedDiagram, support: Support | None) -> list[str]:
    if support is None:
        return []
    return [counted(n, "row", "rows") for n in graph.support_of_leaves(support)]


def _draw(graph: NamedDiagram, leaves: "_Bars | _Sentences") -> Drawing:
    n_leaves = graph.diagram.n_leaves
    tests = graph.named_tests()
    arcs = [(node, target) for node, test in tests.items() for target in test.clauses]
    # To Graphviz, a branch is a label with an arc into it and an arc out of it.
    check_size(n_leaves + len(tests) + 3 * len(arcs), f"shapes for {len(arcs):,} branches")

    names = {node: wrap(tests[node].parent) for node in sorted(tests)}
    labels = [wrap(tests[node].clauses[target]) for node, target in arcs]
    # The layout is shown only the top of each leaf, so that arcs end there and not beside the bars.
    leaf_tops = [np.array([width, GAP]) for width in leaves.widths]
    sizes = np.array([*leaf_tops, *map(node_size, names.values())])
    layers = _layers(graph.diagram)
    layout = lay_out(sizes, arcs, label_sizes(labels), layers=layers, trunks="into")

    drawing = Drawing()
    for node, name in names.items():
        drawing.node(layout.centres[node], layout.sizes[node], name)
    for curve, centre, label in zip(layout.curves, layout.labels, labels, strict=True):
        drawing.arc(curve)
        drawing.label(centre, label)
    xs = layout.centres[:n_leaves, 0]
    widths = layout.sizes[:n_leaves, 0]
    leaves.draw(drawing, xs, widths, top=layout.centres[0, 1] - GAP / 2)
    drawing.title(_wrapped_title(graph.title, drawing.line_length()))
    return drawing


@contextmanager
def _advice_if_too_large(advice: str) -> Iterator[None]:
    try:
        yield
    except TooLargeError as error:
        raise TooLargeError(f"{error}. {advice}") from None


def _layers(diagram: Diagram) -> Ints:
    """Return the layer of each leaf, and then of each test."""
    layers = np.zeros(diagram.n_leaves + len(diagram.tests), dtype=np.intp)
    for node, test in reversed(diagram.tests.items()):
        targets = list(test.branches)
        layers[targets] = np.maximum(layers[targets], layers[node] + 1)

    # A spare layer lets the arcs into a common leaf join, so that it stays as narrow as the rest.
    arrivals = Counter(target for test in diagram.tests.values() for target in test.branches)
    is_crowded = any(arrivals[leaf] > LEAST_IN_TRUNK for leaf in range(diagram.n_leaves))
    layers[: diagram.n_leaves] = layers.max() + is_crowded
    return layers


class _Sentences:
    """The last layer: a box of text for each leaf, with any note below it."""

    def __init__(self, texts: list[str], notes: list[str]) -> None:
        self._texts = texts
        self._notes = notes
        self._sizes = measure_all(texts, NOTE_SIZE)
        widest_note = measure_all(notes, NOTE_SIZE)[:, 0].max(initial=0)
        self.widths = np.maximum(self._sizes[:, 0], widest_note) + 2 * PADDING

    def draw(self, drawing: Drawing, xs: Floats, widths: Floats, top: float) -> None:
        """Add the leaves, given their middles and the widths that the layout gave them."""
        note_height = NOTE_SIZE + PADDING if self._notes else 0
        for leaf, (x, width) in enumerate(zip(xs, widths, strict=True)):
            text_width, text_height = self._sizes[leaf]
            size = np.array([width, text_height + note_height + 2 * PADDING])
            drawing.box(np.array([x, top + size[1] / 2]), size, fill="white", edge=PANEL_EDGE)
            start = x - text_width / 2, top + PADDING + text_height / 2
            drawing.text(start, self._texts[leaf], align="left")
            if self._notes:
                y = top + size[1] - PADDING - NOTE_SIZE / 2
                drawing.text((x, y), self._notes[leaf], colour=ARC_COLOUR)


class _Bars:
    """The last layer: a box of bars for each leaf, and to their left the names of the states."""

    def __init__(
        self, states: list[Hashable], distributions: Floats, notation: Notation, notes: list[str]
    ) -> None:
        check_size(distributions.size, "bars")
        self._distributions = distributions
        self._notation = notation
        self._notes = notes
        names = write_labels(states, in_list=False)
        self._states = [wrap(name, 2 * LINE_LENGTH) for name in names]
        self._colours = _colours(len(states))

        # A value must fit either inside its bar or after it.
        values = list(set(map(notation.format, distributions.flat)))
        widest_value = measure_all(values, NOTE_SIZE)[:, 0].max()
        widest_note = measure_all(self._notes, NOTE_SIZE)[:, 0].max(initial=0)
        self._full_length = max(2 * widest_value + PADDING, widest_note)
        self.widths = np.full(len(distributions), self._full_length + PADDING)

        # Learned degrees of possibility are all small, so the greatest gets the full length.
        self._full_value = 1.0
        if notation is not PROBABILITY and distributions.any():
            self._full_value = distributions.max()

    def draw(self, drawing: Drawing, xs: Floats, widths: Floats, top: float) -> None:
        """Add the leaves, given their middles and the widths that the layout gave them."""
        # Each state has a row, and the notes have one more.
        row_texts = self._states + self._notes[:1]
        heights = measure_all(row_texts, NOTE_SIZE)[:, 1] + PADDING / 2
        ys = row_centres(top + PADDING / 2, heights)
        height = heights.sum() + PADDING

        for leaf, (x, width) in enumerate(zip(xs, widths, strict=True)):
            centre = np.array([x, top + height / 2])
            drawing.box(centre, np.array([width, height]), fill="white", edge=PANEL_EDGE)
            for state, value in enumerate(self._distributions[leaf]):
                self._add_bar(drawing, x - self._full_length / 2, ys[state], value, state)
            if self._notes:
                drawing.text((x, ys[-1]), self._notes[leaf], colour=ARC_COLOUR)

        swatch_left = (xs - widths / 2).min() - PADDING - NOTE_SIZE
        for state, name in enumerate(self._states):
            drawing.bar(swatch_left, ys[state], NOTE_SIZE, self._colours[state])
            drawing.text((swatch_left - PADDING, ys[state]), name, align="right", colour=None)

    def _add_bar(self, drawing: Drawing, left: float, y: float, value: float, state: int) -> None:
        length = self._full_length * value / self._full_value
        # The bar is higher than others, since it may have to hold its number.
        drawing.bar(left, y, length, self._colours[state], height=NOTE_SIZE + PADDING / 2)
        number = self._notation.format(value)
        if length >= self._full_length / 2:
            drawing.text((left + length - PADDING / 4, y), number, align="right")
        else:
            drawing.text((left + length + PADDING / 4, y), number, align="left")


def _colours(n_states: int) -> list[ColorType]:
    if n_states <= len(_COLOURS):
        return list(_COLOURS[:n_states])
    # The darkest quarter of the map is left out and the rest is made paler, for the black text.
    shades = mpl.colormaps["viridis"](np.linspace(0.25, 1, n_states))
    return list(map(tuple, 0.35 + 0.65 * shades))


def _wrapped_title(title: str, line_length: int) -> str:
    """Break a long title, first of all between the table's name and its size."""
    if len(title) <= line_length:
        return title
    parts = re.split(r"(?<=\)): (?=\d)", title)
    return "\n".join(wrap(part, line_length) for part in parts)
