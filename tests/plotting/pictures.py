"""Reading a finished picture back, in pixels with y growing upward."""

import io
from itertools import combinations, compress
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
from matplotlib.patches import FancyBboxPatch, PathPatch, Polygon, Rectangle


class Picture:
    def __init__(self, ax):
        ax.figure.canvas.draw()
        self.ax = ax
        self.scale = ax.transData.get_matrix()[0, 0]
        frames, self.arcs, self.heads, self.bars = (
            [patch for patch in ax.patches if type(patch) is kind]
            for kind in (FancyBboxPatch, PathPatch, Polygon, Rectangle)
        )
        self.boxes = [f.get_window_extent() for f in frames if f.get_edgecolor()[3]]
        self.labels = [f.get_window_extent() for f in frames if not f.get_edgecolor()[3]]
        self.texts = [(text.get_text(), text.get_window_extent()) for text in ax.texts]
        self.middles = np.reshape([middle(extent) for _, extent in self.texts], (-1, 2))
        self.bar_extents = [bar.get_window_extent().frozen() for bar in self.bars]
        self.lines = [ax.transData.transform(trace(a.get_path().vertices)) for a in self.arcs]

    def words(self, box):
        is_inside = ((box.min <= self.middles) & (self.middles <= box.max)).all(axis=1)
        return [text for text, _ in compress(self.texts, is_inside)]

    def nearest_box(self, point):
        distances = [np.hypot(*np.clip(point, b.min, b.max) - point) for b in self.boxes]
        return self.boxes[np.argmin(distances)] if min(distances) < 3 * self.scale else None

    def end_of(self, arc):
        """Return the tip of the arrowhead in which an arc's line stops, or else the line's end."""
        end = arc.get_path().vertices[-1]
        corners = (head.get_xy() for head in self.heads)
        tips = [tip for tip, a, b, _ in corners if np.hypot(*(a + b) / 2 - end) < 0.501]
        return self.ax.transData.transform(tips[0] if tips else end)

    def links(self):
        """Yield the boxes at each arc's ends, its label, and the arc."""
        for line, arc in zip(self.lines, self.arcs, strict=True):
            tail, head = self.nearest_box(line[0]), self.nearest_box(self.end_of(arc))
            if tail and head:  # The others are the legend's.
                label = [w for box in self.labels if enters(line, box) for w in self.words(box)]
                yield tail, head, " ".join(label), arc

    def named_links(self):
        return {(*self.words(a), *self.words(b)): label for a, b, label, _ in self.links()}

    def assert_tidy(self):
        frames = self.boxes + self.labels
        assert not any(a.overlaps(b) for a, b in combinations(frames, 2))
        for text, extent in self.texts:
            homes = [box for box in frames if box.overlaps(extent)]
            assert all(holds(box, extent) for box in [*homes, self.ax.bbox]), text
        assert all(holds(self.ax.bbox, box) for box in frames)
        for line in self.lines:
            assert not any(enters(line, box.padded(-0.3 * self.scale)) for box in self.boxes)
            assert sum(enters(line, box) for box in self.labels) <= 1


def trace(controls):
    """Return points along a cubic Bézier spline."""
    t = np.linspace(0, 1, 20)[:, None]
    weights = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    return np.vstack([weights @ controls[i : i + 4] for i in range(0, len(controls) - 1, 3)])


def middle(box):
    return (box.min + box.max) / 2


def holds(outer, inner):
    return (outer.min - 0.01 <= inner.min).all() and (inner.max <= outer.max + 0.01).all()


def enters(line, box):
    return box.count_contains(line) > 0


def svg_texts(ax):
    file = io.BytesIO()
    with mpl.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(file, format="svg")
    return {node.text for node in ElementTree.fromstring(file.getvalue()).findall(".//{*}text")}
