import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from pgmpy_local import GrangerSearch, plot
from tests.simulated_series import simulate_system


@pytest.fixture(scope="module")
def data():
    months = pd.period_range("2000-01", periods=200, freq="M")
    return simulate_system(3, 200, seed=0, n_lags=2)[0].set_axis(months)


@pytest.fixture(scope="module")
def search(data):
    return GrangerSearch().fit(data)


def charts(ax):
    ax.figure.canvas.draw()
    return {chart.get_title(): chart for chart in ax.figure.axes}


def test_each_response_has_its_line_and_band(search):
    responses = search.impulse_response(5)
    found = charts(plot(responses, labels={"s0": "$a_$"}))
    assert len(found) == 9
    chart, own = found["$a_$ → s1"], responses.loc["s0"].xs("s1", axis=1, level=1)
    np.testing.assert_allclose(chart.lines[-1].get_ydata(), own["mean"])
    heights = chart.collections[0].get_paths()[0].vertices[:, 1]
    assert set(heights) == {*own["lower"], *own["upper"]}
    assert list(charts(plot(responses.loc[["s2"]], "s1"))) == ["s2 → s1"]


@pytest.mark.parametrize("horizon", [1, 6])
def test_a_forecast_follows_its_history(search, data, horizon):
    forecast, ax = search.forecast(horizon), plt.subplot()
    assert plot(forecast, "s1", data=data[-12:], ax=ax) is ax
    history, line = charts(ax)["s1"].lines
    np.testing.assert_allclose(history.get_ydata(), data["s1"][-12:])
    np.testing.assert_allclose(line.get_ydata(), forecast["mean", "s1"])
    assert line.get_xdata()[0] == pd.Timestamp("2016-09")


def test_each_run_has_its_own_history(data):
    panel = data.set_axis(pd.MultiIndex.from_product([["x", "y"], range(100)], names=["run", "t"]))
    forecast = GrangerSearch(groups="run").fit(panel).forecast(3)
    for table in panel, panel.reset_index("run"):
        history, _ = charts(plot(forecast, "s0", data=table))["y: s0"].lines
        np.testing.assert_allclose(history.get_ydata(), panel.loc["y", "s0"])
        with pytest.raises(ValueError, match="several runs"):
            plot(forecast.loc["y"], data=table)
    history, _ = charts(plot(forecast, "s0", data=panel.groupby("run").tail(1)))["y: s0"].lines
    assert history.get_xdata().tolist() == [99]


def test_nominal_series_show_their_probabilities(data):
    forecast = GrangerSearch(bins=3, lags=1).fit(data).forecast(4)
    lines = charts(plot(forecast))["s2"].lines
    np.testing.assert_allclose([line.get_ydata() for line in lines], forecast["s2"].T)


def test_refusals(search, data):
    forecast = search.forecast(2)
    with pytest.raises(TypeError, match="only if forecast or impulse_response"):
        plot(data)
    for options, message in [
        ({"node": "x"}, "one of the series"),
        ({"ax": plt.subplot()}, "3 charts, and ax has room for one"),
        ({"data": data[["s0"]]}, "no column for the series 's1'"),
        ({"data": data.reset_index(drop=True)}, "Only one of data and the forecast has dates"),
        ({"evidence": {}}, "takes only node"),
    ]:
        with pytest.raises(ValueError, match=message):
            plot(forecast, **options)


@pytest.mark.parametrize("is_learned", [False, True])
def test_a_marker_is_a_gap_in_the_history(search, data, is_learned):
    marked = data.copy()
    marked.iloc[-6, 1] = -999
    if is_learned:
        with pytest.warns(UserWarning, match="absent"):
            search = GrangerSearch(missing_values=[-999]).fit(marked)
    options = {} if is_learned else {"missing_values": [-999]}
    history, _ = plot(search.forecast(2), "s1", data=marked, **options).lines
    np.testing.assert_allclose(history.get_ydata(), marked["s1"].replace(-999, np.nan))
