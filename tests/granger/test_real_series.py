"""Series in practice: shared shocks and calendars, long delays, levels, gaps and switches."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pgmpy.causal_discovery import ExpertKnowledge
from scipy.signal import lfilter

from pgmpy_local import GrangerSearch
from tests.examples import public_table


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def memory(rng, *shape, root=0.5):
    return lfilter([1], [1, -root], rng.normal(size=shape), axis=0)


def links(data, **options):
    return dict(GrangerSearch(**options).fit(data).summary_graph_.edges.items())


def panel(values):
    """Take values by step, unit and series."""
    n_steps, n_units, n_series = values.shape
    index = pd.MultiIndex.from_product([range(n_units), range(n_steps)], names=["unit", "year"])
    return pd.DataFrame(values.swapaxes(0, 1).reshape(-1, n_series), index).add_prefix("s")


@pytest.mark.filterwarnings("ignore:Lag|The residuals")
def test_shocks_that_all_units_feel_make_no_links(rng):
    panels = [panel(memory(rng, 20, 50, 4) + memory(rng, 20, 1, 4)) for _ in range(10)]
    assert sum(len(links(data, groups="unit")) for data in panels) <= 2
    assert sum(len(links(data, groups="unit", time_effects=False)) for data in panels[:2]) > 4


@pytest.mark.filterwarnings("ignore:Lag|The residuals")
def test_two_units_are_enough_for_effects_of_time(rng):
    data = panel(memory(rng, 300, 2, 3) + 2 * memory(rng, 300, 1, 1, root=0.9))
    search = GrangerSearch(groups="unit").fit(data)
    assert (search.time_effects_, list(search.summary_graph_.edges)) == (True, [])


@pytest.mark.parametrize("n_units", [6, 30])
def test_time_effects_in_an_unbalanced_panel_equal_dummies(rng, n_units):
    data = panel(memory(rng, 15, n_units, 2)).query("year >= unit % 4")
    options = {"lags": 1, "run_levels": True, "time_effects": True, "groups": "unit"}
    test = GrangerSearch(test="classical", **options).fit(data).tests_.iloc[0]
    rows = data.join(data.groupby("unit").shift().add_suffix("_lag")).dropna().reset_index()
    model = sm.OLS.from_formula("s1 ~ s0_lag + s1_lag + C(unit) + C(year)", rows)
    result = model.fit()
    assert [test.statistic, test.df2] == pytest.approx(
        [result.tvalues["s0_lag"] ** 2, result.df_resid]
    )
    robust = GrangerSearch(**options).fit(data).tests_.iloc[0]
    if n_units == 30:
        errors = {"groups": rows["unit"], "use_correction": False}
        assert robust.p_value >= model.fit(cov_type="cluster", cov_kwds=errors).pvalues["s0_lag"]


def test_units_with_their_own_constants_keep_their_power(rng):
    values = memory(rng, 20, 10, 3, root=0.9)
    values[..., 1] = lfilter([0, 0.3], [1, -0.7], values[..., 0], axis=0) + memory(
        rng, 20, 10, root=0.7
    )
    search = GrangerSearch(groups="unit").fit(panel(values + 9 * rng.normal(size=(10, 3))))
    assert (search.run_levels_, list(search.summary_graph_.edges)) == (True, [("s0", "s1")])


@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
def test_office_hours_make_no_links_and_are_forecast(rng, zone):
    hours = pd.date_range("2024-03", periods=168 * 9, freq="h", tz=zone)
    busy = 8 * ((hours.day_of_week < 5) & (hours.hour >= 8) & (hours.hour < 18))
    data = pd.DataFrame(busy[:, None] + memory(rng, len(hours), 4), hours)
    search = GrangerSearch().fit(data[:-168])
    assert (search.period_, list(search.summary_graph_.edges)) == (168, [])
    np.testing.assert_allclose(search.forecast(168)["mean", 0], busy[-168:], atol=2)


@pytest.mark.parametrize("n_days", [280, 365, 500])
def test_a_year_that_is_nearly_covered_is_a_cycle(rng, n_days):
    heat = 20 + 10 * np.cos(np.arange(n_days + 180) * 2 * np.pi / 365.25)
    days = pd.date_range("2021", periods=n_days)
    search = GrangerSearch().fit(pd.DataFrame({"heat": rng.normal(heat[:n_days], 3)}, days))
    np.testing.assert_allclose(search.forecast(180)["mean", "heat"], heat[n_days:], atol=2.5)


def test_only_a_trend_that_was_asked_for_goes_on_for_ever(rng):
    data = pd.DataFrame({"arc": rng.normal(-((np.arange(1_100) / 50 - 1) ** 2), 0.03)})
    chosen, asked = (
        GrangerSearch(trend=trend, lags=1).fit(data[:100]) for trend in ("auto", "ctt")
    )
    assert chosen.trend_ == "ctt"
    assert asked.forecast(1_000)["mean", "arc"].iloc[-1] == pytest.approx(
        data["arc"].iloc[-1], 0.05
    )
    assert chosen.forecast(1_000)["mean", "arc"].between(-1.5, -0.9).all()


def test_a_clear_line_goes_on_and_its_interval_allows_for_that_for_ever(rng):
    days = pd.date_range("2020", periods=600)
    line = pd.DataFrame({"y": rng.normal(np.arange(600), 1)}, days)
    forecast, truth = GrangerSearch().fit(line).forecast(900), np.arange(600, 1_500)
    np.testing.assert_allclose(forecast["mean", "y"][:90], truth[:90], atol=1)
    assert (np.abs(forecast["mean", "y"] - truth) < 1.96 * forecast["std", "y"]).all()


def test_a_season_that_is_left_in_the_residuals_is_named(rng):
    profile = np.tile(rng.normal(0, 2, 52), 8)
    data = pd.DataFrame({"sales": profile + rng.normal(size=416), "other": rng.normal(size=416)})
    with pytest.warns(UserWarning, match=r"residuals of 'sales'.* at lag 52.*period"):
        GrangerSearch(lags=2).fit(data)
    assert GrangerSearch(period=52).fit(data).lags_ == 1


@pytest.mark.parametrize("delays", [[1], [3], [7], [12], [2, 30]])
@pytest.mark.parametrize("method", ["conditional", "stepwise"])
def test_a_link_has_its_true_lags(rng, delays, method):
    rain = memory(rng, 1_100)
    river = sum(np.roll(rain, delay) for delay in delays) + rng.normal(size=1_100)
    found = links(pd.DataFrame({"rain": rain, "river": river})[100:], method=method)
    assert {pair: link["lags"] for pair, link in found.items()} == {("rain", "river"): delays}


def test_a_far_lag_is_tested_alone_and_a_bound_that_binds_is_named(rng):
    x = rng.normal(size=600)
    data = pd.DataFrame({"x": x, "y": np.roll(x, 12) + rng.normal(size=600)})
    with pytest.warns(UserWarning, match="Lag 12 matters.*raise max_lag"):
        assert GrangerSearch(max_lag=12).fit(data).tests_["df1"].tolist() == [2, 1]
    with pytest.warns(UserWarning, match="Lag 12 matters, but max_lag is 4"):
        assert not links(data, max_lag=4)
    listed = GrangerSearch(lags=[1, 12]).fit(data)
    assert (listed.tested_lags_, listed.lags_, listed.tests_["df1"].tolist()) == (
        [1, 12],
        12,
        [2, 2],
    )


def test_short_panels_take_few_lags(rng):
    values = lfilter([1], [1, -0.3, -0.2, -0.2, -0.2], rng.normal(size=(17, 200, 2)), axis=0)
    with pytest.warns(UserWarning, match="Lag 2 matters|still correlated"):
        assert GrangerSearch(groups="unit", run_levels=False).fit(panel(values)).lags_ == 2


@pytest.mark.filterwarnings("ignore:Lag")
@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.normal(size=(300, 2)).cumsum(axis=0).cumsum(axis=0),
        lambda rng: np.arange(30)[:, None] == rng.integers(3, 27, size=2),
        lambda rng: 2.5 * (np.arange(30)[:, None] == rng.integers(3, 27, size=2)),
    ],
    ids=["twice integrated", "two alarms", "two spikes"],
)
def test_the_level_holds(rng, draw):
    found = 0
    for _ in range(100):
        try:
            found += bool(links(pd.DataFrame(draw(rng))))
        except ValueError as error:  # One spike may be a copy or a lag of the other.
            assert "follows exactly" in str(error) or "collinear" in str(error)  # noqa: PT017
    assert found <= 10  # The 99th percentile at a level of 5%.


@pytest.mark.parametrize("method", ["conditional", "stepwise"])
@pytest.mark.parametrize("causes", [[0], [0, 2]])
def test_error_correction_is_found_and_kept(rng, method, causes):
    walks = rng.normal(size=(600, 4)).cumsum(axis=0)
    target = walks[:, causes].sum(axis=1)
    data = pd.DataFrame(walks).assign(
        y=lfilter([0, 0.1], [1, -0.9], target) + memory(rng, 600, root=0.9)
    )
    search = GrangerSearch(method=method).fit(data)
    assert list(search.summary_graph_.edges) == [(cause, "y") for cause in causes]
    data.loc[599, "y"] += 50
    last = search.forecast(50, data)["mean"].iloc[-1]
    assert last["y"] == pytest.approx(last[causes].sum(), abs=3)


@pytest.mark.filterwarnings("ignore:Lag|The residuals")
def test_a_trend_corrects_no_error_towards_a_drifting_walk(rng):
    def draw():
        rising = 0.08 * np.arange(80) + memory(rng, 80, root=0.6)
        return pd.DataFrame({"walk": rng.normal(1, 1, 80).cumsum(), "rising": rising})

    assert sum(bool(links(draw())) for _ in range(20)) <= 4


def test_a_sparse_series_takes_no_rows_and_has_links_of_its_own(rng):
    x, noise, more = rng.normal(size=(3, 1_400))
    lab = np.where(np.arange(1_400) % 7 == 0, np.roll(x, 1) + np.roll(x, 7) + more, np.nan)
    data = pd.DataFrame({"x": x, "y": 0.3 * np.roll(x, 1) + noise, "lab": lab})
    with pytest.warns(UserWarning, match="gaps in 'lab'.*last known value"):
        search = GrangerSearch().fit(data)
    assert list(search.summary_graph_.edges) == [("x", "y"), ("x", "lab")]
    assert dict(search.tests_[["effect", "n_rows"]].values) == {"x": 1_399, "y": 1_399, "lab": 199}
    result, forecast = search.regressions_["lab"], search.forecast(1)
    assert result.params["x_lag1"] == pytest.approx(1, abs=0.2)
    assert forecast["std", "lab"].item() == pytest.approx(result.scale**0.5, rel=0.02)
    np.testing.assert_allclose(search.predict(data)["lab"][7::7], result.fittedvalues)


@pytest.mark.parametrize(
    "exact", [np.sin(np.arange(200) / 3), 0.5 + np.arange(200) % 4, 1.01 ** np.arange(200)]
)
def test_a_series_without_noise_is_told_so(rng, exact):
    with pytest.raises(ValueError, match=r"'exact' follows exactly.*no noise"):
        GrangerSearch().fit(pd.DataFrame({"x": rng.normal(size=200), "exact": exact}))


def test_switches_and_categories_stand_among_numbers(rng):
    fan, wind = rng.integers(2, size=900), rng.choice(["N", "S", "W"], 900)
    temp = 21 - np.roll(fan, 1) + 2 * np.roll(wind == "W", 2) + 0.3 * rng.normal(size=900)
    data = pd.DataFrame({"fan": np.where(fan, "on", "off"), "wind": wind, "temp": temp})
    data["alarm"] = np.roll(temp, 1) + rng.normal(size=900) > 22
    search = GrangerSearch(significance_level=0.001).fit(data)
    lags = {(a, b): lags for a, b, lags in search.summary_graph_.edges(data="lags")}
    assert lags == {("fan", "temp"): [1], ("wind", "temp"): [2], ("temp", "alarm"): [1]}
    assert (len(search.tests_), len(search.same_step_)) == (12, 6)
    means = search.forecast(9)["mean"].iloc[-1]
    assert means[["fan", "wind=S", "wind=W"]].tolist() == pytest.approx(
        [0.5, 1 / 3, 1 / 3], abs=0.05
    )


def test_dependence_within_a_step_has_its_own_table(rng):
    a, b, c = rng.normal(size=(3, 500)).cumsum(axis=0)
    data = pd.DataFrame({"c": c, "b": b, "a": a})
    search = GrangerSearch().fit(data)
    table = search.same_step_.set_index(["first", "second"])
    assert table["dependent"].to_dict() == {("a", "b"): True, ("b", "c"): True, ("a", "c"): False}
    residuals = pd.DataFrame({name: result.resid for name, result in search.regressions_.items()})
    result = sm.OLS(residuals["a"], residuals[["b", "c"]]).fit()
    assert table.loc[("a", "c"), "p_value"] == pytest.approx(result.pvalues["c"], rel=0.01)
    assert not search.summary_graph_.edges


@pytest.mark.parametrize("bins", [None, 3])
def test_the_order_within_a_step_comes_from_knowledge_and_never_from_the_columns(rng, bins):
    ads = memory(rng, 500)
    data = pd.DataFrame(
        {"sales": 2 * ads + rng.normal(size=500), "ads": ads, "z": ads + memory(rng, 500)}
    )
    one, other = (GrangerSearch(bins=bins).fit(d).model_ for d in (data, data.iloc[:, ::-1]))
    assert set(one.edges) == set(other.edges) >= {("ads", "sales")}
    for knowledge in (
        ExpertKnowledge(temporal_order=[["sales"], ["ads", "z"]]),
        ExpertKnowledge(required_edges=[("sales", "ads")]),
        ExpertKnowledge(forbidden_edges=[("ads", "sales")]),
    ):
        assert (
            GrangerSearch(bins=bins, expert_knowledge=knowledge)
            .fit(data)
            .model_.has_edge("sales", "ads")
        )


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_three_small_nominal_series_unroll():
    hours = public_table("beijing", "series")[:20_000]
    data = pd.DataFrame(
        {
            "wind": hours["cbwd"],
            "rain": hours["Ir"] > 0,
            "smog": pd.cut(hours["pm2.5"], [-1, 75, 150, 1e4]),
        }
    )
    search = GrangerSearch().fit(data)
    assert "smog_lead2" in search.unroll(3)
    assert search.summary_graph_.has_edge("wind", "smog")


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_shocks_that_are_correlated_within_units_make_no_links(rng):
    def draw():
        shocks = rng.normal(size=(100, 12, 2)) + 1.5 * rng.normal(size=(100, 12, 1))
        values = np.dstack([shocks[..., 0].cumsum(axis=0), shocks[..., 1]])
        return panel(values + 9 * rng.normal(size=(12, 2)))

    assert sum(bool(links(draw(), groups="unit")) for _ in range(20)) <= 3


@pytest.mark.filterwarnings("ignore:Lag")
def test_results_allow_for_effects_of_time_as_the_tests_do(rng):
    x, shared = memory(rng, 30, 20), 2 * memory(rng, 30, 1, root=0.8)
    y = 0.3 * np.roll(x + shared, 1, axis=0) + rng.normal(size=(30, 20)) - shared
    search = GrangerSearch(groups="unit").fit(panel(np.dstack([x + shared, y])))
    assert search.regressions_["s1"].params["s0_lag1"] == pytest.approx(0.3, abs=0.1)
    assert not search.same_step_["dependent"].any()


@pytest.mark.parametrize("name", ["x", "y"])
@pytest.mark.parametrize("is_missing", [np.arange(700) < 450, np.arange(700) % 23 == 0])
def test_a_series_that_starts_late_or_has_gaps_keeps_its_lags(rng, name, is_missing):
    x = rng.normal(size=700)
    data = pd.DataFrame({"x": x, "y": np.roll(x, 3) + rng.normal(size=700)})
    with pytest.warns(UserWarning, match="gap"):
        found = links(data.assign(**{name: data[name].mask(is_missing)}))
    assert {pair: link["lags"] for pair, link in found.items()} == {("x", "y"): [3]}


@pytest.mark.filterwarnings("ignore:The gaps")
def test_a_quarterly_walk_in_a_monthly_table_leaks_nothing(rng):
    gdp = np.where(np.arange(600) % 3 == 1, rng.normal(size=600).cumsum(), np.nan)
    data = pd.DataFrame({"gdp": gdp, "x": memory(rng, 600)})
    search = GrangerSearch().fit(data[:540])
    pd.testing.assert_frame_equal(search.predict(data[540:]), search.predict(data)[540:])


def test_one_huge_value_hides_no_link(rng):
    x = rng.normal(size=500) + 40 * (np.arange(500) == 100)
    found = links(pd.DataFrame({"x": x, "y": np.roll(x, 3) + rng.normal(size=500)}))
    assert found["x", "y"]["lags"] == [3]


def test_small_counts_among_measurements_are_numbers(rng):
    x = rng.normal(size=300)
    data = pd.DataFrame({"x": x, "count": rng.poisson(np.exp(0.3 + 0.25 * np.roll(x, 1)))})
    search = GrangerSearch().fit(data)
    assert (search.variable_types_["count"], list(search.summary_graph_.edges)) == (
        "continuous",
        [("x", "count")],
    )
