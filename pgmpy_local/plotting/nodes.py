"""What stands for a node in a network's picture: its name, or its posterior as bars."""

from collections.abc import Hashable
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from pgmpy_local._typing import Floats
from pgmpy_local.data.cells import as_text
from pgmpy_local.data.scales import is_open_end
from pgmpy_local.graphs.text import write_label, write_labels
from pgmpy_local.plotting.drawing import INK, Drawing, node_size
from pgmpy_local.plotting.lettering import NAME_SIZE, NOTE_SIZE, measure, wrap

MAX_BARS = 8

_BAR_LENGTH, _BAR_HEIGHT, _PADDING = 36.0, 7.0, 4.0
# The fill, the edge and the bars.
_PLAIN = "#eaf1f8", "#3f5f80", "#5b8fc4"
_TARGET = "#fdeedd", "#c2620a", "#e58a35"
_OBSERVED = "#dcdee1", "#555b63", ""


class Card(NamedTuple):
    """A node's box. Each of its `bars` is a state's label and its probability."""

    title: str
    bars: list[tuple[str, float]]
    colours: tuple[str, str, str]
    is_latent: bool

    @classmethod
    def named(cls, name: str, *, is_target: bool, is_latent: bool) -> Self:
        """Return a box with a name alone."""
        return cls(wrap(name), [], _TARGET if is_target else _PLAIN, is_latent)

    def observed(self, value: Hashable) -> Self:
        """Return the box of a node whose value is known."""
        title = f"{self.title}\n{wrap(f'= {write_label(value, in_list=False)}')}"
        return self._replace(title=title, colours=_OBSERVED)

    def with_bars(self, states: list[Hashable], posterior: Floats) -> Self:
        """Return the box with a bar for each state, or for the likeliest and one for the rest."""
        labels, shown = write_labels(states, in_list=False), np.arange(len(states))
        if len(states) > MAX_BARS:
            shown = np.sort((-posterior).argsort(kind="stable")[: MAX_BARS - 1])
        bars = [(wrap(_label(states[i], labels[i])), posterior.item(i)) for i in shown]
        if n_others := len(states) - len(shown):
            bars.append((f"{n_others} others", np.delete(posterior, shown).sum()))
        return self._replace(bars=bars)

    @property
    def size(self) -> Floats:
        """The least width and height."""
        width, height = node_size(self.title)
        if not self.bars:
            return np.array([width, height])
        labels = self._label_sizes()
        row = labels[:, 0].max() + _BAR_LENGTH + measure(">99%", NOTE_SIZE)[0] + 4 * _PADDING
        return np.array([max(width, row), height + labels[:, 1].sum()])

    def draw(self, drawing: Drawing, centre: Floats, size: Floats) -> None:
        """Add the box, which the layout may have widened."""
        fill, edge, colour = self.colours
        drawing.box(centre, size, fill=fill, edge=edge, rounding=4, is_dashed=self.is_latent)
        top, title_height = centre[1] - size[1] / 2, node_size(self.title)[1]
        drawing.text((centre[0], top + title_height / 2), self.title, NAME_SIZE, colour=INK)
        if not self.bars:
            return
        labels, value_width = self._label_sizes(), measure(">99%", NOTE_SIZE)[0]
        left = centre[0] + (labels[:, 0].max() - _BAR_LENGTH - value_width) / 2
        ys = top + title_height - _PADDING / 2 + labels[:, 1].cumsum() - labels[:, 1] / 2
        for (label, probability), y in zip(self.bars, ys, strict=True):
            drawing.text((left - _PADDING, y), label, NOTE_SIZE, align="right", colour=INK)
            drawing.bar(left, y, _BAR_LENGTH, _BAR_HEIGHT, "white")
            drawing.bar(left, y, _BAR_LENGTH * probability, _BAR_HEIGHT, colour)
            right = left + _BAR_LENGTH + _PADDING + value_width
            drawing.text((right, y), percent(probability), NOTE_SIZE, align="right", colour=INK)

    def _label_sizes(self) -> Floats:
        return np.array([measure(label, NOTE_SIZE) for label, _ in self.bars])


def _label(state: Hashable, plain: str) -> str:
    """Write an interval as people do.

    >>> [_label(bin, "") for bin in pd.IntervalIndex.from_breaks([-np.inf, 8, 20.5, np.inf])]
    ['≤ 8', '8 to 20.5', '> 20.5']
    """
    if not isinstance(state, pd.Interval) or (is_open_end(state.left) and is_open_end(state.right)):
        return plain
    low, high = (as_text(end).removesuffix(".0") for end in (state.left, state.right))
    if is_open_end(state.left):
        return f"{'≤' if state.closed_right else '<'} {high}"
    if is_open_end(state.right):
        return f"{'≥' if state.closed_left else '>'} {low}"
    return f"{low} to {high}"


def percent(probability: float) -> str:
    """Round a probability, but never to certainty.

    >>> [percent(p) for p in (0, 0.001, 0.256, 0.999, 1)]
    ['0%', '<1%', '26%', '>99%', '100%']
    """
    if 0 < probability <= 0.005:
        return "<1%"
    return ">99%" if 0.995 <= probability < 1 - 1e-12 else f"{probability:.0%}"
