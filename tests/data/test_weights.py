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
from pgmpy_local.data import read_table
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
    return np.random.default_rng(1).lognormal(7, 0.5, 2_000) / 1_000


@every_learner
def test_the_scale_of_relative_weights_does_not_matter(learn, rows, survey):
    model = learn(rows, survey / 2)
    assert list(map(set, model.edges)) == [{"u", "v"}]
    assert_same_network(learn(rows, survey / survey.sum()), model, rtol=1e-9)
    assert_same_network(learn(rows, survey * 1e6, weight_type="relative"), model, rtol=1e-9)
    effective = survey * survey.sum() / (survey**2).sum()
    assert_same_network(learn(rows, effective, weight_type="frequency"), model, rtol=1e-9)


@pytest.mark.parametrize("learn", LEARNERS[:-1])
@pytest.mark.parametrize("choices", [[1, 2], range(3, 11), [1] * 49 + [49], [900.5, 1200.25]])
def test_weights_that_add_up_to_more_than_the_rows_need_their_type(learn, rows, choices):
    weights = np.random.default_rng(0).choice(choices, 2_000)
    with pytest.raises(ValueError, match=r"2,000 rows.*'frequency' if.*'relative' if"):
        learn(rows, weights)
    assert len(learn(rows, weights, weight_type="relative").edges) == 1
    with pytest.raises(ValueError, match="weight_type must be 'auto', 'frequency' or 'relative'"):
        learn(rows, weights, weight_type="survey")


@pytest.mark.parametrize(
    "counts", [[4500, 500, 500.5, 4500], [4, 1, 1.5, 4], [45.1, 5.1, 5.2, 45.3]]
)
def test_a_fraction_does_not_make_counts_relative(counts):
    with pytest.raises(ValueError, match="weight_type"):
        K2Search().fit(pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]}), sample_weight=counts)


def test_rows_that_do_not_count_have_no_say_in_the_weights(rows, survey):
    padded, weights = rows.reindex(range(2_100)), np.append(survey, [1e6] * 50 + [0] * 50)
    found = K2Search().fit(padded, sample_weight=weights).model_
    assert_same_network(found, K2Search().fit(rows, sample_weight=survey).model_)


def test_the_classifier_takes_weight_k_for_k_copies(rows):
    weights = np.random.default_rng(0).integers(6, size=2_000)
    copies = rows.loc[rows.index.repeat(weights)]
    assert_same_network(classified(rows, weights), classified(copies, None), rtol=1e-6)


@every_learner
@pytest.mark.parametrize("columns", ["uv", "uvwx"])
def test_a_table_of_large_frequencies_equals_its_rows(learn, rows, columns):
    many = pd.concat([rows[list(columns)]] * 9)
    table = many.value_counts().reset_index()
    assert table["count"].median() > 10
    counts = {"weights": table["count"], "weight_type": "frequency"}
    assert_same_network(learn(table[list(columns)], **counts), learn(many, None), rtol=1e-6)
    assert_same_network(estimated(table, **counts), estimated(many, None))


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
        assert read_table(table, sample_weight=counts).weights.tolist() == counts.tolist()[::-1]


def test_an_array_has_no_labels_to_match(rows, survey):
    array, weights = rows.to_numpy(), pd.Series(survey, rows.index[::-1])
    for fit in (
        lambda w: DecisionGraphSearch().fit(array, sample_weight=w),
        lambda w: DecisionGraphClassifier().fit(array[:, 1:], array[:, 0], w),
    ):
        assert_same_network(fit(weights).model_, fit(survey).model_)


@pytest.mark.parametrize("search", [DecisionGraphSearch, K2Search, PossibilisticSearch])
@pytest.mark.parametrize("weight", [1, 0.01])
def test_no_weights_hide_an_identifier(rows, search, weight):
    named = rows[:300].assign(key=[f"{n:04}" for n in range(300)])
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

    people = (1_000 * survey).round()
    whole = confidence(pd.Series(people)[::-1], weight_type="relative")
    pd.testing.assert_frame_equal(whole, confidence(people / people.sum()))
    assert repeats or set(whole["from"]) == {"u", "v"}


def test_the_classifiers_accuracy_matches_a_series_too(rows, survey):
    X, y = rows.drop(columns="u"), rows["u"]
    classifier = DecisionGraphClassifier().fit(X, y)
    assert classifier.score(X, y, pd.Series(survey)[::-1]) == classifier.score(X, y, survey)
