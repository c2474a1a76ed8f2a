import numpy as np
import pandas as pd
import pytest
from pgmpy.inference import VariableElimination
from scipy.stats import chi2_contingency

from pgmpy_local import DecisionGraphCPD, GrangerSearch
from tests.simulated_series import simulate_system


@pytest.fixture(scope="module")
def weather():
    """The sky persists and wets the road two steps later. A switch flips the lamp."""
    rng, n = np.random.default_rng(0), 2_000
    sky = (rng.random(n) < 0.3).cumsum() % 3
    road = (np.roll(sky, 2) == 2) ^ (rng.random(n) < 0.1)
    switch = rng.random(n) < 0.5
    lamp = (np.roll(switch, 1) ^ (rng.random(n) < 0.05)).cumsum() % 2
    skies = np.array(["clear", "cloud", "rain"])[sky]
    return pd.DataFrame({"sky": skies, "road": road, "switch": switch, "lamp": lamp})


def test_finds_links_at_their_lags_and_pure_interactions(weather):
    search = GrangerSearch().fit(weather)
    found = {(a, b): lags for a, b, lags in search.summary_graph_.edges(data="lags")}
    assert found == {("sky", "road"): [2], ("switch", "lamp"): [1]}
    assert (search.lags_, search.method_) == (2, "stepwise")
    cpd = search.model_.get_cpds("road")
    assert isinstance(cpd, DecisionGraphCPD)
    assert cpd.n_leaves == 2
    assert search.score(weather) > GrangerSearch(lags=1).fit(weather).score(weather)


@pytest.mark.parametrize("method", ["pairwise", "conditional"])
def test_likelihood_ratios_equal_scipys(weather, method):
    search = GrangerSearch(lags=1, method=method).fit(weather)
    past = weather.shift()[1:]
    given = ["road"] if method == "pairwise" else ["road", "switch", "lamp"]
    by_stratum = [
        chi2_contingency(pd.crosstab(rows["sky"], weather["road"]), False, "log-likelihood")
        for _, rows in past.groupby(given)
    ]
    test = search.tests_.set_index(["cause", "effect"]).loc["sky", "road"]
    assert test["statistic"] == pytest.approx(sum(t.statistic for t in by_stratum))
    assert (test["df1"], test["n_rows"]) == (sum(t.dof for t in by_stratum), 1_999)


def test_forecast_agrees_with_inference_on_the_unrolled_network(weather):
    search = GrangerSearch().fit(weather)
    model, forecast = search.unroll(4), search.forecast(4)
    assert model.check_model()
    assert search.evidence()["sky_lag2"] == weather["sky"].iloc[-2]
    for name in weather:
        for step in 0, 3:
            node = f"{name}_lead{step}" if step else name
            exact = VariableElimination(model).query([node], search.evidence())
            assert list(forecast[name]) == exact.state_names[node]
            np.testing.assert_allclose(forecast[name].iloc[step], exact.values, atol=0.006)


def test_series_that_move_together_are_joined_in_the_model_only():
    coin = np.random.default_rng(0).integers(2, size=500)
    search = GrangerSearch().fit(pd.DataFrame({"a": coin, "b": coin}))
    assert not search.summary_graph_.edges
    assert {("a", "b"), ("a_lag1", "b_lag1")} <= set(search.model_.edges)


def test_bins_make_continuous_series_nominal():
    data, truth = simulate_system(3, 3_000, seed=0, n_lags=1)
    search = GrangerSearch(bins=3, lags=1).fit(data)
    assert set(search.summary_graph_.edges) >= truth
    assert data["s0"].iloc[99] in search.evidence(data[:100])["s0_lag1"]


def test_the_clique_bound_holds_for_the_model_and_when_unrolling(weather):
    with pytest.warns(UserWarning, match="max_clique_cells=9") as caught:
        search = GrangerSearch(max_clique_cells=9).fit(weather)
    assert caught[0].filename == __file__
    assert search.removed_edges_
    assert not set(search.removed_edges_) & set(search.causal_graph_.edges)
    data, _ = simulate_system(6, 3_000, seed=0, n_lags=1)
    with pytest.raises(ValueError, match="Inference over 30 steps"):
        GrangerSearch(bins=2, lags=1, max_clique_cells=64).fit(data).unroll(30)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"method": "conditional", "lags": 4}, "too thin"), ({"run_levels": True}, "need continuous")],
)
def test_refuses_what_counts_cannot_do(weather, options, message):
    with pytest.raises(ValueError, match=message):
        GrangerSearch(**options).fit(weather)


@pytest.mark.parametrize(("n_states", "n_rows"), [(3, 100), (5, 500), (10, 2_000)])
def test_sparse_tables_show_a_certain_link_and_no_other(n_states, n_rows):
    u, w = np.random.default_rng(0).integers(n_states, size=(2, n_rows))
    search = GrangerSearch().fit(pd.DataFrame({"u": u, "v": np.roll(u, 1), "w": w}))
    assert list(search.summary_graph_.edges) == [("u", "v")]
    assert search.tests_["link"].equals(search.tests_["adjusted_p_value"] <= 0.05)
