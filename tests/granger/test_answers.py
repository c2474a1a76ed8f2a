"""Known inputs, forecasts for panels, one-step predictions, and statsmodels' objects."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.signal import lfilter
from statsmodels.tsa.api import VAR

from pgmpy_local import GrangerSearch, edge_confidence
from tests.examples import public_table
from tests.simulated_series import simulate_system


@pytest.fixture(scope="module")
def shops():
    """Two unrelated shops close on the same holidays."""
    rng = np.random.default_rng(0)
    holiday = rng.random(600) < 0.1
    values = lfilter([1], [1, -0.7], rng.normal(size=(600, 2)), axis=0) - 5 * holiday[:, None]
    days = pd.date_range("2020", periods=600)
    return pd.DataFrame(values, days, ["a", "b"]).assign(holiday=holiday)


@pytest.fixture(scope="module")
def system():
    return simulate_system(3, 400, seed=0, n_lags=2)[0]


def test_a_known_input_makes_no_links_however_it_is_given(shops):
    assert GrangerSearch().fit(shops[["a", "b"]]).summary_graph_.edges
    named = GrangerSearch(exog="holiday").fit(shops)
    assert (list(named.summary_graph_), list(named.summary_graph_.edges)) == (["a", "b"], [])
    for search in (
        GrangerSearch().fit(shops, exog=["holiday"]),
        GrangerSearch().fit(shops[["a", "b"]], exog=shops["holiday"][::-1]),
        GrangerSearch(exog=["holiday"]).fit(shops.replace({"holiday": {True: "yes", False: "no"}})),
    ):
        pd.testing.assert_frame_equal(search.tests_, named.tests_)
    found = edge_confidence(GrangerSearch(exog="holiday"), shops, n_replicates=2)
    assert list(found.links) == ["a", "b"]


def test_forecasts_take_the_inputs_future_as_statsmodels_does(shops):
    search = GrangerSearch(exog="holiday", lags=1, significance_level=1).fit(shops[:590])
    inputs = np.column_stack([shops["holiday"], shops["holiday"].shift(fill_value=False)]) * 1.0
    past = shops[["a", "b"]].to_numpy()[:590]
    expected = VAR(past, inputs[:590]).fit(1).forecast(past, 10, inputs[590:])
    for future in (
        shops,
        shops[590:].reset_index(drop=True),
        {"holiday": shops["holiday"][590:].tolist()},
    ):
        np.testing.assert_allclose(search.forecast(10, exog=future)["mean"], expected)
    means = search.unroll(10, exog=shops).predict(pd.DataFrame([search.evidence()]))
    np.testing.assert_allclose(means[["a_lead9", "b_lead9"]], expected[-1:])
    for future, message in [
        (None, "Pass exog, with the future values of 'holiday'"),
        (shops[:10], "a row for each step from 2021-08-13"),
        (shops.assign(holiday=None), "missing cells"),
        (shops[["a"]], "no column for 'holiday'"),
    ]:
        with pytest.raises(ValueError, match=message):
            search.forecast(10, exog=future)


def test_every_unit_is_forecast(system):
    index = pd.MultiIndex.from_product([list("wxyz"), range(1900, 2000)], names=["unit", "year"])
    data = system.set_axis(index).add(np.arange(400) // 100 * 50, axis=0).drop(("x", 1999))
    search = GrangerSearch(groups="unit").fit(data)
    forecast = search.forecast(2)
    assert forecast.index.names == ["unit", "year"]
    assert forecast.index.tolist()[:4] == [("w", 2000), ("w", 2001), ("x", 1999), ("x", 2000)]
    for unit, rows in data.groupby("unit"):
        pd.testing.assert_frame_equal(forecast.loc[unit], search.forecast(2, rows))
    with pytest.warns(UserWarning, match="runs 'y' do not end with 2 complete steps"):
        assert len(search.forecast(2, data.drop(("y", 1998)))) == 6


@pytest.mark.parametrize("bins", [None, 2])
def test_predictions_are_one_step_forecasts(system, bins):
    search = pickle.loads(pickle.dumps(GrangerSearch(bins=bins, lags=2).fit(system[:390])))
    found = search.predict(system[390:])
    assert found.index.equals(system.index[390:])
    for end in 390, 391, 399:
        forecast = search.forecast(1, system[:end])
        expected = forecast if bins else forecast["mean"]
        np.testing.assert_allclose(found.loc[[end]], expected, atol=0.006 if bins else 1e-12)
    assert search.predict(system[395:]).isna().all(axis=1).tolist() == [True] * 2 + [False] * 3


def test_held_out_years_of_a_panel_continue_their_own_units(system):
    data = system.assign(unit=np.arange(400) % 4).set_axis(np.arange(400) // 4).rename_axis("year")
    data[["s0", "s1", "s2"]] = system.to_numpy().reshape(4, 100, 3).swapaxes(0, 1).reshape(400, 3)
    search = GrangerSearch(groups="unit").fit(data[:360])
    pd.testing.assert_frame_equal(search.predict(data[360:]), search.predict(data)[360:])


@pytest.mark.parametrize("scale", [1, 1e9])
def test_regressions_are_the_models_equations(system, scale):
    months = pd.period_range("1990-01", periods=400, freq="M")
    data = (system.add(np.arange(400) / 50 + (months.month == 3) * 4, axis=0) * scale).set_axis(
        months
    )
    search = GrangerSearch().fit(data)
    assert (search.trend_, search.period_) == ("ct", 12)
    for name, result in search.regressions_.items():
        pd.testing.assert_series_equal(
            result.fittedvalues, search.predict(data)[name].dropna(), check_names=False
        )
        lags = [label.split()[0] for label in result.params.index if "_lag" in label]
        assert sorted(lags) == sorted(search.causal_graph_.predecessors(name))


def test_the_effect_size_is_the_partial_r_squared(system):
    search = GrangerSearch().fit(system)
    assert search.tests_["effect_size"].notna().equals(search.tests_["link"])
    for cause, effect, size in search.summary_graph_.edges(data="effect_size"):
        full = search.regressions_[effect]
        others = [not name.startswith(cause) for name in full.params.index]
        assert size == pytest.approx(
            1 - full.ssr / sm.OLS(full.model.endog, full.model.exog[:, others]).fit().ssr
        )


def test_the_system_is_a_var_process(system):
    search = GrangerSearch(lags=2, significance_level=1).fit(system)
    ours, theirs = search.var_process_, VAR(system).fit(2)
    assert (ours.names, ours.is_stable()) == (list(system), True)
    np.testing.assert_allclose(ours.orth_ma_rep(5), theirs.orth_ma_rep(5), atol=1e-9)
    np.testing.assert_allclose(ours.mean(), theirs.mean())
    np.testing.assert_allclose(ours.forecast(system.to_numpy(), 4), search.forecast(4)["mean"])
    assert not hasattr(GrangerSearch(), "var_process_")
    assert not hasattr(GrangerSearch(bins=2, lags=1).fit(system), "var_process_")


def test_a_panel_takes_a_table_of_inputs_by_time(system):
    index = pd.MultiIndex.from_product([list("wxyz"), range(1900, 2000)], names=["unit", "year"])
    data, years = system.set_axis(index), pd.RangeIndex(1900, 2003, name="year")
    inputs = pd.DataFrame({"tax": years % 4, "law": years > 2000}, years)
    search = GrangerSearch(groups="unit").fit(data, exog=inputs)
    expected = GrangerSearch(groups="unit", exog=["tax", "law"]).fit(data.join(inputs))
    pd.testing.assert_frame_equal(search.tests_, expected.tests_)
    with pytest.warns(UserWarning, match="'law' never varied"):
        assert len(search.forecast(2, exog=inputs.assign(tax=9))) == 8
    with pytest.raises(ValueError, match="a row for each step from 2000 to 2001"):
        search.forecast(2, exog=inputs[-2:])
    with pytest.raises(ValueError, match="exog is matched to the rows by its index"):
        search.fit(data, exog=inputs.reset_index(drop=True))


def test_electricity_demand_is_forecast_with_its_working_days():
    days = public_table("elecdaily", "series", index_col="date", parse_dates=True)
    search = GrangerSearch(exog="WorkDay").fit(days)
    assert list(search.summary_graph_) == ["Demand", "Temperature"]
    off, on = (
        search.forecast(1, exog={"WorkDay": [day]})["mean", "Demand"].item() for day in (0, 1)
    )
    assert on - off == pytest.approx(search.regressions_["Demand"].params["WorkDay"])
    assert on > off


@pytest.mark.parametrize("offset", [0, 1e9])
def test_regressions_predict_by_name(system, offset):
    data = system + offset
    search = GrangerSearch(lags=2, trend="c").fit(data)
    lags = pd.concat([data.shift(k).add_suffix(f"_lag{k}") for k in (2, 1)], axis=1)
    for name, result in pickle.loads(pickle.dumps(dict(search.regressions_))).items():
        own_columns = result.model.data.orig_exog.iloc[:, ::-1]
        for table in data, lags, own_columns:
            np.testing.assert_allclose(result.predict(table).dropna(), result.fittedvalues)
        following = search.forecast(1)["mean", name].item()
        assert result.predict(search.evidence()).item() == pytest.approx(following, rel=1e-12)
        with pytest.raises(ValueError, match=f"no column for .*'{name}_lag1'"):
            result.predict(lags.drop(columns=f"{name}_lag1"))


def test_regressions_place_later_rows_in_their_run_and_season(system):
    years = pd.period_range("1990Q1", periods=100, freq="Q")
    data = system.set_axis(pd.MultiIndex.from_product([list("wxyz"), years], names=["unit", "t"]))
    is_late = data.index.get_level_values("t") >= years[90]
    search = GrangerSearch(groups="unit", run_levels=True, trend="ct", period=4).fit(data[~is_late])
    result, later = (
        search.regressions_["s1"],
        data[is_late].sort_index(level=[0, 1], ascending=[False, True]),
    )
    np.testing.assert_allclose(result.predict(later), search.predict(later)["s1"])
    with pytest.raises(ValueError, match="a level for each run"):
        result.predict(later.rename({"w": "new"}))


def test_regressions_allow_for_factors_as_the_tests_do():
    rng = np.random.default_rng(0)
    shocks = rng.normal(size=(40, 1, 1)) * rng.normal(0, 3, (1, 20, 2)).cumsum(axis=1)
    index = pd.MultiIndex.from_product([range(40), range(20)], names=["unit", "year"])
    data = pd.DataFrame((shocks + rng.normal(size=(40, 20, 2))).reshape(-1, 2), index, ["a", "b"])
    search = GrangerSearch(groups="unit", lags=1).fit(data)
    result = search.regressions_["a"]
    assert search.n_factors_ > 0
    assert result.params["a_lag1"] == pytest.approx(0, abs=0.2)  # The shocks alone persist.
    np.testing.assert_allclose(result.predict(data).dropna(), result.fittedvalues)
