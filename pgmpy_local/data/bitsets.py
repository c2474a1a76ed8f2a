"""Counting unweighted rows 64 at a time.

Each state of a variable has a *bitset*, with a bit for each row. The rows of a configuration are
the AND of its states' bitsets, and the processor counts the bits of a word in one instruction.
"""

import math

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._kernel import deferred_kernel, inner_kernel
from pgmpy_local._kernel.arithmetic import lowest_bit, popcount
from pgmpy_local._typing import Floats, Ints, Words

# Rows are taken in blocks of this many words, so that their bitsets stay in the processor's cache.
# On millions of rows that is up to twice as quick.
_BLOCK_WORDS = 256


def pack(codes: NDArray[np.uint16], n_bitsets: Ints) -> tuple[Words, Ints]:
    """Make so many bitsets for each variable: one for each of its states, or none.

    Returns
    -------
    bitsets
        Of shape (sum(n_bitsets) + 1, n_words). The last holds every row.
    first_bitset
        Where each variable's bitsets begin, and where those of the last end.
    """
    n_rows = codes.shape[1]
    first_bitset = np.concatenate([[0], n_bitsets.cumsum()])
    bitsets = np.zeros((first_bitset[-1] + 1, math.ceil(n_rows / 64)), dtype=np.uint64)
    as_bytes = bitsets.view(np.uint8)[:, : math.ceil(n_rows / 8)]
    states = np.arange(n_bitsets.max(), dtype=np.uint16)[:, None]
    for variable in np.flatnonzero(n_bitsets).tolist():
        has_state = codes[variable] == states[: n_bitsets[variable]]
        own = slice(first_bitset[variable], first_bitset[variable + 1])
        as_bytes[own] = np.packbits(has_state, axis=1, bitorder="little")
    as_bytes[-1] = np.packbits(np.ones(n_rows, dtype=bool), bitorder="little")
    return bitsets, first_bitset


def _microseconds(
    n_states: Ints, bitsets: Words, first_bitset: Ints, variables: Ints, others: Ints
) -> float:
    """Estimate how long `cross_bitsets` takes as Python."""
    n_rows = 64 * bitsets.shape[1]
    n_words = min(n_states[variables].prod() * (bitsets.shape[1] + 2), n_rows)
    n_bitsets = np.diff(first_bitset)[others]
    return 0.15 * n_words * (n_bitsets.sum() + 4) + 1.5 * n_rows * np.sum(n_bitsets == 0)


@deferred_kernel(_microseconds)
def cross_bitsets(
    codes: NDArray[np.uint16],
    n_states: Ints,
    bitsets: Words,
    first_bitset: Ints,
    variables: Ints,
    others: Ints,
    n_columns: int,
) -> tuple[Floats, Ints]:
    """Cross the configurations of `variables`, which must have bitsets, with each of `others`.

    Returns
    -------
    tables, starts
        The counts for ``others[i]`` are ``tables[starts[i] : starts[i + 1]]``. They run through
        its states, and within each through the configurations, with `n_columns` in a row.
    """
    n_configurations = 1
    for variable in variables:
        n_configurations *= n_states[variable]
    rows_per_state = n_configurations // n_columns
    starts = np.zeros(len(others) + 1, np.intp)
    for i in range(len(others)):
        starts[i + 1] = starts[i] + n_states[others[i]] * rows_per_state
    tables = np.zeros((starts[-1], n_columns))

    # The configurations are walked depth first. At each depth there are the rows that have the
    # states so far, the position of those states among their like, and the state to try next.
    rows_at = np.empty((len(variables) + 1, _BLOCK_WORDS), np.uint64)
    position_at = np.zeros(len(variables) + 1, np.intp)
    next_state = np.zeros(len(variables) + 1, np.intp)
    words = np.empty(_BLOCK_WORDS, np.uint64)
    places = np.empty(_BLOCK_WORDS, np.uint64)

    for first_word in range(0, bitsets.shape[1], _BLOCK_WORDS):
        everyone = bitsets[-1, first_word : first_word + _BLOCK_WORDS]
        n_words = len(everyone)
        n_rows = _intersect(everyone, everyone, rows_at[0, :n_words])
        depth = 0
        while depth >= 0:
            if depth < len(variables):
                variable = variables[depth]
                state = next_state[depth]
                if state == n_states[variable]:
                    next_state[depth] = 0
                    depth -= 1
                    continue
                next_state[depth] += 1
                bitset = bitsets[first_bitset[variable] + state, first_word : first_word + n_words]
                n_rows = _intersect(rows_at[depth, :n_words], bitset, rows_at[depth + 1, :n_words])
                if n_rows > 0:
                    position_at[depth + 1] = position_at[depth] * n_states[variable] + state
                    depth += 1
                continue

            # The configuration is complete, so its rows are shared out by each other variable.
            rows = rows_at[depth, :n_words]
            table_row = position_at[depth] // n_columns
            column = position_at[depth] % n_columns
            # Skipping empty words pays only if that outweighs the loss of vector instructions.
            is_sparse = n_rows < n_words
            n_kept = _compress(rows, words, places) if is_sparse else 0
            for i in range(len(others)):
                other = others[i]
                first = starts[i] + table_row
                if first_bitset[other] == first_bitset[other + 1]:
                    own_codes = codes[other, 64 * first_word :]
                    _count_one_by_one(rows, own_codes, tables[first:, column], rows_per_state)
                    continue
                last_state = n_states[other] - 1
                n_left = n_rows  # The last state has the rows that the others leave.
                for state in range(last_state):
                    bitset = bitsets[first_bitset[other] + state, first_word:]
                    if is_sparse:
                        n_common = _count_compressed(words, places, n_kept, bitset)
                    else:
                        n_common = _count_common(rows, bitset)
                    tables[first + state * rows_per_state, column] += n_common
                    n_left -= n_common
                tables[first + last_state * rows_per_state, column] += n_left
            depth -= 1
    return tables, starts


@inner_kernel
def _intersect(first: Words, second: Words, both: Words) -> int:
    """Fill `both` with the rows that are in both bitsets, and return their number."""
    n_rows = 0
    for i in range(len(both)):
        word = first[i] & second[i]
        both[i] = word
        n_rows += popcount(word)
    return n_rows


@inner_kernel
def _count_common(first: Words, second: Words) -> int:
    """Return the number of rows that are in both bitsets. The second may be longer."""
    n_rows = 0
    for i in range(len(first)):
        n_rows += popcount(first[i] & second[i])
    return n_rows


@inner_kernel
def _compress(bitset: Words, words: Words, places: Words) -> int:
    """Note the words of a bitset that hold any row, and their places. Return their number."""
    n_kept = 0
    for place in range(len(bitset)):
        words[n_kept] = bitset[place]
        places[n_kept] = place
        n_kept += int(bitset[place] != 0)
    return n_kept


@inner_kernel
def _count_compressed(words: Words, places: Words, n_kept: int, bitset: Words) -> int:
    """Return the number of rows that a compressed bitset shares with a plain one."""
    n_rows = 0
    for i in range(n_kept):
        n_rows += popcount(words[i] & bitset[places[i]])
    return n_rows


@inner_kernel
def _count_one_by_one(bitset: Words, codes: NDArray[np.uint16], counts: Floats, step: int) -> None:
    """Add each row of a bitset to ``counts[step * its state]``."""
    for place in range(len(bitset)):
        word = bitset[place]
        while word:
            counts[step * int(codes[64 * place + lowest_bit(word)])] += 1
            word &= word - np.uint64(1)
