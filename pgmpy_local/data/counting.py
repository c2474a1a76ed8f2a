"""Contingency tables of families, over the parent configurations that occur.

Small tables of unweighted rows are counted from one bitset per state. Large tables and weighted
rows are counted by scanning the codes. Both give the same numbers.

Either kernel crosses the cells of a table with other variables. It returns ``counts`` and
``starts``, where ``counts[starts[i] + state, cell]`` is the number of rows in that cell on which
``others[i]`` has that state.
"""

import math
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._kernel import inner_kernel, kernel
from pgmpy_local._typing import Floats, Ints, Parents, Words
from pgmpy_local.data.bits import lowest_bit, popcount
from pgmpy_local.data.limits import check_table_size
from pgmpy_local.data.schema import Dataset

_MAX_BITSET_STATES = 32  # Up to here a variable's bitsets take at most twice its codes' memory.
_MAX_BITSET_CELLS = 1024
BATCH_CELLS = 2**20

NO_BITSETS = -1

# Rows are taken in blocks of this many words, so that their bitsets stay in the CPU's cache.
_BLOCK_WORDS = 256
# Visiting one row costs about as much as intersecting this many words.
_WORDS_PER_ROW = 6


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

    Attributes
    ----------
    packed
        The rows, as the first four arguments of `cross_bitsets`.
    """

    def __init__(self, data: Dataset, batch_cells: int = BATCH_CELLS) -> None:
        self.data, self.schema, self._batch_cells = data, data.schema, batch_cells
        self._codes, self._weights, self._n_states = data.codes, data.weights, data.schema.n_states
        self._most_states = int(self._n_states.max())
        is_packed = (self._n_states <= _MAX_BITSET_STATES) & (self._weights is None)
        self._n_bitsets: list[int] = (self._n_states * is_packed).tolist()
        self.packed = (self._codes, self._n_states, *self._pack())
        self._state_counts = self._count_states()

    def tabulate(self, child: int, parents: Parents) -> Counts:
        """Count one family, however many configurations its parents have."""
        if not parents:
            return Counts(np.empty((1, 0), dtype=np.intp), self._state_counts[child][None])
        variables, others = np.array(parents, dtype=np.intp), np.array([child], dtype=np.intp)
        if self._n_bitset_cells(parents):
            counts, _ = cross_bitsets(*self.packed, variables, others)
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
            cross = partial(cross_bitsets, *self.packed, np.array(variables, dtype=np.intp))
        else:
            group_of_row, n_groups, _ = self._group_rows(parents)
            n_cells = n_groups * n_states
            cross = partial(self._cross_rows, group_of_row * n_states + self._codes[child], n_cells)

        batch_size = max(1, self._batch_cells // (n_cells * self._most_states))
        for first in range(0, len(candidates), batch_size):
            batch = candidates[first : first + batch_size]
            counts, starts = cross(batch)
            yield batch, counts.reshape(-1, n_states), starts * (n_cells // n_states)

    def fits_bitsets(self, variables: Parents, n_others: int) -> bool:
        """Say whether one call of `cross_bitsets` is the way to cross these with so many others."""
        return (
            0 < self._n_bitset_cells(variables) * self._most_states * n_others <= self._batch_cells
        )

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
            counts, starts = cross_bitsets(*self.packed, variables[:0], variables)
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
            if n_groups * self._n_states.item(variable) > sys.maxsize:
                seen, groups = np.unique(groups, return_inverse=True)
                n_groups, renumbered = len(seen), True
            groups *= self._n_states.item(variable)
            groups += self._codes[variable]
            n_groups *= self._n_states.item(variable)
        if n_groups <= n_rows and not renumbered:
            return groups, n_groups, None
        _, example_rows, groups = np.unique(groups, return_index=True, return_inverse=True)
        return groups, len(example_rows), example_rows

    def _cross_rows(self, cell_of_row: Ints, n_cells: int, others: Ints) -> tuple[Floats, Ints]:
        check_table_size(n_cells * int(self._n_states[others].sum()))
        return cross_rows(
            self._codes, self._n_states, self.data.row_weights, cell_of_row, n_cells, others
        )


@kernel
def _new_counts(n_states: Ints, others: Ints, n_cells: int) -> tuple[Floats, Ints]:
    """Make room for the result."""
    starts = np.empty(len(others) + 1, dtype=np.intp)
    starts[0] = 0
    for i, other in enumerate(others):
        starts[i + 1] = starts[i] + n_states[other]
    return np.zeros((starts[-1], n_cells)), starts


@kernel
def cross_bitsets(
    codes: NDArray[np.uint16],
    n_states: Ints,
    bitsets: Words,
    first_bitset: Ints,
    variables: Ints,
    others: Ints,
) -> tuple[Floats, Ints]:
    """Count by AND and popcount, where the cells are all configurations of `variables`.

    ``bitsets[first_bitset[variable] + state]`` holds the rows with that state, and the last bitset
    holds every row.
    """
    n_cells = 1
    for variable in variables:
        n_cells *= n_states[variable]
    counts, starts = _new_counts(n_states, others, n_cells)
    # A depth-first walk, in which prefixes[depth] holds the rows that have the states so far.
    prefixes = np.empty((len(variables) + 1, _BLOCK_WORDS), dtype=np.uint64)
    words, places = np.empty(_BLOCK_WORDS, np.uint64), np.empty(_BLOCK_WORDS, np.uint64)
    states, cells = np.zeros(len(variables) + 1, np.intp), np.zeros(len(variables) + 1, np.intp)

    for start in range(0, bitsets.shape[1], _BLOCK_WORDS):
        n_words = min(_BLOCK_WORDS, bitsets.shape[1] - start)
        members, depth = prefixes[-1, :n_words], 0
        n_rows = _intersect(bitsets[-1, start:], bitsets[-1, start:], prefixes[0, :n_words])
        while depth >= 0:
            if depth < len(variables):
                variable, state = variables[depth], states[depth]
                if state == n_states[variable]:
                    states[depth] = 0
                    depth -= 1
                    continue
                states[depth], cells[depth + 1] = (
                    state + 1,
                    cells[depth] * n_states[variable] + state,
                )
                bitset = bitsets[first_bitset[variable] + state, start:]
                n_rows = _intersect(prefixes[depth], bitset, prefixes[depth + 1, :n_words])
                depth += n_rows > 0
                continue
            cell = cells[depth]
            depth -= 1
            # Skipping empty words pays only if that outweighs the loss of vector instructions.
            is_sparse = n_rows < n_words
            n_visited = _compress(members, start, words, places) if is_sparse else n_words

            for i, other in enumerate(others):
                first, last_state = first_bitset[other], n_states[other] - 1
                if first == NO_BITSETS or last_state * n_visited > _WORDS_PER_ROW * n_rows:
                    _count_rows(members, codes[other, 64 * start :], counts[starts[i] :, cell])
                    continue
                rest = n_rows
                for state in range(last_state):
                    if is_sparse:
                        common = _count_sparse(words, places, n_visited, bitsets, first + state)
                    else:
                        common = _count_dense(members, bitsets, first + state, start)
                    counts[starts[i] + state, cell] += common
                    rest -= common
                counts[starts[i] + last_state, cell] += rest
    return counts, starts


@inner_kernel
def _intersect(first: Words, second: Words, out: Words) -> int:
    """Fill `out` with the rows that are in both bitsets, and return their number."""
    total = 0
    for word in range(len(out)):
        out[word] = first[word] & second[word]
        total += popcount(out[word])
    return total


@inner_kernel
def _compress(block: Words, start: int, words: Words, places: Words) -> int:
    """Note the words of a block that hold any row, and their places. Return their number."""
    n_words = 0
    for word in range(len(block)):
        words[n_words], places[n_words] = block[word], start + word
        n_words += block[word] != 0
    return n_words


@inner_kernel
def _count_dense(block: Words, bitsets: Words, bitset: int, start: int) -> int:
    """Count the rows of a block, which begins at word `start`, that are in one of the bitsets."""
    total = 0
    for word in range(len(block)):
        total += popcount(block[word] & bitsets[bitset, np.uintp(start + word)])
    return total


@inner_kernel
def _count_sparse(words: Words, places: Words, n_words: int, bitsets: Words, bitset: int) -> int:
    """Count the rows of a compressed block that are in one of the bitsets."""
    total = 0
    for word in range(n_words):
        total += popcount(words[word] & bitsets[bitset, places[word]])
    return total


@inner_kernel
def _count_rows(bitset: Words, codes: NDArray[np.uint16], counts: Floats) -> None:
    """Add the states of a bitset's rows to `counts`, one row at a time."""
    for position, word in enumerate(bitset):
        while word:
            counts[codes[64 * position + lowest_bit(word)]] += 1
            word &= word - np.uint64(1)


@kernel
def cross_rows(
    codes: NDArray[np.uint16],
    n_states: Ints,
    weights: Floats,
    cell_of_row: Ints,
    n_cells: int,
    others: Ints,
) -> tuple[Floats, Ints]:
    """Count by adding each row's weight to its cell."""
    counts, starts = _new_counts(n_states, others, n_cells)
    for i, other in enumerate(others):
        column, table = codes[other], counts[starts[i] :]
        for row in range(len(column)):
            table[column[row], np.uintp(cell_of_row[row])] += weights[row]
    return counts, starts


@kernel
def observed_cells(counts: Floats, n_states: Ints, variables: Ints) -> tuple[Ints, Floats]:
    """Return the configuration and the counts of each cell that has rows, one below the other."""
    configurations = np.empty((counts.shape[1], len(variables)), dtype=np.intp)
    table = np.empty((counts.shape[1], len(counts)))
    n_observed = 0
    for cell in range(counts.shape[1]):
        total, rest = 0.0, cell
        for state in range(len(counts)):
            table[n_observed, state] = counts[state, cell]
            total += counts[state, cell]
        for axis in range(len(variables) - 1, -1, -1):
            rest, configurations[n_observed, axis] = divmod(rest, n_states[variables[axis]])
        n_observed += total > 0
    return configurations[:n_observed], table[:n_observed]
