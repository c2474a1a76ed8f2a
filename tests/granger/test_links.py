"""The tests between continuous series, against R and statsmodels."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pgmpy.causal_discovery import ExpertKnowledge
from scipy.stats import f, false_discovery_control
from statsmodels.tsa.api import VAR, adfuller

from pgmpy_local import GrangerSearch
from tests.examples import public_table
from tests.simulated_series import TRAPS, f1, simulate_system, trap

# From R's lmtest and lm.
REFERENCE = pd.read_csv(Path(__file__).with_name("granger_tests.csv"))
COLUMNS = ["statistic", "df1", "df2", "p_value"]


def links(data, **options):
    return set(GrangerSearch(**options).fit(data).summary_graph_.edges)


def pair(search, cause, effect):
    return search.tests_.set_index(["cause", "effect"]).loc[cause, effect]


def by_ols(data, cause, effect, depths, n_lags, cov_type, terms=None):
    """Test with statsmodels. `depths` gives the lags of each series in the equation."""
    past = {(s, k): data[s].shift(k) for s, depth in depths.items() for k in range(1, depth + 1)}
    design = np.column_stack([*past.values(), np.ones(len(data)) if terms is None else terms])
    result = sm.OLS(data[effect].to_numpy(), design, missing="drop").fit(
        cov_type=cov_type, use_t=True
    )
    tested = [i for i, (s, k) in enumerate(past) if s == cause and k <= n_lags]
    test = result.f_test(np.eye(design.shape[1])[tested])
    if cov_type == "nonrobust":
        return [test.fvalue, test.df_num, test.df_denom, test.pvalue]

    # Hotelling's test, on as many rows as the leverage that the tested lags add is spread over.
    columns = result.model.exog
    shares = leverage(columns) - leverage(np.delete(columns, tested, axis=1))
    n_effective = n_lags * (n_lags + 1) / (2 * shares @ shares)
    df = n_effective - n_lags + 1
    classical = by_ols(data, cause, effect, depths, n_lags, "nonrobust", terms)[0]
    statistic = min(test.fvalue, classical) * df / n_effective
    return [statistic, n_lags, df, f.sf(statistic, n_lags, df)]


def leverage(columns):
    return (columns * np.linalg.pinv(columns).T).sum(axis=1)


@pytest.mark.parametrize(("case", "rows"), [*REFERENCE.groupby(["dataset", "test", "lags"])])
def test_classical_tests_equal_r(case, rows):
    name, method, lags = case
    data = public_table(name, "series")
    data = data.set_index(data.columns[0])
    if name == "lutkepohl_e1":
        data = np.log(data[:76]).diff()
    search = GrangerSearch(lags=lags, method=method, test="classical", correction=None).fit(data)
    for row in rows.itertuples():
        found = pair(search, row.cause, row.effect)
        assert found[COLUMNS].tolist() == pytest.approx([row.F, row.df1, row.df2, row.p], rel=1e-7)
        assert found["link"] == (row.p <= 0.05)


@pytest.fixture(scope="module")
def system():
    data, truth = simulate_system(4, 300, seed=1, n_lags=2)
    return data.assign(s3=data["s3"].cumsum()), truth


@pytest.mark.parametrize("method", ["conditional", "pairwise", "stepwise"])
def test_robust_tests_equal_hc2_with_an_extra_lag_where_integrated(system, method):
    data = system[0]
    search = GrangerSearch(lags=2, method=method, correction="bonferroni").fit(data)
    assert search.integrated_ == [
        s for s in data if adfuller(data[s], 2, autolag=None, result_object=True).pvalue > 0.01
    ]
    assert search.integrated_ == ["s3"]
    for test in search.tests_.itertuples():
        given = {
            "conditional": data,
            "pairwise": [],
            "stepwise": search.summary_graph_.pred[test.effect],
        }
        depths = {s: 2 + (s == "s3") for s in [test.cause, test.effect, *given[method]]}
        rows = data if "s3" in depths else data[1:]  # Every test has the same rows.
        expected = by_ols(rows, test.cause, test.effect, depths, 2, "HC2")
        plain = by_ols(data[1:], test.cause, test.effect, dict.fromkeys(depths, 2), 2, "nonrobust")
        if method == "stepwise" and plain[-1] > 0.05:
            expected = plain
        np.testing.assert_allclose([getattr(test, c) for c in COLUMNS], expected, rtol=1e-6)
        assert test.n_rows == 297


@pytest.mark.filterwarnings("ignore:The residuals")  # The system has a second lag.
def test_trend_season_and_run_levels_are_regressors(system):
    data, time, run = system[0].iloc[:, :3], np.arange(300) % 100, np.arange(300) // 100
    options = {"lags": 1, "trend": "ctt", "period": 4, "run_levels": True}
    search = GrangerSearch(**options).fit(data, groups=run)
    terms = np.column_stack([time, time**2, np.eye(4)[time % 4, 1:], np.eye(3)[run]])
    terms[time < 1] = np.nan
    assert search.integrated_ == []
    expected = by_ols(data, "s0", "s1", dict.fromkeys(data, 1), 1, "HC2", terms)
    np.testing.assert_allclose(pair(search, "s0", "s1")[COLUMNS].tolist(), expected, rtol=1e-6)


def test_adjusted_p_values_decide(system):
    tests = GrangerSearch().fit(system[0]).tests_
    np.testing.assert_allclose(tests["adjusted_p_value"], false_discovery_control(tests["p_value"]))
    assert tests["link"].tolist() == (tests["adjusted_p_value"] <= 0.05).tolist()


@pytest.mark.parametrize("criterion", ["aic", "bic", "hqic"])
@pytest.mark.parametrize("seed", range(4))
def test_criteria_equal_statsmodels(criterion, seed):
    data = simulate_system(5, 120, seed)[0]
    expected = max(1, VAR(data).select_order(5).selected_orders[criterion])
    assert GrangerSearch(max_lag=5, criterion=criterion, trend="c").fit(data).lags_ == expected


def test_the_default_criterion_sees_one_deep_link_among_many_series():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 12)))
    data[1] += 0.4 * np.roll(data[0], 5)
    assert GrangerSearch().fit(data).lags_ == 5
    assert GrangerSearch(criterion="bic").fit(data).lags_ == 1
    assert GrangerSearch(method="stepwise").fit(data).summary_graph_.edges[0, 1]["lags"] == [5]


@pytest.mark.parametrize("integrated", [False, True])
def test_recovers_simulated_systems(integrated):
    cases = [simulate_system(10, 500, seed, integrated=integrated) for seed in range(3)]
    assert np.mean([f1(links(data), truth) for data, truth in cases]) > 0.9


@pytest.mark.filterwarnings("ignore:Lag|The residuals")
def test_many_lags_of_other_series_hide_no_link():
    economy = sm.datasets.macrodata.load_pandas().data
    logs = np.log(economy[["realgdp", "realcons", "realinv"]])
    assert ("realcons", "realinv") in links(logs.join(economy[["unemp", "infl", "tbilrate"]]))


def test_series_may_outnumber_rows():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 80)))
    data[7] += 2 * np.roll(data[70], 1)
    search = GrangerSearch().fit(data)
    assert (search.method_, list(search.summary_graph_.edges)) == ("stepwise", [(70, 7)])
    assert np.isfinite(search.forecast(3)).all(axis=None)
    with pytest.raises(ValueError, match=r"but there are \d+. .*method='stepwise'"):
        GrangerSearch(method="conditional").fit(data)


@pytest.mark.filterwarnings("ignore:Lag")
@pytest.mark.parametrize("name", TRAPS)
def test_defaults_resist_what_fools_the_classical_test(name):
    frames = [trap(name, 360, 8, seed) for seed in range(20)]
    assert sum(len(links(data)) for data in frames) < 0.2 * 20
    assert sum(len(links(data, lags=1, test="classical")) for data in frames) > 0.2 * 20


def test_a_one_off_event_makes_no_links():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 4)))
    assert not links(data.assign(strike=2.5 * (data.index == 100)))


@pytest.mark.parametrize(("freq", "cycle"), [("15min", 96), ("D", 365.25)])
def test_a_long_shared_cycle_makes_no_links(freq, cycle):
    wave = 2 * np.sin(2 * np.pi * np.arange(1_500) / cycle)[:, None]
    values = np.random.default_rng(0).normal(size=(1_500, 5)) + wave
    search = GrangerSearch().fit(
        pd.DataFrame(values, pd.date_range("2020", periods=1_500, freq=freq))
    )
    assert (search.cycles_, list(search.summary_graph_.edges)) == ([cycle], [])


def test_short_runs_keep_their_levels():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(300, 4, 4)) + 3 * rng.normal(size=(300, 1, 1))
    search = GrangerSearch().fit(pd.DataFrame(values.reshape(-1, 4)), groups=np.arange(1_200) // 4)
    assert (search.run_levels_, list(search.summary_graph_.edges)) == (True, [])


def test_runs_at_different_levels_make_no_links():
    rng, run = np.random.default_rng(0), np.arange(600) // 60
    data = pd.DataFrame(rng.normal(size=(600, 4)) + rng.normal(size=(10, 1))[run]).assign(run=run)
    assert not links(data, groups="run")
    with pytest.warns(UserWarning, match="Lag 6 matters"):
        assert links(data, groups="run", run_levels=False)


def test_units_and_threads_change_nothing(system):
    for method in "conditional", "stepwise":
        expected = GrangerSearch(method=method).fit(system[0])
        found = GrangerSearch(method=method, n_jobs=2).fit((system[0] + 100) * [1e9, 1e-9, 1, 1e12])
        pd.testing.assert_frame_equal(found.tests_, expected.tests_)
        assert set(found.model_.edges) == set(expected.model_.edges)


@pytest.mark.parametrize("method", ["conditional", "stepwise"])
def test_expert_knowledge_is_between_series_and_may_form_cycles(system, method):
    cause, effect = min(links(system[0]))
    loop = [("s2", "s3"), ("s3", "s2")]
    knowledge = ExpertKnowledge(required_edges=loop, forbidden_edges=[(cause, effect)])
    search = GrangerSearch(method=method, expert_knowledge=knowledge).fit(system[0])
    assert set(loop) <= set(search.summary_graph_.edges)
    assert not search.summary_graph_.has_edge(cause, effect)
    assert len(search.tests_) == 11


@pytest.mark.parametrize("method", ["conditional", "pairwise", "stepwise"])
@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (lambda data: 3 * data["s0"], "lags of 's0', 'extra' are collinear"),
        (
            lambda data: np.roll(data["s0"], 1),
            "'extra' follows exactly|'s0', 'extra' are collinear",
        ),
        (lambda data: data.index + 1900.0, "make (it|a time) the index"),
    ],
)
def test_degenerate_series_are_named(system, extra, message, method):
    with pytest.raises(ValueError, match=message):
        GrangerSearch(method=method).fit(system[0].assign(extra=extra))


def test_a_constant_series_stands_alone(system):
    search = GrangerSearch().fit(system[0].assign(flat=0.1))
    pd.testing.assert_frame_equal(search.tests_, GrangerSearch().fit(system[0]).tests_)
    assert search.model_.degree["flat"] == search.summary_graph_.degree["flat"] == 0
    assert search.forecast(2)["upper", "flat"].tolist() == pytest.approx([0.1, 0.1])
