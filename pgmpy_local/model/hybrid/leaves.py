"""A decision graph whose leaves are linear functions of the parents' scores."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.model.hybrid.axis import Axis, Values


class Split(NamedTuple):
    """A test of one parent.

    Attributes
    ----------
    place
        The parent's place among the node's parents.
    test
        A number passes if it is at most this cut. A nominal parent has a tuple of the codes that
        pass instead.
    passed, failed
        Where a row goes next: to the position of a later split, or to ``~leaf``, which is negative.
    """

    place: int
    test: float | tuple[int, ...]
    passed: int
    failed: int

    def passes(self, numbers: Floats) -> Bools:
        """Say which of the parent's numbers pass."""
        if isinstance(self.test, tuple):
            return np.isin(numbers, self.test)
        return numbers <= self.test


Path = list[tuple[Split, bool]]
"""The tests on the way to a leaf, and whether each was passed."""


class LeafMoments(NamedTuple):
    """The sufficient statistics of a regression's leaves, whose weights are the leaves' sizes.

    The first variable is a row's residual, in spreads. So nothing goes stale if a coefficient is
    edited: the rows are then taken to have followed the edit. The others are what the slopes
    multiply, in their order: a parent's score, or a dummy for each state of a nominal one.

    Attributes
    ----------
    means : (n_leaves, n_variables)
    roots : (n_leaves, n_variables, n_variables)
        Lower triangular. Each times its own transpose is the covariance.
    """

    means: Floats
    roots: Floats


class Leaves(NamedTuple):
    """The splits, and each leaf's *outputs*: a mean and a log spread, or the log odds of states.

    Attributes
    ----------
    splits
        They form a tree, whose root comes first. Several of its ends may be the same leaf.
    intercepts : (n_leaves, n_outputs)
    slopes
        By place, for the parents that have any, an array of shape (n_leaves, width, n_outputs). A
        nominal parent adds the entry of its state, and any other its score times its only entry.
    sizes : (n_leaves,)
        The weight of the rows that each leaf was learned from.
    centres : (n_leaves, n_parents)
        Each parent's typical number in those rows: that of its mean score, or its commonest code.
    scales
        By place, the axis of each parent whose slopes are on another scale than its own. A monthly
        fee may be a sum of its parts, and yet a factor of the total.
    moments
        Only a regression that they describe fully has them.
    """

    splits: Sequence[Split]
    intercepts: Floats
    slopes: Mapping[int, Floats]
    sizes: Floats
    centres: Floats
    scales: Mapping[int, Axis] = {}
    moments: LeafMoments | None = None

    @property
    def width(self) -> int:
        """The number of a leaf's slopes for each output."""
        return sum(slopes.shape[1] for slopes in self.slopes.values())

    def find(self, parents: Sequence[Values], n_rows: int) -> Ints:
        """Return each row's leaf."""
        leaves = np.zeros(n_rows, dtype=np.intp)
        pending = [(0, np.arange(n_rows))] if self.splits else []
        while pending:
            position, rows = pending.pop()
            if position < 0:
                leaves[rows] = ~position
            elif len(rows):
                split = self.splits[position]
                passes = split.passes(parents[split.place].numbers[rows])
                pending += (split.passed, rows[passes]), (split.failed, rows[~passes])
        return leaves

    def outputs(self, parents: Sequence[Values], leaves: Ints) -> Floats:
        """Return the outputs of rows that are in these leaves, of shape (n_rows, n_outputs)."""
        # NumPy is far faster along the rows than along a few outputs.
        outputs = self.intercepts.T.take(leaves, axis=1)
        for place, slopes in self.slopes.items():
            scores = self.scores(parents, place)
            n_leaves, width, n_outputs = slopes.shape
            by_output = slopes.reshape(-1, n_outputs).T
            if width > 1:
                outputs += by_output.take(leaves * width + scores.astype(np.intp), axis=1)
            else:
                outputs += (by_output.take(leaves, axis=1) if n_leaves > 1 else by_output) * scores
        return np.ascontiguousarray(outputs.T)

    def scores(self, parents: Sequence[Values], place: int) -> Floats:
        """Return a parent's scores on the scale that its slopes are on."""
        numbers, scores = parents[place]
        return self.scales[place].values(numbers).scores if place in self.scales else scores

    def paths(self) -> Iterator[tuple[int, Path]]:
        """Yield the leaf at each end of the tree, and the path to it. Passed tests come first."""
        pending: list[tuple[int, Path]] = [(0 if self.splits else ~0, [])]
        while pending:
            position, path = pending.pop()
            if position < 0:
                yield ~position, path
            else:
                split = self.splits[position]
                pending.append((split.failed, [*path, (split, False)]))
                pending.append((split.passed, [*path, (split, True)]))
