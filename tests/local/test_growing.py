import math

import numpy as np
import pandas as pd
import pytest

from pgmpy_local import measures
from pgmpy_local.data import Counter, encode, strides
from pgmpy_local.local import growing
from pgmpy_local.local.dirichlet_kernels import prior_of
from pgmpy_local.measures.dirichlet import FlatDirichlet
from tests.examples import random_frame

MEASURE = FlatDirichlet(0.3)


def grow(frame, weights=None, required=(), max_indegree=None):
    """Grow a tree for the last column."""
    data, child = encode(frame, sample_weight=weights), frame.shape[1] - 1
    candidates = np.array([*required, *(v for v in range(child) if v not in required)])
    crossing = np.vstack([t for _, t, _ in Counter(data).tabulate_additions(child, (), candidates)])
    prior = prior_of(MEASURE, measures.Family(crossing[0], 1))
    weights = np.ones(len(frame)) if weights is None else weights
    grower = growing.Grower(data, weights, child, candidates, prior, len(required))
    tree = grower.grow(crossing, max_indegree)
    parents = list(tree.gains)
    shape = [data.n_states[parent] for parent in parents]
    return tree, data, tree.leaf_of(shape)[strides(shape) @ data.codes[parents]]


def evidence(data, weights, labels):
    table = np.zeros((labels.max() + 1, data.n_states[-1]))
    np.add.at(table, (labels, data.codes[-1]), weights)
    return MEASURE.evaluate(table), table


@pytest.mark.parametrize("seed", range(12))
def test_leaves_hold_their_rows_and_no_split_is_left(seed):
    rng = np.random.default_rng(seed)
    frame = random_frame(rng, rng.integers(2, 5, size=7), [200, 6_000][seed % 2])
    weights = rng.random(len(frame)) + 0.5 if seed % 3 == 0 else np.ones(len(frame))
    tree, data, leaf_of_row = grow(frame, weights)
    value, table = evidence(data, weights, leaf_of_row)
    np.testing.assert_allclose([leaf.counts for leaf in tree.leaves], table, atol=1e-8)
    unsplit = evidence(data, weights, 0 * leaf_of_row)[0]
    assert sum(tree.gains.values()) == pytest.approx(value - tree.cost - unsplit, abs=1e-6)

    for leaf in range(len(table)):
        for variable, codes in enumerate(data.codes[:-1].astype(int)):
            price = math.log(len(tree.gains) if variable in tree.gains else 7)
            inside, states = leaf_of_row == leaf, np.unique(codes[leaf_of_row == leaf])
            options = [(codes, 0.3 * (len(states) - 1))]
            options += [(codes == s, 0.3 + math.log(data.n_states[variable])) for s in states]
            for branch, extra in options:
                labels = np.where(inside, len(table) + branch, leaf_of_row)
                assert evidence(data, weights, labels)[0] - value <= price + extra + 1e-6


@pytest.fixture(scope="module")
def multiplexer():
    """The first column says which of the next six the last one copies."""
    rng = np.random.default_rng(0)
    selector, inputs = rng.integers(6, size=3_000), rng.random((3_000, 6)) < 0.3
    return pd.DataFrame(np.column_stack([selector, inputs, inputs[np.arange(3_000), selector]]))


def test_uses_parents_that_matter_in_one_context(multiplexer):
    tree, _, _ = grow(multiplexer)
    assert sorted(tree.gains) == list(range(7))
    assert sum(leaf.counts.max() for leaf in tree.leaves) > 0.95 * len(multiplexer)
    assert len(tree.leaves) < 6 * 2**6 / 4


def test_keeps_to_its_limits(multiplexer, monkeypatch):
    tree, _, _ = grow(multiplexer, required=(5,), max_indegree=3)
    assert (len(tree.gains), next(iter(tree.gains))) == (3, 5)
    monkeypatch.setattr(growing, "MAX_CELLS", 50)
    tree, data, _ = grow(multiplexer)
    assert 25 < 2 * math.prod(data.n_states[parent] for parent in tree.gains) <= 50
