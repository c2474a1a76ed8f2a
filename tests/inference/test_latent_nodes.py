"""All that reads a network must cope with a node that has no column."""

import numpy as np
import pandas as pd
import pytest
from pgmpy.base import DAG
from pgmpy.inference import BeliefPropagation, VariableElimination
from pgmpy.readwrite import XMLBIFReader

import pgmpy_local as local
from pgmpy_local.model import DiscreteNetwork, ancestral_order
from tests.inference.mixtures import CLASS, STATES, mixture, network
from tests.naive.inference import joint, matching


@pytest.fixture(scope="module", params=[3, 1], ids="{} classes".format)
def model(request):
    return mixture(request.param)


@pytest.fixture(scope="module")
def data(model):
    rows = local.sample(model, 12, random_state=0).astype(object)
    return rows.mask(np.eye(12, 4, dtype=bool) | np.eye(12, 4, -3, dtype=bool))


@pytest.fixture(scope="module")
def listed(model, data):
    """Every complete row, and for each row of the data the chances of those that match it."""
    rows, chances = joint(model)
    return rows, [matching(rows, chances, row) for _, row in data.iterrows()]


@pytest.fixture
def learner(model):
    search = local.DecisionGraphSearch(show_progress=False)
    search.fit(local.sample(model, 200, random_state=0)).model_ = model
    search.causal_graph_ = DAG(model.edges())
    search.causal_graph_.add_node(CLASS)
    search.causal_graph_.latents = {CLASS}
    return search


def test_likelihoods_and_scores_sum_the_class_out(model, data, listed, learner):
    expected = np.log([own.sum() for own in listed[1]])
    np.testing.assert_allclose(local.log_likelihood(model, data), expected)
    np.testing.assert_allclose(learner.score_samples(data), expected)
    assert learner.score(data.assign(latent_class=0)) == pytest.approx(expected.mean())
    assert -np.inf < learner.score(data.replace({"b": {"p": "new"}})) < expected.mean()
    with pytest.raises(ValueError, match=r"no column for 'a'\.$"):
        learner.score(data.drop(columns="a"))


@pytest.mark.parametrize("metric", ["structure_score", "correlation_score"])
def test_metrics_refuse_a_latent_node(learner, data, metric):
    with pytest.raises(ValueError, match="'latent_class' is latent"):
        learner.score(data, metric=metric)


def test_terms_follow_the_chain_rule(model, data):
    terms, (rows, chances) = local.log_likelihood(model, data, by_node=True), joint(model)
    converted = DiscreteNetwork.of(model)
    names = converted.schema.names
    order = [names[v] for v in ancestral_order(converted.nodes) if names[v] != CLASS]
    assert terms.isna().equals(data.assign(latent_class=None).isna())
    for i, row in data[order].iterrows():
        totals = [matching(rows, chances, row[: n + 1]).sum() for n in range(len(order))]
        np.testing.assert_allclose(
            terms.loc[i, order].fillna(0).cumsum(), np.log(totals), atol=1e-12
        )


def test_terms_of_an_impossible_row_add_up():
    states = {name: [0, 1] for name in ["x", "y", "z", CLASS]}
    tables = dict.fromkeys("xyz", ([CLASS], np.eye(2))) | {CLASS: ([], [[0.5], [0.5]])}
    rows = pd.DataFrame({"x": [0, 0], "y": [0, 1], "z": [0, 0]})
    terms = local.log_likelihood(network(states, tables), rows, by_node=True).drop(columns=CLASS)
    assert terms.sum(axis=1, skipna=False).tolist() == [np.log(0.5), -np.inf]


def test_memberships_imputation_and_prediction(model, data, listed):
    rows, memberships = listed[0], local.predict_proba(model, data, CLASS)
    filled, predicted = local.impute(model, data), model.predict(data)
    assert list(filled) == list(data)
    for i, own in enumerate(listed[1]):
        np.testing.assert_allclose(memberships.loc[i], own.groupby(rows[CLASS]).sum() / own.sum())
        assert filled.loc[i].tolist() == [own.groupby(rows[n]).sum().idxmax() for n in data]
        assert predicted.loc[i].to_dict() == rows.loc[own.idxmax()].to_dict()


def test_samples_have_the_class_only_on_request(model):
    whole = local.sample(model, 50, random_state=0, include_latents=True)
    assert list(whole) == [*STATES, CLASS]
    assert local.sample(model, 50, random_state=0).equals(whole[list(STATES)])
    assert set(model.simulate(5, seed=0, show_progress=False)) == set(STATES)
    assert CLASS in model.simulate(5, include_latents=True, seed=0, show_progress=False)


def test_samples_of_one_class(model):
    given = {CLASS: model.states[CLASS][-1]}
    shares = local.sample(model, 20_000, given, 0)["c"].value_counts(normalize=True).sort_index()
    expected = VariableElimination(model).query(["c"], given, show_progress=False).values
    np.testing.assert_allclose(shares, expected, atol=0.015)


@pytest.mark.parametrize(
    "engine", [VariableElimination, BeliefPropagation, local.JunctionTreeInference]
)
@pytest.mark.parametrize("target", [CLASS, "b"])
def test_engines(model, engine, target):
    (rows, chances), evidence = joint(model), {"a": "yes", "d": True}
    own = matching(rows, chances, pd.Series(evidence))
    found = engine(model).query([target], evidence, show_progress=False).values
    np.testing.assert_allclose(found, own.groupby(rows[target]).sum() / own.sum())


def test_copies_and_files_keep_the_class(model, tmp_path):
    local.save(model, tmp_path / "model.json")
    for copy in model.copy(), local.load(tmp_path / "model.json"):
        assert (copy.latents, list(copy), copy.dtypes) == ({CLASS}, list(model), {})
        assert local.class_profiles(copy).equals(local.class_profiles(model))
    local.export(model, tmp_path / "model.xmlbif")
    exported = XMLBIFReader(str(tmp_path / "model.xmlbif")).get_model()
    for cpd in model.cpds:
        np.testing.assert_allclose(exported.get_cpds(cpd.variable).values, cpd.values)


def test_rules_say_how_to_count_rows_by_class():
    data = local.sample(model := mixture(), 100, random_state=0)
    with pytest.raises(ValueError, match=r"predict_proba\(model, data, 'latent_class'\).idxmax"):
        model.get_cpds("a").rules(data)
    data[CLASS] = local.predict_proba(model, data, CLASS).idxmax(axis=1)
    assert sum(rule.support for rule in model.get_cpds("a").rules(data)) == 100
