"""Compiled intersection of boxes, each a row of words with one bit for every state.

An *index* is the transpose: ``index[state]`` is the bitset of the boxes that allow that state.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._kernel import kernel
from pgmpy_local._typing import Floats, Ints, Words
from pgmpy_local.data.bits import lowest_bit

FREE = -1


class RowIndex(NamedTuple):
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


@kernel
def index_states(boxes: Words, n_states: int) -> Words:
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
def register(boxes: Words, n_boxes: int, slots: NDArray[np.int32]) -> None:
    """Enter the first boxes into the hash table `slots`."""
    for box in range(n_boxes):
        _is_new(boxes, box, slots)


@kernel
def intersect(
    boxes: Words,
    weights: Floats,
    slots: NDArray[np.int32],
    n_done: int,
    n_boxes: int,
    rows: RowIndex,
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
def _overlapping_rows(boxes: Words, box: int, rows: RowIndex, words: Words, places: Ints) -> int:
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
    while slots[slot] != FREE:
        place = 0
        while place < boxes.shape[1] and boxes[slots[slot], place] == boxes[box, place]:
            place += 1
        if place == boxes.shape[1]:
            return False
        slot = (slot + 1) & last
    slots[slot] = box
    return True
