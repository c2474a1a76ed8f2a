"""A `HybridNetwork` as a pgmpy graph that can be fitted, edited and intervened on."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

from pgmpy_local import HybridNetwork, export, log_likelihood, predict_proba
from tests.hybrid.tables import draw, effect, fit, insurance

ARCS = [("age", "t"), ("age", "y"), ("t", "y")]


def confounded(seed, size):
    rng = np.random.default_rng(seed)
    age = rng.normal(50, 12, 2_000)
    t = (rng.random(2_000) < expit((age - 50) / 12)).astype(int)
    y = size * t - 0.2 * age + 7.5 * rng.normal(size=2_000)
    return pd.DataFrame({"age": age, "t": t, "y": y})


@pytest.fixture(scope="module")
def model():
    return fit(insurance())


@pytest.mark.parametrize("size", [0.3, 3.5])
@pytest.mark.parametrize("seed", range(3))
def test_a_given_arc_keeps_its_effect_however_weak(seed, size):
    rows = confounded(seed, size)
    model = HybridNetwork(ARCS).fit(rows.assign(other=rows["y"] + 1))
    adjusted = sm.OLS(rows["y"], sm.add_constant(rows[["t", "age"]])).fit()
    assert set(model.edges) == set(ARCS)
    assert effect(model, "t", "y") == pytest.approx(adjusted.params["t"], abs=adjusted.bse["t"] / 2)


def test_an_intervention_differs_from_an_observation():
    rows = confounded(0, 0)
    model = HybridNetwork(ARCS).fit(rows)
    seen = model.simulate(20_000, evidence={"t": 1}, seed=0)["age"].mean()
    done = model.simulate(20_000, do={"t": 1}, seed=0)["age"].mean()
    assert seen == pytest.approx(rows["age"][rows["t"] == 1].mean(), abs=0.5)
    assert done == pytest.approx(rows["age"].mean(), abs=0.5)
    assert model.has_edge("age", "t")


def test_a_cut_node_keeps_its_marginal(model):
    shares = [0.1, 0.5, 0.9]
    before, after = (draw(own)["charges"].quantile(shares) for own in (model, model.do("charges")))
    np.testing.assert_allclose(after, before, rtol=0.03)


def test_the_cpds_add_up_to_the_likelihood(model):
    rows = insurance(1, 50)
    by_node = sum(cpd.log_likelihood(rows) for cpd in model.cpds)
    np.testing.assert_allclose(by_node, log_likelihood(model, rows))


def test_pgmpys_names_for_probabilities(model):
    rows = insurance(1, 5).drop(columns="smoker")
    found = model.predict_probability(rows)
    assert list(found) == ["smoker_no", "smoker_yes"]
    np.testing.assert_array_equal(found, predict_proba(model, rows, "smoker"))


def test_an_edited_graph_must_be_fitted_again(model):
    edited = model.copy()
    edited.add_edge("region", "charges")
    with pytest.raises(ValueError, match="charges"):
        draw(edited)
    assert "region" in edited.fit(insurance()).get_cpds("charges").evidence
    assert model.check_model()
    assert edited != model


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda model: model.add_edge("charges", "age"), "would close a cycle"),
        (lambda model: model.remove_node("age"), "would lose a parent"),
        (lambda model: model.do("height"), "has no node 'height'"),
        (lambda model: model.predict(insurance()), "none is left to predict"),
        (lambda model: predict_proba(model, insurance(), "age"), "'age' is continuous"),
        (lambda model: model.fit(insurance().drop(columns="age")), "'age'"),
        (lambda model: model.fit(insurance(), max_leaves=0), "max_leaves must be"),
        (lambda model: model.fit(insurance(), missing="skip"), "missing must be"),
        (lambda model: model.to_discrete(None), "needs bins"),
        (lambda model: model.to_discrete({"height": 3}), "bins names 'height'"),
    ],
)
def test_mistakes_are_named_and_change_nothing(model, action, message):
    edited = model.copy()
    with pytest.raises(ValueError, match=message):
        action(edited)
    assert edited == model


def test_export_asks_for_a_discrete_network(model, tmp_path):
    with pytest.raises(TypeError, match="to_discrete"):
        export(model, tmp_path / "model.bif")
    export(model.to_discrete(), tmp_path / "model.bif")
    assert "variable charges" in (tmp_path / "model.bif").read_text()
