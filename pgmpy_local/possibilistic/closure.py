"""The closure of imprecise rows under intersection.

A complete row's degree is the weight of the rows that contain it. It shares that degree with the
whole intersection of those rows, so the intersections are the only boxes that matter: give each the
weight of the rows that contain it, and a degree is the greatest weight among the boxes that allow
it. There are usually far fewer of them than complete rows, but their number can explode.

An *index* is the transpose: ``index[state]`` is the bitset of the boxes that allow that state.

See Borgelt and Kruse, "Efficient maximum projection of database-induced multivariate possibility
distributions" (1998).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._kernel import kernel
from pgmpy_local._typing import Floats, Ints, Words
from pgmpy_local.data import Dataset
from pgmpy_local.data.bits import lowest_bit

MAX_ADDED_BOXES = 1_000_000
_MAX_ADDED_WORDS = 2**24
_FREE = -1


class Boxes(NamedTuple):
    """Distinct boxes with weights.

    Attributes
    ----------
    bits
        A row of words for each box, with a bit for each state that it allows.
    weights
        One for each box.
    first_state
        The first bit of each variable, and at last the number of bits.
    """

    bits: Words
    weights: Floats
    first_state: Ints

    def by_state(self) -> Words:
        """Return, for each state, the bitset of the boxes that allow it."""
        return _index_states(self.bits, self.first_state[-1])

    def take(self, boxes: Ints) -> "Boxes":
        """Return some of the boxes."""
        return Boxes(self.bits[boxes], self.weights[boxes], self.first_state)


class _RowIndex(NamedTuple):
    """The imprecise rows, ready to be searched.

    Attributes
    ----------
    by_state
        Their index.
    weights
        One for each row.
    first_state
        The first state of each variable, and at last the number of states.
    rarest
        All states with their variables, one pair a row, from the one that the fewest rows allow.
    """

    by_state: Words
    weights: Floats
    first_state: Ints
    rarest: Ints


def distinct_rows(data: Dataset) -> tuple[Boxes, int]:
    """Pack the distinct rows, and return them with the number of imprecise ones, which go first."""
    distinct = data.distinct()
    is_precise = ~distinct.imprecise_rows()
    first_state = np.cumsum([0, *data.schema.n_states.tolist()])
    bits = np.zeros((len(is_precise), -(-first_state[-1] // 64)), dtype=np.uint64)
    for first, sets, codes in zip(first_state, data.sets, distinct.codes, strict=False):
        word, offset = divmod(first, 64)
        padded = np.pad(sets, [(0, 0), (offset, -(offset + sets.shape[1]) % 64)])
        packed = np.packbits(padded, axis=1, bitorder="little").view("<u8")
        bits[:, word : word + packed.shape[1]] |= packed[codes]
    # Sorted rows that overlap a box lie close together, so most words of their bitset are empty.
    order = np.lexsort([*distinct.codes[::-1], is_precise])
    boxes = Boxes(bits, distinct.row_weights, first_state)
    return boxes.take(order), int(np.count_nonzero(~is_precise))


def close(
    rows: Boxes,
    n_imprecise: int,
    max_added: int,
    max_pairs: int = 10**11,
    max_overlaps: int = 2 * 10**8,
    overlaps_per_call: int = 10**6,
) -> Boxes | None:
    """Return the closure of `distinct_rows`, or None if it is past a limit.

    The limits are on the boxes added, on the pairs of a box and an imprecise row, and on those
    pairs that overlap. The kernel returns after `overlaps_per_call`, so that Ctrl-C is noticed.
    """
    if not n_imprecise:
        return rows
    n_boxes, n_words = rows.bits.shape
    max_added = min(max_added, MAX_ADDED_BOXES, _MAX_ADDED_WORDS // n_words)
    capacity = min(n_boxes + max_added, max_pairs // n_imprecise) + 1
    if capacity <= n_boxes:
        return None
    bits, weights = np.empty((capacity, n_words), dtype=np.uint64), np.zeros(capacity)
    bits[:n_boxes] = rows.bits
    slots = np.full(2 ** (capacity * 3 // 2).bit_length(), _FREE, dtype=np.int32)
    _register(bits, n_boxes, slots)

    # A precise row meets another box only in itself, so nothing need be intersected with it.
    weights[n_imprecise:n_boxes] = rows.weights[n_imprecise:]
    imprecise = _index_rows(rows.take(np.arange(n_imprecise)))
    n_done = n_overlaps = 0
    while n_done < n_boxes:
        n_done, n_boxes, n_pairs = _intersect(
            bits, weights, slots, n_done, n_boxes, imprecise, overlaps_per_call
        )
        n_overlaps += n_pairs
        if n_boxes == capacity or n_overlaps > max_overlaps:
            return None
    return Boxes(bits[:n_boxes], weights[:n_boxes], rows.first_state)


def _index_rows(rows: Boxes) -> _RowIndex:
    by_state = rows.by_state()
    states = np.bitwise_count(by_state).sum(axis=1).argsort(kind="stable")
    variables = rows.first_state.searchsorted(states, side="right") - 1
    rarest = np.column_stack([states, variables])
    return _RowIndex(by_state, rows.weights, rows.first_state, rarest)


@kernel
def _index_states(boxes: Words, n_states: int) -> Words:
    """Return the index of the boxes."""
    index = np.zeros((n_states, (len(boxes) + 63) // 64), dtype=np.uint64)
    for box in range(len(boxes)):
        for place in range(boxes.shape[1]):
            word = boxes[box, place]
            while word:
                index[64 * place + lowest_bit(word), box // 64] |= np.uint64(1) << np.uint64(
                    box % 64
                )
                word &= word - np.uint64(1)
    return index


@kernel
def _register(boxes: Words, n_boxes: int, slots: NDArray[np.int32]) -> None:
    """Enter the first boxes into the hash table `slots`."""
    for box in range(n_boxes):
        _is_new(boxes, box, slots)


@kernel
def _intersect(
    boxes: Words,
    weights: Floats,
    slots: NDArray[np.int32],
    n_done: int,
    n_boxes: int,
    rows: _RowIndex,
    max_pairs: int,
) -> tuple[int, int, int]:
    """Intersect boxes from `n_done` on with every indexed row, and append what is new.

    The indexed rows are the first boxes. A box gains the weight of each row that contains it. This
    stops after about `max_pairs` intersections, or when `boxes` is full. It returns the new
    `n_done` and `n_boxes`, and the pairs intersected.
    """
    words = np.empty(rows.by_state.shape[1], dtype=np.uint64)
    places = np.empty(len(words), dtype=np.intp)
    n_pairs, last = 0, n_done + max_pairs // len(words)
    while n_done < n_boxes and n_done <= last and n_pairs < max_pairs:
        n_words = _overlapping_rows(boxes, n_done, rows, words, places)
        for i in range(n_words):
            word = words[i]
            while word:
                row = 64 * places[i] + lowest_bit(word)
                word &= word - np.uint64(1)
                n_pairs += 1
                is_box = is_row = True
                for place in range(boxes.shape[1]):
                    common = boxes[n_done, place] & boxes[row, place]
                    boxes[n_boxes, place] = common
                    is_box &= common == boxes[n_done, place]
                    is_row &= common == boxes[row, place]
                if is_box:
                    weights[n_done] += rows.weights[row]
                elif not is_row and _is_new(boxes, n_boxes, slots):
                    n_boxes += 1
                    if n_boxes == len(boxes):
                        return n_done, n_boxes, n_pairs
        n_done += 1
    return n_done, n_boxes, n_pairs


@kernel
def _overlapping_rows(boxes: Words, box: int, rows: _RowIndex, words: Words, places: Ints) -> int:
    """Note the words of rows that meet `box` in every variable, and return their number."""
    index, first_state, rarest, n_words = rows.by_state, rows.first_state, rows.rarest, len(words)
    for place in range(n_words):
        words[place], places[place] = ~np.uint64(0), place
    words[-1] >>= np.uint64(-len(rows.weights) % 64)

    def allows(state: int) -> bool:
        return (boxes[box, state // 64] >> np.uint64(state % 64)) & np.uint64(1) != 0

    allowed, is_done = np.empty(len(index), np.intp), np.zeros(len(first_state), np.bool_)
    for rank in range(len(rarest)):  # The box's rarest states rule out the most rows.
        variable = rarest[rank, 1]
        if is_done[variable] or not allows(rarest[rank, 0]):
            continue
        is_done[variable], n_allowed = True, 0
        for state in range(first_state[variable], first_state[variable + 1]):
            allowed[n_allowed] = state
            n_allowed += allows(state)
        if n_allowed == first_state[variable + 1] - first_state[variable]:
            continue
        n_kept = 0
        for i in range(n_words):
            place, sharing = places[i], np.uint64(0)
            for k in range(n_allowed):
                sharing |= index[allowed[k], place]
            word = words[i] & sharing
            words[n_kept], places[n_kept] = word, place
            n_kept += word != 0
        n_words = n_kept
    return n_words


@kernel
def _is_new(boxes: Words, box: int, slots: NDArray[np.int32]) -> bool:
    """Enter a box into the hash table, unless an equal one is there."""
    key = np.uint64(0)
    for place in range(boxes.shape[1]):
        key = (key ^ boxes[box, place]) * np.uint64(0x9E3779B97F4A7C15)
        key ^= key >> np.uint64(32)
    last = len(slots) - 1  # A power of two, less one.
    slot = np.intp((key * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)) & last
    while slots[slot] != _FREE:
        place = 0
        while place < boxes.shape[1] and boxes[slots[slot], place] == boxes[box, place]:
            place += 1
        if place == boxes.shape[1]:
            return False
        slot = (slot + 1) & last
    slots[slot] = box
    return True
