import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from pgmpy_local import DecisionGraphClassifier, predict_proba
from pgmpy_local.bayesian.discriminative import _Feature, _Likelihood
from pgmpy_local.bayesian.network import build_network
from pgmpy_local.data import read_table
from pgmpy_local.model import DecisionGraph
from tests.examples import random_frame
from tests.naive.cliques import network_fits


def faint_effects(n_rows, seed):
    """Draw 30 ratings that each say little about the class."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.integers(5, size=(n_rows, 30))).add_prefix("q")
    return X, rng.random(n_rows) < expit(0.12 * (X - 2).sum(axis=1))


def test_the_loss_is_that_of_the_network_and_has_its_gradient():
    rng = np.random.default_rng(0)
    frame = random_frame(rng, [3, 4, 2, 3], 200)
    weights = rng.random(200)
    data, graphs = read_table(frame, sample_weight=weights), []
    for child, parents in enumerate([(), (0,), (1, 0), (2,)]):
        leaf_of = rng.integers(3 if parents else 1, size=data.schema.shape(parents))
        values = rng.dirichlet(np.ones(data.schema.n_states[child]), leaf_of.max() + 1)
        graphs.append(DecisionGraph(child, parents, leaf_of, values))
    features = [_Feature.of(graph, data) for graph in graphs[1:]]
    likelihood = _Likelihood(graphs[0].values[0], features, [1, 3], data)

    n_parameters = 3 + 3 * (1 + 5 + 4)
    chances = predict_proba(build_network(data.schema, graphs), frame, "v0")
    expected = log_loss(frame["v0"], chances, sample_weight=weights, normalize=False)
    assert likelihood.loss(np.zeros(n_parameters))[0] == pytest.approx(expected)
    point = rng.normal(size=n_parameters)
    slopes = approx_fprime(point, lambda p: likelihood.loss(p)[0], 1e-7)
    np.testing.assert_allclose(likelihood.loss(point)[1], slopes, atol=1e-4)


def test_faint_effects_add_up_as_in_a_logistic_regression():
    (X, y), (new, truth) = faint_effects(2_000, 0), faint_effects(5_000, 1)
    classifier = DecisionGraphClassifier().fit(X, y)
    peer = make_pipeline(OneHotEncoder(), LogisticRegression()).fit(X, y)
    ours, theirs = (log_loss(truth, fitted.predict_proba(new)) for fitted in (classifier, peer))
    assert ours < 1.01 * theirs < 0.95 * np.log(2)
    assert classifier.model_.check_model()


def test_the_class_gets_no_arcs_to_what_it_does_not_explain():
    n_arcs = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X, y = pd.DataFrame(rng.integers(4, size=(500, 8))), rng.random(500) < 0.5
        X[0] = y ^ (rng.random(500) < 0.2)
        X[1] = X[0] ^ (rng.random(500) < 0.1)
        n_arcs += len(set(DecisionGraphClassifier().fit(X, y).model_["class"]) - {0})
    assert n_arcs <= 3  # One sample in twenty may have a false discovery.


@pytest.mark.parametrize(
    ("option", "limit", "size"),
    [
        ("max_leaves", 3, lambda model: max(cpd.n_leaves for cpd in model.cpds)),
        ("max_indegree", 1, lambda model: max(dict(model.in_degree).values())),
    ],
)
def test_limits_hold(option, limit, size):
    X, y = faint_effects(2_000, 0)
    X["copy"] = X["q0"].mask(X["q1"] == 0, y * 4)
    assert size(DecisionGraphClassifier().fit(X, y).model_) > limit
    assert size(DecisionGraphClassifier(**{option: limit}).fit(X, y).model_) <= limit


@pytest.mark.parametrize("max_cells", [5, 25, 50])
def test_the_budget_holds(max_cells):
    X, y = faint_effects(2_000, 0)
    X["copy"] = X["q0"]
    assert network_fits(
        DecisionGraphClassifier(max_clique_cells=max_cells).fit(X, y).model_, max_cells
    )
