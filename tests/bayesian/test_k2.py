from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
from pgmpy.causal_discovery import ExpertKnowledge
from pgmpy.inference import VariableElimination

from pgmpy_local import DecisionGraphEstimator, DecisionGraphScore, K2Search, measures
from pgmpy_local.data import Counter, read_table
from pgmpy_local.local import Fitter
from tests.bayesian.test_score import naive_score
from tests.examples import (
    assert_same_network,
    example_network,
    independent_columns,
    n_parameters,
    public_table,
    random_frame,
    sample,
    wide_family,
)
from tests.naive import search as naive


@pytest.mark.parametrize("name", measures.names("probabilistic"))
def test_parents_equal_naive(name):
    frame = random_frame(np.random.default_rng(2), [3, 2, 4, 2, 3, 3], 300)
    states = {column: range(frame[column].max() + 1) for column in frame}
    search = K2Search(measure=name, merging=None, max_indegree=3, state_names=states).fit(frame)
    for child, column in enumerate(frame):
        score = cache(partial(naive_score, frame, name, None, child))
        expected = naive.greedy_parents(score, range(child), max_indegree=3)
        assert search.model_.get_parents(column) == [f"v{parent}" for parent in expected]


@pytest.mark.parametrize("merging", ["unrestricted", "levelwise"])
@pytest.mark.parametrize("name", ["penalized_dirichlet", "k2", "mdl_relative"])
def test_joint_parents_equal_naive(name, merging):
    frame = random_frame(np.random.default_rng(3), [3, 2, 3, 2, 3], 400)
    search = K2Search(measure=name, merging=merging, local_structure="joint", max_indegree=2)
    model = search.fit(frame).model_
    for child, column in enumerate(frame):
        score = cache(partial(naive_score, frame, name, merging, child))
        expected = naive.greedy_parents(score, range(child), max_indegree=2)
        assert model.get_parents(column) == [f"v{parent}" for parent in expected]


@pytest.mark.parametrize("local_structure", ["after", "joint"])
@pytest.mark.parametrize("rate", [0.5, 0.05])
def test_defaults_do_not_chase_noise(rate, local_structure):
    frames = (independent_columns(rate, seed) for seed in range(20))
    search = K2Search(local_structure=local_structure)
    assert np.mean([len(search.fit(frame).model_.edges) for frame in frames]) < 1


@pytest.mark.parametrize("n_rows", [1_000, 10_000])
def test_alarm_at_half_the_parameters_and_no_worse(n_rows):
    alarm = example_network("alarm")
    train, test = sample(alarm, n_rows, seed=0), sample(alarm, 20_000, seed=1)
    ours, tables = K2Search().fit(train), K2Search(measure="k2", merging=None).fit(train)
    assert n_parameters(ours.model_) <= n_parameters(tables.model_) / 2
    assert ours.score(test) >= tables.score(test)


@pytest.mark.parametrize("merging", ["unrestricted", "levelwise", None])
def test_the_estimator_reproduces_its_cpds_under_a_fixed_prior(merging):
    data = sample(example_network("alarm"), 500, seed=0)
    options = {"measure": "penalized_dirichlet", "merging": merging}
    search = K2Search(**options).fit(data)
    refitted = DecisionGraphEstimator(**options).fit(search.causal_graph_, data)
    assert refitted.parameters_ == search.model_.get_cpds()


def test_a_parent_that_merging_makes_irrelevant_is_dropped():
    # The proxy is the best single parent of y, but says nothing once a and b are known.
    rng = np.random.default_rng(0)
    a, b = rng.random((2, 4_000)) < 0.5
    proxy = (a & b) ^ (rng.random(4_000) < 0.08)
    data = pd.DataFrame({"a": a, "b": b, "proxy": proxy, "y": (a & b) ^ (rng.random(4_000) < 0.02)})
    assert K2Search(merging=None).fit(data).model_.get_parents("y")[0] == "proxy"
    assert set(K2Search().fit(data).model_.get_parents("y")) == {"a", "b"}
    required = ExpertKnowledge(required_edges=[("proxy", "y")])
    assert "proxy" in K2Search(expert_knowledge=required).fit(data).model_.get_parents("y")


def test_min_improvement_is_on_the_measures_scale(asia):
    data = asia[["smoke", "bronc"]]
    gain = DecisionGraphScore(data, measure="information_gain").local_score("bronc", ["smoke"])
    for least, n_arcs in (gain, 1), (gain * 1.001, 0):
        search = K2Search(measure="information_gain", min_improvement=least)
        assert len(search.fit(data).model_.edges) == n_arcs


@pytest.mark.parametrize("limit", [0, 1])
def test_max_indegree(limit, asia):
    model = K2Search(max_indegree=limit).fit(asia).model_
    assert max(degree for _, degree in model.in_degree) == limit


@pytest.mark.parametrize("local_structure", ["after", "joint"])
def test_a_search_keeps_its_tables_small(local_structure):
    """The last column is the sum of the others, but a table with all three passes 2^20 cells."""
    data = pd.DataFrame(np.random.default_rng(0).integers(40, size=(3_000, 3)), columns=[*"abc"])
    data["sum"] = data.sum(axis=1) % 40
    knowledge = ExpertKnowledge(
        required_edges=[("a", "sum")], search_space=[(v, "sum") for v in "abc"]
    )
    search = K2Search(measure="gini", merging=None, local_structure=local_structure)
    search.set_params(expert_knowledge=knowledge, max_clique_cells=None).fit(data)
    assert search.model_.get_cpds("sum").values.size == 40**3


@pytest.mark.parametrize("name", measures.names("probabilistic"))
def test_constant_columns_are_isolated(name, asia):
    data = asia.head(300).assign(last=pd.Categorical(["x"] * 300, ["w", "x", "y"]))
    data.insert(0, "first", pd.Categorical([1] * 300, [0, 1]))
    model = K2Search(measure=name, max_indegree=2).fit(data.assign(plain=True)).model_
    assert [model.degree[node] for node in ("first", "last", "plain")] == [0, 0, 0]


def test_weight_k_equals_k_copies(asia):
    grouped = asia.value_counts().reset_index()
    weighted = K2Search(weight_type="frequency").fit(
        grouped[list(asia)], sample_weight=grouped["count"]
    )
    assert_same_network(weighted.model_, K2Search().fit(asia).model_)


def test_untidy_data_gives_the_same_network(asia):
    clean = asia.astype(str)
    gaps = pd.DataFrame([[None] * 8, ["?"] * 8], columns=clean.columns)
    untidy = pd.concat([gaps, clean.sample(frac=1, random_state=0), gaps])
    search = K2Search(missing_values=["?"]).fit(untidy)
    assert_same_network(search.model_, K2Search().fit(clean).model_)
    rules = search.model_.get_cpds("lung").rules(untidy, missing_values="?")
    assert sum(rule.support for rule in rules) == len(clean)
    assert search.score(untidy) == pytest.approx(search.score(clean))


def test_labels_of_mixed_types(asia):
    labels = [0, "two words", 2, "größe?", 4, 5, "x.y", 7]
    model = K2Search().fit(asia.set_axis(labels, axis=1)).model_
    rename = dict(zip(asia, labels, strict=True))
    expected = {(rename[a], rename[b]) for a, b in K2Search().fit(asia).model_.edges}
    assert set(model.edges) == expected
    posterior = VariableElimination(model).query([0], {7: "yes"})
    np.testing.assert_allclose(posterior.values, naive.query(model, 0, {7: "yes"}))


def test_a_chosen_family_too_large_to_merge_costs_no_network():
    rng = np.random.default_rng(0)
    # Under this measure, about 800 distinct leaves are too many.
    a, b = rng.integers(32, size=(2, 100_000))
    thresholds = np.sort(rng.random((32, 32, 3)))
    data = pd.DataFrame({"a": a, "b": b, "y": (rng.random((len(a), 1)) > thresholds[a, b]).sum(1)})
    with pytest.warns(UserWarning, match="'y' is too large.*left unmerged"):
        model = K2Search(measure="information_gain_ratio").fit(data).model_
    assert model.get_cpds("y").n_leaves > 800
    joint = K2Search(measure="information_gain_ratio", local_structure="joint").fit(data).model_
    assert len(joint.get_parents("y")) == 1


@pytest.mark.parametrize("local_structure", ["after", "joint"])
def test_a_measure_must_be_finite(local_structure, asia):
    class Careless(measures.AdditiveMeasure):
        def leaf_term(self, counts, sizes, family):
            return np.where(counts.all(axis=1), 0.0, np.nan)

    with pytest.raises(ValueError, match="Careless gave nan"):
        K2Search(measure=Careless(), local_structure=local_structure).fit(asia)


def test_a_pseudo_count_must_be_positive(asia):
    class Unsmoothed(measures.Gini):
        def pseudo_count(self, family):
            return 0

    with pytest.raises(ValueError, match="Unsmoothed has a pseudo_count of 0"):
        K2Search(measure=Unsmoothed(), max_indegree=1).fit(asia)


@pytest.mark.parametrize(
    "option",
    [
        {"order": {"asia"}},
        {"expert_knowledge": {"required_edges": []}},
        {"missing_values": {"asia": ["?"]}},
        {"missing_values": iter("?")},
        {"state_names": {"asia": 2}},
    ],
)
def test_options_of_the_wrong_type_are_named(option, asia):
    with pytest.raises(TypeError, match=next(iter(option))):
        K2Search(**option).fit(asia)


def test_required_parents_past_the_table_limit_are_refused():
    data = wide_family(16, 500)
    knowledge = ExpertKnowledge(required_edges=[(parent, "y") for parent in list(data)[:-1]])
    with pytest.raises(ValueError, match="Node 'y' is too large"):
        K2Search(expert_knowledge=knowledge).fit(data)


@pytest.mark.parametrize(
    "option",
    [
        {"local_structure": "before"},
        {"merging": "all"},
        {"max_indegree": -1},
        {"max_indegree": 1.5},
        {"min_improvement": np.nan},
        {"min_improvement": None},
        {"max_clique_cells": 0},
    ],
)
def test_bad_options_are_named(option, asia):
    with pytest.raises(ValueError, match=f"{next(iter(option))} must be"):
        K2Search(**option).fit(asia)


@pytest.mark.parametrize("name", ["titanic", "college_plans", "sachs_discrete", "mushroom"])
def test_from_a_real_table_to_rules_and_queries(name):
    data = public_table(name)
    model = K2Search().fit(data).model_
    inference = VariableElimination(model)
    for node in model:
        rules = model.get_cpds(node).rules(data)
        assert str(rules).startswith(f"P({node}")
        assert sum(rule.support for rule in rules) == len(data)
        frequencies = data[node].value_counts(normalize=True).sort_index()
        np.testing.assert_allclose(inference.query([node]).values, frequencies, atol=0.05)

    *_, last = data
    given = model.get_parents(last)[0]
    common = data[given].mode()[0]
    observed = data.loc[data[given] == common, last].value_counts(normalize=True)
    posterior = inference.query([last], {given: common})
    expected = observed.reindex(posterior.state_names[last], fill_value=0)
    np.testing.assert_allclose(posterior.values, expected, atol=0.05)


def test_the_idle_parents_of_a_very_sparse_family_are_dropped():
    """Only the first of three parents bears on the child, and the second is required."""
    counter = Counter(read_table(wide_family(3, 3_000)))
    fitter = Fitter(counter, measures.AdaptiveDirichlet(), "unrestricted")
    assert fitter.fit_chosen(3, (0, 1, 2), keep=(1,)).parents == (0, 1)
