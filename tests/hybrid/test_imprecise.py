"""Learning from sets and ranges, against Tobit's maximum likelihood and the true values."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.stats import norm

import pgmpy_local as pl
from tests.benchmarks.censoring import TRUTH, censored, line_of

N_ROWS = 2_000


def pairs(seed=0, n_rows=N_ROWS):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n_rows)
    return x, 1 + 0.8 * x + 0.6 * rng.normal(size=n_rows), rng


def learned(sample_weight=None, **columns):
    search = pl.HybridSearch(weight_type="frequency", show_progress=False)
    return search.fit(pd.DataFrame(columns), sample_weight=sample_weight).model_


def tobit(x, y, lows, highs, hides):
    """Return the intercept, the slope and the spread that make the rows likeliest."""

    def loss(parameters):
        law = norm(parameters[0] + parameters[1] * x, np.exp(parameters[2]))
        chances = np.where(hides, law.cdf(highs) - law.cdf(lows), law.pdf(y))
        return -np.log(chances + 1e-300).mean()

    intercept, slope, log_spread = minimize(loss, np.zeros(3)).x
    return [intercept, slope, np.exp(log_spread)]


def assert_open_beyond(model, name):
    law = model.get_cpds(name).law
    assert not len(law.axis.spikes)
    assert all(bound.constant == 0 and not bound.is_upper for bound in law.bounds)


@pytest.mark.parametrize("share", [0.3, 0.5])
@pytest.mark.parametrize("shift", [0, 1])
def test_a_censored_child_gets_tobits_line(share, shift):
    x, y, _ = pairs()
    limit = np.quantile(y, share)
    if shift:  # The precise numbers are then positive, but it is no amount.
        y, limit = y - limit, 0.0
    model = learned(x=x, y=censored(y, -np.inf, limit, y < limit))
    np.testing.assert_allclose(line_of(model), tobit(x, y, -np.inf, limit, y < limit), atol=0.02)
    assert not model.get_cpds("y").law.bounds
    assert_open_beyond(model, "y")


@pytest.mark.parametrize("is_given", [False, True])
def test_a_censored_parent(is_given):
    x, y, _ = pairs()
    table = pd.DataFrame({"x": censored(x, -np.inf, 0, x < 0), "y": y})
    model = pl.HybridNetwork([("x", "y")]).fit(table) if is_given else learned(**table)
    np.testing.assert_allclose(line_of(model), TRUTH, atol=0.05)


@pytest.mark.parametrize("floor", [0, -np.inf])
def test_amounts_below_a_detection_limit(floor):
    x, y, _ = pairs()
    model = learned(x=np.exp(x), y=censored(np.exp(y), floor, 2, y < np.log(2)))
    expected = tobit(x, y, -np.inf, np.log(2), y < np.log(2))
    np.testing.assert_allclose(line_of(model, np.log), expected, atol=0.02)
    assert model.get_cpds("y").law.axis.log_shift == 0


@pytest.mark.parametrize("closed", ["right", "neither", "both"])
@pytest.mark.parametrize("n_inside", [0, 5])
def test_rounded_numbers_on_the_limit_draw_no_rows_there(closed, n_inside):
    x, y, _ = pairs(n_rows=4_000)
    amounts = np.exp(y)
    limit = pd.Interval(0, 2.0, closed)
    cells = [limit if own < 2 else round(own * 4) / 4 for own in amounts.tolist()]
    for row in np.flatnonzero(amounts < 1.5)[:n_inside]:
        cells[row] = 1.0
    np.testing.assert_allclose(line_of(learned(x=np.exp(x), y=cells), np.log), TRUTH, atol=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_times_with_a_limit_in_each_row(seed):
    x, y, rng = pairs(seed)
    ends = rng.normal(1.2, 1, N_ROWS)
    times = censored(np.exp(y), np.exp(ends), np.inf, y > ends)
    model = learned(x=np.exp(x) / 1_000, y=times)
    intercept, slope, spread = line_of(model, np.log)
    found = intercept - slope * np.log(1_000), slope, spread
    np.testing.assert_allclose(found, tobit(x, y, ends, np.inf, y > ends), atol=0.035)
    assert_open_beyond(model, "y")


@pytest.mark.parametrize("closed", ["left", "neither"])
def test_the_limit_is_no_bound_even_if_it_is_a_column(closed):
    _, y, rng = pairs()
    days = np.ceil(30 * np.exp(y))
    ends = rng.integers(30, 300, N_ROWS)
    cells = [
        d if d < end else pd.Interval(end, np.inf, closed)
        for d, end in zip(days, ends, strict=True)
    ]
    rows = pl.sample(learned(days=cells, end=ends), 20_000, random_state=0)
    assert (rows["days"] > rows["end"]).mean() == pytest.approx((days > ends).mean(), abs=0.03)


def test_two_censored_columns_that_nearly_agree():
    x, _, rng = pairs()
    y = 1 + 0.8 * x + 0.1 * rng.normal(size=N_ROWS)
    model = learned(x=censored(x, -np.inf, 0, x < 0), y=censored(y, -np.inf, 1, y < 1))
    np.testing.assert_allclose(line_of(model), [1, 0.8, 0.1], atol=0.015)
    assert pl.sample(model, 20_000, random_state=0)["x"].std() == pytest.approx(1, abs=0.06)


@pytest.mark.parametrize("seed", range(3))
def test_a_slope_that_holds_in_one_group_goes_on_beyond_the_limit(seed):
    rng = np.random.default_rng(seed)
    people = pd.DataFrame({"bmi": rng.normal(28, 4, N_ROWS), "smokes": rng.random(N_ROWS) < 0.25})
    cost = 15 + 1.4 * (people["bmi"] - 15) * people["smokes"] + rng.normal(0, 1.5, N_ROWS)
    regressor = pl.HybridRegressor().fit(people, censored(cost, 32, np.inf, cost > 32))
    found = regressor.predict(pd.DataFrame({"bmi": [25, 35], "smokes": True}))
    bmi, own = (column[people["smokes"]] for column in (people["bmi"] - 25, cost - 29))
    intercept, slope, _ = tobit(bmi, own, 3, np.inf, own > 3)
    np.testing.assert_allclose(found - 29, [intercept, intercept + 10 * slope], atol=0.5)


def test_one_range_in_a_long_table_whose_sample_may_lack_it():
    rng = np.random.default_rng(0)
    x = rng.normal(size=12_000)
    table = pd.DataFrame({"x": x, "y": 1 + 0.8 * x + 0.6 * rng.normal(size=len(x))}).astype(object)
    table.loc[0] = [pd.Interval(0, np.inf), pd.Interval(-np.inf, 2)]
    means = learned(**table).predict(pd.DataFrame({"x": [-1.0, 1.0]}))
    np.testing.assert_allclose(means["y"], [0.2, 1.8], atol=0.03)


def test_a_column_with_nothing_but_ranges():
    x, y, rng = pairs()
    lows = y - rng.random(N_ROWS)
    model = learned(x=x, y=censored(y, lows, lows + 1, True))
    np.testing.assert_allclose(line_of(model), tobit(x, y, lows, lows + 1, True), atol=0.02)


@pytest.mark.parametrize("weight", [1, 50])
def test_ages_over_a_limit_keep_their_step_and_their_tail(weight):
    _, y, _ = pairs()
    ages = np.rint(65 + 10 * y).astype(int)
    cells = [age if age < 80 else pd.Interval(80, np.inf, "left") for age in ages.tolist()]
    cells[0] = 80  # One was written out.
    drawn = pl.sample(learned(np.full(N_ROWS, weight), age=cells), 20_000, random_state=0)["age"]
    assert (drawn % 1 == 0).all()
    shares = [(drawn >= age).mean() for age in (80, 81, 90)]
    np.testing.assert_allclose(shares, [(ages >= age).mean() for age in (80, 81, 90)], atol=0.03)


def test_a_true_ceiling_stays():
    _, y, rng = pairs()
    marks = np.minimum(80 + 10 * y, 100)
    hides = (marks > 90) & (rng.random(N_ROWS) < 0.5)
    drawn = pl.sample(learned(mark=censored(marks, 90, np.inf, hides)), 20_000, random_state=0)
    assert drawn["mark"].max() == 100
    assert (drawn["mark"] == 100).mean() == pytest.approx((marks == 100).mean(), abs=0.03)


def test_a_censored_total_does_not_bound_its_terms():
    rng = np.random.default_rng(0)
    a, b = rng.integers(0, 60, (2, N_ROWS))
    model = learned(a=a, b=b, total=censored(a + b, 70, np.inf, a + b > 70))
    rows = pl.sample(model, 20_000, random_state=0)
    assert (rows["total"] == rows["a"] + rows["b"]).all()
    assert (rows["total"] > 80).mean() == pytest.approx((a + b > 80).mean(), abs=0.03)


def test_a_mistyped_range_is_a_stray():
    x, y, _ = pairs()
    model = learned(x=x, y=censored(y, 9999, np.inf, np.arange(N_ROWS) == 0))
    np.testing.assert_allclose(line_of(model), TRUTH, atol=0.04)


def test_gaps_beside_ranges_and_in_any_order_of_the_rows():
    x, y, rng = pairs()
    table = pd.DataFrame({"x": x, "y": censored(y, -np.inf, 0.7, y < 0.7)})
    table = table.mask(rng.random(table.shape) < 0.15)
    model = learned(**table)
    np.testing.assert_allclose(line_of(model), TRUTH, atol=0.06)
    assert model == learned(**table[::-1])


def kinds(states="abcd", seed=0):
    """Return kinds, those with half of the second and third as a code, and a size."""
    rng = np.random.default_rng(seed)
    codes = rng.choice(4, 4_000, p=[0.4, 0.3, 0.2, 0.1])
    kind = pd.Series(np.array(list(states))[codes], name="kind")
    noted = kind.astype(object).mask(np.isin(codes, [1, 2]) & (rng.random(4_000) < 0.5), "either")
    return kind, noted, rng.normal(np.array([0, 2, 4, 1])[codes])


@pytest.mark.parametrize("states", ["abcd", [1, 2, 3, 4]])
def test_shares_and_means_of_kinds_that_were_noted_as_either(states, tmp_path):
    kind, noted, size = kinds(states)
    book = {"kind": {"either": set(states[1:3])}}
    table = pd.DataFrame({"kind": noted, "size": size})
    model = pl.HybridSearch(state_sets=book, show_progress=False).fit(table).model_
    rows = pl.sample(model, 50_000, random_state=0)
    np.testing.assert_allclose(
        rows["kind"].value_counts(True).sort_index(),
        kind.value_counts(True).sort_index(),
        atol=0.015,
    )
    np.testing.assert_allclose(rows.groupby("kind")["size"].mean(), [0, 2, 4, 1], atol=0.15)

    pl.save(model, tmp_path / "model.json")
    for own in model, pl.load(tmp_path / "model.json"), model.to_discrete({"kind": None}):
        chance = np.exp(pl.log_likelihood(own, pd.DataFrame({"kind": ["either"]})).item())
        assert chance == pytest.approx(0.5, abs=0.02)


def test_a_discrete_network_keeps_the_codes_of_a_column_that_it_reads_again():
    _, noted, size = kinds([1, 2, 3, 4])
    book = {"kind": {"either": {2, 3}}}
    model = pl.HybridNetwork([("kind", "size")])
    model.fit(pd.DataFrame({"kind": noted, "size": size}), state_sets=book)
    log = pl.log_likelihood(model.to_discrete({"kind": [1, 3]}), pd.DataFrame({"kind": ["either"]}))
    assert np.exp(log.item()) == pytest.approx(0.5, abs=0.02)


def test_the_regressor_takes_ranges_and_codes_in_its_target():
    x, y, _ = pairs()
    limit = pd.Interval(-np.inf, 1.0)
    intercept, slope, _ = tobit(x, y, -np.inf, 1, y < 1)
    for cell in limit, "<1":
        target = pd.Series([cell if own < 1 else own for own in y], name="y")
        regressor = pl.HybridRegressor(state_sets={"y": {"<1": limit}}).fit(x[:, None], target)
        np.testing.assert_allclose(
            regressor.predict([[0], [1]]), [intercept, intercept + slope], atol=0.02
        )


def test_the_classifier_takes_sets_and_codes_in_its_target():
    kind, noted, size = kinds()
    expected = pl.HybridClassifier().fit(size[:, None], kind).predict_proba([[2.5], [3.5]])
    as_sets = [{"b", "c"} if cell == "either" else cell for cell in noted]
    for target, book in (noted, {"kind": {"either": {"b", "c"}}}), (as_sets, None):
        classifier = pl.HybridClassifier(state_sets=book).fit(size[:, None], target)
        assert classifier.classes_.tolist() == list("abcd")
        np.testing.assert_allclose(classifier.predict_proba([[2.5], [3.5]]), expected, atol=0.06)


@pytest.mark.parametrize("method", ["best", "draw"])
def test_the_imputer_fills_within_the_ranges(method):
    x, y, _ = pairs()
    table = pd.DataFrame({"x": x, "y": pd.Series(y, dtype=object).mask(y < 1, "<1")})
    imputer = pl.NetworkImputer(method=method, state_sets={"y": {"<1": pd.Interval(-np.inf, 1)}})
    filled = imputer.fit_transform(table)["y"]
    assert (filled[y < 1] <= 1).all()
    assert filled[y < 1].mean() == pytest.approx(y[y < 1].mean(), abs=0.06)


def test_statsmodels_is_not_given_the_precise_rows_alone():
    x, y, _ = pairs()
    table = pd.DataFrame({"x": x, "y": censored(y, -np.inf, 1, y < 1)})
    search = pl.HybridSearch(show_progress=False).fit(table)
    assert np.isfinite(search.score(table))
    with pytest.raises(ValueError, match="'y' holds sets or ranges"):
        search.regressions_["y"]


def test_an_update_learns_from_ranges():
    x, y, _ = pairs(n_rows=100)
    model = pl.HybridNetwork([("x", "y")]).fit(pd.DataFrame({"x": x, "y": 0.5 * y}))
    x, y, _ = pairs(1)
    model.fit_update(pd.DataFrame({"x": x, "y": censored(y, -np.inf, 0.8, y < 0.8)}), forget=0.99)
    np.testing.assert_allclose(line_of(model), tobit(x, y, -np.inf, 0.8, y < 0.8), atol=0.04)


def test_an_update_learns_from_sets():
    kind, noted, size = kinds()
    model = pl.HybridNetwork([("kind", "size")])
    model.fit(
        pd.DataFrame({"kind": kind, "size": size})[:100],
        state_sets={"kind": {"either": {"b", "c"}}},
    )
    model.fit_update(pd.DataFrame({"kind": noted})[100:])
    shares = pl.predict_proba(model, pd.DataFrame(index=[0]), "kind").iloc[0]
    np.testing.assert_allclose(shares, kind.value_counts(True).sort_index(), atol=0.015)


def test_an_update_refuses_a_range_beyond_a_bound_that_many_rows_lie_on():
    _, y, _ = pairs()
    model = learned(y=y.clip(1))
    model.fit_update(pd.DataFrame({"y": [pd.Interval(-np.inf, 2)]}))
    with pytest.raises(ValueError, match="'y' lies below its lower bound"):
        model.fit_update(pd.DataFrame({"y": [pd.Interval(-np.inf, 0)]}))


def test_the_ends_of_stays_that_outlast_a_study_follow_their_starts():
    rng = np.random.default_rng(0)
    starts = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 700, N_ROWS), "D")
    days = np.ceil(rng.lognormal(4.5, 0.6, N_ROWS))
    ends = starts + pd.to_timedelta(days, "D")
    later = pd.Interval(pd.Timestamp("2021-12-15"), pd.Timestamp.max)
    hides = ends > later.left
    table = pd.DataFrame({"start": starts, "end": ends.astype(object).where(~hides, later)})
    filled = pd.to_datetime(pl.impute(learned(**table), table)["end"])
    assert (filled - starts).dt.days[hides].mean() == pytest.approx(days[hides].mean(), rel=0.12)


def test_a_count_goes_on_beyond_its_top_code():
    x, _, rng = pairs()
    counts = rng.poisson(np.exp(1 + 0.5 * x))
    model = learned(x=x, count=censored(counts, 5, np.inf, counts > 5))
    drawn = pl.sample(model, 20_000, random_state=0)["count"]
    assert (drawn % 1 == 0).all()
    assert (drawn > 6).mean() == pytest.approx((counts > 6).mean(), abs=0.03)


@pytest.mark.parametrize(
    "cells", [[1, 2, 3, 4, 5, pd.Interval(3, np.inf)], [0, pd.Interval(0, np.inf)]]
)
def test_a_rating_and_a_flag_keep_their_states_beside_an_open_range(cells):
    assert not learned(y=cells * 50).get_cpds("y").law.axis.is_continuous


@pytest.mark.parametrize("dtype", ["category", object])
def test_bands_that_are_declared_continuous_are_ranges(dtype):
    x, y, _ = pairs()
    bands = pd.Series(pd.cut(np.exp(y), [0, 1, 2, 4, 8, np.inf])).astype(dtype)
    search = pl.HybridSearch(variable_types={"y": "continuous"}, show_progress=False)
    model = search.fit(pd.DataFrame({"x": np.exp(x), "y": bands})).model_
    np.testing.assert_allclose(line_of(model, np.log), TRUTH, atol=0.05)


@pytest.mark.parametrize("shape", [1, 1.5])
@pytest.mark.parametrize("seed", range(2))
def test_waiting_times_get_no_power_law_beyond_the_end_of_a_study(shape, seed):
    x, _, rng = pairs(seed)
    times = 300 * np.exp(0.4 * x) * rng.weibull(shape, N_ROWS)
    limit = np.quantile(times, 0.7)
    hides = times > limit
    table = pd.DataFrame({"x": x, "time": censored(times, limit, np.inf, hides)})
    filled = pl.impute(learned(**table), table[hides])["time"]
    assert filled.mean() == pytest.approx(times[hides].mean(), rel=0.25)


@pytest.mark.parametrize("has_child", [False, True])
def test_a_range_beyond_a_bound_says_what_a_number_there_does(has_child):
    x, y, rng = pairs()
    table = pd.DataFrame({"x": x, "y": y.clip(0), "z": y + rng.normal(size=N_ROWS)})
    arcs = [("x", "y"), ("y", "z")][: 1 + has_child]
    model = pl.HybridNetwork(arcs).fit(table)
    found = model.predict(pd.DataFrame({"y": [pd.Interval(-5, -2), -2]}))["x"]
    np.testing.assert_allclose(found, x[y < 0].mean(), atol=0.1)


@pytest.mark.parametrize("kind", [pl.HybridRegressor, pl.HybridClassifier])
def test_an_imprecise_target_goes_with_the_rows_by_position(kind):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=400)})
    y = X["x"] + rng.normal(size=400)
    if kind is pl.HybridRegressor:
        y = pd.Series(np.where(y < 0, pd.Interval(-np.inf, 0), y))
    else:
        y = pd.Series(np.where(rng.random(400) < 0.2, {"a", "b"}, np.where(y > 0, "a", "b")))
    expected = kind().fit(X, y).predict(X).tolist()
    index = rng.permutation(400) + 100
    assert kind().fit(X.set_axis(index), y.set_axis(index)).predict(X).tolist() == expected
