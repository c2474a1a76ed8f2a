"""Forecasts of walks and of what grows, and what wrong coefficients add to an interval."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pgmpy.causal_discovery import ExpertKnowledge
from scipy.signal import lfilter
from statsmodels.tsa.api import VAR

from pgmpy_local import GrangerSearch
from tests.benchmarks.forecasts import fit, judge
from tests.simulated_series import simulate_system

pytestmark = pytest.mark.filterwarnings("ignore:Lag|The residuals")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("trend", ["c", "ct"])
def test_the_next_step_has_the_interval_of_a_regression_with_robust_errors(trend):
    data = simulate_system(3, 150, seed=0, n_lags=2)[0]
    search = GrangerSearch(lags=2, significance_level=1, trend=trend).fit(data)
    longer = data.reindex(range(151))
    lags = sm.tsa.add_trend(pd.concat([longer.shift(1), longer.shift(2)], axis=1), trend).to_numpy()
    forecast = search.forecast(1, coverage=0.9)
    for name in data:
        result = sm.OLS(data[name][2:], lags[2:150]).fit(cov_type="HC1", use_t=True)
        expected = result.get_prediction(lags[150:]).conf_int(obs=True, alpha=0.1)[0]
        found = [forecast[part, name].item() for part in ("lower", "upper")]
        assert found == pytest.approx(expected, rel=1e-4)


def test_later_steps_follow_the_delta_method():
    data = simulate_system(2, 120, seed=1, n_lags=2)[0]
    var = VAR(data.to_numpy()).fit(2)

    def path(params):
        values = list(data.to_numpy()[-2:])
        for _ in range(6):
            values.append(np.r_[1, values[-1], values[-2]] @ params)
        return np.array(values[2:])

    weights = np.linalg.pinv(var.endog_lagged).T
    moves = [
        (path(var.params + 1e-6 * np.outer(row, residuals)) - path(var.params)) / 1e-6
        for row, residuals in zip(weights, var.resid, strict=True)
    ]
    expected = np.square(moves).sum(axis=0) * var.nobs / var.df_resid
    stds = GrangerSearch(lags=2, significance_level=1, trend="c").fit(data).forecast(6)["std"]
    np.testing.assert_allclose(stds**2 - var.mse(6).diagonal(0, 1, 2), expected, rtol=1e-3)


def test_a_drifting_walk_has_the_textbook_forecast(rng):
    walk = pd.Series(rng.normal(0.5, 1, 40).cumsum())
    forecast = GrangerSearch().fit(walk.to_frame("x")).forecast(12)
    steps, changes = np.arange(1, 13), walk.diff().dropna()
    np.testing.assert_allclose(forecast["mean", "x"], walk.iloc[-1] + steps * changes.mean())
    expected = changes.std() * np.sqrt(steps + steps**2 / 39)
    np.testing.assert_allclose(forecast["std", "x"], expected, rtol=1e-3)


@pytest.mark.parametrize("drifts", [0, 1])
def test_a_panel_of_walks_is_forecast_as_such(rng, drifts):
    drift = drifts * rng.normal(size=(150, 1, 2))
    values = rng.normal(drift, 1, (150, 16, 2)).cumsum(axis=1) + rng.normal(0, 5, (150, 1, 2))
    past, future = np.split(values, [12], axis=1)
    own, by_drift, covered = judge(fit(past).forecast(4), past, future)
    best = by_drift if drifts else (future - past[:, -1:]) ** 2
    assert np.sqrt(own.mean() / best.mean()) < 1.05
    assert covered.mean() == pytest.approx(0.95, abs=0.04)


def test_shared_shocks_leave_the_drift_of_a_panel_uncertain(rng):
    changes = rng.normal(size=(100, 30, 1)) + 3 * rng.normal(size=(1, 30, 1))
    stds = fit(changes.cumsum(axis=1)).forecast(30)["std"].to_numpy()[:30, 0]
    # The drift rests on 29 steps and not on 2,900 rows, which nearly doubles the last variance.
    assert stds[-1] ** 2 / (30 * stds[0] ** 2) == pytest.approx(1.9, abs=0.3)


@pytest.mark.parametrize("lags", [None, 1])
def test_a_link_between_walks_stays_in_the_forecast(rng, lags):
    x = rng.normal(size=400)
    data = pd.DataFrame({"x": x, "y": np.roll(x, 1) + rng.normal(size=400)}).cumsum()
    search = GrangerSearch(lags=lags).fit(data)
    assert search.summary_graph_.has_edge("x", "y")
    assert set(search.causal_graph_.edges) <= set(search.model_.edges)


def test_short_runs_keep_the_pace_of_their_changes(rng):
    changes = lfilter([1], [1, -0.8], rng.normal(size=(200, 40, 1)), axis=1)[:, -12:]
    search = fit(changes.cumsum(axis=1))
    assert search.var_process_.coefs.ravel() == pytest.approx([1.8, -0.8], abs=0.05)
    last_run = search.forecast(1)["mean", 0].iloc[-1]
    assert search.model_.predict(pd.DataFrame([search.evidence()])).iloc[0, 0] == pytest.approx(
        last_run
    )


@pytest.mark.parametrize("roots", [[1.03], [-1.03], [1.04, 0.5], [1.02j, -1.02j], [1.03, 1]])
@pytest.mark.parametrize("lags", [None, 3])
def test_no_forecast_explodes_and_other_series_keep_their_own(rng, roots, lags):
    grows, noise = rng.normal(size=(2, 150))
    calm = pd.DataFrame({"calm": lfilter([1], [1, -0.5], noise)})
    data = calm.assign(grows=lfilter([1], np.poly(roots).real, grows))
    search = GrangerSearch(lags=lags, trend="c").fit(data)
    # The fitted roots would multiply it by at least 1.02 ** 1500, which is 8e12.
    assert search.forecast(1_500).abs().max(axis=None) < 1e5 * data["grows"].abs().max()
    expected = search.regressions_["calm"].fittedvalues
    np.testing.assert_allclose(search.predict(data)["calm"].dropna(), expected)


def test_each_run_has_an_interval_of_its_own_size(rng):
    sizes = np.repeat([1, 30], 100)[:, None, None]
    past, future = np.split(sizes * rng.normal(size=(200, 18, 2)), [15], axis=1)
    *_, covered = judge(fit(past).forecast(3, coverage=0.8), past, future)
    assert [covered[:100].mean(), covered[100:].mean()] == pytest.approx([0.8, 0.8], abs=0.06)


@pytest.mark.parametrize(("early", "late", "expected"), [(1, 3, 3), (3, 1, (19 / 3) ** 0.5)])
def test_noise_that_has_risen_counts_and_a_calm_spell_does_not(rng, early, late, expected):
    data = pd.DataFrame({"x": rng.normal(0, np.repeat([early, late], [600, 300]))})
    found = GrangerSearch().fit(data).forecast(1)["std", "x"].item()
    assert found == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("n_steps", [3, 4])
def test_the_shortest_walks_have_intervals_and_responses(rng, n_steps):
    values = rng.normal(size=(300, n_steps + 1, 2)).cumsum(axis=1) + rng.normal(0, 5, (300, 1, 2))
    past, future = np.split(values, [n_steps], axis=1)
    search = fit(past)
    assert judge(search.forecast(1), past, future)[2].mean() == pytest.approx(0.95, abs=0.04)
    if n_steps > 3:
        assert search.impulse_response(2).loc[(0, 2), ("mean", 0)] == pytest.approx(1, abs=0.2)


def test_growth_goes_on_at_its_recent_pace(rng):
    values = np.exp(rng.normal(0.03, 0.01, 100).cumsum())
    search = GrangerSearch(lags=1, trend="c").fit(pd.DataFrame({"x": values}))
    change = search.forecast(1)["mean", "x"].item() - values[-1]
    assert change > 2 * np.diff(values).mean()


def test_a_total_beside_its_parts_spoils_no_forecast(rng):
    slow, fast, other = (
        lfilter([1], [1, -root], rng.normal(size=60)).cumsum() for root in (0.7, -0.3, 0)
    )
    data = pd.DataFrame({"slow": slow, "fast": fast, "total": slow + fast, "other": other}).round(3)
    knowledge = ExpertKnowledge(required_edges=[(name, "other") for name in data.columns[:3]])
    forecast = GrangerSearch(lags=2, expert_knowledge=knowledge).fit(data).forecast(4)
    assert (forecast["std", "other"] < 4).all()  # The walk's own is 2 at the last step.


@pytest.mark.parametrize("bins", [None, 2])
def test_runs_that_are_forecast_together_get_what_each_gets_alone(rng, bins):
    n_runs = 12 if bins else 150  # Too many for one batch.
    index = pd.MultiIndex.from_product(
        [rng.permutation(n_runs), pd.period_range("2000", periods=40, freq="Q")],
        names=["run", "time"],
    )
    noise = rng.normal(size=(n_runs, 40, 3)) * rng.uniform(1, 3, size=(n_runs, 1, 1))
    steps = np.arange(40)[:, None]
    values = lfilter([1], [1, -0.5], noise, axis=1) + steps / 10 + 3 * (steps % 4 == 0)
    data = pd.DataFrame(values.reshape(-1, 3), index, list("abc"))
    data = data[np.tile(steps[:, 0], n_runs) < rng.integers(36, 41, n_runs).repeat(40)]

    search = GrangerSearch(groups="run", bins=bins).fit(data)
    horizon = 2 if bins else 20
    together = search.forecast(horizon)
    for run in data.index.unique("run")[[0, n_runs // 2, -1]]:
        pd.testing.assert_frame_equal(together.loc[run], search.forecast(horizon, data.loc[[run]]))
