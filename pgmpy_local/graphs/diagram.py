"""Reduced decision diagrams, which turn a table of leaves into few tests.

A diagram is built from the first test down. Each part of the table is first shrunk: states that
lead to the same leaves become one, and a parent that is left with one state is dropped. What
remains is a leaf, or a part that was met before and is shared, or it gets the test that cuts the
fewest rules. So branches may test the parents in different orders, and test a parent again.

Sharing equal parts and dropping needless tests are the two reductions of Bryant, "Graph-based
algorithms for Boolean function manipulation" (1986), who keeps one order on every path.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import NamedTuple

from pgmpy_local._typing import Ints
from pgmpy_local.data import TooLargeError
from pgmpy_local.graphs.boxes import Box, States, whole_box, with_states
from pgmpy_local.graphs.cuts import best_cut
from pgmpy_local.graphs.subtable import Subtable

MAX_PATHS = 200_000
"""The most paths of a diagram. Each is a rule in memory, and this many take seconds to list."""

HOW_TO_SIMPLIFY = (
    "For a CPD, merge similar columns first, with DecisionGraphCPD.from_tabular(cpd, tolerance=...)"
)


class Test(NamedTuple):
    """An inner node: the parent that it tests, and the states that lead to each next node."""

    parent: int
    branches: dict[int, States]


class Path(NamedTuple):
    """A way from the root to a leaf: its configurations, and the parents that it tests in turn."""

    box: Box
    leaf: int
    tested: tuple[int, ...]


@dataclass(frozen=True)
class Diagram:
    """A decision diagram in which no two nodes are equivalent, and every test has two branches.

    Nodes from 0 to ``n_leaves - 1`` are the leaves. `tests` holds the others, each after those that
    it leads to. A test's branches share out the states that its parent can still have there.
    """

    shape: tuple[int, ...]
    n_leaves: int
    tests: dict[int, Test]
    root: int

    def paths(self) -> Iterator[Path]:
        """Yield every path, in the order of the states."""
        pending: list[tuple[Box, int, tuple[int, ...]]] = [(whole_box(self.shape), self.root, ())]
        while pending:
            box, node, tested = pending.pop()
            if node < self.n_leaves:
                yield Path(box, node, tested)
                continue
            parent, branches = self.tests[node]
            for target, states in reversed(branches.items()):
                pending.append((with_states(box, parent, states), target, (*tested, parent)))


def reduce_table(leaf_of: Ints, max_paths: int = MAX_PATHS) -> Diagram:
    """Find a small diagram for a table of leaves that has one axis for each parent.

    >>> import numpy as np
    >>> diagram = reduce_table(np.array([[0, 1], [2, 2]]))
    >>> [(path.box, path.leaf) for path in diagram.paths()]
    [(((0,), (0,)), 0), (((0,), (1,)), 1), (((1,), (0, 1)), 2)]
    """
    n_leaves = int(leaf_of.max()) + 1
    _check_paths(n_leaves, max_paths)
    builder = _Builder(n_leaves)
    root = builder.grow(Subtable.whole(leaf_of), max_paths)
    return _numbered(root, builder.leaves, leaf_of.shape)


@dataclass(eq=False, slots=True)
class _Draft:
    """A node in the making.

    Until it gets a test, it holds its `part` of the table, and the parent that is tested `above`.
    """

    size: int
    part: Subtable | None = None
    above: int | None = None
    parent: int | None = None
    branches: list[tuple[States, "_Draft"]] = field(default_factory=list)


class _Builder:
    """Makes the nodes of one diagram, and only one for parts of the table that are equal."""

    def __init__(self, n_leaves: int) -> None:
        self.leaves = [_Draft(size=1) for _ in range(n_leaves)]
        self._known: dict[object, _Draft] = {}

    def grow(self, table: Subtable, max_paths: int) -> _Draft:
        """Walk every path, and give each node its test on the first visit. Return the root."""
        root = self._node_of(table)
        pending = [root]  # A diagram can be deeper than Python's stack.
        pending_size = root.size
        n_paths = 0
        while pending:
            node = pending.pop()
            if node.part is not None:
                self._give_test(node, node.part)
            pending_size -= node.size
            for _, target in node.branches:
                pending.append(target)
                pending_size += target.size
            if not node.branches:
                n_paths += 1

            # Reaching the limit takes long, so a table that is far from a tree is judged by the
            # part that has been read when a tenth of the limit is used up.
            if n_paths > len(self.leaves) + max_paths // 10:
                share_read = 1 - pending_size / root.size
                _check_paths(n_paths / share_read, max_paths)
        _check_paths(n_paths, max_paths)
        return root

    def _node_of(self, part: Subtable, above: int | None = None) -> _Draft:
        """Return the leaf or the known node that a part amounts to, or else a new node."""
        part = part.shrunk()
        if not part.parents:
            return self.leaves[part.values.item()]
        # A digest stands for the entries, since all parts together can far exceed the table.
        key = (part.parents, part.groups, blake2b(part.values.data).digest())
        return self._known.setdefault(key, _Draft(part.values.size, part, above))

    def _give_test(self, node: _Draft, part: Subtable) -> None:
        node.part = None
        if len(part.parents) == 1:
            # The part is shrunk, so each group of states has a leaf of its own.
            node.parent = part.parents[0]
            leaves = [self.leaves[leaf] for leaf in part.values.tolist()]
            node.branches = list(zip(part.groups[0], leaves, strict=True))
            return

        # A second test of the parent above becomes part of the first, which saves a node.
        preferred = None
        if node.above in part.parents:
            preferred = part.parents.index(node.above)
        cut = best_cut(part.values, preferred)
        node.parent = part.parents[cut.axis]
        for indices in cut.groups:
            target = self._node_of(part.take(cut.axis, indices), above=node.parent)
            node.branches.append((part.states(cut.axis, indices), target))
        # The last branch is walked first. That must be the smallest, or a large and plain part
        # would be judged by a small and intricate one.
        node.branches.sort(key=lambda branch: -branch[1].size)


def _numbered(root: _Draft, leaves: list[_Draft], shape: tuple[int, ...]) -> Diagram:
    """Give each node a number, after all those that it leads to."""
    numbers = {leaf: number for number, leaf in enumerate(leaves)}
    tests: dict[int, Test] = {}
    pending = [root]
    while pending:
        node = pending.pop()
        if node in numbers:
            continue
        branches = _all_branches(node)
        unnumbered = [target for _, target in reversed(branches) if target not in numbers]
        if unnumbered:
            pending += [node, *unnumbered]
            continue
        assert node.parent is not None  # Only leaves have no test.
        numbers[node] = len(numbers)
        states_by_target = {numbers[target]: states for states, target in branches}
        tests[numbers[node]] = Test(node.parent, states_by_target)
    return Diagram(shape, len(leaves), tests, numbers[root])


def _all_branches(node: _Draft) -> list[tuple[States, _Draft]]:
    """Return a test's branches in order, joined with any next tests of the same parent."""
    branches = []
    pending = list(node.branches)
    while pending:
        states, target = pending.pop()
        if target.parent == node.parent:
            pending += target.branches
        else:
            branches.append((states, target))
    return sorted(branches, key=lambda branch: branch[0])


def _check_paths(n_paths: float, max_paths: int) -> None:
    if n_paths > max_paths:
        raise TooLargeError(
            f"its diagram would pass the limit of {max_paths:,} paths. {HOW_TO_SIMPLIFY}"
        )
