"""Parts of a table of leaves, shrunk to the parents and states that make a difference."""

from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from pgmpy_local.graphs.boxes import States
from pgmpy_local.graphs.cuts import by_state


class Subtable(NamedTuple):
    """Part of a table that has an axis for each parent.

    Attributes
    ----------
    values
        The entries. Each axis is a parent, and each index on it is a group of that parent's states.
    parents
        For each axis of `values`, the axis of the whole table that it is.
    groups
        For each axis of `values`, the states that each index stands for.
    """

    values: np.ndarray
    parents: tuple[int, ...]
    groups: tuple[tuple[States, ...], ...]

    @classmethod
    def whole(cls, table: np.ndarray) -> Self:
        """Return all of a table, with each state in a group of its own."""
        groups = tuple(tuple((state,) for state in range(n_states)) for n_states in table.shape)
        return cls(table, tuple(range(table.ndim)), groups)

    def shrunk(self) -> "Subtable":
        """Join the states that have equal entries, and drop the parents that make no difference.

        >>> Subtable.whole(np.array([[5, 6, 5], [5, 6, 5]])).shrunk()
        Subtable(values=array([5, 6]), parents=(1,), groups=(((0, 2), (1,)),))
        """
        values = self.values
        parents = []
        kept_groups = []
        for axis, groups in enumerate(self.groups):
            if len(groups) == 1:
                continue
            alike = _equal_rows(by_state(values, axis))
            if len(alike) < len(groups):
                values = values.take([indices[0] for indices in alike], axis)
                groups = tuple(self.states(axis, indices) for indices in alike)
            if len(groups) > 1:
                parents.append(self.parents[axis])
                kept_groups.append(groups)

        shape = [len(groups) for groups in kept_groups]
        values = np.ascontiguousarray(values).reshape(shape)
        return Subtable(values, tuple(parents), tuple(kept_groups))

    def take(self, axis: int, indices: list[int]) -> "Subtable":
        """Return the part that has only some indices on one axis."""
        groups = list(self.groups)
        groups[axis] = tuple(groups[axis][index] for index in indices)
        return Subtable(self.values.take(indices, axis), self.parents, tuple(groups))

    def states(self, axis: int, indices: list[int]) -> States:
        """Return the states that some indices on one axis stand for, in order."""
        groups = self.groups[axis]
        if len(indices) == 1:
            return groups[indices[0]]
        return tuple(sorted(chain.from_iterable(groups[index] for index in indices)))


def _equal_rows(matrix: np.ndarray) -> list[list[int]]:
    """Group the positions of the rows that are equal."""
    content = matrix.tobytes()
    row_size = len(content) // len(matrix)
    positions: dict[bytes, list[int]] = {}
    for row in range(len(matrix)):
        positions.setdefault(content[row * row_size : (row + 1) * row_size], []).append(row)
    return list(positions.values())
