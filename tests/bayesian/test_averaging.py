import numpy as np
import pandas as pd
import pytest
from pgmpy.causal_discovery import ExpertKnowledge
from pgmpy.inference import VariableElimination
from scipy.special import expit, xlogy

from pgmpy_local import DecisionGraphClassifier, DecisionGraphSearch, log_likelihood, predict_proba
from pgmpy_local.local.forest import _best_shares
from tests.examples import (
    assert_same_network,
    blank,
    example_network,
    independent_columns,
    random_frame,
    sample,
)
from tests.naive.cliques import network_fits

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
    assert error(search) < 0.67 * error(DecisionGraphSearch(expert_knowledge=LAST).fit(train))
    assert search.model_.check_model()
    assert set(search.causal_graph_.edges) == {(cause, "y") for cause in CAUSES}
    found = VariableElimination(search.model_).query(["y"]).values
    np.testing.assert_allclose(
        found, train["y"].value_counts(normalize=True).sort_index(), atol=0.02
    )


def test_weights_do_as_well_as_copies(train):
    table = train.value_counts().reset_index()
    weighted = averaged(
        table[list(train)], table["count"], expert_knowledge=LAST, weight_type="frequency"
    )
    assert error(weighted) == pytest.approx(error(averaged(train, expert_knowledge=LAST)), rel=0.2)


def test_limits_and_knowledge_hold(train):
    knowledge = ExpertKnowledge(
        temporal_order=[CAUSES, ["y"]], forbidden_edges=[("x0", "y")], required_edges=[("x1", "x2")]
    )
    model = averaged(train, expert_knowledge=knowledge, max_indegree=7).model_
    assert (model.has_edge("x0", "y"), model.has_edge("x1", "x2")) == (False, True)
    assert model.in_degree("y") == 7


def test_the_clique_bound_holds_and_is_reported(train):
    search = averaged(train, expert_knowledge=LAST, max_clique_cells=64)
    assert network_fits(search.model_, 64)
    assert {*search.removed_edges_, *search.model_.edges} == {(cause, "y") for cause in CAUSES}


def test_threads_change_nothing(train):
    assert_same_network(averaged(train).model_, averaged(train, n_jobs=2).model_)


@pytest.mark.parametrize("seed", range(3))
def test_noise_gets_no_arcs(seed):
    assert not averaged(independent_columns(0.5, seed)).model_.edges


@pytest.mark.parametrize("n_rows", [1_000, 10_000])
@pytest.mark.parametrize("name", ["child", "alarm", "hailfinder", "hepar2", "win95pts"])
def test_no_loss_where_one_graph_is_right(name, n_rows):
    truth = example_network(name)
    test = sample(truth, 20_000, seed=1_000)
    best = log_likelihood(truth, test).mean()
    one = many = 0
    for seed in range(4):
        train = sample(truth, n_rows, seed)
        one += best - DecisionGraphSearch().fit(train).score(test)
        many += best - averaged(train).score(test)
    assert many < 1.01 * one  # The mean of four samples varies by about a percent.


def test_a_node_that_trees_do_not_improve_keeps_its_rules():
    train = sample(example_network("alarm"), 2_000, seed=0)
    one, many = DecisionGraphSearch().fit(train).model_, averaged(train).model_
    assert sum(one.get_cpds(node) == many.get_cpds(node) for node in one) > 0.8 * len(one)


@pytest.mark.parametrize("n_rows", [1, 2, 5, 40])
@pytest.mark.parametrize("weight", [None, 0.01, 1e18])
def test_tiny_data_and_odd_weights(n_rows, weight):
    data = random_frame(np.random.default_rng(n_rows), [2, 3, 4], n_rows)
    model = averaged(data, weight and np.full(n_rows, weight), weight_type="frequency").model_
    assert model.check_model()
    assert all(cpd.values.min() > 0 for cpd in model.cpds)


def test_gaps_and_the_classifier(train):
    X, (test, _) = blank(train[CAUSES], 0.1, seed=0), additive(2_000, seed=1)
    classifier = DecisionGraphClassifier(n_estimators=10).fit(X, train["y"])
    assert classifier.score(test[CAUSES], test["y"]) > 0.7


def test_shares_match_em():
    rng = np.random.default_rng(0)
    chances, weights, shares = rng.random((200, 4)) * [1, 1, 1, 0.5], rng.random(200), np.ones(4)
    for _ in range(5_000):
        shares *= weights / (chances @ shares) @ chances / weights.sum()
    np.testing.assert_allclose(_best_shares(chances, 1_000 * weights), shares, atol=1e-3)
