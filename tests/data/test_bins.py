import numpy as np
import pandas as pd
import pytest
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local import (
    DecisionGraphEstimator,
    DecisionGraphScore,
    DecisionGraphSearch,
    K2Search,
    PossibilisticNetwork,
    PossibilisticSearch,
    RegressionSearch,
    impute,
    load,
    log_likelihood,
    predict_proba,
    save,
)
from pgmpy_local.data import read_table
from tests.examples import assert_same_network

CUTS = [-np.inf, 160, 175, np.inf]


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    tall = rng.random(400) < 0.5
    return pd.DataFrame({"tall": tall, "height": rng.normal(160 + 20 * tall, 6)})


def cut(people, cuts=CUTS, **options):
    return people.assign(height=pd.cut(people["height"], cuts, **options))


@pytest.mark.parametrize(
    "learn",
    [
        lambda data, **o: K2Search(**o).fit(data).model_,
        lambda data, **o: DecisionGraphSearch(**o).fit(data).model_,
        lambda data, **o: DiscreteBayesianNetwork([tuple(data)]).fit(
            data, DecisionGraphEstimator(**o)
        ),
    ],
)
def test_bins_do_what_pandas_cut_does(people, learn):
    assert_same_network(learn(people, bins={"height": [160, 175]}), learn(cut(people)))
    with pytest.raises(ValueError, match=r"'height'.*bins='auto'"):
        learn(people, bins=None)


def test_the_score_takes_bins(people):
    found = DecisionGraphScore(people, bins={"height": [160, 175]}).local_score("height", ["tall"])
    assert found == DecisionGraphScore(cut(people)).local_score("height", ["tall"])


def test_possibilistic_networks_take_bins(people):
    bins, rows = {"height": [160, 175]}, pd.DataFrame({"height": [150.5, {150, 190.0}, None]})
    expected = PossibilisticSearch().fit(cut(people)).model_
    for model in (
        PossibilisticSearch(bins=bins).fit(people).model_,
        PossibilisticNetwork([("tall", "height")]).fit(people, bins=bins),
    ):
        assert model.possibility(people).equals(expected.possibility(cut(people)))
        low, _, high = (model.possibility(pd.DataFrame({"height": [h]}))[0] for h in (1, 170, 200))
        assert model.possibility(rows).tolist()[:2] == [low, max(low, high)]


def test_a_number_of_bins_is_for_continuous_columns_only():
    frame = pd.DataFrame({"many": range(60), "few": [1, 2, 3] * 20, "half": 0.5, "text": "a"})
    data = read_table(frame, bins=4)
    assert data.codes[0].tolist() == pd.qcut(frame["many"], 4, labels=False).tolist()
    assert data.schema.states[1:] == [[1, 2, 3], [0.5], ["a"]]


@pytest.mark.parametrize("dtype", [float, object, "Float64", "float64[pyarrow]"])
def test_gaps_and_markers_are_in_no_bin(dtype):
    frame = pd.DataFrame({"x": pd.Series([0.5, -999, None, 1.5, 2.5, 3.5], dtype=dtype), "y": 1})
    data = read_table(frame, bins=2, missing_values=[-999])
    assert data.schema.states[0][0] == pd.Interval(-np.inf, 2)
    assert np.where(data.gaps[0], 9, data.codes[0]).tolist() == [0, 9, 9, 0, 1, 1]


def test_weights_fill_bins_as_copies_do(people):
    weights = np.random.default_rng(0).integers(4, size=400)
    copies = people.loc[people.index.repeat(weights)]
    assert (
        read_table(people, bins=5, sample_weight=weights).schema.states
        == read_table(copies, bins=5).schema.states
    )


@pytest.mark.parametrize("right", [True, False])
def test_prediction_takes_raw_numbers(people, right):
    cuts = [100, 160, 175, 250]
    model = K2Search().fit(cut(people, cuts, right=right)).model_
    rows = pd.DataFrame({"height": [159.999, 160, 160.001, 175, np.nan]})
    expected = predict_proba(model, cut(rows, cuts, right=right), "tall")
    for dtype in float, object, "category", "Float64":
        pd.testing.assert_frame_equal(predict_proba(model, rows.astype(dtype), "tall"), expected)
    with pytest.raises(ValueError, match="Column 'height' holds 300"):
        log_likelihood(model, pd.DataFrame({"height": [170, 300]}))


@pytest.mark.parametrize("closed", ["left", "right"])
def test_rules_over_bins_are_comparisons_that_hold(closed):
    x = np.arange(500) % 50
    bins = pd.cut(x, [-np.inf, 10, 20, 30, 40, np.inf], right=closed == "right")
    data = pd.DataFrame({"x": bins, "y": np.array([0, 0, 1, 1, 2])[bins.codes]})
    rules = K2Search().fit(data).model_.get_cpds("y").rules(data).to_frame()
    assert len(rules) == 3
    assert [len(pd.DataFrame({"x": x}).query(when)) for when in rules["when"]] == list(
        rules["support"]
    )


def test_networks_from_regression_take_raw_numbers(people):
    search = RegressionSearch(bins=3).fit(people)
    binned = cut(people, search.intervals_["height"])
    assert log_likelihood(search.model_, people).equals(log_likelihood(search.model_, binned))


@pytest.mark.parametrize("search", [K2Search, DecisionGraphSearch, RegressionSearch])
@pytest.mark.parametrize("dtype", [object, float, "Int64"])
def test_imputed_numbers_are_like_the_fitted_rows(people, search, dtype, tmp_path):
    people = people.round()
    save(search(bins={"height": [170]}).fit(people).model_, tmp_path / "model.json")
    rows = pd.DataFrame(
        {"tall": [False, True, True], "height": pd.Series([None, None, 999], dtype=dtype)}
    )
    medians = people.groupby("tall")["height"].median()
    filled = impute(load(tmp_path / "model.json"), rows)["height"].tolist()
    assert filled == pytest.approx([*medians, 999], abs=1)


def test_without_a_histogram_numbers_come_from_the_column_or_the_bin(people):
    model = K2Search().fit(cut(people, [-np.inf, 170, np.inf])).model_
    rows = pd.DataFrame({"tall": [False] * 4 + [True], "height": [150, 155, 169, None, None]})
    heights, high = impute(model, rows)["height"], model.states["height"][1]
    assert (heights.dtype, 150 < heights[3] < 169, heights[4] in high) == (float, True, True)
    assert impute(model, rows.astype({"height": "Int64"}))["height"][4] == 171
    assert impute(model, cut(rows, [-np.inf, 170, np.inf]))["height"][4] == high
    assert np.isfinite(log_likelihood(model, pd.DataFrame({"height": [-np.inf, np.inf]}))).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bins": 1}, "bins must be a whole number"),
        ({"bins": [160, 175]}, "bins must be a whole number"),
        ({"bins": {"hight": 3}}, "bins names 'hight'"),
        ({"bins": {"height": [2, 1]}}, "cut points that increase"),
        ({"bins": {"tall": 2}, "state_names": {"tall": [0, 1]}}, "Both bins and state_names"),
    ],
)
def test_bad_bins_are_named(people, options, message):
    with pytest.raises(ValueError, match=message):
        read_table(people, **options)


def test_reused_bins_have_a_histogram_too(people):
    first = K2Search(bins=3).fit(people).model_
    second = K2Search(bins=3, state_names={"height": first.states["height"]}).fit(people).model_
    rows = people.assign(height=np.nan)[:50].astype({"height": "Float64"})
    pd.testing.assert_frame_equal(impute(second, rows), impute(first, rows))


def test_arrow_numbers_with_a_state_for_gaps(people):
    plain = people.assign(height=people["height"][9:].astype(float))
    arrow = plain.astype({"height": "float64[pyarrow]"})
    scores = [K2Search(bins=3, missing="state").fit(rows).score(rows) for rows in (plain, arrow)]
    assert scores[0] == scores[1]
