import numpy as np
import pandas as pd
import pytest
from pgmpy.causal_discovery import ExpertKnowledge
from pgmpy.inference import VariableElimination
from scipy.special import expit, xlogy

from pgmpy_local import DecisionGraphClassifier, DecisionGraphSearch, predict_proba
from pgmpy_local.bayesian.forest import _best_shares
from pgmpy_local.local import split_kernels as kernels
from pgmpy_local.local.dirichlet_kernels import prior_of
from pgmpy_local.measures import K2, Family
from pgmpy_local.structure.cliques import stuck_core
from tests.examples import (
    assert_same_network,
    blank,
    example_network,
    independent_columns,
    random_frame,
    sample,
)

CAUSES = [f"x{i}" for i in range(10)]
LAST = ExpertKnowledge(temporal_order=[CAUSES, ["y"]])


def additive(n_rows, seed):
    """Ten causes each add to the odds of an effect, so that no few rules describe it."""
    rng = np.random.default_rng(seed)
    causes = pd.DataFrame(rng.random((n_rows, 10)) < 0.5, columns=CAUSES)
    chances = expit(causes.sum(axis=1) - 5)
    return causes.assign(y=rng.random(n_rows) < chances), chances


def averaged(data, sample_weight=None, **options):
    return DecisionGraphSearch(n_estimators=20, **options).fit(data, sample_weight=sample_weight)


def error(search):
    test, p = additive(5_000, seed=1)
    q = predict_proba(search.model_, test, "y")[True]
    return (xlogy(p, p / q) + xlogy(1 - p, (1 - p) / (1 - q))).mean()


@pytest.fixture(scope="module")
def train():
    return additive(2_000, seed=0)[0]


def test_averaging_comes_nearer_to_an_additive_truth(train):
    search = averaged(train, expert_knowledge=LAST)
    assert error(search) < 0.75 * error(DecisionGraphSearch(expert_knowledge=LAST).fit(train))
    assert search.model_.check_model()
    assert set(search.causal_graph_.edges) == {(cause, "y") for cause in CAUSES}
    found = VariableElimination(search.model_).query(["y"]).values
    np.testing.assert_allclose(
        found, train["y"].value_counts(normalize=True).sort_index(), atol=0.02
    )


def test_weights_do_as_well_as_copies(train):
    table = train.value_counts().reset_index()
    weighted = averaged(table[list(train)], table["count"], expert_knowledge=LAST)
    assert error(weighted) == pytest.approx(error(averaged(train, expert_knowledge=LAST)), rel=0.2)


def test_limits_and_knowledge_hold(train):
    knowledge = ExpertKnowledge(
        temporal_order=[CAUSES, ["y"]], forbidden_edges=[("x0", "y")], required_edges=[("x1", "x2")]
    )
    model = averaged(train, expert_knowledge=knowledge, max_indegree=7).model_
    assert (model.has_edge("x0", "y"), model.has_edge("x1", "x2")) == (False, True)
    assert model.in_degree("y") == 7


def test_the_clique_bound_holds_and_is_reported(train):
    with pytest.warns(UserWarning, match="max_clique_cells=64") as caught:
        search = averaged(train, expert_knowledge=LAST, max_clique_cells=64)
    parents = [tuple(np.flatnonzero(column)) for column in search.adjacency_matrix_.to_numpy().T]
    assert not stuck_core(parents, [2] * 11, 64)
    assert {*search.removed_edges_, *search.model_.edges} == {(cause, "y") for cause in CAUSES}
    assert [warning.filename for warning in caught] == [__file__]


def test_threads_change_nothing(train):
    assert_same_network(averaged(train).model_, averaged(train, n_jobs=2).model_)


@pytest.mark.parametrize("seed", range(3))
def test_noise_gets_no_arcs(seed):
    assert len(averaged(independent_columns(0.5, seed)).model_.edges) <= 1


def test_no_loss_where_one_graph_is_right():
    truth = example_network("child")
    train, test = sample(truth, 1_000, seed=0), sample(truth, 20_000, seed=1)
    assert averaged(train).score(test) >= DecisionGraphSearch().fit(train).score(test)


@pytest.mark.parametrize("n_rows", [1, 2, 5, 40])
@pytest.mark.parametrize("weight", [None, 0.01, 1e18])
def test_tiny_data_and_odd_weights(n_rows, weight):
    data = random_frame(np.random.default_rng(n_rows), [2, 3, 4], n_rows)
    model = averaged(data, weight and np.full(n_rows, weight)).model_
    assert model.check_model()
    assert all(cpd.values.min() > 0 for cpd in model.cpds)


def test_gaps_and_the_classifier(train):
    X, (test, _) = blank(train[CAUSES], 0.1, seed=0), additive(2_000, seed=1)
    classifier = DecisionGraphClassifier(n_estimators=10).fit(X, train["y"])
    assert classifier.score(test[CAUSES], test["y"]) > 0.7


@pytest.mark.parametrize("seed", range(5))
def test_a_trees_leaves_count_the_rows_that_reach_them(seed):
    rng, sizes = np.random.default_rng(seed), [2, 5, 3, 4]
    codes = random_frame(rng, [*sizes, 3], 300).to_numpy(np.uint16).T.copy()
    weights = rng.integers(3, size=300).astype(float)
    alpha, _, log_gammas = prior_of(K2(), Family(np.ones(3), 1))
    tree = kernels.grow(codes, weights, np.cumsum([0, *sizes]), 3, alpha, log_gammas, 0.0, 1.0, rng)

    expected = np.zeros_like(tree.counts)
    np.add.at(expected, (kernels.descend(tree.tests, codes), codes[-1]), weights)
    is_leaf = tree.tests[:, 0] == kernels.NO_SPLIT
    assert is_leaf.sum() > 2
    np.testing.assert_array_equal(tree.counts[is_leaf], expected[is_leaf])
    shrunk = kernels.shrink(tree.tests, tree.counts, np.array([1e-9, 1e12]))
    np.testing.assert_allclose(shrunk[:, :, 1], np.broadcast_to(shrunk[0, :, 1], expected.shape))
    np.testing.assert_allclose(shrunk.sum(axis=1), 1)


def test_shares_match_em():
    rng = np.random.default_rng(0)
    chances, weights, shares = rng.random((200, 4)) * [1, 1, 1, 0.5], rng.random(200), np.ones(4)
    for _ in range(5_000):
        shares *= weights / (chances @ shares) @ chances / weights.sum()
    np.testing.assert_allclose(_best_shares(chances, 1_000 * weights), shares, atol=1e-4)
