"""Data on which a greedy search, or a fixed prior, goes wrong."""

import numpy as np
import pandas as pd
import pytest
from pgmpy.causal_discovery import ExpertKnowledge
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local import (
    DecisionGraphEstimator,
    DecisionGraphSearch,
    K2Search,
    load,
    predict_proba,
    save,
)

pytestmark = pytest.mark.parametrize("seed", range(3))


@pytest.fixture
def rng(seed):
    return np.random.default_rng(seed)


def last_given_the_rest(frame, **options):
    knowledge = ExpertKnowledge(temporal_order=[list(frame)[:-1], list(frame)[-1:]])
    return DecisionGraphSearch(expert_knowledge=knowledge, **options).fit(frame).model_


def test_two_switches_that_say_nothing_alone(rng):
    frame = pd.DataFrame(rng.random((3_000, 10)) < 0.5).add_prefix("switch")
    frame["lamp"] = (frame["switch3"] != frame["switch7"]) ^ (rng.random(3_000) < 0.1)
    arcs = DecisionGraphSearch().fit(frame).model_.edges
    assert len(arcs) == 2
    assert {node for arc in arcs for node in arc} == {"switch3", "switch7", "lamp"}


def test_a_function_of_two_independent_columns_is_their_child(rng):
    price, amount = rng.integers(6, size=4_000), rng.integers(4, size=4_000)
    frame = pd.DataFrame({"bill": price * amount, "price": price, "amount": amount})
    arcs = DecisionGraphSearch().fit(frame).model_.edges
    assert set(arcs) == {("price", "bill"), ("amount", "bill")}


@pytest.mark.parametrize(("n_towns", "n_rows"), [(80, 900), (300, 6_000)])
def test_many_states_do_not_drown_the_rows(rng, n_towns, n_rows):
    born, elsewhere = rng.integers(n_towns, size=(2, n_rows))
    frame = pd.DataFrame(
        {"born": born, "lives": np.where(rng.random(n_rows) < 0.75, born, elsewhere)}
    )
    frame = frame.astype(pd.CategoricalDtype(range(n_towns)))
    for model in (
        DecisionGraphSearch().fit(frame).model_,
        K2Search().fit(frame).model_,
        DiscreteBayesianNetwork([("born", "lives")]).fit(frame, estimator=DecisionGraphEstimator()),
    ):
        chances = predict_proba(model, pd.DataFrame({"born": range(n_towns)}), "lives")
        assert 0.55 < chances.to_numpy().diagonal().mean() < 0.8


def test_a_rare_state_does_not_sink_with_depth(rng):
    frame = pd.DataFrame(rng.integers(4, size=(30_000, 5)), columns=list("pqrst"))
    odds = np.where(frame.p > 1, frame.q - frame.r, frame.s * (frame.t > 0) - 1) + frame.t - 1.5
    frame["parcel"] = np.where(odds > rng.logistic(size=len(frame)), "late", "on time")
    frame.loc[rng.choice(len(frame), 15), "parcel"] = "lost"
    chances = predict_proba(last_given_the_rest(frame), frame, "parcel")["lost"]
    assert chances.min() > 15 / len(frame) / 100


def test_a_dozen_rows_of_noise_get_next_to_no_arcs(rng):
    frames = [pd.DataFrame(rng.integers(3, size=(12, 30))) for _ in range(6)]
    assert np.mean([len(DecisionGraphSearch().fit(f).model_.edges) for f in frames]) < 2


def test_each_leaf_of_a_rising_effect_is_a_run_of_bins(rng):
    dose = rng.uniform(0, 50, 1_500)
    frame = pd.DataFrame({"dose": dose, "cured": rng.uniform(0, 50, 1_500) < dose})
    chances = last_given_the_rest(frame, bins=16).get_cpds("cured").values[1]
    assert (np.diff(chances) >= 0).all()
    assert 3 <= len(set(chances)) <= 8


def test_tiers_may_be_an_iterator(rng):
    cloud = rng.random(400) < 0.5
    frame = pd.DataFrame({"cloud": cloud, "rain": cloud ^ (rng.random(400) < 0.15)})
    for arc in ("cloud", "rain"), ("rain", "cloud"):
        knowledge = ExpertKnowledge(temporal_order=iter([node] for node in arc))
        search = DecisionGraphSearch(expert_knowledge=knowledge)
        assert list(search.fit(frame).model_.edges) == [arc]
        assert list(search.fit(frame).model_.edges) == [arc]


def test_the_estimator_finds_the_few_leaves_of_a_sparse_family(rng):
    frame = pd.DataFrame(rng.integers(60, size=(3_000, 3)), columns=["a", "b", "y"])
    frame["y"] = np.where(rng.random(3_000) < 0.8, frame["a"] % 3, frame["y"])
    network = DiscreteBayesianNetwork([("a", "y"), ("b", "y")])
    model = network.fit(frame.astype("category"), estimator=DecisionGraphEstimator())
    cpd = model.get_cpds("y")
    assert model.check_model()
    assert cpd.n_leaves == 3
    np.testing.assert_allclose(cpd.values[np.arange(60) % 3, np.arange(60)], 0.8, atol=0.05)


def test_a_tree_prints_a_rule_for_each_leaf_after_loading(rng, tmp_path):
    frame = pd.DataFrame(rng.random((20_000, 5)) < 0.5, columns=list("abcde"))
    a, b, c, d, e = frame.to_numpy().T
    # The two branches test b and c in opposite orders.
    first = np.where(b, 0.02, np.where(c, 0.15, np.where(d, 0.25, 0.4)))
    second = np.where(c, 0.98, np.where(b, 0.85, np.where(e, 0.75, 0.6)))
    model = last_given_the_rest(frame.assign(y=rng.random(20_000) < np.where(a, first, second)))
    save(model, tmp_path / "tree.json")
    for cpd in model.get_cpds("y"), load(tmp_path / "tree.json").get_cpds("y"):
        assert len(cpd.rules()) == cpd.n_leaves == 8
