"""The order in which nodes are drawn."""

from graphlib import TopologicalSorter

import numpy as np
import pytest

from pgmpy_local.model import Table, ancestral_order


@pytest.mark.parametrize("seed", range(5))
def test_the_order_is_that_of_graphlib(seed):
    rng = np.random.default_rng(seed)
    rank = rng.permutation(20)
    parents = {
        v: rng.permutation(np.flatnonzero(rank < rank[v]))[: v % 4].tolist() for v in range(20)
    }
    nodes = [Table((child, *own), None) for child, own in parents.items()]
    assert ancestral_order(nodes) == list(TopologicalSorter(parents).static_order())


def test_a_cycle_is_refused():
    with pytest.raises(ValueError, match="form a cycle"):
        ancestral_order([Table((0,), None), Table((1, 2), None), Table((2, 1), None)])
