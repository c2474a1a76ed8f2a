import numpy as np
import pandas as pd
import pytest
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local import (
    DecisionGraphClassifier,
    DecisionGraphEstimator,
    DecisionGraphScore,
    DecisionGraphSearch,
    K2Search,
    PossibilisticSearch,
    RegressionSearch,
    edge_confidence,
)
from pgmpy_local.data import encode
from tests.examples import assert_same_network


def searched(kind):
    return lambda rows, weights, **o: kind(**o).fit(rows, sample_weight=weights).model_


def estimated(rows, weights, **options):
    model = DiscreteBayesianNetwork([("u", "v")])
    return model.fit(rows, DecisionGraphEstimator(**options), sample_weight=weights)


def classified(rows, weights, **options):
    return DecisionGraphClassifier(**options).fit(rows.drop(columns="u"), rows.u, weights).model_


LEARNERS = [
    *map(searched, [DecisionGraphSearch, K2Search, RegressionSearch]),
    estimated,
    classified,
]
every_learner = pytest.mark.parametrize("learn", LEARNERS)


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(3, size=(2_000, 5)), columns=list("uvwxy"))
    return frame.assign(v=frame.v.mask(rng.random(2_000) < 0.8, frame.u))


@pytest.fixture(scope="module")
def survey():
    return np.random.default_rng(1).lognormal(7, 0.5, 2_000)


@every_learner
def test_the_scale_of_relative_weights_does_not_matter(learn, rows, survey):
    model = learn(rows, survey)
    assert list(map(set, model.edges)) == [{"u", "v"}]
    assert_same_network(learn(rows, survey / survey.sum()), model, rtol=1e-9)
    effective = survey * survey.sum() / (survey**2).sum()
    assert_same_network(learn(rows, effective, weight_type="frequency"), model, rtol=1e-9)


@every_learner
def test_whole_survey_weights_need_their_type(learn, rows, survey):
    with pytest.raises(ValueError, match=r"weight_type='frequency'.*weight_type='relative'"):
        learn(rows, survey.round())
    assert len(learn(rows, survey.round(), weight_type="relative").edges) == 1
    with pytest.raises(ValueError, match="weight_type must be 'auto', 'frequency' or 'relative'"):
        learn(rows, survey, weight_type="survey")


def test_survey_weights_of_rows_that_all_differ_need_their_type_too(rows, survey):
    with pytest.raises(ValueError, match="weight_type"):
        DecisionGraphSearch().fit(rows.assign(z=survey), sample_weight=survey.round())


@every_learner
@pytest.mark.parametrize("columns", ["uv", "uvwx"])
def test_a_table_of_large_frequencies_equals_its_rows(learn, rows, columns):
    many = pd.concat([rows[list(columns)]] * 9)
    table = many.value_counts().reset_index()
    assert table["count"].median() > 10
    assert_same_network(learn(table[list(columns)], table["count"]), learn(many, None), rtol=1e-6)
    assert_same_network(estimated(table, table["count"]), estimated(many, None))


def test_the_score_and_the_bic_scale_weights_too(rows, survey):
    def local(weights):
        return DecisionGraphScore(rows, sample_weight=weights).local_score("v", ["u"])

    def bic(weights):
        return K2Search().fit(rows).score(rows, sample_weight=weights, metric="structure_score")

    for score in local, bic:
        assert score(np.full(2_000, 0.001)) == pytest.approx(score(None))


@pytest.mark.parametrize("learn", [*LEARNERS[:2], estimated, classified])
def test_a_series_is_matched_by_its_index(learn, rows, survey):
    weights, some = pd.Series(survey), rows[:1_000]
    assert_same_network(learn(some, weights[::-1]), learn(some, survey[:1_000]))
    with pytest.raises(ValueError, match=r"by its index, which lacks 0, 1.*to_numpy"):
        learn(some, weights[1_000:])
    with pytest.raises(ValueError, match="by its index, which repeats labels"):
        learn(some, pd.concat([weights, weights]))


def test_scores_and_possibilistic_networks_match_it_too(rows, survey):
    weights = pd.Series(survey)
    for search in DecisionGraphSearch(), PossibilisticSearch(), RegressionSearch():
        expected = search.fit(rows, sample_weight=survey).score(rows, sample_weight=survey)
        search.fit(rows, sample_weight=weights[::-1])
        assert search.score(rows, sample_weight=weights[::-1]) == expected


def test_an_index_of_values_is_matched_to_those_columns(rows):
    for counts in rows.value_counts(), rows["u"].value_counts():
        table = counts.index.to_frame(index=False)[::-1]
        assert encode(table, sample_weight=counts).weights.tolist() == counts.tolist()[::-1]


def test_an_array_has_no_labels_to_match(rows, survey):
    array, weights = rows.to_numpy(), pd.Series(survey, rows.index[::-1])
    for fit in (
        lambda w: DecisionGraphSearch().fit(array, sample_weight=w),
        lambda w: DecisionGraphClassifier().fit(array[:, 1:], array[:, 0], w),
    ):
        assert_same_network(fit(weights).model_, fit(survey).model_)


@pytest.mark.parametrize("search", [DecisionGraphSearch, K2Search, PossibilisticSearch])
@pytest.mark.parametrize("weight", [3, 1_000.5])
@pytest.mark.parametrize("kind", [int, str])
def test_no_weights_hide_an_identifier(rows, search, weight, kind):
    named = rows[:300].assign(key=[kind(f"{n:04}") for n in range(300)])
    with pytest.raises(ValueError, match="'key' looks like an identifier"):
        search().fit(named, sample_weight=np.full(300, weight))


@pytest.mark.parametrize("repeats", [False, True])
def test_edge_confidence_draws_respondents(rows, survey, repeats):
    def confidence(weights, **options):
        search = K2Search(**options)
        found = edge_confidence(
            search, rows, n_replicates=5, sample_weight=weights, repeats=repeats
        )
        return found.table

    whole = confidence(pd.Series(survey.round())[::-1], weight_type="relative")
    pd.testing.assert_frame_equal(whole, confidence(survey.round() / survey.sum()))
    assert repeats or set(whole["from"]) == {"u", "v"}


@pytest.mark.parametrize("choices", [range(1, 20), [1, 5, 50], [1] * 49 + [49]])
@pytest.mark.parametrize("rows_differ", [False, True])
def test_design_and_class_weights_are_not_taken_for_counts(rows, survey, choices, rows_differ):
    weights = np.random.default_rng(0).choice(choices, 2_000)
    with pytest.raises(ValueError, match="weight_type"):
        K2Search(bins=2).fit(rows.assign(z=survey * rows_differ), sample_weight=weights)


def test_a_sparse_table_with_some_large_counts_is_one_of_frequencies():
    table = pd.DataFrame(np.random.default_rng(0).random((5_000, 30)) < 0.03).value_counts()
    data = encode(table.index.to_frame(index=False), sample_weight=table, weight_type="auto")
    assert data.n_rows == 5_000


def test_the_classifiers_accuracy_matches_a_series_too(rows, survey):
    X, y = rows.drop(columns="u"), rows["u"]
    classifier = DecisionGraphClassifier().fit(X, y)
    assert classifier.score(X, y, pd.Series(survey)[::-1]) == classifier.score(X, y, survey)
