import numpy as np
import pandas as pd
import pytest

from pgmpy_local import PossibilisticInference, PossibilisticNetwork, PossibilisticSearch

PAPER = {"projection": "exact", "measure": "specificity_gain", "merging": "unrestricted"}


def assert_same_degrees(first, second):
    assert set(first.edges) == set(second.edges)
    for own, other in zip(first.get_factors(), second.get_factors(), strict=True):
        np.testing.assert_allclose(own.values, other.values)


@pytest.fixture(scope="module")
def rows():
    """Six columns, of which only the first two go together."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(3, size=(500, 6)), columns=list("abcdef"))
    return frame.assign(b=frame.b.mask(rng.random(500) < 0.8, frame.a))


@pytest.fixture(scope="module")
def survey():
    return np.random.default_rng(1).uniform(500, 3_000, 500)


def test_a_survey_gives_no_false_arcs(rows, survey):
    with pytest.raises(ValueError, match=r"500 rows.*weight_type"):
        PossibilisticSearch().fit(rows, sample_weight=survey)
    model = PossibilisticSearch(weight_type="relative").fit(rows, sample_weight=survey).model_
    assert list(model.edges) == [("a", "b")]
    scaled = PossibilisticSearch().fit(rows, sample_weight=survey / survey.sum()).model_
    assert_same_degrees(scaled, model)


def test_a_table_of_frequencies_equals_its_rows(rows):
    table = rows[["a", "b"]].value_counts().reset_index()
    search = PossibilisticSearch(weight_type="frequency")
    model = search.fit(table[["a", "b"]], sample_weight=table["count"]).model_
    assert list(model.edges) == [("a", "b")]
    assert_same_degrees(model, PossibilisticSearch().fit(rows[["a", "b"]]).model_)


def test_a_network_asks_what_weights_mean_before_it_merges_by_counts(rows, survey):
    model = PossibilisticNetwork([("c", "d")])
    with pytest.raises(ValueError, match="weight_type"):
        model.fit(rows, sample_weight=survey, merging="unrestricted")
    model.fit(rows, sample_weight=survey, merging="unrestricted", weight_type="relative")
    assert len(model.get_factors("d").rules()) == 1


@pytest.mark.parametrize("scale", [2.0**-40, 2.0**20])
@pytest.mark.parametrize(
    "learn",
    [
        lambda rows, w: PossibilisticSearch(**PAPER).fit(rows, sample_weight=w).model_,
        lambda rows, w: PossibilisticNetwork([("a", "b")]).fit(rows, sample_weight=w, **PAPER),
        lambda rows, w: PossibilisticNetwork([("a", "b")]).fit(rows, sample_weight=w),
    ],
)
def test_degrees_take_weights_of_any_scale(rows, survey, learn, scale):
    pair = rows[["a", "b"]]
    model = learn(pair, survey * scale)
    assert_same_degrees(model, learn(pair, survey))
    predicted = PossibilisticInference(model).predict(pd.DataFrame({"a": [0, 1, 2]}), "b")
    assert predicted.tolist() == [0, 1, 2]
