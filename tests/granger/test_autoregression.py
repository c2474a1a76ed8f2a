import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pgmpy.models import LinearGaussianBayesianNetwork
from scipy.stats import multivariate_normal
from sklearn.base import clone
from sklearn.model_selection import TimeSeriesSplit, cross_val_score
from statsmodels.datasets import macrodata
from statsmodels.tsa.api import VAR

from pgmpy_local import GrangerSearch
from tests.simulated_series import simulate_system


@pytest.fixture(scope="module")
def growth():
    levels = macrodata.load_pandas().data[["realgdp", "realcons", "realinv"]]
    levels.index = pd.period_range("1959Q1", periods=len(levels), freq="Q")
    return np.log(levels).diff().dropna()


def by_inference(search, names, horizon, model=None):
    """Return the means and variances by step and series, from pgmpy's calls."""
    nodes, means, covariance = (model or search.unroll(horizon)).predict_probability(
        pd.DataFrame([search.evidence()])
    )
    places = [[nodes.index(f"{n}_lead{h}" if h else n) for n in names] for h in range(horizon)]
    return means[0][places], covariance.diagonal()[places]


@pytest.mark.parametrize("trend", ["c", "ct", "ctt"])
@pytest.mark.parametrize("scale", [1, 1e-6])
def test_with_all_links_it_is_statsmodels_var(growth, trend, scale):
    search = GrangerSearch(lags=2, significance_level=1, trend=trend).fit(growth * scale)
    var = VAR(growth.to_numpy()).fit(2, trend=trend)
    mean = var.forecast(growth.to_numpy()[-2:], 5)
    means, variances = by_inference(search, growth, 5)
    np.testing.assert_allclose(means / scale, mean, rtol=1e-7)
    np.testing.assert_allclose(variances / scale**2, var.mse(5).diagonal(0, 1, 2), rtol=1e-7)
    forecast = search.forecast(5, coverage=0.9) / scale
    np.testing.assert_allclose(forecast["mean"], mean, rtol=1e-7)
    assert forecast.index.equals(pd.period_range("2009Q4", periods=5, freq="Q"))
    density = multivariate_normal(cov=var.sigma_u).logpdf(var.resid).mean()
    assert search.score(growth * scale) == pytest.approx(density - 3 * np.log(scale))


def test_pgmpys_own_class_gives_the_same_answers(growth):
    search = GrangerSearch().fit(100 * growth)
    ours = search.unroll(3)
    plain = LinearGaussianBayesianNetwork(ours.edges)
    plain.add_nodes_from(ours)
    plain.add_cpds(*ours.cpds)
    assert plain.check_model()
    means, variances = by_inference(search, growth, 3, plain)
    np.testing.assert_allclose(means, search.forecast(3)["mean"], atol=1e-6)
    np.testing.assert_allclose(variances, search.var_process_.mse(3).diagonal(0, 1, 2), atol=1e-6)


def test_lags_keep_their_joint_distribution(growth):
    model = GrangerSearch(lags=2, significance_level=1, trend="c").fit(growth).model_
    past = pd.concat([growth.shift(k).add_suffix(f"_lag{k}") for k in (1, 2)], axis=1).dropna()
    places = list(map(list(nx.topological_sort(model)).index, past))
    mean, covariance = model.to_joint_gaussian()
    np.testing.assert_allclose(mean[places], past.mean())
    np.testing.assert_allclose(covariance[np.ix_(places, places)], past.cov())


def test_only_findings_are_in_the_graphs():
    shock, a, b = np.random.default_rng(0).normal(size=(3, 500))
    data = pd.DataFrame(
        {"a": a + shock, "b": b + shock, 3: np.roll(a + shock, 1) + np.roll(b, 250)}
    )
    search = pickle.loads(pickle.dumps(clone(GrangerSearch()).fit(data)))
    assert list(search.summary_graph_.edges) == [("a", 3)]
    findings = {("a_lag1", "3"), ("a_lag1", "a"), ("b_lag1", "b"), ("3_lag1", "3")}
    assert set(search.causal_graph_.edges) == findings
    assert search.adjacency_matrix_.loc["a_lag1", "3"] == 1
    assert findings | {("a", "b"), ("a_lag1", "b_lag1")} <= set(search.model_.edges)


def test_forecasts_continue_trend_and_season_from_any_history():
    time = np.arange(260)
    signal = time / 10 + 5 * (time % 12 == 3)
    noise = np.random.default_rng(0).normal(scale=0.1, size=(260, 2))
    data = pd.DataFrame(signal[:, None] + noise, pd.date_range("2000", periods=260, freq="MS"))
    search = GrangerSearch().fit(data[:200])
    assert (search.trend_, search.period_) == ("ct", 12)
    for history, first in (None, 200), (data[230:245], 245):
        forecast = search.forecast(15, history)
        assert forecast.index.tolist() == data.index[first : first + 15].tolist()
        np.testing.assert_allclose(forecast["mean", 1], signal[first : first + 15], atol=0.15)
    assert search.score(data[200:]) == pytest.approx(search.score(data[:200]), abs=0.5)


def test_each_run_is_forecast_at_its_own_level():
    noise = np.random.default_rng(0).normal(size=(300, 2))
    data = pd.DataFrame(noise + np.repeat([0, 50, 20], 100)[:, None]).assign(
        run=np.repeat([*"xyz"], 100)
    )
    search = GrangerSearch(groups="run").fit(data)
    assert search.forecast(9)["mean", 0].iloc[8::9].tolist() == pytest.approx([0, 50, 20], abs=0.5)
    assert search.forecast(9, data[100:200])["mean", 0].iloc[-1] == pytest.approx(50, abs=0.5)
    with pytest.raises(ValueError, match="level for the run 'new'"):
        search.forecast(1, data[:50].assign(run="new"))


def test_intervals_cover():
    data, _ = simulate_system(4, 1_500, seed=0)
    search, covered = GrangerSearch().fit(data[:1_000]), []
    for end in range(1_000, 1_490, 10):
        forecast = search.forecast(3, data[end - 5 : end], coverage=0.8)
        actual = data.loc[forecast.index]
        covered.append((forecast["lower"] < actual) & (actual < forecast["upper"]))
    assert np.mean(covered) == pytest.approx(0.8, abs=0.06)


def test_cross_validates_in_time():
    data, _ = simulate_system(4, 600, seed=0)
    searches = GrangerSearch(), GrangerSearch(significance_level=1e-300)
    scores = [cross_val_score(search, data, cv=TimeSeriesSplit(2)).mean() for search in searches]
    assert scores[0] > scores[1]


def test_forecasts_refuse_what_they_cannot_do(growth):
    search = GrangerSearch(lags=3).fit(growth)
    for arguments, message in [
        ((0,), "horizon must"),
        ((2, growth[:2]), "starts from 3 complete steps"),
        ((2, growth.drop(growth.index[-2])), "starts from 3 complete steps"),
        ((2, growth.iloc[:, 1:]), "no column for 'realgdp'"),
        ((2, growth.reset_index(drop=True)), "index is of another kind"),
    ]:
        with pytest.raises(ValueError, match=message):
            search.forecast(*arguments)
