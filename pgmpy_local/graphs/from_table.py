"""Reduced decision diagrams, which turn a table of leaves into few tests.

A diagram is built from the last test up. The nodes that test a parent are the distinct rows of
the table along that parent's axis; a row that leads to one place only needs no test. What remains
is a table of nodes with one axis less.

What a level costs depends only on *which* parents are tested below it, not on their order (Friedman
and Supowit, 1990). So the search for a good order keeps one diagram for each set of parents: all
sets where that is cheap, which gives the fewest branches, and otherwise the most promising.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Bools, Ints
from pgmpy_local.data import TooLargeError, first_positions, label_tuples

Box = tuple[tuple[int, ...], ...]
"""A set of configurations: for each parent, the states that it may have."""

MAX_PATHS = 200_000

_SEARCH_CELLS = 2**20
_MAX_BEAM = 70  # Holds every set of up to eight parents.


class Test(NamedTuple):
    """An inner node: the parent that it tests, and the states that lead to each next node."""

    axis: int
    branches: dict[int, tuple[int, ...]]


@dataclass(frozen=True)
class Diagram:
    """A decision diagram in which no two nodes are equivalent and no test is idle.

    Nodes from 0 to ``n_leaves - 1`` are the leaves; `tests` holds the others, children first.
    Every path tests its parents in the same `order`.
    """

    shape: tuple[int, ...]
    order: tuple[int, ...]
    n_leaves: int
    tests: dict[int, Test]
    root: int

    def paths(self) -> Iterator[tuple[Box, int]]:
        """Yield the configurations that take each path, with its leaf, in the order of states."""
        pending = [(tuple(tuple(range(n_states)) for n_states in self.shape), self.root)]
        while pending:
            box, node = pending.pop()
            if node < self.n_leaves:
                yield box, node
                continue
            axis, branches = self.tests[node]
            for target, states in reversed(branches.items()):
                pending.append((with_states(box, axis, states), target))


class _Level(NamedTuple):
    axis: int
    first_node: int
    targets: Ints  # A row for each node, a column for each state.


class _Draft(NamedTuple):
    """The lower levels of a diagram, and the node that each configuration above them leads to."""

    levels: tuple[_Level, ...]
    untested: tuple[int, ...]
    nodes: Ints
    n_nodes: int
    n_branches: int


def with_states(box: Box, axis: int, states: tuple[int, ...]) -> Box:
    """Return `box` with other states for one parent."""
    return (*box[:axis], states, *box[axis + 1 :])


def reduce_table(leaf_of: Ints) -> Diagram:
    """Find a small diagram for a table of leaves that has one axis for each parent."""
    n_leaves, n_parents = int(leaf_of.max()) + 1, leaf_of.ndim
    width = min(_MAX_BEAM, math.ceil(_SEARCH_CELLS / leaf_of.size))
    beam = [_Draft((), tuple(range(n_parents)), leaf_of, n_leaves, 0)]
    for _ in range(n_parents):
        cheapest: dict[tuple[int, ...], _Draft] = {}
        for draft in beam:
            for axis in reversed(draft.untested):  # Ties keep the parents' own order.
                taller = _add_level(draft, axis)
                rival = cheapest.get(taller.untested)
                if rival is None or taller.n_branches < rival.n_branches:
                    cheapest[taller.untested] = taller
        beam = sorted(cheapest.values(), key=lambda draft: draft.n_branches)[:width]

    levels, root = beam[0].levels, int(beam[0].nodes)
    if (n_paths := _count_paths(levels, beam[0].n_nodes)[root]) > MAX_PATHS:
        raise TooLargeError(
            f"its diagram has {n_paths:,} paths, past the limit of {MAX_PATHS:,}. For a CPD, "
            "merge similar columns first, with DecisionGraphCPD.from_tabular(cpd, tolerance=...)"
        )
    tests = {
        node: Test(level.axis, _branches(targets))
        for level in levels
        for node, targets in enumerate(level.targets.tolist(), level.first_node)
    }
    order = tuple(level.axis for level in reversed(levels))
    return Diagram(leaf_of.shape, order, n_leaves, tests, root)


def _add_level(draft: _Draft, axis: int) -> _Draft:
    """Put the tests of one more parent on top of a draft."""
    position = draft.untested.index(axis)
    by_state = np.moveaxis(draft.nodes, position, 0)
    columns = by_state.reshape(len(by_state), -1)
    nodes = columns[0].copy()
    decisive = np.flatnonzero((columns != nodes).any(axis=0))
    targets = np.empty((0, len(columns)), dtype=np.intp)
    if len(decisive):
        labels = label_tuples(columns[:, decisive])
        nodes[decisive] = draft.n_nodes + labels
        targets = columns.T[decisive[first_positions(labels)]]
    return _Draft(
        levels=(*draft.levels, _Level(axis, draft.n_nodes, targets)),
        untested=draft.untested[:position] + draft.untested[position + 1 :],
        nodes=nodes.reshape(by_state.shape[1:]),
        n_nodes=draft.n_nodes + len(targets),
        n_branches=draft.n_branches + int(_distinct_targets(targets)[1].sum()),
    )


def _distinct_targets(targets: Ints) -> tuple[Ints, Bools]:
    """Sort each node's targets, and mark one of each: its branches."""
    targets = np.sort(targets)
    return targets, np.diff(targets, prepend=-1) != 0


def _count_paths(levels: tuple[_Level, ...], n_nodes: int) -> Ints:
    """Count the paths from each node down to the leaves."""
    n_paths = np.ones(n_nodes, dtype=np.intp)
    for _, first_node, targets in levels:
        ends, is_branch = _distinct_targets(targets)
        n_paths[first_node : first_node + len(targets)] = (n_paths[ends] * is_branch).sum(axis=1)
    return n_paths


def _branches(targets: list[int]) -> dict[int, tuple[int, ...]]:
    branches: dict[int, list[int]] = {}
    for state, target in enumerate(targets):
        branches.setdefault(target, []).append(state)
    return {target: tuple(states) for target, states in branches.items()}


def join_boxes(boxes: list[Box]) -> list[Box]:
    """Join disjoint boxes that differ in one parent only, until no two do.

    >>> join_boxes([((0,), (0,)), ((1,), (1,)), ((2,), (0,))])
    [((0, 2), (0,)), ((1,), (1,))]
    """
    n_before = math.inf
    while 1 < len(boxes) < n_before:
        n_before = len(boxes)
        for axis in range(len(boxes[0])):
            states_by_rest: dict[Box, list[int]] = {}
            for box in boxes:
                states_by_rest.setdefault(with_states(box, axis, ()), []).extend(box[axis])
            boxes = [
                with_states(rest, axis, tuple(sorted(states)))
                for rest, states in states_by_rest.items()
            ]
    return boxes
