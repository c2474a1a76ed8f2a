"""Impulse responses, and interventions that depend on the order within a step."""

import pickle

import numpy as np
import pandas as pd
import pytest
from pgmpy.causal_discovery import ExpertKnowledge
from pgmpy.factors.continuous import LinearGaussianCPD
from pgmpy.factors.discrete import TabularCPD
from statsmodels.tsa.api import VAR
from statsmodels.tsa.vector_ar.var_model import ma_rep

from pgmpy_local import GrangerSearch, JunctionTreeInference, load, save
from tests.benchmarks.forecasts import covers, fit, run_system

SLOPES = np.array([[0.5, 0, 0], [0.3, 0.4, 0], [0.01, 0.2, 0.3]])


def simulate(n_runs, n_steps):
    noise = np.random.default_rng(0).normal(size=(n_runs, 50 + n_steps, 3))
    return run_system([SLOPES], noise @ np.linalg.cholesky(0.5 + 0.5 * np.eye(3)).T)


@pytest.fixture(scope="module")
def data():
    return pd.DataFrame(simulate(1, 3_000)[0], columns=["a", "b", "c"])


def as_statsmodels(table):
    """Return an array by step, response and impulse."""
    n_series = table.shape[1]
    return table.to_numpy().reshape(n_series, -1, n_series).transpose(1, 2, 0)


@pytest.mark.parametrize("orthogonal", [False, True])
@pytest.mark.parametrize("lags", [1, 2])
def test_responses_are_those_of_statsmodels_full_system(data, orthogonal, lags):
    shuffled = data[["c", "a", "b"]]
    search = GrangerSearch(lags=lags, same_step_order=["a", "b"]).fit(shuffled)
    assert not search.summary_graph_.has_edge("a", "c")
    found = search.impulse_response(4, orthogonal=orthogonal).loc[list(data)]
    expected = VAR(data).fit(lags).irf(4)
    means, stds = (as_statsmodels(found[part][list(data)]) for part in ("mean", "std"))
    np.testing.assert_allclose(
        means, expected.orth_irfs if orthogonal else expected.irfs, atol=1e-9
    )
    # Robust errors from 199 clusters are within about 5% of the classical ones.
    np.testing.assert_allclose(stds, expected.stderr(orth=orthogonal), rtol=0.2, atol=1e-12)


def test_a_forbidden_link_and_a_constant_have_no_response(data):
    knowledge = ExpertKnowledge(forbidden_edges=[("b", "a"), ("c", "a")])
    search = GrangerSearch(expert_knowledge=knowledge, same_step_order=["a", "flat", "b"])
    search.fit(data.assign(flat=0.1))
    for orthogonal in False, True:
        found = search.impulse_response(3, orthogonal=orthogonal)
        assert not found.loc[["b", "c"], ("upper", "a")].any()
        assert not found.loc[["a", "b", "c"], ("upper", "flat")].any()
        assert found.loc[("a", 1), ("lower", "b")] > 0


@pytest.mark.filterwarnings("ignore:Lag")
def test_short_runs_with_their_own_levels_bias_no_response():
    levels = np.random.default_rng(1).normal(0, 5, (1_000, 1, 3))
    found = as_statsmodels(fit(simulate(1_000, 12) + levels).impulse_response(3)["mean"])
    np.testing.assert_allclose(found, ma_rep(SLOPES[None], 3), atol=0.04)  # Nickell's bias is 0.14.


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("root", [1, 0.97])
def test_bands_hold_whether_a_shock_stays_or_fades_slowly(root):
    slopes = root * np.eye(3)[None]
    covered = []
    for noise in np.random.default_rng(2).normal(size=(40, 1, 250, 3)):
        responses = fit(run_system(slopes, noise)).impulse_response(8)
        covered.append(covers(responses, ma_rep(slopes, 8)))
    assert np.mean(covered, axis=0).min() > 0.9


@pytest.mark.filterwarnings("ignore:Lag|The gaps")
def test_responses_refuse_what_they_cannot_do(data):
    sparse = data.assign(c=data["c"][::3])
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 40)))
    for table, options, orthogonal, message in [
        (data, {}, True, "order of 'a', 'b'.*'c'.*same_step_order"),
        (data, {"same_step_order": ["a"]}, True, "order of 'b'"),
        (sparse, {"same_step_order": ["a", "b"]}, True, "seen at the same steps"),
        (data, {"bins": 2, "lags": 1}, False, "need continuous series"),
        (wide, {}, False, "Fit fewer series"),
    ]:
        search = GrangerSearch(**options).fit(table)
        with pytest.raises(ValueError, match=message):
            search.impulse_response(2, orthogonal=orthogonal)


@pytest.mark.parametrize("bins", [None, 2])
def test_an_intervention_asks_for_the_order_that_it_depends_on(data, bins, tmp_path):
    alone = np.random.default_rng(1).normal(size=len(data))
    search = GrangerSearch(bins=bins, lags=1).fit(data.assign(alone=alone))
    network = search.unroll(2)
    value = search.evidence()["a_lag1"]
    save(network, tmp_path / "network.json", counts=False)
    copies = network.copy(), pickle.loads(pickle.dumps(network)), load(tmp_path / "network.json")
    for model in search.model_, network, *copies:
        with pytest.raises(ValueError, match=r"setting 'a'.*'b'.*same_step_order"):
            model.do("a")
        with pytest.raises(ValueError, match="same_step_order"):
            model.simulate(5, {"a": value})
        assert not model.do("alone").get_parents("alone")
        assert not model.do(iter("abc")).get_parents("c")
        assert len(model.simulate(5, evidence={"a": value})) == 5
    with pytest.raises(ValueError, match="setting 'b_lead1'"):
        network.do(["b_lead1"])


def test_a_new_distribution_is_an_intervention(data):
    model = GrangerSearch().fit(data).model_
    with pytest.raises(ValueError, match="same_step_order"):
        model.simulate(5, virtual_intervention=[LinearGaussianCPD("a", [0], 1)])


def test_every_way_to_set_a_discrete_node_asks_for_the_order(data):
    model = GrangerSearch(lags=1).fit(data > 0).model_
    engine = JunctionTreeInference(model)
    coin = TabularCPD("a", 2, [[0.5], [0.5]], state_names={"a": [False, True]})
    for question in (
        lambda: engine.query(["b"], do={"a": True}),
        lambda: engine.posteriors(do={"a": True}),
        lambda: model.simulate(1, virtual_intervention=[coin]),
        lambda: model.simulate(1, partial_samples=pd.DataFrame({"a": [True]})),
    ):
        with pytest.raises(ValueError, match=r"setting 'a'.*same_step_order"):
            question()
    # To set the whole step says nothing of the steps before it.
    found = engine.query(["a_lag1"], do=dict.fromkeys("abc", True))
    np.testing.assert_allclose(found.values, engine.query(["a_lag1"]).values)


@pytest.mark.parametrize("bins", [None, 2])
def test_nodes_that_were_cut_off_need_no_order(data, bins):
    search = GrangerSearch(bins=bins, lags=1).fit(data)
    network = search.unroll(2)
    cut = network.do(["a", "b", "c"])
    assert len(cut.simulate(5, {"a": search.evidence()["a_lag1"]})) == 5
    for model, node in (cut, "a_lead1"), (network, "a"):
        with pytest.raises(ValueError, match="same_step_order"):
            model.do(node)


def test_a_network_that_an_older_release_pickled_takes_its_arcs_as_they_stand(data):
    network = GrangerSearch(lags=1).fit(data).unroll(1)
    del vars(network.known_directions)["unordered"]
    assert not pickle.loads(pickle.dumps(network)).do("b").get_parents("b")


def test_summing_nodes_out_does_not_settle_their_order(data, tmp_path):
    network = GrangerSearch(lags=1).fit(data).unroll(2)
    network.remove_nodes_from(["b", "c"])
    save(network, tmp_path / "network.json")
    with pytest.raises(ValueError, match="same_step_order"):
        load(tmp_path / "network.json").do("a")


@pytest.mark.parametrize("name", ["a", "z"])
@pytest.mark.parametrize("is_first", [True, False])
def test_with_the_order_an_effect_does_not_depend_on_names(data, name, is_first):
    order = [name] if is_first else ["b", "c"]
    search = GrangerSearch(same_step_order=order).fit(data.rename(columns={"a": name}))
    plans = pd.DataFrame([search.evidence() | {name: value} for value in (0.0, 1.0)])
    effect = search.model_.do(name).predict(plans)["b"].diff().iloc[-1]
    assert effect == pytest.approx(0.5 if is_first else 0, abs=0.04)


def test_knowledge_gives_the_order_too(data):
    assert GrangerSearch(root_nodes=["c"]).fit(data).model_.do("c").has_edge("c", "a")


@pytest.mark.parametrize(
    ("order", "error", "message"),
    [("a", TypeError, "a list"), (["x"], ValueError, "'x'"), (["a", "a"], ValueError, "twice")],
)
def test_an_order_that_makes_no_sense(data, order, error, message):
    with pytest.raises(error, match=message):
        GrangerSearch(same_step_order=order).fit(data)
