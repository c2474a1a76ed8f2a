"""A binary decision tree that is fully grown."""

from typing import NamedTuple

import numpy as np

from pgmpy_local._kernel import deferred_kernel
from pgmpy_local._typing import Bools, Floats, Ints, Parents
from pgmpy_local.data import Schema
from pgmpy_local.model import DecisionGraph

# The columns of `Tree.nodes`.
VARIABLE, FIRST_BRANCH, ABOVE = range(3)
LEAF = -1


class Tree(NamedTuple):
    """A tree in arrays. The root is node 0, and branches come after the node that they leave.

    Attributes
    ----------
    nodes
        Of shape (n_nodes, 3): the variable that a node tests, or `LEAF`; the first of its two
        branches, which the second follows; and the node above.
    is_second
        Of shape (n_nodes, most_parent_states): the states that take a node's second branch.
    counts
        Of shape (n_nodes, n_child_states).
    gains
        For each parent, in the order of first use, what its splits gained beyond their cost.
    cost
        What all splits cost.
    """

    nodes: Ints
    is_second: Bools
    counts: Floats
    gains: dict[int, float]
    cost: float

    @property
    def leaves(self) -> Ints:
        """The nodes that are leaves."""
        return np.flatnonzero(self.nodes[:, VARIABLE] == LEAF)

    @property
    def first_variable(self) -> int:
        """The variable that the root tests."""
        return self.nodes.item(0, VARIABLE)

    def graph(self, child: int, parents: Parents, schema: Schema) -> DecisionGraph:
        """Return the tree's leaves and their counts, over parents that include all it tests."""
        axis_of = np.zeros(max(parents, default=0) + 1, dtype=np.intp)
        axis_of[list(parents)] = range(len(parents))
        shape = schema.n_states[list(parents)]
        ends = np.empty(schema.n_configurations(parents), dtype=np.intp)
        _find_ends(self.nodes, self.is_second, axis_of, shape, np.zeros_like(shape), ends)
        # Small numbers, since every node of a wide table keeps its graph while the budget decides.
        leaf_of_node = (self.nodes[:, VARIABLE] == LEAF).cumsum(dtype=np.int16) - 1
        leaf_of = leaf_of_node.take(ends).reshape(shape)
        return DecisionGraph(child, parents, leaf_of, self.counts[self.leaves])


@deferred_kernel(lambda ends, shape: len(ends) * (1 + len(shape)))
def _find_ends(
    nodes: Ints, is_second: Bools, axis_of: Ints, shape: Ints, states: Ints, ends: Ints
) -> None:
    """Fill `ends` with the node at which each parent configuration ends. `states` starts as 0."""
    for configuration in range(len(ends)):
        node = 0
        while nodes[node, VARIABLE] != LEAF:
            state = states[axis_of[nodes[node, VARIABLE]]]
            node = nodes[node, FIRST_BRANCH] + is_second[node, state]
        ends[configuration] = node
        # Step to the next configuration, like an odometer.
        for axis in range(len(shape) - 1, -1, -1):
            states[axis] += 1
            if states[axis] < shape[axis]:
                break
            states[axis] = 0
