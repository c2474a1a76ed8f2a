"""Imprecise rows as bitsets.

An imprecise row is a *box*: it allows some states of each variable, and so all the complete rows
that those form. The states of all variables are numbered in one sequence, and a box has a bit for
each. An *index* is the transpose: ``index[state]`` has a bit for each box that allows that state.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._typing import Floats, Ints, Words
from pgmpy_local.data import Dataset
from pgmpy_local.possibilistic.records import Records


class Boxes(NamedTuple):
    """Distinct boxes with weights.

    Attributes
    ----------
    bits
        Of shape `(n_boxes, n_words)`, with a bit for each state that a box allows.
    weights
        One for each box.
    first_state
        The number of each variable's first state, and at last the number of all states.
    """

    bits: Words
    weights: Floats
    first_state: Ints

    def state_index(self) -> Words:
        """Return, for each state, the bitset of the boxes that allow it."""
        n_states = self.first_state[-1]
        index = np.zeros((n_states, n_words(len(self.bits))), dtype="<u8")
        index_bytes = index.view(np.uint8)
        box_bytes = self.bits.astype("<u8", copy=False).view(np.uint8)
        # One byte of every box is read at a time, so that memory stays near the size of the boxes.
        for first in range(0, n_states, 8):
            byte = np.ascontiguousarray(box_bytes[:, first // 8])
            masks = 1 << np.arange(min(8, n_states - first), dtype=np.uint8)
            packed = np.packbits(byte & masks[:, None], axis=1, bitorder="little")
            index_bytes[first : first + 8, : packed.shape[1]] = packed
        return index

    def n_allowed(self) -> NDArray[np.int32]:
        """Return how many states each box allows, in the shape `(n_variables, n_boxes)`."""
        index_bytes = self.state_index().view(np.uint8)
        sizes = []
        for own in np.split(index_bytes, self.first_state[1:-1]):
            allows = np.unpackbits(own, axis=1, count=len(self.bits), bitorder="little")
            sizes.append(allows.sum(axis=0, dtype=np.int32))
        return np.array(sizes)

    def take(self, boxes: Ints) -> "Boxes":
        """Return some of the boxes."""
        return Boxes(self.bits[boxes], self.weights[boxes], self.first_state)


def n_words(n_bits: int) -> int:
    """Return the number of 64-bit words that hold so many bits."""
    return math.ceil(n_bits / 64)


def distinct_rows(data: Dataset) -> tuple[Boxes, int]:
    """Pack the distinct rows, and return them with the number of imprecise ones, which go first."""
    distinct = Records.of(data).distinct()
    is_precise = ~distinct.imprecise_rows()
    first_state = np.cumsum([0, *data.schema.n_states.tolist()])

    bits = np.zeros((len(is_precise), n_words(first_state[-1])), dtype=np.uint64)
    for variable, sets in enumerate(distinct.sets):
        # Each set of states is packed once, at the place that its bits have in a box.
        first_word, n_before = divmod(first_state[variable], 64)
        n_after = -(n_before + sets.shape[1]) % 64
        padded = np.pad(sets, [(0, 0), (n_before, n_after)])
        packed = np.packbits(padded, axis=1, bitorder="little").view("<u8")
        bits[:, first_word : first_word + packed.shape[1]] |= packed[distinct.codes[variable]]

    # Sorted rows that overlap a box lie close together, so most words of their bitset are empty.
    order = np.lexsort([*distinct.codes[::-1], is_precise])
    boxes = Boxes(bits, distinct.row_weights, first_state)
    return boxes.take(order), int(np.count_nonzero(~is_precise))
