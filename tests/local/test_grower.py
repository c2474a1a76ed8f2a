import math

import numpy as np
import pandas as pd
import pytest
from pgmpy.causal_discovery import ExpertKnowledge
from scipy.special import xlogy

from pgmpy_local import DecisionGraphSearch
from pgmpy_local.data import Counter, read_table, strides
from pgmpy_local.local.forest import _descend, _shrunk
from pgmpy_local.local.grower import NONE, Growth, grow_tree
from pgmpy_local.local.tree import LEAF
from pgmpy_local.measures.dirichlet import FlatDirichlet
from tests.examples import random_frame

GROWTH = Growth(alpha=0.3, parent_price=2.0, split_price=2.5)
evidence = FlatDirichlet(GROWTH.alpha).evaluate


def grow(frame, weights=None, required=(), forced=NONE, **limits):
    """Grow a tree for the last column."""
    data, child = read_table(frame, sample_weight=weights), frame.shape[1] - 1
    candidates = np.array([*required, *(v for v in range(child) if v not in required)])
    growth = GROWTH._replace(
        **{name: float(limit) for name, limit in limits.items()}, forced=forced
    )
    is_open = np.ones((1, child), dtype=bool)
    return grow_tree(Counter(data).rows, child, candidates, len(required), growth, is_open), data


def rows_by_node(tree, data):
    inside = {0: np.ones(data.codes.shape[1], dtype=bool)}
    for node, (variable, first, _) in enumerate(tree.nodes.tolist()):
        if variable != LEAF:
            is_second = tree.is_second[node, data.codes[variable]]
            inside[first], inside[first + 1] = inside[node] & ~is_second, inside[node] & is_second
    return [inside[node] for node in range(len(tree.nodes))]


def count(data, *groups):
    states, weights = data.codes[-1], data.row_weights
    return np.array(
        [np.bincount(states[g], weights[g], data.schema.n_states[-1]) for g in groups], float
    )


def random_case(seed, ordered):
    rng = np.random.default_rng(seed)
    frame = random_frame(rng, rng.integers(2, 6, size=6), [300, 4_000][seed % 2])
    weights = rng.random(len(frame)) + 0.5 if seed % 3 == 0 else None
    return frame.apply(lambda column: pd.Categorical(column, ordered=ordered)), weights


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("seed", range(8))
def test_nodes_hold_their_rows_and_gains_add_up(seed, ordered):
    tree, data = grow(*random_case(seed, ordered))
    inside = rows_by_node(tree, data)
    np.testing.assert_allclose(tree.counts, count(data, *inside), atol=1e-8)
    gain = evidence(tree.counts[tree.leaves]) - evidence(tree.counts[:1])
    assert sum(tree.gains.values()) == pytest.approx(gain - tree.cost, abs=1e-6)

    ends = _descend(tree.nodes, tree.is_second, data.codes, np.arange(data.codes.shape[1]))
    assert all(((ends == leaf) == inside[leaf]).all() for leaf in tree.leaves)
    parents = sorted(tree.gains)
    shape = [data.schema.n_states[parent] for parent in parents]
    leaf_of = tree.graph(len(data.names) - 1, tuple(parents), data.schema).leaf_of.ravel()
    assert (tree.leaves[leaf_of[strides(shape) @ data.codes[parents]]] == ends).all()


@pytest.mark.parametrize("seed", range(12))
def test_ordered_parents_are_cut_at_thresholds_until_none_pays(seed):
    tree, data = grow(*random_case(seed, ordered=True))
    for node in np.flatnonzero(tree.nodes[:, 0] != LEAF):
        sides = tree.is_second[node, : data.schema.n_states[tree.nodes[node, 0]]].tolist()
        assert sides == sorted(sides)

    def likelihood(table):
        return xlogy(table, table / table.sum(axis=1, keepdims=True)).sum()

    inside = rows_by_node(tree, data)
    for rows in (inside[leaf] for leaf in tree.leaves):
        for variable, codes in enumerate(data.codes[:-1]):
            cuts = np.unique(codes[rows])[1:]
            if tables := [count(data, rows & (codes < c), rows & (codes >= c)) for c in cuts]:
                price = GROWTH.split_price + GROWTH.parent_price * (variable not in tree.gains)
                gain = evidence(max(tables, key=likelihood)) - evidence(count(data, rows))
                assert gain <= price + math.log(len(cuts)) + 1e-6


@pytest.mark.parametrize("n_child_states", [2, 4])
def test_one_test_finds_a_subset_of_a_nominal_parent(n_child_states):
    rng = np.random.default_rng(0)
    x, subset = rng.integers(12, size=3_000), [1, 2, 5, 7, 11]
    y = np.where(
        np.isin(x, subset) & (rng.random(3_000) < 0.6), 0, rng.integers(n_child_states, size=3_000)
    )
    tree, _ = grow(pd.DataFrame({"x": pd.Categorical(x), "y": y}))
    assert len(tree.leaves) == 2
    assert np.flatnonzero(tree.is_second[0, :12] == tree.is_second[0, 1]).tolist() == subset


def test_rare_and_unseen_states_stay_together():
    x = np.repeat(range(22), [200, 200] + [4] * 20)
    frame = pd.DataFrame({"x": pd.Categorical(x, range(24)), "y": x % 2})
    tree, data = grow(frame)
    ends = tree.graph(1, (0,), data.schema).leaf_of
    assert (len(set(ends[2:])), len(set(ends))) == (1, 3)


@pytest.mark.parametrize("seed", range(4))
def test_weights_for_copies_change_nothing(seed):
    frame, _ = random_case(seed, ordered=seed > 1)
    (tree, _), copies = grow(frame), frame.value_counts()
    copies = copies[copies > 0]
    other, _ = grow(copies.index.to_frame(index=False), copies.to_numpy())
    np.testing.assert_array_equal(other.counts, tree.counts)


@pytest.fixture(scope="module")
def multiplexer():
    """The first column says which of the next six the last one copies: a tree of 12 leaves."""
    rng = np.random.default_rng(0)
    selector, inputs = rng.integers(6, size=3_000), rng.random((3_000, 6)) < 0.3
    columns = np.column_stack([selector, inputs, inputs[np.arange(3_000), selector]])
    return pd.DataFrame(columns).astype("category")


def test_uses_parents_that_matter_in_one_context(multiplexer):
    tree, _ = grow(multiplexer)
    assert sorted(tree.gains) == list(range(7))
    assert tree.counts[tree.leaves].max(axis=1).sum() > 0.97 * len(multiplexer)


def test_a_multiplexer_gets_its_twelve_leaves_with_the_selector_forced(multiplexer):
    tree, _ = grow(multiplexer, forced=0)
    assert len(tree.leaves) == 12
    assert tree.counts[tree.leaves].max(axis=1).sum() == len(multiplexer)


def test_the_search_finds_that_selector(multiplexer):
    knowledge = ExpertKnowledge(temporal_order=[range(7), [7]])
    cpd = DecisionGraphSearch(expert_knowledge=knowledge).fit(multiplexer).model_.get_cpds(7)
    assert (len(cpd.rules()), cpd.n_leaves) == (12, 2)


def test_a_decision_list_gets_its_nine_leaves_or_one_more():
    frame = pd.DataFrame(np.random.default_rng(0).random((4_000, 10)) < 0.3)
    frame["y"] = frame.iloc[:, :8].assign(none=True).to_numpy().argmax(axis=1) % 2
    tree, _ = grow(frame)
    assert sorted(tree.gains) == list(range(8))
    assert tree.counts[tree.leaves].max(axis=1).sum() == len(frame)
    assert len(tree.leaves) <= 10


def test_keeps_to_its_limits(multiplexer):
    tree, _ = grow(multiplexer, required=(5,), max_parents=3)
    assert (len(tree.gains), next(iter(tree.gains))) == (3, 5)
    tree, data = grow(multiplexer, max_cells=50)
    assert 25 < 2 * math.prod(data.schema.n_states[parent] for parent in tree.gains) <= 50
    assert [len(grow(multiplexer, max_leaves=n)[0].leaves) for n in (1, 2, 7)] == [1, 2, 7]
    tree, _ = grow(multiplexer, min_samples_leaf=200)
    assert 200 <= tree.counts.sum(axis=1).min() < 400


def test_a_tree_that_may_test_nothing_has_the_childs_counts(multiplexer):
    tree, _ = grow(multiplexer, max_parents=0)
    assert tree.counts.tolist() == [multiplexer[7].value_counts(sort=False).tolist()]


def test_forced_splits_come_first_and_report_what_they_lose():
    frame = pd.DataFrame(np.random.default_rng(0).integers(3, size=(2_000, 3))).astype("category")
    frame["y"] = frame[1] == 0
    tree, _ = grow(frame, forced=2)
    assert list(tree.gains) == [2, 1]
    assert len(tree.leaves) == 3 * 2
    assert tree.gains[2] < 0
    gain = evidence(tree.counts[tree.leaves]) - evidence(tree.counts[:1])
    assert sum(tree.gains.values()) == pytest.approx(gain - tree.cost, abs=1e-8)


def test_shrinking_runs_from_a_nodes_own_rows_to_the_root(multiplexer):
    tree, _ = grow(multiplexer)
    weak, usual, strong = np.moveaxis(
        _shrunk(tree.nodes, tree.counts, np.array([1e-9, 8, 1e12])), -1, 0
    )
    own = tree.counts / tree.counts.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(weak[1:], own[1:], atol=1e-8)
    np.testing.assert_allclose(strong, np.broadcast_to(strong[0], own.shape), atol=1e-8)
    np.testing.assert_allclose(usual.sum(axis=1), 1)
    # However deep a node is, it keeps a tenth of its prior for the root.
    assert (usual >= 0.1 * usual[0] * 8 / (tree.counts.sum(axis=1, keepdims=True) + 8)).all()
