"""Reduced decision diagrams, which turn a table of leaves into few tests.

A diagram is built from the first test down. Each part of the table is first shrunk: states that
lead to the same leaves become one, and a parent that is left with one state is dropped. What
remains is a leaf, or a part that was met before and is shared, or it gets the test that cuts the
fewest rules. So branches may test the parents in different orders, and test a parent again.

Sharing equal parts and dropping needless tests are the two reductions of Bryant, "Graph-based
algorithms for Boolean function manipulation" (1986), who keeps one order on every path.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from pgmpy_local._typing import Ints
from pgmpy_local.data import TooLargeError
from pgmpy_local.graphs.boxes import Box, with_states
from pgmpy_local.graphs.cuts import Splitter, line_shape

MAX_PATHS = 200_000

States = tuple[int, ...]


class Test(NamedTuple):
    """An inner node: the parent that it tests, and the states that lead to each next node."""

    axis: int
    branches: dict[int, States]


@dataclass(frozen=True)
class Diagram:
    """A decision diagram in which no two nodes are equivalent and no test is idle.

    Nodes from 0 to ``n_leaves - 1`` are the leaves; `tests` holds the others, children first.
    A test's branches share out the states that its parent can still have there.
    """

    shape: tuple[int, ...]
    n_leaves: int
    tests: dict[int, Test]
    root: int

    def paths(self) -> Iterator[tuple[Box, int, tuple[int, ...]]]:
        """Yield each path's configurations, leaf and tested parents, in the order of states."""
        whole = tuple(tuple(range(n_states)) for n_states in self.shape)
        pending: list[tuple[Box, int, tuple[int, ...]]] = [(whole, self.root, ())]
        while pending:
            box, node, tested = path = pending.pop()
            if node < self.n_leaves:
                yield path
                continue
            axis, branches = self.tests[node]
            for target, states in reversed(branches.items()):
                pending.append((with_states(box, axis, states), target, (*tested, axis)))


class Subtable(NamedTuple):
    """Part of a table. Each axis of `cells` is a parent, and each index a group of its states."""

    cells: np.ndarray
    axes: tuple[int, ...]
    groups: tuple[tuple[States, ...], ...]

    @classmethod
    def whole(cls, cells: np.ndarray) -> Self:
        """Return all of a table that has one axis for each parent."""
        groups = tuple(tuple((state,) for state in range(n_states)) for n_states in cells.shape)
        return cls(cells, tuple(range(cells.ndim)), groups)

    def shrunk(self) -> "Subtable":
        """Join the states that have equal cells, and drop the parents that make no difference.

        >>> Subtable.whole(np.array([[5, 6, 5], [5, 6, 5]])).shrunk()
        Subtable(cells=array([5, 6]), axes=(1,), groups=(((0, 2), (1,)),))
        """
        cells, axes, kept = self.cells, [], []
        for position, (axis, groups) in enumerate(zip(self.axes, self.groups, strict=True)):
            if len(groups) == 1:
                continue
            slices = cells.reshape(line_shape(cells, position)).swapaxes(0, 1).tobytes()
            alike: dict[bytes, list[int]] = {}
            size = len(slices) // len(groups)
            for index in range(len(groups)):
                alike.setdefault(slices[index * size : (index + 1) * size], []).append(index)
            if len(alike) < len(groups):
                cells = cells.take([indices[0] for indices in alike.values()], position)
                groups = tuple(union(groups, indices) for indices in alike.values())
            if len(groups) > 1:
                axes.append(axis)
                kept.append(groups)
        cells = np.ascontiguousarray(cells).reshape([len(groups) for groups in kept])
        return Subtable(cells, tuple(axes), tuple(kept))

    def take(self, position: int, indices: list[int]) -> "Subtable":
        """Return the part that has only some indices on one axis of `cells`."""
        groups = list(self.groups)
        groups[position] = tuple(groups[position][index] for index in indices)
        return Subtable(self.cells.take(indices, position), self.axes, tuple(groups))


def union(groups: tuple[States, ...], indices: list[int]) -> States:
    """Return the states of some of the groups, in order."""
    if len(indices) == 1:
        return groups[indices[0]]
    return tuple(sorted(chain.from_iterable(groups[index] for index in indices)))


@dataclass(eq=False, slots=True)
class _Node:
    """A node in the making. Until it has a test, it holds a `subtable` and the `axis` above it."""

    n_cells: int
    subtable: Subtable | None = None
    axis: int = -1
    branches: "_Branches" = ()


_Branches = Sequence[tuple[States, _Node]]


def reduce_table(leaf_of: Ints, max_paths: int = MAX_PATHS) -> Diagram:
    """Find a small diagram for a table of leaves that has one axis for each parent."""
    n_leaves = int(leaf_of.max()) + 1
    _check_paths(n_leaves, max_paths)
    leaves = [_Node(n_cells=1) for _ in range(n_leaves)]
    root = _grow(Subtable.whole(leaf_of), leaves, max_paths)

    numbers = {leaf: number for number, leaf in enumerate(leaves)}
    tests: dict[int, Test] = {}
    pending = [root]
    while pending:
        if (node := pending.pop()) in numbers:
            continue
        branches = _all_branches(node)
        if unnumbered := [target for _, target in reversed(branches) if target not in numbers]:
            pending += [node, *unnumbered]
        else:
            numbers[node] = len(numbers)
            tests[numbers[node]] = Test(node.axis, {numbers[to]: states for states, to in branches})
    return Diagram(leaf_of.shape, n_leaves, tests, numbers[root])


def _grow(table: Subtable, leaves: list[_Node], max_paths: int) -> _Node:
    """Walk every path, and give each node its test on the first visit. Return the root."""
    splitter, known = Splitter(len(leaves)), dict[object, _Node]()

    def node_of(part: Subtable, above: int = -1) -> _Node:
        part = part.shrunk()
        if not part.axes:
            return leaves[part.cells.item()]
        key = (part.axes, part.groups, blake2b(part.cells.data).digest())
        return known.setdefault(key, _Node(part.cells.size, part, above))

    def test_of(part: Subtable, above: int) -> tuple[int, _Branches]:
        if len(part.axes) == 1:
            targets = [leaves[leaf] for leaf in part.cells.tolist()]
            return part.axes[0], list(zip(part.groups[0], targets, strict=True))
        # A second test of the parent above becomes part of the first, which saves a node.
        preferred = part.axes.index(above) if above in part.axes else None
        position, groups = splitter.best_test(part.cells, preferred)
        axis = part.axes[position]
        branches = [
            (union(part.groups[position], group), node_of(part.take(position, group), axis))
            for group in groups
        ]
        # The smallest part is walked first, so that it does not pass for as intricate as the rest.
        return axis, sorted(branches, key=lambda branch: -branch[1].n_cells)

    root = node_of(table)
    if root.subtable is not None and root.n_cells > max_paths:
        _check_paths(splitter.shares(root.subtable.cells).sum(), max_paths)
    pending, n_paths, n_pending_cells = [root], 0, root.n_cells
    while pending:
        node = pending.pop()
        if node.subtable is not None:
            (node.axis, node.branches), node.subtable = test_of(node.subtable, node.axis), None
        n_pending_cells -= node.n_cells
        for _, target in node.branches:
            pending.append(target)
            n_pending_cells += target.n_cells
        n_paths += not node.branches
        # Reaching the limit takes long, so a table that is far from a tree is judged by its start.
        if n_paths > len(leaves) + max_paths // 10:
            _check_paths(n_paths * root.n_cells / (root.n_cells - n_pending_cells), max_paths)
    _check_paths(n_paths, max_paths)
    return root


def _all_branches(node: _Node) -> _Branches:
    """Return a test's branches in order, and take in the tests of its parent that come next."""
    branches, pending = [], list(node.branches)
    while pending:
        states, target = pending.pop()
        if target.axis == node.axis:
            pending += target.branches
        else:
            branches.append((states, target))
    return sorted(branches, key=lambda branch: branch[0])


def _check_paths(n_paths: float, max_paths: int) -> None:
    if n_paths > max_paths:
        raise TooLargeError(
            f"its diagram would pass the limit of {max_paths:,} paths. For a CPD, merge similar "
            "columns first, with DecisionGraphCPD.from_tabular(cpd, tolerance=...)"
        )
