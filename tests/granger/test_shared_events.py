"""Breaks, factors, short runs, sparse series and the calendar of nominal series."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pgmpy.inference import VariableElimination

from pgmpy_local import GrangerSearch
from pgmpy_local.granger.short_runs import _expected_products
from tests import unrelated_series as unrelated
from tests.unrelated_series import STEPS, table, with_memory

pytestmark = pytest.mark.filterwarnings("ignore:Lag|The residuals|The gaps")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def fit(data, **options):
    groups = "run" if data.index.nlevels > 1 else None
    return GrangerSearch(groups=groups, **options).fit(data)


def links(data, **options):
    return {cause + effect for cause, effect in fit(data, **options).summary_graph_.edges}


@pytest.mark.parametrize(
    ("draw", "link"),
    [
        (unrelated.one_shift, 0.5),
        (unrelated.two_shifts, 0.5),
        (unrelated.outlying_dates, 0.5),
        (unrelated.seen_quarterly("a"), 1),
        (unrelated.weekly_flags, 0.6),
        (unrelated.unequal_loadings, 0.3),
        (unrelated.short_panel, 0.3),
        (unrelated.short_stationary_panel, 0.3),
    ],
)
def test_only_the_true_link_is_found(rng, draw, link):
    found = [links(draw(rng, link), correction="holm") for _ in range(10)]
    assert all("ab" in own for own in found)
    assert sum(len(own) > 1 for own in found) <= 3  # The 99th percentile at a level of 10%.


def test_breaks_are_dated_and_are_terms_of_the_equations(rng):
    months = pd.period_range("2000-01", periods=200, freq="M")
    events = 5 * (STEPS >= 60) - 8 * (STEPS >= 150) + 9 * (STEPS == 100)
    data = (unrelated.plain(rng, 0) + events).set_axis(months)
    search = fit(data, lags=1)
    assert search.breaks_ == {months[60]: "shift", months[100]: "outlier", months[150]: "shift"}

    terms = np.hstack([np.array([0, 60, 150]) <= STEPS, np.array([60, 100, 101, 150]) == STEPS])
    expected = sm.OLS(data["a"], np.column_stack([data["a"].shift(), terms]), missing="drop").fit()
    result = search.regressions_["a"]
    np.testing.assert_allclose(result.fittedvalues, expected.fittedvalues)
    np.testing.assert_allclose(search.predict(data)["a"][1:], expected.fittedvalues)
    assert result.params["shift[2005-01]"] == pytest.approx(expected.params.iloc[2])
    np.testing.assert_allclose(search.forecast(50)["mean"].iloc[-1], -3, atol=0.8)
    assert fit(data, breaks=None).breaks_ == fit(data, test="classical").breaks_ == {}


@pytest.mark.parametrize(("root", "slope"), [(0.8, 0), (0.5, 0.05)])
def test_a_shift_is_found_beside_a_long_memory_or_a_trend(rng, root, slope):
    values = with_memory(rng.normal(size=(1, 200, 4)), 0, root) + slope * STEPS
    assert fit(table(values + 5 * (STEPS >= 120))).breaks_ == {120: "shift"}


@pytest.mark.parametrize(
    "draw",
    [
        unrelated.plain,
        unrelated.walks,
        unrelated.twice_integrated,
        unrelated.break_in_variance,
        lambda rng, link: unrelated.plain(rng, link) + STEPS / 150,
        lambda rng, link: unrelated.plain(rng, link) + [5, 0, 0, 0] * (STEPS >= 80),
    ],
)
def test_no_break_is_made_up(rng, draw):
    assert sum(bool(fit(draw(rng, 0.3)).breaks_) for _ in range(10)) <= 1


@pytest.mark.parametrize(
    "cause",
    [
        lambda noise: (STEPS >= 50) * 5.0 - (STEPS >= 90) * 4 + (STEPS >= 130) * 5,
        lambda noise: 9.0 * (STEPS % 37 == 20),
        lambda noise: 9.0 * (STEPS % 37 == 20) + noise,
    ],
    ids=["a price", "promotions", "spikes"],
)
def test_what_a_series_explains_is_no_break(rng, cause):
    a = cause(0.3 * rng.normal(size=(200, 1)))
    data = table(np.hstack([a, np.roll(a, 1) + rng.normal(size=(200, 2))])[None, 1:])
    search = fit(data, variable_types="continuous")
    assert (search.breaks_, set(search.summary_graph_.edges)) == ({}, {("a", "b"), ("a", "c")})


@pytest.mark.filterwarnings("ignore:The design matrix")  # The runs' levels hold the loadings.
def test_factors_equal_a_slope_on_the_loadings_at_each_step(rng):
    data = unrelated.unequal_loadings(rng, 0.3).query("step >= run % 4")
    search = fit(data, lags=1, run_levels=True, trend="c")
    assert search.n_factors_ == 1
    assert fit(data, time_effects=False).n_factors_ == 0

    [loadings] = search._spec.terms.loadings
    rows = data.join(data.groupby("run").shift().add_suffix("_lag1")).dropna().reset_index()
    rows["loading"] = np.take(loadings, rows["run"])
    formula = "b ~ a_lag1 + b_lag1 + C(run) + C(step) + C(step):loading"
    expected = sm.OLS.from_formula(formula, rows).fit()
    t = expected.tvalues["a_lag1"]
    size = search.summary_graph_.edges["a", "b"]["effect_size"]
    assert size == pytest.approx(t**2 / (t**2 + expected.df_resid))


@pytest.mark.parametrize("draw", [unrelated.ordinary_panel, unrelated.short_panel])
def test_independent_runs_have_no_factors_whatever_their_size(rng, draw):
    data = draw(rng, 0.2)
    sizes = 1 + data.index.get_level_values("run") % 3
    assert fit(data).n_factors_ == fit(data.mul(sizes, axis=0)).n_factors_ == 0


def test_the_bias_of_short_runs_equals_that_of_a_simulation(rng):
    shocks = unrelated.correlated(rng, (100_000, 7, 2), 0.5)
    values = with_memory(shocks, 0.4)
    lags = values[:, :-1] - values[:, :-1].mean(axis=1, keepdims=True)
    simulated = np.einsum("rtc,rte->ce", lags, shocks[:, 1:]) / len(lags)
    slopes = np.array([[[0.5, 0], [0.4, 0.5]]])
    [expected] = _expected_products(slopes, np.array([[1, 0.5], [0.5, 1]]), np.array([6]))
    np.testing.assert_allclose(simulated, expected, atol=0.03)


def test_a_bias_that_cannot_be_removed_is_named(rng):
    with pytest.warns(UserWarning, match="too short to remove the bias"):
        fit(unrelated.short_panel(rng, 0).query("step >= 6"))


def test_a_trend_must_stand_out_from_the_shocks_that_runs_share(rng):
    def trend(slope):
        shared = rng.normal(size=(16, 2)) + slope * STEPS[:16]
        return fit(table(rng.normal(size=(50, 16, 2)) + shared)).trend_

    assert [trend(0) for _ in range(10)] == ["c"] * 10
    assert trend(1) == "ct"


@pytest.mark.parametrize(("cause", "effect"), ["ab", "ba"])
def test_lags_count_observations_as_of_the_effects_last(rng, cause, effect):
    data = table(with_memory(rng.normal(size=(1, 300, 2)), 0.5))
    data["a"] = data["a"].where(rng.random(300) < 0.3)
    data.loc[[0, 1], "a"] = 1.0, -1.0
    rows = []
    times = data[effect].dropna().index
    for previous, time in pairwise(times[1:]):
        own, other = (data.loc[:previous, name].dropna()[-2:] for name in (effect, cause))
        rows.append([data.loc[time, effect], 1, *own, *other])
    rows = np.array(rows)
    expected = sm.OLS(rows[:, 0], rows[:, 1:]).fit().f_test(np.eye(5)[3:])
    tests = fit(data, lags=2, test="classical").tests_.set_index("effect")
    found = tests.loc[effect, ["statistic", "n_rows"]].tolist()
    assert found == pytest.approx([expected.fvalue, len(rows)])


def test_a_sparse_nominal_cause_is_not_taken_for_an_effect(rng):
    states = unrelated.seen_quarterly("a")(rng, 1)
    assert links(np.sign(states).replace({-1: "low", 1: "high"})) == {"ab"}


@pytest.mark.parametrize(
    ("drift", "attribute", "value"),
    [
        (lambda days: 2 * (days % 7 >= 5) - 1, "period_", 7),
        (lambda days: 1.5 * np.sin(days * 2 * np.pi / 365.25), "cycles_", [365.25]),
        (lambda days: days / 400 - 2, "trend_", "ct"),
    ],
)
def test_nominal_series_get_the_calendar(rng, drift, attribute, value):
    values = with_memory(rng.normal(size=(1, 1_500, 3)), 0.6, root=0)
    flags = table(values + drift(np.arange(1_500))[:, None]) > 0
    flags.index = pd.date_range("2020-01-06", periods=1_500)
    search = fit(flags)
    assert getattr(search, attribute) == value
    assert list(search.summary_graph_.edges) == [("a", "b")]
    assert len(links(flags, period=None, trend="c", lags=1)) > 1


def test_nominal_forecasts_follow_the_week(rng):
    days = pd.date_range("2020-01-06", periods=1_414)
    chances = np.where(days.day_of_week >= 5, 0.9, 0.2)
    flags = pd.DataFrame({name: rng.random(1_414) < chances for name in "ab"}, days)
    search = fit(flags[:1_400])
    assert not search.same_step_["dependent"].any()
    np.testing.assert_allclose(search.forecast(14)["a", True], chances[1_400:], atol=0.06)
    predicted = search.predict(flags[1_399:]).dropna()[-14:]
    np.testing.assert_allclose(predicted["b", True], chances[1_400:], atol=0.06)

    saturday = VariableElimination(search.unroll(6)).query(["a_lead5"], search.evidence())
    assert saturday.get_value(a_lead5=True) == pytest.approx(0.9, abs=0.06)
    true = np.log(np.where(flags, chances[:, None], 1 - chances[:, None])).sum(axis=1).mean()
    assert search.score(flags) == pytest.approx(true, abs=0.01)


def test_a_large_shift_has_its_exact_date(rng):
    for _ in range(25):
        data = unrelated.plain(rng, 0.5).iloc[:, :3] + 5 * (STEPS >= 120)
        assert fit(data).breaks_ == {120: "shift"}


@pytest.mark.parametrize("is_shared", [False, True])
def test_factors_need_runs_that_move_together_in_two_series(rng, is_shared):
    loadings = rng.normal(size=(40, 1, 1 if is_shared else 3))
    shocks = rng.normal(size=(40, 25, 3)) + loadings * rng.normal(size=(25, 3))
    search = fit(table(with_memory(shocks, 0.3)))
    assert bool(search.n_factors_) == is_shared
    assert ("a", "b") in search.summary_graph_.edges


def test_only_a_biased_test_pays_for_an_untested_lag(rng):
    data = unrelated.with_levels(rng, with_memory(rng.normal(size=(30, 50, 3)), 0.6)[:, 30:])
    n_rows = fit(data, lags=1).tests_.set_index(["cause", "effect"])["n_rows"]
    assert n_rows["b", "a"] == 30 * 18  # The reverse of the true link.
    assert n_rows["c", "a"] == n_rows["a", "c"] == 30 * 19


def sparse_panel(rng, n_runs, n_steps, name):
    values = with_memory(rng.normal(size=(n_runs, 20 + n_steps, 3)), 0.8, 0.8)
    data = unrelated.with_levels(rng, values[:, 20:])
    return data.assign(**{name: data[name].where(data.index.get_level_values("step") % 3 == 0)})


def test_carried_values_make_no_factors(rng):
    search = fit(sparse_panel(rng, 200, 24, "b"), correction="holm")
    assert search.n_factors_ == 0
    assert list(search.summary_graph_.edges) == [("a", "b")]


def test_a_sparse_series_is_as_short_as_its_observations(rng):
    with pytest.warns(UserWarning, match="too short"):
        fit(sparse_panel(rng, 200, 12, "b"))


@pytest.mark.parametrize("start", [31, 58])
def test_a_sparse_series_goes_on_from_its_own_runs_last_value(rng, start):
    data = sparse_panel(rng, 10, 60, "a")
    search = fit(data.query("step < 58"), lags=1)
    later = data.query(f"{start} <= step <= {start + 1}")
    assert later["a"].isna().all()
    whole = data.query(f"step <= {start + 1}")
    pd.testing.assert_frame_equal(search.forecast(2, later), search.forecast(2, whole))


def test_rows_without_their_run_do_not_pass_for_run_0(rng):
    data = unrelated.ordinary_panel(rng, 0.3)
    with pytest.raises(ValueError, match="Give the data its groups"):
        fit(data).forecast(2, data.loc[3])

    alone = data.loc[[3]]
    search = fit(alone, run_levels=True)
    pd.testing.assert_frame_equal(search.forecast(2, data.loc[3]), search.forecast(2))
