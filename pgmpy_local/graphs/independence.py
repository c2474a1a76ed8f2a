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
from pgmpy_local.graphs.boxes import Box
from pgmpy_local.graphs.conditions import Conditions
from pgmpy_local.graphs.cuts import line_shape
from pgmpy_local.graphs.diagram import Subtable, union

MAX_CONTEXTS = 10_000
"""The most contexts for one parent."""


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
    """For each parent, cover the configurations in which it does not change the leaf.

    Yield its axis with each box. A box leaves that parent free, cannot take one more state of any
    other, and holds a configuration that the parent's other boxes lack.
    """
    whole = tuple(tuple(range(n_states)) for n_states in leaf_of.shape)
    table = Subtable.whole(leaf_of).shrunk()
    for axis in range(leaf_of.ndim):
        if axis not in table.axes:
            yield axis, whole
            continue
        # Whether one parent matters depends on few others, so this table is small.
        idle = _idle_table(table, table.axes.index(axis)).shrunk()
        for indices in _cover(idle.cells):
            states = dict(zip(idle.axes, map(union, idle.groups, indices), strict=True))
            yield axis, tuple(states.get(other, every) for other, every in enumerate(whole))


def _idle_table(table: Subtable, position: int) -> Subtable:
    """Return, for the other axes, whether the cells are all equal along one."""
    lines = table.cells.reshape(line_shape(table.cells, position))
    is_idle = lines[:, 0] == lines[:, 1]
    for index in range(2, lines.shape[1]):
        is_idle &= lines[:, 0] == lines[:, index]
    axes = table.axes[:position] + table.axes[position + 1 :]
    groups = table.groups[:position] + table.groups[position + 1 :]
    return Subtable(is_idle.reshape([len(some) for some in groups]), axes, groups)


def _cover(allowed: Bools) -> list[list[list[int]]]:
    """Cover the true cells with boxes that cannot be widened, each as its indices on every axis."""
    if not allowed.any():
        return []
    # A box grows first along the axes that matter least, where it is likely to grow most.
    order = np.argsort([_n_changes(allowed, axis) for axis in range(allowed.ndim)], kind="stable")
    allowed = allowed.transpose(order).copy()
    n_covers = np.where(allowed, 0, 1)
    boxes, uncovered, start = [], allowed.flatten(), 0
    while uncovered[start := start + int(uncovered[start:].argmax())]:
        box = _widen(np.unravel_index(start, allowed.shape), allowed)
        cells = _positions(box, allowed.shape)
        uncovered[cells] = False
        n_covers.ravel()[cells] += 1
        boxes.append(box)
        if len(boxes) > MAX_CONTEXTS:
            raise TooLargeError(
                "the contexts in which one parent makes no difference pass the limit of "
                f"{MAX_CONTEXTS:,}. Merge similar columns first, with "
                "DecisionGraphCPD.from_tabular(cpd, tolerance=...)"
            )
    needed = []
    for box in sorted(boxes, key=lambda box: math.prod(map(len, box))):
        cells = _positions(box, allowed.shape)
        if n_covers.ravel()[cells].min() > 1:
            n_covers.ravel()[cells] -= 1
        else:
            needed.append([box[place].tolist() for place in order.argsort()])
    return needed


def _n_changes(allowed: Bools, axis: int) -> int:
    """Count the cells that differ from the first in their line along `axis`."""
    lines = allowed.reshape(line_shape(allowed, axis))
    return int(np.count_nonzero(lines != lines[:, :1]))


def _widen(cell: tuple[Any, ...], allowed: Bools) -> list[Ints]:
    """Grow a true cell into a box of true cells, as far as it goes along each axis in turn."""
    box = []
    for axis in range(len(cell)):
        [indices] = allowed[:, *cell[axis + 1 :]].nonzero()
        box.append(indices)
        # What remains says where the box so far is wholly true.
        allowed = np.asarray(allowed[indices[0]] if len(indices) == 1 else allowed[indices].all(0))
    return box


def _positions(box: list[Ints], shape: tuple[int, ...]) -> Ints:
    """Return where the cells of a box lie in the flattened table."""
    positions, stride = np.zeros(1, dtype=np.intp), 1
    for indices, n_states in zip(reversed(box), reversed(shape), strict=True):
        positions = (indices[:, None] * stride + positions).ravel()
        stride *= n_states
    return positions
