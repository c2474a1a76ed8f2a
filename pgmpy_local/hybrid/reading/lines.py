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
    """By code, the gain in each state that a parent can have. That of its typical state is 0."""

    parent: Quantity
    gains: dict[int, float]


class Line(NamedTuple):
    """A prediction in the typical row, and what each parent adds to it."""

    middle: float
    slopes: list[Slope]
    offsets: list[Offsets]

    def without(self, least: float) -> "Line":
        """Drop the parents that typically move the prediction by no more than this."""
        slopes = [term for term in self.slopes if abs(term.slope * term.spread) > least]
        offsets = [term for term in self.offsets if np.ptp(list(term.gains.values())) > least]
        return Line(self.middle, slopes, offsets)


class Probe:
    """Rows to try a leaf on: its typical row, and then that row with each parent moved in turn.

    A label takes each of its states. A number goes half a standard deviation either way, since a
    learned scale has kinks, and a tangent would be that of whichever piece it met. No parent leaves
    what the leaf's conditions allow, so one that they fix has no term.

    Attributes
    ----------
    leaves
        The leaf by itself, so that no row is led to another.
    values, n_rows
        The parents in those rows.
    """

    def __init__(
        self, leaves: Leaves, leaf: int, parents: Sequence[Quantity], allowed: Sequence[Floats]
    ) -> None:
        alone = slice(leaf, leaf + 1)
        slopes = {place: own[alone] for place, own in leaves.slopes.items() if own[leaf].any()}
        self.leaves = Leaves(
            [], leaves.intercepts[alone], slopes, leaves.sizes[alone], leaves.centres[alone]
        )
        self.parents = parents
        self._typical = list(map(Quantity.round_near, parents, leaves.centres[leaf], allowed))

        moves = {}
        for place in sorted(slopes):
            numbers = allowed[place]
            if not parents[place].has_offsets:
                numbers = parents[place].around(self._typical[place], numbers)
            if np.ptp(numbers) > 4 * parents[place].axis.tolerance:  # Or it stays on one spike.
                moves[place] = numbers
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
        """Say whether the parents at some places all have straight scales."""
        return all(self.parents[place].is_straight for place in places)

    def states(self, place: int) -> dict[int, int]:
        """Return the row in which a parent that has offsets is in each state, by its code."""
        rows = self._rows[place]
        codes = self.parents[place].axis.codes(self._numbers[place, rows])
        return dict(zip(codes.tolist(), range(rows.start, rows.stop), strict=True))

    def line(self, predictions: Floats, places: Sequence[int]) -> Line:
        """Return the line through a prediction for each row, in the parents at some places."""
        line = Line(float(predictions[0]), [], [])
        gains = predictions - predictions[0]
        for place in places:
            parent = self.parents[place]
            if parent.has_offsets:
                by_code = {code: float(gains[row]) for code, row in self.states(place).items()}
                line.offsets.append(Offsets(parent, by_code))
            else:
                rows = self._rows[place]
                [spread] = np.diff(parent.levels(self._numbers[place, rows])).tolist()
                [rise] = np.diff(gains[rows]).tolist()
                line.slopes.append(Slope(parent, self._typical[place], rise / spread, spread))
        return line
