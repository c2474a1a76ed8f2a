"""Complete rows, in the forms in which nodes learn from them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.hybrid.learning.profiles import Profile
from pgmpy_local.model.hybrid import Axis, Values
from pgmpy_local.model.hybrid.allowed import PRECISE, Allowed

CONSTANT = 0
"""The column of a node's `Regressors` that is 1 in every row. Its slope is an intercept."""


class Regressors(NamedTuple):
    """The constant and then a node's candidates, in arrays of shape (n_rows, n_columns).

    A nominal column has a *slot* for each state, in which it is 1. Any other has only the slot 0,
    and its score there. So a row fills one slot of each column, however many states there are.

    Attributes
    ----------
    bins
        The position of the first cut that the row passes. After the last comes a bin for the rest.
    widths, n_cuts : (n_columns,)
        The number of each column's slots, and of its cuts.
    """

    values: Floats
    slots: NDArray[np.uint16]
    bins: NDArray[np.uint8]
    widths: Ints
    n_cuts: Ints

    def take(self, rows: Ints) -> Self:
        """Return some of the rows."""
        return self._replace(values=self.values[rows], slots=self.slots[rows], bins=self.bins[rows])

    def beside(self, scores: Sequence[Floats]) -> Self:
        """Return the columns and some more, which can have slopes but no splits."""
        more = np.transpose(scores)
        return self._replace(
            values=np.ascontiguousarray(np.hstack([self.values, more])),
            slots=np.hstack([self.slots, np.zeros(more.shape, self.slots.dtype)]),
            widths=np.append(self.widths, [1] * len(scores)),
        )


class Columns(NamedTuple):
    """All variables, in arrays of shape (n_variables, n_rows), and the sets that were drawn in."""

    profiles: Sequence[Profile]
    axes: Sequence[Axis]
    numbers: Floats
    scores: Floats
    bins: NDArray[np.uint8]
    weights: Floats
    allowed: Allowed

    @classmethod
    def of(
        cls,
        profiles: Sequence[Profile],
        axes: Sequence[Axis],
        numbers: Floats,
        weights: Floats,
        allowed: Allowed = PRECISE,
    ) -> Self:
        """Score and bin some numbers, which have no gaps."""
        scores = np.empty(numbers.shape)
        bins = np.empty(numbers.shape, dtype=np.uint8)
        for variable, (profile, axis) in enumerate(zip(profiles, axes, strict=True)):
            own = numbers[variable]
            scores[variable] = axis.values(own).scores
            bins[variable] = profile.cuts.searchsorted(own)
            if axis.is_nominal and len(profile.cuts) < axis.width:
                bins[variable, ~np.isin(own, profile.cuts)] = len(profile.cuts)
        return cls(profiles, axes, numbers, scores, bins, weights, allowed)

    @property
    def ranged(self) -> list[int]:
        """The continuous variables that have imprecise cells."""
        return [v for v in self.allowed.of_rows if self.axes[v].is_continuous]

    def is_open_above(self, variable: int) -> bool:
        """Say whether a continuous variable has a range without an upper end."""
        if variable not in self.ranged:
            return False
        highs = self.allowed.at(variable).highs[-1]
        return bool(np.isposinf(highs[self.allowed.has_set(variable)]).any())

    def on(self, scales: Mapping[int, Axis]) -> Self:
        """Return the columns with some of them on other scales."""
        axes = list(self.axes)
        scores = self.scores.copy()
        for variable, axis in scales.items():
            axes[variable] = axis
            scores[variable] = axis.values(self.numbers[variable]).scores
        return self._replace(axes=axes, scores=scores)

    def take(self, rows: Ints) -> Self:
        """Return some of the rows."""
        return self._replace(
            numbers=self.numbers[:, rows],
            scores=self.scores[:, rows],
            bins=self.bins[:, rows],
            weights=self.weights[rows],
            allowed=self.allowed.take(rows),
        )

    def values(self, variables: Sequence[int]) -> list[Values]:
        """Return some variables as a law reads its parents."""
        return [Values(self.numbers[variable], self.scores[variable]) for variable in variables]

    def regressors(self, variables: Sequence[int]) -> Regressors:
        """Return the constant and some variables."""
        shape = len(self.weights), 1 + len(variables)
        values = np.ones(shape)
        slots = np.zeros(shape, dtype=np.uint16)
        bins = np.zeros(shape, dtype=np.uint8)
        for column, variable in enumerate(variables, 1):
            target = slots if self.axes[variable].is_nominal else values
            target[:, column] = self.scores[variable]
            bins[:, column] = self.bins[variable]
        widths = np.array([1, *(self.axes[variable].width for variable in variables)])
        n_cuts = np.array([0, *(len(self.profiles[variable].cuts) for variable in variables)])
        return Regressors(values, slots, bins, widths, n_cuts)
