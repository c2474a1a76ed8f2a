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


def pack(codes: NDArray[np.uint16], n_bitsets: Ints, batch_cells: int) -> tuple[Words, Ints]:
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
    variables = np.arange(len(codes)).repeat(n_bitsets)
    states = (np.arange(len(variables)) - first_bitset[variables]).astype(np.uint16)
    # Many bitsets at once spare NumPy's overhead on few rows, but would fill the memory on many.
    batch_size = max(1, batch_cells // max(1, n_rows))
    for first in range(0, len(variables), batch_size):
        batch = slice(first, min(first + batch_size, len(variables)))
        has_state = codes[variables[batch]] == states[batch, None]
        as_bytes[batch] = np.packbits(has_state, axis=1, bitorder="little")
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
    starts: Ints,
) -> Floats:
    """Cross the configurations of `variables`, which must have bitsets, with each of `others`.

    The counts that it returns run through the others, then through each one's states, and last
    through the configurations. Read as a table of `n_columns`, ``others[i]`` has the rows from
    ``starts[i]`` to ``starts[i + 1]``. It fills `starts` too.
    """
    n_configurations = 1
    for variable in variables:
        n_configurations *= n_states[variable]
    rows_per_state = n_configurations // n_columns
    starts[0] = 0
    for i in range(len(others)):
        starts[i + 1] = starts[i] + n_states[others[i]] * rows_per_state
    counts = np.zeros(starts[-1] * n_columns)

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
            # Skipping empty words pays only if that outweighs the loss of vector instructions.
            n_kept = _compress(rows, first_word, words, places) if n_rows < n_words else 0
            for i in range(len(others)):
                other = others[i]
                first = starts[i] * n_columns + position_at[depth]
                if first_bitset[other] == first_bitset[other + 1]:
                    own_codes = codes[other, 64 * first_word :]
                    _count_one_by_one(rows, own_codes, counts[first:], n_configurations)
                    continue
                last_state = n_states[other] - 1
                n_left = n_rows  # The last state has the rows that the others leave.
                for state in range(last_state):
                    own = first_bitset[other] + state
                    if n_kept > 0:
                        n_common = _count_compressed(words, places, n_kept, bitsets, own)
                    else:
                        n_common = _count_common(rows, bitsets, own, first_word)
                    counts[first + state * n_configurations] += n_common
                    n_left -= n_common
                counts[first + last_state * n_configurations] += n_left
            depth -= 1
    return counts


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
def _count_common(block: Words, bitsets: Words, bitset: int, first_word: int) -> int:
    """Count the rows of a block, which begins at `first_word`, that are in one of the bitsets."""
    n_rows = 0
    for i in range(len(block)):
        n_rows += popcount(block[i] & bitsets[bitset, np.uintp(first_word + i)])
    return n_rows


@inner_kernel
def _compress(block: Words, first_word: int, words: Words, places: Words) -> int:
    """Note the words of a block that hold any row, and their places. Return their number."""
    n_kept = 0
    for i in range(len(block)):
        words[n_kept] = block[i]
        places[n_kept] = first_word + i
        n_kept += int(block[i] != 0)
    return n_kept


@inner_kernel
def _count_compressed(words: Words, places: Words, n_kept: int, bitsets: Words, bitset: int) -> int:
    """Count the rows of a compressed block that are in one of the bitsets."""
    n_rows = 0
    for i in range(n_kept):
        n_rows += popcount(words[i] & bitsets[bitset, places[i]])
    return n_rows


@inner_kernel
def _count_one_by_one(bitset: Words, codes: NDArray[np.uint16], counts: Floats, step: int) -> None:
    """Add each row of a bitset to ``counts[step * its state]``."""
    for place in range(len(bitset)):
        word = bitset[place]
        while word:
            counts[step * int(codes[64 * place + lowest_bit(word)])] += 1
            word &= word - np.uint64(1)
