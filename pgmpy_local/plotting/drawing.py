"""Shapes and text that keep their proportions in any axes.

matplotlib sizes text and lines in points, whatever the scale of the data. Here the data are in
points too, and text and lines take up the axes' scale each time they are drawn. So they still fit
after a figure is resized, laid out or zoomed.
"""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.patches import FancyBboxPatch, Patch, PathPatch, Polygon, Rectangle
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.typing import ColorType
from numpy.typing import ArrayLike

from pgmpy_local._typing import Floats
from pgmpy_local.plotting.lettering import NAME_SIZE, NOTE_SIZE, measure

INK = "#1a1a1a"
ARC_COLOUR = "#555b63"
ARC_WIDTH = 0.8

_NODE_PADDING = (14, 8)
_LABEL_PADDING = (4, 2)
_SLACK = (3, 2)  # How much of the padding text may use up.
_MARGIN = 4.0
_MAX_INCHES = 80
_LAYOUT_INCHES = 6 / 72  # What constrained layout keeps free around the axes.


def node_size(name: str) -> Floats:
    """Return the size of the box that holds a name."""
    return measure(name, NAME_SIZE) + _NODE_PADDING


def label_size(label: str) -> Floats:
    """Return the room that an arc's label takes."""
    return measure(label, NOTE_SIZE) + _LABEL_PADDING if label else np.zeros(2)


class Drawing:
    """Collects a picture, in points and with y growing downward, until its extent is known."""

    def __init__(self) -> None:
        self._patches: list[Patch] = []
        self._texts: dict[Text, Floats] = {}
        self._outline: list[Floats] = []

    @property
    def bounds(self) -> Floats:
        """The top left and bottom right corners of all that is drawn so far."""
        points = np.vstack(self._outline)
        return np.array([points.min(axis=0), points.max(axis=0)])

    def node(self, centre: Floats, size: Floats, name: str) -> None:
        """Add a name in a box."""
        self.box(centre, size, fill="#eaf1f8", edge="#3f5f80", rounding=4)
        self.text(centre, name, NAME_SIZE, colour=INK)

    def label(self, centre: Floats, label: str) -> None:
        """Add a label that lies on its arc."""
        self.box(centre, label_size(label), fill="white", edge="none", rounding=2)
        self.text(centre, label, NOTE_SIZE, colour=INK)

    def box(
        self,
        centre: Floats,
        size: Floats,
        *,
        fill: str,
        edge: str,
        rounding: float,
        is_dashed: bool = False,
    ) -> None:
        """Add a box with round corners."""
        corner, (width, height) = centre - size / 2, size
        style = f"round,pad=0,rounding_size={rounding}"
        box = FancyBboxPatch(
            tuple(corner), width, height, style, fc=fill, ec=edge, lw=0.7, zorder=2
        )
        if is_dashed:
            box.set(linestyle="--", linewidth=1.1)
        self._patches.append(box)
        self._outline += [corner, corner + size]

    def bar(self, left: float, y: float, width: float, height: float, colour: ColorType) -> None:
        """Add a bar that is centred on `y`."""
        corner = (left, y - height / 2)
        self._patches.append(Rectangle(corner, width, height, fc=colour, lw=0, zorder=2))
        self._outline.append(np.array(corner))

    def arc(
        self,
        curve: Floats,
        *,
        width: float = ARC_WIDTH,
        colour: ColorType = ARC_COLOUR,
        has_head: bool = True,
    ) -> None:
        """Add a cubic Bézier spline, whose last piece is straight and holds any arrowhead."""
        if has_head:
            tip, length = curve[-1], 4 + 1.3 * width
            back = (curve[-2] - tip) / np.hypot(*curve[-2] - tip)
            base, side = tip + length * back, (1.4 + 0.7 * width) * back[::-1] * (1, -1)
            self._patches.append(Polygon([tip, base + side, base - side], fc=colour, lw=0))
            # The line stops inside the head, or it would blunt the tip.
            curve = np.vstack([curve[:-1], base - 0.5 * back])
        path = Path(curve, [Path.MOVETO, *[Path.CURVE4] * (len(curve) - 1)])
        self._patches.append(PathPatch(path, fill=False, ec=colour, lw=width, snap=False))
        self._outline.append(curve)

    def text(
        self,
        at: ArrayLike,
        text: str,
        size: float,
        *,
        align: str = "center",
        colour: str | None = None,
    ) -> None:
        """Add literal text, centred vertically. By default it has the style's colour."""
        x, y = np.asarray(at)
        artist = Text(x, y, text, color=colour, size=size, ha=align, va="center")
        artist.set(parse_math=False, usetex=False)
        self._texts[artist] = extent = measure(text, size)
        corner = (x, y) - extent * ({"left": 0, "center": 0.5, "right": 1}[align], 0.5)
        self._outline += [corner, corner + extent]

    def show(self, ax: Axes | None) -> Axes:
        """Put the picture in the axes, or in a new figure at its natural size."""
        centre, size = self.bounds.mean(axis=0), np.ptp(self.bounds, axis=0) + 2 * _MARGIN
        if ax is None:
            inches = size / max(72, size.max() / _MAX_INCHES) + _LAYOUT_INCHES
            ax = plt.figure(figsize=tuple(inches), layout="constrained").add_subplot()
        else:  # Leave spare room empty, rather than blow a small picture up.
            size *= max(1, (ax.bbox.size / size).min() * 72 / ax.figure.dpi)
        (left, top), (right, bottom) = centre - size / 2, centre + size / 2
        ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal", xticks=[], yticks=[])
        ax.set_axis_off()
        for artist in _Scaler(self._patches, self._texts), *self._patches, *self._texts:
            ax.add_artist(artist).set_in_layout(False)
        return ax


class _Scaler(Artist):
    """Is drawn first, and gives lines and text the scale that the axes then have."""

    zorder = -1

    def __init__(self, patches: list[Patch], texts: dict[Text, Floats]) -> None:
        super().__init__()
        self._widths = [(patch, patch.get_linewidth()) for patch in patches]
        self._sizes = [(text, float(text.get_fontsize()), room) for text, room in texts.items()]

    def draw(self, renderer: RendererBase) -> None:
        pixels = abs(self.get_transform().get_matrix()[0, 0])
        scale = pixels / renderer.points_to_pixels(1)
        for patch, width in self._widths:
            patch.set_linewidth(width * scale)
        for text, size, room in self._sizes:
            _fit(text, size * scale, (room + _SLACK) * pixels, renderer)


def _fit(text: Text, size: float, room: Floats, renderer: RendererBase) -> None:
    """Give text that size, or less if glyphs that are rounded to whole pixels need more room."""
    text.set_visible(True)
    # matplotlib draws nothing below a point, and FreeType fails well below a pixel.
    while size >= 1 and np.asarray(renderer.points_to_pixels(size)) >= 1:
        text.set_fontsize(size)
        if (text.get_window_extent(renderer).size <= room).all():
            return
        size *= 0.95
    text.set_visible(False)
