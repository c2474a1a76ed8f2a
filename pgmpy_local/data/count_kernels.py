"""Two compiled ways to cross the cells of a table with other variables.

Both return ``counts`` and ``starts``, where ``counts[starts[i] + state, cell]`` is the number of
rows in that cell on which ``others[i]`` has that state.
"""

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._kernel import kernel
from pgmpy_local._typing import Floats, Ints

NO_BITSETS = -1

# Rows are taken in blocks of this many words, so that their bitsets stay in the CPU's cache.
_BLOCK_WORDS = 256
# Visiting one row costs about as much as intersecting this many words.
_WORDS_PER_ROW = 6


@kernel
def _popcount(word: np.uint64) -> int:
    """Count the set bits, in the form that LLVM turns into one instruction."""
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    pairs = np.uint64(0x3333333333333333)
    word = (word & pairs) + ((word >> np.uint64(2)) & pairs)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56))  # type: ignore[return-value]


@kernel
def _count_common(
    cell: NDArray[np.uint64], bitsets: NDArray[np.uint64], state: int, start: int
) -> int:
    """Count the rows of a cell that have a state, in the block that begins at word `start`."""
    total = 0
    for word in range(len(cell)):
        total += _popcount(cell[word] & bitsets[state, np.uintp(start + word)])
    return total


@kernel
def _list_rows(bitset: NDArray[np.uint64], first_row: int, rows: NDArray[np.uint32]) -> None:
    """Write the rows of a bitset to the front of `rows`."""
    n_rows = 0
    for position in range(len(bitset)):
        word = bitset[position]
        while word:
            below_lowest = ~word & (word - np.uint64(1))
            rows[n_rows] = first_row + 64 * position + _popcount(below_lowest)
            word &= word - np.uint64(1)
            n_rows += 1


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
    bitsets: NDArray[np.uint64],
    first_bitset: Ints,
    variables: Ints,
    others: Ints,
) -> tuple[Floats, Ints]:
    """Count by AND and popcount, where the cells are all configurations of `variables`.

    ``bitsets[first_bitset[variable] + state]`` holds the rows with that state, and the last bitset
    holds every row. A cell with few rows is quicker to visit row by row.
    """
    n_cells = 1
    for variable in variables:
        n_cells *= n_states[variable]
    counts, starts = _new_counts(n_states, others, n_cells)
    every_row, n_words = len(bitsets) - 1, bitsets.shape[1]
    block = np.empty(_BLOCK_WORDS, dtype=np.uint64)
    rows = np.empty(64 * _BLOCK_WORDS, dtype=np.uint32)

    for start in range(0, n_words, _BLOCK_WORDS):
        members = block[: n_words - start]
        for cell in range(n_cells):
            for word in range(len(members)):
                members[word] = bitsets[every_row, np.uintp(start + word)]
            stride = n_cells
            for variable in variables:
                stride //= n_states[variable]
                state = first_bitset[variable] + cell // stride % n_states[variable]
                for word in range(len(members)):
                    members[word] &= bitsets[state, np.uintp(start + word)]

            n_rows, listed = _count_common(members, bitsets, every_row, start), False
            if n_rows == 0:
                continue
            for i, other in enumerate(others):
                first, last_state = first_bitset[other], n_states[other] - 1
                if first != NO_BITSETS and last_state * len(members) < _WORDS_PER_ROW * n_rows:
                    rest = n_rows
                    for state in range(last_state):
                        common = _count_common(members, bitsets, first + state, start)
                        counts[starts[i] + state, cell] += common
                        rest -= common
                    counts[starts[i] + last_state, cell] += rest
                    continue
                if not listed:
                    _list_rows(members, 64 * start, rows)
                    listed = True
                for row in range(n_rows):
                    counts[starts[i] + codes[other, rows[row]], cell] += 1
    return counts, starts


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
