"""Updates in which a column with two states, or with ordered labels, gains a state."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

from pgmpy_local import log_likelihood, predict_proba
from pgmpy_local.model.hybrid import Split
from tests.hybrid import builders
from tests.hybrid.tables import fit_in_order, insurance
from tests.hybrid.test_exact_updates import through_files
from tests.hybrid.test_updating import chances, fitted, wards, without_moments


def graded(seed, levels):
    """Return rows whose x is an ordered Categorical of the levels' keys."""
    return wards(seed, levels).astype({"x": pd.CategoricalDtype(list(levels), ordered=True)})


@pytest.mark.parametrize("prepared", [lambda model: model, without_moments])
@pytest.mark.parametrize(
    ("table", "old", "both"),
    [
        (wards, "fm", {"f": 0, "m": 2, "d": -3}),
        (wards, [0, 1], {0: 0, 1: 1, 2: 2}),
        (wards, [2, 4], {1: 0, 2: 1, 3: 2, 4: 3}),
        (graded, ["low", "high"], {"low": 0, "mid": 1, "high": 2}),
        (graded, ["S", "M", "L"], {"XS": -1, "S": 0, "M": 1, "L": 2, "XL": 3}),
        (graded, "adef", {"a": 0, "b": 1 / 3, "c": 2 / 3, "d": 1, "e": 2, "f": 3}),
    ],
)
def test_a_parent_and_root(table, old, both, prepared, tmp_path):
    first, later = table(0, {state: both[state] for state in old}), table(1, both)
    model = through_files(prepared(fitted(first)), [later[:300], later[300:]], tmp_path)
    shares = chances(model, "x")
    assert list(shares.index) == list(both)
    expected = pd.Series([*first["x"], *later["x"]]).value_counts(normalize=True)
    np.testing.assert_allclose(shares, expected[list(both)], atol=0.025)
    means = model.predict(pd.DataFrame({"x": list(both)}))["y"]
    np.testing.assert_allclose(means, list(both.values()), atol=0.25)

    drawn = model.simulate(500, seed=0)
    assert set(drawn["x"]) == set(both)
    assert np.isfinite(log_likelihood(model, drawn)).all()
    assert all(str(cpd) for cpd in model.cpds)


@pytest.mark.parametrize(
    ("table", "old", "both"),
    [
        (wards, "fm", {"f": 0, "m": 2, "d": -2}),
        (wards, [0, 1], {0: 0, 1: 2, 2: 4}),
        (graded, ["low", "high"], {"low": 0, "mid": 1, "high": 2}),
        (graded, ["S", "M", "L"], {"S": 0, "M": 1, "L": 2, "XL": 3}),
    ],
)
def test_a_child_with_slopes(table, old, both, tmp_path):
    first, later = table(0, {state: both[state] for state in old}), table(1, both)
    first, later = (rows.set_axis(["y", "x"], axis=1) for rows in (first, later))
    model = through_files(fitted(first), [later], tmp_path)
    rows = pd.concat([first.astype({"y": object}), later.astype({"y": object})])
    found = predict_proba(model, rows, "y")
    expected = pd.get_dummies(rows["y"])[list(both)]
    np.testing.assert_allclose(found.mean(), expected.mean(), atol=0.025)
    # At the optimum of a logistic regression, each state also has its sum of x.
    np.testing.assert_allclose((found - expected).mul(rows["x"], axis=0).mean(), 0, atol=0.04)
    assert str(model.get_cpds("y"))


def test_a_third_state_leaves_the_splits_on_two_as_they_were(tmp_path):
    before = fit_in_order(insurance(), show_progress=False)
    row = insurance(1)[:1].assign(smoker="former").drop(columns="charges")
    model = through_files(before, [row, row], tmp_path)
    people = insurance(2)
    np.testing.assert_allclose(
        model.get_cpds("charges").log_likelihood(people),
        before.get_cpds("charges").log_likelihood(people),
    )


@pytest.mark.parametrize("prepared", [lambda model: model, without_moments])
def test_a_third_state_gets_its_own_leaf_where_the_tree_tests_the_two(prepared, tmp_path):
    before = prepared(fit_in_order(insurance(), show_progress=False))
    former = insurance(1).query("smoker == 'no'").assign(smoker="former")
    former["charges"] += 3_000
    batches = [former[:1], former[1:3], pd.concat([former[3:], insurance(2)])]
    model = through_files(before, batches, tmp_path)
    assert model.get_cpds("charges").n_leaves == 3
    people = pd.DataFrame({"smoker": ["no", "yes", "former"] * 2, "bmi": np.repeat([25, 35], 3)})
    means, stds = model.predict(people.assign(age=40, region="N"), return_std=True)
    expected = np.array([3_000, 37_100, 6_000, 3_000, 51_100, 6_000]) + 260 * 40
    np.testing.assert_allclose(means["charges"], expected, rtol=0.01)
    np.testing.assert_allclose(stds["charges"], [1_000, 3_000, 1_000] * 2, rtol=0.1)


def test_a_table_gives_new_states_their_own_leaves_only_where_the_parent_matters(tmp_path):
    rain = builders.plain(builders.nominal("rain", [False, True]), [0.5, 0.5])
    cover = builders.plain(builders.nominal("cover", ["none", "roof"]), [0.5, 0.5])
    wet = builders.logistic(
        builders.nominal("wet", [False, True]),
        [rain, cover],
        leaves=[(logit(0.1), []), (logit(0.9), []), (logit(0.2), [])],
        splits=[Split(0, 0.5, ~0, 1), Split(1, 0.5, ~1, ~2)],
    )
    rows = pd.DataFrame({"rain": True, "cover": ["tree"] * 9 + ["net"] * 4, "wet": True})
    model = through_files(builders.network(rain, cover, wet), [rows], tmp_path)
    asked = pd.DataFrame({"cover": ["none", "roof", "tree", "net"]})
    in_rain, when_dry = (predict_proba(model, asked.assign(rain=r), "wet") for r in (True, False))
    np.testing.assert_allclose(in_rain[True], [0.9, 0.2, 9.2 / 10, 4.2 / 5])
    np.testing.assert_allclose(when_dry[True], 0.1)
    assert model.get_cpds("wet").n_leaves == 5


def test_a_new_states_branch_keeps_the_tests_of_other_parents(tmp_path):
    x = builders.regression(builders.continuous("x"))
    ward = builders.plain(builders.nominal("ward", "ab"), [0.5, 0.5])
    y = builders.regression(
        builders.continuous("y"),
        [x, ward],
        leaves=[(level, [], 1) for level in range(5)],
        splits=[
            Split(0, 0.0, 1, 2),
            Split(1, 0.5, ~0, ~1),
            Split(1, 0.5, ~2, 3),
            Split(0, 1.0, ~3, ~4),
        ],
    )
    rows = pd.DataFrame({"x": [-1.0, 0.5, 2.0], "ward": "c", "y": [2.0, 1.0, 6.0]})
    model = through_files(builders.network(x, ward, y), [rows, rows[["x"]]], tmp_path)
    asked = pd.DataFrame({"x": [-1.0, 0.5, 2.0] * 3, "ward": [*"aaabbbccc"]})
    np.testing.assert_allclose(model.predict(asked)["y"], [0, 2, 2, 1, 3, 4, 2, 1, 6], atol=0.02)


def test_an_ordered_label_needs_its_place():
    model = fitted(graded(0, {"low": 0, "high": 2}))
    with pytest.raises(ValueError, match="Make the column an ordered Categorical"):
        model.fit_update(wards(1, {"mid": 1}))


@pytest.mark.parametrize("column", ["sex", "code"])
def test_two_labels_that_a_formula_ties_take_no_third(column):
    sexes = wards(0, {"f": 0, "m": 1})["x"]
    model = fit_in_order(pd.DataFrame({"sex": sexes, "code": sexes.str.upper()}))
    with pytest.raises(ValueError, match=f"'{column}' holds 'x', but an exact formula"):
        model.fit_update(pd.DataFrame({column: ["x"]}))
