"""Contingency tables of families, over the parent configurations that occur.

Small tables of unweighted rows are counted from `bitsets`. Large tables and weighted rows are
counted by `scanning` the codes. Both give the same numbers.

Python counts with a `Counter`. Kernels use the functions below it, which take its `Rows`.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._kernel import deferred_kernel, steering
from pgmpy_local._typing import Bools, Floats, Ints, Parents, Positions, Words
from pgmpy_local.data.bitsets import cross_bitsets, mark_rows, pack
from pgmpy_local.data.limits import BATCH_CELLS, check_table_size
from pgmpy_local.data.scanning import cross_rows, divide_groups, number_groups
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


class Rows(NamedTuple):
    """A data set in nothing but arrays, as kernels take it.

    Attributes
    ----------
    counted
        The rows that have weight.
    bitsets, first_bitset
        The states' bitsets and that of all rows; where each variable's begin, and the last end.
        Weighted rows have none, and nor have variables with many states.
    """

    codes: NDArray[np.uint16]
    weights: Floats
    counted: Positions
    n_states: Ints
    is_ordered: Bools
    bitsets: Words
    first_bitset: Ints
    most_states: int

    @classmethod
    def of(cls, data: Dataset) -> Self:
        """Make a data set ready to be counted."""
        n_states = data.schema.n_states
        first_bitset = np.zeros(len(n_states) + 1, dtype=np.intp)
        if data.weights is None:
            counted = np.arange(data.codes.shape[1], dtype=np.uint32)
            n_bitsets = n_states * (n_states <= _MAX_BITSET_STATES)
            first_bitset[1:] = n_bitsets.cumsum()
            variables = np.arange(len(n_states)).repeat(n_bitsets)
            states = np.arange(len(variables)) - first_bitset[variables]
            bitsets = pack(data.codes, variables, states)
        else:
            counted = data.weights.nonzero()[0].astype(np.uint32)
            bitsets = np.empty((1, 0), np.uint64)
        # Another layout, or joblib's read-only copy, would have every kernel compiled again.
        return cls(
            np.require(data.codes, requirements=["C", "WRITEABLE"]),
            np.require(data.row_weights, requirements=["C", "WRITEABLE"]),
            counted,
            n_states,
            data.schema.is_ordered,
            bitsets,
            first_bitset,
            most_states=int(n_states.max()),
        )


class Groups(NamedTuple):
    """The rows, grouped by their configuration of some variables, in lexicographic order.

    Attributes
    ----------
    n_groups
        Every configuration is a group, unless they outnumber the rows. Then only those that
        occur are.
    of_row
        Each row's group. It is empty if the variables' bitsets say as much.
    """

    variables: Ints
    n_groups: int
    of_row: Positions


class Counter:
    """Counts families in one data set. Threads may share it."""

    def __init__(self, data: Dataset) -> None:
        self.data = data
        self.schema = data.schema
        self.rows = Rows.of(data)

    def tabulate(self, child: int, parents: Parents) -> Counts:
        """Count one family, however many configurations its parents have."""
        groups = group(self.rows, np.array(parents, dtype=np.intp))
        check_table_size(groups.n_groups * self.rows.n_states.item(child))
        return tabulate(self.rows, child, groups)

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
        n_states = self.rows.n_states.item(child)
        groups = group_with_child(self.rows, child, np.array(parents, dtype=np.intp))
        size = batch_size(self.rows, groups)
        for first in range(0, len(candidates), size):
            batch = candidates[first : first + size]
            check_table_size(groups.n_groups * int(self.rows.n_states[batch].sum()))
            counts, starts = cross(self.rows, groups, batch)
            yield batch, counts.reshape(-1, n_states), starts * (groups.n_groups // n_states)


@steering
def n_configurations(n_states: Ints, variables: Ints) -> float:
    """Return the product of some variables' states, as a float, which cannot wrap around."""
    product = 1.0
    for variable in variables:
        product *= int(n_states[variable])
    return product


@steering
def appended(variables: Ints, variable: int) -> Ints:
    """Return the variables with one more at the end."""
    longer = np.empty(len(variables) + 1, np.intp)
    for place in range(len(variables)):
        longer[place] = variables[place]
    longer[-1] = variable
    return longer


@steering
def group(rows: Rows, variables: Ints) -> Groups:
    """Group the rows by some variables."""
    if _suit_bitsets(rows, variables):
        return Groups(variables, int(n_configurations(rows.n_states, variables)), rows.counted[:0])
    return _group_by_scanning(rows, variables)


@steering
def group_with_child(rows: Rows, child: int, parents: Ints) -> Groups:
    """Group the rows by a family. Within each group of the parents, every state has one."""
    family = appended(parents, child)
    if _suit_bitsets(rows, family):
        return group(rows, family)
    _, n_groups, of_row = _group_by_scanning(rows, parents)
    n_states = int(rows.n_states[child])
    divide_groups(of_row, rows.codes[child], n_states)
    return Groups(family, n_groups * n_states, of_row)


@steering
def batch_size(rows: Rows, groups: Groups) -> int:
    """Return how many variables to cross with some groups at once, so that memory is bounded."""
    return max(1, BATCH_CELLS // (groups.n_groups * rows.most_states))


@steering
def cross(rows: Rows, groups: Groups, others: Ints) -> tuple[Floats, Ints]:
    """Count each other variable's states in each group.

    Returns
    -------
    counts
        The others' tables, one below the other, with a column for each group.
    starts
        Where each table begins, and where the last ends.
    """
    starts = np.empty(len(others) + 1, np.intp)
    find_starts(rows.n_states, others, starts)
    counts = np.zeros((starts[-1], groups.n_groups))
    cross_some(rows, rows.counted, groups, others, starts, counts)
    return counts, starts


@steering
def cross_some(
    rows: Rows, some: Positions, groups: Groups, others: Ints, starts: Ints, counts: Floats
) -> None:
    """Add some rows to tables like those of `cross`, which begin at `starts`."""
    if len(groups.of_row):
        cross_rows(rows.codes, rows.weights, some, groups.of_row, others, starts, counts)
        return
    codes, _, counted, n_states, _, bitsets, first_bitset, _ = rows
    among = bitsets[-1]
    if len(some) < len(counted):
        among = np.zeros(len(among), np.uint64)
        mark_rows(some, among)
    cross_bitsets(
        codes, n_states, bitsets, first_bitset, among, groups.variables, others, starts, counts
    )


@steering
def tabulate(rows: Rows, child: int, groups: Groups) -> Counts:
    """Count a child's states in each of its parents' groups that has any rows."""
    by_state, _ = cross(rows, groups, np.array([child], np.intp))
    is_complete = groups.n_groups == n_configurations(rows.n_states, groups.variables)
    of_row = groups.of_row[: 0 if is_complete else len(groups.of_row)]
    return Counts(*_keep_observed(by_state, rows.codes, rows.n_states, groups.variables, of_row))


@deferred_kernel(lambda variables: 0.3 * len(variables))
def find_starts(n_states: Ints, variables: Ints, starts: Ints) -> None:
    """Fill `starts` with where each variable's states begin in one run, and where they all end."""
    starts[0] = 0
    for i in range(len(variables)):
        starts[i + 1] = starts[i] + n_states[variables[i]]


@steering
def _suit_bitsets(rows: Rows, variables: Ints) -> bool:
    """Say whether bitsets are the way to count the configurations of some variables."""
    n_groups = 1.0
    for variable in variables:
        n_groups *= int(rows.first_bitset[variable + 1] - rows.first_bitset[variable])
    return rows.bitsets.size > 0 and 0 < n_groups <= _MAX_BITSET_CONFIGURATIONS


@steering
def _group_by_scanning(rows: Rows, variables: Ints) -> Groups:
    of_row = np.zeros(len(rows.weights), np.uint32)
    n_groups = n_configurations(rows.n_states, variables)
    if n_groups > len(of_row) > 0:
        return Groups(
            variables, number_groups(rows.codes, rows.n_states, variables, of_row), of_row
        )
    for variable in variables:
        divide_groups(of_row, rows.codes[variable], int(rows.n_states[variable]))
    return Groups(variables, int(n_groups), of_row)


@deferred_kernel(lambda by_state, of_row: 0.5 * by_state.size + by_state.shape[1] + len(of_row) / 5)
def _keep_observed(
    by_state: Floats, codes: NDArray[np.uint16], n_states: Ints, parents: Ints, of_row: Positions
) -> tuple[Ints, Floats]:
    """Return the fields of `Counts`, from counts of shape (n_child_states, n_groups).

    If `of_row` is empty, a group's number is its configuration's position. Otherwise the
    configuration is read from one of the group's rows.
    """
    configurations = np.empty((by_state.shape[1], len(parents)), np.intp)
    table = np.empty((by_state.shape[1], len(by_state)))
    example_rows = np.empty(len(table), np.intp)
    for row in range(len(of_row)):
        example_rows[of_row[row]] = row
    n_observed = 0
    for position in range(len(table)):
        total = 0.0
        for state in range(len(by_state)):
            table[n_observed, state] = by_state[state, position]
            total += by_state[state, position]
        if total > 0:
            rest = position
            for axis in range(len(parents) - 1, -1, -1):
                if len(of_row):
                    configurations[n_observed, axis] = codes[parents[axis], example_rows[position]]
                else:
                    configurations[n_observed, axis] = rest % n_states[parents[axis]]
                    rest //= n_states[parents[axis]]
            n_observed += 1
    return configurations[:n_observed], table[:n_observed]
