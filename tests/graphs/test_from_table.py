from itertools import permutations, product

import numpy as np
import pytest

from pgmpy_local.graphs import from_table as diagram_module
from pgmpy_local.graphs.from_table import reduce_table
from pgmpy_local.graphs.labelling import label_columns, label_tuples


def random_leaves(seed):
    """Draw a table that depends on few parents in many contexts."""
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 4, size=rng.integers(1, 6))
    table = np.zeros(shape, dtype=np.intp)
    for leaf in range(1, 5):
        table[tuple(rng.choice([slice(None), rng.integers(n)]) for n in shape)] = leaf
    return label_tuples([table.ravel()]).reshape(shape)


def n_branches(table, order):
    """Count the branches of the reduced diagram for one test order, from its definition."""
    table, total = table.transpose(order), 0
    for depth, n_states in enumerate(table.shape):
        subtables = table.reshape(int(np.prod(table.shape[:depth])), n_states, -1)
        for node in np.unique(subtables, axis=0):
            n_targets = len(np.unique(node, axis=0))
            total += n_targets if n_targets > 1 else 0
    return total


@pytest.mark.parametrize("search_cells", [1, 2**20])
@pytest.mark.parametrize("seed", range(25))
def test_diagram_is_faithful_and_reduced(seed, search_cells, monkeypatch):
    monkeypatch.setattr(diagram_module, "_SEARCH_CELLS", search_cells)
    table = random_leaves(seed)
    diagram = reduce_table(table)
    reached = [(c, leaf) for box, leaf in diagram.paths() for c in product(*box)]
    assert sorted(reached) == list(np.ndenumerate(table))
    assert all(len(test.branches) > 1 for test in diagram.tests.values())
    assert len({repr(test) for test in diagram.tests.values()}) == len(diagram.tests)


@pytest.mark.parametrize("seed", range(25))
def test_no_test_order_has_fewer_branches(seed):
    table = random_leaves(seed)
    fewest = min(n_branches(table, order) for order in permutations(range(table.ndim)))
    assert sum(len(test.branches) for test in reduce_table(table).tests.values()) == fewest


def test_labels_of_tuples_beyond_64_bits():
    components = np.zeros((200, 3), dtype=np.intp)
    components[0, 1] = components[1:, 2] = 1
    assert label_tuples(components).tolist() == [0, 1, 2]


def test_only_rounding_is_ignored():
    p = np.array([0.3, 0.1 + 0.2, 0.3 + 1e-9, 1e-12, 2e-12, 0, 1 - 0.7 - 0.3])
    assert label_columns(np.array([p, 1 - p])).tolist() == [0, 0, 1, 2, 3, 4, 4]
