import numpy as np
import pytest
from pgmpy.causal_discovery import ExpertKnowledge

from pgmpy_local import DecisionGraphClassifier, DecisionGraphSearch
from tests.examples import assert_same_network, blank, random_frame

REQUIRED = [("v0", "v7"), ("v1", "v7"), ("v2", "v7")]


@pytest.fixture(scope="module")
def frame():
    return random_frame(np.random.default_rng(0), [4] * 8, 2_000)


def most_leaves(model):
    return max(cpd.n_leaves for cpd in model.cpds)


def lightest_leaf(model, frame, weight=1):
    """Return the least weight of the rows that share a distribution."""
    sizes = []
    for cpd in model.cpds:
        columns = cpd.get_values().T
        parents = [frame[parent].map(cpd.name_to_no[parent]) for parent in cpd.variables[1:]]
        rows = np.ravel_multi_index(parents, cpd.cardinality[1:]) if parents else [0] * len(frame)
        leaf_of = np.unique(columns, axis=0, return_inverse=True)[1].ravel()
        sizes.append(np.bincount(leaf_of[rows], minlength=leaf_of.max() + 1).min())
    return weight * min(sizes)


@pytest.mark.parametrize("required", [[], REQUIRED])
@pytest.mark.parametrize("max_leaves", [1, 2, 5])
def test_max_leaves(frame, max_leaves, required):
    knowledge = ExpertKnowledge(required_edges=required)
    model = DecisionGraphSearch(max_leaves=max_leaves, expert_knowledge=knowledge).fit(frame).model_
    assert model.check_model()
    assert most_leaves(model) == max_leaves
    assert set(required) <= set(model.edges)
    assert max_leaves > 1 or set(model.edges) == set(required)


@pytest.mark.parametrize("required", [[], REQUIRED])
@pytest.mark.parametrize(("least", "weight"), [(30, 1), (300, 1), (75.5, 0.25)])
def test_min_samples_leaf(frame, least, weight, required):
    knowledge = ExpertKnowledge(required_edges=required)
    search = DecisionGraphSearch(
        min_samples_leaf=least, expert_knowledge=knowledge, weight_type="frequency"
    )
    model = search.fit(frame, sample_weight=np.full(len(frame), weight)).model_
    free = DecisionGraphSearch(expert_knowledge=knowledge).fit(frame).model_
    assert lightest_leaf(free, frame, weight) < least <= lightest_leaf(model, frame, weight)
    assert max(cpd.n_leaves for cpd in model.cpds) > 2
    assert set(required) <= set(model.edges)


def test_loose_limits_change_nothing(frame):
    loose = DecisionGraphSearch(max_leaves=10**6, min_samples_leaf=0).fit(frame)
    assert_same_network(loose.model_, DecisionGraphSearch().fit(frame).model_)


@pytest.mark.parametrize("options", [{"time_limit": 0}, {"max_clique_cells": 16}, {"n_jobs": 2}])
def test_limits_hold_with_gaps_and_other_options(frame, options):
    search = DecisionGraphSearch(max_leaves=3, **options).fit(blank(frame[:500], 0.1, seed=0))
    assert most_leaves(search.model_) == 3


@pytest.mark.parametrize("n_estimators", [1, 5])
@pytest.mark.parametrize(
    "limit", [{"max_leaves": 1}, {"min_samples_leaf": 10**6}, {"max_indegree": 0}]
)
def test_limits_that_allow_no_split_leave_no_arcs(frame, limit, n_estimators):
    model = DecisionGraphSearch(n_estimators=n_estimators, **limit).fit(frame).model_
    assert model.check_model()
    assert not model.edges


def test_an_average_of_stumps_adds_up_its_parents_effects(frame):
    model = DecisionGraphSearch(n_estimators=10, max_leaves=2).fit(frame).model_
    wide = [cpd.values for cpd in model.cpds if cpd.values.ndim > 2]
    assert wide
    for values in wide:
        np.testing.assert_allclose(np.diff(np.diff(values, axis=1), axis=2), 0, atol=1e-12)


def test_the_classifier_passes_them_on(frame):
    X, y = frame.drop(columns="v7"), frame["v7"]
    assert most_leaves(DecisionGraphClassifier(max_leaves=3).fit(X, y).model_) == 3
    model = DecisionGraphClassifier(min_samples_leaf=200).fit(X, y).model_
    assert lightest_leaf(model, frame) >= 200


@pytest.mark.parametrize(
    ("option", "value"),
    [("max_leaves", value) for value in (0, -1, 2.5, "3")]
    + [("min_samples_leaf", value) for value in (-1, "3", np.nan)],
)
def test_refuses_bad_values(frame, option, value):
    with pytest.raises(ValueError, match=f"{option} must be"):
        DecisionGraphSearch(**{option: value}).fit(frame)
    with pytest.raises(ValueError, match=f"{option} must be"):
        DecisionGraphClassifier(**{option: value}).fit(frame[["v0"]], frame["v1"])
