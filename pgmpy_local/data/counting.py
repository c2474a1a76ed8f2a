"""Contingency tables of families, over the parent configurations that occur.

Small tables of unweighted rows are counted from one bitset per state. Large tables and weighted
rows are counted by scanning the codes. Both give the same numbers.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Floats, Ints, Parents, Words
from pgmpy_local.data.count_kernels import NO_BITSETS, cross_bitsets, cross_rows, observed_cells
from pgmpy_local.data.dataset import Dataset
from pgmpy_local.data.limits import check_table_size

_MAX_BITSET_STATES = 32  # Up to here a variable's bitsets take at most twice its codes' memory.
_MAX_BITSET_CELLS = 256
BATCH_CELLS = 2**20


class Counts(NamedTuple):
    """A family's table, with one row for each parent configuration that occurs.

    Attributes
    ----------
    configurations
        One column for each parent. The rows are in lexicographic order.
    table
        One column for each state of the child: counts, or degrees of possibility.
    """

    configurations: Ints
    table: Floats


def strides(shape: Sequence[int]) -> Ints:
    """Return what a step along each axis adds to a configuration's lexicographic position.

    >>> strides([4, 3, 2]).tolist()
    [6, 2, 1]
    """
    return np.array([math.prod(shape[axis + 1 :]) for axis in range(len(shape))], dtype=np.intp)


class Counter:
    """Counts families in one data set. Threads may share it.

    `batch_cells` bounds the tables that are counted together.
    """

    def __init__(self, data: Dataset, batch_cells: int = BATCH_CELLS) -> None:
        self.data, self.schema, self._batch_cells = data, data.schema, batch_cells
        self._codes, self._weights, self._n_states = data.values, data.weights, data.schema.n_states
        self._most_states = int(self._n_states.max())
        is_packed = (self._n_states <= _MAX_BITSET_STATES) & (self._weights is None)
        self._n_bitsets: list[int] = (self._n_states * is_packed).tolist()
        self._bitsets, self._first_bitset = self._pack()
        self._state_counts = self._count_states()

    def tabulate(self, child: int, parents: Parents) -> Counts:
        """Count one family, however many configurations its parents have."""
        if not parents:
            return Counts(np.empty((1, 0), dtype=np.intp), self._state_counts[child][None])
        variables, others = np.array(parents, dtype=np.intp), np.array([child], dtype=np.intp)
        if self._n_bitset_cells(parents):
            counts, _ = self._cross_bitsets(variables, others)
        else:
            group_of_row, n_groups, example_rows = self._group_rows(parents)
            counts, _ = self._cross_rows(group_of_row, n_groups, others)
            if example_rows is not None:
                configurations = self._codes[np.ix_(variables, example_rows)].T
                return Counts(configurations.astype(np.intp, order="C"), counts.T.copy())
        return Counts(*observed_cells(counts, self._n_states, variables))

    def tabulate_additions(
        self, child: int, parents: Parents, candidates: Ints
    ) -> Iterator[tuple[Ints, Floats, Ints]]:
        """Count the family with each candidate as one more parent, in batches of bounded size.

        Yields
        ------
        batch
            The next candidates.
        tables
            Their tables, one below the other. Their rows are in no stated order, and some are
            empty.
        starts
            Table ``i`` of the batch is ``tables[starts[i] : starts[i + 1]]``.
        """
        variables, n_states = (*parents, child), self._n_states.item(child)
        if n_cells := self._n_bitset_cells(variables):
            cross = partial(self._cross_bitsets, np.array(variables, dtype=np.intp))
        else:
            group_of_row, n_groups, _ = self._group_rows(parents)
            n_cells = n_groups * n_states
            cross = partial(self._cross_rows, group_of_row * n_states + self._codes[child], n_cells)

        batch_size = max(1, self._batch_cells // (n_cells * self._most_states))
        for first in range(0, len(candidates), batch_size):
            batch = candidates[first : first + batch_size]
            counts, starts = cross(batch)
            yield batch, counts.reshape(-1, n_states), starts * (n_cells // n_states)

    def _pack(self) -> tuple[Words, Ints]:
        """Build the bitsets, and find each variable's first."""
        n_rows = self._codes.shape[1]
        sizes = np.array(self._n_bitsets)
        firsts = np.where(sizes, sizes.cumsum() - sizes, NO_BITSETS)
        bitsets = np.zeros((sizes.sum() + 1, math.ceil(n_rows / 64)), dtype=np.uint64)
        octets = bitsets.view(np.uint8)[:, : math.ceil(n_rows / 8)]
        states = np.arange(_MAX_BITSET_STATES, dtype=np.uint16)[:, None]
        for column, first, size in zip(self._codes, firsts.tolist(), sizes.tolist(), strict=True):
            octets[first : first + size] = np.packbits(column == states[:size], 1, "little")
        octets[-1] = np.packbits(np.ones(n_rows, dtype=bool), bitorder="little")
        return bitsets, firsts

    def _count_states(self) -> list[Floats]:
        variables = np.arange(len(self._n_states))
        if self._weights is None:
            counts, starts = self._cross_bitsets(variables[:0], variables)
        else:
            counts, starts = self._cross_rows(*self._group_rows(())[:2], variables)
        return [counts[start:stop, 0] for start, stop in pairwise(starts.tolist())]

    def _n_bitset_cells(self, variables: Parents) -> int:
        """Return the number of configurations if bitsets are the way to count them, else 0."""
        n_cells = math.prod(map(self._n_bitsets.__getitem__, variables))
        return n_cells if n_cells <= _MAX_BITSET_CELLS else 0

    def _group_rows(self, variables: Parents) -> tuple[Ints, int, Ints | None]:
        """Group the rows by configuration, in lexicographic order.

        Returns each row's group and the number of groups. Where configurations outnumber rows,
        only those that occur are groups, and one example row of each is returned too.
        """
        n_rows = self._codes.shape[1]
        groups, n_groups, renumbered = np.zeros(n_rows, dtype=np.intp), 1, False
        for variable in variables:
            if n_groups * self._n_states.item(variable) > np.iinfo(np.intp).max:
                seen, groups = np.unique(groups, return_inverse=True)
                n_groups, renumbered = len(seen), True
            groups *= self._n_states.item(variable)
            groups += self._codes[variable]
            n_groups *= self._n_states.item(variable)
        if n_groups <= n_rows and not renumbered:
            return groups, n_groups, None
        _, example_rows, groups = np.unique(groups, return_index=True, return_inverse=True)
        return groups, len(example_rows), example_rows

    def _cross_bitsets(self, variables: Ints, others: Ints) -> tuple[Floats, Ints]:
        return cross_bitsets(
            self._codes, self._n_states, self._bitsets, self._first_bitset, variables, others
        )

    def _cross_rows(self, cell_of_row: Ints, n_cells: int, others: Ints) -> tuple[Floats, Ints]:
        check_table_size(n_cells * int(self._n_states[others].sum()))
        return cross_rows(
            self._codes, self._n_states, self.data.row_weights, cell_of_row, n_cells, others
        )
