"""Counting unweighted rows 64 at a time.

Each state of a variable has a *bitset*, with a bit for each row. The rows of a configuration are
the AND of its states' bitsets, and the processor counts the bits of a word in one instruction.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._kernel import deferred_kernel, inner_kernel, steering
from pgmpy_local._kernel.arithmetic import lowest_bit, popcount
from pgmpy_local._typing import Floats, Ints, Positions, Words
from pgmpy_local.data.limits import BATCH_CELLS

# A line of the processor's cache holds so many words, and so does its widest register. Bitsets
# that fill whole lines are counted in two thirds of the time.
_LINE_WORDS = 8
# Rows are taken in blocks of this many words, so that their bitsets stay in the processor's cache.
# On millions of rows that is up to twice as quick.
_BLOCK_WORDS = 256
# Counting one row by its code takes as long as counting so many words of a bitset.
_WORDS_PER_ROW = 32


class _Block(NamedTuple):
    """Some consecutive rows, in groups. Each has its bitset, its configuration and its size."""

    first_word: int
    n_words: int
    words: Words
    positions: Ints
    sizes: Ints


def pack(codes: NDArray[np.uint16], variables: Ints, states: Ints) -> Words:
    """Return a bitset for each of some variables' states, and last one that holds every row."""
    n_rows = codes.shape[1]
    n_words = _LINE_WORDS * math.ceil(n_rows / (64 * _LINE_WORDS))
    bitsets = _in_lines((len(states) + 1) * n_words).reshape(len(states) + 1, n_words)
    bitsets.fill(0)
    as_bytes = bitsets.view(np.uint8)[:, : math.ceil(n_rows / 8)]
    # Many bitsets at once spare NumPy's overhead on few rows, but would fill the memory on many.
    batch_size = max(1, BATCH_CELLS // max(1, n_rows))
    for first in range(0, len(states), batch_size):
        batch = slice(first, min(first + batch_size, len(states)))
        has_state = codes[variables[batch]] == states[batch, None].astype(np.uint16)
        as_bytes[batch] = np.packbits(has_state, axis=1, bitorder="little")
    as_bytes[-1] = np.packbits(np.ones(n_rows, dtype=bool), bitorder="little")
    return bitsets


@deferred_kernel(lambda rows: 0.5 * len(rows))
def mark_rows(rows: Positions, bitset: Words) -> None:
    """Add some rows to a bitset."""
    for row in rows:
        bitset[row >> 6] |= np.uint64(1) << np.uint64(row & 63)


def _microseconds(n_states: Ints, among: Words, variables: Ints, others: Ints) -> float:
    """Estimate how long `cross_bitsets` takes as Python."""
    n_rows = np.bitwise_count(among).sum()
    n_words = min(n_states[variables].prod(), n_rows) * len(among)
    by_words = n_words * np.sum(n_states[others] - 1)
    return 0.15 * (4 * n_words + min(by_words, _WORDS_PER_ROW * n_rows * len(others)))


@deferred_kernel(_microseconds)
def cross_bitsets(
    codes: NDArray[np.uint16],
    n_states: Ints,
    bitsets: Words,
    first_bitset: Ints,
    among: Words,
    variables: Ints,
    others: Ints,
    starts: Ints,
    counts: Floats,
) -> None:
    """Add the rows in `among` to ``counts[starts[i] + state of others[i], configuration]``.

    The configuration is that of `variables`, which must have bitsets.
    """
    # A block's groups are divided by one variable after another, from one half of these arrays
    # into the other. Only groups that have rows are kept.
    most_groups = counts.shape[1]
    most_words = min(len(among), _BLOCK_WORDS)
    room = _in_lines(2 * most_groups * most_words)
    positions = np.empty(2 * most_groups, np.intp)
    sizes = np.empty(2 * most_groups, np.intp)
    large = np.empty(most_groups, np.intp)
    listed = np.empty(64 * most_words, np.uint32)

    for first_word in range(0, len(among), _BLOCK_WORDS):
        n_words = min(len(among) - first_word, _BLOCK_WORDS)
        block = _Block(first_word, n_words, room, positions, sizes)
        first, stop = _find_groups(block, n_states, bitsets, first_bitset, among, variables)
        n_large = _count_small(
            block, first, stop, codes, first_bitset, others, starts, counts, listed, large
        )
        for place in range(0, n_large, 4):
            four = large[place : min(place + 4, n_large)]
            _count_large(block, four, bitsets, first_bitset, others, starts, counts)


@inner_kernel
def _find_groups(
    block: _Block, n_states: Ints, bitsets: Words, first_bitset: Ints, among: Words, variables: Ints
) -> tuple[int, int]:
    """Fill a block with the groups that have rows, and return the range of their numbers."""
    first_word, n_words, words, positions, sizes = block
    everyone = among[first_word : first_word + n_words]
    positions[0] = 0
    sizes[0] = _intersect(everyone, everyone, words)
    first, stop = 0, 1
    for variable in variables:
        groups = range(first, stop)
        first = stop = len(sizes) // 2 - first  # Switch to the other half.
        for group in groups:
            rows = words[group * n_words : (group + 1) * n_words]
            for state in range(n_states[variable]):
                bitset = bitsets[first_bitset[variable] + state, first_word:]
                positions[stop] = positions[group] * n_states[variable] + state
                sizes[stop] = _intersect(rows, bitset, words[stop * n_words :])
                stop += int(sizes[stop] > 0)
    return first, stop


@inner_kernel
def _count_small(
    block: _Block,
    first: int,
    stop: int,
    codes: NDArray[np.uint16],
    first_bitset: Ints,
    others: Ints,
    starts: Ints,
    counts: Floats,
    listed: Positions,
    large: Ints,
) -> int:
    """Count row by row in the small groups, and in all for the variables without bitsets.

    It lists the other groups in `large`, and returns their number.
    """
    n_words_in_all = 0
    lacks_bitsets = False
    for other in others:
        n_bitsets = first_bitset[other + 1] - first_bitset[other]
        n_words_in_all += (n_bitsets - 1) * block.n_words
        lacks_bitsets |= n_bitsets == 0

    n_large = 0
    for group in range(first, stop):
        is_large = block.sizes[group] * len(others) * _WORDS_PER_ROW >= n_words_in_all
        large[n_large] = group
        n_large += int(is_large)
        if is_large and not lacks_bitsets:
            continue
        _list_rows(block, group, listed)
        for i in range(len(others)):
            other = others[i]
            if not is_large or first_bitset[other] == first_bitset[other + 1]:
                own_counts = counts[starts[i] :, block.positions[group]]
                for row in listed[: block.sizes[group]]:
                    own_counts[codes[other, row]] += 1
    return n_large


@inner_kernel
def _count_large(
    block: _Block,
    groups: Ints,
    bitsets: Words,
    first_bitset: Ints,
    others: Ints,
    starts: Ints,
    counts: Floats,
) -> None:
    """Count by bitsets in up to four groups. They share each word that is fetched from memory."""
    first_word, n_words, words, positions, sizes = block
    n_groups = len(groups)
    # Of fewer than four, some are counted again in vain.
    rows_a = words[groups[0] * n_words :]
    rows_b = words[groups[1 % n_groups] * n_words :]
    rows_c = words[groups[2 % n_groups] * n_words :]
    rows_d = words[groups[3 % n_groups] * n_words :]
    for i in range(len(others)):
        first = first_bitset[others[i]]
        last_state = first_bitset[others[i] + 1] - first - 1
        if last_state < 0:
            continue
        # The last state has the rows that the others leave.
        of_last = counts[np.uintp(starts[i] + last_state)]
        for group in groups:
            of_last[np.uintp(positions[np.uintp(group)])] += sizes[np.uintp(group)]
        for state in range(last_state):
            n_a = n_b = n_c = n_d = 0
            for place in range(_whole_lines(n_words)):
                word = bitsets[np.uintp(first + state), np.uintp(first_word + place)]
                n_a += popcount(word & rows_a[place])
                n_b += popcount(word & rows_b[place])
                n_c += popcount(word & rows_c[place])
                n_d += popcount(word & rows_d[place])
            of_state = counts[np.uintp(starts[i] + state)]
            for group, n_rows in zip(groups, (n_a, n_b, n_c, n_d)):  # noqa: B905
                position = np.uintp(positions[np.uintp(group)])
                of_state[position] += n_rows
                of_last[position] -= n_rows


@steering
def _in_lines(n_words: int) -> Words:
    """Return room for some words, which begins with a line of the cache."""
    room = np.empty(n_words + _LINE_WORDS, np.uint64)
    first = -(np.intp(room.ctypes.data) // 8) % _LINE_WORDS
    return room[first : first + n_words]


@inner_kernel
def _whole_lines(n_words: int) -> int:
    """Return the same number. Knowing that it fills whole lines spares the compiler a last loop."""
    return n_words // _LINE_WORDS * _LINE_WORDS


@inner_kernel
def _intersect(block: Words, bitset: Words, both: Words) -> int:
    """Fill `both` with the rows of a block that are in a bitset, and return their number."""
    n_rows = 0
    for i in range(_whole_lines(len(block))):
        word = block[i] & bitset[i]
        both[i] = word
        n_rows += popcount(word)
    return n_rows


@inner_kernel
def _list_rows(block: _Block, group: int, listed: Positions) -> None:
    """Fill `listed` with the rows of one of a block's groups."""
    n_rows = 0
    for place in range(block.n_words):
        word = block.words[group * block.n_words + place]
        while word:
            listed[n_rows] = 64 * (block.first_word + place) + lowest_bit(word)
            n_rows += 1
            word &= word - np.uint64(1)
