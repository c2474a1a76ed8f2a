"""The likelihood-ratio (G) test of conditional independence between nominal variables.

G is twice the log-likelihood that the child gains from the tested variables. Under independence it
is about χ² distributed. See Agresti, "Categorical data analysis".
"""

import math
import sys
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local.data import Counter, Dataset, check_table_size
from pgmpy_local.data.limits import BATCH_CELLS
from pgmpy_local.measures.description_length import log_likelihoods


class GTest(NamedTuple):
    """The statistic, its degrees of freedom, and its p-value under the χ² distribution."""

    statistic: float
    df: float
    p_value: float


def g_test(data: Dataset, child: int, given: Parents, tested: Parents) -> GTest:
    """Test whether `tested` says more about the child, within each stratum of `given`.

    Degrees of freedom count only the states that occur in each stratum. Counting all would hide
    real dependence wherever some combinations are impossible. In a thin table G is larger than its
    χ² distribution allows, so the p-value is no less than that of Pearson's test.
    """
    [test] = g_tests(data, child, given, [tested])
    return test


def g_tests(data: Dataset, child: int, given: Parents, sets: Iterable[Parents]) -> list[GTest]:
    """Make a `g_test` of each set. They share their strata, and small tables are tested at once."""
    strata = _Strata(data, child, given)
    if not strata.table.size:
        return [GTest(0.0, 0.0, 1.0) for _ in sets]

    tests: list[GTest] = []
    batch: list[tuple[Floats, Ints]] = []
    n_cells = 0
    for tested in sets:
        if n_cells > BATCH_CELLS:
            tests += strata.tests(batch)
            batch = []
            n_cells = 0
        table, owners = strata.divided_by(tested)
        batch.append((table, owners))
        n_cells += table.size
    return tests + strata.tests(batch)


class GTester:
    """A `Tester` by G tests alone. A candidate's gain is how far G exceeds its mean."""

    def __init__(self, counter: Counter) -> None:
        self._counter = counter

    def __call__(
        self, child: int, parents: Parents, candidates: Ints, level: float
    ) -> tuple[Floats, Floats]:
        """Return each candidate's gain and p-value."""
        tests = g_tests(self._counter.data, child, parents, [(c,) for c in candidates.tolist()])
        statistics, df, p_values = np.array(tests).T
        return (statistics - df) / np.sqrt(np.maximum(df, 1)), p_values

    def score(self, child: int, parents: Parents) -> float:
        """Return a family's log-likelihood, less its parameters."""
        table = self._counter.tabulate(child, parents).table
        return float(log_likelihoods(table).sum()) - table[:, 1:].size


class _Strata:
    """The configurations of the given variables in which the child varies.

    No others add to a test, and among many given variables they hold most of the rows.

    Attributes
    ----------
    table : array of shape (n_child_states, n_strata)
    """

    def __init__(self, data: Dataset, child: int, given: Parents) -> None:
        self._data = data
        self._n_states = data.schema.n_states.item(child)
        self._rows: Ints | slice = slice(None)
        states = data.codes[child].astype(np.intp)
        # A row's position in a table is its group times the child's states, plus its state.
        self._positions, n_strata = self._refined(states, 1, given)
        table = self._count(self._positions, n_strata)

        varies = (table > 0).sum(axis=0) > 1
        self.table = table.compress(varies, axis=1)
        if not varies.all():
            strata = self._positions // self._n_states
            is_needed = varies[strata]
            if not is_needed.all():
                [self._rows] = is_needed.nonzero()
            self._positions = ((varies.cumsum() - 1)[strata] * self._n_states + states)[self._rows]

    def divided_by(self, tested: Parents) -> tuple[Floats, Ints]:
        """Count the child in the parts of each stratum, and return the stratum of each part too."""
        n_strata = self.table.shape[1]
        positions, n_parts = self._refined(self._positions, n_strata, tested)
        owners = np.arange(n_parts) % n_strata
        if n_parts < n_strata * math.prod(map(self._data.schema.n_states.item, tested)):
            owners[positions // self._n_states] = self._positions // self._n_states
        return self._count(positions, n_parts), owners

    def tests(self, divisions: list[tuple[Floats, Ints]]) -> list[GTest]:
        """Test some results of `divided_by`."""
        tables, owners = zip(*divisions, strict=True)
        starts = [0, *accumulate(map(len, owners[:-1]))]
        observed = np.concatenate(tables, axis=1)
        owner = np.concatenate(owners)
        sizes = self.table.sum(axis=0)
        totals = observed.sum(axis=0)
        expected = (self.table / sizes).take(owner, axis=1) * totals

        ratios = np.divide(observed, expected, np.ones_like(observed), where=observed > 0)
        statistics = np.maximum(2 * np.add.reduceat((observed * np.log(ratios)).sum(0), starts), 0)
        n_free = (self.table > 0).sum(axis=0) - 1.0
        df = np.add.reduceat(n_free[owner] * (totals > 0), starts) - n_free.sum()

        # Pearson's statistic is scaled in each stratum, so that its mean is exactly the df.
        terms = ((observed - expected) ** 2 / np.where(expected > 0, expected, 1)).sum(axis=0)
        pearson = np.add.reduceat(terms * np.maximum(1 - 1 / sizes, 0)[owner], starts)
        p_values = np.where(df > 0, chdtrc(np.maximum(df, 1), np.minimum(statistics, pearson)), 1)
        return list(map(GTest, (statistics * (df > 0)).tolist(), df.tolist(), p_values.tolist()))

    def _refined(self, positions: Ints, n_groups: int, variables: Parents) -> tuple[Ints, int]:
        """Repeat the groups for each state of some variables. Of many, keep those that occur."""
        for variable in variables:
            n_states = self._data.schema.n_states.item(variable)
            if n_groups * n_states * self._n_states > sys.maxsize:
                positions, n_groups = self._renumbered(positions)
            moved = self._data.codes[variable][self._rows] * np.intp(n_groups * self._n_states)
            moved += positions
            positions = moved
            n_groups *= n_states
        if n_groups > len(positions):
            return self._renumbered(positions)
        return positions, n_groups

    def _renumbered(self, positions: Ints) -> tuple[Ints, int]:
        groups, states = np.divmod(positions, self._n_states)
        seen, groups = np.unique(groups, return_inverse=True)
        return groups * self._n_states + states, len(seen)

    def _count(self, positions: Ints, n_groups: int) -> Floats:
        n_cells = n_groups * self._n_states
        check_table_size(n_cells)
        weights = None if self._data.weights is None else self._data.weights[self._rows]
        counts = np.bincount(positions, weights, n_cells)
        return counts.reshape(n_groups, -1).T.astype(float, order="C")
