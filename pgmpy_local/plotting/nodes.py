"""What stands for a node in a network's picture: its name, or its posterior as bars."""

from typing import NamedTuple, Self

import numpy as np

from pgmpy_local._typing import Floats
from pgmpy_local.graphs.text import percent
from pgmpy_local.plotting.drawing import Drawing, gauge_width, node_size, row_centres
from pgmpy_local.plotting.lettering import LINE_LENGTH, measure, measure_all, wrap
from pgmpy_local.plotting.style import (
    ARC_COLOUR,
    BAR_LENGTH,
    HIGHLIGHT,
    INK,
    LINE_WIDTH,
    NAME_SIZE,
    NODE_EDGE,
    NODE_FILL,
    NOTE_SIZE,
    PADDING,
    TRACK_COLOUR,
)


class _Colours(NamedTuple):
    fill: str
    edge: str
    bars: str = "none"


_PLAIN = _Colours(NODE_FILL, NODE_EDGE, bars="#5b8fc4")
_TARGET = _Colours("#fdeedd", HIGHLIGHT, bars="#e58a35")
_OBSERVED = _Colours("#dcdee1", ARC_COLOUR, bars=ARC_COLOUR)


class _Bar(NamedTuple):
    """A probability, with its label and, if it has an interval, both its bounds."""

    label: str
    probability: float
    bounds: list[float]

    @property
    def bounds_text(self) -> str:
        low, high = map(percent, self.bounds)
        return f"({low.removesuffix('%')} to {high})"

    def draw(self, drawing: Drawing, start: float, y: float, colour: str, track: str) -> None:
        drawing.text((start - PADDING, y), self.label, align="right")
        drawing.gauge(start, y, self.probability, colour, track)
        if self.bounds:
            low, high = start + BAR_LENGTH * np.array(self.bounds)
            drawing.bar(low, y, high - low, INK, height=2 * LINE_WIDTH)
            drawing.text((start + gauge_width() + PADDING, y), self.bounds_text, align="left")


class Card(NamedTuple):
    """A node's box, with a title, any bars, and any text below those.

    Where there are groups, their `fill` replaces that of the `colours`.
    """

    title: str
    fill: str | None
    colours: _Colours
    is_latent: bool
    bars: tuple[_Bar, ...] = ()
    footer: str = ""

    @classmethod
    def named(cls, title: str, fill: str | None, *, is_target: bool, is_latent: bool) -> Self:
        """Return a box with a name alone."""
        return cls(title, fill, _TARGET if is_target else _PLAIN, is_latent)

    def observed(self, text: str) -> Self:
        """Return the box of a node of which something is known, such as "= 7" or "> 60"."""
        return self._replace(title=f"{self.title}\n{wrap(text)}", colours=_OBSERVED)

    def with_bars(self, labels: list[str], shares: Floats, footer: str) -> Self:
        """Return the box with bars, and any text below them.

        `shares` has a row for each bar: its probability, and then any lower and upper bound.
        """
        bars = [
            _Bar(wrap(label, 2 * LINE_LENGTH), probability, bounds)
            for label, (probability, *bounds) in zip(labels, shares.tolist(), strict=True)
        ]
        if len(footer) > 3 * LINE_LENGTH:
            footer = footer.replace(" (", "\n(")
        return self._replace(bars=tuple(bars), footer=footer)

    @property
    def size(self) -> Floats:
        """The least width and height."""
        width, height = node_size(self.title)
        if self.bars:
            footer_width, footer_height = measure(self.footer, NOTE_SIZE)
            width = max(width, max(self._width_of_rows, footer_width) + 3 * PADDING)
            height += self._label_sizes[:, 1].sum()
            if self.footer:
                height += footer_height + PADDING
        return np.array([width, height])

    @property
    def _label_sizes(self) -> Floats:
        return measure_all([bar.label for bar in self.bars], NOTE_SIZE)

    @property
    def _width_of_rows(self) -> float:
        """The width of the labels, the gauges and any bounds, side by side."""
        width = self._label_sizes[:, 0].max() + PADDING + gauge_width()
        if texts := [bar.bounds_text for bar in self.bars if bar.bounds]:
            width += PADDING + measure_all(texts, NOTE_SIZE)[:, 0].max()
        return width

    def draw(self, drawing: Drawing, centre: Floats, size: Floats) -> None:
        """Add the box, which the layout may have widened."""
        fill, edge, bar_colour = self.colours
        # Without a fill of its own, a target or an observed node needs more of an outline.
        is_bold = self.fill is not None and self.colours is not _PLAIN
        drawing.box(
            centre,
            size,
            fill=self.fill or fill,
            edge=edge,
            is_dashed=self.is_latent,
            is_bold=is_bold,
        )
        x = centre[0]
        top = centre[1] - size[1] / 2
        title_height = node_size(self.title)[1]
        drawing.text((x, top + title_height / 2), self.title, NAME_SIZE)
        if not self.bars:
            return

        widths, heights = self._label_sizes.T
        start = x - self._width_of_rows / 2 + widths.max() + PADDING
        first = top + title_height - PADDING / 2
        track = TRACK_COLOUR if self.fill == "white" else "white"
        for bar, y in zip(self.bars, row_centres(first, heights), strict=True):
            bar.draw(drawing, start, y, bar_colour, track)
        if self.footer:
            y = first + heights.sum() + PADDING + measure(self.footer, NOTE_SIZE)[1] / 2
            drawing.text((x, y), self.footer)
