"""Regressions with normal noise keep their moments, and updates give least squares on all rows."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

from pgmpy_local import HybridCPD, HybridNetwork, load, save
from pgmpy_local.model.hybrid.laws import LOG_SPREAD
from tests.hybrid.tables import fit_in_order
from tests.hybrid.test_updating import fitted, line, line_of, wards

SEEDS = range(4)
ROUNDING = {"rtol": 1e-9, "atol": 1e-9}


def normal_of(model, rows):
    """Return the mean of y in each row, and its spread."""
    cpd = model.get_cpds("y")
    given, *_ = cpd._given(rows, with_own=False)
    means = cpd.law.numbers(given.means)
    return means, cpd.law.numbers(given.means + given.spreads) - means


def assert_same(model, rows, expected):
    means, spreads = normal_of(model, rows)
    np.testing.assert_allclose(means, expected.fittedvalues, **ROUNDING)
    np.testing.assert_allclose(spreads, np.sqrt(expected.scale), **ROUNDING)


def through_files(model, batches, path):
    for batch in batches:
        save(model, path / "model.json")
        model = load(path / "model.json")
        model.fit_update(batch)
    return model


def has_moments(model):
    return model.get_cpds("y").law.leaves.moments is not None


@pytest.mark.parametrize("seed", SEEDS)
def test_ten_updates_equal_least_squares_while_the_world_moves(seed, tmp_path):
    sizes = [400, 1, 2, 300, 50, 1, 400, 7, 400, 90, 200]
    batches = [
        line(n_rows, 20 * seed + step, slope=2 - step / 20, level=step / 5, centre=step / 2)
        for step, n_rows in enumerate(sizes)
    ]
    model = through_files(fitted(batches[0]), batches[1:], tmp_path)
    rows = pd.concat(batches)
    assert_same(model, rows, smf.ols("y ~ x", rows).fit())


@pytest.mark.parametrize("seed", SEEDS)
def test_rounded_amounts_on_a_logarithmic_scale_with_nominal_parents(seed, tmp_path):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame({"x": rng.normal(size=3_300), "ward": rng.choice([*"abcd"], 3_300)})
    logs = 8 + rows["x"] + rows["ward"].map({"a": 0, "b": 1, "c": -1, "d": 0.3})
    rows["y"] = np.exp(logs + 0.4 * rng.normal(size=3_300)).round(2)
    first, *batches = (rows[start : start + 300] for start in range(0, 3_300, 300))
    model = HybridNetwork([("x", "y"), ("ward", "y")]).fit(first, max_leaves=1)
    model = through_files(model, batches, tmp_path)
    expected = smf.ols("np.log(y) ~ x + ward", rows).fit()
    medians, _ = normal_of(model, rows)
    np.testing.assert_allclose(np.log(medians), expected.fittedvalues, **ROUNDING)


def two_lines(n_rows, rng, change=0.0):
    """Two groups share their slope on x, but neither that on z nor their spread."""
    rows = pd.DataFrame({"is_b": rng.random(n_rows) < 0.4, "x": rng.normal(size=n_rows)})
    rows["z"] = rng.normal(size=n_rows)
    noise = rng.normal(size=n_rows)
    own = np.where(rows["is_b"], 3 * rows["z"] + change * rows["x"] + 3 * noise, noise)
    return rows.assign(y=2 * rows["x"] + own)


@pytest.mark.parametrize("seed", SEEDS)
def test_leaves_that_share_a_slope_but_not_a_spread(seed, tmp_path):
    rng = np.random.default_rng(seed)
    batches = [two_lines(1_000, rng), *(two_lines(200, rng, change=1) for _ in range(10))]
    first = fit_in_order(batches[0], show_progress=False)
    model = through_files(first, batches[1:], tmp_path)
    assert model.get_cpds("y").n_parameters == first.get_cpds("y").n_parameters

    # The learner may have left the first group a slope on z, or both groups one intercept.
    rows = pd.concat(batches, ignore_index=True)
    leaves = first.get_cpds("y").law.leaves
    z_slopes = leaves.slopes[first.get_cpds("y").evidence.index("z")][:, 0, 0]
    terms = "x + I(z * is_b)" + " + z" * int(z_slopes.all())
    terms += " + is_b" * int(np.ptp(leaves.intercepts[:, 0]) > 0)
    rows["y"] = model.get_cpds("y").law.responses(rows["y"].to_numpy())  # Its scale may be bent.
    variances = np.ones(len(rows))
    for _ in range(30):
        expected = smf.wls(f"y ~ {terms}", rows, weights=1 / variances).fit()
        whitened = expected.model.wexog
        n_left = 1 - (whitened * np.linalg.pinv(whitened).T).sum(axis=1)
        sums = pd.DataFrame({"squares": expected.resid**2, "n_left": n_left})
        variances = sums.groupby(rows["is_b"]).transform("sum").eval("squares / n_left")
    given, *_ = model.get_cpds("y")._given(rows, with_own=False)
    np.testing.assert_allclose(given.means, expected.fittedvalues, **ROUNDING)
    np.testing.assert_allclose(given.spreads, np.sqrt(variances), **ROUNDING)


def test_forgetting_and_weights_are_exact():
    old, new = line(2_000, 0), line(500, 1, slope=1.5, level=0.5)
    model = fitted(old)
    model.fit_update(new, forget=0.75, sample_weight=[2] * 500, weight_type="frequency")
    rows = pd.concat([old, new])
    weights = np.repeat([0.25, 2], [2_000, 500])
    expected = sm.WLS(rows["y"], sm.add_constant(rows["x"]), weights).fit()
    means, spreads = normal_of(model, rows)
    np.testing.assert_allclose(means, expected.fittedvalues, **ROUNDING)
    np.testing.assert_allclose(spreads**2, expected.ssr / (weights.sum() - 2), **ROUNDING)


def test_a_state_that_is_all_but_forgotten_keeps_its_distance():
    model = fitted(wards(0, {"a": 0, "b": 2, "c": 5}))
    for seed in range(1, 16):
        model.fit_update(wards(seed, {"a": 0, "b": 2}), forget=0.999)
    means, _ = normal_of(model, pd.DataFrame({"x": [*"abc"]}))
    np.testing.assert_allclose(means, [0, 2, 5], atol=0.3)


@pytest.mark.parametrize(
    ("old", "new"),
    [({"b": 0, "c": 2, "d": -2}, {"a": 9}), ({"b": 0, "c": 2}, {"a": -3, "d": 1})],
)
def test_new_states_of_a_parent_keep_it_exact(old, new, tmp_path):
    batches = [wards(0, old), wards(1, old), wards(2, old | new), wards(3, new)]
    model = through_files(fitted(batches[0]), batches[1:], tmp_path)
    rows = pd.concat(batches)
    assert_same(model, rows, smf.ols("y ~ x", rows).fit())


def test_the_old_rows_follow_an_edit():
    old, new = line(400, 0), line(400, 1)
    model = fitted(old)
    cpd = model.get_cpds("y")
    means, _ = normal_of(model, old)
    intercepts = cpd.law.leaves.intercepts.copy()
    intercepts[:, LOG_SPREAD] += np.log(2)
    law = cpd.law._replace(leaves=cpd.law.leaves._replace(intercepts=intercepts))
    model.add_cpds(HybridCPD(cpd.schema, cpd.axes, law))
    model.fit_update(new)
    rows = pd.concat([old.assign(y=2 * old["y"] - means), new])
    assert_same(model, rows, smf.ols("y ~ x", rows).fit())


@pytest.mark.parametrize(
    "changed",
    [
        lambda rows: rows["y"].clip(lower=0),
        lambda rows: (10 * rows["y"].mul(0.5).round()).add(1_000),
        lambda rows: 2 * rows["x"] + (rows["y"] - 2 * rows["x"]) * np.exp(rows["x"] / 3),
        lambda rows: 2 * rows["x"] + (rows["y"] - 2 * rows["x"]) ** 3,
    ],
    ids=["a floor", "coarse numbers", "a growing spread", "heavy tails"],
)
def test_no_moments_are_kept_where_they_would_not_say_all(changed):
    assert not has_moments(fitted(line(1_000, 0).assign(y=changed)))


@pytest.mark.parametrize("number", [0.0, 99_999.0], ids=["on the bound", "absurd"])
def test_a_row_that_moments_cannot_hold_ends_them(number):
    model = fitted(line(1_000, 0, level=7).query("y > 0"))
    assert has_moments(model)
    model.fit_update(pd.DataFrame({"x": [-3.0], "y": [number]}))
    assert not has_moments(model)
    np.testing.assert_allclose(line_of(model), [7, 2, 1], atol=0.1)
