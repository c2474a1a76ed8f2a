"""The closure of imprecise rows under intersection.

A complete row's degree is the weight of the rows that contain it. It shares that degree with the
whole intersection of those rows, so the intersections are the only boxes that matter: give each the
weight of the rows that contain it, and a degree is the greatest weight among the boxes that allow
it. There are usually far fewer of them than complete rows, but their number can explode.
"""

from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Floats, Ints, Words
from pgmpy_local.possibilistic import closure_kernels as kernels
from pgmpy_local.possibilistic.imprecise import ImpreciseDataset

MAX_ADDED_BOXES = 1_000_000
MAX_PAIRS = 10**11
"""The most pairs of a box and an imprecise row."""
MAX_OVERLAPS = 2 * 10**8
"""The most such pairs that overlap, and so have to be intersected."""

_MAX_ADDED_WORDS = 2**24
_PAIRS_BETWEEN_INTERRUPTS = 10**6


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
        return kernels.index_states(self.bits, self.first_state[-1])

    def take(self, boxes: Ints) -> "Boxes":
        """Return some of the boxes."""
        return Boxes(self.bits[boxes], self.weights[boxes], self.first_state)


def distinct_rows(data: ImpreciseDataset) -> tuple[Boxes, int]:
    """Pack the distinct rows, and return them with the number of imprecise ones, which go first."""
    distinct = data.distinct()
    is_precise = ~distinct.imprecise_rows()
    first_state = np.cumsum([0, *data.schema.n_states.tolist()])
    bits = np.zeros((len(is_precise), -(-first_state[-1] // 64)), dtype=np.uint64)
    for first, sets, codes in zip(first_state, data.sets, distinct.values, strict=False):
        word, offset = divmod(first, 64)
        padded = np.pad(sets, [(0, 0), (offset, -(offset + sets.shape[1]) % 64)])
        packed = np.packbits(padded, axis=1, bitorder="little").view("<u8")
        bits[:, word : word + packed.shape[1]] |= packed[codes]
    # Sorted rows that overlap a box lie close together, so most words of their bitset are empty.
    order = np.lexsort([*distinct.values[::-1], is_precise])
    boxes = Boxes(bits, distinct.row_weights, first_state)
    return boxes.take(order), int(np.count_nonzero(~is_precise))


def close(rows: Boxes, n_imprecise: int, max_added: int) -> Boxes | None:
    """Return the closure of `distinct_rows`, or None if it is past `max_added` or another limit."""
    if not n_imprecise:
        return rows
    n_boxes, n_words = rows.bits.shape
    max_added = min(max_added, MAX_ADDED_BOXES, _MAX_ADDED_WORDS // n_words)
    capacity = min(n_boxes + max_added, MAX_PAIRS // n_imprecise) + 1
    if capacity <= n_boxes:
        return None
    bits, weights = np.empty((capacity, n_words), dtype=np.uint64), np.zeros(capacity)
    bits[:n_boxes] = rows.bits
    slots = np.full(2 ** (capacity * 3 // 2).bit_length(), kernels.FREE, dtype=np.int32)
    kernels.register(bits, n_boxes, slots)

    # A precise row meets another box only in itself, so nothing need be intersected with it.
    weights[n_imprecise:n_boxes] = rows.weights[n_imprecise:]
    imprecise = _index_rows(rows.take(np.arange(n_imprecise)))
    n_done = n_overlaps = 0
    while n_done < n_boxes:
        n_done, n_boxes, n_pairs = kernels.intersect(
            bits, weights, slots, n_done, n_boxes, imprecise, _PAIRS_BETWEEN_INTERRUPTS
        )
        n_overlaps += n_pairs
        if n_boxes == capacity or n_overlaps > MAX_OVERLAPS:
            return None
    return Boxes(bits[:n_boxes], weights[:n_boxes], rows.first_state)


def _index_rows(rows: Boxes) -> kernels.RowIndex:
    by_state = rows.by_state()
    states = np.bitwise_count(by_state).sum(axis=1).argsort(kind="stable")
    variables = rows.first_state.searchsorted(states, side="right") - 1
    rarest = np.column_stack([states, variables])
    return kernels.RowIndex(by_state, rows.weights, rows.first_state, rarest)
