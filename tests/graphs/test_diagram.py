import inspect
import sys
from functools import cache
from itertools import combinations, product

import numpy as np
import pytest

from pgmpy_local.data import TooLargeError, label_tuples
from pgmpy_local.graphs.boxes import fewer_boxes
from pgmpy_local.graphs.diagram import reduce_table
from pgmpy_local.graphs.from_table import label_columns
from tests.graphs.trees import merge_leaves, random_tree


def random_leaves(seed):
    """Draw a table that depends on few parents in many contexts."""
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 4, size=rng.integers(1, 6))
    table = np.zeros(shape, dtype=np.intp)
    for leaf in range(1, 5):
        table[tuple(rng.choice([slice(None), rng.integers(n)]) for n in shape)] = leaf
    return label_tuples([table.ravel()]).reshape(shape)


def noise(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(2, 5, size=rng.integers(2, 5))
    return label_tuples([rng.integers(3, size=shape.prod())]).reshape(shape)


def merged_tree(seed):
    return merge_leaves(random_tree((7, 2, 5, 3), 14, seed, ordered=(0,)), 5, seed)


def n_paths(table, **limit):
    return sum(1 for _ in reduce_table(table, **limit).paths())


def fewest_leaves(table):
    """Count the leaves of the smallest tree, by trying every split."""

    @cache
    def fewest(box):
        if len(np.unique(table[np.ix_(*box)])) == 1:
            return 1
        return min(
            sum(
                fewest((*box[:axis], side, *box[axis + 1 :]))
                for side in (some, tuple(s for s in states if s not in some))
            )
            for axis, states in enumerate(box)
            for size in range(1, len(states) // 2 + 1)
            for some in combinations(states, size)
        )

    return fewest(tuple(tuple(range(n)) for n in table.shape))


@pytest.mark.parametrize("draw", [random_leaves, noise, merged_tree])
@pytest.mark.parametrize("seed", range(15))
def test_diagram_is_faithful_and_reduced(draw, seed):
    table = draw(seed)
    diagram = reduce_table(table)
    reached = [(c, leaf) for box, leaf, _ in diagram.paths() for c in product(*box)]
    assert sorted(reached) == list(np.ndenumerate(table))
    assert len({repr(test) for test in diagram.tests.values()}) == len(diagram.tests)
    for node, (axis, branches) in diagram.tests.items():
        assert len(branches) > 1
        assert max(branches) < node
        assert all(diagram.tests[to].parent != axis for to in branches if to in diagram.tests)


def test_equal_parts_are_shared():
    parity = np.indices((2,) * 8).sum(axis=0) % 2
    assert len(reduce_table(parity).tests) == 2 * 8 - 1


def test_a_parent_is_tested_once_if_that_cuts_no_more_rules():
    diagram = reduce_table(np.array([[0, 0, 1], [0, 2, 3]]))
    assert all(len(set(path.tested)) == len(path.tested) for path in diagram.paths())


def test_a_tree_deeper_than_pythons_stack():
    # Each step parts one row or one column from the rest, and no other test spares every leaf.
    rows, columns = np.indices((60, 60))
    stairs = np.where(rows <= columns, 2 * rows, 2 * columns + 1)
    limit = sys.getrecursionlimit()
    assert n_paths(stairs[:3, :3]) == 5
    sys.setrecursionlimit(len(inspect.stack()) + 60)
    try:
        assert n_paths(stairs) == 119
    finally:
        sys.setrecursionlimit(limit)


def test_small_tables_get_nearly_the_smallest_trees():
    rng = np.random.default_rng(0)
    tables = [rng.integers(3, size=(3, 3, 2)) for _ in range(30)]
    assert sum(map(n_paths, tables)) <= 1.05 * sum(map(fewest_leaves, tables))


@pytest.mark.parametrize("seed", range(15))
def test_fewer_boxes_cover_the_same_cells_once(seed):
    cells = [tuple(cell) for cell in np.argwhere(noise(seed) == 0).tolist()]
    boxes = fewer_boxes([tuple((s,) for s in cell) for cell in cells], range(len(cells[0])))
    assert sorted(cell for box in boxes for cell in product(*box)) == cells


def test_the_limit_on_paths():
    assert n_paths(random_tree((2,) * 12, 300, seed=0), max_paths=300) == 300
    rng = np.random.default_rng(0)
    for n_leaves in 2, 50, 1000:
        with pytest.raises(TooLargeError, match="limit of 300 paths"):
            reduce_table(rng.integers(n_leaves, size=(2,) * 12), max_paths=300)


def test_one_intricate_corner_is_not_taken_for_the_whole_table():
    table = np.full((2,) * 12, 2)
    table[0, 0, 0, 0] = np.random.default_rng(0).integers(2, size=(2,) * 8)
    assert 50 < n_paths(table, max_paths=300) < 300


def test_labels_of_tuples_beyond_64_bits():
    components = np.zeros((200, 3), dtype=np.intp)
    components[0, 1] = components[1:, 2] = 1
    assert label_tuples(components).tolist() == [0, 1, 2]


def test_only_rounding_is_ignored():
    p = np.array([0.3, 0.1 + 0.2, 0.3 + 1e-9, 1e-12, 2e-12, 0, 1 - 0.7 - 0.3])
    assert label_columns(np.array([p, 1 - p])).tolist() == [0, 0, 1, 2, 3, 4, 4]
