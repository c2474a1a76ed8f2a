"""Updating and refitting tables that come from a forest or from a hybrid network."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from pgmpy_local import (
    DecisionGraphClassifier,
    DecisionGraphSearch,
    HybridNetwork,
    ModelFileError,
    load,
    save,
)
from tests.bayesian.test_updating import assert_same_cpds
from tests.examples import blank, mean_log_likelihood


def votes(n_rows, seed, lean=0.0):
    """Return many faint causes of one effect, which a forest learns better than a tree."""
    rng = np.random.default_rng(seed)
    causes = rng.integers(2, size=(n_rows, 9))
    effect = rng.random(n_rows) < expit(causes.sum(axis=1) - 4.5 + lean)
    return pd.DataFrame(causes).add_prefix("x").assign(y=effect.astype(int))


def sales(n_rows, seed, lean=0.0):
    rng = np.random.default_rng(seed)
    price, heat = rng.normal(size=(2, n_rows))
    y = rng.random(n_rows) < expit(heat - price + lean)
    return pd.DataFrame({"price": price, "heat": heat, "y": y.astype(int)})


def searched(n_estimators):
    causes = [f"x{i}" for i in range(9)]
    search = DecisionGraphSearch(n_estimators=n_estimators, root_nodes=causes)
    return search.fit(votes(1_000, 0)).model_


@pytest.fixture(scope="module")
def averaged():
    model = searched(30)
    assert model.get_cpds("y").n_leaves > 100
    return model


@pytest.fixture(scope="module")
def discretised():
    return HybridNetwork([("price", "y"), ("heat", "y")]).fit(sales(1_000, 0)).to_discrete()


@pytest.fixture(params=[("averaged", votes), ("discretised", sales)], ids=lambda pair: pair[0])
def case(request):
    name, rows = request.param
    return request.getfixturevalue(name).copy(), rows


def test_it_stands_for_the_rows_that_it_was_learned_from(case):
    model, rows = case
    model.fit_update(rows(10, 1))
    assert [cpd.leaf_counts.sum() for cpd in model.cpds] == pytest.approx([1_010] * len(model))


def test_one_row_overturns_no_leaf(case):
    model, rows = case
    before = model.copy()
    model.fit_update(rows(1, 1))
    assert_same_cpds(model, before, atol=0.05)


def test_a_change_counts_by_its_share_of_all_rows(case):
    model, rows = case
    new = rows(3_000, 1, lean=2)
    model.fit_update(new)
    expected = pd.concat([rows(1_000, 0), new])["y"].mean()
    assert model.get_state_probability({"y": 1}) == pytest.approx(expected, abs=0.01)


def test_ten_updates_through_files_equal_one(case, tmp_path):
    model, rows = case
    batches = [rows(100, seed, lean=1) for seed in range(1, 11)]
    expected = pickle.loads(pickle.dumps(model))
    expected.fit_update(pd.concat(batches))
    for batch in batches:
        save(model, tmp_path / "model.json")
        model = load(tmp_path / "model.json")
        model.fit_update(batch)
    assert_same_cpds(model, expected)


def test_new_states_are_learned(averaged):
    model = averaged.copy()
    model.fit_update(votes(1_000, 1).assign(x0=2, y=2))
    assert model.get_state_probability({"x0": 2, "y": 2}) == pytest.approx(0.5, abs=0.05)


def test_more_rows_improve_an_average(averaged):
    model = averaged.copy()
    model.fit_update(votes(1_000, 1))
    test = votes(20_000, 2)
    assert mean_log_likelihood(model, test) > mean_log_likelihood(averaged, test)


@pytest.mark.parametrize("gaps", [0, 0.05])
def test_fit_on_an_average_is_no_worse_than_on_single_graphs(averaged, gaps):
    rows = blank(votes(1_000, 1), gaps, seed=0)
    test = votes(20_000, 2)
    model, single = averaged.copy().fit(rows), searched(1).fit(rows)
    assert mean_log_likelihood(model, test) > mean_log_likelihood(single, test)
    assert model.get_cpds("y").leaf_counts.sum() == pytest.approx(1_000)


def test_one_row_hardly_moves_averaged_classes_or_a_tuned_classifier(tmp_path):
    rows = votes(1_000, 0)
    search = DecisionGraphSearch(latent_classes=2, n_estimators=3).fit(rows)
    classifier = DecisionGraphClassifier().fit(rows.drop(columns="y"), rows["y"])
    for model in search.model_, classifier.model_:
        before = model.copy()
        model.fit_update(votes(1, 1))
        assert_same_cpds(model, before, atol=0.05)
        assert model.get_cpds("x0").leaf_counts.sum() == pytest.approx(1_001)
        save(model.fit(rows), tmp_path / "model.json")


def test_a_damaged_mark(averaged, tmp_path):
    path = tmp_path / "model.json"
    save(averaged, path)
    path.write_text(path.read_text().replace('"distilled": true', '"distilled": 1'))
    with pytest.raises(ModelFileError, match="distilled"):
        load(path)
