"""Contingency tables of families, over the parent configurations that occur.

Small tables of unweighted rows are counted from `bitsets`. Large tables and weighted rows are
counted by scanning the codes. Both give the same numbers.
"""

import math
import sys
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._kernel import deferred_kernel
from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local.data.bitsets import cross_bitsets, pack
from pgmpy_local.data.limits import BATCH_CELLS, check_table_size
from pgmpy_local.data.schema import Dataset

_MAX_BITSET_STATES = 32  # Up to here a variable's bitsets take at most twice its codes' memory.
_MAX_BITSET_CONFIGURATIONS = 1024  # Past this, one scan of the rows is quicker than so many ANDs.


class Counts(NamedTuple):
    """A family's table, with one row for each parent configuration that occurs.

    Attributes
    ----------
    configurations
        Of shape (n_observed, n_parents), in lexicographic order.
    table
        Of shape (n_observed, n_child_states): counts, or degrees of possibility.
    """

    configurations: Ints
    table: Floats


def strides(shape: Sequence[int]) -> Ints:
    """Return what a step along each axis adds to a configuration's lexicographic position.

    >>> strides([4, 3, 2]).tolist()
    [6, 2, 1]
    """
    return np.array([math.prod(shape[axis + 1 :]) for axis in range(len(shape))], dtype=np.intp)


class _Groups(NamedTuple):
    """The rows, grouped by their configuration of some variables, in lexicographic order.

    Attributes
    ----------
    group_of_row, n_groups
        Each row's group, and the number of groups.
    example_rows
        None if every configuration is a group. Where they outnumber the rows, only those that
        occur are, and this has one row of each.
    """

    group_of_row: Ints
    n_groups: int
    example_rows: Ints | None


class Counter:
    """Counts families in one data set. Threads may share it.

    `batch_cells` bounds the tables that are counted together.
    """

    def __init__(self, data: Dataset, batch_cells: int = BATCH_CELLS) -> None:
        self.data = data
        self.schema = data.schema
        self._batch_cells = batch_cells
        self._codes = data.codes
        self._n_states = data.schema.n_states
        self._most_states = int(self._n_states.max())

        has_bitsets = (self._n_states <= _MAX_BITSET_STATES) & (data.weights is None)
        n_bitsets = self._n_states * has_bitsets
        self._n_bitsets: list[int] = n_bitsets.tolist()
        self._bitsets, self._first_bitset = pack(self._codes, n_bitsets, batch_cells)
        self._state_counts = self._count_states()

    def tabulate(self, child: int, parents: Parents) -> Counts:
        """Count one family, however many configurations its parents have."""
        if not parents:
            return Counts(np.empty((1, 0), dtype=np.intp), self._state_counts[child][None])
        variables = np.array(parents, dtype=np.intp)
        only_child = np.array([child], dtype=np.intp)
        n_configurations = self._n_bitset_configurations(parents)
        if n_configurations:
            by_state, _ = self._cross_bitsets(parents, only_child, n_configurations)
        else:
            group_of_row, n_groups, example_rows = self._group_rows(parents)
            by_state, _ = self._cross_rows(group_of_row, n_groups, only_child, n_groups)
            if example_rows is not None:
                configurations = self._codes[np.ix_(variables, example_rows)].T
                return Counts(configurations.astype(np.intp, order="C"), by_state.T.copy())
        return Counts(*_keep_observed(by_state, self._n_states, variables))

    def tabulate_additions(
        self, child: int, parents: Parents, candidates: Ints
    ) -> Iterator[tuple[Ints, Floats, Ints]]:
        """Count the family with each candidate as one more parent, in batches of bounded size.

        Yields
        ------
        batch
            The next candidates.
        tables
            Their tables, one below the other, with a column for each state of the child. Their
            rows are in no stated order, and some are empty.
        starts
            Table ``i`` of the batch is ``tables[starts[i] : starts[i + 1]]``.
        """
        family = (*parents, child)
        n_states = self._n_states.item(child)
        n_groups = self._n_bitset_configurations(family)
        uses_bitsets = n_groups > 0
        if not uses_bitsets:
            by_parents = self._group_rows(parents)
            group_of_row = by_parents.group_of_row * n_states + self._codes[child]
            n_groups = by_parents.n_groups * n_states

        batch_size = self._batch_cells // (n_groups * self._most_states) or 1
        for first in range(0, len(candidates), batch_size):
            batch = candidates[first : first + batch_size]
            if uses_bitsets:
                tables, starts = self._cross_bitsets(family, batch, n_states)
            else:
                tables, starts = self._cross_rows(group_of_row, n_groups, batch, n_states)
            yield batch, tables, starts

    def _count_states(self) -> list[Floats]:
        """Return the counts of each variable's own states."""
        everyone = np.arange(len(self._n_states))
        if self.data.weights is None:
            counts, starts = self._cross_bitsets((), everyone, 1)
        else:
            counts, starts = self._cross_rows(self._group_rows(()).group_of_row, 1, everyone, 1)
        return [counts[start:stop, 0] for start, stop in pairwise(starts.tolist())]

    def _n_bitset_configurations(self, variables: Parents) -> int:
        """Return the number of configurations if bitsets are the way to count them, or else 0."""
        n_configurations = 1
        for variable in variables:
            n_configurations *= self._n_bitsets[variable]
        if n_configurations > _MAX_BITSET_CONFIGURATIONS:
            return 0
        return n_configurations

    def _cross_bitsets(
        self, variables: Parents, others: Ints, n_columns: int
    ) -> tuple[Floats, Ints]:
        """Return the tables of `cross_bitsets`, and where each starts."""
        starts = np.empty(len(others) + 1, dtype=np.intp)
        counts = cross_bitsets(
            self._codes,
            self._n_states,
            self._bitsets,
            self._first_bitset,
            np.array(variables, dtype=np.intp),
            others,
            n_columns,
            starts,
        )
        return counts.reshape(-1, n_columns), starts

    def _group_rows(self, variables: Parents) -> _Groups:
        n_rows = self._codes.shape[1]
        groups = np.zeros(n_rows, dtype=np.intp)
        n_groups = 1
        is_renumbered = False
        for variable in variables:
            n_states = self._n_states.item(variable)
            if n_groups * n_states > sys.maxsize:  # The numbers would overflow.
                seen, groups = np.unique(groups, return_inverse=True)
                n_groups = len(seen)
                is_renumbered = True
            groups *= n_states
            groups += self._codes[variable]
            n_groups *= n_states
        if n_groups <= n_rows and not is_renumbered:
            return _Groups(groups, n_groups, None)
        _, example_rows, groups = np.unique(groups, return_index=True, return_inverse=True)
        return _Groups(groups, len(example_rows), example_rows)

    def _cross_rows(
        self, group_of_row: Ints, n_groups: int, others: Ints, n_columns: int
    ) -> tuple[Floats, Ints]:
        """Return what `_cross_bitsets` does, with groups for its configurations."""
        starts = np.zeros(len(others) + 1, dtype=np.intp)
        np.add.accumulate(self._n_states[others], out=starts[1:])
        check_table_size(starts.item(-1) * n_groups)
        counts = np.zeros((starts.item(-1), n_groups))
        _add_rows(self._codes, self.data.row_weights, group_of_row, others, starts, counts)
        return counts.reshape(-1, n_columns), starts * (n_groups // n_columns)


@deferred_kernel(lambda weights, others: 0.6 * len(weights) * len(others))
def _add_rows(
    codes: NDArray[np.uint16],
    weights: Floats,
    group_of_row: Ints,
    others: Ints,
    starts: Ints,
    counts: Floats,
) -> None:
    """Add each row's weight to ``counts[starts[i] + its state of others[i], its group]``."""
    for i in range(len(others)):
        column = codes[others[i]]
        table = counts[starts[i] :]
        for row in range(len(column)):
            # An unsigned position spares Numba a test for a negative one.
            table[column[row], np.uintp(group_of_row[row])] += weights[row]


@deferred_kernel(lambda by_state: 0.5 * by_state.size + by_state.shape[1])
def _keep_observed(by_state: Floats, n_states: Ints, parents: Ints) -> tuple[Ints, Floats]:
    """Return the fields of `Counts`, from counts of shape (n_child_states, n_configurations)."""
    n_child_states, n_configurations = by_state.shape
    configurations = np.empty((n_configurations, len(parents)), np.intp)
    table = np.empty((n_configurations, n_child_states))
    n_observed = 0
    for position in range(n_configurations):
        total = 0.0
        for state in range(n_child_states):
            table[n_observed, state] = by_state[state, position]
            total += by_state[state, position]
        if total > 0:
            rest = position
            for axis in range(len(parents) - 1, -1, -1):
                configurations[n_observed, axis] = rest % n_states[parents[axis]]
                rest //= n_states[parents[axis]]
            n_observed += 1
    return configurations[:n_observed], table[:n_observed]
