"""The closure of imprecise rows under intersection.

A complete row's degree is the weight of the rows that contain it. It shares that degree with the
whole intersection of those rows, so the intersections are the only boxes that matter: give each the
weight of the rows that contain it, and a degree is the greatest weight among the boxes that allow
it. There are usually far fewer of them than complete rows. But their number grows quickly with the
share of missing cells, and the time to find them with the square of the imprecise rows.

See Borgelt and Kruse, "Efficient maximum projection of database-induced multivariate possibility
distributions" (1998).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._kernel import inner_kernel, kernel
from pgmpy_local._kernel.arithmetic import lowest_bit
from pgmpy_local._typing import Bools, Floats, Ints, Words
from pgmpy_local.data.limits import BATCH_CELLS, MAX_TABLE_CELLS
from pgmpy_local.possibilistic.boxes import Boxes

MAX_BOXES = 2**20
"""The most boxes besides the rows. Each projection reads them all, and a search makes thousands."""

# Two limits keep a closure from running for hours. Every box is compared with every imprecise
# row, 64 rows at a step. Only the pairs that overlap are intersected, which is far slower.
MAX_PAIRS = 10**11
MAX_OVERLAPS = 2 * 10**8


class _ImpreciseRows(NamedTuple):
    """The imprecise rows, ready to be searched.

    Attributes
    ----------
    by_state
        Their index, of shape `(n_states, n_words)`.
    weights
        One for each row.
    first_state
        The number of each variable's first state, and at last the number of all states.
    rare_states, rare_variables
        All states, from the one that the fewest rows allow, and the variable of each.
    """

    by_state: Words
    weights: Floats
    first_state: Ints
    rare_states: Ints
    rare_variables: Ints


class _Search(NamedTuple):
    """Room for finding the rows that overlap one box.

    Attributes
    ----------
    words, places
        The words of those rows' bitset that are not empty, and the position of each in the bitset.
    states
        The states of one variable that the box allows.
    is_checked
        For each variable, whether the rows have been compared with the box in it.
    """

    words: Words
    places: Ints
    states: Ints
    is_checked: Bools


def close(rows: Boxes, n_imprecise: int, max_added: int) -> Boxes | None:
    """Return the closure of `distinct_rows`, or None if it passes `max_added` boxes or a limit."""
    if n_imprecise == 0:
        return rows
    n_boxes, n_words = rows.bits.shape
    max_added = min(max_added, MAX_BOXES, MAX_TABLE_CELLS // n_words)
    max_boxes = min(n_boxes + max_added, MAX_PAIRS // n_imprecise)
    if n_boxes > max_boxes:
        return None

    # One more box is room for the intersection that is being tried.
    bits = np.empty((max_boxes + 1, n_words), dtype=np.uint64)
    bits[:n_boxes] = rows.bits
    # A precise row meets another box only in itself, so nothing need be intersected with it.
    weights = np.zeros(len(bits))
    weights[n_imprecise:n_boxes] = rows.weights[n_imprecise:]
    imprecise = _prepare(rows.take(np.arange(n_imprecise)))
    search = _room_for_search(imprecise)
    # The hash table's size is a power of two, and it is never more than two thirds full.
    slots = np.zeros(2 ** (len(bits) * 3 // 2).bit_length(), dtype=np.int32)

    n_done = 0
    n_overlaps = 0
    while n_done < n_boxes:
        # The kernel returns after a batch of work, so that Ctrl-C is noticed.
        n_done, n_boxes, n_new_overlaps = _intersect(
            bits, weights, slots, n_done, n_boxes, imprecise, search, BATCH_CELLS
        )
        n_overlaps += n_new_overlaps
        if n_boxes > max_boxes or n_overlaps > MAX_OVERLAPS:
            return None
    return Boxes(bits[:n_boxes], weights[:n_boxes], rows.first_state)


def _prepare(rows: Boxes) -> _ImpreciseRows:
    by_state = rows.state_index()
    n_rows_allowing = np.bitwise_count(by_state).sum(axis=1)
    states = n_rows_allowing.argsort(kind="stable")
    variables = rows.first_state.searchsorted(states, side="right") - 1
    return _ImpreciseRows(by_state, rows.weights, rows.first_state, states, variables)


def _room_for_search(rows: _ImpreciseRows) -> _Search:
    n_states, n_words = rows.by_state.shape
    return _Search(
        words=np.empty(n_words, dtype=np.uint64),
        places=np.empty(n_words, dtype=np.intp),
        states=np.empty(n_states, dtype=np.intp),
        is_checked=np.empty(len(rows.first_state) - 1, dtype=bool),
    )


# The hash relies on products that overflow, so this kernel must never run as plain Python.
@kernel
def _intersect(
    boxes: Words,
    weights: Floats,
    slots: NDArray[np.int32],
    n_done: int,
    n_boxes: int,
    rows: _ImpreciseRows,
    search: _Search,
    max_steps: int,
) -> tuple[int, int, int]:
    """Intersect the boxes from `n_done` on with every imprecise row, and append what is new.

    Those rows are the first boxes. A box gains the weight of each row that contains it. This stops
    after about `max_steps` steps of work, or when `boxes` is full. It returns the new `n_done` and
    `n_boxes`, and the number of pairs that overlapped.
    """
    if n_done == 0:
        for box in range(n_boxes):
            _enter_if_new(boxes, box, slots)

    n_overlaps = 0
    n_words_searched = 0
    while n_done < n_boxes and n_overlaps + n_words_searched < max_steps:
        box = n_done
        n_words_searched += len(search.words)
        for i in range(_find_overlapping_rows(boxes, box, rows, search)):
            word = search.words[i]
            while word:
                row = 64 * search.places[i] + lowest_bit(word)
                word &= word - np.uint64(1)
                n_overlaps += 1

                equals_box = True
                equals_row = True
                for place in range(boxes.shape[1]):
                    common = boxes[box, place] & boxes[row, place]
                    boxes[n_boxes, place] = common
                    equals_box &= common == boxes[box, place]
                    equals_row &= common == boxes[row, place]

                if equals_box:
                    weights[box] += rows.weights[row]
                elif not equals_row and _enter_if_new(boxes, n_boxes, slots):
                    n_boxes += 1
                    if n_boxes == len(boxes):
                        return n_done, n_boxes, n_overlaps
        n_done += 1
    return n_done, n_boxes, n_overlaps


@inner_kernel
def _find_overlapping_rows(boxes: Words, box: int, rows: _ImpreciseRows, search: _Search) -> int:
    """Note the words of the rows that meet `box` in every variable, and return their number."""
    n_words = len(search.words)
    for place in range(n_words):
        search.words[place] = ~np.uint64(0)
        search.places[place] = place
    n_spare_bits = -len(rows.weights) % 64
    search.words[n_words - 1] >>= np.uint64(n_spare_bits)
    for variable in range(len(search.is_checked)):
        search.is_checked[variable] = False

    # The box's rarest states rule out the most rows. Taking them first saves a fifth of a fit.
    for rank in range(len(rows.rare_states)):
        variable = rows.rare_variables[rank]
        if search.is_checked[variable] or not _allows(boxes, box, rows.rare_states[rank]):
            continue
        search.is_checked[variable] = True

        first = rows.first_state[variable]
        end = rows.first_state[variable + 1]
        n_allowed = 0
        for state in range(first, end):
            search.states[n_allowed] = state
            n_allowed += _allows(boxes, box, state)
        if n_allowed == end - first:
            continue

        # A word is always written, and kept only if it is not empty. A branch would be slower.
        n_kept = 0
        for i in range(n_words):
            place = search.places[i]
            sharing_a_state = np.uint64(0)
            for k in range(n_allowed):
                sharing_a_state |= rows.by_state[search.states[k], place]
            word = search.words[i] & sharing_a_state
            search.words[n_kept] = word
            search.places[n_kept] = place
            n_kept += word != 0
        n_words = n_kept
    return n_words


@inner_kernel
def _allows(boxes: Words, box: int, state: int) -> bool:
    """Say whether a box has the bit of a state."""
    return (boxes[box, state // 64] >> np.uint64(state % 64)) & np.uint64(1) != 0


@inner_kernel
def _enter_if_new(boxes: Words, box: int, slots: NDArray[np.int32]) -> bool:
    """Enter a box into the hash table, unless an equal one is there. Say whether it was entered.

    A slot holds a box's number plus 1, or 0 if it is free. Collisions move on to the next slot.
    """
    golden = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio, which spreads bits well.
    key = np.uint64(0)
    for place in range(boxes.shape[1]):
        key = (key ^ boxes[box, place]) * golden
        key ^= key >> np.uint64(32)
    mask = len(slots) - 1
    slot = np.intp((key * golden) >> np.uint64(32)) & mask

    while slots[slot]:
        other = slots[slot] - 1
        n_equal = 0
        while n_equal < boxes.shape[1] and boxes[other, n_equal] == boxes[box, n_equal]:
            n_equal += 1
        if n_equal == boxes.shape[1]:
            return False
        slot = (slot + 1) & mask
    slots[slot] = box + 1
    return True
