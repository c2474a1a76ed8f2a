"""Ranges of binned numbers as evidence and as cells, against a list of every whole number."""

import numpy as np
import pandas as pd
import pytest
from pgmpy.factors.discrete import TabularCPD
from pgmpy.inference import BeliefPropagation, VariableElimination
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local import (
    DecisionGraphSearch,
    JunctionTreeInference,
    confidence_interval,
    impute,
    influence,
    log_likelihood,
    predict_mean,
    predict_proba,
    predict_quantiles,
    sample,
)
from tests.naive.inference import joint

CELLS = [
    pd.Interval(30, np.inf),
    pd.Interval(35, 45, closed="left"),
    pd.Interval(10.5, 62.5),
    pd.Interval(-np.inf, 7, closed="neither"),
    {3, 40, 71},
    [12, pd.Interval(38, 55), pd.Interval(52, 58)],
]


@pytest.fixture(scope="module")
def work():
    """The hours lie evenly but for a spike, so the histogram of the column is exact."""
    hours = np.tile([*range(1, 81), *[40] * 20], 40)
    tired = np.random.default_rng(0).random(len(hours)) < np.where(hours > 50, 0.9, 0.2)
    return pd.DataFrame({"hours": hours, "tired": tired})


@pytest.fixture(scope="module")
def search(work):
    return DecisionGraphSearch(bins={"hours": [20, 50]}).fit(work)


@pytest.fixture(scope="module")
def model(search):
    return search.model_


@pytest.fixture(scope="module")
def everything(model, work):
    """The probability of each number of hours (rows) with each state of tired (columns)."""
    rows, chances = joint(model)
    of_bins = dict(zip(zip(rows["hours"], rows["tired"], strict=True), chances, strict=True))
    table = {}
    for hours, count in work["hours"].value_counts().sort_index().items():
        [own] = [state for state in model.states["hours"] if hours in state]
        share = count / work["hours"].between(own.left, own.right, "right").sum()
        table[hours] = [share * of_bins[own, False], share * of_bins[own, True]]
    return pd.DataFrame(table, [False, True]).T


def holds(cell, number):
    members = [cell] if isinstance(cell, pd.Interval) else cell
    return any(number in own if isinstance(own, pd.Interval) else number == own for own in members)


def within(everything, cell):
    return everything[[holds(cell, hours) for hours in everything.index]]


def figures(chances, shares):
    """Return the mean, the standard deviation and some quantiles of the index."""
    chances = chances / chances.sum()
    mean = chances @ chances.index
    std = np.sqrt(chances @ (chances.index - mean) ** 2)
    return [mean, std, *((chances.cumsum() >= share - 1e-9).idxmax() for share in shares)]


def frame(**columns):
    return pd.DataFrame({name: pd.Series(cells, dtype=object) for name, cells in columns.items()})


@pytest.mark.parametrize("cell", CELLS, ids=str)
def test_one_question(model, everything, cell):
    expected = within(everything, cell)
    engine = JunctionTreeInference(model)
    assert engine.evidence_probability({"hours": cell}) == pytest.approx(expected.sum().sum())
    tired = engine.query(["tired"], {"hours": cell}).values
    np.testing.assert_allclose(tired, expected.sum() / expected.sum().sum())

    shares = [0.01, 0.33, 0.5, 0.9]
    found = engine.describe(evidence={"hours": cell, "tired": True}, quantiles=shares)
    np.testing.assert_allclose(found.loc["hours"], figures(expected[True], shares))
    means = sorted(figures(expected[state], [])[0] for state in expected)
    ranking = influence(model, "hours", {"hours": cell})
    assert ranking.loc["tired", ["lowest_mean", "highest_mean"]].tolist() == pytest.approx(means)


@pytest.mark.parametrize("cell", CELLS, ids=str)
def test_draws(model, everything, cell):
    expected = within(everything, cell)[True]
    expected /= expected.sum()
    n = 5_000
    rows = frame(hours=[cell] * n, tired=[True] * n)
    for drawn in (
        sample(model, n, {"hours": cell, "tired": True}, random_state=0),
        impute(model, rows, method="draw", random_state=0),
    ):
        assert drawn["hours"].dtype == np.int64
        assert drawn["hours"].isin(expected.index).all()
        found = drawn["hours"].value_counts(normalize=True).reindex(expected.index, fill_value=0)
        assert (abs(found - expected) <= 4 * np.sqrt(expected / n) + 1 / n).all()


def test_a_table(search, model, everything):
    rows = frame(hours=[*CELLS, 33], tired=[True] * 7)
    parts = [within(everything, cell) for cell in [*CELLS, {33}]]
    logs = np.log([part[True].sum() for part in parts])
    np.testing.assert_allclose(log_likelihood(model, rows)[:-1], logs[:-1])
    terms = log_likelihood(model, rows, by_node=True)
    np.testing.assert_allclose(terms.sum(axis=1)[:-1], logs[:-1])
    # A single number's density leaves a little to numbers that were never seen.
    np.testing.assert_allclose(search.score_samples(rows), logs, atol=1e-3)
    expected = [part[True].sum() / part.sum().sum() for part in parts]
    np.testing.assert_allclose(predict_proba(model, rows, "tired")[True], expected)

    filled, stds = impute(model, rows, return_std=True)
    _, expected_stds, medians = np.transpose([figures(part[True], [0.5]) for part in parts])
    pd.testing.assert_series_equal(filled["hours"], pd.Series(medians, dtype=int, name="hours"))
    np.testing.assert_allclose(stds["hours"], expected_stds, atol=1e-12)
    predicted = model.predict(rows[["hours"]])["hours"]
    assert all(map(holds, CELLS, predicted))


def test_means_and_quantiles_take_sets_and_ignore_the_own_column(model, everything):
    rows = frame(hours=[CELLS[0]] * 2, tired=[{True, False}, [True]])
    either = figures(everything.sum(axis=1), [0.3])
    tired = figures(everything[True], [0.3])
    np.testing.assert_allclose(predict_mean(model, rows, "hours"), [either[0], tired[0]])
    assert predict_quantiles(model, rows, "hours", 0.3)[0.3].tolist() == [either[2], tired[2]]


def test_a_refit_takes_a_range(search, work, everything):
    def question(model):
        return JunctionTreeInference(model).posteriors({"hours": CELLS[0]})["tired"]

    found = confidence_interval(search, work, question, n_resamples=40, random_state=0).iloc[1]
    expected = within(everything, CELLS[0]).sum()
    assert found["estimate"] == pytest.approx(expected[True] / expected.sum())
    assert found["lower"] < found["estimate"] < found["upper"]


@pytest.mark.parametrize(
    ("cell", "numbers"),
    [
        (pd.Interval(100, np.inf), {101}),
        (pd.Interval(100, 103), {101, 102, 103}),
        (pd.Interval(-np.inf, -5), {-5}),
        ({30.5, 31.25}, {30.5, 31.25}),
    ],
)
def test_a_range_in_which_no_row_was_seen(model, cell, numbers):
    assert set(sample(model, 100, {"hours": cell}, random_state=0)["hours"]) == numbers
    assert impute(model, frame(hours=[cell]))["hours"][0] in numbers
    mean = JunctionTreeInference(model).describe(evidence={"hours": cell})["mean"].item()
    assert mean == pytest.approx(np.mean(list(numbers)))


OVER_50 = pd.Interval(50, np.inf)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (pd.arrays.IntervalArray.from_tuples([(2, 5), (60, 63)]), [4, 62]),
        (pd.Categorical([pd.Interval(2, 5), pd.Interval(60, 63)]), [4, 62]),
        ([[7], [8]], [7, 8]),
        ([7.5, pd.Interval(2, 5)], [7.5, 4]),
        (["7", pd.Interval(2, 5)], ["7", "4"]),
        ([7, pd.Interval(51, np.inf), OVER_50], [7, 66, 65]),
        ([7, pd.Interval(55, 80), pd.Interval(20, 50)], [7, 68, 40]),
        ([7, pd.Interval(20, 50)], [7, 40]),
        ([OVER_50, {OVER_50, pd.Interval(-np.inf, 20)}], [OVER_50, OVER_50]),
    ],
)
def test_a_filled_column_has_the_dtype_of_its_values(model, cells, expected):
    rows = pd.DataFrame({"hours": cells}).rename(index=str)
    before = rows.copy()
    expected = pd.Series(expected, rows.index, name="hours")
    found = impute(model, rows)["hours"]
    assert found.tolist() == expected.tolist()
    assert found.dtype.kind == expected.dtype.kind
    pd.testing.assert_frame_equal(rows, before)


def test_floats_dates_and_categories():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "lead": rng.uniform(0, 10, 900),
            "day": pd.Timestamp("2024") + pd.to_timedelta(np.arange(900) % 300, "D"),
            "base": pd.Categorical(rng.choice([*"AGT"], 900, p=[0.2, 0.3, 0.5])),
        }
    )
    model = DecisionGraphSearch(bins=3).fit(table).model_
    week = pd.Interval(pd.Timestamp("2024-03-01"), pd.Timestamp("2024-03-07"), "both")
    rows = frame(lead=[pd.Interval(0, 1), 2.5], day=[week, pd.Timestamp("2024-05-05")])
    rows["base"] = pd.Categorical([frozenset("AG"), "A"])
    filled = impute(model, rows)
    assert filled["lead"].tolist() == pytest.approx([0.5, 2.5], abs=0.05)
    assert filled["day"].tolist() == [pd.Timestamp("2024-03-04"), pd.Timestamp("2024-05-05")]
    assert filled["base"].tolist() == ["G", "A"]
    assert set(filled["base"].cat.categories) == {"A", "G"}
    assert [dtype.kind for dtype in filled.dtypes] == [*"fMO"]
    days = sample(model, 200, {"day": week}, random_state=0)["day"]
    assert set(days) == set(pd.date_range(week.left, week.right))


def test_codes_are_evidence_and_are_filled():
    rng = np.random.default_rng(0)
    lead = ["<1" if number < 1 else number for number in rng.uniform(0, 10, 900).round(2)]
    table = frame(lead=lead).assign(base=rng.choice([*"AGTR"], 900, p=[0.1, 0.4, 0.4, 0.1]))
    codes = {"lead": {"<1": pd.Interval(0, 1)}, "base": {"R": {"A", "G"}}}
    model = DecisionGraphSearch(bins=3, state_sets=codes).fit(table).model_
    filled = impute(model, table)
    assert filled["lead"].dtype == float
    assert filled["lead"][table["lead"] == "<1"].between(0, 1).all()
    assert filled["base"].equals(table["base"].replace("R", "G"))
    drawn = sample(model, 200, {"lead": "<1", "base": "R"}, random_state=0)
    assert drawn["lead"].between(0, 1).all()
    assert set(drawn["base"]) == {"A", "G"}


def test_states_that_are_numbers():
    model = DecisionGraphSearch().fit(pd.DataFrame({"size": [1, 2, 2, 2, 5, 5, 9] * 100})).model_
    cells = [pd.Interval(1, 9), pd.Interval(2, np.inf), pd.Interval(2, 3)]
    assert impute(model, frame(size=cells))["size"].tolist() == [2, 5, 3]
    assert set(sample(model, 100, {"size": cells[1]}, random_state=0)["size"]) == {5, 9}
    # This range holds no state, so it counts as the nearest.
    assert set(sample(model, 100, {"size": cells[2]}, random_state=0)["size"]) == {3}


def test_bins_without_a_histogram_are_filled_evenly():
    bins = pd.IntervalIndex.from_breaks([0, 10, 30]).tolist()
    model = DiscreteBayesianNetwork()
    model.add_node("x")
    model.add_cpds(TabularCPD("x", 2, [[0.5], [0.5]], state_names={"x": bins}))
    evidence = {"x": pd.Interval(5, 20)}
    engine = JunctionTreeInference(model)
    assert engine.evidence_probability(evidence) == pytest.approx(0.5)
    found = engine.describe(evidence=evidence, quantiles=[0.25, 0.9]).loc["x"]
    assert found.drop("std").tolist() == pytest.approx([11.25, 7.5, 18])
    assert sample(model, 100, evidence, random_state=0)["x"].between(5, 20).all()
    assert 5 < impute(model, frame(x=[evidence["x"]]))["x"][0] <= 20
    with pytest.raises(ValueError, match="impossible"):
        engine.posteriors({"x": pd.Interval(40, 50)})


def test_a_score_takes_a_set_of_new_values_for_one():
    search = DecisionGraphSearch().fit(pd.DataFrame({"sky": ["sun", "sun", "rain", "fog"] * 50}))
    cells = ["sun", "fog", {"sun", "fog"}, {"sun", "hail"}, {"snow", "hail"}, "hail"]
    sun, fog, both, partly, neither, hail = np.exp(search.score_samples(frame(sky=cells)))
    assert [both, partly, neither] == pytest.approx([sun + fog, sun, hail])


def test_the_state_of_gaps_is_in_no_range():
    hours = np.where(np.arange(2_000) % 3, np.arange(2_000) % 80, np.nan)
    search = DecisionGraphSearch(bins={"hours": [39]}, missing="state")
    model = search.fit(pd.DataFrame({"hours": hours, "other": np.arange(2_000) % 7})).model_
    cell = pd.Interval(29, 48)
    assert JunctionTreeInference(model).posteriors({"hours": cell})["hours", "_missing_"] == 0
    assert sample(model, 200, {"hours": cell}, random_state=0)["hours"].between(30, 48).all()
    for method in "best", "draw":
        filled = impute(model, frame(hours=[cell, None] * 20), method=method, random_state=0)
        assert filled["hours"].notna().all()
        assert filled["hours"][::2].between(30, 48).all()


def test_a_question_that_the_whole_range_skips_stays_blank():
    age = np.arange(4_000) % 80
    job = np.where(age < 8, None, np.random.default_rng(0).choice([*"abc"], 4_000))
    search = DecisionGraphSearch(bins={"age": [49]}).fit(frame(job=job).assign(age=age))
    ages = [5, pd.Interval(2, 7), {3, 4}, pd.Interval(30, 60), pd.Interval(30, 60)]
    rows = frame(age=ages, job=[None, None, None, None, {"a", "b"}])
    filled = impute(search.model_, rows)
    assert filled["job"].isna().tolist() == [True, True, True, False, False]
    assert filled["job"][4] in {"a", "b"}


def test_a_question_that_every_state_of_a_set_skips_is_known_to_be_blank():
    smokes = np.array(["never", "quit", "daily", "weekly"] * 500)
    brand = np.where(np.isin(smokes, ["never", "quit"]), None, [*"aab"] * 666 + [*"ab"])
    model = DecisionGraphSearch().fit(frame(smokes=smokes, brand=brand)).model_
    rows = frame(smokes=[{"never", "quit"}, {"never", "daily"}], brand=[None, None])
    terms = log_likelihood(model, rows, by_node=True)
    assert terms["brand"].isna().tolist() == [False, True]


@pytest.mark.parametrize("cell", [CELLS[0], {3, 70}, [3, 70]], ids=str)
def test_the_engines_of_pgmpy_say_what_to_use(model, cell):
    for engine in VariableElimination(model), BeliefPropagation(model):
        with pytest.raises(ValueError, match=r"a set or a range.*Use JunctionTreeInference"):
            engine.query(["tired"], {"hours": cell})
    with pytest.raises(ValueError, match="without algo"):
        model.predict(frame(hours=[cell]), algo=VariableElimination)
