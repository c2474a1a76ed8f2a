"""A binary decision tree that is fully grown."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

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
    counts, leaf_counts
        Of shape (n_nodes, n_child_states), and the same for the leaves alone.
    parents, parent_gains
        The parents in the order of first use, and what each one's splits gained beyond their cost.
    cost
        What all splits cost.
    """

    nodes: Ints
    is_second: Bools
    counts: Floats
    leaf_counts: Floats
    parents: Ints
    parent_gains: Floats
    cost: float

    @property
    def gains(self) -> dict[int, float]:
        """What each parent gains."""
        return dict(zip(self.parents.tolist(), self.parent_gains.tolist(), strict=True))

    @property
    def leaves(self) -> Ints:
        """The nodes that are leaves."""
        return np.flatnonzero(self.nodes[:, VARIABLE] == LEAF)

    def graph(self, child: int, parents: Parents, schema: Schema) -> DecisionGraph:
        """Return the tree's leaves and their counts, over parents that include all it tests."""
        # Small numbers, since every node of a wide table keeps its graph while the budget decides.
        leaf_of = np.empty(schema.shape(parents), dtype=np.int16)
        variables = np.array(parents, dtype=np.intp)
        _find_leaves(self.nodes, self.is_second, schema.n_states, variables, leaf_of.reshape(-1))
        return DecisionGraph(child, parents, leaf_of, self.leaf_counts)


@deferred_kernel(lambda nodes, parents, leaf_of: len(nodes) + len(leaf_of) * (1 + len(parents)))
def _find_leaves(
    nodes: Ints, is_second: Bools, n_states: Ints, parents: Ints, leaf_of: NDArray[np.int16]
) -> None:
    """Fill `leaf_of` with the leaf at which each parent configuration ends."""
    leaf_of_node = np.empty(len(nodes), np.intp)
    n_leaves = 0
    for node in range(len(nodes)):
        leaf_of_node[node] = n_leaves
        n_leaves += int(nodes[node, VARIABLE] == LEAF)

    states = np.zeros(len(n_states), np.intp)
    for configuration in range(len(leaf_of)):
        node = 0
        while nodes[node, VARIABLE] != LEAF:
            node = nodes[node, FIRST_BRANCH] + is_second[node, states[nodes[node, VARIABLE]]]
        leaf_of[configuration] = leaf_of_node[node]
        # Step to the next configuration, like an odometer.
        for axis in range(len(parents) - 1, -1, -1):
            parent = parents[axis]
            states[parent] += 1
            if states[parent] < n_states[parent]:
                break
            states[parent] = 0
