"""Runs, gaps and the index."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.exceptions import NotFittedError

from pgmpy_local import GrangerSearch
from tests.simulated_series import simulate_system

CLASSICAL = {"lags": 2, "test": "classical"}
MONTHS = pd.date_range("2001", periods=200, freq="MS")
RUN = np.repeat(["b", "a", "c"], [90, 60, 50])


@pytest.fixture(scope="module")
def data():
    return simulate_system(3, 200, seed=0, n_lags=2)[0]


def expected_statistic(pieces):
    """Test s0 for s1, on rows that each piece has lagged for itself."""
    rows = pd.concat(
        pd.concat([p.shift(k) for k in range(3)], axis=1)[2:] for p in pieces
    ).to_numpy()
    result = sm.OLS(rows[:, 1], sm.add_constant(rows[:, 3:])).fit()
    return pytest.approx([result.f_test(np.eye(7)[[1, 4]]).fvalue, len(rows)])


def statistic(search):
    return (
        search.tests_.set_index(["cause", "effect"])
        .loc[("s0", "s1"), ["statistic", "n_rows"]]
        .tolist()
    )


def test_no_lag_crosses_a_run_however_runs_are_given(data):
    expected = expected_statistic(piece for _, piece in data.groupby(RUN))
    table = data.assign(run=RUN, step=data.groupby(RUN).cumcount())
    by_time = table.sort_values("step", kind="stable", ignore_index=True)
    for frame in [
        table.drop(columns="step"),
        table.set_index("step"),
        table.set_index(["run", "step"]),
        table.drop(columns="step").set_index("run"),
        by_time.drop(columns="step"),
        by_time.set_index(["step", "run"]),
    ]:
        assert statistic(GrangerSearch(groups="run", **CLASSICAL).fit(frame)) == expected
    assert statistic(GrangerSearch(**CLASSICAL).fit(data, groups=RUN)) == expected


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(200),
        pd.date_range("2001", periods=200, freq="ME"),
        pd.Index([f"week {i}" for i in range(200)]),
    ],
)
def test_no_lag_crosses_a_gap(data, index):
    holes = data.set_axis(index)
    holes.iloc[50, 1] = holes.iloc[120:123] = np.nan
    expected = expected_statistic([data[:50], data[51:120], data[123:]])
    for frame in holes, holes.dropna():
        with pytest.warns(UserWarning, match="4 time steps .* leaves 190 rows") as caught:
            assert statistic(GrangerSearch(**CLASSICAL).fit(frame)) == expected
        assert caught[0].filename == __file__


def test_blank_rows_at_the_ends_are_nothing(data):
    padded = GrangerSearch().fit(data.reindex(range(-2, 204)))
    pd.testing.assert_frame_equal(padded.forecast(2), GrangerSearch().fit(data).forecast(2))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda d: d.assign(day="2024-01-31"), {}, "holds times. Make it the index"),
        (lambda d: d[::-1], {}, "out of order"),
        (lambda d: d.set_axis(MONTHS.strftime("%b %Y"))[::-1], {}, "out of order"),
        (lambda d: d.set_axis(MONTHS.strftime("%b '%y")), {}, "do not tell the order"),
        (lambda d: pd.concat([d, d]), {}, "pass groups"),
        (lambda d: d.assign(run=RUN), {}, "name it in groups"),
        (lambda d: d.assign(run=RUN).set_index("run", append=True), {}, "only one can be the time"),
        (lambda d: d.assign(run=[None, *RUN[1:]]), {"groups": "run"}, "lacks its run"),
        (lambda d: d.assign(day=pd.date_range("2020", periods=200)), {}, "'day'.*index"),
        (lambda d: d, {"groups": "run"}, "no such column"),
        (lambda d: d.assign(run=range(200)), {"groups": "run"}, "Too few rows: 0"),
        (lambda d: d[:6], {}, "Too few rows: 5"),
        (lambda d: d[:30], {"period": 40}, "Too few rows"),
        (lambda d: d.rename(columns={"s1": "s0_lag1"}), {}, "named 's0_lag1'"),
        (lambda d: d * 0.0, {}, "Every series is constant"),
        (lambda d: d, {"lags": 0}, "lags must"),
        (lambda d: d, {"trend": "linear"}, "trend must"),
        (lambda d: d, {"significance_level": None}, "significance_level must"),
    ],
)
def test_refuses_with_the_cause(data, change, options, message):
    with pytest.raises(ValueError, match=message):
        GrangerSearch(**options).fit(change(data))


def test_refuses_weights(data):
    with pytest.raises(ValueError, match="no sample_weight"):
        GrangerSearch().fit(data, sample_weight=np.ones(200))


def test_interleaved_runs_are_checked_too(data):
    years = data.assign(run=np.arange(200) % 2).set_axis(1800 + np.arange(200) // 2)
    for frame in years[::-1], years.reset_index(drop=True).sample(frac=1, random_state=0):
        with pytest.raises(ValueError, match="out of order"):
            GrangerSearch(groups="run").fit(frame)
    with pytest.warns(UserWarning, match="2 time steps"):
        GrangerSearch(groups="run").fit(years.drop(1850))


def test_a_trend_goes_on_from_known_labels_and_never_starts_again(data):
    rising = data.add(np.arange(200) % 100, axis=0).assign(run=np.arange(200) // 100)
    search = GrangerSearch(groups="run").fit(rising[:190])
    np.testing.assert_allclose(search.forecast(2, rising[180:190]), search.forecast(2)[-2:])
    assert search.score(rising[185:]) > -10
    with pytest.raises(ValueError, match="does not say when"):
        search.forecast(2, rising[192:])


def test_a_failed_refit_leaves_no_model(data):
    search = GrangerSearch().fit(data)
    with pytest.raises(ValueError, match="collinear"):
        search.fit(data.assign(s1=2 * data["s0"]))
    with pytest.raises(NotFittedError):
        search.forecast(1)


def test_business_days_need_no_holidays(data):
    search = GrangerSearch().fit(data.set_axis(pd.bdate_range(end="2024-05-31", periods=200)))
    assert search.forecast(1).index.tolist() == [pd.Timestamp("2024-06-03")]


def test_a_single_gap_is_named_in_the_singular(data):
    with pytest.warns(UserWarning, match="1 time step is absent"):
        GrangerSearch(**CLASSICAL).fit(data.drop(index=50))
