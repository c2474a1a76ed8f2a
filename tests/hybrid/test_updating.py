import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from pgmpy_local import HybridNetwork, load, log_likelihood, predict_proba, save
from pgmpy_local.regression import GaussianNetwork
from pgmpy_local.storage.reading import from_document
from pgmpy_local.storage.writing import to_document
from tests.examples import blank
from tests.hybrid import builders
from tests.hybrid.tables import fit, insurance
from tests.storage.cases import VERSION_4


def line(n_rows, seed, slope=2.0, level=0.0, centre=0.0):
    rng = np.random.default_rng(seed)
    x = rng.normal(centre, 1, n_rows)
    return pd.DataFrame({"x": x, "y": level + slope * x + rng.normal(size=n_rows)})


def fitted(rows):
    """Return the network x -> y, with one leaf each."""
    return HybridNetwork([("x", "y")]).fit(rows, max_leaves=1)


def without_moments(model):
    return from_document(to_document(model, counts=False))


def line_of(model, at=0.0):
    """Return the mean of y at some x, its slope, and its standard deviation."""
    means, stds = model.predict(pd.DataFrame({"x": [at, at + 1]}), return_std=True)
    return np.array([means["y"][0], means["y"][1] - means["y"][0], stds["y"][0]])


def assert_least_squares(model, rows, weights=1.0, at=0.0):
    """Allow each number half of its standard error."""
    expected = sm.WLS(rows["y"], sm.add_constant(rows["x"] - at), weights).fit()
    n_rows = np.broadcast_to(weights, len(rows)).sum()
    std = np.sqrt(expected.ssr / n_rows)
    errors = [*expected.bse, std / np.sqrt(2 * n_rows)]
    np.testing.assert_array_less(abs(line_of(model, at) - [*expected.params, std]) / errors, 0.5)


def chances(model, node, **parents):
    rows = pd.DataFrame({name: [cell] for name, cell in parents.items()}, index=[0])
    return model.get_cpds(node).predict_proba(rows).iloc[0]


def test_a_table_gets_exactly_the_pooled_counts(tmp_path):
    rng = np.random.default_rng(0)
    model = builders.network(
        builders.plain(builders.nominal("ward", "abc"), [0.5, 0.3, 0.2]),
        builders.plain(builders.nominal("sex", "fm"), [0.9, 0.1]),
    )
    rows = pd.DataFrame({"ward": rng.choice([*"abc"], 70), "sex": rng.choice([*"fm"], 70)})
    for start in range(0, 70, 7):
        save(model, tmp_path / "model.json")
        model = load(tmp_path / "model.json")
        model.fit_update(rows[start : start + 7])
    for node, old in ("ward", [50, 30, 20]), ("sex", [90, 10]):
        expected = (rows[node].value_counts().sort_index() + old) / 170
        np.testing.assert_allclose(chances(model, node), expected, rtol=1e-12)


def test_so_does_a_table_of_ordered_states():
    model = fitted(wards(0, {1: 0, 2: 1, 3: 2, 4: 3}))
    old = 600 * chances(model, "x")
    for stars in [1, 4], [3], [1, 1]:
        model.fit_update(pd.DataFrame({"x": stars * 100}))
    np.testing.assert_allclose(chances(model, "x"), old.add([300, 0, 100, 100]) / 1_100, rtol=1e-12)


@pytest.mark.parametrize("change", [{}, {"slope": 1.5, "level": 1}])
def test_without_moments_ten_updates_come_close_to_least_squares(change):
    batches = [line(400, seed, **(change if seed > 5 else {})) for seed in range(11)]
    model = without_moments(fitted(batches[0]))
    for batch in batches[1:]:
        model.fit_update(batch)
    assert_least_squares(model, pd.concat(batches))


def test_single_rows_move_a_large_network_by_their_share():
    model = without_moments(fitted(line(400, 0)))
    before = line_of(model)
    model.fit_update(pd.DataFrame({"x": [0.0], "y": before[0] + 2}), n_prev_samples=10_000)
    assert line_of(model)[0] - before[0] == pytest.approx(2 / 10_001, rel=0.1)


def test_forgetting_and_weights():
    old, new = line(2_000, 0), line(500, 1, slope=1.5, level=0.5)
    model = without_moments(fitted(old))
    model.fit_update(new, forget=0.75, sample_weight=[2] * 500, weight_type="frequency")
    assert_least_squares(model, pd.concat([old, new]), np.repeat([0.25, 2], [2_000, 500]))


@pytest.mark.parametrize("n_states", [2, 4])
def test_ten_updates_come_close_to_a_logistic_regression(n_states):
    rng = np.random.default_rng(0)
    x = rng.normal(size=4_400)
    odds = np.outer(x + 0.5 * (np.arange(4_400) > 2_400), [0, 1, -1, 0.5][:n_states])
    codes = (odds + rng.gumbel(size=odds.shape)).argmax(axis=1)
    rows = pd.DataFrame({"x": x, "y": np.array([*"pqrs"])[codes]})
    model = fitted(rows[:400])
    for start in range(400, 4_400, 400):
        model.fit_update(rows[start : start + 400])
    expected = sm.MNLogit(codes, sm.add_constant(x)).fit(disp=False)
    at_0, at_1 = (np.log(chances(model, "y", x=at).to_numpy()) for at in (0.0, 1.0))
    found = np.array([at_0, at_1 - at_0])
    errors = (found[:, 1:] - found[:, :1] - expected.params) / expected.bse
    assert np.abs(errors).max() < 0.5


def test_splits_and_shared_slopes_stay(tmp_path):
    model = fit(insurance())
    before = model.copy()
    dearer = insurance(1).eval("charges = charges + 1000")
    model.fit_update(dearer)
    for old, new in zip(before.cpds, model.cpds, strict=True):
        assert new.law.leaves.splits == old.law.leaves.splits
        assert new.n_parameters == old.n_parameters
        assert new.law.leaves.sizes.sum() == pytest.approx(3_000)
    people = insurance(2).drop(columns="charges").query("smoker == 'no'")
    rise = (model.predict(people) - before.predict(people))["charges"].mean()
    assert rise == pytest.approx(500, abs=100)

    save(before, tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    loaded.fit_update(dearer)
    assert loaded == model


def test_numbers_beyond_the_old_range_are_followed():
    batches = [line(400, seed, centre=seed) for seed in range(11)]
    model = fitted(batches[0])
    for batch in batches[1:]:
        model.fit_update(batch)
    np.testing.assert_allclose(line_of(model, at=10), [20, 2, 1], atol=0.1)


def test_a_typing_error_does_little_harm():
    model = fitted(line(1_000, 0))
    rows = line(100, 1)
    rows.loc[0, "y"] = 99_999
    model.fit_update(rows)
    np.testing.assert_allclose(line_of(model), [0, 2, 1], atol=0.1)


def test_errors_within_the_range_of_a_column_do_not_widen_a_tight_noise():
    model = fitted(line(1_000, 0, slope=1_000))
    rows = line(1_000, 1, slope=1_000)
    rows.loc[:5, "y"] = 0
    model.fit_update(rows)
    assert line_of(model)[2] == pytest.approx(1, abs=0.1)


def test_a_rare_new_state_far_from_the_others_is_no_error():
    model = fitted(wards(0, {"b": 0, "c": 200, "d": -200}))
    model.fit_update(pd.DataFrame({"x": "a", "y": [99.0, 100.0, 101.0]}))
    assert model.predict(pd.DataFrame({"x": ["a"]}))["y"].item() == pytest.approx(100, abs=1)


def test_the_peaks_of_a_noise_stay_on_their_rows():
    def stays(seed):
        rng = np.random.default_rng(seed)
        days = pd.to_timedelta(rng.integers(0, 300, 500), "D")
        start = pd.Timestamp("2024", tz="Europe/Berlin") + days
        return pd.DataFrame({"x": start + pd.to_timedelta(rng.poisson(2, 500), "D"), "y": start})

    model = fitted(stays(15))
    held_out = stays(9)
    before = model.get_cpds("y").log_likelihood(held_out).mean()
    for seed in range(1, 5):
        model.fit_update(stays(seed))
    assert model.get_cpds("y").log_likelihood(held_out).mean() > before - 0.05


def test_gaps_that_depend_on_what_is_seen_leave_no_bias():
    model = fitted(line(400, 0))
    rows = line(2_000, 1, level=1)
    rows["x"] = rows["x"].mask(rows["y"] > 2)
    model.fit_update(rows, forget=0.99)
    expected = GaussianNetwork([("x", "y")]).fit(rows).get_cpds("y")
    np.testing.assert_allclose(line_of(model), [*expected.beta, expected.std], atol=0.05)


def test_an_absent_child_stays_and_an_absent_parent_is_inferred():
    model = fitted(line(500, 0))
    before = model.get_cpds("y").law.leaves
    model.fit_update(line(500, 1)[["x"]])
    after = model.get_cpds("y").law.leaves
    np.testing.assert_array_equal(after.intercepts, before.intercepts)
    assert after.sizes == pytest.approx(500)

    model.fit_update(line(500, 2, centre=0.5)[["y"]])
    assert 0.1 < model.simulate(20_000, seed=0)["x"].mean() < 0.25  # At most a third of 0.5.


def test_gaps_in_every_column():
    model = fit(insurance(0, 300))
    held_out = insurance(2)
    before = log_likelihood(model, held_out).mean()
    model.fit_update(blank(insurance(1, 600), 0.1, 0))
    assert log_likelihood(model, held_out).mean() > before


def wards(seed, levels):
    rng = np.random.default_rng(seed)
    x = rng.choice(list(levels), 600)
    return pd.DataFrame({"x": x, "y": pd.Series(x).map(levels) + rng.normal(size=600)})


@pytest.mark.parametrize(
    ("old", "new"), [({"b": 0, "c": 2, "d": -2}, {"a": 1}), ({1: -2, 2: -1, 3: 0}, {5: 2})]
)
def test_a_new_state(old, new, tmp_path):
    model = fitted(wards(0, old))
    rows = wards(1, old | new)
    model.fit_update(rows)
    save(model, tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    [state] = new
    assert chances(model, "x")[state] == pytest.approx((rows["x"] == state).mean() / 2, abs=0.02)
    means = model.predict(pd.DataFrame({"x": list(old | new)}))["y"]
    np.testing.assert_allclose(means, list((old | new).values()), atol=0.25)


def test_a_rare_number_between_common_ones_stays_rare():
    model = fitted(wards(0, {3: 0, 4: 1, 6: 2, 8: 3}))
    model.fit_update(pd.concat([wards(1, {3: 0, 4: 1, 6: 2, 8: 3}), wards(2, {5: 1.5})[:12]]))
    np.testing.assert_allclose(chances(model, "x"), [0.25, 0.25, 0.01, 0.25, 0.25], rtol=0.15)


def test_a_new_state_of_a_node_with_slopes():
    rows = wards(0, {"b": 0, "c": 2, "d": -2}).set_axis(["y", "x"], axis=1)
    model = fitted(rows)
    model.fit_update(pd.concat([rows, pd.DataFrame({"x": rows["x"][:60], "y": "a"})]))
    assert predict_proba(model, rows, "y")["a"].mean() == pytest.approx(60 / 1_260, abs=0.005)


def test_a_node_that_was_cut_loose_counts_as_the_others_do():
    model = fitted(line(500, 0)).do("y")
    model.fit_update(line(500, 1, level=1))
    assert model.simulate(20_000, seed=0)["y"].mean() == pytest.approx(0.5, abs=0.15)


ROW = {"town": "Ulm", "size": 4.0, "fee": 12.0, "rent": 10.0, "paid": True}


def test_a_file_of_an_older_version_learns_and_keeps_its_rules():
    model = load(VERSION_4 / "hybrid.json")
    rows = pd.DataFrame([ROW] * 20)
    before = log_likelihood(model, rows).mean()
    model.fit_update(blank(rows, 0.1, 0))
    assert log_likelihood(model, rows).mean() > before
    drawn = model.simulate(200, seed=0)
    np.testing.assert_allclose(drawn["fee"], 3 * drawn["size"])
    assert (drawn["rent"] >= drawn["size"]).all()


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        ({"fee": 13.0}, {}, "1 row, 'fee' given 'size' breaks its exact formula"),
        ({"paid": "partly"}, {}, "'paid' holds 'partly', which is of another kind"),
        ({"rent": "high"}, {}, "'rent'"),
        ({"rent": 1e200}, {}, "'rent'"),
        ({}, {"forget": 1}, "forget"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(cells, options, message):
    model = load(VERSION_4 / "hybrid.json")
    with pytest.raises(ValueError, match=message):
        model.fit_update(pd.DataFrame([ROW, ROW | cells]), **options)
    assert model == load(VERSION_4 / "hybrid.json")


def test_a_skipped_question_needs_the_column_that_decides_it():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"smokes": rng.random(600) < 0.5, "brand": rng.choice([*"abc"], 600)})
    rows["brand"] = rows["brand"].where(rows["smokes"])
    with pytest.raises(ValueError, match="'brand' is a skipped question depends on 'smokes'"):
        fit(rows).fit_update(rows[["brand"]])


def test_a_bound_gives_way_unless_many_rows_lie_on_it():
    below = pd.DataFrame({"x": [0.0], "y": [-0.5]})
    model = fitted(line(1_000, 0, level=5).query("y > 0"))
    assert log_likelihood(model, below).item() == -np.inf
    model.fit_update(below)
    assert log_likelihood(model, below).item() > -np.inf

    model = fitted(line(1_000, 0).eval("y = y * (y > 0) + 0"))
    with pytest.raises(ValueError, match="'y' lies below its lower bound, which many earlier rows"):
        model.fit_update(below)


def test_a_negative_number_on_a_logarithmic_scale_is_refused():
    model = builders.network(builders.regression(builders.continuous("cost", log_shift=0.0)))
    with pytest.raises(ValueError, match="'cost' is negative, but has a logarithmic scale"):
        model.fit_update(pd.DataFrame({"cost": [-1.0]}))
