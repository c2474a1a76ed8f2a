"""`fit_update` and `fit` under a network's own leaves, against counting and enumeration."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pgmpy.causal_discovery import ExpertKnowledge
from pgmpy.factors.discrete import TabularCPD

from pgmpy_local import (
    DecisionGraphClassifier,
    DecisionGraphCPD,
    DecisionGraphEstimator,
    DecisionGraphNetwork,
    DecisionGraphSearch,
    GrangerSearch,
    HybridClassifier,
    K2Search,
    load,
    predict_proba,
    sample,
    save,
)
from tests.bayesian import clinic


def people(n_rows, seed):
    rng = np.random.default_rng(seed)
    age = rng.uniform(0, 90, n_rows).round(1)
    ward = rng.choice(["east", "north", "west"], n_rows)
    grey = rng.random(n_rows) < np.where(age > 50, 0.8, 0.05)
    ill = rng.random(n_rows) < np.where(grey, 0.6, np.where(ward == "east", 0.4, 0.05))
    visits = rng.binomial(3, 0.2 + 0.5 * ill)
    return pd.DataFrame({"age": age, "ward": ward, "grey": grey, "ill": ill, "visits": visits})


def learned(data, **options):
    tiers = ExpertKnowledge(temporal_order=[["age", "ward"], ["grey"], ["ill"], ["visits"]])
    return DecisionGraphSearch(expert_knowledge=tiers, **options).fit(data).model_


@pytest.fixture
def model():
    return learned(people(2_000, 0))


def coin_and_lamp():
    model = DecisionGraphNetwork([("coin", "lamp")])
    coin = TabularCPD("coin", 2, [[0.9], [0.1]])
    model.add_cpds(coin, TabularCPD("lamp", 2, [[0.8, 0.3], [0.2, 0.7]], ["coin"], [2]))
    return model


def n_counted(model, node):
    return model.get_cpds(node).leaf_counts.sum()


def assert_same_cpds(found, expected, atol=1e-10):
    for cpd in expected.cpds:
        assert found.get_cpds(cpd.variable).state_names == cpd.state_names
        assert_allclose(found.get_cpds(cpd.variable).values, cpd.values, atol=atol)


@pytest.mark.parametrize("is_saved", [False, True])
@pytest.mark.parametrize(
    "search",
    [DecisionGraphSearch(), K2Search(bins="auto"), K2Search(bins="auto", merging=None)],
    ids=repr,
)
def test_ten_updates_equal_one_fit(search, is_saved, tmp_path):
    batches = [people(200, seed) for seed in range(11)]
    batches[4].loc[:20, "ward"] = "south"
    batches[7].loc[:5, "visits"] = 9
    model = search.fit(batches[0]).model_
    expected = model.copy().fit(pd.concat(batches))
    for batch in batches[1:]:
        if is_saved:
            save(model, tmp_path / "model.json")
            model = load(tmp_path / "model.json")
        model.fit_update(batch)
    assert_same_cpds(model, expected)
    assert n_counted(model, "ill") == 2_200


@pytest.mark.parametrize("is_searched", [False, True])
def test_a_plain_table_learns_its_unseen_configurations_apart(is_searched, tmp_path):
    def rows(*triples):
        return pd.DataFrame(np.repeat(triples, 50, axis=0), columns=["a", "b", "y"])

    old, new = rows((0, 0, 0), (1, 1, 1)), rows((0, 1, 0), (1, 0, 1))
    arcs = [("a", "y"), ("b", "y")]
    if is_searched:
        knowledge = ExpertKnowledge(required_edges=arcs)
        model = K2Search(merging=None, expert_knowledge=knowledge).fit(old).model_
    else:
        model = DecisionGraphNetwork(arcs).fit(old, DecisionGraphEstimator(merging=None))
    save(model, tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    model.fit_update(new)
    assert_allclose(model.get_cpds("y").values[1], [[0, 0], [1, 1]], atol=0.01)
    assert n_counted(model, "y") == 200


@pytest.mark.parametrize("kind", [DecisionGraphClassifier, HybridClassifier])
@pytest.mark.parametrize(
    "labels", [["b", "c", "d", "a longer one"], [1, 5, 9, 3], np.array(list("bcda"), object)]
)
def test_a_classifier_follows_a_new_class(kind, labels):
    def rows(codes):
        cues = np.array(list("pqrs"))[codes]
        return pd.DataFrame({"cue": cues, "class": np.array(labels)[codes]})

    old, new = rows([0, 1, 2] * 50), rows([0, 1, 2, 3] * 200)
    classifier = kind().fit(old[["cue"]], old["class"].tolist())
    classifier.model_.fit_update(new)
    assert classifier.classes_.tolist() == sorted(labels)
    assert classifier.predict(new[["cue"]]).tolist() == new["class"].tolist()
    chances = pd.DataFrame(classifier.predict_proba(new[["cue"]]), columns=classifier.classes_)
    assert chances.idxmax(axis=1).tolist() == new["class"].tolist()
    assert len(classifier.fit(old[["cue"]], old["class"]).classes_) == 3


def test_leaves_count_all_rows_and_keep_their_rules(model):
    before = model.copy()
    model.fit_update(people(3_000, 1))
    rows = pd.concat([people(2_000, 0), people(3_000, 1)])
    is_east = rows["ward"].eq("east").mask(rows["grey"], "either").astype(str)
    expected = pd.crosstab(is_east, rows["ill"]).to_numpy()
    cpd = model.get_cpds("ill")
    assert sorted(cpd.leaf_counts.tolist()) == sorted(expected.tolist())
    shares = expected[:, 1] / expected.sum(axis=1)
    assert_allclose(np.unique(cpd.values[1]), np.sort(shares), atol=0.002)
    assert model.states == before.states
    assert model.histograms == before.histograms


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_a_rare_context_moves_by_its_own_rows(seed):
    def storms(risk):
        storm = rng.random(4_000) < 0.05
        flood = rng.random(4_000) < np.where(storm, risk, 0.1)
        return pd.DataFrame({"storm": storm, "flood": flood})

    rng = np.random.default_rng(seed)
    old, new = storms(0.9), storms(0.1)
    knowledge = ExpertKnowledge(required_edges=[("storm", "flood")])
    model = DecisionGraphSearch(expert_knowledge=knowledge).fit(old).model_
    model.fit_update(new, 4_000)
    expected = pd.concat([old, new]).query("storm")["flood"].mean()
    assert model.get_cpds("flood").values[1, 1] == pytest.approx(expected, abs=0.005)


def test_the_order_of_the_parents_changes_nothing(model):
    turned = model.copy()
    cpd = turned.get_cpds("ill")
    cpd.reorder_parents(cpd.variables[:0:-1])
    for network in model, turned:
        network.fit_update(people(500, 1))
    assert turned.get_cpds("ill").variables == cpd.variables
    assert_allclose(
        turned.get_cpds("ill").values, model.get_cpds("ill").values.swapaxes(1, 2), 1e-4
    )


def test_forgetting_and_weights_scale_the_rows(model):
    old, new = people(2_000, 0), people(500, 1)
    weights = np.repeat([0.25, 2.0], [2_000, 500])
    expected = pd.concat([old, new]).assign(weight=weights).groupby("ward")["weight"].sum()
    twin = model.copy()
    twice = {"sample_weight": np.full(500, 2), "weight_type": "frequency"}
    model.fit_update(new, forget=0.75, **twice)
    twin.fit_update(new, n_prev_samples=500, **twice)
    assert_allclose(model.get_cpds("ward").leaf_counts, [expected])
    assert_same_cpds(twin, model)


def test_tables_without_counts_stand_for_rows_of_their_own():
    model = coin_and_lamp()
    model.fit_update(pd.DataFrame({"coin": [1] * 10, "lamp": [0] * 10}), n_prev_samples=100)
    assert_allclose(model.get_cpds("coin").values, [90 / 110, 20 / 110])
    assert_allclose(model.get_cpds("lamp").values, [[0.8, 13 / 20], [0.2, 7 / 20]])


def test_a_prior_lasts_through_files(tmp_path):
    rows = pd.DataFrame(
        np.random.default_rng(0).integers(2, size=(60, 2)), columns=["coin", "lamp"]
    )
    expected, model = coin_and_lamp(), coin_and_lamp()
    expected.fit_update(rows, 30)
    model.fit_update(rows[:20], 30)
    save(model, tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    model.fit_update(rows[20:])
    assert_same_cpds(model, expected)


def test_a_file_without_counts_asks_for_its_weight(model, tmp_path):
    save(model, tmp_path / "model.json", counts=False)
    assert 'counts": [\n' not in (tmp_path / "model.json").read_text()
    loaded = load(tmp_path / "model.json")
    assert loaded.get_cpds("ill").leaf_counts is None
    with pytest.warns(UserWarning, match="n_prev_samples"):
        loaded.copy().fit_update(people(100, 1))
    loaded.fit_update(people(1_000, 1), 2_000)
    model.fit_update(people(1_000, 1))
    assert_same_cpds(loaded, model, atol=0.02)


def test_an_edited_table_is_the_prior_of_its_node(model):
    model.get_cpds("ward").values[:] = [0.8, 0.1, 0.1]
    model.fit_update(pd.DataFrame({"ward": ["west"] * 2_000}))
    assert_allclose(model.get_cpds("ward").values, [0.4, 0.05, 0.55])


def test_gaps_get_the_expected_counts_of_em():
    model = coin_and_lamp()
    old = 100 * np.array([[0.72, 0.18], [0.03, 0.07]])  # By coin and lamp.
    n_lamps = np.array([20, 80])
    joint = old
    for _ in range(200):
        joint = old + n_lamps * joint / joint.sum(axis=0)
    model.fit_update(pd.DataFrame({"lamp": np.repeat([0, 1], n_lamps)}), 100)
    assert_allclose(model.get_cpds("coin").values, joint.sum(axis=1) / 200, atol=0.005)
    assert_allclose(model.get_cpds("lamp").values, joint.T / joint.sum(axis=1), atol=0.01)


def test_gaps_at_random_leave_no_bias(model):
    rows = people(20_000, 1)
    is_gap = (rows["visits"] > 1) & (rows.index % 2 == 0)
    expected = model.copy()
    expected.fit_update(rows)
    model.fit_update(rows.assign(ill=rows["ill"].mask(is_gap)))
    assert_same_cpds(model, expected, atol=0.015)


def test_rows_that_say_nothing_of_a_node_are_not_counted(model):
    model.fit_update(people(500, 1)[["age", "grey"]].assign(note="ignored"))
    counted = [n_counted(model, node) for node in ("age", "grey", "ward", "ill", "visits")]
    assert counted == pytest.approx([2_500, 2_500, 2_000, 2_000, 2_000])


def test_a_latent_class_follows_its_share():
    def baskets(share, seed):
        rng = np.random.default_rng(seed)
        is_keen = rng.random((3_000, 1)) < share
        return pd.DataFrame(rng.random((3_000, 8)) < np.where(is_keen, 0.8, 0.15)).add_prefix("x")

    model = DecisionGraphSearch(latent_classes=2).fit(baskets(0.3, 0)).model_
    [latent] = model.latents
    refitted = model.copy().fit(baskets(0.1, 1))
    model.fit_update(baskets(0.1, 1))
    assert model.get_cpds(latent).values.min() == pytest.approx(0.2, abs=0.02)
    assert refitted.get_cpds(latent).values.min() == pytest.approx(0.1, abs=0.02)
    assert model.latents == {latent}


def test_a_new_state_gets_leaves_only_where_its_node_matters(model):
    rows = people(1_000, 1).assign(ward="south", grey=False)
    rows["ill"] = rows.index < 900
    model.fit_update(rows)
    assert model.states["ward"] == ["east", "north", "west", "south"]
    asked = pd.DataFrame(product(["east", "south"], [False, True]), columns=["ward", "grey"])
    risks = predict_proba(model, asked, "ill")[True]
    assert risks[2] == pytest.approx(0.9, abs=0.005)
    assert risks[3] == pytest.approx(risks[1])
    assert "south" in set(sample(model, 100, random_state=0)["ward"])


def test_new_numbers_and_ordered_categories_take_their_places():
    sizes = pd.CategoricalDtype(["small", "medium", "large"], ordered=True)
    old = pd.DataFrame({"size": ["small", "large"] * 20, "count": [1, 3] * 20})
    old["size"] = pd.Categorical(old["size"], ["small", "large"], ordered=True)
    model = DecisionGraphSearch().fit(old).model_
    new = pd.DataFrame({"size": ["medium"] * 20, "count": 2.0})
    with pytest.raises(ValueError, match="ordered Categorical"):
        model.fit_update(new)
    model.fit_update(new.astype({"size": sizes}))
    assert model.states == {"size": ["small", "medium", "large"], "count": [1, 2, 3]}
    assert predict_proba(model, new[["count"]], "size")["medium"][0] > 0.9
    assert sample(model, 5).dtypes.tolist() == [sizes, int]


def test_markers_stay_gaps():
    model = learned(people(500, 0), missing_values=["?"])
    model.fit_update(people(100, 1).assign(ward=["?", "east"] * 50))
    assert model.states["ward"] == ["east", "north", "west"]


def test_a_row_that_the_network_rules_out():
    model = coin_and_lamp()
    model.add_cpds(DecisionGraphCPD("lamp", 2, [[1, 1], [0, 0]], ["coin"], [2]))
    model.fit_update(pd.DataFrame({"lamp": [1] * 10}), 90)
    assert_allclose(model.get_cpds("lamp").values[1], 0.1)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda rows: rows.assign(age="old"), {}, "'age' holds 'old'"),
        (lambda rows: rows.assign(visits="many"), {}, "'visits' holds 'many'"),
        (lambda rows: rows.set_axis(list("vwxyz"), axis=1), {}, "none of the network's columns"),
        (lambda rows: rows.assign(visits=1.5), {}, "'visits' holds 1.5, which is of another kind"),
        (lambda rows: rows.assign(grey="yes"), {}, "'grey' holds 'yes', which is of another kind"),
        (lambda rows: rows.assign(ward=1), {}, "'ward' holds 1, which is of another kind"),
        (lambda rows: rows, {"sample_weight": np.full(50, 0.5)}, "weight_type='frequency'"),
        (lambda rows: rows, {"forget": 1}, "forget"),
        (lambda rows: rows, {"n_prev_samples": -1}, "n_prev_samples"),
    ],
)
def test_a_refusal_leaves_the_network_as_it_was(model, change, options, message):
    before = model.copy()
    with pytest.raises(ValueError, match=message):
        model.fit_update(change(people(50, 1)), **options)
    assert_same_cpds(model, before, atol=0)


def test_fit_needs_every_observed_node(model):
    with pytest.raises(ValueError, match="no values for 'visits'"):
        model.fit(people(100, 1).drop(columns="visits"))


def test_a_skipped_question_needs_the_column_that_decides_it():
    model = clinic.learned()
    rows = clinic.patients(1).drop(columns="smokes")
    with pytest.raises(ValueError, match="'packs' is a skipped question depends on 'smokes'"):
        model.fit_update(rows)
    model.fit_update(rows.drop(columns="packs"))
    skipped = predict_proba(model, pd.DataFrame({"ward": [None]}), "packs")[clinic.GAP]
    assert skipped[0] == pytest.approx(rows["packs"].isna().mean(), abs=0.03)


def test_a_node_forgets_only_as_far_as_the_rows_tell_of_it(model):
    rows = people(400, 1)[["ward", "age"]]
    model.fit_update(rows.assign(age=rows["age"].mask(rows.index >= 100)), forget=0.5)
    counted = [n_counted(model, node) for node in ("ward", "age", "ill")]
    assert counted == pytest.approx([1_000 + 400, 1_750 + 100, 2_000])


def test_fit_takes_a_table_of_counts(model):
    rows = people(300, 1)
    expected = model.copy().fit(pd.concat([rows] * 3))
    assert_same_cpds(model.fit(rows, sample_weight=np.full(300, 3)), expected)


def test_em_goes_on_where_most_rows_of_a_rare_leaf_have_gaps():
    model = coin_and_lamp()
    rows = pd.DataFrame(np.repeat([[0, 0], [1, 0], [1, np.nan]], [900, 10, 90], axis=0))
    model.fit_update(rows.set_axis(["coin", "lamp"], axis=1), n_prev_samples=10)
    assert model.get_cpds("lamp").values[0, 1] == pytest.approx(10.3 / 11, abs=0.01)


def test_a_series_needs_its_lags():
    series = pd.DataFrame({"on": np.random.default_rng(0).random(500).cumsum() % 8 > 4})
    model = GrangerSearch(lags=1).fit(series).model_
    with pytest.raises(ValueError, match=r"'on_lag1'.*shift"):
        model.fit_update(series)
    model.fit_update(series.assign(on_lag1=series["on"].shift())[1:])
    assert n_counted(model, "on") == 998


def test_a_column_that_is_only_named_like_a_lag_may_be_absent():
    rows = people(300, 0).rename(columns={"grey": "ill_lag1"})
    model = DecisionGraphSearch().fit(rows).model_
    model.fit_update(rows.drop(columns="ill_lag1"))
    assert n_counted(model, "ill") == pytest.approx(600)


@pytest.mark.parametrize("states", [[1, 3], [1.0, 3.0], ["1", "3"]])
def test_a_new_number_is_written_like_the_old_ones(states):
    model = DecisionGraphSearch().fit(pd.DataFrame({"dose": states * 20})).model_
    model.fit_update(pd.DataFrame({"dose": [2]}))
    assert repr(model.states["dose"]) == repr([states[0], type(states[0])(2), states[1]])
