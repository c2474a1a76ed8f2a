"""The picture of a node's classes: a panel for each, with its size and what sets it apart."""

import numpy as np
import pandas as pd

from pgmpy_local._typing import Floats
from pgmpy_local.graphs.text import write_label, write_labels
from pgmpy_local.plotting.drawing import INK, Drawing
from pgmpy_local.plotting.lettering import NAME_SIZE, NOTE_SIZE, measure, wrap
from pgmpy_local.plotting.nodes import percent

MAX_CLASSES = 12

_LEAST_EXCESS = 0.005  # Less would not show in a bar.
_BAR_LENGTH, _BAR_HEIGHT, _PADDING, _GAP = 64.0, 8.0, 6.0, 9.0
_BAR, _TRACK, _SIZE, _EDGE, _MARK = "#77aadd", "#eceef1", "#3f5f80", "#8a9099", "#c2620a"


def draw_profiles(profiles: pd.DataFrame) -> Drawing:
    """Draw the largest classes in a table from `class_profiles`, row by row."""
    sizes = profiles["size"].groupby(codes := profiles.index.codes[0], sort=False).first()
    sizes = sizes.sort_values(ascending=False, kind="stable")
    shown, others = sizes.iloc[:MAX_CLASSES], sizes.iloc[MAX_CLASSES:]
    node, states = (
        write_label(profiles.index.names[0]),
        write_labels(profiles.index.levels[0], in_list=False),
    )
    titles = [wrap(f"{node} = {states[code]}", 28) for code in shown.index]
    is_telling = profiles["probability"] - profiles["overall"] >= _LEAST_EXCESS
    panels = [profiles[is_telling & (codes == code)] for code in shown.index]
    labels = [[wrap(condition, 28) for condition in panel["condition"]] for panel in panels]

    # Panels are equally large, so that bars line up. A title and a size head each like a first row.
    heads = np.array([measure(title, NAME_SIZE) for title in titles]).max(axis=0)
    rows = [np.reshape([measure(label, NOTE_SIZE) for label in own], (-1, 2)) for own in labels]
    label_width = max(heads[0], *(own[:, 0].max(initial=0) for own in rows))
    heights = [own[:, 1] + _PADDING / 2 for own in rows]
    head = heads[1] + 2 * _PADDING
    width = label_width + _BAR_LENGTH + measure(">99%", NOTE_SIZE)[0] + 4 * _PADDING
    size = np.array([width, head + max(_BAR_HEIGHT, *map(np.sum, heights)) + 1.5 * _PADDING])

    drawing, n_columns = Drawing(), 2 if len(panels) == 4 else 3
    for i, panel in enumerate(panels):
        left, top = corner = (size + _GAP) * (i % n_columns, i // n_columns)
        drawing.box(corner + size / 2, size, fill="white", edge=_EDGE, rounding=4)
        start, right, y = left + label_width + 2 * _PADDING, left + width - _PADDING, top + head / 2
        drawing.text((left + _PADDING, y), titles[i], NAME_SIZE, align="left", colour=INK)
        _add_bar(drawing, start, right, y, shown.iloc[i], _SIZE)
        drawing.bar(left + _PADDING, top + head, width - 2 * _PADDING, 0.7, _EDGE)
        ys = top + head + 0.75 * _PADDING + heights[i].cumsum() - heights[i] / 2
        for label, y, row in zip(labels[i], ys, panel.itertuples(), strict=True):
            drawing.text((left + _PADDING, y), label, NOTE_SIZE, align="left", colour=INK)
            _add_bar(drawing, start, right, y, row.probability, _BAR)
            _add_mark(drawing, start + _BAR_LENGTH * row.overall, y)
        if panel.empty:
            middle = corner + (size + np.array([0, head])) / 2
            drawing.text(middle, "Nothing sets it apart.", NOTE_SIZE, colour=INK)
    _add_legend(drawing, others.to_numpy())
    return drawing


def _add_bar(
    drawing: Drawing, left: float, right: float, y: float, probability: float, colour: str
) -> None:
    drawing.bar(left, y, _BAR_LENGTH, _BAR_HEIGHT, _TRACK)
    drawing.bar(left, y, _BAR_LENGTH * probability, _BAR_HEIGHT, colour)
    drawing.text((right, y), percent(probability), NOTE_SIZE, align="right", colour=INK)


def _add_mark(drawing: Drawing, x: float, y: float) -> None:
    drawing.bar(x - 0.75, y, 1.5, _BAR_HEIGHT + 3, _MARK)


def _add_legend(drawing: Drawing, left_out: Floats) -> None:
    """Explain the bars below the panels, and account for the sizes of the classes `left_out`."""
    left, y = drawing.bounds[0, 0] + _PADDING, drawing.bounds[1, 1] + 12
    x = left
    for entry, colour in ("size", _SIZE), ("probability in the class", _BAR), ("overall", None):
        if colour:
            drawing.bar(x, y, _BAR_HEIGHT, _BAR_HEIGHT, colour)
        else:
            _add_mark(drawing, x + _BAR_HEIGHT - 1, y)
        drawing.text((x + 12, y), entry, NOTE_SIZE, align="left")
        x += 24 + measure(entry, NOTE_SIZE)[0]
    if n := len(left_out):
        note = f"Left out: {n:,} smaller class{'es' * (n > 1)}, {percent(left_out.sum())} in all."
        drawing.text((drawing.bounds[1, 0] - _PADDING, y), note, NOTE_SIZE, align="right")
