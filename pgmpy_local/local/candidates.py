"""The leaves that can be part of the next merger.

Sparse tables are full of *twins*: leaves with the same counts and size, such as those of one row.
Twins gain alike from any merger and ties go to the first pair, so only the first of a kind, its
*head*, need be compared with the other kinds, and with the twin next behind it. Thousands of leaves
then cost no more to compare than their few kinds.
"""

from collections.abc import Iterator

import numpy as np

from pgmpy_local._typing import Floats, Ints


class Candidates:
    """Queues of twins within each group of leaves.

    Attributes
    ----------
    heads
        The first leaf of each queue, in ascending order.
    """

    def __init__(self, leaves: Ints, groups: Ints, counts: Floats, sizes: Floats) -> None:
        self._groups = groups
        self._next_twin: dict[int, int] = {}
        head_of_kind: dict[bytes, int] = {}
        kinds = np.column_stack([groups[leaves], sizes, counts])
        for leaf, kind in zip(
            leaves[::-1].tolist(), map(np.ndarray.tobytes, kinds[::-1]), strict=True
        ):
            if kind in head_of_kind:
                self._next_twin[leaf] = head_of_kind[kind]
            head_of_kind[kind] = leaf
        self.heads = np.array(sorted(head_of_kind.values()), dtype=np.intp)

    def partners(self, head: int) -> Ints:
        """Return the leaves to compare `head` with, in ascending order, if there is one group."""
        partners = self.heads.copy()
        if head not in self._next_twin:
            return partners[partners != head]
        partners[partners == head] = self._next_twin[head]
        partners.sort(kind="stable")
        return partners

    def pairs(self, block_size: int) -> Iterator[tuple[Ints, Ints]]:
        """Yield all pairs to compare, in lexicographic order and in blocks of about that size."""
        heads, groups = self.heads, self._groups[self.heads]
        twins = np.array([self._next_twin.get(head, -1) for head in heads.tolist()])
        # Each head is paired with itself, which stands for its twin, and with the later heads.
        n_pairs = np.searchsorted(groups, groups, side="right") - np.arange(len(heads))
        cuts = np.flatnonzero(np.diff(n_pairs.cumsum() // block_size)) + 1
        for block in np.split(np.arange(len(heads)), cuts):
            lengths = n_pairs[block]
            left = block.repeat(lengths)
            right = left + np.arange(len(left)) - (lengths.cumsum() - lengths).repeat(lengths)
            first, second = heads[left], np.where(left == right, twins[left], heads[right])
            order = np.argsort(first * len(self._groups) + second, kind="stable")
            order = order[second[order] >= 0]
            if len(order):
                yield first[order], second[order]

    def replace(self, first: int, second: int) -> list[tuple[int, int]]:
        """Make `first`, now merged with `second`, a kind of its own.

        Returns each head that left its queue, with the twin that succeeds it.
        """
        if self._next_twin.get(first) == second:
            del self._next_twin[first]
            queues = [(first, second)]
        else:
            queues = [(first, first), (second, second)]
        successions = [
            (head, self._next_twin.pop(gone)) for head, gone in queues if gone in self._next_twin
        ]
        successors = np.array([successor for _, successor in successions], dtype=np.intp)
        self.heads = np.concatenate([self.heads[self.heads != second], successors])
        self.heads.sort(kind="stable")
        return successions
