"""What one leaf predicts around its typical row, as a line in the parents' levels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Floats
from pgmpy_local.hybrid.reading.quantity import Quantity
from pgmpy_local.model.hybrid import Leaves, Values


class Slope(NamedTuple):
    """The gain for each level of a parent, which typically is `centre` and varies by `spread`."""

    parent: Quantity
    centre: float
    slope: float
    spread: float


class Offsets(NamedTuple):
    """The gain in each state of a parent. That of the `typical` state is 0."""

    parent: Quantity
    typical: int
    gains: Floats


class Line(NamedTuple):
    """A prediction in the typical row, and what each parent adds to it."""

    middle: float
    slopes: list[Slope]
    offsets: list[Offsets]


class Probe:
    """Rows to try a leaf on: its typical row, and then that row with each parent moved in turn.

    A label takes each of its states. A number goes half a standard deviation either way, since a
    learned scale has kinks, and a tangent would be that of whichever piece it met.

    Attributes
    ----------
    leaves
        The leaf by itself, so that no row is led to another.
    values, n_rows
        The parents in those rows.
    """

    def __init__(self, leaves: Leaves, leaf: int, parents: Sequence[Quantity]) -> None:
        alone = slice(leaf, leaf + 1)
        slopes = {place: own[alone] for place, own in leaves.slopes.items() if own[leaf].any()}
        self.leaves = Leaves(
            [], leaves.intercepts[alone], slopes, leaves.sizes[alone], leaves.centres[alone]
        )
        self._parents = parents
        self._typical = list(map(Quantity.round_near, parents, leaves.centres[leaf]))

        moves = {place: self._moves(place) for place in sorted(slopes)}
        self.n_rows = 1 + sum(map(len, moves.values()))
        self._numbers = np.outer(self._typical, np.ones(self.n_rows))  # (n_parents, n_rows)
        self._rows: dict[int, slice] = {}
        start = 1
        for place, numbers in moves.items():
            self._rows[place] = slice(start, start + len(numbers))
            self._numbers[place, self._rows[place]] = numbers
            start += len(numbers)
        self.values: list[Values] = [
            parent.axis.values(own) for parent, own in zip(parents, self._numbers, strict=True)
        ]

    def places(self, output: int | slice = slice(None)) -> list[int]:
        """Return the places of the parents that have a slope in an output, by default in any."""
        return [place for place in self._rows if self.leaves.slopes[place][..., output].any()]

    def is_straight(self, places: Sequence[int]) -> bool:
        """Say whether what is linear in these parents' scores is so in their levels too."""
        parents = [self._parents[place] for place in places]
        return all(parent.is_label or parent.is_straight for parent in parents)

    def line(self, predictions: Floats, places: Sequence[int]) -> Line:
        """Return the line through a prediction for each row, in the parents at some places."""
        line = Line(float(predictions[0]), [], [])
        for place in places:
            parent = self._parents[place]
            rows = self._rows[place]
            centre = self._typical[place]
            gains = predictions[rows] - predictions[0]
            if not np.ptp(gains):
                continue
            if parent.is_label:
                typical = int(parent.axis.codes(np.array(centre)))
                line.offsets.append(Offsets(parent, typical, gains))
            else:
                spread = float(np.ptp(parent.levels(self._numbers[place, rows])))
                line.slopes.append(Slope(parent, centre, (gains[1] - gains[0]) / spread, spread))
        return line

    def _moves(self, place: int) -> Floats:
        parent = self._parents[place]
        if parent.is_label:
            return parent.axis.points
        return parent.around(self._typical[place], 0.5)
