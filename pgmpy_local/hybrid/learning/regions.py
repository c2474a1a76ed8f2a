"""The tree of a node that is being learned. Each of its nodes is a *region* of the rows."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, Self

import numpy as np

from pgmpy_local._typing import Bools, Ints
from pgmpy_local.hybrid.learning.columns import Regressors

ROOT = 0


class Test(NamedTuple):
    """A column of the regressors, and the position of one of its cuts."""

    column: int
    cut: int


class Regions(NamedTuple):
    """A tree, and where its rows are.

    Attributes
    ----------
    tests, branches
        For each region that is split, its test, and the region of the rows that pass. That of the
        other rows comes next.
    within : (n_regions, n_regions)
        Whether the first region is the second, or lies in it.
    ends : (n_rows,)
        The smallest region that each row is in.
    """

    tests: Mapping[int, Test]
    branches: Mapping[int, int]
    within: Bools
    ends: Ints

    @classmethod
    def whole(cls, n_rows: int) -> Self:
        """Return the tree without splits."""
        return cls({}, {}, np.ones((1, 1), dtype=bool), np.zeros(n_rows, dtype=np.intp))

    @property
    def n_leaves(self) -> int:
        """The number of regions that are not split."""
        return len(self.tests) + 1

    @property
    def tested_columns(self) -> list[int]:
        """The column of each test."""
        return [test.column for test in self.tests.values()]

    def split(self, tests: Mapping[int, Test], regressors: Regressors) -> Self:
        """Return the tree with some of its leaves split. The new regions follow their order."""
        n_before = len(self.within)
        branches = {region: n_before + 2 * place for place, region in enumerate(tests)}
        within = np.eye(n_before + 2 * len(tests), dtype=bool)
        within[:n_before, :n_before] = self.within
        within[n_before:, :n_before] = self.within[list(tests)].repeat(2, axis=0)

        grown = type(self)(
            {**self.tests, **tests}, {**self.branches, **branches}, within, self.ends
        )
        return grown._passed_down(self.ends.copy(), tests, regressors)

    def on(self, regressors: Regressors) -> Self:
        """Return the same tree over other rows."""
        at_root = np.full(len(regressors.bins), ROOT, dtype=np.intp)
        return self._passed_down(at_root, sorted(self.tests), regressors)

    def _passed_down(self, ends: Ints, regions: Iterable[int], regressors: Regressors) -> Self:
        for region in regions:
            column, cut = self.tests[region]
            rows = np.flatnonzero(ends == region)
            bins = regressors.bins[rows, column]
            fails = bins != cut if regressors.widths[column] > 1 else bins > cut
            ends[rows] = self.branches[region] + fails
        return self._replace(ends=ends)
