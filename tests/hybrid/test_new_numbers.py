"""Numbers that lie far from a table's others, or between them."""

import re

import numpy as np
import pandas as pd
import pytest

from pgmpy_local import HybridNetwork, HybridRegressor, impute, load, predict_quantiles, save
from pgmpy_local.hybrid.learning.reading import read_rows
from pgmpy_local.hybrid.learning.strays import without_strays


@pytest.mark.parametrize("n_rows", [300, 2_000])
@pytest.mark.parametrize("column", ["x", "y"])
@pytest.mark.parametrize("strays", [[999], [-1e9], [9_999, 9_999, -500]])
def test_a_few_strays_move_no_mean(n_rows, column, strays):
    rng = np.random.default_rng(n_rows)
    x = rng.uniform(0, 10, n_rows)
    rows = pd.DataFrame({"x": x, "y": 3 * x + rng.normal(size=n_rows)})
    rows.loc[: len(strays) - 1, column] = strays
    new = pd.DataFrame({"x": np.linspace(0.2, 9.8, 20)})
    means = HybridRegressor().fit(rows[["x"]], rows["y"]).predict(new)
    np.testing.assert_allclose(means, 3 * new["x"], atol=0.5)


def test_long_tails_and_distant_groups_are_no_strays():
    rng = np.random.default_rng(0)
    columns = {
        "skewed": rng.lognormal(size=1_000),
        "group": rng.normal(size=1_000) + 500 * (np.arange(1_000) < 6),
        "rare": np.where(np.arange(1_000) < 3, rng.random(1_000), 0),
    }
    data = read_rows(pd.DataFrame(columns))
    np.testing.assert_array_equal(without_strays(data).values, data.values)


def test_a_stray_that_adds_up_keeps_the_formula():
    rows = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (500, 2)).round(2), columns=[*"ab"])
    rows.loc[0, "a"] = 5_000
    model = HybridNetwork([("a", "sum"), ("b", "sum")]).fit(rows.assign(sum=rows.a + rows.b))
    assert model.predict(rows[:1])["sum"].item() == pytest.approx(5_000 + rows["b"][0])


def test_a_slope_follows_a_number_between_the_states():
    rng = np.random.default_rng(0)
    dose = rng.choice([0, 10, 50, 100], 1_000)
    rows = pd.DataFrame({"dose": dose, "y": dose / 2 + rng.normal(size=1_000)})
    model = HybridNetwork([("dose", "y")]).fit(rows)
    new = pd.DataFrame({"dose": [25, 10, 31, 70.5]})
    np.testing.assert_allclose(model.predict(new)["y"], new["dose"] / 2, atol=0.2)
    drawn = model.simulate(2_000, do={"dose": 25}, seed=0)
    assert set(drawn["dose"]) == {25}
    assert drawn["y"].mean() == pytest.approx(12.5, abs=0.2)


def test_a_formula_follows_a_number_beyond_the_states():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"price": rng.uniform(1, 99, 500).round(2), "n": rng.integers(1, 6, 500)})
    rows["total"] = (rows["price"] * rows["n"]).round(2)
    model = HybridNetwork([("price", "total"), ("n", "total")]).fit(rows)
    new = pd.DataFrame({"price": 10.0, "n": [2, 7, 20], "total": np.nan})
    pd.testing.assert_frame_equal(impute(model, new), new.assign(total=[20.0, 70, 200]))


@pytest.mark.parametrize("seed", range(3))
def test_a_delay_carries_on_into_the_future(seed, tmp_path):
    rng = np.random.default_rng(seed)
    start = pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(365, size=2_000), "D")
    days = rng.lognormal(2, 0.4, 2_000).round()
    rows = pd.DataFrame({"start": start, "end": start + pd.to_timedelta(days, "D")})
    save(HybridNetwork([("start", "end")]).fit(rows), tmp_path / "stays.json")
    new = pd.DataFrame({"start": pd.to_datetime(["2023-06-01", "2024-06-01", "2025-01-01"])})
    ends = predict_quantiles(load(tmp_path / "stays.json"), new, "end", [0.1, 0.5, 0.9])
    for share, end in ends.items():
        np.testing.assert_allclose((end - new["start"]).dt.days, np.quantile(days, share), atol=1)


def test_cuts_have_no_rounding_noise():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 3_000)
    rows = pd.DataFrame({"x": x, "y": 10 * (x > 3.8) + rng.normal(size=3_000)})
    assert "x <= 3.8:" in str(HybridNetwork([("x", "y")]).fit(rows).get_cpds("y"))


def test_an_unused_category_is_no_baseline():
    rng = np.random.default_rng(0)
    x = rng.normal(size=2_000)
    group = pd.Categorical(rng.choice([*"aabc"], 2_000), [*"zabc"])
    y = 3 * x + 5 * (group == "b") - 2 * (group == "c") + rng.normal(size=2_000)
    model = HybridNetwork([("x", "y"), ("g", "y")]).fit(pd.DataFrame({"x": x, "g": group, "y": y}))
    [gain] = re.findall(r"([\d.]+) if b", str(model.get_cpds("y")))
    assert float(gain) == pytest.approx(5, abs=0.2)
