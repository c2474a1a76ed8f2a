"""Numbers come back out of bins: in `sample`, `impute` and `score`."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pgmpy_local import (
    DecisionGraphEstimator,
    DecisionGraphSearch,
    K2Search,
    RegressionSearch,
    impute,
    load,
    log_likelihood,
    sample,
    save,
)
from tests.examples import random_network
from tests.naive import inference as naive


def staff(n, seed):
    rng = np.random.default_rng(seed)
    is_senior = rng.random(n) < 0.4
    return pd.DataFrame(
        {
            "senior": is_senior,
            "age": rng.integers(20 + 25 * is_senior, 45 + 20 * is_senior).astype("int16"),
            "pay": rng.lognormal(3 + is_senior, 0.4),
            "bonus": np.where(rng.random(n) < 0.7, 0, rng.gamma(2, 50, n).round(2)),
            "town": rng.choice(["Ulm", "Hof"], n),
            "size": pd.Categorical(rng.choice(["S", "L"], n), ["S", "M", "L"], ordered=True),
        }
    )


@pytest.fixture(scope="module")
def table():
    return staff(4_000, 0)


@pytest.fixture(scope="module")
def search(table):
    return DecisionGraphSearch(show_progress=False).fit(table)


@pytest.mark.parametrize("seed", range(15))
def test_rows_follow_the_posterior(seed):
    rng = np.random.default_rng(seed)
    model = random_network(rng, 5, density=0.6, zeros=0.2)
    rows, chances = naive.joint(model)
    evidence = rows.iloc[chances.argmax()].sample(seed % 3, random_state=seed)
    chances = naive.matching(rows, chances, evidence)
    drawn = sample(model, 20_000, evidence.to_dict(), random_state=seed)
    shares = drawn.value_counts(normalize=True).reindex(pd.MultiIndex.from_frame(rows[list(drawn)]))
    np.testing.assert_allclose(shares.fillna(0), chances / chances.sum(), atol=0.012)
    assert shares[(chances == 0).to_numpy()].isna().all()


def test_rows_look_like_the_table(search, table, tmp_path):
    rows = sample(search.model_, 4_000, random_state=0)
    pd.testing.assert_series_equal(rows.dtypes, table.dtypes)
    for name in "age", "pay", "bonus":
        assert stats.ks_2samp(rows[name], table[name], method="asymp").statistic < 0.04
        assert rows[name].between(table[name].min(), table[name].max()).all()
    assert rows["bonus"].round(2).equals(rows["bonus"])
    assert rows["pay"].isin(table["pay"]).sum() == 0
    save(search.model_.copy(), tmp_path / "model.json")
    assert sample(load(tmp_path / "model.json"), 4_000, random_state=0).equals(rows)
    assert sample(search.model_, 0).dtypes.equals(table.dtypes)


def test_evidence_may_be_a_state_a_number_or_a_bin(search):
    model = search.model_
    assert sample(model, 500, {"senior": True}, 0)["age"].between(45, 64).mean() > 0.99
    rows = sample(model, 500, {"age": 50, "pay": 61.5}, 0)
    assert (set(rows["age"]), set(rows["pay"]), rows["age"].dtype) == ({50}, {61.5}, "int16")
    assert rows["senior"].mean() > 0.99
    assert set(sample(model, 5, {"age": 50.5}, 0)["age"]) == {50.5}
    ages = sample(model, 500, {"age": model.states["age"][0]}, 0)["age"]
    assert (ages.min(), ages.max(), ages.nunique()) == (20, 44, 25)


@pytest.mark.parametrize(
    "dtype", ["Int64", "float32", "Float64", "uint8", "int64[pyarrow]", object, "str"]
)
def test_numbers_keep_any_dtype(table, dtype):
    typed = table[["senior", "age"]].astype({"age": dtype})
    model = DecisionGraphSearch().fit(typed).model_
    ages = sample(model, 500, random_state=0)["age"]
    assert (ages.dtype, set(ages) <= set(typed["age"])) == (typed["age"].dtype, True)
    if dtype != "uint8":
        filled = impute(model, typed.assign(age=typed["age"].mask(typed.index < 50)))["age"]
        assert (filled.dtype, set(filled) <= set(typed["age"])) == (ages.dtype, True)


def test_a_state_for_gaps_gives_gaps(table):
    holed = table.assign(age=table["age"].mask(table["senior"], -1), town=table["town"][1_000:])
    model = DecisionGraphSearch(missing="state", missing_values=[-1]).fit(holed).model_
    rows = sample(model, 2_000, random_state=0)
    assert rows["age"].dtype.kind == "f"
    assert (rows["age"].isna() == rows["senior"]).mean() > 0.99
    assert rows["town"].isna().mean() == pytest.approx(0.25, abs=0.03)


def test_bad_requests_are_named(search):
    with pytest.raises(ValueError, match="n must be a whole number"):
        sample(search.model_, -1)
    with pytest.raises(ValueError, match="no node 'Age'"):
        sample(search.model_, 1, {"Age": 3})
    with pytest.raises(TypeError, match="evidence must be a dict"):
        sample(search.model_, 1, 42)
    model = random_network(np.random.default_rng(3), 4, density=1, zeros=0.5)
    rows, chances = naive.joint(model)
    with pytest.raises(ValueError, match="The evidence is impossible"):
        sample(model, 1, rows.iloc[chances.argmin()])


@pytest.mark.parametrize("bins", ["auto", 4, {"pay": [15, 25, 35, 50, 200]}])
def test_a_number_is_filled_with_its_posterior_median(table, bins):
    model = DecisionGraphSearch(bins=bins).fit(table[["senior", "pay"]]).model_
    rows = pd.DataFrame({"senior": [False, True, None], "pay": np.nan})
    expected = [np.exp(3), np.exp(4), table["pay"].median()]
    assert impute(model, rows)["pay"].tolist() == pytest.approx(expected, rel=0.06)


@pytest.mark.parametrize("learner", [DecisionGraphSearch, K2Search, RegressionSearch])
@pytest.mark.parametrize("bins", [2, 20, "auto"])
def test_the_score_is_a_density_whatever_the_bins(learner, bins):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": rng.normal(0, 50, 10_000), "n": rng.poisson(30, 10_000)})
    test = rows[5_000:]
    true = stats.norm(0, 50).logpdf(test["x"]) + stats.poisson(30).logpmf(test["n"])
    assert learner(bins=bins).fit(rows[:5_000]).score(test) == pytest.approx(true.mean(), abs=0.04)


def test_better_bins_score_better(search, table):
    test = staff(4_000, 1)
    coarse, states = {"age": [30], "pay": [10]}, {"age": None}
    assert search.score(test) > DecisionGraphSearch(bins=coarse).fit(table).score(test) + 0.3
    assert search.score(test) == pytest.approx(
        DecisionGraphSearch(bins=states).fit(table).score(test), abs=0.05
    )


def test_bins_themselves_have_no_width(search, table):
    bins = pd.cut(table["pay"], pd.IntervalIndex(search.model_.states["pay"]))
    rows = table.assign(pay=bins, age=np.nan, bonus=np.nan)
    np.testing.assert_allclose(search.score_samples(rows), log_likelihood(search.model_, rows))


@pytest.mark.parametrize(
    ("name", "new"),
    [("town", "Aue"), ("senior", "?"), ("age", 900), ("pay", "?"), ("pay", -1e4), ("bonus", 1e300)],
)
@pytest.mark.parametrize("share_missing", [0, 0.3])
def test_what_was_never_seen_scores_below_all_that_was(search, table, name, new, share_missing):
    rng = np.random.default_rng(0)
    rows = table[:20].mask(rng.random((20, 6)) < share_missing)
    known = table[name].drop_duplicates().sort_values()
    scores = search.score_samples(
        rows.astype({name: object})
        .merge(pd.Series([new, *known[:: len(known) // 50 + 1]], name="value"), how="cross")
        .pipe(lambda both: both.assign(**{name: both["value"]}))
    ).reshape(20, -1)
    assert np.isfinite(scores).all()
    assert (scores[:, 0] < scores[:, 1:].min(axis=1)).all()


def test_an_unrelated_new_value_costs_as_much_as_half_a_row(search, table):
    summed_out, new = search.score_samples(table.iloc[[0, 0]].assign(town=[None, "Aue"]))
    assert np.exp(new - summed_out) == pytest.approx(0.5 / 4_000, rel=0.01)


def test_a_refit_forgets_the_earlier_numbers(search, table):
    later = table.assign(pay=table["pay"] / 1_000, age=table["age"] + 0.5)
    rows = sample(search.model_.copy().fit(later, DecisionGraphEstimator(bins=4)), 4_000, None, 0)
    assert rows.dtypes.equals(later.dtypes)
    assert stats.ks_2samp(rows["pay"], later["pay"], method="asymp").statistic < 0.04
