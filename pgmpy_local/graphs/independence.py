"""Context-specific independence: where a parent makes no difference to its child.

A missing arc says that a variable never matters. A parent may also matter only sometimes: with the
sprinkler on, the lawn is wet whether or not it rains. A *context* gives states of the other
parents, and a parent is *idle* there if all its states lead to the same leaf. See Boutilier,
Friedman, Goldszmidt and Koller, "Context-specific independence in Bayesian networks" (1996).
"""

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pgmpy_local._typing import Bools, Ints
from pgmpy_local.data import TooLargeError
from pgmpy_local.graphs.boxes import Box, whole_box
from pgmpy_local.graphs.conditions import Conditions
from pgmpy_local.graphs.cuts import by_state
from pgmpy_local.graphs.diagram import HOW_TO_SIMPLIFY
from pgmpy_local.graphs.subtable import Subtable

MAX_CONTEXTS = 10_000
"""The most contexts for one parent. Unlike a path, each can take a pass over the table to find."""

_Indices = list[Ints]
"""A box within an array: the indices that it has on each axis."""


@dataclass(frozen=True, repr=False)
class Independence:
    """In `context`, and given any other parents, `variable` is independent of `parents`.

    Attributes
    ----------
    variable
        The child.
    parents
        The parents that make no difference.
    context
        For some other parents, the states for which that holds. If empty, it always holds.
    """

    variable: Hashable
    parents: tuple[Hashable, ...]
    context: Conditions
    _sentence: str = field(default="", compare=False)

    def __repr__(self) -> str:
        return self._sentence


def idle_contexts(leaf_of: Ints) -> Iterator[tuple[int, Box]]:
    """Yield each parent with boxes that cover the configurations in which it is idle.

    A box leaves that parent free, cannot take one more state of any other parent, and holds a
    configuration that the parent's other boxes lack.
    """
    whole = whole_box(leaf_of.shape)
    table = Subtable.whole(leaf_of).shrunk()
    for parent in range(leaf_of.ndim):
        if parent not in table.parents:
            yield parent, whole
            continue
        # Whether one parent matters depends on few others, so this table is small.
        idle = _where_idle(table, table.parents.index(parent)).shrunk()
        for indices in _cover(idle.values):
            box = list(whole)
            for axis, other in enumerate(idle.parents):
                box[other] = idle.states(axis, indices[axis].tolist())
            yield parent, tuple(box)


def _where_idle(table: Subtable, axis: int) -> Subtable:
    """Return a table over the other axes, of whether all entries along one axis are equal."""
    leaves = by_state(table.values, axis)
    is_idle = (leaves == leaves[0]).all(axis=0)
    parents = table.parents[:axis] + table.parents[axis + 1 :]
    groups = table.groups[:axis] + table.groups[axis + 1 :]
    shape = [len(some) for some in groups]
    return Subtable(is_idle.reshape(shape), parents, groups)


def _cover(is_idle: Bools) -> list[_Indices]:
    """Cover the true entries with boxes that cannot be widened, and of which each is needed."""
    if not is_idle.any():
        return []
    # A box grows first along the axes that matter least, where it is likely to grow most.
    n_changes = [_n_changes(is_idle, axis) for axis in range(is_idle.ndim)]
    order = np.argsort(n_changes, kind="stable")
    reordered = is_idle.transpose(order).copy()

    boxes = _without_needless(_widest_boxes(reordered), reordered.shape)
    return [[box[axis] for axis in order.argsort()] for box in boxes]


def _n_changes(is_idle: Bools, axis: int) -> int:
    """Count the entries that differ from the first in their line along `axis`."""
    lines = by_state(is_idle, axis)
    return int(np.count_nonzero(lines != lines[0]))


def _widest_boxes(is_idle: Bools) -> list[_Indices]:
    """Grow a box from the first true entry that no box covers, until none is left."""
    boxes: list[_Indices] = []
    is_uncovered = is_idle.flatten()
    first = int(is_uncovered.argmax())
    while is_uncovered[first]:
        if len(boxes) == MAX_CONTEXTS:
            raise TooLargeError(
                "the contexts in which one parent makes no difference pass the limit of "
                f"{MAX_CONTEXTS:,}. {HOW_TO_SIMPLIFY}"
            )
        box = _widen(np.unravel_index(first, is_idle.shape), is_idle)
        boxes.append(box)
        is_uncovered[_flat_positions(box, is_idle.shape)] = False
        first += int(is_uncovered[first:].argmax())
    return boxes


def _widen(entry: tuple[Any, ...], is_idle: Bools) -> _Indices:
    """Grow a true entry into a box of true entries, as far as it goes along each axis in turn."""
    box = []
    for axis in range(len(entry)):
        [indices] = is_idle[:, *entry[axis + 1 :]].nonzero()
        box.append(indices)
        # This axis is dropped. What remains says where the box so far is wholly true.
        if len(indices) == 1:
            is_idle = is_idle[indices[0]]  # A view, where the general case makes a copy.
        else:
            is_idle = np.asarray(is_idle[indices].all(axis=0))
    return box


def _without_needless(boxes: list[_Indices], shape: tuple[int, ...]) -> list[_Indices]:
    """Drop the boxes that the others cover, the smallest first."""
    n_covering = np.zeros(math.prod(shape), dtype=np.intp)
    for box in boxes:
        n_covering[_flat_positions(box, shape)] += 1

    needed = []
    for box in sorted(boxes, key=lambda box: math.prod(map(len, box))):
        positions = _flat_positions(box, shape)
        if n_covering[positions].min() > 1:
            n_covering[positions] -= 1
        else:
            needed.append(box)
    return needed


def _flat_positions(box: _Indices, shape: tuple[int, ...]) -> Ints:
    """Return where the entries of a box lie in the flattened array."""
    positions = np.zeros(1, dtype=np.intp)
    stride = 1
    for indices, length in zip(reversed(box), reversed(shape), strict=True):
        positions = (indices[:, None] * stride + positions).ravel()
        stride *= length
    return positions
