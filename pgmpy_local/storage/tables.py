"""A table as its leaves, and a decision diagram that finds each parent configuration's leaf.

The diagram has a level for each parent. A level is a list of branches, and a branch lists, for each
state of the parent, a branch of the next level or, at the last level, a leaf. Equal branches are
stored once, so a huge table with few leaves mostly has a small diagram.

>>> graph = DecisionGraph(0, (1, 2), np.array([[0, 1], [2, 2]]), np.eye(3))
>>> [level.tolist() for level in levels_of(graph)]
[[[0, 1]], [[0, 1], [2, 2]]]
"""

from collections.abc import Sequence

import numpy as np

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import first_positions, label_tuples
from pgmpy_local.graphs import DecisionGraph


def levels_of(graph: DecisionGraph) -> list[Ints]:
    """Return the diagram of a graph, unless every configuration has a leaf of its own."""
    targets, diagram = graph.leaf_of.ravel(), list[Ints]()
    if len(graph.values) < len(targets):
        for n_states in reversed(graph.leaf_of.shape):
            branches = targets.reshape(-1, n_states)
            targets = label_tuples(branches.T)
            diagram.insert(0, branches[first_positions(targets)])
    return diagram


def graph_of(leaves: Floats, diagram: Sequence[Ints], shape: Sequence[int]) -> DecisionGraph:
    """Return the graph of variable 0, given further variables with so many states."""
    targets = np.arange(len(diagram[0] if diagram else leaves))
    for level in diagram:
        targets = level[targets].ravel()
    return DecisionGraph(0, tuple(range(1, len(shape) + 1)), targets.reshape(shape), leaves)
