"""Two compiled ways to cross the cells of a table with other variables.

Both return ``counts`` and ``starts``, where ``counts[starts[i] + state, cell]`` is the number of
rows in that cell on which ``others[i]`` has that state.
"""

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._kernel import inner_kernel, kernel
from pgmpy_local._typing import Floats, Ints, Words
from pgmpy_local.data.bits import lowest_bit, popcount

NO_BITSETS = -1

# Rows are taken in blocks of this many words, so that their bitsets stay in the CPU's cache.
_BLOCK_WORDS = 256
# Visiting one row costs about as much as intersecting this many words.
_WORDS_PER_ROW = 6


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
    # prefixes[depth] holds the rows that agree with the current cell on `depth` variables.
    prefixes = np.empty((len(variables) + 1, _BLOCK_WORDS), dtype=np.uint64)
    words, places = np.empty(_BLOCK_WORDS, np.uint64), np.empty(_BLOCK_WORDS, np.uint64)

    for start in range(0, bitsets.shape[1], _BLOCK_WORDS):
        n_words = min(_BLOCK_WORDS, bitsets.shape[1] - start)
        members = prefixes[-1, :n_words]
        _intersect(bitsets[-1, start:], bitsets[-1, start:], prefixes[0, :n_words])
        for cell in range(n_cells):
            stride = n_cells
            for depth, variable in enumerate(variables):
                stride //= n_states[variable]
                if cell % stride == 0:  # The first cell with this state.
                    bitset = first_bitset[variable] + cell // stride % n_states[variable]
                    _intersect(
                        prefixes[depth], bitsets[bitset, start:], prefixes[depth + 1, :n_words]
                    )
            n_rows = _count_dense(members, bitsets, len(bitsets) - 1, start)
            if n_rows == 0:
                continue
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
def _intersect(first: Words, second: Words, out: Words) -> None:
    """Fill `out` with the rows that are in both bitsets."""
    for word in range(len(out)):
        out[word] = first[word] & second[word]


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
